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
#include "meshlod_persistent.hlsli"
#include "meshlod_sort.hlsli"

[numthreads(MESHLOD_THREADS_, 1, 1)]
void meshlod_reset_main(uint3 group : SV_GroupID, uint3 thread : SV_DispatchThreadID) {
    meshlod_view_index = group.y;
    meshlod_scene scene = meshlod_load_scene();
    uint end = meshlod_visible_address(scene, 0u);
    for (uint address = scene.work_address + thread.x; address < end; address += meshlod_thread_count_())
        meshlod_work[address] = 0u;
    if ((scene.flags & MESHLOD_SCENE_PERSISTENT) == 0u)
        return;
    for (uint phase = 0u; phase < meshlod_phase_count_(scene); ++phase)
        for (uint word = thread.x; word < scene.max_nodes * 2u; word += meshlod_thread_count_())
            meshlod_work[meshlod_node_queue_address_(scene, phase) + word] = MESHLOD_NONE;
}

// For a meshlet whose group is needed: all tests but occlusion.
bool meshlod_is_meshlet_kept_(meshlod_meshlet meshlet, meshlod_instance instance) {
    meshlod_view view = meshlod_load_view();
    if (meshlod_is_meshlet_culled_(meshlet, instance, view.cull))
        return false;
    return !meshlod_is_refined_(meshlet, instance.mesh, meshlod_get_detail(view.detail, instance));
}

// Whether the compute rasterizer takes a meshlet: it is small on screen, and neither depth plane cuts it.
bool meshlod_is_for_software_(meshlod_sphere sphere) {
    meshlod_view view = meshlod_load_view();
    if (!meshlod_is_before_eye_(sphere, view.clip[3]))
        return false;
    float2 x = meshlod_projected_range_(view.clip[0], view.clip[3], sphere);
    float2 y = meshlod_projected_range_(view.clip[1], view.clip[3], sphere);
    float2 depth = meshlod_projected_range_(view.clip[2], view.clip[3], sphere);
    float2 across = 0.5f * float2(x.y - x.x, y.y - y.x) * meshlod_draw_size(view);
    float least_depth = (view.draw_flags & MESHLOD_DRAW_SIGNED_DEPTH) != 0u ? -1.0f : 0.0f;
    bool whole = (view.draw_flags & MESHLOD_DRAW_CLAMPED_DEPTH) != 0u || (depth.x >= least_depth && depth.y <= 1.0f);
    return whole && max(across.x, across.y) < float(meshlod_software_pixels_(meshlod_load_scene()));
}

uint meshlod_choose_bin_(meshlod_meshlet meshlet, meshlod_instance instance) {
    meshlod_scene scene = meshlod_load_scene();
    uint bin = meshlod_get_bin(instance, meshlod_meshlet_material(meshlet));
    if (bin == MESHLOD_NONE)
        return bin;
    if (bin >= scene.bin_count) {
        meshlod_report_overflow_(MESHLOD_OVERFLOW_BINS);
        return MESHLOD_NONE;
    }
    if (meshlod_software_pixels_(scene) == 0u)
        return bin;
    return meshlod_is_for_software_(meshlod_world_sphere(meshlet.bounds, instance)) ? scene.bin_count + bin : bin;
}

// Counts a meshlet in its bin, and returns its place there. The lanes of a wave's lowest bin share one atomic.
uint meshlod_join_bin_(uint bin, uint phase) {
    meshlod_scene scene = meshlod_load_scene();
    uint lowest = WaveActiveMin(bin);
    uint place = meshlod_reserve_(meshlod_bin_address_(scene, phase, lowest) + MESHLOD_BIN_COUNT_,
                                  bin == lowest && bin != MESHLOD_NONE ? 1u : 0u);
    if (bin != lowest && bin != MESHLOD_NONE)
        InterlockedAdd(meshlod_work[meshlod_bin_address_(scene, phase, bin) + MESHLOD_BIN_COUNT_], 1u, place);
    return place;
}

// Adds a meshlet to the unsorted list. A thread with none passes MESHLOD_NONE as the bin.
void meshlod_list_meshlet_(uint2 item, uint bin, uint triangle_count, uint phase) {
    meshlod_scene scene = meshlod_load_scene();
    uint index = meshlod_list_begin_(phase) +
                 meshlod_reserve_(meshlod_counter_(phase, MESHLOD_SELECTED_), bin != MESHLOD_NONE ? 1u : 0u);
    if (bin != MESHLOD_NONE && index >= scene.max_visible) {
        meshlod_report_overflow_(MESHLOD_OVERFLOW_VISIBLE);
        bin = MESHLOD_NONE;
    }
    bool listed = bin != MESHLOD_NONE;
    meshlod_add_(meshlod_report_address_(MESHLOD_REPORT_TRIANGLES_DRAWN_), listed ? triangle_count : 0u);
    meshlod_add_(meshlod_report_address_(MESHLOD_REPORT_SOFTWARE_MESHLETS_), listed && bin >= scene.bin_count ? 1u : 0u);
    uint place = meshlod_join_bin_(bin, phase);
    if (listed) {
        uint address = meshlod_unsorted_address_(scene, index);
        meshlod_work[address] = item.x;
        meshlod_work[address + 1u] = item.y;
        meshlod_work[address + 2u] = bin;
        meshlod_work[address + 3u] = place;
    }
}

struct meshlod_verdict_ {
    uint bin; // MESHLOD_NONE if it is not drawn in this phase
    uint triangle_count;
    bool hidden;
};

// A retest has passed all but the occlusion test already.
meshlod_verdict_ meshlod_test_meshlet_(uint2 item, bool retest, uint phase) {
    meshlod_drawn tested = meshlod_fetch_(item.x, item.y, MESHLOD_NONE);
    meshlod_verdict_ verdict = {MESHLOD_NONE, tested.meshlet.triangle_count, false};
    bool kept = true;
    if (!retest)
        kept = meshlod_is_meshlet_kept_(tested.meshlet, tested.instance);
    if (kept)
        verdict.bin = meshlod_choose_bin_(tested.meshlet, tested.instance);
    if (verdict.bin != MESHLOD_NONE)
        verdict.hidden = meshlod_is_occluded_(tested.meshlet.bounds, tested.instance, phase);
    if (verdict.hidden)
        verdict.bin = MESHLOD_NONE;
    return verdict;
}

[numthreads(MESHLOD_THREADS_, 1, 1)]
void meshlod_test_main(uint3 group : SV_GroupID, uint thread : SV_GroupIndex) {
    if (!meshlod_begin_pass_(group))
        return;
    uint phase = meshlod_load_pass().phase;
    meshlod_queue_ queue = meshlod_meshlet_queue_(phase);
    uint count = meshlod_queue_length_(queue);
    // They are first in the queue of phase 1, and the word is 0 until then.
    uint retests = meshlod_work[meshlod_report_address_(MESHLOD_REPORT_MESHLETS_RETESTED_)];
    for (uint first = group.x * MESHLOD_THREADS_; first < count; first += meshlod_thread_count_()) {
        uint2 item = uint2(0u, 0u);
        meshlod_verdict_ verdict = {MESHLOD_NONE, 0u, false};
        if (first + thread < count) {
            item = meshlod_read_item_(queue, first + thread);
            verdict = meshlod_test_meshlet_(item, first + thread < retests, phase);
        }
        meshlod_push_(meshlod_meshlet_queue_(1u), item.x, item.y, verdict.hidden && phase == 0u ? 1u : 0u);
        meshlod_list_meshlet_(item, verdict.bin, verdict.triangle_count, phase);
    }
}

#endif
