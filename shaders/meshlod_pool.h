// The layout of a meshlod_pool's two buffers. This file is both C and HLSL.
//
// The pool is 32-bit words: a meshlod_pool_mesh for each mesh number, and then whatever those point to.
//
// The request buffer is a hash table, zeroed before each frame, with an entry for each group that selection asks for.
// So what is read back does not grow with the meshes that are loaded.
#ifndef MESHLOD_POOL_H
#define MESHLOD_POOL_H

#include "meshlod_page.h"

#define MESHLOD_POOL_MESH_WORDS 16u

#define MESHLOD_REQUEST_WORDS_ 3u // the address of the group's word in its table, or 0; the mesh; the priority
#define MESHLOD_REQUEST_PROBES_ 64u

MESHLOD_STRUCT(meshlod_pool_mesh) {
    meshlod_uint nodes, groups, table; // addresses
    meshlod_uint request_mask_;

    // Handles for meshlod_get_attribute and meshlod_get_key, or 0.
    meshlod_uint normal, tangent, uv, color;
    meshlod_uint second_uv, keys;

    meshlod_uint meshlet_count, group_count;
    meshlod_uint reserved0, reserved1, reserved2, reserved3;
};

#endif
