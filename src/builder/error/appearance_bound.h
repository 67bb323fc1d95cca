// What is proved of a simplified patch beyond its shape: that its textures have not slid, nor its materials' borders.
#pragma once

#include "hausdorff.h"

// Call it after ml_bound_to_reference. Returns the bound in mesh units, with each UV set's weight and the reference's
// own error in it. Below `known` it is not made tight. If the arena fails, it means nothing.
ML_PRIVATE float ml_bound_appearance(ml_hausdorff* hausdorff, const ml_reference_input* input, float known,
                                     ml_arena* arena);
