#include "appearance.h"

#include "../error/uv_metric.h"

// What each part counts, beside normals and colours at a weight of 1.
#define ML_LINE_COST 0.05f
#define ML_SLIDE_COST 0.001f
#define ML_LINE_SHIFT 0.3f // how far lines typically move, in pixels

// Two wedges may stay apart if their values differ by this much, squared: for normals, by about 16 degrees. That costs
// a vertex, so the rest of the collapse then counts more.
#define ML_SHARP_DIFFERENCE 0.08f
#define ML_HARD_EDGE_COST 1.5f

static inline bool ml_is_uv(const ml_appearance* appearance, uint32_t layer) {
    return appearance->layout->slots[layer].kind == MESHLOD_ATTRIBUTE_UV;
}

// A difference of values in the function's metric. Only UVs have a metric that mixes components.
ML_INLINE ml_f4 ml_weigh(const ml_attribute_function* function, ml_f4 difference) {
    const float* m = function->metric;
    return ml_add4(ml_mul4(difference, ml_set4(m[0], m[2], m[0], m[0])),
                   ml_mul4(ml_roll4(difference), ml_set4(m[1], 0, 0, 0)));
}

// Adds `weight` times the squared difference of two functions, in the metric of the second, about `center`.
ML_INLINE void ml_add_difference(ml_quadric* q, const ml_attribute_function* a, const ml_attribute_function* b,
                                 ml_vec center, float weight) {
    ml_f4 d = ml_weigh(b, ml_sub4(ml_attribute_at(a, center), ml_attribute_at(b, center))), g[3];
    for (uint32_t axis = 0; axis < 3; ++axis)
        g[axis] = ml_weigh(b, ml_sub4(ml_load4(a->gradient[axis]), ml_load4(b->gradient[axis])));
    ml_quadric squared = {ml_sum4(ml_mul4(g[0], g[0])),
                          ml_sum4(ml_mul4(g[1], g[1])),
                          ml_sum4(ml_mul4(g[2], g[2])),
                          ml_sum4(ml_mul4(g[0], g[1])),
                          ml_sum4(ml_mul4(g[0], g[2])),
                          ml_sum4(ml_mul4(g[1], g[2])),
                          {ml_sum4(ml_mul4(g[0], d)), ml_sum4(ml_mul4(g[1], d)), ml_sum4(ml_mul4(g[2], d))},
                          ml_sum4(ml_mul4(d, d)),
                          0};
    ml_add_weighted_quadric(q, &squared, weight);
}

// Makes `into` the mean of the two by area.
ML_INLINE void ml_average_functions(ml_attribute_function* into, const ml_attribute_function* from) {
    float share = from->area / (from->area + into->area + FLT_MIN);
    ml_f4 shares = ml_splat4(share), value = ml_load4(into->value);
    ml_store4(into->value, ml_add4(value, ml_mul4(ml_sub4(ml_attribute_at(from, into->origin), value), shares)));
    for (uint32_t axis = 0; axis < 3; ++axis) {
        ml_f4 gradient = ml_load4(into->gradient[axis]);
        ml_store4(into->gradient[axis],
                  ml_add4(gradient, ml_mul4(ml_sub4(ml_load4(from->gradient[axis]), gradient), shares)));
    }
    for (uint32_t i = 0; i < 3; ++i)
        into->metric[i] += (from->metric[i] - into->metric[i]) * share;
}

// The function of one triangle, but for its origin and value. Its area is 0 if the triangle has none.
static void ml_make_triangle_function(ml_attribute_function* function, const ml_wedges* wedges, uint32_t layer,
                                      uint32_t triangle, const ml_vec* points, float uv_density) {
    const ml_patch* patch = wedges->patch;
    const uint32_t *corners = patch->corners + (size_t)triangle * 3, *indices = patch->indices + (size_t)triangle * 3;
    ml_vec first = ml_sub(points[corners[1]], points[corners[0]]),
           second = ml_sub(points[corners[2]], points[corners[0]]);
    ml_vec normal = ml_cross(first, second);
    float squared = ml_dot(normal, normal);
    // On a triangle that is a line but for rounding, the gradient is noise.
    bool has_area = squared > 1e-12f * ml_dot(first, first) * ml_dot(second, second) + 1e-30f;
    ml_vec to_b = ml_scale(ml_cross(second, normal), has_area ? 1 / squared : 0);
    ml_vec to_c = ml_scale(ml_cross(normal, first), has_area ? 1 / squared : 0);
    ml_f4 base = ml_load_attribute(patch, wedges->layout, layer, indices[0]);
    ml_f4 rise_b = ml_sub4(ml_load_attribute(patch, wedges->layout, layer, indices[1]), base);
    ml_f4 rise_c = ml_sub4(ml_load_attribute(patch, wedges->layout, layer, indices[2]), base);
    for (uint32_t axis = 0; axis < 3; ++axis)
        ml_store4(function->gradient[axis], ml_add4(ml_mul4(rise_b, ml_splat4(ml_component(to_b, axis))),
                                                    ml_mul4(rise_c, ml_splat4(ml_component(to_c, axis)))));
    function->area = has_area ? sqrtf(squared) / 2 : 0;

    float weight = wedges->layout->weights[layer];
    function->metric[0] = function->metric[2] = weight;
    function->metric[1] = 0;
    if (wedges->layout->slots[layer].kind == MESHLOD_ATTRIBUTE_UV) {
        ml_uv_frame frame = ml_make_uv_frame(first, second, ml_make_uv(ml_lane4(rise_b, 0), ml_lane4(rise_b, 1)),
                                             ml_make_uv(ml_lane4(rise_c, 0), ml_lane4(rise_c, 1)), uv_density);
        ml_factor_uv_metric(function->metric, &frame, weight);
    }
}

// What the squared difference of two functions adds to the variance of all their triangles, when they become one.
static inline float ml_join_weight(const ml_attribute_function* from, const ml_attribute_function* into, bool keeps) {
    return keeps ? from->area : from->area * (into->area / (from->area + into->area + FLT_MIN));
}

static void ml_make_functions(ml_appearance* appearance, const ml_wedges* wedges, uint32_t layer, const ml_vec* points,
                              const float* uv_densities, float unit) {
    const ml_patch* patch = wedges->patch;
    ml_attribute_function* functions = appearance->functions[layer];
    bool is_uv = ml_is_uv(appearance, layer), counts = wedges->layout->weights[layer] > 0;
    for (uint32_t v = 0; v < patch->vertex_count; ++v) {
        ml_store4(functions[v].value, ml_load_attribute(patch, wedges->layout, layer, v));
        functions[v].origin = points[patch->vertex_points[v]];
    }
    for (uint32_t t = 0; t < patch->triangle_count; ++t) {
        ml_attribute_function own;
        ml_make_triangle_function(&own, wedges, layer, t, points,
                                  is_uv ? uv_densities[patch->materials[t] * wedges->layout->count + layer] * unit : 0);
        for (uint32_t c = t * 3; c < t * 3 + 3 && own.area > 0; ++c) {
            ml_attribute_function* mean = &functions[wedges->layers[layer][patch->indices[c]]];
            own.origin = mean->origin;
            memcpy(own.value, mean->value, sizeof(own.value));
            if (counts) {
                ml_appearance_quadrics* point = &appearance->points[patch->corners[c]];
                ml_quadric* variance = is_uv ? &point->slide : &point->shading;
                ml_add_difference(variance, mean, &own, own.origin, ml_join_weight(&own, mean, false));
                variance->weight += own.area;
            }
            ml_average_functions(mean, &own);
            mean->area += own.area;
        }
    }
}

bool ml_make_appearance(ml_appearance* appearance, const ml_wedges* wedges, const ml_vec* points,
                        const float* uv_densities, float unit, ml_arena* arena) {
    const ml_layout* layout = wedges->layout;
    ML_ZERO(*appearance);
    appearance->layout = layout;
    for (uint32_t layer = 0; layer < layout->count; ++layer) {
        if (layout->weights[layer] > 0 && !appearance->points)
            appearance->points = ML_PUSH_ZERO(arena, ml_appearance_quadrics, wedges->patch->point_count);
        // A UV that does not count must still follow its vertex.
        if (layout->weights[layer] > 0 || ml_is_uv(appearance, layer))
            appearance->functions[layer] = ML_PUSH_ZERO(arena, ml_attribute_function, wedges->patch->vertex_count);
        if (arena->failed)
            return false;
        if (appearance->functions[layer])
            ml_make_functions(appearance, wedges, layer, points, uv_densities, unit);
    }
    return true;
}

void ml_add_visible_line(ml_appearance* appearance, uint32_t a, uint32_t b, ml_vec normal, float weight) {
    ml_quadric plane;
    ML_ZERO(plane);
    ml_add_plane(&plane, normal, weight);
    ml_add_quadric_in_place(&appearance->points[a].lines, &plane);
    ml_add_quadric_in_place(&appearance->points[b].lines, &plane);
}

ML_INLINE void ml_add_appearance_quadrics(ml_appearance_quadrics* sum, const ml_appearance_quadrics* point,
                                          ml_vec offset) {
    ml_add_quadric(&sum->shading, &point->shading, offset);
    ml_add_quadric(&sum->lines, &point->lines, offset);
    if (point->slide.weight > 0)
        ml_add_quadric(&sum->slide, &point->slide, offset);
}

void ml_sum_appearance(ml_edge_appearance* edge, const ml_appearance* appearance, uint32_t a, uint32_t b, ml_vec middle,
                       ml_vec half) {
    ML_ZERO(edge->sum);
    edge->middle = middle;
    if (appearance->points) {
        ml_add_appearance_quadrics(&edge->sum, &appearance->points[a], half);
        ml_add_appearance_quadrics(&edge->sum, &appearance->points[b], ml_scale(half, -1));
    }
}

static inline bool ml_keeps_value(const ml_appearance* appearance, uint32_t layer, ml_join_rule rule) {
    return rule == ML_JOIN_KEEPS_ALL || (rule == ML_JOIN_KEEPS_UVS && ml_is_uv(appearance, layer));
}

static inline bool ml_is_sharp(ml_f4 difference) {
    return ml_sum4(ml_mul4(difference, difference)) > ML_SHARP_DIFFERENCE;
}

void ml_add_appearance(ml_quadric* quadric, const ml_edge_appearance* edge, const ml_appearance* appearance,
                       const ml_wedge_plan* plan, float pixel) {
    float slide_weight = ML_SLIDE_COST / (pixel * pixel);
    ml_add_quadric_in_place(quadric, &edge->sum.shading);
    ml_add_weighted_quadric(quadric, &edge->sum.slide, slide_weight);
    ml_add_weighted_quadric(quadric, &edge->sum.lines, ML_LINE_COST / (2 * ML_LINE_SHIFT * pixel));
    for (const ml_wedge_join* join = plan->joins; join < plan->joins + plan->count; ++join) {
        const ml_attribute_function* functions = appearance->functions[join->first_layer];
        if (!functions)
            continue;
        const ml_attribute_function *from = &functions[join->from], *into = &functions[join->into];
        float weight = ml_join_weight(from, into, false);
        // Across what may become a hard edge, the place where the two functions meet means nothing.
        if (ml_is_uv(appearance, join->first_layer))
            ml_add_difference(quadric, from, into, edge->middle, weight * slide_weight);
        else if (!ml_is_sharp(ml_sub4(ml_attribute_at(from, edge->middle), ml_attribute_at(into, edge->middle))))
            ml_add_difference(quadric, from, into, edge->middle, weight);
    }
}

ml_appearance_cost ml_price_appearance(const ml_edge_appearance* edge, const ml_appearance* appearance,
                                       ml_wedge_plan* plan, ml_vec position, ml_join_rule rule, bool may_refuse) {
    const ml_appearance_quadrics* sum = &edge->sum;
    ml_vec offset = ml_sub(position, edge->middle);
    float slide = fabsf(ml_quadric_value(&sum->slide, offset)), sharp = 0;
    float area = fabsf(ml_quadric_value(&sum->shading, offset)) +
                 ML_LINE_COST * sqrtf(fabsf(ml_quadric_value(&sum->lines, offset)) * sum->lines.weight);
    for (ml_wedge_join* join = plan->joins; join < plan->joins + plan->count; ++join) {
        join->is_refused = false;
        for (uint32_t layer = join->first_layer; layer < join->end_layer; ++layer) {
            if (!appearance->functions[layer])
                continue;
            const ml_attribute_function* from = &appearance->functions[layer][join->from];
            const ml_attribute_function* into = &appearance->functions[layer][join->into];
            ml_f4 difference = ml_sub4(ml_attribute_at(from, position), ml_attribute_at(into, position));
            ml_f4 weighed = ml_weigh(into, difference);
            float error = ml_sum4(ml_mul4(weighed, weighed)) *
                          ml_join_weight(from, into, ml_keeps_value(appearance, layer, rule));
            bool is_uv = ml_is_uv(appearance, layer);
            join->is_refused = may_refuse && !is_uv && ml_is_sharp(difference);
            *(is_uv ? &slide : join->is_refused ? &sharp : &area) += error;
        }
    }
    bool joins_all = sharp <= area * (ML_HARD_EDGE_COST - 1);
    for (uint32_t i = 0; i < plan->count && joins_all; ++i)
        plan->joins[i].is_refused = false;
    area = joins_all ? area + sharp : area * ML_HARD_EDGE_COST;

    // A slide shows by its square in pixels. So the cost, as the size of a pixel, solves c² = area + slide / c².
    ml_appearance_cost cost = {sqrtf(area / 2 + sqrtf(area * area / 4 + ML_SLIDE_COST * slide)),
                               sqrtf(slide / (sum->slide.weight + FLT_MIN)), 0};
    return cost;
}

void ml_merge_appearance(ml_appearance* appearance, const ml_edge_appearance* edge, const ml_wedge_plan* plan,
                         uint32_t into, ml_vec position, ml_join_rule rule) {
    ml_appearance_quadrics merged;
    ML_ZERO(merged);
    ml_add_appearance_quadrics(&merged, &edge->sum, ml_sub(position, edge->middle));
    for (const ml_wedge_join* join = plan->joins; join < plan->joins + plan->count; ++join) {
        for (uint32_t layer = join->first_layer; layer < join->end_layer && !join->is_refused; ++layer) {
            if (!appearance->functions[layer])
                continue;
            const ml_attribute_function* leaving = &appearance->functions[layer][join->from];
            ml_attribute_function* staying = &appearance->functions[layer][join->into];
            bool keeps = ml_keeps_value(appearance, layer, rule);
            ml_add_difference(ml_is_uv(appearance, layer) ? &merged.slide : &merged.shading, leaving, staying, position,
                              ml_join_weight(leaving, staying, keeps));
            if (!keeps)
                ml_average_functions(staying, leaving);
            staying->area += leaving->area;
        }
    }
    if (appearance->points)
        appearance->points[into] = merged;
}
