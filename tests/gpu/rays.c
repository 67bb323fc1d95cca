// Traced pictures against drawn ones, and the offset of shadow rays.
#include "judge.h"

#include "../../examples/renderer/field.h"
#include "../../examples/renderer/ray_scene.h"
#include "../../examples/renderer/streamer.h"
#include "../support/saved.h"

#define SMALL_PAGE 4096

static const float identity[12] = {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0};

static void open_rays(ray_scene* rays) {
    if (!the_renderer()->gpu->abilities.ray_pipelines)
        skip_test("the device has no ray pipelines");
    open_ray_scene(rays, the_renderer(), (meshlod_ray_options){.budget = 16 << 20});
}

static picture trace_picture(ray_scene* rays, const meshlod_view* view, frame_options options) {
    update_ray_scene(rays, view);
    options.rays = rays;
    return render_picture(view, &options);
}

// The pixels that are more than one step of colour apart. Frees `second`.
static uint32_t count_differences(const picture* first, picture second) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < first->width * first->height; ++i) {
        bool differs = false;
        for (uint32_t shift = 0; shift < 32; shift += 8)
            differs |= abs((int)(first->colors[i] >> shift & 255) - (int)(second.colors[i] >> shift & 255)) > 1;
        count += differs;
    }
    free_picture(&second);
    return count;
}

// A colour for each triangle of each meshlet shows that a hit leads to the very triangle that was drawn.
GPU_TEST(rays_find_the_triangles_and_the_shading_that_are_drawn_of_the_same_cut) {
    stage* set = show_mixed_stage();
    static ray_scene rays;
    open_rays(&rays);
    for (uint32_t seed = 0; seed < 8; ++seed) {
        describe_case("seed %u", seed);
        rng random = {seed};
        meshlod_instance instances[4];
        for (uint32_t i = 0; i < COUNT_OF(instances); ++i)
            instances[i] = random_instance(&random, (seed + i) % set->mesh_count);
        set_instances(the_renderer(), instances, COUNT_OF(instances));
        orbit camera = random_camera(&random, 120, 90);
        camera.distance = seed % 4 ? 4 : 1;
        camera.far_plane = seed % 3 == 2 ? 4.5f : 0;
        camera_matrices matrices;
        meshlod_camera described = describe_convention(&matrices, camera, seed * 11 % CONVENTIONS);
        meshlod_view_options one_level = {.force_level = 1, .level = seed / 2};
        meshlod_view view;
        CHECK_OK(meshlod_make_view(&view, &described, &one_level, &test_message));
        frame_options options = frame_for(PATH_SCENE, 0);
        options.color = seed % 2 ? EXAMPLE_COLOR_TRIANGLE : EXAMPLE_COLOR_SHADED;
        picture drawn = render_picture(&view, &options);
        options.path = PATH_RAYS;
        CHECK_AT_LEAST(count_covered(&drawn), 500);
        CHECK_AT_MOST(count_differences(&drawn, trace_picture(&rays, &view, options)), 0.005 * 120 * 90);
        free_picture(&drawn);
    }
    close_ray_scene(&rays);
}

// With no normals it is shaded flat, so a face that looks away from the sun is as dark with a shadow as without.
static stage* show_faceted_sphere(void) {
    static stage set;
    if (set.mesh_count == 0) {
        test_mesh sphere = make_sphere(6000);
        free(sphere.normals);
        free(sphere.uvs);
        sphere.normals = NULL;
        sphere.uvs = NULL;
        add_mesh(&set, sphere, 64, 64);
    }
    show_stage(&set);
    return &set;
}

GPU_TEST(a_convex_mesh_drawn_and_traced_at_different_levels_shadows_itself_only_without_the_offset) {
    const stage* set = show_faceted_sphere();
    static ray_scene rays;
    open_rays(&rays);
    const uint32_t root = set->hierarchies->level_count - 1, levels[][2] = {{0, root}, {root, 0}, {1, 3}, {4, 2}};
    const float stretched[12] = {-30, 0, 5, 900, 0, 20, 0, 0, 0, 4, 25, 0};
    for (uint32_t i = 0; i < 2 * COUNT_OF(levels); ++i) {
        describe_case("drawn at level %u, traced at %u, instance %u", levels[i / 2][0], levels[i / 2][1], i % 2);
        meshlod_instance instance = instance_from(i % 2 ? stretched : identity, 0);
        set_instances(the_renderer(), &instance, 1);
        orbit camera = frame_sphere(meshlod_world_sphere(set->hierarchies->bounds, instance), 96, 96);
        camera.yaw = 0.7f * (float)(i % 3);
        meshlod_view view = view_from(camera, (meshlod_view_options){.force_level = 1, .level = levels[i / 2][0]});
        meshlod_view traced = view;
        traced.detail.level = levels[i / 2][1];
        update_ray_scene(&rays, &traced);

        frame_options options = frame_for(PATH_RASTER, 0);
        picture lit = render_picture(&view, &options);
        options.rays = &rays;
        options.ray_shadows = true;
        CHECK_EQUAL(count_differences(&lit, render_picture(&view, &options)), 0);
        options.no_ray_offset = true;
        CHECK_AT_LEAST(count_differences(&lit, render_picture(&view, &options)), 0.05 * count_covered(&lit));
        free_picture(&lit);
    }
    close_ray_scene(&rays);
}

GPU_TEST(a_caster_off_screen_throws_the_same_shadow_on_a_drawn_and_on_a_traced_picture) {
    show_faceted_sphere();
    static ray_scene rays;
    open_rays(&rays);
    const float to_sun[3] = {EXAMPLE_TO_SUN};
    const float caster[12] = {0.5f, 0, 0, 20 * to_sun[0], 0, 0.5f, 0, 20 * to_sun[1], 0, 0, 0.5f, 20 * to_sun[2]};
    meshlod_instance instances[2] = {instance_from(identity, 0), instance_from(caster, 0)};
    set_instances(the_renderer(), instances, 2);
    orbit camera = {.yaw = atan2f(to_sun[0], to_sun[2]),
                    .pitch = asinf(to_sun[1] / 1.0075f),
                    .distance = 10,
                    .near_plane = 0.1f,
                    .width = 400,
                    .height = 400};
    meshlod_view view = view_from(camera, (meshlod_view_options){.has_lod_bias = 1});
    frame_options options = frame_for(PATH_RASTER, 0);
    picture lit = render_picture(&view, &options);
    options.ray_shadows = true;
    picture shadowed = trace_picture(&rays, &view, options);
    options.path = PATH_RAYS;
    CHECK_AT_MOST(count_differences(&shadowed, trace_picture(&rays, &view, options)), 0.005 * count_covered(&lit));

    // From the sun's side the shadow has half the sphere's radius, and lies 8.7% nearer than its outline.
    CHECK_NEAR((double)count_differences(&lit, shadowed) / count_covered(&lit), 0.25 * 0.99 / (0.9134 * 0.9134), 0.015);
    free_picture(&lit);
    close_ray_scene(&rays);
}

// From inside a closed two-sided mesh, a ray that slipped through would show the background.
static void check_no_ray_escapes(const meshlod_hierarchy* hierarchy, uint32_t encoding, uint32_t pages) {
    meshlod_bytes bytes = save_as(hierarchy, encoding, SMALL_PAGE, false);
    streamed_file file = {.name = "a file", .bytes = {bytes.data, bytes.size}};
    streamer streaming;
    geometry meshes = {0};
    static ray_scene rays;
    open_streamer(&streaming, &file, 1, (uint64_t)pages * SMALL_PAGE, &meshes);
    set_meshes(the_renderer(), &meshes, NULL);
    attach_streamer(&streaming, the_renderer());
    open_rays(&rays);
    streaming.rays = rays.planner;
    meshlod_instance instance = instance_from(identity, 0);
    instance.flags |= MESHLOD_INSTANCE_TWO_SIDED;
    set_instances(the_renderer(), &instance, 1);

    rng random = {encoding};
    frame_options options = frame_for(PATH_RAYS, 0);
    options.color = EXAMPLE_COLOR_TRIANGLE;
    meshlod_view view;
    for (uint32_t frame = 0; frame < 16; ++frame) {
        describe_case("encoding %u, frame %u", encoding, frame);
        orbit camera = random_camera(&random, 64, 64);
        camera = (orbit){
            .yaw = camera.yaw, .pitch = camera.pitch, .distance = 0.4f, .near_plane = 0.01f, .width = 64, .height = 64};
        view = view_from(camera, (meshlod_view_options){0});
        picture shot = trace_picture(&rays, &view, options);
        CHECK_EQUAL(count_covered(&shot), 64 * 64);
        free_picture(&shot);
        update_streamer(&streaming, the_renderer(), 1 + frame);
    }
    CHECK_AT_LEAST(rays.report.all_builds, 3);

    picture traced = trace_picture(&rays, &view, options);
    CHECK_EQUAL(rays.planner->coarse_instances > 0, pages < 100);
    if (rays.planner->coarse_instances == 0) { // so it is the source, which drawing can be made to take too
        options.path = PATH_RASTER;
        view.detail.level = 0;
        CHECK_AT_MOST(count_differences(&traced, render_picture(&view, &options)), 0.005 * 64 * 64);
    }
    free_picture(&traced);
    close_ray_scene(&rays);
    close_streamer(&streaming);
    release_geometry(&meshes);
    meshlod_release_bytes(&bytes);
}

GPU_TEST(no_ray_leaves_a_closed_mesh_while_its_float_or_packed_pages_stream) {
    const meshlod_hierarchy* sphere = show_faceted_sphere()->hierarchies;
    check_no_ray_escapes(sphere, MESHLOD_ENCODING_EXACT, 24);
    check_no_ray_escapes(sphere, MESHLOD_ENCODING_PACKED, 1000);
}
