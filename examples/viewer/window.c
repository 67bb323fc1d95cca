#include "window.h"

#define GLFW_INCLUDE_NONE
#include <GLFW/glfw3.h>
#include <math.h>

#include "../vulkan/support.h"
#include "../vulkan/swapchain.h"

#define RADIANS_PER_PIXEL 0.005f
#define MAX_PITCH 1.55f
#define FLIGHT_SECONDS 10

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

static bool can_draw(const viewer* shown, uint32_t path) {
    const gpu_abilities* can = &shown->drawer.gpu->abilities;
    if (path == PATH_RASTER)
        return can->compute_raster;
    if (path == PATH_RAYS || shown->asked->shadows == SHADOWS_RAYS)
        return path == PATH_RAYS && shown->rays.planner;
    return path == PATH_VERTEX || (can->mesh_shaders && (path != PATH_SIMPLE || !shown->asked->streams));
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
    switch (action == GLFW_RELEASE ? GLFW_KEY_UNKNOWN : key) {
    case GLFW_KEY_C:
        asked->color = (asked->color + 1) % EXAMPLE_COLOR_COUNT;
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
    if (glfwGetMouseButton(window, GLFW_MOUSE_BUTTON_LEFT) == GLFW_PRESS) {
        orbit* camera = &input->shown->camera;
        camera->yaw -= (float)(x - input->x) * RADIANS_PER_PIXEL;
        camera->pitch = fminf(fmaxf(camera->pitch + (float)(y - input->y) * RADIANS_PER_PIXEL, -MAX_PITCH), MAX_PITCH);
        input->flying = false;
    }
    input->x = x;
    input->y = y;
}

static void on_scroll(GLFWwindow* window, double x, double y) {
    (void)x;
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
    controls input = {.shown = shown, .flying = shown->asked->streams};
    GLFWwindow* window = open_window(&input);
    swapchain chain = {.gpu = shown->drawer.gpu};
    GPU_CHECK(glfwCreateWindowSurface(chain.gpu->instance, window, NULL, &chain.surface));

    for (; !glfwWindowShouldClose(window); glfwPollEvents()) {
        int width = 0, height = 0;
        glfwGetFramebufferSize(window, &width, &height);
        if (width == 0 || height == 0) {
            glfwWaitEvents();
            continue;
        }
        shown->camera.width = (uint32_t)width;
        shown->camera.height = (uint32_t)height;
        if (input.flying)
            fly(shown, 1 - fabsf((float)fmod(glfwGetTime() / FLIGHT_SECONDS, 2) - 1));
        draw_frame(shown);
        present_image(&chain, &shown->drawer.color);
        show_state(window, shown);
    }

    release_swapchain(&chain);
    vkDestroySurfaceKHR(chain.gpu->instance, chain.surface, NULL);
    glfwTerminate();
}
