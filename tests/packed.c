// Packed pages, the accessors, and what files carry for the engine: keys, an origin, its own bytes, and chains.
#include "../src/api/geometry.h"
#include "support/hosts.h"
#include "support/pinned.h"
#include "support/saved.h"
#include "support/test.h"

#define KEY_SIZE 7 // not whole words

typedef struct opened {
    meshlod_bytes bytes;
    meshlod_file file;
} opened;

static opened save_and_open(const meshlod_hierarchy* hierarchy, meshlod_save_options options) {
    opened made;
    CHECK_OK(meshlod_save(&made.bytes, hierarchy, &options, NULL, &test_message));
    CHECK_OK(meshlod_open(&made.file, made.bytes.data, made.bytes.size, NULL, &test_message));
    return made;
}

static void release_opened(opened* saved) {
    meshlod_release_file(&saved->file);
    meshlod_release_bytes(&saved->bytes);
}

static uint32_t* decode(const opened* saved, uint32_t p) {
    meshlod_page page = saved->file.pages[p];
    uint32_t* words = allocate_zeroed(page.decoded_size, 1);
    CHECK_OK(meshlod_decode_page(words, page.decoded_size, &saved->file, p, saved->bytes.data + page.offset,
                                 page.stored_size, &test_message));
    return words;
}

// Like joints and weights: some bytes follow the position, and one is noise. The caller frees them.
static uint8_t* add_keys(meshlod_mesh* described, const test_mesh* mesh) {
    uint8_t* keys = allocate_zeroed(mesh->vertex_count, KEY_SIZE + 2);
    for (uint32_t v = 0; v < mesh->vertex_count; ++v) {
        meshlod_float3 at = mesh->positions[v];
        const uint8_t key[KEY_SIZE] = {(uint8_t)(at.x * 2 + 8),
                                       255,
                                       0,
                                       (uint8_t)(at.y * 100 + 128),
                                       (uint8_t)hash_bytes(HASH_START, &at, sizeof(at)),
                                       1,
                                       200};
        memcpy(keys + v * (KEY_SIZE + 2), key, KEY_SIZE);
        keys[v * (KEY_SIZE + 2) + KEY_SIZE] = 0xff; // not the mesh's
    }
    described->keys = keys;
    described->key_size = KEY_SIZE;
    described->key_stride = KEY_SIZE + 2;
    described->keep_keys = 1;
    return keys;
}

static void check_keys(const meshlod_vertices* vertices, const uint8_t* keys) {
    CHECK(vertices->key_size == KEY_SIZE && vertices->count > vertices->source_count);
    for (uint32_t v = 0; v < vertices->count; ++v) {
        uint32_t source = v < vertices->source_count ? v : vertices->sources[v - vertices->source_count],
                 words[2] = {0};
        memcpy(words, keys + source * (KEY_SIZE + 2), KEY_SIZE);
        CHECK(memcmp(words, vertices->keys + v * 2, sizeof(words)) == 0);
    }
}

static void check_same_geometry(meshlod_geometry page, meshlod_geometry arrays, const meshlod_vertices* vertices) {
    CHECK(page.vertex_count == arrays.vertex_count && page.triangle_count == arrays.triangle_count);
    for (uint32_t t = 0; t < page.triangle_count; ++t) {
        meshlod_corners a = meshlod_get_corners(page, t), b = meshlod_get_corners(arrays, t);
        CHECK(memcmp(&a, &b, sizeof(a)) == 0);
    }
    uint32_t keys = meshlod_find_keys(vertices);
    for (uint32_t v = 0; v < page.vertex_count; ++v) {
        meshlod_float3 a = meshlod_get_position(page, v), b = meshlod_get_position(arrays, v);
        CHECK(memcmp(&a, &b, sizeof(a)) == 0);
        for (uint32_t i = 0; i <= vertices->attribute_count; ++i) {
            uint32_t handle = meshlod_get_attribute_handle(vertices, i);
            meshlod_float4 c = meshlod_get_attribute(page, v, handle), d = meshlod_get_attribute(arrays, v, handle);
            CHECK(memcmp(&c, &d, sizeof(c)) == 0);
        }
        for (uint32_t word = 0; word < 2; ++word)
            CHECK_EQUAL(meshlod_get_key(page, v, keys, word), meshlod_get_key(arrays, v, keys, word));
    }
}

static void check_pages_against(const opened* saved, const meshlod_hierarchy* loaded) {
    for (uint32_t p = 0; p < saved->file.page_count; ++p) {
        uint32_t* words = decode(saved, p);
        for (uint32_t i = 0; i < saved->file.pages[p].meshlet_count; ++i) {
            uint32_t m = saved->file.pages[p].first_meshlet + i;
            meshlod_geometry page = meshlod_get_page_geometry(words, meshlod_page_meshlet_address(0, i));
            check_same_geometry(page, meshlod_get_hierarchy_geometry(loaded, m), &saved->file.outline.vertices);
            for (uint32_t v = 0; saved->file.has_sources && v < page.vertex_count; ++v)
                CHECK_EQUAL(meshlod_get_source(page, v),
                            source_of(loaded, loaded->meshlet_vertices[loaded->meshlets[m].first_vertex + v]));
        }
        free(words);
    }
}

TEST(keys_reach_every_kind_of_page_untouched_and_the_accessors_agree_on_all) {
    test_mesh sphere = make_sphere(2500);
    meshlod_mesh mesh = describe_mesh(&sphere);
    uint8_t* keys = add_keys(&mesh, &sphere);
    meshlod_hierarchy hierarchy = build_valid(&mesh, NULL), loaded;
    check_keys(&hierarchy.vertices, keys);
    for (uint32_t kind = 0; kind < 8; ++kind) {
        describe_case("encoding %u, sources %u", kind / 2, kind % 2);
        opened saved = save_and_open(
            &hierarchy, (meshlod_save_options){.encoding = kind / 2, .page_size = 8192, .keep_sources = kind % 2});
        CHECK_OK(meshlod_load(&loaded, saved.bytes.data, saved.bytes.size, NULL, &test_message));
        check_pages_against(&saved, &loaded);
        if (kind % 2)
            check_keys(&loaded.vertices, keys);
        meshlod_release_hierarchy(&loaded);
        release_opened(&saved);
    }
    meshlod_release_hierarchy(&hierarchy);
    mesh.key_size = mesh.key_stride = MESHLOD_MAX_KEY_SIZE + 1;
    CHECK_FAILS(meshlod_build(&hierarchy, &mesh, NULL, NULL, &test_message), MESHLOD_ERROR_LIMIT, "cannot be kept");
    free(keys);
    free_mesh(&sphere);
}

TEST(the_accessors_read_a_hierarchys_own_arrays_and_zeros_for_what_it_lacks) {
    meshlod_hierarchy hierarchy = build_and_free(make_sphere(600), MESHLOD_PRESET_FAST, 32);
    const meshlod_meshlet* meshlet = &hierarchy.meshlets[3];
    meshlod_geometry geometry = meshlod_get_hierarchy_geometry(&hierarchy, 3);
    meshlod_corners corners = meshlod_get_corners(geometry, 2);
    CHECK_EQUAL(corners.x | corners.y << 8 | corners.z << 16, hierarchy.meshlet_triangles[meshlet->first_triangle + 2]);
    uint32_t vertex = hierarchy.meshlet_vertices[meshlet->first_vertex + 5];
    CHECK_EQUAL(meshlod_get_position(geometry, 5).z, position_of(&hierarchy, vertex).z);
    meshlod_float4 uv =
        meshlod_get_attribute(geometry, 5, meshlod_find_attribute(&hierarchy.vertices, MESHLOD_ATTRIBUTE_UV, 0));
    CHECK(memcmp(&uv, attribute_of(&hierarchy, vertex, 1), 8) == 0 && uv.z == 0 && uv.w == 0);
    CHECK_EQUAL(meshlod_find_attribute(&hierarchy.vertices, MESHLOD_ATTRIBUTE_UV, 1), 0);
    CHECK_EQUAL(meshlod_get_attribute(geometry, 5, 0).x, 0);
    CHECK_EQUAL(meshlod_get_key(geometry, 5, meshlod_find_keys(&hierarchy.vertices), 0), 0);
    meshlod_release_hierarchy(&hierarchy);
}

static test_mesh make_shape(uint32_t seed) {
    test_mesh mesh = seed % 4 == 0   ? make_cube(3000)
                     : seed % 4 == 1 ? make_messy(3000, seed)
                     : seed % 4 == 2 ? make_leaves(2000, seed)
                                     : make_ring(2000, seed);
    if (seed % 4 == 3) {
        unweld_mesh(&mesh);
        add_normals(&mesh);
    }
    return mesh;
}

TEST(the_compressed_form_decodes_to_the_stored_packed_page_and_is_the_smallest_file) {
    for (uint32_t seed = 0; seed < 8; ++seed) {
        describe_case("seed %u", seed);
        meshlod_hierarchy hierarchy = build_and_free(make_shape(seed), MESHLOD_PRESET_FAST, seed < 4 ? 0 : 256);
        opened files[4];
        for (uint32_t encoding = 1; encoding < 4; ++encoding)
            files[encoding] = save_and_open(&hierarchy, (meshlod_save_options){.encoding = encoding});
        const opened *packed = &files[MESHLOD_ENCODING_PACKED], *both = &files[MESHLOD_ENCODING_PACKED_COMPRESSED];
        CHECK_EQUAL(packed->file.page_count, both->file.page_count);
        for (uint32_t p = 0; p < packed->file.page_count; ++p) {
            meshlod_page page = packed->file.pages[p];
            uint32_t* words = decode(both, p);
            CHECK(page.stored_size == page.decoded_size && page.decoded_size == both->file.pages[p].decoded_size);
            CHECK(memcmp(words, packed->bytes.data + page.offset, page.stored_size) == 0);
            free(words);
        }
        CHECK_AT_MOST(both->bytes.size, files[MESHLOD_ENCODING_COMPRESSED].bytes.size);
        for (uint32_t encoding = 1; encoding < 4; ++encoding)
            release_opened(&files[encoding]);
        meshlod_release_hierarchy(&hierarchy);
    }
}

TEST(a_rough_bare_mesh_takes_under_7_bytes_a_stored_triangle_and_a_small_header) {
    meshlod_hierarchy hierarchy = build_and_free(make_ring(40000, 1), MESHLOD_PRESET_FAST, 0);
    opened saved = save_and_open(&hierarchy, (meshlod_save_options){.encoding = MESHLOD_ENCODING_PACKED});
    CHECK_AT_MOST((double)saved.file.sizes.decoded / hierarchy.meshlet_triangle_count, 7);
    CHECK_AT_MOST(saved.file.header_pages_size, MESHLOD_DEFAULT_PAGE_SIZE / 8.0);
    release_opened(&saved);
    meshlod_release_hierarchy(&hierarchy);
}

TEST(thin_parts_get_a_finer_grid_than_a_smooth_surface) {
    float steps[2];
    for (int thin = 0; thin < 2; ++thin) {
        test_mesh mesh = make_sphere(2000);
        for (uint32_t v = 0; thin && v < mesh.vertex_count; ++v)
            mesh.positions[v] =
                (meshlod_float3){mesh.positions[v].x, mesh.positions[v].y / 500, mesh.positions[v].z / 500};
        meshlod_hierarchy hierarchy = build_and_free(mesh, MESHLOD_PRESET_FAST, 0);
        opened saved = save_and_open(&hierarchy, (meshlod_save_options){.encoding = MESHLOD_ENCODING_PACKED});
        steps[thin] = saved.file.position_step;
        release_opened(&saved);
        meshlod_release_hierarchy(&hierarchy);
    }
    CHECK_AT_MOST(steps[1], steps[0] / 8);
}

TEST(a_stored_page_is_checked_in_place_and_a_compressed_one_is_not) {
    meshlod_hierarchy hierarchy = build_and_free(make_sphere(2000), MESHLOD_PRESET_FAST, 0);
    for (uint32_t encoding = 0; encoding < 4; ++encoding) {
        opened saved = save_and_open(&hierarchy, (meshlod_save_options){.encoding = encoding, .page_size = 8192});
        meshlod_page page = saved.file.pages[1];
        uint8_t* words = memcpy(allocate_zeroed(8192, 1), saved.bytes.data + page.offset, page.stored_size);
        CHECK_EQUAL(meshlod_decode_page(words, 8192, &saved.file, 1, words, page.stored_size, NULL),
                    encoding & MESHLOD_ENCODING_COMPRESSED ? MESHLOD_ERROR_ARGUMENT : MESHLOD_OK);
        CHECK(memcmp(words, saved.bytes.data + page.offset, page.stored_size) == 0);
        free(words);
        release_opened(&saved);
    }
    meshlod_release_hierarchy(&hierarchy);
}

TEST(a_file_carries_an_origin_and_the_callers_bytes_only_when_there_are_some) {
    meshlod_hierarchy hierarchy = build_and_free(make_sphere(300), MESHLOD_PRESET_FAST, 0), loaded;
    opened plain = save_and_open(&hierarchy, (meshlod_save_options){0});
    CHECK(!plain.file.user_data && read_u32(plain.bytes.data + PREFIX_CHUNK_COUNT) == 11);
    hierarchy.origin[2] = 6378137.125;
    opened saved = save_and_open(&hierarchy, (meshlod_save_options){.user_data = "oak\0bark", .user_size = 9});
    CHECK(saved.file.user_size == 9 && memcmp(saved.file.user_data, "oak\0bark", 9) == 0);
    CHECK_OK(meshlod_load(&loaded, saved.bytes.data, saved.bytes.size, NULL, &test_message));
    CHECK(loaded.origin[0] == 0 && loaded.origin[2] == 6378137.125);
    meshlod_bytes bytes;
    CHECK_FAILS(meshlod_save(&bytes, &hierarchy, &(meshlod_save_options){.user_size = 1}, NULL, &test_message),
                MESHLOD_ERROR_ARGUMENT, "user_data is NULL");
    meshlod_release_hierarchy(&loaded);
    release_opened(&saved);
    release_opened(&plain);
    meshlod_release_hierarchy(&hierarchy);
}

TEST(a_saved_chain_gives_back_every_bit_and_is_told_from_a_hierarchy) {
    test_mesh sphere = make_sphere(1500);
    add_materials(&sphere, 3, 1);
    meshlod_mesh mesh = describe_mesh(&sphere);
    uint8_t* keys = add_keys(&mesh, &sphere);
    meshlod_chain chain, loaded;
    meshlod_bytes bytes;
    CHECK_OK(meshlod_build_chain(&chain, &mesh, NULL, NULL, &test_message));
    CHECK_OK(meshlod_save_chain(&bytes, &chain, &(meshlod_save_options){.user_data = "abc", .user_size = 3}, NULL,
                                &test_message));
    CHECK_OK(meshlod_load_chain(&loaded, bytes.data, bytes.size, NULL, &test_message));
    CHECK(chain.level_count > 2 && hash_chain(&loaded) == hash_chain(&chain));
    CHECK(loaded.user_size == 3 && memcmp(loaded.user_data, "abc", 3) == 0);
    check_keys(&loaded.vertices, keys);
    meshlod_release_chain(&loaded);

    meshlod_hierarchy hierarchy;
    CHECK_FAILS(meshlod_load(&hierarchy, bytes.data, bytes.size, NULL, &test_message), MESHLOD_ERROR_FILE,
                "meshlod_load_chain");
    CHECK_FAILS(meshlod_load_chain(&loaded, bytes.data, bytes.size - 1, NULL, &test_message), MESHLOD_ERROR_FILE,
                "cut short");
    meshlod_release_bytes(&bytes);
    hierarchy = build_and_free(make_sphere(100), MESHLOD_PRESET_FAST, 0);
    bytes = save_as(&hierarchy, MESHLOD_ENCODING_EXACT, 0, false);
    CHECK_FAILS(meshlod_load_chain(&loaded, bytes.data, bytes.size, NULL, &test_message), MESHLOD_ERROR_FILE,
                "no chain");
    meshlod_release_bytes(&bytes);
    chain.indices[4] = chain.vertices.count;
    CHECK_FAILS(meshlod_save_chain(&bytes, &chain, NULL, NULL, &test_message), MESHLOD_ERROR_INVALID, "triangle 1");
    meshlod_release_hierarchy(&hierarchy);
    meshlod_release_chain(&chain);
    free(keys);
    free_mesh(&sphere);
}
