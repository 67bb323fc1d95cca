// Chains of whole-mesh levels.
#include <meshoptimizer.h>

#include "../src/api/chain.h"
#include "../src/core/sphere.h"
#include "support/hosts.h"
#include "support/meshes.h"
#include "support/surface.h"
#include "support/test.h"

static meshlod_chain build_from(meshlod_mesh mesh, meshlod_chain_options options) {
    meshlod_chain chain;
    CHECK_OK(meshlod_build_chain(&chain, &mesh, &options, NULL, &test_message));
    return chain;
}

static meshlod_chain build(test_mesh mesh, meshlod_chain_options options) {
    meshlod_chain chain = build_from(describe_mesh(&mesh), options);
    free_mesh(&mesh);
    return chain;
}

static const uint32_t* level_indices(const meshlod_chain* chain, uint32_t level) {
    return chain->indices + 3 * (size_t)chain->levels[level].first_triangle;
}

static ml_vec position_of(const meshlod_chain* chain, size_t vertex) {
    return ml_load_vec(chain->vertices.positions + 3 * vertex);
}

static size_t open_edges(const meshlod_chain* chain, uint32_t level) {
    return count_open_edges(chain->vertices.positions, level_indices(chain, level),
                            chain->levels[level].triangle_count);
}

static float measure_level(const meshlod_chain* chain, uint32_t level, const meshlod_mesh* source) {
    meshlod_mesh mesh = {.positions = chain->vertices.positions, .vertex_count = chain->vertices.count};
    mesh.indices = level_indices(chain, level);
    mesh.triangle_count = chain->levels[level].triangle_count;
    meshlod_distance distance;
    CHECK_OK(meshlod_measure(&distance, &mesh, source, NULL, &test_message));
    return fmaxf(distance.source_to_cut, distance.cut_to_source);
}

TEST(levels_halve_stay_closed_and_state_their_measured_error_and_distance) {
    test_mesh mesh = make_ring(6000, 1);
    meshlod_mesh source = describe_mesh(&mesh);
    for (uint32_t preset = 0; preset < 2; ++preset) {
        meshlod_chain chain = build_from(source, (meshlod_chain_options){.preset = preset, .threshold = 2});
        CHECK_EQUAL(chain.level_count, 7);
        CHECK(chain.levels[0].error == 0 && chain.levels[0].triangle_count == mesh.triangle_count);
        CHECK_EQUAL(chain.vertices.count > mesh.vertex_count, preset == MESHLOD_PRESET_DEFAULT);
        CHECK_EQUAL(position_of(&chain, 100).y, mesh.positions[100].y);
        for (uint32_t l = 1; l < chain.level_count; ++l) {
            describe_case("preset %u, level %u", preset, l);
            meshlod_chain_level level = chain.levels[l];
            CHECK_AT_MOST(level.triangle_count, mesh.triangle_count >> l);
            CHECK_AT_LEAST(level.triangle_count, 0.9 * (mesh.triangle_count >> l));
            CHECK_EQUAL(open_edges(&chain, l), 0);
            CHECK_NEAR(level.geometric_error / measure_level(&chain, l, &source), 1, 0.02);
            CHECK(level.error >= level.geometric_error && level.error >= chain.levels[l - 1].error);
            CHECK_NEAR(level.error * 540 / tan(M_PI / 6) / level.distance, 2, 1e-5);
        }
        for (size_t i = 0; i < (size_t)chain.triangle_count * 3; ++i)
            CHECK(ml_sphere_holds_point(chain.bounds, position_of(&chain, chain.indices[i])));
        meshlod_release_chain(&chain);
    }
    free_mesh(&mesh);
}

TEST(a_level_is_picked_from_its_distance_on) {
    meshlod_chain chain = build(make_ring(2000, 1), (meshlod_chain_options){0});
    for (uint32_t i = 2; i < chain.level_count * 2; ++i) {
        float gap = chain.levels[i / 2].distance * (i % 2 ? 1.001f : 0.999f);
        float eye[3] = {chain.bounds.x + chain.bounds.radius + gap, chain.bounds.y, chain.bounds.z};
        meshlod_view view;
        uint32_t level;
        CHECK_OK(meshlod_make_point_view(&view, eye, 60, 1080, NULL, &test_message));
        CHECK_OK(meshlod_select_level(&level, &chain, &view, NULL, MESHLOD_NONE, 0, &test_message));
        CHECK_EQUAL(level >= i / 2, i % 2);
    }
    meshlod_release_chain(&chain);
}

TEST(targets_pick_levels_by_ratio_count_or_error_whichever_comes_first) {
    meshlod_chain_target targets[] = {{.ratio = 0.75f},
                                      {.triangle_count = 3000},
                                      {.triangle_count = 3500},
                                      {.ratio = 0.25f, .error = 10},
                                      {.error = 0.06f, .triangle_count = 20}};
    for (uint32_t preset = 0; preset < 2; ++preset) {
        meshlod_chain_options options = {.targets = targets, .target_count = 5, .preset = preset};
        meshlod_chain chain = build(make_ring(8000, 2), options);
        CHECK_EQUAL(chain.level_count, 5); // the third target is finer than the second
        double source = chain.levels[0].triangle_count, expected[] = {source * 0.75, 3000, source * 0.25};
        for (uint32_t l = 1; l < 4; ++l)
            CHECK_NEAR(chain.levels[l].triangle_count, expected[l - 1] * 0.97, expected[l - 1] * 0.03);
        CHECK_NEAR(chain.levels[4].error, 0.045, 0.015);
        meshlod_release_chain(&chain);
    }
}

TEST(a_level_never_passes_the_error_that_it_was_asked_for) {
    meshlod_chain_target targets[6] = {{0}};
    for (int i = 0; i < 6; ++i)
        targets[i].error = 0.004f * (float)(1 << i);
    for (uint32_t seed = 0; seed < 6; ++seed) {
        for (int i = 0; i < 6; i += 1 + (int)seed % 2) {
            describe_case("seed %u, target %d", seed, i);
            meshlod_chain_options options = {.targets = targets + i, .target_count = 1, .preset = seed % 2};
            meshlod_chain chain = build(make_messy(1500, seed), options);
            CHECK_AT_MOST(chain.levels[chain.level_count - 1].error, targets[i].error);
            CHECK(i < 3 || chain.level_count == 2);
            meshlod_release_chain(&chain);
        }
    }
}

TEST(automatic_levels_follow_the_reduction_and_stop_at_either_limit) {
    meshlod_chain chain = build(make_ring(4000, 1), (meshlod_chain_options){.reduction = 0.25f, .min_triangles = 200});
    CHECK_EQUAL(chain.level_count, 3);
    CHECK_NEAR(chain.levels[2].triangle_count, 240, 20);
    meshlod_release_chain(&chain);
    chain = build(make_ring(4000, 1), (meshlod_chain_options){.max_levels = 2});
    CHECK_EQUAL(chain.level_count, 2);
    meshlod_release_chain(&chain);
}

TEST(each_level_has_every_material_in_a_range_that_is_ordered_for_the_vertex_cache) {
    test_mesh mesh = make_sphere(8000);
    mesh.materials = allocate_zeroed(mesh.triangle_count, sizeof(uint32_t));
    for (size_t t = 0; t < mesh.triangle_count; ++t)
        mesh.materials[t] = mesh.positions[mesh.indices[3 * t]].y > 0 ? 900 : 3;
    meshlod_chain chain = build(mesh, (meshlod_chain_options){.max_levels = 4});
    CHECK(chain.level_count == 4 && chain.material_count == 8);
    for (uint32_t r = 0, first = 0; r < 8; first += chain.materials[r++].count) {
        meshlod_material_range range = chain.materials[r];
        CHECK(range.material == (r % 2 ? 900 : 3) && range.first == first);
        CHECK(r % 2 || (chain.levels[r / 2].first_material == r && chain.levels[r / 2].first_triangle == first));
        const uint32_t* indices = chain.indices + 3 * (size_t)range.first;
        for (uint32_t i = 0; i < range.count * 3; ++i)
            CHECK_AT_LEAST(position_of(&chain, indices[i]).y * (r % 2 ? 1.0f : -1.0f), -0.2);
        CHECK_AT_MOST(meshopt_analyzeVertexCache(indices, 3 * (size_t)range.count, chain.vertices.count, 16, 0, 0).atvr,
                      1.45);
    }
    meshlod_release_chain(&chain);
}

TEST(a_locked_rim_stays_though_only_a_copy_of_each_vertex_is_locked) {
    test_mesh mesh = make_terrain(3000, 1);
    unweld_mesh(&mesh);
    uint8_t* locks = allocate_zeroed(mesh.vertex_count, 1);
    for (uint32_t v = 0; v < mesh.vertex_count; ++v) {
        meshlod_float3 p = mesh.positions[v];
        locks[v] = p.x == 0 || p.x == 1 || p.z == 0 || p.z == 1;
        for (uint32_t earlier = 0; locks[v] && earlier < v; ++earlier)
            locks[earlier] = locks[earlier] && !ml_equal(mesh.positions[earlier], p);
    }
    meshlod_mesh described = describe_mesh(&mesh);
    described.locks = locks;
    meshlod_chain chain = build_from(described, (meshlod_chain_options){0});
    CHECK_AT_LEAST(chain.level_count, 5);
    for (uint32_t l = 1; l < chain.level_count; ++l)
        CHECK_EQUAL(open_edges(&chain, l), open_edges(&chain, 0));
    meshlod_release_chain(&chain);
    free(locks);
    free_mesh(&mesh);
}

// The widest angle, in degrees, between a corner's normal and its face.
static double widest_normal_angle(const meshlod_chain* chain, uint32_t level) {
    float least = 1;
    for (uint32_t i = 0; i < chain->levels[level].triangle_count * 3; ++i) {
        const uint32_t* t = level_indices(chain, level) + (i - i % 3);
        ml_vec face =
            ml_normalize(ml_face_normal(position_of(chain, t[0]), position_of(chain, t[1]), position_of(chain, t[2])));
        size_t offset = (size_t)t[i % 3] * chain->vertices.attribute_floats;
        least = fminf(least, ml_dot(face, ml_load_vec(chain->vertices.attributes + offset)));
    }
    return acos((double)least) * 180 / M_PI;
}

TEST(normals_are_recalculated_on_simplified_levels_only_and_on_request) {
    for (uint32_t recalculate = 0; recalculate < 2; ++recalculate) {
        test_mesh mesh = make_ring(3000, 1);
        add_normals(&mesh);
        meshlod_chain chain = build(mesh, (meshlod_chain_options){.normals = {recalculate, -1, 5, {0}}});
        for (uint32_t l = 0; l < chain.level_count; ++l)
            CHECK_EQUAL(widest_normal_angle(&chain, l) < 5.1, recalculate && l > 0);
        for (uint32_t v = chain.vertices.source_count; v < chain.vertices.count; ++v) {
            uint32_t source = chain.vertices.sources[v - chain.vertices.source_count];
            CHECK(source < chain.vertices.source_count);
            CHECK_AT_MOST(ml_length(ml_sub(position_of(&chain, v), position_of(&chain, source))), 1);
        }
        meshlod_release_chain(&chain);
    }
}

TEST(a_chain_is_the_same_on_any_threads_in_any_order) {
    test_mesh mesh = make_sphere(3000);
    meshlod_mesh described = describe_mesh(&mesh);
    meshlod_chain_options options = {.normals.recalculate = 1};
    meshlod_chain chains[3];
    for (uint64_t i = 0, seed = 1; i < 3; ++i) {
        meshlod_host host = {.thread_count = i == 0 ? 1 : 7};
        if (i == 2)
            use_shuffled_order(&host, &seed);
        CHECK_OK(meshlod_build_chain(&chains[i], &described, &options, &host, &test_message));
        CHECK(chains[i].triangle_count == chains->triangle_count && chains[i].vertices.count == chains->vertices.count);
        CHECK(memcmp(chains[i].indices, chains->indices, (size_t)chains->triangle_count * 12) == 0);
        for (size_t v = 0; v < chains->vertices.count; ++v)
            CHECK(ml_equal(position_of(&chains[i], v), position_of(chains, v)));
        for (uint32_t l = 0; l < chains->level_count; ++l)
            CHECK_EQUAL(chains[i].levels[l].error, chains->levels[l].error);
    }
    for (int i = 0; i < 3; ++i)
        meshlod_release_chain(&chains[i]);
    free_mesh(&mesh);
}

TEST(a_chain_fails_cleanly_at_every_allocation_and_every_cancel) {
    test_mesh mesh = make_sphere(300);
    meshlod_mesh described = describe_mesh(&mesh);
    described.locks = (uint8_t[1000]){1};
    meshlod_chain_options options = {.normals.recalculate = 1};
    for (int cancels = 0; cancels < 2; ++cancels) {
        meshlod_result result = MESHLOD_ERROR_MEMORY;
        for (size_t step = 1; result != MESHLOD_OK; step += 1 + step / 200) {
            describe_case("%s %zu", cancels ? "cancel" : "allocation", step);
            test_allocator allocator = {.fail_at = cancels ? 0 : step};
            test_progress progress = {.cancel_at = cancels ? step : 0};
            meshlod_host host = {.thread_count = 1};
            use_test_allocator(&host, &allocator);
            use_test_progress(&host, &progress);
            meshlod_chain chain;
            result = meshlod_build_chain(&chain, &described, &options, &host, &test_message);
            bool stopped = (cancels ? progress.calls : allocator.calls) >= step;
            CHECK_EQUAL(result, !stopped ? MESHLOD_OK : cancels ? MESHLOD_ERROR_CANCELLED : MESHLOD_ERROR_MEMORY);
            CHECK(stopped ? !chain.levels && !chain.storage : progress.last == 1);
            meshlod_release_chain(&chain);
            CHECK(allocator.live_bytes == 0 && !progress.went_back);
        }
    }
    free_mesh(&mesh);
}

TEST(no_triangle_gives_no_level_and_one_gives_one) {
    meshlod_chain chain = build_from((meshlod_mesh){0}, (meshlod_chain_options){0});
    CHECK_EQUAL(chain.level_count, 0);
    meshlod_release_chain(&chain);
    meshlod_mesh one = {.positions = (float[9]){[3] = 1, [7] = 1}, .vertex_count = 3, .triangle_count = 1};
    chain =
        build_from(one, (meshlod_chain_options){.targets = &(meshlod_chain_target){.ratio = 0.1f}, .target_count = 1});
    CHECK(chain.level_count == 1 && chain.triangle_count == 1);
    meshlod_release_chain(&chain);
}

TEST(bad_chain_options_are_refused_by_name) {
    meshlod_mesh one = {.positions = (float[9]){[3] = 1, [7] = 1}, .vertex_count = 3, .triangle_count = 1};
    struct {
        meshlod_chain_options options;
        const char* cause;
    } cases[] = {{{.reduction = 1}, "reduction"},
                 {{.target_count = 1}, "targets is NULL"},
                 {{.targets = &(meshlod_chain_target){0}, .target_count = 1}, "target 0 has no"},
                 {{.targets = &(meshlod_chain_target){.error = NAN}, .target_count = 1}, "target 0 has a ratio"},
                 {{.threshold = -1}, "threshold"},
                 {{.degrees = 200}, "200 degrees"},
                 {{.preset = 9}, "preset"},
                 {{.normals.recalculate = 1}, "the mesh has none"},
                 {{.normals.merge_angle = 181}, "merge_angle"},
                 {{.reserved[0] = 1}, "reserved"}};
    for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); ++i) {
        meshlod_chain chain;
        CHECK_FAILS(meshlod_build_chain(&chain, &one, &cases[i].options, NULL, &test_message), MESHLOD_ERROR_ARGUMENT,
                    cases[i].cause);
    }
}

TEST(a_mesh_of_no_area_or_no_size_gives_a_chain_of_finite_errors) {
    for (int is_point = 0; is_point < 2; ++is_point) {
        test_mesh mesh = make_terrain(1000, 1);
        for (uint32_t v = 0; v < mesh.vertex_count; ++v)
            mesh.positions[v] = (meshlod_float3){is_point ? 1 : mesh.positions[v].x, 2, 3};
        meshlod_chain chain = build(mesh, (meshlod_chain_options){0});
        CHECK_AT_LEAST(chain.level_count, 1);
        CHECK_AT_MOST(chain.levels[chain.level_count - 1].error, 1);
        meshlod_release_chain(&chain);
    }
}

TEST(vertices_with_different_keys_stay_apart_at_every_level) {
    test_mesh mesh = make_terrain(3000, 1);
    unweld_mesh(&mesh);
    uint16_t* keys = allocate_zeroed(mesh.vertex_count, sizeof(*keys));
    for (uint32_t i = 0; i < mesh.triangle_count * 3; ++i)
        keys[mesh.indices[i]] = mesh.positions[mesh.indices[i - i % 3]].x < 0.5f ? 300 : 44;
    meshlod_mesh described = describe_mesh(&mesh);
    described.keys = keys;
    described.key_size = sizeof(*keys);
    meshlod_chain chain = build_from(described, (meshlod_chain_options){0});
    CHECK_AT_LEAST(chain.level_count, 5);
    for (size_t t = 0; t < chain.triangle_count; ++t) {
        uint16_t found[3];
        for (size_t k = 0; k < 3; ++k) {
            uint32_t v = chain.indices[3 * t + k];
            found[k] = keys[v < mesh.vertex_count ? v : chain.vertices.sources[v - mesh.vertex_count]];
        }
        CHECK(found[0] == found[1] && found[1] == found[2]);
    }
    meshlod_release_chain(&chain);
    free(keys);
    free_mesh(&mesh);
}
