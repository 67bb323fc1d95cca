// Sorts the visibility buffer's pixels by material, and shades each material's in a dispatch of its own.
#include "../vulkan/support.h"
#include "passes.h"

// The bin after the materials' is the background.
meshlod_pixel_passes make_pixel_passes(const renderer* drawer) {
    meshlod_pixel_options options = {.bin_count = drawer->meshes->material_count + 1};
    meshlod_pixel_passes passes;
    meshlod_message message;
    must_succeed(meshlod_make_pixel_passes(&passes, &drawer->constants.views[EXAMPLE_MAIN_VIEW], &options, &message),
                 "shading", &message);
    return passes;
}

void record_shading(renderer* drawer, const frame_options* options) {
    const gpu_device* gpu = drawer->gpu;
    meshlod_pixel_passes pixels = make_pixel_passes(drawer);
    gpu_use(&drawer->program, (gpu_shaders){options->shaders->bin_pixels, NULL, NULL});
    for (uint32_t i = 0; i < pixels.pass_count; ++i) {
        gpu_set_constants(&drawer->program, &pixels.passes[i], sizeof(pixels.passes[i]));
        vkCmdDispatch(gpu->commands, pixels.passes[i].groups_x, pixels.passes[i].groups_y, 1);
        (i + 1 < pixels.pass_count ? gpu_compute_barrier : gpu_barrier)(gpu);
    }
    count_time(drawer, PASS_BIN_PIXELS);

    // No two bins write one pixel, so they need no barrier between them.
    gpu_use(&drawer->program, (gpu_shaders){options->shaders->shade, NULL, NULL});
    for (meshlod_pixel_pass pass = pixels.shading; pass.bin < pass.bin_count; ++pass.bin) {
        gpu_set_constants(&drawer->program, &pass, sizeof(pass));
        vkCmdDispatchIndirect(gpu->commands, drawer->pixels.buffer, pass.bin * sizeof(meshlod_pixel_bin));
    }
    gpu_barrier(gpu);
    count_time(drawer, PASS_SHADE);
}
