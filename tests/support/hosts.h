// Hosts that watch the library, and make life hard for it.
#pragma once

#include <pthread.h>
#include <stdbool.h>

#include "api.h"

// Counts allocations, from any thread, and fails one on request. A release of the wrong size aborts.
typedef struct test_allocator {
    size_t fail_at; // the allocation that returns NULL, counted from 1; 0 is none
    size_t limit;   // an allocation that would take `live_bytes` past this returns NULL; 0 is no limit
    size_t calls;

    // For a call on one thread: at each allocation the process forks, and in the child, where `fail_at` is then set,
    // that allocation fails. So all are tried for the price of one run. Check the call, then call end_forked_child.
    bool fail_each;
    size_t first_bad; // the first allocation whose child ended badly

    size_t live_bytes, peak_bytes;
} test_allocator;

void use_test_allocator(meshlod_host* host, test_allocator* allocator);

// Runs the tasks of each parallel-for on the calling thread, in an order drawn from `*seed`.
void use_shuffled_order(meshlod_host* host, uint64_t* seed);

// Runs the tasks of each parallel-for on the calling thread and three new ones.
void use_own_threads(meshlod_host* host);

// Records progress, and cancels on request.
typedef struct test_progress {
    size_t cancel_at; // the call that cancels, counted from 1; 0 is none
    size_t calls;
    float last;
    int went_back;       // nonzero if a fraction was below the one before, or outside 0 to 1
    int on_other_thread; // nonzero if a call came from another thread than this one
    pthread_t thread;
} test_progress;

void use_test_progress(meshlod_host* host, test_progress* progress);

// Zeroed memory for a test's own use; free it with free. It aborts where calloc would return NULL.
__attribute__((malloc, returns_nonnull)) void* allocate_zeroed(size_t count, size_t size);

// For benchmarks: seconds by the wall clock, and seconds of CPU time over all threads.
double wall_seconds(void);
double cpu_seconds(void);
