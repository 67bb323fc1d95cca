#include "pinned.h"

#include <stdio.h>

#include "hosts.h"
#include "test.h"

uint64_t hash_pages(const uint8_t* data, size_t size) {
    meshlod_file file;
    CHECK_OK(meshlod_open(&file, data, size, NULL, &test_message));
    CHECK(file.page_count > file.header_page_count);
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

uint64_t hash_chain(const meshlod_chain* chain) {
    const meshlod_vertices* v = &chain->vertices;
    uint64_t hash = hash_bytes(HASH_START, &chain->bounds, sizeof(chain->bounds));
    hash = hash_bytes(hash, chain->levels, chain->level_count * sizeof(*chain->levels));
    hash = hash_bytes(hash, chain->materials, chain->material_count * sizeof(*chain->materials));
    hash = hash_bytes(hash, chain->indices, chain->triangle_count * sizeof(uint32_t) * 3);
    hash = hash_bytes(hash, v->slots, sizeof(v->slots));
    hash = hash_bytes(hash, v->positions, v->count * sizeof(float) * 3);
    hash = hash_bytes(hash, v->attributes, v->count * sizeof(float) * v->attribute_floats);
    return hash_bytes(hash, v->sources, (v->count - v->source_count) * sizeof(uint32_t));
}

static void print_chain_fingerprint(char line[FINGERPRINT_SIZE], const char* name, const uint8_t* data, size_t size) {
    meshlod_chain chain;
    CHECK_OK(meshlod_load_chain(&chain, data, size, NULL, &test_message));
    unsigned long long stored = hash_bytes(HASH_START, data, size);
    unsigned long long loaded = hash_bytes(hash_chain(&chain), chain.user_data, chain.user_size);
    snprintf(line, FINGERPRINT_SIZE, "%s %016llx %016llx\n", name, stored, loaded);
    meshlod_release_chain(&chain);
}

void print_fingerprint(char line[FINGERPRINT_SIZE], const char* name, const uint8_t* data, size_t size) {
    if (strstr(name, "chain")) {
        print_chain_fingerprint(line, name, data, size);
        return;
    }
    meshlod_hierarchy h;
    meshlod_file file;
    CHECK_OK(meshlod_load(&h, data, size, NULL, &test_message));
    CHECK_OK(meshlod_validate(&h, NULL, &test_message));
    CHECK_OK(meshlod_open(&file, data, size, NULL, &test_message));
    uint64_t extras = hash_bytes(HASH_START, h.origin, sizeof(h.origin));
    extras = hash_bytes(extras, h.vertices.keys, sizeof(uint32_t) * h.vertices.count * ((h.vertices.key_size + 3) / 4));
    extras = hash_bytes(extras, file.user_data, file.user_size);
    unsigned long long hashes[] = {hash_bytes(HASH_START, data, size), hash_hierarchy(&h), hash_pages(data, size),
                                   extras};
    snprintf(line, FINGERPRINT_SIZE, "%s %016llx %016llx %016llx %016llx\n", name, hashes[0], hashes[1], hashes[2],
             hashes[3]);
    meshlod_release_file(&file);
    meshlod_release_hierarchy(&h);
}
