// The other tests lean on these helpers, so they are tested too.
#include "support/hosts.h"
#include "support/meshes.h"
#include "support/surface.h"
#include "support/test.h"

static size_t open_edges(const test_mesh* mesh) {
    return count_open_edges(mesh->positions, mesh->indices, mesh->triangle_count);
}

static double signed_volume(const test_mesh* mesh) {
    double sum = 0;
    for (const uint32_t* t = mesh->indices; t < mesh->indices + 3 * mesh->triangle_count; t += 3) {
        meshlod_float3 a = mesh->positions[t[0]], b = mesh->positions[t[1]], c = mesh->positions[t[2]];
        sum += a.x * (b.y * c.z - b.z * c.y) + a.y * (b.z * c.x - b.x * c.z) + a.z * (b.x * c.y - b.y * c.x);
    }
    return sum / 6;
}

TEST(closed_shapes_have_no_open_edge_and_face_outward) {
    test_mesh meshes[] = {make_ring(5000, 1), make_cube(5000), make_sphere(5000)};
    for (int i = 0; i < 3; ++i) {
        describe_case("shape %d", i);
        CHECK_NEAR(meshes[i].triangle_count, 5000, 250);
        CHECK_AT_LEAST(signed_volume(&meshes[i]), 2);
        unweld_mesh(&meshes[i]);
        CHECK_EQUAL(open_edges(&meshes[i]), 0);
        free_mesh(&meshes[i]);
    }
}

TEST(a_hole_or_an_overlap_opens_edges) {
    test_mesh mesh = make_ring(500, 1);
    --mesh.triangle_count;
    CHECK_EQUAL(open_edges(&mesh), 3);
    memcpy(mesh.indices + 3 * mesh.triangle_count++, mesh.indices + 300, 3 * sizeof(uint32_t));
    CHECK_EQUAL(open_edges(&mesh), 6);
    free_mesh(&mesh);
}

TEST(a_plane_has_unit_area_and_an_open_rim) {
    test_mesh mesh = make_plane(200);
    CHECK_NEAR(surface_area(mesh.positions, mesh.indices, mesh.triangle_count), 1, 1e-6);
    CHECK_EQUAL(open_edges(&mesh), 40);
    free_mesh(&mesh);
}

TEST(messy_meshes_are_finite_and_in_range) {
    for (uint32_t seed = 0; seed < 40; ++seed) {
        test_mesh mesh = make_messy(seed * seed, seed);
        for (uint32_t i = 0; i < 3 * mesh.triangle_count; ++i)
            CHECK(mesh.indices[i] < mesh.vertex_count);
        CHECK_AT_MOST(surface_area(mesh.positions, mesh.indices, mesh.triangle_count), 1000);
        free_mesh(&mesh);
    }
}

static void note_order(void* data, uint32_t index) {
    uint32_t* places = data;
    places[1 + index] += ++places[0];
}

TEST(the_shuffled_order_runs_each_task_once_out_of_order) {
    meshlod_host host = {0};
    uint64_t seed = 1;
    uint32_t places[101] = {0}, in_place = 0;
    use_shuffled_order(&host, &seed);
    host.parallel_for(host.parallel_user, note_order, places, 100);
    CHECK_EQUAL(places[0], 100);
    for (uint32_t i = 1; i <= 100; ++i) {
        CHECK(places[i] > 0);
        in_place += places[i] == i;
    }
    CHECK_AT_MOST(in_place, 10);
}
