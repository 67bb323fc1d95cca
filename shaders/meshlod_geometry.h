// What the accessors of meshlod_accessors.h know of a meshlet, and the layout of a packed one. This file is both C and
// HLSL. docs/format.md has the layout in full.
#ifndef MESHLOD_GEOMETRY_H
#define MESHLOD_GEOMETRY_H

#include "meshlod_page.h"

// A packed meshlet's record is a meshlod_page_meshlet but for these words. Its data is a descriptor for each attribute,
// and then a string of bits: the triangles, the positions and each attribute.
#define MESHLOD_PACKED_DESCRIPTORS_ 4u   // words from the record to the descriptors
#define MESHLOD_PACKED_BITS_ 6u          // and to the bits
#define MESHLOD_PACKED_TRIANGLES_ 13u    // how triangles are coded, under MESHLOD_PACKED_FLAG_
#define MESHLOD_PACKED_POSITIONS_ 14u    // two words: the positions' descriptor
#define MESHLOD_PACKED_FLAG_ 0x80000000u // no float page has it in that word

// How a vertex finds its entry in a field's table. Up to 8, the vertex stores the entry's index in that many bits.
#define MESHLOD_LOOKUP_RUNS_ 14u   // each entry serves a run of consecutive vertices
#define MESHLOD_LOOKUP_DIRECT_ 15u // each vertex has its own
#define MESHLOD_RUN_BLOCK_ 24u     // vertices to a word of run starts; its top byte is the first one's entry

// An attribute's handle has these fields.
#define MESHLOD_HANDLE_COMPONENTS_ 7u
#define MESHLOD_HANDLE_DIRECTION_ 8u
#define MESHLOD_HANDLE_OFFSET_SHIFT_ 8u      // a byte: its place among a vertex's attribute floats
#define MESHLOD_HANDLE_DESCRIPTOR_SHIFT_ 16u // the word of a packed meshlet's descriptors at which its own starts

#if defined(__HLSL_VERSION) || defined(__SLANG__)
typedef uint3 meshlod_corners;
typedef uint4 meshlod_uint4_;
#else
// clang-format off
MESHLOD_STRUCT(meshlod_corners) { meshlod_uint x, y, z; };
MESHLOD_STRUCT(meshlod_uint4_) { meshlod_uint x, y, z, w; };
// clang-format on
typedef struct meshlod_geometry meshlod_geometry;
#endif

// One meshlet, ready to be read: in a hierarchy's arrays, a float page or a packed page. Only the counts are public.
struct meshlod_geometry {
    meshlod_uint vertex_count, triangle_count;

    meshlod_uint vertices_, triangles_; // where each start; for a packed meshlet, its descriptors and its bits
    meshlod_uint code_;                 // words from one vertex to the next, or MESHLOD_PACKED_TRIANGLES_
    meshlod_uint position_widths_, position_place_;
    meshlod_float3 center_;

#if defined(__HLSL_VERSION) || defined(__SLANG__)
    meshlod_uint mesh_;
#else
    const meshlod_uint* words_;   // the pool, or meshlet_triangles
    const meshlod_uint* indices_; // meshlet_vertices; NULL for a page, and so are the rest
    const float *positions_, *attributes_;
    const meshlod_uint* keys_;
    meshlod_uint attribute_floats_, key_words_;
    meshlod_uint reserved[4];
#endif
};

#endif
