// Collapses edges in order of the largest error that they cause, not the mean.
#pragma once

#include "collapse.h"

// Errors are in the patch's space.
typedef struct ml_decimation_goal {
    uint32_t triangles; // stop here,
    float max_error;    // or before passing this,
    // unless more can go at no more than `free_error`: then go on in steps, down to `least_triangles`.
    float free_error;
    uint32_t step, least_triangles;

    bool may_move;
    bool even_density;
} ml_decimation_goal;

typedef struct ml_decimation {
    float distance;        // an estimate
    float attribute_error; // seams, attributes and density
    meshlod_stall stall;   // what was in the way most, if the edges ran out
} ml_decimation;

ML_PRIVATE bool ml_decimate(ml_decimation* decimation, ml_clay* clay, const ml_decimation_goal* goal, ml_arena* arena);
