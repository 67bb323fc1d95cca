// The amplification and mesh shaders, and what every path must do alike.
#include "judge.h"

static const draw_path all_paths[] = {PATH_SIMPLE, PATH_SCENE, PATH_RASTER, PATH_VERTEX};
static const float identity[12] = {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0};

static void show_one(meshlod_instance instance) {
    static meshlod_instance kept;
    kept = instance;
    set_instances(the_renderer(), &kept, 1);
}

GPU_TEST(the_amplification_shader_draws_what_the_cpu_selects) {
    stage* set = show_mixed_stage();
    frame_options options = frame_for(PATH_SIMPLE, 0);
    uint32_t drawn_count = 0, near_threshold = 0, empty = 0;
    for (uint32_t seed = 0; seed < 1000; ++seed) {
        describe_case("seed %u", seed);
        rng random = {seed};
        meshlod_instance instances[2];
        for (size_t i = 0; i < COUNT_OF(instances); ++i)
            instances[i] = random_instance(&random, random_below(&random, set->mesh_count));
        set_instances(the_renderer(), instances, COUNT_OF(instances));
        meshlod_view view = random_view(&random);
        drawn_set drawn = render_set(&view, &options);
        near_threshold += check_against_cpu(drawn, set, &view);
        drawn_count += drawn.count;
        empty += drawn.count == 0;
        free(drawn.keys);
    }
    CHECK_AT_MOST(empty, 200);
    CHECK_AT_MOST(near_threshold, drawn_count / 1000.0);
}

// The threshold at which a group stops being needed, to the last bit.
static float find_tie(meshlod_group group, meshlod_view view, meshlod_instance instance) {
    float needed = 1e-6f, not_needed = 1e6f;
    while (nextafterf(needed, not_needed) != not_needed) {
        view.detail.threshold = needed + (not_needed - needed) / 2;
        *(meshlod_is_group_needed(group, meshlod_get_detail(view.detail, instance)) ? &needed : &not_needed) =
            view.detail.threshold;
    }
    return needed;
}

GPU_TEST(the_cut_is_watertight_at_a_threshold_that_ties) {
    stage* set = show_mixed_stage();
    const meshlod_hierarchy* ring = &set->hierarchies[0];
    for (uint32_t seed = 0; seed < 30; ++seed) {
        rng random = {seed};
        meshlod_instance instance = random_instance(&random, 0);
        instance.lod_bias = 1;
        show_one(instance);
        meshlod_view view =
            view_from(random_camera(&random, 16, 16), (meshlod_view_options){.flags = MESHLOD_VIEW_NO_CULLING});
        meshlod_group group = ring->groups[random_below(&random, ring->levels[ring->level_count - 1].first_group)];
        float tie = find_tie(group, view, instance);
        for (int step = 0; step < 4; ++step) {
            describe_case("seed %u, step %d", seed, step);
            view.detail.threshold = step == 0 ? nextafterf(tie, 0) : nextafterf(view.detail.threshold, INFINITY);
            for (int path = 0; path < 2; ++path) {
                frame_options options = frame_for(all_paths[path], 0);
                options.select_only = true;
                drawn_set drawn = render_set(&view, &options);
                check_against_cpu(drawn, set, &view);
                check_watertight(drawn, 0, ring);
                free(drawn.keys);
            }
        }
    }
}

// A size that culls about a quarter of what the other tests leave.
static float find_min_pixels(const stage* set, orbit camera) {
    meshlod_view_options options = {.min_pixels = 0.5f, .force_level = 1};
    for (uint32_t all = 0;; options.min_pixels *= 1.05f) {
        meshlod_view view = view_from(camera, options);
        drawn_set kept = select_on_cpu(set, &view, true);
        free(kept.keys);
        all = all ? all : kept.count;
        if (kept.count * 4 <= all * 3)
            return options.min_pixels;
    }
}

GPU_TEST(each_test_switches_off_alone) {
    stage* set = show_mixed_stage();
    show_one(instance_from(identity, 0));
    orbit camera = {.target = {1, 0, 0}, .pitch = 0.4f, .distance = 2, .near_plane = 0.01f, .width = 64, .height = 64};
    const uint32_t flags[] = {0, MESHLOD_VIEW_NO_FRUSTUM_TEST, MESHLOD_VIEW_NO_SIZE_TEST, MESHLOD_VIEW_NO_CONE_TEST};
    float min_pixels = find_min_pixels(set, camera);
    for (int path = 0; path < 2; ++path) {
        frame_options options = frame_for(all_paths[path], 0);
        uint32_t with_all = 0;
        for (size_t i = 0; i < COUNT_OF(flags); ++i) {
            describe_case("path %d, flags %u", path, flags[i]);
            meshlod_view view = view_from(
                camera, (meshlod_view_options){.min_pixels = min_pixels, .force_level = 1, .flags = flags[i]});
            drawn_set drawn = render_set(&view, &options);
            check_against_cpu(drawn, set, &view);
            with_all = i == 0 ? drawn.count : with_all;
            CHECK(i == 0 || drawn.count > with_all);
            free(drawn.keys);
        }
    }
}

GPU_TEST(a_bias_of_zero_draws_the_source_mesh) {
    stage* set = show_ring_stage();
    orbit camera = {.distance = 500, .near_plane = 1, .width = 16, .height = 16};
    for (int path = 0; path < 2; ++path) {
        frame_options options = frame_for(all_paths[path], 0);
        for (uint32_t zeroed = 0; zeroed < 3; ++zeroed) { // neither, the view's, the instance's
            meshlod_instance instance;
            CHECK_OK(meshlod_make_instance(&instance, NULL, &(meshlod_instance_options){.has_lod_bias = zeroed == 2},
                                           &test_message));
            show_one(instance);
            meshlod_view view = view_from(
                camera, (meshlod_view_options){.has_lod_bias = zeroed == 1, .flags = MESHLOD_VIEW_NO_CULLING});
            const meshlod_hierarchy* ring = &set->hierarchies[0];
            CHECK_EQUAL(render_frame(the_renderer(), &view, &options).report.triangles_drawn,
                        ring->levels[zeroed ? 0 : ring->level_count - 1].triangle_count);
        }
    }
}

GPU_TEST(culling_changes_no_pixel) {
    stage* set = show_mixed_stage();
    frame_options options = frame_for(PATH_SIMPLE, 0);
    uint32_t covered = 0, with_culling = 0, without = 0;
    for (uint32_t seed = 0; seed < 40; ++seed) {
        describe_case("seed %u", seed);
        rng random = {seed};
        show_one(random_instance(&random, seed % set->mesh_count));
        orbit camera = random_camera(&random, 160, 120);
        meshlod_view_options detail = {.threshold = 0.25f};
        meshlod_view view = view_from(camera, detail);
        with_culling += render_frame(the_renderer(), &view, &options).report.meshlets_drawn;
        picture culled = take_picture();
        detail.flags = MESHLOD_VIEW_NO_CULLING;
        view = view_from(camera, detail);
        without += render_frame(the_renderer(), &view, &options).report.meshlets_drawn;
        check_same_picture(&culled, take_picture());
        covered += count_covered(&culled);
        free_picture(&culled);
    }
    CHECK_AT_LEAST(covered, 40 * 1000);
    CHECK_AT_MOST(with_culling, 0.9 * without);
}

static bool is_deep_inside(const picture* shot, uint32_t x, uint32_t y, uint32_t margin) {
    if (x < margin || y < margin || x + margin >= shot->width || y + margin >= shot->height)
        return false;
    for (uint32_t j = y - margin; j <= y + margin; ++j)
        for (uint32_t i = x - margin; i <= x + margin; ++i)
            if (!is_covered(shot, i, j))
                return false;
    return true;
}

// Back faces are culled, so a crack shows the background. The outline may move by the threshold.
GPU_TEST(no_background_shows_through_a_closed_mesh_on_a_fly_in) {
    show_ring_stage();
    show_one(instance_from(identity, 0));
    frame_options options = frame_for(PATH_SIMPLE, 0);
    orbit camera = {.pitch = 0.9f, .distance = 24, .near_plane = 0.01f, .width = 256, .height = 256};
    uint32_t changes = 0, before = 0;
    for (int step = 0; step < 24; ++step) {
        describe_case("step %d", step);
        camera.yaw += 0.1f;
        camera.distance *= 0.89f;
        meshlod_view view = view_from(camera, (meshlod_view_options){.force_level = 1});
        picture source = render_picture(&view, &options);
        view = view_from(camera, (meshlod_view_options){.threshold = 2});
        uint32_t triangles = render_frame(the_renderer(), &view, &options).report.triangles_drawn;
        picture cut = take_picture();
        CHECK_AT_LEAST(count_covered(&source), 100);
        for (uint32_t i = 0; i < cut.width * cut.height; ++i)
            CHECK(is_covered(&cut, i % cut.width, i / cut.width) ||
                  !is_deep_inside(&source, i % cut.width, i / cut.width, 4));
        changes += triangles != before;
        before = triangles;
        free_picture(&source);
        free_picture(&cut);
    }
    CHECK_AT_LEAST(changes, 6); // the flight crossed several cuts
}

// From outside, a convex mesh looks the same with and without its back faces, unless it is inside out.
GPU_TEST(a_mirrored_instance_is_right_side_out) {
    const float mirror[12] = {-1, 0.3f, 0, 0, 0, 1.2f, 0, 0, 0, 0, 1, 0};
    orbit camera = {.yaw = 0.5f, .pitch = 0.6f, .distance = 3, .near_plane = 0.01f, .width = 96, .height = 96};
    meshlod_view view = view_from(camera, (meshlod_view_options){.force_level = 1});
    stage set = {0};
    add_mesh(&set, make_sphere(2000), 0, 0);
    for (size_t path = 0; path < COUNT_OF(all_paths); ++path) {
        describe_case("path %zu", path);
        picture shots[2];
        for (uint8_t two_sided = 0; two_sided < 2; ++two_sided) {
            set.two_sided[0] = two_sided;
            show_stage(&set);
            show_one(instance_from(mirror, 0));
            frame_options options = frame_for(all_paths[path], 0);
            shots[two_sided] = render_picture(&view, &options);
        }
        check_same_picture(&shots[0], shots[1]);
        CHECK_AT_LEAST(shots[0].colors[48 * 96 + 48] & 0xff, 200); // it faces the light, so its normal points out
        free_picture(&shots[0]);
    }
    release_stage(&set);
}

GPU_TEST(a_two_sided_material_shows_from_behind) {
    stage set = {0};
    add_mesh(&set, make_plane(2000), 0, 0);
    orbit below = {
        .target = {0.5f, 0, 0.5f}, .pitch = -1.2f, .distance = 2, .near_plane = 0.01f, .width = 32, .height = 32};
    meshlod_view view = view_from(below, (meshlod_view_options){.force_level = 1});
    for (uint32_t i = 0; i < 2 * COUNT_OF(all_paths); ++i) {
        set.two_sided[0] = i % 2;
        show_stage(&set);
        show_one(instance_from(identity, 0));
        frame_options options = frame_for(all_paths[i / 2], 0);
        uint32_t triangles = render_frame(the_renderer(), &view, &options).report.triangles_drawn;
        picture shot = take_picture();
        CHECK_EQUAL(triangles, i % 2 ? set.hierarchies[0].levels[0].triangle_count : 0);
        CHECK_EQUAL(count_covered(&shot) > 100, i % 2);
        free_picture(&shot);
    }
    release_stage(&set);
}

// Each triangle has three vertices of its own in half the cases, so that both limits are reached.
GPU_TEST(every_meshlet_size_draws_the_same_surface) {
    const uint32_t limits[][2] = {{128, 128}, {3, 1}, {64, 124}, {129, 100}, {255, 255}, {256, 256}, {256, 256}};
    orbit camera = {.yaw = 1, .pitch = 0.7f, .distance = 3.5f, .near_plane = 0.01f, .width = 200, .height = 200};
    meshlod_view view = view_from(camera, (meshlod_view_options){.force_level = 1});
    picture first = {0};
    for (size_t i = 0; i < COUNT_OF(limits); ++i) {
        stage set = {0};
        test_mesh ring = make_ring(1500, 5);
        if (i % 2) {
            unweld_mesh(&ring);
            add_normals(&ring);
        }
        add_mesh(&set, ring, limits[i][0], limits[i][1]);
        show_stage(&set);
        show_one(instance_from(identity, 0));
        for (size_t path = 0; path < COUNT_OF(all_paths); ++path) {
            describe_case("%u vertices, %u triangles, path %zu", limits[i][0], limits[i][1], path);
            frame_options options = frame_for(all_paths[path], 0);
            picture shot = render_picture(&view, &options);
            first = first.colors ? first : take_picture();
            // A driver may interpolate depth between corners that it has not snapped.
            float tolerance = all_paths[path] == PATH_RASTER ? 1e-3f : 1e-4f;
            for (uint32_t k = 0; k < shot.width * shot.height; ++k)
                CHECK_NEAR(shot.depths[k], first.depths[k], tolerance * first.depths[k]);
            free_picture(&shot);
        }
        release_stage(&set);
    }
    CHECK_AT_LEAST(count_covered(&first), 4000);
    free_picture(&first);
}

// Neither driver holds to D3D12's limits; tests/scene.c holds the C helpers to them.
GPU_TEST(more_instances_than_a_dispatch_dimension_each_cover_their_pixel) {
    enum {
        SIDE = 300,
        COUNT = 66001
    };
    test_mesh triangle = allocate_mesh(3, 1);
    triangle.positions[1] = (meshlod_float3){1.4f, 0, 0};
    triangle.positions[2] = (meshlod_float3){0, 1.4f, 0};
    memcpy(triangle.indices, (uint32_t[]){0, 1, 2}, 3 * sizeof(uint32_t));
    stage set = {0};
    add_mesh(&set, triangle, 3, 1);
    show_stage(&set);

    meshlod_instance* instances = must_allocate(COUNT, sizeof(*instances));
    for (uint32_t i = 0; i < COUNT; ++i) {
        int x = (int)(i % SIDE) - SIDE / 2, y = (int)(i / SIDE) - SIDE / 2;
        instances[i] = instance_from((float[]){1, 0, 0, (float)x, 0, 1, 0, (float)y, 0, 0, 1, 0}, 0);
    }
    set_instances(the_renderer(), instances, COUNT);
    orbit camera = {.distance = SIDE * sqrtf(0.75f), .near_plane = 1, .far_plane = 999, .width = SIDE, .height = SIDE};
    meshlod_view view = view_from(camera, (meshlod_view_options){0});
    for (size_t path = 0; path < COUNT_OF(all_paths); ++path) {
        describe_case("path %zu", path);
        frame_options options = frame_for(all_paths[path], 0);
        options.scene.max_meshlets = options.scene.max_visible = options.scene.max_nodes = COUNT;
        picture shot = render_picture(&view, &options);
        CHECK_EQUAL(count_covered(&shot), COUNT);
        free_picture(&shot);
    }
    meshlod_bin bin;
    gpu_read_buffer(the_renderer()->gpu, &bin, &the_renderer()->work,
                    4 * meshlod_bin_address_(the_renderer()->constants.scenes[0], 0, 0), sizeof(bin));
    CHECK(bin.groups_x <= 65535 && bin.groups_y == 2 && bin.groups_z == 1);
    free(instances);
    release_stage(&set);
}

// A real mesh of that size has 250 million triangles, so a small one's list is padded with a meshlet that is not drawn.
GPU_TEST(more_meshlets_than_a_dispatch_dimension_are_all_tested) {
    stage* set = show_ring_stage();
    show_one(instance_from(identity, 0));
    meshlod_hierarchy padded = set->hierarchies[0];
    meshlod_material_range range = {.count = 65535 * 64 + padded.meshlet_count / 2};
    padded.materials = &range;
    uint32_t* list = must_allocate(range.count, sizeof(uint32_t));
    for (uint32_t i = 0; i < padded.meshlet_count; ++i)
        list[range.count - padded.meshlet_count + i] = i;
    geometry meshes = set->meshes;
    meshes.arrays[GEOMETRY_MATERIAL_MESHLETS] = (geometry_array){list, range.count * sizeof(uint32_t)};
    set_meshes(the_renderer(), &meshes, &padded);

    orbit camera = {.distance = 4, .near_plane = 0.01f, .width = 16, .height = 16};
    meshlod_view view = view_from(camera, (meshlod_view_options){.force_level = 1, .level = 1});
    frame_options options = frame_for(PATH_SIMPLE, 0);
    drawn_set drawn = render_set(&view, &options);
    CHECK(drawn.count > 0);
    check_against_cpu(drawn, set, &view);
    free(drawn.keys);
    free(list);
}
