// One edge collapse: whether it may be made, how far it takes the surface from the samples, and making it.
#pragma once

#include "../../api/stages.h"
#include "collapse_mesh.h"

// Point `from` merges into point `into`, which goes to `position`.
typedef struct ml_collapse_move {
    uint32_t from, into;
    ml_vec position;
    bool moves; // whether that is a new place
} ml_collapse_move;

typedef struct ml_sample_match {
    float squared[4], corners[4]; // a lane for each fourth triangle of the fan: the least distance, and to which
} ml_sample_match;

// The collapse that is being tried, and room to try it in.
typedef struct ml_collapse {
    ml_collapse_mesh* mesh;
    ml_collapse_move move;
    ml_edge_corners edge;
    uint32_t fan[ML_MAX_VALENCE * 2 + 3]; // `edge.leaving`, then `edge.staying`
    uint32_t dying[ML_MAX_VALENCE + 1], dying_ends[ML_MAX_VALENCE + 1];
    bool has_whole_fan;
    uint32_t mark; // above all points' marks
    ml_wedge_plan wedges;

    uint32_t* samples;       // those of the triangles that change
    uint32_t* sample_owners; // beside `samples`: the triangle that each is nearest afterwards
    ml_sample_match* matches;
    uint32_t sample_count;
    uint32_t replacement; // a triangle that stays, near those that die
    uint32_t live_at_fit; // the live triangles when the collapse mesh's boxes were last fitted
} ml_collapse;

ML_PRIVATE bool ml_make_collapse(ml_collapse* collapse, ml_collapse_mesh* mesh, ml_arena* arena);

// Looks at the triangles around a move, and gives MESHLOD_STALL_NONE or what forbids it. It must not move or remove a
// point that is locked or has more than `max_valence` triangles. If no triangle has the edge, `edge.dying_count` is 0.
ML_PRIVATE meshlod_stall ml_prepare_collapse(ml_collapse* collapse, const ml_collapse_move* move);

// The largest distance from a sample to the surface after the prepared move. A move that turns a triangle over costs at
// least its own length. Once the answer is past `limit`, it may be given early, and too low.
ML_PRIVATE float ml_try_collapse(ml_collapse* collapse, float limit);

// Whether the prepared move would give more than two triangles to an edge where the surface is manifold: the link
// condition of Dey and others, "Topology preserving edge contraction", 1999.
ML_PRIVATE bool ml_pinches(ml_collapse* collapse);

typedef struct ml_area_loss {
    float area;   // 0 unless it is a large share of what there was, as where a wire is flattened or a leaf goes
    bool is_wire; // the triangles that die are long and thin
} ml_area_loss;

// Of the prepared move.
ML_PRIVATE ml_area_loss ml_find_area_loss(const ml_collapse* collapse);

// Of those that the prepared move would stretch.
ML_PRIVATE float ml_longest_new_edge(const ml_collapse* collapse);

// Makes the move that was last tried, which must have been within its limit. `appearance` is that of its edge.
ML_PRIVATE void ml_apply_collapse(ml_collapse* collapse, const ml_edge_appearance* appearance);

static inline uint32_t ml_fan_size(const ml_collapse* collapse) {
    return collapse->edge.leaving_count + collapse->edge.staying_count;
}

// The triangles whose shape changes come first in the fan.
static inline uint32_t ml_changing_count(const ml_collapse* collapse) {
    return collapse->move.moves ? ml_fan_size(collapse) : collapse->edge.leaving_count;
}

static inline ml_join_rule ml_join_rule_of(const ml_collapse_mesh* mesh, const ml_collapse_move* move) {
    if (!mesh->wedges.may_make_vertices || mesh->points[move->into].flags & ML_POINT_LOCKED)
        return ML_JOIN_KEEPS_ALL;
    return move->moves ? ML_JOIN_REFITTED : ML_JOIN_KEEPS_UVS;
}
