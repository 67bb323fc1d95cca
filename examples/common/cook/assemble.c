#include "assemble.h"

#include <stdlib.h>

#include "../gltf/nodes.h"
#include "slots.h"

// Returns the primitives that the jobs were made from. Their meshes keep only points and lines.
static json_t* take_primitives(json_t* root) {
    json_t* taken = json_array();
    for (size_t m = 0; m < get_length(root, "meshes"); ++m) {
        json_t *mesh = get_item(root, "meshes", m), *left = json_array();
        for (size_t p = 0; p < get_length(mesh, "primitives"); ++p)
            json_array_append(is_cookable(root, get_item(mesh, "primitives", p)) ? taken : left,
                              get_item(mesh, "primitives", p));
        json_object_set_new(mesh, "primitives", left);
    }
    return taken;
}

static void copy_view(json_t* owner, gltf_slots* slots, const gltf* entry) {
    uint32_t index = get_index(owner, "bufferView");
    json_t* view = json_incref(get_item(entry->root, "bufferViews", index));
    set_integer(owner, "bufferView", put_view(slots, get_view(entry, index), view));
}

// In an entry, each accessor has one user and a view of its own.
static json_t* copy_accessor(const json_t* index, gltf_slots* slots, const gltf* entry) {
    json_t* accessor = json_deep_copy(get_item(entry->root, "accessors", as_index(index)));
    copy_view(accessor, slots, entry);
    return json_integer(put_accessor(slots, accessor));
}

// For a primitive, or the extension.
static void copy_accessors(json_t* owner, gltf_slots* slots, const gltf* entry) {
    for (size_t t = 0; t <= get_length(owner, "targets"); ++t) {
        json_t* semantics = t ? get_item(owner, "targets", t - 1) : json_object_get(owner, "attributes");
        FOR_EACH_MEMBER (member, semantics)
            json_object_iter_set_new(semantics, member, copy_accessor(json_object_iter_value(member), slots, entry));
    }
    if (json_object_get(owner, "indices"))
        json_object_set_new(owner, "indices", copy_accessor(json_object_get(owner, "indices"), slots, entry));
}

// Returns the entry's JSON, whose mesh now refers to the document's accessors and views; or NULL.
static json_t* copy_entry(gltf_slots* slots, const cook_job* job, cook_report* report, meshlod_message* message) {
    gltf entry;
    make_gltf(&entry, NULL);
    json_t* root = parse_gltf(&entry, job->entry.bytes, message) ? json_incref(entry.root) : NULL;
    json_t *mesh = get_item(root, "meshes", 0), *extension = get_extension(mesh, COOKED_EXTENSION);
    for (size_t p = 0; p < get_length(mesh, "primitives"); ++p)
        copy_accessors(get_item(mesh, "primitives", p), slots, &entry);
    if (root) {
        report->bytes += get_view(&entry, get_index(extension, "bufferView")).size;
        copy_accessors(extension, slots, &entry);
        copy_view(extension, slots, &entry);
    }
    close_gltf(&entry);
    return root;
}

// The cooked primitives come first, so that a material id is the index of one.
static void fill_mesh(json_t* mesh, const cook_job* job, const json_t* entry) {
    const json_t* cooked = get_item(entry, "meshes", 0);
    json_t* primitives = json_deep_copy(json_object_get(cooked, "primitives"));
    for (size_t p = 0; p < json_array_size(primitives); ++p)
        json_object_update(json_array_get(primitives, p), json_array_get(job->primitives, p));
    json_array_extend(primitives, json_object_get(mesh, "primitives"));
    json_object_set_new(mesh, "primitives", primitives);
    json_object_set_new(need_object(mesh, "extensions"), COOKED_EXTENSION,
                        json_deep_copy(get_extension(cooked, COOKED_EXTENSION)));
}

// The nodes that it stands for stay, without their meshes.
static void add_merged_mesh(json_t* root, const cook_job* job, const json_t* entry, bool* is_removed) {
    json_t* mesh = json_pack("{ss}", "name", "merged");
    fill_mesh(mesh, job, entry);
    for (size_t i = 0; i < job->nodes.count; ++i) {
        uint32_t index = ((const uint32_t*)job->nodes.items)[i];
        is_removed[get_index(get_item(root, "nodes", index), "mesh")] = true;
        json_object_del(get_item(root, "nodes", index), "mesh");
        add_item(get_extension(mesh, COOKED_EXTENSION), "nodes", json_integer(index));
    }
    json_t* node = json_deep_copy(get_item(entry, "nodes", 0));
    json_object_set_new(node, "name", json_string("merged"));
    set_integer(node, "mesh", add_item(root, "meshes", mesh));
    json_t* index = json_integer(add_item(root, "nodes", node));
    if (job->parent != NO_INDEX)
        add_item(get_item(root, "nodes", job->parent), "children", json_incref(index));
    else if (get_length(root, "scenes"))
        add_item(get_item(root, "scenes", 0), "nodes", json_incref(index));
    json_decref(index);
}

static void remove_meshes(json_t* root, const bool* is_removed) {
    uint32_t* numbers = make_indices(get_length(root, "meshes"));
    json_t* left = json_array();
    for (size_t m = 0; m < get_length(root, "meshes"); ++m)
        if (!is_removed[m]) {
            numbers[m] = (uint32_t)json_array_size(left);
            json_array_append(left, get_item(root, "meshes", m));
        }
    json_object_set_new(root, "meshes", left);
    for (size_t n = 0; n < get_length(root, "nodes"); ++n) {
        json_t* node = get_item(root, "nodes", n);
        if (json_object_get(node, "mesh"))
            set_integer(node, "mesh", numbers[get_index(node, "mesh")]);
    }
    free(numbers);
}

static bool count_instances(cook_report* report, const gltf* document, meshlod_message* message) {
    gltf_nodes nodes;
    array instances = {0};
    bool ok = read_nodes(&nodes, document, message);
    for (size_t n = 0; ok && n < nodes.scene_count; ++n) {
        const json_t* node = get_item(document->root, "nodes", nodes.parents_first[n]);
        const json_t* mesh = get_item(document->root, "meshes", get_index(node, "mesh"));
        instances.count = 0;
        if (get_extension(mesh, COOKED_EXTENSION) && !nodes.hidden[nodes.parents_first[n]])
            ok = read_instances(&instances, document, node, &affine_identity, message);
        report->instances += instances.count;
    }
    free(instances.items);
    free_nodes(&nodes);
    return ok;
}

bool assemble(gltf* document, const array* jobs, cook_report* report, meshlod_message* message) {
    json_t *root = document->root, *taken = take_primitives(root), *entries = json_array();
    gltf_slots slots = free_slots(document, taken);
    bool* is_removed = must_allocate(get_length(root, "meshes") + jobs->count, sizeof(bool));
    bool ok = true;
    for (size_t j = 0; ok && j < jobs->count; ++j) {
        const cook_job* job = (const cook_job*)jobs->items + j;
        json_t* entry = job->original == j ? copy_entry(&slots, job, report, message)
                                           : json_incref(json_array_get(entries, job->original));
        ok = json_array_append_new(entries, entry) == 0;
        if (ok && job->mesh != NO_INDEX)
            fill_mesh(get_item(root, "meshes", job->mesh), job, entry);
        else if (ok)
            add_merged_mesh(root, job, entry, is_removed);
    }
    close_slots(&slots);
    remove_meshes(root, is_removed);
    free(is_removed);
    json_decref(entries);
    json_decref(taken);
    return ok && count_instances(report, document, message);
}
