#pragma once

#include "../../shaders/meshlod_shared.h"
#include "mesh.h"

// ---------------------------------------------------------------------------------------------------------------------
// The hierarchy
// ---------------------------------------------------------------------------------------------------------------------

// Why groups did not reduce.
typedef enum meshlod_stall {
    MESHLOD_STALL_NONE = 0,
    MESHLOD_STALL_LOCKS = 1,     // the caller's locks hold the vertices
    MESHLOD_STALL_BORDERS = 2,   // borders shared between groups hold them
    MESHLOD_STALL_SEAMS = 3,     // UV seams hold them, and new vertices are forbidden
    MESHLOD_STALL_MATERIALS = 4, // each material is down to its last triangles
    MESHLOD_STALL_SHAPE = 5      // every further step would fold the surface or leave nothing
} meshlod_stall;

// Level 0 is the source, and simplifying the groups of level L gives level L + 1. The last level's groups are the
// root. A meshlet may wait for some levels before it joins a group, so level L as a whole mesh is the meshlets made
// for level L or a finer one that are in a group of level L or a coarser one.
typedef struct meshlod_level {
    uint32_t first_group, group_count;
    uint32_t first_meshlet, meshlet_count; // those in the level's groups
    uint32_t triangle_count;               // of the level as a whole mesh
    float error, geometric_error;          // the largest in the level as a whole mesh, in mesh units
    uint32_t stalled_groups;               // groups that did not reduce, and were dissolved to try again
    uint32_t stall;                        // the commonest meshlod_stall among them
    meshlod_float3 stall_position;         // the centre of one of them
    uint32_t reserved[4];
} meshlod_level;

// The meshlets of one material, as a range of `material_meshlets`.
typedef struct meshlod_material_range {
    uint32_t material;
    uint32_t first, count;
    uint32_t reserved;
} meshlod_material_range;

typedef enum meshlod_hierarchy_flags {
    MESHLOD_HIERARCHY_MEASURED = 1,   // geometric errors bound the distance to the source, and are no estimates
    MESHLOD_HIERARCHY_DEFORMABLE = 2, // spheres are padded, and no cone culls
    // It has UVs, and errors bound how far the texture of every set slides: they are measured, with no weight below 1.
    MESHLOD_HIERARCHY_TEXTURES_MEASURED = 4
} meshlod_hierarchy_flags;

// Flat arrays that can be uploaded as they are. Groups are in order of level, meshlets in order of group, and meshlet
// vertices and triangles in order of meshlet. A mesh with no triangle gives no meshlet, group, node or level.
//
// Of source vertices whose position, attributes and key are all equal, the meshlets use only one. So pass as the mesh's
// `keys` whatever else sets your vertices apart, such as packed colours.
typedef struct meshlod_hierarchy {
    meshlod_meshlet* meshlets;
    meshlod_group* groups;
    meshlod_node* nodes;
    uint32_t* meshlet_vertices;  // indices into `vertices`
    uint32_t* meshlet_triangles; // three of the meshlet's own vertices, a byte each from the lowest
    meshlod_level* levels;
    meshlod_material_range* materials; // those in use, by rising id
    uint32_t* material_meshlets;       // every meshlet's index once: by material, then rising

    uint32_t meshlet_count;
    uint32_t group_count;
    uint32_t node_count;
    uint32_t meshlet_vertex_count;
    uint32_t meshlet_triangle_count;
    uint32_t level_count;
    uint32_t material_count;
    uint32_t max_meshlet_vertices; // the limits that it was built with
    uint32_t max_meshlet_triangles;
    uint32_t flags; // meshlod_hierarchy_flags

    meshlod_sphere bounds; // holds every meshlet

    meshlod_vertices vertices;

    meshlod_storage* storage;

    // Where mesh space has its origin, for a caller that recentres a mesh to fit floats. A build leaves it 0, and the
    // library only saves and loads it.
    double origin[3];

    uint64_t reserved[5];
} meshlod_hierarchy;

// Frees a hierarchy and empties it. An empty one is fine.
MESHLOD_API void meshlod_release_hierarchy(meshlod_hierarchy* hierarchy);
