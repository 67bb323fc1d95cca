// Files for tests: made from generated meshes, taken apart and put together again.
#pragma once

#include <stdbool.h>

#include "built.h"

#ifndef MESHLOD_H
#include "../../src/api/file.h"
#endif

// These exit on failure. The first frees the mesh. A `limit` of 0 is the default, for vertices and triangles alike.
meshlod_hierarchy build_and_free(test_mesh mesh, uint32_t preset, uint32_t limit);
meshlod_bytes save_as(const meshlod_hierarchy* hierarchy, uint32_t encoding, uint32_t page_size, bool keep_sources);

// FNV-1a, from HASH_START.
#define HASH_START 0xcbf29ce484222325u
uint64_t hash_bytes(uint64_t hash, const void* data, size_t size);

// The rest know the format from docs/format.md alone, and take any bytes.

// The data of the first chunk with a tag, and its size in `*chunk_size` unless that is NULL; or NULL.
uint8_t* find_chunk(uint8_t* file, size_t size, const char* tag, size_t* chunk_size);

// Makes the checksums valid for whatever the bytes now are, as far as the sizes in them allow.
void reseal_file(uint8_t* file, size_t size);

uint32_t read_u32(const uint8_t* bytes);
uint64_t read_u64(const uint8_t* bytes);
void write_u32(uint8_t* bytes, uint32_t value);
void write_u64(uint8_t* bytes, uint64_t value);

// Where the prefix has its fields.
enum {
    PREFIX_VERSION = 8,
    PREFIX_CHUNK_COUNT = 12,
    PREFIX_HEADER_SIZE = 16,
    PREFIX_FILE_SIZE = 24,
    PREFIX_HEADER_CHECKSUM = 32,
    PREFIX_CHECKSUM = 40
};
