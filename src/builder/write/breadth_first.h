// Numbers a meshlet's vertices so that the three of each triangle are close together, and their indices short.
#pragma once

#include "../../packed/layout.h"

typedef struct ml_meshlet_order {
    uint8_t vertices[MESHLOD_MAX_MESHLET_VERTICES];    // the old index of each
    uint32_t triangles[MESHLOD_MAX_MESHLET_TRIANGLES]; // each with its lowest corner first, and sorted by that
} ml_meshlet_order;

// `leaders[v]` is the lowest of the vertices that must be numbered together with v, such as those at its position.
ML_PRIVATE void ml_order_breadth_first(ml_meshlet_order* order, const uint32_t* triangles, uint32_t triangle_count,
                                       const uint8_t* leaders, uint32_t vertex_count);
