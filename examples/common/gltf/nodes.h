// The node tree of a glTF document, at rest.
#pragma once

#include "../affine.h"
#include "document.h"

typedef struct gltf_nodes {
    // For each node of the document.
    uint32_t* parents; // NO_INDEX for a root
    affine* world;
    bool* hidden; // by KHR_node_visibility, its own or an ancestor's

    // The nodes of the default scene in depth-first order, both ways. With no scene, every tree belongs to it.
    uint32_t *parents_first, *children_first;
    size_t scene_count;
} gltf_nodes;

// Fails unless the nodes form trees. Free them whatever the result.
bool read_nodes(gltf_nodes* out, const gltf* document, meshlod_message* message);
void free_nodes(gltf_nodes* nodes);

affine get_local_transform(const json_t* node);

// These append to an array of affine.

// `world` or, under EXT_mesh_gpu_instancing, `world` after the transform of each instance.
bool read_instances(array* out, const gltf* document, const json_t* node, const affine* world,
                    meshlod_message* message);

// For each joint, from the mesh's bind pose to world space.
bool read_skin(array* out, const gltf* document, const gltf_nodes* nodes, uint32_t skin, meshlod_message* message);
