// What the steps share that move a patch's points once it has been simplified, and before its error is measured.
#pragma once

#include "../error/reference.h"

typedef struct ml_move_job {
    const ml_triangle_bvh* input; // the patch as it came
    const uint32_t* numbers;      // for each of its triangles, a simplified one nearby
    const ml_reference* reference;
    const ml_space* space;
    float error; // what the simplification cost, in that space
} ml_move_job;

// Takes the patch's points that `moves` marks to `points`, which are in `space`, and makes them and their vertices new.
// Each of the disjoint sets in `parts` moves whole or not at all, even where a step is lost in rounding: an open piece
// that kept only some of its rim would look like one with a hole.
ML_PRIVATE void ml_move_points(ml_patch* patch, const ml_vec* points, const bool* moves, uint32_t* parts,
                               const ml_space* space, ml_arena* arena);
