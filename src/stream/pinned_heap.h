// Hands out the part of a pool that holds each mesh's header: ranges of any size, which never move.
#pragma once

#include "../core/base.h"

typedef struct ml_word_range {
    uint32_t first, count;
} ml_word_range;

typedef struct ml_pinned_heap {
    ml_word_range*
        gaps; // by rising address, and none touches the next. It needs room for one more than there are ranges
    uint32_t gap_count;
} ml_pinned_heap;

// From the smallest gap that holds `count` words. A count of 0 if there is none.
ML_PRIVATE ml_word_range ml_take_range(ml_pinned_heap* heap, uint64_t count);
ML_PRIVATE void ml_return_range(ml_pinned_heap* heap, ml_word_range range);
