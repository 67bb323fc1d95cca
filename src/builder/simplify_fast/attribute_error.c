#include "attribute_error.h"

// A merge changes an attribute most at the place of the point that goes, so it is compared there: the value that the
// point had, with the one that the new triangle over it gives. Unlike a quadric, that takes no mean, and so does not
// miss a crease such as a mirrored UV seam or the border of a colour.

// By kind, at the default weight: what a difference of 1 across a triangle counts as, in widths of that triangle. For
// UVs, what a slide counts as, in its own length.
static const float ml_fast_weights[] = {1.0f, 0.7f, 0.7f, 0.6f, 2.5f};

#define ML_NEARLY_INSIDE (-0.2f) // as a barycentric weight
#define ML_HARD_EDGE 0.1f        // squared: normals that are about 18 degrees apart

enum {
    ML_MAX_NORMAL_SEARCH = 32,
    ML_MAX_FAN_SIDES = 8
};

void ml_make_attribute_judge(ml_attribute_judge* judge, const ml_fast_mesh* mesh) {
    const ml_layout* layout = mesh->layout;
    // On a flat-shaded surface every merge joins unlike normals, and that must not outweigh its shape.
    float smoothness = ml_minf(1.5f * (float)mesh->patch->point_count / (float)mesh->patch->vertex_count, 1);
    ML_ZERO(*judge);
    judge->normal_offset = MESHLOD_NONE;
    for (uint32_t a = layout->count; a-- > 0;) {
        uint32_t kind = layout->slots[a].kind;
        float usual = ml_default_weight(kind == MESHLOD_ATTRIBUTE_TANGENT ? (uint32_t)MESHLOD_ATTRIBUTE_NORMAL : kind);
        float weight = ml_fast_weights[kind] * layout->weights[a] / usual *
                       (ml_lights_surface(&layout->slots[a]) ? smoothness * smoothness : 1);
        judge->weights[a] = weight * weight;
        judge->caps[a] = ml_maxf(layout->weights[a] / usual, 1) * ml_maxf(layout->weights[a] / usual, 1);
        judge->counts_paint |= weight > 0 && (kind == MESHLOD_ATTRIBUTE_COLOR || kind == MESHLOD_ATTRIBUTE_OTHER);
        judge->counts_any |= weight > 0;
        if (kind == MESHLOD_ATTRIBUTE_NORMAL) {
            judge->normal_offset = layout->slots[a].offset;
            judge->normal_weight = judge->weights[a];
        }
    }
}

static inline const float* ml_fast_floats(const ml_fast_mesh* mesh, uint32_t vertex) {
    return mesh->patch->attributes + (size_t)vertex * mesh->layout->floats;
}

static inline float ml_normal_difference(const ml_fast_mesh* mesh, const ml_attribute_judge* judge, uint32_t a,
                                         uint32_t b) {
    if (judge->normal_offset == MESHLOD_NONE)
        return 0;
    return ml_distance_squared(ml_load_vec(ml_fast_floats(mesh, a) + judge->normal_offset),
                               ml_load_vec(ml_fast_floats(mesh, b) + judge->normal_offset));
}

static inline bool ml_has_several_vertices(const ml_fast_mesh* mesh, uint32_t point) {
    return mesh->sides && mesh->next_vertices[mesh->first_vertex[point]] != MESHLOD_NONE;
}

// Of the vertices at the point of `start` and on its side, the one whose normal is most like that of `vertex`.
static uint32_t ml_nearest_normal(const ml_fast_mesh* mesh, const ml_attribute_judge* judge, uint32_t vertex,
                                  uint32_t start) {
    uint32_t likest = start, other = mesh->first_vertex[mesh->patch->vertex_points[start]];
    float least = ml_normal_difference(mesh, judge, vertex, start);
    for (uint32_t steps = 0; other != MESHLOD_NONE && steps < ML_MAX_NORMAL_SEARCH;
         other = mesh->next_vertices[other], ++steps) {
        float difference = ml_normal_difference(mesh, judge, vertex, other);
        if (difference < least && mesh->sides[other] == mesh->sides[start]) {
            least = difference;
            likest = other;
        }
    }
    return likest;
}

static inline uint32_t ml_dying_end(const ml_fan* fan, const ml_fast_mesh* mesh, uint32_t i) {
    return ml_fan_vertex(mesh, fan, i, fan->nexts[i] == fan->target ? 1 : 2);
}

// The dying triangles pair the hub's vertices with the target's. A vertex that none of them has follows one of its
// side.
static uint32_t ml_match_vertex(const ml_fan* fan, const ml_fast_mesh* mesh, const ml_attribute_judge* judge,
                                uint32_t vertex) {
    uint32_t match = MESHLOD_NONE, exact_count = 0;
    for (const uint32_t* dying = fan->dying; dying < fan->dying + fan->dying_count; ++dying) {
        uint32_t start = ml_fan_vertex(mesh, fan, *dying, 0), end = ml_dying_end(fan, mesh, *dying);
        if (mesh->sides[start] != mesh->sides[vertex])
            continue;
        if (match != MESHLOD_NONE && mesh->sides[match] != mesh->sides[end])
            return MESHLOD_NONE; // a seam starts at the hub, and runs to the target
        exact_count += start == vertex && (exact_count == 0 || match != end);
        match = start == vertex || match == MESHLOD_NONE ? end : match;
    }
    return match == MESHLOD_NONE || exact_count == 1 ? match : ml_nearest_normal(mesh, judge, vertex, match);
}

// The squared lengths of a triangle's edges after the merge: the sum of the two at the target, and the longest of all.
static inline float ml_fan_edges(float* longest, const ml_fan* fan, const ml_fast_mesh* mesh, uint32_t i) {
    ml_vec target = mesh->points[fan->target].position, next = mesh->points[fan->nexts[i]].position;
    ml_vec previous = mesh->points[fan->previouses[i]].position;
    float first = ml_distance_squared(next, target), second = ml_distance_squared(previous, target);
    *longest = ml_maxf(ml_maxf(first, second), ml_distance_squared(next, previous)) + 1e-30f;
    return first + second;
}

// The usual cases: the hub has one vertex, or lies on a seam with one on each side, and the triangles that die have
// them.
static inline bool ml_match_plainly(ml_fan* fan, const ml_fast_mesh* mesh) {
    uint32_t first = fan->dying[0], last = fan->dying[fan->dying_count - 1];
    uint32_t starts[2] = {ml_fan_vertex(mesh, fan, first, 0), ml_fan_vertex(mesh, fan, last, 0)};
    uint32_t ends[2] = {ml_dying_end(fan, mesh, first), ml_dying_end(fan, mesh, last)};
    bool is_plain = fan->dying_count <= 2 &&
                    (starts[0] == starts[1] ? ends[0] == ends[1] : mesh->sides[starts[0]] != mesh->sides[starts[1]]);
    for (const uint32_t* i = fan->staying; i < fan->staying + fan->staying_count; ++i) {
        uint32_t vertex = ml_fan_vertex(mesh, fan, *i, 0), side = vertex != starts[0];
        fan->vertices[*i] = ends[side];
        is_plain &= vertex == starts[side];
    }
    return is_plain;
}

float ml_match_vertices(ml_fan* fan, const ml_fast_mesh* mesh, const ml_attribute_judge* judge, bool may_cross) {
    if (ml_match_plainly(fan, mesh) || !mesh->sides)
        return 0;
    uint32_t last = MESHLOD_NONE, any = ml_dying_end(fan, mesh, fan->dying[0]), match = any;
    float crossing = 0, longest;
    for (const uint32_t* i = fan->staying; i < fan->staying + fan->staying_count && (may_cross || crossing == 0); ++i) {
        if (ml_fan_vertex(mesh, fan, *i, 0) != last) {
            last = ml_fan_vertex(mesh, fan, *i, 0);
            match = ml_match_vertex(fan, mesh, judge, last);
        }
        fan->vertices[*i] = match != MESHLOD_NONE ? match : any;
        if (match == MESHLOD_NONE) {
            ml_fan_edges(&longest, fan, mesh, *i);
            crossing = ml_maxf(crossing, longest);
        }
    }
    return crossing;
}

static float ml_error_in_triangle(const ml_fan* fan, const ml_fast_mesh* mesh, const ml_attribute_judge* judge,
                                  uint32_t i) {
    const ml_layout* layout = mesh->layout;
    const float *was = ml_fast_floats(mesh, ml_fan_vertex(mesh, fan, i, 0)),
                *target = ml_fast_floats(mesh, fan->vertices[i]);
    const float *next = ml_fast_floats(mesh, ml_fan_vertex(mesh, fan, i, 1)),
                *previous = ml_fast_floats(mesh, ml_fan_vertex(mesh, fan, i, 2));
    float longest, edges = ml_fan_edges(&longest, fan, mesh, i), width = fan->sizes[i] / longest, error = 0;
    for (uint32_t a = 0; a < layout->count; ++a) {
        const meshlod_attribute_slot* slot = &layout->slots[a];
        float miss = 0, rises = 1e-30f;
        for (uint32_t f = slot->offset; f < slot->offset + slot->components && judge->weights[a] > 0; ++f) {
            float to_next = next[f] - target[f], to_previous = previous[f] - target[f];
            float difference = target[f] + fan->weights[0][i] * to_next + fan->weights[1][i] * to_previous - was[f];
            miss += difference * difference;
            rises += to_next * to_next + to_previous * to_previous;
        }
        // However wild the attribute, it is wrong only within the triangles.
        float weight = judge->weights[a];
        error = ml_maxf(error, slot->kind == MESHLOD_ATTRIBUTE_UV ? weight * ml_minf(miss / rises * edges, longest)
                                                                  : ml_minf(weight * miss, judge->caps[a]) * width);
    }
    return error;
}

// At a hard edge, a triangle may be left with another face's normal.
static float ml_hard_edge_error(const ml_fan* fan, const ml_fast_mesh* mesh, const ml_attribute_judge* judge) {
    float error = 0, longest;
    for (const uint32_t* i = fan->staying; i < fan->staying + fan->staying_count; ++i) {
        float difference = ml_normal_difference(mesh, judge, ml_fan_vertex(mesh, fan, *i, 0), fan->vertices[*i]);
        if (difference < ML_HARD_EDGE)
            continue;
        ml_fan_edges(&longest, fan, mesh, *i);
        error = ml_maxf(error, difference * fan->sizes[*i] / longest);
    }
    return error * judge->normal_weight / 4; // it fades to nothing across the triangle
}

static float ml_error_of_sides(const ml_fan* fan, const ml_fast_mesh* mesh, const ml_attribute_judge* judge) {
    uint32_t sides[ML_MAX_FAN_SIDES], holders[ML_MAX_FAN_SIDES],
        count = 0; // the triangle of each that holds the hub best
    for (const uint32_t* i = fan->staying; i < fan->staying + fan->staying_count; ++i) {
        uint32_t side = mesh->sides[ml_fan_vertex(mesh, fan, *i, 0)], s = 0;
        while (s < count && sides[s] != side)
            ++s;
        if (s < count) {
            holders[s] = fan->insides[*i] > fan->insides[holders[s]] ? *i : holders[s];
        } else if (count < ML_MAX_FAN_SIDES) {
            sides[count] = side;
            holders[count++] = *i;
        }
    }
    float error = judge->normal_weight > 0 ? ml_hard_edge_error(fan, mesh, judge) : 0;
    for (uint32_t s = 0; s < count; ++s)
        error = ml_maxf(error, ml_error_in_triangle(fan, mesh, judge, holders[s]));
    return error;
}

float ml_fan_attribute_error(const ml_fan* fan, const ml_fast_mesh* mesh, const ml_attribute_judge* judge) {
    float error = ml_has_several_vertices(mesh, fan->hub) ? ml_error_of_sides(fan, mesh, judge)
                                                          : ml_error_in_triangle(fan, mesh, judge, fan->holder);
    // Beside a sharp border the hub's place may be in a sliver, while a wide triangle next to it is as wrong.
    for (const uint32_t* i = fan->staying; judge->counts_paint && i < fan->staying + fan->staying_count; ++i)
        if (*i != fan->holder && fan->insides[*i] > ML_NEARLY_INSIDE)
            error = ml_maxf(error, ml_error_in_triangle(fan, mesh, judge, *i));
    return error;
}
