// One file in a residency manager: which of its pages are wanted, and which of its groups are resident.
#pragma once

#include "../api/stream.h"
#include "../file/open.h"

typedef struct ml_page_state {
    float priority;       // in this update; 0 if it is not wanted
    uint32_t slot;        // that it is in or on its way to, or MESHLOD_NONE
    uint32_t last_wanted; // the number of an update
    uint8_t wait;         // updates until it may be tried again
    uint8_t failures;     // in a row
    bool changed;         // its word of the table has, since the groups' words were last worked out
} ml_page_state;

typedef struct ml_stream_state {
    meshlod_stream stream; // first, so that a pointer to it is one to this
    meshlod_storage* storage;
    struct ml_stream_state* next;
    uint32_t* table;
    ml_page_state* pages;
    bool changed; // some page has
} ml_stream_state;

// With the header's pages resident. NULL if memory runs out. Free it with ml_release_storage.
ML_PRIVATE ml_stream_state* ml_make_stream(const meshlod_file* file, uint32_t header_address, ml_allocator allocator);

// Begins an update: turns the groups' priorities into the pages', and clears them.
ML_PRIVATE void ml_take_priorities(ml_stream_state* state, uint32_t update);

// MESHLOD_NONE takes the page out.
ML_PRIVATE void ml_set_page_address(ml_stream_state* state, uint32_t page, uint32_t address);

// Ends an update: brings the groups' words and the counts into line with the pages.
ML_PRIVATE void ml_settle_stream(ml_stream_state* state);
