#include "vertex_fit.h"

// Each point slides along its own normal, so a sample's height over its triangle is linear in the three slides. Damped
// Newton steps on a high power of the heights then approach the fit of least maximum, not least squares.

#define ML_FIT_ROOM 0.1f     // of a point's distance from the far side of its thinnest triangle
#define ML_FIT_SHARPEST 0.5f // the least cosine between a point's direction and a face of it
#define ML_FIT_GAIN 0.3f
#define ML_FIT_DAMPING 0.01f
#define ML_FIT_LOWEST_ROW 0.15f // of the highest

enum {
    ML_FIT_STEPS = 8
};

typedef struct ml_fit_row {
    uint32_t points[3];
    float slopes[3]; // how the height falls as each point slides
    float height;
} ml_fit_row;

typedef struct ml_fit_point {
    ml_vec direction; // zero if it may not move
    float slide, room;
    float push, stiffness;
    bool is_probed;
} ml_fit_point;

// A point may slide by a share of its distance from the far side of each triangle around it, which keeps them upright.
static void ml_find_directions(ml_fit_point* points, ml_vec* normals, const ml_collapse_mesh* mesh) {
    for (uint32_t p = 0; p < mesh->patch->point_count; ++p)
        points[p].room = FLT_MAX;
    for (uint32_t t = 0; t < mesh->patch->triangle_count; ++t) {
        if (mesh->dead[t])
            continue;
        ml_vec normal = ml_current_normal(mesh, t);
        float area_squared = ml_dot(normal, normal);
        normals[t] = ml_normalize(normal);
        for (uint32_t k = 0; k < 3; ++k) {
            ml_fit_point* point = &points[mesh->corners[t * 3 + k]];
            float base_squared = ml_distance_squared(ml_current_corner(mesh, t * 3 + (k + 1) % 3),
                                                     ml_current_corner(mesh, t * 3 + (k + 2) % 3));
            point->direction = ml_add(point->direction, normals[t]);
            point->room = ml_minf(point->room, area_squared / (base_squared + ML_NO_LENGTH));
        }
    }
    for (uint32_t p = 0; p < mesh->patch->point_count; ++p) {
        const ml_collapse_point* point = &mesh->points[p];
        bool is_free = point->valence && !(point->flags & (ML_POINT_LOCKED | ML_POINT_RIM)) &&
                       ml_dot(points[p].direction, points[p].direction) > 0.1f;
        points[p].direction = is_free ? ml_normalize(points[p].direction) : ml_make_vec(0, 0, 0);
        points[p].room = is_free ? ML_FIT_ROOM * sqrtf(points[p].room) : 0;
    }
    // At a tip or a sharp crease, a slide runs along the faces, where heights do not see it.
    for (uint32_t c = 0; c < mesh->patch->triangle_count * 3; ++c) {
        ml_fit_point* point = &points[mesh->corners[c]];
        if (!mesh->dead[c / 3] && ml_dot(point->direction, normals[c / 3]) < ML_FIT_SHARPEST)
            point->room = 0;
    }
}

typedef struct ml_fitter {
    ml_collapse_mesh* mesh;
    ml_fit_point* points;
    ml_vec* normals;
    ml_fit_row* rows;
    uint32_t row_count;
    float worst;
} ml_fitter;

ML_INLINE void ml_add_fit_row(ml_fitter* fitter, ml_vec position, uint32_t triangle, ml_vec weights) {
    const uint32_t* corners = fitter->mesh->corners + (size_t)triangle * 3;
    ml_vec normal = fitter->normals[triangle];
    ml_fit_row* row = &fitter->rows[fitter->row_count++];
    for (uint32_t k = 0; k < 3; ++k) {
        row->points[k] = corners[k];
        row->slopes[k] = ml_component(weights, k) * ml_dot(normal, fitter->points[corners[k]].direction);
    }
    row->height = ml_dot(ml_sub(position, fitter->mesh->positions[corners[0]]), normal);
    fitter->worst = ml_maxf(fitter->worst, fabsf(row->height));
}

static void ml_add_sample_rows(ml_fitter* fitter) {
    const ml_collapse_mesh* mesh = fitter->mesh;
    for (const ml_sample* sample = mesh->samples; sample < mesh->samples + mesh->sample_count; ++sample) {
        uint32_t c = sample->triangle * 3;
        ml_vec w = ml_barycentric(sample->position, ml_current_corner(mesh, c), ml_current_corner(mesh, c + 1),
                                  ml_current_corner(mesh, c + 2));
        w = ml_upper(w, ml_make_vec(0, 0, 0));
        ml_add_fit_row(fitter, sample->position, sample->triangle, ml_scale(w, 1 / (w.x + w.y + w.z)));
    }
}

// Adds a row for the source under a point of a triangle's edge, and returns its height.
ML_INLINE float ml_add_probe_row(ml_fitter* fitter, uint32_t corner, float share, uint32_t* reference_hint,
                                 float distance) {
    static const ml_vec pure[4] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {1, 0, 0}};
    const ml_collapse_mesh* mesh = fitter->mesh;
    ml_vec at = ml_lerp(ml_current_corner(mesh, corner), ml_current_corner(mesh, ml_next_corner(corner)), share);
    ml_add_fit_row(fitter, ml_project_point(&mesh->reference->surface, at, reference_hint, 4 * distance * distance),
                   corner / 3, ml_lerp(pure[corner % 3], pure[corner % 3 + 1], share));
    return fitter->rows[fitter->row_count - 1].height;
}

// The source under the collapse mesh's own points and edges, where no sample need lie.
static void ml_add_probe_rows(ml_fitter* fitter, float distance, ml_arena* arena) {
    const ml_collapse_mesh* mesh = fitter->mesh;
    for (uint32_t corner = 0; corner < mesh->patch->triangle_count * 3 && !ml_should_stop_at(arena, corner); ++corner) {
        if (mesh->dead[corner / 3])
            continue;
        uint32_t from = mesh->corners[corner],
                 sides[2] = {mesh->reference_hint[corner / 3], mesh->reference_hint[corner / 3]};
        if (!fitter->points[from].is_probed)
            ml_add_probe_row(fitter, corner, 0, &sides[1], distance);
        fitter->points[from].is_probed = true;
        if (from >= mesh->corners[ml_next_corner(corner)])
            continue;
        float middle = ml_add_probe_row(fitter, corner, ml_probe_share(mesh, 0), &sides[0], distance);
        if (!mesh->probes_all && middle * middle < distance * distance * ML_CLOSE_PROBE)
            continue;
        sides[1] = sides[0];
        for (uint32_t i = 1; i < mesh->probe_count; ++i)
            ml_add_probe_row(fitter, corner, ml_probe_share(mesh, i), &sides[i % 2], distance);
    }
}

static inline float ml_row_height(const ml_fit_row* row, const ml_fit_point* points) {
    return row->height - row->slopes[0] * points[row->points[0]].slide - row->slopes[1] * points[row->points[1]].slide -
           row->slopes[2] * points[row->points[2]].slide;
}

// One step on the sum of eighth powers. Returns the largest height before it.
static float ml_step_fit(ml_fit_point* points, uint32_t point_count, const ml_fit_row* rows, uint32_t row_count,
                         float scale) {
    float worst = 0, inverse = 1 / scale, gain = ML_FIT_GAIN;
    for (const ml_fit_row* row = rows; row < rows + row_count; ++row) {
        float height = ml_row_height(row, points), squared = height * height * inverse * inverse;
        float weight = squared * squared * squared;
        worst = ml_maxf(worst, fabsf(height));
        for (uint32_t k = 0; k < 3; ++k) {
            points[row->points[k]].push += weight * row->slopes[k] * height;
            points[row->points[k]].stiffness += weight * fabsf(row->slopes[k]);
        }
    }
    for (ml_fit_point* point = points; point < points + point_count; ++point) {
        float room = ml_minf(point->room, scale);
        point->slide = ml_clampf(point->slide + gain * point->push / (point->stiffness + ML_FIT_DAMPING), -room, room);
        point->push = point->stiffness = 0;
    }
    return worst;
}

float ml_fit_vertices(ml_collapse_mesh* mesh, float distance, ml_arena* arena) {
    uint32_t point_count = mesh->patch->point_count;
    ml_mark mark = ml_get_mark(arena);
    ml_fit_point* points = ML_PUSH_ZERO(arena, ml_fit_point, point_count);
    ml_vec* normals = ML_PUSH(arena, ml_vec, mesh->patch->triangle_count);
    ml_fit_row* rows = ML_PUSH(
        arena, ml_fit_row, (size_t)mesh->sample_count + (size_t)mesh->live_count * 2 * mesh->probe_count + point_count);
    if (arena->failed)
        return -1;
    ml_find_directions(points, normals, mesh);
    ml_fitter fitter = {mesh, points, normals, rows, 0, 0};
    ml_add_sample_rows(&fitter);
    ml_add_probe_rows(&fitter, distance, arena);
    float worst = fitter.worst;
    if (worst > 1e-6f) {
        // A row that starts low cannot become the highest.
        uint32_t kept = 0;
        for (uint32_t i = 0; i < fitter.row_count; ++i) {
            rows[kept] = rows[i];
            kept += fabsf(rows[i].height) > worst * ML_FIT_LOWEST_ROW;
        }
        fitter.row_count = kept;
        for (uint32_t step = 0; step < ML_FIT_STEPS && worst > 1e-6f && !ml_should_stop(arena); ++step)
            worst = ml_step_fit(points, point_count, rows, fitter.row_count, worst);
        for (uint32_t p = 0; p < point_count; ++p) {
            if (fabsf(points[p].slide) > worst * 0.01f) {
                mesh->positions[p] = ml_add_scaled(mesh->positions[p], points[p].direction, points[p].slide);
                mesh->points[p].flags |= ML_POINT_MOVED;
            }
        }
    }
    ml_pop(arena, mark);
    return worst;
}
