// What each level of a build is to do: how large its groups are, how far they reduce, and which clusters take part.
#pragma once

#include "builder.h"

#define ML_FINEST_PROGRESS 0.1f
#define ML_LEVELS_PROGRESS 0.98f

typedef struct ml_level_plan {
    bool is_root;             // its groups are only to be bounded
    float max_error;          // clusters with more sit this level out
    float reduction;          // the share of a group's triangles to keep
    float typical_error;      // among the pending clusters; a group may keep fewer while it stays under this
    uint32_t group_triangles; // the size to aim for
    uint32_t most_apart;      // the largest group to make of clusters that do not touch
    uint32_t block_meshlets;  // how many clusters are grouped together
    uint32_t turn;            // differs from one attempt to the next
    float progress_from, progress_to;
} ml_level_plan;

// Looks at the pending clusters, which are the builder's next level as a whole mesh, and at what that level's groups
// did if it has been tried before. Starts that level's record and plans it. `plan` is zero at first, and is carried
// from call to call.
ML_PRIVATE void ml_plan_level(ml_level_plan* plan, ml_builder* builder);
