// Welds the copies that pages make of a vertex, one for each meshlet that uses it.
#pragma once

#include "../api/hierarchy.h"
#include "../core/call.h"

// Replaces `vertices` with those of them that differ in some bit, in order of first sight and pushed on `storage`.
// All count as source vertices. `indices` gets the new index of each old vertex.
ML_PRIVATE bool ml_merge_copies(meshlod_vertices* vertices, uint32_t* indices, ml_arena* storage, ml_call* call);
