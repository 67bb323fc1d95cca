// What a patch is measured against: the duties of its drafts, gathered into one surface in the patch's space.
#pragma once

#include "../cluster/correspondence.h"
#include "directed_hausdorff.h"

// A shard whose triangle the patch does not have whole.
typedef struct ml_part {
    ml_polygon polygon;
    uint32_t triangle; // of the reference
    uint32_t keeper;
    uint32_t share;
} ml_part;

typedef struct ml_reference {
    // Every triangle that the patch has any of. All of it is near the source, so all of it can bound the distance from
    // the patch; but the patch need only come near the whole triangles and the parts.
    ml_surface surface;
    uint8_t* is_whole;
    uint32_t* keepers;  // for each triangle, the patch's triangle that it is near
    ml_charge* charges; // for each triangle, where it came from; NULL for a patch that has no drafts
    ml_part* parts;
    uint32_t part_count;

    float error;       // in mesh units: how far the reference itself may be from the source
    float least_error; // in mesh units: the most that any of the duties asks for
    float extent;      // its largest coordinate, which sets the rounding error
} ml_reference;

// The patch itself. `drafts` are those that it was gathered from, or NULL.
ML_PRIVATE bool ml_refer_to_patch(ml_reference* reference, const ml_surface* input, ml_draft* const* drafts,
                                  uint32_t draft_count, ml_arena* arena);

// `all_drafts` is indexed by ml_draft::index.
ML_PRIVATE bool ml_gather_reference(ml_reference* reference, const ml_surface* input, const ml_space* space,
                                    ml_draft* const* drafts, uint32_t draft_count, ml_draft* const* all_drafts,
                                    const ml_stock* stock, ml_arena* arena);
