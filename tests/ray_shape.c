// Meshlets that are shaped for ray tracing.
#include "support/test.h"

#include "support/area_cost.h"
#include "support/built.h"

TEST(the_shape_for_rays_halves_what_meshlets_add_to_the_area_cost) {
    double added[2];
    for (uint32_t shaped = 0; shaped < 2; ++shaped) {
        test_mesh mesh = make_ring(6000, 1);
        meshlod_build_options options = {.preset = MESHLOD_PRESET_FAST, .meshlets.ray_tracing = shaped};
        meshlod_hierarchy made = build_test_mesh(&mesh, &options);
        area_costs costs = measure_area_costs(&made, 0);
        added[shaped] = costs.by_meshlet / costs.unbound - 1;
        meshlod_release_hierarchy(&made);
        free_mesh(&mesh);
    }
    CHECK_AT_MOST(added[1], added[0] / 2);
}

TEST(shaped_meshlets_keep_their_limits_and_materials_and_every_cut_is_closed) {
    const uint32_t limits[][2] = {{256, 256}, {24, 64}, {3, 1}, {64, 5}};
    for (uint32_t i = 0; i < 4; ++i) {
        describe_case("%u vertices, %u triangles", limits[i][0], limits[i][1]);
        test_mesh mesh = i % 2 ? make_sphere(i == 1 ? 1500 : 400) : make_ring(i ? 300 : 2500, i);
        add_materials(&mesh, 3, i);
        meshlod_build_options options = {.preset = i / 2, .meshlets = {limits[i][0], limits[i][1], .ray_tracing = 1}};
        meshlod_hierarchy made = build_test_mesh(&mesh, &options);
        check_closed(&made);
        uint32_t left[3] = {0};
        for (uint32_t t = 0; t < mesh.triangle_count; ++t)
            ++left[mesh.materials[t]];
        for (const meshlod_meshlet* meshlet = made.meshlets; meshlet < made.meshlets + made.meshlet_count; ++meshlet) {
            CHECK(meshlet->vertex_count <= limits[i][0] && meshlet->triangle_count <= limits[i][1]);
            if (meshlet->source_group == MESHLOD_NONE)
                left[meshlod_meshlet_material(*meshlet)] -= meshlet->triangle_count;
        }
        CHECK(left[0] == 0 && left[1] == 0 && left[2] == 0);
        CHECK_AT_MOST(root_triangles(&made), mesh.triangle_count / 2.0);
        meshlod_release_hierarchy(&made);
        free_mesh(&mesh);
    }
}
