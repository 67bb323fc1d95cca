// Atomics, a lock and the built-in thread pool: all that differs between POSIX and Win32.
#pragma once

#include "arena.h"

// The atomics order nothing but their own word; a parallel-for's return or a lock orders the rest.
#if defined(_MSC_VER) && !defined(__clang__)
#include <intrin.h>

static inline uint32_t ml_atomic_load(const uint32_t* word) {
    return *(const volatile uint32_t*)word;
}

static inline uint32_t ml_atomic_add(uint32_t* word, uint32_t amount) {
    return (uint32_t)_InterlockedExchangeAdd((volatile long*)word, (long)amount);
}

static inline uint32_t ml_atomic_swap_if(uint32_t* word, uint32_t expected, uint32_t value) {
    return (uint32_t)_InterlockedCompareExchange((volatile long*)word, (long)value, (long)expected);
}
#else
static inline uint32_t ml_atomic_load(const uint32_t* word) {
    return __atomic_load_n(word, __ATOMIC_RELAXED);
}

// Returns the value before.
static inline uint32_t ml_atomic_add(uint32_t* word, uint32_t amount) { // NOLINT(readability-non-const-parameter)
    return __atomic_fetch_add(word, amount, __ATOMIC_RELAXED);
}

// Returns the value before. It acquires and releases, so a lock can be made of it.
// NOLINTNEXTLINE(readability-non-const-parameter)
static inline uint32_t ml_atomic_swap_if(uint32_t* word, uint32_t expected, uint32_t value) {
    __atomic_compare_exchange_n(word, &expected, value, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
    return expected;
}
#endif

static inline void ml_atomic_min(uint32_t* word, uint32_t value) {
    for (uint32_t seen = ml_atomic_load(word); value < seen;)
        seen = ml_atomic_swap_if(word, seen, value);
}

// A lock in one word, free when zero. A waiter spins, then yields its core.
ML_PRIVATE void ml_lock(uint32_t* lock);
ML_PRIVATE void ml_unlock(uint32_t* lock);

typedef struct ml_pool ml_pool;

// A pool of `thread_count` threads, the caller's included; 0 is one for each core. Threads start when work needs them.
// NULL if the arena fails.
ML_PRIVATE ml_pool* ml_make_pool(ml_arena* arena, uint32_t thread_count);

// If the system refuses a thread, the others do its share.
ML_PRIVATE void ml_run_pool(ml_pool* pool, meshlod_task* task, void* data, uint32_t count);

ML_PRIVATE void ml_stop_pool(ml_pool* pool);
