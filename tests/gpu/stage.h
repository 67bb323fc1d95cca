// What the GPU tests share: one renderer, meshes on it, and seeded views and instances.
//
// MESHLOD_SPIRV names the folder of compiled shaders. MESHLOD_NO_VALIDATION is for a machine with no validation layer.
#pragma once

#include "../../examples/renderer/camera.h"
#include "../../examples/renderer/renderer.h"
#include "../../examples/vulkan/support.h"

#include "../support/meshes.h"
#include "../support/random.h"
#include "../support/test.h"

// A test that also fails if the validation layer says anything.
#define GPU_TEST(name)                                                 \
    static void run_##name(void);                                      \
    TEST(name) {                                                       \
        uint32_t before = the_renderer()->gpu->validation_messages;    \
        run_##name();                                                  \
        CHECK_EQUAL(the_renderer()->gpu->validation_messages, before); \
    }                                                                  \
    static void run_##name(void)

#define MAX_STAGE_MESHES 4

// Opened at its first use. Pipelines take long to make on a software driver, so all tests share them.
renderer* the_renderer(void);

typedef struct stage {
    meshlod_hierarchy hierarchies[MAX_STAGE_MESHES];
    uint32_t mesh_count;
    geometry meshes;
    uint8_t two_sided[8]; // by material
} stage;

// Builds the mesh, frees it and adds it. A limit of 0 is the default.
void add_mesh(stage* set, test_mesh mesh, uint32_t max_vertices, uint32_t max_triangles);
// Puts the meshes on the renderer, with `two_sided` as it is now.
void show_stage(stage* set);
void release_stage(stage* set);

// A closed ring with small meshlets and three materials, of which the last is two-sided; a sphere with normals; and
// open terrain. They are built once, and shown by each call.
stage* show_mixed_stage(void);
// One closed ring of 20,000 triangles.
stage* show_ring_stage(void);

// Queues that hold any of these tests' frames, and few enough threads that each takes several items.
frame_options frame_for(draw_path path, uint32_t scene_flags);

// Bits that change the orbit camera's conventions, and not what it sees. MIRRORED swaps left and right, as a world of
// the other hand does.
enum {
    Y_DOWN = 1,
    FORWARD_DEPTH = 2,
    SIGNED_DEPTH = 4,
    MIRRORED = 8,
    CONVENTIONS = 16
};
meshlod_camera describe_convention(camera_matrices* matrices, orbit camera, uint32_t convention);

meshlod_view view_from(orbit camera, meshlod_view_options options);
meshlod_instance instance_from(const float rows[12], uint32_t mesh);

// Near the origin and about a unit in size: turned, stretched, sheared and mirrored, some with a bias.
meshlod_instance random_instance(rng* random, uint32_t mesh);
// Outside the meshes and inside them; one in four is orthographic.
orbit random_camera(rng* random, uint32_t width, uint32_t height);
// With any flags, thresholds, biases, forced levels and other cameras for culling and detail.
meshlod_view random_view(rng* random);

// Instances of the stage's meshes in turn, as the viewer lays them out, on the renderer. The caller frees them.
meshlod_instance* show_field(const stage* set, uint32_t count);
