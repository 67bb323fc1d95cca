#include "add_mesh.h"

#include <math.h>
#include <stdlib.h>

#include "../affine.h"
#include "accessor.h"
#include "images.h"

meshlod_mesh describe_triangles(meshlod_attribute* attributes, const meshlod_vertices* vertices,
                                const uint32_t* indices, const uint32_t* materials, size_t triangle_count) {
    for (uint32_t a = 0; a < vertices->attribute_count; ++a)
        attributes[a] = (meshlod_attribute){.data = vertices->attributes + vertices->slots[a].offset,
                                            .stride = vertices->attribute_floats * sizeof(float),
                                            .kind = vertices->slots[a].kind};
    return (meshlod_mesh){.positions = vertices->positions,
                          .position_stride = 3 * sizeof(float),
                          .vertex_count = vertices->count,
                          .indices = indices,
                          .triangle_count = triangle_count,
                          .materials = materials,
                          .attributes = attributes,
                          .attribute_count = vertices->attribute_count};
}

static accessor_values gather(const void* data, size_t stride, size_t components, const added_primitive* primitive) {
    float* values = must_allocate(primitive->vertex_count, components * sizeof(float));
    for (size_t v = 0; v < primitive->vertex_count; ++v)
        memcpy(values + v * components, (const char*)data + primitive->vertices[v] * stride,
               components * sizeof(float));
    return (accessor_values){values, primitive->vertex_count, components};
}

// glTF wants a unit vector even where a face has no area to take one from, and a tangent at a right angle to `normal`.
static void make_unit(float* direction, const float* normal) {
    affine_turn_direction(direction, &affine_identity, direction);
    if (direction[0] != 0 || direction[1] != 0 || direction[2] != 0)
        return;
    int axis = normal && fabsf(normal[0]) > fabsf(normal[1]);
    for (int k = 0; k < 3; ++k)
        direction[k] = (float)(k == axis) - (normal ? normal[axis] * normal[k] : 0);
    affine_turn_direction(direction, &affine_identity, direction);
}

static void make_valid(const accessor_values* read, uint32_t kind, const float* normals, bool flips_v) {
    for (size_t v = 0; v < read->count; ++v) {
        float* item = (float*)read->values + v * read->components;
        if (kind == MESHLOD_ATTRIBUTE_NORMAL || kind == MESHLOD_ATTRIBUTE_TANGENT)
            make_unit(item, normals ? normals + 3 * v : NULL);
        if (kind == MESHLOD_ATTRIBUTE_TANGENT)
            item[3] = item[3] < 0 ? -1.0f : 1.0f;
        if (kind == MESHLOD_ATTRIBUTE_UV && flips_v)
            item[1] = 1 - item[1];
        for (size_t k = 0; kind == MESHLOD_ATTRIBUTE_COLOR && k < read->components; ++k)
            item[k] = fminf(fmaxf(item[k], 0), 1);
    }
}

static void add_attributes(gltf* document, const added_primitive* primitive, const meshlod_mesh* mesh,
                           const model* source) {
    static const struct {
        const char* name;
        size_t components;
    } kinds[] = {{"_OTHER_", 1}, {"NORMAL", 3}, {"TANGENT", 4}, {"TEXCOORD_", 2}, {"COLOR_", 4}};
    json_t* attributes = need_object(primitive->json, "attributes");
    accessor_values positions = gather(mesh->positions, mesh->position_stride, 3, primitive);
    set_integer(attributes, "POSITION", add_floats_accessor(document, &positions, GLTF_FLOAT, true));
    free(positions.values);

    uint32_t given =
        primitive->material < source->material_count ? source->materials[primitive->material].attributes : 0;
    uint32_t sets[MESHLOD_ATTRIBUTE_COLOR + 1] = {0};
    float* normals = NULL;
    for (size_t a = 0; a < mesh->attribute_count; ++a) {
        uint32_t kind = mesh->attributes[a].kind;
        if (!(given >> a & 1))
            continue;
        accessor_values read =
            gather(mesh->attributes[a].data, mesh->attributes[a].stride, kinds[kind].components, primitive);
        make_valid(&read, kind, normals, !source->top_left_uvs);
        char name[32];
        snprintf(name, sizeof(name), kind >= MESHLOD_ATTRIBUTE_UV ? "%s%u" : "%s", kinds[kind].name, sets[kind]++);
        set_integer(attributes, name, add_floats_accessor(document, &read, GLTF_FLOAT, false));
        if (kind == MESHLOD_ATTRIBUTE_NORMAL && !normals)
            normals = read.values;
        else
            free(read.values);
    }
    free(normals);
}

// `remap` is NO_INDEX for every vertex, and is left so. `indices` are overwritten with the primitive's own.
static void renumber(added_primitive* primitive, uint32_t* indices, size_t count, uint32_t* remap) {
    primitive->vertices = must_allocate(count, sizeof(uint32_t));
    for (size_t i = 0; i < count; ++i) {
        if (remap[indices[i]] == NO_INDEX) {
            remap[indices[i]] = (uint32_t)primitive->vertex_count;
            primitive->vertices[primitive->vertex_count++] = indices[i];
        }
        indices[i] = remap[indices[i]];
    }
    for (size_t v = 0; v < primitive->vertex_count; ++v)
        remap[primitive->vertices[v]] = NO_INDEX;
}

array add_primitives(gltf* document, const meshlod_mesh* mesh, const model* source) {
    size_t id_count = source->material_count ? source->material_count : 1;
    size_t* ends = must_allocate(id_count + 1, sizeof(size_t)); // of each id's triangles, once they are sorted
    for (size_t t = 0; t < mesh->triangle_count; ++t)
        ++ends[1 + (mesh->materials ? mesh->materials[t] : 0)];
    for (size_t id = 1; id < id_count; ++id)
        ends[id] += ends[id - 1];
    uint32_t *sorted = must_allocate(mesh->triangle_count, 3 * sizeof(uint32_t)),
             *remap = make_indices(mesh->vertex_count);
    for (size_t t = 0; t < mesh->triangle_count; ++t)
        memcpy(sorted + 3 * ends[mesh->materials ? mesh->materials[t] : 0]++, (const uint32_t*)mesh->indices + 3 * t,
               3 * sizeof(uint32_t));

    array primitives = {0};
    for (size_t id = 0, first = 0; id < id_count; first = ends[id++]) {
        if (ends[id] == first)
            continue;
        added_primitive primitive = {.material = (uint32_t)id, .json = json_object()};
        size_t count = 3 * (ends[id] - first);
        renumber(&primitive, sorted + 3 * first, count, remap);
        add_attributes(document, &primitive, mesh, source);
        set_integer(primitive.json, "indices",
                    add_index_accessor(document, sorted + 3 * first, count, primitive.vertex_count));
        APPEND(primitives, added_primitive) = primitive;
    }
    free(ends);
    free(sorted);
    free(remap);
    return primitives;
}

void free_added_primitives(array* primitives) {
    for (size_t p = 0; p < primitives->count; ++p) {
        added_primitive* primitive = (added_primitive*)primitives->items + p;
        json_decref(primitive->json);
        free(primitive->vertices);
    }
    free(primitives->items);
    *primitives = (array){0};
}

json_t* make_node_at(const double origin[3]) {
    return is_recentred(origin) ? json_pack("{s[fff]}", "translation", origin[0], origin[1], origin[2]) : json_object();
}

void make_model_gltf(gltf* out, const meshlod_mesh* mesh, const model* source, const char* name) {
    make_gltf(out, NULL);
    out->folder = source->document->folder ? format_text("%s", source->document->folder) : NULL;
    if (source->material_count)
        copy_materials(out, source->document);
    json_t* entry = json_pack("{so}", "name", make_text(name, strlen(name)));
    array primitives = add_primitives(out, mesh, source);
    for (size_t p = 0; p < primitives.count; ++p) {
        const added_primitive* primitive = (const added_primitive*)primitives.items + p;
        if (source->material_count && source->materials[primitive->material].file_index != NO_INDEX)
            set_integer(primitive->json, "material", source->materials[primitive->material].file_index);
        add_item(entry, "primitives", json_incref(primitive->json));
    }
    free_added_primitives(&primitives);

    json_t* node = make_node_at(source->origin);
    json_object_set(node, "name", json_object_get(entry, "name"));
    set_integer(node, "mesh", 0);
    add_item(out->root, "meshes", entry);
    add_item(out->root, "nodes", node);
    add_item(out->root, "scenes", json_pack("{s[i]}", "nodes", 0));
    set_integer(out->root, "scene", 0);
}
