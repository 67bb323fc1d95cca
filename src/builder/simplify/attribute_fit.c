#include "attribute_fit.h"

#define ML_SAME_VALUE 0.001f   // squared: for normals, about 2 degrees
#define ML_OPPOSITE_VALUE 2.5f // squared: the mean of two such normals would light neither side
#define ML_SAME_TANGENT_COSINE 0.9f
#define ML_UNCHANGED_VALUE 1e-5f // squared: a wedge that changes less keeps its value, and so its vertex
#define ML_JOIN_COST 0.05f       // the share of a pixel's error that is worth a vertex

enum {
    ML_QUADRATURE_POINTS = 6,
    ML_FIT_ITERATIONS = 5,
    ML_MAX_JOIN_SEARCH = 16
};

// Dunavant's rule of degree 4, "High degree efficient symmetrical Gaussian quadrature rules for the triangle", 1985.
static const float ml_quadrature[ML_QUADRATURE_POINTS][4] = {
    {0.108103f, 0.445948f, 0.445948f, 0.223382f}, {0.445948f, 0.108103f, 0.445948f, 0.223382f},
    {0.445948f, 0.445948f, 0.108103f, 0.223382f}, {0.816848f, 0.091576f, 0.091576f, 0.109952f},
    {0.091576f, 0.816848f, 0.091576f, 0.109952f}, {0.091576f, 0.091576f, 0.816848f, 0.109952f}};

// The point of the input under a quadrature point.
typedef struct ml_fit_sample {
    uint32_t triangle; // MESHLOD_NONE if there is none that faces the same way
    ml_vec weights;
} ml_fit_sample;

typedef struct ml_fit_triangle {
    uint32_t first_corner;
    float area;
    bool has_changed;
    ml_fit_sample samples[ML_QUADRATURE_POINTS];
} ml_fit_triangle;

typedef struct ml_fit_wedge {
    float value[4];
    float moment[4];   // the input's value times the wedge's barycentric weight, summed over area
    float residual[4]; // that, less the same for the present values
    float low[4], high[4];
    float area; // the same sum for a value of 1
    uint32_t point, next_at_point;
    bool is_free;
} ml_fit_wedge;

typedef struct ml_attribute_fitter {
    ml_collapse_mesh* mesh;
    ml_fit_triangle* triangles;
    uint32_t triangle_count;
    uint32_t layer;
    ml_fit_wedge* wedges;     // by vertex
    uint32_t* corner_wedges;  // three for each of `triangles`
    uint32_t* first_at_point; // lists through `next_at_point`
} ml_attribute_fitter;

static bool ml_has_changed(const ml_collapse_mesh* mesh, uint32_t triangle) {
    bool has_changed = false;
    for (uint32_t c = triangle * 3; c < triangle * 3 + 3; ++c)
        has_changed |=
            mesh->corners[c] != mesh->patch->corners[c] || mesh->points[mesh->corners[c]].flags & ML_POINT_MOVED;
    return has_changed;
}

// `input` has no twins across seams, so the walk stays on the triangle's own side of each.
static void ml_place_samples(ml_fit_triangle* triangle, const ml_collapse_mesh* mesh, const ml_triangle_bvh* input,
                             ml_vec normal) {
    uint32_t c = triangle->first_corner, start = c / 3;
    ml_vec corners[3] = {ml_current_corner(mesh, c), ml_current_corner(mesh, c + 1), ml_current_corner(mesh, c + 2)};
    for (uint32_t i = 0; i < ML_QUADRATURE_POINTS; ++i) {
        ml_fit_sample* sample = &triangle->samples[i];
        ml_vec at = ml_blend(corners[0], corners[1], corners[2], ml_load_vec(ml_quadrature[i])), w;
        uint32_t found = ml_walk_to(input, &at, start, &w);
        w = ml_upper(w, ml_make_vec(0, 0, 0));
        sample->weights = ml_scale(w, 1 / (w.x + w.y + w.z));
        sample->triangle = ml_dot(mesh->first_normals[found], normal) > 0 ? found : MESHLOD_NONE;
    }
}

static bool ml_list_triangles(ml_attribute_fitter* fitter, const ml_triangle_bvh* input, ml_arena* arena) {
    const ml_collapse_mesh* mesh = fitter->mesh;
    const ml_patch* patch = mesh->patch;
    fitter->triangles = ML_PUSH(arena, ml_fit_triangle, mesh->live_count);
    uint32_t* twins = ML_PUSH(arena, uint32_t, (size_t)patch->triangle_count * 3);
    if (arena->failed)
        return false;
    for (uint32_t edge = 0; edge < patch->triangle_count * 3; ++edge) {
        uint32_t twin = input->twins[edge];
        bool continues = twin != MESHLOD_NONE && !mesh->is_border[edge];
        twins[edge] = continues ? twin : MESHLOD_NONE;
    }
    ml_triangle_bvh sided = *input;
    sided.twins = twins;
    for (uint32_t t = 0; t < patch->triangle_count; ++t) {
        if (ml_should_stop_at(arena, t))
            return false;
        if (mesh->dead[t])
            continue;
        ml_fit_triangle* triangle = &fitter->triangles[fitter->triangle_count++];
        ml_vec normal = ml_current_normal(mesh, t);
        triangle->first_corner = t * 3;
        triangle->area = ml_length(normal) / 2;
        triangle->has_changed = ml_has_changed(mesh, t);
        if (triangle->has_changed)
            ml_place_samples(triangle, mesh, &sided, normal);
    }
    return true;
}

static inline ml_f4 ml_input_value(const ml_attribute_fitter* fitter, uint32_t vertex) {
    return ml_load_attribute(fitter->mesh->patch, fitter->mesh->wedges.layout, fitter->layer, vertex);
}

static inline void ml_accumulate4(float* sum, ml_f4 value, float factor) {
    ml_store4(sum, ml_add4(ml_load4(sum), ml_mul4(value, ml_splat4(factor))));
}

static inline void ml_widen_range(ml_fit_wedge* wedge, ml_f4 low, ml_f4 high) {
    ml_store4(wedge->low, ml_min4(ml_load4(wedge->low), low));
    ml_store4(wedge->high, ml_max4(ml_load4(wedge->high), high));
}

static void ml_start_wedges(ml_attribute_fitter* fitter) {
    const ml_collapse_mesh* mesh = fitter->mesh;
    memset(fitter->wedges, 0, mesh->patch->vertex_count * sizeof(ml_fit_wedge));
    for (uint32_t v = 0; v < mesh->patch->vertex_count; ++v) {
        ml_fit_wedge* wedge = &fitter->wedges[v];
        ml_f4 value = ml_input_value(fitter, v);
        ml_store4(wedge->value, value);
        ml_store4(wedge->low, value);
        ml_store4(wedge->high, value);
        wedge->point = MESHLOD_NONE;
    }
}

static void ml_add_moments(ml_attribute_fitter* fitter, const ml_fit_triangle* triangle, uint32_t* corner_wedges) {
    const ml_collapse_mesh* mesh = fitter->mesh;
    ml_fit_wedge* wedges[3];
    for (uint32_t k = 0; k < 3; ++k) {
        uint32_t corner = triangle->first_corner + k, point = mesh->corners[corner];
        uint32_t vertex = corner_wedges[k] = ml_wedge_at(&mesh->wedges, fitter->layer, corner);
        wedges[k] = &fitter->wedges[vertex];
        wedges[k]->point = point;
        wedges[k]->area += triangle->area / 3;
        // The group beyond a locked point keeps its value there, and so must this one.
        bool is_shared = mesh->points[point].flags & ML_POINT_LOCKED && mesh->patch->vertex_points[vertex] == point;
        wedges[k]->is_free |= triangle->has_changed && !is_shared;
    }
    for (uint32_t i = 0; i < ML_QUADRATURE_POINTS; ++i) {
        const ml_fit_sample* sample = &triangle->samples[i];
        bool is_own = !triangle->has_changed || sample->triangle == MESHLOD_NONE;
        const uint32_t* vertices = mesh->patch->indices + (is_own ? triangle->first_corner : sample->triangle * 3);
        ml_vec w = is_own ? ml_load_vec(ml_quadrature[i]) : sample->weights;
        ml_f4 a = ml_input_value(fitter, vertices[0]), b = ml_input_value(fitter, vertices[1]),
              c = ml_input_value(fitter, vertices[2]);
        ml_f4 value =
            ml_add4(a, ml_add4(ml_mul4(ml_sub4(b, a), ml_splat4(w.y)), ml_mul4(ml_sub4(c, a), ml_splat4(w.z))));
        ml_f4 low = ml_min4(a, ml_min4(b, c)), high = ml_max4(a, ml_max4(b, c));
        for (uint32_t k = 0; k < 3; ++k) {
            ml_accumulate4(wedges[k]->moment, value, triangle->area * ml_quadrature[i][3] * ml_quadrature[i][k]);
            ml_widen_range(wedges[k], low, high);
        }
    }
}

// Jacobi's method on the normal equations, with each wedge's area for the diagonal. It converges at the same rate on
// any mesh (Wathen, "Realistic eigenvalue bounds for the Galerkin mass matrix", 1987).
static void ml_relax_wedges(ml_attribute_fitter* fitter, float step, bool stays_in_range) {
    ml_fit_wedge* wedges = fitter->wedges;
    for (uint32_t i = 0; i < fitter->triangle_count; ++i) {
        const uint32_t* at = fitter->corner_wedges + (size_t)i * 3;
        ml_f4 sum = ml_add4(ml_load4(wedges[at[0]].value),
                            ml_add4(ml_load4(wedges[at[1]].value), ml_load4(wedges[at[2]].value)));
        for (uint32_t k = 0; k < 3; ++k)
            ml_accumulate4(wedges[at[k]].residual, ml_add4(sum, ml_load4(wedges[at[k]].value)),
                           -fitter->triangles[i].area / 12);
    }
    for (ml_fit_wedge* wedge = wedges; wedge < wedges + fitter->mesh->patch->vertex_count; ++wedge) {
        if (wedge->is_free && wedge->area > 1e-20f) {
            ml_accumulate4(wedge->value, ml_add4(ml_load4(wedge->residual), ml_load4(wedge->moment)),
                           step / wedge->area);
            if (stays_in_range)
                ml_store4(wedge->value,
                          ml_min4(ml_max4(ml_load4(wedge->value), ml_load4(wedge->low)), ml_load4(wedge->high)));
        }
        ML_ZERO(wedge->residual);
    }
}

static float ml_squared_difference(const float* a, const float* b) {
    ml_f4 difference = ml_sub4(ml_load4(a), ml_load4(b));
    return ml_sum4(ml_mul4(difference, difference));
}

static bool ml_is_worth_joining(const ml_attribute_fitter* fitter, const ml_fit_wedge* a, const ml_fit_wedge* b,
                                float pixel) {
    const ml_wedges* wedges = &fitter->mesh->wedges;
    const meshlod_attribute_slot* slot = &wedges->layout->slots[fitter->layer];
    if (slot->kind == MESHLOD_ATTRIBUTE_TANGENT)
        return a->value[3] * b->value[3] >= 0 &&
               ml_dot(ml_load_vec(a->value), ml_load_vec(b->value)) > ML_SAME_TANGENT_COSINE;
    float weight = wedges->layout->weights[fitter->layer], squared = ml_squared_difference(a->value, b->value);
    float error = 3 * weight * weight * squared * a->area * (b->area / (a->area + b->area + FLT_MIN));
    if (slot->kind == MESHLOD_ATTRIBUTE_NORMAL && squared < ML_SAME_VALUE)
        return true;
    return weight > 0 ? error < ML_JOIN_COST * pixel * pixel && squared < ML_OPPOSITE_VALUE : squared < ML_SAME_VALUE;
}

static void ml_absorb_wedge(ml_fit_wedge* into, ml_fit_wedge* from) {
    if (into->is_free)
        ml_accumulate4(into->value, ml_sub4(ml_load4(from->value), ml_load4(into->value)),
                       from->area / (from->area + into->area + FLT_MIN));
    ml_accumulate4(into->moment, ml_load4(from->moment), 1);
    ml_widen_range(into, ml_load4(from->low), ml_load4(from->high));
    into->area += from->area;
    from->is_free = false;
}

// That is how a flat-shaded surface comes to share vertices once its faces are too small to tell apart. Wedges that
// may not change go first, since only the others can join them.
static void ml_join_alike_wedges(ml_attribute_fitter* fitter, float pixel) {
    const ml_patch* patch = fitter->mesh->patch;
    uint32_t* sets = fitter->mesh->wedges.layers[fitter->layer];
    memset(fitter->first_at_point, 0xff, patch->point_count * sizeof(uint32_t));
    for (uint32_t i = 0; i < patch->vertex_count * 2; ++i) {
        uint32_t v = i < patch->vertex_count ? i : i - patch->vertex_count;
        ml_fit_wedge* wedge = &fitter->wedges[v];
        if (wedge->point == MESHLOD_NONE || wedge->is_free != (i >= patch->vertex_count))
            continue;
        uint32_t alike = wedge->is_free ? fitter->first_at_point[wedge->point] : MESHLOD_NONE;
        for (uint32_t steps = 0;
             alike != MESHLOD_NONE && !ml_is_worth_joining(fitter, wedge, &fitter->wedges[alike], pixel);)
            alike = ++steps < ML_MAX_JOIN_SEARCH ? fitter->wedges[alike].next_at_point : MESHLOD_NONE;
        if (alike != MESHLOD_NONE) {
            ml_absorb_wedge(&fitter->wedges[alike], wedge);
            sets[v] = alike;
        } else {
            wedge->next_at_point = fitter->first_at_point[wedge->point];
            fitter->first_at_point[wedge->point] = v;
        }
    }
    for (uint32_t c = 0; c < fitter->triangle_count * 3; ++c)
        fitter->corner_wedges[c] = sets[fitter->corner_wedges[c]];
}

// A direction that the fit has cancelled stays as it was, and so does a tangent's sign.
static void ml_store_wedges(const ml_attribute_fitter* fitter) {
    const ml_layout* layout = fitter->mesh->wedges.layout;
    const meshlod_attribute_slot* slot = &layout->slots[fitter->layer];
    for (uint32_t v = 0; v < fitter->mesh->patch->vertex_count; ++v) {
        ml_fit_wedge* wedge = &fitter->wedges[v];
        if (!wedge->is_free)
            continue;
        float before[4];
        ml_store4(before, ml_input_value(fitter, v));
        if (ml_is_lighting(slot, 0)) {
            ml_vec fitted = ml_load_vec(wedge->value);
            fitted = ml_normalize(ml_dot(fitted, fitted) > 1e-4f ? fitted : ml_load_vec(before));
            memcpy(wedge->value, &fitted, sizeof(fitted));
            wedge->value[3] = before[3];
        }
        if (!ml_is_lighting(slot, 0) || ml_squared_difference(wedge->value, before) > ML_UNCHANGED_VALUE)
            memcpy(fitter->mesh->attributes + (size_t)v * layout->floats + slot->offset, wedge->value,
                   slot->components * sizeof(float));
    }
}

static void ml_fit_layer(ml_attribute_fitter* fitter, float pixel, ml_arena* arena) {
    // A colour that overshot would ring round a sharp border. A direction is normalized, and has no range to leave.
    bool stays_in_range = !ml_is_lighting(&fitter->mesh->wedges.layout->slots[fitter->layer], 0);
    ml_start_wedges(fitter);
    for (uint32_t i = 0; i < fitter->triangle_count && !ml_should_stop_at(arena, i); ++i)
        ml_add_moments(fitter, &fitter->triangles[i], fitter->corner_wedges + (size_t)i * 3);
    for (uint32_t iteration = 0; iteration < ML_FIT_ITERATIONS && !ml_should_stop(arena); ++iteration) {
        if (iteration == 2)
            ml_join_alike_wedges(fitter, pixel);
        // Steps of two lengths in turn damp both ends of the spectrum, which runs from a quarter to 1.
        ml_relax_wedges(fitter, iteration % 2 ? 2.2f : 1.2f, stays_in_range);
    }
    if (!arena->failed)
        ml_store_wedges(fitter);
}

bool ml_fit_attributes(ml_collapse_mesh* mesh, const ml_triangle_bvh* input, float pixel, ml_arena* arena) {
    const ml_layout* layout = mesh->wedges.layout;
    ml_mark mark = ml_get_mark(arena);
    ml_attribute_fitter fitter = {mesh,
                                  NULL,
                                  0,
                                  0,
                                  ML_PUSH(arena, ml_fit_wedge, mesh->patch->vertex_count),
                                  ML_PUSH(arena, uint32_t, (size_t)mesh->live_count * 3),
                                  ML_PUSH(arena, uint32_t, mesh->patch->point_count)};
    for (; fitter.layer < layout->count && !arena->failed; ++fitter.layer)
        if (layout->slots[fitter.layer].kind != MESHLOD_ATTRIBUTE_UV &&
            (fitter.triangles || ml_list_triangles(&fitter, input, arena)))
            ml_fit_layer(&fitter, pixel, arena);
    ml_pop(arena, mark);
    return !arena->failed;
}
