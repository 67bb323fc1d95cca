// Three-float vectors.
#pragma once

#include <float.h>
#include <math.h>

#include "../api/hierarchy.h"
#include "base.h"

typedef meshlod_float3 ml_vec;

static inline float ml_minf(float a, float b) {
    return a < b ? a : b;
}

static inline float ml_maxf(float a, float b) {
    return a > b ? a : b;
}

// NaN gives `low`.
static inline float ml_clampf(float value, float low, float high) {
    return ml_minf(ml_maxf(value, low), high);
}

static inline ml_vec ml_make_vec(float x, float y, float z) {
    ml_vec v = {x, y, z};
    return v;
}

static inline ml_vec ml_load_vec(const void* floats) {
    ml_vec v;
    memcpy(&v, floats, sizeof(v));
    return v;
}

static inline ml_vec ml_center(meshlod_sphere sphere) {
    return ml_make_vec(sphere.x, sphere.y, sphere.z);
}

static inline float ml_component(ml_vec v, uint32_t axis) {
    return axis == 0 ? v.x : axis == 1 ? v.y : v.z;
}

static inline bool ml_equal(ml_vec a, ml_vec b) {
    return a.x == b.x && a.y == b.y && a.z == b.z;
}

static inline ml_vec ml_add(ml_vec a, ml_vec b) {
    return ml_make_vec(a.x + b.x, a.y + b.y, a.z + b.z);
}

static inline ml_vec ml_sub(ml_vec a, ml_vec b) {
    return ml_make_vec(a.x - b.x, a.y - b.y, a.z - b.z);
}

static inline ml_vec ml_scale(ml_vec v, float factor) {
    return ml_make_vec(v.x * factor, v.y * factor, v.z * factor);
}

static inline ml_vec ml_add_scaled(ml_vec a, ml_vec b, float factor) {
    return ml_add(a, ml_scale(b, factor));
}

static inline ml_vec ml_lerp(ml_vec a, ml_vec b, float t) {
    return ml_add_scaled(a, ml_sub(b, a), t);
}

static inline ml_vec ml_lower(ml_vec a, ml_vec b) {
    return ml_make_vec(ml_minf(a.x, b.x), ml_minf(a.y, b.y), ml_minf(a.z, b.z));
}

static inline ml_vec ml_upper(ml_vec a, ml_vec b) {
    return ml_make_vec(ml_maxf(a.x, b.x), ml_maxf(a.y, b.y), ml_maxf(a.z, b.z));
}

static inline float ml_dot(ml_vec a, ml_vec b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline ml_vec ml_cross(ml_vec a, ml_vec b) {
    return ml_make_vec(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
}

static inline float ml_length(ml_vec v) {
    return sqrtf(ml_dot(v, v));
}

static inline float ml_distance_squared(ml_vec a, ml_vec b) {
    return ml_dot(ml_sub(a, b), ml_sub(a, b));
}

// Zero for a vector too short to have a direction.
static inline ml_vec ml_normalize(ml_vec v) {
    float squared = ml_dot(v, v);
    return ml_scale(v, squared > FLT_MIN ? 1 / sqrtf(squared) : 0);
}

// As long as twice the area.
static inline ml_vec ml_face_normal(ml_vec a, ml_vec b, ml_vec c) {
    return ml_cross(ml_sub(b, a), ml_sub(c, a));
}

static inline ml_vec ml_centroid(ml_vec a, ml_vec b, ml_vec c) {
    return ml_scale(ml_add(ml_add(a, b), c), 1.0f / 3);
}

// The least float that is no less than `value`.
static inline float ml_round_up(double value) {
    float rounded = (float)value;
    return (double)rounded < value ? nextafterf(rounded, FLT_MAX) : rounded;
}
