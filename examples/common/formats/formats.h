// A reader for each format. On failure the message names the cause and, in a text file, the line.
#pragma once

#include "../model.h"
#include "parts.h"

typedef struct model_file {
    byte_span content;
    const char* path; // other files are found beside it; if NULL, none is opened
    uint32_t flags;   // model_flags
} model_file;

// `out` starts with an empty document, and the caller frees it whatever the result.
typedef bool format_reader(model_parts* out, const model_file* file, meshlod_message* message);

format_reader read_gltf, read_obj, read_ply, read_stl, read_off, read_with_assimp;

// The steps of read_model.
bool map_model(byte_span* file, const char* path, meshlod_message* message);
format_reader* choose_reader(const char* path, byte_span file);
bool parse_model(model* out, format_reader* reader, const model_file* file, const double* origin,
                 meshlod_message* message);

// Adds the materials of an OBJ file's library, and enters their indices in `names`. Its textures' paths get `folder`
// before them. No fault in it matters to the mesh, so what cannot be read is left out.
void read_mtl(gltf* document, json_t* names, byte_span content, const char* folder);

// The index of the material with that name, which is added if it is new.
uint32_t find_material(gltf* document, json_t* names, const char* name, size_t length);

// A whole scene, with its nodes, skins and animations, as Assimp exports it, into a document that was just made.
bool convert_with_assimp(gltf* out, const char* path, meshlod_message* message);
