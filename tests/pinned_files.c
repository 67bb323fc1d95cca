// Files that release 1.0 wrote, from generated meshes. Every release must decode them to the same bytes, so neither
// they nor the hashes here ever change. A new version of the format adds files of its own.
#include <stdio.h>

#include "support/hosts.h"
#include "support/saved.h"
#include "support/test.h"

typedef struct pinned_file {
    const char* name;
    uint32_t source_triangles, attributes;
    uint64_t stored, loaded, paged; // hashes of the file, of its hierarchy and of its decoded pages
} pinned_file;

static uint64_t hash_pages(const uint8_t* data, size_t size) {
    meshlod_file file;
    CHECK_OK(meshlod_open(&file, data, size, NULL, &test_message));
    CHECK(file.version == 1 && file.page_count > file.header_page_count);
    uint8_t* decoded = allocate_zeroed(file.page_size, 1);
    uint64_t hash = hash_bytes(HASH_START, file.header_pages, file.header_pages_size);
    for (uint32_t p = file.header_page_count; p < file.page_count; ++p) {
        meshlod_page page = file.pages[p];
        memset(decoded, 0xcd, file.page_size);
        CHECK_OK(meshlod_decode_page(decoded, file.page_size, &file, p, data + page.offset, page.stored_size,
                                     &test_message));
        hash = hash_bytes(hash, decoded, page.decoded_size);
    }
    free(decoded);
    meshlod_release_file(&file);
    return hash;
}

static void check_pinned(pinned_file pinned) {
    static uint8_t data[1 << 16];
    char path[128];
    (void)snprintf(path, sizeof(path), "tests/pinned/1.0/%s.mlod", pinned.name);
    FILE* stream = fopen(path, "rb");
    CHECK_THAT(stream, "cannot open %s: run from the top of the checkout", path);
    size_t size = fread(data, 1, sizeof(data), stream);
    (void)fclose(stream);

    meshlod_hierarchy hierarchy;
    CHECK_OK(meshlod_load(&hierarchy, data, size, NULL, &test_message));
    CHECK_OK(meshlod_validate(&hierarchy, NULL, &test_message));
    CHECK_EQUAL(hierarchy.levels[0].triangle_count, pinned.source_triangles);
    CHECK_EQUAL(hierarchy.vertices.attribute_count, pinned.attributes);
    unsigned long long stored = hash_bytes(HASH_START, data, size), loaded = hash_hierarchy(&hierarchy),
                       paged = hash_pages(data, size);
    meshlod_release_hierarchy(&hierarchy);
    CHECK_THAT(stored == pinned.stored && loaded == pinned.loaded && paged == pinned.paged,
               "%s has the hashes %#llxu, %#llxu, %#llxu", path, stored, loaded, paged);
}

// The first three hold one sphere, with every kind of attribute, materials, new vertices and unused ones.
TEST(an_exact_file_of_release_1_0_decodes_as_it_did) {
    check_pinned((pinned_file){"exact", 96, 5, 0x5afd965786e2f83cu, 0xa5820b897a01029du, 0xb3087372d1550092u});
}

TEST(a_compressed_file_of_release_1_0_decodes_as_it_did) {
    check_pinned((pinned_file){"compressed", 96, 5, 0xef4e8f64a32a114bu, 0xa8adbb70ce77267du, 0x4dcff5dd622dd20du});
}

TEST(a_compressed_file_of_release_1_0_with_sources_and_wide_integers_decodes_as_it_did) {
    check_pinned(
        (pinned_file){"compressed-sources", 96, 5, 0x43a495f968d5f8d0u, 0xfe6ed6bebd823546u, 0xbded7ab266e4e488u});
}

TEST(a_compressed_file_of_release_1_0_with_several_runs_and_spans_to_a_page_decodes_as_it_did) {
    check_pinned(
        (pinned_file){"compressed-ring", 3584, 0, 0x74a290a38931b5a3u, 0x5aff382fe8c5699au, 0x2b209243f2749cdfu});
}
