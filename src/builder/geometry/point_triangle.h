// The distance from points to triangles, four pairs at a time.
#pragma once

#include "simd.h"

// A triangle in an orthonormal frame of its own, where its corners are (0, 0), (base, 0) and (apex_x, apex_y). Unlike
// a normal from a cross product, the frame stays accurate on slivers and on triangles of no area.
typedef struct ml_frame4 {
    ml_vec4 origin, u, v, normal;
    ml_f4 base, apex_x, apex_y;
    ml_f4 inverse_left, inverse_right; // 1 over the squared lengths of the two edges at the apex
} ml_frame4;

// A squared length, in a patch's space, below which a vector has no direction.
#define ML_NO_LENGTH 1e-30f

ML_INLINE ml_vec4 ml_unit4(ml_vec4 v, ml_vec4 fallback) {
    ml_f4 squared = ml_dot4(v, v), least = ml_splat4(ML_NO_LENGTH);
    ml_f4 inverse = ml_div4(ml_splat4(1), ml_sqrt4(ml_max4(squared, least)));
    return ml_select_vec4(ml_less4(least, squared), ml_scale_vec4(v, inverse), fallback);
}

static inline ml_vec4 ml_reject4(ml_vec4 v, ml_vec4 unit) {
    return ml_sub_vec4(v, ml_scale_vec4(unit, ml_dot4(v, unit)));
}

static inline ml_f4 ml_square_sum4(ml_f4 x, ml_f4 y) {
    return ml_add4(ml_mul4(x, x), ml_mul4(y, y));
}

ML_INLINE void ml_make_frame4(ml_frame4* frame, ml_vec4 a, ml_vec4 b, ml_vec4 c) {
    ml_f4 zero = ml_splat4(0), one = ml_splat4(1), least = ml_splat4(ML_NO_LENGTH);
    ml_vec4 first = ml_sub_vec4(b, a), second = ml_sub_vec4(c, a);
    ml_vec4 u = ml_unit4(first, ml_make_vec4(one, zero, zero));

    // What is left of `second` beside `u` is rounding noise on a sliver, and may point along `u` itself.
    ml_vec4 rough = ml_reject4(second, u), across = ml_reject4(rough, u);
    ml_vec4 any =
        ml_select_vec4(ml_less4(ml_mul4(u.x, u.x), ml_splat4(0.5f)), ml_make_vec4(zero, u.z, ml_sub4(zero, u.y)),
                       ml_make_vec4(u.y, ml_sub4(zero, u.x), zero));
    ml_f4 noise = ml_add4(ml_mul4(ml_dot4(rough, rough), ml_splat4(0.25f)), least);
    ml_vec4 v = ml_unit4(ml_select_vec4(ml_less4(noise, ml_dot4(across, across)), across, any), any);

    frame->origin = a;
    frame->u = u;
    frame->v = v;
    frame->normal = ml_cross4(u, v);
    frame->base = ml_max4(ml_dot4(first, u), zero);
    frame->apex_x = ml_dot4(second, u);
    frame->apex_y = ml_max4(ml_dot4(second, v), zero);
    frame->inverse_left = ml_div4(one, ml_max4(ml_square_sum4(frame->apex_x, frame->apex_y), least));
    frame->inverse_right =
        ml_div4(one, ml_max4(ml_square_sum4(ml_sub4(frame->apex_x, frame->base), frame->apex_y), least));
}

// In the plane, from (x, y) to the segment between the origin and (end_x, end_y).
static inline ml_f4 ml_segment_distance4(ml_f4 x, ml_f4 y, ml_f4 end_x, ml_f4 end_y, ml_f4 inverse) {
    ml_f4 along = ml_mul4(ml_add4(ml_mul4(x, end_x), ml_mul4(y, end_y)), inverse);
    along = ml_min4(ml_max4(along, ml_splat4(0)), ml_splat4(1));
    return ml_square_sum4(ml_sub4(x, ml_mul4(along, end_x)), ml_sub4(y, ml_mul4(along, end_y)));
}

// Squared.
ML_INLINE ml_f4 ml_frame_distance4(const ml_frame4* frame, ml_vec4 points) {
    ml_f4 zero = ml_splat4(0);
    ml_vec4 offset = ml_sub_vec4(points, frame->origin);
    ml_f4 x = ml_dot4(offset, frame->u), y = ml_dot4(offset, frame->v), height = ml_dot4(offset, frame->normal);
    ml_f4 right_x = ml_sub4(x, frame->base), right_end = ml_sub4(frame->apex_x, frame->base);

    ml_f4 to_base = ml_square_sum4(ml_sub4(x, ml_min4(ml_max4(x, zero), frame->base)), y);
    ml_f4 to_left = ml_segment_distance4(x, y, frame->apex_x, frame->apex_y, frame->inverse_left);
    ml_f4 to_right = ml_segment_distance4(right_x, y, right_end, frame->apex_y, frame->inverse_right);
    ml_f4 inside = ml_min4(y, ml_min4(ml_sub4(ml_mul4(x, frame->apex_y), ml_mul4(y, frame->apex_x)),
                                      ml_sub4(ml_mul4(y, right_end), ml_mul4(right_x, frame->apex_y))));
    ml_f4 in_plane = ml_select4(ml_less4(zero, inside), zero, ml_min4(to_base, ml_min4(to_left, to_right)));
    return ml_add4(in_plane, ml_mul4(height, height));
}

// The weights of a triangle's corners at the projection of `p` on its plane. A third each, if it has no area.
ML_INLINE ml_vec ml_barycentric(ml_vec p, ml_vec a, ml_vec b, ml_vec c) {
    ml_vec first = ml_sub(b, a), second = ml_sub(c, a), offset = ml_sub(p, a), normal = ml_cross(first, second);
    float squared = ml_dot(normal, normal);
    if (squared < ML_NO_LENGTH)
        return ml_make_vec(1.0f / 3, 1.0f / 3, 1.0f / 3);
    ml_vec swept = ml_scale(ml_cross(normal, offset), 1 / squared);
    float y = ml_dot(second, swept), z = -ml_dot(first, swept);
    return ml_make_vec(1 - y - z, y, z);
}

ML_INLINE ml_vec ml_blend(ml_vec a, ml_vec b, ml_vec c, ml_vec weights) {
    return ml_add_scaled(ml_add_scaled(a, ml_sub(b, a), weights.y), ml_sub(c, a), weights.z);
}

// The weights of the triangle's point that is nearest `p`.
static inline ml_vec ml_nearest_weights(ml_vec p, ml_vec a, ml_vec b, ml_vec c) {
    const ml_vec corners[4] = {a, b, c, a}, pure[4] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {1, 0, 0}};
    ml_vec best = ml_barycentric(p, a, b, c);
    bool is_inside = best.x >= 0 && best.y >= 0 && best.z >= 0;
    if (is_inside && best.x != best.y) // three thirds may only mean that it has no area
        return best;
    float least = is_inside ? ml_distance_squared(ml_blend(a, b, c, best), p) : FLT_MAX;
    for (uint32_t k = 0; k < 3; ++k) {
        ml_vec along = ml_sub(corners[k + 1], corners[k]);
        float t = ml_clampf(ml_dot(ml_sub(p, corners[k]), along) / (ml_dot(along, along) + ML_NO_LENGTH), 0, 1);
        float squared = ml_distance_squared(ml_add_scaled(corners[k], along, t), p);
        if (squared < least) {
            least = squared;
            best = ml_lerp(pure[k], pure[k + 1], t);
        }
    }
    return best;
}
