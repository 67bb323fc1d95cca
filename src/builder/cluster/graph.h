// The graph of which meshlets touch.
#pragma once

#include "../../api/stages.h"
#include "../../core/arena.h"

// Meshlet m stands on the points ids[offsets[m]] up to ids[offsets[m + 1]], where one may come several times. Points
// that no other meshlet has may be left out.
typedef struct ml_footprints {
    uint32_t count;
    uint32_t* offsets;
    uint32_t* ids;
} ml_footprints;

// Fills all but `triangle_counts` and `bounds`, which it only makes room for. False if either arena fails.
ML_PRIVATE bool ml_link_meshlets(meshlod_graph* graph, const ml_footprints* footprints, ml_arena* storage,
                                 ml_arena* scratch);

// The graph among some of its meshlets, which are numbered as they are listed.
ML_PRIVATE bool ml_extract_graph(meshlod_graph* part, const meshlod_graph* graph, const uint32_t* meshlets,
                                 uint32_t count, ml_arena* arena);
