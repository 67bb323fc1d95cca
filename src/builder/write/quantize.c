// Every grid passes through zero and has a power of two for its step. The nearest point of such a grid to a float is
// itself a float, so snapping is exact, and two meshes with one step agree wherever their vertices did.
#include "quantize.h"

enum {
    ML_GRID_SPAN = 1024,
    ML_GRID_BITS = 24
};

#define ML_LARGEST_QUANTIZED 1e37f // the span between two such values is still a float

typedef struct ml_value_ranges {
    float low[ML_MAX_VERTEX_WORDS], high[ML_MAX_VERTEX_WORDS];
    double edge_logs; // the sum of the logarithms of a sample of source edges
    uint32_t edge_count;
    uint32_t bad_vertex; // the first with a value that cannot be quantized, or MESHLOD_NONE
} ml_value_ranges;

typedef struct ml_range_survey {
    const meshlod_hierarchy* hierarchy;
    ml_value_ranges* spans;
} ml_range_survey;

static ml_value_ranges ml_empty_ranges(void) {
    ml_value_ranges ranges;
    ML_ZERO(ranges);
    for (uint32_t i = 0; i < ML_MAX_VERTEX_WORDS; ++i) {
        ranges.low[i] = FLT_MAX;
        ranges.high[i] = -FLT_MAX;
    }
    ranges.bad_vertex = MESHLOD_NONE;
    return ranges;
}

static inline void ml_widen_ranges(ml_value_ranges* ranges, uint32_t first, const float* floats, uint32_t count,
                                   uint32_t vertex) {
    for (uint32_t i = 0; i < count; ++i) {
        ranges->low[first + i] = ml_minf(ranges->low[first + i], floats[i]);
        ranges->high[first + i] = ml_maxf(ranges->high[first + i], floats[i]);
        if (!(fabsf(floats[i]) <= ML_LARGEST_QUANTIZED))
            ranges->bad_vertex = ml_min(ranges->bad_vertex, vertex);
    }
}

// The exponent of the squared length stands in for a logarithm, which libraries round differently.
static void ml_sample_edges(ml_value_ranges* ranges, const meshlod_hierarchy* hierarchy,
                            const meshlod_meshlet* meshlet) {
    const uint32_t* indices = hierarchy->meshlet_vertices + meshlet->first_vertex;
    for (uint32_t t = 0; t < meshlet->triangle_count; t += 7) {
        uint32_t triangle = hierarchy->meshlet_triangles[meshlet->first_triangle + t];
        const float* a = hierarchy->vertices.positions + (size_t)indices[triangle >> 8 * (t % 3) & 0xff] * 3;
        const float* b = hierarchy->vertices.positions + (size_t)indices[triangle >> 8 * ((t + 1) % 3) & 0xff] * 3;
        double squared = 0;
        for (uint32_t c = 0; c < 3; ++c)
            squared += ((double)a[c] - (double)b[c]) * ((double)a[c] - (double)b[c]);
        int exponent;
        if (frexp(squared, &exponent) > 0) {
            ranges->edge_logs += (exponent - 0.5) / 2;
            ++ranges->edge_count;
        }
    }
}

static void ml_survey_span(void* data, uint32_t begin, uint32_t end, ml_arena* scratch) {
    const ml_range_survey* survey = (const ml_range_survey*)data;
    const meshlod_hierarchy* hierarchy = survey->hierarchy;
    const meshlod_vertices* vertices = &hierarchy->vertices;
    ml_value_ranges ranges = ml_empty_ranges();
    (void)scratch;
    for (const meshlod_meshlet* meshlet = hierarchy->meshlets + begin; meshlet < hierarchy->meshlets + end; ++meshlet) {
        for (uint32_t v = 0; v < meshlet->vertex_count; ++v) {
            uint32_t index = hierarchy->meshlet_vertices[meshlet->first_vertex + v];
            ml_widen_ranges(&ranges, 0, vertices->positions + (size_t)index * 3, 3, index);
            if (vertices->attribute_floats)
                ml_widen_ranges(&ranges, 3, vertices->attributes + (size_t)index * vertices->attribute_floats,
                                vertices->attribute_floats, index);
        }
        if (meshlet->source_group == MESHLOD_NONE)
            ml_sample_edges(&ranges, hierarchy, meshlet);
    }
    survey->spans[begin / ML_GRID_SPAN] = ranges;
}

static bool ml_survey_ranges(ml_value_ranges* ranges, const meshlod_hierarchy* hierarchy, ml_call* call) {
    uint32_t span_count = ml_divide_up(hierarchy->meshlet_count, ML_GRID_SPAN);
    ml_range_survey survey = {hierarchy, ML_PUSH(&call->scratch, ml_value_ranges, span_count)};
    if (!ml_parallel_spans(call, ml_survey_span, &survey, hierarchy->meshlet_count, ML_GRID_SPAN))
        return false;
    ML_ZERO(*ranges);
    ranges->bad_vertex = MESHLOD_NONE;
    for (uint32_t s = 0; s < span_count; ++s) {
        const ml_value_ranges* span = &survey.spans[s];
        for (uint32_t i = 0; i < ML_MAX_VERTEX_WORDS; ++i) {
            ranges->low[i] = s ? ml_minf(ranges->low[i], span->low[i]) : span->low[i];
            ranges->high[i] = s ? ml_maxf(ranges->high[i], span->high[i]) : span->high[i];
        }
        ranges->edge_logs += span->edge_logs;
        ranges->edge_count += span->edge_count;
        ranges->bad_vertex = ml_min(ranges->bad_vertex, span->bad_vertex);
    }
    if (ranges->bad_vertex != MESHLOD_NONE)
        ml_check(call, ml_fail(call->message, MESHLOD_ERROR_INVALID,
                               "vertex %u has a value that is not finite or is past 1e37, and cannot be compressed",
                               ranges->bad_vertex));
    return ml_ok(call);
}

static double ml_widest_range(const ml_value_ranges* ranges, uint32_t first, uint32_t count) {
    double widest = 0;
    for (uint32_t i = first; i < first + count; ++i)
        widest = fmax(widest, (double)ranges->high[i] - (double)ranges->low[i]);
    return widest;
}

static double ml_power_of_two_below(double value) {
    int exponent;
    (void)frexp(fmax(value, (double)FLT_MIN), &exponent);
    return ldexp(0.5, exponent);
}

static inline double ml_nearest_steps(float value, double step) {
    return floor((double)value / step + 0.5);
}

// The step is the one asked for, rounded down, or the least whose integers a float holds exactly.
static ml_value_grid ml_make_grid(const ml_value_ranges* ranges, uint32_t first, uint32_t count, double wanted_step) {
    double step = ml_power_of_two_below(wanted_step);
    while (ml_widest_range(ranges, first, count) / step >= (1 << ML_GRID_BITS) - 1)
        step *= 2;
    ml_value_grid grid;
    ML_ZERO(grid);
    grid.step = (float)step;
    for (uint32_t c = 0; c < count; ++c) {
        double low = ml_nearest_steps(ranges->low[first + c], step);
        grid.origin[c] = (float)(low * step);
        grid.wide |= ml_nearest_steps(ranges->high[first + c], step) - low > 0xffff;
    }
    return grid;
}

static ml_value_grid ml_make_attribute_grid(const ml_value_ranges* ranges, meshlod_attribute_slot field, int bits) {
    static const uint8_t default_bits[] = {16, 9, 7, 13, 8};
    bits = bits ? bits : default_bits[field.kind];
    if (ml_is_direction(field)) {
        ml_value_grid grid;
        ML_ZERO(grid);
        grid.half_range = ml_min((1u << (bits - 1)) - 1, ML_MAX_HALF_RANGE);
        return grid;
    }
    double unit = field.kind == MESHLOD_ATTRIBUTE_OTHER ? ml_widest_range(ranges, field.offset, field.components) : 1;
    return ml_make_grid(ranges, field.offset, field.components, ldexp(unit, -bits));
}

bool ml_choose_grids(ml_vertex_format* format, const meshlod_hierarchy* hierarchy, const meshlod_save_options* options,
                     ml_call* call) {
    ml_value_ranges ranges;
    if (!ml_survey_ranges(&ranges, hierarchy, call))
        return false;
    double extent = ml_widest_range(&ranges, 0, 3), step = (double)options->position_step;
    if (step == 0) {
        double edge = ranges.edge_count ? ldexp(1, (int)floor(ranges.edge_logs / ranges.edge_count)) : extent;
        step = fmin(extent / 32768, edge / 32);
    }
    format->grids[0] = ml_make_grid(&ranges, 0, 3, step);
    if (options->position_step > 0 && format->grids[0].step > options->position_step)
        return ml_check(call, ml_fail(call->message, MESHLOD_ERROR_LIMIT,
                                      "the mesh spans more than 2^24 times a position_step of %g: the least is %g",
                                      step, (double)format->grids[0].step));
    for (uint32_t f = 1; f < format->field_count; ++f)
        format->grids[f] = ml_make_attribute_grid(&ranges, format->fields[f], options->attribute_bits[f - 1]);
    return true;
}

static inline uint32_t ml_grid_integer(float value, const ml_value_grid* grid, uint32_t component) {
    double step = (double)grid->step;
    return (uint32_t)(ml_nearest_steps(value, step) - (double)grid->origin[component] / step);
}

ml_vec ml_snap_position(ml_vec position, const ml_value_grid* grid) {
    return ml_make_vec(grid->origin[0] + (float)ml_grid_integer(position.x, grid, 0) * grid->step,
                       grid->origin[1] + (float)ml_grid_integer(position.y, grid, 1) * grid->step,
                       grid->origin[2] + (float)ml_grid_integer(position.z, grid, 2) * grid->step);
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

void ml_pack_vertex(uint32_t* packed, const uint32_t* decoded, const ml_vertex_format* format) {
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
    if (format->has_sources)
        *packed = decoded[format->words - 1];
}
