// The window's panel of counts, times, memory and switches, on Dear ImGui. Its interface is C++, so with NO_PANEL
// defined the viewer builds without it.
#pragma once

#include "viewer.h"

struct GLFWwindow;

// After the window has its own callbacks, which still get every event.
void open_panel(struct GLFWwindow* window, const gpu_device* gpu);
// With no frame in flight.
void close_panel(void);

// Whether the events are meant for the panel.
bool panel_has_mouse(void);
bool panel_has_keys(void);

// Once a frame: lays the panel out, and changes the settings as the user asks. record_panel then draws it.
void update_panel(viewer* shown);
void record_panel(const gpu_device* gpu, const gpu_image* image);
