// A chain's file: the container of a hierarchy's, with a chunk for each of the chain's arrays and no blocks.
#pragma once

#include "../api/chain.h"
#include "container.h"

typedef struct ml_chain_info {
    uint32_t level_count, triangle_count, material_count;
    uint32_t vertex_count, source_count, key_size;
    uint32_t reserved[2];
    meshlod_sphere bounds;
} ml_chain_info;

// Points the chunks of the chain's arrays at them, with the sizes that its counts give. False if one is too large for
// this address space. Its attribute and key counts must be within their limits.
ML_PRIVATE bool ml_list_chain_arrays(ml_file_chunk* chunks, const meshlod_chain* chain);

// Each fails with MESHLOD_ERROR_INVALID. The first reads no array; after both, every range and index is safe to follow.
ML_PRIVATE meshlod_result ml_check_chain_counts(const meshlod_chain* chain, meshlod_message* message);
ML_PRIVATE meshlod_result ml_check_chain_arrays(const meshlod_chain* chain, meshlod_message* message);
