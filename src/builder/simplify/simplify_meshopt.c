#include "simplify_meshopt.h"

#include "../../core/meshopt.h"
#include "../geometry/disjoint_sets.h"
#include "../geometry/id_map.h"

// meshoptimizer's allocator cannot report failure, so it only gets pieces for which it needs a few megabytes.
enum {
    ML_MAX_MESHOPT_TRIANGLES = 1 << 16
};

// The patch as meshoptimizer sees it. It returns only indices, so a vertex is repeated for each material around it.
typedef struct ml_meshopt_mesh {
    uint32_t count;
    uint32_t *indices, *vertices;
    uint16_t* materials;
    ml_vec* positions;
    float* attributes;
    uint8_t* locks;
} ml_meshopt_mesh;

static bool ml_split_by_material(ml_meshopt_mesh* mesh, const ml_patch* patch, ml_arena* arena) {
    uint32_t corners = patch->triangle_count * 3, most = patch->vertex_count + corners;
    mesh->indices = ML_PUSH(arena, uint32_t, corners);
    mesh->vertices = ml_make_sets(arena, most);
    mesh->materials = ML_PUSH(arena, uint16_t, most);
    uint32_t* copies = ML_PUSH_ONES(arena, uint32_t, most);
    if (arena->failed)
        return false;
    for (uint32_t c = 0; c < corners; ++c)
        mesh->materials[patch->indices[c]] = patch->materials[c / 3];
    mesh->count = patch->vertex_count;
    for (uint32_t c = 0; c < corners; ++c) {
        uint32_t v = patch->indices[c];
        for (; mesh->materials[v] != patch->materials[c / 3]; v = copies[v]) {
            if (copies[v] == MESHLOD_NONE) {
                copies[v] = mesh->count++;
                mesh->vertices[copies[v]] = patch->indices[c];
                mesh->materials[copies[v]] = patch->materials[c / 3];
            }
        }
        mesh->indices[c] = v;
    }
    return true;
}

// Gives each vertex its island: the vertices that triangles and sides join it to within one material.
static uint32_t* ml_fill_vertices(ml_meshopt_mesh* mesh, const ml_patch* patch, const ml_vec* points,
                                  const ml_vertex_pool* pool, ml_arena* arena) {
    uint32_t floats = pool->source->layout.floats;
    mesh->positions = ML_PUSH(arena, ml_vec, mesh->count);
    mesh->attributes = ML_PUSH(arena, float, (size_t)mesh->count* floats);
    mesh->locks = ML_PUSH(arena, uint8_t, mesh->count);
    const uint32_t* sides = ml_find_sides(patch, pool, arena);
    uint32_t* islands = ml_make_sets(arena, mesh->count);
    uint32_t* firsts = ML_PUSH_ONES(arena, uint32_t, patch->point_count);
    uint8_t* is_seam = ML_PUSH_ZERO(arena, uint8_t, patch->point_count);
    if (arena->failed)
        return NULL;
    for (uint32_t v = 0; v < mesh->count; ++v) {
        uint32_t side = sides[mesh->vertices[v]], point = patch->vertex_points[side];
        firsts[point] = ml_min(firsts[point], v);
        is_seam[point] |= side != firsts[point] || mesh->materials[v] != mesh->materials[side];
        if (mesh->materials[v] == mesh->materials[side])
            ml_unite(islands, v, side);
    }
    for (uint32_t v = 0; v < mesh->count; ++v) {
        uint32_t point = patch->vertex_points[mesh->vertices[v]];
        mesh->positions[v] = points[point];
        mesh->locks[v] = (uint8_t)((patch->locks[point] ? meshopt_SimplifyVertex_Lock : 0) |
                                   (is_seam[point] ? meshopt_SimplifyVertex_Protect : 0));
        ml_copy_floats(mesh->attributes, v, patch->attributes, mesh->vertices[v], floats);
    }
    for (uint32_t c = 0; mesh->count > patch->point_count && c < patch->triangle_count * 3; ++c)
        ml_unite(islands, mesh->indices[c], mesh->indices[c - c % 3]);
    return islands;
}

// meshoptimizer weighs an attribute against the size of the whole piece; ours are against an edge, or a UV's stretch.
static void ml_convert_weights(float* weights, const ml_patch* patch, const ml_vec* points, const ml_layout* layout) {
    float area = 0, uv_areas[MESHLOD_MAX_ATTRIBUTES] = {0};
    for (uint32_t t = 0; t < patch->triangle_count; ++t) {
        const uint32_t *corners = patch->corners + (size_t)t * 3, *indices = patch->indices + (size_t)t * 3;
        area += ml_length(ml_face_normal(points[corners[0]], points[corners[1]], points[corners[2]]));
        for (uint32_t i = 0; i < layout->count; ++i) {
            ml_vec uvs[3] = {{0, 0, 0}, {0, 0, 0}, {0, 0, 0}};
            for (uint32_t k = 0; k < 3 && layout->slots[i].kind == MESHLOD_ATTRIBUTE_UV; ++k)
                memcpy(&uvs[k], patch->attributes + (size_t)indices[k] * layout->floats + layout->slots[i].offset, 8);
            uv_areas[i] += fabsf(ml_face_normal(uvs[0], uvs[1], uvs[2]).z);
        }
    }
    // On a flat-shaded surface every collapse merges unlike normals, and that must not outweigh its shape.
    float smoothness = (float)patch->point_count / (float)patch->vertex_count;
    float size = ml_maxf(meshopt_simplifyScale(&points->x, patch->point_count, sizeof(ml_vec)), 1e-10f);
    for (uint32_t i = 0; i < layout->count; ++i) {
        float unit = layout->slots[i].kind != MESHLOD_ATTRIBUTE_UV ? sqrtf(area / (float)patch->triangle_count)
                     : uv_areas[i] > 1e-12f                        ? sqrtf(area / uv_areas[i])
                                                                   : 0;
        for (uint32_t c = 0; c < layout->slots[i].components; ++c)
            weights[layout->slots[i].offset + c] =
                layout->weights[i] * unit / size * (ml_is_lighting(&layout->slots[i], c) ? smoothness : 1);
    }
}

// A sum over the edges between locked points, in which an edge and its reverse cancel, and over those points.
static uint64_t ml_border_signature(const ml_patch* patch) {
    uint64_t sum = 0;
    for (uint32_t c = 0; c < patch->triangle_count * 3; ++c) {
        uint32_t from = patch->corners[c], to = patch->corners[ml_next_corner(c)];
        if (patch->locks[from] && patch->locks[to]) {
            uint64_t a = (patch->point_ids[from] + 1) * 0x9e3779b97f4a7c15u;
            uint64_t b = (patch->point_ids[to] + 1) * 0x9e3779b97f4a7c15u;
            sum += (a ^ a >> 29) * (b ^ b >> 37) - (b ^ b >> 29) * (a ^ a >> 37);
        }
    }
    for (uint32_t p = 0; p < patch->point_count; ++p)
        sum += patch->locks[p] != ML_UNLOCKED;
    return sum;
}

static uint32_t ml_count_materials(const ml_patch* patch, ml_arena* arena) {
    uint32_t runs = 0;
    for (uint32_t t = 0; t < patch->triangle_count; ++t)
        runs += t == 0 || patch->materials[t] != patch->materials[t - 1];
    ml_map materials = ml_make_map(arena, runs);
    for (uint32_t t = 0; runs > 1 && !arena->failed && t < patch->triangle_count; ++t)
        ml_map_add(&materials, patch->materials[t]);
    return runs > 1 ? materials.count : runs;
}

bool ml_simplify_with_meshopt(ml_patch* simplified, float* error, const ml_patch* patch, const ml_vec* points,
                              const ml_decimation_goal* goal, const ml_vertex_pool* pool, ml_arena* arena) {
    const ml_layout* layout = &pool->source->layout;
    ml_meshopt_mesh mesh;
    if (patch->triangle_count > ML_MAX_MESHOPT_TRIANGLES || !ml_split_by_material(&mesh, patch, arena))
        return false;
    uint32_t* islands = ml_fill_vertices(&mesh, patch, points, pool, arena);
    ml_patch loose = *patch;
    loose.indices = mesh.indices;
    loose.materials = ML_PUSH(arena, uint16_t, patch->triangle_count);
    if (arena->failed)
        return false;

    float weights[MESHLOD_MAX_ATTRIBUTE_FLOATS] = {0};
    if (layout->floats)
        ml_convert_weights(weights, patch, points, layout);
    unsigned options = meshopt_SimplifyErrorAbsolute | (layout->floats ? meshopt_SimplifyPermissive : 0);
    size_t index_count = meshopt_simplifyWithAttributes(
        mesh.indices, mesh.indices, (size_t)patch->triangle_count * 3, &mesh.positions->x, mesh.count, sizeof(ml_vec),
        mesh.attributes, layout->floats * sizeof(float), weights, layout->floats, mesh.locks,
        (size_t)goal->triangles * 3, goal->max_error, options, error);
    loose.triangle_count = (uint32_t)(index_count / 3);
    if (loose.triangle_count > goal->triangles + goal->triangles / 4 && goal->max_error == FLT_MAX)
        return false;

    for (uint32_t t = 0; t < loose.triangle_count; ++t) {
        uint32_t* indices = mesh.indices + (size_t)t * 3;
        uint32_t island = ml_leader(islands, indices[0]);
        if (mesh.count > patch->point_count &&
            (ml_leader(islands, indices[1]) != island || ml_leader(islands, indices[2]) != island))
            return false;
        loose.materials[t] = mesh.materials[indices[0]];
        for (uint32_t k = 0; k < 3; ++k)
            indices[k] = mesh.vertices[indices[k]];
    }
    return ml_compact_patch(simplified, &loose, layout, arena) &&
           ml_border_signature(simplified) == ml_border_signature(patch) &&
           ml_count_materials(simplified, arena) == ml_count_materials(patch, arena) && !arena->failed;
}
