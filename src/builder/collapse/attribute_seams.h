// How UV seams, hard edges and colour borders are kept while edges collapse.
//
// A *wedge* is the corners around a point that share one value of an attribute (Hoppe, "Efficient implementation of
// progressive meshes", 1998), and a seam runs between wedges. Each attribute has wedges of its own, so that normals
// stay smooth across a UV seam. A collapse joins the wedges at the two ends of each triangle that it removes, and
// carries the other wedges along.
#pragma once

#include "../../core/disjoint_sets.h"
#include "../geometry/adjacency.h"
#include "../mesh/patch.h"
#include "../mesh/vertex_pool.h"

enum {
    ML_USUAL_VALENCE = 64, // a point with more triangles neither moves nor goes, while other collapses are left
    ML_MAX_VALENCE = 512,  // nor then, with more than this
    ML_MAX_WEDGE_LAYERS = MESHLOD_MAX_ATTRIBUTES + 1,
    ML_MAX_JOINING_TRIANGLES = 4 // of an edge that has more, the wedges of the others are carried along
};

typedef struct ml_wedges {
    const ml_patch* patch;
    const ml_layout* layout;
    // Disjoint sets of the patch's vertices: a layer for each attribute, and one more if the mesh has keys. Where no
    // vertex may be made, whole vertices join, and all layers are one array.
    uint32_t* layers[ML_MAX_WEDGE_LAYERS];
    uint32_t layer_count;
    uint32_t* sides; // disjoint sets too, at first as from ml_find_sides
    bool may_make_vertices;
} ml_wedges;

// The corners around an edge that is to collapse.
typedef struct ml_edge_corners {
    uint32_t* leaving;    // at the point that goes, of triangles that stay
    uint32_t* staying;    // at the point that stays, of triangles that stay; may be left out for a huge fan
    uint32_t* dying;      // at the point that goes, of triangles that have both
    uint32_t* dying_ends; // beside `dying`: the corner at the point that stays
    uint32_t leaving_count, staying_count, dying_count;
} ml_edge_corners;

// Wedge `from` becomes part of wedge `into`, in the layers from `first_layer` up to `end_layer`.
typedef struct ml_wedge_join {
    uint32_t from, into;
    uint8_t first_layer, end_layer;
    bool is_refused; // the two values differ so much that a hard edge between them looks better
} ml_wedge_join;

typedef struct ml_wedge_plan {
    ml_wedge_join joins[ML_MAX_VALENCE];
    uint32_t count;
    uint32_t side_from[ML_MAX_VALENCE], side_into[ML_MAX_VALENCE]; // sides that join, where no vertex may be made
    uint32_t side_count;
} ml_wedge_plan;

// Gives each vertex the first at its point that differs from it in nothing but normals and tangents: the two are on one
// side of every UV seam and colour border. NULL if the arena fails.
ML_PRIVATE uint32_t* ml_find_sides(const ml_patch* patch, const ml_vertex_pool* pool, ml_arena* arena);

ML_PRIVATE bool ml_make_wedges(ml_wedges* wedges, const ml_patch* patch, const ml_vertex_pool* pool,
                               bool may_make_vertices, ml_arena* arena);

// Whether a seam between sides runs along an edge and its twin, in the patch as it came.
ML_PRIVATE bool ml_is_seam(const ml_wedges* wedges, uint32_t edge, uint32_t twin);

// The joins that the dying corners call for.
ML_PRIVATE void ml_pair_wedges(ml_wedge_plan* plan, ml_wedges* wedges, const ml_edge_corners* corners);

// Where no vertex may be made: a vertex of the point that stays for each vertex of the point that goes. False if a
// triangle would have to cross a seam.
ML_PRIVATE bool ml_pair_kept_vertices(ml_wedge_plan* plan, ml_wedges* wedges, const ml_edge_corners* corners);

// Returns how many joins were made.
ML_PRIVATE uint32_t ml_join_wedges(ml_wedges* wedges, const ml_wedge_plan* plan);

static inline uint32_t ml_wedge_at(const ml_wedges* wedges, uint32_t layer, uint32_t corner) {
    return ml_leader(wedges->layers[layer], wedges->patch->indices[corner]);
}

// Whether an attribute float is part of a normal or of a tangent's direction.
static inline bool ml_is_lighting(const meshlod_attribute_slot* slot, uint32_t component) {
    return (slot->kind == MESHLOD_ATTRIBUTE_NORMAL || slot->kind == MESHLOD_ATTRIBUTE_TANGENT) && component < 3;
}

// Whether two tangents are of one sign, and their directions have a cosine of at least `least`.
static inline bool ml_tangents_agree(const meshlod_attribute_slot* slot, const float* a, const float* b, float least) {
    return (slot->components < 4 || a[3] == b[3]) && ml_dot(ml_load_vec(a), ml_load_vec(b)) >= least;
}
