// Picking among whole meshes: the levels of a chain, explicit levels, and their cross-fade.
#include "../src/api/chain.h"
#include "support/test.h"

// With 1000 pixels to a unit at a distance of 1, these errors fall to a pixel at 10, 20 and 80 from the sphere.
static meshlod_chain_level levels[] = {{.error = 0}, {.error = 0.01f}, {.error = 0.02f}, {.error = 0.08f}};
static const meshlod_chain chain = {.levels = levels, .level_count = 4, .bounds = {0, 0, 0, 1}};

static meshlod_view view_at(float gap, meshlod_view_options options) {
    meshlod_view view;
    CHECK_OK(meshlod_make_point_view(&view, (float[]){0, 0, 1 + gap}, 90, 2000, &options, &test_message));
    return view;
}

static uint32_t level_for(meshlod_view view, const meshlod_instance* instance, uint32_t previous, float hysteresis) {
    uint32_t level;
    CHECK_OK(meshlod_select_level(&level, &chain, &view, instance, previous, hysteresis, &test_message));
    return level;
}

static uint32_t level_at(float gap, uint32_t previous, float hysteresis) {
    return level_for(view_at(gap, (meshlod_view_options){0}), NULL, previous, hysteresis);
}

TEST(the_coarsest_level_within_the_threshold_is_picked) {
    float gaps[] = {-1, 9.9f, 10.1f, 19.9f, 20.1f, 79.9f, 80.1f, 1e9f};
    for (uint32_t i = 0; i < 8; ++i)
        CHECK_EQUAL(level_at(gaps[i], MESHLOD_NONE, 0), i >> 1);
    CHECK_EQUAL(level_for(view_at(21, (meshlod_view_options){.threshold = 4}), NULL, MESHLOD_NONE, 0), 3);
}

TEST(hysteresis_delays_only_the_step_to_a_coarser_level) {
    CHECK_EQUAL(level_at(24.9f, 1, 0.2f), 1);
    CHECK_EQUAL(level_at(25.1f, 1, 0.2f), 2);
    CHECK_EQUAL(level_at(20.1f, 2, 0.2f), 2);
    CHECK_EQUAL(level_at(19.9f, 2, 0.2f), 1);
    CHECK_EQUAL(level_at(20.1f, MESHLOD_NONE, 0.2f), 2);
    CHECK_EQUAL(level_at(90, 0, 0.2f), 2);
    CHECK_EQUAL(level_at(5, 3, 0.2f), 0);
}

TEST(the_biases_of_view_and_instance_multiply_and_scale_counts) {
    meshlod_instance instance;
    CHECK_OK(meshlod_make_instance(&instance, NULL, &(meshlod_instance_options){.lod_bias = 2}, &test_message));
    CHECK_EQUAL(level_for(view_at(10.1f, (meshlod_view_options){.lod_bias = 4}), &instance, MESHLOD_NONE, 0), 3);
    CHECK_EQUAL(level_for(view_at(9.9f, (meshlod_view_options){.lod_bias = 4}), &instance, MESHLOD_NONE, 0), 2);
    CHECK_OK(meshlod_make_instance(&instance, (float[16]){[0] = 1, [5] = 3, [10] = 1, [15] = 1}, NULL, &test_message));
    CHECK_EQUAL(level_for(view_at(31.9f, (meshlod_view_options){0}), &instance, MESHLOD_NONE, 0), 0);
    CHECK_EQUAL(level_for(view_at(32.1f, (meshlod_view_options){0}), &instance, MESHLOD_NONE, 0), 1);
}

TEST(a_bias_of_zero_gives_the_source_even_if_a_level_has_no_error) {
    meshlod_chain flat = {.levels = (meshlod_chain_level[2]){{0}}, .level_count = 2};
    meshlod_instance instance;
    CHECK_OK(meshlod_make_instance(&instance, NULL, &(meshlod_instance_options){.has_lod_bias = 1}, &test_message));
    meshlod_view unbiased = view_at(1e9f, (meshlod_view_options){0});
    meshlod_view biased = view_at(1e9f, (meshlod_view_options){.has_lod_bias = 1});
    uint32_t picked[3];
    CHECK_OK(meshlod_select_level(&picked[0], &flat, &biased, NULL, 1, 0, &test_message));
    CHECK_OK(meshlod_select_level(&picked[1], &flat, &unbiased, &instance, 1, 0, &test_message));
    CHECK_OK(meshlod_select_level(&picked[2], &flat, &unbiased, NULL, 1, 0, &test_message));
    CHECK(picked[0] == 0 && picked[1] == 0 && picked[2] == 1);
}

TEST(a_forced_level_is_picked_at_any_distance_or_else_the_last) {
    uint32_t forced[] = {0, 2, 9, MESHLOD_NONE}, expected[] = {0, 2, 3, 3};
    for (int i = 0; i < 8; ++i) {
        meshlod_view view = view_at(i < 4 ? 1 : 1000, (meshlod_view_options){.force_level = 1, .level = forced[i % 4]});
        CHECK_EQUAL(level_for(view, NULL, 1, 0.5f), expected[i % 4]);
    }
}

TEST(picking_a_level_refuses_bad_arguments_by_name) {
    uint32_t level = 2;
    meshlod_view view = view_at(1, (meshlod_view_options){0});
    CHECK_FAILS(meshlod_select_level(&level, &chain, &view, NULL, 1, 1, &test_message), MESHLOD_ERROR_ARGUMENT,
                "hysteresis");
    CHECK_EQUAL(level, 0);
    CHECK_FAILS(meshlod_select_level(&level, &(meshlod_chain){0}, &view, NULL, 1, 0, &test_message),
                MESHLOD_ERROR_ARGUMENT, "no level");
    CHECK_FAILS(meshlod_select_level(&level, &chain, NULL, NULL, 1, 0, &test_message), MESHLOD_ERROR_ARGUMENT, "view");
}

static void check_blend(float fade, float distance, uint32_t finer, uint32_t coarser, double coarser_weight) {
    describe_case("a fade of %g, at %g", fade, distance);
    meshlod_blend blend;
    CHECK_OK(meshlod_select_explicit(&blend, (float[]){100, 140, 180}, 3, fade, distance, &test_message));
    CHECK_EQUAL(blend.finer, finer);
    CHECK_EQUAL(blend.coarser, coarser);
    CHECK_NEAR(blend.coarser_weight, coarser_weight, 1e-6);
    CHECK_NEAR(blend.finer_weight, 1 - coarser_weight, 1e-6);
}

TEST(distances_100_140_and_180_with_a_fade_of_10_give_these_weights) {
    check_blend(10, 0, 0, 0, 0);
    check_blend(10, 90, 0, 0, 0);
    check_blend(10, 95, 0, 1, 0.25);
    check_blend(10, 100, 0, 1, 0.5);
    check_blend(10, 109, 0, 1, 0.95);
    check_blend(10, 110, 1, 1, 0);
    check_blend(10, 130, 1, 1, 0);
    check_blend(10, 140, 1, 2, 0.5);
    check_blend(10, 145, 1, 2, 0.75);
    check_blend(10, 160, 2, 2, 0);
    check_blend(10, 171, 2, 3, 0.05);
    check_blend(10, 180, 2, 3, 0.5);
    check_blend(10, 190, 3, 3, 0);
    check_blend(10, INFINITY, 3, 3, 0);
}

TEST(fades_may_be_absent_or_touch) {
    check_blend(0, 139.99f, 1, 1, 0);
    check_blend(0, 140, 2, 2, 0);
    check_blend(20, 119, 0, 1, 0.975);
    check_blend(20, 120, 1, 1, 0);
    check_blend(20, 121, 1, 2, 0.025);
    meshlod_blend blend;
    CHECK_OK(meshlod_select_explicit(&blend, (float[]){0.7f, 0.9f, 1.1f}, 3, 0.1f, 1, &test_message));
    CHECK_OK(meshlod_select_explicit(&blend, NULL, 0, 5, 1, &test_message));
    CHECK(blend.finer == 0 && blend.coarser == 0 && blend.finer_weight == 1);
}

TEST(unsorted_distances_and_overlapping_fades_are_refused_by_name) {
    struct {
        float distances[3], fade, eye_distance;
        const char* cause;
    } cases[] = {{{100, 180, 140}, 0, 1, "must rise, but 1 is 180 and 2 is 140"},
                 {{100, 100, 140}, 0, 1, "must rise"},
                 {{100, 140, 170}, 16, 1, "fades at distances 1 (140) and 2 (170) overlap"},
                 {{100, NAN, 180}, 0, 1, "distance 1"},
                 {{100, 140, 180}, -1, 1, "the fade is -1"},
                 {{100, 140, 180}, 0, NAN, "eye_distance"}};
    for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); ++i) {
        meshlod_blend blend = {1, 1, 1, 1};
        CHECK_FAILS(
            meshlod_select_explicit(&blend, cases[i].distances, 3, cases[i].fade, cases[i].eye_distance, &test_message),
            MESHLOD_ERROR_ARGUMENT, cases[i].cause);
        CHECK(blend.finer_weight == 0 && blend.coarser_weight == 0);
    }
}

TEST(the_dither_hands_pixels_over_evenly_and_never_takes_one_back) {
    for (uint32_t step = 0; step <= 256; ++step) {
        uint32_t total = 0, in_small_tile = 0;
        for (uint32_t i = 0; i < 256; ++i) {
            uint32_t x = 1003 + i % 16, y = 77 + i / 16;
            bool coarser = meshlod_is_coarser_pixel((float)step / 256, x, y);
            CHECK(!coarser || meshlod_is_coarser_pixel((float)(step + 1) / 256, x, y));
            total += coarser;
            in_small_tile += coarser && i % 16 < 4 && i / 16 < 4;
        }
        CHECK_EQUAL(total, step);
        CHECK_NEAR(in_small_tile, step / 16.0, 1);
    }
}
