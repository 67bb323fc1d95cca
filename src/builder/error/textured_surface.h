// The texture deviation of a point: how far it is from the point of a surface that has the same UV (Cohen, Olano and
// Manocha, "Appearance-preserving simplification", 1998).
//
// A surface need not have such a point nearby: past the edge of an island, or where its UVs have no area. So a
// triangle's mapping is continued flat beyond the triangle, and that reach is held to the same distance.
#pragma once

#include "../geometry/triangle_bvh.h"
#include "uv_metric.h"

typedef struct ml_textured_triangle {
    ml_vec origin, first, second; // a corner, and the edges from it
    ml_uv uv, first_uv, second_uv;
    ml_uv_frame frame;
} ml_textured_triangle;

// What is worked out once for a triangle of the surface.
typedef struct ml_uv_facet {
    ml_textured_triangle triangle;
    uint32_t index;
    // For each edge, a point's distance inside it: a linear function of the point's UV or, where the triangle's frame
    // is not exact, of its position.
    ml_vec normals[3];
    float offsets[3];
    uint32_t twins[3]; // MESHLOD_NONE at the edge of an island
    uint32_t plain;    // a bit for each edge beyond which the mapping goes on without a fold
    float size;        // of the longest edge, squared
} ml_uv_facet;

// Triangles with one UV set.
typedef struct ml_textured_surface {
    ml_triangle_bvh* bvh;
    const uint16_t* materials;
    const uint32_t* indices; // three vertices a triangle
    const float* uvs;        // of the first vertex
    uint32_t stride;         // floats from one vertex to the next

    const float* densities; // as in ml_source_scales, from this set's place
    uint32_t density_stride;
    float unit; // the mesh-space length of 1

    ml_uv_facet* facets; // a direct-mapped cache, which makes the surface one thread's alone
    uint32_t facet_mask;
} ml_textured_surface;

static inline ml_uv ml_corner_uv(const ml_textured_surface* surface, uint32_t corner) {
    const float* uv = surface->uvs + (size_t)surface->indices[corner] * surface->stride;
    return ml_make_uv(uv[0], uv[1]);
}

static inline ml_vec ml_uv_step(const ml_uv_frame* frame, ml_uv step) {
    return ml_add_scaled(ml_scale(frame->u, step.u), frame->v, step.v);
}

// All but the frame.
ML_PRIVATE void ml_get_uv_corners(ml_textured_triangle* out, const ml_textured_surface* surface, uint32_t triangle);

// False if the arena fails.
ML_PRIVATE bool ml_make_uv_facet_cache(ml_textured_surface* surface, ml_arena* arena);
ML_PRIVATE void ml_make_uv_facet(ml_uv_facet* facet, const ml_textured_surface* surface, uint32_t index);

// It lasts until the next one is asked for, or the next search.
ML_INLINE const ml_uv_facet* ml_get_uv_facet(const ml_textured_surface* surface, uint32_t index) {
    ml_uv_facet* facet = &surface->facets[index & surface->facet_mask];
    if (facet->index != index)
        ml_make_uv_facet(facet, surface, index);
    return facet;
}

// The squared deviation of a point from one triangle. `uv` counts from the triangle's first UV. If it is within a limit
// for the corners of a convex piece, the deviation is within that limit for the whole piece.
ML_PRIVATE float ml_triangle_deviation(const ml_textured_triangle* triangle, ml_vec position, ml_uv uv);

// As ml_search_bvh, for the triangle of a material from which the point deviates least. Its UV is `base` plus `step`.
ML_PRIVATE ml_nearest ml_find_least_deviation(const ml_textured_surface* surface, uint32_t material, ml_vec position,
                                              ml_uv base, ml_uv step, ml_nearest known, float enough);

// The surface's triangle under the middle of another, on the same island if it deviates by no more than `limit`,
// squared. MESHLOD_NONE if the surface lacks the material.
ML_PRIVATE uint32_t ml_find_uv_start(const ml_textured_surface* surface, const ml_textured_triangle* triangle,
                                     uint32_t material, uint32_t near_triangle, float limit);
