// Chooses the grids of a compressed file, and turns floats into points of them.
#pragma once

#include "../../core/call.h"
#include "../../core/vector.h"
#include "../../file/vertex_format.h"

// Fills the grids of `format` to suit the vertices in use. The options' ranges are checked already.
ML_PRIVATE bool ml_choose_grids(ml_vertex_format* format, const meshlod_hierarchy* hierarchy,
                                const meshlod_save_options* options, ml_call* call);

// Writes the two sections of a decoded page's vertex, end to end.
ML_PRIVATE void ml_pack_vertex(uint32_t* packed, const uint32_t* decoded, const ml_vertex_format* format);

// The position that a reader will get.
ML_PRIVATE ml_vec ml_snap_position(ml_vec position, const ml_value_grid* grid);
