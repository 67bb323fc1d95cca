#include "world.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

// Each instance is scaled to a radius of about 1, and has a square cell this wide.
#define CELL 2.2f

static uint32_t grid_side(const sample_world* world) {
    return (uint32_t)ceil(sqrt(world->instance_count));
}

// Each is turned, every second is taller and every third is mirrored.
static meshlod_instance make_instance(const sample_world* world, uint32_t cell) {
    uint32_t side = grid_side(world), row = cell / side, column = cell % side, mesh = cell % world->mesh_count;
    meshlod_sphere bounds = world->meshes[mesh].file.outline.bounds;
    float x = CELL * ((float)column - 0.5f * (float)(side - 1)), z = CELL * ((float)row - 0.5f * (float)(side - 1));
    float c = cosf(2.4f * (float)cell) / bounds.radius, s = sinf(2.4f * (float)cell) / bounds.radius;
    float height = (cell % 2 == 1 ? 1.5f : 1.0f) / bounds.radius, mirror = cell % 3 == 2 ? -1.0f : 1.0f;
    float transform[3][4] = {{mirror * c, 0, s, x}, {0, height, 0, 0}, {-mirror * s, 0, c, z}};
    for (int i = 0; i < 3; ++i)
        transform[i][3] -= transform[i][0] * bounds.x + transform[i][1] * bounds.y + transform[i][2] * bounds.z;

    meshlod_instance instance;
    meshlod_instance_options options = {.matrix_order = MESHLOD_TRANSLATION_AT_3, .mesh = mesh};
    require_ok(meshlod_make_instance(&instance, (const float*)transform, &options, &last_message),
               world->meshes[mesh].path);
    return instance;
}

static void open_mesh(sample_mesh* mesh, const char* path) {
    mesh->path = path;
    if (!map_file(&mesh->bytes, path))
        fail_input(path, "%s", strerror(errno));
    require_ok(meshlod_open(&mesh->file, mesh->bytes.data, mesh->bytes.size, NULL, &last_message), path);
    if (mesh->bytes.size < mesh->file.sizes.total)
        fail_input(path, "the file is cut short");
    if (mesh->file.outline.meshlet_count == 0)
        fail_input(path, "it has no triangles");
    mesh->normal = meshlod_find_attribute(&mesh->file.outline.vertices, MESHLOD_ATTRIBUTE_NORMAL, 0);
}

sample_world open_world(const char* const* paths, uint32_t path_count, uint32_t instance_count) {
    sample_world world = {.meshes = must_allocate(path_count, sizeof(sample_mesh)),
                          .instances = must_allocate(instance_count, sizeof(meshlod_instance)),
                          .mesh_count = path_count,
                          .instance_count = instance_count};
    for (uint32_t m = 0, placed = 0; m < path_count; ++m) {
        sample_mesh* mesh = &world.meshes[m];
        open_mesh(mesh, paths[m]);
        mesh->first_instance = placed;
        for (uint32_t cell = m; cell < instance_count; cell += path_count, ++mesh->instance_count)
            world.instances[placed++] = make_instance(&world, cell);
        uint32_t last_material = mesh->file.outline.materials[mesh->file.outline.material_count - 1].material;
        if (last_material >= world.material_count)
            world.material_count = last_material + 1;
    }
    return world;
}

void load_whole_meshes(sample_world* world) {
    for (sample_mesh* mesh = world->meshes; mesh != world->meshes + world->mesh_count; ++mesh)
        require_ok(meshlod_load(&mesh->whole, mesh->bytes.data, mesh->bytes.size, NULL, &last_message), mesh->path);
}

void release_world(sample_world* world) {
    for (sample_mesh* mesh = world->meshes; mesh != world->meshes + world->mesh_count; ++mesh) {
        meshlod_release_hierarchy(&mesh->whole);
        meshlod_release_file(&mesh->file);
        unmap_file(mesh->bytes);
    }
    free(world->meshes);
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
    require_ok(meshlod_make_view(&result, &camera, NULL, &last_message), "the camera");
    return result;
}
