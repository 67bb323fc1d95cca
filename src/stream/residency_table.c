// Keeps a stream's residency table, by which selection knows what it may draw.
//
// Dependencies are kept by group, not by page. A page holds several groups, and to load all that each of them depends
// on would pull in more at every level. So a page may be in the pool while only some of its groups are resident.
#include "residency.h"

// Returns whether the word changed.
static bool ml_set_table_word(ml_stream_state* state, uint32_t index, uint32_t word) {
    meshlod_stream* stream = &state->stream;
    if (state->table[index] == word)
        return false;
    state->table[index] = word;
    ml_add_to_set(state->changed_blocks, index / ML_TABLE_BLOCK_WORDS);
    uint32_t end = stream->changed_count ? ml_max(stream->changed_first + stream->changed_count, index + 1) : index + 1;
    stream->changed_first = stream->changed_count ? ml_min(stream->changed_first, index) : index;
    stream->changed_count = end - stream->changed_first;
    return true;
}

void ml_forget_table_changes(ml_stream_state* state) {
    state->stream.changed_first = state->stream.changed_count = 0;
    memset(state->changed_blocks, 0, ml_set_words(ml_table_block_count(&state->stream)) * sizeof(uint32_t));
}

void ml_set_page_address(ml_stream_state* state, uint32_t page, uint32_t address) {
    const meshlod_file* file = state->stream.file;
    ml_set_table_word(state, file->outline.group_count + page, address);
    for (uint32_t g = file->index->page_groups[page] + 1; g-- > 0 && file->index->group_pages[g] <= page;)
        ml_add_to_set(state->unsettled_groups, g);
}

static bool ml_is_group_resident(const ml_stream_state* state, uint32_t group) {
    const meshlod_file* file = state->stream.file;
    const meshlod_file_index* index = file->index;
    for (uint32_t page = index->group_pages[group], end = ml_group_page_end(file, group); page < end; ++page)
        if (state->table[file->outline.group_count + page] == MESHLOD_NONE)
            return false;
    for (uint32_t link = index->first_coarser[group]; link < index->first_coarser[group + 1]; ++link)
        if (state->table[index->coarser[link]] == MESHLOD_NONE)
            return false;
    return true;
}

// From coarser to finer, since a group that comes or goes unsettles those that depend on it.
void ml_settle_table(ml_stream_state* state) {
    meshlod_stream* stream = &state->stream;
    const meshlod_file* file = stream->file;
    uint32_t group_count = file->outline.group_count;
    ML_FOR_FALLING (g, state->unsettled_groups, group_count) {
        uint32_t word = ml_is_group_resident(state, g) ? group_count + file->index->group_pages[g] : MESHLOD_NONE;
        if (ml_set_table_word(state, g, word))
            for (uint32_t link = state->first_finer[g]; link < state->first_finer[g + 1]; ++link)
                ml_add_to_set(state->unsettled_groups, state->finer[link]);
    }
    memset(state->unsettled_groups, 0, ml_set_words(group_count) * sizeof(uint32_t));
    stream->wanted_pages = stream->missing_pages = 0;
    ML_FOR_RISING (p, state->wanted_pages, state->page_count) {
        ++stream->wanted_pages;
        stream->missing_pages += state->pages[p].phase != ML_PAGE_RESIDENT;
    }
}
