#include "fast_mesh.h"

#include "../geometry/adjacency.h"
#include "../geometry/id_map.h"
#include "../mesh/duplicate_triangles.h"

// How much a line that slides along the surface counts, beside a surface that moves as far.
#define ML_FAST_RIM_WEIGHT 1.0f
#define ML_FAST_MATERIAL_WEIGHT 1.0f
#define ML_FAST_SEAM_WEIGHT 0.5f

static inline uint32_t ml_mix_side(uint32_t hash, uint32_t word) {
    hash = (hash ^ word) * 0x9e3779b1u;
    return hash ^ hash >> 15;
}

static uint32_t ml_hash_side(const ml_patch* patch, const ml_vertex_pool* pool, uint32_t vertex) {
    const ml_source* source = pool->source;
    const ml_layout* layout = &source->layout;
    uint32_t hash = 1;
    for (const meshlod_attribute_slot* slot = layout->slots; slot < layout->slots + layout->count; ++slot) {
        for (uint32_t c = ml_lights_surface(slot) ? 3 : 0; c < slot->components; ++c) {
            float value = patch->attributes[(size_t)vertex * layout->floats + slot->offset + c] + 0.0f; // one zero
            uint32_t bits;
            memcpy(&bits, &value, sizeof(bits));
            hash = ml_mix_side(hash, bits);
        }
    }
    for (size_t i = 0; source->mesh.keys && i < source->mesh.key_size; ++i)
        hash =
            ml_mix_side(hash, (unsigned char)ml_source_key(source, ml_pool_source(pool, patch->vertex_ids[vertex]))[i]);
    return hash;
}

static void ml_find_fast_sides(ml_fast_mesh* mesh, const ml_vertex_pool* pool, ml_arena* arena) {
    const ml_patch* patch = mesh->patch;
    mesh->sides = ML_PUSH(arena, uint32_t, patch->vertex_count);
    mesh->first_vertex = ML_PUSH_ONES(arena, uint32_t, patch->point_count);
    mesh->next_vertices = ML_PUSH(arena, uint32_t, patch->vertex_count);
    for (uint32_t v = 0; !arena->failed && v < patch->vertex_count; ++v) {
        mesh->next_vertices[v] = mesh->first_vertex[patch->vertex_points[v]];
        mesh->first_vertex[patch->vertex_points[v]] = v;
    }
    for (uint32_t v = 0; !arena->failed && v < patch->vertex_count; ++v) {
        bool is_alone = mesh->next_vertices[mesh->first_vertex[patch->vertex_points[v]]] == MESHLOD_NONE;
        mesh->sides[v] = is_alone ? 0 : ml_hash_side(patch, pool, v);
    }
}

static void ml_number_fast_materials(ml_fast_mesh* mesh, ml_arena* arena) {
    const ml_patch* patch = mesh->patch;
    uint32_t runs = 1;
    for (uint32_t t = 1; t < patch->triangle_count; ++t)
        runs += patch->materials[t] != patch->materials[t - 1];
    if (runs == 1)
        return;
    ml_map slots = ml_make_map(arena, ml_min(runs, MESHLOD_MAX_MATERIALS));
    mesh->material_slots = ML_PUSH(arena, uint32_t, patch->triangle_count);
    mesh->material_counts = ML_PUSH_ZERO(arena, uint32_t, runs);
    for (uint32_t t = 0; !arena->failed && t < patch->triangle_count; ++t)
        mesh->material_slots[t] = ml_map_add(&slots, patch->materials[t]);
}

static inline void ml_count_fast_triangle(ml_fast_mesh* mesh, uint32_t triangle) {
    mesh->triangles[triangle].is_live = 1;
    ++mesh->live_count;
    if (mesh->material_slots)
        ++mesh->material_counts[mesh->material_slots[triangle]];
}

// Leaves each triangle's own normal in `up`, and adds it to those of its points.
static void ml_link_fast_triangles(ml_fast_mesh* mesh, const uint32_t* corners, ml_vec* point_normals) {
    const ml_patch* patch = mesh->patch;
    for (uint32_t t = 0; t < patch->triangle_count; ++t) {
        ml_fast_triangle* triangle = &mesh->triangles[t];
        const uint32_t* at = corners + (size_t)t * 3;
        memcpy(triangle->points, at, sizeof(triangle->points));
        memcpy(triangle->vertices, patch->indices + (size_t)t * 3, sizeof(triangle->vertices));
        triangle->up =
            ml_face_normal(mesh->points[at[0]].position, mesh->points[at[1]].position, mesh->points[at[2]].position);
        triangle->is_live = 0;
        if (at[0] == at[1] || at[1] == at[2] || at[2] == at[0])
            continue;
        ml_count_fast_triangle(mesh, t);
        float area = ml_length(triangle->up);
        ml_quadric plane;
        ML_ZERO(plane);
        ml_add_plane(&plane, triangle->up, 1 / (area + 1e-20f));
        plane.weight = area;
        for (uint32_t k = 0; k < 3; ++k) {
            ml_fast_point* point = &mesh->points[at[k]];
            triangle->next_corners[k] = point->first_corner;
            point->first_corner = t * 4 + k;
            ++point->valence;
            ml_add_quadric_in_place(&point->faces, &plane);
            point_normals[at[k]] = ml_add(point_normals[at[k]], triangle->up);
        }
    }
}

// A material that has nothing but lines keeps one, in no point's list.
static void ml_keep_every_material(ml_fast_mesh* mesh) {
    for (uint32_t t = 0; t < mesh->patch->triangle_count && mesh->live_count < mesh->patch->triangle_count; ++t)
        if (*ml_fast_material_count(mesh, t) == 0)
            ml_count_fast_triangle(mesh, t);
}

static void ml_add_fast_outline(ml_fast_mesh* mesh, const uint32_t* corners, uint32_t edge, float weight,
                                uint32_t flags) {
    uint32_t ends[2] = {corners[edge], corners[ml_next_corner(edge)]};
    ml_vec along = ml_sub(mesh->points[ends[1]].position, mesh->points[ends[0]].position);
    ml_vec across = ml_scale(ml_normalize(ml_cross(along, ml_normalize(mesh->triangles[edge / 3].up))), weight);
    for (const uint32_t* end = ends; end < ends + 2; ++end) {
        if (!(mesh->points[*end].flags & ML_FAST_OUTLINE))
            ML_ZERO(mesh->outlines[*end]);
        mesh->points[*end].flags |= flags | ML_FAST_OUTLINE;
        ml_add_plane(&mesh->outlines[*end], across, 1);
    }
}

// 0 if edge k of the triangle, which has a twin, is no outline.
static inline float ml_fast_outline_weight(const ml_fast_mesh* mesh, uint32_t t, uint32_t k, uint32_t twin) {
    const ml_fast_triangle *own = &mesh->triangles[t], *other = &mesh->triangles[twin / 3];
    float facing = ml_dot(own->up, other->up);
    if (facing < 0 && facing * facing > 0.8f * ml_dot(own->up, own->up) * ml_dot(other->up, other->up))
        return ML_FAST_RIM_WEIGHT; // a knife edge, as round a two-sided sheet
    if (mesh->material_slots && mesh->material_slots[t] != mesh->material_slots[twin / 3])
        return ML_FAST_MATERIAL_WEIGHT;
    const uint32_t* sides = mesh->sides;
    bool is_seam = sides && ((sides[own->vertices[k]] ^ sides[other->vertices[ml_corner_after(twin % 3)]]) |
                             (sides[own->vertices[ml_corner_after(k)]] ^ sides[other->vertices[twin % 3]]));
    return is_seam ? ML_FAST_SEAM_WEIGHT : 0;
}

static void ml_find_fast_outlines(ml_fast_mesh* mesh, const uint32_t* corners, const uint32_t* twins, uint32_t* edges) {
    const uint8_t* locks = mesh->patch->locks;
    uint32_t count = 0;
    for (uint32_t edge = 0; edge < mesh->patch->triangle_count * 3; ++edge) { // each once, with no branch
        edges[count] = edge;
        count += twins[edge] > edge;
    }
    for (const uint32_t* edge = edges; edge < edges + count; ++edge) {
        if (twins[*edge] != MESHLOD_NONE) {
            float weight = ml_fast_outline_weight(mesh, *edge / 3, *edge % 3, twins[*edge]);
            if (weight > 0)
                ml_add_fast_outline(mesh, corners, *edge, weight, 0);
        } else if (mesh->triangles[*edge / 3].is_live &&
                   !(locks[corners[*edge]] && locks[corners[ml_next_corner(*edge)]])) {
            ml_add_fast_outline(mesh, corners, *edge, ML_FAST_RIM_WEIGHT, ML_FAST_RIM);
            mesh->has_rim = true;
        }
    }
}

// A triangle is held against its surroundings, not against itself: otherwise it could turn over a little at each level.
// Where their normals cancel or oppose its own, that has to do.
static void ml_find_up_directions(ml_fast_mesh* mesh, const ml_vec* point_normals) {
    for (ml_fast_triangle* triangle = mesh->triangles; triangle < mesh->triangles + mesh->patch->triangle_count;
         ++triangle) {
        const uint32_t* at = triangle->points;
        ml_vec own = triangle->up,
               around = ml_add(ml_add(point_normals[at[0]], point_normals[at[1]]), point_normals[at[2]]);
        float size = ml_dot(own, own), facing = ml_dot(own, around);
        triangle->up = ml_scale(facing > size ? around : own, sqrtf(size) / (ml_maxf(facing, size) + 1e-30f));
    }
}

// The patch's corners, with lines and repeats shrunk to points, and their twins.
static const uint32_t* ml_clean_corners(uint32_t* corners, const ml_patch* patch, ml_arena* arena) {
    if (arena->failed)
        return NULL;
    memcpy(corners, patch->corners, (size_t)patch->triangle_count * 3 * sizeof(uint32_t));
    for (uint32_t t = 0; t < patch->triangle_count; ++t)
        ml_shrink_line(corners + (size_t)t * 3);
    const uint32_t* twins = ml_find_twins(corners, patch->triangle_count, patch->point_count, arena);
    // A surface has about two triangles to a point, so with no more than that, repeats are too few to matter.
    if (twins && patch->triangle_count > 2 * patch->point_count && ml_remove_duplicates(corners, patch, twins, arena))
        return ml_find_twins(corners, patch->triangle_count, patch->point_count, arena);
    return twins;
}

bool ml_make_fast_mesh(ml_fast_mesh* mesh, const ml_patch* patch, const ml_vec* points, const ml_vertex_pool* pool,
                       ml_arena* arena) {
    ML_ZERO(*mesh);
    mesh->patch = patch;
    mesh->layout = &pool->source->layout;
    mesh->points = ML_PUSH_ZERO(arena, ml_fast_point, patch->point_count);
    mesh->outlines = ML_PUSH(arena, ml_quadric, patch->point_count);
    mesh->triangles = ML_PUSH(arena, ml_fast_triangle, patch->triangle_count);
    ml_number_fast_materials(mesh, arena);
    if (patch->vertex_count > patch->point_count)
        ml_find_fast_sides(mesh, pool, arena);

    ml_mark mark = ml_get_mark(arena);
    ml_vec* point_normals = ML_PUSH_ZERO(arena, ml_vec, patch->point_count);
    uint32_t* corners = ML_PUSH(arena, uint32_t, (size_t)patch->triangle_count * 3);
    uint32_t* edges = ML_PUSH(arena, uint32_t, (size_t)patch->triangle_count * 3);
    const uint32_t* twins = ml_clean_corners(corners, patch, arena);
    if (arena->failed)
        return false;
    for (uint32_t p = 0; p < patch->point_count; ++p) {
        mesh->points[p].position = points[p];
        mesh->points[p].first_corner = MESHLOD_NONE;
        mesh->points[p].flags = patch->locks[p] ? ML_FAST_LOCKED : 0;
    }
    ml_link_fast_triangles(mesh, corners, point_normals);
    if (ml_should_stop(arena))
        return false;
    ml_find_fast_outlines(mesh, corners, twins, edges);
    ml_find_up_directions(mesh, point_normals);
    ml_keep_every_material(mesh);
    ml_pop(arena, mark);
    return true;
}

uint32_t ml_count_island_corners(const ml_fast_mesh* mesh) {
    uint32_t count = 0;
    for (uint32_t p = 0; mesh->sides && p < mesh->patch->point_count; ++p) {
        uint32_t v = mesh->first_vertex[p], first = mesh->sides[v], second = first;
        for (; v != MESHLOD_NONE; v = mesh->next_vertices[v]) {
            second = second == first ? mesh->sides[v] : second;
            if (mesh->sides[v] != first && mesh->sides[v] != second)
                break;
        }
        count += v != MESHLOD_NONE;
    }
    return count;
}

bool ml_extract_fast_mesh(ml_patch* patch, const ml_fast_mesh* mesh, ml_arena* arena) {
    ml_patch loose = *mesh->patch;
    loose.indices = ML_PUSH(arena, uint32_t, ((size_t)mesh->live_count + 1) * 3);
    loose.materials = ML_PUSH(arena, uint16_t, mesh->live_count + 1);
    if (arena->failed)
        return false;
    loose.triangle_count = 0;
    for (uint32_t t = 0; t < mesh->patch->triangle_count; ++t) {
        memcpy(loose.indices + (size_t)loose.triangle_count * 3, mesh->triangles[t].vertices, 3 * sizeof(uint32_t));
        loose.materials[loose.triangle_count] = mesh->patch->materials[t];
        loose.triangle_count += mesh->triangles[t].is_live;
    }
    return ml_compact_patch(patch, &loose, mesh->layout, arena);
}
