#include "quantize.h"

static inline uint32_t ml_grid_integer(float value, const ml_value_grid* grid, uint32_t component) {
    double step = (double)grid->step;
    return (uint32_t)(int32_t)(ml_nearest_steps(value, step) - (double)grid->origin[component] / step);
}

static void ml_pack_values(uint32_t* packed, const float* values, uint32_t components, const ml_value_grid* grid) {
    for (uint32_t c = 0; c < components; ++c) {
        uint32_t integer = ml_grid_integer(values[c], grid, c);
        if (grid->wide || c % 2 == 0)
            packed[grid->wide ? c : c / 2] = integer;
        else
            packed[c / 2] |= integer << 16;
    }
}

static uint32_t ml_pack_direction(const float* direction, uint32_t half_range) {
    double sum = fabs((double)direction[0]) + fabs((double)direction[1]) + fabs((double)direction[2]);
    if (sum == 0)
        return ML_NO_DIRECTION;
    double u = (double)direction[0] / sum, v = (double)direction[1] / sum;
    if (direction[2] < 0) {
        double folded = copysign(1 - fabs(v), u);
        v = copysign(1 - fabs(u), v);
        u = folded;
    }
    return (uint32_t)((u + 1) * half_range + 0.5) | (uint32_t)((v + 1) * half_range + 0.5) << 16;
}

void ml_quantize_vertex(uint32_t* quantized, const uint32_t* decoded, const ml_vertex_format* format) {
    uint32_t* packed = quantized;
    float values[ML_MAX_VERTEX_WORDS];
    memcpy(values, decoded, format->words * sizeof(float));
    for (uint32_t f = 0; f < format->field_count; packed += ml_packed_field_words(format, f++)) {
        meshlod_attribute_slot field = format->fields[f];
        if (ml_is_direction(field))
            packed[0] = ml_pack_direction(values + field.offset, format->grids[f].half_range);
        else
            ml_pack_values(packed, values + field.offset, field.components, &format->grids[f]);
        if (ml_is_direction(field) && field.components == 4)
            packed[1] = decoded[field.offset + 3];
    }
    memcpy(packed, decoded + format->words - format->plain_words, format->plain_words * sizeof(uint32_t));
}

float ml_meshlet_step(const meshlod_hierarchy* hierarchy, const meshlod_meshlet* meshlet,
                      const ml_vertex_format* format, uint32_t f) {
    float farthest = 0, step = format->grids[f].step;
    for (uint32_t v = 0; v < meshlet->vertex_count; ++v)
        for (uint32_t c = 0; c < format->fields[f].components; ++c)
            farthest = ml_maxf(farthest, fabsf(ml_field_floats(hierarchy, meshlet, v, f)[c]));
    while ((double)farthest / (double)step >= 1 << ML_VALUE_RANGE_BITS)
        step *= 2;
    return step;
}

static uint32_t ml_exponent_of(float power_of_two) {
    uint32_t bits;
    memcpy(&bits, &power_of_two, sizeof(bits));
    return bits >> 23;
}

// A vector of no length has the first coordinate that is left over. A tangent's sign is 0 for 1, and otherwise 2 more.
static ml_integers ml_quantize_direction(const float* direction, uint32_t components, uint32_t half_range) {
    uint32_t both = ml_pack_direction(direction, half_range);
    ml_integers integers = {{both == ML_NO_DIRECTION ? 2 * half_range + 1 : both & 0xffff, both >> 16, 0, 0}};
    if (components == 4)
        integers.of[2] = direction[3] > 0 ? 0 : direction[3] < 0 ? 1 : 2;
    return integers;
}

static void ml_split_words(ml_integers* integers, const meshlod_hierarchy* hierarchy, const meshlod_meshlet* meshlet,
                           uint32_t word) {
    const meshlod_vertices* vertices = &hierarchy->vertices;
    size_t key_words = ml_key_words(vertices);
    for (uint32_t v = 0; v < meshlet->vertex_count; ++v) {
        uint32_t index = hierarchy->meshlet_vertices[meshlet->first_vertex + v];
        uint32_t bytes =
            word < key_words ? vertices->keys[index * key_words + word] : ml_source_vertex(vertices, index);
        for (uint32_t c = 0; c < 4; ++c)
            integers[v].of[c] = bytes >> 8 * c & 0xff;
    }
}

uint32_t ml_quantize_field(ml_integers* integers, const meshlod_hierarchy* hierarchy, const meshlod_meshlet* meshlet,
                           const ml_vertex_format* format, uint32_t f) {
    if (f >= format->field_count) {
        ml_split_words(integers, hierarchy, meshlet, f - format->field_count);
        return 0;
    }
    uint32_t components = format->fields[f].components, half_range = format->grids[f].half_range;
    if (ml_is_direction(format->fields[f])) {
        for (uint32_t v = 0; v < meshlet->vertex_count; ++v)
            integers[v] = ml_quantize_direction(ml_field_floats(hierarchy, meshlet, v, f), components, half_range);
        return ml_exponent_of(1 / (float)(half_range + 1));
    }
    float step = ml_meshlet_step(hierarchy, meshlet, format, f);
    memset(integers, 0, meshlet->vertex_count * sizeof(*integers));
    for (uint32_t v = 0; v < meshlet->vertex_count; ++v)
        for (uint32_t c = 0; c < components; ++c)
            integers[v].of[c] =
                (uint32_t)(int32_t)ml_nearest_steps(ml_field_floats(hierarchy, meshlet, v, f)[c], (double)step);
    return ml_exponent_of(step);
}
