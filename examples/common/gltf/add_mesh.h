// Puts triangles into a glTF document.
#pragma once

#include "../model.h"
#include "document.h"

// One primitive's worth of a mesh, over vertices of its own.
typedef struct added_primitive {
    uint32_t material;  // the id in the mesh
    json_t* json;       // with attributes and indices
    uint32_t* vertices; // for each of its own, the mesh's
    size_t vertex_count;
} added_primitive;

// The triangles over the vertices of a hierarchy or a chain, as a mesh. `attributes` has MESHLOD_MAX_ATTRIBUTES.
meshlod_mesh describe_triangles(meshlod_attribute* attributes, const meshlod_vertices* vertices,
                                const uint32_t* indices, const uint32_t* materials, size_t triangle_count);

// Returns an array of added_primitive, one for each material id in use, in rising order. `mesh` has the attributes of
// `source`, 32-bit indices and explicit strides. A primitive gets only the attributes that its material had there.
array add_primitives(gltf* document, const meshlod_mesh* mesh, const model* source);
void free_added_primitives(array* primitives);

json_t* make_node_at(const double origin[3]);

// Makes a whole document of one node, with the materials and at the origin of `source`, which must outlast it.
void make_model_gltf(gltf* out, const meshlod_mesh* mesh, const model* source, const char* name);
