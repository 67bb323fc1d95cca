// The outer layer of a file: its prefix, and the chunks of its header.
#pragma once

#include "format.h"

typedef struct ml_file_chunk {
    const void* data; // NULL if the file has none of this kind
    size_t size;
} ml_file_chunk;

typedef struct ml_container {
    ml_prefix prefix;
    ml_file_chunk known[ML_CHUNK_KINDS];
    uint64_t end; // the offset of the first block
} ml_container;

// Checks the prefix and the header's checksum, and finds the chunks. They point into `data`.
ML_PRIVATE meshlod_result ml_read_container(ml_container* chunks, const void* data, size_t size,
                                            meshlod_message* message);

// For a chunk of each kind, in order: the bytes that they take with the prefix.
ML_PRIVATE uint64_t ml_container_size(const ml_file_chunk* chunks);

// Writes those bytes, with the checksums. The header's blocks must be in place after them.
ML_PRIVATE void ml_write_container(uint8_t* file, const ml_file_chunk* chunks, uint64_t header_size,
                                   uint64_t file_size);

// A tag as printable text.
typedef struct ml_tag_name {
    char text[5];
} ml_tag_name;

ML_PRIVATE ml_tag_name ml_name_tag(uint32_t tag);
