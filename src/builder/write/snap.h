// The hierarchy that a quantized file holds.
#pragma once

#include "../../core/call.h"
#include "quantize.h"

// Makes `hierarchy` true of its vertices once they are snapped to the grids of `format`. Unless it is for packed pages,
// it also orders each meshlet for the codecs. The arrays that change are replaced by new ones on the call's scratch
// arena. The vertices stay as they are. Progress runs from 0 to `progress_share`.
ML_PRIVATE bool ml_snap_hierarchy(meshlod_hierarchy* hierarchy, const ml_vertex_format* format, bool packed,
                                  float progress_share, ml_call* call);
