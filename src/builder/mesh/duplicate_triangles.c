#include "duplicate_triangles.h"

#include "../geometry/adjacency.h"
#include "../geometry/disjoint_sets.h"

enum {
    ML_MAX_DUPLICATE_SEARCH = 32
};

// The corner at the triangle's lowest point.
static uint32_t ml_lowest_corner(const uint32_t* corners, uint32_t triangle) {
    uint32_t c = triangle * 3;
    return corners[c] <= corners[c + 1] && corners[c] <= corners[c + 2] ? c
           : corners[c + 1] <= corners[c + 2]                           ? c + 1
                                                                        : c + 2;
}

// Lists the duplicates, and copies their corners.
static uint32_t ml_list_duplicates(uint32_t* duplicates, uint32_t* duplicate_corners, const ml_patch* patch,
                                   ml_arena* arena) {
    const uint32_t* corners = patch->corners;
    uint32_t* heads = ML_PUSH_ONES(arena, uint32_t, patch->point_count);
    uint32_t* links = ML_PUSH(arena, uint32_t, patch->triangle_count);
    uint32_t count = 0;
    for (uint32_t t = 0; t < patch->triangle_count && !arena->failed; ++t) {
        uint32_t c = ml_lowest_corner(corners, t);
        bool is_duplicate = false;
        for (uint32_t other = heads[corners[c]], steps = 0;
             other != MESHLOD_NONE && !is_duplicate && steps < ML_MAX_DUPLICATE_SEARCH;
             other = links[other / 3], ++steps)
            is_duplicate = corners[ml_next_corner(other)] == corners[ml_next_corner(c)] &&
                           corners[ml_previous_corner(other)] == corners[ml_previous_corner(c)] &&
                           patch->materials[other / 3] == patch->materials[t];
        if (is_duplicate) {
            memcpy(duplicate_corners + (size_t)count * 3, corners + (size_t)t * 3, 3 * sizeof(uint32_t));
            duplicates[count++] = t;
        } else {
            links[t] = heads[corners[c]];
            heads[corners[c]] = c;
        }
    }
    return count;
}

static bool ml_shrink_sheets(uint32_t* corners, const ml_patch* patch, const uint8_t* is_rim, ml_arena* arena) {
    uint32_t* duplicates = ML_PUSH(arena, uint32_t, patch->triangle_count);
    uint32_t* duplicate_corners = ML_PUSH(arena, uint32_t, (size_t)patch->triangle_count * 3);
    uint32_t count = ml_list_duplicates(duplicates, duplicate_corners, patch, arena);
    const uint32_t* twins = ml_find_twins(duplicate_corners, count, patch->point_count, arena);
    uint32_t* sheets = ml_make_sets(arena, count);
    uint8_t* must_stay = ML_PUSH_ZERO(arena, uint8_t, count);
    if (arena->failed)
        return false;
    for (uint32_t edge = 0; edge < count * 3; ++edge)
        if (twins[edge] != MESHLOD_NONE)
            ml_unite(sheets, edge / 3, twins[edge] / 3);
    for (uint32_t edge = 0; edge < count * 3; ++edge)
        if (twins[edge] == MESHLOD_NONE &&
            !(is_rim[duplicate_corners[edge]] && is_rim[duplicate_corners[ml_next_corner(edge)]]))
            must_stay[ml_leader(sheets, edge / 3)] = 1;
    bool any = false;
    for (uint32_t i = 0; i < count; ++i) {
        if (!must_stay[ml_leader(sheets, i)]) {
            corners[duplicates[i] * 3 + 1] = corners[duplicates[i] * 3 + 2] = corners[(size_t)duplicates[i] * 3];
            any = true;
        }
    }
    return any;
}

bool ml_remove_duplicates(uint32_t* corners, const ml_patch* patch, const uint32_t* twins, ml_arena* arena) {
    ml_mark mark = ml_get_mark(arena);
    uint8_t* is_rim = ML_PUSH_ZERO(arena, uint8_t, patch->point_count);
    bool any = false;
    for (uint32_t edge = 0; is_rim && edge < patch->triangle_count * 3; ++edge)
        if (twins[edge] == MESHLOD_NONE && !patch->locks[corners[edge]]) {
            is_rim[corners[edge]] = 1;
            any = true;
        }
    any = any && ml_shrink_sheets(corners, patch, is_rim, arena);
    ml_pop(arena, mark);
    return any;
}
