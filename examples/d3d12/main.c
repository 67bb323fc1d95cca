// Streams and draws built files with Direct3D 12. Start with scene.hlsl, scene_path.c and streaming.c: most of the rest
// is what an engine has already. minimal.c is a program of its own, and the place to see the least that works.
#include "check.h"
#include "window.h"

#define MOST_BUDGET 4000 // MiB, so that the pool is one buffer

static const command sample_command = {
    .program = "meshlod-d3d12",
    .usage = "FILE.mlod... [-o OUT.png] [options]",
    .summary = "Draws built files in a window, where the wheel zooms and Escape closes it. With -o it opens none, and\n"
               "fails unless the GPU draws what the CPU does, with no message from the debug layer.",
    .max_inputs = MESHLOD_MAX_LEVELS};

int main(int argc, char** argv) {
    renderer_options options = {0};
    uint32_t instance_count = 0, validate = 0;
    float budget = 256;
    command_line line = {.command = &sample_command, .words = argv + (argc > 0)};
    add_option(&line, "--path", "scene|vertex|raster|simple", OPTION_CHOICE, &options.path, "default scene");
    add_option(&line, "--instances", "N", OPTION_COUNT, &instance_count, "a grid of the files; default one of each");
    add_option(&line, "--budget", "MB", OPTION_NUMBER, &budget, "for streamed pages; default 256");
    add_option(&line, "--persistent", "", OPTION_SWITCH, &options.persistent, "walk the trees with persistent threads");
    add_option(&line, "--validate", "", OPTION_SWITCH, &validate, "the debug layer, with GPU-based validation");
    parse_command_line(&line);
    if (!was_given(&line, &instance_count))
        instance_count = line.input_count;
    if (instance_count < 1 || instance_count > MESHLOD_MAX_INSTANCES)
        fail_usage(&line, "--instances goes from 1 to %u", MESHLOD_MAX_INSTANCES);
    if (budget > MOST_BUDGET)
        fail_usage(&line, "--budget goes up to %d", MOST_BUDGET);
    options.budget = (uint64_t)((double)budget * (1 << 20));
    options.gpu_based_validation = validate;
    options.debug_layer = validate || line.output;

    sample_world world = open_world(line.inputs, line.input_count, instance_count);
    if (line.output || options.path == PATH_SIMPLE)
        load_whole_meshes(&world);
    static sample_renderer renderer;
    make_renderer(&renderer, &world, options);
    bool passed = true;
    if (line.output)
        passed = check_renderer(&renderer, line.output);
    else
        run_window(&renderer);
    release_world(&world);
    return passed && renderer.gpu.debug_message_count == 0 ? 0 : 1;
}
