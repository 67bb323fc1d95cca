// Files that are cut short, damaged, foreign, newer or malformed under valid checksums.
#include "support/hosts.h"
#include "support/saved.h"
#include "support/test.h"

typedef struct test_file {
    uint8_t* data;
    size_t size;
} test_file;

// Several pages, and in the exact encoding all three lists.
static test_file make_file(uint32_t encoding) {
    test_mesh mesh = make_sphere(200);
    add_materials(&mesh, 2, 1);
    mesh.triangle_count -= 10;
    meshlod_hierarchy hierarchy = build_and_free(mesh, MESHLOD_PRESET_DEFAULT, 16);
    meshlod_bytes bytes = save_as(&hierarchy, encoding, 2048, true);
    test_file file = {memcpy(allocate_zeroed(bytes.size, 1), bytes.data, bytes.size), bytes.size};
    meshlod_release_bytes(&bytes);
    meshlod_release_hierarchy(&hierarchy);
    return file;
}

// Loads from a copy of just that size, so that a sanitizer sees a read past it.
static meshlod_result load(test_file file, uint64_t* hash) {
    uint8_t* copy = memcpy(allocate_zeroed(file.size ? file.size : 1, 1), file.data, file.size);
    test_allocator allocator = {.limit = 200 * file.size + (256 << 10)};
    meshlod_host host = {.thread_count = 1};
    use_test_allocator(&host, &allocator);
    meshlod_hierarchy hierarchy, empty = {0};
    meshlod_result result = meshlod_load(&hierarchy, copy, file.size, &host, &test_message);
    CHECK(result == MESHLOD_OK || memcmp(&hierarchy, &empty, sizeof(empty)) == 0);
    if (hash)
        *hash = hash_hierarchy(&hierarchy);
    meshlod_release_hierarchy(&hierarchy);
    CHECK_EQUAL(allocator.live_bytes, 0);
    free(copy);
    return result;
}

TEST(every_truncation_is_refused) {
    for (uint32_t encoding = 0; encoding < 4; ++encoding) {
        test_file file = make_file(encoding);
        CHECK_OK(load(file, NULL));
        while (file.size-- > 0) {
            describe_case("encoding %u, %zu bytes", encoding, file.size);
            CHECK_FAILS(load(file, NULL), MESHLOD_ERROR_FILE, "cut short");
        }
        free(file.data);
    }
}

TEST(every_flipped_byte_is_refused) {
    for (uint32_t encoding = 0; encoding < 4; ++encoding) {
        test_file file = make_file(encoding);
        for (size_t at = 0; at < file.size; ++at) {
            describe_case("encoding %u, byte %zu", encoding, at);
            uint8_t flip = (uint8_t)(at % 9 < 8 ? 1u << at % 9 : 0xff);
            file.data[at] ^= flip;
            CHECK_FAILS(load(file, NULL), MESHLOD_ERROR_FILE, at < 8 ? "not a meshlod file" : "damaged");
            file.data[at] ^= flip;
        }
        CHECK_OK(load(file, NULL));
        free(file.data);
    }
}

// Opens `gap` zero bytes at `at`, and counts them in the prefix.
static uint8_t* insert_bytes(test_file* file, size_t at, size_t gap) {
    uint8_t* data = allocate_zeroed(file->size + gap, 1);
    memcpy(data, file->data, at);
    memcpy(data + at + gap, file->data + at, file->size - at);
    free(file->data);
    *file = (test_file){data, file->size + gap};
    write_u64(data + PREFIX_FILE_SIZE, file->size);
    if (at < read_u64(data + PREFIX_HEADER_SIZE))
        write_u64(data + PREFIX_HEADER_SIZE, read_u64(data + PREFIX_HEADER_SIZE) + gap);
    return data + at;
}

// Adds 16 bytes to the end of a chunk whose size is a multiple of 16.
static uint8_t* extend_chunk(test_file* file, const char* tag) {
    size_t size;
    uint8_t* chunk = find_chunk(file->data, file->size, tag, &size);
    write_u64(chunk - 8, size + 16);
    return insert_bytes(file, (size_t)(chunk - file->data) + size, 16);
}

static void add_chunk(test_file* file, const char* tag, uint32_t flags) {
    uint8_t* chunk = insert_bytes(file, MESHLOD_PREFIX_SIZE, 32);
    write_u32(chunk, read_u32((const uint8_t*)tag));
    write_u32(chunk + 4, flags);
    write_u64(chunk + 8, 5);
    write_u32(file->data + PREFIX_CHUNK_COUNT, read_u32(file->data + PREFIX_CHUNK_COUNT) + 1);
    reseal_file(file->data, file->size);
}

TEST(what_a_later_release_may_add_is_skipped_and_still_checked) {
    test_file file = make_file(MESHLOD_ENCODING_COMPRESSED);
    uint64_t before, after;
    CHECK_OK(load(file, &before));
    memset(extend_chunk(&file, "INFO"), 0x77, 16);
    uint8_t* entry = extend_chunk(&file, "BLOK");
    write_u32(entry, read_u32((const uint8_t*)"skin"));
    write_u32(entry + 4, 7);
    memset(insert_bytes(&file, file.size, 7), 0x55, 7);
    add_chunk(&file, "SKIN", 0);
    CHECK_OK(load(file, &after));
    CHECK(before == after);
    file.data[file.size - 1] ^= 1;
    CHECK_FAILS(load(file, NULL), MESHLOD_ERROR_FILE, "damaged");
    free(file.data);
}

TEST(pages_may_lie_past_4_gigabytes) {
    test_file file = make_file(MESHLOD_ENCODING_EXACT);
    meshlod_file before, after;
    CHECK_OK(meshlod_open(&before, file.data, file.size, NULL, &test_message));
    // Two unknown blocks, of 3 GB each, go between the header and the other pages. Only their entries are needed.
    size_t size;
    extend_chunk(&file, "BLOK");
    extend_chunk(&file, "BLOK");
    uint8_t* entries = find_chunk(file.data, file.size, "BLOK", &size) + before.header_page_count * 16;
    memmove(entries + 32, entries, size - 32 - before.header_page_count * 16);
    for (int i = 0; i < 2; ++i)
        write_u64(entries + 16 * i, (uint64_t)0xc0000000 << 32);
    write_u64(file.data + PREFIX_FILE_SIZE, file.size + (6ull << 30));
    reseal_file(file.data, file.size);
    CHECK_OK(meshlod_open(&after, file.data, file.size, NULL, &test_message));
    uint32_t last = after.page_count - 1;
    CHECK_EQUAL(after.pages[last].offset, before.pages[last].offset + 32 + (6ull << 30));
    CHECK_FAILS(load(file, NULL), MESHLOD_ERROR_FILE, "bytes of 64424");
    meshlod_release_file(&after);
    meshlod_release_file(&before);
    free(file.data);
}

TEST(a_file_that_needs_a_later_release_says_so) {
    test_file file = make_file(MESHLOD_ENCODING_EXACT);
    write_u32(find_chunk(file.data, file.size, "ATTR", NULL), 5);
    reseal_file(file.data, file.size);
    CHECK_FAILS(load(file, NULL), MESHLOD_ERROR_VERSION, "attribute kind 5");
    write_u32(find_chunk(file.data, file.size, "INFO", NULL), 4);
    reseal_file(file.data, file.size);
    CHECK_FAILS(load(file, NULL), MESHLOD_ERROR_VERSION, "encoding 4");
    add_chunk(&file, "SK\nN", 1);
    CHECK_FAILS(load(file, NULL), MESHLOD_ERROR_VERSION, "SK?N chunk");
    write_u32(file.data + PREFIX_VERSION, 2);
    reseal_file(file.data, file.size);
    CHECK_FAILS(load(file, NULL), MESHLOD_ERROR_VERSION, "version 2");
    free(file.data);
}

TEST(a_foreign_file_or_one_with_more_after_it_is_refused) {
    char text[] = "ply\nformat binary_little_endian 1.0\nelement vertex 8\nproperty float x\n";
    CHECK_FAILS(load((test_file){(uint8_t*)text, sizeof(text)}, NULL), MESHLOD_ERROR_FILE, "not a meshlod file");
    CHECK_FAILS(load((test_file){(uint8_t*)text, 3}, NULL), MESHLOD_ERROR_FILE, "not a meshlod file");
    CHECK_FAILS(load((test_file){(uint8_t*)"glTF\2\0\0", 8}, NULL), MESHLOD_ERROR_FILE, "MESHLOD_hierarchy");
    test_file file = make_file(MESHLOD_ENCODING_EXACT);
    insert_bytes(&file, file.size, 1);
    write_u64(file.data + PREFIX_FILE_SIZE, file.size - 1);
    CHECK_FAILS(load(file, NULL), MESHLOD_ERROR_FILE, "past its end");
    add_chunk(&file, "GRUP", 1);
    CHECK_FAILS(load(file, NULL), MESHLOD_ERROR_FILE, "two GRUP chunks");
    free(file.data);
}

// `load` fails any allocation out of proportion to the file, and that result is none of those allowed here.
TEST(no_count_in_a_header_causes_a_large_allocation) {
    const uint32_t counts[] = {0x00100000, 0x7fffffff, 0xffffffff};
    for (uint32_t encoding = 0; encoding < 4; ++encoding) {
        test_file file = make_file(encoding);
        size_t end = (size_t)(find_chunk(file.data, file.size, "SIZE", NULL) - file.data), refused = 0;
        test_file changed = {allocate_zeroed(file.size, 1), file.size};
        for (size_t i = 0; i < end / 4 * 3; ++i) {
            describe_case("encoding %u, byte %zu, count %#x", encoding, i / 3 * 4, counts[i % 3]);
            memcpy(changed.data, file.data, file.size);
            write_u32(changed.data + i / 3 * 4, counts[i % 3]);
            reseal_file(changed.data, changed.size);
            meshlod_result result = load(changed, NULL);
            CHECK(result == MESHLOD_OK || result == MESHLOD_ERROR_FILE || result == MESHLOD_ERROR_VERSION);
            refused += result != MESHLOD_OK;
        }
        CHECK_AT_LEAST(refused, 500);
        free(changed.data);
        free(file.data);
    }
}

TEST(a_few_bytes_cannot_claim_to_be_many_vertices_or_a_huge_page) {
    test_file file = make_file(MESHLOD_ENCODING_COMPRESSED);
    uint8_t* counts = find_chunk(file.data, file.size, "INFO", NULL) + 24;
    uint64_t before = read_u64(counts), more = 100000000;
    write_u64(counts, before + more + (more << 32)); // as many more source vertices, so that no list grows
    reseal_file(file.data, file.size);
    CHECK_FAILS(load(file, NULL), MESHLOD_ERROR_FILE, "more vertices than");
    write_u64(counts, before);

    write_u32(find_chunk(file.data, file.size, "INFO", NULL) + 8, MESHLOD_MAX_PAGE_SIZE);
    write_u32(find_chunk(file.data, file.size, "PAGE", NULL) + 4, 4000000);
    reseal_file(file.data, file.size);
    CHECK_FAILS(load(file, NULL), MESHLOD_ERROR_FILE, "does not match the counts");
    free(file.data);
}

static void check_malformed_word(test_file file, size_t at, uint32_t word, const char* text) {
    uint32_t before = read_u32(file.data + at);
    write_u32(file.data + at, word);
    reseal_file(file.data, file.size);
    CHECK_FAILS(load(file, NULL), MESHLOD_ERROR_FILE, text);
    write_u32(file.data + at, before);
}

TEST(an_index_out_of_range_is_refused_under_valid_checksums) {
    test_file file = make_file(MESHLOD_ENCODING_EXACT);
    meshlod_file header;
    CHECK_OK(meshlod_open(&header, file.data, file.size, NULL, &test_message));
    size_t page = (size_t)header.pages[1].offset, at = page + sizeof(meshlod_page_header);
    meshlod_page_meshlet record;
    memcpy(&record, file.data + at, sizeof(record));
    size_t triangle = at + 4 * (size_t)record.meshlet.first_triangle;
    for (uint32_t corner = 0; corner < 3; ++corner)
        check_malformed_word(file, triangle, record.meshlet.vertex_count << 8 * corner, "names a vertex");
    check_malformed_word(file, triangle, 1u << 24, "names a vertex");
    check_malformed_word(file, at, 0x7fc00000, "no sphere");
    check_malformed_word(file, page + 4, 1000, "counts are not the header's");
    check_malformed_word(file, at + offsetof(meshlod_meshlet, first_vertex), 0, "out of place");
    check_malformed_word(file, at + offsetof(meshlod_page_meshlet, vertex_words), 1000, "out of place");
    check_malformed_word(file, at + offsetof(meshlod_meshlet, vertex_count), 17, "past the limits");
    check_malformed_word(file, at + offsetof(meshlod_meshlet, triangle_count), 0, "empty");
    check_malformed_word(file, at + offsetof(meshlod_meshlet, group), 0, "not in its group");
    check_malformed_word(file, at + offsetof(meshlod_meshlet, source_group), record.meshlet.group, "no link");
    check_malformed_word(file, at + offsetof(meshlod_meshlet, source_group), 1000, "no link");
    check_malformed_word(file, at + offsetof(meshlod_meshlet, material_level), record.meshlet.material_level + 9,
                         "material");
    check_malformed_word(file, at + offsetof(meshlod_meshlet, material_level), 60u << 16, "wrong level");
    check_malformed_word(file, at + 4 * (size_t)(record.meshlet.first_vertex + record.vertex_words - 1),
                         header.outline.vertices.source_count, "source vertex");

    meshlod_page last = header.pages[header.page_count - 1];
    check_malformed_word(file, (size_t)last.offset + last.stored_size, header.outline.vertices.count, "names vertex");
    size_t links = (size_t)(find_chunk(file.data, file.size, "LINK", NULL) - file.data);
    check_malformed_word(file, links + 4, header.outline.group_count, "LINK");
    size_t nodes = (size_t)(find_chunk(file.data, file.size, "NODE", NULL) - file.data);
    check_malformed_word(file, nodes + offsetof(meshlod_node, first), 0, "node 0");
    check_malformed_word(file, PREFIX_HEADER_SIZE, (uint32_t)header.pages[0].offset, "root group outside the header");
    meshlod_release_file(&header);
    free(file.data);
}
