// The residency manager and its update. A page goes round: absent, loading, loaded, resident, absent.
#include "residency.h"

#define ML_MAX_BUDGET ((uint64_t)8 << 30)

enum {
    ML_MAX_SLOTS = 1 << 22,
    ML_LONGEST_WAIT_BITS = 6,
    ML_MOST_UPDATES_AHEAD = 3
};

static meshlod_result ml_check_residency_options(const meshlod_residency_options* options, meshlod_message* message) {
    if (!ml_is_page_size(options->page_size))
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "a page_size of %u is not a multiple of 64 up to %u",
                       options->page_size, MESHLOD_MAX_PAGE_SIZE);
    if (options->budget > ML_MAX_BUDGET || options->budget / options->page_size > ML_MAX_SLOTS)
        return ml_fail(message, MESHLOD_ERROR_LIMIT, "a budget of %.0f bytes is past 8 GB or 2^22 pages",
                       (double)options->budget);
    if (options->flags >= 2 * MESHLOD_RESIDENCY_PACKED_PAGES)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "flags %#x are no meshlod_residency_flags", options->flags);
    return ml_check_reserved(options->reserved, sizeof(options->reserved), "meshlod_residency_options", message);
}

static meshlod_residency* ml_allocate_residency(const meshlod_residency_options* options, ml_allocator allocator) {
    ml_arena arena = ml_make_arena(allocator);
    meshlod_residency* residency = ML_PUSH_ZERO(&arena, meshlod_residency, 1);
    uint32_t slot_count = (uint32_t)(options->budget / options->page_size);
    bool shared = (options->flags & MESHLOD_RESIDENCY_SHARED_SLOTS) != 0;
    if (residency && ml_make_slots(&residency->slots, slot_count, options->page_size, shared, &arena)) {
        residency->allocator = allocator;
        residency->flags = options->flags;
        residency->shortlist_capacity =
            shared ? ml_max(slot_count, ml_min(slot_count * ML_SLOT_PARTS, 4096)) : slot_count;
        residency->missing.entries = ML_PUSH(&arena, ml_ranked_page, residency->shortlist_capacity);
        residency->victims.entries = ML_PUSH(&arena, ml_ranked_page, residency->shortlist_capacity);
        ml_clear_ring(&residency->streams);
        ml_clear_ring(&residency->removed_streams);
        ml_clear_ring(&residency->active_streams);
        ml_clear_ring(&residency->loaded_pages);
        ml_clear_ring(&residency->unwanted_pages);
    }
    meshlod_storage* storage = ml_keep_arena(&arena);
    if (!storage || !residency)
        return NULL;
    residency->storage = storage;
    return residency;
}

meshlod_result meshlod_make_residency(meshlod_residency** residency, const meshlod_residency_options* options,
                                      const meshlod_host* host, meshlod_message* message) {
    if (!residency)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "residency is NULL");
    *residency = NULL;
    meshlod_residency_options filled;
    ML_ZERO(filled);
    if (options)
        filled = *options;
    filled.page_size = filled.page_size ? filled.page_size : MESHLOD_DEFAULT_PAGE_SIZE;
    ml_call call;
    ml_begin_call(&call, host, message);
    if (ml_ok(&call) && ml_check(&call, ml_check_residency_options(&filled, message)))
        *residency = ml_allocate_residency(&filled, call.allocator);
    ml_check_memory(&call, *residency != NULL);
    return ml_end_call(&call);
}

static void ml_release_streams(const ml_link* ring) {
    for (ml_link *link = ring->next, *next; link != ring; link = next) {
        next = link->next;
        ml_release_storage(ML_LINK_OWNER(ml_stream_state, member, link)->storage);
    }
}

void meshlod_release_residency(meshlod_residency* residency) {
    if (!residency)
        return;
    ml_release_streams(&residency->streams);
    ml_release_streams(&residency->removed_streams);
    ml_release_storage(residency->storage);
}

static void ml_gather_requests(meshlod_residency* residency) {
    if (!(residency->flags & MESHLOD_RESIDENCY_RAISED_PRIORITIES))
        for (ml_link* link = residency->streams.next; link != &residency->streams; link = link->next)
            ml_scan_priorities(ML_LINK_OWNER(ml_stream_state, member, link));
    ML_FOR_ACTIVE_STREAMS (state, residency) {
        ml_forget_table_changes(state);
        ml_take_requests(state);
    }
}

static void ml_admit_loaded_pages(meshlod_residency* residency) {
    while (!ml_is_ring_empty(&residency->loaded_pages)) {
        ml_page_state* page = ML_LINK_OWNER(ml_page_state, queued, residency->loaded_pages.next);
        ml_unlink(&page->queued);
        if (page->priority == 0)
            ml_link_before(&page->queued, &residency->unwanted_pages);
        page->phase = ML_PAGE_RESIDENT;
        ++page->stream->stream.resident_pages;
        ++residency->resident_pages;
        residency->resident_parts += page->place.part_count;
        ml_activate_stream(page->stream);
        ml_set_page_address(page->stream, ml_page_number(page), ml_place_address(&residency->slots, page->place));
    }
}

static bool ml_find_room(meshlod_residency* residency, ml_page_state* page) {
    uint32_t size = page->stream->stream.file->pages[ml_page_number(page)].decoded_size;
    uint32_t part_count = ml_divide_up(size, residency->slots.part_size);
    page->place = ml_take_place(&residency->slots, part_count);
    if (page->place.slot == MESHLOD_NONE && ml_evict_for_room(residency, part_count, page->priority))
        page->place = ml_take_place(&residency->slots, part_count);
    return page->place.slot != MESHLOD_NONE;
}

static meshlod_page_load ml_start_load(meshlod_residency* residency, ml_page_state* page) {
    meshlod_page_load load = {&page->stream->stream,
                              ml_page_number(page),
                              ml_place_address(&residency->slots, page->place),
                              page->priority,
                              {0}};
    page->phase = ML_PAGE_LOADING;
    ++page->stream->placed_count;
    ml_link_before(&page->in_slot, &residency->slots.slots[page->place.slot].pages);
    return load;
}

// Room that is made now is ready only when the frames in flight have ended. So that loads keep flowing, room is also
// made for the pages that the next updates will list. Once a page must wait, so do all that are less urgent.
static uint32_t ml_start_loads(meshlod_page_load* loads, size_t capacity, meshlod_residency* residency) {
    uint32_t room = capacity < residency->shortlist_capacity ? (uint32_t)capacity : residency->shortlist_capacity;
    uint64_t in_flight = residency->frame - residency->ended_frames;
    ml_rank_missing_pages(
        residency,
        room * (1 + (uint32_t)(in_flight < ML_MOST_UPDATES_AHEAD ? in_flight : (uint64_t)ML_MOST_UPDATES_AHEAD)));
    residency->next_victim = MESHLOD_NONE;
    const ml_ranked_page* missing = residency->missing.entries;
    uint32_t started = 0, placed = 0;
    for (; placed < residency->missing.count && ml_find_room(residency, missing[placed].page); ++placed)
        if (started == placed && started < room && ml_is_place_ready(&residency->slots, missing[placed].page->place))
            loads[started++] = ml_start_load(residency, missing[placed].page);
    while (placed > started)
        ml_return_place(&residency->slots, missing[--placed].page->place);
    return started;
}

static void ml_settle_streams(meshlod_residency* residency) {
    for (ml_stream_state *state = ml_next_active_stream(residency, &residency->active_streams), *next; state;
         state = next) {
        next = ml_next_active_stream(residency, &state->active);
        ml_settle_table(state);
        state->is_active = state->stream.wanted_pages || state->stream.changed_count;
        if (!state->is_active)
            ml_unlink(&state->active);
    }
}

meshlod_result meshlod_update_residency(uint32_t* load_count, meshlod_page_load* loads, size_t capacity,
                                        meshlod_residency* residency, uint64_t frame, uint64_t ended_frames,
                                        meshlod_message* message) {
    ml_clear_message(message);
    if (load_count)
        *load_count = 0;
    if ((!loads && capacity) || !load_count || !residency)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "loads, load_count or residency is NULL");
    if (frame < residency->frame || ended_frames < residency->ended_frames || ended_frames > frame)
        return ml_fail(
            message, MESHLOD_ERROR_ARGUMENT,
            "frame %.0f with %.0f ended follows frame %.0f with %.0f: neither may fall, nor the second pass the first",
            (double)frame, (double)ended_frames, (double)residency->frame, (double)residency->ended_frames);
    residency->frame = frame;
    residency->ended_frames = ended_frames;
    ++residency->update;

    ml_drop_removed_streams(residency);
    ml_end_retirements(&residency->slots, ended_frames);
    ml_gather_requests(residency);
    ml_admit_loaded_pages(residency);
    *load_count = ml_start_loads(loads, capacity, residency);
    ml_settle_streams(residency);
    return MESHLOD_OK;
}

// By its address, since the load's stream may be one that was never this manager's.
static ml_page_state* ml_find_loading_page(const ml_slots* slots, const meshlod_page_load* load) {
    uint32_t s = (load->address - slots->first_address) / (slots->size / 4);
    if (s >= slots->count)
        return NULL;
    for (ml_link* link = slots->slots[s].pages.next; link != &slots->slots[s].pages; link = link->next) {
        ml_page_state* page = ML_LINK_OWNER(ml_page_state, in_slot, link);
        if (page->phase == ML_PAGE_LOADING && ml_place_address(slots, page->place) == load->address &&
            ml_page_number(page) == load->page && (page->stream->is_removed || &page->stream->stream == load->stream))
            return page;
    }
    return NULL;
}

static void ml_fail_load(meshlod_residency* residency, ml_page_state* page) {
    page->phase = ML_PAGE_ABSENT;
    page->retry_at = residency->update + (1u << page->failures);
    page->failures = (uint8_t)ml_min(page->failures + 1u, ML_LONGEST_WAIT_BITS);
    --page->stream->placed_count;
    ml_unlink(&page->in_slot);
    ml_return_place(&residency->slots, page->place);
}

meshlod_result meshlod_end_load(meshlod_residency* residency, const meshlod_page_load* load, int succeeded,
                                meshlod_message* message) {
    ml_clear_message(message);
    if (!residency || !load)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "residency or load is NULL");
    ml_page_state* page = ml_find_loading_page(&residency->slots, load);
    if (!page)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "no load of page %u to address %u is under way", load->page,
                       load->address);
    if (succeeded) {
        page->phase = ML_PAGE_LOADED;
        page->failures = 0;
        ml_link_before(&page->queued, &residency->loaded_pages);
    } else {
        ml_fail_load(residency, page);
    }
    return MESHLOD_OK;
}
