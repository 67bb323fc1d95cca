// Sets of small numbers, with a bit for each.
#pragma once

#include "../packed/layout.h"

static inline void ml_add_to_set(uint32_t* set, uint32_t member) {
    set[member / 32] |= 1u << member % 32;
}

// The lowest member from `first` on, of a set of numbers below `count`; or MESHLOD_NONE.
static inline uint32_t ml_next_in_set(const uint32_t* set, uint32_t first, uint32_t count) {
    for (uint32_t at = first; at < count; at = (at | 31) + 1) {
        uint32_t bits = set[at / 32] >> at % 32;
        if (bits)
            return at + ml_bit_width(bits & (0 - bits)) - 1;
    }
    return MESHLOD_NONE;
}

// The highest member below `end`, or MESHLOD_NONE.
static inline uint32_t ml_previous_in_set(const uint32_t* set, uint32_t end) {
    for (; end > 0; end = (end - 1) & ~31u) {
        uint32_t bits = set[(end - 1) / 32] << (31 - (end - 1) % 32);
        if (bits)
            return end - 33 + ml_bit_width(bits);
    }
    return MESHLOD_NONE;
}

static inline size_t ml_set_words(uint32_t count) {
    return ml_divide_up(count, 32);
}

// These loops see members that are added ahead of them.
#define ML_FOR_RISING(member, set, count) \
    for (uint32_t member = 0; ((member) = ml_next_in_set(set, member, count)) != MESHLOD_NONE; ++(member))
#define ML_FOR_FALLING(member, set, count) \
    for (uint32_t member = (count); ((member) = ml_previous_in_set(set, member)) != MESHLOD_NONE;)
