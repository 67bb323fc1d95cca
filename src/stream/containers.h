// The two containers of the residency manager: rings that are threaded through their members, and sets of bits.
#pragma once

#include "../packed/layout.h"

// A ring's head is a link that belongs to no member. A link that is in no ring is zeroed.
typedef struct ml_link {
    struct ml_link *previous, *next;
} ml_link;

#define ML_LINK_OWNER(type, member, link) ((type*)(void*)((char*)(link)-offsetof(type, member)))

static inline void ml_clear_ring(ml_link* head) {
    head->previous = head->next = head;
}

static inline bool ml_is_ring_empty(const ml_link* head) {
    return head->next == head;
}

static inline void ml_unlink(ml_link* link) {
    if (!link->next)
        return;
    link->previous->next = link->next;
    link->next->previous = link->previous;
    ML_ZERO(*link);
}

// Takes it out of any ring that it was in. Before a head is the ring's end.
static inline void ml_link_before(ml_link* link, ml_link* next) {
    ml_unlink(link);
    link->previous = next->previous;
    link->next = next;
    next->previous = link->previous->next = link;
}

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
