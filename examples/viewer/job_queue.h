// Runs jobs on a few threads, and hands them back in the order in which they came. One thread calls these functions.
#pragma once

#include "../common/platform.h"

#define JOB_THREADS 3

// The first member of the caller's own struct.
typedef struct job {
    struct job* next;
    bool finished;
} job;

// It must not move.
typedef struct job_queue {
    void (*run)(job* work);
    monitor* shared;
    thread* threads[JOB_THREADS];
    job *oldest, *unstarted, *newest;
    uint32_t count; // added and not yet taken
    bool closing;
} job_queue;

void open_job_queue(job_queue* out, void (*run)(job* work));
// Jobs that have not started never will. Passes all that were not taken to `discard`. Takes a zeroed queue too.
void close_job_queue(job_queue* queue, void (*discard)(job* work));

void add_job(job_queue* queue, job* work);
// The oldest. NULL if there is none or, without `wait`, if it has not finished.
job* take_job(job_queue* queue, bool wait);
