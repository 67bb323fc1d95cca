// Saving, loading, headers and pages.
#include "../src/core/checksum.h"
#include "support/hosts.h"
#include "support/random.h"
#include "support/saved.h"
#include "support/test.h"

enum {
    EXACT = MESHLOD_ENCODING_EXACT,
    COMPRESSED = MESHLOD_ENCODING_COMPRESSED
};

// With attributes, materials, new vertices and many pages.
static meshlod_hierarchy build_sphere(uint32_t triangles) {
    test_mesh mesh = make_sphere(triangles);
    add_materials(&mesh, 3, 1);
    return build_and_free(mesh, MESHLOD_PRESET_DEFAULT, 32);
}

static void check_round_trip(const meshlod_hierarchy* hierarchy, uint32_t page_size, bool keep_sources) {
    meshlod_bytes bytes = save_as(hierarchy, EXACT, page_size, keep_sources);
    uint8_t* unaligned = allocate_zeroed(bytes.size + 1, 1);
    memcpy(unaligned + 1, bytes.data, bytes.size);
    meshlod_hierarchy loaded;
    CHECK_OK(meshlod_load(&loaded, unaligned + 1, bytes.size, NULL, &test_message));
    memset(unaligned, 0xcd, bytes.size + 1);
    CHECK(hash_hierarchy(&loaded) == hash_hierarchy(hierarchy));
    CHECK(memcmp(loaded.vertices.slots, hierarchy->vertices.slots, sizeof(loaded.vertices.slots)) == 0);
    CHECK(loaded.max_meshlet_vertices == hierarchy->max_meshlet_vertices &&
          loaded.max_meshlet_triangles == hierarchy->max_meshlet_triangles);
    free(unaligned);
    meshlod_release_hierarchy(&loaded);
    meshlod_release_bytes(&bytes);
}

// The values are those of the reference library.
TEST(the_checksum_is_xxh64) {
    uint8_t counting[111];
    for (size_t i = 0; i < sizeof(counting); ++i)
        counting[i] = (uint8_t)(i * 7);
    CHECK(ml_checksum("", 0) == 0xef46db3751d8e999u);
    CHECK(ml_checksum("abc", 3) == 0x44bc2cf5ad770999u);
    CHECK(ml_checksum(counting, 32) == 0x91b0cb0931a8c629u);
    CHECK(ml_checksum(counting, sizeof(counting)) == 0xf53ed9f22184bc0cu);
}

TEST(the_exact_encoding_gives_back_every_bit) {
    for (uint32_t seed = 0; seed < 12; ++seed) {
        describe_case("seed %u", seed);
        rng random = {seed};
        uint32_t triangles = 200 + random_below(&random, 5000);
        test_mesh mesh = seed % 3 ? make_messy(triangles, seed) : make_cube(triangles);
        add_materials(&mesh, 1 + random_below(&random, 20), seed);
        meshlod_hierarchy hierarchy = build_and_free(mesh, seed % 2, 16u << random_below(&random, 5));
        check_round_trip(&hierarchy, seed % 4 ? 12288 : 0, random_below(&random, 2));
        meshlod_release_hierarchy(&hierarchy);
    }
}

TEST(vertices_that_no_triangle_uses_come_back_too) {
    test_mesh mesh = make_sphere(80000);
    memmove(mesh.indices, mesh.indices + 3000, 3000 * sizeof(uint32_t));
    mesh.triangle_count = 1000;
    CHECK_AT_LEAST(mesh.vertex_count, 35000); // several blocks of them
    meshlod_hierarchy hierarchy = build_and_free(mesh, MESHLOD_PRESET_DEFAULT, 0);
    hierarchy.vertices.positions[0] = NAN;
    hierarchy.vertices.attributes[1] = -0.0f;
    check_round_trip(&hierarchy, 0, false);
    meshlod_release_hierarchy(&hierarchy);
}

TEST(a_mesh_with_no_triangle_saves_and_loads) {
    meshlod_hierarchy hierarchies[2] = {{0}, build_and_free(allocate_mesh(5, 0), MESHLOD_PRESET_DEFAULT, 0)};
    for (int i = 0; i < 2; ++i) {
        check_round_trip(&hierarchies[i], 0, false);
        meshlod_bytes bytes = save_as(&hierarchies[i], COMPRESSED, 0, false);
        meshlod_release_hierarchy(&hierarchies[i]);
        CHECK_OK(meshlod_load(&hierarchies[i], bytes.data, bytes.size, NULL, &test_message));
        CHECK_EQUAL(hierarchies[i].meshlet_count, 0);
        meshlod_release_hierarchy(&hierarchies[i]);
        meshlod_release_bytes(&bytes);
    }
}

TEST(bytes_and_hierarchies_do_not_depend_on_threads_or_their_order) {
    meshlod_hierarchy hierarchy = build_and_free(make_sphere(40000), MESHLOD_PRESET_FAST, 64);
    for (uint32_t encoding = EXACT; encoding <= MESHLOD_ENCODING_PACKED_COMPRESSED; ++encoding) {
        uint64_t order = 5, saved[4], loaded[4];
        meshlod_host hosts[4] = {{.thread_count = 1}, {.thread_count = 2}, {.thread_count = 7}, {0}};
        use_shuffled_order(&hosts[3], &order);
        for (int i = 0; i < 4; ++i) {
            meshlod_save_options options = {.encoding = encoding, .page_size = 4096};
            meshlod_bytes bytes;
            meshlod_hierarchy copy;
            CHECK_OK(meshlod_save(&bytes, &hierarchy, &options, &hosts[i], &test_message));
            CHECK_OK(meshlod_load(&copy, bytes.data, bytes.size, &hosts[i], &test_message));
            saved[i] = hash_bytes(HASH_START, bytes.data, bytes.size);
            loaded[i] = hash_hierarchy(&copy);
            CHECK(saved[i] == saved[0] && loaded[i] == loaded[0]);
            meshlod_release_hierarchy(&copy);
            meshlod_release_bytes(&bytes);
        }
    }
    meshlod_release_hierarchy(&hierarchy);
}

static void check_no_cut_is_taken(const meshlod_hierarchy* outline) {
    meshlod_view view;
    meshlod_cut cut;
    uint32_t indices[MESHLOD_MAX_MESHLET_TRIANGLES * 3], meshlet = 0;
    meshlod_message* message = &test_message;
    CHECK_OK(meshlod_make_point_view(&view, (float[3]){0}, 60, 1080, NULL, message));
    CHECK_FAILS(meshlod_select(&cut, NULL, 0, outline, &view, NULL, NULL, message), MESHLOD_ERROR_ARGUMENT, "outline");
    CHECK_FAILS(meshlod_cut_by_error(&cut, NULL, 0, outline, 0, message), MESHLOD_ERROR_ARGUMENT, "outline");
    CHECK_FAILS(meshlod_cut_by_level(&cut, NULL, 0, outline, 0, message), MESHLOD_ERROR_ARGUMENT, "outline");
    CHECK_FAILS(meshlod_cut_by_triangles(&cut, NULL, 0, outline, 999, message), MESHLOD_ERROR_ARGUMENT, "outline");
    CHECK_FAILS(meshlod_write_indices(indices, NULL, MESHLOD_MAX_MESHLET_TRIANGLES, outline, &meshlet, 1, message),
                MESHLOD_ERROR_ARGUMENT, "outline");
}

TEST(the_header_opens_alone_and_holds_the_root) {
    meshlod_hierarchy hierarchy = build_and_free(make_ring(100000, 1), MESHLOD_PRESET_FAST, 0);
    meshlod_bytes bytes = save_as(&hierarchy, EXACT, 0, false);
    size_t size;
    CHECK_OK(meshlod_get_header_size(&size, bytes.data, MESHLOD_PREFIX_SIZE, &test_message));
    CHECK_AT_MOST(size, 0.04 * (double)bytes.size);
    uint8_t* header = memcpy(allocate_zeroed(size, 1), bytes.data, size);
    meshlod_file file;
    CHECK_FAILS(meshlod_open(&file, header, size - 1, NULL, &test_message), MESHLOD_ERROR_FILE, "cut short");
    CHECK_OK(meshlod_open(&file, header, size, NULL, &test_message));
    free(header);

    CHECK_EQUAL(file.outline.meshlet_count, hierarchy.meshlet_count);
    CHECK_EQUAL(file.outline.meshlet_triangle_count, hierarchy.meshlet_triangle_count);
    CHECK(memcmp(file.outline.groups, hierarchy.groups, hierarchy.group_count * sizeof(meshlod_group)) == 0);
    CHECK(memcmp(file.outline.nodes, hierarchy.nodes, hierarchy.node_count * sizeof(meshlod_node)) == 0);
    CHECK_EQUAL(file.header_page_count, 1);
    check_no_cut_is_taken(&file.outline);
    CHECK_AT_MOST(file.pages[0].first_meshlet, hierarchy.levels[hierarchy.level_count - 3].first_meshlet);
    CHECK(memcmp(file.header_pages, bytes.data + file.pages[0].offset, file.header_pages_size) == 0);
    CHECK_AT_LEAST(file.sizes.decoded, 0.875 * (file.page_count - 1) * MESHLOD_DEFAULT_PAGE_SIZE);
    meshlod_release_file(&file);
    meshlod_release_bytes(&bytes);
    meshlod_release_hierarchy(&hierarchy);
}

TEST(a_root_larger_than_a_page_is_all_in_the_header) {
    test_mesh mesh = make_ring(6000, 2);
    meshlod_mesh described = describe_mesh(&mesh);
    meshlod_build_options options = {.preset = MESHLOD_PRESET_FAST, .max_levels = 2};
    meshlod_hierarchy hierarchy;
    CHECK_OK(meshlod_build(&hierarchy, &described, &options, NULL, &test_message));
    meshlod_bytes bytes = save_as(&hierarchy, COMPRESSED, 4096, false);
    meshlod_file file;
    CHECK_OK(meshlod_open(&file, bytes.data, bytes.size, NULL, &test_message));
    CHECK_AT_LEAST(file.header_page_count, 5);
    CHECK_AT_MOST(file.pages[file.header_page_count - 1].first_meshlet, hierarchy.levels[1].first_meshlet);
    CHECK(file.pages[file.header_page_count - 2].first_meshlet > hierarchy.levels[1].first_meshlet);
    meshlod_release_file(&file);
    meshlod_release_bytes(&bytes);
    meshlod_release_hierarchy(&hierarchy);
    free_mesh(&mesh);
}

// Reads a meshlet as a shader does.
static void check_page_meshlet(const uint32_t* page, uint32_t index, const meshlod_hierarchy* hierarchy) {
    const meshlod_vertices* vertices = &hierarchy->vertices;
    uint32_t address = meshlod_page_meshlet_address(0, index);
    meshlod_page_meshlet record;
    memcpy(&record, page + address, sizeof(record));
    CHECK_EQUAL(record.index, page[MESHLOD_PAGE_FIRST_MESHLET] + index);
    meshlod_meshlet meshlet = hierarchy->meshlets[record.index];
    for (uint32_t t = 0; t < meshlet.triangle_count; ++t)
        CHECK_EQUAL(page[meshlod_page_triangle_address(address, record, t)],
                    hierarchy->meshlet_triangles[meshlet.first_triangle + t]);
    for (uint32_t v = 0; v < meshlet.vertex_count; ++v) {
        const uint32_t* words = page + meshlod_page_vertex_address(address, record, v);
        size_t vertex = hierarchy->meshlet_vertices[meshlet.first_vertex + v], floats = vertices->attribute_floats;
        CHECK(memcmp(words, vertices->positions + vertex * 3, 12) == 0);
        CHECK(memcmp(words + 3, vertices->attributes + vertex * floats, floats * 4) == 0);
        if (record.vertex_words > 3 + floats)
            CHECK_EQUAL(words[3 + floats],
                        vertex < vertices->source_count ? vertex : vertices->sources[vertex - vertices->source_count]);
    }
    meshlet.first_triangle = record.meshlet.first_triangle;
    meshlet.first_vertex = record.meshlet.first_vertex;
    CHECK(memcmp(&meshlet, &record.meshlet, sizeof(meshlet)) == 0);
}

TEST(each_page_decodes_alone_to_the_meshlets_of_a_whole_load) {
    meshlod_hierarchy hierarchy = build_sphere(4000);
    for (uint32_t kind = 0; kind < 4; ++kind) {
        describe_case("encoding %u, sources %u", kind / 2, kind % 2);
        meshlod_bytes bytes = save_as(&hierarchy, kind / 2, 4096, kind % 2);
        meshlod_hierarchy loaded;
        meshlod_file file;
        CHECK_OK(meshlod_load(&loaded, bytes.data, bytes.size, NULL, &test_message));
        CHECK_OK(meshlod_open(&file, bytes.data, bytes.size, NULL, &test_message));
        CHECK_EQUAL(file.vertex_words, 8 + kind % 2);
        uint32_t next = 0;
        for (uint32_t p = file.page_count; p-- > 0; next += file.pages[p].meshlet_count) {
            meshlod_page page = file.pages[p];
            CHECK(page.first_meshlet == next && page.decoded_size <= 4096 && page.decoded_size % 64 == 0);
            uint8_t* stored = memcpy(allocate_zeroed(page.stored_size, 1), bytes.data + page.offset, page.stored_size);
            uint32_t* words = allocate_zeroed(page.decoded_size, 1);
            CHECK_OK(meshlod_decode_page(words, page.decoded_size, &file, p, stored, page.stored_size, &test_message));
            for (uint32_t i = 0; i < page.meshlet_count; ++i)
                check_page_meshlet(words, i, &loaded);
            free(words);
            free(stored);
        }
        CHECK_EQUAL(next, hierarchy.meshlet_count);
        meshlod_release_file(&file);
        meshlod_release_hierarchy(&loaded);
        meshlod_release_bytes(&bytes);
    }
    meshlod_release_hierarchy(&hierarchy);
}

TEST(the_sizes_say_where_the_bytes_go) {
    meshlod_hierarchy hierarchy = build_sphere(4000);
    for (uint32_t encoding = EXACT; encoding <= COMPRESSED; ++encoding) {
        meshlod_bytes bytes = save_as(&hierarchy, encoding, 0, false);
        meshlod_file file;
        CHECK_OK(meshlod_open(&file, bytes.data, bytes.size, NULL, &test_message));
        meshlod_file_sizes s = file.sizes;
        CHECK_EQUAL(s.groups + s.meshlets + s.triangles + s.vertices + s.numbering + s.other, bytes.size);
        CHECK_EQUAL(s.total, bytes.size);
        CHECK_AT_MOST(s.other, 0.05 * (double)s.total);
        if (encoding == EXACT)
            CHECK(s.triangles == hierarchy.meshlet_triangle_count * 4ull &&
                  s.vertices == hierarchy.meshlet_vertex_count * 32ull && s.numbering > 0);
        else
            CHECK_EQUAL(s.numbering, 0);
        meshlod_release_file(&file);
        meshlod_release_bytes(&bytes);
    }
    meshlod_release_hierarchy(&hierarchy);
}

static void check_refused_options(const meshlod_hierarchy* hierarchy, meshlod_save_options options, const char* text) {
    meshlod_bytes bytes;
    CHECK_FAILS(meshlod_save(&bytes, hierarchy, &options, NULL, &test_message), MESHLOD_ERROR_ARGUMENT, text);
    CHECK(!bytes.data && !bytes.size && !bytes.storage);
}

TEST(saving_names_a_bad_option_or_a_broken_hierarchy) {
    meshlod_hierarchy hierarchy = build_sphere(500);
    check_refused_options(NULL, (meshlod_save_options){0}, "hierarchy is NULL");
    check_refused_options(&hierarchy, (meshlod_save_options){.encoding = 4}, "encoding 4");
    check_refused_options(&hierarchy, (meshlod_save_options){.page_size = 1000}, "multiple of 64");
    check_refused_options(&hierarchy, (meshlod_save_options){.page_size = 256}, "1280 holds any");
    check_refused_options(&hierarchy, (meshlod_save_options){.position_step = NAN}, "position_step");
    check_refused_options(&hierarchy, (meshlod_save_options){.position_step = -1}, "position_step");
    check_refused_options(&hierarchy, (meshlod_save_options){.attribute_bits = {0, 25}}, "attribute_bits[1]");
    check_refused_options(&hierarchy, (meshlod_save_options){.reserved = {[3] = 1}}, "reserved");
    check_round_trip(&hierarchy, 1280, false);

    meshlod_bytes bytes;
    hierarchy.meshlet_vertices[3] = hierarchy.vertices.count;
    CHECK_FAILS(meshlod_save(&bytes, &hierarchy, NULL, NULL, &test_message), MESHLOD_ERROR_INVALID, "meshlet 0");
    meshlod_release_hierarchy(&hierarchy);
}

TEST(decoding_names_a_bad_argument) {
    meshlod_hierarchy hierarchy = build_sphere(500);
    meshlod_bytes bytes = save_as(&hierarchy, COMPRESSED, 4096, false);
    meshlod_file file;
    CHECK_OK(meshlod_open(&file, bytes.data, bytes.size, NULL, &test_message));
    uint32_t words[1025];
    meshlod_page page = file.pages[1];
    const uint8_t* stored = bytes.data + page.offset;
    CHECK_FAILS(meshlod_decode_page(words, page.decoded_size - 1, &file, 1, stored, page.stored_size, &test_message),
                MESHLOD_ERROR_CAPACITY, "there is room for");
    CHECK_FAILS(meshlod_decode_page((char*)words + 2, 4096, &file, 1, stored, page.stored_size, &test_message),
                MESHLOD_ERROR_ARGUMENT, "aligned");
    CHECK_FAILS(meshlod_decode_page(words, 4096, &file, file.page_count, stored, page.stored_size, &test_message),
                MESHLOD_ERROR_ARGUMENT, "past the file's");
    CHECK_FAILS(meshlod_decode_page(words, 4096, &file, 1, stored, page.stored_size - 1, &test_message),
                MESHLOD_ERROR_FILE, "cut short");
    CHECK_FAILS(meshlod_decode_page(words, 4096, &file, 2, stored, bytes.size - (size_t)page.offset, &test_message),
                MESHLOD_ERROR_FILE, "from another file");
    meshlod_release_file(&file);
    meshlod_release_bytes(&bytes);
    meshlod_release_hierarchy(&hierarchy);
}

// Saves, opens and loads, and stops at the first failure, whose output must be empty.
static meshlod_result save_open_and_load(const meshlod_hierarchy* hierarchy, uint32_t kind, const meshlod_host* host) {
    meshlod_save_options options = {.encoding = kind / 2, .page_size = 8192, .keep_sources = kind % 2};
    meshlod_bytes bytes;
    meshlod_file file = {0};
    meshlod_hierarchy loaded = {0};
    meshlod_result result = meshlod_save(&bytes, hierarchy, &options, host, &test_message);
    CHECK((result == MESHLOD_OK) == (bytes.data != NULL));
    if (result == MESHLOD_OK)
        result = meshlod_open(&file, bytes.data, bytes.size, host, &test_message);
    CHECK((result == MESHLOD_OK) == (file.pages != NULL));
    if (result == MESHLOD_OK)
        result = meshlod_load(&loaded, bytes.data, bytes.size, host, &test_message);
    CHECK((result == MESHLOD_OK) == (loaded.meshlets != NULL));
    meshlod_release_hierarchy(&loaded);
    meshlod_release_file(&file);
    meshlod_release_bytes(&bytes);
    return result;
}

TEST(each_allocation_may_fail_and_nothing_leaks) {
    meshlod_hierarchy hierarchy = build_sphere(1500);
    for (uint32_t kind = 0; kind < 8; ++kind) {
        for (size_t fail_at = 1;; ++fail_at) {
            describe_case("kind %u, allocation %zu", kind, fail_at);
            test_allocator allocator = {.fail_at = fail_at};
            meshlod_host host = {.thread_count = 1};
            use_test_allocator(&host, &allocator);
            meshlod_result result = save_open_and_load(&hierarchy, kind, &host);
            CHECK_EQUAL(allocator.live_bytes, 0);
            CHECK_EQUAL(result, allocator.calls < fail_at ? MESHLOD_OK : MESHLOD_ERROR_MEMORY);
            if (result == MESHLOD_OK)
                break;
        }
    }
    meshlod_release_hierarchy(&hierarchy);
}

TEST(each_report_of_progress_may_cancel) {
    meshlod_hierarchy hierarchy = build_sphere(1500);
    for (uint32_t kind = 0; kind < 8; ++kind) {
        for (size_t cancel_at = 1;; ++cancel_at) {
            test_allocator allocator = {0};
            test_progress progress = {.cancel_at = cancel_at};
            meshlod_host host = {0};
            use_test_allocator(&host, &allocator);
            use_test_progress(&host, &progress);
            meshlod_result result = save_open_and_load(&hierarchy, kind, &host);
            CHECK_EQUAL(allocator.live_bytes, 0);
            CHECK_EQUAL(result, progress.calls < cancel_at ? MESHLOD_OK : MESHLOD_ERROR_CANCELLED);
            if (result == MESHLOD_OK) {
                CHECK(cancel_at > 4 && progress.last == 1);
                break;
            }
        }
    }
    meshlod_release_hierarchy(&hierarchy);
}
