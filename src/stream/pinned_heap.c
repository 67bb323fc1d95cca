#include "pinned_heap.h"

static void ml_close_gap(ml_pinned_heap* heap, uint32_t at) {
    memmove(heap->gaps + at, heap->gaps + at + 1, (--heap->gap_count - at) * sizeof(*heap->gaps));
}

ml_word_range ml_take_range(ml_pinned_heap* heap, uint64_t count) {
    ml_word_range range = {0, 0}, *best = NULL;
    for (ml_word_range* gap = heap->gaps; gap < heap->gaps + heap->gap_count; ++gap)
        if (gap->count >= count && (!best || gap->count < best->count))
            best = gap;
    if (!best)
        return range;
    range.first = best->first;
    range.count = (uint32_t)count;
    best->first += range.count;
    best->count -= range.count;
    if (best->count == 0)
        ml_close_gap(heap, (uint32_t)(best - heap->gaps));
    return range;
}

void ml_return_range(ml_pinned_heap* heap, ml_word_range range) {
    ml_word_range* gaps = heap->gaps;
    uint32_t at = 0;
    while (at < heap->gap_count && gaps[at].first < range.first)
        ++at;
    if (at < heap->gap_count && range.first + range.count == gaps[at].first) {
        range.count += gaps[at].count;
        ml_close_gap(heap, at);
    }
    if (at > 0 && gaps[at - 1].first + gaps[at - 1].count == range.first) {
        gaps[at - 1].count += range.count;
        return;
    }
    memmove(gaps + at + 1, gaps + at, (heap->gap_count++ - at) * sizeof(*gaps));
    gaps[at] = range;
}
