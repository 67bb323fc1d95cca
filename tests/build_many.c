// Many meshes in one call: the same bytes as one by one, within the budget, and a failure harms no other mesh.
#include <pthread.h>
#include <stdio.h>

#include "../src/api/build_many.h"
#include "support/built.h"
#include "support/hosts.h"
#include "support/test.h"

enum {
    MESHES = 12,
    BAD_MESH = 3,
    UNREADABLE_MESH = 5
};

typedef struct library {
    pthread_mutex_t mutex;
    test_mesh meshes[MESHES];
    size_t sizes[MESHES];
    uint64_t hashes[MESHES];
    meshlod_result results[MESHES];
    meshlod_message messages[MESHES];
    uint32_t loads[MESHES], finishes[MESHES];
    size_t first_loaded, loaded, under_way, most_beside_another;
    size_t stop_at; // the load, counted from 1, whose finish cancels
} library;

static meshlod_result load(void* user, size_t index, meshlod_mesh* mesh, meshlod_build_options* options,
                           const meshlod_host* shared, meshlod_message* message) {
    library* all = user;
    (void)shared;
    pthread_mutex_lock(&all->mutex);
    all->first_loaded = all->loaded++ ? all->first_loaded : index;
    ++all->loads[index];
    if (all->under_way && all->under_way + all->sizes[index] > all->most_beside_another)
        all->most_beside_another = all->under_way + all->sizes[index];
    all->under_way += all->sizes[index];
    pthread_mutex_unlock(&all->mutex);
    *mesh = describe_mesh(&all->meshes[index]);
    options->preset = index % 4 ? MESHLOD_PRESET_FAST : MESHLOD_PRESET_DEFAULT;
    if (index != UNREADABLE_MESH)
        return MESHLOD_OK;
    (void)snprintf(message->text, sizeof(message->text), "no such file");
    return MESHLOD_ERROR_FILE;
}

static int finish(void* user, size_t index, meshlod_result result, meshlod_hierarchy* hierarchy,
                  const meshlod_host* shared, const meshlod_message* message) {
    library* all = user;
    all->messages[index] = *message;
    all->results[index] = result == MESHLOD_OK ? meshlod_validate(hierarchy, shared, NULL) : result;
    all->hashes[index] = hash_hierarchy(hierarchy);
    meshlod_release_hierarchy(hierarchy);
    pthread_mutex_lock(&all->mutex);
    ++all->finishes[index];
    all->under_way -= all->sizes[index];
    int stops = all->stop_at && all->loaded >= all->stop_at;
    pthread_mutex_unlock(&all->mutex);
    return stops;
}

static meshlod_build_queue open_library(library* all, uint32_t scale) {
    *all = (library){.mutex = PTHREAD_MUTEX_INITIALIZER};
    for (uint32_t m = 0; m < MESHES; ++m) {
        all->meshes[m] = make_ring(scale * (m == 7 ? 100 : 1 + m * 5 % 11), m);
        all->sizes[m] = all->meshes[m].triangle_count;
    }
    all->meshes[BAD_MESH].positions[2].x = NAN;
    return (meshlod_build_queue){
        .mesh_count = MESHES, .triangle_counts = all->sizes, .load = load, .finish = finish, .user = all};
}

static void close_library(library* all) {
    for (uint32_t m = 0; m < MESHES; ++m) {
        CHECK_EQUAL(all->finishes[m], all->loads[m]);
        free_mesh(&all->meshes[m]);
    }
}

static void check_built_as_if_alone(library* all) {
    for (size_t m = 0; m < MESHES; ++m) {
        CHECK_EQUAL(all->loads[m], 1);
        if (m == BAD_MESH || m == UNREADABLE_MESH) {
            test_message = all->messages[m];
            CHECK_FAILS(all->results[m], m == BAD_MESH ? MESHLOD_ERROR_MESH : MESHLOD_ERROR_FILE,
                        m == BAD_MESH ? "vertex 2 is NaN" : "no such file");
            continue;
        }
        meshlod_hierarchy alone = build_test_mesh(&all->meshes[m], &(meshlod_build_options){.preset = m % 4 != 0});
        CHECK(all->results[m] == MESHLOD_OK && all->hashes[m] == hash_hierarchy(&alone));
        meshlod_release_hierarchy(&alone);
    }
}

TEST(each_mesh_gets_its_own_bytes_or_its_own_failure_within_the_budget) {
    for (uint32_t kind = 0; kind < 3; ++kind) {
        describe_case("host %u", kind);
        library all;
        meshlod_build_queue queue = open_library(&all, 150);
        queue.bytes_per_triangle = 100;
        queue.memory_budget = 300000; // the largest mesh is over it, and any two others fit
        meshlod_host host = {.thread_count = kind ? 5 : 1};
        test_progress progress = {0};
        use_test_progress(&host, &progress);
        if (kind == 2)
            use_own_threads(&host);
        CHECK_OK(meshlod_build_many(&queue, &host, &test_message));
        check_built_as_if_alone(&all);
        CHECK_EQUAL(all.first_loaded, 7);
        CHECK_AT_MOST(all.most_beside_another, 3000);
        CHECK(progress.last == 1 && !progress.went_back && !progress.on_other_thread);
        close_library(&all);
    }
}

TEST(finish_can_cancel_the_meshes_that_are_left) {
    library all;
    meshlod_build_queue queue = open_library(&all, 50);
    all.stop_at = 2;
    CHECK_FAILS(meshlod_build_many(&queue, &(meshlod_host){.thread_count = 1}, &test_message), MESHLOD_ERROR_CANCELLED,
                "cancelled");
    CHECK_EQUAL(all.loaded, 2);
    close_library(&all);
}

TEST(an_allocation_that_fails_costs_one_mesh_or_the_call_and_leaks_nothing) {
    for (size_t turn = 1; turn < 200; turn += 1 + turn / 4) {
        describe_case("allocation %zu", turn);
        library all;
        meshlod_build_queue queue = open_library(&all, 20);
        meshlod_host host = {.thread_count = 3};
        test_allocator allocator = {.fail_at = turn};
        use_test_allocator(&host, &allocator);
        uint32_t failures = meshlod_build_many(&queue, &host, NULL) == MESHLOD_ERROR_MEMORY;
        for (size_t m = 0; m < MESHES; ++m)
            failures += all.results[m] == MESHLOD_ERROR_MEMORY;
        CHECK_EQUAL(failures, allocator.calls >= turn);
        CHECK_EQUAL(allocator.live_bytes, 0);
        close_library(&all);
    }
}

TEST(a_bad_queue_is_named_and_an_empty_one_is_fine) {
    meshlod_build_queue queue = {.load = load};
    CHECK_FAILS(meshlod_build_many(NULL, NULL, &test_message), MESHLOD_ERROR_ARGUMENT, "queue is NULL");
    CHECK_FAILS(meshlod_build_many(&queue, NULL, &test_message), MESHLOD_ERROR_ARGUMENT, "finish function is NULL");
    queue.finish = finish;
    CHECK_OK(meshlod_build_many(&queue, NULL, &test_message));
    queue.reserved[8] = 1;
    CHECK_FAILS(meshlod_build_many(&queue, NULL, &test_message), MESHLOD_ERROR_ARGUMENT, "meshlod_build_queue");
    queue.mesh_count = 1;
    CHECK_FAILS(meshlod_build_many(&queue, NULL, &test_message), MESHLOD_ERROR_ARGUMENT, "counts are NULL");
}
