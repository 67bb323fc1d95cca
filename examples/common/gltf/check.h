// What a glTF file's JSON must satisfy before its geometry can be trusted.
#pragma once

#include "document.h"

// The members that decide geometry have the right types, indices are in range, and no required extension that could
// change geometry is unknown. Materials, textures, cameras and animations may have any fault.
bool check_gltf(const json_t* root, meshlod_message* message);

// Whether an extension is one that this code reads, or one that is known to leave geometry alone and to name no mesh.
bool is_known_extension(const char* name);

// Sets a member of the object `names` for each extension that is used anywhere within `value`.
void collect_extensions(json_t* names, const json_t* value);
