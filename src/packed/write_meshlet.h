// Lays out one packed meshlet. The saver and the decompressor both do, and so get the same bits.
#pragma once

#include "layout.h"

typedef enum ml_lookup {
    ML_LOOKUP_DIRECT,
    ML_LOOKUP_INDEXED,
    ML_LOOKUP_RUNS,
    ML_LOOKUP_KINDS
} ml_lookup;

// All that a writer chooses about a field. The rest follows from the integers.
typedef struct ml_field_choice {
    uint32_t lookup;   // an ml_lookup
    uint32_t low_bits; // of x and of y, that each vertex stores itself, as far as they have as many
    uint32_t exponent; // of the grid's step, as in a float
} ml_field_choice;

typedef struct ml_meshlet_writer {
    uint32_t* record; // 16 words
    uint32_t* data;   // the descriptors and then the bits; zeroed
    uint32_t descriptor_words;
    uint32_t vertex_count;
    uint32_t bit_count, bit_limit;
    bool failed; // the bits did not fit, or the integers were too far apart
} ml_meshlet_writer;

// `record` has its sphere and counts, and `data` has `data_words` zeros, of which the last spare ones are left so.
// Where `data` is from the record is for the caller to store.
ML_PRIVATE ml_meshlet_writer ml_begin_meshlet(uint32_t* record, uint32_t* data, uint32_t data_words,
                                              const ml_packed_format* format);

// First the triangles, as in meshlet_triangles, each with its lowest corner first and sorted by that. Then each field.
ML_PRIVATE void ml_write_triangles(ml_meshlet_writer* writer, const uint32_t* triangles, uint32_t count);
ML_PRIVATE void ml_write_field(ml_meshlet_writer* writer, ml_packed_field field, const ml_integers* integers,
                               ml_field_choice choice);

static inline uint32_t ml_written_words(const ml_meshlet_writer* writer) {
    return writer->descriptor_words + ml_divide_up(writer->bit_count, 32);
}

// The choice that a field was written with, or one that gives the same bits.
ML_PRIVATE ml_field_choice ml_read_field_choice(const ml_field_reader* reader);

// What is subtracted from a field's integers, and the bits that each component then needs.
typedef struct ml_field_range {
    ml_integers origin;
    uint32_t widths[4];
} ml_field_range;

// `center` is that of the meshlet's sphere, in steps.
ML_PRIVATE ml_field_range ml_measure_field(ml_packed_field field, const ml_integers* integers, uint32_t count,
                                           ml_integers center);

// The centre of a record's sphere in steps of the grid, which it must be within range of.
ML_PRIVATE ml_integers ml_center_in_steps(const uint32_t* record, uint32_t exponent);
