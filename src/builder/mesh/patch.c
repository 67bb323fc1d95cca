#include "patch.h"

#include "../geometry/id_map.h"

ml_space ml_space_of_sphere(ml_vec center, float radius) {
    int exponent = 0;
    (void)frexpf(ml_maxf(radius, 1e-30f), &exponent);
    ml_space space = {center, ldexpf(1, -exponent), ldexpf(1, exponent)};
    return space;
}

ml_space ml_space_of_box(ml_vec low, ml_vec high) {
    ml_vec size = ml_sub(high, low);
    return ml_space_of_sphere(ml_lerp(low, high, 0.5f), ml_maxf(ml_maxf(size.x, size.y), size.z) / 2);
}

ml_space ml_space_of_points(const ml_vec* positions, uint32_t count) {
    ml_vec low = positions[0], high = low;
    for (uint32_t i = 1; i < count; ++i) {
        low = ml_lower(low, positions[i]);
        high = ml_upper(high, positions[i]);
    }
    return ml_space_of_box(low, high);
}

ml_vec* ml_localize(const ml_space* space, const ml_vec* positions, uint32_t count, ml_arena* arena) {
    ml_vec* local = ML_PUSH(arena, ml_vec, count);
    for (uint32_t i = 0; local && i < count; ++i)
        local[i] = ml_to_local(space, positions[i]);
    return local;
}

bool ml_make_patch(ml_patch* patch, uint32_t triangles, uint32_t vertices, const ml_layout* layout, ml_arena* arena) {
    ML_ZERO(*patch);
    patch->indices = ML_PUSH(arena, uint32_t, (size_t)triangles * 3);
    patch->corners = ML_PUSH(arena, uint32_t, (size_t)triangles * 3);
    patch->materials = ML_PUSH(arena, uint16_t, triangles);
    patch->vertex_ids = ML_PUSH(arena, uint32_t, vertices);
    patch->vertex_points = ML_PUSH(arena, uint32_t, vertices);
    patch->attributes = ML_PUSH(arena, float, (size_t)vertices * layout->floats);
    patch->positions = ML_PUSH(arena, ml_vec, vertices);
    patch->point_ids = ML_PUSH(arena, uint32_t, vertices);
    patch->locks = ML_PUSH_ZERO(arena, uint8_t, vertices);
    return !arena->failed;
}

bool ml_read_patch(ml_patch* patch, const ml_source* source, const ml_weld* weld, const uint32_t* triangles,
                   uint32_t count, ml_arena* arena) {
    uint32_t most = ml_min(count * 3, source->vertex_count);
    bool vertices_are_points = weld->vertices == weld->points;
    ml_make_patch(patch, count, most, &source->layout, arena);
    ml_mark mark = ml_get_mark(arena);
    ml_map vertices = ml_make_map(arena, most), points = ml_make_map(arena, vertices_are_points ? 0 : most);
    if (arena->failed)
        return false;

    // Fetching is a pass of its own, free of branches, so that its cache misses overlap.
    for (uint32_t t = 0; t < count; ++t) {
        uint32_t triangle = triangles ? triangles[t] : t;
        patch->materials[t] = (uint16_t)ml_source_material(source, triangle);
        for (uint32_t k = 0; k < 3; ++k)
            patch->indices[t * 3 + k] = weld->vertices[ml_source_index(source, (size_t)triangle * 3 + k)];
    }
    for (uint32_t c = 0; c < count * 3; ++c) {
        uint32_t id = patch->indices[c];
        patch->indices[c] = ml_map_add(&vertices, id);
        patch->vertex_ids[patch->indices[c]] = id;
    }
    for (uint32_t v = 0; v < vertices.count; ++v) {
        uint32_t id = patch->vertex_ids[v];
        uint32_t point = vertices_are_points ? v : ml_map_add(&points, weld->points[id]);
        patch->vertex_points[v] = point;
        patch->point_ids[point] = vertices_are_points ? id : weld->points[id];
        patch->positions[point] = ml_source_position(source, id);
        if (source->layout.floats)
            ml_read_attributes(patch->attributes + (size_t)v * source->layout.floats, source, id);
    }
    for (uint32_t c = 0; c < count * 3; ++c)
        patch->corners[c] = patch->vertex_points[patch->indices[c]];

    patch->triangle_count = count;
    patch->vertex_count = vertices.count;
    patch->point_count = vertices_are_points ? vertices.count : points.count;
    ml_pop(arena, mark);
    return true;
}

bool ml_compact_patch(ml_patch* patch, const ml_patch* loose, const ml_layout* layout, ml_arena* arena) {
    ml_make_patch(patch, loose->triangle_count, loose->vertex_count, layout, arena);
    ml_mark mark = ml_get_mark(arena);
    uint32_t* vertices = ML_PUSH_ONES(arena, uint32_t, loose->vertex_count);
    uint32_t* points = ML_PUSH_ONES(arena, uint32_t, loose->point_count);
    if (arena->failed)
        return false;
    for (uint32_t c = 0; c < loose->triangle_count * 3; ++c) {
        uint32_t v = loose->indices[c], p = loose->vertex_points[v];
        if (vertices[v] == MESHLOD_NONE) {
            if (points[p] == MESHLOD_NONE) {
                points[p] = patch->point_count++;
                patch->positions[points[p]] = loose->positions[p];
                patch->point_ids[points[p]] = loose->point_ids[p];
                patch->locks[points[p]] = loose->locks[p];
            }
            vertices[v] = patch->vertex_count++;
            patch->vertex_ids[vertices[v]] = loose->vertex_ids[v];
            patch->vertex_points[vertices[v]] = points[p];
            ml_copy_floats(patch->attributes, vertices[v], loose->attributes, v, layout->floats);
        }
        patch->indices[c] = vertices[v];
        patch->corners[c] = points[p];
    }
    patch->triangle_count = loose->triangle_count;
    memcpy(patch->materials, loose->materials, loose->triangle_count * sizeof(uint16_t));
    ml_pop(arena, mark);
    return true;
}
