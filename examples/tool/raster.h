// A small rasterizer. It finds the triangle that each sample sees, and leaves the shading to its caller.
#pragma once

#include <stdbool.h>

#include "../common/vector.h"
#include "surface.h"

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
