// From the groups that selection asks for to the pages that are wanted.
#include "../core/threads.h"
#include "residency.h"

void ml_activate_stream(ml_stream_state* state) {
    if (ml_atomic_load(&state->is_active) || ml_atomic_swap_if(&state->is_active, 0, 1))
        return;
    ml_lock(&state->residency->active_lock);
    ml_link_before(&state->active, &state->residency->active_streams);
    ml_unlock(&state->residency->active_lock);
}

// Priorities are not negative, so their bits order as they do.
void meshlod_raise_priority(meshlod_stream* stream, uint32_t group, float priority) {
    if (!stream || group >= stream->file->outline.group_count || !(priority > 0))
        return;
    ml_stream_state* state = (ml_stream_state*)(void*)stream;
    uint32_t *word = (uint32_t*)(void*)&stream->priorities[group], *set = &state->requested_groups[group / 32];
    uint32_t bits, member = 1u << group % 32;
    memcpy(&bits, &priority, sizeof(bits));
    for (uint32_t seen = ml_atomic_load(word); seen < bits;)
        seen = ml_atomic_swap_if(word, seen, bits);
    for (uint32_t seen = ml_atomic_load(set); !(seen & member);)
        seen = ml_atomic_swap_if(set, seen, seen | member);
    ml_activate_stream(state);
}

void ml_scan_priorities(ml_stream_state* state) {
    float* priorities = state->stream.priorities;
    for (uint32_t g = 0; g < state->stream.file->outline.group_count; ++g) {
        if (priorities[g] == 0)
            continue;
        ml_add_to_set(state->requested_groups, g);
        ml_activate_stream(state);
    }
}

// Afterwards no wanted group has a higher priority than a coarser one that it depends on.
static void ml_want_dependencies(ml_stream_state* state) {
    const meshlod_file_index* index = state->stream.file->index;
    float* priorities = state->stream.priorities;
    ML_FOR_RISING (g, state->requested_groups, state->stream.file->outline.group_count) {
        for (uint32_t link = index->first_coarser[g]; priorities[g] > 0 && link < index->first_coarser[g + 1]; ++link) {
            uint32_t coarser = index->coarser[link];
            priorities[coarser] = priorities[coarser] > priorities[g] ? priorities[coarser] : priorities[g];
            ml_add_to_set(state->requested_groups, coarser);
        }
    }
}

static void ml_want_page(ml_stream_state* state, uint32_t p, float priority) {
    ml_page_state* page = &state->pages[p];
    page->priority = priority > page->priority ? priority : page->priority;
    ml_add_to_set(state->wanted_pages, p);
    if (page->phase == ML_PAGE_RESIDENT)
        ml_unlink(&page->queued);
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
    uint32_t end = blocked ? 0 : ml_group_page_end(file, group);
    for (uint32_t p = ml_max(index->group_pages[group], file->header_page_count); p < end; ++p) {
        ml_want_page(state, p, priorities[group]);
        waits |= state->pages[p].failures > 0;
    }
    if (waits)
        priorities[group] = -1;
}

void ml_take_requests(ml_stream_state* state) {
    uint32_t group_count = state->stream.file->outline.group_count, *before = state->wanted_pages;
    float* priorities = state->stream.priorities;
    state->wanted_pages = state->wanted_before;
    state->wanted_before = before;
    memset(state->wanted_pages, 0, ml_set_words(state->page_count) * sizeof(uint32_t));
    ML_FOR_RISING (p, before, state->page_count) {
        state->pages[p].priority = 0;
    }
    ml_want_dependencies(state);
    ML_FOR_FALLING (g, state->requested_groups, group_count) {
        if (priorities[g] > 0)
            ml_want_pages(state, g);
    }
    ML_FOR_RISING (g, state->requested_groups, group_count) {
        priorities[g] = 0;
    }
    memset(state->requested_groups, 0, ml_set_words(group_count) * sizeof(uint32_t));
    ML_FOR_FALLING (p, before, state->page_count) {
        if (state->pages[p].priority == 0 && state->pages[p].phase == ML_PAGE_RESIDENT)
            ml_link_before(&state->pages[p].queued, &state->residency->unwanted_pages);
    }
}
