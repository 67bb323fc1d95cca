// Turns a collapse mesh back into a patch, with a vertex for each combination of wedges that a corner has.
#pragma once

#include "../collapse/collapse_mesh.h"

// The result has the live triangles in their order, and is pushed on `arena`. `numbers` gets, for each triangle of the
// input, one of them nearby. `input` and `pixel` are as for ml_fit_attributes.
ML_PRIVATE bool ml_extract_patch(ml_patch* patch, uint32_t* numbers, ml_collapse_mesh* mesh,
                                 const ml_triangle_bvh* input, float pixel, const ml_space* space,
                                 const ml_vertex_pool* pool, ml_arena* arena);
