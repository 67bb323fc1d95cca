#include "cameras.h"

#include <math.h>
#include <string.h>

static point scaled(point a, double factor) {
    return (point){a.x * factor, a.y * factor, a.z * factor};
}

static point unit(point a) {
    return scaled(a, 1 / point_length(a));
}

static point random_direction(rng* random) {
    meshlod_float3 p = random_in_ball(random);
    return unit((point){p.x, p.y, p.z});
}

static double random_power(rng* random, float low, float high) {
    return pow(10, random_between(random, low, high));
}

static void aim(test_camera* camera, point target, point up) {
    camera->forward = unit(point_difference(target, camera->eye));
    camera->right = unit(point_cross(camera->forward, up));
    camera->up = point_cross(camera->right, camera->forward);
}

test_camera look_at(point eye, point target) {
    double top = tan(M_PI / 6), right = top * 1920 / 1080;
    test_camera camera = {.eye = eye, .left_edge = -right, .right_edge = right, .bottom_edge = -top, .top_edge = top};
    camera.near_depth = 0.01;
    camera.far_depth = INFINITY;
    camera.width = 1920;
    camera.height = 1080;
    camera.looks_along_minus_z = camera.reversed_depth = true;
    aim(&camera, target, (point){0, 1, 0});
    return camera;
}

test_camera random_camera(rng* random, point center, double radius) {
    test_camera camera = {.width = 200 + random_below(random, 2000)};
    camera.height = 200 + random_below(random, 1000);
    double distance = radius * random_power(random, -1.3f, 2);
    camera.eye = point_difference(center, scaled(random_direction(random), distance));
    point target = point_difference(center, scaled(random_direction(random), radius * random_between(random, 0, 2)));
    aim(&camera, target, random_direction(random));

    uint32_t bits = random_bits(random);
    camera.orthographic = (bits & 3) == 0;
    camera.looks_along_minus_z = bits >> 2 & 1;
    camera.reversed_depth = bits >> 3 & 1;
    camera.signed_depth = (bits >> 4 & 3) == 0;
    camera.premultiplied = bits >> 6 & 1;
    camera.y_down = bits >> 11 & 1;
    camera.matrix_order = bits >> 7 & 1;
    camera.right = scaled(camera.right, bits >> 8 & 1 ? -1 : 1); // a world of the other hand

    double half_height = camera.orthographic ? distance : random_power(random, -1, 0.4f);
    double half_width = half_height * random_between(random, 0.5f, 2);
    double shift = bits >> 9 & 1 ? random_between(random, -0.7f, 0.7f) : 0;
    camera.left_edge = half_width * (shift - 1);
    camera.right_edge = half_width * (shift + 1);
    camera.bottom_edge = half_height * (-shift - 1);
    camera.top_edge = half_height * (-shift + 1);
    camera.near_depth = distance * random_power(random, -2, -0.2f);
    camera.far_depth =
        !camera.orthographic && bits >> 10 & 1 ? INFINITY : distance + radius * random_power(random, -1, 1);
    return camera;
}

static void fill_projection(double rows[4][4], const test_camera* c) {
    double ahead = c->looks_along_minus_z ? -1 : 1;
    double width = c->right_edge - c->left_edge, height = c->top_edge - c->bottom_edge;
    int constant = c->orthographic ? 3 : 2; // the column that w comes from
    rows[3][constant] = c->orthographic ? 1 : ahead;
    rows[0][0] = 2 / width;
    rows[1][1] = 2 / height;
    rows[0][constant] = -(c->right_edge + c->left_edge) / width * rows[3][constant];
    rows[1][constant] = -(c->top_edge + c->bottom_edge) / height * rows[3][constant];
    for (int k = 0; k < 4 && c->y_down; ++k)
        rows[1][k] = -rows[1][k];
    double slope = c->orthographic ? 1 / (c->far_depth - c->near_depth) : 1 / (1 - c->near_depth / c->far_depth);
    rows[2][2] = slope * ahead;
    rows[2][3] = -slope * c->near_depth;
    for (int k = 2; k < 4; ++k) {
        rows[2][k] = c->reversed_depth ? rows[3][k] - rows[2][k] : rows[2][k];
        rows[2][k] = c->signed_depth ? 2 * rows[2][k] - rows[3][k] : rows[2][k];
    }
}

meshlod_camera describe_camera(test_camera* camera) {
    point axes[3] = {camera->right, camera->up, scaled(camera->forward, camera->looks_along_minus_z ? -1 : 1)};
    double view[4][4] = {[3][3] = 1}, projection[4][4] = {{0}};
    for (int r = 0; r < 3; ++r)
        memcpy(view[r], (double[]){axes[r].x, axes[r].y, axes[r].z, -point_dot(axes[r], camera->eye)}, sizeof(view[r]));
    fill_projection(projection, camera);
    for (int r = 0; r < 4; ++r) {
        for (int c = 0; c < 4; ++c) {
            double product = 0;
            for (int k = 0; k < 4; ++k)
                product += projection[r][k] * view[k][c];
            int index = camera->matrix_order == MESHLOD_TRANSLATION_AT_3 ? r * 4 + c : c * 4 + r;
            camera->view[index] = (float)view[r][c];
            camera->projection[index] = (float)(camera->premultiplied ? product : projection[r][c]);
        }
    }
    meshlod_camera described = {.view = camera->premultiplied ? NULL : camera->view, .projection = camera->projection};
    described.matrix_order = camera->matrix_order;
    described.flags |= camera->reversed_depth && camera->orthographic ? MESHLOD_CAMERA_REVERSED_DEPTH : 0u;
    described.flags |= camera->signed_depth ? MESHLOD_CAMERA_SIGNED_DEPTH : 0u;
    described.flags |= camera->y_down ? MESHLOD_CAMERA_Y_DOWN : 0u;
    described.width = camera->width;
    described.height = camera->height;
    return described;
}

double camera_pixels(const test_camera* camera) {
    return fmax(camera->width / (camera->right_edge - camera->left_edge),
                camera->height / (camera->top_edge - camera->bottom_edge));
}

static point in_camera_axes(const test_camera* camera, point world) {
    point offset = point_difference(world, camera->eye);
    return (point){point_dot(offset, camera->right), point_dot(offset, camera->up), point_dot(offset, camera->forward)};
}

point project_point(const test_camera* c, point world) {
    point p = in_camera_axes(c, world);
    double w = c->orthographic ? 1 : p.z;
    return (point){(p.x / w - c->left_edge) / (c->right_edge - c->left_edge) * c->width,
                   (p.y / w - c->bottom_edge) / (c->top_edge - c->bottom_edge) * c->height, p.z};
}

double distance_outside(const test_camera* c, point world) {
    point p = in_camera_axes(c, world);
    double across[4] = {-p.x, p.x, -p.y, p.y}, edges[4] = {-c->left_edge, c->right_edge, -c->bottom_edge, c->top_edge};
    double outside = fmax(c->near_depth - p.z, p.z - c->far_depth);
    for (int i = 0; i < 4; ++i)
        outside =
            fmax(outside, c->orthographic ? across[i] - edges[i] : (across[i] - edges[i] * p.z) / hypot(1, edges[i]));
    return outside;
}

static void random_axes(point axes[3], rng* random) {
    axes[0] = random_direction(random);
    axes[1] = unit(point_cross(axes[0], random_direction(random)));
    axes[2] = point_cross(axes[0], axes[1]);
}

// Every matrix takes some three perpendicular axes to three others, each with a stretch of its own.
test_transform random_transform(rng* random, double reach) {
    point from[3], to[3];
    random_axes(from, random);
    random_axes(to, random);
    uint32_t kind = random_below(random, 8);
    test_transform transform = {.floats[15] = 1, .stretch = kind == 0 ? 1 : random_power(random, -2, 2)};
    transform.mirrored = random_below(random, 3) == 0;
    double stretches[3] = {transform.mirrored ? -1 : 1, 1, 1};
    for (int k = 1; k < 3 && kind >= 3; ++k)
        stretches[k] = random_power(random, kind == 7 ? -3 : -1, 0);

    for (int c = 0; c < 4; ++c) {
        point column =
            c < 3 ? (point){0, 0, 0} : scaled(random_direction(random), reach * random_between(random, 0, 5));
        for (int k = 0; k < 3 && c < 3; ++k) {
            double share = c == 0 ? from[k].x : c == 1 ? from[k].y : from[k].z;
            column = point_difference(column, scaled(to[k], -share * stretches[k]));
        }
        column = scaled(column, transform.stretch);
        memcpy(transform.floats + 4 * c, (float[]){(float)column.x, (float)column.y, (float)column.z}, 12);
    }
    return transform;
}

point transform_point(const test_transform* transform, point p) {
    const float* m = transform->floats;
    return (point){m[0] * p.x + m[4] * p.y + m[8] * p.z + m[12], m[1] * p.x + m[5] * p.y + m[9] * p.z + m[13],
                   m[2] * p.x + m[6] * p.y + m[10] * p.z + m[14]};
}
