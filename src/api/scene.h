#pragma once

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

#define MESHLOD_MAX_INSTANCES 134217728u
#define MESHLOD_MAX_BINS 65536u
#define MESHLOD_MAX_QUEUE 33554432u  // of `max_nodes` and `max_meshlets`
#define MESHLOD_MAX_VISIBLE 4194240u // what one DispatchMesh can draw
#define MESHLOD_MAX_PASSES 64u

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

    uint32_t reserved[7];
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
