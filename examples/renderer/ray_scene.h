// What a meshlod_ray_planner leaves to the engine: it builds and releases the structures of a renderer's instances.
// This host waits for the frames in flight whenever it builds or releases.
#pragma once

#include "../vulkan/ray_tracing.h"
#include "renderer.h"

typedef struct ray_report {
    uint32_t builds;     // of bottom-level structures, in the last update
    double milliseconds; // of that update, on the GPU
    uint64_t all_builds;
    uint64_t bytes, peak_bytes; // of the structures of both levels, and the words of the table that they use
} ray_report;

// It holds addresses of its own members, so it must not move.
struct ray_scene {
    renderer* drawer;
    meshlod_ray_planner* planner;
    struct built_cut* cuts; // by number
    gpu_buffer top;
    gpu_buffer table, traced, instances; // the planner's table; each instance's meshlod_traced, and its description
    gpu_buffer geometry, scratch;        // of one update's builds
    VkAccelerationStructureInstanceKHR* described;
    uint32_t described_count;

    gpu_program writing, tracing;
    gpu_ray_pipeline pipeline;
    ray_report report;
};

// For the meshes that the renderer has now. If they stream, give the streamer the planner before it loads a page. A
// `bytes_per_triangle` of 0 is the device's.
void open_ray_scene(ray_scene* out, renderer* drawer, meshlod_ray_options options);
void close_ray_scene(ray_scene* rays);

// Before each frame that traces: plans for the renderer's instances at the view's detail, and builds.
void update_ray_scene(ray_scene* rays, const meshlod_view* view);
