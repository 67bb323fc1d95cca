// The fast preset only estimates its error, but shows no fault.
#include "../src/api/chain.h"
#include "../src/core/vector.h"
#include "support/awkward.h"
#include "support/built.h"
#include "support/hosts.h"
#include "support/surface.h"
#include "support/test.h"

static const meshlod_build_options fast = {.preset = MESHLOD_PRESET_FAST};

static ml_vec corner_of(const meshlod_hierarchy* h, const plain_cut* cut, uint32_t triangle, uint32_t k) {
    return position_of(h, cut->indices[3 * triangle + k]);
}

static ml_vec normal_of(const meshlod_hierarchy* h, const plain_cut* cut, uint32_t t) {
    return ml_face_normal(corner_of(h, cut, t, 0), corner_of(h, cut, t, 1), corner_of(h, cut, t, 2));
}

static ml_vec center_of(const meshlod_hierarchy* h, const plain_cut* cut, uint32_t t) {
    return ml_centroid(corner_of(h, cut, t, 0), corner_of(h, cut, t, 1), corner_of(h, cut, t, 2));
}

// The first float of the first attribute, at a triangle's centre.
static float value_at_center(const meshlod_hierarchy* h, const plain_cut* cut, uint32_t t) {
    float sum = 0;
    for (uint32_t k = 0; k < 3; ++k)
        sum += *attribute_of(h, cut->indices[3 * t + k], 0);
    return sum / 3;
}

// A unit square that bulges a little.
static test_mesh make_sheet(uint32_t triangles) {
    test_mesh mesh = make_plane(triangles);
    for (ml_vec* p = mesh.positions; p < mesh.positions + mesh.vertex_count; ++p)
        p->y = 0.1f * (p->x * p->x + p->z * p->z);
    return mesh;
}

TEST(a_two_sided_sheet_keeps_its_outline_and_the_normals_of_each_side) {
    test_mesh mesh = make_two_sided(make_sheet(1800));
    double area = surface_area(mesh.positions, mesh.indices, mesh.triangle_count);
    meshlod_hierarchy h = build_test_mesh(&mesh, &fast);
    CHECK_AT_MOST(root_triangles(&h), 128);
    FOR_EACH_CUT (cut, &h) {
        CHECK_NEAR(surface_area(h.vertices.positions, cut.indices, cut.triangle_count) / area, 1, 0.005);
        for (uint32_t c = 0; c < 3 * cut.triangle_count; ++c)
            CHECK(ml_dot(ml_load_vec(attribute_of(&h, cut.indices[c], 0)), normal_of(&h, &cut, c / 3)) > 0);
    }
    meshlod_release_hierarchy(&h);
    free_mesh(&mesh);
}

TEST(a_mirrored_uv_seam_slides_no_more_than_the_error) {
    test_mesh mesh = make_sheet(2 * 48 * 48);
    mesh.uvs = allocate_zeroed(mesh.vertex_count, 2 * sizeof(float));
    for (uint32_t v = 0; v < mesh.vertex_count; ++v) {
        mesh.uvs[2 * v] = fabsf(mesh.positions[v].x - 0.5f);
        mesh.uvs[2 * v + 1] = mesh.positions[v].z;
    }
    meshlod_hierarchy h = build_test_mesh(&mesh, &fast);
    FOR_EACH_CUT (cut, &h) {
        CHECK_AT_MOST(cut.error, 0.01f);
        for (uint32_t t = 0; t < cut.triangle_count; ++t)
            CHECK_NEAR(value_at_center(&h, &cut, t), fabsf(center_of(&h, &cut, t).x - 0.5f), 2 * cut.error + 1e-6f);
    }
    meshlod_release_hierarchy(&h);
    free_mesh(&mesh);
}

TEST(a_sharp_color_border_bleeds_no_further_than_the_error) {
    test_mesh sheet = make_sheet(2 * 40 * 40);
    float* colors = allocate_zeroed(sheet.vertex_count, 3 * sizeof(float));
    for (uint32_t v = 0; v < sheet.vertex_count; ++v) {
        colors[3 * v] = v % 41 > 20 ? 1 : 0;
        if (v % 41 == 21)
            sheet.positions[v] = ml_add(sheet.positions[v - 1], ml_make_vec(1e-4f, 0, 0));
    }
    meshlod_mesh mesh = describe_mesh(&sheet);
    meshlod_attribute color = {.data = colors, .kind = MESHLOD_ATTRIBUTE_COLOR, .components = 3};
    mesh.attributes = &color;
    mesh.attribute_count = 1;
    meshlod_hierarchy h = build_valid(&mesh, &fast);
    FOR_EACH_CUT (cut, &h) {
        CHECK_AT_MOST(cut.error, 0.02f);
        for (uint32_t t = 0; t < cut.triangle_count; ++t) {
            float beyond = center_of(&h, &cut, t).x - 0.5f;
            if (fabsf(beyond) > 2 * cut.error + 2e-4f)
                CHECK_NEAR(value_at_center(&h, &cut, t), beyond > 0, 0.1f);
        }
    }
    meshlod_release_hierarchy(&h);
    free(colors);
    free_mesh(&sheet);
}

TEST(no_triangle_of_a_gentle_terrain_turns_over) {
    for (uint32_t seed = 1; seed <= 3; ++seed) {
        test_mesh mesh = make_terrain(12000, seed);
        meshlod_hierarchy h = build_test_mesh(&mesh, &fast);
        describe_case("seed %u", seed);
        FOR_EACH_CUT (cut, &h)
            for (uint32_t t = 0; t < cut.triangle_count; ++t)
                CHECK_AT_LEAST(normal_of(&h, &cut, t).y, -1e-7f);
        meshlod_release_hierarchy(&h);
        free_mesh(&mesh);
    }
}

// As a scan's atlas has, at its worst: an island for each triangle.
TEST(small_uv_islands_reduce_with_no_new_vertex_and_are_crossed_only_within_the_error) {
    test_mesh mesh = make_ring(3000, 1);
    unweld_mesh(&mesh);
    mesh.uvs = allocate_zeroed(mesh.vertex_count, 2 * sizeof(float));
    for (uint32_t v = 0; v < mesh.vertex_count; ++v) {
        mesh.uvs[2 * v] = (float)(v - v % 3) + (v % 3 == 1 ? 0.5f : 0);
        mesh.uvs[2 * v + 1] = v % 3 == 2 ? 0.5f : 0;
    }
    meshlod_hierarchy h = build_test_mesh(&mesh, &fast);
    CHECK_AT_MOST(root_triangles(&h), 128);
    CHECK_EQUAL(h.vertices.count, h.vertices.source_count);
    check_closed(&h);
    FOR_EACH_CUT (cut, &h)
        for (uint32_t c = 0; c < 3 * cut.triangle_count; ++c) {
            uint32_t from = cut.indices[c], to = cut.indices[c % 3 == 2 ? c - 2 : c + 1];
            if (from / 3 != to / 3)
                CHECK_AT_MOST(ml_length(ml_sub(position_of(&h, from), position_of(&h, to))), 2 * cut.error);
        }
    meshlod_release_hierarchy(&h);
    free_mesh(&mesh);
}
