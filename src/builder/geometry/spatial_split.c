#include "spatial_split.h"

static uint32_t ml_longest_axis(const ml_site* sites, uint32_t count) {
    ml_vec low = sites[0].position, high = low;
    for (uint32_t i = 0, step = count / 256 + 1; i < count; i += step) {
        low = ml_lower(low, sites[i].position);
        high = ml_upper(high, sites[i].position);
    }
    ml_vec size = ml_sub(high, low);
    return size.x >= size.y && size.x >= size.z ? 0 : size.y >= size.z ? 1 : 2;
}

static ml_divider ml_divider_at(const ml_site* site, uint32_t axis) {
    ml_divider divider = {axis, site->index, ml_component(site->position, axis)};
    return divider;
}

static inline void ml_swap_sites(ml_site* a, ml_site* b) {
    ml_site kept = *a;
    *a = *b;
    *b = kept;
}

// Quickselect. It swaps whatever the comparison says, which costs less than a branch that cannot be predicted.
static void ml_select_site(ml_site* sites, uint32_t begin, uint32_t end, uint32_t nth, uint32_t axis) {
    for (uint32_t random = end; end - begin > 1;) {
        random = random * 1664525u + 1013904223u;
        ml_swap_sites(&sites[begin + (uint32_t)((uint64_t)random * (end - begin) >> 32)], &sites[end - 1]);
        ml_divider pivot = ml_divider_at(&sites[end - 1], axis);
        uint32_t middle = begin;
        for (uint32_t i = begin; i + 1 < end; ++i) {
            bool before = ml_before(&sites[i], pivot);
            ml_swap_sites(&sites[i], &sites[middle]);
            middle += before;
        }
        ml_swap_sites(&sites[middle], &sites[end - 1]);
        if (middle == nth)
            return;
        if (middle < nth)
            begin = middle + 1;
        else
            end = middle;
    }
}

void ml_sort_into_cells(ml_site* sites, uint32_t count, uint32_t cells, ml_divider* dividers) {
    uint32_t ends[33], depth = 0;
    ends[depth++] = cells;
    for (uint32_t first = 0; depth > 0;) {
        uint32_t last = ends[depth - 1];
        if (last - first <= 1) {
            first = ends[--depth];
            continue;
        }
        uint32_t middle = first + (last - first) / 2;
        uint32_t begin = ml_cell_start(first, cells, count), end = ml_cell_start(last, cells, count);
        uint32_t nth = ml_cell_start(middle, cells, count);
        uint32_t axis = ml_longest_axis(sites + begin, end - begin);
        ml_select_site(sites, begin, end, nth, axis);
        if (dividers)
            dividers[middle] = ml_divider_at(&sites[nth], axis);
        ends[depth++] = middle;
    }
}

void ml_sort_into_runs(ml_site* sites, uint32_t count, uint32_t first) {
    for (uint32_t half = 1u << 29; half >= 4; half /= 2) {
        for (uint32_t middle = first / (half * 2) * (half * 2) + half; middle < first + count; middle += half * 2) {
            uint32_t begin = ml_max(middle - half, first) - first, end = ml_min(middle + half - first, count);
            if (middle > first)
                ml_select_site(sites, begin, end, middle - first, ml_longest_axis(sites + begin, end - begin));
        }
    }
}

uint32_t ml_find_cell(const ml_site* site, const ml_divider* dividers, uint32_t cells) {
    uint32_t first = 0, last = cells;
    while (last - first > 1) {
        uint32_t middle = first + (last - first) / 2;
        if (ml_before(site, dividers[middle]))
            last = middle;
        else
            first = middle;
    }
    return first;
}
