// What the sample shows: instances of several meshes on a grid, and a camera that circles them. It is right-handed,
// with Y up. Nothing here knows Direct3D.
#pragma once

#include "../common/command.h"

enum {
    WIDTH = 1280,
    HEIGHT = 720
};

typedef struct sample_mesh {
    const char* path;
    byte_span bytes; // the mapped file, of which streaming touches only the header and the pages that it needs
    meshlod_file file;
    meshlod_hierarchy whole; // after load_whole_meshes
    uint32_t normal;         // the attribute's handle
    uint32_t first_instance, instance_count;
} sample_mesh;

typedef struct sample_world {
    sample_mesh* meshes;
    meshlod_instance* instances; // in order of mesh
    uint32_t mesh_count, instance_count;
    uint32_t material_count; // one more than the largest id
} sample_world;

// The grid's cells take the files in turn.
sample_world open_world(const char* const* paths, uint32_t path_count, uint32_t instance_count);
void load_whole_meshes(sample_world* world);
void release_world(sample_world* world);

// `angle` is in radians about Y. At a `distance` of 1, the camera passes just outside the grid's sides. Depth is
// reversed.
meshlod_view look_at_world(const sample_world* world, float angle, float distance);
