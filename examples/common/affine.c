#include "affine.h"

#include <float.h>
#include <math.h>
#include <string.h>

const affine affine_identity = {{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}};

affine affine_from_parts(const double translation[3], const double rotation[4], const double scale[3]) {
    double x = rotation[0], y = rotation[1], z = rotation[2], w = rotation[3];
    double norm = x * x + y * y + z * z + w * w, s = norm > 0 ? 2 / norm : 0;
    affine result = {{{1 - s * (y * y + z * z), s * (x * y - z * w), s * (x * z + y * w), translation[0]},
                      {s * (x * y + z * w), 1 - s * (x * x + z * z), s * (y * z - x * w), translation[1]},
                      {s * (x * z - y * w), s * (y * z + x * w), 1 - s * (x * x + y * y), translation[2]}}};
    for (int row = 0; row < 3; ++row)
        for (int column = 0; column < 3; ++column)
            result.rows[row][column] *= scale[column];
    return result;
}

affine affine_from_columns(const double columns[16]) {
    affine result;
    for (int row = 0; row < 3; ++row)
        for (int column = 0; column < 4; ++column)
            result.rows[row][column] = columns[4 * column + row];
    return result;
}

affine affine_multiply(const affine* outer, const affine* inner) {
    affine result;
    for (int row = 0; row < 3; ++row) {
        const double* r = outer->rows[row];
        for (int column = 0; column < 4; ++column)
            result.rows[row][column] =
                r[0] * inner->rows[0][column] + r[1] * inner->rows[1][column] + r[2] * inner->rows[2][column];
        result.rows[row][3] += r[3];
    }
    return result;
}

static double cofactor(const affine* transform, int row, int column) {
    const double *a = transform->rows[(row + 1) % 3], *b = transform->rows[(row + 2) % 3];
    return a[(column + 1) % 3] * b[(column + 2) % 3] - a[(column + 2) % 3] * b[(column + 1) % 3];
}

double affine_determinant(const affine* transform) {
    const double* r = transform->rows[0];
    return r[0] * cofactor(transform, 0, 0) + r[1] * cofactor(transform, 0, 1) + r[2] * cofactor(transform, 0, 2);
}

affine affine_for_normals(const affine* transform) {
    double sign = affine_determinant(transform) < 0 ? -1 : 1;
    affine result = {{{0}}};
    for (int row = 0; row < 3; ++row)
        for (int column = 0; column < 3; ++column)
            result.rows[row][column] = sign * cofactor(transform, row, column);
    return result;
}

void affine_move_point(double out[3], const affine* transform, const double point[3]) {
    double moved[3];
    for (int row = 0; row < 3; ++row) {
        const double* r = transform->rows[row];
        moved[row] = r[0] * point[0] + r[1] * point[1] + r[2] * point[2] + r[3];
    }
    memcpy(out, moved, sizeof(moved));
}

void affine_turn_direction(float out[3], const affine* transform, const float direction[3]) {
    double turned[3];
    for (int row = 0; row < 3; ++row) {
        const double* r = transform->rows[row];
        turned[row] = r[0] * direction[0] + r[1] * direction[1] + r[2] * direction[2];
    }
    double length = sqrt(turned[0] * turned[0] + turned[1] * turned[1] + turned[2] * turned[2]);
    for (int k = 0; k < 3; ++k)
        out[k] = length > 0 && length <= DBL_MAX ? (float)(turned[k] / length) : 0;
}
