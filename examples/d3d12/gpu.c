#include "gpu.h"

#include <string.h>

#define STAGING_SIZE (4u << 20)

static const D3D12_RANGE no_bytes = {0, 0};

// A runtime refuses to be asked about a model or a feature that is newer than itself.
static bool has_shader_model(ID3D12Device2* device, D3D_SHADER_MODEL wanted) {
    D3D12_FEATURE_DATA_SHADER_MODEL model = {wanted};
    return SUCCEEDED(ID3D12Device2_CheckFeatureSupport(device, D3D12_FEATURE_SHADER_MODEL, &model, sizeof(model))) &&
           model.HighestShaderModel >= wanted;
}

static void check_features(ID3D12Device2* device, gpu_options options) {
    D3D12_FEATURE_DATA_D3D12_OPTIONS1 shaders = {0};
    D3D12_FEATURE_DATA_D3D12_OPTIONS7 meshes = {0};
    ID3D12Device2_CheckFeatureSupport(device, D3D12_FEATURE_D3D12_OPTIONS1, &shaders, sizeof(shaders));
    ID3D12Device2_CheckFeatureSupport(device, D3D12_FEATURE_D3D12_OPTIONS7, &meshes, sizeof(meshes));
    if (!shaders.WaveOps || !has_shader_model(device, D3D_SHADER_MODEL_6_0))
        fail_input("the GPU", "it lacks Shader Model 6.0 with wave operations");
    if (options.mesh_shaders && (!meshes.MeshShaderTier || !has_shader_model(device, D3D_SHADER_MODEL_6_5)))
        fail_input("the GPU", "it has no mesh shaders: try --path vertex");
    // These two are all that 64-bit atomics need, on a buffer that is bound as a root descriptor.
    if (options.wide_atomics && (!shaders.Int64ShaderOps || !has_shader_model(device, D3D_SHADER_MODEL_6_6)))
        fail_input("the GPU", "it lacks Shader Model 6.6 with 64-bit integers: try --path scene");
}

gpu_context open_gpu(gpu_options options) {
    if (options.debug_layer)
        enable_debug_layer(options.gpu_based_validation);
    gpu_context gpu = {0};
    IUnknown* adapter;
    CHECK(CreateDXGIFactory1(&IID_IDXGIFactory6, (void**)&gpu.factory));
    CHECK(IDXGIFactory6_EnumAdapterByGpuPreference(gpu.factory, 0, DXGI_GPU_PREFERENCE_HIGH_PERFORMANCE,
                                                   &IID_IDXGIAdapter1, (void**)&adapter));
    CHECK(D3D12CreateDevice(adapter, D3D_FEATURE_LEVEL_11_1, &IID_ID3D12Device2, (void**)&gpu.device));
    IUnknown_Release(adapter);
    check_features(gpu.device, options);
    gpu.debug_messages = find_debug_messages(gpu.device);

    D3D12_COMMAND_QUEUE_DESC queue = {.Type = D3D12_COMMAND_LIST_TYPE_DIRECT};
    CHECK(ID3D12Device2_CreateCommandQueue(gpu.device, &queue, &IID_ID3D12CommandQueue, (void**)&gpu.queue));
    CHECK(ID3D12Device2_CreateCommandAllocator(gpu.device, queue.Type, &IID_ID3D12CommandAllocator,
                                               (void**)&gpu.allocator));
    CHECK(ID3D12Device2_CreateCommandList(gpu.device, 0, queue.Type, gpu.allocator, NULL,
                                          &IID_ID3D12GraphicsCommandList6, (void**)&gpu.list));
    CHECK(ID3D12Device2_CreateFence(gpu.device, 0, D3D12_FENCE_FLAG_NONE, &IID_ID3D12Fence, (void**)&gpu.fence));
    gpu.staging = make_buffer(&gpu, D3D12_HEAP_TYPE_UPLOAD, STAGING_SIZE);
    return gpu;
}

static void count_debug_messages(gpu_context* gpu) {
    if (gpu->debug_messages)
        gpu->debug_message_count += drain_debug_messages(gpu->debug_messages);
}

void submit(gpu_context* gpu) {
    ID3D12CommandList* list = (ID3D12CommandList*)gpu->list;
    count_debug_messages(gpu); // before Close fails for what they say
    CHECK(ID3D12GraphicsCommandList6_Close(gpu->list));
    ID3D12CommandQueue_ExecuteCommandLists(gpu->queue, 1, &list);
    CHECK(ID3D12CommandQueue_Signal(gpu->queue, gpu->fence, ++gpu->submissions));
    CHECK(ID3D12Fence_SetEventOnCompletion(gpu->fence, gpu->submissions, NULL)); // with no event, it blocks
    count_debug_messages(gpu);
    gpu->staged = 0;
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

gpu_resource make_buffer(gpu_context* gpu, D3D12_HEAP_TYPE heap, UINT64 size) {
    D3D12_RESOURCE_DESC desc = {.Dimension = D3D12_RESOURCE_DIMENSION_BUFFER,
                                .Width = (size / 256 + 1) * 256, // never empty, and whole blocks of constants
                                .Height = 1,
                                .Layout = D3D12_TEXTURE_LAYOUT_ROW_MAJOR};
    if (heap == D3D12_HEAP_TYPE_DEFAULT)
        desc.Flags = D3D12_RESOURCE_FLAG_ALLOW_UNORDERED_ACCESS;
    return make_resource(gpu, heap, desc, NULL);
}

gpu_resource make_texture(gpu_context* gpu, UINT width, UINT height, D3D12_RESOURCE_FLAGS flags,
                          const D3D12_CLEAR_VALUE* clear) {
    D3D12_RESOURCE_DESC desc = {.Dimension = D3D12_RESOURCE_DIMENSION_TEXTURE2D, .Width = width, .Height = height};
    desc.Format = clear->Format == DXGI_FORMAT_D32_FLOAT ? DXGI_FORMAT_R32_TYPELESS : clear->Format;
    desc.Flags = flags;
    return make_resource(gpu, D3D12_HEAP_TYPE_DEFAULT, desc, clear);
}

ID3D12DescriptorHeap* make_heap(gpu_context* gpu, D3D12_DESCRIPTOR_HEAP_TYPE type, D3D12_CPU_DESCRIPTOR_HANDLE* handles,
                                UINT count) {
    D3D12_DESCRIPTOR_HEAP_DESC desc = {.Type = type, .NumDescriptors = count};
    if (type == D3D12_DESCRIPTOR_HEAP_TYPE_CBV_SRV_UAV)
        desc.Flags = D3D12_DESCRIPTOR_HEAP_FLAG_SHADER_VISIBLE;
    ID3D12DescriptorHeap* heap;
    CHECK(ID3D12Device2_CreateDescriptorHeap(gpu->device, &desc, &IID_ID3D12DescriptorHeap, (void**)&heap));
    ID3D12DescriptorHeap_GetCPUDescriptorHandleForHeapStart(heap, handles);
    for (UINT i = 1; i < count; ++i)
        handles[i].ptr = handles[i - 1].ptr + ID3D12Device2_GetDescriptorHandleIncrementSize(gpu->device, type);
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

void write_buffer(const gpu_resource* buffer, size_t offset, const void* data, size_t size) {
    void* mapped;
    CHECK(ID3D12Resource_Map(buffer->handle, 0, &no_bytes, &mapped));
    memcpy((char*)mapped + offset, data, size);
    ID3D12Resource_Unmap(buffer->handle, 0, NULL);
}

void copy_to_buffer(gpu_context* gpu, gpu_resource* buffer, UINT64 offset, const void* data, size_t size) {
    for (size_t done = 0, part; done < size; done += part) {
        if (gpu->staged == STAGING_SIZE)
            submit(gpu);
        part = min(size - done, STAGING_SIZE - gpu->staged);
        write_buffer(&gpu->staging, gpu->staged, (const char*)data + done, part);
        use_as(gpu, buffer, D3D12_RESOURCE_STATE_COPY_DEST);
        ID3D12GraphicsCommandList6_CopyBufferRegion(gpu->list, buffer->handle, offset + done, gpu->staging.handle,
                                                    gpu->staged, part);
        gpu->staged += part;
    }
}

gpu_resource upload(gpu_context* gpu, const void* data, size_t size) {
    gpu_resource buffer = make_buffer(gpu, D3D12_HEAP_TYPE_DEFAULT, size);
    copy_to_buffer(gpu, &buffer, 0, data, size);
    submit(gpu);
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
