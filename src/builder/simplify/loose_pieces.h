// Spreads the small loose pieces that simplification left, such as far leaves, evenly through the source. They were
// chosen one by one, which leaves gaps, and in a volume a tenth less error is worth over a quarter of the triangles.
#pragma once

#include "point_moves.h"

// Moves whole pieces that have no locked point and are smaller than the error. Their points and vertices become new
// ones in place. False if most of the patch is no such pieces, so that none moved, or if the arena fails.
ML_PRIVATE bool ml_spread_loose_pieces(ml_patch* simplified, const ml_move_job* job, ml_arena* arena);
