// The reference surface that a patch is measured against: the source triangles that correspond to its clusters,
// gathered in the patch's space.
#pragma once

#include "../cluster/correspondence.h"
#include "directed_hausdorff.h"
#include "source_scales.h"
#include "textured_surface.h"

// A fragment whose triangle the patch does not have whole.
typedef struct ml_reference_fragment {
    ml_polygon polygon;
    uint32_t triangle; // of the reference
    uint32_t owner;
    uint32_t share;
} ml_reference_fragment;

typedef struct ml_reference {
    // Every triangle that the patch has any of. All of it is near the source, so all of it can bound the distance from
    // the patch; but the patch need only come near the whole triangles and the fragments.
    ml_triangle_bvh surface;
    const uint16_t* materials;     // no twins lead from one to another
    const float* piece_widths;     // for each triangle; NULL if the mesh has one material
    ml_textured_surface* textures; // the same triangles, at the place of each attribute that is a UV set
    const float* uv_densities;     // as in ml_source_scales
    float unit;                    // of the patch's space
    uint8_t* is_whole;
    uint32_t* owners;      // for each triangle, the patch's triangle that it is near
    ml_triangle_ref* refs; // for each triangle, where it came from; NULL for a patch that has no clusters
    ml_reference_fragment* fragments;
    uint32_t fragment_count;

    float error;       // in mesh units: how far the reference itself may be from the source
    float total_error; // the same, for its textures and materials too
    float least_error; // in mesh units: the most that any of the correspondences asks for
    float extent;      // its largest coordinate, which sets the rounding error
} ml_reference;

// A patch, and where it came from.
typedef struct ml_reference_input {
    const ml_patch* patch;
    const ml_triangle_bvh* surface; // the patch in its own space
    const ml_space* space;
    ml_cluster* const* clusters; // those that it was gathered from, or NULL
    uint32_t cluster_count;
    ml_cluster* const* all_clusters; // by ml_cluster::index
    const ml_vertex_pool* pool;
    const ml_source_scales* scales;
} ml_reference_input;

// The source that corresponds to the patch's clusters, or the patch itself if it is source.
ML_PRIVATE bool ml_gather_reference(ml_reference* reference, const ml_reference_input* input, ml_arena* arena);

// The patch itself, standing in for the source.
ML_PRIVATE bool ml_refer_to_patch(ml_reference* reference, const ml_reference_input* input, ml_arena* arena);
