// How much light some triangles block: the area of their shadow, summed over directions from all sides. It is counted
// on a coarse grid of points, so a wire counts right on average however thin it is.
#pragma once

#include "../../core/vector.h"

enum {
    ML_COVERAGE_VIEWS = 6,
    ML_COVERAGE_ROWS = 96,
    ML_COVERAGE_WORDS = 4 // of 64 points, in a row
};

typedef struct ml_coverage_view {
    ml_vec across, down; // to columns and rows
    float left, top;
    float point_area;
    uint64_t rows[ML_COVERAGE_ROWS][ML_COVERAGE_WORDS];
} ml_coverage_view;

typedef struct ml_coverage {
    ml_coverage_view views[ML_COVERAGE_VIEWS];
} ml_coverage;

// Fits empty views to some points, with a margin around them.
ML_PRIVATE void ml_begin_coverage(ml_coverage* coverage, const ml_vec* points, uint32_t count, float margin);
ML_PRIVATE void ml_cover_triangle(ml_coverage* coverage, ml_vec a, ml_vec b, ml_vec c);

// Returns the area that is covered, and empties the views.
ML_PRIVATE float ml_take_coverage(ml_coverage* coverage);
