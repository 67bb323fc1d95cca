// What a pixel's id resolves to, against doubles; and the pixels of each material.
#include "flat.h"
#include "judge.h"

#define WIDTH 96
#define HEIGHT 64
#define WAS_LIFTED 4 // as in hooks.hlsl
#define LIFT 0.125

typedef struct probe {
    float instance, meshlet, triangle, material, front;
    float weights[3], dx[3], dy[3];
    float uv[2], uv_dx[2], uv_dy[2];
    float motion[2];
} probe;

static probe* probe_pixels(const meshlod_view* view, const frame_options* options) {
    renderer* drawer = the_renderer();
    CHECK_EQUAL(render_frame(drawer, view, options).report.overflow, 0);
    probe* probes = must_allocate(WIDTH * HEIGHT, sizeof(probe));
    gpu_reserve_buffer(drawer->gpu, &drawer->log, WIDTH * HEIGHT * sizeof(probe));
    gpu_begin(drawer->gpu);
    run_pass(drawer, "test_probe", (meshlod_pass){.groups_x = WIDTH * HEIGHT / 64});
    gpu_submit(drawer->gpu, VK_NULL_HANDLE);
    gpu_read_buffer(drawer->gpu, probes, &drawer->log, 0, WIDTH * HEIGHT * sizeof(probe));
    return probes;
}

static void transform(double* out, const meshlod_float4* rows, int row_count, const double* p) {
    for (int r = 0; r < row_count; ++r)
        out[r] = rows[r].x * p[0] + rows[r].y * p[1] + rows[r].z * p[2] + rows[r].w;
}

typedef struct exact_triangle {
    double world[3][3], clip[3][4], previous_clip[3][4], uvs[3][2];
    double y_sign; // of clip y, going down the rows
} exact_triangle;

static exact_triangle get_triangle(const probe* found, const meshlod_hierarchy* hierarchy, const meshlod_view* view) {
    const meshlod_instance* instance = &the_renderer()->instances[(uint32_t)found->instance];
    meshlod_meshlet meshlet = hierarchy->meshlets[(uint32_t)found->meshlet];
    CHECK(found->triangle < (float)meshlet.triangle_count);
    CHECK_EQUAL(found->material, meshlod_meshlet_material(meshlet));
    uint32_t corners = hierarchy->meshlet_triangles[meshlet.first_triangle + (uint32_t)found->triangle];
    const meshlod_vertices* vertices = &hierarchy->vertices;
    exact_triangle exact = {.y_sign = view->draw_flags & MESHLOD_DRAW_Y_DOWN ? 1 : -1};
    for (uint32_t i = 0; i < 3; ++i) {
        size_t vertex = hierarchy->meshlet_vertices[meshlet.first_vertex + (corners >> 8 * i & 0xff)];
        const float* position = vertices->positions + 3 * vertex;
        double p[3] = {position[0], position[1], position[2]}, before[3];
        transform(exact.world[i], instance->world, 3, p);
        transform(exact.clip[i], view->clip, 4, exact.world[i]);
        p[1] += instance->user & WAS_LIFTED ? LIFT : 0;
        transform(before, instance->previous_world, 3, p);
        transform(exact.previous_clip[i], view->previous_clip, 4, before);
        for (size_t k = 0; k < 2; ++k)
            exact.uvs[i][k] = vertices->attributes[vertex * vertices->attribute_floats + vertices->slots[1].offset + k];
    }
    return exact;
}

// The point of the triangle's plane that lies in both the plane of a column and the plane of a row.
static void solve_weights(double* weights, const exact_triangle* t, double x, double y) {
    double column[3], row[3];
    for (int i = 0; i < 3; ++i) {
        column[i] = t->clip[i][0] - (2 * x / WIDTH - 1) * t->clip[i][3];
        row[i] = t->clip[i][1] - t->y_sign * (2 * y / HEIGHT - 1) * t->clip[i][3];
    }
    double a = column[1] - column[0], b = column[2] - column[0], c = row[1] - row[0], d = row[2] - row[0];
    weights[1] = (b * row[0] - d * column[0]) / (a * d - b * c);
    weights[2] = (c * column[0] - a * row[0]) / (a * d - b * c);
    weights[0] = 1 - weights[1] - weights[2];
}

static double mix(const double* weights, const double* values, size_t stride) {
    return weights[0] * values[0] + weights[1] * values[stride] + weights[2] * values[2 * stride];
}

static bool shows_front(const exact_triangle* t, const meshlod_view* view, const meshlod_instance* instance) {
    meshlod_float4 eye = view->cull.eye;
    double to_eye[3] = {eye.x, eye.y, eye.z}, facing = 0;
    for (int i = 0; i < 3; ++i) {
        int j = (i + 1) % 3, k = (i + 2) % 3;
        const double(*w)[3] = t->world;
        double normal = (w[1][j] - w[0][j]) * (w[2][k] - w[0][k]) - (w[1][k] - w[0][k]) * (w[2][j] - w[0][j]);
        facing += normal * (to_eye[i] - eye.w * w[0][i]);
    }
    return (facing > 0) != ((instance->flags & MESHLOD_INSTANCE_MIRRORED) != 0);
}

// Values may be off by what a hundredth of a pixel changes them, which covers snapping, and gradients by a thousandth.
// False for a triangle under a twentieth of a pixel wide, whose gradients floats do not hold that well.
static bool check_probe(const probe* found, const exact_triangle* t, double x, double y) {
    const double step = 1e-4;
    double weights[3], near[4][3], dx[3], dy[3], slope = 0;
    solve_weights(weights, t, x, y);
    for (int i = 0; i < 4; ++i)
        solve_weights(near[i], t, x + step * ((i == 0) - (i == 1)), y + step * ((i == 2) - (i == 3)));
    for (int i = 0; i < 3; ++i) {
        dx[i] = (near[0][i] - near[1][i]) / (2 * step);
        dy[i] = (near[2][i] - near[3][i]) / (2 * step);
        slope = fmax(slope, hypot(dx[i], dy[i]));
    }
    if (slope > 20)
        return false;
    for (int i = 0; i < 3; ++i) {
        CHECK_NEAR(found->weights[i], weights[i], 0.01 * slope + 1e-6);
        CHECK_NEAR(found->dx[i], dx[i], 1e-3 * slope);
        CHECK_NEAR(found->dy[i], dy[i], 1e-3 * slope);
    }
    for (int k = 0; k < 2; ++k) {
        double range = fabs(t->uvs[1][k] - t->uvs[0][k]) + fabs(t->uvs[2][k] - t->uvs[0][k]);
        CHECK_NEAR(found->uv[k], mix(weights, &t->uvs[0][k], 2), 0.01 * slope * range + 1e-5);
        CHECK_NEAR(found->uv_dx[k], mix(dx, &t->uvs[0][k], 2), 1e-3 * slope * range + 1e-9);
        CHECK_NEAR(found->uv_dy[k], mix(dy, &t->uvs[0][k], 2), 1e-3 * slope * range + 1e-9);
    }
    return true;
}

// At the weights that the shader found. False for a point that was behind the eye or far off the screen.
static bool check_motion(const probe* found, const exact_triangle* t) {
    double weights[3] = {found->weights[0], found->weights[1], found->weights[2]}, moved[2];
    double w = mix(weights, &t->clip[0][3], 4), previous_w = mix(weights, &t->previous_clip[0][3], 4);
    for (int k = 0; k < 2; ++k)
        moved[k] = mix(weights, &t->clip[0][k], 4) / w - mix(weights, &t->previous_clip[0][k], 4) / previous_w;
    if (previous_w < 0.05 || hypot(moved[0], moved[1]) > 2)
        return false;
    CHECK_NEAR(found->motion[0], moved[0] * WIDTH / 2, 0.01);
    CHECK_NEAR(found->motion[1], moved[1] * t->y_sign * HEIGHT / 2, 0.01);
    return true;
}

typedef struct tally {
    uint32_t covered, checked, moving, backs, through_near_plane, behind_eye;
} tally;

static void check_pixels(tally* sum, const stage* set, const meshlod_view* view) {
    frame_options options = frame_for(PATH_RASTER, 0);
    probe* probes = probe_pixels(view, &options);
    for (uint32_t i = 0; i < WIDTH * HEIGHT; ++i) {
        if (probes[i].instance < 0)
            continue;
        const meshlod_instance* instance = &the_renderer()->instances[(uint32_t)probes[i].instance];
        exact_triangle t = get_triangle(&probes[i], &set->hierarchies[instance->mesh], view);
        uint32_t x = i % WIDTH, y = i / WIDTH;
        ++sum->covered;
        if (!check_probe(&probes[i], &t, x + 0.5, y + 0.5))
            continue;
        CHECK_EQUAL(probes[i].front, shows_front(&t, view, instance));
        ++sum->checked;
        sum->moving += check_motion(&probes[i], &t);
        sum->backs += probes[i].front == 0;
        sum->through_near_plane +=
            t.clip[0][2] > t.clip[0][3] || t.clip[1][2] > t.clip[1][3] || t.clip[2][2] > t.clip[2][3];
        sum->behind_eye += t.clip[0][3] < 0 || t.clip[1][3] < 0 || t.clip[2][3] < 0;
    }
    free(probes);
}

static meshlod_view moving_view(orbit camera, bool y_down) {
    orbit before = camera;
    before.yaw += 0.05f;
    before.distance *= 1.05f;
    camera_matrices matrices[2];
    meshlod_camera now = describe_convention(&matrices[0], camera, y_down ? Y_DOWN : 0);
    meshlod_camera previous = describe_convention(&matrices[1], before, y_down ? Y_DOWN : 0);
    meshlod_view view;
    meshlod_view_options options = {.previous_camera = &previous, .threshold = 0.25f};
    CHECK_OK(meshlod_make_view(&view, &now, &options, &test_message));
    return view;
}

// Half of the cameras stand inside a cube of 12 triangles, which then reach behind them.
GPU_TEST(barycentrics_gradients_and_motion_agree_with_doubles_also_through_the_near_plane) {
    stage set = {.two_sided = {1}};
    test_mesh sphere = make_sphere(1500);
    add_materials(&sphere, 3, 1);
    add_mesh(&set, sphere, 0, 0);
    add_mesh(&set, make_cube(12), 0, 0);
    show_stage(&set);
    tally sum = {0};
    for (uint32_t seed = 0; seed < 24; ++seed) {
        describe_case("seed %u", seed);
        rng random = {seed};
        meshlod_instance instances[3] = {random_instance(&random, 0), random_instance(&random, 0),
                                         instance_from((float[]){5, 1, 0, 0, 0, 4, 0, 0, 0, 0, -6, 0}, 1)};
        instances[0].previous_world[0].w += 0.1f;
        instances[1].user = WAS_LIFTED;
        set_instances(the_renderer(), instances, 2 + seed % 2);
        orbit camera = random_camera(&random, WIDTH, HEIGHT);
        camera.distance = random_between(&random, 1, 4);
        meshlod_view view = moving_view(camera, seed / 2 % 2);
        check_pixels(&sum, &set, &view);
    }
    CHECK_AT_LEAST(sum.checked, 0.999 * sum.covered);
    CHECK(sum.moving > 40000 && sum.backs > 10000 && sum.checked - sum.backs > 10000);
    CHECK_AT_LEAST(sum.through_near_plane, 3000);
    CHECK_AT_LEAST(sum.behind_eye, 3000);
    release_stage(&set);
}

// There are more materials than a tile has slots, so that they collide in its table.
GPU_TEST(each_pixel_is_listed_once_in_the_bin_of_its_material) {
    stage set = {0};
    test_mesh sphere = make_sphere(3000);
    add_materials(&sphere, 40, 1);
    for (uint32_t t = 0; t < sphere.triangle_count; ++t)
        sphere.materials[t] = sphere.materials[t] % 4 * 256 + sphere.materials[t] / 4 * 255 % 256;
    add_mesh(&set, sphere, 0, 0);
    renderer* drawer = the_renderer();
    set_meshes(drawer, &set.meshes, set.hierarchies);
    meshlod_instance instance = instance_from((float[]){1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0}, 0);
    set_instances(drawer, &instance, 1);
    meshlod_view view = view_from((orbit){.distance = 2.2f, .near_plane = 0.1f, .width = WIDTH, .height = HEIGHT},
                                  (meshlod_view_options){0});
    frame_options options = frame_for(PATH_RASTER, 0);
    probe* probes = probe_pixels(&view, &options);

    meshlod_pixel_passes passes = make_pixel_passes(drawer);
    uint32_t* words = must_allocate(passes.buffer_size, 1);
    gpu_read_buffer(drawer->gpu, words, &drawer->pixels, 0, passes.buffer_size);
    uint32_t bin_count = passes.shading.bin_count, listed = 0, used = 0;
    static bool seen[WIDTH * HEIGHT];
    for (uint32_t b = 0; b < bin_count; ++b) {
        meshlod_pixel_bin bin;
        memcpy(&bin, words + b * sizeof(bin) / 4, sizeof(bin));
        CHECK(bin.groups_x == (bin.pixel_count + 63) / 64 && bin.groups_y == 1 && bin.groups_z == 1);
        CHECK_AT_MOST(bin.first + bin.pixel_count, WIDTH * HEIGHT);
        for (uint32_t i = 0; i < bin.pixel_count; ++i, ++listed) {
            uint32_t word = words[meshlod_pixel_address_(bin_count, bin.first + i)];
            uint32_t pixel = (word >> 16) * WIDTH + (word & 0xffff);
            CHECK(pixel < WIDTH * HEIGHT && !seen[pixel]);
            seen[pixel] = true;
            CHECK_EQUAL(b, probes[pixel].instance < 0 ? bin_count - 1 : (uint32_t)probes[pixel].material);
        }
        used += bin.pixel_count > 0;
    }
    CHECK(listed == WIDTH * HEIGHT && used > 10);
    free(words);
    free(probes);
    release_stage(&set);
}
