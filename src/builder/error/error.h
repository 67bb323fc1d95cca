// What an error is made of, and how it passes from one level to the next. Errors are combined nowhere else.
#pragma once

#include "../../core/vector.h"

// In mesh units.
typedef struct ml_error {
    float geometric;  // the Hausdorff distance to the source: a bound if it is measured, and otherwise an estimate
    float appearance; // how far attributes stray, as a distance; 0 where they do not matter
} ml_error;

// A border between materials may move by only half the error. A stripe has two, so one that is wider than the error
// cannot close up.
#define ML_MATERIAL_BORDER_WEIGHT 2.0f

// What selection compares with its threshold.
static inline float ml_total_error(ml_error error) {
    return ml_maxf(error.geometric, error.appearance);
}

// From the two numbers that groups, cuts and chain levels store.
static inline ml_error ml_stored_error(float total, float geometric) {
    ml_error error = {geometric, total > geometric ? total : 0};
    return error;
}

// Of two surfaces taken together.
static inline ml_error ml_larger_error(ml_error a, ml_error b) {
    ml_error error = {ml_maxf(a.geometric, b.geometric), ml_maxf(a.appearance, b.appearance)};
    return error;
}

// The triangle inequality: a bound from A to C, given bounds from A to B and from B to C.
static inline float ml_add_bounds(double first, double second) {
    return ml_round_up(first + second);
}

// For two errors that are independent of one another.
static inline float ml_add_estimates(float first, float second) {
    return ml_round_up(sqrt((double)first * (double)first + (double)second * (double)second));
}

// The error of a group's result. `finer` is that of its input, and `step` what simplifying it gave. A measured
// distance is to the source already. Estimates are from the input, and are taken to add up as independent errors do.
ML_PRIVATE ml_error ml_next_level_error(ml_error finer, ml_error step, bool is_measured);

// What rounding may hide from a distance that was measured between coordinates of up to `extent`.
static inline float ml_rounding_allowance(float extent) {
    return 16 * FLT_EPSILON * extent;
}
