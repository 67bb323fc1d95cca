// What a merge does to the attributes round the point that goes.
#pragma once

#include "fan.h"

typedef struct ml_attribute_judge {
    float weights[MESHLOD_MAX_ATTRIBUTES]; // squared
    float caps[MESHLOD_MAX_ATTRIBUTES];    // the most that a difference counts as, in widths of its triangle, squared
    bool counts_any, counts_paint;         // paint is colours and plain attributes
    uint32_t normal_offset;                // of the first normal; MESHLOD_NONE if there is none
    float normal_weight;
} ml_attribute_judge;

ML_PRIVATE void ml_make_attribute_judge(ml_attribute_judge* judge, const ml_fast_mesh* mesh);

// Gives each triangle that stays its vertex at the target. Where its side has none there, it has to cross a seam.
// Returns the longest edge of any triangle that does, squared, or 0. Unless it may, it stops at the first.
ML_PRIVATE float ml_match_vertices(ml_fan* fan, const ml_fast_mesh* mesh, const ml_attribute_judge* judge,
                                   bool may_cross);

// How far the attributes stray, as a squared distance, once the fan has its vertices and its weights.
ML_PRIVATE float ml_fan_attribute_error(const ml_fan* fan, const ml_fast_mesh* mesh, const ml_attribute_judge* judge);
