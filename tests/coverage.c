// Far things stay visible and cheap: leaves and wires block as much light at every level, and roots are a few meshlets.
#include <stdlib.h>

#include "../src/core/vector.h"
#include "support/built.h"
#include "support/hosts.h"
#include "support/test.h"

enum {
    GRID = 700
};

// The area of the shadow along `direction` of triangles within 2 of the origin, by points on a skewed grid.
static double shadow_area(const void* positions, const uint32_t* indices, uint32_t triangle_count, ml_vec direction) {
    ml_vec across = ml_normalize(ml_cross(direction, ml_make_vec(0.31f, 0.83f, 0.17f)));
    ml_vec down = ml_normalize(ml_cross(direction, across));
    bool* is_dark = allocate_zeroed((size_t)GRID * GRID, sizeof(bool));
    double count = 0;
    for (const uint32_t* t = indices; t != indices + 3 * triangle_count; t += 3) {
        ml_vec p[3];
        for (int k = 0; k < 3; ++k) {
            ml_vec corner = ((const ml_vec*)positions)[t[k]];
            p[k] = ml_make_vec((ml_dot(corner, across) + 2) * GRID / 4, (ml_dot(corner, down) + 2) * GRID / 4, 0);
        }
        ml_vec low = ml_lower(p[0], ml_lower(p[1], p[2])), high = ml_upper(p[0], ml_upper(p[1], p[2]));
        for (int y = (int)ml_maxf(low.y + 1, 0); y <= (int)ml_minf(high.y, GRID - 1); ++y) {
            for (int x = (int)ml_maxf(low.x + 1, 0); x <= (int)ml_minf(high.x, GRID - 1); ++x) {
                ml_vec at = {(float)x, (float)y, 0};
                float a = ml_face_normal(at, p[0], p[1]).z, b = ml_face_normal(at, p[1], p[2]).z,
                      c = ml_face_normal(at, p[2], p[0]).z;
                bool is_inside = (a > 0 && b > 0 && c > 0) || (a < 0 && b < 0 && c < 0);
                count += is_inside && !is_dark[y * GRID + x];
                is_dark[y * GRID + x] |= is_inside;
            }
        }
    }
    free(is_dark);
    return count * 16 / GRID / GRID;
}

// At every cut whose error is no more than `most_error`, from two sides. Returns the triangles of the last such cut.
static uint32_t check_coverage(test_mesh* mesh, float most_error) {
    static const ml_vec directions[2] = {{0.2f, 0.1f, 0.97f}, {-0.6f, 0.48f, 0.64f}};
    meshlod_hierarchy hierarchy = build_test_mesh(mesh, NULL);
    uint32_t fewest = 0;
    for (int i = 0; i < 2; ++i) {
        double source = shadow_area(mesh->positions, mesh->indices, mesh->triangle_count, directions[i]);
        FOR_EACH_CUT (cut, &hierarchy) {
            if (cut.error > most_error)
                continue;
            describe_case("%u triangles, from side %d", cut.triangle_count, i);
            CHECK_NEAR(shadow_area(hierarchy.vertices.positions, cut.indices, cut.triangle_count, directions[i]) /
                           source,
                       1, 0.1);
            fewest = cut.triangle_count;
        }
    }
    meshlod_release_hierarchy(&hierarchy);
    free_mesh(mesh);
    return fewest;
}

TEST(a_crown_blocks_as_much_light_as_its_leaves_go) {
    test_mesh crown = make_leaves(6000, 1);
    CHECK_AT_MOST(check_coverage(&crown, 0.23f), 600); // a pixel, where its box is 15 across
}

TEST(leaves_that_hide_one_another_do_not_grow_by_all_their_area) {
    test_mesh crown = make_leaves(6000, 2);
    const size_t clumps = 150;
    for (size_t v = clumps * 4; v < crown.vertex_count; ++v)
        crown.positions[v] =
            ml_add_scaled(crown.positions[v % (clumps * 4)], ml_make_vec(1, 1, 1), 1e-6f * (float)(v - v % 4));
    for (size_t v = 0; v < crown.vertex_count; ++v)
        crown.positions[v] =
            ml_add_scaled(crown.positions[v], ml_sub(crown.positions[v], crown.positions[v - v % 4]), v % 4 ? 1.0f : 0);
    CHECK_AT_MOST(check_coverage(&crown, 0.2f), 600);
}

// Upright rods of six sides and four segments, side by side.
static test_mesh make_railing(uint32_t rods) {
    test_mesh mesh = allocate_mesh(rods * 30, rods * 48);
    uint32_t* index = mesh.indices;
    for (uint32_t v = 0; v < mesh.vertex_count; ++v) {
        uint32_t rod = v / 30, ring = v % 30 / 6, next = v - v % 6 + (v + 1) % 6;
        float angle = 1.0472f * (float)(v % 6) + (float)rod;
        mesh.positions[v] = ml_make_vec(3 * (float)rod / (float)rods - 1.5f + 0.006f * cosf(angle),
                                        (float)ring / 4 - 0.5f, 0.006f * sinf(angle));
        const uint32_t quad[6] = {v, v + 6, next, next, v + 6, next + 6};
        for (uint32_t k = 0; k < 6 && ring < 4; ++k)
            *index++ = quad[k];
    }
    add_normals(&mesh);
    return mesh;
}

TEST(a_railing_keeps_its_coverage_until_its_rods_are_a_third_of_a_pixel_wide) {
    test_mesh railing = make_railing(50);
    CHECK_AT_MOST(check_coverage(&railing, 0.036f), 600);
}

TEST(a_solid_among_leaves_does_not_swell) {
    test_mesh crown = make_leaves(3000, 3), ball = make_sphere(1500);
    test_mesh both = allocate_mesh(crown.vertex_count + ball.vertex_count, crown.triangle_count + ball.triangle_count);
    both.materials = allocate_zeroed(both.triangle_count, sizeof(uint32_t));
    for (uint32_t v = 0; v < both.vertex_count; ++v)
        both.positions[v] =
            v < ball.vertex_count ? ml_scale(ball.positions[v], 0.6f) : crown.positions[v - ball.vertex_count];
    for (uint32_t c = 0, of_ball = ball.triangle_count * 3; c < both.triangle_count * 3; ++c) {
        both.indices[c] = c < of_ball ? ball.indices[c] : crown.indices[c - of_ball] + ball.vertex_count;
        both.materials[c / 3] = c >= of_ball;
    }
    meshlod_hierarchy h = build_test_mesh(&both, NULL);
    FOR_EACH_CUT (cut, &h) {
        double volume = 0;
        for (const uint32_t* t = cut.indices; t != cut.indices + 3 * cut.triangle_count; t += 3)
            if (cut.materials[(t - cut.indices) / 3] == 0)
                volume +=
                    (double)ml_dot(position_of(&h, t[0]), ml_cross(position_of(&h, t[1]), position_of(&h, t[2]))) / 6;
        CHECK_AT_MOST(volume, 4.19 * 0.6 * 0.6 * 0.6 * 1.05);
    }
    meshlod_release_hierarchy(&h);
    free_mesh(&both);
    free_mesh(&ball);
    free_mesh(&crown);
}

TEST(leaf_cards_keep_their_uvs_as_they_grow) {
    static const float card[4][2] = {{0, 0}, {1, 0}, {1, 1}, {0, 1}};
    test_mesh crown = make_leaves(2000, 4);
    crown.uvs = allocate_zeroed(crown.vertex_count, sizeof(card[0]));
    for (size_t v = 0; v < crown.vertex_count; ++v)
        memcpy(crown.uvs + v * 2, card[v % 4], sizeof(card[0]));
    meshlod_hierarchy h = build_test_mesh(&crown, NULL);
    CHECK_AT_LEAST(h.vertices.count, crown.vertex_count + 1000);
    for (uint32_t v = crown.vertex_count; v < h.vertices.count; ++v)
        CHECK(memcmp(attribute_of(&h, v, 0), card[source_of(&h, v) % 4], sizeof(card[0])) == 0);
    meshlod_release_hierarchy(&h);
    free_mesh(&crown);
}

TEST(small_materials_leave_the_root_but_keep_their_ranges) {
    test_mesh ring = make_ring(6000, 1);
    add_materials(&ring, 60, 2);
    meshlod_hierarchy kept = build_test_mesh(&ring, &(meshlod_build_options){.keep_materials = 1});
    meshlod_hierarchy usual = build_test_mesh(&ring, NULL);
    CHECK_AT_LEAST(kept.levels[kept.level_count - 1].meshlet_count, kept.material_count);
    CHECK_AT_MOST(usual.levels[usual.level_count - 1].meshlet_count, 4);
    CHECK_EQUAL(usual.material_count, kept.material_count);
    check_closed(&usual);
    meshlod_release_hierarchy(&kept);
    meshlod_release_hierarchy(&usual);
    free_mesh(&ring);
}
