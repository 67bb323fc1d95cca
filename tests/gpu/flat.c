#include "flat.h"

void run_pass(renderer* drawer, const char* shader, meshlod_pass pass) {
    gpu_use(&drawer->program, (gpu_shaders){shader, NULL, NULL});
    gpu_set_constants(&drawer->program, &pass, sizeof(pass));
    gpu_dispatch(drawer->gpu, pass.groups_x, 1);
}

frame_result select_flat(renderer* drawer, const meshlod_view* view, const frame_options* options) {
    begin_frame(drawer, view, options);
    uint32_t groups = drawer->constants.scenes->thread_groups;
    run_pass(drawer, "scene_reset", (meshlod_pass){.groups_x = groups});
    for (uint32_t mesh = 0; mesh < drawer->meshes->mesh_count; ++mesh)
        run_pass(drawer, "test_flat",
                 (meshlod_pass){.groups_x = groups, .step = drawer->hierarchies[mesh].meshlet_count, .bin = mesh});
    run_pass(drawer, "scene_test", (meshlod_pass){.groups_x = groups});
    run_pass(drawer, "scene_sort", (meshlod_pass){.groups_x = groups});
    count_time(drawer, MESHLOD_PASS_TEST);

    frame_result result = end_frame(drawer);
    gpu_read_buffer(drawer->gpu, &result.report, &drawer->work, 0, sizeof(result.report));
    return result;
}
