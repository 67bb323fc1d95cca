// The two-sided Hausdorff distance between a simplified patch and its reference, and which part of the reference
// corresponds to each of the patch's meshlets.
#pragma once

#include "error.h"
#include "reference.h"

// A piece of a reference triangle, and the simplified triangle that it is near.
typedef struct ml_matched_fragment {
    ml_polygon polygon;
    uint32_t triangle, owner, share;
} ml_matched_fragment;

typedef struct ml_support {
    uint32_t triangle, owner;
} ml_support;

typedef struct ml_hausdorff {
    ml_reference* reference;
    ml_triangle_bvh* simplified; // no twins lead from one material to another
    const ml_patch* patch;       // the same triangles
    const uint32_t* twins;       // across materials too
    const float* piece_widths;   // for each of them; NULL if the mesh has one material
    const uint32_t* numbers;     // for each triangle of the patch before, a simplified one nearby
    const uint32_t* meshlets;    // for each simplified triangle; NULL if nothing is passed on

    const uint32_t* order; // with `meshlets`: the simplified triangles, meshlet by meshlet

    float distance; // the bound so far, in the patch's space, without the reference's own error

    uint32_t* owners; // for each reference triangle that goes on whole, its simplified triangle; else MESHLOD_NONE
    uint32_t* reference_hint; // for each simplified triangle, a reference triangle nearby, or MESHLOD_NONE
    ml_matched_fragment* fragments;
    uint32_t fragment_count, fragment_capacity;
    uint32_t* holders; // for each reference triangle, a meshlet that is known to get it
    ml_support* supports;
    uint32_t support_count, support_capacity;
} ml_hausdorff;

// The members before `distance` are set by the caller. Distances below `floor` are not told apart.
ML_PRIVATE bool ml_bound_from_reference(ml_hausdorff* hausdorff, float floor, ml_arena* arena);

// The other way, afterwards.
ML_PRIVATE bool ml_bound_to_reference(ml_hausdorff* hausdorff, float floor, ml_arena* arena);

// After that, notes that a simplified triangle lies on these triangles of the reference, so that its meshlet gets them.
ML_PRIVATE void ml_record_supports(ml_hausdorff* hausdorff, uint32_t triangle, const uint32_t* faces, uint32_t count,
                                   ml_arena* arena);

// Proves something of the simplified triangles from `begin` to `end`, counted in `order`, and returns its squared
// bound. It may record supports and set those triangles' hints, and must leave all else that `hausdorff` points to as
// it is.
typedef float ml_partial_proof(ml_hausdorff* hausdorff, const void* user, uint32_t begin, uint32_t end,
                               ml_arena* arena);

// Runs a proof over all the simplified triangles, and returns the largest bound. Against a large reference it runs in
// parts, which idle threads may take. The parts depend on the sizes alone, and so does the result.
ML_PRIVATE float ml_prove_in_parts(ml_hausdorff* hausdorff, ml_partial_proof* proof, const void* user, ml_arena* arena);

// Gives each cluster of the batch its correspondence. `slots` is each simplified triangle's place in its cluster.
ML_PRIVATE bool ml_store_correspondences(const ml_batch* batch, const ml_hausdorff* hausdorff, const uint8_t* slots,
                                         const ml_space* space, ml_allocator allocator, ml_arena* arena);
