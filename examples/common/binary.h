// Little-endian numbers at any alignment, as STL and glTF store them.
#pragma once

#include <stdint.h>
#include <string.h>

static inline uint32_t load_u32(const uint8_t* bytes) {
    return bytes[0] | (uint32_t)bytes[1] << 8 | (uint32_t)bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

static inline float load_float(const uint8_t* bytes) {
    uint32_t bits = load_u32(bytes);
    float value;
    memcpy(&value, &bits, sizeof(value));
    return value;
}

// The lowest `size` bytes of `value`.
static inline void store_bytes(uint8_t* bytes, uint32_t value, size_t size) {
    for (size_t i = 0; i < size; ++i)
        bytes[i] = (uint8_t)(value >> 8 * i);
}
