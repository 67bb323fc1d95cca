// A Vulkan 1.3 device with one queue. A Vulkan call that fails ends the program, with its name.
#pragma once

#include "abilities.h"

#define GPU_MAX_TIMESTAMPS 128

typedef struct gpu_options {
    const char* shader_folder; // holds NAME.spv
    bool validate;             // run under the validation layer, synchronization checks included
    const char* const* surface_extensions;
    uint32_t surface_extension_count;
    gpu_present_test* can_present; // NULL for a device that presents nothing
} gpu_options;

// Commands that are submitted together, and run while the host goes on.
typedef struct gpu_batch {
    VkCommandPool pool;
    VkCommandBuffer commands;
    VkQueryPool timestamps;
    VkFence ended;
} gpu_batch;

typedef struct gpu_device {
    VkInstance instance;
    VkDebugUtilsMessengerEXT messenger;
    VkPhysicalDevice physical;
    VkDevice device;
    VkQueue queue;
    gpu_batch immediate;      // for gpu_begin
    const gpu_batch* batch;   // the one that was begun last
    VkCommandBuffer commands; // of that batch
    uint32_t timestamp_count;
    const void* bound[2]; // the gpu_program whose descriptors `commands` has, for graphics and for compute

    PFN_vkCmdPushDescriptorSetKHR push_descriptors;
    PFN_vkCmdDrawMeshTasksEXT draw_mesh_tasks;
    PFN_vkCmdDrawMeshTasksIndirectEXT draw_mesh_tasks_indirect;

    const char* shader_folder;
    VkPhysicalDeviceProperties properties;
    gpu_abilities abilities;
    uint32_t validation_messages; // warnings and errors so far; each is also printed
} gpu_device;

#define GPU_CHECK(call) gpu_check(call, #call)
void gpu_check(VkResult result, const char* call);

// Of the devices that will do, takes a real GPU before a software one. `gpu` must not move while it is open.
void gpu_open(gpu_device* gpu, const gpu_options* options);
void gpu_close(gpu_device* gpu);

gpu_batch gpu_make_batch(const gpu_device* gpu);
void gpu_release_batch(const gpu_device* gpu, gpu_batch* batch);

// Commands are recorded into gpu->commands between these two. The first waits for the batch's earlier use. Batches run
// in order, and each sees all that those before it wrote. `signal` may be VK_NULL_HANDLE.
void gpu_begin_batch(gpu_device* gpu, const gpu_batch* batch);
void gpu_submit_batch(gpu_device* gpu, VkSemaphore signal);
void gpu_wait_for_batch(const gpu_device* gpu, const gpu_batch* batch);
void gpu_wait_for_all(const gpu_device* gpu);

// The same with the device's own batch. All commands have ended when gpu_submit returns.
void gpu_begin(gpu_device* gpu);
void gpu_submit(gpu_device* gpu, VkSemaphore signal);

// Everything after it sees all that came before. Images stay in the general layout, so nothing else is needed.
void gpu_barrier(const gpu_device* gpu);
// The same between two compute dispatches, which costs less.
void gpu_compute_barrier(const gpu_device* gpu);
void gpu_change_layout(const gpu_device* gpu, VkImage image, VkImageAspectFlags aspect, VkImageLayout from,
                       VkImageLayout to);

// Notes the time at which all earlier commands end. gpu_milliseconds takes two marks of a batch that has ended.
uint32_t gpu_mark_time(gpu_device* gpu);
double gpu_milliseconds(const gpu_device* gpu, const gpu_batch* batch, uint32_t from, uint32_t to);
