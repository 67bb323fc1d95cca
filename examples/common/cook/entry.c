// A built mesh as a small glTF file of its own: its coarse primitives, and its hierarchy.
#include <stdlib.h>

#include "../gltf/add_mesh.h"
#include "../gltf/write.h"
#include "job_mesh.h"

// The coarse mesh has a sixteenth of the triangles, within these, unless the root has more.
enum {
    COARSE_SHARE = 16,
    MIN_COARSE_TRIANGLES = 256,
    MAX_COARSE_TRIANGLES = 4096
};

typedef struct coarse_mesh {
    uint32_t *indices, *materials;
    size_t triangle_count;
} coarse_mesh;

static size_t get_coarse_budget(const meshlod_hierarchy* hierarchy, size_t triangles, const cook_options* options) {
    size_t share = triangles / COARSE_SHARE;
    size_t budget = share < MIN_COARSE_TRIANGLES   ? MIN_COARSE_TRIANGLES
                    : share > MAX_COARSE_TRIANGLES ? MAX_COARSE_TRIANGLES
                                                   : share;
    size_t root = hierarchy->level_count ? hierarchy->levels[hierarchy->level_count - 1].triangle_count : 0;
    budget = options->coarse_triangles ? options->coarse_triangles : budget;
    return budget > root ? budget : root;
}

// A primitive cannot be empty, so a material that the cut has lost gets one triangle of the source.
static void restore_materials(coarse_mesh* coarse, const model* source) {
    bool* present = must_allocate(source->material_count, sizeof(bool));
    for (size_t t = 0; t < coarse->triangle_count; ++t)
        present[coarse->materials[t]] = true;
    for (size_t t = 0; t < source->mesh.triangle_count; ++t) {
        uint32_t id = source->mesh.materials ? source->mesh.materials[t] : 0;
        if (present[id])
            continue;
        present[id] = true;
        memcpy(coarse->indices + 3 * coarse->triangle_count, (const uint32_t*)source->mesh.indices + 3 * t,
               3 * sizeof(uint32_t));
        coarse->materials[coarse->triangle_count++] = id;
    }
    free(present);
}

static meshlod_result cut_coarse(coarse_mesh* out, const meshlod_hierarchy* hierarchy, const model* source,
                                 const cook_options* options, meshlod_message* message) {
    uint32_t* meshlets = must_allocate(hierarchy->meshlet_count, sizeof(uint32_t));
    meshlod_cut cut = {0};
    meshlod_result result =
        meshlod_cut_by_triangles(&cut, meshlets, hierarchy->meshlet_count, hierarchy,
                                 get_coarse_budget(hierarchy, source->mesh.triangle_count, options), message);
    size_t capacity = (size_t)cut.triangle_count + source->material_count;
    *out = (coarse_mesh){must_allocate(capacity, 3 * sizeof(uint32_t)), must_allocate(capacity, sizeof(uint32_t)),
                         cut.triangle_count};
    if (result == MESHLOD_OK)
        result = meshlod_write_indices(out->indices, out->materials, capacity, hierarchy, meshlets, cut.meshlet_count,
                                       message);
    if (result == MESHLOD_OK)
        restore_materials(out, source);
    free(meshlets);
    return result;
}

// Adds the streams of `from` that `owner` lacks to its attributes and targets, for these vertices of the model.
static void add_streams(gltf* entry, json_t* owner, const job_mesh* mesh, const gltf_primitive* from,
                        const uint32_t* vertices, size_t count) {
    for (size_t s = 0; s < from->streams.count; ++s) {
        const vertex_stream* stream = (const vertex_stream*)from->streams.items + s;
        while (stream->target != NO_INDEX && get_length(owner, "targets") <= stream->target)
            add_item(owner, "targets", json_object());
        json_t* semantics =
            stream->target == NO_INDEX ? need_object(owner, "attributes") : get_item(owner, "targets", stream->target);
        if (json_object_get(semantics, stream->name))
            continue;
        accessor_values values = gather_stream(mesh, stream, vertices, count);
        uint32_t type = find_weights(from, stream) ? GLTF_UNSIGNED_SHORT : GLTF_FLOAT;
        set_integer(semantics, stream->name,
                    add_floats_accessor(entry, &values, type, strcmp(stream->name, "POSITION") == 0));
        free(values.values);
    }
}

static void add_coarse_streams(gltf* entry, const added_primitive* primitive, const job_mesh* mesh, const cook_job* job,
                               const meshlod_vertices* vertices) {
    for (uint32_t* v = primitive->vertices; v != primitive->vertices + primitive->vertex_count; ++v)
        *v = *v < vertices->source_count ? *v : vertices->sources[*v - vertices->source_count];
    for (size_t i = 0; i < job->inputs.count; ++i)
        if (((const job_input*)job->inputs.items)[i].material == primitive->material)
            add_streams(entry, primitive->json, mesh, mesh->primitives + i, primitive->vertices,
                        primitive->vertex_count);
}

static void add_coarse_primitives(gltf* entry, json_t* json, const coarse_mesh* coarse, const job_mesh* mesh,
                                  const cook_job* job, const meshlod_vertices* vertices) {
    meshlod_attribute attributes[MESHLOD_MAX_ATTRIBUTES];
    meshlod_mesh triangles =
        describe_triangles(attributes, vertices, coarse->indices, coarse->materials, coarse->triangle_count);
    array primitives = add_primitives(entry, &triangles, &mesh->model);
    for (size_t p = 0; p < primitives.count; ++p) {
        const added_primitive* primitive = (const added_primitive*)primitives.items + p;
        if (mesh->has_streams)
            add_coarse_streams(entry, primitive, mesh, job, vertices);
        add_item(json, "primitives", json_incref(primitive->json));
    }
    free_added_primitives(&primitives);
}

static bool needs_source_streams(const job_mesh* mesh) {
    return mesh->has_streams && !mesh->skin_sets;
}

static json_t* make_extension(gltf* entry, const meshlod_bytes* file, const job_mesh* mesh) {
    json_t* extension = json_object();
    set_integer(extension, "bufferView", add_view(entry, (byte_span){file->data, file->size}, NULL));
    if (mesh->skin_sets)
        set_integer(extension, "skinSets", mesh->skin_sets);
    for (size_t p = 0; needs_source_streams(mesh) && p < mesh->primitive_count; ++p)
        add_streams(entry, extension, mesh, mesh->primitives + p, NULL, mesh->model.mesh.vertex_count);
    return extension;
}

static meshlod_result save(meshlod_bytes* file, const meshlod_hierarchy* hierarchy, const job_mesh* mesh,
                           const cook_options* options, const meshlod_host* host, meshlod_message* message) {
    meshlod_save_options encoding = options->save;
    encoding.keep_sources |= needs_source_streams(mesh);
    for (uint32_t a = 0; a < hierarchy->vertices.attribute_count; ++a)
        encoding.attribute_bits[a] = (uint8_t)options->bits[hierarchy->vertices.slots[a].kind];
    return meshlod_save(file, hierarchy, &encoding, host, message);
}

meshlod_result make_entry(byte_span* out, const job_mesh* mesh, const cook_job* job, const meshlod_hierarchy* hierarchy,
                          const cook_options* options, const meshlod_host* host, meshlod_message* message) {
    meshlod_bytes file = {0};
    coarse_mesh coarse = {0};
    meshlod_result result = save(&file, hierarchy, mesh, options, host, message);
    if (result == MESHLOD_OK)
        result = cut_coarse(&coarse, hierarchy, &mesh->model, options, message);
    if (result == MESHLOD_OK) {
        gltf entry;
        make_gltf(&entry, NULL);
        json_t* json = json_object();
        add_item(entry.root, "meshes", json);
        add_coarse_primitives(&entry, json, &coarse, mesh, job, &hierarchy->vertices);
        json_object_set_new(need_object(json, "extensions"), COOKED_EXTENSION, make_extension(&entry, &file, mesh));
        add_item(entry.root, "nodes", make_node_at(mesh->model.origin));
        result = encode_glb(out, &entry, message) ? MESHLOD_OK : MESHLOD_ERROR_LIMIT;
        close_gltf(&entry);
    }
    free(coarse.indices);
    free(coarse.materials);
    meshlod_release_bytes(&file);
    return result;
}
