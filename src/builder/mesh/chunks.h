// Cuts a mesh into compact chunks of triangles, on every thread, so that all later work is on small pieces.
#pragma once

#include "../geometry/spatial_split.h"
#include "weld.h"

static inline ml_site ml_triangle_site(const ml_source* source, uint32_t t) {
    ml_site site = {
        ml_centroid(ml_source_corner(source, t, 0), ml_source_corner(source, t, 1), ml_source_corner(source, t, 2)), t};
    return site;
}

// Chunk c is triangles[offsets[c]] up to triangles[offsets[c + 1]], in the source's order. None is empty.
typedef struct ml_chunks {
    uint32_t count;
    uint32_t* offsets;
    uint32_t* triangles;
} ml_chunks;

// Chunks have about `size` triangles, and a material is in as few as can be. With a `weld`, which may be NULL, a
// connected piece of up to that size is not cut. The arrays are pushed on `arena`.
ML_PRIVATE bool ml_make_chunks(ml_chunks* chunks, const ml_source* source, const ml_weld* weld, uint32_t size,
                               ml_arena* arena, ml_call* call);
