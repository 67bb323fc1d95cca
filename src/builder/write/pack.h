// Packs each meshlet into as few bits as the format allows.
#pragma once

#include "kept_bytes.h"
#include "quantize.h"

// A record and then its data. The record's two offsets count from the start of the data.
typedef struct ml_packed_meshlet {
    const uint32_t* words;
    uint32_t word_count;
    uint32_t triangle_bytes; // of those words
} ml_packed_meshlet;

// For a hierarchy from ml_snap_hierarchy, whose meshlets' vertices and triangles it reorders. The result is on the
// call's scratch arena, and its words in `kept`. Progress runs from 0.1 to 0.6.
ML_PRIVATE ml_packed_meshlet* ml_pack_meshlets(meshlod_hierarchy* hierarchy, const ml_vertex_format* format,
                                               const ml_packed_format* packed_format, ml_kept_bytes* kept,
                                               ml_call* call);
