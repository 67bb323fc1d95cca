// Stands in for panel.cpp.
#include "panel.h"

#ifdef NO_PANEL

void open_panel(struct GLFWwindow* window, const gpu_device* gpu) {
    (void)window;
    (void)gpu;
}

void close_panel(void) {
}

bool panel_has_mouse(void) {
    return false;
}

bool panel_has_keys(void) {
    return false;
}

void update_panel(viewer* shown) {
    (void)shown;
}

void record_panel(const gpu_device* gpu, const gpu_image* image) {
    (void)gpu;
    (void)image;
}

#endif
