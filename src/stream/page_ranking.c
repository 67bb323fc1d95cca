// Orders the wanted pages: which to load first, and which to give up first.
#include "residency.h"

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

static void ml_offer_page(ml_shortlist* list, uint64_t key, ml_page_state* page) {
    ml_ranked_page entry = {key, page};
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

// Ties go to the coarser page, so a page is worth no more than those that it depends on.
static uint64_t ml_page_worth(const ml_page_state* page) {
    uint32_t bits;
    memcpy(&bits, &page->priority, sizeof(bits));
    return (uint64_t)bits << 32 | ~ml_page_number(page);
}

static void ml_rank_pages(ml_shortlist* list, const meshlod_residency* residency, uint32_t limit, ml_page_phase phase) {
    list->count = 0;
    list->limit = ml_min(limit, residency->shortlist_capacity);
    ML_FOR_ACTIVE_STREAMS (state, residency) {
        ML_FOR_RISING (p, state->wanted_pages, state->page_count) {
            ml_page_state* page = &state->pages[p];
            if (page->phase == phase && page->retry_at <= residency->update)
                ml_offer_page(list, phase == ML_PAGE_ABSENT ? ~ml_page_worth(page) : ml_page_worth(page), page);
        }
    }
    ml_sort_shortlist(list);
}

void ml_rank_missing_pages(meshlod_residency* residency, uint32_t limit) {
    ml_rank_pages(&residency->missing, residency, limit, ML_PAGE_ABSENT);
}

void ml_rank_victims(meshlod_residency* residency, uint32_t limit) {
    ml_rank_pages(&residency->victims, residency, limit, ML_PAGE_RESIDENT);
}
