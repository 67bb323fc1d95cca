// Selection under partial residency, page requests, and drawing from pages.
#include "judge.h"

#include "../../examples/renderer/streamer.h"

#define FILES 2
#define SMALL_PAGE 4096 // so that groups span pages

// The mixed stage's ring and sphere, streamed from memory. It must not move.
typedef struct streamed_stage {
    const stage* resident;
    meshlod_bytes bytes[FILES];
    streamed_file files[FILES];
    streamer pages;
    geometry meshes;
} streamed_stage;

static void show_streamed(streamed_stage* set, uint32_t encoding, uint32_t page_size, uint64_t budget) {
    *set = (streamed_stage){.resident = show_mixed_stage()};
    for (uint32_t i = 0; i < FILES; ++i) {
        meshlod_save_options options = {.encoding = encoding, .page_size = page_size, .keep_sources = i};
        CHECK_OK(meshlod_save(&set->bytes[i], &set->resident->hierarchies[i], &options, NULL, &test_message));
        set->files[i] = (streamed_file){.name = "a file", .bytes = {set->bytes[i].data, set->bytes[i].size}};
    }
    open_streamer(&set->pages, set->files, FILES, budget, &set->meshes);
    geometry_array two_sided = set->meshes.arrays[GEOMETRY_TWO_SIDED_MATERIALS];
    memcpy(two_sided.data, set->resident->meshes.arrays[GEOMETRY_TWO_SIDED_MATERIALS].data, two_sided.size);
    set_meshes(the_renderer(), &set->meshes, NULL);
    attach_streamer(&set->pages, the_renderer());
}

static void release_streamed(streamed_stage* set) {
    close_streamer(&set->pages);
    release_geometry(&set->meshes);
    for (uint32_t i = 0; i < FILES; ++i) {
        meshlod_release_bytes(&set->bytes[i]);
    }
}

static meshlod_stream* stream_of(const streamed_stage* set, uint32_t mesh) {
    return meshlod_get_pool_stream(set->pages.pool, mesh);
}

static uint32_t* read_words(const gpu_buffer* buffer) {
    uint32_t* words = must_allocate(buffer->size, 1);
    gpu_read_buffer(the_renderer()->gpu, words, buffer, 0, buffer->size);
    return words;
}

// Also leaves the CPU's requests in the streams' priorities.
static drawn_set select_resident_on_cpu(const streamed_stage* set, const uint32_t* pool, const meshlod_view* view) {
    enum {
        ROOM = 4096
    };
    const renderer* drawer = the_renderer();
    uint32_t* pairs = must_allocate(drawer->instance_count * ROOM, 2 * sizeof(uint32_t));
    uint32_t count = 0, addresses[ROOM];
    meshlod_select_options options = {.two_sided = set->resident->two_sided,
                                      .two_sided_count = sizeof(set->resident->two_sided)};
    for (uint32_t i = 0; i < drawer->instance_count; ++i) {
        meshlod_cut cut;
        CHECK_OK(meshlod_select_resident(&cut, addresses, ROOM, stream_of(set, drawer->instances[i].mesh), pool, view,
                                         &drawer->instances[i], &options, &test_message));
        for (uint32_t k = 0; k < cut.meshlet_count; ++k, ++count) {
            pairs[2 * count] = i;
            pairs[2 * count + 1] = addresses[k];
        }
    }
    return make_set(pairs, count);
}

// The streams have the CPU's requests. They are left with the GPU's.
static void check_requests(const streamed_stage* set) {
    float* on_cpu[FILES];
    for (uint32_t i = 0; i < FILES; ++i) {
        size_t size = set->files[i].file.outline.group_count * sizeof(float);
        on_cpu[i] = memcpy(must_allocate(size, 1), stream_of(set, i)->priorities, size);
        memset(stream_of(set, i)->priorities, 0, size);
    }
    uint32_t* words = read_words(&the_renderer()->requests);
    CHECK_OK(meshlod_take_pool_requests(set->pages.pool, words, &test_message));
    free(words);
    for (uint32_t i = 0; i < FILES; ++i) {
        for (uint32_t group = 0; group < set->files[i].file.outline.group_count; ++group)
            CHECK_NEAR(stream_of(set, i)->priorities[group], on_cpu[i][group], 1e-3f * on_cpu[i][group]);
        free(on_cpu[i]);
    }
}

// From addresses in the pool to indices in the hierarchy.
static drawn_set to_indices(drawn_set drawn, const uint32_t* pool) {
    uint32_t* pairs = must_allocate(drawn.count, 2 * sizeof(uint32_t));
    for (uint32_t i = 0; i < drawn.count; ++i) {
        pairs[2 * i] = (uint32_t)(drawn.keys[i] >> 32);
        pairs[2 * i + 1] = pool[(uint32_t)drawn.keys[i] + offsetof(meshlod_page_meshlet, index) / sizeof(uint32_t)];
    }
    return make_set(pairs, drawn.count);
}

static void check_streamed_frame(const streamed_stage* set, const meshlod_view* view, uint32_t scene_flags) {
    frame_options options = frame_for(PATH_SCENE, scene_flags);
    options.select_only = true;
    drawn_set drawn = render_set(view, &options);
    uint32_t* pool = read_words(&the_renderer()->pool);
    drawn_set expected = select_resident_on_cpu(set, pool, view), indices = to_indices(drawn, pool);
    CHECK(are_sets_equal(drawn, expected));
    check_requests(set);
    if ((view->cull.flags & MESHLOD_VIEW_NO_CULLING) == MESHLOD_VIEW_NO_CULLING &&
        view->detail.min_instance_pixels == 0)
        for (uint32_t i = 0; i < the_renderer()->instance_count; ++i)
            check_watertight(indices, i, &set->resident->hierarchies[the_renderer()->instances[i].mesh]);
    free(indices.keys);
    free(expected.keys);
    free(drawn.keys);
    free(pool);
}

GPU_TEST(the_gpu_selects_and_requests_as_the_cpu_does_under_partial_residency) {
    const uint32_t budgets[] = {0, 3, 12, 30, 1000}; // in pages
    for (uint32_t seed = 0; seed < 2 * COUNT_OF(budgets); ++seed) {
        rng random = {seed};
        streamed_stage set;
        show_streamed(&set, seed % 4, SMALL_PAGE, (uint64_t)budgets[seed / 2] * SMALL_PAGE);
        meshlod_instance instances[3];
        for (uint32_t i = 0; i < COUNT_OF(instances); ++i)
            instances[i] = random_instance(&random, i % FILES);
        set_instances(the_renderer(), instances, COUNT_OF(instances));

        meshlod_view view;
        uint32_t partial_frames = 0;
        for (uint32_t frame = 0; frame < 30; ++frame) {
            describe_case("seed %u, frame %u", seed, frame);
            if (frame % 3 == 0)
                view = random_view(&random);
            if (frame % 6 == 0)
                view.cull.flags |= MESHLOD_VIEW_NO_CULLING;
            check_streamed_frame(&set, &view, frame % 2 ? MESHLOD_SCENE_PERSISTENT : 0);
            streaming_state state = update_streamer(&set.pages, the_renderer(), 1 + random_below(&random, 6));
            CHECK(state.resident_pages <= budgets[seed / 2] + FILES); // each file has a last page that is small
            partial_frames += state.missing_pages > 0;
        }
        CHECK_AT_LEAST(partial_frames, 5);
        CHECK_EQUAL(set.pages.pages_loaded > 0, budgets[seed / 2] > 0);
        release_streamed(&set);
    }
}

// A coarser meshlet's sphere may reach into the view where its source group's does not. That is rare, so here the
// leaves of level 0 are moved out of the view.
GPU_TEST(a_stand_in_requests_a_group_whose_own_leaf_is_culled) {
    streamed_stage set;
    show_streamed(&set, MESHLOD_ENCODING_EXACT, SMALL_PAGE, UINT32_MAX);
    const meshlod_hierarchy* outline = &set.files[0].file.outline;
    for (uint32_t i = 0; i < outline->node_count; ++i)
        if (outline->nodes[i].level == 0)
            outline->nodes[i].cull_bounds.x = 1e6f;
    meshlod_pool_mesh record;
    gpu_read_buffer(the_renderer()->gpu, &record, &the_renderer()->pool, 0, sizeof(record));
    gpu_write_buffer(the_renderer()->gpu, &the_renderer()->pool, record.nodes * sizeof(uint32_t), outline->nodes,
                     outline->node_count * sizeof(meshlod_node));
    meshlod_instance instance = instance_from((float[]){1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0}, 0);
    set_instances(the_renderer(), &instance, 1);
    meshlod_view view = view_from(frame_sphere(outline->bounds, 64, 64), (meshlod_view_options){.threshold = 0.01f});
    uint32_t requests = 0;
    for (int frame = 0; frame < 4; ++frame) {
        check_streamed_frame(&set, &view, 0);
        for (uint32_t group = 0; group < outline->levels[0].group_count; ++group)
            requests += stream_of(&set, 0)->priorities[group] > 0;
        update_streamer(&set.pages, the_renderer(), 1000);
    }
    CHECK(requests > 0);
    release_streamed(&set);
}

// Streams until nothing is missing, and returns the next frame.
static picture settle(streamed_stage* set, const meshlod_view* view, const frame_options* options) {
    for (int frame = 0, quiet = 0; quiet < 2; ++frame) {
        CHECK_AT_MOST(frame, 40);
        render_frame(the_renderer(), view, options);
        quiet = update_streamer(&set->pages, the_renderer(), 64).missing_pages ? 0 : quiet + 1;
    }
    return render_picture(view, options);
}

GPU_TEST(pages_draw_the_resident_picture_once_all_requests_are_met) {
    for (uint32_t seed = 0; seed < 4; ++seed) {
        describe_case("seed %u", seed);
        rng random = {seed};
        show_mixed_stage();
        meshlod_instance instances[6];
        for (uint32_t i = 0; i < COUNT_OF(instances); ++i)
            instances[i] = random_instance(&random, i % FILES);
        set_instances(the_renderer(), instances, COUNT_OF(instances));
        orbit camera = {
            .yaw = (float)seed, .pitch = 0.3f, .distance = 6, .near_plane = 0.1f, .width = 200, .height = 150};
        meshlod_view view = view_from(camera, (meshlod_view_options){.threshold = 0.5f});
        frame_options options = frame_for(seed % 2 ? PATH_VERTEX : PATH_SCENE, seed / 2 ? MESHLOD_SCENE_OCCLUSION : 0);
        options.color = EXAMPLE_COLOR_TRIANGLE;
        picture expected = render_picture(&view, &options);
        CHECK_AT_LEAST(count_covered(&expected), 3000);

        streamed_stage set;
        show_streamed(&set, MESHLOD_ENCODING_EXACT, seed % 2 ? SMALL_PAGE : 2 * SMALL_PAGE, UINT32_MAX);
        check_same_picture(&expected, settle(&set, &view, &options));
        CHECK(set.pages.pages_loaded > 0);
        free_picture(&expected);
        release_streamed(&set);
    }
}

// The loaded hierarchies hold the floats that C decodes, so any bit that a shader decodes otherwise changes a depth.
GPU_TEST(packed_pages_draw_the_picture_of_their_floats_on_every_path) {
    streamed_stage set;
    show_streamed(&set, MESHLOD_ENCODING_PACKED_COMPRESSED, SMALL_PAGE, UINT32_MAX);
    stage floats = {.mesh_count = FILES};
    memcpy(floats.two_sided, set.resident->two_sided, sizeof(floats.two_sided));
    meshlod_instance instances[4];
    rng random = {3};
    for (uint32_t i = 0; i < FILES; ++i) {
        CHECK_OK(meshlod_load(&floats.hierarchies[i], set.bytes[i].data, set.bytes[i].size, NULL, &test_message));
        CHECK(add_hierarchy(&floats.meshes, &floats.hierarchies[i]));
        instances[i] = random_instance(&random, i);
        instances[FILES + i] = random_instance(&random, i);
    }
    set_instances(the_renderer(), instances, COUNT_OF(instances));
    orbit camera = {.yaw = 1, .pitch = 0.3f, .distance = 5, .near_plane = 0.1f, .width = 200, .height = 150};
    meshlod_view view = view_from(camera, (meshlod_view_options){.threshold = 0.5f});
    const draw_path paths[] = {PATH_SIMPLE, PATH_SCENE, PATH_VERTEX, PATH_RASTER};
    for (uint32_t i = 0; i < COUNT_OF(paths); ++i) {
        describe_case("path %u", paths[i]);
        frame_options options = frame_for(paths[i], 0);
        show_stage(&floats);
        picture expected = render_picture(&view, &options);
        CHECK_AT_LEAST(count_covered(&expected), 3000);
        set_meshes(the_renderer(), &set.meshes, NULL);
        check_same_picture(&expected, settle(&set, &view, &options));
        free_picture(&expected);
    }
    CHECK(set.pages.pages_loaded > 0);
    release_stage(&floats);
    release_streamed(&set);
}
