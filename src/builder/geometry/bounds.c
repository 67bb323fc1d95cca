#include "bounds.h"

#include "simd.h"

enum {
    ML_STEPS_FOR_FEW = 20
};

// Doubles hold the difference of two nearby floats exactly, and its square at any scale that a float reaches.
typedef struct ml_ball {
    double x, y, z, radius;
} ml_ball;

// Points or spheres.
typedef struct ml_balls {
    const float* floats;
    size_t stride; // 3 or 4 floats
    uint32_t count;
} ml_balls;

ML_INLINE ml_ball ml_ball_at(ml_balls balls, uint32_t index) {
    float floats[4] = {0, 0, 0, 0};
    if (balls.stride == 4)
        memcpy(floats, balls.floats + (size_t)index * 4, 4 * sizeof(float));
    else
        memcpy(floats, balls.floats + (size_t)index * 3, 3 * sizeof(float));
    ml_ball ball = {(double)floats[0], (double)floats[1], (double)floats[2], (double)floats[3]};
    return ball;
}

static inline double ml_ball_gap_squared(ml_ball a, ml_ball b) {
    return (a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y) + (a.z - b.z) * (a.z - b.z);
}

// The ball that reaches farthest from `from`, and in `*reach` how far.
ML_INLINE ml_ball ml_farthest_ball(ml_balls balls, ml_ball from, double* reach) {
    uint32_t farthest = 0;
    double most = -1;
    for (uint32_t i = 0; i < balls.count; ++i) {
        ml_ball ball = ml_ball_at(balls, i);
        double gap = ml_ball_gap_squared(ball, from);
        double measure = balls.stride == 4 ? sqrt(gap) + ball.radius : gap;
        farthest = measure > most ? i : farthest;
        most = measure > most ? measure : most;
    }
    *reach = balls.stride == 4 ? most : sqrt(most);
    return ml_ball_at(balls, farthest);
}

ML_INLINE meshlod_sphere ml_bound_balls_about(ml_vec center, ml_balls balls) {
    ml_ball from = {(double)center.x, (double)center.y, (double)center.z, 0};
    ml_farthest_ball(balls, from, &from.radius);
    meshlod_sphere sphere = {center.x, center.y, center.z, ml_round_up(from.radius * (1 + 1e-12))};
    return sphere;
}

// Grows a ball that is too small towards whatever sticks out most, by the step that is best for the dual problem
// (Yildirim, "Two algorithms for the minimum enclosing ball problem", 2008), and keeps the best centre seen.
ML_INLINE meshlod_sphere ml_bound_balls(ml_balls balls, uint32_t steps) {
    double reach;
    ml_ball inner = ml_farthest_ball(balls, ml_ball_at(balls, 0), &reach);
    ml_ball best = inner;
    best.radius = DBL_MAX;
    for (uint32_t step = 0; step < steps; ++step) {
        ml_ball outlier = ml_farthest_ball(balls, inner, &reach);
        if (reach < best.radius) {
            best = inner;
            best.radius = reach;
        }
        double gap = reach - outlier.radius;
        if (reach <= inner.radius * 1.001 || gap <= 0)
            break;
        double share = (1 - inner.radius * inner.radius / (reach * reach)) / 2;
        double move = share * reach / gap;
        inner.x += (outlier.x - inner.x) * move;
        inner.y += (outlier.y - inner.y) * move;
        inner.z += (outlier.z - inner.z) * move;
        inner.radius = sqrt((1 - share) * (inner.radius * inner.radius + share * reach * reach));
    }
    return ml_bound_balls_about(ml_make_vec((float)best.x, (float)best.y, (float)best.z), balls);
}

// The same steps for a meshlet's worth of points, four at a time in floats, which leaves time for many more of them.
static ml_vec ml_find_center_of_few(const ml_vec* points, uint32_t count) {
    float xyz[3][MESHLOD_MAX_MESHLET_VERTICES + 3];
    for (uint32_t i = 0; i < count + 3; ++i) {
        ml_vec offset = ml_sub(points[i < count ? i : 0], points[0]);
        xyz[0][i] = offset.x;
        xyz[1][i] = offset.y;
        xyz[2][i] = offset.z;
    }
    ml_vec center = {0, 0, 0}, best = center;
    float inner = 0, least = FLT_MAX; // squared radii
    for (uint32_t step = 0; step < ML_STEPS_FOR_FEW; ++step) {
        ml_vec4 from = ml_splat_vec4(center);
        ml_f4 most = ml_splat4(0), farthest = most, indices = ml_set4(0, 1, 2, 3);
        for (uint32_t i = 0; i < count; i += 4, indices = ml_add4(indices, ml_splat4(4))) {
            ml_vec4 way = ml_sub_vec4(ml_load_vec4(xyz[0] + i, xyz[1] + i, xyz[2] + i), from);
            ml_f4 squared = ml_dot4(way, way);
            farthest = ml_max4(farthest, ml_select4(ml_less4(most, squared), indices, ml_splat4(0)));
            most = ml_max4(most, squared);
        }
        float reach = ml_largest4(most);
        uint32_t at = (uint32_t)ml_largest4(ml_select4(ml_less4(most, ml_splat4(reach)), ml_splat4(0), farthest));
        best = reach < least ? center : best;
        least = ml_minf(least, reach);
        if (least <= inner * 1.01f)
            break;
        float share = step ? (1 - inner / reach) / 2 : 1;
        center = ml_lerp(center, ml_make_vec(xyz[0][at], xyz[1][at], xyz[2][at]), share);
        inner = (1 - share) * (inner + share * reach);
    }
    return ml_add(points[0], best);
}

meshlod_sphere ml_bound_points(const ml_vec* points, uint32_t count) {
    ml_balls balls = {(const float*)(const void*)points, 3, count};
    return count <= MESHLOD_MAX_MESHLET_VERTICES ? ml_bound_balls_about(ml_find_center_of_few(points, count), balls)
                                                 : ml_bound_balls(balls, 5);
}

meshlod_sphere ml_bound_points_about(ml_vec center, const ml_vec* points, uint32_t count) {
    ml_balls balls = {(const float*)(const void*)points, 3, count};
    return ml_bound_balls_about(center, balls);
}

meshlod_sphere ml_bound_spheres(const meshlod_sphere* spheres, uint32_t count) {
    // Slack here compounds from level to level, so it is worth more steps.
    ml_balls balls = {(const float*)(const void*)spheres, 4, count};
    return ml_bound_balls(balls, 32);
}

meshlod_sphere ml_hold_sphere(meshlod_sphere sphere, meshlod_sphere inner) {
    ml_ball a = {(double)sphere.x, (double)sphere.y, (double)sphere.z, 0};
    ml_ball b = {(double)inner.x, (double)inner.y, (double)inner.z, (double)inner.radius};
    sphere.radius = ml_maxf(sphere.radius, ml_round_up((sqrt(ml_ball_gap_squared(a, b)) + b.radius) * (1 + 1e-12)));
    return sphere;
}

// False for a triangle of no area, which draws nothing and faces nowhere.
static bool ml_exact_unit_normal(ml_vec* normal, ml_vec a, ml_vec b, ml_vec c) {
    double ux = (double)b.x - (double)a.x, uy = (double)b.y - (double)a.y, uz = (double)b.z - (double)a.z;
    double vx = (double)c.x - (double)a.x, vy = (double)c.y - (double)a.y, vz = (double)c.z - (double)a.z;
    double x = uy * vz - uz * vy, y = uz * vx - ux * vz, z = ux * vy - uy * vx;
    double squared = x * x + y * y + z * z;
    if (squared == 0)
        return false;
    double inverse = 1 / sqrt(squared);
    *normal = ml_make_vec((float)(x * inverse), (float)(y * inverse), (float)(z * inverse));
    return true;
}

uint32_t ml_bound_normals(const ml_vec* points, const uint32_t* triangles, uint32_t triangle_count) {
    ml_vec normals[MESHLOD_MAX_MESHLET_TRIANGLES];
    uint32_t count = 0;
    for (uint32_t t = 0; t < triangle_count; ++t)
        count += ml_exact_unit_normal(&normals[count], points[triangles[t] & 0xff], points[triangles[t] >> 8 & 0xff],
                                      points[triangles[t] >> 16 & 0xff]);
    if (count == 0)
        return ML_CONE_NEVER_CULLS;

    ml_vec axis = ml_scale(ml_normalize(ml_find_center_of_few(normals, count)), 127);
    ml_vec bytes = ml_make_vec(floorf(axis.x + 0.5f), floorf(axis.y + 0.5f), floorf(axis.z + 0.5f));

    // The spread is taken about the rounded axis. That axis is not quite of unit length, and the test does not
    // normalise it, so the cutoff carries the same length.
    ml_vec direction = ml_normalize(bytes);
    float cosine = 1;
    for (uint32_t i = 0; i < count; ++i)
        cosine = ml_minf(cosine, ml_dot(normals[i], direction));
    cosine -= 1e-6f;
    float cutoff = ceilf(sqrtf(1 - cosine * cosine) * ml_length(bytes) + 0.01f);
    if (cosine <= 0 || cutoff >= 127)
        return ML_CONE_NEVER_CULLS;
    return ((uint32_t)(int)bytes.x & 0xff) | ((uint32_t)(int)bytes.y & 0xff) << 8 |
           ((uint32_t)(int)bytes.z & 0xff) << 16 | (uint32_t)cutoff << 24;
}
