// Keeps a crown's coverage as its leaves go: the leaves that are left grow by the area that was lost.
#pragma once

#include "../mesh/patch.h"

// A leaf is a roughly flat piece with no locked point. Those of `simplified` get new points and vertices, in place.
ML_PRIVATE bool ml_preserve_area(ml_patch* simplified, const ml_patch* before, const ml_space* space, ml_arena* arena);
