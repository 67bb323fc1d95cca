// Sums of squared distances to planes (Garland and Heckbert, "Surface simplification using quadric error metrics",
// 1997). Each is kept about the point that it belongs to, where its terms are small, so floats are enough.
#pragma once

#include "../../core/vector.h"

// At an offset d from its point, the value is d'Ad + 2b'd + c.
typedef struct ml_quadric {
    float xx, yy, zz, xy, xz, yz; // A
    ml_vec b;
    float c, weight;
} ml_quadric;

// A plane through the quadric's point. The normal's length scales the distance.
static inline void ml_add_plane(ml_quadric* q, ml_vec normal, float weight) {
    ml_vec n = ml_scale(normal, weight);
    q->xx += n.x * normal.x;
    q->yy += n.y * normal.y;
    q->zz += n.z * normal.z;
    q->xy += n.x * normal.y;
    q->xz += n.x * normal.z;
    q->yz += n.y * normal.z;
    q->weight += weight;
}

static inline ml_vec ml_quadric_times(const ml_quadric* q, ml_vec d) {
    return ml_make_vec(q->xx * d.x + q->xy * d.y + q->xz * d.z, q->xy * d.x + q->yy * d.y + q->yz * d.z,
                       q->xz * d.x + q->yz * d.y + q->zz * d.z);
}

ML_INLINE float ml_quadric_value(const ml_quadric* q, ml_vec d) {
    return ml_dot(d, ml_add_scaled(ml_quadric_times(q, d), q->b, 2)) + q->c;
}

// For two that are kept about one point.
static inline void ml_add_quadric_in_place(ml_quadric* sum, const ml_quadric* q) {
    sum->xx += q->xx;
    sum->yy += q->yy;
    sum->zz += q->zz;
    sum->xy += q->xy;
    sum->xz += q->xz;
    sum->yz += q->yz;
    sum->b = ml_add(sum->b, q->b);
    sum->c += q->c;
    sum->weight += q->weight;
}

// The same, with all of q's planes weighted by `factor`.
static inline void ml_add_weighted_quadric(ml_quadric* sum, const ml_quadric* q, float factor) {
    ml_quadric scaled = {q->xx * factor, q->yy * factor,         q->zz * factor, q->xy * factor,    q->xz * factor,
                         q->yz * factor, ml_scale(q->b, factor), q->c * factor,  q->weight * factor};
    ml_add_quadric_in_place(sum, &scaled);
}

// Adds `q` to a sum that is kept about the point at `offset` from q's own.
ML_INLINE void ml_add_quadric(ml_quadric* sum, const ml_quadric* q, ml_vec offset) {
    ml_vec shift = ml_quadric_times(q, offset);
    ml_add_quadric_in_place(sum, q);
    sum->b = ml_add(sum->b, shift);
    sum->c += ml_dot(offset, ml_add_scaled(shift, q->b, 2));
}

// The offset at which the quadric is least, drawn towards zero in directions that the planes hardly decide.
ML_INLINE ml_vec ml_quadric_minimum(const ml_quadric* q, float pull) {
    float trace = q->xx + q->yy + q->zz;
    if (!(trace > 1e-30f))
        return ml_make_vec(0, 0, 0);
    float s = 1 / trace;
    float xx = q->xx * s + pull, yy = q->yy * s + pull, zz = q->zz * s + pull;
    float xy = q->xy * s, xz = q->xz * s, yz = q->yz * s;
    ml_quadric adjugate = {yy * zz - yz * yz,
                           xx * zz - xz * xz,
                           xx * yy - xy * xy,
                           xz * yz - xy * zz,
                           xy * yz - xz * yy,
                           xy * xz - xx * yz,
                           {0, 0, 0},
                           0,
                           0};
    float determinant = xx * adjugate.xx + xy * adjugate.xy + xz * adjugate.xz;
    return ml_scale(ml_quadric_times(&adjugate, ml_scale(q->b, s)), -1 / ml_maxf(determinant, pull * pull / 2));
}
