// Merging one point into a neighbour: whether it may, what it costs, and doing it. Costs are squared distances.
#pragma once

#include "attribute_error.h"

typedef struct ml_point_merger {
    ml_fast_mesh* mesh;
    ml_attribute_judge judge;
    ml_fan fan;
    uint32_t mark;  // above all points' marks
    bool may_fold;  // nothing else is left, so a triangle may turn over, at the cost of the move's length
    float most_length_cost; // a tie-break must not keep a flat area from meeting a small error limit
} ml_point_merger;

typedef struct ml_merge_cost {
    float rank; // what orders merges: both of the errors, and penalties; FLT_MAX if it is forbidden
    float distance, attributes;
    meshlod_stall stall; // what forbids it
} ml_merge_cost;

#define ML_FAST_LENGTH_COST 1e-8f // breaks ties on a plane in favour of short edges
#define ML_FAST_ROUNDING 2.5e-7f  // in a quadric's value on a plane, as a share of the move, squared

// What the quadrics of a point say of a step from it. It is no more than the full cost.
ML_INLINE float ml_estimate_step(const ml_point_merger* merger, uint32_t point, ml_vec step) {
    const ml_fast_point* from = &merger->mesh->points[point];
    float length = ml_dot(step, step), squared = ml_quadric_value(&from->faces, step) / (from->faces.weight + 1e-30f);
    if (from->flags & ML_FAST_OUTLINE) {
        const ml_quadric* outline = &merger->mesh->outlines[point];
        squared = ml_maxf(squared, ml_quadric_value(outline, step) / outline->weight);
    }
    return ml_maxf(squared - length * ML_FAST_ROUNDING, ml_minf(length * ML_FAST_LENGTH_COST, merger->most_length_cost));
}

// The point has at most ML_MAX_FAN triangles.
ML_PRIVATE void ml_gather_fan(ml_point_merger* merger, uint32_t point);

// For the fan's hub and one of its neighbours, given the estimate. Past `limit` the answer may come early, and too low.
ML_PRIVATE ml_merge_cost ml_try_merge(ml_point_merger* merger, uint32_t target, float estimate, float limit);

// Makes the merge that was last tried, which must have been within its limit.
ML_PRIVATE void ml_apply_merge(ml_point_merger* merger, ml_merge_cost cost);
