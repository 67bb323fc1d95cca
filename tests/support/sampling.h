// Distances between surfaces by dense sampling, in doubles, with no code in common with the library. Sampling can only
// fall short of the true distance, so a bound that it passes is wrong.
#pragma once

#include <stddef.h>

#include "cameras.h"

typedef struct soup_node soup_node;

// Triangles in a tree of boxes.
typedef struct soup {
    point (*triangles)[3];
    soup_node* nodes;
    size_t count;
} soup;

// Positions are three packed floats a vertex.
soup make_soup(const void* positions, const uint32_t* indices, size_t triangle_count);
void free_soup(soup* triangles);

// The farthest that a point of `from` was found to be from `to`: in units or, with an eye, over its distance to that.
// Each triangle gets a grid with about `density` steps to a mean edge of the finer surface, and its worst sample then
// climbs to the nearest peak.
double farthest_sample(const soup* from, const soup* to, const point* eye, int density);
