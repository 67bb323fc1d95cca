// Gathers meshlets into groups: by the graph first, then what is left by proximity.
#pragma once

#include "../geometry/spatial_split.h"
#include "graph.h"

// A level is cut into blocks of at most this many meshlets, which are grouped apart. That bounds what the partitioners
// are handed, and lets one block be grouped while others are simplified.
enum {
    ML_BLOCK_MESHLETS = 1024,
    ML_LARGE_BLOCK_MESHLETS = 1 << 16 // for a mesh whose meshlets touch others far from their centres
};

// Reorders the sites into blocks of equal count, of about `size` each, and returns how many. Each `turn` cuts along
// other planes, so that no border between blocks stays a border between groups from level to level.
ML_PRIVATE uint32_t ml_sort_into_blocks(ml_site* sites, uint32_t count, uint32_t size, uint64_t triangles,
                                        uint32_t group_triangles, uint32_t turn);

// Groups the meshlets of one block. `grouping` has room for a group a meshlet; `options` has its defaults filled in.
// Meshlets that do not touch are joined only up to `most_apart` triangles. `materials` may be NULL.
ML_PRIVATE bool ml_group_block(meshlod_grouping* grouping, const meshlod_graph* graph, const uint16_t* materials,
                               const meshlod_grouping_options* options, uint32_t most_apart, ml_arena* arena);
