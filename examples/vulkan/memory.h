// Buffers and images in the device's memory. Reads and writes submit at once, so they stand outside gpu_begin and
// gpu_submit. They wait for the frames in flight, and so does a release.
#pragma once

#include <stddef.h>

#include "device.h"

#define GPU_COLOR_FORMAT VK_FORMAT_R8G8B8A8_UNORM
#define GPU_DEPTH_FORMAT VK_FORMAT_D32_SFLOAT

typedef struct gpu_buffer {
    VkBuffer buffer;
    VkDeviceMemory memory;
    size_t size;
    VkDeviceAddress address;              // 0 on a device with no ray pipelines
    VkAccelerationStructureKHR structure; // only from gpu_make_structure
    uint8_t* bytes;                       // only of a host buffer
} gpu_buffer;

typedef struct gpu_image {
    VkImage image;
    VkImageView view;
    VkDeviceMemory memory;
    VkImageAspectFlags aspect;
    uint32_t width, height;
} gpu_image;

// Good for every use. `data` may be NULL, and `size` 0.
gpu_buffer gpu_make_buffer(gpu_device* gpu, const void* data, size_t size);
void gpu_release_buffer(const gpu_device* gpu, gpu_buffer* buffer);
// Replaces a buffer that is too small, and does not keep its content.
void gpu_reserve_buffer(gpu_device* gpu, gpu_buffer* buffer, size_t size);
void gpu_write_buffer(gpu_device* gpu, const gpu_buffer* buffer, size_t offset, const void* data, size_t size);
void gpu_read_buffer(gpu_device* gpu, void* data, const gpu_buffer* buffer, size_t offset, size_t size);

// The same as gpu_reserve_buffer, for one in the host's memory, which stays mapped. It may start zeroed.
void gpu_reserve_host_buffer(const gpu_device* gpu, gpu_buffer* buffer, size_t size);
// Records that the host will read what was copied.
void gpu_host_barrier(const gpu_device* gpu);

// From four bytes a pixel, from the top row, with all mip levels.
gpu_image gpu_make_texture(gpu_device* gpu, const void* pixels, uint32_t width, uint32_t height, bool is_srgb);

// A render target, in either of the two formats above.
gpu_image gpu_make_image(gpu_device* gpu, VkFormat format, uint32_t width, uint32_t height);
void gpu_release_image(const gpu_device* gpu, gpu_image* image);

// Four bytes a pixel, from the top row. The caller frees them.
void* gpu_read_image(gpu_device* gpu, const gpu_image* image);
