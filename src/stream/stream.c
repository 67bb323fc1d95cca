// Dependencies are kept by group, not by page. A page holds several groups, and to load all that each of them depends
// on would pull in more at every level. So a page may be in the pool while only some of its groups are resident.
#include "stream.h"

static void ml_set_table_word(ml_stream_state* state, uint32_t index, uint32_t word) {
    meshlod_stream* stream = &state->stream;
    if (state->table[index] == word)
        return;
    state->table[index] = word;
    uint32_t end = stream->changed_count ? ml_max(stream->changed_first + stream->changed_count, index + 1) : index + 1;
    stream->changed_first = stream->changed_count ? ml_min(stream->changed_first, index) : index;
    stream->changed_count = end - stream->changed_first;
}

static bool ml_is_page_resident(const ml_stream_state* state, uint32_t page) {
    return state->table[state->stream.file->outline.group_count + page] != MESHLOD_NONE;
}

void ml_set_page_address(ml_stream_state* state, uint32_t page, uint32_t address) {
    ml_set_table_word(state, state->stream.file->outline.group_count + page, address);
    state->pages[page].changed = state->changed = true;
}

static bool ml_is_group_resident(const ml_stream_state* state, uint32_t group) {
    const meshlod_file* file = state->stream.file;
    const meshlod_file_index* index = file->index;
    for (uint32_t page = index->group_pages[group], end = ml_group_page_end(file, group); page < end; ++page)
        if (!ml_is_page_resident(state, page))
            return false;
    for (uint32_t link = index->first_coarser[group]; link < index->first_coarser[group + 1]; ++link)
        if (state->table[index->coarser[link]] == MESHLOD_NONE)
            return false;
    return true;
}

// The groups that begin in a page, coarsest first. One that spans pages can be resident only if its first page is.
static void ml_settle_page(ml_stream_state* state, uint32_t page) {
    const meshlod_file* file = state->stream.file;
    const uint32_t* group_pages = file->index->group_pages;
    for (uint32_t g = file->index->page_groups[page] + 1; g-- > 0 && group_pages[g] <= page;)
        if (group_pages[g] == page)
            ml_set_table_word(state, g,
                              ml_is_group_resident(state, g) ? file->outline.group_count + page : MESHLOD_NONE);
}

void ml_settle_stream(ml_stream_state* state) {
    meshlod_stream* stream = &state->stream;
    stream->wanted_pages = stream->missing_pages = stream->resident_pages = 0;
    for (uint32_t p = 0; p < stream->file->page_count; ++p) {
        ml_page_state* page = &state->pages[p];
        bool resident = ml_is_page_resident(state, p);
        if (state->changed && (resident || page->changed))
            ml_settle_page(state, p);
        page->changed = false;
        if (p >= stream->file->header_page_count) {
            stream->wanted_pages += page->priority > 0;
            stream->missing_pages += page->priority > 0 && !resident;
            stream->resident_pages += resident;
        }
    }
    state->changed = false;
}

ml_stream_state* ml_make_stream(const meshlod_file* file, uint32_t header_address, ml_allocator allocator) {
    ml_arena arena = ml_make_arena(allocator);
    uint32_t table_count = file->outline.group_count + file->page_count;
    ml_stream_state* state = ML_PUSH_ZERO(&arena, ml_stream_state, 1);
    float* priorities = ML_PUSH_ZERO(&arena, float, file->outline.group_count);
    uint32_t* table = ML_PUSH_ONES(&arena, uint32_t, table_count);
    ml_page_state* pages = ML_PUSH_ZERO(&arena, ml_page_state, file->page_count);
    meshlod_storage* storage = ml_keep_arena(&arena);
    if (!storage || !state || !pages)
        return NULL;
    state->stream.file = file;
    state->stream.priorities = priorities;
    state->stream.table = state->table = table;
    state->stream.table_count = table_count;
    state->storage = storage;
    state->pages = pages;
    for (uint32_t p = 0; p < file->page_count; ++p)
        pages[p].slot = MESHLOD_NONE;
    for (uint32_t p = 0; p < file->header_page_count; header_address += file->pages[p++].decoded_size / 4)
        ml_set_page_address(state, p, header_address);
    ml_settle_stream(state);
    state->stream.changed_first = 0;
    state->stream.changed_count = table_count;
    return state;
}

// Afterwards no wanted group has a higher priority than a coarser one that it depends on.
static void ml_want_dependencies(const meshlod_file* file, float* priorities) {
    const meshlod_file_index* index = file->index;
    for (uint32_t g = 0; g < file->outline.group_count; ++g) {
        if (!(priorities[g] > 0))
            continue;
        for (uint32_t link = index->first_coarser[g]; link < index->first_coarser[g + 1]; ++link)
            if (!(priorities[index->coarser[link]] > priorities[g]))
                priorities[index->coarser[link]] = priorities[g];
    }
}

// A group that waits for a failed page is marked with a negative priority, and nothing finer is loaded for it.
static void ml_want_pages(ml_stream_state* state, uint32_t group) {
    const meshlod_file* file = state->stream.file;
    const meshlod_file_index* index = file->index;
    float* priorities = state->stream.priorities;
    bool blocked = false;
    for (uint32_t link = index->first_coarser[group]; link < index->first_coarser[group + 1]; ++link)
        blocked |= priorities[index->coarser[link]] < 0;
    bool waits = blocked;
    for (uint32_t p = index->group_pages[group], end = ml_group_page_end(file, group); p < end && !blocked; ++p) {
        ml_page_state* page = &state->pages[p];
        page->priority = priorities[group] > page->priority ? priorities[group] : page->priority;
        waits |= page->failures > 0;
    }
    if (waits)
        priorities[group] = -1;
}

void ml_take_priorities(ml_stream_state* state, uint32_t update) {
    const meshlod_file* file = state->stream.file;
    float* priorities = state->stream.priorities;
    state->stream.changed_first = state->stream.changed_count = 0;
    for (uint32_t p = 0; p < file->page_count; ++p) {
        ml_page_state* page = &state->pages[p];
        page->last_wanted = page->priority > 0 ? update - 1 : page->last_wanted;
        page->priority = 0;
        page->wait = (uint8_t)(page->wait - (page->wait > 0));
    }
    ml_want_dependencies(file, priorities);
    for (uint32_t g = file->outline.group_count; g-- > 0;)
        if (priorities[g] > 0)
            ml_want_pages(state, g);
    memset(priorities, 0, file->outline.group_count * sizeof(float));
}
