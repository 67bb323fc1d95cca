// Options, checked, with every default filled in.
#pragma once

#include "../../api/build.h"
#include "source.h"

// Each takes NULL for all defaults, and returns ml_ok.
ML_PRIVATE bool ml_resolve_meshlet_options(meshlod_meshlet_options* resolved, const meshlod_meshlet_options* options,
                                           ml_call* call);

// `meshlet_triangles` is the size of a full meshlet.
ML_PRIVATE bool ml_resolve_grouping_options(meshlod_grouping_options* resolved, const meshlod_grouping_options* options,
                                            uint32_t meshlet_triangles, ml_call* call);

ML_PRIVATE bool ml_resolve_simplify_options(meshlod_simplify_options* resolved, const meshlod_simplify_options* options,
                                            meshlod_preset preset, ml_call* call);

// `root_triangles` and `reduction` stay 0 if they are, since their defaults depend on the mesh.
ML_PRIVATE bool ml_resolve_build_options(meshlod_build_options* resolved, const meshlod_build_options* options,
                                         const meshlod_mesh* mesh, ml_call* call);

enum {
    ML_MAX_GROUP_TRIANGLES = 1 << 16
};
