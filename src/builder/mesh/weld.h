// Finds equal vertices. A *point* is a position as the mesh's topology sees it: vertices that differ only in their
// attributes or keys stand at one point.
#pragma once

#include "source.h"

typedef struct ml_weld {
    uint32_t* points;   // for each vertex, the first with its position
    uint32_t* vertices; // for each vertex, the first that equals it in everything; may be the same array
} ml_weld;

// The arrays are pushed on `arena`.
ML_PRIVATE bool ml_weld_source(ml_weld* weld, const ml_source* source, ml_arena* arena, ml_call* call);

// Its two steps.
ML_PRIVATE bool ml_weld_points(ml_weld* weld, const ml_source* source, ml_arena* arena, ml_call* call);
ML_PRIVATE bool ml_weld_vertices(ml_weld* weld, const ml_source* source, ml_arena* arena, ml_call* call);
