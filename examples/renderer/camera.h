// An orbit camera: right-handed, y up, with reversed depth. It knows no graphics API.
#pragma once

#include "meshlod.h"

#define HALF_VIEW_TANGENT 0.57735027f // of 30 degrees

typedef struct orbit {
    meshlod_float3 target;
    float yaw, pitch; // radians; both 0 looks along -z, and a positive pitch looks down
    float distance;   // from the eye to the target
    float near_plane;
    float far_plane; // 0 is a perspective of 60 degrees that reaches for ever; otherwise it is orthographic
    uint32_t width, height;
} orbit;

typedef struct camera_matrices {
    float view[16], projection[16];
} camera_matrices;

// Sees all of a sphere.
orbit frame_sphere(meshlod_sphere sphere, uint32_t width, uint32_t height);

// Unit vectors. `back` runs from the target to the eye.
typedef struct camera_axes {
    meshlod_float3 right, up, back;
} camera_axes;

camera_axes get_axes(const orbit* camera);
meshlod_float3 get_eye(const orbit* camera);

// Moves the eye and the target alike, by so much along each of the camera's axes.
void move_camera(orbit* camera, float right, float up, float back);
// Turns it about the eye, to these angles.
void turn_camera(orbit* camera, float yaw, float pitch);
// Keeps the target. The eye must be elsewhere.
void set_eye(orbit* camera, meshlod_float3 eye);

// The result points into `matrices`.
meshlod_camera describe_camera(camera_matrices* matrices, const orbit* camera);
