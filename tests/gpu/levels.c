// Discrete levels: HLSL against C, and the cross-fade in pictures.
#include "flat.h"
#include "judge.h"

#include "../../examples/renderer/whole_meshes.h"

#define LEVELS 8
#define DISTANCES 3
#define CASES 256

typedef struct level_case {
    uint32_t previous;
    float hysteresis, fade, eye_distance;
    uint32_t level; // from here on, the shader's answers
    meshlod_blend blend;
    uint32_t is_coarser_pixel;
} level_case;

// As levels.hlsl reads it.
typedef struct level_cases {
    meshlod_sphere bounds;
    float errors[LEVELS];
    float distances[DISTANCES];
    level_case cases[CASES];
} level_cases;

static void make_cases(level_cases* all, rng* random) {
    *all = (level_cases){.bounds = {0.1f, 0.2f, -0.3f, 0.5f}, .distances = {100, 140, 180}};
    for (int i = 1; i < LEVELS; ++i)
        all->errors[i] = ldexpf(random_between(random, 1, 2), i - 9);
    for (uint32_t i = 0; i < CASES; ++i) {
        level_case* one = &all->cases[i];
        one->previous = i % 2 ? MESHLOD_NONE : random_below(random, LEVELS);
        one->hysteresis = i % 3 ? random_between(random, 0, 0.6f) : 0;
        one->fade = (float)(i % 3 * 10);
        one->eye_distance = i % 4 ? random_between(random, 60, 220) : (float)(70 + 5 * random_below(random, 28));
    }
}

static void run_cases(level_cases* all, const meshlod_view* view) {
    renderer* drawer = the_renderer();
    gpu_reserve_buffer(drawer->gpu, &drawer->work, sizeof(*all));
    gpu_write_buffer(drawer->gpu, &drawer->work, 0, all, sizeof(*all));
    begin_frame(drawer, view, &(frame_options){.path = PATH_SIMPLE, .scene.max_visible = 1});
    gpu_use(&drawer->program, (gpu_shaders){"test_levels", NULL, NULL});
    gpu_dispatch(drawer->gpu, CASES / 64, 1);
    gpu_submit(drawer->gpu, VK_NULL_HANDLE);
    gpu_read_buffer(drawer->gpu, all, &drawer->work, 0, sizeof(*all));
}

static void check_case(const level_cases* all, uint32_t index, const meshlod_view* view) {
    const level_case* one = &all->cases[index];
    meshlod_chain_level levels[LEVELS] = {{0}};
    for (int i = 0; i < LEVELS; ++i)
        levels[i].error = all->errors[i];
    meshlod_chain chain = {.levels = levels, .level_count = LEVELS, .bounds = all->bounds};
    uint32_t level;
    CHECK_OK(meshlod_select_level(&level, &chain, view, &the_renderer()->instances[index], one->previous,
                                  one->hysteresis, &test_message));
    CHECK_EQUAL(one->level, level);

    meshlod_blend blend;
    CHECK_OK(meshlod_select_explicit(&blend, all->distances, DISTANCES, one->fade, one->eye_distance, &test_message));
    CHECK_EQUAL(one->blend.finer, blend.finer);
    CHECK_EQUAL(one->blend.coarser, blend.coarser);
    CHECK_NEAR(one->blend.finer_weight, blend.finer_weight, 1e-6);
    CHECK_NEAR(one->blend.coarser_weight, blend.coarser_weight, 1e-6);
    CHECK_EQUAL(one->is_coarser_pixel, meshlod_is_coarser_pixel(one->blend.coarser_weight, index * 7, index / 3));
}

GPU_TEST(hlsl_picks_the_levels_and_weights_that_c_does) {
    uint32_t levels_seen = 0, fading = 0;
    for (uint32_t seed = 0; seed < 20; ++seed) {
        rng random = {seed};
        static meshlod_instance instances[CASES];
        for (uint32_t i = 0; i < CASES; ++i)
            instances[i] = random_instance(&random, 0);
        set_instances(the_renderer(), instances, CASES);
        meshlod_view view = random_view(&random);
        static level_cases all;
        make_cases(&all, &random);
        run_cases(&all, &view);
        for (uint32_t i = 0; i < CASES; ++i) {
            describe_case("seed %u, case %u", seed, i);
            check_case(&all, i, &view);
            levels_seen |= 1u << all.cases[i].level;
            fading += all.cases[i].blend.finer != all.cases[i].blend.coarser;
        }
    }
    CHECK_EQUAL(levels_seen, (1 << LEVELS) - 1);
    CHECK_AT_LEAST(fading, 1000);
}

typedef struct chain_stage {
    meshlod_chain chains[2];
    geometry meshes;
    meshlod_instance instance;
    whole_meshes whole;
} chain_stage;

// A sphere, and a cube that fits inside its outline only in part.
static void show_chains(chain_stage* set) {
    *set = (chain_stage){.instance = instance_from((float[]){1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0}, 0)};
    test_mesh shapes[2] = {make_sphere(3000), make_cube(12)};
    transform_mesh(&shapes[1], 0.75f, 0, 0, 0);
    for (int i = 0; i < 2; ++i) {
        meshlod_mesh mesh = describe_mesh(&shapes[i]);
        CHECK_OK(meshlod_build_chain(&set->chains[i], &mesh, NULL, NULL, &test_message));
        CHECK(add_chain(&set->meshes, &set->chains[i]));
        free_mesh(&shapes[i]);
    }
    set_meshes(the_renderer(), &set->meshes, NULL);
    set_instances(the_renderer(), &set->instance, 1);
    set->whole = (whole_meshes){.chains = set->chains, .chain_count = 2};
    prepare_whole_meshes(&set->whole, the_renderer());
}

static void release_chains(chain_stage* set) {
    release_whole_meshes(&set->whole, the_renderer()->gpu);
    release_geometry(&set->meshes);
    for (int i = 0; i < 2; ++i)
        meshlod_release_chain(&set->chains[i]);
}

// The eye is 4 from the first model's centre, and the fade 1 each side of `limit`.
static picture render_fade(chain_stage* set, float limit) {
    orbit camera = frame_sphere(set->chains[0].bounds, 256, 256);
    camera.distance = 4;
    meshlod_view view = view_from(camera, (meshlod_view_options){0});
    set->whole.distances = &limit;
    set->whole.distance_count = 1;
    set->whole.fade = 1;
    render_whole_meshes(&set->whole, the_renderer(), &view, EXAMPLE_COLOR_LEVEL);
    set->whole.distances = NULL;
    return take_picture();
}

GPU_TEST(in_a_fade_each_pixel_that_both_levels_cover_is_one_of_them) {
    chain_stage set;
    show_chains(&set);
    picture finer = render_fade(&set, 9), coarser = render_fade(&set, 2);
    for (int tenths = 1; tenths < 10; tenths += 2) {
        describe_case("weight 0.%d", tenths);
        picture mixed = render_fade(&set, 5 - 0.2f * (float)tenths);
        uint32_t both = 0, of_coarser = 0;
        for (uint32_t i = 0; i < mixed.width * mixed.height; ++i) {
            CHECK(mixed.colors[i] == finer.colors[i] || mixed.colors[i] == coarser.colors[i]);
            if (finer.colors[i] >> 24 && coarser.colors[i] >> 24) {
                CHECK(finer.colors[i] != coarser.colors[i]);
                ++both;
                of_coarser += mixed.colors[i] == coarser.colors[i];
            }
        }
        CHECK_AT_LEAST(both, 5000);
        CHECK_NEAR((double)of_coarser / both, tenths / 10.0, 0.02);
        free_picture(&mixed);
    }
    free_picture(&finer);
    free_picture(&coarser);
    release_chains(&set);
}

GPU_TEST(a_chain_draws_fewer_triangles_farther_away_and_keeps_its_outline) {
    chain_stage set;
    show_chains(&set);
    uint32_t before = UINT32_MAX;
    for (int step = 0; step < 3; ++step) {
        orbit camera = {.distance = ldexpf(2, 2 * step), .near_plane = 0.1f, .width = 400, .height = 400};
        meshlod_view view = view_from(camera, (meshlod_view_options){0});
        uint32_t triangles = render_whole_meshes(&set.whole, the_renderer(), &view, 0).report.triangles_drawn;
        picture shot = take_picture();
        float radius = 200 * sqrtf(3 / (camera.distance * camera.distance - 1));
        CHECK_NEAR(sqrtf((float)count_covered(&shot) / 3.14159265f), radius, 1.5);
        CHECK(triangles < before);
        before = triangles;
        free_picture(&shot);
    }
    release_chains(&set);
}
