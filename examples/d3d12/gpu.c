#include "gpu.h"

#include <string.h>

static const D3D12_RANGE no_bytes = {0, 0};

static void check_features(ID3D12Device2* device, bool needs_mesh_shaders) {
    D3D12_FEATURE_DATA_D3D12_OPTIONS1 waves = {0};
    D3D12_FEATURE_DATA_D3D12_OPTIONS7 meshes = {0};
    D3D12_FEATURE_DATA_SHADER_MODEL model = {D3D_SHADER_MODEL_6_5};
    CHECK(ID3D12Device2_CheckFeatureSupport(device, D3D12_FEATURE_D3D12_OPTIONS1, &waves, sizeof(waves)));
    CHECK(ID3D12Device2_CheckFeatureSupport(device, D3D12_FEATURE_D3D12_OPTIONS7, &meshes, sizeof(meshes)));
    CHECK(ID3D12Device2_CheckFeatureSupport(device, D3D12_FEATURE_SHADER_MODEL, &model, sizeof(model)));
    require(waves.WaveOps && model.HighestShaderModel >= D3D_SHADER_MODEL_6_0,
            "this GPU lacks Shader Model 6.0 with wave operations");
    require(!needs_mesh_shaders || (meshes.MeshShaderTier != D3D12_MESH_SHADER_TIER_NOT_SUPPORTED &&
                                    model.HighestShaderModel >= D3D_SHADER_MODEL_6_5),
            "this GPU has no mesh shaders: try --path vertex");
}

gpu_context open_gpu(bool needs_mesh_shaders) {
#ifndef NDEBUG
    ID3D12Debug* debug;
    if (SUCCEEDED(D3D12GetDebugInterface(&IID_ID3D12Debug, (void**)&debug)))
        ID3D12Debug_EnableDebugLayer(debug);
#endif
    gpu_context gpu = {0};
    IUnknown* adapter;
    CHECK(CreateDXGIFactory1(&IID_IDXGIFactory6, (void**)&gpu.factory));
    CHECK(IDXGIFactory6_EnumAdapterByGpuPreference(gpu.factory, 0, DXGI_GPU_PREFERENCE_HIGH_PERFORMANCE,
                                                   &IID_IDXGIAdapter1, (void**)&adapter));
    CHECK(D3D12CreateDevice(adapter, D3D_FEATURE_LEVEL_11_1, &IID_ID3D12Device2, (void**)&gpu.device));
    IUnknown_Release(adapter);
    check_features(gpu.device, needs_mesh_shaders);

    D3D12_COMMAND_QUEUE_DESC queue = {.Type = D3D12_COMMAND_LIST_TYPE_DIRECT};
    CHECK(ID3D12Device2_CreateCommandQueue(gpu.device, &queue, &IID_ID3D12CommandQueue, (void**)&gpu.queue));
    CHECK(ID3D12Device2_CreateCommandAllocator(gpu.device, queue.Type, &IID_ID3D12CommandAllocator,
                                               (void**)&gpu.allocator));
    CHECK(ID3D12Device2_CreateCommandList(gpu.device, 0, queue.Type, gpu.allocator, NULL,
                                          &IID_ID3D12GraphicsCommandList6, (void**)&gpu.list));
    CHECK(ID3D12Device2_CreateFence(gpu.device, 0, D3D12_FENCE_FLAG_NONE, &IID_ID3D12Fence, (void**)&gpu.fence));
    return gpu;
}

void submit(gpu_context* gpu) {
    ID3D12CommandList* list = (ID3D12CommandList*)gpu->list;
    CHECK(ID3D12GraphicsCommandList6_Close(gpu->list));
    ID3D12CommandQueue_ExecuteCommandLists(gpu->queue, 1, &list);
    CHECK(ID3D12CommandQueue_Signal(gpu->queue, gpu->fence, ++gpu->submissions));
    CHECK(ID3D12Fence_SetEventOnCompletion(gpu->fence, gpu->submissions, NULL)); // with no event, it blocks
    CHECK(ID3D12Device2_GetDeviceRemovedReason(gpu->device));
    CHECK(ID3D12CommandAllocator_Reset(gpu->allocator));
    CHECK(ID3D12GraphicsCommandList6_Reset(gpu->list, gpu->allocator, NULL));
}

static gpu_resource make_resource(gpu_context* gpu, D3D12_HEAP_TYPE type, D3D12_RESOURCE_DESC desc,
                                  const D3D12_CLEAR_VALUE* clear) {
    gpu_resource resource = {.is_buffer = desc.Dimension == D3D12_RESOURCE_DIMENSION_BUFFER};
    resource.state = type == D3D12_HEAP_TYPE_UPLOAD     ? D3D12_RESOURCE_STATE_GENERIC_READ
                     : type == D3D12_HEAP_TYPE_READBACK ? D3D12_RESOURCE_STATE_COPY_DEST
                                                        : D3D12_RESOURCE_STATE_COMMON;
    D3D12_HEAP_PROPERTIES heap = {.Type = type};
    desc.DepthOrArraySize = desc.MipLevels = 1;
    desc.SampleDesc.Count = 1;
    CHECK(ID3D12Device2_CreateCommittedResource(gpu->device, &heap, D3D12_HEAP_FLAG_NONE, &desc, resource.state, clear,
                                                &IID_ID3D12Resource, (void**)&resource.handle));
    return resource;
}

gpu_resource make_buffer(gpu_context* gpu, D3D12_HEAP_TYPE heap, size_t size) {
    D3D12_RESOURCE_DESC desc = {.Dimension = D3D12_RESOURCE_DIMENSION_BUFFER,
                                .Width = (size / 256 + 1) * 256, // never empty, and whole blocks of constants
                                .Height = 1,
                                .Layout = D3D12_TEXTURE_LAYOUT_ROW_MAJOR};
    if (heap == D3D12_HEAP_TYPE_DEFAULT)
        desc.Flags = D3D12_RESOURCE_FLAG_ALLOW_UNORDERED_ACCESS;
    return make_resource(gpu, heap, desc, NULL);
}

gpu_resource make_target(gpu_context* gpu, UINT width, UINT height, const D3D12_CLEAR_VALUE* clear) {
    bool is_depth = clear->Format == DXGI_FORMAT_D32_FLOAT;
    D3D12_RESOURCE_DESC desc = {.Dimension = D3D12_RESOURCE_DIMENSION_TEXTURE2D, .Width = width, .Height = height};
    desc.Format = is_depth ? DXGI_FORMAT_R32_TYPELESS : clear->Format;
    desc.Flags = is_depth ? D3D12_RESOURCE_FLAG_ALLOW_DEPTH_STENCIL : D3D12_RESOURCE_FLAG_ALLOW_RENDER_TARGET;
    return make_resource(gpu, D3D12_HEAP_TYPE_DEFAULT, desc, clear);
}

ID3D12DescriptorHeap* make_heap(gpu_context* gpu, D3D12_DESCRIPTOR_HEAP_TYPE type, D3D12_CPU_DESCRIPTOR_HANDLE* only) {
    D3D12_DESCRIPTOR_HEAP_DESC desc = {.Type = type, .NumDescriptors = 1};
    if (type == D3D12_DESCRIPTOR_HEAP_TYPE_CBV_SRV_UAV)
        desc.Flags = D3D12_DESCRIPTOR_HEAP_FLAG_SHADER_VISIBLE;
    ID3D12DescriptorHeap* heap;
    CHECK(ID3D12Device2_CreateDescriptorHeap(gpu->device, &desc, &IID_ID3D12DescriptorHeap, (void**)&heap));
    ID3D12DescriptorHeap_GetCPUDescriptorHandleForHeapStart(heap, only);
    return heap;
}

void use_as(gpu_context* gpu, gpu_resource* resource, D3D12_RESOURCE_STATES state) {
    // A buffer decays to the common state at the end of each submission.
    if (resource->is_buffer && resource->last_submission != gpu->submissions)
        resource->state = D3D12_RESOURCE_STATE_COMMON;
    D3D12_RESOURCE_BARRIER transition = {
        .Type = D3D12_RESOURCE_BARRIER_TYPE_TRANSITION,
        .Transition = {resource->handle, D3D12_RESOURCE_BARRIER_ALL_SUBRESOURCES, resource->state, state}};
    D3D12_RESOURCE_BARRIER wait = {.Type = D3D12_RESOURCE_BARRIER_TYPE_UAV, .UAV = {resource->handle}};
    if (state != resource->state)
        ID3D12GraphicsCommandList6_ResourceBarrier(gpu->list, 1, &transition);
    else if (state == D3D12_RESOURCE_STATE_UNORDERED_ACCESS)
        ID3D12GraphicsCommandList6_ResourceBarrier(gpu->list, 1, &wait);
    resource->state = state;
    resource->last_submission = gpu->submissions;
}

void write_buffer(const gpu_resource* buffer, const void* data, size_t size) {
    void* mapped;
    CHECK(ID3D12Resource_Map(buffer->handle, 0, &no_bytes, &mapped));
    memcpy(mapped, data, size);
    ID3D12Resource_Unmap(buffer->handle, 0, NULL);
}

gpu_resource upload(gpu_context* gpu, const void* data, size_t size) {
    gpu_resource buffer = make_buffer(gpu, D3D12_HEAP_TYPE_DEFAULT, size);
    if (size == 0)
        return buffer;
    gpu_resource staging = make_buffer(gpu, D3D12_HEAP_TYPE_UPLOAD, size);
    write_buffer(&staging, data, size);
    use_as(gpu, &buffer, D3D12_RESOURCE_STATE_COPY_DEST);
    ID3D12GraphicsCommandList6_CopyBufferRegion(gpu->list, buffer.handle, 0, staging.handle, 0, size);
    submit(gpu);
    ID3D12Resource_Release(staging.handle);
    return buffer;
}

void read_back(gpu_context* gpu, void* data, size_t size, gpu_resource* source) {
    gpu_resource staging = make_buffer(gpu, D3D12_HEAP_TYPE_READBACK, size);
    use_as(gpu, source, D3D12_RESOURCE_STATE_COPY_SOURCE);
    if (source->is_buffer) {
        ID3D12GraphicsCommandList6_CopyBufferRegion(gpu->list, staging.handle, 0, source->handle, 0, size);
    } else {
        D3D12_RESOURCE_DESC desc;
        D3D12_TEXTURE_COPY_LOCATION from = {.pResource = source->handle};
        D3D12_TEXTURE_COPY_LOCATION to = {.pResource = staging.handle,
                                          .Type = D3D12_TEXTURE_COPY_TYPE_PLACED_FOOTPRINT};
        ID3D12Resource_GetDesc(source->handle, &desc);
        ID3D12Device2_GetCopyableFootprints(gpu->device, &desc, 0, 1, 0, &to.PlacedFootprint, NULL, NULL, NULL);
        ID3D12GraphicsCommandList6_CopyTextureRegion(gpu->list, &to, 0, 0, 0, &from, NULL);
    }
    submit(gpu);

    void* mapped;
    D3D12_RANGE all = {0, size};
    CHECK(ID3D12Resource_Map(staging.handle, 0, &all, &mapped));
    memcpy(data, mapped, size);
    ID3D12Resource_Unmap(staging.handle, 0, &no_bytes);
    ID3D12Resource_Release(staging.handle);
}
