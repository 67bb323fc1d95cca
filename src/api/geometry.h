#pragma once

#include "../../shaders/meshlod_accessors.h"
#include "hierarchy.h"

// ---------------------------------------------------------------------------------------------------------------------
// Reading a meshlet
// ---------------------------------------------------------------------------------------------------------------------

// meshlod_get_corners, meshlod_get_position and meshlod_get_attribute read a meshlet wherever it is stored, and are the
// same functions in the shaders. These give them their arguments. A meshlod_geometry points into what it was made from.

// Meshlet number `meshlet` of a hierarchy that has its arrays.
MESHLOD_API meshlod_geometry meshlod_get_hierarchy_geometry(const meshlod_hierarchy* hierarchy, uint32_t meshlet);

// The meshlet whose record is at `address` in `pool`, in a page of either kind.
MESHLOD_API meshlod_geometry meshlod_get_page_geometry(const uint32_t* pool, uint32_t address);

// The handle by which meshlod_get_attribute reads attribute number `attribute_index` of a mesh, or 0 if it has no such
// one. `vertices` is a hierarchy's, or those of a file's outline. A handle is the same for arrays and for all pages.
MESHLOD_API uint32_t meshlod_get_attribute_handle(const meshlod_vertices* vertices, uint32_t attribute_index);

// The same for an attribute of a kind, a meshlod_attribute_kind. `set` is 0 for the first of them, 1 for the second.
MESHLOD_API uint32_t meshlod_find_attribute(const meshlod_vertices* vertices, uint32_t kind, uint32_t set);

// The handle by which meshlod_get_key reads the bytes that a mesh kept with `keep_keys`, or 0 if it kept none.
MESHLOD_API uint32_t meshlod_find_keys(const meshlod_vertices* vertices);
