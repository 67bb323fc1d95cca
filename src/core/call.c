#include "call.h"

// The parallel-for gives no worker index, so each task borrows an arena from a list and puts it back.
struct ml_worker_arena {
    ml_arena arena;
    ml_worker_arena* next;
};

typedef struct ml_dispatch {
    ml_call* call;
    ml_task* task;
    void* data;
} ml_dispatch;

typedef struct ml_spans {
    ml_span_task* task;
    void* data;
    uint32_t count, span;
} ml_spans;

void ml_begin_call(ml_call* call, const meshlod_host* host, meshlod_message* message) {
    ML_ZERO(*call);
    ml_clear_message(message);
    call->message = message;
    call->allocator = ml_host_allocator(host);
    call->scratch = ml_make_arena(call->allocator);
    call->own = ml_make_arena(call->allocator);
    if (!host)
        return;
    call->host = *host;
    call->result = ml_check_reserved(host->reserved, sizeof(host->reserved), "meshlod_host", message);
    if (call->result == MESHLOD_OK && !host->allocate != !host->release)
        call->result = ml_fail(message, MESHLOD_ERROR_ARGUMENT, "the host has only one of allocate and release");
}

meshlod_result ml_end_call(ml_call* call) {
    ml_ok(call);
    if (call->pool)
        ml_stop_pool(call->pool);
    while (call->idle_arenas) {
        ml_worker_arena* worker = call->idle_arenas;
        call->idle_arenas = worker->next;
        ml_release_arena(&worker->arena);
        call->allocator.release(call->allocator.user, worker, sizeof(*worker));
    }
    ml_release_arena(&call->own);
    ml_release_arena(&call->scratch);
    return call->result;
}

bool ml_check_memory(ml_call* call, bool succeeded) {
    if (call->result == MESHLOD_OK && (!succeeded || call->scratch.failed))
        call->result = ml_fail(call->message, MESHLOD_ERROR_MEMORY, "out of memory");
    return call->result == MESHLOD_OK;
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
    if (ml_ok(call) && call->host.progress && call->host.progress(call->host.progress_user, fraction))
        call->result = ml_fail(call->message, MESHLOD_ERROR_CANCELLED, "cancelled at %d%%", (int)(fraction * 100));
    return ml_ok(call);
}

static ml_worker_arena* ml_borrow_arena(ml_call* call) {
    ml_lock(&call->idle_lock);
    ml_worker_arena* worker = call->idle_arenas;
    if (worker)
        call->idle_arenas = worker->next;
    ml_unlock(&call->idle_lock);
    if (!worker) {
        worker = (ml_worker_arena*)call->allocator.allocate(call->allocator.user, sizeof(*worker));
        if (worker)
            worker->arena = ml_make_arena(call->allocator);
    }
    return worker;
}

static void ml_return_arena(ml_call* call, ml_worker_arena* worker) {
    ml_mark empty = {NULL, 0};
    ml_pop(&worker->arena, empty);
    ml_lock(&call->idle_lock);
    worker->next = call->idle_arenas;
    call->idle_arenas = worker;
    ml_unlock(&call->idle_lock);
}

static void ml_run_task(void* data, uint32_t index) {
    const ml_dispatch* dispatch = (const ml_dispatch*)data;
    ml_call* call = dispatch->call;
    if (ml_atomic_load(&call->task_failures))
        return;
    ml_worker_arena* worker = ml_borrow_arena(call);
    if (worker && !worker->arena.failed)
        dispatch->task(dispatch->data, index, &worker->arena);
    if (!worker || worker->arena.failed)
        ml_atomic_add(&call->task_failures, 1);
    if (worker)
        ml_return_arena(call, worker);
}

bool ml_parallel(ml_call* call, ml_task* task, void* data, uint32_t count) {
    if (!ml_ok(call) || count == 0)
        return ml_ok(call);
    ml_dispatch dispatch = {call, task, data};
    if (count == 1) {
        ml_run_task(&dispatch, 0);
    } else if (call->host.parallel_for) {
        call->host.parallel_for(call->host.parallel_user, ml_run_task, &dispatch, count);
    } else {
        if (!call->pool)
            call->pool = ml_make_pool(&call->own, call->host.thread_count);
        if (!call->pool)
            return ml_check_memory(call, false);
        ml_run_pool(call->pool, ml_run_task, &dispatch, count);
    }
    return ml_check_memory(call, call->task_failures == 0);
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
