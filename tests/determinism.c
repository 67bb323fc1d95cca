// A build gives the same bytes however the program around it runs its tasks.
#include "support/built.h"
#include "support/hosts.h"
#include "support/test.h"

static uint64_t hash_build(test_mesh* shape, const meshlod_build_options* options, const meshlod_host* host) {
    meshlod_mesh mesh = describe_mesh(shape);
    meshlod_hierarchy hierarchy;
    CHECK_OK(meshlod_build(&hierarchy, &mesh, options, host, &test_message));
    uint64_t hash = hash_hierarchy(&hierarchy);
    meshlod_release_hierarchy(&hierarchy);
    return hash;
}

static void check_same_bytes_on_any_threads(test_mesh* mesh, const meshlod_build_options* options) {
    meshlod_host hosts[3] = {{.thread_count = 2}, {.thread_count = 7}, {.thread_count = 1}};
    uint64_t seed = 1, expected = hash_build(mesh, options, &hosts[2]);
    use_shuffled_order(&hosts[2], &seed);
    for (int i = 0; i < 3; ++i)
        CHECK_THAT(hash_build(mesh, options, &hosts[i]) == expected, "%s differs from 1 thread",
                   (const char*[]){"2 threads", "7 threads", "the shuffled order"}[i]);
    free_mesh(mesh);
}

// Large enough that the first meshlets are made by several tasks too.
TEST(a_large_mesh_gives_the_same_bytes_on_1_2_and_7_threads_and_shuffled) {
    FOR_EACH_PRESET (options) {
        test_mesh ring = make_ring(80000, 1);
        check_same_bytes_on_any_threads(&ring, &options);
    }
}

TEST(a_messy_mesh_with_attributes_gives_the_same_bytes_on_any_threads) {
    FOR_EACH_PRESET (options) {
        test_mesh messy = make_messy(12000, 3);
        add_normals(&messy);
        unweld_mesh(&messy);
        add_materials(&messy, 9, 1);
        check_same_bytes_on_any_threads(&messy, &options);
    }
}

TEST(growing_leaves_and_new_normals_give_the_same_bytes_on_any_threads) {
    test_mesh crown = make_leaves(8000, 1);
    add_normals(&crown);
    check_same_bytes_on_any_threads(&crown,
                                    &(meshlod_build_options){.simplify.preserve_area = 1, .normals.recalculate = 1});
}
