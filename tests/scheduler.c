// Jobs inside tasks, and cancelling in the middle of one, on the built-in pool and on a host's threads.
#include <sched.h>

#include "../src/core/call.h"
#include "support/hosts.h"
#include "support/test.h"

enum {
    THREADS = 4,
    WIDTH = 7
};

static uint64_t shuffle_seed = 1;

// One thread, the built-in pool, a host's threads and a host's one thread.
#define FOR_EACH_HOST(host) \
    meshlod_host host;      \
    for (uint32_t kind = 0; make_host(&(host), kind); ++kind)
static bool make_host(meshlod_host* host, uint32_t kind) {
    *host = (meshlod_host){.thread_count = kind ? THREADS : 1};
    if (kind == 2)
        use_own_threads(host);
    if (kind == 3)
        use_shuffled_order(host, &shuffle_seed);
    describe_case("host %u", kind);
    return kind < 4;
}

typedef struct tree_node {
    uint32_t* visits;
    uint32_t number, depth, failing_leaf;
} tree_node;

static void visit(void* data, uint32_t index, ml_arena* scratch) {
    tree_node node = *(const tree_node*)data;
    node.number = node.number * WIDTH + index;
    uint32_t* kept = ML_PUSH(scratch, uint32_t, 1);
    if (!kept)
        return;
    *kept = node.number;
    if (++node.depth < 3)
        ml_parallel_within(scratch, visit, &node, WIDTH);
    else if (node.number == node.failing_leaf)
        ml_fail_arena(scratch);
    if (node.depth == 3 || *kept != node.number)
        ml_atomic_add(&node.visits[node.number], 1);
}

static meshlod_result visit_tree(uint32_t* visits, uint32_t failing_leaf, meshlod_host* host) {
    test_allocator allocator = {0};
    use_test_allocator(host, &allocator);
    ml_call call;
    ml_begin_call(&call, host, NULL);
    ml_expect_inner_jobs(&call);
    ml_parallel(&call, visit, &(tree_node){visits, 0, 0, failing_leaf}, WIDTH);
    meshlod_result result = ml_end_call(&call);
    CHECK_EQUAL(allocator.live_bytes, 0);
    return result;
}

TEST(each_inner_task_runs_once_and_leaves_the_outer_scratch_alone) {
    FOR_EACH_HOST (host) {
        for (int run = 0; run < 20; ++run) {
            uint32_t visits[WIDTH * WIDTH * WIDTH] = {0};
            CHECK_EQUAL(visit_tree(visits, UINT32_MAX, &host), MESHLOD_OK);
            for (uint32_t leaf = 0; leaf < WIDTH * WIDTH * WIDTH; ++leaf)
                CHECK_EQUAL(visits[leaf], 1);
        }
    }
}

TEST(an_inner_task_that_runs_out_of_memory_fails_the_call) {
    FOR_EACH_HOST (host) {
        for (uint32_t leaf = 0; leaf < WIDTH * WIDTH * WIDTH; leaf += 31) {
            uint32_t visits[WIDTH * WIDTH * WIDTH] = {0};
            CHECK_EQUAL(visit_tree(visits, leaf, &host), MESHLOD_ERROR_MEMORY);
        }
    }
}

typedef struct meeting {
    uint32_t size, arrived, gave_up;
} meeting;

// The limits in these tests only keep a fault from hanging them.
static void meet(void* data, uint32_t index, ml_arena* scratch) {
    meeting* all = data;
    (void)index;
    (void)scratch;
    ml_atomic_add(&all->arrived, 1);
    for (double start = wall_seconds(); ml_atomic_load(&all->arrived) < all->size; sched_yield()) {
        if (wall_seconds() - start > 20) {
            ml_atomic_add(&all->gave_up, 1);
            return;
        }
    }
}

static void call_meeting(void* data, uint32_t index, ml_arena* scratch) {
    (void)index;
    ml_parallel_within(scratch, meet, data, ((meeting*)data)->size);
}

static void check_idle_threads_meet(const meshlod_host* host, uint32_t size) {
    meeting all = {size, 0, 0};
    ml_call call;
    ml_begin_call(&call, host, NULL);
    ml_expect_inner_jobs(&call);
    ml_parallel(&call, call_meeting, &all, 1);
    CHECK_EQUAL(ml_end_call(&call), MESHLOD_OK);
    CHECK_EQUAL(all.gave_up, 0);
}

TEST(idle_threads_take_the_inner_tasks_of_a_lone_task) {
    check_idle_threads_meet(&(meshlod_host){.thread_count = THREADS}, THREADS);
    meshlod_host host = {0};
    use_own_threads(&host);
    check_idle_threads_meet(&host, ml_min(ml_core_count(), 2));
}

// A task that would never end of itself.
static void push_until_cancelled(void* gave_up, uint32_t index, ml_arena* scratch) {
    double start = wall_seconds();
    while (index % 2 ? !ml_should_stop(scratch) : ML_PUSH(scratch, char, 0) != NULL) {
        if (wall_seconds() - start > 20) {
            ml_atomic_add(gave_up, 1);
            return;
        }
        sched_yield();
    }
}

TEST(a_cancel_reaches_the_middle_of_every_task) {
    FOR_EACH_HOST (host) {
        uint32_t gave_up = 0;
        test_progress progress = {.cancel_at = 3};
        host.progress_in_tasks = host.parallel_for != NULL;
        use_test_progress(&host, &progress);
        ml_call call;
        ml_begin_call(&call, &host, &test_message);
        ml_parallel(&call, push_until_cancelled, &gave_up, 100);
        CHECK_FAILS(ml_end_call(&call), MESHLOD_ERROR_CANCELLED, "cancelled");
        CHECK_EQUAL(gave_up, 0);
        CHECK_EQUAL(progress.calls, 3);
        CHECK(!progress.on_other_thread);
    }
}

typedef struct job_system {
    bool is_running;
    uint32_t reports_inside, reports_outside;
} job_system;

static void run_in_order(void* user, meshlod_task* task, void* data, uint32_t count) {
    job_system* jobs = user;
    jobs->is_running = true;
    for (uint32_t i = 0; i < count; ++i)
        task(data, i);
    jobs->is_running = false;
}

static int count_report(void* user, float fraction) {
    job_system* jobs = user;
    (void)fraction;
    ++*(jobs->is_running ? &jobs->reports_inside : &jobs->reports_outside);
    return 0;
}

static void outlast_a_report(void* data, uint32_t index, ml_arena* scratch) {
    (void)data, (void)index;
    for (double start = wall_seconds(); wall_seconds() - start < 0.015;)
        sched_yield();
    ml_should_stop(scratch);
}

TEST(progress_is_called_inside_a_hosts_parallel_for_only_if_it_asks) {
    for (uint32_t asks = 0; asks < 2; ++asks) {
        job_system jobs = {0};
        meshlod_host host = {.parallel_for = run_in_order,
                             .parallel_user = &jobs,
                             .progress = count_report,
                             .progress_user = &jobs,
                             .progress_in_tasks = asks};
        ml_call call;
        ml_begin_call(&call, &host, NULL);
        ml_parallel(&call, outlast_a_report, NULL, 2);
        CHECK_EQUAL(ml_end_call(&call), MESHLOD_OK);
        CHECK(asks ? jobs.reports_inside > 0 : jobs.reports_inside == 0 && jobs.reports_outside > 0);
    }
}
