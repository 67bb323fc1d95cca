#include "uv_metric.h"

// The mapping's singular value decomposition, with the inverse of each value held to `most`.
static ml_uv_frame ml_limit_uv_frame(ml_vec first, ml_vec second, ml_uv first_uv, ml_uv second_uv, float most) {
    // Axes in the triangle's plane, and the step in UV along each.
    ml_vec x = ml_normalize(first), y = ml_normalize(ml_add_scaled(second, x, -ml_dot(second, x)));
    float base = ml_dot(first, x), shear = ml_dot(second, x), height = ml_dot(second, y);
    float per_base = base > 1e-15f ? 1 / base : 0, per_height = height > 1e-6f * base + 1e-15f ? 1 / height : 0;
    ml_uv along_x = {first_uv.u * per_base, first_uv.v * per_base};
    ml_uv along_y = {(second_uv.u - along_x.u * shear) * per_height, (second_uv.v - along_x.v * shear) * per_height};

    // The direction in UV that changes fastest, and the one across it.
    double uu = (double)along_x.u * (double)along_x.u + (double)along_y.u * (double)along_y.u;
    double vv = (double)along_x.v * (double)along_x.v + (double)along_y.v * (double)along_y.v;
    double uv = (double)along_x.u * (double)along_x.v + (double)along_y.u * (double)along_y.v;
    double largest = (uu + vv) / 2 + sqrt((uu - vv) * (uu - vv) / 4 + uv * uv);
    double fast_u = uu >= vv ? largest - vv : uv, fast_v = uu >= vv ? uv : largest - uu;
    double length = sqrt(fast_u * fast_u + fast_v * fast_v);
    ml_uv fast = length > 0 ? ml_make_uv((float)(fast_u / length), (float)(fast_v / length)) : ml_make_uv(1, 0);

    ml_vec steepest = ml_normalize(ml_add_scaled(ml_scale(x, (along_x.u * fast.u + along_x.v * fast.v) * most), y,
                                                 (along_y.u * fast.u + along_y.v * fast.v) * most));
    if (ml_dot(steepest, steepest) == 0)
        steepest = ml_dot(x, x) > 0 ? x : ml_make_vec(1, 0, 0);
    ml_vec across = ml_normalize(ml_cross(ml_cross(x, y), steepest));
    if (ml_dot(across, across) == 0)
        across =
            ml_normalize(ml_cross(steepest, fabsf(steepest.x) < 0.7f ? ml_make_vec(1, 0, 0) : ml_make_vec(0, 1, 0)));
    double area = (double)along_x.u * (double)along_y.v - (double)along_x.v * (double)along_y.u;
    double fastest = sqrt(largest), slowest = fastest > 0 ? fabs(area) / fastest : 0;
    ml_vec of_fast = ml_scale(steepest, fastest * (double)most > 1 ? (float)(1 / fastest) : most);
    ml_vec of_slow =
        ml_scale(across, (area < 0 ? -1.0f : 1.0f) * (slowest * (double)most > 1 ? (float)(1 / slowest) : most));
    ml_uv_frame frame = {ml_add_scaled(ml_scale(of_fast, fast.u), of_slow, -fast.v),
                         ml_add_scaled(ml_scale(of_fast, fast.v), of_slow, fast.u), false};
    return frame;
}

ml_uv_frame ml_make_uv_frame(ml_vec first, ml_vec second, ml_uv first_uv, ml_uv second_uv, float density) {
    float most = ML_MAX_UV_STRETCH / ml_maxf(density, 1e-12f), area = ml_cross_uv(first_uv, second_uv);
    float size = fabsf(first_uv.u * second_uv.v) + fabsf(first_uv.v * second_uv.u);
    if (fabsf(area) > 1e-4f * size + 1e-24f) {
        ml_uv_frame frame = {ml_scale(ml_add_scaled(ml_scale(first, second_uv.v), second, -first_uv.v), 1 / area),
                             ml_scale(ml_add_scaled(ml_scale(second, first_uv.u), first, -second_uv.u), 1 / area),
                             true};
        float uu = ml_dot(frame.u, frame.u), vv = ml_dot(frame.v, frame.v), uv = ml_dot(frame.u, frame.v);
        if ((uu + vv) / 2 + sqrtf((uu - vv) * (uu - vv) / 4 + uv * uv) <= most * most)
            return frame;
    }
    return ml_limit_uv_frame(first, second, first_uv, second_uv, most);
}

void ml_factor_uv_metric(float m[3], const ml_uv_frame* frame, float weight) {
    float length = ml_length(frame->u), shear = ml_dot(frame->u, frame->v) / (length + FLT_MIN);
    m[0] = length * weight;
    m[1] = shear * weight;
    m[2] = sqrtf(ml_maxf(ml_dot(frame->v, frame->v) - shear * shear, 0)) * weight;
}
