// The start and the end of a frame: its constants, the sizes of its buffers, and its times.
#include <string.h>

#include "../vulkan/support.h"
#include "passes.h"

bool is_rasterized(const renderer* drawer, uint32_t view) {
    return drawer->constants.scenes[view].flags & MESHLOD_SCENE_RASTER;
}

static void make_constants(renderer* drawer, const meshlod_view* view, const frame_options* options) {
    example_frame* frame = &drawer->constants;
    *frame = (example_frame){.view_count = options->cascades ? EXAMPLE_MAX_VIEWS : 1, .color = options->color};
    frame->has_materials = drawer->meshes && drawer->meshes->has_materials;
    frame->views[EXAMPLE_MAIN_VIEW] = *view;
    if (options->cascades)
        memcpy(frame->views + 1, options->cascades, EXAMPLE_CASCADES * sizeof(*view));
    meshlod_message message;
    for (uint32_t i = 0; i < frame->view_count; ++i) {
        meshlod_scene_options scene = options->scene;
        if (i != EXAMPLE_MAIN_VIEW || options->path == PATH_RASTER) {
            scene.flags |= MESHLOD_SCENE_RASTER;
            scene.bin_count = RASTER_BINS;
        }
        must_succeed(meshlod_make_scene(&frame->scenes[i], drawer->instance_count, &frame->views[i],
                                        &drawer->pyramid_views[i], &scene, &message),
                     "the scene", &message);
    }
    must_succeed(meshlod_join_scenes(frame->scenes, frame->view_count, &message), "the scene", &message);
    frame->log_capacity = frame->scenes[EXAMPLE_MAIN_VIEW].max_visible;
}

static void resize_image(gpu_device* gpu, gpu_image* image, VkFormat format, const meshlod_view* view) {
    if (image->width == meshlod_draw_width(*view) && image->height == meshlod_draw_height(*view))
        return;
    gpu_release_image(gpu, image);
    *image = gpu_make_image(gpu, format, meshlod_draw_width(*view), meshlod_draw_height(*view));
}

static uint32_t count_pixels(const meshlod_view* view) {
    return meshlod_draw_width(*view) * meshlod_draw_height(*view);
}

// In bytes; 0 if no view is rasterized.
static size_t get_raster_size(const renderer* drawer) {
    const example_frame* frame = &drawer->constants;
    if (!is_rasterized(drawer, frame->view_count - 1))
        return 0;
    return sizeof(uint32_t) * example_raster_address(frame->view_count, count_pixels(&frame->views[EXAMPLE_MAIN_VIEW]),
                                                     count_pixels(&frame->views[frame->view_count - 1]));
}

static void size_buffers(renderer* drawer, const frame_options* options) {
    gpu_device* gpu = drawer->gpu;
    const example_frame* frame = &drawer->constants;
    if (get_raster_size(drawer) > 0 && !gpu->abilities.compute_raster)
        die("%s lacks what the raster path and shadows need: mesh shaders, 64-bit atomics and 8 subpixel bits",
            gpu->properties.deviceName);
    if (options->path == PATH_SIMPLE)
        gpu_reserve_buffer(gpu, &drawer->log, (EXAMPLE_LOG_HEADER_WORDS + 2 * frame->log_capacity) * sizeof(uint32_t));
    if (options->path != PATH_SIMPLE || options->cascades) {
        gpu_reserve_buffer(gpu, &drawer->work, frame->scenes->work_size);
        gpu_reserve_buffer(gpu, &drawer->pyramid, frame->scenes->pyramid_size);
    }
    if (options->path == PATH_RASTER)
        gpu_reserve_buffer(gpu, &drawer->pixels, make_pixel_passes(drawer).buffer_size);
    gpu_reserve_buffer(gpu, &drawer->raster, get_raster_size(drawer));
    resize_image(gpu, &drawer->color, GPU_COLOR_FORMAT, &frame->views[EXAMPLE_MAIN_VIEW]);
    if (options->is_reference)
        resize_image(gpu, &drawer->reference, GPU_COLOR_FORMAT, &frame->views[EXAMPLE_MAIN_VIEW]);
    resize_image(gpu, &drawer->depth, GPU_DEPTH_FORMAT, &frame->views[EXAMPLE_MAIN_VIEW]);
}

void prepare_frame(renderer* drawer, const meshlod_view* view, const frame_options* options) {
    make_constants(drawer, view, options);
    size_buffers(drawer, options);
}

void record_frame_start(renderer* drawer, const frame_options* options) {
    gpu_device* gpu = drawer->gpu;
    vkCmdUpdateBuffer(gpu->commands, drawer->frame.buffer, 0, sizeof(drawer->constants), &drawer->constants);
    vkCmdFillBuffer(gpu->commands, drawer->log.buffer, 0, EXAMPLE_LOG_HEADER_WORDS * sizeof(uint32_t), 0);
    if (options->comparison == EXAMPLE_COMPARE_NONE)
        vkCmdFillBuffer(gpu->commands, drawer->requests.buffer, 0, VK_WHOLE_SIZE, 0);
    gpu_barrier(gpu);
    gpu_mark_time(gpu);
    if (get_raster_size(drawer) > 0) {
        vkCmdFillBuffer(gpu->commands, drawer->raster.buffer, 0, get_raster_size(drawer), 0);
        gpu_barrier(gpu);
        count_time(drawer, MESHLOD_PASS_RASTER);
    }
}

void count_time(renderer* drawer, uint32_t kind) {
    drawer->kinds_before_mark[gpu_mark_time(drawer->gpu)] = kind;
}

frame_result read_times(const gpu_device* gpu, const gpu_batch* batch, const uint32_t* kinds_before_mark,
                        uint32_t mark_count) {
    frame_result result = {0};
    for (uint32_t mark = 1; mark < mark_count; ++mark)
        result.milliseconds[kinds_before_mark[mark]] += gpu_milliseconds(gpu, batch, mark - 1, mark);
    return result;
}

void begin_frame(renderer* drawer, const meshlod_view* view, const frame_options* options) {
    prepare_frame(drawer, view, options);
    gpu_begin(drawer->gpu);
    record_frame_start(drawer, options);
}

frame_result end_frame(renderer* drawer) {
    gpu_device* gpu = drawer->gpu;
    gpu_submit(gpu, VK_NULL_HANDLE);
    return read_times(gpu, gpu->batch, drawer->kinds_before_mark, gpu->timestamp_count);
}

static double add_times(const frame_result* result, uint32_t kind_count) {
    double sum = 0;
    for (uint32_t kind = 0; kind < kind_count; ++kind)
        sum += result->milliseconds[kind];
    return sum;
}

double selection_milliseconds(const frame_result* result) {
    return add_times(result, MESHLOD_PASS_DRAW);
}

double frame_milliseconds(const frame_result* result) {
    return add_times(result, PASS_KINDS);
}
