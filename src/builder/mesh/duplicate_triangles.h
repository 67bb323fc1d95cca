// Triangles that repeat another: the same points, the same way round, and the same material.
#pragma once

#include "patch.h"

// Sets the three corners of each duplicate that can go to one point, and returns whether there was any. Of a triangle
// with many copies, one stays. A few copies go a whole sheet at a time, and only if that opens no edge away from the
// patch's own rim.
ML_PRIVATE bool ml_remove_duplicates(uint32_t* corners, const ml_patch* patch, const uint32_t* twins, ml_arena* arena);
