// Writes triangles as a binary glTF file, through Assimp.
#pragma once

#include "../common/model.h"
#include "surface.h"

// The triangles must be in order of material. Materials and their textures come from `scene`, which holds the ids.
bool write_glb(const char* path, const surface* mesh, const struct aiScene* scene, meshlod_message* message);
