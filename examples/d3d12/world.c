#include "world.h"

#include <math.h>
#include <stdlib.h>

// Each instance is scaled to a radius of about 1, and has a square cell this wide.
#define CELL 2.2f

static uint32_t grid_side(const sample_world* world) {
    return (uint32_t)ceil(sqrt(world->instance_count));
}

// Each is turned, every second is taller and every third is mirrored.
static void place_instance(sample_world* world, uint32_t index) {
    meshlod_sphere bounds = world->hierarchy.bounds;
    uint32_t side = grid_side(world), row = index / side, column = index % side;
    float x = CELL * ((float)column - 0.5f * (float)(side - 1)), z = CELL * ((float)row - 0.5f * (float)(side - 1));
    float c = cosf(2.4f * (float)index) / bounds.radius, s = sinf(2.4f * (float)index) / bounds.radius;
    float height = (index % 2 == 1 ? 1.5f : 1.0f) / bounds.radius, mirror = index % 3 == 2 ? -1.0f : 1.0f;
    float transform[3][4] = {{mirror * c, 0, s, x}, {0, height, 0, 0}, {-mirror * s, 0, c, z}};
    for (int i = 0; i < 3; ++i)
        transform[i][3] -= transform[i][0] * bounds.x + transform[i][1] * bounds.y + transform[i][2] * bounds.z;

    meshlod_instance_options options = {.matrix_order = MESHLOD_TRANSLATION_AT_3};
    check_meshlod(meshlod_make_instance(&world->instances[index], (const float*)transform, &options, &message));
}

sample_world load_world(const wchar_t* path, uint32_t instance_count) {
    sample_world world = {.instances = allocate(instance_count, sizeof(meshlod_instance)),
                          .instance_count = instance_count};
    size_t size;
    void* bytes = read_file(path, &size);
    check_meshlod(meshlod_load(&world.hierarchy, bytes, size, NULL, &message));
    free(bytes);
    require(world.hierarchy.meshlet_count != 0, "%ls has no triangles", path);
    for (uint32_t i = 0; i < instance_count; ++i)
        place_instance(&world, i);
    return world;
}

void release_world(sample_world* world) {
    meshlod_release_hierarchy(&world->hierarchy);
    free(world->instances);
}

meshlod_view look_at_world(const sample_world* world, float angle, float distance) {
    float reach = distance * (1 + 0.5f * CELL * (float)grid_side(world));
    float rise = distance * (world->instance_count == 1 ? 1 : 0.3f); // low over a grid, so that rows hide rows
    float range = hypotf(reach, rise), level = reach / range, tilt = rise / range, c = cosf(angle), s = sinf(angle);
    float focal = 1.732f, near_plane = 0.01f; // 60 degrees from top to bottom, and no far plane
    // clang-format off
    const float view[16] = { c,         0,     -s,         0,
                            -s * tilt,  level, -c * tilt,  0,
                             s * level, tilt,   c * level, -range,
                             0,         0,      0,         1};
    const float projection[16] = {focal * HEIGHT / WIDTH, 0,      0, 0,
                                  0,                      focal,  0, 0,
                                  0,                      0,      0, near_plane,
                                  0,                      0,     -1, 0};
    // clang-format on
    meshlod_camera camera = {.view = view,
                             .projection = projection,
                             .matrix_order = MESHLOD_TRANSLATION_AT_3,
                             .width = WIDTH,
                             .height = HEIGHT};
    meshlod_view result;
    check_meshlod(meshlod_make_view(&result, &camera, NULL, &message));
    return result;
}
