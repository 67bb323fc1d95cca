// Hashes, from xxHash. They are the same on every machine.
#pragma once

#include <stddef.h>
#include <stdint.h>

uint64_t hash_bytes(uint64_t seed, const void* bytes, size_t size);

// Wide enough to stand for a content.
typedef struct digest {
    uint64_t low, high;
} digest;

// Starts from a zeroed digest. Where one piece ends and the next begins counts too.
void add_to_digest(digest* sum, const void* bytes, size_t size);
