#include "cascades.h"

#include <math.h>

#include "../vulkan/support.h"

#define DEEPEST_RATIO 256.0f // of the last cascade's end to the first one's start

static float dot(meshlod_float3 a, meshlod_float3 b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static meshlod_float3 add_scaled(meshlod_float3 a, meshlod_float3 b, float factor) {
    return (meshlod_float3){a.x + b.x * factor, a.y + b.y * factor, a.z + b.z * factor};
}

static meshlod_float3 centre_of(meshlod_sphere sphere) {
    return (meshlod_float3){sphere.x, sphere.y, sphere.z};
}

static float distance_between(meshlod_float3 a, meshlod_float3 b) {
    return hypotf(hypotf(a.x - b.x, a.y - b.y), a.z - b.z);
}

meshlod_sphere bound_instances(const meshlod_instance* instances, uint32_t count, const meshlod_sphere* bounds) {
    meshlod_float3 low = {INFINITY, INFINITY, INFINITY}, high = {-INFINITY, -INFINITY, -INFINITY};
    for (uint32_t i = 0; i < count; ++i) {
        meshlod_sphere one = meshlod_world_sphere(bounds[instances[i].mesh], instances[i]);
        low = (meshlod_float3){fminf(low.x, one.x), fminf(low.y, one.y), fminf(low.z, one.z)};
        high = (meshlod_float3){fmaxf(high.x, one.x), fmaxf(high.y, one.y), fmaxf(high.z, one.z)};
    }
    meshlod_sphere all = {(low.x + high.x) / 2, (low.y + high.y) / 2, (low.z + high.z) / 2, 0};
    for (uint32_t i = 0; i < count; ++i) {
        meshlod_sphere one = meshlod_world_sphere(bounds[instances[i].mesh], instances[i]);
        all.radius = fmaxf(all.radius, distance_between(centre_of(one), centre_of(all)) + one.radius);
    }
    return all;
}

// The smallest sphere round the frustum from one depth to another. Its size stays the same as the camera turns.
static meshlod_sphere bound_slice(const orbit* camera, float near_depth, float far_depth) {
    float slope = HALF_VIEW_TANGENT * hypotf((float)camera->width / (float)camera->height, 1); // of a corner's ray
    float depth = fminf((near_depth + far_depth) / 2 * (1 + slope * slope), far_depth);
    meshlod_float3 centre = add_scaled(get_eye(camera), get_axes(camera).back, -depth);
    return (meshlod_sphere){centre.x, centre.y, centre.z, hypotf(far_depth - depth, far_depth * slope)};
}

// It moves by whole texels, so that shadows' edges keep still, and is deep enough for every caster in the world.
static orbit aim_sun(meshlod_sphere slice, meshlod_sphere world, uint32_t side) {
    const meshlod_float3 to_sun = {EXAMPLE_TO_SUN};
    float reach = slice.radius * (1 + 8 / (float)side), texel = 2 * reach / (float)side;
    orbit sun = {.yaw = atan2f(to_sun.x, to_sun.z),
                 .pitch = atan2f(to_sun.y, hypotf(to_sun.x, to_sun.z)),
                 .distance = reach / HALF_VIEW_TANGENT,
                 .width = side,
                 .height = side};
    camera_axes axes = get_axes(&sun);
    sun.target = add_scaled(sun.target, axes.right, texel * roundf(dot(centre_of(slice), axes.right) / texel));
    sun.target = add_scaled(sun.target, axes.up, texel * roundf(dot(centre_of(slice), axes.up) / texel));
    sun.target = add_scaled(sun.target, axes.back, dot(centre_of(world), axes.back));
    sun.near_plane = sun.distance - 1.1f * world.radius;
    sun.far_plane = sun.distance + 1.1f * world.radius;
    return sun;
}

void make_cascades(meshlod_view* cascades, const orbit* camera, meshlod_view_options options, meshlod_sphere world,
                   uint32_t side) {
    camera_matrices main_matrices, matrices;
    meshlod_camera main_camera = describe_camera(&main_matrices, camera);
    options.detail_camera = options.detail_camera ? options.detail_camera : &main_camera;
    options.cull_camera = options.previous_camera = NULL;

    // Each cascade ends the same number of times as far off as the one before.
    world.radius = world.radius > 0 ? world.radius : 1;
    float away = distance_between(get_eye(camera), centre_of(world)), last = away + world.radius;
    float ratio = powf(last / fmaxf(away - world.radius, last / DEEPEST_RATIO), 1.0f / EXAMPLE_CASCADES);
    float start = 0;
    for (uint32_t i = 0; i < EXAMPLE_CASCADES; ++i) {
        float end = last / powf(ratio, (float)(EXAMPLE_CASCADES - 1 - i));
        meshlod_sphere slice = bound_slice(camera, start, end);
        orbit sun = aim_sun(slice.radius < world.radius ? slice : world, world, side);
        meshlod_camera described = describe_camera(&matrices, &sun);
        meshlod_message message;
        must_succeed(meshlod_make_view(&cascades[i], &described, &options, &message), "a cascade", &message);
        start = end;
    }
}
