#include "document.h"

#include <stdlib.h>

void make_gltf(gltf* out, const char* path) {
    *out = (gltf){.root = json_pack("{s{ssss}}", "asset", "version", "2.0", "generator", "meshlod")};
    if (path)
        out->folder = format_text("%.*s", (int)(file_name(path) - path), path);
}

void close_gltf(gltf* document) {
    for (size_t i = 0; i < document->mappings.count; ++i)
        unmap_file(((byte_span*)document->mappings.items)[i]);
    for (size_t i = 0; i < document->allocations.count; ++i)
        free(((void**)document->allocations.items)[i]);
    free(document->mappings.items);
    free(document->allocations.items);
    free(document->views.items);
    free(document->files.items);
    free(document->folder);
    json_decref(document->root);
    memset(document, 0, sizeof(*document));
}

void* keep_memory(gltf* document, void* memory) {
    return APPEND(document->allocations, void*) = memory;
}

void keep_mapping(gltf* document, byte_span mapping) {
    APPEND(document->mappings, byte_span) = mapping;
}

byte_span get_view(const gltf* document, uint32_t index) {
    return index < document->views.count ? ((const byte_span*)document->views.items)[index] : (byte_span){NULL, 0};
}

uint32_t add_view(gltf* document, byte_span bytes, json_t* view) {
    APPEND(document->views, byte_span) = bytes;
    return add_item(document->root, "bufferViews", view ? view : json_object());
}

uint32_t add_plain_material(gltf* document, const char* name, size_t length) {
    json_t* material = json_pack("{s{si}}", "pbrMetallicRoughness", "metallicFactor", 0);
    if (length)
        json_object_set_new(material, "name", make_text(name, length));
    return add_item(document->root, "materials", material);
}

// The documents that this is for have one texture for each image, in the same order.
json_t* add_texture(gltf* document, const char* path) {
    json_t* image = json_pack("{so}", "uri", make_uri(path));
    size_t index = 0, count = get_length(document->root, "images");
    while (index < count && !json_equal(get_item(document->root, "images", index), image))
        ++index;
    if (index == count)
        add_item(document->root, "textures",
                 json_pack("{si}", "source", (int)add_item(document->root, "images", json_incref(image))));
    json_decref(image);
    return json_pack("{si}", "index", (int)index);
}
