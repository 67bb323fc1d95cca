// Decides which pages leave the pool, and only for room: first those unwanted for longest, then those wanted least.
#include <float.h>

#include "residency.h"

// A wanted page gives way only to one that is wanted this much more, or a camera that sways would swap two for ever.
#define ML_EVICTION_MARGIN 1.25f

enum {
    ML_VICTIMS_FOR_A_SHARED_PLACE = 8 // how many to rank, since one may sit among pages that must stay
};

void ml_evict_page(ml_page_state* page) {
    ml_stream_state* state = page->stream;
    meshlod_residency* residency = state->residency;
    if (!state->is_removed) {
        ml_activate_stream(state);
        ml_set_page_address(state, ml_page_number(page), MESHLOD_NONE);
    }
    if (page->phase == ML_PAGE_RESIDENT) {
        --state->stream.resident_pages;
        --residency->resident_pages;
        residency->resident_parts -= page->place.part_count;
    }
    --state->placed_count;
    page->phase = ML_PAGE_ABSENT;
    ml_unlink(&page->queued);
    ml_unlink(&page->in_slot);
    ml_retire_place(&residency->slots, page->place, residency->frame);
}

static bool ml_may_evict(const ml_page_state* page, float priority) {
    return page->phase == ML_PAGE_RESIDENT && priority > page->priority * ML_EVICTION_MARGIN;
}

// Clears a run of parts that has one of the victim's, if each other page in it may go too.
static bool ml_evict_around(meshlod_residency* residency, const ml_page_state* victim, uint32_t part_count,
                            float priority) {
    ml_place place = victim->place;
    ml_slot* slot = &residency->slots.slots[place.slot];
    uint64_t usable = ~slot->taken;
    for (ml_link* link = slot->pages.next; link != &slot->pages; link = link->next) {
        const ml_page_state* page = ML_LINK_OWNER(ml_page_state, in_slot, link);
        usable |= ml_may_evict(page, priority) ? ml_place_bits(page->place) : 0;
    }
    // Those that start with the victim, or else overlap it at all.
    uint64_t starts = ml_run_starts(usable, part_count), first = (uint64_t)1 << place.first_part;
    uint64_t nearby = ml_place_bits(place);
    for (uint32_t before = 1; before < part_count; ++before)
        nearby |= nearby >> 1;
    starts &= starts & first ? first : nearby;
    if (!starts)
        return false;
    uint64_t cleared = ml_place_bits(ml_lowest_place(place.slot, starts, part_count));
    for (ml_link *link = slot->pages.next, *next; link != &slot->pages; link = next) {
        ml_page_state* page = ML_LINK_OWNER(ml_page_state, in_slot, link);
        next = link->next;
        if (ml_place_bits(page->place) & cleared)
            ml_evict_page(page);
    }
    return true;
}

// One that makes no room with its unwanted neighbours goes all the same, so that no later update looks at it again.
static bool ml_evict_unwanted(meshlod_residency* residency, uint32_t part_count) {
    while (!ml_is_ring_empty(&residency->unwanted_pages)) {
        ml_page_state* victim = ML_LINK_OWNER(ml_page_state, queued, residency->unwanted_pages.next);
        if (ml_evict_around(residency, victim, part_count, FLT_MIN))
            return true;
        ml_evict_page(victim);
    }
    return false;
}

static bool ml_evict_wanted(meshlod_residency* residency, uint32_t part_count, float priority) {
    if (residency->next_victim == MESHLOD_NONE) {
        bool shared = residency->slots.part_size < residency->slots.size;
        ml_rank_victims(residency, residency->missing.count * (shared ? (uint32_t)ML_VICTIMS_FOR_A_SHARED_PLACE : 1));
        residency->next_victim = 0;
    }
    while (residency->next_victim < residency->victims.count) {
        const ml_page_state* victim = residency->victims.entries[residency->next_victim++].page;
        if (victim->phase != ML_PAGE_RESIDENT)
            continue;
        if (!ml_may_evict(victim, priority))
            return false;
        if (ml_evict_around(residency, victim, part_count, priority))
            return true;
    }
    return false;
}

bool ml_evict_for_room(meshlod_residency* residency, uint32_t part_count, float priority) {
    bool made = ml_evict_unwanted(residency, part_count) || ml_evict_wanted(residency, part_count, priority);
    ml_end_retirements(&residency->slots, residency->ended_frames);
    return made;
}
