// The UVs that a collapse gives to the point that stays, and how far they make the textures slide.
#pragma once

#include "edge_collapse.h"

typedef struct ml_placed_uv {
    uint32_t wedge;
    ml_uv uv;
} ml_placed_uv;

typedef struct ml_uv_trial {
    uint32_t layer;
    const ml_textured_surface* reference; // NULL if the set does not count
    uint32_t* facets;                     // for each corner, the reference's triangle under it, once it is needed
    uint32_t* fan_facets;                 // the same for the fan's corners, after the move in hand
    ml_placed_uv* placed;                 // for the wedges of the move in hand
    uint32_t placed_count;
} ml_uv_trial;

// One trial for each UV set.
typedef struct ml_collapse_uvs {
    ml_uv_trial* trials;
    uint32_t count;
} ml_collapse_uvs;

ML_PRIVATE bool ml_make_collapse_uvs(ml_collapse_uvs* uvs, const ml_collapse_mesh* mesh, ml_arena* arena);

// Chooses the UVs of a prepared move. Returns the largest texture deviation along the edges that change, by each
// set's weight. Once that is well past `limit`, it may be given early, and too low.
ML_PRIVATE float ml_try_uvs(ml_collapse_uvs* uvs, const ml_collapse* collapse, float limit);

// Keeps the UVs of the move that was last tried.
ML_PRIVATE void ml_apply_uvs(const ml_collapse_uvs* uvs, const ml_collapse* collapse);
