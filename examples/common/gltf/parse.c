// From a file's bytes to a document: the container, the JSON, the buffers, and meshopt compression.
#include <math.h>
#include <meshoptimizer.h>
#include <stdlib.h>

#include "../binary.h"
#include "check.h"
#include "glb.h"

enum {
    // More than the densest encoding gives: 2 bits for a block of 256 vertices' bytes. It bounds what a file can make
    // us allocate.
    MAX_MESHOPT_RATIO = 2048
};

static bool is_binary(byte_span content) {
    return content.size >= 4 && load_u32(content.data) == GLB_MAGIC;
}

static bool split_chunks(byte_span* json, byte_span* bin, byte_span content, meshlod_message* message) {
    size_t size = content.size < GLB_HEADER_SIZE ? GLB_HEADER_SIZE : load_u32(content.data + 8);
    if (content.size < size)
        return set_message(message, "the file is cut short: it has %zu of its %zu bytes", content.size, size);
    *json = (byte_span){NULL, 0};
    for (size_t at = GLB_HEADER_SIZE; at + GLB_CHUNK_HEADER_SIZE <= size;) {
        byte_span chunk = {content.data + at + GLB_CHUNK_HEADER_SIZE, load_u32(content.data + at)};
        uint32_t type = load_u32(content.data + at + 4);
        if (chunk.size > content.size - at - GLB_CHUNK_HEADER_SIZE)
            return set_message(message, "the file is cut short: the chunk at byte %zu runs past its end", at);
        if (type == GLB_JSON && !json->data)
            *json = chunk;
        if (type == GLB_BIN && !bin->data)
            *bin = chunk;
        at += GLB_CHUNK_HEADER_SIZE + chunk.size;
    }
    while (json->size && json->data[json->size - 1] == '\0') // some writers pad it with zeros, and not with spaces
        --json->size;
    return json->data || set_message(message, "it has no chunk of JSON");
}

// Returns a new reference.
static json_t* restore_integers(json_t* value) {
    for (size_t i = 0; i < json_array_size(value); ++i)
        json_array_set_new(value, i, restore_integers(json_array_get(value, i)));
    FOR_EACH_MEMBER (member, value)
        json_object_iter_set_new(value, member, restore_integers(json_object_iter_value(member)));
    double number = json_real_value(value);
    bool is_whole = json_is_real(value) && number == floor(number) && fabs(number) < 0x1p53;
    return is_whole ? json_integer((json_int_t)number) : json_incref(value);
}

// Jansson refuses an integer past 64 bits, which is how JavaScript writes 1e20, unless it may take all for reals.
static json_t* load_json(byte_span text, json_error_t* error) {
    size_t mark = text.size >= 3 && memcmp(text.data, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    const char* start = (const char*)text.data + mark;
    json_t* root = json_loadb(start, text.size - mark, JSON_ALLOW_NUL, error);
    if (root || json_error_code(error) != json_error_numeric_overflow)
        return root;
    json_t* reals = json_loadb(start, text.size - mark, JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, error);
    root = restore_integers(reals);
    json_decref(reals);
    return root;
}

static bool fail_json(byte_span text, const json_error_t* error, meshlod_message* message) {
    if (text.size >= 2 && text.data[0] + text.data[1] == 0xff + 0xfe)
        return set_message(message, "its encoding is UTF-16, and glTF must be UTF-8");
    if (json_error_code(error) == json_error_invalid_utf8)
        return set_message(message, "line %d: its encoding is not UTF-8, as glTF must be", error->line);
    if (json_error_code(error) == json_error_premature_end_of_input)
        return set_message(message, "line %d: the file is cut short", error->line);
    return set_message(message, "line %d, column %d: bad JSON: %s", error->line, error->column, error->text);
}

static bool may_have_object_of_accessors(byte_span text) {
    static const char key[] = "\"accessors\"";
    const uint8_t* end = text.data + text.size;
    for (const uint8_t* at = text.data; (at = memchr(at, '"', (size_t)(end - at))) != NULL;) {
        bool is_key = (size_t)(end - at) >= strlen(key) && memcmp(at, key, strlen(key)) == 0;
        at += is_key ? strlen(key) : 1;
        while (is_key && at != end && (*at <= ' ' || *at == ':'))
            ++at;
        if (is_key && at != end && *at == '{')
            return true;
    }
    return false;
}

// Its collections are objects, where those of 2.0 are arrays. A scan saves parsing a large scene twice.
bool is_first_gltf_version(byte_span content) {
    if (is_binary(content))
        return content.size >= 8 && load_u32(content.data + 4) == 1;
    json_error_t error;
    json_t* root = may_have_object_of_accessors(content) ? load_json(content, &error) : NULL;
    bool is_first = json_is_object(json_object_get(root, "accessors"));
    json_decref(root);
    return is_first;
}

typedef struct buffer_loader {
    gltf* document;
    byte_span bin;
    byte_span* buffers; // loaded on first use: the fallback of a compressed buffer need not exist
    meshlod_message* message;
} buffer_loader;

// `range` has buffer, byteOffset and byteLength.
static bool get_range(byte_span* out, buffer_loader* loader, const json_t* range, size_t view) {
    uint32_t index = get_index(range, "buffer");
    const json_t* buffer = get_item(loader->document->root, "buffers", index);
    if (!buffer)
        return set_message(loader->message, "bufferViews[%zu] names no buffer", view);
    byte_span* loaded = loader->buffers + index;
    const char* uri = get_text(buffer, "uri", NULL);
    if (!loaded->data && uri && !load_uri(loaded, loader->document, uri, loader->message))
        return false;
    if (!uri && index == 0)
        *loaded = loader->bin;
    if (!loaded->data)
        return set_message(loader->message, "buffers[%u] has no data", index);

    size_t offset = get_size(range, "byteOffset", 0), size = get_size(range, "byteLength", 0);
    if (offset + size > loaded->size)
        return set_message(loader->message,
                           "buffers[%u] is cut short: it has %zu bytes, and bufferViews[%zu] needs %zu", index,
                           loaded->size, view, offset + size);
    *out = (byte_span){loaded->data + offset, size};
    return true;
}

// meshoptimizer only asserts what it needs of a count and a stride.
static bool decode_attributes(void* out, size_t count, size_t stride, byte_span from, const char* filter) {
    if (stride % 4 != 0 || meshopt_decodeVertexBuffer(out, count, stride, from.data, from.size) != 0)
        return false;
    if (strcmp(filter, "OCTAHEDRAL") == 0 && stride <= 8)
        meshopt_decodeFilterOct(out, count, stride);
    else if (strcmp(filter, "QUATERNION") == 0 && stride == 8)
        meshopt_decodeFilterQuat(out, count, stride);
    else if (strcmp(filter, "COLOR") == 0 && stride <= 8)
        meshopt_decodeFilterColor(out, count, stride);
    else if (strcmp(filter, "EXPONENTIAL") == 0)
        meshopt_decodeFilterExp(out, count, stride);
    else
        return strcmp(filter, "NONE") == 0;
    return true;
}

static bool decode_meshopt(byte_span* bytes, gltf* document, const json_t* extension) {
    size_t count = get_size(extension, "count", 0), stride = get_size(extension, "byteStride", 0);
    if (stride == 0 || stride > 256 || count / MAX_MESHOPT_RATIO > bytes->size / stride)
        return false;
    byte_span from = *bytes;
    void* out = keep_memory(document, must_allocate(count, stride));
    *bytes = (byte_span){out, count * stride};
    const char* mode = get_text(extension, "mode", "");
    if (strcmp(mode, "ATTRIBUTES") == 0)
        return decode_attributes(out, count, stride, from, get_text(extension, "filter", "NONE"));
    if (stride != 2 && stride != 4)
        return false;
    if (strcmp(mode, "TRIANGLES") == 0)
        return count % 3 == 0 && meshopt_decodeIndexBuffer(out, count, stride, from.data, from.size) == 0;
    return strcmp(mode, "INDICES") == 0 && meshopt_decodeIndexSequence(out, count, stride, from.data, from.size) == 0;
}

// A view that is decoded loses its extension, since it will be written plain.
static bool load_view(buffer_loader* loader, size_t index) {
    static const char* const names[] = {"EXT_meshopt_compression", "KHR_meshopt_compression"};
    json_t* view = get_item(loader->document->root, "bufferViews", index);
    const char* name = names[get_extension(view, names[1]) != NULL];
    const json_t* compression = get_extension(view, name);
    byte_span bytes = {NULL, 0};
    if (!get_range(&bytes, loader, compression ? compression : view, index))
        return false;
    if (compression && !decode_meshopt(&bytes, loader->document, compression))
        return set_message(loader->message, "the meshopt compression of bufferViews[%zu] is damaged", index);
    remove_extension(view, name);
    APPEND(loader->document->views, byte_span) = bytes;
    return true;
}

bool parse_gltf(gltf* document, byte_span content, meshlod_message* message) {
    byte_span text = content;
    buffer_loader loader = {.document = document, .message = message};
    if (is_binary(content) && !split_chunks(&text, &loader.bin, content, message))
        return false;
    json_error_t error;
    json_decref(document->root);
    document->root = load_json(text, &error);
    if (!document->root)
        return fail_json(text, &error, message);
    bool ok = check_gltf(document->root, message);
    loader.buffers = must_allocate(get_length(document->root, "buffers"), sizeof(byte_span));
    for (size_t v = 0; ok && v < get_length(document->root, "bufferViews"); ++v)
        ok = load_view(&loader, v);
    free(loader.buffers);
    return ok;
}
