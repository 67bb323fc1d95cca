#include "compress.h"

#include "../../core/checksum.h"
#include "../../core/meshopt.h"
#include "quantize.h"

enum {
    ML_VERTEX_CODEC_VERSION = 1,
    ML_VERTEX_CODEC_LEVEL = 2,
    ML_LAST_INDEX_CODEC_VERSION = 1,
    ML_STREAM_HEADER = 4,
    ML_REPEAT_HASH_BITS = 13
};

typedef struct ml_span_coder {
    uint32_t sections[ML_SPAN_WORDS];
    uint32_t scratch[ML_SPAN_WORDS];
} ml_span_coder;

bool ml_is_index_codec_usable(void) {
    const unsigned triangle[3] = {0, 1, 2};
    unsigned char coded[64];
    int version = meshopt_decodeIndexVersion(coded, meshopt_encodeIndexBuffer(coded, sizeof(coded), triangle, 3));
    return version >= 0 && version <= ML_LAST_INDEX_CODEC_VERSION;
}

static size_t ml_words_bound(uint32_t count, uint32_t element_words) {
    return ML_STREAM_HEADER + meshopt_encodeVertexBufferBound(count, element_words * 4);
}

static ml_coded_block ml_begin_block(size_t capacity, ml_arena* arena) {
    ml_coded_block block = {ML_PUSH(arena, uint8_t, capacity), 0, (uint32_t)capacity, {0, 0, 0}};
    return block;
}

// For a stream that was written after the room for its size. Returns the bytes that both take.
static uint32_t ml_end_stream(ml_coded_block* block, size_t size) {
    uint32_t stored = (uint32_t)size;
    memcpy(block->data + block->size, &stored, ML_STREAM_HEADER);
    block->size += ML_STREAM_HEADER + stored;
    return ML_STREAM_HEADER + stored;
}

static uint32_t ml_append_words(ml_coded_block* block, const void* words, uint32_t count, uint32_t element_words) {
    uint32_t at = block->size + ML_STREAM_HEADER;
    return ml_end_stream(block, meshopt_encodeVertexBufferLevel(block->data + at, block->capacity - at, words, count,
                                                                element_words * 4, ML_VERTEX_CODEC_LEVEL,
                                                                ML_VERTEX_CODEC_VERSION));
}

// The codecs' bounds are above a quarter of the decoded size, so there is room.
static void ml_pad_block(ml_coded_block* block, uint64_t decoded_size) {
    while ((uint64_t)block->size * ML_MAX_EXPANSION < decoded_size)
        block->data[block->size++] = 0;
}

ml_coded_block ml_compress_list(const uint32_t* words, uint32_t count, uint32_t element_words, ml_arena* arena) {
    ml_coded_block block = ml_begin_block(ml_words_bound(count, element_words), arena);
    if (block.data) {
        ml_append_words(&block, words, count, element_words);
        ml_pad_block(&block, (uint64_t)count * element_words * 4);
    }
    return block;
}

static size_t ml_page_bound(ml_page_parts parts, const ml_vertex_format* format) {
    uint32_t count = parts.header->meshlet_count;
    size_t bound = ml_words_bound(count, MESHLOD_PAGE_MESHLET_WORDS);
    for (uint32_t first = 0; first < count;) {
        ml_triangle_run run = ml_measure_run(parts.records + first, count - first);
        bound += ML_STREAM_HEADER + meshopt_encodeIndexBufferBound(run.triangles * 3, run.vertices);
        first += run.meshlets;
    }
    ml_packing packing = ml_get_packing(format);
    for (uint32_t s = 0; s < ML_SECTION_COUNT && packing.section_words[s]; ++s)
        bound += ml_divide_up(parts.header->vertex_count, packing.span) *
                 (ML_STREAM_HEADER + 2 * (size_t)packing.span + ml_words_bound(packing.span, packing.section_words[s]));
    return bound;
}

// What the decoder can work out is stored as zeros, which cost next to nothing.
static uint32_t ml_append_records(ml_coded_block* block, ml_page_parts parts, meshlod_page_meshlet* records) {
    memset(records, 0, parts.header->meshlet_count * sizeof(*records));
    for (uint32_t i = 0; i < parts.header->meshlet_count; ++i) {
        records[i].meshlet = parts.records[i].meshlet;
        records[i].meshlet.first_vertex = records[i].meshlet.first_triangle = 0;
    }
    return ml_append_words(block, records, parts.header->meshlet_count, MESHLOD_PAGE_MESHLET_WORDS);
}

static uint32_t ml_append_run(ml_coded_block* block, meshlod_page_meshlet* records, ml_triangle_run run,
                              unsigned* indices) {
    unsigned* index = indices;
    for (uint32_t i = 0, base = 0; i < run.meshlets; base += records[i++].meshlet.vertex_count) {
        const uint32_t* triangles = ml_record_triangles(&records[i]);
        for (uint32_t t = 0; t < records[i].meshlet.triangle_count; ++t)
            for (uint32_t corner = 0; corner < 3; ++corner)
                *index++ = base + (triangles[t] >> 8 * corner & 0xff);
    }
    uint32_t at = block->size + ML_STREAM_HEADER;
    return ml_end_stream(block,
                         meshopt_encodeIndexBuffer(block->data + at, block->capacity - at, indices, run.triangles * 3));
}

// Writes the stream of repeats, and moves the elements that are not repeats to the front. Returns how many those are.
static uint32_t ml_append_repeats(ml_coded_block* block, uint32_t* elements, uint32_t count, uint32_t words) {
    uint8_t* bits = block->data + block->size + ML_STREAM_HEADER;
    uint32_t size = ml_divide_up(count, 8), kept = 0;
    uint16_t latest[1 << ML_REPEAT_HASH_BITS] = {0}; // one past the last element with each hash
    memset(bits, 0, size);
    for (uint32_t v = 0; v < count; ++v) {
        const uint32_t* element = elements + (size_t)v * words;
        uint16_t* seen = &latest[ml_checksum(element, words * sizeof(uint32_t)) >> (64 - ML_REPEAT_HASH_BITS)];
        if (*seen && kept - *seen < ML_REPEAT_WINDOW &&
            memcmp(elements + (size_t)(*seen - 1) * words, element, words * sizeof(uint32_t)) == 0) {
            bits[v / 8] |= (uint8_t)(1u << v % 8);
            bits[size++] = (uint8_t)(kept - *seen);
        } else {
            memmove(elements + (size_t)kept * words, element, words * sizeof(uint32_t));
            *seen = (uint16_t)++kept;
        }
    }
    ml_end_stream(block, size);
    return kept;
}

// A repeat costs a byte, which is more than a very regular section pays for a whole element. So both ways are tried,
// and repeats, which slow decoding, must save a sixteenth.
static void ml_append_section(ml_coded_block* block, const uint32_t* elements, uint32_t count, uint32_t words,
                              uint32_t* scratch) {
    uint32_t start = block->size;
    ml_end_stream(block, 0);
    uint32_t plain = ML_STREAM_HEADER + ml_append_words(block, elements, count, words);
    block->size = start;
    memcpy(scratch, elements, (size_t)count * words * sizeof(uint32_t));
    ml_append_words(block, scratch, ml_append_repeats(block, scratch, count, words), words);
    if (block->size - start < plain - plain / 16)
        return;
    block->size = start;
    ml_end_stream(block, 0);
    ml_append_words(block, elements, count, words);
}

static uint32_t ml_append_span(ml_coded_block* block, const uint32_t* vertices, uint32_t count,
                               const ml_vertex_format* format, ml_span_coder* coder) {
    ml_packing packing = ml_get_packing(format);
    const uint32_t* words = packing.section_words;
    uint32_t* sections[ML_SECTION_COUNT] = {coder->sections, coder->sections + (size_t)count * words[0]};
    for (size_t v = 0; v < count; ++v) {
        uint32_t packed[ML_MAX_VERTEX_WORDS];
        ml_quantize_vertex(packed, vertices + v * format->words, format);
        memcpy(sections[0] + v * words[0], packed, words[0] * sizeof(uint32_t));
        memcpy(sections[1] + v * words[1], packed + words[0], words[1] * sizeof(uint32_t));
    }
    uint32_t start = block->size;
    for (uint32_t s = 0; s < ML_SECTION_COUNT && words[s]; ++s)
        ml_append_section(block, sections[s], count, words[s], coder->scratch);
    return block->size - start;
}

ml_coded_block ml_compress_page(ml_page_parts parts, const ml_vertex_format* format, ml_arena* arena) {
    const meshlod_page_header* header = parts.header;
    meshlod_page_meshlet* records = ML_PUSH(arena, meshlod_page_meshlet, header->meshlet_count);
    ml_span_coder* span = ML_PUSH(arena, ml_span_coder, 1);
    unsigned* indices = ML_PUSH(arena, unsigned, ML_RUN_LIMIT * 3);
    ml_coded_block block = ml_begin_block(ml_page_bound(parts, format), arena);
    if (!block.data)
        return block;
    block.parts.meshlets = ml_append_records(&block, parts, records);
    for (uint32_t first = 0; first < header->meshlet_count;) {
        ml_triangle_run run = ml_measure_run(parts.records + first, header->meshlet_count - first);
        block.parts.triangles += ml_append_run(&block, parts.records + first, run, indices);
        first += run.meshlets;
    }
    ml_packing packing = ml_get_packing(format);
    for (uint32_t first = 0; first < header->vertex_count; first += packing.span)
        block.parts.vertices += ml_append_span(&block, parts.vertices + (size_t)first * format->words,
                                               ml_min(header->vertex_count - first, packing.span), format, span);
    ml_page_counts counts = {header->meshlet_count, header->triangle_count, header->vertex_count, 0};
    ml_pad_block(&block, ml_decoded_page_size(counts, format->words));
    return block;
}
