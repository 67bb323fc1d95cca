// A cluster's correspondence: the source triangles, and fragments of them, that were proved to lie near it.
//
// A cut may draw some of the meshlets made from a group and replace the others, so it is not enough that the source is
// near the group's result as a whole. Each point of the source corresponds to one cluster, and the group that takes
// that cluster must stay near the point in its turn. Following a point from level to level therefore always ends at a
// meshlet that is drawn, whatever the cut.
#pragma once

#include "cluster.h"

#define ML_WHOLE_SHARE 0x80000000u

// A triangle of a finer cluster. That is a cluster of source triangles or, once those are too many, a coarser stand-in
// whose own error then adds to the bound.
typedef struct ml_triangle_ref {
    uint32_t cluster;
    uint8_t triangle;
    uint8_t owner; // the cluster's own triangle that it is near
    // The triangle corresponds to another cluster, but this one lies near it too. A thin cluster may own none of the
    // source that lies under it, and the next group would then find nothing to be near.
    bool is_support;
} ml_triangle_ref;

// A convex piece of a triangle that lies across several meshlets. The shares of a triangle's pieces add up to
// ML_WHOLE_SHARE, so a group that gets them all can take the triangle whole again.
typedef struct ml_fragment {
    ml_triangle_ref ref;
    uint32_t share;
    ml_vec corners[4]; // in mesh units, from the triangle's first corner; a triangle repeats its last
} ml_fragment;

struct ml_correspondence {
    ml_triangle_ref* refs;
    ml_fragment* fragments;
    uint32_t ref_count, fragment_count;
    float least_error; // for the group that takes it, in mesh units
    size_t size;
};

// Gives a cluster an empty correspondence with room for so many of each.
ML_PRIVATE bool ml_make_correspondence(ml_cluster* cluster, uint32_t refs, uint32_t fragments, ml_allocator allocator);
ML_PRIVATE void ml_release_correspondence(ml_cluster* cluster, ml_allocator allocator);
