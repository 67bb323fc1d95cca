// A signal during a build ends the process, or reaches its handler, exactly as the host has arranged.
#include <signal.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "support/built.h"
#include "support/hosts.h"
#include "support/test.h"

enum {
    MOMENTS = 100,
    STOPPED_IN_ORDER = 42 // the exit status of a child whose handler ran and whose build was then cancelled
};

static int is_terminated;

static void on_terminate(int number) {
    (void)number;
    __atomic_store_n(&is_terminated, 1, __ATOMIC_RELAXED);
}

static int cancel_if_terminated(void* user, float fraction) {
    (void)user;
    (void)fraction;
    return __atomic_load_n(&is_terminated, __ATOMIC_RELAXED);
}

// Meshlets and groups are tiny, so that much of the time goes to grouping.
static meshlod_result build_once(const meshlod_mesh* mesh, uint32_t partitioner) {
    meshlod_build_options options = {.preset = MESHLOD_PRESET_FAST, .max_levels = 3, .meshlets.max_triangles = 2};
    options.grouping = (meshlod_grouping_options){.partitioner = partitioner, .group_triangles = 32};
    meshlod_host host = {.thread_count = 3, .progress = cancel_if_terminated};
    meshlod_hierarchy hierarchy;
    meshlod_result result = meshlod_build(&hierarchy, mesh, &options, &host, NULL);
    meshlod_release_hierarchy(&hierarchy);
    return result;
}

// It builds until it is stopped. The alarm ends a child that hangs, or never hears of the signal.
static void run_child(const meshlod_mesh* mesh, uint32_t partitioner, bool has_handler, int ready) {
    sigaction(SIGTERM, &(struct sigaction){.sa_handler = has_handler ? on_terminate : SIG_DFL}, NULL);
    alarm(20);
    close(ready);
    meshlod_result result;
    do
        result = build_once(mesh, partitioner);
    while (result == MESHLOD_OK);
    _exit(result == MESHLOD_ERROR_CANCELLED ? STOPPED_IN_ORDER : 1);
}

static int terminate_after(double seconds, const meshlod_mesh* mesh, uint32_t partitioner, bool has_handler) {
    int ends[2], status = 0;
    char nothing;
    CHECK_EQUAL(pipe(ends), 0);
    pid_t child = fork();
    CHECK(child >= 0);
    if (child == 0)
        run_child(mesh, partitioner, has_handler, ends[1]);
    close(ends[1]);
    CHECK_EQUAL(read(ends[0], &nothing, 1), 0);
    close(ends[0]);
    nanosleep(&(struct timespec){(time_t)seconds, (long)(fmod(seconds, 1) * 1e9)}, NULL);
    kill(child, SIGTERM);
    CHECK_EQUAL(waitpid(child, &status, 0), child);
    return status;
}

// Every fourth moment is of a build with the default partitioner.
static void check_moments(bool has_handler) {
    test_mesh ring = make_ring(600, 1);
    meshlod_mesh mesh = describe_mesh(&ring);
    double seconds = -cpu_seconds();
    CHECK_EQUAL(build_once(&mesh, MESHLOD_PARTITIONER_METIS), MESHLOD_OK);
    seconds += cpu_seconds();
    for (int moment = 0; moment < MOMENTS; ++moment) {
        describe_case("moment %d", moment);
        uint32_t partitioner = moment % 4 ? MESHLOD_PARTITIONER_METIS : MESHLOD_PARTITIONER_DEFAULT;
        int status = terminate_after(seconds * moment / MOMENTS, &mesh, partitioner, has_handler);
        CHECK_THAT(has_handler ? WIFEXITED(status) && WEXITSTATUS(status) == STOPPED_IN_ORDER
                               : WIFSIGNALED(status) && WTERMSIG(status) == SIGTERM,
                   "the child's wait status is %#x", (unsigned)status);
    }
    free_mesh(&ring);
}

TEST(sigterm_at_any_moment_ends_a_process_that_has_no_handler) {
    check_moments(false);
}

TEST(sigterm_at_any_moment_reaches_the_hosts_handler) {
    check_moments(true);
}
