// Keeps a decal in front of its wall, and an inner shell behind the outer one. The two may be in different groups and
// be drawn at different levels, so neither can follow the other. Each stays on its own side of the gap that lies
// between them in the source, and then any cut has them in order.
#pragma once

#include "point_moves.h"

// `input` is the patch that was simplified, and `gaps` are those of ml_find_layer_gaps. The points that move, and their
// vertices, become new ones in place. False if the arena fails.
ML_PRIVATE bool ml_keep_layer_order(ml_patch* simplified, const ml_move_job* job, const ml_patch* input,
                                    const ml_vertex_pool* pool, const float* gaps, ml_arena* arena);
