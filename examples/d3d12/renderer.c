#include "renderer.h"

#include "shading.h"

static const D3D12_CLEAR_VALUE background = {.Format = COLOR_FORMAT, .Color = {BACKGROUND}};
static const D3D12_CLEAR_VALUE no_id = {.Format = ID_FORMAT};
static const D3D12_CLEAR_VALUE farthest = {.Format = DEPTH_FORMAT, .DepthStencil = {0, 0}};

static void make_targets(sample_renderer* r) {
    gpu_context* gpu = &r->gpu;
    D3D12_RESOURCE_FLAGS drawn = D3D12_RESOURCE_FLAG_ALLOW_RENDER_TARGET;
    r->color = make_texture(gpu, WIDTH, HEIGHT, drawn | D3D12_RESOURCE_FLAG_ALLOW_UNORDERED_ACCESS, &background);
    r->ids = make_texture(gpu, WIDTH, HEIGHT, drawn, &no_id);
    r->depth = make_texture(gpu, WIDTH, HEIGHT, D3D12_RESOURCE_FLAG_ALLOW_DEPTH_STENCIL, &farthest);

    D3D12_CPU_DESCRIPTOR_HANDLE views[3];
    make_heap(gpu, D3D12_DESCRIPTOR_HEAP_TYPE_RTV, views, 2);
    ID3D12Device2_CreateRenderTargetView(gpu->device, r->color.handle, NULL, r->color_view = views[0]);
    ID3D12Device2_CreateRenderTargetView(gpu->device, r->ids.handle, NULL, r->id_view = views[1]);

    D3D12_DEPTH_STENCIL_VIEW_DESC written = {.Format = DEPTH_FORMAT, .ViewDimension = D3D12_DSV_DIMENSION_TEXTURE2D};
    make_heap(gpu, D3D12_DESCRIPTOR_HEAP_TYPE_DSV, &r->depth_view, 1);
    ID3D12Device2_CreateDepthStencilView(gpu->device, r->depth.handle, &written, r->depth_view);

    D3D12_SHADER_RESOURCE_VIEW_DESC read = {.Format = DXGI_FORMAT_R32_FLOAT,
                                            .ViewDimension = D3D12_SRV_DIMENSION_TEXTURE2D,
                                            .Shader4ComponentMapping = D3D12_DEFAULT_SHADER_4_COMPONENT_MAPPING,
                                            .Texture2D = {.MipLevels = 1}};
    r->textures = make_heap(gpu, D3D12_DESCRIPTOR_HEAP_TYPE_CBV_SRV_UAV, views, 3);
    ID3D12Device2_CreateShaderResourceView(gpu->device, r->depth.handle, &read, views[0]);
    ID3D12Device2_CreateShaderResourceView(gpu->device, r->ids.handle, NULL, views[1]);
    ID3D12Device2_CreateUnorderedAccessView(gpu->device, r->color.handle, NULL, NULL, views[2]);
}

void make_renderer(sample_renderer* r, const sample_world* world, renderer_options options) {
    gpu_options needs = {.mesh_shaders = options.path != PATH_VERTEX,
                         .wide_atomics = options.path == PATH_RASTER,
                         .debug_layer = options.debug_layer,
                         .gpu_based_validation = options.gpu_based_validation};
    *r = (sample_renderer){.gpu = open_gpu(needs), .options = options, .world = world};
    r->root = make_root_signature(&r->gpu);
    r->constants = make_buffer(&r->gpu, D3D12_HEAP_TYPE_UPLOAD, sizeof(frame_constants));
    r->marks = make_buffer(&r->gpu, D3D12_HEAP_TYPE_DEFAULT, 0);
    make_targets(r);
    (options.path == PATH_SIMPLE ? make_simple_path : make_scene_path)(r);
}

// Draws and compute passes keep their root arguments apart, and here both get the same.
#define SET_ROOT(list, what, ...) \
    ((list)->lpVtbl->SetGraphicsRoot##what(list, __VA_ARGS__), (list)->lpVtbl->SetComputeRoot##what(list, __VA_ARGS__))

void bind_readable(sample_renderer* r, UINT t, const gpu_resource* buffer) {
    SET_ROOT(r->gpu.list, ShaderResourceView, ROOT_T0 + t, ID3D12Resource_GetGPUVirtualAddress(buffer->handle));
}

void bind_writable(sample_renderer* r, UINT u, const gpu_resource* buffer) {
    SET_ROOT(r->gpu.list, UnorderedAccessView, ROOT_U0 + u, ID3D12Resource_GetGPUVirtualAddress(buffer->handle));
}

void begin_frame(sample_renderer* r) {
    ID3D12GraphicsCommandList6* list = r->gpu.list;
    write_buffer(&r->constants, 0, &r->frame, sizeof(r->frame));
    D3D12_GPU_DESCRIPTOR_HANDLE textures;
    ID3D12DescriptorHeap_GetGPUDescriptorHandleForHeapStart(r->textures, &textures);
    ID3D12GraphicsCommandList6_SetDescriptorHeaps(list, 1, &r->textures);
    SET_ROOT(list, Signature, r->root);
    SET_ROOT(list, ConstantBufferView, ROOT_FRAME, ID3D12Resource_GetGPUVirtualAddress(r->constants.handle));
    SET_ROOT(list, DescriptorTable, ROOT_TEXTURES, textures);
    bind_readable(r, 0, &r->instances);
    bind_writable(r, 0, &r->marks);
    use_as(&r->gpu, &r->marks, D3D12_RESOURCE_STATE_UNORDERED_ACCESS);

    D3D12_VIEWPORT viewport = {0, 0, WIDTH, HEIGHT, 0, 1};
    D3D12_RECT scissor = {0, 0, WIDTH, HEIGHT};
    ID3D12GraphicsCommandList6_RSSetViewports(list, 1, &viewport);
    ID3D12GraphicsCommandList6_RSSetScissorRects(list, 1, &scissor);
}

void begin_targets(sample_renderer* r, gpu_resource* target) {
    ID3D12GraphicsCommandList6* list = r->gpu.list;
    bool is_color = target == &r->color;
    D3D12_CPU_DESCRIPTOR_HANDLE view = is_color ? r->color_view : r->id_view;
    use_as(&r->gpu, target, D3D12_RESOURCE_STATE_RENDER_TARGET);
    use_as(&r->gpu, &r->depth, D3D12_RESOURCE_STATE_DEPTH_WRITE);
    ID3D12GraphicsCommandList6_ClearRenderTargetView(list, view, is_color ? background.Color : no_id.Color, 0, NULL);
    ID3D12GraphicsCommandList6_ClearDepthStencilView(list, r->depth_view, D3D12_CLEAR_FLAG_DEPTH,
                                                     farthest.DepthStencil.Depth, 0, 0, NULL);
    ID3D12GraphicsCommandList6_OMSetRenderTargets(list, 1, &view, FALSE, &r->depth_view);
}

void draw_frame(sample_renderer* r, const meshlod_view* view, bool occlusion) {
    if (r->options.path == PATH_SIMPLE)
        draw_simple_path(r, view);
    else
        draw_scene_path(r, view, occlusion);
}
