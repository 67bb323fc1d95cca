// Reads any model that Assimp reads, as one mesh in world space.
#pragma once

#include <stdbool.h>

#include "meshlod.h"

typedef enum model_flags {
    MODEL_POSITIONS_ONLY = 1, // no attributes, materials or keys
    MODEL_KEEP_SCENE = 2      // keeps Assimp's scene, for its materials
} model_flags;

// `mesh` points into this struct, so do not copy it. Its indices have 32 bits, and its vertices are interleaved with
// equal ones welded. It has only the attributes that the file has, in the order normal, tangent, UV sets, colour sets;
// its material ids are Assimp's; and its keys, if it has any, stand for skin weights and morph targets.
typedef struct model {
    meshlod_mesh mesh;
    meshlod_attribute attributes[MESHLOD_MAX_ATTRIBUTES];
    const struct aiScene* scene;
} model;

// On failure the model is empty, and the message names the cause but not the path. If Assimp crashes, the
// program ends with status 1.
bool read_model(model* out, const char* path, uint32_t flags, meshlod_message* message);
void free_model(model* loaded);
