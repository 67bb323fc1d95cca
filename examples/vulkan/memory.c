#include "memory.h"

#include <string.h>

#include "support.h"

#define HOST_MEMORY (VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT)
#define RAY_TRACING_USAGE                                                                       \
    (VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT | VK_BUFFER_USAGE_SHADER_BINDING_TABLE_BIT_KHR | \
     VK_BUFFER_USAGE_ACCELERATION_STRUCTURE_STORAGE_BIT_KHR |                                   \
     VK_BUFFER_USAGE_ACCELERATION_STRUCTURE_BUILD_INPUT_READ_ONLY_BIT_KHR)

static VkDeviceMemory allocate_memory(const gpu_device* gpu, VkMemoryRequirements needs, VkMemoryPropertyFlags flags) {
    VkPhysicalDeviceMemoryProperties properties;
    vkGetPhysicalDeviceMemoryProperties(gpu->physical, &properties);
    for (uint32_t i = 0; i < properties.memoryTypeCount; ++i) {
        if (!(needs.memoryTypeBits >> i & 1) || (properties.memoryTypes[i].propertyFlags & flags) != flags)
            continue;
        VkMemoryAllocateFlagsInfo addressed = {
            .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
            .flags = gpu->abilities.ray_pipelines ? VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT : 0};
        VkMemoryAllocateInfo info = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &addressed, needs.size, i};
        VkDeviceMemory memory;
        GPU_CHECK(vkAllocateMemory(gpu->device, &info, NULL, &memory));
        return memory;
    }
    die("the device has no memory type with flags 0x%x", flags);
}

static gpu_buffer make_buffer(const gpu_device* gpu, size_t size, VkMemoryPropertyFlags flags) {
    gpu_buffer buffer = {.size = size};
    VkBufferCreateInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                               .size = size > 0 ? size : 16,
                               .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
                                        VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT | VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                        VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT | VK_BUFFER_USAGE_INDEX_BUFFER_BIT};
    info.usage |= gpu->abilities.ray_pipelines ? RAY_TRACING_USAGE : 0;
    GPU_CHECK(vkCreateBuffer(gpu->device, &info, NULL, &buffer.buffer));
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(gpu->device, buffer.buffer, &needs);
    buffer.memory = allocate_memory(gpu, needs, flags);
    GPU_CHECK(vkBindBufferMemory(gpu->device, buffer.buffer, buffer.memory, 0));
    VkBufferDeviceAddressInfo which = {VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, NULL, buffer.buffer};
    buffer.address = gpu->abilities.ray_pipelines ? vkGetBufferDeviceAddress(gpu->device, &which) : 0;
    return buffer;
}

static void* map_buffer(const gpu_device* gpu, const gpu_buffer* buffer) {
    void* bytes = NULL;
    GPU_CHECK(vkMapMemory(gpu->device, buffer->memory, 0, VK_WHOLE_SIZE, 0, &bytes));
    return bytes;
}

gpu_buffer gpu_make_buffer(gpu_device* gpu, const void* data, size_t size) {
    if (size > gpu->properties.limits.maxStorageBufferRange)
        die("a buffer of %zu bytes is past the %u that %s can bind", size, gpu->properties.limits.maxStorageBufferRange,
            gpu->properties.deviceName);
    gpu_buffer buffer = make_buffer(gpu, size, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
    if (data)
        gpu_write_buffer(gpu, &buffer, 0, data, size);
    return buffer;
}

void gpu_release_buffer(const gpu_device* gpu, gpu_buffer* buffer) {
    vkDestroyBuffer(gpu->device, buffer->buffer, NULL);
    vkFreeMemory(gpu->device, buffer->memory, NULL);
    *buffer = (gpu_buffer){0};
}

void gpu_reserve_buffer(gpu_device* gpu, gpu_buffer* buffer, size_t size) {
    if (buffer->size >= size)
        return;
    gpu_release_buffer(gpu, buffer);
    *buffer = gpu_make_buffer(gpu, NULL, size);
}

void gpu_write_buffer(gpu_device* gpu, const gpu_buffer* buffer, size_t offset, const void* data, size_t size) {
    if (size == 0)
        return;
    gpu_buffer staging = make_buffer(gpu, size, HOST_MEMORY);
    memcpy(map_buffer(gpu, &staging), data, size);
    gpu_begin(gpu);
    vkCmdCopyBuffer(gpu->commands, staging.buffer, buffer->buffer, 1, &(VkBufferCopy){0, offset, size});
    gpu_submit(gpu, VK_NULL_HANDLE);
    gpu_release_buffer(gpu, &staging);
}

// Submits the copy that was recorded into `staging`, and takes its bytes.
static void finish_read(gpu_device* gpu, void* data, gpu_buffer* staging) {
    VkMemoryBarrier barrier = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, VK_ACCESS_TRANSFER_WRITE_BIT,
                               VK_ACCESS_HOST_READ_BIT};
    vkCmdPipelineBarrier(gpu->commands, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &barrier, 0,
                         NULL, 0, NULL);
    gpu_submit(gpu, VK_NULL_HANDLE);
    memcpy(data, map_buffer(gpu, staging), staging->size);
    gpu_release_buffer(gpu, staging);
}

void gpu_read_buffer(gpu_device* gpu, void* data, const gpu_buffer* buffer, size_t offset, size_t size) {
    if (size == 0)
        return;
    gpu_buffer staging = make_buffer(gpu, size, HOST_MEMORY);
    gpu_begin(gpu);
    vkCmdCopyBuffer(gpu->commands, buffer->buffer, staging.buffer, 1, &(VkBufferCopy){offset, 0, size});
    finish_read(gpu, data, &staging);
}

gpu_image gpu_make_image(gpu_device* gpu, VkFormat format, uint32_t width, uint32_t height) {
    bool depth = format == GPU_DEPTH_FORMAT;
    gpu_image image = {
        .aspect = depth ? VK_IMAGE_ASPECT_DEPTH_BIT : VK_IMAGE_ASPECT_COLOR_BIT, .width = width, .height = height};
    VkImageUsageFlags use = depth ? VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT | VK_IMAGE_USAGE_SAMPLED_BIT
                                  : VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_STORAGE_BIT;
    VkImageCreateInfo info = {.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                              .imageType = VK_IMAGE_TYPE_2D,
                              .format = format,
                              .extent = {width, height, 1},
                              .mipLevels = 1,
                              .arrayLayers = 1,
                              .samples = VK_SAMPLE_COUNT_1_BIT,
                              .usage = use | VK_IMAGE_USAGE_TRANSFER_SRC_BIT};
    GPU_CHECK(vkCreateImage(gpu->device, &info, NULL, &image.image));
    VkMemoryRequirements needs;
    vkGetImageMemoryRequirements(gpu->device, image.image, &needs);
    image.memory = allocate_memory(gpu, needs, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
    GPU_CHECK(vkBindImageMemory(gpu->device, image.image, image.memory, 0));

    VkImageViewCreateInfo view = {.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                                  .image = image.image,
                                  .viewType = VK_IMAGE_VIEW_TYPE_2D,
                                  .format = format,
                                  .subresourceRange = {image.aspect, 0, 1, 0, 1}};
    GPU_CHECK(vkCreateImageView(gpu->device, &view, NULL, &image.view));
    gpu_begin(gpu);
    gpu_change_layout(gpu, image.image, image.aspect, VK_IMAGE_LAYOUT_UNDEFINED, VK_IMAGE_LAYOUT_GENERAL);
    gpu_submit(gpu, VK_NULL_HANDLE);
    return image;
}

void gpu_release_image(const gpu_device* gpu, gpu_image* image) {
    vkDestroyImageView(gpu->device, image->view, NULL);
    vkDestroyImage(gpu->device, image->image, NULL);
    vkFreeMemory(gpu->device, image->memory, NULL);
    *image = (gpu_image){0};
}

void* gpu_read_image(gpu_device* gpu, const gpu_image* image) {
    gpu_buffer staging = make_buffer(gpu, (size_t)image->width * image->height * 4, HOST_MEMORY);
    void* pixels = must_allocate(staging.size, 1);
    VkBufferImageCopy copy = {.imageSubresource = {image->aspect, 0, 0, 1},
                              .imageExtent = {image->width, image->height, 1}};
    gpu_begin(gpu);
    vkCmdCopyImageToBuffer(gpu->commands, image->image, VK_IMAGE_LAYOUT_GENERAL, staging.buffer, 1, &copy);
    finish_read(gpu, pixels, &staging);
    return pixels;
}
