#include "saved.h"

#include <stdlib.h>
#include <string.h>

#include "../../src/core/checksum.h"
#include "require.h"

meshlod_hierarchy build_and_free(test_mesh mesh, uint32_t preset, uint32_t limit) {
    meshlod_mesh described = describe_mesh(&mesh);
    meshlod_build_options options = {.preset = preset, .meshlets = {.max_vertices = limit, .max_triangles = limit}};
    meshlod_hierarchy hierarchy;
    meshlod_message message;
    require_ok(meshlod_build(&hierarchy, &described, &options, NULL, &message), &message);
    free_mesh(&mesh);
    return hierarchy;
}

meshlod_bytes save_as(const meshlod_hierarchy* hierarchy, uint32_t encoding, uint32_t page_size, bool keep_sources) {
    meshlod_save_options options = {.encoding = encoding, .page_size = page_size, .keep_sources = keep_sources};
    meshlod_bytes bytes;
    meshlod_message message;
    require_ok(meshlod_save(&bytes, hierarchy, &options, NULL, &message), &message);
    return bytes;
}

uint64_t hash_bytes(uint64_t hash, const void* data, size_t size) {
    for (size_t i = 0; i < size; ++i)
        hash = (hash ^ ((const uint8_t*)data)[i]) * 0x100000001b3u;
    return hash;
}

uint32_t read_u32(const uint8_t* bytes) {
    return bytes[0] | (uint32_t)bytes[1] << 8 | (uint32_t)bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

uint64_t read_u64(const uint8_t* bytes) {
    return read_u32(bytes) | (uint64_t)read_u32(bytes + 4) << 32;
}

void write_u32(uint8_t* bytes, uint32_t value) {
    for (int i = 0; i < 4; ++i)
        bytes[i] = (uint8_t)(value >> 8 * i);
}

void write_u64(uint8_t* bytes, uint64_t value) {
    write_u32(bytes, (uint32_t)value);
    write_u32(bytes + 4, (uint32_t)(value >> 32));
}

// The offset of the first chunk with `tag` or, for NULL, of the end of the chunks. 0 if there is none.
static size_t walk_chunks(const uint8_t* file, size_t size, const char* tag) {
    if (size < MESHLOD_PREFIX_SIZE)
        return 0;
    size_t at = MESHLOD_PREFIX_SIZE;
    for (uint32_t i = read_u32(file + PREFIX_CHUNK_COUNT); i > 0; --i) {
        if (at + 16 > size || read_u64(file + at + 8) > size - at - 16)
            return 0;
        if (tag && memcmp(file + at, tag, 4) == 0)
            return at;
        at += 16 + ((size_t)read_u64(file + at + 8) + 15) / 16 * 16;
    }
    return tag ? 0 : at;
}

uint8_t* find_chunk(uint8_t* file, size_t size, const char* tag, size_t* chunk_size) {
    size_t at = walk_chunks(file, size, tag);
    if (chunk_size)
        *chunk_size = at ? (size_t)read_u64(file + at + 8) : 0;
    return at ? file + at + 16 : NULL;
}

void reseal_file(uint8_t* file, size_t size) {
    if (size < MESHLOD_PREFIX_SIZE)
        return;
    size_t table_size, at = walk_chunks(file, size, NULL);
    uint8_t* entry = find_chunk(file, size, "BLOK", &table_size);
    for (; table_size >= 16 && at + read_u32(entry + 4) <= size; table_size -= 16, entry += 16) {
        write_u64(entry + 8, ml_checksum(file + at, read_u32(entry + 4)));
        at += read_u32(entry + 4);
    }
    uint64_t header_size = read_u64(file + PREFIX_HEADER_SIZE);
    if (header_size >= MESHLOD_PREFIX_SIZE && header_size <= size)
        write_u64(file + PREFIX_HEADER_CHECKSUM,
                  ml_checksum(file + MESHLOD_PREFIX_SIZE, (size_t)header_size - MESHLOD_PREFIX_SIZE));
    write_u64(file + PREFIX_CHECKSUM, ml_checksum(file, PREFIX_CHECKSUM));
}
