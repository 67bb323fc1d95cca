// Capsules: all points within a radius of a segment. They fit long slivers that lie askew, where boxes do not.
#pragma once

#include "simd.h"

typedef struct ml_capsule {
    ml_vec start, along; // the segment runs from `start` to `start + along`
    float radius;        // negative if it is empty
} ml_capsule;

typedef struct ml_capsule4 {
    float start[3][4], along[3][4], radius[4];
} ml_capsule4;

// Holds up to 12 balls; those with a negative radius are left out. `direction` is that of the segment.
static inline ml_capsule ml_fit_capsule(const ml_vec* centers, const float* radii, uint32_t count, ml_vec direction) {
    ml_capsule capsule = {{0, 0, 0}, {0, 0, 0}, -1};
    ml_vec axis = ml_normalize(direction), low = {FLT_MAX, FLT_MAX, FLT_MAX}, high = ml_scale(low, -1);
    float first = FLT_MAX, last = -FLT_MAX;
    for (uint32_t i = 0; i < count; ++i) {
        float height = ml_dot(centers[i], axis);
        if (radii[i] < 0)
            continue;
        first = ml_minf(first, height);
        last = ml_maxf(last, height);
        low = ml_lower(low, ml_add_scaled(centers[i], axis, -height));
        high = ml_upper(high, ml_add_scaled(centers[i], axis, -height));
    }
    if (first > last)
        return capsule;
    ml_vec middle = ml_lerp(low, high, 0.5f);
    for (uint32_t i = 0; i < count; ++i) {
        ml_vec beside = ml_sub(ml_add_scaled(centers[i], axis, -ml_dot(centers[i], axis)), middle);
        capsule.radius = radii[i] < 0 ? capsule.radius : ml_maxf(capsule.radius, ml_length(beside) + radii[i]);
    }
    capsule.start = ml_add_scaled(middle, axis, first);
    capsule.along = ml_scale(axis, last - first);
    return capsule;
}

// Adds a segment's direction to a sum of them, whichever way round agrees with it.
static inline ml_vec ml_add_direction(ml_vec sum, ml_vec direction) {
    return ml_add_scaled(sum, direction, ml_dot(sum, direction) < 0 ? -1.0f : 1.0f);
}

static inline void ml_set_capsule(ml_capsule4* four, uint32_t lane, ml_capsule capsule) {
    for (uint32_t axis = 0; axis < 3; ++axis) {
        four->start[axis][lane] = ml_component(capsule.start, axis);
        four->along[axis][lane] = ml_component(capsule.along, axis);
    }
    four->radius[lane] = capsule.radius;
}

static inline ml_capsule ml_merge_capsules(const ml_capsule4* four) {
    ml_vec ends[8], direction = {0, 0, 0};
    float radii[8];
    for (uint32_t i = 0; i < 4; ++i) {
        ml_vec along = ml_make_vec(four->along[0][i], four->along[1][i], four->along[2][i]);
        ends[i] = ml_make_vec(four->start[0][i], four->start[1][i], four->start[2][i]);
        ends[i + 4] = ml_add(ends[i], along);
        radii[i] = radii[i + 4] = four->radius[i];
        direction = ml_add_direction(direction, along);
    }
    return ml_fit_capsule(ends, radii, 8, direction);
}

// Squared, and 0 inside.
static inline ml_f4 ml_capsule_distance4(const ml_capsule4* four, ml_vec point) {
    ml_vec4 start = ml_make_vec4(ml_load4(four->start[0]), ml_load4(four->start[1]), ml_load4(four->start[2]));
    ml_vec4 along = ml_make_vec4(ml_load4(four->along[0]), ml_load4(four->along[1]), ml_load4(four->along[2]));
    ml_vec4 offset = ml_sub_vec4(ml_splat_vec4(point), start);
    ml_f4 zero = ml_splat4(0),
          share = ml_div4(ml_dot4(offset, along), ml_max4(ml_dot4(along, along), ml_splat4(1e-30f)));
    offset = ml_sub_vec4(offset, ml_scale_vec4(along, ml_min4(ml_max4(share, zero), ml_splat4(1))));
    ml_f4 gap = ml_max4(ml_sub4(ml_sqrt4(ml_dot4(offset, offset)), ml_load4(four->radius)), zero);
    return ml_mul4(gap, gap);
}
