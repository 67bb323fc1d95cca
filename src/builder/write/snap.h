// The hierarchy that a compressed file holds.
#pragma once

#include "quantize.h"

// Makes `hierarchy` true of its positions once they are snapped to `grid`, and orders each meshlet for the codecs.
// The arrays that change are replaced by new ones on the call's scratch arena. The vertices stay as they are.
// Progress runs from 0 to `progress_share`.
ML_PRIVATE bool ml_snap_hierarchy(meshlod_hierarchy* hierarchy, const ml_value_grid* grid, float progress_share,
                                  ml_call* call);
