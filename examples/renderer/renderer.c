#include "renderer.h"

#include <stdlib.h>

#include "../vulkan/support.h"
#include "passes.h"

#define SHADER_NAMES(set, simple, look)                                                                       \
    {                                                                                                         \
        {"scene_reset", set "_walk", set "_persistent", set "_test", "scene_bin", "scene_sort"}, set "_mesh", \
            set "_mesh_256", set "_vertex", look "_raster", look "_raster_mesh", look "_raster_pixel",        \
            set "_bin_pixels", look "_shade", simple "_amplification", simple "_mesh", simple "_mesh_256",    \
            look "_rays", set "_ray_geometry"                                                                 \
    }

const shader_names* get_shaders(const renderer* drawer) {
    static const shader_names resident = SHADER_NAMES("scene", "simple", "scene"),
                              streamed = SHADER_NAMES("stream", "stream_simple", "stream"),
                              textured = SHADER_NAMES("stream", "stream_simple", "textured");
    if (drawer->meshes->has_materials)
        return &textured;
    return drawer->meshes->pool ? &streamed : &resident;
}

void make_renderer(renderer* out, gpu_device* gpu) {
    *out = (renderer){.gpu = gpu};
    gpu_binding bindings[GPU_MAX_BINDINGS] = {
        {GPU_B(0), &out->frame, NULL},     {GPU_U(0), &out->work, NULL},       {GPU_T(10), &out->work, NULL},
        {GPU_U(1), &out->pyramid, NULL},   {GPU_U(2), &out->requests, NULL},   {GPU_U(3), &out->log, NULL},
        {GPU_T(12), &out->bones, NULL},    {GPU_T(13), &out->pool, NULL},      {GPU_T(11), NULL, &out->depth},
        {GPU_U(4), &out->raster, NULL},    {GPU_U(5), &out->raster, NULL},     {GPU_T(14), &out->raster, NULL},
        {GPU_U(6), &out->pixels, NULL},    {GPU_T(15), &out->pixels, NULL},    {GPU_U(7), NULL, &out->color},
        {GPU_U(9), NULL, &out->reference}, {GPU_T(16), &out->materials, NULL}, {GPU_T(17), &out->material_table, NULL}};
    uint32_t count = 18;
    for (uint32_t i = 0; i < GEOMETRY_REGISTER_COUNT; ++i) {
        out->arrays[i] = gpu_make_buffer(gpu, NULL, 0);
        bindings[count++] = (gpu_binding){GPU_T(i), &out->arrays[i], NULL};
    }
    out->textures = gpu_make_texture_table(gpu);
    gpu_make_textured_program(&out->program, gpu, bindings, count, &out->textures);
    out->reference = gpu_make_image(gpu, GPU_COLOR_FORMAT, 1, 1);
    for (uint32_t i = 0; i < FRAME_SLOTS; ++i)
        out->slots[i].batch = gpu_make_batch(gpu);

    out->frame = gpu_make_buffer(gpu, NULL, sizeof(example_frame));
    gpu_buffer* empty[] = {&out->bones,    &out->work,   &out->pyramid, &out->log,       &out->pool,
                           &out->requests, &out->raster, &out->pixels,  &out->materials, &out->material_table};
    for (size_t i = 0; i < COUNT_OF(empty); ++i)
        *empty[i] = gpu_make_buffer(gpu, NULL, 0);
}

void release_renderer(renderer* drawer) {
    gpu_buffer* buffers[] = {&drawer->bones,  &drawer->frame,     &drawer->work,          &drawer->pyramid,
                             &drawer->log,    &drawer->pool,      &drawer->requests,      &drawer->raster,
                             &drawer->pixels, &drawer->materials, &drawer->material_table};
    for (size_t i = 0; i < COUNT_OF(buffers); ++i)
        gpu_release_buffer(drawer->gpu, buffers[i]);
    for (uint32_t i = 0; i < GEOMETRY_REGISTER_COUNT; ++i)
        gpu_release_buffer(drawer->gpu, &drawer->arrays[i]);
    gpu_release_image(drawer->gpu, &drawer->color);
    gpu_release_image(drawer->gpu, &drawer->depth);
    gpu_release_image(drawer->gpu, &drawer->reference);
    gpu_release_program(&drawer->program);
    gpu_release_texture_table(drawer->gpu, &drawer->textures);
    for (frame_slot* slot = drawer->slots; slot < drawer->slots + FRAME_SLOTS; ++slot) {
        gpu_release_batch(drawer->gpu, &slot->batch);
        gpu_release_buffer(drawer->gpu, &slot->staging);
        gpu_release_buffer(drawer->gpu, &slot->readback);
    }
    free(drawer->pool_copies.items);
    free(drawer->pool_bytes.items);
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

// The raster path shades last, so all its views share one set of passes. The others shade as they draw, and need the
// shadow maps first.
uint64_t record_passes(renderer* drawer, const frame_options* options) {
    frame_options all = *options;
    all.shaders = all.shaders ? all.shaders : get_shaders(drawer);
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
    record_comparison(drawer, &all);
    return tested;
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
