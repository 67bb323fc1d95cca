// Moves a primitive's vertices as a renderer does.
#pragma once

#include "primitive.h"

// `weights` is an array of JSON numbers, or NULL.
void apply_morph_weights(gltf_primitive* primitive, const json_t* weights);

// Leaves it in world space. A vertex with no weight moves by `unskinned`. False if a joint is out of range.
bool apply_skin(gltf_primitive* primitive, const affine* joints, size_t joint_count, const affine* unskinned);
