// meshlod cook
#include "../common/cook.h"

#include <inttypes.h>
#include <signal.h>
#include <string.h>

#include "build_options.h"
#include "source.h"

static volatile sig_atomic_t stop_signal;

// The first signal lets the files under way be finished or removed. A second ends the program at once.
static void ask_to_stop(int number) {
    stop_signal = number;
    signal(number, SIG_DFL);
}

static void catch_signal(int number) {
    if (signal(number, ask_to_stop) == SIG_IGN)
        signal(number, SIG_IGN);
}

static int watch_progress(void* user, float fraction) {
    const meshlod_host* bar = user;
    if (bar->progress)
        bar->progress(bar->progress_user, fraction);
    return stop_signal != 0;
}

static void print_report(const cook_report* report, double seconds, bool json) {
    const struct {
        const char *name, *meaning;
        uint64_t count;
    } rows[] = {{"meshes", "", report->meshes},
                {"built", "", report->built},
                {"reused", " from the cache", report->reused},
                {"hierarchies", "", report->hierarchies},
                {"merged", " small meshes", report->merged},
                {"instances", "", report->instances},
                {"triangles", ", each mesh once", report->triangles},
                {"bytes", " of hierarchies", report->bytes}};
    for (size_t i = 0; i < sizeof(rows) / sizeof(rows[0]); ++i) {
        if (json)
            printf("%s\"%s\": %" PRIu64, i ? ", " : "{", rows[i].name, rows[i].count);
        else
            printf("%-12s%" PRIu64 "%s\n", rows[i].name, rows[i].count, rows[i].meaning);
    }
    if (json)
        printf(", \"seconds\": %.6f}\n", seconds);
    else
        printf("cooked in   %.2f s\n", seconds);
}

static void add_cook_options(command_line* line, cook_options* options) {
    add_option(line, "--cache", "DIR", OPTION_TEXT, &options->cache, "keep each mesh's result there, and use it again");
    add_option(line, "--memory", "MB", OPTION_COUNT, &options->memory_megabytes,
               "for the meshes being built at once; default 4096");
    add_option(line, "--no-merge", "", OPTION_SWITCH, &options->no_merge, "leave small meshes apart");
    add_option(line, "--coarse-triangles", "N", OPTION_COUNT, &options->coarse_triangles,
               "the most for the ordinary mesh that other viewers show");
}

// A scene is cooked to be streamed, so its pages are packed unless they are to be exact.
static void choose_encoding(const command_line* line, encoding* format, bool exact) {
    if (exact && (format->packed || format->options.encoding))
        fail_usage(line, "--exact goes with neither --packed nor --compress");
    format->packed = !exact;
    check_encoding(line, format);
}

static void run(command_line* line) {
    cook_options options = {0};
    source input = {0};
    encoding format = {0};
    uint32_t exact = 0, json = 0;
    add_cook_options(line, &options);
    add_simplify_options(line, &input);
    add_hierarchy_options(line, &input.options);
    add_option(line, "--exact", "", OPTION_SWITCH, &exact, "store floats; the default is --packed");
    add_encoding_options(line, &format);
    add_option(line, "--json", "", OPTION_SWITCH, &json, "print one JSON object");
    parse_command_line(line);
    if (!has_file_extension(line->output, ".glb") && !has_file_extension(line->output, ".gltf"))
        fail_usage(line, "the output's name must end in .glb or .gltf");
    choose_encoding(line, &format, exact);
    settle_options(&input, line);

    options.build = input.options;
    options.save = format.options;
    options.lock_border = input.lock_border;
    memcpy(options.weights, input.weights, sizeof(options.weights));
    memcpy(options.bits, format.bits, sizeof(options.bits));
    options.host = (meshlod_host){
        .thread_count = input.host.thread_count, .progress = watch_progress, .progress_user = &input.host};

    catch_signal(SIGINT);
    catch_signal(SIGTERM);
    cook_report report;
    const char* culprit;
    double start = seconds_now();
    meshlod_result result = cook_file(&report, &culprit, line->input, line->output, &options, &last_message);
    if (stop_signal)
        raise(stop_signal);
    line->input = culprit;
    require_built(result, &input, line);
    print_report(&report, seconds_now() - start, json);
}

const command cook_command = {.name = "cook",
                              .usage = "SCENE -o OUT.glb [--cache DIR] [--fast] [--threads N] [--json]",
                              .summary = "Builds a hierarchy for each mesh of a scene, and writes the scene as glTF.",
                              .run = run};
