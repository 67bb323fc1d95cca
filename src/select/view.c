#include "view.h"

#include "../core/matrix.h"
#include "../core/vector.h"

// Distances below this have squares that underflow.
#define ML_LEAST_DISTANCE 1e-18

// A camera, taken apart. All of it follows from the product of its two matrices, whatever their conventions.
typedef struct ml_lens {
    ml_matrix clip;
    ml_row depth;       // clip z, running from 0 to w
    ml_row eye;         // as in meshlod_cull_view
    ml_row forward;     // meshlod_cull_view's `depth`
    double pixels;      // for a unit of length, at a depth of 1
    double near_length; // from the eye to the near plane
    bool reversed, clamped, signed_depth, y_down;
    uint32_t width, height;
} ml_lens;

static double ml_row_length(ml_row row) {
    return sqrt(ml_dot_rows(row, row));
}

// The eye is the point where clip x, y and w are all 0.
static bool ml_solve_perspective(ml_lens* lens) {
    ml_row x = lens->clip.rows[0], y = lens->clip.rows[1], w = lens->clip.rows[3];
    double determinant = ml_dot_rows(x, ml_cross_rows(y, w));
    if (determinant == 0)
        return false;
    ml_row sum = ml_add_row(ml_scale_row(ml_cross_rows(y, w), x.w), ml_cross_rows(w, x), y.w);
    lens->eye = ml_scale_row(ml_add_row(sum, ml_cross_rows(x, y), w.w), -1 / determinant);
    lens->eye.w = 1;
    lens->forward = ml_scale_row(w, 1 / ml_row_length(w));

    double depth_at_eye = ml_dot_rows(lens->depth, lens->eye) + lens->depth.w;
    lens->reversed = depth_at_eye > 0;
    double slope = ml_row_length(lens->reversed ? ml_add_row(w, lens->depth, -1) : lens->depth);
    lens->near_length = slope > 0 ? fmax(fabs(depth_at_eye) / slope, ML_LEAST_DISTANCE) : ML_LEAST_DISTANCE;
    return ml_row_length(lens->eye) <= 2 * (double)MESHLOD_MAX_COORDINATE;
}

// The viewer lies along the line on which clip x and y do not change, on the side of the nearer depths.
static bool ml_solve_orthographic(ml_lens* lens) {
    ml_row line = ml_cross_rows(lens->clip.rows[0], lens->clip.rows[1]);
    double deepening = ml_dot_rows(line, lens->depth);
    if (deepening == 0 || lens->clip.rows[3].w <= 0)
        return false;
    lens->eye = ml_scale_row(line, ((deepening > 0) == lens->reversed ? 1 : -1) / ml_row_length(line));
    lens->forward = ml_make_row(0, 0, 0, 1);
    lens->near_length = 1;
    return true;
}

// What an off-centre or jittered projection adds along the line of sight is a shift, and no stretch.
static double ml_pixels_per_unit(const ml_lens* lens) {
    ml_row w = lens->clip.rows[3], x = lens->clip.rows[0], y = lens->clip.rows[1];
    x = ml_scale_row(ml_add_row(x, lens->forward, -ml_dot_rows(x, lens->forward)), lens->width / 2.0);
    y = ml_scale_row(ml_add_row(y, lens->forward, -ml_dot_rows(y, lens->forward)), lens->height / 2.0);
    return ml_largest_stretch(x, y, ml_make_row(0, 0, 0, 0)) / (lens->eye.w != 0 ? ml_row_length(w) : w.w);
}

static meshlod_result ml_check_camera(const meshlod_camera* camera, const char* name, meshlod_message* message) {
    uint32_t known = MESHLOD_CAMERA_REVERSED_DEPTH | MESHLOD_CAMERA_SIGNED_DEPTH | MESHLOD_CAMERA_CLAMPED_DEPTH |
                     MESHLOD_CAMERA_Y_DOWN;
    if (!camera || !camera->projection)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "the %s or its projection is NULL", name);
    if (camera->width == 0 || camera->height == 0)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "the %s's viewport is %u by %u pixels", name, camera->width,
                       camera->height);
    if (camera->flags & ~known)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "the %s has unknown flags 0x%x", name, camera->flags & ~known);
    return ml_check_reserved(camera->reserved, sizeof(camera->reserved), "meshlod_camera", message);
}

// A transposed perspective matrix is still one, of a camera that sees next to nothing. It shows in the 1 that belongs
// in clip w, and stands in clip z.
static bool ml_is_transposed(const ml_matrix* projection) {
    ml_row w = projection->rows[3];
    return w.x == 0 && w.y == 0 && w.w == 0 && fabs(w.z) != 1 && fabs(projection->rows[2].w) == 1;
}

static meshlod_result ml_read_camera(ml_lens* lens, const meshlod_camera* camera, const char* name,
                                     meshlod_message* message) {
    ml_matrix view, projection;
    meshlod_result result = ml_check_camera(camera, name, message);
    if (result == MESHLOD_OK)
        result = ml_read_affine(&view, camera->view, camera->matrix_order, 4, "view matrix", message);
    if (result == MESHLOD_OK)
        result = ml_read_matrix(&projection, camera->projection, camera->matrix_order, 4, "projection", message);
    if (result != MESHLOD_OK)
        return result;

    if (camera->view && ml_is_transposed(&projection))
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "the %s's projection is transposed. Is matrix_order right?",
                       name);
    lens->clip = ml_multiply(&projection, &view);
    lens->depth = lens->clip.rows[2];
    lens->signed_depth = (camera->flags & MESHLOD_CAMERA_SIGNED_DEPTH) != 0;
    if (lens->signed_depth)
        lens->depth = ml_scale_row(ml_add_row(lens->depth, lens->clip.rows[3], 1), 0.5);
    lens->reversed = (camera->flags & MESHLOD_CAMERA_REVERSED_DEPTH) != 0;
    lens->clamped = (camera->flags & MESHLOD_CAMERA_CLAMPED_DEPTH) != 0;
    lens->y_down = (camera->flags & MESHLOD_CAMERA_Y_DOWN) != 0;
    lens->width = camera->width;
    lens->height = camera->height;
    if (!(ml_row_length(lens->clip.rows[3]) > 0 ? ml_solve_perspective(lens) : ml_solve_orthographic(lens)))
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "the %s's matrices are singular. Is matrix_order right?", name);
    lens->pixels = ml_pixels_per_unit(lens);
    return MESHLOD_OK;
}

// A plane at infinity has no normal, and culls nothing.
static meshlod_float4 ml_unit_plane(ml_row plane, bool present) {
    double length = ml_row_length(plane);
    present = present && length * 1e30 > fabs(plane.w);
    return ml_round_row(present ? ml_scale_row(plane, 1 / length) : ml_make_row(0, 0, 0, 1));
}

// The planes are sums of rows (Gribb and Hartmann, "Fast extraction of viewing frustum planes", 2001).
static void ml_set_cull_camera(meshlod_view* view, const ml_lens* lens) {
    ml_row w = lens->clip.rows[3];
    for (uint32_t i = 0; i < 4; ++i) {
        view->cull_clip[i] = ml_round_row(i == 2 ? lens->depth : lens->clip.rows[i]);
        view->cull.planes[i] = ml_unit_plane(ml_add_row(w, lens->clip.rows[i / 2], i % 2 ? -1 : 1), true);
    }
    if (lens->y_down)
        view->cull_clip[1] = ml_round_row(ml_scale_row(lens->clip.rows[1], -1));
    view->cull.planes[4] = ml_unit_plane(lens->depth, !lens->clamped);
    view->cull.planes[5] = ml_unit_plane(ml_add_row(w, lens->depth, -1), !lens->clamped);
    view->cull.eye = ml_round_row(lens->eye);
    view->cull.depth = ml_round_row(lens->forward);
    view->cull.pixels = (float)lens->pixels;
    view->cull.flags |= lens->reversed ? MESHLOD_VIEW_REVERSED_DEPTH : 0;
    view->width = (float)lens->width;
    view->height = (float)lens->height;
}

// Clip x and y turn anticlockwise about their rows' cross product, seen from where that points.
static bool ml_are_fronts_clockwise(const ml_lens* lens) {
    ml_row axis = ml_cross_rows(lens->clip.rows[0], lens->clip.rows[1]);
    double to_viewer = lens->eye.w != 0 ? -ml_dot_rows(axis, lens->forward) : ml_dot_rows(axis, lens->eye);
    return (to_viewer < 0) != lens->y_down;
}

static void ml_set_drawing_camera(meshlod_view* view, const ml_lens* lens) {
    for (uint32_t r = 0; r < 4; ++r)
        view->clip[r] = ml_round_row(lens->clip.rows[r]);
    view->draw_size = ml_min(lens->width, 0xffff) | ml_min(lens->height, 0xffff) << 16;
    view->draw_flags = (lens->reversed ? MESHLOD_DRAW_REVERSED_DEPTH : 0) |
                       (lens->signed_depth ? MESHLOD_DRAW_SIGNED_DEPTH : 0) |
                       (lens->clamped ? MESHLOD_DRAW_CLAMPED_DEPTH : 0) | (lens->y_down ? MESHLOD_DRAW_Y_DOWN : 0) |
                       (ml_are_fronts_clockwise(lens) ? MESHLOD_DRAW_CLOCKWISE : 0);
}

static void ml_set_detail_camera(meshlod_view* view, const ml_lens* lens) {
    view->detail.eye = ml_round_row(lens->eye.w != 0 ? lens->eye : ml_make_row(0, 0, 0, 0));
    view->detail.pixels = (float)lens->pixels;
    view->detail.min_distance = (float)lens->near_length;
}

static meshlod_result ml_check_amount(float amount, const char* name, meshlod_message* message) {
    if (amount >= 0 && amount <= FLT_MAX)
        return MESHLOD_OK;
    return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "%s is %g: it must be finite and not negative", name,
                   (double)amount);
}

static float ml_lod_bias(float lod_bias, uint32_t has_lod_bias) {
    return lod_bias != 0 || has_lod_bias ? lod_bias : 1;
}

// Clears the message, and fills all of a zeroed view that does not come from a camera.
static meshlod_result ml_start_view(meshlod_view* view, const meshlod_view_options* options, meshlod_message* message) {
    uint32_t unknown = options->flags & ~(MESHLOD_VIEW_NO_CULLING | MESHLOD_VIEW_CULL_FRONT);
    ml_clear_message(message);
    if (unknown)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "the view's options have unknown flags 0x%x", unknown);
    if (ml_check_reserved(options->reserved, sizeof(options->reserved), "meshlod_view_options", message) ||
        ml_check_amount(options->threshold, "threshold", message) ||
        ml_check_amount(options->min_pixels, "min_pixels", message) ||
        ml_check_amount(options->min_instance_pixels, "min_instance_pixels", message) ||
        ml_check_amount(options->instance_fade_pixels, "instance_fade_pixels", message) ||
        ml_check_amount(options->lod_bias, "the view's lod_bias", message))
        return MESHLOD_ERROR_ARGUMENT;
    view->cull.min_pixels = options->min_pixels;
    view->cull.flags = options->flags;
    view->detail.threshold = options->threshold != 0 ? options->threshold : 1;
    view->detail.lod_bias = ml_lod_bias(options->lod_bias, options->has_lod_bias);
    view->detail.min_instance_pixels = options->min_instance_pixels;
    view->detail.instance_fade_pixels = options->instance_fade_pixels;
    view->detail.level = options->force_level ? ml_min(options->level, MESHLOD_NONE - 1) : MESHLOD_NONE;
    return MESHLOD_OK;
}

static meshlod_result ml_fill_view(meshlod_view* view, const meshlod_camera* camera,
                                   const meshlod_view_options* options, meshlod_message* message) {
    static const char* const names[4] = {"camera", "detail camera", "culling camera", "previous camera"};
    const meshlod_camera* cameras[4] = {camera, options->detail_camera, options->cull_camera, options->previous_camera};
    ml_lens lenses[4];
    ML_ZERO(lenses);
    meshlod_result result = ml_start_view(view, options, message);
    for (uint32_t i = 0; i < 4 && result == MESHLOD_OK; ++i) {
        if (i == 0 || cameras[i])
            result = ml_read_camera(&lenses[i], cameras[i], names[i], message);
        else
            lenses[i] = lenses[0];
    }
    if (result != MESHLOD_OK)
        return result;
    ml_set_drawing_camera(view, &lenses[0]);
    ml_set_detail_camera(view, &lenses[1]);
    ml_set_cull_camera(view, &lenses[2]);
    for (uint32_t r = 0; r < 4; ++r)
        view->previous_clip[r] = ml_round_row(lenses[3].clip.rows[r]);
    return MESHLOD_OK;
}

static meshlod_result ml_fill_point_view(meshlod_view* view, const float* eye, float degrees, uint32_t height,
                                         const meshlod_view_options* options, meshlod_message* message) {
    meshlod_result result = ml_start_view(view, options, message);
    if (result != MESHLOD_OK)
        return result;
    if (options->detail_camera || options->cull_camera || options->previous_camera)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "a point view takes no camera in its options");
    if (!eye || !(fabsf(eye[0]) + fabsf(eye[1]) + fabsf(eye[2]) <= 3 * MESHLOD_MAX_COORDINATE))
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "the eye is NULL, not finite or too far out");
    if (!(degrees >= 1e-6f && degrees < 180) || height == 0)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "%u pixels over %g degrees is no camera", height,
                       (double)degrees);
    ml_lens lens;
    ML_ZERO(lens);
    lens.eye = ml_make_row((double)eye[0], (double)eye[1], (double)eye[2], 1);
    lens.pixels = height / 2.0 / tan((double)degrees * (3.14159265358979323846 / 360));
    lens.near_length = ML_LEAST_DISTANCE;
    ml_set_detail_camera(view, &lens);
    ml_set_cull_camera(view, &lens);
    view->cull.flags |= MESHLOD_VIEW_NO_CULLING;
    return MESHLOD_OK;
}

meshlod_result meshlod_make_view(meshlod_view* view, const meshlod_camera* camera, const meshlod_view_options* options,
                                 meshlod_message* message) {
    if (!view)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "the view is NULL");
    meshlod_view_options defaults;
    ML_ZERO(defaults);
    ML_ZERO(*view);
    meshlod_result result = ml_fill_view(view, camera, options ? options : &defaults, message);
    if (result != MESHLOD_OK)
        ML_ZERO(*view);
    return result;
}

meshlod_result meshlod_make_point_view(meshlod_view* view, const float* eye, float degrees, uint32_t height,
                                       const meshlod_view_options* options, meshlod_message* message) {
    if (!view)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "the view is NULL");
    meshlod_view_options defaults;
    ML_ZERO(defaults);
    ML_ZERO(*view);
    meshlod_result result = ml_fill_point_view(view, eye, degrees, height, options ? options : &defaults, message);
    if (result != MESHLOD_OK)
        ML_ZERO(*view);
    return result;
}

meshlod_result ml_check_detail_view(const meshlod_view* view, meshlod_message* message) {
    if (view && view->detail.pixels > 0 && view->detail.min_distance > 0)
        return MESHLOD_OK;
    return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "the view is NULL or empty: fill it with meshlod_make_view");
}

static void ml_place_instance(meshlod_instance* instance, const ml_matrix* world, const ml_matrix* previous) {
    const ml_row* rows = world->rows;
    double stretch = ml_largest_stretch(rows[0], rows[1], rows[2]);
    double determinant = ml_dot_rows(rows[0], ml_cross_rows(rows[1], rows[2]));
    for (uint32_t r = 0; r < 3; ++r) {
        instance->world[r] = ml_round_row(rows[r]);
        instance->previous_world[r] = ml_round_row(previous->rows[r]);
    }
    instance->scale = ml_round_up(stretch);
    instance->flags |= determinant < 0 ? MESHLOD_INSTANCE_MIRRORED : 0;
    // Past this, an inverse in floats is less exact than a cone's rounding allows for.
    instance->flags |= fabs(determinant) <= 1e-3 * stretch * stretch * stretch ? MESHLOD_INSTANCE_FLATTENED : 0;
}

meshlod_result meshlod_make_instance(meshlod_instance* instance, const float* transform,
                                     const meshlod_instance_options* options, meshlod_message* message) {
    if (!instance)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "the instance is NULL");
    meshlod_instance_options defaults;
    ML_ZERO(defaults);
    ML_ZERO(*instance);
    ml_clear_message(message);
    options = options ? options : &defaults;

    ml_matrix world, previous;
    const float* before = options->previous_transform ? options->previous_transform : transform;
    uint32_t order = options->matrix_order, row_count = order == MESHLOD_TRANSLATION_AT_3 ? 3 : 4;
    if (ml_check_reserved(options->reserved, sizeof(options->reserved), "meshlod_instance_options", message) ||
        ml_check_amount(options->lod_bias, "the instance's lod_bias", message) ||
        ml_read_affine(&world, transform, order, row_count, "transform", message) ||
        ml_read_affine(&previous, before, order, row_count, "previous transform", message))
        return MESHLOD_ERROR_ARGUMENT;

    instance->lod_bias = ml_lod_bias(options->lod_bias, options->has_lod_bias);
    instance->flags = options->two_sided ? MESHLOD_INSTANCE_TWO_SIDED : 0;
    instance->mesh = options->mesh;
    instance->user = options->user;
    ml_place_instance(instance, &world, &previous);
    return MESHLOD_OK;
}

meshlod_instance ml_identity_instance(void) {
    meshlod_instance instance;
    (void)meshlod_make_instance(&instance, NULL, NULL, NULL);
    return instance;
}
