// For tests that use the builder as an importer would. A call that fails ends the test.
#pragma once

#include "api.h"
#include "meshes.h"
#include "random.h"

// Loops over both presets, with `options` a meshlod_build_options of each.
#define FOR_EACH_PRESET(options) for (meshlod_build_options options = {0}; begin_preset(&(options)); ++(options).preset)
int begin_preset(const meshlod_build_options* options);

// Builds and validates.
meshlod_hierarchy build_valid(const meshlod_mesh* mesh, const meshlod_build_options* options);
meshlod_hierarchy build_test_mesh(test_mesh* mesh, const meshlod_build_options* options);

uint32_t root_triangles(const meshlod_hierarchy* hierarchy);

// Covers every array and count.
uint64_t hash_hierarchy(const meshlod_hierarchy* hierarchy);

// Triangles over a hierarchy's vertices.
typedef struct plain_cut {
    uint32_t* indices;
    uint32_t* materials;
    uint32_t triangle_count;
    float error, geometric_error;
} plain_cut;

// The finest cut within the budget, or else the root.
plain_cut cut_within(const meshlod_hierarchy* hierarchy, uint32_t triangles);
void free_cut(plain_cut* cut);

// Loops over cuts from the source to the root, each with about 0.6 of the triangles of the one before.
#define FOR_EACH_CUT(cut, hierarchy) for (plain_cut cut = {0}; next_cut(&(cut), hierarchy);)
int next_cut(plain_cut* cut, const meshlod_hierarchy* hierarchy);

// A cut that needs one group in `odds`, and all those that they then depend on. It mixes levels as no view would.
meshlod_cut random_cut(uint32_t* meshlets, const meshlod_hierarchy* hierarchy, rng* random, uint32_t odds);

// No cut has an open edge.
void check_closed(const meshlod_hierarchy* hierarchy);

// Both ways, between a cut over `positions` and a mesh.
float distance_to_source(const plain_cut* cut, const void* positions, uint32_t vertex_count,
                         const meshlod_mesh* source);

static inline meshlod_float3 position_of(const meshlod_hierarchy* hierarchy, uint32_t vertex) {
    const float* xyz = hierarchy->vertices.positions + 3 * (size_t)vertex;
    return (meshlod_float3){xyz[0], xyz[1], xyz[2]};
}

static inline const float* attribute_of(const meshlod_hierarchy* hierarchy, uint32_t vertex, uint32_t attribute) {
    const meshlod_vertices* vertices = &hierarchy->vertices;
    return vertices->attributes + (size_t)vertex * vertices->attribute_floats + vertices->slots[attribute].offset;
}

static inline uint32_t source_of(const meshlod_hierarchy* hierarchy, uint32_t vertex) {
    const meshlod_vertices* vertices = &hierarchy->vertices;
    return vertex < vertices->source_count ? vertex : vertices->sources[vertex - vertices->source_count];
}
