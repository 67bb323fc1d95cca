// Turns a collapse mesh back into a patch, with attributes for the vertices that moved.
#pragma once

#include "collapse_mesh.h"

// `input` is the collapse mesh's patch as it was. The result has the live triangles in their order; `numbers` gets, for
// each triangle of the input, one of them nearby. The result is pushed on `arena`.
ML_PRIVATE bool ml_extract_patch(ml_patch* patch, uint32_t* numbers, ml_collapse_mesh* mesh,
                                 const ml_triangle_bvh* input, const ml_space* space, const ml_vertex_pool* pool,
                                 ml_arena* arena);
