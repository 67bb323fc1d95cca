// Runs the list of meshlod_get_joined_passes.
#include <stddef.h>

#include "passes.h"

static bool draws(uint32_t kind) {
    return kind == MESHLOD_PASS_RASTER || kind == MESHLOD_PASS_DRAW;
}

static void set_first_view(renderer* drawer, uint32_t first) {
    if (drawer->constants.first_view == first)
        return;
    drawer->constants.first_view = first;
    gpu_barrier(drawer->gpu);
    vkCmdUpdateBuffer(drawer->gpu->commands, drawer->frame.buffer, offsetof(example_frame, first_view), sizeof(first),
                      &first);
    gpu_barrier(drawer->gpu);
    count_time(drawer, MESHLOD_PASS_DRAW);
}

static void record_pass(renderer* drawer, const frame_options* options, meshlod_pass pass) {
    bool rasterized = is_rasterized(drawer, drawer->constants.first_view + pass.view);
    if (!draws(pass.kind)) {
        const char* pyramid = rasterized ? "raster_pyramid" : "scene_pyramid";
        const char* shader = pass.kind == MESHLOD_PASS_PYRAMID ? pyramid : options->shaders->select[pass.kind];
        gpu_use(&drawer->program, (gpu_shaders){shader, NULL, NULL});
        gpu_set_constants(&drawer->program, &pass, sizeof(pass));
        vkCmdDispatch(drawer->gpu->commands, pass.groups_x, pass.groups_y, 1);
    } else if (options->select_only) {
        return;
    } else if (pass.kind == MESHLOD_PASS_RASTER) {
        record_compute_raster(drawer, options, pass);
    } else if (rasterized) {
        record_hardware_raster(drawer, options, pass);
    } else {
        record_forward_draws(drawer, options, pass);
    }
}

// `next` is NULL after the last. Views draw side by side, and so could the two rasterizers, but for their timestamps.
static void end_pass(renderer* drawer, const meshlod_pass* pass, const meshlod_pass* next) {
    bool same_kind = next && next->kind == pass->kind;
    if (next && !draws(pass->kind) && !draws(next->kind))
        gpu_compute_barrier(drawer->gpu);
    else if (!same_kind)
        gpu_barrier(drawer->gpu);
    if (!same_kind)
        count_time(drawer, pass->kind);
}

void record_scene_passes(renderer* drawer, const frame_options* options, uint32_t first, uint32_t count) {
    const example_frame* frame = &drawer->constants;
    set_first_view(drawer, first);
    meshlod_pass passes[MESHLOD_MAX_JOINED_PASSES(EXAMPLE_MAX_VIEWS)];
    uint32_t pass_count = meshlod_get_joined_passes(passes, frame->scenes + first, count);
    for (uint32_t i = 0; i < pass_count; ++i) {
        record_pass(drawer, options, passes[i]);
        end_pass(drawer, &passes[i], i + 1 < pass_count ? &passes[i + 1] : NULL);
    }
    set_first_view(drawer, EXAMPLE_MAIN_VIEW);
    for (uint32_t view = first; view < first + count; ++view)
        if (frame->scenes[view].flags & MESHLOD_SCENE_OCCLUSION)
            drawer->pyramid_views[view] = frame->views[view];
}
