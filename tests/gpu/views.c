// Every camera convention on every path, instances that fade, and several views in one set of passes.
#include "judge.h"

#include "../../examples/renderer/cascades.h"
#include "../../examples/renderer/field.h"

#define FIELD 36
#define DRAWN_PATHS PATH_RAYS // those before it rasterize

static void mirror_rows(picture* shot) {
    for (uint32_t i = 0; i < shot->width * shot->height; ++i) {
        uint32_t other = i - i % shot->width + shot->width - 1 - i % shot->width, color = shot->colors[i];
        if (i < other) {
            shot->colors[i] = shot->colors[other];
            shot->colors[other] = color;
        }
    }
}

static meshlod_view view_under(orbit camera, uint32_t convention) {
    camera_matrices matrices;
    meshlod_camera described = describe_convention(&matrices, camera, convention);
    meshlod_view view;
    CHECK_OK(meshlod_make_view(&view, &described, NULL, &test_message));
    return view;
}

// A wall hides the lower left of the picture, so a pyramid that is read the wrong way round hides what shows.
GPU_TEST(every_camera_convention_gives_one_picture_on_every_path_with_occlusion) {
    stage set = {0};
    add_mesh(&set, make_cube(12), 0, 0);
    add_mesh(&set, make_ring(300, 1), 32, 32);
    show_stage(&set);
    meshlod_instance instances[17] = {instance_from((float[]){5, 0, 0, -5, 0, 5, 0, -5, 0, 0, 0.1f, 1}, 0)};
    for (uint32_t i = 0; i < 16; ++i) {
        uint32_t column = i % 4, row = i / 4;
        float x = (float)column * 1.4f - 2.1f, y = (float)row * 1.4f - 2.1f;
        instances[1 + i] = instance_from((float[]){0.3f, 0, 0, x, 0, 0, 0.3f, y, 0, i % 3 ? 0.3f : -0.3f, 0, -1}, 1);
    }
    set_instances(the_renderer(), instances, COUNT_OF(instances));
    for (uint32_t orthographic = 0; orthographic < 2; ++orthographic) {
        orbit camera = {.distance = 5, .near_plane = 1, .far_plane = orthographic ? 9 : 0, .width = 90, .height = 80};
        meshlod_view view = view_under(camera, 0);
        frame_options options = frame_for(PATH_SCENE, 0);
        options.color = EXAMPLE_COLOR_INSTANCE;
        uint32_t all = render_frame(the_renderer(), &view, &options).report.meshlets_drawn;
        picture expected = take_picture();
        for (uint32_t i = 0; i < CONVENTIONS * DRAWN_PATHS; ++i) {
            describe_case("orthographic %u, convention %u, path %u", orthographic, i / DRAWN_PATHS, i % DRAWN_PATHS);
            view = view_under(camera, i / DRAWN_PATHS);
            options.path = (draw_path)(i % DRAWN_PATHS);
            options.scene.flags = MESHLOD_SCENE_OCCLUSION;
            options.scene.software_pixels = 24;
            meshlod_scene_report report = render_frame(the_renderer(), &view, &options).report;
            if (options.path == PATH_VERTEX || options.path == PATH_RASTER) // these have the last path's pyramid
                CHECK_AT_MOST(report.meshlets_drawn, 0.9 * all);
            CHECK(options.path != PATH_RASTER || report.software_meshlets > 0);
            picture shot = take_picture();
            if (i / DRAWN_PATHS & MIRRORED)
                mirror_rows(&shot);
            check_raster_picture(&expected, shot);
        }
        free_picture(&expected);
    }
    release_stage(&set);
}

GPU_TEST(on_every_path_an_instance_keeps_the_share_of_its_pixels_that_its_fade_says) {
    stage* set = show_mixed_stage();
    meshlod_instance sphere = instance_from((float[]){1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0}, 1);
    set_instances(the_renderer(), &sphere, 1);
    orbit camera = {.distance = 2.5f, .near_plane = 0.1f, .width = 96, .height = 96};
    meshlod_view view = view_from(camera, (meshlod_view_options){0});
    meshlod_sphere bounds = set->hierarchies[1].nodes[0].cull_bounds;
    float across =
        2 * bounds.radius * view.detail.pixels / hypotf(hypotf(bounds.x, bounds.y), bounds.z - camera.distance);
    for (uint32_t path = 0; path <= DRAWN_PATHS; ++path) {
        frame_options options = frame_for(path < DRAWN_PATHS ? (draw_path)path : PATH_RASTER, 0);
        options.scene.software_pixels = path < DRAWN_PATHS ? 0 : MESHLOD_HARDWARE_ONLY;
        const float fades[] = {1.1f, 0.7f, 0.2f, -0.1f};
        for (uint32_t i = 0, whole = 0; i < COUNT_OF(fades); ++i) {
            describe_case("path %u, fade %g", path, (double)fades[i]);
            view = view_from(camera, (meshlod_view_options){.min_instance_pixels = across - 40 * fades[i],
                                                            .instance_fade_pixels = 40});
            CHECK_EQUAL(render_frame(the_renderer(), &view, &options).report.meshlets_drawn > 0, fades[i] > 0);
            picture shot = take_picture();
            whole = i == 0 ? count_covered(&shot) : whole;
            CHECK_NEAR((double)count_covered(&shot) / whole, fmin(fmax(fades[i], 0), 1), 0.03);
            free_picture(&shot);
        }
    }
}

static drawn_set read_view_set(uint32_t slot) {
    renderer* drawer = the_renderer();
    meshlod_scene scene = drawer->constants.scenes[slot];
    meshlod_scene_report report;
    gpu_read_buffer(drawer->gpu, &report, &drawer->work, 4 * scene.work_address, sizeof(report));
    CHECK_EQUAL(report.overflow, 0);
    uint32_t* pairs = must_allocate(report.meshlets_drawn, 8);
    gpu_read_buffer(drawer->gpu, pairs, &drawer->work, 4 * meshlod_visible_address(scene, 0),
                    8 * report.meshlets_drawn);
    return make_set(pairs, report.meshlets_drawn);
}

static meshlod_view aim_cascades(meshlod_view* cascades, const stage* set, orbit camera) {
    meshlod_sphere bounds[MAX_STAGE_MESHES];
    for (uint32_t i = 0; i < set->mesh_count; ++i)
        bounds[i] = set->hierarchies[i].bounds;
    meshlod_sphere world = bound_instances(the_renderer()->instances, the_renderer()->instance_count, bounds);
    make_cascades(cascades, &camera, (meshlod_view_options){0}, world, 160);
    return view_from(camera, (meshlod_view_options){0});
}

GPU_TEST(joined_views_each_select_what_the_cpu_does_and_cascades_take_the_main_cameras_cut) {
    stage* set = show_mixed_stage();
    meshlod_instance* instances = show_field(set, FIELD);
    meshlod_view cascades[EXAMPLE_CASCADES], view = aim_cascades(cascades, set, frame_field(FIELD, 320, 180));
    meshlod_view unculled = view;
    unculled.cull.flags |= MESHLOD_VIEW_NO_CULLING;
    drawn_set cut = select_on_cpu(set, &unculled, false);
    for (uint32_t flags = 0; flags <= MESHLOD_SCENE_PERSISTENT; flags += MESHLOD_SCENE_PERSISTENT) {
        frame_options options = frame_for(PATH_RASTER, flags);
        options.cascades = cascades;
        options.select_only = true;
        uint32_t shadow_meshlets = render_frame(the_renderer(), &view, &options).shadow_meshlets;
        CHECK(shadow_meshlets > 300);
        for (uint32_t slot = 0; slot < EXAMPLE_MAX_VIEWS; ++slot) {
            describe_case("flags %u, view %u", flags, slot);
            drawn_set drawn = read_view_set(slot);
            CHECK_EQUAL(check_against_cpu(drawn, set, slot ? &cascades[slot - 1] : &view), 0);
            for (uint32_t i = 0; i < drawn.count; ++i)
                CHECK(set_has(cut, drawn.keys[i]));
            free(drawn.keys);
        }
    }
    free(cut.keys);
    free(instances);
}

// A roof hides half of the field from the sun, and none of it from the camera. The cameras jump from frame to frame.
GPU_TEST(each_joined_view_has_a_pyramid_of_its_own_and_occlusion_changes_no_depth) {
    stage* set = show_mixed_stage();
    meshlod_instance* instances = show_field(set, FIELD);
    instances[FIELD - 1] = instance_from((float[]){9, 0, 0, -4, 0, 0.01f, 0, 5, 0, 0, 4, -1}, 2);
    set_instances(the_renderer(), instances, FIELD);
    orbit camera = frame_field(FIELD, 160, 90);
    for (uint32_t jump = 0; jump < 2; ++jump, camera.yaw += 0.9f) {
        meshlod_view cascades[EXAMPLE_CASCADES], view = aim_cascades(cascades, set, camera);
        frame_options options = frame_for(PATH_RASTER, 0);
        options.cascades = cascades;
        uint32_t all = render_frame(the_renderer(), &view, &options).shadow_meshlets, seen = 0;
        picture expected = take_picture();
        uint32_t* last_map = read_raster_words(EXAMPLE_CASCADES);
        options.scene.flags = MESHLOD_SCENE_OCCLUSION;
        for (uint32_t frame = 0; frame < 2; ++frame) {
            describe_case("jump %u, frame %u", jump, frame);
            options.views_apart = jump && frame;
            seen = render_frame(the_renderer(), &view, &options).shadow_meshlets;
            check_same_picture(&expected, take_picture());
            uint32_t* map = read_raster_words(EXAMPLE_CASCADES);
            CHECK(memcmp(map, last_map, 160 * 160 * sizeof(uint32_t)) == 0);
            free(map);
        }
        CHECK_AT_MOST(seen, 0.9 * all);
        free(last_map);
        free_picture(&expected);
    }
    free(instances);
}

// A ball hangs over a floor, and the camera looks at the floor alone.
GPU_TEST(on_every_path_a_ball_shadows_the_floor_where_it_hides_the_sun_and_nowhere_else) {
    stage set = {0};
    add_mesh(&set, make_plane(200), 0, 0);
    add_mesh(&set, make_sphere(600), 0, 0);
    show_stage(&set);
    const float sun[3] = {EXAMPLE_TO_SUN}, sun_length = hypotf(hypotf(sun[0], sun[1]), sun[2]);
    meshlod_instance instances[2] = {
        instance_from((float[]){12, 0, 0, -6, 0, 1, 0, 0, 0, 0, 12, -6}, 0),
        instance_from((float[]){1, 0, 0, 9 * sun[0], 0, 1, 0, 9 * sun[1], 0, 0, 1, 9 * sun[2]}, 1)};
    set_instances(the_renderer(), instances, 2);
    orbit camera = {.pitch = 1.5707963f, .distance = 4, .near_plane = 0.1f, .width = 80, .height = 80};
    meshlod_view cascades[EXAMPLE_CASCADES], view = aim_cascades(cascades, &set, camera);
    for (uint32_t path = 0; path < DRAWN_PATHS; ++path) {
        describe_case("path %u", path);
        frame_options options = frame_for((draw_path)path, MESHLOD_SCENE_OCCLUSION);
        options.cascades = cascades;
        picture shot = render_picture(&view, &options);
        for (uint32_t i = 0; i < 80 * 80; ++i) {
            uint32_t column = i % 80, row = i / 80;
            float unit = camera.distance / view.detail.pixels;
            float x = ((float)column - 39.5f) * unit, z = ((float)row - 39.5f) * unit;
            float along = (x * sun[0] + z * sun[2]) / sun_length, off_axis = sqrtf(x * x + z * z - along * along);
            if (fabsf(off_axis - 1) > 0.25f)
                CHECK_NEAR(shot.colors[i] & 0xff, off_axis < 1 ? 115 : 204, 2);
        }
        free_picture(&shot);
    }
    release_stage(&set);
}

TEST(a_device_that_lacks_any_one_need_is_refused_by_name) {
    gpu_abilities all = the_renderer()->gpu->abilities, some;
    CHECK(gpu_missing_ability(&all) == NULL);
    const struct {
        bool* member;
        const char* text;
    } needs[] = {{&some.vulkan_1_3, "1.3"},           {&some.push_descriptors, "push_descriptor"},
                 {&some.wave_operations, "subgroup"}, {&some.primitive_ids, "geometryShader"},
                 {&some.draw_parameters, "DrawPara"}, {&some.vertex_stores, "vertexPipelineStores"},
                 {&some.depth_format, "depth"},       {&some.queue, "timestamps"},
                 {&some.presentation, "window"}};
    for (size_t i = 0; i < COUNT_OF(needs); ++i) {
        some = all;
        *needs[i].member = false;
        const char* missing = gpu_missing_ability(&some);
        CHECK(missing && strstr(missing, needs[i].text));
    }
}

static int never_presents(VkInstance instance, VkPhysicalDevice physical, uint32_t queue_family) {
    (void)instance;
    (void)physical;
    (void)queue_family;
    return 0;
}

TEST(a_device_whose_queues_cannot_present_will_not_do_for_a_window) {
    const gpu_device* gpu = the_renderer()->gpu;
    gpu_abilities found = gpu_find_abilities(gpu->instance, gpu->physical, never_presents);
    CHECK(found.queue && !found.presentation);
}
