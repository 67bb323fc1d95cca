// Gives dense numbers to sparse ids, in order of first sight.
#pragma once

#include "../../core/arena.h"
#include "../../core/vector.h"

typedef struct ml_map_entry {
    uint32_t id, number;
} ml_map_entry;

typedef struct ml_map {
    ml_map_entry* entries;
    uint32_t shift, mask;
    uint32_t count;
} ml_map;

// For at most `capacity` ids, none of them MESHLOD_NONE.
static inline ml_map ml_make_map(ml_arena* arena, uint32_t capacity) {
    uint32_t bits = 4;
    while (bits < 31 && ((uint64_t)1 << bits) < (uint64_t)capacity + capacity / 2)
        ++bits;
    ml_map map = {ML_PUSH_ONES(arena, ml_map_entry, (size_t)1 << bits), 32 - bits, (1u << bits) - 1, 0};
    return map;
}

static inline ml_map_entry* ml_map_probe(const ml_map* map, uint32_t id) {
    uint32_t slot = id * 0x9e3779b1u >> map->shift;
    while (map->entries[slot].id != id && map->entries[slot].id != MESHLOD_NONE)
        slot = (slot + 1) & map->mask;
    return &map->entries[slot];
}

// The id's number. A new id gets the count before the call.
static inline uint32_t ml_map_add(ml_map* map, uint32_t id) {
    ml_map_entry* entry = ml_map_probe(map, id);
    if (entry->id == MESHLOD_NONE) {
        entry->id = id;
        entry->number = map->count++;
    }
    return entry->number;
}

// The id's number, or MESHLOD_NONE.
static inline uint32_t ml_map_find(const ml_map* map, uint32_t id) {
    return ml_map_probe(map, id)->number;
}
