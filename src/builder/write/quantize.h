// Turns floats into points of a file's grids.
#pragma once

#include "../../core/vector.h"
#include "../../file/vertex_format.h"

static inline double ml_nearest_steps(float value, double step) {
    return floor((double)value / step + 0.5);
}

// Writes the two sections of a decoded page's vertex, end to end, for the compressed encoding.
ML_PRIVATE void ml_quantize_vertex(uint32_t* quantized, const uint32_t* decoded, const ml_vertex_format* format);

// The value that a reader will get.
static inline float ml_snap_value(float value, float step) {
    return (float)(ml_nearest_steps(value, (double)step) * (double)step);
}

// The step of field `f` in one meshlet. It is the grid's, unless a value there is too far from zero for that.
ML_PRIVATE float ml_meshlet_step(const meshlod_hierarchy* hierarchy, const meshlod_meshlet* meshlet,
                                 const ml_vertex_format* format, uint32_t f);

// The integers of a packed meshlet's vertices in field `f`, which may also be a word of keys or the source index.
// Returns the exponent that its descriptor stores.
ML_PRIVATE uint32_t ml_quantize_field(ml_integers* integers, const meshlod_hierarchy* hierarchy,
                                      const meshlod_meshlet* meshlet, const ml_vertex_format* format, uint32_t f);

static inline uint32_t ml_source_vertex(const meshlod_vertices* vertices, uint32_t index) {
    return index < vertices->source_count ? index : vertices->sources[index - vertices->source_count];
}

// The floats of field `f` of one of a meshlet's vertices.
static inline const float* ml_field_floats(const meshlod_hierarchy* hierarchy, const meshlod_meshlet* meshlet,
                                           uint32_t vertex, uint32_t f) {
    const meshlod_vertices* vertices = &hierarchy->vertices;
    size_t index = hierarchy->meshlet_vertices[meshlet->first_vertex + vertex];
    return f ? vertices->attributes + index * vertices->attribute_floats + vertices->slots[f - 1].offset
             : vertices->positions + index * 3;
}
