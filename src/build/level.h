// One level of a build: group the front, reduce the groups, and put what they give in their place.
#pragma once

#include "reduce.h"

typedef struct ml_level_plan {
    ml_level_goal goal;
    float max_error; // drafts with more sit this level out
    uint32_t group_triangles;
    uint32_t turn; // differs from one attempt to the next
    float progress_from, progress_to;
} ml_level_plan;

// Adds the groups that did not stall to `level`, which is the builder's next. The drafts of the others stay in the
// front. Returns ml_ok.
ML_PRIVATE bool ml_build_level(ml_builder* builder, meshlod_level* level, const ml_level_plan* plan);
