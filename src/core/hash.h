// Hashes of positions.
#pragma once

#include "vector.h"

// Every bit of the input reaches every bit of the result: the finaliser of SplitMix64.
static inline uint64_t ml_scramble(uint64_t word) {
    word = (word ^ word >> 30) * 0xbf58476d1ce4e5b9u;
    word = (word ^ word >> 27) * 0x94d049bb133111ebu;
    return word ^ word >> 31;
}

// Both zeros hash alike.
static inline uint64_t ml_hash_position(uint64_t seed, ml_vec position) {
    uint32_t bits[3];
    memcpy(bits, &position, sizeof(bits));
    for (uint32_t k = 0; k < 3; ++k)
        bits[k] = bits[k] == 0x80000000u ? 0 : bits[k];
    return ml_scramble(ml_scramble(seed + ((uint64_t)bits[0] << 32 | bits[1])) + bits[2]);
}
