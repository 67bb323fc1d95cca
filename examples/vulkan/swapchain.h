// Shows a finished image in a window.
#pragma once

#include "memory.h"

#define MAX_SWAPCHAIN_IMAGES 16

#define SWAPCHAIN_BATCHES 2

// Set the first two, and zero the rest. `overlay` may be set too.
typedef struct swapchain {
    gpu_device* gpu;
    VkSurfaceKHR surface;
    void (*overlay)(const gpu_device* gpu, const gpu_image* image); // records what is drawn over each image

    VkSwapchainKHR handle;
    VkExtent2D extent;
    VkImage images[MAX_SWAPCHAIN_IMAGES];
    VkSemaphore copied[MAX_SWAPCHAIN_IMAGES];
    uint32_t image_count;
    VkFence acquired;
    gpu_batch batches[SWAPCHAIN_BATCHES];
    uint32_t next_batch;
} swapchain;

// Follows the window's size by itself, and may drop a frame to do so. Does not wait for the image to be drawn.
void present_image(swapchain* chain, const gpu_image* image);

// Leaves the surface.
void release_swapchain(swapchain* chain);
