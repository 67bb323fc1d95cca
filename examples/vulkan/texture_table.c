#include "texture_table.h"

#include "support.h"

#define ANISOTROPY 8

static VkSampler make_sampler(const gpu_device* gpu, uint32_t index) {
    static const VkSamplerAddressMode wraps[GPU_WRAP_COUNT] = {
        VK_SAMPLER_ADDRESS_MODE_REPEAT, VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE, VK_SAMPLER_ADDRESS_MODE_MIRRORED_REPEAT};
    VkSamplerCreateInfo info = {.sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO,
                                .magFilter = VK_FILTER_LINEAR,
                                .minFilter = VK_FILTER_LINEAR,
                                .mipmapMode = VK_SAMPLER_MIPMAP_MODE_LINEAR,
                                .addressModeU = wraps[index % GPU_WRAP_COUNT],
                                .addressModeV = wraps[index / GPU_WRAP_COUNT],
                                .anisotropyEnable = gpu->abilities.anisotropy,
                                .maxAnisotropy = ANISOTROPY,
                                .maxLod = VK_LOD_CLAMP_NONE};
    VkSampler sampler;
    GPU_CHECK(vkCreateSampler(gpu->device, &info, NULL, &sampler));
    return sampler;
}

static void make_layout(const gpu_device* gpu, gpu_texture_table* table, const VkDescriptorPoolSize* sizes) {
    VkDescriptorSetLayoutBinding bindings[] = {
        {0, sizes[0].type, sizes[0].descriptorCount, VK_SHADER_STAGE_ALL, NULL},
        {1, sizes[1].type, sizes[1].descriptorCount, VK_SHADER_STAGE_ALL, table->samplers}};
    VkDescriptorBindingFlags flags[] = {VK_DESCRIPTOR_BINDING_PARTIALLY_BOUND_BIT, 0};
    VkDescriptorSetLayoutBindingFlagsCreateInfo partial = {
        VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO, NULL, COUNT_OF(flags), flags};
    VkDescriptorSetLayoutCreateInfo info = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, &partial, 0,
                                            COUNT_OF(bindings), bindings};
    GPU_CHECK(vkCreateDescriptorSetLayout(gpu->device, &info, NULL, &table->layout));
}

gpu_texture_table gpu_make_texture_table(const gpu_device* gpu) {
    gpu_texture_table table = {0};
    if (gpu->abilities.max_textures == 0)
        return table;
    for (uint32_t i = 0; i < COUNT_OF(table.samplers); ++i)
        table.samplers[i] = make_sampler(gpu, i);
    VkDescriptorPoolSize sizes[] = {{VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, gpu->abilities.max_textures},
                                    {VK_DESCRIPTOR_TYPE_SAMPLER, COUNT_OF(table.samplers)}};
    make_layout(gpu, &table, sizes);
    VkDescriptorPoolCreateInfo pool = {
        VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, NULL, 0, 1, COUNT_OF(sizes), sizes};
    GPU_CHECK(vkCreateDescriptorPool(gpu->device, &pool, NULL, &table.pool));
    VkDescriptorSetAllocateInfo set = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, NULL, table.pool, 1,
                                       &table.layout};
    GPU_CHECK(vkAllocateDescriptorSets(gpu->device, &set, &table.set));
    return table;
}

void gpu_release_texture_table(const gpu_device* gpu, gpu_texture_table* table) {
    vkDestroyDescriptorPool(gpu->device, table->pool, NULL);
    vkDestroyDescriptorSetLayout(gpu->device, table->layout, NULL);
    for (uint32_t i = 0; i < COUNT_OF(table->samplers); ++i)
        vkDestroySampler(gpu->device, table->samplers[i], NULL);
}

void gpu_set_texture(const gpu_device* gpu, const gpu_texture_table* table, uint32_t index, const gpu_image* image) {
    VkDescriptorImageInfo described = {VK_NULL_HANDLE, image->view, VK_IMAGE_LAYOUT_GENERAL};
    VkWriteDescriptorSet write = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                  .dstSet = table->set,
                                  .dstArrayElement = index,
                                  .descriptorCount = 1,
                                  .descriptorType = VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE,
                                  .pImageInfo = &described};
    gpu_wait_for_all(gpu);
    vkUpdateDescriptorSets(gpu->device, 1, &write, 0, NULL);
}
