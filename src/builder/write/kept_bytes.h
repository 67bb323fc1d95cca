// Where tasks leave results whose sizes nobody knew beforehand.
#pragma once

#include "../../core/call.h"

typedef struct ml_kept_bytes {
    ml_arena arena;
    uint32_t lock;
} ml_kept_bytes;

// A copy, from any thread. NULL, with the task's `scratch` failed, if memory runs out.
static inline void* ml_keep_bytes(ml_kept_bytes* kept, const void* bytes, size_t size, ml_arena* scratch) {
    ml_lock(&kept->lock);
    void* copy = ml_push(&kept->arena, size, 1);
    ml_unlock(&kept->lock);
    if (!copy)
        ml_fail_arena(scratch);
    return copy ? memcpy(copy, bytes, size) : NULL;
}
