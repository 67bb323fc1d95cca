#include "unpack.h"

static inline void ml_store_float(uint32_t* word, float value) {
    memcpy(word, &value, sizeof(value));
}

// The step is a power of two and the result is on the grid, so nothing here rounds, with or without a fused
// multiply-add: a vertex gets the same bits in every page and on every processor.
static inline void ml_unpack_component(ml_unpack_batch batch, uint32_t c, const ml_value_grid* grid, size_t size) {
    const uint8_t* integers = (const uint8_t*)batch.packed + c * size;
    float origin = grid->origin[c], step = grid->step;
    for (size_t v = 0; v < batch.count; ++v) {
        int32_t integer = 0;
        memcpy(&integer, integers + (size_t)batch.offsets[v] * 4, size);
        ml_store_float(batch.decoded + v * batch.stride + c, origin + (float)integer * step);
    }
}

static void ml_unpack_values(ml_unpack_batch batch, uint32_t components, const ml_value_grid* grid) {
    for (uint32_t c = 0; c < components; ++c) {
        if (grid->wide)
            ml_unpack_component(batch, c, grid, 4);
        else
            ml_unpack_component(batch, c, grid, 2);
    }
}

// Unfolds the octahedron (Cigolle et al., "A survey of efficient representations for independent unit vectors", 2014).
// The loops of fixed length, with no branch and no call, are there for compilers to vectorize.
static void ml_unpack_directions(ml_unpack_batch batch, uint32_t half_range) {
    uint32_t words[ML_UNPACK_BATCH] = {0};
    float x[ML_UNPACK_BATCH], y[ML_UNPACK_BATCH], z[ML_UNPACK_BATCH], lengths[ML_UNPACK_BATCH];
    float half = (float)half_range;
    for (size_t v = 0; v < batch.count; ++v)
        words[v] = batch.packed[batch.offsets[v]];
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
        uint32_t* direction = batch.decoded + v * batch.stride;
        ml_store_float(direction, x[v]);
        ml_store_float(direction + 1, y[v]);
        ml_store_float(direction + 2, z[v]);
    }
}

static void ml_unpack_words(ml_unpack_batch batch, uint32_t decoded_word, uint32_t packed_word) {
    for (size_t v = 0; v < batch.count; ++v)
        batch.decoded[v * batch.stride + decoded_word] = batch.packed[batch.offsets[v] + packed_word];
}

void ml_unpack_section(ml_unpack_batch batch, uint32_t section, const ml_vertex_format* format) {
    if (section == 0) {
        ml_unpack_values(batch, 3, &format->grids[0]);
        return;
    }
    batch.decoded += 3;
    for (uint32_t f = 1; f < format->field_count; ++f) {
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
    for (uint32_t word = 0; word < format->plain_words; ++word)
        ml_unpack_words(batch, word, word);
}
