#include "page_codec.h"

enum {
    ML_CORNER_LEAD = 4 // how far past the highest vertex so far a corner may be, and still be one symbol
};

void ml_begin_page_codec(ml_page_codec* codec, const ml_packed_format* format, const uint32_t* page, uint8_t* output,
                         const uint8_t* input, size_t capacity) {
    ML_ZERO(*codec);
    ml_begin_range_coder(&codec->coder, output, input, capacity);
    ml_reset_odds((ml_odds*)(void*)&codec->odds, sizeof(codec->odds) / sizeof(ml_odds));
    codec->format = format;
    codec->page = page;
}

static void ml_code_sphere(ml_page_codec* codec, meshlod_sphere sphere, uint32_t exponent) {
    ml_range_coder* coder = &codec->coder;
    uint32_t words[4], before;
    memcpy(words, &sphere, sizeof(words));
    memcpy(&before, &codec->record.bounds.radius, sizeof(before));
    if (codec->meshlet == 0)
        codec->exponents[0] = ml_code_bits(coder, exponent, 8);
    codec->failed |= codec->exponents[0] < 1 || codec->exponents[0] > 253;
    if (codec->failed)
        return;
    ml_integers center = ml_center_in_steps(words, codec->exponents[0]);
    float point[3];
    for (uint32_t c = 0; c < 3; ++c) {
        codec->center.of[c] = ml_code_difference(coder, &codec->odds.record[5], center.of[c], codec->center.of[c]);
        point[c] = meshlod_grid_point_(codec->center.of[c], meshlod_grid_step_(codec->exponents[0]));
        codec->failed |= ml_zigzag(codec->center.of[c]) >> 31 || !(fabsf(point[c]) <= 1e30f);
    }
    uint32_t radius = ml_code_difference(coder, &codec->odds.record[6], words[3] >> 16, before >> 16) << 16;
    meshlod_sphere coded = {point[0], point[1], point[2], meshlod_as_float_(radius)};
    codec->record.bounds = coded;
}

void ml_code_record(ml_page_codec* codec, uint32_t meshlet, meshlod_meshlet record, uint32_t exponent) {
    ml_range_coder* coder = &codec->coder;
    ml_odds* odds = codec->odds.record;
    meshlod_meshlet* coded = &codec->record;
    codec->meshlet = meshlet;
    coded->vertex_count = ml_code_difference(coder, &odds[0], record.vertex_count, coded->vertex_count);
    coded->triangle_count = ml_code_difference(coder, &odds[1], record.triangle_count, coded->triangle_count);
    coded->group = ml_code_difference(coder, &odds[2], record.group, coded->group);
    coded->source_group = ml_code_difference(coder, &odds[3], record.source_group, coded->source_group);
    coded->material_level = ml_code_difference(coder, &odds[4], record.material_level, coded->material_level);
    if (ml_code_bits(coder, record.cone != coded->cone, 1)) {
        coded->cone = ml_code_bits(coder, record.cone, 16);
        coded->cone |= ml_code_bits(coder, record.cone >> 16, 16) << 16;
    }
    ml_code_sphere(codec, record.bounds, exponent);
    codec->failed |= coded->vertex_count - 1 >= MESHLOD_MAX_MESHLET_VERTICES ||
                     coded->triangle_count - 1 >= MESHLOD_MAX_MESHLET_TRIANGLES;
}

// Vertices are numbered breadth first, so a triangle's higher corners are next to its lowest or near the highest yet.
static uint32_t ml_code_corner(ml_range_coder* coder, ml_odds* odds, uint32_t* symbol, uint32_t corner, uint32_t lowest,
                               uint32_t highest) {
    uint32_t back = highest + ML_CORNER_LEAD + 1 - corner;
    *symbol = ml_code_symbol(coder, odds,
                             corner == lowest + 1       ? 0
                             : back - 1 < ML_ESCAPE - 1 ? back
                                                        : (uint32_t)ML_ESCAPE);
    if (*symbol == ML_ESCAPE)
        return ml_code_bits(coder, corner, 8);
    return *symbol == 0 ? lowest + 1 : highest + ML_CORNER_LEAD + 1 - *symbol;
}

void ml_code_triangles(ml_page_codec* codec) {
    ml_range_coder* coder = &codec->coder;
    ml_page_odds* odds = &codec->odds;
    uint32_t a = 0, highest = 0, second = 0, third = 0;
    for (uint32_t t = 0; t < codec->record.triangle_count && !codec->failed; ++t) {
        uint32_t given = codec->triangles[t];
        uint32_t step =
            ml_code_number(coder, &odds->first_corner[second ? third : (uint32_t)ML_ESCAPE], (given & 0xff) - a);
        a += step;
        highest = ml_max(highest, a);
        uint32_t b =
            ml_code_corner(coder, &odds->second_corner[step != 0][third], &second, given >> 8 & 0xff, a, highest);
        highest = ml_max(highest, b);
        uint32_t c = ml_code_corner(coder, &odds->third_corner[second], &third, given >> 16, a, highest);
        highest = ml_max(highest, c);
        codec->failed |= step > a || highest >= codec->record.vertex_count || b < a || c < a;
        codec->triangles[t] = a | b << 8 | c << 16;
    }
    if (!codec->failed)
        ml_find_predictors(codec->predictors, codec->record.vertex_count, codec->triangles,
                           codec->record.triangle_count);
}

ml_integers ml_earlier_integers(const ml_page_codec* codec, uint32_t f, const ml_integers* current,
                                ml_page_vertex source) {
    if (source.meshlet == codec->meshlet)
        return current[source.vertex];
    uint32_t address = meshlod_page_meshlet_address(0, source.meshlet);
    ml_field_reader reader = ml_open_field(meshlod_get_page_geometry(codec->page, address), codec->format->fields[f]);
    return ml_read_integers(&reader, source.vertex);
}

static bool ml_is_earlier_vertex(const ml_page_codec* codec, ml_page_vertex source, uint32_t vertex) {
    if (source.meshlet >= codec->meshlet)
        return source.meshlet == codec->meshlet && source.vertex < vertex;
    uint32_t address = meshlod_page_meshlet_address(0, source.meshlet);
    return source.vertex < codec->page[address + offsetof(meshlod_meshlet, vertex_count) / 4];
}

// Where a field's coding stands within a meshlet.
typedef struct ml_field_state {
    ml_field_odds* odds;
    ml_page_vertex far_source; // the latest
    uint32_t width;            // a running mean of the differences', times 4
} ml_field_state;

static ml_page_vertex ml_code_source(ml_page_codec* codec, ml_field_state* state, const ml_coded_field* field,
                                     uint32_t v) {
    ml_range_coder* coder = &codec->coder;
    ml_page_vertex source = {codec->meshlet, v - 1}, given = field->sources[v], *latest = &state->far_source;
    switch (field->modes[v]) {
    case ML_MODE_TWIN:
        return codec->twins[v];
    case ML_MODE_NEIGHBOR:
        source.vertex = codec->predictors[v].b;
        return source;
    case ML_MODE_NEAR:
        source.vertex -= ml_code_number(coder, &state->odds->near_distance, v - 1 - given.vertex);
        return source;
    case ML_MODE_FAR:
        latest->meshlet = ml_code_difference(coder, &state->odds->far_meshlet, given.meshlet, latest->meshlet);
        latest->vertex = ml_code_difference(coder, &state->odds->far_vertex, given.vertex, latest->vertex);
        return *latest;
    default:
        return source;
    }
}

// A difference is about as wide as those before it, unless the predictor's vertices agree on that axis, or it has few.
static void ml_code_differences(ml_page_codec* codec, ml_field_state* state, uint32_t f, ml_coded_field* field,
                                uint32_t v) {
    ml_predictor from = codec->predictors[v];
    const ml_integers* known = field->integers;
    ml_integers coded = {{0, 0, 0, 0}};
    for (uint32_t c = 0; c < codec->format->fields[f].components; ++c) {
        uint32_t guess = v ? ml_predict(known, from, c, field->parallelogram) : f ? 0 : codec->center.of[c];
        uint32_t context = ml_min((state->width + 2) / 4, 15);
        if (from.a == from.b)
            context = 16 + (c == 2);
        else if (known[from.a].of[c] == known[from.b].of[c] && known[from.a].of[c] == known[from.across].of[c])
            context = 18;
        ml_odds* odds = &state->odds->differences[context][from.across == from.a];
        coded.of[c] = ml_code_difference(&codec->coder, odds, known[v].of[c], guess);
        if (context < 16)
            state->width = (state->width + 4 * ml_bit_width(ml_zigzag(coded.of[c] - guess)) + 1) / 2;
    }
    field->integers[v] = coded;
}

static void ml_code_choice(ml_page_codec* codec, ml_field_odds* odds, uint32_t f, ml_coded_field* field) {
    ml_range_coder* coder = &codec->coder;
    ml_field_choice* choice = &field->choice;
    uint32_t both = ml_code_symbol(coder, &odds->lookup, choice->lookup * 2 + field->parallelogram);
    choice->lookup = both / 2;
    field->parallelogram = both % 2;
    choice->low_bits = f && choice->lookup ? ml_code_symbol(coder, &odds->low_bits, choice->low_bits) : 0;
    if (f)
        codec->exponents[f] = ml_code_difference(coder, &odds->exponent, choice->exponent, codec->exponents[f]);
    choice->exponent = codec->exponents[f];
    codec->failed |= choice->lookup >= ML_LOOKUP_KINDS || choice->exponent > 0xff;
}

void ml_code_field(ml_page_codec* codec, uint32_t f, ml_coded_field* field) {
    ml_field_state state = {&codec->odds.fields[ml_min(f, ML_FIELD_ODDS_SETS - 1)], {codec->meshlet, 0}, 32};
    ml_code_choice(codec, state.odds, f, field);
    uint32_t mode = ML_MODE_PREDICTED;
    for (uint32_t v = 0; v < codec->record.vertex_count && !codec->failed; ++v) {
        ml_predictor from = codec->predictors[v];
        ml_odds* odds = f ? &state.odds->modes[codec->modes_before[v]][mode != ML_MODE_PREDICTED]
                          : &state.odds->modes[mode][from.across == from.a];
        mode = field->modes[v] = (uint8_t)ml_code_symbol(&codec->coder, odds, field->modes[v]);
        ml_page_vertex source = {codec->meshlet, v};
        if (mode == ML_MODE_PREDICTED) {
            ml_code_differences(codec, &state, f, field, v);
        } else {
            source = ml_code_source(codec, &state, field, v);
            codec->failed |=
                mode >= ML_VERTEX_MODES || (mode == ML_MODE_TWIN && f == 0) || !ml_is_earlier_vertex(codec, source, v);
            if (!codec->failed)
                field->integers[v] = ml_earlier_integers(codec, f, field->integers, source);
        }
        codec->modes_before[v] = (uint8_t)mode;
        if (f == 0)
            codec->twins[v] = source;
    }
}

// Returns the words of data that the meshlet took, at `data`.
static uint32_t ml_decompress_meshlet(ml_page_codec* codec, ml_coded_field* field, uint32_t* page, uint32_t page_words,
                                      uint32_t data) {
    const ml_packed_format* format = codec->format;
    uint32_t address = meshlod_page_meshlet_address(0, codec->meshlet);
    meshlod_page_meshlet record = {codec->record, page[MESHLOD_PAGE_FIRST_MESHLET] + codec->meshlet, 0, 0, 0};
    record.meshlet.first_vertex = data - address;
    record.meshlet.first_triangle = data - address + format->descriptor_words;
    memcpy(page + address, &record, sizeof(record));
    ml_meshlet_writer writer = ml_begin_meshlet(page + address, page + data, page_words - data, format);
    ml_write_triangles(&writer, codec->triangles, codec->record.triangle_count);
    for (uint32_t f = 0; f < format->field_count && !codec->failed && !writer.failed; ++f) {
        ml_code_field(codec, f, field);
        if (!codec->failed)
            ml_write_field(&writer, format->fields[f], field->integers, field->choice);
    }
    codec->failed |= writer.failed;
    return ml_written_words(&writer);
}

bool ml_decompress_packed_page(uint32_t* page, uint32_t page_words, const ml_packed_format* format,
                               const uint8_t* stored, size_t stored_size) {
    ml_page_codec codec;
    ml_coded_field field;
    meshlod_meshlet unknown;
    ML_ZERO(field);
    ML_ZERO(unknown);
    ml_begin_page_codec(&codec, format, page, NULL, stored, stored_size);
    uint32_t count = page[offsetof(meshlod_page_header, meshlet_count) / 4];
    for (uint32_t m = 0, data = meshlod_page_meshlet_address(0, count); m < count && !codec.failed; ++m) {
        ml_code_record(&codec, m, unknown, 0);
        ml_code_triangles(&codec);
        if (!codec.failed)
            data += ml_decompress_meshlet(&codec, &field, page, page_words, data);
    }
    return !codec.failed && codec.coder.size <= stored_size;
}
