// What decimation steers by: a reference, and a few of its points.
#pragma once

#include "../error/reference.h"
#include "collapse_mesh.h"

// Its samples are the points of the reference that are likeliest to end up farthest from a simplified patch.
// `reach` is how far the reference is from the patch at most, in its space.
ML_PRIVATE bool ml_choose_error_samples(ml_error_samples* error_samples, ml_reference* reference,
                                        ml_triangle_bvh* input, float reach, ml_arena* arena);
