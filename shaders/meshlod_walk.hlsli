// Private: the walk of the bounding trees, from instances to the meshlets that are worth testing.
//
// One thread visits one node: it culls the node, and runs the error tests of the nodes under it. Most of those fail,
// and so never cost a place in the queue or another load of the instance.
#ifndef MESHLOD_WALK_HLSLI
#define MESHLOD_WALK_HLSLI

#include "meshlod_fetch.hlsli"
#include "meshlod_occlusion.hlsli"
#include "meshlod_work.hlsli"

// What a node leads to: nodes, meshlets, another try in phase 1, or nothing.
struct meshlod_visit_ {
    uint first;
    uint node_mask; // a bit for each node from `first` on
    uint meshlet_count;
    bool hidden;
    uint table_entry, mesh; // when streaming
};

bool meshlod_may_hold_cut_(meshlod_node node, meshlod_detail detail) {
#ifndef MESHLOD_STREAMING
    if (meshlod_is_node_too_coarse(node, detail))
        return false;
#endif
    return !meshlod_is_node_too_fine(node, detail);
}

meshlod_visit_ meshlod_visit_node_(uint2 item, uint phase) {
    meshlod_visit_ visit = (meshlod_visit_)0;
    if (item.x == MESHLOD_NONE)
        return visit;
    meshlod_instance instance = meshlod_load_instance(item.x);
    if (instance.mesh == MESHLOD_NONE)
        return visit;
    meshlod_node node = meshlod_load_node(instance.mesh, item.y);
    if (meshlod_is_sphere_culled(meshlod_node_world_sphere(node, instance), meshlod_load_view().cull))
        return visit;
    visit.hidden = meshlod_is_occluded_(node.cull_bounds, instance, phase);
    if (visit.hidden)
        return visit;

    meshlod_detail detail = meshlod_get_detail(meshlod_load_view().detail, instance);
    visit.first = node.first;
    for (uint i = 0u; i < node.count; ++i)
        if (meshlod_may_hold_cut_(meshlod_load_node(instance.mesh, node.first + i), detail))
            visit.node_mask |= 1u << i;
    if (node.count != 0u)
        return visit;

    meshlod_group group = meshlod_load_group(instance.mesh, node.first);
    if (!meshlod_is_group_needed(group, detail))
        return visit;
#ifdef MESHLOD_STREAMING
    meshlod_request_group(instance.mesh, node.first, meshlod_group_priority(group, detail));
    visit.mesh = instance.mesh;
    visit.table_entry = meshlod_load_table(instance.mesh, node.first);
    if (visit.table_entry == MESHLOD_NONE)
        return visit;
#endif
    visit.first = group.first_meshlet;
    visit.meshlet_count = group.meshlet_count;
    return visit;
}

void meshlod_push_nodes_(meshlod_queue_ queue, uint instance, meshlod_visit_ visit) {
    uint slot = meshlod_reserve_(queue.counter, countbits(visit.node_mask));
    for (uint mask = visit.node_mask; mask != 0u; mask &= mask - 1u)
        meshlod_write_item_(queue, slot++, uint2(instance, visit.first + firstbitlow(mask)));
}

void meshlod_push_meshlets_(meshlod_queue_ queue, uint instance, meshlod_visit_ visit) {
#ifdef MESHLOD_STREAMING
    // A group's entry is the page of its last meshlet, and each next page holds the meshlets before.
    uint slot = meshlod_reserve_(queue.counter, visit.meshlet_count);
    for (uint left = visit.meshlet_count, entry = visit.table_entry; left != 0u; ++entry) {
        uint page = meshlod_load_table(visit.mesh, entry);
        uint page_first = meshlod_load_pool(page + MESHLOD_PAGE_FIRST_MESHLET);
        for (; left != 0u && visit.first + left > page_first; --left) {
            uint address = meshlod_page_meshlet_address(page, visit.first + left - 1u - page_first);
            meshlod_write_item_(queue, slot + left - 1u, uint2(instance, address));
        }
    }
#else
    meshlod_push_(queue, instance, visit.first, visit.meshlet_count);
#endif
}

// Visits a node and queues what it leads to. A lane with no node passes MESHLOD_NONE as the instance.
void meshlod_walk_node_(uint2 item, uint phase, meshlod_queue_ next) {
    meshlod_visit_ visit = meshlod_visit_node_(item, phase);
    meshlod_push_nodes_(next, item.x, visit);
    meshlod_push_meshlets_(meshlod_meshlet_queue_(phase), item.x, visit);
    meshlod_push_(meshlod_node_queue_(1u, 0u), item.x, item.y, visit.hidden && phase == 0u ? 1u : 0u);
}

// One step down all trees. Step 0 culls the instances, by their roots; in phase 1 it takes the nodes that were hidden.
[numthreads(MESHLOD_THREADS_, 1, 1)]
void meshlod_walk_main(uint3 thread : SV_DispatchThreadID) {
    meshlod_pass current = meshlod_load_pass();
    meshlod_queue_ queue = meshlod_node_queue_(current.phase, current.step);
    meshlod_queue_ next = meshlod_node_queue_(current.phase, current.step + 1u);
    bool roots = current.phase == 0u && current.step == 0u;
    uint count = roots ? meshlod_load_scene().instance_count : meshlod_queue_length_(queue);
    for (uint i = thread.x; i < count; i += meshlod_thread_count_()) {
        uint2 item = uint2(i, 0u);
        if (!roots)
            item = meshlod_read_item_(queue, i);
        meshlod_walk_node_(item, current.phase, next);
    }
}

// Empties a slot of a live queue, and returns its item if both words had been written.
uint2 meshlod_take_item_(meshlod_queue_ queue, uint slot) {
    uint2 item = uint2(MESHLOD_NONE, MESHLOD_NONE);
    uint address = queue.address + slot * 2u;
    if (slot < queue.room)
        item.y = meshlod_peek_(address + 1u);
    if (item.y != MESHLOD_NONE)
        InterlockedExchange(meshlod_work[address], MESHLOD_NONE, item.x);
    return item;
}

// Queued nodes that nobody has finished. While groups run, this is only a hint.
uint meshlod_nodes_left_(meshlod_queue_ queue, uint phase) {
    uint walked = meshlod_peek_(meshlod_counter_address_(phase, MESHLOD_WALKED_));
    return min(meshlod_peek_(queue.counter), queue.room) - walked;
}

// Each lane claims a slot, and polls it until a node arrives (after Karis, Stubbe and Wihlidal, "A deep dive into
// Nanite virtualized geometry", 2021). No API promises that the wave it waits for will run, so a wave gives up.
void meshlod_walk_persistently_(meshlod_queue_ queue, uint phase) {
    uint slot = MESHLOD_NONE;
    for (uint waits = 0u; waits < meshlod_load_scene().max_wait;) {
        uint wanted = slot == MESHLOD_NONE ? 1u : 0u;
        uint claimed = meshlod_reserve_(meshlod_counter_address_(phase, MESHLOD_CLAIMED_), wanted);
        if (slot == MESHLOD_NONE)
            slot = claimed;
        uint2 item = meshlod_take_item_(queue, slot);
        bool found = item.x != MESHLOD_NONE;
        if (WaveActiveAnyTrue(found)) {
            meshlod_walk_node_(item, phase, queue);
            meshlod_reserve_(meshlod_counter_address_(phase, MESHLOD_WALKED_), found ? 1u : 0u);
            slot = found ? MESHLOD_NONE : slot;
            waits = 0u;
        } else {
            // All waves read these two counters, and those at work must add to them, so look only now and then.
            uint left = 1u;
            if (WaveIsFirstLane() && waits % 8u == 0u)
                left = meshlod_nodes_left_(queue, phase);
            if (WaveReadLaneFirst(left) == 0u)
                break;
            ++waits;
        }
    }
}

groupshared uint meshlod_sweep_end_;

// One group, which waits for no other, walks whatever arrived in slots that had been given up.
void meshlod_sweep_(meshlod_queue_ queue, uint phase, uint thread) {
    if (thread == 0u) {
        uint left = meshlod_nodes_left_(queue, phase);
        meshlod_work[MESHLOD_REPORT_LATE_NODES_] += left;
        meshlod_sweep_end_ = left != 0u ? meshlod_queue_length_(queue) : 0u;
    }
    GroupMemoryBarrierWithGroupSync();
    for (uint begin = 0u; begin != meshlod_sweep_end_;) {
        uint end = meshlod_sweep_end_;
        for (uint slot = begin + thread; slot < end; slot += MESHLOD_THREADS_)
            meshlod_walk_node_(meshlod_take_item_(queue, slot), phase, queue);
        begin = end;
        AllMemoryBarrierWithGroupSync();
        if (thread == 0u)
            meshlod_sweep_end_ = min(meshlod_peek_(queue.counter), queue.room);
        GroupMemoryBarrierWithGroupSync();
    }
}

// In place of all steps of the walk after the first: step 0 is the persistent threads, and step 1 the sweep.
[numthreads(MESHLOD_THREADS_, 1, 1)]
void meshlod_persistent_main(uint thread : SV_GroupIndex) {
    meshlod_pass current = meshlod_load_pass();
    meshlod_queue_ queue = meshlod_node_queue_(current.phase, 1u);
    queue.live = true;
    if (current.step == 0u)
        meshlod_walk_persistently_(queue, current.phase);
    else
        meshlod_sweep_(queue, current.phase, thread);
}

#endif
