// Selection, over seeded meshes, cameras and instances.
#include "support/built.h"
#include "support/cameras.h"
#include "support/hosts.h"
#include "support/meshes.h"
#include "support/surface.h"
#include "support/test.h"

enum {
    SHAPES = 8,
    CLOSED_SHAPES = 4,
    VIEWS = 60,
    MOST = 1 << 16
};

static meshlod_hierarchy build(test_mesh mesh, meshlod_build_options options) {
    meshlod_hierarchy hierarchy = build_test_mesh(&mesh, &options);
    CHECK_AT_MOST(hierarchy.meshlet_count, MOST);
    free_mesh(&mesh);
    return hierarchy;
}

// Small meshlets and groups give small meshes deep hierarchies.
static const meshlod_hierarchy* get_shape(uint32_t index) {
    static meshlod_hierarchy shapes[SHAPES];
    if (shapes[index].storage)
        return &shapes[index];
    test_mesh mesh = index < 2    ? make_ring(9000, index)
                     : index == 2 ? make_sphere(6000)
                     : index == 3 ? make_cube(6000)
                     : index == 4 ? make_terrain(9000, 1)
                     : index == 5 ? make_leaves(4000, 1)
                                  : make_messy(8000, index);
    add_materials(&mesh, 1 + index % 3, index);
    if (index == 1)
        transform_mesh(&mesh, 20, 300, -100, 50);
    meshlod_build_options options = {.preset = index % 2, .grouping.group_triangles = 256};
    options.meshlets.max_triangles = 16 + 8 * (index % 4);
    shapes[index] = build(mesh, options);
    return &shapes[index];
}

typedef struct scene {
    const meshlod_hierarchy* hierarchy;
    test_transform transform;
    test_camera camera;
    meshlod_instance instance;
    meshlod_view view;
} scene;

static point center_of(const test_transform* transform, meshlod_sphere sphere) {
    return transform_point(transform, (point){sphere.x, sphere.y, sphere.z});
}

static scene make_scene(uint32_t shape, uint32_t seed, meshlod_view_options options) {
    describe_case("shape %u, seed %u", shape, seed);
    rng random = {seed * SHAPES + shape};
    scene s = {.hierarchy = get_shape(shape)};
    meshlod_sphere bounds = s.hierarchy->bounds;
    s.transform = random_transform(&random, bounds.radius);
    s.camera = random_camera(&random, center_of(&s.transform, bounds), bounds.radius * s.transform.stretch);
    options.threshold = powf(10, random_between(&random, -0.5f, 1.7f));
    meshlod_camera camera = describe_camera(&s.camera);
    CHECK_OK(meshlod_make_view(&s.view, &camera, &options, &test_message));
    CHECK_OK(meshlod_make_instance(&s.instance, s.transform.floats, NULL, &test_message));
    return s;
}

typedef struct selection {
    meshlod_cut cut;
    uint32_t meshlets[MOST];
    bool has[MOST];
} selection;

static selection first, second;

static void select_into(selection* out, const scene* s, meshlod_select_options options) {
    CHECK_OK(
        meshlod_select(&out->cut, out->meshlets, MOST, s->hierarchy, &s->view, &s->instance, &options, &test_message));
    memset(out->has, 0, s->hierarchy->meshlet_count);
    for (uint32_t i = 0; i < out->cut.meshlet_count; ++i) {
        CHECK(!out->has[out->meshlets[i]]);
        out->has[out->meshlets[i]] = true;
    }
}

static const meshlod_select_options walk = {0}, flat = {.flat = 1};
static const meshlod_view_options unculled = {.flags = MESHLOD_VIEW_NO_CULLING};

static uint32_t* indices_of(const selection* s, const meshlod_hierarchy* hierarchy) {
    uint32_t* indices = allocate_zeroed(s->cut.triangle_count, 3 * sizeof(uint32_t));
    CHECK_OK(meshlod_write_indices(indices, NULL, s->cut.triangle_count, hierarchy, s->meshlets, s->cut.meshlet_count,
                                   &test_message));
    return indices;
}

static bool mixes_levels(const selection* s, const meshlod_hierarchy* h) {
    uint32_t seen = 0;
    for (uint32_t i = 0; i < s->cut.meshlet_count; ++i)
        seen |= 1u << meshlod_meshlet_level(h->meshlets[s->meshlets[i]]);
    return (seen & (seen - 1)) != 0;
}

TEST(every_cut_of_a_closed_mesh_is_closed) {
    uint32_t mixed = 0;
    for (uint32_t i = 0; i < CLOSED_SHAPES * VIEWS; ++i) {
        scene s = make_scene(i % CLOSED_SHAPES, i, unculled);
        select_into(&first, &s, walk);
        uint32_t* indices = indices_of(&first, s.hierarchy);
        CHECK_AT_LEAST(first.cut.triangle_count, 4);
        CHECK_EQUAL(count_open_edges(s.hierarchy->vertices.positions, indices, first.cut.triangle_count), 0);
        mixed += mixes_levels(&first, s.hierarchy);
        free(indices);
    }
    CHECK_AT_LEAST(mixed, VIEWS);
}

TEST(an_instance_under_the_least_size_is_dropped_whole_and_one_over_it_is_untouched) {
    uint32_t dropped = 0;
    for (uint32_t i = 0; i < SHAPES * VIEWS; ++i) {
        scene all = make_scene(i % SHAPES, i, unculled);
        scene s = make_scene(i % SHAPES, i,
                             (meshlod_view_options){.flags = MESHLOD_VIEW_NO_CULLING, .min_instance_pixels = 100});
        bool shows = meshlod_instance_fade(s.hierarchy->nodes[0].cull_bounds, s.instance, s.view.detail) > 0;
        select_into(&first, &all, walk);
        select_into(&second, &s, i / SHAPES % 2 ? flat : walk);
        CHECK_EQUAL(second.cut.meshlet_count, shows ? first.cut.meshlet_count : 0);
        dropped += !shows;
    }
    CHECK(dropped > VIEWS && dropped < (SHAPES - 1) * VIEWS);
}

// Undoing a cut group by group must lead to just the root: each step takes all that was in a group, and gives all
// that was made from it.
static void check_covers_once(selection* s, const meshlod_hierarchy* h) {
    for (uint32_t g = 0; g < h->group_count; ++g) {
        const meshlod_group* group = &h->groups[g];
        uint32_t present = 0;
        for (uint32_t i = 0; i < group->meshlet_count; ++i)
            present += s->has[group->first_meshlet + i];
        CHECK(present == group->meshlet_count || (present == 0 && group->error < MESHLOD_ROOT_ERROR));
        for (uint32_t m = group->first_meshlet; present && m < h->meshlet_count; ++m) {
            if (h->meshlets[m].source_group == g) {
                CHECK(!s->has[m]);
                s->has[m] = true;
            }
        }
    }
}

TEST(every_cut_of_any_mesh_covers_it_once) {
    for (uint32_t i = 0; i < SHAPES * VIEWS; ++i) {
        scene s = make_scene(i % SHAPES, i, unculled);
        select_into(&first, &s, walk);
        check_covers_once(&first, s.hierarchy);
    }
}

TEST(the_walk_finds_exactly_what_the_flat_test_finds) {
    double tested = 0, all = 0;
    for (uint32_t i = 0; i < SHAPES * VIEWS * 10; ++i) {
        meshlod_view_options options = {.min_pixels = (float)(i % 5 * 3), .flags = i % 7 ? 0 : i / 7 % 16};
        options.force_level = i % 11 == 0;
        options.level = i / 11 % 12;
        scene s = make_scene(i % SHAPES, i, options);
        select_into(&first, &s, walk);
        select_into(&second, &s, flat);
        CHECK(memcmp(first.has, second.has, s.hierarchy->meshlet_count) == 0);
        CHECK(first.cut.triangle_count == second.cut.triangle_count && first.cut.error == second.cut.error);
        tested += first.cut.meshlets_tested;
        all += second.cut.meshlets_tested;
    }
    CHECK_AT_MOST(tested, all / 3);
}

// Puts the threshold on a group's own projected error, and the frustum's side on a meshlet's sphere, to the last bits.
TEST(the_walk_equals_the_flat_test_on_the_edge_of_rounding) {
    for (uint32_t i = 0; i < SHAPES * VIEWS; ++i) {
        scene s = make_scene(i % SHAPES, i, (meshlod_view_options){.flags = MESHLOD_VIEW_NO_CONE_TEST});
        rng random = {i};
        meshlod_meshlet meshlet = s.hierarchy->meshlets[random_below(&random, s.hierarchy->meshlet_count)];
        meshlod_group group = s.hierarchy->groups[meshlet.source_group == MESHLOD_NONE ? 0 : meshlet.source_group];
        meshlod_detail detail = meshlod_get_detail(s.view.detail, s.instance);
        float threshold = meshlod_projected_error(group.bounds, group.error, detail);
        meshlod_sphere sphere = meshlod_world_sphere(meshlet.bounds, s.instance);
        for (int p = 0; p < 6; ++p)
            s.view.cull.planes[p] = (meshlod_float4){(float)(p == 0), 0, 0, p == 0 ? -sphere.x - sphere.radius : 1};
        for (int step = 0; step < 12; ++step) {
            s.view.detail.threshold = threshold * (1 + (float)(1 << step) * 6e-8f);
            s.view.cull.planes[0].w = nextafterf(s.view.cull.planes[0].w, step < 4 ? -INFINITY : INFINITY);
            select_into(&first, &s, walk);
            select_into(&second, &s, flat);
            CHECK(memcmp(first.has, second.has, s.hierarchy->meshlet_count) == 0);
        }
    }
}

// In doubles: 1 if the group is needed, 0 if it is not, and -1 if it is too close to say.
static int reference_need(const scene* s, uint32_t g) {
    if (g == MESHLOD_NONE || s->hierarchy->groups[g].error == MESHLOD_ROOT_ERROR)
        return g != MESHLOD_NONE;
    meshlod_group group = s->hierarchy->groups[g];
    double stretch = s->transform.stretch, blur = 2e-3 * stretch * s->hierarchy->bounds.radius;
    double gap = point_length(point_difference(center_of(&s->transform, group.bounds), s->camera.eye)) -
                 group.bounds.radius * stretch;
    double reach = group.error * stretch * camera_pixels(&s->camera) / s->view.detail.threshold;
    if (reach > (s->camera.orthographic ? 1 : fmax(gap + blur, s->camera.near_depth)) * 1.001)
        return 1;
    return reach < (s->camera.orthographic ? 1 : fmax(gap - blur, s->camera.near_depth)) * 0.999 ? 0 : -1;
}

TEST(the_cut_is_the_one_that_doubles_give) {
    double unsure = 0, all = 0;
    for (uint32_t i = 0; i < SHAPES * VIEWS; ++i) {
        scene s = make_scene(i % SHAPES, i, unculled);
        select_into(&first, &s, walk);
        for (uint32_t m = 0; m < s.hierarchy->meshlet_count; ++m) {
            int own = reference_need(&s, s.hierarchy->meshlets[m].group);
            int source = reference_need(&s, s.hierarchy->meshlets[m].source_group);
            if (own >= 0 && source >= 0)
                CHECK_EQUAL(first.has[m], own && !source);
            unsure += own < 0 || source < 0;
        }
        all += s.hierarchy->meshlet_count;
    }
    CHECK_AT_MOST(unsure, all / 100);
}

// Whether it faces the camera, and a corner, the middle of an edge or its centre is inside the frustum.
static bool is_visible(const scene* s, const uint32_t* triangle) {
    point p[3];
    for (int k = 0; k < 3; ++k) {
        const float* position = s->hierarchy->vertices.positions + 3 * (size_t)triangle[k];
        p[k] = transform_point(&s->transform, (point){position[0], position[1], position[2]});
    }
    point normal = point_cross(point_difference(p[1], p[0]), point_difference(p[2], p[0]));
    double facing =
        point_dot(normal, s->camera.orthographic ? s->camera.forward : point_difference(p[0], s->camera.eye));
    if ((s->transform.mirrored ? facing : -facing) <= 0)
        return false;
    for (int mask = 1; mask < 8; ++mask) {
        double a = mask & 1, b = mask >> 1 & 1, c = mask >> 2, sum = a + b + c;
        point q = {(a * p[0].x + b * p[1].x + c * p[2].x) / sum, (a * p[0].y + b * p[1].y + c * p[2].y) / sum,
                   (a * p[0].z + b * p[1].z + c * p[2].z) / sum};
        if (distance_outside(&s->camera, q) < -1e-4 * project_point(&s->camera, q).z)
            return true;
    }
    return false;
}

TEST(culling_drops_no_meshlet_with_a_visible_triangle) {
    double culled[2] = {0}, all = 0;
    for (uint32_t i = 0; i < SHAPES * VIEWS; ++i) {
        scene s = make_scene(i % SHAPES, i, unculled);
        select_into(&first, &s, walk);
        uint32_t* indices = indices_of(&first, s.hierarchy);
        all += first.cut.meshlet_count;
        for (int test = 0; test < 2; ++test) {
            s.view.cull.flags = test ? MESHLOD_VIEW_NO_CONE_TEST : MESHLOD_VIEW_NO_FRUSTUM_TEST;
            select_into(&second, &s, walk);
            culled[test] += first.cut.meshlet_count - second.cut.meshlet_count;
            const uint32_t* triangle = indices;
            for (const uint32_t* m = first.meshlets; m < first.meshlets + first.cut.meshlet_count; ++m)
                for (uint32_t t = 0; t < s.hierarchy->meshlets[*m].triangle_count; ++t, triangle += 3)
                    CHECK_THAT(second.has[*m] || !is_visible(&s, triangle), "meshlet %u was culled", *m);
        }
        free(indices);
    }
    CHECK_AT_LEAST(culled[0], all * 0.05);
    CHECK_AT_LEAST(culled[1], all * 0.2);
}

TEST(cones_spare_two_sided_materials_and_only_those) {
    uint32_t spared = 0;
    for (uint32_t seed = 0; seed < VIEWS; ++seed) {
        scene s = make_scene(2, seed, (meshlod_view_options){0});
        select_into(&first, &s, (meshlod_select_options){.two_sided = (uint8_t[]){0, 1}, .two_sided_count = 2});
        for (int two_sided = 0; two_sided < 2; ++two_sided) {
            s.view.cull.flags = two_sided ? MESHLOD_VIEW_NO_CONE_TEST : 0;
            select_into(&second, &s, walk);
            for (uint32_t m = 0; m < s.hierarchy->meshlet_count; ++m) {
                if ((meshlod_meshlet_material(s.hierarchy->meshlets[m]) == 1) == two_sided)
                    CHECK_EQUAL(first.has[m], second.has[m]);
                spared += first.has[m] && !second.has[m];
            }
        }
    }
    CHECK_AT_LEAST(spared, 100);
}

TEST(a_forced_level_and_a_bias_of_zero_give_whole_levels) {
    for (uint32_t i = 0; i < SHAPES * 16; ++i) {
        uint32_t level = i / SHAPES;
        meshlod_view_options options = {.flags = MESHLOD_VIEW_NO_CULLING, .force_level = 1, .level = level};
        scene s = make_scene(i % SHAPES, i, options);
        const meshlod_hierarchy* h = s.hierarchy;
        select_into(&first, &s, walk);
        CHECK_EQUAL(first.cut.triangle_count,
                    h->levels[level < h->level_count ? level : h->level_count - 1].triangle_count);
        check_covers_once(&first, h);

        s = make_scene(i % SHAPES, i, unculled);
        *(i % 3 ? &s.view.detail.lod_bias : &s.instance.lod_bias) = 0;
        select_into(&first, &s, walk);
        CHECK(first.cut.triangle_count == h->levels[0].triangle_count && first.cut.error == 0);
    }
}

TEST(biases_multiply_the_threshold) {
    for (uint32_t seed = 0; seed < VIEWS; ++seed) {
        scene s = make_scene(0, seed, unculled);
        select_into(&first, &s, walk);
        s.view.detail.threshold /= 2;
        s.view.detail.lod_bias = 8;
        s.instance.lod_bias = 0.25f;
        select_into(&second, &s, walk);
        CHECK(memcmp(first.has, second.has, s.hierarchy->meshlet_count) == 0);
    }
}

TEST(a_shadow_view_draws_part_of_the_main_camera_s_cut) {
    uint32_t drawn = 0;
    for (uint32_t seed = 0; seed < VIEWS; ++seed) {
        scene s = make_scene(0, seed, unculled);
        select_into(&first, &s, walk);
        rng random = {seed};
        test_camera light = random_camera(&random, center_of(&s.transform, s.hierarchy->bounds), s.transform.stretch);
        meshlod_camera main_camera = describe_camera(&s.camera), light_camera = describe_camera(&light);
        meshlod_view_options options = {.detail_camera = &main_camera, .threshold = s.view.detail.threshold};
        CHECK_OK(meshlod_make_view(&s.view, &light_camera, &options, &test_message));
        select_into(&second, &s, walk);
        for (uint32_t i = 0; i < second.cut.meshlet_count; ++i, ++drawn)
            CHECK(first.has[second.meshlets[i]]);
    }
    CHECK_AT_LEAST(drawn, 1000);
}

TEST(a_field_of_10000_instances_tests_at_most_4_meshlets_for_each_one_drawn) {
    meshlod_hierarchy hierarchy = build(make_ring(200000, 1), (meshlod_build_options){.preset = MESHLOD_PRESET_FAST});
    test_camera camera = look_at((point){0, 3, 0}, (point){100, 0, 100});
    meshlod_camera described = describe_camera(&camera);
    scene s = {.hierarchy = &hierarchy};
    CHECK_OK(meshlod_make_view(&s.view, &described, NULL, &test_message));
    double tested = 0, drawn = 0;
    for (uint32_t i = 0; i < 10000; ++i) {
        float transform[16] = {[0] = 1, [5] = 1, [10] = 1, [12] = (float)(i % 100) * 4, [15] = 1};
        transform[14] = (float)(i - i % 100) / 25;
        CHECK_OK(meshlod_make_instance(&s.instance, transform, NULL, &test_message));
        select_into(&first, &s, walk);
        tested += first.cut.meshlets_tested;
        drawn += first.cut.meshlet_count;
    }
    CHECK_AT_LEAST(drawn, 10000);
    CHECK_AT_MOST(tested / drawn, 4);
    meshlod_release_hierarchy(&hierarchy);
}

TEST(selection_counts_with_no_list_and_never_writes_past_a_short_one) {
    scene s = make_scene(0, 1, (meshlod_view_options){.flags = MESHLOD_VIEW_NO_CULLING, .force_level = 1});
    meshlod_cut cut;
    CHECK_OK(meshlod_select(&cut, NULL, 0, s.hierarchy, &s.view, NULL, NULL, &test_message));
    CHECK_EQUAL(cut.triangle_count, s.hierarchy->levels[0].triangle_count);
    uint32_t room = cut.meshlet_count - 1;
    first.meshlets[room] = MESHLOD_NONE;
    CHECK_FAILS(meshlod_select(&cut, first.meshlets, room, s.hierarchy, &s.view, NULL, NULL, &test_message),
                MESHLOD_ERROR_CAPACITY, "room for");
    CHECK(first.meshlets[room] == MESHLOD_NONE && cut.meshlet_count == 0);

    CHECK_OK(meshlod_select(&cut, NULL, 0, &(meshlod_hierarchy){0}, &s.view, NULL, NULL, &test_message));
    CHECK_EQUAL(cut.meshlet_count, 0);
    CHECK_FAILS(meshlod_select(&cut, NULL, 0, NULL, &s.view, NULL, NULL, &test_message), MESHLOD_ERROR_ARGUMENT,
                "hierarchy");
    memset(&s.view, 0, sizeof(s.view));
    CHECK_FAILS(meshlod_select(&cut, NULL, 0, s.hierarchy, &s.view, NULL, NULL, &test_message), MESHLOD_ERROR_ARGUMENT,
                "meshlod_make_view");
}
