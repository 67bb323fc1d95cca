#include "source.h"

#include <stdio.h>

#include "../common/borders.h"

enum {
    BAR_WIDTH = 40
};

void add_simplify_options(command_line* line, source* input) {
    meshlod_build_options* options = &input->options;
    add_option(line, "--fast", "", OPTION_SWITCH, &options->preset, "estimate the error and keep the vertices");
    add_option(line, "--threads", "N", OPTION_COUNT, &input->host.thread_count, "default: one for each core");
    add_option(line, "--metric", "measured|quadric", OPTION_CHOICE, &options->simplify.metric,
               "bound the error, or estimate it")
        ->first = MESHLOD_METRIC_MEASURED;
    add_option(line, "--placement", "fitted|kept", OPTION_CHOICE, &options->simplify.placement,
               "move vertices to fit the source, or make no new ones")
        ->first = MESHLOD_PLACEMENT_FITTED;
    add_option(line, "--keep-materials", "", OPTION_SWITCH, &options->keep_materials,
               "keep a triangle of every material at every level");
    add_option(line, "--preserve-area", "", OPTION_SWITCH, &options->simplify.preserve_area,
               "with --fast too: as leaves go, the others grow");
    add_option(line, "--even-density", "", OPTION_SWITCH, &options->simplify.even_density,
               "keep triangles of even size");
    add_option(line, "--lock-border", "", OPTION_SWITCH, &input->lock_border,
               "keep open edges, as a terrain tile must");
    add_option(line, "--normal-weight", "W", OPTION_NUMBER, &input->weights[MESHLOD_ATTRIBUTE_NORMAL],
               "how much the error of normals counts; 0 is not at all");
    add_option(line, "--tangent-weight", "W", OPTION_NUMBER, &input->weights[MESHLOD_ATTRIBUTE_TANGENT],
               "the same for tangents");
    add_option(line, "--uv-weight", "W", OPTION_NUMBER, &input->weights[MESHLOD_ATTRIBUTE_UV], "the same for UVs");
    add_option(line, "--color-weight", "W", OPTION_NUMBER, &input->weights[MESHLOD_ATTRIBUTE_COLOR],
               "the same for colours");
    add_option(line, "--recalculate-normals", "", OPTION_SWITCH, &options->normals.recalculate,
               "give simplified levels the normals of their own faces");
    add_option(line, "--merge-angle", "DEGREES", OPTION_NUMBER, &options->normals.merge_angle,
               "with it: faces within this angle share a normal; default 60");
    add_option(line, "--split-angle", "DEGREES", OPTION_NUMBER, &options->normals.split_angle,
               "with it: a stored normal stays if it is within this angle; default 25");
}

void add_source_options(command_line* line, source* input) {
    add_simplify_options(line, input);
    add_option(line, "--positions-only", "", OPTION_SWITCH, &input->positions_only,
               "ignore attributes, materials and skin weights");
}

void add_reading_options(command_line* line, source* input) {
    add_option(line, "--file-uvs", "", OPTION_SWITCH, &input->file_uvs, "keep glTF's V as it is; the default is 1 - V");
    add_option(line, "--file-materials", "", OPTION_SWITCH, &input->file_materials,
               "a material's id is its index in the file");
    add_option(line, "--origin", "X,Y,Z", OPTION_PLACE, input->origin,
               "store positions from here; default: zero, unless floats cannot hold them");
}

static int show_progress(void* user, float fraction) {
    source* input = user;
    int percent = (int)(fraction * 100), filled = percent * BAR_WIDTH / 100;
    if (percent != input->shown_percent)
        fprintf(stderr, "\r[%.*s%*s] %3d%%", filled, "########################################", BAR_WIDTH - filled, "",
                percent);
    input->shown_percent = percent;
    return 0;
}

// To the library zero means the default, and a negative value none.
static void keep_explicit_zero(const command_line* line, float* value) {
    if (*value == 0 && was_given(line, value))
        *value = -1;
}

void settle_options(source* input, const command_line* line) {
    meshlod_normal_options* normals = &input->options.normals;
    if (!normals->recalculate && (was_given(line, &normals->merge_angle) || was_given(line, &normals->split_angle)))
        fail_usage(line, "--merge-angle and --split-angle need --recalculate-normals");
    keep_explicit_zero(line, &normals->merge_angle);
    keep_explicit_zero(line, &normals->split_angle);
    for (int kind = 0; kind <= MESHLOD_ATTRIBUTE_COLOR; ++kind)
        keep_explicit_zero(line, &input->weights[kind]);

    input->shown_percent = -1;
    input->host.progress = is_terminal(stderr) ? show_progress : NULL;
    input->host.progress_user = input;
}

void open_source(source* input, const command_line* line, uint32_t flags) {
    settle_options(input, line);
    model* loaded = &input->model;
    flags |= input->positions_only ? MODEL_POSITIONS_ONLY : 0;
    flags |= (input->file_uvs ? MODEL_FILE_UVS : 0) | (input->file_materials ? MODEL_FILE_MATERIALS : 0);
    const double* origin = was_given(line, input->origin) ? input->origin : NULL;
    require(read_model_at(loaded, line->input, flags, origin, &last_message), line->input);
    if (!origin && is_recentred(loaded->origin))
        fprintf(
            stderr,
            "meshlod: floats cannot hold the model where it stands, so its positions are now from %.17g,%.17g,%.17g.\n",
            loaded->origin[0], loaded->origin[1], loaded->origin[2]);
    for (size_t a = 0; a < loaded->mesh.attribute_count; ++a)
        loaded->attributes[a].weight = input->weights[loaded->attributes[a].kind];
    if (input->lock_border)
        loaded->mesh.locks = lock_open_edges(&loaded->mesh);
}

void close_source(source* input) {
    free_model(&input->model);
}

void require_built(meshlod_result result, const source* input, const command_line* line) {
    if (input->shown_percent >= 0)
        fprintf(stderr, "\r%*s\r", BAR_WIDTH + 7, "");
    if (result == MESHLOD_ERROR_ARGUMENT)
        fail_usage(line, "%s", last_message.text);
    require_ok(result, line->input);
}
