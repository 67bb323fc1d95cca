// After Collet's "xxHash fast digest algorithm" specification. It needs no table and no special instruction, runs near
// the speed of memory, and a reader in any language can find it in a library.
#include "checksum.h"

#define ML_XXH_1 0x9e3779b185ebca87ull
#define ML_XXH_2 0xc2b2ae3d27d4eb4full
#define ML_XXH_3 0x165667b19e3779f9ull
#define ML_XXH_4 0x85ebca77c2b2ae63ull
#define ML_XXH_5 0x27d4eb2f165667c5ull

static inline uint64_t ml_xxh_rotate(uint64_t value, int bits) {
    return value << bits | value >> (64 - bits);
}

static inline uint64_t ml_xxh_round(uint64_t lane, uint64_t input) {
    return ml_xxh_rotate(lane + input * ML_XXH_2, 31) * ML_XXH_1;
}

static inline uint64_t ml_xxh_read(const uint8_t* bytes, size_t size) {
    uint64_t value = 0;
    memcpy(&value, bytes, size);
    return value;
}

static inline uint64_t ml_xxh_merge(uint64_t hash, uint64_t lane) {
    return (hash ^ ml_xxh_round(0, lane)) * ML_XXH_1 + ML_XXH_4;
}

// `size` is a multiple of 32, and not 0.
static uint64_t ml_xxh_stripes(const uint8_t* bytes, size_t size) {
    uint64_t a = ML_XXH_1 + ML_XXH_2, b = ML_XXH_2, c = 0, d = 0 - ML_XXH_1;
    for (size_t at = 0; at < size; at += 32) {
        a = ml_xxh_round(a, ml_xxh_read(bytes + at, 8));
        b = ml_xxh_round(b, ml_xxh_read(bytes + at + 8, 8));
        c = ml_xxh_round(c, ml_xxh_read(bytes + at + 16, 8));
        d = ml_xxh_round(d, ml_xxh_read(bytes + at + 24, 8));
    }
    uint64_t hash = ml_xxh_rotate(a, 1) + ml_xxh_rotate(b, 7) + ml_xxh_rotate(c, 12) + ml_xxh_rotate(d, 18);
    return ml_xxh_merge(ml_xxh_merge(ml_xxh_merge(ml_xxh_merge(hash, a), b), c), d);
}

uint64_t ml_checksum(const void* data, size_t size) {
    const uint8_t* bytes = (const uint8_t*)data;
    size_t at = size / 32 * 32;
    uint64_t hash = (at ? ml_xxh_stripes(bytes, at) : ML_XXH_5) + size;
    for (; size - at >= 8; at += 8)
        hash = ml_xxh_rotate(hash ^ ml_xxh_round(0, ml_xxh_read(bytes + at, 8)), 27) * ML_XXH_1 + ML_XXH_4;
    for (; size - at >= 4; at += 4)
        hash = ml_xxh_rotate(hash ^ ml_xxh_read(bytes + at, 4) * ML_XXH_1, 23) * ML_XXH_2 + ML_XXH_3;
    for (; at < size; ++at)
        hash = ml_xxh_rotate(hash ^ bytes[at] * ML_XXH_5, 11) * ML_XXH_1;
    hash = (hash ^ hash >> 33) * ML_XXH_2;
    hash = (hash ^ hash >> 29) * ML_XXH_3;
    return hash ^ hash >> 32;
}
