// Draws frames of a world. renderer.c has what the paths share; simple_path.c and scene_path.c have the rest.
#pragma once

#include "pipelines.h"
#include "streaming.h"

#include "frame.h"

typedef enum draw_path {
    PATH_SCENE,  // compute passes select from streamed pages, and a mesh shader draws ids into a render target
    PATH_VERTEX, // the same, with a vertex shader
    PATH_RASTER, // the same, with the compute rasterizer and 64-bit atomics
    PATH_SIMPLE  // an amplification shader tests every meshlet of whole meshes
} draw_path;

typedef struct renderer_options {
    uint32_t path; // a draw_path
    uint32_t persistent;
    uint64_t budget; // in bytes, for streamed pages
    bool debug_layer, gpu_based_validation;
} renderer_options;

// The parameters of the root signature in bindings.hlsli.
enum {
    ROOT_CONSTANTS,
    ROOT_MESH_CONSTANTS,
    ROOT_FRAME,
    ROOT_T0,
    ROOT_U0 = ROOT_T0 + 8,
    ROOT_TEXTURES = ROOT_U0 + 6
};

enum {
    MESH_ARRAYS = 7 // t1 and up, on the simple path
};

typedef struct scene_path {
    sample_streamer streamer;
    meshlod_scene_options options;
    meshlod_pixel_passes pixel_passes;
    gpu_resource work, pyramid, pixels, visibility;
    ID3D12PipelineState *passes[MESHLOD_PASS_RASTER + 1], *clear, *bin_pixels, *shade, *mark;
    ID3D12CommandSignature *draw_signature, *dispatch_signature;
    bool has_pyramid;            // built under the view of the last frame
    meshlod_scene_report report; // of the last frame
} scene_path;

typedef struct simple_path {
    gpu_resource (*arrays)[MESH_ARRAYS]; // by mesh
    ID3D12PipelineState* pipeline;
} simple_path;

typedef struct sample_renderer {
    gpu_context gpu;
    renderer_options options;
    const sample_world* world;

    ID3D12RootSignature* root;
    gpu_resource constants, instances, marks;
    frame_constants frame;

    gpu_resource color, ids, depth;
    D3D12_CPU_DESCRIPTOR_HANDLE color_view, id_view, depth_view;
    ID3D12DescriptorHeap* textures; // the three, for compute shaders

    scene_path scene;
    simple_path simple;
} sample_renderer;

// The renderer lasts until the program ends. The simple path needs load_whole_meshes first.
void make_renderer(sample_renderer* renderer, const sample_world* world, renderer_options options);

// Draws into `color`, and waits for the GPU. The simple path ignores `occlusion`.
void draw_frame(sample_renderer* renderer, const meshlod_view* view, bool occlusion);

// ---- For the paths ----

void make_simple_path(sample_renderer* renderer);
void draw_simple_path(sample_renderer* renderer, const meshlod_view* view);
void make_scene_path(sample_renderer* renderer);
void draw_scene_path(sample_renderer* renderer, const meshlod_view* view, bool occlusion);

// Uploads `frame`, and binds what all shaders share. Root arguments do not outlast a submission.
void begin_frame(sample_renderer* renderer);

// Binds a buffer at a register, for draws and for compute shaders.
void bind_readable(sample_renderer* renderer, UINT t, const gpu_resource* buffer);
void bind_writable(sample_renderer* renderer, UINT u, const gpu_resource* buffer);

// Clears `target`, which is `color` or `ids`, and the depth buffer, and binds both.
void begin_targets(sample_renderer* renderer, gpu_resource* target);
