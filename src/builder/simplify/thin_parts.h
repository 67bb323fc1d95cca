// Keeps the coverage of leaves, hairs, wires and railings. Distance alone cannot see them fade, since each one that
// goes is near another. So those that stay grow, until the patch blocks as much light as its source (after Cook and
// others, "Stochastic simplification of aggregate detail", 2007). Only what is thinner than the error grows.
#pragma once

#include "../error/reference.h"

typedef struct ml_thin_parts_job {
    const ml_triangle_bvh* input; // the patch as it came
    const uint32_t* numbers;      // for each of its triangles, a simplified one nearby
    const ml_reference* reference;
    const ml_space* space;
    float error; // what the simplification cost, in that space
} ml_thin_parts_job;

// The points that move, and their vertices, become new ones in place and keep their attributes. False if the arena
// fails.
ML_PRIVATE bool ml_grow_thin_parts(ml_patch* simplified, const ml_thin_parts_job* job, ml_arena* arena);

// Takes the patch's points that `moves` marks to `points`, which are in `space`, and makes them and their vertices new.
// Each of the disjoint sets in `parts` moves whole or not at all, even where a step is lost in rounding: an open piece
// that kept only some of its rim would look like one with a hole.
ML_PRIVATE void ml_move_points(ml_patch* patch, const ml_vec* points, const bool* moves, uint32_t* parts,
                               const ml_space* space, ml_arena* arena);
