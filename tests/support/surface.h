// Facts about triangles, found with no help from the library. Positions are three packed floats a vertex.
#pragma once

#include <stddef.h>
#include <stdint.h>

// The edges, by position, that are not run along as often one way as the other. A closed surface has none, and a hole,
// an overlap or a flipped triangle in it makes some.
size_t count_open_edges(const void* positions, const uint32_t* indices, size_t triangle_count);

// The edges, by position, that more than two triangles have.
size_t count_crowded_edges(const void* positions, const uint32_t* indices, size_t triangle_count);

double surface_area(const void* positions, const uint32_t* indices, size_t triangle_count);
