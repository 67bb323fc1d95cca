// Draws a view's visible list into the visibility buffer or a shadow map, with both rasterizers.
#include "passes.h"

void record_compute_raster(renderer* drawer, const frame_options* options, meshlod_pass pass) {
    gpu_use(&drawer->program, (gpu_shaders){options->shaders->raster, NULL, NULL});
    for (pass.bin = 0; pass.bin < RASTER_BINS; ++pass.bin) {
        gpu_set_constants(&drawer->program, &pass, sizeof(pass));
        vkCmdDispatchIndirect(drawer->gpu->commands, drawer->work.buffer,
                              pass.arguments + pass.bin * sizeof(meshlod_bin));
    }
}

void record_hardware_raster(renderer* drawer, const frame_options* options, meshlod_pass pass) {
    const gpu_device* gpu = drawer->gpu;
    const meshlod_view* view = &drawer->constants.views[drawer->constants.first_view + pass.view];
    gpu_begin_drawing(gpu, NULL, NULL, NULL, view);
    gpu_set_viewport(gpu, view, EXAMPLE_VIEWPORT_MARGIN);
    gpu_use_without_targets(&drawer->program,
                            (gpu_shaders){NULL, options->shaders->raster_mesh, options->shaders->raster_pixel});
    for (pass.bin = 0; pass.bin < RASTER_BINS; ++pass.bin) {
        gpu_set_two_sided(gpu, pass.bin == 1);
        gpu_set_constants(&drawer->program, &pass, sizeof(pass));
        gpu->draw_mesh_tasks_indirect(gpu->commands, drawer->work.buffer,
                                      pass.arguments + pass.bin * sizeof(meshlod_bin), 1, 0);
    }
    vkCmdEndRendering(gpu->commands);
}
