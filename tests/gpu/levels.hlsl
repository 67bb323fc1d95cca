// Picks a chain's level and explicit levels for each instance, as an engine's compute shader would. The work buffer
// holds the chain and the distances, then a case for each instance; levels.c has the same layout.
#include "../../shaders/example/scene.hlsl"

#define LEVELS 8u
#define DISTANCES 3u
#define FIRST_ERROR 4u
#define FIRST_DISTANCE (FIRST_ERROR + LEVELS)
#define FIRST_CASE (FIRST_DISTANCE + DISTANCES)
#define CASE_WORDS 10u

float load_float(uint address) {
    return asfloat(meshlod_work[address]);
}

uint select_level(meshlod_instance instance, uint previous, float hysteresis) {
    meshlod_sphere bounds = {load_float(0u), load_float(1u), load_float(2u), load_float(3u)};
    meshlod_detail detail = meshlod_get_detail(meshlod_load_view().detail, instance);
    uint level = LEVELS - 1u;
    while (!meshlod_is_level_allowed(level, load_float(FIRST_ERROR + level), bounds, detail, previous, hysteresis))
        --level;
    return level;
}

meshlod_blend select_explicit(float fade, float eye_distance) {
    meshlod_blend blend = {0u, 0u, 1.0f, 0.0f};
    for (uint level = 0u; level < DISTANCES; ++level)
        blend = meshlod_step_blend(blend, level, load_float(FIRST_DISTANCE + level), fade, eye_distance);
    return blend;
}

[numthreads(64, 1, 1)]
void levels_main(uint3 thread : SV_DispatchThreadID) {
    uint at = FIRST_CASE + thread.x * CASE_WORDS;
    meshlod_blend blend = select_explicit(load_float(at + 2u), load_float(at + 3u));
    meshlod_work[at + 4u] = select_level(instances[thread.x], meshlod_work[at], load_float(at + 1u));
    meshlod_work[at + 5u] = blend.finer;
    meshlod_work[at + 6u] = blend.coarser;
    meshlod_work[at + 7u] = asuint(blend.finer_weight);
    meshlod_work[at + 8u] = asuint(blend.coarser_weight);
    meshlod_work[at + 9u] = meshlod_is_coarser_pixel(blend.coarser_weight, thread.x * 7u, thread.x / 3u) ? 1u : 0u;
}
