#include "attribute_transfer.h"

#include "../geometry/disjoint_sets.h"

// A new vertex takes its attributes from the nearest point on the triangles that it had in the input. They are
// interpolated there and never extended, so a UV stays inside its island.

#define ML_SAME_LIGHTING 0.01f // about 6 degrees, squared

enum {
    ML_MAX_LIKENESS_SEARCH = 16
};

typedef struct ml_surface_point {
    uint32_t triangle;
    ml_vec weights;
    float squared;
} ml_surface_point;

typedef struct ml_attribute_transfer {
    ml_collapse_mesh* mesh;
    const ml_vertex_pool* pool;
    ml_patch loose; // the result, under the input's numbers
    ml_surface_point *wedge_points, *side_points;
    uint32_t* earlier; // for each vertex, the one before it at its point in the input
} ml_attribute_transfer;

static bool ml_stays_put(const ml_attribute_transfer* transfer, uint32_t vertex) {
    uint32_t point = transfer->mesh->patch->vertex_points[vertex];
    return transfer->loose.vertex_points[vertex] == point && !(transfer->mesh->points[point].flags & ML_POINT_MOVED);
}

static ml_surface_point ml_closest_surface_point(const ml_triangle_bvh* input, uint32_t triangle, ml_vec point) {
    ml_vec a = ml_bvh_corner(input, triangle, 0), b = ml_bvh_corner(input, triangle, 1);
    ml_vec c = ml_bvh_corner(input, triangle, 2), weights = ml_nearest_weights(point, a, b, c);
    ml_surface_point closest = {triangle, weights, ml_distance_squared(ml_blend(a, b, c, weights), point)};
    return closest;
}

static void ml_find_surface_points(ml_attribute_transfer* transfer, const ml_triangle_bvh* input) {
    ml_collapse_mesh* mesh = transfer->mesh;
    const ml_patch* patch = mesh->patch;
    for (uint32_t v = 0; v < patch->vertex_count; ++v) {
        transfer->wedge_points[v].squared = FLT_MAX;
        transfer->side_points[v].squared = ml_stays_put(transfer, v) ? -1 : FLT_MAX;
    }
    for (uint32_t c = 0; c < patch->triangle_count * 3; ++c) {
        uint32_t wedge = ml_leader(mesh->wedges.wedges, patch->indices[c]);
        if (ml_stays_put(transfer, wedge))
            continue;
        ml_surface_point closest =
            ml_closest_surface_point(input, c / 3, mesh->positions[transfer->loose.vertex_points[wedge]]);
        ml_surface_point* of_side = &transfer->side_points[ml_leader(mesh->wedges.sides, wedge)];
        if (closest.squared < transfer->wedge_points[wedge].squared)
            transfer->wedge_points[wedge] = closest;
        if (closest.squared < of_side->squared)
            *of_side = closest;
    }
}

// From the first corner, so that three equal values give that very value.
static float ml_interpolate(const ml_patch* patch, uint32_t floats, const ml_surface_point* closest, uint32_t f,
                            bool is_sign) {
    float values[3];
    for (uint32_t k = 0; k < 3; ++k)
        values[k] = patch->attributes[(size_t)patch->indices[closest->triangle * 3 + k] * floats + f];
    float value =
        values[0] + (values[1] - values[0]) * closest->weights.y + (values[2] - values[0]) * closest->weights.z;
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
// attribute, the sides that agree take the best point among them, or the value of one that stays put.
static void ml_resample_attribute(ml_attribute_transfer* transfer, const meshlod_attribute_slot* slot,
                                  const uint8_t* is_used, uint32_t* sets, uint32_t* donors) {
    ml_collapse_mesh* mesh = transfer->mesh;
    const ml_patch* patch = mesh->patch;
    uint32_t floats = mesh->wedges.layout->floats, first = slot->offset + (ml_is_lighting(slot, 0) ? 3u : 0u);
    uint32_t end = slot->offset + slot->components;
    for (uint32_t v = 0; v < patch->vertex_count; ++v) {
        sets[v] = ml_leader(mesh->wedges.sides, v);
        donors[v] = MESHLOD_NONE;
    }
    for (uint32_t v = 0; v < patch->vertex_count; ++v) {
        uint32_t other = transfer->earlier[v];
        for (uint32_t steps = 0; other != MESHLOD_NONE && steps < ML_MAX_LIKENESS_SEARCH;
             other = transfer->earlier[other], ++steps)
            if (!memcmp(patch->attributes + (size_t)v * floats + first,
                        patch->attributes + (size_t)other * floats + first, (end - first) * sizeof(float)))
                ml_unite(sets, v, other);
    }
    for (uint32_t v = 0; v < patch->vertex_count; ++v) {
        uint32_t* donor = &donors[ml_leader(sets, v)];
        if (mesh->wedges.sides[v] == v &&
            (*donor == MESHLOD_NONE || transfer->side_points[v].squared < transfer->side_points[*donor].squared))
            *donor = v;
    }
    for (uint32_t v = 0; v < patch->vertex_count; ++v) {
        uint32_t donor = donors[ml_leader(sets, v)];
        for (uint32_t f = first; f < end && is_used[v] && !ml_stays_put(transfer, v); ++f)
            transfer->loose.attributes[(size_t)v * floats + f] =
                ml_stays_put(transfer, donor) ? patch->attributes[(size_t)donor * floats + f]
                                              : ml_interpolate(patch, floats, &transfer->side_points[donor], f,
                                                               slot->kind == MESHLOD_ATTRIBUTE_TANGENT);
    }
}

static void ml_resample_lighting(ml_attribute_transfer* transfer, uint32_t wedge) {
    const ml_patch* patch = transfer->mesh->patch;
    const ml_layout* layout = transfer->mesh->wedges.layout;
    float* floats = transfer->loose.attributes + (size_t)wedge * layout->floats;
    for (const meshlod_attribute_slot* slot = layout->slots; slot < layout->slots + layout->count; ++slot)
        for (uint32_t f = slot->offset; ml_is_lighting(slot, f - slot->offset); ++f)
            floats[f] = ml_interpolate(patch, layout->floats, &transfer->wedge_points[wedge], f, false);
    // The nearest point may lie on a thin bevel, whose normal must not light the wide face beside it.
    ml_vec position = transfer->mesh->positions[transfer->loose.vertex_points[wedge]];
    for (uint32_t i = 0; i < layout->count; ++i) {
        if (layout->slots[i].kind != MESHLOD_ATTRIBUTE_NORMAL)
            continue;
        ml_vec mean = ml_wedge_mean(&transfer->mesh->wedges, wedge, i, position);
        if (ml_dot(mean, mean) > 0.25f && ml_dot(mean, mean) < 1.5f)
            memcpy(floats + layout->slots[i].offset, &mean, sizeof(mean));
    }
    ml_straighten_lighting(floats, patch->attributes + (size_t)wedge * layout->floats, layout);
}

static bool ml_resample(ml_attribute_transfer* transfer, const uint8_t* is_used, ml_arena* arena) {
    const ml_patch* patch = transfer->mesh->patch;
    const ml_layout* layout = transfer->mesh->wedges.layout;
    uint32_t *sets = ML_PUSH(arena, uint32_t, patch->vertex_count),
             *donors = ML_PUSH(arena, uint32_t, patch->vertex_count);
    uint32_t* lasts = ML_PUSH_ONES(arena, uint32_t, patch->point_count);
    transfer->earlier = ML_PUSH(arena, uint32_t, patch->vertex_count);
    if (arena->failed)
        return false;
    for (uint32_t v = 0; v < patch->vertex_count; ++v) {
        transfer->earlier[v] = lasts[patch->vertex_points[v]];
        lasts[patch->vertex_points[v]] = v;
        if (is_used[v] && !ml_stays_put(transfer, v))
            ml_resample_lighting(transfer, v);
    }
    for (const meshlod_attribute_slot* slot = layout->slots; slot < layout->slots + layout->count; ++slot)
        if (!ml_is_lighting(slot, slot->components - 1))
            ml_resample_attribute(transfer, slot, is_used, sets, donors);
    return true;
}

// A wedge that was carried here from another point joins one of its side that is lit almost alike. That is how a
// flat-shaded surface comes to share vertices.
static void ml_join_alike_wedges(ml_attribute_transfer* transfer, const uint8_t* is_used, uint32_t* heads,
                                 uint32_t* links) {
    ml_collapse_mesh* mesh = transfer->mesh;
    const ml_layout* layout = mesh->wedges.layout;
    const ml_patch* loose = &transfer->loose;
    for (uint32_t carried = 0; carried < 2; ++carried) {
        for (uint32_t v = 0; v < loose->vertex_count; ++v) {
            if (!is_used[v] || (loose->vertex_points[v] != mesh->patch->vertex_points[v]) != carried)
                continue;
            uint32_t* head = &heads[ml_leader(mesh->wedges.sides, v)];
            uint32_t alike = carried ? *head : MESHLOD_NONE;
            for (uint32_t steps = 0; alike != MESHLOD_NONE;
                 alike = ++steps < ML_MAX_LIKENESS_SEARCH ? links[alike] : MESHLOD_NONE)
                if (ml_lighting_difference(loose->attributes + (size_t)v * layout->floats,
                                           loose->attributes + (size_t)alike * layout->floats,
                                           layout) < ML_SAME_LIGHTING)
                    break;
            if (alike != MESHLOD_NONE) {
                mesh->wedges.wedges[v] = alike;
            } else {
                links[v] = *head;
                *head = v;
            }
        }
    }
}

// Vertices at one point must take their skin weights from one place, or the seam between them opens in a pose. Only
// where one of the merged points had several keys does a carried wedge keep its own.
static void ml_share_origins(ml_attribute_transfer* transfer, uint32_t* firsts, uint8_t* is_mixed) {
    const ml_patch* patch = transfer->mesh->patch;
    for (uint32_t v = 0; v < patch->vertex_count; ++v) {
        uint32_t point = patch->vertex_points[v];
        firsts[point] = ml_min(firsts[point], v);
        is_mixed[point] |= !ml_have_same_keys(transfer->pool, patch->vertex_ids[v], patch->vertex_ids[firsts[point]]);
    }
    for (uint32_t v = 0; v < patch->vertex_count; ++v)
        is_mixed[transfer->loose.vertex_points[v]] |= is_mixed[patch->vertex_points[v]];
    for (uint32_t v = 0; v < patch->vertex_count; ++v) {
        uint32_t point = transfer->loose.vertex_points[v];
        if (point != patch->vertex_points[v] && !is_mixed[point])
            transfer->loose.vertex_ids[v] = patch->vertex_ids[firsts[point]] | ML_NEW;
    }
}

static bool ml_transfer_attributes(ml_attribute_transfer* transfer, const ml_triangle_bvh* input, ml_arena* arena) {
    ml_collapse_mesh* mesh = transfer->mesh;
    ml_patch* loose = &transfer->loose;
    uint32_t count = loose->vertex_count, floats = mesh->wedges.layout->floats;
    loose->attributes = ML_PUSH(arena, float, (size_t)count* floats);
    transfer->wedge_points = ML_PUSH(arena, ml_surface_point, count);
    transfer->side_points = ML_PUSH(arena, ml_surface_point, count);
    uint8_t* is_used = ML_PUSH_ZERO(arena, uint8_t, count);
    uint8_t* is_mixed = ML_PUSH_ZERO(arena, uint8_t, count);
    uint32_t* heads = ML_PUSH_ONES(arena, uint32_t, count);
    uint32_t* firsts = ML_PUSH_ONES(arena, uint32_t, count);
    uint32_t* links = ML_PUSH(arena, uint32_t, count);
    if (arena->failed)
        return false;
    memcpy(loose->attributes, mesh->patch->attributes, (size_t)count * floats * sizeof(float));
    for (uint32_t c = 0; c < loose->triangle_count * 3; ++c)
        is_used[ml_leader(mesh->wedges.wedges, loose->indices[c])] = 1;
    if (mesh->wedges.may_make_vertices) {
        ml_find_surface_points(transfer, input);
        if (!ml_resample(transfer, is_used, arena))
            return false;
        ml_join_alike_wedges(transfer, is_used, heads, links);
        if (transfer->pool->source->mesh.keys)
            ml_share_origins(transfer, firsts, is_mixed);
    }
    for (uint32_t c = 0; c < loose->triangle_count * 3; ++c)
        loose->indices[c] = ml_leader(mesh->wedges.wedges, loose->indices[c]);
    return true;
}

static void ml_extract_triangles(ml_patch* loose, uint32_t* numbers, ml_collapse_mesh* mesh) {
    const ml_patch* patch = mesh->patch;
    loose->triangle_count = 0;
    for (uint32_t t = 0; t < patch->triangle_count; ++t) {
        // With no attributes, vertices and points are numbered alike.
        const uint32_t* indices = (mesh->has_wedges ? patch->indices : mesh->corners) + (size_t)t * 3;
        memcpy(loose->indices + (size_t)loose->triangle_count * 3, indices, 3 * sizeof(uint32_t));
        loose->materials[loose->triangle_count] = patch->materials[t];
        numbers[t] = loose->triangle_count;
        loose->triangle_count += !mesh->dead[t];
    }
    for (uint32_t t = 0; t < patch->triangle_count; ++t)
        numbers[t] = numbers[ml_leader(mesh->replacements, t)];
}

bool ml_extract_patch(ml_patch* patch, uint32_t* numbers, ml_collapse_mesh* mesh, const ml_triangle_bvh* input,
                      const ml_space* space, const ml_vertex_pool* pool, ml_arena* arena) {
    const ml_patch* before = mesh->patch;
    ml_attribute_transfer transfer = {mesh, pool, *before, NULL, NULL, NULL};
    ml_patch* loose = &transfer.loose;
    loose->indices = ML_PUSH(arena, uint32_t, ((size_t)mesh->live_count + 1) * 3);
    loose->materials = ML_PUSH(arena, uint16_t, mesh->live_count + 1);
    loose->vertex_ids = ML_PUSH(arena, uint32_t, before->vertex_count);
    loose->vertex_points = ML_PUSH(arena, uint32_t, before->vertex_count);
    loose->positions = ML_PUSH(arena, ml_vec, before->point_count);
    loose->point_ids = ML_PUSH(arena, uint32_t, before->point_count);
    if (arena->failed)
        return false;

    ml_extract_triangles(loose, numbers, mesh);
    for (uint32_t p = 0; p < before->point_count; ++p) {
        bool moved = mesh->points[p].flags & ML_POINT_MOVED;
        loose->positions[p] = moved ? ml_to_mesh(space, mesh->positions[p]) : before->positions[p];
        loose->point_ids[p] = moved ? ML_NEW : before->point_ids[p];
    }
    for (uint32_t v = 0; v < before->vertex_count; ++v) {
        loose->vertex_points[v] = ml_leader(mesh->survivors, before->vertex_points[v]);
        loose->vertex_ids[v] = before->vertex_ids[v] | (ml_stays_put(&transfer, v) ? 0 : ML_NEW);
    }
    if (mesh->has_wedges && !ml_transfer_attributes(&transfer, input, arena))
        return false;
    return ml_compact_patch(patch, loose, &pool->source->layout, arena);
}
