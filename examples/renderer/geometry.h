// Lays hierarchies and chains end to end in the plain arrays that shaders/example/bindings.hlsli reads. Files need none
// of this: a meshlod_pool lays them out.
#pragma once

#include <stdbool.h>

#include "meshlod.h"

#include "../../shaders/example/records.h"

// Each is the number of its register: t1 to t9. Register t0 is the instances.
typedef enum geometry_register {
    GEOMETRY_MESHES = 1,
    GEOMETRY_TWO_SIDED_MATERIALS = 2,
    GEOMETRY_NODES = 3,
    GEOMETRY_GROUPS = 4,
    GEOMETRY_MESHLETS = 5,
    GEOMETRY_MATERIAL_MESHLETS = 6,
    GEOMETRY_MESHLET_TRIANGLES = 7,
    GEOMETRY_MESHLET_VERTICES = 8,
    GEOMETRY_VERTICES = 9,
    GEOMETRY_REGISTER_COUNT = 10
} geometry_register;

typedef struct geometry_array {
    void* data;
    size_t size;
} geometry_array;

// Starts zeroed.
typedef struct geometry {
    geometry_array arrays[GEOMETRY_REGISTER_COUNT];
    uint32_t mesh_count;
    uint32_t material_count;  // the largest id and 1; each has a word, at first 0, in GEOMETRY_TWO_SIDED_MATERIALS
    bool has_materials;       // the ids above are then a scene's: see use_scene_materials
    const meshlod_pool* pool; // that holds the meshes instead, or NULL
    uint32_t tree_height, max_meshlet_vertices, max_meshlet_triangles;
} geometry;

// Each copies what it needs, and makes mesh number `mesh_count`. False if memory ran out.
bool add_hierarchy(geometry* all, const meshlod_hierarchy* hierarchy);
bool add_chain(geometry* all, const meshlod_chain* chain); // all but its indices

// For a mesh of the pool: notes only its materials and limits.
bool add_outline(geometry* all, const meshlod_hierarchy* outline);

// For meshes whose material ids lead through a table, to `count` materials that are shaded with textures.
bool use_scene_materials(geometry* all, uint32_t count);

void release_geometry(geometry* all);

// The options of meshlod_make_scene that follow from the meshes; the others are 0.
meshlod_scene_options get_scene_options(const geometry* all);
