// Fits normals, tangents and colours to the surface that was simplified, by least squares over the whole area of each
// triangle. A value picked up at the vertex itself would light a wide face like the thin bevel beside it.
#pragma once

#include "../collapse/collapse_mesh.h"

// Gives each wedge that may change its fitted value, and joins wedges that come out alike. `input` is the patch as it
// came, and `pixel` the error at which the result will be drawn, in its space. False if the arena fails.
ML_PRIVATE bool ml_fit_attributes(ml_collapse_mesh* mesh, const ml_triangle_bvh* input, float pixel, ml_arena* arena);
