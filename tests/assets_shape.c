// Meshes as artists and exporters leave them: their layout, their topology and their units.
#include "../src/core/vector.h"
#include "support/built.h"
#include "support/hosts.h"
#include "support/random.h"
#include "support/surface.h"
#include "support/test.h"

// The true distance of the cut with a seventh of the triangles: an eighth would just hold or just miss a whole level.
// The mesh must be closed, and reduce to one meshlet.
static float distance_at_a_seventh(const meshlod_mesh* mesh, const meshlod_build_options* options) {
    meshlod_hierarchy hierarchy = build_valid(mesh, options);
    check_closed(&hierarchy);
    CHECK_AT_MOST(root_triangles(&hierarchy), 128);
    plain_cut cut = cut_within(&hierarchy, (uint32_t)mesh->triangle_count / 7);
    float distance = distance_to_source(&cut, hierarchy.vertices.positions, hierarchy.vertices.count, mesh);
    free_cut(&cut);
    meshlod_release_hierarchy(&hierarchy);
    return distance;
}

TEST(unindexed_and_flat_shaded_meshes_reduce_as_well_as_clean_ones) {
    FOR_EACH_PRESET (options) {
        test_mesh ring = make_ring(12000, 1);
        meshlod_mesh mesh = describe_mesh(&ring);
        float clean = distance_at_a_seventh(&mesh, &options);

        unweld_mesh(&ring);
        mesh = describe_mesh(&ring);
        mesh.indices = NULL;
        CHECK_AT_MOST(distance_at_a_seventh(&mesh, &options), 1.25 * clean);

        add_normals(&ring);
        mesh = describe_mesh(&ring);
        CHECK_AT_MOST(distance_at_a_seventh(&mesh, &options), 1.6 * clean);
        free_mesh(&ring);
    }
}

static uint64_t hash_of_build(const meshlod_mesh* mesh, const meshlod_build_options* options) {
    meshlod_hierarchy hierarchy = build_valid(mesh, options);
    uint64_t hash = hash_hierarchy(&hierarchy);
    meshlod_release_hierarchy(&hierarchy);
    return hash;
}

TEST(short_indices_and_any_stride_give_the_same_hierarchy) {
    test_mesh sphere = make_sphere(2000);
    meshlod_mesh mesh = describe_mesh(&sphere);
    uint64_t expected = hash_of_build(&mesh, NULL);

    // Every array starts at an odd address.
    char* indices = allocate_zeroed(1 + 6 * mesh.triangle_count, 1);
    for (size_t i = 0; i < 3 * mesh.triangle_count; ++i)
        memcpy(indices + 1 + 2 * i, &(uint16_t){(uint16_t)sphere.indices[i]}, 2);
    mesh.indices = indices + 1;
    mesh.index_size = 2;
    const size_t strides[] = {32, 33, 1001};
    for (const size_t* stride = strides; stride != strides + 3; ++stride) {
        describe_case("stride %zu", *stride);
        char* vertices = allocate_zeroed(1 + *stride * mesh.vertex_count, 1);
        for (size_t v = 0; v < mesh.vertex_count; ++v) {
            memcpy(vertices + 1 + v * *stride, sphere.uvs + 2 * v, 8);
            memcpy(vertices + 9 + v * *stride, sphere.positions + v, 12);
            memcpy(vertices + 21 + v * *stride, sphere.normals + v, 12);
        }
        mesh.positions = vertices + 9;
        sphere.attributes[0].data = vertices + 21;
        sphere.attributes[1].data = vertices + 1;
        mesh.position_stride = sphere.attributes[0].stride = sphere.attributes[1].stride = *stride;
        CHECK(hash_of_build(&mesh, NULL) == expected);
        free(vertices);
    }
    free(indices);
    free_mesh(&sphere);
}

TEST(open_borders_simplify_and_stay_in_place) {
    FOR_EACH_PRESET (options) {
        test_mesh terrain = make_terrain(2 * 80 * 80, 1);
        meshlod_hierarchy hierarchy = build_test_mesh(&terrain, &options);
        plain_cut root = cut_within(&hierarchy, 0);
        CHECK_AT_MOST(root.triangle_count, 128);
        CHECK_AT_MOST(count_open_edges(hierarchy.vertices.positions, root.indices, root.triangle_count), 80);
        CHECK_NEAR(surface_area(hierarchy.vertices.positions, root.indices, root.triangle_count) /
                       surface_area(terrain.positions, terrain.indices, terrain.triangle_count),
                   1, 0.1);
        free_cut(&root);
        meshlod_release_hierarchy(&hierarchy);
        free_mesh(&terrain);
    }
}

enum {
    TILE_SIDE = 48
};

static meshlod_hierarchy build_locked_tile(uint32_t x, const meshlod_build_options* options) {
    test_mesh tile = make_terrain_tile(2 * TILE_SIDE * TILE_SIDE, 1, x, 0);
    uint8_t* locks = allocate_zeroed(tile.vertex_count, 1);
    for (uint32_t v = 0; v < tile.vertex_count; ++v)
        locks[v] = v % (TILE_SIDE + 1) % TILE_SIDE == 0 || v / (TILE_SIDE + 1) % TILE_SIDE == 0;
    meshlod_mesh mesh = describe_mesh(&tile);
    mesh.locks = locks;
    meshlod_hierarchy hierarchy = build_valid(&mesh, options);
    CHECK_AT_MOST(root_triangles(&hierarchy), 2 * 4 * TILE_SIDE); // the rim alone needs half of that
    free(locks);
    free_mesh(&tile);
    return hierarchy;
}

static void append_corners(test_mesh* soup, const meshlod_hierarchy* hierarchy, const plain_cut* cut) {
    for (uint32_t i = 0; i < 3 * cut->triangle_count; ++i, ++soup->vertex_count) {
        soup->positions[soup->vertex_count] = position_of(hierarchy, cut->indices[i]);
        soup->indices[soup->vertex_count] = soup->vertex_count;
    }
}

TEST(locks_keep_neighbouring_tiles_shut_at_every_pair_of_cuts) {
    FOR_EACH_PRESET (options) {
        meshlod_hierarchy west = build_locked_tile(0, &options), east = build_locked_tile(1, &options);
        test_mesh both = allocate_mesh(12 * TILE_SIDE * TILE_SIDE, 4 * TILE_SIDE * TILE_SIDE);
        FOR_EACH_CUT (west_cut, &west) {
            FOR_EACH_CUT (east_cut, &east) {
                both.vertex_count = 0;
                append_corners(&both, &west, &west_cut);
                append_corners(&both, &east, &east_cut);
                CHECK_EQUAL(count_open_edges(both.positions, both.indices, both.vertex_count / 3), 6 * TILE_SIDE);
            }
        }
        free_mesh(&both);
        meshlod_release_hierarchy(&west);
        meshlod_release_hierarchy(&east);
    }
}

// Small cubes all over the unit ball, in no spatial order.
static test_mesh make_gravel(uint32_t count) {
    test_mesh cube = make_cube(12), gravel = allocate_mesh(24 * count, 12 * count);
    rng random = {1};
    for (uint32_t piece = 0; piece < count; ++piece) {
        ml_vec center = random_in_ball(&random);
        float size = random_between(&random, 0.005f, 0.02f);
        for (uint32_t v = 0; v < 24; ++v)
            gravel.positions[24 * piece + v] = ml_add_scaled(center, cube.positions[v], size);
        for (uint32_t i = 0; i < 36; ++i)
            gravel.indices[36 * piece + i] = 24 * piece + cube.indices[i];
    }
    free_mesh(&cube);
    return gravel;
}

TEST(thousands_of_separate_pieces_are_grouped_by_proximity_and_keep_reducing) {
    FOR_EACH_PRESET (options) {
        test_mesh gravel = make_gravel(3000);
        options.grouping.group_triangles = 1024;
        meshlod_hierarchy hierarchy = build_test_mesh(&gravel, &options);
        CHECK_AT_MOST(root_triangles(&hierarchy), 256);
        double radii = 0; // a group of random pieces would have a radius of 1
        for (uint32_t g = 0; g < hierarchy.levels[0].group_count; ++g)
            radii += hierarchy.groups[g].bounds.radius;
        CHECK_AT_MOST(radii / hierarchy.levels[0].group_count, 0.65);
        meshlod_release_hierarchy(&hierarchy);
        free_mesh(&gravel);
    }
}

TEST(a_crown_keeps_its_area_as_leaves_go) {
    test_mesh crown = make_leaves(20000, 1);
    double area = surface_area(crown.positions, crown.indices, crown.triangle_count);
    meshlod_build_options options = {.simplify.preserve_area = 1};
    meshlod_hierarchy hierarchy = build_test_mesh(&crown, &options);
    CHECK_AT_MOST(root_triangles(&hierarchy), 256);
    for (uint32_t share = 4; share <= 64; share *= 4) {
        describe_case("1/%u of the triangles", share);
        plain_cut cut = cut_within(&hierarchy, crown.triangle_count / share);
        double kept = surface_area(hierarchy.vertices.positions, cut.indices, cut.triangle_count) / area;
        CHECK_AT_LEAST(kept, 0.8);
        CHECK_AT_MOST(kept, 1.25);
        free_cut(&cut);
    }
    meshlod_release_hierarchy(&hierarchy);
    free_mesh(&crown);
}

// Builds with both presets. The root must be small but not empty, and every group must lead to it.
static void check_reduces_to_a_root(test_mesh* mesh) {
    FOR_EACH_PRESET (options) {
        meshlod_hierarchy h = build_test_mesh(mesh, &options);
        CHECK_AT_LEAST(root_triangles(&h), 1);
        CHECK_AT_MOST(root_triangles(&h), 256);
        bool* is_replaced = allocate_zeroed(h.group_count, sizeof(bool));
        for (uint32_t m = 0; m < h.meshlet_count; ++m)
            if (h.meshlets[m].source_group != MESHLOD_NONE)
                is_replaced[h.meshlets[m].source_group] = true;
        for (uint32_t g = 0; g < h.group_count; ++g)
            CHECK_EQUAL(is_replaced[g], h.groups[g].error != MESHLOD_ROOT_ERROR);
        free(is_replaced);
        meshlod_release_hierarchy(&h);
    }
    free_mesh(mesh);
}

// A ring in which each `every`th triangle has a second made of the given corners. Corner 3 is a new vertex above it.
static test_mesh make_ring_with_extras(uint32_t every, int a, int b, int c) {
    test_mesh ring = make_ring(4000, 1);
    uint32_t extras = ring.triangle_count / every;
    test_mesh mesh = allocate_mesh(ring.vertex_count + extras, ring.triangle_count + extras);
    memcpy(mesh.positions, ring.positions, ring.vertex_count * sizeof(ml_vec));
    memcpy(mesh.indices, ring.indices, 3 * sizeof(uint32_t) * ring.triangle_count);
    for (uint32_t i = 0; i < extras; ++i) {
        const uint32_t* t = ring.indices + 3 * i * every;
        ml_vec normal = ml_normalize(ml_face_normal(ring.positions[t[0]], ring.positions[t[1]], ring.positions[t[2]]));
        uint32_t corners[4] = {t[0], t[1], t[2], ring.vertex_count + i},
                 extra[3] = {corners[a], corners[b], corners[c]};
        mesh.positions[corners[3]] = ml_add_scaled(ring.positions[t[0]], normal, 0.03f);
        memcpy(mesh.indices + 3 * (ring.triangle_count + i), extra, sizeof(extra));
    }
    free_mesh(&ring);
    return mesh;
}

TEST(degenerate_triangles_reduce) {
    test_mesh lines = make_ring_with_extras(3, 0, 1, 1), points = make_ring_with_extras(3, 3, 3, 3);
    check_reduces_to_a_root(&lines);
    check_reduces_to_a_root(&points);
}

TEST(repeated_triangles_reduce) {
    test_mesh all = make_ring_with_extras(1, 1, 2, 0), some = make_ring_with_extras(7, 0, 1, 2);
    check_reduces_to_a_root(&all);
    check_reduces_to_a_root(&some);
}

TEST(back_to_back_triangles_reduce) {
    test_mesh all = make_ring_with_extras(1, 2, 1, 0), some = make_ring_with_extras(7, 2, 1, 0);
    check_reduces_to_a_root(&all);
    check_reduces_to_a_root(&some);
}

TEST(non_manifold_edges_reduce) {
    test_mesh fins = make_ring_with_extras(3, 0, 1, 3);
    check_reduces_to_a_root(&fins);
}

TEST(one_triangle_many_times_over_reduces) {
    test_mesh mesh = make_plane(2);
    mesh.triangle_count = 20000;
    free(mesh.indices);
    mesh.indices = allocate_zeroed(mesh.triangle_count, 3 * sizeof(uint32_t));
    for (uint32_t i = 0; i < 3 * mesh.triangle_count; ++i)
        mesh.indices[i] = i % 3;
    check_reduces_to_a_root(&mesh);
}

TEST(a_fan_of_100000_triangles_round_one_vertex_reduces) {
    enum {
        COUNT = 100000
    };
    test_mesh fan = allocate_mesh(COUNT + 1, COUNT);
    for (uint32_t t = 0; t < COUNT; ++t) {
        double angle = 6.283185307179586 * t / COUNT;
        fan.positions[t + 1] = ml_make_vec((float)cos(angle), -0.5f, (float)sin(angle));
        fan.indices[3 * t + 1] = 1 + (t + 1) % COUNT;
        fan.indices[3 * t + 2] = 1 + t;
    }
    check_reduces_to_a_root(&fan);
}

TEST(every_vertex_at_one_point_reduces) {
    test_mesh mesh = make_ring(5000, 1);
    transform_mesh(&mesh, 0, 1, 2, 3);
    check_reduces_to_a_root(&mesh);
}

TEST(every_vertex_on_one_line_reduces) {
    test_mesh mesh = make_ring(5000, 1);
    for (uint32_t v = 0; v < mesh.vertex_count; ++v)
        mesh.positions[v].y = mesh.positions[v].z = 0;
    check_reduces_to_a_root(&mesh);
}

TEST(one_triangle_is_its_own_root) {
    test_mesh mesh = make_plane(2);
    mesh.triangle_count = 1;
    check_reduces_to_a_root(&mesh);
}

TEST(no_triangle_gives_an_empty_hierarchy_with_an_empty_cut) {
    FOR_EACH_PRESET (options) {
        meshlod_hierarchy hierarchy = build_valid(&(meshlod_mesh){0}, &options);
        CHECK_EQUAL(hierarchy.meshlet_count + hierarchy.group_count + hierarchy.level_count, 0);
        plain_cut cut = cut_within(&hierarchy, 100);
        CHECK_EQUAL(cut.triangle_count, 0);
        free_cut(&cut);
        meshlod_release_hierarchy(&hierarchy);
    }
}

// The claimed error of a ring in units of its own size: the geometric mean of five cuts, since one is a matter of luck.
static double relative_error(const meshlod_build_options* options, float scale, float offset) {
    test_mesh ring = make_ring(8000, 1);
    add_normals(&ring);
    transform_mesh(&ring, scale, offset, -offset, offset);
    meshlod_hierarchy hierarchy = build_test_mesh(&ring, options);
    check_closed(&hierarchy);
    CHECK_AT_MOST(root_triangles(&hierarchy), 128);
    double error = 1;
    for (uint32_t budget = 250; budget <= 4000; budget *= 2) {
        plain_cut cut = cut_within(&hierarchy, budget);
        error *= pow(cut.error / scale, 0.2);
        free_cut(&cut);
    }
    meshlod_release_hierarchy(&hierarchy);
    free_mesh(&ring);
    return error;
}

TEST(units_do_not_matter) {
    FOR_EACH_PRESET (options) {
        double error = relative_error(&options, 1, 0);
        CHECK_NEAR(relative_error(&options, 0x1p-30f, 0) / error, 1, 0.01);
        CHECK_NEAR(relative_error(&options, 0x1p30f, 0) / error, 1, 0.01);
    }
}

TEST(distance_from_the_origin_does_not_matter) {
    FOR_EACH_PRESET (options) // at 5,000 a float's step is a hundredth of an edge
        CHECK_NEAR(relative_error(&options, 1, 5000) / relative_error(&options, 1, 0), 1, 0.3);
}

static void check_stalls(const meshlod_mesh* mesh, meshlod_stall why) {
    FOR_EACH_PRESET (options) {
        options.keep_materials = why == MESHLOD_STALL_MATERIALS;
        meshlod_hierarchy hierarchy = build_valid(mesh, &options);
        CHECK_AT_LEAST(root_triangles(&hierarchy), 1000);
        const meshlod_level* level = hierarchy.levels + hierarchy.level_count - 1;
        while (level != hierarchy.levels && !level->stalled_groups)
            --level;
        CHECK_AT_LEAST(level->stalled_groups, 1);
        CHECK_EQUAL(level->stall, why);
        CHECK_AT_MOST(ml_length(ml_sub(level->stall_position, ml_make_vec(10.5f, 0, 0.5f))), 0.75);
        meshlod_release_hierarchy(&hierarchy);
    }
}

TEST(a_stall_says_where_and_why) {
    test_mesh terrain = make_terrain_tile(2000, 1, 10, 0);
    uint8_t* locks = memset(allocate_zeroed(terrain.vertex_count, 1), 1, terrain.vertex_count);
    meshlod_mesh mesh = describe_mesh(&terrain);
    mesh.locks = locks;
    check_stalls(&mesh, MESHLOD_STALL_LOCKS);
    free(locks);

    terrain.materials = allocate_zeroed(terrain.triangle_count, sizeof(uint32_t));
    for (uint32_t t = 0; t < terrain.triangle_count; ++t)
        terrain.materials[t] = t;
    mesh = describe_mesh(&terrain);
    check_stalls(&mesh, MESHLOD_STALL_MATERIALS);
    free_mesh(&terrain);
}
