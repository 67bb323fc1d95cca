// Simplifies a whole mesh as one piece, for meshlod_simplify and for chains.
#pragma once

#include "../../api/stages.h"
#include "../mesh/source.h"

// The source has a triangle, and `options` has its defaults filled in. Release the result whether or not the call
// fails.
ML_PRIVATE void ml_simplify_source(meshlod_simplified* simplified, const ml_source* source,
                                   meshlod_simplify_target target, const meshlod_simplify_options* options,
                                   ml_call* call);
