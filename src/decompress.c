#include "decompress.h"

#include "meshopt.h"

#ifdef MESHLOD_NO_COMPRESSION
#define ML_DECODE_VERTEX_BUFFER(output, count, stride, stream) ((void)(output), (void)(count), (void)(stride), -1)
#define ML_DECODE_INDEX_BUFFER(output, count, stride, stream) (memset(output, 0, stride), -1)
#else
#define ML_DECODE_VERTEX_BUFFER(output, count, stride, stream) \
    meshopt_decodeVertexBuffer(output, count, stride, (stream).data, (stream).size)
#define ML_DECODE_INDEX_BUFFER(output, count, stride, stream) \
    meshopt_decodeIndexBuffer(output, count, stride, (stream).data, (stream).size)
#endif

enum {
    ML_UNPACK_BATCH = 64
};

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
static bool ml_pack_run(meshlod_page_meshlet* records, uint32_t count, const uint16_t* indices) {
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

bool ml_decompress_triangles(ml_page_parts parts, ml_coded_bytes* coded) {
    uint16_t indices[ML_RUN_LIMIT * 3];
    for (uint32_t first = 0; first < parts.header->meshlet_count;) {
        ml_triangle_run run = ml_measure_run(parts.records + first, parts.header->meshlet_count - first);
        ml_coded_bytes stream;
        if (!ml_take_stream(&stream, coded) ||
            ML_DECODE_INDEX_BUFFER(indices, run.triangles * 3, sizeof(indices[0]), stream) != 0 ||
            !ml_pack_run(parts.records + first, run.meshlets, indices))
            return false;
        first += run.meshlets;
    }
    return true;
}

// One field of a few vertices.
typedef struct ml_field_batch {
    uint32_t* decoded;
    const uint32_t* packed;
    size_t decoded_stride, packed_stride;
    uint32_t count;
} ml_field_batch;

static inline void ml_store_float(uint32_t* word, float value) {
    memcpy(word, &value, sizeof(value));
}

// The step is a power of two and the result is on the grid, so nothing here rounds, with or without a fused
// multiply-add: a vertex gets the same bits in every page and on every processor.
static inline void ml_unpack_component(ml_field_batch batch, uint32_t c, const ml_value_grid* grid, size_t size) {
    const uint8_t* integers = (const uint8_t*)batch.packed + c * size;
    float origin = grid->origin[c], step = grid->step;
    for (size_t v = 0; v < batch.count; ++v) {
        int32_t integer = 0;
        memcpy(&integer, integers + v * batch.packed_stride * 4, size);
        ml_store_float(batch.decoded + v * batch.decoded_stride + c, origin + (float)integer * step);
    }
}

static void ml_unpack_values(ml_field_batch batch, uint32_t components, const ml_value_grid* grid) {
    for (uint32_t c = 0; c < components; ++c) {
        if (grid->wide)
            ml_unpack_component(batch, c, grid, 4);
        else
            ml_unpack_component(batch, c, grid, 2);
    }
}

// Unfolds the octahedron (Cigolle et al., "A survey of efficient representations for independent unit vectors", 2014).
// The loops of fixed length, with no branch and no call, are there for compilers to vectorize.
static void ml_unpack_directions(ml_field_batch batch, uint32_t half_range) {
    uint32_t words[ML_UNPACK_BATCH] = {0};
    float x[ML_UNPACK_BATCH], y[ML_UNPACK_BATCH], z[ML_UNPACK_BATCH], lengths[ML_UNPACK_BATCH];
    float half = (float)half_range;
    for (size_t v = 0; v < batch.count; ++v)
        words[v] = batch.packed[v * batch.packed_stride];
    for (size_t v = 0; v < ML_UNPACK_BATCH; ++v) {
        float a = (float)(int32_t)(words[v] & 0xffff) - half, b = (float)(int32_t)(words[v] >> 16) - half;
        z[v] = half - fabsf(a) - fabsf(b);
        float fold = (fabsf(z[v]) - z[v]) / 2;
        x[v] = a - copysignf(fold, a);
        y[v] = b - copysignf(fold, b);
        lengths[v] = x[v] * x[v] + y[v] * y[v] + z[v] * z[v];
    }
    for (size_t v = 0; v < batch.count; ++v)
        lengths[v] = sqrtf(lengths[v]);
    for (size_t v = 0; v < ML_UNPACK_BATCH; ++v) {
        float scale = (float)((words[v] & 0xffff) != ML_NO_DIRECTION) / lengths[v];
        x[v] *= scale;
        y[v] *= scale;
        z[v] *= scale;
    }
    for (size_t v = 0; v < batch.count; ++v) {
        uint32_t* direction = batch.decoded + v * batch.decoded_stride;
        ml_store_float(direction, x[v]);
        ml_store_float(direction + 1, y[v]);
        ml_store_float(direction + 2, z[v]);
    }
}

static void ml_unpack_words(ml_field_batch batch, uint32_t decoded_offset, uint32_t packed_offset) {
    for (size_t v = 0; v < batch.count; ++v)
        batch.decoded[v * batch.decoded_stride + decoded_offset] =
            batch.packed[v * batch.packed_stride + packed_offset];
}

static void ml_unpack_vertices(ml_field_batch batch, const ml_vertex_format* format) {
    for (uint32_t f = 0; f < format->field_count; ++f) {
        meshlod_attribute_slot field = format->fields[f];
        if (ml_is_direction(field))
            ml_unpack_directions(batch, format->grids[f].half_range);
        else
            ml_unpack_values(batch, field.components, &format->grids[f]);
        if (ml_is_direction(field) && field.components == 4)
            ml_unpack_words(batch, 3, 1);
        batch.decoded += field.components;
        batch.packed += ml_packed_field_words(format, f);
    }
    if (format->has_sources)
        ml_unpack_words(batch, 0, 0);
}

// The packed vertices go at the end of the room for the decoded ones, which then never overtake them.
bool ml_decompress_vertices(ml_page_parts parts, const ml_vertex_format* format, ml_coded_bytes* coded) {
    uint32_t count = parts.header->vertex_count, packed_words = ml_packed_vertex_words(format);
    uint32_t* packed = parts.vertices + (size_t)count * (format->words - packed_words);
    if (!ml_decompress_words(packed, count, packed_words, coded))
        return false;
    uint32_t copy[ML_UNPACK_BATCH * ML_MAX_VERTEX_WORDS];
    ml_field_batch batch = {NULL, copy, format->words, packed_words, 0};
    for (uint32_t first = 0; first < count; first += batch.count) {
        batch.decoded = parts.vertices + (size_t)first * format->words;
        batch.count = ml_min(count - first, ML_UNPACK_BATCH);
        memcpy(copy, packed + (size_t)first * packed_words, (size_t)batch.count * packed_words * sizeof(uint32_t));
        ml_unpack_vertices(batch, format);
    }
    return true;
}
