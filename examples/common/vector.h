// Vectors of doubles, for the pictures that are drawn on the CPU.
#pragma once

#include <math.h>

typedef struct vector {
    double x, y, z;
} vector;

static inline vector load_vector(const float* xyz) {
    return (vector){xyz[0], xyz[1], xyz[2]};
}

static inline vector add_scaled(vector a, vector b, double factor) {
    return (vector){a.x + b.x * factor, a.y + b.y * factor, a.z + b.z * factor};
}

static inline double dot(vector a, vector b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline vector cross(vector a, vector b) {
    return (vector){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

// Zero stays zero.
static inline vector normalize(vector v) {
    return add_scaled((vector){0, 0, 0}, v, dot(v, v) > 0 ? 1 / sqrt(dot(v, v)) : 0);
}
