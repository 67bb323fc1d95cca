#include "textured_surface.h"

#define ML_SURELY_SAME_ISLAND 0.25f // of the squared limit

enum {
    ML_MAX_UV_FACETS = 4096
};

typedef struct ml_deviation_query {
    const ml_textured_surface* surface;
    uint32_t material;
    ml_vec position;
    ml_uv base, step;
} ml_deviation_query;

void ml_get_uv_corners(ml_textured_triangle* out, const ml_textured_surface* surface, uint32_t triangle) {
    out->origin = ml_bvh_corner(surface->bvh, triangle, 0);
    out->first = ml_sub(ml_bvh_corner(surface->bvh, triangle, 1), out->origin);
    out->second = ml_sub(ml_bvh_corner(surface->bvh, triangle, 2), out->origin);
    out->uv = ml_corner_uv(surface, triangle * 3);
    out->first_uv = ml_sub_uv(ml_corner_uv(surface, triangle * 3 + 1), out->uv);
    out->second_uv = ml_sub_uv(ml_corner_uv(surface, triangle * 3 + 2), out->uv);
}

bool ml_make_uv_facet_cache(ml_textured_surface* surface, ml_arena* arena) {
    uint32_t count = 1;
    while (count < ml_min(surface->bvh->triangle_count, ML_MAX_UV_FACETS))
        count *= 2;
    surface->facets = ML_PUSH(arena, ml_uv_facet, count);
    surface->facet_mask = count - 1;
    for (uint32_t i = 0; surface->facets && i < count; ++i)
        surface->facets[i].index = MESHLOD_NONE;
    return surface->facets != NULL;
}

static inline bool ml_same_uv(ml_uv a, ml_uv b) {
    return a.u == b.u && a.v == b.v;
}

static void ml_find_uv_neighbors(ml_uv_facet* facet, const ml_textured_surface* surface) {
    float area = ml_cross_uv(facet->triangle.first_uv, facet->triangle.second_uv);
    facet->plain = 0;
    for (uint32_t k = 0; k < 3; ++k) {
        uint32_t edge = facet->index * 3 + k, twin = surface->bvh->twins[edge];
        ml_uv from = ml_corner_uv(surface, edge), to = ml_corner_uv(surface, ml_next_corner(edge));
        bool continues = twin != MESHLOD_NONE && ml_same_uv(to, ml_corner_uv(surface, twin)) &&
                         ml_same_uv(from, ml_corner_uv(surface, ml_next_corner(twin)));
        facet->twins[k] = continues ? twin : MESHLOD_NONE;
        if (continues && facet->triangle.frame.is_exact) {
            ml_uv apex = ml_corner_uv(surface, ml_previous_corner(twin));
            facet->plain |= (uint32_t)(ml_cross_uv(ml_sub_uv(to, from), ml_sub_uv(apex, from)) * area < 0) << k;
        }
    }
}

void ml_make_uv_facet(ml_uv_facet* facet, const ml_textured_surface* surface, uint32_t index) {
    const ml_textured_triangle* triangle = &facet->triangle;
    facet->index = index;
    ml_get_uv_corners(&facet->triangle, surface, index);
    float density = surface->densities[surface->materials[index] * surface->density_stride] * surface->unit;
    facet->triangle.frame =
        ml_make_uv_frame(triangle->first, triangle->second, triangle->first_uv, triangle->second_uv, density);
    ml_find_uv_neighbors(facet, surface);

    ml_vec zero = {0, 0, 0};
    ml_vec4 starts = ml_set_vec4(zero, triangle->first, triangle->second, zero);
    ml_vec4 edges = ml_sub_vec4(ml_set_vec4(triangle->first, triangle->second, zero, triangle->first), starts);
    ml_vec4 up = ml_splat_vec4(ml_normalize(ml_cross(triangle->first, triangle->second)));
    ml_vec4 normals = ml_unit4(ml_cross4(up, edges), ml_splat_vec4(zero));
    ml_f4 offsets = ml_dot4(normals, starts);
    if (triangle->frame.is_exact)
        normals = ml_make_vec4(ml_dot4(normals, ml_splat_vec4(triangle->frame.u)),
                               ml_dot4(normals, ml_splat_vec4(triangle->frame.v)), ml_splat4(0));
    for (uint32_t k = 0; k < 3; ++k) {
        facet->normals[k] = ml_make_vec(ml_lane4(normals.x, k), ml_lane4(normals.y, k), ml_lane4(normals.z, k));
        facet->offsets[k] = ml_lane4(offsets, k);
    }
    facet->size = ml_largest4(ml_dot4(edges, edges));
}

// Continues the mapping from the triangle's point that is nearest `target`. Any point would give a true bound.
static float ml_deviation_by_way_of(const ml_textured_triangle* triangle, ml_vec offset, ml_uv uv, ml_vec target) {
    ml_vec zero = {0, 0, 0}, w = ml_nearest_weights(target, zero, triangle->first, triangle->second);
    ml_uv rest = {uv.u - triangle->first_uv.u * w.y - triangle->second_uv.u * w.z,
                  uv.v - triangle->first_uv.v * w.y - triangle->second_uv.v * w.z};
    ml_vec reach = ml_uv_step(&triangle->frame, rest);
    ml_vec same_uv = ml_add(ml_blend(zero, triangle->first, triangle->second, w), reach);
    return ml_minf(ml_maxf(ml_distance_squared(offset, same_uv), ml_dot(reach, reach)), 1e18f);
}

float ml_triangle_deviation(const ml_textured_triangle* triangle, ml_vec position, ml_uv uv) {
    ml_vec offset = ml_sub(position, triangle->origin);
    return ml_deviation_by_way_of(triangle, offset, uv,
                                  triangle->frame.is_exact ? ml_uv_step(&triangle->frame, uv) : offset);
}

static float ml_deviation_cost(const void* user, uint32_t index, float squared) {
    const ml_deviation_query* query = (const ml_deviation_query*)user;
    if (query->surface->materials[index] != query->material)
        return FLT_MAX;
    const ml_textured_triangle* triangle = &ml_get_uv_facet(query->surface, index)->triangle;
    ml_uv base = ml_sub_uv(query->base, triangle->uv);
    return ml_maxf(squared, ml_triangle_deviation(triangle, query->position,
                                                  ml_make_uv(base.u + query->step.u, base.v + query->step.v)));
}

ml_nearest ml_find_least_deviation(const ml_textured_surface* surface, uint32_t material, ml_vec position, ml_uv base,
                                   ml_uv step, ml_nearest known, float enough) {
    ml_deviation_query query = {surface, material, position, base, step};
    ml_search_cost cost = {{material, FLT_MAX}, ml_deviation_cost, &query};
    uint32_t runs = UINT32_MAX;
    return ml_search_bvh(surface->bvh, position, &cost, known, enough, &runs);
}

uint32_t ml_find_uv_start(const ml_textured_surface* surface, const ml_textured_triangle* triangle, uint32_t material,
                          uint32_t near_triangle, float limit) {
    ml_vec weights, middle = ml_add_scaled(triangle->origin, ml_add(triangle->first, triangle->second), 1.0f / 3);
    ml_uv step = {(triangle->first_uv.u + triangle->second_uv.u) / 3,
                  (triangle->first_uv.v + triangle->second_uv.v) / 3};
    ml_deviation_query query = {surface, material, middle, triangle->uv, step};
    ml_nearest best = {ml_walk_to(surface->bvh, &middle, near_triangle, &weights), 0};
    best.squared = ml_deviation_cost(&query, best.triangle, 0);
    // Copies of one piece often share their UVs, and another copy may be within the limit of this point alone.
    float enough = limit * ML_SURELY_SAME_ISLAND;
    if (best.squared > enough)
        best = ml_find_least_deviation(surface, material, middle, triangle->uv, step, best, enough);
    return surface->materials[best.triangle] == material ? best.triangle : MESHLOD_NONE;
}
