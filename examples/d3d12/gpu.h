// What any D3D12 renderer has already: a device, a command list, and resources that know their state.
#pragma once

#include "debug_layer.h"

#include <dxgi1_6.h>

typedef struct gpu_resource {
    ID3D12Resource* handle;
    D3D12_RESOURCE_STATES state;
    UINT64 last_submission; // the one that `state` was set for
    bool is_buffer;
} gpu_resource;

typedef struct gpu_options {
    bool mesh_shaders, wide_atomics; // what the GPU must have; the second is Shader Model 6.6 with 64-bit integers
    bool debug_layer, gpu_based_validation;
} gpu_options;

typedef struct gpu_context {
    IDXGIFactory6* factory;
    ID3D12Device2* device;
    ID3D12CommandQueue* queue;
    ID3D12CommandAllocator* allocator;
    ID3D12GraphicsCommandList6* list; // always open
    ID3D12Fence* fence;
    UINT64 submissions;

    gpu_resource staging; // what the list will copy from
    size_t staged;

    ID3D12InfoQueue* debug_messages; // NULL with no debug layer
    UINT64 debug_message_count;
} gpu_context;

gpu_context open_gpu(gpu_options options);

// Runs the list, waits for it and opens it again. An engine keeps several frames in flight instead.
void submit(gpu_context* gpu);

// A new buffer holds zeros. One in the default heap can be an unordered-access view.
gpu_resource make_buffer(gpu_context* gpu, D3D12_HEAP_TYPE heap, UINT64 size);

// A texture that shaders can read, and that is cleared to `clear`. Pixels are 4 bytes.
gpu_resource make_texture(gpu_context* gpu, UINT width, UINT height, D3D12_RESOURCE_FLAGS flags,
                          const D3D12_CLEAR_VALUE* clear);

// Fills `handles` with the places of its `count` descriptors.
ID3D12DescriptorHeap* make_heap(gpu_context* gpu, D3D12_DESCRIPTOR_HEAP_TYPE type, D3D12_CPU_DESCRIPTOR_HANDLE* handles,
                                UINT count);

// Records the barrier that the next use needs: a transition, or a wait between two unordered accesses.
void use_as(gpu_context* gpu, gpu_resource* resource, D3D12_RESOURCE_STATES state);

// For a buffer in the upload heap.
void write_buffer(const gpu_resource* buffer, size_t offset, const void* data, size_t size);

// Records a copy into a buffer of the default heap. It submits the list whenever the staging buffer is full.
void copy_to_buffer(gpu_context* gpu, gpu_resource* buffer, UINT64 offset, const void* data, size_t size);

// These two submit the list. The buffer from the first needs no barrier to be read. The second copies the start of a
// buffer, or a whole texture whose rows are a multiple of 256 bytes.
gpu_resource upload(gpu_context* gpu, const void* data, size_t size);
void read_back(gpu_context* gpu, void* data, size_t size, gpu_resource* source);
