// Views and instances, from matrices of every convention.
#include "support/cameras.h"
#include "support/test.h"

static const point origin = {0, 0, 0};

static point apply_rows(const meshlod_float4* rows, point p) {
    double out[3];
    for (int r = 0; r < 3; ++r)
        out[r] = rows[r].x * p.x + rows[r].y * p.y + rows[r].z * p.z + rows[r].w;
    return (point){out[0], out[1], out[2]};
}

static point xyz(meshlod_float4 v) {
    return (point){v.x, v.y, v.z};
}

static meshlod_view make_view(test_camera* camera, const meshlod_view_options* options) {
    meshlod_camera described = describe_camera(camera);
    meshlod_view view;
    CHECK_OK(meshlod_make_view(&view, &described, options, &test_message));
    return view;
}

TEST(the_eye_and_its_pixels_follow_from_matrices_of_any_convention) {
    for (uint32_t seed = 0; seed < 4000; ++seed) {
        describe_case("seed %u", seed);
        rng random = {seed};
        test_camera camera = random_camera(&random, (point){3, -2, 1}, 1);
        meshlod_view view = make_view(&camera, NULL);
        CHECK_NEAR(view.detail.pixels / camera_pixels(&camera), 1, 1e-5);
        CHECK_EQUAL((view.cull.flags & MESHLOD_VIEW_REVERSED_DEPTH) != 0, camera.reversed_depth);
        CHECK_EQUAL(view.detail.eye.w, !camera.orthographic);
        if (camera.orthographic) {
            CHECK_NEAR(point_dot(xyz(view.cull.eye), camera.forward), -1, 1e-5);
            continue;
        }
        CHECK_AT_MOST(point_length(point_difference(xyz(view.detail.eye), camera.eye)), 1e-4);
        CHECK_NEAR(view.detail.min_distance, camera.near_depth, 1e-4);
    }
}

TEST(clip_rows_put_a_point_where_the_camera_sees_it) {
    for (uint32_t seed = 0; seed < 1000; ++seed) {
        describe_case("seed %u", seed);
        rng random = {seed};
        test_camera camera = random_camera(&random, origin, 1);
        meshlod_view view = make_view(&camera, NULL);
        if (distance_outside(&camera, origin) > -1e-2)
            continue;
        double w = view.clip[3].w;
        CHECK_NEAR((view.clip[0].w / w + 1) / 2 * view.width, project_point(&camera, origin).x, 0.05);
        CHECK_NEAR(view.cull_clip[1].w, camera.y_down ? -view.clip[1].w : view.clip[1].w, 0);
        CHECK_NEAR((view.cull_clip[1].w / w + 1) / 2 * view.height, project_point(&camera, origin).y, 0.05);
        CHECK_NEAR(view.cull_clip[2].w / w, camera.signed_depth ? (view.clip[2].w / w + 1) / 2 : view.clip[2].w / w,
                   1e-6);
        CHECK_NEAR(view.cull_clip[2].w / w, 0.5, 0.5);
    }
}

static point on_screen(const meshlod_view* view, point p) {
    point clip = apply_rows(view->clip, p);
    double w = point_dot(xyz(view->clip[3]), p) + view->clip[3].w;
    return (point){clip.x / w, (view->draw_flags & MESHLOD_DRAW_Y_DOWN ? -clip.y : clip.y) / w, 0};
}

TEST(the_view_says_how_its_camera_draws_and_which_way_a_front_face_winds) {
    for (uint32_t seed = 0; seed < 1000; ++seed) {
        describe_case("seed %u", seed);
        rng random = {seed};
        test_camera camera = random_camera(&random, origin, 1), other = look_at((point){1, 2, 3}, origin);
        meshlod_camera culling = describe_camera(&other);
        meshlod_view view = make_view(&camera, &(meshlod_view_options){.cull_camera = &culling});
        CHECK(meshlod_draw_width(view) == camera.width && meshlod_draw_height(view) == camera.height);
        CHECK_EQUAL((view.draw_flags & MESHLOD_DRAW_REVERSED_DEPTH) != 0, camera.reversed_depth);
        CHECK_EQUAL((view.draw_flags & MESHLOD_DRAW_SIGNED_DEPTH) != 0, camera.signed_depth);
        CHECK_EQUAL((view.draw_flags & MESHLOD_DRAW_Y_DOWN) != 0, camera.y_down);

        // cross(b - a, c - a) points back at the camera.
        point back = point_difference(origin, camera.forward), a = point_difference(camera.eye, back);
        point b = point_difference(a, camera.up), c = point_difference(a, point_cross(back, camera.up));
        point turn = point_cross(point_difference(on_screen(&view, b), on_screen(&view, a)),
                                 point_difference(on_screen(&view, c), on_screen(&view, a)));
        CHECK_EQUAL((view.draw_flags & MESHLOD_DRAW_CLOCKWISE) != 0, turn.z < 0);
    }
}

TEST(an_oblique_near_plane_culls_what_lies_before_it) {
    // Left-handed with a right angle of view, and clip z = (x + z - 4) / 4.
    float projection[16] = {1, 0, 0.25f, 0, 0, 1, 0, 0, 0, 0, 0.25f, 1, 0, 0, -1, 0};
    meshlod_camera camera = {.projection = projection, .width = 100, .height = 100};
    meshlod_view view;
    CHECK_OK(meshlod_make_view(&view, &camera, NULL, &test_message));
    CHECK_NEAR(view.detail.min_distance, 4 / sqrt(2), 1e-6);
    CHECK(meshlod_is_outside_frustum((meshlod_sphere){-2, 0, 5, 0.5f}, view.cull));
    CHECK(!meshlod_is_outside_frustum((meshlod_sphere){2, 0, 3, 0.5f}, view.cull));
}

TEST(clamped_depth_keeps_casters_before_the_near_plane) {
    test_camera light = look_at((point){0, 0, 5}, origin);
    light.orthographic = true;
    light.far_depth = 10;
    meshlod_camera camera = describe_camera(&light);
    meshlod_sphere behind = {0, 0, 50, 0.1f}, aside = {9, 0, 0, 0.1f};
    for (int clamped = 0; clamped < 2; ++clamped) {
        camera.flags |= clamped ? MESHLOD_CAMERA_CLAMPED_DEPTH : 0u;
        meshlod_view view;
        CHECK_OK(meshlod_make_view(&view, &camera, NULL, &test_message));
        CHECK_EQUAL(meshlod_is_outside_frustum(behind, view.cull), !clamped);
        CHECK(meshlod_is_outside_frustum(aside, view.cull));
    }
}

TEST(drawing_detail_culling_and_motion_each_take_their_own_camera) {
    test_camera cameras[4];
    meshlod_camera described[4];
    meshlod_view alone[4];
    for (int i = 0; i < 4; ++i) {
        cameras[i] = look_at((point){i + 1, 2, 3}, origin);
        described[i] = describe_camera(&cameras[i]);
        alone[i] = make_view(&cameras[i], NULL);
    }
    meshlod_view_options options = {
        .detail_camera = &described[1], .cull_camera = &described[2], .previous_camera = &described[3]};
    meshlod_view view = make_view(&cameras[0], &options);
    CHECK_EQUAL(view.clip[0].x, alone[0].clip[0].x);
    CHECK_NEAR(view.detail.eye.x, 2, 1e-5);
    CHECK_NEAR(view.cull.eye.x, 3, 1e-5);
    CHECK_EQUAL(view.cull.planes[0].x, alone[2].cull.planes[0].x);
    CHECK_EQUAL(view.cull_clip[0].x, alone[2].clip[0].x);
    CHECK_EQUAL(view.previous_clip[0].x, alone[3].clip[0].x);
    CHECK_EQUAL(alone[0].previous_clip[0].x, alone[0].clip[0].x);
}

TEST(a_point_view_has_the_detail_of_a_camera_and_culls_nothing) {
    test_camera camera = look_at((point){1, 2, 3}, origin);
    meshlod_view view;
    CHECK_OK(meshlod_make_point_view(&view, (float[]){1, 2, 3}, 60, 1080, NULL, &test_message));
    CHECK_NEAR(view.detail.pixels, make_view(&camera, NULL).detail.pixels, 1e-3);
    CHECK_EQUAL(view.detail.eye.z, 3);
    CHECK_EQUAL(view.cull.flags, MESHLOD_VIEW_NO_CULLING);
}

TEST(zeroed_options_mean_a_bias_of_one_and_the_flag_allows_zero) {
    test_camera camera = look_at((point){1, 2, 3}, origin);
    struct {
        float bias;
        uint32_t has_bias;
        float expected;
    } cases[] = {{0, 0, 1}, {0, 1, 0}, {2.5f, 0, 2.5f}, {2.5f, 1, 2.5f}};
    for (int i = 0; i < 4; ++i) {
        meshlod_view_options view_options = {.lod_bias = cases[i].bias, .has_lod_bias = cases[i].has_bias};
        meshlod_instance_options options = {.lod_bias = cases[i].bias, .has_lod_bias = cases[i].has_bias};
        meshlod_view view = make_view(&camera, &view_options);
        meshlod_instance instance;
        CHECK_OK(meshlod_make_instance(&instance, NULL, &options, &test_message));
        meshlod_detail detail = meshlod_get_detail(view.detail, instance);
        CHECK_EQUAL(detail.threshold, cases[i].expected * cases[i].expected);
        CHECK_EQUAL(detail.level, cases[i].expected == 0 ? 0 : MESHLOD_NONE);
    }
}

TEST(an_instance_knows_its_largest_stretch_and_its_mirroring_in_either_order) {
    for (uint32_t seed = 0; seed < 4000; ++seed) {
        describe_case("seed %u", seed);
        rng random = {seed};
        test_transform now = random_transform(&random, 1), before = random_transform(&random, 1);
        float rows[2][12];
        for (int i = 0; i < 24; ++i)
            rows[i / 12][i % 12] = (i < 12 ? now : before).floats[i % 4 * 4 + i % 12 / 4];
        meshlod_instance_options options = {.matrix_order = seed % 2, .mesh = 7, .user = 9};
        options.previous_transform = seed % 2 ? rows[1] : before.floats;
        meshlod_instance instance;
        CHECK_OK(meshlod_make_instance(&instance, seed % 2 ? rows[0] : now.floats, &options, &test_message));

        point p = {1, 2, 3};
        CHECK_EQUAL(point_length(point_difference(apply_rows(instance.world, p), transform_point(&now, p))), 0);
        CHECK_EQUAL(apply_rows(instance.previous_world, p).y, transform_point(&before, p).y);
        CHECK_NEAR(instance.scale / now.stretch, 1, 1e-6);
        CHECK_EQUAL((instance.flags & MESHLOD_INSTANCE_MIRRORED) != 0, now.mirrored);
        CHECK(instance.mesh == 7 && instance.user == 9);
    }
}

TEST(a_flattened_instance_is_accepted_and_loses_only_its_cones) {
    meshlod_instance instance;
    CHECK_OK(meshlod_make_instance(&instance, (float[16]){[0] = 2, [10] = 1, [15] = 1}, NULL, &test_message));
    CHECK_NEAR(instance.scale, 2, 1e-6);
    CHECK_EQUAL(instance.flags, MESHLOD_INSTANCE_FLATTENED);
    CHECK_OK(meshlod_make_instance(&instance, NULL, NULL, &test_message));
    CHECK(instance.scale == 1 && instance.flags == 0);
}

static void check_refused(meshlod_camera camera, meshlod_view_options options, const char* cause) {
    meshlod_view view;
    memset(&view, 1, sizeof(view));
    CHECK_FAILS(meshlod_make_view(&view, &camera, &options, &test_message), MESHLOD_ERROR_ARGUMENT, cause);
    CHECK(view.detail.pixels == 0 && view.detail.threshold == 0);
}

TEST(a_transposed_projection_is_refused_though_the_view_has_no_translation_to_show_it) {
    const float identity[16] = {[0] = 1, [5] = 1, [10] = 1, [15] = 1};
    const float projections[2][16] = {{[0] = 1, [5] = 1.7f, [10] = -1.001f, [11] = -1, [14] = -0.1001f},
                                      {[0] = 1, [5] = 1.7f, [8] = 0.01f, [11] = 1, [14] = 0.1f}};
    for (int i = 0; i < 2; ++i) {
        meshlod_view view;
        meshlod_camera camera = {.view = identity, .projection = projections[i], .width = 1920, .height = 1080};
        CHECK_OK(meshlod_make_view(&view, &camera, NULL, &test_message));
        camera.matrix_order = MESHLOD_TRANSLATION_AT_3;
        check_refused(camera, (meshlod_view_options){0}, "projection is transposed");
    }
}

TEST(a_bad_camera_is_refused_by_name) {
    test_camera camera = look_at((point){1, 2, 3}, origin);
    meshlod_camera good = describe_camera(&camera), bad[6] = {good, good, good, good, good, good};
    const char* causes[6] = {"matrix_order right",        "viewport", "singular",
                             "float 5 of the projection", "flags",    "reserved"};
    bad[0].matrix_order = MESHLOD_TRANSLATION_AT_3;
    bad[1].height = 0;
    bad[2].projection = (float[16]){0};
    bad[3].projection = (float[16]){[5] = NAN};
    bad[4].flags = 64;
    bad[5].reserved[3] = 1;
    for (int i = 0; i < 6; ++i)
        check_refused(bad[i], (meshlod_view_options){0}, causes[i]);
    check_refused(good, (meshlod_view_options){.cull_camera = &bad[1]}, "culling camera");
    check_refused(good, (meshlod_view_options){.threshold = -1}, "threshold");
    check_refused(good, (meshlod_view_options){.min_pixels = INFINITY}, "min_pixels");
    check_refused(good, (meshlod_view_options){.lod_bias = NAN}, "lod_bias");
    check_refused(good, (meshlod_view_options){.flags = 1 << 20}, "flags");
    check_refused(good, (meshlod_view_options){.reserved[6] = 1}, "reserved");
    check_refused(good, (meshlod_view_options){.min_instance_pixels = -1}, "min_instance_pixels");
    check_refused(good, (meshlod_view_options){.instance_fade_pixels = NAN}, "instance_fade_pixels");

    meshlod_view view;
    CHECK_FAILS(meshlod_make_point_view(&view, (float[]){0, NAN, 0}, 60, 1, NULL, &test_message),
                MESHLOD_ERROR_ARGUMENT, "eye");
    CHECK_FAILS(meshlod_make_point_view(&view, (float[3]){0}, 180, 1, NULL, &test_message), MESHLOD_ERROR_ARGUMENT,
                "degrees");
}

TEST(a_bad_transform_is_refused_by_name) {
    meshlod_instance instance;
    float transposed[16] = {1, 0, 0, 5, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1};
    CHECK_FAILS(meshlod_make_instance(&instance, transposed, NULL, &test_message), MESHLOD_ERROR_ARGUMENT,
                "not affine");
    meshlod_instance_options options = {.previous_transform = (float[16]){INFINITY}};
    CHECK_FAILS(meshlod_make_instance(&instance, NULL, &options, &test_message), MESHLOD_ERROR_ARGUMENT, "previous");
    options = (meshlod_instance_options){.lod_bias = -1};
    CHECK_FAILS(meshlod_make_instance(&instance, NULL, &options, &test_message), MESHLOD_ERROR_ARGUMENT, "lod_bias");
}

TEST(dispatches_cover_their_items_within_the_limits_of_d3d12) {
    rng random = {1};
    uint32_t edges[] = {0, 1, 65535, 65536, 131070, 131071, 4194240, 4194241, 4194304, UINT32_MAX};
    for (uint32_t i = 0; i < 10000; ++i) {
        uint32_t per_group = i < 10 ? 1 : i < 20 ? 1024 : 1 + random_below(&random, 1024);
        uint32_t items = i < 20 ? edges[i % 10] : random_bits(&random) >> random_below(&random, 32);
        describe_case("%u items, %u to a group", items, per_group);
        meshlod_dispatch dispatch = meshlod_get_dispatch(items, per_group);
        double groups = (double)dispatch.x * dispatch.y * dispatch.z;
        CHECK(dispatch.x <= 65535 && dispatch.y <= 65535 && groups <= 4194303);
        CHECK_EQUAL(dispatch.item_count, fmin(items, 4194240.0 * per_group));
        CHECK_AT_LEAST(groups * per_group, dispatch.item_count);
        CHECK_AT_MOST(groups, ceil((double)dispatch.item_count / per_group) + 63);
    }
}
