#include "flat.h"

void run_pass(renderer* drawer, const char* shader, meshlod_pass pass) {
    gpu_use(&drawer->program, (gpu_shaders){shader, NULL, NULL});
    gpu_set_constants(&drawer->program, &pass, sizeof(pass));
    gpu_dispatch(drawer->gpu, pass.groups_x, 1);
}

frame_result select_flat(renderer* drawer, const meshlod_view* view, const frame_options* options) {
    begin_frame(drawer, view, options);
    uint32_t groups = drawer->scene.thread_groups;
    uint32_t start = gpu_mark_time(drawer->gpu);
    run_pass(drawer, "scene_reset", (meshlod_pass){.groups_x = groups});
    for (uint32_t mesh = 0; mesh < drawer->meshes->mesh_count; ++mesh)
        run_pass(drawer, "test_flat",
                 (meshlod_pass){.groups_x = groups, .step = drawer->hierarchies[mesh].meshlet_count, .bin = mesh});
    run_pass(drawer, "scene_bin", (meshlod_pass){.groups_x = drawer->scene.bin_count});
    run_pass(drawer, "scene_sort", (meshlod_pass){.groups_x = groups});
    uint32_t end = gpu_mark_time(drawer->gpu);
    gpu_submit(drawer->gpu, VK_NULL_HANDLE);

    frame_result result = {0};
    result.milliseconds[MESHLOD_PASS_TEST] = gpu_milliseconds(drawer->gpu, start, end);
    gpu_read_buffer(drawer->gpu, &result.report, &drawer->work, 0, sizeof(result.report));
    return result;
}
