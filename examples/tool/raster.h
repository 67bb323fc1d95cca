// A small rasterizer. It finds the triangle that each sample sees, and leaves the shading to its caller.
#pragma once

#include <math.h>
#include <stdbool.h>

#include "surface.h"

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

// In its space x is right, y is down and z is ahead.
typedef struct camera {
    vector eye, right, down, ahead;
    double focal_length;    // in samples
    uint32_t width, height; // in samples
} camera;

static inline vector rotate_to_camera(const camera* view, vector v) {
    return (vector){dot(v, view->right), dot(v, view->down), dot(v, view->ahead)};
}

static inline vector sample_ray(const camera* view, uint32_t x, uint32_t y) {
    return (vector){x + 0.5 - view->width / 2.0, y + 0.5 - view->height / 2.0, view->focal_length};
}

// A triangle in camera space. A ray's dot products with `planes`, which pass through the eye and an edge each, are in
// proportion to the weights of the corners where it hits (Olano and Greer, 1997). So nothing needs clipping.
typedef struct seen_triangle {
    vector corners[3], planes[3];
    double volume; // of the eye and the triangle, times 6; never negative
} seen_triangle;

seen_triangle see_triangle(const camera* view, const surface* mesh, uint32_t triangle);

// For each sample, rows from the top, the nearest triangle or MESHLOD_NONE. Both faces show. Free it with free.
uint32_t* rasterize(const camera* view, const surface* mesh);
