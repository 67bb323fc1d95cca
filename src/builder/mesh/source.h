// The caller's mesh, checked, with its defaults filled in.
#pragma once

#include "../../core/call.h"
#include "../../core/vector.h"

// What the builder knows of a vertex's attribute floats.
typedef struct ml_layout {
    uint32_t floats, count;
    meshlod_attribute_slot slots[MESHLOD_MAX_ATTRIBUTES];
    float weights[MESHLOD_MAX_ATTRIBUTES]; // 0 where the error does not count
} ml_layout;

typedef struct ml_source {
    meshlod_mesh mesh; // with no stride or size left at 0
    uint32_t vertex_count, triangle_count;
    ml_layout layout;
    size_t attribute_strides[MESHLOD_MAX_ATTRIBUTES];
} ml_source;

// Checks the struct, then every triangle and the vertices that triangles use. Others may hold anything.
ML_PRIVATE bool ml_open_source(ml_source* source, const meshlod_mesh* mesh, ml_call* call);

// For a mesh that the library made itself, which needs no check.
ML_PRIVATE void ml_describe_source(ml_source* source, const meshlod_mesh* mesh);

// As ml_open_source, for a call that uses nothing but positions and indices.
ML_PRIVATE bool ml_open_positions(ml_source* source, const meshlod_mesh* mesh, ml_call* call);

static inline uint32_t ml_source_index(const ml_source* source, size_t corner) {
    const char* indices = (const char*)source->mesh.indices;
    if (!indices)
        return (uint32_t)corner;
    if (source->mesh.index_size == 2) {
        uint16_t narrow;
        memcpy(&narrow, indices + corner * 2, 2);
        return narrow;
    }
    uint32_t wide;
    memcpy(&wide, indices + corner * 4, 4);
    return wide;
}

static inline ml_vec ml_source_position(const ml_source* source, uint32_t vertex) {
    return ml_load_vec((const char*)source->mesh.positions + vertex * source->mesh.position_stride);
}

static inline ml_vec ml_source_corner(const ml_source* source, uint32_t triangle, uint32_t k) {
    return ml_source_position(source, ml_source_index(source, (size_t)triangle * 3 + k));
}

static inline uint32_t ml_source_material(const ml_source* source, uint32_t triangle) {
    return source->mesh.materials ? source->mesh.materials[triangle] : 0;
}

static inline const char* ml_source_key(const ml_source* source, uint32_t vertex) {
    return (const char*)source->mesh.keys + vertex * source->mesh.key_stride;
}

// Whether a float is within MESHLOD_MAX_COORDINATE. By its bits, so that the check survives a host's fast-math switch.
static inline bool ml_in_range(float value) {
    const float limit = MESHLOD_MAX_COORDINATE;
    uint32_t bits, limit_bits;
    memcpy(&bits, &value, sizeof(bits));
    memcpy(&limit_bits, &limit, sizeof(limit_bits));
    return (bits & 0x7fffffff) <= limit_bits;
}

// For a meshlod_attribute_kind.
ML_PRIVATE float ml_default_weight(uint32_t kind);

// Copies all of a vertex's attribute floats.
ML_PRIVATE void ml_read_attributes(float* floats, const ml_source* source, uint32_t vertex);

ML_PRIVATE bool ml_same_keys(const ml_source* source, uint32_t a, uint32_t b);
