#include "write_meshlet.h"

enum {
    ML_ENTRY_HASH_SIZE = 2 * MESHLOD_MAX_MESHLET_VERTICES
};

ml_meshlet_writer ml_begin_meshlet(uint32_t* record, uint32_t* data, uint32_t data_words,
                                   const ml_packed_format* format) {
    uint32_t fixed = format->descriptor_words + ML_SPARE_PAGE_WORDS;
    ml_meshlet_writer writer;
    ML_ZERO(writer);
    writer.record = record;
    writer.data = data;
    writer.descriptor_words = format->descriptor_words;
    writer.vertex_count = record[offsetof(meshlod_meshlet, vertex_count) / 4];
    writer.failed = data_words < fixed;
    writer.bit_limit = writer.failed ? 0 : (data_words - fixed) * 32;
    return writer;
}

// Bits on their way to a meshlet's string, which has room for them.
typedef struct ml_bit_writer {
    uint32_t* word;
    uint64_t pending;
    uint32_t count;
} ml_bit_writer;

static bool ml_reserve_bits(ml_bit_writer* bits, ml_meshlet_writer* writer, uint32_t count) {
    writer->failed |= count > writer->bit_limit - writer->bit_count;
    if (writer->failed)
        return false;
    bits->word = writer->data + writer->descriptor_words + writer->bit_count / 32;
    bits->pending = *bits->word;
    bits->count = writer->bit_count % 32;
    writer->bit_count += count;
    return true;
}

static inline void ml_put_bits(ml_bit_writer* bits, uint32_t value, uint32_t width) {
    bits->pending |= (uint64_t)value << bits->count;
    bits->count += width;
    *bits->word = (uint32_t)bits->pending;
    bits->word += bits->count / 32;
    bits->pending >>= bits->count & 32;
    bits->count %= 32;
}

static void ml_flush_bits(const ml_bit_writer* bits) {
    *bits->word = (uint32_t)bits->pending;
}

void ml_write_triangles(ml_meshlet_writer* writer, const uint32_t* triangles, uint32_t count) {
    uint32_t slope = ml_min((triangles[count - 1] & 0xff) * 256 / ml_max(count - 1, 1), 0x7ff);
    int32_t lowest = 0, highest = 0;
    uint32_t farthest = 0;
    for (uint32_t t = 0; t < count; ++t) {
        uint32_t first = triangles[t] & 0xff;
        int32_t above = (int32_t)first - (int32_t)(t * slope >> 8);
        lowest = above < lowest ? above : lowest;
        highest = above > highest ? above : highest;
        farthest |= ((triangles[t] >> 8 & 0xff) - first) | ((triangles[t] >> 16) - first);
    }
    uint32_t bias = (uint32_t)-lowest, first_bits = ml_bit_width((uint32_t)(highest - lowest));
    uint32_t other_bits = ml_bit_width(farthest);
    writer->record[MESHLOD_PACKED_TRIANGLES_] =
        MESHLOD_PACKED_FLAG_ | slope << 16 | bias << 8 | other_bits << 4 | first_bits;
    writer->failed |= other_bits > 8;
    ml_bit_writer bits;
    if (!ml_reserve_bits(&bits, writer, count * (first_bits + 2 * other_bits)))
        return;
    for (uint32_t t = 0; t < count; ++t) {
        uint32_t first = triangles[t] & 0xff;
        ml_put_bits(&bits, first + bias - (t * slope >> 8), first_bits);
        ml_put_bits(&bits, (triangles[t] >> 8 & 0xff) - first, other_bits);
        ml_put_bits(&bits, (triangles[t] >> 16) - first, other_bits);
    }
    ml_flush_bits(&bits);
}

ml_integers ml_center_in_steps(const uint32_t* record, uint32_t exponent) {
    ml_integers center = {{0, 0, 0, 0}};
    for (uint32_t c = 0; c < 3; ++c)
        center.of[c] = meshlod_position_origin_(meshlod_as_float_(record[c]), exponent, 0);
    return center;
}

// A width of w reaches from 2^(w - 1) below the centre to just under as far above it.
static uint32_t ml_width_about(uint32_t offset) {
    return offset ? ml_bit_width(offset >> 31 ? ~offset : offset) + 1 : 0;
}

ml_field_range ml_measure_field(ml_packed_field field, const ml_integers* integers, uint32_t count,
                                ml_integers center) {
    ml_field_range range;
    ML_ZERO(range);
    uint32_t sign = field.kind == ML_FIELD_POSITION || field.kind == ML_FIELD_VALUES ? 0x80000000u : 0;
    for (uint32_t c = 0; c < field.components; ++c) {
        uint32_t low = UINT32_MAX, high = 0;
        for (uint32_t v = 0; v < count; ++v) {
            low = ml_min(low, integers[v].of[c] ^ sign);
            high = ml_max(high, integers[v].of[c] ^ sign);
        }
        low ^= sign;
        high ^= sign;
        if (field.kind == ML_FIELD_POSITION) {
            range.widths[c] = ml_max(ml_width_about(low - center.of[c]), ml_width_about(high - center.of[c]));
            range.origin.of[c] = center.of[c] - (uint32_t)((uint64_t)1 << range.widths[c] >> 1);
        } else {
            range.origin.of[c] = field.kind == ML_FIELD_VALUES ? low : 0;
            range.widths[c] = ml_bit_width(high - range.origin.of[c]);
        }
    }
    return range;
}

// A field's table: what is left of the vertices' integers without the origin and their own low bits.
typedef struct ml_field_table {
    ml_field_range range;
    uint32_t low_bits[4];
    uint32_t entry_count;
    uint8_t entries[MESHLOD_MAX_MESHLET_VERTICES];        // for each vertex
    uint8_t first_vertices[MESHLOD_MAX_MESHLET_VERTICES]; // for each entry
} ml_field_table;

static inline ml_integers ml_entry_integers(const ml_field_table* table, ml_integers integers) {
    for (uint32_t c = 0; c < 4; ++c)
        integers.of[c] = (integers.of[c] - table->range.origin.of[c]) >> table->low_bits[c];
    return integers;
}

// Entries are in order of first use.
static void ml_index_entries(ml_field_table* table, const ml_integers* integers, uint32_t count) {
    uint16_t hashed[ML_ENTRY_HASH_SIZE] = {0}; // an entry and 1
    for (uint32_t v = 0; v < count; ++v) {
        ml_integers row = ml_entry_integers(table, integers[v]);
        uint32_t at = ml_hash_integers(row) % ML_ENTRY_HASH_SIZE;
        while (hashed[at] &&
               !ml_are_equal_integers(row, ml_entry_integers(table, integers[table->first_vertices[hashed[at] - 1]])))
            at = (at + 1) % ML_ENTRY_HASH_SIZE;
        if (!hashed[at]) {
            table->first_vertices[table->entry_count] = (uint8_t)v;
            hashed[at] = (uint16_t)++table->entry_count;
        }
        table->entries[v] = (uint8_t)(hashed[at] - 1);
    }
}

static void ml_number_entries(ml_field_table* table, const ml_integers* integers, uint32_t count, bool in_runs) {
    for (uint32_t v = 0; v < count; ++v) {
        if (!in_runs || v == 0 ||
            !ml_are_equal_integers(ml_entry_integers(table, integers[v]), ml_entry_integers(table, integers[v - 1])))
            table->first_vertices[table->entry_count++] = (uint8_t)v;
        table->entries[v] = (uint8_t)(table->entry_count - 1);
    }
}

// Bit i of a block says that its vertex i + 1 starts a run.
static void ml_put_runs(ml_bit_writer* bits, const ml_field_table* table, uint32_t count) {
    for (uint32_t first = 0; first < count; first += MESHLOD_RUN_BLOCK_) {
        uint32_t block = (uint32_t)table->entries[first] << 24;
        for (uint32_t v = first + 1; v < ml_min(first + MESHLOD_RUN_BLOCK_, count); ++v)
            block |= (uint32_t)(table->entries[v] != table->entries[v - 1]) << (v - first - 1);
        ml_put_bits(bits, block, 32);
    }
}

static void ml_put_field(ml_meshlet_writer* writer, const ml_field_table* table, const ml_integers* integers,
                         uint32_t components, uint32_t lookup) {
    uint32_t count = writer->vertex_count, index_bits = lookup <= 8 ? lookup : 0, widths[4];
    for (uint32_t c = 0; c < 4; ++c)
        widths[c] = table->range.widths[c] - table->low_bits[c];
    uint32_t own_bits = index_bits + table->low_bits[0] + table->low_bits[1];
    uint32_t run_bits = lookup == MESHLOD_LOOKUP_RUNS_ ? ml_divide_up(count, MESHLOD_RUN_BLOCK_) * 32 : 0;
    ml_bit_writer bits;
    if (!ml_reserve_bits(&bits, writer,
                         count * own_bits + run_bits +
                             table->entry_count * (widths[0] + widths[1] + widths[2] + widths[3])))
        return;
    for (uint32_t v = 0; own_bits && v < count; ++v) {
        ml_put_bits(&bits, meshlod_low_bits_(table->entries[v], index_bits), index_bits);
        for (uint32_t c = 0; c < 2; ++c)
            ml_put_bits(&bits, meshlod_low_bits_(integers[v].of[c] - table->range.origin.of[c], table->low_bits[c]),
                        table->low_bits[c]);
    }
    if (run_bits)
        ml_put_runs(&bits, table, count);
    for (uint32_t e = 0; e < table->entry_count; ++e) {
        ml_integers row = ml_entry_integers(table, integers[table->first_vertices[e]]);
        for (uint32_t c = 0; c < components; ++c)
            ml_put_bits(&bits, row.of[c], widths[c]);
    }
    ml_flush_bits(&bits);
}

void ml_write_field(ml_meshlet_writer* writer, ml_packed_field field, const ml_integers* integers,
                    ml_field_choice choice) {
    bool is_position = field.kind == ML_FIELD_POSITION;
    ml_integers center = {{0, 0, 0, 0}};
    ml_field_table table;
    ML_ZERO(table);
    if (is_position)
        center = ml_center_in_steps(writer->record, choice.exponent);
    table.range = ml_measure_field(field, integers, writer->vertex_count, center);
    uint32_t widths = 0;
    for (uint32_t c = 0; c < field.components; ++c) {
        if (c < 2 && !is_position && choice.lookup != ML_LOOKUP_DIRECT)
            table.low_bits[c] = ml_min(table.range.widths[c], ml_min(choice.low_bits, ML_MAX_LOW_BITS));
        widths |= (table.range.widths[c] - table.low_bits[c]) << 5 * c;
        writer->failed |= table.range.widths[c] > 31;
    }
    if (writer->failed)
        return;
    if (choice.lookup == ML_LOOKUP_INDEXED)
        ml_index_entries(&table, integers, writer->vertex_count);
    else
        ml_number_entries(&table, integers, writer->vertex_count, choice.lookup == ML_LOOKUP_RUNS);
    uint32_t lookup = choice.lookup == ML_LOOKUP_INDEXED ? ml_bit_width(table.entry_count - 1)
                      : choice.lookup == ML_LOOKUP_RUNS  ? MESHLOD_LOOKUP_RUNS_
                                                         : MESHLOD_LOOKUP_DIRECT_;
    uint32_t* descriptor = is_position ? writer->record + MESHLOD_PACKED_POSITIONS_ : writer->data + field.descriptor;
    descriptor[0] = widths | table.low_bits[0] << 20 | table.low_bits[1] << 24 | lookup << 28;
    descriptor[1] = writer->bit_count << 8 | choice.exponent;
    if (field.kind == ML_FIELD_VALUES)
        memcpy(descriptor + 2, table.range.origin.of, field.components * sizeof(uint32_t));
    ml_put_field(writer, &table, integers, field.components, lookup);
}

ml_field_choice ml_read_field_choice(const ml_field_reader* reader) {
    uint32_t lookup = reader->widths >> 28;
    ml_field_choice choice = {ML_LOOKUP_INDEXED, ml_max(reader->widths >> 20 & 15, reader->widths >> 24 & 15),
                              reader->place & 0xff};
    if (lookup >= MESHLOD_LOOKUP_RUNS_)
        choice.lookup = lookup == MESHLOD_LOOKUP_RUNS_ ? ML_LOOKUP_RUNS : ML_LOOKUP_DIRECT;
    return choice;
}
