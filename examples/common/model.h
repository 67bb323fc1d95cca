// Reads a model file as one mesh in world space. docs/models.md says how each format is read.
#pragma once

#include <stdbool.h>

#include "meshlod.h"

typedef enum model_flags {
    MODEL_POSITIONS_ONLY = 1, // no attributes, materials or keys
    MODEL_KEEP_MATERIALS = 2, // keeps `document`
    MODEL_FILE_UVS = 4,       // leaves glTF's V as it is; the default is 1 - V
    MODEL_FILE_MATERIALS = 8, // a material's id is its index in the file
    MODEL_BIND_POSE = 16      // applies no skin and no morph weight
} model_flags;

typedef struct model_material {
    char* name;
    uint32_t file_index; // UINT32_MAX for the triangles that the file gives no material
    uint32_t attributes; // a bit for each of the mesh's attributes that the file gives to some of its triangles
    bool two_sided;
    bool used;
} model_material;

// `mesh` points into this struct, so do not copy it. Its indices have 32 bits, and its vertices are interleaved with
// equal ones welded. It has only the attributes that the file has, in the order normal, tangent, UV sets, colour sets;
// and its keys, if it has any, stand for skin weights and morph targets.
typedef struct model {
    meshlod_mesh mesh;
    meshlod_attribute attributes[MESHLOD_MAX_ATTRIBUTES];
    model_material* materials; // by id
    uint32_t material_count;
    double origin[3];      // add it to a position for the file's coordinates
    bool top_left_uvs;     // V grows down the picture, as in glTF
    struct gltf* document; // has the file's materials and textures, by `file_index`, whatever its format
} model;

static inline bool is_recentred(const double origin[3]) {
    return origin[0] != 0 || origin[1] != 0 || origin[2] != 0;
}

// With model_flags. A model that floats cannot hold where it stands is recentred: see `origin`. On failure the model
// is empty, and the message names the cause but not the path. If Assimp crashes, the program ends with status 1.
bool read_model(model* out, const char* path, uint32_t flags, meshlod_message* message);

// The same about a given origin, unless that is NULL.
bool read_model_at(model* out, const char* path, uint32_t flags, const double* origin, meshlod_message* message);

// Frees the mesh, with any locks that it was given, and leaves the rest.
void free_model_mesh(model* loaded);
void free_model(model* loaded);
