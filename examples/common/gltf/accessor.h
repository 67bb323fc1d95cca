// Typed arrays of a glTF document, in and out.
#pragma once

#include "document.h"

enum {
    GLTF_BYTE = 5120,
    GLTF_UNSIGNED_BYTE = 5121,
    GLTF_SHORT = 5122,
    GLTF_UNSIGNED_SHORT = 5123,
    GLTF_UNSIGNED_INT = 5125,
    GLTF_FLOAT = 5126
};

// What a buffer view is bound as.
enum {
    GLTF_VERTICES = 34962,
    GLTF_INDICES = 34963
};

// Numbers for each of `count` items. Free `values` with free.
typedef struct accessor_values {
    void* values;
    size_t count, components;
} accessor_values;

// 0 for a type that glTF lacks.
size_t get_component_size(size_t component_type);
size_t count_components(const json_t* accessor);
size_t get_item_size(const json_t* accessor);

// From the first of `count` items to the last, where `place` has bufferView and byteOffset. Empty if they do not fit.
byte_span get_item_bytes(const gltf* document, const json_t* place, size_t count, size_t item_size);

// As floats, with normalized integers scaled and sparse values applied. An accessor with no buffer view is zeros,
// and then may have no more than `most` items; 0 is as many as the size of the document makes plausible.
bool read_floats(accessor_values* out, const gltf* document, uint32_t index, size_t most, meshlod_message* message);

// As uint32_t, from unsigned scalars.
bool read_indices(accessor_values* out, const gltf* document, uint32_t index, meshlod_message* message);

// These store a copy in a buffer view of its own, and return the accessor. The first writes floats, or rounds them to
// unsigned shorts; `with_bounds` adds the min and max that positions need.
uint32_t add_floats_accessor(gltf* document, const accessor_values* floats, uint32_t component_type, bool with_bounds);
uint32_t add_index_accessor(gltf* document, const uint32_t* indices, size_t count, size_t vertex_count);
