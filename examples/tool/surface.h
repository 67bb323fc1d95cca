// Triangles over the vertices of a hierarchy or a chain.
#pragma once

#include "meshlod.h"

typedef struct surface {
    const meshlod_vertices* vertices;
    const uint32_t* indices;
    const uint32_t* materials; // one a triangle
    uint32_t triangle_count;
} surface;

// The vertices that some indices use, numbered anew in order of first use. Free both arrays with free.
typedef struct compact_vertices {
    uint32_t* originals; // for each new vertex
    uint32_t* indices;
    uint32_t count;
} compact_vertices;

compact_vertices compact(const uint32_t* indices, size_t index_count, uint32_t vertex_count);

// Attribute number `set` of that kind, or NULL.
const meshlod_attribute_slot* find_slot(const meshlod_vertices* vertices, meshlod_attribute_kind kind, uint32_t set);

static inline const float* get_position(const meshlod_vertices* vertices, uint32_t vertex) {
    return vertices->positions + 3 * (size_t)vertex;
}

static inline const float* get_attribute(const meshlod_vertices* vertices, const meshlod_attribute_slot* slot,
                                         uint32_t vertex) {
    return vertices->attributes + (size_t)vertex * vertices->attribute_floats + slot->offset;
}
