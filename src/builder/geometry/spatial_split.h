// Splits points into cells of equal count.
#pragma once

#include "../../core/vector.h"

typedef struct ml_site {
    ml_vec position;
    uint32_t index;
} ml_site;

// Orders sites along an axis and, where they tie, by index, so that even equal positions can be split.
typedef struct ml_divider {
    uint32_t axis, index;
    float value;
} ml_divider;

static inline bool ml_before(const ml_site* site, ml_divider divider) {
    float value;
    memcpy(&value, (const char*)&site->position + divider.axis * sizeof(float), sizeof(value));
    return value < divider.value || (value == divider.value && site->index < divider.index);
}

// Where cell `cell` of `cells` starts among `count` sites.
static inline uint32_t ml_cell_start(uint32_t cell, uint32_t cells, uint32_t count) {
    return (uint32_t)((uint64_t)count * cell / cells);
}

// Reorders the sites so that each cell's are together, halving along the longest axis each time; `cells` is at most
// `count`. If `dividers` is not NULL, dividers[c] is set to the split between cells c - 1 and c.
ML_PRIVATE void ml_sort_into_cells(ml_site* sites, uint32_t count, uint32_t cells, ml_divider* dividers);

// Reorders the sites so that every aligned run of 4, 8, 16 and so on is compact. They may be a part of a longer
// array, which starts `first` places before them.
ML_PRIVATE void ml_sort_into_runs(ml_site* sites, uint32_t count, uint32_t first);

// The cell that those dividers give to any site.
ML_PRIVATE uint32_t ml_find_cell(const ml_site* site, const ml_divider* dividers, uint32_t cells);
