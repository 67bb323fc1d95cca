// The host's side of scene.hlsl. A frame streams, selects and draws in two phases, and shades.
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "renderer.h"

#define WRITTEN D3D12_RESOURCE_STATE_UNORDERED_ACCESS
#define READ D3D12_RESOURCE_STATE_NON_PIXEL_SHADER_RESOURCE
#define READ_WITH_ARGUMENTS (READ | D3D12_RESOURCE_STATE_INDIRECT_ARGUMENT)

static void make_pipelines(sample_renderer* r) {
    static const char* const compute[] = {[MESHLOD_PASS_RESET] = "scene_meshlod_reset_main",
                                          [MESHLOD_PASS_WALK] = "scene_meshlod_walk_main",
                                          [MESHLOD_PASS_PERSISTENT] = "scene_meshlod_persistent_main",
                                          [MESHLOD_PASS_TEST] = "scene_meshlod_test_main",
                                          [MESHLOD_PASS_BIN] = "scene_meshlod_bin_main",
                                          [MESHLOD_PASS_SORT] = "scene_meshlod_sort_main",
                                          [MESHLOD_PASS_PYRAMID] = "scene_meshlod_pyramid_main"};
    static const draw_shaders draws[] = {
        [PATH_SCENE] = {.mesh = "scene_meshlod_list_mesh_main", .pixel = "scene_id_main", .format = ID_FORMAT},
        [PATH_VERTEX] = {.vertex = "scene_meshlod_list_vertex_main", .pixel = "scene_id_main", .format = ID_FORMAT},
        [PATH_RASTER] = {.mesh = "scene_meshlod_raster_mesh_main", .pixel = "scene_meshlod_raster_pixel_main"}};
    gpu_context* gpu = &r->gpu;
    scene_path* s = &r->scene;
    for (size_t kind = 0; kind < ARRAYSIZE(compute); ++kind)
        s->passes[kind] = make_compute_pipeline(gpu, r->root, compute[kind]);
    s->passes[MESHLOD_PASS_DRAW] = make_draw_pipeline(gpu, r->root, draws[r->options.path]);
    if (r->options.path == PATH_RASTER)
        s->passes[MESHLOD_PASS_RASTER] = make_compute_pipeline(gpu, r->root, "scene_meshlod_raster_main");
    s->clear = make_compute_pipeline(gpu, r->root, "scene_clear_main");
    s->bin_pixels = make_compute_pipeline(gpu, r->root, "scene_meshlod_bin_pixels_main");
    s->shade = make_compute_pipeline(gpu, r->root, "scene_shade_main");
    s->mark = make_compute_pipeline(gpu, r->root, "scene_mark_main");

    s->dispatch_signature = make_command_signature(gpu, D3D12_INDIRECT_ARGUMENT_TYPE_DISPATCH);
    s->draw_signature =
        make_command_signature(gpu, r->options.path == PATH_VERTEX ? D3D12_INDIRECT_ARGUMENT_TYPE_DRAW
                                                                   : D3D12_INDIRECT_ARGUMENT_TYPE_DISPATCH_MESH);
}

static void make_scene(sample_renderer* r, const meshlod_view* view, bool occlusion) {
    scene_path* s = &r->scene;
    meshlod_scene_options options = s->options;
    options.flags |= occlusion ? MESHLOD_SCENE_OCCLUSION : 0;
    require_ok(meshlod_make_scene(&r->frame.scene, r->world->instance_count, view,
                                  s->has_pyramid ? &r->frame.view : NULL, &options, &last_message),
               "the scene");
    r->frame.view = *view;
}

// The sizes follow from the options and the viewport, and occlusion needs the most.
static void make_buffers(sample_renderer* r) {
    scene_path* s = &r->scene;
    meshlod_view view = look_at_world(r->world, 0, 1);
    make_scene(r, &view, true);
    meshlod_pixel_options bins = {.bin_count = r->world->material_count + 1};
    require_ok(meshlod_make_pixel_passes(&s->pixel_passes, &view, &bins, &last_message), "the pixel bins");
    s->work = make_buffer(&r->gpu, D3D12_HEAP_TYPE_DEFAULT, r->frame.scene.work_size);
    s->pyramid = make_buffer(&r->gpu, D3D12_HEAP_TYPE_DEFAULT, r->frame.scene.pyramid_size);
    s->pixels = make_buffer(&r->gpu, D3D12_HEAP_TYPE_DEFAULT, s->pixel_passes.buffer_size);
    s->visibility = make_buffer(&r->gpu, D3D12_HEAP_TYPE_DEFAULT, r->frame.uses_atomics ? 8 * WIDTH * HEIGHT : 0);
}

void make_scene_path(sample_renderer* r) {
    scene_path* s = &r->scene;
    size_t size = sizeof(meshlod_instance) * r->world->instance_count;
    meshlod_instance* instances = memcpy(must_allocate(size, 1), r->world->instances, size);
    s->streamer = make_streamer(&r->gpu, r->world, instances, r->options.budget);
    r->instances = upload(&r->gpu, instances, size);
    free(instances);

    r->frame.uses_atomics = r->options.path == PATH_RASTER;
    r->frame.request_words = (uint32_t)(s->streamer.pool->request_size / 4);
    s->options = (meshlod_scene_options){.flags = (r->frame.uses_atomics ? MESHLOD_SCENE_RASTER : 0) |
                                                  (r->options.persistent ? MESHLOD_SCENE_PERSISTENT : 0),
                                         .tree_height = s->streamer.pool->tree_height,
                                         .max_meshlet_triangles = s->streamer.pool->max_meshlet_triangles};
    make_buffers(r);
    make_pipelines(r);
}

static void bind_buffers(sample_renderer* r) {
    scene_path* s = &r->scene;
    begin_frame(r);
    bind_readable(r, 1, &s->streamer.words);
    bind_readable(r, 2, &s->work);
    bind_readable(r, 3, &s->pixels);
    bind_writable(r, 1, &s->work);
    bind_writable(r, 2, &s->pyramid);
    bind_writable(r, 3, &s->streamer.requests);
    bind_writable(r, 4, &s->pixels);
    bind_writable(r, 5, &s->visibility);
    use_as(&r->gpu, &s->streamer.words, READ);
}

// Both kinds of constants, meshlod_pass and meshlod_pixel_pass, are eight words.
static void set_compute(sample_renderer* r, ID3D12PipelineState* pipeline, const void* constants) {
    ID3D12GraphicsCommandList6_SetPipelineState(r->gpu.list, pipeline);
    ID3D12GraphicsCommandList6_SetComputeRoot32BitConstants(r->gpu.list, ROOT_CONSTANTS, 8, constants, 0);
}

static void run_utility(sample_renderer* r, ID3D12PipelineState* pipeline, uint32_t threads) {
    set_compute(r, pipeline, &(meshlod_pass){.step = threads});
    ID3D12GraphicsCommandList6_Dispatch(r->gpu.list, threads / UTILITY_THREADS + 1, 1, 1);
}

static void clear_frame(sample_renderer* r) {
    use_as(&r->gpu, &r->scene.streamer.requests, WRITTEN);
    use_as(&r->gpu, &r->scene.visibility, WRITTEN);
    run_utility(r, r->scene.clear, max(r->frame.request_words, r->frame.uses_atomics ? WIDTH * HEIGHT : 0));
    if (!r->frame.uses_atomics)
        begin_targets(r, &r->ids);
}

static void run_selection_pass(sample_renderer* r, const meshlod_pass* pass) {
    scene_path* s = &r->scene;
    use_as(&r->gpu, &s->pyramid, WRITTEN);
    if (pass->kind == MESHLOD_PASS_PYRAMID) {
        use_as(&r->gpu, &r->depth, READ);
        use_as(&r->gpu, &s->visibility, WRITTEN);
    } else {
        use_as(&r->gpu, &s->work, WRITTEN);
        use_as(&r->gpu, &s->streamer.requests, WRITTEN);
    }
    set_compute(r, s->passes[pass->kind], pass);
    ID3D12GraphicsCommandList6_Dispatch(r->gpu.list, pass->groups_x, pass->groups_y, 1);
}

// The scene has one bin. With more, bin `b` has its arguments `b * sizeof(meshlod_bin)` further on.
static void draw_ids(sample_renderer* r, const meshlod_pass* pass) {
    ID3D12GraphicsCommandList6* list = r->gpu.list;
    scene_path* s = &r->scene;
    use_as(&r->gpu, &s->work, READ_WITH_ARGUMENTS);
    use_as(&r->gpu, &r->depth, D3D12_RESOURCE_STATE_DEPTH_WRITE);
    use_as(&r->gpu, &s->visibility, WRITTEN);
    if (pass->kind == MESHLOD_PASS_RASTER) {
        set_compute(r, s->passes[pass->kind], pass);
        ID3D12GraphicsCommandList6_ExecuteIndirect(list, s->dispatch_signature, 1, s->work.handle, pass->arguments,
                                                   NULL, 0);
        return;
    }
    UINT64 arguments = pass->arguments;
    if (r->options.path == PATH_VERTEX) {
        arguments += offsetof(meshlod_bin, vertex_count);
        ID3D12GraphicsCommandList6_IASetPrimitiveTopology(list, D3D_PRIMITIVE_TOPOLOGY_TRIANGLELIST);
    }
    ID3D12GraphicsCommandList6_SetPipelineState(list, s->passes[pass->kind]);
    ID3D12GraphicsCommandList6_SetGraphicsRoot32BitConstants(list, ROOT_CONSTANTS, sizeof(*pass) / 4, pass, 0);
    ID3D12GraphicsCommandList6_ExecuteIndirect(list, s->draw_signature, 1, s->work.handle, arguments, NULL, 0);
}

// In the loop over bins, an engine sets each material's pipeline and textures.
static void shade_pixels(sample_renderer* r) {
    ID3D12GraphicsCommandList6* list = r->gpu.list;
    scene_path* s = &r->scene;
    use_as(&r->gpu, &r->ids, READ);
    use_as(&r->gpu, &s->visibility, WRITTEN);
    for (uint32_t i = 0; i < s->pixel_passes.pass_count; ++i) {
        const meshlod_pixel_pass* pass = &s->pixel_passes.passes[i];
        use_as(&r->gpu, &s->pixels, WRITTEN);
        set_compute(r, s->bin_pixels, pass);
        ID3D12GraphicsCommandList6_Dispatch(list, pass->groups_x, pass->groups_y, 1);
    }
    use_as(&r->gpu, &s->pixels, READ_WITH_ARGUMENTS);
    use_as(&r->gpu, &r->color, WRITTEN);
    for (meshlod_pixel_pass pass = s->pixel_passes.shading; pass.bin < pass.bin_count; ++pass.bin) {
        set_compute(r, s->shade, &pass);
        ID3D12GraphicsCommandList6_ExecuteIndirect(list, s->dispatch_signature, 1, s->pixels.handle,
                                                   pass.bin * sizeof(meshlod_pixel_bin), NULL, 0);
    }
}

// Drawing never waits for this. An engine reads it some frames later, and grows what was too small.
static void read_report(sample_renderer* r) {
    meshlod_scene_report* report = &r->scene.report;
    read_back(&r->gpu, report, sizeof(*report), &r->scene.work);
    if (report->overflow)
        fail_input("the scene", "its options are too small: it needs %u nodes, %u meshlets and %u visible",
                   report->nodes_needed, report->meshlets_needed, report->visible_needed);
}

static void mark_visible(sample_renderer* r) {
    bind_buffers(r);
    use_as(&r->gpu, &r->scene.work, READ);
    run_utility(r, r->scene.mark, r->scene.report.meshlets_drawn);
    submit(&r->gpu);
}

void draw_scene_path(sample_renderer* r, const meshlod_view* view, bool occlusion) {
    stream_pages(&r->scene.streamer, &r->gpu);
    make_scene(r, view, occlusion);
    r->scene.has_pyramid = occlusion;

    bind_buffers(r);
    clear_frame(r);
    meshlod_pass passes[MESHLOD_MAX_PASSES];
    for (uint32_t i = 0, count = meshlod_get_passes(passes, &r->frame.scene); i < count; ++i) {
        bool draws = passes[i].kind == MESHLOD_PASS_DRAW || passes[i].kind == MESHLOD_PASS_RASTER;
        (draws ? draw_ids : run_selection_pass)(r, &passes[i]);
    }
    shade_pixels(r);
    read_report(r);
    if (r->frame.mark_words)
        mark_visible(r);
}
