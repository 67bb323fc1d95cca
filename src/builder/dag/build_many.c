// meshlod_build_many. Each thread takes meshes from the queue and builds them, and their jobs are inner jobs of its
// own.
#include "../../api/build_many.h"

#include <stdlib.h>

#include "../../core/call.h"

enum {
    ML_USUAL_BYTES_PER_TRIANGLE = 500
};

typedef struct ml_queued_mesh {
    uint32_t triangles, index;
} ml_queued_mesh;

typedef struct ml_queue_state {
    const meshlod_build_queue* queue;
    uint64_t budget, total; // in triangles

    uint32_t lock;                 // guards all below
    ml_queued_mesh *largest, *end; // the meshes that have not started, by falling size
    uint64_t under_way, finished;  // in triangles
} ml_queue_state;

static int ml_compare_queued_meshes(const void* first, const void* second) {
    const ml_queued_mesh *a = (const ml_queued_mesh*)first, *b = (const ml_queued_mesh*)second;
    if (a->triangles != b->triangles)
        return a->triangles > b->triangles ? -1 : 1;
    return a->index < b->index ? -1 : a->index > b->index;
}

// The largest mesh if it fits, or else the smallest, which fills the room that is left. The caller holds the lock.
static const ml_queued_mesh* ml_admit_mesh(ml_queue_state* state) {
    const ml_queued_mesh* mesh = NULL;
    if (state->largest == state->end)
        return NULL;
    if (state->under_way == 0 || state->under_way + state->largest->triangles <= state->budget)
        mesh = state->largest++;
    else if (state->under_way + state->end[-1].triangles <= state->budget)
        mesh = --state->end;
    state->under_way += mesh ? mesh->triangles : 0;
    return mesh;
}

static void ml_build_queued_mesh(const meshlod_build_queue* queue, size_t index, ml_scheduler* scheduler) {
    meshlod_host shared = ml_share_host(scheduler);
    meshlod_mesh mesh;
    meshlod_build_options options;
    meshlod_hierarchy hierarchy;
    meshlod_message message;
    ML_ZERO(mesh);
    ML_ZERO(options);
    ML_ZERO(hierarchy);
    ML_ZERO(message);
    meshlod_result result = queue->load(queue->user, index, &mesh, &options, &shared, &message);
    if (result == MESHLOD_OK)
        result = meshlod_build(&hierarchy, &mesh, &options, &shared, &message);
    if (queue->finish(queue->user, index, result, &hierarchy, &shared, &message))
        ml_atomic_add(&scheduler->is_cancelled, 1);
}

// A mesh's room is given up and the next mesh chosen in one step, so small meshes cannot keep a large one waiting.
static void ml_drain_queue(void* data, uint32_t index, ml_arena* scratch) {
    ml_queue_state* state = (ml_queue_state*)data;
    ml_scheduler* scheduler = scratch->worker->scheduler;
    (void)index;
    for (uint32_t built = 0;;) {
        uint32_t seen = ml_read_event(&scheduler->event);
        bool is_cancelled = ml_should_stop(scratch);
        ml_lock(&state->lock);
        state->under_way -= built;
        state->finished += built;
        const ml_queued_mesh* mesh = is_cancelled ? NULL : ml_admit_mesh(state);
        bool has_more = !is_cancelled && state->largest != state->end;
        ml_raise_fraction(scheduler, 0.999f * (float)state->finished / (float)state->total);
        ml_unlock(&state->lock);
        if (built)
            ml_signal_event(&scheduler->event);
        built = mesh ? mesh->triangles : 0;
        if (mesh)
            ml_build_queued_mesh(state->queue, mesh->index, scheduler);
        else if (has_more && scratch->worker->may_wait)
            ml_help_or_wait(scratch->worker, seen);
        else
            return;
    }
}

static meshlod_result ml_check_queue(const meshlod_build_queue* queue, meshlod_message* message) {
    if (!queue)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "the queue is NULL");
    if (!queue->load || !queue->finish || (queue->mesh_count && !queue->triangle_counts))
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "the queue's %s NULL",
                       !queue->load     ? "load function is"
                       : !queue->finish ? "finish function is"
                                        : "triangle counts are");
    if (queue->mesh_count > INT32_MAX)
        return ml_fail(message, MESHLOD_ERROR_LIMIT, "%.0f meshes are past the limit of %d", (double)queue->mesh_count,
                       INT32_MAX);
    return ml_check_reserved(queue->reserved, sizeof(queue->reserved), "meshlod_build_queue", message);
}

static void ml_build_queue(const meshlod_build_queue* queue, ml_call* call) {
    ml_queued_mesh* meshes = ML_PUSH(&call->scratch, ml_queued_mesh, queue->mesh_count);
    if (!ml_ok(call))
        return;
    uint32_t bytes = queue->bytes_per_triangle ? queue->bytes_per_triangle : (uint32_t)ML_USUAL_BYTES_PER_TRIANGLE;
    uint64_t budget = queue->memory_budget ? queue->memory_budget / bytes : UINT64_MAX;
    ml_queue_state state = {queue, budget, 0, 0, meshes, meshes + queue->mesh_count, 0, 0};
    for (uint32_t m = 0; m < queue->mesh_count; ++m) {
        size_t triangles = queue->triangle_counts[m];
        meshes[m].triangles =
            triangles < MESHLOD_MAX_TRIANGLES ? ml_max((uint32_t)triangles, 1) : MESHLOD_MAX_TRIANGLES;
        meshes[m].index = m;
        state.total += meshes[m].triangles;
    }
    qsort(meshes, queue->mesh_count, sizeof(*meshes), ml_compare_queued_meshes);
    ml_expect_inner_jobs(call);
    ml_parallel(call, ml_drain_queue, &state,
                ml_min((uint32_t)queue->mesh_count, ml_thread_count(call->worker.scheduler)));
}

meshlod_result meshlod_build_many(const meshlod_build_queue* queue, const meshlod_host* host,
                                  meshlod_message* message) {
    ml_call call;
    ml_begin_call(&call, host, message);
    if (ml_ok(&call) && ml_check(&call, ml_check_queue(queue, message)) && ml_progress(&call, 0))
        ml_build_queue(queue, &call);
    ml_progress(&call, 1);
    return ml_end_call(&call);
}
