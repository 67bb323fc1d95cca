// The implementation of meshlod.h, which includes it where MESHLOD_IMPLEMENTATION is defined.
// Generated from src/ by scripts/pack.py: edit it there. Names that begin with meshlod_i_ or MESHLOD_I_ are private.
#ifndef MESHLOD_IMPL_H
#define MESHLOD_IMPL_H

#ifndef MESHLOD_H
#error "define MESHLOD_IMPLEMENTATION and include meshlod.h, not meshlod_impl.h"
#endif

// The MESHLOD_NO_ switches leave some private functions unused.
#ifdef __GNUC__
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-function"
#define MESHLOD_I_PRIVATE static
#else
#define MESHLOD_I_PRIVATE static inline
#endif

// ---- src/core/base.h ----

// What every file of the implementation needs: linkage, small integer helpers and failure messages.

#include <stdbool.h>
#include <string.h>

// Functions shared between the files of src/. The packed header makes them static.
#ifndef MESHLOD_I_PRIVATE
#define MESHLOD_I_PRIVATE
#endif

#if defined(__GNUC__) && !defined(_WIN32)
#define MESHLOD_I_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#else
#define MESHLOD_I_PRINTF(format_index)
#endif

// For small functions on vectors in hot loops, where a call would pass them through memory.
#if defined(__GNUC__) && defined(__OPTIMIZE__)
#define MESHLOD_I_INLINE static inline __attribute__((always_inline))
#elif defined(_MSC_VER)
#define MESHLOD_I_INLINE static __forceinline
#else
#define MESHLOD_I_INLINE static inline
#endif

#define MESHLOD_I_ZERO(object) memset(&(object), 0, sizeof(object))

static inline uint32_t meshlod_i_min(uint32_t a, uint32_t b) {
    return a < b ? a : b;
}

static inline uint32_t meshlod_i_max(uint32_t a, uint32_t b) {
    return a > b ? a : b;
}

static inline uint32_t meshlod_i_divide_up(uint32_t a, uint32_t b) {
    return a / b + (a % b != 0);
}

// Writes the message, if the caller gave one, and returns `result`.
MESHLOD_I_PRIVATE meshlod_result meshlod_i_fail(meshlod_message* message, meshlod_result result, const char* format, ...)
    MESHLOD_I_PRINTF(3);

MESHLOD_I_PRIVATE void meshlod_i_clear_message(meshlod_message* message);

// Fails unless all `size` bytes are zero. `owner` names the struct in the message.
MESHLOD_I_PRIVATE meshlod_result meshlod_i_check_reserved(const void* words, size_t size, const char* owner,
                                            meshlod_message* message);

// ---- src/core/arena.h ----

// Memory: the host's allocator, arenas over it, and the storage behind results.

typedef struct meshlod_i_allocator {
    void* (*allocate)(void* user, size_t size);
    void (*release)(void* user, void* memory, size_t size);
    void* user;
} meshlod_i_allocator;

// The host's allocator or, where `host` is NULL or has none, malloc.
MESHLOD_I_PRIVATE meshlod_i_allocator meshlod_i_host_allocator(const meshlod_host* host);

typedef struct meshlod_i_block meshlod_i_block;
typedef struct meshlod_i_worker meshlod_i_worker;

// A stack of allocations for one thread. A failure returns NULL and stays in `failed`, so a function takes all that it
// needs and checks once.
typedef struct meshlod_i_arena {
    meshlod_i_allocator allocator;
    meshlod_i_block* top;
    meshlod_i_block* spare; // small blocks that were popped, kept for the next push
    size_t used;     // of `top`
    bool failed;

    // Set in the scratch arena of a call or a task: the thread that uses it, and how that learns of a cancel.
    meshlod_i_worker* worker;
    bool (*is_cancelled)(meshlod_i_worker* worker);
} meshlod_i_arena;

typedef struct meshlod_i_mark {
    meshlod_i_block* top;
    size_t used;
} meshlod_i_mark;

MESHLOD_I_PRIVATE meshlod_i_arena meshlod_i_make_arena(meshlod_i_allocator allocator);
MESHLOD_I_PRIVATE void meshlod_i_release_arena(meshlod_i_arena* arena);

// Room for `count` elements, aligned as the allocator aligns. Never NULL on success, even for no elements.
MESHLOD_I_PRIVATE void* meshlod_i_push(meshlod_i_arena* arena, size_t count, size_t size);
MESHLOD_I_PRIVATE void* meshlod_i_push_filled(meshlod_i_arena* arena, size_t count, size_t size, int byte);

#define MESHLOD_I_PUSH(arena, type, count) ((type*)meshlod_i_push(arena, count, sizeof(type)))
#define MESHLOD_I_PUSH_ZERO(arena, type, count) ((type*)meshlod_i_push_filled(arena, count, sizeof(type), 0))
#define MESHLOD_I_PUSH_ONES(arena, type, count) ((type*)meshlod_i_push_filled(arena, count, sizeof(type), 0xff))

// For an array of `*capacity` elements that is full: a copy with twice the room, or NULL.
MESHLOD_I_PRIVATE void* meshlod_i_grow(meshlod_i_arena* arena, const void* array, uint32_t* capacity, size_t size);

// For a failure of the allocator itself, which a caller looks for in the same place. Returns false.
static inline bool meshlod_i_fail_arena(meshlod_i_arena* arena) {
    arena->failed = true;
    return false;
}

// Whether the arena has failed. A scratch arena fails once its call is cancelled, which every push finds out. A loop
// that can run for over 10 ms between pushes asks here, and ends as it would if memory had run out.
static inline bool meshlod_i_should_stop(meshlod_i_arena* arena) {
    if (arena->is_cancelled && !arena->failed)
        arena->failed = arena->is_cancelled(arena->worker);
    return arena->failed;
}

// meshlod_i_pop frees all that was pushed since meshlod_i_get_mark.
MESHLOD_I_PRIVATE meshlod_i_mark meshlod_i_get_mark(const meshlod_i_arena* arena);
MESHLOD_I_PRIVATE void meshlod_i_pop(meshlod_i_arena* arena, meshlod_i_mark mark);

// Hands an arena's memory to a result, and leaves the arena empty. NULL, with the arena released, if it has failed.
MESHLOD_I_PRIVATE meshlod_storage* meshlod_i_keep_arena(meshlod_i_arena* arena);
MESHLOD_I_PRIVATE void meshlod_i_release_storage(meshlod_storage* storage);

// ---- src/core/arena.c ----

#include <stdlib.h>

#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#define MESHLOD_I_ADDRESS_SANITIZER
#endif
#elif defined(__SANITIZE_ADDRESS__)
#define MESHLOD_I_ADDRESS_SANITIZER
#endif

enum {
    MESHLOD_I_ALIGNMENT = 16,
    MESHLOD_I_BLOCK_HEADER = 16,
#ifdef MESHLOD_I_ADDRESS_SANITIZER
    MESHLOD_I_FIRST_BLOCK = 0, // a block to each allocation, so that the sanitizer sees every overrun
    MESHLOD_I_LARGEST_SHARED_BLOCK = 0
#else
    MESHLOD_I_FIRST_BLOCK = 16 << 10,
    MESHLOD_I_LARGEST_SHARED_BLOCK = 1 << 20
#endif
};

struct meshlod_i_block {
    meshlod_i_block* below;
    size_t size; // without the header
};

struct meshlod_storage {
    meshlod_i_arena arena;
};

static void* meshlod_i_default_allocate(void* user, size_t size) {
    (void)user;
    return malloc(size);
}

static void meshlod_i_default_release(void* user, void* memory, size_t size) {
    (void)user;
    (void)size;
    free(memory);
}

meshlod_i_allocator meshlod_i_host_allocator(const meshlod_host* host) {
    meshlod_i_allocator allocator = {meshlod_i_default_allocate, meshlod_i_default_release, NULL};
    if (host && host->allocate && host->release) {
        allocator.allocate = host->allocate;
        allocator.release = host->release;
        allocator.user = host->allocator_user;
    }
    return allocator;
}

meshlod_i_arena meshlod_i_make_arena(meshlod_i_allocator allocator) {
    meshlod_i_arena arena = {allocator, NULL, NULL, 0, false, NULL, NULL};
    return arena;
}

static void meshlod_i_release_block(const meshlod_i_arena* arena, meshlod_i_block* block) {
    arena->allocator.release(arena->allocator.user, block, MESHLOD_I_BLOCK_HEADER + block->size);
}

static void meshlod_i_release_blocks(const meshlod_i_arena* arena, meshlod_i_block* block) {
    while (block) {
        meshlod_i_block* below = block->below;
        meshlod_i_release_block(arena, block);
        block = below;
    }
}

void meshlod_i_release_arena(meshlod_i_arena* arena) {
    meshlod_i_release_blocks(arena, arena->top);
    meshlod_i_release_blocks(arena, arena->spare);
    *arena = meshlod_i_make_arena(arena->allocator);
}

static meshlod_i_block* meshlod_i_take_block(meshlod_i_arena* arena, size_t size) {
    for (meshlod_i_block** link = &arena->spare; *link; link = &(*link)->below) {
        meshlod_i_block* spare = *link;
        if (spare->size >= size) {
            *link = spare->below;
            return spare;
        }
    }
    size_t usual = arena->top ? arena->top->size * 2 : (size_t)MESHLOD_I_FIRST_BLOCK;
    if (usual > MESHLOD_I_LARGEST_SHARED_BLOCK)
        usual = MESHLOD_I_LARGEST_SHARED_BLOCK;
    if (size < usual)
        size = usual;
    meshlod_i_block* block = (meshlod_i_block*)arena->allocator.allocate(arena->allocator.user, MESHLOD_I_BLOCK_HEADER + size);
    if (block)
        block->size = size;
    return block;
}

void* meshlod_i_push(meshlod_i_arena* arena, size_t count, size_t size) {
    if (meshlod_i_should_stop(arena) || (size && count > SIZE_MAX / 4 / size)) {
        arena->failed = true;
        return NULL;
    }
    size_t bytes = count * size;
    size_t start = (arena->used + MESHLOD_I_ALIGNMENT - 1) / MESHLOD_I_ALIGNMENT * MESHLOD_I_ALIGNMENT;
    if (!arena->top || start + bytes > arena->top->size) {
        meshlod_i_block* block = meshlod_i_take_block(arena, bytes);
        if (!block) {
            arena->failed = true;
            return NULL;
        }
        block->below = arena->top;
        arena->top = block;
        start = 0;
    }
    arena->used = start + bytes;
    return (char*)arena->top + MESHLOD_I_BLOCK_HEADER + start;
}

void* meshlod_i_push_filled(meshlod_i_arena* arena, size_t count, size_t size, int byte) {
    void* memory = meshlod_i_push(arena, count, size);
    return memory ? memset(memory, byte, count * size) : NULL;
}

void* meshlod_i_grow(meshlod_i_arena* arena, const void* array, uint32_t* capacity, size_t size) {
    size_t larger = *capacity ? (size_t)*capacity * 2 : 64;
    if (*capacity > UINT32_MAX / 2)
        arena->failed = true;
    void* copy = meshlod_i_push(arena, larger, size);
    if (!copy)
        return NULL;
    if (array)
        memcpy(copy, array, *capacity * size);
    *capacity = (uint32_t)larger;
    return copy;
}

meshlod_i_mark meshlod_i_get_mark(const meshlod_i_arena* arena) {
    meshlod_i_mark mark = {arena->top, arena->used};
    return mark;
}

void meshlod_i_pop(meshlod_i_arena* arena, meshlod_i_mark mark) {
    while (arena->top && arena->top != mark.top) {
        meshlod_i_block* block = arena->top;
        arena->top = block->below;
        if (block->size && block->size <= MESHLOD_I_LARGEST_SHARED_BLOCK) {
            block->below = arena->spare;
            arena->spare = block;
        } else {
            meshlod_i_release_block(arena, block);
        }
    }
    arena->used = mark.used;
}

meshlod_storage* meshlod_i_keep_arena(meshlod_i_arena* arena) {
    meshlod_storage* storage = MESHLOD_I_PUSH(arena, meshlod_storage, 1);
    if (!storage) {
        meshlod_i_release_arena(arena);
        return NULL;
    }
    meshlod_i_release_blocks(arena, arena->spare);
    arena->spare = NULL;
    storage->arena = *arena;
    *arena = meshlod_i_make_arena(arena->allocator);
    return storage;
}

void meshlod_i_release_storage(meshlod_storage* storage) {
    if (storage) {
        meshlod_i_arena arena = storage->arena; // the storage lies inside what it frees
        meshlod_i_release_arena(&arena);
    }
}

// ---- src/core/base.c ----

#include <stdarg.h>
#include <stdio.h>

const char* meshlod_result_name(meshlod_result result) {
    static const char* const names[] = {"ok",
                                        "bad argument",
                                        "bad mesh",
                                        "past a limit",
                                        "out of memory",
                                        "cancelled",
                                        "invalid hierarchy",
                                        "bad file",
                                        "newer version",
                                        "not supported",
                                        "too small a capacity"};
    return (size_t)result < sizeof(names) / sizeof(names[0]) ? names[result] : "unknown result";
}

meshlod_result meshlod_i_fail(meshlod_message* message, meshlod_result result, const char* format, ...) {
    if (message) {
        va_list arguments;
        va_start(arguments, format);
        (void)vsnprintf(message->text, sizeof(message->text), format, arguments);
        va_end(arguments);
    }
    return result;
}

void meshlod_i_clear_message(meshlod_message* message) {
    if (message)
        message->text[0] = '\0';
}

meshlod_result meshlod_i_check_reserved(const void* words, size_t size, const char* owner, meshlod_message* message) {
    for (size_t i = 0; i < size; ++i)
        if (((const unsigned char*)words)[i])
            return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT,
                           "the reserved words of %s are not zero: zero the struct before filling it", owner);
    return MESHLOD_OK;
}

// ---- src/core/threads.h ----

// Atomics, a lock, an event, threads and a clock: all that differs between POSIX and Win32.

#if !defined(MESHLOD_NO_THREADS) && !defined(_WIN32)
#include <pthread.h>
#endif

// The atomics order nothing but their own word; a parallel-for's return or a lock orders the rest.
#if defined(_MSC_VER) && !defined(__clang__)
#include <intrin.h>

static inline uint32_t meshlod_i_atomic_load(const uint32_t* word) {
    return *(const volatile uint32_t*)word;
}

static inline uint32_t meshlod_i_atomic_add(uint32_t* word, uint32_t amount) {
    return (uint32_t)_InterlockedExchangeAdd((volatile long*)word, (long)amount);
}

static inline uint32_t meshlod_i_atomic_swap_if(uint32_t* word, uint32_t expected, uint32_t value) {
    return (uint32_t)_InterlockedCompareExchange((volatile long*)word, (long)value, (long)expected);
}
#else
static inline uint32_t meshlod_i_atomic_load(const uint32_t* word) {
    return __atomic_load_n(word, __ATOMIC_RELAXED);
}

// Returns the value before.
static inline uint32_t meshlod_i_atomic_add(uint32_t* word, uint32_t amount) { // NOLINT(readability-non-const-parameter)
    return __atomic_fetch_add(word, amount, __ATOMIC_RELAXED);
}

// Returns the value before. It acquires and releases, so a lock can be made of it.
// NOLINTNEXTLINE(readability-non-const-parameter)
static inline uint32_t meshlod_i_atomic_swap_if(uint32_t* word, uint32_t expected, uint32_t value) {
    __atomic_compare_exchange_n(word, &expected, value, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
    return expected;
}
#endif

static inline void meshlod_i_atomic_min(uint32_t* word, uint32_t value) {
    for (uint32_t seen = meshlod_i_atomic_load(word); value < seen;)
        seen = meshlod_i_atomic_swap_if(word, seen, value);
}

// A lock in one word, free when zero. A waiter spins, then yields its core.
MESHLOD_I_PRIVATE void meshlod_i_lock(uint32_t* lock);
MESHLOD_I_PRIVATE void meshlod_i_unlock(uint32_t* lock);

#if defined(MESHLOD_NO_THREADS) || defined(_WIN32)
typedef void* meshlod_i_thread_handle;
typedef void* meshlod_i_mutex;
typedef void* meshlod_i_condition;
#else
typedef pthread_t meshlod_i_thread_handle;
typedef pthread_mutex_t meshlod_i_mutex;
typedef pthread_cond_t meshlod_i_condition;
#endif

// An event count. A thread reads the count, checks what it is waiting for, and then waits until the count has moved on.
typedef struct meshlod_i_event {
    uint32_t count;
    meshlod_i_mutex mutex;
    meshlod_i_condition condition;
} meshlod_i_event;

MESHLOD_I_PRIVATE void meshlod_i_make_event(meshlod_i_event* event);
MESHLOD_I_PRIVATE void meshlod_i_destroy_event(meshlod_i_event* event);
MESHLOD_I_PRIVATE void meshlod_i_signal_event(meshlod_i_event* event);

// What was written before the signals that it counts can be read after it.
static inline uint32_t meshlod_i_read_event(meshlod_i_event* event) {
    return meshlod_i_atomic_swap_if(&event->count, 0, 0);
}

// Returns when the count differs from `seen` or, unless they are 0, after about so many milliseconds. It may return
// early, and without threads it always does.
MESHLOD_I_PRIVATE void meshlod_i_await_event(meshlod_i_event* event, uint32_t seen, uint32_t milliseconds);

typedef struct meshlod_i_thread {
    void (*run)(void* data);
    void* data;
    meshlod_i_thread_handle handle;
} meshlod_i_thread;

// False if the system refuses. `thread` stays where it is until it is joined.
MESHLOD_I_PRIVATE bool meshlod_i_start_thread(meshlod_i_thread* thread);
MESHLOD_I_PRIVATE void meshlod_i_join_thread(meshlod_i_thread* thread);

// Differs between any two running threads. Without threads it is 0, and there is one core.
MESHLOD_I_PRIVATE uint64_t meshlod_i_thread_id(void);
MESHLOD_I_PRIVATE uint32_t meshlod_i_core_count(void);

// A clock that wraps round, for short intervals.
MESHLOD_I_PRIVATE uint32_t meshlod_i_milliseconds(void);

// ---- src/core/scheduler.h ----

// Spreads a call's work over threads. A job is a parallel-for, and any of its tasks may run a job of its own. A thread
// with nothing to do takes tasks from the outermost job that has some, so inner jobs cost next to nothing while there
// is enough outer work, and fill the cores once there is not.

// What a task pushes on `scratch` is freed when it ends. To report that memory ran out, it leaves `scratch->failed`
// set.
typedef void meshlod_i_task(void* data, uint32_t index, meshlod_i_arena* scratch);

typedef struct meshlod_i_job meshlod_i_job;
typedef struct meshlod_i_pool_thread meshlod_i_pool_thread;
typedef struct meshlod_i_host_thread meshlod_i_host_thread;

typedef struct meshlod_i_scheduler {
    const meshlod_host* host;
    meshlod_i_allocator allocator;
    uint64_t calling_thread;

    // Set by a call whose tasks run long jobs of their own. The host's parallel-for then keeps idle threads at hand.
    bool expects_inner_jobs;

    uint32_t is_cancelled; // atomic
    uint32_t fraction;     // atomic: the bits of the progress so far
    uint32_t last_report;  // in milliseconds; the calling thread's
    uint32_t thread_count; // 0 until it is needed

    // All threads keep reading what is above, and idle ones the event, so neither shares a cache line with the lock.
    char gap_before_event[64];
    meshlod_i_event event;
    char gap_after_event[64];

    uint32_t lock; // guards all below
    meshlod_i_job* jobs;
    meshlod_i_pool_thread* pool;
    uint32_t pool_size, wanted_pool_size;
    bool is_ending;
    meshlod_i_host_thread* host_threads;
} meshlod_i_scheduler;

// One thread's part in a call.
struct meshlod_i_worker {
    meshlod_i_scheduler* scheduler;
    meshlod_i_arena* scratch;
    uint32_t depth;        // how many jobs its present task is inside
    bool reports_progress; // it is the calling thread, and the host has a progress function
    bool may_wait;         // for tasks other than those of its own job
};

// `caller` becomes the calling thread's worker. `host` is not NULL. None of the four may move until the end.
MESHLOD_I_PRIVATE void meshlod_i_begin_scheduler(meshlod_i_scheduler* scheduler, meshlod_i_worker* caller, const meshlod_host* host,
                                   meshlod_i_arena* scratch);
MESHLOD_I_PRIVATE void meshlod_i_end_scheduler(meshlod_i_scheduler* scheduler);

// A worker for a call that is made, on this thread, inside a task of the scheduler's own call.
MESHLOD_I_PRIVATE void meshlod_i_join_scheduler(meshlod_i_scheduler* scheduler, meshlod_i_worker* worker, meshlod_i_arena* scratch);

// How many threads a job can expect. With the host's parallel-for, it is taken to be one for each core.
MESHLOD_I_PRIVATE uint32_t meshlod_i_thread_count(meshlod_i_scheduler* scheduler);

typedef enum meshlod_i_job_kind {
    MESHLOD_I_JOB_MAY_STOP,       // tasks are skipped once one has failed, or the call is cancelled
    MESHLOD_I_JOB_RUNS_TO_THE_END // as a host's parallel-for must
} meshlod_i_job_kind;

// Runs tasks 0 to count - 1. False if one failed or was skipped.
MESHLOD_I_PRIVATE bool meshlod_i_run_job(meshlod_i_worker* worker, meshlod_i_task* task, void* data, uint32_t count, meshlod_i_job_kind kind);

// For a task that waits for others of its job, which have started: runs one task of an inner job or, if there is none,
// waits until the scheduler's event has moved on from `seen`.
MESHLOD_I_PRIVATE void meshlod_i_help_or_wait(meshlod_i_worker* worker, uint32_t seen);

// Any thread may raise the fraction. The host hears of it from the calling thread: every 10 ms or so, and at
// meshlod_i_report_progress, which is false once the call is cancelled.
MESHLOD_I_PRIVATE void meshlod_i_raise_fraction(meshlod_i_scheduler* scheduler, float fraction);
MESHLOD_I_PRIVATE float meshlod_i_get_fraction(const meshlod_i_scheduler* scheduler);
MESHLOD_I_PRIVATE bool meshlod_i_report_progress(meshlod_i_scheduler* scheduler);

// ---- src/core/call.h ----

// One call of the library: its memory, its threads, its progress and how it ends.

// The first failure stays in `result`. Later steps see it and do nothing, so a pipeline checks where it must and no
// more. Only the calling thread uses this struct.
typedef struct meshlod_i_call {
    meshlod_host host;
    meshlod_message* message;
    meshlod_result result;
    meshlod_i_allocator allocator;
    meshlod_i_arena scratch; // freed when the call ends

    meshlod_i_worker worker;       // the calling thread
    meshlod_i_scheduler scheduler; // unused if the call shares another's threads
} meshlod_i_call;

// Checks the host, which may be NULL, and clears the message. meshlod_i_end_call must follow, whatever `result` holds.
MESHLOD_I_PRIVATE void meshlod_i_begin_call(meshlod_i_call* call, const meshlod_host* host, meshlod_message* message);
MESHLOD_I_PRIVATE meshlod_result meshlod_i_end_call(meshlod_i_call* call);

// Whether nothing has failed so far, the scratch arena included.
MESHLOD_I_PRIVATE bool meshlod_i_ok(meshlod_i_call* call);

// Keeps `result` if it is the first failure, and returns meshlod_i_ok. For a result whose message is already written.
MESHLOD_I_PRIVATE bool meshlod_i_check(meshlod_i_call* call, meshlod_result result);

// Records that memory ran out, unless `succeeded`, and returns meshlod_i_ok.
MESHLOD_I_PRIVATE bool meshlod_i_check_memory(meshlod_i_call* call, bool succeeded);

// Reports progress and returns meshlod_i_ok, which is false once the host cancels.
MESHLOD_I_PRIVATE bool meshlod_i_progress(meshlod_i_call* call, float fraction);

// Runs tasks 0 to count - 1 on the host's threads, and returns meshlod_i_ok.
MESHLOD_I_PRIVATE bool meshlod_i_parallel(meshlod_i_call* call, meshlod_i_task* task, void* data, uint32_t count);

// The same over a long array, a span of `span` elements to a task.
typedef void meshlod_i_span_task(void* data, uint32_t begin, uint32_t end, meshlod_i_arena* scratch);
MESHLOD_I_PRIVATE bool meshlod_i_parallel_spans(meshlod_i_call* call, meshlod_i_span_task* task, void* data, uint32_t count, uint32_t span);

// The two for use inside a task, with its scratch arena. Idle threads take some of the tasks, and this thread the rest.
// A task pushes only on the arena that it is handed. False, with `arena` failed, if any task's arena failed.
MESHLOD_I_PRIVATE bool meshlod_i_parallel_within(meshlod_i_arena* arena, meshlod_i_task* task, void* data, uint32_t count);
MESHLOD_I_PRIVATE bool meshlod_i_parallel_spans_within(meshlod_i_arena* arena, meshlod_i_span_task* task, void* data, uint32_t count,
                                         uint32_t span);

// Says that tasks will run long jobs of their own, so that even a job of one task is worth all the threads.
MESHLOD_I_PRIVATE void meshlod_i_expect_inner_jobs(meshlod_i_call* call);

// A host for calls that are made inside a scheduler's tasks. They use its allocator and its threads, and are cancelled
// with its call.
MESHLOD_I_PRIVATE meshlod_host meshlod_i_share_host(meshlod_i_scheduler* scheduler);

// ---- src/core/call.c ----

typedef struct meshlod_i_spans {
    meshlod_i_span_task* task;
    void* data;
    uint32_t count, span;
} meshlod_i_spans;

typedef struct meshlod_i_plain_task {
    meshlod_task* task;
    void* data;
} meshlod_i_plain_task;

static void meshlod_i_run_plain_task(void* data, uint32_t index, meshlod_i_arena* scratch) {
    const meshlod_i_plain_task* plain = (const meshlod_i_plain_task*)data;
    (void)scratch;
    plain->task(plain->data, index);
}

// The library's own calls recognise this function and go straight to the scheduler, so only the host's tasks come here.
static void meshlod_i_shared_parallel_for(void* user, meshlod_task* task, void* data, uint32_t count) {
    meshlod_i_scheduler* scheduler = (meshlod_i_scheduler*)user;
    meshlod_i_plain_task plain = {task, data};
    meshlod_i_arena scratch = meshlod_i_make_arena(scheduler->allocator);
    meshlod_i_worker worker;
    meshlod_i_join_scheduler(scheduler, &worker, &scratch);
    meshlod_i_run_job(&worker, meshlod_i_run_plain_task, &plain, count, MESHLOD_I_JOB_RUNS_TO_THE_END);
    meshlod_i_release_arena(&scratch);
}

meshlod_host meshlod_i_share_host(meshlod_i_scheduler* scheduler) {
    meshlod_host host;
    MESHLOD_I_ZERO(host);
    host.allocate = scheduler->allocator.allocate;
    host.release = scheduler->allocator.release;
    host.allocator_user = scheduler->allocator.user;
    host.parallel_for = meshlod_i_shared_parallel_for;
    host.parallel_user = scheduler;
    return host;
}

void meshlod_i_expect_inner_jobs(meshlod_i_call* call) {
    call->scheduler.expects_inner_jobs = true;
}

void meshlod_i_begin_call(meshlod_i_call* call, const meshlod_host* host, meshlod_message* message) {
    MESHLOD_I_ZERO(*call);
    meshlod_i_clear_message(message);
    call->message = message;
    call->allocator = meshlod_i_host_allocator(host);
    call->scratch = meshlod_i_make_arena(call->allocator);
    if (host)
        call->host = *host;
    if (call->host.parallel_for == meshlod_i_shared_parallel_for)
        meshlod_i_join_scheduler((meshlod_i_scheduler*)call->host.parallel_user, &call->worker, &call->scratch);
    else
        meshlod_i_begin_scheduler(&call->scheduler, &call->worker, &call->host, &call->scratch);
    call->result = meshlod_i_check_reserved(call->host.reserved, sizeof(call->host.reserved), "meshlod_host", message);
    if (call->result == MESHLOD_OK && !call->host.allocate != !call->host.release)
        call->result = meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "the host has only one of allocate and release");
}

meshlod_result meshlod_i_end_call(meshlod_i_call* call) {
    meshlod_i_ok(call);
    if (call->worker.scheduler == &call->scheduler)
        meshlod_i_end_scheduler(&call->scheduler);
    meshlod_i_release_arena(&call->scratch);
    return call->result;
}

static void meshlod_i_fail_as_cancelled(meshlod_i_call* call, float fraction) {
    call->result = meshlod_i_fail(call->message, MESHLOD_ERROR_CANCELLED, "cancelled at %d%%", (int)(fraction * 100));
}

// A cancel makes arenas fail and jobs stop short, so it arrives here too.
bool meshlod_i_check_memory(meshlod_i_call* call, bool succeeded) {
    if (call->result != MESHLOD_OK || (succeeded && !call->scratch.failed))
        return call->result == MESHLOD_OK;
    if (meshlod_i_atomic_load(&call->worker.scheduler->is_cancelled))
        meshlod_i_fail_as_cancelled(call, meshlod_i_get_fraction(call->worker.scheduler));
    else
        call->result = meshlod_i_fail(call->message, MESHLOD_ERROR_MEMORY, "out of memory");
    return false;
}

bool meshlod_i_ok(meshlod_i_call* call) {
    return meshlod_i_check_memory(call, true);
}

bool meshlod_i_check(meshlod_i_call* call, meshlod_result result) {
    if (call->result == MESHLOD_OK)
        call->result = result;
    return meshlod_i_ok(call);
}

bool meshlod_i_progress(meshlod_i_call* call, float fraction) {
    if (!meshlod_i_ok(call))
        return false;
    bool goes_on;
    if (call->worker.scheduler == &call->scheduler) {
        meshlod_i_raise_fraction(&call->scheduler, fraction);
        goes_on = meshlod_i_report_progress(&call->scheduler);
    } else {
        goes_on = !meshlod_i_should_stop(&call->scratch) &&
                  !(call->host.progress && call->host.progress(call->host.progress_user, fraction));
    }
    if (!goes_on)
        meshlod_i_fail_as_cancelled(call, fraction);
    return goes_on;
}

bool meshlod_i_parallel(meshlod_i_call* call, meshlod_i_task* task, void* data, uint32_t count) {
    return meshlod_i_ok(call) && meshlod_i_check_memory(call, meshlod_i_run_job(&call->worker, task, data, count, MESHLOD_I_JOB_MAY_STOP));
}

bool meshlod_i_parallel_within(meshlod_i_arena* arena, meshlod_i_task* task, void* data, uint32_t count) {
    if (arena->worker && arena->worker->depth > 0)
        return (!arena->failed && meshlod_i_run_job(arena->worker, task, data, count, MESHLOD_I_JOB_MAY_STOP)) ||
               meshlod_i_fail_arena(arena);
    for (uint32_t i = 0; i < count && !meshlod_i_should_stop(arena); ++i) {
        meshlod_i_mark mark = meshlod_i_get_mark(arena);
        task(data, i, arena);
        meshlod_i_pop(arena, mark);
    }
    return !arena->failed;
}

static void meshlod_i_run_span(void* data, uint32_t index, meshlod_i_arena* scratch) {
    const meshlod_i_spans* spans = (const meshlod_i_spans*)data;
    uint32_t begin = index * spans->span;
    spans->task(spans->data, begin, begin + meshlod_i_min(spans->span, spans->count - begin), scratch);
}

bool meshlod_i_parallel_spans(meshlod_i_call* call, meshlod_i_span_task* task, void* data, uint32_t count, uint32_t span) {
    meshlod_i_spans spans = {task, data, count, span};
    return meshlod_i_parallel(call, meshlod_i_run_span, &spans, meshlod_i_divide_up(count, span));
}

bool meshlod_i_parallel_spans_within(meshlod_i_arena* arena, meshlod_i_span_task* task, void* data, uint32_t count, uint32_t span) {
    meshlod_i_spans spans = {task, data, count, span};
    return meshlod_i_parallel_within(arena, meshlod_i_run_span, &spans, meshlod_i_divide_up(count, span));
}

// ---- src/core/checksum.h ----

// The checksum of the file format.

// XXH64 with a seed of 0, on a little-endian host.
MESHLOD_I_PRIVATE uint64_t meshlod_i_checksum(const void* data, size_t size);

// ---- src/core/checksum.c ----

// After Collet's "xxHash fast digest algorithm" specification. It needs no table and no special instruction, runs near
// the speed of memory, and a reader in any language can find it in a library.

#define MESHLOD_I_XXH_1 0x9e3779b185ebca87ull
#define MESHLOD_I_XXH_2 0xc2b2ae3d27d4eb4full
#define MESHLOD_I_XXH_3 0x165667b19e3779f9ull
#define MESHLOD_I_XXH_4 0x85ebca77c2b2ae63ull
#define MESHLOD_I_XXH_5 0x27d4eb2f165667c5ull

static inline uint64_t meshlod_i_xxh_rotate(uint64_t value, int bits) {
    return value << bits | value >> (64 - bits);
}

static inline uint64_t meshlod_i_xxh_round(uint64_t lane, uint64_t input) {
    return meshlod_i_xxh_rotate(lane + input * MESHLOD_I_XXH_2, 31) * MESHLOD_I_XXH_1;
}

static inline uint64_t meshlod_i_xxh_read(const uint8_t* bytes, size_t size) {
    uint64_t value = 0;
    memcpy(&value, bytes, size);
    return value;
}

static inline uint64_t meshlod_i_xxh_merge(uint64_t hash, uint64_t lane) {
    return (hash ^ meshlod_i_xxh_round(0, lane)) * MESHLOD_I_XXH_1 + MESHLOD_I_XXH_4;
}

// `size` is a multiple of 32, and not 0.
static uint64_t meshlod_i_xxh_stripes(const uint8_t* bytes, size_t size) {
    uint64_t a = MESHLOD_I_XXH_1 + MESHLOD_I_XXH_2, b = MESHLOD_I_XXH_2, c = 0, d = 0 - MESHLOD_I_XXH_1;
    for (size_t at = 0; at < size; at += 32) {
        a = meshlod_i_xxh_round(a, meshlod_i_xxh_read(bytes + at, 8));
        b = meshlod_i_xxh_round(b, meshlod_i_xxh_read(bytes + at + 8, 8));
        c = meshlod_i_xxh_round(c, meshlod_i_xxh_read(bytes + at + 16, 8));
        d = meshlod_i_xxh_round(d, meshlod_i_xxh_read(bytes + at + 24, 8));
    }
    uint64_t hash = meshlod_i_xxh_rotate(a, 1) + meshlod_i_xxh_rotate(b, 7) + meshlod_i_xxh_rotate(c, 12) + meshlod_i_xxh_rotate(d, 18);
    return meshlod_i_xxh_merge(meshlod_i_xxh_merge(meshlod_i_xxh_merge(meshlod_i_xxh_merge(hash, a), b), c), d);
}

uint64_t meshlod_i_checksum(const void* data, size_t size) {
    const uint8_t* bytes = (const uint8_t*)data;
    size_t at = size / 32 * 32;
    uint64_t hash = (at ? meshlod_i_xxh_stripes(bytes, at) : MESHLOD_I_XXH_5) + size;
    for (; size - at >= 8; at += 8)
        hash = meshlod_i_xxh_rotate(hash ^ meshlod_i_xxh_round(0, meshlod_i_xxh_read(bytes + at, 8)), 27) * MESHLOD_I_XXH_1 + MESHLOD_I_XXH_4;
    for (; size - at >= 4; at += 4)
        hash = meshlod_i_xxh_rotate(hash ^ meshlod_i_xxh_read(bytes + at, 4) * MESHLOD_I_XXH_1, 23) * MESHLOD_I_XXH_2 + MESHLOD_I_XXH_3;
    for (; at < size; ++at)
        hash = meshlod_i_xxh_rotate(hash ^ bytes[at] * MESHLOD_I_XXH_5, 11) * MESHLOD_I_XXH_1;
    hash = (hash ^ hash >> 33) * MESHLOD_I_XXH_2;
    hash = (hash ^ hash >> 29) * MESHLOD_I_XXH_3;
    return hash ^ hash >> 32;
}

// ---- src/core/matrix.h ----

// An engine's matrices, as rows of doubles.

// A row of a matrix, or a plane.
typedef struct meshlod_i_row {
    double x, y, z, w;
} meshlod_i_row;

// It multiplies column vectors, so the translation is the w of the first three rows.
typedef struct meshlod_i_matrix {
    meshlod_i_row rows[4];
} meshlod_i_matrix;

static inline meshlod_i_row meshlod_i_make_row(double x, double y, double z, double w) {
    meshlod_i_row row = {x, y, z, w};
    return row;
}

static inline meshlod_i_row meshlod_i_scale_row(meshlod_i_row a, double factor) {
    return meshlod_i_make_row(a.x * factor, a.y * factor, a.z * factor, a.w * factor);
}

static inline meshlod_i_row meshlod_i_add_row(meshlod_i_row a, meshlod_i_row b, double factor) {
    return meshlod_i_make_row(a.x + b.x * factor, a.y + b.y * factor, a.z + b.z * factor, a.w + b.w * factor);
}

// These two leave out w.
static inline double meshlod_i_dot_rows(meshlod_i_row a, meshlod_i_row b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline meshlod_i_row meshlod_i_cross_rows(meshlod_i_row a, meshlod_i_row b) {
    return meshlod_i_make_row(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x, 0);
}

static inline meshlod_float4 meshlod_i_round_row(meshlod_i_row row) {
    meshlod_float4 rounded = {(float)row.x, (float)row.y, (float)row.z, (float)row.w};
    return rounded;
}

// Reads the first `row_count` rows; the rest, and all for NULL `floats`, are the identity's. `name` is for the message.
MESHLOD_I_PRIVATE meshlod_result meshlod_i_read_matrix(meshlod_i_matrix* matrix, const float* floats, uint32_t order, uint32_t row_count,
                                         const char* name, meshlod_message* message);

// The same, and fails unless the last row is (0, 0, 0, 1).
MESHLOD_I_PRIVATE meshlod_result meshlod_i_read_affine(meshlod_i_matrix* matrix, const float* floats, uint32_t order, uint32_t row_count,
                                         const char* name, meshlod_message* message);

MESHLOD_I_PRIVATE meshlod_i_matrix meshlod_i_multiply(const meshlod_i_matrix* a, const meshlod_i_matrix* b);

// The most that the matrix of three rows lengthens a vector: its largest singular value, never rounded down by more
// than a double's last digits.
MESHLOD_I_PRIVATE double meshlod_i_largest_stretch(meshlod_i_row a, meshlod_i_row b, meshlod_i_row c);

// ---- src/core/matrix.c ----

meshlod_result meshlod_i_read_matrix(meshlod_i_matrix* matrix, const float* floats, uint32_t order, uint32_t row_count,
                              const char* name, meshlod_message* message) {
    for (uint32_t r = 0; r < 4; ++r)
        matrix->rows[r] = meshlod_i_make_row(r == 0, r == 1, r == 2, r == 3);
    if (order > MESHLOD_TRANSLATION_AT_3)
        return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "matrix_order %u is no meshlod_matrix_order", order);
    for (size_t r = 0; floats && r < row_count; ++r) {
        double row[4];
        for (size_t c = 0; c < 4; ++c) {
            size_t index = order == MESHLOD_TRANSLATION_AT_3 ? r * 4 + c : c * 4 + r;
            row[c] = (double)floats[index];
            if (!(fabsf(floats[index]) <= MESHLOD_MAX_COORDINATE))
                return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "float %u of the %s is %g: not finite, or too large",
                               (unsigned)index, name, row[c]);
        }
        matrix->rows[r] = meshlod_i_make_row(row[0], row[1], row[2], row[3]);
    }
    return MESHLOD_OK;
}

meshlod_result meshlod_i_read_affine(meshlod_i_matrix* matrix, const float* floats, uint32_t order, uint32_t row_count,
                              const char* name, meshlod_message* message) {
    meshlod_result result = meshlod_i_read_matrix(matrix, floats, order, row_count, name, message);
    meshlod_i_row last = matrix->rows[3];
    matrix->rows[3] = meshlod_i_make_row(0, 0, 0, 1);
    // A general inverse, taken in floats, leaves this row a little off.
    if (result == MESHLOD_OK && fabs(last.x) + fabs(last.y) + fabs(last.z) + fabs(last.w - 1) > 1e-4)
        return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT,
                       "the %s is not affine: it has (%g, %g, %g, %g) for (0, 0, 0, 1). Is matrix_order right?", name,
                       last.x, last.y, last.z, last.w);
    return result;
}

meshlod_i_matrix meshlod_i_multiply(const meshlod_i_matrix* a, const meshlod_i_matrix* b) {
    meshlod_i_matrix product;
    for (uint32_t r = 0; r < 4; ++r) {
        meshlod_i_row row = meshlod_i_add_row(meshlod_i_scale_row(b->rows[0], a->rows[r].x), b->rows[1], a->rows[r].y);
        product.rows[r] = meshlod_i_add_row(meshlod_i_add_row(row, b->rows[2], a->rows[r].z), b->rows[3], a->rows[r].w);
    }
    return product;
}

// The largest eigenvalue of M M^T in closed form (Smith, "Eigenvalues of a symmetric 3 x 3 matrix", 1961).
double meshlod_i_largest_stretch(meshlod_i_row a, meshlod_i_row b, meshlod_i_row c) {
    double mean = (meshlod_i_dot_rows(a, a) + meshlod_i_dot_rows(b, b) + meshlod_i_dot_rows(c, c)) / 3;
    meshlod_i_row x = meshlod_i_make_row(meshlod_i_dot_rows(a, a) - mean, meshlod_i_dot_rows(a, b), meshlod_i_dot_rows(a, c), 0);
    meshlod_i_row y = meshlod_i_make_row(x.y, meshlod_i_dot_rows(b, b) - mean, meshlod_i_dot_rows(b, c), 0);
    meshlod_i_row z = meshlod_i_make_row(x.z, y.z, meshlod_i_dot_rows(c, c) - mean, 0);
    double spread = sqrt((meshlod_i_dot_rows(x, x) + meshlod_i_dot_rows(y, y) + meshlod_i_dot_rows(z, z)) / 6);
    if (spread <= mean * 1e-15)
        return sqrt(mean);
    double cosine = meshlod_i_dot_rows(x, meshlod_i_cross_rows(y, z)) / (2 * spread * spread * spread);
    // Where two eigenvalues meet, acos keeps only half of the digits.
    return sqrt(mean + spread * (2 * cos(acos(fmax(-1, fmin(cosine, 1))) / 3) + 1e-7));
}

// ---- src/core/scheduler.c ----

enum {
    MESHLOD_I_MAX_THREADS = 1024,
    MESHLOD_I_REPORT_MILLISECONDS = 10,
    MESHLOD_I_HOST_RUN_MILLISECONDS = 30
};

struct meshlod_i_job {
    meshlod_i_task* task;
    void* data;
    uint32_t count, depth;
    meshlod_i_job_kind kind;
    uint32_t next, failures; // atomic
    uint32_t helpers;        // under the lock: the threads in it, apart from the one that runs it
    meshlod_i_job* older;
};

struct meshlod_i_pool_thread {
    meshlod_i_thread thread;
    bool has_started;
};

// The host's parallel-for gives no thread index, so each of its tasks borrows one of these.
struct meshlod_i_host_thread {
    meshlod_i_arena scratch;
    meshlod_i_worker worker;
    uint64_t id;
    bool is_busy;
    meshlod_i_host_thread* next;
};

// One call of the host's parallel-for, over some tasks of a job.
typedef struct meshlod_i_host_run {
    meshlod_i_scheduler* scheduler;
    meshlod_i_job* job;
    uint32_t first, count;
    bool has_spare_tasks;    // the host is given more than `count`, so that it lends threads for inner jobs
    uint32_t started, ended; // atomic
} meshlod_i_host_run;

// Fractions are not negative, so their bits are in their order.
void meshlod_i_raise_fraction(meshlod_i_scheduler* scheduler, float fraction) {
    uint32_t bits;
    memcpy(&bits, &fraction, sizeof(bits));
    for (uint32_t seen = meshlod_i_atomic_load(&scheduler->fraction); bits > seen;)
        seen = meshlod_i_atomic_swap_if(&scheduler->fraction, seen, bits);
}

float meshlod_i_get_fraction(const meshlod_i_scheduler* scheduler) {
    uint32_t bits = meshlod_i_atomic_load(&scheduler->fraction);
    float fraction;
    memcpy(&fraction, &bits, sizeof(fraction));
    return fraction;
}

bool meshlod_i_report_progress(meshlod_i_scheduler* scheduler) {
    const meshlod_host* host = scheduler->host;
    if (host->progress && !meshlod_i_atomic_load(&scheduler->is_cancelled)) {
        if (host->progress(host->progress_user, meshlod_i_get_fraction(scheduler)))
            meshlod_i_atomic_add(&scheduler->is_cancelled, 1);
        scheduler->last_report = meshlod_i_milliseconds();
    }
    return !meshlod_i_atomic_load(&scheduler->is_cancelled);
}

static bool meshlod_i_is_cancelled(meshlod_i_worker* worker) {
    meshlod_i_scheduler* scheduler = worker->scheduler;
    if (worker->reports_progress && meshlod_i_milliseconds() - scheduler->last_report >= MESHLOD_I_REPORT_MILLISECONDS &&
        meshlod_i_get_fraction(scheduler) < 1)
        meshlod_i_report_progress(scheduler);
    return meshlod_i_atomic_load(&scheduler->is_cancelled) != 0;
}

static void meshlod_i_begin_worker(meshlod_i_worker* worker, meshlod_i_scheduler* scheduler, meshlod_i_arena* scratch) {
    uint64_t id = meshlod_i_thread_id();
    bool is_caller = id == scheduler->calling_thread && (id != 0 || !scheduler->host->parallel_for);
    meshlod_i_worker fresh = {scheduler, scratch, 0, is_caller && scheduler->host->progress, true};
    *worker = fresh;
    scratch->worker = worker;
    scratch->is_cancelled = meshlod_i_is_cancelled;
}

void meshlod_i_join_scheduler(meshlod_i_scheduler* scheduler, meshlod_i_worker* worker, meshlod_i_arena* scratch) {
    meshlod_i_begin_worker(worker, scheduler, scratch);
    worker->depth = 1;
}

void meshlod_i_begin_scheduler(meshlod_i_scheduler* scheduler, meshlod_i_worker* caller, const meshlod_host* host, meshlod_i_arena* scratch) {
    MESHLOD_I_ZERO(*scheduler);
    scheduler->host = host;
    scheduler->allocator = scratch->allocator;
    scheduler->calling_thread = meshlod_i_thread_id();
    scheduler->last_report = host->progress ? meshlod_i_milliseconds() : 0;
    meshlod_i_make_event(&scheduler->event);
    meshlod_i_begin_worker(caller, scheduler, scratch);
    caller->reports_progress = host->progress != NULL;
}

uint32_t meshlod_i_thread_count(meshlod_i_scheduler* scheduler) {
    if (!scheduler->thread_count) {
        uint32_t asked = scheduler->host->parallel_for ? 0 : scheduler->host->thread_count;
        scheduler->thread_count = meshlod_i_min(asked ? asked : meshlod_i_core_count(), MESHLOD_I_MAX_THREADS);
    }
    return scheduler->thread_count;
}

// On top of whatever the worker is in the middle of.
static void meshlod_i_run_task(meshlod_i_worker* worker, meshlod_i_job* job, uint32_t index) {
    if (job->kind == MESHLOD_I_JOB_MAY_STOP && (meshlod_i_atomic_load(&job->failures) || meshlod_i_is_cancelled(worker))) {
        meshlod_i_atomic_swap_if(&job->failures, 0, 1);
        return;
    }
    meshlod_i_arena* scratch = worker->scratch;
    meshlod_i_mark mark = meshlod_i_get_mark(scratch);
    uint32_t depth = worker->depth;
    bool had_failed = scratch->failed;
    worker->depth = job->depth;
    scratch->failed = false;
    job->task(job->data, index, scratch);
    if (scratch->failed)
        meshlod_i_atomic_swap_if(&job->failures, 0, 1);
    scratch->failed = had_failed;
    worker->depth = depth;
    meshlod_i_pop(scratch, mark);
}

static void meshlod_i_take_tasks(meshlod_i_worker* worker, meshlod_i_job* job, uint32_t most) {
    for (uint32_t index; most-- > 0 && (index = meshlod_i_atomic_add(&job->next, 1)) < job->count;)
        meshlod_i_run_task(worker, job, index);
}

// A waiting worker joins only jobs that are deeper than its own task. So its stack stays short, and it is soon back.
static bool meshlod_i_help(meshlod_i_worker* worker, uint32_t most_tasks) {
    meshlod_i_scheduler* scheduler = worker->scheduler;
    meshlod_i_job* best = NULL;
    meshlod_i_lock(&scheduler->lock);
    for (meshlod_i_job* job = scheduler->jobs; job; job = job->older)
        if (job->depth > worker->depth && meshlod_i_atomic_load(&job->next) < job->count &&
            (!best || job->depth <= best->depth))
            best = job;
    if (best)
        ++best->helpers;
    meshlod_i_unlock(&scheduler->lock);
    if (!best)
        return false;
    meshlod_i_take_tasks(worker, best, most_tasks);
    meshlod_i_lock(&scheduler->lock);
    bool was_last = --best->helpers == 0 && meshlod_i_atomic_load(&best->next) >= best->count;
    meshlod_i_unlock(&scheduler->lock);
    if (was_last)
        meshlod_i_signal_event(&scheduler->event);
    return true;
}

void meshlod_i_help_or_wait(meshlod_i_worker* worker, uint32_t seen) {
    if (!meshlod_i_help(worker, 1))
        meshlod_i_await_event(&worker->scheduler->event, seen, worker->reports_progress ? MESHLOD_I_REPORT_MILLISECONDS : 0);
    meshlod_i_is_cancelled(worker);
}

static void meshlod_i_run_pool_thread(void* data);

// Each new thread starts two more, so that the pool is up in a few steps. If the system refuses one, the others do its
// share.
static void meshlod_i_grow_pool(meshlod_i_scheduler* scheduler) {
    for (uint32_t i = 0; i < 2; ++i) {
        meshlod_i_lock(&scheduler->lock);
        bool is_wanted = scheduler->pool_size < scheduler->wanted_pool_size && !scheduler->is_ending;
        meshlod_i_pool_thread* added = is_wanted ? &scheduler->pool[scheduler->pool_size++] : NULL;
        meshlod_i_unlock(&scheduler->lock);
        if (!added)
            return;
        added->thread.run = meshlod_i_run_pool_thread;
        added->thread.data = scheduler;
        added->has_started = meshlod_i_start_thread(&added->thread);
    }
}

static void meshlod_i_run_pool_thread(void* data) {
    meshlod_i_scheduler* scheduler = (meshlod_i_scheduler*)data;
    meshlod_i_arena scratch = meshlod_i_make_arena(scheduler->allocator);
    meshlod_i_worker worker;
    meshlod_i_begin_worker(&worker, scheduler, &scratch);
    meshlod_i_grow_pool(scheduler);
    for (bool is_ending = false; !is_ending;) {
        uint32_t seen = meshlod_i_read_event(&scheduler->event);
        if (meshlod_i_help(&worker, UINT32_MAX))
            continue;
        meshlod_i_lock(&scheduler->lock);
        is_ending = scheduler->is_ending;
        meshlod_i_unlock(&scheduler->lock);
        if (!is_ending)
            meshlod_i_await_event(&scheduler->event, seen, 0);
    }
    meshlod_i_release_arena(&scratch);
}

// Threads start when a job can use them. Only the calling thread is running when the first is wanted.
static bool meshlod_i_open_job(meshlod_i_scheduler* scheduler, meshlod_i_job* job) {
    uint32_t most = scheduler->host->parallel_for ? 0 : meshlod_i_thread_count(scheduler) - 1;
    if (most && !scheduler->pool) {
        scheduler->pool =
            (meshlod_i_pool_thread*)scheduler->allocator.allocate(scheduler->allocator.user, most * sizeof(meshlod_i_pool_thread));
        if (!scheduler->pool)
            return false;
    }
    meshlod_i_lock(&scheduler->lock);
    job->older = scheduler->jobs;
    scheduler->jobs = job;
    uint32_t wanted = scheduler->expects_inner_jobs ? most : meshlod_i_min(job->count - 1, most);
    bool grows = wanted > scheduler->wanted_pool_size;
    scheduler->wanted_pool_size = meshlod_i_max(scheduler->wanted_pool_size, wanted);
    meshlod_i_unlock(&scheduler->lock);
    meshlod_i_signal_event(&scheduler->event);
    if (grows)
        meshlod_i_grow_pool(scheduler);
    return true;
}

// False while other threads are still in it.
static bool meshlod_i_close_job(meshlod_i_scheduler* scheduler, const meshlod_i_job* job) {
    meshlod_i_lock(&scheduler->lock);
    bool is_done = job->helpers == 0;
    for (meshlod_i_job** link = &scheduler->jobs; is_done && *link; link = &(*link)->older) {
        if (*link == job) {
            *link = job->older;
            break;
        }
    }
    meshlod_i_unlock(&scheduler->lock);
    return is_done;
}

static void meshlod_i_share_job(meshlod_i_worker* worker, meshlod_i_job* job) {
    meshlod_i_scheduler* scheduler = worker->scheduler;
    if (!meshlod_i_open_job(scheduler, job) && job->kind == MESHLOD_I_JOB_MAY_STOP)
        job->failures = 1;
    meshlod_i_take_tasks(worker, job, UINT32_MAX);
    for (;;) {
        uint32_t seen = meshlod_i_read_event(&scheduler->event);
        if (meshlod_i_close_job(scheduler, job))
            return;
        meshlod_i_help_or_wait(worker, seen);
    }
}

// A job system may run one of our tasks while another, on the same thread, is waiting in a function of the host's. The
// second must not wait for the first.
static meshlod_i_host_thread* meshlod_i_borrow_host_thread(meshlod_i_scheduler* scheduler) {
    uint64_t id = meshlod_i_thread_id();
    bool is_alone = id != 0;
    meshlod_i_host_thread* found = NULL;
    meshlod_i_lock(&scheduler->lock);
    for (meshlod_i_host_thread* thread = scheduler->host_threads; thread; thread = thread->next) {
        is_alone &= !thread->is_busy || thread->id != id;
        if (!thread->is_busy && (!found || thread->id == id))
            found = thread;
    }
    if (found) {
        found->is_busy = true;
        found->id = id;
    }
    meshlod_i_unlock(&scheduler->lock);
    if (!found) {
        found = (meshlod_i_host_thread*)scheduler->allocator.allocate(scheduler->allocator.user, sizeof(*found));
        if (!found)
            return NULL;
        found->scratch = meshlod_i_make_arena(scheduler->allocator);
        found->is_busy = true;
        found->id = id;
        meshlod_i_lock(&scheduler->lock);
        found->next = scheduler->host_threads;
        scheduler->host_threads = found;
        meshlod_i_unlock(&scheduler->lock);
    }
    meshlod_i_begin_worker(&found->worker, scheduler, &found->scratch);
    found->worker.may_wait = is_alone;
    found->worker.reports_progress &= is_alone;
    return found;
}

// Once every task of the run has started, a thread stays to help with their inner jobs. It never waits for a task to
// start, so the host may run them in any order and on as few threads as it likes.
static void meshlod_i_run_host_task(void* data, uint32_t index) {
    meshlod_i_host_run* run = (meshlod_i_host_run*)data;
    meshlod_i_scheduler* scheduler = run->scheduler;
    meshlod_i_host_thread* thread = meshlod_i_borrow_host_thread(scheduler);
    uint32_t turn = meshlod_i_atomic_add(&run->started, 1);
    if (!thread)
        meshlod_i_atomic_swap_if(&run->job->failures, 0, 1);
    if (turn < run->count) {
        if (thread)
            meshlod_i_run_task(&thread->worker, run->job, run->first + (run->has_spare_tasks ? turn : index));
        if (meshlod_i_atomic_add(&run->ended, 1) + 1 == run->count)
            meshlod_i_signal_event(&scheduler->event);
    }
    if (!thread)
        return;
    while (scheduler->expects_inner_jobs && thread->worker.may_wait && meshlod_i_atomic_load(&run->started) >= run->count) {
        uint32_t seen = meshlod_i_read_event(&scheduler->event);
        if (meshlod_i_atomic_load(&run->ended) == run->count)
            break;
        meshlod_i_help_or_wait(&thread->worker, seen);
    }
    meshlod_i_lock(&scheduler->lock);
    thread->is_busy = false;
    meshlod_i_unlock(&scheduler->lock);
}

// The calling thread may only wait while the host's threads work. So that it can still report progress and hear of a
// cancel, a long job goes to the host in runs, which are sized by how long the last one took.
static void meshlod_i_run_job_on_host(meshlod_i_worker* caller, meshlod_i_job* job) {
    meshlod_i_scheduler* scheduler = caller->scheduler;
    const meshlod_host* host = scheduler->host;
    uint32_t threads = meshlod_i_thread_count(scheduler), size = host->progress ? threads * 2 : job->count;
    for (uint32_t first = 0; first < job->count && !job->failures;) {
        uint32_t count = meshlod_i_min(size, job->count - first), start = meshlod_i_milliseconds();
        meshlod_i_host_run run = {scheduler, job, first, count, scheduler->expects_inner_jobs && count < threads, 0, 0};
        host->parallel_for(host->parallel_user, meshlod_i_run_host_task, &run, run.has_spare_tasks ? threads : count);
        first += count;
        uint64_t fitting = (uint64_t)count * MESHLOD_I_HOST_RUN_MILLISECONDS / meshlod_i_max(meshlod_i_milliseconds() - start, 8);
        size = meshlod_i_max((uint32_t)(fitting < job->count ? fitting : job->count), threads);
        job->failures |= meshlod_i_is_cancelled(caller);
    }
}

bool meshlod_i_run_job(meshlod_i_worker* worker, meshlod_i_task* task, void* data, uint32_t count, meshlod_i_job_kind kind) {
    meshlod_i_scheduler* scheduler = worker->scheduler;
    meshlod_i_job job = {task, data, count, worker->depth + 1, kind, 0, 0, 0, NULL};
    bool is_for_host = scheduler->host->parallel_for && worker->depth == 0;
    if (is_for_host && (count > 1 || scheduler->expects_inner_jobs))
        meshlod_i_run_job_on_host(worker, &job);
    else if (count > 1 && meshlod_i_thread_count(scheduler) > 1)
        meshlod_i_share_job(worker, &job);
    else
        meshlod_i_take_tasks(worker, &job, count);
    return job.failures == 0;
}

void meshlod_i_end_scheduler(meshlod_i_scheduler* scheduler) {
    meshlod_i_allocator allocator = scheduler->allocator;
    if (scheduler->pool) {
        meshlod_i_lock(&scheduler->lock);
        scheduler->is_ending = true;
        meshlod_i_unlock(&scheduler->lock);
        meshlod_i_signal_event(&scheduler->event);
        // A thread is started by one before it in the pool, which has been joined by the time that its turn comes.
        for (uint32_t i = 0; i < scheduler->pool_size; ++i)
            if (scheduler->pool[i].has_started)
                meshlod_i_join_thread(&scheduler->pool[i].thread);
        allocator.release(allocator.user, scheduler->pool, (scheduler->thread_count - 1) * sizeof(meshlod_i_pool_thread));
    }
    while (scheduler->host_threads) {
        meshlod_i_host_thread* thread = scheduler->host_threads;
        scheduler->host_threads = thread->next;
        meshlod_i_release_arena(&thread->scratch);
        allocator.release(allocator.user, thread, sizeof(*thread));
    }
    meshlod_i_destroy_event(&scheduler->event);
}

// ---- src/core/win32.h ----

// The few Win32 functions that the threads need, declared as the SDK declares them. windows.h may then come before or
// after, and its macros, such as near, far, min and max, do not reach a file that never asked for them.

#if defined(_WIN32) && !defined(MESHLOD_NO_THREADS)

#ifdef __cplusplus
extern "C" {
#endif

// Each is one pointer, which is NULL at first.
struct _RTL_SRWLOCK;
struct _RTL_CONDITION_VARIABLE;

#ifndef _SYNCHAPI_H_ // MinGW's own has no dllimport on these two, and clang objects to adding it
__declspec(dllimport) void __stdcall AcquireSRWLockExclusive(struct _RTL_SRWLOCK*);
__declspec(dllimport) void __stdcall ReleaseSRWLockExclusive(struct _RTL_SRWLOCK*);
#endif
__declspec(dllimport) int __stdcall SleepConditionVariableSRW(struct _RTL_CONDITION_VARIABLE*, struct _RTL_SRWLOCK*,
                                                              unsigned long, unsigned long);
__declspec(dllimport) void __stdcall WakeAllConditionVariable(struct _RTL_CONDITION_VARIABLE*);
__declspec(dllimport) unsigned long __stdcall WaitForSingleObject(void*, unsigned long);
__declspec(dllimport) int __stdcall CloseHandle(void*);
__declspec(dllimport) int __stdcall SwitchToThread(void);
__declspec(dllimport) unsigned long __stdcall GetCurrentThreadId(void);
__declspec(dllimport) unsigned long __stdcall GetTickCount(void);
__declspec(dllimport) unsigned long __stdcall GetActiveProcessorCount(unsigned short);

#ifdef __cplusplus
}
#endif

#define MESHLOD_I_WAIT_FOREVER 0xffffffffu
#define MESHLOD_I_ALL_PROCESSOR_GROUPS 0xffffu

#endif

// ---- src/core/threads.c ----

#if defined(MESHLOD_NO_THREADS)
#include <time.h>
#elif defined(_WIN32)
#include <process.h>
#else
#include <sched.h>
#include <sys/time.h>
#include <unistd.h>
#endif

static void meshlod_i_advance_event(meshlod_i_event* event) {
    for (uint32_t count = meshlod_i_atomic_load(&event->count), seen;
         (seen = meshlod_i_atomic_swap_if(&event->count, count, count + 1)) != count;)
        count = seen;
}

#if defined(MESHLOD_NO_THREADS)

static void meshlod_i_yield(void) {
}

void meshlod_i_make_event(meshlod_i_event* event) {
    MESHLOD_I_ZERO(*event);
}

void meshlod_i_destroy_event(meshlod_i_event* event) {
    (void)event;
}

void meshlod_i_signal_event(meshlod_i_event* event) {
    meshlod_i_advance_event(event);
}

static void meshlod_i_sleep_on_event(meshlod_i_event* event, uint32_t seen, uint32_t milliseconds) {
    (void)event;
    (void)seen;
    (void)milliseconds;
}

bool meshlod_i_start_thread(meshlod_i_thread* thread) {
    (void)thread;
    return false;
}

void meshlod_i_join_thread(meshlod_i_thread* thread) {
    (void)thread;
}

uint64_t meshlod_i_thread_id(void) {
    return 0;
}

uint32_t meshlod_i_core_count(void) {
    return 1;
}

uint32_t meshlod_i_milliseconds(void) {
    return (uint32_t)((uint64_t)clock() * 1000 / CLOCKS_PER_SEC);
}

#elif defined(_WIN32)

static void meshlod_i_yield(void) {
    SwitchToThread();
}

void meshlod_i_make_event(meshlod_i_event* event) {
    MESHLOD_I_ZERO(*event);
}

void meshlod_i_destroy_event(meshlod_i_event* event) {
    (void)event;
}

void meshlod_i_signal_event(meshlod_i_event* event) {
    AcquireSRWLockExclusive((struct _RTL_SRWLOCK*)&event->mutex);
    meshlod_i_advance_event(event);
    ReleaseSRWLockExclusive((struct _RTL_SRWLOCK*)&event->mutex);
    WakeAllConditionVariable((struct _RTL_CONDITION_VARIABLE*)&event->condition);
}

static void meshlod_i_sleep_on_event(meshlod_i_event* event, uint32_t seen, uint32_t milliseconds) {
    AcquireSRWLockExclusive((struct _RTL_SRWLOCK*)&event->mutex);
    if (meshlod_i_atomic_load(&event->count) == seen)
        SleepConditionVariableSRW((struct _RTL_CONDITION_VARIABLE*)&event->condition,
                                  (struct _RTL_SRWLOCK*)&event->mutex, milliseconds ? milliseconds : MESHLOD_I_WAIT_FOREVER,
                                  0);
    ReleaseSRWLockExclusive((struct _RTL_SRWLOCK*)&event->mutex);
}

static unsigned __stdcall meshlod_i_thread_main(void* thread) {
    ((meshlod_i_thread*)thread)->run(((meshlod_i_thread*)thread)->data);
    return 0;
}

bool meshlod_i_start_thread(meshlod_i_thread* thread) {
    thread->handle = (void*)_beginthreadex(NULL, 0, meshlod_i_thread_main, thread, 0, NULL);
    return thread->handle != NULL;
}

void meshlod_i_join_thread(meshlod_i_thread* thread) {
    WaitForSingleObject(thread->handle, MESHLOD_I_WAIT_FOREVER);
    CloseHandle(thread->handle);
}

uint64_t meshlod_i_thread_id(void) {
    return GetCurrentThreadId();
}

uint32_t meshlod_i_core_count(void) {
    return meshlod_i_max(GetActiveProcessorCount(MESHLOD_I_ALL_PROCESSOR_GROUPS), 1);
}

uint32_t meshlod_i_milliseconds(void) {
    return GetTickCount();
}

#else

static void meshlod_i_yield(void) {
    sched_yield();
}

void meshlod_i_make_event(meshlod_i_event* event) {
    event->count = 0;
    pthread_mutex_init(&event->mutex, NULL);
    pthread_cond_init(&event->condition, NULL);
}

void meshlod_i_destroy_event(meshlod_i_event* event) {
    pthread_cond_destroy(&event->condition);
    pthread_mutex_destroy(&event->mutex);
}

void meshlod_i_signal_event(meshlod_i_event* event) {
    pthread_mutex_lock(&event->mutex);
    meshlod_i_advance_event(event);
    pthread_mutex_unlock(&event->mutex);
    pthread_cond_broadcast(&event->condition);
}

// Strict C99 hides clock_gettime, and the feature macros cannot be set from the middle of the host's file.
static uint64_t meshlod_i_microseconds(void) {
    struct timeval now;
    gettimeofday(&now, NULL);
    return (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_usec;
}

static void meshlod_i_sleep_on_event(meshlod_i_event* event, uint32_t seen, uint32_t milliseconds) {
    uint64_t end = meshlod_i_microseconds() + (uint64_t)milliseconds * 1000;
    struct timespec deadline = {(time_t)(end / 1000000), (long)(end % 1000000 * 1000)};
    pthread_mutex_lock(&event->mutex);
    if (meshlod_i_atomic_load(&event->count) == seen) {
        if (milliseconds)
            pthread_cond_timedwait(&event->condition, &event->mutex, &deadline);
        else
            pthread_cond_wait(&event->condition, &event->mutex);
    }
    pthread_mutex_unlock(&event->mutex);
}

static void* meshlod_i_thread_main(void* thread) {
    ((meshlod_i_thread*)thread)->run(((meshlod_i_thread*)thread)->data);
    return NULL;
}

bool meshlod_i_start_thread(meshlod_i_thread* thread) {
    return pthread_create(&thread->handle, NULL, meshlod_i_thread_main, thread) == 0;
}

void meshlod_i_join_thread(meshlod_i_thread* thread) {
    pthread_join(thread->handle, NULL);
}

uint64_t meshlod_i_thread_id(void) {
    return (uint64_t)(uintptr_t)pthread_self();
}

uint32_t meshlod_i_core_count(void) {
    long count = sysconf(_SC_NPROCESSORS_ONLN);
    return count > 1 ? (uint32_t)count : 1;
}

uint32_t meshlod_i_milliseconds(void) {
    return (uint32_t)(meshlod_i_microseconds() / 1000);
}

#endif

void meshlod_i_lock(uint32_t* lock) {
    for (uint32_t tries = 0; meshlod_i_atomic_load(lock) != 0 || meshlod_i_atomic_swap_if(lock, 0, 1) != 0; ++tries)
        if (tries > 2000)
            meshlod_i_yield();
}

void meshlod_i_unlock(uint32_t* lock) {
    meshlod_i_atomic_swap_if(lock, 1, 0);
}

// Waking a sleeping thread takes longer than many steps of a small build do. So a waiter first stays awake for a
// millisecond or two, and meanwhile offers its core to any other thread.
void meshlod_i_await_event(meshlod_i_event* event, uint32_t seen, uint32_t milliseconds) {
    for (uint32_t start = meshlod_i_milliseconds(), turn = 0; turn < 2000 && meshlod_i_milliseconds() - start < 2; ++turn) {
        for (uint32_t spin = 0; spin < 2000; ++spin)
            if (meshlod_i_atomic_load(&event->count) != seen)
                return;
        meshlod_i_yield();
    }
    meshlod_i_sleep_on_event(event, seen, milliseconds);
}

// ---- src/core/vector.h ----

// Three-float vectors.

#include <float.h>
#include <math.h>

typedef meshlod_float3 meshlod_i_vec;

static inline float meshlod_i_minf(float a, float b) {
    return a < b ? a : b;
}

static inline float meshlod_i_maxf(float a, float b) {
    return a > b ? a : b;
}

// NaN gives `low`.
static inline float meshlod_i_clampf(float value, float low, float high) {
    return meshlod_i_minf(meshlod_i_maxf(value, low), high);
}

static inline meshlod_i_vec meshlod_i_make_vec(float x, float y, float z) {
    meshlod_i_vec v = {x, y, z};
    return v;
}

static inline meshlod_i_vec meshlod_i_load_vec(const void* floats) {
    meshlod_i_vec v;
    memcpy(&v, floats, sizeof(v));
    return v;
}

static inline meshlod_i_vec meshlod_i_center(meshlod_sphere sphere) {
    return meshlod_i_make_vec(sphere.x, sphere.y, sphere.z);
}

static inline float meshlod_i_component(meshlod_i_vec v, uint32_t axis) {
    return axis == 0 ? v.x : axis == 1 ? v.y : v.z;
}

static inline bool meshlod_i_equal(meshlod_i_vec a, meshlod_i_vec b) {
    return a.x == b.x && a.y == b.y && a.z == b.z;
}

static inline meshlod_i_vec meshlod_i_add(meshlod_i_vec a, meshlod_i_vec b) {
    return meshlod_i_make_vec(a.x + b.x, a.y + b.y, a.z + b.z);
}

static inline meshlod_i_vec meshlod_i_sub(meshlod_i_vec a, meshlod_i_vec b) {
    return meshlod_i_make_vec(a.x - b.x, a.y - b.y, a.z - b.z);
}

static inline meshlod_i_vec meshlod_i_scale(meshlod_i_vec v, float factor) {
    return meshlod_i_make_vec(v.x * factor, v.y * factor, v.z * factor);
}

static inline meshlod_i_vec meshlod_i_add_scaled(meshlod_i_vec a, meshlod_i_vec b, float factor) {
    return meshlod_i_add(a, meshlod_i_scale(b, factor));
}

static inline meshlod_i_vec meshlod_i_lerp(meshlod_i_vec a, meshlod_i_vec b, float t) {
    return meshlod_i_add_scaled(a, meshlod_i_sub(b, a), t);
}

static inline meshlod_i_vec meshlod_i_lower(meshlod_i_vec a, meshlod_i_vec b) {
    return meshlod_i_make_vec(meshlod_i_minf(a.x, b.x), meshlod_i_minf(a.y, b.y), meshlod_i_minf(a.z, b.z));
}

static inline meshlod_i_vec meshlod_i_upper(meshlod_i_vec a, meshlod_i_vec b) {
    return meshlod_i_make_vec(meshlod_i_maxf(a.x, b.x), meshlod_i_maxf(a.y, b.y), meshlod_i_maxf(a.z, b.z));
}

static inline float meshlod_i_dot(meshlod_i_vec a, meshlod_i_vec b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline meshlod_i_vec meshlod_i_cross(meshlod_i_vec a, meshlod_i_vec b) {
    return meshlod_i_make_vec(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
}

static inline float meshlod_i_length(meshlod_i_vec v) {
    return sqrtf(meshlod_i_dot(v, v));
}

static inline float meshlod_i_distance_squared(meshlod_i_vec a, meshlod_i_vec b) {
    return meshlod_i_dot(meshlod_i_sub(a, b), meshlod_i_sub(a, b));
}

// Zero for a vector too short to have a direction.
static inline meshlod_i_vec meshlod_i_normalize(meshlod_i_vec v) {
    float squared = meshlod_i_dot(v, v);
    return meshlod_i_scale(v, squared > FLT_MIN ? 1 / sqrtf(squared) : 0);
}

// As long as twice the area.
static inline meshlod_i_vec meshlod_i_face_normal(meshlod_i_vec a, meshlod_i_vec b, meshlod_i_vec c) {
    return meshlod_i_cross(meshlod_i_sub(b, a), meshlod_i_sub(c, a));
}

static inline meshlod_i_vec meshlod_i_centroid(meshlod_i_vec a, meshlod_i_vec b, meshlod_i_vec c) {
    return meshlod_i_scale(meshlod_i_add(meshlod_i_add(a, b), c), 1.0f / 3);
}

// The least float that is no less than `value`.
static inline float meshlod_i_round_up(double value) {
    float rounded = (float)value;
    return (double)rounded < value ? nextafterf(rounded, FLT_MAX) : rounded;
}

// ---- src/hierarchy/check.h ----

// The checks that make a hierarchy safe to read. They look at no position, and allocate nothing.

#define MESHLOD_I_INVALID(message, ...) meshlod_i_fail(message, MESHLOD_ERROR_INVALID, __VA_ARGS__)

// Limits, attribute slots, levels, groups, material ranges and the shape of the tree. It reads no other array.
MESHLOD_I_PRIVATE meshlod_result meshlod_i_check_outline(const meshlod_hierarchy* hierarchy, meshlod_message* message);

// The outline, then every meshlet and index. Returns meshlod_i_ok.
MESHLOD_I_PRIVATE bool meshlod_i_check_ranges(const meshlod_hierarchy* hierarchy, meshlod_i_call* call);

// Checks element `index` of something. `message` may be NULL; it leaves `scratch` failed if memory runs out.
typedef meshlod_result meshlod_i_element_check(const void* data, uint32_t index, meshlod_i_arena* scratch, meshlod_message* message);

// Checks `count` elements, `span` to a task, and fails the call with the fault of the lowest. Returns meshlod_i_ok.
MESHLOD_I_PRIVATE bool meshlod_i_check_each(meshlod_i_call* call, meshlod_i_element_check* check, const void* data, uint32_t count, uint32_t span);

// Finite, and not negative. Nested spheres may grow well past the coordinates that they hold.
static inline bool meshlod_i_is_sane_sphere(meshlod_sphere sphere) {
    return sphere.radius >= 0 &&
           fabsf(sphere.x) + fabsf(sphere.y) + fabsf(sphere.z) + sphere.radius <= 1000 * MESHLOD_MAX_COORDINATE;
}

// Corner `k` of a meshlet's triangle, as one of the meshlet's own vertices.
static inline uint32_t meshlod_i_meshlet_corner(const meshlod_hierarchy* hierarchy, const meshlod_meshlet* meshlet,
                                         uint32_t triangle, uint32_t k) {
    return hierarchy->meshlet_triangles[meshlet->first_triangle + triangle] >> k * 8 & 0xff;
}

static inline meshlod_i_vec meshlod_i_meshlet_position(const meshlod_hierarchy* hierarchy, const meshlod_meshlet* meshlet,
                                         uint32_t vertex) {
    return meshlod_i_load_vec(hierarchy->vertices.positions +
                       (size_t)hierarchy->meshlet_vertices[meshlet->first_vertex + vertex] * 3);
}

// ---- src/hierarchy/borders.h ----

// Checks that each group keeps its border, which is what makes every cut watertight.

// A group runs each edge of its border as often as the meshlets made from it do. The exception is an edge that more
// than this many of its triangles have, such as one of a face that is repeated: of those, it is enough that one stays.
#define MESHLOD_I_CROWDED_EDGE 4u

// For a hierarchy that has passed meshlod_i_check_ranges, and whose positions are finite. Returns meshlod_i_ok.
MESHLOD_I_PRIVATE bool meshlod_i_validate_borders(const meshlod_hierarchy* hierarchy, meshlod_i_call* call);

// ---- src/core/hash.h ----

// Hashes of positions.

// Every bit of the input reaches every bit of the result: the finaliser of SplitMix64.
static inline uint64_t meshlod_i_scramble(uint64_t word) {
    word = (word ^ word >> 30) * 0xbf58476d1ce4e5b9u;
    word = (word ^ word >> 27) * 0x94d049bb133111ebu;
    return word ^ word >> 31;
}

// Both zeros hash alike.
static inline uint64_t meshlod_i_hash_position(uint64_t seed, meshlod_i_vec position) {
    uint32_t bits[3];
    memcpy(bits, &position, sizeof(bits));
    for (uint32_t k = 0; k < 3; ++k)
        bits[k] = bits[k] == 0x80000000u ? 0 : bits[k];
    return meshlod_i_scramble(meshlod_i_scramble(seed + ((uint64_t)bits[0] << 32 | bits[1])) + bits[2]);
}

// ---- src/hierarchy/borders.c ----

// A group's outline is its directed edges, by position, less those that cancel. The meshlets made from a group mostly
// have the very same outline. Where they do not, the edges that were lost must have been open ones: no meshlet beside
// the group may run back along them. So only lost edges are stored, and a closed mesh stores none.
//
// Compression snaps positions to a grid, which can close a slit that the builder rightly took for open. There an edge
// counts as shared only if its very vertices are; and if the file did not keep its vertices apart, nothing can be told.

// An edge, as two of the hierarchy's vertices.
typedef struct meshlod_i_outline_edge {
    uint32_t hash, from, to;
    union {
        uint32_t group; // in the table of lost edges: the one that lost it
        int32_t runs;   // in a group's own table: how much more often it is run than its reverse
    } is;
} meshlod_i_outline_edge;

typedef struct meshlod_i_outline_table {
    meshlod_i_outline_edge* edges; // `from` is MESHLOD_NONE in a free slot
    size_t mask;
} meshlod_i_outline_table;

typedef struct meshlod_i_border_check {
    const meshlod_hierarchy* hierarchy;
    bool snapped;
    uint32_t *made_starts, *made; // the meshlets made from group g are made[made_starts[g]] up to the next start
    uint32_t* lost_counts;        // one a group
    meshlod_i_outline_table lost;        // of the groups from `first_group` to `last_group`
    uint32_t first_group, last_group;
} meshlod_i_border_check;

static meshlod_i_outline_table meshlod_i_make_outline_table(meshlod_i_arena* arena, size_t capacity) {
    size_t size = 16;
    while (size < capacity + capacity / 2)
        size *= 2;
    meshlod_i_outline_table table = {MESHLOD_I_PUSH_ONES(arena, meshlod_i_outline_edge, size), size - 1};
    return table;
}

static void meshlod_i_hash_meshlet(uint64_t* hashes, const meshlod_hierarchy* h, const meshlod_meshlet* meshlet) {
    for (uint32_t v = 0; v < meshlet->vertex_count; ++v)
        hashes[v] = meshlod_i_hash_position(1, meshlod_i_meshlet_position(h, meshlet, v));
}

// Both directions hash alike.
static meshlod_i_outline_edge meshlod_i_meshlet_edge(const meshlod_hierarchy* h, const meshlod_meshlet* meshlet,
                                       const uint64_t* hashes, uint32_t corner) {
    uint32_t from = meshlod_i_meshlet_corner(h, meshlet, corner / 3, corner % 3);
    uint32_t to = meshlod_i_meshlet_corner(h, meshlet, corner / 3, (corner + 1) % 3);
    const uint32_t* vertices = h->meshlet_vertices + meshlet->first_vertex;
    meshlod_i_outline_edge edge = {(uint32_t)(hashes[from] + hashes[to]), vertices[from], vertices[to], {0}};
    return edge;
}

static meshlod_i_outline_edge meshlod_i_reverse_edge(meshlod_i_outline_edge edge) {
    meshlod_i_outline_edge reverse = {edge.hash, edge.to, edge.from, {edge.is.group}};
    return reverse;
}

static bool meshlod_i_same_place(const meshlod_hierarchy* h, uint32_t a, uint32_t b) {
    const float* positions = h->vertices.positions;
    return a == b || meshlod_i_equal(meshlod_i_load_vec(positions + (size_t)a * 3), meshlod_i_load_vec(positions + (size_t)b * 3));
}

static bool meshlod_i_same_edge(const meshlod_hierarchy* h, meshlod_i_outline_edge a, meshlod_i_outline_edge b) {
    return a.hash == b.hash && meshlod_i_same_place(h, a.from, b.from) && meshlod_i_same_place(h, a.to, b.to);
}

// A sum over the edges in which each cancels its reverse, so equal outlines have equal sums.
static uint64_t meshlod_i_outline_sum(const meshlod_hierarchy* h, const meshlod_meshlet* meshlet) {
    uint64_t hashes[MESHLOD_MAX_MESHLET_VERTICES], sum = 0;
    meshlod_i_hash_meshlet(hashes, h, meshlet);
    for (uint32_t t = 0; t < meshlet->triangle_count; ++t) {
        for (uint32_t k = 0; k < 3; ++k) {
            uint64_t from = hashes[meshlod_i_meshlet_corner(h, meshlet, t, k)];
            uint64_t to = hashes[meshlod_i_meshlet_corner(h, meshlet, t, (k + 1) % 3)];
            sum += from * (to >> 32 | to << 32) - to * (from >> 32 | from << 32);
        }
    }
    return sum;
}

// The slot of an edge in either direction, or the free one for it.
static meshlod_i_outline_edge* meshlod_i_find_outline_edge(const meshlod_hierarchy* h, meshlod_i_outline_table table, meshlod_i_outline_edge edge) {
    for (size_t slot = edge.hash & table.mask;; slot = (slot + 1) & table.mask) {
        meshlod_i_outline_edge* entry = &table.edges[slot];
        if (entry->from == MESHLOD_NONE || meshlod_i_same_edge(h, *entry, edge) ||
            meshlod_i_same_edge(h, *entry, meshlod_i_reverse_edge(edge)))
            return entry;
    }
}

// Counts a meshlet's edges into a table. `uses` counts them in either direction. With `known_only` it passes over those
// that are not there yet.
static void meshlod_i_run_edges(const meshlod_hierarchy* h, meshlod_i_outline_table table, uint32_t* uses, uint32_t m,
                         bool known_only) {
    const meshlod_meshlet* meshlet = &h->meshlets[m];
    uint64_t hashes[MESHLOD_MAX_MESHLET_VERTICES];
    meshlod_i_hash_meshlet(hashes, h, meshlet);
    for (uint32_t corner = 0; corner < meshlet->triangle_count * 3; ++corner) {
        meshlod_i_outline_edge edge = meshlod_i_meshlet_edge(h, meshlet, hashes, corner);
        meshlod_i_outline_edge* entry = meshlod_i_find_outline_edge(h, table, edge);
        if (meshlod_i_same_place(h, edge.from, edge.to) || (known_only && entry->from == MESHLOD_NONE))
            continue;
        if (entry->from == MESHLOD_NONE)
            *entry = edge;
        entry->is.runs += meshlod_i_same_place(h, entry->from, edge.from) ? 1 : -1;
        ++uses[entry - table.edges];
    }
}

// The edges of a group's outline that the meshlets made from it run less often. Crowded edges that are only thinned
// out are counted apart. NULL if memory runs out.
static meshlod_i_outline_edge* meshlod_i_find_lost_edges(uint32_t* count, uint32_t* thinned, const meshlod_i_border_check* check, uint32_t g,
                                           meshlod_i_arena* scratch) {
    const meshlod_hierarchy* h = check->hierarchy;
    uint32_t first = h->groups[g].first_meshlet, last = first + h->groups[g].meshlet_count - 1;
    size_t triangles = h->meshlets[last].first_triangle + h->meshlets[last].triangle_count;
    meshlod_i_outline_table table = meshlod_i_make_outline_table(scratch, (triangles - h->meshlets[first].first_triangle) * 3);
    int32_t* before = MESHLOD_I_PUSH(scratch, int32_t, table.mask + 1);
    uint32_t* uses_before = MESHLOD_I_PUSH_ZERO(scratch, uint32_t, table.mask + 1);
    uint32_t* uses = MESHLOD_I_PUSH_ZERO(scratch, uint32_t, table.mask + 1);
    *count = *thinned = 0;
    if (scratch->failed)
        return NULL;
    for (uint32_t m = first; m <= last; ++m)
        meshlod_i_run_edges(h, table, uses_before, m, false);
    for (size_t slot = 0; slot <= table.mask; ++slot) {
        before[slot] = table.edges[slot].from != MESHLOD_NONE ? table.edges[slot].is.runs : 0;
        table.edges[slot].is.runs = 0;
    }
    for (uint32_t i = check->made_starts[g]; i < check->made_starts[g + 1]; ++i)
        meshlod_i_run_edges(h, table, uses, check->made[i], true);

    for (size_t slot = 0; slot <= table.mask; ++slot) {
        meshlod_i_outline_edge edge = table.edges[slot];
        int32_t sign = before[slot] < 0 ? -1 : 1;
        if (uses_before[slot] > MESHLOD_I_CROWDED_EDGE && uses[slot] > 0)
            *thinned += edge.is.runs != before[slot];
        else if (before[slot] != 0 && edge.is.runs * sign < (check->snapped ? 1 : before[slot] * sign))
            table.edges[(*count)++] = sign < 0 ? meshlod_i_reverse_edge(edge) : edge;
    }
    return table.edges;
}

static meshlod_result meshlod_i_compare_outlines(const void* data, uint32_t g, meshlod_i_arena* scratch, meshlod_message* message) {
    const meshlod_i_border_check* check = (const meshlod_i_border_check*)data;
    const meshlod_hierarchy* h = check->hierarchy;
    if (check->made_starts[g] == check->made_starts[g + 1])
        return MESHLOD_I_INVALID(message, "no meshlet was made from group %u, which is not in the root", g);
    uint64_t difference = 0;
    for (uint32_t i = 0; i < h->groups[g].meshlet_count; ++i)
        difference += meshlod_i_outline_sum(h, &h->meshlets[h->groups[g].first_meshlet + i]);
    for (uint32_t i = check->made_starts[g]; i < check->made_starts[g + 1]; ++i)
        difference -= meshlod_i_outline_sum(h, &h->meshlets[check->made[i]]);
    uint32_t thinned;
    if (difference == 0 || !meshlod_i_find_lost_edges(&check->lost_counts[g], &thinned, check, g, scratch))
        return MESHLOD_OK;
    if (check->lost_counts[g] == 0 && thinned == 0 && !check->snapped)
        return MESHLOD_I_INVALID(message, "the meshlets made from group %u have a hole or an overlap that it has not", g);
    return MESHLOD_OK;
}

static void meshlod_i_store_lost_edges(void* data, uint32_t index, meshlod_i_arena* scratch) {
    const meshlod_i_border_check* check = (const meshlod_i_border_check*)data;
    uint32_t g = check->first_group + index, count = 0, thinned;
    const meshlod_i_outline_edge* edges =
        check->lost_counts[g] ? meshlod_i_find_lost_edges(&count, &thinned, check, g, scratch) : NULL;
    for (uint32_t i = 0; i < count; ++i) {
        size_t slot = edges[i].hash & check->lost.mask;
        while (meshlod_i_atomic_swap_if(&check->lost.edges[slot].from, MESHLOD_NONE, edges[i].from) != MESHLOD_NONE)
            slot = (slot + 1) & check->lost.mask;
        check->lost.edges[slot].hash = edges[i].hash;
        check->lost.edges[slot].to = edges[i].to;
        check->lost.edges[slot].is.group = g;
    }
}

// Whether a meshlet is part of the mesh, at some level from `finest` to `coarsest`.
static bool meshlod_i_is_in_levels(const meshlod_hierarchy* h, const meshlod_meshlet* meshlet, uint32_t finest,
                            uint32_t coarsest) {
    return meshlod_meshlet_level(*meshlet) <= coarsest && h->groups[meshlet->group].level >= finest;
}

// The first group beside a meshlet that lost this edge, or MESHLOD_NONE.
static uint32_t meshlod_i_find_loser(const meshlod_i_border_check* check, const meshlod_meshlet* meshlet, meshlod_i_outline_edge edge) {
    const meshlod_hierarchy* h = check->hierarchy;
    uint32_t loser = MESHLOD_NONE;
    for (size_t slot = edge.hash & check->lost.mask; check->lost.edges[slot].from != MESHLOD_NONE;
         slot = (slot + 1) & check->lost.mask) {
        meshlod_i_outline_edge lost = check->lost.edges[slot];
        bool same = check->snapped ? lost.from == edge.from && lost.to == edge.to : meshlod_i_same_edge(h, lost, edge);
        if (same && lost.is.group != meshlet->group &&
            meshlod_i_is_in_levels(h, meshlet, h->groups[lost.is.group].level, h->groups[lost.is.group].level))
            loser = meshlod_i_min(loser, lost.is.group);
    }
    return loser;
}

static meshlod_result meshlod_i_check_for_cracks(const void* data, uint32_t m, meshlod_i_arena* scratch, meshlod_message* message) {
    const meshlod_i_border_check* check = (const meshlod_i_border_check*)data;
    const meshlod_hierarchy* h = check->hierarchy;
    const meshlod_meshlet* meshlet = &h->meshlets[m];
    (void)scratch;
    if (!meshlod_i_is_in_levels(h, meshlet, h->groups[check->first_group].level, h->groups[check->last_group].level))
        return MESHLOD_OK;
    uint64_t hashes[MESHLOD_MAX_MESHLET_VERTICES];
    meshlod_i_hash_meshlet(hashes, h, meshlet);
    for (uint32_t corner = 0; corner < meshlet->triangle_count * 3; ++corner) {
        meshlod_i_outline_edge edge = meshlod_i_reverse_edge(meshlod_i_meshlet_edge(h, meshlet, hashes, corner));
        uint32_t loser = meshlod_i_find_loser(check, meshlet, edge);
        if (loser != MESHLOD_NONE)
            return MESHLOD_I_INVALID(message, "group %u does not keep its border with meshlet %u, from vertex %u to %u", loser,
                              m, edge.from, edge.to);
    }
    return MESHLOD_OK;
}

static bool meshlod_i_index_made_meshlets(meshlod_i_border_check* check, meshlod_i_call* call) {
    const meshlod_hierarchy* h = check->hierarchy;
    uint32_t* starts = MESHLOD_I_PUSH_ZERO(&call->scratch, uint32_t, (size_t)h->group_count + 1);
    check->made_starts = starts;
    check->made = MESHLOD_I_PUSH(&call->scratch, uint32_t, h->meshlet_count);
    check->lost_counts = MESHLOD_I_PUSH_ZERO(&call->scratch, uint32_t, h->group_count);
    if (!meshlod_i_ok(call))
        return false;
    for (uint32_t m = 0; m < h->meshlet_count; ++m)
        if (h->meshlets[m].source_group != MESHLOD_NONE)
            ++starts[h->meshlets[m].source_group];
    for (uint32_t g = 0; g < h->group_count; ++g)
        starts[g + 1] += starts[g];
    for (uint32_t m = h->meshlet_count; m-- > 0;)
        if (h->meshlets[m].source_group != MESHLOD_NONE)
            check->made[--starts[h->meshlets[m].source_group]] = m;
    return true;
}

bool meshlod_i_validate_borders(const meshlod_hierarchy* hierarchy, meshlod_i_call* call) {
    if (hierarchy->level_count == 0)
        return meshlod_i_ok(call);
    meshlod_i_border_check check;
    MESHLOD_I_ZERO(check);
    check.hierarchy = hierarchy;
    check.snapped = hierarchy->levels[0].geometric_error > 0;
    uint32_t group_count = hierarchy->levels[hierarchy->level_count - 1].first_group;
    if (!meshlod_i_index_made_meshlets(&check, call) || !meshlod_i_check_each(call, meshlod_i_compare_outlines, &check, group_count, 16))
        return false;
    if (check.snapped && hierarchy->vertices.source_count == hierarchy->vertices.count)
        return true;

    // Foliage loses most of its edges, so groups take turns in a table of a few bytes a triangle.
    size_t batch_edges = meshlod_i_max(1u << 20, hierarchy->meshlet_triangle_count / 16);
    meshlod_i_mark mark = meshlod_i_get_mark(&call->scratch);
    for (uint32_t g = 0; g < group_count && meshlod_i_progress(call, 0.75f + 0.25f * (float)g / (float)group_count);) {
        size_t edges = 0;
        for (check.first_group = g; g < group_count && edges < batch_edges; ++g)
            edges += check.lost_counts[g];
        check.last_group = g - 1;
        check.lost = meshlod_i_make_outline_table(&call->scratch, edges);
        if (edges > 0 && meshlod_i_parallel(call, meshlod_i_store_lost_edges, &check, g - check.first_group))
            meshlod_i_check_each(call, meshlod_i_check_for_cracks, &check, hierarchy->meshlet_count, 512);
        meshlod_i_pop(&call->scratch, mark);
    }
    return meshlod_i_ok(call);
}

// ---- src/hierarchy/check.c ----

typedef struct meshlod_i_element_search {
    meshlod_i_element_check* check;
    const void* data;
    uint32_t first_fault;
} meshlod_i_element_search;

static void meshlod_i_search_span(void* data, uint32_t begin, uint32_t end, meshlod_i_arena* scratch) {
    meshlod_i_element_search* search = (meshlod_i_element_search*)data;
    meshlod_i_mark mark = meshlod_i_get_mark(scratch);
    for (uint32_t i = begin; i < meshlod_i_min(end, meshlod_i_atomic_load(&search->first_fault)) && !scratch->failed; ++i) {
        if (search->check(search->data, i, scratch, NULL) != MESHLOD_OK)
            meshlod_i_atomic_min(&search->first_fault, i);
        meshlod_i_pop(scratch, mark);
    }
}

bool meshlod_i_check_each(meshlod_i_call* call, meshlod_i_element_check* check, const void* data, uint32_t count, uint32_t span) {
    meshlod_i_element_search search = {check, data, MESHLOD_NONE};
    if (!meshlod_i_parallel_spans(call, meshlod_i_search_span, &search, count, span) || search.first_fault == MESHLOD_NONE)
        return meshlod_i_ok(call);
    return meshlod_i_check(call, check(data, search.first_fault, &call->scratch, call->message));
}

static bool meshlod_i_are_sane_errors(float error, float geometric_error) {
    return geometric_error >= 0 && geometric_error <= error && error <= MESHLOD_ROOT_ERROR;
}

static meshlod_result meshlod_i_check_totals(const meshlod_hierarchy* h, meshlod_message* message) {
    if (h->level_count > MESHLOD_MAX_LEVELS)
        return MESHLOD_I_INVALID(message, "there are %u levels, past the limit of %u", h->level_count, MESHLOD_MAX_LEVELS);
    if ((h->level_count && !h->levels) || (h->group_count && !h->groups) || (h->node_count && !h->nodes) ||
        (h->material_count && !h->materials))
        return MESHLOD_I_INVALID(message, "the levels, groups, nodes or materials are NULL, but their count is not 0");
    if ((h->group_count == 0) != (h->node_count == 0))
        return MESHLOD_I_INVALID(message, "there are %u nodes for %u groups", h->node_count, h->group_count);
    if (h->max_meshlet_vertices > MESHLOD_MAX_MESHLET_VERTICES ||
        h->max_meshlet_triangles > MESHLOD_MAX_MESHLET_TRIANGLES)
        return MESHLOD_I_INVALID(message, "meshlets may have %u vertices and %u triangles, past the limit of 256",
                          h->max_meshlet_vertices, h->max_meshlet_triangles);
    if (h->vertices.source_count > h->vertices.count)
        return MESHLOD_I_INVALID(message, "%u of the %u vertices are the source's", h->vertices.source_count,
                          h->vertices.count);
    return meshlod_i_is_sane_sphere(h->bounds) ? MESHLOD_OK : MESHLOD_I_INVALID(message, "the hierarchy's bounds are no sphere");
}

static meshlod_result meshlod_i_check_slots(const meshlod_vertices* vertices, meshlod_message* message) {
    static const uint32_t least[] = {1, 3, 3, 2, 3}, most[] = {4, 3, 4, 2, 4}; // components, by kind
    if (vertices->attribute_count > MESHLOD_MAX_ATTRIBUTES || vertices->attribute_floats > MESHLOD_MAX_ATTRIBUTE_FLOATS)
        return MESHLOD_I_INVALID(message, "a vertex has %u attributes in %u floats, past the limits",
                          vertices->attribute_count, vertices->attribute_floats);
    if (vertices->key_size > MESHLOD_MAX_KEY_SIZE)
        return MESHLOD_I_INVALID(message, "a vertex has %u bytes of keys, past the limit of %u", vertices->key_size,
                          MESHLOD_MAX_KEY_SIZE);
    uint32_t floats = 0;
    for (uint32_t i = 0; i < vertices->attribute_count; ++i) {
        meshlod_attribute_slot slot = vertices->slots[i];
        if (slot.kind > MESHLOD_ATTRIBUTE_COLOR || slot.components < least[slot.kind] ||
            slot.components > most[slot.kind] || slot.offset != floats)
            return MESHLOD_I_INVALID(message, "attribute %u is of kind %u, with %u floats at offset %u", i, slot.kind,
                              slot.components, slot.offset);
        floats += slot.components;
    }
    if (floats != vertices->attribute_floats)
        return MESHLOD_I_INVALID(message, "the attributes have %u floats, not %u", floats, vertices->attribute_floats);
    return MESHLOD_OK;
}

static meshlod_result meshlod_i_check_group(const meshlod_hierarchy* h, uint32_t g, uint32_t level, uint32_t first_meshlet,
                                     meshlod_message* message) {
    const meshlod_group* group = &h->groups[g];
    if (group->level != level)
        return MESHLOD_I_INVALID(message, "group %u is in level %u, but names level %u", g, level, group->level);
    if (group->first_meshlet != first_meshlet || group->meshlet_count == 0 ||
        group->meshlet_count > h->meshlet_count - first_meshlet)
        return MESHLOD_I_INVALID(message, "group %u has %u meshlets from %u, but the next of the %u is %u", g,
                          group->meshlet_count, group->first_meshlet, h->meshlet_count, first_meshlet);
    if (!meshlod_i_is_sane_sphere(group->bounds))
        return MESHLOD_I_INVALID(message, "the bounds of group %u are no sphere", g);
    if (!(group->error > 0) || !meshlod_i_are_sane_errors(group->error, group->geometric_error))
        return MESHLOD_I_INVALID(message, "group %u has an error of %g, and a geometric error of %g", g, (double)group->error,
                          (double)group->geometric_error);
    if ((group->error == MESHLOD_ROOT_ERROR) != (level == h->level_count - 1))
        return MESHLOD_I_INVALID(message, "group %u of level %u has an error of %g, but the root is level %u", g, level,
                          (double)group->error, h->level_count - 1);
    return MESHLOD_OK;
}

static meshlod_result meshlod_i_check_levels(const meshlod_hierarchy* h, meshlod_message* message) {
    uint32_t g = 0, m = 0;
    for (uint32_t l = 0; l < h->level_count; ++l) {
        const meshlod_level* level = &h->levels[l];
        if (level->first_group != g || level->group_count == 0 || level->group_count > h->group_count - g)
            return MESHLOD_I_INVALID(message, "level %u has %u groups from %u, but the next of the %u is %u", l,
                              level->group_count, level->first_group, h->group_count, g);
        if (!meshlod_i_are_sane_errors(level->error, level->geometric_error))
            return MESHLOD_I_INVALID(message, "level %u has an error of %g, and a geometric error of %g", l,
                              (double)level->error, (double)level->geometric_error);
        uint32_t first_meshlet = m;
        for (; g < level->first_group + level->group_count; m += h->groups[g++].meshlet_count)
            if (meshlod_i_check_group(h, g, l, m, message) != MESHLOD_OK)
                return MESHLOD_ERROR_INVALID;
        if (level->first_meshlet != first_meshlet || level->meshlet_count != m - first_meshlet)
            return MESHLOD_I_INVALID(message, "level %u has %u meshlets from %u, but its groups have %u from %u", l,
                              level->meshlet_count, level->first_meshlet, m - first_meshlet, first_meshlet);
    }
    if (g != h->group_count || m != h->meshlet_count)
        return MESHLOD_I_INVALID(message, "the levels hold %u of the %u groups, and %u of the %u meshlets", g, h->group_count,
                          m, h->meshlet_count);
    return MESHLOD_OK;
}

static meshlod_result meshlod_i_check_material_ranges(const meshlod_hierarchy* h, meshlod_message* message) {
    uint32_t first = 0;
    for (uint32_t i = 0; i < h->material_count; first += h->materials[i++].count) {
        meshlod_material_range range = h->materials[i];
        if (range.material >= MESHLOD_MAX_MATERIALS || (i > 0 && range.material <= h->materials[i - 1].material))
            return MESHLOD_I_INVALID(message, "material range %u has id %u: ids must rise, below %u", i, range.material,
                              MESHLOD_MAX_MATERIALS);
        if (range.first != first || range.count == 0 || range.count > h->meshlet_count - first)
            return MESHLOD_I_INVALID(message, "material range %u has %u meshlets from %u, but the next of the %u is %u", i,
                              range.count, range.first, h->meshlet_count, first);
    }
    if (first != h->meshlet_count)
        return MESHLOD_I_INVALID(message, "the material ranges hold %u of the %u meshlets", first, h->meshlet_count);
    return MESHLOD_OK;
}

// Heights fall on the way down, which bounds the depth; `*visits` bounds the work where nodes are shared.
// NOLINTNEXTLINE(misc-no-recursion)
static meshlod_result meshlod_i_check_subtree(const meshlod_hierarchy* h, uint32_t n, uint32_t max_height, uint32_t* visits,
                                       meshlod_message* message) {
    const meshlod_node* node = &h->nodes[n];
    if ((*visits)++ == h->node_count)
        return MESHLOD_I_INVALID(message, "the tree reaches some node twice");
    if (node->height > max_height || node->height < (node->count ? 2u : 1u))
        return MESHLOD_I_INVALID(message, "node %u has a height of %u, where the most is %u", n, node->height, max_height);
    if (!meshlod_i_is_sane_sphere(node->bounds) || !meshlod_i_is_sane_sphere(node->cull_bounds))
        return MESHLOD_I_INVALID(message, "the bounds of node %u are no sphere", n);
    if (node->count == 0 && node->first >= h->group_count)
        return MESHLOD_I_INVALID(message, "node %u names group %u, past the %u groups", n, node->first, h->group_count);
    if (node->count > MESHLOD_MAX_NODE_WIDTH ||
        (node->count > 0 && (node->first <= n || (uint64_t)node->first + node->count > h->node_count)))
        return MESHLOD_I_INVALID(message, "node %u has %u nodes from %u, of the %u", n, node->count, node->first,
                          h->node_count);
    for (uint32_t i = 0; i < node->count; ++i)
        if (meshlod_i_check_subtree(h, node->first + i, node->height - 1, visits, message) != MESHLOD_OK)
            return MESHLOD_ERROR_INVALID;
    return MESHLOD_OK;
}

meshlod_result meshlod_i_check_outline(const meshlod_hierarchy* hierarchy, meshlod_message* message) {
    uint32_t visits = 0;
    if (meshlod_i_check_totals(hierarchy, message) || meshlod_i_check_slots(&hierarchy->vertices, message) ||
        meshlod_i_check_levels(hierarchy, message) || meshlod_i_check_material_ranges(hierarchy, message) ||
        (hierarchy->node_count > 0 && meshlod_i_check_subtree(hierarchy, 0, MESHLOD_MAX_TREE_HEIGHT, &visits, message)))
        return MESHLOD_ERROR_INVALID;
    if (visits != hierarchy->node_count)
        return MESHLOD_I_INVALID(message, "the tree reaches %u of the %u nodes", visits, hierarchy->node_count);
    return MESHLOD_OK;
}

static meshlod_result meshlod_i_check_meshlet_links(const meshlod_hierarchy* h, uint32_t m, meshlod_message* message) {
    const meshlod_meshlet* meshlet = &h->meshlets[m];
    uint32_t g = meshlet->group, source = meshlet->source_group;
    if (g >= h->group_count || m - h->groups[g].first_meshlet >= h->groups[g].meshlet_count)
        return MESHLOD_I_INVALID(message, "meshlet %u names group %u, which does not hold it", m, g);
    if (source != MESHLOD_NONE && (source >= h->group_count || h->groups[source].level >= h->groups[g].level))
        return MESHLOD_I_INVALID(message, "meshlet %u was made from group %u, which is no finer group than its own", m,
                          source);
    uint32_t level = source == MESHLOD_NONE ? 0 : h->groups[source].level + 1;
    if (meshlod_meshlet_level(*meshlet) != level)
        return MESHLOD_I_INVALID(message, "meshlet %u was made for level %u, but names level %u", m, level,
                          meshlod_meshlet_level(*meshlet));
    return meshlod_i_is_sane_sphere(meshlet->bounds) ? MESHLOD_OK
                                              : MESHLOD_I_INVALID(message, "the bounds of meshlet %u are no sphere", m);
}

static meshlod_result meshlod_i_check_meshlet_indices(const void* data, uint32_t m, meshlod_i_arena* scratch,
                                               meshlod_message* message) {
    const meshlod_hierarchy* h = (const meshlod_hierarchy*)data;
    const meshlod_meshlet* meshlet = &h->meshlets[m];
    (void)scratch;
    for (uint32_t v = 0; v < meshlet->vertex_count; ++v)
        if (h->meshlet_vertices[meshlet->first_vertex + v] >= h->vertices.count)
            return MESHLOD_I_INVALID(message, "meshlet %u names vertex %u, past the %u vertices", m,
                              h->meshlet_vertices[meshlet->first_vertex + v], h->vertices.count);
    for (uint32_t t = 0; t < meshlet->triangle_count; ++t) {
        uint32_t word = h->meshlet_triangles[meshlet->first_triangle + t];
        if (meshlod_i_max(meshlod_i_max(word & 0xff, word >> 8 & 0xff), word >> 16) >= meshlet->vertex_count)
            return MESHLOD_I_INVALID(message, "triangle %u of meshlet %u is 0x%x, past its %u vertices", t, m, word,
                              meshlet->vertex_count);
    }
    return meshlod_i_check_meshlet_links(h, m, message);
}

static meshlod_result meshlod_i_check_meshlet_ranges(const meshlod_hierarchy* h, meshlod_message* message) {
    uint64_t vertices = 0, triangles = 0;
    for (uint32_t m = 0; m < h->meshlet_count; ++m) {
        const meshlod_meshlet* meshlet = &h->meshlets[m];
        if (meshlet->vertex_count - 1 >= h->max_meshlet_vertices ||
            meshlet->triangle_count - 1 >= h->max_meshlet_triangles)
            return MESHLOD_I_INVALID(message, "meshlet %u has %u vertices and %u triangles, where the limits are %u and %u", m,
                              meshlet->vertex_count, meshlet->triangle_count, h->max_meshlet_vertices,
                              h->max_meshlet_triangles);
        if (meshlet->first_vertex != vertices || meshlet->first_triangle != triangles)
            return MESHLOD_I_INVALID(message, "the vertices or triangles of meshlet %u do not follow those before it", m);
        vertices += meshlet->vertex_count;
        triangles += meshlet->triangle_count;
    }
    if (vertices != h->meshlet_vertex_count || triangles != h->meshlet_triangle_count)
        return MESHLOD_I_INVALID(message, "the meshlets do not add up to %u vertices and %u triangles",
                          h->meshlet_vertex_count, h->meshlet_triangle_count);
    return MESHLOD_OK;
}

// Each list rises and holds only its own material, and the counts add up, so every meshlet is there once.
static meshlod_result meshlod_i_check_material_meshlets(const meshlod_hierarchy* h, meshlod_message* message) {
    for (uint32_t r = 0; r < h->material_count; ++r) {
        const uint32_t* list = h->material_meshlets + h->materials[r].first;
        for (uint32_t i = 0; i < h->materials[r].count; ++i)
            if (list[i] >= h->meshlet_count || (i > 0 && list[i] <= list[i - 1]) ||
                meshlod_meshlet_material(h->meshlets[list[i]]) != h->materials[r].material)
                return MESHLOD_I_INVALID(message, "meshlet %u is out of place in the list of material %u", list[i],
                                  h->materials[r].material);
    }
    return MESHLOD_OK;
}

static meshlod_result meshlod_i_check_arrays(const meshlod_hierarchy* h, meshlod_message* message) {
    const meshlod_vertices* vertices = &h->vertices;
    uint32_t new_count = vertices->count - vertices->source_count;
    if ((h->meshlet_count &&
         (!h->meshlets || !h->material_meshlets || !h->meshlet_vertices || !h->meshlet_triangles)) ||
        (vertices->count && (!vertices->positions || (vertices->attribute_floats && !vertices->attributes))) ||
        (new_count && !vertices->sources))
        return MESHLOD_I_INVALID(message, "an array of meshlets or vertices is NULL, but its count is not 0");
    for (uint32_t i = 0; i < new_count; ++i)
        if (vertices->sources[i] >= vertices->source_count)
            return MESHLOD_I_INVALID(message, "vertex %u came from vertex %u, past the %u of the source",
                              vertices->source_count + i, vertices->sources[i], vertices->source_count);
    return meshlod_i_check_meshlet_ranges(h, message);
}

bool meshlod_i_check_ranges(const meshlod_hierarchy* hierarchy, meshlod_i_call* call) {
    return meshlod_i_ok(call) && meshlod_i_check(call, meshlod_i_check_outline(hierarchy, call->message)) &&
           meshlod_i_check(call, meshlod_i_check_arrays(hierarchy, call->message)) &&
           meshlod_i_check_each(call, meshlod_i_check_meshlet_indices, hierarchy, hierarchy->meshlet_count, 4096) &&
           meshlod_i_check(call, meshlod_i_check_material_meshlets(hierarchy, call->message));
}

// ---- src/hierarchy/hierarchy.h ----

// The arrays of a hierarchy that follow from its meshlets.

// Fills `materials`, `material_count` and `material_meshlets`. On failure one of the two arenas has failed.
MESHLOD_I_PRIVATE void meshlod_i_index_materials(meshlod_hierarchy* hierarchy, meshlod_i_arena* storage, meshlod_i_arena* scratch);

// ---- src/hierarchy/hierarchy.c ----

void meshlod_release_hierarchy(meshlod_hierarchy* hierarchy) {
    if (hierarchy) {
        meshlod_i_release_storage(hierarchy->storage);
        MESHLOD_I_ZERO(*hierarchy);
    }
}

void meshlod_i_index_materials(meshlod_hierarchy* hierarchy, meshlod_i_arena* storage, meshlod_i_arena* scratch) {
    uint32_t id_count = 0;
    for (uint32_t m = 0; m < hierarchy->meshlet_count; ++m)
        id_count = meshlod_i_max(id_count, meshlod_meshlet_material(hierarchy->meshlets[m]) + 1);
    uint32_t* cursors = MESHLOD_I_PUSH_ZERO(scratch, uint32_t, id_count);
    if (!cursors)
        return;
    uint32_t used = 0;
    for (uint32_t m = 0; m < hierarchy->meshlet_count; ++m)
        used += cursors[meshlod_meshlet_material(hierarchy->meshlets[m])]++ == 0;

    hierarchy->materials = MESHLOD_I_PUSH(storage, meshlod_material_range, used);
    hierarchy->material_meshlets = MESHLOD_I_PUSH(storage, uint32_t, hierarchy->meshlet_count);
    if (storage->failed)
        return;
    hierarchy->material_count = 0;
    for (uint32_t id = 0, first = 0; id < id_count; ++id) {
        meshlod_material_range range = {id, first, cursors[id], 0};
        if (range.count)
            hierarchy->materials[hierarchy->material_count++] = range;
        cursors[id] = first;
        first += range.count;
    }
    for (uint32_t m = 0; m < hierarchy->meshlet_count; ++m)
        hierarchy->material_meshlets[cursors[meshlod_meshlet_material(hierarchy->meshlets[m])]++] = m;
}

// ---- src/core/sphere.h ----

// Comparisons of stored spheres, in doubles, so that their own rounding does not count.

static inline double meshlod_i_center_distance(meshlod_sphere a, meshlod_sphere b) {
    double x = (double)a.x - (double)b.x, y = (double)a.y - (double)b.y, z = (double)a.z - (double)b.z;
    return sqrt(x * x + y * y + z * z);
}

// False if either has a NaN.
static inline bool meshlod_i_sphere_holds(meshlod_sphere outer, meshlod_sphere inner) {
    return meshlod_i_center_distance(outer, inner) + (double)inner.radius <= (double)outer.radius;
}

static inline bool meshlod_i_sphere_holds_point(meshlod_sphere sphere, meshlod_i_vec point) {
    meshlod_sphere dot = {point.x, point.y, point.z, 0};
    return meshlod_i_sphere_holds(sphere, dot);
}

// ---- src/hierarchy/validate.c ----

// What the values in a hierarchy promise, once its ranges are known to be safe.

static meshlod_result meshlod_i_validate_level_totals(const meshlod_hierarchy* h, meshlod_message* message) {
    uint64_t triangles[MESHLOD_MAX_LEVELS] = {0};
    for (uint32_t m = 0; m < h->meshlet_count; ++m) {
        const meshlod_meshlet* meshlet = &h->meshlets[m];
        for (uint32_t l = meshlod_meshlet_level(*meshlet); l <= h->groups[meshlet->group].level; ++l) {
            triangles[l] += meshlet->triangle_count;
            if (meshlet->source_group != MESHLOD_NONE && h->groups[meshlet->source_group].error > h->levels[l].error)
                return MESHLOD_I_INVALID(message, "level %u has less error than its meshlet %u", l, m);
        }
    }
    for (uint32_t l = 0; l < h->level_count; ++l)
        if (triangles[l] != h->levels[l].triangle_count)
            return MESHLOD_I_INVALID(message, "level %u has %llu triangles, but says %u", l, (unsigned long long)triangles[l],
                              h->levels[l].triangle_count);
    return MESHLOD_OK;
}

static meshlod_result meshlod_i_validate_cone(const meshlod_hierarchy* h, uint32_t m, meshlod_message* message) {
    const meshlod_meshlet* meshlet = &h->meshlets[m];
    meshlod_i_row axis = meshlod_i_make_row(0, 0, 0, (double)meshlod_signed_byte_(meshlet->cone >> 24));
    axis.x = (double)meshlod_signed_byte_(meshlet->cone);
    axis.y = (double)meshlod_signed_byte_(meshlet->cone >> 8);
    axis.z = (double)meshlod_signed_byte_(meshlet->cone >> 16);
    double cosine_squared = meshlod_i_dot_rows(axis, axis) - axis.w * axis.w; // times the axis's length, squared
    if (axis.w < 0 || meshlod_i_dot_rows(axis, axis) > 128 * 128)
        return MESHLOD_I_INVALID(message, "meshlet %u has the cone 0x%08x, which is none", m, meshlet->cone);
    if (cosine_squared <= 0)
        return MESHLOD_OK;
    if (h->flags & MESHLOD_HIERARCHY_DEFORMABLE)
        return MESHLOD_I_INVALID(message, "meshlet %u has a cone that culls, though the mesh deforms", m);

    for (uint32_t t = 0; t < meshlet->triangle_count; ++t) {
        meshlod_i_row corners[3];
        for (uint32_t k = 0; k < 3; ++k) {
            meshlod_i_vec p = meshlod_i_meshlet_position(h, meshlet, meshlod_i_meshlet_corner(h, meshlet, t, k));
            corners[k] = meshlod_i_make_row((double)p.x, (double)p.y, (double)p.z, 0);
        }
        meshlod_i_row normal = meshlod_i_cross_rows(meshlod_i_add_row(corners[1], corners[0], -1), meshlod_i_add_row(corners[2], corners[0], -1));
        double along = meshlod_i_dot_rows(normal, axis);
        if (along < 0 || along * along < cosine_squared * meshlod_i_dot_rows(normal, normal) * (1 - 1e-12))
            return MESHLOD_I_INVALID(message, "triangle %u of meshlet %u faces outside its cone", t, m);
    }
    return MESHLOD_OK;
}

static meshlod_result meshlod_i_validate_meshlet(const void* data, uint32_t m, meshlod_i_arena* scratch, meshlod_message* message) {
    const meshlod_hierarchy* h = (const meshlod_hierarchy*)data;
    const meshlod_meshlet* meshlet = &h->meshlets[m];
    const meshlod_group* group = &h->groups[meshlet->group];
    uint32_t innermost = meshlet->source_group != MESHLOD_NONE ? meshlet->source_group : meshlet->group;
    const meshlod_group* source = &h->groups[innermost];
    (void)scratch;
    if (!meshlod_i_sphere_holds(group->bounds, source->bounds))
        return MESHLOD_I_INVALID(message, "the sphere of group %u does not hold that of the finer group %u", meshlet->group,
                          innermost);
    if (group->error < source->error || group->geometric_error < source->geometric_error)
        return MESHLOD_I_INVALID(message, "group %u has less error than the finer group %u", meshlet->group, innermost);
    for (uint32_t v = 0; v < meshlet->vertex_count; ++v) {
        meshlod_i_vec position = meshlod_i_meshlet_position(h, meshlet, v);
        if (!meshlod_i_sphere_holds_point(meshlet->bounds, position))
            return MESHLOD_I_INVALID(message, "vertex %u of meshlet %u lies outside the meshlet's sphere", v, m);
        if (!meshlod_i_sphere_holds_point(source->bounds, position))
            return MESHLOD_I_INVALID(message, "vertex %u of meshlet %u lies outside the sphere of group %u", v, m, innermost);
        if (!meshlod_i_sphere_holds_point(h->bounds, position))
            return MESHLOD_I_INVALID(message, "vertex %u of meshlet %u lies outside the hierarchy's sphere", v, m);
    }
    return meshlod_i_validate_cone(h, m, message);
}

// Whether all that is true of `under` is true of `node`, so that a test that prunes the node would prune it too.
static bool meshlod_i_node_covers(const meshlod_node* node, const meshlod_node* under) {
    double reach = meshlod_i_center_distance(node->bounds, under->bounds) + (double)under->source_reach;
    return meshlod_i_sphere_holds(node->cull_bounds, under->cull_bounds) && meshlod_i_sphere_holds(node->bounds, under->bounds) &&
           node->error >= under->error && node->level >= under->level && node->source_level <= under->source_level &&
           node->source_error <= under->source_error &&
           (node->source_error == 0 || reach <= (double)node->source_reach);
}

// What a leaf over this one meshlet would say, if it were centred on the meshlet's source.
static meshlod_node meshlod_i_meshlet_as_node(const meshlod_hierarchy* h, const meshlod_meshlet* meshlet) {
    const meshlod_group* group = &h->groups[meshlet->group];
    meshlod_node node = {group->bounds, meshlet->bounds, group->error, 0, 0, group->level, 0, 0, 0, 0};
    if (meshlet->source_group != MESHLOD_NONE) {
        const meshlod_group* source = &h->groups[meshlet->source_group];
        node.bounds = source->bounds;
        node.source_error = source->error;
        node.source_reach = -source->bounds.radius;
        node.source_level = source->level + 1;
    }
    return node;
}

static meshlod_result meshlod_i_validate_node(const void* data, uint32_t n, meshlod_i_arena* scratch, meshlod_message* message) {
    const meshlod_hierarchy* h = (const meshlod_hierarchy*)data;
    const meshlod_node* node = &h->nodes[n];
    (void)scratch;
    if (node->level >= h->level_count || !(node->source_error >= 0) || !(fabsf(node->source_reach) <= FLT_MAX))
        return MESHLOD_I_INVALID(message, "node %u has a level, a source error or a source reach out of range", n);
    for (uint32_t i = 0; i < node->count; ++i)
        if (!meshlod_i_node_covers(node, &h->nodes[node->first + i]))
            return MESHLOD_I_INVALID(message, "node %u does not cover node %u", n, node->first + i);
    if (node->count > 0)
        return MESHLOD_OK;

    const meshlod_group* group = &h->groups[node->first];
    for (uint32_t m = group->first_meshlet; m < group->first_meshlet + group->meshlet_count; ++m) {
        meshlod_node under = meshlod_i_meshlet_as_node(h, &h->meshlets[m]);
        if (!meshlod_i_sphere_holds(node->bounds, group->bounds) || !meshlod_i_node_covers(node, &under))
            return MESHLOD_I_INVALID(message, "node %u does not cover meshlet %u of group %u", n, m, node->first);
    }
    return MESHLOD_OK;
}

// The walk makes as many visits as there are nodes. If each node is also under just one other, it misses none.
static bool meshlod_i_validate_tree_shape(const meshlod_hierarchy* h, meshlod_i_call* call) {
    bool* has_leaf = MESHLOD_I_PUSH_ZERO(&call->scratch, bool, h->group_count);
    bool* is_under = MESHLOD_I_PUSH_ZERO(&call->scratch, bool, h->node_count);
    for (uint32_t n = 0; n < h->node_count && meshlod_i_ok(call); ++n) {
        const meshlod_node* node = &h->nodes[n];
        if (n > 0 && !is_under[n])
            return meshlod_i_check(call, MESHLOD_I_INVALID(call->message, "node %u is under no other", n));
        if (node->count == 0 && has_leaf[node->first])
            return meshlod_i_check(call, MESHLOD_I_INVALID(call->message, "group %u has two leaves", node->first));
        if (node->count == 0)
            has_leaf[node->first] = true;
        for (uint32_t i = 0; i < node->count; ++i)
            is_under[node->first + i] = true;
    }
    for (uint32_t g = 0; g < h->group_count && meshlod_i_ok(call); ++g)
        if (!has_leaf[g])
            return meshlod_i_check(call, MESHLOD_I_INVALID(call->message, "group %u has no leaf", g));
    return meshlod_i_ok(call);
}

meshlod_result meshlod_validate(const meshlod_hierarchy* hierarchy, const meshlod_host* host,
                                meshlod_message* message) {
    if (!hierarchy)
        return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "the hierarchy is NULL");
    meshlod_i_call call;
    meshlod_i_begin_call(&call, host, message);
    if (meshlod_i_check_ranges(hierarchy, &call) && meshlod_i_progress(&call, 0.1f) &&
        meshlod_i_check_each(&call, meshlod_i_validate_meshlet, hierarchy, hierarchy->meshlet_count, 512) &&
        meshlod_i_check(&call, meshlod_i_validate_level_totals(hierarchy, message)) && meshlod_i_progress(&call, 0.5f) &&
        meshlod_i_validate_tree_shape(hierarchy, &call) &&
        meshlod_i_check_each(&call, meshlod_i_validate_node, hierarchy, hierarchy->node_count, 4096) &&
        meshlod_i_validate_borders(hierarchy, &call))
        meshlod_i_progress(&call, 1);
    return meshlod_i_end_call(&call);
}

// ---- src/select/cut.h ----

// The list of meshlets that a selection or a cut writes.

typedef struct meshlod_i_cut_list {
    const meshlod_hierarchy* hierarchy;
    uint32_t* entries; // NULL only counts
    size_t capacity;
    meshlod_cut cut;
} meshlod_i_cut_list;

// Clears the message, empties `cut` and checks the two pointers.
MESHLOD_I_PRIVATE meshlod_result meshlod_i_begin_cut_list(meshlod_i_cut_list* list, meshlod_cut* cut, uint32_t* entries, size_t capacity,
                                            const meshlod_hierarchy* hierarchy, meshlod_message* message);

// The same, for a cut that reads the hierarchy's own meshlets.
MESHLOD_I_PRIVATE meshlod_result meshlod_i_begin_cut(meshlod_i_cut_list* list, meshlod_cut* cut, uint32_t* entries, size_t capacity,
                                       const meshlod_hierarchy* hierarchy, meshlod_message* message);

// Lists `entry`, which stands for the meshlet. Of the hierarchy, only groups and levels are read.
static inline void meshlod_i_add_to_cut(meshlod_i_cut_list* list, uint32_t entry, const meshlod_meshlet* meshlet) {
    meshlod_cut* cut = &list->cut;
    if (list->entries && cut->meshlet_count < list->capacity)
        list->entries[cut->meshlet_count] = entry;
    cut->meshlet_count += 1;
    cut->triangle_count += meshlet->triangle_count;
    if (meshlet->source_group != MESHLOD_NONE) {
        const meshlod_group* source = &list->hierarchy->groups[meshlet->source_group];
        cut->error = meshlod_i_maxf(cut->error, source->error);
        cut->geometric_error = meshlod_i_maxf(cut->geometric_error, source->geometric_error);
    }
}

// Fills `cut`, or fails if the list was too short.
MESHLOD_I_PRIVATE meshlod_result meshlod_i_end_cut(meshlod_cut* cut, const meshlod_i_cut_list* list, meshlod_message* message);

// ---- src/select/cut.c ----

// Cuts that need no view. Each orders the groups so that coarser ones come later, and needs all from some point on.

enum {
    MESHLOD_I_RANK_DIGIT_BITS = 8,
    MESHLOD_I_RANK_DIGITS = 1 << MESHLOD_I_RANK_DIGIT_BITS
};

meshlod_result meshlod_i_begin_cut_list(meshlod_i_cut_list* list, meshlod_cut* cut, uint32_t* entries, size_t capacity,
                                 const meshlod_hierarchy* hierarchy, meshlod_message* message) {
    MESHLOD_I_ZERO(*list);
    list->hierarchy = hierarchy;
    list->entries = entries;
    list->capacity = capacity;
    meshlod_i_clear_message(message);
    if (cut)
        MESHLOD_I_ZERO(*cut);
    if (cut && hierarchy)
        return MESHLOD_OK;
    (void)meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "the %s is NULL", cut ? "hierarchy" : "cut");
    return MESHLOD_ERROR_ARGUMENT;
}

static meshlod_result meshlod_i_check_has_meshlets(const meshlod_hierarchy* hierarchy, meshlod_message* message) {
    if (hierarchy->meshlets || hierarchy->meshlet_count == 0)
        return MESHLOD_OK;
    return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT,
                   "the hierarchy is only a file's outline: use meshlod_load, or meshlod_select_resident");
}

meshlod_result meshlod_i_begin_cut(meshlod_i_cut_list* list, meshlod_cut* cut, uint32_t* entries, size_t capacity,
                            const meshlod_hierarchy* hierarchy, meshlod_message* message) {
    meshlod_result result = meshlod_i_begin_cut_list(list, cut, entries, capacity, hierarchy, message);
    return result == MESHLOD_OK ? meshlod_i_check_has_meshlets(hierarchy, message) : result;
}

meshlod_result meshlod_i_end_cut(meshlod_cut* cut, const meshlod_i_cut_list* list, meshlod_message* message) {
    if (list->entries && list->cut.meshlet_count > list->capacity)
        return meshlod_i_fail(message, MESHLOD_ERROR_CAPACITY, "the cut has %u meshlets, and there is room for %u",
                       list->cut.meshlet_count, (uint32_t)list->capacity);
    *cut = list->cut;
    if (cut->meshlet_count > 0) { // compression moves even the source triangles
        cut->error = meshlod_i_maxf(cut->error, list->hierarchy->levels[0].error);
        cut->geometric_error = meshlod_i_maxf(cut->geometric_error, list->hierarchy->levels[0].geometric_error);
    }
    return MESHLOD_OK;
}

// Floats that are not negative are in the order of their bits. Of groups whose errors tie, the coarser has the higher
// index.
static uint64_t meshlod_i_rank(float error, uint32_t group) {
    uint32_t bits;
    memcpy(&bits, &error, sizeof(bits));
    return (uint64_t)bits << 32 | group;
}

static uint64_t meshlod_i_group_rank(const meshlod_hierarchy* hierarchy, uint32_t group) {
    return meshlod_i_rank(hierarchy->groups[group].error, group);
}

// The cut that needs the groups from `first_group` on whose rank is at least `least_rank`.
static meshlod_result meshlod_i_cut_from(meshlod_cut* cut, meshlod_i_cut_list* list, uint32_t first_group, uint64_t least_rank,
                                  meshlod_message* message) {
    const meshlod_hierarchy* hierarchy = list->hierarchy;
    for (uint32_t g = first_group; g < hierarchy->group_count; ++g) {
        const meshlod_group* group = &hierarchy->groups[g];
        if (meshlod_i_group_rank(hierarchy, g) < least_rank)
            continue;
        list->cut.meshlets_tested += group->meshlet_count;
        for (uint32_t m = group->first_meshlet; m < group->first_meshlet + group->meshlet_count; ++m) {
            uint32_t source = hierarchy->meshlets[m].source_group;
            if (source == MESHLOD_NONE || source < first_group || meshlod_i_group_rank(hierarchy, source) < least_rank)
                meshlod_i_add_to_cut(list, m, &hierarchy->meshlets[m]);
        }
    }
    return meshlod_i_end_cut(cut, list, message);
}

meshlod_result meshlod_cut_by_error(meshlod_cut* cut, uint32_t* meshlets, size_t capacity,
                                    const meshlod_hierarchy* hierarchy, float error, meshlod_message* message) {
    meshlod_i_cut_list list;
    meshlod_result result = meshlod_i_begin_cut(&list, cut, meshlets, capacity, hierarchy, message);
    if (result != MESHLOD_OK)
        return result;
    if (!(error >= 0))
        return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "the error is %g: it must be 0 or more", (double)error);
    uint64_t least = error < MESHLOD_ROOT_ERROR ? meshlod_i_rank(fabsf(error), MESHLOD_NONE) : meshlod_i_rank(MESHLOD_ROOT_ERROR, 0);
    return meshlod_i_cut_from(cut, &list, 0, least, message);
}

meshlod_result meshlod_cut_by_level(meshlod_cut* cut, uint32_t* meshlets, size_t capacity,
                                    const meshlod_hierarchy* hierarchy, uint32_t level, meshlod_message* message) {
    meshlod_i_cut_list list;
    meshlod_result result = meshlod_i_begin_cut(&list, cut, meshlets, capacity, hierarchy, message);
    if (result != MESHLOD_OK || hierarchy->level_count == 0)
        return result;
    return meshlod_i_cut_from(cut, &list, hierarchy->levels[meshlod_i_min(level, hierarchy->level_count - 1)].first_group, 0,
                       message);
}

// For the groups whose ranks start with `prefix`, by the digit at `shift`: the triangles that needing them adds. A
// meshlet comes with the group that it is in, and goes with the group that it was made from.
static void meshlod_i_count_gains(int64_t* gains, const meshlod_hierarchy* hierarchy, uint64_t prefix, uint32_t shift) {
    memset(gains, 0, MESHLOD_I_RANK_DIGITS * sizeof(*gains));
    for (uint32_t m = 0; m < hierarchy->meshlet_count; ++m) {
        const meshlod_meshlet* meshlet = &hierarchy->meshlets[m];
        uint64_t digit = (meshlod_i_group_rank(hierarchy, meshlet->group) ^ prefix) >> shift;
        if (digit < MESHLOD_I_RANK_DIGITS)
            gains[digit] += meshlet->triangle_count;
        if (meshlet->source_group == MESHLOD_NONE)
            continue;
        digit = (meshlod_i_group_rank(hierarchy, meshlet->source_group) ^ prefix) >> shift;
        if (digit < MESHLOD_I_RANK_DIGITS)
            gains[digit] -= meshlet->triangle_count;
    }
}

// The least rank whose cut fits. A radix selection finds it in eight passes, with no memory to sort in.
static uint64_t meshlod_i_rank_for_budget(const meshlod_hierarchy* hierarchy, int64_t budget) {
    uint64_t misfit = 0; // the leading digits of the rank of the first group that does not fit
    for (uint32_t shift = 64; shift > 0;) {
        shift -= MESHLOD_I_RANK_DIGIT_BITS;
        int64_t gains[MESHLOD_I_RANK_DIGITS];
        meshlod_i_count_gains(gains, hierarchy, misfit, shift);
        uint32_t digit = MESHLOD_I_RANK_DIGITS;
        while (digit > 0 && gains[digit - 1] <= budget)
            budget -= gains[--digit];
        if (digit == 0)
            return misfit;
        misfit |= (uint64_t)(digit - 1) << shift;
    }
    return misfit + 1;
}

meshlod_result meshlod_cut_by_triangles(meshlod_cut* cut, uint32_t* meshlets, size_t capacity,
                                        const meshlod_hierarchy* hierarchy, size_t triangle_count,
                                        meshlod_message* message) {
    meshlod_i_cut_list list;
    meshlod_result result = meshlod_i_begin_cut(&list, cut, meshlets, capacity, hierarchy, message);
    if (result != MESHLOD_OK || hierarchy->level_count == 0)
        return result;
    uint32_t budget = triangle_count < UINT32_MAX ? (uint32_t)triangle_count : UINT32_MAX;
    uint32_t root = hierarchy->levels[hierarchy->level_count - 1].triangle_count;
    if (budget < root)
        return meshlod_i_fail(message, MESHLOD_ERROR_CAPACITY, "the coarsest cut has %u triangles, and the budget is %u", root,
                       budget);
    return meshlod_i_cut_from(cut, &list, 0, meshlod_i_rank_for_budget(hierarchy, budget), message);
}

meshlod_result meshlod_write_indices(uint32_t* indices, uint32_t* materials, size_t triangle_capacity,
                                     const meshlod_hierarchy* hierarchy, const uint32_t* meshlets, size_t meshlet_count,
                                     meshlod_message* message) {
    meshlod_i_clear_message(message);
    if (!hierarchy || (meshlet_count > 0 && (!indices || !meshlets)))
        return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "the indices, the hierarchy or the meshlets are NULL");
    if (meshlod_i_check_has_meshlets(hierarchy, message) != MESHLOD_OK)
        return MESHLOD_ERROR_ARGUMENT;
    uint64_t triangle_count = 0;
    for (size_t i = 0; i < meshlet_count; ++i) {
        if (meshlets[i] >= hierarchy->meshlet_count)
            return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "meshlet %u at entry %llu is past the %u meshlets",
                           meshlets[i], (unsigned long long)i, hierarchy->meshlet_count);
        triangle_count += hierarchy->meshlets[meshlets[i]].triangle_count;
    }
    if (triangle_count > triangle_capacity)
        return meshlod_i_fail(message, MESHLOD_ERROR_CAPACITY, "the meshlets have %llu triangles, and there is room for %llu",
                       (unsigned long long)triangle_count, (unsigned long long)triangle_capacity);

    for (size_t i = 0; i < meshlet_count; ++i) {
        const meshlod_meshlet* meshlet = &hierarchy->meshlets[meshlets[i]];
        const uint32_t* vertices = hierarchy->meshlet_vertices + meshlet->first_vertex;
        const uint32_t* triangles = hierarchy->meshlet_triangles + meshlet->first_triangle;
        for (uint32_t t = 0; t < meshlet->triangle_count; ++t) {
            for (uint32_t shift = 0; shift < 24; shift += 8)
                *indices++ = vertices[triangles[t] >> shift & 0xff];
            if (materials)
                *materials++ = meshlod_meshlet_material(*meshlet);
        }
    }
    return MESHLOD_OK;
}

// ---- src/select/view.h ----

// Views and instances, from an engine's matrices and options.

// The mesh where it stands, with every default.
MESHLOD_I_PRIVATE meshlod_instance meshlod_i_identity_instance(void);

// Fails for a view that is NULL, or that no meshlod_make_ function could have filled, as a zeroed one.
MESHLOD_I_PRIVATE meshlod_result meshlod_i_check_detail_view(const meshlod_view* view, meshlod_message* message);

// ---- src/select/discrete.c ----

// Picks among whole meshes: the levels of a chain, or the caller's own.

void meshlod_release_chain(meshlod_chain* chain) {
    if (chain) {
        meshlod_i_release_storage(chain->storage);
        MESHLOD_I_ZERO(*chain);
    }
}

meshlod_result meshlod_select_level(uint32_t* level, const meshlod_chain* chain, const meshlod_view* view,
                                    const meshlod_instance* instance, uint32_t previous, float hysteresis,
                                    meshlod_message* message) {
    meshlod_i_clear_message(message);
    if (!level)
        return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "the level is NULL");
    *level = 0;
    if (!chain || !chain->levels || chain->level_count == 0)
        return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "the chain is NULL or has no level");
    if (!(hysteresis >= 0 && hysteresis < 1))
        return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "hysteresis is %g: it must be from 0 to below 1",
                       (double)hysteresis);
    meshlod_result result = meshlod_i_check_detail_view(view, message);
    if (result != MESHLOD_OK)
        return result;

    meshlod_detail detail = meshlod_get_detail(view->detail, instance ? *instance : meshlod_i_identity_instance());
    *level = chain->level_count - 1;
    while (!meshlod_is_level_allowed(*level, chain->levels[*level].error, chain->bounds, detail, previous, hysteresis))
        --*level;
    return MESHLOD_OK;
}

static meshlod_result meshlod_i_check_distances(const float* distances, uint32_t count, float fade, meshlod_message* message) {
    for (uint32_t i = 0; i < count; ++i) {
        double here = (double)distances[i], before = i > 0 ? (double)distances[i - 1] : 0;
        if (!(distances[i] >= 0 && distances[i] <= FLT_MAX))
            return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "distance %u is %g: it must be finite and not negative", i,
                           here);
        if (i > 0 && here <= before)
            return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "the distances must rise, but %u is %g and %u is %g", i - 1,
                           before, i, here);
        // Fades that only touch are fine, however the caller's numbers rounded.
        if (i > 0 && here * (1 + 4 * (double)FLT_EPSILON) - before < 2 * (double)fade)
            return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT,
                           "the fades at distances %u (%g) and %u (%g) overlap: the fade is %g, and at most %g fits",
                           i - 1, before, i, here, (double)fade, (here - before) / 2);
    }
    return MESHLOD_OK;
}

meshlod_result meshlod_select_explicit(meshlod_blend* blend, const float* distances, size_t count, float fade,
                                       float eye_distance, meshlod_message* message) {
    meshlod_i_clear_message(message);
    if (blend)
        MESHLOD_I_ZERO(*blend);
    if (!blend || (count > 0 && !distances) || count >= MESHLOD_NONE)
        return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "the blend or the distances are NULL, or there are too many");
    if (!(fade >= 0 && fade <= FLT_MAX))
        return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "the fade is %g: it must be finite and not negative",
                       (double)fade);
    if (!(eye_distance >= 0))
        return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "eye_distance is %g: it must be 0 or more",
                       (double)eye_distance);
    meshlod_result result = meshlod_i_check_distances(distances, (uint32_t)count, fade, message);
    if (result != MESHLOD_OK)
        return result;

    blend->finer_weight = 1;
    for (uint32_t level = 0; level < count; ++level)
        *blend = meshlod_step_blend(*blend, level, distances[level], fade, eye_distance);
    return MESHLOD_OK;
}

// ---- src/select/dispatch.h ----

// Direct3D 12's limits on a dispatch, in thread groups.

#define MESHLOD_I_MAX_DISPATCH_SIDE 65535u
#define MESHLOD_I_MAX_DISPATCH_GROUPS 4194303u // of a mesh or an amplification shader

// ---- src/select/passes.c ----

// The list of a frame's passes, for one view or for several.

typedef struct meshlod_i_pass_list {
    meshlod_pass* passes;
    uint32_t count;
    const meshlod_scene* scenes;
    uint32_t view_count;

    // The most that any view needs.
    uint32_t flags, thread_groups, walk_passes, bins, tiles;
} meshlod_i_pass_list;

static void meshlod_i_find_needs(meshlod_i_pass_list* list) {
    for (uint32_t i = 0; i < list->view_count; ++i) {
        meshlod_scene scene = list->scenes[i];
        list->flags |= scene.flags;
        list->thread_groups = meshlod_i_max(list->thread_groups, scene.thread_groups);
        list->walk_passes = meshlod_i_max(list->walk_passes, meshlod_i_min(meshlod_walk_passes_(scene), MESHLOD_MAX_WALK_PASSES_));
        list->bins = meshlod_i_max(list->bins, meshlod_total_bins_(scene));
        if (scene.flags & MESHLOD_SCENE_OCCLUSION)
            list->tiles = meshlod_i_max(list->tiles, meshlod_pyramid_extent_(scene.width, MESHLOD_PYRAMID_LEVELS_ - 1) *
                                                  meshlod_pyramid_extent_(scene.height, MESHLOD_PYRAMID_LEVELS_ - 1));
    }
}

// Passes of one kind that follow one another count their steps.
static meshlod_pass* meshlod_i_add_pass(meshlod_i_pass_list* list, uint32_t kind, uint32_t phase, uint32_t groups) {
    meshlod_pass* pass = &list->passes[list->count];
    MESHLOD_I_ZERO(*pass);
    pass->kind = kind;
    pass->groups_x = groups;
    pass->groups_y = groups ? list->view_count : 0;
    pass->phase = phase;
    pass->step = list->count > 0 && pass[-1].kind == kind ? pass[-1].step + 1 : 0;
    ++list->count;
    return pass;
}

// `kind` is MESHLOD_PASS_RASTER or MESHLOD_PASS_DRAW.
static void meshlod_i_add_drawing(meshlod_i_pass_list* list, uint32_t kind, uint32_t phase) {
    bool software = kind == MESHLOD_PASS_RASTER;
    for (uint32_t view = 0; view < list->view_count; ++view) {
        meshlod_scene scene = list->scenes[view];
        if (phase >= meshlod_phase_count_(scene) || (software && meshlod_software_pixels_(scene) == 0))
            continue;
        meshlod_pass* pass = meshlod_i_add_pass(list, kind, phase, 0);
        pass->arguments = 4 * meshlod_bin_address_(scene, phase, software ? scene.bin_count : 0);
        pass->view = view;
    }
}

static void meshlod_i_add_phase(meshlod_i_pass_list* list, uint32_t phase) {
    meshlod_i_add_pass(list, MESHLOD_PASS_WALK, phase, list->thread_groups);
    if (list->flags & MESHLOD_SCENE_PERSISTENT) {
        meshlod_i_add_pass(list, MESHLOD_PASS_PERSISTENT, phase, list->thread_groups);
        meshlod_i_add_pass(list, MESHLOD_PASS_PERSISTENT, phase, 1);
    } else {
        for (uint32_t step = 1; step < list->walk_passes; ++step)
            meshlod_i_add_pass(list, MESHLOD_PASS_WALK, phase, list->thread_groups);
    }
    meshlod_i_add_pass(list, MESHLOD_PASS_TEST, phase, list->thread_groups);
    if (list->bins > MESHLOD_FEW_BINS_)
        meshlod_i_add_pass(list, MESHLOD_PASS_BIN, phase, meshlod_i_divide_up(list->bins, MESHLOD_THREADS_));
    meshlod_i_add_pass(list, MESHLOD_PASS_SORT, phase, meshlod_i_divide_up(list->thread_groups, 4)); // it does little for a meshlet
    meshlod_i_add_drawing(list, MESHLOD_PASS_RASTER, phase);
    meshlod_i_add_drawing(list, MESHLOD_PASS_DRAW, phase);
}

// Only persistent threads need more cleared than the counters and the bins.
static uint32_t meshlod_i_reset_groups(const meshlod_i_pass_list* list) {
    uint32_t words = (1 + 2 * MESHLOD_COUNTERS_) * MESHLOD_LINE_WORDS_ + 2 * list->bins * MESHLOD_BIN_WORDS_;
    uint32_t groups = meshlod_i_min(meshlod_i_divide_up(words, MESHLOD_THREADS_), list->thread_groups);
    return list->flags & MESHLOD_SCENE_PERSISTENT ? list->thread_groups : groups;
}

uint32_t meshlod_get_joined_passes(meshlod_pass* passes, const meshlod_scene* scenes, uint32_t view_count) {
    if (!passes || !scenes || view_count == 0 || view_count > MESHLOD_MAX_VIEWS)
        return 0;
    for (uint32_t i = 0; i < view_count; ++i)
        if (scenes[i].work_size == 0 || (i > 0 && scenes[i].work_address <= scenes[i - 1].work_address))
            return 0;
    meshlod_i_pass_list list;
    MESHLOD_I_ZERO(list);
    list.passes = passes;
    list.scenes = scenes;
    list.view_count = view_count;
    meshlod_i_find_needs(&list);

    meshlod_i_add_pass(&list, MESHLOD_PASS_RESET, 0, meshlod_i_reset_groups(&list));
    meshlod_i_add_phase(&list, 0);
    if (list.flags & MESHLOD_SCENE_OCCLUSION) {
        bool own = (list.flags & MESHLOD_SCENE_OWN_PYRAMID) != 0;
        meshlod_i_add_pass(&list, MESHLOD_PASS_PYRAMID, 1, own ? 0 : meshlod_i_min(list.tiles, MESHLOD_I_MAX_DISPATCH_SIDE));
        meshlod_i_add_phase(&list, 1);
    }
    return list.count;
}

uint32_t meshlod_get_passes(meshlod_pass* passes, const meshlod_scene* scene) {
    return meshlod_get_joined_passes(passes, scene, 1);
}

// ---- src/select/pixel_passes.c ----

// The passes that sort a view's pixels by material.

static meshlod_result meshlod_i_check_pixel_passes(const meshlod_view* view, const meshlod_pixel_options* options,
                                            meshlod_message* message) {
    uint32_t width = meshlod_draw_width(*view), height = meshlod_draw_height(*view);
    if (width == 0 || height == 0)
        return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "the view has no viewport: fill it with meshlod_make_view");
    if (meshlod_i_max(width, height) > MESHLOD_MAX_RASTER_SIDE)
        return meshlod_i_fail(message, MESHLOD_ERROR_LIMIT, "the viewport is %u by %u pixels, and at most %u a side", width,
                       height, MESHLOD_MAX_RASTER_SIDE);
    if (options->bin_count > MESHLOD_MAX_PIXEL_BINS)
        return meshlod_i_fail(message, MESHLOD_ERROR_LIMIT, "the pixels' bin_count is %u, and at most %u", options->bin_count,
                       MESHLOD_MAX_PIXEL_BINS);
    return meshlod_i_check_reserved(options->reserved, sizeof(options->reserved), "meshlod_pixel_options", message);
}

static void meshlod_i_add_pixel_pass(meshlod_pixel_passes* passes, uint32_t step, uint32_t groups_x, uint32_t groups_y) {
    meshlod_pixel_pass* pass = &passes->passes[passes->pass_count++];
    *pass = passes->shading;
    pass->step = step;
    pass->groups_x = groups_x;
    pass->groups_y = groups_y;
}

meshlod_result meshlod_make_pixel_passes(meshlod_pixel_passes* passes, const meshlod_view* view,
                                         const meshlod_pixel_options* options, meshlod_message* message) {
    meshlod_i_clear_message(message);
    if (passes)
        MESHLOD_I_ZERO(*passes);
    if (!passes || !view)
        return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "the %s NULL", passes ? "view is" : "passes are");
    meshlod_pixel_options defaults;
    MESHLOD_I_ZERO(defaults);
    options = options ? options : &defaults;
    meshlod_result result = meshlod_i_check_pixel_passes(view, options, message);
    if (result != MESHLOD_OK)
        return result;

    uint32_t bins = passes->shading.bin_count = meshlod_i_max(options->bin_count, 1);
    uint32_t width = passes->shading.width = meshlod_draw_width(*view);
    uint32_t height = passes->shading.height = meshlod_draw_height(*view);
    passes->buffer_size = 4 * meshlod_pixel_address_(bins, width * height);

    uint32_t threads = MESHLOD_PIXEL_TILE_ * MESHLOD_PIXEL_TILE_;
    uint32_t columns = meshlod_i_divide_up(width, MESHLOD_PIXEL_TILE_), rows = meshlod_i_divide_up(height, MESHLOD_PIXEL_TILE_);
    meshlod_i_add_pixel_pass(passes, MESHLOD_PIXELS_CLEAR_, meshlod_i_divide_up(meshlod_pixel_address_(bins, 0), threads), 1);
    meshlod_i_add_pixel_pass(passes, MESHLOD_PIXELS_COUNT_, columns, rows);
    meshlod_i_add_pixel_pass(passes, MESHLOD_PIXELS_PLACE_, meshlod_i_divide_up(bins, threads), 1);
    meshlod_i_add_pixel_pass(passes, MESHLOD_PIXELS_LIST_, columns, rows);
    return MESHLOD_OK;
}

// ---- src/select/scene.c ----

// Constants and sizes for the shaders: draws of the simple path, and the buffers of a scene.

#define MESHLOD_I_MAX_VIEWPORT_SIDE 32768u
#define MESHLOD_I_SCENE_FLAGS \
    (MESHLOD_SCENE_OCCLUSION | MESHLOD_SCENE_PERSISTENT | MESHLOD_SCENE_OWN_PYRAMID | MESHLOD_SCENE_RASTER)

// The draws tile a grid of thread groups that is the material's meshlets wide and the instances high.
int meshlod_get_draw(meshlod_draw* draw, uint32_t index, const meshlod_material_range* material,
                     uint32_t first_instance, uint32_t instance_count) {
    if (!draw)
        return 0;
    MESHLOD_I_ZERO(*draw);
    if (!material || material->count == 0)
        return 0;
    uint32_t groups = meshlod_i_divide_up(material->count, MESHLOD_THREADS_);
    uint32_t width = meshlod_i_min(groups, MESHLOD_I_MAX_DISPATCH_SIDE);
    uint32_t height = meshlod_i_min(MESHLOD_I_MAX_DISPATCH_GROUPS / width, MESHLOD_I_MAX_DISPATCH_SIDE);
    uint32_t columns = meshlod_i_divide_up(groups, width);
    if (index / columns >= meshlod_i_divide_up(instance_count, height))
        return 0;

    uint32_t meshlets_before = index % columns * width * MESHLOD_THREADS_;
    uint32_t instances_before = index / columns * height;
    draw->first = material->first + meshlets_before;
    draw->count = meshlod_i_min(material->count - meshlets_before, width * MESHLOD_THREADS_);
    draw->first_instance = first_instance + instances_before;
    draw->groups_x = meshlod_i_divide_up(draw->count, MESHLOD_THREADS_);
    draw->groups_y = meshlod_i_min(instance_count - instances_before, height);
    return 1;
}

static uint32_t meshlod_i_or_default(uint32_t option, uint32_t otherwise) {
    return option ? option : otherwise;
}

static uint32_t meshlod_i_software_pixels(const meshlod_scene_options* options) {
    return options->software_pixels == MESHLOD_NO_SOFTWARE ? 0 : meshlod_i_or_default(options->software_pixels, 128);
}

typedef struct meshlod_i_scene_limit {
    const char* name;
    uint32_t value, most;
    meshlod_result result;
} meshlod_i_scene_limit;

static meshlod_result meshlod_i_check_viewports(const meshlod_view* view, uint32_t flags, meshlod_message* message) {
    const float most = (float)MESHLOD_I_MAX_VIEWPORT_SIDE;
    bool has_viewport = view->width >= 1 && view->height >= 1 && view->width <= most && view->height <= most;
    if ((flags & MESHLOD_SCENE_OCCLUSION) && !has_viewport)
        return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT,
                       "occlusion needs a viewport of 1 to %u pixels a side, not %g by %g", MESHLOD_I_MAX_VIEWPORT_SIDE,
                       (double)view->width, (double)view->height);
    uint32_t width = meshlod_draw_width(*view), height = meshlod_draw_height(*view);
    if ((flags & MESHLOD_SCENE_RASTER) && (width == 0 || meshlod_i_max(width, height) > MESHLOD_MAX_RASTER_SIDE))
        return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT,
                       "the compute rasterizer needs a viewport of 1 to %u pixels a side, not %u by %u",
                       MESHLOD_MAX_RASTER_SIDE, width, height);
    return MESHLOD_OK;
}

static meshlod_result meshlod_i_check_scene(uint32_t instance_count, const meshlod_view* view,
                                     const meshlod_scene_options* options, meshlod_message* message) {
    const meshlod_i_scene_limit limits[] = {
        {"instance_count", instance_count, MESHLOD_MAX_INSTANCES, MESHLOD_ERROR_LIMIT},
        {"bin_count", options->bin_count, MESHLOD_MAX_BINS, MESHLOD_ERROR_LIMIT},
        {"tree_height", options->tree_height, MESHLOD_MAX_TREE_HEIGHT, MESHLOD_ERROR_LIMIT},
        {"max_meshlet_triangles", options->max_meshlet_triangles, MESHLOD_MAX_MESHLET_TRIANGLES, MESHLOD_ERROR_LIMIT},
        {"max_nodes", options->max_nodes, MESHLOD_MAX_QUEUE, MESHLOD_ERROR_LIMIT},
        {"max_meshlets", options->max_meshlets, MESHLOD_MAX_QUEUE, MESHLOD_ERROR_LIMIT},
        {"max_visible", options->max_visible, MESHLOD_MAX_VISIBLE, MESHLOD_ERROR_LIMIT},
        {"software_pixels", meshlod_i_software_pixels(options), MESHLOD_MAX_SOFTWARE_PIXELS, MESHLOD_ERROR_LIMIT},
        {"thread_groups", options->thread_groups, MESHLOD_I_MAX_DISPATCH_SIDE, MESHLOD_ERROR_ARGUMENT}};
    for (size_t i = 0; i < sizeof(limits) / sizeof(limits[0]); ++i)
        if (limits[i].value > limits[i].most)
            return meshlod_i_fail(message, limits[i].result, "the scene's %s is %u, and at most %u", limits[i].name,
                           limits[i].value, limits[i].most);
    if (options->flags & ~MESHLOD_I_SCENE_FLAGS)
        return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "the scene's flags 0x%x have an unknown bit", options->flags);
    if (meshlod_i_check_viewports(view, options->flags, message))
        return MESHLOD_ERROR_ARGUMENT;
    return meshlod_i_check_reserved(options->reserved, sizeof(options->reserved), "meshlod_scene_options", message);
}

// These two are of one view, in words. Each view's part of the work buffer starts on a cache line.
static uint32_t meshlod_i_work_words(meshlod_scene scene) {
    scene.work_address = 0;
    uint32_t words = meshlod_node_queue_address_(scene, meshlod_phase_count_(scene));
    return meshlod_i_divide_up(words, MESHLOD_LINE_WORDS_) * MESHLOD_LINE_WORDS_;
}

static uint32_t meshlod_i_pyramid_words(meshlod_scene scene) {
    if (!(scene.flags & MESHLOD_SCENE_OCCLUSION) || (scene.flags & MESHLOD_SCENE_OWN_PYRAMID))
        return 0;
    scene.pyramid_address = 0;
    return meshlod_pyramid_address_(scene, MESHLOD_PYRAMID_LEVELS_);
}

static void meshlod_i_add_occlusion(meshlod_scene* scene, const meshlod_view* view, const meshlod_view* previous) {
    scene->width = (uint32_t)view->width;
    scene->height = (uint32_t)view->height;
    scene->pyramid_size = 4 * meshlod_i_pyramid_words(*scene);

    // A pyramid of another size, or with its depths the other way round, says nothing about this frame.
    if (previous && previous->width == view->width && previous->height == view->height &&
        !((previous->cull.flags ^ view->cull.flags) & MESHLOD_VIEW_REVERSED_DEPTH)) {
        memcpy(scene->previous_clip, previous->cull_clip, sizeof(scene->previous_clip));
        scene->flags |= MESHLOD_SCENE_HAS_HISTORY_;
    }
}

meshlod_result meshlod_make_scene(meshlod_scene* scene, uint32_t instance_count, const meshlod_view* view,
                                  const meshlod_view* previous_view, const meshlod_scene_options* options,
                                  meshlod_message* message) {
    meshlod_i_clear_message(message);
    if (scene)
        MESHLOD_I_ZERO(*scene);
    if (!scene || !view)
        return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "the %s is NULL", scene ? "view" : "scene");
    meshlod_scene_options defaults;
    MESHLOD_I_ZERO(defaults);
    options = options ? options : &defaults;
    meshlod_result result = meshlod_i_check_scene(instance_count, view, options, message);
    if (result != MESHLOD_OK)
        return result;

    scene->instance_count = instance_count;
    scene->flags = options->flags;
    scene->bin_count = meshlod_i_or_default(options->bin_count, 1);
    scene->tree_height = meshlod_i_or_default(options->tree_height, MESHLOD_MAX_TREE_HEIGHT);
    scene->max_meshlet_triangles = meshlod_i_or_default(options->max_meshlet_triangles, MESHLOD_MAX_MESHLET_TRIANGLES);
    scene->max_nodes = meshlod_i_or_default(options->max_nodes, 1u << 19);
    scene->max_meshlets = meshlod_i_or_default(options->max_meshlets, 1u << 20);
    scene->max_visible = meshlod_i_or_default(options->max_visible, 1u << 19);
    scene->thread_groups = meshlod_i_or_default(options->thread_groups, 2048);
    scene->max_wait = meshlod_i_or_default(options->max_wait, 4096);
    scene->work_size = 4 * meshlod_i_work_words(*scene);
    if (scene->flags & MESHLOD_SCENE_RASTER)
        scene->flags |= meshlod_i_software_pixels(options) << MESHLOD_SCENE_SPLIT_SHIFT_;
    if (scene->flags & MESHLOD_SCENE_OCCLUSION)
        meshlod_i_add_occlusion(scene, view, previous_view);
    return MESHLOD_OK;
}

static meshlod_result meshlod_i_check_joined(const meshlod_scene* scenes, uint32_t view_count, meshlod_message* message) {
    if (!scenes || view_count == 0)
        return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "there is no scene to join");
    if (view_count > MESHLOD_MAX_VIEWS)
        return meshlod_i_fail(message, MESHLOD_ERROR_LIMIT, "there are %u scenes to join, and at most %u", view_count,
                       MESHLOD_MAX_VIEWS);
    for (uint32_t i = 0; i < view_count; ++i) {
        if (scenes[i].work_size == 0)
            return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "scene %u is empty: fill it with meshlod_make_scene", i);
        if ((scenes[i].flags ^ scenes[0].flags) & (MESHLOD_SCENE_PERSISTENT | MESHLOD_SCENE_OWN_PYRAMID))
            return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT,
                           "scenes 0 and %u differ in MESHLOD_SCENE_PERSISTENT or MESHLOD_SCENE_OWN_PYRAMID", i);
    }
    return MESHLOD_OK;
}

meshlod_result meshlod_join_scenes(meshlod_scene* scenes, uint32_t view_count, meshlod_message* message) {
    meshlod_i_clear_message(message);
    meshlod_result result = meshlod_i_check_joined(scenes, view_count, message);
    if (result != MESHLOD_OK)
        return result;
    uint64_t work = 0, pyramid = 0;
    for (uint32_t i = 0; i < view_count; ++i) {
        work += meshlod_i_work_words(scenes[i]);
        pyramid += meshlod_i_pyramid_words(scenes[i]);
    }
    if (work > UINT32_MAX / 4 || pyramid > UINT32_MAX / 4)
        return meshlod_i_fail(message, MESHLOD_ERROR_LIMIT, "the joined scenes' %s buffer would be 4 GiB or more",
                       work > pyramid ? "work" : "pyramid");

    for (uint32_t i = 0; i < view_count; ++i) {
        scenes[i].work_address = i > 0 ? scenes[i - 1].work_address + meshlod_i_work_words(scenes[i - 1]) : 0;
        scenes[i].pyramid_address = i > 0 ? scenes[i - 1].pyramid_address + meshlod_i_pyramid_words(scenes[i - 1]) : 0;
        scenes[i].work_size = 4 * (uint32_t)work;
        scenes[i].pyramid_size = 4 * (uint32_t)pyramid;
    }
    return MESHLOD_OK;
}

// ---- src/select/select.h ----

// Selection for one view and one instance, in the pieces that streaming shares.

typedef struct meshlod_i_node_range {
    uint32_t next, end;
} meshlod_i_node_range;

// Of the hierarchy it reads only the groups and the tree.
typedef struct meshlod_i_selector {
    const meshlod_hierarchy* hierarchy;
    meshlod_select_options options;
    meshlod_instance instance;
    meshlod_cull_view cull;
    meshlod_detail detail;
    meshlod_facing facing;

    bool dropped;      // the instance is too small for the view, and has no group to draw
    bool all_resident; // true at first; with it false, the walk keeps the nodes that are wholly too coarse

    uint32_t nodes_tested;
    uint32_t next_group; // of a flat selection
    uint32_t depth;
    meshlod_i_node_range stack[MESHLOD_MAX_TREE_HEIGHT];
} meshlod_i_selector;

// Checks the view and the options. The instance and the options may be NULL; the hierarchy may not.
MESHLOD_I_PRIVATE meshlod_result meshlod_i_begin_selection(meshlod_i_selector* selector, const meshlod_hierarchy* hierarchy,
                                             const meshlod_view* view, const meshlod_instance* instance,
                                             const meshlod_select_options* options, meshlod_message* message);

// The next group that is needed and may hold a meshlet to draw, or MESHLOD_NONE. With `options.flat`, it is simply the
// next that is needed.
MESHLOD_I_PRIVATE uint32_t meshlod_i_next_group(meshlod_i_selector* selector);

// meshlod_is_group_needed, compiled once. MESHLOD_NONE is never needed.
MESHLOD_I_PRIVATE bool meshlod_i_is_group_needed(const meshlod_i_selector* selector, uint32_t group);

// The frustum, small-size and cone tests.
MESHLOD_I_PRIVATE bool meshlod_i_is_meshlet_culled(const meshlod_i_selector* selector, const meshlod_meshlet* meshlet);

// ---- src/select/select.c ----

#if defined(__GNUC__)
#define MESHLOD_I_NEVER_INLINE __attribute__((noinline))
#elif defined(_MSC_VER)
#define MESHLOD_I_NEVER_INLINE __declspec(noinline)
#else
#define MESHLOD_I_NEVER_INLINE
#endif

meshlod_result meshlod_i_begin_selection(meshlod_i_selector* selector, const meshlod_hierarchy* hierarchy, const meshlod_view* view,
                                  const meshlod_instance* instance, const meshlod_select_options* options,
                                  meshlod_message* message) {
    MESHLOD_I_ZERO(*selector);
    selector->hierarchy = hierarchy;
    if (options)
        selector->options = *options;
    options = &selector->options;
    if (meshlod_i_check_detail_view(view, message) ||
        meshlod_i_check_reserved(options->reserved, sizeof(options->reserved), "meshlod_select_options", message))
        return MESHLOD_ERROR_ARGUMENT;
    if (options->two_sided_count > 0 && !options->two_sided)
        return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "two_sided is NULL, but two_sided_count is not 0");

    selector->instance = instance ? *instance : meshlod_i_identity_instance();
    selector->cull = view->cull;
    selector->detail = meshlod_get_detail(view->detail, selector->instance);
    selector->facing = meshlod_get_facing(view->cull, selector->instance);
    selector->all_resident = true;
    selector->stack[0].end = 1;
    selector->dropped = hierarchy->node_count > 0 &&
                        meshlod_instance_fade(hierarchy->nodes[0].cull_bounds, selector->instance, view->detail) <= 0;
    selector->depth = hierarchy->node_count > 0 ? 1 : 0;
    return MESHLOD_OK;
}

// A compiler may fuse multiplies and adds differently in two inlined copies, and the two sides of a border would
// then disagree.
MESHLOD_I_NEVER_INLINE bool meshlod_i_is_group_needed(const meshlod_i_selector* selector, uint32_t group) {
    return group != MESHLOD_NONE && meshlod_is_group_needed(selector->hierarchy->groups[group], selector->detail);
}

bool meshlod_i_is_meshlet_culled(const meshlod_i_selector* selector, const meshlod_meshlet* meshlet) {
    if ((selector->cull.flags & MESHLOD_VIEW_NO_CULLING) == MESHLOD_VIEW_NO_CULLING)
        return false;
    uint32_t material = meshlod_meshlet_material(*meshlet);
    bool two_sided = material < selector->options.two_sided_count && selector->options.two_sided[material];
    return (!two_sided && meshlod_is_facing_away(*meshlet, selector->facing)) ||
           meshlod_is_sphere_culled(meshlod_world_sphere(meshlet->bounds, selector->instance), selector->cull);
}

static bool meshlod_i_is_node_pruned(const meshlod_i_selector* selector, const meshlod_node* node) {
    return meshlod_is_node_too_fine(*node, selector->detail) ||
           (selector->all_resident && meshlod_is_node_too_coarse(*node, selector->detail)) ||
           meshlod_is_sphere_culled(meshlod_node_world_sphere(*node, selector->instance), selector->cull);
}

static uint32_t meshlod_i_next_leaf(meshlod_i_selector* selector) {
    while (selector->depth > 0) {
        meshlod_i_node_range* range = &selector->stack[selector->depth - 1];
        if (range->next == range->end) {
            --selector->depth;
            continue;
        }
        const meshlod_node* node = &selector->hierarchy->nodes[range->next++];
        ++selector->nodes_tested;
        if (meshlod_i_is_node_pruned(selector, node))
            continue;
        if (node->count == 0)
            return node->first;
        meshlod_i_node_range under = {node->first, node->first + node->count};
        selector->stack[selector->depth++] = under;
    }
    return MESHLOD_NONE;
}

uint32_t meshlod_i_next_group(meshlod_i_selector* selector) {
    if (selector->dropped)
        return MESHLOD_NONE;
    for (;;) {
        uint32_t group = selector->options.flat ? selector->next_group++ : meshlod_i_next_leaf(selector);
        if (group >= selector->hierarchy->group_count)
            return MESHLOD_NONE;
        if (meshlod_i_is_group_needed(selector, group))
            return group;
    }
}

// The cut rule as it is written, with no shortcut: the reference for the walk and for the shaders.
static void meshlod_i_select_flat(meshlod_i_cut_list* list, const meshlod_i_selector* selector) {
    const meshlod_hierarchy* hierarchy = selector->hierarchy;
    for (uint32_t m = 0; m < hierarchy->meshlet_count; ++m) {
        const meshlod_meshlet* meshlet = &hierarchy->meshlets[m];
        if (meshlod_i_is_group_needed(selector, meshlet->group) && !meshlod_i_is_group_needed(selector, meshlet->source_group) &&
            !meshlod_i_is_meshlet_culled(selector, meshlet))
            meshlod_i_add_to_cut(list, m, meshlet);
    }
    list->cut.meshlets_tested = hierarchy->meshlet_count;
}

static void meshlod_i_select_in_group(meshlod_i_cut_list* list, const meshlod_i_selector* selector, const meshlod_group* group) {
    uint32_t source = MESHLOD_NONE; // neighbours mostly share theirs
    bool source_needed = false;
    for (uint32_t m = group->first_meshlet; m < group->first_meshlet + group->meshlet_count; ++m) {
        const meshlod_meshlet* meshlet = &selector->hierarchy->meshlets[m];
        if (meshlet->source_group != source) {
            source = meshlet->source_group;
            source_needed = meshlod_i_is_group_needed(selector, source);
        }
        if (!source_needed && !meshlod_i_is_meshlet_culled(selector, meshlet))
            meshlod_i_add_to_cut(list, m, meshlet);
    }
    list->cut.meshlets_tested += group->meshlet_count;
}

meshlod_result meshlod_select(meshlod_cut* cut, uint32_t* meshlets, size_t capacity, const meshlod_hierarchy* hierarchy,
                              const meshlod_view* view, const meshlod_instance* instance,
                              const meshlod_select_options* options, meshlod_message* message) {
    meshlod_i_cut_list list;
    meshlod_i_selector selector;
    meshlod_result result = meshlod_i_begin_cut(&list, cut, meshlets, capacity, hierarchy, message);
    if (result == MESHLOD_OK)
        result = meshlod_i_begin_selection(&selector, hierarchy, view, instance, options, message);
    if (result != MESHLOD_OK)
        return result;

    if (selector.options.flat && !selector.dropped)
        meshlod_i_select_flat(&list, &selector);
    else
        for (uint32_t g = meshlod_i_next_group(&selector); g != MESHLOD_NONE; g = meshlod_i_next_group(&selector))
            meshlod_i_select_in_group(&list, &selector, &hierarchy->groups[g]);
    list.cut.nodes_tested = selector.nodes_tested;
    return meshlod_i_end_cut(cut, &list, message);
}

// ---- src/select/view.c ----

// Distances below this have squares that underflow.
#define MESHLOD_I_LEAST_DISTANCE 1e-18

// A camera, taken apart. All of it follows from the product of its two matrices, whatever their conventions.
typedef struct meshlod_i_lens {
    meshlod_i_matrix clip;
    meshlod_i_row depth;       // clip z, running from 0 to w
    meshlod_i_row eye;         // as in meshlod_cull_view
    meshlod_i_row forward;     // meshlod_cull_view's `depth`
    double pixels;      // for a unit of length, at a depth of 1
    double near_length; // from the eye to the near plane
    bool reversed, clamped, signed_depth, y_down;
    uint32_t width, height;
} meshlod_i_lens;

static double meshlod_i_row_length(meshlod_i_row row) {
    return sqrt(meshlod_i_dot_rows(row, row));
}

// The eye is the point where clip x, y and w are all 0.
static bool meshlod_i_solve_perspective(meshlod_i_lens* lens) {
    meshlod_i_row x = lens->clip.rows[0], y = lens->clip.rows[1], w = lens->clip.rows[3];
    double determinant = meshlod_i_dot_rows(x, meshlod_i_cross_rows(y, w));
    if (determinant == 0)
        return false;
    meshlod_i_row sum = meshlod_i_add_row(meshlod_i_scale_row(meshlod_i_cross_rows(y, w), x.w), meshlod_i_cross_rows(w, x), y.w);
    lens->eye = meshlod_i_scale_row(meshlod_i_add_row(sum, meshlod_i_cross_rows(x, y), w.w), -1 / determinant);
    lens->eye.w = 1;
    lens->forward = meshlod_i_scale_row(w, 1 / meshlod_i_row_length(w));

    double depth_at_eye = meshlod_i_dot_rows(lens->depth, lens->eye) + lens->depth.w;
    lens->reversed = depth_at_eye > 0;
    double slope = meshlod_i_row_length(lens->reversed ? meshlod_i_add_row(w, lens->depth, -1) : lens->depth);
    lens->near_length = slope > 0 ? fmax(fabs(depth_at_eye) / slope, MESHLOD_I_LEAST_DISTANCE) : MESHLOD_I_LEAST_DISTANCE;
    return meshlod_i_row_length(lens->eye) <= 2 * (double)MESHLOD_MAX_COORDINATE;
}

// The viewer lies along the line on which clip x and y do not change, on the side of the nearer depths.
static bool meshlod_i_solve_orthographic(meshlod_i_lens* lens) {
    meshlod_i_row line = meshlod_i_cross_rows(lens->clip.rows[0], lens->clip.rows[1]);
    double deepening = meshlod_i_dot_rows(line, lens->depth);
    if (deepening == 0 || lens->clip.rows[3].w <= 0)
        return false;
    lens->eye = meshlod_i_scale_row(line, ((deepening > 0) == lens->reversed ? 1 : -1) / meshlod_i_row_length(line));
    lens->forward = meshlod_i_make_row(0, 0, 0, 1);
    lens->near_length = 1;
    return true;
}

// What an off-centre or jittered projection adds along the line of sight is a shift, and no stretch.
static double meshlod_i_pixels_per_unit(const meshlod_i_lens* lens) {
    meshlod_i_row w = lens->clip.rows[3], x = lens->clip.rows[0], y = lens->clip.rows[1];
    x = meshlod_i_scale_row(meshlod_i_add_row(x, lens->forward, -meshlod_i_dot_rows(x, lens->forward)), lens->width / 2.0);
    y = meshlod_i_scale_row(meshlod_i_add_row(y, lens->forward, -meshlod_i_dot_rows(y, lens->forward)), lens->height / 2.0);
    return meshlod_i_largest_stretch(x, y, meshlod_i_make_row(0, 0, 0, 0)) / (lens->eye.w != 0 ? meshlod_i_row_length(w) : w.w);
}

static meshlod_result meshlod_i_check_camera(const meshlod_camera* camera, const char* name, meshlod_message* message) {
    uint32_t known = MESHLOD_CAMERA_REVERSED_DEPTH | MESHLOD_CAMERA_SIGNED_DEPTH | MESHLOD_CAMERA_CLAMPED_DEPTH |
                     MESHLOD_CAMERA_Y_DOWN;
    if (!camera || !camera->projection)
        return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "the %s or its projection is NULL", name);
    if (camera->width == 0 || camera->height == 0)
        return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "the %s's viewport is %u by %u pixels", name, camera->width,
                       camera->height);
    if (camera->flags & ~known)
        return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "the %s has unknown flags 0x%x", name, camera->flags & ~known);
    return meshlod_i_check_reserved(camera->reserved, sizeof(camera->reserved), "meshlod_camera", message);
}

// A transposed perspective matrix is still one, of a camera that sees next to nothing. It shows in the 1 that belongs
// in clip w, and stands in clip z.
static bool meshlod_i_is_transposed(const meshlod_i_matrix* projection) {
    meshlod_i_row w = projection->rows[3];
    return w.x == 0 && w.y == 0 && w.w == 0 && fabs(w.z) != 1 && fabs(projection->rows[2].w) == 1;
}

static meshlod_result meshlod_i_read_camera(meshlod_i_lens* lens, const meshlod_camera* camera, const char* name,
                                     meshlod_message* message) {
    meshlod_i_matrix view, projection;
    meshlod_result result = meshlod_i_check_camera(camera, name, message);
    if (result == MESHLOD_OK)
        result = meshlod_i_read_affine(&view, camera->view, camera->matrix_order, 4, "view matrix", message);
    if (result == MESHLOD_OK)
        result = meshlod_i_read_matrix(&projection, camera->projection, camera->matrix_order, 4, "projection", message);
    if (result != MESHLOD_OK)
        return result;

    if (camera->view && meshlod_i_is_transposed(&projection))
        return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "the %s's projection is transposed. Is matrix_order right?",
                       name);
    lens->clip = meshlod_i_multiply(&projection, &view);
    lens->depth = lens->clip.rows[2];
    lens->signed_depth = (camera->flags & MESHLOD_CAMERA_SIGNED_DEPTH) != 0;
    if (lens->signed_depth)
        lens->depth = meshlod_i_scale_row(meshlod_i_add_row(lens->depth, lens->clip.rows[3], 1), 0.5);
    lens->reversed = (camera->flags & MESHLOD_CAMERA_REVERSED_DEPTH) != 0;
    lens->clamped = (camera->flags & MESHLOD_CAMERA_CLAMPED_DEPTH) != 0;
    lens->y_down = (camera->flags & MESHLOD_CAMERA_Y_DOWN) != 0;
    lens->width = camera->width;
    lens->height = camera->height;
    if (!(meshlod_i_row_length(lens->clip.rows[3]) > 0 ? meshlod_i_solve_perspective(lens) : meshlod_i_solve_orthographic(lens)))
        return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "the %s's matrices are singular. Is matrix_order right?", name);
    lens->pixels = meshlod_i_pixels_per_unit(lens);
    return MESHLOD_OK;
}

// A plane at infinity has no normal, and culls nothing.
static meshlod_float4 meshlod_i_unit_plane(meshlod_i_row plane, bool present) {
    double length = meshlod_i_row_length(plane);
    present = present && length * 1e30 > fabs(plane.w);
    return meshlod_i_round_row(present ? meshlod_i_scale_row(plane, 1 / length) : meshlod_i_make_row(0, 0, 0, 1));
}

// The planes are sums of rows (Gribb and Hartmann, "Fast extraction of viewing frustum planes", 2001).
static void meshlod_i_set_cull_camera(meshlod_view* view, const meshlod_i_lens* lens) {
    meshlod_i_row w = lens->clip.rows[3];
    for (uint32_t i = 0; i < 4; ++i) {
        view->cull_clip[i] = meshlod_i_round_row(i == 2 ? lens->depth : lens->clip.rows[i]);
        view->cull.planes[i] = meshlod_i_unit_plane(meshlod_i_add_row(w, lens->clip.rows[i / 2], i % 2 ? -1 : 1), true);
    }
    if (lens->y_down)
        view->cull_clip[1] = meshlod_i_round_row(meshlod_i_scale_row(lens->clip.rows[1], -1));
    view->cull.planes[4] = meshlod_i_unit_plane(lens->depth, !lens->clamped);
    view->cull.planes[5] = meshlod_i_unit_plane(meshlod_i_add_row(w, lens->depth, -1), !lens->clamped);
    view->cull.eye = meshlod_i_round_row(lens->eye);
    view->cull.depth = meshlod_i_round_row(lens->forward);
    view->cull.pixels = (float)lens->pixels;
    view->cull.flags |= lens->reversed ? MESHLOD_VIEW_REVERSED_DEPTH : 0;
    view->width = (float)lens->width;
    view->height = (float)lens->height;
}

// Clip x and y turn anticlockwise about their rows' cross product, seen from where that points.
static bool meshlod_i_are_fronts_clockwise(const meshlod_i_lens* lens) {
    meshlod_i_row axis = meshlod_i_cross_rows(lens->clip.rows[0], lens->clip.rows[1]);
    double to_viewer = lens->eye.w != 0 ? -meshlod_i_dot_rows(axis, lens->forward) : meshlod_i_dot_rows(axis, lens->eye);
    return (to_viewer < 0) != lens->y_down;
}

static void meshlod_i_set_drawing_camera(meshlod_view* view, const meshlod_i_lens* lens) {
    for (uint32_t r = 0; r < 4; ++r)
        view->clip[r] = meshlod_i_round_row(lens->clip.rows[r]);
    view->draw_size = meshlod_i_min(lens->width, 0xffff) | meshlod_i_min(lens->height, 0xffff) << 16;
    view->draw_flags = (lens->reversed ? MESHLOD_DRAW_REVERSED_DEPTH : 0) |
                       (lens->signed_depth ? MESHLOD_DRAW_SIGNED_DEPTH : 0) |
                       (lens->clamped ? MESHLOD_DRAW_CLAMPED_DEPTH : 0) | (lens->y_down ? MESHLOD_DRAW_Y_DOWN : 0) |
                       (meshlod_i_are_fronts_clockwise(lens) ? MESHLOD_DRAW_CLOCKWISE : 0);
}

static void meshlod_i_set_detail_camera(meshlod_view* view, const meshlod_i_lens* lens) {
    view->detail.eye = meshlod_i_round_row(lens->eye.w != 0 ? lens->eye : meshlod_i_make_row(0, 0, 0, 0));
    view->detail.pixels = (float)lens->pixels;
    view->detail.min_distance = (float)lens->near_length;
}

static meshlod_result meshlod_i_check_amount(float amount, const char* name, meshlod_message* message) {
    if (amount >= 0 && amount <= FLT_MAX)
        return MESHLOD_OK;
    return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "%s is %g: it must be finite and not negative", name,
                   (double)amount);
}

static float meshlod_i_lod_bias(float lod_bias, uint32_t has_lod_bias) {
    return lod_bias != 0 || has_lod_bias ? lod_bias : 1;
}

// Clears the message, and fills all of a zeroed view that does not come from a camera.
static meshlod_result meshlod_i_start_view(meshlod_view* view, const meshlod_view_options* options, meshlod_message* message) {
    uint32_t unknown = options->flags & ~(MESHLOD_VIEW_NO_CULLING | MESHLOD_VIEW_CULL_FRONT);
    meshlod_i_clear_message(message);
    if (unknown)
        return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "the view's options have unknown flags 0x%x", unknown);
    if (meshlod_i_check_reserved(options->reserved, sizeof(options->reserved), "meshlod_view_options", message) ||
        meshlod_i_check_amount(options->threshold, "threshold", message) ||
        meshlod_i_check_amount(options->min_pixels, "min_pixels", message) ||
        meshlod_i_check_amount(options->min_instance_pixels, "min_instance_pixels", message) ||
        meshlod_i_check_amount(options->instance_fade_pixels, "instance_fade_pixels", message) ||
        meshlod_i_check_amount(options->lod_bias, "the view's lod_bias", message))
        return MESHLOD_ERROR_ARGUMENT;
    view->cull.min_pixels = options->min_pixels;
    view->cull.flags = options->flags;
    view->detail.threshold = options->threshold != 0 ? options->threshold : 1;
    view->detail.lod_bias = meshlod_i_lod_bias(options->lod_bias, options->has_lod_bias);
    view->detail.min_instance_pixels = options->min_instance_pixels;
    view->detail.instance_fade_pixels = options->instance_fade_pixels;
    view->detail.level = options->force_level ? meshlod_i_min(options->level, MESHLOD_NONE - 1) : MESHLOD_NONE;
    return MESHLOD_OK;
}

static meshlod_result meshlod_i_fill_view(meshlod_view* view, const meshlod_camera* camera,
                                   const meshlod_view_options* options, meshlod_message* message) {
    static const char* const names[4] = {"camera", "detail camera", "culling camera", "previous camera"};
    const meshlod_camera* cameras[4] = {camera, options->detail_camera, options->cull_camera, options->previous_camera};
    meshlod_i_lens lenses[4];
    MESHLOD_I_ZERO(lenses);
    meshlod_result result = meshlod_i_start_view(view, options, message);
    for (uint32_t i = 0; i < 4 && result == MESHLOD_OK; ++i) {
        if (i == 0 || cameras[i])
            result = meshlod_i_read_camera(&lenses[i], cameras[i], names[i], message);
        else
            lenses[i] = lenses[0];
    }
    if (result != MESHLOD_OK)
        return result;
    meshlod_i_set_drawing_camera(view, &lenses[0]);
    meshlod_i_set_detail_camera(view, &lenses[1]);
    meshlod_i_set_cull_camera(view, &lenses[2]);
    for (uint32_t r = 0; r < 4; ++r)
        view->previous_clip[r] = meshlod_i_round_row(lenses[3].clip.rows[r]);
    return MESHLOD_OK;
}

static meshlod_result meshlod_i_fill_point_view(meshlod_view* view, const float* eye, float degrees, uint32_t height,
                                         const meshlod_view_options* options, meshlod_message* message) {
    meshlod_result result = meshlod_i_start_view(view, options, message);
    if (result != MESHLOD_OK)
        return result;
    if (options->detail_camera || options->cull_camera || options->previous_camera)
        return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "a point view takes no camera in its options");
    if (!eye || !(fabsf(eye[0]) + fabsf(eye[1]) + fabsf(eye[2]) <= 3 * MESHLOD_MAX_COORDINATE))
        return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "the eye is NULL, not finite or too far out");
    if (!(degrees >= 1e-6f && degrees < 180) || height == 0)
        return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "%u pixels over %g degrees is no camera", height,
                       (double)degrees);
    meshlod_i_lens lens;
    MESHLOD_I_ZERO(lens);
    lens.eye = meshlod_i_make_row((double)eye[0], (double)eye[1], (double)eye[2], 1);
    lens.pixels = height / 2.0 / tan((double)degrees * (3.14159265358979323846 / 360));
    lens.near_length = MESHLOD_I_LEAST_DISTANCE;
    meshlod_i_set_detail_camera(view, &lens);
    meshlod_i_set_cull_camera(view, &lens);
    view->cull.flags |= MESHLOD_VIEW_NO_CULLING;
    return MESHLOD_OK;
}

meshlod_result meshlod_make_view(meshlod_view* view, const meshlod_camera* camera, const meshlod_view_options* options,
                                 meshlod_message* message) {
    if (!view)
        return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "the view is NULL");
    meshlod_view_options defaults;
    MESHLOD_I_ZERO(defaults);
    MESHLOD_I_ZERO(*view);
    meshlod_result result = meshlod_i_fill_view(view, camera, options ? options : &defaults, message);
    if (result != MESHLOD_OK)
        MESHLOD_I_ZERO(*view);
    return result;
}

meshlod_result meshlod_make_point_view(meshlod_view* view, const float* eye, float degrees, uint32_t height,
                                       const meshlod_view_options* options, meshlod_message* message) {
    if (!view)
        return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "the view is NULL");
    meshlod_view_options defaults;
    MESHLOD_I_ZERO(defaults);
    MESHLOD_I_ZERO(*view);
    meshlod_result result = meshlod_i_fill_point_view(view, eye, degrees, height, options ? options : &defaults, message);
    if (result != MESHLOD_OK)
        MESHLOD_I_ZERO(*view);
    return result;
}

meshlod_result meshlod_i_check_detail_view(const meshlod_view* view, meshlod_message* message) {
    if (view && view->detail.pixels > 0 && view->detail.min_distance > 0)
        return MESHLOD_OK;
    return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "the view is NULL or empty: fill it with meshlod_make_view");
}

static void meshlod_i_place_instance(meshlod_instance* instance, const meshlod_i_matrix* world, const meshlod_i_matrix* previous) {
    const meshlod_i_row* rows = world->rows;
    double stretch = meshlod_i_largest_stretch(rows[0], rows[1], rows[2]);
    double determinant = meshlod_i_dot_rows(rows[0], meshlod_i_cross_rows(rows[1], rows[2]));
    for (uint32_t r = 0; r < 3; ++r) {
        instance->world[r] = meshlod_i_round_row(rows[r]);
        instance->previous_world[r] = meshlod_i_round_row(previous->rows[r]);
    }
    instance->scale = meshlod_i_round_up(stretch);
    instance->flags |= determinant < 0 ? MESHLOD_INSTANCE_MIRRORED : 0;
    // Past this, an inverse in floats is less exact than a cone's rounding allows for.
    instance->flags |= fabs(determinant) <= 1e-3 * stretch * stretch * stretch ? MESHLOD_INSTANCE_FLATTENED : 0;
}

meshlod_result meshlod_make_instance(meshlod_instance* instance, const float* transform,
                                     const meshlod_instance_options* options, meshlod_message* message) {
    if (!instance)
        return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "the instance is NULL");
    meshlod_instance_options defaults;
    MESHLOD_I_ZERO(defaults);
    MESHLOD_I_ZERO(*instance);
    meshlod_i_clear_message(message);
    options = options ? options : &defaults;

    meshlod_i_matrix world, previous;
    const float* before = options->previous_transform ? options->previous_transform : transform;
    uint32_t order = options->matrix_order, row_count = order == MESHLOD_TRANSLATION_AT_3 ? 3 : 4;
    if (meshlod_i_check_reserved(options->reserved, sizeof(options->reserved), "meshlod_instance_options", message) ||
        meshlod_i_check_amount(options->lod_bias, "the instance's lod_bias", message) ||
        meshlod_i_read_affine(&world, transform, order, row_count, "transform", message) ||
        meshlod_i_read_affine(&previous, before, order, row_count, "previous transform", message))
        return MESHLOD_ERROR_ARGUMENT;

    instance->lod_bias = meshlod_i_lod_bias(options->lod_bias, options->has_lod_bias);
    instance->flags = options->two_sided ? MESHLOD_INSTANCE_TWO_SIDED : 0;
    instance->mesh = options->mesh;
    instance->user = options->user;
    meshlod_i_place_instance(instance, &world, &previous);
    return MESHLOD_OK;
}

meshlod_instance meshlod_i_identity_instance(void) {
    meshlod_instance instance;
    (void)meshlod_make_instance(&instance, NULL, NULL, NULL);
    return instance;
}

// ---- src/packed/layout.h ----

// The layout of a packed page, which docs/format.md specifies and shaders/meshlod_accessors.h reads.
//
// A vertex is a row of fields: its position, each attribute, each word of its keys and any source index. A field is up
// to four integers.

enum {
    MESHLOD_I_MAX_KEY_WORDS = MESHLOD_MAX_KEY_SIZE / 4,
    MESHLOD_I_MAX_PACKED_FIELDS = 1 + MESHLOD_MAX_ATTRIBUTES + MESHLOD_I_MAX_KEY_WORDS + 1,

    MESHLOD_I_MAX_LOW_BITS = 12,        // of x and of y, so that with an index they fit in one read
    MESHLOD_I_SPARE_PAGE_WORDS = 2,     // after the last meshlet's bits, since every read takes two words
    MESHLOD_I_POSITION_RANGE_BITS = 29, // a position is under 2^29 steps from zero, so that no width passes 31
    MESHLOD_I_VALUE_RANGE_BITS = 30     // and an attribute under 2^30
};

typedef enum meshlod_i_field_kind {
    MESHLOD_I_FIELD_POSITION,  // steps of the mesh's grid, about the centre of the meshlet's sphere
    MESHLOD_I_FIELD_VALUES,    // steps of the attribute's grid, from an origin in its descriptor
    MESHLOD_I_FIELD_DIRECTION, // two octahedral coordinates and, for a tangent, a sign
    MESHLOD_I_FIELD_BYTES
} meshlod_i_field_kind;

typedef struct meshlod_i_packed_field {
    uint32_t kind;       // an meshlod_i_field_kind
    uint32_t components; // integers
    uint32_t descriptor; // its first word among the descriptors; the position's is in the record
} meshlod_i_packed_field;

typedef struct meshlod_i_packed_format {
    uint32_t field_count;
    uint32_t descriptor_words;
    meshlod_i_packed_field fields[MESHLOD_I_MAX_PACKED_FIELDS];
} meshlod_i_packed_format;

// The integers of one vertex in one field. Those of a grid are signed, and the rest of the four are 0.
typedef struct meshlod_i_integers {
    uint32_t of[4];
} meshlod_i_integers;

static inline bool meshlod_i_are_equal_integers(meshlod_i_integers a, meshlod_i_integers b) {
    return ((a.of[0] ^ b.of[0]) | (a.of[1] ^ b.of[1]) | (a.of[2] ^ b.of[2]) | (a.of[3] ^ b.of[3])) == 0;
}

static inline uint32_t meshlod_i_hash_integers(meshlod_i_integers a) {
    uint64_t first = (uint64_t)a.of[0] << 32 | a.of[1], second = (uint64_t)a.of[2] << 32 | a.of[3];
    uint64_t mixed = first * 0x9e3779b97f4a7c15u + second * 0xbf58476d1ce4e5b9u;
    return (uint32_t)((mixed ^ mixed >> 32) * 0x94d049bb133111ebu >> 32);
}

// The bits that `value` needs: 0 for 0.
static inline uint32_t meshlod_i_bit_width(uint32_t value) {
#if defined(__GNUC__)
    return 63 - (uint32_t)__builtin_clzll((uint64_t)value * 2 + 1);
#else
    uint32_t width = 0;
    for (uint32_t shift = 16; shift; shift /= 2) {
        width += value >> shift ? shift : 0;
        value >>= value >> shift ? shift : 0;
    }
    return width + value;
#endif
}

static inline bool meshlod_i_is_direction(meshlod_attribute_slot attribute) {
    return attribute.kind == MESHLOD_ATTRIBUTE_NORMAL || attribute.kind == MESHLOD_ATTRIBUTE_TANGENT;
}

static inline uint32_t meshlod_i_key_words(const meshlod_vertices* vertices) {
    return meshlod_i_divide_up(vertices->key_size, 4);
}

// The counts of attributes and of key bytes must be within their limits.
MESHLOD_I_PRIVATE meshlod_i_packed_format meshlod_i_make_packed_format(const meshlod_vertices* vertices, bool has_sources);

// Field number `field` of one packed meshlet, ready to be read.
typedef struct meshlod_i_field_reader {
    meshlod_geometry geometry;
    uint32_t widths, place; // the descriptor
    meshlod_i_integers origin;
} meshlod_i_field_reader;

MESHLOD_I_PRIVATE meshlod_i_field_reader meshlod_i_open_field(meshlod_geometry geometry, meshlod_i_packed_field field);

static inline meshlod_i_integers meshlod_i_read_integers(const meshlod_i_field_reader* reader, uint32_t vertex) {
    meshlod_uint4_ read = meshlod_read_field_(reader->geometry, vertex, reader->widths, reader->place);
    const uint32_t* origin = reader->origin.of;
    meshlod_i_integers integers = {{origin[0] + read.x, origin[1] + read.y, origin[2] + read.z, origin[3] + read.w}};
    return integers;
}

// What is wrong with the packed meshlet at `address` of a page of `page_words`, or NULL if the accessors stay inside
// the page for each of its vertices and triangles, and every corner is a vertex. Its counts are checked already.
MESHLOD_I_PRIVATE const char* meshlod_i_packed_meshlet_fault(const uint32_t* page, uint32_t page_words, uint32_t address,
                                               const meshlod_i_packed_format* format);

// ---- src/packed/accessors.c ----

// The arguments of the accessors that shaders/meshlod_accessors.h shares with the shaders.

meshlod_geometry meshlod_get_hierarchy_geometry(const meshlod_hierarchy* hierarchy, uint32_t meshlet) {
    const meshlod_meshlet* record = &hierarchy->meshlets[meshlet];
    meshlod_geometry geometry;
    MESHLOD_I_ZERO(geometry);
    geometry.vertex_count = record->vertex_count;
    geometry.triangle_count = record->triangle_count;
    geometry.vertices_ = record->first_vertex;
    geometry.triangles_ = record->first_triangle;
    geometry.words_ = hierarchy->meshlet_triangles;
    geometry.indices_ = hierarchy->meshlet_vertices;
    geometry.positions_ = hierarchy->vertices.positions;
    geometry.attributes_ = hierarchy->vertices.attributes;
    geometry.attribute_floats_ = hierarchy->vertices.attribute_floats;
    geometry.keys_ = hierarchy->vertices.keys;
    geometry.key_words_ = meshlod_i_key_words(&hierarchy->vertices);
    return geometry;
}

meshlod_geometry meshlod_get_page_geometry(const uint32_t* pool, uint32_t address) {
    meshlod_page_meshlet record;
    memcpy(&record, pool + address, sizeof(record));
    meshlod_geometry geometry;
    MESHLOD_I_ZERO(geometry);
    geometry.vertex_count = record.meshlet.vertex_count;
    geometry.triangle_count = record.meshlet.triangle_count;
    geometry.vertices_ = address + record.meshlet.first_vertex;
    geometry.triangles_ = address + record.meshlet.first_triangle;
    geometry.code_ = record.vertex_words;
    geometry.position_widths_ = pool[address + MESHLOD_PACKED_POSITIONS_];
    geometry.position_place_ = pool[address + MESHLOD_PACKED_POSITIONS_ + 1];
    memcpy(&geometry.center_, &record.meshlet.bounds, sizeof(geometry.center_));
    geometry.words_ = pool;
    return geometry;
}

static bool meshlod_i_is_within_limits(const meshlod_vertices* vertices) {
    return vertices && vertices->attribute_count <= MESHLOD_MAX_ATTRIBUTES &&
           vertices->key_size <= MESHLOD_MAX_KEY_SIZE;
}

uint32_t meshlod_get_attribute_handle(const meshlod_vertices* vertices, uint32_t attribute) {
    if (!meshlod_i_is_within_limits(vertices) || attribute >= vertices->attribute_count)
        return 0;
    uint32_t descriptor = meshlod_i_make_packed_format(vertices, false).fields[1 + attribute].descriptor;
    meshlod_attribute_slot slot = vertices->slots[attribute];
    return slot.components | (meshlod_i_is_direction(slot) ? MESHLOD_HANDLE_DIRECTION_ : 0) |
           slot.offset << MESHLOD_HANDLE_OFFSET_SHIFT_ | descriptor << MESHLOD_HANDLE_DESCRIPTOR_SHIFT_;
}

uint32_t meshlod_find_attribute(const meshlod_vertices* vertices, uint32_t kind, uint32_t set) {
    for (uint32_t a = 0; meshlod_i_is_within_limits(vertices) && a < vertices->attribute_count; ++a)
        if (vertices->slots[a].kind == kind && set-- == 0)
            return meshlod_get_attribute_handle(vertices, a);
    return 0;
}

uint32_t meshlod_find_keys(const meshlod_vertices* vertices) {
    if (!meshlod_i_is_within_limits(vertices) || vertices->key_size == 0)
        return 0;
    uint32_t descriptor = meshlod_i_make_packed_format(vertices, false).fields[1 + vertices->attribute_count].descriptor;
    return 1 | vertices->attribute_floats << MESHLOD_HANDLE_OFFSET_SHIFT_ |
           descriptor << MESHLOD_HANDLE_DESCRIPTOR_SHIFT_;
}

// ---- src/packed/check_meshlet.c ----

// Proves that the accessors stay inside the page. It does not ask that fields lie end to end, as the writer's do.

static bool meshlod_i_are_corners_safe(meshlod_geometry geometry, uint32_t bit_limit) {
    uint32_t first_bits = geometry.code_ & 15, other_bits = geometry.code_ >> 4 & 15;
    if (first_bits > 9 || other_bits > 8 || geometry.triangle_count * (first_bits + 2 * other_bits) > bit_limit)
        return false;
    uint32_t largest = 0;
    for (uint32_t t = 0; t < geometry.triangle_count; ++t) {
        meshlod_corners corners = meshlod_get_corners(geometry, t);
        largest = meshlod_i_max(meshlod_i_max(largest, corners.x), meshlod_i_max(corners.y, corners.z));
    }
    return largest < geometry.vertex_count;
}

// No entry is past 255 + 23, whatever the bits say. So only near the end of the page do they need to be read.
static uint32_t meshlod_i_last_entry(const meshlod_i_field_reader* field, uint32_t own_bits, uint32_t runs_at) {
    uint32_t lookup = field->widths >> 28, count = field->geometry.vertex_count, last = 0;
    if (lookup == MESHLOD_LOOKUP_DIRECT_)
        return count - 1;
    for (uint32_t v = 0; v < count; ++v) {
        bool in_runs = lookup == MESHLOD_LOOKUP_RUNS_;
        uint32_t at = in_runs ? runs_at + v / MESHLOD_RUN_BLOCK_ * 32 : (field->place >> 8) + v * own_bits;
        uint32_t bits = meshlod_read_bits_(field->geometry, at);
        last =
            meshlod_i_max(last, in_runs ? (bits >> 24) + meshlod_count_bits_(meshlod_low_bits_(bits, v % MESHLOD_RUN_BLOCK_))
                                 : meshlod_low_bits_(bits, lookup));
    }
    return last;
}

static bool meshlod_i_is_field_safe(const meshlod_i_field_reader* field, uint32_t components, uint32_t bit_limit) {
    uint32_t widths = field->widths, count = field->geometry.vertex_count;
    uint32_t low_x = widths >> 20 & 15, low_y = widths >> 24 & 15, lookup = widths >> 28;
    uint32_t entry_bits = (widths & 31) + (widths >> 5 & 31) + (widths >> 10 & 31) + (widths >> 15 & 31);
    if (low_x > MESHLOD_I_MAX_LOW_BITS || low_y > MESHLOD_I_MAX_LOW_BITS || (lookup > 8 && lookup < MESHLOD_LOOKUP_RUNS_) ||
        (lookup == MESHLOD_LOOKUP_DIRECT_ && low_x + low_y) || (widths & 0xfffff) >> 5 * components)
        return false;
    uint32_t own_bits = (lookup <= 8 ? lookup : 0) + low_x + low_y, runs_at = (field->place >> 8) + count * own_bits;
    uint32_t table = runs_at + (lookup == MESHLOD_LOOKUP_RUNS_ ? meshlod_i_divide_up(count, MESHLOD_RUN_BLOCK_) * 32 : 0);
    if (table + (256 + MESHLOD_RUN_BLOCK_) * entry_bits <= bit_limit)
        return true;
    return table <= bit_limit && table + (meshlod_i_last_entry(field, own_bits, runs_at) + 1) * entry_bits <= bit_limit;
}

// The accessors turn the centre into an integer.
static bool meshlod_i_is_center_safe(meshlod_geometry geometry) {
    uint32_t exponent = geometry.position_place_ & 0xff;
    if (exponent < 1 || exponent > 253)
        return false;
    meshlod_float3 center = geometry.center_;
    float farthest = meshlod_max_(fabsf(center.x), meshlod_max_(fabsf(center.y), fabsf(center.z)));
    return farthest * meshlod_grid_step_(254 - exponent) <= (float)(1 << MESHLOD_I_VALUE_RANGE_BITS);
}

const char* meshlod_i_packed_meshlet_fault(const uint32_t* page, uint32_t page_words, uint32_t address,
                                    const meshlod_i_packed_format* format) {
    meshlod_geometry geometry = meshlod_get_page_geometry(page, address);
    uint64_t descriptors = (uint64_t)address + page[address + MESHLOD_PACKED_DESCRIPTORS_];
    uint64_t bits = (uint64_t)address + page[address + MESHLOD_PACKED_BITS_];
    if (!meshlod_is_packed_(geometry) || descriptors + format->descriptor_words != bits ||
        bits + MESHLOD_I_SPARE_PAGE_WORDS > page_words)
        return "a meshlet is out of place";
    uint32_t bit_limit = (page_words - MESHLOD_I_SPARE_PAGE_WORDS - (uint32_t)bits) * 32;
    if (!meshlod_i_are_corners_safe(geometry, bit_limit))
        return "a triangle names a vertex that its meshlet does not have";
    if (!meshlod_i_is_center_safe(geometry) || geometry.position_widths_ & 0x0ff00000u)
        return "a meshlet's positions are off the grid";
    for (uint32_t f = 0; f < format->field_count; ++f) {
        meshlod_i_field_reader field = meshlod_i_open_field(geometry, format->fields[f]);
        if (!meshlod_i_is_field_safe(&field, format->fields[f].components, bit_limit))
            return "a meshlet's vertices run past the page";
    }
    return NULL;
}

// ---- src/packed/layout.c ----

static void meshlod_i_add_packed_field(meshlod_i_packed_format* format, meshlod_i_field_kind kind, uint32_t components) {
    meshlod_i_packed_field field = {kind, components, format->descriptor_words};
    format->fields[format->field_count++] = field;
    if (kind != MESHLOD_I_FIELD_POSITION)
        format->descriptor_words += 2 + (kind == MESHLOD_I_FIELD_VALUES ? components : 0);
}

meshlod_i_packed_format meshlod_i_make_packed_format(const meshlod_vertices* vertices, bool has_sources) {
    meshlod_i_packed_format format;
    MESHLOD_I_ZERO(format);
    meshlod_i_add_packed_field(&format, MESHLOD_I_FIELD_POSITION, 3);
    for (uint32_t a = 0; a < vertices->attribute_count; ++a) {
        meshlod_attribute_slot slot = vertices->slots[a];
        if (meshlod_i_is_direction(slot))
            meshlod_i_add_packed_field(&format, MESHLOD_I_FIELD_DIRECTION, slot.components - 1);
        else
            meshlod_i_add_packed_field(&format, MESHLOD_I_FIELD_VALUES, slot.components);
    }
    for (uint32_t word = 0; word < meshlod_i_key_words(vertices) + has_sources; ++word)
        meshlod_i_add_packed_field(&format, MESHLOD_I_FIELD_BYTES, 4);
    return format;
}

meshlod_i_field_reader meshlod_i_open_field(meshlod_geometry geometry, meshlod_i_packed_field field) {
    meshlod_i_field_reader reader = {geometry, geometry.position_widths_, geometry.position_place_, {{0, 0, 0, 0}}};
    if (field.kind == MESHLOD_I_FIELD_POSITION) {
        reader.origin.of[0] = meshlod_position_origin_(geometry.center_.x, reader.place, reader.widths);
        reader.origin.of[1] = meshlod_position_origin_(geometry.center_.y, reader.place, reader.widths >> 5);
        reader.origin.of[2] = meshlod_position_origin_(geometry.center_.z, reader.place, reader.widths >> 10);
        return reader;
    }
    const uint32_t* descriptor = geometry.words_ + geometry.vertices_ + field.descriptor;
    reader.widths = descriptor[0];
    reader.place = descriptor[1];
    for (uint32_t c = 0; field.kind == MESHLOD_I_FIELD_VALUES && c < field.components; ++c)
        reader.origin.of[c] = descriptor[2 + c];
    return reader;
}

// ---- src/packed/predict.h ----

// Predicts a vertex's integers from those of the vertices before it in its meshlet, for the compressed form.

// Earlier vertices near a vertex: the two of a triangle that it completes, and the one across their edge. Where there
// is none across, it is `a`; where there is no such triangle, all three are one neighbour, or the vertex before.
typedef struct meshlod_i_predictor {
    uint8_t a, b, across;
} meshlod_i_predictor;

// Vertex 0 has none. Each triangle has its lowest corner first.
MESHLOD_I_PRIVATE void meshlod_i_find_predictors(meshlod_i_predictor* predictors, uint32_t vertex_count, const uint32_t* triangles,
                                   uint32_t triangle_count);

// Completes the parallelogram (Touma and Gotsman, "Triangle mesh compression", 1998), or takes the middle of the edge.
static inline uint32_t meshlod_i_predict(const meshlod_i_integers* integers, meshlod_i_predictor from, uint32_t c, bool parallelogram) {
    uint32_t a = integers[from.a].of[c], b = integers[from.b].of[c];
    return parallelogram ? a + b - integers[from.across].of[c] : a + (uint32_t)((int32_t)(b - a) / 2);
}

// ---- src/packed/range_coder.h ----

// An adaptive range coder over 16 symbols (Martin, "Range encoding", 1979).
//
// Each function takes a value and returns one: when encoding it writes the value and returns it, and when decoding it
// ignores it and returns what it reads. So one function says, for both directions, how a page is coded.

enum {
    MESHLOD_I_SYMBOLS = 16,
    MESHLOD_I_ESCAPE = MESHLOD_I_SYMBOLS - 1,
    MESHLOD_I_ODDS_BITS = 15
};

// How likely each symbol has been of late.
typedef struct meshlod_i_odds {
    int16_t starts[MESHLOD_I_SYMBOLS]; // symbol s has the range from starts[s] to the next, out of 2^15
    uint16_t uses;
} meshlod_i_odds;

typedef struct meshlod_i_range_coder {
    uint8_t* output;      // NULL when decoding
    const uint8_t* input; // bytes past `capacity` read as 0
    size_t size;          // written or read so far. Past `capacity`, nothing more is written
    size_t capacity;
    uint32_t range;
    uint32_t low; // when decoding: how far the coded number is above the range's start
    meshlod_i_odds wide_numbers[2];
} meshlod_i_range_coder;

static inline void meshlod_i_reset_odds(meshlod_i_odds* odds, size_t count) {
    for (size_t i = 0; i < count; ++i) {
        for (int s = 0; s < MESHLOD_I_SYMBOLS; ++s)
            odds[i].starts[s] = (int16_t)(s << (MESHLOD_I_ODDS_BITS - 4));
        odds[i].uses = 0;
    }
}

MESHLOD_I_INLINE void meshlod_i_shift_byte(meshlod_i_range_coder* coder) {
    bool inside = coder->size < coder->capacity;
    if (coder->output && inside)
        coder->output[coder->size] = (uint8_t)(coder->low >> 24);
    coder->low = coder->low << 8 | (!coder->output && inside ? coder->input[coder->size] : 0u);
    ++coder->size;
}

// With `output` NULL it decodes `input`.
static inline void meshlod_i_begin_range_coder(meshlod_i_range_coder* coder, uint8_t* output, const uint8_t* input, size_t capacity) {
    MESHLOD_I_ZERO(*coder);
    coder->output = output;
    coder->input = input;
    coder->capacity = capacity;
    coder->range = UINT32_MAX;
    meshlod_i_reset_odds(coder->wide_numbers, 2);
    for (int i = 0; !output && i < 4; ++i)
        meshlod_i_shift_byte(coder);
}

static inline void meshlod_i_end_encoding(meshlod_i_range_coder* coder) {
    for (int i = 0; i < 4; ++i)
        meshlod_i_shift_byte(coder);
}

static inline void meshlod_i_carry(const meshlod_i_range_coder* coder) {
    for (size_t at = coder->size; at > 0 && at <= coder->capacity && ++coder->output[at - 1] == 0;)
        --at;
}

MESHLOD_I_INLINE void meshlod_i_narrow_range(meshlod_i_range_coder* coder, uint32_t start, uint32_t size) {
    coder->low += coder->output ? start : 0 - start;
    if (coder->output && coder->low < start)
        meshlod_i_carry(coder);
    for (coder->range = size; coder->range >> 24 == 0; coder->range <<= 8)
        meshlod_i_shift_byte(coder);
}

// The loops are of fixed length and have no branch, for compilers to vectorize. Adapting leaves each range at least 1.
MESHLOD_I_INLINE uint32_t meshlod_i_code_symbol(meshlod_i_range_coder* coder, meshlod_i_odds* odds, uint32_t symbol) {
    uint32_t unit = coder->range >> MESHLOD_I_ODDS_BITS;
    if (!coder->output) {
        int16_t point = (int16_t)meshlod_i_min(coder->low / unit, (1 << MESHLOD_I_ODDS_BITS) - 1), reached = 0;
        for (int s = 0; s < MESHLOD_I_SYMBOLS; ++s)
            reached = (int16_t)(reached + (odds->starts[s] <= point));
        symbol = (uint32_t)reached - 1;
    }
    uint32_t start = (uint32_t)odds->starts[symbol];
    uint32_t end = symbol == MESHLOD_I_ESCAPE ? 1u << MESHLOD_I_ODDS_BITS : (uint32_t)odds->starts[symbol + 1];
    meshlod_i_narrow_range(coder, start * unit, (end - start) * unit);

    int rate = (int)meshlod_i_bit_width(odds->uses + 4u) & 15;
    odds->uses = (uint16_t)(odds->uses + (odds->uses < 60));
    for (int16_t s = 0; s < (int16_t)MESHLOD_I_SYMBOLS; ++s) {
        int16_t target = (int16_t)(s > (int16_t)symbol ? (1 << MESHLOD_I_ODDS_BITS) - MESHLOD_I_SYMBOLS + s : s);
        odds->starts[s] = (int16_t)(odds->starts[s] + ((int16_t)(target - odds->starts[s]) >> rate));
    }
    return symbol;
}

// The low `count` bits, up to 16, all values being as likely.
MESHLOD_I_INLINE uint32_t meshlod_i_code_bits(meshlod_i_range_coder* coder, uint32_t value, uint32_t count) {
    uint32_t unit = coder->range >> count, mask = (1u << count) - 1;
    value = coder->output ? value & mask : meshlod_i_min(coder->low / unit, mask);
    meshlod_i_narrow_range(coder, value * unit, unit);
    return value;
}

// A number's width as a symbol, and then its bits below the highest.
MESHLOD_I_INLINE uint32_t meshlod_i_code_number(meshlod_i_range_coder* coder, meshlod_i_odds* odds, uint32_t value) {
    uint32_t given = meshlod_i_bit_width(value), width = meshlod_i_code_symbol(coder, odds, meshlod_i_min(given, MESHLOD_I_ESCAPE));
    for (uint32_t i = 0; i < 2 && width == (i + 1) * MESHLOD_I_ESCAPE; ++i)
        width += meshlod_i_code_symbol(coder, &coder->wide_numbers[i], meshlod_i_min(given - width, MESHLOD_I_ESCAPE));
    if (width < 2)
        return width;
    uint32_t count = meshlod_i_min(width, 32) - 1, number = 1u << count | meshlod_i_code_bits(coder, value, meshlod_i_min(count, 16));
    return count > 16 ? number | meshlod_i_code_bits(coder, value >> 16, count - 16) << 16 : number;
}

// 0, -1, 1, -2 and so on become 0, 1, 2, 3.
static inline uint32_t meshlod_i_zigzag(uint32_t difference) {
    return difference << 1 ^ (0 - (difference >> 31));
}

MESHLOD_I_INLINE uint32_t meshlod_i_code_difference(meshlod_i_range_coder* coder, meshlod_i_odds* odds, uint32_t value, uint32_t from) {
    uint32_t number = meshlod_i_code_number(coder, odds, meshlod_i_zigzag(value - from));
    return from + (number >> 1 ^ (0 - (number & 1)));
}

// ---- src/packed/write_meshlet.h ----

// Lays out one packed meshlet. The saver and the decompressor both do, and so get the same bits.

typedef enum meshlod_i_lookup {
    MESHLOD_I_LOOKUP_DIRECT,
    MESHLOD_I_LOOKUP_INDEXED,
    MESHLOD_I_LOOKUP_RUNS,
    MESHLOD_I_LOOKUP_KINDS
} meshlod_i_lookup;

// All that a writer chooses about a field. The rest follows from the integers.
typedef struct meshlod_i_field_choice {
    uint32_t lookup;   // an meshlod_i_lookup
    uint32_t low_bits; // of x and of y, that each vertex stores itself, as far as they have as many
    uint32_t exponent; // of the grid's step, as in a float
} meshlod_i_field_choice;

typedef struct meshlod_i_meshlet_writer {
    uint32_t* record; // 16 words
    uint32_t* data;   // the descriptors and then the bits; zeroed
    uint32_t descriptor_words;
    uint32_t vertex_count;
    uint32_t bit_count, bit_limit;
    bool failed; // the bits did not fit, or the integers were too far apart
} meshlod_i_meshlet_writer;

// `record` has its sphere and counts, and `data` has `data_words` zeros, of which the last spare ones are left so.
// Where `data` is from the record is for the caller to store.
MESHLOD_I_PRIVATE meshlod_i_meshlet_writer meshlod_i_begin_meshlet(uint32_t* record, uint32_t* data, uint32_t data_words,
                                              const meshlod_i_packed_format* format);

// First the triangles, as in meshlet_triangles, each with its lowest corner first and sorted by that. Then each field.
MESHLOD_I_PRIVATE void meshlod_i_write_triangles(meshlod_i_meshlet_writer* writer, const uint32_t* triangles, uint32_t count);
MESHLOD_I_PRIVATE void meshlod_i_write_field(meshlod_i_meshlet_writer* writer, meshlod_i_packed_field field, const meshlod_i_integers* integers,
                               meshlod_i_field_choice choice);

static inline uint32_t meshlod_i_written_words(const meshlod_i_meshlet_writer* writer) {
    return writer->descriptor_words + meshlod_i_divide_up(writer->bit_count, 32);
}

// The choice that a field was written with, or one that gives the same bits.
MESHLOD_I_PRIVATE meshlod_i_field_choice meshlod_i_read_field_choice(const meshlod_i_field_reader* reader);

// What is subtracted from a field's integers, and the bits that each component then needs.
typedef struct meshlod_i_field_range {
    meshlod_i_integers origin;
    uint32_t widths[4];
} meshlod_i_field_range;

// `center` is that of the meshlet's sphere, in steps.
MESHLOD_I_PRIVATE meshlod_i_field_range meshlod_i_measure_field(meshlod_i_packed_field field, const meshlod_i_integers* integers, uint32_t count,
                                           meshlod_i_integers center);

// The centre of a record's sphere in steps of the grid, which it must be within range of.
MESHLOD_I_PRIVATE meshlod_i_integers meshlod_i_center_in_steps(const uint32_t* record, uint32_t exponent);

// ---- src/packed/page_codec.h ----

// The compressed form of a packed page. It codes each meshlet's integers, and the decoder lays them out again.

// Where a vertex gets the integers of a field.
typedef enum meshlod_i_vertex_mode {
    MESHLOD_I_MODE_PREDICTED, // from its predictor and the coded differences
    MESHLOD_I_MODE_TWIN,      // an attribute, from the vertex that it got its position from
    MESHLOD_I_MODE_NEIGHBOR,  // from its predictor's `b`
    MESHLOD_I_MODE_PREVIOUS,  // from the vertex before it
    MESHLOD_I_MODE_NEAR,      // from any earlier vertex of the meshlet
    MESHLOD_I_MODE_FAR,       // from a vertex of an earlier meshlet of the page
    MESHLOD_I_VERTEX_MODES
} meshlod_i_vertex_mode;

// A vertex of a page.
typedef struct meshlod_i_page_vertex {
    uint32_t meshlet, vertex;
} meshlod_i_page_vertex;

// One field of one meshlet: what the encoder decides and the decoder reads.
typedef struct meshlod_i_coded_field {
    meshlod_i_field_choice choice;
    bool parallelogram;
    meshlod_i_integers integers[MESHLOD_MAX_MESHLET_VERTICES];
    uint8_t modes[MESHLOD_MAX_MESHLET_VERTICES];
    meshlod_i_page_vertex sources[MESHLOD_MAX_MESHLET_VERTICES]; // for the last two modes
} meshlod_i_coded_field;

enum {
    MESHLOD_I_RECORD_NUMBERS = 7,
    MESHLOD_I_FIELD_ODDS_SETS = 5, // the position and the first four fields after it; later ones share the last
    MESHLOD_I_DIFFERENCE_CONTEXTS = 19
};

typedef struct meshlod_i_field_odds {
    meshlod_i_odds lookup, low_bits, exponent, near_distance, far_meshlet, far_vertex;
    meshlod_i_odds modes[MESHLOD_I_VERTEX_MODES][2];
    meshlod_i_odds differences[MESHLOD_I_DIFFERENCE_CONTEXTS][2];
} meshlod_i_field_odds;

typedef struct meshlod_i_page_odds {
    meshlod_i_odds record[MESHLOD_I_RECORD_NUMBERS];
    meshlod_i_odds first_corner[MESHLOD_I_SYMBOLS], second_corner[2][MESHLOD_I_SYMBOLS], third_corner[MESHLOD_I_SYMBOLS];
    meshlod_i_field_odds fields[MESHLOD_I_FIELD_ODDS_SETS];
} meshlod_i_page_odds;

typedef struct meshlod_i_page_codec {
    meshlod_i_range_coder coder;
    meshlod_i_page_odds odds;
    const meshlod_i_packed_format* format;
    const uint32_t* page; // whole when encoding, and as far as it is decoded otherwise
    bool failed;

    uint32_t meshlet; // in the page
    meshlod_meshlet record;
    uint32_t triangles[MESHLOD_MAX_MESHLET_TRIANGLES];
    meshlod_i_predictor predictors[MESHLOD_MAX_MESHLET_VERTICES];
    meshlod_i_page_vertex twins[MESHLOD_MAX_MESHLET_VERTICES]; // the vertex itself if its position was predicted
    uint8_t modes_before[MESHLOD_MAX_MESHLET_VERTICES]; // in the field before

    meshlod_i_integers center; // of the record, in steps
    uint32_t exponents[MESHLOD_I_MAX_PACKED_FIELDS];
} meshlod_i_page_codec;

// `output` and `input` are as for meshlod_i_begin_range_coder.
MESHLOD_I_PRIVATE void meshlod_i_begin_page_codec(meshlod_i_page_codec* codec, const meshlod_i_packed_format* format, const uint32_t* page,
                                    uint8_t* output, const uint8_t* input, size_t capacity);

// For each meshlet in turn: its record, its triangles and then each field. The encoder passes the record and the
// exponent of the positions' grid, and sets `codec->triangles`. Once `codec->failed` is set, stop.
MESHLOD_I_PRIVATE void meshlod_i_code_record(meshlod_i_page_codec* codec, uint32_t meshlet, meshlod_meshlet record, uint32_t exponent);
MESHLOD_I_PRIVATE void meshlod_i_code_triangles(meshlod_i_page_codec* codec);
MESHLOD_I_PRIVATE void meshlod_i_code_field(meshlod_i_page_codec* codec, uint32_t f, meshlod_i_coded_field* field);

// The integers of field `f` of a vertex that is coded already; `current` are those of the current meshlet.
MESHLOD_I_PRIVATE meshlod_i_integers meshlod_i_earlier_integers(const meshlod_i_page_codec* codec, uint32_t f, const meshlod_i_integers* current,
                                           meshlod_i_page_vertex source);

// Decodes into `page_words` zeros, but for the header, which is filled. False if the bytes are malformed. The records'
// counts are then within the format's limits, and the page still needs every check.
MESHLOD_I_PRIVATE bool meshlod_i_decompress_packed_page(uint32_t* page, uint32_t page_words, const meshlod_i_packed_format* format,
                                          const uint8_t* stored, size_t stored_size);

// ---- src/packed/page_codec.c ----

enum {
    MESHLOD_I_CORNER_LEAD = 4 // how far past the highest vertex so far a corner may be, and still be one symbol
};

void meshlod_i_begin_page_codec(meshlod_i_page_codec* codec, const meshlod_i_packed_format* format, const uint32_t* page, uint8_t* output,
                         const uint8_t* input, size_t capacity) {
    MESHLOD_I_ZERO(*codec);
    meshlod_i_begin_range_coder(&codec->coder, output, input, capacity);
    meshlod_i_reset_odds((meshlod_i_odds*)(void*)&codec->odds, sizeof(codec->odds) / sizeof(meshlod_i_odds));
    codec->format = format;
    codec->page = page;
}

static void meshlod_i_code_sphere(meshlod_i_page_codec* codec, meshlod_sphere sphere, uint32_t exponent) {
    meshlod_i_range_coder* coder = &codec->coder;
    uint32_t words[4], before;
    memcpy(words, &sphere, sizeof(words));
    memcpy(&before, &codec->record.bounds.radius, sizeof(before));
    if (codec->meshlet == 0)
        codec->exponents[0] = meshlod_i_code_bits(coder, exponent, 8);
    codec->failed |= codec->exponents[0] < 1 || codec->exponents[0] > 253;
    if (codec->failed)
        return;
    meshlod_i_integers center = meshlod_i_center_in_steps(words, codec->exponents[0]);
    float point[3];
    for (uint32_t c = 0; c < 3; ++c) {
        codec->center.of[c] = meshlod_i_code_difference(coder, &codec->odds.record[5], center.of[c], codec->center.of[c]);
        point[c] = meshlod_grid_point_(codec->center.of[c], meshlod_grid_step_(codec->exponents[0]));
        codec->failed |= meshlod_i_zigzag(codec->center.of[c]) >> 31 || !(fabsf(point[c]) <= 1e30f);
    }
    uint32_t radius = meshlod_i_code_difference(coder, &codec->odds.record[6], words[3] >> 16, before >> 16) << 16;
    meshlod_sphere coded = {point[0], point[1], point[2], meshlod_as_float_(radius)};
    codec->record.bounds = coded;
}

void meshlod_i_code_record(meshlod_i_page_codec* codec, uint32_t meshlet, meshlod_meshlet record, uint32_t exponent) {
    meshlod_i_range_coder* coder = &codec->coder;
    meshlod_i_odds* odds = codec->odds.record;
    meshlod_meshlet* coded = &codec->record;
    codec->meshlet = meshlet;
    coded->vertex_count = meshlod_i_code_difference(coder, &odds[0], record.vertex_count, coded->vertex_count);
    coded->triangle_count = meshlod_i_code_difference(coder, &odds[1], record.triangle_count, coded->triangle_count);
    coded->group = meshlod_i_code_difference(coder, &odds[2], record.group, coded->group);
    coded->source_group = meshlod_i_code_difference(coder, &odds[3], record.source_group, coded->source_group);
    coded->material_level = meshlod_i_code_difference(coder, &odds[4], record.material_level, coded->material_level);
    if (meshlod_i_code_bits(coder, record.cone != coded->cone, 1)) {
        coded->cone = meshlod_i_code_bits(coder, record.cone, 16);
        coded->cone |= meshlod_i_code_bits(coder, record.cone >> 16, 16) << 16;
    }
    meshlod_i_code_sphere(codec, record.bounds, exponent);
    codec->failed |= coded->vertex_count - 1 >= MESHLOD_MAX_MESHLET_VERTICES ||
                     coded->triangle_count - 1 >= MESHLOD_MAX_MESHLET_TRIANGLES;
}

// Vertices are numbered breadth first, so a triangle's higher corners are next to its lowest or near the highest yet.
static uint32_t meshlod_i_code_corner(meshlod_i_range_coder* coder, meshlod_i_odds* odds, uint32_t* symbol, uint32_t corner, uint32_t lowest,
                               uint32_t highest) {
    uint32_t back = highest + MESHLOD_I_CORNER_LEAD + 1 - corner;
    *symbol = meshlod_i_code_symbol(coder, odds,
                             corner == lowest + 1       ? 0
                             : back - 1 < MESHLOD_I_ESCAPE - 1 ? back
                                                        : (uint32_t)MESHLOD_I_ESCAPE);
    if (*symbol == MESHLOD_I_ESCAPE)
        return meshlod_i_code_bits(coder, corner, 8);
    return *symbol == 0 ? lowest + 1 : highest + MESHLOD_I_CORNER_LEAD + 1 - *symbol;
}

void meshlod_i_code_triangles(meshlod_i_page_codec* codec) {
    meshlod_i_range_coder* coder = &codec->coder;
    meshlod_i_page_odds* odds = &codec->odds;
    uint32_t a = 0, highest = 0, second = 0, third = 0;
    for (uint32_t t = 0; t < codec->record.triangle_count && !codec->failed; ++t) {
        uint32_t given = codec->triangles[t];
        uint32_t step = meshlod_i_code_number(coder, &odds->first_corner[second ? third : MESHLOD_I_ESCAPE], (given & 0xff) - a);
        a += step;
        highest = meshlod_i_max(highest, a);
        uint32_t b =
            meshlod_i_code_corner(coder, &odds->second_corner[step != 0][third], &second, given >> 8 & 0xff, a, highest);
        highest = meshlod_i_max(highest, b);
        uint32_t c = meshlod_i_code_corner(coder, &odds->third_corner[second], &third, given >> 16, a, highest);
        highest = meshlod_i_max(highest, c);
        codec->failed |= step > a || highest >= codec->record.vertex_count || b < a || c < a;
        codec->triangles[t] = a | b << 8 | c << 16;
    }
    if (!codec->failed)
        meshlod_i_find_predictors(codec->predictors, codec->record.vertex_count, codec->triangles,
                           codec->record.triangle_count);
}

meshlod_i_integers meshlod_i_earlier_integers(const meshlod_i_page_codec* codec, uint32_t f, const meshlod_i_integers* current,
                                meshlod_i_page_vertex source) {
    if (source.meshlet == codec->meshlet)
        return current[source.vertex];
    uint32_t address = meshlod_page_meshlet_address(0, source.meshlet);
    meshlod_i_field_reader reader = meshlod_i_open_field(meshlod_get_page_geometry(codec->page, address), codec->format->fields[f]);
    return meshlod_i_read_integers(&reader, source.vertex);
}

static bool meshlod_i_is_earlier_vertex(const meshlod_i_page_codec* codec, meshlod_i_page_vertex source, uint32_t vertex) {
    if (source.meshlet >= codec->meshlet)
        return source.meshlet == codec->meshlet && source.vertex < vertex;
    uint32_t address = meshlod_page_meshlet_address(0, source.meshlet);
    return source.vertex < codec->page[address + offsetof(meshlod_meshlet, vertex_count) / 4];
}

// Where a field's coding stands within a meshlet.
typedef struct meshlod_i_field_state {
    meshlod_i_field_odds* odds;
    meshlod_i_page_vertex far_source; // the latest
    uint32_t width;            // a running mean of the differences', times 4
} meshlod_i_field_state;

static meshlod_i_page_vertex meshlod_i_code_source(meshlod_i_page_codec* codec, meshlod_i_field_state* state, const meshlod_i_coded_field* field,
                                     uint32_t v) {
    meshlod_i_range_coder* coder = &codec->coder;
    meshlod_i_page_vertex source = {codec->meshlet, v - 1}, given = field->sources[v], *latest = &state->far_source;
    switch (field->modes[v]) {
    case MESHLOD_I_MODE_TWIN:
        return codec->twins[v];
    case MESHLOD_I_MODE_NEIGHBOR:
        source.vertex = codec->predictors[v].b;
        return source;
    case MESHLOD_I_MODE_NEAR:
        source.vertex -= meshlod_i_code_number(coder, &state->odds->near_distance, v - 1 - given.vertex);
        return source;
    case MESHLOD_I_MODE_FAR:
        latest->meshlet = meshlod_i_code_difference(coder, &state->odds->far_meshlet, given.meshlet, latest->meshlet);
        latest->vertex = meshlod_i_code_difference(coder, &state->odds->far_vertex, given.vertex, latest->vertex);
        return *latest;
    default:
        return source;
    }
}

// A difference is about as wide as those before it, unless the predictor's vertices agree on that axis, or it has few.
static void meshlod_i_code_differences(meshlod_i_page_codec* codec, meshlod_i_field_state* state, uint32_t f, meshlod_i_coded_field* field,
                                uint32_t v) {
    meshlod_i_predictor from = codec->predictors[v];
    const meshlod_i_integers* known = field->integers;
    meshlod_i_integers coded = {{0, 0, 0, 0}};
    for (uint32_t c = 0; c < codec->format->fields[f].components; ++c) {
        uint32_t guess = v ? meshlod_i_predict(known, from, c, field->parallelogram) : f ? 0 : codec->center.of[c];
        uint32_t context = meshlod_i_min((state->width + 2) / 4, 15);
        if (from.a == from.b)
            context = 16 + (c == 2);
        else if (known[from.a].of[c] == known[from.b].of[c] && known[from.a].of[c] == known[from.across].of[c])
            context = 18;
        meshlod_i_odds* odds = &state->odds->differences[context][from.across == from.a];
        coded.of[c] = meshlod_i_code_difference(&codec->coder, odds, known[v].of[c], guess);
        if (context < 16)
            state->width = (state->width + 4 * meshlod_i_bit_width(meshlod_i_zigzag(coded.of[c] - guess)) + 1) / 2;
    }
    field->integers[v] = coded;
}

static void meshlod_i_code_choice(meshlod_i_page_codec* codec, meshlod_i_field_odds* odds, uint32_t f, meshlod_i_coded_field* field) {
    meshlod_i_range_coder* coder = &codec->coder;
    meshlod_i_field_choice* choice = &field->choice;
    uint32_t both = meshlod_i_code_symbol(coder, &odds->lookup, choice->lookup * 2 + field->parallelogram);
    choice->lookup = both / 2;
    field->parallelogram = both % 2;
    choice->low_bits = f && choice->lookup ? meshlod_i_code_symbol(coder, &odds->low_bits, choice->low_bits) : 0;
    if (f)
        codec->exponents[f] = meshlod_i_code_difference(coder, &odds->exponent, choice->exponent, codec->exponents[f]);
    choice->exponent = codec->exponents[f];
    codec->failed |= choice->lookup >= MESHLOD_I_LOOKUP_KINDS || choice->exponent > 0xff;
}

void meshlod_i_code_field(meshlod_i_page_codec* codec, uint32_t f, meshlod_i_coded_field* field) {
    meshlod_i_field_state state = {&codec->odds.fields[meshlod_i_min(f, MESHLOD_I_FIELD_ODDS_SETS - 1)], {codec->meshlet, 0}, 32};
    meshlod_i_code_choice(codec, state.odds, f, field);
    uint32_t mode = MESHLOD_I_MODE_PREDICTED;
    for (uint32_t v = 0; v < codec->record.vertex_count && !codec->failed; ++v) {
        meshlod_i_predictor from = codec->predictors[v];
        meshlod_i_odds* odds = f ? &state.odds->modes[codec->modes_before[v]][mode != MESHLOD_I_MODE_PREDICTED]
                          : &state.odds->modes[mode][from.across == from.a];
        mode = field->modes[v] = (uint8_t)meshlod_i_code_symbol(&codec->coder, odds, field->modes[v]);
        meshlod_i_page_vertex source = {codec->meshlet, v};
        if (mode == MESHLOD_I_MODE_PREDICTED) {
            meshlod_i_code_differences(codec, &state, f, field, v);
        } else {
            source = meshlod_i_code_source(codec, &state, field, v);
            codec->failed |=
                mode >= MESHLOD_I_VERTEX_MODES || (mode == MESHLOD_I_MODE_TWIN && f == 0) || !meshlod_i_is_earlier_vertex(codec, source, v);
            if (!codec->failed)
                field->integers[v] = meshlod_i_earlier_integers(codec, f, field->integers, source);
        }
        codec->modes_before[v] = (uint8_t)mode;
        if (f == 0)
            codec->twins[v] = source;
    }
}

// Returns the words of data that the meshlet took, at `data`.
static uint32_t meshlod_i_decompress_meshlet(meshlod_i_page_codec* codec, meshlod_i_coded_field* field, uint32_t* page, uint32_t page_words,
                                      uint32_t data) {
    const meshlod_i_packed_format* format = codec->format;
    uint32_t address = meshlod_page_meshlet_address(0, codec->meshlet);
    meshlod_page_meshlet record = {codec->record, page[MESHLOD_PAGE_FIRST_MESHLET] + codec->meshlet, 0, 0, 0};
    record.meshlet.first_vertex = data - address;
    record.meshlet.first_triangle = data - address + format->descriptor_words;
    memcpy(page + address, &record, sizeof(record));
    meshlod_i_meshlet_writer writer = meshlod_i_begin_meshlet(page + address, page + data, page_words - data, format);
    meshlod_i_write_triangles(&writer, codec->triangles, codec->record.triangle_count);
    for (uint32_t f = 0; f < format->field_count && !codec->failed && !writer.failed; ++f) {
        meshlod_i_code_field(codec, f, field);
        if (!codec->failed)
            meshlod_i_write_field(&writer, format->fields[f], field->integers, field->choice);
    }
    codec->failed |= writer.failed;
    return meshlod_i_written_words(&writer);
}

bool meshlod_i_decompress_packed_page(uint32_t* page, uint32_t page_words, const meshlod_i_packed_format* format,
                               const uint8_t* stored, size_t stored_size) {
    meshlod_i_page_codec codec;
    meshlod_i_coded_field field;
    meshlod_meshlet unknown;
    MESHLOD_I_ZERO(field);
    MESHLOD_I_ZERO(unknown);
    meshlod_i_begin_page_codec(&codec, format, page, NULL, stored, stored_size);
    uint32_t count = page[offsetof(meshlod_page_header, meshlet_count) / 4];
    for (uint32_t m = 0, data = meshlod_page_meshlet_address(0, count); m < count && !codec.failed; ++m) {
        meshlod_i_code_record(&codec, m, unknown, 0);
        meshlod_i_code_triangles(&codec);
        if (!codec.failed)
            data += meshlod_i_decompress_meshlet(&codec, &field, page, page_words, data);
    }
    return !codec.failed && codec.coder.size <= stored_size;
}

// ---- src/packed/predict.c ----

enum {
    MESHLOD_I_NO_CORNER = 0xffff
};

// The corners at each vertex, as lists in the order of the triangles.
typedef struct meshlod_i_corner_lists {
    uint16_t first[MESHLOD_MAX_MESHLET_VERTICES];
    uint16_t next[MESHLOD_MAX_MESHLET_TRIANGLES * 3];
    uint8_t followers[MESHLOD_MAX_MESHLET_TRIANGLES * 3][2]; // the other two vertices of a corner's triangle, in order
} meshlod_i_corner_lists;

// The third vertex of the first triangle with an edge from b to a and a third vertex under `limit`, or `limit`.
static uint32_t meshlod_i_find_across(const meshlod_i_corner_lists* lists, uint32_t a, uint32_t b, uint32_t limit) {
    for (uint32_t corner = lists->first[b]; corner != MESHLOD_I_NO_CORNER; corner = lists->next[corner])
        if (lists->followers[corner][0] == a && lists->followers[corner][1] < limit)
            return lists->followers[corner][1];
    return limit;
}

static meshlod_i_predictor meshlod_i_find_predictor(const meshlod_i_corner_lists* lists, uint32_t vertex) {
    uint8_t before = (uint8_t)(vertex - 1);
    meshlod_i_predictor found = {before, before, before};
    uint32_t known = 0; // of the other corners, in the best triangle so far
    for (uint32_t corner = lists->first[vertex]; corner != MESHLOD_I_NO_CORNER; corner = lists->next[corner]) {
        uint8_t a = lists->followers[corner][0], b = lists->followers[corner][1];
        uint32_t here = (uint32_t)(a < vertex) + (b < vertex);
        uint32_t across = here == 2 ? meshlod_i_find_across(lists, a, b, vertex) : vertex;
        meshlod_i_predictor whole = {a, b, (uint8_t)across};
        if (across < vertex)
            return whole;
        if (here > known) {
            found.a = found.across = a < vertex ? a : b;
            found.b = b < vertex ? b : a;
            known = here;
        }
    }
    return found;
}

void meshlod_i_find_predictors(meshlod_i_predictor* predictors, uint32_t vertex_count, const uint32_t* triangles,
                        uint32_t triangle_count) {
    meshlod_i_corner_lists lists;
    memset(lists.first, 0xff, sizeof(lists.first));
    for (uint32_t corner = triangle_count * 3; corner-- > 0;) {
        uint64_t twice = (uint64_t)triangles[corner / 3] * 0x1000001u >> corner % 3 * 8;
        lists.followers[corner][0] = (uint8_t)(twice >> 8);
        lists.followers[corner][1] = (uint8_t)(twice >> 16);
        lists.next[corner] = lists.first[twice & 0xff];
        lists.first[twice & 0xff] = (uint16_t)corner;
    }
    MESHLOD_I_ZERO(predictors[0]);
    for (uint32_t v = 1; v < vertex_count; ++v)
        predictors[v] = meshlod_i_find_predictor(&lists, v);
}

// ---- src/packed/write_meshlet.c ----

enum {
    MESHLOD_I_ENTRY_HASH_SIZE = 2 * MESHLOD_MAX_MESHLET_VERTICES
};

meshlod_i_meshlet_writer meshlod_i_begin_meshlet(uint32_t* record, uint32_t* data, uint32_t data_words,
                                   const meshlod_i_packed_format* format) {
    uint32_t fixed = format->descriptor_words + MESHLOD_I_SPARE_PAGE_WORDS;
    meshlod_i_meshlet_writer writer;
    MESHLOD_I_ZERO(writer);
    writer.record = record;
    writer.data = data;
    writer.descriptor_words = format->descriptor_words;
    writer.vertex_count = record[offsetof(meshlod_meshlet, vertex_count) / 4];
    writer.failed = data_words < fixed;
    writer.bit_limit = writer.failed ? 0 : (data_words - fixed) * 32;
    return writer;
}

// Bits on their way to a meshlet's string, which has room for them.
typedef struct meshlod_i_bit_writer {
    uint32_t* word;
    uint64_t pending;
    uint32_t count;
} meshlod_i_bit_writer;

static bool meshlod_i_reserve_bits(meshlod_i_bit_writer* bits, meshlod_i_meshlet_writer* writer, uint32_t count) {
    writer->failed |= count > writer->bit_limit - writer->bit_count;
    if (writer->failed)
        return false;
    bits->word = writer->data + writer->descriptor_words + writer->bit_count / 32;
    bits->pending = *bits->word;
    bits->count = writer->bit_count % 32;
    writer->bit_count += count;
    return true;
}

static inline void meshlod_i_put_bits(meshlod_i_bit_writer* bits, uint32_t value, uint32_t width) {
    bits->pending |= (uint64_t)value << bits->count;
    bits->count += width;
    *bits->word = (uint32_t)bits->pending;
    bits->word += bits->count / 32;
    bits->pending >>= bits->count & 32;
    bits->count %= 32;
}

static void meshlod_i_flush_bits(const meshlod_i_bit_writer* bits) {
    *bits->word = (uint32_t)bits->pending;
}

void meshlod_i_write_triangles(meshlod_i_meshlet_writer* writer, const uint32_t* triangles, uint32_t count) {
    uint32_t slope = meshlod_i_min((triangles[count - 1] & 0xff) * 256 / meshlod_i_max(count - 1, 1), 0x7ff);
    int32_t lowest = 0, highest = 0;
    uint32_t farthest = 0;
    for (uint32_t t = 0; t < count; ++t) {
        uint32_t first = triangles[t] & 0xff;
        int32_t above = (int32_t)first - (int32_t)(t * slope >> 8);
        lowest = above < lowest ? above : lowest;
        highest = above > highest ? above : highest;
        farthest |= ((triangles[t] >> 8 & 0xff) - first) | ((triangles[t] >> 16) - first);
    }
    uint32_t bias = (uint32_t)-lowest, first_bits = meshlod_i_bit_width((uint32_t)(highest - lowest));
    uint32_t other_bits = meshlod_i_bit_width(farthest);
    writer->record[MESHLOD_PACKED_TRIANGLES_] =
        MESHLOD_PACKED_FLAG_ | slope << 16 | bias << 8 | other_bits << 4 | first_bits;
    writer->failed |= other_bits > 8;
    meshlod_i_bit_writer bits;
    if (!meshlod_i_reserve_bits(&bits, writer, count * (first_bits + 2 * other_bits)))
        return;
    for (uint32_t t = 0; t < count; ++t) {
        uint32_t first = triangles[t] & 0xff;
        meshlod_i_put_bits(&bits, first + bias - (t * slope >> 8), first_bits);
        meshlod_i_put_bits(&bits, (triangles[t] >> 8 & 0xff) - first, other_bits);
        meshlod_i_put_bits(&bits, (triangles[t] >> 16) - first, other_bits);
    }
    meshlod_i_flush_bits(&bits);
}

meshlod_i_integers meshlod_i_center_in_steps(const uint32_t* record, uint32_t exponent) {
    meshlod_i_integers center = {{0, 0, 0, 0}};
    for (uint32_t c = 0; c < 3; ++c)
        center.of[c] = meshlod_position_origin_(meshlod_as_float_(record[c]), exponent, 0);
    return center;
}

// A width of w reaches from 2^(w - 1) below the centre to just under as far above it.
static uint32_t meshlod_i_width_about(uint32_t offset) {
    return offset ? meshlod_i_bit_width(offset >> 31 ? ~offset : offset) + 1 : 0;
}

meshlod_i_field_range meshlod_i_measure_field(meshlod_i_packed_field field, const meshlod_i_integers* integers, uint32_t count,
                                meshlod_i_integers center) {
    meshlod_i_field_range range;
    MESHLOD_I_ZERO(range);
    uint32_t sign = field.kind == MESHLOD_I_FIELD_POSITION || field.kind == MESHLOD_I_FIELD_VALUES ? 0x80000000u : 0;
    for (uint32_t c = 0; c < field.components; ++c) {
        uint32_t low = UINT32_MAX, high = 0;
        for (uint32_t v = 0; v < count; ++v) {
            low = meshlod_i_min(low, integers[v].of[c] ^ sign);
            high = meshlod_i_max(high, integers[v].of[c] ^ sign);
        }
        low ^= sign;
        high ^= sign;
        if (field.kind == MESHLOD_I_FIELD_POSITION) {
            range.widths[c] = meshlod_i_max(meshlod_i_width_about(low - center.of[c]), meshlod_i_width_about(high - center.of[c]));
            range.origin.of[c] = center.of[c] - (uint32_t)((uint64_t)1 << range.widths[c] >> 1);
        } else {
            range.origin.of[c] = field.kind == MESHLOD_I_FIELD_VALUES ? low : 0;
            range.widths[c] = meshlod_i_bit_width(high - range.origin.of[c]);
        }
    }
    return range;
}

// A field's table: what is left of the vertices' integers without the origin and their own low bits.
typedef struct meshlod_i_field_table {
    meshlod_i_field_range range;
    uint32_t low_bits[4];
    uint32_t entry_count;
    uint8_t entries[MESHLOD_MAX_MESHLET_VERTICES];        // for each vertex
    uint8_t first_vertices[MESHLOD_MAX_MESHLET_VERTICES]; // for each entry
} meshlod_i_field_table;

static inline meshlod_i_integers meshlod_i_entry_integers(const meshlod_i_field_table* table, meshlod_i_integers integers) {
    for (uint32_t c = 0; c < 4; ++c)
        integers.of[c] = (integers.of[c] - table->range.origin.of[c]) >> table->low_bits[c];
    return integers;
}

// Entries are in order of first use.
static void meshlod_i_index_entries(meshlod_i_field_table* table, const meshlod_i_integers* integers, uint32_t count) {
    uint16_t hashed[MESHLOD_I_ENTRY_HASH_SIZE] = {0}; // an entry and 1
    for (uint32_t v = 0; v < count; ++v) {
        meshlod_i_integers row = meshlod_i_entry_integers(table, integers[v]);
        uint32_t at = meshlod_i_hash_integers(row) % MESHLOD_I_ENTRY_HASH_SIZE;
        while (hashed[at] &&
               !meshlod_i_are_equal_integers(row, meshlod_i_entry_integers(table, integers[table->first_vertices[hashed[at] - 1]])))
            at = (at + 1) % MESHLOD_I_ENTRY_HASH_SIZE;
        if (!hashed[at]) {
            table->first_vertices[table->entry_count] = (uint8_t)v;
            hashed[at] = (uint16_t)++table->entry_count;
        }
        table->entries[v] = (uint8_t)(hashed[at] - 1);
    }
}

static void meshlod_i_number_entries(meshlod_i_field_table* table, const meshlod_i_integers* integers, uint32_t count, bool in_runs) {
    for (uint32_t v = 0; v < count; ++v) {
        if (!in_runs || v == 0 ||
            !meshlod_i_are_equal_integers(meshlod_i_entry_integers(table, integers[v]), meshlod_i_entry_integers(table, integers[v - 1])))
            table->first_vertices[table->entry_count++] = (uint8_t)v;
        table->entries[v] = (uint8_t)(table->entry_count - 1);
    }
}

// Bit i of a block says that its vertex i + 1 starts a run.
static void meshlod_i_put_runs(meshlod_i_bit_writer* bits, const meshlod_i_field_table* table, uint32_t count) {
    for (uint32_t first = 0; first < count; first += MESHLOD_RUN_BLOCK_) {
        uint32_t block = (uint32_t)table->entries[first] << 24;
        for (uint32_t v = first + 1; v < meshlod_i_min(first + MESHLOD_RUN_BLOCK_, count); ++v)
            block |= (uint32_t)(table->entries[v] != table->entries[v - 1]) << (v - first - 1);
        meshlod_i_put_bits(bits, block, 32);
    }
}

static void meshlod_i_put_field(meshlod_i_meshlet_writer* writer, const meshlod_i_field_table* table, const meshlod_i_integers* integers,
                         uint32_t components, uint32_t lookup) {
    uint32_t count = writer->vertex_count, index_bits = lookup <= 8 ? lookup : 0, widths[4];
    for (uint32_t c = 0; c < 4; ++c)
        widths[c] = table->range.widths[c] - table->low_bits[c];
    uint32_t own_bits = index_bits + table->low_bits[0] + table->low_bits[1];
    uint32_t run_bits = lookup == MESHLOD_LOOKUP_RUNS_ ? meshlod_i_divide_up(count, MESHLOD_RUN_BLOCK_) * 32 : 0;
    meshlod_i_bit_writer bits;
    if (!meshlod_i_reserve_bits(&bits, writer,
                         count * own_bits + run_bits +
                             table->entry_count * (widths[0] + widths[1] + widths[2] + widths[3])))
        return;
    for (uint32_t v = 0; own_bits && v < count; ++v) {
        meshlod_i_put_bits(&bits, meshlod_low_bits_(table->entries[v], index_bits), index_bits);
        for (uint32_t c = 0; c < 2; ++c)
            meshlod_i_put_bits(&bits, meshlod_low_bits_(integers[v].of[c] - table->range.origin.of[c], table->low_bits[c]),
                        table->low_bits[c]);
    }
    if (run_bits)
        meshlod_i_put_runs(&bits, table, count);
    for (uint32_t e = 0; e < table->entry_count; ++e) {
        meshlod_i_integers row = meshlod_i_entry_integers(table, integers[table->first_vertices[e]]);
        for (uint32_t c = 0; c < components; ++c)
            meshlod_i_put_bits(&bits, row.of[c], widths[c]);
    }
    meshlod_i_flush_bits(&bits);
}

void meshlod_i_write_field(meshlod_i_meshlet_writer* writer, meshlod_i_packed_field field, const meshlod_i_integers* integers,
                    meshlod_i_field_choice choice) {
    bool is_position = field.kind == MESHLOD_I_FIELD_POSITION;
    meshlod_i_integers center = {{0, 0, 0, 0}};
    meshlod_i_field_table table;
    MESHLOD_I_ZERO(table);
    if (is_position)
        center = meshlod_i_center_in_steps(writer->record, choice.exponent);
    table.range = meshlod_i_measure_field(field, integers, writer->vertex_count, center);
    uint32_t widths = 0;
    for (uint32_t c = 0; c < field.components; ++c) {
        if (c < 2 && !is_position && choice.lookup != MESHLOD_I_LOOKUP_DIRECT)
            table.low_bits[c] = meshlod_i_min(table.range.widths[c], meshlod_i_min(choice.low_bits, MESHLOD_I_MAX_LOW_BITS));
        widths |= (table.range.widths[c] - table.low_bits[c]) << 5 * c;
        writer->failed |= table.range.widths[c] > 31;
    }
    if (writer->failed)
        return;
    if (choice.lookup == MESHLOD_I_LOOKUP_INDEXED)
        meshlod_i_index_entries(&table, integers, writer->vertex_count);
    else
        meshlod_i_number_entries(&table, integers, writer->vertex_count, choice.lookup == MESHLOD_I_LOOKUP_RUNS);
    uint32_t lookup = choice.lookup == MESHLOD_I_LOOKUP_INDEXED ? meshlod_i_bit_width(table.entry_count - 1)
                      : choice.lookup == MESHLOD_I_LOOKUP_RUNS  ? MESHLOD_LOOKUP_RUNS_
                                                         : MESHLOD_LOOKUP_DIRECT_;
    uint32_t* descriptor = is_position ? writer->record + MESHLOD_PACKED_POSITIONS_ : writer->data + field.descriptor;
    descriptor[0] = widths | table.low_bits[0] << 20 | table.low_bits[1] << 24 | lookup << 28;
    descriptor[1] = writer->bit_count << 8 | choice.exponent;
    if (field.kind == MESHLOD_I_FIELD_VALUES)
        memcpy(descriptor + 2, table.range.origin.of, field.components * sizeof(uint32_t));
    meshlod_i_put_field(writer, &table, integers, field.components, lookup);
}

meshlod_i_field_choice meshlod_i_read_field_choice(const meshlod_i_field_reader* reader) {
    uint32_t lookup = reader->widths >> 28;
    meshlod_i_field_choice choice = {MESHLOD_I_LOOKUP_INDEXED, meshlod_i_max(reader->widths >> 20 & 15, reader->widths >> 24 & 15),
                              reader->place & 0xff};
    if (lookup >= MESHLOD_LOOKUP_RUNS_)
        choice.lookup = lookup == MESHLOD_LOOKUP_RUNS_ ? MESHLOD_I_LOOKUP_RUNS : MESHLOD_I_LOOKUP_DIRECT;
    return choice;
}

// ---- src/file/format.h ----

// The records of the file format, which docs/format.md specifies. None has padding, so on a little-endian host each is
// copied to and from a file as it is.

#define MESHLOD_I_MAGIC "\x89MLOD\r\n\x1a" // a transfer that clears high bits or changes line ends breaks it

enum {
    MESHLOD_I_FORMAT_VERSION = 1,

    MESHLOD_I_CHUNK_ALIGNMENT = 16,
    MESHLOD_I_CHUNK_REQUIRED = 1, // a reader that does not know the chunk must refuse the file

    MESHLOD_I_FILE_HAS_SOURCES = 1,   // the vertices of a page end in a source index
    MESHLOD_I_FILE_HAS_NUMBERING = 2, // the three lists below are there
    MESHLOD_I_FILE_HAS_KEYS = 4,      // the vertices have the engine's own bytes

    MESHLOD_I_PAGE_ALIGNMENT = 64,
    MESHLOD_I_LIST_BLOCK_ELEMENTS = 16384,

    // The triangles of a compressed page are coded in runs of meshlets with up to this many triangles and vertices.
    MESHLOD_I_RUN_LIMIT = 2048,
    MESHLOD_I_MAX_HALF_RANGE = 32767,
    MESHLOD_I_NO_DIRECTION = 0xffff, // as the first coordinate: a vector of no length

    // A block decodes to at most this many times its size, which bounds what a file can make a reader allocate.
    MESHLOD_I_MAX_EXPANSION = 32,
    MESHLOD_I_MAX_UNPACKED_EXPANSION = 256, // the same for a packed page, once it is turned into floats

    // In a pool, a page takes a whole number of these parts of a slot.
    MESHLOD_I_SLOT_PARTS = 64,
    MESHLOD_I_POOL_MESH_BYTES = 64 // of a mesh's record there
};

// In the order of meshlod_i_chunk_tag.
typedef enum meshlod_i_chunk_kind {
    MESHLOD_I_CHUNK_INFO,
    MESHLOD_I_CHUNK_SLOTS,
    MESHLOD_I_CHUNK_LEVELS,
    MESHLOD_I_CHUNK_MATERIALS,
    MESHLOD_I_CHUNK_GROUPS,
    MESHLOD_I_CHUNK_NODES,
    MESHLOD_I_CHUNK_LINKS,
    MESHLOD_I_CHUNK_PAGES,
    MESHLOD_I_CHUNK_BLOCKS,
    MESHLOD_I_CHUNK_GRIDS,
    MESHLOD_I_CHUNK_SIZES,
    MESHLOD_I_CHUNK_ORIGIN, // this and the rest are written only if they hold something
    MESHLOD_I_CHUNK_USER,
    MESHLOD_I_CHUNK_KINDS
} meshlod_i_chunk_kind;

// The lists are what only a whole load needs: the hierarchy's own numbering of its vertices.
typedef enum meshlod_i_block_kind {
    MESHLOD_I_LIST_INDICES, // meshlet_vertices
    MESHLOD_I_LIST_SOURCES, // vertices.sources
    MESHLOD_I_LIST_UNUSED,  // the position, attributes and keys of each vertex that no meshlet uses
    MESHLOD_I_LIST_KINDS,
    MESHLOD_I_BLOCK_PAGE = MESHLOD_I_LIST_KINDS,
    MESHLOD_I_BLOCK_UNKNOWN
} meshlod_i_block_kind;

static inline uint32_t meshlod_i_chunk_tag(uint32_t kind) {
    uint32_t tag;
    memcpy(&tag, &"INFOATTRLEVLMATLGRUPNODELINKPAGEBLOKGRIDSIZEORIGUSER"[(size_t)kind * 4], sizeof(tag));
    return tag;
}

static inline uint32_t meshlod_i_block_tag(uint32_t kind) {
    uint32_t tag;
    memcpy(&tag, &"indxsrcsidlepage"[(size_t)kind * 4], sizeof(tag));
    return tag;
}

typedef struct meshlod_i_prefix {
    char magic[8];
    uint32_t version; // the oldest reader that can read the file
    uint32_t chunk_count;
    uint64_t header_size;
    uint64_t file_size;
    uint64_t header_checksum; // of the header after the prefix
    uint64_t prefix_checksum; // of all before it
} meshlod_i_prefix;

typedef struct meshlod_i_chunk_header {
    uint32_t tag;
    uint32_t flags;
    uint64_t size; // of what follows, without its padding
} meshlod_i_chunk_header;

typedef struct meshlod_i_file_info {
    uint32_t encoding;
    uint32_t flags; // MESHLOD_I_FILE_HAS_
    uint32_t page_size;
    uint32_t hierarchy_flags;
    uint32_t max_meshlet_vertices, max_meshlet_triangles;
    uint32_t vertex_count, source_count, unused_count;
    uint32_t key_size;
    uint32_t reserved[2];
    meshlod_sphere bounds;
} meshlod_i_file_info;

// A meshlet that was made from `finer` is in `coarser`.
typedef struct meshlod_i_group_link {
    uint32_t finer, coarser;
} meshlod_i_group_link;

typedef struct meshlod_i_page_counts {
    uint32_t meshlets, triangles, vertices;
    uint32_t packed_size; // what a packed page decodes to
} meshlod_i_page_counts;

// Blocks lie end to end from the last chunk to the end of the file.
typedef struct meshlod_i_block_entry {
    uint32_t tag;
    uint32_t size;
    uint64_t checksum;
} meshlod_i_block_entry;

// How the integers of a compressed vertex become floats.
typedef struct meshlod_i_value_grid {
    float origin[4]; // component c is origin[c] + integer * step
    float step;
    uint32_t half_range; // for a direction instead: its two octahedral coordinates run from 0 to twice this
    uint32_t wide;       // 1 if an integer takes 32 bits, and 0 if 16
    uint32_t reserved;
} meshlod_i_value_grid;

typedef struct meshlod_i_stored_sizes {
    uint64_t meshlets, triangles, vertices;
} meshlod_i_stored_sizes;

typedef struct meshlod_i_list_shape {
    uint32_t count; // of elements
    uint32_t words; // of one
} meshlod_i_list_shape;

static inline bool meshlod_i_is_packed(uint32_t encoding) {
    return (encoding & MESHLOD_ENCODING_PACKED) != 0;
}

static inline bool meshlod_i_is_compressed(uint32_t encoding) {
    return (encoding & MESHLOD_ENCODING_COMPRESSED) != 0;
}

// Lists are compressed with meshoptimizer, which packed files do without.
static inline bool meshlod_i_are_lists_compressed(uint32_t encoding) {
    return encoding == MESHLOD_ENCODING_COMPRESSED;
}

// The words of a vertex as floats, before any source index.
static inline uint32_t meshlod_i_plain_vertex_words(const meshlod_vertices* vertices) {
    return 3 + vertices->attribute_floats + meshlod_i_key_words(vertices);
}

static inline uint64_t meshlod_i_align_size(uint64_t size, uint32_t alignment) {
    return (size + alignment - 1) / alignment * alignment;
}

static inline uint64_t meshlod_i_decoded_page_size(meshlod_i_page_counts counts, uint32_t vertex_words) {
    uint64_t words = MESHLOD_PAGE_HEADER_WORDS + (uint64_t)counts.meshlets * MESHLOD_PAGE_MESHLET_WORDS +
                     counts.triangles + (uint64_t)counts.vertices * vertex_words;
    return meshlod_i_align_size(words * 4, MESHLOD_I_PAGE_ALIGNMENT);
}

// Only a slot of whole 4 KB can be shared, so that every page starts on 64 bytes.
static inline uint32_t meshlod_i_slot_part_size(uint32_t slot_size) {
    return slot_size % (MESHLOD_I_SLOT_PARTS * MESHLOD_I_PAGE_ALIGNMENT) ? slot_size : slot_size / MESHLOD_I_SLOT_PARTS;
}

static inline bool meshlod_i_is_page_size(uint32_t size) {
    return size && size % MESHLOD_I_PAGE_ALIGNMENT == 0 && size <= MESHLOD_MAX_PAGE_SIZE;
}

static inline meshlod_i_list_shape meshlod_i_shape_of_list(uint32_t kind, const meshlod_i_file_info* info,
                                             const meshlod_hierarchy* outline) {
    meshlod_i_list_shape shape = {0, kind == MESHLOD_I_LIST_UNUSED ? meshlod_i_plain_vertex_words(&outline->vertices) : 1};
    if (info->flags & MESHLOD_I_FILE_HAS_NUMBERING)
        shape.count = kind == MESHLOD_I_LIST_INDICES   ? outline->meshlet_vertex_count
                      : kind == MESHLOD_I_LIST_SOURCES ? info->vertex_count - info->source_count
                                                : info->unused_count;
    return shape;
}

static inline uint32_t meshlod_i_list_block_count(meshlod_i_list_shape shape) {
    return meshlod_i_divide_up(shape.count, MESHLOD_I_LIST_BLOCK_ELEMENTS);
}

// The elements in block `part` of a list.
static inline uint32_t meshlod_i_list_part_count(meshlod_i_list_shape shape, uint32_t part) {
    return meshlod_i_min(shape.count - part * MESHLOD_I_LIST_BLOCK_ELEMENTS, MESHLOD_I_LIST_BLOCK_ELEMENTS);
}

static inline meshlod_result meshlod_i_check_byte_order(meshlod_message* message) {
    uint32_t word = 1;
    uint8_t first;
    memcpy(&first, &word, 1);
    return first ? MESHLOD_OK : meshlod_i_fail(message, MESHLOD_ERROR_UNSUPPORTED, "files need a little-endian processor");
}

// ---- src/file/container.h ----

// The outer layer of a file: its prefix, and the chunks of its header.

typedef struct meshlod_i_file_chunk {
    const void* data; // NULL if the file has none of this kind
    size_t size;
} meshlod_i_file_chunk;

typedef struct meshlod_i_container {
    meshlod_i_prefix prefix;
    meshlod_i_file_chunk known[MESHLOD_I_CHUNK_KINDS];
    uint64_t end; // the offset of the first block
} meshlod_i_container;

// Checks the prefix and the header's checksum, and finds the chunks. They point into `data`.
MESHLOD_I_PRIVATE meshlod_result meshlod_i_read_container(meshlod_i_container* chunks, const void* data, size_t size,
                                            meshlod_message* message);

// For a chunk of each kind, in order: the bytes that they take with the prefix.
MESHLOD_I_PRIVATE uint64_t meshlod_i_container_size(const meshlod_i_file_chunk* chunks);

// Writes those bytes, with the checksums. The header's blocks must be in place after them.
MESHLOD_I_PRIVATE void meshlod_i_write_container(uint8_t* file, const meshlod_i_file_chunk* chunks, uint64_t header_size,
                                   uint64_t file_size);

// A tag as printable text.
typedef struct meshlod_i_tag_name {
    char text[5];
} meshlod_i_tag_name;

MESHLOD_I_PRIVATE meshlod_i_tag_name meshlod_i_name_tag(uint32_t tag);

// ---- src/file/container.c ----

meshlod_i_tag_name meshlod_i_name_tag(uint32_t tag) {
    meshlod_i_tag_name name = {"????"};
    for (uint32_t i = 0; i < 4; ++i) {
        uint32_t byte = tag >> (8 * i) & 0xff;
        if (byte >= ' ' && byte <= '~')
            name.text[i] = (char)byte;
    }
    return name;
}

static meshlod_result meshlod_i_read_prefix(meshlod_i_prefix* prefix, const void* data, size_t size, meshlod_message* message) {
    MESHLOD_I_ZERO(*prefix);
    if (!data && size)
        return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "the file's data is NULL");
    if (size && memcmp(data, MESHLOD_I_MAGIC, size < sizeof(prefix->magic) ? size : sizeof(prefix->magic)) != 0)
        return meshlod_i_fail(message, MESHLOD_ERROR_FILE, "not a meshlod file: it does not begin with the signature");
    if (size < sizeof(*prefix))
        return meshlod_i_fail(message, MESHLOD_ERROR_FILE, "the file is cut short: %u bytes of a %u-byte prefix",
                       (unsigned)size, MESHLOD_PREFIX_SIZE);
    meshlod_result result = meshlod_i_check_byte_order(message);
    if (result != MESHLOD_OK)
        return result;
    memcpy(prefix, data, sizeof(*prefix));
    if (prefix->prefix_checksum != meshlod_i_checksum(data, offsetof(meshlod_i_prefix, prefix_checksum)))
        return meshlod_i_fail(message, MESHLOD_ERROR_FILE, "the file's prefix is damaged: its checksum does not match");
    if (prefix->version > MESHLOD_I_FORMAT_VERSION)
        return meshlod_i_fail(message, MESHLOD_ERROR_VERSION,
                       "the file has format version %u, and this release reads up to %d", prefix->version,
                       MESHLOD_I_FORMAT_VERSION);
    if (prefix->version == 0 || prefix->header_size < sizeof(*prefix) || prefix->header_size > prefix->file_size)
        return meshlod_i_fail(message, MESHLOD_ERROR_FILE, "the file's prefix has a bad version or size");
    if (prefix->header_size != (size_t)prefix->header_size)
        return meshlod_i_fail(message, MESHLOD_ERROR_LIMIT, "the file's header does not fit in this address space");
    return MESHLOD_OK;
}

meshlod_result meshlod_get_header_size(size_t* header_size, const void* data, size_t size, meshlod_message* message) {
    meshlod_i_clear_message(message);
    if (!header_size)
        return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "header_size is NULL");
    meshlod_i_prefix prefix;
    meshlod_result result = meshlod_i_read_prefix(&prefix, data, size, message);
    *header_size = result == MESHLOD_OK ? (size_t)prefix.header_size : 0;
    return result;
}

static meshlod_result meshlod_i_note_chunk(meshlod_i_container* chunks, meshlod_i_chunk_header header, const uint8_t* data,
                                    meshlod_message* message) {
    for (uint32_t kind = 0; kind < MESHLOD_I_CHUNK_KINDS; ++kind) {
        if (header.tag != meshlod_i_chunk_tag(kind))
            continue;
        if (chunks->known[kind].data)
            return meshlod_i_fail(message, MESHLOD_ERROR_FILE, "the file has two %s chunks", meshlod_i_name_tag(header.tag).text);
        chunks->known[kind].data = data;
        chunks->known[kind].size = (size_t)header.size;
        return MESHLOD_OK;
    }
    if (header.flags & MESHLOD_I_CHUNK_REQUIRED)
        return meshlod_i_fail(message, MESHLOD_ERROR_VERSION, "the file needs a release that knows its %s chunk",
                       meshlod_i_name_tag(header.tag).text);
    return MESHLOD_OK;
}

meshlod_result meshlod_i_read_container(meshlod_i_container* chunks, const void* data, size_t size, meshlod_message* message) {
    MESHLOD_I_ZERO(*chunks);
    meshlod_result result = meshlod_i_read_prefix(&chunks->prefix, data, size, message);
    if (result != MESHLOD_OK)
        return result;
    const uint8_t* bytes = (const uint8_t*)data;
    size_t at = sizeof(meshlod_i_prefix), end = (size_t)chunks->prefix.header_size;
    if (size < end)
        return meshlod_i_fail(message, MESHLOD_ERROR_FILE, "the file is cut short: %.0f bytes of a %.0f-byte header",
                       (double)size, (double)end);
    if (chunks->prefix.header_checksum != meshlod_i_checksum(bytes + at, end - at))
        return meshlod_i_fail(message, MESHLOD_ERROR_FILE, "the file's header is damaged: its checksum does not match");

    for (uint32_t i = 0; i < chunks->prefix.chunk_count && result == MESHLOD_OK; ++i) {
        meshlod_i_chunk_header header;
        if (end - at < sizeof(header))
            return meshlod_i_fail(message, MESHLOD_ERROR_FILE, "chunk %u starts past the end of the header", i);
        memcpy(&header, bytes + at, sizeof(header));
        at += sizeof(header);
        if (header.size > (end - at) / MESHLOD_I_CHUNK_ALIGNMENT * MESHLOD_I_CHUNK_ALIGNMENT)
            return meshlod_i_fail(message, MESHLOD_ERROR_FILE, "the %s chunk runs past the end of the header",
                           meshlod_i_name_tag(header.tag).text);
        result = meshlod_i_note_chunk(chunks, header, bytes + at, message);
        at += (size_t)meshlod_i_align_size(header.size, MESHLOD_I_CHUNK_ALIGNMENT);
    }
    chunks->end = at;
    return result;
}

static bool meshlod_i_is_chunk_written(const meshlod_i_file_chunk* chunks, uint32_t kind) {
    return kind < MESHLOD_I_CHUNK_ORIGIN || chunks[kind].size > 0;
}

uint64_t meshlod_i_container_size(const meshlod_i_file_chunk* chunks) {
    uint64_t size = sizeof(meshlod_i_prefix);
    for (uint32_t kind = 0; kind < MESHLOD_I_CHUNK_KINDS; ++kind)
        if (meshlod_i_is_chunk_written(chunks, kind))
            size += sizeof(meshlod_i_chunk_header) + meshlod_i_align_size(chunks[kind].size, MESHLOD_I_CHUNK_ALIGNMENT);
    return size;
}

void meshlod_i_write_container(uint8_t* file, const meshlod_i_file_chunk* chunks, uint64_t header_size, uint64_t file_size) {
    uint8_t* at = file + sizeof(meshlod_i_prefix);
    uint32_t count = 0;
    for (uint32_t kind = 0; kind < MESHLOD_I_CHUNK_KINDS; ++kind) {
        if (!meshlod_i_is_chunk_written(chunks, kind))
            continue;
        ++count;
        size_t size = chunks[kind].size, padded = (size_t)meshlod_i_align_size(size, MESHLOD_I_CHUNK_ALIGNMENT);
        meshlod_i_chunk_header header = {meshlod_i_chunk_tag(kind), kind >= MESHLOD_I_CHUNK_SIZES ? 0 : (uint32_t)MESHLOD_I_CHUNK_REQUIRED, size};
        memcpy(at, &header, sizeof(header));
        at += sizeof(header);
        if (size)
            memcpy(at, chunks[kind].data, size);
        memset(at + size, 0, padded - size);
        at += padded;
    }
    meshlod_i_prefix prefix = {{0}, MESHLOD_I_FORMAT_VERSION, count, header_size, file_size, 0, 0};
    memcpy(prefix.magic, MESHLOD_I_MAGIC, sizeof(prefix.magic));
    prefix.header_checksum = meshlod_i_checksum(file + sizeof(prefix), (size_t)header_size - sizeof(prefix));
    prefix.prefix_checksum = meshlod_i_checksum(&prefix, offsetof(meshlod_i_prefix, prefix_checksum));
    memcpy(file, &prefix, sizeof(prefix));
}

// ---- src/file/page_parts.h ----

// A decoded page as the encoder and the decoder see it.

typedef struct meshlod_i_page_parts {
    meshlod_page_header* header;
    meshlod_page_meshlet* records;
    uint32_t* triangles;
    uint32_t* vertices;
} meshlod_i_page_parts;

static inline meshlod_i_page_parts meshlod_i_split_page(uint32_t* words, uint32_t meshlet_count, uint32_t triangle_count) {
    meshlod_i_page_parts parts;
    parts.header = (meshlod_page_header*)(void*)words;
    parts.records = (meshlod_page_meshlet*)(void*)(words + MESHLOD_PAGE_HEADER_WORDS);
    parts.triangles = words + meshlod_page_meshlet_address(0, meshlet_count);
    parts.vertices = parts.triangles + triangle_count;
    return parts;
}

static inline uint32_t* meshlod_i_record_triangles(meshlod_page_meshlet* record) {
    return (uint32_t*)(void*)record + record->meshlet.first_triangle;
}

static inline void meshlod_i_fill_page_header(meshlod_page_header* header, const meshlod_page* page) {
    MESHLOD_I_ZERO(*header);
    header->first_meshlet = page->first_meshlet;
    header->meshlet_count = page->meshlet_count;
    header->triangle_count = page->triangle_count;
    header->vertex_count = page->vertex_count;
}

// Fills the header, and what follows from the counts in the records: `first_vertex`, `first_triangle`, `index` and
// `vertex_words`.
static inline void meshlod_i_link_records(meshlod_i_page_parts parts, const meshlod_page* page, uint32_t vertex_words) {
    meshlod_i_fill_page_header(parts.header, page);
    uint32_t triangle = page->meshlet_count * MESHLOD_PAGE_MESHLET_WORDS, vertex = triangle + page->triangle_count;
    for (uint32_t i = 0; i < page->meshlet_count; ++i) {
        meshlod_page_meshlet* record = &parts.records[i];
        record->meshlet.first_triangle = triangle - i * MESHLOD_PAGE_MESHLET_WORDS;
        record->meshlet.first_vertex = vertex - i * MESHLOD_PAGE_MESHLET_WORDS;
        record->index = page->first_meshlet + i;
        record->vertex_words = vertex_words;
        triangle += record->meshlet.triangle_count;
        vertex += record->meshlet.vertex_count * vertex_words;
    }
}

typedef struct meshlod_i_triangle_run {
    uint32_t meshlets, triangles, vertices;
} meshlod_i_triangle_run;

// The run that starts at `records`, of which `count` are left.
static inline meshlod_i_triangle_run meshlod_i_measure_run(const meshlod_page_meshlet* records, uint32_t count) {
    meshlod_i_triangle_run run = {0, 0, 0};
    for (; run.meshlets < count; ++run.meshlets) {
        const meshlod_meshlet* meshlet = &records[run.meshlets].meshlet;
        if (run.triangles + meshlet->triangle_count > MESHLOD_I_RUN_LIMIT ||
            run.vertices + meshlet->vertex_count > MESHLOD_I_RUN_LIMIT)
            break;
        run.triangles += meshlet->triangle_count;
        run.vertices += meshlet->vertex_count;
    }
    return run;
}

// ---- src/file/vertex_format.h ----

// The vertices of a float page, decoded and as the compressed encoding quantizes them.

enum {
    MESHLOD_I_MAX_VERTEX_WORDS = 3 + MESHLOD_MAX_ATTRIBUTE_FLOATS + MESHLOD_I_MAX_KEY_WORDS + 1,
    MESHLOD_I_MAX_FIELDS = 1 + MESHLOD_MAX_ATTRIBUTES
};

// The fields are the position and then each attribute. Any keys and source index follow them, as they are.
typedef struct meshlod_i_vertex_format {
    uint32_t words;       // decoded
    uint32_t plain_words; // of those, the keys' and the source index
    uint32_t field_count;
    meshlod_attribute_slot fields[MESHLOD_I_MAX_FIELDS]; // offsets count from the start of the decoded vertex
    meshlod_i_value_grid grids[MESHLOD_I_MAX_FIELDS];
} meshlod_i_vertex_format;

// All but the grids. `attribute_count` must be within its limit.
static inline meshlod_i_vertex_format meshlod_i_make_vertex_format(const meshlod_vertices* vertices, bool has_sources) {
    meshlod_i_vertex_format format;
    MESHLOD_I_ZERO(format);
    format.words = meshlod_i_plain_vertex_words(vertices) + has_sources;
    format.plain_words = meshlod_i_key_words(vertices) + has_sources;
    format.field_count = 1 + vertices->attribute_count;
    format.fields[0].components = 3;
    for (uint32_t f = 1; f < format.field_count; ++f) {
        format.fields[f] = vertices->slots[f - 1];
        format.fields[f].offset += 3;
    }
    return format;
}

// A field starts on a word, since the vertex codec picks its kind of difference word by word. A direction has one for
// its two coordinates, and a tangent's sign another.
static inline uint32_t meshlod_i_packed_field_words(const meshlod_i_vertex_format* format, uint32_t f) {
    uint32_t components = format->fields[f].components;
    return meshlod_i_is_direction(format->fields[f]) ? components - 2
           : format->grids[f].wide            ? components
                                              : (components + 1) / 2;
}

// A packed vertex is in two sections, each coded on its own: the position, and the rest, which may be empty. Copies of
// a vertex repeat both, the two sides of a seam repeat the position, and flat faces repeat their normal.
enum {
    MESHLOD_I_SECTION_COUNT = 2,
    MESHLOD_I_REPEAT_WINDOW = 256,
    MESHLOD_I_SPAN_WORDS = 8192
};

typedef struct meshlod_i_packing {
    uint32_t section_words[MESHLOD_I_SECTION_COUNT];
    uint32_t span; // vertices that are coded together
} meshlod_i_packing;

static inline meshlod_i_packing meshlod_i_get_packing(const meshlod_i_vertex_format* format) {
    meshlod_i_packing packing = {{meshlod_i_packed_field_words(format, 0), format->plain_words}, 0};
    for (uint32_t f = 1; f < format->field_count; ++f)
        packing.section_words[1] += meshlod_i_packed_field_words(format, f);
    packing.span = MESHLOD_I_SPAN_WORDS / (packing.section_words[0] + packing.section_words[1]);
    return packing;
}

// ---- src/file/decompress.h ----

// The compressed encoding, read: the only part of the runtime half that calls meshoptimizer.

#ifdef MESHLOD_NO_COMPRESSION
#define MESHLOD_I_CAN_DECOMPRESS false
#else
#define MESHLOD_I_CAN_DECOMPRESS true
#endif

// What is left of a block: streams, each after its size.
typedef struct meshlod_i_coded_bytes {
    const uint8_t* data;
    size_t size;
} meshlod_i_coded_bytes;

// Each takes its streams from `coded`, and is false if they are malformed.
MESHLOD_I_PRIVATE bool meshlod_i_decompress_words(uint32_t* words, uint32_t count, uint32_t element_words, meshlod_i_coded_bytes* coded);

// A page is these three in order. The records' counts must be checked before the second, which checks its own corners.
// `scratch` has MESHLOD_I_SPAN_WORDS, which also holds the indices of a run.
MESHLOD_I_PRIVATE bool meshlod_i_decompress_records(meshlod_i_page_parts parts, const meshlod_page* page, uint32_t vertex_words,
                                      meshlod_i_coded_bytes* coded);
MESHLOD_I_PRIVATE bool meshlod_i_decompress_triangles(meshlod_i_page_parts parts, meshlod_i_coded_bytes* coded, uint32_t* scratch);
MESHLOD_I_PRIVATE bool meshlod_i_decompress_vertices(meshlod_i_page_parts parts, const meshlod_i_vertex_format* format, meshlod_i_coded_bytes* coded,
                                       uint32_t* scratch);

// ---- src/core/meshopt.h ----

// The one place that includes meshoptimizer, which the builder and the decoding of compressed files need.

#if !defined(MESHLOD_NO_BUILDER) || !defined(MESHLOD_NO_COMPRESSION)
#include <meshoptimizer.h>

#if MESHOPTIMIZER_VERSION < 1000
#error "meshlod needs meshoptimizer 1.0 or later"
#endif
#endif

// ---- src/file/unpack.h ----

// Turns the integers of compressed vertices into floats.

enum {
    MESHLOD_I_UNPACK_BATCH = 64
};

// One section of up to MESHLOD_I_UNPACK_BATCH vertices. Vertex v is packed at `packed + offsets[v]`.
typedef struct meshlod_i_unpack_batch {
    uint32_t* decoded;
    const uint32_t* packed;
    const uint32_t* offsets;
    size_t stride; // words of a decoded vertex
    size_t count;
} meshlod_i_unpack_batch;

// `batch.decoded` is the start of the first vertex, for either section.
MESHLOD_I_PRIVATE void meshlod_i_unpack_section(meshlod_i_unpack_batch batch, uint32_t section, const meshlod_i_vertex_format* format);

// ---- src/file/decompress.c ----

#ifdef MESHLOD_NO_COMPRESSION
#define MESHLOD_I_DECODE_VERTEX_BUFFER(output, count, stride, stream) ((void)(output), (void)(count), (void)(stride), -1)
#define MESHLOD_I_DECODE_INDEX_BUFFER(output, count, stride, stream) (memset(output, 0, stride), -1)
#else
#define MESHLOD_I_DECODE_VERTEX_BUFFER(output, count, stride, stream) \
    meshopt_decodeVertexBuffer(output, count, stride, (stream).data, (stream).size)
#define MESHLOD_I_DECODE_INDEX_BUFFER(output, count, stride, stream) \
    meshopt_decodeIndexBuffer(output, count, stride, (stream).data, (stream).size)
#endif

static bool meshlod_i_take_stream(meshlod_i_coded_bytes* stream, meshlod_i_coded_bytes* coded) {
    uint32_t size;
    if (coded->size < sizeof(size))
        return false;
    memcpy(&size, coded->data, sizeof(size));
    if (size > coded->size - sizeof(size))
        return false;
    stream->data = coded->data + sizeof(size);
    stream->size = size;
    coded->data += sizeof(size) + size;
    coded->size -= sizeof(size) + size;
    return true;
}

bool meshlod_i_decompress_words(uint32_t* words, uint32_t count, uint32_t element_words, meshlod_i_coded_bytes* coded) {
    meshlod_i_coded_bytes stream;
    return meshlod_i_take_stream(&stream, coded) && MESHLOD_I_DECODE_VERTEX_BUFFER(words, count, element_words * 4, stream) == 0;
}

bool meshlod_i_decompress_records(meshlod_i_page_parts parts, const meshlod_page* page, uint32_t vertex_words,
                           meshlod_i_coded_bytes* coded) {
    if (!meshlod_i_decompress_words((uint32_t*)(void*)parts.records, page->meshlet_count, MESHLOD_PAGE_MESHLET_WORDS, coded))
        return false;
    meshlod_i_link_records(parts, page, vertex_words);
    return true;
}

// A run numbers the vertices of its meshlets end to end.
static bool meshlod_i_pack_run(meshlod_page_meshlet* records, uint32_t count, const uint32_t* indices) {
    uint32_t base = 0;
    for (uint32_t i = 0; i < count; ++i) {
        uint32_t* triangles = meshlod_i_record_triangles(&records[i]);
        uint32_t largest = 0, triangle_count = records[i].meshlet.triangle_count;
        for (uint32_t t = 0; t < triangle_count; ++t, indices += 3) {
            uint32_t a = indices[0] - base, b = indices[1] - base, c = indices[2] - base;
            largest = meshlod_i_max(largest, meshlod_i_max(a, meshlod_i_max(b, c)));
            triangles[t] = a | b << 8 | c << 16;
        }
        if (largest >= records[i].meshlet.vertex_count)
            return false;
        base += records[i].meshlet.vertex_count;
    }
    return true;
}

bool meshlod_i_decompress_triangles(meshlod_i_page_parts parts, meshlod_i_coded_bytes* coded, uint32_t* scratch) {
    for (uint32_t first = 0; first < parts.header->meshlet_count;) {
        meshlod_i_triangle_run run = meshlod_i_measure_run(parts.records + first, parts.header->meshlet_count - first);
        meshlod_i_coded_bytes stream;
        if (!meshlod_i_take_stream(&stream, coded) ||
            MESHLOD_I_DECODE_INDEX_BUFFER(scratch, run.triangles * 3, sizeof(uint32_t), stream) != 0 ||
            !meshlod_i_pack_run(parts.records + first, run.meshlets, scratch))
            return false;
        first += run.meshlets;
    }
    return true;
}

// A bit for each vertex, set where it repeats an earlier element, and then a byte for each of those: how far back.
typedef struct meshlod_i_repeats {
    const uint8_t* bits; // NULL if there are none
    const uint8_t* distance;
    uint32_t next; // the elements so far
} meshlod_i_repeats;

static uint32_t meshlod_i_count_byte_bits(uint32_t byte) {
    byte -= byte >> 1 & 0x55;
    byte = (byte & 0x33) + (byte >> 2 & 0x33);
    return (byte + (byte >> 4)) & 0x0f;
}

// The elements that the vertices need, or 0 if the stream does not fit them.
static uint32_t meshlod_i_begin_repeats(meshlod_i_repeats* repeats, meshlod_i_coded_bytes stream, uint32_t count) {
    uint32_t bit_bytes = meshlod_i_divide_up(count, 8), set = 0;
    MESHLOD_I_ZERO(*repeats);
    if (stream.size == 0)
        return count;
    if (stream.size < bit_bytes || (count % 8 && stream.data[count / 8] >> count % 8))
        return 0;
    for (uint32_t i = 0; i < bit_bytes; ++i)
        set += meshlod_i_count_byte_bits(stream.data[i]);
    repeats->bits = stream.data;
    repeats->distance = stream.data + bit_bytes;
    return stream.size == bit_bytes + set ? count - set : 0;
}

// Without a branch on the bits, which would be mispredicted. It may read one byte past the distances: a stream follows.
static bool meshlod_i_follow_repeats(uint32_t* offsets, meshlod_i_repeats* repeats, uint32_t first, uint32_t count, uint32_t words) {
    const uint8_t *bits = repeats->bits, *distance = repeats->distance;
    if (!bits) {
        for (uint32_t i = 0; i < count; ++i)
            offsets[i] = (first + i) * words;
        return true;
    }
    uint32_t next = repeats->next, faults = 0;
    for (uint32_t v = first; v < first + count; ++v) {
        uint32_t repeated = (uint32_t)bits[v / 8] >> v % 8 & 1;
        uint32_t element = next - ((*distance + 1u) & (0 - repeated));
        distance += repeated;
        next += 1 - repeated;
        faults |= element; // one before the first wraps round to the top bit
        *offsets++ = element * words;
    }
    repeats->distance = distance;
    repeats->next = next;
    return faults >> 31 == 0;
}

// NOLINTNEXTLINE(readability-non-const-parameter): the batch writes through it
static bool meshlod_i_decompress_section(uint32_t* vertices, uint32_t count, uint32_t section, uint32_t words,
                                  const meshlod_i_vertex_format* format, meshlod_i_coded_bytes* coded, uint32_t* scratch) {
    meshlod_i_coded_bytes stream;
    meshlod_i_repeats repeats;
    uint32_t elements = meshlod_i_take_stream(&stream, coded) ? meshlod_i_begin_repeats(&repeats, stream, count) : 0;
    if (elements == 0 || !meshlod_i_decompress_words(scratch, elements, words, coded))
        return false;
    uint32_t offsets[MESHLOD_I_UNPACK_BATCH];
    for (uint32_t first = 0; first < count; first += MESHLOD_I_UNPACK_BATCH) {
        uint32_t size = meshlod_i_min(count - first, MESHLOD_I_UNPACK_BATCH);
        meshlod_i_unpack_batch batch = {vertices + (size_t)first * format->words, scratch, offsets, format->words, size};
        if (!meshlod_i_follow_repeats(offsets, &repeats, first, size, words))
            return false;
        meshlod_i_unpack_section(batch, section, format);
    }
    return true;
}

bool meshlod_i_decompress_vertices(meshlod_i_page_parts parts, const meshlod_i_vertex_format* format, meshlod_i_coded_bytes* coded,
                            uint32_t* scratch) {
    meshlod_i_packing packing = meshlod_i_get_packing(format);
    for (uint32_t first = 0; first < parts.header->vertex_count; first += packing.span) {
        uint32_t count = meshlod_i_min(parts.header->vertex_count - first, packing.span);
        for (uint32_t s = 0; s < MESHLOD_I_SECTION_COUNT && packing.section_words[s]; ++s)
            if (!meshlod_i_decompress_section(parts.vertices + (size_t)first * format->words, count, s,
                                       packing.section_words[s], format, coded, scratch))
                return false;
    }
    return true;
}

// ---- src/file/merge.h ----

// Welds the copies that pages make of a vertex, one for each meshlet that uses it.

// Replaces `vertices` with those of them that differ in some bit, in order of first sight and pushed on `storage`.
// All count as source vertices. `indices` gets the new index of each old vertex.
MESHLOD_I_PRIVATE bool meshlod_i_merge_copies(meshlod_vertices* vertices, uint32_t* indices, meshlod_i_arena* storage, meshlod_i_call* call);

// ---- src/file/open.h ----

// What an open header knows beyond its public members.

typedef struct meshlod_i_file_block {
    uint64_t offset;
    uint64_t checksum;
    uint32_t size;
    uint32_t kind; // an meshlod_i_block_kind
    uint32_t part; // counts the blocks of its kind
} meshlod_i_file_block;

struct meshlod_file_index {
    meshlod_i_file_info info;
    meshlod_i_vertex_format format;
    meshlod_i_packed_format packed;

    meshlod_i_file_block* blocks;
    uint32_t block_count;

    // The groups that hold meshlets made from group g are coarser[first_coarser[g]] up to first_coarser[g + 1], rising.
    uint32_t* first_coarser;
    uint32_t* coarser;

    uint32_t* group_pages; // for each group, the first page with one of its meshlets
    uint32_t* page_groups; // for each page, its last group
};

// One past the last page of a group.
static inline uint32_t meshlod_i_group_page_end(const meshlod_file* file, uint32_t group) {
    uint32_t page = file->index->group_pages[group];
    while (file->pages[page].first_meshlet > file->outline.groups[group].first_meshlet)
        ++page;
    return page + 1;
}

// What a page would take as floats, which for a packed one is more than it decodes to.
static inline uint64_t meshlod_i_float_page_size(const meshlod_file* file, uint32_t page) {
    const meshlod_page* entry = &file->pages[page];
    meshlod_i_page_counts counts = {entry->meshlet_count, entry->triangle_count, entry->vertex_count, 0};
    return meshlod_i_decoded_page_size(counts, file->index->format.words);
}

// meshlod_open within a call. The file is empty unless the call is still ok.
MESHLOD_I_PRIVATE void meshlod_i_open_file(meshlod_i_call* call, meshlod_file* file, const void* data, size_t size);

// ---- src/file/page.h ----

// Checks and decodes the blocks of a file.

// Checks a block of a list, or of a kind that this release does not know, and decodes the former into `words`.
MESHLOD_I_PRIVATE meshlod_result meshlod_i_decode_list(uint32_t* words, const meshlod_file* file, meshlod_i_file_block block,
                                         const uint8_t* stored, meshlod_message* message);

// ---- src/file/load.c ----

// Decodes all blocks of a file into one hierarchy. A page has its own copy of each vertex of each meshlet, so the
// copies must become vertices again: by the file's lists if it has them, and otherwise by welding.

enum {
    MESHLOD_I_LOAD_BATCH = 1024
}; // blocks between two reports of progress

typedef struct meshlod_i_loader {
    meshlod_i_call* call;
    const uint8_t* data;
    meshlod_file file;
    meshlod_i_arena storage;
    meshlod_hierarchy* hierarchy;

    uint32_t* first_triangles; // for each page
    uint32_t* first_copies;
    uint32_t* unused; // the list of that name, decoded

    // Where the copies go. With a numbering, only a vertex's first copy is written, so that no two tasks write one.
    meshlod_vertices target;
    uint8_t* first_copy_bits; // NULL with no numbering

    uint32_t attribute_handles[MESHLOD_MAX_ATTRIBUTES], key_handle;

    bool pages_pass;
    uint32_t batch_first;
} meshlod_i_loader;

static void meshlod_i_store_vertex(const meshlod_vertices* vertices, size_t index, const uint32_t* words) {
    memcpy(vertices->positions + index * 3, words, 3 * sizeof(float));
    if (vertices->attribute_floats)
        memcpy(vertices->attributes + index * vertices->attribute_floats, words + 3,
               vertices->attribute_floats * sizeof(float));
    if (vertices->key_size)
        memcpy(vertices->keys + index * meshlod_i_key_words(vertices), words + 3 + vertices->attribute_floats,
               meshlod_i_key_words(vertices) * sizeof(uint32_t));
}

// The vertex that a page's copy is written to, or MESHLOD_NONE if an earlier copy is.
static uint32_t meshlod_i_copy_target(const meshlod_i_loader* loader, uint32_t copy) {
    if (!loader->first_copy_bits)
        return copy;
    return loader->first_copy_bits[copy / 8] >> copy % 8 & 1 ? loader->hierarchy->meshlet_vertices[copy] : MESHLOD_NONE;
}

static void meshlod_i_unpack_vertex(uint32_t* words, const meshlod_i_loader* loader, meshlod_geometry geometry, uint32_t index) {
    const meshlod_vertices* vertices = &loader->target;
    meshlod_float3 position = meshlod_get_position(geometry, index);
    memcpy(words, &position, sizeof(position));
    for (uint32_t a = 0; a < vertices->attribute_count; ++a) {
        meshlod_float4 value = meshlod_get_attribute(geometry, index, loader->attribute_handles[a]);
        memcpy(words + 3 + vertices->slots[a].offset, &value, vertices->slots[a].components * sizeof(float));
    }
    for (uint32_t word = 0; word < meshlod_i_key_words(vertices); ++word)
        words[3 + vertices->attribute_floats + word] = meshlod_get_key(geometry, index, loader->key_handle, word);
}

static void meshlod_i_spread_packed_meshlet(const meshlod_i_loader* loader, const meshlod_meshlet* meshlet,
                                     meshlod_geometry geometry) {
    for (uint32_t t = 0; t < meshlet->triangle_count; ++t) {
        meshlod_corners corners = meshlod_get_corners(geometry, t);
        loader->hierarchy->meshlet_triangles[meshlet->first_triangle + t] =
            corners.x | corners.y << 8 | corners.z << 16;
    }
    for (uint32_t v = 0; v < meshlet->vertex_count; ++v) {
        uint32_t words[MESHLOD_I_MAX_VERTEX_WORDS], target = meshlod_i_copy_target(loader, meshlet->first_vertex + v);
        if (target == MESHLOD_NONE)
            continue;
        meshlod_i_unpack_vertex(words, loader, geometry, v);
        meshlod_i_store_vertex(&loader->target, target, words);
    }
}

static void meshlod_i_spread_float_meshlet(const meshlod_i_loader* loader, const meshlod_meshlet* meshlet,
                                    meshlod_page_meshlet* record) {
    memcpy(loader->hierarchy->meshlet_triangles + meshlet->first_triangle, meshlod_i_record_triangles(record),
           meshlet->triangle_count * sizeof(uint32_t));
    const uint32_t* words = (const uint32_t*)(const void*)record + record->meshlet.first_vertex;
    for (uint32_t v = 0; v < meshlet->vertex_count; ++v, words += record->vertex_words) {
        uint32_t target = meshlod_i_copy_target(loader, meshlet->first_vertex + v);
        if (target != MESHLOD_NONE)
            meshlod_i_store_vertex(&loader->target, target, words);
    }
}

static void meshlod_i_spread_page(const meshlod_i_loader* loader, uint32_t page, uint32_t* words) {
    const meshlod_page* entry = &loader->file.pages[page];
    meshlod_page_meshlet* records = meshlod_i_split_page(words, entry->meshlet_count, 0).records;
    uint32_t triangle = loader->first_triangles[page], copy = loader->first_copies[page];
    for (uint32_t i = 0; i < entry->meshlet_count; ++i) {
        meshlod_meshlet* meshlet = &loader->hierarchy->meshlets[entry->first_meshlet + i];
        *meshlet = records[i].meshlet;
        meshlet->first_triangle = triangle;
        meshlet->first_vertex = copy;
        triangle += meshlet->triangle_count;
        copy += meshlet->vertex_count;
        if (meshlod_i_is_packed(loader->file.encoding))
            meshlod_i_spread_packed_meshlet(loader, meshlet,
                                     meshlod_get_page_geometry(words, meshlod_page_meshlet_address(0, i)));
        else
            meshlod_i_spread_float_meshlet(loader, meshlet, &records[i]);
    }
}

static uint32_t* meshlod_i_list_target(const meshlod_i_loader* loader, meshlod_i_file_block block) {
    if (block.kind == MESHLOD_I_BLOCK_UNKNOWN)
        return NULL;
    uint32_t* lists[MESHLOD_I_LIST_KINDS] = {loader->hierarchy->meshlet_vertices, loader->hierarchy->vertices.sources,
                                      loader->unused};
    meshlod_i_list_shape shape = meshlod_i_shape_of_list(block.kind, &loader->file.index->info, &loader->file.outline);
    return lists[block.kind] + (size_t)block.part * MESHLOD_I_LIST_BLOCK_ELEMENTS * shape.words;
}

static meshlod_result meshlod_i_load_block(const void* data, uint32_t index, meshlod_i_arena* scratch, meshlod_message* message) {
    const meshlod_i_loader* loader = (const meshlod_i_loader*)data;
    const meshlod_file* file = &loader->file;
    meshlod_i_file_block block = file->index->blocks[loader->batch_first + index];
    const uint8_t* stored = loader->data + block.offset;
    if (loader->pages_pass != (block.kind == MESHLOD_I_BLOCK_PAGE))
        return MESHLOD_OK;
    if (!loader->pages_pass)
        return meshlod_i_decode_list(meshlod_i_list_target(loader, block), file, block, stored, message);
    uint32_t size = file->pages[block.part].decoded_size;
    uint32_t* words = MESHLOD_I_PUSH(scratch, uint32_t, size / 4);
    meshlod_result result =
        words ? meshlod_decode_page(words, size, file, block.part, stored, block.size, message) : MESHLOD_OK;
    if (words && result == MESHLOD_OK)
        meshlod_i_spread_page(loader, block.part, words);
    return result;
}

static bool meshlod_i_load_blocks(meshlod_i_loader* loader, bool pages, float progress_from, float progress_to) {
    uint32_t count = loader->file.index->block_count;
    loader->pages_pass = pages;
    for (uint32_t first = 0, size; first < count; first += size) {
        size = meshlod_i_min(count - first, MESHLOD_I_LOAD_BATCH);
        loader->batch_first = first;
        meshlod_i_progress(loader->call, progress_from + (progress_to - progress_from) * (float)first / (float)count);
        meshlod_i_check_each(loader->call, meshlod_i_load_block, loader, size, 4);
    }
    return meshlod_i_ok(loader->call);
}

static void* meshlod_i_push_copy(meshlod_i_arena* arena, const void* array, size_t count, size_t size) {
    void* copy = meshlod_i_push(arena, count, size);
    return copy ? memcpy(copy, array, count * size) : NULL;
}

static bool meshlod_i_allocate_hierarchy(meshlod_i_loader* loader) {
    const meshlod_file* file = &loader->file;
    const meshlod_i_file_info* info = &file->index->info;
    meshlod_i_arena *storage = &loader->storage, *scratch = &loader->call->scratch;
    meshlod_hierarchy* h = loader->hierarchy;
    *h = file->outline;
    h->groups = (meshlod_group*)meshlod_i_push_copy(storage, h->groups, h->group_count, sizeof(meshlod_group));
    h->nodes = (meshlod_node*)meshlod_i_push_copy(storage, h->nodes, h->node_count, sizeof(meshlod_node));
    h->levels = (meshlod_level*)meshlod_i_push_copy(storage, h->levels, h->level_count, sizeof(meshlod_level));
    h->meshlets = MESHLOD_I_PUSH(storage, meshlod_meshlet, h->meshlet_count);
    h->meshlet_vertices = MESHLOD_I_PUSH(storage, uint32_t, h->meshlet_vertex_count);
    h->meshlet_triangles = MESHLOD_I_PUSH(storage, uint32_t, h->meshlet_triangle_count);
    h->vertices.sources = MESHLOD_I_PUSH(storage, uint32_t, info->vertex_count - info->source_count);

    bool numbered = (info->flags & MESHLOD_I_FILE_HAS_NUMBERING) != 0;
    meshlod_vertices* target = &loader->target;
    *target = h->vertices;
    target->count = numbered ? info->vertex_count : h->meshlet_vertex_count;
    target->positions = (float*)meshlod_i_push(numbered ? storage : scratch, target->count, 3 * sizeof(float));
    target->attributes =
        (float*)meshlod_i_push(numbered ? storage : scratch, target->count, target->attribute_floats * sizeof(float));
    if (target->key_size)
        target->keys =
            (uint32_t*)meshlod_i_push(numbered ? storage : scratch, target->count, meshlod_i_key_words(target) * sizeof(uint32_t));
    for (uint32_t a = 0; a < target->attribute_count; ++a)
        loader->attribute_handles[a] = meshlod_get_attribute_handle(target, a);
    loader->key_handle = meshlod_find_keys(target);
    loader->first_copy_bits = numbered ? MESHLOD_I_PUSH_ZERO(scratch, uint8_t, h->meshlet_vertex_count / 8 + 1) : NULL;
    loader->unused = (uint32_t*)meshlod_i_push(scratch, info->unused_count, meshlod_i_plain_vertex_words(target) * sizeof(float));
    loader->first_triangles = MESHLOD_I_PUSH(scratch, uint32_t, file->page_count);
    loader->first_copies = MESHLOD_I_PUSH(scratch, uint32_t, file->page_count);
    if (!meshlod_i_check_memory(loader->call, !storage->failed))
        return false;
    for (uint32_t p = file->page_count, triangle = 0, copy = 0; p-- > 0;) {
        loader->first_triangles[p] = triangle;
        loader->first_copies[p] = copy;
        triangle += file->pages[p].triangle_count;
        copy += file->pages[p].vertex_count;
    }
    return true;
}

// Marks the first copy of each vertex, and fills the vertices that have none.
static bool meshlod_i_apply_numbering(meshlod_i_loader* loader) {
    const meshlod_hierarchy* hierarchy = loader->hierarchy;
    const meshlod_vertices* target = &loader->target;
    if (!loader->first_copy_bits)
        return true;
    uint8_t* seen = MESHLOD_I_PUSH_ZERO(&loader->call->scratch, uint8_t, target->count / 8 + 1);
    if (!seen)
        return false;
    uint32_t used = 0;
    for (uint32_t c = 0; c < hierarchy->meshlet_vertex_count; ++c) {
        uint32_t v = hierarchy->meshlet_vertices[c], first = (~(uint32_t)seen[v / 8] >> v % 8) & 1;
        seen[v / 8] |= (uint8_t)(1u << v % 8);
        loader->first_copy_bits[c / 8] |= (uint8_t)(first << c % 8);
        used += first;
    }
    if (target->count - used != loader->file.index->info.unused_count)
        return meshlod_i_check(loader->call, meshlod_i_fail(loader->call->message, MESHLOD_ERROR_FILE,
                                              "the file holds %u unused vertices, and its meshlets leave %u unused",
                                              loader->file.index->info.unused_count, target->count - used));
    const uint32_t* unused = loader->unused;
    for (uint32_t v = 0; v < target->count; ++v) {
        if (!(seen[v / 8] >> v % 8 & 1)) {
            meshlod_i_store_vertex(target, v, unused);
            unused += meshlod_i_plain_vertex_words(target);
        }
    }
    return true;
}

static bool meshlod_i_finish_vertices(meshlod_i_loader* loader) {
    meshlod_hierarchy* hierarchy = loader->hierarchy;
    hierarchy->vertices = loader->target;
    return loader->first_copy_bits ||
           meshlod_i_merge_copies(&hierarchy->vertices, hierarchy->meshlet_vertices, &loader->storage, loader->call);
}

static bool meshlod_i_finish_materials(meshlod_i_loader* loader) {
    meshlod_hierarchy* hierarchy = loader->hierarchy;
    const meshlod_hierarchy* outline = &loader->file.outline;
    meshlod_i_index_materials(hierarchy, &loader->storage, &loader->call->scratch);
    if (!meshlod_i_check_memory(loader->call, !loader->storage.failed))
        return false;
    if (hierarchy->material_count != outline->material_count ||
        memcmp(hierarchy->materials, outline->materials, outline->material_count * sizeof(*outline->materials)) != 0)
        meshlod_i_check(loader->call, meshlod_i_fail(loader->call->message, MESHLOD_ERROR_FILE,
                                       "the file's MATL chunk does not match its meshlets"));
    return meshlod_i_ok(loader->call);
}

static bool meshlod_i_check_file_size(meshlod_i_loader* loader, size_t size) {
    uint64_t expected = loader->file.sizes.total;
    if (meshlod_i_ok(loader->call) && size != expected)
        meshlod_i_check(loader->call,
                 meshlod_i_fail(loader->call->message, MESHLOD_ERROR_FILE, "the file %s: %.0f bytes of %.0f",
                         size < expected ? "is cut short" : "has bytes past its end", (double)size, (double)expected));
    return meshlod_i_ok(loader->call);
}

meshlod_result meshlod_load(meshlod_hierarchy* hierarchy, const void* data, size_t size, const meshlod_host* host,
                            meshlod_message* message) {
    if (!hierarchy)
        return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "hierarchy is NULL");
    meshlod_i_call call;
    meshlod_i_begin_call(&call, host, message);
    meshlod_i_loader loader;
    MESHLOD_I_ZERO(loader);
    loader.call = &call;
    loader.data = (const uint8_t*)data;
    loader.storage = meshlod_i_make_arena(call.allocator);
    loader.hierarchy = hierarchy;

    meshlod_i_open_file(&call, &loader.file, data, size);
    if (meshlod_i_check_file_size(&loader, size) && meshlod_i_allocate_hierarchy(&loader) &&
        meshlod_i_load_blocks(&loader, false, 0, 0.1f) && meshlod_i_apply_numbering(&loader) &&
        meshlod_i_load_blocks(&loader, true, 0.1f, 0.8f) && meshlod_i_finish_vertices(&loader) && meshlod_i_finish_materials(&loader))
        meshlod_i_progress(&call, 1);

    meshlod_release_file(&loader.file);
    hierarchy->storage = meshlod_i_keep_arena(&loader.storage);
    if (!meshlod_i_check_memory(&call, hierarchy->storage != NULL))
        meshlod_release_hierarchy(hierarchy);
    return meshlod_i_end_call(&call);
}

// ---- src/file/merge.c ----

// All threads fill one hash table, where each entry ends as the lowest of a set of equal copies whatever the order.

enum {
    MESHLOD_I_MERGE_SPAN = 16384,
    MESHLOD_I_MERGE_BATCH = 64,
    // No honest file comes near this. It keeps one that was made to collide from taking quadratic time.
    MESHLOD_I_MERGE_MOST_PROBES = 128
};

typedef struct meshlod_i_merger {
    meshlod_vertices copies;
    uint32_t* table; // a copy's index and, in the bits that it leaves free, more of its hash
    uint32_t mask, copy_mask;
    uint32_t* indices; // each copy's entry, then its lowest equal, then its new index
} meshlod_i_merger;

static inline uint64_t meshlod_i_mix_floats(uint64_t hash, const float* floats, uint32_t count) {
    for (uint32_t i = 0; i < count; ++i) {
        uint32_t bits;
        memcpy(&bits, floats + i, sizeof(bits));
        hash = (hash ^ bits) * 0x9e3779b97f4a7c15ull;
        hash ^= hash >> 32;
    }
    return hash;
}

static uint64_t meshlod_i_hash_copy(const meshlod_vertices* copies, size_t copy) {
    uint64_t hash = meshlod_i_mix_floats(0, copies->positions + copy * 3, 3);
    return meshlod_i_mix_floats(hash, copies->attributes + copy * copies->attribute_floats, copies->attribute_floats);
}

static bool meshlod_i_are_equal_copies(const meshlod_vertices* copies, size_t a, size_t b) {
    size_t floats = copies->attribute_floats, words = meshlod_i_key_words(copies);
    if (words && memcmp(copies->keys + a * words, copies->keys + b * words, words * sizeof(uint32_t)) != 0)
        return false;
    return memcmp(copies->positions + a * 3, copies->positions + b * 3, 3 * sizeof(float)) == 0 &&
           memcmp(copies->attributes + a * floats, copies->attributes + b * floats, floats * sizeof(float)) == 0;
}

// The copy's entry, or MESHLOD_NONE.
static uint32_t meshlod_i_enter_copy(const meshlod_i_merger* merger, uint32_t copy, uint64_t hash) {
    uint32_t entry = (uint32_t)hash & merger->mask, word = ((uint32_t)(hash >> 32) & ~merger->copy_mask) | copy;
    for (uint32_t probe = 1; probe <= MESHLOD_I_MERGE_MOST_PROBES; entry = (entry + probe++) & merger->mask) {
        uint32_t held = meshlod_i_atomic_load(&merger->table[entry]);
        while (held == MESHLOD_NONE || ((held ^ word) <= merger->copy_mask &&
                                        meshlod_i_are_equal_copies(&merger->copies, held & merger->copy_mask, copy))) {
            uint32_t before = held < word ? held : meshlod_i_atomic_swap_if(&merger->table[entry], held, word);
            if (before == held)
                return entry;
            held = before;
        }
    }
    return MESHLOD_NONE;
}

static void meshlod_i_enter_copies(void* data, uint32_t begin, uint32_t end, meshlod_i_arena* scratch) {
    const meshlod_i_merger* merger = (const meshlod_i_merger*)data;
    uint64_t hashes[MESHLOD_I_MERGE_BATCH];
    (void)scratch;
    for (uint32_t first = begin, count; first < end; first += count) {
        count = meshlod_i_min(end - first, MESHLOD_I_MERGE_BATCH);
        for (uint32_t i = 0; i < count; ++i)
            hashes[i] = meshlod_i_hash_copy(&merger->copies, first + i);
        // These loads miss the cache together. Behind the swaps below they would miss one at a time.
        for (uint32_t i = 0; i < count; ++i)
            (void)meshlod_i_atomic_load(&merger->table[hashes[i] & merger->mask]);
        for (uint32_t i = 0; i < count; ++i)
            merger->indices[first + i] = meshlod_i_enter_copy(merger, first + i, hashes[i]);
    }
}

static void meshlod_i_find_lowest_copies(void* data, uint32_t begin, uint32_t end, meshlod_i_arena* scratch) {
    const meshlod_i_merger* merger = (const meshlod_i_merger*)data;
    (void)scratch;
    for (uint32_t copy = begin; copy < end; ++copy) {
        uint32_t entry = merger->indices[copy];
        merger->indices[copy] = entry == MESHLOD_NONE ? copy : merger->table[entry] & merger->copy_mask;
    }
}

bool meshlod_i_merge_copies(meshlod_vertices* vertices, uint32_t* indices, meshlod_i_arena* storage, meshlod_i_call* call) {
    uint32_t copy_count = vertices->count;
    meshlod_i_merger merger = {*vertices, NULL, 15, 1, indices};
    while (merger.copy_mask < copy_count)
        merger.copy_mask = merger.copy_mask * 2 + 1;
    while (merger.mask < 0x7fffffff && merger.mask / 3 * 2 < copy_count)
        merger.mask = merger.mask * 2 + 1;
    meshlod_i_mark mark = meshlod_i_get_mark(&call->scratch);
    merger.table = MESHLOD_I_PUSH_ONES(&call->scratch, uint32_t, (size_t)merger.mask + 1);
    meshlod_i_parallel_spans(call, meshlod_i_enter_copies, &merger, copy_count, MESHLOD_I_MERGE_SPAN);
    if (!meshlod_i_parallel_spans(call, meshlod_i_find_lowest_copies, &merger, copy_count, MESHLOD_I_MERGE_SPAN))
        return false;
    meshlod_i_pop(&call->scratch, mark);

    uint32_t count = 0;
    for (uint32_t copy = 0; copy < copy_count; ++copy)
        count += indices[copy] == copy;
    size_t floats = vertices->attribute_floats, words = meshlod_i_key_words(vertices);
    vertices->count = vertices->source_count = count;
    vertices->positions = (float*)meshlod_i_push(storage, count, 3 * sizeof(float));
    vertices->attributes = (float*)meshlod_i_push(storage, count, floats * sizeof(float));
    vertices->keys = words ? (uint32_t*)meshlod_i_push(storage, count, words * sizeof(uint32_t)) : NULL;
    if (!meshlod_i_check_memory(call, !storage->failed))
        return false;
    for (size_t copy = 0, next = 0; copy < copy_count; ++copy) {
        if (indices[copy] != copy) {
            indices[copy] = indices[indices[copy]];
            continue;
        }
        memcpy(vertices->positions + next * 3, merger.copies.positions + copy * 3, 3 * sizeof(float));
        if (floats)
            memcpy(vertices->attributes + next * floats, merger.copies.attributes + copy * floats,
                   floats * sizeof(float));
        if (words)
            memcpy(vertices->keys + next * words, merger.copies.keys + copy * words, words * sizeof(uint32_t));
        indices[copy] = (uint32_t)next++;
    }
    return true;
}

// ---- src/file/open.c ----

// Reads a file's header. Each step checks all that later steps, the page decoder and streaming take for granted.

typedef struct meshlod_i_opener {
    meshlod_i_call* call;
    meshlod_i_container chunks;
    meshlod_i_arena storage;
    meshlod_file* file;
    meshlod_file_index* index;
    meshlod_page* pages;
} meshlod_i_opener;

static bool meshlod_i_refuse_chunk(meshlod_i_opener* opener, uint32_t kind, const char* fault) {
    if (meshlod_i_ok(opener->call))
        meshlod_i_check(opener->call, meshlod_i_fail(opener->call->message, MESHLOD_ERROR_FILE, "the file's %s chunk %s",
                                       meshlod_i_name_tag(meshlod_i_chunk_tag(kind)).text, fault));
    return false;
}

// An aligned copy of a chunk that is an array. NULL if the call has failed.
static void* meshlod_i_copy_chunk(meshlod_i_opener* opener, meshlod_i_arena* arena, uint32_t kind, size_t record_size, uint32_t* count) {
    meshlod_i_file_chunk chunk = opener->chunks.known[kind];
    *count = 0;
    if (!chunk.data || chunk.size % record_size || chunk.size / record_size >= UINT32_MAX) {
        meshlod_i_refuse_chunk(opener, kind, chunk.data ? "is not a whole number of records" : "is missing");
        return NULL;
    }
    void* copy = meshlod_i_push(arena, chunk.size, 1);
    if (!meshlod_i_check_memory(opener->call, copy != NULL) || !copy)
        return NULL;
    *count = (uint32_t)(chunk.size / record_size);
    return memcpy(copy, chunk.data, chunk.size);
}

#define MESHLOD_I_COPY_CHUNK(opener, arena, kind, type, count) ((type*)meshlod_i_copy_chunk(opener, arena, kind, sizeof(type), count))

static bool meshlod_i_read_info(meshlod_i_opener* opener) {
    meshlod_i_file_chunk chunk = opener->chunks.known[MESHLOD_I_CHUNK_INFO];
    meshlod_i_file_info* info = &opener->index->info;
    if (chunk.size < sizeof(*info))
        return meshlod_i_refuse_chunk(opener, MESHLOD_I_CHUNK_INFO, "is missing or too short");
    memcpy(info, chunk.data, sizeof(*info));
    if (info->encoding > MESHLOD_ENCODING_PACKED_COMPRESSED || info->flags >= 2 * MESHLOD_I_FILE_HAS_KEYS)
        return meshlod_i_check(opener->call, meshlod_i_fail(opener->call->message, MESHLOD_ERROR_VERSION,
                                              "the file needs a release that knows encoding %u with flags %u",
                                              info->encoding, info->flags));
    if (!meshlod_i_is_page_size(info->page_size))
        return meshlod_i_refuse_chunk(opener, MESHLOD_I_CHUNK_INFO, "has a bad page size");
    if (info->source_count > info->vertex_count || info->unused_count > info->vertex_count ||
        (info->flags & ~(uint32_t)MESHLOD_I_FILE_HAS_KEYS) == MESHLOD_I_FILE_HAS_SOURCES)
        return meshlod_i_refuse_chunk(opener, MESHLOD_I_CHUNK_INFO, "has vertex counts or flags that disagree");
    if (info->flags & MESHLOD_I_FILE_HAS_KEYS && info->key_size - 1 >= MESHLOD_MAX_KEY_SIZE)
        return meshlod_i_refuse_chunk(opener, MESHLOD_I_CHUNK_INFO, "has a bad size of keys");

    meshlod_file* file = opener->file;
    file->version = opener->chunks.prefix.version;
    file->encoding = info->encoding;
    file->has_sources = info->flags & MESHLOD_I_FILE_HAS_SOURCES;
    file->page_size = info->page_size;
    file->outline.flags = info->hierarchy_flags;
    file->outline.max_meshlet_vertices = info->max_meshlet_vertices;
    file->outline.max_meshlet_triangles = info->max_meshlet_triangles;
    file->outline.bounds = info->bounds;
    file->outline.vertices.count = info->vertex_count;
    file->outline.vertices.source_count = info->source_count;
    file->outline.vertices.key_size = info->flags & MESHLOD_I_FILE_HAS_KEYS ? info->key_size : 0;
    return true;
}

static bool meshlod_i_read_callers_data(meshlod_i_opener* opener) {
    meshlod_file* file = opener->file;
    meshlod_i_file_chunk origin = opener->chunks.known[MESHLOD_I_CHUNK_ORIGIN], user = opener->chunks.known[MESHLOD_I_CHUNK_USER];
    if (origin.data && origin.size < sizeof(file->outline.origin))
        return meshlod_i_refuse_chunk(opener, MESHLOD_I_CHUNK_ORIGIN, "is too short");
    if (origin.data)
        memcpy(file->outline.origin, origin.data, sizeof(file->outline.origin));
    void* copy = user.size ? meshlod_i_push(&opener->storage, user.size, 1) : NULL;
    file->user_data = copy ? memcpy(copy, user.data, user.size) : NULL;
    file->user_size = user.size;
    return meshlod_i_check_memory(opener->call, !opener->storage.failed);
}

static bool meshlod_i_read_attribute_slots(meshlod_i_opener* opener) {
    uint32_t count;
    const meshlod_attribute_slot* slots =
        MESHLOD_I_COPY_CHUNK(opener, &opener->call->scratch, MESHLOD_I_CHUNK_SLOTS, meshlod_attribute_slot, &count);
    if (!slots)
        return false;
    meshlod_vertices* vertices = &opener->file->outline.vertices;
    if (count > MESHLOD_MAX_ATTRIBUTES)
        return meshlod_i_refuse_chunk(opener, MESHLOD_I_CHUNK_SLOTS, "has too many attributes");
    for (uint32_t i = 0; i < count; ++i) {
        if (slots[i].kind > MESHLOD_ATTRIBUTE_COLOR)
            return meshlod_i_check(opener->call,
                            meshlod_i_fail(opener->call->message, MESHLOD_ERROR_VERSION,
                                    "the file needs a release that knows attribute kind %u", slots[i].kind));
        vertices->slots[vertices->attribute_count++] = slots[i];
        vertices->attribute_floats += slots[i].components;
    }
    opener->index->format = meshlod_i_make_vertex_format(vertices, opener->file->has_sources != 0);
    opener->index->packed = meshlod_i_make_packed_format(vertices, opener->file->has_sources != 0);
    opener->file->vertex_words = meshlod_i_is_packed(opener->file->encoding) ? 0 : opener->index->format.words;
    return true;
}

static bool meshlod_i_read_grids(meshlod_i_opener* opener) {
    if (opener->file->encoding == MESHLOD_ENCODING_EXACT)
        return true;
    if (!MESHLOD_I_CAN_DECOMPRESS && opener->file->encoding == MESHLOD_ENCODING_COMPRESSED)
        return meshlod_i_check(opener->call, meshlod_i_fail(opener->call->message, MESHLOD_ERROR_UNSUPPORTED,
                                              "the file is compressed, and MESHLOD_NO_COMPRESSION is defined"));
    meshlod_i_vertex_format* format = &opener->index->format;
    meshlod_i_file_chunk chunk = opener->chunks.known[MESHLOD_I_CHUNK_GRIDS];
    if (chunk.size != format->field_count * sizeof(meshlod_i_value_grid))
        return meshlod_i_refuse_chunk(opener, MESHLOD_I_CHUNK_GRIDS, "is missing or does not match the attributes");
    memcpy(format->grids, chunk.data, chunk.size);
    for (uint32_t f = 0; f < format->field_count; ++f)
        if (format->grids[f].wide > 1 ||
            (meshlod_i_is_direction(format->fields[f]) && format->grids[f].half_range - 1 >= MESHLOD_I_MAX_HALF_RANGE))
            return meshlod_i_refuse_chunk(opener, MESHLOD_I_CHUNK_GRIDS, "has a bad width or range");
    opener->file->position_step = format->grids[0].step;
    return true;
}

static bool meshlod_i_is_packed_size(meshlod_i_page_counts counts) {
    return counts.packed_size % MESHLOD_I_PAGE_ALIGNMENT == 0 &&
           counts.packed_size / MESHLOD_I_PAGE_ALIGNMENT > (uint64_t)counts.meshlets + 1;
}

static bool meshlod_i_read_pages(meshlod_i_opener* opener) {
    meshlod_file* file = opener->file;
    const meshlod_i_page_counts* counts =
        MESHLOD_I_COPY_CHUNK(opener, &opener->call->scratch, MESHLOD_I_CHUNK_PAGES, meshlod_i_page_counts, &file->page_count);
    file->pages = opener->pages = MESHLOD_I_PUSH_ZERO(&opener->storage, meshlod_page, file->page_count);
    if (!meshlod_i_check_memory(opener->call, opener->pages != NULL))
        return false;
    uint64_t meshlets = 0, triangles = 0, vertices = 0;
    for (uint32_t p = file->page_count; p-- > 0;) {
        uint64_t size = meshlod_i_decoded_page_size(counts[p], opener->index->format.words);
        if (meshlod_i_is_packed(file->encoding) && !meshlod_i_is_packed_size(counts[p]))
            return meshlod_i_refuse_chunk(opener, MESHLOD_I_CHUNK_PAGES, "has a page whose size does not suit its meshlets");
        size = meshlod_i_is_packed(file->encoding) ? counts[p].packed_size : size;
        if (counts[p].meshlets == 0 || size > file->page_size)
            return meshlod_i_refuse_chunk(opener, MESHLOD_I_CHUNK_PAGES, "has a page that is empty or past the page size");
        meshlod_page* page = &opener->pages[p];
        page->decoded_size = (uint32_t)size;
        page->first_meshlet = (uint32_t)meshlets;
        meshlets += page->meshlet_count = counts[p].meshlets;
        triangles += page->triangle_count = counts[p].triangles;
        vertices += page->vertex_count = counts[p].vertices;
        file->sizes.decoded += size;
    }
    if ((meshlets | triangles | vertices) > UINT32_MAX)
        return meshlod_i_refuse_chunk(opener, MESHLOD_I_CHUNK_PAGES, "has counts that add up past 32 bits");
    file->outline.meshlet_count = (uint32_t)meshlets;
    file->outline.meshlet_triangle_count = (uint32_t)triangles;
    file->outline.meshlet_vertex_count = (uint32_t)vertices;
    const meshlod_i_file_info* info = &opener->index->info;
    if (info->vertex_count - info->unused_count > vertices ||
        (!(info->flags & MESHLOD_I_FILE_HAS_NUMBERING) && info->unused_count))
        return meshlod_i_refuse_chunk(opener, MESHLOD_I_CHUNK_INFO, "has more vertices than the pages and the lists");
    return true;
}

static bool meshlod_i_read_outline(meshlod_i_opener* opener) {
    meshlod_hierarchy* outline = &opener->file->outline;
    meshlod_i_arena* storage = &opener->storage;
    outline->levels = MESHLOD_I_COPY_CHUNK(opener, storage, MESHLOD_I_CHUNK_LEVELS, meshlod_level, &outline->level_count);
    outline->materials =
        MESHLOD_I_COPY_CHUNK(opener, storage, MESHLOD_I_CHUNK_MATERIALS, meshlod_material_range, &outline->material_count);
    outline->groups = MESHLOD_I_COPY_CHUNK(opener, storage, MESHLOD_I_CHUNK_GROUPS, meshlod_group, &outline->group_count);
    outline->nodes = MESHLOD_I_COPY_CHUNK(opener, storage, MESHLOD_I_CHUNK_NODES, meshlod_node, &outline->node_count);
    if (!meshlod_i_ok(opener->call))
        return false;
    return meshlod_i_check(opener->call, meshlod_i_check_outline(outline, opener->call->message) ? MESHLOD_ERROR_FILE : MESHLOD_OK);
}

static bool meshlod_i_read_links(meshlod_i_opener* opener) {
    uint32_t count, group_count = opener->file->outline.group_count;
    const meshlod_i_group_link* links = MESHLOD_I_COPY_CHUNK(opener, &opener->call->scratch, MESHLOD_I_CHUNK_LINKS, meshlod_i_group_link, &count);
    uint32_t* first = opener->index->first_coarser = MESHLOD_I_PUSH_ZERO(&opener->storage, uint32_t, (size_t)group_count + 1);
    uint32_t* coarser = opener->index->coarser = MESHLOD_I_PUSH(&opener->storage, uint32_t, count);
    if (!meshlod_i_check_memory(opener->call, first && coarser) || !first)
        return false;
    uint64_t before = 0;
    for (uint32_t i = 0; i < count; ++i) {
        uint64_t key = (uint64_t)links[i].finer << 32 | links[i].coarser;
        if (key <= before || links[i].finer >= links[i].coarser || links[i].coarser >= group_count)
            return meshlod_i_refuse_chunk(opener, MESHLOD_I_CHUNK_LINKS, "has a link out of order or out of range");
        before = key;
        coarser[i] = links[i].coarser;
        ++first[links[i].finer + 1];
    }
    for (uint32_t g = 0; g < group_count; ++g)
        first[g + 1] += first[g];
    return true;
}

// What a block decodes to, or 0 if the file has no place for it.
static uint64_t meshlod_i_decoded_block_size(const meshlod_i_opener* opener, meshlod_i_file_block block) {
    if (block.kind == MESHLOD_I_BLOCK_PAGE)
        return block.part < opener->file->page_count ? opener->pages[block.part].decoded_size : 0;
    meshlod_i_list_shape shape = meshlod_i_shape_of_list(block.kind, &opener->index->info, &opener->file->outline);
    return block.part < meshlod_i_list_block_count(shape) ? (uint64_t)meshlod_i_list_part_count(shape, block.part) * shape.words * 4
                                                   : 0;
}

static bool meshlod_i_place_block(meshlod_i_opener* opener, meshlod_i_file_block block) {
    meshlod_file* file = opener->file;
    uint64_t end = block.offset + block.size, header_size = opener->chunks.prefix.header_size;
    if (block.offset < header_size && end > header_size)
        return meshlod_i_refuse_chunk(opener, MESHLOD_I_CHUNK_BLOCKS, "has a block across the end of the header");
    if (block.kind == MESHLOD_I_BLOCK_UNKNOWN)
        return true;
    uint64_t decoded = meshlod_i_decoded_block_size(opener, block);
    bool is_page = block.kind == MESHLOD_I_BLOCK_PAGE;
    bool compressed = is_page ? meshlod_i_is_compressed(file->encoding) : meshlod_i_are_lists_compressed(file->encoding);
    bool fits = compressed ? decoded <= (uint64_t)block.size * MESHLOD_I_MAX_EXPANSION : decoded == block.size;
    if (is_page && decoded)
        fits &= meshlod_i_float_page_size(file, block.part) <= (uint64_t)block.size * MESHLOD_I_MAX_UNPACKED_EXPANSION;
    if (!decoded || !fits)
        return meshlod_i_refuse_chunk(opener, MESHLOD_I_CHUNK_BLOCKS, "has a block that does not match the counts");
    if (!is_page) {
        file->sizes.numbering += block.size;
        return true;
    }
    meshlod_page* page = &opener->pages[block.part];
    page->offset = block.offset;
    page->checksum = block.checksum;
    page->stored_size = block.size;
    file->header_page_count += end <= header_size;
    return true;
}

static bool meshlod_i_read_blocks(meshlod_i_opener* opener) {
    meshlod_file_index* index = opener->index;
    const meshlod_i_block_entry* entries =
        MESHLOD_I_COPY_CHUNK(opener, &opener->call->scratch, MESHLOD_I_CHUNK_BLOCKS, meshlod_i_block_entry, &index->block_count);
    index->blocks = MESHLOD_I_PUSH(&opener->storage, meshlod_i_file_block, index->block_count);
    if (!meshlod_i_check_memory(opener->call, index->blocks != NULL))
        return false;
    uint32_t parts[MESHLOD_I_BLOCK_UNKNOWN + 1] = {0};
    uint64_t offset = opener->chunks.end;
    for (uint32_t b = 0; b < index->block_count; ++b) {
        uint32_t kind = 0;
        while (kind < MESHLOD_I_BLOCK_UNKNOWN && entries[b].tag != meshlod_i_block_tag(kind))
            ++kind;
        meshlod_i_file_block block = {offset, entries[b].checksum, entries[b].size, kind, parts[kind]++};
        if (!meshlod_i_place_block(opener, block))
            return false;
        index->blocks[b] = block;
        offset += block.size;
    }
    bool whole = offset == opener->chunks.prefix.file_size && parts[MESHLOD_I_BLOCK_PAGE] == opener->file->page_count;
    for (uint32_t kind = 0; kind < MESHLOD_I_LIST_KINDS; ++kind)
        whole &= parts[kind] == meshlod_i_list_block_count(meshlod_i_shape_of_list(kind, &index->info, &opener->file->outline));
    return whole || meshlod_i_refuse_chunk(opener, MESHLOD_I_CHUNK_BLOCKS, "does not add up to the file");
}

static bool meshlod_i_match_groups_to_pages(meshlod_i_opener* opener) {
    const meshlod_file* file = opener->file;
    meshlod_file_index* index = opener->index;
    index->group_pages = MESHLOD_I_PUSH(&opener->storage, uint32_t, file->outline.group_count);
    index->page_groups = MESHLOD_I_PUSH(&opener->storage, uint32_t, file->page_count);
    if (!meshlod_i_check_memory(opener->call, !opener->storage.failed))
        return false;
    uint32_t next_page = 0;
    for (uint32_t g = file->outline.group_count; g-- > 0;) {
        const meshlod_group* group = &file->outline.groups[g];
        bool shares =
            next_page && file->pages[next_page - 1].first_meshlet < group->first_meshlet + group->meshlet_count;
        index->group_pages[g] = next_page - shares;
        for (uint32_t end = meshlod_i_group_page_end(file, g); next_page < end; ++next_page)
            index->page_groups[next_page] = g;
        if (index->first_coarser[g] == index->first_coarser[g + 1] && next_page > file->header_page_count)
            return meshlod_i_refuse_chunk(opener, MESHLOD_I_CHUNK_LINKS, "leaves a root group outside the header");
    }
    return true;
}

static bool meshlod_i_read_sizes(meshlod_i_opener* opener) {
    const meshlod_i_file_chunk* chunks = opener->chunks.known;
    meshlod_file_sizes* sizes = &opener->file->sizes;
    meshlod_i_stored_sizes stored = {0, 0, 0};
    if (chunks[MESHLOD_I_CHUNK_SIZES].size >= sizeof(stored))
        memcpy(&stored, chunks[MESHLOD_I_CHUNK_SIZES].data, sizeof(stored));
    sizes->total = opener->chunks.prefix.file_size;
    sizes->header = opener->chunks.prefix.header_size;
    sizes->groups = (uint64_t)chunks[MESHLOD_I_CHUNK_GROUPS].size + chunks[MESHLOD_I_CHUNK_NODES].size + chunks[MESHLOD_I_CHUNK_LINKS].size;
    uint64_t left = sizes->total - sizes->groups - sizes->numbering;
    if (stored.meshlets > left || stored.triangles > left - stored.meshlets ||
        stored.vertices > left - stored.meshlets - stored.triangles)
        return meshlod_i_refuse_chunk(opener, MESHLOD_I_CHUNK_SIZES, "adds up to more than the file");
    sizes->meshlets = stored.meshlets;
    sizes->triangles = stored.triangles;
    sizes->vertices = stored.vertices;
    sizes->other = left - stored.meshlets - stored.triangles - stored.vertices;
    return true;
}

// The writer fills every page but the first and the last, so no other page fits beside one.
static void meshlod_i_count_pool_bytes(meshlod_file* file) {
    const meshlod_hierarchy* outline = &file->outline;
    uint64_t arrays = (uint64_t)outline->node_count * sizeof(meshlod_node) +
                      (uint64_t)outline->group_count * sizeof(meshlod_group) +
                      ((uint64_t)outline->group_count + file->page_count) * sizeof(uint32_t);
    file->sizes.pinned = meshlod_i_align_size(file->header_pages_size + arrays, MESHLOD_I_PAGE_ALIGNMENT);
    if (!meshlod_i_is_packed(file->encoding))
        return;
    file->sizes.decoded = MESHLOD_I_POOL_MESH_BYTES + file->sizes.pinned;
    for (uint32_t p = file->header_page_count; p < file->page_count; ++p)
        file->sizes.decoded += p + 1 < file->page_count
                                   ? file->page_size
                                   : meshlod_i_align_size(file->pages[p].decoded_size, meshlod_i_slot_part_size(file->page_size));
}

static bool meshlod_i_decode_header_pages(meshlod_i_opener* opener, const uint8_t* data) {
    meshlod_file* file = opener->file;
    uint64_t size = 0;
    for (uint32_t p = 0; p < file->header_page_count; ++p)
        size += file->pages[p].decoded_size;
    uint8_t* decoded = size == (size_t)size ? MESHLOD_I_PUSH(&opener->storage, uint8_t, (size_t)size) : NULL;
    file->header_pages = decoded;
    file->header_pages_size = (size_t)size;
    meshlod_i_check_memory(opener->call, decoded != NULL);
    for (uint32_t p = 0; p < file->header_page_count && meshlod_i_ok(opener->call); ++p) {
        const meshlod_page* page = &file->pages[p];
        meshlod_i_check(opener->call, meshlod_decode_page(decoded, page->decoded_size, file, p, data + page->offset,
                                                   page->stored_size, opener->call->message));
        decoded += page->decoded_size;
    }
    return meshlod_i_ok(opener->call);
}

void meshlod_i_open_file(meshlod_i_call* call, meshlod_file* file, const void* data, size_t size) {
    meshlod_i_opener opener;
    MESHLOD_I_ZERO(opener);
    MESHLOD_I_ZERO(*file);
    if (!meshlod_i_ok(call) || !meshlod_i_check(call, meshlod_i_read_container(&opener.chunks, data, size, call->message)))
        return;
    meshlod_i_mark mark = meshlod_i_get_mark(&call->scratch);
    opener.call = call;
    opener.file = file;
    opener.storage = meshlod_i_make_arena(call->allocator);
    file->index = opener.index = MESHLOD_I_PUSH_ZERO(&opener.storage, meshlod_file_index, 1);
    if (opener.index && meshlod_i_read_info(&opener) && meshlod_i_read_attribute_slots(&opener) && meshlod_i_read_grids(&opener) &&
        meshlod_i_read_pages(&opener) && meshlod_i_read_outline(&opener) && meshlod_i_read_links(&opener) && meshlod_i_read_blocks(&opener) &&
        meshlod_i_match_groups_to_pages(&opener) && meshlod_i_read_sizes(&opener) && meshlod_i_read_callers_data(&opener) &&
        meshlod_i_decode_header_pages(&opener, (const uint8_t*)data))
        meshlod_i_count_pool_bytes(file);
    meshlod_i_pop(&call->scratch, mark);
    file->storage = meshlod_i_keep_arena(&opener.storage);
    if (!meshlod_i_check_memory(call, file->storage != NULL))
        meshlod_release_file(file);
}

meshlod_result meshlod_open(meshlod_file* file, const void* data, size_t size, const meshlod_host* host,
                            meshlod_message* message) {
    if (!file)
        return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "file is NULL");
    meshlod_i_call call;
    meshlod_i_begin_call(&call, host, message);
    meshlod_i_open_file(&call, file, data, size);
    return meshlod_i_end_call(&call);
}

void meshlod_release_file(meshlod_file* file) {
    if (file) {
        meshlod_i_release_storage(file->storage);
        MESHLOD_I_ZERO(*file);
    }
}

// ---- src/file/page.c ----

// A checksum guards against accidents, not against a file made to do harm. So whatever a shader or a loop will use as
// an index is also checked, once the page is decoded and the same way whether it was compressed or not.

static bool meshlod_i_is_linked(const meshlod_file* file, uint32_t finer, uint32_t coarser) {
    if (finer >= file->outline.group_count)
        return false;
    const meshlod_file_index* index = file->index;
    uint32_t low = index->first_coarser[finer], high = index->first_coarser[finer + 1];
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (index->coarser[middle] == coarser)
            return true;
        if (index->coarser[middle] < coarser)
            low = middle + 1;
        else
            high = middle;
    }
    return false;
}

static bool meshlod_i_is_listed_material(const meshlod_hierarchy* outline, uint32_t material) {
    uint32_t low = 0;
    for (uint32_t count = outline->material_count; count > 1; count -= count / 2)
        low += outline->materials[low + count / 2].material <= material ? count / 2 : 0;
    return outline->material_count && outline->materials[low].material == material;
}

// These return what is wrong, or NULL.
static const char* meshlod_i_record_fault(const meshlod_file* file, const meshlod_page_meshlet* record) {
    const meshlod_hierarchy* outline = &file->outline;
    meshlod_meshlet meshlet = record->meshlet;
    if (meshlet.vertex_count - 1 >= outline->max_meshlet_vertices ||
        meshlet.triangle_count - 1 >= outline->max_meshlet_triangles)
        return "a meshlet is empty or past the limits";
    if (meshlet.group >= outline->group_count ||
        record->index - outline->groups[meshlet.group].first_meshlet >= outline->groups[meshlet.group].meshlet_count)
        return "a meshlet is not in its group";
    if (meshlet.source_group != MESHLOD_NONE && !meshlod_i_is_linked(file, meshlet.source_group, meshlet.group))
        return "a meshlet was made from a group that has no link to its own";
    if (!meshlod_i_is_sane_sphere(meshlet.bounds))
        return "a meshlet's bounds are no sphere";
    uint32_t level = meshlet.source_group == MESHLOD_NONE ? 0 : outline->groups[meshlet.source_group].level + 1;
    if (meshlod_meshlet_level(meshlet) != level || level > outline->groups[meshlet.group].level)
        return "a meshlet has the wrong level";
    return meshlod_i_is_listed_material(outline, meshlod_meshlet_material(meshlet)) ? NULL : "a material is not in the header";
}

static const char* meshlod_i_records_fault(const meshlod_file* file, const meshlod_page* page, meshlod_i_page_parts parts) {
    if (parts.header->first_meshlet != page->first_meshlet || parts.header->meshlet_count != page->meshlet_count ||
        parts.header->triangle_count != page->triangle_count || parts.header->vertex_count != page->vertex_count)
        return "its counts are not the header's";
    uint32_t triangles = 0, vertices = 0;
    for (uint32_t i = 0; i < page->meshlet_count; ++i) {
        const meshlod_page_meshlet* record = &parts.records[i];
        uint32_t to_triangles = (page->meshlet_count - i) * MESHLOD_PAGE_MESHLET_WORDS;
        bool placed =
            meshlod_i_is_packed(file->encoding) ||
            (record->vertex_words == file->vertex_words && record->meshlet.first_triangle == to_triangles + triangles &&
             record->meshlet.first_vertex == to_triangles + page->triangle_count + vertices * file->vertex_words);
        if (record->index != page->first_meshlet + i || !placed)
            return "a meshlet is out of place";
        const char* fault = meshlod_i_record_fault(file, record);
        if (fault)
            return fault;
        triangles += record->meshlet.triangle_count;
        vertices += record->meshlet.vertex_count;
    }
    return triangles == page->triangle_count && vertices == page->vertex_count ? NULL : "its meshlets do not add up";
}

// Adding 256 - count to a corner carries out of its byte just when the corner is out of range.
static const char* meshlod_i_triangles_fault(meshlod_i_page_parts parts) {
    uint32_t faults = 0;
    for (uint32_t i = 0; i < parts.header->meshlet_count; ++i) {
        const uint32_t* triangles = meshlod_i_record_triangles(&parts.records[i]);
        uint32_t room = (256 - parts.records[i].meshlet.vertex_count) * 0x010101u;
        for (uint32_t t = 0; t < parts.records[i].meshlet.triangle_count; ++t)
            faults |= (((triangles[t] + room) ^ triangles[t] ^ room) & 0x01010100u) | (triangles[t] >> 24);
    }
    return faults ? "a triangle names a vertex that its meshlet does not have" : NULL;
}

static const char* meshlod_i_sources_fault(const meshlod_file* file, meshlod_i_page_parts parts) {
    uint32_t largest = 0;
    if (!file->has_sources)
        return NULL;
    for (uint32_t v = 1; v <= parts.header->vertex_count; ++v)
        largest = meshlod_i_max(largest, parts.vertices[v * file->vertex_words - 1]);
    return largest < file->outline.vertices.source_count ? NULL : "a source vertex is out of range";
}

static void meshlod_i_copy_stored(void* decoded, const void* stored, size_t size) {
    if (decoded != stored)
        memcpy(decoded, stored, size);
}

static const char* meshlod_i_copy_page(const meshlod_file* file, const meshlod_page* page, meshlod_i_page_parts parts,
                                const uint8_t* stored) {
    meshlod_i_copy_stored(parts.header, stored, page->decoded_size);
    const char* fault = meshlod_i_records_fault(file, page, parts);
    return fault ? fault : meshlod_i_triangles_fault(parts);
}

static const char* meshlod_i_expand_page(const meshlod_file* file, const meshlod_page* page, meshlod_i_page_parts parts,
                                  const uint8_t* stored) {
    meshlod_i_coded_bytes coded = {stored, page->stored_size};
    uint32_t scratch[MESHLOD_I_SPAN_WORDS];
    if (!meshlod_i_decompress_records(parts, page, file->vertex_words, &coded))
        return "its meshlets do not decode";
    const char* fault = meshlod_i_records_fault(file, page, parts);
    if (fault)
        return fault;
    if (!meshlod_i_decompress_triangles(parts, &coded, scratch))
        return "its triangles do not decode";
    if (!meshlod_i_decompress_vertices(parts, &file->index->format, &coded, scratch))
        return "its vertices do not decode";
    uint32_t* end = parts.vertices + (size_t)page->vertex_count * file->vertex_words;
    memset(end, 0, page->decoded_size - (size_t)((char*)end - (char*)parts.header));
    return NULL;
}

static const char* meshlod_i_decode_float_page(uint32_t* words, const meshlod_file* file, const meshlod_page* page,
                                        const uint8_t* stored) {
    meshlod_i_page_parts parts = meshlod_i_split_page(words, page->meshlet_count, page->triangle_count);
    const char* fault = meshlod_i_is_compressed(file->encoding) ? meshlod_i_expand_page(file, page, parts, stored)
                                                         : meshlod_i_copy_page(file, page, parts, stored);
    return fault ? fault : meshlod_i_sources_fault(file, parts);
}

static const char* meshlod_i_packed_sources_fault(const meshlod_file* file, meshlod_geometry geometry) {
    for (uint32_t v = 0; file->has_sources && v < geometry.vertex_count; ++v)
        if (meshlod_get_source(geometry, v) >= file->outline.vertices.source_count)
            return "a source vertex is out of range";
    return NULL;
}

static const char* meshlod_i_decode_packed_page(uint32_t* words, const meshlod_file* file, const meshlod_page* page,
                                         const uint8_t* stored) {
    const meshlod_i_packed_format* format = &file->index->packed;
    meshlod_i_page_parts parts = meshlod_i_split_page(words, page->meshlet_count, 0);
    if (meshlod_i_is_compressed(file->encoding)) {
        memset(words, 0, page->decoded_size);
        meshlod_i_fill_page_header(parts.header, page);
        if (!meshlod_i_decompress_packed_page(words, page->decoded_size / 4, format, stored, page->stored_size))
            return "its meshlets do not decode";
    } else {
        meshlod_i_copy_stored(words, stored, page->decoded_size);
    }
    const char* fault = meshlod_i_records_fault(file, page, parts);
    for (uint32_t i = 0; i < page->meshlet_count && !fault; ++i) {
        uint32_t address = meshlod_page_meshlet_address(0, i);
        fault = meshlod_i_packed_meshlet_fault(words, page->decoded_size / 4, address, format);
        fault = fault ? fault : meshlod_i_packed_sources_fault(file, meshlod_get_page_geometry(words, address));
    }
    return fault;
}

meshlod_result meshlod_decode_page(void* decoded, size_t capacity, const meshlod_file* file, uint32_t page,
                                   const void* data, size_t size, meshlod_message* message) {
    meshlod_i_clear_message(message);
    if (!decoded || (uintptr_t)decoded % 4 || !file || !data)
        return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "a pointer is NULL, or the output is not aligned to 4 bytes");
    if (decoded == data && meshlod_i_is_compressed(file->encoding))
        return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "a compressed page cannot be decoded in place");
    if (page >= file->page_count)
        return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "page %u is past the file's %u pages", page, file->page_count);
    const meshlod_page* entry = &file->pages[page];
    if (capacity < entry->decoded_size)
        return meshlod_i_fail(message, MESHLOD_ERROR_CAPACITY, "page %u decodes to %u bytes, and there is room for %u", page,
                       entry->decoded_size, (unsigned)capacity);
    if (size < entry->stored_size)
        return meshlod_i_fail(message, MESHLOD_ERROR_FILE, "page %u is cut short: %u bytes of %u", page, (unsigned)size,
                       entry->stored_size);
    if (meshlod_i_checksum(data, entry->stored_size) != entry->checksum)
        return meshlod_i_fail(message, MESHLOD_ERROR_FILE,
                       "page %u is damaged or from another file: its checksum does not match", page);

    const char* fault = meshlod_i_is_packed(file->encoding)
                            ? meshlod_i_decode_packed_page((uint32_t*)decoded, file, entry, (const uint8_t*)data)
                            : meshlod_i_decode_float_page((uint32_t*)decoded, file, entry, (const uint8_t*)data);
    return fault ? meshlod_i_fail(message, MESHLOD_ERROR_FILE, "page %u is malformed: %s", page, fault) : MESHLOD_OK;
}

meshlod_result meshlod_i_decode_list(uint32_t* words, const meshlod_file* file, meshlod_i_file_block block, const uint8_t* stored,
                              meshlod_message* message) {
    if (meshlod_i_checksum(stored, block.size) != block.checksum)
        return meshlod_i_fail(message, MESHLOD_ERROR_FILE, "the block at byte %.0f is damaged: its checksum does not match",
                       (double)block.offset);
    if (block.kind == MESHLOD_I_BLOCK_UNKNOWN)
        return MESHLOD_OK;
    const meshlod_i_file_info* info = &file->index->info;
    meshlod_i_list_shape shape = meshlod_i_shape_of_list(block.kind, info, &file->outline);
    uint32_t count = meshlod_i_list_part_count(shape, block.part);
    meshlod_i_coded_bytes coded = {stored, block.size};
    if (!meshlod_i_are_lists_compressed(file->encoding))
        memcpy(words, stored, block.size);
    else if (!meshlod_i_decompress_words(words, count, shape.words, &coded))
        return meshlod_i_fail(message, MESHLOD_ERROR_FILE, "the block at byte %.0f does not decode", (double)block.offset);
    if (block.kind == MESHLOD_I_LIST_UNUSED)
        return MESHLOD_OK;
    uint32_t largest = 0, limit = block.kind == MESHLOD_I_LIST_INDICES ? info->vertex_count : info->source_count;
    for (uint32_t i = 0; i < count; ++i)
        largest = meshlod_i_max(largest, words[i]);
    return largest < limit ? MESHLOD_OK
                           : meshlod_i_fail(message, MESHLOD_ERROR_FILE, "the block at byte %.0f names vertex %u of %u",
                                     (double)block.offset, largest, limit);
}

// ---- src/file/unpack.c ----

static inline void meshlod_i_store_float(uint32_t* word, float value) {
    memcpy(word, &value, sizeof(value));
}

// The step is a power of two and the result is on the grid, so nothing here rounds, with or without a fused
// multiply-add: a vertex gets the same bits in every page and on every processor.
static inline void meshlod_i_unpack_component(meshlod_i_unpack_batch batch, uint32_t c, const meshlod_i_value_grid* grid, size_t size) {
    const uint8_t* integers = (const uint8_t*)batch.packed + c * size;
    float origin = grid->origin[c], step = grid->step;
    for (size_t v = 0; v < batch.count; ++v) {
        int32_t integer = 0;
        memcpy(&integer, integers + (size_t)batch.offsets[v] * 4, size);
        meshlod_i_store_float(batch.decoded + v * batch.stride + c, origin + (float)integer * step);
    }
}

static void meshlod_i_unpack_values(meshlod_i_unpack_batch batch, uint32_t components, const meshlod_i_value_grid* grid) {
    for (uint32_t c = 0; c < components; ++c) {
        if (grid->wide)
            meshlod_i_unpack_component(batch, c, grid, 4);
        else
            meshlod_i_unpack_component(batch, c, grid, 2);
    }
}

// Unfolds the octahedron (Cigolle et al., "A survey of efficient representations for independent unit vectors", 2014).
// The loops of fixed length, with no branch and no call, are there for compilers to vectorize.
static void meshlod_i_unpack_directions(meshlod_i_unpack_batch batch, uint32_t half_range) {
    uint32_t words[MESHLOD_I_UNPACK_BATCH] = {0};
    float x[MESHLOD_I_UNPACK_BATCH], y[MESHLOD_I_UNPACK_BATCH], z[MESHLOD_I_UNPACK_BATCH], lengths[MESHLOD_I_UNPACK_BATCH];
    float half = (float)half_range;
    for (size_t v = 0; v < batch.count; ++v)
        words[v] = batch.packed[batch.offsets[v]];
    for (size_t v = 0; v < MESHLOD_I_UNPACK_BATCH; ++v) {
        float a = (float)(int32_t)(words[v] & 0xffff) - half, b = (float)(int32_t)(words[v] >> 16) - half;
        z[v] = half - fabsf(a) - fabsf(b);
        float fold = (fabsf(z[v]) - z[v]) / 2;
        x[v] = a - copysignf(fold, a);
        y[v] = b - copysignf(fold, b);
        lengths[v] = x[v] * x[v] + y[v] * y[v] + z[v] * z[v];
    }
    for (size_t v = 0; v < batch.count; ++v)
        lengths[v] = sqrtf(lengths[v]);
    for (size_t v = 0; v < MESHLOD_I_UNPACK_BATCH; ++v) {
        float scale = (float)((words[v] & 0xffff) != MESHLOD_I_NO_DIRECTION) / lengths[v];
        x[v] *= scale;
        y[v] *= scale;
        z[v] *= scale;
    }
    for (size_t v = 0; v < batch.count; ++v) {
        uint32_t* direction = batch.decoded + v * batch.stride;
        meshlod_i_store_float(direction, x[v]);
        meshlod_i_store_float(direction + 1, y[v]);
        meshlod_i_store_float(direction + 2, z[v]);
    }
}

static void meshlod_i_unpack_words(meshlod_i_unpack_batch batch, uint32_t decoded_word, uint32_t packed_word) {
    for (size_t v = 0; v < batch.count; ++v)
        batch.decoded[v * batch.stride + decoded_word] = batch.packed[batch.offsets[v] + packed_word];
}

void meshlod_i_unpack_section(meshlod_i_unpack_batch batch, uint32_t section, const meshlod_i_vertex_format* format) {
    if (section == 0) {
        meshlod_i_unpack_values(batch, 3, &format->grids[0]);
        return;
    }
    batch.decoded += 3;
    for (uint32_t f = 1; f < format->field_count; ++f) {
        meshlod_attribute_slot field = format->fields[f];
        if (meshlod_i_is_direction(field))
            meshlod_i_unpack_directions(batch, format->grids[f].half_range);
        else
            meshlod_i_unpack_values(batch, field.components, &format->grids[f]);
        if (meshlod_i_is_direction(field) && field.components == 4)
            meshlod_i_unpack_words(batch, 3, 1);
        batch.decoded += field.components;
        batch.packed += meshlod_i_packed_field_words(format, f);
    }
    for (uint32_t word = 0; word < format->plain_words; ++word)
        meshlod_i_unpack_words(batch, word, word);
}

// ---- src/stream/stream.h ----

// One file in a residency manager: which of its pages are wanted, and which of its groups are resident.

typedef struct meshlod_i_page_state {
    float priority;       // in this update; 0 if it is not wanted
    uint32_t slot;        // that it is in or on its way to, or MESHLOD_NONE
    uint32_t last_wanted; // the number of an update
    uint8_t wait;         // updates until it may be tried again
    uint8_t failures;     // in a row
    bool changed;         // its word of the table has, since the groups' words were last worked out
} meshlod_i_page_state;

typedef struct meshlod_i_stream_state {
    meshlod_stream stream; // first, so that a pointer to it is one to this
    meshlod_storage* storage;
    struct meshlod_i_stream_state* next;
    uint32_t* table;
    meshlod_i_page_state* pages;
    bool changed; // some page has
} meshlod_i_stream_state;

// With the header's pages resident. NULL if memory runs out. Free it with meshlod_i_release_storage.
MESHLOD_I_PRIVATE meshlod_i_stream_state* meshlod_i_make_stream(const meshlod_file* file, uint32_t header_address, meshlod_i_allocator allocator);

// Begins an update: turns the groups' priorities into the pages', and clears them.
MESHLOD_I_PRIVATE void meshlod_i_take_priorities(meshlod_i_stream_state* state, uint32_t update);

// MESHLOD_NONE takes the page out.
MESHLOD_I_PRIVATE void meshlod_i_set_page_address(meshlod_i_stream_state* state, uint32_t page, uint32_t address);

// Ends an update: brings the groups' words and the counts into line with the pages.
MESHLOD_I_PRIVATE void meshlod_i_settle_stream(meshlod_i_stream_state* state);

// ---- src/stream/residency.c ----

// Hands out the slots of the pool. A slot goes round: free, loading, loaded, resident, retired, free.

#define MESHLOD_I_MAX_BUDGET ((uint64_t)8 << 30)

// A wanted page gives way only to one that is wanted this much more, or a camera that sways would swap two for ever.
#define MESHLOD_I_EVICTION_MARGIN 1.25f

enum {
    MESHLOD_I_MAX_SLOTS = 1 << 22,
    MESHLOD_I_LONGEST_WAIT_BITS = 6
};

typedef enum meshlod_i_slot_phase {
    MESHLOD_I_SLOT_FREE,
    MESHLOD_I_SLOT_LOADING,
    MESHLOD_I_SLOT_LOADED,   // and resident from the next update
    MESHLOD_I_SLOT_RESIDENT, // with no stream: retired by the next update
    MESHLOD_I_SLOT_RETIRED   // out of the tables, but frames before `retired_at` may still read it
} meshlod_i_slot_phase;

typedef struct meshlod_i_pool_slot {
    meshlod_i_stream_state* stream; // NULL once it is removed
    uint64_t retired_at;
    uint32_t page;
    meshlod_i_slot_phase phase;
} meshlod_i_pool_slot;

typedef struct meshlod_i_ranked_page {
    uint64_t key;
    meshlod_i_stream_state* stream;
    uint32_t page;
} meshlod_i_ranked_page;

// The `limit` entries with the least keys so far, as a heap with the greatest on top.
typedef struct meshlod_i_shortlist {
    meshlod_i_ranked_page* entries;
    uint32_t count, limit;
} meshlod_i_shortlist;

struct meshlod_residency {
    meshlod_storage* storage;
    meshlod_i_allocator allocator;
    meshlod_i_stream_state* streams;
    meshlod_i_pool_slot* slots;
    uint32_t slot_count;
    uint32_t page_size;
    uint64_t frame, ended_frames;
    uint32_t update;
    meshlod_i_shortlist missing, victims;
};

static void meshlod_i_sift_down(meshlod_i_ranked_page* entries, uint32_t count, meshlod_i_ranked_page entry) {
    uint32_t at = 0;
    for (uint32_t under = 1; under < count; at = under, under = 2 * at + 1) {
        under += under + 1 < count && entries[under + 1].key > entries[under].key;
        if (entries[under].key <= entry.key)
            break;
        entries[at] = entries[under];
    }
    entries[at] = entry;
}

static void meshlod_i_offer_page(meshlod_i_shortlist* list, uint64_t key, meshlod_i_stream_state* stream, uint32_t page) {
    meshlod_i_ranked_page entry = {key, stream, page};
    if (list->count < list->limit) {
        uint32_t at = list->count++;
        for (; at > 0 && list->entries[(at - 1) / 2].key < key; at = (at - 1) / 2)
            list->entries[at] = list->entries[(at - 1) / 2];
        list->entries[at] = entry;
    } else if (list->count && key < list->entries[0].key) {
        meshlod_i_sift_down(list->entries, list->count, entry);
    }
}

static void meshlod_i_sort_shortlist(const meshlod_i_shortlist* list) {
    for (uint32_t count = list->count; count-- > 1;) {
        meshlod_i_ranked_page last = list->entries[count];
        list->entries[count] = list->entries[0];
        meshlod_i_sift_down(list->entries, count, last);
    }
}

// Wanted pages by priority, above the others by when they were last wanted. Ties go to the coarser page, so a page is
// worth no more than those that it depends on.
static uint64_t meshlod_i_page_worth(const meshlod_residency* residency, const meshlod_i_stream_state* stream, uint32_t page) {
    const meshlod_i_page_state* state = &stream->pages[page];
    uint32_t bits;
    memcpy(&bits, &state->priority, sizeof(bits));
    uint32_t worth =
        bits ? 0x80000000u | bits : 0x7fffffffu - meshlod_i_min(residency->update - state->last_wanted, 0x7fffffffu);
    return (uint64_t)worth << 32 | ~page;
}

static meshlod_result meshlod_i_check_residency_options(const meshlod_residency_options* options, meshlod_message* message) {
    if (!meshlod_i_is_page_size(options->page_size))
        return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "a page_size of %u is not a multiple of 64 up to %u",
                       options->page_size, MESHLOD_MAX_PAGE_SIZE);
    if (options->budget > MESHLOD_I_MAX_BUDGET || options->budget / options->page_size > MESHLOD_I_MAX_SLOTS)
        return meshlod_i_fail(message, MESHLOD_ERROR_LIMIT, "a budget of %.0f bytes is past 8 GB or 2^22 pages",
                       (double)options->budget);
    return meshlod_i_check_reserved(options->reserved, sizeof(options->reserved), "meshlod_residency_options", message);
}

static meshlod_residency* meshlod_i_allocate_residency(const meshlod_residency_options* options, meshlod_i_allocator allocator) {
    meshlod_residency made;
    MESHLOD_I_ZERO(made);
    made.allocator = allocator;
    made.page_size = options->page_size;
    made.slot_count = (uint32_t)(options->budget / options->page_size);
    meshlod_i_arena arena = meshlod_i_make_arena(allocator);
    meshlod_residency* residency = MESHLOD_I_PUSH(&arena, meshlod_residency, 1);
    made.slots = MESHLOD_I_PUSH_ZERO(&arena, meshlod_i_pool_slot, made.slot_count);
    made.missing.entries = MESHLOD_I_PUSH(&arena, meshlod_i_ranked_page, made.slot_count);
    made.victims.entries = MESHLOD_I_PUSH(&arena, meshlod_i_ranked_page, made.slot_count);
    made.storage = meshlod_i_keep_arena(&arena);
    if (!made.storage || !residency)
        return NULL;
    *residency = made;
    return residency;
}

meshlod_result meshlod_make_residency(meshlod_residency** residency, const meshlod_residency_options* options,
                                      const meshlod_host* host, meshlod_message* message) {
    if (!residency)
        return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "residency is NULL");
    *residency = NULL;
    meshlod_residency_options filled;
    MESHLOD_I_ZERO(filled);
    if (options)
        filled = *options;
    filled.page_size = filled.page_size ? filled.page_size : MESHLOD_DEFAULT_PAGE_SIZE;
    meshlod_i_call call;
    meshlod_i_begin_call(&call, host, message);
    if (meshlod_i_ok(&call) && meshlod_i_check(&call, meshlod_i_check_residency_options(&filled, message)))
        *residency = meshlod_i_allocate_residency(&filled, call.allocator);
    meshlod_i_check_memory(&call, *residency != NULL);
    return meshlod_i_end_call(&call);
}

void meshlod_release_residency(meshlod_residency* residency) {
    if (!residency)
        return;
    for (meshlod_i_stream_state *stream = residency->streams, *next; stream; stream = next) {
        next = stream->next;
        meshlod_i_release_storage(stream->storage);
    }
    meshlod_i_release_storage(residency->storage);
}

meshlod_result meshlod_add_stream(meshlod_stream** stream, meshlod_residency* residency, const meshlod_file* file,
                                  uint32_t header_address, meshlod_message* message) {
    meshlod_i_clear_message(message);
    if (stream)
        *stream = NULL;
    if (!stream || !residency || !file || !file->index)
        return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "a pointer is NULL, or the file is not open");
    if (file->page_size > residency->page_size)
        return meshlod_i_fail(message, MESHLOD_ERROR_CAPACITY, "the file's pages take up to %u bytes, and a slot holds %u",
                       file->page_size, residency->page_size);
    if ((uint64_t)header_address * 4 < (uint64_t)residency->slot_count * residency->page_size ||
        file->header_pages_size / 4 > MESHLOD_NONE - header_address)
        return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT,
                       "header_address %u puts the header's pages inside the budget or past 2^32 words",
                       header_address);
    meshlod_i_stream_state* state = meshlod_i_make_stream(file, header_address, residency->allocator);
    if (!state)
        return meshlod_i_fail(message, MESHLOD_ERROR_MEMORY, "out of memory");
    state->next = residency->streams;
    residency->streams = state;
    *stream = &state->stream;
    return MESHLOD_OK;
}

void meshlod_remove_stream(meshlod_residency* residency, meshlod_stream* stream) {
    if (!residency)
        return;
    meshlod_i_stream_state** link = &residency->streams;
    while (*link && &(*link)->stream != stream)
        link = &(*link)->next;
    meshlod_i_stream_state* state = *link;
    if (!state)
        return;
    for (uint32_t p = 0; p < stream->file->page_count; ++p)
        if (state->pages[p].slot != MESHLOD_NONE)
            residency->slots[state->pages[p].slot].stream = NULL;
    *link = state->next;
    meshlod_i_release_storage(state->storage);
}

static uint32_t meshlod_i_slot_address(const meshlod_residency* residency, uint32_t slot) {
    return slot * (residency->page_size / 4);
}

static void meshlod_i_retire_slot(const meshlod_residency* residency, meshlod_i_pool_slot* slot) {
    if (slot->stream) {
        meshlod_i_set_page_address(slot->stream, slot->page, MESHLOD_NONE);
        slot->stream->pages[slot->page].slot = MESHLOD_NONE;
    }
    slot->stream = NULL;
    slot->phase = MESHLOD_I_SLOT_RETIRED;
    slot->retired_at = residency->frame;
}

static bool meshlod_i_is_slot_free(const meshlod_residency* residency, const meshlod_i_pool_slot* slot) {
    return slot->phase == MESHLOD_I_SLOT_FREE ||
           (slot->phase == MESHLOD_I_SLOT_RETIRED && slot->retired_at <= residency->ended_frames);
}

typedef struct meshlod_i_vacancies {
    uint32_t now, soon;
} meshlod_i_vacancies;

static meshlod_i_vacancies meshlod_i_advance_slots(const meshlod_residency* residency) {
    meshlod_i_vacancies vacancies = {0, 0};
    for (uint32_t s = 0; s < residency->slot_count; ++s) {
        meshlod_i_pool_slot* slot = &residency->slots[s];
        if (!slot->stream && (slot->phase == MESHLOD_I_SLOT_LOADED || slot->phase == MESHLOD_I_SLOT_RESIDENT)) {
            meshlod_i_retire_slot(residency, slot);
        } else if (slot->phase == MESHLOD_I_SLOT_LOADED) {
            slot->phase = MESHLOD_I_SLOT_RESIDENT;
            meshlod_i_set_page_address(slot->stream, slot->page, meshlod_i_slot_address(residency, s));
        }
        if (meshlod_i_is_slot_free(residency, slot))
            ++vacancies.now;
        else
            vacancies.soon += slot->phase == MESHLOD_I_SLOT_RETIRED;
    }
    return vacancies;
}

static void meshlod_i_rank_missing_pages(meshlod_residency* residency, uint32_t limit) {
    meshlod_i_shortlist* missing = &residency->missing;
    missing->count = 0;
    missing->limit = limit;
    for (meshlod_i_stream_state* stream = residency->streams; stream; stream = stream->next) {
        const meshlod_file* file = stream->stream.file;
        for (uint32_t p = file->header_page_count; p < file->page_count; ++p)
            if (stream->pages[p].priority > 0 && stream->pages[p].slot == MESHLOD_NONE && stream->pages[p].wait == 0)
                meshlod_i_offer_page(missing, ~meshlod_i_page_worth(residency, stream, p), stream, p);
    }
    meshlod_i_sort_shortlist(missing);
}

// For the missing pages after the first `provided`, which have a slot now or soon.
static void meshlod_i_evict_pages(meshlod_residency* residency, uint32_t provided) {
    meshlod_i_shortlist* victims = &residency->victims;
    if (residency->missing.count <= provided)
        return;
    victims->count = 0;
    victims->limit = residency->missing.count - provided;
    for (const meshlod_i_pool_slot* slot = residency->slots; slot < residency->slots + residency->slot_count; ++slot)
        if (slot->phase == MESHLOD_I_SLOT_RESIDENT)
            meshlod_i_offer_page(victims, meshlod_i_page_worth(residency, slot->stream, slot->page), slot->stream, slot->page);
    meshlod_i_sort_shortlist(victims);
    for (uint32_t i = 0; i < victims->count; ++i) {
        meshlod_i_ranked_page victim = victims->entries[i], missing = residency->missing.entries[provided + i];
        const meshlod_i_page_state* page = &victim.stream->pages[victim.page];
        if (!(missing.stream->pages[missing.page].priority > page->priority * MESHLOD_I_EVICTION_MARGIN))
            break;
        meshlod_i_retire_slot(residency, &residency->slots[page->slot]);
    }
}

static uint32_t meshlod_i_start_loads(meshlod_page_load* loads, uint32_t room, const meshlod_residency* residency) {
    uint32_t count = 0;
    for (uint32_t s = 0; s < residency->slot_count && count < meshlod_i_min(room, residency->missing.count); ++s) {
        if (!meshlod_i_is_slot_free(residency, &residency->slots[s]))
            continue;
        meshlod_i_ranked_page missing = residency->missing.entries[count];
        meshlod_i_page_state* page = &missing.stream->pages[missing.page];
        meshlod_i_pool_slot slot = {missing.stream, 0, missing.page, MESHLOD_I_SLOT_LOADING};
        meshlod_page_load load = {
            &missing.stream->stream, missing.page, meshlod_i_slot_address(residency, s), page->priority, {0}};
        residency->slots[s] = slot;
        page->slot = s;
        loads[count++] = load;
    }
    return count;
}

meshlod_result meshlod_update_residency(uint32_t* load_count, meshlod_page_load* loads, size_t capacity,
                                        meshlod_residency* residency, uint64_t frame, uint64_t ended_frames,
                                        meshlod_message* message) {
    meshlod_i_clear_message(message);
    if (load_count)
        *load_count = 0;
    if ((!loads && capacity) || !load_count || !residency)
        return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "loads, load_count or residency is NULL");
    if (frame < residency->frame || ended_frames < residency->ended_frames || ended_frames > frame)
        return meshlod_i_fail(
            message, MESHLOD_ERROR_ARGUMENT,
            "frame %.0f with %.0f ended follows frame %.0f with %.0f: neither may fall, nor the second pass the first",
            (double)frame, (double)ended_frames, (double)residency->frame, (double)residency->ended_frames);
    residency->frame = frame;
    residency->ended_frames = ended_frames;
    ++residency->update;

    for (meshlod_i_stream_state* stream = residency->streams; stream; stream = stream->next)
        meshlod_i_take_priorities(stream, residency->update);
    meshlod_i_vacancies vacancies = meshlod_i_advance_slots(residency);
    uint32_t room = capacity < residency->slot_count ? (uint32_t)capacity : residency->slot_count;
    // Evicting ahead for later updates keeps loads flowing while frames are in flight.
    uint32_t ahead = vacancies.soon + meshlod_i_min(vacancies.now, room) * (frame > ended_frames);
    meshlod_i_rank_missing_pages(residency, meshlod_i_min(room + ahead, residency->slot_count));
    meshlod_i_evict_pages(residency, vacancies.now + vacancies.soon);
    *load_count = meshlod_i_start_loads(loads, room, residency);
    for (meshlod_i_stream_state* stream = residency->streams; stream; stream = stream->next)
        meshlod_i_settle_stream(stream);
    return MESHLOD_OK;
}

meshlod_result meshlod_end_load(meshlod_residency* residency, const meshlod_page_load* load, int succeeded,
                                meshlod_message* message) {
    meshlod_i_clear_message(message);
    if (!residency || !load)
        return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "residency or load is NULL");
    uint32_t s = load->address / (residency->page_size / 4);
    meshlod_i_pool_slot* slot = s < residency->slot_count ? &residency->slots[s] : NULL;
    if (!slot || slot->phase != MESHLOD_I_SLOT_LOADING || slot->page != load->page ||
        (slot->stream && &slot->stream->stream != load->stream))
        return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "no load of page %u to address %u is under way", load->page,
                       load->address);
    slot->phase = succeeded ? MESHLOD_I_SLOT_LOADED : MESHLOD_I_SLOT_FREE;
    if (!slot->stream)
        return MESHLOD_OK;
    meshlod_i_page_state* page = &slot->stream->pages[slot->page];
    if (succeeded) {
        page->failures = 0;
    } else {
        page->slot = MESHLOD_NONE;
        page->wait = (uint8_t)(1u << meshlod_i_min(page->failures, MESHLOD_I_LONGEST_WAIT_BITS));
        page->failures = (uint8_t)meshlod_i_min(page->failures + 1u, MESHLOD_I_LONGEST_WAIT_BITS);
    }
    return MESHLOD_OK;
}

// ---- src/stream/select_resident.c ----

// Selection under partial residency, as shaders/meshlod_page.h lays it down.

// Priorities are not negative, so their bits order as they do.
static void meshlod_i_request_group(const meshlod_stream* stream, const meshlod_i_selector* selector, uint32_t group) {
    float priority = meshlod_group_priority(selector->hierarchy->groups[group], selector->detail);
    uint32_t* word = (uint32_t*)(void*)&stream->priorities[group];
    uint32_t bits;
    memcpy(&bits, &priority, sizeof(bits));
    for (uint32_t seen = meshlod_i_atomic_load(word); seen < bits;)
        seen = meshlod_i_atomic_swap_if(word, seen, bits);
}

static void meshlod_i_select_resident_meshlet(meshlod_i_cut_list* list, const meshlod_stream* stream, const meshlod_i_selector* selector,
                                       const uint32_t* pool, uint32_t address) {
    meshlod_meshlet meshlet;
    memcpy(&meshlet, pool + address, sizeof(meshlet));
    if (meshlod_i_is_meshlet_culled(selector, &meshlet))
        return;
    bool source_needed = meshlod_i_is_group_needed(selector, meshlet.source_group);
    if (source_needed)
        meshlod_i_request_group(stream, selector, meshlet.source_group);
    if (!source_needed || stream->table[meshlet.source_group] == MESHLOD_NONE)
        meshlod_i_add_to_cut(list, address, &meshlet);
}

// A group's last meshlet is in its first page.
static void meshlod_i_select_resident_group(meshlod_i_cut_list* list, const meshlod_stream* stream, const meshlod_i_selector* selector,
                                     const uint32_t* pool, uint32_t g) {
    const meshlod_group* group = &selector->hierarchy->groups[g];
    uint32_t entry = stream->table[g];
    for (uint32_t m = group->first_meshlet + group->meshlet_count; m-- > group->first_meshlet;) {
        entry += m < pool[stream->table[entry] + MESHLOD_PAGE_FIRST_MESHLET];
        uint32_t page = stream->table[entry];
        meshlod_i_select_resident_meshlet(list, stream, selector, pool,
                                   meshlod_page_meshlet_address(page, m - pool[page + MESHLOD_PAGE_FIRST_MESHLET]));
    }
    list->cut.meshlets_tested += group->meshlet_count;
}

meshlod_result meshlod_select_resident(meshlod_cut* cut, uint32_t* addresses, size_t capacity, meshlod_stream* stream,
                                       const uint32_t* pool, const meshlod_view* view, const meshlod_instance* instance,
                                       const meshlod_select_options* options, meshlod_message* message) {
    if (cut)
        MESHLOD_I_ZERO(*cut);
    if (!stream || !pool)
        return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "the stream or the pool is NULL");
    meshlod_i_cut_list list;
    meshlod_i_selector selector;
    meshlod_result result = meshlod_i_begin_cut_list(&list, cut, addresses, capacity, &stream->file->outline, message);
    if (result == MESHLOD_OK)
        result = meshlod_i_begin_selection(&selector, &stream->file->outline, view, instance, options, message);
    if (result != MESHLOD_OK)
        return result;

    selector.all_resident = false;
    for (uint32_t g = meshlod_i_next_group(&selector); g != MESHLOD_NONE; g = meshlod_i_next_group(&selector)) {
        meshlod_i_request_group(stream, &selector, g);
        if (stream->table[g] != MESHLOD_NONE)
            meshlod_i_select_resident_group(&list, stream, &selector, pool, g);
    }
    list.cut.nodes_tested = selector.nodes_tested;
    return meshlod_i_end_cut(cut, &list, message);
}

// A group's sphere holds the meshlets made from it, so none of those shows unless the group is asked for. The tree's
// height bounds the recursion.
static void meshlod_i_request_under(const meshlod_stream* stream, const meshlod_i_selector* selector, const meshlod_node* node) {
    if (meshlod_is_node_too_fine(*node, selector->detail) ||
        meshlod_is_sphere_culled(meshlod_world_sphere(node->bounds, selector->instance), selector->cull))
        return;
    if (node->count == 0 && meshlod_i_is_group_needed(selector, node->first))
        meshlod_i_request_group(stream, selector, node->first);
    for (uint32_t i = 0; i < node->count; ++i)
        meshlod_i_request_under(stream, selector, &selector->hierarchy->nodes[node->first + i]);
}

meshlod_result meshlod_request_groups(meshlod_stream* stream, const meshlod_view* view,
                                      const meshlod_instance* instance, meshlod_message* message) {
    meshlod_i_clear_message(message);
    if (!stream)
        return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "the stream is NULL");
    meshlod_i_selector selector;
    meshlod_result result = meshlod_i_begin_selection(&selector, &stream->file->outline, view, instance, NULL, message);
    if (result == MESHLOD_OK && selector.hierarchy->node_count && !selector.dropped)
        meshlod_i_request_under(stream, &selector, selector.hierarchy->nodes);
    return result;
}

// ---- src/stream/stream.c ----

// Dependencies are kept by group, not by page. A page holds several groups, and to load all that each of them depends
// on would pull in more at every level. So a page may be in the pool while only some of its groups are resident.

static void meshlod_i_set_table_word(meshlod_i_stream_state* state, uint32_t index, uint32_t word) {
    meshlod_stream* stream = &state->stream;
    if (state->table[index] == word)
        return;
    state->table[index] = word;
    uint32_t end = stream->changed_count ? meshlod_i_max(stream->changed_first + stream->changed_count, index + 1) : index + 1;
    stream->changed_first = stream->changed_count ? meshlod_i_min(stream->changed_first, index) : index;
    stream->changed_count = end - stream->changed_first;
}

static bool meshlod_i_is_page_resident(const meshlod_i_stream_state* state, uint32_t page) {
    return state->table[state->stream.file->outline.group_count + page] != MESHLOD_NONE;
}

void meshlod_i_set_page_address(meshlod_i_stream_state* state, uint32_t page, uint32_t address) {
    meshlod_i_set_table_word(state, state->stream.file->outline.group_count + page, address);
    state->pages[page].changed = state->changed = true;
}

static bool meshlod_i_is_group_resident(const meshlod_i_stream_state* state, uint32_t group) {
    const meshlod_file* file = state->stream.file;
    const meshlod_file_index* index = file->index;
    for (uint32_t page = index->group_pages[group], end = meshlod_i_group_page_end(file, group); page < end; ++page)
        if (!meshlod_i_is_page_resident(state, page))
            return false;
    for (uint32_t link = index->first_coarser[group]; link < index->first_coarser[group + 1]; ++link)
        if (state->table[index->coarser[link]] == MESHLOD_NONE)
            return false;
    return true;
}

// The groups that begin in a page, coarsest first. One that spans pages can be resident only if its first page is.
static void meshlod_i_settle_page(meshlod_i_stream_state* state, uint32_t page) {
    const meshlod_file* file = state->stream.file;
    const uint32_t* group_pages = file->index->group_pages;
    for (uint32_t g = file->index->page_groups[page] + 1; g-- > 0 && group_pages[g] <= page;)
        if (group_pages[g] == page)
            meshlod_i_set_table_word(state, g,
                              meshlod_i_is_group_resident(state, g) ? file->outline.group_count + page : MESHLOD_NONE);
}

void meshlod_i_settle_stream(meshlod_i_stream_state* state) {
    meshlod_stream* stream = &state->stream;
    stream->wanted_pages = stream->missing_pages = stream->resident_pages = 0;
    for (uint32_t p = 0; p < stream->file->page_count; ++p) {
        meshlod_i_page_state* page = &state->pages[p];
        bool resident = meshlod_i_is_page_resident(state, p);
        if (state->changed && (resident || page->changed))
            meshlod_i_settle_page(state, p);
        page->changed = false;
        if (p >= stream->file->header_page_count) {
            stream->wanted_pages += page->priority > 0;
            stream->missing_pages += page->priority > 0 && !resident;
            stream->resident_pages += resident;
        }
    }
    state->changed = false;
}

meshlod_i_stream_state* meshlod_i_make_stream(const meshlod_file* file, uint32_t header_address, meshlod_i_allocator allocator) {
    meshlod_i_arena arena = meshlod_i_make_arena(allocator);
    uint32_t table_count = file->outline.group_count + file->page_count;
    meshlod_i_stream_state* state = MESHLOD_I_PUSH_ZERO(&arena, meshlod_i_stream_state, 1);
    float* priorities = MESHLOD_I_PUSH_ZERO(&arena, float, file->outline.group_count);
    uint32_t* table = MESHLOD_I_PUSH_ONES(&arena, uint32_t, table_count);
    meshlod_i_page_state* pages = MESHLOD_I_PUSH_ZERO(&arena, meshlod_i_page_state, file->page_count);
    meshlod_storage* storage = meshlod_i_keep_arena(&arena);
    if (!storage || !state || !pages)
        return NULL;
    state->stream.file = file;
    state->stream.priorities = priorities;
    state->stream.table = state->table = table;
    state->stream.table_count = table_count;
    state->storage = storage;
    state->pages = pages;
    for (uint32_t p = 0; p < file->page_count; ++p)
        pages[p].slot = MESHLOD_NONE;
    for (uint32_t p = 0; p < file->header_page_count; header_address += file->pages[p++].decoded_size / 4)
        meshlod_i_set_page_address(state, p, header_address);
    meshlod_i_settle_stream(state);
    state->stream.changed_first = 0;
    state->stream.changed_count = table_count;
    return state;
}

// Afterwards no wanted group has a higher priority than a coarser one that it depends on.
static void meshlod_i_want_dependencies(const meshlod_file* file, float* priorities) {
    const meshlod_file_index* index = file->index;
    for (uint32_t g = 0; g < file->outline.group_count; ++g) {
        if (!(priorities[g] > 0))
            continue;
        for (uint32_t link = index->first_coarser[g]; link < index->first_coarser[g + 1]; ++link)
            if (!(priorities[index->coarser[link]] > priorities[g]))
                priorities[index->coarser[link]] = priorities[g];
    }
}

// A group that waits for a failed page is marked with a negative priority, and nothing finer is loaded for it.
static void meshlod_i_want_pages(meshlod_i_stream_state* state, uint32_t group) {
    const meshlod_file* file = state->stream.file;
    const meshlod_file_index* index = file->index;
    float* priorities = state->stream.priorities;
    bool blocked = false;
    for (uint32_t link = index->first_coarser[group]; link < index->first_coarser[group + 1]; ++link)
        blocked |= priorities[index->coarser[link]] < 0;
    bool waits = blocked;
    for (uint32_t p = index->group_pages[group], end = meshlod_i_group_page_end(file, group); p < end && !blocked; ++p) {
        meshlod_i_page_state* page = &state->pages[p];
        page->priority = priorities[group] > page->priority ? priorities[group] : page->priority;
        waits |= page->failures > 0;
    }
    if (waits)
        priorities[group] = -1;
}

void meshlod_i_take_priorities(meshlod_i_stream_state* state, uint32_t update) {
    const meshlod_file* file = state->stream.file;
    float* priorities = state->stream.priorities;
    state->stream.changed_first = state->stream.changed_count = 0;
    for (uint32_t p = 0; p < file->page_count; ++p) {
        meshlod_i_page_state* page = &state->pages[p];
        page->last_wanted = page->priority > 0 ? update - 1 : page->last_wanted;
        page->priority = 0;
        page->wait = (uint8_t)(page->wait - (page->wait > 0));
    }
    meshlod_i_want_dependencies(file, priorities);
    for (uint32_t g = file->outline.group_count; g-- > 0;)
        if (priorities[g] > 0)
            meshlod_i_want_pages(state, g);
    memset(priorities, 0, file->outline.group_count * sizeof(float));
}

#ifndef MESHLOD_NO_BUILDER

// ---- src/builder/geometry/adjacency.h ----

// Which triangles meet along which edges.

// Corner c is corner c % 3 of triangle c / 3, and edge c runs from it to the next.
static inline uint32_t meshlod_i_next_corner(uint32_t corner) {
    return corner % 3 == 2 ? corner - 2 : corner + 1;
}

static inline uint32_t meshlod_i_previous_corner(uint32_t corner) {
    return corner % 3 == 0 ? corner + 2 : corner - 1;
}

// A triangle with a repeated point is a line, such as joins the rows of a strip. This makes it a point.
static inline void meshlod_i_shrink_line(uint32_t corners[3]) {
    if (corners[0] == corners[1] || corners[1] == corners[2] || corners[2] == corners[0])
        corners[1] = corners[2] = corners[0];
}

// For each edge, one that runs between the same points the other way, or MESHLOD_NONE. Edges pair off, also where more
// than two triangles meet, so those left over are the surface's net rim. Pushed on `arena`; NULL if it fails.
MESHLOD_I_PRIVATE uint32_t* meshlod_i_find_twins(const uint32_t* corners, uint32_t triangle_count, uint32_t point_count,
                                   meshlod_i_arena* arena);

// ---- src/builder/geometry/adjacency.c ----

// Keeps the search linear on any numbering of the points. An edge that gives up counts as open.
enum {
    MESHLOD_I_MAX_TWIN_SEARCH = 256
};

typedef struct meshlod_i_waiting_edge {
    uint32_t from, next;
} meshlod_i_waiting_edge;

static inline uint32_t meshlod_i_apex(const uint32_t* corners, uint32_t edge) {
    return corners[meshlod_i_previous_corner(edge)];
}

// Inside a two-sided sheet, four triangles share an edge, and each may have been paired with its own back. Two such
// pairs swap partners, so that each side is a surface of its own. `lists` is all MESHLOD_NONE.
static void meshlod_i_part_sides(uint32_t* twins, const uint32_t* corners, uint32_t triangle_count, uint32_t* lists,
                          meshlod_i_waiting_edge* waiting) {
    for (uint32_t edge = 0; edge < triangle_count * 3; ++edge) {
        uint32_t twin = twins[edge], from = corners[edge], to = corners[meshlod_i_next_corner(edge)];
        if (twin == MESHLOD_NONE || from > to || meshlod_i_apex(corners, edge) != meshlod_i_apex(corners, twin))
            continue;
        uint32_t* link = &lists[from + to];
        for (uint32_t steps = 0; *link != MESHLOD_NONE && waiting[*link].from != from && steps < MESHLOD_I_MAX_TWIN_SEARCH;
             ++steps)
            link = &waiting[*link].next;
        uint32_t other = *link;
        if (other != MESHLOD_NONE && waiting[other].from == from && meshlod_i_apex(corners, other) != meshlod_i_apex(corners, edge)) {
            *link = waiting[other].next;
            twins[edge] = twins[other];
            twins[twins[edge]] = edge;
            twins[other] = twin;
            twins[twin] = other;
        } else {
            waiting[edge].from = from;
            waiting[edge].next = lists[from + to];
            lists[from + to] = edge;
        }
    }
}

// An edge waits for its twin in a list chosen by the sum of its two points. Nearby points have nearby numbers, so this
// stays in the cache where a hash would not, and the spokes of a huge fan all get lists of their own.
uint32_t* meshlod_i_find_twins(const uint32_t* corners, uint32_t triangle_count, uint32_t point_count, meshlod_i_arena* arena) {
    uint32_t* twins = MESHLOD_I_PUSH_ONES(arena, uint32_t, (size_t)triangle_count * 3);
    meshlod_i_mark mark = meshlod_i_get_mark(arena);
    uint32_t* lists = MESHLOD_I_PUSH_ONES(arena, uint32_t, (size_t)point_count * 2);
    meshlod_i_waiting_edge* waiting = MESHLOD_I_PUSH(arena, meshlod_i_waiting_edge, (size_t)triangle_count * 3);
    if (arena->failed)
        return NULL;

    bool has_backs = false;
    for (uint32_t first = 0; first < triangle_count * 3; first += 3) {
        for (uint32_t k = 0; k < 3; ++k) {
            uint32_t edge = first + k, from = corners[edge], to = corners[k == 2 ? first : edge + 1];
            uint32_t* link = &lists[from + to];
            // Where a copy of the edge itself is waiting, no twin is.
            for (uint32_t steps = 0; *link != MESHLOD_NONE && waiting[*link].from != to &&
                                     waiting[*link].from != from && steps < MESHLOD_I_MAX_TWIN_SEARCH;
                 ++steps)
                link = &waiting[*link].next;
            uint32_t twin = *link;
            if (twin != MESHLOD_NONE && waiting[twin].from == to) {
                twins[edge] = twin;
                twins[twin] = edge;
                *link = waiting[twin].next;
                has_backs |= corners[k == 0 ? edge + 2 : edge - 1] == meshlod_i_apex(corners, twin);
            } else if (from != to) {
                waiting[edge].from = from;
                waiting[edge].next = lists[from + to];
                lists[from + to] = edge;
            }
        }
    }
    if (has_backs) {
        memset(lists, 0xff, (size_t)point_count * 2 * sizeof(uint32_t));
        meshlod_i_part_sides(twins, corners, triangle_count, lists, waiting);
    }
    meshlod_i_pop(arena, mark);
    return twins;
}

// ---- src/builder/geometry/bounds.h ----

// Spheres and normal cones that hold after rounding, at any scale and distance from the origin.

#define MESHLOD_I_CONE_NEVER_CULLS 0x7f000000u

// Each of these needs a count of at least 1. Containment holds in exact arithmetic on the stored floats.
MESHLOD_I_PRIVATE meshlod_sphere meshlod_i_bound_points(const meshlod_i_vec* points, uint32_t count);
MESHLOD_I_PRIVATE meshlod_sphere meshlod_i_bound_spheres(const meshlod_sphere* spheres, uint32_t count);
MESHLOD_I_PRIVATE meshlod_sphere meshlod_i_bound_points_about(meshlod_i_vec center, const meshlod_i_vec* points, uint32_t count);

// The same centre, with the radius raised as far as it takes to hold `inner`.
MESHLOD_I_PRIVATE meshlod_sphere meshlod_i_hold_sphere(meshlod_sphere sphere, meshlod_sphere inner);

// The packed cone of up to 256 triangles, packed as in meshlet_triangles, over `points`.
MESHLOD_I_PRIVATE uint32_t meshlod_i_bound_normals(const meshlod_i_vec* points, const uint32_t* triangles, uint32_t triangle_count);

// ---- src/builder/geometry/bounds.c ----

// Doubles hold the difference of two nearby floats exactly, and its square at any scale that a float reaches.
typedef struct meshlod_i_ball {
    double x, y, z, radius;
} meshlod_i_ball;

// Points or spheres.
typedef struct meshlod_i_balls {
    const float* floats;
    size_t stride; // 3 or 4 floats
    uint32_t count;
} meshlod_i_balls;

MESHLOD_I_INLINE meshlod_i_ball meshlod_i_ball_at(meshlod_i_balls balls, uint32_t index) {
    float floats[4] = {0, 0, 0, 0};
    if (balls.stride == 4)
        memcpy(floats, balls.floats + (size_t)index * 4, 4 * sizeof(float));
    else
        memcpy(floats, balls.floats + (size_t)index * 3, 3 * sizeof(float));
    meshlod_i_ball ball = {(double)floats[0], (double)floats[1], (double)floats[2], (double)floats[3]};
    return ball;
}

static inline double meshlod_i_ball_gap_squared(meshlod_i_ball a, meshlod_i_ball b) {
    return (a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y) + (a.z - b.z) * (a.z - b.z);
}

// The ball that reaches farthest from `from`, and in `*reach` how far.
MESHLOD_I_INLINE meshlod_i_ball meshlod_i_farthest_ball(meshlod_i_balls balls, meshlod_i_ball from, double* reach) {
    uint32_t farthest = 0;
    double most = -1;
    for (uint32_t i = 0; i < balls.count; ++i) {
        meshlod_i_ball ball = meshlod_i_ball_at(balls, i);
        double gap = meshlod_i_ball_gap_squared(ball, from);
        double measure = balls.stride == 4 ? sqrt(gap) + ball.radius : gap;
        farthest = measure > most ? i : farthest;
        most = measure > most ? measure : most;
    }
    *reach = balls.stride == 4 ? most : sqrt(most);
    return meshlod_i_ball_at(balls, farthest);
}

MESHLOD_I_INLINE meshlod_sphere meshlod_i_bound_balls_about(meshlod_i_vec center, meshlod_i_balls balls) {
    meshlod_i_ball from = {(double)center.x, (double)center.y, (double)center.z, 0};
    meshlod_i_farthest_ball(balls, from, &from.radius);
    meshlod_sphere sphere = {center.x, center.y, center.z, meshlod_i_round_up(from.radius * (1 + 1e-12))};
    return sphere;
}

// Grows a ball that is too small towards whatever sticks out most, by the step that is best for the dual problem
// (Yildirim, "Two algorithms for the minimum enclosing ball problem", 2008), and keeps the best centre seen.
MESHLOD_I_INLINE meshlod_sphere meshlod_i_bound_balls(meshlod_i_balls balls, uint32_t steps) {
    double reach;
    meshlod_i_ball inner = meshlod_i_farthest_ball(balls, meshlod_i_ball_at(balls, 0), &reach);
    meshlod_i_ball best = inner;
    best.radius = DBL_MAX;
    for (uint32_t step = 0; step < steps; ++step) {
        meshlod_i_ball outlier = meshlod_i_farthest_ball(balls, inner, &reach);
        if (reach < best.radius) {
            best = inner;
            best.radius = reach;
        }
        double gap = reach - outlier.radius;
        if (reach <= inner.radius * 1.001 || gap <= 0)
            break;
        double share = (1 - inner.radius * inner.radius / (reach * reach)) / 2;
        double move = share * reach / gap;
        inner.x += (outlier.x - inner.x) * move;
        inner.y += (outlier.y - inner.y) * move;
        inner.z += (outlier.z - inner.z) * move;
        inner.radius = sqrt((1 - share) * (inner.radius * inner.radius + share * reach * reach));
    }
    return meshlod_i_bound_balls_about(meshlod_i_make_vec((float)best.x, (float)best.y, (float)best.z), balls);
}

meshlod_sphere meshlod_i_bound_points(const meshlod_i_vec* points, uint32_t count) {
    meshlod_i_balls balls = {(const float*)(const void*)points, 3, count};
    return meshlod_i_bound_balls(balls, 5);
}

meshlod_sphere meshlod_i_bound_points_about(meshlod_i_vec center, const meshlod_i_vec* points, uint32_t count) {
    meshlod_i_balls balls = {(const float*)(const void*)points, 3, count};
    return meshlod_i_bound_balls_about(center, balls);
}

meshlod_sphere meshlod_i_bound_spheres(const meshlod_sphere* spheres, uint32_t count) {
    // Slack here compounds from level to level, so it is worth more steps.
    meshlod_i_balls balls = {(const float*)(const void*)spheres, 4, count};
    return meshlod_i_bound_balls(balls, 32);
}

meshlod_sphere meshlod_i_hold_sphere(meshlod_sphere sphere, meshlod_sphere inner) {
    meshlod_i_ball a = {(double)sphere.x, (double)sphere.y, (double)sphere.z, 0};
    meshlod_i_ball b = {(double)inner.x, (double)inner.y, (double)inner.z, (double)inner.radius};
    sphere.radius = meshlod_i_maxf(sphere.radius, meshlod_i_round_up((sqrt(meshlod_i_ball_gap_squared(a, b)) + b.radius) * (1 + 1e-12)));
    return sphere;
}

// False for a triangle of no area, which draws nothing and faces nowhere.
static bool meshlod_i_exact_unit_normal(meshlod_i_vec* normal, meshlod_i_vec a, meshlod_i_vec b, meshlod_i_vec c) {
    double ux = (double)b.x - (double)a.x, uy = (double)b.y - (double)a.y, uz = (double)b.z - (double)a.z;
    double vx = (double)c.x - (double)a.x, vy = (double)c.y - (double)a.y, vz = (double)c.z - (double)a.z;
    double x = uy * vz - uz * vy, y = uz * vx - ux * vz, z = ux * vy - uy * vx;
    double squared = x * x + y * y + z * z;
    if (squared == 0)
        return false;
    double inverse = 1 / sqrt(squared);
    *normal = meshlod_i_make_vec((float)(x * inverse), (float)(y * inverse), (float)(z * inverse));
    return true;
}

uint32_t meshlod_i_bound_normals(const meshlod_i_vec* points, const uint32_t* triangles, uint32_t triangle_count) {
    meshlod_i_vec normals[MESHLOD_MAX_MESHLET_TRIANGLES];
    uint32_t count = 0;
    for (uint32_t t = 0; t < triangle_count; ++t)
        count += meshlod_i_exact_unit_normal(&normals[count], points[triangles[t] & 0xff], points[triangles[t] >> 8 & 0xff],
                                      points[triangles[t] >> 16 & 0xff]);
    if (count == 0)
        return MESHLOD_I_CONE_NEVER_CULLS;

    meshlod_i_vec axis = meshlod_i_scale(meshlod_i_normalize(meshlod_i_center(meshlod_i_bound_points(normals, count))), 127);
    meshlod_i_vec bytes = meshlod_i_make_vec(floorf(axis.x + 0.5f), floorf(axis.y + 0.5f), floorf(axis.z + 0.5f));

    // The spread is taken about the rounded axis. That axis is not quite of unit length, and the test does not
    // normalise it, so the cutoff carries the same length.
    meshlod_i_vec direction = meshlod_i_normalize(bytes);
    float cosine = 1;
    for (uint32_t i = 0; i < count; ++i)
        cosine = meshlod_i_minf(cosine, meshlod_i_dot(normals[i], direction));
    cosine -= 1e-6f;
    float cutoff = ceilf(sqrtf(1 - cosine * cosine) * meshlod_i_length(bytes) + 0.01f);
    if (cosine <= 0 || cutoff >= 127)
        return MESHLOD_I_CONE_NEVER_CULLS;
    return ((uint32_t)(int)bytes.x & 0xff) | ((uint32_t)(int)bytes.y & 0xff) << 8 |
           ((uint32_t)(int)bytes.z & 0xff) << 16 | (uint32_t)cutoff << 24;
}

// ---- src/builder/geometry/spatial_split.h ----

// Splits points into cells of equal count.

typedef struct meshlod_i_site {
    meshlod_i_vec position;
    uint32_t index;
} meshlod_i_site;

// Orders sites along an axis and, where they tie, by index, so that even equal positions can be split.
typedef struct meshlod_i_divider {
    uint32_t axis, index;
    float value;
} meshlod_i_divider;

static inline bool meshlod_i_before(const meshlod_i_site* site, meshlod_i_divider divider) {
    float value;
    memcpy(&value, (const char*)&site->position + divider.axis * sizeof(float), sizeof(value));
    return value < divider.value || (value == divider.value && site->index < divider.index);
}

// Where cell `cell` of `cells` starts among `count` sites.
static inline uint32_t meshlod_i_cell_start(uint32_t cell, uint32_t cells, uint32_t count) {
    return (uint32_t)((uint64_t)count * cell / cells);
}

// Reorders the sites so that each cell's are together, halving along the longest axis each time; `cells` is at most
// `count`. If `dividers` is not NULL, dividers[c] is set to the split between cells c - 1 and c.
MESHLOD_I_PRIVATE void meshlod_i_sort_into_cells(meshlod_i_site* sites, uint32_t count, uint32_t cells, meshlod_i_divider* dividers);

// Reorders the sites so that every aligned run of 4, 8, 16 and so on is compact.
MESHLOD_I_PRIVATE void meshlod_i_sort_into_runs(meshlod_i_site* sites, uint32_t count);

// The cell that those dividers give to any site.
MESHLOD_I_PRIVATE uint32_t meshlod_i_find_cell(const meshlod_i_site* site, const meshlod_i_divider* dividers, uint32_t cells);

// ---- src/builder/geometry/spatial_split.c ----

static uint32_t meshlod_i_longest_axis(const meshlod_i_site* sites, uint32_t count) {
    meshlod_i_vec low = sites[0].position, high = low;
    for (uint32_t i = 0, step = count / 256 + 1; i < count; i += step) {
        low = meshlod_i_lower(low, sites[i].position);
        high = meshlod_i_upper(high, sites[i].position);
    }
    meshlod_i_vec size = meshlod_i_sub(high, low);
    return size.x >= size.y && size.x >= size.z ? 0 : size.y >= size.z ? 1 : 2;
}

static meshlod_i_divider meshlod_i_divider_at(const meshlod_i_site* site, uint32_t axis) {
    meshlod_i_divider divider = {axis, site->index, meshlod_i_component(site->position, axis)};
    return divider;
}

static inline void meshlod_i_swap_sites(meshlod_i_site* a, meshlod_i_site* b) {
    meshlod_i_site kept = *a;
    *a = *b;
    *b = kept;
}

// Quickselect. It swaps whatever the comparison says, which costs less than a branch that cannot be predicted.
static void meshlod_i_select_site(meshlod_i_site* sites, uint32_t begin, uint32_t end, uint32_t nth, uint32_t axis) {
    for (uint32_t random = end; end - begin > 1;) {
        random = random * 1664525u + 1013904223u;
        meshlod_i_swap_sites(&sites[begin + (uint32_t)((uint64_t)random * (end - begin) >> 32)], &sites[end - 1]);
        meshlod_i_divider pivot = meshlod_i_divider_at(&sites[end - 1], axis);
        uint32_t middle = begin;
        for (uint32_t i = begin; i + 1 < end; ++i) {
            bool before = meshlod_i_before(&sites[i], pivot);
            meshlod_i_swap_sites(&sites[i], &sites[middle]);
            middle += before;
        }
        meshlod_i_swap_sites(&sites[middle], &sites[end - 1]);
        if (middle == nth)
            return;
        if (middle < nth)
            begin = middle + 1;
        else
            end = middle;
    }
}

void meshlod_i_sort_into_cells(meshlod_i_site* sites, uint32_t count, uint32_t cells, meshlod_i_divider* dividers) {
    uint32_t ends[33], depth = 0;
    ends[depth++] = cells;
    for (uint32_t first = 0; depth > 0;) {
        uint32_t last = ends[depth - 1];
        if (last - first <= 1) {
            first = ends[--depth];
            continue;
        }
        uint32_t middle = first + (last - first) / 2;
        uint32_t begin = meshlod_i_cell_start(first, cells, count), end = meshlod_i_cell_start(last, cells, count);
        uint32_t nth = meshlod_i_cell_start(middle, cells, count);
        uint32_t axis = meshlod_i_longest_axis(sites + begin, end - begin);
        meshlod_i_select_site(sites, begin, end, nth, axis);
        if (dividers)
            dividers[middle] = meshlod_i_divider_at(&sites[nth], axis);
        ends[depth++] = middle;
    }
}

void meshlod_i_sort_into_runs(meshlod_i_site* sites, uint32_t count) {
    for (uint32_t half = 1u << 30; half >= 4; half /= 2) {
        for (uint32_t begin = 0; begin + half < count; begin += half * 2) {
            uint32_t end = meshlod_i_min(begin + half * 2, count);
            meshlod_i_select_site(sites, begin, end, begin + half, meshlod_i_longest_axis(sites + begin, end - begin));
        }
    }
}

uint32_t meshlod_i_find_cell(const meshlod_i_site* site, const meshlod_i_divider* dividers, uint32_t cells) {
    uint32_t first = 0, last = cells;
    while (last - first > 1) {
        uint32_t middle = first + (last - first) / 2;
        if (meshlod_i_before(site, dividers[middle]))
            last = middle;
        else
            first = middle;
    }
    return first;
}

// ---- src/builder/geometry/simd.h ----

// Four floats at a time: SSE2, NEON, or plain C under MESHLOD_NO_SIMD. Only exactly rounded operations are offered,
// so that the three agree.

#if !defined(MESHLOD_NO_SIMD) && (defined(__SSE2__) || defined(_M_X64))
#include <emmintrin.h>

typedef __m128 meshlod_i_f4;
typedef __m128 meshlod_i_mask4;

#define meshlod_i_load4 _mm_loadu_ps
#define meshlod_i_store4 _mm_storeu_ps
#define meshlod_i_set4 _mm_setr_ps
#define meshlod_i_splat4 _mm_set1_ps
#define meshlod_i_add4 _mm_add_ps
#define meshlod_i_sub4 _mm_sub_ps
#define meshlod_i_mul4 _mm_mul_ps
#define meshlod_i_div4 _mm_div_ps
#define meshlod_i_sqrt4 _mm_sqrt_ps
#define meshlod_i_min4 _mm_min_ps
#define meshlod_i_max4 _mm_max_ps
#define meshlod_i_less4 _mm_cmplt_ps

// Lane i of the mask is bit i.
static inline uint32_t meshlod_i_bits4(meshlod_i_mask4 mask) {
    return (uint32_t)_mm_movemask_ps(mask);
}

static inline meshlod_i_f4 meshlod_i_select4(meshlod_i_mask4 mask, meshlod_i_f4 yes, meshlod_i_f4 no) {
    return _mm_or_ps(_mm_and_ps(mask, yes), _mm_andnot_ps(mask, no));
}

// Lanes 1, 2, 0 and 1: each corner of a triangle gets the next.
static inline meshlod_i_f4 meshlod_i_turn4(meshlod_i_f4 v) {
    return _mm_shuffle_ps(v, v, _MM_SHUFFLE(1, 0, 2, 1));
}

// Lanes 1, 2, 3 and 0: the same for a quad.
static inline meshlod_i_f4 meshlod_i_roll4(meshlod_i_f4 v) {
    return _mm_shuffle_ps(v, v, _MM_SHUFFLE(0, 3, 2, 1));
}

static inline float meshlod_i_largest4(meshlod_i_f4 v) {
    v = _mm_max_ps(v, _mm_movehl_ps(v, v));
    return _mm_cvtss_f32(_mm_max_ss(v, _mm_shuffle_ps(v, v, 1)));
}

static inline float meshlod_i_least4(meshlod_i_f4 v) {
    v = _mm_min_ps(v, _mm_movehl_ps(v, v));
    return _mm_cvtss_f32(_mm_min_ss(v, _mm_shuffle_ps(v, v, 1)));
}

static inline void meshlod_i_prefetch(const void* address) {
    _mm_prefetch((const char*)address, _MM_HINT_T0);
}

#elif !defined(MESHLOD_NO_SIMD) && (defined(__aarch64__) || defined(_M_ARM64))
#include <arm_neon.h>

typedef float32x4_t meshlod_i_f4;
typedef uint32x4_t meshlod_i_mask4;

#define meshlod_i_load4 vld1q_f32
#define meshlod_i_store4 vst1q_f32
#define meshlod_i_splat4 vdupq_n_f32
#define meshlod_i_add4 vaddq_f32
#define meshlod_i_sub4 vsubq_f32
#define meshlod_i_mul4 vmulq_f32
#define meshlod_i_div4 vdivq_f32
#define meshlod_i_sqrt4 vsqrtq_f32
#define meshlod_i_min4 vminnmq_f32
#define meshlod_i_max4 vmaxnmq_f32
#define meshlod_i_less4 vcltq_f32
#define meshlod_i_select4 vbslq_f32
#define meshlod_i_largest4 vmaxnmvq_f32
#define meshlod_i_least4 vminnmvq_f32

static inline meshlod_i_f4 meshlod_i_set4(float a, float b, float c, float d) {
    const float lanes[4] = {a, b, c, d};
    return vld1q_f32(lanes);
}

static inline meshlod_i_f4 meshlod_i_turn4(meshlod_i_f4 v) {
    return meshlod_i_set4(vgetq_lane_f32(v, 1), vgetq_lane_f32(v, 2), vgetq_lane_f32(v, 0), vgetq_lane_f32(v, 1));
}

static inline meshlod_i_f4 meshlod_i_roll4(meshlod_i_f4 v) {
    return vextq_f32(v, v, 1);
}

static inline uint32_t meshlod_i_bits4(meshlod_i_mask4 mask) {
    const uint32_t bits[4] = {1, 2, 4, 8};
    return vaddvq_u32(vandq_u32(mask, vld1q_u32(bits)));
}

static inline void meshlod_i_prefetch(const void* address) {
#ifdef __GNUC__
    __builtin_prefetch(address);
#else
    (void)address;
#endif
}

#else

typedef struct meshlod_i_f4 {
    float lanes[4];
} meshlod_i_f4;
typedef uint32_t meshlod_i_mask4;

static inline meshlod_i_f4 meshlod_i_set4(float a, float b, float c, float d) {
    meshlod_i_f4 v = {{a, b, c, d}};
    return v;
}

static inline meshlod_i_f4 meshlod_i_load4(const float* floats) {
    return meshlod_i_set4(floats[0], floats[1], floats[2], floats[3]);
}

static inline void meshlod_i_store4(float* floats, meshlod_i_f4 v) {
    memcpy(floats, v.lanes, sizeof(v.lanes));
}

static inline meshlod_i_f4 meshlod_i_splat4(float value) {
    return meshlod_i_set4(value, value, value, value);
}

#define MESHLOD_I_DEFINE_LANEWISE(name, expression)      \
    static inline meshlod_i_f4 name(meshlod_i_f4 a, meshlod_i_f4 b) {  \
        for (int i = 0; i < 4; ++i) {             \
            float x = a.lanes[i], y = b.lanes[i]; \
            a.lanes[i] = (expression);            \
        }                                         \
        return a;                                 \
    }

MESHLOD_I_DEFINE_LANEWISE(meshlod_i_add4, (x) + (y))
MESHLOD_I_DEFINE_LANEWISE(meshlod_i_sub4, (x) - (y))
MESHLOD_I_DEFINE_LANEWISE(meshlod_i_mul4, (x) * (y))
MESHLOD_I_DEFINE_LANEWISE(meshlod_i_div4, (x) / (y))
MESHLOD_I_DEFINE_LANEWISE(meshlod_i_min4, meshlod_i_minf(x, y))
MESHLOD_I_DEFINE_LANEWISE(meshlod_i_max4, meshlod_i_maxf(x, y))

static inline meshlod_i_f4 meshlod_i_turn4(meshlod_i_f4 v) {
    return meshlod_i_set4(v.lanes[1], v.lanes[2], v.lanes[0], v.lanes[1]);
}

static inline meshlod_i_f4 meshlod_i_roll4(meshlod_i_f4 v) {
    return meshlod_i_set4(v.lanes[1], v.lanes[2], v.lanes[3], v.lanes[0]);
}

static inline meshlod_i_f4 meshlod_i_sqrt4(meshlod_i_f4 v) {
    return meshlod_i_set4(sqrtf(v.lanes[0]), sqrtf(v.lanes[1]), sqrtf(v.lanes[2]), sqrtf(v.lanes[3]));
}

static inline meshlod_i_mask4 meshlod_i_less4(meshlod_i_f4 a, meshlod_i_f4 b) {
    meshlod_i_mask4 mask = 0;
    for (int i = 0; i < 4; ++i)
        mask |= (meshlod_i_mask4)(a.lanes[i] < b.lanes[i]) << i;
    return mask;
}

static inline uint32_t meshlod_i_bits4(meshlod_i_mask4 mask) {
    return mask;
}

static inline meshlod_i_f4 meshlod_i_select4(meshlod_i_mask4 mask, meshlod_i_f4 yes, meshlod_i_f4 no) {
    for (int i = 0; i < 4; ++i)
        yes.lanes[i] = mask >> i & 1 ? yes.lanes[i] : no.lanes[i];
    return yes;
}

static inline float meshlod_i_largest4(meshlod_i_f4 v) {
    return meshlod_i_maxf(meshlod_i_maxf(v.lanes[0], v.lanes[2]), meshlod_i_maxf(v.lanes[1], v.lanes[3]));
}

static inline float meshlod_i_least4(meshlod_i_f4 v) {
    return meshlod_i_minf(meshlod_i_minf(v.lanes[0], v.lanes[2]), meshlod_i_minf(v.lanes[1], v.lanes[3]));
}

static inline void meshlod_i_prefetch(const void* address) {
    (void)address;
}

#endif

static inline meshlod_i_f4 meshlod_i_abs4(meshlod_i_f4 v) {
    return meshlod_i_max4(v, meshlod_i_sub4(meshlod_i_splat4(0), v));
}

// Four vectors, a lane each.
typedef struct meshlod_i_vec4 {
    meshlod_i_f4 x, y, z;
} meshlod_i_vec4;

static inline meshlod_i_vec4 meshlod_i_make_vec4(meshlod_i_f4 x, meshlod_i_f4 y, meshlod_i_f4 z) {
    meshlod_i_vec4 v = {x, y, z};
    return v;
}

static inline meshlod_i_vec4 meshlod_i_splat_vec4(meshlod_i_vec v) {
    return meshlod_i_make_vec4(meshlod_i_splat4(v.x), meshlod_i_splat4(v.y), meshlod_i_splat4(v.z));
}

static inline meshlod_i_vec4 meshlod_i_set_vec4(meshlod_i_vec a, meshlod_i_vec b, meshlod_i_vec c, meshlod_i_vec d) {
    return meshlod_i_make_vec4(meshlod_i_set4(a.x, b.x, c.x, d.x), meshlod_i_set4(a.y, b.y, c.y, d.y), meshlod_i_set4(a.z, b.z, c.z, d.z));
}

static inline meshlod_i_vec4 meshlod_i_sub_vec4(meshlod_i_vec4 a, meshlod_i_vec4 b) {
    return meshlod_i_make_vec4(meshlod_i_sub4(a.x, b.x), meshlod_i_sub4(a.y, b.y), meshlod_i_sub4(a.z, b.z));
}

static inline meshlod_i_vec4 meshlod_i_scale_vec4(meshlod_i_vec4 v, meshlod_i_f4 factor) {
    return meshlod_i_make_vec4(meshlod_i_mul4(v.x, factor), meshlod_i_mul4(v.y, factor), meshlod_i_mul4(v.z, factor));
}

static inline meshlod_i_vec4 meshlod_i_select_vec4(meshlod_i_mask4 mask, meshlod_i_vec4 yes, meshlod_i_vec4 no) {
    return meshlod_i_make_vec4(meshlod_i_select4(mask, yes.x, no.x), meshlod_i_select4(mask, yes.y, no.y), meshlod_i_select4(mask, yes.z, no.z));
}

static inline meshlod_i_f4 meshlod_i_dot4(meshlod_i_vec4 a, meshlod_i_vec4 b) {
    return meshlod_i_add4(meshlod_i_add4(meshlod_i_mul4(a.x, b.x), meshlod_i_mul4(a.y, b.y)), meshlod_i_mul4(a.z, b.z));
}

static inline meshlod_i_vec4 meshlod_i_cross4(meshlod_i_vec4 a, meshlod_i_vec4 b) {
    return meshlod_i_make_vec4(meshlod_i_sub4(meshlod_i_mul4(a.y, b.z), meshlod_i_mul4(a.z, b.y)), meshlod_i_sub4(meshlod_i_mul4(a.z, b.x), meshlod_i_mul4(a.x, b.z)),
                        meshlod_i_sub4(meshlod_i_mul4(a.x, b.y), meshlod_i_mul4(a.y, b.x)));
}

static inline float meshlod_i_lane4(meshlod_i_f4 v, uint32_t lane) {
    float lanes[4];
    meshlod_i_store4(lanes, v);
    return lanes[lane];
}

// The lowest lane whose bit is set; 0 if none is.
static inline uint32_t meshlod_i_first_lane(uint32_t bits) {
    return 0x12131210u >> (bits * 2) & 3;
}

// `bits` is not 0.
static inline uint32_t meshlod_i_lowest_bit(uint64_t bits) {
#ifdef __GNUC__
    return (uint32_t)__builtin_ctzll(bits);
#else
    double power = (double)(bits & (0 - bits));
    memcpy(&bits, &power, sizeof(bits));
    return (uint32_t)(bits >> 52) - 1023;
#endif
}

// ---- src/builder/geometry/capsule.h ----

// Capsules: all points within a radius of a segment. They fit long slivers that lie askew, where boxes do not.

typedef struct meshlod_i_capsule {
    meshlod_i_vec start, along; // the segment runs from `start` to `start + along`
    float radius;        // negative if it is empty
} meshlod_i_capsule;

typedef struct meshlod_i_capsule4 {
    float start[3][4], along[3][4], radius[4];
} meshlod_i_capsule4;

// Holds up to 12 balls; those with a negative radius are left out. `direction` is that of the segment.
static inline meshlod_i_capsule meshlod_i_fit_capsule(const meshlod_i_vec* centers, const float* radii, uint32_t count, meshlod_i_vec direction) {
    meshlod_i_capsule capsule = {{0, 0, 0}, {0, 0, 0}, -1};
    meshlod_i_vec axis = meshlod_i_normalize(direction), low = {FLT_MAX, FLT_MAX, FLT_MAX}, high = meshlod_i_scale(low, -1);
    float first = FLT_MAX, last = -FLT_MAX;
    for (uint32_t i = 0; i < count; ++i) {
        float height = meshlod_i_dot(centers[i], axis);
        if (radii[i] < 0)
            continue;
        first = meshlod_i_minf(first, height);
        last = meshlod_i_maxf(last, height);
        low = meshlod_i_lower(low, meshlod_i_add_scaled(centers[i], axis, -height));
        high = meshlod_i_upper(high, meshlod_i_add_scaled(centers[i], axis, -height));
    }
    if (first > last)
        return capsule;
    meshlod_i_vec middle = meshlod_i_lerp(low, high, 0.5f);
    for (uint32_t i = 0; i < count; ++i) {
        meshlod_i_vec beside = meshlod_i_sub(meshlod_i_add_scaled(centers[i], axis, -meshlod_i_dot(centers[i], axis)), middle);
        capsule.radius = radii[i] < 0 ? capsule.radius : meshlod_i_maxf(capsule.radius, meshlod_i_length(beside) + radii[i]);
    }
    capsule.start = meshlod_i_add_scaled(middle, axis, first);
    capsule.along = meshlod_i_scale(axis, last - first);
    return capsule;
}

// Adds a segment's direction to a sum of them, whichever way round agrees with it.
static inline meshlod_i_vec meshlod_i_add_direction(meshlod_i_vec sum, meshlod_i_vec direction) {
    return meshlod_i_add_scaled(sum, direction, meshlod_i_dot(sum, direction) < 0 ? -1.0f : 1.0f);
}

static inline void meshlod_i_set_capsule(meshlod_i_capsule4* four, uint32_t lane, meshlod_i_capsule capsule) {
    for (uint32_t axis = 0; axis < 3; ++axis) {
        four->start[axis][lane] = meshlod_i_component(capsule.start, axis);
        four->along[axis][lane] = meshlod_i_component(capsule.along, axis);
    }
    four->radius[lane] = capsule.radius;
}

static inline meshlod_i_capsule meshlod_i_merge_capsules(const meshlod_i_capsule4* four) {
    meshlod_i_vec ends[8], direction = {0, 0, 0};
    float radii[8];
    for (uint32_t i = 0; i < 4; ++i) {
        meshlod_i_vec along = meshlod_i_make_vec(four->along[0][i], four->along[1][i], four->along[2][i]);
        ends[i] = meshlod_i_make_vec(four->start[0][i], four->start[1][i], four->start[2][i]);
        ends[i + 4] = meshlod_i_add(ends[i], along);
        radii[i] = radii[i + 4] = four->radius[i];
        direction = meshlod_i_add_direction(direction, along);
    }
    return meshlod_i_fit_capsule(ends, radii, 8, direction);
}

// Squared, and 0 inside.
static inline meshlod_i_f4 meshlod_i_capsule_distance4(const meshlod_i_capsule4* four, meshlod_i_vec point) {
    meshlod_i_vec4 start = meshlod_i_make_vec4(meshlod_i_load4(four->start[0]), meshlod_i_load4(four->start[1]), meshlod_i_load4(four->start[2]));
    meshlod_i_vec4 along = meshlod_i_make_vec4(meshlod_i_load4(four->along[0]), meshlod_i_load4(four->along[1]), meshlod_i_load4(four->along[2]));
    meshlod_i_vec4 offset = meshlod_i_sub_vec4(meshlod_i_splat_vec4(point), start);
    meshlod_i_f4 zero = meshlod_i_splat4(0), share = meshlod_i_div4(meshlod_i_dot4(offset, along), meshlod_i_max4(meshlod_i_dot4(along, along), meshlod_i_splat4(1e-30f)));
    offset = meshlod_i_sub_vec4(offset, meshlod_i_scale_vec4(along, meshlod_i_min4(meshlod_i_max4(share, zero), meshlod_i_splat4(1))));
    meshlod_i_f4 gap = meshlod_i_max4(meshlod_i_sub4(meshlod_i_sqrt4(meshlod_i_dot4(offset, offset)), meshlod_i_load4(four->radius)), zero);
    return meshlod_i_mul4(gap, gap);
}

// ---- src/builder/geometry/point_triangle.h ----

// The distance from points to triangles, four pairs at a time.

// A triangle in an orthonormal frame of its own, where its corners are (0, 0), (base, 0) and (apex_x, apex_y). Unlike
// a normal from a cross product, the frame stays accurate on slivers and on triangles of no area.
typedef struct meshlod_i_frame4 {
    meshlod_i_vec4 origin, u, v, normal;
    meshlod_i_f4 base, apex_x, apex_y;
    meshlod_i_f4 inverse_left, inverse_right; // 1 over the squared lengths of the two edges at the apex
} meshlod_i_frame4;

// A squared length, in a patch's space, below which a vector has no direction.
#define MESHLOD_I_NO_LENGTH 1e-30f

MESHLOD_I_INLINE meshlod_i_vec4 meshlod_i_unit4(meshlod_i_vec4 v, meshlod_i_vec4 fallback) {
    meshlod_i_f4 squared = meshlod_i_dot4(v, v), least = meshlod_i_splat4(MESHLOD_I_NO_LENGTH);
    meshlod_i_f4 inverse = meshlod_i_div4(meshlod_i_splat4(1), meshlod_i_sqrt4(meshlod_i_max4(squared, least)));
    return meshlod_i_select_vec4(meshlod_i_less4(least, squared), meshlod_i_scale_vec4(v, inverse), fallback);
}

static inline meshlod_i_vec4 meshlod_i_reject4(meshlod_i_vec4 v, meshlod_i_vec4 unit) {
    return meshlod_i_sub_vec4(v, meshlod_i_scale_vec4(unit, meshlod_i_dot4(v, unit)));
}

static inline meshlod_i_f4 meshlod_i_square_sum4(meshlod_i_f4 x, meshlod_i_f4 y) {
    return meshlod_i_add4(meshlod_i_mul4(x, x), meshlod_i_mul4(y, y));
}

MESHLOD_I_INLINE void meshlod_i_make_frame4(meshlod_i_frame4* frame, meshlod_i_vec4 a, meshlod_i_vec4 b, meshlod_i_vec4 c) {
    meshlod_i_f4 zero = meshlod_i_splat4(0), one = meshlod_i_splat4(1), least = meshlod_i_splat4(MESHLOD_I_NO_LENGTH);
    meshlod_i_vec4 first = meshlod_i_sub_vec4(b, a), second = meshlod_i_sub_vec4(c, a);
    meshlod_i_vec4 u = meshlod_i_unit4(first, meshlod_i_make_vec4(one, zero, zero));

    // What is left of `second` beside `u` is rounding noise on a sliver, and may point along `u` itself.
    meshlod_i_vec4 rough = meshlod_i_reject4(second, u), across = meshlod_i_reject4(rough, u);
    meshlod_i_vec4 any =
        meshlod_i_select_vec4(meshlod_i_less4(meshlod_i_mul4(u.x, u.x), meshlod_i_splat4(0.5f)), meshlod_i_make_vec4(zero, u.z, meshlod_i_sub4(zero, u.y)),
                       meshlod_i_make_vec4(u.y, meshlod_i_sub4(zero, u.x), zero));
    meshlod_i_f4 noise = meshlod_i_add4(meshlod_i_mul4(meshlod_i_dot4(rough, rough), meshlod_i_splat4(0.25f)), least);
    meshlod_i_vec4 v = meshlod_i_unit4(meshlod_i_select_vec4(meshlod_i_less4(noise, meshlod_i_dot4(across, across)), across, any), any);

    frame->origin = a;
    frame->u = u;
    frame->v = v;
    frame->normal = meshlod_i_cross4(u, v);
    frame->base = meshlod_i_max4(meshlod_i_dot4(first, u), zero);
    frame->apex_x = meshlod_i_dot4(second, u);
    frame->apex_y = meshlod_i_max4(meshlod_i_dot4(second, v), zero);
    frame->inverse_left = meshlod_i_div4(one, meshlod_i_max4(meshlod_i_square_sum4(frame->apex_x, frame->apex_y), least));
    frame->inverse_right =
        meshlod_i_div4(one, meshlod_i_max4(meshlod_i_square_sum4(meshlod_i_sub4(frame->apex_x, frame->base), frame->apex_y), least));
}

// In the plane, from (x, y) to the segment between the origin and (end_x, end_y).
static inline meshlod_i_f4 meshlod_i_segment_distance4(meshlod_i_f4 x, meshlod_i_f4 y, meshlod_i_f4 end_x, meshlod_i_f4 end_y, meshlod_i_f4 inverse) {
    meshlod_i_f4 along = meshlod_i_mul4(meshlod_i_add4(meshlod_i_mul4(x, end_x), meshlod_i_mul4(y, end_y)), inverse);
    along = meshlod_i_min4(meshlod_i_max4(along, meshlod_i_splat4(0)), meshlod_i_splat4(1));
    return meshlod_i_square_sum4(meshlod_i_sub4(x, meshlod_i_mul4(along, end_x)), meshlod_i_sub4(y, meshlod_i_mul4(along, end_y)));
}

// Squared.
MESHLOD_I_INLINE meshlod_i_f4 meshlod_i_frame_distance4(const meshlod_i_frame4* frame, meshlod_i_vec4 points) {
    meshlod_i_f4 zero = meshlod_i_splat4(0);
    meshlod_i_vec4 offset = meshlod_i_sub_vec4(points, frame->origin);
    meshlod_i_f4 x = meshlod_i_dot4(offset, frame->u), y = meshlod_i_dot4(offset, frame->v), height = meshlod_i_dot4(offset, frame->normal);
    meshlod_i_f4 right_x = meshlod_i_sub4(x, frame->base), right_end = meshlod_i_sub4(frame->apex_x, frame->base);

    meshlod_i_f4 to_base = meshlod_i_square_sum4(meshlod_i_sub4(x, meshlod_i_min4(meshlod_i_max4(x, zero), frame->base)), y);
    meshlod_i_f4 to_left = meshlod_i_segment_distance4(x, y, frame->apex_x, frame->apex_y, frame->inverse_left);
    meshlod_i_f4 to_right = meshlod_i_segment_distance4(right_x, y, right_end, frame->apex_y, frame->inverse_right);
    meshlod_i_f4 inside = meshlod_i_min4(y, meshlod_i_min4(meshlod_i_sub4(meshlod_i_mul4(x, frame->apex_y), meshlod_i_mul4(y, frame->apex_x)),
                                      meshlod_i_sub4(meshlod_i_mul4(y, right_end), meshlod_i_mul4(right_x, frame->apex_y))));
    meshlod_i_f4 in_plane = meshlod_i_select4(meshlod_i_less4(zero, inside), zero, meshlod_i_min4(to_base, meshlod_i_min4(to_left, to_right)));
    return meshlod_i_add4(in_plane, meshlod_i_mul4(height, height));
}

// The weights of a triangle's corners at the projection of `p` on its plane. A third each, if it has no area.
MESHLOD_I_INLINE meshlod_i_vec meshlod_i_barycentric(meshlod_i_vec p, meshlod_i_vec a, meshlod_i_vec b, meshlod_i_vec c) {
    meshlod_i_vec first = meshlod_i_sub(b, a), second = meshlod_i_sub(c, a), offset = meshlod_i_sub(p, a), normal = meshlod_i_cross(first, second);
    float squared = meshlod_i_dot(normal, normal);
    if (squared < MESHLOD_I_NO_LENGTH)
        return meshlod_i_make_vec(1.0f / 3, 1.0f / 3, 1.0f / 3);
    meshlod_i_vec swept = meshlod_i_scale(meshlod_i_cross(normal, offset), 1 / squared);
    float y = meshlod_i_dot(second, swept), z = -meshlod_i_dot(first, swept);
    return meshlod_i_make_vec(1 - y - z, y, z);
}

MESHLOD_I_INLINE meshlod_i_vec meshlod_i_blend(meshlod_i_vec a, meshlod_i_vec b, meshlod_i_vec c, meshlod_i_vec weights) {
    return meshlod_i_add_scaled(meshlod_i_add_scaled(a, meshlod_i_sub(b, a), weights.y), meshlod_i_sub(c, a), weights.z);
}

// The weights of the triangle's point that is nearest `p`.
static inline meshlod_i_vec meshlod_i_nearest_weights(meshlod_i_vec p, meshlod_i_vec a, meshlod_i_vec b, meshlod_i_vec c) {
    const meshlod_i_vec corners[4] = {a, b, c, a}, pure[4] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {1, 0, 0}};
    meshlod_i_vec best = meshlod_i_barycentric(p, a, b, c);
    bool is_inside = best.x >= 0 && best.y >= 0 && best.z >= 0;
    if (is_inside && best.x != best.y) // three thirds may only mean that it has no area
        return best;
    float least = is_inside ? meshlod_i_distance_squared(meshlod_i_blend(a, b, c, best), p) : FLT_MAX;
    for (uint32_t k = 0; k < 3; ++k) {
        meshlod_i_vec along = meshlod_i_sub(corners[k + 1], corners[k]);
        float t = meshlod_i_clampf(meshlod_i_dot(meshlod_i_sub(p, corners[k]), along) / (meshlod_i_dot(along, along) + MESHLOD_I_NO_LENGTH), 0, 1);
        float squared = meshlod_i_distance_squared(meshlod_i_add_scaled(corners[k], along, t), p);
        if (squared < least) {
            least = squared;
            best = meshlod_i_lerp(pure[k], pure[k + 1], t);
        }
    }
    return best;
}

// ---- src/builder/geometry/triangle_bvh.h ----

// A triangle mesh with a bounding volume hierarchy (BVH), for closest-point queries.

enum {
    MESHLOD_I_BVH_TIERS = 16
};

// A point whose barycentric weights are no further below 0 than this counts as over the triangle.
#define MESHLOD_I_OVERHANG 0.05f

typedef struct meshlod_i_box4 {
    float low[3][4], high[3][4];
} meshlod_i_box4;

// The tree of boxes is over runs of four triangles as they come, then runs of four runs, and so on. That takes no
// sorting, and serves a few searches well. A surface that is searched often, such as foliage, then sorts itself.
typedef struct meshlod_i_triangle_bvh {
    const meshlod_i_vec* points; // in a patch's space
    const uint32_t* corners;
    uint32_t triangle_count, point_count;
    const uint32_t* twins; // as from meshlod_i_find_twins
    const uint8_t* absent; // NULL, or nonzero for each triangle that a search must pass over

    meshlod_i_site* sites;        // room to sort in; set it to NULL if several threads will search
    const meshlod_i_site* sorted; // the same, once the runs are of its triangles
    uint32_t runs_searched;

    meshlod_i_box4* boxes;
    meshlod_i_capsule4* capsules; // beside `boxes`; fitted only if `has_slivers`
    bool has_slivers;
    uint32_t tier_starts[MESHLOD_I_BVH_TIERS], tier_count;
    bool boxes_fit; // clear it when the triangles change, and the next search refits them
} meshlod_i_triangle_bvh;

typedef struct meshlod_i_nearest {
    uint32_t triangle;
    float squared; // the distance to it
} meshlod_i_nearest;

// Keeps the pointers. Finds the twins too, unless it is given them. False if the arena fails.
MESHLOD_I_PRIVATE bool meshlod_i_make_bvh(meshlod_i_triangle_bvh* surface, const meshlod_i_vec* points, uint32_t point_count,
                            const uint32_t* corners, uint32_t triangle_count, const uint32_t* twins, meshlod_i_arena* arena);

// A search does this when it must. Do it first if several threads will search.
MESHLOD_I_PRIVATE void meshlod_i_fit_boxes(meshlod_i_triangle_bvh* surface);

// If the triangles are mostly long slivers, bounds them by capsules too from the next fit on. A surface that sorts
// itself does this then.
MESHLOD_I_PRIVATE void meshlod_i_look_for_slivers(meshlod_i_triangle_bvh* surface);

// The nearest triangle if it is nearer than `known`, or the first one found within a squared distance of `enough`.
MESHLOD_I_PRIVATE meshlod_i_nearest meshlod_i_find_nearest(meshlod_i_triangle_bvh* surface, meshlod_i_vec point, meshlod_i_nearest known, float enough);

// The same, and it takes the runs of triangles that it visits from `*runs`. It gives up when none is left.
MESHLOD_I_PRIVATE meshlod_i_nearest meshlod_i_search_bvh(meshlod_i_triangle_bvh* surface, meshlod_i_vec point, meshlod_i_nearest known, float enough,
                                    uint32_t* runs);

// Walks from a triangle nearby to the one that lies under the point, and gives the point's barycentric weights there.
MESHLOD_I_PRIVATE uint32_t meshlod_i_walk_to(const meshlod_i_triangle_bvh* surface, const meshlod_i_vec* point, uint32_t triangle, meshlod_i_vec* weights);

// A point of the surface near `point`, by a walk from `*triangle`, which is set to where it ends. Where the walk gets
// lost farther away than a squared distance of `enough`, a short search takes over.
MESHLOD_I_PRIVATE meshlod_i_vec meshlod_i_project_point(meshlod_i_triangle_bvh* surface, meshlod_i_vec point, uint32_t* triangle, float enough);

static inline meshlod_i_vec meshlod_i_bvh_corner(const meshlod_i_triangle_bvh* surface, uint32_t triangle, uint32_t k) {
    return surface->points[surface->corners[(size_t)triangle * 3 + k]];
}

// ---- src/builder/geometry/triangle_bvh.c ----

enum {
    MESHLOD_I_MAX_SORTED = 1 << 20,
    MESHLOD_I_MAX_WALK = 32,
    MESHLOD_I_MAX_PROJECTION_RUNS = 32 // among slivers, whose boxes all overlap, a search would visit every run
};

// Far enough that no search enters an empty box, and near enough that its square is finite.
#define MESHLOD_I_NOWHERE 1e18f

#define MESHLOD_I_SLIVER_BOX 8.0f // how much larger the face of a sliver's box is than the sliver

typedef struct meshlod_i_box_visit {
    uint32_t tier, index; // tier 0 is a run of triangles
    float squared;
} meshlod_i_box_visit;

bool meshlod_i_make_bvh(meshlod_i_triangle_bvh* surface, const meshlod_i_vec* points, uint32_t point_count, const uint32_t* corners,
                 uint32_t triangle_count, const uint32_t* twins, meshlod_i_arena* arena) {
    MESHLOD_I_ZERO(*surface);
    surface->points = points;
    surface->corners = corners;
    surface->triangle_count = triangle_count;
    surface->point_count = point_count;
    surface->twins = twins ? twins : meshlod_i_find_twins(corners, triangle_count, point_count, arena);
    uint32_t total = 0, count = meshlod_i_max(meshlod_i_divide_up(triangle_count, 4), 1);
    do {
        count = meshlod_i_divide_up(count, 4);
        surface->tier_starts[surface->tier_count++] = total;
        total += count;
    } while (count > 1);
    surface->boxes = MESHLOD_I_PUSH(arena, meshlod_i_box4, total);
    surface->capsules = MESHLOD_I_PUSH(arena, meshlod_i_capsule4, total);
    surface->sites = triangle_count <= MESHLOD_I_MAX_SORTED ? MESHLOD_I_PUSH(arena, meshlod_i_site, triangle_count) : NULL;
    return !arena->failed;
}

static inline void meshlod_i_set_box(meshlod_i_box4* boxes, uint32_t index, meshlod_i_vec low, meshlod_i_vec high) {
    meshlod_i_box4* four = &boxes[index / 4];
    for (uint32_t axis = 0; axis < 3; ++axis) {
        four->low[axis][index % 4] = meshlod_i_component(low, axis);
        four->high[axis][index % 4] = meshlod_i_component(high, axis);
    }
}

static inline uint32_t meshlod_i_triangle_at(const meshlod_i_triangle_bvh* surface, uint32_t place) {
    return surface->sorted ? surface->sorted[place].index : place;
}

static meshlod_i_vec meshlod_i_longest_edge(const meshlod_i_triangle_bvh* surface, uint32_t t) {
    meshlod_i_vec a = meshlod_i_bvh_corner(surface, t, 0), b = meshlod_i_bvh_corner(surface, t, 1), c = meshlod_i_bvh_corner(surface, t, 2);
    float ab = meshlod_i_distance_squared(a, b), bc = meshlod_i_distance_squared(b, c), ca = meshlod_i_distance_squared(c, a);
    return ab >= bc && ab >= ca ? meshlod_i_sub(b, a) : meshlod_i_sub(c, bc >= ca ? b : a);
}

void meshlod_i_look_for_slivers(meshlod_i_triangle_bvh* surface) {
    float boxes = 0, areas = 0;
    for (uint32_t t = 0; t < surface->triangle_count; t += 1 + surface->triangle_count / 4096 * 2) {
        meshlod_i_vec edge = meshlod_i_longest_edge(surface, t);
        boxes += fabsf(edge.x * edge.y) + fabsf(edge.y * edge.z) + fabsf(edge.z * edge.x);
        areas += meshlod_i_length(
            meshlod_i_face_normal(meshlod_i_bvh_corner(surface, t, 0), meshlod_i_bvh_corner(surface, t, 1), meshlod_i_bvh_corner(surface, t, 2)));
    }
    surface->has_slivers = boxes > areas * MESHLOD_I_SLIVER_BOX;
    surface->boxes_fit = false;
}

static meshlod_i_capsule meshlod_i_fit_run_capsule(const meshlod_i_triangle_bvh* surface, uint32_t run) {
    const float radii[12] = {0};
    meshlod_i_vec corners[12], direction = {0, 0, 0};
    uint32_t count = 0;
    for (uint32_t place = run * 4; place < meshlod_i_min(run * 4 + 4, surface->triangle_count); ++place) {
        uint32_t t = meshlod_i_triangle_at(surface, place);
        if (surface->absent && surface->absent[t])
            continue;
        direction = meshlod_i_add_direction(direction, meshlod_i_longest_edge(surface, t));
        for (uint32_t k = 0; k < 3; ++k)
            corners[count++] = meshlod_i_bvh_corner(surface, t, k);
    }
    return meshlod_i_fit_capsule(corners, radii, count, direction);
}

static void meshlod_i_fit_capsules(meshlod_i_triangle_bvh* surface) {
    const meshlod_i_capsule empty = {{0, 0, 0}, {0, 0, 0}, -1};
    uint32_t count = meshlod_i_max(meshlod_i_divide_up(surface->triangle_count, 16), 1);
    for (uint32_t run = 0; run < count * 4; ++run)
        meshlod_i_set_capsule(&surface->capsules[run / 4], run % 4, meshlod_i_fit_run_capsule(surface, run));
    for (uint32_t tier = 1; tier < surface->tier_count; ++tier, count = meshlod_i_divide_up(count, 4)) {
        const meshlod_i_capsule4* finer = surface->capsules + surface->tier_starts[tier - 1];
        for (uint32_t i = 0; i < meshlod_i_divide_up(count, 4) * 4; ++i)
            meshlod_i_set_capsule(&surface->capsules[surface->tier_starts[tier] + i / 4], i % 4,
                           i < count ? meshlod_i_merge_capsules(&finer[i]) : empty);
    }
}

static void meshlod_i_sort_bvh(meshlod_i_triangle_bvh* surface) {
    for (uint32_t t = 0; t < surface->triangle_count; ++t) {
        meshlod_i_site site = {
            meshlod_i_centroid(meshlod_i_bvh_corner(surface, t, 0), meshlod_i_bvh_corner(surface, t, 1), meshlod_i_bvh_corner(surface, t, 2)), t};
        surface->sites[t] = site;
    }
    meshlod_i_sort_into_runs(surface->sites, surface->triangle_count);
    surface->sorted = surface->sites;
    meshlod_i_look_for_slivers(surface);
}

void meshlod_i_fit_boxes(meshlod_i_triangle_bvh* surface) {
    const meshlod_i_vec empty_low = {MESHLOD_I_NOWHERE, MESHLOD_I_NOWHERE, MESHLOD_I_NOWHERE}, empty_high = meshlod_i_scale(empty_low, -1);
    uint32_t count = meshlod_i_max(meshlod_i_divide_up(surface->triangle_count, 16), 1);
    for (uint32_t run = 0; run < count * 4; ++run) {
        meshlod_i_vec low = empty_low, high = empty_high;
        for (uint32_t place = run * 4; place < meshlod_i_min(run * 4 + 4, surface->triangle_count); ++place) {
            uint32_t t = meshlod_i_triangle_at(surface, place);
            if (surface->absent && surface->absent[t])
                continue;
            for (uint32_t k = 0; k < 3; ++k) {
                low = meshlod_i_lower(low, meshlod_i_bvh_corner(surface, t, k));
                high = meshlod_i_upper(high, meshlod_i_bvh_corner(surface, t, k));
            }
        }
        meshlod_i_set_box(surface->boxes, run, low, high);
    }
    for (uint32_t tier = 1; tier < surface->tier_count; ++tier, count = meshlod_i_divide_up(count, 4)) {
        meshlod_i_box4* boxes = surface->boxes + surface->tier_starts[tier];
        for (uint32_t i = 0; i < count; ++i) {
            const meshlod_i_box4* four = surface->boxes + surface->tier_starts[tier - 1] + i;
            meshlod_i_vec low = {meshlod_i_least4(meshlod_i_load4(four->low[0])), meshlod_i_least4(meshlod_i_load4(four->low[1])),
                          meshlod_i_least4(meshlod_i_load4(four->low[2]))};
            meshlod_i_vec high = {meshlod_i_largest4(meshlod_i_load4(four->high[0])), meshlod_i_largest4(meshlod_i_load4(four->high[1])),
                           meshlod_i_largest4(meshlod_i_load4(four->high[2]))};
            meshlod_i_set_box(boxes, i, low, high);
        }
        for (uint32_t i = count; i % 4 != 0; ++i)
            meshlod_i_set_box(boxes, i, empty_low, empty_high);
    }
    if (surface->has_slivers)
        meshlod_i_fit_capsules(surface);
    surface->boxes_fit = true;
}

static inline meshlod_i_f4 meshlod_i_box_distance4(const meshlod_i_box4* boxes, meshlod_i_vec point) {
    meshlod_i_f4 sum = meshlod_i_splat4(0);
    for (uint32_t axis = 0; axis < 3; ++axis) {
        meshlod_i_f4 at = meshlod_i_splat4(meshlod_i_component(point, axis));
        meshlod_i_f4 gap = meshlod_i_max4(meshlod_i_sub4(meshlod_i_load4(boxes->low[axis]), at), meshlod_i_sub4(at, meshlod_i_load4(boxes->high[axis])));
        gap = meshlod_i_max4(gap, meshlod_i_splat4(0));
        sum = meshlod_i_add4(sum, meshlod_i_mul4(gap, gap));
    }
    return sum;
}

static meshlod_i_nearest meshlod_i_search_run(const meshlod_i_triangle_bvh* surface, uint32_t run, meshlod_i_vec point, meshlod_i_nearest best) {
    uint32_t triangles[4];
    for (uint32_t i = 0; i < 4; ++i)
        triangles[i] = meshlod_i_triangle_at(surface, meshlod_i_min(run * 4 + i, surface->triangle_count - 1));
    meshlod_i_vec4 corners[3];
    for (uint32_t k = 0; k < 3; ++k)
        corners[k] = meshlod_i_set_vec4(meshlod_i_bvh_corner(surface, triangles[0], k), meshlod_i_bvh_corner(surface, triangles[1], k),
                                 meshlod_i_bvh_corner(surface, triangles[2], k), meshlod_i_bvh_corner(surface, triangles[3], k));
    meshlod_i_frame4 frame;
    meshlod_i_make_frame4(&frame, corners[0], corners[1], corners[2]);
    float squared[4];
    meshlod_i_store4(squared, meshlod_i_frame_distance4(&frame, meshlod_i_splat_vec4(point)));
    for (uint32_t i = 0; i < 4; ++i) {
        if (squared[i] < best.squared && !(surface->absent && surface->absent[triangles[i]])) {
            best.triangle = triangles[i];
            best.squared = squared[i];
        }
    }
    return best;
}

static inline meshlod_i_f4 meshlod_i_node_distance4(const meshlod_i_triangle_bvh* surface, uint32_t node, meshlod_i_vec point) {
    meshlod_i_f4 squared = meshlod_i_box_distance4(&surface->boxes[node], point);
    return surface->has_slivers ? meshlod_i_max4(squared, meshlod_i_capsule_distance4(&surface->capsules[node], point)) : squared;
}

meshlod_i_nearest meshlod_i_search_bvh(meshlod_i_triangle_bvh* surface, meshlod_i_vec point, meshlod_i_nearest known, float enough, uint32_t* runs) {
    if (surface->sites && !surface->sorted && surface->runs_searched > surface->triangle_count)
        meshlod_i_sort_bvh(surface);
    if (!surface->boxes_fit)
        meshlod_i_fit_boxes(surface);
    known.squared = meshlod_i_minf(known.squared, MESHLOD_I_NOWHERE);
    meshlod_i_box_visit stack[MESHLOD_I_BVH_TIERS * 3 + 1] = {{surface->tier_count, 0, 0}};
    for (uint32_t depth = 1; depth > 0 && known.squared > enough && *runs > 0;) {
        meshlod_i_box_visit visit = stack[--depth];
        if (visit.squared >= known.squared)
            continue;
        if (visit.tier == 0) {
            known = meshlod_i_search_run(surface, visit.index, point, known);
            --*runs;
            if (surface->sites)
                ++surface->runs_searched;
            continue;
        }
        float squared[4];
        meshlod_i_store4(squared,
                  meshlod_i_node_distance4(surface, surface->tier_starts[visit.tier - 1] + visit.index, point));
        for (uint32_t i = 0, bottom = depth; i < 4; ++i) {
            if (squared[i] >= known.squared)
                continue;
            meshlod_i_box_visit inner = {visit.tier - 1, visit.index * 4 + i, squared[i]};
            uint32_t at = depth++;
            for (; at > bottom && stack[at - 1].squared < inner.squared; --at) // the nearest ends on top
                stack[at] = stack[at - 1];
            stack[at] = inner;
        }
    }
    return known;
}

meshlod_i_nearest meshlod_i_find_nearest(meshlod_i_triangle_bvh* surface, meshlod_i_vec point, meshlod_i_nearest known, float enough) {
    uint32_t runs = UINT32_MAX;
    return meshlod_i_search_bvh(surface, point, known, enough, &runs);
}

MESHLOD_I_INLINE uint32_t meshlod_i_walk(const meshlod_i_triangle_bvh* surface, meshlod_i_vec point, uint32_t triangle, meshlod_i_vec* weights) {
    uint32_t best = triangle, previous = MESHLOD_NONE;
    float best_inside = -FLT_MAX;
    *weights = meshlod_i_make_vec(1, 0, 0);
    for (uint32_t step = 0; step < MESHLOD_I_MAX_WALK; ++step) {
        meshlod_i_vec w = meshlod_i_barycentric(point, meshlod_i_bvh_corner(surface, triangle, 0), meshlod_i_bvh_corner(surface, triangle, 1),
                                  meshlod_i_bvh_corner(surface, triangle, 2));
        float inside = meshlod_i_minf(w.x, meshlod_i_minf(w.y, w.z));
        if (inside > -MESHLOD_I_OVERHANG) {
            *weights = w;
            return triangle;
        }
        if (inside > best_inside) {
            best_inside = inside;
            best = triangle;
            *weights = w;
        }
        uint32_t past_first = w.z > inside, edge = past_first + (past_first & (uint32_t)(w.x > inside));
        uint32_t twin = surface->twins[triangle * 3 + edge];
        if (twin == MESHLOD_NONE || twin / 3 == previous)
            break;
        previous = triangle;
        triangle = twin / 3;
    }
    return best;
}

uint32_t meshlod_i_walk_to(const meshlod_i_triangle_bvh* surface, const meshlod_i_vec* point, uint32_t triangle, meshlod_i_vec* weights) {
    return meshlod_i_walk(surface, *point, triangle, weights);
}

meshlod_i_vec meshlod_i_project_point(meshlod_i_triangle_bvh* surface, meshlod_i_vec point, uint32_t* triangle, float enough) {
    meshlod_i_vec w;
    uint32_t t = *triangle = meshlod_i_walk(surface, point, *triangle, &w);
    meshlod_i_vec a = meshlod_i_bvh_corner(surface, t, 0), b = meshlod_i_bvh_corner(surface, t, 1), c = meshlod_i_bvh_corner(surface, t, 2);
    bool is_over = meshlod_i_minf(w.x, meshlod_i_minf(w.y, w.z)) > -MESHLOD_I_OVERHANG;
    meshlod_i_vec closest = meshlod_i_blend(a, b, c, is_over ? w : meshlod_i_nearest_weights(point, a, b, c));
    meshlod_i_nearest nearest = {t, meshlod_i_distance_squared(closest, point)};
    if (nearest.squared <= enough * (is_over ? 4.0f : 1.0f))
        return closest;
    uint32_t runs = MESHLOD_I_MAX_PROJECTION_RUNS;
    t = *triangle = meshlod_i_search_bvh(surface, point, nearest, enough, &runs).triangle;
    a = meshlod_i_bvh_corner(surface, t, 0), b = meshlod_i_bvh_corner(surface, t, 1), c = meshlod_i_bvh_corner(surface, t, 2);
    return meshlod_i_blend(a, b, c, meshlod_i_nearest_weights(point, a, b, c));
}

// ---- src/builder/mesh/source.h ----

// The caller's mesh, checked, with its defaults filled in.

// What the builder knows of a vertex's attribute floats.
typedef struct meshlod_i_layout {
    uint32_t floats, count;
    meshlod_attribute_slot slots[MESHLOD_MAX_ATTRIBUTES];
    float weights[MESHLOD_MAX_ATTRIBUTES]; // 0 where the error does not count
} meshlod_i_layout;

typedef struct meshlod_i_source {
    meshlod_mesh mesh; // with no stride or size left at 0
    uint32_t vertex_count, triangle_count;
    meshlod_i_layout layout;
    size_t attribute_strides[MESHLOD_MAX_ATTRIBUTES];
} meshlod_i_source;

// Checks the struct, then every triangle and the vertices that triangles use. Others may hold anything.
MESHLOD_I_PRIVATE bool meshlod_i_open_source(meshlod_i_source* source, const meshlod_mesh* mesh, meshlod_i_call* call);

// The same for a call that uses nothing but positions and indices.
MESHLOD_I_PRIVATE bool meshlod_i_open_positions(meshlod_i_source* source, const meshlod_mesh* mesh, meshlod_i_call* call);

static inline uint32_t meshlod_i_source_index(const meshlod_i_source* source, size_t corner) {
    const char* indices = (const char*)source->mesh.indices;
    if (!indices)
        return (uint32_t)corner;
    if (source->mesh.index_size == 2) {
        uint16_t narrow;
        memcpy(&narrow, indices + corner * 2, 2);
        return narrow;
    }
    uint32_t wide;
    memcpy(&wide, indices + corner * 4, 4);
    return wide;
}

static inline meshlod_i_vec meshlod_i_source_position(const meshlod_i_source* source, uint32_t vertex) {
    return meshlod_i_load_vec((const char*)source->mesh.positions + vertex * source->mesh.position_stride);
}

static inline meshlod_i_vec meshlod_i_source_corner(const meshlod_i_source* source, uint32_t triangle, uint32_t k) {
    return meshlod_i_source_position(source, meshlod_i_source_index(source, (size_t)triangle * 3 + k));
}

static inline uint32_t meshlod_i_source_material(const meshlod_i_source* source, uint32_t triangle) {
    return source->mesh.materials ? source->mesh.materials[triangle] : 0;
}

static inline const char* meshlod_i_source_key(const meshlod_i_source* source, uint32_t vertex) {
    return (const char*)source->mesh.keys + vertex * source->mesh.key_stride;
}

// Whether a float is within MESHLOD_MAX_COORDINATE. By its bits, so that the check survives a host's fast-math switch.
static inline bool meshlod_i_in_range(float value) {
    const float limit = MESHLOD_MAX_COORDINATE;
    uint32_t bits, limit_bits;
    memcpy(&bits, &value, sizeof(bits));
    memcpy(&limit_bits, &limit, sizeof(limit_bits));
    return (bits & 0x7fffffff) <= limit_bits;
}

// Copies all of a vertex's attribute floats.
MESHLOD_I_PRIVATE void meshlod_i_read_attributes(float* floats, const meshlod_i_source* source, uint32_t vertex);

MESHLOD_I_PRIVATE bool meshlod_i_same_keys(const meshlod_i_source* source, uint32_t a, uint32_t b);

// ---- src/builder/mesh/chunks.h ----

// Cuts a mesh into compact chunks of triangles, on every thread, so that all later work is on small pieces.

static inline meshlod_i_site meshlod_i_triangle_site(const meshlod_i_source* source, uint32_t t) {
    meshlod_i_site site = {
        meshlod_i_centroid(meshlod_i_source_corner(source, t, 0), meshlod_i_source_corner(source, t, 1), meshlod_i_source_corner(source, t, 2)), t};
    return site;
}

// Chunk c is triangles[offsets[c]] up to triangles[offsets[c + 1]], in the source's order. None is empty.
typedef struct meshlod_i_chunks {
    uint32_t count;
    uint32_t* offsets;
    uint32_t* triangles;
} meshlod_i_chunks;

// Chunks have about `size` triangles. The arrays are pushed on `arena`.
MESHLOD_I_PRIVATE bool meshlod_i_make_chunks(meshlod_i_chunks* chunks, const meshlod_i_source* source, uint32_t size, meshlod_i_arena* arena,
                               meshlod_i_call* call);

// ---- src/builder/mesh/chunks.c ----

// A sample sort: a k-d tree over a few triangles gives the cells, and a counting sort puts the rest in them.

enum {
    MESHLOD_I_SITES_PER_CHUNK = 24,
    MESHLOD_I_MAX_STRIPES = 256
};

typedef struct meshlod_i_chunker {
    const meshlod_i_source* source;
    const meshlod_i_divider* dividers;
    uint32_t cell_count, stripe_size;
    uint32_t* cells;   // of each triangle
    uint32_t* cursors; // a row of cells for each stripe of triangles
    uint32_t* triangles;
} meshlod_i_chunker;

static void meshlod_i_count_cells(void* data, uint32_t begin, uint32_t end, meshlod_i_arena* scratch) {
    const meshlod_i_chunker* chunker = (const meshlod_i_chunker*)data;
    uint32_t* counts = chunker->cursors + (size_t)(begin / chunker->stripe_size) * chunker->cell_count;
    (void)scratch;
    memset(counts, 0, chunker->cell_count * sizeof(uint32_t));
    for (uint32_t t = begin; t < end; ++t) {
        meshlod_i_site site = meshlod_i_triangle_site(chunker->source, t);
        chunker->cells[t] = meshlod_i_find_cell(&site, chunker->dividers, chunker->cell_count);
        ++counts[chunker->cells[t]];
    }
}

static void meshlod_i_fill_cells(void* data, uint32_t begin, uint32_t end, meshlod_i_arena* scratch) {
    const meshlod_i_chunker* chunker = (const meshlod_i_chunker*)data;
    uint32_t* cursors = chunker->cursors + (size_t)(begin / chunker->stripe_size) * chunker->cell_count;
    (void)scratch;
    for (uint32_t t = begin; t < end; ++t)
        chunker->triangles[cursors[chunker->cells[t]]++] = t;
}

// One triangle from each run, at a scrambled place in it, so that the rows of a grid do not alias.
static void meshlod_i_choose_dividers(meshlod_i_divider* dividers, uint32_t cells, const meshlod_i_source* source, meshlod_i_arena* arena) {
    uint32_t total = source->triangle_count, count = meshlod_i_min(cells * MESHLOD_I_SITES_PER_CHUNK, total);
    meshlod_i_site* sites = MESHLOD_I_PUSH(arena, meshlod_i_site, count);
    if (!sites)
        return;
    for (uint32_t i = 0, random = 1; i < count; ++i) {
        uint32_t start = meshlod_i_cell_start(i, count, total), run = meshlod_i_cell_start(i + 1, count, total) - start;
        random = random * 1664525u + 1013904223u;
        sites[i] = meshlod_i_triangle_site(source, start + (uint32_t)((uint64_t)random * run >> 32));
    }
    meshlod_i_sort_into_cells(sites, count, cells, dividers);
}

bool meshlod_i_make_chunks(meshlod_i_chunks* chunks, const meshlod_i_source* source, uint32_t size, meshlod_i_arena* arena, meshlod_i_call* call) {
    uint32_t total = source->triangle_count, cells = meshlod_i_divide_up(total, size);
    uint32_t stripe_size = meshlod_i_max(meshlod_i_divide_up(total, MESHLOD_I_MAX_STRIPES), 1 << 15);
    uint32_t stripes = meshlod_i_divide_up(total, stripe_size);
    chunks->count = cells;
    chunks->offsets = MESHLOD_I_PUSH(arena, uint32_t, cells + 1);
    chunks->triangles = MESHLOD_I_PUSH(arena, uint32_t, total);

    meshlod_i_mark mark = meshlod_i_get_mark(arena);
    meshlod_i_divider* dividers = MESHLOD_I_PUSH(arena, meshlod_i_divider, cells);
    meshlod_i_chunker chunker = {source, dividers, cells, stripe_size, NULL, NULL, chunks->triangles};
    chunker.cells = MESHLOD_I_PUSH(arena, uint32_t, total);
    chunker.cursors = MESHLOD_I_PUSH(arena, uint32_t, (size_t)stripes * cells);
    if (cells > 1)
        meshlod_i_choose_dividers(dividers, cells, source, arena);
    if (meshlod_i_check_memory(call, !arena->failed) &&
        meshlod_i_parallel_spans(call, meshlod_i_count_cells, &chunker, total, stripe_size)) {
        uint32_t sum = 0;
        for (uint32_t cell = 0; cell < cells; ++cell) {
            chunks->offsets[cell] = sum;
            for (size_t at = cell; at < (size_t)stripes * cells; at += cells) {
                uint32_t count = chunker.cursors[at];
                chunker.cursors[at] = sum;
                sum += count;
            }
        }
        chunks->offsets[cells] = sum;
        meshlod_i_parallel_spans(call, meshlod_i_fill_cells, &chunker, total, stripe_size);
    }
    meshlod_i_pop(arena, mark);
    return meshlod_i_ok(call);
}

// ---- src/builder/mesh/weld.h ----

// Finds equal vertices. A *point* is a position as the mesh's topology sees it: vertices that differ only in their
// attributes or keys stand at one point.

typedef struct meshlod_i_weld {
    uint32_t* points;   // for each vertex, the first with its position
    uint32_t* vertices; // for each vertex, the first that equals it in everything; may be the same array
} meshlod_i_weld;

// The arrays are pushed on `arena`.
MESHLOD_I_PRIVATE bool meshlod_i_weld_source(meshlod_i_weld* weld, const meshlod_i_source* source, meshlod_i_arena* arena, meshlod_i_call* call);

// ---- src/builder/mesh/patch.h ----

// A compact local copy of some triangles: what one task works on.

// In an id: the vertex or point does not exist yet. For a vertex, the other bits name the one that it comes from.
#define MESHLOD_I_NEW 0x80000000u

typedef enum meshlod_i_lock_kind {
    MESHLOD_I_UNLOCKED = 0,
    MESHLOD_I_LOCKED_BY_GROUPS = 1,
    MESHLOD_I_LOCKED_BY_CALLER = 2
} meshlod_i_lock_kind;

typedef struct meshlod_i_patch {
    uint32_t triangle_count, vertex_count, point_count;

    uint32_t* indices; // three vertices a triangle
    uint32_t* corners; // the points of those vertices
    uint16_t* materials;

    uint32_t* vertex_ids; // among the result's vertices
    uint32_t* vertex_points;
    float* attributes;

    meshlod_i_vec* positions;   // of each point, in mesh space
    uint32_t* point_ids; // the id of the first vertex that ever stood there
    uint8_t* locks;      // an meshlod_i_lock_kind
} meshlod_i_patch;

// Copies one vertex's attribute floats between two arrays of them.
static inline void meshlod_i_copy_floats(float* to, size_t to_vertex, const float* from, size_t from_vertex, uint32_t floats) {
    if (floats)
        memcpy(to + to_vertex * floats, from + from_vertex * floats, floats * sizeof(float));
}

// False for a triangle whose corners are on one line. It is never drawn, so it does not count as surface.
static inline bool meshlod_i_has_area(meshlod_i_vec a, meshlod_i_vec b, meshlod_i_vec c) {
    double ux = (double)b.x - (double)a.x, uy = (double)b.y - (double)a.y, uz = (double)b.z - (double)a.z;
    double vx = (double)c.x - (double)a.x, vy = (double)c.y - (double)a.y, vz = (double)c.z - (double)a.z;
    return ux * vy != uy * vx || uy * vz != uz * vy || uz * vx != ux * vz;
}

static inline bool meshlod_i_patch_has_area(const meshlod_i_patch* patch, uint32_t triangle) {
    const uint32_t* corners = patch->corners + (size_t)triangle * 3;
    return meshlod_i_has_area(patch->positions[corners[0]], patch->positions[corners[1]], patch->positions[corners[2]]);
}

// A patch's own space: mesh space, moved to the patch's centre and scaled by a power of two to a size near 1. All
// geometry is done in it, so that neither units nor distance from the origin matter.
typedef struct meshlod_i_space {
    meshlod_i_vec origin;
    float scale, unit; // `unit` is the mesh-space length of 1, and `scale` its inverse
} meshlod_i_space;

static inline meshlod_i_vec meshlod_i_to_local(const meshlod_i_space* space, meshlod_i_vec p) {
    return meshlod_i_scale(meshlod_i_sub(p, space->origin), space->scale);
}

static inline meshlod_i_vec meshlod_i_to_mesh(const meshlod_i_space* space, meshlod_i_vec p) {
    return meshlod_i_add_scaled(space->origin, p, space->unit);
}

// The space in which the shape lies within 1 of the origin along each axis.
MESHLOD_I_PRIVATE meshlod_i_space meshlod_i_space_of_sphere(meshlod_i_vec center, float radius);
MESHLOD_I_PRIVATE meshlod_i_space meshlod_i_space_of_box(meshlod_i_vec low, meshlod_i_vec high);
MESHLOD_I_PRIVATE meshlod_i_space meshlod_i_space_of_points(const meshlod_i_vec* positions, uint32_t count);

// The positions in that space, pushed on `arena`.
MESHLOD_I_PRIVATE meshlod_i_vec* meshlod_i_localize(const meshlod_i_space* space, const meshlod_i_vec* positions, uint32_t count, meshlod_i_arena* arena);

// An empty patch with room for so many triangles, and so many vertices and points. False if the arena fails.
MESHLOD_I_PRIVATE bool meshlod_i_make_patch(meshlod_i_patch* patch, uint32_t triangles, uint32_t vertices, const meshlod_i_layout* layout,
                              meshlod_i_arena* arena);

// Copies the listed triangles of a source or, if `triangles` is NULL, the first `count`. Nothing is locked.
MESHLOD_I_PRIVATE bool meshlod_i_read_patch(meshlod_i_patch* patch, const meshlod_i_source* source, const meshlod_i_weld* weld, const uint32_t* triangles,
                              uint32_t count, meshlod_i_arena* arena);

// Drops the vertices and points that no triangle uses, numbers the rest in order of first use, and sets `corners`. Of
// `loose` it reads everything else. The result is pushed on `arena`.
MESHLOD_I_PRIVATE bool meshlod_i_compact_patch(meshlod_i_patch* patch, const meshlod_i_patch* loose, const meshlod_i_layout* layout, meshlod_i_arena* arena);

// ---- src/builder/mesh/duplicate_triangles.h ----

// Triangles that repeat another: the same points, the same way round, and the same material.

// Sets the three corners of each duplicate that can go to one point, and returns whether there was any. Of a triangle
// with many copies, one stays. A few copies go a whole sheet at a time, and only if that opens no edge away from the
// patch's own rim.
MESHLOD_I_PRIVATE bool meshlod_i_remove_duplicates(uint32_t* corners, const meshlod_i_patch* patch, const uint32_t* twins, meshlod_i_arena* arena);

// ---- src/builder/geometry/disjoint_sets.h ----

// Disjoint sets over an array in which each element names another of its set, and a set's leader names itself.

static inline uint32_t* meshlod_i_make_sets(meshlod_i_arena* arena, uint32_t count) {
    uint32_t* sets = MESHLOD_I_PUSH(arena, uint32_t, count);
    for (uint32_t i = 0; sets && i < count; ++i)
        sets[i] = i;
    return sets;
}

static inline uint32_t meshlod_i_leader(uint32_t* sets, uint32_t element) {
    while (sets[element] != element) {
        sets[element] = sets[sets[element]];
        element = sets[element];
    }
    return element;
}

// The leader of `into` leads the union.
static inline void meshlod_i_unite(uint32_t* sets, uint32_t element, uint32_t into) {
    uint32_t leader = meshlod_i_leader(sets, into);
    sets[meshlod_i_leader(sets, element)] = leader;
}

// ---- src/builder/mesh/duplicate_triangles.c ----

enum {
    MESHLOD_I_MAX_DUPLICATE_SEARCH = 32
};

// The corner at the triangle's lowest point.
static uint32_t meshlod_i_lowest_corner(const uint32_t* corners, uint32_t triangle) {
    uint32_t c = triangle * 3;
    return corners[c] <= corners[c + 1] && corners[c] <= corners[c + 2] ? c
           : corners[c + 1] <= corners[c + 2]                           ? c + 1
                                                                        : c + 2;
}

// Which of the two ways round a triangle goes, from its lowest corner.
static uint32_t meshlod_i_winding(const uint32_t* corners, uint32_t triangle) {
    uint32_t c = meshlod_i_lowest_corner(corners, triangle);
    return corners[meshlod_i_next_corner(c)] < corners[meshlod_i_previous_corner(c)];
}

// For two corners at one point, either way round.
static bool meshlod_i_coincide(const meshlod_i_patch* patch, uint32_t corner, uint32_t other) {
    uint32_t a = patch->corners[meshlod_i_next_corner(corner)], b = patch->corners[meshlod_i_previous_corner(corner)];
    uint32_t c = patch->corners[meshlod_i_next_corner(other)], d = patch->corners[meshlod_i_previous_corner(other)];
    return ((a == c && b == d) || (a == d && b == c)) && patch->materials[other / 3] == patch->materials[corner / 3];
}

// Gives each triangle twice the number of the first that coincides with it, plus its winding. Equal numbers mark
// copies, and the number that differs in the lowest bit marks reversed copies. NULL if no two triangles coincide.
static uint32_t* meshlod_i_number_faces(const meshlod_i_patch* patch, meshlod_i_arena* arena) {
    uint32_t* faces = MESHLOD_I_PUSH(arena, uint32_t, patch->triangle_count);
    uint32_t* heads = MESHLOD_I_PUSH_ONES(arena, uint32_t, patch->point_count);
    uint32_t* links = MESHLOD_I_PUSH(arena, uint32_t, patch->triangle_count);
    bool any = false;
    for (uint32_t t = 0; t < patch->triangle_count && !arena->failed; ++t) {
        uint32_t c = meshlod_i_lowest_corner(patch->corners, t), *head = &heads[patch->corners[c]], first = t;
        for (uint32_t other = *head, steps = 0; other != MESHLOD_NONE && first == t && steps < MESHLOD_I_MAX_DUPLICATE_SEARCH;
             other = links[other / 3], ++steps)
            first = meshlod_i_coincide(patch, c, other) ? other / 3 : t;
        faces[t] = first * 2 + meshlod_i_winding(patch->corners, t);
        any |= first != t;
        if (first == t) {
            links[t] = *head;
            *head = c;
        }
    }
    return any ? faces : NULL;
}

// Copies go in pairs with reversed ones, which opens no edge, and a face with many more than that keeps one.
static uint32_t meshlod_i_copies_to_keep(uint32_t copies, uint32_t reversed) {
    uint32_t pairs = meshlod_i_min(copies, reversed);
    if (meshlod_i_max(copies, reversed) - pairs > MESHLOD_I_CROWDED_EDGE)
        return 1;
    return pairs > 1 ? copies - (pairs - 1) : copies;
}

static void meshlod_i_shrink_triangle(uint32_t* corners, uint32_t triangle) {
    corners[triangle * 3 + 1] = corners[triangle * 3 + 2] = corners[(size_t)triangle * 3];
}

static bool meshlod_i_shrink_sheets(uint32_t* corners, const uint32_t* duplicates, uint32_t count, const meshlod_i_patch* patch,
                             const uint32_t* patch_twins, meshlod_i_arena* arena) {
    uint8_t* is_rim = MESHLOD_I_PUSH_ZERO(arena, uint8_t, patch->point_count);
    uint32_t* duplicate_corners = MESHLOD_I_PUSH(arena, uint32_t, (size_t)count * 3);
    if (arena->failed)
        return false;
    for (uint32_t edge = 0; edge < patch->triangle_count * 3; ++edge)
        is_rim[patch->corners[edge]] |= patch_twins[edge] == MESHLOD_NONE && !patch->locks[patch->corners[edge]];
    for (uint32_t c = 0; c < count * 3; ++c)
        duplicate_corners[c] = patch->corners[duplicates[c / 3] * 3 + c % 3];
    const uint32_t* twins = meshlod_i_find_twins(duplicate_corners, count, patch->point_count, arena);
    uint32_t* sheets = meshlod_i_make_sets(arena, count);
    uint8_t* must_stay = MESHLOD_I_PUSH_ZERO(arena, uint8_t, count);
    if (arena->failed)
        return false;
    for (uint32_t edge = 0; edge < count * 3; ++edge)
        if (twins[edge] != MESHLOD_NONE)
            meshlod_i_unite(sheets, edge / 3, twins[edge] / 3);
    for (uint32_t edge = 0; edge < count * 3; ++edge)
        if (twins[edge] == MESHLOD_NONE &&
            !(is_rim[duplicate_corners[edge]] && is_rim[duplicate_corners[meshlod_i_next_corner(edge)]]))
            must_stay[meshlod_i_leader(sheets, edge / 3)] = 1;
    bool any = false;
    for (uint32_t i = 0; i < count; ++i) {
        if (!must_stay[meshlod_i_leader(sheets, i)]) {
            meshlod_i_shrink_triangle(corners, duplicates[i]);
            any = true;
        }
    }
    return any;
}

bool meshlod_i_remove_duplicates(uint32_t* corners, const meshlod_i_patch* patch, const uint32_t* twins, meshlod_i_arena* arena) {
    meshlod_i_mark mark = meshlod_i_get_mark(arena);
    const uint32_t* faces = meshlod_i_number_faces(patch, arena);
    uint32_t count = faces ? patch->triangle_count : 0, duplicate_count = 0;
    uint32_t* copies = MESHLOD_I_PUSH_ZERO(arena, uint32_t, (size_t)count * 2);
    uint32_t* seen = MESHLOD_I_PUSH_ZERO(arena, uint32_t, (size_t)count * 2);
    uint32_t* duplicates = MESHLOD_I_PUSH(arena, uint32_t, count);
    if (arena->failed)
        return false;
    bool any = false;
    for (uint32_t t = 0; t < count; ++t)
        ++copies[faces[t]];
    for (uint32_t t = 0; t < count; ++t) {
        if (++seen[faces[t]] > meshlod_i_copies_to_keep(copies[faces[t]], copies[faces[t] ^ 1])) {
            meshlod_i_shrink_triangle(corners, t);
            any = true;
        } else if (seen[faces[t]] > 1) {
            duplicates[duplicate_count++] = t;
        }
    }
    if (duplicate_count > 0)
        any |= meshlod_i_shrink_sheets(corners, duplicates, duplicate_count, patch, twins, arena);
    meshlod_i_pop(arena, mark);
    return any;
}

// ---- src/builder/mesh/normals.h ----

// New normals for simplified triangles.

// Vertices that differ from the one they came from only in the first normal and in tangents.
typedef struct meshlod_i_split_vertices {
    float* attributes; // `attribute_floats` each
    uint32_t* origins; // the vertex that each came from, whose position it has
    uint32_t count;
} meshlod_i_split_vertices;

// Checks the angles, and that there is a normal to recalculate among the mesh's attributes.
MESHLOD_I_PRIVATE meshlod_result meshlod_i_check_normal_options(const meshlod_normal_options* options, const meshlod_mesh* mesh,
                                                  meshlod_message* message);

// Points each corner whose normal is replaced at index `vertices->count + i`, for split vertex i. Of `vertices` it
// reads all but `sources` and `source_count`; the cost follows the triangles alone. The result and some scratch are
// pushed on `arena`; if that fails, the result is empty and the indices are as they were.
MESHLOD_I_PRIVATE meshlod_i_split_vertices meshlod_i_recalculate_normals(uint32_t* indices, uint32_t triangle_count,
                                                    const meshlod_vertices* vertices,
                                                    const meshlod_normal_options* options, meshlod_i_arena* arena);

// ---- src/builder/mesh/normals.c ----

// The most faces at one position that a corner is compared with, so that the cost stays linear at a fan's hub.
enum {
    MESHLOD_I_MAX_MERGED_FACES = 256
};

// Unit normals that lie this close are the same: faces at just the merge angle merge, and equal vertices are shared.
#define MESHLOD_I_SAME_NORMAL 1e-5f

typedef struct meshlod_i_shading {
    const meshlod_vertices* vertices;
    const uint32_t* indices;
    uint32_t normal_offset;
    float merge_chord, split_chord; // the angles, as distances between unit vectors
    meshlod_i_vec* faces;                  // a unit normal for each triangle; zero if it has no area
    float* angles;                  // at each corner
    uint32_t* next;                 // for each corner, the next in the ring of those at its position
    meshlod_i_vec* normals;                // for each corner, its new normal; zero if it keeps the stored one
} meshlod_i_shading;

static float meshlod_i_chord(float degrees, float usual) {
    return 2 * sinf((degrees == 0 ? usual : meshlod_i_maxf(degrees, 0)) * (3.14159265f / 360)) + MESHLOD_I_SAME_NORMAL;
}

static bool meshlod_i_within_chord(meshlod_i_vec a, meshlod_i_vec b, float chord) {
    return meshlod_i_distance_squared(a, b) <= chord * chord;
}

static bool meshlod_i_is_zero(meshlod_i_vec v) {
    return meshlod_i_equal(v, meshlod_i_make_vec(0, 0, 0));
}

meshlod_result meshlod_i_check_normal_options(const meshlod_normal_options* options, const meshlod_mesh* mesh,
                                       meshlod_message* message) {
    if (!(options->merge_angle <= 180) || !(options->split_angle <= 180))
        return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "merge_angle is %g and split_angle %g: 180 degrees is the most",
                       (double)options->merge_angle, (double)options->split_angle);
    bool has_normal = false;
    for (size_t i = 0; mesh->attributes && i < mesh->attribute_count; ++i)
        has_normal = has_normal || mesh->attributes[i].kind == MESHLOD_ATTRIBUTE_NORMAL;
    if (options->recalculate && !has_normal)
        return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "normals are to be recalculated, but the mesh has none");
    return meshlod_i_check_reserved(options->reserved, sizeof(options->reserved), "meshlod_normal_options", message);
}

static meshlod_i_vec meshlod_i_corner_position(const meshlod_i_shading* shading, uint32_t corner) {
    return meshlod_i_load_vec(shading->vertices->positions + (size_t)shading->indices[corner] * 3);
}

static const float* meshlod_i_corner_attributes(const meshlod_i_shading* shading, uint32_t corner) {
    return shading->vertices->attributes + (size_t)shading->indices[corner] * shading->vertices->attribute_floats;
}

static meshlod_i_vec meshlod_i_stored_normal(const meshlod_i_shading* shading, uint32_t corner) {
    return meshlod_i_normalize(meshlod_i_load_vec(meshlod_i_corner_attributes(shading, corner) + shading->normal_offset));
}

// Unlike meshlod_i_normalize, this holds for edges of any length.
static meshlod_i_vec meshlod_i_edge_direction(meshlod_i_vec from, meshlod_i_vec to) {
    meshlod_i_vec edge = meshlod_i_sub(to, from);
    float largest = meshlod_i_maxf(fabsf(edge.x), meshlod_i_maxf(fabsf(edge.y), fabsf(edge.z)));
    return meshlod_i_normalize(meshlod_i_scale(edge, largest > FLT_MIN ? 1 / largest : 0));
}

// Engines differ in which winding is the front, so the faces turn to the side that most stored normals are on.
static void meshlod_i_measure_faces(meshlod_i_shading* shading, uint32_t triangle_count) {
    double agreement = 0;
    for (uint32_t t = 0; t < triangle_count; ++t) {
        meshlod_i_vec edges[3];
        for (uint32_t k = 0; k < 3; ++k)
            edges[k] = meshlod_i_edge_direction(meshlod_i_corner_position(shading, t * 3 + k),
                                         meshlod_i_corner_position(shading, t * 3 + (k + 1) % 3));
        meshlod_i_vec normal = meshlod_i_cross(edges[0], edges[1]);
        shading->faces[t] = meshlod_i_length(normal) > 1e-6f ? meshlod_i_normalize(normal) : meshlod_i_make_vec(0, 0, 0);
        for (uint32_t k = 0; k < 3; ++k) {
            meshlod_i_vec out = edges[k], in = edges[(k + 2) % 3];
            shading->angles[t * 3 + k] = atan2f(meshlod_i_length(meshlod_i_cross(out, in)), -meshlod_i_dot(out, in));
            agreement += (double)meshlod_i_dot(shading->faces[t], meshlod_i_stored_normal(shading, t * 3 + k));
        }
    }
    for (uint32_t t = 0; agreement < 0 && t < triangle_count; ++t)
        shading->faces[t] = meshlod_i_scale(shading->faces[t], -1);
}

static void meshlod_i_link_corners(meshlod_i_shading* shading, uint32_t corner_count, uint32_t* table, size_t mask) {
    for (uint32_t corner = 0; corner < corner_count; ++corner) {
        meshlod_i_vec position = meshlod_i_corner_position(shading, corner);
        size_t slot = (size_t)(meshlod_i_hash_position(0, position) & mask);
        while (table[slot] != MESHLOD_NONE && !meshlod_i_equal(meshlod_i_corner_position(shading, table[slot]), position))
            slot = (slot + 1) & mask;
        shading->next[corner] = corner;
        if (table[slot] != MESHLOD_NONE) {
            shading->next[corner] = shading->next[table[slot]];
            shading->next[table[slot]] = corner;
        }
        table[slot] = corner;
    }
}

// Faces count by their angle at the position, so that how a polygon was split into triangles does not matter
// (Thuermer and Wuethrich, "Computing vertex normals from polygonal facets", 1998).
static meshlod_i_vec meshlod_i_new_normal(const meshlod_i_shading* shading, uint32_t corner) {
    meshlod_i_vec face = shading->faces[corner / 3], sum = meshlod_i_make_vec(0, 0, 0);
    if (meshlod_i_is_zero(face))
        return sum;
    uint32_t other = corner, count = 0;
    do {
        if (meshlod_i_within_chord(shading->faces[other / 3], face, shading->merge_chord))
            sum = meshlod_i_add_scaled(sum, shading->faces[other / 3], shading->angles[other]);
        other = shading->next[other];
    } while (other != corner && ++count < MESHLOD_I_MAX_MERGED_FACES);
    // Faces that are back to back cancel.
    meshlod_i_vec normal = meshlod_i_length(sum) > 1e-3f * shading->angles[corner] ? meshlod_i_normalize(sum) : face;
    bool kept = meshlod_i_within_chord(normal, meshlod_i_stored_normal(shading, corner), shading->split_chord);
    return kept ? meshlod_i_make_vec(0, 0, 0) : normal;
}

// An earlier corner of the same vertex with the same new normal, or else this corner.
static uint32_t meshlod_i_first_equal_corner(const meshlod_i_shading* shading, uint32_t corner) {
    uint32_t other = shading->next[corner];
    for (uint32_t count = 0; other != corner && count < MESHLOD_I_MAX_MERGED_FACES; other = shading->next[other], ++count)
        if (other < corner && shading->indices[other] == shading->indices[corner] &&
            meshlod_i_within_chord(shading->normals[other], shading->normals[corner], MESHLOD_I_SAME_NORMAL))
            return other;
    return corner;
}

// Where the normal has turned onto the tangent, the tangent turns as far, onto the old normal's opposite.
static meshlod_i_vec meshlod_i_turn_tangent(meshlod_i_vec tangent, meshlod_i_vec old_normal, meshlod_i_vec normal) {
    meshlod_i_vec unit = meshlod_i_normalize(tangent);
    float along = meshlod_i_dot(unit, normal);
    if (fabsf(along) > 0.999f)
        unit = meshlod_i_scale(old_normal, -along);
    return meshlod_i_normalize(meshlod_i_add_scaled(unit, normal, -meshlod_i_dot(unit, normal)));
}

static void meshlod_i_write_split_vertex(float* attributes, const meshlod_i_shading* shading, uint32_t corner) {
    const meshlod_vertices* vertices = shading->vertices;
    meshlod_i_vec normal = shading->normals[corner];
    memcpy(attributes, meshlod_i_corner_attributes(shading, corner), vertices->attribute_floats * sizeof(float));
    memcpy(attributes + shading->normal_offset, &normal, sizeof(normal));
    for (uint32_t i = 0; i < vertices->attribute_count; ++i) {
        if (vertices->slots[i].kind != MESHLOD_ATTRIBUTE_TANGENT)
            continue;
        float* floats = attributes + vertices->slots[i].offset;
        meshlod_i_vec tangent = meshlod_i_turn_tangent(meshlod_i_load_vec(floats), meshlod_i_stored_normal(shading, corner), normal);
        memcpy(floats, &tangent, sizeof(tangent));
    }
}

// Gives each corner its split vertex, or MESHLOD_NONE, and returns how many there are.
static uint32_t meshlod_i_number_splits(uint32_t* splits, meshlod_i_shading* shading, uint32_t corner_count) {
    uint32_t count = 0;
    for (uint32_t corner = 0; corner < corner_count; ++corner) {
        shading->normals[corner] = meshlod_i_new_normal(shading, corner);
        splits[corner] = MESHLOD_NONE;
        if (!meshlod_i_is_zero(shading->normals[corner])) {
            uint32_t first = meshlod_i_first_equal_corner(shading, corner);
            splits[corner] = first == corner ? count++ : splits[first];
        }
    }
    return count;
}

meshlod_i_split_vertices meshlod_i_recalculate_normals(uint32_t* indices, uint32_t triangle_count, const meshlod_vertices* vertices,
                                         const meshlod_normal_options* options, meshlod_i_arena* arena) {
    meshlod_i_split_vertices split = {NULL, NULL, 0};
    uint32_t corner_count = triangle_count * 3, slot = 0;
    while (slot < vertices->attribute_count && vertices->slots[slot].kind != MESHLOD_ATTRIBUTE_NORMAL)
        ++slot;
    if (slot == vertices->attribute_count)
        return split;
    size_t table_size = 1;
    while (table_size <= corner_count)
        table_size *= 2;

    meshlod_i_shading shading;
    shading.vertices = vertices;
    shading.indices = indices;
    shading.normal_offset = vertices->slots[slot].offset;
    shading.merge_chord = meshlod_i_chord(options->merge_angle, 60);
    shading.split_chord = meshlod_i_chord(options->split_angle, 25);
    shading.faces = MESHLOD_I_PUSH(arena, meshlod_i_vec, triangle_count);
    shading.angles = MESHLOD_I_PUSH(arena, float, corner_count);
    shading.next = MESHLOD_I_PUSH(arena, uint32_t, corner_count);
    shading.normals = MESHLOD_I_PUSH(arena, meshlod_i_vec, corner_count);
    uint32_t* splits = MESHLOD_I_PUSH_ONES(arena, uint32_t, table_size); // first the table of positions
    if (arena->failed)
        return split;
    meshlod_i_measure_faces(&shading, triangle_count);
    meshlod_i_link_corners(&shading, corner_count, splits, table_size - 1);
    uint32_t count = meshlod_i_number_splits(splits, &shading, corner_count);

    split.attributes = MESHLOD_I_PUSH(arena, float, (size_t)count * vertices->attribute_floats);
    split.origins = MESHLOD_I_PUSH(arena, uint32_t, count);
    for (uint32_t corner = 0; !arena->failed && corner < corner_count; ++corner) {
        if (splits[corner] == split.count) {
            meshlod_i_write_split_vertex(split.attributes + (size_t)split.count * vertices->attribute_floats, &shading,
                                  corner);
            split.origins[split.count++] = indices[corner];
        }
        if (splits[corner] != MESHLOD_NONE)
            indices[corner] = vertices->count + splits[corner];
    }
    return split;
}

// ---- src/builder/geometry/id_map.h ----

// Gives dense numbers to sparse ids, in order of first sight.

typedef struct meshlod_i_map_entry {
    uint32_t id, number;
} meshlod_i_map_entry;

typedef struct meshlod_i_map {
    meshlod_i_map_entry* entries;
    uint32_t shift, mask;
    uint32_t count;
} meshlod_i_map;

// For at most `capacity` ids, none of them MESHLOD_NONE.
static inline meshlod_i_map meshlod_i_make_map(meshlod_i_arena* arena, uint32_t capacity) {
    uint32_t bits = 4;
    while (bits < 31 && ((uint64_t)1 << bits) < (uint64_t)capacity + capacity / 2)
        ++bits;
    meshlod_i_map map = {MESHLOD_I_PUSH_ONES(arena, meshlod_i_map_entry, (size_t)1 << bits), 32 - bits, (1u << bits) - 1, 0};
    return map;
}

static inline meshlod_i_map_entry* meshlod_i_map_probe(const meshlod_i_map* map, uint32_t id) {
    uint32_t slot = id * 0x9e3779b1u >> map->shift;
    while (map->entries[slot].id != id && map->entries[slot].id != MESHLOD_NONE)
        slot = (slot + 1) & map->mask;
    return &map->entries[slot];
}

// The id's number. A new id gets the count before the call.
static inline uint32_t meshlod_i_map_add(meshlod_i_map* map, uint32_t id) {
    meshlod_i_map_entry* entry = meshlod_i_map_probe(map, id);
    if (entry->id == MESHLOD_NONE) {
        entry->id = id;
        entry->number = map->count++;
    }
    return entry->number;
}

// The id's number, or MESHLOD_NONE.
static inline uint32_t meshlod_i_map_find(const meshlod_i_map* map, uint32_t id) {
    return meshlod_i_map_probe(map, id)->number;
}

// ---- src/builder/mesh/patch.c ----

meshlod_i_space meshlod_i_space_of_sphere(meshlod_i_vec center, float radius) {
    int exponent = 0;
    (void)frexpf(meshlod_i_maxf(radius, 1e-30f), &exponent);
    meshlod_i_space space = {center, ldexpf(1, -exponent), ldexpf(1, exponent)};
    return space;
}

meshlod_i_space meshlod_i_space_of_box(meshlod_i_vec low, meshlod_i_vec high) {
    meshlod_i_vec size = meshlod_i_sub(high, low);
    return meshlod_i_space_of_sphere(meshlod_i_lerp(low, high, 0.5f), meshlod_i_maxf(meshlod_i_maxf(size.x, size.y), size.z) / 2);
}

meshlod_i_space meshlod_i_space_of_points(const meshlod_i_vec* positions, uint32_t count) {
    meshlod_i_vec low = positions[0], high = low;
    for (uint32_t i = 1; i < count; ++i) {
        low = meshlod_i_lower(low, positions[i]);
        high = meshlod_i_upper(high, positions[i]);
    }
    return meshlod_i_space_of_box(low, high);
}

meshlod_i_vec* meshlod_i_localize(const meshlod_i_space* space, const meshlod_i_vec* positions, uint32_t count, meshlod_i_arena* arena) {
    meshlod_i_vec* local = MESHLOD_I_PUSH(arena, meshlod_i_vec, count);
    for (uint32_t i = 0; local && i < count; ++i)
        local[i] = meshlod_i_to_local(space, positions[i]);
    return local;
}

bool meshlod_i_make_patch(meshlod_i_patch* patch, uint32_t triangles, uint32_t vertices, const meshlod_i_layout* layout, meshlod_i_arena* arena) {
    MESHLOD_I_ZERO(*patch);
    patch->indices = MESHLOD_I_PUSH(arena, uint32_t, (size_t)triangles * 3);
    patch->corners = MESHLOD_I_PUSH(arena, uint32_t, (size_t)triangles * 3);
    patch->materials = MESHLOD_I_PUSH(arena, uint16_t, triangles);
    patch->vertex_ids = MESHLOD_I_PUSH(arena, uint32_t, vertices);
    patch->vertex_points = MESHLOD_I_PUSH(arena, uint32_t, vertices);
    patch->attributes = MESHLOD_I_PUSH(arena, float, (size_t)vertices * layout->floats);
    patch->positions = MESHLOD_I_PUSH(arena, meshlod_i_vec, vertices);
    patch->point_ids = MESHLOD_I_PUSH(arena, uint32_t, vertices);
    patch->locks = MESHLOD_I_PUSH_ZERO(arena, uint8_t, vertices);
    return !arena->failed;
}

bool meshlod_i_read_patch(meshlod_i_patch* patch, const meshlod_i_source* source, const meshlod_i_weld* weld, const uint32_t* triangles,
                   uint32_t count, meshlod_i_arena* arena) {
    uint32_t most = meshlod_i_min(count * 3, source->vertex_count);
    bool vertices_are_points = weld->vertices == weld->points;
    meshlod_i_make_patch(patch, count, most, &source->layout, arena);
    meshlod_i_mark mark = meshlod_i_get_mark(arena);
    meshlod_i_map vertices = meshlod_i_make_map(arena, most), points = meshlod_i_make_map(arena, vertices_are_points ? 0 : most);
    if (arena->failed)
        return false;

    // Fetching is a pass of its own, free of branches, so that its cache misses overlap.
    for (uint32_t t = 0; t < count; ++t) {
        uint32_t triangle = triangles ? triangles[t] : t;
        patch->materials[t] = (uint16_t)meshlod_i_source_material(source, triangle);
        for (uint32_t k = 0; k < 3; ++k)
            patch->indices[t * 3 + k] = weld->vertices[meshlod_i_source_index(source, (size_t)triangle * 3 + k)];
    }
    for (uint32_t c = 0; c < count * 3; ++c) {
        uint32_t id = patch->indices[c];
        patch->indices[c] = meshlod_i_map_add(&vertices, id);
        patch->vertex_ids[patch->indices[c]] = id;
    }
    for (uint32_t v = 0; v < vertices.count; ++v) {
        uint32_t id = patch->vertex_ids[v];
        uint32_t point = vertices_are_points ? v : meshlod_i_map_add(&points, weld->points[id]);
        patch->vertex_points[v] = point;
        patch->point_ids[point] = vertices_are_points ? id : weld->points[id];
        patch->positions[point] = meshlod_i_source_position(source, id);
        if (source->layout.floats)
            meshlod_i_read_attributes(patch->attributes + (size_t)v * source->layout.floats, source, id);
    }
    for (uint32_t c = 0; c < count * 3; ++c)
        patch->corners[c] = patch->vertex_points[patch->indices[c]];

    patch->triangle_count = count;
    patch->vertex_count = vertices.count;
    patch->point_count = vertices_are_points ? vertices.count : points.count;
    meshlod_i_pop(arena, mark);
    return true;
}

bool meshlod_i_compact_patch(meshlod_i_patch* patch, const meshlod_i_patch* loose, const meshlod_i_layout* layout, meshlod_i_arena* arena) {
    meshlod_i_make_patch(patch, loose->triangle_count, loose->vertex_count, layout, arena);
    meshlod_i_mark mark = meshlod_i_get_mark(arena);
    uint32_t* vertices = MESHLOD_I_PUSH_ONES(arena, uint32_t, loose->vertex_count);
    uint32_t* points = MESHLOD_I_PUSH_ONES(arena, uint32_t, loose->point_count);
    if (arena->failed)
        return false;
    for (uint32_t c = 0; c < loose->triangle_count * 3; ++c) {
        uint32_t v = loose->indices[c], p = loose->vertex_points[v];
        if (vertices[v] == MESHLOD_NONE) {
            if (points[p] == MESHLOD_NONE) {
                points[p] = patch->point_count++;
                patch->positions[points[p]] = loose->positions[p];
                patch->point_ids[points[p]] = loose->point_ids[p];
                patch->locks[points[p]] = loose->locks[p];
            }
            vertices[v] = patch->vertex_count++;
            patch->vertex_ids[vertices[v]] = loose->vertex_ids[v];
            patch->vertex_points[vertices[v]] = points[p];
            meshlod_i_copy_floats(patch->attributes, vertices[v], loose->attributes, v, layout->floats);
        }
        patch->indices[c] = vertices[v];
        patch->corners[c] = points[p];
    }
    patch->triangle_count = loose->triangle_count;
    memcpy(patch->materials, loose->materials, loose->triangle_count * sizeof(uint16_t));
    meshlod_i_pop(arena, mark);
    return true;
}

// ---- src/builder/mesh/settings.h ----

// Options, checked, with every default filled in.

// Each takes NULL for all defaults, and returns meshlod_i_ok.
MESHLOD_I_PRIVATE bool meshlod_i_resolve_meshlet_options(meshlod_meshlet_options* resolved, const meshlod_meshlet_options* options,
                                           meshlod_i_call* call);

// `meshlet_triangles` is the size of a full meshlet.
MESHLOD_I_PRIVATE bool meshlod_i_resolve_grouping_options(meshlod_grouping_options* resolved, const meshlod_grouping_options* options,
                                            meshlod_preset preset, uint32_t meshlet_triangles, meshlod_i_call* call);

MESHLOD_I_PRIVATE bool meshlod_i_resolve_simplify_options(meshlod_simplify_options* resolved, const meshlod_simplify_options* options,
                                            meshlod_preset preset, meshlod_i_call* call);

// `root_triangles` and `reduction` stay 0 if they are, since their defaults depend on the mesh.
MESHLOD_I_PRIVATE bool meshlod_i_resolve_build_options(meshlod_build_options* resolved, const meshlod_build_options* options,
                                         const meshlod_mesh* mesh, meshlod_i_call* call);

enum {
    MESHLOD_I_MAX_GROUP_TRIANGLES = 1 << 16
};

// ---- src/builder/mesh/settings.c ----

static void meshlod_i_resolve_count(uint32_t* value, uint32_t usual, uint32_t least, uint32_t most, const char* name,
                             meshlod_i_call* call) {
    if (*value == 0)
        *value = usual;
    else if ((*value < least || *value > most) && meshlod_i_ok(call))
        meshlod_i_check(call, meshlod_i_fail(call->message, MESHLOD_ERROR_ARGUMENT, "%s is %u, and must be from %u to %u", name,
                               *value, least, most));
}

static void meshlod_i_resolve_real(float* value, float usual, float least, float most, const char* name, meshlod_i_call* call) {
    if (*value == 0)
        *value = usual;
    else if (!(*value >= least && *value <= most) && meshlod_i_ok(call))
        meshlod_i_check(call, meshlod_i_fail(call->message, MESHLOD_ERROR_ARGUMENT, "%s is %g, and must be from %g to %g", name,
                               (double)*value, (double)least, (double)most));
}

static bool meshlod_i_resolve_reserved(const void* words, size_t size, const char* owner, meshlod_i_call* call) {
    return meshlod_i_ok(call) && meshlod_i_check(call, meshlod_i_check_reserved(words, size, owner, call->message));
}

static void meshlod_i_copy_options(void* resolved, const void* options, size_t size) {
    if (options)
        memmove(resolved, options, size);
    else
        memset(resolved, 0, size);
}

static void meshlod_i_refuse_if(bool is_wrong, meshlod_result result, const char* text, meshlod_i_call* call) {
    if (is_wrong && meshlod_i_ok(call))
        meshlod_i_check(call, meshlod_i_fail(call->message, result, "%s", text));
}

bool meshlod_i_resolve_meshlet_options(meshlod_meshlet_options* resolved, const meshlod_meshlet_options* options,
                                meshlod_i_call* call) {
    meshlod_i_copy_options(resolved, options, sizeof(*resolved));
    meshlod_i_resolve_count(&resolved->max_vertices, 128, 3, MESHLOD_MAX_MESHLET_VERTICES, "max_vertices", call);
    meshlod_i_resolve_count(&resolved->max_triangles, 128, 1, MESHLOD_MAX_MESHLET_TRIANGLES, "max_triangles", call);
    meshlod_i_resolve_real(&resolved->cone_weight, 0, 0, 1, "cone_weight", call);
    return meshlod_i_resolve_reserved(resolved->reserved, sizeof(resolved->reserved), "meshlod_meshlet_options", call);
}

bool meshlod_i_resolve_grouping_options(meshlod_grouping_options* resolved, const meshlod_grouping_options* options,
                                 meshlod_preset preset, uint32_t meshlet_triangles, meshlod_i_call* call) {
#ifdef MESHLOD_NO_METIS
    const bool has_metis = false;
#else
    const bool has_metis = true;
#endif
    bool is_fast = preset == MESHLOD_PRESET_FAST;
    meshlod_i_copy_options(resolved, options, sizeof(*resolved));
    meshlod_i_resolve_count(&resolved->partitioner,
                     has_metis && !is_fast ? MESHLOD_PARTITIONER_METIS : MESHLOD_PARTITIONER_MESHOPTIMIZER, 0,
                     MESHLOD_PARTITIONER_MESHOPTIMIZER, "partitioner", call);
    meshlod_i_refuse_if(resolved->partitioner == MESHLOD_PARTITIONER_METIS && !has_metis, MESHLOD_ERROR_UNSUPPORTED,
                 "the partitioner is METIS, and MESHLOD_NO_METIS left it out", call);
    uint32_t usual = meshlod_i_max(meshlet_triangles * 12, 256);
    meshlod_i_resolve_count(&resolved->group_triangles, usual, 1, MESHLOD_I_MAX_GROUP_TRIANGLES, "group_triangles", call);
    return meshlod_i_resolve_reserved(resolved->reserved, sizeof(resolved->reserved), "meshlod_grouping_options", call);
}

bool meshlod_i_resolve_simplify_options(meshlod_simplify_options* resolved, const meshlod_simplify_options* options,
                                 meshlod_preset preset, meshlod_i_call* call) {
    bool is_fast = preset == MESHLOD_PRESET_FAST;
    meshlod_i_copy_options(resolved, options, sizeof(*resolved));
    meshlod_i_resolve_count(&resolved->metric, is_fast ? MESHLOD_METRIC_QUADRIC : MESHLOD_METRIC_MEASURED, 0,
                     MESHLOD_METRIC_QUADRIC, "metric", call);
    meshlod_i_resolve_count(&resolved->placement,
                     is_fast && !resolved->preserve_area ? MESHLOD_PLACEMENT_KEPT : MESHLOD_PLACEMENT_FITTED, 0,
                     MESHLOD_PLACEMENT_KEPT, "placement", call);
    meshlod_i_refuse_if(resolved->preserve_area && resolved->placement == MESHLOD_PLACEMENT_KEPT, MESHLOD_ERROR_ARGUMENT,
                 "preserve_area makes new vertices, and the placement forbids them", call);
    return meshlod_i_resolve_reserved(resolved->reserved, sizeof(resolved->reserved), "meshlod_simplify_options", call);
}

bool meshlod_i_resolve_build_options(meshlod_build_options* resolved, const meshlod_build_options* options,
                              const meshlod_mesh* mesh, meshlod_i_call* call) {
    meshlod_i_copy_options(resolved, options, sizeof(*resolved));
    meshlod_i_resolve_count(&resolved->preset, MESHLOD_PRESET_DEFAULT, 0, MESHLOD_PRESET_FAST, "preset", call);
    if (!meshlod_i_ok(call))
        return false;
    meshlod_preset preset = (meshlod_preset)resolved->preset;
    meshlod_i_resolve_count(&resolved->max_levels, MESHLOD_MAX_LEVELS, 1, MESHLOD_MAX_LEVELS, "max_levels", call);
    meshlod_i_resolve_real(&resolved->reduction, 0.5f, 0.1f, 0.8f, "reduction", call);
    meshlod_i_resolve_real(&resolved->bounds_padding, 0, 0, MESHLOD_MAX_COORDINATE, "bounds_padding", call);
    meshlod_i_refuse_if(resolved->normals.recalculate && resolved->simplify.placement == MESHLOD_PLACEMENT_KEPT,
                 MESHLOD_ERROR_ARGUMENT, "recalculating normals makes new vertices, and the placement forbids them",
                 call);
    resolved->simplify.even_density |= resolved->deformable;

    meshlod_i_resolve_meshlet_options(&resolved->meshlets, &resolved->meshlets, call);
    meshlod_i_resolve_grouping_options(&resolved->grouping, &resolved->grouping, preset, resolved->meshlets.max_triangles,
                                call);
    meshlod_i_resolve_simplify_options(&resolved->simplify, &resolved->simplify, preset, call);
    return meshlod_i_resolve_reserved(resolved->reserved, sizeof(resolved->reserved), "meshlod_build_options", call) &&
           meshlod_i_check(call, meshlod_i_check_normal_options(&resolved->normals, mesh, call->message));
}

// ---- src/builder/mesh/source.c ----

enum {
    MESHLOD_I_CHECK_SPAN = 1 << 16,
    MESHLOD_I_MAX_STRIDE = 1 << 16
};

typedef struct meshlod_i_kind_rules {
    const char* name;
    uint32_t least, most, usual; // components
    float weight;
} meshlod_i_kind_rules;

static const meshlod_i_kind_rules meshlod_i_kinds[] = {{"plain attribute", 1, 4, 1, 0.25f},
                                         {"normal", 3, 3, 3, 0.1f},
                                         {"tangent", 3, 4, 4, 0},
                                         {"UV", 2, 2, 2, 0.5f},
                                         {"color", 3, 4, 4, 0.25f}};

typedef struct meshlod_i_source_check {
    const meshlod_i_source* source;
    uint32_t first_bad; // triangle
} meshlod_i_source_check;

void meshlod_i_read_attributes(float* floats, const meshlod_i_source* source, uint32_t vertex) {
    for (uint32_t a = 0; a < source->layout.count; ++a) {
        const char* data = (const char*)source->mesh.attributes[a].data + vertex * source->attribute_strides[a];
        const meshlod_attribute_slot* slot = &source->layout.slots[a];
        for (uint32_t c = 0; c < slot->components; ++c)
            memcpy(floats + slot->offset + c, data + c * sizeof(float), sizeof(float));
    }
}

bool meshlod_i_same_keys(const meshlod_i_source* source, uint32_t a, uint32_t b) {
    return !source->mesh.keys || memcmp(meshlod_i_source_key(source, a), meshlod_i_source_key(source, b), source->mesh.key_size) == 0;
}

static meshlod_result meshlod_i_resolve_stride(size_t* stride, size_t size, const char* name, meshlod_message* message) {
    if (*stride == 0)
        *stride = size;
    if (*stride < size || *stride > MESHLOD_I_MAX_STRIDE)
        return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "the %s stride of %.0f bytes is not from %u to %u", name,
                       (double)*stride, (unsigned)size, (unsigned)MESHLOD_I_MAX_STRIDE);
    return MESHLOD_OK;
}

static meshlod_result meshlod_i_add_attribute(meshlod_i_source* source, uint32_t index, meshlod_message* message) {
    const meshlod_attribute* attribute = &source->mesh.attributes[index];
    if (attribute->kind >= sizeof(meshlod_i_kinds) / sizeof(meshlod_i_kinds[0]))
        return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "attribute %u has the unknown kind %u", index, attribute->kind);
    const meshlod_i_kind_rules* kind = &meshlod_i_kinds[attribute->kind];
    uint32_t components = attribute->components ? attribute->components : kind->usual;
    if (components < kind->least || components > kind->most)
        return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "attribute %u has %u components, and a %s has at %s %u", index,
                       components, kind->name, components < kind->least ? "least" : "most",
                       components < kind->least ? kind->least : kind->most);
    if (!attribute->data && source->vertex_count)
        return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "the data of attribute %u is NULL", index);
    if (attribute->weight != MESHLOD_WEIGHT_NONE && !(attribute->weight >= 0 && attribute->weight <= 1e6f))
        return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "the weight %g of attribute %u is not from 0 to 1e6",
                       (double)attribute->weight, index);

    meshlod_i_layout* layout = &source->layout;
    meshlod_attribute_slot slot = {attribute->kind, components, layout->floats, 0};
    layout->slots[layout->count++] = slot;
    layout->weights[index] = attribute->weight == 0 ? kind->weight : meshlod_i_maxf(attribute->weight, 0);
    layout->floats += components;
    if (layout->floats > MESHLOD_MAX_ATTRIBUTE_FLOATS)
        return meshlod_i_fail(message, MESHLOD_ERROR_LIMIT, "attribute %u takes a vertex past the limit of %u floats", index,
                       MESHLOD_MAX_ATTRIBUTE_FLOATS);

    source->attribute_strides[index] = attribute->stride;
    meshlod_result result =
        meshlod_i_resolve_stride(&source->attribute_strides[index], components * sizeof(float), kind->name, message);
    if (result != MESHLOD_OK)
        return result;
    return meshlod_i_check_reserved(attribute->reserved, sizeof(attribute->reserved), "meshlod_attribute", message);
}

static meshlod_result meshlod_i_check_counts(const meshlod_mesh* mesh, meshlod_message* message) {
    if (mesh->triangle_count > MESHLOD_MAX_TRIANGLES)
        return meshlod_i_fail(message, MESHLOD_ERROR_LIMIT, "%.0f triangles are past the limit of %u",
                       (double)mesh->triangle_count, MESHLOD_MAX_TRIANGLES);
    if (mesh->vertex_count > MESHLOD_MAX_VERTICES)
        return meshlod_i_fail(message, MESHLOD_ERROR_LIMIT, "%.0f vertices are past the limit of %u",
                       (double)mesh->vertex_count, MESHLOD_MAX_VERTICES);
    if (mesh->attribute_count > MESHLOD_MAX_ATTRIBUTES)
        return meshlod_i_fail(message, MESHLOD_ERROR_LIMIT, "%.0f attributes are past the limit of %u",
                       (double)mesh->attribute_count, MESHLOD_MAX_ATTRIBUTES);
    if (!mesh->positions && mesh->vertex_count)
        return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "the mesh's positions are NULL");
    if (!mesh->attributes && mesh->attribute_count)
        return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "the mesh's attributes are NULL");
    if (!mesh->indices && mesh->triangle_count * 3 > mesh->vertex_count)
        return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT,
                       "the indices are NULL, and %u vertices cannot make %u triangles", (unsigned)mesh->vertex_count,
                       (unsigned)mesh->triangle_count);
    if (mesh->index_size != 0 && mesh->index_size != 2 && mesh->index_size != 4)
        return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "the index size of %.0f bytes is neither 2 nor 4",
                       (double)mesh->index_size);
    if (mesh->keys && (mesh->key_size == 0 || mesh->key_size > MESHLOD_I_MAX_STRIDE))
        return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "the key size of %.0f bytes is not from 1 to %u",
                       (double)mesh->key_size, (unsigned)MESHLOD_I_MAX_STRIDE);
    return meshlod_i_check_reserved(mesh->reserved, sizeof(mesh->reserved), "meshlod_mesh", message);
}

static meshlod_result meshlod_i_resolve_source(meshlod_i_source* source, const meshlod_mesh* mesh, meshlod_message* message) {
    if (!mesh)
        return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "the mesh is NULL");
    meshlod_result result = meshlod_i_check_counts(mesh, message);
    source->mesh = *mesh;
    source->vertex_count = (uint32_t)mesh->vertex_count;
    source->triangle_count = (uint32_t)mesh->triangle_count;
    if (result == MESHLOD_OK)
        result = meshlod_i_resolve_stride(&source->mesh.position_stride, sizeof(meshlod_i_vec), "position", message);
    if (result == MESHLOD_OK && mesh->keys)
        result = meshlod_i_resolve_stride(&source->mesh.key_stride, mesh->key_size, "key", message);
    for (uint32_t a = 0; result == MESHLOD_OK && a < mesh->attribute_count; ++a)
        result = meshlod_i_add_attribute(source, a, message);
    return result;
}

static meshlod_result meshlod_i_refuse_value(float value, const char* what, uint32_t vertex, meshlod_message* message) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof(bits));
    if ((bits & 0x7f800000) == 0x7f800000)
        return meshlod_i_fail(message, MESHLOD_ERROR_MESH, "the %s of vertex %u is %s", what, vertex,
                       bits & 0x7fffff ? "NaN" : "infinite");
    return meshlod_i_fail(message, MESHLOD_ERROR_LIMIT, "the %s of vertex %u holds %g, past the limit of %g", what, vertex,
                   (double)value, (double)MESHLOD_MAX_COORDINATE);
}

static meshlod_result meshlod_i_check_attributes(const meshlod_i_source* source, uint32_t vertex, meshlod_message* message) {
    float floats[MESHLOD_MAX_ATTRIBUTE_FLOATS] = {0};
    meshlod_i_read_attributes(floats, source, vertex);
    for (uint32_t a = 0; a < source->layout.count; ++a) {
        const meshlod_attribute_slot* slot = &source->layout.slots[a];
        for (uint32_t f = slot->offset; f < slot->offset + slot->components; ++f)
            if (!meshlod_i_in_range(floats[f]))
                return meshlod_i_refuse_value(floats[f], meshlod_i_kinds[slot->kind].name, vertex, message);
    }
    return MESHLOD_OK;
}

static inline meshlod_result meshlod_i_check_triangle(const meshlod_i_source* source, uint32_t triangle, meshlod_message* message) {
    for (uint32_t k = 0; k < 3; ++k) {
        uint32_t vertex = meshlod_i_source_index(source, (size_t)triangle * 3 + k);
        if (vertex >= source->vertex_count)
            return meshlod_i_fail(message, MESHLOD_ERROR_MESH, "index %u at triangle %u is past the %u vertices", vertex,
                           triangle, source->vertex_count);
        meshlod_i_vec p = meshlod_i_source_position(source, vertex);
        if (!meshlod_i_in_range(p.x) || !meshlod_i_in_range(p.y) || !meshlod_i_in_range(p.z))
            return meshlod_i_refuse_value(!meshlod_i_in_range(p.x)   ? p.x
                                   : !meshlod_i_in_range(p.y) ? p.y
                                                       : p.z,
                                   "position", vertex, message);
        meshlod_result result = source->layout.count ? meshlod_i_check_attributes(source, vertex, message) : MESHLOD_OK;
        if (result != MESHLOD_OK)
            return result;
    }
    if (meshlod_i_source_material(source, triangle) >= MESHLOD_MAX_MATERIALS)
        return meshlod_i_fail(message, MESHLOD_ERROR_LIMIT, "material %u at triangle %u is past the limit of %u",
                       meshlod_i_source_material(source, triangle), triangle, MESHLOD_MAX_MATERIALS - 1);
    return MESHLOD_OK;
}

static void meshlod_i_check_triangles(void* data, uint32_t begin, uint32_t end, meshlod_i_arena* scratch) {
    meshlod_i_source_check* check = (meshlod_i_source_check*)data;
    (void)scratch;
    if (meshlod_i_atomic_load(&check->first_bad) < begin)
        return;
    for (uint32_t t = begin; t < end; ++t) {
        if (meshlod_i_check_triangle(check->source, t, NULL) != MESHLOD_OK) {
            meshlod_i_atomic_min(&check->first_bad, t);
            return;
        }
    }
}

bool meshlod_i_open_source(meshlod_i_source* source, const meshlod_mesh* mesh, meshlod_i_call* call) {
    MESHLOD_I_ZERO(*source);
    if (!meshlod_i_ok(call) || !meshlod_i_check(call, meshlod_i_resolve_source(source, mesh, call->message)))
        return false;
    meshlod_i_source_check check = {source, MESHLOD_NONE};
    if (meshlod_i_parallel_spans(call, meshlod_i_check_triangles, &check, source->triangle_count, MESHLOD_I_CHECK_SPAN) &&
        check.first_bad != MESHLOD_NONE)
        meshlod_i_check(call, meshlod_i_check_triangle(source, check.first_bad, call->message));
    return meshlod_i_ok(call);
}

bool meshlod_i_open_positions(meshlod_i_source* source, const meshlod_mesh* mesh, meshlod_i_call* call) {
    if (!mesh)
        return meshlod_i_open_source(source, NULL, call);
    meshlod_mesh bare = *mesh;
    bare.materials = NULL;
    bare.attribute_count = 0;
    bare.keys = NULL;
    return meshlod_i_open_source(source, &bare, call);
}

// ---- src/builder/mesh/vertex_pool.h ----

// Every vertex of a build, by id: the source's, which stay in the caller's arrays, and then those that the build made.

// Its attribute floats follow it.
typedef struct meshlod_i_made_vertex {
    meshlod_i_vec position;
    uint32_t source; // the source vertex that it comes from
} meshlod_i_made_vertex;

// Made vertices lie in pages, so that growing copies nothing and wastes little.
enum {
    MESHLOD_I_VERTEX_POOL_PAGE = 1 << 11
};

typedef struct meshlod_i_vertex_pool {
    const meshlod_i_source* source;
    char** pages;
    uint32_t page_count, page_capacity;
    uint32_t count; // the source's included
} meshlod_i_vertex_pool;

static inline meshlod_i_vertex_pool meshlod_i_make_vertex_pool(const meshlod_i_source* source) {
    meshlod_i_vertex_pool pool = {source, NULL, 0, 0, source->vertex_count};
    return pool;
}

// Adds vertices that are yet to be filled. False if memory runs out.
MESHLOD_I_PRIVATE bool meshlod_i_extend_vertex_pool(meshlod_i_vertex_pool* pool, uint32_t count, meshlod_i_arena* arena);

static inline size_t meshlod_i_made_vertex_size(const meshlod_i_layout* layout) {
    return sizeof(meshlod_i_made_vertex) + layout->floats * sizeof(float);
}

static inline meshlod_i_made_vertex* meshlod_i_made_vertex_at(char* array, size_t index, const meshlod_i_layout* layout) {
    return (meshlod_i_made_vertex*)(void*)(array + index * meshlod_i_made_vertex_size(layout));
}

static inline float* meshlod_i_made_floats(meshlod_i_made_vertex* vertex) {
    return (float*)(void*)(vertex + 1);
}

static inline meshlod_i_made_vertex* meshlod_i_find_made_vertex(const meshlod_i_vertex_pool* pool, uint32_t id) {
    uint32_t index = id - pool->source->vertex_count;
    return meshlod_i_made_vertex_at(pool->pages[index / MESHLOD_I_VERTEX_POOL_PAGE], index % MESHLOD_I_VERTEX_POOL_PAGE,
                             &pool->source->layout);
}

static inline meshlod_i_vec meshlod_i_pool_position(const meshlod_i_vertex_pool* pool, uint32_t id) {
    return id < pool->source->vertex_count ? meshlod_i_source_position(pool->source, id)
                                           : meshlod_i_find_made_vertex(pool, id)->position;
}

static inline uint32_t meshlod_i_pool_source(const meshlod_i_vertex_pool* pool, uint32_t id) {
    return id < pool->source->vertex_count ? id : meshlod_i_find_made_vertex(pool, id)->source;
}

// Copies all of a vertex's attribute floats.
MESHLOD_I_PRIVATE void meshlod_i_read_pool_attributes(float* floats, const meshlod_i_vertex_pool* pool, uint32_t id);

// ---- src/builder/mesh/vertex_pool.c ----

bool meshlod_i_extend_vertex_pool(meshlod_i_vertex_pool* pool, uint32_t count, meshlod_i_arena* arena) {
    const meshlod_i_source* source = pool->source;
    while (pool->page_count < meshlod_i_divide_up(pool->count + count - source->vertex_count, MESHLOD_I_VERTEX_POOL_PAGE)) {
        char** pages = pool->page_count < pool->page_capacity
                           ? pool->pages
                           : (char**)meshlod_i_grow(arena, pool->pages, &pool->page_capacity, sizeof(char*));
        char* page = (char*)meshlod_i_push(arena, MESHLOD_I_VERTEX_POOL_PAGE, meshlod_i_made_vertex_size(&source->layout));
        if (arena->failed)
            return false;
        pool->pages = pages;
        pool->pages[pool->page_count++] = page;
    }
    pool->count += count;
    return true;
}

void meshlod_i_read_pool_attributes(float* floats, const meshlod_i_vertex_pool* pool, uint32_t id) {
    if (id < pool->source->vertex_count)
        meshlod_i_read_attributes(floats, pool->source, id);
    else
        memcpy(floats, meshlod_i_made_floats(meshlod_i_find_made_vertex(pool, id)), pool->source->layout.floats * sizeof(float));
}

// ---- src/builder/mesh/weld.c ----

// All threads fill one open-addressed table. A slot belongs to the first value that claims it and ends up holding the
// lowest vertex with that value, so the answer does not depend on who came first.

enum {
    MESHLOD_I_WELD_SPAN = 1 << 15,
    MESHLOD_I_WELD_LOOKAHEAD = 16
};

typedef struct meshlod_i_welder {
    const meshlod_i_source* source;
    bool whole_vertex;
    uint32_t* table;
    uint32_t table_size;
    uint32_t* firsts; // each vertex's slot, and in the end its answer
} meshlod_i_welder;

static inline uint64_t meshlod_i_hash_word(uint64_t hash, uint32_t word) {
    hash = (hash ^ word) * 0x9e3779b97f4a7c15u;
    return hash ^ hash >> 29;
}

// Both zeros give the same bits.
static inline uint32_t meshlod_i_float_identity(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof(bits));
    return bits == 0x80000000u ? 0 : bits;
}

static inline uint32_t meshlod_i_home_slot(const meshlod_i_welder* welder, uint32_t vertex) {
    const meshlod_i_source* source = welder->source;
    meshlod_i_vec p = meshlod_i_source_position(source, vertex);
    uint64_t hash = meshlod_i_hash_word(0, meshlod_i_float_identity(p.x));
    hash = meshlod_i_hash_word(meshlod_i_hash_word(hash, meshlod_i_float_identity(p.y)), meshlod_i_float_identity(p.z));
    if (welder->whole_vertex) {
        float floats[MESHLOD_MAX_ATTRIBUTE_FLOATS] = {0};
        meshlod_i_read_attributes(floats, source, vertex);
        for (uint32_t f = 0; f < source->layout.floats; ++f)
            hash = meshlod_i_hash_word(hash, meshlod_i_float_identity(floats[f]));
        for (size_t i = 0; source->mesh.keys && i < source->mesh.key_size; ++i)
            hash = meshlod_i_hash_word(hash, (unsigned char)meshlod_i_source_key(source, vertex)[i]);
    }
    return (uint32_t)((hash >> 32) * welder->table_size >> 32);
}

static bool meshlod_i_welds(const meshlod_i_welder* welder, uint32_t a, uint32_t b) {
    const meshlod_i_source* source = welder->source;
    meshlod_i_vec p = meshlod_i_source_position(source, a), q = meshlod_i_source_position(source, b);
    if (meshlod_i_float_identity(p.x) != meshlod_i_float_identity(q.x) || meshlod_i_float_identity(p.y) != meshlod_i_float_identity(q.y) ||
        meshlod_i_float_identity(p.z) != meshlod_i_float_identity(q.z))
        return false;
    if (!welder->whole_vertex)
        return true;
    float of_a[MESHLOD_MAX_ATTRIBUTE_FLOATS] = {0}, of_b[MESHLOD_MAX_ATTRIBUTE_FLOATS] = {0};
    meshlod_i_read_attributes(of_a, source, a);
    meshlod_i_read_attributes(of_b, source, b);
    for (uint32_t f = 0; f < source->layout.floats; ++f)
        if (meshlod_i_float_identity(of_a[f]) != meshlod_i_float_identity(of_b[f]))
            return false;
    return meshlod_i_same_keys(source, a, b);
}

static uint32_t meshlod_i_claim_slot(const meshlod_i_welder* welder, uint32_t vertex, uint32_t slot) {
    for (;; slot = slot + 1 < welder->table_size ? slot + 1 : 0) {
        uint32_t holder = meshlod_i_atomic_load(&welder->table[slot]);
        if (holder == MESHLOD_NONE)
            holder = meshlod_i_atomic_swap_if(&welder->table[slot], MESHLOD_NONE, vertex);
        if (holder == MESHLOD_NONE)
            return slot;
        if (meshlod_i_welds(welder, holder, vertex)) {
            meshlod_i_atomic_min(&welder->table[slot], vertex);
            return slot;
        }
    }
}

static void meshlod_i_clear_slots(void* data, uint32_t begin, uint32_t end, meshlod_i_arena* scratch) {
    (void)scratch;
    memset(((meshlod_i_welder*)data)->table + begin, 0xff, (end - begin) * sizeof(uint32_t));
}

// On a large mesh both the slot and the vertex that it holds miss the cache, so each is fetched ahead.
static void meshlod_i_claim_slots(void* data, uint32_t begin, uint32_t end, meshlod_i_arena* scratch) {
    const meshlod_i_welder* welder = (const meshlod_i_welder*)data;
    const meshlod_mesh* mesh = &welder->source->mesh;
    uint32_t* slots = welder->firsts;
    (void)scratch;
    for (uint32_t v = begin; v < end; ++v)
        slots[v] = meshlod_i_home_slot(welder, v);
    for (uint32_t v = begin; v < end; ++v) {
        if (v + 2 * MESHLOD_I_WELD_LOOKAHEAD < end) {
            meshlod_i_prefetch(&welder->table[slots[v + 2 * MESHLOD_I_WELD_LOOKAHEAD]]);
            uint32_t holder = meshlod_i_atomic_load(&welder->table[slots[v + MESHLOD_I_WELD_LOOKAHEAD]]);
            meshlod_i_prefetch((const char*)mesh->positions + (holder == MESHLOD_NONE ? v : holder) * mesh->position_stride);
        }
        slots[v] = meshlod_i_claim_slot(welder, v, slots[v]);
    }
}

static void meshlod_i_read_slots(void* data, uint32_t begin, uint32_t end, meshlod_i_arena* scratch) {
    const meshlod_i_welder* welder = (const meshlod_i_welder*)data;
    (void)scratch;
    for (uint32_t v = begin; v < end; ++v)
        welder->firsts[v] = welder->table[welder->firsts[v]];
}

static uint32_t* meshlod_i_find_firsts(const meshlod_i_source* source, bool whole_vertex, meshlod_i_arena* arena, meshlod_i_call* call) {
    uint32_t count = source->vertex_count;
    meshlod_i_welder welder = {source, whole_vertex, NULL, count * 2 + 1, MESHLOD_I_PUSH(arena, uint32_t, count)};
    meshlod_i_mark mark = meshlod_i_get_mark(arena);
    welder.table = MESHLOD_I_PUSH(arena, uint32_t, welder.table_size);
    meshlod_i_check_memory(call, !arena->failed);
    meshlod_i_parallel_spans(call, meshlod_i_clear_slots, &welder, welder.table_size, MESHLOD_I_WELD_SPAN * 8);
    meshlod_i_parallel_spans(call, meshlod_i_claim_slots, &welder, count, MESHLOD_I_WELD_SPAN);
    meshlod_i_parallel_spans(call, meshlod_i_read_slots, &welder, count, MESHLOD_I_WELD_SPAN);
    meshlod_i_pop(arena, mark);
    return welder.firsts;
}

bool meshlod_i_weld_source(meshlod_i_weld* weld, const meshlod_i_source* source, meshlod_i_arena* arena, meshlod_i_call* call) {
    weld->points = meshlod_i_find_firsts(source, false, arena, call);
    weld->vertices =
        source->layout.floats || source->mesh.keys ? meshlod_i_find_firsts(source, true, arena, call) : weld->points;
    return meshlod_i_ok(call);
}

// ---- src/builder/cluster/clusterize.h ----

// Splits a patch's triangles into meshlets.

// Meshlet m is triangles[offsets[m]] up to triangles[offsets[m + 1]].
typedef struct meshlod_i_clustering {
    uint32_t count;
    uint32_t* offsets;
    uint32_t* triangles;
} meshlod_i_clustering;

// How many triangles a meshlet will hold, on a surface with so many vertices to so many triangles.
MESHLOD_I_PRIVATE uint32_t meshlod_i_meshlet_capacity(const meshlod_meshlet_options* options, uint32_t vertices, uint32_t triangles);

// `options` has its defaults filled in. The arrays are pushed on `arena`; false if it fails.
MESHLOD_I_PRIVATE bool meshlod_i_clusterize(meshlod_i_clustering* clustering, const meshlod_i_patch* patch, const meshlod_meshlet_options* options,
                              meshlod_i_arena* arena);

// ---- src/builder/cluster/cluster.h ----

// A cluster: a meshlet while the hierarchy is being built.

typedef struct meshlod_i_cluster_vertex {
    uint32_t id, point_id; // until the cluster is committed, MESHLOD_I_NEW marks a number among its batch's new vertices
} meshlod_i_cluster_vertex;

typedef struct meshlod_i_correspondence meshlod_i_correspondence;

typedef struct meshlod_i_cluster {
    meshlod_meshlet meshlet;
    meshlod_i_cluster_vertex* vertices;
    uint32_t* triangles;
    uint32_t index; // among all clusters, in the order that they were committed
    uint32_t slot;  // among the hierarchy's meshlets, once it is in a group

    // Of the group that it was made from. For source triangles: its own sphere, and no error.
    meshlod_sphere finer_bounds;
    float error, geometric_error;

    meshlod_i_correspondence* correspondence; // the source triangles that it replaces; NULL if it is source itself
} meshlod_i_cluster;

// The clusters made from one patch, and the vertices that are new with them.
typedef struct meshlod_i_batch {
    meshlod_i_cluster* clusters; // their vertices and triangles follow them
    char* made;           // of meshlod_i_made_vertex, until it is committed; each `source` is still the id of any vertex
    uint32_t cluster_count, new_vertex_count;
    uint32_t first_new_vertex; // set when the builder adopts it
    size_t size, made_size;
} meshlod_i_batch;

typedef struct meshlod_i_cluster_options {
    meshlod_meshlet_options meshlets;
    const meshlod_i_layout* layout;
    float padding;
    bool has_cones;
    meshlod_i_allocator allocator;
} meshlod_i_cluster_options;

// Makes a cluster of each meshlet of the clustering. `slots` gets each triangle's place in its cluster, unless it is
// NULL. On failure the arena has failed, and the batch is still to be released.
MESHLOD_I_PRIVATE bool meshlod_i_make_batch(meshlod_i_batch* batch, uint8_t* slots, const meshlod_i_patch* patch, const meshlod_i_clustering* clustering,
                              const meshlod_i_cluster_options* rules, meshlod_i_arena* arena);

MESHLOD_I_PRIVATE void meshlod_i_release_made_vertices(meshlod_i_batch* batch, meshlod_i_allocator allocator);

// Frees the clusters too, and their correspondences.
MESHLOD_I_PRIVATE void meshlod_i_release_batch(meshlod_i_batch* batch, meshlod_i_allocator allocator);

// The clusters' triangles in their order, as one patch. `uses` gets how many of their vertices stand at each point.
MESHLOD_I_PRIVATE bool meshlod_i_gather_clusters(meshlod_i_patch* patch, uint32_t** uses, meshlod_i_cluster* const* clusters, uint32_t count,
                                   const meshlod_i_vertex_pool* pool, meshlod_i_arena* arena);

static inline uint32_t meshlod_i_cluster_corner(const meshlod_i_cluster* cluster, uint32_t triangle, uint32_t k) {
    return cluster->triangles[triangle] >> (k * 8) & 0xff;
}

// ---- src/builder/cluster/correspondence.h ----

// A cluster's correspondence: the source triangles, and fragments of them, that were proved to lie near it.
//
// A cut may draw some of the meshlets made from a group and replace the others, so it is not enough that the source is
// near the group's result as a whole. Each point of the source corresponds to one cluster, and the group that takes
// that cluster must stay near the point in its turn. Following a point from level to level therefore always ends at a
// meshlet that is drawn, whatever the cut.

#define MESHLOD_I_WHOLE_SHARE 0x80000000u

// A triangle of a finer cluster. That is a cluster of source triangles or, once those are too many, a coarser stand-in
// whose own error then adds to the bound.
typedef struct meshlod_i_triangle_ref {
    uint32_t cluster;
    uint8_t triangle;
    uint8_t owner; // the cluster's own triangle that it is near
    // The triangle corresponds to another cluster, but this one lies near it too. A thin cluster may own none of the
    // source that lies under it, and the next group would then find nothing to be near.
    bool is_support;
} meshlod_i_triangle_ref;

// A convex piece of a triangle that lies across several meshlets. The shares of a triangle's pieces add up to
// MESHLOD_I_WHOLE_SHARE, so a group that gets them all can take the triangle whole again.
typedef struct meshlod_i_fragment {
    meshlod_i_triangle_ref ref;
    uint32_t share;
    meshlod_i_vec corners[4]; // in mesh units, from the triangle's first corner; a triangle repeats its last
} meshlod_i_fragment;

struct meshlod_i_correspondence {
    meshlod_i_triangle_ref* refs;
    meshlod_i_fragment* fragments;
    uint32_t ref_count, fragment_count;
    float least_error; // for the group that takes it, in mesh units
    size_t size;
};

// Gives a cluster an empty correspondence with room for so many of each.
MESHLOD_I_PRIVATE bool meshlod_i_make_correspondence(meshlod_i_cluster* cluster, uint32_t refs, uint32_t fragments, meshlod_i_allocator allocator);
MESHLOD_I_PRIVATE void meshlod_i_release_correspondence(meshlod_i_cluster* cluster, meshlod_i_allocator allocator);

// ---- src/builder/cluster/cluster.c ----

// One meshlet over its patch's vertices.
typedef struct meshlod_i_local_meshlet {
    uint32_t vertices[MESHLOD_MAX_MESHLET_VERTICES + 1];
    uint32_t triangles[MESHLOD_MAX_MESHLET_TRIANGLES];
    uint32_t vertex_count, triangle_count;
} meshlod_i_local_meshlet;

// `numbers` holds MESHLOD_NONE for every vertex, before and after.
static void meshlod_i_index_meshlet(meshlod_i_local_meshlet* local, uint32_t* numbers, const meshlod_i_patch* patch,
                             const uint32_t* triangles, uint32_t count) {
    uint32_t vertex_count = 0;
    for (uint32_t i = 0; i < count; ++i) {
        uint32_t packed = 0;
        for (uint32_t k = 0; k < 3; ++k) {
            uint32_t v = patch->indices[triangles[i] * 3 + k], number = meshlod_i_min(numbers[v], vertex_count);
            numbers[v] = number;
            local->vertices[number] = v;
            vertex_count += number == vertex_count;
            packed |= number << (k * 8);
        }
        local->triangles[i] = packed;
    }
    for (uint32_t v = 0; v < vertex_count; ++v)
        numbers[local->vertices[v]] = MESHLOD_NONE;
    local->vertex_count = vertex_count;
    local->triangle_count = count;
}

// Reorders `triangles`, of which `local` was made.
static void meshlod_i_optimize_order(uint32_t* triangles, const meshlod_i_local_meshlet* local) {
    unsigned vertices[MESHLOD_MAX_MESHLET_VERTICES];
    unsigned char bytes[MESHLOD_MAX_MESHLET_TRIANGLES * 3];
    uint32_t before[MESHLOD_MAX_MESHLET_TRIANGLES], count = local->triangle_count;
    for (uint32_t v = 0; v < local->vertex_count; ++v)
        vertices[v] = v;
    for (uint32_t c = 0; c < count * 3; ++c)
        bytes[c] = (unsigned char)(local->triangles[c / 3] >> (c % 3 * 8));
    meshopt_optimizeMeshlet(vertices, bytes, count, local->vertex_count);

    // It does not say where each triangle went, and may have turned it, so find each by its least rotation.
    uint32_t keys[MESHLOD_MAX_MESHLET_TRIANGLES];
    uint16_t heads[256] = {0}, links[MESHLOD_MAX_MESHLET_TRIANGLES];
    for (uint32_t i = 0; i < count; ++i) {
        uint32_t a = local->triangles[i] & 0xff, b = local->triangles[i] >> 8 & 0xff, c = local->triangles[i] >> 16;
        before[i] = triangles[i];
        keys[i] = meshlod_i_min(a | b << 8 | c << 16, meshlod_i_min(b | c << 8 | a << 16, c | a << 8 | b << 16));
        links[i] = heads[(a + b + c) & 0xff];
        heads[(a + b + c) & 0xff] = (uint16_t)(i + 1);
    }
    for (uint32_t i = 0; i < count; ++i) {
        uint32_t a = vertices[bytes[(size_t)i * 3]], b = vertices[bytes[i * 3 + 1]], c = vertices[bytes[i * 3 + 2]];
        uint32_t key = meshlod_i_min(a | b << 8 | c << 16, meshlod_i_min(b | c << 8 | a << 16, c | a << 8 | b << 16));
        uint16_t* link = &heads[(a + b + c) & 0xff];
        while (keys[*link - 1] != key)
            link = &links[*link - 1];
        triangles[i] = before[*link - 1];
        *link = links[*link - 1];
    }
}

// Its vertices and triangles go to `room`.
static void meshlod_i_make_cluster(meshlod_i_cluster* cluster, void* room, const meshlod_i_local_meshlet* local, const meshlod_i_patch* patch,
                            const meshlod_i_cluster_vertex* vertices, const meshlod_i_cluster_options* rules) {
    uint32_t count = local->vertex_count;
    MESHLOD_I_ZERO(*cluster);
    cluster->vertices = (meshlod_i_cluster_vertex*)room;
    cluster->triangles = (uint32_t*)(void*)(cluster->vertices + count);
    memcpy(cluster->triangles, local->triangles, local->triangle_count * sizeof(uint32_t));
    meshlod_i_vec positions[MESHLOD_MAX_MESHLET_VERTICES];
    for (uint32_t v = 0; v < count; ++v) {
        cluster->vertices[v] = vertices[local->vertices[v]];
        positions[v] = patch->positions[patch->vertex_points[local->vertices[v]]];
    }

    meshlod_meshlet* meshlet = &cluster->meshlet;
    meshlet->vertex_count = count;
    meshlet->triangle_count = local->triangle_count;
    meshlet->group = meshlet->source_group = MESHLOD_NONE;
    meshlet->bounds = meshlod_i_bound_points(positions, count);
    meshlet->bounds.radius = meshlod_i_round_up((double)meshlet->bounds.radius + (double)rules->padding);
    meshlet->cone =
        rules->has_cones ? meshlod_i_bound_normals(positions, cluster->triangles, local->triangle_count) : MESHLOD_I_CONE_NEVER_CULLS;
    cluster->finer_bounds = meshlet->bounds;
}

// A new point takes the number of the first new vertex that stands at it.
static void meshlod_i_number_vertices(meshlod_i_cluster_vertex* vertices, uint32_t* point_ids, meshlod_i_batch* batch, const meshlod_i_patch* patch,
                               const meshlod_i_layout* layout) {
    memcpy(point_ids, patch->point_ids, patch->point_count * sizeof(uint32_t));
    for (uint32_t v = patch->vertex_count, number = batch->new_vertex_count; v-- > 0;) {
        vertices[v].id = patch->vertex_ids[v];
        if (vertices[v].id & MESHLOD_I_NEW) {
            meshlod_i_made_vertex* made = meshlod_i_made_vertex_at(batch->made, --number, layout);
            made->position = patch->positions[patch->vertex_points[v]];
            made->source = vertices[v].id & ~MESHLOD_I_NEW;
            meshlod_i_copy_floats(meshlod_i_made_floats(made), 0, patch->attributes, v, layout->floats);
            vertices[v].id = number | MESHLOD_I_NEW;
        }
        if (point_ids[patch->vertex_points[v]] & MESHLOD_I_NEW)
            point_ids[patch->vertex_points[v]] = vertices[v].id;
    }
    for (uint32_t v = 0; v < patch->vertex_count; ++v)
        vertices[v].point_id = point_ids[patch->vertex_points[v]];
}

// All of a batch's clusters are one allocation, since many threads that each grow their heap by a page at a time wait
// for one another in the kernel.
static size_t meshlod_i_size_clusters(uint32_t* numbers, const meshlod_i_patch* patch, const meshlod_i_clustering* clustering) {
    size_t size = clustering->count * sizeof(meshlod_i_cluster);
    for (uint32_t m = 0; m < clustering->count; ++m) {
        meshlod_i_local_meshlet local;
        meshlod_i_index_meshlet(&local, numbers, patch, clustering->triangles + clustering->offsets[m],
                         clustering->offsets[m + 1] - clustering->offsets[m]);
        size += local.vertex_count * sizeof(meshlod_i_cluster_vertex) + local.triangle_count * sizeof(uint32_t);
    }
    return size;
}

bool meshlod_i_make_batch(meshlod_i_batch* batch, uint8_t* slots, const meshlod_i_patch* patch, const meshlod_i_clustering* clustering,
                   const meshlod_i_cluster_options* rules, meshlod_i_arena* arena) {
    MESHLOD_I_ZERO(*batch);
    for (uint32_t v = 0; v < patch->vertex_count; ++v)
        batch->new_vertex_count += patch->vertex_ids[v] / MESHLOD_I_NEW;
    meshlod_i_cluster_vertex* vertices = MESHLOD_I_PUSH(arena, meshlod_i_cluster_vertex, patch->vertex_count);
    uint32_t* point_ids = MESHLOD_I_PUSH(arena, uint32_t, patch->point_count);
    uint32_t* numbers = MESHLOD_I_PUSH_ONES(arena, uint32_t, patch->vertex_count);
    if (arena->failed)
        return false;
    batch->size = meshlod_i_size_clusters(numbers, patch, clustering);
    batch->made_size = batch->new_vertex_count * meshlod_i_made_vertex_size(rules->layout);
    batch->clusters = (meshlod_i_cluster*)rules->allocator.allocate(rules->allocator.user, batch->size);
    if (batch->clusters && batch->made_size)
        batch->made = (char*)rules->allocator.allocate(rules->allocator.user, batch->made_size);
    if (!batch->clusters || (batch->made_size && !batch->made))
        return meshlod_i_fail_arena(arena);
    meshlod_i_number_vertices(vertices, point_ids, batch, patch, rules->layout);

    void* room = batch->clusters + clustering->count;
    for (uint32_t m = 0; m < clustering->count; ++m) {
        uint32_t* triangles = clustering->triangles + clustering->offsets[m];
        uint32_t count = clustering->offsets[m + 1] - clustering->offsets[m];
        meshlod_i_local_meshlet local;
        meshlod_i_index_meshlet(&local, numbers, patch, triangles, count);
        if (rules->meshlets.optimize_order) {
            meshlod_i_optimize_order(triangles, &local);
            meshlod_i_index_meshlet(&local, numbers, patch, triangles, count);
        }
        for (uint32_t i = 0; slots && i < count; ++i)
            slots[triangles[i]] = (uint8_t)i;
        meshlod_i_cluster* cluster = &batch->clusters[batch->cluster_count++];
        meshlod_i_make_cluster(cluster, room, &local, patch, vertices, rules);
        cluster->meshlet.material_level = patch->materials[triangles[0]];
        room = cluster->triangles + count;
    }
    return true;
}

void meshlod_i_release_made_vertices(meshlod_i_batch* batch, meshlod_i_allocator allocator) {
    if (batch->made)
        allocator.release(allocator.user, batch->made, batch->made_size);
    batch->made = NULL;
}

void meshlod_i_release_batch(meshlod_i_batch* batch, meshlod_i_allocator allocator) {
    meshlod_i_release_made_vertices(batch, allocator);
    for (uint32_t d = 0; d < batch->cluster_count; ++d)
        meshlod_i_release_correspondence(&batch->clusters[d], allocator);
    if (batch->clusters)
        allocator.release(allocator.user, batch->clusters, batch->size);
    MESHLOD_I_ZERO(*batch);
}

bool meshlod_i_gather_clusters(meshlod_i_patch* patch, uint32_t** uses, meshlod_i_cluster* const* clusters, uint32_t count,
                        const meshlod_i_vertex_pool* pool, meshlod_i_arena* arena) {
    const meshlod_i_layout* layout = &pool->source->layout;
    uint32_t triangle_total = 0, vertex_total = 0;
    for (uint32_t d = 0; d < count; ++d) {
        triangle_total += clusters[d]->meshlet.triangle_count;
        vertex_total += clusters[d]->meshlet.vertex_count;
    }
    meshlod_i_make_patch(patch, triangle_total, vertex_total, layout, arena);
    *uses = MESHLOD_I_PUSH_ZERO(arena, uint32_t, vertex_total);
    meshlod_i_mark mark = meshlod_i_get_mark(arena);
    meshlod_i_map vertices = meshlod_i_make_map(arena, vertex_total), points = meshlod_i_make_map(arena, vertex_total);
    if (arena->failed)
        return false;

    for (uint32_t d = 0; d < count; ++d) {
        const meshlod_i_cluster* cluster = clusters[d];
        uint32_t numbers[MESHLOD_MAX_MESHLET_VERTICES];
        for (uint32_t i = 0; i < cluster->meshlet.vertex_count; ++i) {
            const meshlod_i_cluster_vertex* vertex = &cluster->vertices[i];
            uint32_t v = numbers[i] = meshlod_i_map_add(&vertices, vertex->id), p = meshlod_i_map_add(&points, vertex->point_id);
            patch->vertex_ids[v] = vertex->id;
            patch->vertex_points[v] = p;
            patch->point_ids[p] = vertex->point_id;
            ++(*uses)[p];
        }
        for (uint32_t i = 0; i < cluster->meshlet.triangle_count; ++i) {
            uint32_t t = patch->triangle_count++;
            patch->materials[t] = (uint16_t)cluster->meshlet.material_level;
            for (uint32_t k = 0; k < 3; ++k) {
                patch->indices[t * 3 + k] = numbers[meshlod_i_cluster_corner(cluster, i, k)];
                patch->corners[t * 3 + k] = patch->vertex_points[patch->indices[t * 3 + k]];
            }
        }
    }
    for (uint32_t p = 0; p < points.count; ++p)
        patch->positions[p] = meshlod_i_pool_position(pool, patch->point_ids[p]);
    for (uint32_t v = 0; layout->floats && v < vertices.count; ++v)
        meshlod_i_read_pool_attributes(patch->attributes + (size_t)v * layout->floats, pool, patch->vertex_ids[v]);
    patch->vertex_count = vertices.count;
    patch->point_count = points.count;
    meshlod_i_pop(arena, mark);
    return true;
}

// ---- src/builder/cluster/clusterize.c ----

// The triangles are halved again and again, at counts that leave every meshlet full. Each halving floods the surface
// from one end of its longest direction, lowest triangle first, so a half stays connected where a plane would cut
// through several sheets. It takes a few tens of nanoseconds a triangle, and leaves no scraps between meshlets.

enum {
    MESHLOD_I_FLOOD_DEPTHS = 64,
    MESHLOD_I_AXIS_SAMPLES = 24,
    MESHLOD_I_PEELED_MESHLETS = 12,
    MESHLOD_I_FEATURES = 6 // a centroid and a normal
};

// A triangle's state during one flood: how many of its neighbours are flooded, or that it is outside the flood or
// flooded.
enum {
    MESHLOD_I_FLOOD_CLOSED = 8
};

typedef struct meshlod_i_flood_entry {
    uint32_t triangle, next;
} meshlod_i_flood_entry;

typedef struct meshlod_i_clusterizer {
    const meshlod_i_patch* patch;
    const meshlod_meshlet_options* options;
    meshlod_i_clustering* clustering;
    uint32_t* neighbors; // three a triangle; where there is none, a dummy that is always closed
    meshlod_i_vec* centroids;
    meshlod_i_vec* normals; // NULL with no cone weight
    float* heights;
    uint8_t* depths; // heights as whole numbers from 1
    uint8_t* states;
    uint32_t* reordered;
    uint32_t* seeds; // the triangles by depth, for when the flood has nowhere to go
    meshlod_i_flood_entry* entries;
    uint32_t* vertex_marks;
    uint32_t mark;
} meshlod_i_clusterizer;

uint32_t meshlod_i_meshlet_capacity(const meshlod_meshlet_options* options, uint32_t vertices, uint32_t triangles) {
    // A meshlet of n triangles has density * n vertices, plus those that its rim shares, which grow as sqrt(n).
    float density = meshlod_i_clampf((float)vertices / (float)triangles, 0.5f, 3);
    float rim = 1.9f * meshlod_i_clampf((2 - density) / 1.5f, 0, 1);
    float root = (sqrtf(rim * rim + 4 * density * (float)options->max_vertices) - rim) / (2 * density);
    return meshlod_i_min(meshlod_i_max((uint32_t)(root * root + 0.01f), 1), options->max_triangles);
}

// Those that do not have the present mark, and gives it to them.
static inline uint32_t meshlod_i_count_new_vertices(meshlod_i_clusterizer* clusterizer, const uint32_t* triangles, uint32_t count) {
    uint32_t mark = clusterizer->mark, vertices = 0;
    for (uint32_t i = 0; i < count; ++i) {
        for (uint32_t k = 0; k < 3; ++k) {
            uint32_t* seen = &clusterizer->vertex_marks[clusterizer->patch->indices[triangles[i] * 3 + k]];
            vertices += *seen != mark;
            *seen = mark;
        }
    }
    return vertices;
}

static uint32_t meshlod_i_count_vertices(meshlod_i_clusterizer* clusterizer, const uint32_t* triangles, uint32_t count) {
    ++clusterizer->mark;
    return meshlod_i_count_new_vertices(clusterizer, triangles, count);
}

// Centred samples of the triangles' features, with normals scaled to compete with the piece's size.
static float meshlod_i_sample_features(float features[][MESHLOD_I_FEATURES], uint32_t samples, const meshlod_i_clusterizer* clusterizer,
                                const uint32_t* triangles, uint32_t count) {
    float mean[MESHLOD_I_FEATURES] = {0}, spread = 0;
    for (uint32_t s = 0; s < samples; ++s) {
        uint32_t t = triangles[((uint64_t)s * count + (s * 0x9e3779b1u >> 8) % count) / samples];
        meshlod_i_vec pair[2] = {clusterizer->centroids[t],
                          clusterizer->normals ? clusterizer->normals[t] : meshlod_i_make_vec(0, 0, 0)};
        memcpy(features[s], pair, sizeof(pair));
        for (uint32_t f = 0; f < MESHLOD_I_FEATURES; ++f)
            mean[f] += features[s][f];
    }
    for (uint32_t s = 0; s < samples; ++s) {
        for (uint32_t f = 0; f < MESHLOD_I_FEATURES; ++f)
            features[s][f] -= mean[f] / (float)samples;
        spread += meshlod_i_dot(meshlod_i_load_vec(features[s]), meshlod_i_load_vec(features[s]));
    }
    float normal_scale = 8 * clusterizer->options->cone_weight * sqrtf(spread / (float)samples);
    for (uint32_t s = 0; s < samples; ++s)
        for (uint32_t f = 3; f < MESHLOD_I_FEATURES; ++f)
            features[s][f] *= normal_scale;
    return normal_scale;
}

// The direction of most variance, by power iteration from the farthest sample.
static void meshlod_i_find_flood_axis(meshlod_i_vec axis[2], const meshlod_i_clusterizer* clusterizer, const uint32_t* triangles,
                               uint32_t count) {
    float features[MESHLOD_I_AXIS_SAMPLES][MESHLOD_I_FEATURES];
    uint32_t samples = meshlod_i_min(count, MESHLOD_I_AXIS_SAMPLES);
    float normal_scale = meshlod_i_sample_features(features, samples, clusterizer, triangles, count), most = -1;
    axis[0] = axis[1] = meshlod_i_make_vec(0, 0, 0);
    for (uint32_t s = 0; s < samples; ++s) {
        meshlod_i_vec place = meshlod_i_load_vec(features[s]), facing = meshlod_i_load_vec(features[s] + 3);
        if (meshlod_i_dot(place, place) + meshlod_i_dot(facing, facing) > most) {
            most = meshlod_i_dot(place, place) + meshlod_i_dot(facing, facing);
            axis[0] = place;
            axis[1] = facing;
        }
    }
    for (uint32_t step = 0; step < 3 && most > 1e-20f; ++step) {
        meshlod_i_vec next[2] = {{0, 0, 0}, {0, 0, 0}};
        for (uint32_t s = 0; s < samples; ++s) {
            meshlod_i_vec place = meshlod_i_load_vec(features[s]), facing = meshlod_i_load_vec(features[s] + 3);
            float along = (meshlod_i_dot(place, axis[0]) + meshlod_i_dot(facing, axis[1])) / most;
            next[0] = meshlod_i_add_scaled(next[0], place, along);
            next[1] = meshlod_i_add_scaled(next[1], facing, along);
        }
        memcpy(axis, next, sizeof(next));
    }
    axis[1] = meshlod_i_scale(axis[1], normal_scale);
}

// Opens the triangles to the flood, and returns the lowest. A round flood spreads from that one in rings.
static uint32_t meshlod_i_set_depths(meshlod_i_clusterizer* clusterizer, const uint32_t* triangles, uint32_t count, bool is_round) {
    meshlod_i_vec axis[2];
    meshlod_i_find_flood_axis(axis, clusterizer, triangles, count);
    float low = FLT_MAX, high = -FLT_MAX;
    uint32_t lowest = triangles[0];
    for (uint32_t i = 0; i < count; ++i) {
        float height = meshlod_i_dot(clusterizer->centroids[triangles[i]], axis[0]);
        if (clusterizer->normals)
            height += meshlod_i_dot(clusterizer->normals[triangles[i]], axis[1]);
        clusterizer->heights[i] = height;
        lowest = height < low ? triangles[i] : lowest;
        low = meshlod_i_minf(low, height);
        high = meshlod_i_maxf(high, height);
    }
    if (is_round) {
        low = high = 0;
        for (uint32_t i = 0; i < count; ++i) {
            clusterizer->heights[i] =
                meshlod_i_length(meshlod_i_sub(clusterizer->centroids[triangles[i]], clusterizer->centroids[lowest]));
            high = meshlod_i_maxf(high, clusterizer->heights[i]);
        }
    }
    float scale = high - low > 1e-30f ? ((float)MESHLOD_I_FLOOD_DEPTHS - 1.5f) / (high - low) : 0;
    for (uint32_t i = 0; i < count; ++i) {
        clusterizer->depths[triangles[i]] = (uint8_t)(1 + (int)((clusterizer->heights[i] - low) * scale));
        clusterizer->states[triangles[i]] = 0;
    }
    return lowest;
}

static void meshlod_i_sort_seeds(meshlod_i_clusterizer* clusterizer, const uint32_t* triangles, uint32_t count) {
    uint32_t starts[MESHLOD_I_FLOOD_DEPTHS + 1] = {0};
    for (uint32_t i = 0; i < count; ++i)
        ++starts[clusterizer->depths[triangles[i]] + 1];
    for (uint32_t depth = 1; depth < MESHLOD_I_FLOOD_DEPTHS; ++depth)
        starts[depth] += starts[depth - 1];
    for (uint32_t i = 0; i < count; ++i)
        clusterizer->seeds[starts[clusterizer->depths[triangles[i]]]++] = triangles[i];
}

typedef struct meshlod_i_flood {
    uint32_t heads[MESHLOD_I_FLOOD_DEPTHS + 1]; // a stack of entries for each depth, and one that is never read
    uint64_t occupied;                   // a bit for each stack that is not empty
    uint32_t entry_count;
} meshlod_i_flood;

// A neighbour with two flooded sides goes first, whatever its depth: that fills the notches, and shortens the rim.
static inline void meshlod_i_flood_triangle(const meshlod_i_clusterizer* clusterizer, meshlod_i_flood* flood, uint32_t triangle) {
    clusterizer->states[triangle] = MESHLOD_I_FLOOD_CLOSED;
    for (uint32_t k = 0; k < 3; ++k) {
        uint32_t neighbor = clusterizer->neighbors[triangle * 3 + k], state = clusterizer->states[neighbor];
        uint32_t open = state < MESHLOD_I_FLOOD_CLOSED;
        uint32_t depth = clusterizer->depths[neighbor] & (0u - (state == 0));
        uint32_t stack = depth | (open ^ 1) * MESHLOD_I_FLOOD_DEPTHS;
        meshlod_i_flood_entry entry = {neighbor, flood->heads[stack]};
        clusterizer->states[neighbor] = (uint8_t)(state + open);
        clusterizer->entries[flood->entry_count] = entry;
        flood->heads[stack] = flood->entry_count;
        flood->entry_count += open;
        flood->occupied |= (uint64_t)open << depth;
    }
}

static inline uint32_t meshlod_i_next_to_flood(const meshlod_i_clusterizer* clusterizer, meshlod_i_flood* flood) {
    while (flood->occupied) {
        uint32_t depth = meshlod_i_lowest_bit(flood->occupied);
        meshlod_i_flood_entry entry = clusterizer->entries[flood->heads[depth]];
        flood->heads[depth] = entry.next;
        flood->occupied ^= (uint64_t)(entry.next == MESHLOD_NONE) << depth;
        if (clusterizer->states[entry.triangle] < MESHLOD_I_FLOOD_CLOSED)
            return entry.triangle;
    }
    return MESHLOD_NONE;
}

// Whether the triangle's vertices fit with those of the flood so far.
static inline bool meshlod_i_admit(meshlod_i_clusterizer* clusterizer, uint32_t triangle, uint32_t* room) {
    uint32_t vertices = meshlod_i_count_new_vertices(clusterizer, &triangle, 1);
    bool fits = vertices <= *room;
    *room -= fits ? vertices : *room;
    return fits;
}

// Moves about `wanted` triangles to the front, and returns how many: as few as `least` if a piece ends there. With
// `room` other than 0, they are one meshlet that has no more vertices than that.
static uint32_t meshlod_i_flood_fill(meshlod_i_clusterizer* clusterizer, uint32_t* triangles, uint32_t count, uint32_t least,
                              uint32_t wanted, uint32_t room) {
    meshlod_i_flood flood;
    memset(flood.heads, 0xff, sizeof(flood.heads));
    flood.occupied = 0;
    flood.entry_count = 0;
    bool is_meshlet = room > 0;
    uint32_t flooded = 0, seed = 0;
    ++clusterizer->mark;
    for (uint32_t next = meshlod_i_set_depths(clusterizer, triangles, count, is_meshlet); flooded < wanted;
         next = meshlod_i_next_to_flood(clusterizer, &flood)) {
        if (next == MESHLOD_NONE) {
            if (flooded >= least)
                break;
            if (seed == 0)
                meshlod_i_sort_seeds(clusterizer, triangles, count);
            do
                next = clusterizer->seeds[seed++];
            while (clusterizer->states[next] >= MESHLOD_I_FLOOD_CLOSED);
        }
        if (is_meshlet && !meshlod_i_admit(clusterizer, next, &room))
            break;
        clusterizer->reordered[flooded++] = next;
        meshlod_i_flood_triangle(clusterizer, &flood, next);
    }
    for (uint32_t i = 0, placed = flooded; i < count; ++i) {
        clusterizer->reordered[placed] = triangles[i];
        placed += clusterizer->states[triangles[i]] < MESHLOD_I_FLOOD_CLOSED;
        clusterizer->states[triangles[i]] = MESHLOD_I_FLOOD_CLOSED;
    }
    memcpy(triangles, clusterizer->reordered, count * sizeof(uint32_t));
    return flooded;
}

// Splits the triangles from `begin` to `end`, which are of one material.
static void meshlod_i_clusterize_range(meshlod_i_clusterizer* clusterizer, uint32_t begin, uint32_t end) {
    meshlod_i_clustering* clustering = clusterizer->clustering;
    const meshlod_meshlet_options* options = clusterizer->options;
    uint32_t ends[64], depth = 0;
    ends[depth++] = end;
    while (depth > 0) {
        uint32_t* triangles = clustering->triangles + begin;
        uint32_t count = ends[depth - 1] - begin, capacity = options->max_triangles;
        uint32_t meshlets = meshlod_i_divide_up(count, capacity), front = meshlets / 2;
        uint32_t vertices = meshlets <= MESHLOD_I_PEELED_MESHLETS ? meshlod_i_count_vertices(clusterizer, triangles, count) : 0;
        if (meshlets == 1 && vertices <= options->max_vertices) {
            begin = ends[--depth];
            clustering->offsets[++clustering->count] = begin;
        } else if (meshlets == 1 || (vertices && meshlod_i_meshlet_capacity(options, vertices, count) < capacity &&
                                     vertices * 8 > meshlets * options->max_vertices * 6)) {
            // Vertices run out before triangles do, at a count that cannot be foreseen: take a full meshlet off the
            // end.
            uint32_t most = meshlod_i_min(capacity, count);
            ends[depth++] = begin + meshlod_i_flood_fill(clusterizer, triangles, count, most, most, options->max_vertices);

        } else {
            // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): no range is empty
            uint32_t wanted = (uint32_t)(((uint64_t)count * front + meshlets - 1) / meshlets);
            uint32_t least = meshlod_i_max(count - meshlod_i_min((meshlets - front) * capacity, count), wanted - wanted / 4);
            ends[depth++] = begin + meshlod_i_flood_fill(clusterizer, triangles, count, least, wanted, 0);
        }
    }
}

static bool meshlod_i_make_clusterizer(meshlod_i_clusterizer* clusterizer, meshlod_i_arena* arena) {
    const meshlod_i_patch* patch = clusterizer->patch;
    uint32_t count = patch->triangle_count;
    meshlod_i_space space = meshlod_i_space_of_points(patch->positions, patch->point_count);
    const meshlod_i_vec* points = meshlod_i_localize(&space, patch->positions, patch->point_count, arena);
    clusterizer->neighbors = meshlod_i_find_twins(patch->corners, count, patch->point_count, arena);
    clusterizer->centroids = MESHLOD_I_PUSH(arena, meshlod_i_vec, count);
    clusterizer->normals = clusterizer->options->cone_weight > 0 ? MESHLOD_I_PUSH(arena, meshlod_i_vec, count) : NULL;
    clusterizer->heights = MESHLOD_I_PUSH(arena, float, count);
    clusterizer->depths = MESHLOD_I_PUSH_ZERO(arena, uint8_t, count + 1);
    clusterizer->states = (uint8_t*)meshlod_i_push_filled(arena, count + 1, 1, MESHLOD_I_FLOOD_CLOSED);
    clusterizer->reordered = MESHLOD_I_PUSH(arena, uint32_t, count + 1);
    clusterizer->seeds = MESHLOD_I_PUSH(arena, uint32_t, count);
    clusterizer->entries = MESHLOD_I_PUSH(arena, meshlod_i_flood_entry, (size_t)count * 3 / 2 + 1);
    clusterizer->vertex_marks = MESHLOD_I_PUSH_ZERO(arena, uint32_t, patch->vertex_count);
    if (arena->failed)
        return false;
    for (uint32_t c = 0; c < count * 3; ++c)
        clusterizer->neighbors[c] = meshlod_i_min(clusterizer->neighbors[c] / 3, count);
    for (uint32_t t = 0; t < count; ++t) {
        const uint32_t* corner = patch->corners + (size_t)t * 3;
        clusterizer->centroids[t] = meshlod_i_centroid(points[corner[0]], points[corner[1]], points[corner[2]]);
        if (clusterizer->normals)
            clusterizer->normals[t] =
                meshlod_i_normalize(meshlod_i_face_normal(points[corner[0]], points[corner[1]], points[corner[2]]));
    }
    return true;
}

// Two stable passes, a byte each.
static void meshlod_i_sort_by_material(uint32_t* triangles, uint32_t* spare, const meshlod_i_patch* patch) {
    uint32_t differences = 0;
    for (uint32_t t = 0; t < patch->triangle_count; ++t) {
        triangles[t] = t;
        differences |= (uint32_t)(patch->materials[t] ^ patch->materials[0]);
    }
    for (uint32_t shift = 0; differences >> shift; shift += 8) {
        uint32_t starts[257] = {0};
        for (uint32_t t = 0; t < patch->triangle_count; ++t)
            ++starts[(patch->materials[t] >> shift & 0xff) + 1];
        for (uint32_t byte = 1; byte < 256; ++byte)
            starts[byte] += starts[byte - 1];
        for (uint32_t i = 0; i < patch->triangle_count; ++i)
            spare[starts[patch->materials[triangles[i]] >> shift & 0xff]++] = triangles[i];
        memcpy(triangles, spare, patch->triangle_count * sizeof(uint32_t));
    }
}

bool meshlod_i_clusterize(meshlod_i_clustering* clustering, const meshlod_i_patch* patch, const meshlod_meshlet_options* options,
                   meshlod_i_arena* arena) {
    uint32_t count = patch->triangle_count;
    clustering->count = 0;
    clustering->offsets = MESHLOD_I_PUSH(arena, uint32_t, count + 1);
    clustering->triangles = MESHLOD_I_PUSH(arena, uint32_t, count);
    meshlod_i_mark mark = meshlod_i_get_mark(arena);
    meshlod_i_clusterizer clusterizer;
    MESHLOD_I_ZERO(clusterizer);
    clusterizer.patch = patch;
    clusterizer.options = options;
    clusterizer.clustering = clustering;
    if (!meshlod_i_make_clusterizer(&clusterizer, arena))
        return false;

    clustering->offsets[0] = 0;
    meshlod_i_sort_by_material(clustering->triangles, clusterizer.reordered, patch);
    for (uint32_t begin = 0, end = 0; begin < count; begin = end) {
        while (end < count &&
               patch->materials[clustering->triangles[end]] == patch->materials[clustering->triangles[begin]])
            ++end;
        meshlod_i_clusterize_range(&clusterizer, begin, end);
    }
    meshlod_i_pop(arena, mark);
    return true;
}

// ---- src/builder/cluster/correspondence.c ----

bool meshlod_i_make_correspondence(meshlod_i_cluster* cluster, uint32_t refs, uint32_t fragments, meshlod_i_allocator allocator) {
    size_t size = sizeof(meshlod_i_correspondence) + refs * sizeof(meshlod_i_triangle_ref) + fragments * sizeof(meshlod_i_fragment);
    meshlod_i_correspondence* correspondence = cluster->correspondence =
        (meshlod_i_correspondence*)allocator.allocate(allocator.user, size);
    if (!correspondence)
        return false;
    MESHLOD_I_ZERO(*correspondence);
    correspondence->size = size;
    correspondence->refs = (meshlod_i_triangle_ref*)(void*)(correspondence + 1);
    correspondence->fragments = (meshlod_i_fragment*)(void*)(correspondence->refs + refs);
    return true;
}

void meshlod_i_release_correspondence(meshlod_i_cluster* cluster, meshlod_i_allocator allocator) {
    if (cluster->correspondence)
        allocator.release(allocator.user, cluster->correspondence, cluster->correspondence->size);
    cluster->correspondence = NULL;
}

// ---- src/builder/cluster/graph.h ----

// The graph of which meshlets touch.

// Meshlet m stands on the points ids[offsets[m]] up to ids[offsets[m + 1]], where one may come several times. Points
// that no other meshlet has may be left out.
typedef struct meshlod_i_footprints {
    uint32_t count;
    uint32_t* offsets;
    uint32_t* ids;
} meshlod_i_footprints;

// Fills all but `triangle_counts` and `bounds`, which it only makes room for. False if either arena fails.
MESHLOD_I_PRIVATE bool meshlod_i_link_meshlets(meshlod_graph* graph, const meshlod_i_footprints* footprints, meshlod_i_arena* storage,
                                 meshlod_i_arena* scratch);

// The graph among some of its meshlets, which are numbered as they are listed.
MESHLOD_I_PRIVATE bool meshlod_i_extract_graph(meshlod_graph* part, const meshlod_graph* graph, const uint32_t* meshlets,
                                 uint32_t count, meshlod_i_arena* arena);

// ---- src/builder/cluster/graph.c ----

// Linking all pairs at the hub of a fan would be quadratic, so each is linked to this many before and after it.
enum {
    MESHLOD_I_LINK_WINDOW = 7
};

// The meshlets at each point, each once, in rising order.
typedef struct meshlod_i_visitors {
    uint32_t* points; // beside the footprints' ids; MESHLOD_NONE for a repeat
    uint32_t* places; // likewise: where in `meshlets` that entry went
    uint32_t* starts;
    uint32_t* meshlets;
    size_t most_links;
} meshlod_i_visitors;

static bool meshlod_i_list_visitors(meshlod_i_visitors* visitors, const meshlod_i_footprints* footprints, meshlod_i_arena* arena) {
    uint32_t total = footprints->offsets[footprints->count];
    meshlod_i_map numbers = meshlod_i_make_map(arena, total);
    uint32_t* last_visitors = MESHLOD_I_PUSH_ONES(arena, uint32_t, total);
    visitors->points = MESHLOD_I_PUSH(arena, uint32_t, total);
    visitors->places = MESHLOD_I_PUSH(arena, uint32_t, total);
    visitors->starts = MESHLOD_I_PUSH_ZERO(arena, uint32_t, (size_t)total + 1);
    visitors->meshlets = MESHLOD_I_PUSH(arena, uint32_t, total);
    if (arena->failed)
        return false;
    for (uint32_t m = 0; m < footprints->count; ++m) {
        for (uint32_t i = footprints->offsets[m]; i < footprints->offsets[m + 1]; ++i) {
            uint32_t point = meshlod_i_map_add(&numbers, footprints->ids[i]);
            visitors->points[i] = last_visitors[point] == m ? MESHLOD_NONE : point;
            visitors->places[i] = visitors->starts[point + 1];
            visitors->starts[point + 1] += last_visitors[point] != m;
            last_visitors[point] = m;
        }
    }
    visitors->most_links = 0;
    for (uint32_t point = 0; point < numbers.count; ++point) {
        uint32_t count = visitors->starts[point + 1];
        visitors->most_links += (size_t)count * meshlod_i_min(count - 1, 2 * MESHLOD_I_LINK_WINDOW);
        visitors->starts[point + 1] += visitors->starts[point];
    }
    for (uint32_t m = 0; m < footprints->count; ++m) {
        for (uint32_t i = footprints->offsets[m]; i < footprints->offsets[m + 1]; ++i) {
            if (visitors->points[i] != MESHLOD_NONE) {
                visitors->places[i] += visitors->starts[visitors->points[i]];
                visitors->meshlets[visitors->places[i]] = m;
            }
        }
    }
    return true;
}

static bool meshlod_i_push_graph(meshlod_graph* graph, uint32_t count, size_t links, meshlod_i_arena* arena) {
    MESHLOD_I_ZERO(*graph);
    graph->meshlet_count = count;
    graph->offsets = MESHLOD_I_PUSH_ZERO(arena, uint32_t, (size_t)count + 1);
    graph->neighbors = MESHLOD_I_PUSH(arena, uint32_t, links);
    graph->weights = MESHLOD_I_PUSH(arena, uint32_t, links);
    graph->triangle_counts = MESHLOD_I_PUSH(arena, uint32_t, count);
    graph->bounds = MESHLOD_I_PUSH(arena, meshlod_sphere, count);
    return links < MESHLOD_NONE ? !arena->failed : meshlod_i_fail_arena(arena);
}

bool meshlod_i_link_meshlets(meshlod_graph* graph, const meshlod_i_footprints* footprints, meshlod_i_arena* storage, meshlod_i_arena* scratch) {
    meshlod_i_visitors visitors;
    uint32_t* links = MESHLOD_I_PUSH_ONES(scratch, uint32_t, footprints->count); // the last link to each meshlet
    if (!meshlod_i_list_visitors(&visitors, footprints, scratch) ||
        !meshlod_i_push_graph(graph, footprints->count, visitors.most_links, storage))
        return false;
    for (uint32_t m = 0, count = 0; m < footprints->count; graph->offsets[++m] = count) {
        for (uint32_t i = footprints->offsets[m]; i < footprints->offsets[m + 1]; ++i) {
            uint32_t point = visitors.points[i], place = visitors.places[i];
            if (point == MESHLOD_NONE)
                continue;
            uint32_t begin = place - meshlod_i_min(place - visitors.starts[point], MESHLOD_I_LINK_WINDOW);
            for (uint32_t at = begin; at < meshlod_i_min(visitors.starts[point + 1], place + MESHLOD_I_LINK_WINDOW + 1); ++at) {
                uint32_t other = visitors.meshlets[at];
                if (other == m)
                    continue;
                if (links[other] == MESHLOD_NONE || links[other] < graph->offsets[m]) {
                    links[other] = count++;
                    graph->neighbors[links[other]] = other;
                    graph->weights[links[other]] = 0;
                }
                ++graph->weights[links[other]];
            }
        }
    }
    return true;
}

bool meshlod_i_extract_graph(meshlod_graph* part, const meshlod_graph* graph, const uint32_t* meshlets, uint32_t count,
                      meshlod_i_arena* arena) {
    size_t most_links = 0;
    for (uint32_t i = 0; i < count; ++i)
        most_links += graph->offsets[meshlets[i] + 1] - graph->offsets[meshlets[i]];
    meshlod_i_map numbers = meshlod_i_make_map(arena, count);
    if (!meshlod_i_push_graph(part, count, most_links, arena))
        return false;
    for (uint32_t i = 0; i < count; ++i)
        meshlod_i_map_add(&numbers, meshlets[i]);
    for (uint32_t i = 0, links = 0; i < count; part->offsets[++i] = links) {
        part->triangle_counts[i] = graph->triangle_counts[meshlets[i]];
        part->bounds[i] = graph->bounds[meshlets[i]];
        for (uint32_t link = graph->offsets[meshlets[i]]; link < graph->offsets[meshlets[i] + 1]; ++link) {
            part->neighbors[links] = meshlod_i_map_find(&numbers, graph->neighbors[link]);
            part->weights[links] = graph->weights[link];
            links += part->neighbors[links] != MESHLOD_NONE;
        }
    }
    return true;
}

// ---- src/builder/cluster/grouping.h ----

// Gathers meshlets into groups: by the graph first, then what is left by proximity.

// A level is cut into blocks of at most this many meshlets, which are grouped apart. That bounds what the partitioners
// are handed, and lets one block be grouped while others are simplified.
enum {
    MESHLOD_I_BLOCK_MESHLETS = 1024
};

// Reorders the sites into blocks of equal count, and returns how many. Each `turn` cuts along other planes, so that no
// border between blocks stays a border between groups from level to level.
MESHLOD_I_PRIVATE uint32_t meshlod_i_sort_into_blocks(meshlod_i_site* sites, uint32_t count, uint64_t triangles, uint32_t group_triangles,
                                        uint32_t turn);

// Groups the meshlets of one block. `grouping` has room for a group a meshlet; `options` has its defaults filled in.
MESHLOD_I_PRIVATE bool meshlod_i_group_block(meshlod_grouping* grouping, const meshlod_graph* graph,
                               const meshlod_grouping_options* options, meshlod_i_arena* arena);

// ---- src/builder/cluster/partition.h ----

// The two foreign graph partitioners.

// Each labels the meshlets of a connected graph with numbers below its meshlet count, aiming for `parts` of equal
// triangles, where `parts` is from 2 to that count. False if the arena fails, or the library's own memory does.

MESHLOD_I_PRIVATE bool meshlod_i_partition_by_meshoptimizer(uint32_t* labels, const meshlod_graph* graph, uint32_t parts,
                                              meshlod_i_arena* arena);

#ifndef MESHLOD_NO_METIS
MESHLOD_I_PRIVATE bool meshlod_i_partition_by_metis(uint32_t* labels, const meshlod_graph* graph, uint32_t parts, meshlod_i_arena* arena);
#endif

// ---- src/builder/cluster/grouping.c ----

#define MESHLOD_I_CONTACT_BONUS 4.0f // how much larger a sphere a group may take for the partner that has all of its border

enum {
    MESHLOD_I_SMALL_EIGHTHS = 5 // of the size to aim for: a group with no more looks for a partner
};

// A group while small ones are merged, at the number of its leading meshlet.
typedef struct meshlod_i_partial_group {
    meshlod_i_vec center;
    float radius;
    uint32_t triangles;
    uint32_t last;    // meshlet, in a list through `next_meshlets`
    uint32_t contact; // the weight that links it to the group in hand
} meshlod_i_partial_group;

typedef struct meshlod_i_group_merger {
    const meshlod_graph* graph;
    uint32_t* sets;
    uint32_t* next_meshlets;
    meshlod_i_partial_group* groups;
    uint32_t* leaders;
    uint32_t leader_count;
} meshlod_i_group_merger;

uint32_t meshlod_i_sort_into_blocks(meshlod_i_site* sites, uint32_t count, uint64_t triangles, uint32_t group_triangles,
                             uint32_t turn) {
    // Where meshlets are tiny, a block must still hold a few groups.
    uint32_t least_size = (uint32_t)((uint64_t)group_triangles * 4 * count / (triangles + 1));
    uint32_t blocks = meshlod_i_divide_up(count, meshlod_i_max(MESHLOD_I_BLOCK_MESHLETS, least_size));
    // A rotation by 60 degrees about a diagonal, and one by about 37 about z, in exact fractions.
    meshlod_i_vec axes[3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    for (uint32_t i = 0; i < (turn + 1) * 3; ++i) {
        meshlod_i_vec a = axes[i % 3];
        a = meshlod_i_scale(meshlod_i_make_vec(2 * a.x - a.y + 2 * a.z, 2 * a.x + 2 * a.y - a.z, 2 * a.y + 2 * a.z - a.x), 1.0f / 3);
        axes[i % 3] = meshlod_i_make_vec(0.8f * a.x - 0.6f * a.y, 0.6f * a.x + 0.8f * a.y, a.z);
    }
    meshlod_i_vec origin = blocks > 1 ? sites[0].position : meshlod_i_make_vec(0, 0, 0);
    for (uint32_t i = 0; blocks > 1 && i < count; ++i) {
        meshlod_i_vec p = meshlod_i_sub(sites[i].position, origin);
        sites[i].position = meshlod_i_make_vec(meshlod_i_dot(p, axes[0]), meshlod_i_dot(p, axes[1]), meshlod_i_dot(p, axes[2]));
    }
    meshlod_i_sort_into_cells(sites, count, blocks, NULL);
    return blocks;
}

// Unites linked meshlets; with `labels`, only those that have the same one.
static void meshlod_i_unite_linked(uint32_t* sets, const meshlod_graph* graph, const uint32_t* labels) {
    for (uint32_t m = 0; m < graph->meshlet_count; ++m)
        for (uint32_t link = graph->offsets[m]; link < graph->offsets[m + 1]; ++link)
            if (!labels || labels[m] == labels[graph->neighbors[link]])
                meshlod_i_unite(sets, m, graph->neighbors[link]);
}

// Lists the members of each set together, in order of their first.
static bool meshlod_i_list_sets(meshlod_grouping* lists, uint32_t* sets, uint32_t count, meshlod_i_arena* arena) {
    uint32_t* numbers = MESHLOD_I_PUSH_ONES(arena, uint32_t, count);
    uint32_t* cursors = MESHLOD_I_PUSH_ZERO(arena, uint32_t, count);
    if (arena->failed)
        return false;
    lists->group_count = 0;
    for (uint32_t m = 0; m < count; ++m) {
        uint32_t* number = &numbers[meshlod_i_leader(sets, m)];
        *number = *number == MESHLOD_NONE ? lists->group_count++ : *number;
        ++cursors[*number];
    }
    lists->offsets[0] = 0;
    for (uint32_t g = 0; g < lists->group_count; ++g) {
        lists->offsets[g + 1] = lists->offsets[g] + cursors[g];
        cursors[g] = lists->offsets[g];
    }
    for (uint32_t m = 0; m < count; ++m)
        lists->members[cursors[numbers[meshlod_i_leader(sets, m)]]++] = m;
    return true;
}

// A partitioner has no sense of space, so it is given one connected piece at a time.
static bool meshlod_i_label_piece(uint32_t* labels, const meshlod_graph* graph, const uint32_t* meshlets, uint32_t count,
                           const meshlod_grouping_options* options, meshlod_i_arena* arena) {
    uint32_t triangles = 0;
    for (uint32_t i = 0; i < count; ++i)
        triangles += graph->triangle_counts[meshlets[i]];
    uint32_t parts = meshlod_i_min((triangles + options->group_triangles / 2) / options->group_triangles, count);
    if (parts < 2)
        return true;
    meshlod_i_mark mark = meshlod_i_get_mark(arena);
    meshlod_graph piece;
    uint32_t* found = MESHLOD_I_PUSH_ZERO(arena, uint32_t, count);
    if (!meshlod_i_extract_graph(&piece, graph, meshlets, count, arena))
        return false;
#ifndef MESHLOD_NO_METIS
    if (options->partitioner == MESHLOD_PARTITIONER_METIS)
        meshlod_i_partition_by_metis(found, &piece, parts, arena);
#endif
    if (options->partitioner == MESHLOD_PARTITIONER_MESHOPTIMIZER)
        meshlod_i_partition_by_meshoptimizer(found, &piece, parts, arena);
    for (uint32_t i = 0; i < count; ++i)
        labels[meshlets[i]] = found[i];
    meshlod_i_pop(arena, mark);
    return !arena->failed;
}

static float meshlod_i_merged_radius(const meshlod_i_partial_group* a, const meshlod_i_partial_group* b) {
    float across = (sqrtf(meshlod_i_distance_squared(a->center, b->center)) + a->radius + b->radius) / 2;
    return meshlod_i_maxf(across, meshlod_i_maxf(a->radius, b->radius));
}

static void meshlod_i_merge_groups(meshlod_i_group_merger* merger, uint32_t from, uint32_t into) {
    meshlod_i_partial_group *a = &merger->groups[from], *b = &merger->groups[into];
    float radius = meshlod_i_merged_radius(a, b), gap = sqrtf(meshlod_i_distance_squared(a->center, b->center));
    b->center = meshlod_i_lerp(b->center, a->center, meshlod_i_clampf((radius - b->radius) / gap, 0, 1));
    b->radius = radius;
    b->triangles += a->triangles;
    a->triangles = 0;
    merger->next_meshlets[b->last] = from;
    b->last = a->last;
    merger->sets[from] = into;
}

// Adds what each other group shares with this one to its `contact`, times `sign`.
static uint32_t meshlod_i_count_contacts(meshlod_i_group_merger* merger, uint32_t leader, uint32_t sign) {
    const meshlod_graph* graph = merger->graph;
    uint32_t total = 0;
    for (uint32_t m = leader; m != MESHLOD_NONE; m = merger->next_meshlets[m]) {
        for (uint32_t link = graph->offsets[m]; link < graph->offsets[m + 1]; ++link) {
            uint32_t other = meshlod_i_leader(merger->sets, graph->neighbors[link]);
            merger->groups[other].contact += graph->weights[link] * sign;
            total += other != leader ? graph->weights[link] : 0;
        }
    }
    return total;
}

// The group with which it makes the smallest sphere, where a shared border counts for much.
static uint32_t meshlod_i_find_partner(meshlod_i_group_merger* merger, uint32_t leader, uint32_t most_triangles) {
    const meshlod_i_partial_group* group = &merger->groups[leader];
    float bonus = MESHLOD_I_CONTACT_BONUS / (float)(meshlod_i_count_contacts(merger, leader, 1) + 1), least = FLT_MAX;
    uint32_t partner = MESHLOD_NONE;
    for (uint32_t i = 0; i < merger->leader_count; ++i) {
        const meshlod_i_partial_group* other = &merger->groups[merger->leaders[i]];
        if (other == group || other->triangles == 0 || other->triangles + group->triangles > most_triangles)
            continue;
        float cost = (meshlod_i_merged_radius(group, other) + 1e-10f) / (1 + bonus * (float)other->contact);
        if (cost < least) {
            least = cost;
            partner = merger->leaders[i];
        }
    }
    meshlod_i_count_contacts(merger, leader, UINT32_MAX);
    return partner;
}

static bool meshlod_i_make_group_merger(meshlod_i_group_merger* merger, const meshlod_graph* graph, uint32_t* parts,
                                 meshlod_i_arena* arena) {
    uint32_t count = graph->meshlet_count;
    merger->graph = graph;
    merger->sets = meshlod_i_make_sets(arena, count);
    merger->next_meshlets = MESHLOD_I_PUSH_ONES(arena, uint32_t, count);
    merger->groups = MESHLOD_I_PUSH(arena, meshlod_i_partial_group, count);
    merger->leaders = MESHLOD_I_PUSH(arena, uint32_t, count);
    merger->leader_count = 0;
    if (arena->failed)
        return false;
    meshlod_i_vec low = meshlod_i_center(graph->bounds[0]), high = low;
    for (uint32_t m = 0; m < count; ++m) {
        meshlod_i_vec reach = {graph->bounds[m].radius, graph->bounds[m].radius, graph->bounds[m].radius};
        low = meshlod_i_lower(low, meshlod_i_sub(meshlod_i_center(graph->bounds[m]), reach));
        high = meshlod_i_upper(high, meshlod_i_add(meshlod_i_center(graph->bounds[m]), reach));
    }
    meshlod_i_space space = meshlod_i_space_of_box(low, high);
    for (uint32_t m = 0; m < count; ++m) {
        meshlod_i_partial_group group = {meshlod_i_to_local(&space, meshlod_i_center(graph->bounds[m])),
                                  graph->bounds[m].radius * space.scale, graph->triangle_counts[m], m, 0};
        merger->groups[m] = group;
    }
    for (uint32_t m = 0; m < count; ++m) {
        if (meshlod_i_leader(parts, m) == m)
            merger->leaders[merger->leader_count++] = m;
        else
            meshlod_i_merge_groups(merger, m, meshlod_i_leader(parts, m));
    }
    return true;
}

// The smallest go first, so that they find one another before they are swallowed.
static void meshlod_i_merge_small_groups(meshlod_i_group_merger* merger, uint32_t target) {
    for (uint32_t eighths = 1; eighths <= MESHLOD_I_SMALL_EIGHTHS; ++eighths) {
        uint32_t kept = 0;
        for (uint32_t i = 0; i < merger->leader_count; ++i) {
            uint32_t leader = merger->leaders[i], triangles = merger->groups[leader].triangles;
            uint32_t partner = triangles && triangles * 8 <= target * eighths
                                   ? meshlod_i_find_partner(merger, leader, target + target / 2)
                                   : MESHLOD_NONE;
            if (partner != MESHLOD_NONE)
                meshlod_i_merge_groups(merger, leader, partner);
        }
        for (uint32_t i = 0; i < merger->leader_count; ++i)
            if (merger->groups[merger->leaders[i]].triangles)
                merger->leaders[kept++] = merger->leaders[i];
        merger->leader_count = kept;
    }
}

bool meshlod_i_group_block(meshlod_grouping* grouping, const meshlod_graph* graph, const meshlod_grouping_options* options,
                    meshlod_i_arena* arena) {
    uint32_t count = graph->meshlet_count;
    uint32_t *pieces = meshlod_i_make_sets(arena, count), *parts = meshlod_i_make_sets(arena, count);
    uint32_t* labels = MESHLOD_I_PUSH_ZERO(arena, uint32_t, count);
    if (arena->failed)
        return false;
    meshlod_i_unite_linked(pieces, graph, NULL);
    if (!meshlod_i_list_sets(grouping, pieces, count, arena))
        return false;
    for (uint32_t g = 0; g < grouping->group_count; ++g)
        if (!meshlod_i_label_piece(labels, graph, grouping->members + grouping->offsets[g],
                            grouping->offsets[g + 1] - grouping->offsets[g], options, arena))
            return false;

    meshlod_i_unite_linked(parts, graph, labels);
    meshlod_i_group_merger merger;
    if (!meshlod_i_make_group_merger(&merger, graph, parts, arena))
        return false;
    meshlod_i_merge_small_groups(&merger, options->group_triangles);
    return meshlod_i_list_sets(grouping, merger.sets, count, arena);
}

// ---- src/builder/cluster/partition_meshopt.c ----

// meshoptimizer finds its own graph, from the vertices that clusters share. So each link becomes as many stand-in
// vertices as it weighs, which is far fewer than the meshlets' own.
enum {
    MESHLOD_I_HEAVIEST_LINK = 64
};

bool meshlod_i_partition_by_meshoptimizer(uint32_t* labels, const meshlod_graph* graph, uint32_t parts, meshlod_i_arena* arena) {
    uint32_t count = graph->meshlet_count, total = 0;
    unsigned* sizes = MESHLOD_I_PUSH(arena, unsigned, count);
    uint32_t* cursors = MESHLOD_I_PUSH(arena, uint32_t, count);
    if (arena->failed)
        return false;
    for (uint32_t m = 0; m < count; total += sizes[m++]) {
        cursors[m] = total;
        sizes[m] = 0;
        for (uint32_t link = graph->offsets[m]; link < graph->offsets[m + 1]; ++link)
            sizes[m] += meshlod_i_min(graph->weights[link], MESHLOD_I_HEAVIEST_LINK);
    }
    unsigned* indices = MESHLOD_I_PUSH(arena, unsigned, total);
    if (!indices)
        return false;
    uint32_t vertex_count = 0;
    for (uint32_t m = 0; m < count; ++m)
        for (uint32_t link = graph->offsets[m]; link < graph->offsets[m + 1]; ++link)
            for (uint32_t i = 0; graph->neighbors[link] > m && i < meshlod_i_min(graph->weights[link], MESHLOD_I_HEAVIEST_LINK); ++i)
                indices[cursors[m]++] = indices[cursors[graph->neighbors[link]]++] = vertex_count++;
    meshopt_partitionClusters(labels, indices, total, sizes, count, NULL, vertex_count, 0,
                              meshlod_i_max((count + parts / 2) / parts, 1));
    return true;
}

// ---- src/builder/cluster/partition_metis.c ----

#ifndef MESHLOD_NO_METIS

#include <metis.h>
#include <signal.h>

// Every call of METIS reseeds libc's generator and draws from it, and replaces the handlers of two signals without
// keeping their flags. So calls take turns, and the host's state is put back after each.

static uint32_t meshlod_i_metis_lock;

#if defined(__linux__) && defined(__GNUC__)
// Strict C99 hides these, and the feature macros cannot be set from the middle of the host's file.
extern int meshlod_i_libc_sigaction(int number, const void* action, void* previous) __asm__("sigaction");
extern char* meshlod_i_libc_initstate(unsigned seed, char* state, size_t size) __asm__("initstate");
extern char* meshlod_i_libc_setstate(char* state) __asm__("setstate");

typedef struct meshlod_i_host_state {
    uint64_t actions[2][32]; // each has room for a struct sigaction
    uint32_t generator[32];
    char* host_generator;
} meshlod_i_host_state;

// In glibc, rand draws from the state that initstate chooses.
static void meshlod_i_save_host_state(meshlod_i_host_state* state) {
    meshlod_i_libc_sigaction(SIGABRT, NULL, state->actions[0]);
    meshlod_i_libc_sigaction(SIGTERM, NULL, state->actions[1]);
    state->host_generator = meshlod_i_libc_initstate(1, (char*)state->generator, sizeof(state->generator));
}

static void meshlod_i_restore_host_state(meshlod_i_host_state* state) {
    meshlod_i_libc_setstate(state->host_generator);
    meshlod_i_libc_sigaction(SIGABRT, state->actions[0], NULL);
    meshlod_i_libc_sigaction(SIGTERM, state->actions[1], NULL);
}
#elif defined(SA_SIGINFO)
typedef struct meshlod_i_host_state {
    struct sigaction actions[2];
} meshlod_i_host_state;

static void meshlod_i_save_host_state(meshlod_i_host_state* state) {
    sigaction(SIGABRT, NULL, &state->actions[0]);
    sigaction(SIGTERM, NULL, &state->actions[1]);
}

static void meshlod_i_restore_host_state(meshlod_i_host_state* state) {
    sigaction(SIGABRT, &state->actions[0], NULL);
    sigaction(SIGTERM, &state->actions[1], NULL);
}
#else
// Here a handler has no flags, so METIS itself puts it back whole.
typedef char meshlod_i_host_state;
#define meshlod_i_save_host_state (void)
#define meshlod_i_restore_host_state (void)
#endif

static idx_t* meshlod_i_to_metis(const uint32_t* values, uint32_t count, meshlod_i_arena* arena) {
    idx_t* copy = MESHLOD_I_PUSH(arena, idx_t, count);
    for (uint32_t i = 0; copy && i < count; ++i)
        copy[i] = (idx_t)values[i];
    return copy;
}

bool meshlod_i_partition_by_metis(uint32_t* labels, const meshlod_graph* graph, uint32_t parts, meshlod_i_arena* arena) {
    uint32_t count = graph->meshlet_count;
    idx_t* offsets = meshlod_i_to_metis(graph->offsets, count + 1, arena);
    idx_t* neighbors = meshlod_i_to_metis(graph->neighbors, graph->offsets[count], arena);
    idx_t* weights = meshlod_i_to_metis(graph->weights, graph->offsets[count], arena);
    idx_t* sizes = meshlod_i_to_metis(graph->triangle_counts, count, arena);
    idx_t* found = MESHLOD_I_PUSH_ZERO(arena, idx_t, count);
    if (arena->failed)
        return false;

    // METIS prints a complaint when a half that it must split further has no node, which uneven weights can cause.
    // With no node heavier than a third of a part, that does not happen.
    idx_t total = 0, heaviest = 0;
    for (uint32_t m = 0; m < count; ++m) {
        total += sizes[m];
        heaviest = sizes[m] > heaviest ? sizes[m] : heaviest;
    }
    for (uint32_t m = 0; heaviest * 3 > total / (idx_t)parts && m < count; ++m)
        sizes[m] = 1;
    idx_t node_count = (idx_t)count, constraints = 1, part_count = (idx_t)meshlod_i_max(meshlod_i_min(parts, count / 2), 2), cut = 0;
    idx_t options[METIS_NOPTIONS];
    METIS_SetDefaultOptions(options);
    options[METIS_OPTION_SEED] = 1;
    options[METIS_OPTION_UFACTOR] = 100; // parts may differ by a tenth, since whole meshlets cannot balance better

    meshlod_i_host_state state;
    meshlod_i_lock(&meshlod_i_metis_lock);
    meshlod_i_save_host_state(&state);
    int status = METIS_PartGraphRecursive(&node_count, &constraints, offsets, neighbors, sizes, NULL, weights,
                                          &part_count, NULL, NULL, options, &cut, found);
    meshlod_i_restore_host_state(&state);
    meshlod_i_unlock(&meshlod_i_metis_lock);

    for (uint32_t m = 0; m < count; ++m)
        labels[m] = meshlod_i_min((uint32_t)found[m], count - 1);
    return status == METIS_OK || meshlod_i_fail_arena(arena);
}

#endif

// ---- src/builder/cluster/stage_groups.c ----

// meshlod_make_graph, meshlod_make_grouping and meshlod_find_locks. Their inputs may be the caller's own making, so
// each is checked before it is trusted.

static meshlod_result meshlod_i_check_stage_meshlets(const meshlod_meshlets* meshlets, const meshlod_i_source* source,
                                              meshlod_message* message) {
    if (!meshlets || (meshlets->meshlet_count && (!meshlets->meshlets || !meshlets->meshlet_vertices)))
        return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "the meshlets, or their arrays, are NULL");
    uint64_t total = 0;
    for (uint32_t m = 0; m < meshlets->meshlet_count; ++m) {
        const meshlod_meshlet* meshlet = &meshlets->meshlets[m];
        total += meshlet->vertex_count;
        if ((uint64_t)meshlet->first_vertex + meshlet->vertex_count > meshlets->meshlet_vertex_count ||
            total > MESHLOD_MAX_VERTICES)
            return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "meshlet %u runs past the %u meshlet vertices", m,
                           meshlets->meshlet_vertex_count);
        for (uint32_t i = 0; i < meshlet->vertex_count; ++i)
            if (meshlets->meshlet_vertices[meshlet->first_vertex + i] >= source->vertex_count)
                return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT,
                               "vertex %u of meshlet %u is past the mesh's %u vertices",
                               meshlets->meshlet_vertices[meshlet->first_vertex + i], m, source->vertex_count);
    }
    return MESHLOD_OK;
}

// The points that each meshlet stands on, and in `weld` those of the mesh.
static bool meshlod_i_find_footprints(meshlod_i_footprints* footprints, meshlod_i_weld* weld, const meshlod_meshlets* meshlets,
                               const meshlod_mesh* mesh, meshlod_i_call* call) {
    meshlod_i_source source;
    if (!meshlod_i_open_positions(&source, mesh, call) ||
        !meshlod_i_check(call, meshlod_i_check_stage_meshlets(meshlets, &source, call->message)) ||
        !meshlod_i_weld_source(weld, &source, &call->scratch, call))
        return false;
    footprints->count = meshlets->meshlet_count;
    footprints->offsets = MESHLOD_I_PUSH_ZERO(&call->scratch, uint32_t, (size_t)footprints->count + 1);
    if (!meshlod_i_ok(call))
        return false;
    for (uint32_t m = 0; m < footprints->count; ++m)
        footprints->offsets[m + 1] = footprints->offsets[m] + meshlets->meshlets[m].vertex_count;
    footprints->ids = MESHLOD_I_PUSH(&call->scratch, uint32_t, footprints->offsets[footprints->count]);
    for (uint32_t m = 0; footprints->ids && m < footprints->count; ++m)
        for (uint32_t i = 0; i < meshlets->meshlets[m].vertex_count; ++i)
            footprints->ids[footprints->offsets[m] + i] =
                weld->points[meshlets->meshlet_vertices[meshlets->meshlets[m].first_vertex + i]];
    return meshlod_i_ok(call);
}

meshlod_result meshlod_make_graph(meshlod_graph* graph, const meshlod_meshlets* meshlets, const meshlod_mesh* mesh,
                                  const meshlod_host* host, meshlod_message* message) {
    if (!graph)
        return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "the graph is NULL");
    MESHLOD_I_ZERO(*graph);
    meshlod_i_call call;
    meshlod_i_footprints footprints;
    meshlod_i_weld weld;
    meshlod_i_begin_call(&call, host, message);
    if (meshlod_i_find_footprints(&footprints, &weld, meshlets, mesh, &call)) {
        meshlod_i_arena storage = meshlod_i_make_arena(call.allocator);
        bool is_linked = meshlod_i_link_meshlets(graph, &footprints, &storage, &call.scratch);
        for (uint32_t m = 0; is_linked && m < meshlets->meshlet_count; ++m) {
            graph->triangle_counts[m] = meshlets->meshlets[m].triangle_count;
            graph->bounds[m] = meshlets->meshlets[m].bounds;
        }
        graph->storage = meshlod_i_keep_arena(&storage);
        meshlod_i_check_memory(&call, graph->storage != NULL);
    }
    if (!meshlod_i_progress(&call, 1))
        meshlod_release_graph(graph);
    return meshlod_i_end_call(&call);
}

void meshlod_release_graph(meshlod_graph* graph) {
    if (graph) {
        meshlod_i_release_storage(graph->storage);
        MESHLOD_I_ZERO(*graph);
    }
}

static bool meshlod_i_has_link(const meshlod_graph* graph, uint32_t from, uint32_t to, uint32_t weight) {
    uint32_t count = 0;
    for (uint32_t link = graph->offsets[from]; link < graph->offsets[from + 1]; ++link)
        count += graph->neighbors[link] != to ? 0u : graph->weights[link] == weight ? 1u : 2u;
    return count == 1;
}

static meshlod_result meshlod_i_check_graph(const meshlod_graph* graph, meshlod_message* message) {
    if (!graph || (graph->meshlet_count && (!graph->offsets || !graph->triangle_counts || !graph->bounds)))
        return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "the graph, or one of its arrays, is NULL");
    for (uint32_t m = 0; m < graph->meshlet_count; ++m) {
        meshlod_sphere bounds = graph->bounds[m];
        if (graph->offsets[m] > graph->offsets[m + 1] ||
            (graph->offsets[m + 1] && (!graph->neighbors || !graph->weights)))
            return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "the links of meshlet %u are no range of the graph's", m);
        if (graph->triangle_counts[m] - 1 >= MESHLOD_MAX_MESHLET_TRIANGLES)
            return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "meshlet %u has %u triangles", m,
                           graph->triangle_counts[m]);
        if (!meshlod_i_in_range(bounds.x) || !meshlod_i_in_range(bounds.y) || !meshlod_i_in_range(bounds.z) ||
            !meshlod_i_in_range(bounds.radius / 4))
            return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "the sphere of meshlet %u is out of range", m);
    }
    for (uint32_t m = 0; m < graph->meshlet_count; ++m) {
        for (uint32_t link = graph->offsets[m]; link < graph->offsets[m + 1]; ++link) {
            uint32_t other = graph->neighbors[link], weight = graph->weights[link];
            if (other >= graph->meshlet_count || other == m || weight - 1 >= 1u << 16 ||
                !meshlod_i_has_link(graph, other, m, weight))
                return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT,
                               "the link from meshlet %u to %u must join two meshlets once each way, with one weight "
                               "from 1 to 65536",
                               m, other);
        }
    }
    return MESHLOD_OK;
}

typedef struct meshlod_i_block_grouper {
    const meshlod_graph* graph;
    const meshlod_grouping_options* options;
    const meshlod_i_site* sites;
    uint32_t block_count;
    uint32_t* members;
    uint8_t* starts_group; // beside `members`
} meshlod_i_block_grouper;

static void meshlod_i_group_one_block(void* data, uint32_t block, meshlod_i_arena* scratch) {
    const meshlod_i_block_grouper* grouper = (const meshlod_i_block_grouper*)data;
    uint32_t begin = meshlod_i_cell_start(block, grouper->block_count, grouper->graph->meshlet_count);
    uint32_t count = meshlod_i_cell_start(block + 1, grouper->block_count, grouper->graph->meshlet_count) - begin;
    meshlod_graph part;
    meshlod_grouping grouping;
    MESHLOD_I_ZERO(grouping);
    grouping.offsets = MESHLOD_I_PUSH(scratch, uint32_t, count + 1);
    grouping.members = grouper->members + begin;
    for (uint32_t i = 0; i < count; ++i)
        grouping.members[i] = grouper->sites[begin + i].index;
    if (!meshlod_i_extract_graph(&part, grouper->graph, grouping.members, count, scratch) ||
        !meshlod_i_group_block(&grouping, &part, grouper->options, scratch))
        return;
    for (uint32_t i = 0; i < count; ++i)
        grouping.members[i] = grouper->sites[begin + grouping.members[i]].index;
    for (uint32_t g = 0; g < grouping.group_count; ++g)
        grouper->starts_group[begin + grouping.offsets[g]] = 1;
}

static void meshlod_i_group_graph(meshlod_grouping* grouping, const meshlod_graph* graph,
                           const meshlod_grouping_options* options, meshlod_i_call* call) {
    uint32_t count = graph->meshlet_count;
    meshlod_i_arena storage = meshlod_i_make_arena(call->allocator);
    grouping->offsets = MESHLOD_I_PUSH(&storage, uint32_t, (size_t)count + 1);
    grouping->members = MESHLOD_I_PUSH(&storage, uint32_t, count);
    grouping->storage = meshlod_i_keep_arena(&storage);
    meshlod_i_site* sites = MESHLOD_I_PUSH(&call->scratch, meshlod_i_site, count);
    meshlod_i_block_grouper grouper = {graph, options,           sites,
                                0,     grouping->members, MESHLOD_I_PUSH_ZERO(&call->scratch, uint8_t, count)};
    if (!meshlod_i_check_memory(call, grouping->storage != NULL))
        return;
    uint64_t triangles = 0;
    for (uint32_t m = 0; m < count; ++m) {
        meshlod_i_site site = {meshlod_i_center(graph->bounds[m]), m};
        sites[m] = site;
        triangles += graph->triangle_counts[m];
    }
    grouper.block_count = meshlod_i_sort_into_blocks(sites, count, triangles, options->group_triangles, 0);
    meshlod_i_parallel(call, meshlod_i_group_one_block, &grouper, grouper.block_count);
    for (uint32_t i = 0; i < count; ++i)
        if (grouper.starts_group[i])
            grouping->offsets[grouping->group_count++] = i;
    grouping->offsets[grouping->group_count] = count;
}

meshlod_result meshlod_make_grouping(meshlod_grouping* grouping, const meshlod_graph* graph,
                                     const meshlod_grouping_options* options, const meshlod_host* host,
                                     meshlod_message* message) {
    if (!grouping)
        return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "the grouping is NULL");
    MESHLOD_I_ZERO(*grouping);
    meshlod_i_call call;
    meshlod_grouping_options resolved;
    meshlod_i_begin_call(&call, host, message);
    if (meshlod_i_ok(&call) && meshlod_i_check(&call, meshlod_i_check_graph(graph, message)) &&
        meshlod_i_resolve_grouping_options(&resolved, options, MESHLOD_PRESET_DEFAULT, 128, &call))
        meshlod_i_group_graph(grouping, graph, &resolved, &call);
    if (!meshlod_i_progress(&call, 1))
        meshlod_release_grouping(grouping);
    return meshlod_i_end_call(&call);
}

void meshlod_release_grouping(meshlod_grouping* grouping) {
    if (grouping) {
        meshlod_i_release_storage(grouping->storage);
        MESHLOD_I_ZERO(*grouping);
    }
}

static meshlod_result meshlod_i_check_grouping(const meshlod_grouping* grouping, uint32_t meshlets, meshlod_message* message) {
    if (!grouping || (grouping->group_count && (!grouping->offsets || !grouping->members)))
        return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "the grouping, or one of its arrays, is NULL");
    for (uint32_t g = 0; g < grouping->group_count; ++g) {
        if (grouping->offsets[g] > grouping->offsets[g + 1] || grouping->offsets[g + 1] > meshlets)
            return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "group %u is no range of the %u meshlets", g, meshlets);
        for (uint32_t i = grouping->offsets[g]; i < grouping->offsets[g + 1]; ++i)
            if (grouping->members[i] >= meshlets)
                return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "meshlet %u of group %u is past the %u meshlets",
                               grouping->members[i], g, meshlets);
    }
    return MESHLOD_OK;
}

static void meshlod_i_mark_shared_points(uint8_t* locks, uint32_t* groups, const meshlod_grouping* grouping,
                                  const meshlod_i_footprints* footprints) {
    for (uint32_t g = 0; g < grouping->group_count; ++g) {
        for (uint32_t i = grouping->offsets[g]; i < grouping->offsets[g + 1]; ++i) {
            const uint32_t* range = footprints->offsets + grouping->members[i];
            for (const uint32_t* point = footprints->ids + range[0]; point < footprints->ids + range[1]; ++point) {
                locks[*point] |= groups[*point] != MESHLOD_NONE && groups[*point] != g;
                groups[*point] = g;
            }
        }
    }
}

meshlod_result meshlod_find_locks(uint8_t* locks, const meshlod_grouping* grouping, const meshlod_meshlets* meshlets,
                                  const meshlod_mesh* mesh, const meshlod_host* host, meshlod_message* message) {
    if (!locks)
        return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "the locks are NULL");
    meshlod_i_call call;
    meshlod_i_footprints footprints;
    meshlod_i_weld weld;
    meshlod_i_begin_call(&call, host, message);
    if (meshlod_i_find_footprints(&footprints, &weld, meshlets, mesh, &call) &&
        meshlod_i_check(&call, meshlod_i_check_grouping(grouping, footprints.count, message))) {
        uint32_t* groups = MESHLOD_I_PUSH_ONES(&call.scratch, uint32_t, mesh->vertex_count);
        uint8_t* point_locks = MESHLOD_I_PUSH_ZERO(&call.scratch, uint8_t, mesh->vertex_count);
        if (meshlod_i_progress(&call, 1)) {
            meshlod_i_mark_shared_points(point_locks, groups, grouping, &footprints);
            for (size_t v = 0; mesh->locks && v < mesh->vertex_count; ++v)
                point_locks[weld.points[v]] |= mesh->locks[v] != 0;
            for (size_t v = 0; v < mesh->vertex_count; ++v)
                locks[v] = point_locks[weld.points[v]];
        }
    }
    return meshlod_i_end_call(&call);
}

// ---- src/builder/error/directed_hausdorff.h ----

// The directed Hausdorff distance from polygons to a surface: proves that they lie within some distance of it, and
// finds the least distance for which it can.
//
// The distance to one triangle is convex, so a convex piece whose corners are all within a limit of one triangle is
// within it everywhere. A polygon is cut along the walls between the surface's triangles until each piece is. Any way
// of cutting gives a true bound: the choices here only make it tight and quick.

// Convex and flat. A triangle repeats its last corner.
typedef struct meshlod_i_polygon {
    float x[4], y[4], z[4];
    uint32_t count;
} meshlod_i_polygon;

// A piece of a polygon, and the surface's triangle that it was found near.
typedef struct meshlod_i_piece {
    meshlod_i_polygon polygon;
    uint32_t triangle;
} meshlod_i_piece;

// One side of a cut polygon. Numbers 0 to 3 are the polygon's corners, and 4 to 7 the crossings on the edges after
// them.
typedef struct meshlod_i_cut_side {
    uint8_t corners[5], count;
} meshlod_i_cut_side;

typedef struct meshlod_i_facet meshlod_i_facet;
typedef struct meshlod_i_open_piece meshlod_i_open_piece;

typedef struct meshlod_i_directed_hausdorff {
    meshlod_i_triangle_bvh* surface;
    meshlod_i_arena* arena;

    // Squared distances. The limit rises only when a point is found that lies farther from the whole surface.
    float limit;
    float worst; // the bound on all polygons so far
    float slack; // the factor by which the limit is set above such a point's distance

    // Triangles that cross and all but coincide, as two fans over one disc do, take a piece for every pair. So there is a
    // budget of steps in proportion to the two surfaces, and each time that it runs out, the limit is loosened.
    int64_t steps_left, steps_per_loosening;

    meshlod_i_piece* pieces; // of the last polygon
    uint32_t piece_count, piece_capacity;

    meshlod_i_facet* facets; // a direct-mapped cache
    uint32_t* facet_triangles;
    uint32_t facet_mask;
    meshlod_i_open_piece* open;
    uint32_t open_count, open_capacity;
    meshlod_i_cut_side cuts[2][16][2]; // for a triangle or a quad, by which corners are below: the sides below and above
} meshlod_i_directed_hausdorff;

// Distances below `floor` are not told apart, and the bound ends within a share `tolerance` of the truth.
MESHLOD_I_PRIVATE bool meshlod_i_begin_directed_hausdorff(meshlod_i_directed_hausdorff* bound, meshlod_i_triangle_bvh* surface, float floor,
                                            float tolerance, meshlod_i_arena* arena);

// For one of so many bounds against the same surface, before its first polygon.
MESHLOD_I_PRIVATE void meshlod_i_share_budget(meshlod_i_directed_hausdorff* bound, uint32_t sharers);

// Takes a polygon into the bound, starting from a triangle that is likely to be near, and leaves at least one piece in
// `pieces`. If the arena fails, the bound means nothing.
MESHLOD_I_PRIVATE void meshlod_i_bound_polygon(meshlod_i_directed_hausdorff* bound, const meshlod_i_polygon* polygon, uint32_t near_triangle);

static inline meshlod_i_vec meshlod_i_polygon_corner(const meshlod_i_polygon* polygon, uint32_t k) {
    return meshlod_i_make_vec(polygon->x[k], polygon->y[k], polygon->z[k]);
}

static inline void meshlod_i_set_polygon(meshlod_i_polygon* polygon, meshlod_i_vec a, meshlod_i_vec b, meshlod_i_vec c, meshlod_i_vec d, uint32_t count) {
    meshlod_i_vec4 corners = meshlod_i_set_vec4(a, b, c, d);
    meshlod_i_store4(polygon->x, corners.x);
    meshlod_i_store4(polygon->y, corners.y);
    meshlod_i_store4(polygon->z, corners.z);
    polygon->count = count;
}

static inline void meshlod_i_set_triangle(meshlod_i_polygon* polygon, const meshlod_i_triangle_bvh* surface, uint32_t triangle) {
    const meshlod_i_vec* points = surface->points;
    uint32_t at[3];
    memcpy(at, surface->corners + (size_t)triangle * 3, sizeof(at));
    meshlod_i_shrink_line(at);
    meshlod_i_set_polygon(polygon, points[at[0]], points[at[1]], points[at[2]], points[at[2]], 3);
}

// ---- src/builder/error/directed_hausdorff.c ----

enum {
    MESHLOD_I_MAX_FACETS = 1024,
    MESHLOD_I_MAX_MOVES = 200,       // from triangle to triangle, before a piece is taken to be going round in circles
    MESHLOD_I_WHOLE_MOVE = 10,       // what a move counts as when it cuts nothing off
    MESHLOD_I_MAX_WALL_SEARCHES = 3, // after so many searches, a piece is cut in two at each further one
    MESHLOD_I_MAX_SEARCHES = 216,    // every third halves it, and that takes any piece below rounding
    MESHLOD_I_LEAST_STEPS = 1 << 16,
    MESHLOD_I_STEPS_PER_TRIANGLE = 256,
    MESHLOD_I_STEPS_PER_POLL = 1024,
    MESHLOD_I_ALL_WALLS = 7
};

// What is worked out once for a triangle of the surface.
struct meshlod_i_facet {
    meshlod_i_frame4 frame;
    // A wall stands on an edge, halfway between the normals of the two faces there, so that the triangles' cells fit
    // together. A point's height over it is positive on the triangle's side.
    meshlod_i_vec wall_normals[3];
    float wall_offsets[3];
    uint32_t twins[3];
    float size; // of the longest edge, squared
};

typedef struct meshlod_i_piece_state {
    uint32_t triangle;
    uint32_t walls; // a bit for each wall of the triangle that the piece is not to be cut by
    uint32_t moves; // since the last search
    uint32_t searches;
} meshlod_i_piece_state;

struct meshlod_i_open_piece {
    meshlod_i_polygon polygon;
    meshlod_i_piece_state state;
};

// The corners below are one run round the polygon. Any others that rounding has put there stay with the side above.
static void meshlod_i_plan_cut(meshlod_i_cut_side sides[2], uint32_t count, uint32_t below) {
    uint32_t first = 0, run = 1;
    while (first < count && (!(below >> first & 1) || below >> (first + count - 1) % count & 1))
        ++first;
    while (run < count - 1 && below >> (first + run) % count & 1)
        ++run;
    for (uint32_t s = 0; s < 2; ++s, first += run, run = count - run) {
        uint32_t before = (first + count - 1) % count, last = (first + run - 1) % count;
        sides[s].count = (uint8_t)(run + 2);
        sides[s].corners[0] = (uint8_t)(4 + (before == count - 1 ? 3 : before));
        for (uint32_t i = 0; i < 4; ++i)
            sides[s].corners[1 + i] = (uint8_t)(i < run ? (first + i) % count : 4 + (last == count - 1 ? 3 : last));
    }
}

void meshlod_i_share_budget(meshlod_i_directed_hausdorff* bound, uint32_t sharers) {
    bound->steps_left = MESHLOD_I_LEAST_STEPS + (int64_t)(bound->surface->triangle_count / sharers) * MESHLOD_I_STEPS_PER_TRIANGLE;
    bound->steps_per_loosening = bound->steps_left / 32;
}

bool meshlod_i_begin_directed_hausdorff(meshlod_i_directed_hausdorff* bound, meshlod_i_triangle_bvh* surface, float floor, float tolerance,
                                 meshlod_i_arena* arena) {
    uint32_t facet_count = 1;
    while (facet_count < meshlod_i_min(surface->triangle_count, MESHLOD_I_MAX_FACETS))
        facet_count *= 2;
    MESHLOD_I_ZERO(*bound);
    bound->surface = surface;
    bound->arena = arena;
    bound->limit = floor * floor;
    bound->slack = (1 + tolerance) * (1 + tolerance);
    for (uint32_t i = 0; i < 32; ++i)
        meshlod_i_plan_cut(bound->cuts[i / 16][i % 16], 3 + i / 16, i % 16);
    meshlod_i_share_budget(bound, 1);
    bound->facet_mask = facet_count - 1;
    bound->facet_triangles = MESHLOD_I_PUSH_ONES(arena, uint32_t, facet_count);
    // Vector registers may need more alignment than a host's allocator gives.
    char* facets = (char*)meshlod_i_push(arena, facet_count + 1, sizeof(meshlod_i_facet));
    bound->facets = facets ? (meshlod_i_facet*)(void*)(facets + (16 - (uintptr_t)facets % 16) % 16) : NULL;
    bound->pieces = (meshlod_i_piece*)meshlod_i_grow(arena, NULL, &bound->piece_capacity, sizeof(meshlod_i_piece));
    bound->open = (meshlod_i_open_piece*)meshlod_i_grow(arena, NULL, &bound->open_capacity, sizeof(meshlod_i_open_piece));
    return !arena->failed;
}

static void meshlod_i_make_facet(meshlod_i_facet* facet, const meshlod_i_triangle_bvh* surface, uint32_t triangle) {
    meshlod_i_vec corners[3], apexes[3];
    for (uint32_t k = 0; k < 3; ++k) {
        uint32_t twin = surface->twins[triangle * 3 + k];
        corners[k] = meshlod_i_bvh_corner(surface, triangle, k);
        apexes[k] = twin == MESHLOD_NONE ? corners[k] : surface->points[surface->corners[meshlod_i_previous_corner(twin)]];
        facet->twins[k] = twin;
    }
    meshlod_i_make_frame4(&facet->frame, meshlod_i_splat_vec4(corners[0]), meshlod_i_splat_vec4(corners[1]), meshlod_i_splat_vec4(corners[2]));

    // A lane for each edge. With no neighbour, or one that folds right back, the wall stands upright.
    meshlod_i_vec4 zero = meshlod_i_splat_vec4(meshlod_i_make_vec(0, 0, 0)), normal = facet->frame.normal;
    meshlod_i_vec4 starts = meshlod_i_set_vec4(corners[0], corners[1], corners[2], corners[0]);
    meshlod_i_vec4 edges = meshlod_i_sub_vec4(meshlod_i_set_vec4(corners[1], corners[2], corners[0], corners[1]), starts);
    meshlod_i_vec4 outward = meshlod_i_sub_vec4(meshlod_i_set_vec4(apexes[0], apexes[1], apexes[2], apexes[0]), starts);
    meshlod_i_vec4 reversed = meshlod_i_unit4(meshlod_i_cross4(edges, outward), zero);
    reversed = meshlod_i_select_vec4(meshlod_i_less4(meshlod_i_dot4(reversed, normal), meshlod_i_splat4(0.95f)), reversed, zero);
    meshlod_i_vec4 walls = meshlod_i_unit4(meshlod_i_cross4(meshlod_i_sub_vec4(normal, reversed), edges), zero);
    meshlod_i_f4 offsets = meshlod_i_dot4(walls, starts);
    for (uint32_t k = 0; k < 3; ++k) {
        facet->wall_normals[k] = meshlod_i_make_vec(meshlod_i_lane4(walls.x, k), meshlod_i_lane4(walls.y, k), meshlod_i_lane4(walls.z, k));
        facet->wall_offsets[k] = meshlod_i_lane4(offsets, k);
    }
    facet->size = meshlod_i_largest4(meshlod_i_dot4(edges, edges));
}

MESHLOD_I_INLINE const meshlod_i_facet* meshlod_i_get_facet(meshlod_i_directed_hausdorff* bound, uint32_t triangle) {
    uint32_t slot = triangle & bound->facet_mask;
    if (bound->facet_triangles[slot] != triangle) {
        bound->facet_triangles[slot] = triangle;
        meshlod_i_make_facet(&bound->facets[slot], bound->surface, triangle);
    }
    return &bound->facets[slot];
}

static inline meshlod_i_vec4 meshlod_i_load_polygon(const meshlod_i_polygon* polygon) {
    return meshlod_i_make_vec4(meshlod_i_load4(polygon->x), meshlod_i_load4(polygon->y), meshlod_i_load4(polygon->z));
}

MESHLOD_I_INLINE void meshlod_i_settle(meshlod_i_directed_hausdorff* bound, const meshlod_i_polygon* polygon, uint32_t triangle, float squared) {
    bound->worst = meshlod_i_maxf(bound->worst, squared);
    if (bound->piece_count == bound->piece_capacity) {
        meshlod_i_piece* grown = (meshlod_i_piece*)meshlod_i_grow(bound->arena, bound->pieces, &bound->piece_capacity, sizeof(meshlod_i_piece));
        if (!grown)
            return;
        bound->pieces = grown;
    }
    bound->pieces[bound->piece_count].polygon = *polygon;
    bound->pieces[bound->piece_count++].triangle = triangle;
}

// Settles the polygon if it is within the limit of the triangle.
MESHLOD_I_INLINE bool meshlod_i_try_triangle(meshlod_i_directed_hausdorff* bound, const meshlod_i_polygon* polygon, uint32_t triangle) {
    float squared = meshlod_i_largest4(meshlod_i_frame_distance4(&meshlod_i_get_facet(bound, triangle)->frame, meshlod_i_load_polygon(polygon)));
    if (squared > bound->limit)
        return false;
    meshlod_i_settle(bound, polygon, triangle, squared);
    return true;
}

// A polygon's corners, then its crossings, by coordinate.
typedef struct meshlod_i_cut_points {
    float x[8], y[8], z[8];
} meshlod_i_cut_points;

// Each step on a piece adds at most three, and the loop makes room for them first.
MESHLOD_I_INLINE void meshlod_i_push_piece(meshlod_i_directed_hausdorff* bound, meshlod_i_piece_state state, const meshlod_i_cut_points* p, uint32_t a,
                             uint32_t b, uint32_t c, uint32_t d, uint32_t count) {
    meshlod_i_open_piece* piece = &bound->open[bound->open_count++];
    meshlod_i_store4(piece->polygon.x, meshlod_i_set4(p->x[a], p->x[b], p->x[c], p->x[d]));
    meshlod_i_store4(piece->polygon.y, meshlod_i_set4(p->y[a], p->y[b], p->y[c], p->y[d]));
    meshlod_i_store4(piece->polygon.z, meshlod_i_set4(p->z[a], p->z[b], p->z[c], p->z[d]));
    piece->polygon.count = count;
    piece->state = state;
}

MESHLOD_I_INLINE void meshlod_i_push_side(meshlod_i_directed_hausdorff* bound, meshlod_i_piece_state state, const meshlod_i_cut_points* points,
                            const meshlod_i_cut_side* side) {
    const uint8_t* at = side->corners;
    meshlod_i_push_piece(bound, state, points, at[0], at[1], at[2], at[3], meshlod_i_min(side->count, 4));
    if (side->count > 4)
        meshlod_i_push_piece(bound, state, points, at[3], at[4], at[0], at[0], 3);
}

MESHLOD_I_INLINE void meshlod_i_store_crossings(float* floats, meshlod_i_f4 corners, meshlod_i_f4 shares) {
    meshlod_i_store4(floats, corners);
    meshlod_i_store4(floats + 4, meshlod_i_add4(corners, meshlod_i_mul4(meshlod_i_sub4(meshlod_i_roll4(corners), corners), shares)));
}

// Replaces a piece by its parts on the two sides of a plane, given its corners' heights over it, which have both signs.
MESHLOD_I_INLINE void meshlod_i_cut_piece(meshlod_i_directed_hausdorff* bound, meshlod_i_vec4 corners, uint32_t count, meshlod_i_f4 heights,
                            meshlod_i_piece_state below, meshlod_i_piece_state above) {
    meshlod_i_f4 here = meshlod_i_abs4(heights);
    meshlod_i_f4 shares = meshlod_i_div4(here, meshlod_i_max4(meshlod_i_add4(here, meshlod_i_roll4(here)), meshlod_i_splat4(FLT_MIN)));
    meshlod_i_cut_points points;
    meshlod_i_store_crossings(points.x, corners.x, shares);
    meshlod_i_store_crossings(points.y, corners.y, shares);
    meshlod_i_store_crossings(points.z, corners.z, shares);
    const meshlod_i_cut_side* sides = bound->cuts[count - 3][meshlod_i_bits4(meshlod_i_less4(heights, meshlod_i_splat4(0)))];
    meshlod_i_push_side(bound, below, &points, &sides[0]);
    meshlod_i_push_side(bound, above, &points, &sides[1]);
}

MESHLOD_I_INLINE uint32_t meshlod_i_lane_of(meshlod_i_f4 values, float largest) {
    return meshlod_i_first_lane(~meshlod_i_bits4(meshlod_i_less4(values, meshlod_i_splat4(largest))) & 15);
}

// The squared distances from the first corner to each.
MESHLOD_I_INLINE meshlod_i_f4 meshlod_i_polygon_spans(const meshlod_i_polygon* polygon) {
    meshlod_i_vec4 offsets = meshlod_i_sub_vec4(meshlod_i_load_polygon(polygon), meshlod_i_splat_vec4(meshlod_i_polygon_corner(polygon, 0)));
    return meshlod_i_dot4(offsets, offsets);
}

// Cuts a piece in two across its length. False if it is too small for that.
static bool meshlod_i_halve_piece(meshlod_i_directed_hausdorff* bound, const meshlod_i_polygon* polygon, meshlod_i_piece_state state) {
    meshlod_i_f4 spans = meshlod_i_polygon_spans(polygon);
    if (meshlod_i_largest4(spans) < 1e-14f)
        return false;
    meshlod_i_vec origin = meshlod_i_polygon_corner(polygon, 0);
    meshlod_i_vec direction = meshlod_i_sub(meshlod_i_polygon_corner(polygon, meshlod_i_lane_of(spans, meshlod_i_largest4(spans))), origin);
    meshlod_i_vec4 corners = meshlod_i_load_polygon(polygon);
    meshlod_i_f4 along = meshlod_i_dot4(meshlod_i_sub_vec4(corners, meshlod_i_splat_vec4(origin)), meshlod_i_splat_vec4(direction));
    meshlod_i_f4 heights = meshlod_i_sub4(along, meshlod_i_splat4((meshlod_i_least4(along) + meshlod_i_largest4(along)) / 2));
    meshlod_i_cut_piece(bound, corners, polygon->count, heights, state, state);
    return true;
}

// Sends what lies beyond the wall that the piece sticks out of most to the triangle there. False if there is none.
// The piece is the one that was last taken off the stack, and still lies there.
MESHLOD_I_INLINE bool meshlod_i_cross_wall(meshlod_i_directed_hausdorff* bound, meshlod_i_open_piece* piece, const meshlod_i_facet* facet, float span) {
    const float on_wall = 2e-7f;
    static const float barred[2] = {0, 1e20f};
    meshlod_i_vec4 corners = meshlod_i_load_polygon(&piece->polygon);
    meshlod_i_piece_state state = piece->state;
    meshlod_i_f4 heights[3];
    float depths[3];
    for (uint32_t k = 0; k < 3; ++k) {
        heights[k] =
            meshlod_i_sub4(meshlod_i_dot4(corners, meshlod_i_splat_vec4(facet->wall_normals[k])), meshlod_i_splat4(facet->wall_offsets[k]));
        depths[k] = meshlod_i_least4(heights[k]) + barred[state.walls >> k & 1];
    }
    float deepest = meshlod_i_minf(depths[0], meshlod_i_minf(depths[1], depths[2]));
    if (!(deepest < -on_wall))
        return false;
    uint32_t past_first = depths[0] > deepest, wall = past_first + (past_first & (uint32_t)(depths[1] > deepest));

    uint32_t twin = facet->twins[wall];
    meshlod_i_piece_state beyond = {twin / 3, 1u << twin % 3, state.moves + 1, state.searches};
    if (twin == MESHLOD_NONE) {
        beyond.triangle = state.triangle;
        beyond.walls = MESHLOD_I_ALL_WALLS;
    }
    if (meshlod_i_largest4(heights[wall]) <= on_wall) {
        beyond.moves = state.moves + MESHLOD_I_WHOLE_MOVE;
        piece->state = beyond;
        ++bound->open_count;
        return true;
    }
    // A wall runs on for ever, so it would shred a piece much larger than its triangle.
    float too_large = 16 * facet->size;
    if (span > too_large && meshlod_i_largest4(meshlod_i_polygon_spans(&piece->polygon)) > too_large &&
        meshlod_i_halve_piece(bound, &piece->polygon, state))
        return true;
    state.walls |= 1u << wall;
    meshlod_i_cut_piece(bound, corners, piece->polygon.count, heights[wall], beyond, state);
    return true;
}

// Cuts a piece about where two triangles are equally near, and sends each part to the nearer. Beside a long edge or
// between two long parts, halving would take thousands of pieces to follow that line. False if one is nearer all over.
static bool meshlod_i_cut_between(meshlod_i_directed_hausdorff* bound, const meshlod_i_polygon* polygon, meshlod_i_f4 to_first, uint32_t first,
                           meshlod_i_piece_state second) {
    meshlod_i_vec4 corners = meshlod_i_load_polygon(polygon);
    meshlod_i_f4 to_second = meshlod_i_frame_distance4(&meshlod_i_get_facet(bound, second.triangle)->frame, corners);
    meshlod_i_f4 heights = meshlod_i_sub4(meshlod_i_sqrt4(to_first), meshlod_i_sqrt4(to_second));
    uint32_t below = meshlod_i_bits4(meshlod_i_less4(heights, meshlod_i_splat4(0)));
    if (below == 0 || below == 15 || below == 5 || below == 10)
        return false;
    meshlod_i_piece_state state = second;
    state.triangle = first;
    meshlod_i_cut_piece(bound, corners, polygon->count, heights, state, second);
    return true;
}

// For a piece that the walls cannot help: looks over the whole surface from its worst corner. Either that corner really
// is far, and the limit rises, or the piece goes on from the triangle that was found.
static void meshlod_i_search_for_piece(meshlod_i_directed_hausdorff* bound, meshlod_i_open_piece piece) {
    const meshlod_i_polygon* polygon = &piece.polygon;
    meshlod_i_f4 distances = meshlod_i_frame_distance4(&meshlod_i_get_facet(bound, piece.state.triangle)->frame, meshlod_i_load_polygon(polygon));
    meshlod_i_nearest nearest = {piece.state.triangle, meshlod_i_largest4(distances)};
    meshlod_i_vec corner = meshlod_i_polygon_corner(polygon, meshlod_i_lane_of(distances, nearest.squared));
    uint32_t runs = UINT32_MAX, before = piece.state.triangle;
    nearest = meshlod_i_search_bvh(bound->surface, corner, nearest, bound->limit / bound->slack, &runs);
    bound->steps_left -= UINT32_MAX - runs;
    bound->limit = meshlod_i_maxf(bound->limit, nearest.squared * bound->slack);
    if (meshlod_i_try_triangle(bound, polygon, piece.state.triangle) || meshlod_i_try_triangle(bound, polygon, nearest.triangle))
        return;

    uint32_t searches = piece.state.searches + 1;
    meshlod_i_piece_state state = {nearest.triangle, searches <= MESHLOD_I_MAX_WALL_SEARCHES ? 0 : (uint32_t)MESHLOD_I_ALL_WALLS, 0,
                            searches};
    piece.state = state;
    if (searches < MESHLOD_I_MAX_WALL_SEARCHES) {
        bound->open[bound->open_count++] = piece;
    } else if (searches % 3 != 2 && meshlod_i_cut_between(bound, polygon, distances, before, state)) {
        return;
    } else if (searches > MESHLOD_I_MAX_SEARCHES || !meshlod_i_halve_piece(bound, polygon, state)) {
        distances = meshlod_i_frame_distance4(&meshlod_i_get_facet(bound, state.triangle)->frame, meshlod_i_load_polygon(polygon));
        meshlod_i_settle(bound, polygon, state.triangle, meshlod_i_largest4(distances));
    }
}

void meshlod_i_bound_polygon(meshlod_i_directed_hausdorff* bound, const meshlod_i_polygon* polygon, uint32_t near_triangle) {
    bound->piece_count = 0;
    bound->steps_left += MESHLOD_I_STEPS_PER_TRIANGLE;
    if (meshlod_i_try_triangle(bound, polygon, near_triangle))
        return;
    meshlod_i_open_piece whole = {*polygon, {near_triangle, 0, 0, 0}};
    float span = 4 * meshlod_i_largest4(meshlod_i_polygon_spans(polygon)); // squared: no piece of it is longer
    bound->open[0] = whole;
    bound->open_count = 1;
    for (uint64_t step = 0; bound->open_count > 0; ++step) {
        if (--bound->steps_left < 0) {
            bound->limit *= 2;
            bound->steps_left = bound->steps_per_loosening;
        }
        if (step % MESHLOD_I_STEPS_PER_POLL == MESHLOD_I_STEPS_PER_POLL - 1 && meshlod_i_should_stop(bound->arena)) {
            meshlod_i_settle(bound, polygon, near_triangle, 0);
            return;
        }
        if (bound->open_count + 3 > bound->open_capacity) {
            void* grown = meshlod_i_grow(bound->arena, bound->open, &bound->open_capacity, sizeof(meshlod_i_open_piece));
            if (!grown) {
                meshlod_i_settle(bound, polygon, near_triangle, 0);
                return;
            }
            bound->open = (meshlod_i_open_piece*)grown;
        }
        meshlod_i_open_piece* piece = &bound->open[--bound->open_count];
        if (step > 0 && meshlod_i_try_triangle(bound, &piece->polygon, piece->state.triangle))
            continue;
        if (piece->state.moves >= MESHLOD_I_MAX_MOVES ||
            !meshlod_i_cross_wall(bound, piece, meshlod_i_get_facet(bound, piece->state.triangle), span))
            meshlod_i_search_for_piece(bound, *piece);
    }
}

// ---- src/builder/error/error.h ----

// What an error is made of, and how it passes from one level to the next. Errors are combined nowhere else.

// In mesh units.
typedef struct meshlod_i_error {
    float geometric;  // the Hausdorff distance to the source: a bound if it is measured, and otherwise an estimate
    float appearance; // how far attributes stray, as a distance; 0 where they do not matter
} meshlod_i_error;

// What selection compares with its threshold.
static inline float meshlod_i_total_error(meshlod_i_error error) {
    return meshlod_i_maxf(error.geometric, error.appearance);
}

// From the two numbers that groups, cuts and chain levels store.
static inline meshlod_i_error meshlod_i_stored_error(float total, float geometric) {
    meshlod_i_error error = {geometric, total > geometric ? total : 0};
    return error;
}

// Of two surfaces taken together.
static inline meshlod_i_error meshlod_i_larger_error(meshlod_i_error a, meshlod_i_error b) {
    meshlod_i_error error = {meshlod_i_maxf(a.geometric, b.geometric), meshlod_i_maxf(a.appearance, b.appearance)};
    return error;
}

// The triangle inequality: a bound from A to C, given bounds from A to B and from B to C.
static inline float meshlod_i_add_bounds(double first, double second) {
    return meshlod_i_round_up(first + second);
}

// The error of a group's result. `finer` is that of its input, and `step` what simplifying it gave. A measured
// distance is to the source already. Estimates are from the input, and are taken to add up as independent errors do.
MESHLOD_I_PRIVATE meshlod_i_error meshlod_i_next_level_error(meshlod_i_error finer, meshlod_i_error step, bool is_measured);

// What rounding may hide from a distance that was measured between coordinates of up to `extent`.
static inline float meshlod_i_rounding_allowance(float extent) {
    return 16 * FLT_EPSILON * extent;
}

// ---- src/builder/error/error.c ----

static float meshlod_i_add_estimates(float before, float step) {
    return meshlod_i_round_up(sqrt((double)before * (double)before + (double)step * (double)step));
}

meshlod_i_error meshlod_i_next_level_error(meshlod_i_error finer, meshlod_i_error step, bool is_measured) {
    meshlod_i_error error = {is_measured ? step.geometric : meshlod_i_add_estimates(finer.geometric, step.geometric),
                      meshlod_i_add_estimates(finer.appearance, step.appearance)};
    return error;
}

// ---- src/builder/error/reference.h ----

// The reference surface that a patch is measured against: the source triangles that correspond to its clusters,
// gathered in the patch's space.

// A fragment whose triangle the patch does not have whole.
typedef struct meshlod_i_reference_fragment {
    meshlod_i_polygon polygon;
    uint32_t triangle; // of the reference
    uint32_t owner;
    uint32_t share;
} meshlod_i_reference_fragment;

typedef struct meshlod_i_reference {
    // Every triangle that the patch has any of. All of it is near the source, so all of it can bound the distance from
    // the patch; but the patch need only come near the whole triangles and the fragments.
    meshlod_i_triangle_bvh surface;
    uint8_t* is_whole;
    uint32_t* owners;      // for each triangle, the patch's triangle that it is near
    meshlod_i_triangle_ref* refs; // for each triangle, where it came from; NULL for a patch that has no clusters
    meshlod_i_reference_fragment* fragments;
    uint32_t fragment_count;

    float error;       // in mesh units: how far the reference itself may be from the source
    float least_error; // in mesh units: the most that any of the correspondences asks for
    float extent;      // its largest coordinate, which sets the rounding error
} meshlod_i_reference;

// The patch itself. `clusters` are those that it was gathered from, or NULL.
MESHLOD_I_PRIVATE bool meshlod_i_refer_to_patch(meshlod_i_reference* reference, const meshlod_i_triangle_bvh* input, meshlod_i_cluster* const* clusters,
                                  uint32_t cluster_count, meshlod_i_arena* arena);

// `all_clusters` is indexed by meshlod_i_cluster::index.
MESHLOD_I_PRIVATE bool meshlod_i_gather_reference(meshlod_i_reference* reference, const meshlod_i_patch* patch, const meshlod_i_triangle_bvh* input,
                                    const meshlod_i_space* space, meshlod_i_cluster* const* clusters, uint32_t cluster_count,
                                    meshlod_i_cluster* const* all_clusters, const meshlod_i_vertex_pool* pool, meshlod_i_arena* arena);

// ---- src/builder/error/hausdorff.h ----

// The two-sided Hausdorff distance between a simplified patch and its reference, and which part of the reference
// corresponds to each of the patch's meshlets.

// A piece of a reference triangle, and the simplified triangle that it is near.
typedef struct meshlod_i_matched_fragment {
    meshlod_i_polygon polygon;
    uint32_t triangle, owner, share;
} meshlod_i_matched_fragment;

typedef struct meshlod_i_support {
    uint32_t triangle, owner;
} meshlod_i_support;

typedef struct meshlod_i_hausdorff {
    meshlod_i_reference* reference;
    meshlod_i_triangle_bvh* simplified;
    const uint32_t* numbers;  // for each triangle of the patch before, a simplified one nearby
    const uint32_t* meshlets; // for each simplified triangle; NULL if nothing is passed on

    const uint32_t* order; // with `meshlets`: the simplified triangles, meshlet by meshlet

    float distance; // the bound so far, in the patch's space, without the reference's own error

    uint32_t* owners; // for each reference triangle that goes on whole, its simplified triangle; else MESHLOD_NONE
    uint32_t* reference_hint; // for each simplified triangle, a reference triangle nearby, or MESHLOD_NONE
    meshlod_i_matched_fragment* fragments;
    uint32_t fragment_count, fragment_capacity;
    meshlod_i_support* supports;
    uint32_t support_count, support_capacity;
} meshlod_i_hausdorff;

// The first five members are set by the caller. Distances below `floor` are not told apart.
MESHLOD_I_PRIVATE bool meshlod_i_bound_from_reference(meshlod_i_hausdorff* hausdorff, float floor, meshlod_i_arena* arena);

// The other way, afterwards.
MESHLOD_I_PRIVATE bool meshlod_i_bound_to_reference(meshlod_i_hausdorff* hausdorff, float floor, meshlod_i_arena* arena);

// Gives each cluster of the batch its correspondence. `slots` is each simplified triangle's place in its cluster.
MESHLOD_I_PRIVATE bool meshlod_i_store_correspondences(const meshlod_i_batch* batch, const meshlod_i_hausdorff* hausdorff, const uint8_t* slots,
                                         const meshlod_i_space* space, meshlod_i_allocator allocator, meshlod_i_arena* arena);

// ---- src/builder/error/height_field_bound.h ----

// A quick proof that a triangle lies near a finer surface, for the usual case: the surface passes over the whole
// triangle as one sheet, with no rim and no fold, and stays within the limit of its plane.

typedef struct meshlod_i_height_field_walker {
    uint32_t* visits; // for each of the surface's triangles, the last walk that reached it
    uint32_t* faces;  // those that the last triangle was found near
    uint32_t face_count;
    uint32_t walk;
} meshlod_i_height_field_walker;

MESHLOD_I_PRIVATE bool meshlod_i_make_height_field_walker(meshlod_i_height_field_walker* walker, const meshlod_i_triangle_bvh* surface,
                                            meshlod_i_arena* arena);

// Takes a triangle into the bound, by that proof if it holds and by meshlod_i_bound_polygon if not.
MESHLOD_I_PRIVATE void meshlod_i_bound_triangle(meshlod_i_directed_hausdorff* bound, meshlod_i_height_field_walker* walker,
                                  const meshlod_i_polygon* triangle, uint32_t near_triangle);

// ---- src/builder/error/hausdorff.c ----

#define MESHLOD_I_HAUSDORFF_TOLERANCE 0.03f

static inline void meshlod_i_record_fragment(meshlod_i_hausdorff* hausdorff, const meshlod_i_polygon* polygon, uint32_t triangle,
                                      uint32_t owner, uint32_t share, meshlod_i_arena* arena) {
    if (hausdorff->fragment_count == hausdorff->fragment_capacity) {
        void* grown = meshlod_i_grow(arena, hausdorff->fragments, &hausdorff->fragment_capacity, sizeof(meshlod_i_matched_fragment));
        if (!grown)
            return;
        hausdorff->fragments = (meshlod_i_matched_fragment*)grown;
    }
    meshlod_i_matched_fragment fragment = {*polygon, triangle, owner, share};
    hausdorff->fragments[hausdorff->fragment_count++] = fragment;
}

// Records where the pieces of a polygon went. It stays in one piece unless they went to several meshlets.
MESHLOD_I_INLINE void meshlod_i_record_pieces(meshlod_i_hausdorff* hausdorff, const meshlod_i_directed_hausdorff* bound, const meshlod_i_polygon* polygon,
                                uint32_t triangle, uint32_t share) {
    uint32_t first = bound->pieces[0].triangle, count = bound->piece_count;
    bool is_split = false;
    for (uint32_t i = 0; i < count; ++i) {
        hausdorff->reference_hint[bound->pieces[i].triangle] = triangle;
        is_split |= hausdorff->meshlets && hausdorff->meshlets[bound->pieces[i].triangle] != hausdorff->meshlets[first];
    }
    if (!is_split && share == MESHLOD_I_WHOLE_SHARE)
        hausdorff->owners[triangle] = first;
    else if (!is_split)
        meshlod_i_record_fragment(hausdorff, polygon, triangle, first, share, bound->arena);
    for (uint32_t i = 0; is_split && i < count; ++i)
        meshlod_i_record_fragment(hausdorff, &bound->pieces[i].polygon, triangle, bound->pieces[i].triangle,
                           share / count + (i < share % count), bound->arena);
}

bool meshlod_i_bound_from_reference(meshlod_i_hausdorff* hausdorff, float floor, meshlod_i_arena* arena) {
    const meshlod_i_reference* reference = hausdorff->reference;
    const meshlod_i_triangle_bvh* surface = &reference->surface;
    hausdorff->distance = 0;
    hausdorff->fragment_count = hausdorff->fragment_capacity = 0;
    hausdorff->owners = MESHLOD_I_PUSH_ONES(arena, uint32_t, surface->triangle_count);
    hausdorff->reference_hint = MESHLOD_I_PUSH_ONES(arena, uint32_t, hausdorff->simplified->triangle_count);
    uint32_t* hints = MESHLOD_I_PUSH_ONES(arena, uint32_t, surface->point_count);
    meshlod_i_directed_hausdorff bound;
    if (!meshlod_i_begin_directed_hausdorff(&bound, hausdorff->simplified,
                                     meshlod_i_maxf(floor, meshlod_i_rounding_allowance(reference->extent)), MESHLOD_I_HAUSDORFF_TOLERANCE,
                                     arena))
        return false;

    for (uint32_t t = 0; t < surface->triangle_count && !arena->failed; ++t) {
        if (!reference->is_whole[t])
            continue;
        // Where a neighbour went is the best guess of all.
        const uint32_t* corners = surface->corners + (size_t)t * 3;
        uint32_t hint = hints[corners[0]] == hints[corners[1]] ? hints[corners[0]] : hints[corners[2]];
        meshlod_i_polygon polygon;
        meshlod_i_set_triangle(&polygon, surface, t);
        meshlod_i_bound_polygon(&bound, &polygon, hint != MESHLOD_NONE ? hint : hausdorff->numbers[reference->owners[t]]);
        meshlod_i_record_pieces(hausdorff, &bound, &polygon, t, MESHLOD_I_WHOLE_SHARE);
        hints[corners[0]] = hints[corners[1]] = hints[corners[2]] = bound.pieces[0].triangle;
    }
    for (uint32_t i = 0; i < reference->fragment_count && !arena->failed; ++i) {
        const meshlod_i_reference_fragment* fragment = &reference->fragments[i];
        meshlod_i_bound_polygon(&bound, &fragment->polygon, hausdorff->numbers[fragment->owner]);
        meshlod_i_record_pieces(hausdorff, &bound, &fragment->polygon, fragment->triangle, fragment->share);
    }
    hausdorff->distance = meshlod_i_maxf(hausdorff->distance, sqrtf(bound.worst));
    return !arena->failed;
}

// `holders` has, for each reference triangle, a meshlet that is known to get it.
static inline void meshlod_i_record_supports(meshlod_i_hausdorff* hausdorff, const meshlod_i_height_field_walker* walker, uint32_t* holders,
                                      uint32_t owner, meshlod_i_arena* arena) {
    while (hausdorff->support_count + walker->face_count > hausdorff->support_capacity) {
        hausdorff->supports =
            (meshlod_i_support*)meshlod_i_grow(arena, hausdorff->supports, &hausdorff->support_capacity, sizeof(meshlod_i_support));
        if (!hausdorff->supports)
            return;
    }
    uint32_t meshlet = hausdorff->meshlets[owner];
    for (uint32_t i = 0; i < walker->face_count; ++i) {
        meshlod_i_support support = {walker->faces[i], owner};
        hausdorff->supports[hausdorff->support_count] = support;
        hausdorff->support_count += holders[support.triangle] != meshlet;
        holders[support.triangle] = meshlet;
    }
}

bool meshlod_i_bound_to_reference(meshlod_i_hausdorff* hausdorff, float floor, meshlod_i_arena* arena) {
    meshlod_i_reference* reference = hausdorff->reference;
    meshlod_i_directed_hausdorff bound;
    meshlod_i_height_field_walker walker;
    uint32_t* holders = MESHLOD_I_PUSH(arena, uint32_t, reference->surface.triangle_count);
    floor = meshlod_i_maxf(meshlod_i_maxf(floor, hausdorff->distance), meshlod_i_rounding_allowance(reference->extent));
    if (!meshlod_i_begin_directed_hausdorff(&bound, &reference->surface, floor, MESHLOD_I_HAUSDORFF_TOLERANCE, arena) ||
        !meshlod_i_make_height_field_walker(&walker, &reference->surface, arena))
        return false;
    hausdorff->support_count = hausdorff->support_capacity = 0;
    for (uint32_t t = 0; hausdorff->meshlets && t < reference->surface.triangle_count; ++t)
        holders[t] = hausdorff->owners[t] == MESHLOD_NONE ? MESHLOD_NONE : hausdorff->meshlets[hausdorff->owners[t]];

    for (uint32_t i = 0, hint = 0; i < hausdorff->simplified->triangle_count && !arena->failed; ++i) {
        uint32_t t = hausdorff->order ? hausdorff->order[i] : i;
        meshlod_i_polygon polygon;
        meshlod_i_set_triangle(&polygon, hausdorff->simplified, t);
        meshlod_i_bound_triangle(&bound, &walker, &polygon,
                          hausdorff->reference_hint[t] != MESHLOD_NONE ? hausdorff->reference_hint[t] : hint);
        hint = walker.face_count ? walker.faces[0] : hint;
        if (hausdorff->meshlets)
            meshlod_i_record_supports(hausdorff, &walker, holders, t, arena);
    }
    hausdorff->distance = meshlod_i_maxf(hausdorff->distance, sqrtf(bound.worst));
    return !arena->failed;
}

bool meshlod_i_store_correspondences(const meshlod_i_batch* batch, const meshlod_i_hausdorff* hausdorff, const uint8_t* slots,
                              const meshlod_i_space* space, meshlod_i_allocator allocator, meshlod_i_arena* arena) {
    const meshlod_i_reference* reference = hausdorff->reference;
    uint32_t* ref_counts = MESHLOD_I_PUSH_ZERO(arena, uint32_t, batch->cluster_count);
    uint32_t* fragment_counts = MESHLOD_I_PUSH_ZERO(arena, uint32_t, batch->cluster_count);
    if (arena->failed)
        return false;
    for (uint32_t t = 0; t < reference->surface.triangle_count; ++t)
        if (hausdorff->owners[t] != MESHLOD_NONE)
            ++ref_counts[hausdorff->meshlets[hausdorff->owners[t]]];
    for (uint32_t i = 0; i < hausdorff->support_count; ++i)
        ++ref_counts[hausdorff->meshlets[hausdorff->supports[i].owner]];
    for (uint32_t i = 0; i < hausdorff->fragment_count; ++i)
        ++fragment_counts[hausdorff->meshlets[hausdorff->fragments[i].owner]];
    for (uint32_t d = 0; d < batch->cluster_count; ++d)
        if (!meshlod_i_make_correspondence(&batch->clusters[d], ref_counts[d], fragment_counts[d], allocator))
            return meshlod_i_fail_arena(arena);

    for (uint32_t i = 0, whole = reference->surface.triangle_count; i < whole + hausdorff->support_count; ++i) {
        uint32_t triangle = i < whole ? i : hausdorff->supports[i - whole].triangle;
        uint32_t owner = i < whole ? hausdorff->owners[i] : hausdorff->supports[i - whole].owner;
        if (owner == MESHLOD_NONE)
            continue;
        meshlod_i_correspondence* correspondence = batch->clusters[hausdorff->meshlets[owner]].correspondence;
        meshlod_i_triangle_ref ref = {reference->refs[triangle].cluster, reference->refs[triangle].triangle, slots[owner],
                               i >= whole};
        correspondence->refs[correspondence->ref_count++] = ref;
    }
    for (uint32_t i = 0; i < hausdorff->fragment_count; ++i) {
        const meshlod_i_matched_fragment* matched = &hausdorff->fragments[i];
        meshlod_i_correspondence* correspondence = batch->clusters[hausdorff->meshlets[matched->owner]].correspondence;
        meshlod_i_fragment* fragment = &correspondence->fragments[correspondence->fragment_count++];
        fragment->ref = reference->refs[matched->triangle];
        fragment->ref.owner = slots[matched->owner];
        fragment->share = matched->share;
        meshlod_i_vec origin = meshlod_i_bvh_corner(&reference->surface, matched->triangle, 0);
        for (uint32_t k = 0; k < 4; ++k)
            fragment->corners[k] = meshlod_i_scale(meshlod_i_sub(meshlod_i_polygon_corner(&matched->polygon, k), origin), space->unit);
    }
    return true;
}

// ---- src/builder/error/height_field_bound.c ----

// Seen along the triangle's normal, start from a face of the surface that overlaps it, and cross every edge that passes
// over it. If each such edge has a face beyond it, and all of them face the same way, their projection has no border
// inside the triangle, so it covers all of it: each point of the triangle has a point of the surface straight above or
// below.
//
// The proof is made for the triangle shrunk a little, since the surface often ends exactly along one of its edges.

#define MESHLOD_I_HEIGHT_FIELD_MARGIN 0.12f // as a share of the limit; it costs the square of that, halved

// Maps a point to its three barycentric weights in the shrunk triangle, times a positive factor, and its height.
typedef struct meshlod_i_prism {
    meshlod_i_vec4 origin, to_b, to_c, up;
    float inset;
    float margin; // how far a point of the triangle may be from the shrunk one
} meshlod_i_prism;

// A face of the surface in those terms. A lane is a corner, and the last repeats the first.
typedef struct meshlod_i_projected_face {
    meshlod_i_f4 weights[3], heights;
} meshlod_i_projected_face;

bool meshlod_i_make_height_field_walker(meshlod_i_height_field_walker* walker, const meshlod_i_triangle_bvh* surface, meshlod_i_arena* arena) {
    walker->visits = MESHLOD_I_PUSH_ZERO(arena, uint32_t, surface->triangle_count);
    walker->faces = MESHLOD_I_PUSH(arena, uint32_t, surface->triangle_count + 1);
    walker->walk = 0;
    return !arena->failed;
}

static bool meshlod_i_make_prism(meshlod_i_prism* prism, const meshlod_i_polygon* triangle, float limit) {
    meshlod_i_vec a = meshlod_i_polygon_corner(triangle, 0), b = meshlod_i_polygon_corner(triangle, 1), c = meshlod_i_polygon_corner(triangle, 2);
    meshlod_i_vec first = meshlod_i_sub(b, a), second = meshlod_i_sub(c, a), normal = meshlod_i_cross(first, second);
    meshlod_i_vec center = meshlod_i_centroid(a, b, c);
    float squared = meshlod_i_dot(normal, normal);
    float reach = meshlod_i_maxf(meshlod_i_distance_squared(a, center),
                          meshlod_i_maxf(meshlod_i_distance_squared(b, center), meshlod_i_distance_squared(c, center)));
    // On a sliver, the normal and the weights are too coarse. The rounding in a height is within 1e-6 of the reach
    // over this ratio, and must be small beside the limit.
    float ratio_squared = reach > MESHLOD_I_NO_LENGTH ? squared / (reach * reach) : 0;
    if (squared < MESHLOD_I_NO_LENGTH || ratio_squared < 1e-4f || limit * ratio_squared < 1e-10f * reach)
        return false;

    float shrink = meshlod_i_minf(MESHLOD_I_HEIGHT_FIELD_MARGIN * sqrtf(limit / reach), 0.5f);
    prism->origin = meshlod_i_splat_vec4(a);
    prism->to_b = meshlod_i_splat_vec4(meshlod_i_scale(meshlod_i_cross(second, normal), 1 / squared));
    prism->to_c = meshlod_i_splat_vec4(meshlod_i_scale(meshlod_i_cross(normal, first), 1 / squared));
    prism->up = meshlod_i_splat_vec4(meshlod_i_scale(normal, 1 / sqrtf(squared)));
    prism->inset = shrink / 3;
    prism->margin = shrink * sqrtf(reach);
    return true;
}

MESHLOD_I_INLINE meshlod_i_projected_face meshlod_i_project_face(const meshlod_i_prism* prism, const meshlod_i_triangle_bvh* surface, uint32_t face) {
    meshlod_i_vec a = meshlod_i_bvh_corner(surface, face, 0);
    meshlod_i_vec4 p =
        meshlod_i_sub_vec4(meshlod_i_set_vec4(a, meshlod_i_bvh_corner(surface, face, 1), meshlod_i_bvh_corner(surface, face, 2), a), prism->origin);
    meshlod_i_f4 b = meshlod_i_dot4(p, prism->to_b), c = meshlod_i_dot4(p, prism->to_c), inset = meshlod_i_splat4(prism->inset);
    meshlod_i_projected_face projected = {
        {meshlod_i_sub4(meshlod_i_splat4(1 - prism->inset), meshlod_i_add4(b, c)), meshlod_i_sub4(b, inset), meshlod_i_sub4(c, inset)},
        meshlod_i_dot4(p, prism->up)};
    return projected;
}

// The largest height of the part of the face that is on the inner side of one wall.
MESHLOD_I_INLINE float meshlod_i_height_behind(const meshlod_i_projected_face* projected, uint32_t wall) {
    meshlod_i_f4 zero = meshlod_i_splat4(0), here = projected->weights[wall], next = meshlod_i_turn4(here);
    meshlod_i_mask4 is_out = meshlod_i_less4(here, zero);
    meshlod_i_f4 drop = meshlod_i_sub4(here, next), rise = meshlod_i_sub4(meshlod_i_turn4(projected->heights), projected->heights);
    meshlod_i_f4 share = meshlod_i_div4(meshlod_i_abs4(here), meshlod_i_max4(meshlod_i_abs4(drop), meshlod_i_splat4(FLT_MIN)));
    meshlod_i_f4 crossing = meshlod_i_abs4(meshlod_i_add4(projected->heights, meshlod_i_mul4(rise, meshlod_i_min4(share, meshlod_i_splat4(1)))));
    meshlod_i_mask4 is_next_out = meshlod_i_less4(next, zero);
    meshlod_i_f4 of_corner = meshlod_i_abs4(projected->heights);
    return meshlod_i_largest4(meshlod_i_select4(is_out, meshlod_i_select4(is_next_out, zero, crossing),
                                  meshlod_i_max4(of_corner, meshlod_i_select4(is_next_out, crossing, zero))));
}

// The largest height of what is inside the prism, of `count` corners from `first`: a face or an edge. Negative if
// nothing is.
static float meshlod_i_height_inside(const meshlod_i_projected_face* projected, uint32_t first, uint32_t count) {
    float buffers[2][12][4];
    uint32_t side = 0, walls = 0;
    for (uint32_t i = 0; i < count; ++i) {
        for (uint32_t wall = 0; wall < 3; ++wall) {
            buffers[0][i][wall] = meshlod_i_lane4(projected->weights[wall], first + i);
            walls |= (uint32_t)(buffers[0][i][wall] < 0) << wall;
        }
        buffers[0][i][3] = meshlod_i_lane4(projected->heights, first + i);
    }
    for (; walls && count; walls &= walls - 1, side ^= 1) {
        uint32_t wall = meshlod_i_first_lane(walls), kept = 0;
        for (uint32_t i = 0, before = count - 1; i < count; before = i++) {
            const float *from = buffers[side][before], *to = buffers[side][i];
            if ((from[wall] < 0) != (to[wall] < 0)) {
                meshlod_i_f4 share = meshlod_i_splat4(from[wall] / (from[wall] - to[wall]));
                meshlod_i_store4(buffers[side ^ 1][kept++],
                          meshlod_i_add4(meshlod_i_load4(from), meshlod_i_mul4(meshlod_i_sub4(meshlod_i_load4(to), meshlod_i_load4(from)), share)));
            }
            meshlod_i_store4(buffers[side ^ 1][kept], meshlod_i_load4(to));
            kept += !(to[wall] < 0);
        }
        count = kept;
    }
    float height = -1;
    for (uint32_t i = 0; i < count; ++i)
        height = meshlod_i_maxf(height, fabsf(buffers[side][i][3]));
    return height;
}

// For each edge of the face, twice the area that it sweeps about the triangle's centre.
MESHLOD_I_INLINE meshlod_i_f4 meshlod_i_sweeps(const meshlod_i_projected_face* projected, const meshlod_i_prism* prism) {
    meshlod_i_f4 center = meshlod_i_splat4(1.0f / 3 - prism->inset);
    meshlod_i_f4 x = meshlod_i_sub4(projected->weights[1], center), y = meshlod_i_sub4(projected->weights[2], center);
    return meshlod_i_sub4(meshlod_i_mul4(x, meshlod_i_turn4(y)), meshlod_i_mul4(y, meshlod_i_turn4(x)));
}

// Twice the face's signed area.
MESHLOD_I_INLINE float meshlod_i_projected_area(const meshlod_i_projected_face* projected) {
    meshlod_i_f4 x = meshlod_i_sub4(meshlod_i_turn4(projected->weights[1]), projected->weights[1]),
          y = meshlod_i_sub4(meshlod_i_turn4(projected->weights[2]), projected->weights[2]);
    return meshlod_i_lane4(meshlod_i_sub4(meshlod_i_mul4(x, meshlod_i_turn4(y)), meshlod_i_mul4(y, meshlod_i_turn4(x))), 0);
}

// The sheet's largest height inside the prism, if it is a sheet and that is at most `ceiling`; otherwise negative.
static float meshlod_i_walk_height_field(meshlod_i_height_field_walker* walker, const meshlod_i_triangle_bvh* surface, const meshlod_i_prism* prism,
                                  uint32_t start, float ceiling) {
    meshlod_i_projected_face first = meshlod_i_project_face(prism, surface, start);
    meshlod_i_f4 zero = meshlod_i_splat4(0);
    float highest = 0, facing = meshlod_i_projected_area(&first) < 0 ? -1.0f : 1.0f;
    bool is_over_center = meshlod_i_least4(meshlod_i_mul4(meshlod_i_sweeps(&first, prism), meshlod_i_splat4(facing))) > 0;
    if (!is_over_center && meshlod_i_height_inside(&first, 0, 3) < 0)
        return -1;

    uint32_t walk = ++walker->walk, count = 0;
    uint32_t *faces = walker->faces, *visits = walker->visits;
    faces[count++] = start;
    visits[start] = walk;
    for (uint32_t i = 0; i < count; ++i) {
        uint32_t face = faces[i], beside = 0; // a bit for each edge that has both ends outside one wall
        meshlod_i_projected_face projected = meshlod_i_project_face(prism, surface, face);
        for (uint32_t wall = 0; wall < 3; ++wall)
            beside |= meshlod_i_bits4(meshlod_i_less4(meshlod_i_max4(projected.weights[wall], meshlod_i_turn4(projected.weights[wall])), zero));
        float height = meshlod_i_largest4(meshlod_i_abs4(projected.heights));
        bool is_upright = meshlod_i_projected_area(&projected) * facing > 0;
        if (height > ceiling)
            height = meshlod_i_minf(meshlod_i_height_behind(&projected, 0),
                             meshlod_i_minf(meshlod_i_height_behind(&projected, 1), meshlod_i_height_behind(&projected, 2)));
        if (height > ceiling || !is_upright) {
            meshlod_i_projected_face copy = projected;
            height = meshlod_i_height_inside(&copy, 0, 3);
            if (height < 0 && i > 0)
                continue; // it only passes by a corner
            if (height > ceiling || !is_upright)
                return -1;
        }
        highest = meshlod_i_maxf(highest, height);

        for (uint32_t k = 0; k < 3; ++k) {
            uint32_t twin = surface->twins[face * 3 + k], passes_over = ~beside >> k & 1;
            if (twin != MESHLOD_NONE) {
                uint32_t visit = visits[twin / 3], is_new = passes_over & (uint32_t)(visit != walk);
                faces[count] = twin / 3;
                count += is_new;
                visits[twin / 3] = visit + (walk - visit) * is_new;
            } else if (passes_over) {
                meshlod_i_projected_face copy = projected;
                if (meshlod_i_height_inside(&copy, k, 2) >= 0)
                    return -1;
            }
        }
    }
    walker->face_count = count;
    return highest;
}

void meshlod_i_bound_triangle(meshlod_i_directed_hausdorff* bound, meshlod_i_height_field_walker* walker, const meshlod_i_polygon* triangle,
                       uint32_t near_triangle) {
    meshlod_i_prism prism;
    if (meshlod_i_make_prism(&prism, triangle, bound->limit)) {
        meshlod_i_vec weights, center = meshlod_i_centroid(meshlod_i_polygon_corner(triangle, 0), meshlod_i_polygon_corner(triangle, 1),
                                             meshlod_i_polygon_corner(triangle, 2));
        near_triangle = meshlod_i_walk_to(bound->surface, &center, near_triangle, &weights);
        float margin_squared = prism.margin * prism.margin;
        float height =
            meshlod_i_walk_height_field(walker, bound->surface, &prism, near_triangle, sqrtf(bound->limit - margin_squared));
        if (height >= 0) {
            bound->worst = meshlod_i_maxf(bound->worst, height * height + margin_squared);
            return;
        }
    }
    meshlod_i_bound_polygon(bound, triangle, near_triangle);
    walker->face_count = 0;
    ++walker->walk;
    for (uint32_t i = 0; i < bound->piece_count; ++i) {
        uint32_t face = walker->faces[walker->face_count] = bound->pieces[i].triangle;
        walker->face_count += walker->visits[face] != walker->walk;
        walker->visits[face] = walker->walk;
    }
}

// ---- src/builder/error/measure.c ----

// meshlod_measure: the builder's own proof of distance, over two whole meshes.

#define MESHLOD_I_MEASURE_TOLERANCE 0.009f

enum {
    MESHLOD_I_MEASURE_CHUNK = 4096,
    MESHLOD_I_MEASURE_SPAN = 4096,
    MESHLOD_I_MEASURE_PROBES = 1024
};

typedef struct meshlod_i_measured_mesh {
    meshlod_i_source source;
    meshlod_i_weld weld;
    meshlod_i_chunks chunks;
    uint32_t* corners; // in an order that follows space, which is all the sorting that a surface needs
    meshlod_i_triangle_bvh surface;
} meshlod_i_measured_mesh;

typedef struct meshlod_i_measurement {
    const meshlod_i_triangle_bvh* from;
    meshlod_i_triangle_bvh* to;
    float floor;
    float* worst; // squared, for each span
} meshlod_i_measurement;

static void meshlod_i_order_chunk(void* data, uint32_t chunk, meshlod_i_arena* scratch) {
    const meshlod_i_measured_mesh* mesh = (const meshlod_i_measured_mesh*)data;
    uint32_t begin = mesh->chunks.offsets[chunk], count = mesh->chunks.offsets[chunk + 1] - begin;
    meshlod_i_site* sites = MESHLOD_I_PUSH(scratch, meshlod_i_site, count);
    if (!sites)
        return;
    for (uint32_t i = 0; i < count; ++i)
        sites[i] = meshlod_i_triangle_site(&mesh->source, mesh->chunks.triangles[begin + i]);
    meshlod_i_sort_into_runs(sites, count);
    for (uint32_t c = 0; c < count * 3; ++c)
        mesh->corners[begin * 3 + c] =
            mesh->weld.points[meshlod_i_source_index(&mesh->source, (size_t)sites[c / 3].index * 3 + c % 3)];
}

static bool meshlod_i_order_mesh(meshlod_i_measured_mesh* mesh, meshlod_i_vec* low, meshlod_i_vec* high, meshlod_i_call* call) {
    const meshlod_i_source* source = &mesh->source;
    mesh->corners = MESHLOD_I_PUSH(&call->scratch, uint32_t, (size_t)source->triangle_count * 3);
    meshlod_i_mark mark = meshlod_i_get_mark(&call->scratch);
    if (!meshlod_i_ok(call) || !meshlod_i_weld_source(&mesh->weld, source, &call->scratch, call) ||
        !meshlod_i_make_chunks(&mesh->chunks, source, MESHLOD_I_MEASURE_CHUNK, &call->scratch, call) ||
        !meshlod_i_parallel(call, meshlod_i_order_chunk, mesh, mesh->chunks.count))
        return false;
    meshlod_i_pop(&call->scratch, mark);
    for (uint32_t c = 0; c < source->triangle_count * 3; ++c) {
        *low = meshlod_i_lower(*low, meshlod_i_source_position(source, mesh->corners[c]));
        *high = meshlod_i_upper(*high, meshlod_i_source_position(source, mesh->corners[c]));
    }
    return true;
}

static bool meshlod_i_make_measured_surface(meshlod_i_measured_mesh* mesh, const meshlod_i_space* space, meshlod_i_arena* arena) {
    const meshlod_i_source* source = &mesh->source;
    meshlod_i_vec* points = MESHLOD_I_PUSH(arena, meshlod_i_vec, source->vertex_count);
    for (uint32_t v = 0; points && v < source->vertex_count; ++v)
        points[v] = meshlod_i_to_local(space, meshlod_i_source_position(source, v));
    if (!points ||
        !meshlod_i_make_bvh(&mesh->surface, points, source->vertex_count, mesh->corners, source->triangle_count, NULL, arena))
        return false;
    mesh->surface.sites = NULL;
    meshlod_i_look_for_slivers(&mesh->surface);
    meshlod_i_fit_boxes(&mesh->surface);
    return true;
}

static meshlod_i_nearest meshlod_i_probe(const meshlod_i_measurement* measurement, uint32_t triangle, float enough) {
    meshlod_i_nearest none = {0, FLT_MAX};
    meshlod_i_vec center =
        meshlod_i_centroid(meshlod_i_bvh_corner(measurement->from, triangle, 0), meshlod_i_bvh_corner(measurement->from, triangle, 1),
                    meshlod_i_bvh_corner(measurement->from, triangle, 2));
    return meshlod_i_find_nearest(measurement->to, center, none, enough);
}

static void meshlod_i_measure_span(void* data, uint32_t begin, uint32_t end, meshlod_i_arena* scratch) {
    const meshlod_i_measurement* measurement = (const meshlod_i_measurement*)data;
    meshlod_i_directed_hausdorff bound;
    if (!meshlod_i_begin_directed_hausdorff(&bound, measurement->to, measurement->floor, MESHLOD_I_MEASURE_TOLERANCE, scratch))
        return;
    meshlod_i_share_budget(&bound, meshlod_i_divide_up(measurement->from->triangle_count, MESHLOD_I_MEASURE_SPAN));
    for (uint32_t t = begin, hint = meshlod_i_probe(measurement, begin, 0).triangle; t < end && !scratch->failed; ++t) {
        meshlod_i_polygon polygon;
        meshlod_i_set_triangle(&polygon, measurement->from, t);
        meshlod_i_bound_polygon(&bound, &polygon, hint);
        hint = bound.pieces[0].triangle;
    }
    measurement->worst[begin / MESHLOD_I_MEASURE_SPAN] = bound.worst;
}

// A few probes first find a distance that the answer cannot be under, so that no span labours to prove less.
static float meshlod_i_measure_one_way(const meshlod_i_triangle_bvh* from, meshlod_i_triangle_bvh* to, const meshlod_i_space* space,
                                meshlod_i_call* call) {
    uint32_t spans = meshlod_i_divide_up(from->triangle_count, MESHLOD_I_MEASURE_SPAN);
    meshlod_i_measurement measurement = {from, to, 0, MESHLOD_I_PUSH_ZERO(&call->scratch, float, spans)};
    float squared = 0;
    for (uint32_t t = 0; t < from->triangle_count; t += from->triangle_count / MESHLOD_I_MEASURE_PROBES + 1)
        squared = meshlod_i_maxf(squared, meshlod_i_probe(&measurement, t, squared).squared);
    measurement.floor = meshlod_i_maxf(sqrtf(squared), meshlod_i_rounding_allowance(1));
    if (!meshlod_i_parallel_spans(call, meshlod_i_measure_span, &measurement, from->triangle_count, MESHLOD_I_MEASURE_SPAN))
        return 0;
    for (uint32_t span = 0; span < spans; ++span)
        squared = meshlod_i_maxf(squared, measurement.worst[span]);
    return (sqrtf(squared) + meshlod_i_rounding_allowance(1)) * space->unit;
}

static void meshlod_i_measure_meshes(meshlod_distance* distance, meshlod_i_measured_mesh* cut, meshlod_i_measured_mesh* source,
                              meshlod_i_call* call) {
    meshlod_i_vec low = {FLT_MAX, FLT_MAX, FLT_MAX}, high = meshlod_i_scale(low, -1);
    if (!meshlod_i_order_mesh(cut, &low, &high, call) || !meshlod_i_order_mesh(source, &low, &high, call))
        return;
    meshlod_i_space space = meshlod_i_space_of_box(low, high);
    if (!meshlod_i_make_measured_surface(cut, &space, &call->scratch) ||
        !meshlod_i_make_measured_surface(source, &space, &call->scratch) || !meshlod_i_progress(call, 0.3f))
        return;
    distance->source_to_cut = meshlod_i_measure_one_way(&source->surface, &cut->surface, &space, call);
    if (meshlod_i_progress(call, 0.6f))
        distance->cut_to_source = meshlod_i_measure_one_way(&cut->surface, &source->surface, &space, call);
}

meshlod_result meshlod_measure(meshlod_distance* distance, const meshlod_mesh* cut, const meshlod_mesh* source,
                               const meshlod_host* host, meshlod_message* message) {
    if (!distance)
        return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "the distance is NULL");
    MESHLOD_I_ZERO(*distance);
    meshlod_i_call call;
    meshlod_i_measured_mesh meshes[2];
    meshlod_i_begin_call(&call, host, message);
    if (meshlod_i_open_positions(&meshes[0].source, cut, &call) && meshlod_i_open_positions(&meshes[1].source, source, &call)) {
        if (cut->triangle_count && source->triangle_count)
            meshlod_i_measure_meshes(distance, &meshes[0], &meshes[1], &call);
        else if (cut->triangle_count || source->triangle_count)
            meshlod_i_check(&call, meshlod_i_fail(message, MESHLOD_ERROR_MESH, "the %s has no triangle to measure to",
                                    cut->triangle_count ? "source" : "cut"));
    }
    if (!meshlod_i_progress(&call, 1))
        MESHLOD_I_ZERO(*distance);
    return meshlod_i_end_call(&call);
}

// ---- src/builder/error/reference.c ----

// A row of entries for each finer cluster that the correspondences name, and an entry for each of its triangles.
typedef struct meshlod_i_table_entry {
    uint32_t owner; // MESHLOD_NONE if no correspondence has any of it
    uint32_t share; // later, its number in the reference
} meshlod_i_table_entry;

typedef struct meshlod_i_triangle_table {
    meshlod_i_map rows;
    const meshlod_i_cluster** clusters;
    uint32_t* starts;
    meshlod_i_table_entry* entries;
    uint32_t entry_count, vertex_count, fragment_count;
} meshlod_i_triangle_table;

bool meshlod_i_refer_to_patch(meshlod_i_reference* reference, const meshlod_i_triangle_bvh* input, meshlod_i_cluster* const* clusters,
                       uint32_t cluster_count, meshlod_i_arena* arena) {
    MESHLOD_I_ZERO(*reference);
    meshlod_i_make_bvh(&reference->surface, input->points, input->point_count, input->corners, input->triangle_count,
                input->twins, arena);
    reference->extent = 1;
    reference->is_whole = (uint8_t*)meshlod_i_push_filled(arena, input->triangle_count, 1, 1);
    reference->owners = MESHLOD_I_PUSH(arena, uint32_t, input->triangle_count);
    reference->refs = clusters ? MESHLOD_I_PUSH(arena, meshlod_i_triangle_ref, input->triangle_count) : NULL;
    if (arena->failed)
        return false;
    for (uint32_t t = 0; t < input->triangle_count; ++t)
        reference->owners[t] = t;
    for (uint32_t d = 0, t = 0; d < cluster_count; ++d) {
        reference->error = meshlod_i_maxf(reference->error, clusters[d]->geometric_error);
        for (uint32_t i = 0; i < clusters[d]->meshlet.triangle_count; ++i) {
            meshlod_i_triangle_ref ref = {clusters[d]->index, (uint8_t)i, 0, false};
            reference->refs[t++] = ref;
        }
    }
    return true;
}

static void meshlod_i_open_row(meshlod_i_triangle_table* table, const meshlod_i_cluster* cluster) {
    uint32_t count = table->rows.count;
    if (meshlod_i_map_add(&table->rows, cluster->index) == count) {
        table->clusters[count] = cluster;
        table->starts[count] = table->entry_count;
        table->entry_count += cluster->meshlet.triangle_count;
        table->vertex_count += cluster->meshlet.vertex_count;
    }
}

static bool meshlod_i_make_triangle_table(meshlod_i_triangle_table* table, meshlod_i_cluster* const* clusters, uint32_t cluster_count,
                                   meshlod_i_cluster* const* all_clusters, meshlod_i_arena* arena) {
    uint32_t most_rows = cluster_count;
    MESHLOD_I_ZERO(*table);
    for (uint32_t d = 0; d < cluster_count; ++d) {
        const meshlod_i_correspondence* correspondence = clusters[d]->correspondence;
        for (uint32_t i = 0; correspondence && i < correspondence->ref_count; ++i)
            most_rows += i == 0 || correspondence->refs[i].cluster != correspondence->refs[i - 1].cluster;
        table->fragment_count += correspondence ? correspondence->fragment_count : 0;
    }
    most_rows += table->fragment_count;
    table->rows = meshlod_i_make_map(arena, most_rows);
    table->clusters = MESHLOD_I_PUSH(arena, const meshlod_i_cluster*, most_rows);
    table->starts = MESHLOD_I_PUSH(arena, uint32_t, most_rows);
    for (uint32_t d = 0; d < cluster_count && !arena->failed; ++d) {
        const meshlod_i_correspondence* correspondence = clusters[d]->correspondence;
        if (!correspondence) {
            meshlod_i_open_row(table, clusters[d]);
            continue;
        }
        for (uint32_t i = 0; i < correspondence->ref_count; ++i)
            if (i == 0 || correspondence->refs[i].cluster != correspondence->refs[i - 1].cluster)
                meshlod_i_open_row(table, all_clusters[correspondence->refs[i].cluster]);
        for (uint32_t i = 0; i < correspondence->fragment_count; ++i)
            meshlod_i_open_row(table, all_clusters[correspondence->fragments[i].ref.cluster]);
    }
    table->entries = MESHLOD_I_PUSH_ONES(arena, meshlod_i_table_entry, table->entry_count);
    return !arena->failed;
}

static inline meshlod_i_table_entry* meshlod_i_table_row(const meshlod_i_triangle_table* table, uint32_t cluster) {
    return table->entries + table->starts[meshlod_i_map_find(&table->rows, cluster)];
}

static inline void meshlod_i_enter_share(meshlod_i_table_entry* entry, uint32_t owner, uint32_t share) {
    uint32_t before = entry->owner == MESHLOD_NONE ? 0 : entry->share;
    entry->share = before + meshlod_i_min(share, MESHLOD_I_WHOLE_SHARE - before);
    entry->owner = before && !share ? entry->owner : owner;
}

// `first` is the cluster's first triangle in the patch.
static void meshlod_i_enter_correspondence(const meshlod_i_triangle_table* table, const meshlod_i_cluster* cluster, const meshlod_i_patch* patch,
                                    uint32_t first) {
    const meshlod_i_correspondence* correspondence = cluster->correspondence;
    meshlod_i_table_entry* row = NULL;
    if (!correspondence) {
        row = meshlod_i_table_row(table, cluster->index);
        for (uint32_t i = 0; i < cluster->meshlet.triangle_count; ++i)
            meshlod_i_enter_share(&row[i], first + i, meshlod_i_patch_has_area(patch, first + i) ? MESHLOD_I_WHOLE_SHARE : 0);
        return;
    }
    for (uint32_t i = 0; i < correspondence->ref_count; ++i) {
        meshlod_i_triangle_ref ref = correspondence->refs[i];
        if (i == 0 || ref.cluster != correspondence->refs[i - 1].cluster)
            row = meshlod_i_table_row(table, ref.cluster);
        meshlod_i_enter_share(&row[ref.triangle], first + ref.owner, ref.is_support ? 0 : MESHLOD_I_WHOLE_SHARE);
    }
    for (const meshlod_i_fragment* fragment = correspondence->fragments;
         fragment < correspondence->fragments + correspondence->fragment_count; ++fragment)
        meshlod_i_enter_share(meshlod_i_table_row(table, fragment->ref.cluster) + fragment->ref.triangle, first + fragment->ref.owner,
                       fragment->share);
}

static bool meshlod_i_read_triangle_table(meshlod_i_reference* reference, const meshlod_i_triangle_table* table, const meshlod_i_vertex_pool* pool,
                                   const meshlod_i_space* space, meshlod_i_arena* arena) {
    meshlod_i_vec* points = MESHLOD_I_PUSH(arena, meshlod_i_vec, table->vertex_count);
    uint32_t* corners = MESHLOD_I_PUSH(arena, uint32_t, (size_t)table->entry_count * 3);
    reference->is_whole = MESHLOD_I_PUSH(arena, uint8_t, table->entry_count);
    reference->owners = MESHLOD_I_PUSH(arena, uint32_t, table->entry_count);
    reference->refs = MESHLOD_I_PUSH(arena, meshlod_i_triangle_ref, table->entry_count);
    meshlod_i_mark mark = meshlod_i_get_mark(arena);
    meshlod_i_map point_numbers = meshlod_i_make_map(arena, table->vertex_count);
    uint32_t* point_ids = MESHLOD_I_PUSH(arena, uint32_t, table->vertex_count);
    if (arena->failed)
        return false;

    uint32_t count = 0;
    for (uint32_t row = 0; row < table->rows.count; ++row) {
        const meshlod_i_cluster* cluster = table->clusters[row];
        meshlod_i_table_entry* entries = table->entries + table->starts[row];
        uint32_t numbers[MESHLOD_MAX_MESHLET_VERTICES];
        for (uint32_t v = 0; v < cluster->meshlet.vertex_count; ++v) {
            numbers[v] = meshlod_i_map_add(&point_numbers, cluster->vertices[v].point_id);
            point_ids[numbers[v]] = cluster->vertices[v].point_id;
        }
        for (uint32_t i = 0; i < cluster->meshlet.triangle_count; ++i) {
            if (entries[i].owner == MESHLOD_NONE)
                continue;
            for (uint32_t k = 0; k < 3; ++k)
                corners[count * 3 + k] = numbers[meshlod_i_cluster_corner(cluster, i, k)];
            meshlod_i_shrink_line(corners + (size_t)count * 3);
            meshlod_i_triangle_ref ref = {cluster->index, (uint8_t)i, 0, false};
            reference->refs[count] = ref;
            reference->owners[count] = entries[i].owner;
            reference->is_whole[count] = entries[i].share == MESHLOD_I_WHOLE_SHARE;
            entries[i].share = count++;
        }
        reference->error = meshlod_i_maxf(reference->error, cluster->geometric_error);
    }
    for (uint32_t p = 0; p < point_numbers.count; ++p)
        points[p] = meshlod_i_to_local(space, meshlod_i_pool_position(pool, point_ids[p]));
    for (uint32_t t = 0; t < count; ++t)
        for (uint32_t k = 0; k < 3 && !reference->is_whole[t]; ++k)
            reference->extent = meshlod_i_maxf(reference->extent, meshlod_i_length(points[corners[t * 3 + k]]));
    meshlod_i_pop(arena, mark);
    return meshlod_i_make_bvh(&reference->surface, points, point_numbers.count, corners, count, NULL, arena);
}

static void meshlod_i_take_fragment(meshlod_i_reference* reference, const meshlod_i_triangle_table* table, const meshlod_i_fragment* fragment,
                             uint32_t first, const meshlod_i_space* space) {
    uint32_t triangle = meshlod_i_table_row(table, fragment->ref.cluster)[fragment->ref.triangle].share;
    if (reference->is_whole[triangle])
        return;
    meshlod_i_vec corners[4];
    for (uint32_t k = 0; k < 4; ++k)
        corners[k] = meshlod_i_add_scaled(meshlod_i_bvh_corner(&reference->surface, triangle, 0), fragment->corners[k], space->scale);
    meshlod_i_reference_fragment* taken = &reference->fragments[reference->fragment_count++];
    meshlod_i_set_polygon(&taken->polygon, corners[0], corners[1], corners[2], corners[3],
                   meshlod_i_equal(corners[2], corners[3]) ? 3 : 4);
    taken->triangle = triangle;
    taken->owner = first + fragment->ref.owner;
    taken->share = fragment->share;
}

// Triangles of no area are no surface: the result need not come near them.
static bool meshlod_i_refer_to_source(meshlod_i_reference* reference, const meshlod_i_patch* patch, const meshlod_i_triangle_bvh* input,
                               meshlod_i_cluster* const* clusters, uint32_t cluster_count, meshlod_i_arena* arena) {
    uint32_t* corners = MESHLOD_I_PUSH(arena, uint32_t, (size_t)input->triangle_count * 3);
    if (!meshlod_i_refer_to_patch(reference, input, clusters, cluster_count, arena))
        return false;
    memcpy(corners, input->corners, (size_t)input->triangle_count * 3 * sizeof(uint32_t));
    reference->surface.corners = corners;
    for (uint32_t t = 0; t < input->triangle_count; ++t) {
        reference->is_whole[t] = meshlod_i_patch_has_area(patch, t);
        meshlod_i_shrink_line(corners + (size_t)t * 3);
    }
    return true;
}

bool meshlod_i_gather_reference(meshlod_i_reference* reference, const meshlod_i_patch* patch, const meshlod_i_triangle_bvh* input,
                         const meshlod_i_space* space, meshlod_i_cluster* const* clusters, uint32_t cluster_count,
                         meshlod_i_cluster* const* all_clusters, const meshlod_i_vertex_pool* pool, meshlod_i_arena* arena) {
    uint32_t with_correspondence = 0;
    for (uint32_t d = 0; d < cluster_count; ++d)
        with_correspondence += clusters[d]->correspondence != NULL;
    if (with_correspondence == 0)
        return meshlod_i_refer_to_source(reference, patch, input, clusters, cluster_count, arena);

    MESHLOD_I_ZERO(*reference);
    reference->extent = 1;
    meshlod_i_triangle_table table;
    if (!meshlod_i_make_triangle_table(&table, clusters, cluster_count, all_clusters, arena))
        return false;
    for (uint32_t d = 0, first = 0; d < cluster_count; first += clusters[d++]->meshlet.triangle_count)
        meshlod_i_enter_correspondence(&table, clusters[d], patch, first);
    reference->fragments = MESHLOD_I_PUSH(arena, meshlod_i_reference_fragment, table.fragment_count);
    if (!meshlod_i_read_triangle_table(reference, &table, pool, space, arena))
        return false;
    for (uint32_t d = 0, first = 0; d < cluster_count; first += clusters[d++]->meshlet.triangle_count) {
        const meshlod_i_correspondence* correspondence = clusters[d]->correspondence;
        for (uint32_t i = 0; correspondence && i < correspondence->fragment_count; ++i)
            meshlod_i_take_fragment(reference, &table, &correspondence->fragments[i], first, space);
        reference->least_error = meshlod_i_maxf(reference->least_error, correspondence ? correspondence->least_error : 0);
    }
    return true;
}

// ---- src/builder/simplify/attribute_seams.h ----

// What becomes of vertices while their points collapse. A *wedge* is a set of a patch's vertices that have become one,
// and a *side* is a set of wedges at one point that differ only in how they are lit. A seam runs between sides.

typedef struct meshlod_i_wedges {
    const meshlod_i_patch* patch;
    const meshlod_i_layout* layout;
    bool may_make_vertices;
    uint32_t* wedges; // disjoint sets of vertices
    uint32_t* sides;  // likewise
    double* quadrics; // for each wedge
    uint32_t quadric_size;
} meshlod_i_wedges;

// The corners around an edge that is to collapse.
typedef struct meshlod_i_edge_corners {
    uint32_t* leaving;    // at the point that goes, of triangles that stay
    uint32_t* staying;    // at the point that stays, of triangles that stay; may be left out for a huge fan
    uint32_t* dying;      // at the point that goes, of triangles that have both
    uint32_t* dying_ends; // beside `dying`: the corner at the point that stays
    uint32_t leaving_count, staying_count, dying_count;
} meshlod_i_edge_corners;

enum {
    MESHLOD_I_USUAL_VALENCE = 64, // a point with more triangles neither moves nor goes, while other collapses are left
    MESHLOD_I_MAX_VALENCE = 512   // nor then, with more than this
};

typedef struct meshlod_i_wedge_plan {
    uint32_t from[MESHLOD_I_MAX_VALENCE], into[MESHLOD_I_MAX_VALENCE]; // wedges that join
    uint32_t side_from[MESHLOD_I_MAX_VALENCE], side_into[MESHLOD_I_MAX_VALENCE];
    uint32_t count, side_count;
} meshlod_i_wedge_plan;

// For two vertex ids.
MESHLOD_I_PRIVATE bool meshlod_i_have_same_keys(const meshlod_i_vertex_pool* pool, uint32_t a, uint32_t b);

// Gives each vertex the first of its side. NULL if the arena fails.
MESHLOD_I_PRIVATE uint32_t* meshlod_i_find_sides(const meshlod_i_patch* patch, const meshlod_i_vertex_pool* pool, meshlod_i_arena* arena);

MESHLOD_I_PRIVATE bool meshlod_i_make_wedges(meshlod_i_wedges* wedges, const meshlod_i_patch* patch, const meshlod_i_vec* points,
                               const meshlod_i_vertex_pool* pool, bool may_make_vertices, meshlod_i_arena* arena);

// False if the collapse would take a triangle across a seam, which only a new vertex can prevent.
MESHLOD_I_PRIVATE bool meshlod_i_plan_wedges(meshlod_i_wedge_plan* plan, meshlod_i_wedges* wedges, const meshlod_i_edge_corners* corners);

// The attribute error of a plan, as a distance in the patch's space. `moves` is whether the point that stays does.
MESHLOD_I_PRIVATE float meshlod_i_wedge_error(const meshlod_i_wedges* wedges, const meshlod_i_wedge_plan* plan, meshlod_i_vec position, bool moves,
                                float edge_length);

// The mean, by area, of what a wedge's triangles make of a three-float attribute at a position. Zero if that attribute
// does not count, or they have no area.
MESHLOD_I_PRIVATE meshlod_i_vec meshlod_i_wedge_mean(const meshlod_i_wedges* wedges, uint32_t wedge, uint32_t attribute, meshlod_i_vec position);

MESHLOD_I_PRIVATE void meshlod_i_join_wedges(meshlod_i_wedges* wedges, const meshlod_i_wedge_plan* plan);

// Whether an attribute float is one that the wedges of a side may differ in.
static inline bool meshlod_i_is_lighting(const meshlod_attribute_slot* slot, uint32_t component) {
    return (slot->kind == MESHLOD_ATTRIBUTE_NORMAL || slot->kind == MESHLOD_ATTRIBUTE_TANGENT) && component < 3;
}

// The squared difference of two vertices' normals and tangents.
MESHLOD_I_PRIVATE float meshlod_i_lighting_difference(const float* a, const float* b, const meshlod_i_layout* layout);

// ---- src/builder/simplify/attribute_seams.c ----

// Attribute error follows Hoppe, "New quadric metric for simplifying meshes with appearance attributes", 1999: each
// triangle extends an attribute to a linear function of space, and a wedge sums the squared differences from them.
//
// A wedge's numbers are its area and then, for each attribute that counts: its area in UV space, the ten terms of the
// summed squares, and the four terms of the summed function for each component.
enum {
    MESHLOD_I_ATTRIBUTE_TERMS = 11,
    MESHLOD_I_MAX_WEDGE_TERMS = 1 + MESHLOD_MAX_ATTRIBUTES * MESHLOD_I_ATTRIBUTE_TERMS + MESHLOD_MAX_ATTRIBUTE_FLOATS * 4,
    MESHLOD_I_TRIANGLES_AT_EDGE = 12,
    MESHLOD_I_MAX_SIDE_SEARCH = 64
};

static const float* meshlod_i_floats_of(const meshlod_i_patch* patch, const meshlod_i_layout* layout, uint32_t vertex) {
    return patch->attributes + (size_t)vertex * layout->floats;
}

float meshlod_i_lighting_difference(const float* a, const float* b, const meshlod_i_layout* layout) {
    float sum = 0;
    for (const meshlod_attribute_slot* slot = layout->slots; slot < layout->slots + layout->count; ++slot)
        if (meshlod_i_is_lighting(slot, 0))
            sum += meshlod_i_distance_squared(meshlod_i_load_vec(a + slot->offset), meshlod_i_load_vec(b + slot->offset));
    return sum;
}

bool meshlod_i_have_same_keys(const meshlod_i_vertex_pool* pool, uint32_t a, uint32_t b) {
    return meshlod_i_same_keys(pool->source, meshlod_i_pool_source(pool, a), meshlod_i_pool_source(pool, b));
}

static bool meshlod_i_on_one_side(const meshlod_i_patch* patch, const meshlod_i_vertex_pool* pool, uint32_t a, uint32_t b) {
    const meshlod_i_source* source = pool->source;
    const meshlod_i_layout* layout = &source->layout;
    const float *of_a = meshlod_i_floats_of(patch, layout, a), *of_b = meshlod_i_floats_of(patch, layout, b);
    for (const meshlod_attribute_slot* slot = layout->slots; slot < layout->slots + layout->count; ++slot)
        for (uint32_t c = 0; c < slot->components; ++c)
            if (!meshlod_i_is_lighting(slot, c) && of_a[slot->offset + c] != of_b[slot->offset + c])
                return false;
    return !source->mesh.keys || meshlod_i_have_same_keys(pool, patch->vertex_ids[a], patch->vertex_ids[b]);
}

uint32_t* meshlod_i_find_sides(const meshlod_i_patch* patch, const meshlod_i_vertex_pool* pool, meshlod_i_arena* arena) {
    uint32_t* sides = MESHLOD_I_PUSH(arena, uint32_t, patch->vertex_count);
    meshlod_i_mark mark = meshlod_i_get_mark(arena);
    uint32_t* heads = MESHLOD_I_PUSH_ONES(arena, uint32_t, patch->point_count);
    uint32_t* links = MESHLOD_I_PUSH(arena, uint32_t, patch->vertex_count);
    if (arena->failed)
        return NULL;
    for (uint32_t v = 0; v < patch->vertex_count; ++v) {
        uint32_t* head = &heads[patch->vertex_points[v]];
        sides[v] = v;
        for (uint32_t other = *head, steps = 0; other != MESHLOD_NONE && sides[v] == v && steps < MESHLOD_I_MAX_SIDE_SEARCH;
             other = links[other], ++steps)
            sides[v] = meshlod_i_on_one_side(patch, pool, v, other) ? other : v;
        if (sides[v] == v) {
            links[v] = *head;
            *head = v;
        }
    }
    meshlod_i_pop(arena, mark);
    return sides;
}

// The terms that one triangle adds to each of its corners' wedges. False if it has no area.
static bool meshlod_i_triangle_terms(double* terms, const meshlod_i_wedges* wedges, const meshlod_i_vec* points, uint32_t triangle) {
    const meshlod_i_layout* layout = wedges->layout;
    const uint32_t* corners = wedges->patch->corners + (size_t)triangle * 3;
    const float* values[3];
    for (uint32_t k = 0; k < 3; ++k)
        values[k] = meshlod_i_floats_of(wedges->patch, layout, wedges->patch->indices[triangle * 3 + k]);
    meshlod_i_vec a = points[corners[0]], first = meshlod_i_sub(points[corners[1]], a), second = meshlod_i_sub(points[corners[2]], a);
    meshlod_i_vec normal = meshlod_i_cross(first, second);
    float squared = meshlod_i_dot(normal, normal);
    if (squared < 1e-30f)
        return false;
    meshlod_i_vec to_b = meshlod_i_scale(meshlod_i_cross(second, normal), 1 / squared),
           to_c = meshlod_i_scale(meshlod_i_cross(normal, first), 1 / squared);
    double area = *terms++ = sqrt((double)squared);

    for (uint32_t i = 0; i < layout->count; ++i) {
        if (layout->weights[i] == 0)
            continue;
        double* squares = terms + 1;
        double rises[4][2] = {{0}};
        memset(terms, 0, MESHLOD_I_ATTRIBUTE_TERMS * sizeof(double));
        for (uint32_t c = 0; c < layout->slots[i].components; ++c) {
            uint32_t f = layout->slots[i].offset + c;
            double to_1 = rises[c][0] = (double)(values[1][f] - values[0][f]);
            double to_2 = rises[c][1] = (double)(values[2][f] - values[0][f]);
            double g[4] = {(double)to_b.x * to_1 + (double)to_c.x * to_2, (double)to_b.y * to_1 + (double)to_c.y * to_2,
                           (double)to_b.z * to_1 + (double)to_c.z * to_2, 0};
            g[3] = (double)values[0][f] - g[0] * (double)a.x - g[1] * (double)a.y - g[2] * (double)a.z;
            for (uint32_t row = 0, at = 0; row < 4; ++row) {
                terms[MESHLOD_I_ATTRIBUTE_TERMS + c * 4 + row] = area * g[row];
                for (uint32_t column = row; column < 4; ++column)
                    squares[at++] += area * g[row] * g[column];
            }
        }
        terms[0] = fabs(rises[0][0] * rises[1][1] - rises[0][1] * rises[1][0]);
        terms += MESHLOD_I_ATTRIBUTE_TERMS + layout->slots[i].components * 4;
    }
    return true;
}

static double* meshlod_i_terms_of(const meshlod_i_wedges* wedges, uint32_t wedge) {
    return wedges->quadrics + (size_t)wedge * wedges->quadric_size;
}

static void meshlod_i_add_terms(double* sum, const double* terms, uint32_t count) {
    for (uint32_t i = 0; i < count; ++i)
        sum[i] += terms[i];
}

bool meshlod_i_make_wedges(meshlod_i_wedges* wedges, const meshlod_i_patch* patch, const meshlod_i_vec* points, const meshlod_i_vertex_pool* pool,
                    bool may_make_vertices, meshlod_i_arena* arena) {
    const meshlod_i_layout* layout = &pool->source->layout;
    wedges->patch = patch;
    wedges->layout = layout;
    wedges->may_make_vertices = may_make_vertices;
    wedges->quadric_size = 1;
    for (uint32_t i = 0; i < layout->count; ++i)
        wedges->quadric_size += layout->weights[i] > 0 ? MESHLOD_I_ATTRIBUTE_TERMS + layout->slots[i].components * 4 : 0;
    wedges->wedges = meshlod_i_make_sets(arena, patch->vertex_count);
    wedges->sides = meshlod_i_find_sides(patch, pool, arena);
    wedges->quadrics = MESHLOD_I_PUSH_ZERO(arena, double, (size_t)patch->vertex_count * wedges->quadric_size);
    if (arena->failed)
        return false;
    double terms[MESHLOD_I_MAX_WEDGE_TERMS] = {0};
    for (uint32_t t = 0; t < patch->triangle_count; ++t)
        if (meshlod_i_triangle_terms(terms, wedges, points, t))
            for (uint32_t k = 0; k < 3; ++k)
                meshlod_i_add_terms(meshlod_i_terms_of(wedges, patch->indices[t * 3 + k]), terms, wedges->quadric_size);
    return true;
}

static uint32_t meshlod_i_position_in(const uint32_t* list, uint32_t count, uint32_t value) {
    uint32_t i = 0;
    while (i < count && list[i] != value)
        ++i;
    return i;
}

static uint32_t meshlod_i_wedge_at(meshlod_i_wedges* wedges, uint32_t corner) {
    return meshlod_i_leader(wedges->wedges, wedges->patch->indices[corner]);
}

// A triangle that dies shows that its two wedges continue one another. Where a seam ends at the edge, one side meets
// two, and only the first pair may join.
static bool meshlod_i_pair_wedges(meshlod_i_wedge_plan* plan, meshlod_i_wedges* wedges, uint32_t from, uint32_t into) {
    uint32_t side_from = meshlod_i_leader(wedges->sides, from), side_into = meshlod_i_leader(wedges->sides, into);
    uint32_t at = meshlod_i_position_in(plan->side_from, plan->side_count, side_from);
    if (at < plan->side_count && plan->side_into[at] != side_into)
        return wedges->may_make_vertices;
    if (at == plan->side_count) {
        if (wedges->may_make_vertices && meshlod_i_position_in(plan->side_into, at, side_into) < at)
            return true;
        plan->side_from[at] = side_from;
        plan->side_into[plan->side_count++] = side_into;
    }
    bool is_taken = meshlod_i_position_in(plan->from, plan->count, from) < plan->count ||
                    (wedges->may_make_vertices && meshlod_i_position_in(plan->into, plan->count, into) < plan->count);
    if (!is_taken) {
        plan->from[plan->count] = from;
        plan->into[plan->count++] = into;
    }
    return true;
}

// The wedge of a side, at the point that stays, that is lit most like `from`.
static uint32_t meshlod_i_likest_wedge(meshlod_i_wedges* wedges, const meshlod_i_edge_corners* corners, uint32_t from, uint32_t side) {
    const float* floats = meshlod_i_floats_of(wedges->patch, wedges->layout, from);
    uint32_t likest = side;
    float least = FLT_MAX;
    for (uint32_t i = 0; i < corners->dying_count + corners->staying_count; ++i) {
        uint32_t wedge = meshlod_i_wedge_at(wedges, i < corners->dying_count ? corners->dying_ends[i]
                                                                      : corners->staying[i - corners->dying_count]);
        float difference =
            meshlod_i_lighting_difference(floats, meshlod_i_floats_of(wedges->patch, wedges->layout, wedge), wedges->layout);
        if (difference < least && meshlod_i_leader(wedges->sides, wedge) == side) {
            least = difference;
            likest = wedge;
        }
    }
    return likest;
}

bool meshlod_i_plan_wedges(meshlod_i_wedge_plan* plan, meshlod_i_wedges* wedges, const meshlod_i_edge_corners* corners) {
    plan->count = plan->side_count = 0;
    for (uint32_t i = 0; i < corners->dying_count; ++i)
        if (!meshlod_i_pair_wedges(plan, wedges, meshlod_i_wedge_at(wedges, corners->dying[i]),
                            meshlod_i_wedge_at(wedges, corners->dying_ends[i])))
            return false;

    // Any other wedge moves along as it is or, with no new vertex to be had, joins one of its own side.
    for (uint32_t i = 0; !wedges->may_make_vertices && i < corners->leaving_count; ++i) {
        uint32_t from = meshlod_i_wedge_at(wedges, corners->leaving[i]);
        if (meshlod_i_position_in(plan->from, plan->count, from) < plan->count)
            continue;
        uint32_t at = meshlod_i_position_in(plan->side_from, plan->side_count, meshlod_i_leader(wedges->sides, from));
        if (at == plan->side_count)
            return false;
        plan->from[plan->count] = from;
        plan->into[plan->count++] = meshlod_i_likest_wedge(wedges, corners, from, plan->side_into[at]);
    }
    return true;
}

// The mean squared difference between an attribute's functions and `values` or, if that is NULL, their own mean.
static double meshlod_i_attribute_variance(const double* terms, uint32_t components, double area, const double* p,
                                    const float* values) {
    double sum = 0;
    for (uint32_t row = 0, at = 1; row < 4; ++row)
        for (uint32_t column = row; column < 4; ++column)
            sum += terms[at++] * p[row] * p[column] * (row == column ? 1 : 2);
    sum /= area;
    for (uint32_t c = 0; c < components; ++c) {
        const double* g = terms + MESHLOD_I_ATTRIBUTE_TERMS + (size_t)c * 4;
        double mean = (g[0] * p[0] + g[1] * p[1] + g[2] * p[2] + g[3]) / area;
        double miss = values ? (double)values[c] - mean : 0;
        sum += miss * miss - mean * mean;
    }
    return sum > 0 ? sum : 0;
}

float meshlod_i_wedge_error(const meshlod_i_wedges* wedges, const meshlod_i_wedge_plan* plan, meshlod_i_vec position, bool moves,
                     float edge_length) {
    const meshlod_i_layout* layout = wedges->layout;
    const double p[4] = {(double)position.x, (double)position.y, (double)position.z, 1};
    float error = 0;
    for (uint32_t pair = 0; pair < plan->count; ++pair) {
        double sum[MESHLOD_I_MAX_WEDGE_TERMS];
        memcpy(sum, meshlod_i_terms_of(wedges, plan->into[pair]), wedges->quadric_size * sizeof(double));
        meshlod_i_add_terms(sum, meshlod_i_terms_of(wedges, plan->from[pair]), wedges->quadric_size);
        const float* kept = meshlod_i_floats_of(wedges->patch, layout, plan->into[pair]);
        const double* terms = sum + 1;
        for (uint32_t i = 0; sum[0] > 0 && i < layout->count; ++i) {
            if (layout->weights[i] == 0)
                continue;
            const meshlod_attribute_slot* slot = &layout->slots[i];
            double variance =
                meshlod_i_attribute_variance(terms, slot->components, sum[0], p, moves ? NULL : kept + slot->offset);
            // However wild the attribute, it counts for no more than the edge, or the triangles around it, are long.
            double edge_squared = fmax((double)(edge_length * edge_length), sum[0] / (double)MESHLOD_I_TRIANGLES_AT_EDGE);
            double squared =
                variance * (slot->kind == MESHLOD_ATTRIBUTE_UV ? sum[0] / (terms[0] + 1e-30) : edge_squared);
            error = meshlod_i_maxf(error, layout->weights[i] * (float)sqrt(squared < edge_squared ? squared : edge_squared));
            terms += MESHLOD_I_ATTRIBUTE_TERMS + slot->components * 4;
        }
    }
    return error;
}

meshlod_i_vec meshlod_i_wedge_mean(const meshlod_i_wedges* wedges, uint32_t wedge, uint32_t attribute, meshlod_i_vec position) {
    const meshlod_i_layout* layout = wedges->layout;
    const double *terms = meshlod_i_terms_of(wedges, wedge), area = *terms++;
    float mean[3] = {0, 0, 0};
    for (uint32_t i = 0; i < attribute; ++i)
        terms += layout->weights[i] > 0 ? MESHLOD_I_ATTRIBUTE_TERMS + layout->slots[i].components * 4 : 0;
    for (uint32_t c = 0; c < 3 && layout->weights[attribute] > 0 && area > 0; ++c) {
        const double* g = terms + MESHLOD_I_ATTRIBUTE_TERMS + (size_t)c * 4;
        double value =
            (g[0] * (double)position.x + g[1] * (double)position.y + g[2] * (double)position.z + g[3]) / area;
        mean[c] = fabs(value) < 4 ? (float)value : 4;
    }
    return meshlod_i_load_vec(mean);
}

void meshlod_i_join_wedges(meshlod_i_wedges* wedges, const meshlod_i_wedge_plan* plan) {
    for (uint32_t i = 0; i < plan->count; ++i) {
        wedges->wedges[plan->from[i]] = plan->into[i];
        meshlod_i_add_terms(meshlod_i_terms_of(wedges, plan->into[i]), meshlod_i_terms_of(wedges, plan->from[i]), wedges->quadric_size);
    }
    for (uint32_t i = 0; i < plan->side_count; ++i)
        wedges->sides[plan->side_from[i]] = plan->side_into[i];
}

// ---- src/builder/geometry/quadric.h ----

// Sums of squared distances to planes (Garland and Heckbert, "Surface simplification using quadric error metrics",
// 1997). Each is kept about the point that it belongs to, where its terms are small, so floats are enough.

// At an offset d from its point, the value is d'Ad + 2b'd + c.
typedef struct meshlod_i_quadric {
    float xx, yy, zz, xy, xz, yz; // A
    meshlod_i_vec b;
    float c, weight;
} meshlod_i_quadric;

// A plane through the quadric's point. The normal's length scales the distance.
static inline void meshlod_i_add_plane(meshlod_i_quadric* q, meshlod_i_vec normal, float weight) {
    meshlod_i_vec n = meshlod_i_scale(normal, weight);
    q->xx += n.x * normal.x;
    q->yy += n.y * normal.y;
    q->zz += n.z * normal.z;
    q->xy += n.x * normal.y;
    q->xz += n.x * normal.z;
    q->yz += n.y * normal.z;
    q->weight += weight;
}

static inline meshlod_i_vec meshlod_i_quadric_times(const meshlod_i_quadric* q, meshlod_i_vec d) {
    return meshlod_i_make_vec(q->xx * d.x + q->xy * d.y + q->xz * d.z, q->xy * d.x + q->yy * d.y + q->yz * d.z,
                       q->xz * d.x + q->yz * d.y + q->zz * d.z);
}

MESHLOD_I_INLINE float meshlod_i_quadric_value(const meshlod_i_quadric* q, meshlod_i_vec d) {
    return meshlod_i_dot(d, meshlod_i_add_scaled(meshlod_i_quadric_times(q, d), q->b, 2)) + q->c;
}

// For two that are kept about one point.
static inline void meshlod_i_add_quadric_in_place(meshlod_i_quadric* sum, const meshlod_i_quadric* q) {
    sum->xx += q->xx;
    sum->yy += q->yy;
    sum->zz += q->zz;
    sum->xy += q->xy;
    sum->xz += q->xz;
    sum->yz += q->yz;
    sum->b = meshlod_i_add(sum->b, q->b);
    sum->c += q->c;
    sum->weight += q->weight;
}

// The same, with all of q's planes weighted by `factor`.
static inline void meshlod_i_add_weighted_quadric(meshlod_i_quadric* sum, const meshlod_i_quadric* q, float factor) {
    meshlod_i_quadric scaled = {q->xx * factor, q->yy * factor,         q->zz * factor, q->xy * factor,    q->xz * factor,
                         q->yz * factor, meshlod_i_scale(q->b, factor), q->c * factor,  q->weight * factor};
    meshlod_i_add_quadric_in_place(sum, &scaled);
}

// Adds `q` to a sum that is kept about the point at `offset` from q's own.
MESHLOD_I_INLINE void meshlod_i_add_quadric(meshlod_i_quadric* sum, const meshlod_i_quadric* q, meshlod_i_vec offset) {
    meshlod_i_vec shift = meshlod_i_quadric_times(q, offset);
    meshlod_i_add_quadric_in_place(sum, q);
    sum->b = meshlod_i_add(sum->b, shift);
    sum->c += meshlod_i_dot(offset, meshlod_i_add_scaled(shift, q->b, 2));
}

// The offset at which the quadric is least, drawn towards zero in directions that the planes hardly decide.
MESHLOD_I_INLINE meshlod_i_vec meshlod_i_quadric_minimum(const meshlod_i_quadric* q, float pull) {
    float trace = q->xx + q->yy + q->zz;
    if (!(trace > 1e-30f))
        return meshlod_i_make_vec(0, 0, 0);
    float s = 1 / trace;
    float xx = q->xx * s + pull, yy = q->yy * s + pull, zz = q->zz * s + pull;
    float xy = q->xy * s, xz = q->xz * s, yz = q->yz * s;
    meshlod_i_quadric adjugate = {yy * zz - yz * yz,
                           xx * zz - xz * xz,
                           xx * yy - xy * xy,
                           xz * yz - xy * zz,
                           xy * yz - xz * yy,
                           xy * xz - xx * yz,
                           {0, 0, 0},
                           0,
                           0};
    float determinant = xx * adjugate.xx + xy * adjugate.xy + xz * adjugate.xz;
    return meshlod_i_scale(meshlod_i_quadric_times(&adjugate, meshlod_i_scale(q->b, s)), -1 / meshlod_i_maxf(determinant, pull * pull / 2));
}

// ---- src/builder/simplify/collapse_mesh.h ----

// A patch while its edges collapse: points move and merge, and triangles die, but all keep their numbers.

// A point of the reference surface, and the triangle that it is nearest.
typedef struct meshlod_i_sample {
    meshlod_i_vec position;
    uint32_t triangle;
} meshlod_i_sample;

// The surface that the collapse mesh is to stay near.
typedef struct meshlod_i_error_samples {
    meshlod_i_triangle_bvh* surface;
    uint32_t* reference_hint; // for each triangle of the patch, one of the surface's nearby
    meshlod_i_sample* samples;
    uint32_t sample_count;
} meshlod_i_error_samples;

typedef enum meshlod_i_point_flags {
    MESHLOD_I_POINT_LOCKED = 1,
    // On an open edge. Rim points never move, and merge only into others, so a rim keeps to the source's rim.
    MESHLOD_I_POINT_RIM = 2,
    MESHLOD_I_POINT_OUTLINE = 4, // on a rim, a knife edge or a seam: its outline quadric is in use
    MESHLOD_I_POINT_SEAM = 8,    // on a seam or a border between materials
    MESHLOD_I_POINT_MOVED = 16
} meshlod_i_point_flags;

typedef struct meshlod_i_collapse_point {
    meshlod_i_quadric faces;
    uint32_t first_corner; // a list through `next_corners`, which may still hold dead triangles
    uint32_t valence;      // live triangles
    uint32_t flags;
    uint32_t mark;     // scratch, for comparing the neighbours of two points
    float vanish_cost; // squared: the last that was found for the piece that it is in
} meshlod_i_collapse_point;

typedef struct meshlod_i_collapse_mesh {
    const meshlod_i_patch* patch;
    uint32_t live_count;
    bool is_manifold;     // as far as has been seen, and closed but for locked edges: no collapse may change that
    uint32_t max_valence; // a point with more triangles neither moves nor goes

    meshlod_i_vec* positions;
    meshlod_i_collapse_point* points;
    meshlod_i_quadric* outlines; // planes that stand upright on outline edges, and resist sliding along the surface
    uint32_t* survivors;  // disjoint sets of points

    uint32_t* corners;
    uint32_t* next_corners;
    uint8_t* dead;
    meshlod_i_vec* first_normals;     // of each triangle as it came, as long as twice its area
    uint32_t* replacements;    // disjoint sets of triangles, each led by a live one nearby
    uint32_t* material_slots;  // for each triangle, an index into `material_counts`
    uint32_t* material_counts; // live triangles

    meshlod_i_triangle_bvh* reference;
    uint32_t* reference_hint; // as in the reference
    // Probes along an edge, more as the reference is finer. Where it is much finer, measuring against it will cost far
    // more than any probing, so none is skipped.
    uint32_t probe_count;
    bool probes_all;
    meshlod_i_sample* samples;
    uint32_t sample_count, sample_capacity;
    uint8_t* is_seeded;      // for each triangle: it has been given samples along an edge
    uint32_t* first_samples; // for each triangle, a list through `next_samples`
    uint32_t* next_samples;

    meshlod_i_triangle_bvh surface; // the live triangles, for a piece that vanishes to find what else is near
    bool has_wedges;
    meshlod_i_wedges wedges;
} meshlod_i_collapse_mesh;

// `input` is the patch in its own space. Triangles with a repeated point start out dead, unless their material has no
// other. The samples are copied.
MESHLOD_I_PRIVATE bool meshlod_i_make_collapse_mesh(meshlod_i_collapse_mesh* mesh, const meshlod_i_patch* patch, const meshlod_i_triangle_bvh* input,
                                      const meshlod_i_error_samples* error_samples, const meshlod_i_vertex_pool* pool,
                                      bool may_make_vertices, meshlod_i_arena* arena);

enum {
    MESHLOD_I_MAX_PROBES = 7
};

// If the middle of an edge is within this share of the error, squared, the rest of it is not probed.
#define MESHLOD_I_CLOSE_PROBE 0.15f

// Where along an edge to look for the reference. The middle is first, and the others go outward on each side in turn,
// so that each is a short walk from the last one on its side.
static inline float meshlod_i_probe_share(const meshlod_i_collapse_mesh* mesh, uint32_t probe) {
    static const float few[] = {0.5f, 0.27f, 0.73f};
    static const float many[MESHLOD_I_MAX_PROBES] = {0.5f, 0.385f, 0.615f, 0.27f, 0.73f, 0.14f, 0.86f};
    return mesh->probe_count <= 3 ? few[probe] : many[probe];
}

static inline void meshlod_i_attach_sample(meshlod_i_collapse_mesh* mesh, uint32_t sample, uint32_t triangle) {
    mesh->samples[sample].triangle = triangle;
    mesh->next_samples[sample] = mesh->first_samples[triangle];
    mesh->first_samples[triangle] = sample;
}

static inline meshlod_i_vec meshlod_i_current_corner(const meshlod_i_collapse_mesh* mesh, uint32_t corner) {
    return mesh->positions[mesh->corners[corner]];
}

// As long as twice the triangle's area.
static inline meshlod_i_vec meshlod_i_current_normal(const meshlod_i_collapse_mesh* mesh, uint32_t triangle) {
    return meshlod_i_face_normal(meshlod_i_current_corner(mesh, triangle * 3), meshlod_i_current_corner(mesh, triangle * 3 + 1),
                          meshlod_i_current_corner(mesh, triangle * 3 + 2));
}

// ---- src/builder/simplify/attribute_transfer.h ----

// Turns a collapse mesh back into a patch, with attributes for the vertices that moved.

// `input` is the collapse mesh's patch as it was. The result has the live triangles in their order; `numbers` gets, for
// each triangle of the input, one of them nearby. The result is pushed on `arena`.
MESHLOD_I_PRIVATE bool meshlod_i_extract_patch(meshlod_i_patch* patch, uint32_t* numbers, meshlod_i_collapse_mesh* mesh,
                                 const meshlod_i_triangle_bvh* input, const meshlod_i_space* space, const meshlod_i_vertex_pool* pool,
                                 meshlod_i_arena* arena);

// ---- src/builder/simplify/attribute_transfer.c ----

// A new vertex takes its attributes from the nearest point on the triangles that it had in the input. They are
// interpolated there and never extended, so a UV stays inside its island.

#define MESHLOD_I_SAME_LIGHTING 0.01f // about 6 degrees, squared

enum {
    MESHLOD_I_MAX_LIKENESS_SEARCH = 16
};

typedef struct meshlod_i_surface_point {
    uint32_t triangle;
    meshlod_i_vec weights;
    float squared;
} meshlod_i_surface_point;

typedef struct meshlod_i_attribute_transfer {
    meshlod_i_collapse_mesh* mesh;
    const meshlod_i_vertex_pool* pool;
    meshlod_i_patch loose; // the result, under the input's numbers
    meshlod_i_surface_point *wedge_points, *side_points;
    uint32_t* earlier; // for each vertex, the one before it at its point in the input
} meshlod_i_attribute_transfer;

static bool meshlod_i_stays_put(const meshlod_i_attribute_transfer* transfer, uint32_t vertex) {
    uint32_t point = transfer->mesh->patch->vertex_points[vertex];
    return transfer->loose.vertex_points[vertex] == point && !(transfer->mesh->points[point].flags & MESHLOD_I_POINT_MOVED);
}

static meshlod_i_surface_point meshlod_i_closest_surface_point(const meshlod_i_triangle_bvh* input, uint32_t triangle, meshlod_i_vec point) {
    meshlod_i_vec a = meshlod_i_bvh_corner(input, triangle, 0), b = meshlod_i_bvh_corner(input, triangle, 1);
    meshlod_i_vec c = meshlod_i_bvh_corner(input, triangle, 2), weights = meshlod_i_nearest_weights(point, a, b, c);
    meshlod_i_surface_point closest = {triangle, weights, meshlod_i_distance_squared(meshlod_i_blend(a, b, c, weights), point)};
    return closest;
}

static void meshlod_i_find_surface_points(meshlod_i_attribute_transfer* transfer, const meshlod_i_triangle_bvh* input) {
    meshlod_i_collapse_mesh* mesh = transfer->mesh;
    const meshlod_i_patch* patch = mesh->patch;
    for (uint32_t v = 0; v < patch->vertex_count; ++v) {
        transfer->wedge_points[v].squared = FLT_MAX;
        transfer->side_points[v].squared = meshlod_i_stays_put(transfer, v) ? -1 : FLT_MAX;
    }
    for (uint32_t c = 0; c < patch->triangle_count * 3; ++c) {
        uint32_t wedge = meshlod_i_leader(mesh->wedges.wedges, patch->indices[c]);
        if (meshlod_i_stays_put(transfer, wedge))
            continue;
        meshlod_i_surface_point closest =
            meshlod_i_closest_surface_point(input, c / 3, mesh->positions[transfer->loose.vertex_points[wedge]]);
        meshlod_i_surface_point* of_side = &transfer->side_points[meshlod_i_leader(mesh->wedges.sides, wedge)];
        if (closest.squared < transfer->wedge_points[wedge].squared)
            transfer->wedge_points[wedge] = closest;
        if (closest.squared < of_side->squared)
            *of_side = closest;
    }
}

// From the first corner, so that three equal values give that very value.
static float meshlod_i_interpolate(const meshlod_i_patch* patch, uint32_t floats, const meshlod_i_surface_point* closest, uint32_t f,
                            bool is_sign) {
    float values[3];
    for (uint32_t k = 0; k < 3; ++k)
        values[k] = patch->attributes[(size_t)patch->indices[closest->triangle * 3 + k] * floats + f];
    float value =
        values[0] + (values[1] - values[0]) * closest->weights.y + (values[2] - values[0]) * closest->weights.z;
    if (is_sign)
        return value * values[0] >= 0 ? values[0] : value * values[1] >= 0 ? values[1] : values[2];
    return meshlod_i_clampf(value, meshlod_i_minf(values[0], meshlod_i_minf(values[1], values[2])),
                     meshlod_i_maxf(values[0], meshlod_i_maxf(values[1], values[2])));
}

// Where the corners' directions cancel, the vertex keeps the one that it had.
static void meshlod_i_straighten_lighting(float* floats, const float* before, const meshlod_i_layout* layout) {
    meshlod_i_vec normal = {0, 0, 0};
    for (uint32_t kind = MESHLOD_ATTRIBUTE_NORMAL; kind <= MESHLOD_ATTRIBUTE_TANGENT; ++kind) {
        for (const meshlod_attribute_slot* slot = layout->slots; slot < layout->slots + layout->count; ++slot) {
            if (slot->kind != kind)
                continue;
            meshlod_i_vec choices[4] = {meshlod_i_load_vec(floats + slot->offset), meshlod_i_load_vec(before + slot->offset),
                                 meshlod_i_make_vec(1, 0, 0), meshlod_i_make_vec(0, 1, 0)};
            meshlod_i_vec direction = {0, 0, 0};
            bool is_tangent = kind == MESHLOD_ATTRIBUTE_TANGENT;
            for (uint32_t i = 0; i < (is_tangent ? 4u : 2u) && meshlod_i_dot(direction, direction) < 1e-4f; ++i) {
                direction = meshlod_i_normalize(choices[i]);
                if (is_tangent)
                    direction = meshlod_i_add_scaled(direction, normal, -meshlod_i_dot(direction, normal));
            }
            direction = meshlod_i_normalize(direction);
            memcpy(floats + slot->offset, &direction, sizeof(direction));
            normal = !is_tangent && meshlod_i_dot(normal, normal) == 0 ? direction : normal;
        }
    }
}

// Sides that are parted by a seam in one attribute may agree in another, and must go on agreeing. So for each
// attribute, the sides that agree take the best point among them, or the value of one that stays put.
static void meshlod_i_resample_attribute(meshlod_i_attribute_transfer* transfer, const meshlod_attribute_slot* slot,
                                  const uint8_t* is_used, uint32_t* sets, uint32_t* donors) {
    meshlod_i_collapse_mesh* mesh = transfer->mesh;
    const meshlod_i_patch* patch = mesh->patch;
    uint32_t floats = mesh->wedges.layout->floats, first = slot->offset + (meshlod_i_is_lighting(slot, 0) ? 3u : 0u);
    uint32_t end = slot->offset + slot->components;
    for (uint32_t v = 0; v < patch->vertex_count; ++v) {
        sets[v] = meshlod_i_leader(mesh->wedges.sides, v);
        donors[v] = MESHLOD_NONE;
    }
    for (uint32_t v = 0; v < patch->vertex_count; ++v) {
        uint32_t other = transfer->earlier[v];
        for (uint32_t steps = 0; other != MESHLOD_NONE && steps < MESHLOD_I_MAX_LIKENESS_SEARCH;
             other = transfer->earlier[other], ++steps)
            if (!memcmp(patch->attributes + (size_t)v * floats + first,
                        patch->attributes + (size_t)other * floats + first, (end - first) * sizeof(float)))
                meshlod_i_unite(sets, v, other);
    }
    for (uint32_t v = 0; v < patch->vertex_count; ++v) {
        uint32_t* donor = &donors[meshlod_i_leader(sets, v)];
        if (mesh->wedges.sides[v] == v &&
            (*donor == MESHLOD_NONE || transfer->side_points[v].squared < transfer->side_points[*donor].squared))
            *donor = v;
    }
    for (uint32_t v = 0; v < patch->vertex_count; ++v) {
        uint32_t donor = donors[meshlod_i_leader(sets, v)];
        for (uint32_t f = first; f < end && is_used[v] && !meshlod_i_stays_put(transfer, v); ++f)
            transfer->loose.attributes[(size_t)v * floats + f] =
                meshlod_i_stays_put(transfer, donor) ? patch->attributes[(size_t)donor * floats + f]
                                              : meshlod_i_interpolate(patch, floats, &transfer->side_points[donor], f,
                                                               slot->kind == MESHLOD_ATTRIBUTE_TANGENT);
    }
}

static void meshlod_i_resample_lighting(meshlod_i_attribute_transfer* transfer, uint32_t wedge) {
    const meshlod_i_patch* patch = transfer->mesh->patch;
    const meshlod_i_layout* layout = transfer->mesh->wedges.layout;
    float* floats = transfer->loose.attributes + (size_t)wedge * layout->floats;
    for (const meshlod_attribute_slot* slot = layout->slots; slot < layout->slots + layout->count; ++slot)
        for (uint32_t f = slot->offset; meshlod_i_is_lighting(slot, f - slot->offset); ++f)
            floats[f] = meshlod_i_interpolate(patch, layout->floats, &transfer->wedge_points[wedge], f, false);
    // The nearest point may lie on a thin bevel, whose normal must not light the wide face beside it.
    meshlod_i_vec position = transfer->mesh->positions[transfer->loose.vertex_points[wedge]];
    for (uint32_t i = 0; i < layout->count; ++i) {
        if (layout->slots[i].kind != MESHLOD_ATTRIBUTE_NORMAL)
            continue;
        meshlod_i_vec mean = meshlod_i_wedge_mean(&transfer->mesh->wedges, wedge, i, position);
        if (meshlod_i_dot(mean, mean) > 0.25f && meshlod_i_dot(mean, mean) < 1.5f)
            memcpy(floats + layout->slots[i].offset, &mean, sizeof(mean));
    }
    meshlod_i_straighten_lighting(floats, patch->attributes + (size_t)wedge * layout->floats, layout);
}

static bool meshlod_i_resample(meshlod_i_attribute_transfer* transfer, const uint8_t* is_used, meshlod_i_arena* arena) {
    const meshlod_i_patch* patch = transfer->mesh->patch;
    const meshlod_i_layout* layout = transfer->mesh->wedges.layout;
    uint32_t *sets = MESHLOD_I_PUSH(arena, uint32_t, patch->vertex_count),
             *donors = MESHLOD_I_PUSH(arena, uint32_t, patch->vertex_count);
    uint32_t* lasts = MESHLOD_I_PUSH_ONES(arena, uint32_t, patch->point_count);
    transfer->earlier = MESHLOD_I_PUSH(arena, uint32_t, patch->vertex_count);
    if (arena->failed)
        return false;
    for (uint32_t v = 0; v < patch->vertex_count; ++v) {
        transfer->earlier[v] = lasts[patch->vertex_points[v]];
        lasts[patch->vertex_points[v]] = v;
        if (is_used[v] && !meshlod_i_stays_put(transfer, v))
            meshlod_i_resample_lighting(transfer, v);
    }
    for (const meshlod_attribute_slot* slot = layout->slots; slot < layout->slots + layout->count; ++slot)
        if (!meshlod_i_is_lighting(slot, slot->components - 1))
            meshlod_i_resample_attribute(transfer, slot, is_used, sets, donors);
    return true;
}

// A wedge that was carried here from another point joins one of its side that is lit almost alike. That is how a
// flat-shaded surface comes to share vertices.
static void meshlod_i_join_alike_wedges(meshlod_i_attribute_transfer* transfer, const uint8_t* is_used, uint32_t* heads,
                                 uint32_t* links) {
    meshlod_i_collapse_mesh* mesh = transfer->mesh;
    const meshlod_i_layout* layout = mesh->wedges.layout;
    const meshlod_i_patch* loose = &transfer->loose;
    for (uint32_t carried = 0; carried < 2; ++carried) {
        for (uint32_t v = 0; v < loose->vertex_count; ++v) {
            if (!is_used[v] || (loose->vertex_points[v] != mesh->patch->vertex_points[v]) != carried)
                continue;
            uint32_t* head = &heads[meshlod_i_leader(mesh->wedges.sides, v)];
            uint32_t alike = carried ? *head : MESHLOD_NONE;
            for (uint32_t steps = 0; alike != MESHLOD_NONE;
                 alike = ++steps < MESHLOD_I_MAX_LIKENESS_SEARCH ? links[alike] : MESHLOD_NONE)
                if (meshlod_i_lighting_difference(loose->attributes + (size_t)v * layout->floats,
                                           loose->attributes + (size_t)alike * layout->floats,
                                           layout) < MESHLOD_I_SAME_LIGHTING)
                    break;
            if (alike != MESHLOD_NONE) {
                mesh->wedges.wedges[v] = alike;
            } else {
                links[v] = *head;
                *head = v;
            }
        }
    }
}

// Vertices at one point must take their skin weights from one place, or the seam between them opens in a pose. Only
// where one of the merged points had several keys does a carried wedge keep its own.
static void meshlod_i_share_origins(meshlod_i_attribute_transfer* transfer, uint32_t* firsts, uint8_t* is_mixed) {
    const meshlod_i_patch* patch = transfer->mesh->patch;
    for (uint32_t v = 0; v < patch->vertex_count; ++v) {
        uint32_t point = patch->vertex_points[v];
        firsts[point] = meshlod_i_min(firsts[point], v);
        is_mixed[point] |= !meshlod_i_have_same_keys(transfer->pool, patch->vertex_ids[v], patch->vertex_ids[firsts[point]]);
    }
    for (uint32_t v = 0; v < patch->vertex_count; ++v)
        is_mixed[transfer->loose.vertex_points[v]] |= is_mixed[patch->vertex_points[v]];
    for (uint32_t v = 0; v < patch->vertex_count; ++v) {
        uint32_t point = transfer->loose.vertex_points[v];
        if (point != patch->vertex_points[v] && !is_mixed[point])
            transfer->loose.vertex_ids[v] = patch->vertex_ids[firsts[point]] | MESHLOD_I_NEW;
    }
}

static bool meshlod_i_transfer_attributes(meshlod_i_attribute_transfer* transfer, const meshlod_i_triangle_bvh* input, meshlod_i_arena* arena) {
    meshlod_i_collapse_mesh* mesh = transfer->mesh;
    meshlod_i_patch* loose = &transfer->loose;
    uint32_t count = loose->vertex_count, floats = mesh->wedges.layout->floats;
    loose->attributes = MESHLOD_I_PUSH(arena, float, (size_t)count* floats);
    transfer->wedge_points = MESHLOD_I_PUSH(arena, meshlod_i_surface_point, count);
    transfer->side_points = MESHLOD_I_PUSH(arena, meshlod_i_surface_point, count);
    uint8_t* is_used = MESHLOD_I_PUSH_ZERO(arena, uint8_t, count);
    uint8_t* is_mixed = MESHLOD_I_PUSH_ZERO(arena, uint8_t, count);
    uint32_t* heads = MESHLOD_I_PUSH_ONES(arena, uint32_t, count);
    uint32_t* firsts = MESHLOD_I_PUSH_ONES(arena, uint32_t, count);
    uint32_t* links = MESHLOD_I_PUSH(arena, uint32_t, count);
    if (arena->failed)
        return false;
    memcpy(loose->attributes, mesh->patch->attributes, (size_t)count * floats * sizeof(float));
    for (uint32_t c = 0; c < loose->triangle_count * 3; ++c)
        is_used[meshlod_i_leader(mesh->wedges.wedges, loose->indices[c])] = 1;
    if (mesh->wedges.may_make_vertices) {
        meshlod_i_find_surface_points(transfer, input);
        if (!meshlod_i_resample(transfer, is_used, arena))
            return false;
        meshlod_i_join_alike_wedges(transfer, is_used, heads, links);
        if (transfer->pool->source->mesh.keys)
            meshlod_i_share_origins(transfer, firsts, is_mixed);
    }
    for (uint32_t c = 0; c < loose->triangle_count * 3; ++c)
        loose->indices[c] = meshlod_i_leader(mesh->wedges.wedges, loose->indices[c]);
    return true;
}

static void meshlod_i_extract_triangles(meshlod_i_patch* loose, uint32_t* numbers, meshlod_i_collapse_mesh* mesh) {
    const meshlod_i_patch* patch = mesh->patch;
    loose->triangle_count = 0;
    for (uint32_t t = 0; t < patch->triangle_count; ++t) {
        // With no attributes, vertices and points are numbered alike.
        const uint32_t* indices = (mesh->has_wedges ? patch->indices : mesh->corners) + (size_t)t * 3;
        memcpy(loose->indices + (size_t)loose->triangle_count * 3, indices, 3 * sizeof(uint32_t));
        loose->materials[loose->triangle_count] = patch->materials[t];
        numbers[t] = loose->triangle_count;
        loose->triangle_count += !mesh->dead[t];
    }
    for (uint32_t t = 0; t < patch->triangle_count; ++t)
        numbers[t] = numbers[meshlod_i_leader(mesh->replacements, t)];
}

bool meshlod_i_extract_patch(meshlod_i_patch* patch, uint32_t* numbers, meshlod_i_collapse_mesh* mesh, const meshlod_i_triangle_bvh* input,
                      const meshlod_i_space* space, const meshlod_i_vertex_pool* pool, meshlod_i_arena* arena) {
    const meshlod_i_patch* before = mesh->patch;
    meshlod_i_attribute_transfer transfer = {mesh, pool, *before, NULL, NULL, NULL};
    meshlod_i_patch* loose = &transfer.loose;
    loose->indices = MESHLOD_I_PUSH(arena, uint32_t, ((size_t)mesh->live_count + 1) * 3);
    loose->materials = MESHLOD_I_PUSH(arena, uint16_t, mesh->live_count + 1);
    loose->vertex_ids = MESHLOD_I_PUSH(arena, uint32_t, before->vertex_count);
    loose->vertex_points = MESHLOD_I_PUSH(arena, uint32_t, before->vertex_count);
    loose->positions = MESHLOD_I_PUSH(arena, meshlod_i_vec, before->point_count);
    loose->point_ids = MESHLOD_I_PUSH(arena, uint32_t, before->point_count);
    if (arena->failed)
        return false;

    meshlod_i_extract_triangles(loose, numbers, mesh);
    for (uint32_t p = 0; p < before->point_count; ++p) {
        bool moved = mesh->points[p].flags & MESHLOD_I_POINT_MOVED;
        loose->positions[p] = moved ? meshlod_i_to_mesh(space, mesh->positions[p]) : before->positions[p];
        loose->point_ids[p] = moved ? MESHLOD_I_NEW : before->point_ids[p];
    }
    for (uint32_t v = 0; v < before->vertex_count; ++v) {
        loose->vertex_points[v] = meshlod_i_leader(mesh->survivors, before->vertex_points[v]);
        loose->vertex_ids[v] = before->vertex_ids[v] | (meshlod_i_stays_put(&transfer, v) ? 0 : MESHLOD_I_NEW);
    }
    if (mesh->has_wedges && !meshlod_i_transfer_attributes(&transfer, input, arena))
        return false;
    return meshlod_i_compact_patch(patch, loose, &pool->source->layout, arena);
}

// ---- src/builder/simplify/collapse_mesh.c ----

// How much a line that slides along the surface counts, beside a surface that moves as far.
#define MESHLOD_I_RIM_WEIGHT 1.0f
#define MESHLOD_I_MATERIAL_BORDER_WEIGHT 0.7f
#define MESHLOD_I_SEAM_WEIGHT 0.5f

static void meshlod_i_link_triangle(meshlod_i_collapse_mesh* mesh, uint32_t triangle, meshlod_i_vec normal) {
    float area = meshlod_i_length(normal);
    meshlod_i_quadric plane;
    MESHLOD_I_ZERO(plane);
    meshlod_i_add_plane(&plane, meshlod_i_normalize(normal), area);
    for (uint32_t c = triangle * 3; c < triangle * 3 + 3; ++c) {
        meshlod_i_collapse_point* point = &mesh->points[mesh->corners[c]];
        mesh->next_corners[c] = point->first_corner;
        point->first_corner = c;
        ++point->valence;
        meshlod_i_add_quadric_in_place(&point->faces, &plane);
    }
}

// The live triangle at a dead one's first point that has most of its other points, or MESHLOD_NONE.
static uint32_t meshlod_i_find_twin_face(const meshlod_i_collapse_mesh* mesh, uint32_t triangle) {
    const uint32_t* corners = mesh->patch->corners + (size_t)triangle * 3;
    uint32_t best = MESHLOD_NONE, most = 0, steps = 0;
    for (uint32_t c = mesh->points[corners[0]].first_corner; c != MESHLOD_NONE && steps++ < MESHLOD_I_USUAL_VALENCE;
         c = mesh->next_corners[c]) {
        uint32_t next = mesh->corners[meshlod_i_next_corner(c)], previous = mesh->corners[meshlod_i_previous_corner(c)];
        uint32_t shared =
            1u + (next == corners[1] || next == corners[2]) + (previous == corners[1] || previous == corners[2]);
        best = shared > most ? c / 3 : best;
        most = meshlod_i_max(most, shared);
    }
    return best;
}

// One with no area is of use only as a joint between others, here or beyond a locked edge.
static bool meshlod_i_is_useless(const meshlod_i_collapse_mesh* mesh, uint32_t triangle) {
    const uint32_t *corner = mesh->corners + (size_t)triangle * 3, *twins = mesh->surface.twins + (size_t)triangle * 3;
    const uint8_t* locks = mesh->patch->locks;
    if (corner[0] == corner[1] || corner[1] == corner[2] || corner[2] == corner[0])
        return true;
    return (twins[0] & twins[1] & twins[2]) == MESHLOD_NONE && !locks[corner[0]] && !locks[corner[1]] &&
           !locks[corner[2]] && !meshlod_i_patch_has_area(mesh->patch, triangle);
}

static void meshlod_i_link_triangles(meshlod_i_collapse_mesh* mesh, meshlod_i_vec* normals, meshlod_i_map* materials) {
    const meshlod_i_patch* patch = mesh->patch;
    uint32_t some_live = MESHLOD_NONE;
    for (uint32_t t = 0; t < patch->triangle_count; ++t) {
        bool as_before = t > 0 && patch->materials[t] == patch->materials[t - 1];
        mesh->material_slots[t] = as_before ? mesh->material_slots[t - 1] : meshlod_i_map_add(materials, patch->materials[t]);
        mesh->dead[t] = meshlod_i_is_useless(mesh, t);
        normals[t] = meshlod_i_current_normal(mesh, t);
        if (!mesh->dead[t]) {
            meshlod_i_link_triangle(mesh, t, normals[t]);
            ++mesh->material_counts[mesh->material_slots[t]];
            ++mesh->live_count;
            some_live = t;
        }
    }
    for (uint32_t t = 0; mesh->live_count < patch->triangle_count && t < patch->triangle_count; ++t) {
        if (mesh->material_counts[mesh->material_slots[t]] == 0) {
            // It stays as it is, in no point's list.
            mesh->dead[t] = 0;
            ++mesh->material_counts[mesh->material_slots[t]];
            ++mesh->live_count;
            for (uint32_t k = 0; k < 3; ++k)
                mesh->points[mesh->corners[t * 3 + k]].flags |= MESHLOD_I_POINT_LOCKED;
        }
        uint32_t beside = meshlod_i_find_twin_face(mesh, t);
        some_live = !mesh->dead[t] ? t : beside != MESHLOD_NONE ? beside : some_live;
        mesh->replacements[t] = some_live;
    }
}

static void meshlod_i_add_outline(meshlod_i_collapse_mesh* mesh, uint32_t edge, meshlod_i_vec face_normal, float weight, uint32_t flags) {
    uint32_t ends[2] = {mesh->corners[edge], mesh->corners[meshlod_i_next_corner(edge)]};
    mesh->is_manifold &= flags != MESHLOD_I_POINT_RIM;
    meshlod_i_vec along = meshlod_i_sub(mesh->positions[ends[1]], mesh->positions[ends[0]]);
    meshlod_i_vec across = meshlod_i_scale(meshlod_i_normalize(meshlod_i_cross(along, meshlod_i_normalize(face_normal))), weight);
    for (uint32_t i = 0; i < 2; ++i) {
        if (!(mesh->points[ends[i]].flags & MESHLOD_I_POINT_OUTLINE))
            MESHLOD_I_ZERO(mesh->outlines[ends[i]]);
        mesh->points[ends[i]].flags |= flags | MESHLOD_I_POINT_OUTLINE;
        meshlod_i_add_plane(&mesh->outlines[ends[i]], across,
                     1); // a short edge counts like a long one: its slide shows as much
    }
}

// Inside a double-sided sheet an edge may be paired with its own back. Then two more triangles share it.
static bool meshlod_i_has_more_triangles(const meshlod_i_collapse_mesh* mesh, uint32_t edge) {
    uint32_t other = mesh->corners[meshlod_i_next_corner(edge)], count = 0, steps = 0;
    for (uint32_t c = mesh->points[mesh->corners[edge]].first_corner; c != MESHLOD_NONE && steps < MESHLOD_I_USUAL_VALENCE;
         c = mesh->next_corners[c], ++steps)
        count += mesh->corners[meshlod_i_next_corner(c)] == other || mesh->corners[meshlod_i_previous_corner(c)] == other;
    return count > 2;
}

static bool meshlod_i_is_seam(const meshlod_i_collapse_mesh* mesh, uint32_t edge, uint32_t twin) {
    const uint32_t *sides = mesh->wedges.sides, *indices = mesh->patch->indices;
    return mesh->has_wedges && (sides[indices[edge]] != sides[indices[meshlod_i_next_corner(twin)]] ||
                                sides[indices[meshlod_i_next_corner(edge)]] != sides[indices[twin]]);
}

static void meshlod_i_find_outlines(meshlod_i_collapse_mesh* mesh, const uint32_t* twins, const meshlod_i_vec* normals) {
    const meshlod_i_patch* patch = mesh->patch;
    for (uint32_t edge = 0; edge < patch->triangle_count * 3; ++edge) {
        uint32_t twin = twins[edge], t = edge / 3;
        if (twin == MESHLOD_NONE) {
            uint32_t from = mesh->corners[edge], to = mesh->corners[meshlod_i_next_corner(edge)];
            if (!mesh->dead[t] && from != to && !(patch->locks[from] && patch->locks[to]))
                meshlod_i_add_outline(mesh, edge, normals[t], MESHLOD_I_RIM_WEIGHT, MESHLOD_I_POINT_RIM);
            continue;
        }
        meshlod_i_vec a = normals[t], b = normals[twin / 3];
        float facing = meshlod_i_dot(a, b);
        if (facing < 0 && facing * facing > 0.8f * meshlod_i_dot(a, a) * meshlod_i_dot(b, b)) {
            if (!meshlod_i_has_more_triangles(mesh, edge))
                meshlod_i_add_outline(mesh, edge, a, MESHLOD_I_RIM_WEIGHT, 0);
        } else if (patch->materials[t] != patch->materials[twin / 3]) {
            meshlod_i_add_outline(mesh, edge, a, MESHLOD_I_MATERIAL_BORDER_WEIGHT, MESHLOD_I_POINT_SEAM);
        } else if (meshlod_i_is_seam(mesh, edge, twin)) {
            meshlod_i_add_outline(mesh, edge, a, MESHLOD_I_SEAM_WEIGHT, MESHLOD_I_POINT_SEAM);
        }
    }
}

static void meshlod_i_push_collapse_mesh(meshlod_i_collapse_mesh* mesh, uint32_t sample_count, meshlod_i_arena* arena) {
    uint32_t triangles = mesh->patch->triangle_count, points = mesh->patch->point_count;
    mesh->positions = MESHLOD_I_PUSH(arena, meshlod_i_vec, points);
    mesh->points = MESHLOD_I_PUSH_ZERO(arena, meshlod_i_collapse_point, points);
    mesh->outlines = MESHLOD_I_PUSH(arena, meshlod_i_quadric, points);
    mesh->survivors = meshlod_i_make_sets(arena, points);
    mesh->corners = MESHLOD_I_PUSH(arena, uint32_t, (size_t)triangles * 3);
    mesh->next_corners = MESHLOD_I_PUSH(arena, uint32_t, (size_t)triangles * 3);
    mesh->dead = MESHLOD_I_PUSH(arena, uint8_t, triangles);
    mesh->first_normals = MESHLOD_I_PUSH(arena, meshlod_i_vec, triangles);
    mesh->reference_hint = MESHLOD_I_PUSH(arena, uint32_t, triangles);
    mesh->replacements = meshlod_i_make_sets(arena, triangles);
    mesh->material_slots = MESHLOD_I_PUSH(arena, uint32_t, triangles);
    mesh->material_counts = MESHLOD_I_PUSH_ZERO(arena, uint32_t, meshlod_i_min(triangles, MESHLOD_MAX_MATERIALS));
    mesh->samples = MESHLOD_I_PUSH(arena, meshlod_i_sample, sample_count);
    mesh->first_samples = MESHLOD_I_PUSH_ONES(arena, uint32_t, triangles);
    mesh->is_seeded = MESHLOD_I_PUSH_ZERO(arena, uint8_t, triangles);
    mesh->next_samples = MESHLOD_I_PUSH(arena, uint32_t, sample_count);
}

bool meshlod_i_make_collapse_mesh(meshlod_i_collapse_mesh* mesh, const meshlod_i_patch* patch, const meshlod_i_triangle_bvh* input,
                           const meshlod_i_error_samples* error_samples, const meshlod_i_vertex_pool* pool, bool may_make_vertices,
                           meshlod_i_arena* arena) {
    MESHLOD_I_ZERO(*mesh);
    mesh->patch = patch;
    mesh->reference = error_samples->surface;
    uint32_t ratio =
        (uint32_t)((uint64_t)error_samples->surface->triangle_count * 2 / patch->triangle_count); // in halves
    mesh->probe_count = ratio < 3 ? 1 : ratio < 13 ? 3 : ratio < 40 ? 5 : (uint32_t)MESHLOD_I_MAX_PROBES;
    mesh->probes_all = ratio >= 7;
    mesh->is_manifold = true;
    mesh->max_valence = MESHLOD_I_USUAL_VALENCE;
    mesh->sample_capacity = error_samples->sample_count + patch->triangle_count * 2;
    meshlod_i_push_collapse_mesh(mesh, mesh->sample_capacity, arena);
    if (arena->failed)
        return false;
    memcpy(mesh->corners, patch->corners, (size_t)patch->triangle_count * 3 * sizeof(uint32_t));
    bool had_duplicates = meshlod_i_remove_duplicates(mesh->corners, patch, input->twins, arena);
    meshlod_i_make_bvh(&mesh->surface, mesh->positions, patch->point_count, mesh->corners, patch->triangle_count,
                had_duplicates ? NULL : input->twins, arena);
    mesh->surface.absent = mesh->dead;
    mesh->has_wedges = pool->source->layout.floats || pool->source->mesh.keys;
    if (mesh->has_wedges)
        meshlod_i_make_wedges(&mesh->wedges, patch, input->points, pool, may_make_vertices, arena);

    meshlod_i_mark mark = meshlod_i_get_mark(arena);

    meshlod_i_map materials = meshlod_i_make_map(arena, meshlod_i_min(patch->triangle_count, MESHLOD_MAX_MATERIALS));
    if (arena->failed)
        return false;
    memcpy(mesh->positions, input->points, patch->point_count * sizeof(meshlod_i_vec));
    for (uint32_t p = 0; p < patch->point_count; ++p) {
        mesh->points[p].first_corner = MESHLOD_NONE;
        mesh->points[p].flags = patch->locks[p] ? MESHLOD_I_POINT_LOCKED : 0;
    }
    memcpy(mesh->reference_hint, error_samples->reference_hint, patch->triangle_count * sizeof(uint32_t));
    meshlod_i_link_triangles(mesh, mesh->first_normals, &materials);
    meshlod_i_find_outlines(mesh, mesh->surface.twins, mesh->first_normals);
    meshlod_i_pop(arena, mark);

    const meshlod_i_sample* samples = error_samples->samples;
    for (uint32_t s = 0; s < error_samples->sample_count; ++s) {
        mesh->samples[s] = samples[s];
        meshlod_i_attach_sample(mesh, mesh->sample_count++, mesh->replacements[samples[s].triangle]);
    }
    return true;
}

// ---- src/builder/simplify/edge_collapse.h ----

// One edge collapse: whether it may be made, how far it takes the surface from the samples, and making it.

// Point `from` merges into point `into`, which goes to `position`.
typedef struct meshlod_i_collapse_move {
    uint32_t from, into;
    meshlod_i_vec position;
    bool moves; // whether that is a new place
} meshlod_i_collapse_move;

typedef struct meshlod_i_sample_match {
    float squared[4], corners[4]; // a lane for each fourth triangle of the fan: the least distance, and to which
} meshlod_i_sample_match;

// The collapse that is being tried, and room to try it in.
typedef struct meshlod_i_collapse {
    meshlod_i_collapse_mesh* mesh;
    meshlod_i_collapse_move move;
    meshlod_i_edge_corners edge;
    uint32_t fan[MESHLOD_I_MAX_VALENCE * 2 + 3]; // `edge.leaving`, then `edge.staying`
    uint32_t dying[MESHLOD_I_MAX_VALENCE + 1], dying_ends[MESHLOD_I_MAX_VALENCE + 1];
    bool has_whole_fan;
    uint32_t mark; // above all points' marks
    meshlod_i_wedge_plan wedges;

    uint32_t* samples;       // those of the triangles that change
    uint32_t* sample_owners; // beside `samples`: the triangle that each is nearest afterwards
    meshlod_i_sample_match* matches;
    uint32_t sample_count;
    uint32_t replacement; // a triangle that stays, near those that die
    uint32_t live_at_fit; // the live triangles when the collapse mesh's boxes were last fitted
} meshlod_i_collapse;

MESHLOD_I_PRIVATE bool meshlod_i_make_collapse(meshlod_i_collapse* collapse, meshlod_i_collapse_mesh* mesh, meshlod_i_arena* arena);

// Looks at the triangles around a move, and gives MESHLOD_STALL_NONE or what forbids it. It must not move or remove a
// point that is locked or has more than `max_valence` triangles. If no triangle has the edge, `edge.dying_count` is 0.
MESHLOD_I_PRIVATE meshlod_stall meshlod_i_prepare_collapse(meshlod_i_collapse* collapse, const meshlod_i_collapse_move* move);

// The largest distance from a sample to the surface after the prepared move. A move that turns a triangle over costs at
// least its own length. Once the answer is past `limit`, it may be given early, and too low.
MESHLOD_I_PRIVATE float meshlod_i_try_collapse(meshlod_i_collapse* collapse, float limit);

// Whether the prepared move would give more than two triangles to an edge where the surface is manifold: the link
// condition of Dey and others, "Topology preserving edge contraction", 1999.
MESHLOD_I_PRIVATE bool meshlod_i_pinches(meshlod_i_collapse* collapse);

// Of those that the prepared move would stretch.
MESHLOD_I_PRIVATE float meshlod_i_longest_new_edge(const meshlod_i_collapse* collapse);

// Makes the move that was last tried, which must have been within its limit.
MESHLOD_I_PRIVATE void meshlod_i_apply_collapse(meshlod_i_collapse* collapse);

// ---- src/builder/simplify/decimate.h ----

// Collapses edges in order of the largest error that they cause, not the mean.

// Errors are in the patch's space.
typedef struct meshlod_i_decimation_goal {
    uint32_t triangles; // stop here,
    float max_error;    // or before passing this

    // A build would rather have a group's error fit its neighbours' than hit the count. With a `step`, decimation stops
    // short, once it is down to `enough_triangles`, where the error starts to climb steeply; and it goes further, a
    // step at a time and down to `least_triangles`, while that costs no more than `free_error`.
    uint32_t step, enough_triangles, least_triangles;
    float free_error;

    bool may_move;
    bool even_density;
} meshlod_i_decimation_goal;

typedef struct meshlod_i_decimation {
    float distance;        // an estimate
    float attribute_error; // seams, attributes and density
    meshlod_stall stall;   // what was in the way most, if the edges ran out
} meshlod_i_decimation;

MESHLOD_I_PRIVATE bool meshlod_i_decimate(meshlod_i_decimation* decimation, meshlod_i_collapse_mesh* mesh, const meshlod_i_decimation_goal* goal,
                            meshlod_i_arena* arena);

// ---- src/builder/simplify/decimate.c ----

// Edges wait in buckets of rising cost, an eighth of an octave each, under a cheap estimate from quadrics. Nothing is
// updated when a neighbour collapses: an edge is judged afresh when its bucket comes up, first by the quadrics, then by
// the samples, and moves on to a later bucket if it costs more than this one allows. Quadrics average, so they miss the
// spike, the rope and the small part that would set a whole group's error. The samples do not.

enum {
    MESHLOD_I_BUCKET_SHIFT = 20,
    MESHLOD_I_FIRST_BUCKET = (127 - 24) << 3, // 2^-24
    MESHLOD_I_BUCKETS = 32 << 3,
    MESHLOD_I_OCTAVE = 8,
    MESHLOD_I_KNEE = 6,      // buckets that the error may climb past what is expected, from enough triangles to the goal
    MESHLOD_I_STEP_KNEE = 3, // and in any one step of the way
    MESHLOD_I_OVERRUN = 2,   // buckets past the free error, to finish a step once it is begun
    MESHLOD_I_MANIFOLD_PATIENCE = 4 * MESHLOD_I_OCTAVE, // buckets past the free error, before a manifold may be pinched
    MESHLOD_I_MAX_RETRIES = 3,
    MESHLOD_I_STALL_KINDS = MESHLOD_STALL_SHAPE + 1
};

#define MESHLOD_I_QUADRIC_TO_MAXIMUM 1.5f // how a typical largest error compares with the quadric's mean
#define MESHLOD_I_PULL_TO_MIDDLE 1e-3f
#define MESHLOD_I_QUADRIC_ROUNDING 1e-6f // in its value on a plane, as a share of half the edge, squared
#define MESHLOD_I_PINCH_PENALTY 2.0f     // on the error of a collapse that gives an edge more than two triangles
#define MESHLOD_I_FREE_SHARE 0.9f
#define MESHLOD_I_LENGTH_COST 1e-4f      // breaks ties on a plane in favour of short edges
#define MESHLOD_I_EVEN_LENGTH_COST 0.05f // the sag of an edge across a bend of about 25 degrees

typedef struct meshlod_i_edge {
    uint32_t a, b;
    uint32_t next; // in its bucket
    uint32_t retries;
} meshlod_i_edge;

typedef struct meshlod_i_decimator {
    meshlod_i_collapse_mesh* mesh;
    const meshlod_i_decimation_goal* goal;
    meshlod_i_decimation* result;
    meshlod_i_collapse collapse;
    meshlod_i_edge* edges;
    uint32_t heads[MESHLOD_I_BUCKETS], counts[MESHLOD_I_BUCKETS];
    uint32_t bucket;
    float most_length_cost; // squared: a tie-break must not keep a flat area from meeting a small error limit
    bool is_last_resort;    // all else has been tried, so edges may be pinched and crowded points may go
    uint32_t stalls[MESHLOD_I_STALL_KINDS], pinches_refused;
} meshlod_i_decimator;

typedef struct meshlod_i_estimate {
    meshlod_i_collapse_move move;
    float cost;
    float outline; // the part of it that comes from an outline sliding
} meshlod_i_estimate;

static inline uint32_t meshlod_i_bucket_of(float cost) {
    uint32_t bits;
    memcpy(&bits, &cost, sizeof(bits));
    return meshlod_i_min(meshlod_i_max((bits & 0x7fffffff) >> MESHLOD_I_BUCKET_SHIFT, MESHLOD_I_FIRST_BUCKET) - MESHLOD_I_FIRST_BUCKET, MESHLOD_I_BUCKETS - 1);
}

static inline float meshlod_i_bucket_limit(uint32_t bucket) {
    uint32_t bits = ((bucket + MESHLOD_I_FIRST_BUCKET + 1) << MESHLOD_I_BUCKET_SHIFT) - 1;
    float limit;
    memcpy(&limit, &bits, sizeof(limit));
    return limit;
}

static inline void meshlod_i_enqueue(meshlod_i_decimator* decimator, uint32_t edge, uint32_t bucket) {
    if (bucket < MESHLOD_I_BUCKETS) {
        decimator->edges[edge].next = decimator->heads[bucket];
        decimator->heads[bucket] = edge;
        ++decimator->counts[bucket];
    }
}

static inline bool meshlod_i_is_fixed(const meshlod_i_collapse_mesh* mesh, uint32_t point, uint32_t flags) {
    return (mesh->points[point].flags & flags) | (mesh->points[point].valence > mesh->max_valence);
}

static inline bool meshlod_i_may_merge(const meshlod_i_collapse_mesh* mesh, uint32_t from, uint32_t into) {
    return !meshlod_i_is_fixed(mesh, from, MESHLOD_I_POINT_LOCKED | (~mesh->points[into].flags & MESHLOD_I_POINT_RIM));
}

// The quadrics of an edge's two points, about its middle.
typedef struct meshlod_i_edge_quadrics {
    meshlod_i_vec middle, half; // `half` runs from a to the middle
    meshlod_i_quadric faces, outlines[2];
    bool has_outline;
} meshlod_i_edge_quadrics;

MESHLOD_I_INLINE void meshlod_i_sum_quadrics(meshlod_i_edge_quadrics* sum, const meshlod_i_collapse_mesh* mesh, uint32_t a, uint32_t b) {
    sum->half = meshlod_i_scale(meshlod_i_sub(mesh->positions[b], mesh->positions[a]), 0.5f);
    sum->middle = meshlod_i_add(mesh->positions[a], sum->half);
    MESHLOD_I_ZERO(sum->faces);
    meshlod_i_add_quadric(&sum->faces, &mesh->points[a].faces, sum->half);
    meshlod_i_add_quadric(&sum->faces, &mesh->points[b].faces, meshlod_i_scale(sum->half, -1));
    sum->has_outline = (mesh->points[a].flags | mesh->points[b].flags) & MESHLOD_I_POINT_OUTLINE;
    for (uint32_t i = 0; sum->has_outline && i < 2; ++i) {
        MESHLOD_I_ZERO(sum->outlines[i]);
        if (mesh->points[i ? b : a].flags & MESHLOD_I_POINT_OUTLINE)
            meshlod_i_add_quadric(&sum->outlines[i], &mesh->outlines[i ? b : a], meshlod_i_scale(sum->half, i ? -1.0f : 1.0f));
    }
}

MESHLOD_I_INLINE void meshlod_i_price(meshlod_i_estimate* estimate, const meshlod_i_decimator* decimator, const meshlod_i_edge_quadrics* sum,
                        meshlod_i_vec offset) {
    float length_cost = 2 * (decimator->goal->even_density ? MESHLOD_I_EVEN_LENGTH_COST : MESHLOD_I_LENGTH_COST);
    float half = meshlod_i_dot(sum->half, sum->half), rounding = half * MESHLOD_I_QUADRIC_ROUNDING;
    float faces = meshlod_i_quadric_value(&sum->faces, offset) / (sum->faces.weight + 1e-30f) - rounding;
    float squared = meshlod_i_maxf(faces * (MESHLOD_I_QUADRIC_TO_MAXIMUM * MESHLOD_I_QUADRIC_TO_MAXIMUM),
                            meshlod_i_minf(half * length_cost * length_cost, decimator->most_length_cost));
    estimate->outline = 0;
    // Each end is judged alone, or a corner where many lines meet would hide the slide of the other.
    for (const meshlod_i_quadric* outline = sum->outlines; sum->has_outline && outline < sum->outlines + 2; ++outline)
        estimate->outline =
            meshlod_i_maxf(estimate->outline, meshlod_i_quadric_value(outline, offset) / (outline->weight + 1e-30f) - rounding);
    estimate->outline = sqrtf(estimate->outline);
    estimate->cost = meshlod_i_maxf(sqrtf(squared), estimate->outline);
}

// Merging one end into the other, where that stays put. The cost is FLT_MAX if it may not.
static inline meshlod_i_estimate meshlod_i_estimate_merge(const meshlod_i_decimator* decimator, const meshlod_i_edge_quadrics* sum, uint32_t from,
                                            uint32_t into) {
    meshlod_i_estimate estimate = {{from, into, decimator->mesh->positions[into], false}, FLT_MAX, 0};
    if (meshlod_i_may_merge(decimator->mesh, from, into))
        meshlod_i_price(&estimate, decimator, sum, meshlod_i_sub(estimate.move.position, sum->middle));
    return estimate;
}

static inline meshlod_i_estimate meshlod_i_estimate_ends(const meshlod_i_decimator* decimator, const meshlod_i_edge_quadrics* sum, uint32_t a,
                                           uint32_t b) {
    meshlod_i_estimate forward = meshlod_i_estimate_merge(decimator, sum, a, b), backward = meshlod_i_estimate_merge(decimator, sum, b, a);
    return forward.cost <= backward.cost ? forward : backward;
}

// The move that the quadrics like best.
MESHLOD_I_INLINE meshlod_i_estimate meshlod_i_estimate_edge(const meshlod_i_decimator* decimator, meshlod_i_edge_quadrics* sum, uint32_t a, uint32_t b) {
    const meshlod_i_collapse_mesh* mesh = decimator->mesh;
    meshlod_i_sum_quadrics(sum, mesh, a, b);
    if (!decimator->goal->may_move || meshlod_i_is_fixed(mesh, a, MESHLOD_I_POINT_LOCKED | MESHLOD_I_POINT_RIM) ||
        meshlod_i_is_fixed(mesh, b, MESHLOD_I_POINT_LOCKED | MESHLOD_I_POINT_RIM))
        return meshlod_i_estimate_ends(decimator, sum, a, b);
    meshlod_i_quadric both = sum->faces;
    for (const meshlod_i_quadric* outline = sum->outlines; sum->has_outline && outline < sum->outlines + 2; ++outline)
        meshlod_i_add_weighted_quadric(&both, outline, outline->weight > 0 ? sum->faces.weight / outline->weight : 0);
    meshlod_i_vec offset = meshlod_i_quadric_minimum(&both, MESHLOD_I_PULL_TO_MIDDLE);
    float reach = meshlod_i_dot(offset, offset), span = 4 * meshlod_i_dot(sum->half, sum->half);
    if (!(reach <= span))
        offset = meshlod_i_make_vec(0, 0, 0);
    meshlod_i_estimate estimate = {{a, b, meshlod_i_add(sum->middle, offset), true}, 0, 0};
    meshlod_i_price(&estimate, decimator, sum, offset);
    // The pull to the middle just misses the corner of a box, which matters under a small limit.
    return estimate.cost > decimator->goal->max_error ? meshlod_i_estimate_ends(decimator, sum, a, b) : estimate;
}

// Makes the move and returns 0 if it costs no more than `limit`. If not, returns its cost: FLT_MAX if it is forbidden.
static float meshlod_i_attempt(meshlod_i_decimator* decimator, const meshlod_i_estimate* estimate, float limit) {
    meshlod_i_collapse_mesh* mesh = decimator->mesh;
    const meshlod_i_collapse_move* move = &estimate->move;
    if (estimate->cost > limit)
        return estimate->cost;
    meshlod_stall stall = meshlod_i_prepare_collapse(&decimator->collapse, move);
    if (stall != MESHLOD_STALL_NONE) {
        ++decimator->stalls[stall];
        return FLT_MAX;
    }
    mesh->is_manifold &= decimator->collapse.edge.dying_count <= 2;
    bool pinches = !decimator->is_last_resort && meshlod_i_pinches(&decimator->collapse);
    if (pinches && mesh->is_manifold) {
        ++decimator->pinches_refused;
        return FLT_MAX;
    }
    float attribute_error = 0;
    if ((mesh->points[move->from].flags | mesh->points[move->into].flags) & MESHLOD_I_POINT_SEAM)
        attribute_error = estimate->outline;
    if (mesh->has_wedges || decimator->goal->even_density) {
        float length = meshlod_i_length(meshlod_i_sub(mesh->positions[move->from], mesh->positions[move->into]));
        bool resampled = move->moves || mesh->points[move->into].flags & MESHLOD_I_POINT_MOVED;
        if (decimator->goal->even_density)
            attribute_error =
                meshlod_i_maxf(attribute_error, meshlod_i_longest_new_edge(&decimator->collapse) * (MESHLOD_I_EVEN_LENGTH_COST));
        if (mesh->has_wedges)
            attribute_error = meshlod_i_maxf(attribute_error, meshlod_i_wedge_error(&mesh->wedges, &decimator->collapse.wedges,
                                                                      move->position, resampled, length));
        if (attribute_error > limit)
            return attribute_error;
    }
    // Well under the error that the group will have anyway, a move that waited would only be tried twice.
    limit = meshlod_i_maxf(limit, decimator->goal->free_error * MESHLOD_I_FREE_SHARE);
    float penalty = pinches ? MESHLOD_I_PINCH_PENALTY : 1;
    float distance = meshlod_i_try_collapse(&decimator->collapse, limit / penalty);
    if (distance > limit / penalty)
        return meshlod_i_minf(distance * penalty, FLT_MAX);
    meshlod_i_apply_collapse(&decimator->collapse);
    decimator->result->distance = meshlod_i_maxf(decimator->result->distance, distance);
    decimator->result->attribute_error = meshlod_i_maxf(decimator->result->attribute_error, attribute_error);
    return 0;
}

static void meshlod_i_visit_edge(meshlod_i_decimator* decimator, uint32_t index) {
    meshlod_i_collapse_mesh* mesh = decimator->mesh;
    meshlod_i_edge* edge = &decimator->edges[index];
    uint32_t a = edge->a = meshlod_i_leader(mesh->survivors, edge->a), b = edge->b = meshlod_i_leader(mesh->survivors, edge->b);
    if (a == b || mesh->points[a].valence == 0 || mesh->points[b].valence == 0)
        return;
    float limit = meshlod_i_minf(meshlod_i_bucket_limit(decimator->bucket), decimator->goal->max_error);
    meshlod_i_edge_quadrics sum;
    meshlod_i_estimate best = meshlod_i_estimate_edge(decimator, &sum, a, b);
    float cost = meshlod_i_attempt(decimator, &best, limit);

    // The quadrics' choice passed, but the triangles or the samples refused it. One of the ends may do.
    for (uint32_t i = 0; best.cost <= limit && cost > limit && i < 2; ++i) {
        meshlod_i_estimate other = meshlod_i_estimate_merge(decimator, &sum, i ? a : b, i ? b : a);
        if (best.move.moves || other.move.into != best.move.into)
            cost = meshlod_i_minf(cost, meshlod_i_attempt(decimator, &other, limit));
    }
    if (cost <= limit)
        return;

    // What stands in the way may go as the neighbours collapse, so a high cost is not believed at first.
    uint32_t bucket = meshlod_i_max(meshlod_i_bucket_of(cost), decimator->bucket + 1);
    bool is_doubtful = best.cost <= limit || cost == FLT_MAX;
    if (is_doubtful && edge->retries < MESHLOD_I_MAX_RETRIES) {
        bucket = meshlod_i_min(bucket, decimator->bucket + ((uint32_t)MESHLOD_I_OCTAVE << edge->retries));
        ++edge->retries;
    } else if (cost == FLT_MAX) {
        return;
    }
    meshlod_i_enqueue(decimator, index, bucket);
}

// At first each edge is found through one of its twins. Later they are stale, and an edge may be queued twice.
static void meshlod_i_queue_edges(meshlod_i_decimator* decimator, const uint32_t* twins) {
    const meshlod_i_collapse_mesh* mesh = decimator->mesh;
    uint32_t count = 0;
    memset(decimator->heads, 0xff, sizeof(decimator->heads));
    MESHLOD_I_ZERO(decimator->counts);
    MESHLOD_I_ZERO(decimator->stalls);
    for (uint32_t corner = 0; corner < mesh->patch->triangle_count * 3; ++corner) {
        meshlod_i_edge edge = {mesh->corners[corner], mesh->corners[meshlod_i_next_corner(corner)], 0, 0};
        decimator->edges[count] = edge;
        count += !mesh->dead[corner / 3] & (!twins || twins[corner] > corner);
    }
    for (uint32_t e = 0; e < count; ++e) {
        uint32_t a = decimator->edges[e].a, b = decimator->edges[e].b;
        if (mesh->points[a].flags & mesh->points[b].flags & MESHLOD_I_POINT_LOCKED) {
            bool by_caller = mesh->patch->locks[a] == MESHLOD_I_LOCKED_BY_CALLER;
            ++decimator->stalls[by_caller ? MESHLOD_STALL_LOCKS : MESHLOD_STALL_BORDERS];
            continue;
        }
        meshlod_i_edge_quadrics sum;
        float cost = meshlod_i_estimate_edge(decimator, &sum, a, b).cost;
        meshlod_i_enqueue(decimator, e, cost == FLT_MAX ? meshlod_i_bucket_of(meshlod_i_length(sum.half)) : meshlod_i_bucket_of(cost));
    }
    decimator->bucket = 0;
}

// False if the edges ran out, or the error limit came, first.
static bool meshlod_i_collapse_down_to(meshlod_i_decimator* decimator, uint32_t triangles, uint32_t last_bucket) {
    while (decimator->mesh->live_count > triangles) {
        uint32_t edge = decimator->heads[decimator->bucket];
        if (edge != MESHLOD_NONE) {
            decimator->heads[decimator->bucket] = decimator->edges[edge].next;
            --decimator->counts[decimator->bucket];
            meshlod_i_visit_edge(decimator, edge);
        } else if (decimator->bucket < last_bucket) {
            ++decimator->bucket;
        } else {
            return false;
        }
    }
    return true;
}

static meshlod_stall meshlod_i_commonest_stall(const meshlod_i_decimator* decimator) {
    uint32_t commonest = MESHLOD_STALL_SHAPE, most = 0;
    for (uint32_t kind = MESHLOD_STALL_LOCKS; kind < MESHLOD_STALL_SHAPE; ++kind) {
        commonest = decimator->stalls[kind] > most ? kind : commonest;
        most = meshlod_i_max(most, decimator->stalls[kind]);
    }
    return (meshlod_stall)commonest;
}

// A closed manifold stays one, unless its handles and thin parts are what keeps it from reducing at a fair error.
static void meshlod_i_try_as_manifold(meshlod_i_decimator* decimator, uint32_t triangles) {
    meshlod_i_collapse_mesh* mesh = decimator->mesh;
    uint32_t last_bucket = meshlod_i_min(meshlod_i_bucket_of(decimator->goal->free_error) + MESHLOD_I_MANIFOLD_PATIENCE, MESHLOD_I_BUCKETS - 1);
    if (!meshlod_i_collapse_down_to(decimator, triangles, last_bucket) && decimator->pinches_refused > mesh->live_count / 4) {
        mesh->is_manifold = false;
        meshlod_i_queue_edges(decimator, NULL);
    }
}

// Edges that were given up may be free by the time that the queue runs out, so it is filled again while that helps.
static bool meshlod_i_insist_on(meshlod_i_decimator* decimator, uint32_t triangles) {
    meshlod_i_collapse_mesh* mesh = decimator->mesh;
    uint32_t last_bucket = meshlod_i_bucket_of(decimator->goal->max_error), before = mesh->live_count;
    if (mesh->is_manifold && decimator->goal->free_error > 0)
        meshlod_i_try_as_manifold(decimator, triangles);
    while (!meshlod_i_collapse_down_to(decimator, triangles, last_bucket)) {
        if (mesh->live_count >= before - before / 64) {
            // A group that its borders hold back does better among other neighbours.
            if (decimator->is_last_resort || last_bucket < MESHLOD_I_BUCKETS - 1 ||
                meshlod_i_commonest_stall(decimator) == MESHLOD_STALL_BORDERS)
                return false;
            decimator->is_last_resort = true;
            mesh->max_valence = MESHLOD_I_MAX_VALENCE;
        }
        before = mesh->live_count;
        meshlod_i_queue_edges(decimator, NULL);
    }
    return true;
}

static uint32_t meshlod_i_count_waiting(const meshlod_i_decimator* decimator, uint32_t last_bucket) {
    uint32_t count = 0;
    for (uint32_t bucket = decimator->bucket; bucket <= last_bucket; ++bucket)
        count += decimator->counts[bucket];
    return count;
}

// Where the error would get to if it climbed as fast as the triangles fall, and then by so many buckets.
static uint32_t meshlod_i_expect_bucket(const meshlod_i_decimator* decimator, uint32_t triangles, uint32_t more) {
    uint32_t now = meshlod_i_max(decimator->bucket, meshlod_i_bucket_of(decimator->goal->free_error));
    uint32_t fall = meshlod_i_bucket_of((float)decimator->mesh->live_count / (float)triangles) - meshlod_i_bucket_of(1);
    return meshlod_i_min(now + fall + more, MESHLOD_I_BUCKETS - 1);
}

// False if it stops short of the goal, where the error starts to climb steeply.
static bool meshlod_i_approach_goal(meshlod_i_decimator* decimator) {
    const meshlod_i_decimation_goal* goal = decimator->goal;
    const meshlod_i_collapse_mesh* mesh = decimator->mesh;
    if (mesh->live_count <= goal->triangles)
        return true;
    uint32_t knee = meshlod_i_expect_bucket(decimator, goal->triangles, MESHLOD_I_KNEE);
    uint32_t steps = meshlod_i_max((mesh->live_count - goal->triangles + goal->step / 2) / goal->step, 1);
    while (steps-- > 0) {
        uint32_t next = meshlod_i_min(goal->triangles + steps * goal->step, mesh->live_count);
        if (!meshlod_i_collapse_down_to(decimator, next, meshlod_i_min(meshlod_i_expect_bucket(decimator, next, MESHLOD_I_STEP_KNEE), knee)))
            return false;
    }
    return true;
}

static void meshlod_i_pass_goal(meshlod_i_decimator* decimator) {
    const meshlod_i_decimation_goal* goal = decimator->goal;
    uint32_t free_bucket = meshlod_i_bucket_of(goal->free_error);
    for (uint32_t triangles = goal->triangles; triangles >= goal->least_triangles + goal->step;) {
        triangles -= goal->step;
        if (meshlod_i_count_waiting(decimator, free_bucket) < goal->step * 2 ||
            !meshlod_i_collapse_down_to(decimator, triangles, meshlod_i_min(free_bucket + MESHLOD_I_OVERRUN, MESHLOD_I_BUCKETS - 1)))
            return;
    }
}

bool meshlod_i_decimate(meshlod_i_decimation* decimation, meshlod_i_collapse_mesh* mesh, const meshlod_i_decimation_goal* goal, meshlod_i_arena* arena) {
    meshlod_i_mark mark = meshlod_i_get_mark(arena);
    MESHLOD_I_ZERO(*decimation);
    meshlod_i_decimator decimator;
    decimator.mesh = mesh;
    decimator.goal = goal;
    decimator.result = decimation;
    decimator.most_length_cost =
        goal->even_density || goal->max_error > 1 ? FLT_MAX : goal->max_error * goal->max_error / 4;
    decimator.is_last_resort = false;
    decimator.pinches_refused = 0;
    decimator.edges = MESHLOD_I_PUSH(arena, meshlod_i_edge, (size_t)mesh->patch->triangle_count * 3);
    if (!meshlod_i_make_collapse(&decimator.collapse, mesh, arena))
        return false;

    meshlod_i_queue_edges(&decimator, mesh->surface.twins);
    if (!meshlod_i_insist_on(&decimator, goal->step ? goal->enough_triangles : goal->triangles))
        decimation->stall = decimator.bucket == MESHLOD_I_BUCKETS - 1 ? meshlod_i_commonest_stall(&decimator) : MESHLOD_STALL_NONE;
    else if (goal->step && meshlod_i_approach_goal(&decimator))
        meshlod_i_pass_goal(&decimator);
    meshlod_i_pop(arena, mark);
    return true;
}

// ---- src/builder/simplify/edge_collapse.c ----

#define MESHLOD_I_MAX_SEEDS 5.0f
#define MESHLOD_I_SMOOTH_AGREEMENT 0.85f // faces that are about 20 degrees apart

bool meshlod_i_make_collapse(meshlod_i_collapse* collapse, meshlod_i_collapse_mesh* mesh, meshlod_i_arena* arena) {
    MESHLOD_I_ZERO(*collapse);
    collapse->mesh = mesh;
    collapse->samples = MESHLOD_I_PUSH(arena, uint32_t, mesh->sample_capacity);
    collapse->sample_owners = MESHLOD_I_PUSH(arena, uint32_t, mesh->sample_capacity);
    collapse->matches = MESHLOD_I_PUSH(arena, meshlod_i_sample_match, mesh->sample_capacity);
    collapse->edge.leaving = collapse->fan;
    collapse->edge.dying = collapse->dying;
    collapse->edge.dying_ends = collapse->dying_ends;
    return !arena->failed;
}

static inline uint32_t meshlod_i_fan_size(const meshlod_i_collapse* collapse) {
    return collapse->edge.leaving_count + collapse->edge.staying_count;
}

// Unlike ||, it takes no branch.
static inline bool meshlod_i_either(bool a, bool b) {
    return a | b;
}

// Both loops drop dead triangles from the list that they walk.
static void meshlod_i_gather_corners(meshlod_i_collapse* collapse) {
    meshlod_i_collapse_mesh* mesh = collapse->mesh;
    meshlod_i_edge_corners* edge = &collapse->edge;
    uint32_t from = collapse->move.from, into = collapse->move.into, leaving = 0, staying = 0, dying = 0;
    uint32_t* link = &mesh->points[from].first_corner;
    for (uint32_t c = *link; c != MESHLOD_NONE; c = mesh->next_corners[c]) {
        uint32_t next = meshlod_i_next_corner(c), previous = meshlod_i_previous_corner(c);
        bool is_live = !mesh->dead[c / 3],
             dies = meshlod_i_either(mesh->corners[next] == into, mesh->corners[previous] == into);
        *link = c;
        link = is_live ? &mesh->next_corners[c] : link;
        collapse->fan[leaving] = collapse->dying[dying] = c;
        collapse->dying_ends[dying] = mesh->corners[next] == into ? next : previous;
        leaving += is_live & !dies;
        dying += is_live & dies;
    }
    *link = MESHLOD_NONE;

    collapse->has_whole_fan = mesh->points[into].valence <= mesh->max_valence;
    edge->staying = collapse->fan + leaving;
    if (collapse->has_whole_fan && dying) {
        link = &mesh->points[into].first_corner;
        for (uint32_t c = *link; c != MESHLOD_NONE; c = mesh->next_corners[c]) {
            bool is_live = !mesh->dead[c / 3];
            bool dies =
                meshlod_i_either(mesh->corners[meshlod_i_next_corner(c)] == from, mesh->corners[meshlod_i_previous_corner(c)] == from);
            *link = c;
            link = is_live ? &mesh->next_corners[c] : link;
            edge->staying[staying] = c;
            staying += is_live & !dies;
        }
        *link = MESHLOD_NONE;
    }
    edge->leaving_count = leaving;
    edge->staying_count = staying;
    edge->dying_count = dying;
}

// How many more of the corners' triangles run from their corner to `point` than back; in `*count`, how many have it.
static int meshlod_i_net_edges(const meshlod_i_collapse_mesh* mesh, const uint32_t* corners, uint32_t corner_count, uint32_t point,
                        uint32_t* count) {
    int net = 0;
    for (uint32_t i = 0; i < corner_count; ++i) {
        bool leads = mesh->corners[meshlod_i_next_corner(corners[i])] == point;
        bool trails = mesh->corners[meshlod_i_previous_corner(corners[i])] == point;
        net += (int)leads - (int)trails;
        *count += leads || trails;
    }
    return net;
}

// Whether so many triangles have the edge that it stays when a few go. Drops dead triangles from the list that it
// walks.
static bool meshlod_i_is_crowded_edge(meshlod_i_collapse_mesh* mesh, uint32_t point, uint32_t other) {
    uint32_t count = 0, steps = 0;
    for (uint32_t* link = &mesh->points[point].first_corner; *link != MESHLOD_NONE && steps < MESHLOD_I_USUAL_VALENCE;) {
        uint32_t c = *link;
        if (mesh->dead[c / 3]) {
            *link = mesh->next_corners[c];
            continue;
        }
        count += mesh->corners[meshlod_i_next_corner(c)] == other || mesh->corners[meshlod_i_previous_corner(c)] == other;
        if (count > 2 * MESHLOD_I_CROWDED_EDGE)
            return true;
        link = &mesh->next_corners[c];
        ++steps;
    }
    return false;
}

// An open edge to a locked point must not land on an edge between two locked points: it would cancel a border that
// another group relies on.
static bool meshlod_i_cancels_border(const meshlod_i_collapse* collapse) {
    meshlod_i_collapse_mesh* mesh = collapse->mesh;
    const meshlod_i_edge_corners* edge = &collapse->edge;
    for (uint32_t i = 0; i < (edge->leaving_count + edge->dying_count) * 2; ++i) {
        uint32_t corner = i / 2 < edge->leaving_count ? edge->leaving[i / 2] : edge->dying[i / 2 - edge->leaving_count];
        uint32_t other = mesh->corners[i % 2 ? meshlod_i_next_corner(corner) : meshlod_i_previous_corner(corner)];
        if (other == collapse->move.into || !(mesh->points[other].flags & MESHLOD_I_POINT_LOCKED))
            continue;
        uint32_t at_from = 0, at_into = 0;
        int net = meshlod_i_net_edges(mesh, edge->leaving, edge->leaving_count, other, &at_from) +
                  meshlod_i_net_edges(mesh, edge->dying, edge->dying_count, other, &at_into);
        meshlod_i_net_edges(mesh, edge->staying, edge->staying_count, other, &at_into);
        if (net != 0 && (at_into || !collapse->has_whole_fan) &&
            !(edge->dying_count <= MESHLOD_I_CROWDED_EDGE && meshlod_i_is_crowded_edge(mesh, collapse->move.into, other)))
            return true;
    }
    return false;
}

static uint32_t meshlod_i_apex_of(const meshlod_i_collapse* collapse, uint32_t dying) {
    uint32_t corner = collapse->dying[dying];
    return collapse->mesh->corners[corner / 3 * 9 + 3 - corner - collapse->dying_ends[dying]];
}

static meshlod_stall meshlod_i_lock_stall(const meshlod_i_collapse_mesh* mesh, uint32_t point) {
    return mesh->patch->locks[point] == MESHLOD_I_LOCKED_BY_CALLER ? MESHLOD_STALL_LOCKS : MESHLOD_STALL_BORDERS;
}

// Every material and every locked point keeps a triangle.
static meshlod_stall meshlod_i_check_losses(const meshlod_i_collapse* collapse) {
    const meshlod_i_collapse_mesh* mesh = collapse->mesh;
    uint32_t dying = collapse->edge.dying_count;
    for (uint32_t i = 0; i < dying; ++i) {
        uint32_t slot = mesh->material_slots[collapse->dying[i] / 3], apex = meshlod_i_apex_of(collapse, i);
        if (mesh->material_counts[slot] > dying && mesh->points[apex].valence > dying)
            continue;
        uint32_t of_material = 0, at_apex = 0;
        for (uint32_t j = 0; j < dying; ++j) {
            of_material += mesh->material_slots[collapse->dying[j] / 3] == slot;
            at_apex += meshlod_i_apex_of(collapse, j) == apex;
        }
        if (of_material == mesh->material_counts[slot])
            return MESHLOD_STALL_MATERIALS;
        if (at_apex == mesh->points[apex].valence && mesh->points[apex].flags & MESHLOD_I_POINT_LOCKED)
            return meshlod_i_lock_stall(mesh, apex);
    }
    return MESHLOD_STALL_NONE;
}

meshlod_stall meshlod_i_prepare_collapse(meshlod_i_collapse* collapse, const meshlod_i_collapse_move* move) {
    meshlod_i_collapse_mesh* mesh = collapse->mesh;
    collapse->move = *move;
    meshlod_i_gather_corners(collapse);
    if (collapse->edge.dying_count == 0)
        return MESHLOD_STALL_SHAPE;
    if (mesh->points[move->into].flags & MESHLOD_I_POINT_LOCKED) {
        bool loses_all = meshlod_i_fan_size(collapse) == 0 && collapse->has_whole_fan;
        if (loses_all || (mesh->points[move->from].flags & MESHLOD_I_POINT_RIM && meshlod_i_cancels_border(collapse)))
            return meshlod_i_lock_stall(mesh, move->into);
    }
    meshlod_stall stall = meshlod_i_check_losses(collapse);
    if (stall == MESHLOD_STALL_NONE && mesh->has_wedges &&
        !meshlod_i_plan_wedges(&collapse->wedges, &mesh->wedges, &collapse->edge))
        return MESHLOD_STALL_SEAMS;
    return stall;
}

bool meshlod_i_pinches(meshlod_i_collapse* collapse) {
    meshlod_i_collapse_mesh* mesh = collapse->mesh;
    const meshlod_i_edge_corners* edge = &collapse->edge;
    uint32_t mark = ++collapse->mark;
    for (uint32_t i = 0; i < edge->leaving_count; ++i)
        mesh->points[mesh->corners[meshlod_i_next_corner(edge->leaving[i])]].mark = mark;
    for (uint32_t i = 0; i < edge->staying_count && edge->dying_count <= 2; ++i) {
        uint32_t other = mesh->corners[meshlod_i_next_corner(edge->staying[i])], at_from = 0, at_into = 0;
        if (mesh->points[other].mark != mark)
            continue;
        meshlod_i_net_edges(mesh, edge->leaving, edge->leaving_count, other, &at_from);
        meshlod_i_net_edges(mesh, edge->staying, edge->staying_count, other, &at_into);
        if (at_from <= 2 && at_into <= 2 && at_from + at_into > 2)
            return true;
    }
    return false;
}

static inline void meshlod_i_gather_samples(meshlod_i_collapse* collapse, const uint32_t* corners, uint32_t count) {
    const meshlod_i_collapse_mesh* mesh = collapse->mesh;
    uint32_t total = collapse->sample_count;
    for (uint32_t i = 0; i < count; ++i)
        for (uint32_t s = mesh->first_samples[corners[i] / 3]; s != MESHLOD_NONE; s = mesh->next_samples[s])
            collapse->samples[total++] = s;
    collapse->sample_count = total;
}

// The triangles whose shape changes come first in the fan.
static inline uint32_t meshlod_i_changing_count(const meshlod_i_collapse* collapse) {
    return collapse->move.moves ? meshlod_i_fan_size(collapse) : collapse->edge.leaving_count;
}

float meshlod_i_longest_new_edge(const meshlod_i_collapse* collapse) {
    float squared = 0;
    for (uint32_t i = 0; i < meshlod_i_changing_count(collapse) * 2; ++i) {
        uint32_t corner = i % 2 ? meshlod_i_next_corner(collapse->fan[i / 2]) : meshlod_i_previous_corner(collapse->fan[i / 2]);
        squared =
            meshlod_i_maxf(squared, meshlod_i_distance_squared(collapse->move.position, meshlod_i_current_corner(collapse->mesh, corner)));
    }
    return sqrtf(squared);
}

// A dying triangle's far corner usually stays joined to the point that stays. Where it does not, as when a rope has
// been flattened to a ribbon and goes, a whole edge is lost, and samples at its ends would not notice. It gets its own.
static bool meshlod_i_seed_lost_edges(meshlod_i_collapse* collapse, float limit) {
    meshlod_i_collapse_mesh* mesh = collapse->mesh;
    bool is_any_lost = false;
    uint32_t flags = mesh->points[collapse->move.from].flags & mesh->points[collapse->move.into].flags;
    if (collapse->edge.dying_count == 2 && !(flags & (MESHLOD_I_POINT_OUTLINE | MESHLOD_I_POINT_LOCKED)) &&
        meshlod_i_apex_of(collapse, 0) != meshlod_i_apex_of(collapse, 1))
        return false;
    for (uint32_t i = 0; i < collapse->edge.dying_count && collapse->has_whole_fan; ++i) {
        uint32_t apex = meshlod_i_apex_of(collapse, i), corner = collapse->dying[i], joined = 0;
        meshlod_i_net_edges(mesh, collapse->fan, meshlod_i_fan_size(collapse), apex, &joined);
        is_any_lost |= !joined;
        if (joined || mesh->is_seeded[corner / 3])
            continue;
        mesh->is_seeded[corner / 3] = 1;
        meshlod_i_vec start = meshlod_i_current_corner(mesh, corner), end = mesh->positions[apex];
        uint32_t count = (uint32_t)meshlod_i_minf(meshlod_i_length(meshlod_i_sub(end, start)) / (2 * limit), MESHLOD_I_MAX_SEEDS);
        for (uint32_t k = 1; k <= count && mesh->sample_count < mesh->sample_capacity; ++k) {
            mesh->samples[mesh->sample_count].position = meshlod_i_lerp(start, end, (float)k / (float)(count + 1));
            meshlod_i_attach_sample(mesh, mesh->sample_count++, corner / 3);
        }
    }
    return is_any_lost;
}

// The nearest triangle that is neither dying nor changing, if it is nearer than `known`.
static meshlod_i_nearest meshlod_i_find_other_triangle(meshlod_i_collapse* collapse, meshlod_i_vec point, meshlod_i_nearest known, float enough) {
    meshlod_i_collapse_mesh* mesh = collapse->mesh;
    if (mesh->live_count < collapse->live_at_fit - collapse->live_at_fit / 8 || !collapse->live_at_fit) {
        meshlod_i_fit_boxes(&mesh->surface);
        collapse->live_at_fit = mesh->live_count;
    }
    for (uint8_t absent = 1;; absent = 0) {
        for (uint32_t i = 0; i < collapse->edge.dying_count; ++i)
            mesh->dead[collapse->dying[i] / 3] = absent;
        for (uint32_t i = 0; i < meshlod_i_changing_count(collapse); ++i)
            mesh->dead[collapse->fan[i] / 3] = absent;
        if (!absent)
            return known;
        known = meshlod_i_find_nearest(&mesh->surface, point, known, enough);
    }
}

// Nothing is left around the edge, so the samples must make do with whatever else is near. Squared.
static float meshlod_i_try_vanishing(meshlod_i_collapse* collapse, float enough) {
    meshlod_i_collapse_mesh* mesh = collapse->mesh;
    meshlod_i_collapse_point *from = &mesh->points[collapse->move.from], *into = &mesh->points[collapse->move.into];
    if (meshlod_i_minf(from->vanish_cost, into->vanish_cost) > enough)
        return meshlod_i_minf(from->vanish_cost, into->vanish_cost);

    // After the samples comes the edge itself, in case there are none.
    float worst = 0;
    for (uint32_t i = 0; i <= collapse->sample_count && worst <= enough; ++i) {
        meshlod_i_vec at = i < collapse->sample_count ? mesh->samples[collapse->samples[i]].position : collapse->move.position;
        meshlod_i_nearest none = {MESHLOD_NONE, FLT_MAX}, nearest = meshlod_i_find_other_triangle(collapse, at, none, enough);
        worst = nearest.triangle == MESHLOD_NONE ? FLT_MAX : meshlod_i_maxf(worst, nearest.squared);
        *(i < collapse->sample_count ? &collapse->sample_owners[i] : &collapse->replacement) = nearest.triangle;
    }
    for (uint32_t i = 0; i < collapse->edge.dying_count; ++i)
        mesh->points[meshlod_i_apex_of(collapse, i)].vanish_cost = worst;
    return from->vanish_cost = into->vanish_cost = worst;
}

// The longest move among four corners whose triangle turns over or is squashed flat by it, squared.
MESHLOD_I_INLINE float meshlod_i_find_flips(meshlod_i_vec4 before, meshlod_i_vec4 after, meshlod_i_vec4 b, meshlod_i_vec4 c, meshlod_i_vec4 first_normal) {
    meshlod_i_vec4 base = meshlod_i_sub_vec4(c, b), step = meshlod_i_sub_vec4(after, before);
    meshlod_i_vec4 old_normal = meshlod_i_cross4(base, meshlod_i_sub_vec4(before, b)), normal = meshlod_i_cross4(base, meshlod_i_sub_vec4(after, b));
    meshlod_i_f4 old_size = meshlod_i_dot4(old_normal, old_normal), size = meshlod_i_dot4(normal, normal);
    // The cosine must stay above 0.3, and the area above a thousandth of what it was.
    meshlod_i_f4 least = meshlod_i_mul4(meshlod_i_sqrt4(old_size),
                          meshlod_i_sqrt4(meshlod_i_max4(meshlod_i_mul4(size, meshlod_i_splat4(0.09f)), meshlod_i_mul4(old_size, meshlod_i_splat4(1e-6f)))));
    // Nor may it turn over by small steps.
    meshlod_i_f4 zero = meshlod_i_splat4(0), facing = meshlod_i_dot4(first_normal, normal);
    meshlod_i_f4 turned = meshlod_i_select4(meshlod_i_less4(zero, meshlod_i_dot4(first_normal, old_normal)), facing, zero);
    meshlod_i_mask4 flips = meshlod_i_less4(meshlod_i_min4(meshlod_i_sub4(meshlod_i_dot4(old_normal, normal), least), turned), zero);
    return meshlod_i_largest4(meshlod_i_select4(flips, meshlod_i_dot4(step, step), zero));
}

MESHLOD_I_INLINE meshlod_i_vec4 meshlod_i_gather_points(const meshlod_i_collapse_mesh* mesh, const uint32_t* corners) {
    return meshlod_i_set_vec4(meshlod_i_current_corner(mesh, corners[0]), meshlod_i_current_corner(mesh, corners[1]),
                       meshlod_i_current_corner(mesh, corners[2]), meshlod_i_current_corner(mesh, corners[3]));
}

// Holds every sample against four triangles of the fan, and returns meshlod_i_find_flips.
MESHLOD_I_INLINE float meshlod_i_match_samples(meshlod_i_collapse* collapse, uint32_t first) {
    const meshlod_i_collapse_mesh* mesh = collapse->mesh;
    const uint32_t* fan = collapse->fan + first;
    uint32_t next[4], previous[4];
    for (uint32_t i = 0; i < 4; ++i) {
        next[i] = meshlod_i_next_corner(fan[i]);
        previous[i] = meshlod_i_previous_corner(fan[i]);
    }
    meshlod_i_vec4 after = meshlod_i_splat_vec4(collapse->move.position);
    meshlod_i_vec4 b = meshlod_i_gather_points(mesh, next), c = meshlod_i_gather_points(mesh, previous);
    meshlod_i_frame4 frame;
    meshlod_i_make_frame4(&frame, after, b, c);

    meshlod_i_f4 lanes = meshlod_i_add4(meshlod_i_splat4((float)first), meshlod_i_set4(0, 1, 2, 3));
    for (uint32_t i = 0; i < collapse->sample_count; ++i) {
        meshlod_i_sample_match* match = &collapse->matches[i];
        meshlod_i_f4 squared = meshlod_i_frame_distance4(&frame, meshlod_i_splat_vec4(mesh->samples[collapse->samples[i]].position));
        meshlod_i_f4 best = first ? meshlod_i_load4(match->squared) : squared, best_lanes = first ? meshlod_i_load4(match->corners) : lanes;
        meshlod_i_store4(match->corners, meshlod_i_select4(meshlod_i_less4(squared, best), lanes, best_lanes));
        meshlod_i_store4(match->squared, meshlod_i_min4(squared, best));
    }
    const meshlod_i_vec* normals = mesh->first_normals;
    return meshlod_i_find_flips(
        meshlod_i_gather_points(mesh, fan), after, b, c,
        meshlod_i_set_vec4(normals[fan[0] / 3], normals[fan[1] / 3], normals[fan[2] / 3], normals[fan[3] / 3]));
}

// On a smooth stretch, away from any outline, the quadrics foresee what probes would find.
static bool meshlod_i_is_irregular(const meshlod_i_collapse* collapse) {
    const meshlod_i_collapse_mesh* mesh = collapse->mesh;
    const meshlod_i_collapse_point *from = &mesh->points[collapse->move.from], *into = &mesh->points[collapse->move.into];
    if ((from->flags | into->flags) & (MESHLOD_I_POINT_OUTLINE | MESHLOD_I_POINT_LOCKED) || collapse->edge.dying_count != 2)
        return true;
    meshlod_i_quadric q = from->faces;
    meshlod_i_add_quadric_in_place(&q, &into->faces);
    // The mean of the squared cosines between all pairs of its faces.
    float agreement = q.xx * q.xx + q.yy * q.yy + q.zz * q.zz + 2 * (q.xy * q.xy + q.xz * q.xz + q.yz * q.yz);
    return !(agreement > MESHLOD_I_SMOOTH_AGREEMENT * q.weight * q.weight);
}

static float meshlod_i_probe_edge(meshlod_i_collapse_mesh* mesh, meshlod_i_vec from, meshlod_i_vec to, uint32_t* reference_hint, float enough) {
    meshlod_i_vec at = meshlod_i_lerp(from, to, meshlod_i_probe_share(mesh, 0));
    float worst = meshlod_i_distance_squared(meshlod_i_project_point(mesh->reference, at, reference_hint, enough), at);
    if (worst < enough * MESHLOD_I_CLOSE_PROBE)
        return worst;
    uint32_t sides[2] = {*reference_hint, *reference_hint};
    for (uint32_t i = 1; i < mesh->probe_count && worst <= enough; ++i) {
        at = meshlod_i_lerp(from, to, meshlod_i_probe_share(mesh, i));
        worst = meshlod_i_maxf(worst, meshlod_i_distance_squared(meshlod_i_project_point(mesh->reference, at, &sides[i % 2], enough), at));
    }
    return worst;
}

// The samples see the source from the new triangles only where the source has a vertex. The other extremes lie along
// the new edges, so those are probed from the other side. Squared.
static float meshlod_i_probe_edges(const meshlod_i_collapse* collapse, float enough) {
    meshlod_i_collapse_mesh* mesh = collapse->mesh;
    meshlod_i_vec position = collapse->move.position;
    uint32_t start = mesh->reference_hint[collapse->dying[0] / 3];
    float worst = 0;
    if (collapse->move.moves)
        worst = meshlod_i_distance_squared(meshlod_i_project_point(mesh->reference, position, &start, enough), position);
    for (uint32_t i = 0, count = meshlod_i_changing_count(collapse); i < count && worst <= enough; ++i) {
        uint32_t corner = collapse->fan[i], other = meshlod_i_previous_corner(corner),
                 *reference_hint = &mesh->reference_hint[corner / 3];
        worst = meshlod_i_maxf(worst, meshlod_i_probe_edge(mesh, position, meshlod_i_current_corner(mesh, meshlod_i_next_corner(corner)),
                                             reference_hint, enough));
        // An open edge is no triangle's next.
        if (mesh->points[mesh->corners[other]].flags & MESHLOD_I_POINT_RIM)
            worst =
                meshlod_i_maxf(worst, meshlod_i_probe_edge(mesh, position, meshlod_i_current_corner(mesh, other), reference_hint, enough));
    }
    return worst;
}

// Squared. Past `enough` it stops early, and leaves samples with no owner.
static float meshlod_i_reassign_samples(meshlod_i_collapse* collapse, bool loses_edge, float enough) {
    uint32_t fan_size = meshlod_i_fan_size(collapse);
    const meshlod_i_collapse_mesh* mesh = collapse->mesh;
    collapse->sample_count = 0;
    meshlod_i_gather_samples(collapse, collapse->dying, collapse->edge.dying_count);
    meshlod_i_gather_samples(collapse, collapse->fan, meshlod_i_changing_count(collapse));
    if (fan_size == 0)
        return meshlod_i_try_vanishing(collapse, enough);

    for (uint32_t i = fan_size; i % 4 != 0; ++i)
        collapse->fan[i] = collapse->fan[0];
    float worst = 0;
    for (uint32_t first = 0; first < fan_size; first += 4) {
        worst = meshlod_i_maxf(worst, meshlod_i_match_samples(collapse, first));
        if (worst > enough)
            return worst;
    }
    for (uint32_t i = 0; i < collapse->sample_count; ++i) {
        const meshlod_i_sample_match* match = &collapse->matches[i];
        float squared = meshlod_i_least4(meshlod_i_load4(match->squared));
        uint32_t lane = meshlod_i_first_lane(~meshlod_i_bits4(meshlod_i_less4(meshlod_i_splat4(squared), meshlod_i_load4(match->squared))) & 15);
        meshlod_i_nearest owner = {collapse->fan[(int)match->corners[lane]] / 3, squared};
        if (squared > enough && worst <= enough && loses_edge)
            owner = meshlod_i_find_other_triangle(collapse, mesh->samples[collapse->samples[i]].position, owner, enough);
        collapse->sample_owners[i] = owner.triangle;
        worst = meshlod_i_maxf(worst, owner.squared);
    }
    collapse->replacement = collapse->fan[0] / 3;
    if (worst <= enough && (mesh->probes_all || meshlod_i_is_irregular(collapse)))
        worst = meshlod_i_maxf(worst, meshlod_i_probe_edges(collapse, enough));
    return worst;
}

float meshlod_i_try_collapse(meshlod_i_collapse* collapse, float limit) {
    float enough = limit * limit, squared = meshlod_i_reassign_samples(collapse, meshlod_i_seed_lost_edges(collapse, limit), enough);
    // The root must not round back to the limit, or a move whose trial was cut short would be made.
    return squared > enough ? meshlod_i_maxf(sqrtf(squared), nextafterf(limit, FLT_MAX)) : sqrtf(squared);
}

static inline void meshlod_i_merge_quadrics(meshlod_i_collapse_mesh* mesh, const meshlod_i_collapse_move* move) {
    const meshlod_i_collapse_point* from = &mesh->points[move->from];
    meshlod_i_collapse_point* into = &mesh->points[move->into];
    meshlod_i_vec from_offset = meshlod_i_sub(move->position, mesh->positions[move->from]);
    meshlod_i_vec into_offset = meshlod_i_sub(move->position, mesh->positions[move->into]);
    meshlod_i_quadric sum;
    MESHLOD_I_ZERO(sum);
    meshlod_i_add_quadric(&sum, &from->faces, from_offset);
    meshlod_i_add_quadric(&sum, &into->faces, into_offset);
    into->faces = sum;
    if ((from->flags | into->flags) & MESHLOD_I_POINT_OUTLINE) {
        MESHLOD_I_ZERO(sum);
        if (from->flags & MESHLOD_I_POINT_OUTLINE)
            meshlod_i_add_quadric(&sum, &mesh->outlines[move->from], from_offset);
        if (into->flags & MESHLOD_I_POINT_OUTLINE)
            meshlod_i_add_quadric(&sum, &mesh->outlines[move->into], into_offset);
        mesh->outlines[move->into] = sum;
    }
    into->flags |= (from->flags & (MESHLOD_I_POINT_OUTLINE | MESHLOD_I_POINT_SEAM)) | (move->moves ? (uint32_t)MESHLOD_I_POINT_MOVED : 0);
}

void meshlod_i_apply_collapse(meshlod_i_collapse* collapse) {
    meshlod_i_collapse_mesh* mesh = collapse->mesh;
    const meshlod_i_collapse_move* move = &collapse->move;
    meshlod_i_collapse_point* into = &mesh->points[move->into];
    meshlod_i_merge_quadrics(mesh, move);
    if (mesh->has_wedges)
        meshlod_i_join_wedges(&mesh->wedges, &collapse->wedges);
    mesh->positions[move->into] = move->position;
    mesh->survivors[move->from] = move->into;
    mesh->points[move->from].valence = 0;

    for (uint32_t i = 0; i < collapse->edge.dying_count; ++i) {
        uint32_t triangle = collapse->dying[i] / 3;
        mesh->dead[triangle] = 1;
        mesh->replacements[triangle] = collapse->replacement;
        --mesh->material_counts[mesh->material_slots[triangle]];
        --mesh->points[meshlod_i_apex_of(collapse, i)].valence;
    }
    mesh->live_count -= collapse->edge.dying_count;
    into->valence += collapse->edge.leaving_count - collapse->edge.dying_count;
    for (uint32_t i = 0; i < collapse->edge.leaving_count; ++i) {
        uint32_t corner = collapse->fan[i];
        mesh->corners[corner] = move->into;
        mesh->next_corners[corner] = into->first_corner;
        into->first_corner = corner;
    }
    for (uint32_t i = 0, changing = meshlod_i_changing_count(collapse); i < changing; ++i)
        mesh->first_samples[collapse->fan[i] / 3] = MESHLOD_NONE;
    for (uint32_t i = 0; i < collapse->sample_count; ++i)
        meshlod_i_attach_sample(mesh, collapse->samples[i], collapse->sample_owners[i]);
}

// ---- src/builder/simplify/error_samples.h ----

// What decimation steers by: a reference, and a few of its points.

// Its samples are the points of the reference that are likeliest to end up farthest from a simplified patch.
// `reach` is how far the reference is from the patch at most, in its space.
MESHLOD_I_PRIVATE bool meshlod_i_choose_error_samples(meshlod_i_error_samples* error_samples, meshlod_i_reference* reference,
                                        meshlod_i_triangle_bvh* input, float reach, meshlod_i_arena* arena);

// ---- src/builder/simplify/error_samples.c ----

#define MESHLOD_I_AT_POINT 0.7f // the barycentric weight above which a sample counts as being at a point
#define MESHLOD_I_AS_LONG 0.8f  // squared

typedef struct meshlod_i_candidate {
    meshlod_i_sample sample;
    float merit;
} meshlod_i_candidate;

// Two candidates for each triangle of the patch, the highest and the lowest over it, then one for each of its points.
typedef struct meshlod_i_sampler {
    meshlod_i_triangle_bvh* input;
    float reach;  // the patch's own error: no sample is farther from it
    float* sizes; // each triangle's longest edge, squared
    meshlod_i_vec* normals;
    meshlod_i_candidate* candidates;
} meshlod_i_sampler;

static inline void meshlod_i_propose(meshlod_i_candidate* candidate, meshlod_i_sample sample, float merit) {
    if (merit > candidate->merit) {
        candidate->sample = sample;
        candidate->merit = merit;
    }
}

static inline void meshlod_i_offer_sample(const meshlod_i_sampler* sampler, meshlod_i_vec position, uint32_t owner) {
    meshlod_i_triangle_bvh* input = sampler->input;
    meshlod_i_vec w;
    meshlod_i_sample sample = {position, meshlod_i_walk_to(input, &position, owner, &w)};
    uint32_t t = sample.triangle, k = w.x >= w.y && w.x >= w.z ? 0 : w.y >= w.z ? 1 : 2;
    float height = meshlod_i_dot(meshlod_i_sub(position, meshlod_i_bvh_corner(input, t, 0)), sampler->normals[t]);
    if (meshlod_i_minf(w.x, meshlod_i_minf(w.y, w.z)) < -MESHLOD_I_OVERHANG || fabsf(height) > sampler->reach) {
        // It is over no triangle, or the walk has strayed from the sheet that it is near.
        meshlod_i_vec closest = meshlod_i_project_point(input, position, &sample.triangle, sampler->reach * sampler->reach);
        meshlod_i_propose(&sampler->candidates[sample.triangle * 2 + (height < 0)], sample,
                   meshlod_i_length(meshlod_i_sub(closest, position)));
    } else if (meshlod_i_component(w, k) > MESHLOD_I_AT_POINT) {
        meshlod_i_propose(&sampler->candidates[input->triangle_count * 2 + input->corners[t * 3 + k]], sample,
                   meshlod_i_component(w, k));
    } else {
        meshlod_i_propose(&sampler->candidates[t * 2 + (height < 0)], sample, fabsf(height));
    }
}

// A triangle of the reference that is as long as its owner is not well known by its corners.
static inline void meshlod_i_offer_long_edge(const meshlod_i_sampler* sampler, const meshlod_i_triangle_bvh* surface, uint32_t t,
                                      uint32_t owner) {
    meshlod_i_vec a = meshlod_i_bvh_corner(surface, t, 0), b = meshlod_i_bvh_corner(surface, t, 1), c = meshlod_i_bvh_corner(surface, t, 2);
    float ab = meshlod_i_distance_squared(a, b), bc = meshlod_i_distance_squared(b, c), ca = meshlod_i_distance_squared(c, a);
    float longest = meshlod_i_maxf(ab, meshlod_i_maxf(bc, ca));
    if (longest > sampler->sizes[owner] * MESHLOD_I_AS_LONG)
        meshlod_i_offer_sample(sampler, longest == ab ? meshlod_i_lerp(a, b, 0.5f) : meshlod_i_lerp(longest == bc ? b : a, c, 0.5f), owner);
}

static meshlod_i_sample* meshlod_i_choose_samples(uint32_t* count, const meshlod_i_reference* reference, meshlod_i_triangle_bvh* input, float reach,
                                    meshlod_i_arena* arena) {
    const meshlod_i_triangle_bvh* surface = &reference->surface;
    uint32_t most = input->triangle_count * 2 + input->point_count;
    meshlod_i_sample* samples = MESHLOD_I_PUSH(arena, meshlod_i_sample, most);
    meshlod_i_mark mark = meshlod_i_get_mark(arena);
    uint32_t* owners = MESHLOD_I_PUSH_ONES(arena, uint32_t, surface->point_count);
    bool is_patch = surface->points == input->points;
    meshlod_i_sampler sampler = {input, reach, MESHLOD_I_PUSH(arena, float, input->triangle_count),
                          MESHLOD_I_PUSH(arena, meshlod_i_vec, input->triangle_count), MESHLOD_I_PUSH(arena, meshlod_i_candidate, most)};
    if (arena->failed)
        return NULL;
    for (uint32_t t = 0; t < surface->triangle_count; ++t) {
        bool is_sound = surface->corners[(size_t)t * 3] != surface->corners[t * 3 + 1] &&
                        surface->corners[t * 3 + 1] != surface->corners[t * 3 + 2] &&
                        surface->corners[t * 3 + 2] != surface->corners[(size_t)t * 3];
        for (uint32_t k = 0; k < 3 && reference->is_whole[t] && is_sound; ++k)
            owners[surface->corners[t * 3 + k]] = reference->owners[t];
    }
    *count = 0;
    if (is_patch) {
        for (uint32_t p = 0; p < surface->point_count; ++p) {
            meshlod_i_sample sample = {surface->points[p], owners[p]};
            samples[*count] = sample;
            *count += owners[p] != MESHLOD_NONE;
        }
        meshlod_i_pop(arena, mark);
        return samples;
    }

    for (uint32_t t = 0; t < input->triangle_count; ++t) {
        meshlod_i_vec a = meshlod_i_bvh_corner(input, t, 0), b = meshlod_i_bvh_corner(input, t, 1), c = meshlod_i_bvh_corner(input, t, 2);
        sampler.normals[t] = meshlod_i_normalize(meshlod_i_face_normal(a, b, c));
        sampler.sizes[t] =
            meshlod_i_maxf(meshlod_i_distance_squared(a, b), meshlod_i_maxf(meshlod_i_distance_squared(b, c), meshlod_i_distance_squared(c, a)));
    }
    for (uint32_t i = 0; i < most; ++i)
        sampler.candidates[i].merit = -1;
    for (uint32_t p = 0; p < surface->point_count; ++p)
        if (owners[p] != MESHLOD_NONE)
            meshlod_i_offer_sample(&sampler, surface->points[p], owners[p]);
    for (uint32_t t = 0; t < surface->triangle_count; ++t)
        if (reference->is_whole[t])
            meshlod_i_offer_long_edge(&sampler, surface, t, reference->owners[t]);
    for (uint32_t i = 0; i < reference->fragment_count; ++i)
        meshlod_i_offer_sample(&sampler, meshlod_i_polygon_corner(&reference->fragments[i].polygon, 0),
                        reference->fragments[i].owner);
    for (uint32_t i = 0; i < most; ++i)
        if (sampler.candidates[i].merit >= 0)
            samples[(*count)++] = sampler.candidates[i].sample;
    meshlod_i_pop(arena, mark);
    return samples;
}

bool meshlod_i_choose_error_samples(meshlod_i_error_samples* error_samples, meshlod_i_reference* reference, meshlod_i_triangle_bvh* input,
                             float reach, meshlod_i_arena* arena) {
    error_samples->surface = &reference->surface;
    error_samples->reference_hint = MESHLOD_I_PUSH_ONES(arena, uint32_t, input->triangle_count);
    error_samples->samples = meshlod_i_choose_samples(&error_samples->sample_count, reference, input, reach, arena);
    if (arena->failed)
        return false;
    for (uint32_t t = 0; t < reference->surface.triangle_count; ++t)
        error_samples->reference_hint[reference->owners[t]] = t;
    for (uint32_t t = 0, last = 0; t < input->triangle_count; last = error_samples->reference_hint[t++]) {
        for (uint32_t k = 0; k < 3 && error_samples->reference_hint[t] == MESHLOD_NONE; ++k)
            if (input->twins[t * 3 + k] != MESHLOD_NONE)
                error_samples->reference_hint[t] = error_samples->reference_hint[input->twins[t * 3 + k] / 3];
        error_samples->reference_hint[t] =
            error_samples->reference_hint[t] == MESHLOD_NONE ? last : error_samples->reference_hint[t];
    }
    return true;
}

// ---- src/builder/simplify/foliage.h ----

// Keeps a crown's coverage as its leaves go: the leaves that are left grow by the area that was lost.

// A leaf is a roughly flat piece with no locked point. Those of `simplified` get new points and vertices, in place.
MESHLOD_I_PRIVATE bool meshlod_i_preserve_area(meshlod_i_patch* simplified, const meshlod_i_patch* before, const meshlod_i_space* space, meshlod_i_arena* arena);

// ---- src/builder/simplify/foliage.c ----

#define MESHLOD_I_MAX_LEAF_GROWTH 4.0f // in area, at one level
#define MESHLOD_I_LEAF_FLATNESS 0.6f   // 1 for a plane, 0.5 for a tube, a third for a ball
#define MESHLOD_I_LONGEST_LEAF 16.0f   // its squared reach over the usual area: neither a trunk nor the ground is a leaf

typedef struct meshlod_i_leaf {
    meshlod_i_vec center;
    meshlod_i_vec spread[3]; // the sum of area times the normal's outer product, which is the same for both sides
    float reach;      // squared, from the centre
    float area;       // 0 if the piece is no leaf
} meshlod_i_leaf;

typedef struct meshlod_i_crown {
    uint32_t* pieces; // disjoint sets of points
    meshlod_i_leaf* leaves;  // at each set's leader
    float area, typical_area;
} meshlod_i_crown;

static void meshlod_i_sum_leaves(meshlod_i_crown* crown, const meshlod_i_patch* patch, const meshlod_i_space* space) {
    for (uint32_t c = 0; c < patch->triangle_count * 3; ++c)
        meshlod_i_unite(crown->pieces, patch->corners[c], patch->corners[c - c % 3]);
    for (uint32_t t = 0; t < patch->triangle_count; ++t) {
        meshlod_i_vec corners[3];
        for (uint32_t k = 0; k < 3; ++k)
            corners[k] = meshlod_i_to_local(space, patch->positions[patch->corners[t * 3 + k]]);
        meshlod_i_vec normal = meshlod_i_face_normal(corners[0], corners[1], corners[2]);
        meshlod_i_leaf* leaf = &crown->leaves[meshlod_i_leader(crown->pieces, patch->corners[(size_t)t * 3])];
        leaf->area += meshlod_i_length(normal);
        leaf->center = meshlod_i_add_scaled(leaf->center, meshlod_i_centroid(corners[0], corners[1], corners[2]), meshlod_i_length(normal));
        for (uint32_t axis = 0; axis < 3; ++axis)
            leaf->spread[axis] = meshlod_i_add_scaled(leaf->spread[axis], meshlod_i_normalize(normal), meshlod_i_component(normal, axis));
    }
}

// With a `typical_area` of 0, the crown finds its own.
static bool meshlod_i_find_leaves(meshlod_i_crown* crown, const meshlod_i_patch* patch, const meshlod_i_space* space, float typical_area,
                           meshlod_i_arena* arena) {
    crown->pieces = meshlod_i_make_sets(arena, patch->point_count);
    crown->leaves = MESHLOD_I_PUSH_ZERO(arena, meshlod_i_leaf, patch->point_count);
    if (arena->failed)
        return false;
    meshlod_i_sum_leaves(crown, patch, space);
    for (uint32_t p = 0; p < patch->point_count; ++p) {
        meshlod_i_leaf* leaf = &crown->leaves[meshlod_i_leader(crown->pieces, p)];
        leaf->area = patch->locks[p] ? 0 : leaf->area;
        if (leaf->area > 1e-12f)
            leaf->reach = meshlod_i_maxf(leaf->reach, meshlod_i_distance_squared(meshlod_i_scale(leaf->center, 1 / leaf->area),
                                                                   meshlod_i_to_local(space, patch->positions[p])));
    }

    float exponents = 0, count = 0;
    for (meshlod_i_leaf* leaf = crown->leaves; leaf < crown->leaves + patch->point_count; ++leaf) {
        float flatness = 0;
        for (uint32_t axis = 0; axis < 3; ++axis)
            flatness += meshlod_i_dot(leaf->spread[axis], leaf->spread[axis]);
        leaf->area = flatness > MESHLOD_I_LEAF_FLATNESS * leaf->area * leaf->area && leaf->area > 1e-12f ? leaf->area : 0;
        exponents += leaf->area > 0 ? (float)ilogbf(leaf->area) : 0;
        count += leaf->area > 0 ? 1.0f : 0;
    }
    crown->typical_area = typical_area > 0 ? typical_area : ldexpf(1, (int)(exponents / meshlod_i_maxf(count, 1)));
    crown->area = 0;
    for (meshlod_i_leaf* leaf = crown->leaves; leaf < crown->leaves + patch->point_count; ++leaf) {
        leaf->area = leaf->reach <= MESHLOD_I_LONGEST_LEAF * crown->typical_area ? leaf->area : 0;
        crown->area += leaf->area;
    }
    return true;
}

bool meshlod_i_preserve_area(meshlod_i_patch* simplified, const meshlod_i_patch* before, const meshlod_i_space* space, meshlod_i_arena* arena) {
    meshlod_i_mark mark = meshlod_i_get_mark(arena);
    meshlod_i_crown was, is;
    if (!meshlod_i_find_leaves(&was, before, space, 0, arena) ||
        !meshlod_i_find_leaves(&is, simplified, space, was.typical_area, arena))
        return false;
    if (is.area > 0 && was.area > is.area * 1.001f) {
        float growth = sqrtf(meshlod_i_minf(was.area / is.area, MESHLOD_I_MAX_LEAF_GROWTH));
        for (uint32_t p = 0; p < simplified->point_count; ++p) {
            const meshlod_i_leaf* leaf = &is.leaves[meshlod_i_leader(is.pieces, p)];
            if (leaf->area == 0)
                continue;
            meshlod_i_vec center = meshlod_i_scale(leaf->center, 1 / leaf->area);
            simplified->positions[p] =
                meshlod_i_to_mesh(space, meshlod_i_lerp(center, meshlod_i_to_local(space, simplified->positions[p]), growth));
            simplified->point_ids[p] = MESHLOD_I_NEW;
        }
        for (uint32_t v = 0; v < simplified->vertex_count; ++v)
            simplified->vertex_ids[v] |= simplified->point_ids[simplified->vertex_points[v]] & MESHLOD_I_NEW;
    }
    meshlod_i_pop(arena, mark);
    return true;
}

// ---- src/builder/simplify/simplify.h ----

// Simplifies one patch and finds its error: the step that meshlod_simplify and every group of a build share.

typedef struct meshlod_i_simplify_job {
    const meshlod_i_patch* patch;
    meshlod_i_space space;
    const meshlod_i_vertex_pool* pool;
    const meshlod_simplify_options* options;
    const meshlod_normal_options* normals;   // may be NULL
    const meshlod_meshlet_options* meshlets; // NULL if the result is not to be split

    // The clusters that the patch was gathered from, if any, and all clusters by index.
    meshlod_i_cluster* const* clusters;
    uint32_t cluster_count;
    meshlod_i_cluster* const* all_clusters;

    meshlod_i_decimation_goal goal;
    uint32_t most_triangles; // a result with more is of no use, and is neither split nor measured
    float finer_error;       // in mesh units: the patch's own geometric error
} meshlod_i_simplify_job;

typedef struct meshlod_i_simplification {
    meshlod_i_patch patch;
    meshlod_i_clustering clustering;
    meshlod_stall stall;
    meshlod_i_error error; // what is measured is from the source, and what is estimated is from the patch as it was

    meshlod_i_hausdorff hausdorff; // if the distance was measured: the source that corresponds to each meshlet
    float least_error;      // for the groups that take those correspondences
} meshlod_i_simplification;

// Everything is pushed on `arena`; false if it fails.
MESHLOD_I_PRIVATE bool meshlod_i_simplify_patch(meshlod_i_simplification* result, const meshlod_i_simplify_job* job, meshlod_i_arena* arena);

// ---- src/builder/simplify/simplify_meshopt.h ----

// Simplification by meshoptimizer, for the fast preset.

// Simplifies with no new vertex, and gives the estimated error in the patch's space. False if the arena fails, or if
// the result would miss the goal, lose a material or a border, or cross a seam: meshoptimizer promises none of these.
MESHLOD_I_PRIVATE bool meshlod_i_simplify_with_meshopt(meshlod_i_patch* simplified, float* error, const meshlod_i_patch* patch,
                                         const meshlod_i_vec* points, const meshlod_i_decimation_goal* goal,
                                         const meshlod_i_vertex_pool* pool, meshlod_i_arena* arena);

// ---- src/builder/simplify/vertex_fit.h ----

// Moves the collapse mesh's free points so that the largest distance to a sample shrinks.

// Returns an estimate of that distance afterwards, or a negative number if the arena fails.
MESHLOD_I_PRIVATE float meshlod_i_fit_vertices(meshlod_i_collapse_mesh* mesh, float distance, meshlod_i_arena* arena);

// ---- src/builder/simplify/simplify.c ----

// Measuring against the source costs the same at every level, while the levels shrink. So once a correspondence is this
// large, and this many times its group's result, the group's input stands in for it from there on.
enum {
    MESHLOD_I_STAND_IN_TRIANGLES = 20000,
    MESHLOD_I_STAND_IN_RATIO = 48
};

typedef struct meshlod_i_simplifier {
    const meshlod_i_simplify_job* job;
    meshlod_i_triangle_bvh input;
    meshlod_i_reference* reference;
    meshlod_i_error_samples error_samples;
    uint32_t* numbers; // for each triangle of the input, a simplified one nearby
    float estimate;    // of the distance, in the patch's space
} meshlod_i_simplifier;

static bool meshlod_i_prepare_simplifier(meshlod_i_simplifier* simplifier, const meshlod_i_vec* points, meshlod_i_arena* arena) {
    const meshlod_i_simplify_job* job = simplifier->job;
    const meshlod_i_patch* patch = job->patch;
    simplifier->numbers = MESHLOD_I_PUSH(arena, uint32_t, patch->triangle_count);
    simplifier->reference = MESHLOD_I_PUSH(arena, meshlod_i_reference, 1);
    if (arena->failed || !meshlod_i_make_bvh(&simplifier->input, points, patch->point_count, patch->corners,
                                      patch->triangle_count, NULL, arena))
        return false;
    if (!meshlod_i_gather_reference(simplifier->reference, patch, &simplifier->input, &job->space, job->clusters,
                             job->cluster_count, job->all_clusters, job->pool, arena))
        return false;
    return meshlod_i_choose_error_samples(&simplifier->error_samples, simplifier->reference, &simplifier->input,
                                   meshlod_i_maxf(job->finer_error, simplifier->reference->least_error) * job->space.scale,
                                   arena);
}

static bool meshlod_i_collapse_edges(meshlod_i_simplification* result, meshlod_i_simplifier* simplifier, meshlod_i_arena* arena) {
    const meshlod_i_simplify_job* job = simplifier->job;
    meshlod_i_collapse_mesh mesh;
    meshlod_i_decimation decimation;
    if (!meshlod_i_make_collapse_mesh(&mesh, job->patch, &simplifier->input, &simplifier->error_samples, job->pool,
                               job->options->placement == MESHLOD_PLACEMENT_FITTED, arena) ||
        !meshlod_i_decimate(&decimation, &mesh, &job->goal, arena))
        return false;
    simplifier->estimate = decimation.distance;
    // A build's first step is half or more of all its collapses, and the quadrics, being of the source itself, fit it
    // well.
    bool is_first_step = job->clusters && job->finer_error == 0;
    if (job->goal.may_move && mesh.live_count < job->patch->triangle_count && !is_first_step)
        simplifier->estimate = meshlod_i_minf(simplifier->estimate, meshlod_i_fit_vertices(&mesh, decimation.distance, arena));
    result->stall = decimation.stall;
    result->error.geometric = decimation.distance * job->space.unit;
    result->error.appearance = decimation.attribute_error * job->space.unit;
    return !arena->failed &&
           meshlod_i_extract_patch(&result->patch, simplifier->numbers, &mesh, &simplifier->input, &job->space, job->pool,
                            arena) &&
           (!job->options->preserve_area || meshlod_i_preserve_area(&result->patch, job->patch, &job->space, arena));
}

static bool meshlod_i_recalculate_patch_normals(meshlod_i_patch* patch, const meshlod_i_simplify_job* job, meshlod_i_arena* arena) {
    const meshlod_i_layout* layout = &job->pool->source->layout;
    meshlod_vertices vertices;
    MESHLOD_I_ZERO(vertices);
    vertices.positions = MESHLOD_I_PUSH(arena, float, (size_t)patch->vertex_count * 3);
    vertices.attributes = patch->attributes;
    vertices.count = patch->vertex_count;
    vertices.attribute_floats = layout->floats;
    vertices.attribute_count = layout->count;
    memcpy(vertices.slots, layout->slots, sizeof(vertices.slots));
    for (uint32_t v = 0; !arena->failed && v < patch->vertex_count; ++v)
        memcpy(vertices.positions + (size_t)v * 3, &patch->positions[patch->vertex_points[v]], sizeof(meshlod_i_vec));
    if (arena->failed)
        return false;
    meshlod_i_split_vertices added =
        meshlod_i_recalculate_normals(patch->indices, patch->triangle_count, &vertices, job->normals, arena);

    meshlod_i_patch loose = *patch;
    loose.vertex_count += added.count;
    loose.vertex_ids = MESHLOD_I_PUSH(arena, uint32_t, loose.vertex_count);
    loose.vertex_points = MESHLOD_I_PUSH(arena, uint32_t, loose.vertex_count);
    loose.attributes = MESHLOD_I_PUSH(arena, float, (size_t)loose.vertex_count * layout->floats);
    for (uint32_t v = 0; !arena->failed && v < loose.vertex_count; ++v) {
        bool is_split = v >= patch->vertex_count;
        uint32_t origin = is_split ? added.origins[v - patch->vertex_count] : v;
        loose.vertex_ids[v] = patch->vertex_ids[origin] | (is_split ? MESHLOD_I_NEW : 0);
        loose.vertex_points[v] = patch->vertex_points[origin];
        meshlod_i_copy_floats(loose.attributes, v, is_split ? added.attributes : patch->attributes,
                       is_split ? v - patch->vertex_count : v, layout->floats);
    }
    return !arena->failed && meshlod_i_compact_patch(patch, &loose, layout, arena);
}

// From the positions as they will be stored, so that their rounding is measured too.
static bool meshlod_i_prepare_hausdorff(meshlod_i_simplification* result, const meshlod_i_simplifier* simplifier, meshlod_i_arena* arena) {
    const meshlod_i_patch* patch = &result->patch;
    meshlod_i_hausdorff* hausdorff = &result->hausdorff;
    const meshlod_i_vec* points = meshlod_i_localize(&simplifier->job->space, patch->positions, patch->point_count, arena);
    uint32_t* meshlets = simplifier->job->meshlets ? MESHLOD_I_PUSH(arena, uint32_t, patch->triangle_count) : NULL;
    hausdorff->simplified = MESHLOD_I_PUSH(arena, meshlod_i_triangle_bvh, 1);
    hausdorff->reference = simplifier->reference;
    hausdorff->numbers = simplifier->numbers;
    hausdorff->meshlets = meshlets;
    hausdorff->order = result->clustering.triangles;
    if (arena->failed)
        return false;
    for (uint32_t m = 0; meshlets && m < result->clustering.count; ++m)
        for (uint32_t i = result->clustering.offsets[m]; i < result->clustering.offsets[m + 1]; ++i)
            meshlets[result->clustering.triangles[i]] = m;
    return meshlod_i_make_bvh(hausdorff->simplified, points, patch->point_count, patch->corners, patch->triangle_count, NULL,
                       arena);
}

static float meshlod_i_measured_error(const meshlod_i_hausdorff* hausdorff, const meshlod_i_space* space) {
    float distance = hausdorff->distance + meshlod_i_rounding_allowance(hausdorff->reference->extent);
    return meshlod_i_add_bounds((double)distance * (double)space->unit, (double)hausdorff->reference->error);
}

static bool meshlod_i_measure_result(meshlod_i_simplification* result, meshlod_i_simplifier* simplifier, meshlod_i_arena* arena) {
    const meshlod_i_simplify_job* job = simplifier->job;
    const meshlod_i_reference* reference = simplifier->reference;
    meshlod_i_hausdorff* hausdorff = &result->hausdorff;
    // The error will be no less than the patch's own, so there is no use in proving less.
    float least = meshlod_i_maxf(job->finer_error, reference->least_error);
    float floor = meshlod_i_maxf((least - reference->error) * job->space.scale, simplifier->estimate);
    if (!meshlod_i_prepare_hausdorff(result, simplifier, arena) || !meshlod_i_bound_from_reference(hausdorff, floor, arena))
        return false;
    if (!meshlod_i_bound_to_reference(hausdorff, floor, arena))
        return false;
    result->error.geometric = meshlod_i_maxf(meshlod_i_measured_error(hausdorff, &job->space), least);

    uint32_t size = reference->surface.triangle_count + reference->fragment_count;
    if (!job->clusters || size < MESHLOD_I_STAND_IN_TRIANGLES || size / MESHLOD_I_STAND_IN_RATIO < result->patch.triangle_count)
        return true;
    // A point of the source is now followed by way of the input, which may lead it to another meshlet than the one that
    // it is nearest. That matters only in a cut that replaces some of them, so the groups that do so take on the
    // detour.
    if (!meshlod_i_refer_to_patch(simplifier->reference, &simplifier->input, job->clusters, job->cluster_count, arena) ||
        !meshlod_i_bound_from_reference(hausdorff, simplifier->estimate / 2, arena))
        return false;
    result->least_error = meshlod_i_measured_error(hausdorff, &job->space);
    return meshlod_i_bound_to_reference(hausdorff, 0, arena);
}

bool meshlod_i_simplify_patch(meshlod_i_simplification* result, const meshlod_i_simplify_job* job, meshlod_i_arena* arena) {
    MESHLOD_I_ZERO(*result);
    meshlod_i_simplifier simplifier;
    MESHLOD_I_ZERO(simplifier);
    simplifier.job = job;
    meshlod_i_simplify_job resolved = *job;
    // A vertex that moved would no longer be where its skin weights belong.
    resolved.goal.may_move = job->options->placement == MESHLOD_PLACEMENT_FITTED && !job->options->even_density;
    resolved.goal.even_density = job->options->even_density != 0;
    simplifier.job = job = &resolved;
    bool is_measured = job->options->metric == MESHLOD_METRIC_MEASURED;
    const meshlod_i_vec* points = meshlod_i_localize(&job->space, job->patch->positions, job->patch->point_count, arena);
    if (!points)
        return false;

    if (!is_measured && !job->goal.may_move && !job->goal.even_density &&
        meshlod_i_simplify_with_meshopt(&result->patch, &simplifier.estimate, job->patch, points, &job->goal, job->pool,
                                 arena))
        result->error.geometric = simplifier.estimate * job->space.unit;
    else if (!meshlod_i_prepare_simplifier(&simplifier, points, arena) || !meshlod_i_collapse_edges(result, &simplifier, arena))
        return false;
    if (result->patch.triangle_count > job->most_triangles)
        return true;

    if (job->normals && job->normals->recalculate && !meshlod_i_recalculate_patch_normals(&result->patch, job, arena))
        return false;
    if (job->meshlets && !meshlod_i_clusterize(&result->clustering, &result->patch, job->meshlets, arena))
        return false;
    return !is_measured || meshlod_i_measure_result(result, &simplifier, arena);
}

// ---- src/builder/simplify/simplify_meshopt.c ----

// meshoptimizer's allocator cannot report failure, so it only gets pieces for which it needs a few megabytes.
enum {
    MESHLOD_I_MAX_MESHOPT_TRIANGLES = 1 << 16
};

// The patch as meshoptimizer sees it. It returns only indices, so a vertex is repeated for each material around it.
typedef struct meshlod_i_meshopt_mesh {
    uint32_t count;
    uint32_t *indices, *vertices;
    uint16_t* materials;
    meshlod_i_vec* positions;
    float* attributes;
    uint8_t* locks;
} meshlod_i_meshopt_mesh;

static bool meshlod_i_split_by_material(meshlod_i_meshopt_mesh* mesh, const meshlod_i_patch* patch, meshlod_i_arena* arena) {
    uint32_t corners = patch->triangle_count * 3, most = patch->vertex_count + corners;
    mesh->indices = MESHLOD_I_PUSH(arena, uint32_t, corners);
    mesh->vertices = meshlod_i_make_sets(arena, most);
    mesh->materials = MESHLOD_I_PUSH(arena, uint16_t, most);
    uint32_t* copies = MESHLOD_I_PUSH_ONES(arena, uint32_t, most);
    if (arena->failed)
        return false;
    for (uint32_t c = 0; c < corners; ++c)
        mesh->materials[patch->indices[c]] = patch->materials[c / 3];
    mesh->count = patch->vertex_count;
    for (uint32_t c = 0; c < corners; ++c) {
        uint32_t v = patch->indices[c];
        for (; mesh->materials[v] != patch->materials[c / 3]; v = copies[v]) {
            if (copies[v] == MESHLOD_NONE) {
                copies[v] = mesh->count++;
                mesh->vertices[copies[v]] = patch->indices[c];
                mesh->materials[copies[v]] = patch->materials[c / 3];
            }
        }
        mesh->indices[c] = v;
    }
    return true;
}

// Gives each vertex its island: the vertices that triangles and sides join it to within one material.
static uint32_t* meshlod_i_fill_vertices(meshlod_i_meshopt_mesh* mesh, const meshlod_i_patch* patch, const meshlod_i_vec* points,
                                  const meshlod_i_vertex_pool* pool, meshlod_i_arena* arena) {
    uint32_t floats = pool->source->layout.floats;
    mesh->positions = MESHLOD_I_PUSH(arena, meshlod_i_vec, mesh->count);
    mesh->attributes = MESHLOD_I_PUSH(arena, float, (size_t)mesh->count* floats);
    mesh->locks = MESHLOD_I_PUSH(arena, uint8_t, mesh->count);
    const uint32_t* sides = meshlod_i_find_sides(patch, pool, arena);
    uint32_t* islands = meshlod_i_make_sets(arena, mesh->count);
    uint32_t* firsts = MESHLOD_I_PUSH_ONES(arena, uint32_t, patch->point_count);
    uint8_t* is_seam = MESHLOD_I_PUSH_ZERO(arena, uint8_t, patch->point_count);
    if (arena->failed)
        return NULL;
    for (uint32_t v = 0; v < mesh->count; ++v) {
        uint32_t side = sides[mesh->vertices[v]], point = patch->vertex_points[side];
        firsts[point] = meshlod_i_min(firsts[point], v);
        is_seam[point] |= side != firsts[point] || mesh->materials[v] != mesh->materials[side];
        if (mesh->materials[v] == mesh->materials[side])
            meshlod_i_unite(islands, v, side);
    }
    for (uint32_t v = 0; v < mesh->count; ++v) {
        uint32_t point = patch->vertex_points[mesh->vertices[v]];
        mesh->positions[v] = points[point];
        mesh->locks[v] = (uint8_t)((patch->locks[point] ? meshopt_SimplifyVertex_Lock : 0) |
                                   (is_seam[point] ? meshopt_SimplifyVertex_Protect : 0));
        meshlod_i_copy_floats(mesh->attributes, v, patch->attributes, mesh->vertices[v], floats);
    }
    for (uint32_t c = 0; mesh->count > patch->point_count && c < patch->triangle_count * 3; ++c)
        meshlod_i_unite(islands, mesh->indices[c], mesh->indices[c - c % 3]);
    return islands;
}

// meshoptimizer weighs an attribute against the size of the whole piece; ours are against an edge, or a UV's stretch.
static void meshlod_i_convert_weights(float* weights, const meshlod_i_patch* patch, const meshlod_i_vec* points, const meshlod_i_layout* layout) {
    float area = 0, uv_areas[MESHLOD_MAX_ATTRIBUTES] = {0};
    for (uint32_t t = 0; t < patch->triangle_count; ++t) {
        const uint32_t *corners = patch->corners + (size_t)t * 3, *indices = patch->indices + (size_t)t * 3;
        area += meshlod_i_length(meshlod_i_face_normal(points[corners[0]], points[corners[1]], points[corners[2]]));
        for (uint32_t i = 0; i < layout->count; ++i) {
            meshlod_i_vec uvs[3] = {{0, 0, 0}, {0, 0, 0}, {0, 0, 0}};
            for (uint32_t k = 0; k < 3 && layout->slots[i].kind == MESHLOD_ATTRIBUTE_UV; ++k)
                memcpy(&uvs[k], patch->attributes + (size_t)indices[k] * layout->floats + layout->slots[i].offset, 8);
            uv_areas[i] += fabsf(meshlod_i_face_normal(uvs[0], uvs[1], uvs[2]).z);
        }
    }
    // On a flat-shaded surface every collapse merges unlike normals, and that must not outweigh its shape.
    float smoothness = (float)patch->point_count / (float)patch->vertex_count;
    float size = meshlod_i_maxf(meshopt_simplifyScale(&points->x, patch->point_count, sizeof(meshlod_i_vec)), 1e-10f);
    for (uint32_t i = 0; i < layout->count; ++i) {
        float unit = layout->slots[i].kind != MESHLOD_ATTRIBUTE_UV ? sqrtf(area / (float)patch->triangle_count)
                     : uv_areas[i] > 1e-12f                        ? sqrtf(area / uv_areas[i])
                                                                   : 0;
        for (uint32_t c = 0; c < layout->slots[i].components; ++c)
            weights[layout->slots[i].offset + c] =
                layout->weights[i] * unit / size * (meshlod_i_is_lighting(&layout->slots[i], c) ? smoothness : 1);
    }
}

// A sum over the edges between locked points, in which an edge and its reverse cancel, and over those points.
static uint64_t meshlod_i_border_signature(const meshlod_i_patch* patch) {
    uint64_t sum = 0;
    for (uint32_t c = 0; c < patch->triangle_count * 3; ++c) {
        uint32_t from = patch->corners[c], to = patch->corners[meshlod_i_next_corner(c)];
        if (patch->locks[from] && patch->locks[to]) {
            uint64_t a = (patch->point_ids[from] + 1) * 0x9e3779b97f4a7c15u;
            uint64_t b = (patch->point_ids[to] + 1) * 0x9e3779b97f4a7c15u;
            sum += (a ^ a >> 29) * (b ^ b >> 37) - (b ^ b >> 29) * (a ^ a >> 37);
        }
    }
    for (uint32_t p = 0; p < patch->point_count; ++p)
        sum += patch->locks[p] != MESHLOD_I_UNLOCKED;
    return sum;
}

static uint32_t meshlod_i_count_materials(const meshlod_i_patch* patch, meshlod_i_arena* arena) {
    uint32_t runs = 0;
    for (uint32_t t = 0; t < patch->triangle_count; ++t)
        runs += t == 0 || patch->materials[t] != patch->materials[t - 1];
    meshlod_i_map materials = meshlod_i_make_map(arena, runs);
    for (uint32_t t = 0; runs > 1 && !arena->failed && t < patch->triangle_count; ++t)
        meshlod_i_map_add(&materials, patch->materials[t]);
    return runs > 1 ? materials.count : runs;
}

bool meshlod_i_simplify_with_meshopt(meshlod_i_patch* simplified, float* error, const meshlod_i_patch* patch, const meshlod_i_vec* points,
                              const meshlod_i_decimation_goal* goal, const meshlod_i_vertex_pool* pool, meshlod_i_arena* arena) {
    const meshlod_i_layout* layout = &pool->source->layout;
    meshlod_i_meshopt_mesh mesh;
    if (patch->triangle_count > MESHLOD_I_MAX_MESHOPT_TRIANGLES || !meshlod_i_split_by_material(&mesh, patch, arena))
        return false;
    uint32_t* islands = meshlod_i_fill_vertices(&mesh, patch, points, pool, arena);
    meshlod_i_patch loose = *patch;
    loose.indices = mesh.indices;
    loose.materials = MESHLOD_I_PUSH(arena, uint16_t, patch->triangle_count);
    if (arena->failed)
        return false;

    float weights[MESHLOD_MAX_ATTRIBUTE_FLOATS] = {0};
    if (layout->floats)
        meshlod_i_convert_weights(weights, patch, points, layout);
    unsigned options = meshopt_SimplifyErrorAbsolute | (layout->floats ? meshopt_SimplifyPermissive : 0);
    size_t index_count = meshopt_simplifyWithAttributes(
        mesh.indices, mesh.indices, (size_t)patch->triangle_count * 3, &mesh.positions->x, mesh.count, sizeof(meshlod_i_vec),
        mesh.attributes, layout->floats * sizeof(float), weights, layout->floats, mesh.locks,
        (size_t)goal->triangles * 3, goal->max_error, options, error);
    loose.triangle_count = (uint32_t)(index_count / 3);
    if (loose.triangle_count > goal->triangles + goal->triangles / 4 && goal->max_error == FLT_MAX)
        return false;

    for (uint32_t t = 0; t < loose.triangle_count; ++t) {
        uint32_t* indices = mesh.indices + (size_t)t * 3;
        uint32_t island = meshlod_i_leader(islands, indices[0]);
        if (mesh.count > patch->point_count &&
            (meshlod_i_leader(islands, indices[1]) != island || meshlod_i_leader(islands, indices[2]) != island))
            return false;
        loose.materials[t] = mesh.materials[indices[0]];
        for (uint32_t k = 0; k < 3; ++k)
            indices[k] = mesh.vertices[indices[k]];
    }
    return meshlod_i_compact_patch(simplified, &loose, layout, arena) &&
           meshlod_i_border_signature(simplified) == meshlod_i_border_signature(patch) &&
           meshlod_i_count_materials(simplified, arena) == meshlod_i_count_materials(patch, arena) && !arena->failed;
}

// ---- src/builder/simplify/stage_simplify.c ----

// meshlod_simplify: what a build does to one group, on the caller's triangles.

enum {
    MESHLOD_I_MAX_SIMPLIFY_ATTEMPTS = 6
};

// A source over copies of only the vertices that the triangles use, since welding costs by the vertex.
typedef struct meshlod_i_excerpt {
    meshlod_i_source source;
    meshlod_attribute attributes[MESHLOD_MAX_ATTRIBUTES];
    uint32_t* originals; // each vertex's index in the whole mesh
} meshlod_i_excerpt;

static bool meshlod_i_make_excerpt(meshlod_i_excerpt* excerpt, const meshlod_i_source* whole, meshlod_i_arena* arena) {
    const meshlod_i_layout* layout = &whole->layout;
    uint32_t corners = whole->triangle_count * 3, most = meshlod_i_min(corners, whole->vertex_count);
    size_t key_size = whole->mesh.keys ? whole->mesh.key_size : 0;
    meshlod_i_map numbers = meshlod_i_make_map(arena, most);
    uint32_t* indices = MESHLOD_I_PUSH(arena, uint32_t, corners);
    meshlod_i_vec* positions = MESHLOD_I_PUSH(arena, meshlod_i_vec, most);
    float* floats = MESHLOD_I_PUSH(arena, float, (size_t)most * layout->floats);
    char* keys = (char*)meshlod_i_push(arena, most, key_size);
    excerpt->originals = MESHLOD_I_PUSH(arena, uint32_t, most);
    if (arena->failed)
        return false;
    for (uint32_t c = 0; c < corners; ++c) {
        indices[c] = meshlod_i_map_add(&numbers, meshlod_i_source_index(whole, c));
        excerpt->originals[indices[c]] = meshlod_i_source_index(whole, c);
    }
    for (uint32_t v = 0; v < numbers.count; ++v) {
        positions[v] = meshlod_i_source_position(whole, excerpt->originals[v]);
        meshlod_i_read_attributes(floats + (size_t)v * layout->floats, whole, excerpt->originals[v]);
        if (key_size)
            memcpy(keys + v * key_size, meshlod_i_source_key(whole, excerpt->originals[v]), key_size);
    }

    meshlod_i_source* source = &excerpt->source;
    *source = *whole;
    source->vertex_count = numbers.count;
    source->mesh.positions = positions;
    source->mesh.position_stride = sizeof(meshlod_i_vec);
    source->mesh.indices = indices;
    source->mesh.index_size = sizeof(uint32_t);
    source->mesh.keys = key_size ? keys : NULL;
    source->mesh.key_stride = key_size;
    source->mesh.attributes = excerpt->attributes;
    for (uint32_t a = 0; a < layout->count; ++a) {
        excerpt->attributes[a].data = floats + layout->slots[a].offset;
        source->attribute_strides[a] = layout->floats * sizeof(float);
    }
    return true;
}

static bool meshlod_i_read_locked_patch(meshlod_i_patch* patch, const meshlod_i_excerpt* excerpt, const uint8_t* locks, meshlod_i_call* call) {
    const meshlod_i_source* source = &excerpt->source;
    meshlod_i_weld weld;
    if (!meshlod_i_weld_source(&weld, source, &call->scratch, call) ||
        !meshlod_i_read_patch(patch, source, &weld, NULL, source->triangle_count, &call->scratch))
        return false;
    for (uint32_t c = 0; locks && c < source->triangle_count * 3; ++c)
        if (locks[excerpt->originals[meshlod_i_source_index(source, c)]])
            patch->locks[patch->corners[c]] = MESHLOD_I_LOCKED_BY_CALLER;
    return true;
}

static bool meshlod_i_publish_simplified(meshlod_simplified* simplified, const meshlod_i_patch* patch, const meshlod_i_excerpt* excerpt,
                                  uint32_t mesh_vertex_count, meshlod_i_call* call) {
    uint32_t floats = excerpt->source.layout.floats, new_count = 0;
    for (uint32_t v = 0; v < patch->vertex_count; ++v)
        new_count += patch->vertex_ids[v] / MESHLOD_I_NEW;
    uint32_t* ids = MESHLOD_I_PUSH(&call->scratch, uint32_t, patch->vertex_count);
    meshlod_i_arena storage = meshlod_i_make_arena(call->allocator);
    simplified->indices = MESHLOD_I_PUSH(&storage, uint32_t, (size_t)patch->triangle_count * 3);
    simplified->materials = MESHLOD_I_PUSH(&storage, uint32_t, patch->triangle_count);
    simplified->new_positions = MESHLOD_I_PUSH(&storage, float, (size_t)new_count * 3);
    simplified->new_attributes = MESHLOD_I_PUSH(&storage, float, (size_t)new_count* floats);
    simplified->new_sources = MESHLOD_I_PUSH(&storage, uint32_t, new_count);
    simplified->storage = meshlod_i_keep_arena(&storage);
    if (!meshlod_i_check_memory(call, simplified->storage != NULL))
        return false;

    for (uint32_t v = 0; v < patch->vertex_count; ++v) {
        ids[v] = excerpt->originals[patch->vertex_ids[v] & ~MESHLOD_I_NEW];
        if (patch->vertex_ids[v] & MESHLOD_I_NEW) {
            uint32_t i = simplified->new_vertex_count++;
            memcpy(simplified->new_positions + (size_t)i * 3, &patch->positions[patch->vertex_points[v]],
                   sizeof(meshlod_i_vec));
            meshlod_i_copy_floats(simplified->new_attributes, i, patch->attributes, v, floats);
            simplified->new_sources[i] = ids[v];
            ids[v] = mesh_vertex_count + i;
        }
    }
    simplified->triangle_count = patch->triangle_count;
    for (uint32_t c = 0; c < patch->triangle_count * 3; ++c) {
        simplified->indices[c] = ids[patch->indices[c]];
        simplified->materials[c / 3] = patch->materials[c / 3];
    }
    return true;
}

// The limit steers by samples, and the measured error may come out above it. Then it is lowered by as much.
static bool meshlod_i_simplify_within(meshlod_i_simplification* result, meshlod_i_simplify_job* job, float error, meshlod_i_arena* arena) {
    meshlod_i_mark mark = meshlod_i_get_mark(arena);
    for (uint32_t attempt = 1; meshlod_i_simplify_patch(result, job, arena); ++attempt) {
        if (error == 0 || result->error.geometric <= error || attempt == MESHLOD_I_MAX_SIMPLIFY_ATTEMPTS)
            return true;
        job->goal.max_error *= meshlod_i_clampf(error / result->error.geometric, 0.5f, 0.9f);
        meshlod_i_pop(arena, mark);
    }
    return false;
}

static void meshlod_i_simplify_source(meshlod_simplified* simplified, const meshlod_i_source* source, meshlod_simplify_target target,
                               const meshlod_simplify_options* options, meshlod_i_call* call) {
    meshlod_i_excerpt excerpt;
    meshlod_i_patch patch;
    if (!meshlod_i_make_excerpt(&excerpt, source, &call->scratch) ||
        !meshlod_i_read_locked_patch(&patch, &excerpt, source->mesh.locks, call) || !meshlod_i_progress(call, 0.1f))
        return;
    meshlod_i_vertex_pool pool = meshlod_i_make_vertex_pool(&excerpt.source);
    meshlod_i_simplify_job job;
    MESHLOD_I_ZERO(job);
    job.patch = &patch;
    job.space = meshlod_i_space_of_points(patch.positions, patch.point_count);
    job.pool = &pool;
    job.options = options;
    job.most_triangles = patch.triangle_count;
    job.goal.triangles = target.triangle_count || target.error > 0 ? target.triangle_count : patch.triangle_count / 2;
    job.goal.triangles = meshlod_i_max(meshlod_i_min(job.goal.triangles, patch.triangle_count), 1);
    job.goal.max_error = target.error > 0 ? meshlod_i_minf(target.error * job.space.scale, 64) : FLT_MAX;

    meshlod_i_simplification result;
    if (!meshlod_i_simplify_within(&result, &job, target.error, &call->scratch) ||
        !meshlod_i_publish_simplified(simplified, &result.patch, &excerpt, source->vertex_count, call))
        return;
    simplified->geometric_error = result.error.geometric;
    simplified->error = meshlod_i_total_error(result.error);
    simplified->stall = result.stall;
}

static meshlod_result meshlod_i_check_simplify_target(const meshlod_simplify_target* target, meshlod_message* message) {
    if (!(target->error >= 0))
        return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "the target's error is %g, and must not be below 0",
                       (double)target->error);
    return meshlod_i_check_reserved(target->reserved, sizeof(target->reserved), "meshlod_simplify_target", message);
}

meshlod_result meshlod_simplify(meshlod_simplified* simplified, const meshlod_mesh* mesh,
                                const meshlod_simplify_target* target, const meshlod_simplify_options* options,
                                const meshlod_host* host, meshlod_message* message) {
    if (!simplified)
        return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "the result is NULL");
    MESHLOD_I_ZERO(*simplified);
    const meshlod_simplify_target half = {0, 0, {0, 0}};
    target = target ? target : &half;
    meshlod_i_call call;
    meshlod_i_source source;
    meshlod_simplify_options resolved;
    meshlod_i_begin_call(&call, host, message);
    if (meshlod_i_open_source(&source, mesh, &call) && meshlod_i_check(&call, meshlod_i_check_simplify_target(target, message)) &&
        meshlod_i_resolve_simplify_options(&resolved, options, MESHLOD_PRESET_DEFAULT, &call) && source.triangle_count)
        meshlod_i_simplify_source(simplified, &source, *target, &resolved, &call);
    if (!meshlod_i_progress(&call, 1))
        meshlod_release_simplified(simplified);
    return meshlod_i_end_call(&call);
}

void meshlod_release_simplified(meshlod_simplified* simplified) {
    if (simplified) {
        meshlod_i_release_storage(simplified->storage);
        MESHLOD_I_ZERO(*simplified);
    }
}

// ---- src/builder/simplify/vertex_fit.c ----

// Each point slides along its own normal, so a sample's height over its triangle is linear in the three slides. Damped
// Newton steps on a high power of the heights then approach the fit of least maximum, not least squares.

#define MESHLOD_I_FIT_ROOM 0.1f     // of a point's distance from the far side of its thinnest triangle
#define MESHLOD_I_FIT_SHARPEST 0.5f // the least cosine between a point's direction and a face of it
#define MESHLOD_I_FIT_GAIN 0.3f
#define MESHLOD_I_FIT_DAMPING 0.01f
#define MESHLOD_I_FIT_LOWEST_ROW 0.15f // of the highest

enum {
    MESHLOD_I_FIT_STEPS = 8
};

typedef struct meshlod_i_fit_row {
    uint32_t points[3];
    float slopes[3]; // how the height falls as each point slides
    float height;
} meshlod_i_fit_row;

typedef struct meshlod_i_fit_point {
    meshlod_i_vec direction; // zero if it may not move
    float slide, room;
    float push, stiffness;
    bool is_probed;
} meshlod_i_fit_point;

// A point may slide by a share of its distance from the far side of each triangle around it, which keeps them upright.
static void meshlod_i_find_directions(meshlod_i_fit_point* points, meshlod_i_vec* normals, const meshlod_i_collapse_mesh* mesh) {
    for (uint32_t p = 0; p < mesh->patch->point_count; ++p)
        points[p].room = FLT_MAX;
    for (uint32_t t = 0; t < mesh->patch->triangle_count; ++t) {
        if (mesh->dead[t])
            continue;
        meshlod_i_vec normal = meshlod_i_current_normal(mesh, t);
        float area_squared = meshlod_i_dot(normal, normal);
        normals[t] = meshlod_i_normalize(normal);
        for (uint32_t k = 0; k < 3; ++k) {
            meshlod_i_fit_point* point = &points[mesh->corners[t * 3 + k]];
            float base_squared = meshlod_i_distance_squared(meshlod_i_current_corner(mesh, t * 3 + (k + 1) % 3),
                                                     meshlod_i_current_corner(mesh, t * 3 + (k + 2) % 3));
            point->direction = meshlod_i_add(point->direction, normals[t]);
            point->room = meshlod_i_minf(point->room, area_squared / (base_squared + MESHLOD_I_NO_LENGTH));
        }
    }
    for (uint32_t p = 0; p < mesh->patch->point_count; ++p) {
        const meshlod_i_collapse_point* point = &mesh->points[p];
        bool is_free = point->valence && !(point->flags & (MESHLOD_I_POINT_LOCKED | MESHLOD_I_POINT_RIM)) &&
                       meshlod_i_dot(points[p].direction, points[p].direction) > 0.1f;
        points[p].direction = is_free ? meshlod_i_normalize(points[p].direction) : meshlod_i_make_vec(0, 0, 0);
        points[p].room = is_free ? MESHLOD_I_FIT_ROOM * sqrtf(points[p].room) : 0;
    }
    // At a tip or a sharp crease, a slide runs along the faces, where heights do not see it.
    for (uint32_t c = 0; c < mesh->patch->triangle_count * 3; ++c) {
        meshlod_i_fit_point* point = &points[mesh->corners[c]];
        if (!mesh->dead[c / 3] && meshlod_i_dot(point->direction, normals[c / 3]) < MESHLOD_I_FIT_SHARPEST)
            point->room = 0;
    }
}

typedef struct meshlod_i_fitter {
    meshlod_i_collapse_mesh* mesh;
    meshlod_i_fit_point* points;
    meshlod_i_vec* normals;
    meshlod_i_fit_row* rows;
    uint32_t row_count;
    float worst;
} meshlod_i_fitter;

MESHLOD_I_INLINE void meshlod_i_add_fit_row(meshlod_i_fitter* fitter, meshlod_i_vec position, uint32_t triangle, meshlod_i_vec weights) {
    const uint32_t* corners = fitter->mesh->corners + (size_t)triangle * 3;
    meshlod_i_vec normal = fitter->normals[triangle];
    meshlod_i_fit_row* row = &fitter->rows[fitter->row_count++];
    for (uint32_t k = 0; k < 3; ++k) {
        row->points[k] = corners[k];
        row->slopes[k] = meshlod_i_component(weights, k) * meshlod_i_dot(normal, fitter->points[corners[k]].direction);
    }
    row->height = meshlod_i_dot(meshlod_i_sub(position, fitter->mesh->positions[corners[0]]), normal);
    fitter->worst = meshlod_i_maxf(fitter->worst, fabsf(row->height));
}

static void meshlod_i_add_sample_rows(meshlod_i_fitter* fitter) {
    const meshlod_i_collapse_mesh* mesh = fitter->mesh;
    for (const meshlod_i_sample* sample = mesh->samples; sample < mesh->samples + mesh->sample_count; ++sample) {
        uint32_t c = sample->triangle * 3;
        meshlod_i_vec w = meshlod_i_barycentric(sample->position, meshlod_i_current_corner(mesh, c), meshlod_i_current_corner(mesh, c + 1),
                                  meshlod_i_current_corner(mesh, c + 2));
        w = meshlod_i_upper(w, meshlod_i_make_vec(0, 0, 0));
        meshlod_i_add_fit_row(fitter, sample->position, sample->triangle, meshlod_i_scale(w, 1 / (w.x + w.y + w.z)));
    }
}

// Adds a row for the source under a point of a triangle's edge, and returns its height.
MESHLOD_I_INLINE float meshlod_i_add_probe_row(meshlod_i_fitter* fitter, uint32_t corner, float share, uint32_t* reference_hint,
                                 float distance) {
    static const meshlod_i_vec pure[4] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {1, 0, 0}};
    const meshlod_i_collapse_mesh* mesh = fitter->mesh;
    meshlod_i_vec at = meshlod_i_lerp(meshlod_i_current_corner(mesh, corner), meshlod_i_current_corner(mesh, meshlod_i_next_corner(corner)), share);
    meshlod_i_add_fit_row(fitter, meshlod_i_project_point(mesh->reference, at, reference_hint, 4 * distance * distance), corner / 3,
                   meshlod_i_lerp(pure[corner % 3], pure[corner % 3 + 1], share));
    return fitter->rows[fitter->row_count - 1].height;
}

// The source under the collapse mesh's own points and edges, where no sample need lie.
static void meshlod_i_add_probe_rows(meshlod_i_fitter* fitter, float distance) {
    const meshlod_i_collapse_mesh* mesh = fitter->mesh;
    for (uint32_t corner = 0; corner < mesh->patch->triangle_count * 3; ++corner) {
        if (mesh->dead[corner / 3])
            continue;
        uint32_t from = mesh->corners[corner],
                 sides[2] = {mesh->reference_hint[corner / 3], mesh->reference_hint[corner / 3]};
        if (!fitter->points[from].is_probed)
            meshlod_i_add_probe_row(fitter, corner, 0, &sides[1], distance);
        fitter->points[from].is_probed = true;
        if (from >= mesh->corners[meshlod_i_next_corner(corner)])
            continue;
        float middle = meshlod_i_add_probe_row(fitter, corner, meshlod_i_probe_share(mesh, 0), &sides[0], distance);
        if (!mesh->probes_all && middle * middle < distance * distance * MESHLOD_I_CLOSE_PROBE)
            continue;
        sides[1] = sides[0];
        for (uint32_t i = 1; i < mesh->probe_count; ++i)
            meshlod_i_add_probe_row(fitter, corner, meshlod_i_probe_share(mesh, i), &sides[i % 2], distance);
    }
}

static inline float meshlod_i_row_height(const meshlod_i_fit_row* row, const meshlod_i_fit_point* points) {
    return row->height - row->slopes[0] * points[row->points[0]].slide - row->slopes[1] * points[row->points[1]].slide -
           row->slopes[2] * points[row->points[2]].slide;
}

// One step on the sum of eighth powers. Returns the largest height before it.
static float meshlod_i_step_fit(meshlod_i_fit_point* points, uint32_t point_count, const meshlod_i_fit_row* rows, uint32_t row_count,
                         float scale) {
    float worst = 0, inverse = 1 / scale, gain = MESHLOD_I_FIT_GAIN;
    for (const meshlod_i_fit_row* row = rows; row < rows + row_count; ++row) {
        float height = meshlod_i_row_height(row, points), squared = height * height * inverse * inverse;
        float weight = squared * squared * squared;
        worst = meshlod_i_maxf(worst, fabsf(height));
        for (uint32_t k = 0; k < 3; ++k) {
            points[row->points[k]].push += weight * row->slopes[k] * height;
            points[row->points[k]].stiffness += weight * fabsf(row->slopes[k]);
        }
    }
    for (meshlod_i_fit_point* point = points; point < points + point_count; ++point) {
        float room = meshlod_i_minf(point->room, scale);
        point->slide = meshlod_i_clampf(point->slide + gain * point->push / (point->stiffness + MESHLOD_I_FIT_DAMPING), -room, room);
        point->push = point->stiffness = 0;
    }
    return worst;
}

float meshlod_i_fit_vertices(meshlod_i_collapse_mesh* mesh, float distance, meshlod_i_arena* arena) {
    uint32_t point_count = mesh->patch->point_count;
    meshlod_i_mark mark = meshlod_i_get_mark(arena);
    meshlod_i_fit_point* points = MESHLOD_I_PUSH_ZERO(arena, meshlod_i_fit_point, point_count);
    meshlod_i_vec* normals = MESHLOD_I_PUSH(arena, meshlod_i_vec, mesh->patch->triangle_count);
    meshlod_i_fit_row* rows = MESHLOD_I_PUSH(
        arena, meshlod_i_fit_row, (size_t)mesh->sample_count + (size_t)mesh->live_count * 2 * mesh->probe_count + point_count);
    if (arena->failed)
        return -1;
    meshlod_i_find_directions(points, normals, mesh);
    meshlod_i_fitter fitter = {mesh, points, normals, rows, 0, 0};
    meshlod_i_add_sample_rows(&fitter);
    meshlod_i_add_probe_rows(&fitter, distance);
    float worst = fitter.worst;
    if (worst > 1e-6f) {
        // A row that starts low cannot become the highest.
        uint32_t kept = 0;
        for (uint32_t i = 0; i < fitter.row_count; ++i) {
            rows[kept] = rows[i];
            kept += fabsf(rows[i].height) > worst * MESHLOD_I_FIT_LOWEST_ROW;
        }
        fitter.row_count = kept;
        for (uint32_t step = 0; step < MESHLOD_I_FIT_STEPS && worst > 1e-6f; ++step)
            worst = meshlod_i_step_fit(points, point_count, rows, fitter.row_count, worst);
        for (uint32_t p = 0; p < point_count; ++p) {
            if (fabsf(points[p].slide) > worst * 0.01f) {
                mesh->positions[p] = meshlod_i_add_scaled(mesh->positions[p], points[p].direction, points[p].slide);
                mesh->points[p].flags |= MESHLOD_I_POINT_MOVED;
            }
        }
    }
    meshlod_i_pop(arena, mark);
    return worst;
}

// ---- src/builder/dag/builder.h ----

// What a build has made so far.

// An array that grows, straight from the allocator, so that what it outgrows is freed.
typedef struct meshlod_i_buffer {
    void* data;
    size_t size;
} meshlod_i_buffer;

// In a point's count of uses: the caller has locked it.
#define MESHLOD_I_CALLER_LOCK 0x80000000u

typedef struct meshlod_i_builder {
    meshlod_i_call* call;
    const meshlod_i_source* source;
    meshlod_build_options options;
    meshlod_i_cluster_options rules;

    meshlod_i_buffer batches;  // of meshlod_i_batch, which own the clusters
    meshlod_i_buffer clusters; // of meshlod_i_cluster*, by index
    meshlod_i_buffer groups;   // of meshlod_group
    uint32_t batch_count, cluster_count, group_count;
    uint32_t slot_count, meshlet_vertex_count, meshlet_triangle_count; // of the clusters that are in groups

    // The clusters that are in no group yet: together, the coarsest whole mesh so far.
    meshlod_i_buffer pending; // of meshlod_i_cluster*
    uint32_t pending_count;

    // For each point, how many vertices of the pending clusters stand at it. A group that has fewer shares the point
    // with another, and so finds its locks with no pass over the level.
    meshlod_i_buffer uses;

    meshlod_i_vertex_pool pool;
    meshlod_i_arena pool_pages;

    meshlod_level levels[MESHLOD_MAX_LEVELS];
    uint32_t level_count;
} meshlod_i_builder;

// `options` has its defaults filled in.
MESHLOD_I_PRIVATE void meshlod_i_begin_builder(meshlod_i_builder* builder, const meshlod_i_source* source, const meshlod_build_options* options,
                                 meshlod_i_call* call);
MESHLOD_I_PRIVATE void meshlod_i_end_builder(meshlod_i_builder* builder);

// Makes room for `count` elements, and keeps the first `used`. Returns meshlod_i_ok.
MESHLOD_I_PRIVATE bool meshlod_i_reserve(meshlod_i_buffer* buffer, size_t used, size_t count, size_t size, meshlod_i_call* call);
MESHLOD_I_PRIVATE void meshlod_i_release_buffer(meshlod_i_buffer* buffer, meshlod_i_allocator allocator);

// Takes a batch over, numbers its clusters and new vertices, and makes the clusters pending. On failure the batch is
// released. Call this in a fixed order, then meshlod_i_commit_batch for the builder's copy, on any thread.
MESHLOD_I_PRIVATE bool meshlod_i_adopt_batch(meshlod_i_builder* builder, meshlod_i_batch* batch);
MESHLOD_I_PRIVATE void meshlod_i_commit_batch(const meshlod_i_builder* builder, meshlod_i_batch* batch);

static inline meshlod_i_cluster** meshlod_i_pending(const meshlod_i_builder* builder) {
    return (meshlod_i_cluster**)builder->pending.data;
}

// For a serial pass over the pending clusters, which were last written by other cores.
static inline meshlod_i_cluster* meshlod_i_pending_cluster(const meshlod_i_builder* builder, uint32_t index) {
    const meshlod_i_cluster* ahead = meshlod_i_pending(builder)[meshlod_i_min(index + 12, builder->pending_count - 1)];
    meshlod_i_prefetch(ahead);
    meshlod_i_prefetch(&ahead->error);
    return meshlod_i_pending(builder)[index];
}

static inline uint32_t* meshlod_i_uses(const meshlod_i_builder* builder) {
    return (uint32_t*)builder->uses.data;
}

static inline meshlod_i_batch* meshlod_i_batches(const meshlod_i_builder* builder) {
    return (meshlod_i_batch*)builder->batches.data;
}

// ---- src/builder/dag/assemble.h ----

// Copies a finished build's clusters into the hierarchy's flat arrays.

// The clusters are freed on the way. On failure the hierarchy stays empty. Returns meshlod_i_ok.
MESHLOD_I_PRIVATE bool meshlod_i_assemble_hierarchy(meshlod_hierarchy* hierarchy, meshlod_i_builder* builder);

// ---- src/builder/dag/group_bvh.h ----

// The bounding tree over a hierarchy's groups.

// Fills `nodes` and `node_count` anew from the meshlets, groups and levels. No level or group may be empty.
// On failure one of the two arenas has failed.
MESHLOD_I_PRIVATE void meshlod_i_build_tree(meshlod_hierarchy* hierarchy, meshlod_i_arena* storage, meshlod_i_arena* scratch);

// ---- src/builder/dag/assemble.c ----

enum {
    MESHLOD_I_COPY_SPAN = 1 << 16,
    MESHLOD_I_BATCH_SPAN = 8
};

typedef struct meshlod_i_assembly {
    meshlod_hierarchy* hierarchy;
    meshlod_i_builder* builder;
} meshlod_i_assembly;

// A vertex that no triangle uses was never checked, and must not bring a NaN into the hierarchy.
static void meshlod_i_zero_out_of_range(float* floats, uint32_t count) {
    for (uint32_t i = 0; i < count; ++i)
        floats[i] = meshlod_i_in_range(floats[i]) ? floats[i] : 0;
}

static void meshlod_i_copy_vertices(void* data, uint32_t begin, uint32_t end, meshlod_i_arena* scratch) {
    const meshlod_i_assembly* assembly = (const meshlod_i_assembly*)data;
    const meshlod_vertices* vertices = &assembly->hierarchy->vertices;
    const meshlod_i_vertex_pool* pool = &assembly->builder->pool;
    (void)scratch;
    for (uint32_t v = begin; v < end; ++v) {
        meshlod_i_vec position = meshlod_i_pool_position(pool, v);
        memcpy(vertices->positions + (size_t)v * 3, &position, sizeof(position));
        if (vertices->attribute_floats)
            meshlod_i_read_pool_attributes(vertices->attributes + (size_t)v * vertices->attribute_floats, pool, v);
        if (v >= vertices->source_count) {
            vertices->sources[v - vertices->source_count] = meshlod_i_pool_source(pool, v);
        } else {
            meshlod_i_zero_out_of_range(vertices->positions + (size_t)v * 3, 3);
            meshlod_i_zero_out_of_range(vertices->attributes + (size_t)v * vertices->attribute_floats,
                                 vertices->attribute_floats);
        }
    }
}

static void meshlod_i_copy_cluster(meshlod_hierarchy* hierarchy, const meshlod_i_cluster* cluster) {
    const meshlod_meshlet* meshlet = &cluster->meshlet;
    hierarchy->meshlets[cluster->slot] = *meshlet;
    memcpy(hierarchy->meshlet_triangles + meshlet->first_triangle, cluster->triangles,
           meshlet->triangle_count * sizeof(uint32_t));
    for (uint32_t v = 0; v < meshlet->vertex_count; ++v)
        hierarchy->meshlet_vertices[meshlet->first_vertex + v] = cluster->vertices[v].id;
}

static void meshlod_i_copy_batches(void* data, uint32_t begin, uint32_t end, meshlod_i_arena* scratch) {
    const meshlod_i_assembly* assembly = (const meshlod_i_assembly*)data;
    (void)scratch;
    for (meshlod_i_batch* batch = meshlod_i_batches(assembly->builder) + begin; begin++ < end; ++batch) {
        for (uint32_t d = 0; d < batch->cluster_count; ++d)
            meshlod_i_copy_cluster(assembly->hierarchy, &batch->clusters[d]);
        meshlod_i_release_batch(batch, assembly->builder->rules.allocator);
    }
}

static void meshlod_i_lay_out_hierarchy(meshlod_hierarchy* hierarchy, const meshlod_i_builder* builder, meshlod_i_arena* storage) {
    const meshlod_build_options* options = &builder->options;
    const meshlod_i_layout* layout = &builder->source->layout;
    hierarchy->meshlet_count = builder->slot_count;
    hierarchy->group_count = builder->group_count;
    hierarchy->meshlet_vertex_count = builder->meshlet_vertex_count;
    hierarchy->meshlet_triangle_count = builder->meshlet_triangle_count;
    hierarchy->level_count = builder->level_count;
    hierarchy->max_meshlet_vertices = options->meshlets.max_vertices;
    hierarchy->max_meshlet_triangles = options->meshlets.max_triangles;
    hierarchy->flags =
        (options->simplify.metric == MESHLOD_METRIC_MEASURED ? (uint32_t)MESHLOD_HIERARCHY_MEASURED : 0) |
        (options->deformable ? (uint32_t)MESHLOD_HIERARCHY_DEFORMABLE : 0);
    hierarchy->meshlets = MESHLOD_I_PUSH(storage, meshlod_meshlet, hierarchy->meshlet_count);
    hierarchy->groups = MESHLOD_I_PUSH(storage, meshlod_group, hierarchy->group_count);
    hierarchy->meshlet_vertices = MESHLOD_I_PUSH(storage, uint32_t, hierarchy->meshlet_vertex_count);
    hierarchy->meshlet_triangles = MESHLOD_I_PUSH(storage, uint32_t, hierarchy->meshlet_triangle_count);
    hierarchy->levels = MESHLOD_I_PUSH(storage, meshlod_level, hierarchy->level_count);

    meshlod_vertices* vertices = &hierarchy->vertices;
    vertices->count = builder->pool.count;
    vertices->source_count = builder->source->vertex_count;
    vertices->attribute_floats = layout->floats;
    vertices->attribute_count = layout->count;
    memcpy(vertices->slots, layout->slots, sizeof(vertices->slots));
}

// The clusters are gone before the vertices take their room.
static bool meshlod_i_fill_arrays(meshlod_hierarchy* hierarchy, meshlod_i_builder* builder, meshlod_i_arena* storage) {
    meshlod_i_call* call = builder->call;
    meshlod_vertices* vertices = &hierarchy->vertices;
    meshlod_i_assembly assembly = {hierarchy, builder};
    if (!meshlod_i_check_memory(call, !storage->failed) ||
        !meshlod_i_parallel_spans(call, meshlod_i_copy_batches, &assembly, builder->batch_count, MESHLOD_I_BATCH_SPAN))
        return false;
    vertices->positions = MESHLOD_I_PUSH(storage, float, (size_t)vertices->count * 3);
    vertices->attributes = MESHLOD_I_PUSH(storage, float, (size_t)vertices->count * vertices->attribute_floats);
    vertices->sources = MESHLOD_I_PUSH(storage, uint32_t, vertices->count - vertices->source_count);
    return meshlod_i_check_memory(call, !storage->failed) &&
           meshlod_i_parallel_spans(call, meshlod_i_copy_vertices, &assembly, vertices->count, MESHLOD_I_COPY_SPAN);
}

// The root groups' spheres would do, but they are much larger than the mesh.
static void meshlod_i_bound_hierarchy(meshlod_hierarchy* hierarchy, meshlod_i_arena* scratch) {
    uint32_t step = hierarchy->meshlet_count / 2048 + 1, count = 0;
    meshlod_sphere* spheres = MESHLOD_I_PUSH(scratch, meshlod_sphere, hierarchy->meshlet_count / step + 1);
    for (uint32_t m = 0; spheres && m < hierarchy->meshlet_count; m += step)
        spheres[count++] = hierarchy->meshlets[hierarchy->meshlet_count - 1 - m].bounds;
    if (count)
        hierarchy->bounds = meshlod_i_bound_spheres(spheres, count);
    for (uint32_t m = 0; count && m < hierarchy->meshlet_count; ++m) {
        meshlod_sphere inner = hierarchy->meshlets[m].bounds;
        float room = (hierarchy->bounds.radius - inner.radius) * 0.999f;
        if (room <= 0 || !(meshlod_i_distance_squared(meshlod_i_center(inner), meshlod_i_center(hierarchy->bounds)) < room * room))
            hierarchy->bounds = meshlod_i_hold_sphere(hierarchy->bounds, inner);
    }
}

bool meshlod_i_assemble_hierarchy(meshlod_hierarchy* hierarchy, meshlod_i_builder* builder) {
    meshlod_i_call* call = builder->call;
    meshlod_i_arena storage = meshlod_i_make_arena(call->allocator);

    meshlod_i_release_buffer(&builder->uses, call->allocator);
    meshlod_i_lay_out_hierarchy(hierarchy, builder, &storage);
    if (meshlod_i_fill_arrays(hierarchy, builder, &storage)) {
        if (builder->group_count)
            memcpy(hierarchy->groups, builder->groups.data, builder->group_count * sizeof(meshlod_group));
        memcpy(hierarchy->levels, builder->levels, builder->level_count * sizeof(meshlod_level));
        meshlod_i_bound_hierarchy(hierarchy, &call->scratch);
        meshlod_i_index_materials(hierarchy, &storage, &call->scratch);
        if (meshlod_i_check_memory(call, !storage.failed))
            meshlod_i_build_tree(hierarchy, &storage, &call->scratch);
    }
    hierarchy->storage = meshlod_i_keep_arena(&storage);
    if (!meshlod_i_check_memory(call, hierarchy->storage != NULL))
        meshlod_release_hierarchy(hierarchy);
    return meshlod_i_ok(call);
}

// ---- src/builder/dag/finest_level.h ----

// Level 0: the source's own triangles, as clusters.

// Welds the source, splits it into meshlets on every thread, and makes those the pending clusters. Returns meshlod_i_ok.
MESHLOD_I_PRIVATE bool meshlod_i_make_finest_level(meshlod_i_builder* builder);

// ---- src/builder/dag/plan.h ----

// What each level of a build is to do: how large its groups are, how far they reduce, and which clusters take part.

#define MESHLOD_I_FINEST_PROGRESS 0.1f
#define MESHLOD_I_LEVELS_PROGRESS 0.98f

typedef struct meshlod_i_level_plan {
    bool is_root;             // its groups are only to be bounded
    float max_error;          // clusters with more sit this level out
    float reduction;          // the share of a group's triangles to keep
    float typical_error;      // among the pending clusters; a group may keep fewer while it stays under this
    uint32_t group_triangles; // the size to aim for
    uint32_t turn;            // differs from one attempt to the next
    float progress_from, progress_to;
} meshlod_i_level_plan;

// Looks at the pending clusters, which are the builder's next level as a whole mesh, and at what that level's groups
// did if it has been tried before. Starts that level's record and plans it. `plan` is zero at first, and is carried
// from call to call.
MESHLOD_I_PRIVATE void meshlod_i_plan_level(meshlod_i_level_plan* plan, meshlod_i_builder* builder);

// ---- src/builder/dag/reduce_group.h ----

// The work on one group: simplify it with its shared border locked, and make the result into clusters.

typedef struct meshlod_i_reduction {
    meshlod_i_cluster** clusters; // the group's, set by the caller
    uint32_t cluster_count;

    meshlod_group group; // its sphere and errors
    meshlod_i_batch batch;      // empty for a root group, or one that stalled
    meshlod_stall stall;

    uint32_t batch_index; // the caller's, once the builder has the batch
} meshlod_i_reduction;

// It changes nothing but `reduction` and its clusters' correspondences, so any number can run at once. Whether or not
// the arena fails, the caller owns the batch.
MESHLOD_I_PRIVATE void meshlod_i_reduce_group(meshlod_i_reduction* reduction, const meshlod_i_builder* builder, const meshlod_i_level_plan* plan,
                                meshlod_i_arena* arena);

// ---- src/builder/dag/level.h ----

// One level of a build: group the pending clusters, reduce the groups, and put what they give in their place.

// Adds the groups that did not stall to `level`, which is the builder's next. The clusters of the others stay
// pending. Returns meshlod_i_ok.
MESHLOD_I_PRIVATE bool meshlod_i_build_level(meshlod_i_builder* builder, meshlod_level* level, const meshlod_i_level_plan* plan);

// ---- src/builder/dag/build.c ----

enum {
    MESHLOD_I_TRIANGLES_FOR_ALL_THREADS = 8192 // a smaller mesh starts only the threads that it has groups for
};

// Each pass groups the coarsest meshlets so far, simplifies and measures each group, and splits it into meshlets again.
// A pass in which every group stalls adds no level, and the plan tries something else.
static bool meshlod_i_build_levels(meshlod_i_builder* builder) {
    meshlod_i_level_plan plan;
    MESHLOD_I_ZERO(plan);
    while (!plan.is_root && meshlod_i_ok(builder->call)) {
        meshlod_level* level = &builder->levels[builder->level_count];
        meshlod_i_plan_level(&plan, builder);
        meshlod_i_build_level(builder, level, &plan);
        builder->level_count += level->group_count > 0;
    }
    return meshlod_i_ok(builder->call);
}

meshlod_result meshlod_build(meshlod_hierarchy* hierarchy, const meshlod_mesh* mesh,
                             const meshlod_build_options* options, const meshlod_host* host, meshlod_message* message) {
    if (!hierarchy)
        return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "the hierarchy is NULL");
    MESHLOD_I_ZERO(*hierarchy);
    meshlod_i_call call;
    meshlod_i_source source;
    meshlod_build_options resolved;
    meshlod_i_begin_call(&call, host, message);
    if (meshlod_i_open_source(&source, mesh, &call) && meshlod_i_resolve_build_options(&resolved, options, mesh, &call) &&
        meshlod_i_progress(&call, 0)) {
        meshlod_i_builder builder;
        if (source.triangle_count >= MESHLOD_I_TRIANGLES_FOR_ALL_THREADS)
            meshlod_i_expect_inner_jobs(&call);
        meshlod_i_begin_builder(&builder, &source, &resolved, &call);
        if (source.triangle_count == 0 || (meshlod_i_make_finest_level(&builder) && meshlod_i_build_levels(&builder)))
            meshlod_i_assemble_hierarchy(hierarchy, &builder);
        meshlod_i_end_builder(&builder);
    }
    if (!meshlod_i_progress(&call, 1))
        meshlod_release_hierarchy(hierarchy);
    return meshlod_i_end_call(&call);
}

// ---- src/builder/dag/build_many.c ----

// meshlod_build_many. Each thread takes meshes from the queue and builds them, and their jobs are inner jobs of its
// own.

#include <stdlib.h>

enum {
    MESHLOD_I_USUAL_BYTES_PER_TRIANGLE = 400
};

typedef struct meshlod_i_queued_mesh {
    uint32_t triangles, index;
} meshlod_i_queued_mesh;

typedef struct meshlod_i_queue_state {
    const meshlod_build_queue* queue;
    uint64_t budget, total; // in triangles

    uint32_t lock;                 // guards all below
    meshlod_i_queued_mesh *largest, *end; // the meshes that have not started, by falling size
    uint64_t under_way, finished;  // in triangles
} meshlod_i_queue_state;

static int meshlod_i_compare_queued_meshes(const void* first, const void* second) {
    const meshlod_i_queued_mesh *a = (const meshlod_i_queued_mesh*)first, *b = (const meshlod_i_queued_mesh*)second;
    if (a->triangles != b->triangles)
        return a->triangles > b->triangles ? -1 : 1;
    return a->index < b->index ? -1 : a->index > b->index;
}

// The largest mesh if it fits, or else the smallest, which fills the room that is left. The caller holds the lock.
static const meshlod_i_queued_mesh* meshlod_i_admit_mesh(meshlod_i_queue_state* state) {
    const meshlod_i_queued_mesh* mesh = NULL;
    if (state->largest == state->end)
        return NULL;
    if (state->under_way == 0 || state->under_way + state->largest->triangles <= state->budget)
        mesh = state->largest++;
    else if (state->under_way + state->end[-1].triangles <= state->budget)
        mesh = --state->end;
    state->under_way += mesh ? mesh->triangles : 0;
    return mesh;
}

static void meshlod_i_build_queued_mesh(const meshlod_build_queue* queue, size_t index, meshlod_i_scheduler* scheduler) {
    meshlod_host shared = meshlod_i_share_host(scheduler);
    meshlod_mesh mesh;
    meshlod_build_options options;
    meshlod_hierarchy hierarchy;
    meshlod_message message;
    MESHLOD_I_ZERO(mesh);
    MESHLOD_I_ZERO(options);
    MESHLOD_I_ZERO(hierarchy);
    MESHLOD_I_ZERO(message);
    meshlod_result result = queue->load(queue->user, index, &mesh, &options, &shared, &message);
    if (result == MESHLOD_OK)
        result = meshlod_build(&hierarchy, &mesh, &options, &shared, &message);
    if (queue->finish(queue->user, index, result, &hierarchy, &shared, &message))
        meshlod_i_atomic_add(&scheduler->is_cancelled, 1);
}

// A mesh's room is given up and the next mesh chosen in one step, so small meshes cannot keep a large one waiting.
static void meshlod_i_drain_queue(void* data, uint32_t index, meshlod_i_arena* scratch) {
    meshlod_i_queue_state* state = (meshlod_i_queue_state*)data;
    meshlod_i_scheduler* scheduler = scratch->worker->scheduler;
    (void)index;
    for (uint32_t built = 0;;) {
        uint32_t seen = meshlod_i_read_event(&scheduler->event);
        bool is_cancelled = meshlod_i_should_stop(scratch);
        meshlod_i_lock(&state->lock);
        state->under_way -= built;
        state->finished += built;
        const meshlod_i_queued_mesh* mesh = is_cancelled ? NULL : meshlod_i_admit_mesh(state);
        bool has_more = !is_cancelled && state->largest != state->end;
        meshlod_i_raise_fraction(scheduler, 0.999f * (float)state->finished / (float)state->total);
        meshlod_i_unlock(&state->lock);
        if (built)
            meshlod_i_signal_event(&scheduler->event);
        built = mesh ? mesh->triangles : 0;
        if (mesh)
            meshlod_i_build_queued_mesh(state->queue, mesh->index, scheduler);
        else if (has_more && scratch->worker->may_wait)
            meshlod_i_help_or_wait(scratch->worker, seen);
        else
            return;
    }
}

static meshlod_result meshlod_i_check_queue(const meshlod_build_queue* queue, meshlod_message* message) {
    if (!queue)
        return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "the queue is NULL");
    if (!queue->load || !queue->finish || (queue->mesh_count && !queue->triangle_counts))
        return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "the queue's %s NULL",
                       !queue->load     ? "load function is"
                       : !queue->finish ? "finish function is"
                                        : "triangle counts are");
    if (queue->mesh_count > INT32_MAX)
        return meshlod_i_fail(message, MESHLOD_ERROR_LIMIT, "%.0f meshes are past the limit of %d", (double)queue->mesh_count,
                       INT32_MAX);
    return meshlod_i_check_reserved(queue->reserved, sizeof(queue->reserved), "meshlod_build_queue", message);
}

static void meshlod_i_build_queue(const meshlod_build_queue* queue, meshlod_i_call* call) {
    meshlod_i_queued_mesh* meshes = MESHLOD_I_PUSH(&call->scratch, meshlod_i_queued_mesh, queue->mesh_count);
    if (!meshlod_i_ok(call))
        return;
    uint32_t bytes = queue->bytes_per_triangle ? queue->bytes_per_triangle : (uint32_t)MESHLOD_I_USUAL_BYTES_PER_TRIANGLE;
    uint64_t budget = queue->memory_budget ? queue->memory_budget / bytes : UINT64_MAX;
    meshlod_i_queue_state state = {queue, budget, 0, 0, meshes, meshes + queue->mesh_count, 0, 0};
    for (uint32_t m = 0; m < queue->mesh_count; ++m) {
        size_t triangles = queue->triangle_counts[m];
        meshes[m].triangles =
            triangles < MESHLOD_MAX_TRIANGLES ? meshlod_i_max((uint32_t)triangles, 1) : MESHLOD_MAX_TRIANGLES;
        meshes[m].index = m;
        state.total += meshes[m].triangles;
    }
    qsort(meshes, queue->mesh_count, sizeof(*meshes), meshlod_i_compare_queued_meshes);
    meshlod_i_expect_inner_jobs(call);
    meshlod_i_parallel(call, meshlod_i_drain_queue, &state,
                meshlod_i_min((uint32_t)queue->mesh_count, meshlod_i_thread_count(call->worker.scheduler)));
}

meshlod_result meshlod_build_many(const meshlod_build_queue* queue, const meshlod_host* host,
                                  meshlod_message* message) {
    meshlod_i_call call;
    meshlod_i_begin_call(&call, host, message);
    if (meshlod_i_ok(&call) && meshlod_i_check(&call, meshlod_i_check_queue(queue, message)) && meshlod_i_progress(&call, 0))
        meshlod_i_build_queue(queue, &call);
    meshlod_i_progress(&call, 1);
    return meshlod_i_end_call(&call);
}

// ---- src/builder/dag/builder.c ----

void meshlod_i_begin_builder(meshlod_i_builder* builder, const meshlod_i_source* source, const meshlod_build_options* options,
                      meshlod_i_call* call) {
    MESHLOD_I_ZERO(*builder);
    builder->call = call;
    builder->source = source;
    builder->options = *options;
    builder->pool = meshlod_i_make_vertex_pool(source);
    builder->pool_pages = meshlod_i_make_arena(call->allocator);
    meshlod_i_cluster_options rules = {options->meshlets, &source->layout, options->bounds_padding, !options->deformable,
                                call->allocator};
    builder->rules = rules;
}

void meshlod_i_release_buffer(meshlod_i_buffer* buffer, meshlod_i_allocator allocator) {
    if (buffer->data)
        allocator.release(allocator.user, buffer->data, buffer->size);
    MESHLOD_I_ZERO(*buffer);
}

void meshlod_i_end_builder(meshlod_i_builder* builder) {
    meshlod_i_allocator allocator = builder->call->allocator;
    for (uint32_t b = 0; b < builder->batch_count; ++b)
        meshlod_i_release_batch(&meshlod_i_batches(builder)[b], allocator);
    meshlod_i_buffer* buffers[] = {&builder->batches, &builder->clusters, &builder->groups, &builder->pending, &builder->uses};
    for (size_t i = 0; i < sizeof(buffers) / sizeof(buffers[0]); ++i)
        meshlod_i_release_buffer(buffers[i], allocator);
    meshlod_i_release_arena(&builder->pool_pages);
}

bool meshlod_i_reserve(meshlod_i_buffer* buffer, size_t used, size_t count, size_t size, meshlod_i_call* call) {
    if (!meshlod_i_check_memory(call, count < SIZE_MAX / 2 / size) || count * size <= buffer->size)
        return meshlod_i_ok(call);
    meshlod_i_buffer grown = {NULL, (count + (buffer->data ? count / 2 : 0)) * size};
    grown.data = call->allocator.allocate(call->allocator.user, grown.size);
    if (!grown.data)
        return meshlod_i_check_memory(call, false);
    if (buffer->data)
        memcpy(grown.data, buffer->data, used * size);
    meshlod_i_release_buffer(buffer, call->allocator);
    *buffer = grown;
    return true;
}

bool meshlod_i_adopt_batch(meshlod_i_builder* builder, meshlod_i_batch* batch) {
    meshlod_i_call* call = builder->call;
    size_t vertices = builder->pool.count;
    if (vertices + batch->new_vertex_count >= MESHLOD_I_NEW && meshlod_i_ok(call))
        meshlod_i_check(call, meshlod_i_fail(call->message, MESHLOD_ERROR_LIMIT, "the levels need more than %u vertices", MESHLOD_I_NEW));
    meshlod_i_reserve(&builder->batches, builder->batch_count, (size_t)builder->batch_count + 1, sizeof(meshlod_i_batch), call);
    meshlod_i_reserve(&builder->clusters, builder->cluster_count, (size_t)builder->cluster_count + batch->cluster_count,
               sizeof(meshlod_i_cluster*), call);
    meshlod_i_reserve(&builder->pending, builder->pending_count, (size_t)builder->pending_count + batch->cluster_count,
               sizeof(meshlod_i_cluster*), call);
    if (!meshlod_i_reserve(&builder->uses, vertices, vertices + batch->new_vertex_count, sizeof(uint32_t), call) ||
        !meshlod_i_check_memory(call, meshlod_i_extend_vertex_pool(&builder->pool, batch->new_vertex_count, &builder->pool_pages))) {
        meshlod_i_release_batch(batch, call->allocator);
        return false;
    }
    batch->first_new_vertex = (uint32_t)vertices;
    meshlod_i_batches(builder)[builder->batch_count++] = *batch;
    for (uint32_t d = 0; d < batch->cluster_count; ++d) {
        batch->clusters[d].index = builder->cluster_count;
        ((meshlod_i_cluster**)builder->clusters.data)[builder->cluster_count++] = &batch->clusters[d];
        meshlod_i_pending(builder)[builder->pending_count++] = &batch->clusters[d];
    }
    return true;
}

void meshlod_i_commit_batch(const meshlod_i_builder* builder, meshlod_i_batch* batch) {
    const meshlod_i_layout* layout = &builder->source->layout;
    uint32_t *uses = meshlod_i_uses(builder), first = batch->first_new_vertex;
    for (uint32_t i = 0; i < batch->new_vertex_count; ++i) {
        meshlod_i_made_vertex* made = meshlod_i_made_vertex_at(batch->made, i, layout);
        made->source = meshlod_i_pool_source(&builder->pool, made->source);
        memcpy(meshlod_i_find_made_vertex(&builder->pool, first + i), made, meshlod_i_made_vertex_size(layout));
        uses[first + i] = 0;
    }
    meshlod_i_release_made_vertices(batch, builder->rules.allocator);
    for (uint32_t d = 0; d < batch->cluster_count; ++d) {
        meshlod_i_cluster_vertex* vertices = batch->clusters[d].vertices;
        for (meshlod_i_cluster_vertex* v = vertices; v < vertices + batch->clusters[d].meshlet.vertex_count; ++v) {
            v->id = v->id & MESHLOD_I_NEW ? first + (v->id & ~MESHLOD_I_NEW) : v->id;
            if (v->point_id & MESHLOD_I_NEW) {
                v->point_id = first + (v->point_id & ~MESHLOD_I_NEW);
                ++uses[v->point_id];
            } else {
                meshlod_i_atomic_add(&uses[v->point_id], 1);
            }
        }
    }
}

// ---- src/builder/dag/finest_level.c ----

// Large enough that the last, part-filled meshlets of a chunk hardly count, and small enough to stay in the cache.
enum {
    MESHLOD_I_CHUNK_TRIANGLES = 12 << 10,
    MESHLOD_I_USES_SPAN = 1 << 18
};

typedef struct meshlod_i_finest {
    meshlod_i_builder* builder;
    meshlod_i_weld weld;
    meshlod_i_chunks chunks;
    meshlod_i_batch* batches;
} meshlod_i_finest;

static void meshlod_i_clusterize_chunk(void* data, uint32_t chunk, meshlod_i_arena* scratch) {
    const meshlod_i_finest* finest = (const meshlod_i_finest*)data;
    const meshlod_i_builder* builder = finest->builder;
    const uint32_t* offsets = finest->chunks.offsets + chunk;
    meshlod_i_patch patch;
    meshlod_i_clustering clustering;
    if (meshlod_i_read_patch(&patch, builder->source, &finest->weld, finest->chunks.triangles + offsets[0],
                      offsets[1] - offsets[0], scratch) &&
        meshlod_i_clusterize(&clustering, &patch, &builder->options.meshlets, scratch) &&
        meshlod_i_make_batch(&finest->batches[chunk], NULL, &patch, &clustering, &builder->rules, scratch))
        meshlod_i_commit_batch(builder, &finest->batches[chunk]);
}

static void meshlod_i_clear_uses(void* data, uint32_t begin, uint32_t end, meshlod_i_arena* scratch) {
    (void)scratch;
    memset(meshlod_i_uses(((const meshlod_i_finest*)data)->builder) + begin, 0, (end - begin) * sizeof(uint32_t));
}

static void meshlod_i_mark_caller_locks(void* data, uint32_t begin, uint32_t end, meshlod_i_arena* scratch) {
    const meshlod_i_finest* finest = (const meshlod_i_finest*)data;
    (void)scratch;
    for (uint32_t v = begin; v < end; ++v)
        if (finest->builder->source->mesh.locks[v])
            meshlod_i_atomic_swap_if(&meshlod_i_uses(finest->builder)[finest->weld.points[v]], 0, MESHLOD_I_CALLER_LOCK);
}

bool meshlod_i_make_finest_level(meshlod_i_builder* builder) {
    meshlod_i_call* call = builder->call;
    const meshlod_i_source* source = builder->source;
    meshlod_i_arena arena = meshlod_i_make_arena(call->allocator);
    meshlod_i_finest finest;
    MESHLOD_I_ZERO(finest);
    finest.builder = builder;
    if (meshlod_i_weld_source(&finest.weld, source, &arena, call) && meshlod_i_progress(call, 0.02f) &&
        meshlod_i_make_chunks(&finest.chunks, source, MESHLOD_I_CHUNK_TRIANGLES, &arena, call))
        finest.batches = MESHLOD_I_PUSH_ZERO(&arena, meshlod_i_batch, finest.chunks.count);
    meshlod_i_check_memory(call, !arena.failed);

    // Fitting makes up to about one vertex for every two source triangles. Growing later would be a serial copy.
    size_t expected =
        builder->options.simplify.placement == MESHLOD_PLACEMENT_FITTED ? source->triangle_count / 5 * 3 : 0;
    meshlod_i_reserve(&builder->uses, 0, source->vertex_count + expected, sizeof(uint32_t), call);
    meshlod_i_parallel_spans(call, meshlod_i_clear_uses, &finest, source->vertex_count, MESHLOD_I_USES_SPAN);
    if (source->mesh.locks)
        meshlod_i_parallel_spans(call, meshlod_i_mark_caller_locks, &finest, source->vertex_count, MESHLOD_I_USES_SPAN);
    meshlod_i_progress(call, 0.04f);

    meshlod_i_parallel(call, meshlod_i_clusterize_chunk, &finest, finest.chunks.count);
    for (uint32_t chunk = 0; finest.batches && chunk < finest.chunks.count; ++chunk)
        meshlod_i_adopt_batch(builder, &finest.batches[chunk]);
    meshlod_i_release_arena(&arena);
    return meshlod_i_ok(call);
}

// ---- src/builder/dag/group_bvh.c ----

// Each level has a tree of its own, since errors differ far more between levels than within one. Two tiers of nodes
// join those trees, so that a far instance dismisses many fine levels with one test.

typedef struct meshlod_i_tree {
    const meshlod_hierarchy* hierarchy;
    meshlod_node* nodes; // NULL while they are only counted
    uint32_t node_count;
    meshlod_i_site* leaves; // one a group
} meshlod_i_tree;

static meshlod_sphere meshlod_i_sphere_at(const meshlod_sphere* first, size_t stride, uint32_t index) {
    return *(const meshlod_sphere*)(const void*)((const char*)first + stride * index);
}

// About the centre of the spheres' box. Slack adds up over only a few tiers, so the search for a better centre would
// cost more than it saves.
static meshlod_sphere meshlod_i_enclose_spheres(const meshlod_sphere* first, size_t stride, uint32_t count) {
    meshlod_i_vec low = meshlod_i_center(*first), high = low;
    for (uint32_t i = 0; i < count; ++i) {
        meshlod_sphere sphere = meshlod_i_sphere_at(first, stride, i);
        meshlod_i_vec reach = meshlod_i_make_vec(sphere.radius, sphere.radius, sphere.radius);
        low = meshlod_i_lower(low, meshlod_i_sub(meshlod_i_center(sphere), reach));
        high = meshlod_i_upper(high, meshlod_i_add(meshlod_i_center(sphere), reach));
    }
    meshlod_i_vec center = meshlod_i_lerp(low, high, 0.5f);
    meshlod_sphere bounds = {center.x, center.y, center.z, 0};
    double radius = 0;
    for (uint32_t i = 0; i < count; ++i) {
        meshlod_sphere sphere = meshlod_i_sphere_at(first, stride, i);
        double reach = meshlod_i_center_distance(bounds, sphere) + (double)sphere.radius;
        radius = reach > radius ? reach : radius;
    }
    bounds.radius = meshlod_i_round_up(radius * (1 + 1e-12));
    return bounds;
}

// Counts in sources with at least this error and level, whose spheres start within `reach` of the centre of `from`.
static void meshlod_i_add_sources(meshlod_node* node, float error, uint32_t level, meshlod_sphere from, float reach) {
    double distance = meshlod_i_center_distance(node->bounds, from) * (1 + 1e-12);
    node->source_error = meshlod_i_minf(node->source_error, error);
    node->source_level = meshlod_i_min(node->source_level, level);
    node->source_reach =
        level == 0 || node->source_level == 0 ? 0 : meshlod_i_maxf(node->source_reach, meshlod_i_round_up(distance + (double)reach));
}

static meshlod_node meshlod_i_start_node(meshlod_sphere bounds, meshlod_sphere cull_bounds, uint32_t first, uint32_t count) {
    meshlod_node node = {bounds, cull_bounds, 0, first, count, 0, FLT_MAX, -FLT_MAX, MESHLOD_NONE, 1};
    return node;
}

static meshlod_node meshlod_i_make_leaf_node(const meshlod_hierarchy* hierarchy, uint32_t index) {
    const meshlod_group* group = &hierarchy->groups[index];
    const meshlod_meshlet* meshlets = hierarchy->meshlets + group->first_meshlet;
    meshlod_sphere cull_bounds = meshlod_i_enclose_spheres(&meshlets->bounds, sizeof(*meshlets), group->meshlet_count);
    meshlod_node node = meshlod_i_start_node(group->bounds, cull_bounds, index, 0);
    node.error = group->error;
    node.level = group->level;
    for (uint32_t m = 0; m < group->meshlet_count && node.source_level != 0; ++m) {
        if (meshlets[m].source_group == MESHLOD_NONE) {
            meshlod_i_add_sources(&node, 0, 0, node.bounds, 0);
        } else if (m == 0 || meshlets[m].source_group != meshlets[m - 1].source_group) {
            const meshlod_group* source = &hierarchy->groups[meshlets[m].source_group];
            meshlod_i_add_sources(&node, source->error, source->level + 1, source->bounds, -source->bounds.radius);
        }
    }
    return node;
}

static meshlod_node meshlod_i_make_inner_node(const meshlod_node* nodes, uint32_t first, uint32_t count) {
    const meshlod_node* under = nodes + first;
    meshlod_node node = meshlod_i_start_node(meshlod_i_enclose_spheres(&under->bounds, sizeof(*under), count),
                                      meshlod_i_enclose_spheres(&under->cull_bounds, sizeof(*under), count), first, count);
    for (uint32_t i = 0; i < count; ++i) {
        node.error = meshlod_i_maxf(node.error, under[i].error);
        node.level = meshlod_i_max(node.level, under[i].level);
        node.height = meshlod_i_max(node.height, under[i].height + 1);
        meshlod_i_add_sources(&node, under[i].source_error, under[i].source_level, under[i].bounds, under[i].source_reach);
    }
    return node;
}

static uint32_t meshlod_i_take_nodes(meshlod_i_tree* tree, uint32_t count) {
    tree->node_count += count;
    return tree->node_count - count;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the tree
static void meshlod_i_build_over_groups(meshlod_i_tree* tree, uint32_t node, uint32_t first_leaf, uint32_t count) {
    if (count == 1) {
        if (tree->nodes)
            tree->nodes[node] = meshlod_i_make_leaf_node(tree->hierarchy, tree->leaves[first_leaf].index);
        return;
    }
    // The fewest parts that keep the tree as low as it can be.
    uint32_t part_size = 1;
    while (meshlod_i_divide_up(count, part_size) > MESHLOD_MAX_NODE_WIDTH)
        part_size *= MESHLOD_MAX_NODE_WIDTH;
    uint32_t parts = meshlod_i_divide_up(count, part_size), first = meshlod_i_take_nodes(tree, parts);
    if (tree->nodes && parts < count)
        meshlod_i_sort_into_cells(tree->leaves + first_leaf, count, parts, NULL);
    for (uint32_t part = 0; part < parts; ++part) {
        uint32_t start = meshlod_i_cell_start(part, parts, count);
        meshlod_i_build_over_groups(tree, first + part, first_leaf + start, meshlod_i_cell_start(part + 1, parts, count) - start);
    }
    if (tree->nodes)
        tree->nodes[node] = meshlod_i_make_inner_node(tree->nodes, first, parts);
}

// NOLINTNEXTLINE(misc-no-recursion): three deep
static void meshlod_i_build_over_levels(meshlod_i_tree* tree, uint32_t node, const meshlod_level* levels, uint32_t count) {
    if (count == 1) {
        meshlod_i_build_over_groups(tree, node, levels->first_group, levels->group_count);
        return;
    }
    uint32_t parts = count <= MESHLOD_MAX_NODE_WIDTH ? count : (uint32_t)ceil(sqrt(count));
    uint32_t first = meshlod_i_take_nodes(tree, parts);
    for (uint32_t part = 0; part < parts; ++part) {
        uint32_t start = meshlod_i_cell_start(part, parts, count);
        meshlod_i_build_over_levels(tree, first + part, levels + start, meshlod_i_cell_start(part + 1, parts, count) - start);
    }
    if (tree->nodes)
        tree->nodes[node] = meshlod_i_make_inner_node(tree->nodes, first, parts);
}

void meshlod_i_build_tree(meshlod_hierarchy* hierarchy, meshlod_i_arena* storage, meshlod_i_arena* scratch) {
    hierarchy->nodes = NULL;
    hierarchy->node_count = 0;
    if (hierarchy->group_count == 0)
        return;

    // The shape follows from the counts alone, so a dry run says how many nodes there are.
    meshlod_i_tree tree = {hierarchy, NULL, 1, NULL};
    meshlod_i_build_over_levels(&tree, 0, hierarchy->levels, hierarchy->level_count);
    tree.nodes = MESHLOD_I_PUSH(storage, meshlod_node, tree.node_count);
    tree.leaves = MESHLOD_I_PUSH(scratch, meshlod_i_site, hierarchy->group_count);
    if (!tree.nodes || !tree.leaves)
        return;
    for (uint32_t g = 0; g < hierarchy->group_count; ++g) {
        meshlod_i_site leaf = {meshlod_i_center(hierarchy->groups[g].bounds), g};
        tree.leaves[g] = leaf;
    }
    tree.node_count = 1;
    meshlod_i_build_over_levels(&tree, 0, hierarchy->levels, hierarchy->level_count);
    hierarchy->nodes = tree.nodes;
    hierarchy->node_count = tree.node_count;
}

// ---- src/builder/dag/level.c ----

// Blocks go through in waves. While one wave's groups are reduced, the next wave's blocks are grouped, so the time that
// METIS spends under its lock is hidden. Between waves the results are numbered in a fixed order, which is what makes
// the output the same on any threads, and the host hears of progress.
enum {
    MESHLOD_I_WAVE_BLOCKS = 32,
    MESHLOD_I_COMMIT_SPAN = 16,
    MESHLOD_I_STALL_REASONS = MESHLOD_STALL_SHAPE + 1
};

typedef struct meshlod_i_cluster_block {
    meshlod_i_cluster** clusters; // once it is grouped, in order of group
    uint32_t count;
    uint32_t* offsets;
    uint32_t group_count;
} meshlod_i_cluster_block;

typedef struct meshlod_i_wave {
    meshlod_i_builder* builder;
    const meshlod_i_level_plan* plan;
    meshlod_grouping_options grouping;

    meshlod_i_cluster_block* next_blocks; // to be grouped
    uint32_t next_block_count, grouping_tasks;
    meshlod_i_reduction* reductions;
    uint32_t reduction_count;
    uint32_t stalls[MESHLOD_I_STALL_REASONS];
} meshlod_i_wave;

static bool meshlod_i_link_clusters(meshlod_graph* graph, const meshlod_i_cluster_block* block, const uint32_t* uses,
                             meshlod_i_arena* arena) {
    size_t most = 1;
    for (uint32_t d = 0; d < block->count; ++d)
        most += block->clusters[d]->meshlet.vertex_count;
    meshlod_i_footprints footprints = {block->count, MESHLOD_I_PUSH_ZERO(arena, uint32_t, block->count + 1),
                                MESHLOD_I_PUSH(arena, uint32_t, most)};
    if (arena->failed)
        return false;
    for (uint32_t d = 0, count = 0; d < block->count; footprints.offsets[++d] = count) {
        for (uint32_t v = 0; v < block->clusters[d]->meshlet.vertex_count; ++v) {
            footprints.ids[count] = block->clusters[d]->vertices[v].point_id;
            count += (uses[footprints.ids[count]] & ~MESHLOD_I_CALLER_LOCK) > 1;
        }
    }
    if (!meshlod_i_link_meshlets(graph, &footprints, arena, arena))
        return false;
    for (uint32_t d = 0; d < block->count; ++d) {
        graph->triangle_counts[d] = block->clusters[d]->meshlet.triangle_count;
        graph->bounds[d] = block->clusters[d]->meshlet.bounds;
    }
    return true;
}

static void meshlod_i_group_clusters(meshlod_i_cluster_block* block, const meshlod_i_wave* wave, meshlod_i_arena* arena) {
    meshlod_i_mark mark = meshlod_i_get_mark(arena);
    meshlod_graph graph;
    meshlod_grouping grouping;
    MESHLOD_I_ZERO(grouping);
    grouping.offsets = block->offsets;
    grouping.members = MESHLOD_I_PUSH(arena, uint32_t, block->count);
    meshlod_i_cluster** before = MESHLOD_I_PUSH(arena, meshlod_i_cluster*, block->count);
    if (!meshlod_i_link_clusters(&graph, block, meshlod_i_uses(wave->builder), arena) ||
        !meshlod_i_group_block(&grouping, &graph, &wave->grouping, arena))
        return;
    memcpy(before, block->clusters, block->count * sizeof(meshlod_i_cluster*));
    for (uint32_t d = 0; d < block->count; ++d)
        block->clusters[d] = before[grouping.members[d]];
    block->group_count = grouping.group_count;
    meshlod_i_pop(arena, mark);
}

static void meshlod_i_run_wave_task(void* data, uint32_t index, meshlod_i_arena* scratch) {
    const meshlod_i_wave* wave = (const meshlod_i_wave*)data;
    if (index >= wave->grouping_tasks) {
        meshlod_i_reduce_group(&wave->reductions[index - wave->grouping_tasks], wave->builder, wave->plan, scratch);
        return;
    }
    for (uint32_t b = index; b < wave->next_block_count && !scratch->failed; b += wave->grouping_tasks)
        meshlod_i_group_clusters(&wave->next_blocks[b], wave, scratch);
}

static void meshlod_i_commit_reductions(void* data, uint32_t begin, uint32_t end, meshlod_i_arena* scratch) {
    const meshlod_i_wave* wave = (const meshlod_i_wave*)data;
    const meshlod_i_builder* builder = wave->builder;
    (void)scratch;
    for (const meshlod_i_reduction* reduction = wave->reductions + begin; reduction < wave->reductions + end; ++reduction) {
        if (!reduction->batch.clusters)
            continue;
        for (uint32_t d = 0; d < reduction->cluster_count; ++d) {
            meshlod_i_cluster* cluster = reduction->clusters[d];
            for (uint32_t v = 0; v < cluster->meshlet.vertex_count; ++v)
                meshlod_i_atomic_add(&meshlod_i_uses(builder)[cluster->vertices[v].point_id], UINT32_MAX);
        }
        meshlod_i_commit_batch(builder, &meshlod_i_batches(builder)[reduction->batch_index]);
    }
}

static void meshlod_i_record_group(meshlod_i_builder* builder, meshlod_level* level, meshlod_i_reduction* reduction) {
    meshlod_group* group = &reduction->group;
    group->first_meshlet = builder->slot_count;
    group->meshlet_count = reduction->cluster_count;
    group->level = builder->level_count;
    for (uint32_t d = 0; d < reduction->cluster_count; ++d) {
        meshlod_meshlet* meshlet = &reduction->clusters[d]->meshlet;
        if (meshlod_i_max(builder->meshlet_vertex_count, builder->meshlet_triangle_count) > MESHLOD_NONE - 512 &&
            meshlod_i_ok(builder->call))
            meshlod_i_check(builder->call, meshlod_i_fail(builder->call->message, MESHLOD_ERROR_LIMIT,
                                            "the meshlets need more than 32-bit offsets: use larger meshlets"));
        reduction->clusters[d]->slot = builder->slot_count++;
        meshlet->group = builder->group_count;
        meshlet->first_vertex = builder->meshlet_vertex_count;
        meshlet->first_triangle = builder->meshlet_triangle_count;
        builder->meshlet_vertex_count += meshlet->vertex_count;
        builder->meshlet_triangle_count += meshlet->triangle_count;
    }
    for (uint32_t d = 0; d < reduction->batch.cluster_count; ++d) {
        reduction->batch.clusters[d].meshlet.source_group = builder->group_count;
        reduction->batch.clusters[d].meshlet.material_level |= (group->level + 1) << 16;
    }
    ((meshlod_group*)builder->groups.data)[builder->group_count++] = *group;
    ++level->group_count;
    level->meshlet_count += group->meshlet_count;
}

static void meshlod_i_record_stall(meshlod_i_wave* wave, meshlod_level* level, const meshlod_i_reduction* reduction) {
    meshlod_i_builder* builder = wave->builder;
    ++level->stalled_groups;
    if (++wave->stalls[reduction->stall] > wave->stalls[level->stall]) {
        level->stall = reduction->stall;
        level->stall_position = meshlod_i_center(reduction->group.bounds);
    }
    size_t count = builder->pending_count;
    if (meshlod_i_reserve(&builder->pending, count, count + reduction->cluster_count, sizeof(meshlod_i_cluster*), builder->call)) {
        memcpy(meshlod_i_pending(builder) + count, reduction->clusters, reduction->cluster_count * sizeof(meshlod_i_cluster*));
        builder->pending_count += reduction->cluster_count;
    }
}

static void meshlod_i_prefetch_clusters(const meshlod_i_reduction* reduction) {
    for (uint32_t d = 0; d < reduction->cluster_count + reduction->batch.cluster_count; ++d) {
        const meshlod_i_cluster* cluster = d < reduction->cluster_count
                                        ? reduction->clusters[d]
                                        : &reduction->batch.clusters[d - reduction->cluster_count];
        meshlod_i_prefetch(cluster);
        meshlod_i_prefetch(&cluster->slot);
    }
}

// After a failure it only frees the batches.
static void meshlod_i_finish_wave(meshlod_i_wave* wave, meshlod_level* level) {
    meshlod_i_builder* builder = wave->builder;
    meshlod_i_call* call = builder->call;
    meshlod_i_reserve(&builder->groups, builder->group_count, (size_t)builder->group_count + wave->reduction_count,
               sizeof(meshlod_group), call);
    for (meshlod_i_reduction* reduction = wave->reductions; reduction < wave->reductions + wave->reduction_count;
         ++reduction) {
        if (reduction + 1 < wave->reductions + wave->reduction_count)
            meshlod_i_prefetch_clusters(reduction + 1);
        if (meshlod_i_ok(call) && reduction->stall != MESHLOD_STALL_NONE)
            meshlod_i_record_stall(wave, level, reduction);
        else if (meshlod_i_ok(call))
            meshlod_i_record_group(builder, level, reduction);
        reduction->batch_index = builder->batch_count;
        if (reduction->batch.clusters)
            meshlod_i_adopt_batch(builder, &reduction->batch);
    }
    meshlod_i_parallel_spans(call, meshlod_i_commit_reductions, wave, wave->reduction_count, MESHLOD_I_COMMIT_SPAN);
}

static void meshlod_i_list_reductions(meshlod_i_wave* wave, const meshlod_i_cluster_block* blocks, uint32_t count, meshlod_i_arena* arena) {
    uint32_t total = 0;
    for (uint32_t b = 0; b < count; ++b)
        total += blocks[b].group_count;
    wave->reductions = MESHLOD_I_PUSH_ZERO(arena, meshlod_i_reduction, total);
    wave->reduction_count = 0;
    for (uint32_t b = 0; wave->reductions && b < count; ++b) {
        for (uint32_t g = 0; g < blocks[b].group_count; ++g) {
            meshlod_i_reduction* reduction = &wave->reductions[wave->reduction_count++];
            reduction->clusters = blocks[b].clusters + blocks[b].offsets[g];
            reduction->cluster_count = blocks[b].offsets[g + 1] - blocks[b].offsets[g];
        }
    }
}

// Moves the pending clusters into blocks. NULL if the arena fails.
static meshlod_i_cluster_block* meshlod_i_make_blocks(uint32_t* block_count, meshlod_i_builder* builder, const meshlod_i_level_plan* plan,
                                        meshlod_i_arena* arena) {
    uint32_t count = builder->pending_count;
    meshlod_i_site* sites = MESHLOD_I_PUSH(arena, meshlod_i_site, count);
    meshlod_i_cluster** clusters = MESHLOD_I_PUSH(arena, meshlod_i_cluster*, count);
    meshlod_i_cluster** chosen = MESHLOD_I_PUSH(arena, meshlod_i_cluster*, count);
    uint32_t* offsets = MESHLOD_I_PUSH(arena, uint32_t, (size_t)count * 2);
    meshlod_i_cluster_block* blocks = MESHLOD_I_PUSH(arena, meshlod_i_cluster_block, meshlod_i_divide_up(count, MESHLOD_I_BLOCK_MESHLETS));
    if (arena->failed)
        return NULL;
    uint64_t triangles = 0;
    uint32_t waiting = 0;
    for (uint32_t d = 0; d < count; ++d) {
        meshlod_i_cluster* cluster = meshlod_i_pending_cluster(builder, d);
        if (cluster->error > plan->max_error) {
            meshlod_i_pending(builder)[waiting++] = cluster;
            continue;
        }
        meshlod_i_site site = {meshlod_i_center(cluster->meshlet.bounds), d - waiting};
        sites[site.index] = site;
        chosen[site.index] = cluster;
        triangles += cluster->meshlet.triangle_count;
    }
    count -= waiting;
    *block_count = meshlod_i_sort_into_blocks(sites, count, triangles, plan->group_triangles, plan->turn);
    for (uint32_t d = 0; d < count; ++d)
        clusters[d] = chosen[sites[d].index];
    for (uint32_t b = 0; b < *block_count; ++b) {
        uint32_t begin = meshlod_i_cell_start(b, *block_count, count), end = meshlod_i_cell_start(b + 1, *block_count, count);
        meshlod_i_cluster_block block = {clusters + begin, end - begin, offsets + begin + b, 0};
        blocks[b] = block;
    }
    builder->pending_count = waiting;
    return blocks;
}

bool meshlod_i_build_level(meshlod_i_builder* builder, meshlod_level* level, const meshlod_i_level_plan* plan) {
    meshlod_i_call* call = builder->call;
    meshlod_i_arena* arena = &call->scratch;
    meshlod_i_mark mark = meshlod_i_get_mark(arena);
    meshlod_i_wave wave;
    MESHLOD_I_ZERO(wave);
    wave.builder = builder;
    wave.plan = plan;
    wave.grouping = builder->options.grouping;
    wave.grouping.group_triangles = plan->group_triangles;
    bool takes_turns = wave.grouping.partitioner == MESHLOD_PARTITIONER_METIS;

    uint32_t block_count = 0;
    meshlod_i_cluster_block* blocks = meshlod_i_make_blocks(&block_count, builder, plan, arena);
    for (uint32_t done = 0, grouped = 0; meshlod_i_ok(call) && done < block_count;) {
        // Nothing hides the first wave's grouping, so under METIS the waves start small.
        uint32_t size =
            takes_turns ? meshlod_i_min(meshlod_i_max((grouped - done) * 2, 1), MESHLOD_I_WAVE_BLOCKS) : (uint32_t)MESHLOD_I_WAVE_BLOCKS;
        wave.next_blocks = blocks + grouped;
        wave.next_block_count = meshlod_i_min(size, block_count - grouped);
        wave.grouping_tasks = takes_turns ? meshlod_i_min(wave.next_block_count, 2) : wave.next_block_count;

        meshlod_i_mark wave_mark = meshlod_i_get_mark(arena);
        meshlod_i_list_reductions(&wave, blocks + done, grouped - done, arena);
        meshlod_i_parallel(call, meshlod_i_run_wave_task, &wave, wave.grouping_tasks + wave.reduction_count);
        meshlod_i_finish_wave(&wave, level);
        meshlod_i_pop(arena, wave_mark);

        done = grouped;
        grouped += wave.next_block_count;
        float share = (float)done / (float)block_count;
        meshlod_i_progress(
            call, meshlod_i_minf(plan->progress_from + (plan->progress_to - plan->progress_from) * share, plan->progress_to));
    }
    meshlod_i_pop(arena, mark);
    return meshlod_i_ok(call);
}

// ---- src/builder/dag/plan.c ----

// A group's error is at least that of every meshlet in it. So a meshlet that is far coarser than the rest, such as one
// that holds a thin part, waits until they have caught up with it, and does not pass its error on to its neighbours.
#define MESHLOD_I_WAITING_ERROR 2.0f // times the median

#define MESHLOD_I_LEVEL_PROGRESS 0.3f // of what is left

enum {
    MESHLOD_I_ROOT_TRIANGLES_PER_MATERIAL = 8,
    MESHLOD_I_LAST_WAITING_LEVEL = MESHLOD_MAX_LEVELS / 2, // from here on, the levels that are left are needed for halving
    MESHLOD_I_ERROR_BIN_SHIFT = 20                         // an eighth of an octave
};

typedef struct meshlod_i_survey {
    uint32_t triangles_by_error[1 << (31 - MESHLOD_I_ERROR_BIN_SHIFT)];
    uint32_t materials[MESHLOD_MAX_MATERIALS / 32];
    uint32_t material_count;
} meshlod_i_survey;

static void meshlod_i_survey_pending(meshlod_i_survey* survey, meshlod_level* level, const meshlod_i_builder* builder) {
    MESHLOD_I_ZERO(*survey);
    level->first_group = builder->group_count;
    level->first_meshlet = builder->slot_count;
    level->triangle_count = 0;
    for (uint32_t d = 0; d < builder->pending_count; ++d) {
        const meshlod_i_cluster* cluster = meshlod_i_pending_cluster(builder, d);
        level->triangle_count += cluster->meshlet.triangle_count;
        level->error = meshlod_i_maxf(level->error, cluster->error);
        level->geometric_error = meshlod_i_maxf(level->geometric_error, cluster->geometric_error);

        uint32_t bits, material = meshlod_meshlet_material(cluster->meshlet);
        memcpy(&bits, &cluster->error, sizeof(bits));
        survey->triangles_by_error[bits >> MESHLOD_I_ERROR_BIN_SHIFT] += cluster->meshlet.triangle_count;
        survey->material_count += !(survey->materials[material / 32] >> material % 32 & 1);
        survey->materials[material / 32] |= 1u << material % 32;
    }
}

// An error that so many of the pending triangles are at or under.
static float meshlod_i_error_of_first(const meshlod_i_survey* survey, uint32_t triangles) {
    uint32_t bin = 0;
    for (uint32_t sum = survey->triangles_by_error[0]; sum < triangles;)
        sum += survey->triangles_by_error[++bin];
    uint32_t bits = ((bin + 1) << MESHLOD_I_ERROR_BIN_SHIFT) - 1;
    float error;
    memcpy(&error, &bits, sizeof(error));
    return bin ? error : 0;
}

// Many materials raise the default, but not so far that nothing is tried and no stall reported.
static bool meshlod_i_is_small_enough(const meshlod_level* level, const meshlod_i_survey* survey, const meshlod_i_builder* builder) {
    const meshlod_build_options* options = &builder->options;
    uint32_t for_materials = builder->level_count ? survey->material_count * MESHLOD_I_ROOT_TRIANGLES_PER_MATERIAL : 0;
    uint32_t usual = meshlod_i_max(options->meshlets.max_triangles, for_materials);
    return level->triangle_count <= (options->root_triangles ? options->root_triangles : usual);
}

void meshlod_i_plan_level(meshlod_i_level_plan* plan, meshlod_i_builder* builder) {
    const meshlod_build_options* options = &builder->options;
    meshlod_level* level = &builder->levels[builder->level_count];
    meshlod_i_survey survey;
    meshlod_i_survey_pending(&survey, level, builder);

    // Where groups stall, it is mostly on their borders: with the clusters that wait, and with one another. So all take
    // part next time and, if all did, groups grow. The end has come when one group of everything stalls.
    const meshlod_level* tried = level->stalled_groups || builder->level_count == 0 ? level : level - 1;
    bool is_stuck = tried->stalled_groups > 0 && tried->stalled_groups >= tried->group_count;
    bool all_took_part = plan->max_error >= tried->error;
    bool can_grow = plan->group_triangles < meshlod_i_min(level->triangle_count * 2, MESHLOD_I_MAX_GROUP_TRIANGLES);
    bool has_ended = level->stalled_groups > 0 && all_took_part && !(can_grow && level->stalled_groups > 1);
    if (is_stuck && all_took_part)
        plan->group_triangles = meshlod_i_min(plan->group_triangles * 2, MESHLOD_I_MAX_GROUP_TRIANGLES);

    plan->is_root =
        has_ended || meshlod_i_is_small_enough(level, &survey, builder) || builder->level_count + 1 == options->max_levels;
    if (plan->turn++ == 0 || plan->is_root)
        plan->group_triangles = options->grouping.group_triangles;
    if (!plan->is_root)
        level->stalled_groups = level->stall = 0;

    plan->reduction = options->reduction;
    uint32_t a_group = meshlod_i_min(plan->group_triangles, level->triangle_count);
    bool may_wait = !plan->is_root && !is_stuck && builder->level_count < MESHLOD_I_LAST_WAITING_LEVEL;
    plan->typical_error = meshlod_i_error_of_first(&survey, meshlod_i_max(level->triangle_count / 2, a_group));
    plan->max_error = may_wait ? plan->typical_error * MESHLOD_I_WAITING_ERROR : FLT_MAX;

    plan->progress_from = meshlod_i_maxf(plan->progress_to, MESHLOD_I_FINEST_PROGRESS);
    plan->progress_to = plan->progress_from + (MESHLOD_I_LEVELS_PROGRESS - plan->progress_from) * MESHLOD_I_LEVEL_PROGRESS;
}

// ---- src/builder/dag/reduce_group.c ----

// A group that keeps more than this is dissolved, and its meshlets try again among other neighbours.
#define MESHLOD_I_STALL_SHARE 0.85f

static void meshlod_i_lock_border(meshlod_i_patch* patch, const uint32_t* uses_here, const uint32_t* uses) {
    for (uint32_t p = 0; p < patch->point_count; ++p) {
        uint32_t total = uses[patch->point_ids[p]];
        patch->locks[p] = total & MESHLOD_I_CALLER_LOCK ? MESHLOD_I_LOCKED_BY_CALLER
                          : total > uses_here[p] ? MESHLOD_I_LOCKED_BY_GROUPS
                                                 : MESHLOD_I_UNLOCKED;
    }
}

static meshlod_sphere meshlod_i_hold_patch(meshlod_sphere sphere, const meshlod_i_patch* patch, float padding) {
    meshlod_sphere around = meshlod_i_bound_points_about(meshlod_i_center(sphere), patch->positions, patch->point_count);
    sphere.radius = meshlod_i_maxf(sphere.radius, meshlod_i_round_up((double)around.radius + (double)padding));
    return sphere;
}

// The sphere and errors that the group inherits from the finer groups.
static bool meshlod_i_inherit(meshlod_group* group, const meshlod_i_reduction* reduction, const meshlod_i_patch* patch, float padding,
                       meshlod_i_arena* arena) {
    meshlod_sphere* spheres = MESHLOD_I_PUSH(arena, meshlod_sphere, reduction->cluster_count);
    if (!spheres)
        return false;
    bool is_finest = true;
    for (uint32_t d = 0; d < reduction->cluster_count; ++d) {
        const meshlod_i_cluster* cluster = reduction->clusters[d];
        spheres[d] = cluster->finer_bounds;
        group->error = meshlod_i_maxf(group->error, cluster->error);
        group->geometric_error = meshlod_i_maxf(group->geometric_error, cluster->geometric_error);
        is_finest &= cluster->meshlet.source_group == MESHLOD_NONE;
    }
    group->bounds = is_finest ? meshlod_i_hold_patch(meshlod_i_bound_points(patch->positions, patch->point_count), patch, padding)
                              : meshlod_i_bound_spheres(spheres, reduction->cluster_count);
    return true;
}

// A whole number of full meshlets, where the group is large enough for that to be near the share asked for.
static uint32_t meshlod_i_target_triangles(const meshlod_i_patch* patch, float share, uint32_t capacity) {
    float wanted = (float)patch->triangle_count * share;
    uint32_t rounded = (uint32_t)(wanted / (float)capacity + 0.5f) * capacity;
    bool is_near = rounded > 0 && (float)rounded < (float)patch->triangle_count * (share + 0.8f) / 2 + 1;
    return is_near ? rounded : meshlod_i_max(meshlod_i_min((uint32_t)wanted, rounded ? rounded : capacity), 1);
}

static void meshlod_i_describe_job(meshlod_i_simplify_job* job, const meshlod_i_reduction* reduction, const meshlod_i_builder* builder,
                            const meshlod_i_level_plan* plan) {
    const meshlod_build_options* options = &builder->options;
    const meshlod_group* group = &reduction->group;
    const meshlod_i_patch* patch = job->patch;
    float radius = meshlod_i_maxf(group->bounds.radius - options->bounds_padding, group->bounds.radius * 1e-6f);
    job->space = meshlod_i_space_of_sphere(meshlod_i_center(group->bounds), radius);
    job->pool = &builder->pool;
    job->options = &options->simplify;
    job->normals = &options->normals;
    job->meshlets = &options->meshlets;
    job->clusters = reduction->clusters;
    job->cluster_count = reduction->cluster_count;
    job->all_clusters = (meshlod_i_cluster* const*)builder->clusters.data;
    job->most_triangles =
        meshlod_i_min((uint32_t)((float)patch->triangle_count * MESHLOD_I_STALL_SHARE + 1), patch->triangle_count - 1);
    job->finer_error = group->geometric_error;

    uint32_t capacity = meshlod_i_meshlet_capacity(&options->meshlets, patch->vertex_count, patch->triangle_count);
    job->goal.step = capacity;
    job->goal.triangles = meshlod_i_target_triangles(patch, plan->reduction, capacity);
    job->goal.max_error = FLT_MAX;
    job->goal.free_error = meshlod_i_maxf(group->error, plan->typical_error) * job->space.scale;
    job->goal.enough_triangles = meshlod_i_max(patch->triangle_count / 4 * 3, job->goal.triangles);
    job->goal.least_triangles = meshlod_i_max(job->goal.triangles / 2, 1);
}

static void meshlod_i_set_errors(meshlod_group* group, const meshlod_i_reduction* reduction, const meshlod_i_simplification* result,
                          const meshlod_i_simplify_job* job) {
    meshlod_i_error finer = {0, 0};
    for (uint32_t d = 0; d < reduction->cluster_count; ++d) {
        const meshlod_i_cluster* cluster = reduction->clusters[d];
        finer = meshlod_i_larger_error(finer, meshlod_i_stored_error(cluster->error, cluster->geometric_error));
    }
    meshlod_i_error step = result->error;
    step.geometric = meshlod_i_maxf(step.geometric, meshlod_i_rounding_allowance(1) * job->space.unit);
    meshlod_i_error error = meshlod_i_next_level_error(finer, step, job->options->metric == MESHLOD_METRIC_MEASURED);
    group->geometric_error = error.geometric;
    group->error = meshlod_i_total_error(error);
}

static void meshlod_i_make_clusters(meshlod_i_reduction* reduction, const meshlod_i_simplification* result, const meshlod_i_simplify_job* job,
                             const meshlod_i_builder* builder, meshlod_i_arena* arena) {
    meshlod_i_batch* batch = &reduction->batch;
    bool is_measured = job->options->metric == MESHLOD_METRIC_MEASURED;
    uint8_t* slots = MESHLOD_I_PUSH(arena, uint8_t, result->patch.triangle_count);
    if (!slots || !meshlod_i_make_batch(batch, slots, &result->patch, &result->clustering, &builder->rules, arena) ||
        (is_measured &&
         !meshlod_i_store_correspondences(batch, &result->hausdorff, slots, &job->space, builder->rules.allocator, arena)))
        return;
    for (uint32_t d = 0; d < batch->cluster_count; ++d) {
        meshlod_i_cluster* cluster = &batch->clusters[d];
        cluster->finer_bounds = reduction->group.bounds;
        cluster->error = reduction->group.error;
        cluster->geometric_error = reduction->group.geometric_error;
        if (is_measured)
            cluster->correspondence->least_error = result->least_error;
    }
}

void meshlod_i_reduce_group(meshlod_i_reduction* reduction, const meshlod_i_builder* builder, const meshlod_i_level_plan* plan, meshlod_i_arena* arena) {
    meshlod_group* group = &reduction->group;
    meshlod_i_patch patch;
    uint32_t* uses;
    if (!meshlod_i_gather_clusters(&patch, &uses, reduction->clusters, reduction->cluster_count, &builder->pool, arena) ||
        !meshlod_i_inherit(group, reduction, &patch, builder->options.bounds_padding, arena))
        return;
    if (plan->is_root) {
        group->error = group->geometric_error = MESHLOD_ROOT_ERROR;
        return;
    }
    meshlod_i_lock_border(&patch, uses, meshlod_i_uses(builder));

    meshlod_i_simplify_job job;
    meshlod_i_simplification result;
    MESHLOD_I_ZERO(job);
    job.patch = &patch;
    meshlod_i_describe_job(&job, reduction, builder, plan);
    if (!meshlod_i_simplify_patch(&result, &job, arena))
        return;
    if (result.patch.triangle_count > job.most_triangles) {
        reduction->stall = result.stall != MESHLOD_STALL_NONE ? result.stall : MESHLOD_STALL_SHAPE;
        return;
    }
    group->bounds = meshlod_i_hold_patch(group->bounds, &result.patch, builder->options.bounds_padding);
    meshlod_i_set_errors(group, reduction, &result, &job);
    meshlod_i_make_clusters(reduction, &result, &job, builder, arena);
    for (uint32_t d = 0; d < reduction->cluster_count; ++d)
        meshlod_i_release_correspondence(reduction->clusters[d], builder->rules.allocator);
}

// ---- src/builder/dag/stage_meshlets.c ----

// meshlod_make_meshlets: a build's level 0, alone.

static bool meshlod_i_collect_meshlets(meshlod_meshlets* meshlets, const meshlod_i_builder* builder) {
    size_t vertex_count = 0;
    for (uint32_t d = 0; d < builder->pending_count; ++d)
        vertex_count += meshlod_i_pending(builder)[d]->meshlet.vertex_count;
    meshlod_i_arena storage = meshlod_i_make_arena(builder->call->allocator);
    meshlets->meshlets = MESHLOD_I_PUSH(&storage, meshlod_meshlet, builder->pending_count);
    meshlets->meshlet_vertices = MESHLOD_I_PUSH(&storage, uint32_t, vertex_count);
    meshlets->meshlet_triangles = MESHLOD_I_PUSH(&storage, uint32_t, builder->source->triangle_count);
    meshlets->storage = meshlod_i_keep_arena(&storage);
    for (uint32_t d = 0; meshlets->storage && d < builder->pending_count; ++d) {
        const meshlod_i_cluster* cluster = meshlod_i_pending(builder)[d];
        meshlod_meshlet* meshlet = &meshlets->meshlets[meshlets->meshlet_count++];
        *meshlet = cluster->meshlet;
        meshlet->first_vertex = meshlets->meshlet_vertex_count;
        meshlet->first_triangle = meshlets->meshlet_triangle_count;
        for (uint32_t v = 0; v < meshlet->vertex_count; ++v)
            meshlets->meshlet_vertices[meshlets->meshlet_vertex_count++] = cluster->vertices[v].id;
        for (uint32_t t = 0; t < meshlet->triangle_count; ++t)
            meshlets->meshlet_triangles[meshlets->meshlet_triangle_count++] = cluster->triangles[t];
    }
    return meshlets->storage != NULL;
}

meshlod_result meshlod_make_meshlets(meshlod_meshlets* meshlets, const meshlod_mesh* mesh,
                                     const meshlod_meshlet_options* options, const meshlod_host* host,
                                     meshlod_message* message) {
    if (!meshlets)
        return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "the meshlets are NULL");
    MESHLOD_I_ZERO(*meshlets);
    meshlod_i_call call;
    meshlod_i_source source;
    meshlod_build_options resolved;
    MESHLOD_I_ZERO(resolved);
    meshlod_i_begin_call(&call, host, message);
    if (meshlod_i_open_source(&source, mesh, &call) && meshlod_i_resolve_meshlet_options(&resolved.meshlets, options, &call)) {
        meshlod_i_builder builder;
        meshlod_i_begin_builder(&builder, &source, &resolved, &call);
        if (source.triangle_count == 0 || meshlod_i_make_finest_level(&builder))
            meshlod_i_check_memory(&call, meshlod_i_collect_meshlets(meshlets, &builder));
        meshlod_i_end_builder(&builder);
    }
    if (!meshlod_i_progress(&call, 1))
        meshlod_release_meshlets(meshlets);
    return meshlod_i_end_call(&call);
}

void meshlod_release_meshlets(meshlod_meshlets* meshlets) {
    if (meshlets) {
        meshlod_i_release_storage(meshlets->storage);
        MESHLOD_I_ZERO(*meshlets);
    }
}

// ---- src/builder/chain/lod.h ----

// One level of a chain while it is made: a small mesh with vertices of its own.

// What all levels of a chain are made from.
typedef struct meshlod_i_chain_source {
    const meshlod_i_source* source;
    const meshlod_hierarchy* hierarchy;
    const uint8_t* locks; // for each source vertex, whether any at its position is locked; may be NULL
    meshlod_simplify_options simplify;
} meshlod_i_chain_source;

typedef struct meshlod_i_lod {
    meshlod_i_arena arena; // holds its arrays
    uint32_t* indices;
    uint32_t* materials;
    uint32_t triangle_count;
    meshlod_vertices vertices; // some may be unused. `sources` has an entry for each, with MESHLOD_I_NEW unless it is that one
    meshlod_i_error error;            // the geometric part is set once it has been measured
} meshlod_i_lod;

// Where to stop: at whichever comes first. 0 is no limit.
typedef struct meshlod_i_lod_goal {
    uint32_t triangle_count;
    float error;
    bool is_plain_cut; // take a cut of the hierarchy as it is, and do not simplify a finer one
} meshlod_i_lod_goal;

// The cut that stops at the goal, or the root. `meshlets` is NULL, or has room for all of the hierarchy's.
MESHLOD_I_PRIVATE meshlod_cut meshlod_i_cut_for_goal(uint32_t* meshlets, const meshlod_hierarchy* hierarchy, meshlod_i_lod_goal goal);

// Fills a level anew, on the calling thread; its arena must have been made. False if memory runs out.
MESHLOD_I_PRIVATE bool meshlod_i_make_lod(meshlod_i_lod* lod, const meshlod_i_chain_source* from, meshlod_i_lod_goal goal, meshlod_i_arena* scratch);

// False if memory runs out.
MESHLOD_I_PRIVATE bool meshlod_i_shade_lod(meshlod_i_lod* lod, const meshlod_normal_options* options, meshlod_i_arena* scratch);

// Its positions, indices and materials.
MESHLOD_I_PRIVATE meshlod_mesh meshlod_i_lod_mesh(const meshlod_i_lod* lod);

// ---- src/builder/chain/chain_layout.h ----

// Turns the source and the simplified levels into the arrays of a chain.

// Fills all of the chain but its levels' errors and distances, and its `storage`. Level 0 is the source, and `lods`
// follow; their indices are overwritten. Returns meshlod_i_ok.
MESHLOD_I_PRIVATE bool meshlod_i_lay_out_chain(meshlod_chain* chain, const meshlod_i_chain_source* from, const meshlod_i_lod* lods,
                                 uint32_t lod_count, meshlod_i_arena* storage, meshlod_i_call* call);

// ---- src/builder/chain/chain.c ----

// A chain starts as a hierarchy, whose cuts share the triangles out by measured error and are made on every core.

// How often a level whose error came out above its limit is made again, with a lower one to steer by. The later half
// of the attempts take plain cuts.
enum {
    MESHLOD_I_CHAIN_ATTEMPTS = 12
};

// A level may be measured against a finer one whose own error, which is then added, is at most this share of its own.
#define MESHLOD_I_CHAIN_STAND_IN 0.02f

typedef struct meshlod_i_chain_job {
    meshlod_i_lod_goal goal;
    float error_limit; // 0 is none
    bool done;
} meshlod_i_chain_job;

typedef struct meshlod_i_chain_builder {
    meshlod_i_call call;
    meshlod_chain_options options;
    meshlod_i_source source;
    meshlod_hierarchy hierarchy;
    meshlod_i_chain_source from;
    float progress_start, progress_share; // of the call that is nested in this one

    uint32_t count; // of jobs and their levels
    meshlod_i_chain_job jobs[MESHLOD_MAX_LEVELS];
    meshlod_i_lod* lods;
} meshlod_i_chain_builder;

static meshlod_result meshlod_i_check_chain_targets(const meshlod_chain_options* options, meshlod_message* message) {
    if (options->target_count >= MESHLOD_MAX_LEVELS || options->max_levels > MESHLOD_MAX_LEVELS)
        return meshlod_i_fail(message, MESHLOD_ERROR_LIMIT,
                       "target_count is %u and max_levels %u: a chain has at most %u levels", options->target_count,
                       options->max_levels, MESHLOD_MAX_LEVELS);
    if (options->target_count > 0 && !options->targets)
        return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "targets is NULL, but target_count is not 0");
    for (uint32_t i = 0; i < options->target_count; ++i) {
        const meshlod_chain_target* target = &options->targets[i];
        if (!(target->ratio >= 0 && target->ratio < 1) || !(target->error >= 0 && target->error <= FLT_MAX))
            return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT,
                           "target %u has a ratio of %g and an error of %g: they must be from 0 to below 1, and finite",
                           i, (double)target->ratio, (double)target->error);
        if (target->ratio == 0 && target->error == 0 && target->triangle_count == 0)
            return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "target %u has no ratio, triangle_count or error", i);
        if (meshlod_i_check_reserved(target->reserved, sizeof(target->reserved), "meshlod_chain_target", message))
            return MESHLOD_ERROR_ARGUMENT;
    }
    return MESHLOD_OK;
}

// Fills in the defaults. meshlod_build checks the options that it shares.
static meshlod_result meshlod_i_resolve_chain_options(meshlod_chain_options* options, meshlod_message* message) {
    if (!(options->reduction >= 0 && options->reduction <= 0.95f))
        return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "reduction is %g: it must be up to 0.95",
                       (double)options->reduction);
    options->reduction = options->reduction != 0 ? options->reduction : 0.5f;
    options->max_levels = options->max_levels ? options->max_levels : MESHLOD_MAX_LEVELS;
    options->min_triangles = options->min_triangles ? options->min_triangles : 64;
    options->degrees = options->degrees != 0 ? options->degrees : 60;
    options->height = options->height ? options->height : 1080;
    meshlod_result result = meshlod_i_check_chain_targets(options, message);
    if (result != MESHLOD_OK)
        return result;
    return meshlod_i_check_reserved(options->reserved, sizeof(options->reserved), "meshlod_chain_options", message);
}

static meshlod_result meshlod_i_make_chain_view(meshlod_view* view, const meshlod_chain_options* options,
                                         meshlod_message* message) {
    const float eye[3] = {0, 0, 0};
    meshlod_view_options view_options;
    MESHLOD_I_ZERO(view_options);
    view_options.threshold = options->threshold;
    return meshlod_make_point_view(view, eye, options->degrees, options->height, &view_options, message);
}

static void meshlod_i_add_chain_job(meshlod_i_chain_builder* builder, uint32_t triangle_count, float error) {
    meshlod_i_chain_job job = {{triangle_count, error, false}, error, false};
    builder->jobs[builder->count++] = job;
}

static void meshlod_i_plan_chain(meshlod_i_chain_builder* builder) {
    const meshlod_chain_options* options = &builder->options;
    double source = builder->source.triangle_count;
    for (uint32_t i = 0; i < options->target_count; ++i) {
        meshlod_chain_target target = options->targets[i];
        uint32_t by_ratio = target.ratio > 0 ? meshlod_i_max(1, (uint32_t)(source * (double)target.ratio)) : 0;
        meshlod_i_add_chain_job(builder, meshlod_i_max(by_ratio, target.triangle_count), target.error);
    }
    while (options->target_count == 0 && builder->count + 1 < options->max_levels) {
        source *= (double)options->reduction;
        if (source < options->min_triangles)
            break;
        meshlod_i_add_chain_job(builder, (uint32_t)source, 0);
    }
}

static int meshlod_i_relay_progress(void* user, float fraction) {
    const meshlod_i_chain_builder* builder = (const meshlod_i_chain_builder*)user;
    const meshlod_host* host = &builder->call.host;
    return host->progress(host->progress_user, builder->progress_start + fraction * builder->progress_share);
}

// The host for a call that takes the next `share` of the progress.
static meshlod_host meshlod_i_nested_host(meshlod_i_chain_builder* builder, float share) {
    meshlod_host host = builder->call.host;
    builder->progress_start += builder->progress_share;
    builder->progress_share = share;
    host.progress = host.progress ? meshlod_i_relay_progress : NULL;
    host.progress_user = builder;
    return host;
}

// A lock holds a position, and the hierarchy may name another of the vertices that stand there.
static const uint8_t* meshlod_i_spread_locks(const meshlod_i_source* source, meshlod_i_call* call) {
    uint8_t* locks = MESHLOD_I_PUSH_ZERO(&call->scratch, uint8_t, source->vertex_count);
    meshlod_i_weld weld;
    if (!meshlod_i_ok(call) || !meshlod_i_weld_source(&weld, source, &call->scratch, call))
        return NULL;
    for (uint32_t v = 0; v < source->vertex_count; ++v)
        if (source->mesh.locks[v])
            locks[weld.points[v]] = 1;
    for (uint32_t v = 0; v < source->vertex_count; ++v)
        locks[v] = locks[weld.points[v]];
    return locks;
}

static bool meshlod_i_build_chain_source(meshlod_i_chain_builder* builder, const meshlod_mesh* mesh) {
    meshlod_i_call* call = &builder->call;
    meshlod_build_options options;
    MESHLOD_I_ZERO(options);
    options.preset = builder->options.preset;
    options.simplify = builder->options.simplify;
    meshlod_host host = meshlod_i_nested_host(builder, 0.4f);
    if (!meshlod_i_check(call, meshlod_build(&builder->hierarchy, mesh, &options, &host, call->message)))
        return false;

    meshlod_i_chain_source* from = &builder->from;
    from->source = &builder->source;
    from->hierarchy = &builder->hierarchy;
    from->locks = mesh->locks ? meshlod_i_spread_locks(&builder->source, call) : NULL;
    return meshlod_i_resolve_simplify_options(&from->simplify, &options.simplify, (meshlod_preset)options.preset, call);
}

static void meshlod_i_run_chain_job(void* data, uint32_t index, meshlod_i_arena* scratch) {
    meshlod_i_chain_builder* builder = (meshlod_i_chain_builder*)data;
    const meshlod_i_chain_job* job = &builder->jobs[index];
    meshlod_i_lod* lod = &builder->lods[index];
    if (job->done)
        return;
    if (!meshlod_i_make_lod(lod, &builder->from, job->goal, scratch) ||
        (builder->options.normals.recalculate && !meshlod_i_shade_lod(lod, &builder->options.normals, scratch)))
        scratch->failed = true;
}

// The coarsest level so far that is near enough to the source to stand in for it, or NULL. Errors mostly rise, so the
// last one found is a guess from below at the next.
static const meshlod_i_lod* meshlod_i_find_finer_lod(const meshlod_i_chain_builder* builder, uint32_t index) {
    const meshlod_i_lod* stand_in = NULL;
    for (uint32_t i = 0; i < index; ++i)
        if (builder->jobs[i].done &&
            builder->lods[i].error.geometric <= builder->lods[index - 1].error.geometric * MESHLOD_I_CHAIN_STAND_IN)
            stand_in = &builder->lods[i];
    return stand_in;
}

static bool meshlod_i_measure_lod(meshlod_i_chain_builder* builder, uint32_t index, float progress_share) {
    meshlod_i_lod* lod = &builder->lods[index];
    const meshlod_i_lod* stand_in = meshlod_i_find_finer_lod(builder, index);
    meshlod_mesh mesh = meshlod_i_lod_mesh(lod), source = stand_in ? meshlod_i_lod_mesh(stand_in) : builder->source.mesh;
    meshlod_host host = meshlod_i_nested_host(builder, progress_share);
    meshlod_distance distance;
    if (!meshlod_i_check(&builder->call, meshlod_measure(&distance, &mesh, &source, &host, builder->call.message)))
        return false;
    lod->error.geometric = meshlod_i_add_bounds((double)meshlod_i_maxf(distance.source_to_cut, distance.cut_to_source),
                                         stand_in ? (double)stand_in->error.geometric : 0);
    return true;
}

// One thin part can spoil a mesh that is simplified as a whole, where the hierarchy spent triangles on it. A plain
// cut's error is known beforehand, so it costs nothing to see which is better.
static bool meshlod_i_is_plain_cut_better(const meshlod_i_chain_builder* builder, const meshlod_i_chain_job* job, const meshlod_i_lod* lod) {
    meshlod_i_lod_goal limits = {job->goal.triangle_count, job->error_limit, true};
    if (job->goal.is_plain_cut || !(builder->hierarchy.flags & MESHLOD_HIERARCHY_MEASURED))
        return false;
    meshlod_cut cut = meshlod_i_cut_for_goal(NULL, &builder->hierarchy, limits);
    if (lod->triangle_count > limits.triangle_count)
        return cut.triangle_count < lod->triangle_count;
    // A cut that falls well short of the count that was asked for must be much better, to be worth the surprise.
    bool falls_short = cut.triangle_count < lod->triangle_count - lod->triangle_count / 16;
    float share = falls_short ? 0.5f : 1 - MESHLOD_I_CHAIN_STAND_IN;
    return cut.triangle_count <= limits.triangle_count && cut.error < meshlod_i_total_error(lod->error) * share;
}

// Accepts a measured level, or changes its goal for another attempt.
static void meshlod_i_judge_lod(meshlod_i_chain_builder* builder, uint32_t index, uint32_t attempt) {
    meshlod_i_chain_job* job = &builder->jobs[index];
    float error = meshlod_i_total_error(builder->lods[index].error);
    job->done = job->error_limit == 0 || error <= job->error_limit;
    if (meshlod_i_is_plain_cut_better(builder, job, &builder->lods[index]) ||
        (!job->done && !job->goal.is_plain_cut && attempt + 1 >= MESHLOD_I_CHAIN_ATTEMPTS / 2)) {
        job->goal.is_plain_cut = true;
        job->goal.error = job->error_limit;
        job->done = false;
    } else if (!job->done) {
        job->goal.error = meshlod_i_maxf(job->goal.error * 0.9f * (job->error_limit / error), FLT_MIN);
    }
}

static bool meshlod_i_make_lods(meshlod_i_chain_builder* builder) {
    meshlod_i_call* call = &builder->call;
    builder->lods = MESHLOD_I_PUSH_ZERO(&call->scratch, meshlod_i_lod, builder->count);
    for (uint32_t i = 0; builder->lods && i < builder->count; ++i)
        builder->lods[i].arena = meshlod_i_make_arena(call->allocator);
    for (uint32_t attempt = 0; attempt < MESHLOD_I_CHAIN_ATTEMPTS; ++attempt) {
        meshlod_i_parallel(call, meshlod_i_run_chain_job, builder, builder->count);
        for (uint32_t i = 0; i < builder->count && meshlod_i_ok(call); ++i)
            if (!builder->jobs[i].done && meshlod_i_measure_lod(builder, i, attempt == 0 ? 0.55f / (float)builder->count : 0))
                meshlod_i_judge_lod(builder, i, attempt);
    }
    return meshlod_i_ok(call);
}

// Moves the levels that met their limits, each with fewer triangles than the one before, to the front.
static uint32_t meshlod_i_keep_useful_lods(meshlod_i_chain_builder* builder) {
    uint32_t kept = 0, triangles = builder->hierarchy.levels[0].triangle_count;
    for (uint32_t i = 0; i < builder->count; ++i) {
        meshlod_i_lod lod = builder->lods[i];
        if (!builder->jobs[i].done || lod.triangle_count >= triangles)
            continue;
        triangles = lod.triangle_count;
        builder->lods[i] = builder->lods[kept];
        builder->lods[kept++] = lod;
    }
    return kept;
}

static void meshlod_i_finish_chain(meshlod_chain* chain, meshlod_i_chain_builder* builder, meshlod_detail_view view) {
    meshlod_i_call* call = &builder->call;
    meshlod_i_arena storage = meshlod_i_make_arena(call->allocator);
    if (meshlod_i_lay_out_chain(chain, &builder->from, builder->lods, meshlod_i_keep_useful_lods(builder), &storage, call)) {
        for (uint32_t l = 1; l < chain->level_count; ++l) {
            meshlod_chain_level* level = &chain->levels[l];
            level->geometric_error = builder->lods[l - 1].error.geometric;
            level->error = meshlod_i_maxf(meshlod_i_total_error(builder->lods[l - 1].error), chain->levels[l - 1].error);
            level->distance = level->error * view.pixels / view.threshold;
        }
    }
    chain->storage = meshlod_i_keep_arena(&storage);
    meshlod_i_check_memory(call, chain->storage != NULL);
}

meshlod_result meshlod_build_chain(meshlod_chain* chain, const meshlod_mesh* mesh, const meshlod_chain_options* options,
                                   const meshlod_host* host, meshlod_message* message) {
    if (!chain)
        return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "the chain is NULL");
    MESHLOD_I_ZERO(*chain);
    meshlod_i_chain_builder builder;
    MESHLOD_I_ZERO(builder);
    if (options)
        builder.options = *options;
    meshlod_i_call* call = &builder.call;
    meshlod_i_begin_call(call, host, message);

    meshlod_view view;
    if (meshlod_i_ok(call) && meshlod_i_check(call, meshlod_i_resolve_chain_options(&builder.options, message)) &&
        meshlod_i_check(call, meshlod_i_make_chain_view(&view, &builder.options, message)) &&
        meshlod_i_open_source(&builder.source, mesh, call) &&
        meshlod_i_check(call, meshlod_i_check_normal_options(&builder.options.normals, mesh, message)) &&
        meshlod_i_build_chain_source(&builder, mesh) && builder.hierarchy.level_count > 0) {
        meshlod_i_plan_chain(&builder);
        if (meshlod_i_make_lods(&builder))
            meshlod_i_finish_chain(chain, &builder, view.detail);
    }

    for (uint32_t i = 0; builder.lods && i < builder.count; ++i)
        meshlod_i_release_arena(&builder.lods[i].arena);
    meshlod_release_hierarchy(&builder.hierarchy);
    if (!meshlod_i_progress(call, 1))
        meshlod_release_chain(chain);
    return meshlod_i_end_call(call);
}

// ---- src/builder/chain/chain_layout.c ----

#include <meshoptimizer.h>

// Triangles that are ordered for the vertex cache at once. Levels and meshlets keep near triangles together, so a
// longer run would gain nothing.
enum {
    MESHLOD_I_CACHE_RUN = 1 << 16
};

// Appends the new vertices that a level uses, and points its indices at the chain's. With no arrays yet, only counts.
static void meshlod_i_adopt_vertices(meshlod_vertices* vertices, const meshlod_i_lod* lod, meshlod_i_arena* scratch) {
    const meshlod_vertices* own = &lod->vertices;
    size_t floats = own->attribute_floats;
    meshlod_i_mark mark = meshlod_i_get_mark(scratch);
    uint32_t* ids = MESHLOD_I_PUSH_ONES(scratch, uint32_t, own->count);
    for (size_t i = 0; ids && i < (size_t)lod->triangle_count * 3; ++i) {
        size_t v = lod->indices[i];
        bool appends = ids[v] == MESHLOD_NONE && own->sources[v] & MESHLOD_I_NEW;
        if (ids[v] == MESHLOD_NONE)
            ids[v] = appends ? vertices->count++ : own->sources[v];
        if (!vertices->positions)
            continue;
        lod->indices[i] = ids[v];
        if (appends) {
            memcpy(vertices->positions + (size_t)ids[v] * 3, own->positions + v * 3, sizeof(meshlod_i_vec));
            memcpy(vertices->attributes + ids[v] * floats, own->attributes + v * floats, floats * sizeof(float));
            vertices->sources[ids[v] - vertices->source_count] = own->sources[v] & ~MESHLOD_I_NEW;
        }
    }
    meshlod_i_pop(scratch, mark);
}

static bool meshlod_i_gather_chain_vertices(meshlod_vertices* vertices, const meshlod_vertices* source, const meshlod_i_lod* lods,
                                     uint32_t lod_count, meshlod_i_arena* storage, meshlod_i_call* call) {
    *vertices = *source;
    vertices->positions = NULL;
    vertices->count = source->source_count;
    for (uint32_t d = 0; d < lod_count; ++d)
        meshlod_i_adopt_vertices(vertices, &lods[d], &call->scratch);
    vertices->positions = MESHLOD_I_PUSH(storage, float, (size_t)vertices->count * 3);
    vertices->attributes = MESHLOD_I_PUSH(storage, float, (size_t)vertices->count * source->attribute_floats);
    vertices->sources = MESHLOD_I_PUSH(storage, uint32_t, vertices->count - source->source_count);
    if (!meshlod_i_check_memory(call, !storage->failed))
        return false;
    vertices->count = source->source_count;
    memcpy(vertices->positions, source->positions, vertices->count * sizeof(meshlod_i_vec));
    if (source->attribute_floats > 0)
        memcpy(vertices->attributes, source->attributes, vertices->count * sizeof(float) * source->attribute_floats);
    for (uint32_t d = 0; d < lod_count; ++d)
        meshlod_i_adopt_vertices(vertices, &lods[d], &call->scratch);
    return meshlod_i_ok(call);
}

// Appends the next level, sorted by material. `cursors` has room for every material id of the source.
static void meshlod_i_append_level(meshlod_chain* chain, const meshlod_i_lod* lod, uint32_t* cursors, uint32_t id_count) {
    meshlod_chain_level* level = &chain->levels[chain->level_count++];
    level->first_triangle = chain->triangle_count;
    level->triangle_count = lod->triangle_count;
    level->first_material = chain->material_count;
    memset(cursors, 0, id_count * sizeof(*cursors));
    for (uint32_t t = 0; t < lod->triangle_count; ++t)
        ++cursors[lod->materials[t]];
    for (uint32_t id = 0; id < id_count; ++id) {
        meshlod_material_range range = {id, chain->triangle_count, cursors[id], 0};
        if (range.count > 0)
            chain->materials[chain->material_count++] = range;
        cursors[id] = range.first;
        chain->triangle_count += range.count;
    }
    level->material_count = chain->material_count - level->first_material;
    for (size_t t = 0; t < lod->triangle_count; ++t)
        memcpy(chain->indices + (size_t)cursors[lod->materials[t]]++ * 3, lod->indices + t * 3, 3 * sizeof(uint32_t));
}

// meshoptimizer's cost follows the vertex count, so it gets the run's own vertices alone.
static void meshlod_i_order_run(uint32_t* indices, uint32_t index_count, meshlod_i_arena* scratch) {
    meshlod_i_mark mark = meshlod_i_get_mark(scratch);
    meshlod_i_map map = meshlod_i_make_map(scratch, index_count);
    uint32_t* local = MESHLOD_I_PUSH(scratch, uint32_t, index_count);
    uint32_t* ordered = MESHLOD_I_PUSH(scratch, uint32_t, index_count);
    uint32_t* ids = MESHLOD_I_PUSH(scratch, uint32_t, index_count);
    if (scratch->failed)
        return;
    for (uint32_t i = 0; i < index_count; ++i) {
        local[i] = meshlod_i_map_add(&map, indices[i]);
        ids[local[i]] = indices[i];
    }
    meshopt_optimizeVertexCache(ordered, local, index_count, map.count);
    for (uint32_t i = 0; i < index_count; ++i)
        indices[i] = ids[ordered[i]];
    meshlod_i_pop(scratch, mark);
}

static void meshlod_i_order_for_cache(void* data, uint32_t begin, uint32_t end, meshlod_i_arena* scratch) {
    const meshlod_chain* chain = (const meshlod_chain*)data;
    for (uint32_t r = 0; r < chain->material_count; ++r) {
        meshlod_material_range range = chain->materials[r];
        uint32_t first = meshlod_i_max(range.first, begin), last = meshlod_i_min(range.first + range.count, end);
        if (first < last)
            meshlod_i_order_run(chain->indices + (size_t)first * 3, (last - first) * 3, scratch);
    }
}

// The source's triangles, as the hierarchy has them: welded, and in compact runs.
static meshlod_i_lod meshlod_i_finest_lod(const meshlod_hierarchy* hierarchy, meshlod_i_arena* scratch) {
    meshlod_i_lod lod;
    MESHLOD_I_ZERO(lod);
    lod.triangle_count = hierarchy->levels[0].triangle_count;
    lod.indices = MESHLOD_I_PUSH(scratch, uint32_t, (size_t)lod.triangle_count * 3);
    lod.materials = MESHLOD_I_PUSH(scratch, uint32_t, lod.triangle_count);
    uint32_t* meshlets = MESHLOD_I_PUSH(scratch, uint32_t, hierarchy->meshlet_count);
    meshlod_cut cut;
    if (meshlets && meshlod_cut_by_level(&cut, meshlets, hierarchy->meshlet_count, hierarchy, 0, NULL) == MESHLOD_OK)
        (void)meshlod_write_indices(lod.indices, lod.materials, lod.triangle_count, hierarchy, meshlets,
                                    cut.meshlet_count, NULL);
    return lod;
}

static bool meshlod_i_gather_chain_indices(meshlod_chain* chain, const meshlod_hierarchy* hierarchy, const meshlod_i_lod* lods,
                                    uint32_t lod_count, meshlod_i_arena* storage, meshlod_i_call* call) {
    meshlod_i_lod finest = meshlod_i_finest_lod(hierarchy, &call->scratch);
    uint64_t triangle_count = finest.triangle_count;
    for (uint32_t d = 0; d < lod_count; ++d)
        triangle_count += lods[d].triangle_count;
    if (triangle_count > UINT32_MAX / 3)
        return meshlod_i_check(call, meshlod_i_fail(call->message, MESHLOD_ERROR_LIMIT, "the levels have over 2^32 indices in all"));

    uint32_t id_count = hierarchy->materials[hierarchy->material_count - 1].material + 1;
    uint32_t* cursors = MESHLOD_I_PUSH(&call->scratch, uint32_t, id_count);
    chain->levels = MESHLOD_I_PUSH_ZERO(storage, meshlod_chain_level, lod_count + 1);
    chain->indices = MESHLOD_I_PUSH(storage, uint32_t, (size_t)triangle_count * 3);
    chain->materials = MESHLOD_I_PUSH(storage, meshlod_material_range, (size_t)hierarchy->material_count * (lod_count + 1));
    if (!meshlod_i_check_memory(call, !storage->failed))
        return false;
    meshlod_i_append_level(chain, &finest, cursors, id_count);
    for (uint32_t d = 0; d < lod_count; ++d)
        meshlod_i_append_level(chain, &lods[d], cursors, id_count);
    return meshlod_i_parallel_spans(call, meshlod_i_order_for_cache, chain, chain->triangle_count, MESHLOD_I_CACHE_RUN);
}

bool meshlod_i_lay_out_chain(meshlod_chain* chain, const meshlod_i_chain_source* from, const meshlod_i_lod* lods, uint32_t lod_count,
                      meshlod_i_arena* storage, meshlod_i_call* call) {
    const meshlod_hierarchy* hierarchy = from->hierarchy;
    if (!meshlod_i_gather_chain_vertices(&chain->vertices, &hierarchy->vertices, lods, lod_count, storage, call) ||
        !meshlod_i_gather_chain_indices(chain, hierarchy, lods, lod_count, storage, call))
        return false;
    chain->bounds = hierarchy->bounds;
    for (size_t v = chain->vertices.source_count; v < chain->vertices.count; ++v) {
        const float* position = chain->vertices.positions + v * 3;
        meshlod_sphere point = {position[0], position[1], position[2], 0};
        chain->bounds = meshlod_i_hold_sphere(chain->bounds, point);
    }
    return true;
}

// ---- src/builder/chain/lod.c ----

// Simplifying a cut as one piece frees the borders between its groups. Starting from 8 times the goal is as good as
// starting from the source. It takes one thread, so large levels start nearer, and the largest are plain cuts.
enum {
    MESHLOD_I_LOD_HEAD_START = 8,
    MESHLOD_I_LOD_LARGEST_START = 1 << 18
};

// Makes room for `count` more vertices, and returns the first.
static uint32_t meshlod_i_extend_lod(meshlod_i_lod* lod, uint32_t count) {
    meshlod_vertices old = lod->vertices, *vertices = &lod->vertices;
    size_t total = (size_t)old.count + count;
    vertices->positions = MESHLOD_I_PUSH(&lod->arena, float, total * 3);
    vertices->attributes = MESHLOD_I_PUSH(&lod->arena, float, total* old.attribute_floats);
    vertices->sources = MESHLOD_I_PUSH(&lod->arena, uint32_t, total);
    vertices->count += count;
    if (!lod->arena.failed && old.count > 0) {
        memcpy(vertices->positions, old.positions, old.count * sizeof(meshlod_i_vec));
        memcpy(vertices->attributes, old.attributes, old.count * sizeof(float) * old.attribute_floats);
        memcpy(vertices->sources, old.sources, old.count * sizeof(uint32_t));
    }
    return old.count;
}

static void meshlod_i_set_lod_vertex(meshlod_i_lod* lod, size_t vertex, const float* position, const float* attributes,
                              size_t attribute_vertex, uint32_t source) {
    size_t floats = lod->vertices.attribute_floats;
    memcpy(lod->vertices.positions + vertex * 3, position, sizeof(meshlod_i_vec));
    if (floats > 0)
        memcpy(lod->vertices.attributes + vertex * floats, attributes + attribute_vertex * floats,
               floats * sizeof(float));
    lod->vertices.sources[vertex] = source;
}

static void meshlod_i_count_attribute_error(meshlod_i_lod* lod, float error, float geometric_error) {
    lod->error.appearance = meshlod_i_larger_error(lod->error, meshlod_i_stored_error(error, geometric_error)).appearance;
}

static bool meshlod_i_copy_cut(meshlod_i_lod* lod, const meshlod_hierarchy* hierarchy, const uint32_t* meshlets,
                        const meshlod_cut* cut, meshlod_i_arena* scratch) {
    const meshlod_vertices* all = &hierarchy->vertices;
    uint32_t most_vertices = 0;
    for (uint32_t i = 0; i < cut->meshlet_count; ++i)
        most_vertices += hierarchy->meshlets[meshlets[i]].vertex_count;
    meshlod_i_map map = meshlod_i_make_map(scratch, most_vertices);
    lod->triangle_count = cut->triangle_count;
    lod->indices = MESHLOD_I_PUSH(&lod->arena, uint32_t, (size_t)cut->triangle_count * 3);
    lod->materials = MESHLOD_I_PUSH(&lod->arena, uint32_t, cut->triangle_count);
    if (scratch->failed || lod->arena.failed)
        return false;
    (void)meshlod_write_indices(lod->indices, lod->materials, cut->triangle_count, hierarchy, meshlets,
                                cut->meshlet_count, NULL);
    for (size_t i = 0; i < (size_t)cut->triangle_count * 3; ++i)
        lod->indices[i] = meshlod_i_map_add(&map, lod->indices[i]);

    lod->vertices = *all;
    lod->vertices.count = 0;
    meshlod_i_extend_lod(lod, map.count);
    for (size_t slot = 0; slot <= map.mask && !lod->arena.failed; ++slot) {
        uint32_t id = map.entries[slot].id;
        if (id != MESHLOD_NONE)
            meshlod_i_set_lod_vertex(lod, map.entries[slot].number, all->positions + (size_t)id * 3, all->attributes, id,
                              id < all->source_count ? id : all->sources[id - all->source_count] | MESHLOD_I_NEW);
    }
    MESHLOD_I_ZERO(lod->error);
    meshlod_i_count_attribute_error(lod, cut->error, cut->geometric_error);
    return !lod->arena.failed;
}

meshlod_mesh meshlod_i_lod_mesh(const meshlod_i_lod* lod) {
    meshlod_mesh mesh;
    MESHLOD_I_ZERO(mesh);
    mesh.positions = lod->vertices.positions;
    mesh.vertex_count = lod->vertices.count;
    mesh.indices = lod->indices;
    mesh.triangle_count = lod->triangle_count;
    mesh.materials = lod->materials;
    return mesh;
}

// The level with the source's attribute weights, and the locks and keys of the vertices that its own came from.
static meshlod_mesh meshlod_i_lod_as_source(const meshlod_i_lod* lod, const meshlod_i_chain_source* from, meshlod_i_arena* scratch) {
    const meshlod_vertices* vertices = &lod->vertices;
    const meshlod_i_source* source = from->source;
    meshlod_mesh mesh = meshlod_i_lod_mesh(lod);
    mesh.key_size = source->mesh.keys ? source->mesh.key_size : 0;
    meshlod_attribute* attributes = MESHLOD_I_PUSH(scratch, meshlod_attribute, vertices->attribute_count);
    uint8_t* locks = MESHLOD_I_PUSH(scratch, uint8_t, vertices->count);
    char* keys = (char*)meshlod_i_push(scratch, vertices->count, mesh.key_size);
    if (scratch->failed)
        return mesh;
    for (uint32_t a = 0; a < vertices->attribute_count; ++a) {
        attributes[a] = source->mesh.attributes[a];
        attributes[a].data = vertices->attributes + vertices->slots[a].offset;
        attributes[a].stride = vertices->attribute_floats * sizeof(float);
    }
    for (size_t v = 0; v < vertices->count; ++v) {
        uint32_t origin = vertices->sources[v] & ~MESHLOD_I_NEW;
        locks[v] = from->locks && from->locks[origin] &&
                   meshlod_i_equal(meshlod_i_load_vec(vertices->positions + v * 3), meshlod_i_source_position(source, origin));
        if (mesh.key_size > 0)
            memcpy(keys + v * mesh.key_size, meshlod_i_source_key(source, origin), mesh.key_size);
    }
    mesh.attributes = attributes;
    mesh.attribute_count = vertices->attribute_count;
    mesh.locks = from->locks ? locks : NULL;
    mesh.keys = mesh.key_size > 0 ? keys : NULL;
    return mesh;
}

static bool meshlod_i_simplify_lod(meshlod_i_lod* lod, const meshlod_i_chain_source* from, const meshlod_simplify_target* target,
                            meshlod_i_arena* scratch) {
    meshlod_host host;
    MESHLOD_I_ZERO(host);
    host.allocate = scratch->allocator.allocate;
    host.release = scratch->allocator.release;
    host.allocator_user = scratch->allocator.user;
    host.thread_count = 1;
    meshlod_mesh mesh = meshlod_i_lod_as_source(lod, from, scratch);
    meshlod_simplified simple;
    if (scratch->failed || meshlod_simplify(&simple, &mesh, target, &from->simplify, &host, NULL) != MESHLOD_OK)
        return false;

    uint32_t first = meshlod_i_extend_lod(lod, simple.new_vertex_count);
    for (size_t i = 0; i < simple.new_vertex_count && !lod->arena.failed; ++i)
        meshlod_i_set_lod_vertex(lod, first + i, simple.new_positions + i * 3, simple.new_attributes, i,
                          lod->vertices.sources[simple.new_sources[i]] | MESHLOD_I_NEW);
    lod->triangle_count = simple.triangle_count;
    memcpy(lod->indices, simple.indices, simple.triangle_count * sizeof(uint32_t) * 3);
    memcpy(lod->materials, simple.materials, simple.triangle_count * sizeof(uint32_t));
    meshlod_i_count_attribute_error(lod, simple.error, simple.geometric_error);
    meshlod_release_simplified(&simple);
    return !lod->arena.failed;
}

meshlod_cut meshlod_i_cut_for_goal(uint32_t* meshlets, const meshlod_hierarchy* hierarchy, meshlod_i_lod_goal goal) {
    uint32_t budget = meshlod_i_max(goal.triangle_count, hierarchy->levels[hierarchy->level_count - 1].triangle_count);
    meshlod_cut cut;
    MESHLOD_I_ZERO(cut);
    if (goal.error > 0)
        (void)meshlod_cut_by_error(&cut, meshlets, hierarchy->meshlet_count, hierarchy, goal.error, NULL);
    if (cut.triangle_count < budget)
        (void)meshlod_cut_by_triangles(&cut, meshlets, hierarchy->meshlet_count, hierarchy, budget, NULL);
    return cut;
}

bool meshlod_i_make_lod(meshlod_i_lod* lod, const meshlod_i_chain_source* from, meshlod_i_lod_goal goal, meshlod_i_arena* scratch) {
    const meshlod_hierarchy* hierarchy = from->hierarchy;
    uint32_t* meshlets = MESHLOD_I_PUSH(scratch, uint32_t, hierarchy->meshlet_count);
    if (!meshlets)
        return false;
    meshlod_cut cut = meshlod_i_cut_for_goal(meshlets, hierarchy, goal);
    bool simplifies = !goal.is_plain_cut && cut.triangle_count <= MESHLOD_I_LOD_LARGEST_START / 2;
    if (simplifies) {
        meshlod_i_lod_goal start = {meshlod_i_min(cut.triangle_count * MESHLOD_I_LOD_HEAD_START, MESHLOD_I_LOD_LARGEST_START), 0, true};
        cut = meshlod_i_cut_for_goal(meshlets, hierarchy, start);
    }
    meshlod_i_release_arena(&lod->arena);
    if (!meshlod_i_copy_cut(lod, hierarchy, meshlets, &cut, scratch))
        return false;
    meshlod_simplify_target target = {goal.triangle_count, goal.error, {0, 0}};
    return !simplifies || meshlod_i_simplify_lod(lod, from, &target, scratch);
}

bool meshlod_i_shade_lod(meshlod_i_lod* lod, const meshlod_normal_options* options, meshlod_i_arena* scratch) {
    meshlod_i_split_vertices split =
        meshlod_i_recalculate_normals(lod->indices, lod->triangle_count, &lod->vertices, options, scratch);
    uint32_t first = meshlod_i_extend_lod(lod, split.count);
    for (size_t i = 0; i < split.count && !lod->arena.failed; ++i)
        meshlod_i_set_lod_vertex(lod, first + i, lod->vertices.positions + (size_t)split.origins[i] * 3, split.attributes, i,
                          lod->vertices.sources[split.origins[i]] | MESHLOD_I_NEW);
    return !scratch->failed && !lod->arena.failed;
}

// ---- src/builder/write/breadth_first.h ----

// Numbers a meshlet's vertices so that the three of each triangle are close together, and their indices short.

typedef struct meshlod_i_meshlet_order {
    uint8_t vertices[MESHLOD_MAX_MESHLET_VERTICES];    // the old index of each
    uint32_t triangles[MESHLOD_MAX_MESHLET_TRIANGLES]; // each with its lowest corner first, and sorted by that
} meshlod_i_meshlet_order;

// `leaders[v]` is the lowest of the vertices that must be numbered together with v, such as those at its position.
MESHLOD_I_PRIVATE void meshlod_i_order_breadth_first(meshlod_i_meshlet_order* order, const uint32_t* triangles, uint32_t triangle_count,
                                       const uint8_t* leaders, uint32_t vertex_count);

// ---- src/builder/write/breadth_first.c ----

// Cuthill and McKee, "Reducing the bandwidth of sparse symmetric matrices", 1969. The neighbours of a vertex are taken
// in the order of its fan, which also makes the triangles predictable.

enum {
    MESHLOD_I_END_OF_FAN = 0xffff,
    MESHLOD_I_NOT_REACHED = 0xffff
};

typedef struct meshlod_i_fan_search {
    uint16_t first[MESHLOD_MAX_MESHLET_VERTICES]; // a list of the corners at each leader
    uint16_t next[MESHLOD_MAX_MESHLET_TRIANGLES * 3];
    uint8_t others[MESHLOD_MAX_MESHLET_TRIANGLES * 3][2];
    uint16_t places[MESHLOD_MAX_MESHLET_VERTICES]; // in the queue
    uint8_t queue[MESHLOD_MAX_MESHLET_VERTICES];
    uint32_t count;
} meshlod_i_fan_search;

static void meshlod_i_reach_vertex(meshlod_i_fan_search* search, uint32_t vertex) {
    search->places[vertex] = (uint16_t)search->count;
    search->queue[search->count++] = (uint8_t)vertex;
}

// The neighbour that is not reached yet and shares a triangle with the latest that is, or MESHLOD_NONE.
static uint32_t meshlod_i_next_in_fan(const meshlod_i_fan_search* search, uint32_t vertex) {
    uint32_t best = MESHLOD_NONE, best_rank = 0;
    for (uint32_t corner = search->first[vertex]; corner != MESHLOD_I_END_OF_FAN; corner = search->next[corner]) {
        for (uint32_t side = 0; side < 2; ++side) {
            uint32_t place = search->places[search->others[corner][1 - side]];
            uint32_t rank = place == MESHLOD_I_NOT_REACHED ? 1 : 2 + place;
            if (search->places[search->others[corner][side]] == MESHLOD_I_NOT_REACHED && rank > best_rank) {
                best = search->others[corner][side];
                best_rank = rank;
            }
        }
    }
    return best;
}

static void meshlod_i_search_from(meshlod_i_fan_search* search, uint32_t start) {
    uint32_t head = search->count;
    for (meshlod_i_reach_vertex(search, start); head < search->count; ++head)
        for (uint32_t v; (v = meshlod_i_next_in_fan(search, search->queue[head])) != MESHLOD_NONE;)
            meshlod_i_reach_vertex(search, v);
}

// The fronts are narrowest from a vertex at one end, which is where a search from any other ends.
static void meshlod_i_search_piece(meshlod_i_fan_search* search, uint32_t vertex) {
    uint32_t before = search->count;
    meshlod_i_search_from(search, vertex);
    uint32_t end = search->queue[search->count - 1];
    while (search->count > before)
        search->places[search->queue[--search->count]] = MESHLOD_I_NOT_REACHED;
    meshlod_i_search_from(search, end);
}

static void meshlod_i_list_fans(meshlod_i_fan_search* search, const uint32_t* triangles, uint32_t triangle_count,
                         const uint8_t* leaders) {
    memset(search->first, 0xff, sizeof(search->first));
    memset(search->places, 0xff, sizeof(search->places));
    search->count = 0;
    for (uint32_t corner = 0; corner < triangle_count * 3; ++corner) {
        uint64_t twice = (uint64_t)triangles[corner / 3] * 0x1000001u >> corner % 3 * 8;
        search->others[corner][0] = leaders[twice >> 8 & 0xff];
        search->others[corner][1] = leaders[twice >> 16 & 0xff];
        search->next[corner] = search->first[leaders[twice & 0xff]];
        search->first[leaders[twice & 0xff]] = (uint16_t)corner;
    }
}

// By the lowest corner, then the highest.
static uint32_t meshlod_i_triangle_rank(uint32_t triangle) {
    uint32_t b = triangle >> 8 & 0xff, c = triangle >> 16;
    return (triangle & 0xff) << 16 | meshlod_i_max(b, c) << 8 | meshlod_i_min(b, c);
}

static void meshlod_i_renumber_triangles(meshlod_i_meshlet_order* order, const uint32_t* triangles, uint32_t triangle_count,
                                  const uint8_t* numbers) {
    uint32_t turned[MESHLOD_MAX_MESHLET_TRIANGLES], starts[MESHLOD_MAX_MESHLET_VERTICES + 1] = {0};
    for (uint32_t t = 0; t < triangle_count; ++t) {
        uint32_t a = numbers[triangles[t] & 0xff], b = numbers[triangles[t] >> 8 & 0xff],
                 c = numbers[triangles[t] >> 16];
        turned[t] = a <= b && a <= c ? a | b << 8 | c << 16 : b <= c ? b | c << 8 | a << 16 : c | a << 8 | b << 16;
        ++starts[(turned[t] & 0xff) + 1];
    }
    for (uint32_t v = 0; v < MESHLOD_MAX_MESHLET_VERTICES; ++v)
        starts[v + 1] += starts[v];
    for (uint32_t t = 0; t < triangle_count; ++t)
        order->triangles[starts[turned[t] & 0xff]++] = turned[t];
    for (uint32_t t = 1; t < triangle_count; ++t) {
        uint32_t triangle = order->triangles[t], at = t;
        for (; at > 0 && meshlod_i_triangle_rank(order->triangles[at - 1]) > meshlod_i_triangle_rank(triangle); --at)
            order->triangles[at] = order->triangles[at - 1];
        order->triangles[at] = triangle;
    }
}

void meshlod_i_order_breadth_first(meshlod_i_meshlet_order* order, const uint32_t* triangles, uint32_t triangle_count,
                            const uint8_t* leaders, uint32_t vertex_count) {
    meshlod_i_fan_search search;
    meshlod_i_list_fans(&search, triangles, triangle_count, leaders);
    for (uint32_t t = 0; t < triangle_count; ++t)
        if (search.places[leaders[triangles[t] & 0xff]] == MESHLOD_I_NOT_REACHED)
            meshlod_i_search_piece(&search, leaders[triangles[t] & 0xff]);

    uint32_t starts[MESHLOD_MAX_MESHLET_VERTICES + 1] = {0};
    uint8_t numbers[MESHLOD_MAX_MESHLET_VERTICES] = {0};
    for (uint32_t v = 0; v < vertex_count; ++v) {
        if (search.places[leaders[v]] == MESHLOD_I_NOT_REACHED) // no triangle uses it
            meshlod_i_reach_vertex(&search, leaders[v]);
        ++starts[search.places[leaders[v]] + 1];
    }
    for (uint32_t place = 0; place < search.count; ++place)
        starts[place + 1] += starts[place];
    for (uint32_t v = 0; v < vertex_count; ++v) {
        numbers[v] = (uint8_t)starts[search.places[leaders[v]]]++;
        order->vertices[numbers[v]] = (uint8_t)v;
    }
    meshlod_i_renumber_triangles(order, triangles, triangle_count, numbers);
}

// ---- src/builder/write/compress.h ----

// The compressed encoding, written.

// The stored bytes of a block. `data` is NULL if the arena failed.
typedef struct meshlod_i_coded_block {
    uint8_t* data;
    uint32_t size;
    uint32_t capacity;
    meshlod_i_stored_sizes parts;
} meshlod_i_coded_block;

// Whether meshoptimizer's index encoder, whose version only a global setting picks, writes what the format allows.
MESHLOD_I_PRIVATE bool meshlod_i_is_index_codec_usable(void);

MESHLOD_I_PRIVATE meshlod_i_coded_block meshlod_i_compress_page(meshlod_i_page_parts parts, const meshlod_i_vertex_format* format, meshlod_i_arena* arena);

MESHLOD_I_PRIVATE meshlod_i_coded_block meshlod_i_compress_list(const uint32_t* words, uint32_t count, uint32_t element_words,
                                           meshlod_i_arena* arena);

// ---- src/builder/write/quantize.h ----

// Turns floats into points of a file's grids.

static inline double meshlod_i_nearest_steps(float value, double step) {
    return floor((double)value / step + 0.5);
}

// Writes the two sections of a decoded page's vertex, end to end, for the compressed encoding.
MESHLOD_I_PRIVATE void meshlod_i_quantize_vertex(uint32_t* quantized, const uint32_t* decoded, const meshlod_i_vertex_format* format);

// The value that a reader will get.
static inline float meshlod_i_snap_value(float value, float step) {
    return (float)(meshlod_i_nearest_steps(value, (double)step) * (double)step);
}

// The step of field `f` in one meshlet. It is the grid's, unless a value there is too far from zero for that.
MESHLOD_I_PRIVATE float meshlod_i_meshlet_step(const meshlod_hierarchy* hierarchy, const meshlod_meshlet* meshlet,
                                 const meshlod_i_vertex_format* format, uint32_t f);

// The integers of a packed meshlet's vertices in field `f`, which may also be a word of keys or the source index.
// Returns the exponent that its descriptor stores.
MESHLOD_I_PRIVATE uint32_t meshlod_i_quantize_field(meshlod_i_integers* integers, const meshlod_hierarchy* hierarchy,
                                      const meshlod_meshlet* meshlet, const meshlod_i_vertex_format* format, uint32_t f);

static inline uint32_t meshlod_i_source_vertex(const meshlod_vertices* vertices, uint32_t index) {
    return index < vertices->source_count ? index : vertices->sources[index - vertices->source_count];
}

// The floats of field `f` of one of a meshlet's vertices.
static inline const float* meshlod_i_field_floats(const meshlod_hierarchy* hierarchy, const meshlod_meshlet* meshlet,
                                           uint32_t vertex, uint32_t f) {
    const meshlod_vertices* vertices = &hierarchy->vertices;
    size_t index = hierarchy->meshlet_vertices[meshlet->first_vertex + vertex];
    return f ? vertices->attributes + index * vertices->attribute_floats + vertices->slots[f - 1].offset
             : vertices->positions + index * 3;
}

// ---- src/builder/write/compress.c ----

enum {
    MESHLOD_I_VERTEX_CODEC_VERSION = 1,
    MESHLOD_I_VERTEX_CODEC_LEVEL = 2,
    MESHLOD_I_LAST_INDEX_CODEC_VERSION = 1,
    MESHLOD_I_STREAM_HEADER = 4,
    MESHLOD_I_REPEAT_HASH_BITS = 13
};

typedef struct meshlod_i_span_coder {
    uint32_t sections[MESHLOD_I_SPAN_WORDS];
    uint32_t scratch[MESHLOD_I_SPAN_WORDS];
} meshlod_i_span_coder;

bool meshlod_i_is_index_codec_usable(void) {
    const unsigned triangle[3] = {0, 1, 2};
    unsigned char coded[64];
    int version = meshopt_decodeIndexVersion(coded, meshopt_encodeIndexBuffer(coded, sizeof(coded), triangle, 3));
    return version >= 0 && version <= MESHLOD_I_LAST_INDEX_CODEC_VERSION;
}

static size_t meshlod_i_words_bound(uint32_t count, uint32_t element_words) {
    return MESHLOD_I_STREAM_HEADER + meshopt_encodeVertexBufferBound(count, element_words * 4);
}

static meshlod_i_coded_block meshlod_i_begin_block(size_t capacity, meshlod_i_arena* arena) {
    meshlod_i_coded_block block = {MESHLOD_I_PUSH(arena, uint8_t, capacity), 0, (uint32_t)capacity, {0, 0, 0}};
    return block;
}

// For a stream that was written after the room for its size. Returns the bytes that both take.
static uint32_t meshlod_i_end_stream(meshlod_i_coded_block* block, size_t size) {
    uint32_t stored = (uint32_t)size;
    memcpy(block->data + block->size, &stored, MESHLOD_I_STREAM_HEADER);
    block->size += MESHLOD_I_STREAM_HEADER + stored;
    return MESHLOD_I_STREAM_HEADER + stored;
}

static uint32_t meshlod_i_append_words(meshlod_i_coded_block* block, const void* words, uint32_t count, uint32_t element_words) {
    uint32_t at = block->size + MESHLOD_I_STREAM_HEADER;
    return meshlod_i_end_stream(block, meshopt_encodeVertexBufferLevel(block->data + at, block->capacity - at, words, count,
                                                                element_words * 4, MESHLOD_I_VERTEX_CODEC_LEVEL,
                                                                MESHLOD_I_VERTEX_CODEC_VERSION));
}

// The codecs' bounds are above a quarter of the decoded size, so there is room.
static void meshlod_i_pad_block(meshlod_i_coded_block* block, uint64_t decoded_size) {
    while ((uint64_t)block->size * MESHLOD_I_MAX_EXPANSION < decoded_size)
        block->data[block->size++] = 0;
}

meshlod_i_coded_block meshlod_i_compress_list(const uint32_t* words, uint32_t count, uint32_t element_words, meshlod_i_arena* arena) {
    meshlod_i_coded_block block = meshlod_i_begin_block(meshlod_i_words_bound(count, element_words), arena);
    if (block.data) {
        meshlod_i_append_words(&block, words, count, element_words);
        meshlod_i_pad_block(&block, (uint64_t)count * element_words * 4);
    }
    return block;
}

static size_t meshlod_i_page_bound(meshlod_i_page_parts parts, const meshlod_i_vertex_format* format) {
    uint32_t count = parts.header->meshlet_count;
    size_t bound = meshlod_i_words_bound(count, MESHLOD_PAGE_MESHLET_WORDS);
    for (uint32_t first = 0; first < count;) {
        meshlod_i_triangle_run run = meshlod_i_measure_run(parts.records + first, count - first);
        bound += MESHLOD_I_STREAM_HEADER + meshopt_encodeIndexBufferBound(run.triangles * 3, run.vertices);
        first += run.meshlets;
    }
    meshlod_i_packing packing = meshlod_i_get_packing(format);
    for (uint32_t s = 0; s < MESHLOD_I_SECTION_COUNT && packing.section_words[s]; ++s)
        bound += meshlod_i_divide_up(parts.header->vertex_count, packing.span) *
                 (MESHLOD_I_STREAM_HEADER + 2 * (size_t)packing.span + meshlod_i_words_bound(packing.span, packing.section_words[s]));
    return bound;
}

// What the decoder can work out is stored as zeros, which cost next to nothing.
static uint32_t meshlod_i_append_records(meshlod_i_coded_block* block, meshlod_i_page_parts parts, meshlod_page_meshlet* records) {
    memset(records, 0, parts.header->meshlet_count * sizeof(*records));
    for (uint32_t i = 0; i < parts.header->meshlet_count; ++i) {
        records[i].meshlet = parts.records[i].meshlet;
        records[i].meshlet.first_vertex = records[i].meshlet.first_triangle = 0;
    }
    return meshlod_i_append_words(block, records, parts.header->meshlet_count, MESHLOD_PAGE_MESHLET_WORDS);
}

static uint32_t meshlod_i_append_run(meshlod_i_coded_block* block, meshlod_page_meshlet* records, meshlod_i_triangle_run run,
                              unsigned* indices) {
    unsigned* index = indices;
    for (uint32_t i = 0, base = 0; i < run.meshlets; base += records[i++].meshlet.vertex_count) {
        const uint32_t* triangles = meshlod_i_record_triangles(&records[i]);
        for (uint32_t t = 0; t < records[i].meshlet.triangle_count; ++t)
            for (uint32_t corner = 0; corner < 3; ++corner)
                *index++ = base + (triangles[t] >> 8 * corner & 0xff);
    }
    uint32_t at = block->size + MESHLOD_I_STREAM_HEADER;
    return meshlod_i_end_stream(block,
                         meshopt_encodeIndexBuffer(block->data + at, block->capacity - at, indices, run.triangles * 3));
}

// Writes the stream of repeats, and moves the elements that are not repeats to the front. Returns how many those are.
static uint32_t meshlod_i_append_repeats(meshlod_i_coded_block* block, uint32_t* elements, uint32_t count, uint32_t words) {
    uint8_t* bits = block->data + block->size + MESHLOD_I_STREAM_HEADER;
    uint32_t size = meshlod_i_divide_up(count, 8), kept = 0;
    uint16_t latest[1 << MESHLOD_I_REPEAT_HASH_BITS] = {0}; // one past the last element with each hash
    memset(bits, 0, size);
    for (uint32_t v = 0; v < count; ++v) {
        const uint32_t* element = elements + (size_t)v * words;
        uint16_t* seen = &latest[meshlod_i_checksum(element, words * sizeof(uint32_t)) >> (64 - MESHLOD_I_REPEAT_HASH_BITS)];
        if (*seen && kept - *seen < MESHLOD_I_REPEAT_WINDOW &&
            memcmp(elements + (size_t)(*seen - 1) * words, element, words * sizeof(uint32_t)) == 0) {
            bits[v / 8] |= (uint8_t)(1u << v % 8);
            bits[size++] = (uint8_t)(kept - *seen);
        } else {
            memmove(elements + (size_t)kept * words, element, words * sizeof(uint32_t));
            *seen = (uint16_t)++kept;
        }
    }
    meshlod_i_end_stream(block, size);
    return kept;
}

// A repeat costs a byte, which is more than a very regular section pays for a whole element. So both ways are tried,
// and repeats, which slow decoding, must save a sixteenth.
static void meshlod_i_append_section(meshlod_i_coded_block* block, const uint32_t* elements, uint32_t count, uint32_t words,
                              uint32_t* scratch) {
    uint32_t start = block->size;
    meshlod_i_end_stream(block, 0);
    uint32_t plain = MESHLOD_I_STREAM_HEADER + meshlod_i_append_words(block, elements, count, words);
    block->size = start;
    memcpy(scratch, elements, (size_t)count * words * sizeof(uint32_t));
    meshlod_i_append_words(block, scratch, meshlod_i_append_repeats(block, scratch, count, words), words);
    if (block->size - start < plain - plain / 16)
        return;
    block->size = start;
    meshlod_i_end_stream(block, 0);
    meshlod_i_append_words(block, elements, count, words);
}

static uint32_t meshlod_i_append_span(meshlod_i_coded_block* block, const uint32_t* vertices, uint32_t count,
                               const meshlod_i_vertex_format* format, meshlod_i_span_coder* coder) {
    meshlod_i_packing packing = meshlod_i_get_packing(format);
    const uint32_t* words = packing.section_words;
    uint32_t* sections[MESHLOD_I_SECTION_COUNT] = {coder->sections, coder->sections + (size_t)count * words[0]};
    for (size_t v = 0; v < count; ++v) {
        uint32_t packed[MESHLOD_I_MAX_VERTEX_WORDS];
        meshlod_i_quantize_vertex(packed, vertices + v * format->words, format);
        memcpy(sections[0] + v * words[0], packed, words[0] * sizeof(uint32_t));
        memcpy(sections[1] + v * words[1], packed + words[0], words[1] * sizeof(uint32_t));
    }
    uint32_t start = block->size;
    for (uint32_t s = 0; s < MESHLOD_I_SECTION_COUNT && words[s]; ++s)
        meshlod_i_append_section(block, sections[s], count, words[s], coder->scratch);
    return block->size - start;
}

meshlod_i_coded_block meshlod_i_compress_page(meshlod_i_page_parts parts, const meshlod_i_vertex_format* format, meshlod_i_arena* arena) {
    const meshlod_page_header* header = parts.header;
    meshlod_page_meshlet* records = MESHLOD_I_PUSH(arena, meshlod_page_meshlet, header->meshlet_count);
    meshlod_i_span_coder* span = MESHLOD_I_PUSH(arena, meshlod_i_span_coder, 1);
    unsigned* indices = MESHLOD_I_PUSH(arena, unsigned, MESHLOD_I_RUN_LIMIT * 3);
    meshlod_i_coded_block block = meshlod_i_begin_block(meshlod_i_page_bound(parts, format), arena);
    if (!block.data)
        return block;
    block.parts.meshlets = meshlod_i_append_records(&block, parts, records);
    for (uint32_t first = 0; first < header->meshlet_count;) {
        meshlod_i_triangle_run run = meshlod_i_measure_run(parts.records + first, header->meshlet_count - first);
        block.parts.triangles += meshlod_i_append_run(&block, parts.records + first, run, indices);
        first += run.meshlets;
    }
    meshlod_i_packing packing = meshlod_i_get_packing(format);
    for (uint32_t first = 0; first < header->vertex_count; first += packing.span)
        block.parts.vertices += meshlod_i_append_span(&block, parts.vertices + (size_t)first * format->words,
                                               meshlod_i_min(header->vertex_count - first, packing.span), format, span);
    meshlod_i_page_counts counts = {header->meshlet_count, header->triangle_count, header->vertex_count, 0};
    meshlod_i_pad_block(&block, meshlod_i_decoded_page_size(counts, format->words));
    return block;
}

// ---- src/builder/write/compress_packed.h ----

// The compressed form of a packed page, written: the choices that the page's codec leaves to an encoder.

// `vertex_words` is what a vertex takes as floats, which bounds how small the block may be.
MESHLOD_I_PRIVATE meshlod_i_coded_block meshlod_i_compress_packed_page(const uint32_t* page, uint32_t page_size,
                                                  const meshlod_i_packed_format* format, uint32_t vertex_words,
                                                  meshlod_i_arena* arena);

// ---- src/builder/write/compress_packed.c ----

// Rough costs in bits, by which each vertex's mode is picked.
enum {
    MESHLOD_I_NEAR_COST = 7,
    MESHLOD_I_FAR_COST = 10,
    MESHLOD_I_TWIN_GAIN = 8 // what a position that has a twin saves on each attribute
};

typedef struct meshlod_i_page_encoder {
    meshlod_i_page_codec codec;
    meshlod_i_coded_field field;
    uint32_t* latest; // for each field, by the hash of a vertex's integers: its meshlet times 256, its index and 1
    uint32_t hash_mask;
} meshlod_i_page_encoder;

static uint32_t meshlod_i_prediction_cost(const meshlod_i_page_encoder* encoder, uint32_t f, uint32_t v, bool parallelogram) {
    const meshlod_i_integers* integers = encoder->field.integers;
    uint32_t cost = 0;
    for (uint32_t c = 0; c < encoder->codec.format->fields[f].components; ++c) {
        uint32_t guess = v ? meshlod_i_predict(integers, encoder->codec.predictors[v], c, parallelogram) : 0;
        uint32_t width = meshlod_i_bit_width(meshlod_i_zigzag(integers[v].of[c] - guess));
        cost += width + (width > 0);
    }
    return cost;
}

static bool meshlod_i_can_copy(const meshlod_i_page_encoder* encoder, uint32_t f, uint32_t v, meshlod_i_page_vertex source) {
    const meshlod_i_integers* integers = encoder->field.integers;
    return (source.meshlet != encoder->codec.meshlet || source.vertex < v) &&
           meshlod_i_are_equal_integers(integers[v], meshlod_i_earlier_integers(&encoder->codec, f, integers, source));
}

// The cheapest way to copy a vertex's integers, or MESHLOD_I_MODE_PREDICTED if there is none.
static meshlod_i_vertex_mode meshlod_i_find_copy(meshlod_i_page_encoder* encoder, uint32_t f, uint32_t v) {
    const meshlod_i_page_codec* codec = &encoder->codec;
    uint32_t* latest = &encoder->latest[f * (encoder->hash_mask + 1) +
                                        (meshlod_i_hash_integers(encoder->field.integers[v]) & encoder->hash_mask)];
    meshlod_i_page_vertex neighbor = {codec->meshlet, codec->predictors[v].b}, previous = {codec->meshlet, v - 1};
    meshlod_i_page_vertex seen = {(*latest - 1) >> 8, (*latest - 1) & 0xff};
    bool was_seen = *latest != 0;
    *latest = (codec->meshlet << 8 | v) + 1;
    encoder->field.sources[v] = seen;
    if (f && meshlod_i_can_copy(encoder, f, v, codec->twins[v]))
        return MESHLOD_I_MODE_TWIN;
    if (f && meshlod_i_can_copy(encoder, f, v, neighbor))
        return MESHLOD_I_MODE_NEIGHBOR;
    if (meshlod_i_can_copy(encoder, f, v, previous))
        return MESHLOD_I_MODE_PREVIOUS;
    if (was_seen && meshlod_i_can_copy(encoder, f, v, seen))
        return seen.meshlet == codec->meshlet ? MESHLOD_I_MODE_NEAR : MESHLOD_I_MODE_FAR;
    return MESHLOD_I_MODE_PREDICTED;
}

static void meshlod_i_choose_modes(meshlod_i_page_encoder* encoder, uint32_t f) {
    static const uint32_t mode_costs[MESHLOD_I_VERTEX_MODES] = {UINT16_MAX, 0, 0, 1, MESHLOD_I_NEAR_COST, MESHLOD_I_FAR_COST};
    meshlod_i_coded_field* field = &encoder->field;
    uint32_t count = encoder->codec.record.vertex_count, totals[2] = {0, 0}, costs[MESHLOD_MAX_MESHLET_VERTICES][2];
    uint32_t gain = f == 0 && encoder->codec.format->field_count > 1 ? MESHLOD_I_TWIN_GAIN : 0;
    for (uint32_t v = 0; v < count; ++v) {
        field->modes[v] = (uint8_t)meshlod_i_find_copy(encoder, f, v);
        for (uint32_t way = 0; way < 2; ++way) {
            costs[v][way] = meshlod_i_prediction_cost(encoder, f, v, way != 0) + gain;
            totals[way] += meshlod_i_min(costs[v][way], mode_costs[field->modes[v]]);
        }
    }
    field->parallelogram = totals[1] < totals[0];
    for (uint32_t v = 0; v < count; ++v)
        if (costs[v][field->parallelogram] < mode_costs[field->modes[v]])
            field->modes[v] = MESHLOD_I_MODE_PREDICTED;
}

static void meshlod_i_encode_meshlet(meshlod_i_page_encoder* encoder, uint32_t m, meshlod_i_stored_sizes* parts) {
    meshlod_i_page_codec* codec = &encoder->codec;
    uint32_t address = meshlod_page_meshlet_address(0, m);
    meshlod_geometry geometry = meshlod_get_page_geometry(codec->page, address);
    meshlod_meshlet record;
    memcpy(&record, codec->page + address, sizeof(record));
    size_t start = codec->coder.size;
    meshlod_i_code_record(codec, m, record, geometry.position_place_ & 0xff);
    size_t after_record = codec->coder.size;
    for (uint32_t t = 0; t < record.triangle_count; ++t) {
        meshlod_corners corners = meshlod_get_corners(geometry, t);
        codec->triangles[t] = corners.x | corners.y << 8 | corners.z << 16;
    }
    meshlod_i_code_triangles(codec);
    size_t after_triangles = codec->coder.size;
    for (uint32_t f = 0; f < codec->format->field_count; ++f) {
        meshlod_i_field_reader reader = meshlod_i_open_field(geometry, codec->format->fields[f]);
        for (uint32_t v = 0; v < record.vertex_count; ++v)
            encoder->field.integers[v] = meshlod_i_read_integers(&reader, v);
        encoder->field.choice = meshlod_i_read_field_choice(&reader);
        meshlod_i_choose_modes(encoder, f);
        meshlod_i_code_field(codec, f, &encoder->field);
    }
    parts->meshlets += after_record - start;
    parts->triangles += after_triangles - after_record;
    parts->vertices += codec->coder.size - after_triangles;
}

// Returns the bytes that the page needs, which may be more than the block's capacity.
static size_t meshlod_i_encode_page(meshlod_i_coded_block* block, meshlod_i_page_encoder* encoder, const uint32_t* page,
                             const meshlod_i_packed_format* format) {
    MESHLOD_I_ZERO(block->parts);
    memset(encoder->latest, 0, (size_t)format->field_count * (encoder->hash_mask + 1) * sizeof(uint32_t));
    meshlod_i_begin_page_codec(&encoder->codec, format, page, block->data, NULL, block->capacity);
    for (uint32_t m = 0; m < page[offsetof(meshlod_page_header, meshlet_count) / 4]; ++m)
        meshlod_i_encode_meshlet(encoder, m, &block->parts);
    meshlod_i_end_encoding(&encoder->codec.coder);
    return encoder->codec.coder.size;
}

meshlod_i_coded_block meshlod_i_compress_packed_page(const uint32_t* page, uint32_t page_size, const meshlod_i_packed_format* format,
                                       uint32_t vertex_words, meshlod_i_arena* arena) {
    meshlod_page_header header;
    memcpy(&header, page, sizeof(header));
    meshlod_i_page_counts counts = {header.meshlet_count, header.triangle_count, header.vertex_count, 0};
    uint32_t least = meshlod_i_max(meshlod_i_divide_up(page_size, MESHLOD_I_MAX_EXPANSION),
                            (uint32_t)(meshlod_i_decoded_page_size(counts, vertex_words) / MESHLOD_I_MAX_UNPACKED_EXPANSION + 1));
    uint32_t hash_size = 2u << meshlod_i_bit_width(meshlod_i_min(header.vertex_count, 1 << 16));
    meshlod_i_page_encoder* encoder = MESHLOD_I_PUSH_ZERO(arena, meshlod_i_page_encoder, 1);
    uint32_t* latest = MESHLOD_I_PUSH(arena, uint32_t, (size_t)format->field_count * hash_size);
    meshlod_i_coded_block block = {NULL, meshlod_i_max(page_size, least), 0, {0, 0, 0}};
    // Noise may need more than the page did, and is then coded again with the room that it asked for.
    while (encoder && latest && block.size > block.capacity) {
        block.capacity = block.size;
        block.data = MESHLOD_I_PUSH_ZERO(arena, uint8_t, block.capacity);
        if (!block.data)
            break;
        encoder->latest = latest;
        encoder->hash_mask = hash_size - 1;
        block.size = meshlod_i_max((uint32_t)meshlod_i_encode_page(&block, encoder, page, format), least);
    }
    return block;
}

// ---- src/builder/write/kept_bytes.h ----

// Where tasks leave results whose sizes nobody knew beforehand.

typedef struct meshlod_i_kept_bytes {
    meshlod_i_arena arena;
    uint32_t lock;
} meshlod_i_kept_bytes;

// A copy, from any thread. NULL, with the task's `scratch` failed, if memory runs out.
static inline void* meshlod_i_keep_bytes(meshlod_i_kept_bytes* kept, const void* bytes, size_t size, meshlod_i_arena* scratch) {
    meshlod_i_lock(&kept->lock);
    void* copy = meshlod_i_push(&kept->arena, size, 1);
    meshlod_i_unlock(&kept->lock);
    if (!copy)
        meshlod_i_fail_arena(scratch);
    return copy ? memcpy(copy, bytes, size) : NULL;
}

// ---- src/builder/write/pack.h ----

// Packs each meshlet into as few bits as the format allows.

// A record and then its data. The record's two offsets count from the start of the data.
typedef struct meshlod_i_packed_meshlet {
    const uint32_t* words;
    uint32_t word_count;
    uint32_t triangle_bytes; // of those words
} meshlod_i_packed_meshlet;

// For a hierarchy from meshlod_i_snap_hierarchy, whose meshlets' vertices and triangles it reorders. The result is on the
// call's scratch arena, and its words in `kept`. Progress runs from 0.1 to 0.6.
MESHLOD_I_PRIVATE meshlod_i_packed_meshlet* meshlod_i_pack_meshlets(meshlod_hierarchy* hierarchy, const meshlod_i_vertex_format* format,
                                               const meshlod_i_packed_format* packed_format, meshlod_i_kept_bytes* kept,
                                               meshlod_i_call* call);

// ---- src/builder/write/pack.c ----

enum {
    MESHLOD_I_PACK_SPAN = 64,
    MESHLOD_I_PACK_BATCH = 8192, // meshlets between two reports of progress
    MESHLOD_I_ROW_HASH_SIZE = 2 * MESHLOD_MAX_MESHLET_VERTICES
};

typedef struct meshlod_i_packer {
    meshlod_hierarchy* hierarchy;
    const meshlod_i_vertex_format* format;
    const meshlod_i_packed_format* packed_format;
    meshlod_i_packed_meshlet* results;
    uint32_t batch_first;
    meshlod_i_kept_bytes* kept;
} meshlod_i_packer;

// One field of the meshlet at hand, in its first order.
typedef struct meshlod_i_field_draft {
    meshlod_i_integers integers[MESHLOD_MAX_MESHLET_VERTICES];
    meshlod_i_field_range range;
    uint32_t exponent;
    uint32_t most_low_bits;
    uint32_t entry_counts[MESHLOD_I_MAX_LOW_BITS + 1]; // of an indexed table, for each number of low bits
} meshlod_i_field_draft;

typedef struct meshlod_i_meshlet_packer {
    const meshlod_i_packed_format* format;
    meshlod_i_field_draft* fields;
    meshlod_page_meshlet record;
    uint32_t capacity; // in words, of any meshlet
} meshlod_i_meshlet_packer;

static meshlod_i_integers meshlod_i_high_bits(const meshlod_i_field_draft* field, uint32_t vertex, uint32_t low_bits) {
    meshlod_i_integers row = field->integers[vertex];
    for (uint32_t c = 0; c < 2; ++c)
        row.of[c] = (row.of[c] - field->range.origin.of[c]) >> low_bits;
    return row;
}

// Keeps those of `vertices` whose high bits are new, and returns their count. Fills `leaders`, if it is given.
static uint32_t meshlod_i_keep_distinct(uint8_t* vertices, uint32_t count, uint8_t* leaders, const meshlod_i_field_draft* field,
                                 uint32_t low_bits) {
    uint16_t hashed[MESHLOD_I_ROW_HASH_SIZE] = {0}; // a vertex and 1
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; ++i) {
        uint8_t vertex = vertices[i];
        meshlod_i_integers row = meshlod_i_high_bits(field, vertex, low_bits);
        uint32_t at = meshlod_i_hash_integers(row) % MESHLOD_I_ROW_HASH_SIZE;
        while (hashed[at] && !meshlod_i_are_equal_integers(row, meshlod_i_high_bits(field, hashed[at] - 1u, low_bits)))
            at = (at + 1) % MESHLOD_I_ROW_HASH_SIZE;
        if (!hashed[at]) {
            hashed[at] = (uint16_t)(vertex + 1);
            vertices[kept++] = vertex;
        }
        if (leaders)
            leaders[vertex] = (uint8_t)(hashed[at] - 1);
    }
    return kept;
}

static void meshlod_i_count_entries(meshlod_i_field_draft* field, uint32_t count, uint8_t* leaders) {
    uint8_t vertices[MESHLOD_MAX_MESHLET_VERTICES];
    for (uint32_t v = 0; v < count; ++v)
        vertices[v] = (uint8_t)v;
    for (uint32_t low_bits = 0; low_bits <= field->most_low_bits; ++low_bits)
        count = field->entry_counts[low_bits] = meshlod_i_keep_distinct(vertices, count, leaders, field, low_bits);
}

// For each number of low bits: how many runs there are.
static void meshlod_i_count_runs(uint32_t* runs, const meshlod_i_field_draft* field, const uint8_t* order, uint32_t count) {
    uint32_t by_width[33] = {0};
    for (uint32_t v = 1; v < count; ++v) {
        meshlod_i_integers a = meshlod_i_high_bits(field, order[v - 1], 0), b = meshlod_i_high_bits(field, order[v], 0);
        bool differs = a.of[2] != b.of[2] || a.of[3] != b.of[3];
        ++by_width[differs ? 32 : meshlod_i_bit_width((a.of[0] ^ b.of[0]) | (a.of[1] ^ b.of[1]))];
    }
    for (uint32_t low_bits = 0; low_bits <= MESHLOD_I_MAX_LOW_BITS; ++low_bits)
        runs[low_bits] = count -= by_width[low_bits];
}

// A table costs a shader one more load in a row, so it must save a sixteenth.
static meshlod_i_field_choice meshlod_i_choose_layout(const meshlod_i_field_draft* field, const uint8_t* order, uint32_t count) {
    const uint32_t* widths = field->range.widths;
    uint32_t runs[MESHLOD_I_MAX_LOW_BITS + 1], width = widths[0] + widths[1] + widths[2] + widths[3];
    meshlod_i_count_runs(runs, field, order, count);
    meshlod_i_field_choice best = {MESHLOD_I_LOOKUP_DIRECT, 0, field->exponent};
    uint32_t least = count * width - count * width / 16;
    for (uint32_t low_bits = 0; low_bits <= field->most_low_bits; ++low_bits) {
        uint32_t own = meshlod_i_min(widths[0], low_bits) + meshlod_i_min(widths[1], low_bits),
                 entries = field->entry_counts[low_bits];
        uint32_t indexed = count * (own + meshlod_i_bit_width(entries - 1)) + entries * (width - own);
        uint32_t in_runs = count * own + meshlod_i_divide_up(count, MESHLOD_RUN_BLOCK_) * 32 + runs[low_bits] * (width - own);
        if (meshlod_i_min(indexed, in_runs) < least) {
            least = meshlod_i_min(indexed, in_runs);
            best.lookup = indexed == least ? MESHLOD_I_LOOKUP_INDEXED : MESHLOD_I_LOOKUP_RUNS;
            best.low_bits = low_bits;
        }
    }
    return best;
}

static meshlod_i_packed_meshlet meshlod_i_pack_in_order(uint32_t* words, const meshlod_i_meshlet_packer* packer,
                                          const meshlod_i_meshlet_order* order) {
    const meshlod_meshlet* meshlet = &packer->record.meshlet;
    memset(words, 0, packer->capacity * sizeof(uint32_t));
    memcpy(words, &packer->record, sizeof(packer->record));
    meshlod_i_meshlet_writer writer = meshlod_i_begin_meshlet(words, words + MESHLOD_PAGE_MESHLET_WORDS,
                                                packer->capacity - MESHLOD_PAGE_MESHLET_WORDS, packer->format);
    meshlod_i_write_triangles(&writer, order->triangles, meshlet->triangle_count);
    meshlod_i_packed_meshlet packed = {words, 0, writer.bit_count / 8};
    for (uint32_t f = 0; f < packer->format->field_count; ++f) {
        const meshlod_i_field_draft* field = &packer->fields[f];
        meshlod_i_integers ordered[MESHLOD_MAX_MESHLET_VERTICES];
        for (uint32_t v = 0; v < meshlet->vertex_count; ++v)
            ordered[v] = field->integers[order->vertices[v]];
        meshlod_i_write_field(&writer, packer->format->fields[f], ordered,
                       meshlod_i_choose_layout(field, order->vertices, meshlet->vertex_count));
    }
    packed.word_count = MESHLOD_PAGE_MESHLET_WORDS + meshlod_i_written_words(&writer);
    return packed;
}

// Also finds the first vertex at each one's position.
static void meshlod_i_draft_fields(meshlod_i_meshlet_packer* packer, uint8_t* leaders, const meshlod_i_packer* all, uint32_t m) {
    const meshlod_meshlet* meshlet = &all->hierarchy->meshlets[m];
    meshlod_page_meshlet record = {*meshlet, m, 0, 0, 0};
    record.meshlet.first_vertex = 0;
    record.meshlet.first_triangle = packer->format->descriptor_words;
    packer->record = record;
    uint32_t sphere[4];
    memcpy(sphere, &meshlet->bounds, sizeof(sphere));
    for (uint32_t f = 0; f < packer->format->field_count; ++f) {
        meshlod_i_field_draft* field = &packer->fields[f];
        field->exponent = meshlod_i_quantize_field(field->integers, all->hierarchy, meshlet, all->format, f);
        field->range = meshlod_i_measure_field(packer->format->fields[f], field->integers, meshlet->vertex_count,
                                        meshlod_i_center_in_steps(sphere, packer->fields[0].exponent));
        field->most_low_bits = f ? meshlod_i_min(meshlod_i_max(field->range.widths[0], field->range.widths[1]), MESHLOD_I_MAX_LOW_BITS) : 0;
        meshlod_i_count_entries(field, meshlet->vertex_count, f ? NULL : leaders);
    }
}

static void meshlod_i_apply_order(const meshlod_hierarchy* hierarchy, const meshlod_meshlet* meshlet,
                           const meshlod_i_meshlet_order* order) {
    uint32_t before[MESHLOD_MAX_MESHLET_VERTICES], *vertices = hierarchy->meshlet_vertices + meshlet->first_vertex;
    memcpy(before, vertices, meshlet->vertex_count * sizeof(uint32_t));
    for (uint32_t v = 0; v < meshlet->vertex_count; ++v)
        vertices[v] = before[order->vertices[v]];
    memcpy(hierarchy->meshlet_triangles + meshlet->first_triangle, order->triangles,
           meshlet->triangle_count * sizeof(uint32_t));
}

// Where there are seams, two orders are tried. With the vertices of each position together, positions come in runs.
// With each side of a seam apart, attributes do, and indices are shorter. `words` has room for two meshlets.
static meshlod_i_packed_meshlet meshlod_i_pack_meshlet(uint32_t* words, meshlod_i_meshlet_packer* packer, const meshlod_i_packer* all, uint32_t m) {
    const meshlod_meshlet* meshlet = &all->hierarchy->meshlets[m];
    const uint32_t* triangles = all->hierarchy->meshlet_triangles + meshlet->first_triangle;
    uint8_t leaders[MESHLOD_MAX_MESHLET_VERTICES] = {0};
    meshlod_i_meshlet_order together, apart;
    meshlod_i_draft_fields(packer, leaders, all, m);
    meshlod_i_order_breadth_first(&together, triangles, meshlet->triangle_count, leaders, meshlet->vertex_count);
    meshlod_i_packed_meshlet best = meshlod_i_pack_in_order(words, packer, &together);
    if (packer->fields[0].entry_counts[0] < meshlet->vertex_count) {
        for (uint32_t v = 0; v < meshlet->vertex_count; ++v)
            leaders[v] = (uint8_t)v;
        meshlod_i_order_breadth_first(&apart, triangles, meshlet->triangle_count, leaders, meshlet->vertex_count);
        meshlod_i_packed_meshlet other = meshlod_i_pack_in_order(words + packer->capacity, packer, &apart);
        best = other.word_count <= best.word_count ? other : best;
    }
    meshlod_i_apply_order(all->hierarchy, meshlet, best.words == words ? &together : &apart);
    return best;
}

static void meshlod_i_pack_span(void* data, uint32_t begin, uint32_t end, meshlod_i_arena* scratch) {
    meshlod_i_packer* all = (meshlod_i_packer*)data;
    meshlod_i_meshlet_packer packer;
    packer.format = all->packed_format;
    packer.fields = MESHLOD_I_PUSH(scratch, meshlod_i_field_draft, packer.format->field_count);
    packer.capacity = MESHLOD_PAGE_MESHLET_WORDS + packer.format->descriptor_words + MESHLOD_I_SPARE_PAGE_WORDS +
                      all->hierarchy->max_meshlet_triangles +
                      all->hierarchy->max_meshlet_vertices * (all->format->words + 1);
    uint32_t* words = MESHLOD_I_PUSH(scratch, uint32_t, 2 * packer.capacity);
    for (uint32_t m = all->batch_first + begin; m < all->batch_first + end && !scratch->failed; ++m) {
        meshlod_i_packed_meshlet packed = meshlod_i_pack_meshlet(words, &packer, all, m);
        packed.words =
            (const uint32_t*)meshlod_i_keep_bytes(all->kept, packed.words, packed.word_count * sizeof(uint32_t), scratch);
        all->results[m] = packed;
    }
}

meshlod_i_packed_meshlet* meshlod_i_pack_meshlets(meshlod_hierarchy* hierarchy, const meshlod_i_vertex_format* format,
                                    const meshlod_i_packed_format* packed_format, meshlod_i_kept_bytes* kept, meshlod_i_call* call) {
    uint32_t count = hierarchy->meshlet_count;
    meshlod_i_packer all = {hierarchy, format, packed_format, MESHLOD_I_PUSH(&call->scratch, meshlod_i_packed_meshlet, count), 0, kept};
    for (uint32_t size; all.batch_first < count; all.batch_first += size) {
        size = meshlod_i_min(count - all.batch_first, MESHLOD_I_PACK_BATCH);
        meshlod_i_progress(call, 0.1f + 0.5f * (float)all.batch_first / (float)count);
        meshlod_i_parallel_spans(call, meshlod_i_pack_span, &all, size, MESHLOD_I_PACK_SPAN);
    }
    return all.results;
}

// ---- src/builder/write/paginate.h ----

// Cuts a hierarchy into pages, and lays one out.

typedef struct meshlod_i_pagination {
    meshlod_page* pages; // only the meshlet range, the counts and `decoded_size` are set
    uint32_t page_count;
    uint32_t header_page_count;
    meshlod_i_group_link* links;
    uint32_t link_count;
} meshlod_i_pagination;

typedef struct meshlod_i_page_rules {
    uint32_t page_size;
    uint32_t vertex_words;           // of a float page
    const meshlod_i_packed_meshlet* packed; // one for each meshlet, or NULL for float pages
} meshlod_i_page_rules;

// The arrays are pushed on the call's scratch arena. Fails if a meshlet is larger than a page.
MESHLOD_I_PRIVATE bool meshlod_i_paginate(meshlod_i_pagination* pagination, const meshlod_hierarchy* hierarchy, const meshlod_i_page_rules* rules,
                            meshlod_i_call* call);

// Each writes the `decoded_size` bytes of a page.
MESHLOD_I_PRIVATE void meshlod_i_write_packed_page(uint32_t* words, const meshlod_i_packed_meshlet* meshlets, const meshlod_page* page);
MESHLOD_I_PRIVATE meshlod_i_page_parts meshlod_i_write_page(uint32_t* words, const meshlod_hierarchy* hierarchy, const meshlod_page* page,
                                       uint32_t vertex_words);

// Writes a vertex's position, attributes and keys, and returns the word after them.
MESHLOD_I_PRIVATE uint32_t* meshlod_i_write_vertex(uint32_t* words, const meshlod_vertices* vertices, uint32_t index);

// ---- src/builder/write/paginate.c ----

// The meshlets of a page so far.
typedef struct meshlod_i_page_fill {
    meshlod_i_page_counts counts;
    uint64_t packed_words;
    uint64_t size;
} meshlod_i_page_fill;

static meshlod_i_page_fill meshlod_i_add_to_page(meshlod_i_page_fill fill, const meshlod_hierarchy* hierarchy, uint32_t m,
                                   const meshlod_i_page_rules* rules) {
    ++fill.counts.meshlets;
    fill.counts.triangles += hierarchy->meshlets[m].triangle_count;
    fill.counts.vertices += hierarchy->meshlets[m].vertex_count;
    fill.packed_words += rules->packed ? rules->packed[m].word_count : 0;
    fill.size = rules->packed ? meshlod_i_align_size((MESHLOD_PAGE_HEADER_WORDS + fill.packed_words + MESHLOD_I_SPARE_PAGE_WORDS) * 4,
                                              MESHLOD_I_PAGE_ALIGNMENT)
                              : meshlod_i_decoded_page_size(fill.counts, rules->vertex_words);
    return fill;
}

// The meshlets before `end` that fit; none if not even one does. A group that spans two pages makes both needed, so a
// page ends between groups if that wastes little. The first page is always resident, so a packed one, which holds four
// times as much, ends with the groups that fit in an eighth of it.
static meshlod_i_page_fill meshlod_i_fill_page(const meshlod_hierarchy* hierarchy, uint32_t end, const meshlod_i_page_rules* rules) {
    meshlod_i_page_fill fill, whole_groups;
    MESHLOD_I_ZERO(fill);
    MESHLOD_I_ZERO(whole_groups);
    bool is_small = rules->packed && end == hierarchy->meshlet_count;
    for (uint32_t m = end; m-- > 0;) {
        meshlod_i_page_fill next = meshlod_i_add_to_page(fill, hierarchy, m, rules);
        if (is_small && whole_groups.size && next.size > rules->page_size / 8)
            return whole_groups;
        if (next.size > rules->page_size)
            break;
        fill = next;
        if (m == hierarchy->groups[hierarchy->meshlets[m].group].first_meshlet)
            whole_groups = fill;
    }
    uint32_t waste = rules->page_size / (rules->packed ? MESHLOD_I_SLOT_PARTS : 8);
    return whole_groups.size >= rules->page_size - waste ? whole_groups : fill;
}

static bool meshlod_i_refuse_page_size(const meshlod_hierarchy* hierarchy, uint32_t meshlet, const meshlod_i_page_rules* rules,
                                meshlod_i_call* call) {
    meshlod_i_page_fill empty;
    MESHLOD_I_ZERO(empty);
    uint64_t largest = 0;
    for (uint32_t m = 0; m < hierarchy->meshlet_count; ++m) {
        uint64_t size = meshlod_i_add_to_page(empty, hierarchy, m, rules).size;
        largest = size > largest ? size : largest;
    }
    return meshlod_i_check(call, meshlod_i_fail(call->message, MESHLOD_ERROR_ARGUMENT,
                                  "a page_size of %u does not hold meshlet %u: %u holds any of this mesh",
                                  rules->page_size, meshlet, (uint32_t)largest));
}

static bool meshlod_i_fill_pages(meshlod_i_pagination* pagination, const meshlod_hierarchy* hierarchy, const meshlod_i_page_rules* rules,
                          meshlod_i_call* call) {
    uint32_t capacity = 0;
    for (uint32_t end = hierarchy->meshlet_count; end > 0;) {
        meshlod_i_page_fill fill = meshlod_i_fill_page(hierarchy, end, rules);
        if (fill.counts.meshlets == 0)
            return meshlod_i_refuse_page_size(hierarchy, end - 1, rules, call);
        meshlod_page page;
        MESHLOD_I_ZERO(page);
        page.decoded_size = (uint32_t)fill.size;
        page.first_meshlet = end -= fill.counts.meshlets;
        page.meshlet_count = fill.counts.meshlets;
        page.triangle_count = fill.counts.triangles;
        page.vertex_count = fill.counts.vertices;
        if (pagination->page_count == capacity)
            pagination->pages = (meshlod_page*)meshlod_i_grow(&call->scratch, pagination->pages, &capacity, sizeof(page));
        if (!pagination->pages)
            return false;
        pagination->pages[pagination->page_count++] = page;
    }
    return true;
}

// Visits each link once, by rising coarser group. Counts them by finer group in `cursors` and, given `links`, writes.
static void meshlod_i_visit_links(meshlod_i_group_link* links, uint32_t* cursors, uint32_t* latest,
                           const meshlod_hierarchy* hierarchy) {
    memset(latest, 0xff, hierarchy->group_count * sizeof(uint32_t));
    for (uint32_t m = 0; m < hierarchy->meshlet_count; ++m) {
        meshlod_i_group_link link = {hierarchy->meshlets[m].source_group, hierarchy->meshlets[m].group};
        if (link.finer == MESHLOD_NONE || latest[link.finer] == link.coarser)
            continue;
        latest[link.finer] = link.coarser;
        if (links)
            links[cursors[link.finer]] = link;
        ++cursors[link.finer];
    }
}

// The header takes every page down to the first group that nothing coarser stands in for.
static bool meshlod_i_link_groups(meshlod_i_pagination* pagination, const meshlod_hierarchy* hierarchy, meshlod_i_arena* arena) {
    uint32_t* cursors = MESHLOD_I_PUSH_ZERO(arena, uint32_t, hierarchy->group_count);
    uint32_t* latest = MESHLOD_I_PUSH(arena, uint32_t, hierarchy->group_count);
    if (!cursors || !latest)
        return false;
    meshlod_i_visit_links(NULL, cursors, latest, hierarchy);
    uint32_t first_root_meshlet = hierarchy->meshlet_count;
    for (uint32_t g = 0; g < hierarchy->group_count; ++g) {
        uint32_t count = cursors[g];
        if (count == 0)
            first_root_meshlet = meshlod_i_min(first_root_meshlet, hierarchy->groups[g].first_meshlet);
        cursors[g] = pagination->link_count;
        pagination->link_count += count;
    }
    for (uint32_t end = hierarchy->meshlet_count; end > first_root_meshlet;)
        end = pagination->pages[pagination->header_page_count++].first_meshlet;
    pagination->links = MESHLOD_I_PUSH(arena, meshlod_i_group_link, pagination->link_count);
    if (pagination->links)
        meshlod_i_visit_links(pagination->links, cursors, latest, hierarchy);
    return pagination->links != NULL;
}

bool meshlod_i_paginate(meshlod_i_pagination* pagination, const meshlod_hierarchy* hierarchy, const meshlod_i_page_rules* rules,
                 meshlod_i_call* call) {
    MESHLOD_I_ZERO(*pagination);
    return meshlod_i_fill_pages(pagination, hierarchy, rules, call) && meshlod_i_link_groups(pagination, hierarchy, &call->scratch);
}

uint32_t* meshlod_i_write_vertex(uint32_t* words, const meshlod_vertices* vertices, uint32_t index) {
    size_t floats = vertices->attribute_floats;
    memcpy(words, vertices->positions + (size_t)index * 3, 3 * sizeof(float));
    if (floats)
        memcpy(words + 3, vertices->attributes + index * floats, floats * sizeof(float));
    size_t key_words = meshlod_i_key_words(vertices);
    if (key_words)
        memcpy(words + 3 + floats, vertices->keys + index * key_words, key_words * sizeof(uint32_t));
    return words + 3 + floats + key_words;
}

meshlod_i_page_parts meshlod_i_write_page(uint32_t* words, const meshlod_hierarchy* hierarchy, const meshlod_page* page,
                            uint32_t vertex_words) {
    const meshlod_vertices* vertices = &hierarchy->vertices;
    const meshlod_meshlet* meshlets = hierarchy->meshlets + page->first_meshlet;
    meshlod_i_page_parts parts = meshlod_i_split_page(words, page->meshlet_count, page->triangle_count);
    memset(parts.records, 0, page->meshlet_count * sizeof(meshlod_page_meshlet));
    for (uint32_t i = 0; i < page->meshlet_count; ++i)
        parts.records[i].meshlet = meshlets[i];
    meshlod_i_link_records(parts, page, vertex_words);
    memcpy(parts.triangles, hierarchy->meshlet_triangles + meshlets->first_triangle,
           page->triangle_count * sizeof(uint32_t));

    bool has_sources = vertex_words > meshlod_i_plain_vertex_words(vertices);
    uint32_t* word = parts.vertices;
    for (uint32_t v = 0; v < page->vertex_count; ++v) {
        uint32_t index = hierarchy->meshlet_vertices[meshlets->first_vertex + v];
        word = meshlod_i_write_vertex(word, vertices, index);
        if (has_sources)
            *word++ = meshlod_i_source_vertex(vertices, index);
    }
    memset(word, 0, page->decoded_size - (size_t)(word - words) * sizeof(uint32_t));
    return parts;
}

void meshlod_i_write_packed_page(uint32_t* words, const meshlod_i_packed_meshlet* meshlets, const meshlod_page* page) {
    meshlod_i_page_parts parts = meshlod_i_split_page(words, page->meshlet_count, 0);
    uint32_t data = meshlod_page_meshlet_address(0, page->meshlet_count);
    meshlod_i_fill_page_header(parts.header, page);
    for (uint32_t i = 0; i < page->meshlet_count; ++i) {
        const meshlod_i_packed_meshlet* meshlet = &meshlets[page->first_meshlet + i];
        uint32_t address = meshlod_page_meshlet_address(0, i), count = meshlet->word_count - MESHLOD_PAGE_MESHLET_WORDS;
        memcpy(words + address, meshlet->words, sizeof(meshlod_page_meshlet));
        memcpy(words + data, meshlet->words + MESHLOD_PAGE_MESHLET_WORDS, count * sizeof(uint32_t));
        words[address + MESHLOD_PACKED_DESCRIPTORS_] += data - address;
        words[address + MESHLOD_PACKED_BITS_] += data - address;
        data += count;
    }
    memset(words + data, 0, page->decoded_size - data * sizeof(uint32_t));
}

// ---- src/builder/write/precision.h ----

// Chooses the grids that a file's positions and attributes are quantized to.

// Fills the grids of `format` to suit the vertices in use and the encoding. The options' ranges are checked already.
MESHLOD_I_PRIVATE bool meshlod_i_choose_grids(meshlod_i_vertex_format* format, const meshlod_hierarchy* hierarchy,
                                const meshlod_save_options* options, meshlod_i_call* call);

// ---- src/builder/write/surface_measures.h ----

// What quantizing needs to know of a meshlet's surface.

MESHLOD_I_PRIVATE double meshlod_i_meshlet_area(const meshlod_hierarchy* hierarchy, const meshlod_meshlet* meshlet);

// The length of the edges inside a meshlet, each weighed from 0, where its two faces are flat, to 1, where they fold
// right back.
MESHLOD_I_PRIVATE double meshlod_i_sharp_edge_length(const meshlod_hierarchy* hierarchy, const meshlod_meshlet* meshlet);

// The mesh units that one unit of the UVs in field `f` spans on a meshlet. It is 0 if they cover no area, and never
// more than twice the mesh's diameter: UVs that hardly vary pick a colour, and show no pattern that could slide.
MESHLOD_I_PRIVATE double meshlod_i_texture_size(const meshlod_hierarchy* hierarchy, const meshlod_meshlet* meshlet, uint32_t f);

// ---- src/builder/write/precision.c ----

// Every grid passes through zero and has a power of two for its step. The nearest point of such a grid to a float is
// itself a float, so snapping is exact, and two meshes with one step agree wherever their vertices did.

enum {
    MESHLOD_I_GRID_SPAN = 1024,
    MESHLOD_I_GRID_BITS = 24
};

#define MESHLOD_I_LARGEST_QUANTIZED 1e37f // the span between two such values is still a float

typedef struct meshlod_i_value_ranges {
    float low[MESHLOD_I_MAX_VERTEX_WORDS], high[MESHLOD_I_MAX_VERTEX_WORDS];
    double edge_logs; // the sum of the logarithms of a sample of source edges
    uint32_t edge_count;
    uint32_t bad_vertex; // the first with a value that cannot be quantized, or MESHLOD_NONE

    // Of the source, and only for packed pages.
    double area, sharp_length;
    double texture_sizes[MESHLOD_I_MAX_FIELDS]; // of each set of UVs, times the area
} meshlod_i_value_ranges;

typedef struct meshlod_i_range_survey {
    const meshlod_hierarchy* hierarchy;
    meshlod_i_value_ranges* spans;
    bool packed;
} meshlod_i_range_survey;

static meshlod_i_value_ranges meshlod_i_empty_ranges(void) {
    meshlod_i_value_ranges ranges;
    MESHLOD_I_ZERO(ranges);
    for (uint32_t i = 0; i < MESHLOD_I_MAX_VERTEX_WORDS; ++i) {
        ranges.low[i] = FLT_MAX;
        ranges.high[i] = -FLT_MAX;
    }
    ranges.bad_vertex = MESHLOD_NONE;
    return ranges;
}

static inline void meshlod_i_widen_ranges(meshlod_i_value_ranges* ranges, uint32_t first, const float* floats, uint32_t count,
                                   uint32_t vertex) {
    for (uint32_t i = 0; i < count; ++i) {
        ranges->low[first + i] = meshlod_i_minf(ranges->low[first + i], floats[i]);
        ranges->high[first + i] = meshlod_i_maxf(ranges->high[first + i], floats[i]);
        if (!(fabsf(floats[i]) <= MESHLOD_I_LARGEST_QUANTIZED))
            ranges->bad_vertex = meshlod_i_min(ranges->bad_vertex, vertex);
    }
}

// The exponent of the squared length stands in for a logarithm, which libraries round differently.
static void meshlod_i_sample_edges(meshlod_i_value_ranges* ranges, const meshlod_hierarchy* hierarchy,
                            const meshlod_meshlet* meshlet) {
    const uint32_t* indices = hierarchy->meshlet_vertices + meshlet->first_vertex;
    for (uint32_t t = 0; t < meshlet->triangle_count; t += 7) {
        uint32_t triangle = hierarchy->meshlet_triangles[meshlet->first_triangle + t];
        const float* a = hierarchy->vertices.positions + (size_t)indices[triangle >> 8 * (t % 3) & 0xff] * 3;
        const float* b = hierarchy->vertices.positions + (size_t)indices[triangle >> 8 * ((t + 1) % 3) & 0xff] * 3;
        double squared = 0;
        for (uint32_t c = 0; c < 3; ++c)
            squared += ((double)a[c] - (double)b[c]) * ((double)a[c] - (double)b[c]);
        int exponent;
        if (frexp(squared, &exponent) > 0) {
            ranges->edge_logs += (exponent - 0.5) / 2;
            ++ranges->edge_count;
        }
    }
}

static void meshlod_i_measure_surface(meshlod_i_value_ranges* ranges, const meshlod_hierarchy* hierarchy,
                               const meshlod_meshlet* meshlet) {
    double area = meshlod_i_meshlet_area(hierarchy, meshlet);
    ranges->area += area;
    ranges->sharp_length += meshlod_i_sharp_edge_length(hierarchy, meshlet);
    for (uint32_t a = 0; a < hierarchy->vertices.attribute_count; ++a)
        if (hierarchy->vertices.slots[a].kind == MESHLOD_ATTRIBUTE_UV)
            ranges->texture_sizes[1 + a] += area * meshlod_i_texture_size(hierarchy, meshlet, 1 + a);
}

static void meshlod_i_survey_span(void* data, uint32_t begin, uint32_t end, meshlod_i_arena* scratch) {
    const meshlod_i_range_survey* survey = (const meshlod_i_range_survey*)data;
    const meshlod_hierarchy* hierarchy = survey->hierarchy;
    const meshlod_vertices* vertices = &hierarchy->vertices;
    meshlod_i_value_ranges ranges = meshlod_i_empty_ranges();
    (void)scratch;
    for (const meshlod_meshlet* meshlet = hierarchy->meshlets + begin; meshlet < hierarchy->meshlets + end; ++meshlet) {
        for (uint32_t v = 0; v < meshlet->vertex_count; ++v) {
            uint32_t index = hierarchy->meshlet_vertices[meshlet->first_vertex + v];
            meshlod_i_widen_ranges(&ranges, 0, vertices->positions + (size_t)index * 3, 3, index);
            if (vertices->attribute_floats)
                meshlod_i_widen_ranges(&ranges, 3, vertices->attributes + (size_t)index * vertices->attribute_floats,
                                vertices->attribute_floats, index);
        }
        if (meshlet->source_group == MESHLOD_NONE)
            meshlod_i_sample_edges(&ranges, hierarchy, meshlet);
        if (meshlet->source_group == MESHLOD_NONE && survey->packed)
            meshlod_i_measure_surface(&ranges, hierarchy, meshlet);
    }
    survey->spans[begin / MESHLOD_I_GRID_SPAN] = ranges;
}

static bool meshlod_i_survey_ranges(meshlod_i_value_ranges* ranges, const meshlod_hierarchy* hierarchy, bool packed, meshlod_i_call* call) {
    uint32_t span_count = meshlod_i_divide_up(hierarchy->meshlet_count, MESHLOD_I_GRID_SPAN);
    meshlod_i_range_survey survey = {hierarchy, MESHLOD_I_PUSH(&call->scratch, meshlod_i_value_ranges, span_count), packed};
    if (!meshlod_i_parallel_spans(call, meshlod_i_survey_span, &survey, hierarchy->meshlet_count, MESHLOD_I_GRID_SPAN))
        return false;
    MESHLOD_I_ZERO(*ranges);
    ranges->bad_vertex = MESHLOD_NONE;
    for (uint32_t s = 0; s < span_count; ++s) {
        const meshlod_i_value_ranges* span = &survey.spans[s];
        for (uint32_t i = 0; i < MESHLOD_I_MAX_VERTEX_WORDS; ++i) {
            ranges->low[i] = s ? meshlod_i_minf(ranges->low[i], span->low[i]) : span->low[i];
            ranges->high[i] = s ? meshlod_i_maxf(ranges->high[i], span->high[i]) : span->high[i];
        }
        for (uint32_t f = 0; f < MESHLOD_I_MAX_FIELDS; ++f)
            ranges->texture_sizes[f] += span->texture_sizes[f];
        ranges->area += span->area;
        ranges->sharp_length += span->sharp_length;
        ranges->edge_logs += span->edge_logs;
        ranges->edge_count += span->edge_count;
        ranges->bad_vertex = meshlod_i_min(ranges->bad_vertex, span->bad_vertex);
    }
    if (ranges->bad_vertex != MESHLOD_NONE)
        meshlod_i_check(call, meshlod_i_fail(call->message, MESHLOD_ERROR_INVALID,
                               "vertex %u has a value that is not finite or is past 1e37, and cannot be quantized",
                               ranges->bad_vertex));
    return meshlod_i_ok(call);
}

static double meshlod_i_widest_range(const meshlod_i_value_ranges* ranges, uint32_t first, uint32_t count) {
    double widest = 0;
    for (uint32_t i = first; i < first + count; ++i)
        widest = fmax(widest, (double)ranges->high[i] - (double)ranges->low[i]);
    return widest;
}

static double meshlod_i_power_of_two_below(double value) {
    int exponent;
    (void)frexp(fmax(value, (double)FLT_MIN), &exponent);
    return ldexp(0.5, exponent);
}

static double meshlod_i_farthest_value(const meshlod_i_value_ranges* ranges, uint32_t first, uint32_t count) {
    double farthest = 0;
    for (uint32_t i = first; i < first + count; ++i)
        farthest = fmax(farthest, fmax((double)ranges->high[i], -(double)ranges->low[i]));
    return farthest;
}

// A grid whose integers count from zero, and are under 2^`range_bits`. Each is a float's, so a float holds it exactly.
static meshlod_i_value_grid meshlod_i_make_signed_grid(double farthest, double wanted_step, int range_bits) {
    double step = meshlod_i_power_of_two_below(wanted_step);
    while (farthest / step >= ldexp(1, range_bits))
        step *= 2;
    meshlod_i_value_grid grid;
    MESHLOD_I_ZERO(grid);
    grid.step = (float)step;
    grid.wide = 1;
    return grid;
}

// The step is the one asked for, rounded down, or the least whose integers a float holds exactly.
static meshlod_i_value_grid meshlod_i_make_grid(const meshlod_i_value_ranges* ranges, uint32_t first, uint32_t count, double wanted_step) {
    double step = meshlod_i_power_of_two_below(wanted_step);
    while (meshlod_i_widest_range(ranges, first, count) / step >= (1 << MESHLOD_I_GRID_BITS) - 1)
        step *= 2;
    meshlod_i_value_grid grid;
    MESHLOD_I_ZERO(grid);
    grid.step = (float)step;
    for (uint32_t c = 0; c < count; ++c) {
        double low = meshlod_i_nearest_steps(ranges->low[first + c], step);
        grid.origin[c] = (float)(low * step);
        grid.wide |= meshlod_i_nearest_steps(ranges->high[first + c], step) - low > 0xffff;
    }
    return grid;
}

// A stray value far from the others must not cost them their precision. A packed meshlet that has one takes a coarser
// step for itself; a compressed file counts from zero, which reaches 64 times as far.
static meshlod_i_value_grid meshlod_i_make_value_grid(const meshlod_i_value_ranges* ranges, meshlod_attribute_slot field, double step,
                                        bool packed) {
    if (packed)
        return meshlod_i_make_signed_grid(0, step, MESHLOD_I_VALUE_RANGE_BITS);
    meshlod_i_value_grid near = meshlod_i_make_grid(ranges, field.offset, field.components, step);
    meshlod_i_value_grid far =
        meshlod_i_make_signed_grid(meshlod_i_farthest_value(ranges, field.offset, field.components), step, MESHLOD_I_VALUE_RANGE_BITS);
    return far.step < near.step ? far : near;
}

static meshlod_i_value_grid meshlod_i_make_attribute_grid(const meshlod_i_value_ranges* ranges, meshlod_attribute_slot field, int bits,
                                            bool packed) {
    if (meshlod_i_is_direction(field)) {
        meshlod_i_value_grid grid;
        MESHLOD_I_ZERO(grid);
        grid.half_range = meshlod_i_min((1u << (bits - 1)) - 1, MESHLOD_I_MAX_HALF_RANGE);
        return grid;
    }
    double unit = field.kind == MESHLOD_ATTRIBUTE_OTHER ? meshlod_i_widest_range(ranges, field.offset, field.components) : 1;
    return meshlod_i_make_value_grid(ranges, field, ldexp(unit, -bits), packed);
}

// For packed pages, UVs get the bits that keep a texture within about 1/6000 of the mesh's extent.
static int meshlod_i_default_bits(const meshlod_i_value_ranges* ranges, meshlod_attribute_slot field, uint32_t f, bool packed) {
    static const uint8_t compressed_bits[] = {16, 9, 7, 13, 8}, packed_bits[] = {16, 8, 7, 13, 8}; // by kind
    int bits = packed ? packed_bits[field.kind] : compressed_bits[field.kind];
    double extent = meshlod_i_widest_range(ranges, 0, 3);
    while (packed && field.kind == MESHLOD_ATTRIBUTE_UV && bits < 16 &&
           ldexp(ranges->texture_sizes[f], -bits) > ranges->area * extent / 6144)
        ++bits;
    return bits;
}

// From any distance, the share of a picture that snapping changes is about the step times the length of sharp edges
// over the area. Without normals, a mesh is shaded by its faces, which turn by about the step over an edge.
static double meshlod_i_default_position_step(const meshlod_i_value_ranges* ranges, const meshlod_vertices* vertices, bool packed) {
    double extent = meshlod_i_widest_range(ranges, 0, 3);
    double edge = ranges->edge_count ? ldexp(1, (int)floor(ranges->edge_logs / ranges->edge_count)) : extent;
    double step = fmin(extent / 32768, edge / 32);
    if (!packed)
        return step;
    if (!meshlod_find_attribute(vertices, MESHLOD_ATTRIBUTE_NORMAL, 0))
        step = fmin(step, edge / 256);
    return ranges->sharp_length > 0 ? fmin(step, ranges->area / ranges->sharp_length / 6144) : step;
}

static bool meshlod_i_choose_position_grid(meshlod_i_value_grid* grid, const meshlod_i_value_ranges* ranges,
                                    const meshlod_vertices* vertices, const meshlod_save_options* options,
                                    meshlod_i_call* call) {
    bool packed = meshlod_i_is_packed(options->encoding);
    double step = options->position_step > 0 ? (double)options->position_step
                                             : meshlod_i_default_position_step(ranges, vertices, packed);
    *grid = packed ? meshlod_i_make_signed_grid(meshlod_i_farthest_value(ranges, 0, 3), step, MESHLOD_I_POSITION_RANGE_BITS)
                   : meshlod_i_make_grid(ranges, 0, 3, step);
    if (options->position_step > 0 && grid->step > options->position_step)
        meshlod_i_check(call,
                 meshlod_i_fail(call->message, MESHLOD_ERROR_LIMIT, "the mesh %s times a position_step of %g: the least is %g",
                         packed ? "reaches from the origin to more than 2^29" : "spans more than 2^24", step,
                         (double)grid->step));
    return meshlod_i_ok(call);
}

bool meshlod_i_choose_grids(meshlod_i_vertex_format* format, const meshlod_hierarchy* hierarchy, const meshlod_save_options* options,
                     meshlod_i_call* call) {
    meshlod_i_value_ranges ranges;
    bool packed = meshlod_i_is_packed(options->encoding);
    if (!meshlod_i_survey_ranges(&ranges, hierarchy, packed, call) ||
        !meshlod_i_choose_position_grid(&format->grids[0], &ranges, &hierarchy->vertices, options, call))
        return false;
    for (uint32_t f = 1; f < format->field_count; ++f) {
        int bits = options->attribute_bits[f - 1];
        bits = bits ? bits : meshlod_i_default_bits(&ranges, format->fields[f], f, packed);
        format->grids[f] = meshlod_i_make_attribute_grid(&ranges, format->fields[f], bits, packed);
    }
    return true;
}

// ---- src/builder/write/quantize.c ----

static inline uint32_t meshlod_i_grid_integer(float value, const meshlod_i_value_grid* grid, uint32_t component) {
    double step = (double)grid->step;
    return (uint32_t)(int32_t)(meshlod_i_nearest_steps(value, step) - (double)grid->origin[component] / step);
}

static void meshlod_i_pack_values(uint32_t* packed, const float* values, uint32_t components, const meshlod_i_value_grid* grid) {
    for (uint32_t c = 0; c < components; ++c) {
        uint32_t integer = meshlod_i_grid_integer(values[c], grid, c);
        if (grid->wide || c % 2 == 0)
            packed[grid->wide ? c : c / 2] = integer;
        else
            packed[c / 2] |= integer << 16;
    }
}

static uint32_t meshlod_i_pack_direction(const float* direction, uint32_t half_range) {
    double sum = fabs((double)direction[0]) + fabs((double)direction[1]) + fabs((double)direction[2]);
    if (sum == 0)
        return MESHLOD_I_NO_DIRECTION;
    double u = (double)direction[0] / sum, v = (double)direction[1] / sum;
    if (direction[2] < 0) {
        double folded = copysign(1 - fabs(v), u);
        v = copysign(1 - fabs(u), v);
        u = folded;
    }
    return (uint32_t)((u + 1) * half_range + 0.5) | (uint32_t)((v + 1) * half_range + 0.5) << 16;
}

void meshlod_i_quantize_vertex(uint32_t* quantized, const uint32_t* decoded, const meshlod_i_vertex_format* format) {
    uint32_t* packed = quantized;
    float values[MESHLOD_I_MAX_VERTEX_WORDS];
    memcpy(values, decoded, format->words * sizeof(float));
    for (uint32_t f = 0; f < format->field_count; packed += meshlod_i_packed_field_words(format, f++)) {
        meshlod_attribute_slot field = format->fields[f];
        if (meshlod_i_is_direction(field))
            packed[0] = meshlod_i_pack_direction(values + field.offset, format->grids[f].half_range);
        else
            meshlod_i_pack_values(packed, values + field.offset, field.components, &format->grids[f]);
        if (meshlod_i_is_direction(field) && field.components == 4)
            packed[1] = decoded[field.offset + 3];
    }
    memcpy(packed, decoded + format->words - format->plain_words, format->plain_words * sizeof(uint32_t));
}

float meshlod_i_meshlet_step(const meshlod_hierarchy* hierarchy, const meshlod_meshlet* meshlet,
                      const meshlod_i_vertex_format* format, uint32_t f) {
    float farthest = 0, step = format->grids[f].step;
    for (uint32_t v = 0; v < meshlet->vertex_count; ++v)
        for (uint32_t c = 0; c < format->fields[f].components; ++c)
            farthest = meshlod_i_maxf(farthest, fabsf(meshlod_i_field_floats(hierarchy, meshlet, v, f)[c]));
    while ((double)farthest / (double)step >= 1 << MESHLOD_I_VALUE_RANGE_BITS)
        step *= 2;
    return step;
}

static uint32_t meshlod_i_exponent_of(float power_of_two) {
    uint32_t bits;
    memcpy(&bits, &power_of_two, sizeof(bits));
    return bits >> 23;
}

// A vector of no length has the first coordinate that is left over. A tangent's sign is 0 for 1, and otherwise 2 more.
static meshlod_i_integers meshlod_i_quantize_direction(const float* direction, uint32_t components, uint32_t half_range) {
    uint32_t both = meshlod_i_pack_direction(direction, half_range);
    meshlod_i_integers integers = {{both == MESHLOD_I_NO_DIRECTION ? 2 * half_range + 1 : both & 0xffff, both >> 16, 0, 0}};
    if (components == 4)
        integers.of[2] = direction[3] > 0 ? 0 : direction[3] < 0 ? 1 : 2;
    return integers;
}

static void meshlod_i_split_words(meshlod_i_integers* integers, const meshlod_hierarchy* hierarchy, const meshlod_meshlet* meshlet,
                           uint32_t word) {
    const meshlod_vertices* vertices = &hierarchy->vertices;
    size_t key_words = meshlod_i_key_words(vertices);
    for (uint32_t v = 0; v < meshlet->vertex_count; ++v) {
        uint32_t index = hierarchy->meshlet_vertices[meshlet->first_vertex + v];
        uint32_t bytes =
            word < key_words ? vertices->keys[index * key_words + word] : meshlod_i_source_vertex(vertices, index);
        for (uint32_t c = 0; c < 4; ++c)
            integers[v].of[c] = bytes >> 8 * c & 0xff;
    }
}

uint32_t meshlod_i_quantize_field(meshlod_i_integers* integers, const meshlod_hierarchy* hierarchy, const meshlod_meshlet* meshlet,
                           const meshlod_i_vertex_format* format, uint32_t f) {
    if (f >= format->field_count) {
        meshlod_i_split_words(integers, hierarchy, meshlet, f - format->field_count);
        return 0;
    }
    uint32_t components = format->fields[f].components, half_range = format->grids[f].half_range;
    if (meshlod_i_is_direction(format->fields[f])) {
        for (uint32_t v = 0; v < meshlet->vertex_count; ++v)
            integers[v] = meshlod_i_quantize_direction(meshlod_i_field_floats(hierarchy, meshlet, v, f), components, half_range);
        return meshlod_i_exponent_of(1 / (float)(half_range + 1));
    }
    float step = meshlod_i_meshlet_step(hierarchy, meshlet, format, f);
    memset(integers, 0, meshlet->vertex_count * sizeof(*integers));
    for (uint32_t v = 0; v < meshlet->vertex_count; ++v)
        for (uint32_t c = 0; c < components; ++c)
            integers[v].of[c] =
                (uint32_t)(int32_t)meshlod_i_nearest_steps(meshlod_i_field_floats(hierarchy, meshlet, v, f)[c], (double)step);
    return meshlod_i_exponent_of(step);
}

// ---- src/builder/write/snap.h ----

// The hierarchy that a quantized file holds.

// Makes `hierarchy` true of its vertices once they are snapped to the grids of `format`. Unless it is for packed pages,
// it also orders each meshlet for the codecs. The arrays that change are replaced by new ones on the call's scratch
// arena. The vertices stay as they are. Progress runs from 0 to `progress_share`.
MESHLOD_I_PRIVATE bool meshlod_i_snap_hierarchy(meshlod_hierarchy* hierarchy, const meshlod_i_vertex_format* format, bool packed,
                                  float progress_share, meshlod_i_call* call);

// ---- src/builder/write/save.c ----

// Writes a file. Compressed blocks are made first and then copied; the others are written in place.

enum {
    MESHLOD_I_SAVE_BATCH = 1024
}; // blocks between two reports of progress

typedef struct meshlod_i_saved_block {
    uint32_t kind, part;
    uint64_t offset;
    meshlod_i_coded_block coded; // `data` is NULL unless it is compressed
} meshlod_i_saved_block;

typedef struct meshlod_i_saver {
    meshlod_i_call* call;
    meshlod_hierarchy hierarchy;
    meshlod_save_options options;
    meshlod_i_vertex_format format;
    meshlod_i_packed_format packed_format;
    meshlod_i_packed_meshlet* packed; // NULL for float pages
    meshlod_i_file_info info;
    meshlod_i_pagination pagination;
    uint32_t* unused; // the indices of the vertices that no meshlet uses

    meshlod_i_saved_block* blocks;
    meshlod_i_block_entry* entries;
    uint32_t block_count;
    uint32_t batch_first;
    meshlod_i_kept_bytes kept;

    uint8_t* output;
} meshlod_i_saver;

static meshlod_result meshlod_i_check_save_options(const meshlod_save_options* options, meshlod_message* message) {
    if (options->encoding > MESHLOD_ENCODING_PACKED_COMPRESSED)
        return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "encoding %u is no meshlod_encoding", options->encoding);
    if (options->page_size && !meshlod_i_is_page_size(options->page_size))
        return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "a page_size of %u is not a multiple of 64 up to %u",
                       options->page_size, MESHLOD_MAX_PAGE_SIZE);
    if (!(options->position_step >= 0 && options->position_step <= MESHLOD_MAX_COORDINATE))
        return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "a position_step of %g is not from 0 to %g",
                       (double)options->position_step, (double)MESHLOD_MAX_COORDINATE);
    for (uint32_t i = 0; i < MESHLOD_MAX_ATTRIBUTES; ++i)
        if (options->attribute_bits[i] && (options->attribute_bits[i] < 4 || options->attribute_bits[i] > 24))
            return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "attribute_bits[%u] is %d, not from 4 to 24", i,
                           options->attribute_bits[i]);
    if (options->encoding == MESHLOD_ENCODING_COMPRESSED && !meshlod_i_is_index_codec_usable())
        return meshlod_i_fail(message, MESHLOD_ERROR_UNSUPPORTED,
                       "meshoptimizer's index codec is too new for the format: call meshopt_encodeIndexVersion(1)");
    if (options->user_size && !options->user_data)
        return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "user_data is NULL, and user_size is not 0");
    return meshlod_i_check_reserved(options->reserved, sizeof(options->reserved), "meshlod_save_options", message);
}

static bool meshlod_i_begin_save(meshlod_i_saver* saver, const meshlod_hierarchy* hierarchy, const meshlod_save_options* options) {
    meshlod_i_call* call = saver->call;
    if (!meshlod_i_ok(call))
        return false;
    if (!hierarchy)
        return meshlod_i_check(call, meshlod_i_fail(call->message, MESHLOD_ERROR_ARGUMENT, "hierarchy is NULL"));
    saver->hierarchy = *hierarchy;
    if (options)
        saver->options = *options;
    if (!meshlod_i_check(call, meshlod_i_check_byte_order(call->message)) ||
        !meshlod_i_check(call, meshlod_i_check_save_options(&saver->options, call->message)) || !meshlod_i_check_ranges(hierarchy, call))
        return false;
    if (hierarchy->vertices.key_size && hierarchy->vertices.count && !hierarchy->vertices.keys)
        return meshlod_i_check(call, MESHLOD_I_INVALID(call->message, "the vertices' keys are NULL, and key_size is not 0"));
    saver->packed_format = meshlod_i_make_packed_format(&hierarchy->vertices, saver->options.keep_sources != 0);
    saver->format = meshlod_i_make_vertex_format(&hierarchy->vertices, saver->options.keep_sources != 0);

    meshlod_i_file_info* info = &saver->info;
    info->encoding = saver->options.encoding;
    if (saver->options.keep_sources)
        info->flags = MESHLOD_I_FILE_HAS_SOURCES | MESHLOD_I_FILE_HAS_NUMBERING;
    else if (info->encoding == MESHLOD_ENCODING_EXACT)
        info->flags = MESHLOD_I_FILE_HAS_NUMBERING;
    info->page_size = saver->options.page_size ? saver->options.page_size : MESHLOD_DEFAULT_PAGE_SIZE;
    info->hierarchy_flags = hierarchy->flags;
    info->max_meshlet_vertices = hierarchy->max_meshlet_vertices;
    info->max_meshlet_triangles = hierarchy->max_meshlet_triangles;
    info->vertex_count = info->flags ? hierarchy->vertices.count : hierarchy->meshlet_vertex_count;
    info->source_count = info->flags ? hierarchy->vertices.source_count : hierarchy->meshlet_vertex_count;
    info->key_size = hierarchy->vertices.key_size;
    info->flags |= info->key_size ? (uint32_t)MESHLOD_I_FILE_HAS_KEYS : 0;
    return true;
}

static bool meshlod_i_quantize_hierarchy(meshlod_i_saver* saver) {
    bool packed = meshlod_i_is_packed(saver->info.encoding);
    if (saver->info.encoding == MESHLOD_ENCODING_EXACT)
        return true;
    if (!meshlod_i_choose_grids(&saver->format, &saver->hierarchy, &saver->options, saver->call) ||
        !meshlod_i_snap_hierarchy(&saver->hierarchy, &saver->format, packed, packed ? 0.1f : 0.6f, saver->call))
        return false;
    if (packed)
        saver->packed =
            meshlod_i_pack_meshlets(&saver->hierarchy, &saver->format, &saver->packed_format, &saver->kept, saver->call);
    return meshlod_i_ok(saver->call);
}

static bool meshlod_i_cut_into_pages(meshlod_i_saver* saver) {
    meshlod_i_page_rules rules = {saver->info.page_size, saver->format.words, saver->packed};
    return meshlod_i_paginate(&saver->pagination, &saver->hierarchy, &rules, saver->call);
}

static bool meshlod_i_find_unused_vertices(meshlod_i_saver* saver) {
    const meshlod_hierarchy* hierarchy = &saver->hierarchy;
    meshlod_i_arena* scratch = &saver->call->scratch;
    if (!(saver->info.flags & MESHLOD_I_FILE_HAS_NUMBERING))
        return true;
    uint8_t* used = MESHLOD_I_PUSH_ZERO(scratch, uint8_t, hierarchy->vertices.count);
    if (!used)
        return false;
    for (uint32_t i = 0; i < hierarchy->meshlet_vertex_count; ++i)
        used[hierarchy->meshlet_vertices[i]] = 1;
    for (uint32_t v = 0; v < hierarchy->vertices.count; ++v)
        saver->info.unused_count += !used[v];
    saver->unused = MESHLOD_I_PUSH(scratch, uint32_t, saver->info.unused_count);
    for (uint32_t v = 0, count = 0; saver->unused && count < saver->info.unused_count; ++v)
        if (!used[v])
            saver->unused[count++] = v;
    return saver->unused != NULL;
}

static meshlod_i_stored_sizes meshlod_i_measure_page(const meshlod_i_saver* saver, const meshlod_page* page) {
    meshlod_i_stored_sizes sizes = {page->meshlet_count * sizeof(meshlod_page_meshlet),
                             page->triangle_count * sizeof(uint32_t),
                             page->vertex_count * sizeof(uint32_t) * saver->format.words};
    if (!saver->packed)
        return sizes;
    sizes.triangles = sizes.vertices = 0;
    for (uint32_t m = page->first_meshlet; m < page->first_meshlet + page->meshlet_count; ++m) {
        sizes.triangles += saver->packed[m].triangle_bytes;
        sizes.vertices +=
            saver->packed[m].word_count * 4 - sizeof(meshlod_page_meshlet) - saver->packed[m].triangle_bytes;
    }
    return sizes;
}

// The pages, coarsest first, then the lists, with the sizes that they decode to.
static bool meshlod_i_list_blocks(meshlod_i_saver* saver) {
    meshlod_i_list_shape shapes[MESHLOD_I_LIST_KINDS];
    saver->block_count = saver->pagination.page_count;
    for (uint32_t kind = 0; kind < MESHLOD_I_LIST_KINDS; ++kind) {
        shapes[kind] = meshlod_i_shape_of_list(kind, &saver->info, &saver->hierarchy);
        saver->block_count += meshlod_i_list_block_count(shapes[kind]);
    }
    meshlod_i_saved_block* block = saver->blocks = MESHLOD_I_PUSH_ZERO(&saver->call->scratch, meshlod_i_saved_block, saver->block_count);
    saver->entries = MESHLOD_I_PUSH_ZERO(&saver->call->scratch, meshlod_i_block_entry, saver->block_count);
    if (!block || !saver->entries)
        return false;
    for (uint32_t p = 0; p < saver->pagination.page_count; ++p, ++block) {
        const meshlod_page* page = &saver->pagination.pages[p];
        block->kind = MESHLOD_I_BLOCK_PAGE;
        block->part = p;
        block->coded.size = page->decoded_size;
        block->coded.parts = meshlod_i_measure_page(saver, page);
    }
    for (uint32_t kind = 0; kind < MESHLOD_I_LIST_KINDS; ++kind) {
        for (uint32_t part = 0; part < meshlod_i_list_block_count(shapes[kind]); ++part, ++block) {
            block->kind = kind;
            block->part = part;
            block->coded.size = meshlod_i_list_part_count(shapes[kind], part) * shapes[kind].words * 4;
        }
    }
    return true;
}

static void meshlod_i_write_list(uint32_t* words, const meshlod_i_saver* saver, const meshlod_i_saved_block* block) {
    const meshlod_hierarchy* hierarchy = &saver->hierarchy;
    size_t first = (size_t)block->part * MESHLOD_I_LIST_BLOCK_ELEMENTS;
    if (block->kind == MESHLOD_I_LIST_UNUSED) {
        for (const uint32_t* end = words + block->coded.size / 4; words < end;)
            words = meshlod_i_write_vertex(words, &hierarchy->vertices, saver->unused[first++]);
    } else {
        const uint32_t* list =
            block->kind == MESHLOD_I_LIST_INDICES ? hierarchy->meshlet_vertices : hierarchy->vertices.sources;
        memcpy(words, list + first, block->coded.size);
    }
}

static void meshlod_i_compress_block(void* data, uint32_t index, meshlod_i_arena* scratch) {
    meshlod_i_saver* saver = (meshlod_i_saver*)data;
    meshlod_i_saved_block* block = &saver->blocks[saver->batch_first + index];
    uint32_t* words = MESHLOD_I_PUSH(scratch, uint32_t, block->coded.size / 4);
    if (!words || (block->kind != MESHLOD_I_BLOCK_PAGE && !meshlod_i_are_lists_compressed(saver->info.encoding)))
        return;
    meshlod_i_coded_block coded;
    if (saver->packed) {
        meshlod_i_write_packed_page(words, saver->packed, &saver->pagination.pages[block->part]);
        coded = meshlod_i_compress_packed_page(words, block->coded.size, &saver->packed_format, saver->format.words, scratch);
    } else if (block->kind == MESHLOD_I_BLOCK_PAGE) {
        const meshlod_page* page = &saver->pagination.pages[block->part];
        coded = meshlod_i_compress_page(meshlod_i_write_page(words, &saver->hierarchy, page, saver->format.words), &saver->format,
                                 scratch);
    } else {
        meshlod_i_list_shape shape = meshlod_i_shape_of_list(block->kind, &saver->info, &saver->hierarchy);
        meshlod_i_write_list(words, saver, block);
        coded = meshlod_i_compress_list(words, meshlod_i_list_part_count(shape, block->part), shape.words, scratch);
    }
    if (!coded.data)
        return;
    block->coded = coded;
    block->coded.data = (uint8_t*)meshlod_i_keep_bytes(&saver->kept, coded.data, coded.size, scratch);
}

static void meshlod_i_place_saved_block(void* data, uint32_t index, meshlod_i_arena* scratch) {
    const meshlod_i_saver* saver = (const meshlod_i_saver*)data;
    const meshlod_i_saved_block* block = &saver->blocks[saver->batch_first + index];
    uint8_t* stored = saver->output + block->offset;
    // After a compressed block, the next may not start on a word.
    void* place = block->offset % 4 && !block->coded.data ? meshlod_i_push(scratch, block->coded.size, 1) : stored;
    if (!place)
        return;
    if (block->coded.data)
        memcpy(place, block->coded.data, block->coded.size);
    else if (block->kind == MESHLOD_I_BLOCK_PAGE && saver->packed)
        meshlod_i_write_packed_page((uint32_t*)place, saver->packed, &saver->pagination.pages[block->part]);
    else if (block->kind == MESHLOD_I_BLOCK_PAGE)
        meshlod_i_write_page((uint32_t*)place, &saver->hierarchy, &saver->pagination.pages[block->part], saver->format.words);
    else
        meshlod_i_write_list((uint32_t*)place, saver, block);
    if (place != stored)
        memcpy(stored, place, block->coded.size);
    meshlod_i_block_entry entry = {meshlod_i_block_tag(block->kind), block->coded.size, meshlod_i_checksum(place, block->coded.size)};
    saver->entries[saver->batch_first + index] = entry;
}

static bool meshlod_i_for_each_block(meshlod_i_saver* saver, meshlod_i_task* task, float progress_from, float progress_to) {
    for (uint32_t first = 0; first < saver->block_count; first += MESHLOD_I_SAVE_BATCH) {
        saver->batch_first = first;
        meshlod_i_progress(saver->call,
                    progress_from + (progress_to - progress_from) * (float)first / (float)saver->block_count);
        meshlod_i_parallel(saver->call, task, saver, meshlod_i_min(saver->block_count - first, MESHLOD_I_SAVE_BATCH));
    }
    return meshlod_i_ok(saver->call);
}

static bool meshlod_i_compress_blocks(meshlod_i_saver* saver) {
    return !meshlod_i_is_compressed(saver->info.encoding) || meshlod_i_for_each_block(saver, meshlod_i_compress_block, 0.6f, 0.95f);
}

static bool meshlod_i_write_file(meshlod_i_saver* saver, meshlod_bytes* bytes, meshlod_i_arena* storage) {
    const meshlod_hierarchy* h = &saver->hierarchy;
    const meshlod_i_pagination* pagination = &saver->pagination;
    meshlod_i_page_counts* counts = MESHLOD_I_PUSH_ZERO(&saver->call->scratch, meshlod_i_page_counts, pagination->page_count);
    if (!counts)
        return false;
    meshlod_i_stored_sizes sizes = {0, 0, 0};
    for (uint32_t p = 0; p < pagination->page_count; ++p) {
        counts[p].meshlets = pagination->pages[p].meshlet_count;
        counts[p].triangles = pagination->pages[p].triangle_count;
        counts[p].vertices = pagination->pages[p].vertex_count;
        counts[p].packed_size = saver->packed ? pagination->pages[p].decoded_size : 0;
        sizes.meshlets += saver->blocks[p].coded.parts.meshlets;
        sizes.triangles += saver->blocks[p].coded.parts.triangles;
        sizes.vertices += saver->blocks[p].coded.parts.vertices;
    }
    saver->info.bounds = h->bounds;
    bool quantized = saver->info.encoding != MESHLOD_ENCODING_EXACT;
    bool has_origin = h->origin[0] != 0 || h->origin[1] != 0 || h->origin[2] != 0;
    const meshlod_i_file_chunk chunks[MESHLOD_I_CHUNK_KINDS] = {
        {&saver->info, sizeof(saver->info)},
        {h->vertices.slots, h->vertices.attribute_count * sizeof(meshlod_attribute_slot)},
        {h->levels, h->level_count * sizeof(meshlod_level)},
        {h->materials, h->material_count * sizeof(meshlod_material_range)},
        {h->groups, h->group_count * sizeof(meshlod_group)},
        {h->nodes, h->node_count * sizeof(meshlod_node)},
        {pagination->links, pagination->link_count * sizeof(meshlod_i_group_link)},
        {counts, pagination->page_count * sizeof(meshlod_i_page_counts)},
        {saver->entries, saver->block_count * sizeof(meshlod_i_block_entry)},
        {saver->format.grids, quantized ? saver->format.field_count * sizeof(meshlod_i_value_grid) : 0},
        {&sizes, sizeof(sizes)},
        {h->origin, has_origin ? sizeof(h->origin) : 0},
        {saver->options.user_data, saver->options.user_size}};

    uint64_t size = meshlod_i_container_size(chunks), header_size = size;
    for (uint32_t b = 0; b < saver->block_count; ++b) {
        saver->blocks[b].offset = size;
        size += saver->blocks[b].coded.size;
        header_size = b < pagination->header_page_count ? size : header_size;
    }
    bytes->size = (size_t)size;
    bytes->data = saver->output = size == bytes->size ? MESHLOD_I_PUSH(storage, uint8_t, bytes->size) : NULL;
    if (!meshlod_i_check_memory(saver->call, bytes->data != NULL) ||
        !meshlod_i_for_each_block(saver, meshlod_i_place_saved_block, quantized ? 0.95f : 0, 1))
        return false;
    meshlod_i_write_container(bytes->data, chunks, header_size, size);
    return true;
}

meshlod_result meshlod_save(meshlod_bytes* bytes, const meshlod_hierarchy* hierarchy,
                            const meshlod_save_options* options, const meshlod_host* host, meshlod_message* message) {
    if (!bytes)
        return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "bytes is NULL");
    MESHLOD_I_ZERO(*bytes);
    meshlod_i_call call;
    meshlod_i_begin_call(&call, host, message);
    meshlod_i_arena storage = meshlod_i_make_arena(call.allocator);
    meshlod_i_saver saver;
    MESHLOD_I_ZERO(saver);
    saver.call = &call;
    saver.kept.arena = meshlod_i_make_arena(call.allocator);
    if (meshlod_i_begin_save(&saver, hierarchy, options) && meshlod_i_quantize_hierarchy(&saver) && meshlod_i_cut_into_pages(&saver) &&
        meshlod_i_find_unused_vertices(&saver) && meshlod_i_list_blocks(&saver) && meshlod_i_compress_blocks(&saver) &&
        meshlod_i_write_file(&saver, bytes, &storage))
        meshlod_i_progress(&call, 1);
    meshlod_i_release_arena(&saver.kept.arena);
    bytes->storage = meshlod_i_keep_arena(&storage);
    if (!meshlod_i_check_memory(&call, bytes->storage != NULL))
        meshlod_release_bytes(bytes);
    return meshlod_i_end_call(&call);
}

void meshlod_release_bytes(meshlod_bytes* bytes) {
    if (bytes) {
        meshlod_i_release_storage(bytes->storage);
        MESHLOD_I_ZERO(*bytes);
    }
}

// ---- src/builder/write/snap.c ----

// No point of any triangle moves farther than the farthest vertex. So one distance, added to every error and radius,
// keeps each promise against the source as it was before snapping. How far a texture slides differs widely over a mesh,
// so that is added group by group.

enum {
    MESHLOD_I_SNAP_SPAN = 256,
    MESHLOD_I_SNAP_BATCH = 32768 // meshlets between two reports of progress
};

typedef struct meshlod_i_snapper {
    meshlod_hierarchy before;
    meshlod_hierarchy* after;
    const meshlod_i_vertex_format* format;
    bool packed;
    uint32_t batch_first;
    double* moves; // the farthest in each span, squared
    float* slides; // of each meshlet's textures
} meshlod_i_snapper;

// Triangles go in strips, and vertices in order of first use, with any that no triangle uses last.
static void meshlod_i_order_meshlet(uint32_t* vertices, uint32_t* triangles, const meshlod_hierarchy* before,
                             const meshlod_meshlet* meshlet) {
    unsigned given[MESHLOD_MAX_MESHLET_TRIANGLES * 3] = {0}, ordered[MESHLOD_MAX_MESHLET_TRIANGLES * 3];
    uint32_t corners = meshlet->triangle_count * 3;
    for (uint32_t i = 0; i < corners; ++i)
        given[i] = before->meshlet_triangles[meshlet->first_triangle + i / 3] >> 8 * (i % 3) & 0xff;
    meshopt_optimizeVertexCacheStrip(ordered, given, corners, meshlet->vertex_count);

    uint32_t numbers[MESHLOD_MAX_MESHLET_VERTICES], next = 0;
    memset(numbers, 0xff, sizeof(numbers));
    memset(triangles, 0, meshlet->triangle_count * sizeof(uint32_t));
    for (uint32_t i = 0; i < corners; ++i) {
        if (numbers[ordered[i]] == MESHLOD_NONE)
            numbers[ordered[i]] = next++;
        triangles[i / 3] |= numbers[ordered[i]] << 8 * (i % 3);
    }
    for (uint32_t v = 0; v < meshlet->vertex_count; ++v)
        vertices[numbers[v] == MESHLOD_NONE ? next++ : numbers[v]] =
            before->meshlet_vertices[meshlet->first_vertex + v];
}

static double meshlod_i_squared_move(meshlod_i_vec from, meshlod_i_vec to) {
    double x = (double)to.x - (double)from.x, y = (double)to.y - (double)from.y, z = (double)to.z - (double)from.z;
    return x * x + y * y + z * z;
}

static meshlod_i_vec meshlod_i_snap_position(meshlod_i_vec position, float step) {
    return meshlod_i_make_vec(meshlod_i_snap_value(position.x, step), meshlod_i_snap_value(position.y, step),
                       meshlod_i_snap_value(position.z, step));
}

// In mesh units: the farthest that a UV moves, at the size that its texture has on this meshlet.
static float meshlod_i_texture_slide(const meshlod_i_snapper* snapper, const meshlod_meshlet* meshlet) {
    double slide = 0;
    for (uint32_t f = 1; f < snapper->format->field_count; ++f) {
        if (snapper->format->fields[f].kind != MESHLOD_ATTRIBUTE_UV)
            continue;
        float step = meshlod_i_meshlet_step(&snapper->before, meshlet, snapper->format, f);
        double farthest = 0;
        for (uint32_t v = 0; v < meshlet->vertex_count; ++v) {
            const float* uv = meshlod_i_field_floats(&snapper->before, meshlet, v, f);
            meshlod_i_vec point = meshlod_i_make_vec(uv[0], uv[1], 0);
            farthest = fmax(farthest, meshlod_i_squared_move(point, meshlod_i_snap_position(point, step)));
        }
        slide = fmax(slide, sqrt(farthest) * meshlod_i_texture_size(&snapper->before, meshlet, f));
    }
    return meshlod_i_round_up(fmin(slide, 2 * (double)meshlet->bounds.radius));
}

// Packed positions are stored about the sphere's centre. So it moves onto the grid, and as far towards the middle of
// their box as it takes for them to need no more bits than the box does.
static float meshlod_i_packed_center(float center, const meshlod_i_vec* points, uint32_t count, uint32_t axis, float step) {
    double low = DBL_MAX, high = -DBL_MAX;
    for (uint32_t v = 0; v < count; ++v) {
        low = fmin(low, (double)meshlod_i_component(points[v], axis) / (double)step);
        high = fmax(high, (double)meshlod_i_component(points[v], axis) / (double)step);
    }
    double half = ldexp(0.5, (int)meshlod_i_bit_width((uint32_t)(high - low)));
    double steps = high == low ? low : fmin(fmax(meshlod_i_nearest_steps(center, (double)step), high + 1 - half), low + half);
    return (float)(fmin(fmax(steps, low), high) * (double)step) + 0.0f;
}

// It keeps what the sphere had to spare for a mesh that deforms. The radius has 16 bits, which compress better.
static meshlod_sphere meshlod_i_packed_sphere(const meshlod_i_snapper* snapper, const meshlod_meshlet* meshlet,
                                       const meshlod_i_vec* points) {
    meshlod_sphere before = meshlet->bounds;
    float step = snapper->format->grids[0].step;
    double needed = 0;
    for (uint32_t v = 0; v < meshlet->vertex_count; ++v)
        needed = fmax(
            needed, meshlod_i_squared_move(meshlod_i_center(before), meshlod_i_load_vec(meshlod_i_field_floats(&snapper->before, meshlet, v, 0))));
    meshlod_i_vec center = meshlod_i_make_vec(meshlod_i_packed_center(before.x, points, meshlet->vertex_count, 0, step),
                                meshlod_i_packed_center(before.y, points, meshlet->vertex_count, 1, step),
                                meshlod_i_packed_center(before.z, points, meshlet->vertex_count, 2, step));
    meshlod_sphere sphere = meshlod_i_bound_points_about(center, points, meshlet->vertex_count);
    sphere.radius = meshlod_i_add_bounds((double)sphere.radius, fmax((double)before.radius - sqrt(needed), 0));
    uint32_t bits;
    memcpy(&bits, &sphere.radius, sizeof(bits));
    sphere.radius = meshlod_as_float_((bits + 0xffff) & 0xffff0000u);
    return sphere;
}

// Returns the square of the farthest move.
static double meshlod_i_snap_meshlet(const meshlod_i_snapper* snapper, uint32_t m) {
    const meshlod_hierarchy* before = &snapper->before;
    meshlod_meshlet meshlet = before->meshlets[m];
    const uint32_t* triangles = before->meshlet_triangles + meshlet.first_triangle;
    meshlod_i_vec points[MESHLOD_MAX_MESHLET_VERTICES];
    double farthest = 0;
    for (uint32_t v = 0; v < meshlet.vertex_count; ++v) {
        meshlod_i_vec position = meshlod_i_load_vec(meshlod_i_field_floats(before, &meshlet, v, 0));
        points[v] = meshlod_i_snap_position(position, snapper->format->grids[0].step);
        farthest = fmax(farthest, meshlod_i_squared_move(position, points[v]));
    }
    snapper->slides[m] = meshlod_i_texture_slide(snapper, &meshlet);
    if (meshlet.cone != MESHLOD_I_CONE_NEVER_CULLS)
        meshlet.cone = meshlod_i_bound_normals(points, triangles, meshlet.triangle_count);
    if (snapper->packed)
        meshlet.bounds = meshlod_i_packed_sphere(snapper, &meshlet, points);
    snapper->after->meshlets[m] = meshlet;
    return farthest;
}

static void meshlod_i_snap_meshlets(void* data, uint32_t begin, uint32_t end, meshlod_i_arena* scratch) {
    const meshlod_i_snapper* snapper = (const meshlod_i_snapper*)data;
    double farthest = 0;
    (void)scratch;
    for (uint32_t m = snapper->batch_first + begin; m < snapper->batch_first + end; ++m) {
        const meshlod_meshlet* meshlet = &snapper->before.meshlets[m];
        uint32_t* vertices = snapper->after->meshlet_vertices + meshlet->first_vertex;
        uint32_t* triangles = snapper->after->meshlet_triangles + meshlet->first_triangle;
        farthest = fmax(farthest, meshlod_i_snap_meshlet(snapper, m));
        if (!snapper->packed) {
            meshlod_i_order_meshlet(vertices, triangles, &snapper->before, meshlet);
            continue;
        }
        memcpy(vertices, snapper->before.meshlet_vertices + meshlet->first_vertex,
               meshlet->vertex_count * sizeof(uint32_t));
        memcpy(triangles, snapper->before.meshlet_triangles + meshlet->first_triangle,
               meshlet->triangle_count * sizeof(uint32_t));
    }
    snapper->moves[(snapper->batch_first + begin) / MESHLOD_I_SNAP_SPAN] = farthest;
}

// Rounding up keeps the order of errors.
static float meshlod_i_add_move(float value, float move) {
    return value >= MESHLOD_ROOT_ERROR ? value : meshlod_i_add_bounds((double)value, (double)move);
}

static void meshlod_i_cover_move(const meshlod_i_snapper* snapper, float move) {
    meshlod_hierarchy* hierarchy = snapper->after;
    const meshlod_hierarchy* before = &snapper->before;
    for (uint32_t g = 0; g < hierarchy->group_count; ++g) {
        meshlod_group group = before->groups[g];
        group.error = meshlod_i_add_move(group.error, move);
        group.geometric_error = meshlod_i_add_move(group.geometric_error, move);
        group.bounds.radius = meshlod_i_add_move(group.bounds.radius, move);
        for (uint32_t m = group.first_meshlet; m < group.first_meshlet + group.meshlet_count; ++m) {
            meshlod_meshlet* meshlet = &hierarchy->meshlets[m];
            if (!snapper->packed)
                meshlet->bounds.radius = meshlod_i_add_move(meshlet->bounds.radius, move);
            if (meshlet->source_group != MESHLOD_NONE)
                group.bounds = meshlod_i_hold_sphere(group.bounds, hierarchy->groups[meshlet->source_group].bounds);
            hierarchy->bounds = meshlod_i_hold_sphere(hierarchy->bounds, meshlet->bounds);
        }
        hierarchy->groups[g] = group;
    }
    for (uint32_t l = 0; l < hierarchy->level_count; ++l) {
        hierarchy->levels[l] = before->levels[l];
        hierarchy->levels[l].error = meshlod_i_add_move(before->levels[l].error, move);
        hierarchy->levels[l].geometric_error = meshlod_i_add_move(before->levels[l].geometric_error, move);
    }
}

// A group's error is that of the meshlets made from it, and no less than that of its own.
static void meshlod_i_cover_slides(meshlod_hierarchy* hierarchy, const float* slides, float* group_slides) {
    float source_error = hierarchy->levels[0].error;
    for (uint32_t m = 0; m < hierarchy->meshlet_count; ++m) {
        uint32_t source = hierarchy->meshlets[m].source_group;
        if (source != MESHLOD_NONE)
            group_slides[source] = meshlod_i_maxf(group_slides[source], slides[m]);
    }
    for (uint32_t g = 0; g < hierarchy->group_count; ++g) {
        meshlod_group* group = &hierarchy->groups[g];
        group->error = meshlod_i_add_move(group->error, group_slides[g]);
        for (uint32_t m = group->first_meshlet; m < group->first_meshlet + group->meshlet_count; ++m) {
            const meshlod_meshlet* meshlet = &hierarchy->meshlets[m];
            float error = meshlet->source_group == MESHLOD_NONE ? meshlod_i_add_move(source_error, slides[m])
                                                                : hierarchy->groups[meshlet->source_group].error;
            group->error = meshlod_i_maxf(group->error, error);
            for (uint32_t l = meshlod_meshlet_level(*meshlet); l <= group->level; ++l)
                hierarchy->levels[l].error = meshlod_i_maxf(hierarchy->levels[l].error, error);
        }
    }
}

bool meshlod_i_snap_hierarchy(meshlod_hierarchy* hierarchy, const meshlod_i_vertex_format* format, bool packed, float progress_share,
                       meshlod_i_call* call) {
    meshlod_i_arena* arena = &call->scratch;
    uint32_t span_count = meshlod_i_divide_up(hierarchy->meshlet_count, MESHLOD_I_SNAP_SPAN);
    meshlod_i_snapper snapper = {*hierarchy,
                          hierarchy,
                          format,
                          packed,
                          0,
                          MESHLOD_I_PUSH(arena, double, span_count),
                          MESHLOD_I_PUSH(arena, float, hierarchy->meshlet_count)};
    float* group_slides = MESHLOD_I_PUSH_ZERO(arena, float, hierarchy->group_count);
    hierarchy->meshlets = MESHLOD_I_PUSH(arena, meshlod_meshlet, hierarchy->meshlet_count);
    hierarchy->meshlet_vertices = MESHLOD_I_PUSH(arena, uint32_t, hierarchy->meshlet_vertex_count);
    hierarchy->meshlet_triangles = MESHLOD_I_PUSH(arena, uint32_t, hierarchy->meshlet_triangle_count);
    hierarchy->groups = MESHLOD_I_PUSH(arena, meshlod_group, hierarchy->group_count);
    hierarchy->levels = MESHLOD_I_PUSH(arena, meshlod_level, hierarchy->level_count);
    for (uint32_t count = hierarchy->meshlet_count, size; snapper.batch_first < count; snapper.batch_first += size) {
        size = meshlod_i_min(count - snapper.batch_first, MESHLOD_I_SNAP_BATCH);
        meshlod_i_progress(call, progress_share * (float)snapper.batch_first / (float)count);
        meshlod_i_parallel_spans(call, meshlod_i_snap_meshlets, &snapper, size, MESHLOD_I_SNAP_SPAN);
    }
    if (!meshlod_i_ok(call))
        return false;
    double farthest = 0;
    for (uint32_t s = 0; s < span_count; ++s)
        farthest = fmax(farthest, snapper.moves[s]);
    meshlod_i_cover_move(&snapper, meshlod_i_round_up(sqrt(farthest) * (1 + 1e-12)));
    if (hierarchy->level_count)
        meshlod_i_cover_slides(hierarchy, snapper.slides, group_slides);

    meshlod_i_arena tree_scratch = meshlod_i_make_arena(call->allocator);
    meshlod_i_build_tree(hierarchy, arena, &tree_scratch);
    meshlod_i_check_memory(call, !tree_scratch.failed);
    meshlod_i_release_arena(&tree_scratch);
    return meshlod_i_ok(call);
}

// ---- src/builder/write/surface_measures.c ----

enum {
    MESHLOD_I_EDGE_TABLE_SIZE = 2048
};

// In doubles, since a float cannot hold the square of an area.
static meshlod_i_row meshlod_i_corner_row(const meshlod_hierarchy* hierarchy, const meshlod_meshlet* meshlet, uint32_t t, uint32_t k,
                            uint32_t f) {
    const float* floats = meshlod_i_field_floats(hierarchy, meshlet, meshlod_i_meshlet_corner(hierarchy, meshlet, t, k), f);
    return meshlod_i_make_row((double)floats[0], (double)floats[1], f ? 0 : (double)floats[2], 0);
}

// Of the positions, or of the UVs in field `f`; as long as twice the area.
static meshlod_i_row meshlod_i_triangle_cross(const meshlod_hierarchy* hierarchy, const meshlod_meshlet* meshlet, uint32_t t,
                                uint32_t f) {
    meshlod_i_row first = meshlod_i_corner_row(hierarchy, meshlet, t, 0, f);
    return meshlod_i_cross_rows(meshlod_i_add_row(meshlod_i_corner_row(hierarchy, meshlet, t, 1, f), first, -1),
                         meshlod_i_add_row(meshlod_i_corner_row(hierarchy, meshlet, t, 2, f), first, -1));
}

static double meshlod_i_field_area(const meshlod_hierarchy* hierarchy, const meshlod_meshlet* meshlet, uint32_t f) {
    double area = 0;
    for (uint32_t t = 0; t < meshlet->triangle_count; ++t) {
        meshlod_i_row cross = meshlod_i_triangle_cross(hierarchy, meshlet, t, f);
        area += sqrt(meshlod_i_dot_rows(cross, cross)) / 2;
    }
    return area;
}

double meshlod_i_meshlet_area(const meshlod_hierarchy* hierarchy, const meshlod_meshlet* meshlet) {
    return meshlod_i_field_area(hierarchy, meshlet, 0);
}

double meshlod_i_texture_size(const meshlod_hierarchy* hierarchy, const meshlod_meshlet* meshlet, uint32_t f) {
    double uv_area = meshlod_i_field_area(hierarchy, meshlet, f);
    return uv_area > 0 ? fmin(sqrt(meshlod_i_meshlet_area(hierarchy, meshlet) / uv_area), 4 * (double)hierarchy->bounds.radius)
                       : 0;
}

static double meshlod_i_fold_length(const meshlod_hierarchy* hierarchy, const meshlod_meshlet* meshlet, uint32_t corner,
                             meshlod_i_row normal, meshlod_i_row other_normal) {
    double lengths = sqrt(meshlod_i_dot_rows(normal, normal)) * sqrt(meshlod_i_dot_rows(other_normal, other_normal));
    meshlod_i_row edge = meshlod_i_add_row(meshlod_i_corner_row(hierarchy, meshlet, corner / 3, corner % 3, 0),
                             meshlod_i_corner_row(hierarchy, meshlet, corner / 3, (corner + 1) % 3, 0), -1);
    return lengths > 0 ? sqrt(meshlod_i_dot_rows(edge, edge)) * (1 - meshlod_i_dot_rows(normal, other_normal) / lengths) / 2 : 0;
}

// An edge is known by the hashes of its ends, so that it is found across a seam.
double meshlod_i_sharp_edge_length(const meshlod_hierarchy* hierarchy, const meshlod_meshlet* meshlet) {
    uint32_t ends[MESHLOD_MAX_MESHLET_VERTICES], edges[MESHLOD_MAX_MESHLET_TRIANGLES * 3];
    uint16_t table[MESHLOD_I_EDGE_TABLE_SIZE] = {0}; // a corner and 1
    meshlod_i_row normals[MESHLOD_MAX_MESHLET_TRIANGLES];
    for (uint32_t v = 0; v < meshlet->vertex_count; ++v)
        ends[v] = (uint32_t)meshlod_i_hash_position(0, meshlod_i_meshlet_position(hierarchy, meshlet, v));
    double length = 0;
    for (uint32_t corner = 0; corner < meshlet->triangle_count * 3; ++corner) {
        uint32_t t = corner / 3;
        if (corner % 3 == 0)
            normals[t] = meshlod_i_triangle_cross(hierarchy, meshlet, t, 0);
        edges[corner] = ends[meshlod_i_meshlet_corner(hierarchy, meshlet, t, corner % 3)] +
                        ends[meshlod_i_meshlet_corner(hierarchy, meshlet, t, (corner + 1) % 3)];
        uint32_t at = edges[corner] % MESHLOD_I_EDGE_TABLE_SIZE;
        while (table[at] && edges[table[at] - 1] != edges[corner])
            at = (at + 1) % MESHLOD_I_EDGE_TABLE_SIZE;
        if (table[at])
            length += meshlod_i_fold_length(hierarchy, meshlet, corner, normals[t], normals[(table[at] - 1) / 3]);
        table[at] = (uint16_t)(corner + 1);
    }
    return length;
}

#endif // MESHLOD_NO_BUILDER

#ifdef __GNUC__
#pragma GCC diagnostic pop
#endif

#endif // MESHLOD_IMPL_H
