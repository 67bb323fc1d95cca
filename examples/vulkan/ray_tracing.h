// Acceleration structures and ray pipelines, on a device whose abilities have `ray_pipelines`.
#pragma once

#include "pipelines.h"

#define GPU_SCRATCH_ALIGNMENT 256 // the most that a device may ask for

// What a structure is built from: one geometry of instances, or any number of triangles.
typedef struct gpu_build {
    VkAccelerationStructureGeometryKHR* geometries;
    VkAccelerationStructureBuildRangeInfoKHR* ranges;
    uint32_t count;
} gpu_build;

// Addresses in the build may still be 0.
VkAccelerationStructureBuildSizesInfoKHR gpu_measure_build(const gpu_device* gpu, gpu_build build);

// A buffer with a `structure` in it, whose `address` is the structure's. Release takes a zeroed one too.
gpu_buffer gpu_make_structure(gpu_device* gpu, gpu_build build);
void gpu_release_structure(const gpu_device* gpu, gpu_buffer* structure);

// With no barrier after it.
void gpu_record_build(const gpu_device* gpu, const gpu_buffer* structure, gpu_build build, VkDeviceAddress scratch);

// One ray generation shader, one miss shader and one hit group.
typedef struct gpu_ray_pipeline {
    VkPipeline pipeline;
    gpu_buffer records;
    VkStridedDeviceAddressRegionKHR generation, miss, hit;
} gpu_ray_pipeline;

// `library` names a compiled shader with the entry points generation_main, miss_main, closest_hit_main and
// any_hit_main. Release takes a zeroed pipeline too.
gpu_ray_pipeline gpu_make_ray_pipeline(const gpu_program* program, const char* library);
void gpu_release_ray_pipeline(const gpu_device* gpu, gpu_ray_pipeline* pipeline);

// DispatchRays, and the barrier after it.
void gpu_trace(const gpu_program* program, const gpu_ray_pipeline* pipeline, uint32_t width, uint32_t height);
