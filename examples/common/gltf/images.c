#include "images.h"

#include <stdlib.h>

#include "check.h"

bool load_image(byte_span* out, gltf* document, uint32_t index, meshlod_message* message) {
    const json_t* image = get_item(document->root, "images", index);
    if (get_text(image, "uri", NULL))
        return load_uri(out, document, get_text(image, "uri", ""), message);
    *out = get_view(document, get_index(image, "bufferView"));
    return out->data || set_message(message, "images[%u] has no data", index);
}

static const char* get_media_type(byte_span image) {
    static const struct {
        size_t offset;
        const char *mark, *type;
    } types[] = {{1, "PNG", "image/png"},   {0, "\xff\xd8\xff", "image/jpeg"}, {1, "KTX 20", "image/ktx2"},
                 {8, "WEBP", "image/webp"}, {4, "ftypavif", "image/avif"},     {0, "DDS ", "image/vnd-ms.dds"}};
    for (size_t i = 0; image.size >= 12 && i < sizeof(types) / sizeof(types[0]); ++i)
        if (memcmp(image.data + types[i].offset, types[i].mark, strlen(types[i].mark)) == 0)
            return types[i].type;
    return NULL;
}

static bool embed_image(gltf* document, uint32_t index) {
    meshlod_message ignored;
    byte_span bytes = {NULL, 0};
    const char* type = load_image(&bytes, document, index, &ignored) ? get_media_type(bytes) : NULL;
    json_t* image = get_item(document->root, "images", index);
    if (type) {
        json_object_del(image, "uri");
        json_object_set_new(image, "mimeType", json_string(type));
        set_integer(image, "bufferView", add_view(document, bytes, NULL));
    }
    return type != NULL;
}

// With forward slashes, for free; NULL if it does not exist.
static char* make_absolute(const char* path) {
    char* resolved = follow_links(*path ? path : ".");
    char* absolute = resolved ? to_forward_slashes(resolved, strlen(resolved)) : NULL;
    free(resolved);
    return absolute;
}

// For free; NULL if no relative path leads there, as to another drive. Both are absolute.
static char* make_relative(const char* from_folder, const char* file) {
    char* folder = format_text("%s%s", from_folder, from_folder[strlen(from_folder) - 1] == '/' ? "" : "/");
    size_t shared = 0, ups = 0;
    for (size_t i = 0; folder[i] && folder[i] == file[i]; ++i)
        shared = folder[i] == '/' ? i + 1 : shared;
    for (const char* c = folder + shared; *c; ++c)
        ups += *c == '/';
    bool on_one_drive = strncmp(file, "//?/", 4) != 0 || shared > 4;
    char* relative = on_one_drive ? format_text("%*s%s", (int)(3 * ups), "", file + shared) : NULL;
    for (size_t i = 0; relative && i < 3 * ups; ++i)
        relative[i] = "../"[i % 3];
    free(folder);
    return relative;
}

static bool rewrite_path(json_t* image, const char* file, const char* folder) {
    char *from = make_absolute(folder), *to = make_absolute(file);
    char* relative = from && to ? make_relative(from, to) : NULL;
    bool rewritten = relative && json_object_set_new(image, "uri", make_uri(relative)) == 0;
    free(relative);
    free(from);
    free(to);
    return rewritten;
}

void relocate_images(gltf* document, const char* path, bool embed) {
    gltf written;
    make_gltf(&written, path);
    for (uint32_t i = 0; i < get_length(document->root, "images"); ++i) {
        json_t* image = get_item(document->root, "images", i);
        char *file = find_uri(document, get_text(image, "uri", "")),
             *seen = find_uri(&written, get_text(image, "uri", ""));
        bool done = !file || (embed && embed_image(document, i)) || (seen && are_one_file(file, seen));
        if (!done && !rewrite_path(image, file, written.folder))
            embed_image(document, i);
        free(file);
        free(seen);
    }
    close_gltf(&written);
}

static void copy_member(json_t* to, const json_t* from, const char* key) {
    if (json_object_get(from, key))
        json_object_set_new(to, key, json_deep_copy(json_object_get(from, key)));
}

void copy_materials(gltf* to, const gltf* from) {
    static const char* const keys[] = {"materials", "textures", "samplers", "images"};
    for (size_t k = 0; k < sizeof(keys) / sizeof(keys[0]); ++k)
        copy_member(to->root, from->root, keys[k]);
    copy_member(json_object_get(to->root, "asset"), json_object_get(from->root, "asset"), "copyright");
    for (size_t i = 0; i < get_length(to->root, "images"); ++i) {
        json_t* image = get_item(to->root, "images", i);
        byte_span bytes = get_view(from, get_index(image, "bufferView"));
        if (bytes.data)
            set_integer(image, "bufferView", add_view(to, bytes, NULL));
    }

    json_t* used = json_object();
    collect_extensions(used, to->root);
    FOR_EACH_MEMBER (member, used) {
        const char* name = json_object_iter_key(member);
        if (get_extension(from->root, name))
            copy_member(need_object(to->root, "extensions"), json_object_get(from->root, "extensions"), name);
        if (has_text(json_object_get(from->root, "extensionsRequired"), name))
            add_item(to->root, "extensionsRequired", json_string(name));
    }
    json_decref(used);
}
