// Closes the seams whose two sides differ only by rounding, as between patches that were exported one by one. Left
// alone, each side would simplify as an open border, and the two would part.
#pragma once

#include "weld.h"

// As ml_weld_source, after moving points of open edges onto others within the mesh's `seam_tolerance`. If any moves,
// the source's positions become a copy on the call's scratch arena.
ML_PRIVATE bool ml_weld_and_close_seams(ml_weld* weld, ml_source* source, ml_arena* arena, ml_call* call);
