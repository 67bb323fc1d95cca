#include "pack.h"

#include "../../packed/write_meshlet.h"
#include "breadth_first.h"

enum {
    ML_PACK_SPAN = 64,
    ML_PACK_BATCH = 8192, // meshlets between two reports of progress
    ML_ROW_HASH_SIZE = 2 * MESHLOD_MAX_MESHLET_VERTICES
};

typedef struct ml_packer {
    meshlod_hierarchy* hierarchy;
    const ml_vertex_format* format;
    const ml_packed_format* packed_format;
    ml_packed_meshlet* results;
    uint32_t batch_first;
    ml_kept_bytes* kept;
} ml_packer;

// One field of the meshlet at hand, in its first order.
typedef struct ml_field_draft {
    ml_integers integers[MESHLOD_MAX_MESHLET_VERTICES];
    ml_field_range range;
    uint32_t exponent;
    uint32_t most_low_bits;
    uint32_t entry_counts[ML_MAX_LOW_BITS + 1]; // of an indexed table, for each number of low bits
} ml_field_draft;

typedef struct ml_meshlet_packer {
    const ml_packed_format* format;
    ml_field_draft* fields;
    meshlod_page_meshlet record;
    uint32_t capacity; // in words, of any meshlet
} ml_meshlet_packer;

static ml_integers ml_high_bits(const ml_field_draft* field, uint32_t vertex, uint32_t low_bits) {
    ml_integers row = field->integers[vertex];
    for (uint32_t c = 0; c < 2; ++c)
        row.of[c] = (row.of[c] - field->range.origin.of[c]) >> low_bits;
    return row;
}

// Keeps those of `vertices` whose high bits are new, and returns their count. Fills `leaders`, if it is given.
static uint32_t ml_keep_distinct(uint8_t* vertices, uint32_t count, uint8_t* leaders, const ml_field_draft* field,
                                 uint32_t low_bits) {
    uint16_t hashed[ML_ROW_HASH_SIZE] = {0}; // a vertex and 1
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; ++i) {
        uint8_t vertex = vertices[i];
        ml_integers row = ml_high_bits(field, vertex, low_bits);
        uint32_t at = ml_hash_integers(row) % ML_ROW_HASH_SIZE;
        while (hashed[at] && !ml_are_equal_integers(row, ml_high_bits(field, hashed[at] - 1u, low_bits)))
            at = (at + 1) % ML_ROW_HASH_SIZE;
        if (!hashed[at]) {
            hashed[at] = (uint16_t)(vertex + 1);
            vertices[kept++] = vertex;
        }
        if (leaders)
            leaders[vertex] = (uint8_t)(hashed[at] - 1);
    }
    return kept;
}

static void ml_count_entries(ml_field_draft* field, uint32_t count, uint8_t* leaders) {
    uint8_t vertices[MESHLOD_MAX_MESHLET_VERTICES];
    for (uint32_t v = 0; v < count; ++v)
        vertices[v] = (uint8_t)v;
    for (uint32_t low_bits = 0; low_bits <= field->most_low_bits; ++low_bits)
        count = field->entry_counts[low_bits] = ml_keep_distinct(vertices, count, leaders, field, low_bits);
}

// For each number of low bits: how many runs there are.
static void ml_count_runs(uint32_t* runs, const ml_field_draft* field, const uint8_t* order, uint32_t count) {
    uint32_t by_width[33] = {0};
    for (uint32_t v = 1; v < count; ++v) {
        ml_integers a = ml_high_bits(field, order[v - 1], 0), b = ml_high_bits(field, order[v], 0);
        bool differs = a.of[2] != b.of[2] || a.of[3] != b.of[3];
        ++by_width[differs ? 32 : ml_bit_width((a.of[0] ^ b.of[0]) | (a.of[1] ^ b.of[1]))];
    }
    for (uint32_t low_bits = 0; low_bits <= ML_MAX_LOW_BITS; ++low_bits)
        runs[low_bits] = count -= by_width[low_bits];
}

// A table costs a shader one more load in a row, so it must save a sixteenth.
static ml_field_choice ml_choose_layout(const ml_field_draft* field, const uint8_t* order, uint32_t count) {
    const uint32_t* widths = field->range.widths;
    uint32_t runs[ML_MAX_LOW_BITS + 1], width = widths[0] + widths[1] + widths[2] + widths[3];
    ml_count_runs(runs, field, order, count);
    ml_field_choice best = {ML_LOOKUP_DIRECT, 0, field->exponent};
    uint32_t least = count * width - count * width / 16;
    for (uint32_t low_bits = 0; low_bits <= field->most_low_bits; ++low_bits) {
        uint32_t own = ml_min(widths[0], low_bits) + ml_min(widths[1], low_bits),
                 entries = field->entry_counts[low_bits];
        uint32_t indexed = count * (own + ml_bit_width(entries - 1)) + entries * (width - own);
        uint32_t in_runs = count * own + ml_divide_up(count, MESHLOD_RUN_BLOCK_) * 32 + runs[low_bits] * (width - own);
        if (ml_min(indexed, in_runs) < least) {
            least = ml_min(indexed, in_runs);
            best.lookup = indexed == least ? ML_LOOKUP_INDEXED : ML_LOOKUP_RUNS;
            best.low_bits = low_bits;
        }
    }
    return best;
}

static ml_packed_meshlet ml_pack_in_order(uint32_t* words, const ml_meshlet_packer* packer,
                                          const ml_meshlet_order* order) {
    const meshlod_meshlet* meshlet = &packer->record.meshlet;
    memset(words, 0, packer->capacity * sizeof(uint32_t));
    memcpy(words, &packer->record, sizeof(packer->record));
    ml_meshlet_writer writer = ml_begin_meshlet(words, words + MESHLOD_PAGE_MESHLET_WORDS,
                                                packer->capacity - MESHLOD_PAGE_MESHLET_WORDS, packer->format);
    ml_write_triangles(&writer, order->triangles, meshlet->triangle_count);
    ml_packed_meshlet packed = {words, 0, writer.bit_count / 8};
    for (uint32_t f = 0; f < packer->format->field_count; ++f) {
        const ml_field_draft* field = &packer->fields[f];
        ml_integers ordered[MESHLOD_MAX_MESHLET_VERTICES];
        for (uint32_t v = 0; v < meshlet->vertex_count; ++v)
            ordered[v] = field->integers[order->vertices[v]];
        ml_write_field(&writer, packer->format->fields[f], ordered,
                       ml_choose_layout(field, order->vertices, meshlet->vertex_count));
    }
    packed.word_count = MESHLOD_PAGE_MESHLET_WORDS + ml_written_words(&writer);
    return packed;
}

// Also finds the first vertex at each one's position.
static void ml_draft_fields(ml_meshlet_packer* packer, uint8_t* leaders, const ml_packer* all, uint32_t m) {
    const meshlod_meshlet* meshlet = &all->hierarchy->meshlets[m];
    meshlod_page_meshlet record = {*meshlet, m, 0, 0, 0};
    record.meshlet.first_vertex = 0;
    record.meshlet.first_triangle = packer->format->descriptor_words;
    packer->record = record;
    uint32_t sphere[4];
    memcpy(sphere, &meshlet->bounds, sizeof(sphere));
    for (uint32_t f = 0; f < packer->format->field_count; ++f) {
        ml_field_draft* field = &packer->fields[f];
        field->exponent = ml_quantize_field(field->integers, all->hierarchy, meshlet, all->format, f);
        field->range = ml_measure_field(packer->format->fields[f], field->integers, meshlet->vertex_count,
                                        ml_center_in_steps(sphere, packer->fields[0].exponent));
        field->most_low_bits = f ? ml_min(ml_max(field->range.widths[0], field->range.widths[1]), ML_MAX_LOW_BITS) : 0;
        ml_count_entries(field, meshlet->vertex_count, f ? NULL : leaders);
    }
}

static void ml_apply_order(const meshlod_hierarchy* hierarchy, const meshlod_meshlet* meshlet,
                           const ml_meshlet_order* order) {
    uint32_t before[MESHLOD_MAX_MESHLET_VERTICES], *vertices = hierarchy->meshlet_vertices + meshlet->first_vertex;
    memcpy(before, vertices, meshlet->vertex_count * sizeof(uint32_t));
    for (uint32_t v = 0; v < meshlet->vertex_count; ++v)
        vertices[v] = before[order->vertices[v]];
    memcpy(hierarchy->meshlet_triangles + meshlet->first_triangle, order->triangles,
           meshlet->triangle_count * sizeof(uint32_t));
}

// Where there are seams, two orders are tried. With the vertices of each position together, positions come in runs.
// With each side of a seam apart, attributes do, and indices are shorter. `words` has room for two meshlets.
static ml_packed_meshlet ml_pack_meshlet(uint32_t* words, ml_meshlet_packer* packer, const ml_packer* all, uint32_t m) {
    const meshlod_meshlet* meshlet = &all->hierarchy->meshlets[m];
    const uint32_t* triangles = all->hierarchy->meshlet_triangles + meshlet->first_triangle;
    uint8_t leaders[MESHLOD_MAX_MESHLET_VERTICES] = {0};
    ml_meshlet_order together, apart;
    ML_ZERO(apart);
    ml_draft_fields(packer, leaders, all, m);
    ml_order_breadth_first(&together, triangles, meshlet->triangle_count, leaders, meshlet->vertex_count);
    ml_packed_meshlet best = ml_pack_in_order(words, packer, &together);
    if (packer->fields[0].entry_counts[0] < meshlet->vertex_count) {
        for (uint32_t v = 0; v < meshlet->vertex_count; ++v)
            leaders[v] = (uint8_t)v;
        ml_order_breadth_first(&apart, triangles, meshlet->triangle_count, leaders, meshlet->vertex_count);
        ml_packed_meshlet other = ml_pack_in_order(words + packer->capacity, packer, &apart);
        best = other.word_count <= best.word_count ? other : best;
    }
    ml_apply_order(all->hierarchy, meshlet, best.words == words ? &together : &apart);
    return best;
}

static void ml_pack_span(void* data, uint32_t begin, uint32_t end, ml_arena* scratch) {
    ml_packer* all = (ml_packer*)data;
    ml_meshlet_packer packer;
    packer.format = all->packed_format;
    packer.fields = ML_PUSH(scratch, ml_field_draft, packer.format->field_count);
    packer.capacity = MESHLOD_PAGE_MESHLET_WORDS + packer.format->descriptor_words + ML_SPARE_PAGE_WORDS +
                      all->hierarchy->max_meshlet_triangles +
                      all->hierarchy->max_meshlet_vertices * (all->format->words + 1);
    uint32_t* words = ML_PUSH(scratch, uint32_t, 2 * packer.capacity);
    for (uint32_t m = all->batch_first + begin; m < all->batch_first + end && !scratch->failed; ++m) {
        ml_packed_meshlet packed = ml_pack_meshlet(words, &packer, all, m);
        packed.words =
            (const uint32_t*)ml_keep_bytes(all->kept, packed.words, packed.word_count * sizeof(uint32_t), scratch);
        all->results[m] = packed;
    }
}

ml_packed_meshlet* ml_pack_meshlets(meshlod_hierarchy* hierarchy, const ml_vertex_format* format,
                                    const ml_packed_format* packed_format, ml_kept_bytes* kept, ml_call* call) {
    uint32_t count = hierarchy->meshlet_count;
    ml_packer all = {hierarchy, format, packed_format, ML_PUSH(&call->scratch, ml_packed_meshlet, count), 0, kept};
    for (uint32_t size; all.batch_first < count; all.batch_first += size) {
        size = ml_min(count - all.batch_first, ML_PACK_BATCH);
        ml_progress(call, 0.1f + 0.5f * (float)all.batch_first / (float)count);
        ml_parallel_spans(call, ml_pack_span, &all, size, ML_PACK_SPAN);
    }
    return all.results;
}
