// The layout of a packed page, which docs/format.md specifies and shaders/meshlod_accessors.h reads.
//
// A vertex is a row of fields: its position, each attribute, each word of its keys and any source index. A field is up
// to four integers.
#pragma once

#include "../api/geometry.h"
#include "../core/base.h"

enum {
    ML_MAX_KEY_WORDS = MESHLOD_MAX_KEY_SIZE / 4,
    ML_MAX_PACKED_FIELDS = 1 + MESHLOD_MAX_ATTRIBUTES + ML_MAX_KEY_WORDS + 1,

    ML_MAX_LOW_BITS = 12,        // of x and of y, so that with an index they fit in one read
    ML_SPARE_PAGE_WORDS = 2,     // after the last meshlet's bits, since every read takes two words
    ML_POSITION_RANGE_BITS = 29, // a position is under 2^29 steps from zero, so that no width passes 31
    ML_VALUE_RANGE_BITS = 30     // and an attribute under 2^30
};

typedef enum ml_field_kind {
    ML_FIELD_POSITION,  // steps of the mesh's grid, about the centre of the meshlet's sphere
    ML_FIELD_VALUES,    // steps of the attribute's grid, from an origin in its descriptor
    ML_FIELD_DIRECTION, // two octahedral coordinates and, for a tangent, a sign
    ML_FIELD_BYTES
} ml_field_kind;

typedef struct ml_packed_field {
    uint32_t kind;       // an ml_field_kind
    uint32_t components; // integers
    uint32_t descriptor; // its first word among the descriptors; the position's is in the record
} ml_packed_field;

typedef struct ml_packed_format {
    uint32_t field_count;
    uint32_t descriptor_words;
    ml_packed_field fields[ML_MAX_PACKED_FIELDS];
} ml_packed_format;

// The integers of one vertex in one field. Those of a grid are signed, and the rest of the four are 0.
typedef struct ml_integers {
    uint32_t of[4];
} ml_integers;

static inline bool ml_are_equal_integers(ml_integers a, ml_integers b) {
    return ((a.of[0] ^ b.of[0]) | (a.of[1] ^ b.of[1]) | (a.of[2] ^ b.of[2]) | (a.of[3] ^ b.of[3])) == 0;
}

static inline uint32_t ml_hash_integers(ml_integers a) {
    uint64_t first = (uint64_t)a.of[0] << 32 | a.of[1], second = (uint64_t)a.of[2] << 32 | a.of[3];
    uint64_t mixed = first * 0x9e3779b97f4a7c15u + second * 0xbf58476d1ce4e5b9u;
    return (uint32_t)((mixed ^ mixed >> 32) * 0x94d049bb133111ebu >> 32);
}

// The bits that `value` needs: 0 for 0.
static inline uint32_t ml_bit_width(uint32_t value) {
#if defined(__GNUC__)
    return 63 - (uint32_t)__builtin_clzll((uint64_t)value * 2 + 1);
#else
    uint32_t width = 0;
    for (uint32_t shift = 16; shift; shift /= 2) {
        width += value >> shift ? shift : 0;
        value >>= value >> shift ? shift : 0;
    }
    return width + value;
#endif
}

static inline bool ml_is_direction(meshlod_attribute_slot attribute) {
    return attribute.kind == MESHLOD_ATTRIBUTE_NORMAL || attribute.kind == MESHLOD_ATTRIBUTE_TANGENT;
}

static inline uint32_t ml_key_words(const meshlod_vertices* vertices) {
    return ml_divide_up(vertices->key_size, 4);
}

// The counts of attributes and of key bytes must be within their limits.
ML_PRIVATE ml_packed_format ml_make_packed_format(const meshlod_vertices* vertices, bool has_sources);

// Field number `field` of one packed meshlet, ready to be read.
typedef struct ml_field_reader {
    meshlod_geometry geometry;
    uint32_t widths, place; // the descriptor
    ml_integers origin;
} ml_field_reader;

ML_PRIVATE ml_field_reader ml_open_field(meshlod_geometry geometry, ml_packed_field field);

static inline ml_integers ml_read_integers(const ml_field_reader* reader, uint32_t vertex) {
    meshlod_uint4_ read = meshlod_read_field_(reader->geometry, vertex, reader->widths, reader->place);
    const uint32_t* origin = reader->origin.of;
    ml_integers integers = {{origin[0] + read.x, origin[1] + read.y, origin[2] + read.z, origin[3] + read.w}};
    return integers;
}

// What is wrong with the packed meshlet at `address` of a page of `page_words`, or NULL if the accessors stay inside
// the page for each of its vertices and triangles, and every corner is a vertex. Its counts are checked already.
ML_PRIVATE const char* ml_packed_meshlet_fault(const uint32_t* page, uint32_t page_words, uint32_t address,
                                               const ml_packed_format* format);
