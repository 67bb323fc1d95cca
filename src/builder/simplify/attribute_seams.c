#include "attribute_seams.h"

#include "../geometry/disjoint_sets.h"

// Attribute error follows Hoppe, "New quadric metric for simplifying meshes with appearance attributes", 1999: each
// triangle extends an attribute to a linear function of space, and a wedge sums the squared differences from them.
//
// A wedge's numbers are its area and then, for each attribute that counts: its area in UV space, the ten terms of the
// summed squares, and the four terms of the summed function for each component.
enum {
    ML_ATTRIBUTE_TERMS = 11,
    ML_MAX_WEDGE_TERMS = 1 + MESHLOD_MAX_ATTRIBUTES * ML_ATTRIBUTE_TERMS + MESHLOD_MAX_ATTRIBUTE_FLOATS * 4,
    ML_TRIANGLES_AT_EDGE = 12,
    ML_MAX_SIDE_SEARCH = 64
};

static const float* ml_floats_of(const ml_patch* patch, const ml_layout* layout, uint32_t vertex) {
    return patch->attributes + (size_t)vertex * layout->floats;
}

float ml_lighting_difference(const float* a, const float* b, const ml_layout* layout) {
    float sum = 0;
    for (const meshlod_attribute_slot* slot = layout->slots; slot < layout->slots + layout->count; ++slot)
        if (ml_is_lighting(slot, 0))
            sum += ml_distance_squared(ml_load_vec(a + slot->offset), ml_load_vec(b + slot->offset));
    return sum;
}

bool ml_have_same_keys(const ml_vertex_pool* pool, uint32_t a, uint32_t b) {
    return ml_same_keys(pool->source, ml_pool_source(pool, a), ml_pool_source(pool, b));
}

static bool ml_on_one_side(const ml_patch* patch, const ml_vertex_pool* pool, uint32_t a, uint32_t b) {
    const ml_source* source = pool->source;
    const ml_layout* layout = &source->layout;
    const float *of_a = ml_floats_of(patch, layout, a), *of_b = ml_floats_of(patch, layout, b);
    for (const meshlod_attribute_slot* slot = layout->slots; slot < layout->slots + layout->count; ++slot)
        for (uint32_t c = 0; c < slot->components; ++c)
            if (!ml_is_lighting(slot, c) && of_a[slot->offset + c] != of_b[slot->offset + c])
                return false;
    return !source->mesh.keys || ml_have_same_keys(pool, patch->vertex_ids[a], patch->vertex_ids[b]);
}

uint32_t* ml_find_sides(const ml_patch* patch, const ml_vertex_pool* pool, ml_arena* arena) {
    uint32_t* sides = ML_PUSH(arena, uint32_t, patch->vertex_count);
    ml_mark mark = ml_get_mark(arena);
    uint32_t* heads = ML_PUSH_ONES(arena, uint32_t, patch->point_count);
    uint32_t* links = ML_PUSH(arena, uint32_t, patch->vertex_count);
    if (arena->failed)
        return NULL;
    for (uint32_t v = 0; v < patch->vertex_count; ++v) {
        uint32_t* head = &heads[patch->vertex_points[v]];
        sides[v] = v;
        for (uint32_t other = *head, steps = 0; other != MESHLOD_NONE && sides[v] == v && steps < ML_MAX_SIDE_SEARCH;
             other = links[other], ++steps)
            sides[v] = ml_on_one_side(patch, pool, v, other) ? other : v;
        if (sides[v] == v) {
            links[v] = *head;
            *head = v;
        }
    }
    ml_pop(arena, mark);
    return sides;
}

// The terms that one triangle adds to each of its corners' wedges. False if it has no area.
static bool ml_triangle_terms(double* terms, const ml_wedges* wedges, const ml_vec* points, uint32_t triangle) {
    const ml_layout* layout = wedges->layout;
    const uint32_t* corners = wedges->patch->corners + (size_t)triangle * 3;
    const float* values[3];
    for (uint32_t k = 0; k < 3; ++k)
        values[k] = ml_floats_of(wedges->patch, layout, wedges->patch->indices[triangle * 3 + k]);
    ml_vec a = points[corners[0]], first = ml_sub(points[corners[1]], a), second = ml_sub(points[corners[2]], a);
    ml_vec normal = ml_cross(first, second);
    float squared = ml_dot(normal, normal);
    if (squared < 1e-30f)
        return false;
    ml_vec to_b = ml_scale(ml_cross(second, normal), 1 / squared),
           to_c = ml_scale(ml_cross(normal, first), 1 / squared);
    double area = *terms++ = sqrt((double)squared);

    for (uint32_t i = 0; i < layout->count; ++i) {
        if (layout->weights[i] == 0)
            continue;
        double* squares = terms + 1;
        double rises[4][2] = {{0}};
        memset(terms, 0, ML_ATTRIBUTE_TERMS * sizeof(double));
        for (uint32_t c = 0; c < layout->slots[i].components; ++c) {
            uint32_t f = layout->slots[i].offset + c;
            double to_1 = rises[c][0] = (double)(values[1][f] - values[0][f]);
            double to_2 = rises[c][1] = (double)(values[2][f] - values[0][f]);
            double g[4] = {(double)to_b.x * to_1 + (double)to_c.x * to_2, (double)to_b.y * to_1 + (double)to_c.y * to_2,
                           (double)to_b.z * to_1 + (double)to_c.z * to_2, 0};
            g[3] = (double)values[0][f] - g[0] * (double)a.x - g[1] * (double)a.y - g[2] * (double)a.z;
            for (uint32_t row = 0, at = 0; row < 4; ++row) {
                terms[ML_ATTRIBUTE_TERMS + c * 4 + row] = area * g[row];
                for (uint32_t column = row; column < 4; ++column)
                    squares[at++] += area * g[row] * g[column];
            }
        }
        terms[0] = fabs(rises[0][0] * rises[1][1] - rises[0][1] * rises[1][0]);
        terms += ML_ATTRIBUTE_TERMS + layout->slots[i].components * 4;
    }
    return true;
}

static double* ml_terms_of(const ml_wedges* wedges, uint32_t wedge) {
    return wedges->quadrics + (size_t)wedge * wedges->quadric_size;
}

static void ml_add_terms(double* sum, const double* terms, uint32_t count) {
    for (uint32_t i = 0; i < count; ++i)
        sum[i] += terms[i];
}

bool ml_make_wedges(ml_wedges* wedges, const ml_patch* patch, const ml_vec* points, const ml_vertex_pool* pool,
                    bool may_make_vertices, ml_arena* arena) {
    const ml_layout* layout = &pool->source->layout;
    wedges->patch = patch;
    wedges->layout = layout;
    wedges->may_make_vertices = may_make_vertices;
    wedges->quadric_size = 1;
    for (uint32_t i = 0; i < layout->count; ++i)
        wedges->quadric_size += layout->weights[i] > 0 ? ML_ATTRIBUTE_TERMS + layout->slots[i].components * 4 : 0;
    wedges->wedges = ml_make_sets(arena, patch->vertex_count);
    wedges->sides = ml_find_sides(patch, pool, arena);
    wedges->quadrics = ML_PUSH_ZERO(arena, double, (size_t)patch->vertex_count * wedges->quadric_size);
    if (arena->failed)
        return false;
    double terms[ML_MAX_WEDGE_TERMS] = {0};
    for (uint32_t t = 0; t < patch->triangle_count; ++t)
        if (ml_triangle_terms(terms, wedges, points, t))
            for (uint32_t k = 0; k < 3; ++k)
                ml_add_terms(ml_terms_of(wedges, patch->indices[t * 3 + k]), terms, wedges->quadric_size);
    return true;
}

static uint32_t ml_position_in(const uint32_t* list, uint32_t count, uint32_t value) {
    uint32_t i = 0;
    while (i < count && list[i] != value)
        ++i;
    return i;
}

static uint32_t ml_wedge_at(ml_wedges* wedges, uint32_t corner) {
    return ml_leader(wedges->wedges, wedges->patch->indices[corner]);
}

// A triangle that dies shows that its two wedges continue one another. Where a seam ends at the edge, one side meets
// two, and only the first pair may join.
static bool ml_pair_wedges(ml_wedge_plan* plan, ml_wedges* wedges, uint32_t from, uint32_t into) {
    uint32_t side_from = ml_leader(wedges->sides, from), side_into = ml_leader(wedges->sides, into);
    uint32_t at = ml_position_in(plan->side_from, plan->side_count, side_from);
    if (at < plan->side_count && plan->side_into[at] != side_into)
        return wedges->may_make_vertices;
    if (at == plan->side_count) {
        if (wedges->may_make_vertices && ml_position_in(plan->side_into, at, side_into) < at)
            return true;
        plan->side_from[at] = side_from;
        plan->side_into[plan->side_count++] = side_into;
    }
    bool is_taken = ml_position_in(plan->from, plan->count, from) < plan->count ||
                    (wedges->may_make_vertices && ml_position_in(plan->into, plan->count, into) < plan->count);
    if (!is_taken) {
        plan->from[plan->count] = from;
        plan->into[plan->count++] = into;
    }
    return true;
}

// The wedge of a side, at the point that stays, that is lit most like `from`.
static uint32_t ml_likest_wedge(ml_wedges* wedges, const ml_edge_corners* corners, uint32_t from, uint32_t side) {
    const float* floats = ml_floats_of(wedges->patch, wedges->layout, from);
    uint32_t likest = side;
    float least = FLT_MAX;
    for (uint32_t i = 0; i < corners->dying_count + corners->staying_count; ++i) {
        uint32_t wedge = ml_wedge_at(wedges, i < corners->dying_count ? corners->dying_ends[i]
                                                                      : corners->staying[i - corners->dying_count]);
        float difference =
            ml_lighting_difference(floats, ml_floats_of(wedges->patch, wedges->layout, wedge), wedges->layout);
        if (difference < least && ml_leader(wedges->sides, wedge) == side) {
            least = difference;
            likest = wedge;
        }
    }
    return likest;
}

bool ml_plan_wedges(ml_wedge_plan* plan, ml_wedges* wedges, const ml_edge_corners* corners) {
    plan->count = plan->side_count = 0;
    for (uint32_t i = 0; i < corners->dying_count; ++i)
        if (!ml_pair_wedges(plan, wedges, ml_wedge_at(wedges, corners->dying[i]),
                            ml_wedge_at(wedges, corners->dying_ends[i])))
            return false;

    // Any other wedge moves along as it is or, with no new vertex to be had, joins one of its own side.
    for (uint32_t i = 0; !wedges->may_make_vertices && i < corners->leaving_count; ++i) {
        uint32_t from = ml_wedge_at(wedges, corners->leaving[i]);
        if (ml_position_in(plan->from, plan->count, from) < plan->count)
            continue;
        uint32_t at = ml_position_in(plan->side_from, plan->side_count, ml_leader(wedges->sides, from));
        if (at == plan->side_count)
            return false;
        plan->from[plan->count] = from;
        plan->into[plan->count++] = ml_likest_wedge(wedges, corners, from, plan->side_into[at]);
    }
    return true;
}

// The mean squared difference between an attribute's functions and `values` or, if that is NULL, their own mean.
static double ml_attribute_variance(const double* terms, uint32_t components, double area, const double* p,
                                    const float* values) {
    double sum = 0;
    for (uint32_t row = 0, at = 1; row < 4; ++row)
        for (uint32_t column = row; column < 4; ++column)
            sum += terms[at++] * p[row] * p[column] * (row == column ? 1 : 2);
    sum /= area;
    for (uint32_t c = 0; c < components; ++c) {
        const double* g = terms + ML_ATTRIBUTE_TERMS + (size_t)c * 4;
        double mean = (g[0] * p[0] + g[1] * p[1] + g[2] * p[2] + g[3]) / area;
        double miss = values ? (double)values[c] - mean : 0;
        sum += miss * miss - mean * mean;
    }
    return sum > 0 ? sum : 0;
}

float ml_wedge_error(const ml_wedges* wedges, const ml_wedge_plan* plan, ml_vec position, bool moves,
                     float edge_length) {
    const ml_layout* layout = wedges->layout;
    const double p[4] = {(double)position.x, (double)position.y, (double)position.z, 1};
    float error = 0;
    for (uint32_t pair = 0; pair < plan->count; ++pair) {
        double sum[ML_MAX_WEDGE_TERMS];
        memcpy(sum, ml_terms_of(wedges, plan->into[pair]), wedges->quadric_size * sizeof(double));
        ml_add_terms(sum, ml_terms_of(wedges, plan->from[pair]), wedges->quadric_size);
        const float* kept = ml_floats_of(wedges->patch, layout, plan->into[pair]);
        const double* terms = sum + 1;
        for (uint32_t i = 0; sum[0] > 0 && i < layout->count; ++i) {
            if (layout->weights[i] == 0)
                continue;
            const meshlod_attribute_slot* slot = &layout->slots[i];
            double variance =
                ml_attribute_variance(terms, slot->components, sum[0], p, moves ? NULL : kept + slot->offset);
            // However wild the attribute, it counts for no more than the edge, or the triangles around it, are long.
            double edge_squared = fmax((double)(edge_length * edge_length), sum[0] / (double)ML_TRIANGLES_AT_EDGE);
            double squared =
                variance * (slot->kind == MESHLOD_ATTRIBUTE_UV ? sum[0] / (terms[0] + 1e-30) : edge_squared);
            error = ml_maxf(error, layout->weights[i] * (float)sqrt(squared < edge_squared ? squared : edge_squared));
            terms += ML_ATTRIBUTE_TERMS + slot->components * 4;
        }
    }
    return error;
}

ml_vec ml_wedge_mean(const ml_wedges* wedges, uint32_t wedge, uint32_t attribute, ml_vec position) {
    const ml_layout* layout = wedges->layout;
    const double *terms = ml_terms_of(wedges, wedge), area = *terms++;
    float mean[3] = {0, 0, 0};
    for (uint32_t i = 0; i < attribute; ++i)
        terms += layout->weights[i] > 0 ? ML_ATTRIBUTE_TERMS + layout->slots[i].components * 4 : 0;
    for (uint32_t c = 0; c < 3 && layout->weights[attribute] > 0 && area > 0; ++c) {
        const double* g = terms + ML_ATTRIBUTE_TERMS + (size_t)c * 4;
        double value =
            (g[0] * (double)position.x + g[1] * (double)position.y + g[2] * (double)position.z + g[3]) / area;
        mean[c] = fabs(value) < 4 ? (float)value : 4;
    }
    return ml_load_vec(mean);
}

void ml_join_wedges(ml_wedges* wedges, const ml_wedge_plan* plan) {
    for (uint32_t i = 0; i < plan->count; ++i) {
        wedges->wedges[plan->from[i]] = plan->into[i];
        ml_add_terms(ml_terms_of(wedges, plan->into[i]), ml_terms_of(wedges, plan->from[i]), wedges->quadric_size);
    }
    for (uint32_t i = 0; i < plan->side_count; ++i)
        wedges->sides[plan->side_from[i]] = plan->side_into[i];
}
