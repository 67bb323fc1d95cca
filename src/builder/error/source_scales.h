// Two facts about the whole source that the bounds on textures and materials rest on.
#pragma once

#include "../mesh/patch.h"
#include "../mesh/vertex_pool.h"

// In a patch's space: wider than any distance in it, with a square that a search can still beat.
#define ML_WIDEST_PIECE 1e6f

typedef struct ml_source_scales {
    // For each material, and within it for each attribute: the length of its triangles' edges in UV over their length
    // in space. NULL if the mesh has no UVs.
    float* uv_densities;
    // For each vertex, the width of the widest piece that it is in. A piece is triangles of one material that hang
    // together, and its width is the diameter of a disc of its area or, if less, of a cylinder round it along one of
    // the axes. NULL if the mesh has one material.
    float* piece_widths;
    const float* layer_gaps; // left NULL here; a build sets it by ml_find_layer_gaps
} ml_source_scales;

// The arrays are pushed on `arena`; false if it fails.
ML_PRIVATE bool ml_find_source_scales(ml_source_scales* scales, const ml_source* source, const ml_weld* weld,
                                      ml_arena* arena);

// For each triangle of a patch, the width of its piece in the patch's space. NULL if the mesh has one material, or if
// the arena fails.
ML_PRIVATE float* ml_patch_piece_widths(const ml_patch* patch, const ml_vertex_pool* pool,
                                        const ml_source_scales* scales, const ml_space* space, ml_arena* arena);
