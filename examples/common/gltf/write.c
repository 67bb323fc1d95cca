#include "write.h"

#include <errno.h>
#include <stdlib.h>

#include "../binary.h"
#include "check.h"
#include "glb.h"

static const uint8_t zeros[4] = {0};

static size_t get_padding(size_t size) {
    return (4 - size % 4) % 4;
}

// Returns the buffer's size. Its name and extras are those of the first that the document had.
static uint64_t lay_out_buffer(gltf* document, const char* file) {
    uint64_t size = 0;
    for (uint32_t v = 0; v < document->views.count; ++v) {
        json_t* view = get_item(document->root, "bufferViews", v);
        size_t length = get_view(document, v).size;
        set_integer(view, "buffer", 0);
        json_object_set_new(view, "byteOffset", json_integer((json_int_t)size));
        set_integer(view, "byteLength", length);
        size += length + get_padding(length);
    }
    json_t* buffer = json_object();
    json_object_update(buffer, get_item(document->root, "buffers", 0));
    remove_extension(buffer, "EXT_meshopt_compression");
    remove_extension(buffer, "KHR_meshopt_compression");
    json_object_set_new(buffer, "byteLength", json_integer((json_int_t)size));
    json_object_del(buffer, "uri");
    if (file)
        json_object_set_new(buffer, "uri", make_uri(file));
    json_object_set_new(document->root, "buffers", json_pack("[o]", buffer));
    if (size == 0)
        json_object_del(document->root, "buffers");
    return size;
}

// Other extensions stay listed even if no object has them, since some are only a mark on the file.
static void remove_undone_compression(json_t* root, const char* key, const json_t* used) {
    for (size_t i = get_length(root, key); i-- > 0;) {
        const char* name = json_string_value(get_item(root, key, i));
        if (name && is_known_extension(name) && strstr(name, "_compression") && !json_object_get(used, name))
            json_array_remove(json_object_get(root, key), i);
    }
    if (!get_length(root, key))
        json_object_del(root, key);
}

static void list_extensions(json_t* root) {
    json_t* used = json_object();
    collect_extensions(used, root);
    FOR_EACH_MEMBER (member, used)
        if (!has_text(json_object_get(root, "extensionsUsed"), json_object_iter_key(member)))
            add_item(root, "extensionsUsed", json_string(json_object_iter_key(member)));
    remove_undone_compression(root, "extensionsUsed", used);
    remove_undone_compression(root, "extensionsRequired", used);
    json_decref(used);
}

static void add_piece(array* pieces, const void* data, size_t size) {
    APPEND(*pieces, byte_span) = (byte_span){data, size};
}

static void add_buffer(array* pieces, const gltf* document) {
    for (uint32_t v = 0; v < document->views.count; ++v) {
        byte_span view = get_view(document, v);
        add_piece(pieces, view.data, view.size);
        add_piece(pieces, zeros, get_padding(view.size));
    }
}

static bool add_json(array* pieces, gltf* document, size_t flags, meshlod_message* message) {
    list_extensions(document->root);
    char* text = keep_memory(document, json_dumps(document->root, flags));
    if (text)
        add_piece(pieces, text, strlen(text));
    return text || set_message(message, "out of memory");
}

static bool add_glb(array* pieces, gltf* document, meshlod_message* message) {
    enum {
        JSON_START = GLB_HEADER_SIZE + GLB_CHUNK_HEADER_SIZE
    };
    uint8_t* headers = keep_memory(document, must_allocate(JSON_START + GLB_CHUNK_HEADER_SIZE, 1));
    uint64_t buffer_size = lay_out_buffer(document, NULL);
    add_piece(pieces, headers, JSON_START);
    if (!add_json(pieces, document, JSON_COMPACT, message))
        return false;
    size_t json_size = ((const byte_span*)pieces->items)[1].size;
    add_piece(pieces, "   ", get_padding(json_size));
    json_size += get_padding(json_size);
    add_piece(pieces, headers + JSON_START, buffer_size ? GLB_CHUNK_HEADER_SIZE : 0);
    add_buffer(pieces, document);

    uint64_t size = JSON_START + json_size + (buffer_size ? GLB_CHUNK_HEADER_SIZE : 0) + buffer_size;
    const uint32_t words[] = {GLB_MAGIC, 2, (uint32_t)size, (uint32_t)json_size, GLB_JSON, (uint32_t)buffer_size,
                              GLB_BIN};
    for (size_t i = 0; i < sizeof(words) / sizeof(words[0]); ++i)
        store_bytes(headers + 4 * i, words[i], 4);
    return size <= UINT32_MAX || set_message(message, "a .glb file cannot hold more than 4 GB; write a .gltf file");
}

bool encode_glb(byte_span* out, gltf* document, meshlod_message* message) {
    array pieces = {0};
    bool ok = add_glb(&pieces, document, message);
    const byte_span* spans = pieces.items;
    *out = (byte_span){NULL, 0};
    uint8_t* data = ok ? must_allocate(load_u32(spans[0].data + 8), 1) : NULL;
    for (size_t i = 0; ok && i < pieces.count; out->size += spans[i++].size)
        memcpy(data + out->size, spans[i].data, spans[i].size);
    out->data = data;
    free(pieces.items);
    return ok;
}

// After success the file is whole on the disk, and awaits finish_file or discard_file.
static bool write_pieces(new_file* file, const char* path, const array* pieces, meshlod_message* message) {
    if (!begin_file(file, path))
        return set_message(message, "%s", strerror(errno));
    const byte_span* spans = pieces->items;
    for (size_t i = 0; i < pieces->count && !ferror(file->stream); ++i)
        fwrite(spans[i].data, 1, spans[i].size, file->stream);
    if (!ferror(file->stream) && fflush(file->stream) == 0)
        return true;
    set_message(message, "%s", strerror(errno));
    discard_file(file);
    return false;
}

static bool finish(new_file* file, meshlod_message* message) {
    return finish_file(file) || set_message(message, "%s", strerror(errno));
}

static char* get_buffer_path(const char* path) {
    return format_text("%.*s.bin", (int)(strlen(path) - strlen(".gltf")), path);
}

static bool write_json_and_buffer(gltf* document, const char* path, meshlod_message* message) {
    char* buffer_path = get_buffer_path(path);
    array text = {0}, buffer = {0};
    new_file text_file, buffer_file;
    lay_out_buffer(document, file_name(buffer_path));
    add_buffer(&buffer, document);
    bool ok = add_json(&text, document, JSON_INDENT(1), message) && write_pieces(&text_file, path, &text, message);
    if (ok && !(write_pieces(&buffer_file, buffer_path, &buffer, message) && finish(&buffer_file, message))) {
        discard_file(&text_file);
        ok = false;
    }
    free(text.items);
    free(buffer.items);
    free(buffer_path);
    return ok && finish(&text_file, message);
}

bool check_gltf_output(const gltf* document, const char* path, meshlod_message* message) {
    char* buffer_path = has_file_extension(path, ".gltf") ? get_buffer_path(path) : format_text("%s", path);
    bool ok = true;
    for (size_t i = 0; ok && i < document->files.count; ++i)
        if (are_one_file(((char**)document->files.items)[i], buffer_path))
            ok = set_message(message, "it would replace %.160s, which belongs to the input", buffer_path);
    free(buffer_path);
    return ok;
}

bool write_gltf(gltf* document, const char* path, meshlod_message* message) {
    if (!check_gltf_output(document, path, message))
        return false;
    if (has_file_extension(path, ".gltf"))
        return write_json_and_buffer(document, path, message);
    array pieces = {0};
    new_file file;
    bool ok =
        add_glb(&pieces, document, message) && write_pieces(&file, path, &pieces, message) && finish(&file, message);
    free(pieces.items);
    return ok;
}
