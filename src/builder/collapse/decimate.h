// Collapses edges in order of the largest error that they cause, not the mean.
#pragma once

#include "edge_collapse.h"

// Errors are in the patch's space.
typedef struct ml_decimation_goal {
    uint32_t triangles; // stop here,
    float max_error;    // or before passing this

    // A build would rather have a group's error fit its neighbours' than hit the count. With a `step`, decimation stops
    // short, once it is down to `enough_triangles`, where the error starts to climb steeply; and it goes further, a
    // step at a time and down to `least_triangles`, while that costs no more than `free_error`.
    uint32_t step, enough_triangles, least_triangles;
    float free_error;

    bool may_move;
    bool even_density;
} ml_decimation_goal;

typedef struct ml_decimation {
    // Estimates, from the patch as it came.
    float distance;
    float slide;         // of textures, seams and borders between materials
    float picture;       // shading, visible lines and even density
    meshlod_stall stall; // what was in the way most, if the edges ran out
} ml_decimation;

ML_PRIVATE bool ml_decimate(ml_decimation* decimation, ml_collapse_mesh* mesh, const ml_decimation_goal* goal,
                            ml_arena* arena);
