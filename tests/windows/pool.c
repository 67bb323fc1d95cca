// The Win32 thread pool, lock and atomics.
#include <windows.h>

#include "../../src/core/call.h"
#include "../support/test.h"

enum {
    THREADS = 4,
    MOST_TASKS = 1000
};

// Runs `count` tasks, `runs` times over, on one pool.
static void run_on_pool(uint32_t thread_count, ml_task* task, void* data, uint32_t count, uint32_t runs) {
    ml_call call;
    ml_begin_call(&call, &(meshlod_host){.thread_count = thread_count}, NULL);
    for (uint32_t run = 0; run < runs; ++run)
        ml_parallel(&call, task, data, count);
    CHECK_EQUAL(ml_end_call(&call), MESHLOD_OK);
}

static void count_call(void* calls, uint32_t index, ml_arena* scratch) {
    (void)scratch;
    ml_atomic_add((uint32_t*)calls + index, 1);
}

TEST(each_task_runs_once_a_run) {
    static const uint32_t counts[] = {0, 1, 2, THREADS + 1, MOST_TASKS};
    for (uint32_t threads = 0; threads <= THREADS; ++threads)
        for (size_t k = 0; k < ARRAYSIZE(counts); ++k) {
            describe_case("%u tasks on %u threads", counts[k], threads);
            uint32_t calls[MOST_TASKS + 1] = {0};
            run_on_pool(threads, count_call, calls, counts[k], 50);
            for (uint32_t i = 0; i <= MOST_TASKS; ++i)
                CHECK_EQUAL(calls[i], i < counts[k] ? 50 : 0);
        }
}

typedef struct meeting {
    uint32_t arrived;
    HANDLE threads[THREADS];
    DWORD ids[THREADS];
} meeting;

// Keeps its thread until all tasks have one, or ten seconds have passed.
static void meet(void* data, uint32_t index, ml_arena* scratch) {
    (void)scratch;
    meeting* all = data;
    all->ids[index] = GetCurrentThreadId();
    all->threads[index] = OpenThread(SYNCHRONIZE, FALSE, all->ids[index]);
    ml_atomic_add(&all->arrived, 1);
    for (int waits = 0; ml_atomic_load(&all->arrived) < THREADS && waits < 10000; ++waits)
        Sleep(1);
}

TEST(tasks_run_side_by_side_and_workers_end_with_the_pool) {
    meeting all = {0};
    run_on_pool(THREADS, meet, &all, THREADS, 1);
    int ended = 0;
    for (int i = 0; i < THREADS; ++i) {
        for (int k = 0; k < i; ++k)
            CHECK(all.ids[i] != all.ids[k]);
        ended += WaitForSingleObject(all.threads[i], 0) == WAIT_OBJECT_0;
        CloseHandle(all.threads[i]);
    }
    CHECK_EQUAL(ended, THREADS - 1);
}

typedef struct guarded_sum {
    uint32_t lock;
    volatile uint32_t sum;
} guarded_sum;

static void add_slowly(void* data, uint32_t index, ml_arena* scratch) {
    (void)scratch;
    guarded_sum* total = data;
    ml_lock(&total->lock);
    uint32_t before = total->sum;
    Sleep(1);
    total->sum = before + index;
    ml_unlock(&total->lock);
}

TEST(the_lock_admits_one_thread_at_a_time) {
    guarded_sum total = {0};
    run_on_pool(THREADS, add_slowly, &total, 100, 1);
    CHECK_EQUAL(total.sum, 4950);
}
