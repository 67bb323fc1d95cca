// A patch while the fast preset simplifies it. Points only merge into their neighbours, so none moves and no vertex is
// made. Points, vertices and triangles keep the patch's numbers.
#pragma once

#include "../geometry/quadric.h"
#include "../mesh/patch.h"
#include "../mesh/vertex_pool.h"

enum {
    ML_FAST_LOCKED = 1,
    ML_FAST_RIM = 2,    // on an open edge
    ML_FAST_OUTLINE = 4 // on a rim, a knife edge, a seam or a border between materials: its outline quadric is in use
};

typedef struct ml_fast_point {
    ml_vec position;
    uint32_t first_corner; // a list through the triangles' `next_corners`, which may still hold dead ones
    uint32_t valence;      // live triangles
    uint32_t flags;
    uint32_t mark; // scratch, for comparing the neighbours of two points
    float drift;   // squared: the most that attributes around it have strayed so far
    ml_quadric faces;
} ml_fast_point;

// Corner k of triangle t is numbered 4t + k.
typedef struct ml_fast_triangle {
    uint32_t points[3], vertices[3], next_corners[3];
    ml_vec up; // where the surface around it faced at first, scaled so that its own unit normal then gave 1
    uint32_t is_live;
} ml_fast_triangle;

typedef struct ml_fast_mesh {
    const ml_patch* patch;
    const ml_layout* layout;
    ml_fast_point* points;
    ml_quadric* outlines; // planes that stand upright on outline edges, and resist sliding along the surface
    ml_fast_triangle* triangles;
    uint32_t live_count;
    bool has_rim;

    // NULL if there is one material.
    uint32_t* material_slots;  // for each triangle, an index into `material_counts`
    uint32_t* material_counts; // live triangles

    // NULL if every point has one vertex. Vertices of a point that differ only in normals and tangents are on one side,
    // and a seam runs between sides.
    uint32_t* sides;        // for each vertex, a hash of all else; 0 if it is alone at its point
    uint32_t* first_vertex; // for each point, a list through `next_vertices`
    uint32_t* next_vertices;
} ml_fast_mesh;

// `points` is the patch in its own space. Repeats and triangles with a repeated point start out dead, but every
// material keeps a triangle. False if the arena fails.
ML_PRIVATE bool ml_make_fast_mesh(ml_fast_mesh* mesh, const ml_patch* patch, const ml_vec* points,
                                  const ml_vertex_pool* pool, ml_arena* arena);

// The points that have three or more sides.
ML_PRIVATE uint32_t ml_count_island_corners(const ml_fast_mesh* mesh);

// The live triangles, pushed on `arena`.
ML_PRIVATE bool ml_extract_fast_mesh(ml_patch* patch, const ml_fast_mesh* mesh, ml_arena* arena);

// Within a triangle, for k from 0 to 2. The constants are tables of two bits an entry.
static inline uint32_t ml_corner_after(uint32_t k) {
    return 0x09u >> k * 2 & 3;
}

static inline uint32_t ml_corner_before(uint32_t k) {
    return 0x12u >> k * 2 & 3;
}

static inline uint32_t* ml_fast_material_count(ml_fast_mesh* mesh, uint32_t triangle) {
    return mesh->material_slots ? &mesh->material_counts[mesh->material_slots[triangle]] : &mesh->live_count;
}

static inline void ml_kill_fast_triangle(ml_fast_mesh* mesh, uint32_t triangle) {
    ml_fast_triangle* dying = &mesh->triangles[triangle];
    dying->is_live = 0;
    for (uint32_t k = 0; k < 3; ++k)
        --mesh->points[dying->points[k]].valence;
    if (mesh->material_slots)
        --mesh->material_counts[mesh->material_slots[triangle]];
    --mesh->live_count;
}

static inline meshlod_stall ml_fast_lock_stall(const ml_fast_mesh* mesh, uint32_t point) {
    return mesh->patch->locks[point] == ML_LOCKED_BY_CALLER ? MESHLOD_STALL_LOCKS : MESHLOD_STALL_BORDERS;
}

// Whether an attribute's first three floats are a direction that lights the surface.
static inline bool ml_lights_surface(const meshlod_attribute_slot* slot) {
    return slot->kind == MESHLOD_ATTRIBUTE_NORMAL || slot->kind == MESHLOD_ATTRIBUTE_TANGENT;
}
