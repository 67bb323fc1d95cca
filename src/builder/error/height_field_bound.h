// A quick proof that a triangle lies near a finer surface, for the usual case: the surface passes over the whole
// triangle as one sheet, with no rim and no fold, and stays within the limit of its plane.
#pragma once

#include "directed_hausdorff.h"

typedef struct ml_height_field_walker {
    uint32_t* visits; // for each of the surface's triangles, the last walk that reached it
    uint32_t* faces;  // those that the last triangle was found near
    uint32_t face_count;
    uint32_t walk;
} ml_height_field_walker;

ML_PRIVATE bool ml_make_height_field_walker(ml_height_field_walker* walker, const ml_triangle_bvh* surface,
                                            ml_arena* arena);

// Takes a triangle into the bound, by that proof if it holds and by ml_bound_polygon if not.
ML_PRIVATE void ml_bound_triangle(ml_directed_hausdorff* bound, ml_height_field_walker* walker,
                                  const ml_polygon* triangle, uint32_t near_triangle);
