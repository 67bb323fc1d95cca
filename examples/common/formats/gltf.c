// glTF 2.0: the default scene as a renderer shows it at rest, with morph weights and skins applied.
#include <stdlib.h>

#include "../gltf/nodes.h"
#include "../gltf/pose.h"
#include "formats.h"

typedef struct scene_reader {
    model_parts* out;
    const gltf* document;
    const gltf_nodes* nodes;
    uint32_t flags;
    uint32_t* first_parts; // for each mesh: where the parts are that its nodes share, or NO_INDEX
    meshlod_message* message;
} scene_reader;

// Adds a part for each primitive of the node's mesh. `skin` is the transform of each joint, or empty.
static bool read_parts(scene_reader* reader, const json_t* node, const array* skin, const affine* unskinned) {
    uint32_t index = get_index(node, "mesh");
    const json_t* mesh = get_item(reader->document->root, "meshes", index);
    const json_t* weights = json_object_get(json_object_get(node, "weights") ? node : mesh, "weights");
    bool ok = true;
    for (size_t p = 0; ok && p < get_length(mesh, "primitives"); ++p) {
        gltf_primitive primitive;
        ok = read_primitive(&primitive, reader->document, index, p, 0, reader->message);
        if (ok && !(reader->flags & MODEL_BIND_POSE))
            apply_morph_weights(&primitive, weights);
        if (ok && skin->count && !apply_skin(&primitive, skin->items, skin->count, unskinned))
            ok = set_message(reader->message, "mesh %u names a joint that its skin lacks", index);
        add_part(reader->out, &primitive.part);
        primitive.part = (mesh_part){0};
        free_primitive(&primitive);
    }
    return ok;
}

// A mesh is read once, unless a node poses it in its own way. A skin leaves it in world space.
static bool read_node(scene_reader* reader, uint32_t index) {
    const json_t* node = get_item(reader->document->root, "nodes", index);
    uint32_t mesh = get_index(node, "mesh"), skin_index = get_index(node, "skin");
    if (mesh == NO_INDEX || reader->nodes->hidden[index])
        return true;
    array skin = {0}, instances = {0};
    bool ok = skin_index == NO_INDEX || reader->flags & MODEL_BIND_POSE ||
              read_skin(&skin, reader->document, reader->nodes, skin_index, reader->message);
    bool is_shared = !skin.count && !json_object_get(node, "weights");
    size_t first = reader->out->parts.count;
    if (is_shared && reader->first_parts[mesh] != NO_INDEX)
        first = reader->first_parts[mesh];
    else
        ok = ok && read_parts(reader, node, &skin, reader->nodes->world + index);
    if (is_shared)
        reader->first_parts[mesh] = (uint32_t)first;

    ok = ok && read_instances(&instances, reader->document, node,
                              skin.count ? &affine_identity : reader->nodes->world + index, reader->message);
    size_t count = get_length(get_item(reader->document->root, "meshes", mesh), "primitives");
    if (ok && reader->out->placements.count + (uint64_t)instances.count * count > MESHLOD_MAX_TRIANGLES)
        ok = set_message(reader->message, "its instances are past the limit of %u triangles", MESHLOD_MAX_TRIANGLES);
    for (size_t i = 0; ok && i < instances.count; ++i)
        for (size_t p = 0; p < count; ++p)
            place_part(reader->out, first + p, (const affine*)instances.items + i);
    free(skin.items);
    free(instances.items);
    return ok;
}

// Materials count up in order of first use, a node's children before the node, and "no material" comes last.
static uint32_t* number_materials(const json_t* root, const gltf_nodes* nodes) {
    size_t count = get_length(root, "materials");
    uint32_t *ids = make_indices(count + 1), next = 0;
    for (size_t n = 0; n < nodes->scene_count; ++n) {
        const json_t* node = get_item(root, "nodes", nodes->children_first[n]);
        const json_t* mesh = get_item(root, "meshes", get_index(node, "mesh"));
        for (size_t p = 0; p < get_length(mesh, "primitives"); ++p) {
            uint32_t material = get_index(get_item(mesh, "primitives", p), "material");
            if (material != NO_INDEX && ids[material] == NO_INDEX)
                ids[material] = next++;
        }
    }
    ids[count] = next;
    return ids;
}

bool read_gltf(model_parts* out, const model_file* file, meshlod_message* message) {
    out->top_left_uvs = true;
    gltf_nodes nodes = {0};
    bool ok = parse_gltf(out->document, file->content, message) && read_nodes(&nodes, out->document, message);
    scene_reader reader = {out, out->document, &nodes, file->flags, NULL, message};
    reader.first_parts = make_indices(get_length(out->document->root, "meshes"));
    for (size_t n = 0; ok && n < nodes.scene_count; ++n)
        ok = read_node(&reader, nodes.parents_first[n]);
    if (ok)
        out->material_ids = number_materials(out->document->root, &nodes);
    free(reader.first_parts);
    free_nodes(&nodes);
    return ok;
}
