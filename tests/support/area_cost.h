// The surface area cost of tracing meshlets as cluster structures, found with no help from the library.
#pragma once

#include "api.h"

// The boxes that a random ray through the whole meets, in a binary tree with a triangle to a leaf. Each split is the
// best of a sweep along each axis.
typedef struct area_costs {
    double by_meshlet; // a tree for each meshlet, under a tree over them
    double unbound;    // one tree over all the triangles, as an ordinary bottom-level structure has
} area_costs;

// Of the coarsest cut within `error`.
area_costs measure_area_costs(const meshlod_hierarchy* hierarchy, float error);
