// Shows a finished image in a window.
#pragma once

#include "memory.h"

#define MAX_SWAPCHAIN_IMAGES 16

// Set the first two, and zero the rest.
typedef struct swapchain {
    gpu_device* gpu;
    VkSurfaceKHR surface;

    VkSwapchainKHR handle;
    VkExtent2D extent;
    VkImage images[MAX_SWAPCHAIN_IMAGES];
    VkSemaphore copied[MAX_SWAPCHAIN_IMAGES];
    uint32_t image_count;
    VkFence acquired;
} swapchain;

// Follows the window's size by itself, and may drop a frame to do so.
void present_image(swapchain* chain, const gpu_image* image);

// Leaves the surface.
void release_swapchain(swapchain* chain);
