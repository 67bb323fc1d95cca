// A vertex's position and attributes and a triangle's corners, whether the meshlet is in a hierarchy's arrays, a float
// page or a packed page. This file is both C and HLSL, and the two give the same bits, provided that C does not fuse
// multiply-adds. In HLSL, define MESHLOD_ACCESSORS and include meshlod_fetch.hlsli, which lists the hooks.
//
// A meshlod_geometry comes from meshlod_get_page_geometry or meshlod_get_hierarchy_geometry in C, and from
// `drawn.geometry` or meshlod_get_geometry in HLSL. `index` counts within the meshlet, and is not checked.
#ifndef MESHLOD_ACCESSORS_H
#define MESHLOD_ACCESSORS_H

#include "meshlod_geometry.h"

#if defined(MESHLOD_ACCESSORS) || !(defined(__HLSL_VERSION) || defined(__SLANG__))

// These only bridge the two languages; meshlod_fetch.hlsli has the other half.
#if !(defined(__HLSL_VERSION) || defined(__SLANG__))
#include <string.h>

MESHLOD_FUNCTION float meshlod_as_float_(meshlod_uint word) {
    float value;
    memcpy(&value, &word, sizeof(value));
    return value;
}

MESHLOD_FUNCTION meshlod_uint meshlod_count_bits_(meshlod_uint word) {
    word -= word >> 1 & 0x55555555u;
    word = (word & 0x33333333u) + (word >> 2 & 0x33333333u);
    return ((word + (word >> 4)) & 0x0f0f0f0fu) * 0x01010101u >> 24;
}

MESHLOD_FUNCTION meshlod_uint meshlod_load_word_(meshlod_geometry geometry, meshlod_uint address) {
    return geometry.words_[address];
}

// Word `word` of a vertex that is not packed: its position, then its attributes.
MESHLOD_FUNCTION float meshlod_load_float_(meshlod_geometry geometry, meshlod_uint index, meshlod_uint word) {
    if (!geometry.indices_)
        return meshlod_as_float_(geometry.words_[geometry.vertices_ + index * geometry.code_ + word]);
    size_t vertex = geometry.indices_[geometry.vertices_ + index];
    return word < 3u ? geometry.positions_[vertex * 3u + word]
                     : geometry.attributes_[vertex * geometry.attribute_floats_ + word - 3u];
}

MESHLOD_FUNCTION meshlod_float3 meshlod_load_position_(meshlod_geometry geometry, meshlod_uint index) {
    meshlod_float3 position = {meshlod_load_float_(geometry, index, 0u), meshlod_load_float_(geometry, index, 1u),
                               meshlod_load_float_(geometry, index, 2u)};
    return position;
}

MESHLOD_FUNCTION meshlod_uint meshlod_load_key_(meshlod_geometry geometry, meshlod_uint index, meshlod_uint first,
                                                meshlod_uint word) {
    if (!geometry.indices_)
        return geometry.words_[geometry.vertices_ + index * geometry.code_ + first + word];
    return geometry.keys_[(size_t)geometry.indices_[geometry.vertices_ + index] * geometry.key_words_ + word];
}
#endif

// ---------------------------------------------------------------------------------------------------------------------
// Packed meshlets. Every branch here goes the same way for all of a meshlet's vertices.
// ---------------------------------------------------------------------------------------------------------------------

MESHLOD_FUNCTION bool meshlod_is_packed_(meshlod_geometry geometry) {
    return (geometry.code_ & MESHLOD_PACKED_FLAG_) != 0u;
}

// `count` is below 32.
MESHLOD_FUNCTION meshlod_uint meshlod_low_bits_(meshlod_uint word, meshlod_uint count) {
    return word & ((1u << count) - 1u);
}

// The 32 bits from bit `first` of the meshlet's string on.
MESHLOD_FUNCTION meshlod_uint meshlod_read_bits_(meshlod_geometry geometry, meshlod_uint first) {
    meshlod_uint address = geometry.triangles_ + (first >> 5), shift = first & 31u;
    return meshlod_load_word_(geometry, address) >> shift | meshlod_load_word_(geometry, address + 1u)
                                                                << 1 << (31u - shift);
}

// Four numbers end to end, whose widths are the fields of five bits in `widths`.
MESHLOD_FUNCTION meshlod_uint4_ meshlod_read_entry_(meshlod_geometry geometry, meshlod_uint table, meshlod_uint entry,
                                                    meshlod_uint widths) {
    meshlod_uint x = widths & 31u, y = widths >> 5 & 31u, z = widths >> 10 & 31u, w = widths >> 15 & 31u;
    meshlod_uint first = table + entry * (x + y + z + w);
    meshlod_uint4_ bits = {meshlod_read_bits_(geometry, first), meshlod_read_bits_(geometry, first + x), 0u, 0u};
    if (z + w != 0u) {
        bits.z = meshlod_read_bits_(geometry, first + x + y);
        if (w != 0u)
            bits.w = meshlod_read_bits_(geometry, first + x + y + z);
    }
    meshlod_uint4_ numbers = {meshlod_low_bits_(bits.x, x), meshlod_low_bits_(bits.y, y), meshlod_low_bits_(bits.z, z),
                              meshlod_low_bits_(bits.w, w)};
    return numbers;
}

// The integers of one vertex in one field: the position, an attribute or a word of keys. Vertices that agree share an
// entry of the field's table. So do those that differ only in the low bits of x and y, which each then stores itself.
MESHLOD_FUNCTION meshlod_uint4_ meshlod_read_field_(meshlod_geometry geometry, meshlod_uint index, meshlod_uint widths,
                                                    meshlod_uint place) {
    meshlod_uint low_x = widths >> 20 & 15u, low_y = widths >> 24 & 15u, lookup = widths >> 28;
    meshlod_uint index_bits = lookup < MESHLOD_LOOKUP_RUNS_ ? lookup : 0u;
    meshlod_uint own_bits = index_bits + low_x + low_y, at = place >> 8, entry = index, own = 0u;
    if (lookup != MESHLOD_LOOKUP_DIRECT_) {
        if (own_bits != 0u)
            own = meshlod_read_bits_(geometry, at + index * own_bits);
        at += geometry.vertex_count * own_bits;
        entry = meshlod_low_bits_(own, index_bits);
        own >>= index_bits;
    }
    if (lookup == MESHLOD_LOOKUP_RUNS_) {
        meshlod_uint block = index / MESHLOD_RUN_BLOCK_, starts = meshlod_read_bits_(geometry, at + block * 32u);
        entry = (starts >> 24) + meshlod_count_bits_(meshlod_low_bits_(starts, index - block * MESHLOD_RUN_BLOCK_));
        at += (geometry.vertex_count + MESHLOD_RUN_BLOCK_ - 1u) / MESHLOD_RUN_BLOCK_ * 32u;
    }
    meshlod_uint4_ numbers = meshlod_read_entry_(geometry, at, entry, widths);
    numbers.x = numbers.x << low_x | meshlod_low_bits_(own, low_x);
    numbers.y = numbers.y << low_y | meshlod_low_bits_(own >> low_x, low_y);
    return numbers;
}

// The step of a field's grid is a power of two, stored as a float's exponent.
MESHLOD_FUNCTION float meshlod_grid_step_(meshlod_uint place) {
    return meshlod_as_float_((place & 0xffu) << 23);
}

// The point came from a float, so neither the conversion nor the product rounds.
MESHLOD_FUNCTION float meshlod_grid_point_(meshlod_uint steps, float step) {
    return (float)(int)steps * step;
}

// Positions are stored about the centre of the meshlet's sphere, which is on the grid. This is where their range
// starts on one axis, in steps.
MESHLOD_FUNCTION meshlod_uint meshlod_position_origin_(float center, meshlod_uint place, meshlod_uint width) {
    return (meshlod_uint)(int)(center * meshlod_grid_step_(254u - (place & 0xffu))) - ((1u << (width & 31u)) >> 1);
}

// Unfolds the octahedron (Cigolle et al., "A survey of efficient representations for independent unit vectors", 2014).
// GPUs round square roots as they please, so two of Newton's steps normalize it, to within 2e-6.
MESHLOD_FUNCTION meshlod_float4 meshlod_unfold_direction_(meshlod_uint4_ numbers, float step) {
    MESHLOD_PRECISE float range = 1.0f - step;
    MESHLOD_PRECISE float u = (float)numbers.x * step - range, v = (float)numbers.y * step - range;
    MESHLOD_PRECISE float z = range - meshlod_abs_(u) - meshlod_abs_(v), fold = meshlod_max_(-z, 0.0f);
    MESHLOD_PRECISE float x = u < 0.0f ? u + fold : u - fold, y = v < 0.0f ? v + fold : v - fold;
    MESHLOD_PRECISE float square = x * x + y * y + z * z, halved = 0.5f * square;
    MESHLOD_PRECISE float scale = 2.6708f + square * (1.6385f * square - 3.2853f);
    scale = scale * (1.5f - halved * (scale * scale));
    scale = u > range ? 0.0f : scale * (1.5f - halved * (scale * scale));
    MESHLOD_PRECISE meshlod_float4 direction = {x * scale, y * scale, z * scale,
                                                numbers.z == 0u ? 1.0f : (float)numbers.z - 2.0f};
    return direction;
}

MESHLOD_FUNCTION meshlod_float4 meshlod_unpack_attribute_(meshlod_geometry geometry, meshlod_uint index,
                                                          meshlod_uint handle) {
    meshlod_uint components = handle & MESHLOD_HANDLE_COMPONENTS_;
    meshlod_uint descriptor = geometry.vertices_ + (handle >> MESHLOD_HANDLE_DESCRIPTOR_SHIFT_);
    meshlod_uint place = meshlod_load_word_(geometry, descriptor + 1u);
    meshlod_uint4_ numbers = meshlod_read_field_(geometry, index, meshlod_load_word_(geometry, descriptor), place);
    float step = meshlod_grid_step_(place);
    meshlod_float4 value = {0.0f, 0.0f, 0.0f, 0.0f};
    if ((handle & MESHLOD_HANDLE_DIRECTION_) != 0u) {
        value = meshlod_unfold_direction_(numbers, step);
        value.w = components > 3u ? value.w : 0.0f;
        return value;
    }
    value.x = meshlod_grid_point_(meshlod_load_word_(geometry, descriptor + 2u) + numbers.x, step);
    if (components > 1u)
        value.y = meshlod_grid_point_(meshlod_load_word_(geometry, descriptor + 3u) + numbers.y, step);
    if (components > 2u)
        value.z = meshlod_grid_point_(meshlod_load_word_(geometry, descriptor + 4u) + numbers.z, step);
    if (components > 3u)
        value.w = meshlod_grid_point_(meshlod_load_word_(geometry, descriptor + 5u) + numbers.w, step);
    return value;
}

// A word is a field of its four bytes.
MESHLOD_FUNCTION meshlod_uint meshlod_unpack_word_(meshlod_geometry geometry, meshlod_uint index,
                                                   meshlod_uint descriptor) {
    meshlod_uint4_ bytes = meshlod_read_field_(geometry, index, meshlod_load_word_(geometry, descriptor),
                                               meshlod_load_word_(geometry, descriptor + 1u));
    return bytes.x | bytes.y << 8 | bytes.z << 16 | bytes.w << 24;
}

// ---------------------------------------------------------------------------------------------------------------------
// The accessors
// ---------------------------------------------------------------------------------------------------------------------

// The indices of a triangle's vertices, in the stored order: a mirrored instance swaps two.
MESHLOD_FUNCTION meshlod_corners meshlod_get_corners(meshlod_geometry geometry, meshlod_uint index) {
    meshlod_corners corners;
    if (!meshlod_is_packed_(geometry)) {
        meshlod_uint word = meshlod_load_word_(geometry, geometry.triangles_ + index);
        corners.x = word & 0xffu;
        corners.y = word >> 8 & 0xffu;
        corners.z = word >> 16 & 0xffu;
        return corners;
    }
    // Triangles are sorted by their lowest corner, which is stored as its distance above a line.
    meshlod_uint code = geometry.code_, first_bits = code & 15u, other_bits = code >> 4 & 15u;
    meshlod_uint bits = meshlod_read_bits_(geometry, index * (first_bits + 2u * other_bits));
    corners.x = (index * (code >> 16 & 0x7ffu) >> 8) - (code >> 8 & 0xffu) + meshlod_low_bits_(bits, first_bits);
    corners.y = corners.x + meshlod_low_bits_(bits >> first_bits, other_bits);
    corners.z = corners.x + meshlod_low_bits_(bits >> first_bits >> other_bits, other_bits);
    return corners;
}

// In mesh space. A vertex that several meshlets share has the same bits in each.
MESHLOD_FUNCTION meshlod_float3 meshlod_get_position(meshlod_geometry geometry, meshlod_uint index) {
    if (!meshlod_is_packed_(geometry))
        return meshlod_load_position_(geometry, index);
    // Positions have no fourth component and no low bits of their own, and the mask tells the compiler so.
    meshlod_uint widths = geometry.position_widths_ & 0xf0007fffu, place = geometry.position_place_;
    meshlod_uint4_ numbers = meshlod_read_field_(geometry, index, widths, place);
    float step = meshlod_grid_step_(place);
    meshlod_float3 position = {
        meshlod_grid_point_(meshlod_position_origin_(geometry.center_.x, place, widths) + numbers.x, step),
        meshlod_grid_point_(meshlod_position_origin_(geometry.center_.y, place, widths >> 5) + numbers.y, step),
        meshlod_grid_point_(meshlod_position_origin_(geometry.center_.z, place, widths >> 10) + numbers.z, step)};
    return position;
}

// `handle` is from meshlod_find_attribute or meshlod_get_attribute_handle. Components that it lacks are 0,
// and so is all of an attribute that the mesh lacks.
MESHLOD_FUNCTION meshlod_float4 meshlod_get_attribute(meshlod_geometry geometry, meshlod_uint index,
                                                      meshlod_uint handle) {
    meshlod_uint components = handle & MESHLOD_HANDLE_COMPONENTS_;
    meshlod_uint first = 3u + (handle >> MESHLOD_HANDLE_OFFSET_SHIFT_ & 0xffu);
    meshlod_float4 value = {0.0f, 0.0f, 0.0f, 0.0f};
    if (components == 0u)
        return value;
    if (meshlod_is_packed_(geometry))
        return meshlod_unpack_attribute_(geometry, index, handle);
    value.x = meshlod_load_float_(geometry, index, first);
    if (components > 1u)
        value.y = meshlod_load_float_(geometry, index, first + 1u);
    if (components > 2u)
        value.z = meshlod_load_float_(geometry, index, first + 2u);
    if (components > 3u)
        value.w = meshlod_load_float_(geometry, index, first + 3u);
    return value;
}

// Word `word` of the engine's own bytes, just as they were given; `keys` is the handle from meshlod_find_keys. It is 0
// for a mesh that has none.
MESHLOD_FUNCTION meshlod_uint meshlod_get_key(meshlod_geometry geometry, meshlod_uint index, meshlod_uint keys,
                                              meshlod_uint word) {
    if (keys == 0u)
        return 0u;
    if (!meshlod_is_packed_(geometry))
        return meshlod_load_key_(geometry, index, 3u + (keys >> MESHLOD_HANDLE_OFFSET_SHIFT_ & 0xffu), word);
    return meshlod_unpack_word_(geometry, index,
                                geometry.vertices_ + (keys >> MESHLOD_HANDLE_DESCRIPTOR_SHIFT_) + 2u * word);
}

// The source vertex that a vertex came from. Only for the pages of a file that was saved with `keep_sources`.
MESHLOD_FUNCTION meshlod_uint meshlod_get_source(meshlod_geometry geometry, meshlod_uint index) {
    if (!meshlod_is_packed_(geometry))
        return meshlod_load_word_(geometry, geometry.vertices_ + (index + 1u) * geometry.code_ - 1u);
    return meshlod_unpack_word_(geometry, index, geometry.triangles_ - 2u);
}

#endif

#endif
