// An engine's matrices, as rows of doubles.
#pragma once

#include "../api/view.h"
#include "base.h"

// A row of a matrix, or a plane.
typedef struct ml_row {
    double x, y, z, w;
} ml_row;

// It multiplies column vectors, so the translation is the w of the first three rows.
typedef struct ml_matrix {
    ml_row rows[4];
} ml_matrix;

static inline ml_row ml_make_row(double x, double y, double z, double w) {
    ml_row row = {x, y, z, w};
    return row;
}

static inline ml_row ml_scale_row(ml_row a, double factor) {
    return ml_make_row(a.x * factor, a.y * factor, a.z * factor, a.w * factor);
}

static inline ml_row ml_add_row(ml_row a, ml_row b, double factor) {
    return ml_make_row(a.x + b.x * factor, a.y + b.y * factor, a.z + b.z * factor, a.w + b.w * factor);
}

// These two leave out w.
static inline double ml_dot_rows(ml_row a, ml_row b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline ml_row ml_cross_rows(ml_row a, ml_row b) {
    return ml_make_row(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x, 0);
}

static inline meshlod_float4 ml_round_row(ml_row row) {
    meshlod_float4 rounded = {(float)row.x, (float)row.y, (float)row.z, (float)row.w};
    return rounded;
}

// Reads the first `row_count` rows; the rest, and all for NULL `floats`, are the identity's. `name` is for the message.
ML_PRIVATE meshlod_result ml_read_matrix(ml_matrix* matrix, const float* floats, uint32_t order, uint32_t row_count,
                                         const char* name, meshlod_message* message);

// The same, and fails unless the last row is (0, 0, 0, 1).
ML_PRIVATE meshlod_result ml_read_affine(ml_matrix* matrix, const float* floats, uint32_t order, uint32_t row_count,
                                         const char* name, meshlod_message* message);

ML_PRIVATE ml_matrix ml_multiply(const ml_matrix* a, const ml_matrix* b);

// The most that the matrix of three rows lengthens a vector: its largest singular value, never rounded down by more
// than a double's last digits.
ML_PRIVATE double ml_largest_stretch(ml_row a, ml_row b, ml_row c);
