// The triangles and vertices of one primitive of a glTF mesh, as stored.
#pragma once

#include "../formats/parts.h"
#include "accessor.h"

// Numbers for each vertex that a mesh_part has no place for: joints, weights, a morph target or a custom attribute.
typedef struct vertex_stream {
    const char* name; // the semantic, in the document's JSON
    uint32_t target;  // the morph target, or NO_INDEX
    size_t components;
    float* values;
} vertex_stream;

typedef struct gltf_primitive {
    mesh_part part; // its keys hash the streams
    array streams;  // of vertex_stream
} gltf_primitive;

// Points, lines and a primitive with no positions are not.
bool is_surface(const json_t* primitive);

// By the JSON alone; 0 unless it is a surface.
size_t count_triangles(const json_t* root, const json_t* primitive);

// Whether it would have any stream.
bool has_streams(const json_t* primitive);

// The PART_ attribute for a semantic, or -1.
int find_part_attribute(const char* name);

// Empty unless it is a surface. Of the streams it reads joints, weights and morph targets, and the others only if
// `with_custom`. Free it whatever the result.
bool read_primitive(gltf_primitive* out, const gltf* document, uint32_t mesh, size_t index, bool with_custom,
                    meshlod_message* message);
void free_primitive(gltf_primitive* primitive);

// NULL if there is none.
const vertex_stream* find_stream(const gltf_primitive* primitive, const char* name, uint32_t target);

// The weights for a stream of joints; NULL for any other stream.
const vertex_stream* find_weights(const gltf_primitive* primitive, const vertex_stream* joints);
