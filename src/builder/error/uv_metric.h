// How a difference in UV turns into a distance along a triangle.
#pragma once

#include "../../core/vector.h"

// Where a texture is stretched to more than this many times its material's mean, and where UVs have no area at all, a
// step in UV counts as if it were stretched only so far. Without the limit, a difference far smaller than a texel
// would count as the length of the triangle.
#define ML_MAX_UV_STRETCH 4.0f

typedef struct ml_uv {
    float u, v;
} ml_uv;

// The move along a triangle's plane for a step of 1 in u, and in v.
typedef struct ml_uv_frame {
    ml_vec u, v;
    bool is_exact; // it is the inverse of the triangle's own mapping, and has not been limited
} ml_uv_frame;

static inline ml_uv ml_make_uv(float u, float v) {
    ml_uv uv = {u, v};
    return uv;
}

static inline ml_uv ml_sub_uv(ml_uv a, ml_uv b) {
    return ml_make_uv(a.u - b.u, a.v - b.v);
}

// Twice the signed area between two steps.
static inline float ml_cross_uv(ml_uv a, ml_uv b) {
    return a.u * b.v - a.v * b.u;
}

// For a triangle with these two edges from its first corner. `density` is its material's UV length for a length of 1.
ML_PRIVATE ml_uv_frame ml_make_uv_frame(ml_vec first, ml_vec second, ml_uv first_uv, ml_uv second_uv, float density);

// Gives m, for which a step (u, v) is as long as the vector (m[0] u + m[1] v, m[2] v), times `weight`.
ML_PRIVATE void ml_factor_uv_metric(float m[3], const ml_uv_frame* frame, float weight);
