// The compute passes that select a scene's meshlets, and leave a visible list with indirect arguments for each bin.
//
// Entry points, all cs_6_0 with wave operations, to be run as meshlod_get_passes lists them: meshlod_reset_main,
// meshlod_walk_main, meshlod_persistent_main, meshlod_test_main, meshlod_bin_main and meshlod_sort_main. Beside what
// meshlod_engine.hlsli lists, the engine defines:
//
//     RWStructuredBuffer<uint> meshlod_work;   // scene.work_size bytes, of any content
//
//     meshlod_scene meshlod_load_scene();
//     meshlod_pass  meshlod_load_pass();
//     meshlod_node  meshlod_load_node(uint mesh, uint index);
//     uint          meshlod_get_bin(meshlod_instance instance, uint material);   // MESHLOD_NONE leaves it out
//     float         meshlod_farthest_depth(uint2 low, uint2 high);               // meshlod_pyramid.hlsli has one
//
// An instance whose `mesh` is MESHLOD_NONE is skipped: use that for free slots, and for a mesh with no triangle.
#ifndef MESHLOD_SELECT_HLSLI
#define MESHLOD_SELECT_HLSLI

#include "meshlod_cull.hlsli"
#include "meshlod_walk.hlsli"

[numthreads(MESHLOD_THREADS_, 1, 1)]
void meshlod_reset_main(uint3 thread : SV_DispatchThreadID) {
    meshlod_scene scene = meshlod_load_scene();
    for (uint address = thread.x; address < meshlod_visible_address(scene, 0u); address += meshlod_thread_count_())
        meshlod_work[address] = 0u;
    if ((scene.flags & MESHLOD_SCENE_PERSISTENT) == 0u)
        return;
    for (uint phase = 0u; phase < meshlod_phase_count_(scene); ++phase)
        for (uint word = thread.x; word < scene.max_nodes * 2u; word += meshlod_thread_count_())
            meshlod_work[meshlod_node_queue_address_(scene, phase) + word] = MESHLOD_NONE;
}

// The part of the visible list that a phase fills.
uint meshlod_list_begin_(uint phase) {
    return phase == 0u ? 0u : min(meshlod_count_(0u, MESHLOD_SELECTED_), meshlod_load_scene().max_visible);
}

uint meshlod_list_end_(uint phase) {
    return min(meshlod_list_begin_(phase) + meshlod_count_(phase, MESHLOD_SELECTED_), meshlod_load_scene().max_visible);
}

// For a meshlet whose group is needed: all tests but occlusion.
bool meshlod_is_meshlet_kept_(meshlod_meshlet meshlet, meshlod_instance instance) {
    meshlod_view view = meshlod_load_view();
    if (meshlod_is_meshlet_culled_(meshlet, instance, view.cull))
        return false;
    return !meshlod_is_refined_(meshlet, instance.mesh, meshlod_get_detail(view.detail, instance));
}

uint meshlod_choose_bin_(meshlod_meshlet meshlet, meshlod_instance instance) {
    uint bin = meshlod_get_bin(instance, meshlod_meshlet_material(meshlet));
    if (bin == MESHLOD_NONE || bin < meshlod_load_scene().bin_count)
        return bin;
    meshlod_report_overflow_(MESHLOD_OVERFLOW_BINS);
    return MESHLOD_NONE;
}

// Adds a meshlet to the unsorted list, and counts it in its bin.
void meshlod_list_meshlet_(uint2 item, uint bin, uint triangle_count, uint phase) {
    meshlod_scene scene = meshlod_load_scene();
    uint index = meshlod_list_begin_(phase) + meshlod_reserve_(meshlod_counter_address_(phase, MESHLOD_SELECTED_), 1u);
    if (index >= scene.max_visible) {
        meshlod_report_overflow_(MESHLOD_OVERFLOW_VISIBLE);
        return;
    }
    meshlod_reserve_(MESHLOD_REPORT_TRIANGLES_DRAWN_, triangle_count);

    // Where a wave's bins differ, its atomics go to different words anyway.
    uint counter = meshlod_bin_address_(scene, phase, bin) + MESHLOD_BIN_COUNT_;
    uint place;
    if (WaveActiveAllEqual(bin))
        place = meshlod_reserve_(counter, 1u);
    else
        InterlockedAdd(meshlod_work[counter], 1u, place);

    uint address = meshlod_unsorted_address_(scene, index);
    meshlod_work[address] = item.x;
    meshlod_work[address + 1u] = item.y;
    meshlod_work[address + 2u] = bin;
    meshlod_work[address + 3u] = place;
}

[numthreads(MESHLOD_THREADS_, 1, 1)]
void meshlod_test_main(uint3 thread : SV_DispatchThreadID) {
    uint phase = meshlod_load_pass().phase;
    meshlod_queue_ queue = meshlod_meshlet_queue_(phase);
    uint count = meshlod_queue_length_(queue);
    uint retests = meshlod_work[MESHLOD_REPORT_MESHLETS_RETESTED_]; // first in the queue of phase 1; 0 until then
    for (uint i = thread.x; i < count; i += meshlod_thread_count_()) {
        uint2 item = meshlod_read_item_(queue, i);
        meshlod_drawn tested = meshlod_fetch_(item.x, item.y, MESHLOD_NONE);
        bool kept = true;
        if (i >= retests)
            kept = meshlod_is_meshlet_kept_(tested.meshlet, tested.instance);
        uint bin = MESHLOD_NONE;
        if (kept)
            bin = meshlod_choose_bin_(tested.meshlet, tested.instance);
        bool hidden = false;
        if (bin != MESHLOD_NONE)
            hidden = meshlod_is_occluded_(tested.meshlet.bounds, tested.instance, phase);
        meshlod_push_(meshlod_meshlet_queue_(1u), item.x, item.y, hidden && phase == 0u ? 1u : 0u);
        if (bin != MESHLOD_NONE && !hidden)
            meshlod_list_meshlet_(item, bin, tested.meshlet.triangle_count, phase);
    }
}

void meshlod_report_phase_(uint phase) {
    meshlod_scene scene = meshlod_load_scene();
    uint nodes = 0u;
    for (uint step = 0u; step <= scene.tree_height; ++step)
        nodes += meshlod_count_(phase, step);
    if ((scene.flags & MESHLOD_SCENE_PERSISTENT) == 0u && meshlod_count_(phase, scene.tree_height) != 0u)
        meshlod_report_overflow_(MESHLOD_OVERFLOW_TREE_HEIGHT);
    uint meshlets = meshlod_count_(phase, MESHLOD_QUEUED_);
    uint roots = phase == 0u ? scene.instance_count : 0u;

    InterlockedMax(meshlod_work[MESHLOD_REPORT_NODES_NEEDED_], nodes);
    InterlockedMax(meshlod_work[MESHLOD_REPORT_MESHLETS_NEEDED_], meshlets);
    meshlod_work[MESHLOD_REPORT_VISIBLE_NEEDED_] += meshlod_count_(phase, MESHLOD_SELECTED_);
    meshlod_work[MESHLOD_REPORT_NODES_VISITED_] += roots + min(nodes, scene.max_nodes);
    meshlod_work[MESHLOD_REPORT_MESHLETS_TESTED_] +=
        min(meshlets, scene.max_meshlets) - meshlod_work[MESHLOD_REPORT_MESHLETS_RETESTED_];
    if (phase == 0u)
        meshlod_work[MESHLOD_REPORT_MESHLETS_RETESTED_] = meshlod_queue_length_(meshlod_meshlet_queue_(1u));
    meshlod_work[MESHLOD_REPORT_MESHLETS_DRAWN_] = meshlod_list_end_(phase);
    meshlod_work[MESHLOD_REPORT_LATE_MESHLETS_] = phase * (meshlod_list_end_(phase) - meshlod_list_begin_(phase));
}

// Gives each bin its place in the list and its arguments. The order of bins does not matter, so no scan is needed.
[numthreads(MESHLOD_THREADS_, 1, 1)]
void meshlod_bin_main(uint3 thread : SV_DispatchThreadID) {
    meshlod_scene scene = meshlod_load_scene();
    uint phase = meshlod_load_pass().phase;
    if (thread.x < scene.bin_count) {
        uint address = meshlod_bin_address_(scene, phase, thread.x);
        uint count = meshlod_work[address + MESHLOD_BIN_COUNT_];
        uint first = meshlod_reserve_(meshlod_counter_address_(phase, MESHLOD_PLACED_), count);
        meshlod_dispatch dispatch = meshlod_get_dispatch(count, 1u);
        meshlod_work[address] = dispatch.x;
        meshlod_work[address + 1u] = dispatch.y;
        meshlod_work[address + 2u] = dispatch.z;
        meshlod_work[address + MESHLOD_BIN_FIRST_] = meshlod_list_begin_(phase) + first;
        meshlod_work[address + 4u] = 3u * scene.max_meshlet_triangles;
    }
    if (thread.x == 0u)
        meshlod_report_phase_(phase);
}

[numthreads(MESHLOD_THREADS_, 1, 1)]
void meshlod_sort_main(uint3 thread : SV_DispatchThreadID) {
    meshlod_scene scene = meshlod_load_scene();
    uint phase = meshlod_load_pass().phase;
    uint end = meshlod_list_end_(phase);
    for (uint i = meshlod_list_begin_(phase) + thread.x; i < end; i += meshlod_thread_count_()) {
        uint from = meshlod_unsorted_address_(scene, i);
        uint first = meshlod_work[meshlod_bin_address_(scene, phase, meshlod_work[from + 2u]) + MESHLOD_BIN_FIRST_];
        uint to = meshlod_visible_address(scene, first + meshlod_work[from + 3u]);
        meshlod_work[to] = meshlod_work[from];
        meshlod_work[to + 1u] = meshlod_work[from + 1u];
    }
}

#endif
