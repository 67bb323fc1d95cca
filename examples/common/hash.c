#include "hash.h"

#include <xxhash.h>

uint64_t hash_bytes(uint64_t seed, const void* bytes, size_t size) {
    return XXH3_64bits_withSeed(bytes, size, seed);
}

void add_to_digest(digest* sum, const void* bytes, size_t size) {
    XXH128_hash_t piece = XXH3_128bits(bytes, size);
    uint64_t chain[4] = {sum->low, sum->high, piece.low64, piece.high64};
    XXH128_hash_t next = XXH3_128bits(chain, sizeof(chain));
    *sum = (digest){next.low64, next.high64};
}
