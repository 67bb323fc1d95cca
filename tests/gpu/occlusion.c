// Two-pass occlusion, the depth pyramid and the vertex-shader path, in pictures.
#include "judge.h"

#include "../../examples/renderer/field.h"

#define FIELD 150

typedef enum projection {
    REVERSED_PERSPECTIVE,
    FORWARD_PERSPECTIVE,
    REVERSED_ORTHOGRAPHIC,
    FORWARD_ORTHOGRAPHIC,
    PROJECTION_COUNT
} projection;

// Depth that runs forward is 1 less the reversed one. The picture is also shifted off its centre.
static meshlod_view project(orbit camera, projection kind) {
    camera.near_plane = 0.1f;
    camera.far_plane = kind >= REVERSED_ORTHOGRAPHIC ? 40 : 0;
    camera_matrices matrices;
    meshlod_camera described = describe_camera(&matrices, &camera);
    if (kind == FORWARD_PERSPECTIVE || kind == FORWARD_ORTHOGRAPHIC) {
        described.flags = 0;
        for (int i = 0; i < 4; ++i) {
            matrices.projection[8 + i] = matrices.projection[12 + i] - matrices.projection[8 + i];
            matrices.projection[i] += 0.3f * matrices.projection[12 + i];
        }
    }
    meshlod_view view;
    CHECK_OK(meshlod_make_view(&view, &described, NULL, &test_message));
    return view;
}

static orbit low_camera(rng* random) {
    orbit camera = frame_field(FIELD, 301, 167);
    camera.target.x = random_between(random, -12, -2);
    camera.target.z = random_between(random, -12, -2);
    camera.yaw = random_between(random, -3.2f, 3.2f);
    camera.pitch = random_between(random, 0, 0.1f);
    camera.distance = random_between(random, 1, 3);
    return camera;
}

typedef struct savings {
    uint32_t all, seen, late;
} savings;

static savings check_frame(const meshlod_view* view, uint32_t scene_flags) {
    frame_options plain = frame_for(PATH_SCENE, 0), occluding = frame_for(PATH_SCENE, scene_flags);
    plain.color = occluding.color = EXAMPLE_COLOR_TRIANGLE;
    drawn_set all = render_set(view, &plain);
    picture expected = take_picture();
    meshlod_scene_report report = render_frame(the_renderer(), view, &occluding).report;
    CHECK_EQUAL(report.overflow, 0);
    check_same_picture(&expected, take_picture());
    CHECK_AT_LEAST(count_covered(&expected), 1000);

    drawn_set seen =
        make_set(read_drawn_meshlets(the_renderer(), PATH_SCENE, report.meshlets_drawn), report.meshlets_drawn);
    for (uint32_t i = 0; i < seen.count; ++i)
        CHECK(set_has(all, seen.keys[i]));
    free_picture(&expected);
    free(all.keys);
    free(seen.keys);
    return (savings){all.count, seen.count, report.late_meshlets};
}

// Each camera is a jump from the one before, and then stays for a frame.
GPU_TEST(occlusion_changes_no_pixel_after_a_camera_jump_and_saves_meshlets) {
    meshlod_instance* instances = show_field(show_mixed_stage(), FIELD);
    savings sum = {0, 0, 0};
    for (uint32_t kind = 0; kind < PROJECTION_COUNT; ++kind) {
        for (uint32_t seed = 0; seed < 4; ++seed) {
            describe_case("projection %u, seed %u", kind, seed);
            rng random = {kind * 100 + seed};
            meshlod_view view = project(low_camera(&random), (projection)kind);
            uint32_t flags = MESHLOD_SCENE_OCCLUSION | (seed % 2 ? MESHLOD_SCENE_PERSISTENT : 0);
            sum.late += check_frame(&view, flags).late;
            savings still = check_frame(&view, flags);
            sum.all += still.all;
            sum.seen += still.seen;
        }
    }
    CHECK(sum.late > 0);
    CHECK(sum.seen < sum.all);
    free(instances);
}

GPU_TEST(occlusion_changes_no_pixel_when_instances_move) {
    meshlod_instance* instances = show_field(show_mixed_stage(), FIELD);
    rng random = {1};
    meshlod_view view = project(low_camera(&random), REVERSED_PERSPECTIVE);
    uint32_t late = 0;
    for (int frame = 0; frame < 5; ++frame) {
        describe_case("frame %d", frame);
        late += check_frame(&view, MESHLOD_SCENE_OCCLUSION).late;
        for (uint32_t i = 0; i < FIELD; ++i) {
            memcpy(instances[i].previous_world, instances[i].world, sizeof(instances[i].world));
            instances[i].world[1].w += random_between(&random, -0.4f, 0.4f);
        }
        set_instances(the_renderer(), instances, FIELD);
    }
    CHECK(late > 0);
    free(instances);
}

GPU_TEST(a_wall_hides_all_that_is_behind_it) {
    stage set = {0};
    add_mesh(&set, make_plane(2), 0, 0);
    add_mesh(&set, make_ring(3000, 1), 0, 0);
    show_stage(&set);
    meshlod_instance instances[21] = {instance_from((float[]){40, 0, 0, -20, 0, 0, -40, 20, 0, 1, 0, 0}, 0)};
    for (uint32_t i = 1; i < COUNT_OF(instances); ++i)
        instances[i] = instance_from((float[]){1, 0, 0, (float)i / 4 - 2, 0, 1, 0, 0, 0, 0, 1, -2 - (float)i}, 1);
    set_instances(the_renderer(), instances, COUNT_OF(instances));
    for (uint32_t kind = 0; kind < PROJECTION_COUNT; ++kind) {
        describe_case("projection %u", kind);
        meshlod_view view = project((orbit){.distance = 5, .width = 160, .height = 90}, (projection)kind);
        CHECK(check_frame(&view, MESHLOD_SCENE_OCCLUSION).all >= COUNT_OF(instances));
        CHECK_EQUAL(check_frame(&view, MESHLOD_SCENE_OCCLUSION).seen, 1);
    }
    release_stage(&set);
}

// Clip x is 200 times as tight as the other axes, so a small square behind the wall spans all 15 texels of the last
// level. It shows only through a gap, which is in each part of the picture in turn.
GPU_TEST(a_wide_meshlet_is_hidden_by_a_whole_wall_and_shows_through_one_gap) {
    stage set = {0};
    add_mesh(&set, make_plane(2), 0, 0);
    show_stage(&set);
    const float rows[16] = {200, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0.1f, 0.5f, 0, 0, 0, 1};
    meshlod_camera camera = {.projection = rows,
                             .matrix_order = MESHLOD_TRANSLATION_AT_3,
                             .flags = MESHLOD_CAMERA_REVERSED_DEPTH,
                             .width = 1900,
                             .height = 8};
    meshlod_view view;
    CHECK_OK(meshlod_make_view(&view, &camera, NULL, &test_message));
    for (int gap = -3; gap <= 3; ++gap) {
        describe_case("gap %d", gap);
        float x = 0.0015f * (float)gap, width = gap ? 0.0001f : 0;
        meshlod_instance instances[3] = {instance_from((float[]){1, 0, 0, x - 1, 0, 0, -4, 2, 0, 1, 0, 0}, 0),
                                         instance_from((float[]){1, 0, 0, x + width, 0, 0, -4, 2, 0, 1, 0, 0}, 0),
                                         instance_from((float[]){1, 0, 0, -0.5f, 0, 0, -1, 0.5f, 0, 1, 0, -3}, 0)};
        set_instances(the_renderer(), instances, 3);
        check_frame(&view, MESHLOD_SCENE_OCCLUSION);
        CHECK_EQUAL(check_frame(&view, MESHLOD_SCENE_OCCLUSION).seen, gap ? 3 : 2);
    }
    release_stage(&set);
}

static void check_pyramid_level(const float* texels, uint32_t level, const picture* shot, bool reversed) {
    uint32_t side = 2u << level, width = (shot->width + side - 1) / side, height = (shot->height + side - 1) / side;
    float* expected = must_allocate(width * height, sizeof(float));
    for (uint32_t i = 0; i < width * height; ++i)
        expected[i] = reversed ? 1 : 0;
    for (uint32_t i = 0; i < shot->width * shot->height; ++i) {
        float* texel = &expected[i / shot->width / side * width + i % shot->width / side];
        *texel = reversed ? fminf(*texel, shot->depths[i]) : fmaxf(*texel, shot->depths[i]);
    }
    bool equal = memcmp(texels, expected, width * height * sizeof(float)) == 0;
    free(expected);
    CHECK_THAT(equal, "level %u differs", level);
}

// With no history phase 0 draws everything, so the pyramid is of the finished picture. The camera is inside a ring.
GPU_TEST(each_texel_of_the_pyramid_is_the_farthest_of_its_pixels) {
    const uint32_t sizes[][2] = {{1, 1}, {33, 2}, {128, 128}, {129, 67}, {3, 4099}};
    show_mixed_stage();
    meshlod_instance inside_out = instance_from((float[]){8, 0, 0, -8, 0, 8, 0, 0, 0, 0, 8, 0}, 0);
    inside_out.flags |= MESHLOD_INSTANCE_MIRRORED | MESHLOD_INSTANCE_TWO_SIDED;
    renderer* drawer = the_renderer();
    set_instances(drawer, &inside_out, 1);
    for (uint32_t i = 0; i < 2 * COUNT_OF(sizes); ++i) {
        orbit camera = {.distance = 0.5f, .width = sizes[i / 2][0], .height = sizes[i / 2][1]};
        describe_case("%u by %u, projection %u", camera.width, camera.height, i % 2);
        meshlod_view view = project(camera, (projection)(i % 2));
        frame_options options = frame_for(PATH_SCENE, MESHLOD_SCENE_OCCLUSION);
        picture shot = render_picture(&view, &options);
        CHECK(count_covered(&shot) > 0);
        float* pyramid = must_allocate(drawer->constants.scenes->pyramid_size, 1);
        gpu_read_buffer(drawer->gpu, pyramid, &drawer->pyramid, 0, drawer->constants.scenes->pyramid_size);
        for (uint32_t level = 0;
             4 * meshlod_pyramid_address_(drawer->constants.scenes[0], level) < drawer->constants.scenes->pyramid_size;
             ++level)
            check_pyramid_level(pyramid + meshlod_pyramid_address_(drawer->constants.scenes[0], level), level, &shot,
                                i % 2 == 0);
        free(pyramid);
        free_picture(&shot);
    }
}

GPU_TEST(all_three_paths_draw_the_same_picture) {
    meshlod_instance* instances = show_field(show_mixed_stage(), FIELD);
    for (uint32_t color = 0; color < EXAMPLE_COLOR_COUNT; ++color) {
        describe_case("colour %u", color);
        rng random = {color};
        meshlod_view view = project(low_camera(&random), (projection)(color % PROJECTION_COUNT));
        frame_options options = frame_for(PATH_SIMPLE, 0);
        options.color = color;
        picture expected = render_picture(&view, &options);
        CHECK_AT_LEAST(count_covered(&expected), 1000);
        options.scene.flags = MESHLOD_SCENE_OCCLUSION;
        options.path = PATH_SCENE;
        check_same_picture(&expected, render_picture(&view, &options));
        options.path = PATH_VERTEX;
        check_similar_picture(&expected, render_picture(&view, &options));
        free_picture(&expected);
    }
    free(instances);
}
