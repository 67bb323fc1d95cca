// Meshlets for ray tracing: the leaves of a bounding volume hierarchy that is split by surface area cost.
#pragma once

#include "clusterize.h"

// Fills a clustering whose arrays have room. What it pushes on `arena` is scratch; false if that fails.
ML_PRIVATE bool ml_clusterize_spatially(ml_clustering* clustering, const ml_patch* patch,
                                        const meshlod_meshlet_options* options, ml_arena* arena);
