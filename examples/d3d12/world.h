// What the sample shows: instances of one mesh on a grid, and a camera that circles them. It is right-handed, with Y
// up.
#pragma once

#include "support.h"

enum {
    WIDTH = 1280,
    HEIGHT = 720
};

typedef struct sample_world {
    meshlod_hierarchy hierarchy;
    meshlod_instance* instances;
    uint32_t instance_count;
} sample_world;

sample_world load_world(const wchar_t* path, uint32_t instance_count);
void release_world(sample_world* world);

// `angle` is in radians about Y. At a `distance` of 1, the camera passes just outside the grid's sides. Depth is
// reversed.
meshlod_view look_at_world(const sample_world* world, float angle, float distance);
