// Simplifies one patch and finds its error: the step that meshlod_simplify and every group of a build share.
#pragma once

#include "../../api/build.h"
#include "../error/hausdorff.h"
#include "decimate.h"

typedef struct ml_simplify_job {
    const ml_patch* patch;
    ml_space space;
    const ml_stock* stock;
    const meshlod_simplify_options* options;
    const meshlod_normal_options* normals;   // may be NULL
    const meshlod_meshlet_options* meshlets; // NULL if the result is not to be split

    // The drafts that the patch was gathered from, if any, and all drafts by index.
    ml_draft* const* drafts;
    uint32_t draft_count;
    ml_draft* const* all_drafts;

    ml_decimation_goal goal;
    uint32_t most_triangles; // a result with more is of no use, and is neither split nor measured
    float finer_error;       // in mesh units: the patch's own geometric error
} ml_simplify_job;

typedef struct ml_simplification {
    ml_patch patch;
    ml_split split;
    meshlod_stall stall;
    // In mesh units. A measured distance is to the source; the others are from the patch as it was.
    float distance, attribute_error;

    ml_gauge gauge;    // if the distance was measured: what each meshlet stands for
    float least_error; // for the groups that take those duties
} ml_simplification;

// Everything is pushed on `arena`; false if it fails.
ML_PRIVATE bool ml_simplify_patch(ml_simplification* result, const ml_simplify_job* job, ml_arena* arena);
