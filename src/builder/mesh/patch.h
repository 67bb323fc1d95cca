// A compact local copy of some triangles: what one task works on.
#pragma once

#include "weld.h"

// In an id: the vertex or point does not exist yet. For a vertex, the other bits name the one that it comes from.
#define ML_NEW 0x80000000u

typedef enum ml_lock_kind {
    ML_UNLOCKED = 0,
    ML_LOCKED_BY_GROUPS = 1,
    ML_LOCKED_BY_CALLER = 2
} ml_lock_kind;

typedef struct ml_patch {
    uint32_t triangle_count, vertex_count, point_count;

    uint32_t* indices; // three vertices a triangle
    uint32_t* corners; // the points of those vertices
    uint16_t* materials;

    uint32_t* vertex_ids; // among the result's vertices
    uint32_t* vertex_points;
    float* attributes;

    ml_vec* positions;   // of each point, in mesh space
    uint32_t* point_ids; // the id of the first vertex that ever stood there
    uint8_t* locks;      // an ml_lock_kind
} ml_patch;

// Copies one vertex's attribute floats between two arrays of them.
static inline void ml_copy_floats(float* to, size_t to_vertex, const float* from, size_t from_vertex, uint32_t floats) {
    if (floats)
        memcpy(to + to_vertex * floats, from + from_vertex * floats, floats * sizeof(float));
}

// False for a triangle whose corners are on one line. It is never drawn, so it does not count as surface.
static inline bool ml_has_area(ml_vec a, ml_vec b, ml_vec c) {
    double ux = (double)b.x - (double)a.x, uy = (double)b.y - (double)a.y, uz = (double)b.z - (double)a.z;
    double vx = (double)c.x - (double)a.x, vy = (double)c.y - (double)a.y, vz = (double)c.z - (double)a.z;
    return ux * vy != uy * vx || uy * vz != uz * vy || uz * vx != ux * vz;
}

static inline bool ml_patch_has_area(const ml_patch* patch, uint32_t triangle) {
    const uint32_t* corners = patch->corners + (size_t)triangle * 3;
    return ml_has_area(patch->positions[corners[0]], patch->positions[corners[1]], patch->positions[corners[2]]);
}

// A patch's own space: mesh space, moved to the patch's centre and scaled by a power of two to a size near 1. All
// geometry is done in it, so that neither units nor distance from the origin matter.
typedef struct ml_space {
    ml_vec origin;
    float scale, unit; // `unit` is the mesh-space length of 1, and `scale` its inverse
} ml_space;

static inline ml_vec ml_to_local(const ml_space* space, ml_vec p) {
    return ml_scale(ml_sub(p, space->origin), space->scale);
}

static inline ml_vec ml_to_mesh(const ml_space* space, ml_vec p) {
    return ml_add_scaled(space->origin, p, space->unit);
}

// The space in which the shape lies within 1 of the origin along each axis.
ML_PRIVATE ml_space ml_space_of_sphere(ml_vec center, float radius);
ML_PRIVATE ml_space ml_space_of_box(ml_vec low, ml_vec high);
ML_PRIVATE ml_space ml_space_of_points(const ml_vec* positions, uint32_t count);

// The positions in that space, pushed on `arena`.
ML_PRIVATE ml_vec* ml_localize(const ml_space* space, const ml_vec* positions, uint32_t count, ml_arena* arena);

// An empty patch with room for so many triangles, and so many vertices and points. False if the arena fails.
ML_PRIVATE bool ml_make_patch(ml_patch* patch, uint32_t triangles, uint32_t vertices, const ml_layout* layout,
                              ml_arena* arena);

// Copies the listed triangles of a source or, if `triangles` is NULL, the first `count`. Nothing is locked.
ML_PRIVATE bool ml_read_patch(ml_patch* patch, const ml_source* source, const ml_weld* weld, const uint32_t* triangles,
                              uint32_t count, ml_arena* arena);

// Drops the vertices and points that no triangle uses, numbers the rest in order of first use, and sets `corners`. Of
// `loose` it reads everything else. The result is pushed on `arena`.
ML_PRIVATE bool ml_compact_patch(ml_patch* patch, const ml_patch* loose, const ml_layout* layout, ml_arena* arena);
