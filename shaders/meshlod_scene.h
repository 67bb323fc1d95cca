// The constants of draws and passes, and the layout of a scene's work buffer. This file is both C and HLSL.
#ifndef MESHLOD_SCENE_H
#define MESHLOD_SCENE_H

#include "meshlod_shared.h"

#define MESHLOD_THREADS_ 64u // in a group of the amplification shader, and of each pass that selects

// The constants of one DispatchMesh(groups_x, groups_y, 1) of the amplification shader. meshlod_get_draw fills them.
MESHLOD_STRUCT(meshlod_draw) {
    meshlod_uint groups_x, groups_y;
    meshlod_uint first, count; // a range of material_meshlets

    meshlod_uint first_instance;
    meshlod_uint material, group_count; // from meshlod_get_page_draw, where the range is of the meshlets themselves
    meshlod_uint reserved2;
};

#define MESHLOD_SCENE_OCCLUSION 1u   // two phases, with the depth pyramid built between them
#define MESHLOD_SCENE_PERSISTENT 2u  // persistent threads walk the trees
#define MESHLOD_SCENE_OWN_PYRAMID 4u // the engine builds the pyramid, and answers for meshlod_farthest_depth
#define MESHLOD_SCENE_RASTER 8u      // meshlets that are small on screen go to the compute rasterizer
#define MESHLOD_SCENE_HAS_HISTORY_ 256u
#define MESHLOD_SCENE_SPLIT_SHIFT_ 16u // the flags' upper half is the option `software_pixels`

#define MESHLOD_MAX_SOFTWARE_PIXELS 1024u // across a meshlet that the compute rasterizer takes
#define MESHLOD_MAX_RASTER_SIDE 8192u     // of its viewport

// The constants of a frame's passes, for one view. meshlod_make_scene fills them.
MESHLOD_STRUCT(meshlod_scene) {
    meshlod_float4 previous_clip[4]; // the culling camera's, when the pyramid was last built

    meshlod_uint instance_count;
    meshlod_uint bin_count;
    meshlod_uint tree_height;
    meshlod_uint flags; // MESHLOD_SCENE_

    meshlod_uint max_nodes, max_meshlets, max_visible;
    meshlod_uint max_meshlet_triangles;

    meshlod_uint thread_groups;
    meshlod_uint max_wait;
    meshlod_uint width, height;

    meshlod_uint work_size, pyramid_size;       // in bytes: what the two buffers need
    meshlod_uint work_address, pyramid_address; // the words at which this view's parts of them start
};

// What a pass runs. The first seven are compute shaders.
#define MESHLOD_PASS_RESET 0u      // meshlod_reset_main
#define MESHLOD_PASS_WALK 1u       // meshlod_walk_main
#define MESHLOD_PASS_PERSISTENT 2u // meshlod_persistent_main
#define MESHLOD_PASS_TEST 3u       // meshlod_test_main
#define MESHLOD_PASS_BIN 4u        // meshlod_bin_main
#define MESHLOD_PASS_SORT 5u       // meshlod_sort_main
#define MESHLOD_PASS_PYRAMID 6u    // meshlod_pyramid_main, or the engine's own
#define MESHLOD_PASS_DRAW 7u       // meshlod_list_mesh_main, _list_vertex_main or _raster_mesh_main, for each bin
#define MESHLOD_PASS_RASTER 8u     // meshlod_raster_main, a compute shader, once for each bin

// The constants of one pass. meshlod_get_passes fills them.
MESHLOD_STRUCT(meshlod_pass) {
    meshlod_uint kind;               // MESHLOD_PASS_
    meshlod_uint groups_x, groups_y; // of a compute pass
    meshlod_uint phase;              // 0, or 1 for what the pyramid of the frame before hid and this frame's does not

    meshlod_uint step; // among the passes of its kind in its phase

    // These three are for MESHLOD_PASS_DRAW and MESHLOD_PASS_RASTER.
    meshlod_uint bin;       // the engine sets this for each draw or dispatch
    meshlod_uint arguments; // the byte of the work buffer at which the pass's array of meshlod_bin starts
    meshlod_uint view;      // which of the joined scenes it draws
};

// One bin's part of the visible list, as the arguments of an indirect draw or dispatch.
MESHLOD_STRUCT(meshlod_bin) {
    meshlod_uint groups_x, groups_y, groups_z; // D3D12_DISPATCH_MESH_ARGUMENTS, or D3D12_DISPATCH_ARGUMENTS
    meshlod_uint first;                        // in the visible list

    meshlod_uint vertex_count, meshlet_count, first_vertex, first_instance; // D3D12_DRAW_ARGUMENTS
};

// Which option of the scene was too small. Meshlets are then missing from the frame, and nothing else is harmed.
#define MESHLOD_OVERFLOW_NODES 1u
#define MESHLOD_OVERFLOW_MESHLETS 2u
#define MESHLOD_OVERFLOW_VISIBLE 4u
#define MESHLOD_OVERFLOW_TREE_HEIGHT 8u
#define MESHLOD_OVERFLOW_BINS 16u

// The first bytes of a view's part of the work buffer, once a frame's passes have run.
MESHLOD_STRUCT(meshlod_scene_report) {
    meshlod_uint overflow; // MESHLOD_OVERFLOW_
    // What max_nodes, max_meshlets and max_visible had to be. One that overflows hides some need from itself and the
    // ones after it.
    meshlod_uint nodes_needed, meshlets_needed, visible_needed;

    meshlod_uint nodes_visited;   // the root of each instance, and the nodes that the walk went on to
    meshlod_uint meshlets_tested; // by the cut rule and the culling tests, which no meshlet has twice in a frame
    meshlod_uint meshlets_drawn;  // the length of the visible list
    meshlod_uint triangles_drawn;

    meshlod_uint meshlets_retested; // those that seemed hidden in phase 0, and had the occlusion test again
    meshlod_uint late_meshlets;     // those drawn in phase 1
    meshlod_uint late_nodes;        // queued nodes that persistent threads gave up on, and one group then walked
    meshlod_uint software_meshlets; // of those drawn, the compute rasterizer's

    meshlod_uint reserved1, reserved2, reserved3, reserved4;
};

    // ---------------------------------------------------------------------------------------------------------------------
    // The work buffer. An address is the index of a 32-bit word. Only the report, the bins and the visible list are
    // part of the API: find them at the scene's `work_address`, at a draw's `arguments` and at meshlod_visible_address.
    // Each view has, in order:
    //
    //     the report
    //     counters, a cache line each      for each phase
    //     bins                             for each phase: those for hardware, then any for the compute rasterizer
    //     the visible list                 instance and meshlet, by phase and bin
    //     the same before sorting          instance, meshlet, bin and place in the bin
    //     a node queue, a meshlet queue    for each phase: instance and index
    // ---------------------------------------------------------------------------------------------------------------------

#define MESHLOD_WALK_STEPS_ 3u // down a tree, that one pass takes
#define MESHLOD_MAX_WALK_PASSES_ ((MESHLOD_MAX_TREE_HEIGHT + MESHLOD_WALK_STEPS_ - 1u) / MESHLOD_WALK_STEPS_)

// Counters 0 to MESHLOD_MAX_WALK_PASSES_ are the nodes queued for each pass of the walk.
#define MESHLOD_QUEUED_ (MESHLOD_MAX_WALK_PASSES_ + 1u)   // meshlets to test
#define MESHLOD_SELECTED_ (MESHLOD_MAX_WALK_PASSES_ + 2u) // meshlets to draw
#define MESHLOD_PLACED_ (MESHLOD_MAX_WALK_PASSES_ + 3u)   // of those, how many are in bins that have their place
#define MESHLOD_CLAIMED_ (MESHLOD_MAX_WALK_PASSES_ + 4u)  // slots of the node queue that persistent threads wait on
#define MESHLOD_WALKED_ (MESHLOD_MAX_WALK_PASSES_ + 5u)   // nodes that they have finished
#define MESHLOD_COUNTERS_ (MESHLOD_MAX_WALK_PASSES_ + 6u)
#define MESHLOD_LINE_WORDS_ 32u

#define MESHLOD_BIN_WORDS_ 8u
#define MESHLOD_BIN_FIRST_ 3u   // the word of a meshlod_bin that is `first`
#define MESHLOD_BIN_COUNT_ 5u   // and `meshlet_count`
#define MESHLOD_FEW_BINS_ 1024u // up to this many, the pass that sorts places the bins too

MESHLOD_FUNCTION meshlod_uint meshlod_walk_passes_(meshlod_scene scene) {
    return (scene.tree_height + MESHLOD_WALK_STEPS_ - 1u) / MESHLOD_WALK_STEPS_;
}

// 0 if the compute rasterizer takes nothing.
MESHLOD_FUNCTION meshlod_uint meshlod_software_pixels_(meshlod_scene scene) {
    return scene.flags >> MESHLOD_SCENE_SPLIT_SHIFT_;
}

// Of one phase. The compute rasterizer's bin for the engine's bin `b` is `bin_count + b`.
MESHLOD_FUNCTION meshlod_uint meshlod_total_bins_(meshlod_scene scene) {
    return meshlod_software_pixels_(scene) != 0u ? 2u * scene.bin_count : scene.bin_count;
}

MESHLOD_FUNCTION meshlod_uint meshlod_counter_address_(meshlod_scene scene, meshlod_uint phase, meshlod_uint counter) {
    return scene.work_address + (1u + phase * MESHLOD_COUNTERS_ + counter) * MESHLOD_LINE_WORDS_;
}

MESHLOD_FUNCTION meshlod_uint meshlod_bin_address_(meshlod_scene scene, meshlod_uint phase, meshlod_uint bin) {
    return meshlod_counter_address_(scene, 2u, 0u) + (phase * meshlod_total_bins_(scene) + bin) * MESHLOD_BIN_WORDS_;
}

// An entry of the visible list is two words: the instance, and the meshlet's index or, when streaming, the address of
// its meshlod_page_meshlet.
MESHLOD_FUNCTION meshlod_uint meshlod_visible_address(meshlod_scene scene, meshlod_uint index) {
    return meshlod_bin_address_(scene, 2u, 0u) + index * 2u;
}

MESHLOD_FUNCTION meshlod_uint meshlod_unsorted_address_(meshlod_scene scene, meshlod_uint index) {
    return meshlod_visible_address(scene, scene.max_visible) + index * 4u;
}

MESHLOD_FUNCTION meshlod_uint meshlod_node_queue_address_(meshlod_scene scene, meshlod_uint phase) {
    return meshlod_unsorted_address_(scene, scene.max_visible) + phase * (scene.max_nodes + scene.max_meshlets) * 2u;
}

MESHLOD_FUNCTION meshlod_uint meshlod_meshlet_queue_address_(meshlod_scene scene, meshlod_uint phase) {
    return meshlod_node_queue_address_(scene, phase) + scene.max_nodes * 2u;
}

MESHLOD_FUNCTION meshlod_uint meshlod_phase_count_(meshlod_scene scene) {
    return (scene.flags & MESHLOD_SCENE_OCCLUSION) != 0u ? 2u : 1u;
}

// ---------------------------------------------------------------------------------------------------------------------
// The depth pyramid: one level after another, row by row. A texel of level 0 covers 2 by 2 pixels.
// ---------------------------------------------------------------------------------------------------------------------

#define MESHLOD_PYRAMID_LEVELS_ 7u // so a texel of the last covers 128 by 128 pixels, and one group builds it
#define MESHLOD_PYRAMID_SPAN_ 4u   // a test reads this many texels each way, or more of the last level

MESHLOD_FUNCTION meshlod_uint meshlod_pyramid_extent_(meshlod_uint pixels, meshlod_uint level) {
    return ((pixels - 1u) >> (level + 1u)) + 1u;
}

MESHLOD_FUNCTION meshlod_uint meshlod_pyramid_address_(meshlod_scene scene, meshlod_uint level) {
    meshlod_uint address = scene.pyramid_address;
    for (meshlod_uint i = 0u; i < level; ++i)
        address += meshlod_pyramid_extent_(scene.width, i) * meshlod_pyramid_extent_(scene.height, i);
    return address;
}

#endif
