// Chooses the grids that a file's positions and attributes are quantized to.
#pragma once

#include "../../core/call.h"
#include "quantize.h"

// Fills the grids of `format` to suit the vertices in use and the encoding. The options' ranges are checked already.
ML_PRIVATE bool ml_choose_grids(ml_vertex_format* format, const meshlod_hierarchy* hierarchy,
                                const meshlod_save_options* options, ml_call* call);
