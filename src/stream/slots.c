#include "slots.h"

static uint32_t ml_longest_run(uint64_t parts) {
    uint32_t length = parts == UINT64_MAX ? (uint32_t)ML_SLOT_PARTS : 0;
    for (; parts && length < ML_SLOT_PARTS; parts &= parts >> 1)
        ++length;
    return length;
}

static void ml_file_slot(ml_slots* slots, ml_slot* slot, bool first) {
    ml_link* ring = &slots->by_room[ml_longest_run(~slot->taken)];
    ml_unlink(&slot->by_room);
    ml_link_before(&slot->by_room, first ? ring->next : ring);
}

bool ml_make_slots(ml_slots* slots, uint32_t count, uint32_t size, bool shared, ml_arena* arena) {
    slots->slots = ML_PUSH_ZERO(arena, ml_slot, count);
    slots->count = count;
    slots->size = size;
    slots->part_size = shared ? ml_slot_part_size(size) : size;
    ml_clear_ring(&slots->retiring);
    for (uint32_t room = 0; room <= ML_SLOT_PARTS; ++room)
        ml_clear_ring(&slots->by_room[room]);
    for (uint32_t s = 0; slots->slots && s < count; ++s) {
        slots->slots[s].taken = slots->part_size == size ? ~(uint64_t)1 : 0;
        ml_clear_ring(&slots->slots[s].pages);
        ml_file_slot(slots, &slots->slots[s], false);
    }
    return slots->slots != NULL;
}

uint64_t ml_run_starts(uint64_t parts, uint32_t count) {
    for (uint32_t length = 1, step; length < count; length += step) {
        step = ml_min(length, count - length);
        parts &= parts >> step;
    }
    return parts;
}

ml_place ml_lowest_place(uint32_t slot, uint64_t starts, uint32_t part_count) {
    ml_place place = {slot, 0, (uint8_t)part_count};
    while (!(starts >> place.first_part & 1))
        ++place.first_part;
    return place;
}

ml_place ml_take_place(ml_slots* slots, uint32_t part_count) {
    ml_place place = {MESHLOD_NONE, 0, 0};
    uint32_t room = part_count;
    while (room <= ML_SLOT_PARTS && ml_is_ring_empty(&slots->by_room[room]))
        ++room;
    if (room > ML_SLOT_PARTS)
        return place;
    ml_slot* slot = ML_LINK_OWNER(ml_slot, by_room, slots->by_room[room].next);
    uint64_t ready = ml_run_starts(~(slot->taken | slot->retiring), part_count);
    place = ml_lowest_place((uint32_t)(slot - slots->slots), ready ? ready : ml_run_starts(~slot->taken, part_count),
                            part_count);
    slot->taken |= ml_place_bits(place);
    ml_file_slot(slots, slot, true);
    return place;
}

void ml_return_place(ml_slots* slots, ml_place place) {
    slots->slots[place.slot].taken &= ~ml_place_bits(place);
    ml_file_slot(slots, &slots->slots[place.slot], true);
}

void ml_retire_place(ml_slots* slots, ml_place place, uint64_t frame) {
    ml_slot* slot = &slots->slots[place.slot];
    slot->taken &= ~ml_place_bits(place);
    slot->retiring |= ml_place_bits(place);
    slot->retired_at = frame;
    ml_link_before(&slot->by_retirement, &slots->retiring);
    ml_file_slot(slots, slot, false);
}

void ml_end_retirements(ml_slots* slots, uint64_t ended_frames) {
    while (!ml_is_ring_empty(&slots->retiring)) {
        ml_slot* slot = ML_LINK_OWNER(ml_slot, by_retirement, slots->retiring.next);
        if (slot->retired_at > ended_frames)
            return;
        slot->retiring = 0;
        ml_unlink(&slot->by_retirement);
    }
}
