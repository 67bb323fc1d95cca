#include "decompress.h"

#ifdef MESHLOD_NO_COMPRESSION
#define ML_DECODE_VERTEX_BUFFER(output, count, stride, stream) ((void)(output), (void)(count), (void)(stride), -1)
#define ML_DECODE_INDEX_BUFFER(output, count, stride, stream) (memset(output, 0, stride), -1)
#else
#include <meshoptimizer.h>

#if MESHOPTIMIZER_VERSION < 1000
#error "meshlod needs meshoptimizer 1.0 or later"
#endif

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

// The step is a power of two and the result is on the grid, so nothing here rounds, with or without a fused
// multiply-add: a vertex gets the same bits in every page and on every processor.
static void ml_restore_values(uint32_t* words, uint32_t count, uint32_t stride, uint32_t components,
                              const ml_value_grid* grid) {
    for (uint32_t c = 0; c < components; ++c) {
        float origin = grid->origin[c], step = grid->step;
        for (uint32_t* word = words + c; word < words + (size_t)count * stride; word += stride) {
            float value = origin + (float)(int32_t)*word * step;
            memcpy(word, &value, sizeof(value));
        }
    }
}

// Unfolds the octahedron (Cigolle et al., "A survey of efficient representations for independent unit vectors", 2014)
// in integers, so that only the scaling rounds.
static void ml_restore_directions(uint32_t* words, uint32_t count, uint32_t stride, uint32_t half_range) {
    int32_t half = (int32_t)half_range;
    for (uint32_t v = 0; v < count; ++v) {
        uint32_t* word = words + (size_t)v * stride;
        int32_t x = (int32_t)ml_min(word[0], 2 * half_range) - half,
                y = (int32_t)ml_min(word[1], 2 * half_range) - half;
        int32_t z = half - (x < 0 ? -x : x) - (y < 0 ? -y : y);
        int32_t fold = z < 0 ? z : 0;
        x += x < 0 ? -fold : fold;
        y += y < 0 ? -fold : fold;
        float scale = word[2] ? 0 : 1 / sqrtf((float)(x * x + y * y + z * z));
        float direction[3] = {(float)x * scale, (float)y * scale, (float)z * scale};
        memcpy(word, direction, sizeof(direction));
    }
}

bool ml_decompress_vertices(ml_page_parts parts, const ml_vertex_format* format, ml_coded_bytes* coded) {
    uint32_t count = parts.header->vertex_count;
    if (!ml_decompress_words(parts.vertices, count, format->words, coded))
        return false;
    ml_restore_values(parts.vertices, count, format->words, 3, &format->grids[0]);
    for (uint32_t i = 0; i < format->attribute_count; ++i) {
        meshlod_attribute_slot slot = format->slots[i];
        uint32_t* words = parts.vertices + 3 + slot.offset;
        if (ml_is_direction(slot))
            ml_restore_directions(words, count, format->words, format->grids[1 + i].half_range);
        else
            ml_restore_values(words, count, format->words, slot.components, &format->grids[1 + i]);
    }
    return true;
}
