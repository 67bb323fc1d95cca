#include "nodes.h"

#include <stdlib.h>

#include "accessor.h"

// Translation, rotation and scale, end to end.
typedef struct transform_parts {
    double numbers[10];
} transform_parts;

static const transform_parts no_transform = {{0, 0, 0, 0, 0, 0, 1, 1, 1, 1}};

static const struct {
    const char *in_node, *in_instances;
    size_t first, count;
} fields[3] = {{"translation", "TRANSLATION", 0, 3}, {"rotation", "ROTATION", 3, 4}, {"scale", "SCALE", 7, 3}};

static affine compose(const transform_parts* parts) {
    return affine_from_parts(parts->numbers, parts->numbers + 3, parts->numbers + 7);
}

affine get_local_transform(const json_t* node) {
    double columns[16] = {0};
    if (json_object_get(node, "matrix")) {
        get_numbers(columns, 16, node, "matrix");
        return affine_from_columns(columns);
    }
    transform_parts parts = no_transform;
    for (int f = 0; f < 3; ++f)
        get_numbers(parts.numbers + fields[f].first, fields[f].count, node, fields[f].in_node);
    return compose(&parts);
}

// Without recursion, since a chain of nodes can be as long as the file.
typedef struct walker {
    const json_t* root;
    gltf_nodes* nodes;
    uint32_t* next_children; // for each node
    bool* visited;
    size_t entered, left;
} walker;

static void enter(walker* walk, uint32_t index) {
    gltf_nodes* nodes = walk->nodes;
    const json_t* node = get_item(walk->root, "nodes", index);
    uint32_t parent = nodes->parents[index];
    affine local = get_local_transform(node);
    nodes->world[index] = parent == NO_INDEX ? local : affine_multiply(nodes->world + parent, &local);
    nodes->hidden[index] = json_is_false(json_object_get(get_extension(node, "KHR_node_visibility"), "visible")) ||
                           (parent != NO_INDEX && nodes->hidden[parent]);
    nodes->parents_first[walk->entered++] = index;
    walk->visited[index] = true;
}

static void walk_tree(walker* walk, uint32_t top) {
    if (walk->visited[top])
        return;
    enter(walk, top);
    for (uint32_t index = top, above = walk->nodes->parents[top]; index != above;) {
        const json_t* node = get_item(walk->root, "nodes", index);
        uint32_t child = as_index(get_item(node, "children", walk->next_children[index]++));
        if (child == NO_INDEX) {
            walk->nodes->children_first[walk->left++] = index;
            index = walk->nodes->parents[index];
        } else if (!walk->visited[child]) {
            enter(walk, index = child);
        }
    }
}

static void restart(walker* walk, size_t count) {
    memset(walk->next_children, 0, count * sizeof(uint32_t));
    memset(walk->visited, 0, count * sizeof(bool));
    walk->entered = walk->left = 0;
}

static bool find_parents(uint32_t* parents, const json_t* root, meshlod_message* message) {
    for (uint32_t n = 0; n < get_length(root, "nodes"); ++n) {
        const json_t* node = get_item(root, "nodes", n);
        for (size_t c = 0; c < get_length(node, "children"); ++c) {
            uint32_t child = as_index(get_item(node, "children", c));
            if (parents[child] != NO_INDEX && parents[child] != n)
                return set_message(message, "nodes[%u] has two parents", child);
            parents[child] = n;
        }
    }
    return true;
}

// Every tree is walked first, since a joint may lie outside the scene.
bool read_nodes(gltf_nodes* out, const gltf* document, meshlod_message* message) {
    const json_t* root = document->root;
    size_t count = get_length(root, "nodes");
    *out = (gltf_nodes){.parents = make_indices(count),
                        .world = must_allocate(count, sizeof(affine)),
                        .hidden = must_allocate(count, sizeof(bool)),
                        .parents_first = make_indices(count),
                        .children_first = make_indices(count)};
    walker walk = {root, out, must_allocate(count, sizeof(uint32_t)), must_allocate(count, sizeof(bool)), 0, 0};
    bool ok = find_parents(out->parents, root, message);
    for (uint32_t n = 0; ok && n < count; ++n)
        if (out->parents[n] == NO_INDEX)
            walk_tree(&walk, n);
    ok = ok && (walk.entered == count || set_message(message, "a node is its own ancestor"));

    const json_t* scene = get_item(root, "scenes", get_size(root, "scene", 0));
    if (ok && scene)
        restart(&walk, count);
    for (size_t n = 0; ok && n < get_length(scene, "nodes"); ++n)
        walk_tree(&walk, as_index(get_item(scene, "nodes", n)));
    out->scene_count = ok ? walk.entered : 0;
    free(walk.next_children);
    free(walk.visited);
    return ok;
}

void free_nodes(gltf_nodes* nodes) {
    free(nodes->parents);
    free(nodes->world);
    free(nodes->hidden);
    free(nodes->parents_first);
    free(nodes->children_first);
    memset(nodes, 0, sizeof(*nodes));
}

bool read_instances(array* out, const gltf* document, const json_t* node, const affine* world,
                    meshlod_message* message) {
    const json_t* attributes = json_object_get(get_extension(node, "EXT_mesh_gpu_instancing"), "attributes");
    accessor_values read[3] = {{0}};
    size_t count = SIZE_MAX;
    bool ok = true;
    for (int f = 0; ok && f < 3; ++f) {
        uint32_t index = get_index(attributes, fields[f].in_instances);
        if (index == NO_INDEX)
            continue;
        ok = read_floats(read + f, document, index, 0, message);
        if (ok && (read[f].components != fields[f].count || (count != SIZE_MAX && read[f].count != count)))
            ok = set_message(message, "accessors[%u] has the wrong type or count for its instances", index);
        count = read[f].count;
    }
    for (size_t i = 0; ok && i < (count == SIZE_MAX ? 1 : count); ++i) {
        transform_parts parts = no_transform;
        for (int f = 0; f < 3; ++f)
            for (size_t k = 0; read[f].values && k < fields[f].count; ++k)
                parts.numbers[fields[f].first + k] = ((const float*)read[f].values)[i * fields[f].count + k];
        affine local = compose(&parts);
        APPEND(*out, affine) = count == SIZE_MAX ? *world : affine_multiply(world, &local);
    }
    for (int f = 0; f < 3; ++f)
        free(read[f].values);
    return ok;
}

bool read_skin(array* out, const gltf* document, const gltf_nodes* nodes, uint32_t skin, meshlod_message* message) {
    const json_t* json = get_item(document->root, "skins", skin);
    uint32_t index = get_index(json, "inverseBindMatrices");
    size_t count = get_length(json, "joints");
    accessor_values binds = {NULL, count, 16};
    bool ok = index == NO_INDEX || read_floats(&binds, document, index, 0, message);
    if (ok && (binds.components != 16 || binds.count < count))
        ok = set_message(message, "skins[%u] lacks an inverse bind matrix for each joint", skin);
    for (size_t j = 0; ok && j < count; ++j) {
        double columns[16];
        for (size_t k = 0; k < 16; ++k)
            columns[k] = binds.values ? ((const float*)binds.values)[16 * j + k] : (float)(k % 5 == 0);
        affine bind = affine_from_columns(columns);
        APPEND(*out, affine) = affine_multiply(nodes->world + as_index(get_item(json, "joints", j)), &bind);
    }
    free(binds.values);
    return ok;
}
