// Runs the shaders of shaders/example/ on Vulkan, into targets of its own. The viewer and the GPU tests share it.
#pragma once

#include "../common/array.h"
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

    // A reference is drawn only to be kept. The next frame, with a `comparison`, is set against it, and adds to its
    // requests for pages.
    bool is_reference;
    uint32_t comparison; // EXAMPLE_COMPARE_
    float divide;        // of a split view, as a share of the width
} frame_options;

typedef struct frame_result {
    // The main view's, but the overflow and the needs are the worst of all views. The simple path fills in only the
    // meshlets tested and what was drawn.
    meshlod_scene_report report;
    uint32_t shadow_meshlets;        // drawn into all cascades
    double milliseconds[PASS_KINDS]; // on the GPU
    uint32_t back_face_pixels;       // counted only on the raster path, with materials and no rays
    bool is_reference;
    const void* requests; // a copy of the request buffer, until the next frame is submitted
} frame_result;

#define FRAME_SLOTS 4 // two frames in flight, each with a reference

// What a frame needs of its own while it is in flight. All frames share the rest, since the GPU runs them in turn.
typedef struct frame_slot {
    gpu_batch batch;
    gpu_buffer staging, readback;
    uint32_t kinds_before_mark[GPU_MAX_TIMESTAMPS], mark_count;
    draw_path path;
    uint32_t view_count;
    uint64_t simple_tested;
    bool is_reference;
} frame_slot;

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
    gpu_image reference;

    // The host of a scene fills these: example_material records, the words that lead to them, and their images.
    gpu_buffer materials, material_table;
    gpu_texture_table textures;

    frame_slot slots[FRAME_SLOTS];
    uint64_t submitted, collected; // counts of frames
    array pool_copies;             // VkBufferCopy records, from `pool_bytes`, for the next frame
    array pool_bytes;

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

// With textures if the meshes have materials, for pages if they are streamed, and for arrays otherwise.
const shader_names* get_shaders(const renderer* drawer);

// Starts to draw a frame the size of the view's viewport into `color`. Fewer than FRAME_SLOTS must be uncollected.
void submit_frame(renderer* drawer, const meshlod_view* view, const frame_options* options);
// Waits for the oldest frame that has not been collected.
frame_result collect_frame(renderer* drawer);
// Copies the bytes now, and into `pool` at the start of the next frame that is submitted.
void queue_pool_upload(renderer* drawer, uint64_t offset, const void* data, size_t size);
// For passes that read the pool before that frame. Waits for the GPU.
void flush_pool_uploads(renderer* drawer);

// Submits a frame and collects it, with no other in flight.
frame_result render_frame(renderer* drawer, const meshlod_view* view, const frame_options* options);

// Of the passes that select, the pyramid included; and of all.
double selection_milliseconds(const frame_result* result);
double frame_milliseconds(const frame_result* result);

// The main view's meshlets in the last frame, as pairs of instance and meshlet, for free. `count` is its
// `meshlets_drawn`.
uint32_t* read_drawn_meshlets(renderer* drawer, draw_path path, uint32_t count);
