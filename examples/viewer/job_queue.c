#include "job_queue.h"

#include "../vulkan/support.h"

static void serve(void* user) {
    job_queue* queue = user;
    enter_monitor(queue->shared);
    while (!queue->closing) {
        job* work = queue->unstarted;
        if (!work) {
            wait_in_monitor(queue->shared);
            continue;
        }
        queue->unstarted = work->next;
        leave_monitor(queue->shared);
        queue->run(work);
        enter_monitor(queue->shared);
        work->finished = true;
        wake_all_in_monitor(queue->shared);
    }
    leave_monitor(queue->shared);
}

void open_job_queue(job_queue* out, void (*run)(job* work)) {
    *out = (job_queue){.run = run, .shared = make_monitor()};
    for (uint32_t i = 0; i < JOB_THREADS; ++i) {
        out->threads[i] = out->shared ? start_thread(serve, out) : NULL;
        if (!out->threads[i])
            die("a thread could not be started");
    }
}

void close_job_queue(job_queue* queue, void (*discard)(job* work)) {
    if (!queue->shared)
        return;
    enter_monitor(queue->shared);
    queue->closing = true;
    wake_all_in_monitor(queue->shared);
    leave_monitor(queue->shared);
    for (uint32_t i = 0; i < JOB_THREADS; ++i)
        join_thread(queue->threads[i]);
    free_monitor(queue->shared);
    while (queue->oldest) {
        job* work = queue->oldest;
        queue->oldest = work->next;
        discard(work);
    }
}

void add_job(job_queue* queue, job* work) {
    *work = (job){0};
    enter_monitor(queue->shared);
    *(queue->oldest ? &queue->newest->next : &queue->oldest) = work;
    queue->newest = work;
    if (!queue->unstarted)
        queue->unstarted = work;
    ++queue->count;
    wake_all_in_monitor(queue->shared);
    leave_monitor(queue->shared);
}

job* take_job(job_queue* queue, bool wait) {
    enter_monitor(queue->shared);
    while (wait && queue->oldest && !queue->oldest->finished)
        wait_in_monitor(queue->shared);
    job* work = queue->oldest && queue->oldest->finished ? queue->oldest : NULL;
    if (work) {
        queue->oldest = work->next;
        --queue->count;
    }
    leave_monitor(queue->shared);
    return work;
}
