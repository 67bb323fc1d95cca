// Spreads a call's work over threads. A job is a parallel-for, and any of its tasks may run a job of its own. A thread
// with nothing to do takes tasks from the outermost job that has some, so inner jobs cost next to nothing while there
// is enough outer work, and fill the cores once there is not.
#pragma once

#include "threads.h"

// What a task pushes on `scratch` is freed when it ends. To report that memory ran out, it leaves `scratch->failed`
// set.
typedef void ml_task(void* data, uint32_t index, ml_arena* scratch);

typedef struct ml_job ml_job;
typedef struct ml_pool_thread ml_pool_thread;
typedef struct ml_host_thread ml_host_thread;

typedef struct ml_scheduler {
    const meshlod_host* host;
    ml_allocator allocator;
    uint64_t calling_thread;

    // Set by a call whose tasks run long jobs of their own. The host's parallel-for then keeps idle threads at hand.
    bool expects_inner_jobs;

    uint32_t is_cancelled; // atomic
    uint32_t fraction;     // atomic: the bits of the progress so far
    uint32_t last_report;  // in milliseconds; the calling thread's
    uint32_t thread_count; // 0 until it is needed

    // All threads keep reading what is above, and idle ones the event, so neither shares a cache line with the lock.
    char gap_before_event[64];
    ml_event event;
    char gap_after_event[64];

    uint32_t lock; // guards all below
    ml_job* jobs;
    ml_pool_thread* pool;
    uint32_t pool_size, wanted_pool_size;
    bool is_ending;
    ml_host_thread* host_threads;
} ml_scheduler;

// One thread's part in a call.
struct ml_worker {
    ml_scheduler* scheduler;
    ml_arena* scratch;
    uint32_t depth;        // how many jobs its present task is inside
    bool reports_progress; // it is the calling thread, and may call the host's progress function here
    bool may_wait;         // for tasks other than those of its own job
};

// `caller` becomes the calling thread's worker. `host` is not NULL. None of the four may move until the end.
ML_PRIVATE void ml_begin_scheduler(ml_scheduler* scheduler, ml_worker* caller, const meshlod_host* host,
                                   ml_arena* scratch);
ML_PRIVATE void ml_end_scheduler(ml_scheduler* scheduler);

// A worker for a call that is made, on this thread, inside a task of the scheduler's own call.
ML_PRIVATE void ml_join_scheduler(ml_scheduler* scheduler, ml_worker* worker, ml_arena* scratch);

// How many threads a job can expect. With the host's parallel-for, it is taken to be one for each core.
ML_PRIVATE uint32_t ml_thread_count(ml_scheduler* scheduler);

typedef enum ml_job_kind {
    ML_JOB_MAY_STOP,       // tasks are skipped once one has failed, or the call is cancelled
    ML_JOB_RUNS_TO_THE_END // as a host's parallel-for must
} ml_job_kind;

// Runs tasks 0 to count - 1. False if one failed or was skipped.
ML_PRIVATE bool ml_run_job(ml_worker* worker, ml_task* task, void* data, uint32_t count, ml_job_kind kind);

// For a task that waits for others of its job, which have started: runs one task of an inner job or, if there is none,
// waits until the scheduler's event has moved on from `seen`.
ML_PRIVATE void ml_help_or_wait(ml_worker* worker, uint32_t seen);

// Any thread may raise the fraction. The host hears of it from the calling thread: every 10 ms or so, and at
// ml_report_progress, which is false once the call is cancelled.
ML_PRIVATE void ml_raise_fraction(ml_scheduler* scheduler, float fraction);
ML_PRIVATE float ml_get_fraction(const ml_scheduler* scheduler);
ML_PRIVATE bool ml_report_progress(ml_scheduler* scheduler);
