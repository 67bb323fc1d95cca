#pragma once

#include "renderer.h"

// Circles the world in a window, until that is closed. The wheel zooms, and Escape closes it.
void run_window(sample_renderer* renderer);
