// Cuts by error, by level and by triangle budget, and their index buffers.
#include "support/built.h"
#include "support/meshes.h"
#include "support/random.h"
#include "support/surface.h"
#include "support/test.h"

enum {
    MOST = 1 << 15,
    GROUP_TRIANGLES = 256
};

static uint32_t meshlets[MOST], indices[3 * MOST], materials[MOST];

static meshlod_hierarchy build(test_mesh mesh) {
    meshlod_build_options options = {.meshlets.max_triangles = 32, .grouping.group_triangles = GROUP_TRIANGLES};
    meshlod_hierarchy hierarchy = build_test_mesh(&mesh, &options);
    free_mesh(&mesh);
    return hierarchy;
}

static void check_cut_closed(const meshlod_hierarchy* h, meshlod_cut cut) {
    CHECK_OK(
        meshlod_write_indices(indices, materials, cut.triangle_count, h, meshlets, cut.meshlet_count, &test_message));
    CHECK_AT_LEAST(cut.triangle_count, 4);
    CHECK_EQUAL(count_open_edges(h->vertices.positions, indices, cut.triangle_count), 0);
}

static meshlod_cut by_error(const meshlod_hierarchy* h, float error) {
    meshlod_cut cut;
    CHECK_OK(meshlod_cut_by_error(&cut, meshlets, MOST, h, error, &test_message));
    return cut;
}

static meshlod_cut by_triangles(const meshlod_hierarchy* h, size_t budget) {
    meshlod_cut cut;
    CHECK_OK(meshlod_cut_by_triangles(&cut, meshlets, MOST, h, budget, &test_message));
    return cut;
}

TEST(a_cut_by_error_is_closed_and_takes_every_group_up_to_that_error) {
    meshlod_hierarchy h = build(make_ring(10000, 1));
    const meshlod_level* root = &h.levels[h.level_count - 1];
    for (uint32_t g = 0; g < root->first_group; ++g) {
        float error = h.groups[g].error;
        meshlod_cut finer = by_error(&h, nextafterf(error, 0)), cut = by_error(&h, error);
        CHECK(finer.error < error && cut.error == error && cut.geometric_error <= error);
        CHECK(finer.triangle_count > cut.triangle_count);
        check_cut_closed(&h, cut);
    }
    CHECK_EQUAL(by_error(&h, 0).triangle_count, h.levels[0].triangle_count);
    CHECK_EQUAL(by_error(&h, -0.0f).triangle_count, h.levels[0].triangle_count);
    CHECK_EQUAL(by_error(&h, MESHLOD_ROOT_ERROR).triangle_count, root->triangle_count);
    CHECK_EQUAL(by_error(&h, INFINITY).triangle_count, root->triangle_count);
    meshlod_release_hierarchy(&h);
}

TEST(a_cut_by_level_is_closed_and_is_what_the_level_says) {
    meshlod_hierarchy h = build(make_sphere(10000));
    for (uint32_t l = 0; l < h.level_count + 2; ++l) {
        const meshlod_level* level = &h.levels[l < h.level_count ? l : h.level_count - 1];
        meshlod_cut cut;
        CHECK_OK(meshlod_cut_by_level(&cut, meshlets, MOST, &h, l, &test_message));
        CHECK(cut.triangle_count == level->triangle_count && cut.error == level->error);
        check_cut_closed(&h, cut);
    }
    meshlod_release_hierarchy(&h);
}

static void check_budgets(const meshlod_hierarchy* h) {
    uint32_t source = h->levels[0].triangle_count, root = h->levels[h->level_count - 1].triangle_count;
    for (uint32_t budget = root; budget < source; budget += 1 + budget / 20) {
        describe_case("a budget of %u", budget);
        meshlod_cut cut = by_triangles(h, budget);
        check_cut_closed(h, cut);
        CHECK_AT_MOST(cut.triangle_count, budget);
        CHECK_AT_LEAST(cut.triangle_count + 2 * GROUP_TRIANGLES, budget);
        CHECK_EQUAL(by_triangles(h, cut.triangle_count).triangle_count, cut.triangle_count);
        CHECK(by_error(h, nextafterf(cut.error, 0)).triangle_count > budget);
    }
    CHECK_EQUAL(by_triangles(h, source).error, 0);
    CHECK_EQUAL(by_triangles(h, SIZE_MAX).triangle_count, source);
}

TEST(a_cut_by_budget_is_closed_and_no_cut_of_less_error_fits) {
    meshlod_hierarchy h = build(make_ring(10000, 2));
    check_budgets(&h);
    meshlod_release_hierarchy(&h);
}

TEST(a_budget_is_filled_even_when_every_error_ties) {
    meshlod_hierarchy h = build(make_ring(10000, 3));
    for (uint32_t g = 0; g < h.levels[h.level_count - 1].first_group; ++g)
        h.groups[g].error = 0.5f;
    check_budgets(&h);
    meshlod_release_hierarchy(&h);
}

// Neither the order of the triangles nor which corner comes first counts. Winding does.
static uint64_t hash_triangles(const uint32_t* corners, const uint32_t* ids, uint32_t triangle_count) {
    uint64_t sum = 0;
    for (uint32_t i = 0; i < triangle_count * 3; ++i) {
        uint64_t next = corners[i - i % 3 + (i + 1) % 3], last = corners[i - i % 3 + (i + 2) % 3];
        rng random = {corners[i] | next << 16 | last << 32 | (uint64_t)ids[i / 3] << 48};
        sum += random_bits(&random);
    }
    return sum;
}

TEST(the_index_buffer_of_the_finest_cut_is_the_source_with_its_materials) {
    test_mesh mesh = make_ring(3000, 1);
    add_materials(&mesh, 5, 1);
    uint64_t expected = hash_triangles(mesh.indices, mesh.materials, mesh.triangle_count);
    meshlod_hierarchy h = build(mesh);
    meshlod_cut cut = by_error(&h, 0);
    check_cut_closed(&h, cut);
    CHECK_EQUAL(hash_triangles(indices, materials, cut.triangle_count), expected);
    meshlod_release_hierarchy(&h);
}

TEST(cuts_refuse_what_cannot_be_met_by_name) {
    meshlod_hierarchy h = build(make_ring(2000, 1)), empty = {0};
    meshlod_cut cut = by_error(&h, 0);
    indices[0] = MESHLOD_NONE;
    CHECK_FAILS(
        meshlod_write_indices(indices, NULL, cut.triangle_count - 1, &h, meshlets, cut.meshlet_count, &test_message),
        MESHLOD_ERROR_CAPACITY, "room for");
    meshlets[1] = h.meshlet_count;
    CHECK_FAILS(meshlod_write_indices(indices, NULL, MOST, &h, meshlets, 2, &test_message), MESHLOD_ERROR_ARGUMENT,
                "entry 1");
    CHECK_EQUAL(indices[0], MESHLOD_NONE);
    CHECK_FAILS(meshlod_cut_by_triangles(&cut, meshlets, MOST, &h, 3, &test_message), MESHLOD_ERROR_CAPACITY,
                "the coarsest cut has");
    CHECK_FAILS(meshlod_cut_by_error(&cut, meshlets, MOST, &h, NAN, &test_message), MESHLOD_ERROR_ARGUMENT, "error");
    CHECK_FAILS(meshlod_cut_by_level(&cut, meshlets, 1, &h, 0, &test_message), MESHLOD_ERROR_CAPACITY, "room for 1");
    CHECK_EQUAL(cut.meshlet_count + by_error(&empty, 1).meshlet_count + by_triangles(&empty, 0).meshlet_count, 0);
    meshlod_release_hierarchy(&h);
}
