// The vertices of a page, decoded and packed.
#pragma once

#include "format.h"

enum {
    ML_MAX_VERTEX_WORDS = 3 + MESHLOD_MAX_ATTRIBUTE_FLOATS + 1,
    ML_MAX_FIELDS = 1 + MESHLOD_MAX_ATTRIBUTES
};

// The fields are the position and then each attribute. A source index, if there is one, follows them as it is.
typedef struct ml_vertex_format {
    uint32_t words; // decoded
    uint32_t has_sources;
    uint32_t field_count;
    meshlod_attribute_slot fields[ML_MAX_FIELDS]; // offsets count from the start of the decoded vertex
    ml_value_grid grids[ML_MAX_FIELDS];
} ml_vertex_format;

// All but the grids. `attribute_count` must be within its limit.
static inline ml_vertex_format ml_make_vertex_format(const meshlod_vertices* vertices, bool has_sources) {
    ml_vertex_format format;
    ML_ZERO(format);
    format.words = 3 + vertices->attribute_floats + has_sources;
    format.has_sources = has_sources;
    format.field_count = 1 + vertices->attribute_count;
    format.fields[0].components = 3;
    for (uint32_t f = 1; f < format.field_count; ++f) {
        format.fields[f] = vertices->slots[f - 1];
        format.fields[f].offset += 3;
    }
    return format;
}

static inline bool ml_is_direction(meshlod_attribute_slot field) {
    return field.kind == MESHLOD_ATTRIBUTE_NORMAL || field.kind == MESHLOD_ATTRIBUTE_TANGENT;
}

// A field starts on a word, since the vertex codec picks its kind of difference word by word. A direction has one for
// its two coordinates, and a tangent's sign another. None is larger packed than decoded.
static inline uint32_t ml_packed_field_words(const ml_vertex_format* format, uint32_t f) {
    uint32_t components = format->fields[f].components;
    return ml_is_direction(format->fields[f]) ? components - 2
           : format->grids[f].wide            ? components
                                              : (components + 1) / 2;
}

static inline uint32_t ml_packed_vertex_words(const ml_vertex_format* format) {
    uint32_t words = format->has_sources;
    for (uint32_t f = 0; f < format->field_count; ++f)
        words += ml_packed_field_words(format, f);
    return words;
}
