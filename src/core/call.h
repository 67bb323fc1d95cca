// One call of the library: its memory, its threads, its progress and how it ends.
#pragma once

#include "scheduler.h"

// The first failure stays in `result`. Later steps see it and do nothing, so a pipeline checks where it must and no
// more. Only the calling thread uses this struct.
typedef struct ml_call {
    meshlod_host host;
    meshlod_message* message;
    meshlod_result result;
    ml_allocator allocator;
    ml_arena scratch; // freed when the call ends

    float progress_share; // of the whole call, that the fractions given to ml_progress are of

    ml_worker worker;       // the calling thread
    ml_scheduler scheduler; // unused if the call shares another's threads
} ml_call;

// Checks the host, which may be NULL, and clears the message. ml_end_call must follow, whatever `result` holds.
ML_PRIVATE void ml_begin_call(ml_call* call, const meshlod_host* host, meshlod_message* message);
ML_PRIVATE meshlod_result ml_end_call(ml_call* call);

// Whether nothing has failed so far, the scratch arena included.
ML_PRIVATE bool ml_ok(ml_call* call);

// Keeps `result` if it is the first failure, and returns ml_ok. For a result whose message is already written.
ML_PRIVATE bool ml_check(ml_call* call, meshlod_result result);

// Records that memory ran out, unless `succeeded`, and returns ml_ok.
ML_PRIVATE bool ml_check_memory(ml_call* call, bool succeeded);

// Reports progress and returns ml_ok, which is false once the host cancels.
ML_PRIVATE bool ml_progress(ml_call* call, float fraction);

// Runs tasks 0 to count - 1 on the host's threads, and returns ml_ok.
ML_PRIVATE bool ml_parallel(ml_call* call, ml_task* task, void* data, uint32_t count);

// The same over a long array, a span of `span` elements to a task.
typedef void ml_span_task(void* data, uint32_t begin, uint32_t end, ml_arena* scratch);
ML_PRIVATE bool ml_parallel_spans(ml_call* call, ml_span_task* task, void* data, uint32_t count, uint32_t span);

// The two for use inside a task, with its scratch arena. Idle threads take some of the tasks, and this thread the rest.
// A task pushes only on the arena that it is handed. False, with `arena` failed, if any task's arena failed.
ML_PRIVATE bool ml_parallel_within(ml_arena* arena, ml_task* task, void* data, uint32_t count);
ML_PRIVATE bool ml_parallel_spans_within(ml_arena* arena, ml_span_task* task, void* data, uint32_t count,
                                         uint32_t span);

// Says that tasks will run long jobs of their own, so that even a job of one task is worth all the threads.
ML_PRIVATE void ml_expect_inner_jobs(ml_call* call);

// A host for calls that are made inside a scheduler's tasks. They use its allocator and its threads, and are cancelled
// with its call.
ML_PRIVATE meshlod_host ml_share_host(ml_scheduler* scheduler);
