// The offscreen mode, which holds the GPU against the CPU.
#pragma once

#include "renderer.h"

// Writes a picture, prints what was compared, and returns whether the meshlets drawn were those of meshlod_select. On
// the scene paths it also checks that occlusion culling changes no pixel's depth.
bool check_renderer(sample_renderer* renderer, const wchar_t* picture);
