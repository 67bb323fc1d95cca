// The directed Hausdorff distance from polygons to a surface: proves that they lie within some distance of it, and
// finds the least distance for which it can.
//
// The distance to one triangle is convex, so a convex piece whose corners are all within a limit of one triangle is
// within it everywhere. A polygon is cut along the walls between the surface's triangles until each piece is. Any way
// of cutting gives a true bound: the choices here only make it tight and quick.
#pragma once

#include "../geometry/triangle_bvh.h"

// Convex and flat. A triangle repeats its last corner.
typedef struct ml_polygon {
    float x[4], y[4], z[4];
    uint32_t count;
} ml_polygon;

// A piece of a polygon, and the surface's triangle that it was found near.
typedef struct ml_piece {
    ml_polygon polygon;
    uint32_t triangle;
} ml_piece;

// One side of a cut polygon. Numbers 0 to 3 are the polygon's corners, and 4 to 7 the crossings on the edges after
// them.
typedef struct ml_cut_side {
    uint8_t corners[5], count;
} ml_cut_side;

typedef struct ml_facet ml_facet;
typedef struct ml_open_piece ml_open_piece;

typedef struct ml_directed_hausdorff {
    ml_triangle_bvh* surface;
    ml_arena* arena;

    // Squared distances. The limit rises only when a point is found that lies farther from the whole surface.
    float limit;
    float worst; // the bound on all polygons so far
    float slack; // the factor by which the limit is set above such a point's distance

    // Triangles that cross and all but coincide, as two fans over one disc do, take a piece for every pair. So there is
    // a budget of steps in proportion to the two surfaces, and each time that it runs out, the limit is loosened.
    int64_t steps_left, steps_per_loosening;
    uint32_t polygon_count; // so far; now and then, one finds out whether the arena has been cancelled
    uint32_t max_moves;     // across walls, before a piece is searched for

    // Zero at first, for any. Set it for each polygon that must lie near its own material.
    ml_wanted_material wanted;

    ml_piece* pieces; // of the last polygon
    uint32_t piece_count, piece_capacity;

    ml_facet* facets; // a direct-mapped cache
    uint32_t* facet_triangles;
    uint32_t facet_mask;
    ml_open_piece* open;
    uint32_t open_count, open_capacity;
    ml_cut_side cuts[2][16][2]; // for a triangle or a quad, by which corners are below: the sides below and above
} ml_directed_hausdorff;

// Distances below `floor` are not told apart, and the bound ends within a share `tolerance` of the truth.
ML_PRIVATE bool ml_begin_directed_hausdorff(ml_directed_hausdorff* bound, ml_triangle_bvh* surface, float floor,
                                            float tolerance, ml_arena* arena);

// For one of so many bounds against the same surface, before its first polygon.
ML_PRIVATE void ml_share_budget(ml_directed_hausdorff* bound, uint32_t sharers);

// Takes a polygon into the bound, starting from a triangle that is likely to be near, and leaves at least one piece in
// `pieces`. If the arena fails, the bound means nothing.
ML_PRIVATE void ml_bound_polygon(ml_directed_hausdorff* bound, const ml_polygon* polygon, uint32_t near_triangle);

static inline ml_vec ml_polygon_corner(const ml_polygon* polygon, uint32_t k) {
    return ml_make_vec(polygon->x[k], polygon->y[k], polygon->z[k]);
}

static inline void ml_set_polygon(ml_polygon* polygon, ml_vec a, ml_vec b, ml_vec c, ml_vec d, uint32_t count) {
    ml_vec4 corners = ml_set_vec4(a, b, c, d);
    ml_store4(polygon->x, corners.x);
    ml_store4(polygon->y, corners.y);
    ml_store4(polygon->z, corners.z);
    polygon->count = count;
}

static inline void ml_set_triangle(ml_polygon* polygon, const ml_triangle_bvh* surface, uint32_t triangle) {
    const ml_vec* points = surface->points;
    uint32_t at[3];
    memcpy(at, surface->corners + (size_t)triangle * 3, sizeof(at));
    ml_shrink_line(at);
    ml_set_polygon(polygon, points[at[0]], points[at[1]], points[at[2]], points[at[2]], 3);
}
