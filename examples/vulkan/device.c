#include "device.h"

#include <stdio.h>
#include <stdlib.h>

#include "support.h"

#define MAX_DEVICES 16

void gpu_check(VkResult result, const char* call) {
    if (result < VK_SUCCESS)
        die("%s failed with VkResult %d", call, (int)result);
}

static VKAPI_ATTR VkBool32 VKAPI_CALL report(VkDebugUtilsMessageSeverityFlagBitsEXT severity,
                                             VkDebugUtilsMessageTypeFlagsEXT type,
                                             const VkDebugUtilsMessengerCallbackDataEXT* data, void* user) {
    (void)severity;
    (void)type;
    ++((gpu_device*)user)->validation_messages;
    fprintf(stderr, "validation: %s\n", data->pMessage);
    return VK_FALSE;
}

static void create_instance(gpu_device* gpu, const gpu_options* options) {
    const char** extensions = must_allocate(options->surface_extension_count + 2, sizeof(*extensions));
    uint32_t count = 0;
    for (; count < options->surface_extension_count; ++count)
        extensions[count] = options->surface_extensions[count];
    if (options->validate) {
        extensions[count++] = VK_EXT_DEBUG_UTILS_EXTENSION_NAME;
        extensions[count++] = VK_EXT_LAYER_SETTINGS_EXTENSION_NAME;
    }

    const char* layer = "VK_LAYER_KHRONOS_validation";
    VkBool32 on = VK_TRUE;
    VkLayerSettingEXT setting = {layer, "validate_sync", VK_LAYER_SETTING_TYPE_BOOL32_EXT, 1, &on};
    VkLayerSettingsCreateInfoEXT settings = {VK_STRUCTURE_TYPE_LAYER_SETTINGS_CREATE_INFO_EXT, NULL, 1, &setting};
    VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_3};
    VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                 .pNext = options->validate ? &settings : NULL,
                                 .pApplicationInfo = &application,
                                 .enabledLayerCount = options->validate ? 1 : 0,
                                 .ppEnabledLayerNames = &layer,
                                 .enabledExtensionCount = count,
                                 .ppEnabledExtensionNames = extensions};
    VkResult result = vkCreateInstance(&info, NULL, &gpu->instance);
    free((void*)extensions);
    if (result == VK_ERROR_INCOMPATIBLE_DRIVER)
        die("no Vulkan driver was found; `make view` supplies a software one");
    if (result == VK_ERROR_LAYER_NOT_PRESENT)
        die("the Vulkan validation layer was not found; set VK_LAYER_PATH");
    gpu_check(result, "vkCreateInstance");
}

static void create_messenger(gpu_device* gpu) {
    VkDebugUtilsMessengerCreateInfoEXT info = {.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
                                               .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT |
                                                                  VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
                                               .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT |
                                                              VK_DEBUG_UTILS_MESSAGE_TYPE_PERFORMANCE_BIT_EXT,
                                               .pfnUserCallback = report,
                                               .pUserData = gpu};
    PFN_vkCreateDebugUtilsMessengerEXT create =
        (PFN_vkCreateDebugUtilsMessengerEXT)vkGetInstanceProcAddr(gpu->instance, "vkCreateDebugUtilsMessengerEXT");
    GPU_CHECK(create(gpu->instance, &info, NULL, &gpu->messenger));
}

static int rank_device(const VkPhysicalDeviceProperties* properties) {
    if (properties->deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU)
        return 1;
    return properties->deviceType == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU ? 3 : 2;
}

static void choose_device(gpu_device* gpu, const gpu_options* options) {
    VkPhysicalDevice devices[MAX_DEVICES];
    uint32_t count = MAX_DEVICES;
    GPU_CHECK(vkEnumeratePhysicalDevices(gpu->instance, &count, devices));
    for (uint32_t i = 0; i < count; ++i) {
        VkPhysicalDeviceProperties properties;
        vkGetPhysicalDeviceProperties(devices[i], &properties);
        gpu_abilities abilities = gpu_find_abilities(gpu->instance, devices[i], options->can_present);
        const char* missing = gpu_missing_ability(&abilities);
        if (missing) {
            fprintf(stderr, "meshlod-view: %s lacks %s\n", properties.deviceName, missing);
        } else if (!gpu->physical || rank_device(&properties) > rank_device(&gpu->properties)) {
            gpu->physical = devices[i];
            gpu->properties = properties;
            gpu->abilities = abilities;
        }
    }
    if (!gpu->physical)
        die("no Vulkan device will do; `make view` supplies a software one");
}

static void create_device(gpu_device* gpu, bool presents) {
    const gpu_abilities* can = &gpu->abilities;
    const char* extensions[6] = {VK_KHR_PUSH_DESCRIPTOR_EXTENSION_NAME};
    uint32_t count = 1;
    if (can->mesh_shaders)
        extensions[count++] = VK_EXT_MESH_SHADER_EXTENSION_NAME;
    if (presents)
        extensions[count++] = VK_KHR_SWAPCHAIN_EXTENSION_NAME;
    if (can->ray_pipelines) {
        extensions[count++] = VK_KHR_DEFERRED_HOST_OPERATIONS_EXTENSION_NAME;
        extensions[count++] = VK_KHR_ACCELERATION_STRUCTURE_EXTENSION_NAME;
        extensions[count++] = VK_KHR_RAY_TRACING_PIPELINE_EXTENSION_NAME;
    }

    VkPhysicalDeviceMeshShaderFeaturesEXT mesh = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MESH_SHADER_FEATURES_EXT,
                                                  .taskShader = VK_TRUE,
                                                  .meshShader = VK_TRUE};
    VkPhysicalDeviceVulkan13Features vulkan13 = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES,
                                                 .pNext = can->mesh_shaders ? &mesh : NULL,
                                                 .shaderDemoteToHelperInvocation = VK_TRUE,
                                                 .synchronization2 = VK_TRUE,
                                                 .dynamicRendering = VK_TRUE,
                                                 .maintenance4 = VK_TRUE};
    VkPhysicalDeviceVulkan12Features vulkan12 = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
                                                 .pNext = &vulkan13,
                                                 .shaderBufferInt64Atomics = can->compute_raster,
                                                 .shaderSampledImageArrayNonUniformIndexing = can->max_textures > 0,
                                                 .descriptorBindingPartiallyBound = can->max_textures > 0,
                                                 .runtimeDescriptorArray = can->max_textures > 0,
                                                 .bufferDeviceAddress = can->ray_pipelines};
    VkPhysicalDeviceVulkan11Features vulkan11 = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES,
                                                 .pNext = &vulkan12,
                                                 .shaderDrawParameters = VK_TRUE};
    VkPhysicalDeviceAccelerationStructureFeaturesKHR structures = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ACCELERATION_STRUCTURE_FEATURES_KHR,
        .pNext = &vulkan11,
        .accelerationStructure = VK_TRUE};
    VkPhysicalDeviceRayTracingPipelineFeaturesKHR rays = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_RAY_TRACING_PIPELINE_FEATURES_KHR,
        .pNext = &structures,
        .rayTracingPipeline = VK_TRUE};
    VkPhysicalDeviceFeatures features = {.geometryShader = VK_TRUE,
                                         .samplerAnisotropy = can->anisotropy,
                                         .shaderSampledImageArrayDynamicIndexing = can->max_textures > 0,
                                         .vertexPipelineStoresAndAtomics = VK_TRUE,
                                         .fragmentStoresAndAtomics = can->compute_raster,
                                         .shaderInt64 = can->compute_raster};

    float priority = 1;
    VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                     .queueFamilyIndex = can->queue_family,
                                     .queueCount = 1,
                                     .pQueuePriorities = &priority};
    VkDeviceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                               .pNext = can->ray_pipelines ? (void*)&rays : &vulkan11,
                               .queueCreateInfoCount = 1,
                               .pQueueCreateInfos = &queue,
                               .enabledExtensionCount = count,
                               .ppEnabledExtensionNames = extensions,
                               .pEnabledFeatures = &features};
    GPU_CHECK(vkCreateDevice(gpu->physical, &info, NULL, &gpu->device));
    vkGetDeviceQueue(gpu->device, can->queue_family, 0, &gpu->queue);

    gpu->push_descriptors =
        (PFN_vkCmdPushDescriptorSetKHR)vkGetDeviceProcAddr(gpu->device, "vkCmdPushDescriptorSetKHR");
    gpu->draw_mesh_tasks = (PFN_vkCmdDrawMeshTasksEXT)vkGetDeviceProcAddr(gpu->device, "vkCmdDrawMeshTasksEXT");
    gpu->draw_mesh_tasks_indirect =
        (PFN_vkCmdDrawMeshTasksIndirectEXT)vkGetDeviceProcAddr(gpu->device, "vkCmdDrawMeshTasksIndirectEXT");
}

gpu_batch gpu_make_batch(const gpu_device* gpu) {
    gpu_batch batch;
    VkCommandPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                    .queueFamilyIndex = gpu->abilities.queue_family};
    GPU_CHECK(vkCreateCommandPool(gpu->device, &pool, NULL, &batch.pool));
    VkCommandBufferAllocateInfo buffer = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = batch.pool, .commandBufferCount = 1};
    GPU_CHECK(vkAllocateCommandBuffers(gpu->device, &buffer, &batch.commands));
    VkQueryPoolCreateInfo queries = {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                     .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                     .queryCount = GPU_MAX_TIMESTAMPS};
    GPU_CHECK(vkCreateQueryPool(gpu->device, &queries, NULL, &batch.timestamps));
    VkFenceCreateInfo fence = {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO, NULL, VK_FENCE_CREATE_SIGNALED_BIT};
    GPU_CHECK(vkCreateFence(gpu->device, &fence, NULL, &batch.ended));
    return batch;
}

void gpu_release_batch(const gpu_device* gpu, gpu_batch* batch) {
    gpu_wait_for_all(gpu);
    vkDestroyFence(gpu->device, batch->ended, NULL);
    vkDestroyQueryPool(gpu->device, batch->timestamps, NULL);
    vkDestroyCommandPool(gpu->device, batch->pool, NULL);
    *batch = (gpu_batch){0};
}

void gpu_open(gpu_device* gpu, const gpu_options* options) {
    *gpu = (gpu_device){.shader_folder = options->shader_folder};
    create_instance(gpu, options);
    if (options->validate)
        create_messenger(gpu);
    choose_device(gpu, options);
    create_device(gpu, options->can_present != NULL);
    gpu->immediate = gpu_make_batch(gpu);
}

void gpu_close(gpu_device* gpu) {
    gpu_release_batch(gpu, &gpu->immediate);
    vkDestroyDevice(gpu->device, NULL);
    if (gpu->messenger) {
        PFN_vkDestroyDebugUtilsMessengerEXT destroy = (PFN_vkDestroyDebugUtilsMessengerEXT)vkGetInstanceProcAddr(
            gpu->instance, "vkDestroyDebugUtilsMessengerEXT");
        destroy(gpu->instance, gpu->messenger, NULL);
    }
    vkDestroyInstance(gpu->instance, NULL);
}

void gpu_wait_for_batch(const gpu_device* gpu, const gpu_batch* batch) {
    GPU_CHECK(vkWaitForFences(gpu->device, 1, &batch->ended, VK_TRUE, UINT64_MAX));
}

void gpu_wait_for_all(const gpu_device* gpu) {
    GPU_CHECK(vkQueueWaitIdle(gpu->queue));
}

void gpu_begin_batch(gpu_device* gpu, const gpu_batch* batch) {
    VkCommandBufferBeginInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                     .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
    gpu_wait_for_batch(gpu, batch);
    GPU_CHECK(vkResetCommandPool(gpu->device, batch->pool, 0));
    GPU_CHECK(vkBeginCommandBuffer(batch->commands, &info));
    gpu->batch = batch;
    gpu->commands = batch->commands;
    gpu->timestamp_count = 0;
    gpu->bound[0] = gpu->bound[1] = NULL;
}

void gpu_submit_batch(gpu_device* gpu, VkSemaphore signal) {
    gpu_barrier(gpu);
    GPU_CHECK(vkEndCommandBuffer(gpu->commands));
    VkSubmitInfo info = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                         .commandBufferCount = 1,
                         .pCommandBuffers = &gpu->commands,
                         .signalSemaphoreCount = signal ? 1 : 0,
                         .pSignalSemaphores = &signal};
    GPU_CHECK(vkResetFences(gpu->device, 1, &gpu->batch->ended));
    GPU_CHECK(vkQueueSubmit(gpu->queue, 1, &info, gpu->batch->ended));
}

void gpu_begin(gpu_device* gpu) {
    gpu_begin_batch(gpu, &gpu->immediate);
}

void gpu_submit(gpu_device* gpu, VkSemaphore signal) {
    gpu_submit_batch(gpu, signal);
    gpu_wait_for_all(gpu);
}

static void record_barrier(const gpu_device* gpu, VkPipelineStageFlags2 stages, VkAccessFlags2 reads,
                           VkAccessFlags2 writes) {
    VkMemoryBarrier2 barrier = {.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER_2,
                                .srcStageMask = stages,
                                .srcAccessMask = writes,
                                .dstStageMask = stages,
                                .dstAccessMask = reads | writes};
    VkDependencyInfo info = {
        .sType = VK_STRUCTURE_TYPE_DEPENDENCY_INFO, .memoryBarrierCount = 1, .pMemoryBarriers = &barrier};
    vkCmdPipelineBarrier2(gpu->commands, &info);
}

void gpu_barrier(const gpu_device* gpu) {
    record_barrier(gpu, VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT, VK_ACCESS_2_MEMORY_READ_BIT,
                   VK_ACCESS_2_MEMORY_WRITE_BIT);
}

void gpu_compute_barrier(const gpu_device* gpu) {
    record_barrier(gpu, VK_PIPELINE_STAGE_2_COMPUTE_SHADER_BIT, VK_ACCESS_2_SHADER_STORAGE_READ_BIT,
                   VK_ACCESS_2_SHADER_STORAGE_WRITE_BIT);
}

void gpu_change_layout(const gpu_device* gpu, VkImage image, VkImageAspectFlags aspect, VkImageLayout from,
                       VkImageLayout to) {
    VkImageMemoryBarrier2 barrier = {.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER_2,
                                     .srcStageMask = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT,
                                     .srcAccessMask = VK_ACCESS_2_MEMORY_WRITE_BIT,
                                     .dstStageMask = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT,
                                     .dstAccessMask = VK_ACCESS_2_MEMORY_READ_BIT | VK_ACCESS_2_MEMORY_WRITE_BIT,
                                     .oldLayout = from,
                                     .newLayout = to,
                                     .image = image,
                                     .subresourceRange = {aspect, 0, VK_REMAINING_MIP_LEVELS, 0, 1}};
    VkDependencyInfo info = {
        .sType = VK_STRUCTURE_TYPE_DEPENDENCY_INFO, .imageMemoryBarrierCount = 1, .pImageMemoryBarriers = &barrier};
    vkCmdPipelineBarrier2(gpu->commands, &info);
}

uint32_t gpu_mark_time(gpu_device* gpu) {
    if (gpu->timestamp_count == 0)
        vkCmdResetQueryPool(gpu->commands, gpu->batch->timestamps, 0, GPU_MAX_TIMESTAMPS);
    vkCmdWriteTimestamp2(gpu->commands, VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT, gpu->batch->timestamps,
                         gpu->timestamp_count);
    return gpu->timestamp_count++;
}

double gpu_milliseconds(const gpu_device* gpu, const gpu_batch* batch, uint32_t from, uint32_t to) {
    uint64_t ticks[GPU_MAX_TIMESTAMPS];
    GPU_CHECK(vkGetQueryPoolResults(gpu->device, batch->timestamps, 0, to + 1, sizeof(ticks), ticks, sizeof(*ticks),
                                    VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT));
    uint64_t elapsed = (ticks[to] - ticks[from]) & UINT64_MAX >> (64 - gpu->abilities.timestamp_bits);
    return (double)elapsed * (double)gpu->properties.limits.timestampPeriod * 1e-6;
}
