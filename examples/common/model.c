#include "model.h"

#include <errno.h>
#include <stdlib.h>

#include "formats/formats.h"
#include "formats/merge.h"

static bool starts_with(byte_span file, const char* text) {
    return file.size >= strlen(text) && memcmp(file.data, text, strlen(text)) == 0;
}

format_reader* choose_reader(const char* path, byte_span file) {
    if (starts_with(file, "glTF") || has_file_extension(path, ".gltf") || has_file_extension(path, ".glb"))
        return is_first_gltf_version(file) ? read_with_assimp : read_gltf;
    if (starts_with(file, "ply\n") || starts_with(file, "ply\r") || has_file_extension(path, ".ply"))
        return read_ply;
    if (has_file_extension(path, ".obj"))
        return read_obj;
    if (has_file_extension(path, ".stl"))
        return read_stl;
    return has_file_extension(path, ".off") ? read_off : read_with_assimp;
}

bool map_model(byte_span* file, const char* path, meshlod_message* message) {
    if (!map_file(file, path))
        return set_message(message, "%s", errno == ENODEV ? "it is not a regular file" : strerror(errno));
    return file->size || set_message(message, "the file is empty");
}

static void name_materials(model* out, const model_parts* parts) {
    const json_t* root = parts->document->root;
    uint32_t count = (uint32_t)get_length(root, "materials");
    for (uint32_t index = 0; index <= count; ++index) {
        uint32_t id = parts->material_ids ? parts->material_ids[index] : index;
        if (id >= out->material_count || !out->materials[id].used)
            continue;
        const json_t* material = get_item(root, "materials", index);
        out->materials[id].name = format_text("%s", get_text(material, "name", ""));
        out->materials[id].file_index = material ? index : UINT32_MAX;
        out->materials[id].two_sided = json_is_true(json_object_get(material, "doubleSided"));
    }
}

bool parse_model(model* out, format_reader* reader, const model_file* file, const double* origin,
                 meshlod_message* message) {
    memset(out, 0, sizeof(*out));
    model_parts parts = {.document = must_allocate(1, sizeof(gltf))};
    make_gltf(parts.document, file->path);
    bool ok = reader(&parts, file, message);
    if (file->flags & MODEL_FILE_MATERIALS) {
        free(parts.material_ids);
        parts.material_ids = NULL;
    }
    ok = ok && merge_parts(out, NULL, &parts, file->flags, origin, message);
    if (ok && !(file->flags & MODEL_POSITIONS_ONLY))
        name_materials(out, &parts);
    if (ok && file->flags & MODEL_KEEP_MATERIALS) {
        out->document = parts.document;
        parts.document = NULL;
    }
    free_parts(&parts);
    return ok;
}

bool read_model_at(model* out, const char* path, uint32_t flags, const double* origin, meshlod_message* message) {
    memset(out, 0, sizeof(*out));
    model_file file = {.path = path, .flags = flags};
    bool ok = map_model(&file.content, path, message) &&
              parse_model(out, choose_reader(path, file.content), &file, origin, message);
    if (out->document)
        keep_mapping(out->document, file.content); // the images of a binary glTF file lie in it
    else
        unmap_file(file.content);
    return ok;
}

bool read_model(model* out, const char* path, uint32_t flags, meshlod_message* message) {
    return read_model_at(out, path, flags, NULL, message);
}

void free_model_mesh(model* loaded) {
    free((void*)loaded->mesh.positions);
    free((void*)loaded->mesh.indices);
    free((void*)loaded->mesh.materials);
    free((void*)loaded->mesh.locks);
    memset(&loaded->mesh, 0, sizeof(loaded->mesh));
}

void free_model(model* loaded) {
    free_model_mesh(loaded);
    for (uint32_t id = 0; id < loaded->material_count; ++id)
        free(loaded->materials[id].name);
    free(loaded->materials);
    if (loaded->document)
        close_gltf(loaded->document);
    free(loaded->document);
    memset(loaded, 0, sizeof(*loaded));
}
