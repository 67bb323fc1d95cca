// Splits a patch's triangles into meshlets.
#pragma once

#include "../../api/stages.h"
#include "../mesh/patch.h"

// Meshlet m is triangles[offsets[m]] up to triangles[offsets[m + 1]].
typedef struct ml_clustering {
    uint32_t count;
    uint32_t* offsets;
    uint32_t* triangles;
} ml_clustering;

// How many triangles a meshlet will hold, on a surface with so many vertices to so many triangles.
ML_PRIVATE uint32_t ml_meshlet_capacity(const meshlod_meshlet_options* options, uint32_t vertices, uint32_t triangles);

// `options` has its defaults filled in. The arrays are pushed on `arena`; false if it fails.
ML_PRIVATE bool ml_clusterize(ml_clustering* clustering, const ml_patch* patch, const meshlod_meshlet_options* options,
                              ml_arena* arena);
