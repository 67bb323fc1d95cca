// Private: the end of a phase. It sorts the selected meshlets by bin, and writes the bins' arguments and the report.
#ifndef MESHLOD_SORT_HLSLI
#define MESHLOD_SORT_HLSLI

#include "meshlod_work.hlsli"

// The part of the visible list that a phase fills.
uint meshlod_list_begin_(uint phase) {
    return phase == 0u ? 0u : min(meshlod_count_(0u, MESHLOD_SELECTED_), meshlod_load_scene().max_visible);
}

uint meshlod_list_end_(uint phase) {
    return min(meshlod_list_begin_(phase) + meshlod_count_(phase, MESHLOD_SELECTED_), meshlod_load_scene().max_visible);
}

// All loads come before the first store, so that they are under way at once.
void meshlod_report_phase_(uint phase) {
    meshlod_scene scene = meshlod_load_scene();
    uint report = meshlod_report_address_(0u);
    uint nodes = 0u;
    [unroll]
    for (uint step = 0u; step <= MESHLOD_MAX_WALK_PASSES_; ++step)
        nodes += meshlod_count_(phase, step);
    uint unvisited = meshlod_count_(phase, meshlod_walk_passes_(scene));
    uint meshlets = meshlod_count_(phase, MESHLOD_QUEUED_);
    uint selected = meshlod_count_(phase, MESHLOD_SELECTED_);
    uint retested = meshlod_work[report + MESHLOD_REPORT_MESHLETS_RETESTED_];
    uint to_retest = meshlod_queue_length_(meshlod_meshlet_queue_(1u));
    uint begin = meshlod_list_begin_(phase), end = meshlod_list_end_(phase);

    if ((scene.flags & MESHLOD_SCENE_PERSISTENT) == 0u && unvisited != 0u)
        meshlod_report_overflow_(MESHLOD_OVERFLOW_TREE_HEIGHT);
    InterlockedMax(meshlod_work[report + MESHLOD_REPORT_NODES_NEEDED_], nodes);
    InterlockedMax(meshlod_work[report + MESHLOD_REPORT_MESHLETS_NEEDED_], meshlets);
    InterlockedAdd(meshlod_work[report + MESHLOD_REPORT_VISIBLE_NEEDED_], selected);
    InterlockedAdd(meshlod_work[report + MESHLOD_REPORT_MESHLETS_TESTED_], min(meshlets, scene.max_meshlets) - retested);
    if (phase == 0u)
        meshlod_work[report + MESHLOD_REPORT_MESHLETS_RETESTED_] = to_retest;
    meshlod_work[report + MESHLOD_REPORT_MESHLETS_DRAWN_] = end;
    meshlod_work[report + MESHLOD_REPORT_LATE_MESHLETS_] = phase * (end - begin);
}

uint meshlod_bin_length_(uint phase, uint bin) {
    return meshlod_work[meshlod_bin_address_(meshlod_load_scene(), phase, bin) + MESHLOD_BIN_COUNT_];
}

void meshlod_write_bin_(uint phase, uint bin, uint first) {
    meshlod_scene scene = meshlod_load_scene();
    uint address = meshlod_bin_address_(scene, phase, bin);
    meshlod_dispatch dispatch = meshlod_get_dispatch(meshlod_bin_length_(phase, bin), 1u);
    meshlod_work[address] = dispatch.x;
    meshlod_work[address + 1u] = dispatch.y;
    meshlod_work[address + 2u] = dispatch.z;
    meshlod_work[address + MESHLOD_BIN_FIRST_] = first;
    meshlod_work[address + 4u] = 3u * scene.max_meshlet_triangles;
}

// Gives each of many bins its place in the list. Their order does not matter, so no scan is needed.
[numthreads(MESHLOD_THREADS_, 1, 1)]
void meshlod_bin_main(uint3 group : SV_GroupID, uint3 thread : SV_DispatchThreadID) {
    if (!meshlod_begin_pass_(group))
        return;
    uint phase = meshlod_load_pass().phase;
    uint bins = meshlod_total_bins_(meshlod_load_scene());
    if (bins <= MESHLOD_FEW_BINS_)
        return;
    uint count = 0u;
    if (thread.x < bins)
        count = meshlod_bin_length_(phase, thread.x);
    uint first = meshlod_reserve_(meshlod_counter_(phase, MESHLOD_PLACED_), count);
    if (thread.x < bins)
        meshlod_write_bin_(phase, thread.x, meshlod_list_begin_(phase) + first);
}

groupshared uint meshlod_bin_firsts_[MESHLOD_FEW_BINS_];
groupshared uint meshlod_thread_totals_[MESHLOD_THREADS_];

// Every group finds the same places for a few bins, which costs less than a pass that finds them once.
void meshlod_place_few_bins_(uint bins, uint phase, uint thread) {
    uint total = 0u;
    for (uint bin = thread; bin < bins; bin += MESHLOD_THREADS_) {
        meshlod_bin_firsts_[bin] = total;
        total += meshlod_bin_length_(phase, bin);
    }
    meshlod_thread_totals_[thread] = total;
    uint before = meshlod_list_begin_(phase);
    GroupMemoryBarrierWithGroupSync();
    for (uint other = 0u; other < thread && thread < bins; ++other)
        before += meshlod_thread_totals_[other];
    for (uint moved = thread; moved < bins; moved += MESHLOD_THREADS_)
        meshlod_bin_firsts_[moved] += before;
    GroupMemoryBarrierWithGroupSync();
}

uint meshlod_bin_first_(uint phase, uint bin) {
    meshlod_scene scene = meshlod_load_scene();
    if (meshlod_total_bins_(scene) <= MESHLOD_FEW_BINS_)
        return meshlod_bin_firsts_[bin];
    return meshlod_work[meshlod_bin_address_(scene, phase, bin) + MESHLOD_BIN_FIRST_];
}

// The last group, which is the least likely to have meshlets to move, writes the arguments and the report.
[numthreads(MESHLOD_THREADS_, 1, 1)]
void meshlod_sort_main(uint3 group : SV_GroupID, uint thread : SV_GroupIndex) {
    if (!meshlod_begin_pass_(group))
        return;
    meshlod_scene scene = meshlod_load_scene();
    uint phase = meshlod_load_pass().phase;
    uint begin = meshlod_list_begin_(phase) + group.x * MESHLOD_THREADS_, end = meshlod_list_end_(phase);
    bool last = group.x + 1u == meshlod_load_pass().groups_x;
    if (begin >= end && !last)
        return;

    uint bins = meshlod_total_bins_(scene);
    if (bins <= MESHLOD_FEW_BINS_) {
        meshlod_place_few_bins_(bins, phase, thread);
        for (uint bin = thread; bin < bins && last; bin += MESHLOD_THREADS_)
            meshlod_write_bin_(phase, bin, meshlod_bin_firsts_[bin]);
    }
    if (last && thread == MESHLOD_THREADS_ - 1u)
        meshlod_report_phase_(phase);

    for (uint i = begin + thread; i < end; i += meshlod_thread_count_()) {
        uint from = meshlod_unsorted_address_(scene, i);
        uint2 item = uint2(meshlod_work[from], meshlod_work[from + 1u]);
        uint place = meshlod_work[from + 3u];
        uint to = meshlod_visible_address(scene, meshlod_bin_first_(phase, meshlod_work[from + 2u]) + place);
        meshlod_work[to] = item.x;
        meshlod_work[to + 1u] = item.y;
    }
}

#endif
