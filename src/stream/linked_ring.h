// Circular lists that are threaded through their members.
#pragma once

#include "../core/base.h"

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
