// The open edges of a mesh.
#pragma once

#include "meshlod.h"

// Locks, for free, on both ends of each edge that by position has just one triangle. The indices have 32 bits.
uint8_t* lock_open_edges(const meshlod_mesh* mesh);
