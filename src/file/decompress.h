// The compressed encoding, read: the only part of the runtime half that calls meshoptimizer.
#pragma once

#include "page_parts.h"
#include "vertex_format.h"

#ifdef MESHLOD_NO_COMPRESSION
#define ML_CAN_DECOMPRESS false
#else
#define ML_CAN_DECOMPRESS true
#endif

// What is left of a block: streams, each after its size.
typedef struct ml_coded_bytes {
    const uint8_t* data;
    size_t size;
} ml_coded_bytes;

// Each takes its streams from `coded`, and is false if they are malformed.
ML_PRIVATE bool ml_decompress_words(uint32_t* words, uint32_t count, uint32_t element_words, ml_coded_bytes* coded);

// A page is these three in order. The records' counts must be checked before the second, which checks its own corners.
// `scratch` has ML_SPAN_WORDS, which also holds the indices of a run.
ML_PRIVATE bool ml_decompress_records(ml_page_parts parts, const meshlod_page* page, uint32_t vertex_words,
                                      ml_coded_bytes* coded);
ML_PRIVATE bool ml_decompress_triangles(ml_page_parts parts, ml_coded_bytes* coded, uint32_t* scratch);
ML_PRIVATE bool ml_decompress_vertices(ml_page_parts parts, const ml_vertex_format* format, ml_coded_bytes* coded,
                                       uint32_t* scratch);
