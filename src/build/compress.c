#include "compress.h"

#include "../meshopt.h"
#include "quantize.h"

enum {
    ML_VERTEX_CODEC_VERSION = 1,
    ML_VERTEX_CODEC_LEVEL = 2,
    ML_LAST_INDEX_CODEC_VERSION = 1,
    ML_STREAM_HEADER = 4
};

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

// The codec's bound is above the decoded size, so there is room.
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

static size_t ml_page_bound(ml_page_parts parts, uint32_t vertex_words) {
    uint32_t count = parts.header->meshlet_count;
    size_t bound = ml_words_bound(count, MESHLOD_PAGE_MESHLET_WORDS);
    for (uint32_t first = 0; first < count;) {
        ml_triangle_run run = ml_measure_run(parts.records + first, count - first);
        bound += ML_STREAM_HEADER + meshopt_encodeIndexBufferBound(run.triangles * 3, run.vertices);
        first += run.meshlets;
    }
    return bound + ml_words_bound(parts.header->vertex_count, vertex_words);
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

ml_coded_block ml_compress_page(ml_page_parts parts, const ml_vertex_format* format, ml_arena* arena) {
    const meshlod_page_header* header = parts.header;
    meshlod_page_meshlet* records = ML_PUSH(arena, meshlod_page_meshlet, header->meshlet_count);
    uint32_t* vertices = ML_PUSH(arena, uint32_t, (size_t)header->vertex_count * format->words);
    unsigned* indices = ML_PUSH(arena, unsigned, ML_RUN_LIMIT * 3);
    ml_coded_block block = ml_begin_block(ml_page_bound(parts, format->words), arena);
    if (!block.data)
        return block;
    block.parts.meshlets = ml_append_records(&block, parts, records);
    for (uint32_t first = 0; first < header->meshlet_count;) {
        ml_triangle_run run = ml_measure_run(parts.records + first, header->meshlet_count - first);
        block.parts.triangles += ml_append_run(&block, parts.records + first, run, indices);
        first += run.meshlets;
    }
    uint32_t* packed = vertices;
    for (uint32_t v = 0; v < header->vertex_count; ++v)
        packed = ml_pack_vertex(packed, parts.vertices + (size_t)v * format->words, format);
    block.parts.vertices = ml_append_words(&block, vertices, header->vertex_count, ml_packed_vertex_words(format));
    ml_page_counts counts = {header->meshlet_count, header->triangle_count, header->vertex_count, 0};
    ml_pad_block(&block, ml_decoded_page_size(counts, format->words));
    return block;
}
