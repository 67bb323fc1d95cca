// The texture deviation along a segment, from the edges that it crosses in UV space. It is an estimate that steers
// simplification, many times cheaper than the proof of texture_bound.h, and exact inside an island.
#pragma once

#include "textured_surface.h"

typedef struct ml_textured_point {
    ml_vec position;
    ml_uv uv;
} ml_textured_point;

// Squared, and leaving out the start. `*triangle` is the surface's under `from`, and becomes the one under `to`. It
// stops early past `enough`.
ML_PRIVATE float ml_walk_texture(const ml_textured_surface* surface, uint32_t* triangle, ml_textured_point from,
                                 ml_textured_point to, float enough);
