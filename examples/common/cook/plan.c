#include <stdlib.h>

#include "../gltf/primitive.h"
#include "job.h"
#include "merging.h"

bool is_cookable(const json_t* root, const json_t* primitive) {
    return count_triangles(root, primitive) > 0;
}

static json_t* strip_geometry(const json_t* primitive) {
    static const char* const keys[] = {"attributes", "indices", "targets", "mode"};
    json_t* rest = json_deep_copy(primitive);
    for (size_t k = 0; k < sizeof(keys) / sizeof(keys[0]); ++k)
        json_object_del(rest, keys[k]);
    remove_extension(rest, "KHR_draco_mesh_compression");
    return rest;
}

// Primitives that differ in their triangles alone share an id, so that nothing holds the border between them. `ids`
// has the id of each kind so far.
static uint32_t find_material_id(cook_job* job, json_t* ids, const json_t* primitive) {
    json_t *rest = strip_geometry(primitive), *semantics = json_object();
    FOR_EACH_MEMBER (member, json_object_get(primitive, "attributes"))
        json_object_set_new(semantics, json_object_iter_key(member), json_null());
    json_t* kind = json_pack("[oo]", rest, semantics);
    char* text = json_dumps(kind, JSON_COMPACT | JSON_SORT_KEYS);
    if (!json_object_get(ids, text)) {
        set_integer(ids, text, json_array_size(job->primitives));
        json_array_append(job->primitives, rest);
    }
    uint32_t id = get_index(ids, text);
    free(text);
    json_decref(kind);
    return id;
}

static void add_mesh(cook_job* job, json_t* ids, const json_t* root, uint32_t mesh, const affine* transform) {
    const json_t* json = get_item(root, "meshes", mesh);
    for (uint32_t p = 0; p < get_length(json, "primitives"); ++p) {
        const json_t* primitive = get_item(json, "primitives", p);
        if (!is_cookable(root, primitive))
            continue;
        APPEND(job->inputs, job_input) = (job_input){mesh, p, find_material_id(job, ids, primitive), *transform};
        job->triangle_count += count_triangles(root, primitive);
        job->is_skinned |= json_object_get(json_object_get(primitive, "attributes"), "JOINTS_0") != NULL;
        job->is_morphed |= get_length(primitive, "targets") > 0;
    }
}

static void add_job(array* jobs, const json_t* root, uint32_t mesh, const merge_candidate* members, size_t count) {
    cook_job job = {.mesh = mesh, .parent = count ? members[0].anchor : NO_INDEX, .primitives = json_array()};
    json_t* ids = json_object();
    if (mesh != NO_INDEX)
        add_mesh(&job, ids, root, mesh, &affine_identity);
    for (size_t i = 0; i < count; ++i) {
        add_mesh(&job, ids, root, members[i].mesh, &members[i].transform);
        APPEND(job.nodes, uint32_t) = members[i].node;
    }
    json_decref(ids);
    if (job.inputs.count)
        APPEND(*jobs, cook_job) = job;
    else
        json_decref(job.primitives);
}

bool plan_jobs(array* jobs, const gltf* document, const cook_options* options, meshlod_message* message) {
    gltf_nodes nodes;
    merge_plan merges = {0};
    bool ok = read_nodes(&nodes, document, message);
    if (ok && !options->no_merge)
        merges = plan_merges(document, &nodes);
    free_nodes(&nodes);

    const merge_candidate* members = merges.members.items;
    size_t mesh_count = get_length(document->root, "meshes");
    bool* is_merged = must_allocate(mesh_count, sizeof(bool));
    for (size_t i = 0; i < merges.members.count; ++i)
        is_merged[members[i].mesh] = true;
    for (uint32_t mesh = 0; ok && mesh < mesh_count; ++mesh)
        if (!is_merged[mesh])
            add_job(jobs, document->root, mesh, NULL, 0);
    for (size_t set = 0, first = 0; set < merges.sizes.count; first += ((const size_t*)merges.sizes.items)[set++])
        add_job(jobs, document->root, NO_INDEX, members + first, ((const size_t*)merges.sizes.items)[set]);
    free(is_merged);
    free(merges.members.items);
    free(merges.sizes.items);
    return ok && (jobs->count || set_message(message, "the file has no triangle"));
}

void name_failure(meshlod_message* message, const cook_job* job, const gltf* document, const char* cause) {
    uint32_t mesh = ((const job_input*)job->inputs.items)[0].mesh;
    const char* name = get_text(get_item(document->root, "meshes", mesh), "name", "");
    set_message(message, "mesh %u%s%.60s%s%s: %s", mesh, *name ? " '" : "", name, *name ? "'" : "",
                job->nodes.count ? ", merged with others" : "", cause);
}

void free_jobs(array* jobs) {
    for (size_t j = 0; j < jobs->count; ++j) {
        cook_job* job = (cook_job*)jobs->items + j;
        free(job->nodes.items);
        free(job->inputs.items);
        json_decref(job->primitives);
    }
    free(jobs->items);
    *jobs = (array){0};
}
