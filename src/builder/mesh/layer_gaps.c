#include "layer_gaps.h"

#include "../geometry/triangle_bvh.h"
#include "patch.h"

// A ray runs both ways along each triangle's normal.
#define ML_WIDEST_GAP 0.002f   // of the diagonal of the mesh's box
#define ML_NARROWEST_GAP 1e-6f // in the mesh's ml_space: rounding cannot tell which of two closer layers is in front
#define ML_LAYER_COSINE 0.9f

enum {
    ML_LAYER_SPAN = 4096,
    ML_MAX_LAYER_VISITS = 128 // of boxes, for one ray
};

typedef struct ml_layer_hit {
    uint32_t triangle;
    float gap;
} ml_layer_hit;

typedef struct ml_layer_search {
    ml_triangle_bvh surface;
    ml_space space;
    float reach;
    ml_layer_hit* hits;
} ml_layer_search;

typedef struct ml_layer_ray {
    const ml_triangle_bvh* surface;
    ml_vec origin, normal;
    ml_layer_hit nearest;
} ml_layer_ray;

static ml_vec ml_bvh_normal(const ml_triangle_bvh* surface, uint32_t t) {
    return ml_face_normal(ml_bvh_corner(surface, t, 0), ml_bvh_corner(surface, t, 1), ml_bvh_corner(surface, t, 2));
}

static float ml_try_layer(void* user, uint32_t t) {
    ml_layer_ray* ray = (ml_layer_ray*)user;
    const ml_triangle_bvh* surface = ray->surface;
    ml_vec normal = ml_bvh_normal(surface, t), a = ml_bvh_corner(surface, t, 0);
    float facing = ml_dot(normal, ray->normal);
    if (facing > 0 && facing * facing > ml_dot(normal, normal) * ML_LAYER_COSINE * ML_LAYER_COSINE) {
        ml_layer_hit hit = {t, ml_dot(ml_sub(ray->origin, a), normal) / facing};
        if (fabsf(hit.gap) > ML_NARROWEST_GAP && fabsf(hit.gap) < fabsf(ray->nearest.gap)) {
            ml_vec weights = ml_barycentric(ml_add_scaled(ray->origin, ray->normal, -hit.gap), a,
                                            ml_bvh_corner(surface, t, 1), ml_bvh_corner(surface, t, 2));
            ray->nearest = ml_minf(weights.x, ml_minf(weights.y, weights.z)) >= 0 ? hit : ray->nearest;
        }
    }
    return fabsf(ray->nearest.gap);
}

static void ml_cast_layer_rays(void* data, uint32_t begin, uint32_t end, ml_arena* scratch) {
    const ml_layer_search* search = (const ml_layer_search*)data;
    const ml_triangle_bvh* surface = &search->surface;
    (void)scratch;
    for (uint32_t place = begin; place < end; ++place) {
        uint32_t t = surface->sorted[place].index;
        ml_layer_ray ray = {surface,
                            surface->sorted[place].position,
                            ml_normalize(ml_bvh_normal(surface, t)),
                            {MESHLOD_NONE, search->reach}};
        ml_line_query query = {ray.origin,          ray.normal,   search->reach, surface->materials[t],
                               ML_MAX_LAYER_VISITS, ml_try_layer, &ray};
        if (ml_dot(ray.normal, ray.normal) > 0)
            ml_search_line(surface, &query);
        search->hits[t] = ray.nearest;
    }
}

static bool ml_prepare_layer_search(ml_layer_search* search, const ml_source* source, ml_arena* arena) {
    ml_triangle_bvh* surface = &search->surface;
    ml_space* space = &search->space;
    uint16_t* materials = ML_PUSH(arena, uint16_t, source->triangle_count);
    search->hits = ML_PUSH(arena, ml_layer_hit, source->triangle_count);
    size_t corner_count = (size_t)source->triangle_count * 3;
    uint32_t* corners = ML_PUSH(arena, uint32_t, corner_count);
    ml_vec* points = ML_PUSH(arena, ml_vec, source->vertex_count);
    ml_site* sites = ML_PUSH(arena, ml_site, source->triangle_count);
    ml_vec low = ml_source_corner(source, 0, 0), high = low;
    for (size_t c = 0; c < corner_count && !ml_should_stop_at(arena, c); ++c) {
        corners[c] = ml_source_index(source, c);
        low = ml_lower(low, ml_source_position(source, corners[c]));
        high = ml_upper(high, ml_source_position(source, corners[c]));
    }
    *space = ml_space_of_box(low, high);
    search->reach = ml_length(ml_sub(ml_to_local(space, high), ml_to_local(space, low))) * ML_WIDEST_GAP;
    for (size_t c = 0; c < corner_count && !ml_should_stop_at(arena, c); ++c)
        points[corners[c]] = ml_to_local(space, ml_source_position(source, corners[c]));
    // No search of it walks, so any array will do for its twins.
    if (arena->failed ||
        !ml_make_bvh(surface, points, source->vertex_count, corners, source->triangle_count, corners, arena))
        return false;
    for (uint32_t t = 0; t < source->triangle_count; ++t)
        materials[t] = (uint16_t)source->mesh.materials[t];
    surface->materials = materials;
    surface->sites = sites;
    ml_sort_bvh(surface);
    surface->has_slivers = false;
    ml_fit_boxes(surface);
    return true;
}

static void ml_note_gap(float* gaps, const ml_source* source, const ml_weld* weld, uint32_t triangle, float gap) {
    for (size_t c = (size_t)triangle * 3; c < (size_t)triangle * 3 + 3; ++c) {
        float* of_vertex = &gaps[weld->vertices[ml_source_index(source, c)]];
        *of_vertex = ml_nearer_gap(*of_vertex, gap);
    }
}

const float* ml_find_layer_gaps(const ml_source* source, const ml_weld* weld, ml_arena* arena) {
    ml_mark before = ml_get_mark(arena);
    float* gaps = ML_PUSH_ZERO(arena, float, source->vertex_count);
    ml_mark after = ml_get_mark(arena);
    ml_layer_search search;
    bool has_layers = false;
    if (ml_prepare_layer_search(&search, source, arena))
        ml_parallel_spans_within(arena, ml_cast_layer_rays, &search, source->triangle_count, ML_LAYER_SPAN);
    for (uint32_t t = 0; t < source->triangle_count && !ml_should_stop_at(arena, t); ++t) {
        ml_layer_hit hit = search.hits[t];
        if (hit.triangle == MESHLOD_NONE)
            continue;
        // A large triangle's own ray may miss a small decal.
        ml_note_gap(gaps, source, weld, t, hit.gap * search.space.unit);
        ml_note_gap(gaps, source, weld, hit.triangle, -hit.gap * search.space.unit);
        has_layers = true;
    }
    ml_pop(arena, has_layers ? after : before);
    return has_layers && !arena->failed ? gaps : NULL;
}
