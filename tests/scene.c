// The C helpers that size draws and list a scene's passes. tests/gpu/ runs what they give.
#include "../src/api/scene.h"
#include "support/test.h"

static meshlod_view viewport(float width, float height) {
    return (meshlod_view){.width = width, .height = height, .draw_size = 9 << 16 | 9};
}

// Neither Vulkan driver that the GPU tests run on enforces these limits.
TEST(draws_cover_each_meshlet_of_each_instance_once_within_the_limits_of_d3d12) {
    const uint32_t meshlet_counts[] = {1, 64, 65, 4097, 65535 * 64, 65535 * 64 + 1, 20000000};
    const uint32_t instance_counts[] = {1, 64, 65, 65535, 65536, 200000};
    for (size_t m = 0; m < sizeof(meshlet_counts) / sizeof(uint32_t); ++m) {
        for (size_t n = 0; n < sizeof(instance_counts) / sizeof(uint32_t); ++n) {
            describe_case("%u meshlets, %u instances", meshlet_counts[m], instance_counts[n]);
            meshlod_material_range range = {.first = 100, .count = meshlet_counts[m]};
            uint32_t meshlet = range.first, instance = 7;
            meshlod_draw draw;
            for (uint32_t i = 0; meshlod_get_draw(&draw, i, &range, 7, instance_counts[n]); ++i) {
                CHECK(draw.groups_x <= 65535 && draw.groups_y <= 65535 && draw.groups_y > 0);
                CHECK_AT_MOST((uint64_t)draw.groups_x * draw.groups_y, 4194303);
                CHECK(draw.groups_x == (draw.count + 63) / 64);
                CHECK(draw.first == meshlet && draw.first_instance == instance);
                meshlet += draw.count;
                if (meshlet == range.first + range.count) {
                    meshlet = range.first;
                    instance += draw.groups_y;
                }
            }
            CHECK(meshlet == range.first && instance == 7 + instance_counts[n]);
        }
    }
}

TEST(nothing_to_draw_gives_no_draw) {
    meshlod_draw draw;
    CHECK(!meshlod_get_draw(&draw, 0, &(meshlod_material_range){.count = 0}, 0, 1));
    CHECK(!meshlod_get_draw(&draw, 0, &(meshlod_material_range){.count = 1}, 0, 0));
    CHECK(!meshlod_get_draw(&draw, 0, NULL, 0, 1));
    CHECK(!meshlod_get_draw(NULL, 0, &(meshlod_material_range){.count = 1}, 0, 1));
}

static void check_order_of_passes(uint32_t flags, meshlod_view view, const char* expected) {
    meshlod_scene scene;
    meshlod_scene_options options = {.flags = flags, .tree_height = 4};
    CHECK_OK(meshlod_make_scene(&scene, 1, &view, NULL, &options, &test_message));
    meshlod_pass passes[MESHLOD_MAX_PASSES];
    char letters[MESHLOD_MAX_PASSES + 1] = {0};
    for (uint32_t i = meshlod_get_passes(passes, &scene); i-- > 0;)
        letters[i] = "rwptbsYDR"[passes[i].kind];
    CHECK_THAT(strcmp(letters, expected) == 0, "%s, not %s", letters, expected);
}

TEST(the_passes_follow_the_flags_and_one_builds_any_pyramid) {
    check_order_of_passes(0, viewport(0, 0), "rwwtsD");
    check_order_of_passes(MESHLOD_SCENE_PERSISTENT, viewport(0, 0), "rwpptsD");
    check_order_of_passes(MESHLOD_SCENE_OCCLUSION, viewport(1, 1), "rwwtsDYwwtsD");
    check_order_of_passes(MESHLOD_SCENE_OCCLUSION, viewport(32768, 32768), "rwwtsDYwwtsD");
    check_order_of_passes(MESHLOD_SCENE_OCCLUSION | MESHLOD_SCENE_OWN_PYRAMID, viewport(999, 999), "rwwtsDYwwtsD");
    check_order_of_passes(MESHLOD_SCENE_OCCLUSION | MESHLOD_SCENE_RASTER, viewport(9, 9), "rwwtsRDYwwtsRD");
}

TEST(the_largest_scene_fits_its_buffers_and_the_dispatch_limits) {
    meshlod_scene_options options = {.flags = MESHLOD_SCENE_OCCLUSION,
                                     .bin_count = MESHLOD_MAX_BINS,
                                     .max_nodes = MESHLOD_MAX_QUEUE,
                                     .max_meshlets = MESHLOD_MAX_QUEUE,
                                     .max_visible = MESHLOD_MAX_VISIBLE,
                                     .thread_groups = 65535};
    meshlod_view view = viewport(32768, 32768);
    meshlod_scene scene;
    CHECK_OK(meshlod_make_scene(&scene, MESHLOD_MAX_INSTANCES, &view, NULL, &options, &test_message));
    CHECK_NEAR(scene.work_size, 32.0 * MESHLOD_MAX_QUEUE + 24.0 * MESHLOD_MAX_VISIBLE + 64.0 * MESHLOD_MAX_BINS, 8192);
    CHECK_NEAR(scene.pyramid_size, 4.0 * (32768 * 32768 - 256 * 256) / 3, 0);
    CHECK_EQUAL(meshlod_get_dispatch(MESHLOD_MAX_VISIBLE, 1).item_count, MESHLOD_MAX_VISIBLE);

    meshlod_pass passes[2 * MESHLOD_MAX_PASSES];
    uint32_t count = meshlod_get_passes(passes, &scene);
    CHECK(count > 2 * MESHLOD_MAX_TREE_HEIGHT / 3 && count <= MESHLOD_MAX_PASSES);
    for (uint32_t i = 0; i < count; ++i)
        CHECK(passes[i].groups_x <= 65535 && passes[i].groups_y <= 65535);
}

TEST(a_pyramid_of_another_size_or_depth_order_is_not_trusted) {
    meshlod_view view = viewport(640, 480), previous[] = {view, viewport(640, 481), viewport(639, 480), view};
    previous[3].cull.flags = MESHLOD_VIEW_REVERSED_DEPTH;
    for (int i = 0; i < 4; ++i) {
        meshlod_scene scene;
        CHECK_OK(meshlod_make_scene(&scene, 1, &view, &previous[i],
                                    &(meshlod_scene_options){.flags = MESHLOD_SCENE_OCCLUSION}, &test_message));
        CHECK_EQUAL((scene.flags & MESHLOD_SCENE_HAS_HISTORY_) != 0, i == 0);
    }
}

TEST(a_bad_scene_is_refused_by_name_and_has_no_passes) {
    const struct {
        meshlod_scene_options options;
        meshlod_result result;
        const char* text;
    } cases[] = {{{.flags = MESHLOD_SCENE_HAS_HISTORY_}, MESHLOD_ERROR_ARGUMENT, "unknown bit"},
                 {{.flags = MESHLOD_SCENE_OCCLUSION}, MESHLOD_ERROR_ARGUMENT, "viewport"},
                 {{.bin_count = MESHLOD_MAX_BINS + 1}, MESHLOD_ERROR_LIMIT, "bin_count is 65537"},
                 {{.tree_height = 17}, MESHLOD_ERROR_LIMIT, "tree_height"},
                 {{.max_meshlet_triangles = 257}, MESHLOD_ERROR_LIMIT, "max_meshlet_triangles"},
                 {{.max_nodes = MESHLOD_MAX_QUEUE + 1}, MESHLOD_ERROR_LIMIT, "max_nodes"},
                 {{.max_meshlets = MESHLOD_MAX_QUEUE + 1}, MESHLOD_ERROR_LIMIT, "max_meshlets"},
                 {{.max_visible = MESHLOD_MAX_VISIBLE + 1}, MESHLOD_ERROR_LIMIT, "max_visible"},
                 {{.software_pixels = MESHLOD_MAX_SOFTWARE_PIXELS + 1}, MESHLOD_ERROR_LIMIT, "software_pixels"},
                 {{.thread_groups = 65536}, MESHLOD_ERROR_ARGUMENT, "thread_groups"},
                 {{.reserved[5] = 1}, MESHLOD_ERROR_ARGUMENT, "reserved"}};
    meshlod_view view = viewport(NAN, 10);
    meshlod_scene scene;
    meshlod_pass passes[MESHLOD_MAX_PASSES];
    for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); ++i) {
        CHECK_OK(meshlod_make_scene(&scene, 1, &view, NULL, NULL, &test_message));
        CHECK_FAILS(meshlod_make_scene(&scene, 1, &view, NULL, &cases[i].options, &test_message), cases[i].result,
                    cases[i].text);
        CHECK_EQUAL(meshlod_get_passes(passes, &scene), 0);
    }
    CHECK_FAILS(meshlod_make_scene(&scene, MESHLOD_MAX_INSTANCES + 1, &view, NULL, NULL, &test_message),
                MESHLOD_ERROR_LIMIT, "instance_count");
    CHECK_FAILS(meshlod_make_scene(&scene, 1, NULL, NULL, NULL, &test_message), MESHLOD_ERROR_ARGUMENT, "view");
    CHECK_FAILS(meshlod_make_scene(NULL, 1, &view, NULL, NULL, &test_message), MESHLOD_ERROR_ARGUMENT, "scene");
}

TEST(the_compute_rasterizer_needs_a_viewport_within_its_limit) {
    const uint32_t sizes[] = {0, 9 << 16 | (MESHLOD_MAX_RASTER_SIDE + 1), (MESHLOD_MAX_RASTER_SIDE + 1) << 16 | 9};
    for (size_t i = 0; i < sizeof(sizes) / sizeof(*sizes); ++i) {
        meshlod_view view = {.draw_size = sizes[i]};
        meshlod_scene scene;
        meshlod_scene_options options = {.flags = MESHLOD_SCENE_RASTER};
        CHECK_FAILS(meshlod_make_scene(&scene, 1, &view, NULL, &options, &test_message), MESHLOD_ERROR_ARGUMENT,
                    "viewport of 1 to 8192");
        meshlod_pixel_passes passes;
        CHECK_FAILS(meshlod_make_pixel_passes(&passes, &view, NULL, &test_message),
                    i ? MESHLOD_ERROR_LIMIT : MESHLOD_ERROR_ARGUMENT, "viewport");
        CHECK_EQUAL(passes.pass_count, 0);
    }
}

TEST(pixel_passes_keep_to_the_dispatch_limits_and_refuse_bad_options) {
    meshlod_view view = {.draw_size = MESHLOD_MAX_RASTER_SIDE << 16 | MESHLOD_MAX_RASTER_SIDE};
    meshlod_pixel_options options = {.bin_count = MESHLOD_MAX_PIXEL_BINS};
    meshlod_pixel_passes passes;
    CHECK_OK(meshlod_make_pixel_passes(&passes, &view, &options, &test_message));
    CHECK_NEAR(passes.buffer_size, 4.0 * 8192 * 8192 + 32.0 * MESHLOD_MAX_PIXEL_BINS, 32);
    for (uint32_t i = 0; i < passes.pass_count; ++i)
        CHECK(passes.passes[i].groups_x - 1 < 65535 && passes.passes[i].groups_y - 1 < 65535);
    ++options.bin_count;
    CHECK_FAILS(meshlod_make_pixel_passes(&passes, &view, &options, &test_message), MESHLOD_ERROR_LIMIT, "bin_count");
    options = (meshlod_pixel_options){.reserved[6] = 1};
    CHECK_FAILS(meshlod_make_pixel_passes(&passes, &view, &options, &test_message), MESHLOD_ERROR_ARGUMENT, "reserved");
    CHECK_FAILS(meshlod_make_pixel_passes(&passes, NULL, NULL, &test_message), MESHLOD_ERROR_ARGUMENT, "view");
    CHECK_FAILS(meshlod_make_pixel_passes(NULL, &view, NULL, &test_message), MESHLOD_ERROR_ARGUMENT, "passes");
}

static meshlod_scene make_scene(float side, meshlod_scene_options options) {
    meshlod_view view = viewport(side, side);
    meshlod_scene scene;
    CHECK_OK(meshlod_make_scene(&scene, 1, &view, NULL, &options, &test_message));
    return scene;
}

TEST(joined_scenes_lie_end_to_end_and_share_each_pass_that_selects) {
    const meshlod_scene alone[3] = {
        make_scene(300, (meshlod_scene_options){.flags = MESHLOD_SCENE_OCCLUSION, .tree_height = 2, .max_nodes = 7}),
        make_scene(50, (meshlod_scene_options){.flags = MESHLOD_SCENE_RASTER, .tree_height = 5, .bin_count = 600}),
        make_scene(99, (meshlod_scene_options){.flags = MESHLOD_SCENE_OCCLUSION, .tree_height = 1})};
    meshlod_scene scenes[3] = {alone[0], alone[1], alone[2]};
    meshlod_pass passes[MESHLOD_MAX_JOINED_PASSES(3)];
    CHECK_EQUAL(meshlod_get_joined_passes(passes, scenes, 3), 0);
    for (int again = 0; again < 2; ++again) {
        CHECK_OK(meshlod_join_scenes(scenes, 3, &test_message));
        uint32_t work = 0, pyramid = 0;
        for (int i = 0; i < 3; ++i) {
            CHECK(4 * scenes[i].work_address == work && 4 * scenes[i].pyramid_address == pyramid);
            work += alone[i].work_size;
            pyramid += alone[i].pyramid_size;
        }
        CHECK(scenes[1].work_size == work && scenes[1].pyramid_size == pyramid);
    }

    char letters[2 * MESHLOD_MAX_JOINED_PASSES(3)] = {0}, *letter = letters;
    for (uint32_t i = 0, count = meshlod_get_joined_passes(passes, scenes, 3); i < count; ++i) {
        bool draws = passes[i].kind >= MESHLOD_PASS_DRAW;
        CHECK_EQUAL(passes[i].groups_y, draws ? 0 : 3);
        *letter++ = "rwptbsYDR"[passes[i].kind];
        if (draws)
            *letter++ = "012"[passes[i].view];
    }
    CHECK_THAT(strcmp(letters, "rwwtbsR1D0D1D2YwwtbsD0D2") == 0, "%s", letters);
}

TEST(the_most_views_fit_their_list_and_what_cannot_be_joined_is_left_alone) {
    static meshlod_scene scenes[MESHLOD_MAX_VIEWS + 1];
    static meshlod_pass passes[2 * MESHLOD_MAX_JOINED_PASSES(MESHLOD_MAX_VIEWS)];
    meshlod_scene_options options = {.flags = MESHLOD_SCENE_OCCLUSION | MESHLOD_SCENE_RASTER, .bin_count = 600};
    for (uint32_t i = 0; i <= MESHLOD_MAX_VIEWS; ++i)
        scenes[i] = make_scene(9, options);
    CHECK_FAILS(meshlod_join_scenes(scenes, MESHLOD_MAX_VIEWS, &test_message), MESHLOD_ERROR_LIMIT, "work buffer");
    CHECK(memcmp(&scenes[1], &scenes[MESHLOD_MAX_VIEWS], sizeof(*scenes)) == 0);

    options.max_nodes = options.max_meshlets = options.max_visible = 100;
    for (uint32_t i = 0; i <= MESHLOD_MAX_VIEWS; ++i)
        scenes[i] = make_scene(9, options);
    CHECK_FAILS(meshlod_join_scenes(scenes, MESHLOD_MAX_VIEWS + 1, &test_message), MESHLOD_ERROR_LIMIT, "257");
    CHECK_FAILS(meshlod_join_scenes(scenes, 0, &test_message), MESHLOD_ERROR_ARGUMENT, "no scene");
    CHECK_OK(meshlod_join_scenes(scenes, MESHLOD_MAX_VIEWS, &test_message));
    uint32_t count = meshlod_get_joined_passes(passes, scenes, MESHLOD_MAX_VIEWS);
    CHECK(count > 4 * MESHLOD_MAX_VIEWS && count <= MESHLOD_MAX_JOINED_PASSES(MESHLOD_MAX_VIEWS));

    scenes[2] = make_scene(9, (meshlod_scene_options){.flags = MESHLOD_SCENE_PERSISTENT});
    CHECK_FAILS(meshlod_join_scenes(scenes, 3, &test_message), MESHLOD_ERROR_ARGUMENT, "scenes 0 and 2 differ");
    scenes[1] = (meshlod_scene){0};
    CHECK_FAILS(meshlod_join_scenes(scenes, 3, &test_message), MESHLOD_ERROR_ARGUMENT, "scene 1 is empty");
}
