#include "window.h"

#define GLFW_INCLUDE_NONE
#include <GLFW/glfw3.h>
#include <math.h>

#include "../vulkan/support.h"
#include "../vulkan/swapchain.h"
#include "panel.h"

#define RADIANS_PER_PIXEL 0.005f
#define MAX_PITCH 1.55f
#define FLIGHT_SECONDS 10
#define DISTANCES_PER_SECOND 0.25f
#define SHIFT_SPEED 5.0f
#define LONGEST_STEP_SECONDS 0.25

typedef struct controls {
    viewer* shown;
    double x, y; // of the pointer
    bool flying; // until the user takes the camera
} controls;

static void report_error(int code, const char* text) {
    (void)code;
    fprintf(stderr, "meshlod-view: %s\n", text);
}

void prepare_window(gpu_options* options) {
    glfwSetErrorCallback(report_error);
    glfwInitVulkanLoader(vkGetInstanceProcAddr);
    if (!glfwInit())
        die("there is no display to open a window on: draw to a file with -o OUT.png");
    options->surface_extensions = glfwGetRequiredInstanceExtensions(&options->surface_extension_count);
    options->can_present = glfwGetPhysicalDevicePresentationSupport;
    if (!options->surface_extensions)
        die("no Vulkan driver can draw in a window here: draw to a file with -o OUT.png");
}

static void next_path(viewer* shown) {
    do
        shown->asked->path = (shown->asked->path + 1) % PATH_COUNT;
    while (!can_draw(shown, shown->asked->path));
}

static void on_key(GLFWwindow* window, int key, int scancode, int action, int modifiers) {
    (void)scancode;
    (void)modifiers;
    viewer* shown = ((controls*)glfwGetWindowUserPointer(window))->shown;
    settings* asked = shown->asked;
    switch (action == GLFW_RELEASE || panel_has_keys() ? GLFW_KEY_UNKNOWN : key) {
    case GLFW_KEY_C:
        asked->color = (asked->color + 1) % EXAMPLE_COLOR_COUNT;
        break;
    case GLFW_KEY_V:
        asked->comparison = (asked->comparison + 1) % EXAMPLE_COMPARE_COUNT;
        break;
    case GLFW_KEY_TAB:
        asked->no_panel = !asked->no_panel;
        break;
    case GLFW_KEY_UP:
        asked->view.threshold = fminf(asked->view.threshold * 2, 4096);
        break;
    case GLFW_KEY_DOWN:
        asked->view.threshold = fmaxf(asked->view.threshold / 2, 1.0f / 16);
        break;
    case GLFW_KEY_F:
        shown->frozen = !shown->frozen;
        shown->frozen_camera = shown->camera;
        break;
    case GLFW_KEY_O:
        asked->no_occlusion = !asked->no_occlusion;
        break;
    case GLFW_KEY_P:
        next_path(shown);
        break;
    case GLFW_KEY_ESCAPE:
        glfwSetWindowShouldClose(window, GLFW_TRUE);
        break;
    default:
        break;
    }
}

static void on_move(GLFWwindow* window, double x, double y) {
    controls* input = glfwGetWindowUserPointer(window);
    orbit* camera = &input->shown->camera;
    float yaw = camera->yaw - (float)(x - input->x) * RADIANS_PER_PIXEL;
    float pitch = fminf(fmaxf(camera->pitch + (float)(y - input->y) * RADIANS_PER_PIXEL, -MAX_PITCH), MAX_PITCH);
    input->x = x;
    input->y = y;
    if (panel_has_mouse())
        return;
    if (glfwGetMouseButton(window, GLFW_MOUSE_BUTTON_RIGHT) == GLFW_PRESS) {
        turn_camera(camera, yaw, pitch);
        input->flying = false;
    } else if (glfwGetMouseButton(window, GLFW_MOUSE_BUTTON_LEFT) == GLFW_PRESS) {
        camera->yaw = yaw;
        camera->pitch = pitch;
        input->flying = false;
    }
}

static float get_key_axis(GLFWwindow* window, int less, int more) {
    return (float)(glfwGetKey(window, more) - glfwGetKey(window, less));
}

// The speed follows the distance to the target, which the wheel sets.
static void fly_by_keys(GLFWwindow* window, controls* input, double seconds) {
    orbit* camera = &input->shown->camera;
    float right = get_key_axis(window, GLFW_KEY_A, GLFW_KEY_D), up = get_key_axis(window, GLFW_KEY_Q, GLFW_KEY_E),
          back = get_key_axis(window, GLFW_KEY_W, GLFW_KEY_S);
    if (panel_has_keys() || (right == 0 && up == 0 && back == 0))
        return;
    float step = camera->distance * DISTANCES_PER_SECOND * (float)fmin(seconds, LONGEST_STEP_SECONDS) *
                 (glfwGetKey(window, GLFW_KEY_LEFT_SHIFT) == GLFW_PRESS ? SHIFT_SPEED : 1);
    move_camera(camera, right * step, 0, back * step);
    camera->target.y += up * step;
    input->flying = false;
}

static void on_scroll(GLFWwindow* window, double x, double y) {
    (void)x;
    if (panel_has_mouse())
        return;
    controls* input = glfwGetWindowUserPointer(window);
    orbit* camera = &input->shown->camera;
    float distance = camera->distance * powf(0.85f, (float)y);
    camera->distance = fminf(fmaxf(distance, camera->near_plane), 1e7f * camera->near_plane);
    input->flying = false;
}

static void show_state(GLFWwindow* window, const viewer* shown) {
    const settings* asked = shown->asked;
    bool whole = draws_whole_meshes(asked);
    bool occlusion = !whole && asked->path != PATH_SIMPLE && !asked->no_occlusion && !shown->frozen;
    char title[256];
    if (shown->drawer.collected == 0 && !whole)
        return;
    snprintf(title, sizeof(title), "meshlod-view: %u triangles, %g px, %s, %s%s%s",
             shown->result.report.triangles_drawn, (double)asked->view.threshold, color_names[asked->color],
             whole ? "whole meshes" : path_names[asked->path], occlusion ? ", occlusion" : "",
             shown->frozen ? ", frozen" : "");
    glfwSetWindowTitle(window, title);
}

static GLFWwindow* open_window(controls* input) {
    glfwWindowHint(GLFW_CLIENT_API, GLFW_NO_API);
    const orbit* camera = &input->shown->camera;
    GLFWwindow* window = glfwCreateWindow((int)camera->width, (int)camera->height, "meshlod-view", NULL, NULL);
    if (!window)
        die("the window did not open");
    glfwSetWindowUserPointer(window, input);
    glfwSetKeyCallback(window, on_key);
    glfwSetCursorPosCallback(window, on_move);
    glfwSetScrollCallback(window, on_scroll);
    glfwGetCursorPos(window, &input->x, &input->y);
    return window;
}

void run_window(viewer* shown) {
    controls input = {.shown = shown, .flying = shown->asked->flies};
    GLFWwindow* window = open_window(&input);
    swapchain chain = {.gpu = shown->drawer.gpu, .overlay = record_panel};
    GPU_CHECK(glfwCreateWindowSurface(chain.gpu->instance, window, NULL, &chain.surface));
    open_panel(window, chain.gpu);

    for (double last = glfwGetTime(); !glfwWindowShouldClose(window); glfwPollEvents()) {
        int width = 0, height = 0;
        glfwGetFramebufferSize(window, &width, &height);
        if (width == 0 || height == 0) {
            glfwWaitEvents();
            continue;
        }
        shown->camera.width = (uint32_t)width;
        shown->camera.height = (uint32_t)height;
        double seconds = glfwGetTime() - last;
        last += seconds;
        fly_by_keys(window, &input, seconds);
        update_panel(shown);
        if (input.flying)
            fly(shown, 1 - fabsf((float)fmod(glfwGetTime() / FLIGHT_SECONDS, 2) - 1));
        draw_frame(shown, false);
        present_image(&chain, &shown->drawer.color);
        show_state(window, shown);
    }

    release_swapchain(&chain);
    close_panel();
    vkDestroySurfaceKHR(chain.gpu->instance, chain.surface, NULL);
    glfwTerminate();
}
