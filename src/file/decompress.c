#include "decompress.h"

#include "../core/meshopt.h"
#include "unpack.h"

#ifdef MESHLOD_NO_COMPRESSION
#define ML_DECODE_VERTEX_BUFFER(output, count, stride, stream) ((void)(output), (void)(count), (void)(stride), -1)
#define ML_DECODE_INDEX_BUFFER(output, count, stride, stream) (memset(output, 0, stride), -1)
#else
#define ML_DECODE_VERTEX_BUFFER(output, count, stride, stream) \
    meshopt_decodeVertexBuffer(output, count, stride, (stream).data, (stream).size)
#define ML_DECODE_INDEX_BUFFER(output, count, stride, stream) \
    meshopt_decodeIndexBuffer(output, count, stride, (stream).data, (stream).size)
#endif

static bool ml_take_stream(ml_coded_bytes* stream, ml_coded_bytes* coded) {
    uint32_t size;
    if (coded->size < sizeof(size))
        return false;
    memcpy(&size, coded->data, sizeof(size));
    if (size > coded->size - sizeof(size))
        return false;
    stream->data = coded->data + sizeof(size);
    stream->size = size;
    coded->data += sizeof(size) + size;
    coded->size -= sizeof(size) + size;
    return true;
}

bool ml_decompress_words(uint32_t* words, uint32_t count, uint32_t element_words, ml_coded_bytes* coded) {
    ml_coded_bytes stream;
    return ml_take_stream(&stream, coded) && ML_DECODE_VERTEX_BUFFER(words, count, element_words * 4, stream) == 0;
}

bool ml_decompress_records(ml_page_parts parts, const meshlod_page* page, uint32_t vertex_words,
                           ml_coded_bytes* coded) {
    if (!ml_decompress_words((uint32_t*)(void*)parts.records, page->meshlet_count, MESHLOD_PAGE_MESHLET_WORDS, coded))
        return false;
    ml_link_records(parts, page, vertex_words);
    return true;
}

// A run numbers the vertices of its meshlets end to end.
static bool ml_pack_run(meshlod_page_meshlet* records, uint32_t count, const uint32_t* indices) {
    uint32_t base = 0;
    for (uint32_t i = 0; i < count; ++i) {
        uint32_t* triangles = ml_record_triangles(&records[i]);
        uint32_t largest = 0, triangle_count = records[i].meshlet.triangle_count;
        for (uint32_t t = 0; t < triangle_count; ++t, indices += 3) {
            uint32_t a = indices[0] - base, b = indices[1] - base, c = indices[2] - base;
            largest = ml_max(largest, ml_max(a, ml_max(b, c)));
            triangles[t] = a | b << 8 | c << 16;
        }
        if (largest >= records[i].meshlet.vertex_count)
            return false;
        base += records[i].meshlet.vertex_count;
    }
    return true;
}

bool ml_decompress_triangles(ml_page_parts parts, ml_coded_bytes* coded, uint32_t* scratch) {
    for (uint32_t first = 0; first < parts.header->meshlet_count;) {
        ml_triangle_run run = ml_measure_run(parts.records + first, parts.header->meshlet_count - first);
        ml_coded_bytes stream;
        if (!ml_take_stream(&stream, coded) ||
            ML_DECODE_INDEX_BUFFER(scratch, run.triangles * 3, sizeof(uint32_t), stream) != 0 ||
            !ml_pack_run(parts.records + first, run.meshlets, scratch))
            return false;
        first += run.meshlets;
    }
    return true;
}

// A bit for each vertex, set where it repeats an earlier element, and then a byte for each of those: how far back.
typedef struct ml_repeats {
    const uint8_t* bits; // NULL if there are none
    const uint8_t* distance;
    uint32_t next; // the elements so far
} ml_repeats;

static uint32_t ml_count_byte_bits(uint32_t byte) {
    byte -= byte >> 1 & 0x55;
    byte = (byte & 0x33) + (byte >> 2 & 0x33);
    return (byte + (byte >> 4)) & 0x0f;
}

// The elements that the vertices need, or 0 if the stream does not fit them.
static uint32_t ml_begin_repeats(ml_repeats* repeats, ml_coded_bytes stream, uint32_t count) {
    uint32_t bit_bytes = ml_divide_up(count, 8), set = 0;
    ML_ZERO(*repeats);
    if (stream.size == 0)
        return count;
    if (stream.size < bit_bytes || (count % 8 && stream.data[count / 8] >> count % 8))
        return 0;
    for (uint32_t i = 0; i < bit_bytes; ++i)
        set += ml_count_byte_bits(stream.data[i]);
    repeats->bits = stream.data;
    repeats->distance = stream.data + bit_bytes;
    return stream.size == bit_bytes + set ? count - set : 0;
}

// Without a branch on the bits, which would be mispredicted. It may read one byte past the distances: a stream follows.
static bool ml_follow_repeats(uint32_t* offsets, ml_repeats* repeats, uint32_t first, uint32_t count, uint32_t words) {
    const uint8_t *bits = repeats->bits, *distance = repeats->distance;
    if (!bits) {
        for (uint32_t i = 0; i < count; ++i)
            offsets[i] = (first + i) * words;
        return true;
    }
    uint32_t next = repeats->next, faults = 0;
    for (uint32_t v = first; v < first + count; ++v) {
        uint32_t repeated = (uint32_t)bits[v / 8] >> v % 8 & 1;
        uint32_t element = next - ((*distance + 1u) & (0 - repeated));
        distance += repeated;
        next += 1 - repeated;
        faults |= element; // one before the first wraps round to the top bit
        *offsets++ = element * words;
    }
    repeats->distance = distance;
    repeats->next = next;
    return faults >> 31 == 0;
}

// NOLINTNEXTLINE(readability-non-const-parameter): the batch writes through it
static bool ml_decompress_section(uint32_t* vertices, uint32_t count, uint32_t section, uint32_t words,
                                  const ml_vertex_format* format, ml_coded_bytes* coded, uint32_t* scratch) {
    ml_coded_bytes stream;
    ml_repeats repeats;
    uint32_t elements = ml_take_stream(&stream, coded) ? ml_begin_repeats(&repeats, stream, count) : 0;
    if (elements == 0 || !ml_decompress_words(scratch, elements, words, coded))
        return false;
    uint32_t offsets[ML_UNPACK_BATCH];
    for (uint32_t first = 0; first < count; first += ML_UNPACK_BATCH) {
        uint32_t size = ml_min(count - first, ML_UNPACK_BATCH);
        ml_unpack_batch batch = {vertices + (size_t)first * format->words, scratch, offsets, format->words, size};
        if (!ml_follow_repeats(offsets, &repeats, first, size, words))
            return false;
        ml_unpack_section(batch, section, format);
    }
    return true;
}

bool ml_decompress_vertices(ml_page_parts parts, const ml_vertex_format* format, ml_coded_bytes* coded,
                            uint32_t* scratch) {
    ml_packing packing = ml_get_packing(format);
    for (uint32_t first = 0; first < parts.header->vertex_count; first += packing.span) {
        uint32_t count = ml_min(parts.header->vertex_count - first, packing.span);
        for (uint32_t s = 0; s < ML_SECTION_COUNT && packing.section_words[s]; ++s)
            if (!ml_decompress_section(parts.vertices + (size_t)first * format->words, count, s,
                                       packing.section_words[s], format, coded, scratch))
                return false;
    }
    return true;
}
