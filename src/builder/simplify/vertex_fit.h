// Moves the collapse mesh's free points so that the largest distance to a sample shrinks.
#pragma once

#include "../collapse/collapse_mesh.h"

// Returns an estimate of that distance afterwards, or a negative number if the arena fails.
ML_PRIVATE float ml_fit_vertices(ml_collapse_mesh* mesh, float distance, ml_arena* arena);
