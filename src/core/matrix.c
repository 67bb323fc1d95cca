#include "matrix.h"

#include "../api/mesh.h"

meshlod_result ml_read_matrix(ml_matrix* matrix, const float* floats, uint32_t order, uint32_t row_count,
                              const char* name, meshlod_message* message) {
    for (uint32_t r = 0; r < 4; ++r)
        matrix->rows[r] = ml_make_row(r == 0, r == 1, r == 2, r == 3);
    if (order > MESHLOD_TRANSLATION_AT_3)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "matrix_order %u is no meshlod_matrix_order", order);
    for (size_t r = 0; floats && r < row_count; ++r) {
        double row[4];
        for (size_t c = 0; c < 4; ++c) {
            size_t index = order == MESHLOD_TRANSLATION_AT_3 ? r * 4 + c : c * 4 + r;
            row[c] = (double)floats[index];
            if (!(fabsf(floats[index]) <= MESHLOD_MAX_COORDINATE))
                return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "float %u of the %s is %g: not finite, or too large",
                               (unsigned)index, name, row[c]);
        }
        matrix->rows[r] = ml_make_row(row[0], row[1], row[2], row[3]);
    }
    return MESHLOD_OK;
}

meshlod_result ml_read_affine(ml_matrix* matrix, const float* floats, uint32_t order, uint32_t row_count,
                              const char* name, meshlod_message* message) {
    meshlod_result result = ml_read_matrix(matrix, floats, order, row_count, name, message);
    ml_row last = matrix->rows[3];
    matrix->rows[3] = ml_make_row(0, 0, 0, 1);
    // A general inverse, taken in floats, leaves this row a little off.
    if (result == MESHLOD_OK && fabs(last.x) + fabs(last.y) + fabs(last.z) + fabs(last.w - 1) > 1e-4)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT,
                       "the %s is not affine: it has (%g, %g, %g, %g) for (0, 0, 0, 1). Is matrix_order right?", name,
                       last.x, last.y, last.z, last.w);
    return result;
}

ml_matrix ml_multiply(const ml_matrix* a, const ml_matrix* b) {
    ml_matrix product;
    for (uint32_t r = 0; r < 4; ++r) {
        ml_row row = ml_add_row(ml_scale_row(b->rows[0], a->rows[r].x), b->rows[1], a->rows[r].y);
        product.rows[r] = ml_add_row(ml_add_row(row, b->rows[2], a->rows[r].z), b->rows[3], a->rows[r].w);
    }
    return product;
}

// The largest eigenvalue of M M^T in closed form (Smith, "Eigenvalues of a symmetric 3 x 3 matrix", 1961).
double ml_largest_stretch(ml_row a, ml_row b, ml_row c) {
    double mean = (ml_dot_rows(a, a) + ml_dot_rows(b, b) + ml_dot_rows(c, c)) / 3;
    ml_row x = ml_make_row(ml_dot_rows(a, a) - mean, ml_dot_rows(a, b), ml_dot_rows(a, c), 0);
    ml_row y = ml_make_row(x.y, ml_dot_rows(b, b) - mean, ml_dot_rows(b, c), 0);
    ml_row z = ml_make_row(x.z, y.z, ml_dot_rows(c, c) - mean, 0);
    double spread = sqrt((ml_dot_rows(x, x) + ml_dot_rows(y, y) + ml_dot_rows(z, z)) / 6);
    if (spread <= mean * 1e-15)
        return sqrt(mean);
    double cosine = ml_dot_rows(x, ml_cross_rows(y, z)) / (2 * spread * spread * spread);
    // Where two eigenvalues meet, acos keeps only half of the digits.
    return sqrt(mean + spread * (2 * cos(acos(fmax(-1, fmin(cosine, 1))) / 3) + 1e-7));
}
