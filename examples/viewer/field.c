#include "field.h"

#include <math.h>

#define SPACING 1.25f
#define PI 3.14159265f

static uint32_t get_side(uint32_t count) {
    return (uint32_t)ceil(sqrt((double)count));
}

// A linear congruential generator's high bits.
static float next_between(uint64_t* state, float low, float high) {
    *state = *state * 6364136223846793005u + 1442695040888963407u;
    return low + (high - low) * (float)(*state >> 40) / (1 << 24);
}

meshlod_result place_in_field(meshlod_instance* instance, uint32_t index, uint32_t count, uint32_t mesh,
                              meshlod_sphere bounds, meshlod_message* message) {
    uint64_t state = (index + 1u) * 0x9e3779b97f4a7c15u;
    state ^= state >> 29;
    float yaw = next_between(&state, 0, 2 * PI);
    float tilt = next_between(&state, -0.6f, 0.6f);
    float size = next_between(&state, 0.35f, 0.6f) / (bounds.radius > 0 ? bounds.radius : 1);
    float stretch[3] = {index % 8 == 7 ? -size : size, size * next_between(&state, 0.8f, 1.25f), size};
    float turn[3][3] = {{cosf(yaw), sinf(yaw) * sinf(tilt), sinf(yaw) * cosf(tilt)},
                        {0, cosf(tilt), -sinf(tilt)},
                        {-sinf(yaw), cosf(yaw) * sinf(tilt), cosf(yaw) * cosf(tilt)}};

    uint32_t column = index % get_side(count), row = index / get_side(count);
    float place[3] = {0, 0, 0};
    place[0] = ((float)column + next_between(&state, -0.2f, 0.2f)) * SPACING;
    place[2] = ((float)row + next_between(&state, -0.2f, 0.2f)) * SPACING;

    float rows[3][4];
    for (int y = 0; y < 3; ++y) {
        for (int x = 0; x < 3; ++x)
            rows[y][x] = turn[y][x] * stretch[x];
        rows[y][3] = place[y] - rows[y][0] * bounds.x - rows[y][1] * bounds.y - rows[y][2] * bounds.z;
    }
    meshlod_instance_options options = {.matrix_order = MESHLOD_TRANSLATION_AT_3, .mesh = mesh};
    return meshlod_make_instance(instance, &rows[0][0], &options, message);
}

orbit frame_field(uint32_t count, uint32_t width, uint32_t height) {
    float inward = fminf((float)(get_side(count) - 1) / 2, 2.25f) * SPACING;
    orbit camera = {.target = {inward, 0, inward},
                    .yaw = 1.25f * PI,
                    .pitch = 0.3f,
                    .distance = 4.5f,
                    .near_plane = 0.01f,
                    .width = width,
                    .height = height};
    return camera;
}
