// Keeps the coverage of leaves, hairs, wires and railings. Distance alone cannot see them fade, since each one that
// goes is near another. So those that stay grow, until the patch blocks as much light as its source (after Cook and
// others, "Stochastic simplification of aggregate detail", 2007). Only what is thinner than the error grows.
#pragma once

#include "point_moves.h"

// The points that move, and their vertices, become new ones in place and keep their attributes. False if the arena
// fails.
ML_PRIVATE bool ml_grow_thin_parts(ml_patch* simplified, const ml_move_job* job, ml_arena* arena);
