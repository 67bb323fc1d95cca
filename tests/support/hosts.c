#include "hosts.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "random.h"

// Each block starts with its size, in a header that keeps malloc's alignment.
enum {
    HEADER_SIZE = 16
};

static void fork_failing_child(test_allocator* allocator) {
    int status = 1;
    pid_t child = fork();
    if (child == 0) {
        allocator->fail_each = false;
        allocator->fail_at = allocator->calls + 1;
    } else if (child < 0 || waitpid(child, &status, 0) != child || status != 0) {
        allocator->fail_each = false;
        allocator->first_bad = allocator->calls + 1;
    }
}

static void* allocate_counted(void* user, size_t size) {
    test_allocator* allocator = user;
    if (allocator->fail_each)
        fork_failing_child(allocator);
    if (__atomic_add_fetch(&allocator->calls, 1, __ATOMIC_RELAXED) == allocator->fail_at || size > SIZE_MAX / 2)
        return NULL;
    size_t live = __atomic_add_fetch(&allocator->live_bytes, size, __ATOMIC_RELAXED);
    char* block = allocator->limit && live > allocator->limit ? NULL : malloc(HEADER_SIZE + size);
    if (!block) {
        __atomic_sub_fetch(&allocator->live_bytes, size, __ATOMIC_RELAXED);
        return NULL;
    }
    size_t peak = __atomic_load_n(&allocator->peak_bytes, __ATOMIC_RELAXED);
    while (peak < live &&
           !__atomic_compare_exchange_n(&allocator->peak_bytes, &peak, live, 0, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
    memcpy(block, &size, sizeof(size));
    return block + HEADER_SIZE;
}

static void release_counted(void* user, void* memory, size_t size) {
    test_allocator* allocator = user;
    char* block = (char*)memory - HEADER_SIZE;
    if (memcmp(block, &size, sizeof(size)) != 0)
        abort();
    __atomic_sub_fetch(&allocator->live_bytes, size, __ATOMIC_RELAXED);
    free(block);
}

void use_test_allocator(meshlod_host* host, test_allocator* allocator) {
    host->allocate = allocate_counted;
    host->release = release_counted;
    host->allocator_user = allocator;
}

static void run_shuffled(void* user, meshlod_task* task, void* data, uint32_t count) {
    uint64_t* seed = user;
    rng random = {(*seed)++};
    uint32_t* order = allocate_zeroed(count, sizeof(*order));
    for (uint32_t i = 0; i < count; ++i) {
        uint32_t other = random_below(&random, i + 1);
        order[i] = order[other];
        order[other] = i;
    }
    for (uint32_t i = 0; i < count; ++i)
        task(data, order[i]);
    free(order);
}

void use_shuffled_order(meshlod_host* host, uint64_t* seed) {
    host->parallel_for = run_shuffled;
    host->parallel_user = seed;
}

typedef struct shared_tasks {
    meshlod_task* task;
    void* data;
    uint32_t count, next;
} shared_tasks;

static void* take_tasks(void* data) {
    shared_tasks* tasks = data;
    for (uint32_t i; (i = __atomic_fetch_add(&tasks->next, 1, __ATOMIC_RELAXED)) < tasks->count;)
        tasks->task(tasks->data, i);
    return NULL;
}

static void run_on_own_threads(void* user, meshlod_task* task, void* data, uint32_t count) {
    shared_tasks tasks = {task, data, count, 1};
    pthread_t threads[3];
    (void)user;
    for (int i = 0; i < 3; ++i)
        if (pthread_create(&threads[i], NULL, take_tasks, &tasks) != 0)
            abort();
    task(data, 0);
    take_tasks(&tasks);
    for (int i = 0; i < 3; ++i)
        pthread_join(threads[i], NULL);
}

void use_own_threads(meshlod_host* host) {
    host->parallel_for = run_on_own_threads;
}

static int record_progress(void* user, float fraction) {
    test_progress* progress = user;
    progress->on_other_thread |= !pthread_equal(progress->thread, pthread_self());
    progress->went_back |= !(fraction >= progress->last && fraction <= 1);
    progress->last = fraction;
    return ++progress->calls == progress->cancel_at;
}

void use_test_progress(meshlod_host* host, test_progress* progress) {
    progress->thread = pthread_self();
    host->progress = record_progress;
    host->progress_user = progress;
}

void* allocate_zeroed(size_t count, size_t size) {
    void* memory = calloc(count ? count : 1, size);
    if (!memory)
        abort();
    return memory;
}

static double read_clock(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

double wall_seconds(void) {
    return read_clock(CLOCK_MONOTONIC);
}

double cpu_seconds(void) {
    return read_clock(CLOCK_PROCESS_CPUTIME_ID);
}
