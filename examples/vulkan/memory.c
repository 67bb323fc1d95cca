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
    // The host reads uncached memory very slowly, so a first round looks for cached.
    VkMemoryPropertyFlags best = flags == HOST_MEMORY ? flags | VK_MEMORY_PROPERTY_HOST_CACHED_BIT : flags;
    for (uint32_t turn = 0; turn < 2 * properties.memoryTypeCount; ++turn) {
        uint32_t i = turn % properties.memoryTypeCount, wanted = turn == i ? best : flags;
        if (!(needs.memoryTypeBits >> i & 1) || (properties.memoryTypes[i].propertyFlags & wanted) != wanted)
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

static gpu_buffer make_host_buffer(const gpu_device* gpu, size_t size) {
    gpu_buffer buffer = make_buffer(gpu, size, HOST_MEMORY);
    GPU_CHECK(vkMapMemory(gpu->device, buffer.memory, 0, VK_WHOLE_SIZE, 0, (void**)&buffer.bytes));
    return buffer;
}

void gpu_reserve_host_buffer(const gpu_device* gpu, gpu_buffer* buffer, size_t size) {
    if (buffer->size >= size)
        return;
    gpu_release_buffer(gpu, buffer);
    *buffer = make_host_buffer(gpu, size + size / 2);
}

void gpu_host_barrier(const gpu_device* gpu) {
    VkMemoryBarrier barrier = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, VK_ACCESS_TRANSFER_WRITE_BIT,
                               VK_ACCESS_HOST_READ_BIT};
    vkCmdPipelineBarrier(gpu->commands, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &barrier, 0,
                         NULL, 0, NULL);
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
    gpu_wait_for_all(gpu);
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
    gpu_buffer staging = make_host_buffer(gpu, size);
    memcpy(staging.bytes, data, size);
    gpu_begin(gpu);
    vkCmdCopyBuffer(gpu->commands, staging.buffer, buffer->buffer, 1, &(VkBufferCopy){0, offset, size});
    gpu_submit(gpu, VK_NULL_HANDLE);
    gpu_release_buffer(gpu, &staging);
}

// Submits the copy that was recorded into `staging`, and takes its bytes.
static void finish_read(gpu_device* gpu, void* data, gpu_buffer* staging) {
    gpu_host_barrier(gpu);
    gpu_submit(gpu, VK_NULL_HANDLE);
    memcpy(data, staging->bytes, staging->size);
    gpu_release_buffer(gpu, staging);
}

void gpu_read_buffer(gpu_device* gpu, void* data, const gpu_buffer* buffer, size_t offset, size_t size) {
    if (size == 0)
        return;
    gpu_buffer staging = make_host_buffer(gpu, size);
    gpu_begin(gpu);
    vkCmdCopyBuffer(gpu->commands, buffer->buffer, staging.buffer, 1, &(VkBufferCopy){offset, 0, size});
    finish_read(gpu, data, &staging);
}

static gpu_image make_image(gpu_device* gpu, VkFormat format, uint32_t width, uint32_t height, uint32_t levels,
                            VkImageUsageFlags use) {
    bool depth = format == GPU_DEPTH_FORMAT;
    gpu_image image = {
        .aspect = depth ? VK_IMAGE_ASPECT_DEPTH_BIT : VK_IMAGE_ASPECT_COLOR_BIT, .width = width, .height = height};
    VkImageCreateInfo info = {.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                              .imageType = VK_IMAGE_TYPE_2D,
                              .format = format,
                              .extent = {width, height, 1},
                              .mipLevels = levels,
                              .arrayLayers = 1,
                              .samples = VK_SAMPLE_COUNT_1_BIT,
                              .usage = use | VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT};
    GPU_CHECK(vkCreateImage(gpu->device, &info, NULL, &image.image));
    VkMemoryRequirements needs;
    vkGetImageMemoryRequirements(gpu->device, image.image, &needs);
    image.memory = allocate_memory(gpu, needs, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
    GPU_CHECK(vkBindImageMemory(gpu->device, image.image, image.memory, 0));

    VkImageViewCreateInfo view = {.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                                  .image = image.image,
                                  .viewType = VK_IMAGE_VIEW_TYPE_2D,
                                  .format = format,
                                  .subresourceRange = {image.aspect, 0, levels, 0, 1}};
    GPU_CHECK(vkCreateImageView(gpu->device, &view, NULL, &image.view));
    gpu_begin(gpu);
    gpu_change_layout(gpu, image.image, image.aspect, VK_IMAGE_LAYOUT_UNDEFINED, VK_IMAGE_LAYOUT_GENERAL);
    gpu_submit(gpu, VK_NULL_HANDLE);
    return image;
}

gpu_image gpu_make_image(gpu_device* gpu, VkFormat format, uint32_t width, uint32_t height) {
    return make_image(gpu, format, width, height, 1,
                      format == GPU_DEPTH_FORMAT
                          ? VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT | VK_IMAGE_USAGE_SAMPLED_BIT
                          : VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_STORAGE_BIT);
}

static VkOffset3D get_level_size(const gpu_image* image, uint32_t level) {
    int32_t width = (int32_t)(image->width >> level), height = (int32_t)(image->height >> level);
    return (VkOffset3D){width > 0 ? width : 1, height > 0 ? height : 1, 1};
}

gpu_image gpu_make_texture(gpu_device* gpu, const void* pixels, uint32_t width, uint32_t height, bool is_srgb) {
    uint32_t levels = 1;
    while ((width | height) >> levels)
        ++levels;
    VkFormat format = is_srgb ? VK_FORMAT_R8G8B8A8_SRGB : VK_FORMAT_R8G8B8A8_UNORM;
    gpu_image image = make_image(gpu, format, width, height, levels, VK_IMAGE_USAGE_SAMPLED_BIT);
    gpu_buffer staging = make_host_buffer(gpu, (size_t)width * height * 4);
    memcpy(staging.bytes, pixels, staging.size);

    gpu_begin(gpu);
    VkBufferImageCopy copy = {.imageSubresource = {image.aspect, 0, 0, 1}, .imageExtent = {width, height, 1}};
    vkCmdCopyBufferToImage(gpu->commands, staging.buffer, image.image, VK_IMAGE_LAYOUT_GENERAL, 1, &copy);
    for (uint32_t level = 1; level < levels; ++level) {
        VkImageBlit halving = {{image.aspect, level - 1, 0, 1},
                               {{0, 0, 0}, get_level_size(&image, level - 1)},
                               {image.aspect, level, 0, 1},
                               {{0, 0, 0}, get_level_size(&image, level)}};
        gpu_barrier(gpu);
        vkCmdBlitImage(gpu->commands, image.image, VK_IMAGE_LAYOUT_GENERAL, image.image, VK_IMAGE_LAYOUT_GENERAL, 1,
                       &halving, VK_FILTER_LINEAR);
    }
    gpu_submit(gpu, VK_NULL_HANDLE);
    gpu_release_buffer(gpu, &staging);
    return image;
}

void gpu_release_image(const gpu_device* gpu, gpu_image* image) {
    gpu_wait_for_all(gpu);
    vkDestroyImageView(gpu->device, image->view, NULL);
    vkDestroyImage(gpu->device, image->image, NULL);
    vkFreeMemory(gpu->device, image->memory, NULL);
    *image = (gpu_image){0};
}

void* gpu_read_image(gpu_device* gpu, const gpu_image* image) {
    gpu_buffer staging = make_host_buffer(gpu, (size_t)image->width * image->height * 4);
    void* pixels = must_allocate(staging.size, 1);
    VkBufferImageCopy copy = {.imageSubresource = {image->aspect, 0, 0, 1},
                              .imageExtent = {image->width, image->height, 1}};
    gpu_begin(gpu);
    vkCmdCopyImageToBuffer(gpu->commands, image->image, VK_IMAGE_LAYOUT_GENERAL, staging.buffer, 1, &copy);
    finish_read(gpu, pixels, &staging);
    return pixels;
}
