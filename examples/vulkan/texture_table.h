// An array of textures, and a sampler for each pair of ways to wrap, that shaders index: register space 1.
#pragma once

#include "memory.h"

#define GPU_WRAP_COUNT 3 // repeat, clamp and mirror

typedef struct gpu_texture_table {
    VkDescriptorSetLayout layout;
    VkDescriptorPool pool;
    VkDescriptorSet set;
    VkSampler samplers[GPU_WRAP_COUNT * GPU_WRAP_COUNT]; // u changes fastest
} gpu_texture_table;

// With room for the device's `max_textures`. If that is 0, the table is zeroed.
gpu_texture_table gpu_make_texture_table(const gpu_device* gpu);
void gpu_release_texture_table(const gpu_device* gpu, gpu_texture_table* table);

// Waits for the frames in flight. Shaders must read no entry that has not been set.
void gpu_set_texture(const gpu_device* gpu, const gpu_texture_table* table, uint32_t index, const gpu_image* image);
