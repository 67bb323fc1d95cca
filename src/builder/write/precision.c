// Every grid passes through zero and has a power of two for its step. The nearest point of such a grid to a float is
// itself a float, so snapping is exact, and two meshes with one step agree wherever their vertices did.
#include "precision.h"

#include "surface_measures.h"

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

    // Of the source, and only for packed pages.
    double area, sharp_length;
    double texture_sizes[ML_MAX_FIELDS]; // of each set of UVs, times the area
} ml_value_ranges;

typedef struct ml_range_survey {
    const meshlod_hierarchy* hierarchy;
    ml_value_ranges* spans;
    bool packed;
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

static void ml_measure_surface(ml_value_ranges* ranges, const meshlod_hierarchy* hierarchy,
                               const meshlod_meshlet* meshlet) {
    double area = ml_meshlet_area(hierarchy, meshlet);
    ranges->area += area;
    ranges->sharp_length += ml_sharp_edge_length(hierarchy, meshlet);
    for (uint32_t a = 0; a < hierarchy->vertices.attribute_count; ++a)
        if (hierarchy->vertices.slots[a].kind == MESHLOD_ATTRIBUTE_UV)
            ranges->texture_sizes[1 + a] += area * ml_texture_size(hierarchy, meshlet, 1 + a);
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
        if (meshlet->source_group == MESHLOD_NONE && survey->packed)
            ml_measure_surface(&ranges, hierarchy, meshlet);
    }
    survey->spans[begin / ML_GRID_SPAN] = ranges;
}

static bool ml_survey_ranges(ml_value_ranges* ranges, const meshlod_hierarchy* hierarchy, bool packed, ml_call* call) {
    uint32_t span_count = ml_divide_up(hierarchy->meshlet_count, ML_GRID_SPAN);
    ml_range_survey survey = {hierarchy, ML_PUSH(&call->scratch, ml_value_ranges, span_count), packed};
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
        for (uint32_t f = 0; f < ML_MAX_FIELDS; ++f)
            ranges->texture_sizes[f] += span->texture_sizes[f];
        ranges->area += span->area;
        ranges->sharp_length += span->sharp_length;
        ranges->edge_logs += span->edge_logs;
        ranges->edge_count += span->edge_count;
        ranges->bad_vertex = ml_min(ranges->bad_vertex, span->bad_vertex);
    }
    if (ranges->bad_vertex != MESHLOD_NONE)
        ml_check(call, ml_fail(call->message, MESHLOD_ERROR_INVALID,
                               "vertex %u has a value that is not finite or is past 1e37, and cannot be quantized",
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

static double ml_farthest_value(const ml_value_ranges* ranges, uint32_t first, uint32_t count) {
    double farthest = 0;
    for (uint32_t i = first; i < first + count; ++i)
        farthest = fmax(farthest, fmax((double)ranges->high[i], -(double)ranges->low[i]));
    return farthest;
}

// A grid whose integers count from zero, and are under 2^`range_bits`. Each is a float's, so a float holds it exactly.
static ml_value_grid ml_make_signed_grid(double farthest, double wanted_step, int range_bits) {
    double step = ml_power_of_two_below(wanted_step);
    while (farthest / step >= ldexp(1, range_bits))
        step *= 2;
    ml_value_grid grid;
    ML_ZERO(grid);
    grid.step = (float)step;
    grid.wide = 1;
    return grid;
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

// A stray value far from the others must not cost them their precision. A packed meshlet that has one takes a coarser
// step for itself; a compressed file counts from zero, which reaches 64 times as far.
static ml_value_grid ml_make_value_grid(const ml_value_ranges* ranges, meshlod_attribute_slot field, double step,
                                        bool packed) {
    if (packed)
        return ml_make_signed_grid(0, step, ML_VALUE_RANGE_BITS);
    ml_value_grid from_range = ml_make_grid(ranges, field.offset, field.components, step);
    ml_value_grid from_zero =
        ml_make_signed_grid(ml_farthest_value(ranges, field.offset, field.components), step, ML_VALUE_RANGE_BITS);
    return from_zero.step < from_range.step ? from_zero : from_range;
}

static ml_value_grid ml_make_attribute_grid(const ml_value_ranges* ranges, meshlod_attribute_slot field, int bits,
                                            bool packed) {
    if (ml_is_direction(field)) {
        ml_value_grid grid;
        ML_ZERO(grid);
        grid.half_range = ml_min((1u << (bits - 1)) - 1, ML_MAX_HALF_RANGE);
        return grid;
    }
    double unit = field.kind == MESHLOD_ATTRIBUTE_OTHER ? ml_widest_range(ranges, field.offset, field.components) : 1;
    return ml_make_value_grid(ranges, field, ldexp(unit, -bits), packed);
}

// For packed pages, UVs get the bits that keep a texture within about 1/6000 of the mesh's extent.
static int ml_default_bits(const ml_value_ranges* ranges, meshlod_attribute_slot field, uint32_t f, bool packed) {
    static const uint8_t compressed_bits[] = {16, 9, 7, 13, 8}, packed_bits[] = {16, 8, 7, 13, 8}; // by kind
    int bits = packed ? packed_bits[field.kind] : compressed_bits[field.kind];
    double extent = ml_widest_range(ranges, 0, 3);
    while (packed && field.kind == MESHLOD_ATTRIBUTE_UV && bits < 16 &&
           ldexp(ranges->texture_sizes[f], -bits) > ranges->area * extent / 6144)
        ++bits;
    return bits;
}

// From any distance, the share of a picture that snapping changes is about the step times the length of sharp edges
// over the area. Without normals, a mesh is shaded by its faces, which turn by about the step over an edge.
static double ml_default_position_step(const ml_value_ranges* ranges, const meshlod_vertices* vertices, bool packed) {
    double extent = ml_widest_range(ranges, 0, 3);
    double edge = ranges->edge_count ? ldexp(1, (int)floor(ranges->edge_logs / ranges->edge_count)) : extent;
    double step = fmin(extent / 32768, edge / 32);
    if (!packed)
        return step;
    if (!meshlod_find_attribute(vertices, MESHLOD_ATTRIBUTE_NORMAL, 0))
        step = fmin(step, edge / 256);
    return ranges->sharp_length > 0 ? fmin(step, ranges->area / ranges->sharp_length / 6144) : step;
}

static bool ml_choose_position_grid(ml_value_grid* grid, const ml_value_ranges* ranges,
                                    const meshlod_vertices* vertices, const meshlod_save_options* options,
                                    ml_call* call) {
    bool packed = ml_is_packed(options->encoding);
    double step = options->position_step > 0 ? (double)options->position_step
                                             : ml_default_position_step(ranges, vertices, packed);
    *grid = packed ? ml_make_signed_grid(ml_farthest_value(ranges, 0, 3), step, ML_POSITION_RANGE_BITS)
                   : ml_make_grid(ranges, 0, 3, step);
    if (options->position_step > 0 && grid->step > options->position_step)
        ml_check(call,
                 ml_fail(call->message, MESHLOD_ERROR_LIMIT, "the mesh %s times a position_step of %g: the least is %g",
                         packed ? "reaches from the origin to more than 2^29" : "spans more than 2^24", step,
                         (double)grid->step));
    return ml_ok(call);
}

bool ml_choose_grids(ml_vertex_format* format, const meshlod_hierarchy* hierarchy, const meshlod_save_options* options,
                     ml_call* call) {
    ml_value_ranges ranges;
    bool packed = ml_is_packed(options->encoding);
    if (!ml_survey_ranges(&ranges, hierarchy, packed, call) ||
        !ml_choose_position_grid(&format->grids[0], &ranges, &hierarchy->vertices, options, call))
        return false;
    for (uint32_t f = 1; f < format->field_count; ++f) {
        int bits = options->attribute_bits[f - 1];
        bits = bits ? bits : ml_default_bits(&ranges, format->fields[f], f, packed);
        format->grids[f] = ml_make_attribute_grid(&ranges, format->fields[f], bits, packed);
    }
    return true;
}
