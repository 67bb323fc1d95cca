#include "compress_packed.h"

#include "../../packed/page_codec.h"

// Rough costs in bits, by which each vertex's mode is picked.
enum {
    ML_NEAR_COST = 7,
    ML_FAR_COST = 10,
    ML_TWIN_GAIN = 8 // what a position that has a twin saves on each attribute
};

typedef struct ml_page_encoder {
    ml_page_codec codec;
    ml_coded_field field;
    uint32_t* latest; // for each field, by the hash of a vertex's integers: its meshlet times 256, its index and 1
    uint32_t hash_mask;
} ml_page_encoder;

static uint32_t ml_prediction_cost(const ml_page_encoder* encoder, uint32_t f, uint32_t v, bool parallelogram) {
    const ml_integers* integers = encoder->field.integers;
    uint32_t cost = 0;
    for (uint32_t c = 0; c < encoder->codec.format->fields[f].components; ++c) {
        uint32_t guess = v ? ml_predict(integers, encoder->codec.predictors[v], c, parallelogram) : 0;
        uint32_t width = ml_bit_width(ml_zigzag(integers[v].of[c] - guess));
        cost += width + (width > 0);
    }
    return cost;
}

static bool ml_can_copy(const ml_page_encoder* encoder, uint32_t f, uint32_t v, ml_page_vertex source) {
    const ml_integers* integers = encoder->field.integers;
    return (source.meshlet != encoder->codec.meshlet || source.vertex < v) &&
           ml_are_equal_integers(integers[v], ml_earlier_integers(&encoder->codec, f, integers, source));
}

// The cheapest way to copy a vertex's integers, or ML_MODE_PREDICTED if there is none.
static ml_vertex_mode ml_find_copy(ml_page_encoder* encoder, uint32_t f, uint32_t v) {
    const ml_page_codec* codec = &encoder->codec;
    uint32_t* latest = &encoder->latest[f * (encoder->hash_mask + 1) +
                                        (ml_hash_integers(encoder->field.integers[v]) & encoder->hash_mask)];
    ml_page_vertex neighbor = {codec->meshlet, codec->predictors[v].b}, previous = {codec->meshlet, v - 1};
    ml_page_vertex seen = {(*latest - 1) >> 8, (*latest - 1) & 0xff};
    bool was_seen = *latest != 0;
    *latest = (codec->meshlet << 8 | v) + 1;
    encoder->field.sources[v] = seen;
    if (f && ml_can_copy(encoder, f, v, codec->twins[v]))
        return ML_MODE_TWIN;
    if (f && ml_can_copy(encoder, f, v, neighbor))
        return ML_MODE_NEIGHBOR;
    if (ml_can_copy(encoder, f, v, previous))
        return ML_MODE_PREVIOUS;
    if (was_seen && ml_can_copy(encoder, f, v, seen))
        return seen.meshlet == codec->meshlet ? ML_MODE_NEAR : ML_MODE_FAR;
    return ML_MODE_PREDICTED;
}

static void ml_choose_modes(ml_page_encoder* encoder, uint32_t f) {
    static const uint32_t mode_costs[ML_VERTEX_MODES] = {UINT16_MAX, 0, 0, 1, ML_NEAR_COST, ML_FAR_COST};
    ml_coded_field* field = &encoder->field;
    uint32_t count = encoder->codec.record.vertex_count, totals[2] = {0, 0}, costs[MESHLOD_MAX_MESHLET_VERTICES][2];
    uint32_t gain = f == 0 && encoder->codec.format->field_count > 1 ? ML_TWIN_GAIN : 0;
    for (uint32_t v = 0; v < count; ++v) {
        field->modes[v] = (uint8_t)ml_find_copy(encoder, f, v);
        for (uint32_t way = 0; way < 2; ++way) {
            costs[v][way] = ml_prediction_cost(encoder, f, v, way != 0) + gain;
            totals[way] += ml_min(costs[v][way], mode_costs[field->modes[v]]);
        }
    }
    field->parallelogram = totals[1] < totals[0];
    for (uint32_t v = 0; v < count; ++v)
        if (costs[v][field->parallelogram] < mode_costs[field->modes[v]])
            field->modes[v] = ML_MODE_PREDICTED;
}

static void ml_encode_meshlet(ml_page_encoder* encoder, uint32_t m, ml_stored_sizes* parts) {
    ml_page_codec* codec = &encoder->codec;
    uint32_t address = meshlod_page_meshlet_address(0, m);
    meshlod_geometry geometry = meshlod_get_page_geometry(codec->page, address);
    meshlod_meshlet record;
    memcpy(&record, codec->page + address, sizeof(record));
    size_t start = codec->coder.size;
    ml_code_record(codec, m, record, geometry.position_place_ & 0xff);
    size_t after_record = codec->coder.size;
    for (uint32_t t = 0; t < record.triangle_count; ++t) {
        meshlod_corners corners = meshlod_get_corners(geometry, t);
        codec->triangles[t] = corners.x | corners.y << 8 | corners.z << 16;
    }
    ml_code_triangles(codec);
    size_t after_triangles = codec->coder.size;
    for (uint32_t f = 0; f < codec->format->field_count; ++f) {
        ml_field_reader reader = ml_open_field(geometry, codec->format->fields[f]);
        for (uint32_t v = 0; v < record.vertex_count; ++v)
            encoder->field.integers[v] = ml_read_integers(&reader, v);
        encoder->field.choice = ml_read_field_choice(&reader);
        ml_choose_modes(encoder, f);
        ml_code_field(codec, f, &encoder->field);
    }
    parts->meshlets += after_record - start;
    parts->triangles += after_triangles - after_record;
    parts->vertices += codec->coder.size - after_triangles;
}

// Returns the bytes that the page needs, which may be more than the block's capacity.
static size_t ml_encode_page(ml_coded_block* block, ml_page_encoder* encoder, const uint32_t* page,
                             const ml_packed_format* format) {
    ML_ZERO(block->parts);
    memset(encoder->latest, 0, (size_t)format->field_count * (encoder->hash_mask + 1) * sizeof(uint32_t));
    ml_begin_page_codec(&encoder->codec, format, page, block->data, NULL, block->capacity);
    for (uint32_t m = 0; m < page[offsetof(meshlod_page_header, meshlet_count) / 4]; ++m)
        ml_encode_meshlet(encoder, m, &block->parts);
    ml_end_encoding(&encoder->codec.coder);
    return encoder->codec.coder.size;
}

ml_coded_block ml_compress_packed_page(const uint32_t* page, uint32_t page_size, const ml_packed_format* format,
                                       uint32_t vertex_words, ml_arena* arena) {
    meshlod_page_header header;
    memcpy(&header, page, sizeof(header));
    ml_page_counts counts = {header.meshlet_count, header.triangle_count, header.vertex_count, 0};
    uint32_t least = ml_max(ml_divide_up(page_size, ML_MAX_EXPANSION),
                            (uint32_t)(ml_decoded_page_size(counts, vertex_words) / ML_MAX_UNPACKED_EXPANSION + 1));
    uint32_t hash_size = 2u << ml_bit_width(ml_min(header.vertex_count, 1 << 16));
    ml_page_encoder* encoder = ML_PUSH_ZERO(arena, ml_page_encoder, 1);
    uint32_t* latest = ML_PUSH(arena, uint32_t, (size_t)format->field_count * hash_size);
    ml_coded_block block = {NULL, ml_max(page_size, least), 0, {0, 0, 0}};
    // Noise may need more than the page did, and is then coded again with the room that it asked for.
    while (encoder && latest && block.size > block.capacity) {
        block.capacity = block.size;
        block.data = ML_PUSH_ZERO(arena, uint8_t, block.capacity);
        if (!block.data)
            break;
        encoder->latest = latest;
        encoder->hash_mask = hash_size - 1;
        block.size = ml_max((uint32_t)ml_encode_page(&block, encoder, page, format), least);
    }
    return block;
}
