// Finds the layers of a mesh: surfaces of different materials that lie close over one another and face the same way,
// as a decal and its wall.
#pragma once

#include "weld.h"

// For each vertex that `weld` keeps, the distance in mesh units to the nearest such layer: positive if that is behind
// it, negative if it is in front, and 0 if there is none. Pushed on `arena`. NULL if that fails or there are no
// layers. The source must have materials.
ML_PRIVATE const float* ml_find_layer_gaps(const ml_source* source, const ml_weld* weld, ml_arena* arena);

// Of two gaps, the one to the nearer layer.
static inline float ml_nearer_gap(float a, float b) {
    return a == 0 || (b != 0 && fabsf(b) < fabsf(a)) ? b : a;
}
