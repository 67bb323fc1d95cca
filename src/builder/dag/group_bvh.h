// The bounding tree over a hierarchy's groups.
#pragma once

#include "../../api/hierarchy.h"
#include "../../core/arena.h"

// Fills `nodes` and `node_count` anew from the meshlets, groups and levels. No level or group may be empty.
// On failure one of the two arenas has failed.
ML_PRIVATE void ml_build_tree(meshlod_hierarchy* hierarchy, ml_arena* storage, ml_arena* scratch);
