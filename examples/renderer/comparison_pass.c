// Keeps a reference frame's picture, or sets the picture against the one that was kept.
#include "passes.h"

void record_comparison(renderer* drawer, const frame_options* options) {
    const gpu_image* color = &drawer->color;
    if (options->is_reference) {
        VkImageCopy whole = {.srcSubresource = {color->aspect, 0, 0, 1},
                             .dstSubresource = {color->aspect, 0, 0, 1},
                             .extent = {color->width, color->height, 1}};
        vkCmdCopyImage(drawer->gpu->commands, color->image, VK_IMAGE_LAYOUT_GENERAL, drawer->reference.image,
                       VK_IMAGE_LAYOUT_GENERAL, 1, &whole);
    } else if (options->comparison != EXAMPLE_COMPARE_NONE) {
        example_comparison pass = {options->comparison, (uint32_t)(options->divide * (float)color->width), color->width,
                                   color->height};
        gpu_use(&drawer->program, (gpu_shaders){"compare", NULL, NULL});
        gpu_set_constants(&drawer->program, &pass, sizeof(pass));
        gpu_dispatch(drawer->gpu, (color->width - 1) / EXAMPLE_COMPARE_SIDE + 1,
                     (color->height - 1) / EXAMPLE_COMPARE_SIDE + 1);
    }
}
