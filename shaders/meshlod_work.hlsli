// Private: the counters and queues of the work buffer.
//
// A counter goes on counting past its queue's end, so that the report can say what was needed. Writers check each
// slot, and readers clamp the count.
//
// Wave operations stand only where the whole thread group takes the same path. Only there does every API promise that a
// wave's lanes come together again after a branch. So all threads call a function that has one, with or without work.
#ifndef MESHLOD_WORK_HLSLI
#define MESHLOD_WORK_HLSLI

#include "meshlod_engine.hlsli"

// Words of meshlod_scene_report.
#define MESHLOD_REPORT_OVERFLOW_ 0u
#define MESHLOD_REPORT_NODES_NEEDED_ 1u
#define MESHLOD_REPORT_MESHLETS_NEEDED_ 2u
#define MESHLOD_REPORT_VISIBLE_NEEDED_ 3u
#define MESHLOD_REPORT_NODES_VISITED_ 4u
#define MESHLOD_REPORT_MESHLETS_TESTED_ 5u
#define MESHLOD_REPORT_MESHLETS_DRAWN_ 6u
#define MESHLOD_REPORT_TRIANGLES_DRAWN_ 7u
#define MESHLOD_REPORT_MESHLETS_RETESTED_ 8u
#define MESHLOD_REPORT_LATE_MESHLETS_ 9u
#define MESHLOD_REPORT_LATE_NODES_ 10u
#define MESHLOD_REPORT_SOFTWARE_MESHLETS_ 11u

uint meshlod_report_address_(uint word) {
    return meshlod_load_scene().work_address + word;
}

// A pass has a row of groups for each view. False if this view has no part in the pass's phase.
bool meshlod_begin_pass_(uint3 group) {
    meshlod_view_index = group.y;
    return meshlod_load_pass().phase < meshlod_phase_count_(meshlod_load_scene());
}

// Every pass is a direct dispatch whose threads stride over the items, so no pass waits for indirect arguments.
uint meshlod_thread_count_() {
    return meshlod_load_pass().groups_x * MESHLOD_THREADS_;
}

uint meshlod_counter_(uint phase, uint counter) {
    return meshlod_counter_address_(meshlod_load_scene(), phase, counter);
}

uint meshlod_count_(uint phase, uint counter) {
    return meshlod_work[meshlod_counter_(phase, counter)];
}

// Adds each lane's `count` to a word with one atomic, and returns where the lane's share begins.
uint meshlod_reserve_(uint address, uint count) {
    uint before = WavePrefixSum(count);
    uint total = WaveActiveSum(count);
    uint first = 0u;
    if (WaveIsFirstLane() && total != 0u)
        InterlockedAdd(meshlod_work[address], total, first);
    return WaveReadLaneFirst(first) + before;
}

// The same, with no wait for the answer.
void meshlod_add_(uint address, uint count) {
    uint total = WaveActiveSum(count);
    if (WaveIsFirstLane() && total != 0u)
        InterlockedAdd(meshlod_work[address], total);
}

// What other groups of this dispatch have written. Atomics see it without the buffer being globallycoherent.
uint meshlod_peek_(uint address) {
    uint word;
    InterlockedOr(meshlod_work[address], 0u, word);
    return word;
}

void meshlod_report_overflow_(uint what) {
    InterlockedOr(meshlod_work[meshlod_report_address_(MESHLOD_REPORT_OVERFLOW_)], what);
}

// A queue's items are two words: an instance, and a node or a meshlet of its mesh.
struct meshlod_queue_ {
    uint address; // of slot 0
    uint room;    // in slots
    uint counter; // its address
    uint overflow;
    bool live; // other groups read it during this dispatch
};

// The passes of a phase share its node queue: each one's items follow those of the pass before.
meshlod_queue_ meshlod_node_queue_(uint phase, uint step) {
    meshlod_scene scene = meshlod_load_scene();
    uint used = 0u;
    for (uint i = 0u; i < step; ++i)
        used += meshlod_count_(phase, i);
    used = min(used, scene.max_nodes);
    meshlod_queue_ queue = {meshlod_node_queue_address_(scene, phase) + used * 2u, scene.max_nodes - used,
                            meshlod_counter_(phase, step), MESHLOD_OVERFLOW_NODES, false};
    return queue;
}

meshlod_queue_ meshlod_meshlet_queue_(uint phase) {
    meshlod_scene scene = meshlod_load_scene();
    meshlod_queue_ queue = {meshlod_meshlet_queue_address_(scene, phase), scene.max_meshlets,
                            meshlod_counter_(phase, MESHLOD_QUEUED_), MESHLOD_OVERFLOW_MESHLETS, false};
    return queue;
}

uint meshlod_queue_length_(meshlod_queue_ queue) {
    return min(meshlod_work[queue.counter], queue.room);
}

uint2 meshlod_read_item_(meshlod_queue_ queue, uint slot) {
    return uint2(meshlod_work[queue.address + slot * 2u], meshlod_work[queue.address + slot * 2u + 1u]);
}

void meshlod_write_item_(meshlod_queue_ queue, uint slot, uint2 item) {
    uint address = queue.address + slot * 2u;
    if (slot >= queue.room) {
        meshlod_report_overflow_(queue.overflow);
    } else if (queue.live) {
        uint empty;
        InterlockedExchange(meshlod_work[address], item.x, empty);
        InterlockedExchange(meshlod_work[address + 1u], item.y, empty);
    } else {
        meshlod_work[address] = item.x;
        meshlod_work[address + 1u] = item.y;
    }
}

// Queues `count` consecutive nodes or meshlets of an instance.
void meshlod_push_(meshlod_queue_ queue, uint instance, uint first, uint count) {
    uint slot = meshlod_reserve_(queue.counter, count);
    for (uint i = 0u; i < count; ++i)
        meshlod_write_item_(queue, slot + i, uint2(instance, first + i));
}

#endif
