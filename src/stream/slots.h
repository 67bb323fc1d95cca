// Finds room for pages. The budget is cut into slots of the largest page's size, and a slot into up to 64 parts. A page
// takes consecutive parts of one slot, so memory never needs to be compacted.
#pragma once

#include "../core/arena.h"
#include "../file/format.h"
#include "bit_set.h"
#include "linked_ring.h"

typedef struct ml_place {
    uint32_t slot; // MESHLOD_NONE for no place
    uint8_t first_part, part_count;
} ml_place;

typedef struct ml_slot {
    uint64_t taken;    // a bit for each part; also for those that a slot does not have
    uint64_t retiring; // free, but a frame before `retired_at` may still read them
    uint64_t retired_at;
    ml_link by_room, by_retirement;
    ml_link pages; // those in it, or on their way
} ml_slot;

typedef struct ml_slots {
    ml_slot* slots;
    uint32_t count;
    uint32_t size, part_size; // in bytes
    uint32_t first_address;
    ml_link by_room[ML_SLOT_PARTS + 1]; // by the longest run of free parts, and then by how long that has been so
    ml_link retiring;                   // by `retired_at`
} ml_slots;

// `slots` must not move afterwards. False if the arena fails.
ML_PRIVATE bool ml_make_slots(ml_slots* slots, uint32_t count, uint32_t size, bool shared, ml_arena* arena);

static inline uint64_t ml_place_bits(ml_place place) {
    return UINT64_MAX >> (ML_SLOT_PARTS - place.part_count) << place.first_part;
}

static inline uint32_t ml_place_address(const ml_slots* slots, ml_place place) {
    return slots->first_address + place.slot * (slots->size / 4) + place.first_part * (slots->part_size / 4);
}

// A bit for each part at which `count` consecutive ones of `parts` start.
ML_PRIVATE uint64_t ml_run_starts(uint64_t parts, uint32_t count);

// The place of `part_count` parts at the lowest of `starts`, which is not 0.
ML_PRIVATE ml_place ml_lowest_place(uint32_t slot, uint64_t starts, uint32_t part_count);

// Takes the place that fits best, if there is one. It may still be retiring.
ML_PRIVATE ml_place ml_take_place(ml_slots* slots, uint32_t part_count);

static inline bool ml_is_place_ready(const ml_slots* slots, ml_place place) {
    return (slots->slots[place.slot].retiring & ml_place_bits(place)) == 0;
}

// For a place that no frame has seen since it was taken. It is the next to be taken again.
ML_PRIVATE void ml_return_place(ml_slots* slots, ml_place place);

// For a place that frames before `frame` may read.
ML_PRIVATE void ml_retire_place(ml_slots* slots, ml_place place, uint64_t frame);
ML_PRIVATE void ml_end_retirements(ml_slots* slots, uint64_t ended_frames);
