// Atomics, a lock, an event, threads and a clock: all that differs between POSIX and Win32.
#pragma once

#include "arena.h"

#if !defined(MESHLOD_NO_THREADS) && !defined(_WIN32)
#include <pthread.h>
#endif

// The atomics order nothing but their own word; a parallel-for's return or a lock orders the rest.
#if defined(_MSC_VER) && !defined(__clang__)
#include <intrin.h>

static inline uint32_t ml_atomic_load(const uint32_t* word) {
    return *(const volatile uint32_t*)word;
}

static inline void ml_atomic_store(uint32_t* word, uint32_t value) {
    *(volatile uint32_t*)word = value;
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

static inline void ml_atomic_store(uint32_t* word, uint32_t value) { // NOLINT(readability-non-const-parameter)
    __atomic_store_n(word, value, __ATOMIC_RELAXED);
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

#if defined(MESHLOD_NO_THREADS) || defined(_WIN32)
typedef void* ml_thread_handle;
typedef void* ml_mutex;
typedef void* ml_condition;
#else
typedef pthread_t ml_thread_handle;
typedef pthread_mutex_t ml_mutex;
typedef pthread_cond_t ml_condition;
#endif

// An event count. A thread reads the count, checks what it is waiting for, and then waits until the count has moved on.
typedef struct ml_event {
    uint32_t count;
    ml_mutex mutex;
    ml_condition condition;
} ml_event;

ML_PRIVATE void ml_make_event(ml_event* event);
ML_PRIVATE void ml_destroy_event(ml_event* event);
ML_PRIVATE void ml_signal_event(ml_event* event);

// What was written before the signals that it counts can be read after it.
static inline uint32_t ml_read_event(ml_event* event) {
    return ml_atomic_swap_if(&event->count, 0, 0);
}

// Returns when the count differs from `seen` or, unless they are 0, after about so many milliseconds. It may return
// early, and without threads it always does.
ML_PRIVATE void ml_await_event(ml_event* event, uint32_t seen, uint32_t milliseconds);

typedef struct ml_thread {
    void (*run)(void* data);
    void* data;
    ml_thread_handle handle;
} ml_thread;

// False if the system refuses. `thread` stays where it is until it is joined.
ML_PRIVATE bool ml_start_thread(ml_thread* thread);
ML_PRIVATE void ml_join_thread(ml_thread* thread);

// Differs between any two running threads. Without threads it is 0, and there is one core.
ML_PRIVATE uint64_t ml_thread_id(void);
ML_PRIVATE uint32_t ml_core_count(void);

// A clock that wraps round, for short intervals.
ML_PRIVATE uint32_t ml_milliseconds(void);
