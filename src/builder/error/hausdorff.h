// Measures a simplified patch against its reference, and passes the reference on to the patch's meshlets.
#pragma once

#include "reference.h"

// A piece of a reference triangle, and the simplified triangle that it is near.
typedef struct ml_bequest {
    ml_polygon polygon;
    uint32_t triangle, keeper, share;
} ml_bequest;

typedef struct ml_support {
    uint32_t triangle, keeper;
} ml_support;

typedef struct ml_gauge {
    ml_reference* reference;
    ml_surface* simplified;
    const uint32_t* numbers;  // for each triangle of the patch before, a simplified one nearby
    const uint32_t* meshlets; // for each simplified triangle; NULL if nothing is passed on

    const uint32_t* order; // with `meshlets`: the simplified triangles, meshlet by meshlet

    float distance; // the bound so far, in the patch's space, without the reference's own error

    uint32_t* keepers; // for each reference triangle that goes on whole, its simplified triangle; else MESHLOD_NONE
    uint32_t* beneath; // for each simplified triangle, a reference triangle nearby, or MESHLOD_NONE
    ml_bequest* bequests;
    uint32_t bequest_count, bequest_capacity;
    ml_support* supports;
    uint32_t support_count, support_capacity;
} ml_gauge;

// The first five members are set by the caller. Distances below `floor` are not told apart.
ML_PRIVATE bool ml_gauge_from_reference(ml_gauge* gauge, float floor, ml_arena* arena);

// The other way, afterwards.
ML_PRIVATE bool ml_gauge_to_reference(ml_gauge* gauge, float floor, ml_arena* arena);

// What rounding may hide from the bound, in the patch's space.
ML_PRIVATE float ml_rounding_allowance(float extent);

// Gives each draft of the batch its duty. `slots` is each simplified triangle's place in its draft.
ML_PRIVATE bool ml_hand_on_duties(const ml_batch* batch, const ml_gauge* gauge, const uint8_t* slots,
                                  const ml_space* space, ml_allocator allocator, ml_arena* arena);
