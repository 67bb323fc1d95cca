// Makes one mesh of placed parts.
#pragma once

#include "../model.h"
#include "parts.h"

typedef struct vertex_source {
    uint32_t part, vertex;
} vertex_source;

// Fills all of the model but its document and its materials' names; on failure it is left empty. With `origin` NULL it
// chooses one. Unless `sources` is NULL, it gets an array, for free, of where each vertex came from.
bool merge_parts(model* out, vertex_source** sources, const model_parts* parts, uint32_t flags, const double* origin,
                 meshlod_message* message);
