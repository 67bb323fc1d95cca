// Adds files to a residency manager, and removes them.
#include "residency.h"

static void ml_reverse_links(ml_stream_state* state, const meshlod_file* file) {
    const meshlod_file_index* index = file->index;
    uint32_t group_count = file->outline.group_count, link_count = index->first_coarser[group_count];
    for (uint32_t link = 0; link < link_count; ++link)
        ++state->first_finer[index->coarser[link]];
    for (uint32_t g = 0; g < group_count; ++g)
        state->first_finer[g + 1] += state->first_finer[g];
    for (uint32_t g = 0; g < group_count; ++g)
        for (uint32_t link = index->first_coarser[g]; link < index->first_coarser[g + 1]; ++link)
            state->finer[--state->first_finer[index->coarser[link]]] = g;
}

static ml_stream_state* ml_allocate_stream(const meshlod_file* file, ml_allocator allocator) {
    ml_arena arena = ml_make_arena(allocator);
    uint32_t group_count = file->outline.group_count;
    ml_stream_state made;
    ML_ZERO(made);
    ml_stream_state* state = ML_PUSH(&arena, ml_stream_state, 1);
    made.stream.file = file;
    made.stream.priorities = ML_PUSH_ZERO(&arena, float, group_count);
    made.stream.table_count = group_count + file->page_count;
    made.stream.table = made.table = ML_PUSH_ONES(&arena, uint32_t, made.stream.table_count);
    made.page_count = file->page_count;
    made.pages = ML_PUSH_ZERO(&arena, ml_page_state, file->page_count);
    made.first_finer = ML_PUSH_ZERO(&arena, uint32_t, (size_t)group_count + 1);
    made.finer = ML_PUSH(&arena, uint32_t, file->index->first_coarser[group_count]);
    made.requested_groups = ML_PUSH_ZERO(&arena, uint32_t, ml_set_words(group_count));
    made.unsettled_groups = ML_PUSH_ZERO(&arena, uint32_t, ml_set_words(group_count));
    made.wanted_pages = ML_PUSH_ZERO(&arena, uint32_t, ml_set_words(file->page_count));
    made.wanted_before = ML_PUSH_ZERO(&arena, uint32_t, ml_set_words(file->page_count));
    made.changed_blocks = ML_PUSH_ZERO(&arena, uint32_t, ml_set_words(ml_table_block_count(&made.stream)));
    made.storage = ml_keep_arena(&arena);
    if (!made.storage || !state)
        return NULL;
    *state = made;
    return state;
}

meshlod_result ml_add_stream(meshlod_stream** stream, meshlod_residency* residency, const meshlod_file* file,
                             uint32_t header_address, meshlod_message* message) {
    if (file->page_size > residency->slots.size)
        return ml_fail(message, MESHLOD_ERROR_CAPACITY, "the file's pages take up to %u bytes, and a slot holds %u",
                       file->page_size, residency->slots.size);
    ml_stream_state* state = ml_allocate_stream(file, residency->allocator);
    if (!state)
        return ml_fail(message, MESHLOD_ERROR_MEMORY, "out of memory");
    state->residency = residency;
    ml_link_before(&state->member, &residency->streams);
    ml_activate_stream(state);
    ml_reverse_links(state, file);
    for (uint32_t p = 0; p < file->page_count; ++p)
        state->pages[p].stream = state;
    for (uint32_t p = 0; p < file->header_page_count; header_address += file->pages[p++].decoded_size / 4)
        ml_set_page_address(state, p, header_address);
    ml_settle_table(state);
    state->stream.changed_first = 0;
    state->stream.changed_count = state->stream.table_count;
    *stream = &state->stream;
    return MESHLOD_OK;
}

meshlod_result meshlod_add_stream(meshlod_stream** stream, meshlod_residency* residency, const meshlod_file* file,
                                  uint32_t header_address, meshlod_message* message) {
    ml_clear_message(message);
    if (stream)
        *stream = NULL;
    if (!stream || !residency || !file || !file->index)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "a pointer is NULL, or the file is not open");
    if (ml_is_packed(file->encoding) && !(residency->flags & MESHLOD_RESIDENCY_PACKED_PAGES))
        return ml_fail(message, MESHLOD_ERROR_VERSION,
                       "the file's pages are packed, and this program expects floats: save it exact or compressed, or "
                       "draw through the accessors and set MESHLOD_RESIDENCY_PACKED_PAGES");
    bool outside = (uint64_t)header_address * 4 >= (uint64_t)residency->slots.count * residency->slots.size &&
                   file->header_pages_size / 4 <= MESHLOD_NONE - header_address;
    if (!outside && file->page_size <= residency->slots.size)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT,
                       "header_address %u puts the header's pages inside the budget or past 2^32 words",
                       header_address);
    return ml_add_stream(stream, residency, file, header_address, message);
}

static void ml_free_if_empty(ml_stream_state* state) {
    if (state->placed_count > 0)
        return;
    ml_unlink(&state->member);
    ml_release_storage(state->storage);
}

void meshlod_remove_stream(meshlod_residency* residency, meshlod_stream* stream) {
    ml_stream_state* state = (ml_stream_state*)(void*)stream;
    if (!state || state->residency != residency)
        return;
    state->is_removed = true;
    ml_unlink(&state->active);
    ml_link_before(&state->member, &residency->removed_streams);
    ml_free_if_empty(state);
}

void ml_drop_removed_streams(meshlod_residency* residency) {
    for (ml_link *link = residency->removed_streams.next, *next; link != &residency->removed_streams; link = next) {
        ml_stream_state* state = ML_LINK_OWNER(ml_stream_state, member, link);
        next = link->next;
        for (uint32_t p = 0; p < state->page_count; ++p)
            if (state->pages[p].phase >= ML_PAGE_LOADED)
                ml_evict_page(&state->pages[p]);
        ml_free_if_empty(state);
    }
}

meshlod_stream* meshlod_next_changed_stream(meshlod_residency* residency, meshlod_stream* stream) {
    if (!residency)
        return NULL;
    ml_stream_state* state = (ml_stream_state*)(void*)stream;
    do
        state = ml_next_active_stream(residency, state ? &state->active : &residency->active_streams);
    while (state && state->stream.changed_count == 0);
    return state ? &state->stream : NULL;
}
