#include "duplicate_triangles.h"

#include "../../core/disjoint_sets.h"
#include "../../hierarchy/borders.h"
#include "../geometry/adjacency.h"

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

// Which of the two ways round a triangle goes, from its lowest corner.
static uint32_t ml_winding(const uint32_t* corners, uint32_t triangle) {
    uint32_t c = ml_lowest_corner(corners, triangle);
    return corners[ml_next_corner(c)] < corners[ml_previous_corner(c)];
}

// For two corners at one point, either way round.
static bool ml_coincide(const ml_patch* patch, uint32_t corner, uint32_t other) {
    uint32_t a = patch->corners[ml_next_corner(corner)], b = patch->corners[ml_previous_corner(corner)];
    uint32_t c = patch->corners[ml_next_corner(other)], d = patch->corners[ml_previous_corner(other)];
    return ((a == c && b == d) || (a == d && b == c)) && patch->materials[other / 3] == patch->materials[corner / 3];
}

// Gives each triangle twice the number of the first that coincides with it, plus its winding. Equal numbers mark
// copies, and the number that differs in the lowest bit marks reversed copies. NULL if no two triangles coincide.
static uint32_t* ml_number_faces(const ml_patch* patch, ml_arena* arena) {
    uint32_t* faces = ML_PUSH(arena, uint32_t, patch->triangle_count);
    uint32_t* heads = ML_PUSH_ONES(arena, uint32_t, patch->point_count);
    uint32_t* links = ML_PUSH(arena, uint32_t, patch->triangle_count);
    bool any = false;
    for (uint32_t t = 0; t < patch->triangle_count && !arena->failed; ++t) {
        uint32_t c = ml_lowest_corner(patch->corners, t), *head = &heads[patch->corners[c]], first = t;
        for (uint32_t other = *head, steps = 0; other != MESHLOD_NONE && first == t && steps < ML_MAX_DUPLICATE_SEARCH;
             other = links[other / 3], ++steps)
            first = ml_coincide(patch, c, other) ? other / 3 : t;
        faces[t] = first * 2 + ml_winding(patch->corners, t);
        any |= first != t;
        if (first == t) {
            links[t] = *head;
            *head = c;
        }
    }
    return any ? faces : NULL;
}

// Copies go in pairs with reversed ones, which opens no edge, and a face with many more than that keeps one.
static uint32_t ml_copies_to_keep(uint32_t copies, uint32_t reversed) {
    uint32_t pairs = ml_min(copies, reversed);
    if (ml_max(copies, reversed) - pairs > ML_CROWDED_EDGE)
        return 1;
    return pairs > 1 ? copies - (pairs - 1) : copies;
}

static void ml_shrink_triangle(uint32_t* corners, uint32_t triangle) {
    corners[triangle * 3 + 1] = corners[triangle * 3 + 2] = corners[(size_t)triangle * 3];
}

static bool ml_shrink_sheets(uint32_t* corners, const uint32_t* duplicates, uint32_t count, const ml_patch* patch,
                             const uint32_t* patch_twins, ml_arena* arena) {
    uint8_t* is_rim = ML_PUSH_ZERO(arena, uint8_t, patch->point_count);
    uint32_t* duplicate_corners = ML_PUSH(arena, uint32_t, (size_t)count * 3);
    if (arena->failed)
        return false;
    for (uint32_t edge = 0; edge < patch->triangle_count * 3; ++edge)
        is_rim[patch->corners[edge]] |= patch_twins[edge] == MESHLOD_NONE && !patch->locks[patch->corners[edge]];
    for (uint32_t c = 0; c < count * 3; ++c)
        duplicate_corners[c] = patch->corners[duplicates[c / 3] * 3 + c % 3];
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
            ml_shrink_triangle(corners, duplicates[i]);
            any = true;
        }
    }
    return any;
}

bool ml_remove_duplicates(uint32_t* corners, const ml_patch* patch, const uint32_t* twins, ml_arena* arena) {
    ml_mark mark = ml_get_mark(arena);
    const uint32_t* faces = ml_number_faces(patch, arena);
    uint32_t count = faces ? patch->triangle_count : 0, duplicate_count = 0;
    uint32_t* copies = ML_PUSH_ZERO(arena, uint32_t, (size_t)count * 2);
    uint32_t* seen = ML_PUSH_ZERO(arena, uint32_t, (size_t)count * 2);
    uint32_t* duplicates = ML_PUSH(arena, uint32_t, count);
    if (arena->failed)
        return false;
    bool any = false;
    for (uint32_t t = 0; t < count; ++t)
        ++copies[faces[t]];
    for (uint32_t t = 0; t < count; ++t) {
        if (++seen[faces[t]] > ml_copies_to_keep(copies[faces[t]], copies[faces[t] ^ 1])) {
            ml_shrink_triangle(corners, t);
            any = true;
        } else if (seen[faces[t]] > 1) {
            duplicates[duplicate_count++] = t;
        }
    }
    if (duplicate_count > 0)
        any |= ml_shrink_sheets(corners, duplicates, duplicate_count, patch, twins, arena);
    ml_pop(arena, mark);
    return any;
}
