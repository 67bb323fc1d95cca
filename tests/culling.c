// The frustum, small-size, cone and screen-error tests, each alone, against versions in doubles.
#include "../src/builder/geometry/bounds.h"
#include "support/cameras.h"
#include "support/test.h"

enum {
    CASES = 40000
};

// A sphere of a mesh, placed by an instance, before a camera.
typedef struct trial {
    rng random;
    meshlod_sphere sphere;
    test_transform transform;
    test_camera camera;
    meshlod_instance instance;
    meshlod_view view;
    point center; // in the world
    double radius, distance;
} trial;

static trial make_trial(uint32_t seed, meshlod_view_options options) {
    describe_case("seed %u", seed);
    trial t = {.random = {seed}};
    meshlod_float3 center = random_in_ball(&t.random);
    t.sphere = (meshlod_sphere){center.x, center.y, center.z, powf(10, random_between(&t.random, -2.5f, 0))};
    t.transform = random_transform(&t.random, 1);
    t.camera = random_camera(&t.random, transform_point(&t.transform, (point){0, 0, 0}), t.transform.stretch);
    meshlod_camera camera = describe_camera(&t.camera);
    CHECK_OK(meshlod_make_view(&t.view, &camera, &options, &test_message));
    CHECK_OK(meshlod_make_instance(&t.instance, t.transform.floats, NULL, &test_message));
    t.center = transform_point(&t.transform, (point){center.x, center.y, center.z});
    t.radius = t.sphere.radius * t.transform.stretch;
    t.distance = point_length(point_difference(t.center, t.camera.eye));
    return t;
}

static ml_vec point_in_sphere(trial* t) {
    return ml_add_scaled(ml_center(t->sphere), random_in_ball(&t->random), t->sphere.radius);
}

static point in_world(const trial* t, ml_vec p) {
    return transform_point(&t->transform, (point){p.x, p.y, p.z});
}

TEST(the_frustum_test_matches_doubles_for_moved_instances_and_cameras) {
    int culled = 0;
    for (uint32_t seed = 0; seed < CASES; ++seed) {
        trial t = make_trial(seed, (meshlod_view_options){0});
        double outside = distance_outside(&t.camera, t.center) - t.radius;
        bool is_culled = meshlod_is_outside_frustum(meshlod_world_sphere(t.sphere, t.instance), t.view.cull);
        // The camera's own floats blur its far plane the most.
        if (fabs(outside) > 2e-4 * (t.distance + t.transform.stretch))
            CHECK_EQUAL(is_culled, outside > 0);
        culled += is_culled;
    }
    CHECK_NEAR(culled, CASES * 0.5, CASES * 0.4);
}

TEST(what_the_size_test_culls_is_that_small_on_screen_wherever_it_stands) {
    int culled = 0;
    for (uint32_t seed = 0; seed < CASES; ++seed) {
        trial t = make_trial(seed, (meshlod_view_options){.min_pixels = 6});
        bool is_culled = meshlod_is_too_small(meshlod_world_sphere(t.sphere, t.instance), t.view.cull);
        double depth = project_point(&t.camera, t.center).z - t.radius,
               across = 2 * t.radius * camera_pixels(&t.camera);
        across *= t.camera.orthographic ? 1 : (t.distance + t.radius) / (depth * depth);
        if (fabs(across - 6) > 0.3 && distance_outside(&t.camera, t.center) < 0)
            CHECK_EQUAL(is_culled, across < 6 && (t.camera.orthographic || depth > 0));
        for (int i = 0; i < 20 && is_culled; ++i) {
            ml_vec offset = ml_scale(ml_normalize(random_in_ball(&t.random)), t.sphere.radius);
            point a = project_point(&t.camera, in_world(&t, ml_add(ml_center(t.sphere), offset)));
            point b = project_point(&t.camera, in_world(&t, ml_sub(ml_center(t.sphere), offset)));
            CHECK_AT_MOST(hypot(a.x - b.x, a.y - b.y), 6);
        }
        culled += is_culled;
    }
    CHECK_NEAR(culled, CASES * 0.5, CASES * 0.4);
}

// The sine of the angle by which a triangle faces the camera, in world space, with a mirror's winding put right.
static double facing_sine(const trial* t, const ml_vec* corners) {
    point a = in_world(t, corners[0]), b = in_world(t, corners[1]), c = in_world(t, corners[2]);
    point normal = point_cross(point_difference(b, a), point_difference(c, a));
    point ray = t->camera.orthographic ? t->camera.forward : point_difference(a, t->camera.eye);
    return (t->transform.mirrored ? 1 : -1) * point_dot(normal, ray) / (point_length(normal) * point_length(ray));
}

// Eight triangles in the trial's sphere, whose normals stray from one axis by about `spread`.
static meshlod_meshlet make_fan(ml_vec* corners, trial* t, float spread) {
    uint32_t triangles[8];
    ml_vec axis = ml_normalize(random_in_ball(&t->random));
    for (uint32_t i = 0; i < 8; ++i) {
        ml_vec normal = ml_normalize(ml_add_scaled(axis, random_in_ball(&t->random), spread));
        ml_vec side = ml_scale(ml_normalize(ml_cross(normal, random_in_ball(&t->random))), t->sphere.radius / 4);
        corners[3 * i] = point_in_sphere(t);
        corners[3 * i + 1] = ml_add(corners[3 * i], side);
        corners[3 * i + 2] = ml_add(corners[3 * i], ml_cross(normal, side));
        triangles[i] = 0x020100 + 0x030303 * i;
    }
    return (meshlod_meshlet){.bounds = ml_bound_points(corners, 24), .cone = ml_bound_normals(corners, triangles, 8)};
}

// This fails if the cone's bytes round inward, its sign flips or its radius term is dropped.
TEST(the_cone_test_culls_no_triangle_that_faces_the_camera_under_any_transform) {
    int culled = 0;
    for (uint32_t seed = 0; seed < CASES; ++seed) {
        double side = seed % 4 == 0 ? -1 : 1;
        trial t = make_trial(seed, (meshlod_view_options){.flags = side < 0 ? MESHLOD_VIEW_CULL_FRONT : 0});
        ml_vec corners[24];
        meshlod_meshlet meshlet = make_fan(corners, &t, powf(10, random_between(&t.random, -3, 0)));
        if (!meshlod_is_facing_away(meshlet, meshlod_get_facing(t.view.cull, t.instance)))
            continue;
        for (size_t i = 0; i < 8; ++i)
            CHECK_AT_MOST(side * facing_sine(&t, corners + 3 * i), 0);
        ++culled;
    }
    CHECK_NEAR(culled, CASES * 0.35, CASES * 0.1);
}

static meshlod_view view_from(point eye, meshlod_view_options options) {
    test_camera camera = look_at(eye, (point){0, 0, 0});
    meshlod_camera described = describe_camera(&camera);
    meshlod_view view;
    CHECK_OK(meshlod_make_view(&view, &described, &options, &test_message));
    return view;
}

static meshlod_instance in_place(meshlod_instance_options options) {
    meshlod_instance instance;
    CHECK_OK(meshlod_make_instance(&instance, NULL, &options, &test_message));
    return instance;
}

TEST(a_flat_meshlet_shows_from_the_front_and_is_culled_from_behind) {
    ml_vec corners[3] = {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}};
    meshlod_meshlet flat = {.bounds = ml_bound_points(corners, 3)};
    meshlod_instance instance = in_place((meshlod_instance_options){0});
    uint32_t cones[] = {ml_bound_normals(corners, (uint32_t[]){0x020100}, 1), 0x007f0000};
    for (int i = 0; i < 2; ++i) {
        flat.cone = cones[i];
        for (int z = -40; z <= 40; z += 5) {
            meshlod_view view = view_from((point){20, 0, z}, (meshlod_view_options){0});
            CHECK_EQUAL(meshlod_is_facing_away(flat, meshlod_get_facing(view.cull, instance)), z < 0);
        }
    }
}

TEST(an_instance_fades_with_its_size_as_doubles_say_under_any_camera) {
    uint32_t fading = 0;
    for (uint32_t seed = 0; seed < 4000; ++seed) {
        trial t = make_trial(seed, (meshlod_view_options){.min_instance_pixels = 6, .instance_fade_pixels = 20});
        double distance = t.camera.orthographic ? 1 : fmax(t.distance, t.camera.near_depth);
        double across = 2 * t.radius * camera_pixels(&t.camera) / distance;
        float fade = meshlod_instance_fade(t.sphere, t.instance, t.view.detail);
        CHECK_NEAR(fade, fmin(fmax((across - 6) / 20, 0), 1), 0.01);
        fading += fade > 0 && fade < 1;
    }
    CHECK_AT_LEAST(fading, 400);
}

TEST(a_fade_keeps_its_share_of_the_pixels) {
    for (uint32_t share = 0; share <= 256; share += 32) {
        uint32_t kept = 0;
        for (uint32_t i = 0; i < 256; ++i)
            kept += !meshlod_is_pixel_faded((float)share / 256, 5 + i % 16, 70 + i / 16);
        CHECK_EQUAL(kept, share);
    }
}

TEST(each_test_can_be_switched_off_alone) {
    meshlod_instance instance = in_place((meshlod_instance_options){0});
    meshlod_meshlet away = {.bounds = {0, 0, 0, 1}, .cone = 0x00810000};
    for (uint32_t flags = 0; flags <= MESHLOD_VIEW_NO_CULLING; ++flags) {
        meshlod_cull_view cull =
            view_from((point){0, 0, 9}, (meshlod_view_options){.flags = flags, .min_pixels = 1}).cull;
        CHECK_EQUAL(meshlod_is_sphere_culled((meshlod_sphere){0, 0, 20, 1}, cull),
                    !(flags & MESHLOD_VIEW_NO_FRUSTUM_TEST));
        CHECK_EQUAL(meshlod_is_sphere_culled((meshlod_sphere){0, 0, 0, 1e-3f}, cull),
                    !(flags & MESHLOD_VIEW_NO_SIZE_TEST));
        CHECK_EQUAL(meshlod_is_facing_away(away, meshlod_get_facing(cull, instance)),
                    !(flags & MESHLOD_VIEW_NO_CONE_TEST));
        CHECK(!meshlod_is_facing_away(away,
                                      meshlod_get_facing(cull, in_place((meshlod_instance_options){.two_sided = 1}))));
    }
}

TEST(projected_error_counts_the_radius_and_the_instance_scale_as_doubles_do) {
    for (uint32_t seed = 0; seed < CASES; ++seed) {
        trial t = make_trial(seed, (meshlod_view_options){.threshold = 2});
        meshlod_group group = {.bounds = t.sphere, .error = powf(10, random_between(&t.random, -4, -1))};
        group.level = random_below(&t.random, 20);
        double gap = t.camera.orthographic ? 1 : fmax(t.distance - t.radius, t.camera.near_depth);
        double pixels = group.error * t.transform.stretch * camera_pixels(&t.camera) / gap;
        double blur = 1e-4 + (t.camera.orthographic ? 0 : 2e-4 * t.transform.stretch / gap);

        meshlod_detail detail = meshlod_get_detail(t.view.detail, t.instance);
        CHECK_NEAR(meshlod_projected_error(group.bounds, group.error, detail) / pixels, 1, blur);
        if (fabs(pixels / 2 - 1) > blur)
            CHECK_EQUAL(meshlod_is_group_needed(group, detail), pixels > 2);
    }
}

TEST(projected_error_is_finite_with_the_eye_inside_the_sphere_or_the_error) {
    meshlod_view view = view_from((point){0, 0, 1}, (meshlod_view_options){0});
    meshlod_detail detail = meshlod_get_detail(view.detail, in_place((meshlod_instance_options){0}));
    for (int step = 0; step <= 8; ++step) {
        meshlod_group group = {.bounds = {0, 0, 1 + (float)step / 4, 2}, .error = 3};
        CHECK_NEAR(meshlod_projected_error(group.bounds, 3, detail), 3 * 540 / tan(M_PI / 6) / 0.01, 10);
        CHECK(meshlod_is_group_needed(group, detail));
    }
}

// The finer sphere touches the coarser on the side of the eye, their errors tie, and the threshold is on the edge.
TEST(rounding_never_needs_a_finer_group_without_the_coarser) {
    int unordered_without_margins = 0;
    for (uint32_t seed = 0; seed < 4000; ++seed) {
        rng random = {seed};
        describe_case("seed %u", seed);
        float scale = powf(10, random_between(&random, -2, 2));
        ml_vec center = ml_scale(random_in_ball(&random), powf(10, random_between(&random, -1, 4)));
        ml_vec toward = ml_normalize(random_in_ball(&random)), back = ml_add_scaled(center, toward, -1);
        meshlod_group finer = {.bounds = {center.x, center.y, center.z, 1}, .error = 0.01f};
        finer.level = random_below(&random, MESHLOD_MAX_LEVELS - 1);
        meshlod_group coarser = {.bounds = {back.x, back.y, back.z, 0}, .error = 0.01f, .level = finer.level + 1};
        coarser.bounds = ml_hold_sphere(coarser.bounds, finer.bounds);

        ml_vec eye = ml_scale(ml_add_scaled(center, toward, powf(10, random_between(&random, 0.1f, 4))), scale);
        meshlod_view view;
        meshlod_instance instance;
        CHECK_OK(meshlod_make_point_view(&view, &eye.x, 60, 1080, NULL, &test_message));
        CHECK_OK(meshlod_make_instance(&instance, (float[16]){[0] = scale, [5] = scale, [10] = scale, [15] = 1}, NULL,
                                       &test_message));
        meshlod_detail detail = meshlod_get_detail(view.detail, instance);
        unordered_without_margins += meshlod_projected_error(finer.bounds, 0.01f, detail) >
                                     meshlod_projected_error(coarser.bounds, 0.01f, detail);

        // The largest threshold at which the finer group is needed.
        uint32_t low = 0, high = 0x7f000000;
        while (high - low > 1) {
            uint32_t middle = low + (high - low) / 2;
            memcpy(&detail.threshold, &middle, sizeof(float));
            *(meshlod_is_group_needed(finer, detail) ? &low : &high) = middle;
        }
        memcpy(&detail.threshold, &low, sizeof(float));
        CHECK(meshlod_is_group_needed(finer, detail) && meshlod_is_group_needed(coarser, detail));
    }
    CHECK_AT_LEAST(unordered_without_margins, 100);
}
