// Memory: the host's allocator, arenas over it, and the storage behind results.
#pragma once

#include "base.h"

typedef struct ml_allocator {
    void* (*allocate)(void* user, size_t size);
    void (*release)(void* user, void* memory, size_t size);
    void* user;
} ml_allocator;

// The host's allocator or, where `host` is NULL or has none, malloc.
ML_PRIVATE ml_allocator ml_host_allocator(const meshlod_host* host);

typedef struct ml_block ml_block;
typedef struct ml_worker ml_worker;

// A stack of allocations for one thread. A failure returns NULL and stays in `failed`, so a function takes all that it
// needs and checks once.
typedef struct ml_arena {
    ml_allocator allocator;
    ml_block* top;
    ml_block* spare; // small blocks that were popped, kept for the next push
    size_t spare_bytes;
    size_t used; // of `top`
    bool failed;

    // Set in the scratch arena of a call or a task: the thread that uses it, and how that learns of a cancel.
    ml_worker* worker;
    bool (*is_cancelled)(ml_worker* worker);
} ml_arena;

typedef struct ml_mark {
    ml_block* top;
    size_t used;
} ml_mark;

ML_PRIVATE ml_arena ml_make_arena(ml_allocator allocator);
ML_PRIVATE void ml_release_arena(ml_arena* arena);
ML_PRIVATE void ml_release_spare_blocks(ml_arena* arena);

// Room for `count` elements, aligned as the allocator aligns. Never NULL on success, even for no elements.
ML_PRIVATE void* ml_push(ml_arena* arena, size_t count, size_t size);
ML_PRIVATE void* ml_push_filled(ml_arena* arena, size_t count, size_t size, int byte);

#define ML_PUSH(arena, type, count) ((type*)ml_push(arena, count, sizeof(type)))
#define ML_PUSH_ZERO(arena, type, count) ((type*)ml_push_filled(arena, count, sizeof(type), 0))
#define ML_PUSH_ONES(arena, type, count) ((type*)ml_push_filled(arena, count, sizeof(type), 0xff))

// For an array of `*capacity` elements that is full: a copy with twice the room, or NULL.
ML_PRIVATE void* ml_grow(ml_arena* arena, const void* array, uint32_t* capacity, size_t size);

// For a failure of the allocator itself, which a caller looks for in the same place. Returns false.
static inline bool ml_fail_arena(ml_arena* arena) {
    arena->failed = true;
    return false;
}

// Whether the arena has failed. A scratch arena fails once its call is cancelled, which every push finds out. A loop
// that can run for over 10 ms between pushes asks here, and ends as it would if memory had run out.
static inline bool ml_should_stop(ml_arena* arena) {
    if (arena->is_cancelled && !arena->failed)
        arena->failed = arena->is_cancelled(arena->worker);
    return arena->failed;
}

// The same in a loop of short steps, which asks at only some of them.
static inline bool ml_should_stop_at(ml_arena* arena, size_t step) {
    return step % 1024 == 1023 ? ml_should_stop(arena) : arena->failed;
}

// ml_pop frees all that was pushed since ml_get_mark.
ML_PRIVATE ml_mark ml_get_mark(const ml_arena* arena);
ML_PRIVATE void ml_pop(ml_arena* arena, ml_mark mark);

// Hands an arena's memory to a result, and leaves the arena empty. NULL, with the arena released, if it has failed.
ML_PRIVATE meshlod_storage* ml_keep_arena(ml_arena* arena);
ML_PRIVATE void ml_release_storage(meshlod_storage* storage);
