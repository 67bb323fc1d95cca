#include "renderer.h"

// The parameters of the root signature in sample.hlsl.
enum {
    ROOT_CONSTANTS,
    ROOT_FRAME,
    ROOT_ARRAYS,
    ROOT_FINISHED_WORK = ROOT_ARRAYS + ARRAY_COUNT,
    ROOT_WORK,
    ROOT_PYRAMID,
    ROOT_MARKS,
    ROOT_DEPTH
};

static const D3D12_CLEAR_VALUE background = {.Format = COLOR_FORMAT, .Color = {0.09f, 0.1f, 0.12f, 1}};
static const D3D12_CLEAR_VALUE farthest = {.Format = DEPTH_FORMAT, .DepthStencil = {0, 0}};

// Each array goes up as it is.
static void upload_world(sample_renderer* r) {
    const meshlod_hierarchy* mesh = &r->world->hierarchy;
    const meshlod_vertices* vertices = &mesh->vertices;
    gpu_context* gpu = &r->gpu;
    r->arrays[0] = upload(gpu, r->world->instances, sizeof(meshlod_instance) * r->world->instance_count);
    r->arrays[1] = upload(gpu, mesh->nodes, sizeof(meshlod_node) * mesh->node_count);
    r->arrays[2] = upload(gpu, mesh->groups, sizeof(meshlod_group) * mesh->group_count);
    r->arrays[3] = upload(gpu, mesh->meshlets, sizeof(meshlod_meshlet) * mesh->meshlet_count);
    r->arrays[4] = upload(gpu, mesh->material_meshlets, sizeof(uint32_t) * mesh->meshlet_count);
    r->arrays[5] = upload(gpu, mesh->meshlet_triangles, sizeof(uint32_t) * mesh->meshlet_triangle_count);
    r->arrays[6] = upload(gpu, mesh->meshlet_vertices, sizeof(uint32_t) * mesh->meshlet_vertex_count);
    r->arrays[7] = upload(gpu, vertices->positions, sizeof(float) * 3 * vertices->count);
    r->arrays[8] = upload(gpu, vertices->attributes, sizeof(float) * vertices->attribute_floats * vertices->count);

    r->frame.attribute_floats = vertices->attribute_floats;
    r->frame.normal_offset = MESHLOD_NONE;
    for (uint32_t i = vertices->attribute_count; i-- > 0;)
        if (vertices->slots[i].kind == MESHLOD_ATTRIBUTE_NORMAL)
            r->frame.normal_offset = vertices->slots[i].offset;
}

static void make_targets(sample_renderer* r) {
    gpu_context* gpu = &r->gpu;
    r->color = make_target(gpu, WIDTH, HEIGHT, &background);
    make_heap(gpu, D3D12_DESCRIPTOR_HEAP_TYPE_RTV, &r->color_view);
    ID3D12Device2_CreateRenderTargetView(gpu->device, r->color.handle, NULL, r->color_view);

    r->depth = make_target(gpu, WIDTH, HEIGHT, &farthest);
    D3D12_DEPTH_STENCIL_VIEW_DESC written = {.Format = DEPTH_FORMAT, .ViewDimension = D3D12_DSV_DIMENSION_TEXTURE2D};
    make_heap(gpu, D3D12_DESCRIPTOR_HEAP_TYPE_DSV, &r->depth_view);
    ID3D12Device2_CreateDepthStencilView(gpu->device, r->depth.handle, &written, r->depth_view);

    D3D12_SHADER_RESOURCE_VIEW_DESC read = {.Format = DXGI_FORMAT_R32_FLOAT,
                                            .ViewDimension = D3D12_SRV_DIMENSION_TEXTURE2D,
                                            .Shader4ComponentMapping = D3D12_DEFAULT_SHADER_4_COMPONENT_MAPPING,
                                            .Texture2D = {.MipLevels = 1}};
    D3D12_CPU_DESCRIPTOR_HANDLE descriptor;
    r->shader_heap = make_heap(gpu, D3D12_DESCRIPTOR_HEAP_TYPE_CBV_SRV_UAV, &descriptor);
    ID3D12Device2_CreateShaderResourceView(gpu->device, r->depth.handle, &read, descriptor);
}

// Each material is a bin. The sizes follow from the options and the viewport, and occlusion needs the most.
static void make_scene_buffers(sample_renderer* r) {
    const meshlod_hierarchy* mesh = &r->world->hierarchy;
    r->scene_options = (meshlod_scene_options){.flags = MESHLOD_SCENE_OCCLUSION,
                                               .bin_count = mesh->materials[mesh->material_count - 1].material + 1,
                                               .tree_height = mesh->nodes[0].height,
                                               .max_meshlet_triangles = mesh->max_meshlet_triangles};
    meshlod_view view = look_at_world(r->world, 0, 1);
    meshlod_scene scene = {0};
    if (r->path != PATH_SIMPLE)
        check_meshlod(meshlod_make_scene(&scene, r->world->instance_count, &view, NULL, &r->scene_options, &message));
    r->work = make_buffer(&r->gpu, D3D12_HEAP_TYPE_DEFAULT, scene.work_size);
    r->pyramid = make_buffer(&r->gpu, D3D12_HEAP_TYPE_DEFAULT, scene.pyramid_size);
}

sample_renderer make_renderer(const sample_world* world, draw_path path) {
    sample_renderer r = {.gpu = open_gpu(path != PATH_VERTEX), .path = path, .world = world};
    r.pipelines = make_pipelines(&r.gpu, path);
    r.constants = make_buffer(&r.gpu, D3D12_HEAP_TYPE_UPLOAD, sizeof(frame_constants));
    r.marks = make_buffer(&r.gpu, D3D12_HEAP_TYPE_DEFAULT, 0);
    upload_world(&r);
    make_targets(&r);
    make_scene_buffers(&r);
    return r;
}

// Draws and compute passes keep their root arguments apart, and here both get the same.
#define SET_ROOT(list, what, ...) \
    ((list)->lpVtbl->SetGraphicsRoot##what(list, __VA_ARGS__), (list)->lpVtbl->SetComputeRoot##what(list, __VA_ARGS__))

static D3D12_GPU_VIRTUAL_ADDRESS address_of(const gpu_resource* buffer) {
    return ID3D12Resource_GetGPUVirtualAddress(buffer->handle);
}

static void bind_resources(sample_renderer* r) {
    ID3D12GraphicsCommandList6* list = r->gpu.list;
    D3D12_GPU_DESCRIPTOR_HANDLE depth;
    ID3D12DescriptorHeap_GetGPUDescriptorHandleForHeapStart(r->shader_heap, &depth);
    ID3D12GraphicsCommandList6_SetDescriptorHeaps(list, 1, &r->shader_heap);
    SET_ROOT(list, Signature, r->pipelines.root);
    SET_ROOT(list, ConstantBufferView, ROOT_FRAME, address_of(&r->constants));
    for (UINT i = 0; i < ARRAY_COUNT; ++i)
        SET_ROOT(list, ShaderResourceView, ROOT_ARRAYS + i, address_of(&r->arrays[i]));
    SET_ROOT(list, ShaderResourceView, ROOT_FINISHED_WORK, address_of(&r->work));
    SET_ROOT(list, UnorderedAccessView, ROOT_WORK, address_of(&r->work));
    SET_ROOT(list, UnorderedAccessView, ROOT_PYRAMID, address_of(&r->pyramid));
    SET_ROOT(list, UnorderedAccessView, ROOT_MARKS, address_of(&r->marks));
    SET_ROOT(list, DescriptorTable, ROOT_DEPTH, depth);
    use_as(&r->gpu, &r->marks, D3D12_RESOURCE_STATE_UNORDERED_ACCESS);
}

static void clear_targets(sample_renderer* r) {
    ID3D12GraphicsCommandList6* list = r->gpu.list;
    use_as(&r->gpu, &r->color, D3D12_RESOURCE_STATE_RENDER_TARGET);
    use_as(&r->gpu, &r->depth, D3D12_RESOURCE_STATE_DEPTH_WRITE);
    ID3D12GraphicsCommandList6_ClearRenderTargetView(list, r->color_view, background.Color, 0, NULL);
    ID3D12GraphicsCommandList6_ClearDepthStencilView(list, r->depth_view, D3D12_CLEAR_FLAG_DEPTH,
                                                     farthest.DepthStencil.Depth, 0, 0, NULL);
    D3D12_VIEWPORT viewport = {0, 0, WIDTH, HEIGHT, 0, 1};
    D3D12_RECT scissor = {0, 0, WIDTH, HEIGHT};
    ID3D12GraphicsCommandList6_OMSetRenderTargets(list, 1, &r->color_view, FALSE, &r->depth_view);
    ID3D12GraphicsCommandList6_RSSetViewports(list, 1, &viewport);
    ID3D12GraphicsCommandList6_RSSetScissorRects(list, 1, &scissor);
}

// In this loop over materials, and the one in draw_bins, an engine sets each material's pipeline and textures.
static void draw_simple(sample_renderer* r) {
    ID3D12GraphicsCommandList6* list = r->gpu.list;
    const meshlod_hierarchy* mesh = &r->world->hierarchy;
    ID3D12GraphicsCommandList6_SetPipelineState(list, r->pipelines.draw);
    for (uint32_t m = 0; m < mesh->material_count; ++m) {
        meshlod_draw draw;
        for (uint32_t i = 0; meshlod_get_draw(&draw, i, &mesh->materials[m], 0, r->world->instance_count); ++i) {
            ID3D12GraphicsCommandList6_SetGraphicsRoot32BitConstants(list, ROOT_CONSTANTS, sizeof(draw) / 4, &draw, 0);
            ID3D12GraphicsCommandList6_DispatchMesh(list, draw.groups_x, draw.groups_y, 1);
        }
    }
    submit(&r->gpu);
}

static void draw_bins(sample_renderer* r, meshlod_pass pass) {
    ID3D12GraphicsCommandList6* list = r->gpu.list;
    const meshlod_hierarchy* mesh = &r->world->hierarchy;
    use_as(&r->gpu, &r->work, D3D12_RESOURCE_STATE_INDIRECT_ARGUMENT | D3D12_RESOURCE_STATE_NON_PIXEL_SHADER_RESOURCE);
    use_as(&r->gpu, &r->depth, D3D12_RESOURCE_STATE_DEPTH_WRITE);
    ID3D12GraphicsCommandList6_SetPipelineState(list, r->pipelines.draw);
    if (r->path == PATH_VERTEX)
        ID3D12GraphicsCommandList6_IASetPrimitiveTopology(list, D3D_PRIMITIVE_TOPOLOGY_TRIANGLELIST);
    for (uint32_t m = 0; m < mesh->material_count; ++m) {
        pass.bin = mesh->materials[m].material;
        UINT64 offset = pass.arguments + pass.bin * sizeof(meshlod_bin) + r->pipelines.argument_offset;
        ID3D12GraphicsCommandList6_SetGraphicsRoot32BitConstants(list, ROOT_CONSTANTS, sizeof(pass) / 4, &pass, 0);
        ID3D12GraphicsCommandList6_ExecuteIndirect(list, r->pipelines.indirect, 1, r->work.handle, offset, NULL, 0);
    }
}

static void run_compute_pass(sample_renderer* r, meshlod_pass pass) {
    ID3D12GraphicsCommandList6* list = r->gpu.list;
    use_as(&r->gpu, &r->pyramid, D3D12_RESOURCE_STATE_UNORDERED_ACCESS);
    if (pass.kind == MESHLOD_PASS_PYRAMID)
        use_as(&r->gpu, &r->depth, D3D12_RESOURCE_STATE_NON_PIXEL_SHADER_RESOURCE);
    else
        use_as(&r->gpu, &r->work, D3D12_RESOURCE_STATE_UNORDERED_ACCESS);
    ID3D12GraphicsCommandList6_SetPipelineState(list, r->pipelines.compute[pass.kind]);
    ID3D12GraphicsCommandList6_SetComputeRoot32BitConstants(list, ROOT_CONSTANTS, sizeof(pass) / 4, &pass, 0);
    ID3D12GraphicsCommandList6_Dispatch(list, pass.groups_x, pass.groups_y, 1);
}

static void draw_scene(sample_renderer* r) {
    meshlod_pass passes[MESHLOD_MAX_PASSES];
    uint32_t count = meshlod_get_passes(passes, &r->frame.scene);
    for (uint32_t i = 0; i < count; ++i) {
        if (passes[i].kind == MESHLOD_PASS_DRAW)
            draw_bins(r, passes[i]);
        else
            run_compute_pass(r, passes[i]);
    }

    // Drawing never waits for this. An engine reads it some frames later, and grows what was too small.
    meshlod_scene_report report;
    read_back(&r->gpu, &report, sizeof(report), &r->work);
    require(!report.overflow, "the scene's options are too small: it needs %u nodes, %u meshlets and %u visible",
            report.nodes_needed, report.meshlets_needed, report.visible_needed);
}

void draw_frame(sample_renderer* renderer, const meshlod_view* view, bool occlusion) {
    frame_constants* frame = &renderer->frame;
    renderer->scene_options.flags = occlusion ? MESHLOD_SCENE_OCCLUSION : 0;
    check_meshlod(meshlod_make_scene(&frame->scene, renderer->world->instance_count, view,
                                     renderer->has_pyramid ? &frame->view : NULL, &renderer->scene_options, &message));
    frame->view = *view;
    renderer->has_pyramid = occlusion;
    write_buffer(&renderer->constants, frame, sizeof(*frame));

    bind_resources(renderer);
    clear_targets(renderer);
    if (renderer->path == PATH_SIMPLE)
        draw_simple(renderer);
    else
        draw_scene(renderer);
}
