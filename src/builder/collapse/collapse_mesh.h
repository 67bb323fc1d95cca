// A patch while its edges collapse: points move and merge, and triangles die, but all keep their numbers.
#pragma once

#include "../error/error.h"
#include "../error/reference.h"
#include "../geometry/triangle_bvh.h"
#include "appearance.h"

// A point of the reference surface, and the triangle that it is nearest.
typedef struct ml_sample {
    ml_vec position;
    uint32_t triangle;
    uint32_t material;
    float piece_width; // what it costs to be left with no triangle of that material nearby
} ml_sample;

// The surface that the collapse mesh is to stay near.
typedef struct ml_error_samples {
    ml_reference* reference;
    uint32_t* reference_hint; // for each triangle of the patch, one of the surface's nearby
    ml_sample* samples;
    uint32_t sample_count;
    const float* piece_widths; // for each triangle of the patch; NULL if the mesh has one material
} ml_error_samples;

typedef enum ml_point_flags {
    ML_POINT_LOCKED = 1,
    // On an open edge. Rim points never move, and merge only into others, so a rim keeps to the source's rim.
    ML_POINT_RIM = 2,
    ML_POINT_OUTLINE = 4, // on a rim, a knife edge or a seam: its outline quadric is in use
    ML_POINT_SEAM = 8,    // on a seam or a border between materials
    ML_POINT_MATERIAL_BORDER = 16,
    ML_POINT_MOVED = 32,
    ML_POINT_SPLIT = 64 // it may have several wedges of an attribute
} ml_point_flags;

typedef struct ml_collapse_point {
    ml_quadric faces;
    uint32_t first_corner; // a list through `next_corners`, which may still hold dead triangles
    uint32_t valence;      // live triangles
    uint32_t flags;
    uint32_t mark;     // scratch, for comparing the neighbours of two points
    float vanish_cost; // squared: the last that was found for the piece that it is in
} ml_collapse_point;

typedef struct ml_collapse_mesh {
    const ml_patch* patch;
    uint32_t live_count;
    bool keeps_materials; // each keeps a triangle, however little it covers
    bool is_manifold;     // as far as has been seen, and closed but for locked edges: no collapse may change that
    uint32_t max_valence; // a point with more triangles neither moves nor goes

    const ml_vec* input_points;
    ml_vec* positions;
    ml_collapse_point* points;
    ml_quadric* outlines; // planes that stand upright on outline edges, and resist sliding along the surface
    uint32_t* survivors;  // disjoint sets of points

    uint32_t* corners;
    uint32_t* next_corners;
    uint8_t* dead;
    uint8_t* is_border;        // for each edge as it came: a seam, a border between materials, or a fold right back
    ml_vec* first_normals;     // of each triangle as it came, as long as twice its area
    uint32_t* replacements;    // disjoint sets of triangles, each led by a live one nearby
    uint32_t* material_slots;  // for each triangle, an index into `material_counts`
    uint32_t* material_counts; // live triangles

    ml_reference* reference;
    uint32_t* reference_hint; // as in the reference
    // Probes along an edge, more as the reference is finer. Where it is much finer, measuring against it will cost far
    // more than any probing, so none is skipped.
    uint32_t probe_count;
    bool probes_all;
    bool walks_textures; // the new edges are held against the reference in UV space, which leaves nothing to probe
    ml_sample* samples;
    uint32_t sample_count, sample_capacity;
    const float* piece_widths; // as in the error samples
    uint8_t* is_seeded;        // for each triangle: it has been given samples along an edge
    uint32_t* first_samples;   // for each triangle, a list through `next_samples`
    uint32_t* next_samples;

    ml_triangle_bvh surface; // the live triangles, for a piece that vanishes to find what else is near
    bool has_wedges;
    ml_wedges wedges;
    ml_appearance appearance;
    float* attributes; // as the patch's; a wedge's value is in the row of its leader
} ml_collapse_mesh;

// `input` is the patch in its own space. Triangles with a repeated point start out dead, unless their material has no
// other. The samples are copied.
ML_PRIVATE bool ml_make_collapse_mesh(ml_collapse_mesh* mesh, const ml_patch* patch, const ml_triangle_bvh* input,
                                      const ml_error_samples* error_samples, const ml_vertex_pool* pool,
                                      bool may_make_vertices, ml_arena* arena);

enum {
    ML_MAX_PROBES = 7
};

// If the middle of an edge is within this share of the error, squared, the rest of it is not probed.
#define ML_CLOSE_PROBE 0.15f

// Where along an edge to look for the reference. The middle is first, and the others go outward on each side in turn,
// so that each is a short walk from the last one on its side.
static inline float ml_probe_share(const ml_collapse_mesh* mesh, uint32_t probe) {
    static const float few[] = {0.5f, 0.27f, 0.73f};
    static const float many[ML_MAX_PROBES] = {0.5f, 0.385f, 0.615f, 0.27f, 0.73f, 0.14f, 0.86f};
    return mesh->probe_count <= 3 ? few[probe] : many[probe];
}

static inline void ml_attach_sample(ml_collapse_mesh* mesh, uint32_t sample, uint32_t triangle) {
    mesh->samples[sample].triangle = triangle;
    mesh->next_samples[sample] = mesh->first_samples[triangle];
    mesh->first_samples[triangle] = sample;
}

static inline ml_vec ml_current_corner(const ml_collapse_mesh* mesh, uint32_t corner) {
    return mesh->positions[mesh->corners[corner]];
}

// As long as twice the triangle's area.
static inline ml_vec ml_current_normal(const ml_collapse_mesh* mesh, uint32_t triangle) {
    return ml_face_normal(ml_current_corner(mesh, triangle * 3), ml_current_corner(mesh, triangle * 3 + 1),
                          ml_current_corner(mesh, triangle * 3 + 2));
}
