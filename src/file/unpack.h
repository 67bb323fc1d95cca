// Turns the integers of compressed vertices into floats.
#pragma once

#include "vertex_format.h"

enum {
    ML_UNPACK_BATCH = 64
};

// One section of up to ML_UNPACK_BATCH vertices. Vertex v is packed at `packed + offsets[v]`.
typedef struct ml_unpack_batch {
    uint32_t* decoded;
    const uint32_t* packed;
    const uint32_t* offsets;
    size_t stride; // words of a decoded vertex
    size_t count;
} ml_unpack_batch;

// `batch.decoded` is the start of the first vertex, for either section.
ML_PRIVATE void ml_unpack_section(ml_unpack_batch batch, uint32_t section, const ml_vertex_format* format);
