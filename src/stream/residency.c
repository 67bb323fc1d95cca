// Hands out the slots of the pool. A slot goes round: free, loading, loaded, resident, retired, free.
#include "stream.h"

#define ML_MAX_BUDGET ((uint64_t)8 << 30)

// A wanted page gives way only to one that is wanted this much more, or a camera that sways would swap two for ever.
#define ML_EVICTION_MARGIN 1.25f

enum {
    ML_MAX_SLOTS = 1 << 22,
    ML_LONGEST_WAIT_BITS = 6
};

typedef enum ml_slot_phase {
    ML_SLOT_FREE,
    ML_SLOT_LOADING,
    ML_SLOT_LOADED,   // and resident from the next update
    ML_SLOT_RESIDENT, // with no stream: retired by the next update
    ML_SLOT_RETIRED   // out of the tables, but frames before `retired_at` may still read it
} ml_slot_phase;

typedef struct ml_pool_slot {
    ml_stream_state* stream; // NULL once it is removed
    uint64_t retired_at;
    uint32_t page;
    ml_slot_phase phase;
} ml_pool_slot;

typedef struct ml_ranked_page {
    uint64_t key;
    ml_stream_state* stream;
    uint32_t page;
} ml_ranked_page;

// The `limit` entries with the least keys so far, as a heap with the greatest on top.
typedef struct ml_shortlist {
    ml_ranked_page* entries;
    uint32_t count, limit;
} ml_shortlist;

struct meshlod_residency {
    meshlod_storage* storage;
    ml_allocator allocator;
    ml_stream_state* streams;
    ml_pool_slot* slots;
    uint32_t slot_count;
    uint32_t page_size;
    uint64_t frame, ended_frames;
    uint32_t update;
    ml_shortlist missing, victims;
};

static void ml_sift_down(ml_ranked_page* entries, uint32_t count, ml_ranked_page entry) {
    uint32_t at = 0;
    for (uint32_t under = 1; under < count; at = under, under = 2 * at + 1) {
        under += under + 1 < count && entries[under + 1].key > entries[under].key;
        if (entries[under].key <= entry.key)
            break;
        entries[at] = entries[under];
    }
    entries[at] = entry;
}

static void ml_offer_page(ml_shortlist* list, uint64_t key, ml_stream_state* stream, uint32_t page) {
    ml_ranked_page entry = {key, stream, page};
    if (list->count < list->limit) {
        uint32_t at = list->count++;
        for (; at > 0 && list->entries[(at - 1) / 2].key < key; at = (at - 1) / 2)
            list->entries[at] = list->entries[(at - 1) / 2];
        list->entries[at] = entry;
    } else if (list->count && key < list->entries[0].key) {
        ml_sift_down(list->entries, list->count, entry);
    }
}

static void ml_sort_shortlist(const ml_shortlist* list) {
    for (uint32_t count = list->count; count-- > 1;) {
        ml_ranked_page last = list->entries[count];
        list->entries[count] = list->entries[0];
        ml_sift_down(list->entries, count, last);
    }
}

// Wanted pages by priority, above the others by when they were last wanted. Ties go to the coarser page, so a page is
// worth no more than those that it depends on.
static uint64_t ml_page_worth(const meshlod_residency* residency, const ml_stream_state* stream, uint32_t page) {
    const ml_page_state* state = &stream->pages[page];
    uint32_t bits;
    memcpy(&bits, &state->priority, sizeof(bits));
    uint32_t worth =
        bits ? 0x80000000u | bits : 0x7fffffffu - ml_min(residency->update - state->last_wanted, 0x7fffffffu);
    return (uint64_t)worth << 32 | ~page;
}

static meshlod_result ml_check_residency_options(const meshlod_residency_options* options, meshlod_message* message) {
    if (!ml_is_page_size(options->page_size))
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "a page_size of %u is not a multiple of 64 up to %u",
                       options->page_size, MESHLOD_MAX_PAGE_SIZE);
    if (options->budget > ML_MAX_BUDGET || options->budget / options->page_size > ML_MAX_SLOTS)
        return ml_fail(message, MESHLOD_ERROR_LIMIT, "a budget of %.0f bytes is past 8 GB or 2^22 pages",
                       (double)options->budget);
    return ml_check_reserved(options->reserved, sizeof(options->reserved), "meshlod_residency_options", message);
}

static meshlod_residency* ml_allocate_residency(const meshlod_residency_options* options, ml_allocator allocator) {
    meshlod_residency made;
    ML_ZERO(made);
    made.allocator = allocator;
    made.page_size = options->page_size;
    made.slot_count = (uint32_t)(options->budget / options->page_size);
    ml_arena arena = ml_make_arena(allocator);
    meshlod_residency* residency = ML_PUSH(&arena, meshlod_residency, 1);
    made.slots = ML_PUSH_ZERO(&arena, ml_pool_slot, made.slot_count);
    made.missing.entries = ML_PUSH(&arena, ml_ranked_page, made.slot_count);
    made.victims.entries = ML_PUSH(&arena, ml_ranked_page, made.slot_count);
    made.storage = ml_keep_arena(&arena);
    if (!made.storage || !residency)
        return NULL;
    *residency = made;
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

void meshlod_release_residency(meshlod_residency* residency) {
    if (!residency)
        return;
    for (ml_stream_state *stream = residency->streams, *next; stream; stream = next) {
        next = stream->next;
        ml_release_storage(stream->storage);
    }
    ml_release_storage(residency->storage);
}

meshlod_result meshlod_add_stream(meshlod_stream** stream, meshlod_residency* residency, const meshlod_file* file,
                                  uint32_t header_address, meshlod_message* message) {
    ml_clear_message(message);
    if (stream)
        *stream = NULL;
    if (!stream || !residency || !file || !file->index)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "a pointer is NULL, or the file is not open");
    if (file->page_size > residency->page_size)
        return ml_fail(message, MESHLOD_ERROR_CAPACITY, "the file's pages take up to %u bytes, and a slot holds %u",
                       file->page_size, residency->page_size);
    if ((uint64_t)header_address * 4 < (uint64_t)residency->slot_count * residency->page_size ||
        file->header_pages_size / 4 > MESHLOD_NONE - header_address)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT,
                       "header_address %u puts the header's pages inside the budget or past 2^32 words",
                       header_address);
    ml_stream_state* state = ml_make_stream(file, header_address, residency->allocator);
    if (!state)
        return ml_fail(message, MESHLOD_ERROR_MEMORY, "out of memory");
    state->next = residency->streams;
    residency->streams = state;
    *stream = &state->stream;
    return MESHLOD_OK;
}

void meshlod_remove_stream(meshlod_residency* residency, meshlod_stream* stream) {
    if (!residency)
        return;
    ml_stream_state** link = &residency->streams;
    while (*link && &(*link)->stream != stream)
        link = &(*link)->next;
    ml_stream_state* state = *link;
    if (!state)
        return;
    for (uint32_t p = 0; p < stream->file->page_count; ++p)
        if (state->pages[p].slot != MESHLOD_NONE)
            residency->slots[state->pages[p].slot].stream = NULL;
    *link = state->next;
    ml_release_storage(state->storage);
}

static uint32_t ml_slot_address(const meshlod_residency* residency, uint32_t slot) {
    return slot * (residency->page_size / 4);
}

static void ml_retire_slot(const meshlod_residency* residency, ml_pool_slot* slot) {
    if (slot->stream) {
        ml_set_page_address(slot->stream, slot->page, MESHLOD_NONE);
        slot->stream->pages[slot->page].slot = MESHLOD_NONE;
    }
    slot->stream = NULL;
    slot->phase = ML_SLOT_RETIRED;
    slot->retired_at = residency->frame;
}

static bool ml_is_slot_free(const meshlod_residency* residency, const ml_pool_slot* slot) {
    return slot->phase == ML_SLOT_FREE ||
           (slot->phase == ML_SLOT_RETIRED && slot->retired_at <= residency->ended_frames);
}

typedef struct ml_vacancies {
    uint32_t now, soon;
} ml_vacancies;

static ml_vacancies ml_advance_slots(const meshlod_residency* residency) {
    ml_vacancies vacancies = {0, 0};
    for (uint32_t s = 0; s < residency->slot_count; ++s) {
        ml_pool_slot* slot = &residency->slots[s];
        if (!slot->stream && (slot->phase == ML_SLOT_LOADED || slot->phase == ML_SLOT_RESIDENT)) {
            ml_retire_slot(residency, slot);
        } else if (slot->phase == ML_SLOT_LOADED) {
            slot->phase = ML_SLOT_RESIDENT;
            ml_set_page_address(slot->stream, slot->page, ml_slot_address(residency, s));
        }
        if (ml_is_slot_free(residency, slot))
            ++vacancies.now;
        else
            vacancies.soon += slot->phase == ML_SLOT_RETIRED;
    }
    return vacancies;
}

static void ml_rank_missing_pages(meshlod_residency* residency, uint32_t limit) {
    ml_shortlist* missing = &residency->missing;
    missing->count = 0;
    missing->limit = limit;
    for (ml_stream_state* stream = residency->streams; stream; stream = stream->next) {
        const meshlod_file* file = stream->stream.file;
        for (uint32_t p = file->header_page_count; p < file->page_count; ++p)
            if (stream->pages[p].priority > 0 && stream->pages[p].slot == MESHLOD_NONE && stream->pages[p].wait == 0)
                ml_offer_page(missing, ~ml_page_worth(residency, stream, p), stream, p);
    }
    ml_sort_shortlist(missing);
}

// For the missing pages after the first `provided`, which have a slot now or soon.
static void ml_evict_pages(meshlod_residency* residency, uint32_t provided) {
    ml_shortlist* victims = &residency->victims;
    if (residency->missing.count <= provided)
        return;
    victims->count = 0;
    victims->limit = residency->missing.count - provided;
    for (const ml_pool_slot* slot = residency->slots; slot < residency->slots + residency->slot_count; ++slot)
        if (slot->phase == ML_SLOT_RESIDENT)
            ml_offer_page(victims, ml_page_worth(residency, slot->stream, slot->page), slot->stream, slot->page);
    ml_sort_shortlist(victims);
    for (uint32_t i = 0; i < victims->count; ++i) {
        ml_ranked_page victim = victims->entries[i], missing = residency->missing.entries[provided + i];
        const ml_page_state* page = &victim.stream->pages[victim.page];
        if (!(missing.stream->pages[missing.page].priority > page->priority * ML_EVICTION_MARGIN))
            break;
        ml_retire_slot(residency, &residency->slots[page->slot]);
    }
}

static uint32_t ml_start_loads(meshlod_page_load* loads, uint32_t room, const meshlod_residency* residency) {
    uint32_t count = 0;
    for (uint32_t s = 0; s < residency->slot_count && count < ml_min(room, residency->missing.count); ++s) {
        if (!ml_is_slot_free(residency, &residency->slots[s]))
            continue;
        ml_ranked_page missing = residency->missing.entries[count];
        ml_page_state* page = &missing.stream->pages[missing.page];
        ml_pool_slot slot = {missing.stream, 0, missing.page, ML_SLOT_LOADING};
        meshlod_page_load load = {
            &missing.stream->stream, missing.page, ml_slot_address(residency, s), page->priority, {0}};
        residency->slots[s] = slot;
        page->slot = s;
        loads[count++] = load;
    }
    return count;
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

    for (ml_stream_state* stream = residency->streams; stream; stream = stream->next)
        ml_take_priorities(stream, residency->update);
    ml_vacancies vacancies = ml_advance_slots(residency);
    uint32_t room = capacity < residency->slot_count ? (uint32_t)capacity : residency->slot_count;
    // Evicting ahead for later updates keeps loads flowing while frames are in flight.
    uint32_t ahead = vacancies.soon + ml_min(vacancies.now, room) * (frame > ended_frames);
    ml_rank_missing_pages(residency, ml_min(room + ahead, residency->slot_count));
    ml_evict_pages(residency, vacancies.now + vacancies.soon);
    *load_count = ml_start_loads(loads, room, residency);
    for (ml_stream_state* stream = residency->streams; stream; stream = stream->next)
        ml_settle_stream(stream);
    return MESHLOD_OK;
}

meshlod_result meshlod_end_load(meshlod_residency* residency, const meshlod_page_load* load, int succeeded,
                                meshlod_message* message) {
    ml_clear_message(message);
    if (!residency || !load)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "residency or load is NULL");
    uint32_t s = load->address / (residency->page_size / 4);
    ml_pool_slot* slot = s < residency->slot_count ? &residency->slots[s] : NULL;
    if (!slot || slot->phase != ML_SLOT_LOADING || slot->page != load->page ||
        (slot->stream && &slot->stream->stream != load->stream))
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "no load of page %u to address %u is under way", load->page,
                       load->address);
    slot->phase = succeeded ? ML_SLOT_LOADED : ML_SLOT_FREE;
    if (!slot->stream)
        return MESHLOD_OK;
    ml_page_state* page = &slot->stream->pages[slot->page];
    if (succeeded) {
        page->failures = 0;
    } else {
        page->slot = MESHLOD_NONE;
        page->wait = (uint8_t)(1u << ml_min(page->failures, ML_LONGEST_WAIT_BITS));
        page->failures = (uint8_t)ml_min(page->failures + 1u, ML_LONGEST_WAIT_BITS);
    }
    return MESHLOD_OK;
}
