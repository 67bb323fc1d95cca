// The residency manager and selection under partial residency, driven by a mock engine that checks every frame.
#include <pthread.h>

#include "../src/api/stream.h"
#include "support/hosts.h"
#include "support/random.h"
#include "support/saved.h"
#include "support/surface.h"
#include "support/test.h"

enum {
    PAGE_SIZE = 4096,
    PAGE_WORDS = PAGE_SIZE / 4,
    MOST_ASSETS = 3,
    MOST_SLOTS = 1024
};

typedef struct asset {
    meshlod_bytes bytes;
    meshlod_hierarchy whole;
    meshlod_file file;
    bool closed;
} asset;

typedef struct pending_load {
    meshlod_page_load load;
    const asset* source; // NULL once its stream is removed
} pending_load;

typedef struct engine {
    rng random;
    meshlod_residency* residency;
    uint32_t slot_count;
    uint32_t* pool;
    const asset* assets[MOST_ASSETS];
    meshlod_stream* streams[MOST_ASSETS];
    uint32_t* uploaded_tables[MOST_ASSETS]; // kept up by the changed ranges alone
    uint32_t header_addresses[MOST_ASSETS];
    uint32_t asset_count;

    uint64_t frame, ended_frames;
    uint32_t frames_in_flight;
    uint64_t read_until[MOST_SLOTS]; // one past the last frame whose tables named the slot

    pending_load pending[MOST_SLOTS];
    uint32_t pending_count, loads_per_frame, loads_listed;
    uint32_t end_percent, fail_percent; // of the pending loads that end in a frame, and of those that fail
    uint32_t broken_page;               // always fails
} engine;

static asset make_asset(test_mesh mesh, bool closed, uint32_t encoding, uint32_t limit) {
    asset made = {.closed = closed};
    meshlod_hierarchy built = build_and_free(mesh, MESHLOD_PRESET_DEFAULT, limit);
    made.bytes = save_as(&built, encoding, PAGE_SIZE, false);
    meshlod_release_hierarchy(&built);
    CHECK_OK(meshlod_load(&made.whole, made.bytes.data, made.bytes.size, NULL, &test_message));
    CHECK_OK(meshlod_open(&made.file, made.bytes.data, made.bytes.size, NULL, &test_message));
    return made;
}

// A ring with a few groups to a page, a sphere whose groups span pages, and an open, messy mesh.
static const asset* get_asset(uint32_t index) {
    static asset assets[MOST_ASSETS];
    if (!assets[0].bytes.data) {
        test_mesh sphere = make_sphere(3000);
        add_materials(&sphere, 4, 1);
        assets[0] = make_asset(make_ring(4000, 1), true, MESHLOD_ENCODING_COMPRESSED, 8);
        assets[1] = make_asset(sphere, true, MESHLOD_ENCODING_EXACT, 48);
        assets[2] = make_asset(make_messy(4000, 2), false, MESHLOD_ENCODING_COMPRESSED, 24);
    }
    return &assets[index % MOST_ASSETS];
}

static void add_stream(engine* e, uint32_t i) {
    CHECK_OK(
        meshlod_add_stream(&e->streams[i], e->residency, &e->assets[i]->file, e->header_addresses[i], &test_message));
    const meshlod_stream* stream = e->streams[i];
    free(e->uploaded_tables[i]);
    e->uploaded_tables[i] =
        memcpy(allocate_zeroed(stream->table_count, 4), stream->table, stream->table_count * sizeof(uint32_t));
}

static engine* start_engine(uint64_t budget, uint32_t first_asset, uint32_t asset_count) {
    engine* e = allocate_zeroed(1, sizeof(engine));
    e->slot_count = (uint32_t)(budget / PAGE_SIZE);
    e->asset_count = asset_count;
    e->loads_per_frame = 16;
    e->end_percent = 100;
    e->broken_page = MESHLOD_NONE;
    meshlod_residency_options options = {.budget = budget, .page_size = PAGE_SIZE};
    CHECK_OK(meshlod_make_residency(&e->residency, &options, NULL, &test_message));
    uint32_t words = e->slot_count * PAGE_WORDS;
    for (uint32_t i = 0; i < asset_count; words += (uint32_t)e->assets[i++]->file.header_pages_size / 4) {
        e->assets[i] = get_asset(first_asset + i);
        e->header_addresses[i] = words;
    }
    e->pool = allocate_zeroed(words, 4);
    for (uint32_t i = 0; i < asset_count; ++i) {
        memcpy(e->pool + e->header_addresses[i], e->assets[i]->file.header_pages, e->assets[i]->file.header_pages_size);
        add_stream(e, i);
    }
    return e;
}

static void stop_engine(engine* e) {
    meshlod_release_residency(e->residency);
    for (uint32_t i = 0; i < e->asset_count; ++i)
        free(e->uploaded_tables[i]);
    free(e->pool);
    free(e);
}

static void end_some_loads(engine* e) {
    for (uint32_t i = e->pending_count; i-- > 0;) {
        if (random_below(&e->random, 100) >= e->end_percent)
            continue;
        pending_load pending = e->pending[i];
        e->pending[i] = e->pending[--e->pending_count];
        bool succeeds = random_below(&e->random, 100) >= e->fail_percent && pending.load.page != e->broken_page;
        if (succeeds && pending.source) {
            meshlod_page page = pending.source->file.pages[pending.load.page];
            CHECK_OK(meshlod_decode_page(e->pool + pending.load.address, PAGE_SIZE, &pending.source->file,
                                         pending.load.page, pending.source->bytes.data + page.offset, page.stored_size,
                                         &test_message));
        }
        CHECK_OK(meshlod_end_load(e->residency, &pending.load, succeeds, &test_message));
    }
}

// A slot is spoilt as soon as it is handed out, as a copy that is under way would leave it.
static void start_load(engine* e, meshlod_page_load load) {
    uint32_t slot = load.address / PAGE_WORDS, i = 0;
    CHECK(load.address % PAGE_WORDS == 0 && slot < e->slot_count);
    CHECK_AT_MOST(e->read_until[slot], e->ended_frames);
    for (uint32_t other = 0; other < e->pending_count; ++other)
        CHECK(e->pending[other].load.address != load.address);
    memset(e->pool + load.address, 0xff, PAGE_SIZE);
    while (e->streams[i] != load.stream)
        CHECK(++i < e->asset_count);
    e->pending[e->pending_count++] = (pending_load){load, e->assets[i]};
    ++e->loads_listed;
}

static void upload_table(engine* e, uint32_t i) {
    const meshlod_stream* stream = e->streams[i];
    const meshlod_file* file = stream->file;
    memcpy(e->uploaded_tables[i] + stream->changed_first, stream->table + stream->changed_first,
           stream->changed_count * sizeof(uint32_t));
    CHECK(memcmp(e->uploaded_tables[i], stream->table, stream->table_count * sizeof(uint32_t)) == 0);
    uint32_t resident = 0;
    for (uint32_t p = file->header_page_count; p < file->page_count; ++p) {
        uint32_t address = stream->table[file->outline.group_count + p];
        if (address == MESHLOD_NONE)
            continue;
        CHECK(address / PAGE_WORDS < e->slot_count);
        CHECK_EQUAL(e->pool[address + MESHLOD_PAGE_FIRST_MESHLET], file->pages[p].first_meshlet);
        e->read_until[address / PAGE_WORDS] = e->frame + 1;
        ++resident;
    }
    CHECK_EQUAL(stream->resident_pages, resident);
}

static void update(engine* e) {
    end_some_loads(e);
    ++e->frame;
    uint64_t ended = e->frame - random_below(&e->random, (uint32_t)fmin(e->frames_in_flight, (double)e->frame) + 1);
    e->ended_frames = ended > e->ended_frames ? ended : e->ended_frames;
    meshlod_page_load loads[MOST_SLOTS];
    uint32_t count;
    CHECK_OK(meshlod_update_residency(&count, loads, e->loads_per_frame, e->residency, e->frame, e->ended_frames,
                                      &test_message));
    CHECK_AT_MOST(count, e->loads_per_frame);
    for (uint32_t i = 0; i < count; ++i) {
        CHECK(i == 0 || loads[i].priority <= loads[i - 1].priority);
        start_load(e, loads[i]);
    }
    for (uint32_t i = 0; i < e->asset_count; ++i)
        upload_table(e, i);
}

// Each source triangle must be stood for by just one drawn meshlet, and the meshlets made from a group go together.
static void check_covers_once(const meshlod_hierarchy* whole, const uint8_t* drawn) {
    uint32_t* above = allocate_zeroed(whole->group_count, sizeof(uint32_t)); // one more than the cover, once known
    for (uint32_t m = whole->meshlet_count; m-- > 0;) {
        const meshlod_meshlet* meshlet = &whole->meshlets[m];
        uint32_t cover = drawn[m] + (above[meshlet->group] ? above[meshlet->group] - 1 : 0);
        if (meshlet->source_group == MESHLOD_NONE) {
            CHECK_EQUAL(cover, 1);
        } else {
            CHECK(above[meshlet->source_group] == 0 || above[meshlet->source_group] == cover + 1);
            above[meshlet->source_group] = cover + 1;
        }
    }
    free(above);
}

// From the pool alone, as a mesh shader reads it.
static void check_is_closed(const uint32_t* pool, const uint32_t* addresses, meshlod_cut cut) {
    float* positions = allocate_zeroed(cut.meshlet_count, 256 * 12);
    uint32_t* indices = allocate_zeroed(cut.triangle_count, 12);
    for (uint32_t i = 0, base = 0, corner = 0; i < cut.meshlet_count; ++i) {
        meshlod_page_meshlet record;
        memcpy(&record, pool + addresses[i], sizeof(record));
        for (uint32_t k = 0; k < record.meshlet.triangle_count * 3; ++k)
            indices[corner++] =
                base + (pool[meshlod_page_triangle_address(addresses[i], record, k / 3)] >> k % 3 * 8 & 0xff);
        for (uint32_t v = 0; v < record.meshlet.vertex_count; ++v, ++base)
            memcpy(positions + (size_t)base * 3, pool + meshlod_page_vertex_address(addresses[i], record, v), 12);
    }
    CHECK_EQUAL(count_open_edges(positions, indices, cut.triangle_count), 0);
    free(indices);
    free(positions);
}

// Selects from one stream, and returns whether that gave what selection from the whole hierarchy gives.
static bool draw(engine* e, uint32_t i, const meshlod_view* view) {
    const meshlod_hierarchy* whole = &e->assets[i]->whole;
    uint32_t* list = allocate_zeroed(whole->meshlet_count, sizeof(uint32_t));
    uint8_t* drawn = allocate_zeroed(whole->meshlet_count, 1);
    meshlod_cut cut, full;
    CHECK_OK(meshlod_select_resident(&cut, list, whole->meshlet_count, e->streams[i], e->pool, view, NULL, NULL,
                                     &test_message));
    for (uint32_t k = 0; k < cut.meshlet_count; ++k)
        ++drawn[e->pool[list[k] + offsetof(meshlod_page_meshlet, index) / 4]];
    if ((view->cull.flags & MESHLOD_VIEW_NO_CULLING) == MESHLOD_VIEW_NO_CULLING) {
        check_covers_once(whole, drawn);
        if (e->assets[i]->closed && e->frame % 4 == 0)
            check_is_closed(e->pool, list, cut);
    }
    CHECK_OK(meshlod_select(&full, list, whole->meshlet_count, whole, view, NULL, NULL, &test_message));
    bool same = full.meshlet_count == cut.meshlet_count && full.error == cut.error;
    for (uint32_t k = 0; k < full.meshlet_count; ++k)
        same &= drawn[list[k]] == 1;
    free(drawn);
    free(list);
    return same;
}

static bool run_frames(engine* e, const meshlod_view* view, uint32_t count) {
    bool full = false;
    for (uint32_t frame = 0; frame < count; ++frame) {
        update(e);
        full = true;
        for (uint32_t i = 0; i < e->asset_count; ++i)
            full &= draw(e, i, view);
    }
    return full;
}

static meshlod_view view_from(float x, float y, float z, float threshold) {
    meshlod_view view;
    CHECK_OK(meshlod_make_point_view(&view, (float[]){x, y, z}, 60, 1080,
                                     &(meshlod_view_options){.threshold = threshold}, &test_message));
    return view;
}

static meshlod_view random_view(rng* random) {
    meshlod_float3 eye = random_in_ball(random);
    return view_from(eye.x * 3, eye.y * 3, eye.z * 3, exp2f(random_between(random, 0, 7)));
}

// Looks down -Z from near the mesh, so that much of it is culled.
static meshlod_view random_culling_view(rng* random) {
    meshlod_float3 eye = random_in_ball(random);
    const float view[16] = {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, eye.x, eye.y, eye.z - 2, 1};
    const float projection[16] = {20, 0, 0, 0, 0, 20, 0, 0, 0, 0, 0, -1, 0, 0, 0.01f, 0};
    meshlod_camera camera = {.view = view, .projection = projection, .width = 512, .height = 512};
    meshlod_view_options options = {.threshold = exp2f(random_between(random, 0, 5))};
    meshlod_view made;
    CHECK_OK(meshlod_make_view(&made, &camera, &options, &test_message));
    return made;
}

static uint32_t sum_wanted_pages(const engine* e) {
    uint32_t sum = 0;
    for (uint32_t i = 0; i < e->asset_count; ++i)
        sum += e->streams[i]->wanted_pages;
    return sum;
}

static void replace_stream(engine* e, uint32_t i) {
    for (uint32_t k = 0; k < e->pending_count; ++k)
        if (e->pending[k].source == e->assets[i])
            e->pending[k].source = NULL;
    meshlod_remove_stream(e->residency, e->streams[i]);
    add_stream(e, i);
}

TEST(any_order_of_loads_failures_and_evictions_gives_a_whole_cut_and_at_last_the_full_one) {
    uint32_t full_runs = 0, starved_runs = 0;
    for (uint32_t seed = 0; seed < 200; ++seed) {
        describe_case("seed %u", seed);
        rng random = {seed};
        uint64_t budget =
            seed < 2 ? seed * (PAGE_SIZE - 1) : (uint64_t)(PAGE_SIZE * exp2f(random_between(&random, 0, 9)));
        engine* e = start_engine(budget, seed, 1 + random_below(&random, MOST_ASSETS));
        e->random = random;
        e->frames_in_flight = random_below(&random, 4);
        e->loads_per_frame = 1 + random_below(&random, 40);
        e->end_percent = 20 + random_below(&random, 80);
        e->fail_percent = random_below(&random, 40);
        for (uint32_t move = 0; move < 10; ++move) {
            meshlod_view view = random_view(&random);
            run_frames(e, &view, 1 + random_below(&random, 8));
            if (random_below(&random, 6) == 0)
                replace_stream(e, random_below(&random, e->asset_count));
        }

        e->end_percent = 100;
        e->fail_percent = 0;
        e->loads_per_frame = 64;
        meshlod_view view = random_view(&random);
        bool full = false;
        for (uint32_t frame = 0; frame < 60 && !full; frame += 3)
            full = run_frames(e, &view, 3);
        CHECK_EQUAL(full, sum_wanted_pages(e) <= e->slot_count);
        full_runs += full;
        starved_runs += !full;
        stop_engine(e);
    }
    CHECK(full_runs >= 20 && starved_runs >= 20);
}

TEST(priorities_that_no_view_would_give_still_leave_the_cut_whole) {
    const float odd[] = {NAN, INFINITY, -1, -0.0f, 1e-44f};
    meshlod_view finest = view_from(0, 0, 0, 1e-6f);
    int64_t evictions = 0;
    for (uint32_t seed = 0; seed < 9; ++seed) {
        describe_case("seed %u", seed);
        engine* e = start_engine((uint64_t)PAGE_SIZE * (4 + 2 * seed), seed, 1);
        e->random.state = seed;
        e->frames_in_flight = 2;
        e->end_percent = 60;
        for (uint32_t frame = 0; frame < 60; ++frame) {
            for (uint32_t g = 0; g < e->assets[0]->whole.group_count; ++g) {
                uint32_t pick = random_below(&e->random, 100);
                e->streams[0]->priorities[g] = pick < 5 ? odd[pick] : pick < 20 ? random_between(&e->random, 0, 9) : 0;
            }
            run_frames(e, &finest, 1);
        }
        evictions += (int64_t)e->loads_listed - e->slot_count;
        stop_engine(e);
    }
    CHECK_AT_LEAST(evictions, 100);
}

TEST(a_view_that_culls_wants_less_and_gets_its_full_cut_once_no_page_is_missing) {
    uint32_t wanted = 0, unculled = 0;
    for (uint32_t seed = 0; seed < 60; ++seed) {
        describe_case("seed %u", seed);
        rng random = {seed};
        engine* e = start_engine((uint64_t)PAGE_SIZE * MOST_SLOTS, seed, 1);
        e->loads_per_frame = MOST_SLOTS;
        meshlod_view view = random_culling_view(&random);
        CHECK(run_frames(e, &view, 12));
        CHECK_EQUAL(e->streams[0]->missing_pages, 0);
        wanted += e->streams[0]->wanted_pages;
        view.cull.flags |= MESHLOD_VIEW_NO_CULLING;
        run_frames(e, &view, 2);
        unculled += e->streams[0]->wanted_pages;
        stop_engine(e);
    }
    CHECK_AT_LEAST(wanted, 100);
    CHECK_AT_MOST(wanted, unculled * 0.9);
}

TEST(requests_from_the_header_alone_bring_in_the_full_cut) {
    for (uint32_t seed = 0; seed < 30; ++seed) {
        describe_case("seed %u", seed);
        rng random = {seed};
        engine* e = start_engine((uint64_t)PAGE_SIZE * MOST_SLOTS, seed, 1);
        e->loads_per_frame = MOST_SLOTS;
        meshlod_view view = random_view(&random);
        CHECK_OK(meshlod_request_groups(e->streams[0], &view, NULL, &test_message));
        update(e);
        uint32_t wanted = e->streams[0]->wanted_pages;
        CHECK(run_frames(e, &view, 2));
        CHECK_EQUAL(e->streams[0]->wanted_pages, wanted);
        stop_engine(e);
    }
}

TEST(asking_for_one_fine_group_loads_what_it_depends_on_first) {
    engine* e = start_engine((uint64_t)PAGE_SIZE * MOST_SLOTS, 0, 1);
    meshlod_stream* stream = e->streams[0];
    e->loads_per_frame = 1;
    for (uint32_t frame = 0, last_page = 0; stream->table[0] == MESHLOD_NONE; ++frame) {
        CHECK(frame < stream->file->page_count);
        stream->priorities[0] = 1;
        update(e);
        CHECK(e->pending_count == 0 || e->pending[0].load.page > last_page);
        last_page = e->pending[0].load.page;
    }
    CHECK(stream->resident_pages > 3 && stream->resident_pages < stream->file->page_count * 0.8);
    stop_engine(e);
}

TEST(a_camera_that_rests_or_sways_loads_nothing_more_under_a_tight_budget) {
    engine* e = start_engine((uint64_t)PAGE_SIZE * 30, 0, 3);
    e->frames_in_flight = 2;
    meshlod_view views[2] = {view_from(6, 1, 0, 1), view_from(6, 1, 0.2f, 1)};
    CHECK(!run_frames(e, &views[0], 20));
    uint32_t loads = e->loads_listed;
    CHECK_EQUAL(loads, 30);
    for (uint32_t frame = 0; frame < 40; ++frame)
        run_frames(e, &views[frame / 4 % 2], 1);
    CHECK_EQUAL(e->loads_listed, loads);
    stop_engine(e);
}

static void set_priorities(engine* e, uint32_t i, float priority) {
    for (uint32_t g = 0; g < e->assets[i]->whole.group_count; ++g)
        e->streams[i]->priorities[g] = priority;
}

static void want_all(engine* e, uint32_t i, float priority, uint32_t frames) {
    for (uint32_t frame = 0; frame < frames; ++frame) {
        set_priorities(e, i, priority);
        update(e);
    }
}

static uint32_t streamed_pages(uint32_t index) {
    return get_asset(index)->file.page_count - get_asset(index)->file.header_page_count;
}

TEST(pages_stay_until_room_is_needed_and_the_longest_unwanted_go_first_finest_first) {
    uint32_t slots = streamed_pages(0) + streamed_pages(1) + streamed_pages(2) - 5;
    for (uint32_t oldest = 0; oldest < 3; ++oldest) {
        engine* e = start_engine((uint64_t)PAGE_SIZE * slots, 0, 3);
        e->loads_per_frame = MOST_SLOTS;
        for (uint32_t i = 0; i < 3; ++i)
            want_all(e, (oldest + i) % 3, 10.0f - (float)i, 3);
        for (uint32_t i = 0; i < 3; ++i)
            CHECK_EQUAL(e->streams[i]->resident_pages, streamed_pages(i) - (i == oldest ? 5 : 0));
        for (uint32_t back = 1; back <= 5; ++back)
            CHECK(e->streams[oldest]->table[e->streams[oldest]->table_count - back] == MESHLOD_NONE);
        stop_engine(e);
    }
}

TEST(a_wanted_page_gives_way_only_to_one_that_is_wanted_clearly_more) {
    engine* e = start_engine((uint64_t)PAGE_SIZE * 10, 0, 2);
    want_all(e, 0, 1, 2);
    for (uint32_t frame = 0; frame < 8; ++frame) {
        set_priorities(e, 0, 1);
        want_all(e, 1, frame < 4 ? 1.2f : 1.3f, 1);
        CHECK_EQUAL(e->streams[0]->resident_pages, frame < 4 ? 10 : 0);
    }
    CHECK_EQUAL(e->streams[1]->resident_pages, 10);
    stop_engine(e);
}

typedef struct selecting_thread {
    const engine* e;
    meshlod_view views[50];
} selecting_thread;

static void* select_views(void* data) {
    const selecting_thread* thread = data;
    meshlod_cut cut;
    for (int i = 0; i < 50; ++i)
        meshlod_select_resident(&cut, NULL, 0, thread->e->streams[0], thread->e->pool, &thread->views[i], NULL, NULL,
                                NULL);
    return NULL;
}

TEST(threads_that_select_at_once_ask_for_what_they_would_in_turn) {
    engine* e = start_engine((uint64_t)PAGE_SIZE * 20, 0, 1);
    want_all(e, 0, 1, 3);
    static selecting_thread work[3];
    pthread_t threads[3];
    for (int t = 0; t < 3; ++t) {
        work[t].e = e;
        for (int i = 0; i < 50; ++i)
            work[t].views[i] = random_view(&e->random);
        select_views(&work[t]);
    }
    size_t size = e->assets[0]->whole.group_count * sizeof(float);
    uint64_t in_turn = hash_bytes(HASH_START, e->streams[0]->priorities, size);
    memset(e->streams[0]->priorities, 0, size);
    for (int t = 0; t < 3; ++t)
        CHECK_EQUAL(pthread_create(&threads[t], NULL, select_views, &work[t]), 0);
    for (int t = 0; t < 3; ++t)
        pthread_join(threads[t], NULL);
    CHECK(e->streams[0]->priorities[0] > 0 && hash_bytes(HASH_START, e->streams[0]->priorities, size) == in_turn);
    stop_engine(e);
}

TEST(a_page_that_keeps_failing_is_tried_ever_less_often_and_holds_up_only_what_depends_on_it) {
    engine* e = start_engine((uint64_t)PAGE_SIZE * MOST_SLOTS, 0, 1);
    const meshlod_file* file = &e->assets[0]->file;
    e->broken_page = file->page_count / 3;
    e->loads_per_frame = 1;
    want_all(e, 0, 1, 300);
    uint32_t resident = e->streams[0]->resident_pages, tries = e->loads_listed - resident;
    CHECK(tries >= 8 && tries <= 12);
    CHECK(resident > e->broken_page && resident < streamed_pages(0) - 1);
    e->broken_page = MESHLOD_NONE;
    e->loads_per_frame = MOST_SLOTS;
    want_all(e, 0, 1, 68);
    CHECK_EQUAL(e->streams[0]->resident_pages, streamed_pages(0));
    stop_engine(e);
}

TEST(misuse_of_the_manager_is_named) {
    meshlod_residency* residency;
    meshlod_stream* stream;
    meshlod_residency_options options = {.budget = 1 << 20, .page_size = 100};
    CHECK_FAILS(meshlod_make_residency(&residency, &options, NULL, &test_message), MESHLOD_ERROR_ARGUMENT, "page_size");
    options = (meshlod_residency_options){.budget = 9ull << 30};
    CHECK_FAILS(meshlod_make_residency(&residency, &options, NULL, &test_message), MESHLOD_ERROR_LIMIT, "8 GB");
    options = (meshlod_residency_options){.page_size = PAGE_SIZE / 2};
    CHECK_OK(meshlod_make_residency(&residency, &options, NULL, &test_message));
    CHECK_FAILS(meshlod_add_stream(&stream, residency, &get_asset(0)->file, 0, &test_message), MESHLOD_ERROR_CAPACITY,
                "a slot holds 2048");
    meshlod_release_residency(residency);

    engine* e = start_engine((uint64_t)PAGE_SIZE * 4, 0, 1);
    CHECK_FAILS(meshlod_add_stream(&stream, e->residency, &get_asset(1)->file, 4 * PAGE_WORDS - 1, &test_message),
                MESHLOD_ERROR_ARGUMENT, "inside the budget");
    want_all(e, 0, 1, 1);
    meshlod_page_load load = e->pending[0].load;
    want_all(e, 0, 1, 1);
    CHECK_FAILS(meshlod_end_load(e->residency, &load, 1, &test_message), MESHLOD_ERROR_ARGUMENT, "is under way");
    uint32_t count;
    CHECK_FAILS(meshlod_update_residency(&count, &load, 1, e->residency, 1, 1, &test_message), MESHLOD_ERROR_ARGUMENT,
                "neither may fall");
    CHECK_FAILS(meshlod_update_residency(&count, &load, 1, e->residency, 5, 6, &test_message), MESHLOD_ERROR_ARGUMENT,
                "frame 5 with 6");
    stop_engine(e);
}

TEST(only_creating_and_adding_allocate_and_each_allocation_may_fail) {
    const meshlod_file* file = &get_asset(0)->file;
    for (size_t fail_at = 1;; ++fail_at) {
        test_allocator allocator = {.fail_at = fail_at};
        meshlod_host host = {0};
        use_test_allocator(&host, &allocator);
        meshlod_residency* residency;
        meshlod_stream* stream = NULL;
        meshlod_result result =
            meshlod_make_residency(&residency, &(meshlod_residency_options){.budget = 1 << 26}, &host, NULL);
        if (result == MESHLOD_OK)
            result = meshlod_add_stream(&stream, residency, file, 1 << 24, NULL);
        CHECK_EQUAL(result, allocator.calls < fail_at ? MESHLOD_OK : MESHLOD_ERROR_MEMORY);
        if (stream) {
            meshlod_page_load loads[4];
            uint32_t count;
            stream->priorities[0] = 1;
            CHECK_OK(meshlod_update_residency(&count, loads, 4, residency, 0, 0, &test_message));
            CHECK(count == 4 && allocator.calls < fail_at);
        }
        meshlod_release_residency(residency);
        CHECK_EQUAL(allocator.live_bytes, 0);
        if (result == MESHLOD_OK)
            break;
    }
}
