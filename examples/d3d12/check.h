// The offscreen mode, which holds the GPU against the CPU. It needs load_whole_meshes.
#pragma once

#include "renderer.h"

// Writes the last picture that it judged, prints what was compared, and returns whether the GPU drew the meshlets of
// meshlod_select and the picture of reference.h, with no message from the debug layer.
bool check_renderer(sample_renderer* renderer, const char* picture);
