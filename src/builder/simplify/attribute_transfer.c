#include "attribute_transfer.h"

#include "../geometry/disjoint_sets.h"

// A new vertex takes its attributes from the nearest spot on the triangles that it had in the input. They are
// interpolated there and never extended, so a UV stays inside its island.

#define ML_SAME_LIGHTING 0.01f // about 6 degrees, squared

enum {
    ML_MAX_LIKENESS_SEARCH = 16
};

typedef struct ml_spot {
    uint32_t triangle;
    ml_vec weights;
    float squared;
} ml_spot;

typedef struct ml_harvester {
    ml_clay* clay;
    const ml_stock* stock;
    ml_patch loose; // the result, under the input's numbers
    ml_spot *wedge_spots, *side_spots;
    uint32_t* earlier; // for each vertex, the one before it at its point in the input
} ml_harvester;

static bool ml_stays_put(const ml_harvester* harvester, uint32_t vertex) {
    uint32_t point = harvester->clay->patch->vertex_points[vertex];
    return harvester->loose.vertex_points[vertex] == point && !(harvester->clay->points[point].flags & ML_POINT_MOVED);
}

static ml_spot ml_nearest_spot(const ml_surface* input, uint32_t triangle, ml_vec point) {
    ml_vec a = ml_surface_corner(input, triangle, 0), b = ml_surface_corner(input, triangle, 1);
    ml_vec c = ml_surface_corner(input, triangle, 2), weights = ml_nearest_weights(point, a, b, c);
    ml_spot spot = {triangle, weights, ml_distance_squared(ml_blend(a, b, c, weights), point)};
    return spot;
}

static void ml_find_spots(ml_harvester* harvester, const ml_surface* input) {
    ml_clay* clay = harvester->clay;
    const ml_patch* patch = clay->patch;
    for (uint32_t v = 0; v < patch->vertex_count; ++v) {
        harvester->wedge_spots[v].squared = FLT_MAX;
        harvester->side_spots[v].squared = ml_stays_put(harvester, v) ? -1 : FLT_MAX;
    }
    for (uint32_t c = 0; c < patch->triangle_count * 3; ++c) {
        uint32_t wedge = ml_leader(clay->wedges.wedges, patch->indices[c]);
        if (ml_stays_put(harvester, wedge))
            continue;
        ml_spot spot = ml_nearest_spot(input, c / 3, clay->positions[harvester->loose.vertex_points[wedge]]);
        ml_spot* of_side = &harvester->side_spots[ml_leader(clay->wedges.sides, wedge)];
        if (spot.squared < harvester->wedge_spots[wedge].squared)
            harvester->wedge_spots[wedge] = spot;
        if (spot.squared < of_side->squared)
            *of_side = spot;
    }
}

// From the first corner, so that three equal values give that very value.
static float ml_interpolate(const ml_patch* patch, uint32_t floats, const ml_spot* spot, uint32_t f, bool is_sign) {
    float values[3];
    for (uint32_t k = 0; k < 3; ++k)
        values[k] = patch->attributes[(size_t)patch->indices[spot->triangle * 3 + k] * floats + f];
    float value = values[0] + (values[1] - values[0]) * spot->weights.y + (values[2] - values[0]) * spot->weights.z;
    if (is_sign)
        return value * values[0] >= 0 ? values[0] : value * values[1] >= 0 ? values[1] : values[2];
    return ml_clampf(value, ml_minf(values[0], ml_minf(values[1], values[2])),
                     ml_maxf(values[0], ml_maxf(values[1], values[2])));
}

// Where the corners' directions cancel, the vertex keeps the one that it had.
static void ml_straighten_lighting(float* floats, const float* before, const ml_layout* layout) {
    ml_vec normal = {0, 0, 0};
    for (uint32_t kind = MESHLOD_ATTRIBUTE_NORMAL; kind <= MESHLOD_ATTRIBUTE_TANGENT; ++kind) {
        for (const meshlod_attribute_slot* slot = layout->slots; slot < layout->slots + layout->count; ++slot) {
            if (slot->kind != kind)
                continue;
            ml_vec choices[4] = {ml_load_vec(floats + slot->offset), ml_load_vec(before + slot->offset),
                                 ml_make_vec(1, 0, 0), ml_make_vec(0, 1, 0)};
            ml_vec direction = {0, 0, 0};
            bool is_tangent = kind == MESHLOD_ATTRIBUTE_TANGENT;
            for (uint32_t i = 0; i < (is_tangent ? 4u : 2u) && ml_dot(direction, direction) < 1e-4f; ++i) {
                direction = ml_normalize(choices[i]);
                if (is_tangent)
                    direction = ml_add_scaled(direction, normal, -ml_dot(direction, normal));
            }
            direction = ml_normalize(direction);
            memcpy(floats + slot->offset, &direction, sizeof(direction));
            normal = !is_tangent && ml_dot(normal, normal) == 0 ? direction : normal;
        }
    }
}

// Sides that are parted by a seam in one attribute may agree in another, and must go on agreeing. So for each
// attribute, the sides that agree take the best spot among them, or the value of one that stays put.
static void ml_resample_attribute(ml_harvester* harvester, const meshlod_attribute_slot* slot, const uint8_t* is_used,
                                  uint32_t* sets, uint32_t* donors) {
    ml_clay* clay = harvester->clay;
    const ml_patch* patch = clay->patch;
    uint32_t floats = clay->wedges.layout->floats, first = slot->offset + (ml_is_lighting(slot, 0) ? 3u : 0u);
    uint32_t end = slot->offset + slot->components;
    for (uint32_t v = 0; v < patch->vertex_count; ++v) {
        sets[v] = ml_leader(clay->wedges.sides, v);
        donors[v] = MESHLOD_NONE;
    }
    for (uint32_t v = 0; v < patch->vertex_count; ++v) {
        uint32_t other = harvester->earlier[v];
        for (uint32_t steps = 0; other != MESHLOD_NONE && steps < ML_MAX_LIKENESS_SEARCH;
             other = harvester->earlier[other], ++steps)
            if (!memcmp(patch->attributes + (size_t)v * floats + first,
                        patch->attributes + (size_t)other * floats + first, (end - first) * sizeof(float)))
                ml_unite(sets, v, other);
    }
    for (uint32_t v = 0; v < patch->vertex_count; ++v) {
        uint32_t* donor = &donors[ml_leader(sets, v)];
        if (clay->wedges.sides[v] == v &&
            (*donor == MESHLOD_NONE || harvester->side_spots[v].squared < harvester->side_spots[*donor].squared))
            *donor = v;
    }
    for (uint32_t v = 0; v < patch->vertex_count; ++v) {
        uint32_t donor = donors[ml_leader(sets, v)];
        for (uint32_t f = first; f < end && is_used[v] && !ml_stays_put(harvester, v); ++f)
            harvester->loose.attributes[(size_t)v * floats + f] =
                ml_stays_put(harvester, donor) ? patch->attributes[(size_t)donor * floats + f]
                                               : ml_interpolate(patch, floats, &harvester->side_spots[donor], f,
                                                                slot->kind == MESHLOD_ATTRIBUTE_TANGENT);
    }
}

static void ml_resample_lighting(ml_harvester* harvester, uint32_t wedge) {
    const ml_patch* patch = harvester->clay->patch;
    const ml_layout* layout = harvester->clay->wedges.layout;
    float* floats = harvester->loose.attributes + (size_t)wedge * layout->floats;
    for (const meshlod_attribute_slot* slot = layout->slots; slot < layout->slots + layout->count; ++slot)
        for (uint32_t f = slot->offset; ml_is_lighting(slot, f - slot->offset); ++f)
            floats[f] = ml_interpolate(patch, layout->floats, &harvester->wedge_spots[wedge], f, false);
    // The nearest spot may lie on a thin bevel, whose normal must not light the wide face beside it.
    ml_vec position = harvester->clay->positions[harvester->loose.vertex_points[wedge]];
    for (uint32_t i = 0; i < layout->count; ++i) {
        if (layout->slots[i].kind != MESHLOD_ATTRIBUTE_NORMAL)
            continue;
        ml_vec mean = ml_wedge_mean(&harvester->clay->wedges, wedge, i, position);
        if (ml_dot(mean, mean) > 0.25f && ml_dot(mean, mean) < 1.5f)
            memcpy(floats + layout->slots[i].offset, &mean, sizeof(mean));
    }
    ml_straighten_lighting(floats, patch->attributes + (size_t)wedge * layout->floats, layout);
}

static bool ml_resample(ml_harvester* harvester, const uint8_t* is_used, ml_arena* arena) {
    const ml_patch* patch = harvester->clay->patch;
    const ml_layout* layout = harvester->clay->wedges.layout;
    uint32_t *sets = ML_PUSH(arena, uint32_t, patch->vertex_count),
             *donors = ML_PUSH(arena, uint32_t, patch->vertex_count);
    uint32_t* lasts = ML_PUSH_ONES(arena, uint32_t, patch->point_count);
    harvester->earlier = ML_PUSH(arena, uint32_t, patch->vertex_count);
    if (arena->failed)
        return false;
    for (uint32_t v = 0; v < patch->vertex_count; ++v) {
        harvester->earlier[v] = lasts[patch->vertex_points[v]];
        lasts[patch->vertex_points[v]] = v;
        if (is_used[v] && !ml_stays_put(harvester, v))
            ml_resample_lighting(harvester, v);
    }
    for (const meshlod_attribute_slot* slot = layout->slots; slot < layout->slots + layout->count; ++slot)
        if (!ml_is_lighting(slot, slot->components - 1))
            ml_resample_attribute(harvester, slot, is_used, sets, donors);
    return true;
}

// A wedge that was carried here from another point joins one of its side that is lit almost alike. That is how a
// flat-shaded surface comes to share vertices.
static void ml_join_alike_wedges(ml_harvester* harvester, const uint8_t* is_used, uint32_t* heads, uint32_t* links) {
    ml_clay* clay = harvester->clay;
    const ml_layout* layout = clay->wedges.layout;
    const ml_patch* loose = &harvester->loose;
    for (uint32_t carried = 0; carried < 2; ++carried) {
        for (uint32_t v = 0; v < loose->vertex_count; ++v) {
            if (!is_used[v] || (loose->vertex_points[v] != clay->patch->vertex_points[v]) != carried)
                continue;
            uint32_t* head = &heads[ml_leader(clay->wedges.sides, v)];
            uint32_t alike = carried ? *head : MESHLOD_NONE;
            for (uint32_t steps = 0; alike != MESHLOD_NONE;
                 alike = ++steps < ML_MAX_LIKENESS_SEARCH ? links[alike] : MESHLOD_NONE)
                if (ml_lighting_difference(loose->attributes + (size_t)v * layout->floats,
                                           loose->attributes + (size_t)alike * layout->floats,
                                           layout) < ML_SAME_LIGHTING)
                    break;
            if (alike != MESHLOD_NONE) {
                clay->wedges.wedges[v] = alike;
            } else {
                links[v] = *head;
                *head = v;
            }
        }
    }
}

// Vertices at one point must take their skin weights from one place, or the seam between them opens in a pose. Only
// where one of the merged points had several keys does a carried wedge keep its own.
static void ml_share_origins(ml_harvester* harvester, uint32_t* firsts, uint8_t* is_mixed) {
    const ml_patch* patch = harvester->clay->patch;
    for (uint32_t v = 0; v < patch->vertex_count; ++v) {
        uint32_t point = patch->vertex_points[v];
        firsts[point] = ml_min(firsts[point], v);
        is_mixed[point] |= !ml_have_same_keys(harvester->stock, patch->vertex_ids[v], patch->vertex_ids[firsts[point]]);
    }
    for (uint32_t v = 0; v < patch->vertex_count; ++v)
        is_mixed[harvester->loose.vertex_points[v]] |= is_mixed[patch->vertex_points[v]];
    for (uint32_t v = 0; v < patch->vertex_count; ++v) {
        uint32_t point = harvester->loose.vertex_points[v];
        if (point != patch->vertex_points[v] && !is_mixed[point])
            harvester->loose.vertex_ids[v] = patch->vertex_ids[firsts[point]] | ML_NEW;
    }
}

static bool ml_harvest_attributes(ml_harvester* harvester, const ml_surface* input, ml_arena* arena) {
    ml_clay* clay = harvester->clay;
    ml_patch* loose = &harvester->loose;
    uint32_t count = loose->vertex_count, floats = clay->wedges.layout->floats;
    loose->attributes = ML_PUSH(arena, float, (size_t)count* floats);
    harvester->wedge_spots = ML_PUSH(arena, ml_spot, count);
    harvester->side_spots = ML_PUSH(arena, ml_spot, count);
    uint8_t* is_used = ML_PUSH_ZERO(arena, uint8_t, count);
    uint8_t* is_mixed = ML_PUSH_ZERO(arena, uint8_t, count);
    uint32_t* heads = ML_PUSH_ONES(arena, uint32_t, count);
    uint32_t* firsts = ML_PUSH_ONES(arena, uint32_t, count);
    uint32_t* links = ML_PUSH(arena, uint32_t, count);
    if (arena->failed)
        return false;
    memcpy(loose->attributes, clay->patch->attributes, (size_t)count * floats * sizeof(float));
    for (uint32_t c = 0; c < loose->triangle_count * 3; ++c)
        is_used[ml_leader(clay->wedges.wedges, loose->indices[c])] = 1;
    if (clay->wedges.may_make_vertices) {
        ml_find_spots(harvester, input);
        if (!ml_resample(harvester, is_used, arena))
            return false;
        ml_join_alike_wedges(harvester, is_used, heads, links);
        if (harvester->stock->source->mesh.keys)
            ml_share_origins(harvester, firsts, is_mixed);
    }
    for (uint32_t c = 0; c < loose->triangle_count * 3; ++c)
        loose->indices[c] = ml_leader(clay->wedges.wedges, loose->indices[c]);
    return true;
}

static void ml_harvest_triangles(ml_patch* loose, uint32_t* numbers, ml_clay* clay) {
    const ml_patch* patch = clay->patch;
    loose->triangle_count = 0;
    for (uint32_t t = 0; t < patch->triangle_count; ++t) {
        // With no attributes, vertices and points are numbered alike.
        const uint32_t* indices = (clay->has_wedges ? patch->indices : clay->corners) + (size_t)t * 3;
        memcpy(loose->indices + (size_t)loose->triangle_count * 3, indices, 3 * sizeof(uint32_t));
        loose->materials[loose->triangle_count] = patch->materials[t];
        numbers[t] = loose->triangle_count;
        loose->triangle_count += !clay->dead[t];
    }
    for (uint32_t t = 0; t < patch->triangle_count; ++t)
        numbers[t] = numbers[ml_leader(clay->heirs, t)];
}

bool ml_harvest_clay(ml_patch* patch, uint32_t* numbers, ml_clay* clay, const ml_surface* input, const ml_space* space,
                     const ml_stock* stock, ml_arena* arena) {
    const ml_patch* before = clay->patch;
    ml_harvester harvester = {clay, stock, *before, NULL, NULL, NULL};
    ml_patch* loose = &harvester.loose;
    loose->indices = ML_PUSH(arena, uint32_t, ((size_t)clay->live_count + 1) * 3);
    loose->materials = ML_PUSH(arena, uint16_t, clay->live_count + 1);
    loose->vertex_ids = ML_PUSH(arena, uint32_t, before->vertex_count);
    loose->vertex_points = ML_PUSH(arena, uint32_t, before->vertex_count);
    loose->positions = ML_PUSH(arena, ml_vec, before->point_count);
    loose->point_ids = ML_PUSH(arena, uint32_t, before->point_count);
    if (arena->failed)
        return false;

    ml_harvest_triangles(loose, numbers, clay);
    for (uint32_t p = 0; p < before->point_count; ++p) {
        bool moved = clay->points[p].flags & ML_POINT_MOVED;
        loose->positions[p] = moved ? ml_to_mesh(space, clay->positions[p]) : before->positions[p];
        loose->point_ids[p] = moved ? ML_NEW : before->point_ids[p];
    }
    for (uint32_t v = 0; v < before->vertex_count; ++v) {
        loose->vertex_points[v] = ml_leader(clay->survivors, before->vertex_points[v]);
        loose->vertex_ids[v] = before->vertex_ids[v] | (ml_stays_put(&harvester, v) ? 0 : ML_NEW);
    }
    if (clay->has_wedges && !ml_harvest_attributes(&harvester, input, arena))
        return false;
    return ml_compact_patch(patch, loose, &stock->source->layout, arena);
}
