// The work on one group: simplify it with its shared border locked, and make the result into clusters.
#pragma once

#include "plan.h"

typedef struct ml_reduction {
    ml_cluster** clusters; // the group's, set by the caller
    uint32_t cluster_count;

    meshlod_group group; // its sphere and errors
    ml_batch batch;      // empty for a root group, or one that stalled
    meshlod_stall stall;

    uint32_t batch_index; // the caller's, once the builder has the batch
} ml_reduction;

// It changes nothing but `reduction` and its clusters' correspondences, so any number can run at once. Whether or not
// the arena fails, the caller owns the batch.
ML_PRIVATE void ml_reduce_group(ml_reduction* reduction, const ml_builder* builder, const ml_level_plan* plan,
                                ml_arena* arena);
