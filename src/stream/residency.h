// The state of a residency manager, and the steps of an update. Each step visits only the streams that are active:
// those with a request, a wanted page or a page that has come or gone.
#pragma once

#include "../api/stream.h"
#include "../file/open.h"
#include "slots.h"

enum {
    ML_TABLE_BLOCK_WORDS = 256 // changes to a residency table are also kept for each of these
};

typedef struct ml_stream_state ml_stream_state;

typedef enum ml_page_phase {
    ML_PAGE_ABSENT,
    ML_PAGE_LOADING,
    ML_PAGE_LOADED, // and resident from the next update
    ML_PAGE_RESIDENT
} ml_page_phase;

typedef struct ml_page_state {
    ml_link queued; // among the loaded pages, or the resident ones that are not wanted
    ml_link in_slot;
    ml_stream_state* stream;
    uint64_t retry_at; // the first update that may list it
    ml_place place;
    float priority;   // in this update; 0 if it is not wanted
    uint8_t phase;    // an ml_page_phase
    uint8_t failures; // in a row
} ml_page_state;

struct ml_stream_state {
    meshlod_stream stream; // first, so that a pointer to it is one to this
    meshlod_storage* storage;
    meshlod_residency* residency;
    ml_link member; // of all streams, or of those removed
    ml_link active;
    uint32_t is_active;
    uint32_t pool_mesh; // its number, if it is in a meshlod_pool
    bool is_removed;    // it is then kept, without its file, until its pages have left their slots

    uint32_t* table;
    ml_page_state* pages;
    uint32_t page_count, placed_count;

    // The groups that g's meshlets were made from are finer[first_finer[g]] up to first_finer[g + 1].
    uint32_t *first_finer, *finer;

    // Sets.
    uint32_t *requested_groups, *unsettled_groups;
    uint32_t *wanted_pages, *wanted_before;
    uint32_t* changed_blocks; // of the table
};

typedef struct ml_ranked_page {
    uint64_t key;
    ml_page_state* page;
} ml_ranked_page;

// The `limit` entries with the least keys so far, as a heap with the greatest on top.
typedef struct ml_shortlist {
    ml_ranked_page* entries;
    uint32_t count, limit;
} ml_shortlist;

struct meshlod_residency {
    meshlod_storage* storage;
    ml_allocator allocator;
    uint32_t flags; // meshlod_residency_flags
    uint64_t frame, ended_frames, update;
    ml_slots slots;

    ml_link streams, removed_streams, active_streams;
    uint32_t active_lock;
    ml_link loaded_pages;
    ml_link unwanted_pages; // resident, by when they were last wanted; of those that tie, the finer first
    uint32_t resident_pages;
    uint64_t resident_parts;

    uint32_t shortlist_capacity;
    ml_shortlist missing, victims;
    uint32_t next_victim; // MESHLOD_NONE until this update has ranked them
};

// NOLINTBEGIN(bugprone-macro-parentheses): `state` is declared here
#define ML_FOR_ACTIVE_STREAMS(state, residency)                                                            \
    for (ml_stream_state* state = ml_next_active_stream(residency, &(residency)->active_streams); (state); \
         (state) = ml_next_active_stream(residency, &(state)->active))
// NOLINTEND(bugprone-macro-parentheses)

static inline ml_stream_state* ml_next_active_stream(const meshlod_residency* residency, const ml_link* link) {
    return link->next == &residency->active_streams ? NULL : ML_LINK_OWNER(ml_stream_state, active, link->next);
}

static inline uint32_t ml_page_number(const ml_page_state* page) {
    return (uint32_t)(page - page->stream->pages);
}

static inline uint32_t ml_table_block_count(const meshlod_stream* stream) {
    return ml_divide_up(stream->table_count, ML_TABLE_BLOCK_WORDS);
}

// streams.c

// meshlod_add_stream, but the header's pages may be anywhere outside the slots.
ML_PRIVATE meshlod_result ml_add_stream(meshlod_stream** stream, meshlod_residency* residency, const meshlod_file* file,
                                        uint32_t header_address, meshlod_message* message);

// Retires the pages of the streams that have been removed, and frees those that wait for no load.
ML_PRIVATE void ml_drop_removed_streams(meshlod_residency* residency);

// requests.c

// From any thread.
ML_PRIVATE void ml_activate_stream(ml_stream_state* state);

// Finds the priorities that the engine wrote by itself.
ML_PRIVATE void ml_scan_priorities(ml_stream_state* state);

// Turns the groups' priorities into the pages', and clears them.
ML_PRIVATE void ml_take_requests(ml_stream_state* state);

// residency_table.c

// MESHLOD_NONE takes the page out.
ML_PRIVATE void ml_set_page_address(ml_stream_state* state, uint32_t page, uint32_t address);
ML_PRIVATE void ml_forget_table_changes(ml_stream_state* state);

// Brings the groups' words and the stream's counts into line with the pages.
ML_PRIVATE void ml_settle_table(ml_stream_state* state);

// page_ranking.c

// Each fills its shortlist with up to `limit` wanted pages: the absent ones that are wanted most, or the resident ones
// that are wanted least.
ML_PRIVATE void ml_rank_missing_pages(meshlod_residency* residency, uint32_t limit);
ML_PRIVATE void ml_rank_victims(meshlod_residency* residency, uint32_t limit);

// eviction.c

// Takes a page that is loaded or resident out of the table and out of its slot.
ML_PRIVATE void ml_evict_page(ml_page_state* page);

// Evicts pages until `part_count` consecutive parts are free, for a page of this priority. False if it may not.
ML_PRIVATE bool ml_evict_for_room(meshlod_residency* residency, uint32_t part_count, float priority);
