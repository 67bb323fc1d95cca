#include "swapchain.h"

#include "support.h"

#define MAX_FORMATS 64

static bool can_copy_to(const swapchain* chain, VkFormat format) {
    VkFormatProperties properties;
    vkGetPhysicalDeviceFormatProperties(chain->gpu->physical, format, &properties);
    return properties.optimalTilingFeatures & VK_FORMAT_FEATURE_BLIT_DST_BIT;
}

// The shaders write gamma-encoded colour already, so the copy must not encode it again.
static VkSurfaceFormatKHR choose_format(const swapchain* chain) {
    VkSurfaceFormatKHR formats[MAX_FORMATS];
    uint32_t count = MAX_FORMATS;
    GPU_CHECK(vkGetPhysicalDeviceSurfaceFormatsKHR(chain->gpu->physical, chain->surface, &count, formats));
    for (uint32_t i = 0; i < count; ++i)
        if ((formats[i].format == VK_FORMAT_B8G8R8A8_UNORM || formats[i].format == VK_FORMAT_R8G8B8A8_UNORM) &&
            can_copy_to(chain, formats[i].format))
            return formats[i];
    for (uint32_t i = 0; i < count; ++i)
        if (can_copy_to(chain, formats[i].format))
            return formats[i];
    die("the window has no format that a picture can be copied to: draw to a file with -o OUT.png");
}

static VkSurfaceCapabilitiesKHR check_surface(const swapchain* chain) {
    const gpu_device* gpu = chain->gpu;
    VkBool32 presents = VK_FALSE;
    GPU_CHECK(
        vkGetPhysicalDeviceSurfaceSupportKHR(gpu->physical, gpu->abilities.queue_family, chain->surface, &presents));
    VkSurfaceCapabilitiesKHR limits = {0};
    if (presents)
        GPU_CHECK(vkGetPhysicalDeviceSurfaceCapabilitiesKHR(gpu->physical, chain->surface, &limits));
    if (!(limits.supportedUsageFlags & VK_IMAGE_USAGE_TRANSFER_DST_BIT))
        die("%s cannot copy a picture to this window: draw to a file with -o OUT.png", gpu->properties.deviceName);
    return limits;
}

static uint32_t clamp(uint32_t value, uint32_t least, uint32_t most) {
    return value < least ? least : value > most ? most : value;
}

static void create_swapchain(swapchain* chain, VkExtent2D wanted) {
    VkDevice device = chain->gpu->device;
    VkSurfaceCapabilitiesKHR limits = check_surface(chain);
    wanted.width = clamp(wanted.width, limits.minImageExtent.width, limits.maxImageExtent.width);
    wanted.height = clamp(wanted.height, limits.minImageExtent.height, limits.maxImageExtent.height);
    // The lowest bit is opaque, if the surface has that.
    VkCompositeAlphaFlagsKHR alpha = limits.supportedCompositeAlpha & (0 - limits.supportedCompositeAlpha);
    chain->extent = limits.currentExtent.width == UINT32_MAX ? wanted : limits.currentExtent;
    VkSurfaceFormatKHR format = choose_format(chain);
    VkSwapchainCreateInfoKHR info = {.sType = VK_STRUCTURE_TYPE_SWAPCHAIN_CREATE_INFO_KHR,
                                     .surface = chain->surface,
                                     .minImageCount = limits.minImageCount,
                                     .imageFormat = format.format,
                                     .imageColorSpace = format.colorSpace,
                                     .imageExtent = chain->extent,
                                     .imageArrayLayers = 1,
                                     .imageUsage = VK_IMAGE_USAGE_TRANSFER_DST_BIT,
                                     .preTransform = limits.currentTransform,
                                     .compositeAlpha = (VkCompositeAlphaFlagBitsKHR)alpha,
                                     .presentMode = VK_PRESENT_MODE_FIFO_KHR,
                                     .clipped = VK_TRUE};
    GPU_CHECK(vkCreateSwapchainKHR(device, &info, NULL, &chain->handle));
    GPU_CHECK(vkGetSwapchainImagesKHR(device, chain->handle, &chain->image_count, NULL));
    chain->image_count = chain->image_count < MAX_SWAPCHAIN_IMAGES ? chain->image_count : MAX_SWAPCHAIN_IMAGES;
    GPU_CHECK(vkGetSwapchainImagesKHR(device, chain->handle, &chain->image_count, chain->images));

    VkSemaphoreCreateInfo semaphore = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO};
    for (uint32_t i = 0; i < chain->image_count; ++i)
        GPU_CHECK(vkCreateSemaphore(device, &semaphore, NULL, &chain->copied[i]));
    VkFenceCreateInfo fence = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    GPU_CHECK(vkCreateFence(device, &fence, NULL, &chain->acquired));
    for (uint32_t i = 0; i < SWAPCHAIN_BATCHES; ++i)
        chain->batches[i] = gpu_make_batch(chain->gpu);
}

void release_swapchain(swapchain* chain) {
    VkDevice device = chain->gpu->device;
    GPU_CHECK(vkDeviceWaitIdle(device));
    vkDestroySwapchainKHR(device, chain->handle, NULL);
    for (uint32_t i = 0; i < chain->image_count; ++i)
        vkDestroySemaphore(device, chain->copied[i], NULL);
    vkDestroyFence(device, chain->acquired, NULL);
    for (uint32_t i = 0; i < SWAPCHAIN_BATCHES; ++i)
        gpu_release_batch(chain->gpu, &chain->batches[i]);
    *chain = (swapchain){.gpu = chain->gpu, .surface = chain->surface, .overlay = chain->overlay};
}

static void copy_image(swapchain* chain, const gpu_image* image, uint32_t index) {
    gpu_device* gpu = chain->gpu;
    VkImageSubresourceLayers layers = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1};
    VkImageBlit region = {layers,
                          {{0, 0, 0}, {(int32_t)image->width, (int32_t)image->height, 1}},
                          layers,
                          {{0, 0, 0}, {(int32_t)chain->extent.width, (int32_t)chain->extent.height, 1}}};
    gpu_begin_batch(gpu, &chain->batches[chain->next_batch++ % SWAPCHAIN_BATCHES]);
    if (chain->overlay) {
        chain->overlay(gpu, image);
        gpu_barrier(gpu);
    }
    gpu_change_layout(gpu, chain->images[index], layers.aspectMask, VK_IMAGE_LAYOUT_UNDEFINED, VK_IMAGE_LAYOUT_GENERAL);
    vkCmdBlitImage(gpu->commands, image->image, VK_IMAGE_LAYOUT_GENERAL, chain->images[index], VK_IMAGE_LAYOUT_GENERAL,
                   1, &region, VK_FILTER_NEAREST);
    gpu_change_layout(gpu, chain->images[index], layers.aspectMask, VK_IMAGE_LAYOUT_GENERAL,
                      VK_IMAGE_LAYOUT_PRESENT_SRC_KHR);
    gpu_submit_batch(gpu, chain->copied[index]);
}

static VkResult try_to_present(swapchain* chain, const gpu_image* image) {
    VkDevice device = chain->gpu->device;
    uint32_t index = 0;
    VkResult result = vkAcquireNextImageKHR(device, chain->handle, UINT64_MAX, VK_NULL_HANDLE, chain->acquired, &index);
    if (result < VK_SUCCESS)
        return result;
    GPU_CHECK(vkWaitForFences(device, 1, &chain->acquired, VK_TRUE, UINT64_MAX));
    GPU_CHECK(vkResetFences(device, 1, &chain->acquired));
    copy_image(chain, image, index);
    VkPresentInfoKHR info = {.sType = VK_STRUCTURE_TYPE_PRESENT_INFO_KHR,
                             .waitSemaphoreCount = 1,
                             .pWaitSemaphores = &chain->copied[index],
                             .swapchainCount = 1,
                             .pSwapchains = &chain->handle,
                             .pImageIndices = &index};
    return vkQueuePresentKHR(chain->gpu->queue, &info);
}

void present_image(swapchain* chain, const gpu_image* image) {
    if (chain->handle && (chain->extent.width != image->width || chain->extent.height != image->height))
        release_swapchain(chain);
    if (!chain->handle)
        create_swapchain(chain, (VkExtent2D){image->width, image->height});
    VkResult result = try_to_present(chain, image);
    if (result == VK_ERROR_OUT_OF_DATE_KHR)
        release_swapchain(chain);
    else
        gpu_check(result, "presenting");
}
