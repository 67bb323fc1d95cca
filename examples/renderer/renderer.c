#include "renderer.h"

#include <stdlib.h>

#include "../vulkan/support.h"
#include "passes.h"

#define SHADER_NAMES(set, simple)                                                                                      \
    {                                                                                                                  \
        {"scene_reset", set "_walk", set "_persistent", set "_test", "scene_bin", "scene_sort"}, set "_mesh",          \
            set "_mesh_256", set "_vertex", set "_raster", set "_raster_mesh", set "_raster_pixel", set "_bin_pixels", \
            set "_shade", simple "_amplification", simple "_mesh", simple "_mesh_256", set "_rays",                    \
            set "_ray_geometry"                                                                                        \
    }

const shader_names* get_shaders(const renderer* drawer) {
    static const shader_names resident = SHADER_NAMES("scene", "simple"),
                              streamed = SHADER_NAMES("stream", "stream_simple");
    return drawer->meshes->pool ? &streamed : &resident;
}

void make_renderer(renderer* out, gpu_device* gpu) {
    *out = (renderer){.gpu = gpu};
    gpu_binding bindings[GPU_MAX_BINDINGS] = {
        {GPU_B(0), &out->frame, NULL},   {GPU_U(0), &out->work, NULL},     {GPU_T(10), &out->work, NULL},
        {GPU_U(1), &out->pyramid, NULL}, {GPU_U(2), &out->requests, NULL}, {GPU_U(3), &out->log, NULL},
        {GPU_T(12), &out->bones, NULL},  {GPU_T(13), &out->pool, NULL},    {GPU_T(11), NULL, &out->depth},
        {GPU_U(4), &out->raster, NULL},  {GPU_U(5), &out->raster, NULL},   {GPU_T(14), &out->raster, NULL},
        {GPU_U(6), &out->pixels, NULL},  {GPU_T(15), &out->pixels, NULL},  {GPU_U(7), NULL, &out->color}};
    uint32_t count = 15;
    for (uint32_t i = 0; i < GEOMETRY_REGISTER_COUNT; ++i) {
        out->arrays[i] = gpu_make_buffer(gpu, NULL, 0);
        bindings[count++] = (gpu_binding){GPU_T(i), &out->arrays[i], NULL};
    }
    gpu_make_program(&out->program, gpu, bindings, count);

    out->frame = gpu_make_buffer(gpu, NULL, sizeof(example_frame));
    gpu_buffer* empty[] = {&out->bones, &out->work,     &out->pyramid, &out->log,
                           &out->pool,  &out->requests, &out->raster,  &out->pixels};
    for (size_t i = 0; i < COUNT_OF(empty); ++i)
        *empty[i] = gpu_make_buffer(gpu, NULL, 0);
}

void release_renderer(renderer* drawer) {
    gpu_buffer* buffers[] = {&drawer->bones, &drawer->frame,    &drawer->work,   &drawer->pyramid, &drawer->log,
                             &drawer->pool,  &drawer->requests, &drawer->raster, &drawer->pixels};
    for (size_t i = 0; i < COUNT_OF(buffers); ++i)
        gpu_release_buffer(drawer->gpu, buffers[i]);
    for (uint32_t i = 0; i < GEOMETRY_REGISTER_COUNT; ++i)
        gpu_release_buffer(drawer->gpu, &drawer->arrays[i]);
    gpu_release_image(drawer->gpu, &drawer->color);
    gpu_release_image(drawer->gpu, &drawer->depth);
    gpu_release_program(&drawer->program);
}

static void upload_array(renderer* drawer, uint32_t index, const void* data, size_t size) {
    gpu_reserve_buffer(drawer->gpu, &drawer->arrays[index], size);
    gpu_write_buffer(drawer->gpu, &drawer->arrays[index], 0, data, size);
}

void set_meshes(renderer* drawer, const geometry* meshes, const meshlod_hierarchy* hierarchies) {
    drawer->meshes = meshes;
    drawer->hierarchies = hierarchies;
    for (uint32_t i = GEOMETRY_MESHES; i < GEOMETRY_REGISTER_COUNT; ++i)
        upload_array(drawer, i, meshes->arrays[i].data, meshes->arrays[i].size);
}

void set_instances(renderer* drawer, const meshlod_instance* instances, uint32_t count) {
    drawer->instances = instances;
    drawer->instance_count = count;
    upload_array(drawer, 0, instances, count * sizeof(*instances));
}

static void record_views(renderer* drawer, const frame_options* options, uint32_t first, uint32_t end) {
    uint32_t together = options->views_apart ? 1 : end - first;
    for (; first < end; first += together)
        record_scene_passes(drawer, options, first, together);
}

static uint32_t larger(uint32_t a, uint32_t b) {
    return a > b ? a : b;
}

static meshlod_scene_report read_report(renderer* drawer, uint32_t view) {
    meshlod_scene_report report;
    size_t offset = drawer->constants.scenes[view].work_address * sizeof(uint32_t);
    gpu_read_buffer(drawer->gpu, &report, &drawer->work, offset, sizeof(report));
    return report;
}

static meshlod_scene_report read_log(renderer* drawer, uint64_t tested) {
    uint32_t log[EXAMPLE_LOG_HEADER_WORDS];
    gpu_read_buffer(drawer->gpu, log, &drawer->log, 0, sizeof(log));
    return (meshlod_scene_report){
        .meshlets_tested = saturate_count(tested), .meshlets_drawn = log[0], .triangles_drawn = log[1]};
}

static void add_cascade_report(frame_result* result, meshlod_scene_report cascade) {
    meshlod_scene_report* report = &result->report;
    report->overflow |= cascade.overflow;
    report->nodes_needed = larger(report->nodes_needed, cascade.nodes_needed);
    report->meshlets_needed = larger(report->meshlets_needed, cascade.meshlets_needed);
    report->visible_needed = larger(report->visible_needed, cascade.visible_needed);
    result->shadow_meshlets += cascade.meshlets_drawn;
}

// The raster path shades last, so all its views share one set of passes. The others shade as they draw, and need the
// shadow maps first.
frame_result render_frame(renderer* drawer, const meshlod_view* view, const frame_options* options) {
    frame_options all = *options;
    all.shaders = all.shaders ? all.shaders : get_shaders(drawer);
    begin_frame(drawer, view, &all);
    uint32_t view_count = drawer->constants.view_count;
    uint64_t tested = 0;
    record_views(drawer, &all, all.path == PATH_RASTER ? 0 : 1, view_count);
    if (all.path == PATH_SIMPLE)
        tested = record_simple_draws(drawer);
    else if (all.path == PATH_RAYS || (all.path == PATH_RASTER && all.ray_shadows))
        record_rays(drawer, &all);
    else if (all.path != PATH_RASTER)
        record_views(drawer, &all, 0, 1);
    else if (!all.select_only)
        record_shading(drawer, &all);

    frame_result result = end_frame(drawer);
    if (all.path != PATH_RAYS)
        result.report = all.path == PATH_SIMPLE ? read_log(drawer, tested) : read_report(drawer, EXAMPLE_MAIN_VIEW);
    for (uint32_t cascade = 1; cascade < view_count; ++cascade)
        add_cascade_report(&result, read_report(drawer, cascade));
    return result;
}

uint32_t* read_drawn_meshlets(renderer* drawer, draw_path path, uint32_t count) {
    meshlod_scene scene = drawer->constants.scenes[EXAMPLE_MAIN_VIEW];
    if (count > scene.max_visible)
        die("%u meshlets were drawn, and only %u logged", count, scene.max_visible);
    uint32_t* pairs = must_allocate(count, 2 * sizeof(uint32_t));
    uint32_t first = path == PATH_SIMPLE ? EXAMPLE_LOG_HEADER_WORDS : meshlod_visible_address(scene, 0);
    gpu_read_buffer(drawer->gpu, pairs, path == PATH_SIMPLE ? &drawer->log : &drawer->work, first * sizeof(uint32_t),
                    count * 2 * sizeof(uint32_t));
    return pairs;
}
