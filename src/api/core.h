#pragma once

#include <stddef.h>
#include <stdint.h>

// ---------------------------------------------------------------------------------------------------------------------
// Results and the host
// ---------------------------------------------------------------------------------------------------------------------

#define MESHLOD_VERSION 10100 // major * 10000 + minor * 100 + patch

// A pointer or a size_t that takes the place of reserved words takes this many of 32 bits, so a struct keeps its size.
#define MESHLOD_POINTER_WORDS_ (sizeof(size_t) / 4)

#ifndef MESHLOD_API
#define MESHLOD_API
#endif

typedef enum meshlod_result {
    MESHLOD_OK = 0,
    MESHLOD_ERROR_ARGUMENT = 1,    // a null pointer, a bad stride, an option out of range, a reserved word not zero
    MESHLOD_ERROR_MESH = 2,        // NaN, infinity, an index out of range
    MESHLOD_ERROR_LIMIT = 3,       // a mesh, a scene or a pool is larger than the library can hold
    MESHLOD_ERROR_MEMORY = 4,      // the allocator returned NULL
    MESHLOD_ERROR_CANCELLED = 5,   // the progress function asked to stop
    MESHLOD_ERROR_INVALID = 6,     // a hierarchy breaks one of its rules
    MESHLOD_ERROR_FILE = 7,        // damaged, cut short or not a meshlod file
    MESHLOD_ERROR_VERSION = 8,     // written by a later release
    MESHLOD_ERROR_UNSUPPORTED = 9, // needs a part that a MESHLOD_NO_ switch left out
    MESHLOD_ERROR_CAPACITY = 10    // the caller's array or budget is too small
} meshlod_result;

// The cause of a failure and its place, as one line of text. Empty after success.
typedef struct meshlod_message {
    char text[256];
} meshlod_message;

typedef void meshlod_task(void* data, uint32_t index);

// What a call borrows from the program around it. Every member is optional.
typedef struct meshlod_host {
    // Both or neither; the default is malloc and free. They are called from several threads at once. Memory must be
    // aligned as malloc's is. A result keeps both, and `allocator_user`, until it is released.
    void* (*allocate)(void* user, size_t size);
    void (*release)(void* user, void* memory, size_t size);
    void* allocator_user;

    // Calls task(data, i) once for each i below `count`, in any order and on any threads, and returns when all have
    // ended. It is called only from the thread that called the library, and tasks never wait for one another to start.
    // In a build, a task that has done its own work may stay to help those that are still running.
    void (*parallel_for)(void* user, meshlod_task* task, void* data, uint32_t count);
    void* parallel_user;

    // Called from the thread that called the library, about every 10 ms, with a fraction that rises to 1. Return
    // nonzero to cancel. With a `parallel_for`, it is called only between calls of that, unless `progress_in_tasks` is
    // set.
    int (*progress)(void* user, float fraction);
    void* progress_user;

    // With no `parallel_for`: how many threads the built-in pool uses, the caller's included. 0 is one for each core.
    uint32_t thread_count;

    // Nonzero lets `progress` also be called from inside a task that `parallel_for` runs on the calling thread, so that
    // a cancel need not wait for a long task. It must then be safe to call there.
    uint32_t progress_in_tasks;

    uint32_t reserved[8];
} meshlod_host;

// The memory behind a result. Only the result's release function uses it.
typedef struct meshlod_storage meshlod_storage;

// A short fixed name, such as "out of memory".
MESHLOD_API const char* meshlod_result_name(meshlod_result result);
