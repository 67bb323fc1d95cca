// The compressed encoding, written.
#pragma once

#include "../../core/arena.h"
#include "../../file/page_parts.h"
#include "../../file/vertex_format.h"

// The stored bytes of a block. `data` is NULL if the arena failed.
typedef struct ml_coded_block {
    uint8_t* data;
    uint32_t size;
    uint32_t capacity;
    ml_stored_sizes parts;
} ml_coded_block;

// Whether meshoptimizer's index encoder, whose version only a global setting picks, writes what the format allows.
ML_PRIVATE bool ml_is_index_codec_usable(void);

ML_PRIVATE ml_coded_block ml_compress_page(ml_page_parts parts, const ml_vertex_format* format, ml_arena* arena);

ML_PRIVATE ml_coded_block ml_compress_list(const uint32_t* words, uint32_t count, uint32_t element_words,
                                           ml_arena* arena);
