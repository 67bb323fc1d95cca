#include "fit.h"

#include "tune.h"

// Each point slides along its own normal, so a sample's height over its triangle is linear in the three slides. Damped
// Newton steps on a high power of the heights then approach the fit of least maximum, not least squares.

typedef struct ml_fit_row {
    uint32_t points[3];
    float slopes[3]; // how the height falls as each point slides
    float height;
} ml_fit_row;

typedef struct ml_fit_point {
    ml_vec direction; // zero if it may not move
    float slide, room;
    float push, stiffness;
} ml_fit_point;

// A point may slide by a share of its distance from the far side of each triangle around it, which keeps them upright.
static void ml_find_directions(ml_fit_point* points, ml_vec* normals, const ml_clay* clay) {
    for (uint32_t p = 0; p < clay->patch->point_count; ++p)
        points[p].room = FLT_MAX;
    for (uint32_t t = 0; t < clay->patch->triangle_count; ++t) {
        if (clay->dead[t])
            continue;
        ml_vec normal = ml_clay_normal(clay, t);
        float area_squared = ml_dot(normal, normal);
        normals[t] = ml_normalize(normal);
        for (uint32_t k = 0; k < 3; ++k) {
            ml_fit_point* point = &points[clay->corners[t * 3 + k]];
            float base_squared =
                ml_distance_squared(ml_clay_corner(clay, t * 3 + (k + 1) % 3), ml_clay_corner(clay, t * 3 + (k + 2) % 3));
            point->direction = ml_add(point->direction, normals[t]);
            point->room = ml_minf(point->room, area_squared / (base_squared + ML_NO_LENGTH));
        }
    }
    for (uint32_t p = 0; p < clay->patch->point_count; ++p) {
        const ml_clay_point* point = &clay->points[p];
        bool is_free = point->valence && !(point->flags & (ML_POINT_LOCKED | ML_POINT_RIM)) &&
                       ml_dot(points[p].direction, points[p].direction) > 0.1f;
        points[p].direction = is_free ? ml_normalize(points[p].direction) : ml_make_vec(0, 0, 0);
        points[p].room = is_free ? TUNE(ROOM, 0.4f) * sqrtf(points[p].room) : 0;
    }
}

static float ml_make_rows(ml_fit_row* rows, const ml_clay* clay, const ml_fit_point* points, const ml_vec* normals) {
    float worst = 0;
    for (uint32_t s = 0; s < clay->sample_count; ++s) {
        const ml_sample* sample = &clay->samples[s];
        const uint32_t* corners = clay->corners + (size_t)sample->triangle * 3;
        ml_vec normal = normals[sample->triangle], a = clay->positions[corners[0]];
        ml_vec weights = ml_barycentric(sample->position, a, clay->positions[corners[1]], clay->positions[corners[2]]);
        weights = ml_upper(weights, ml_make_vec(0, 0, 0));
        weights = ml_scale(weights, 1 / (weights.x + weights.y + weights.z));
        for (uint32_t k = 0; k < 3; ++k) {
            rows[s].points[k] = corners[k];
            rows[s].slopes[k] = ml_component(weights, k) * ml_dot(normal, points[corners[k]].direction);
        }
        rows[s].height = ml_dot(ml_sub(sample->position, a), normal);
        worst = ml_maxf(worst, fabsf(rows[s].height));
    }
    return worst;
}

static inline float ml_row_height(const ml_fit_row* row, const ml_fit_point* points) {
    return row->height - row->slopes[0] * points[row->points[0]].slide - row->slopes[1] * points[row->points[1]].slide -
           row->slopes[2] * points[row->points[2]].slide;
}

// One step on the sum of eighth powers. Returns the largest height before it.
static float ml_step_fit(ml_fit_point* points, uint32_t point_count, const ml_fit_row* rows, uint32_t row_count,
                         float scale) {
    float worst = 0, inverse = 1 / scale, base = TUNE(BASE, 0.002f), gain = TUNE(GAIN, 0.3f);
    for (const ml_fit_row* row = rows; row < rows + row_count; ++row) {
        float height = ml_row_height(row, points), squared = height * height * inverse * inverse;
        float weight = squared * squared * squared;
        worst = ml_maxf(worst, fabsf(height));
        for (uint32_t k = 0; k < 3; ++k) {
            points[row->points[k]].push += weight * row->slopes[k] * height;
            points[row->points[k]].stiffness += (weight + base) * fabsf(row->slopes[k]);
        }
    }
    for (ml_fit_point* point = points; point < points + point_count; ++point) {
        float room = ml_minf(point->room, scale * TUNE(REACH, 1));
        point->slide = ml_clampf(point->slide + gain * point->push / (point->stiffness + 1e-6f), -room, room);
        point->push = point->stiffness = 0;
    }
    return worst;
}

float ml_fit_clay(ml_clay* clay, ml_arena* arena) {
    uint32_t point_count = clay->patch->point_count;
    ml_mark mark = ml_get_mark(arena);
    ml_fit_point* points = ML_PUSH_ZERO(arena, ml_fit_point, point_count);
    ml_vec* normals = ML_PUSH(arena, ml_vec, clay->patch->triangle_count);
    ml_fit_row* rows = ML_PUSH(arena, ml_fit_row, clay->sample_count);
    if (arena->failed)
        return -1;
    ml_find_directions(points, normals, clay);
    float worst = ml_make_rows(rows, clay, points, normals);
    if (worst > 1e-6f) {
        for (uint32_t step = 0; step < (uint32_t)TUNE(STEPS, 8) && worst > 1e-6f; ++step)
            worst = ml_step_fit(points, point_count, rows, clay->sample_count, worst);
        for (uint32_t p = 0; p < point_count; ++p) {
            if (fabsf(points[p].slide) > worst * TUNE(MINSLIDE, 0.01f)) {
                clay->positions[p] = ml_add_scaled(clay->positions[p], points[p].direction, points[p].slide);
                clay->points[p].flags |= ML_POINT_MOVED;
            }
        }
    }
    ml_pop(arena, mark);
    return worst;
}
