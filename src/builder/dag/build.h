// The whole build, for meshlod_build and for chains.
#pragma once

#include "../../api/build.h"
#include "../mesh/source.h"

// `options` has its defaults filled in. The source's rounded seams are closed. Returns ml_ok.
ML_PRIVATE bool ml_build_hierarchy(meshlod_hierarchy* hierarchy, ml_source* source,
                                   const meshlod_build_options* options, ml_call* call);
