#include "field.h"

#include <math.h>

#define SPACING 1.25f
#define LARGE_SHARE 0.06f // three times the size, away from the camera: these hide much of the rest
#define PI 3.14159265f

static uint32_t get_side(uint32_t count) {
    return (uint32_t)ceil(sqrt((double)count));
}

// A linear congruential generator's high bits.
static float next_between(uint64_t* state, float low, float high) {
    *state = *state * 6364136223846793005u + 1442695040888963407u;
    return low + (high - low) * (float)(*state >> 40) / (1 << 24);
}

void get_field_transform(float rows[3][4], uint32_t index, uint32_t count, meshlod_sphere bounds, bool upright) {
    uint64_t state = (index + 1u) * 0x9e3779b97f4a7c15u;
    state ^= state >> 29;
    float yaw = next_between(&state, 0, 2 * PI);
    float tilt = next_between(&state, -0.9f, 0.9f) * (upright ? 0.0f : 1.0f);
    uint32_t column = index % get_side(count), row = index / get_side(count);
    bool large = next_between(&state, 0, 1) < LARGE_SHARE && column + row > 8 && !upright;
    float radius = next_between(&state, 0.4f, 0.65f) * (large ? 3.0f : 1.0f);
    float size = radius / (bounds.radius > 0 ? bounds.radius : 1);
    float stretch[3] = {index % 8 == 7 ? -size : size, size * next_between(&state, 0.8f, 1.25f), size};
    float turn[3][3] = {{cosf(yaw), sinf(yaw) * sinf(tilt), sinf(yaw) * cosf(tilt)},
                        {0, cosf(tilt), -sinf(tilt)},
                        {-sinf(yaw), cosf(yaw) * sinf(tilt), cosf(yaw) * cosf(tilt)}};

    float place[3] = {0, 0.7f * radius, 0};
    place[0] = (next_between(&state, -0.2f, 0.2f) - (float)column) * SPACING;
    place[2] = (next_between(&state, -0.2f, 0.2f) - (float)row) * SPACING;

    for (int y = 0; y < 3; ++y) {
        for (int x = 0; x < 3; ++x)
            rows[y][x] = turn[y][x] * stretch[x];
        rows[y][3] = place[y] - rows[y][0] * bounds.x - rows[y][1] * bounds.y - rows[y][2] * bounds.z;
    }
}

meshlod_result place_in_field(meshlod_instance* instance, uint32_t index, uint32_t count, uint32_t mesh,
                              meshlod_sphere bounds, meshlod_message* message) {
    float rows[3][4];
    get_field_transform(rows, index, count, bounds, false);
    meshlod_instance_options options = {.matrix_order = MESHLOD_TRANSLATION_AT_3, .mesh = mesh};
    return meshlod_make_instance(instance, &rows[0][0], &options, message);
}

float get_field_width(uint32_t count) {
    return (float)(get_side(count) - 1) * SPACING;
}

orbit frame_field(uint32_t count, uint32_t width, uint32_t height) {
    float inward = fminf(get_field_width(count) / 2, 2 * SPACING);
    orbit camera = {.target = {-inward, 0.4f, -inward},
                    .yaw = PI / 4,
                    .pitch = 0.24f,
                    .distance = 3.6f,
                    .near_plane = 0.01f,
                    .width = width,
                    .height = height};
    return camera;
}
