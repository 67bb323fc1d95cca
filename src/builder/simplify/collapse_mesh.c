#include "collapse_mesh.h"

#include "../geometry/disjoint_sets.h"
#include "../geometry/id_map.h"
#include "../mesh/duplicate_triangles.h"

// How much a line that slides along the surface counts, beside a surface that moves as far.
#define ML_RIM_WEIGHT 1.0f
#define ML_MATERIAL_BORDER_WEIGHT 0.7f
#define ML_SEAM_WEIGHT 0.5f

static void ml_link_triangle(ml_clay* clay, uint32_t triangle, ml_vec normal) {
    float area = ml_length(normal);
    ml_quadric plane;
    ML_ZERO(plane);
    ml_add_plane(&plane, ml_normalize(normal), area);
    for (uint32_t c = triangle * 3; c < triangle * 3 + 3; ++c) {
        ml_clay_point* point = &clay->points[clay->corners[c]];
        clay->next_corners[c] = point->first_corner;
        point->first_corner = c;
        ++point->valence;
        ml_add_quadric_in_place(&point->faces, &plane);
    }
}

// The live triangle at a dead one's first point that has most of its other points, or MESHLOD_NONE.
static uint32_t ml_find_twin_face(const ml_clay* clay, uint32_t triangle) {
    const uint32_t* corners = clay->patch->corners + (size_t)triangle * 3;
    uint32_t best = MESHLOD_NONE, most = 0, steps = 0;
    for (uint32_t c = clay->points[corners[0]].first_corner; c != MESHLOD_NONE && steps++ < ML_MAX_VALENCE;
         c = clay->next_corners[c]) {
        uint32_t next = clay->corners[ml_next_corner(c)], previous = clay->corners[ml_previous_corner(c)];
        uint32_t shared =
            1u + (next == corners[1] || next == corners[2]) + (previous == corners[1] || previous == corners[2]);
        best = shared > most ? c / 3 : best;
        most = ml_max(most, shared);
    }
    return best;
}

static void ml_link_triangles(ml_clay* clay, ml_vec* normals, ml_map* materials) {
    const ml_patch* patch = clay->patch;
    uint32_t some_live = MESHLOD_NONE;
    for (uint32_t t = 0; t < patch->triangle_count; ++t) {
        const uint32_t* corner = clay->corners + (size_t)t * 3;
        bool as_before = t > 0 && patch->materials[t] == patch->materials[t - 1];
        clay->material_slots[t] = as_before ? clay->material_slots[t - 1] : ml_map_add(materials, patch->materials[t]);
        clay->dead[t] = corner[0] == corner[1] || corner[1] == corner[2] || corner[2] == corner[0];
        normals[t] = ml_clay_normal(clay, t);
        if (!clay->dead[t]) {
            ml_link_triangle(clay, t, normals[t]);
            ++clay->material_counts[clay->material_slots[t]];
            ++clay->live_count;
            some_live = t;
        }
    }
    for (uint32_t t = 0; clay->live_count < patch->triangle_count && t < patch->triangle_count; ++t) {
        if (clay->material_counts[clay->material_slots[t]] == 0) {
            // It stays as it is, in no point's list.
            clay->dead[t] = 0;
            ++clay->material_counts[clay->material_slots[t]];
            ++clay->live_count;
            for (uint32_t k = 0; k < 3; ++k)
                clay->points[clay->corners[t * 3 + k]].flags |= ML_POINT_LOCKED;
        }
        uint32_t beside = ml_find_twin_face(clay, t);
        some_live = !clay->dead[t] ? t : beside != MESHLOD_NONE ? beside : some_live;
        clay->heirs[t] = some_live;
    }
}

static void ml_add_outline(ml_clay* clay, uint32_t edge, ml_vec face_normal, float weight, uint32_t flags) {
    uint32_t ends[2] = {clay->corners[edge], clay->corners[ml_next_corner(edge)]};
    ml_vec along = ml_sub(clay->positions[ends[1]], clay->positions[ends[0]]);
    ml_vec across = ml_scale(ml_normalize(ml_cross(along, ml_normalize(face_normal))), weight);
    for (uint32_t i = 0; i < 2; ++i) {
        if (!(clay->points[ends[i]].flags & ML_POINT_OUTLINE))
            ML_ZERO(clay->outlines[ends[i]]);
        clay->points[ends[i]].flags |= flags | ML_POINT_OUTLINE;
        ml_add_plane(&clay->outlines[ends[i]], across,
                     1); // a short edge counts like a long one: its slide shows as much
    }
}

// Inside a double-sided sheet an edge may be paired with its own back. Then two more triangles share it.
static bool ml_has_more_triangles(const ml_clay* clay, uint32_t edge) {
    uint32_t other = clay->corners[ml_next_corner(edge)], count = 0, steps = 0;
    for (uint32_t c = clay->points[clay->corners[edge]].first_corner; c != MESHLOD_NONE && steps < ML_MAX_VALENCE;
         c = clay->next_corners[c], ++steps)
        count += clay->corners[ml_next_corner(c)] == other || clay->corners[ml_previous_corner(c)] == other;
    return count > 2;
}

static bool ml_is_seam(const ml_clay* clay, uint32_t edge, uint32_t twin) {
    const uint32_t *sides = clay->wedges.sides, *indices = clay->patch->indices;
    return clay->has_wedges && (sides[indices[edge]] != sides[indices[ml_next_corner(twin)]] ||
                                sides[indices[ml_next_corner(edge)]] != sides[indices[twin]]);
}

static void ml_find_outlines(ml_clay* clay, const uint32_t* twins, const ml_vec* normals) {
    const ml_patch* patch = clay->patch;
    for (uint32_t edge = 0; edge < patch->triangle_count * 3; ++edge) {
        uint32_t twin = twins[edge], t = edge / 3;
        if (twin == MESHLOD_NONE) {
            uint32_t from = clay->corners[edge], to = clay->corners[ml_next_corner(edge)];
            if (from != to && !(patch->locks[from] && patch->locks[to]))
                ml_add_outline(clay, edge, normals[t], ML_RIM_WEIGHT, ML_POINT_RIM);
            continue;
        }
        ml_vec a = normals[t], b = normals[twin / 3];
        float facing = ml_dot(a, b);
        if (facing < 0 && facing * facing > 0.8f * ml_dot(a, a) * ml_dot(b, b)) {
            if (!ml_has_more_triangles(clay, edge))
                ml_add_outline(clay, edge, a, ML_RIM_WEIGHT, 0);
        } else if (patch->materials[t] != patch->materials[twin / 3]) {
            ml_add_outline(clay, edge, a, ML_MATERIAL_BORDER_WEIGHT, ML_POINT_SEAM);
        } else if (ml_is_seam(clay, edge, twin)) {
            ml_add_outline(clay, edge, a, ML_SEAM_WEIGHT, ML_POINT_SEAM);
        }
    }
}

static void ml_push_clay(ml_clay* clay, uint32_t sample_count, ml_arena* arena) {
    uint32_t triangles = clay->patch->triangle_count, points = clay->patch->point_count;
    clay->positions = ML_PUSH(arena, ml_vec, points);
    clay->points = ML_PUSH_ZERO(arena, ml_clay_point, points);
    clay->outlines = ML_PUSH(arena, ml_quadric, points);
    clay->survivors = ml_make_sets(arena, points);
    clay->corners = ML_PUSH(arena, uint32_t, (size_t)triangles * 3);
    clay->next_corners = ML_PUSH(arena, uint32_t, (size_t)triangles * 3);
    clay->dead = ML_PUSH(arena, uint8_t, triangles);
    clay->first_normals = ML_PUSH(arena, ml_vec, triangles);
    clay->beneath = ML_PUSH(arena, uint32_t, triangles);
    clay->heirs = ml_make_sets(arena, triangles);
    clay->material_slots = ML_PUSH(arena, uint32_t, triangles);
    clay->material_counts = ML_PUSH_ZERO(arena, uint32_t, ml_min(triangles, MESHLOD_MAX_MATERIALS));
    clay->samples = ML_PUSH(arena, ml_sample, sample_count);
    clay->first_samples = ML_PUSH_ONES(arena, uint32_t, triangles);
    clay->is_seeded = ML_PUSH_ZERO(arena, uint8_t, triangles);
    clay->next_samples = ML_PUSH(arena, uint32_t, sample_count);
}

bool ml_make_clay(ml_clay* clay, const ml_patch* patch, const ml_surface* input, const ml_guide* guide,
                  const ml_stock* stock, bool may_make_vertices, ml_arena* arena) {
    ML_ZERO(*clay);
    clay->patch = patch;
    clay->guide = guide->surface;
    uint32_t ratio = (uint32_t)((uint64_t)guide->surface->triangle_count * 2 / patch->triangle_count); // in halves
    clay->probe_count = ratio < 3 ? 1 : ratio < 13 ? 3 : ratio < 40 ? 5 : (uint32_t)ML_MAX_PROBES;
    clay->probes_all = ratio >= 7;
    clay->sample_capacity = guide->sample_count + patch->triangle_count * 2;
    ml_push_clay(clay, clay->sample_capacity, arena);
    if (arena->failed)
        return false;
    memcpy(clay->corners, patch->corners, (size_t)patch->triangle_count * 3 * sizeof(uint32_t));
    bool had_repeats = ml_shrink_repeats(clay->corners, patch, input->twins, arena);
    ml_make_surface(&clay->surface, clay->positions, patch->point_count, clay->corners, patch->triangle_count,
                    had_repeats ? NULL : input->twins, arena);
    clay->surface.absent = clay->dead;
    clay->has_wedges = stock->source->layout.floats || stock->source->mesh.keys;
    if (clay->has_wedges)
        ml_make_wedges(&clay->wedges, patch, input->points, stock, may_make_vertices, arena);

    ml_mark mark = ml_get_mark(arena);

    ml_map materials = ml_make_map(arena, ml_min(patch->triangle_count, MESHLOD_MAX_MATERIALS));
    if (arena->failed)
        return false;
    memcpy(clay->positions, input->points, patch->point_count * sizeof(ml_vec));
    for (uint32_t p = 0; p < patch->point_count; ++p) {
        clay->points[p].first_corner = MESHLOD_NONE;
        clay->points[p].flags = patch->locks[p] ? ML_POINT_LOCKED : 0;
    }
    memcpy(clay->beneath, guide->beneath, patch->triangle_count * sizeof(uint32_t));
    ml_link_triangles(clay, clay->first_normals, &materials);
    ml_find_outlines(clay, clay->surface.twins, clay->first_normals);
    ml_pop(arena, mark);

    const ml_sample* samples = guide->samples;
    for (uint32_t s = 0; s < guide->sample_count; ++s) {
        clay->samples[s] = samples[s];
        ml_attach_sample(clay, clay->sample_count++, clay->heirs[samples[s].triangle]);
    }
    return true;
}
