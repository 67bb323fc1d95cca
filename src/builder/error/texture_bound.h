// Proves that every point of a triangle is within some distance of the point of a surface that has the same UV.
//
// The triangle is overlaid on the surface in UV space. Within one cell of the overlay both mappings are linear, so the
// deviation is largest at a corner of the cell. The limit rises only when a point is found that really deviates more.
#pragma once

#include "textured_surface.h"

typedef struct ml_uv_piece ml_uv_piece;

typedef struct ml_texture_bound {
    const ml_textured_surface* surface;
    ml_arena* arena;
    float limit, worst; // squared, as in ml_directed_hausdorff

    // Two fans over one disc take a piece for every pair of triangles. So there is a budget of steps in proportion to
    // the two surfaces. Once it has run out, a piece may overhang any edge, and each further time the limit is
    // loosened.
    int64_t steps_left, steps_per_loosening;
    bool is_over_budget;

    // The surface's triangles that the last triangle was found on, each once.
    uint32_t* faces;
    uint32_t face_count;

    uint32_t* visits; // for each of the surface's triangles, the last `visit` that listed it
    uint32_t visit;
    ml_uv_piece* open;
    uint32_t open_count, open_capacity;
} ml_texture_bound;

// Deviations below `floor` are not told apart.
ML_PRIVATE bool ml_begin_texture_bound(ml_texture_bound* bound, const ml_textured_surface* surface, float floor,
                                       ml_arena* arena);

// Takes a triangle, whose frame is not read, into the bound, starting from one of the surface's that is likely to be
// near. One of a material that the surface lacks adds nothing. If the arena fails, the bound means nothing.
ML_PRIVATE void ml_bound_texture(ml_texture_bound* bound, const ml_textured_triangle* triangle, uint32_t material,
                                 uint32_t near_triangle);
