// Awkward geometry reduces as well as clean geometry. tests/bench/awkward.c shows how its cost grows.
#include "support/awkward.h"

#include "../src/api/chain.h"
#include "../src/core/vector.h"
#include "support/built.h"
#include "support/surface.h"
#include "support/test.h"

static const meshlod_build_options default_preset = {0};

static float root_error(const meshlod_hierarchy* hierarchy) {
    return hierarchy->levels[hierarchy->level_count - 1].geometric_error;
}

// Takes the mesh, and gives the error of its root.
static float check_reduces(test_mesh mesh, const meshlod_build_options* options) {
    meshlod_hierarchy hierarchy = build_test_mesh(&mesh, options);
    CHECK_AT_MOST(root_triangles(&hierarchy), 128);
    float error = root_error(&hierarchy);
    meshlod_release_hierarchy(&hierarchy);
    free_mesh(&mesh);
    return error;
}

TEST(the_joins_of_a_strip_are_no_surface) {
    float clean = check_reduces(make_terrain(3000, 1), &default_preset);
    CHECK_AT_MOST(check_reduces(make_stitched_terrain(3000), &default_preset), 1.5f * clean);
}

TEST(a_triangle_along_one_line_is_no_surface) {
    test_mesh mesh = make_prop_on_ground(2000);
    for (uint32_t k = 0; k < 3; ++k)
        mesh.positions[mesh.vertex_count - 1 - k] = ml_make_vec((float)k, 5, 0);
    CHECK_AT_MOST(check_reduces(mesh, &default_preset), 0.05f);
}

TEST(faces_that_are_repeated_many_times_reduce_like_single_ones) {
    float single = check_reduces(make_ring(200, 1), &default_preset);
    CHECK_AT_MOST(check_reduces(make_repeated_ring(8000), &default_preset), 2 * single);
}

TEST(touching_cubes_reduce_and_stay_closed) {
    test_mesh mesh = make_touching_cubes(4000);
    meshlod_hierarchy hierarchy = build_test_mesh(&mesh, NULL);
    CHECK_AT_MOST(root_triangles(&hierarchy), 128);
    check_closed(&hierarchy);
    meshlod_release_hierarchy(&hierarchy);
    free_mesh(&mesh);
}

TEST(triangles_that_all_share_one_edge_reduce_group_by_group) {
    test_mesh mesh = make_book(4000);
    meshlod_hierarchy hierarchy = build_test_mesh(&mesh, NULL);
    CHECK_AT_LEAST(hierarchy.levels[0].group_count, 2);
    CHECK_EQUAL(hierarchy.levels[0].stalled_groups, 0);
    meshlod_release_hierarchy(&hierarchy);
    free_mesh(&mesh);
}

TEST(a_thin_closed_mesh_keeps_two_triangles_to_an_edge) {
    test_mesh mesh = make_wire_ring(3000);
    meshlod_hierarchy hierarchy = build_test_mesh(&mesh, &(meshlod_build_options){.root_triangles = 80});
    FOR_EACH_CUT (cut, &hierarchy)
        CHECK_EQUAL(count_crowded_edges(hierarchy.vertices.positions, cut.indices, cut.triangle_count), 0);
    meshlod_release_hierarchy(&hierarchy);
    free_mesh(&mesh);
}

TEST(a_divided_box_is_twelve_triangles_under_a_small_error) {
    test_mesh mesh = make_divided_box(1200);
    meshlod_mesh source = describe_mesh(&mesh);
    meshlod_chain_target target = {.error = 1e-4f};
    meshlod_chain chain;
    CHECK_OK(meshlod_build_chain(&chain, &source, &(meshlod_chain_options){.targets = &target, .target_count = 1}, NULL,
                                 &test_message));
    CHECK_EQUAL(chain.levels[chain.level_count - 1].triangle_count, 12);
    meshlod_release_chain(&chain);
    free_mesh(&mesh);
}
