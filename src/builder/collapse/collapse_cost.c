#include "collapse_cost.h"

#define ML_QUADRIC_TO_MAXIMUM 1.5f // how a typical largest error compares with the quadric's mean
#define ML_PULL_TO_MIDDLE 1e-3f
#define ML_QUADRIC_ROUNDING 1e-6f // in its value on a plane, as a share of half the edge, squared
// Lost area counts little, since what stays grows to make up for it. But a wire that has been flattened vanishes from
// the side, however it grows.
#define ML_LOST_AREA_COST 0.15f
#define ML_LOST_WIRE_COST 0.3f
#define ML_LEAST_PIXEL 0.1f // of half the edge
#define ML_SHAPE_SHARE 0.4f // what distance counts in placing a vertex, beside the picture

static inline bool ml_is_fixed(const ml_collapse_mesh* mesh, uint32_t point, uint32_t flags) {
    return (mesh->points[point].flags & flags) | (mesh->points[point].valence > mesh->max_valence);
}

static inline bool ml_may_merge(const ml_collapse_mesh* mesh, uint32_t from, uint32_t into) {
    return !ml_is_fixed(mesh, from, ML_POINT_LOCKED | (~mesh->points[into].flags & ML_POINT_RIM));
}

// The joins that the edge's own triangles call for. A point with a huge fan is not searched.
static void ml_find_joins(ml_wedge_plan* joins, ml_collapse_mesh* mesh, uint32_t a, uint32_t b) {
    uint32_t at_a[ML_MAX_JOINING_TRIANGLES], at_b[ML_MAX_JOINING_TRIANGLES];
    if (!((mesh->points[a].flags | mesh->points[b].flags) & ML_POINT_SPLIT)) {
        // Any corner of a point has its one wedge.
        ml_edge_corners any = {NULL, NULL, &mesh->points[a].first_corner, &mesh->points[b].first_corner, 0, 0, 1};
        ml_pair_wedges(joins, &mesh->wedges, &any);
        return;
    }
    bool from_b = mesh->points[b].valence < mesh->points[a].valence;
    uint32_t *here = from_b ? at_b : at_a, *there = from_b ? at_a : at_b, other = from_b ? a : b, count = 0, steps = 0;
    for (uint32_t c = mesh->points[from_b ? b : a].first_corner;
         c != MESHLOD_NONE && count < ML_MAX_JOINING_TRIANGLES && steps++ < ML_USUAL_VALENCE;
         c = mesh->next_corners[c]) {
        uint32_t next = ml_next_corner(c), previous = ml_previous_corner(c);
        here[count] = c;
        there[count] = mesh->corners[next] == other ? next : previous;
        count += !mesh->dead[c / 3] & (mesh->corners[there[count]] == other);
    }
    ml_edge_corners corners = {NULL, NULL, at_a, at_b, 0, 0, count};
    ml_pair_wedges(joins, &mesh->wedges, &corners);
}

ML_INLINE void ml_sum_quadrics(ml_edge_quadrics* sum, ml_collapse_mesh* mesh, uint32_t a, uint32_t b) {
    sum->half = ml_scale(ml_sub(mesh->positions[b], mesh->positions[a]), 0.5f);
    sum->middle = ml_add(mesh->positions[a], sum->half);
    ML_ZERO(sum->faces);
    ml_add_quadric(&sum->faces, &mesh->points[a].faces, sum->half);
    ml_add_quadric(&sum->faces, &mesh->points[b].faces, ml_scale(sum->half, -1));
    sum->has_outline = (mesh->points[a].flags | mesh->points[b].flags) & ML_POINT_OUTLINE;
    for (uint32_t i = 0; sum->has_outline && i < 2; ++i) {
        ML_ZERO(sum->outlines[i]);
        if (mesh->points[i ? b : a].flags & ML_POINT_OUTLINE)
            ml_add_quadric(&sum->outlines[i], &mesh->outlines[i ? b : a], ml_scale(sum->half, i ? -1.0f : 1.0f));
    }
    sum->joins.count = 0;
    if (mesh->has_wedges)
        ml_sum_appearance(&sum->appearance, &mesh->appearance, a, b, sum->middle, sum->half);
    if (mesh->appearance.points && mesh->wedges.may_make_vertices)
        ml_find_joins(&sum->joins, mesh, a, b);
}

// However wild an attribute, it counts for no more than a few times the size of the triangles that change.
static ml_appearance_cost ml_price_move(const ml_edge_quadrics* sum, const ml_collapse_mesh* mesh, ml_wedge_plan* joins,
                                        const ml_collapse_move* move) {
    ml_appearance_cost cost = ml_price_appearance(&sum->appearance, &mesh->appearance, joins, move->position,
                                                  ml_join_rule_of(mesh, move), mesh->wedges.may_make_vertices);
    float most = 2 * sqrtf(ml_maxf(sum->faces.weight, 4 * ml_dot(sum->half, sum->half)));
    cost.picture = ml_minf(cost.picture, most);
    cost.slide = ml_minf(cost.slide, most);
    return cost;
}

ML_INLINE void ml_price(ml_estimate* estimate, ml_edge_quadrics* sum, const ml_collapse_mesh* mesh,
                        const ml_cost_rules* rules, ml_vec offset) {
    float half = ml_dot(sum->half, sum->half), rounding = half * ML_QUADRIC_ROUNDING;
    float faces = ml_quadric_value(&sum->faces, offset) / (sum->faces.weight + 1e-30f) - rounding;
    float squared = ml_maxf(faces * (ML_QUADRIC_TO_MAXIMUM * ML_QUADRIC_TO_MAXIMUM),
                            ml_minf(4 * half * rules->length_cost * rules->length_cost, rules->most_length_cost));
    float outline = 0;
    // Each end is judged alone, or a corner where many lines meet would hide the slide of the other.
    for (const ml_quadric* q = sum->outlines; sum->has_outline && q < sum->outlines + 2; ++q)
        outline = ml_maxf(outline, ml_quadric_value(q, offset) / (q->weight + 1e-30f) - rounding);
    uint32_t flags = mesh->points[estimate->move.from].flags | mesh->points[estimate->move.into].flags;
    estimate->seam = flags & ML_POINT_SEAM ? sqrtf(outline) : 0;
    estimate->cost = sqrtf(ml_maxf(squared, outline));
    if (mesh->appearance.points) {
        ml_appearance_cost cost = ml_price_move(sum, mesh, &sum->joins, &estimate->move);
        estimate->cost = ml_maxf(estimate->cost, ml_maxf(cost.picture, cost.slide));
    }
}

static void ml_reverse_joins(ml_wedge_plan* joins) {
    for (ml_wedge_join* join = joins->joins; join < joins->joins + joins->count; ++join) {
        uint32_t from = join->from;
        join->from = join->into;
        join->into = from;
    }
}

ml_estimate ml_estimate_merge(ml_edge_quadrics* sum, const ml_collapse_mesh* mesh, const ml_cost_rules* rules,
                              uint32_t from, uint32_t into) {
    ml_estimate estimate = {{from, into, mesh->positions[into], false}, FLT_MAX, 0};
    if (!ml_may_merge(mesh, from, into))
        return estimate;
    ml_vec offset = ml_sub(estimate.move.position, sum->middle);
    bool is_reversed = ml_dot(offset, sum->half) < 0;
    if (is_reversed)
        ml_reverse_joins(&sum->joins);
    ml_price(&estimate, sum, mesh, rules, offset);
    if (is_reversed)
        ml_reverse_joins(&sum->joins);
    return estimate;
}

static inline ml_estimate ml_estimate_ends(ml_edge_quadrics* sum, const ml_collapse_mesh* mesh,
                                           const ml_cost_rules* rules, uint32_t a, uint32_t b) {
    ml_estimate forward = ml_estimate_merge(sum, mesh, rules, a, b);
    ml_estimate backward = ml_estimate_merge(sum, mesh, rules, b, a);
    return forward.cost <= backward.cost ? forward : backward;
}

// From the middle of the edge.
ML_INLINE ml_vec ml_find_best_offset(const ml_edge_quadrics* sum, const ml_collapse_mesh* mesh,
                                     const ml_cost_rules* rules) {
    ml_quadric all = sum->faces;
    for (const ml_quadric* outline = sum->outlines; sum->has_outline && outline < sum->outlines + 2; ++outline)
        ml_add_weighted_quadric(&all, outline, outline->weight > 0 ? sum->faces.weight / outline->weight : 0);
    if (mesh->appearance.points) {
        ml_quadric shape = all;
        ML_ZERO(all);
        ml_add_weighted_quadric(&all, &shape, ML_SHAPE_SHARE / (sum->faces.weight + 1e-30f));
        float pixel = ml_maxf(rules->pixel, ML_LEAST_PIXEL * ml_length(sum->half) + 1e-9f);
        ml_add_appearance(&all, &sum->appearance, &mesh->appearance, &sum->joins, pixel);
    }
    ml_vec offset = ml_quadric_minimum(&all, ML_PULL_TO_MIDDLE);
    return ml_dot(offset, offset) <= 4 * ml_dot(sum->half, sum->half) ? offset : ml_make_vec(0, 0, 0);
}

ml_estimate ml_estimate_edge(ml_edge_quadrics* sum, ml_collapse_mesh* mesh, const ml_cost_rules* rules, uint32_t a,
                             uint32_t b) {
    ml_sum_quadrics(sum, mesh, a, b);
    if (!rules->may_move || ml_is_fixed(mesh, a, ML_POINT_LOCKED | ML_POINT_RIM) ||
        ml_is_fixed(mesh, b, ML_POINT_LOCKED | ML_POINT_RIM))
        return ml_estimate_ends(sum, mesh, rules, a, b);
    ml_vec offset = ml_find_best_offset(sum, mesh, rules);
    ml_estimate estimate = {{a, b, ml_add(sum->middle, offset), true}, 0, 0};
    ml_price(&estimate, sum, mesh, rules, offset);
    // The pull to the middle just misses the corner of a box, which matters under a small limit.
    return estimate.cost > rules->max_error ? ml_estimate_ends(sum, mesh, rules, a, b) : estimate;
}

ml_appearance_cost ml_price_prepared(ml_collapse* collapse, const ml_edge_quadrics* sum) {
    ml_appearance_cost cost = {0, 0, 0};
    if (!collapse->mesh->appearance.points)
        return cost;
    cost = ml_price_move(sum, collapse->mesh, &collapse->wedges, &collapse->move);
    ml_area_loss loss = ml_find_area_loss(collapse);
    cost.picture = ml_maxf(cost.picture, sqrtf(loss.area * ML_LOST_AREA_COST));
    cost.wire = loss.is_wire ? sqrtf(loss.area * ML_LOST_WIRE_COST) : 0;
    return cost;
}
