// The viewer has no way to go on after a failure, so it says why and ends with status 1.
#pragma once

#include "../common/files.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

static inline uint32_t saturate_count(uint64_t count) {
    return count < UINT32_MAX ? (uint32_t)count : UINT32_MAX;
}

NO_RETURN PRINTF_LIKE(1, 2) void die(const char* format, ...);

// For a call of the library that was given `message`. `subject` is a file's name, or what was being done.
void must_succeed(meshlod_result result, const char* subject, const meshlod_message* message);

// Free the bytes with free.
void* must_read_file(const char* path, size_t* size);
