// Awkward geometry reduces as well as clean geometry. tests/bench/awkward.c shows how its cost grows.
#include "support/awkward.h"

#include "../src/api/chain.h"
#include "../src/core/vector.h"
#include "support/built.h"
#include "support/hosts.h"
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
    FOR_EACH_PRESET (options)
        CHECK_AT_MOST(check_reduces(make_stitched_terrain(3000), &options),
                      1.5f * check_reduces(make_terrain(3000, 1), &options));
}

TEST(a_triangle_along_one_line_is_no_surface) {
    test_mesh mesh = make_prop_on_ground(2000);
    for (uint32_t k = 0; k < 3; ++k)
        mesh.positions[mesh.vertex_count - 1 - k] = ml_make_vec((float)k, 5, 0);
    CHECK_AT_MOST(check_reduces(mesh, &default_preset), 0.05f);
}

TEST(faces_that_are_repeated_many_times_reduce_like_single_ones) {
    FOR_EACH_PRESET (options)
        CHECK_AT_MOST(check_reduces(make_repeated_ring(8000), &options),
                      2 * check_reduces(make_ring(200, 1), &options));
}

TEST(touching_cubes_reduce_and_stay_closed) {
    test_mesh mesh = make_touching_cubes(4000);
    FOR_EACH_PRESET (options) {
        meshlod_hierarchy hierarchy = build_test_mesh(&mesh, &options);
        CHECK_AT_MOST(root_triangles(&hierarchy), 128);
        check_closed(&hierarchy);
        meshlod_release_hierarchy(&hierarchy);
    }
    free_mesh(&mesh);
}

TEST(triangles_that_all_share_one_edge_reduce_group_by_group) {
    test_mesh mesh = make_book(4000);
    FOR_EACH_PRESET (options) {
        meshlod_hierarchy hierarchy = build_test_mesh(&mesh, &options);
        CHECK_AT_LEAST(hierarchy.levels[0].group_count, 2);
        CHECK_EQUAL(hierarchy.levels[0].stalled_groups, 0);
        meshlod_release_hierarchy(&hierarchy);
    }
    free_mesh(&mesh);
}

TEST(a_thin_closed_mesh_keeps_two_triangles_to_an_edge) {
    const uint32_t sizes[] = {2400, 3000, 3240};
    for (size_t i = 0; i < sizeof(sizes) / sizeof(sizes[0]); ++i) {
        test_mesh mesh = make_wire_ring(sizes[i]);
        FOR_EACH_PRESET (options) {
            meshlod_hierarchy hierarchy =
                build_test_mesh(&mesh, &(meshlod_build_options){.preset = options.preset, .root_triangles = 80});
            FOR_EACH_CUT (cut, &hierarchy)
                CHECK_EQUAL(count_crowded_edges(hierarchy.vertices.positions, cut.indices, cut.triangle_count), 0);
            meshlod_release_hierarchy(&hierarchy);
        }
        free_mesh(&mesh);
    }
}

TEST(a_divided_box_is_twelve_triangles_under_a_small_error) {
    test_mesh mesh = make_divided_box(1200);
    meshlod_mesh source = describe_mesh(&mesh);
    meshlod_chain_target target = {.error = 1e-4f};
    FOR_EACH_PRESET (options) {
        meshlod_chain chain;
        CHECK_OK(meshlod_build_chain(
            &chain, &source, &(meshlod_chain_options){.preset = options.preset, .targets = &target, .target_count = 1},
            NULL, &test_message));
        CHECK_EQUAL(chain.levels[chain.level_count - 1].triangle_count, 12);
        meshlod_release_chain(&chain);
    }
    free_mesh(&mesh);
}

static size_t count_open_edges_at_root(const meshlod_mesh* mesh) {
    meshlod_hierarchy hierarchy = build_valid(mesh, NULL);
    plain_cut root = cut_within(&hierarchy, 0);
    size_t open = count_open_edges(hierarchy.vertices.positions, root.indices, root.triangle_count);
    free_cut(&root);
    meshlod_release_hierarchy(&hierarchy);
    return open;
}

TEST(seams_that_differ_by_rounding_stay_shut_within_the_tolerance) {
    test_mesh ball = make_patched_ball(1200);
    meshlod_mesh mesh = describe_mesh(&ball);
    CHECK_AT_LEAST(count_open_edges(ball.positions, ball.indices, ball.triangle_count), 200);
    CHECK_EQUAL(count_open_edges_at_root(&mesh), 0);
    add_normals(&ball);
    mesh = describe_mesh(&ball);
    CHECK_EQUAL(count_open_edges_at_root(&mesh), 0);
    mesh.seam_tolerance = -1;
    CHECK_AT_LEAST(count_open_edges_at_root(&mesh), 1);

    for (uint32_t v = 0; v < ball.vertex_count / 6; ++v)
        ball.positions[v] = ml_scale(ball.positions[v], 1.0002f);
    mesh.seam_tolerance = 0;
    CHECK_AT_LEAST(count_open_edges_at_root(&mesh), 1);
    mesh.seam_tolerance = 2.5e-4f;
    CHECK_EQUAL(count_open_edges_at_root(&mesh), 0);
    free_mesh(&ball);
}

TEST(closing_seams_moves_no_locked_vertex_and_none_of_a_closed_surface) {
    test_mesh ball = make_patched_ball(1200), cubes = make_touching_cubes(24);
    for (uint32_t v = 0; v < cubes.vertex_count / 2; ++v)
        cubes.positions[v].x -= 1e-6f;
    meshlod_mesh meshes[2] = {describe_mesh(&ball), describe_mesh(&cubes)};
    uint8_t* locks = memset(allocate_zeroed(ball.vertex_count, 1), 1, ball.vertex_count);
    meshes[0].locks = locks;
    for (const meshlod_mesh* mesh = meshes; mesh < meshes + 2; ++mesh) {
        meshlod_hierarchy hierarchy = build_valid(mesh, NULL);
        CHECK(memcmp(hierarchy.vertices.positions, mesh->positions, mesh->vertex_count * sizeof(ml_vec)) == 0);
        meshlod_release_hierarchy(&hierarchy);
    }
    free(locks);
    free_mesh(&ball);
    free_mesh(&cubes);
}

static meshlod_distance measure(test_mesh cut, test_mesh source) {
    meshlod_mesh meshes[2] = {describe_mesh(&cut), describe_mesh(&source)};
    meshlod_distance distance;
    CHECK_OK(meshlod_measure(&distance, &meshes[0], &meshes[1], NULL, &test_message));
    free_mesh(&cut);
    free_mesh(&source);
    return distance;
}

TEST(measuring_ignores_triangles_of_no_area) {
    meshlod_distance distance = measure(make_terrain(500, 1), make_stitched_terrain(500));
    CHECK_AT_MOST(distance.source_to_cut, 1e-5f);
}

// The bound is loosened where it takes too many steps, so a tight one shows that it took few.
TEST(distances_are_tight_on_two_sided_sheets_and_between_long_slivers) {
    meshlod_distance distance = measure(make_two_sided(make_plane(50)), make_two_sided(make_plane(2000)));
    CHECK_AT_MOST(fmaxf(distance.source_to_cut, distance.cut_to_source), 1e-5f);

    // The middle row of three rows of pipes is missing. No point of it is farther from the others than they are apart.
    test_mesh outer = make_pipes(9 * 128);
    memcpy(outer.indices + 3 * 3 * 128, outer.indices + 6 * 3 * 128, sizeof(uint32_t[3 * 3 * 128]));
    outer.triangle_count = 6 * 128;
    CHECK_AT_MOST(measure(outer, make_pipes(9 * 128)).source_to_cut, 0.27f);
}
