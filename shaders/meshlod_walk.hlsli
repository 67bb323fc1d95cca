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
    node.cull_bounds = meshlod_cull_bounds_(node.cull_bounds, instance);
    if (item.y == 0u && meshlod_instance_fade(node.cull_bounds, instance, meshlod_load_view().detail) <= 0.0f)
        return visit;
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

// Visits a node, and queues all that it leads to but the nodes under it. A thread with no node passes MESHLOD_NONE as
// the instance.
meshlod_visit_ meshlod_walk_node_(uint2 item, uint phase) {
    meshlod_visit_ visit = meshlod_visit_node_(item, phase);
    meshlod_push_meshlets_(meshlod_meshlet_queue_(phase), item.x, visit);
    meshlod_push_(meshlod_node_queue_(1u, 0u), item.x, item.y, visit.hidden && phase == 0u ? 1u : 0u);
    return visit;
}

// The nodes that a group has found and will visit itself, for each step but its last. It always takes the deepest
// first, so a step never holds more than one round of visits can find.
groupshared uint2 meshlod_found_[MESHLOD_WALK_STEPS_ - 1u][MESHLOD_THREADS_ * MESHLOD_MAX_NODE_WIDTH];
groupshared uint meshlod_found_count_[MESHLOD_WALK_STEPS_ - 1u];

void meshlod_keep_nodes_(uint step, uint instance, meshlod_visit_ visit) {
    uint slot = 0u;
    if (visit.node_mask != 0u)
        InterlockedAdd(meshlod_found_count_[step], countbits(visit.node_mask), slot);
    for (uint mask = visit.node_mask; mask != 0u; mask &= mask - 1u)
        meshlod_found_[step][slot++] = uint2(instance, visit.first + firstbitlow(mask));
}

// Hands out the deepest nodes that were kept, one to a thread, and returns their step; 0 if none is left.
uint meshlod_take_found_(out uint2 item, uint thread) {
    GroupMemoryBarrierWithGroupSync();
    uint step = 0u, count = 0u;
    for (uint i = 1u; i < MESHLOD_WALK_STEPS_; ++i) {
        if (meshlod_found_count_[i - 1u] != 0u) {
            step = i;
            count = meshlod_found_count_[i - 1u];
        }
    }
    item = uint2(MESHLOD_NONE, 0u);
    if (thread < count)
        item = meshlod_found_[step - 1u][count - 1u - thread];
    GroupMemoryBarrierWithGroupSync();
    if (thread == 0u && step != 0u)
        meshlod_found_count_[step - 1u] = count - min(count, MESHLOD_THREADS_);
    return step;
}

// Walks `steps` down from each thread's node, and queues the nodes below that. Returns how many this thread visited.
uint meshlod_descend_(uint2 item, uint steps, uint phase, meshlod_queue_ next, uint thread) {
    uint visited = 0u, step = 0u;
    do {
        visited += item.x != MESHLOD_NONE ? 1u : 0u;
        meshlod_visit_ visit = meshlod_walk_node_(item, phase);
        if (step + 1u < steps)
            meshlod_keep_nodes_(step, item.x, visit);
        else
            meshlod_push_nodes_(next, item.x, visit);
        step = meshlod_take_found_(item, thread);
    } while (step != 0u);
    return visited;
}

// Of this pass; 0 if the view's trees end above it.
uint meshlod_walk_steps_(uint pass_index) {
    meshlod_scene scene = meshlod_load_scene();
    if ((scene.flags & MESHLOD_SCENE_PERSISTENT) != 0u)
        return 1u;
    return min(scene.tree_height - min(pass_index * MESHLOD_WALK_STEPS_, scene.tree_height), MESHLOD_WALK_STEPS_);
}

// A few steps down all trees. The first pass starts from the instances' roots or, in phase 1, from the nodes that seemed
// hidden. A group goes down by itself, so a short queue is dealt out over many groups, a few nodes to each.
[numthreads(MESHLOD_THREADS_, 1, 1)]
void meshlod_walk_main(uint3 group : SV_GroupID, uint thread : SV_GroupIndex) {
    if (!meshlod_begin_pass_(group))
        return;
    meshlod_pass current = meshlod_load_pass();
    meshlod_queue_ queue = meshlod_node_queue_(current.phase, current.step);
    meshlod_queue_ next = meshlod_node_queue_(current.phase, current.step + 1u);
    bool roots = current.phase == 0u && current.step == 0u;
    uint count = roots ? meshlod_load_scene().instance_count : meshlod_queue_length_(queue);
    uint steps = meshlod_walk_steps_(current.step);
    uint least = current.step == 0u ? MESHLOD_THREADS_ / 4u : 1u; // most roots lead to few nodes
    uint share = clamp((count + current.groups_x - 1u) / current.groups_x, least, MESHLOD_THREADS_);
    if (group.x * share >= count || steps == 0u)
        return;

    if (thread < MESHLOD_WALK_STEPS_ - 1u)
        meshlod_found_count_[thread] = 0u;
    GroupMemoryBarrierWithGroupSync();
    uint visited = 0u;
    for (uint first = group.x * share; first < count; first += current.groups_x * share) {
        uint2 item = uint2(MESHLOD_NONE, 0u);
        if (thread < share && first + thread < count) {
            item.x = first + thread;
            if (!roots)
                item = meshlod_read_item_(queue, first + thread);
        }
        visited += meshlod_descend_(item, steps, current.phase, next, thread);
    }
    meshlod_add_(meshlod_report_address_(MESHLOD_REPORT_NODES_VISITED_), visited);
}

#endif
