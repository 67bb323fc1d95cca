// The arrays of a hierarchy that follow from its meshlets.
#pragma once

#include "../api/hierarchy.h"
#include "../core/arena.h"

// Fills `materials`, `material_count` and `material_meshlets`. On failure one of the two arenas has failed.
ML_PRIVATE void ml_index_materials(meshlod_hierarchy* hierarchy, ml_arena* storage, ml_arena* scratch);

// Gives every vertex the keys of its source vertex. Those are `size` bytes, `stride` apart. False if the arena fails.
ML_PRIVATE bool ml_spread_keys(meshlod_vertices* vertices, const void* keys, size_t size, size_t stride,
                               ml_arena* storage);
