// Splits a polygon into triangles that stay inside it, even where it is concave.
#pragma once

#include <stddef.h>
#include <stdint.h>

// `corners` are `count` indices into `positions`, at least three. It writes `count - 2` triangles, as numbers of
// corners, with the polygon's winding. A convex quad is split from its first corner to its third.
void triangulate(uint32_t* triangles, const uint32_t* corners, uint32_t count, const double* positions);
