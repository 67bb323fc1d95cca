// Files that release 1.0 wrote, from generated meshes. Every release must decode them to the same bytes, so neither
// they nor the hashes here ever change. Each later release has its files' hashes in a files.txt.
#include <glob.h>
#include <stdio.h>

#include "support/pinned.h"
#include "support/test.h"

typedef struct pinned_file {
    const char* name;
    uint32_t source_triangles, attributes;
    uint64_t stored, loaded, paged; // hashes of the file, of its hierarchy and of its decoded pages
} pinned_file;

// Valid until the next call.
static const uint8_t* read_pinned(size_t* size, const char* path) {
    static uint8_t data[1 << 18];
    FILE* stream = fopen(path, "rb");
    CHECK_THAT(stream, "cannot open %s: run from the top of the checkout", path);
    *size = fread(data, 1, sizeof(data), stream);
    (void)fclose(stream);
    return data;
}

static void check_pinned(pinned_file pinned) {
    char path[128];
    (void)snprintf(path, sizeof(path), "tests/pinned/1.0/%s.mlod", pinned.name);
    size_t size;
    const uint8_t* data = read_pinned(&size, path);
    CHECK_EQUAL(read_u32(data + PREFIX_VERSION), 1);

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

static void check_listed_files(const char* list_path) {
    FILE* list = fopen(list_path, "r");
    CHECK(list);
    int count = 0;
    for (char pinned[FINGERPRINT_SIZE]; fgets(pinned, sizeof(pinned), list); ++count) {
        char name[FINGERPRINT_SIZE], path[512], found[FINGERPRINT_SIZE];
        (void)snprintf(name, sizeof(name), "%.*s", (int)strcspn(pinned, " "), pinned);
        (void)snprintf(path, sizeof(path), "%.*s%s", (int)(strrchr(list_path, '/') + 1 - list_path), list_path, name);
        size_t size;
        const uint8_t* data = read_pinned(&size, path);
        print_fingerprint(found, name, data, size);
        CHECK_THAT(strcmp(found, pinned) == 0, "%s now gives %s", path, found);
    }
    (void)fclose(list);
    CHECK(count > 0);
}

TEST(the_files_of_each_later_release_decode_as_they_did) {
    glob_t lists;
    CHECK_EQUAL(glob("tests/pinned/*/files.txt", 0, NULL, &lists), 0);
    for (size_t i = 0; i < lists.gl_pathc; ++i)
        check_listed_files(lists.gl_pathv[i]);
    globfree(&lists);
}
