// What every file of the implementation needs: linkage, small integer helpers and failure messages.
#pragma once

#include <stdbool.h>
#include <string.h>

#include "../api/core.h"

// Functions shared between the files of src/. The packed header makes them static.
#ifndef ML_PRIVATE
#define ML_PRIVATE
#endif

#if defined(__GNUC__) && !defined(_WIN32)
#define ML_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#else
#define ML_PRINTF(format_index)
#endif

// For small functions on vectors in hot loops, where a call would pass them through memory.
#if defined(__GNUC__) && defined(__OPTIMIZE__)
#define ML_INLINE static inline __attribute__((always_inline))
#elif defined(_MSC_VER)
#define ML_INLINE static __forceinline
#else
#define ML_INLINE static inline
#endif

#define ML_ZERO(object) memset(&(object), 0, sizeof(object))

static inline uint32_t ml_min(uint32_t a, uint32_t b) {
    return a < b ? a : b;
}

static inline uint32_t ml_max(uint32_t a, uint32_t b) {
    return a > b ? a : b;
}

static inline uint32_t ml_divide_up(uint32_t a, uint32_t b) {
    return a / b + (a % b != 0);
}

// Writes the message, if the caller gave one, and returns `result`.
ML_PRIVATE meshlod_result ml_fail(meshlod_message* message, meshlod_result result, const char* format, ...)
    ML_PRINTF(3);

ML_PRIVATE void ml_clear_message(meshlod_message* message);

// Fails unless all `size` bytes are zero. `owner` names the struct in the message.
ML_PRIVATE meshlod_result ml_check_reserved(const void* words, size_t size, const char* owner,
                                            meshlod_message* message);
