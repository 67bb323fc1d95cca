#include "stage.h"

#include <stdio.h>

#include "../../examples/renderer/field.h"

static gpu_device gpu;
static renderer drawer;

static void close_renderer(void) {
    uint32_t before = gpu.validation_messages;
    release_renderer(&drawer);
    gpu_close(&gpu);
    if (gpu.validation_messages != before)
        _Exit(1);
}

renderer* the_renderer(void) {
    if (!drawer.gpu) {
        gpu_options options = {.shader_folder = getenv("MESHLOD_SPIRV"), .validate = !getenv("MESHLOD_NO_VALIDATION")};
        if (!options.shader_folder)
            die("set MESHLOD_SPIRV to the folder of compiled shaders");
        gpu_open(&gpu, &options);
        printf("%s, waves of %u, validation %s\n", gpu.properties.deviceName, gpu.abilities.wave_size,
               options.validate ? "on" : "off");
        make_renderer(&drawer, &gpu);
        atexit(close_renderer);
    }
    return &drawer;
}

void add_mesh(stage* set, test_mesh mesh, uint32_t max_vertices, uint32_t max_triangles) {
    meshlod_mesh described = describe_mesh(&mesh);
    meshlod_build_options options = {.meshlets = {.max_vertices = max_vertices, .max_triangles = max_triangles}};
    meshlod_hierarchy* hierarchy = &set->hierarchies[set->mesh_count++];
    CHECK_OK(meshlod_build(hierarchy, &described, &options, NULL, &test_message));
    CHECK(add_hierarchy(&set->meshes, hierarchy));
    free_mesh(&mesh);
}

void show_stage(stage* set) {
    CHECK_AT_MOST(set->meshes.material_count, sizeof(set->two_sided));
    for (uint32_t i = 0; i < set->meshes.material_count; ++i)
        ((uint32_t*)set->meshes.arrays[GEOMETRY_TWO_SIDED_MATERIALS].data)[i] = set->two_sided[i];
    set_meshes(the_renderer(), &set->meshes, set->hierarchies);
    memset(the_renderer()->pyramid_views, 0, sizeof(the_renderer()->pyramid_views));
}

void release_stage(stage* set) {
    for (uint32_t i = 0; i < set->mesh_count; ++i)
        meshlod_release_hierarchy(&set->hierarchies[i]);
    release_geometry(&set->meshes);
}

stage* show_mixed_stage(void) {
    static stage set = {.two_sided = {0, 0, 1}};
    if (set.mesh_count == 0) {
        test_mesh ring = make_ring(4000, 1);
        add_materials(&ring, 3, 2);
        add_mesh(&set, ring, 32, 32);
        add_mesh(&set, make_sphere(3000), 64, 96);
        add_mesh(&set, make_terrain(3000, 3), 0, 0);
    }
    show_stage(&set);
    return &set;
}

stage* show_ring_stage(void) {
    static stage set;
    if (set.mesh_count == 0)
        add_mesh(&set, make_ring(20000, 4), 0, 0);
    show_stage(&set);
    return &set;
}

frame_options frame_for(draw_path path, uint32_t scene_flags) {
    frame_options options = {.path = path, .scene = get_scene_options(the_renderer()->meshes)};
    options.scene.flags = scene_flags;
    options.scene.max_nodes = 1 << 14;
    options.scene.max_meshlets = 1 << 16;
    options.scene.max_visible = 1 << 15;
    options.scene.thread_groups = 6;
    return options;
}

meshlod_camera describe_convention(camera_matrices* matrices, orbit camera, uint32_t convention) {
    meshlod_camera described = describe_camera(matrices, &camera);
    float* rows = matrices->projection;
    for (int i = 0; i < 4; ++i) {
        rows[i] = convention & MIRRORED ? -rows[i] : rows[i];
        rows[4 + i] = convention & Y_DOWN ? -rows[4 + i] : rows[4 + i];
        rows[8 + i] = convention & FORWARD_DEPTH ? rows[12 + i] - rows[8 + i] : rows[8 + i];
        rows[8 + i] = convention & SIGNED_DEPTH ? 2 * rows[8 + i] - rows[12 + i] : rows[8 + i];
    }
    described.flags = (convention & Y_DOWN ? MESHLOD_CAMERA_Y_DOWN : 0u) |
                      (convention & FORWARD_DEPTH ? 0u : MESHLOD_CAMERA_REVERSED_DEPTH) |
                      (convention & SIGNED_DEPTH ? MESHLOD_CAMERA_SIGNED_DEPTH : 0u);
    return described;
}

meshlod_view view_from(orbit camera, meshlod_view_options options) {
    camera_matrices matrices;
    meshlod_camera described = describe_camera(&matrices, &camera);
    meshlod_view view;
    CHECK_OK(meshlod_make_view(&view, &described, &options, &test_message));
    return view;
}

meshlod_instance instance_from(const float rows[12], uint32_t mesh) {
    meshlod_instance_options options = {.matrix_order = MESHLOD_TRANSLATION_AT_3, .mesh = mesh};
    meshlod_instance instance;
    CHECK_OK(meshlod_make_instance(&instance, rows, &options, &test_message));
    return instance;
}

meshlod_instance random_instance(rng* random, uint32_t mesh) {
    float rows[12];
    float skew = random_below(random, 2) ? 0.5f : 0.1f;
    for (int i = 0; i < 12; ++i)
        rows[i] = random_between(random, -1, 1) * (i % 4 == 3 ? 1.5f : skew);
    for (uint32_t row = 0, column = random_below(random, 3); row < 3; ++row)
        rows[row * 4 + (column + row) % 3] =
            random_between(random, 0.6f, 1.4f) * (random_below(random, 2) ? 1.f : -1.f);

    meshlod_instance_options options = {.matrix_order = MESHLOD_TRANSLATION_AT_3, .mesh = mesh};
    if (random_below(random, 4) == 0) {
        options.has_lod_bias = 1;
        options.lod_bias = (float)random_below(random, 12) / 4;
    }
    meshlod_instance instance;
    CHECK_OK(meshlod_make_instance(&instance, rows, &options, &test_message));
    return instance;
}

orbit random_camera(rng* random, uint32_t width, uint32_t height) {
    orbit camera = {.target = random_in_ball(random), .near_plane = 0.02f, .width = width, .height = height};
    camera.yaw = random_between(random, -3.2f, 3.2f);
    camera.pitch = random_between(random, -1.5f, 1.5f);
    camera.distance = exp2f(random_between(random, -1, 4));
    if (random_below(random, 4) == 0)
        camera.far_plane = camera.distance + random_between(random, 0, 4);
    return camera;
}

meshlod_view random_view(rng* random) {
    meshlod_view_options options = {.threshold = exp2f(random_between(random, -3, 2))};
    if (random_below(random, 2) == 0)
        options.flags = random_below(random, 2 * MESHLOD_VIEW_CULL_FRONT);
    if (random_below(random, 3) == 0)
        options.min_pixels = random_between(random, 1, 8);
    if (random_below(random, 4) == 0)
        options.min_instance_pixels = random_between(random, 5, 40);
    options.has_lod_bias = random_below(random, 4) == 0;
    options.lod_bias = options.has_lod_bias ? (float)random_below(random, 8) / 2 : 0;
    options.force_level = random_below(random, 10) == 0;
    options.level = options.force_level ? random_below(random, 10) : 0;

    camera_matrices matrices;
    orbit other = random_camera(random, 64, 48);
    meshlod_camera described = describe_camera(&matrices, &other);
    uint32_t kind = random_below(random, 8); // a shadow pass, a frozen camera, or neither
    options.detail_camera = kind < 2 ? &described : NULL;
    options.cull_camera = kind == 1 ? &described : NULL;
    return view_from(random_camera(random, 64, 48), options);
}

meshlod_instance* show_field(const stage* set, uint32_t count) {
    meshlod_instance* instances = must_allocate(count, sizeof(*instances));
    for (uint32_t i = 0; i < count; ++i) {
        uint32_t mesh = i % set->mesh_count;
        CHECK_OK(place_in_field(&instances[i], i, count, mesh, set->hierarchies[mesh].bounds, &test_message));
    }
    set_instances(the_renderer(), instances, count);
    return instances;
}
