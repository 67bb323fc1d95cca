// What a physical device can do, of all that the renderer uses. A device is made with exactly what was found here.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <vulkan/vulkan.h>

// Whether a queue family can show images in a window. glfwGetPhysicalDevicePresentationSupport is one.
typedef int gpu_present_test(VkInstance instance, VkPhysicalDevice physical, uint32_t queue_family);

typedef struct gpu_abilities {
    // Every path needs these.
    bool vulkan_1_3; // with it come dynamic rendering, synchronization2 and the other features that 1.3 requires
    bool push_descriptors;
    bool wave_operations; // ballots and arithmetic, in compute shaders
    bool primitive_ids;   // SPIR-V counts a pixel shader's SV_PrimitiveID as part of geometry shaders
    bool draw_parameters; // SV_VertexID and SV_InstanceID count from the draw's first
    bool vertex_stores;
    bool depth_format;
    bool queue;        // one for graphics and compute, with timestamps
    bool presentation; // from that queue; true if no window is wanted

    bool mesh_shaders;
    bool compute_raster; // 64-bit atomics in compute and pixel shaders, and vertices snapped to 1/256 of a pixel
    bool ray_pipelines;  // with acceleration structures and buffer addresses
    bool anisotropy;

    uint32_t max_textures; // in an array that shaders index freely; 0 if they cannot

    uint32_t queue_family;
    uint32_t timestamp_bits;
    uint32_t wave_size;
} gpu_abilities;

// `can_present` is NULL if no window is wanted.
gpu_abilities gpu_find_abilities(VkInstance instance, VkPhysicalDevice physical, gpu_present_test* can_present);

// Names the first of those that every path needs and the device lacks. NULL if there is none.
const char* gpu_missing_ability(const gpu_abilities* abilities);

bool gpu_has_extension(VkPhysicalDevice physical, const char* name);
