// Uploads a world and records its frames, on any of the paths.
#pragma once

#include "pipelines.h"
#include "world.h"

#include "frame.h"

enum {
    ARRAY_COUNT = 9
};

typedef struct sample_renderer {
    gpu_context gpu;
    draw_path path;
    path_pipelines pipelines;
    const sample_world* world;

    gpu_resource arrays[ARRAY_COUNT]; // t0 and up
    gpu_resource constants, work, pyramid, marks;
    frame_constants frame;

    gpu_resource color, depth;
    D3D12_CPU_DESCRIPTOR_HANDLE color_view, depth_view;
    ID3D12DescriptorHeap* shader_heap; // holds the depth buffer, for the pyramid

    meshlod_scene_options scene_options;
    bool has_pyramid; // built under `frame.view`
} sample_renderer;

// The renderer lasts until the program ends.
sample_renderer make_renderer(const sample_world* world, draw_path path);

// Draws into `color` and `depth`, and waits for the GPU. The simple path ignores `occlusion`.
void draw_frame(sample_renderer* renderer, const meshlod_view* view, bool occlusion);
