#include "renderer.h"

#include <stddef.h>
#include <stdlib.h>

#include "../vulkan/support.h"

#define SMALL_MESHLET 128 // the limit of the shaders that have no suffix

// The names that make/gpu.mk compiles to.
typedef struct scene_shaders {
    const char* compute[MESHLOD_PASS_DRAW];
    const char *mesh, *large_mesh, *vertex;
} scene_shaders;

static const scene_shaders resident_shaders = {
    {"scene_reset", "scene_walk", "scene_persistent", "scene_test", "scene_bin", "scene_sort", "scene_pyramid"},
    "scene_mesh",
    "scene_mesh_256",
    "scene_vertex"};

static const scene_shaders streamed_shaders = {
    {"scene_reset", "stream_walk", "stream_persistent", "stream_test", "scene_bin", "scene_sort", "scene_pyramid"},
    "stream_mesh",
    "stream_mesh_256",
    "stream_vertex"};

void make_renderer(renderer* out, gpu_device* gpu) {
    *out = (renderer){.gpu = gpu};
    gpu_binding bindings[GPU_MAX_BINDINGS] = {
        {GPU_B(0), &out->frame, NULL},   {GPU_U(0), &out->work, NULL},       {GPU_T(10), &out->work, NULL},
        {GPU_U(1), &out->pyramid, NULL}, {GPU_U(2), &out->priorities, NULL}, {GPU_U(3), &out->log, NULL},
        {GPU_T(12), &out->tables, NULL}, {GPU_T(13), &out->pool, NULL},      {GPU_T(11), NULL, &out->depth}};
    uint32_t count = 9;
    for (uint32_t i = 0; i < GEOMETRY_REGISTER_COUNT; ++i) {
        out->arrays[i] = gpu_make_buffer(gpu, NULL, 0);
        bindings[count++] = (gpu_binding){GPU_T(i), &out->arrays[i], NULL};
    }
    gpu_make_program(&out->program, gpu, bindings, count);

    out->frame = gpu_make_buffer(gpu, NULL, sizeof(example_frame));
    gpu_buffer* empty[] = {&out->work, &out->pyramid, &out->log, &out->tables, &out->pool, &out->priorities};
    for (size_t i = 0; i < COUNT_OF(empty); ++i)
        *empty[i] = gpu_make_buffer(gpu, NULL, 0);
}

void release_renderer(renderer* drawer) {
    gpu_buffer* buffers[] = {&drawer->frame,  &drawer->work, &drawer->pyramid,   &drawer->log,
                             &drawer->tables, &drawer->pool, &drawer->priorities};
    for (size_t i = 0; i < COUNT_OF(buffers); ++i)
        gpu_release_buffer(drawer->gpu, buffers[i]);
    for (uint32_t i = 0; i < GEOMETRY_REGISTER_COUNT; ++i)
        gpu_release_buffer(drawer->gpu, &drawer->arrays[i]);
    gpu_release_image(drawer->gpu, &drawer->color);
    gpu_release_image(drawer->gpu, &drawer->depth);
    gpu_release_program(&drawer->program);
}

static void resize_image(gpu_device* gpu, gpu_image* image, VkFormat format, const meshlod_view* view) {
    if (image->width == (uint32_t)view->width && image->height == (uint32_t)view->height)
        return;
    gpu_release_image(gpu, image);
    *image = gpu_make_image(gpu, format, (uint32_t)view->width, (uint32_t)view->height);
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

void begin_frame(renderer* drawer, const meshlod_view* view, const frame_options* options) {
    gpu_device* gpu = drawer->gpu;
    meshlod_message message;
    must_succeed(meshlod_make_scene(&drawer->scene, drawer->instance_count, view,
                                    drawer->has_pyramid ? &drawer->previous_view : NULL, &options->scene, &message),
                 "the scene", &message);
    example_frame frame = {*view, drawer->scene, options->color, drawer->scene.max_visible, 0, 0};
    if (options->path == PATH_SIMPLE) {
        gpu_reserve_buffer(gpu, &drawer->log, (EXAMPLE_LOG_HEADER_WORDS + 2 * frame.log_capacity) * sizeof(uint32_t));
    } else {
        gpu_reserve_buffer(gpu, &drawer->work, drawer->scene.work_size);
        gpu_reserve_buffer(gpu, &drawer->pyramid, drawer->scene.pyramid_size);
    }
    resize_image(gpu, &drawer->color, GPU_COLOR_FORMAT, view);
    resize_image(gpu, &drawer->depth, GPU_DEPTH_FORMAT, view);

    gpu_begin(gpu);
    vkCmdUpdateBuffer(gpu->commands, drawer->frame.buffer, 0, sizeof(frame), &frame);
    vkCmdFillBuffer(gpu->commands, drawer->log.buffer, 0, EXAMPLE_LOG_HEADER_WORDS * sizeof(uint32_t), 0);
    vkCmdFillBuffer(gpu->commands, drawer->priorities.buffer, 0, VK_WHOLE_SIZE, 0);
    gpu_barrier(gpu);
}

// Nothing that is drawn has an alpha of 0, so a picture shows where the background is.
void begin_targets(const renderer* drawer, const meshlod_view* view, bool clear) {
    static const float background[4] = {0.11f, 0.13f, 0.17f, 0};
    gpu_begin_drawing(drawer->gpu, &drawer->color, &drawer->depth, clear ? background : NULL, view);
}

static bool has_large_meshlets(const geometry* meshes) {
    return meshes->max_meshlet_vertices > SMALL_MESHLET || meshes->max_meshlet_triangles > SMALL_MESHLET;
}

void use_material(const renderer* drawer, uint32_t material) {
    const uint32_t* two_sided = drawer->meshes->arrays[GEOMETRY_TWO_SIDED_MATERIALS].data;
    gpu_set_two_sided(drawer->gpu, two_sided[material]);
}

// Instances `first` to `first + count - 1` are all of one mesh.
static void draw_run(renderer* drawer, const meshlod_hierarchy* hierarchy, uint32_t first, uint32_t count) {
    for (uint32_t m = 0; m < hierarchy->material_count; ++m) {
        use_material(drawer, hierarchy->materials[m].material);
        meshlod_draw draw;
        for (uint32_t i = 0; meshlod_get_draw(&draw, i, &hierarchy->materials[m], first, count); ++i) {
            gpu_set_constants(&drawer->program, &draw, sizeof(draw));
            drawer->gpu->draw_mesh_tasks(drawer->gpu->commands, draw.groups_x, draw.groups_y, 1);
        }
    }
}

static frame_result render_simply(renderer* drawer, const meshlod_view* view) {
    gpu_device* gpu = drawer->gpu;
    uint32_t start = gpu_mark_time(gpu);
    begin_targets(drawer, view, true);
    const char* mesh_shader = has_large_meshlets(drawer->meshes) ? "simple_mesh_256" : "simple_mesh";
    gpu_use(&drawer->program, (gpu_shaders){"simple_amplification", mesh_shader, "pixel"});
    uint64_t tested = 0;
    for (uint32_t first = 0, end = 0; first < drawer->instance_count; first = end) {
        uint32_t mesh = drawer->instances[first].mesh;
        while (end < drawer->instance_count && drawer->instances[end].mesh == mesh)
            ++end;
        if (mesh != MESHLOD_NONE) {
            draw_run(drawer, &drawer->hierarchies[mesh], first, end - first);
            tested += (uint64_t)drawer->hierarchies[mesh].meshlet_count * (end - first);
        }
    }
    gpu_end_drawing(gpu);
    uint32_t end = gpu_mark_time(gpu);
    gpu_submit(gpu, VK_NULL_HANDLE);

    frame_result result = {.report.meshlets_tested = saturate_count(tested)};
    result.milliseconds[MESHLOD_PASS_DRAW] = gpu_milliseconds(gpu, start, end);
    uint32_t log[EXAMPLE_LOG_HEADER_WORDS];
    gpu_read_buffer(gpu, log, &drawer->log, 0, sizeof(log));
    result.report.meshlets_drawn = log[0];
    result.report.triangles_drawn = log[1];
    return result;
}

static void draw_bins(renderer* drawer, const scene_shaders* shaders, meshlod_pass pass, draw_path path) {
    const gpu_device* gpu = drawer->gpu;
    const char* mesh_shader = has_large_meshlets(drawer->meshes) ? shaders->large_mesh : shaders->mesh;
    gpu_use(&drawer->program, path == PATH_VERTEX ? (gpu_shaders){shaders->vertex, NULL, "pixel"}
                                                  : (gpu_shaders){NULL, mesh_shader, "pixel"});
    for (pass.bin = 0; pass.bin < drawer->scene.bin_count && pass.bin < drawer->meshes->material_count; ++pass.bin) {
        use_material(drawer, pass.bin);
        gpu_set_constants(&drawer->program, &pass, sizeof(pass));
        size_t offset = pass.arguments + pass.bin * sizeof(meshlod_bin);
        if (path == PATH_VERTEX)
            vkCmdDrawIndirect(gpu->commands, drawer->work.buffer, offset + offsetof(meshlod_bin, vertex_count), 1, 0);
        else
            gpu->draw_mesh_tasks_indirect(gpu->commands, drawer->work.buffer, offset, 1, 0);
    }
}

static void record_pass(renderer* drawer, const meshlod_view* view, const frame_options* options, meshlod_pass pass) {
    const scene_shaders* shaders = drawer->meshes->table_words > 0 ? &streamed_shaders : &resident_shaders;
    if (pass.kind != MESHLOD_PASS_DRAW) {
        gpu_use(&drawer->program, (gpu_shaders){shaders->compute[pass.kind], NULL, NULL});
        gpu_set_constants(&drawer->program, &pass, sizeof(pass));
        gpu_dispatch(drawer->gpu, pass.groups_x, pass.groups_y);
    } else if (!options->select_only) {
        begin_targets(drawer, view, pass.phase == 0);
        draw_bins(drawer, shaders, pass, options->path);
        gpu_end_drawing(drawer->gpu);
    }
}

static frame_result render_scene(renderer* drawer, const meshlod_view* view, const frame_options* options) {
    gpu_device* gpu = drawer->gpu;
    meshlod_pass passes[MESHLOD_MAX_PASSES];
    uint32_t pass_count = meshlod_get_passes(passes, &drawer->scene);
    uint32_t kind_before[GPU_MAX_TIMESTAMPS] = {0};
    uint32_t mark = gpu_mark_time(gpu);
    for (uint32_t i = 0; i < pass_count; ++i) {
        record_pass(drawer, view, options, passes[i]);
        if (i + 1 == pass_count || passes[i + 1].kind != passes[i].kind) {
            mark = gpu_mark_time(gpu);
            kind_before[mark] = passes[i].kind;
        }
    }
    gpu_submit(gpu, VK_NULL_HANDLE);

    frame_result result = {0};
    for (; mark > 0; --mark)
        result.milliseconds[kind_before[mark]] += gpu_milliseconds(gpu, mark - 1, mark);
    gpu_read_buffer(gpu, &result.report, &drawer->work, 0, sizeof(result.report));
    if (drawer->scene.flags & MESHLOD_SCENE_OCCLUSION) {
        drawer->previous_view = *view;
        drawer->has_pyramid = true;
    }
    return result;
}

frame_result render_frame(renderer* drawer, const meshlod_view* view, const frame_options* options) {
    begin_frame(drawer, view, options);
    return options->path == PATH_SIMPLE ? render_simply(drawer, view) : render_scene(drawer, view, options);
}

double selection_milliseconds(const frame_result* result) {
    double sum = 0;
    for (uint32_t kind = 0; kind < MESHLOD_PASS_DRAW; ++kind)
        sum += result->milliseconds[kind];
    return sum;
}

uint32_t* read_drawn_meshlets(renderer* drawer, draw_path path, uint32_t count) {
    if (count > drawer->scene.max_visible)
        die("%u meshlets were drawn, and only %u logged", count, drawer->scene.max_visible);
    uint32_t* pairs = must_allocate(count, 2 * sizeof(uint32_t));
    uint32_t first = path == PATH_SIMPLE ? EXAMPLE_LOG_HEADER_WORDS : meshlod_visible_address(drawer->scene, 0);
    gpu_read_buffer(drawer->gpu, pairs, path == PATH_SIMPLE ? &drawer->log : &drawer->work, first * sizeof(uint32_t),
                    count * 2 * sizeof(uint32_t));
    return pairs;
}
