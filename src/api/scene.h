#pragma once

#include "../../shaders/meshlod_pixels.h"
#include "../../shaders/meshlod_scene.h"
#include "hierarchy.h"

// ---------------------------------------------------------------------------------------------------------------------
// Drawing on the GPU
// ---------------------------------------------------------------------------------------------------------------------

// These functions only fill constants and sizes for the shaders: they allocate nothing and call no graphics API.

// The simple path. To draw one material of a run of instances of one mesh, call this with `index` 0, 1 and so on until
// it returns 0, and each time give `draw` to the amplification shader and DispatchMesh(groups_x, groups_y, 1). There is
// a second draw only where one would pass D3D12's limits.
MESHLOD_API int meshlod_get_draw(meshlod_draw* draw, uint32_t index, const meshlod_material_range* material,
                                 uint32_t first_instance, uint32_t instance_count);

// The same for a mesh in pages, from its file's outline. Each draw looks at all the mesh's meshlets, and keeps those of
// `material`, or of every material for MESHLOD_NONE.
MESHLOD_API int meshlod_get_page_draw(meshlod_draw* draw, uint32_t index, const meshlod_hierarchy* outline,
                                      uint32_t material, uint32_t first_instance, uint32_t instance_count);

#define MESHLOD_MAX_INSTANCES 134217728u
#define MESHLOD_MAX_BINS 65536u
#define MESHLOD_MAX_QUEUE 33554432u  // of `max_nodes` and `max_meshlets`
#define MESHLOD_MAX_VISIBLE 4194240u // what one DispatchMesh can draw
#define MESHLOD_MAX_PASSES 64u
#define MESHLOD_MAX_VIEWS 256u // that meshlod_join_scenes takes
#define MESHLOD_MAX_JOINED_PASSES(view_count) (MESHLOD_MAX_PASSES + 4u * (view_count))

#define MESHLOD_HARDWARE_ONLY 0xffffffffu // for `software_pixels`

typedef struct meshlod_scene_options {
    uint32_t flags;     // MESHLOD_SCENE_ flags
    uint32_t bin_count; // a bin is whatever the engine draws with one pipeline state; 0 is 1

    // The most among the scene's meshes, of nodes[0].height and of max_meshlet_triangles. 0 is the most there can be,
    // which costs empty passes and, on the vertex-shader path, empty triangles.
    uint32_t tree_height;
    uint32_t max_meshlet_triangles;

    // Room for the nodes and the meshlets that one phase queues, and for the meshlets that a frame draws. 0 is 2^19,
    // 2^20 and 2^19. Each frame's meshlod_scene_report says what it needed, and whether that was more.
    uint32_t max_nodes, max_meshlets, max_visible;

    uint32_t thread_groups; // of 64 threads, which share each pass's work; up to 65,535, and 0 is 2,048
    uint32_t max_wait;      // how often in a row persistent threads find no node before they give up; 0 is 4,096

    // Under MESHLOD_SCENE_RASTER, the compute (or software) rasterizer takes the meshlets that are less than this many
    // pixels across, and need no clipping. Up to MESHLOD_MAX_SOFTWARE_PIXELS, and 0 is 256. MESHLOD_HARDWARE_ONLY
    // leaves all to the mesh shader.
    uint32_t software_pixels;

    uint32_t reserved[6];
} meshlod_scene_options;

// Fills a frame's constants for the passes that select whole scenes. `work_size` follows from the options alone, and
// `pyramid_size` from them and the viewport. For occlusion, `previous_view` is the view under which the pyramid was
// last built. It is only a guess at what is hidden, and may be NULL. Keeps no pointer. Fails with
// MESHLOD_ERROR_ARGUMENT for an option out of range or occlusion under a view with no viewport, and with
// MESHLOD_ERROR_LIMIT past one of the limits above.
MESHLOD_API meshlod_result meshlod_make_scene(meshlod_scene* scene, uint32_t instance_count, const meshlod_view* view,
                                              const meshlod_view* previous_view, const meshlod_scene_options* options,
                                              meshlod_message* message);

// Lists a frame's passes, into room for MESHLOD_MAX_PASSES, and returns their count. Run them in order, each with
// itself as its constants and a barrier after it. Under MESHLOD_SCENE_OWN_PYRAMID, one MESHLOD_PASS_PYRAMID with no
// groups marks the place for the engine's.
MESHLOD_API uint32_t meshlod_get_passes(meshlod_pass* passes, const meshlod_scene* scene);

// Lets several views share one set of passes: cascades, cube faces or two eyes. Make a scene for each view, with its
// own options and history. This gives each its own part of one work buffer and one pyramid buffer: it sets their
// `work_address` and `pyramid_address`, and makes every `work_size` and `pyramid_size` that of the whole buffer.
// Changes nothing if it fails: with MESHLOD_ERROR_ARGUMENT if the scenes differ in MESHLOD_SCENE_PERSISTENT or
// MESHLOD_SCENE_OWN_PYRAMID, and with MESHLOD_ERROR_LIMIT past MESHLOD_MAX_VIEWS or a buffer of 4 GiB.
MESHLOD_API meshlod_result meshlod_join_scenes(meshlod_scene* scenes, uint32_t view_count, meshlod_message* message);

// meshlod_get_passes for joined scenes, into room for MESHLOD_MAX_JOINED_PASSES(view_count). Each pass that selects
// serves all views, with a row of groups for each. MESHLOD_PASS_RASTER and MESHLOD_PASS_DRAW come once for each `view`,
// and those that follow one another need no barrier between them. Any run of the joined scenes can also be listed and
// run by itself: `view` and meshlod_view_index then count from its first. Returns 0 if the scenes were not joined.
MESHLOD_API uint32_t meshlod_get_joined_passes(meshlod_pass* passes, const meshlod_scene* scenes, uint32_t view_count);

#define MESHLOD_MAX_PIXEL_BINS 1048576u
#define MESHLOD_MAX_PIXEL_PASSES 8u

typedef struct meshlod_pixel_options {
    uint32_t bin_count; // a bin is whatever the engine shades with one compute shader; 0 is 1
    uint32_t reserved[7];
} meshlod_pixel_options;

typedef struct meshlod_pixel_passes {
    // Run meshlod_bin_pixels_main for each, with itself as its constants and a barrier after it.
    meshlod_pixel_pass passes[MESHLOD_MAX_PIXEL_PASSES];
    uint32_t pass_count;
    uint32_t buffer_size; // in bytes
    // Then, for each bin, set `bin` in these constants and dispatch its shader indirectly. The arguments are at byte
    // `bin * sizeof(meshlod_pixel_bin)` of the buffer.
    meshlod_pixel_pass shading;
    uint32_t reserved[6];
} meshlod_pixel_passes;

// Lists the passes that sort the pixels of a visibility buffer by material, for the viewport of the camera that draws.
// Fails with MESHLOD_ERROR_ARGUMENT if the view has none, and with MESHLOD_ERROR_LIMIT past MESHLOD_MAX_PIXEL_BINS or
// MESHLOD_MAX_RASTER_SIDE.
MESHLOD_API meshlod_result meshlod_make_pixel_passes(meshlod_pixel_passes* passes, const meshlod_view* view,
                                                     const meshlod_pixel_options* options, meshlod_message* message);
