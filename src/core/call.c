#include "call.h"

typedef struct ml_spans {
    ml_span_task* task;
    void* data;
    uint32_t count, span;
} ml_spans;

typedef struct ml_plain_task {
    meshlod_task* task;
    void* data;
} ml_plain_task;

static void ml_run_plain_task(void* data, uint32_t index, ml_arena* scratch) {
    const ml_plain_task* plain = (const ml_plain_task*)data;
    (void)scratch;
    plain->task(plain->data, index);
}

// The library's own calls recognise this function and go straight to the scheduler, so only the host's tasks come here.
static void ml_shared_parallel_for(void* user, meshlod_task* task, void* data, uint32_t count) {
    ml_scheduler* scheduler = (ml_scheduler*)user;
    ml_plain_task plain = {task, data};
    ml_arena scratch = ml_make_arena(scheduler->allocator);
    ml_worker worker;
    ml_join_scheduler(scheduler, &worker, &scratch);
    ml_run_job(&worker, ml_run_plain_task, &plain, count, ML_JOB_RUNS_TO_THE_END);
    ml_release_arena(&scratch);
}

meshlod_host ml_share_host(ml_scheduler* scheduler) {
    meshlod_host host;
    ML_ZERO(host);
    host.allocate = scheduler->allocator.allocate;
    host.release = scheduler->allocator.release;
    host.allocator_user = scheduler->allocator.user;
    host.parallel_for = ml_shared_parallel_for;
    host.parallel_user = scheduler;
    return host;
}

void ml_expect_inner_jobs(ml_call* call) {
    call->scheduler.expects_inner_jobs = true;
}

void ml_begin_call(ml_call* call, const meshlod_host* host, meshlod_message* message) {
    ML_ZERO(*call);
    ml_clear_message(message);
    call->message = message;
    call->progress_share = 1;
    call->allocator = ml_host_allocator(host);
    call->scratch = ml_make_arena(call->allocator);
    if (host)
        call->host = *host;
    if (call->host.parallel_for == ml_shared_parallel_for)
        ml_join_scheduler((ml_scheduler*)call->host.parallel_user, &call->worker, &call->scratch);
    else
        ml_begin_scheduler(&call->scheduler, &call->worker, &call->host, &call->scratch);
    call->result = ml_check_reserved(call->host.reserved, sizeof(call->host.reserved), "meshlod_host", message);
    if (call->result == MESHLOD_OK && !call->host.allocate != !call->host.release)
        call->result = ml_fail(message, MESHLOD_ERROR_ARGUMENT, "the host has only one of allocate and release");
}

meshlod_result ml_end_call(ml_call* call) {
    ml_ok(call);
    if (call->worker.scheduler == &call->scheduler)
        ml_end_scheduler(&call->scheduler);
    ml_release_arena(&call->scratch);
    return call->result;
}

static void ml_fail_as_cancelled(ml_call* call, float fraction) {
    call->result = ml_fail(call->message, MESHLOD_ERROR_CANCELLED, "cancelled at %d%%", (int)(fraction * 100));
}

// A cancel makes arenas fail and jobs stop short, so it arrives here too.
bool ml_check_memory(ml_call* call, bool succeeded) {
    if (call->result != MESHLOD_OK || (succeeded && !call->scratch.failed))
        return call->result == MESHLOD_OK;
    if (ml_atomic_load(&call->worker.scheduler->is_cancelled))
        ml_fail_as_cancelled(call, ml_get_fraction(call->worker.scheduler));
    else
        call->result = ml_fail(call->message, MESHLOD_ERROR_MEMORY, "out of memory");
    return false;
}

bool ml_ok(ml_call* call) {
    return ml_check_memory(call, true);
}

bool ml_check(ml_call* call, meshlod_result result) {
    if (call->result == MESHLOD_OK)
        call->result = result;
    return ml_ok(call);
}

bool ml_progress(ml_call* call, float fraction) {
    if (!ml_ok(call))
        return false;
    bool goes_on;
    fraction *= call->progress_share;
    if (call->worker.scheduler == &call->scheduler) {
        ml_raise_fraction(&call->scheduler, fraction);
        goes_on = ml_report_progress(&call->scheduler);
    } else {
        goes_on = !ml_should_stop(&call->scratch) &&
                  !(call->host.progress && call->host.progress(call->host.progress_user, fraction));
    }
    if (!goes_on)
        ml_fail_as_cancelled(call, fraction);
    return goes_on;
}

bool ml_parallel(ml_call* call, ml_task* task, void* data, uint32_t count) {
    return ml_ok(call) && ml_check_memory(call, ml_run_job(&call->worker, task, data, count, ML_JOB_MAY_STOP));
}

bool ml_parallel_within(ml_arena* arena, ml_task* task, void* data, uint32_t count) {
    if (arena->worker && arena->worker->depth > 0)
        return (!arena->failed && ml_run_job(arena->worker, task, data, count, ML_JOB_MAY_STOP)) ||
               ml_fail_arena(arena);
    for (uint32_t i = 0; i < count && !ml_should_stop(arena); ++i) {
        ml_mark mark = ml_get_mark(arena);
        task(data, i, arena);
        ml_pop(arena, mark);
    }
    return !arena->failed;
}

static void ml_run_span(void* data, uint32_t index, ml_arena* scratch) {
    const ml_spans* spans = (const ml_spans*)data;
    uint32_t begin = index * spans->span;
    spans->task(spans->data, begin, begin + ml_min(spans->span, spans->count - begin), scratch);
}

bool ml_parallel_spans(ml_call* call, ml_span_task* task, void* data, uint32_t count, uint32_t span) {
    ml_spans spans = {task, data, count, span};
    return ml_parallel(call, ml_run_span, &spans, ml_divide_up(count, span));
}

bool ml_parallel_spans_within(ml_arena* arena, ml_span_task* task, void* data, uint32_t count, uint32_t span) {
    ml_spans spans = {task, data, count, span};
    return ml_parallel_within(arena, ml_run_span, &spans, ml_divide_up(count, span));
}
