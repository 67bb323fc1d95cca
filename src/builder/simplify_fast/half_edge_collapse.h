// Merging one point into a neighbour: whether it may, what it costs, and doing it. Costs are squared distances.
#pragma once

#include "attribute_error.h"

typedef struct ml_point_merger {
    ml_fast_mesh* mesh;
    ml_attribute_judge judge;
    ml_fan fan;
    uint32_t mark;          // above all points' marks
    bool may_cross;         // UV seams would stall the patch, so a small triangle may cross one
    bool may_fold;          // nothing else is left, so a triangle may turn over, at the cost of the move's length
    float most_length_cost; // a tie-break must not keep a flat area from meeting a small error limit
} ml_point_merger;

typedef struct ml_merge_cost {
    float rank; // what orders merges: both of the errors, and penalties; FLT_MAX if it is forbidden
    float distance, attributes;
    meshlod_stall stall; // what forbids it
} ml_merge_cost;

#define ML_FAST_LENGTH_COST 1e-8f // breaks ties on a plane in favour of short edges
#define ML_FAST_ROUNDING 2.5e-7f  // in a quadric's value on a plane, as a share of the move, squared

// Of four steps from a point, by the weight of the quadric's planes.
ML_INLINE ml_f4 ml_mean_quadric4(const ml_quadric* q, ml_vec4 steps) {
    ml_f4 x = ml_dot4(steps, ml_splat_vec4(ml_make_vec(q->xx, 2 * q->xy, 2 * q->xz)));
    ml_f4 y = ml_add4(ml_mul4(steps.y, ml_splat4(q->yy)), ml_mul4(steps.z, ml_splat4(2 * q->yz)));
    ml_vec4 slope =
        ml_sub_vec4(ml_make_vec4(x, y, ml_mul4(steps.z, ml_splat4(q->zz))), ml_splat_vec4(ml_scale(q->b, -2)));
    return ml_mul4(ml_add4(ml_dot4(steps, slope), ml_splat4(q->c)), ml_splat4(1 / (q->weight + 1e-30f)));
}

// What the quadrics of a point say of four steps from it. That is no more than their full costs.
ML_INLINE ml_f4 ml_estimate_steps(const ml_point_merger* merger, uint32_t point, ml_vec4 steps) {
    const ml_fast_point* from = &merger->mesh->points[point];
    ml_f4 lengths = ml_dot4(steps, steps), squared = ml_mean_quadric4(&from->faces, steps);
    if (from->flags & ML_FAST_OUTLINE)
        squared = ml_max4(squared, ml_mean_quadric4(&merger->mesh->outlines[point], steps));
    ml_f4 least = ml_min4(ml_mul4(lengths, ml_splat4(ML_FAST_LENGTH_COST)), ml_splat4(merger->most_length_cost));
    return ml_max4(ml_sub4(squared, ml_mul4(lengths, ml_splat4(ML_FAST_ROUNDING))), least);
}

// From a point to four others.
ML_INLINE ml_vec4 ml_gather_steps(const ml_fast_point* points, uint32_t from, const uint32_t* to) {
    return ml_sub_vec4(
        ml_set_vec4(points[to[0]].position, points[to[1]].position, points[to[2]].position, points[to[3]].position),
        ml_splat_vec4(points[from].position));
}

// The point has at most ML_MAX_FAN triangles.
ML_PRIVATE void ml_gather_fan(ml_point_merger* merger, uint32_t point);

// For the fan's hub and one of its neighbours, given the estimate. Past `limit` the answer may come early, and too low.
ML_PRIVATE ml_merge_cost ml_try_merge(ml_point_merger* merger, uint32_t target, float estimate, float limit);

// Makes the merge that was last tried, which must have been within its limit.
ML_PRIVATE void ml_apply_merge(ml_point_merger* merger, ml_merge_cost cost);
