#include "threads.h"

#include "win32.h"

#if defined(MESHLOD_NO_THREADS)
#elif defined(_WIN32)
#include <process.h>
#else
#include <pthread.h>
#include <sched.h>
#include <unistd.h>
#endif

static void ml_yield(void) {
#if defined(MESHLOD_NO_THREADS)
#elif defined(_WIN32)
    SwitchToThread();
#else
    sched_yield();
#endif
}

void ml_lock(uint32_t* lock) {
    for (uint32_t tries = 0; ml_atomic_load(lock) != 0 || ml_atomic_swap_if(lock, 0, 1) != 0; ++tries)
        if (tries > 200)
            ml_yield();
}

void ml_unlock(uint32_t* lock) {
    ml_atomic_swap_if(lock, 1, 0);
}

#ifdef MESHLOD_NO_THREADS

struct ml_pool {
    char unused;
};

ml_pool* ml_make_pool(ml_arena* arena, uint32_t thread_count) {
    (void)thread_count;
    return ML_PUSH(arena, ml_pool, 1);
}

void ml_run_pool(ml_pool* pool, meshlod_task* task, void* data, uint32_t count) {
    (void)pool;
    for (uint32_t i = 0; i < count; ++i)
        task(data, i);
}

void ml_stop_pool(ml_pool* pool) {
    (void)pool;
}

#else

#ifdef _WIN32
typedef void* ml_thread;
typedef void* ml_mutex;
typedef void* ml_condition;
#define ML_MUTEX_INIT(mutex) (*(mutex) = NULL)
#define ML_MUTEX_DESTROY (void)
#define ML_MUTEX_LOCK(mutex) AcquireSRWLockExclusive((struct _RTL_SRWLOCK*)(mutex))
#define ML_MUTEX_UNLOCK(mutex) ReleaseSRWLockExclusive((struct _RTL_SRWLOCK*)(mutex))
#define ML_CONDITION_INIT(condition) (*(condition) = NULL)
#define ML_CONDITION_DESTROY (void)
#define ML_CONDITION_WAIT(condition, mutex)                                                                \
    SleepConditionVariableSRW((struct _RTL_CONDITION_VARIABLE*)(condition), (struct _RTL_SRWLOCK*)(mutex), \
                              ML_WAIT_FOREVER, 0)
#define ML_CONDITION_WAKE_ALL(condition) WakeAllConditionVariable((struct _RTL_CONDITION_VARIABLE*)(condition))
#else
typedef pthread_t ml_thread;
typedef pthread_mutex_t ml_mutex;
typedef pthread_cond_t ml_condition;
#define ML_MUTEX_INIT(mutex) pthread_mutex_init(mutex, NULL)
#define ML_MUTEX_DESTROY pthread_mutex_destroy
#define ML_MUTEX_LOCK pthread_mutex_lock
#define ML_MUTEX_UNLOCK pthread_mutex_unlock
#define ML_CONDITION_INIT(condition) pthread_cond_init(condition, NULL)
#define ML_CONDITION_DESTROY pthread_cond_destroy
#define ML_CONDITION_WAIT pthread_cond_wait
#define ML_CONDITION_WAKE_ALL pthread_cond_broadcast
#endif

enum {
    ML_MAX_THREADS = 1024
};

struct ml_pool {
    ml_thread* workers;
    uint32_t worker_count, max_workers;

    ml_mutex mutex; // guards all below but `next`
    ml_condition work_ready, work_done;
    meshlod_task* task;
    void* data;
    uint32_t count;
    uint32_t next;     // the next index to hand out
    uint32_t openings; // how many more workers may join the present run
    uint32_t busy;
    bool stopping;
};

static void ml_take_tasks(ml_pool* pool) {
    for (uint32_t i; (i = ml_atomic_add(&pool->next, 1)) < pool->count;)
        pool->task(pool->data, i);
}

static void ml_work(ml_pool* pool) {
    ML_MUTEX_LOCK(&pool->mutex);
    while (!pool->stopping) {
        if (!pool->openings) {
            ML_CONDITION_WAIT(&pool->work_ready, &pool->mutex);
            continue;
        }
        --pool->openings;
        ++pool->busy;
        ML_MUTEX_UNLOCK(&pool->mutex);
        ml_take_tasks(pool);
        ML_MUTEX_LOCK(&pool->mutex);
        if (--pool->busy == 0)
            ML_CONDITION_WAKE_ALL(&pool->work_done);
    }
    ML_MUTEX_UNLOCK(&pool->mutex);
}

#ifdef _WIN32
static unsigned __stdcall ml_worker_main(void* pool) {
    ml_work((ml_pool*)pool);
    return 0;
}

static bool ml_start_thread(ml_thread* thread, ml_pool* pool) {
    *thread = (void*)_beginthreadex(NULL, 0, ml_worker_main, pool, 0, NULL);
    return *thread != NULL;
}

static void ml_join_thread(ml_thread thread) {
    WaitForSingleObject(thread, ML_WAIT_FOREVER);
    CloseHandle(thread);
}

static uint32_t ml_core_count(void) {
    return ml_max(GetActiveProcessorCount(ML_ALL_PROCESSOR_GROUPS), 1);
}
#else
static void* ml_worker_main(void* pool) {
    ml_work((ml_pool*)pool);
    return NULL;
}

static bool ml_start_thread(ml_thread* thread, ml_pool* pool) {
    return pthread_create(thread, NULL, ml_worker_main, pool) == 0;
}

static void ml_join_thread(ml_thread thread) {
    pthread_join(thread, NULL);
}

static uint32_t ml_core_count(void) {
    long count = sysconf(_SC_NPROCESSORS_ONLN);
    return count > 1 ? (uint32_t)count : 1;
}
#endif

ml_pool* ml_make_pool(ml_arena* arena, uint32_t thread_count) {
    uint32_t max_workers = ml_min(thread_count ? thread_count : ml_core_count(), ML_MAX_THREADS) - 1;
    ml_pool* pool = ML_PUSH_ZERO(arena, ml_pool, 1);
    ml_thread* workers = ML_PUSH(arena, ml_thread, max_workers);
    if (arena->failed)
        return NULL;
    pool->workers = workers;
    pool->max_workers = max_workers;
    ML_MUTEX_INIT(&pool->mutex);
    ML_CONDITION_INIT(&pool->work_ready);
    ML_CONDITION_INIT(&pool->work_done);
    return pool;
}

void ml_run_pool(ml_pool* pool, meshlod_task* task, void* data, uint32_t count) {
    uint32_t wanted = ml_min(pool->max_workers, count ? count - 1 : 0);
    while (pool->worker_count < wanted && ml_start_thread(&pool->workers[pool->worker_count], pool))
        ++pool->worker_count;

    ML_MUTEX_LOCK(&pool->mutex);
    pool->task = task;
    pool->data = data;
    pool->count = count;
    pool->next = 0;
    pool->openings = wanted;
    ML_CONDITION_WAKE_ALL(&pool->work_ready);
    ML_MUTEX_UNLOCK(&pool->mutex);

    ml_take_tasks(pool);

    ML_MUTEX_LOCK(&pool->mutex);
    pool->openings = 0; // a worker that wakes late finds nothing to join
    while (pool->busy)
        ML_CONDITION_WAIT(&pool->work_done, &pool->mutex);
    ML_MUTEX_UNLOCK(&pool->mutex);
}

void ml_stop_pool(ml_pool* pool) {
    ML_MUTEX_LOCK(&pool->mutex);
    pool->stopping = true;
    ML_CONDITION_WAKE_ALL(&pool->work_ready);
    ML_MUTEX_UNLOCK(&pool->mutex);
    for (uint32_t i = 0; i < pool->worker_count; ++i)
        ml_join_thread(pool->workers[i]);
    ML_CONDITION_DESTROY(&pool->work_done);
    ML_CONDITION_DESTROY(&pool->work_ready);
    ML_MUTEX_DESTROY(&pool->mutex);
}

#endif
