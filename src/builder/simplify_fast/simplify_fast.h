// The fast preset's simplifier: it makes no vertex, and only estimates its error.
#pragma once

#include "../../api/stages.h"
#include "../error/error.h"
#include "../mesh/patch.h"
#include "../mesh/vertex_pool.h"

// Errors are in the patch's space.
typedef struct ml_fast_goal {
    uint32_t triangles; // stop here,
    float max_error;    // or before passing this

    // If not 0: from this many triangles down, also stop where the error climbs far past `usual_error`.
    uint32_t enough_triangles;
    float usual_error;
} ml_fast_goal;

typedef struct ml_fast_result {
    ml_patch patch;
    ml_error error;
    meshlod_stall stall; // what was in the way most, if nothing more could go
} ml_fast_result;

// Whether these options, with their defaults filled in, are served by this simplifier.
static inline bool ml_simplifies_fast(const meshlod_simplify_options* options) {
    return options->metric == MESHLOD_METRIC_QUADRIC && options->placement == MESHLOD_PLACEMENT_KEPT &&
           !options->even_density;
}

// `points` is the patch in its own space. Everything is pushed on `arena`; false if it fails.
ML_PRIVATE bool ml_simplify_fast(ml_fast_result* result, const ml_patch* patch, const ml_vec* points,
                                 const ml_fast_goal* goal, const ml_vertex_pool* pool, ml_arena* arena);
