#include "merge.h"

#include <meshoptimizer.h>
#include <stdlib.h>

#include "origin.h"

// An offset is in floats from the start of a vertex, and 0 where no part has that attribute.
typedef struct merger {
    const model_parts* parts;
    model* out;
    size_t offsets[PART_ATTRIBUTES], key_offset, stride;
    bool flips_v;
    float* vertices;
    vertex_source* sources;
    uint32_t *indices, *materials;
    size_t vertex_count, triangle_count;
} merger;

static const placement* get_placement(const merger* merged, size_t index) {
    return (const placement*)merged->parts->placements.items + index;
}

static const mesh_part* get_part(const merger* merged, const placement* placed) {
    return (const mesh_part*)merged->parts->parts.items + placed->part;
}

static void lay_out_vertex(merger* merged, bool positions_only) {
    bool present[PART_ATTRIBUTES] = {false}, has_keys = false;
    for (size_t p = 0; !positions_only && p < merged->parts->placements.count; ++p) {
        const mesh_part* part = get_part(merged, get_placement(merged, p));
        for (int a = 0; a < PART_ATTRIBUTES; ++a)
            present[a] = present[a] || part->attributes[a];
        has_keys = has_keys || part->keys;
    }
    merged->stride = 3;
    for (int a = 0; a < PART_ATTRIBUTES; ++a) {
        merged->offsets[a] = present[a] ? merged->stride : 0;
        merged->stride += present[a] ? attribute_floats(a) : 0;
    }
    merged->key_offset = has_keys ? merged->stride : 0;
    merged->stride += has_keys ? sizeof(uint64_t) / sizeof(float) : 0;
}

// Beside parts that have normals, one that has none gets those of its faces, and so a vertex for each corner.
static bool needs_face_normals(const merger* merged, const mesh_part* part) {
    return merged->offsets[PART_NORMAL] && !part->attributes[PART_NORMAL];
}

static size_t count_copies(const merger* merged, const mesh_part* part) {
    return needs_face_normals(merged, part) ? 3 * part->triangle_count : part->vertex_count;
}

static bool allocate_mesh(merger* merged, bool with_sources, meshlod_message* message) {
    uint64_t vertices = 0, triangles = 0;
    for (size_t p = 0; p < merged->parts->placements.count; ++p) {
        const mesh_part* part = get_part(merged, get_placement(merged, p));
        vertices += count_copies(merged, part);
        triangles += part->triangle_count;
    }
    if (triangles == 0)
        return set_message(message, "the file has no triangle");
    if (triangles > MESHLOD_MAX_TRIANGLES || vertices > MESHLOD_MAX_VERTICES)
        return set_message(message, "%.0f triangles over %.0f vertices are past the limits of %u and %u",
                           (double)triangles, (double)vertices, MESHLOD_MAX_TRIANGLES, MESHLOD_MAX_VERTICES);
    merged->vertices = must_allocate((size_t)vertices, merged->stride * sizeof(float));
    merged->sources = with_sources ? must_allocate((size_t)vertices, sizeof(vertex_source)) : NULL;
    merged->indices = must_allocate((size_t)triangles, 3 * sizeof(uint32_t));
    merged->materials = must_allocate((size_t)triangles, sizeof(uint32_t));
    return true;
}

static bool is_identity(const affine* transform) {
    return memcmp(transform, &affine_identity, sizeof(affine)) == 0;
}

static void copy_attributes(const merger* merged, float* vertex, const mesh_part* part, size_t v) {
    static const float white[4] = {1, 1, 1, 1};
    for (int a = 0; a < PART_ATTRIBUTES; ++a) {
        size_t floats = attribute_floats(a);
        const float* given = part->attributes[a] ? part->attributes[a] + v * floats : a >= PART_COLOR ? white : NULL;
        if (!merged->offsets[a] || !given)
            continue;
        float* copy = memcpy(vertex + merged->offsets[a], given, floats * sizeof(float));
        if (merged->flips_v && a >= PART_UV && a < PART_COLOR)
            copy[1] = 1 - copy[1];
    }
    if (merged->key_offset && part->keys)
        memcpy(vertex + merged->key_offset, part->keys + v, sizeof(uint64_t));
}

static void copy_vertices(merger* merged, const placement* placed, bool mirrored) {
    const mesh_part* part = get_part(merged, placed);
    affine for_normals = affine_for_normals(&placed->transform);
    bool moved = !is_identity(&placed->transform), by_corner = needs_face_normals(merged, part);
    for (size_t i = 0, count = count_copies(merged, part); i < count; ++i) {
        size_t v = by_corner ? part->indices[i] : i;
        if (merged->sources)
            merged->sources[merged->vertex_count] = (vertex_source){(uint32_t)placed->part, (uint32_t)v};
        float* vertex = merged->vertices + merged->vertex_count++ * merged->stride;
        double position[3];
        memcpy(position, part->positions + 3 * v, sizeof(position));
        if (moved)
            affine_move_point(position, &placed->transform, position);
        for (int k = 0; k < 3; ++k)
            vertex[k] = narrow(position[k] - merged->out->origin[k]);
        if (merged->stride == 3)
            continue;

        copy_attributes(merged, vertex, part, v);
        float *normal = vertex + merged->offsets[PART_NORMAL], *tangent = vertex + merged->offsets[PART_TANGENT];
        if (part->attributes[PART_NORMAL])
            affine_turn_direction(normal, &for_normals, normal);
        if (part->attributes[PART_TANGENT]) {
            affine_turn_direction(tangent, &placed->transform, tangent);
            tangent[3] = (tangent[3] < 0) != mirrored ? -1.0f : 1.0f;
        }
    }
}

// As model_material.attributes.
static uint32_t get_attribute_bits(const merger* merged, const mesh_part* part) {
    uint32_t bits = 0, next = 1;
    for (int a = 0; a < PART_ATTRIBUTES; ++a)
        if (merged->offsets[a]) {
            bits |= part->attributes[a] ? next : 0;
            next *= 2;
        }
    return bits;
}

static void note_material(model* out, uint32_t id, uint32_t attributes) {
    if (id >= out->material_count) {
        out->materials = must_reallocate(out->materials, (size_t)id + 1, sizeof(model_material));
        memset(out->materials + out->material_count, 0, (id + 1 - out->material_count) * sizeof(model_material));
        out->material_count = id + 1;
    }
    out->materials[id].used = true;
    out->materials[id].attributes |= attributes;
}

static void copy_part(merger* merged, const placement* placed, bool positions_only) {
    const mesh_part* part = get_part(merged, placed);
    bool mirrored = affine_determinant(&placed->transform) < 0, by_corner = needs_face_normals(merged, part);
    uint32_t attributes = get_attribute_bits(merged, part);
    for (size_t t = 0; t < part->triangle_count; ++t, ++merged->triangle_count) {
        for (size_t k = 0; k < 3; ++k) {
            size_t corner = 3 * t + (mirrored ? 2 - k : k);
            merged->indices[3 * merged->triangle_count + k] =
                (uint32_t)(merged->vertex_count + (by_corner ? corner : part->indices[corner]));
        }
        if (positions_only)
            continue;
        uint32_t index = part->materials ? part->materials[t] : part->material;
        uint32_t id = merged->parts->material_ids ? merged->parts->material_ids[index] : index;
        merged->materials[merged->triangle_count] = id;
        note_material(merged->out, id, attributes);
    }
    copy_vertices(merged, placed, mirrored);
}

// A vertex with no normal takes that of a triangle that names it.
static void fill_missing_normals(const merger* merged) {
    for (size_t i = 0; i < 3 * merged->triangle_count; ++i) {
        float* normal = merged->vertices + merged->indices[i] * merged->stride + merged->offsets[PART_NORMAL];
        if (normal[0] != 0 || normal[1] != 0 || normal[2] != 0)
            continue;
        const uint32_t* corners = merged->indices + (i - i % 3);
        const float *a = merged->vertices + corners[0] * merged->stride,
                    *b = merged->vertices + corners[1] * merged->stride,
                    *c = merged->vertices + corners[2] * merged->stride;
        for (int k = 0; k < 3; ++k) {
            int u = (k + 1) % 3, v = (k + 2) % 3;
            normal[k] = (b[u] - a[u]) * (c[v] - a[v]) - (b[v] - a[v]) * (c[u] - a[u]);
        }
        affine_turn_direction(normal, &affine_identity, normal);
    }
}

static void* remap_items(void* items, size_t old_count, size_t count, size_t size, const uint32_t* remap) {
    void* remapped = must_allocate(count, size);
    meshopt_remapVertexBuffer(remapped, items, old_count, size, remap);
    free(items);
    return remapped;
}

// The library welds for itself, but keeps every source vertex, and formats such as OBJ and STL give three a triangle.
static void weld(merger* merged) {
    size_t size = merged->stride * sizeof(float), index_count = 3 * merged->triangle_count;
    uint32_t* remap = must_allocate(merged->vertex_count, sizeof(uint32_t));
    size_t count =
        meshopt_generateVertexRemap(remap, merged->indices, index_count, merged->vertices, merged->vertex_count, size);
    merged->vertices = remap_items(merged->vertices, merged->vertex_count, count, size, remap);
    if (merged->sources)
        merged->sources = remap_items(merged->sources, merged->vertex_count, count, sizeof(vertex_source), remap);
    meshopt_remapIndexBuffer(merged->indices, merged->indices, index_count, remap);
    merged->vertex_count = count;
    free(remap);
}

static meshlod_attribute_kind get_kind(int attribute) {
    if (attribute >= PART_UV)
        return attribute >= PART_COLOR ? MESHLOD_ATTRIBUTE_COLOR : MESHLOD_ATTRIBUTE_UV;
    return attribute == PART_NORMAL ? MESHLOD_ATTRIBUTE_NORMAL : MESHLOD_ATTRIBUTE_TANGENT;
}

static void describe(model* out, const merger* merged) {
    size_t stride = merged->stride * sizeof(float);
    out->mesh = (meshlod_mesh){.positions = merged->vertices,
                               .position_stride = stride,
                               .vertex_count = merged->vertex_count,
                               .indices = merged->indices,
                               .triangle_count = merged->triangle_count,
                               .materials = merged->materials,
                               .attributes = out->attributes};
    for (int a = 0; a < PART_ATTRIBUTES; ++a)
        if (merged->offsets[a])
            out->attributes[out->mesh.attribute_count++] = (meshlod_attribute){
                .data = merged->vertices + merged->offsets[a], .stride = stride, .kind = get_kind(a)};
    if (merged->key_offset) {
        out->mesh.keys = merged->vertices + merged->key_offset;
        out->mesh.key_size = sizeof(uint64_t);
        out->mesh.key_stride = stride;
    }
}

bool merge_parts(model* out, vertex_source** sources, const model_parts* parts, uint32_t flags, const double* origin,
                 meshlod_message* message) {
    memset(out, 0, sizeof(*out));
    bool positions_only = flags & MODEL_POSITIONS_ONLY;
    merger merged = {.parts = parts, .out = out, .flips_v = parts->top_left_uvs && !(flags & MODEL_FILE_UVS)};
    lay_out_vertex(&merged, positions_only);
    if (!allocate_mesh(&merged, sources != NULL, message))
        return false;
    if (origin)
        memcpy(out->origin, origin, sizeof(out->origin));
    else
        choose_origin(out->origin, parts);
    out->top_left_uvs = parts->top_left_uvs && !merged.flips_v;

    for (size_t p = 0; p < parts->placements.count; ++p)
        copy_part(&merged, get_placement(&merged, p), positions_only);
    if (merged.offsets[PART_NORMAL])
        fill_missing_normals(&merged);
    weld(&merged);
    if (out->material_count < 2) {
        free(merged.materials);
        merged.materials = NULL;
    }
    describe(out, &merged);
    if (sources)
        *sources = merged.sources;
    return true;
}
