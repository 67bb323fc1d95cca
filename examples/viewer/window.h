// The viewer in a window, with the mouse and the keys.
#pragma once

#include "viewer.h"

// Before the device is opened: adds the extensions that a window needs.
void prepare_window(gpu_options* options);

// Returns when the window is closed.
void run_window(viewer* shown);
