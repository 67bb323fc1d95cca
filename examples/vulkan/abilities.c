#include "abilities.h"

#include <stdlib.h>
#include <string.h>

#include "pipelines.h"
#include "support.h"

#define MAX_QUEUE_FAMILIES 16
#define MAX_TEXTURES 4096u
#define WAVE_OPERATIONS \
    (VK_SUBGROUP_FEATURE_BASIC_BIT | VK_SUBGROUP_FEATURE_BALLOT_BIT | VK_SUBGROUP_FEATURE_ARITHMETIC_BIT)

bool gpu_has_extension(VkPhysicalDevice physical, const char* name) {
    uint32_t count = 0;
    GPU_CHECK(vkEnumerateDeviceExtensionProperties(physical, NULL, &count, NULL));
    VkExtensionProperties* extensions = must_allocate(count, sizeof(*extensions));
    GPU_CHECK(vkEnumerateDeviceExtensionProperties(physical, NULL, &count, extensions));
    bool found = false;
    for (uint32_t i = 0; i < count; ++i)
        found = found || strcmp(extensions[i].extensionName, name) == 0;
    free(extensions);
    return found;
}

static void find_features(gpu_abilities* can, VkPhysicalDevice physical) {
    VkPhysicalDeviceMeshShaderFeaturesEXT mesh = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MESH_SHADER_FEATURES_EXT};
    VkPhysicalDeviceVulkan12Features vulkan12 = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
        .pNext = gpu_has_extension(physical, VK_EXT_MESH_SHADER_EXTENSION_NAME) ? &mesh : NULL};
    VkPhysicalDeviceVulkan11Features vulkan11 = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES,
                                                 .pNext = &vulkan12};
    VkPhysicalDeviceFeatures2 all = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, .pNext = &vulkan11};
    vkGetPhysicalDeviceFeatures2(physical, &all);
    can->primitive_ids = all.features.geometryShader;
    can->draw_parameters = vulkan11.shaderDrawParameters;
    can->vertex_stores = all.features.vertexPipelineStoresAndAtomics;
    can->mesh_shaders = mesh.taskShader && mesh.meshShader;
    can->compute_raster = can->mesh_shaders && all.features.shaderInt64 && all.features.fragmentStoresAndAtomics &&
                          vulkan12.shaderBufferInt64Atomics;
    can->anisotropy = all.features.samplerAnisotropy;
    if (vulkan12.runtimeDescriptorArray && vulkan12.descriptorBindingPartiallyBound &&
        vulkan12.shaderSampledImageArrayNonUniformIndexing && all.features.shaderSampledImageArrayDynamicIndexing)
        can->max_textures = MAX_TEXTURES;
}

// A device with the extension has every feature that the renderer needs of it, and of those that it depends on.
static bool has_ray_pipelines(VkPhysicalDevice physical) {
    return gpu_has_extension(physical, VK_KHR_RAY_TRACING_PIPELINE_EXTENSION_NAME);
}

static void find_properties(gpu_abilities* can, VkPhysicalDevice physical) {
    VkPhysicalDevicePushDescriptorPropertiesKHR push = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PUSH_DESCRIPTOR_PROPERTIES_KHR};
    VkPhysicalDeviceSubgroupProperties waves = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES,
        .pNext = gpu_has_extension(physical, VK_KHR_PUSH_DESCRIPTOR_EXTENSION_NAME) ? &push : NULL};
    VkPhysicalDeviceProperties2 all = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, .pNext = &waves};
    vkGetPhysicalDeviceProperties2(physical, &all);
    can->push_descriptors = push.maxPushDescriptors >= GPU_MAX_BINDINGS &&
                            all.properties.limits.maxPerStageDescriptorStorageBuffers >= GPU_MAX_BINDINGS;
    const VkPhysicalDeviceLimits* limits = &all.properties.limits;
    while (can->max_textures > 0 && (can->max_textures >= limits->maxPerStageDescriptorSampledImages ||
                                     can->max_textures + 2 * GPU_MAX_BINDINGS > limits->maxPerStageResources))
        can->max_textures /= 2;
    can->anisotropy = can->anisotropy && all.properties.deviceType != VK_PHYSICAL_DEVICE_TYPE_CPU; // too slow there
    can->wave_size = waves.subgroupSize;
    can->wave_operations = (waves.supportedStages & VK_SHADER_STAGE_COMPUTE_BIT) &&
                           (waves.supportedOperations & WAVE_OPERATIONS) == WAVE_OPERATIONS;
    const uint32_t* viewport = all.properties.limits.maxViewportDimensions;
    uint32_t side = MESHLOD_MAX_RASTER_SIDE + 2 * MESHLOD_MAX_SOFTWARE_PIXELS;
    can->compute_raster = can->compute_raster && all.properties.limits.subPixelPrecisionBits == 8 &&
                          viewport[0] >= side && viewport[1] >= side;

    VkFormatProperties depth;
    vkGetPhysicalDeviceFormatProperties(physical, GPU_DEPTH_FORMAT, &depth);
    can->depth_format = depth.optimalTilingFeatures & VK_FORMAT_FEATURE_DEPTH_STENCIL_ATTACHMENT_BIT;
}

static void find_queue(gpu_abilities* can, VkInstance instance, VkPhysicalDevice physical,
                       gpu_present_test* can_present) {
    VkQueueFamilyProperties families[MAX_QUEUE_FAMILIES];
    uint32_t count = MAX_QUEUE_FAMILIES;
    vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, families);
    VkQueueFlags needed = VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT;
    for (uint32_t i = 0; i < count && !can->presentation; ++i) {
        if ((families[i].queueFlags & needed) != needed || families[i].timestampValidBits == 0)
            continue;
        can->queue = true;
        can->queue_family = i;
        can->timestamp_bits = families[i].timestampValidBits;
        can->presentation = !can_present || (gpu_has_extension(physical, VK_KHR_SWAPCHAIN_EXTENSION_NAME) &&
                                             can_present(instance, physical, i));
    }
}

gpu_abilities gpu_find_abilities(VkInstance instance, VkPhysicalDevice physical, gpu_present_test* can_present) {
    VkPhysicalDeviceProperties properties;
    vkGetPhysicalDeviceProperties(physical, &properties);
    gpu_abilities can = {.vulkan_1_3 = properties.apiVersion >= VK_API_VERSION_1_3};
    if (can.vulkan_1_3) {
        find_features(&can, physical);
        find_properties(&can, physical);
        find_queue(&can, instance, physical, can_present);
        can.ray_pipelines = has_ray_pipelines(physical);
    }
    return can;
}

const char* gpu_missing_ability(const gpu_abilities* abilities) {
    const struct {
        bool present;
        const char* name;
    } needs[] = {{abilities->vulkan_1_3, "Vulkan 1.3"},
                 {abilities->push_descriptors, "VK_KHR_push_descriptor with 32 storage buffers"},
                 {abilities->wave_operations, "subgroup ballots and arithmetic in compute shaders"},
                 {abilities->primitive_ids, "geometryShader, which SV_PrimitiveID needs"},
                 {abilities->draw_parameters, "shaderDrawParameters"},
                 {abilities->vertex_stores, "vertexPipelineStoresAndAtomics"},
                 {abilities->depth_format, "32-bit float depth buffers"},
                 {abilities->queue, "a queue for graphics and compute, with timestamps"},
                 {abilities->presentation, "a way to present in a window"}};
    for (size_t i = 0; i < COUNT_OF(needs); ++i)
        if (!needs[i].present)
            return needs[i].name;
    return NULL;
}
