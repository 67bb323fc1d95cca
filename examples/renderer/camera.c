#include "camera.h"

#include <math.h>
#include <string.h>

orbit frame_sphere(meshlod_sphere sphere, uint32_t width, uint32_t height) {
    float radius = sphere.radius > 0 ? sphere.radius : 1;
    float narrowing = width < height ? (float)height / (float)width : 1;
    orbit camera = {.target = {sphere.x, sphere.y, sphere.z},
                    .yaw = 0.5f,
                    .pitch = 0.5f,
                    .distance = 2.1f * radius * narrowing,
                    .near_plane = 1e-3f * radius,
                    .width = width,
                    .height = height};
    return camera;
}

camera_axes get_axes(const orbit* camera) {
    float level = cosf(camera->pitch);
    meshlod_float3 back = {sinf(camera->yaw) * level, sinf(camera->pitch), cosf(camera->yaw) * level};
    meshlod_float3 right = {cosf(camera->yaw), 0, -sinf(camera->yaw)};
    meshlod_float3 up = {back.y * right.z, back.z * right.x - back.x * right.z, -back.y * right.x};
    return (camera_axes){right, up, back};
}

meshlod_float3 get_eye(const orbit* camera) {
    meshlod_float3 back = get_axes(camera).back;
    meshlod_float3 eye = {camera->target.x + back.x * camera->distance, camera->target.y + back.y * camera->distance,
                          camera->target.z + back.z * camera->distance};
    return eye;
}

void move_camera(orbit* camera, float right, float up, float back) {
    camera_axes axes = get_axes(camera);
    camera->target.x += axes.right.x * right + axes.up.x * up + axes.back.x * back;
    camera->target.y += axes.right.y * right + axes.up.y * up + axes.back.y * back;
    camera->target.z += axes.right.z * right + axes.up.z * up + axes.back.z * back;
}

void turn_camera(orbit* camera, float yaw, float pitch) {
    camera->target = get_eye(camera);
    camera->yaw = yaw;
    camera->pitch = pitch;
    move_camera(camera, 0, 0, -camera->distance);
}

void set_eye(orbit* camera, meshlod_float3 eye) {
    float x = eye.x - camera->target.x, y = eye.y - camera->target.y, z = eye.z - camera->target.z;
    camera->yaw = atan2f(x, z);
    camera->pitch = atan2f(y, hypotf(x, z));
    camera->distance = hypotf(hypotf(x, z), y);
}

static void set_view_row(float* row, meshlod_float3 axis, meshlod_float3 eye) {
    row[0] = axis.x;
    row[1] = axis.y;
    row[2] = axis.z;
    row[3] = -(axis.x * eye.x + axis.y * eye.y + axis.z * eye.z);
}

static void set_projection(float* rows, const orbit* camera) {
    float zoom = 1 / HALF_VIEW_TANGENT;
    if (camera->far_plane > 0) {
        zoom /= camera->distance;
        rows[10] = 1 / (camera->far_plane - camera->near_plane);
        rows[11] = camera->far_plane * rows[10];
        rows[15] = 1;
    } else {
        rows[11] = camera->near_plane;
        rows[14] = -1;
    }
    rows[0] = zoom * (float)camera->height / (float)camera->width;
    rows[5] = zoom;
}

meshlod_camera describe_camera(camera_matrices* matrices, const orbit* camera) {
    memset(matrices, 0, sizeof(*matrices));
    meshlod_float3 eye = get_eye(camera);
    camera_axes axes = get_axes(camera);
    set_view_row(matrices->view, axes.right, eye);
    set_view_row(matrices->view + 4, axes.up, eye);
    set_view_row(matrices->view + 8, axes.back, eye);
    matrices->view[15] = 1;
    set_projection(matrices->projection, camera);

    meshlod_camera described = {.view = matrices->view,
                                .projection = matrices->projection,
                                .matrix_order = MESHLOD_TRANSLATION_AT_3,
                                .flags = MESHLOD_CAMERA_REVERSED_DEPTH,
                                .width = camera->width,
                                .height = camera->height};
    return described;
}
