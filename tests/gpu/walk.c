// The compute passes of a scene, with no occlusion.
#include "flat.h"
#include "judge.h"

#include "../../examples/renderer/field.h"

static frame_options selection_only(uint32_t scene_flags) {
    frame_options options = frame_for(PATH_SCENE, scene_flags);
    options.select_only = true;
    return options;
}

static drawn_set read_set(uint32_t count) {
    return make_set(read_drawn_meshlets(the_renderer(), PATH_SCENE, count), count);
}

static void check_same_set(drawn_set expected, drawn_set other) {
    bool equal = are_sets_equal(expected, other);
    free(other.keys);
    CHECK_THAT(equal, "the sets differ; they have %u and %u meshlets", expected.count, other.count);
}

GPU_TEST(both_walks_and_the_flat_test_select_what_the_cpu_does) {
    stage* set = show_mixed_stage();
    uint32_t drawn_count = 0, near_threshold = 0;
    for (uint32_t seed = 0; seed < 150; ++seed) {
        describe_case("seed %u", seed);
        rng random = {seed};
        meshlod_instance instances[100];
        uint32_t count = 1 + random_below(&random, seed % 10 ? 16 : COUNT_OF(instances));
        for (uint32_t i = 0; i < count; ++i)
            instances[i] = random_instance(&random, i % 7 == 6 ? MESHLOD_NONE : random_below(&random, set->mesh_count));
        set_instances(the_renderer(), instances, count);
        meshlod_view view = random_view(&random);

        frame_options by_level = selection_only(0), persistent = selection_only(MESHLOD_SCENE_PERSISTENT);
        drawn_set walked = render_set(&view, &by_level);
        near_threshold += check_against_cpu(walked, set, &view);
        check_same_set(walked, render_set(&view, &persistent));
        check_same_set(walked, read_set(select_flat(the_renderer(), &view, &by_level).report.meshlets_drawn));
        drawn_set on_cpu = select_on_cpu(set, &view, false);
        check_same_set(on_cpu, select_on_cpu(set, &view, true));
        drawn_count += walked.count;
        free(on_cpu.keys);
        free(walked.keys);
    }
    CHECK_AT_LEAST(drawn_count, 10000);
    CHECK_AT_MOST(near_threshold, drawn_count / 1000.0);
}

static meshlod_view view_of_field(uint32_t count) {
    return view_from(frame_field(count, 320, 180), (meshlod_view_options){.threshold = 0.25f});
}

// As if a wave had claimed the first `slots` of the queue and then never run again.
static meshlod_scene_report select_behind_a_stalled_wave(const meshlod_view* view, const frame_options* options,
                                                         uint32_t slots) {
    static const char* const shaders[] = {"scene_reset", "scene_walk", "scene_persistent",
                                          "scene_test",  "scene_bin",  "scene_sort"};
    renderer* drawer = the_renderer();
    begin_frame(drawer, view, options);
    meshlod_pass passes[MESHLOD_MAX_PASSES];
    meshlod_get_passes(passes, drawer->constants.scenes);
    for (const meshlod_pass* pass = passes; pass->kind != MESHLOD_PASS_DRAW; ++pass) {
        run_pass(drawer, shaders[pass->kind], *pass);
        if (pass->kind == MESHLOD_PASS_WALK) {
            vkCmdFillBuffer(drawer->gpu->commands, drawer->work.buffer,
                            4 * meshlod_counter_address_(drawer->constants.scenes[0], 0, MESHLOD_CLAIMED_), 4, slots);
            gpu_barrier(drawer->gpu);
        }
    }
    gpu_submit(drawer->gpu, VK_NULL_HANDLE);
    meshlod_scene_report report;
    gpu_read_buffer(drawer->gpu, &report, &drawer->work, 0, sizeof(report));
    return report;
}

GPU_TEST(persistent_threads_end_and_lose_no_meshlet_when_a_wave_stalls_or_gives_up) {
    stage* set = show_mixed_stage();
    meshlod_instance* instances = show_field(set, 400);
    meshlod_view view = view_of_field(400);
    frame_options by_level = selection_only(0), persistent = selection_only(MESHLOD_SCENE_PERSISTENT);
    drawn_set expected = render_set(&view, &by_level);
    for (uint32_t i = 0; i < 12; ++i) {
        uint32_t stalled_slots = i / 2 * i * 4;
        describe_case("%u stalled slots", stalled_slots);
        persistent.scene.max_wait = i % 2 ? 1 : 200;
        persistent.scene.thread_groups = i % 3 ? 3 : 128;
        meshlod_scene_report report = select_behind_a_stalled_wave(&view, &persistent, stalled_slots);
        check_same_set(expected, read_set(report.meshlets_drawn));
        CHECK_AT_LEAST(report.late_nodes, stalled_slots);
    }
    free(expected.keys);
    free(instances);
}

static void check_bins(uint32_t bin_count) {
    stage* set = show_mixed_stage();
    renderer* drawer = the_renderer();
    meshlod_instance* instances = show_field(set, 400);
    meshlod_view view = view_of_field(400);
    frame_options options = selection_only(0);
    options.scene.bin_count = bin_count;
    meshlod_scene_report report = render_frame(drawer, &view, &options).report;
    uint32_t* pairs = read_drawn_meshlets(drawer, PATH_SCENE, report.meshlets_drawn);
    meshlod_pass passes[MESHLOD_MAX_PASSES];
    meshlod_bin* bins = must_allocate(bin_count, sizeof(*bins));
    gpu_read_buffer(drawer->gpu, bins, &drawer->work,
                    passes[meshlod_get_passes(passes, drawer->constants.scenes) - 1].arguments,
                    bin_count * sizeof(*bins));

    uint32_t meshlets = 0, triangles = 0;
    for (uint32_t material = 0; material < bin_count; ++material) {
        meshlod_bin bin = bins[material];
        CHECK_EQUAL(bin.meshlet_count > 0, material < 3);
        CHECK(bin.groups_x == bin.meshlet_count && bin.groups_y == 1 && bin.groups_z == 1);
        CHECK(bin.vertex_count == 3 * 128 && bin.first_vertex == 0 && bin.first_instance == 0);
        CHECK_AT_MOST(bin.first + bin.meshlet_count, report.meshlets_drawn);
        for (uint32_t i = bin.first; i < bin.first + bin.meshlet_count; ++i, ++meshlets) {
            meshlod_meshlet meshlet = set->hierarchies[instances[pairs[2 * i]].mesh].meshlets[pairs[2 * i + 1]];
            CHECK_EQUAL(meshlod_meshlet_material(meshlet), material);
            triangles += meshlet.triangle_count;
        }
    }
    CHECK_EQUAL(meshlets, report.meshlets_drawn);
    CHECK_EQUAL(triangles, report.triangles_drawn);
    free(bins);
    free(pairs);
    free(instances);
}

// Past 1,024, bins get their places in a pass of their own.
GPU_TEST(each_bin_has_its_own_material_and_its_arguments) {
    check_bins(70);
    check_bins(1024);
    check_bins(1025);
}

// Fills the work buffer with rubbish first, and fails if the frame writes past `work_size`.
static meshlod_scene_report render_guarded(const meshlod_view* view, const frame_options* options) {
    enum {
        GUARD_WORDS = 1 << 16
    };
    renderer* drawer = the_renderer();
    meshlod_scene scene;
    CHECK_OK(meshlod_make_scene(&scene, drawer->instance_count, view, NULL, &options->scene, &test_message));
    gpu_reserve_buffer(drawer->gpu, &drawer->work, scene.work_size + GUARD_WORDS * sizeof(uint32_t));
    gpu_begin(drawer->gpu);
    vkCmdFillBuffer(drawer->gpu->commands, drawer->work.buffer, 0, VK_WHOLE_SIZE, 0x7badf00d);
    gpu_submit(drawer->gpu, VK_NULL_HANDLE);

    meshlod_scene_report report = render_frame(drawer, view, options).report;
    static uint32_t guard[GUARD_WORDS];
    gpu_read_buffer(drawer->gpu, guard, &drawer->work, scene.work_size, sizeof(guard));
    for (size_t i = 0; i < GUARD_WORDS; ++i)
        CHECK_EQUAL(guard[i], 0x7badf00d);
    return report;
}

static void check_overflow(const meshlod_view* view, frame_options options, uint32_t overflow, drawn_set all) {
    meshlod_scene_report report = render_guarded(view, &options);
    CHECK_EQUAL(report.overflow, overflow);
    drawn_set some = read_set(report.meshlets_drawn);
    for (uint32_t i = 0; i < some.count; ++i)
        CHECK(set_has(all, some.keys[i]));
    CHECK(overflow || some.count == all.count);
    free(some.keys);
}

GPU_TEST(what_is_too_small_is_reported_and_nothing_is_written_past_it) {
    stage* set = show_mixed_stage();
    meshlod_instance* instances = show_field(set, 200);
    meshlod_view view = view_of_field(200);
    for (uint32_t flags = 0; flags <= MESHLOD_SCENE_PERSISTENT; flags += MESHLOD_SCENE_PERSISTENT) {
        frame_options exact = selection_only(flags);
        meshlod_scene_report needs = render_guarded(&view, &exact);
        drawn_set all = read_set(needs.meshlets_drawn);
        exact.scene.max_nodes = needs.nodes_needed;
        exact.scene.max_meshlets = needs.meshlets_needed;
        exact.scene.max_visible = needs.visible_needed;
        check_overflow(&view, exact, 0, all);

        frame_options short_of;
        uint32_t* sizes[] = {&short_of.scene.max_nodes, &short_of.scene.max_meshlets, &short_of.scene.max_visible,
                             &short_of.scene.tree_height, &short_of.scene.bin_count};
        for (uint32_t i = 0; i < 2 * COUNT_OF(sizes); ++i) {
            describe_case("flags %u, case %u", flags, i);
            short_of = exact;
            *sizes[i / 2] = i % 2 ? 1 : *sizes[i / 2] - 1;
            uint32_t overflow = 1u << (i / 2);
            if (overflow == MESHLOD_OVERFLOW_TREE_HEIGHT) // the passes then end at other nodes, and queue those
                short_of.scene.max_nodes = 1 << 14;
            // Persistent threads take no pass for each step down, so for them any height will do.
            check_overflow(&view, short_of, flags && overflow == MESHLOD_OVERFLOW_TREE_HEIGHT ? 0 : overflow, all);
        }
        free(all.keys);
    }
    free(instances);
}

GPU_TEST(both_phases_stay_inside_queues_that_are_too_small) {
    stage* set = show_mixed_stage();
    meshlod_instance* instances = show_field(set, 200);
    meshlod_view view = view_of_field(200);
    frame_options options = selection_only(0);
    drawn_set all = render_set(&view, &options);
    for (uint32_t seed = 0; seed < 12; ++seed) {
        describe_case("seed %u", seed);
        rng random = {seed};
        options = frame_for(PATH_SCENE, MESHLOD_SCENE_OCCLUSION | (seed % 2 ? MESHLOD_SCENE_PERSISTENT : 0));
        uint32_t* sizes[] = {&options.scene.max_nodes, &options.scene.max_meshlets, &options.scene.max_visible};
        render_frame(the_renderer(), &view, &options);
        meshlod_scene_report needs = render_frame(the_renderer(), &view, &options).report;
        uint32_t needed[] = {needs.nodes_needed, needs.meshlets_needed, needs.visible_needed};
        *sizes[seed % 3] = 1 + random_below(&random, needed[seed % 3] / 2);
        check_overflow(&view, options, 1u << (seed % 3), all);
    }
    free(all.keys);
    free(instances);
}

GPU_TEST(a_scene_of_no_instances_draws_nothing) {
    show_ring_stage();
    set_instances(the_renderer(), NULL, 0);
    meshlod_view view = view_of_field(1);
    for (uint32_t flags = 0; flags <= (MESHLOD_SCENE_OCCLUSION | MESHLOD_SCENE_PERSISTENT); ++flags) {
        frame_options options = frame_for(flags % 2 ? PATH_SCENE : PATH_VERTEX, flags);
        meshlod_scene_report report = render_guarded(&view, &options), nothing = {0};
        CHECK(memcmp(&report, &nothing, sizeof(report)) == 0);
        picture shot = take_picture();
        CHECK_EQUAL(count_covered(&shot), 0);
        free_picture(&shot);
    }
}

GPU_TEST(a_large_field_tests_at_most_four_meshlets_for_each_one_drawn) {
    stage set = {0};
    add_mesh(&set, make_ring(200000, 1), 0, 0);
    show_stage(&set);
    meshlod_instance* instances = show_field(&set, 10000);
    meshlod_view view = view_from(frame_field(10000, 1920, 1080), (meshlod_view_options){0});
    frame_options options = {.scene = get_scene_options(&set.meshes), .select_only = true};
    meshlod_scene_report all = render_frame(the_renderer(), &view, &options).report;
    CHECK_AT_LEAST(all.meshlets_drawn, 10000);
    CHECK_AT_MOST(all.meshlets_tested, 4 * all.meshlets_drawn);

    options.scene.flags = MESHLOD_SCENE_OCCLUSION;
    options.select_only = false;
    render_frame(the_renderer(), &view, &options);
    meshlod_scene_report seen = render_frame(the_renderer(), &view, &options).report;
    CHECK_EQUAL(all.overflow | seen.overflow, 0);
    CHECK_AT_MOST(seen.meshlets_tested + seen.meshlets_retested, 4 * seen.meshlets_drawn);
    CHECK(all.meshlets_retested == 0 && seen.meshlets_retested > 0 && seen.meshlets_tested < all.meshlets_tested);
    free(instances);
    release_stage(&set);
}
