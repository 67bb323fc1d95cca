// Predicts a vertex's integers from those of the vertices before it in its meshlet, for the compressed form.
#pragma once

#include "layout.h"

// Earlier vertices near a vertex: the two of a triangle that it completes, and the one across their edge. Where there
// is none across, it is `a`; where there is no such triangle, all three are one neighbour, or the vertex before.
typedef struct ml_predictor {
    uint8_t a, b, across;
} ml_predictor;

// Vertex 0 has none. Each triangle has its lowest corner first.
ML_PRIVATE void ml_find_predictors(ml_predictor* predictors, uint32_t vertex_count, const uint32_t* triangles,
                                   uint32_t triangle_count);

// Completes the parallelogram (Touma and Gotsman, "Triangle mesh compression", 1998), or takes the middle of the edge.
static inline uint32_t ml_predict(const ml_integers* integers, ml_predictor from, uint32_t c, bool parallelogram) {
    uint32_t a = integers[from.a].of[c], b = integers[from.b].of[c];
    return parallelogram ? a + b - integers[from.across].of[c] : a + (uint32_t)((int32_t)(b - a) / 2);
}
