// The builder's public stages, each alone and then chained by hand.
#include "../src/core/vector.h"
#include "support/built.h"
#include "support/hosts.h"
#include "support/random.h"
#include "support/surface.h"
#include "support/test.h"

static uint32_t corner_of(const meshlod_meshlets* made, const meshlod_meshlet* meshlet, uint32_t triangle, uint32_t k) {
    uint32_t local = made->meshlet_triangles[meshlet->first_triangle + triangle] >> 8 * k & 0xff;
    CHECK(local < meshlet->vertex_count);
    return made->meshlet_vertices[meshlet->first_vertex + local];
}

// Returns the end of what it wrote.
static uint32_t* unpack_meshlet(uint32_t* indices, const meshlod_meshlets* made, uint32_t meshlet) {
    for (uint32_t i = 0; i < 3 * made->meshlets[meshlet].triangle_count; ++i)
        *indices++ = corner_of(made, &made->meshlets[meshlet], i / 3, i % 3);
    return indices;
}

static meshlod_meshlets make_meshlets(test_mesh* mesh, meshlod_meshlet_options options) {
    meshlod_mesh description = describe_mesh(mesh);
    meshlod_meshlets made;
    CHECK_OK(meshlod_make_meshlets(&made, &description, &options, NULL, &test_message));
    return made;
}

// The same for any order of triangles and any rotation of their corners, but not for another winding.
static uint64_t hash_triangles(const uint32_t* indices, uint32_t count) {
    uint64_t sum = 0;
    for (const uint32_t* t = indices; t != indices + 3 * count; t += 3)
        for (int k = 0; k < 3; ++k)
            sum += random_bits(&(rng){(uint64_t)t[k] << 42 | (uint64_t)t[(k + 1) % 3] << 21 | t[(k + 2) % 3]});
    return sum;
}

TEST(meshlets_hold_each_triangle_once_within_any_limits) {
    const uint32_t limits[][2] = {{3, 1},    {3, 256},   {4, 2},     {256, 1},  {17, 23},
                                  {64, 124}, {128, 128}, {255, 255}, {256, 256}};
    test_mesh mesh = make_messy(6000, 1);
    add_materials(&mesh, 3, 1);
    uint32_t* indices = allocate_zeroed(mesh.triangle_count, 3 * sizeof(uint32_t));
    for (uint32_t i = 0; i < 2 * sizeof(limits) / sizeof(limits[0]); ++i) {
        meshlod_meshlet_options options = {limits[i / 2][0], limits[i / 2][1], i % 2 ? 0.7f : 0, i % 2, 0, {0}};
        describe_case("%u vertices, %u triangles, case %u", options.max_vertices, options.max_triangles, i);
        meshlod_meshlets made = make_meshlets(&mesh, options);
        CHECK_EQUAL(made.meshlet_triangle_count, mesh.triangle_count);
        uint64_t by_material[3] = {0};
        for (uint32_t m = 0; m < made.meshlet_count; ++m) {
            meshlod_meshlet meshlet = made.meshlets[m];
            CHECK(meshlet.vertex_count <= options.max_vertices && meshlet.triangle_count - 1 < options.max_triangles);
            CHECK(meshlet.group == MESHLOD_NONE && meshlet.source_group == MESHLOD_NONE && meshlet.material_level < 3);
            unpack_meshlet(indices, &made, m);
            by_material[meshlet.material_level] += hash_triangles(indices, meshlet.triangle_count);
        }
        for (uint32_t t = 0; t < mesh.triangle_count; ++t)
            by_material[mesh.materials[t]] -= hash_triangles(mesh.indices + 3 * t, 1);
        CHECK(!by_material[0] && !by_material[1] && !by_material[2]);
        meshlod_release_meshlets(&made);
    }
    free(indices);
    free_mesh(&mesh);
}

// meshopt_buildMeshlets gives this ring 0.65 vertices a triangle, and a perfect tiling by hexagons about 0.62.
TEST(meshlets_of_a_smooth_surface_are_full_and_share_few_vertices) {
    test_mesh ring = make_ring(30000, 1);
    meshlod_meshlets made = make_meshlets(&ring, (meshlod_meshlet_options){0});
    CHECK_AT_LEAST((double)ring.triangle_count / made.meshlet_count, 126);
    CHECK_AT_MOST((double)made.meshlet_vertex_count / ring.triangle_count, 0.655);
    meshlod_release_meshlets(&made);
    free_mesh(&ring);
}

// More of them than one chunk holds, so that a cut between chunks could part them too.
TEST(separate_quads_stay_whole_and_fill_the_vertex_limit) {
    test_mesh crown = make_leaves(40000, 1);
    meshlod_meshlets made = make_meshlets(&crown, (meshlod_meshlet_options){0});
    CHECK_EQUAL(made.meshlet_vertex_count, crown.vertex_count);
    CHECK_AT_LEAST((double)made.meshlet_vertex_count / made.meshlet_count, 122);
    meshlod_release_meshlets(&made);
    free_mesh(&crown);
}

TEST(small_pieces_on_a_surface_join_the_meshlets_that_they_lie_on) {
    test_mesh plane = make_plane(20000), strewn = allocate_mesh(plane.vertex_count + 300, plane.triangle_count + 100);
    memcpy(strewn.positions, plane.positions, plane.vertex_count * sizeof(ml_vec));
    memcpy(strewn.indices, plane.indices, (size_t)plane.triangle_count * 3 * sizeof(uint32_t));
    for (uint32_t c = 0; c < 300; ++c) {
        ml_vec corner = plane.positions[plane.indices[c / 3 * 187 * 3 + c % 3]];
        strewn.positions[plane.vertex_count + c] = ml_add(corner, ml_make_vec(0, 0.01f, 0));
        strewn.indices[plane.triangle_count * 3 + c] = plane.vertex_count + c;
    }
    meshlod_meshlets made = make_meshlets(&strewn, (meshlod_meshlet_options){0});
    for (uint32_t m = 0; m < made.meshlet_count; ++m)
        CHECK_AT_MOST(made.meshlets[m].bounds.radius, 0.3); // the plane's is 0.7
    meshlod_release_meshlets(&made);
    free_mesh(&plane);
    free_mesh(&strewn);
}

static double cone_byte(uint32_t cone, int index) {
    return (int8_t)(cone >> 8 * index) / 127.0;
}

// In doubles, with no tolerance: a normal is within the cone if its angle to the axis has at most the stored sine.
static void check_bounds_hold(const meshlod_meshlets* made, const meshlod_meshlet* meshlet, const ml_vec* positions) {
    double axis[3] = {cone_byte(meshlet->cone, 0), cone_byte(meshlet->cone, 1), cone_byte(meshlet->cone, 2)};
    double sine = cone_byte(meshlet->cone, 3);
    for (uint32_t t = 0; t < meshlet->triangle_count; ++t) {
        double p[3][3], normal[3];
        for (uint32_t k = 0; k < 3; ++k) {
            for (uint32_t a = 0; a < 3; ++a)
                p[k][a] = (double)ml_component(positions[corner_of(made, meshlet, t, k)], a) -
                          ml_component(ml_center(meshlet->bounds), a);
            CHECK_AT_MOST(hypot(hypot(p[k][0], p[k][1]), p[k][2]), meshlet->bounds.radius);
        }
        for (int a = 0, b = 1, c = 2; a < 3; ++a, b = c, c = a - 1)
            normal[a] = (p[1][b] - p[0][b]) * (p[2][c] - p[0][c]) - (p[1][c] - p[0][c]) * (p[2][b] - p[0][b]);
        double area = hypot(hypot(normal[0], normal[1]), normal[2]), length = hypot(hypot(axis[0], axis[1]), axis[2]);
        double along = (normal[0] * axis[0] + normal[1] * axis[1] + normal[2] * axis[2]) / area;
        if (area > 0 && sine < length) // else it culls nothing
            CHECK_AT_LEAST(along, sqrt(length * length - sine * sine));
    }
}

TEST(spheres_and_cones_hold_after_rounding_at_any_scale) {
    const float places[][2] = {{1, 0}, {1e-13f, 0}, {1e10f, 0}, {1, 3000}};
    for (uint32_t i = 0; i < 8; ++i) {
        describe_case("scale %g, offset %g", places[i / 2][0], places[i / 2][1]);
        test_mesh mesh = i % 2 ? make_messy(4000, i) : make_sphere(4000);
        transform_mesh(&mesh, places[i / 2][0], places[i / 2][1], 0, 0);
        meshlod_meshlets made = make_meshlets(&mesh, (meshlod_meshlet_options){.max_triangles = 24});
        uint32_t with_cones = 0;
        for (const meshlod_meshlet* meshlet = made.meshlets; meshlet != made.meshlets + made.meshlet_count; ++meshlet) {
            check_bounds_hold(&made, meshlet, mesh.positions);
            with_cones += cone_byte(meshlet->cone, 3) < 0.9;
        }
        CHECK_AT_LEAST(with_cones, made.meshlet_count / 4.0);
        meshlod_release_meshlets(&made);
        free_mesh(&mesh);
    }
}

TEST(a_flat_meshlet_has_the_narrowest_cone) {
    test_mesh plane = make_plane(100);
    meshlod_meshlets made = make_meshlets(&plane, (meshlod_meshlet_options){0});
    CHECK_EQUAL(made.meshlets[0].cone & 0xffffff, 127 << 8);
    CHECK(cone_byte(made.meshlets[0].cone, 3) >= 0 && cone_byte(made.meshlets[0].cone, 3) < 0.03);
    meshlod_release_meshlets(&made);
    free_mesh(&plane);
}

static double mean_cone_sine(test_mesh* mesh, float cone_weight) {
    meshlod_meshlets made = make_meshlets(mesh, (meshlod_meshlet_options){.cone_weight = cone_weight});
    double mean = 0;
    for (uint32_t m = 0; m < made.meshlet_count; ++m)
        mean += cone_byte(made.meshlets[m].cone, 3) / made.meshlet_count;
    meshlod_release_meshlets(&made);
    return mean;
}

TEST(a_cone_weight_narrows_the_cones) {
    test_mesh cube = make_cube(20000), ring = make_ring(40000, 1);
    CHECK_AT_MOST(mean_cone_sine(&cube, 0), 0.07); // even with none, few meshlets go round a hard edge
    CHECK_AT_MOST(mean_cone_sine(&cube, 1), mean_cone_sine(&cube, 0));
    CHECK_AT_MOST(mean_cone_sine(&ring, 1), 0.97 * mean_cone_sine(&ring, 0));
    free_mesh(&cube);
    free_mesh(&ring);
}

// Corners a triangle that miss a cache of the last 8 vertices.
static double cache_misses(test_mesh* mesh, uint32_t optimize_order) {
    meshlod_meshlets made = make_meshlets(mesh, (meshlod_meshlet_options){.optimize_order = optimize_order});
    uint32_t* loaded_at = allocate_zeroed(mesh->vertex_count, sizeof(uint32_t));
    uint32_t misses = 0;
    for (const meshlod_meshlet* meshlet = made.meshlets; meshlet != made.meshlets + made.meshlet_count; ++meshlet)
        for (uint32_t i = 0; i < 3 * meshlet->triangle_count; ++i) {
            uint32_t* time = &loaded_at[corner_of(&made, meshlet, i / 3, i % 3)];
            *time = *time && misses - *time < 8 ? *time : ++misses;
        }
    free(loaded_at);
    meshlod_release_meshlets(&made);
    return (double)misses / mesh->triangle_count;
}

TEST(optimizing_the_order_reuses_more_vertices) {
    test_mesh ring = make_ring(10000, 1);
    double optimized = cache_misses(&ring, 1);
    CHECK_AT_MOST(optimized, 1.1);
    CHECK_AT_MOST(optimized, 0.95 * cache_misses(&ring, 0));
    free_mesh(&ring);
}

// A mesh and the results of the first stages.
typedef struct pipeline {
    meshlod_mesh mesh;
    meshlod_meshlets meshlets;
    meshlod_graph graph;
    meshlod_grouping grouping;
    uint8_t* locks;
} pipeline;

static void release_pipeline(pipeline* stages) {
    meshlod_release_meshlets(&stages->meshlets);
    meshlod_release_graph(&stages->graph);
    meshlod_release_grouping(&stages->grouping);
    free(stages->locks);
}

static meshlod_result try_pipeline(pipeline* stages, test_mesh* mesh, meshlod_grouping_options options,
                                   const meshlod_host* host) {
    *stages = (pipeline){.mesh = describe_mesh(mesh), .locks = allocate_zeroed(mesh->vertex_count, 1)};
    meshlod_result result = meshlod_make_meshlets(&stages->meshlets, &stages->mesh, NULL, host, &test_message);
    if (result == MESHLOD_OK)
        result = meshlod_make_graph(&stages->graph, &stages->meshlets, &stages->mesh, host, &test_message);
    if (result == MESHLOD_OK)
        result = meshlod_make_grouping(&stages->grouping, &stages->graph, &options, host, &test_message);
    if (result == MESHLOD_OK)
        result =
            meshlod_find_locks(stages->locks, &stages->grouping, &stages->meshlets, &stages->mesh, host, &test_message);
    return result;
}

static pipeline run_pipeline(test_mesh* mesh, uint32_t partitioner, uint32_t group_triangles) {
    pipeline stages;
    CHECK_OK(try_pipeline(&stages, mesh, (meshlod_grouping_options){partitioner, group_triangles, {0}}, NULL));
    CHECK(stages.graph.offsets && stages.grouping.offsets && stages.grouping.members);
    return stages;
}

static bool has_position(const pipeline* stages, uint32_t meshlet, uint32_t vertex_count, ml_vec position) {
    const uint32_t* vertices = stages->meshlets.meshlet_vertices + stages->meshlets.meshlets[meshlet].first_vertex;
    for (uint32_t i = 0; i < vertex_count; ++i)
        if (ml_equal(((const ml_vec*)stages->mesh.positions)[vertices[i]], position))
            return true;
    return false;
}

static uint32_t count_shared_positions(const pipeline* stages, uint32_t a, uint32_t b) {
    const meshlod_meshlet* meshlets = stages->meshlets.meshlets;
    uint32_t count = 0;
    for (uint32_t i = 0; i < meshlets[a].vertex_count; ++i) {
        ml_vec p =
            ((const ml_vec*)stages->mesh.positions)[stages->meshlets.meshlet_vertices[meshlets[a].first_vertex + i]];
        count += !has_position(stages, a, i, p) && has_position(stages, b, meshlets[b].vertex_count, p);
    }
    return count;
}

// Keyed by a meshlet's own indices, or by vertex, this graph would lack some or all of its links.
TEST(the_graph_weighs_the_positions_that_meshlets_share_across_seams) {
    test_mesh cube = make_cube(2500);
    pipeline stages = run_pipeline(&cube, 0, 0);
    const meshlod_graph* graph = &stages.graph;
    CHECK_AT_LEAST(graph->offsets[graph->meshlet_count], 4 * graph->meshlet_count);
    for (uint32_t a = 0; a < graph->meshlet_count; ++a)
        for (uint32_t b = 0; b < graph->meshlet_count; ++b) {
            uint32_t weight = 0;
            for (uint32_t link = graph->offsets[a]; link < graph->offsets[a + 1]; ++link)
                weight += graph->neighbors[link] == b ? graph->weights[link] : 0;
            CHECK_EQUAL(weight, a == b ? 0 : count_shared_positions(&stages, a, b));
        }
    release_pipeline(&stages);
    free_mesh(&cube);
}

// Each meshlet must be in exactly one group. Free the result with free.
static uint32_t* find_owners(const pipeline* stages) {
    const meshlod_grouping* grouping = &stages->grouping;
    CHECK_EQUAL(grouping->offsets[grouping->group_count], stages->meshlets.meshlet_count);
    uint32_t* owners = allocate_zeroed(stages->meshlets.meshlet_count, sizeof(uint32_t));
    for (uint32_t g = 0; g < grouping->group_count; ++g) {
        CHECK(grouping->offsets[g] < grouping->offsets[g + 1]);
        for (uint32_t i = grouping->offsets[g]; i < grouping->offsets[g + 1]; ++i) {
            CHECK_EQUAL(owners[grouping->members[i]], 0);
            owners[grouping->members[i]] = g + 1;
        }
    }
    return owners;
}

TEST(all_partitioners_make_groups_of_the_size_asked_that_share_little) {
    test_mesh ring = make_ring(60000, 1);
    for (uint32_t partitioner = MESHLOD_PARTITIONER_METIS; partitioner <= MESHLOD_PARTITIONER_BUILT_IN; ++partitioner) {
        describe_case("partitioner %u", partitioner);
        pipeline stages = run_pipeline(&ring, partitioner, 2048);
        CHECK_NEAR(ring.triangle_count / 2048.0 / stages.grouping.group_count, 1, 0.3);
        uint32_t* owners = find_owners(&stages);
        double between = 0, all = 0; // squares of 4 by 4 meshlets would share a quarter
        for (uint32_t m = 0; m < stages.graph.meshlet_count; ++m)
            for (uint32_t link = stages.graph.offsets[m]; link < stages.graph.offsets[m + 1]; ++link) {
                all += stages.graph.weights[link];
                between += owners[m] != owners[stages.graph.neighbors[link]] ? stages.graph.weights[link] : 0;
            }
        CHECK_AT_MOST(between / all, 0.33);
        free(owners);
        release_pipeline(&stages);
    }
    free_mesh(&ring);
}

TEST(any_group_size_on_any_small_graph_gives_a_grouping) {
    for (uint32_t triangles = 2; triangles < 1500; triangles = triangles * 2 + 60) {
        test_mesh mesh = make_terrain(triangles, 1);
        for (uint32_t size = 1; size <= 65536; size *= 4) {
            for (uint32_t partitioner = 0; partitioner <= MESHLOD_PARTITIONER_METIS; ++partitioner) {
                describe_case("%u triangles in groups of %u, partitioner %u", triangles, size, partitioner);
                pipeline stages = run_pipeline(&mesh, partitioner, size);
                free(find_owners(&stages));
                release_pipeline(&stages);
            }
        }
        free_mesh(&mesh);
    }
}

TEST(only_positions_in_two_groups_are_locked_and_not_the_open_border) {
    test_mesh shapes[] = {make_terrain(3000, 1), make_cube(3000)};
    for (test_mesh* mesh = shapes; mesh != shapes + 2; ++mesh) {
        pipeline stages = run_pipeline(mesh, 0, 512);
        uint32_t* owners = find_owners(&stages);
        CHECK_AT_LEAST(stages.grouping.group_count, 4);
        for (uint32_t v = 0; v < mesh->vertex_count; ++v) {
            uint32_t least = UINT32_MAX, most = 0;
            for (uint32_t m = 0; m < stages.meshlets.meshlet_count; ++m)
                if (has_position(&stages, m, stages.meshlets.meshlets[m].vertex_count, mesh->positions[v])) {
                    least = ml_min(least, owners[m]);
                    most = ml_max(most, owners[m]);
                }
            CHECK_EQUAL(stages.locks[v], least < most);
        }
        free(owners);
        release_pipeline(&stages);
        free_mesh(mesh);
    }
}

// Simplifies each group, and gathers the results as one unindexed mesh.
static meshlod_result simplify_groups(test_mesh* coarser, const pipeline* stages,
                                      const meshlod_simplify_options* options, const meshlod_host* host) {
    *coarser = allocate_mesh(3 * (uint32_t)stages->mesh.triangle_count, (uint32_t)stages->mesh.triangle_count);
    coarser->vertex_count = coarser->triangle_count = 0;
    uint32_t* indices = allocate_zeroed(stages->mesh.triangle_count, 3 * sizeof(uint32_t));
    meshlod_result result = MESHLOD_OK;
    for (uint32_t g = 0; result == MESHLOD_OK && g < stages->grouping.group_count; ++g) {
        uint32_t* end = indices;
        for (uint32_t i = stages->grouping.offsets[g]; i < stages->grouping.offsets[g + 1]; ++i)
            end = unpack_meshlet(end, &stages->meshlets, stages->grouping.members[i]);
        meshlod_mesh group = stages->mesh;
        group.indices = indices;
        group.triangle_count = (size_t)(end - indices) / 3;
        group.locks = stages->locks;
        meshlod_simplified simplified;
        result = meshlod_simplify(&simplified, &group, NULL, options, host, &test_message);
        for (size_t i = 0; i < 3 * (size_t)simplified.triangle_count; ++i, ++coarser->vertex_count) {
            size_t v = simplified.indices[i];
            coarser->indices[coarser->vertex_count] = coarser->vertex_count;
            coarser->positions[coarser->vertex_count] =
                v < group.vertex_count ? ((const ml_vec*)group.positions)[v]
                                       : ml_load_vec(simplified.new_positions + 3 * (v - group.vertex_count));
        }
        coarser->triangle_count += simplified.triangle_count;
        meshlod_release_simplified(&simplified);
    }
    free(indices);
    return result;
}

TEST(the_stages_chained_by_hand_halve_a_mesh_level_by_level_with_no_crack) {
    for (uint32_t i = 0; i < 4; ++i) {
        meshlod_simplify_options options = {.metric = 1 + i % 2, .placement = 1 + i / 2};
        test_mesh mesh = make_sphere(8000), coarser;
        while (mesh.triangle_count > 200) {
            describe_case("metric %u, placement %u, from %u triangles", options.metric, options.placement,
                          mesh.triangle_count);
            pipeline stages = run_pipeline(&mesh, 0, 1024);
            CHECK_OK(simplify_groups(&coarser, &stages, &options, NULL));
            CHECK_NEAR((double)coarser.triangle_count / mesh.triangle_count, 0.5, 0.03);
            CHECK_EQUAL(count_open_edges(coarser.positions, coarser.indices, coarser.triangle_count), 0);
            release_pipeline(&stages);
            free_mesh(&mesh);
            mesh = coarser;
        }
        CHECK_NEAR(surface_area(mesh.positions, mesh.indices, mesh.triangle_count), 4 * 3.1416, 1);
        free_mesh(&mesh);
    }
}

TEST(each_allocation_of_each_stage_can_fail) {
    test_mesh sphere = make_sphere(600);
    meshlod_result result = MESHLOD_ERROR_MEMORY;
    for (size_t turn = 1; result != MESHLOD_OK; ++turn) {
        describe_case("allocation %zu", turn);
        test_allocator allocator = {.fail_at = turn};
        meshlod_host host = {.thread_count = 1};
        use_test_allocator(&host, &allocator);
        pipeline stages;
        test_mesh coarser = {0};
        meshlod_distance distance;
        result = try_pipeline(&stages, &sphere, (meshlod_grouping_options){.group_triangles = 300}, &host);
        if (result == MESHLOD_OK)
            result = simplify_groups(&coarser, &stages, NULL, &host);
        meshlod_mesh cut = describe_mesh(&coarser);
        if (result == MESHLOD_OK)
            result = meshlod_measure(&distance, &cut, &stages.mesh, &host, &test_message);
        CHECK_EQUAL(result, allocator.calls < turn ? MESHLOD_OK : MESHLOD_ERROR_MEMORY);
        release_pipeline(&stages);
        free_mesh(&coarser);
        CHECK_EQUAL(allocator.live_bytes, 0);
    }
    free_mesh(&sphere);
}

// How many calls there are depends on the clock, so this goes on until one is not cancelled.
TEST(simplifying_and_measuring_can_be_cancelled_at_every_progress_call) {
    test_mesh ring = make_ring(6000, 1), other = make_ring(3000, 1);
    add_normals(&ring);
    meshlod_mesh mesh = describe_mesh(&ring), cut = describe_mesh(&other);
    for (uint32_t kind = 0; kind < 3; ++kind) {
        meshlod_result result = MESHLOD_ERROR_CANCELLED;
        for (size_t at = 1; result == MESHLOD_ERROR_CANCELLED; at += 1 + at / 2) {
            meshlod_host host = {.thread_count = 1};
            test_allocator allocator = {0};
            test_progress progress = {.cancel_at = at};
            use_test_allocator(&host, &allocator);
            use_test_progress(&host, &progress);
            meshlod_simplify_options options = {.metric = kind * MESHLOD_METRIC_QUADRIC,
                                                .placement = kind * MESHLOD_PLACEMENT_KEPT};
            meshlod_simplified simplified = {0};
            meshlod_distance distance;
            result = kind < 2 ? meshlod_simplify(&simplified, &mesh, NULL, &options, &host, NULL)
                              : meshlod_measure(&distance, &cut, &mesh, &host, NULL);
            CHECK_EQUAL(result, progress.calls >= at ? MESHLOD_ERROR_CANCELLED : MESHLOD_OK);
            meshlod_release_simplified(&simplified);
            CHECK_EQUAL(allocator.live_bytes, 0);
        }
    }
    free_mesh(&ring);
    free_mesh(&other);
}

TEST(a_stage_names_the_fault_in_what_a_replaced_stage_made) {
    test_mesh ring = make_ring(2000, 1);
    pipeline stages = run_pipeline(&ring, 0, 512);
    stages.grouping.members[0] = 1000;
    CHECK_FAILS(meshlod_find_locks(stages.locks, &stages.grouping, &stages.meshlets, &stages.mesh, NULL, &test_message),
                MESHLOD_ERROR_ARGUMENT, "meshlet");
    meshlod_grouping grouping;
    ++stages.graph.weights[0];
    CHECK_FAILS(meshlod_make_grouping(&grouping, &stages.graph, NULL, NULL, &test_message), MESHLOD_ERROR_ARGUMENT,
                "the link from meshlet 0");
    meshlod_graph graph;
    stages.meshlets.meshlet_vertices[0] = 70000;
    CHECK_FAILS(meshlod_make_graph(&graph, &stages.meshlets, &stages.mesh, NULL, &test_message), MESHLOD_ERROR_ARGUMENT,
                "vertex 70000 of meshlet 0");
    release_pipeline(&stages);
    free_mesh(&ring);
}

TEST(simplifying_stops_at_a_count_or_an_error_whichever_comes_first) {
    test_mesh terrain = make_terrain(4000, 1);
    meshlod_mesh mesh = describe_mesh(&terrain);
    meshlod_simplified by_count, by_error;
    CHECK_OK(meshlod_simplify(&by_count, &mesh, &(meshlod_simplify_target){.triangle_count = 300}, NULL, NULL,
                              &test_message));
    CHECK(by_count.triangle_count > 280 && by_count.triangle_count <= 300 && by_count.stall == MESHLOD_STALL_NONE);
    meshlod_simplify_target target = {.triangle_count = 300, .error = by_count.error / 3};
    CHECK_OK(meshlod_simplify(&by_error, &mesh, &target, NULL, NULL, &test_message));
    CHECK(by_error.triangle_count > 400 && by_error.triangle_count < 3000);
    CHECK_AT_MOST(by_error.error, 1.25 * target.error);
    meshlod_release_simplified(&by_count);
    meshlod_release_simplified(&by_error);
    free_mesh(&terrain);
}

TEST(a_flat_area_reduces_though_its_error_is_zero) {
    FOR_EACH_PRESET (options) {
        test_mesh plane = make_plane(20000);
        meshlod_hierarchy hierarchy = build_test_mesh(&plane, &options);
        CHECK_AT_MOST(root_triangles(&hierarchy), 128);
        CHECK_AT_MOST(hierarchy.levels[hierarchy.level_count - 1].geometric_error, 1e-4);
        meshlod_release_hierarchy(&hierarchy);
        free_mesh(&plane);
    }
}

// A sphere round the simplified triangles alone would miss both, and the projected error could then fall as it
// coarsens.
TEST(a_groups_sphere_holds_its_own_meshlets_and_the_finer_groups) {
    FOR_EACH_PRESET (options) {
        test_mesh messy = make_messy(12000, 1);
        meshlod_hierarchy h = build_test_mesh(&messy, &options);
        for (const meshlod_meshlet* m = h.meshlets; m != h.meshlets + h.meshlet_count; ++m) {
            meshlod_group group = h.groups[m->group];
            for (uint32_t v = m->first_vertex; v < m->first_vertex + m->vertex_count; ++v)
                CHECK_AT_MOST(ml_length(ml_sub(position_of(&h, h.meshlet_vertices[v]), ml_center(group.bounds))),
                              1.000001 * group.bounds.radius);
            if (m->source_group != MESHLOD_NONE) {
                meshlod_group finer = h.groups[m->source_group];
                CHECK_AT_MOST(ml_length(ml_sub(ml_center(finer.bounds), ml_center(group.bounds))) + finer.bounds.radius,
                              1.000001 * group.bounds.radius);
                CHECK(finer.error > 0 && finer.error <= group.error);
            }
        }
        meshlod_release_hierarchy(&h);
        free_mesh(&messy);
    }
}

TEST(meshlets_are_full_and_the_root_is_one_meshlets_worth) {
    FOR_EACH_PRESET (options) {
        test_mesh shapes[] = {make_ring(50000, 2), make_terrain(50000, 2)};
        for (test_mesh* mesh = shapes; mesh != shapes + 2; ++mesh) {
            meshlod_hierarchy hierarchy = build_test_mesh(mesh, &options);
            CHECK_AT_LEAST((double)hierarchy.meshlet_triangle_count / hierarchy.meshlet_count, 115);
            CHECK_AT_MOST(root_triangles(&hierarchy), 128);
            meshlod_release_hierarchy(&hierarchy);
            free_mesh(mesh);
        }
    }
}

TEST(a_large_level_keeps_its_presets_share) {
    test_mesh ring = make_ring(160000, 1);
    FOR_EACH_PRESET (options) {
        options.max_levels = 2;
        meshlod_hierarchy h = build_test_mesh(&ring, &options);
        double share = options.preset == MESHLOD_PRESET_FAST ? 0.35 : 0.5;
        CHECK_NEAR((double)h.levels[1].triangle_count / ring.triangle_count, share, 0.03);
        meshlod_release_hierarchy(&h);
    }
    free_mesh(&ring);
}

TEST(a_build_stops_at_the_callers_limit_and_keeps_the_share_asked) {
    test_mesh ring = make_ring(10000, 1);
    meshlod_hierarchy by_levels = build_test_mesh(&ring, &(meshlod_build_options){.max_levels = 3, .reduction = 0.3f});
    CHECK_EQUAL(by_levels.level_count, 3);
    CHECK_NEAR((double)by_levels.levels[1].triangle_count / ring.triangle_count, 0.3, 0.05);
    meshlod_hierarchy by_triangles = build_test_mesh(&ring, &(meshlod_build_options){.root_triangles = 2000});
    CHECK_AT_MOST(root_triangles(&by_triangles), 2000);
    CHECK_AT_LEAST(by_triangles.levels[by_triangles.level_count - 2].triangle_count, 2001);
    meshlod_release_hierarchy(&by_levels);
    meshlod_release_hierarchy(&by_triangles);
    free_mesh(&ring);
}
