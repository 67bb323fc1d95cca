// Comparisons of stored spheres, in doubles, so that their own rounding does not count.
#pragma once

#include "vector.h"

static inline double ml_center_distance(meshlod_sphere a, meshlod_sphere b) {
    double x = (double)a.x - (double)b.x, y = (double)a.y - (double)b.y, z = (double)a.z - (double)b.z;
    return sqrt(x * x + y * y + z * z);
}

// False if either has a NaN.
static inline bool ml_sphere_holds(meshlod_sphere outer, meshlod_sphere inner) {
    return ml_center_distance(outer, inner) + (double)inner.radius <= (double)outer.radius;
}

static inline bool ml_sphere_holds_point(meshlod_sphere sphere, ml_vec point) {
    meshlod_sphere dot = {point.x, point.y, point.z, 0};
    return ml_sphere_holds(sphere, dot);
}
