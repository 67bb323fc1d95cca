// The threads of platform.h.
#include <stdlib.h>

#include "platform.h"

#ifdef _WIN32

#include <process.h>
#include <windows.h>

struct thread {
    void (*run)(void* user);
    void* user;
    HANDLE handle;
};

struct monitor {
    SRWLOCK lock;
    CONDITION_VARIABLE changed;
};

static unsigned __stdcall run_thread(void* started) {
    ((thread*)started)->run(((thread*)started)->user);
    return 0;
}

static bool create_thread(thread* made) {
    made->handle = (HANDLE)_beginthreadex(NULL, 0, run_thread, made, 0, NULL); // NOLINT(performance-no-int-to-ptr)
    return made->handle != NULL;
}

void join_thread(thread* running) {
    WaitForSingleObject(running->handle, INFINITE);
    CloseHandle(running->handle);
    free(running);
}

monitor* make_monitor(void) {
    monitor* made = malloc(sizeof(*made));
    if (made)
        *made = (monitor){SRWLOCK_INIT, CONDITION_VARIABLE_INIT};
    return made;
}

void free_monitor(monitor* shared) {
    free(shared);
}

void enter_monitor(monitor* shared) {
    AcquireSRWLockExclusive(&shared->lock);
}

void leave_monitor(monitor* shared) {
    ReleaseSRWLockExclusive(&shared->lock);
}

void wait_in_monitor(monitor* shared) {
    SleepConditionVariableSRW(&shared->changed, &shared->lock, INFINITE, 0);
}

void wake_all_in_monitor(monitor* shared) {
    WakeAllConditionVariable(&shared->changed);
}

#else

#include <pthread.h>

struct thread {
    void (*run)(void* user);
    void* user;
    pthread_t handle;
};

struct monitor {
    pthread_mutex_t lock;
    pthread_cond_t changed;
};

static void* run_thread(void* started) {
    ((thread*)started)->run(((thread*)started)->user);
    return NULL;
}

static bool create_thread(thread* made) {
    return pthread_create(&made->handle, NULL, run_thread, made) == 0;
}

void join_thread(thread* running) {
    pthread_join(running->handle, NULL);
    free(running);
}

monitor* make_monitor(void) {
    monitor* made = malloc(sizeof(*made));
    if (made)
        *made = (monitor){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};
    return made;
}

void free_monitor(monitor* shared) {
    pthread_cond_destroy(&shared->changed);
    pthread_mutex_destroy(&shared->lock);
    free(shared);
}

void enter_monitor(monitor* shared) {
    pthread_mutex_lock(&shared->lock);
}

void leave_monitor(monitor* shared) {
    pthread_mutex_unlock(&shared->lock);
}

void wait_in_monitor(monitor* shared) {
    pthread_cond_wait(&shared->changed, &shared->lock);
}

void wake_all_in_monitor(monitor* shared) {
    pthread_cond_broadcast(&shared->changed);
}

#endif

thread* start_thread(void (*run)(void* user), void* user) {
    thread* made = malloc(sizeof(*made));
    if (!made)
        return NULL;
    made->run = run;
    made->user = user;
    if (create_thread(made))
        return made;
    free(made);
    return NULL;
}
