#pragma once

#include "core.h"

// ---------------------------------------------------------------------------------------------------------------------
// Meshes
// ---------------------------------------------------------------------------------------------------------------------

#define MESHLOD_MAX_TRIANGLES 500000000u
#define MESHLOD_MAX_VERTICES 1500000000u
#define MESHLOD_MAX_COORDINATE 1e15f // its square, and sums of them, stay well inside a float
#define MESHLOD_MAX_MATERIALS 65536u // ids are below this
#define MESHLOD_MAX_ATTRIBUTES 16u
#define MESHLOD_MAX_ATTRIBUTE_FLOATS 32u // over all attributes of a vertex
#define MESHLOD_MAX_KEY_SIZE 64u         // bytes of a vertex's keys, where they are kept
#define MESHLOD_MAX_MESHLET_VERTICES 256u
#define MESHLOD_MAX_MESHLET_TRIANGLES 256u
#define MESHLOD_MAX_LEVELS 64u

typedef enum meshlod_attribute_kind {
    MESHLOD_ATTRIBUTE_OTHER = 0,   // 1 to 4 floats that interpolate linearly
    MESHLOD_ATTRIBUTE_NORMAL = 1,  // 3 floats, kept at unit length
    MESHLOD_ATTRIBUTE_TANGENT = 2, // 3 floats, kept orthogonal to the first normal; a fourth is a sign, kept exactly
    MESHLOD_ATTRIBUTE_UV = 3,      // 2 floats; no triangle spans two islands, unless they would stall the fast preset
    MESHLOD_ATTRIBUTE_COLOR = 4    // 3 or 4 floats
} meshlod_attribute_kind;

// As a weight: carry the attribute, but do not count its error.
#define MESHLOD_WEIGHT_NONE (-1.0f)

// One attribute of the caller's vertices, as floats.
typedef struct meshlod_attribute {
    const void* data;
    size_t stride;       // bytes from one vertex to the next; 0 is tightly packed
    uint32_t kind;       // a meshlod_attribute_kind
    uint32_t components; // 0 is the kind's usual count: 1, 3, 4, 2 and 4
    // How much the attribute's error counts beside distance. For UVs, 1 counts a texture that slides along the
    // surface like a surface that moves as far. For the others, 1 counts a difference of 1 over a square like a move by
    // about its side. 0 is the default: 1 for UVs and colours, 0.2 for normals, none for tangents, 0.5 for the rest.
    float weight;
    uint32_t reserved[3];
} meshlod_attribute;

// The caller's triangles, in the caller's own layout. The library only reads them, and needs no alignment.
// They need not be indexed, welded, manifold or clean.
typedef struct meshlod_mesh {
    const void* positions;  // three floats a vertex
    size_t position_stride; // bytes; 0 is 12. No stride may pass 65,536
    size_t vertex_count;

    const void* indices; // three a triangle; NULL makes each three vertices a triangle
    size_t index_size;   // 2 or 4 bytes; 0 is 4
    size_t triangle_count;

    const uint32_t* materials; // one id a triangle; NULL is all 0

    const meshlod_attribute* attributes;
    size_t attribute_count;

    // One byte a vertex. Where it is nonzero, that position stays at every level, and so does an open edge between
    // two such positions. Lock the rim of a terrain tile to keep it shut against its neighbours.
    const uint8_t* locks;

    // Opaque bytes a vertex, such as joints and weights. Vertices that agree in position, attributes and keys are
    // welded into one, so pass here whatever else must keep them apart: packed colours, say. They are copied only with
    // `keep_keys`; otherwise find them by `meshlod_vertices.sources`, and save with `keep_sources`.
    const void* keys;
    size_t key_size;
    size_t key_stride; // bytes; 0 is key_size

    // Builds and chains keep a seam shut whose two sides differ by rounding. A point of an open edge moves, at every
    // level, onto another such point within this distance, unless it is locked or that is over a sixteenth of its
    // shortest edge. Errors are from the mesh so moved. 0 is up to 4e-6 of the largest coordinate; below 0 is none.
    float seam_tolerance;

    // Carries the keys, of up to MESHLOD_MAX_KEY_SIZE bytes, into a build's or a chain's vertices, and from there into
    // files and pages, with every bit as it was. meshlod_get_key reads them.
    uint32_t keep_keys;

    uint64_t reserved[7];
} meshlod_mesh;

// Where an attribute lies among a vertex's attribute floats.
typedef struct meshlod_attribute_slot {
    uint32_t kind; // a meshlod_attribute_kind
    uint32_t components;
    uint32_t offset; // in floats
    uint32_t reserved;
} meshlod_attribute_slot;

// A result's vertices: the source's under their own indices, then those that the library moved or made.
typedef struct meshlod_vertices {
    float* positions;  // 3 floats a vertex
    float* attributes; // `attribute_floats` a vertex, in the order of the mesh's attributes
    uint32_t* sources; // vertex `source_count + i` came from source vertex `sources[i]`: copy skin weights from there
    uint32_t count;
    uint32_t source_count;
    uint32_t attribute_floats;
    uint32_t attribute_count;
    meshlod_attribute_slot slots[MESHLOD_MAX_ATTRIBUTES];

    // With the mesh's `keep_keys`: its `key_size` bytes for every vertex, each padded with zeros to whole words. A
    // vertex that the library made has those of its source vertex. Otherwise NULL and 0.
    uint32_t* keys;
    uint32_t key_size;

    uint32_t reserved0[3 - MESHLOD_POINTER_WORDS_];
    uint64_t reserved[2];
} meshlod_vertices;
