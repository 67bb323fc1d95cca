#pragma once

#include "../../shaders/meshlod_shared.h"
#include "core.h"

// ---------------------------------------------------------------------------------------------------------------------
// Views and instances
// ---------------------------------------------------------------------------------------------------------------------

// How a matrix lies in memory, named by where its translation is: "row-major" means either, by who says it.
typedef enum meshlod_matrix_order {
    MESHLOD_TRANSLATION_AT_12 = 0, // floats 12, 13 and 14 of 16: DirectXMath, GLM, glTF, OpenGL
    MESHLOD_TRANSLATION_AT_3 = 1   // floats 3, 7 and 11: Assimp, ray-tracing instances. An instance's needs only 12
} meshlod_matrix_order;

typedef enum meshlod_camera_flags {
    MESHLOD_CAMERA_REVERSED_DEPTH = 1, // nearer is larger. Only an orthographic matrix cannot tell this itself
    MESHLOD_CAMERA_SIGNED_DEPTH = 2,   // depth runs from -1 to 1, as in OpenGL, and not from 0 to 1
    MESHLOD_CAMERA_CLAMPED_DEPTH = 4,  // the near and far planes clip nothing, as in many shadow passes
    // The first row of pixels is at clip y = -1, as in OpenGL and under a Vulkan viewport of positive height. Without
    // this it is at y = 1, as in Direct3D. Occlusion culling and the visibility buffer need to know.
    MESHLOD_CAMERA_Y_DOWN = 8
} meshlod_camera_flags;

// Perspective or orthographic, of either handedness; off-centre, jittered, oblique and infinite ones too.
typedef struct meshlod_camera {
    const float* view;       // 16 floats, from world to view space; NULL if `projection` already holds the product
    const float* projection; // 16 floats, from view to clip space
    uint32_t matrix_order;   // a meshlod_matrix_order
    uint32_t flags;          // meshlod_camera_flags
    uint32_t width, height;  // of the viewport, in pixels
    uint32_t reserved[4];
} meshlod_camera;

typedef struct meshlod_view_options {
    // NULL is the camera that draws. A shadow pass takes its detail from the main camera, so that both draw one
    // surface. To freeze selection and look at it from elsewhere, set the first two.
    const meshlod_camera* detail_camera;
    const meshlod_camera* cull_camera;
    const meshlod_camera* previous_camera; // for motion vectors

    float threshold;  // the error allowed, in pixels at the centre of the screen; 0 is 1
    float min_pixels; // cull meshlets that are smaller across than this, though they may cover a pixel; 0 culls none

    // The view's and the instance's biases multiply the threshold: larger is coarser, and a bias of 0 always gives
    // the source mesh. Since zero means the default of 1, a bias of 0 counts only with `has_lod_bias`.
    float lod_bias;
    uint32_t has_lod_bias;

    uint32_t force_level; // nonzero draws `level` as a whole mesh, or the last level if there are fewer
    uint32_t level;

    uint32_t flags; // MESHLOD_VIEW_NO_ flags, and MESHLOD_VIEW_CULL_FRONT

    // An instance whose bounding sphere is no more than `min_instance_pixels` across, to the detail camera, is not
    // drawn. Over `instance_fade_pixels` more, meshlod_instance_fade rises from 0 to 1. Both 0 keeps every instance.
    float min_instance_pixels;
    float instance_fade_pixels;

    uint32_t reserved[7];
} meshlod_view_options;

// Fills the constants of a pass, for the CPU and the shaders alike. Keeps no pointer. Fails with
// MESHLOD_ERROR_ARGUMENT for a matrix that is no camera, as most in the wrong order are, or an option out of range.
MESHLOD_API meshlod_result meshlod_make_view(meshlod_view* view, const meshlod_camera* camera,
                                             const meshlod_view_options* options, meshlod_message* message);

// A view that looks every way from `eye`, three floats, and culls nothing: for ray tracing, export and prefetching.
// Its detail is that of a camera with `height` pixels over `degrees`. It cannot draw, and takes no camera as an option.
MESHLOD_API meshlod_result meshlod_make_point_view(meshlod_view* view, const float* eye, float degrees, uint32_t height,
                                                   const meshlod_view_options* options, meshlod_message* message);

typedef struct meshlod_instance_options {
    const float* previous_transform; // for motion vectors; NULL is the present one
    uint32_t matrix_order;           // a meshlod_matrix_order, for both
    uint32_t two_sided;              // nonzero if all its materials are
    float lod_bias;                  // as the view's
    uint32_t has_lod_bias;
    uint32_t mesh, user; // copied to the instance
    uint32_t reserved[8];
} meshlod_instance_options;

// Fills an instance from its transform, from mesh to world space; NULL is the identity. It may mirror, shear and
// flatten. Fails with MESHLOD_ERROR_ARGUMENT if it is not finite or not affine.
MESHLOD_API meshlod_result meshlod_make_instance(meshlod_instance* instance, const float* transform,
                                                 const meshlod_instance_options* options, meshlod_message* message);
