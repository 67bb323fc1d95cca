// A job's key hashes the stored bytes of its geometry, so that a mesh which is in the cache is never decoded. It leaves
// out names, materials and every index, which change when the scene around the mesh does.
#include <meshoptimizer.h>

#include "../gltf/accessor.h"
#include "job.h"

enum {
    ENTRY_VERSION = 1 // raise it with any change to what a job's entry holds
};

static void add_number(digest* key, uint64_t number) {
    add_to_digest(key, &number, sizeof(number));
}

static void add_text(digest* key, const char* text) {
    add_to_digest(key, text, strlen(text));
}

static void add_items(digest* key, const gltf* document, const json_t* place, size_t count, size_t item_size) {
    byte_span bytes = get_item_bytes(document, place, count, item_size);
    add_to_digest(key, bytes.data, bytes.size);
    add_number(key, get_size(get_item(document->root, "bufferViews", get_index(place, "bufferView")), "byteStride", 0));
}

static void add_accessor(digest* key, const gltf* document, uint32_t index) {
    const json_t *accessor = get_item(document->root, "accessors", index),
                 *sparse = json_object_get(accessor, "sparse");
    const json_t* places = json_object_get(sparse, "indices");
    uint64_t facts[] = {get_size(accessor, "componentType", 0), count_components(accessor),
                        get_size(accessor, "count", 0), json_is_true(json_object_get(accessor, "normalized")),
                        get_size(places, "componentType", 0)};
    add_to_digest(key, facts, sizeof(facts));
    add_items(key, document, accessor, get_size(accessor, "count", 0), get_item_size(accessor));
    if (sparse) {
        size_t count = get_size(sparse, "count", 0);
        add_items(key, document, places, count, get_component_size(get_size(places, "componentType", 0)));
        add_items(key, document, json_object_get(sparse, "values"), count, get_item_size(accessor));
    }
}

static void add_attributes(digest* key, const gltf* document, const json_t* attributes, const json_t* draco_ids) {
    add_number(key, json_object_size(attributes));
    FOR_EACH_MEMBER (member, attributes) {
        add_text(key, json_object_iter_key(member));
        add_number(key, get_index(draco_ids, json_object_iter_key(member)));
        add_accessor(key, document, as_index(json_object_iter_value(member)));
    }
}

static void add_input(digest* key, const gltf* document, const job_input* input) {
    const json_t* primitive = get_item(get_item(document->root, "meshes", input->mesh), "primitives", input->primitive);
    const json_t* draco = get_extension(primitive, "KHR_draco_mesh_compression");
    byte_span compressed = get_view(document, get_index(draco, "bufferView"));
    add_to_digest(key, compressed.data, compressed.size);
    add_to_digest(key, &input->transform, sizeof(input->transform));
    add_number(key, input->material);
    add_number(key, get_size(primitive, "mode", 4));
    add_accessor(key, document, get_index(primitive, "indices"));
    add_attributes(key, document, json_object_get(primitive, "attributes"), json_object_get(draco, "attributes"));
    add_number(key, get_length(primitive, "targets"));
    for (size_t t = 0; t < get_length(primitive, "targets"); ++t)
        add_attributes(key, document, get_item(primitive, "targets", t), NULL);
}

void make_key(cook_job* job, const gltf* document, const cook_options* options) {
    uint64_t facts[] = {ENTRY_VERSION,        MESHLOD_VERSION,           MESHOPTIMIZER_VERSION,
                        options->lock_border, options->coarse_triangles, job->mesh == NO_INDEX};
    job->key = (digest){0, 0};
    add_to_digest(&job->key, facts, sizeof(facts));
    add_to_digest(&job->key, &options->build, sizeof(options->build));
    meshlod_save_options save;
    memcpy(&save, &options->save, sizeof(save));
    add_to_digest(&job->key, save.user_data, save.user_size);
    save.user_data = NULL;
    add_to_digest(&job->key, &save, sizeof(save));
    add_to_digest(&job->key, options->weights, sizeof(options->weights));
    add_to_digest(&job->key, options->bits, sizeof(options->bits));
    for (size_t i = 0; i < job->inputs.count; ++i)
        add_input(&job->key, document, (const job_input*)job->inputs.items + i);
}
