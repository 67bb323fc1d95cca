// Which triangles meet along which edges.
#pragma once

#include "../../core/arena.h"
#include "../../core/vector.h"

// Corner c is corner c % 3 of triangle c / 3, and edge c runs from it to the next.
static inline uint32_t ml_next_corner(uint32_t corner) {
    return corner % 3 == 2 ? corner - 2 : corner + 1;
}

static inline uint32_t ml_previous_corner(uint32_t corner) {
    return corner % 3 == 0 ? corner + 2 : corner - 1;
}

// A triangle with a repeated point is a line, such as joins the rows of a strip. This makes it a point.
static inline void ml_shrink_line(uint32_t corners[3]) {
    if (corners[0] == corners[1] || corners[1] == corners[2] || corners[2] == corners[0])
        corners[1] = corners[2] = corners[0];
}

// A copy of `twins` in which no edge has a twin of another material. Pushed on `arena`; NULL if it fails.
ML_PRIVATE uint32_t* ml_cut_at_materials(const uint32_t* twins, const uint16_t* materials, uint32_t triangle_count,
                                         ml_arena* arena);

// For each edge, one that runs between the same points the other way, or MESHLOD_NONE. Edges pair off, also where more
// than two triangles meet, so those left over are the surface's net rim. Pushed on `arena`; NULL if it fails.
ML_PRIVATE uint32_t* ml_find_twins(const uint32_t* corners, uint32_t triangle_count, uint32_t point_count,
                                   ml_arena* arena);
