#include "scheduler.h"

enum {
    ML_MAX_THREADS = 1024,
    ML_REPORT_MILLISECONDS = 10,
    ML_HOST_RUN_MILLISECONDS = 30
};

struct ml_job {
    ml_task* task;
    void* data;
    uint32_t count, depth;
    ml_job_kind kind;
    uint32_t next, failures; // atomic
    uint32_t helpers;        // under the lock: the threads in it, apart from the one that runs it
    ml_job* older;
};

struct ml_pool_thread {
    ml_thread thread;
    bool has_started;
};

// The host's parallel-for gives no thread index, so each of its tasks borrows one of these.
struct ml_host_thread {
    ml_arena scratch;
    ml_worker worker;
    uint64_t id;
    bool is_busy;
    ml_host_thread* next;
};

// One call of the host's parallel-for, over some tasks of a job.
typedef struct ml_host_run {
    ml_scheduler* scheduler;
    ml_job* job;
    uint32_t first, count;
    bool has_spare_tasks;    // the host is given more than `count`, so that it lends threads for inner jobs
    uint32_t started, ended; // atomic
} ml_host_run;

// Fractions are not negative, so their bits are in their order.
void ml_raise_fraction(ml_scheduler* scheduler, float fraction) {
    uint32_t bits;
    memcpy(&bits, &fraction, sizeof(bits));
    for (uint32_t seen = ml_atomic_load(&scheduler->fraction); bits > seen;)
        seen = ml_atomic_swap_if(&scheduler->fraction, seen, bits);
}

float ml_get_fraction(const ml_scheduler* scheduler) {
    uint32_t bits = ml_atomic_load(&scheduler->fraction);
    float fraction;
    memcpy(&fraction, &bits, sizeof(fraction));
    return fraction;
}

bool ml_report_progress(ml_scheduler* scheduler) {
    const meshlod_host* host = scheduler->host;
    if (host->progress && !ml_atomic_load(&scheduler->is_cancelled)) {
        if (host->progress(host->progress_user, ml_get_fraction(scheduler)))
            ml_atomic_add(&scheduler->is_cancelled, 1);
        scheduler->last_report = ml_milliseconds();
    }
    return !ml_atomic_load(&scheduler->is_cancelled);
}

static bool ml_is_cancelled(ml_worker* worker) {
    ml_scheduler* scheduler = worker->scheduler;
    if (worker->reports_progress && ml_milliseconds() - scheduler->last_report >= ML_REPORT_MILLISECONDS &&
        ml_get_fraction(scheduler) < 1)
        ml_report_progress(scheduler);
    return ml_atomic_load(&scheduler->is_cancelled) != 0;
}

static void ml_begin_worker(ml_worker* worker, ml_scheduler* scheduler, ml_arena* scratch) {
    const meshlod_host* host = scheduler->host;
    uint64_t id = ml_thread_id();
    bool may_report = id == scheduler->calling_thread && (!host->parallel_for || (host->progress_in_tasks && id != 0));
    ml_worker fresh = {scheduler, scratch, 0, may_report && host->progress, true};
    *worker = fresh;
    scratch->worker = worker;
    scratch->is_cancelled = ml_is_cancelled;
}

void ml_join_scheduler(ml_scheduler* scheduler, ml_worker* worker, ml_arena* scratch) {
    ml_begin_worker(worker, scheduler, scratch);
    worker->depth = 1;
}

void ml_begin_scheduler(ml_scheduler* scheduler, ml_worker* caller, const meshlod_host* host, ml_arena* scratch) {
    ML_ZERO(*scheduler);
    scheduler->host = host;
    scheduler->allocator = scratch->allocator;
    scheduler->calling_thread = ml_thread_id();
    scheduler->last_report = host->progress ? ml_milliseconds() : 0;
    ml_make_event(&scheduler->event);
    ml_begin_worker(caller, scheduler, scratch);
    caller->reports_progress = host->progress != NULL;
}

uint32_t ml_thread_count(ml_scheduler* scheduler) {
    if (!scheduler->thread_count) {
        uint32_t asked = scheduler->host->parallel_for ? 0 : scheduler->host->thread_count;
        scheduler->thread_count = ml_min(asked ? asked : ml_core_count(), ML_MAX_THREADS);
    }
    return scheduler->thread_count;
}

// On top of whatever the worker is in the middle of.
static void ml_run_task(ml_worker* worker, ml_job* job, uint32_t index) {
    if (job->kind == ML_JOB_MAY_STOP && (ml_atomic_load(&job->failures) || ml_is_cancelled(worker))) {
        ml_atomic_swap_if(&job->failures, 0, 1);
        return;
    }
    ml_arena* scratch = worker->scratch;
    ml_mark mark = ml_get_mark(scratch);
    uint32_t depth = worker->depth;
    bool had_failed = scratch->failed;
    worker->depth = job->depth;
    scratch->failed = false;
    job->task(job->data, index, scratch);
    if (scratch->failed)
        ml_atomic_swap_if(&job->failures, 0, 1);
    scratch->failed = had_failed;
    worker->depth = depth;
    ml_pop(scratch, mark);
}

static void ml_take_tasks(ml_worker* worker, ml_job* job, uint32_t most) {
    for (uint32_t index; most-- > 0 && (index = ml_atomic_add(&job->next, 1)) < job->count;)
        ml_run_task(worker, job, index);
}

// A waiting worker joins only jobs that are deeper than its own task. So its stack stays short, and it is soon back.
static bool ml_help(ml_worker* worker, uint32_t most_tasks) {
    ml_scheduler* scheduler = worker->scheduler;
    ml_job* best = NULL;
    ml_lock(&scheduler->lock);
    for (ml_job* job = scheduler->jobs; job; job = job->older)
        if (job->depth > worker->depth && ml_atomic_load(&job->next) < job->count &&
            (!best || job->depth <= best->depth))
            best = job;
    if (best)
        ++best->helpers;
    ml_unlock(&scheduler->lock);
    if (!best)
        return false;
    ml_take_tasks(worker, best, most_tasks);
    ml_lock(&scheduler->lock);
    bool was_last = --best->helpers == 0 && ml_atomic_load(&best->next) >= best->count;
    ml_unlock(&scheduler->lock);
    if (was_last)
        ml_signal_event(&scheduler->event);
    return true;
}

void ml_help_or_wait(ml_worker* worker, uint32_t seen) {
    if (!ml_help(worker, 1))
        ml_await_event(&worker->scheduler->event, seen, worker->reports_progress ? ML_REPORT_MILLISECONDS : 0);
    ml_is_cancelled(worker);
}

static void ml_run_pool_thread(void* data);

// Each new thread starts two more, so that the pool is up in a few steps. If the system refuses one, the others do its
// share.
static void ml_grow_pool(ml_scheduler* scheduler) {
    for (uint32_t i = 0; i < 2; ++i) {
        ml_lock(&scheduler->lock);
        bool is_wanted = scheduler->pool_size < scheduler->wanted_pool_size && !scheduler->is_ending;
        ml_pool_thread* added = is_wanted ? &scheduler->pool[scheduler->pool_size++] : NULL;
        ml_unlock(&scheduler->lock);
        if (!added)
            return;
        added->thread.run = ml_run_pool_thread;
        added->thread.data = scheduler;
        added->has_started = ml_start_thread(&added->thread);
    }
}

static void ml_run_pool_thread(void* data) {
    ml_scheduler* scheduler = (ml_scheduler*)data;
    ml_arena scratch = ml_make_arena(scheduler->allocator);
    ml_worker worker;
    ml_begin_worker(&worker, scheduler, &scratch);
    ml_grow_pool(scheduler);
    for (bool is_ending = false; !is_ending;) {
        uint32_t seen = ml_read_event(&scheduler->event);
        if (ml_help(&worker, UINT32_MAX))
            continue;
        ml_lock(&scheduler->lock);
        is_ending = scheduler->is_ending;
        ml_unlock(&scheduler->lock);
        if (!is_ending)
            ml_await_event(&scheduler->event, seen, 0);
    }
    ml_release_arena(&scratch);
}

// Threads start when a job can use them. Only the calling thread is running when the first is wanted.
static bool ml_open_job(ml_scheduler* scheduler, ml_job* job) {
    uint32_t most = scheduler->host->parallel_for ? 0 : ml_thread_count(scheduler) - 1;
    if (most && !scheduler->pool) {
        scheduler->pool =
            (ml_pool_thread*)scheduler->allocator.allocate(scheduler->allocator.user, most * sizeof(ml_pool_thread));
        if (!scheduler->pool)
            return false;
    }
    ml_lock(&scheduler->lock);
    job->older = scheduler->jobs;
    scheduler->jobs = job;
    uint32_t wanted = scheduler->expects_inner_jobs ? most : ml_min(job->count - 1, most);
    bool grows = wanted > scheduler->wanted_pool_size;
    scheduler->wanted_pool_size = ml_max(scheduler->wanted_pool_size, wanted);
    ml_unlock(&scheduler->lock);
    ml_signal_event(&scheduler->event);
    if (grows)
        ml_grow_pool(scheduler);
    return true;
}

// False while other threads are still in it.
static bool ml_close_job(ml_scheduler* scheduler, const ml_job* job) {
    ml_lock(&scheduler->lock);
    bool is_done = job->helpers == 0;
    for (ml_job** link = &scheduler->jobs; is_done && *link; link = &(*link)->older) {
        if (*link == job) {
            *link = job->older;
            break;
        }
    }
    ml_unlock(&scheduler->lock);
    return is_done;
}

static void ml_share_job(ml_worker* worker, ml_job* job) {
    ml_scheduler* scheduler = worker->scheduler;
    if (!ml_open_job(scheduler, job) && job->kind == ML_JOB_MAY_STOP)
        job->failures = 1;
    ml_take_tasks(worker, job, UINT32_MAX);
    for (;;) {
        uint32_t seen = ml_read_event(&scheduler->event);
        if (ml_close_job(scheduler, job))
            return;
        ml_help_or_wait(worker, seen);
    }
}

// A job system may run one of our tasks while another, on the same thread, is waiting in a function of the host's. The
// second must not wait for the first.
static ml_host_thread* ml_borrow_host_thread(ml_scheduler* scheduler) {
    uint64_t id = ml_thread_id();
    bool is_alone = id != 0;
    ml_host_thread* found = NULL;
    ml_lock(&scheduler->lock);
    for (ml_host_thread* thread = scheduler->host_threads; thread; thread = thread->next) {
        is_alone &= !thread->is_busy || thread->id != id;
        if (!thread->is_busy && (!found || thread->id == id))
            found = thread;
    }
    if (found) {
        found->is_busy = true;
        found->id = id;
    }
    ml_unlock(&scheduler->lock);
    if (!found) {
        found = (ml_host_thread*)scheduler->allocator.allocate(scheduler->allocator.user, sizeof(*found));
        if (!found)
            return NULL;
        found->scratch = ml_make_arena(scheduler->allocator);
        found->is_busy = true;
        found->id = id;
        ml_lock(&scheduler->lock);
        found->next = scheduler->host_threads;
        scheduler->host_threads = found;
        ml_unlock(&scheduler->lock);
    }
    ml_begin_worker(&found->worker, scheduler, &found->scratch);
    found->worker.may_wait = is_alone;
    found->worker.reports_progress &= is_alone;
    return found;
}

// Once every task of the run has started, a thread stays to help with their inner jobs. It never waits for a task to
// start, so the host may run them in any order and on as few threads as it likes.
static void ml_run_host_task(void* data, uint32_t index) {
    ml_host_run* run = (ml_host_run*)data;
    ml_scheduler* scheduler = run->scheduler;
    ml_host_thread* thread = ml_borrow_host_thread(scheduler);
    uint32_t turn = ml_atomic_add(&run->started, 1);
    if (!thread)
        ml_atomic_swap_if(&run->job->failures, 0, 1);
    if (turn < run->count) {
        if (thread)
            ml_run_task(&thread->worker, run->job, run->first + (run->has_spare_tasks ? turn : index));
        if (ml_atomic_add(&run->ended, 1) + 1 == run->count)
            ml_signal_event(&scheduler->event);
    }
    if (!thread)
        return;
    while (scheduler->expects_inner_jobs && thread->worker.may_wait && ml_atomic_load(&run->started) >= run->count) {
        uint32_t seen = ml_read_event(&scheduler->event);
        if (ml_atomic_load(&run->ended) == run->count)
            break;
        ml_help_or_wait(&thread->worker, seen);
    }
    ml_lock(&scheduler->lock);
    thread->is_busy = false;
    ml_unlock(&scheduler->lock);
}

// The calling thread may only wait while the host's threads work. So that it can still report progress and hear of a
// cancel, a long job goes to the host in runs, which are sized by how long the last one took.
static void ml_run_job_on_host(ml_worker* caller, ml_job* job) {
    ml_scheduler* scheduler = caller->scheduler;
    const meshlod_host* host = scheduler->host;
    uint32_t threads = ml_thread_count(scheduler), size = host->progress ? threads * 2 : job->count;
    for (uint32_t first = 0; first < job->count && !job->failures;) {
        uint32_t count = ml_min(size, job->count - first), start = ml_milliseconds();
        ml_host_run run = {scheduler, job, first, count, scheduler->expects_inner_jobs && count < threads, 0, 0};
        host->parallel_for(host->parallel_user, ml_run_host_task, &run, run.has_spare_tasks ? threads : count);
        first += count;
        uint64_t fitting = (uint64_t)count * ML_HOST_RUN_MILLISECONDS / ml_max(ml_milliseconds() - start, 8);
        size = ml_max((uint32_t)(fitting < job->count ? fitting : job->count), threads);
        job->failures |= ml_is_cancelled(caller);
    }
}

bool ml_run_job(ml_worker* worker, ml_task* task, void* data, uint32_t count, ml_job_kind kind) {
    ml_scheduler* scheduler = worker->scheduler;
    ml_job job = {task, data, count, worker->depth + 1, kind, 0, 0, 0, NULL};
    bool is_for_host = scheduler->host->parallel_for && worker->depth == 0;
    if (is_for_host && (count > 1 || scheduler->expects_inner_jobs))
        ml_run_job_on_host(worker, &job);
    else if (count > 1 && ml_thread_count(scheduler) > 1)
        ml_share_job(worker, &job);
    else
        ml_take_tasks(worker, &job, count);
    return job.failures == 0;
}

void ml_end_scheduler(ml_scheduler* scheduler) {
    ml_allocator allocator = scheduler->allocator;
    if (scheduler->pool) {
        ml_lock(&scheduler->lock);
        scheduler->is_ending = true;
        ml_unlock(&scheduler->lock);
        ml_signal_event(&scheduler->event);
        // A thread is started by one before it in the pool, which has been joined by the time that its turn comes.
        for (uint32_t i = 0; i < scheduler->pool_size; ++i)
            if (scheduler->pool[i].has_started)
                ml_join_thread(&scheduler->pool[i].thread);
        allocator.release(allocator.user, scheduler->pool, (scheduler->thread_count - 1) * sizeof(ml_pool_thread));
    }
    while (scheduler->host_threads) {
        ml_host_thread* thread = scheduler->host_threads;
        scheduler->host_threads = thread->next;
        ml_release_arena(&thread->scratch);
        allocator.release(allocator.user, thread, sizeof(*thread));
    }
    ml_destroy_event(&scheduler->event);
}
