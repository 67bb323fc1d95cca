#include "../cooked_scene.h"

#include <math.h>
#include <stdlib.h>

#include "../gltf/images.h"
#include "../gltf/nodes.h"

enum {
    GLTF_CLAMP_TO_EDGE = 33071,
    GLTF_MIRRORED_REPEAT = 33648
};

// Each image is loaded when the first material names it.
static uint32_t need_image(cooked_scene* scene, bool* tried, uint32_t index) {
    if (index >= scene->image_count)
        return NO_INDEX;
    meshlod_message ignored;
    if (!tried[index] && !load_image(scene->images + index, &scene->document, index, &ignored))
        ++scene->missing_image_count;
    tried[index] = true;
    return scene->images[index].size ? index : NO_INDEX;
}

static cooked_texture read_texture(cooked_scene* scene, bool* tried, const json_t* owner, const char* slot) {
    const json_t *root = scene->document.root, *reference = json_object_get(owner, slot);
    const json_t* texture = get_item(root, "textures", get_index(reference, "index"));
    const json_t* sampler = get_item(root, "samplers", get_index(texture, "sampler"));
    const json_t* moved = get_extension(reference, "KHR_texture_transform");
    double offset[2] = {0, 0}, scale[2] = {1, 1}, angle = get_number(moved, "rotation", 0);
    get_numbers(offset, 2, moved, "offset");
    get_numbers(scale, 2, moved, "scale");
    cooked_texture result = {
        .image = need_image(scene, tried, get_index(texture, "source")),
        .uv_set = (uint32_t)get_size(moved, "texCoord", get_size(reference, "texCoord", 0)),
        .transform = {{(float)(cos(angle) * scale[0]), (float)(sin(angle) * scale[1]), (float)offset[0]},
                      {(float)(-sin(angle) * scale[0]), (float)(cos(angle) * scale[1]), (float)offset[1]}}};
    for (int k = 0; k < 2; ++k) {
        uint32_t wrap = get_index(sampler, k ? "wrapT" : "wrapS");
        result.wraps[k] = wrap == GLTF_CLAMP_TO_EDGE     ? WRAP_CLAMP
                          : wrap == GLTF_MIRRORED_REPEAT ? WRAP_MIRROR
                                                         : WRAP_REPEAT;
    }
    return result;
}

// Of the older specular-glossiness model, it takes the diffuse colour and the gloss.
static cooked_material read_material(cooked_scene* scene, bool* tried, const json_t* json) {
    const json_t* pbr = json_object_get(json, "pbrMetallicRoughness");
    const json_t* glossy = pbr ? NULL : get_extension(json, "KHR_materials_pbrSpecularGlossiness");
    double color[4] = {1, 1, 1, 1}, emissive[3] = {0, 0, 0};
    get_numbers(color, 4, glossy ? glossy : pbr, glossy ? "diffuseFactor" : "baseColorFactor");
    get_numbers(emissive, 3, json, "emissiveFactor");
    const char* alpha = get_text(json, "alphaMode", "");
    return (cooked_material){.name = get_text(json, "name", ""),
                             .base_color = {(float)color[0], (float)color[1], (float)color[2], (float)color[3]},
                             .emissive = {(float)emissive[0], (float)emissive[1], (float)emissive[2]},
                             .metallic = glossy ? 0 : (float)get_number(pbr, "metallicFactor", 1),
                             .roughness = (float)(glossy ? 1 - get_number(glossy, "glossinessFactor", 1)
                                                         : get_number(pbr, "roughnessFactor", 1)),
                             .normal_scale = (float)get_number(json_object_get(json, "normalTexture"), "scale", 1),
                             .alpha_cutoff = (float)get_number(json, "alphaCutoff", 0.5),
                             .alpha = strcmp(alpha, "MASK") == 0    ? ALPHA_MASK
                                      : strcmp(alpha, "BLEND") == 0 ? ALPHA_BLEND
                                                                    : ALPHA_OPAQUE,
                             .two_sided = json_is_true(json_object_get(json, "doubleSided")),
                             .base_color_texture = read_texture(scene, tried, glossy ? glossy : pbr,
                                                                glossy ? "diffuseTexture" : "baseColorTexture"),
                             .metallic_roughness_texture = read_texture(scene, tried, pbr, "metallicRoughnessTexture"),
                             .normal_texture = read_texture(scene, tried, json, "normalTexture"),
                             .occlusion_texture = read_texture(scene, tried, json, "occlusionTexture"),
                             .emissive_texture = read_texture(scene, tried, json, "emissiveTexture")};
}

static void read_materials(cooked_scene* scene) {
    const json_t* root = scene->document.root;
    scene->image_count = get_length(root, "images");
    scene->images = must_allocate(scene->image_count, sizeof(byte_span));
    scene->material_count = get_length(root, "materials") + 1;
    scene->materials = must_allocate(scene->material_count, sizeof(cooked_material));
    bool* tried = must_allocate(scene->image_count, sizeof(bool));
    for (size_t m = 0; m < scene->material_count; ++m) {
        const json_t* json = get_item(root, "materials", m);
        cooked_material* material = scene->materials + m;
        *material = read_material(scene, tried, json);
        // With its picture missing, the whole surface would glow.
        if (json_object_get(json, "emissiveTexture") && material->emissive_texture.image == NO_INDEX)
            memset(material->emissive, 0, sizeof(material->emissive));
    }
    free(tried);
}

// `numbers` gets the scene's index for each mesh of the document that has a hierarchy.
static bool read_meshes(cooked_scene* scene, uint32_t* numbers, meshlod_message* message) {
    const json_t* root = scene->document.root;
    scene->meshes = must_allocate(get_length(root, "meshes"), sizeof(cooked_mesh));
    for (size_t m = 0; m < get_length(root, "meshes"); ++m) {
        const json_t *json = get_item(root, "meshes", m), *extension = get_extension(json, COOKED_EXTENSION);
        if (!extension)
            continue;
        numbers[m] = (uint32_t)scene->mesh_count;
        cooked_mesh* mesh = scene->meshes + scene->mesh_count++;
        mesh->name = get_text(json, "name", "");
        mesh->file = get_view(&scene->document, get_index(extension, "bufferView"));
        if (!mesh->file.data)
            return set_message(message, "the hierarchy of meshes[%zu] has no buffer view", m);
        mesh->material_count = (uint32_t)get_length(json, "primitives");
        mesh->materials = must_allocate(mesh->material_count, sizeof(uint32_t));
        for (size_t p = 0; p < mesh->material_count; ++p)
            mesh->materials[p] =
                (uint32_t)get_size(get_item(json, "primitives", p), "material", scene->material_count - 1);
    }
    return true;
}

static bool add_instances(array* instances, const gltf* document, const gltf_nodes* nodes, uint32_t index,
                          uint32_t mesh, meshlod_message* message) {
    const json_t* node = get_item(document->root, "nodes", index);
    uint32_t skin = get_index(node, "skin");
    array joints = {0}, transforms = {0};
    bool ok = (skin == NO_INDEX || read_skin(&joints, document, nodes, skin, message)) &&
              read_instances(&transforms, document, node, joints.count ? joints.items : nodes->world + index, message);
    for (size_t i = 0; ok && i < transforms.count; ++i)
        APPEND(*instances, cooked_instance) = (cooked_instance){mesh, ((const affine*)transforms.items)[i]};
    free(joints.items);
    free(transforms.items);
    return ok;
}

static bool read_scene(cooked_scene* scene, meshlod_message* message) {
    const gltf* document = &scene->document;
    uint32_t* numbers = make_indices(get_length(document->root, "meshes"));
    gltf_nodes nodes = {0};
    array instances = {0};
    read_materials(scene);
    bool ok = read_meshes(scene, numbers, message) && read_nodes(&nodes, document, message);
    for (size_t n = 0; ok && n < nodes.scene_count; ++n) {
        uint32_t index = nodes.parents_first[n], mesh = get_index(get_item(document->root, "nodes", index), "mesh");
        if (mesh != NO_INDEX && numbers[mesh] != NO_INDEX && !nodes.hidden[index])
            ok = add_instances(&instances, document, &nodes, index, numbers[mesh], message);
    }
    scene->instances = instances.items;
    scene->instance_count = instances.count;
    free_nodes(&nodes);
    free(numbers);
    return ok && (instances.count || set_message(message, "its scene has no triangle"));
}

bool open_cooked_scene(cooked_scene* out, const char* path, const cook_options* options, meshlod_message* message) {
    memset(out, 0, sizeof(*out));
    cook_report report;
    bool ok = open_as_gltf(&out->document, path, message) &&
              (is_cooked(&out->document) || cook_gltf(&report, &out->document, options, NULL, message) == MESHLOD_OK) &&
              read_scene(out, message);
    if (!ok)
        close_cooked_scene(out);
    return ok;
}

void close_cooked_scene(cooked_scene* scene) {
    for (size_t m = 0; m < scene->mesh_count; ++m)
        free(scene->meshes[m].materials);
    free(scene->meshes);
    free(scene->instances);
    free(scene->materials);
    free(scene->images);
    close_gltf(&scene->document);
    memset(scene, 0, sizeof(*scene));
}
