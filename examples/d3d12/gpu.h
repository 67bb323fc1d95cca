// What any D3D12 renderer has already: a device, a command list, and resources that know their state.
#pragma once

#include "support.h"

#include <d3d12.h>
#include <dxgi1_6.h>

typedef struct gpu_context {
    IDXGIFactory6* factory;
    ID3D12Device2* device;
    ID3D12CommandQueue* queue;
    ID3D12CommandAllocator* allocator;
    ID3D12GraphicsCommandList6* list; // always open
    ID3D12Fence* fence;
    UINT64 submissions;
} gpu_context;

typedef struct gpu_resource {
    ID3D12Resource* handle;
    D3D12_RESOURCE_STATES state;
    UINT64 last_submission; // the one that `state` was set for
    bool is_buffer;
} gpu_resource;

gpu_context open_gpu(bool needs_mesh_shaders);

// Runs the list, waits for it and opens it again. An engine keeps several frames in flight instead.
void submit(gpu_context* gpu);

// A new buffer holds zeros. One in the default heap can be an unordered-access view.
gpu_resource make_buffer(gpu_context* gpu, D3D12_HEAP_TYPE heap, size_t size);

// A render target or, if `clear` has a depth format, a depth buffer that shaders can read. Pixels are 4 bytes.
gpu_resource make_target(gpu_context* gpu, UINT width, UINT height, const D3D12_CLEAR_VALUE* clear);

ID3D12DescriptorHeap* make_heap(gpu_context* gpu, D3D12_DESCRIPTOR_HEAP_TYPE type, D3D12_CPU_DESCRIPTOR_HANDLE* only);

// Records the barrier that the next use needs: a transition, or a wait between two unordered accesses.
void use_as(gpu_context* gpu, gpu_resource* resource, D3D12_RESOURCE_STATES state);

// For a buffer in the upload heap.
void write_buffer(const gpu_resource* buffer, const void* data, size_t size);

// These two submit the list. The buffer from the first needs no barrier to be read. The second copies the start of a
// buffer, or a whole target whose rows are a multiple of 256 bytes.
gpu_resource upload(gpu_context* gpu, const void* data, size_t size);
void read_back(gpu_context* gpu, void* data, size_t size, gpu_resource* source);
