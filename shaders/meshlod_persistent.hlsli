// Private: the walk with persistent threads, which take nodes from a queue while others add them.
#ifndef MESHLOD_PERSISTENT_HLSLI
#define MESHLOD_PERSISTENT_HLSLI

#include "meshlod_walk.hlsli"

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
    uint walked = meshlod_peek_(meshlod_counter_(phase, MESHLOD_WALKED_));
    return min(meshlod_peek_(queue.counter), queue.room) - walked;
}

void meshlod_walk_live_node_(uint2 item, uint phase, meshlod_queue_ queue) {
    meshlod_push_nodes_(queue, item.x, meshlod_walk_node_(item, phase));
    meshlod_add_(meshlod_report_address_(MESHLOD_REPORT_NODES_VISITED_), item.x != MESHLOD_NONE ? 1u : 0u);
}

#define MESHLOD_VOTE_FOUND_ 1u
#define MESHLOD_VOTE_FINISHED_ 2u

groupshared uint meshlod_votes_;

// The bits that any thread of the group has set.
uint meshlod_vote_(uint bits, uint thread) {
    if (thread == 0u)
        meshlod_votes_ = 0u;
    GroupMemoryBarrierWithGroupSync();
    if (bits != 0u)
        InterlockedOr(meshlod_votes_, bits);
    GroupMemoryBarrierWithGroupSync();
    uint votes = meshlod_votes_;
    GroupMemoryBarrierWithGroupSync();
    return votes;
}

// Each thread claims a slot, and polls it until a node arrives (after Karis, Stubbe and Wihlidal, "A deep dive into
// Nanite virtualized geometry", 2021). No API promises that the group it waits for will run, so a group gives up.
void meshlod_walk_persistently_(meshlod_queue_ queue, uint phase, uint thread) {
    uint slot = MESHLOD_NONE;
    for (uint waits = 0u; waits < meshlod_load_scene().max_wait;) {
        uint claimed = meshlod_reserve_(meshlod_counter_(phase, MESHLOD_CLAIMED_), slot == MESHLOD_NONE ? 1u : 0u);
        if (slot == MESHLOD_NONE)
            slot = claimed;
        uint2 item = meshlod_take_item_(queue, slot);
        bool found = item.x != MESHLOD_NONE;
        uint votes = found ? MESHLOD_VOTE_FOUND_ : 0u;
        // All groups read these two counters, and those at work must add to them, so look only now and then.
        if (thread == 0u && waits % 8u == 1u)
            votes |= meshlod_nodes_left_(queue, phase) == 0u ? MESHLOD_VOTE_FINISHED_ : 0u;
        votes = meshlod_vote_(votes, thread);
        if (votes == MESHLOD_VOTE_FINISHED_)
            break;
        ++waits;
        if (votes != 0u) {
            meshlod_walk_live_node_(item, phase, queue);
            meshlod_add_(meshlod_counter_(phase, MESHLOD_WALKED_), found ? 1u : 0u);
            slot = found ? MESHLOD_NONE : slot;
            waits = 0u;
        }
    }
}

groupshared uint meshlod_sweep_end_;

// One group, which waits for no other, walks whatever arrived in slots that had been given up.
void meshlod_sweep_(meshlod_queue_ queue, uint phase, uint thread) {
    if (thread == 0u) {
        uint left = meshlod_nodes_left_(queue, phase);
        meshlod_work[meshlod_report_address_(MESHLOD_REPORT_LATE_NODES_)] += left;
        meshlod_sweep_end_ = left != 0u ? meshlod_queue_length_(queue) : 0u;
    }
    GroupMemoryBarrierWithGroupSync();
    for (uint begin = 0u; begin != meshlod_sweep_end_;) {
        uint end = meshlod_sweep_end_;
        for (; begin < end; begin += MESHLOD_THREADS_)
            meshlod_walk_live_node_(meshlod_take_item_(queue, begin + thread < end ? begin + thread : MESHLOD_NONE),
                                    phase, queue);
        begin = end;
        AllMemoryBarrierWithGroupSync();
        if (thread == 0u)
            meshlod_sweep_end_ = min(meshlod_peek_(queue.counter), queue.room);
        GroupMemoryBarrierWithGroupSync();
    }
}

// In place of all steps of the walk after the first: step 0 is the persistent threads, and step 1 the sweep.
[numthreads(MESHLOD_THREADS_, 1, 1)]
void meshlod_persistent_main(uint3 group : SV_GroupID, uint thread : SV_GroupIndex) {
    if (!meshlod_begin_pass_(group))
        return;
    meshlod_pass current = meshlod_load_pass();
    meshlod_queue_ queue = meshlod_node_queue_(current.phase, 1u);
    queue.live = true;
    if (current.step == 0u)
        meshlod_walk_persistently_(queue, current.phase, thread);
    else
        meshlod_sweep_(queue, current.phase, thread);
}

#endif
