// Runs the shaders of shaders/example/ on Vulkan, into targets of its own. The viewer and the GPU tests share it.
#pragma once

#include "../vulkan/pipelines.h"
#include "geometry.h"

#define PASS_KINDS (MESHLOD_PASS_DRAW + 1)

typedef enum draw_path {
    PATH_SCENE,  // the compute passes, then the mesh shader
    PATH_VERTEX, // the compute passes, then the vertex shader
    PATH_SIMPLE  // the amplification shader
} draw_path;

typedef struct frame_options {
    draw_path path;
    uint32_t color;              // EXAMPLE_COLOR_
    meshlod_scene_options scene; // start from get_scene_options. The simple path logs up to `max_visible` meshlets
    bool select_only;            // for scenes with no occlusion: skips the draws
} frame_options;

typedef struct frame_result {
    meshlod_scene_report report;     // the simple path fills in only the meshlets tested and what was drawn
    double milliseconds[PASS_KINDS]; // on the GPU, by MESHLOD_PASS_
} frame_result;

// It holds addresses of its own members, so it must not move.
typedef struct renderer {
    gpu_device* gpu;
    gpu_program program;
    gpu_buffer frame, arrays[GEOMETRY_REGISTER_COUNT]; // the first array is the instances
    gpu_buffer work, pyramid, log;
    gpu_buffer tables, pool, priorities; // a streamer fills these
    gpu_image color, depth;

    const geometry* meshes;
    const meshlod_hierarchy* hierarchies; // one for each mesh; only the simple path needs them
    const meshlod_instance* instances;
    uint32_t instance_count;

    meshlod_scene scene;        // of the last frame
    meshlod_view previous_view; // under which the pyramid was built
    bool has_pyramid;
} renderer;

void make_renderer(renderer* out, gpu_device* gpu);
void release_renderer(renderer* drawer);

// These upload their arguments, which must last until the next are set.
void set_meshes(renderer* drawer, const geometry* meshes, const meshlod_hierarchy* hierarchies);
void set_instances(renderer* drawer, const meshlod_instance* instances, uint32_t count);

// Draws a frame the size of the view's viewport, into `color` and `depth`, and waits for it.
frame_result render_frame(renderer* drawer, const meshlod_view* view, const frame_options* options);

// Of all compute passes, the pyramid included.
double selection_milliseconds(const frame_result* result);

// For other ways of drawing with the same bindings. begin_frame sizes the targets, uploads the constants and starts to
// record; begin_targets starts a render pass.
void begin_frame(renderer* drawer, const meshlod_view* view, const frame_options* options);
void begin_targets(const renderer* drawer, const meshlod_view* view, bool clear);
void use_material(const renderer* drawer, uint32_t material);

// The last frame's meshlets, as pairs of instance and meshlet, for free. `count` is its `meshlets_drawn`.
uint32_t* read_drawn_meshlets(renderer* drawer, draw_path path, uint32_t count);
