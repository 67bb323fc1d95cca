// meshlod_measure_texture, and the flag of the hierarchies that it can be held against.
#include "support/built.h"
#include "support/hosts.h"
#include "support/test.h"

// Its UVs are twice its X and Z, and then `shift` is added to U.
static test_mesh make_mapped_plane(uint32_t triangles, float shift) {
    test_mesh mesh = make_plane(triangles);
    mesh.uvs = allocate_zeroed(mesh.vertex_count, 2 * sizeof(float));
    for (size_t v = 0; v < mesh.vertex_count; ++v) {
        mesh.uvs[2 * v] = 2 * mesh.positions[v].x + shift;
        mesh.uvs[2 * v + 1] = 2 * mesh.positions[v].z;
    }
    return mesh;
}

static meshlod_result measure(meshlod_texture_deviation* deviation, test_mesh* cut, test_mesh* source,
                              meshlod_measure_texture_options options, const meshlod_host* host) {
    meshlod_mesh first = describe_mesh(cut), second = describe_mesh(source);
    return meshlod_measure_texture(deviation, &first, &second, &options, host, &test_message);
}

static meshlod_texture_deviation deviation_of(test_mesh* cut, test_mesh* source) {
    meshlod_texture_deviation deviation;
    CHECK_OK(measure(&deviation, cut, source, (meshlod_measure_texture_options){0}, NULL));
    return deviation;
}

TEST(a_shift_in_uv_counts_as_its_length_on_the_surface) {
    test_mesh source = make_mapped_plane(600, 0), same = make_mapped_plane(50, 0),
              shifted = make_mapped_plane(50, 0.1f);
    CHECK_AT_MOST(deviation_of(&same, &source).distance, 1e-6);
    CHECK_NEAR(deviation_of(&shifted, &source).distance, 0.05, 1e-5);
    meshlod_texture_deviation limited;
    CHECK_OK(measure(&limited, &shifted, &source, (meshlod_measure_texture_options){.limit = 0.02f}, NULL));
    CHECK_NEAR(limited.distance, 0.02, 1e-5);
    transform_mesh(&shifted, 1, 0, 0.12f, 0);
    CHECK_NEAR(deviation_of(&shifted, &source).distance, 0.13, 1e-5);
    free_mesh(&source);
    free_mesh(&same);
    free_mesh(&shifted);
}

TEST(one_wrong_vertex_is_found_and_its_triangle_named) {
    test_mesh source = make_mapped_plane(200, 0), cut = make_mapped_plane(5000, 0);
    unweld_mesh(&cut);
    cut.uvs[(size_t)2 * 3 * 4321] += 0.02f;
    meshlod_texture_deviation deviation = deviation_of(&cut, &source);
    CHECK_NEAR(deviation.distance, 0.01, 1e-5);
    CHECK_EQUAL(deviation.triangle, 4321);
    free_mesh(&source);
    free_mesh(&cut);
}

TEST(materials_count_only_if_the_cut_has_them) {
    test_mesh source = make_mapped_plane(200, 0), cut = make_mapped_plane(200, 0);
    add_materials(&source, 3, 1);
    CHECK_AT_MOST(deviation_of(&cut, &source).distance, 1e-6);
    add_materials(&cut, 3, 1);
    CHECK_AT_MOST(deviation_of(&cut, &source).distance, 1e-6);
    cut.materials[0] = (cut.materials[0] + 1) % 3;
    CHECK_NEAR(deviation_of(&cut, &source).distance, 0.75, 0.7);
    cut.materials[0] = 9;
    CHECK_AT_LEAST(deviation_of(&cut, &source).distance, 1000);
    free_mesh(&source);
    free_mesh(&cut);
}

TEST(wrong_arguments_are_named) {
    test_mesh mapped = make_mapped_plane(8, 0), bare = make_plane(8);
    meshlod_texture_deviation deviation;
    meshlod_measure_texture_options none = {0}, second = {.uv_set = 1}, dense = {.steps = 65},
                                    later = {.reserved[4] = 1};
    CHECK_FAILS(measure(NULL, &mapped, &mapped, none, NULL), MESHLOD_ERROR_ARGUMENT, "deviation is NULL");
    CHECK_FAILS(measure(&deviation, &mapped, &bare, none, NULL), MESHLOD_ERROR_ARGUMENT, "source has no UV set 0");
    CHECK_FAILS(measure(&deviation, &mapped, &mapped, second, NULL), MESHLOD_ERROR_ARGUMENT, "cut has no UV set 1");
    CHECK_FAILS(measure(&deviation, &mapped, &mapped, dense, NULL), MESHLOD_ERROR_ARGUMENT, "65 steps");
    CHECK_FAILS(measure(&deviation, &mapped, &mapped, (meshlod_measure_texture_options){.limit = NAN}, NULL),
                MESHLOD_ERROR_ARGUMENT, "no distance");
    CHECK_FAILS(measure(&deviation, &mapped, &mapped, later, NULL), MESHLOD_ERROR_ARGUMENT,
                "meshlod_measure_texture_options");
    free_mesh(&mapped);
    free_mesh(&bare);
}

TEST(too_little_memory_is_reported_and_nothing_leaks) {
    test_mesh mesh = make_mapped_plane(5000, 0);
    meshlod_result result = MESHLOD_ERROR_MEMORY;
    for (size_t limit = 1024; result != MESHLOD_OK; limit += limit / 2) {
        test_allocator allocator = {.limit = limit};
        meshlod_host host = {.thread_count = 1};
        use_test_allocator(&host, &allocator);
        meshlod_texture_deviation deviation;
        result = measure(&deviation, &mesh, &mesh, (meshlod_measure_texture_options){.steps = 1}, &host);
        CHECK(result == MESHLOD_ERROR_MEMORY || (result == MESHLOD_OK && limit > 1024));
        CHECK_EQUAL(allocator.live_bytes, 0);
    }
    free_mesh(&mesh);
}

static bool is_flagged(test_mesh* mesh, float weight, uint32_t preset) {
    meshlod_mesh described = describe_mesh(mesh);
    mesh->attributes[0].weight = weight;
    meshlod_hierarchy hierarchy = build_valid(&described, &(meshlod_build_options){.preset = preset});
    bool flagged = hierarchy.flags & MESHLOD_HIERARCHY_TEXTURES_MEASURED;
    meshlod_release_hierarchy(&hierarchy);
    return flagged;
}

TEST(only_a_hierarchy_whose_errors_bound_its_textures_says_so) {
    test_mesh mapped = make_mapped_plane(200, 0), bare = make_plane(200);
    CHECK(is_flagged(&mapped, 0, 0) && is_flagged(&mapped, 3, 0));
    CHECK(!is_flagged(&mapped, 0.5f, 0) && !is_flagged(&mapped, MESHLOD_WEIGHT_NONE, 0));
    CHECK(!is_flagged(&mapped, 0, MESHLOD_PRESET_FAST) && !is_flagged(&bare, 0, 0));
    free_mesh(&mapped);
    free_mesh(&bare);
}
