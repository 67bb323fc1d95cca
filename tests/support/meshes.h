// Generated meshes of about the triangles asked for. The same arguments give the same mesh. Y is up, and front faces
// wind counter-clockwise in a right-handed space.
#pragma once

#include "api.h"

// Arrays that a shape lacks are NULL. All come from malloc, and a test may change or replace them.
typedef struct test_mesh {
    meshlod_float3* positions;
    meshlod_float3* normals;
    float* uvs; // two a vertex
    uint32_t* indices;
    uint32_t* materials;
    uint32_t vertex_count, triangle_count;
    meshlod_attribute attributes[2]; // room for describe_mesh
} test_mesh;

// Closed, and rough as a scanned rock: a ring round the Y axis, about 1.5 in radius.
test_mesh make_ring(uint32_t triangles, uint32_t seed);

// Open sheets from 0 to 1 in X and Z. Terrain tile (x, z) lies that far along, and meets its neighbours bit for bit.
test_mesh make_plane(uint32_t triangles);
test_mesh make_terrain(uint32_t triangles, uint32_t seed);
test_mesh make_terrain_tile(uint32_t triangles, uint32_t seed, uint32_t x, uint32_t z);

// Separate quads that fill the unit ball, like the crown of a tree.
test_mesh make_leaves(uint32_t triangles, uint32_t seed);

// From -1 to 1, closed by position, with normals and UVs. Each has six UV islands: island i lies within u = i to
// i + 0.9. The cube's edges are hard, the sphere's normals smooth.
test_mesh make_cube(uint32_t triangles);
test_mesh make_sphere(uint32_t triangles);

// A ring or a terrain with slivers, spikes, holes, triangles of mixed sizes and loose pieces, in amounts that the seed
// picks.
test_mesh make_messy(uint32_t triangles, uint32_t seed);

// Zeroed positions and indices, to be filled.
test_mesh allocate_mesh(uint32_t vertex_count, uint32_t triangle_count);
void free_mesh(test_mesh* mesh);

// Gives the triangles `count` materials, in patches.
void add_materials(test_mesh* mesh, uint32_t count, uint32_t seed);
// Gives each vertex the mean normal of the triangles that name it.
void add_normals(test_mesh* mesh);
// Gives each triangle three vertices of its own. add_normals then shades it flat.
void unweld_mesh(test_mesh* mesh);
// Scales the positions, then moves them.
void transform_mesh(test_mesh* mesh, float scale, float x, float y, float z);

// The mesh as the library takes it, normals before UVs. The result points into `mesh`.
meshlod_mesh describe_mesh(test_mesh* mesh);
