#include "pipelines.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support.h"

static VkDescriptorType binding_type(const gpu_binding* binding) {
    if (binding->number == GPU_STRUCTURE)
        return VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR;
    if (binding->image)
        return binding->number < GPU_U(0) ? VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE : VK_DESCRIPTOR_TYPE_STORAGE_IMAGE;
    return binding->number < GPU_T(0) ? VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER : VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
}

void gpu_make_program(gpu_program* program, gpu_device* gpu, const gpu_binding* bindings, uint32_t count) {
    gpu_make_textured_program(program, gpu, bindings, count, &(gpu_texture_table){0});
}

void gpu_make_textured_program(gpu_program* program, gpu_device* gpu, const gpu_binding* bindings, uint32_t count,
                               const gpu_texture_table* textures) {
    *program = (gpu_program){.gpu = gpu, .binding_count = count, .textures = textures->set};
    VkDescriptorSetLayoutBinding entries[GPU_MAX_BINDINGS];
    for (uint32_t i = 0; i < count; ++i) {
        program->bindings[i] = bindings[i];
        entries[i] = (VkDescriptorSetLayoutBinding){bindings[i].number, binding_type(&bindings[i]), 1,
                                                    VK_SHADER_STAGE_ALL, NULL};
    }
    VkDescriptorSetLayoutCreateInfo set = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                           .flags = VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT_KHR,
                                           .bindingCount = count,
                                           .pBindings = entries};
    GPU_CHECK(vkCreateDescriptorSetLayout(gpu->device, &set, NULL, &program->set_layout));
    VkPushConstantRange constants = {VK_SHADER_STAGE_ALL, 0, GPU_CONSTANT_BYTES};
    VkDescriptorSetLayout sets[] = {program->set_layout, textures->layout};
    VkPipelineLayoutCreateInfo layout = {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                         .setLayoutCount = textures->set ? 2 : 1,
                                         .pSetLayouts = sets,
                                         .pushConstantRangeCount = 1,
                                         .pPushConstantRanges = &constants};
    GPU_CHECK(vkCreatePipelineLayout(gpu->device, &layout, NULL, &program->layout));
}

void gpu_release_program(gpu_program* program) {
    VkDevice device = program->gpu->device;
    for (uint32_t i = 0; i < program->pipeline_count; ++i)
        vkDestroyPipeline(device, program->pipelines[i], NULL);
    vkDestroyPipelineLayout(device, program->layout, NULL);
    vkDestroyDescriptorSetLayout(device, program->set_layout, NULL);
}

VkPipelineShaderStageCreateInfo gpu_load_stage(const gpu_device* gpu, const char* name, VkShaderStageFlagBits stage) {
    char path[4096];
    snprintf(path, sizeof(path), "%s/%s.spv", gpu->shader_folder, name);
    VkShaderModuleCreateInfo module = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO};
    void* code = must_read_file(path, &module.codeSize);
    module.pCode = code;
    VkPipelineShaderStageCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, .stage = stage, .pName = "main"};
    GPU_CHECK(vkCreateShaderModule(gpu->device, &module, NULL, &info.module));
    free(code);
    return info;
}

static VkPipeline make_compute_pipeline(const gpu_program* program, const char* name) {
    VkComputePipelineCreateInfo info = {.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                        .stage = gpu_load_stage(program->gpu, name, VK_SHADER_STAGE_COMPUTE_BIT),
                                        .layout = program->layout};
    VkPipeline pipeline;
    GPU_CHECK(vkCreateComputePipelines(program->gpu->device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
    vkDestroyShaderModule(program->gpu->device, info.stage.module, NULL);
    return pipeline;
}

static VkPipeline link_stages(const gpu_program* program, const VkPipelineShaderStageCreateInfo* stages, uint32_t count,
                              bool targets) {
    static const VkDynamicState dynamic[] = {VK_DYNAMIC_STATE_VIEWPORT, VK_DYNAMIC_STATE_SCISSOR,
                                             VK_DYNAMIC_STATE_CULL_MODE, VK_DYNAMIC_STATE_FRONT_FACE,
                                             VK_DYNAMIC_STATE_DEPTH_COMPARE_OP};
    VkFormat color_format = GPU_COLOR_FORMAT;
    VkPipelineColorBlendAttachmentState opaque = {.colorWriteMask = 0xf};
    VkGraphicsPipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
        .pNext =
            &(VkPipelineRenderingCreateInfo){.sType = VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO,
                                             .colorAttachmentCount = targets,
                                             .pColorAttachmentFormats = &color_format,
                                             .depthAttachmentFormat = targets ? GPU_DEPTH_FORMAT : VK_FORMAT_UNDEFINED},
        .stageCount = count,
        .pStages = stages,
        .pVertexInputState =
            &(VkPipelineVertexInputStateCreateInfo){.sType = VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO},
        .pInputAssemblyState =
            &(VkPipelineInputAssemblyStateCreateInfo){.sType =
                                                          VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
                                                      .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST},
        .pViewportState =
            &(VkPipelineViewportStateCreateInfo){
                .sType = VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO, .viewportCount = 1, .scissorCount = 1},
        .pRasterizationState =
            &(VkPipelineRasterizationStateCreateInfo){
                .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1},
        .pMultisampleState =
            &(VkPipelineMultisampleStateCreateInfo){.sType = VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
                                                    .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT},
        .pDepthStencilState = &(
            VkPipelineDepthStencilStateCreateInfo){.sType = VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO,
                                                   .depthTestEnable = VK_TRUE,
                                                   .depthWriteEnable = VK_TRUE},
        .pColorBlendState =
            &(VkPipelineColorBlendStateCreateInfo){.sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
                                                   .attachmentCount = targets,
                                                   .pAttachments = &opaque},
        .pDynamicState =
            &(VkPipelineDynamicStateCreateInfo){.sType = VK_STRUCTURE_TYPE_PIPELINE_DYNAMIC_STATE_CREATE_INFO,
                                                .dynamicStateCount = COUNT_OF(dynamic),
                                                .pDynamicStates = dynamic},
        .layout = program->layout};
    VkPipeline pipeline;
    GPU_CHECK(vkCreateGraphicsPipelines(program->gpu->device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
    return pipeline;
}

static VkPipeline make_graphics_pipeline(const gpu_program* program, gpu_shaders shaders, bool targets) {
    const gpu_device* gpu = program->gpu;
    if (shaders.mesh && !gpu->abilities.mesh_shaders)
        die("%s has no mesh shaders", gpu->properties.deviceName);
    VkPipelineShaderStageCreateInfo stages[3];
    uint32_t count = 0;
    if (shaders.first)
        stages[count++] = gpu_load_stage(gpu, shaders.first,
                                         shaders.mesh ? VK_SHADER_STAGE_TASK_BIT_EXT : VK_SHADER_STAGE_VERTEX_BIT);
    if (shaders.mesh)
        stages[count++] = gpu_load_stage(gpu, shaders.mesh, VK_SHADER_STAGE_MESH_BIT_EXT);
    stages[count++] = gpu_load_stage(gpu, shaders.pixel, VK_SHADER_STAGE_FRAGMENT_BIT);
    VkPipeline pipeline = link_stages(program, stages, count, targets);
    for (uint32_t i = 0; i < count; ++i)
        vkDestroyShaderModule(gpu->device, stages[i].module, NULL);
    return pipeline;
}

static bool same_name(const char* a, const char* b) {
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static VkPipeline find_pipeline(gpu_program* program, gpu_shaders shaders, bool targets) {
    for (uint32_t i = 0; i < program->pipeline_count; ++i) {
        gpu_shaders known = program->shaders[i];
        if (same_name(known.first, shaders.first) && same_name(known.mesh, shaders.mesh) &&
            same_name(known.pixel, shaders.pixel))
            return program->pipelines[i];
    }
    if (program->pipeline_count == GPU_MAX_PIPELINES)
        die("more than %d pipelines", GPU_MAX_PIPELINES);
    uint32_t index = program->pipeline_count++;
    program->shaders[index] = shaders;
    program->pipelines[index] = shaders.pixel ? make_graphics_pipeline(program, shaders, targets)
                                              : make_compute_pipeline(program, shaders.first);
    return program->pipelines[index];
}

void gpu_push_bindings(const gpu_program* program, VkPipelineBindPoint point) {
    const gpu_device* gpu = program->gpu;
    VkDescriptorBufferInfo buffers[GPU_MAX_BINDINGS];
    VkDescriptorImageInfo images[GPU_MAX_BINDINGS];
    VkWriteDescriptorSet writes[GPU_MAX_BINDINGS];
    VkWriteDescriptorSetAccelerationStructureKHR structure = {
        .sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET_ACCELERATION_STRUCTURE_KHR, .accelerationStructureCount = 1};
    for (uint32_t i = 0; i < program->binding_count; ++i) {
        const gpu_binding* binding = &program->bindings[i];
        if (binding->image)
            images[i] = (VkDescriptorImageInfo){VK_NULL_HANDLE, binding->image->view, VK_IMAGE_LAYOUT_GENERAL};
        else
            buffers[i] = (VkDescriptorBufferInfo){binding->buffer->buffer, 0, VK_WHOLE_SIZE};
        writes[i] = (VkWriteDescriptorSet){.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                           .dstBinding = binding->number,
                                           .descriptorCount = 1,
                                           .descriptorType = binding_type(binding),
                                           .pImageInfo = binding->image ? &images[i] : NULL,
                                           .pBufferInfo = binding->image ? NULL : &buffers[i]};
        if (binding->number == GPU_STRUCTURE && !binding->image) {
            structure.pAccelerationStructures = &binding->buffer->structure;
            writes[i].pNext = &structure;
        }
    }
    gpu->push_descriptors(gpu->commands, point, program->layout, 0, program->binding_count, writes);
    if (program->textures)
        vkCmdBindDescriptorSets(gpu->commands, point, program->layout, 1, 1, &program->textures, 0, NULL);
}

static void use_pipeline(gpu_program* program, gpu_shaders shaders, bool targets) {
    gpu_device* gpu = program->gpu;
    VkPipelineBindPoint point = shaders.pixel ? VK_PIPELINE_BIND_POINT_GRAPHICS : VK_PIPELINE_BIND_POINT_COMPUTE;
    vkCmdBindPipeline(gpu->commands, point, find_pipeline(program, shaders, targets));
    if (gpu->bound[point] != program)
        gpu_push_bindings(program, point);
    gpu->bound[point] = program;
}

void gpu_use(gpu_program* program, gpu_shaders shaders) {
    use_pipeline(program, shaders, true);
}

void gpu_use_without_targets(gpu_program* program, gpu_shaders shaders) {
    use_pipeline(program, shaders, false);
}

void gpu_set_constants(const gpu_program* program, const void* constants, uint32_t size) {
    vkCmdPushConstants(program->gpu->commands, program->layout, VK_SHADER_STAGE_ALL, 0, size, constants);
}

void gpu_dispatch(const gpu_device* gpu, uint32_t groups_x, uint32_t groups_y) {
    vkCmdDispatch(gpu->commands, groups_x, groups_y, 1);
    gpu_barrier(gpu);
}

// A negative height puts clip y = 1 on the first row, as in D3D.
void gpu_set_viewport(const gpu_device* gpu, const meshlod_view* view, float margin) {
    float width = (float)meshlod_draw_width(*view) + 2 * margin,
          height = (float)meshlod_draw_height(*view) + 2 * margin;
    bool y_down = view->draw_flags & MESHLOD_DRAW_Y_DOWN;
    VkViewport viewport = {-margin, y_down ? -margin : height - margin, width, y_down ? height : -height, 0, 1};
    vkCmdSetViewport(gpu->commands, 0, 1, &viewport);
}

static void set_camera_state(const gpu_device* gpu, const meshlod_view* view, VkRect2D area) {
    gpu_set_viewport(gpu, view, 0);
    vkCmdSetScissor(gpu->commands, 0, 1, &area);

    bool reversed = view->draw_flags & MESHLOD_DRAW_REVERSED_DEPTH;
    vkCmdSetDepthCompareOp(gpu->commands, reversed ? VK_COMPARE_OP_GREATER : VK_COMPARE_OP_LESS);
    bool clockwise = !(view->draw_flags & MESHLOD_DRAW_CLOCKWISE) != !(view->cull.flags & MESHLOD_VIEW_CULL_FRONT);
    vkCmdSetFrontFace(gpu->commands, clockwise ? VK_FRONT_FACE_CLOCKWISE : VK_FRONT_FACE_COUNTER_CLOCKWISE);
    gpu_set_two_sided(gpu, false);
}

void gpu_begin_drawing(const gpu_device* gpu, const gpu_image* color, const gpu_image* depth, const float* background,
                       const meshlod_view* view) {
    VkRenderingAttachmentInfo color_target = {.sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
                                              .imageView = color ? color->view : VK_NULL_HANDLE,
                                              .imageLayout = VK_IMAGE_LAYOUT_GENERAL,
                                              .loadOp = background ? VK_ATTACHMENT_LOAD_OP_CLEAR
                                                                   : VK_ATTACHMENT_LOAD_OP_LOAD};
    VkRenderingAttachmentInfo depth_target = color_target;
    depth_target.imageView = depth ? depth->view : VK_NULL_HANDLE;
    depth_target.clearValue.depthStencil.depth = view->draw_flags & MESHLOD_DRAW_REVERSED_DEPTH ? 0 : 1;
    if (background)
        memcpy(color_target.clearValue.color.float32, background, 4 * sizeof(float));
    VkRenderingInfo info = {.sType = VK_STRUCTURE_TYPE_RENDERING_INFO,
                            .renderArea = {{0, 0}, {meshlod_draw_width(*view), meshlod_draw_height(*view)}},
                            .layerCount = 1,
                            .colorAttachmentCount = color ? 1 : 0,
                            .pColorAttachments = &color_target,
                            .pDepthAttachment = &depth_target};
    vkCmdBeginRendering(gpu->commands, &info);
    set_camera_state(gpu, view, info.renderArea);
}

void gpu_set_two_sided(const gpu_device* gpu, bool two_sided) {
    vkCmdSetCullMode(gpu->commands, two_sided ? VK_CULL_MODE_NONE : VK_CULL_MODE_BACK_BIT);
}

void gpu_end_drawing(const gpu_device* gpu) {
    vkCmdEndRendering(gpu->commands);
    gpu_barrier(gpu);
}
