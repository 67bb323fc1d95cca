// A triangle mesh with a bounding volume hierarchy (BVH), for closest-point queries.
#pragma once

#include "adjacency.h"
#include "capsule.h"
#include "point_triangle.h"
#include "spatial_split.h"

enum {
    ML_BVH_TIERS = 16
};

// A point whose barycentric weights are no further below 0 than this counts as over the triangle.
#define ML_OVERHANG 0.05f

typedef struct ml_box4 {
    float low[3][4], high[3][4];
    float first_material[4], last_material[4]; // the range of those in the box
} ml_box4;

// The tree of boxes is over runs of four triangles as they come, then runs of four runs, and so on. That takes no
// sorting, and serves a few searches well. A surface that is searched often, such as foliage, then sorts itself.
typedef struct ml_triangle_bvh {
    const ml_vec* points; // in a patch's space
    const uint32_t* corners;
    uint32_t triangle_count, point_count;
    const uint32_t* twins;     // as from ml_find_twins
    const uint8_t* absent;     // NULL, or nonzero for each triangle that a search must pass over
    const uint16_t* materials; // NULL, unless a search will ask for one

    ml_site* sites;        // room to sort in; set it to NULL if several threads will search
    const ml_site* sorted; // the same, once the runs are of its triangles
    uint32_t runs_searched;

    ml_box4* boxes;
    ml_capsule4* capsules; // beside `boxes`; fitted only if `has_slivers`
    bool has_slivers;
    uint32_t tier_starts[ML_BVH_TIERS], tier_count;
    bool boxes_fit; // clear it when the triangles change, and the next search refits them
} ml_triangle_bvh;

typedef struct ml_nearest {
    uint32_t triangle;
    float squared; // the distance to it
} ml_nearest;

// Keeps the pointers. Finds the twins too, unless it is given them. False if the arena fails.
ML_PRIVATE bool ml_make_bvh(ml_triangle_bvh* surface, const ml_vec* points, uint32_t point_count,
                            const uint32_t* corners, uint32_t triangle_count, const uint32_t* twins, ml_arena* arena);

// Sorts it now, into `sites`, and leaves the boxes to be fitted.
ML_PRIVATE void ml_sort_bvh(ml_triangle_bvh* surface);

// A search does this when it must. Do it first if several threads will search.
ML_PRIVATE void ml_fit_boxes(ml_triangle_bvh* surface);

// Readies a surface for searches from several threads: it sorts itself now, if searches have been frequent, or never.
ML_PRIVATE void ml_share_bvh(ml_triangle_bvh* surface);

// If the triangles are mostly long slivers, bounds them by capsules too from the next fit on. A surface that sorts
// itself does this then.
ML_PRIVATE void ml_look_for_slivers(ml_triangle_bvh* surface);

typedef struct ml_wanted_material {
    uint32_t material;
    float otherwise; // squared: the least that a triangle of another material counts
} ml_wanted_material;

static inline float ml_material_cost(const ml_triangle_bvh* surface, ml_wanted_material wanted, uint32_t triangle,
                                     float squared) {
    return squared < wanted.otherwise && surface->materials[triangle] != wanted.material ? wanted.otherwise : squared;
}

// What a search counts for a triangle at some squared distance: that or more.
typedef struct ml_search_cost {
    ml_wanted_material wanted;
    float (*of)(const void* user, uint32_t triangle, float squared); // or NULL
    const void* user;
} ml_search_cost;

// The nearest triangle if it is nearer than `known`, or the first one found within a squared distance of `enough`.
// `cost` may be NULL. It takes the runs of triangles that it visits from `*runs`, and gives up when none is left.
ML_PRIVATE ml_nearest ml_search_bvh(ml_triangle_bvh* surface, ml_vec point, const ml_search_cost* cost,
                                    ml_nearest known, float enough, uint32_t* runs);

typedef struct ml_line_query {
    ml_vec origin, direction;
    float reach; // both ways from the origin
    uint32_t ignored_material;
    uint32_t most_visits;                         // of boxes; the search gives up after so many
    float (*test)(void* user, uint32_t triangle); // returns the reach that is left
    void* user;
} ml_line_query;

// Tests the triangles whose boxes a line passes through. The boxes must have been fitted.
ML_PRIVATE void ml_search_line(const ml_triangle_bvh* surface, const ml_line_query* query);

// Walks from a triangle nearby to the one that lies under the point, and gives the point's barycentric weights there.
ML_PRIVATE uint32_t ml_walk_to(const ml_triangle_bvh* surface, const ml_vec* point, uint32_t triangle, ml_vec* weights);

// A point of the surface near `point`, by a walk from `*triangle`, which is set to where it ends. Where the walk gets
// lost farther away than a squared distance of `enough`, a short search takes over.
ML_PRIVATE ml_vec ml_project_point(ml_triangle_bvh* surface, ml_vec point, uint32_t* triangle, float enough);

static inline ml_vec ml_bvh_corner(const ml_triangle_bvh* surface, uint32_t triangle, uint32_t k) {
    return surface->points[surface->corners[(size_t)triangle * 3 + k]];
}
