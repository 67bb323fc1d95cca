// Seeded random numbers, the same on every platform: SplitMix64 (Steele, Lea and Flood, 2014).
#pragma once

#include <stdint.h>

#include "api.h"

// Any value is a good seed: `rng random = {7};`
typedef struct rng {
    uint64_t state;
} rng;

static inline uint32_t random_bits(rng* random) {
    uint64_t z = random->state += 0x9e3779b97f4a7c15u;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9u;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebu;
    return (uint32_t)((z ^ (z >> 31)) >> 32);
}

static inline uint32_t random_below(rng* random, uint32_t limit) {
    return (uint32_t)(((uint64_t)random_bits(random) * limit) >> 32);
}

static inline float random_between(rng* random, float low, float high) {
    return low + (high - low) * ((float)(random_bits(random) >> 8) / (1 << 24));
}

// A point of the unit ball, away from its centre.
static inline meshlod_float3 random_in_ball(rng* random) {
    for (;;) {
        meshlod_float3 p;
        p.x = random_between(random, -1, 1);
        p.y = random_between(random, -1, 1);
        p.z = random_between(random, -1, 1);
        float squared = p.x * p.x + p.y * p.y + p.z * p.z;
        if (squared < 1 && squared > 1e-4f)
            return p;
    }
}
