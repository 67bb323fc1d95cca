// What becomes of vertices while their points collapse. A *wedge* is a set of a patch's vertices that have become one,
// and a *side* is a set of wedges at one point that differ only in how they are lit. A seam runs between sides.
#pragma once

#include "../mesh/patch.h"
#include "../mesh/vertex_pool.h"

typedef struct ml_wedges {
    const ml_patch* patch;
    const ml_layout* layout;
    bool may_make_vertices;
    uint32_t* wedges; // disjoint sets of vertices
    uint32_t* sides;  // likewise
    double* quadrics; // for each wedge
    uint32_t quadric_size;
} ml_wedges;

// The corners around an edge that is to collapse.
typedef struct ml_edge_corners {
    uint32_t* leaving;    // at the point that goes, of triangles that stay
    uint32_t* staying;    // at the point that stays, of triangles that stay; may be left out for a huge fan
    uint32_t* dying;      // at the point that goes, of triangles that have both
    uint32_t* dying_ends; // beside `dying`: the corner at the point that stays
    uint32_t leaving_count, staying_count, dying_count;
} ml_edge_corners;

enum {
    ML_USUAL_VALENCE = 64, // a point with more triangles neither moves nor goes, while other collapses are left
    ML_MAX_VALENCE = 512   // nor then, with more than this
};

typedef struct ml_wedge_plan {
    uint32_t from[ML_MAX_VALENCE], into[ML_MAX_VALENCE]; // wedges that join
    uint32_t side_from[ML_MAX_VALENCE], side_into[ML_MAX_VALENCE];
    uint32_t count, side_count;
} ml_wedge_plan;

// For two vertex ids.
ML_PRIVATE bool ml_have_same_keys(const ml_vertex_pool* pool, uint32_t a, uint32_t b);

// Gives each vertex the first of its side. NULL if the arena fails.
ML_PRIVATE uint32_t* ml_find_sides(const ml_patch* patch, const ml_vertex_pool* pool, ml_arena* arena);

ML_PRIVATE bool ml_make_wedges(ml_wedges* wedges, const ml_patch* patch, const ml_vec* points,
                               const ml_vertex_pool* pool, bool may_make_vertices, ml_arena* arena);

// False if the collapse would take a triangle across a seam, which only a new vertex can prevent.
ML_PRIVATE bool ml_plan_wedges(ml_wedge_plan* plan, ml_wedges* wedges, const ml_edge_corners* corners);

// The attribute error of a plan, as a distance in the patch's space. `moves` is whether the point that stays does.
ML_PRIVATE float ml_wedge_error(const ml_wedges* wedges, const ml_wedge_plan* plan, ml_vec position, bool moves,
                                float edge_length);

// The mean, by area, of what a wedge's triangles make of a three-float attribute at a position. Zero if that attribute
// does not count, or they have no area.
ML_PRIVATE ml_vec ml_wedge_mean(const ml_wedges* wedges, uint32_t wedge, uint32_t attribute, ml_vec position);

ML_PRIVATE void ml_join_wedges(ml_wedges* wedges, const ml_wedge_plan* plan);

// Whether an attribute float is one that the wedges of a side may differ in.
static inline bool ml_is_lighting(const meshlod_attribute_slot* slot, uint32_t component) {
    return (slot->kind == MESHLOD_ATTRIBUTE_NORMAL || slot->kind == MESHLOD_ATTRIBUTE_TANGENT) && component < 3;
}

// The squared difference of two vertices' normals and tangents.
ML_PRIVATE float ml_lighting_difference(const float* a, const float* b, const ml_layout* layout);
