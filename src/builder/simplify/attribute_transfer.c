#include "attribute_transfer.h"

#include "attribute_fit.h"

enum {
    ML_MAX_VERTEX_SEARCH = 2 * ML_MAX_VALENCE // among the vertices at one point
};

typedef struct ml_attribute_transfer {
    ml_collapse_mesh* mesh;
    const ml_vertex_pool* pool;
    ml_patch loose; // the result: the input's vertices and points under their own numbers, and then new vertices

    uint32_t* first_at_point; // lists of the result's vertices, through `next_at_point`
    uint32_t* next_at_point;
    uint32_t* key_wedges; // for each of the result's vertices
} ml_attribute_transfer;

static bool ml_stays_put(const ml_collapse_mesh* mesh, uint32_t vertex) {
    uint32_t point = mesh->patch->vertex_points[vertex];
    return mesh->survivors[point] == point && !(mesh->points[point].flags & ML_POINT_MOVED);
}

// Tangents are fitted apart from normals, and one that has come to lie along its normal takes any direction across it.
static void ml_orthogonalize_tangents(float* floats, const ml_layout* layout) {
    ml_vec normal = {0, 0, 0};
    for (uint32_t i = layout->count; i-- > 0;)
        if (layout->slots[i].kind == MESHLOD_ATTRIBUTE_NORMAL)
            normal = ml_normalize(ml_load_vec(floats + layout->slots[i].offset));
    for (const meshlod_attribute_slot* slot = layout->slots; slot < layout->slots + layout->count; ++slot) {
        if (slot->kind != MESHLOD_ATTRIBUTE_TANGENT)
            continue;
        ml_vec choices[3] = {ml_normalize(ml_load_vec(floats + slot->offset)), {1, 0, 0}, {0, 1, 0}},
               across = {0, 0, 0};
        for (uint32_t i = 0; i < 3 && ml_dot(across, across) < 1e-4f; ++i)
            across = ml_add_scaled(choices[i], normal, -ml_dot(choices[i], normal));
        across = ml_normalize(across);
        memcpy(floats + slot->offset, &across, sizeof(across));
    }
}

static uint32_t ml_key_wedge_at(const ml_wedges* wedges, uint32_t vertex) {
    return wedges->layer_count > wedges->layout->count ? ml_leader(wedges->layers[wedges->layout->count], vertex) : 0;
}

static void ml_list_vertex(ml_attribute_transfer* transfer, uint32_t vertex, uint32_t key_wedge) {
    uint32_t* first = &transfer->first_at_point[transfer->loose.vertex_points[vertex]];
    transfer->key_wedges[vertex] = key_wedge;
    transfer->next_at_point[vertex] = *first;
    *first = vertex;
}

// The vertex at a point that has these floats and keys, or MESHLOD_NONE.
static uint32_t ml_find_vertex(const ml_attribute_transfer* transfer, uint32_t point, const float* floats,
                               uint32_t key_wedge) {
    uint32_t count = transfer->mesh->wedges.layout->floats, steps = 0;
    for (uint32_t v = transfer->first_at_point[point]; v != MESHLOD_NONE && steps++ < ML_MAX_VERTEX_SEARCH;
         v = transfer->next_at_point[v])
        if (transfer->key_wedges[v] == key_wedge &&
            memcmp(transfer->loose.attributes + (size_t)v * count, floats, count * sizeof(float)) == 0)
            return v;
    return MESHLOD_NONE;
}

// What a vertex of the input has become: itself or another that is there already, if one has its values, or a new one.
static uint32_t ml_transfer_vertex(ml_attribute_transfer* transfer, uint32_t vertex) {
    ml_collapse_mesh* mesh = transfer->mesh;
    const ml_layout* layout = mesh->wedges.layout;
    ml_patch* loose = &transfer->loose;
    uint32_t point = ml_leader(mesh->survivors, mesh->patch->vertex_points[vertex]);
    uint32_t key_wedge = ml_key_wedge_at(&mesh->wedges, vertex), origin = vertex;
    float* floats = loose->attributes + (size_t)loose->vertex_count * layout->floats;
    for (uint32_t layer = layout->count; layer-- > 0;) {
        const meshlod_attribute_slot* slot = &layout->slots[layer];
        uint32_t wedge = ml_leader(mesh->wedges.layers[layer], vertex);
        for (uint32_t f = slot->offset; f < slot->offset + slot->components; ++f)
            floats[f] = mesh->attributes[(size_t)wedge * layout->floats + f];
        origin = slot->kind == MESHLOD_ATTRIBUTE_UV || layout->count == 1 ? wedge : origin;
    }
    if (ml_stays_put(mesh, vertex) &&
        memcmp(floats, loose->attributes + (size_t)vertex * layout->floats, layout->floats * sizeof(float)) == 0)
        return vertex;
    uint32_t found = ml_find_vertex(transfer, point, floats, key_wedge);
    if (found == MESHLOD_NONE) {
        ml_orthogonalize_tangents(floats, layout);
        found = ml_find_vertex(transfer, point, floats, key_wedge);
    }
    if (found != MESHLOD_NONE)
        return found;

    // Vertices at one point must take their skin weights from one place, or the seam between them opens in a pose.
    if (transfer->pool->source->mesh.keys)
        origin = key_wedge;
    loose->vertex_ids[loose->vertex_count] = mesh->patch->vertex_ids[origin] | ML_NEW;
    loose->vertex_points[loose->vertex_count] = point;
    ml_list_vertex(transfer, loose->vertex_count, key_wedge);
    return loose->vertex_count++;
}

static bool ml_transfer_attributes(ml_attribute_transfer* transfer, const ml_triangle_bvh* input, float pixel,
                                   ml_arena* arena) {
    ml_collapse_mesh* mesh = transfer->mesh;
    const ml_layout* layout = mesh->wedges.layout;
    ml_patch* loose = &transfer->loose;
    uint32_t count = mesh->patch->vertex_count;
    size_t size = (size_t)count * layout->floats;
    transfer->first_at_point = ML_PUSH_ONES(arena, uint32_t, mesh->patch->point_count);
    transfer->next_at_point = ML_PUSH(arena, uint32_t, (size_t)count * 2);
    transfer->key_wedges = ML_PUSH(arena, uint32_t, (size_t)count * 2);
    loose->attributes = ML_PUSH(arena, float, size * 2);
    uint32_t* results = ML_PUSH_ONES(arena, uint32_t, count);
    if (arena->failed)
        return false;
    memcpy(loose->attributes, mesh->patch->attributes, size * sizeof(float));
    if (!ml_fit_attributes(mesh, input, pixel, arena))
        return false;

    for (uint32_t v = 0; v < count; ++v)
        if (ml_stays_put(mesh, v))
            ml_list_vertex(transfer, v, ml_key_wedge_at(&mesh->wedges, v));
    for (uint32_t c = 0; c < loose->triangle_count * 3; ++c) {
        uint32_t* result = &results[loose->indices[c]];
        *result = *result == MESHLOD_NONE ? ml_transfer_vertex(transfer, loose->indices[c]) : *result;
        loose->indices[c] = *result;
    }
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
                      float pixel, const ml_space* space, const ml_vertex_pool* pool, ml_arena* arena) {
    const ml_patch* before = mesh->patch;
    ml_attribute_transfer transfer = {mesh, pool, *before, NULL, NULL, NULL};
    ml_patch* loose = &transfer.loose;
    loose->indices = ML_PUSH(arena, uint32_t, ((size_t)mesh->live_count + 1) * 3);
    loose->materials = ML_PUSH(arena, uint16_t, mesh->live_count + 1);
    loose->vertex_ids = ML_PUSH(arena, uint32_t, (size_t)before->vertex_count * 2);
    loose->vertex_points = ML_PUSH(arena, uint32_t, (size_t)before->vertex_count * 2);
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
        loose->vertex_points[v] = before->vertex_points[v];
        loose->vertex_ids[v] = before->vertex_ids[v] | (ml_stays_put(mesh, v) ? 0 : ML_NEW);
    }
    if (mesh->has_wedges && !mesh->wedges.may_make_vertices) {
        for (uint32_t c = 0; c < loose->triangle_count * 3; ++c)
            loose->indices[c] = ml_leader(mesh->wedges.layers[0], loose->indices[c]);
    } else if (mesh->has_wedges && !ml_transfer_attributes(&transfer, input, pixel, arena)) {
        return false;
    }
    return ml_compact_patch(patch, loose, &pool->source->layout, arena);
}
