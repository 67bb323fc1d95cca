// Disjoint sets over an array in which each element names another of its set, and a set's leader names itself.
#pragma once

#include "arena.h"

static inline uint32_t* ml_make_sets(ml_arena* arena, uint32_t count) {
    uint32_t* sets = ML_PUSH(arena, uint32_t, count);
    for (uint32_t i = 0; sets && i < count; ++i)
        sets[i] = i;
    return sets;
}

static inline uint32_t ml_leader(uint32_t* sets, uint32_t element) {
    while (sets[element] != element) {
        sets[element] = sets[sets[element]];
        element = sets[element];
    }
    return element;
}

// The leader of `into` leads the union.
static inline void ml_unite(uint32_t* sets, uint32_t element, uint32_t into) {
    uint32_t leader = ml_leader(sets, into);
    sets[ml_leader(sets, element)] = leader;
}
