// Simplification by meshoptimizer, for the fast preset.
#pragma once

#include "../collapse/decimate.h"

// Simplifies with no new vertex, and gives the estimated error in the patch's space. False if the arena fails, or if
// the result would miss the goal, lose a material or a border, or cross a seam: meshoptimizer promises none of these.
ML_PRIVATE bool ml_simplify_with_meshopt(ml_patch* simplified, float* error, const ml_patch* patch,
                                         const ml_vec* points, const ml_decimation_goal* goal,
                                         const ml_vertex_pool* pool, ml_arena* arena);
