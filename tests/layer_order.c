// A decal or a coat of paint stays in front of its wall at every level, and in cuts that mix levels.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "../src/core/vector.h"
#include "support/built.h"
#include "support/hosts.h"
#include "support/test.h"

enum {
    GRID = 160,
    WALL = 0,
    DECAL = 1
};

// A terrain, and a little above it a copy of what lies within `radius` of its middle.
static test_mesh make_decal_on_terrain(float radius, uint32_t seed) {
    test_mesh wall = make_terrain(12000, seed), mesh = allocate_mesh(wall.vertex_count * 2, wall.triangle_count * 2);
    mesh.materials = allocate_zeroed(mesh.triangle_count, sizeof(uint32_t));
    for (uint32_t v = 0; v < wall.vertex_count; ++v) {
        mesh.positions[v] = wall.positions[v];
        mesh.positions[wall.vertex_count + v] = ml_add(wall.positions[v], ml_make_vec(0, 1e-4f, 0));
    }
    memcpy(mesh.indices, wall.indices, (size_t)wall.triangle_count * 3 * sizeof(uint32_t));
    mesh.triangle_count = wall.triangle_count;
    for (const uint32_t* t = wall.indices; t != wall.indices + (size_t)wall.triangle_count * 3; t += 3) {
        if (hypotf(wall.positions[t[0]].x - 0.5f, wall.positions[t[0]].z - 0.5f) > radius)
            continue;
        for (size_t k = 0; k < 3; ++k)
            mesh.indices[(size_t)mesh.triangle_count * 3 + k] = wall.vertex_count + t[k];
        mesh.materials[mesh.triangle_count++] = DECAL;
    }
    free_mesh(&wall);
    add_normals(&mesh);
    return mesh;
}

static void draw_from_above(float* heights, const meshlod_hierarchy* hierarchy, const uint32_t* corners) {
    ml_vec p[3];
    for (int k = 0; k < 3; ++k) {
        ml_vec corner = position_of(hierarchy, corners[k]);
        p[k] = ml_make_vec(corner.x * GRID - 0.37f, corner.z * GRID - 0.61f, corner.y);
    }
    ml_vec low = ml_lower(p[0], ml_lower(p[1], p[2])), high = ml_upper(p[0], ml_upper(p[1], p[2]));
    float area = ml_face_normal(p[0], p[1], p[2]).z;
    for (int y = (int)ml_maxf(low.y + 1, 0); area != 0 && y <= (int)ml_minf(high.y, GRID - 1); ++y) {
        for (int x = (int)ml_maxf(low.x + 1, 0); x <= (int)ml_minf(high.x, GRID - 1); ++x) {
            ml_vec at = {(float)x, (float)y, 0};
            float a = ml_face_normal(at, p[1], p[2]).z / area, b = ml_face_normal(at, p[2], p[0]).z / area;
            if (a >= 0 && b >= 0 && a + b <= 1)
                heights[y * GRID + x] = 10 + a * p[0].z + b * p[1].z + (1 - a - b) * p[2].z;
        }
    }
}

// The share of the decal that the wall hides from above.
static double hidden_share(const meshlod_hierarchy* hierarchy, const plain_cut* cut) {
    float* heights[2] = {allocate_zeroed((size_t)GRID * GRID, sizeof(float)),
                         allocate_zeroed((size_t)GRID * GRID, sizeof(float))};
    for (uint32_t t = 0; t < cut->triangle_count; ++t)
        draw_from_above(heights[cut->materials[t]], hierarchy, cut->indices + (size_t)t * 3);
    double covered = 0, hidden = 0;
    for (int i = 0; i < GRID * GRID; ++i) {
        covered += heights[DECAL][i] > 0;
        hidden += heights[DECAL][i] > 0 && heights[WALL][i] > heights[DECAL][i];
    }
    free(heights[WALL]);
    free(heights[DECAL]);
    return covered > 0 ? hidden / covered : 1;
}

// With no care for order, about half of it is hidden.
static void check_layers(float radius, uint32_t seed) {
    test_mesh mesh = make_decal_on_terrain(radius, seed);
    meshlod_hierarchy hierarchy = build_test_mesh(&mesh, NULL);
    CHECK_AT_MOST(root_triangles(&hierarchy), 256);
    FOR_EACH_CUT (cut, &hierarchy) {
        describe_case("%u triangles", cut.triangle_count);
        CHECK_AT_MOST(hidden_share(&hierarchy, &cut), 0.05);
    }

    rng random = {seed};
    meshlod_message message;
    uint32_t* meshlets = allocate_zeroed(hierarchy.meshlet_count, sizeof(uint32_t));
    plain_cut mixed = {.indices = allocate_zeroed((size_t)mesh.triangle_count * 3, sizeof(uint32_t)),
                       .materials = allocate_zeroed(mesh.triangle_count, sizeof(uint32_t))};
    for (uint32_t odds = 3; odds < 12; ++odds) {
        meshlod_cut cut = random_cut(meshlets, &hierarchy, &random, odds);
        describe_case("a mixed cut of %u triangles", cut.triangle_count);
        mixed.triangle_count = cut.triangle_count;
        CHECK_OK(meshlod_write_indices(mixed.indices, mixed.materials, mesh.triangle_count, &hierarchy, meshlets,
                                       cut.meshlet_count, &message));
        CHECK_AT_MOST(hidden_share(&hierarchy, &mixed), 0.05);
    }
    free_cut(&mixed);
    free(meshlets);
    meshlod_release_hierarchy(&hierarchy);
    free_mesh(&mesh);
}

TEST(a_decal_stays_in_front_of_its_wall) {
    check_layers(0.15f, 1);
}

TEST(a_coat_of_paint_stays_over_its_wall) {
    check_layers(1, 2);
}
