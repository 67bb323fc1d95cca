// A pool of many meshes, under an engine that has frames in flight and knows the buffer only by the uploads.
#include "../src/api/pool.h"
#include "support/hosts.h"
#include "support/random.h"
#include "support/saved.h"
#include "support/test.h"

enum {
    PAGE_SIZE = 4096,
    FILES = 6,
    SMALL = 1, // the file that has one page after its header, and a short one
    MESHES = 24,
    MOST_LOADS = 16,
    MOST_PENDING = 1024
};

typedef struct asset {
    meshlod_bytes bytes;
    meshlod_file file;
} asset;

// From a few meshlets to some dozen pages, in every encoding.
static const asset* get_asset(uint32_t index) {
    static asset assets[FILES];
    asset* made = &assets[index % FILES];
    if (!made->bytes.data) {
        static const uint32_t triangles[FILES] = {60, 70, 300, 500, 1500, 5000};
        static const uint32_t encodings[FILES] = {0, 2, 2, 3, 1, 2};
        meshlod_hierarchy built = build_and_free(make_ring(triangles[index % FILES], index), MESHLOD_PRESET_FAST, 24);
        made->bytes = save_as(&built, encodings[index % FILES], PAGE_SIZE, false);
        CHECK_OK(meshlod_open(&made->file, made->bytes.data, made->bytes.size, NULL, &test_message));
        meshlod_release_hierarchy(&built);
    }
    return made;
}

typedef struct pending_load {
    meshlod_page_load load;
    const asset* source;
} pending_load;

typedef struct engine {
    meshlod_pool* pool;
    uint32_t* words;
    uint64_t* read_until; // for each 64 bytes: the frames below this may read them
    uint64_t frame, ended_frames;
    uint32_t frames_in_flight, end_percent, fail_percent;
    pending_load pending[MOST_PENDING];
    uint32_t pending_count, loads_listed;
    rng random;
} engine;

static engine* start_engine(meshlod_pool_options options) {
    engine* e = allocate_zeroed(1, sizeof(engine));
    options.page_size = PAGE_SIZE;
    options.pinned_size = options.pinned_size ? options.pinned_size : 1 << 20;
    options.max_meshes = options.max_meshes ? options.max_meshes : 4 * MESHES;
    CHECK_OK(meshlod_make_pool(&e->pool, &options, NULL, &test_message));
    e->words = memset(allocate_zeroed(e->pool->size, 1), 0xcd, e->pool->size);
    e->read_until = allocate_zeroed(e->pool->size / 64, sizeof(uint64_t));
    e->end_percent = 100;
    return e;
}

static void stop_engine(engine* e) {
    meshlod_release_pool(e->pool);
    free(e->read_until);
    free(e->words);
    free(e);
}

static uint32_t add_mesh(engine* e, uint32_t index) {
    uint32_t mesh;
    CHECK_OK(meshlod_add_pool_mesh(&mesh, e->pool, &get_asset(index)->file, (void*)get_asset(index), &test_message));
    return mesh;
}

static void check_unread(const engine* e, uint64_t offset, uint64_t size) {
    CHECK(offset % 4 == 0 && offset + size <= e->pool->size);
    for (uint64_t at = offset / 64; at * 64 < offset + size; ++at)
        CHECK_AT_MOST(e->read_until[at], e->ended_frames);
}

static void mark_read(engine* e, uint32_t address, uint64_t size) {
    for (uint64_t at = address / 16; at * 64 < address * 4ull + size; ++at)
        e->read_until[at] = e->frame + 1;
}

static void end_some_loads(engine* e) {
    for (uint32_t i = e->pending_count; i-- > 0;) {
        if (random_below(&e->random, 100) >= e->end_percent)
            continue;
        pending_load pending = e->pending[i];
        e->pending[i] = e->pending[--e->pending_count];
        meshlod_page page = pending.source->file.pages[pending.load.page];
        CHECK_OK(meshlod_decode_page(e->words + pending.load.address, page.decoded_size, &pending.source->file,
                                     pending.load.page, pending.source->bytes.data + page.offset, page.stored_size,
                                     &test_message));
        CHECK_OK(meshlod_end_pool_load(e->pool, &pending.load, random_below(&e->random, 100) >= e->fail_percent,
                                       &test_message));
    }
}

static bool is_in_a_table(const engine* e, const meshlod_upload* upload) {
    for (uint32_t mesh = 0; mesh < 4 * MESHES; ++mesh) {
        const meshlod_stream* stream = meshlod_get_pool_stream(e->pool, mesh);
        if (stream && (uintptr_t)upload->data - (uintptr_t)stream->table < stream->table_count * sizeof(uint32_t))
            return true;
    }
    return false;
}

// A place is spoilt as soon as it is handed out, as a copy that is under way would leave it.
static void update(engine* e) {
    end_some_loads(e);
    ++e->frame;
    e->ended_frames = e->frame > e->frames_in_flight ? e->frame - e->frames_in_flight : 0;
    meshlod_page_load loads[MOST_LOADS];
    uint32_t count;
    CHECK_OK(meshlod_update_pool(&count, loads, MOST_LOADS, e->pool, e->frame, e->ended_frames, &test_message));
    for (const meshlod_upload* upload = e->pool->uploads; upload && upload < e->pool->uploads + e->pool->upload_count;
         ++upload) {
        if (!is_in_a_table(e, upload))
            check_unread(e, upload->offset, upload->size);
        memcpy(e->words + upload->offset / 4, upload->data, upload->size);
    }
    for (uint32_t i = 0; i < count; ++i, ++e->loads_listed) {
        const asset* source = loads[i].stream->user;
        uint32_t size = source->file.pages[loads[i].page].decoded_size;
        check_unread(e, loads[i].address * 4ull, size);
        memset(e->words + loads[i].address, 0xff, size);
        CHECK(e->pending_count < MOST_PENDING);
        e->pending[e->pending_count++] = (pending_load){loads[i], source};
    }
}

// The buffer must hold all that the shaders would read of the mesh.
static void check_mesh(engine* e, uint32_t mesh) {
    const meshlod_stream* stream = meshlod_get_pool_stream(e->pool, mesh);
    const meshlod_file* file = stream->file;
    meshlod_pool_mesh record;
    memcpy(&record, e->words + mesh * MESHLOD_POOL_MESH_WORDS, sizeof(record));
    mark_read(e, mesh * MESHLOD_POOL_MESH_WORDS, sizeof(record));
    mark_read(e, record.nodes, (record.table + stream->table_count - record.nodes) * 4ull);
    CHECK(memcmp(e->words + record.nodes, file->outline.nodes, file->outline.node_count * sizeof(meshlod_node)) == 0);
    CHECK(memcmp(e->words + record.groups, file->outline.groups, record.group_count * sizeof(meshlod_group)) == 0);
    CHECK(memcmp(e->words + record.table, stream->table, stream->table_count * sizeof(uint32_t)) == 0);
    for (uint32_t p = 0; p < file->page_count; ++p) {
        uint32_t address = stream->table[record.group_count + p];
        if (address == MESHLOD_NONE)
            continue;
        const meshlod_page* page = &file->pages[p];
        mark_read(e, address, page->decoded_size);
        CHECK_EQUAL(e->words[address + MESHLOD_PAGE_FIRST_MESHLET], page->first_meshlet);
        const uint8_t* stored = ((const asset*)stream->user)->bytes.data + page->offset;
        CHECK(file->encoding & MESHLOD_ENCODING_COMPRESSED ||
              memcmp(e->words + address, stored, page->stored_size) == 0);
    }
}

// Returns the triangles of the cut.
static uint32_t draw(engine* e, uint32_t mesh, float threshold) {
    meshlod_view view;
    meshlod_cut cut;
    check_mesh(e, mesh);
    CHECK_OK(meshlod_make_point_view(&view, (float[]){0, 3, 0}, 60, 1080,
                                     &(meshlod_view_options){.threshold = threshold}, &test_message));
    CHECK_OK(meshlod_select_resident(&cut, NULL, 0, meshlod_get_pool_stream(e->pool, mesh), e->words, &view, NULL, NULL,
                                     &test_message));
    return cut.triangle_count;
}

static bool draw_finest(engine* e, const uint32_t* meshes, uint32_t count, uint32_t frames) {
    bool full = false;
    while (frames-- > 0) {
        update(e);
        full = true;
        for (uint32_t i = 0; i < count; ++i)
            full &= draw(e, meshes[i], 1e-5f) ==
                    meshlod_get_pool_stream(e->pool, meshes[i])->file->outline.levels[0].triangle_count;
    }
    return full;
}

TEST(meshes_come_and_go_and_nothing_that_a_frame_may_read_is_overwritten) {
    for (uint32_t seed = 0; seed < 12; ++seed) {
        describe_case("seed %u", seed);
        uint32_t slots = seed % 3 ? 4 + 6 * seed : 600, meshes[MESHES];
        engine* e = start_engine((meshlod_pool_options){.budget = (uint64_t)slots * PAGE_SIZE});
        e->random.state = seed;
        e->frames_in_flight = seed % 4;
        e->end_percent = 50;
        e->fail_percent = 10;
        for (uint32_t i = 0; i < MESHES; ++i)
            meshes[i] = add_mesh(e, i);
        for (uint32_t frame = 0; frame < 60; ++frame) {
            uint32_t replaced = random_below(&e->random, MESHES);
            meshlod_remove_pool_mesh(e->pool, meshes[replaced]);
            meshes[replaced] = add_mesh(e, random_below(&e->random, FILES));
            update(e);
            for (uint32_t i = 0; i < MESHES; ++i)
                if ((i + frame / 8) % 3)
                    draw(e, meshes[i], exp2f((float)((i + frame / 5) % 9)));
            CHECK_AT_MOST(e->pool->budget_used, slots * PAGE_SIZE);
        }
        e->end_percent = 100;
        e->fail_percent = 0;
        CHECK_EQUAL(draw_finest(e, meshes, MESHES, 45), seed % 3 == 0);
        uint32_t listed = e->loads_listed;
        draw_finest(e, meshes, MESHES, 6);
        CHECK_EQUAL(e->loads_listed, listed);
        CHECK(seed % 3 == 0 || e->pool->budget_used > (uint64_t)slots * PAGE_SIZE * 4 / 5);
        stop_engine(e);
    }
}

TEST(small_pages_share_slots_and_give_way_to_large_ones) {
    const meshlod_file* file = &get_asset(SMALL)->file;
    uint32_t meshes[MESHES], to_a_slot = PAGE_SIZE / file->pages[file->page_count - 1].decoded_size;
    uint32_t slots = MESHES * (file->page_count - file->header_page_count - 1) + (MESHES + to_a_slot - 1) / to_a_slot;
    CHECK_AT_LEAST(to_a_slot, 2);
    engine* e = start_engine((meshlod_pool_options){.budget = (uint64_t)slots * PAGE_SIZE});
    e->frames_in_flight = 2;
    for (uint32_t i = 0; i < MESHES; ++i)
        meshes[i] = add_mesh(e, SMALL);
    CHECK(draw_finest(e, meshes, MESHES, 12));
    CHECK_AT_MOST(get_asset(3)->file.page_count, slots);
    uint32_t large = add_mesh(e, 3);
    CHECK(draw_finest(e, &large, 1, 20));
    stop_engine(e);
}

TEST(a_packed_files_decoded_size_is_enough_to_hold_it_fully) {
    const meshlod_file* file = &get_asset(5)->file;
    uint64_t pages = file->sizes.decoded - file->sizes.pinned - sizeof(meshlod_pool_mesh);
    engine* e = start_engine(
        (meshlod_pool_options){.budget = pages + PAGE_SIZE - 1, .pinned_size = file->sizes.pinned, .max_meshes = 1});
    uint32_t mesh = add_mesh(e, 5);
    CHECK(draw_finest(e, &mesh, 1, 12));
    CHECK_AT_MOST(e->pool->pinned_used + e->pool->budget_used, file->sizes.decoded);
    CHECK_AT_MOST(e->pool->size, file->sizes.decoded + PAGE_SIZE);
    update(e);
    update(e);
    CHECK(e->pool->upload_count == 0 && e->pool->wanted_pages == 0 && e->pool->resident_pages > 0);
    stop_engine(e);
}

TEST(a_full_pool_names_the_option_and_has_room_again_once_frames_have_ended) {
    const meshlod_file *file = &get_asset(2)->file, *larger = &get_asset(5)->file;
    engine* e =
        start_engine((meshlod_pool_options){.budget = 1, .pinned_size = 2 * file->sizes.pinned, .max_meshes = 2});
    e->frames_in_flight = 1;
    uint32_t first = add_mesh(e, 2), mesh;
    CHECK_FAILS(meshlod_add_pool_mesh(&mesh, e->pool, larger, NULL, &test_message), MESHLOD_ERROR_CAPACITY,
                "pinned_size");
    CHECK(first == 0 && mesh == MESHLOD_NONE && add_mesh(e, 2) == 1);
    meshlod_remove_pool_mesh(e->pool, first);
    update(e);
    CHECK_FAILS(meshlod_add_pool_mesh(&mesh, e->pool, file, NULL, &test_message), MESHLOD_ERROR_CAPACITY, "max_meshes");
    update(e);
    CHECK_EQUAL(add_mesh(e, 2), first);
    stop_engine(e);

    meshlod_pool* pool;
    CHECK_FAILS(meshlod_make_pool(&pool, &(meshlod_pool_options){.pinned_size = 1ull << 34}, NULL, &test_message),
                MESHLOD_ERROR_LIMIT, "2^32 words");
    CHECK_FAILS(meshlod_make_pool(&pool, &(meshlod_pool_options){.reserved = {1}}, NULL, &test_message),
                MESHLOD_ERROR_ARGUMENT, "reserved");
}

TEST(requests_of_any_content_are_safe_and_too_many_are_reported) {
    engine* e = start_engine((meshlod_pool_options){.budget = 8ull * PAGE_SIZE, .max_requests = 64});
    uint32_t mesh = add_mesh(e, 5), *requests = allocate_zeroed(e->pool->request_size, 1);
    update(e);
    uint32_t table = e->words[offsetof(meshlod_pool_mesh, table) / 4];
    for (uint32_t i = 0; i < e->pool->request_size / 4; ++i)
        requests[i] = i % 3 == 0   ? table + random_below(&e->random, 99) - 9
                      : i % 3 == 1 ? i % 7 - 1
                                   : random_below(&e->random, UINT32_MAX);
    CHECK_FAILS(meshlod_take_pool_requests(e->pool, requests, &test_message), MESHLOD_ERROR_CAPACITY,
                "max_requests is 64");
    CHECK_OK(meshlod_take_pool_requests(e->pool, NULL, &test_message));
    update(e);
    CHECK(e->pool->wanted_pages > 0);
    check_mesh(e, mesh);
    free(requests);
    stop_engine(e);
}

TEST(each_allocation_of_a_pool_may_fail_and_nothing_leaks) {
    for (size_t fail_at = 1;; ++fail_at) {
        test_allocator allocator = {.fail_at = fail_at};
        meshlod_host host = {0};
        use_test_allocator(&host, &allocator);
        meshlod_pool* pool;
        meshlod_result result =
            meshlod_make_pool(&pool, &(meshlod_pool_options){.budget = 1 << 20, .max_meshes = 9}, &host, NULL);
        for (uint32_t i = 0, mesh; i < FILES && result == MESHLOD_OK; ++i)
            result = meshlod_add_pool_mesh(&mesh, pool, &get_asset(i)->file, NULL, NULL);
        meshlod_release_pool(pool);
        CHECK_EQUAL(allocator.live_bytes, 0);
        CHECK_EQUAL(result, allocator.calls < fail_at ? MESHLOD_OK : MESHLOD_ERROR_MEMORY);
        if (result == MESHLOD_OK)
            break;
    }
}

TEST(a_budget_of_0_is_256_mb_and_less_than_a_page_is_none) {
    meshlod_pool *usual, *none;
    CHECK_OK(meshlod_make_pool(&usual, NULL, NULL, &test_message));
    CHECK_OK(meshlod_make_pool(&none, &(meshlod_pool_options){.budget = 1}, NULL, &test_message));
    CHECK_EQUAL(usual->size - none->size, 256 << 20);
    meshlod_release_pool(usual);
    meshlod_release_pool(none);
}

TEST(a_manager_that_expects_floats_refuses_packed_pages) {
    meshlod_residency* residency;
    meshlod_stream* stream;
    CHECK_OK(meshlod_make_residency(&residency, NULL, NULL, &test_message));
    for (uint32_t i = 0; i < FILES; ++i) {
        const meshlod_file* file = &get_asset(i)->file;
        meshlod_result result = meshlod_add_stream(&stream, residency, file, 0, &test_message);
        if (file->vertex_words)
            CHECK_OK(result);
        else
            CHECK_FAILS(result, MESHLOD_ERROR_VERSION, "MESHLOD_RESIDENCY_PACKED_PAGES");
    }
    meshlod_release_residency(residency);
}

TEST(a_manager_with_raised_priorities_lists_just_the_streams_that_changed) {
    meshlod_residency_options options = {.budget = 64ull * PAGE_SIZE,
                                         .page_size = PAGE_SIZE,
                                         .flags = MESHLOD_RESIDENCY_RAISED_PRIORITIES | MESHLOD_RESIDENCY_PACKED_PAGES};
    meshlod_residency* residency;
    meshlod_stream* streams[3];
    meshlod_page_load loads[64];
    uint32_t count;
    CHECK_OK(meshlod_make_residency(&residency, &options, NULL, &test_message));
    for (int i = 0; i < 3; ++i)
        CHECK_OK(meshlod_add_stream(&streams[i], residency, &get_asset(5)->file, 1 << 20, &test_message));
    meshlod_raise_priority(streams[1], 0, 2);
    CHECK_OK(meshlod_update_residency(&count, loads, 64, residency, 0, 0, &test_message));
    CHECK(count > 1 && !meshlod_next_changed_stream(residency, NULL));
    for (uint32_t i = 0; i < count; ++i)
        CHECK_OK(meshlod_end_load(residency, &loads[i], 1, &test_message));
    CHECK_OK(meshlod_update_residency(&count, loads, 64, residency, 0, 0, &test_message));
    CHECK(meshlod_next_changed_stream(residency, NULL) == streams[1] && streams[1]->table[0] != MESHLOD_NONE);
    CHECK(!meshlod_next_changed_stream(residency, streams[1]));
    meshlod_release_residency(residency);
}
