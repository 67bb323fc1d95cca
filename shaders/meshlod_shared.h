// Buffer layouts and culling maths. This file is both C and HLSL, and the library is built from it.
#ifndef MESHLOD_SHARED_H
#define MESHLOD_SHARED_H

#ifdef __HLSL_VERSION
typedef uint meshlod_uint;
#else
#include <stdint.h>
typedef uint32_t meshlod_uint;
#endif

// Every record is 32-bit scalars in 16-byte rows, so C, D3D's tight packing and std430 agree.

#define MESHLOD_NONE 0xffffffffu           // no group
#define MESHLOD_ROOT_ERROR 3.402823466e38f // the error of a group that nothing coarser replaces

typedef struct meshlod_float3 {
    float x, y, z;
} meshlod_float3;

typedef struct meshlod_sphere {
    float x, y, z, radius;
} meshlod_sphere;

// Up to 256 triangles of one material over up to 256 vertices.
typedef struct meshlod_meshlet {
    meshlod_sphere bounds; // holds every vertex

    meshlod_uint first_vertex; // into meshlet_vertices
    meshlod_uint vertex_count;
    meshlod_uint first_triangle; // into meshlet_triangles
    meshlod_uint triangle_count;

    meshlod_uint group;          // the group that it is in
    meshlod_uint source_group;   // the finer group that it was made from; MESHLOD_NONE for source triangles
    meshlod_uint cone;           // signed bytes over 127, lowest first: axis x, y, z, and the sine of the half-spread
    meshlod_uint material_level; // the material in the low 16 bits; above them, the level that it was made for
} meshlod_meshlet;

// Meshlets that were simplified together.
typedef struct meshlod_group {
    meshlod_sphere bounds; // holds the finer groups' spheres, and the surface before and after simplifying

    float error;           // in mesh units, of what replaces these meshlets; above 0, and no less than a finer group's
    float geometric_error; // the part of `error` that is distance alone
    meshlod_uint first_meshlet;
    meshlod_uint meshlet_count;

    meshlod_uint level;
    meshlod_uint reserved0, reserved1, reserved2;
} meshlod_group;

// A node of the bounding tree over the groups. Node 0 is the root.
typedef struct meshlod_node {
    meshlod_sphere bounds; // holds the spheres of all groups under it

    float error;        // the largest under it
    meshlod_uint first; // its first node or, for a leaf, its group
    meshlod_uint count; // of nodes; 0 for a leaf
    meshlod_uint reserved;
} meshlod_node;

#endif
