// One level of a build: group the pending clusters, reduce the groups, and put what they give in their place.
#pragma once

#include "reduce_group.h"

// Adds the groups that did not stall to `level`, which is the builder's next. The clusters of the others stay
// pending. Returns ml_ok.
ML_PRIVATE bool ml_build_level(ml_builder* builder, meshlod_level* level, const ml_level_plan* plan);
