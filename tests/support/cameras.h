// Cameras and transforms of every convention, known by their parameters in doubles, so that tests can say what is
// visible with no help from the library or from the matrices that it is given.
#pragma once

#include <math.h>
#include <stdbool.h>

#include "api.h"
#include "random.h"

typedef struct point {
    double x, y, z;
} point;

static inline point point_difference(point a, point b) {
    return (point){a.x - b.x, a.y - b.y, a.z - b.z};
}

static inline point point_cross(point a, point b) {
    return (point){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static inline double point_dot(point a, point b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline double point_length(point a) {
    return sqrt(point_dot(a, a));
}

typedef struct test_camera {
    point eye, right, up, forward;
    double left_edge, right_edge, bottom_edge, top_edge; // at a depth of 1, if it is a perspective camera
    double near_depth, far_depth;                        // the far one may be INFINITY
    uint32_t width, height;
    bool orthographic, looks_along_minus_z, reversed_depth, signed_depth, y_down, premultiplied;
    uint32_t matrix_order;
    float view[16], projection[16]; // room for describe_camera
} test_camera;

// Y is up, with 1920 by 1080 pixels and 60 degrees from bottom to top.
test_camera look_at(point eye, point target);

// Of any convention. It stands from inside the sphere to far off, and mostly sees some of it.
test_camera random_camera(rng* random, point center, double radius);

// The camera as the library takes it. The result points into `camera`.
meshlod_camera describe_camera(test_camera* camera);

// The most pixels that a unit covers at a depth of 1.
double camera_pixels(const test_camera* camera);

// A world point in pixels from the viewport's bottom left, with its depth as z.
point project_point(const test_camera* camera, point world);

// How far a point lies outside the plane of the frustum that it is farthest outside of; negative inside.
double distance_outside(const test_camera* camera, point world);

// With its translation in floats 12 to 14.
typedef struct test_transform {
    float floats[16];
    double stretch; // the largest
    bool mirrored;
} test_transform;

// Rigid, scaled, sheared, mirrored or nearly flat, and moved by up to a few times `reach` after scaling.
test_transform random_transform(rng* random, double reach);

point transform_point(const test_transform* transform, point p);
