#include "threads.h"

#include "win32.h"

#if defined(MESHLOD_NO_THREADS)
#include <time.h>
#elif defined(_WIN32)
#include <process.h>
#else
#include <sched.h>
#include <sys/time.h>
#include <unistd.h>
#endif

static void ml_advance_event(ml_event* event) {
    for (uint32_t count = ml_atomic_load(&event->count), seen;
         (seen = ml_atomic_swap_if(&event->count, count, count + 1)) != count;)
        count = seen;
}

#if defined(MESHLOD_NO_THREADS)

static void ml_yield(void) {
}

void ml_make_event(ml_event* event) {
    ML_ZERO(*event);
}

void ml_destroy_event(ml_event* event) {
    (void)event;
}

void ml_signal_event(ml_event* event) {
    ml_advance_event(event);
}

static void ml_sleep_on_event(ml_event* event, uint32_t seen, uint32_t milliseconds) {
    (void)event;
    (void)seen;
    (void)milliseconds;
}

bool ml_start_thread(ml_thread* thread) {
    (void)thread;
    return false;
}

void ml_join_thread(ml_thread* thread) {
    (void)thread;
}

uint64_t ml_thread_id(void) {
    return 0;
}

uint32_t ml_core_count(void) {
    return 1;
}

uint32_t ml_milliseconds(void) {
    return (uint32_t)((uint64_t)clock() * 1000 / CLOCKS_PER_SEC);
}

#elif defined(_WIN32)

static void ml_yield(void) {
    SwitchToThread();
}

void ml_make_event(ml_event* event) {
    ML_ZERO(*event);
}

void ml_destroy_event(ml_event* event) {
    (void)event;
}

void ml_signal_event(ml_event* event) {
    AcquireSRWLockExclusive((struct _RTL_SRWLOCK*)&event->mutex);
    ml_advance_event(event);
    ReleaseSRWLockExclusive((struct _RTL_SRWLOCK*)&event->mutex);
    WakeAllConditionVariable((struct _RTL_CONDITION_VARIABLE*)&event->condition);
}

static void ml_sleep_on_event(ml_event* event, uint32_t seen, uint32_t milliseconds) {
    AcquireSRWLockExclusive((struct _RTL_SRWLOCK*)&event->mutex);
    if (ml_atomic_load(&event->count) == seen)
        SleepConditionVariableSRW((struct _RTL_CONDITION_VARIABLE*)&event->condition,
                                  (struct _RTL_SRWLOCK*)&event->mutex, milliseconds ? milliseconds : ML_WAIT_FOREVER,
                                  0);
    ReleaseSRWLockExclusive((struct _RTL_SRWLOCK*)&event->mutex);
}

static unsigned __stdcall ml_thread_main(void* thread) {
    ((ml_thread*)thread)->run(((ml_thread*)thread)->data);
    return 0;
}

bool ml_start_thread(ml_thread* thread) {
    thread->handle = (void*)_beginthreadex(NULL, 0, ml_thread_main, thread, 0, NULL);
    return thread->handle != NULL;
}

void ml_join_thread(ml_thread* thread) {
    WaitForSingleObject(thread->handle, ML_WAIT_FOREVER);
    CloseHandle(thread->handle);
}

uint64_t ml_thread_id(void) {
    return GetCurrentThreadId();
}

uint32_t ml_core_count(void) {
    return ml_max(GetActiveProcessorCount(ML_ALL_PROCESSOR_GROUPS), 1);
}

uint32_t ml_milliseconds(void) {
    return GetTickCount();
}

#else

static void ml_yield(void) {
    sched_yield();
}

void ml_make_event(ml_event* event) {
    event->count = 0;
    pthread_mutex_init(&event->mutex, NULL);
    pthread_cond_init(&event->condition, NULL);
}

void ml_destroy_event(ml_event* event) {
    pthread_cond_destroy(&event->condition);
    pthread_mutex_destroy(&event->mutex);
}

void ml_signal_event(ml_event* event) {
    pthread_mutex_lock(&event->mutex);
    ml_advance_event(event);
    pthread_mutex_unlock(&event->mutex);
    pthread_cond_broadcast(&event->condition);
}

// Strict C99 hides clock_gettime, and the feature macros cannot be set from the middle of the host's file.
static uint64_t ml_microseconds(void) {
    struct timeval now;
    gettimeofday(&now, NULL);
    return (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_usec;
}

static void ml_sleep_on_event(ml_event* event, uint32_t seen, uint32_t milliseconds) {
    uint64_t end = ml_microseconds() + (uint64_t)milliseconds * 1000;
    struct timespec deadline = {(time_t)(end / 1000000), (long)(end % 1000000 * 1000)};
    pthread_mutex_lock(&event->mutex);
    if (ml_atomic_load(&event->count) == seen) {
        if (milliseconds)
            pthread_cond_timedwait(&event->condition, &event->mutex, &deadline);
        else
            pthread_cond_wait(&event->condition, &event->mutex);
    }
    pthread_mutex_unlock(&event->mutex);
}

static void* ml_thread_main(void* thread) {
    ((ml_thread*)thread)->run(((ml_thread*)thread)->data);
    return NULL;
}

bool ml_start_thread(ml_thread* thread) {
    return pthread_create(&thread->handle, NULL, ml_thread_main, thread) == 0;
}

void ml_join_thread(ml_thread* thread) {
    pthread_join(thread->handle, NULL);
}

uint64_t ml_thread_id(void) {
    return (uint64_t)(uintptr_t)pthread_self();
}

uint32_t ml_core_count(void) {
    long count = sysconf(_SC_NPROCESSORS_ONLN);
    return count > 1 ? (uint32_t)count : 1;
}

uint32_t ml_milliseconds(void) {
    return (uint32_t)(ml_microseconds() / 1000);
}

#endif

void ml_lock(uint32_t* lock) {
    for (uint32_t tries = 0; ml_atomic_load(lock) != 0 || ml_atomic_swap_if(lock, 0, 1) != 0; ++tries)
        if (tries > 2000)
            ml_yield();
}

void ml_unlock(uint32_t* lock) {
    ml_atomic_swap_if(lock, 1, 0);
}

// Waking a sleeping thread takes longer than many steps of a small build do. So a waiter first stays awake for a
// millisecond or two, and meanwhile offers its core to any other thread.
void ml_await_event(ml_event* event, uint32_t seen, uint32_t milliseconds) {
    for (uint32_t start = ml_milliseconds(), turn = 0; turn < 2000 && ml_milliseconds() - start < 2; ++turn) {
        for (uint32_t spin = 0; spin < 2000; ++spin)
            if (ml_atomic_load(&event->count) != seen)
                return;
        ml_yield();
    }
    ml_sleep_on_event(event, seen, milliseconds);
}
