// The vertices of a float page, decoded and as the compressed encoding quantizes them.
#pragma once

#include "format.h"

enum {
    ML_MAX_VERTEX_WORDS = 3 + MESHLOD_MAX_ATTRIBUTE_FLOATS + ML_MAX_KEY_WORDS + 1,
    ML_MAX_FIELDS = 1 + MESHLOD_MAX_ATTRIBUTES
};

// The fields are the position and then each attribute. Any keys and source index follow them, as they are.
typedef struct ml_vertex_format {
    uint32_t words;       // decoded
    uint32_t plain_words; // of those, the keys' and the source index
    uint32_t field_count;
    meshlod_attribute_slot fields[ML_MAX_FIELDS]; // offsets count from the start of the decoded vertex
    ml_value_grid grids[ML_MAX_FIELDS];
} ml_vertex_format;

// All but the grids. `attribute_count` must be within its limit.
static inline ml_vertex_format ml_make_vertex_format(const meshlod_vertices* vertices, bool has_sources) {
    ml_vertex_format format;
    ML_ZERO(format);
    format.words = ml_plain_vertex_words(vertices) + has_sources;
    format.plain_words = ml_key_words(vertices) + has_sources;
    format.field_count = 1 + vertices->attribute_count;
    format.fields[0].components = 3;
    for (uint32_t f = 1; f < format.field_count; ++f) {
        format.fields[f] = vertices->slots[f - 1];
        format.fields[f].offset += 3;
    }
    return format;
}

// A field starts on a word, since the vertex codec picks its kind of difference word by word. A direction has one for
// its two coordinates, and a tangent's sign another.
static inline uint32_t ml_packed_field_words(const ml_vertex_format* format, uint32_t f) {
    uint32_t components = format->fields[f].components;
    return ml_is_direction(format->fields[f]) ? components - 2
           : format->grids[f].wide            ? components
                                              : (components + 1) / 2;
}

// A packed vertex is in two sections, each coded on its own: the position, and the rest, which may be empty. Copies of
// a vertex repeat both, the two sides of a seam repeat the position, and flat faces repeat their normal.
enum {
    ML_SECTION_COUNT = 2,
    ML_REPEAT_WINDOW = 256,
    ML_SPAN_WORDS = 8192
};

typedef struct ml_packing {
    uint32_t section_words[ML_SECTION_COUNT];
    uint32_t span; // vertices that are coded together
} ml_packing;

static inline ml_packing ml_get_packing(const ml_vertex_format* format) {
    ml_packing packing = {{ml_packed_field_words(format, 0), format->plain_words}, 0};
    for (uint32_t f = 1; f < format->field_count; ++f)
        packing.section_words[1] += ml_packed_field_words(format, f);
    packing.span = ML_SPAN_WORDS / (packing.section_words[0] + packing.section_words[1]);
    return packing;
}
