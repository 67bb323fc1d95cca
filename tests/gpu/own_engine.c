// Runs tests/pinned/1.0/engine.hlsl and streaming.hlsl, with a host that shares only the Vulkan plumbing with the
// viewer.
#include "judge.h"

#define SIDE 128
#define INSTANCES 6
#define POSITION_STEP (1.0f / 8192)
#define COVERED 0x80 // the instance's `user`, as it lands in the alpha byte

typedef struct own_frame {
    meshlod_scene scene;
    meshlod_view view;
    float position_step;
    uint32_t draw_motion, unused[2];
} own_frame;

enum {
    POSITIONS,
    TRIANGLES,
    MATERIAL_MESHLETS,
    MESHLETS,
    GROUPS,
    NODES,
    INSTANCE_BUFFER,
    WORK,
    FRAME,
    POOL,
    TABLE,
    PRIORITIES,
    BUFFER_COUNT
};

typedef struct own_engine {
    stage set;
    meshlod_instance instances[INSTANCES];
    own_frame frame;
    gpu_program program;
    gpu_buffer buffers[BUFFER_COUNT];
    gpu_image color, depth;
} own_engine;

static gpu_buffer upload_positions(gpu_device* gpu, const meshlod_hierarchy* hierarchy) {
    int16_t* packed = must_allocate(hierarchy->meshlet_vertex_count, 4 * sizeof(int16_t));
    for (uint32_t i = 0; i < hierarchy->meshlet_vertex_count; ++i)
        for (uint32_t axis = 0; axis < 3; ++axis)
            packed[4 * i + axis] = (int16_t)lrintf(
                hierarchy->vertices.positions[3 * hierarchy->meshlet_vertices[i] + axis] / POSITION_STEP);
    gpu_buffer buffer = gpu_make_buffer(gpu, packed, hierarchy->meshlet_vertex_count * 4 * sizeof(int16_t));
    free(packed);
    return buffer;
}

// A row of rings that recedes, each of which was 0.25 to the left in the frame before. Every other one is mirrored.
static void place_rings(own_engine* engine) {
    for (uint32_t i = 0; i < INSTANCES; ++i) {
        float now[12] = {i % 2 ? -1.0f : 1.0f, 0, 0, 0.2f * (float)i, 0, 1, 0, 0, 0, 0, 1, -3 * (float)i}, before[12];
        memcpy(before, now, sizeof(now));
        before[3] -= 0.25f;
        meshlod_instance_options options = {
            .previous_transform = before, .matrix_order = MESHLOD_TRANSLATION_AT_3, .user = 1};
        CHECK_OK(meshlod_make_instance(&engine->instances[i], now, &options, &test_message));
    }
    set_instances(the_renderer(), engine->instances, INSTANCES);
}

// Made once, for its pipelines' sake, and released before the device.
static own_engine kept;

static void release_engine(void) {
    const gpu_device* gpu = the_renderer()->gpu;
    gpu_release_program(&kept.program);
    for (int i = 0; i < BUFFER_COUNT; ++i)
        gpu_release_buffer(gpu, &kept.buffers[i]);
    gpu_release_image(gpu, &kept.color);
    gpu_release_image(gpu, &kept.depth);
    release_stage(&kept.set);
}

static void make_engine(own_engine* engine, gpu_device* gpu) {
    test_mesh ring = make_ring(6000, 7);
    add_materials(&ring, 3, 1);
    add_mesh(&engine->set, ring, 64, 124);
    const meshlod_hierarchy* mesh = &engine->set.hierarchies[0];
    gpu_buffer* buffers = engine->buffers;
    buffers[POSITIONS] = upload_positions(gpu, mesh);
    buffers[TRIANGLES] = gpu_make_buffer(gpu, mesh->meshlet_triangles, mesh->meshlet_triangle_count * sizeof(uint32_t));
    buffers[MATERIAL_MESHLETS] = gpu_make_buffer(gpu, mesh->material_meshlets, mesh->meshlet_count * sizeof(uint32_t));
    buffers[MESHLETS] = gpu_make_buffer(gpu, mesh->meshlets, mesh->meshlet_count * sizeof(meshlod_meshlet));
    buffers[GROUPS] = gpu_make_buffer(gpu, mesh->groups, mesh->group_count * sizeof(meshlod_group));
    buffers[NODES] = gpu_make_buffer(gpu, mesh->nodes, mesh->node_count * sizeof(meshlod_node));
    buffers[INSTANCE_BUFFER] = gpu_make_buffer(gpu, engine->instances, sizeof(engine->instances));
    buffers[WORK] = gpu_make_buffer(gpu, NULL, 1 << 20);
    buffers[FRAME] = gpu_make_buffer(gpu, NULL, sizeof(own_frame));
    for (int i = POOL; i <= PRIORITIES; ++i)
        buffers[i] = gpu_make_buffer(gpu, NULL, 1 << 20);
    engine->color = gpu_make_image(gpu, GPU_COLOR_FORMAT, SIDE, SIDE);
    engine->depth = gpu_make_image(gpu, GPU_DEPTH_FORMAT, SIDE, SIDE);

    gpu_binding bindings[BUFFER_COUNT + 2] = {
        {GPU_B(5), &buffers[FRAME], NULL}, {GPU_U(7), &buffers[WORK], NULL},   {GPU_T(29), NULL, &engine->depth},
        {GPU_T(30), &buffers[POOL], NULL}, {GPU_T(31), &buffers[TABLE], NULL}, {GPU_U(6), &buffers[PRIORITIES], NULL}};
    for (uint32_t i = POSITIONS; i <= WORK; ++i)
        bindings[6 + i] = (gpu_binding){GPU_T(21 + i), &buffers[i], NULL};
    gpu_make_program(&engine->program, gpu, bindings, COUNT_OF(bindings));
}

static own_engine* get_engine(orbit camera) {
    place_rings(&kept);
    if (!kept.program.gpu) {
        make_engine(&kept, the_renderer()->gpu);
        atexit(release_engine);
    }
    camera.near_plane = 0.1f;
    camera.width = camera.height = SIDE;
    kept.frame = (own_frame){.view = view_from(camera, (meshlod_view_options){.threshold = 0.2f}),
                             .position_step = POSITION_STEP};
    return &kept;
}

static void begin_own_frame(own_engine* engine) {
    gpu_write_buffer(engine->program.gpu, &engine->buffers[FRAME], 0, &engine->frame, sizeof(engine->frame));
    gpu_begin(engine->program.gpu);
}

static void begin_own_targets(own_engine* engine, bool clear) {
    gpu_begin_drawing(engine->program.gpu, &engine->color, &engine->depth, clear ? (float[4]){0} : NULL,
                      &engine->frame.view);
}

static uint32_t* end_own_frame(own_engine* engine) {
    gpu_submit(engine->program.gpu, VK_NULL_HANDLE);
    return gpu_read_image(engine->program.gpu, &engine->color);
}

static uint32_t* draw_simply(own_engine* engine, uint32_t material_count) {
    gpu_device* gpu = engine->program.gpu;
    begin_own_frame(engine);
    begin_own_targets(engine, true);
    gpu_use(&engine->program, (gpu_shaders){"own_amplification", "own_mesh", "own_pixel"});
    for (uint32_t m = 0; m < material_count; ++m) {
        meshlod_draw draw;
        for (uint32_t i = 0; meshlod_get_draw(&draw, i, &engine->set.hierarchies[0].materials[m], 0, INSTANCES); ++i) {
            gpu_set_constants(&engine->program, &draw, sizeof(draw));
            gpu->draw_mesh_tasks(gpu->commands, draw.groups_x, draw.groups_y, 1);
        }
    }
    gpu_end_drawing(gpu);
    return end_own_frame(engine);
}

static uint32_t* draw_scene(own_engine* engine, const char* const* compute_shaders, const char* mesh_shader) {
    gpu_device* gpu = engine->program.gpu;
    CHECK_AT_MOST(engine->frame.scene.work_size, engine->buffers[WORK].size);
    begin_own_frame(engine);
    meshlod_pass passes[MESHLOD_MAX_PASSES];
    for (uint32_t i = 0, count = meshlod_get_passes(passes, &engine->frame.scene); i < count; ++i) {
        gpu_set_constants(&engine->program, &passes[i], sizeof(passes[i]));
        if (passes[i].kind == MESHLOD_PASS_DRAW) {
            begin_own_targets(engine, passes[i].phase == 0);
            gpu_use(&engine->program, (gpu_shaders){NULL, mesh_shader, "own_pixel"});
            gpu->draw_mesh_tasks_indirect(gpu->commands, engine->buffers[WORK].buffer, passes[i].arguments, 1, 0);
            gpu_end_drawing(gpu);
        } else if (passes[i].kind != MESHLOD_PASS_PYRAMID) {
            gpu_use(&engine->program, (gpu_shaders){compute_shaders[passes[i].kind], NULL, NULL});
            gpu_dispatch(gpu, passes[i].groups_x, passes[i].groups_y);
        }
    }
    return end_own_frame(engine);
}

static double apply_row(meshlod_float4 row, const double* point) {
    return row.x * point[0] + row.y * point[1] + row.z * point[2] + row.w;
}

static void project_vertex(double* pixel, const float* position, const meshlod_instance* instance,
                           const meshlod_view* view) {
    double local[3] = {position[0], position[1], position[2]}, world[3];
    for (int i = 0; i < 3; ++i)
        world[i] = apply_row(instance->world[i], local);
    pixel[0] = (0.5 + 0.5 * apply_row(view->clip[0], world) / apply_row(view->clip[3], world)) * SIDE;
    pixel[1] = (0.5 - 0.5 * apply_row(view->clip[1], world) / apply_row(view->clip[3], world)) * SIDE;
}

// The triangle that a pixel names must be selected, have that material, and cover the pixel's centre.
static void check_pixel(const own_engine* engine, drawn_set selected, uint32_t value, double x, double y) {
    const meshlod_hierarchy* mesh = &engine->set.hierarchies[0];
    uint32_t triangle = value & 0xff, index = value >> 8 & 0xffff, instance = value >> 24 & 15;
    CHECK(set_has(selected, (uint64_t)instance << 32 | index));
    meshlod_meshlet meshlet = mesh->meshlets[index];
    CHECK_EQUAL(value >> 28 & 7, meshlod_meshlet_material(meshlet));
    CHECK(triangle < meshlet.triangle_count);
    double corners[3][2];
    for (uint32_t k = 0; k < 3; ++k) {
        uint32_t corner = mesh->meshlet_triangles[meshlet.first_triangle + triangle] >> (8 * k) & 0xff;
        project_vertex(corners[k], mesh->vertices.positions + 3 * mesh->meshlet_vertices[meshlet.first_vertex + corner],
                       &engine->instances[instance], &engine->frame.view);
    }
    for (int k = 0; k < 3; ++k) {
        const double *a = corners[k], *b = corners[(k + 1) % 3];
        double inside = ((b[1] - a[1]) * (x - a[0]) - (b[0] - a[0]) * (y - a[1])) / hypot(b[0] - a[0], b[1] - a[1]);
        CHECK_AT_LEAST(instance % 2 ? -inside : inside, -0.03);
    }
}

GPU_TEST(another_engine_draws_a_visibility_buffer_whose_ids_are_right) {
    own_engine* engine = get_engine((orbit){.yaw = 0.3f, .pitch = 0.5f, .distance = 4});
    uint32_t* pixels = draw_simply(engine, 3);
    drawn_set selected = select_on_cpu(&engine->set, &engine->frame.view, true);
    uint32_t covered = 0, objects_seen = 0;
    for (uint32_t y = 0; y < SIDE; ++y) {
        for (uint32_t x = 0; x < SIDE; ++x) {
            uint32_t value = pixels[y * SIDE + x];
            if (!(value >> 24 & COVERED))
                continue;
            describe_case("pixel %u, %u", x, y);
            check_pixel(engine, selected, value, x + 0.5, y + 0.5);
            objects_seen |= 1u << (value >> 24 & 15) | 0x100u << (value >> 28 & 7);
            ++covered;
        }
    }
    CHECK_AT_LEAST(covered, 3000);
    CHECK_EQUAL(objects_seen, 0x73f);
    free(selected.keys);
    free(pixels);
}

// The camera was 0.5 lower, and sees 2 each way from its centre.
GPU_TEST(another_engine_draws_motion_vectors) {
    orbit camera = {.distance = 2 * sqrtf(3), .near_plane = 0.1f, .far_plane = 50, .width = SIDE, .height = SIDE};
    own_engine* engine = get_engine(camera);
    orbit lower = camera;
    lower.target.y = -0.5f;
    camera_matrices matrices;
    meshlod_camera previous = describe_camera(&matrices, &lower);
    engine->frame.view = view_from(camera, (meshlod_view_options){.previous_camera = &previous});
    engine->frame.draw_motion = 1;
    uint32_t* pixels = draw_simply(engine, 3);
    uint32_t covered = 0;
    for (uint32_t i = 0; i < SIDE * SIDE; ++i) {
        if (pixels[i]) {
            CHECK_NEAR(pixels[i] & 0xff, 128 + 12.5, 0.6);
            CHECK_NEAR(pixels[i] >> 8 & 0xff, 128 - 25, 0.6);
            ++covered;
        }
    }
    CHECK_AT_LEAST(covered, 1000);
    free(pixels);
}

// Frees `pixels`.
static uint32_t count_different(uint32_t* pixels, const uint32_t* expected) {
    uint32_t different = 0;
    for (uint32_t i = 0; i < SIDE * SIDE; ++i)
        different += pixels[i] != expected[i];
    free(pixels);
    return different;
}

GPU_TEST(another_engine_draws_a_scene_with_its_own_occlusion_or_none) {
    static const char* const occluding[] = {"own_reset", "own_walk", NULL, "own_test", "own_bin", "own_sort"};
    static const char* const plain[] = {"own_reset", "own_plain_walk", NULL, "own_plain_test", "own_bin", "own_sort"};
    own_engine* engine = get_engine((orbit){.distance = 2.5f});
    uint32_t* expected = draw_simply(engine, 2);
    meshlod_scene_options options = {.max_nodes = 4096, .max_meshlets = 4096, .max_visible = 4096, .thread_groups = 2};
    meshlod_scene_report reports[3];
    for (int frame = 0; frame < 3; ++frame) {
        options.flags = frame ? MESHLOD_SCENE_OCCLUSION | MESHLOD_SCENE_OWN_PYRAMID : 0;
        CHECK_OK(meshlod_make_scene(&engine->frame.scene, INSTANCES, &engine->frame.view,
                                    frame == 2 ? &engine->frame.view : NULL, &options, &test_message));
        CHECK_EQUAL(count_different(draw_scene(engine, frame ? occluding : plain, "own_list_mesh"), expected), 0);
        gpu_read_buffer(engine->program.gpu, &reports[frame], &engine->buffers[WORK], 0, sizeof(*reports));
    }
    CHECK_EQUAL(reports[0].meshlets_drawn, reports[1].meshlets_drawn);
    CHECK(reports[2].meshlets_drawn < reports[1].meshlets_drawn);
    free(expected);
}

#define PAGE_SIZE 8192
#define BUDGET (1 << 19)

// Hands the GPU's requests to the residency manager, and loads what that lists. Returns the number of pages.
static uint32_t serve_requests(own_engine* engine, meshlod_residency* residency, meshlod_stream* stream,
                               const meshlod_bytes* bytes) {
    gpu_device* gpu = engine->program.gpu;
    size_t priority_bytes = stream->file->outline.group_count * sizeof(float);
    gpu_read_buffer(gpu, stream->priorities, &engine->buffers[PRIORITIES], 0, priority_bytes);
    meshlod_page_load loads[BUDGET / PAGE_SIZE];
    uint32_t count, decoded[PAGE_SIZE / 4];
    CHECK_OK(meshlod_update_residency(&count, loads, COUNT_OF(loads), residency, 0, 0, &test_message));
    gpu_write_buffer(gpu, &engine->buffers[TABLE], 0, stream->table, stream->table_count * sizeof(uint32_t));
    for (uint32_t i = 0; i < count; ++i) {
        meshlod_page page = stream->file->pages[loads[i].page];
        CHECK_OK(meshlod_decode_page(decoded, sizeof(decoded), stream->file, loads[i].page, bytes->data + page.offset,
                                     page.stored_size, &test_message));
        gpu_write_buffer(gpu, &engine->buffers[POOL], loads[i].address * sizeof(uint32_t), decoded, page.decoded_size);
        CHECK_OK(meshlod_end_load(residency, &loads[i], 1, &test_message));
    }
    return count;
}

GPU_TEST(another_engine_streams_its_way_from_the_root_to_the_picture_of_the_whole_mesh) {
    static const char* const shaders[] = {"own_reset",       "own_stream_walk", NULL,
                                          "own_stream_test", "own_bin",         "own_sort"};
    own_engine* engine = get_engine((orbit){.distance = 2.5f});
    gpu_device* gpu = engine->program.gpu;
    uint32_t* expected = draw_simply(engine, 3);

    meshlod_bytes bytes;
    meshlod_file file;
    meshlod_residency* residency;
    meshlod_stream* stream;
    meshlod_save_options saving = {.page_size = PAGE_SIZE, .keep_sources = 1};
    meshlod_residency_options pool = {.budget = BUDGET, .page_size = PAGE_SIZE};
    CHECK_OK(meshlod_save(&bytes, &engine->set.hierarchies[0], &saving, NULL, &test_message));
    CHECK_OK(meshlod_open(&file, bytes.data, bytes.size, NULL, &test_message));
    CHECK_OK(meshlod_make_residency(&residency, &pool, NULL, &test_message));
    CHECK_OK(meshlod_add_stream(&stream, residency, &file, BUDGET / 4, &test_message));
    gpu_write_buffer(gpu, &engine->buffers[POOL], BUDGET, file.header_pages, file.header_pages_size);
    gpu_write_buffer(gpu, &engine->buffers[PRIORITIES], 0, stream->priorities,
                     file.outline.group_count * sizeof(float));

    meshlod_scene_options options = {.max_nodes = 4096, .max_meshlets = 4096, .max_visible = 4096, .thread_groups = 2};
    CHECK_OK(meshlod_make_scene(&engine->frame.scene, INSTANCES, &engine->frame.view, NULL, &options, &test_message));
    uint32_t loaded = 0, different = 1;
    for (uint32_t frame = 0; different && frame < 3 * file.outline.level_count; ++frame) {
        loaded += serve_requests(engine, residency, stream, &bytes);
        different = count_different(draw_scene(engine, shaders, "own_stream_mesh"), expected);
    }
    CHECK_EQUAL(different, 0);
    CHECK_AT_LEAST(loaded, 10);
    meshlod_release_residency(residency);
    meshlod_release_file(&file);
    meshlod_release_bytes(&bytes);
    free(expected);
}
