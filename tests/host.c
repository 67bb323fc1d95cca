// A build leaves the program around it as it was.
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "support/built.h"
#include "support/hosts.h"
#include "support/test.h"

typedef struct job {
    meshlod_mesh mesh;
    meshlod_build_options options;
    meshlod_host host;
    uint64_t hash; // 0 if the build failed
} job;

static void* run_job(void* data) {
    job* work = data;
    meshlod_hierarchy hierarchy;
    bool ok = meshlod_build(&hierarchy, &work->mesh, &work->options, &work->host, NULL) == MESHLOD_OK;
    work->hash = ok ? hash_hierarchy(&hierarchy) : 0;
    meshlod_release_hierarchy(&hierarchy);
    return NULL;
}

// Two builds at once, with groups so small that METIS is called often. Each must give what it gives alone.
static void build_twice_at_once_with_metis(void) {
    test_mesh ring = make_ring(12000, 1);
    job alone = {.mesh = describe_mesh(&ring), .host.thread_count = 2};
    alone.options = (meshlod_build_options){
        .preset = MESHLOD_PRESET_FAST, .meshlets.max_triangles = 16, .grouping = {MESHLOD_PARTITIONER_METIS, 128, {0}}};
    job jobs[2] = {alone, alone};
    run_job(&alone);
    pthread_t other;
    CHECK_EQUAL(pthread_create(&other, NULL, run_job, &jobs[1]), 0);
    run_job(&jobs[0]);
    pthread_join(other, NULL);
    free_mesh(&ring);
    CHECK(alone.hash != 0 && jobs[0].hash == alone.hash && jobs[1].hash == alone.hash);
}

static void on_signal(int number, siginfo_t* info, void* context) {
    (void)info;
    (void)context;
    _exit(128 + number);
}

TEST(metis_leaves_the_signal_handlers_as_they_were) {
    const int signals[] = {SIGABRT, SIGTERM};
    struct sigaction ours = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART}, old[2], before[2], after;
    sigaddset(&ours.sa_mask, SIGUSR1);
    for (int i = 0; i < 2; ++i) {
        sigaction(signals[i], &ours, &old[i]);
        sigaction(signals[i], NULL, &before[i]);
    }
    build_twice_at_once_with_metis();
    for (int i = 0; i < 2; ++i) {
        sigaction(signals[i], &old[i], &after);
        CHECK(after.sa_sigaction == on_signal);
        CHECK_EQUAL(after.sa_flags, before[i].sa_flags);
        CHECK_EQUAL(sigismember(&after.sa_mask, SIGUSR1), 1);
    }
}

TEST(metis_leaves_the_rand_sequence_as_it_was) {
    int expected[4];
    srand(12345);
    for (int i = 0; i < 4; ++i)
        expected[i] = rand();
    srand(12345);
    CHECK_EQUAL(rand(), expected[0]);
    build_twice_at_once_with_metis();
    for (int i = 1; i < 4; ++i)
        CHECK_EQUAL(rand(), expected[i]);
}

// METIS complains on standard output of more parts than nodes, so the sizes run through the smallest graphs.
TEST(nothing_is_printed) {
    FILE* capture = tmpfile();
    CHECK(capture);
    int out = dup(STDOUT_FILENO), error = dup(STDERR_FILENO), failures = 0;
    dup2(fileno(capture), STDOUT_FILENO);
    dup2(fileno(capture), STDERR_FILENO);
    for (uint32_t triangles = 1; triangles < 600; triangles += 1 + triangles / 4) {
        test_mesh mesh = triangles & 1 ? make_leaves(triangles, 1) : make_terrain(triangles, 1);
        job work = {.mesh = describe_mesh(&mesh)};
        work.options.meshlets.max_triangles = 8;
        work.options.grouping = (meshlod_grouping_options){MESHLOD_PARTITIONER_METIS, 1 + triangles % 40, {0}};
        run_job(&work);
        failures += !work.hash;
        free_mesh(&mesh);
    }
    fflush(NULL);
    dup2(out, STDOUT_FILENO);
    dup2(error, STDERR_FILENO);
    close(out);
    close(error);
    off_t printed = lseek(fileno(capture), 0, SEEK_END);
    fclose(capture);
    CHECK_EQUAL(failures, 0);
    CHECK_EQUAL(printed, 0);
}

// A write to the copy ends the program. It is never unmapped.
static const void* copy_read_only(const void* data, size_t size) {
    int zeros = open("/dev/zero", O_RDWR);
    void* copy = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE, zeros, 0);
    close(zeros);
    CHECK(copy != MAP_FAILED);
    memcpy(copy, data, size);
    CHECK_EQUAL(mprotect(copy, size, PROT_READ), 0);
    return copy;
}

TEST(the_callers_arrays_are_never_written) {
    test_mesh shapes[] = {make_leaves(3000, 1), make_sphere(3000)};
    for (test_mesh* shape = shapes; shape != shapes + 2; ++shape) {
        add_normals(shape);
        add_materials(shape, 3, 1);
        meshlod_mesh mesh = describe_mesh(shape);
        mesh.positions = copy_read_only(shape->positions, 12 * mesh.vertex_count);
        mesh.indices = copy_read_only(shape->indices, 12 * mesh.triangle_count);
        mesh.materials = copy_read_only(shape->materials, 4 * mesh.triangle_count);
        shape->attributes[0].data = copy_read_only(shape->normals, 12 * mesh.vertex_count);
        meshlod_hierarchy hierarchy =
            build_valid(&mesh, &(meshlod_build_options){.simplify.preserve_area = 1, .normals.recalculate = 1});
        CHECK_AT_LEAST(hierarchy.vertices.count, mesh.vertex_count + 1); // so vertices were moved
        CHECK(memcmp(hierarchy.vertices.positions, mesh.positions, 12 * mesh.vertex_count) == 0);
        meshlod_release_hierarchy(&hierarchy);
        free_mesh(shape);
    }
}
