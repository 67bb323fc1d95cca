// Turns reshaped clay back into a patch, with attributes for the vertices that moved.
#pragma once

#include "collapse_mesh.h"

// `input` is the clay's patch as it was. The result has the live triangles in their order; `numbers` gets, for each
// triangle of the input, one of them nearby. The result is pushed on `arena`.
ML_PRIVATE bool ml_harvest_clay(ml_patch* patch, uint32_t* numbers, ml_clay* clay, const ml_surface* input,
                                const ml_space* space, const ml_stock* stock, ml_arena* arena);
