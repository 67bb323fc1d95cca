// The passes that sort a view's pixels by material.
#include "../api/scene.h"
#include "../core/base.h"

static meshlod_result ml_check_pixel_passes(const meshlod_view* view, const meshlod_pixel_options* options,
                                            meshlod_message* message) {
    uint32_t width = meshlod_draw_width(*view), height = meshlod_draw_height(*view);
    if (width == 0 || height == 0)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "the view has no viewport: fill it with meshlod_make_view");
    if (ml_max(width, height) > MESHLOD_MAX_RASTER_SIDE)
        return ml_fail(message, MESHLOD_ERROR_LIMIT, "the viewport is %u by %u pixels, and at most %u a side", width,
                       height, MESHLOD_MAX_RASTER_SIDE);
    if (options->bin_count > MESHLOD_MAX_PIXEL_BINS)
        return ml_fail(message, MESHLOD_ERROR_LIMIT, "the pixels' bin_count is %u, and at most %u", options->bin_count,
                       MESHLOD_MAX_PIXEL_BINS);
    return ml_check_reserved(options->reserved, sizeof(options->reserved), "meshlod_pixel_options", message);
}

static void ml_add_pixel_pass(meshlod_pixel_passes* passes, uint32_t step, uint32_t groups_x, uint32_t groups_y) {
    meshlod_pixel_pass* pass = &passes->passes[passes->pass_count++];
    *pass = passes->shading;
    pass->step = step;
    pass->groups_x = groups_x;
    pass->groups_y = groups_y;
}

meshlod_result meshlod_make_pixel_passes(meshlod_pixel_passes* passes, const meshlod_view* view,
                                         const meshlod_pixel_options* options, meshlod_message* message) {
    ml_clear_message(message);
    if (passes)
        ML_ZERO(*passes);
    if (!passes || !view)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "the %s NULL", passes ? "view is" : "passes are");
    meshlod_pixel_options defaults;
    ML_ZERO(defaults);
    options = options ? options : &defaults;
    meshlod_result result = ml_check_pixel_passes(view, options, message);
    if (result != MESHLOD_OK)
        return result;

    uint32_t bins = passes->shading.bin_count = ml_max(options->bin_count, 1);
    uint32_t width = passes->shading.width = meshlod_draw_width(*view);
    uint32_t height = passes->shading.height = meshlod_draw_height(*view);
    passes->buffer_size = 4 * meshlod_pixel_address_(bins, width * height);

    uint32_t threads = MESHLOD_PIXEL_TILE_ * MESHLOD_PIXEL_TILE_;
    uint32_t columns = ml_divide_up(width, MESHLOD_PIXEL_TILE_), rows = ml_divide_up(height, MESHLOD_PIXEL_TILE_);
    ml_add_pixel_pass(passes, MESHLOD_PIXELS_CLEAR_, ml_divide_up(meshlod_pixel_address_(bins, 0), threads), 1);
    ml_add_pixel_pass(passes, MESHLOD_PIXELS_COUNT_, columns, rows);
    ml_add_pixel_pass(passes, MESHLOD_PIXELS_PLACE_, ml_divide_up(bins, threads), 1);
    ml_add_pixel_pass(passes, MESHLOD_PIXELS_LIST_, columns, rows);
    return MESHLOD_OK;
}
