// The compressed form of a packed page. It codes each meshlet's integers, and the decoder lays them out again.
#pragma once

#include "predict.h"
#include "range_coder.h"
#include "write_meshlet.h"

// Where a vertex gets the integers of a field.
typedef enum ml_vertex_mode {
    ML_MODE_PREDICTED, // from its predictor and the coded differences
    ML_MODE_TWIN,      // an attribute, from the vertex that it got its position from
    ML_MODE_NEIGHBOR,  // from its predictor's `b`
    ML_MODE_PREVIOUS,  // from the vertex before it
    ML_MODE_NEAR,      // from any earlier vertex of the meshlet
    ML_MODE_FAR,       // from a vertex of an earlier meshlet of the page
    ML_VERTEX_MODES
} ml_vertex_mode;

// A vertex of a page.
typedef struct ml_page_vertex {
    uint32_t meshlet, vertex;
} ml_page_vertex;

// One field of one meshlet: what the encoder decides and the decoder reads.
typedef struct ml_coded_field {
    ml_field_choice choice;
    bool parallelogram;
    ml_integers integers[MESHLOD_MAX_MESHLET_VERTICES];
    uint8_t modes[MESHLOD_MAX_MESHLET_VERTICES];
    ml_page_vertex sources[MESHLOD_MAX_MESHLET_VERTICES]; // for the last two modes
} ml_coded_field;

enum {
    ML_RECORD_NUMBERS = 7,
    ML_FIELD_ODDS_SETS = 5, // the position and the first four fields after it; later ones share the last
    ML_DIFFERENCE_CONTEXTS = 19
};

typedef struct ml_field_odds {
    ml_odds lookup, low_bits, exponent, near_distance, far_meshlet, far_vertex;
    ml_odds modes[ML_VERTEX_MODES][2];
    ml_odds differences[ML_DIFFERENCE_CONTEXTS][2];
} ml_field_odds;

typedef struct ml_page_odds {
    ml_odds record[ML_RECORD_NUMBERS];
    ml_odds first_corner[ML_SYMBOLS], second_corner[2][ML_SYMBOLS], third_corner[ML_SYMBOLS];
    ml_field_odds fields[ML_FIELD_ODDS_SETS];
} ml_page_odds;

typedef struct ml_page_codec {
    ml_range_coder coder;
    ml_page_odds odds;
    const ml_packed_format* format;
    const uint32_t* page; // whole when encoding, and as far as it is decoded otherwise
    bool failed;

    uint32_t meshlet; // in the page
    meshlod_meshlet record;
    uint32_t triangles[MESHLOD_MAX_MESHLET_TRIANGLES];
    ml_predictor predictors[MESHLOD_MAX_MESHLET_VERTICES];
    ml_page_vertex twins[MESHLOD_MAX_MESHLET_VERTICES]; // the vertex itself if its position was predicted
    uint8_t modes_before[MESHLOD_MAX_MESHLET_VERTICES]; // in the field before

    ml_integers center; // of the record, in steps
    uint32_t exponents[ML_MAX_PACKED_FIELDS];
} ml_page_codec;

// `output` and `input` are as for ml_begin_range_coder.
ML_PRIVATE void ml_begin_page_codec(ml_page_codec* codec, const ml_packed_format* format, const uint32_t* page,
                                    uint8_t* output, const uint8_t* input, size_t capacity);

// For each meshlet in turn: its record, its triangles and then each field. The encoder passes the record and the
// exponent of the positions' grid, and sets `codec->triangles`. Once `codec->failed` is set, stop.
ML_PRIVATE void ml_code_record(ml_page_codec* codec, uint32_t meshlet, meshlod_meshlet record, uint32_t exponent);
ML_PRIVATE void ml_code_triangles(ml_page_codec* codec);
ML_PRIVATE void ml_code_field(ml_page_codec* codec, uint32_t f, ml_coded_field* field);

// The integers of field `f` of a vertex that is coded already; `current` are those of the current meshlet.
ML_PRIVATE ml_integers ml_earlier_integers(const ml_page_codec* codec, uint32_t f, const ml_integers* current,
                                           ml_page_vertex source);

// Decodes into `page_words` zeros, but for the header, which is filled. False if the bytes are malformed. The records'
// counts are then within the format's limits, and the page still needs every check.
ML_PRIVATE bool ml_decompress_packed_page(uint32_t* page, uint32_t page_words, const ml_packed_format* format,
                                          const uint8_t* stored, size_t stored_size);
