// A glTF 2.0 file: its JSON as it is written, and the bytes of each buffer view. Whatever is not edited is written
// back untouched. Any number of threads may read one document.
#pragma once

#include "../array.h"
#include "../json.h"

typedef struct gltf {
    json_t* root;
    char* folder; // where relative paths start: empty, or ending in a separator. If NULL, no other file is opened
    array views;  // of byte_span, for each of bufferViews, with any meshopt compression undone
    array files;  // of char*: the paths of its buffers

    array mappings, allocations; // what the views point into
} gltf;

// An empty document, as if it were the file at `path`, which may be NULL.
void make_gltf(gltf* out, const char* path);
void close_gltf(gltf* document);

// Reads JSON or a binary file into a document that was just made, and loads its buffers. `content` must outlast it.
// After success, everything that decides geometry has its right type, and every such index is in range.
bool parse_gltf(gltf* document, byte_span content, meshlod_message* message);

// glTF 1.0 is another format.
bool is_first_gltf_version(byte_span content);

// The document frees these when it is closed. The first returns its argument.
void* keep_memory(gltf* document, void* memory);
void keep_mapping(gltf* document, byte_span mapping);

byte_span get_view(const gltf* document, uint32_t index);

// The bytes must outlast the document. `view` is taken over, and NULL is an empty object.
uint32_t add_view(gltf* document, byte_span bytes, json_t* view);

// A path as a model file gives it, from the document's folder, for free; NULL if the document has no folder.
char* get_path_beside(const gltf* document, const char* path);

// The file that a URI names, if there is one, for free; else NULL.
char* find_uri(const gltf* document, const char* uri);

// The bytes of a data URI or a file, which last as long as the document. Not for several threads at once.
bool load_uri(byte_span* out, gltf* document, const char* uri, meshlod_message* message);

// A path that may come from Windows, for free.
char* to_forward_slashes(const char* path, size_t length);

// With every byte escaped that a URI may not have.
json_t* make_uri(const char* path);

// White, rough and no metal. Returns its index.
uint32_t add_plain_material(gltf* document, const char* name, size_t length);

// Adds a texture for a picture's file, unless there is one, and returns a reference to it for a material.
json_t* add_texture(gltf* document, const char* path);
