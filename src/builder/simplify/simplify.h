// Simplifies one patch and finds its error: the step that meshlod_simplify and every group of a build share.
#pragma once

#include "../../api/build.h"
#include "../collapse/decimate.h"
#include "../error/hausdorff.h"

typedef struct ml_simplify_job {
    const ml_patch* patch;
    ml_space space;
    const ml_vertex_pool* pool;
    const ml_source_scales* scales;
    const meshlod_simplify_options* options;
    const meshlod_normal_options* normals;   // may be NULL
    const meshlod_meshlet_options* meshlets; // NULL if the result is not to be split

    // The clusters that the patch was gathered from, if any, and all clusters by index.
    ml_cluster* const* clusters;
    uint32_t cluster_count;
    ml_cluster* const* all_clusters;

    ml_decimation_goal goal;
    bool keeps_materials;    // each keeps a triangle, however little it covers
    uint32_t most_triangles; // a result with more is of no use, and is neither split nor measured
    ml_error finer_error;    // the patch's own
} ml_simplify_job;

typedef struct ml_simplification {
    ml_patch patch;
    ml_clustering clustering;
    meshlod_stall stall;
    ml_error error; // what is measured is from the source, and what is estimated is from the patch as it was

    ml_hausdorff hausdorff; // if the distance was measured: the source that corresponds to each meshlet
    float least_error;      // for the groups that take those correspondences
} ml_simplification;

// Everything is pushed on `arena`; false if it fails.
ML_PRIVATE bool ml_simplify_patch(ml_simplification* result, const ml_simplify_job* job, ml_arena* arena);
