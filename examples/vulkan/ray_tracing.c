#include "ray_tracing.h"

#include <stdlib.h>

#include "support.h"

#define DEVICE_CALL(gpu, name) ((PFN_##name)vkGetDeviceProcAddr((gpu)->device, #name))

enum {
    GENERATION_STAGE,
    MISS_STAGE,
    CLOSEST_HIT_STAGE,
    ANY_HIT_STAGE,
    STAGE_COUNT,
    GROUP_COUNT = 3,
    RECORD_ALIGNMENT = 64, // the most that a device may ask for
    HANDLE_SIZE = 32       // on every device
};

static VkAccelerationStructureBuildGeometryInfoKHR describe_build(gpu_build build) {
    bool is_top = build.geometries->geometryType == VK_GEOMETRY_TYPE_INSTANCES_KHR;
    return (VkAccelerationStructureBuildGeometryInfoKHR){
        .sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_BUILD_GEOMETRY_INFO_KHR,
        .type = is_top ? VK_ACCELERATION_STRUCTURE_TYPE_TOP_LEVEL_KHR : VK_ACCELERATION_STRUCTURE_TYPE_BOTTOM_LEVEL_KHR,
        .flags = VK_BUILD_ACCELERATION_STRUCTURE_PREFER_FAST_TRACE_BIT_KHR,
        .geometryCount = build.count,
        .pGeometries = build.geometries};
}

VkAccelerationStructureBuildSizesInfoKHR gpu_measure_build(const gpu_device* gpu, gpu_build build) {
    uint32_t* counts = must_allocate(build.count, sizeof(*counts));
    for (uint32_t i = 0; i < build.count; ++i)
        counts[i] = build.ranges[i].primitiveCount;
    VkAccelerationStructureBuildGeometryInfoKHR info = describe_build(build);
    VkAccelerationStructureBuildSizesInfoKHR sizes = {
        .sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_BUILD_SIZES_INFO_KHR};
    DEVICE_CALL(gpu, vkGetAccelerationStructureBuildSizesKHR)
    (gpu->device, VK_ACCELERATION_STRUCTURE_BUILD_TYPE_DEVICE_KHR, &info, counts, &sizes);
    free(counts);
    return sizes;
}

gpu_buffer gpu_make_structure(gpu_device* gpu, gpu_build build) {
    gpu_buffer made = gpu_make_buffer(gpu, NULL, gpu_measure_build(gpu, build).accelerationStructureSize);
    VkAccelerationStructureCreateInfoKHR info = {.sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_CREATE_INFO_KHR,
                                                 .buffer = made.buffer,
                                                 .size = made.size,
                                                 .type = describe_build(build).type};
    GPU_CHECK(DEVICE_CALL(gpu, vkCreateAccelerationStructureKHR)(gpu->device, &info, NULL, &made.structure));
    VkAccelerationStructureDeviceAddressInfoKHR which = {
        VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_DEVICE_ADDRESS_INFO_KHR, NULL, made.structure};
    made.address = DEVICE_CALL(gpu, vkGetAccelerationStructureDeviceAddressKHR)(gpu->device, &which);
    return made;
}

void gpu_release_structure(const gpu_device* gpu, gpu_buffer* structure) {
    gpu_wait_for_all(gpu);
    DEVICE_CALL(gpu, vkDestroyAccelerationStructureKHR)(gpu->device, structure->structure, NULL);
    gpu_release_buffer(gpu, structure);
}

void gpu_record_build(const gpu_device* gpu, const gpu_buffer* structure, gpu_build build, VkDeviceAddress scratch) {
    VkAccelerationStructureBuildGeometryInfoKHR info = describe_build(build);
    info.dstAccelerationStructure = structure->structure;
    info.scratchData.deviceAddress = scratch;
    const VkAccelerationStructureBuildRangeInfoKHR* ranges = build.ranges;
    DEVICE_CALL(gpu, vkCmdBuildAccelerationStructuresKHR)(gpu->commands, 1, &info, &ranges);
}

static VkRayTracingShaderGroupCreateInfoKHR describe_group(uint32_t stage) {
    bool hits = stage == CLOSEST_HIT_STAGE;
    return (VkRayTracingShaderGroupCreateInfoKHR){.sType = VK_STRUCTURE_TYPE_RAY_TRACING_SHADER_GROUP_CREATE_INFO_KHR,
                                                  .type = hits
                                                              ? VK_RAY_TRACING_SHADER_GROUP_TYPE_TRIANGLES_HIT_GROUP_KHR
                                                              : VK_RAY_TRACING_SHADER_GROUP_TYPE_GENERAL_KHR,
                                                  .generalShader = hits ? VK_SHADER_UNUSED_KHR : stage,
                                                  .closestHitShader = hits ? CLOSEST_HIT_STAGE : VK_SHADER_UNUSED_KHR,
                                                  .anyHitShader = hits ? ANY_HIT_STAGE : VK_SHADER_UNUSED_KHR,
                                                  .intersectionShader = VK_SHADER_UNUSED_KHR};
}

static VkPipeline link_library(const gpu_program* program, const char* library) {
    static const char* const names[STAGE_COUNT] = {"generation_main", "miss_main", "closest_hit_main", "any_hit_main"};
    static const VkShaderStageFlagBits kinds[STAGE_COUNT] = {
        VK_SHADER_STAGE_RAYGEN_BIT_KHR, VK_SHADER_STAGE_MISS_BIT_KHR, VK_SHADER_STAGE_CLOSEST_HIT_BIT_KHR,
        VK_SHADER_STAGE_ANY_HIT_BIT_KHR};
    const gpu_device* gpu = program->gpu;
    VkPipelineShaderStageCreateInfo stages[STAGE_COUNT] = {gpu_load_stage(gpu, library, kinds[0])};
    for (uint32_t i = 0; i < STAGE_COUNT; ++i) {
        stages[i] = stages[0];
        stages[i].stage = kinds[i];
        stages[i].pName = names[i];
    }
    VkRayTracingShaderGroupCreateInfoKHR groups[GROUP_COUNT] = {
        describe_group(GENERATION_STAGE), describe_group(MISS_STAGE), describe_group(CLOSEST_HIT_STAGE)};
    VkRayTracingPipelineCreateInfoKHR info = {.sType = VK_STRUCTURE_TYPE_RAY_TRACING_PIPELINE_CREATE_INFO_KHR,
                                              .stageCount = STAGE_COUNT,
                                              .pStages = stages,
                                              .groupCount = GROUP_COUNT,
                                              .pGroups = groups,
                                              .maxPipelineRayRecursionDepth = 1,
                                              .layout = program->layout};
    VkPipeline pipeline;
    GPU_CHECK(DEVICE_CALL(gpu, vkCreateRayTracingPipelinesKHR)(gpu->device, VK_NULL_HANDLE, VK_NULL_HANDLE, 1, &info,
                                                               NULL, &pipeline));
    vkDestroyShaderModule(gpu->device, stages[0].module, NULL);
    return pipeline;
}

gpu_ray_pipeline gpu_make_ray_pipeline(const gpu_program* program, const char* library) {
    gpu_device* gpu = program->gpu;
    gpu_ray_pipeline made = {.pipeline = link_library(program, library)};
    uint8_t records[GROUP_COUNT][RECORD_ALIGNMENT] = {{0}};
    for (uint32_t i = 0; i < GROUP_COUNT; ++i)
        GPU_CHECK(DEVICE_CALL(gpu, vkGetRayTracingShaderGroupHandlesKHR)(gpu->device, made.pipeline, i, 1, HANDLE_SIZE,
                                                                         records[i]));
    made.records = gpu_make_buffer(gpu, records, sizeof(records));
    made.generation = (VkStridedDeviceAddressRegionKHR){made.records.address, RECORD_ALIGNMENT, RECORD_ALIGNMENT};
    made.miss = made.hit = made.generation;
    made.miss.deviceAddress += RECORD_ALIGNMENT;
    made.hit.deviceAddress += 2 * RECORD_ALIGNMENT;
    return made;
}

void gpu_release_ray_pipeline(const gpu_device* gpu, gpu_ray_pipeline* pipeline) {
    vkDestroyPipeline(gpu->device, pipeline->pipeline, NULL);
    gpu_release_buffer(gpu, &pipeline->records);
    *pipeline = (gpu_ray_pipeline){0};
}

void gpu_trace(const gpu_program* program, const gpu_ray_pipeline* pipeline, uint32_t width, uint32_t height) {
    const gpu_device* gpu = program->gpu;
    VkStridedDeviceAddressRegionKHR no_callable = {0};
    vkCmdBindPipeline(gpu->commands, VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR, pipeline->pipeline);
    gpu_push_bindings(program, VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR);
    DEVICE_CALL(gpu, vkCmdTraceRaysKHR)
    (gpu->commands, &pipeline->generation, &pipeline->miss, &pipeline->hit, &no_callable, width, height, 1);
    gpu_barrier(gpu);
}
