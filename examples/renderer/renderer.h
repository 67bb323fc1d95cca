// Runs the shaders of shaders/example/ on Vulkan, into targets of its own. The viewer and the GPU tests share it.
#pragma once

#include "../vulkan/pipelines.h"
#include "geometry.h"

// What a frame's time is counted under: each MESHLOD_PASS_, and then these.
enum {
    PASS_BIN_PIXELS = MESHLOD_PASS_RASTER + 1,
    PASS_SHADE,
    PASS_TRACE,
    PASS_KINDS
};

typedef enum draw_path {
    PATH_SCENE,  // the compute passes, then the mesh shader
    PATH_VERTEX, // the compute passes, then the vertex shader
    PATH_SIMPLE, // the amplification shader
    PATH_RASTER, // the compute passes, both rasterizers into a visibility buffer, then shading by material
    PATH_RAYS,   // a ray pipeline
    PATH_COUNT
} draw_path;

// The names that make/gpu.mk compiles to.
typedef struct shader_names {
    const char* select[MESHLOD_PASS_PYRAMID]; // by MESHLOD_PASS_
    const char *mesh, *large_mesh, *vertex;
    const char *raster, *raster_mesh, *raster_pixel;
    const char *bin_pixels, *shade;
    const char *amplification, *simple_mesh, *large_simple_mesh;
    const char *rays, *ray_geometry;
} shader_names;

typedef struct ray_scene ray_scene;

typedef struct frame_options {
    draw_path path;
    uint32_t color;               // EXAMPLE_COLOR_
    meshlod_scene_options scene;  // start from get_scene_options. The simple path logs up to `max_visible` meshlets
    const meshlod_view* cascades; // EXAMPLE_CASCADES views of one size, for the sun's shadow; or NULL
    const shader_names* shaders;  // NULL is get_shaders
    bool select_only;             // for scenes with no occlusion: skips the draws
    bool views_apart;             // runs the passes once for each view, to measure what joining them saves

    const ray_scene* rays; // up to date, for PATH_RAYS and for `ray_shadows`
    bool ray_shadows;      // on PATH_RASTER and PATH_RAYS
    bool no_ray_offset;    // shows what the offset is for
} frame_options;

typedef struct frame_result {
    // The main view's, but the overflow and the needs are the worst of all views. The simple path fills in only the
    // meshlets tested and what was drawn.
    meshlod_scene_report report;
    uint32_t shadow_meshlets;        // drawn into all cascades
    double milliseconds[PASS_KINDS]; // on the GPU
} frame_result;

// It holds addresses of its own members, so it must not move.
typedef struct renderer {
    gpu_device* gpu;
    gpu_program program;
    gpu_buffer frame, arrays[GEOMETRY_REGISTER_COUNT]; // the first array is the instances
    gpu_buffer work, pyramid, log;
    gpu_buffer bones;          // example_bone records, which a host of skinned meshes fills
    gpu_buffer pool, requests; // a streamer makes these
    gpu_buffer raster, pixels; // the visibility buffer and the shadow maps; the pixels by material
    gpu_image color, depth;    // the raster path leaves `depth` alone

    const geometry* meshes;
    const meshlod_hierarchy* hierarchies; // one for each mesh; only the simple path needs them, unless it streams
    const meshlod_instance* instances;
    uint32_t instance_count;

    example_frame constants;                        // of the last frame
    meshlod_view pyramid_views[EXAMPLE_MAX_VIEWS];  // under which each pyramid was built; zeroed if it was not
    uint32_t kinds_before_mark[GPU_MAX_TIMESTAMPS]; // what each span between two timestamps counts under
} renderer;

void make_renderer(renderer* out, gpu_device* gpu);
void release_renderer(renderer* drawer);

// These upload their arguments, which must last until the next are set.
void set_meshes(renderer* drawer, const geometry* meshes, const meshlod_hierarchy* hierarchies);
void set_instances(renderer* drawer, const meshlod_instance* instances, uint32_t count);

// For pages if the meshes are streamed, and for arrays otherwise.
const shader_names* get_shaders(const renderer* drawer);

// Draws a frame the size of the view's viewport into `color`, and waits for it.
frame_result render_frame(renderer* drawer, const meshlod_view* view, const frame_options* options);

// Of the passes that select, the pyramid included; and of all.
double selection_milliseconds(const frame_result* result);
double frame_milliseconds(const frame_result* result);

// The main view's meshlets in the last frame, as pairs of instance and meshlet, for free. `count` is its
// `meshlets_drawn`.
uint32_t* read_drawn_meshlets(renderer* drawer, draw_path path, uint32_t count);
