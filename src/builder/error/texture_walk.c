#include "texture_walk.h"

enum {
    ML_MAX_TEXTURE_WALK = 512,
    ML_MAX_TURNS = 24 // round one vertex, with no progress along the segment
};

// A segment as one facet sees it.
typedef struct ml_facet_segment {
    ml_vec position, along; // from the facet's first corner
    ml_uv uv, along_uv;
    float heights[3], rises[3]; // inside each edge, at the start and from there to the end
    uint32_t open;              // a bit for each edge that the walk can cross
} ml_facet_segment;

ML_INLINE void ml_place_segment(ml_facet_segment* segment, const ml_uv_facet* facet, ml_textured_point from) {
    bool is_exact = facet->triangle.frame.is_exact;
    segment->position = ml_sub(from.position, facet->triangle.origin);
    segment->uv = ml_sub_uv(from.uv, facet->triangle.uv);
    ml_vec start = is_exact ? ml_make_vec(segment->uv.u, segment->uv.v, 0) : segment->position;
    ml_vec along = is_exact ? ml_make_vec(segment->along_uv.u, segment->along_uv.v, 0) : segment->along;
    segment->open = facet->plain;
    for (uint32_t k = 0; k < 3; ++k) {
        segment->heights[k] = ml_dot(facet->normals[k], start) - facet->offsets[k];
        segment->rises[k] = ml_dot(facet->normals[k], along);
        segment->open |= (uint32_t)(!is_exact && facet->twins[k] != MESHLOD_NONE) << k;
    }
}

// Past the edge of an island, the distance beyond that edge counts too.
ML_INLINE float ml_deviation_along(const ml_facet_segment* segment, const ml_textured_triangle* on, float share) {
    ml_vec position = ml_add_scaled(segment->position, segment->along, share);
    ml_uv uv = {segment->uv.u + segment->along_uv.u * share, segment->uv.v + segment->along_uv.v * share};
    if (!on->frame.is_exact)
        return ml_triangle_deviation(on, ml_add(on->origin, position), uv);
    float beyond = 0;
    for (uint32_t k = 0; k < 3; ++k)
        beyond = ml_minf(beyond, segment->open >> k & 1 ? 0 : segment->heights[k] + segment->rises[k] * share);
    return ml_minf(ml_maxf(ml_distance_squared(position, ml_uv_step(&on->frame, uv)), beyond * beyond), 1e18f);
}

float ml_walk_texture(const ml_textured_surface* surface, uint32_t* triangle, ml_textured_point from,
                      ml_textured_point to, float enough) {
    ml_facet_segment segment;
    segment.along = ml_sub(to.position, from.position);
    segment.along_uv = ml_sub_uv(to.uv, from.uv);
    float worst = 0, reached = 0;
    for (uint32_t step = 0, turns = 0, entry = 0;; ++step) {
        const ml_uv_facet* facet = ml_get_uv_facet(surface, *triangle);
        ml_place_segment(&segment, facet, from);
        // It leaves by the first edge that its end is beyond.
        float share = 1;
        uint32_t exit = MESHLOD_NONE;
        for (uint32_t k = 0; k < 3 && turns < ML_MAX_TURNS && step < ML_MAX_TEXTURE_WALK; ++k) {
            float height = segment.heights[k], end = height + segment.rises[k];
            if ((segment.open & ~entry) >> k & 1 && end < -1e-6f) {
                float crossing = height > 0 ? height / (height - end) : 0;
                exit = crossing < share ? k : exit;
                share = ml_minf(crossing, share);
            }
        }
        turns = share > reached + 1e-3f ? 0 : turns + 1;
        if (turns == 0 || exit == MESHLOD_NONE) {
            worst = ml_maxf(worst, ml_deviation_along(&segment, &facet->triangle, share));
            reached = share;
        }
        if (exit == MESHLOD_NONE || worst > enough)
            return worst;
        *triangle = facet->twins[exit] / 3;
        entry = 1u << facet->twins[exit] % 3;
    }
}
