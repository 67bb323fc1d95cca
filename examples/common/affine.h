// Transforms of a scene's nodes, in doubles, so that a chain of them loses nothing that a float could hold.
#pragma once

#include <stdbool.h>

// Three rows that multiply a column vector; the last column is the translation.
typedef struct affine {
    double rows[3][4];
} affine;

extern const affine affine_identity;

// Scales, then rotates by a quaternion (x, y, z, w) of any length, then translates.
affine affine_from_parts(const double translation[3], const double rotation[4], const double scale[3]);

// From a 4 by 4 matrix stored column by column, as in glTF.
affine affine_from_columns(const double columns[16]);

// `inner` is applied first.
affine affine_multiply(const affine* outer, const affine* inner);

// Negative for a transform that mirrors.
double affine_determinant(const affine* transform);

// The inverse transpose, up to a positive factor: the transform of normals. It exists even where a scale is zero.
affine affine_for_normals(const affine* transform);

// `out` may be the input.
void affine_move_point(double out[3], const affine* transform, const double point[3]);

// The result has unit length. It is zero if it has no direction: exporters write NaN and zero for degenerate triangles.
void affine_turn_direction(float out[3], const affine* transform, const float direction[3]);
