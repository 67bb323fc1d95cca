// What the encodings that quantize keep, and how far they move the rest.
#include <meshoptimizer.h>

#include "../src/api/select.h"
#include "../src/api/validate.h"
#include "support/hosts.h"
#include "support/random.h"
#include "support/saved.h"
#include "support/surface.h"
#include "support/test.h"

static uint32_t the_encoding = MESHLOD_ENCODING_COMPRESSED;

// Two tests: of compressed float pages, and of compressed packed ones.
#define QUANTIZED_TEST(name)                               \
    static void run_##name(void);                          \
    TEST(compressed_##name) {                              \
        the_encoding = MESHLOD_ENCODING_COMPRESSED;        \
        run_##name();                                      \
    }                                                      \
    TEST(packed_##name) {                                  \
        the_encoding = MESHLOD_ENCODING_PACKED_COMPRESSED; \
        run_##name();                                      \
    }                                                      \
    static void run_##name(void)

static meshlod_hierarchy compress_and_load(const meshlod_hierarchy* hierarchy, meshlod_save_options options) {
    options.encoding = the_encoding;
    meshlod_bytes bytes;
    meshlod_hierarchy loaded;
    CHECK_OK(meshlod_save(&bytes, hierarchy, &options, NULL, &test_message));
    CHECK_OK(meshlod_load(&loaded, bytes.data, bytes.size, NULL, &test_message));
    CHECK_OK(meshlod_validate(&loaded, NULL, &test_message));
    meshlod_release_bytes(&bytes);
    return loaded;
}

static double distance(const float* a, const float* b, uint32_t count) {
    double squared = 0;
    for (uint32_t i = 0; i < count; ++i)
        squared += ((double)a[i] - (double)b[i]) * ((double)a[i] - (double)b[i]);
    return sqrt(squared);
}

static size_t corner_of(const meshlod_hierarchy* hierarchy, uint32_t m, uint32_t triangle, uint32_t corner) {
    const meshlod_meshlet* meshlet = &hierarchy->meshlets[m];
    uint32_t local = hierarchy->meshlet_triangles[meshlet->first_triangle + triangle] >> 8 * (corner % 3) & 0xff;
    return hierarchy->meshlet_vertices[meshlet->first_vertex + local];
}

// A sum over a meshlet's triangles that no order of triangles or turn of corners changes, but a flip does.
static uint64_t sum_triangles(const meshlod_hierarchy* hierarchy, uint32_t m, bool by_value) {
    uint64_t sum = 0;
    for (uint32_t turn = 0; turn < hierarchy->meshlets[m].triangle_count * 3; ++turn) {
        uint64_t hash = HASH_START;
        for (uint32_t corner = 0; corner < 3; ++corner) {
            const meshlod_vertices* vertices = &hierarchy->vertices;
            size_t v = corner_of(hierarchy, m, turn / 3, turn + corner), floats = vertices->attribute_floats;
            hash = by_value ? hash_bytes(hash_bytes(hash, vertices->positions + v * 3, 12),
                                         vertices->attributes + v * floats, floats * 4)
                            : hash_bytes(hash, &v, sizeof(v));
        }
        sum += hash;
    }
    return sum;
}

// With `keep_sources` a vertex keeps its index, so it can be held against what it was.
static double check_moves_are_covered(const meshlod_hierarchy* before, const meshlod_hierarchy* after) {
    CHECK_EQUAL(after->vertices.count, before->vertices.count);
    double farthest = 0;
    for (size_t v = 0; v < before->vertices.count; ++v)
        farthest = fmax(farthest, distance(before->vertices.positions + v * 3, after->vertices.positions + v * 3, 3));
    for (uint32_t m = 0; m < before->meshlet_count; ++m)
        CHECK(sum_triangles(before, m, false) == sum_triangles(after, m, false));
    for (uint32_t g = 0; g < before->levels[before->level_count - 1].first_group; ++g) {
        CHECK_AT_LEAST(after->groups[g].error, (double)before->groups[g].error + farthest);
        CHECK_AT_LEAST(after->groups[g].geometric_error, (double)before->groups[g].geometric_error + farthest);
    }
    meshlod_cut finest;
    CHECK_OK(meshlod_cut_by_level(&finest, NULL, 0, after, 0, &test_message));
    CHECK_AT_LEAST(finest.geometric_error, farthest);
    CHECK_AT_MOST(finest.error, farthest * 1.0001);
    return farthest;
}

QUANTIZED_TEST(errors_spheres_and_cones_cover_what_moved_at_any_scale_and_place) {
    for (uint32_t seed = 0; seed < 30; ++seed) {
        describe_case("seed %u", seed);
        rng random = {seed};
        uint32_t triangles = 300 + random_below(&random, 3000);
        test_mesh mesh = seed % 4 == 0 ? make_leaves(triangles, seed) : make_messy(triangles, seed);
        float scale = ldexpf(1.1f, (int)random_below(&random, 61) - 30), shift = seed % 3 ? 0 : 3000 * scale;
        transform_mesh(&mesh, scale, shift, -shift, 0);
        meshlod_hierarchy hierarchy = build_and_free(mesh, seed % 2, 32u << seed % 3);
        // The coarsest of these steps collapse whole triangles.
        float step = seed % 5 ? ldexpf(scale, -(int)(3 + random_below(&random, 12))) : 0;
        meshlod_hierarchy numbered =
            compress_and_load(&hierarchy, (meshlod_save_options){.keep_sources = 1, .position_step = step});
        double farthest = check_moves_are_covered(&hierarchy, &numbered);
        CHECK(farthest > 0 && farthest <= 0.87 * (step > 0 ? (double)step : (double)hierarchy.bounds.radius / 16384));

        meshlod_hierarchy welded = compress_and_load(&hierarchy, (meshlod_save_options){.position_step = step});
        for (uint32_t m = 0; m < hierarchy.meshlet_count; ++m)
            CHECK(sum_triangles(&numbered, m, true) == sum_triangles(&welded, m, true));
        CHECK(memcmp(numbered.groups, welded.groups, welded.group_count * sizeof(meshlod_group)) == 0);
        meshlod_release_hierarchy(&welded);
        meshlod_release_hierarchy(&numbered);
        meshlod_release_hierarchy(&hierarchy);
    }
}

QUANTIZED_TEST(no_cut_of_a_closed_mesh_cracks_however_coarse_the_grid) {
    meshlod_hierarchy hierarchy = build_and_free(make_ring(12000, 3), MESHLOD_PRESET_DEFAULT, 64);
    uint32_t* meshlets = allocate_zeroed(hierarchy.meshlet_count, sizeof(uint32_t));
    uint32_t* indices = allocate_zeroed(hierarchy.meshlet_triangle_count, 3 * sizeof(uint32_t));
    const float steps[] = {0, 1.0f / 256, 1.0f / 8};
    for (int i = 0; i < 3; ++i) {
        meshlod_hierarchy loaded = compress_and_load(&hierarchy, (meshlod_save_options){.position_step = steps[i]});
        for (size_t budget = 200; budget < 20000; budget += budget / 2) {
            meshlod_cut cut;
            CHECK_OK(meshlod_cut_by_triangles(&cut, meshlets, loaded.meshlet_count, &loaded, budget, &test_message));
            CHECK_OK(meshlod_write_indices(indices, NULL, budget, &loaded, meshlets, cut.meshlet_count, &test_message));
            CHECK_EQUAL(count_open_edges(loaded.vertices.positions, indices, cut.triangle_count), 0);
        }
        meshlod_release_hierarchy(&loaded);
    }
    free(indices);
    free(meshlets);
    meshlod_release_hierarchy(&hierarchy);
}

// Two sheets a hair apart, which the builder simplifies each on its own and the grid then joins.
QUANTIZED_TEST(a_slit_that_the_grid_closes_still_validates) {
    test_mesh sheet = make_terrain_tile(4000, 1, 0, 0), beside = make_terrain_tile(4000, 1, 1, 0);
    transform_mesh(&beside, 1, 1e-6f, 0, 0);
    test_mesh both = allocate_mesh(sheet.vertex_count * 2, sheet.triangle_count * 2);
    memcpy(both.positions, sheet.positions, sheet.vertex_count * sizeof(meshlod_float3));
    memcpy(both.positions + sheet.vertex_count, beside.positions, beside.vertex_count * sizeof(meshlod_float3));
    for (uint32_t i = 0, half = sheet.triangle_count * 3; i < half * 2; ++i)
        both.indices[i] = i < half ? sheet.indices[i] : beside.indices[i - half] + sheet.vertex_count;
    meshlod_hierarchy hierarchy = build_and_free(both, MESHLOD_PRESET_FAST, 32);
    for (uint32_t keep_sources = 0; keep_sources < 2; ++keep_sources) {
        meshlod_save_options options = {.keep_sources = keep_sources, .position_step = 1.0f / 1024};
        meshlod_hierarchy loaded = compress_and_load(&hierarchy, options);
        meshlod_release_hierarchy(&loaded);
    }
    meshlod_release_hierarchy(&hierarchy);
    free_mesh(&beside);
    free_mesh(&sheet);
}

QUANTIZED_TEST(tiles_saved_with_one_step_still_meet) {
    meshlod_hierarchy tiles[2], loaded[2];
    for (uint32_t i = 0; i < 2; ++i) {
        test_mesh mesh = make_terrain_tile(2000, 4, i, 0);
        transform_mesh(&mesh, 1.3f, 0.123f, 0.456f, 0.789f);
        tiles[i] = build_and_free(mesh, MESHLOD_PRESET_FAST, 0);
        loaded[i] = compress_and_load(&tiles[i], (meshlod_save_options){.keep_sources = 1, .position_step = 0.001f});
    }
    uint32_t shared = 0;
    for (size_t a = 0; a < tiles[0].vertices.source_count * 3; a += 3) {
        for (size_t b = 0; b < tiles[1].vertices.source_count * 3; b += 3) {
            if (distance(tiles[0].vertices.positions + a, tiles[1].vertices.positions + b, 3) == 0) {
                CHECK_EQUAL(distance(loaded[0].vertices.positions + a, loaded[1].vertices.positions + b, 3), 0);
                ++shared;
            }
        }
    }
    CHECK_AT_LEAST(shared, 20);
    for (int i = 0; i < 2; ++i) {
        meshlod_release_hierarchy(&loaded[i]);
        meshlod_release_hierarchy(&tiles[i]);
    }
}

// More meshlets and pages than one batch of work takes.
QUANTIZED_TEST(a_mesh_of_many_tiny_meshlets_comes_through) {
    meshlod_hierarchy hierarchy = build_and_free(make_ring(44000, 1), MESHLOD_PRESET_FAST, 4);
    CHECK_AT_LEAST(hierarchy.meshlet_count, 33000);
    meshlod_hierarchy loaded =
        compress_and_load(&hierarchy, (meshlod_save_options){.page_size = 2048, .keep_sources = 1});
    check_moves_are_covered(&hierarchy, &loaded);
    meshlod_release_hierarchy(&loaded);
    meshlod_release_hierarchy(&hierarchy);
}

QUANTIZED_TEST(loading_welds_the_copies_that_pages_make) {
    meshlod_hierarchy hierarchy = build_and_free(make_ring(30000, 1), MESHLOD_PRESET_FAST, 0);
    meshlod_hierarchy loaded = compress_and_load(&hierarchy, (meshlod_save_options){0});
    CHECK_EQUAL(loaded.vertices.count, hierarchy.vertices.count);
    CHECK_EQUAL(loaded.vertices.source_count, loaded.vertices.count);
    meshlod_release_hierarchy(&loaded);
    meshlod_release_hierarchy(&hierarchy);
}

// A normal, a tangent, a UV, a colour, and two other values of very different sizes.
enum {
    NORMAL = 0,
    TANGENT = 3,
    UV = 7,
    COLOR = 9,
    TINY = 13,
    ID = 14,
    FLOATS = 15
};

static meshlod_hierarchy build_with_every_attribute(void) {
    test_mesh mesh = make_terrain(1500, 1);
    float* values = allocate_zeroed(mesh.vertex_count, FLOATS * sizeof(float));
    rng random = {9};
    for (float* v = values; v < values + (size_t)mesh.vertex_count * FLOATS; v += FLOATS) {
        for (int first = NORMAL; first <= TANGENT; first += 3) {
            meshlod_float3 d = random_in_ball(&random);
            float length = sqrtf(d.x * d.x + d.y * d.y + d.z * d.z);
            memcpy(v + first, &(meshlod_float3){d.x / length, d.y / length, d.z / length}, 12);
        }
        v[TANGENT + 3] = random_below(&random, 2) ? 1.0f : -1.0f;
        for (int i = UV; i < TINY; ++i)
            v[i] = i < COLOR ? random_between(&random, -40, 90) : random_between(&random, 0, 1);
        v[TINY] = random_between(&random, 0, 1e-9f);
        v[ID] = (float)random_below(&random, 60000);
    }
    const uint32_t kinds[] = {1, 2, 3, 4, 0, 0}, firsts[] = {NORMAL, TANGENT, UV, COLOR, TINY, ID};
    meshlod_attribute attributes[6];
    for (int i = 0; i < 6; ++i)
        attributes[i] =
            (meshlod_attribute){.data = values + firsts[i], .stride = FLOATS * sizeof(float), .kind = kinds[i]};
    meshlod_mesh described = describe_mesh(&mesh);
    described.attributes = attributes;
    described.attribute_count = 6;
    meshlod_hierarchy hierarchy;
    CHECK_OK(meshlod_build(&hierarchy, &described, &(meshlod_build_options){.preset = MESHLOD_PRESET_FAST}, NULL,
                           &test_message));
    free(values);
    free_mesh(&mesh);
    return hierarchy;
}

static double largest_change(const meshlod_hierarchy* a, const meshlod_hierarchy* b, uint32_t first, uint32_t count) {
    double largest = 0;
    for (size_t at = first; at < (size_t)a->vertices.source_count * FLOATS; at += FLOATS)
        largest = fmax(largest, distance(a->vertices.attributes + at, b->vertices.attributes + at, count));
    return largest;
}

QUANTIZED_TEST(attributes_keep_the_precision_that_is_promised) {
    meshlod_hierarchy hierarchy = build_with_every_attribute();
    memset(hierarchy.vertices.attributes, 0, 12); // a normal of no length stays one
    meshlod_hierarchy usual = compress_and_load(&hierarchy, (meshlod_save_options){.keep_sources = 1});
    CHECK_AT_MOST(largest_change(&hierarchy, &usual, NORMAL, 3),
                  (the_encoding & MESHLOD_ENCODING_PACKED ? 1 : 0.5) * M_PI / 180);
    CHECK_AT_MOST(largest_change(&hierarchy, &usual, TANGENT, 3), 2 * M_PI / 180);
    CHECK_EQUAL(largest_change(&hierarchy, &usual, TANGENT + 3, 1), 0);
    CHECK_AT_MOST(largest_change(&hierarchy, &usual, UV + 1, 1), 0.5 / 8192);
    CHECK_AT_MOST(largest_change(&hierarchy, &usual, COLOR + 3, 1), 0.5 / 256);
    CHECK_AT_MOST(largest_change(&hierarchy, &usual, TINY, 1), 0.5e-9 / 65536);
    CHECK_EQUAL(largest_change(&hierarchy, &usual, ID, 1), 0);

    meshlod_hierarchy chosen =
        compress_and_load(&hierarchy, (meshlod_save_options){.keep_sources = 1, .attribute_bits = {24, 4, 24, 4}});
    CHECK_AT_MOST(largest_change(&hierarchy, &chosen, NORMAL, 3), 1e-4);
    CHECK_AT_LEAST(largest_change(&hierarchy, &chosen, TANGENT, 3), 0.1);
    CHECK_AT_MOST(largest_change(&hierarchy, &chosen, UV, 1), 130.0 / (1 << 24));
    CHECK_NEAR(largest_change(&hierarchy, &chosen, COLOR, 1), 0.5 / 16, 0.002);
    meshlod_release_hierarchy(&chosen);
    meshlod_release_hierarchy(&usual);
    meshlod_release_hierarchy(&hierarchy);
}

// The farthest that a UV of the source moved. The first two vertices get UVs of `stray`, and the rest move by `shift`.
static double move_uvs(float stray, float shift, uint32_t bits, float* finest_error) {
    test_mesh mesh = make_sphere(3000);
    for (uint32_t i = 0; i < mesh.vertex_count * 2; ++i)
        mesh.uvs[i] = i < 4 ? stray : mesh.uvs[i] + shift;
    meshlod_hierarchy hierarchy = build_and_free(mesh, MESHLOD_PRESET_FAST, 64);
    meshlod_save_options options = {.keep_sources = 1, .position_step = 1e-6f, .attribute_bits = {0, (uint8_t)bits}};
    meshlod_hierarchy loaded = compress_and_load(&hierarchy, options);
    double farthest = 0;
    for (uint32_t v = 0; v < hierarchy.vertices.source_count; ++v)
        farthest = fmax(farthest, distance(attribute_of(&hierarchy, v, 1), attribute_of(&loaded, v, 1), 2));
    for (uint32_t g = 0; g < loaded.group_count; ++g)
        CHECK_AT_LEAST(loaded.groups[g].error, hierarchy.groups[g].error);
    *finest_error = loaded.levels[0].error;
    CHECK_AT_MOST(loaded.levels[0].geometric_error, 1e-6);
    meshlod_release_hierarchy(&loaded);
    meshlod_release_hierarchy(&hierarchy);
    return farthest;
}

QUANTIZED_TEST(uvs_keep_their_precision_far_from_zero_and_beside_a_stray_one) {
    float error;
    CHECK_AT_MOST(move_uvs(100000, 0, 0, &error), 0.71 / 8192);
    CHECK_AT_MOST(move_uvs(-700, -700, 0, &error), 0.71 / 8192);
}

// An island spans 0.9 of a UV unit, and a quarter of the unit sphere's circumference.
QUANTIZED_TEST(the_error_counts_how_far_textures_slide) {
    for (uint32_t bits = 6; bits <= 12; bits += 6) {
        float error;
        double slide = move_uvs(0, 0, bits, &error) * M_PI / 2 / 0.9;
        CHECK_AT_LEAST(error, 0.8 * slide);
        CHECK_AT_MOST(error, 1.5 * slide);
    }
}

QUANTIZED_TEST(the_largest_vertices_full_of_noise_fit_the_default_page_and_the_largest) {
    test_mesh mesh = make_leaves(1500, 1);
    size_t value_count = (size_t)mesh.vertex_count * MESHLOD_MAX_ATTRIBUTE_FLOATS;
    float* values = allocate_zeroed(value_count, sizeof(float));
    rng random = {3};
    for (size_t i = 0; i < value_count; ++i)
        values[i] = random_between(&random, -1000, 1000);
    meshlod_attribute attributes[MESHLOD_MAX_ATTRIBUTES];
    for (size_t i = 0; i < MESHLOD_MAX_ATTRIBUTES; ++i)
        attributes[i] = (meshlod_attribute){.data = values + i * 2, .stride = 128, .components = 2};
    meshlod_mesh described = describe_mesh(&mesh);
    described.attributes = attributes;
    described.attribute_count = MESHLOD_MAX_ATTRIBUTES;
    meshlod_build_options build = {.preset = MESHLOD_PRESET_FAST,
                                   .meshlets = {.max_vertices = 256, .max_triangles = 256}};
    meshlod_hierarchy hierarchy = build_valid(&described, &build);
    for (uint32_t largest = 0; largest < 2; ++largest) {
        meshlod_save_options options = {
            .page_size = largest * MESHLOD_MAX_PAGE_SIZE, .keep_sources = 1, .position_step = 1e-6f};
        memset(options.attribute_bits, 24, sizeof(options.attribute_bits));
        meshlod_hierarchy loaded = compress_and_load(&hierarchy, options);
        for (size_t i = 0; i < value_count; ++i)
            CHECK_NEAR(loaded.vertices.attributes[i], values[i], 2000.0 / (1 << 24));
        meshlod_release_hierarchy(&loaded);
    }
    meshlod_release_hierarchy(&hierarchy);
    free(values);
    free_mesh(&mesh);
}

QUANTIZED_TEST(a_deformable_mesh_keeps_its_padding_and_gains_no_cone) {
    test_mesh mesh = make_ring(2000, 1);
    meshlod_mesh described = describe_mesh(&mesh);
    meshlod_build_options options = {.preset = MESHLOD_PRESET_FAST, .deformable = 1, .bounds_padding = 2};
    meshlod_hierarchy hierarchy;
    CHECK_OK(meshlod_build(&hierarchy, &described, &options, NULL, &test_message));
    meshlod_hierarchy loaded = compress_and_load(&hierarchy, (meshlod_save_options){0});
    CHECK(loaded.flags & MESHLOD_HIERARCHY_DEFORMABLE);
    for (uint32_t m = 0; m < loaded.meshlet_count; ++m)
        CHECK(loaded.meshlets[m].bounds.radius > 2 && loaded.meshlets[m].cone == hierarchy.meshlets[m].cone);
    meshlod_release_hierarchy(&loaded);
    meshlod_release_hierarchy(&hierarchy);
    free_mesh(&mesh);
}

// Such vertices compress past the bound that a reader holds every block to, so the writer must pad them.
QUANTIZED_TEST(a_mesh_of_equal_vertices_loads) {
    test_mesh mesh = make_cube(300);
    mesh.normals = realloc(mesh.normals, 20000 * sizeof(meshlod_float3));
    mesh.positions = realloc(mesh.positions, 20000 * sizeof(meshlod_float3));
    mesh.uvs = realloc(mesh.uvs, 20000 * sizeof(float) * 2);
    CHECK(mesh.normals && mesh.positions && mesh.uvs);
    for (; mesh.vertex_count < 20000; ++mesh.vertex_count) {
        mesh.normals[mesh.vertex_count] = mesh.positions[mesh.vertex_count] = (meshlod_float3){0, 1, 0};
        memset(mesh.uvs + (size_t)mesh.vertex_count * 2, 0, 8);
    }
    meshlod_hierarchy hierarchy = build_and_free(mesh, MESHLOD_PRESET_FAST, 0);
    meshlod_hierarchy loaded = compress_and_load(&hierarchy, (meshlod_save_options){.keep_sources = 1});
    CHECK_EQUAL(loaded.vertices.positions[19999 * 3 + 1], 1);
    meshlod_release_hierarchy(&loaded);
    meshlod_release_hierarchy(&hierarchy);
}

// Flat shading gives each position six vertices, which differ in their normals alone.
TEST(a_position_that_several_vertices_share_is_stored_about_once) {
    for (int shaded = 0; shaded < 2; ++shaded) {
        test_mesh mesh = make_ring(6000, 1);
        unweld_mesh(&mesh);
        add_normals(&mesh);
        meshlod_hierarchy hierarchy = build_and_free(mesh, MESHLOD_PRESET_FAST, 0);
        if (!shaded)
            memset(hierarchy.vertices.attributes, 0, hierarchy.vertices.count * sizeof(meshlod_float3));
        meshlod_bytes bytes = save_as(&hierarchy, MESHLOD_ENCODING_COMPRESSED, 0, false);
        meshlod_file file;
        CHECK_OK(meshlod_open(&file, bytes.data, bytes.size, NULL, &test_message));
        CHECK_AT_MOST((double)file.sizes.vertices / hierarchy.meshlet_vertex_count, shaded ? 4.5 : 2.5);
        meshlod_release_file(&file);
        meshlod_release_bytes(&bytes);
        meshlod_release_hierarchy(&hierarchy);
    }
}

TEST(what_cannot_be_put_on_a_grid_is_refused) {
    meshlod_hierarchy hierarchy = build_and_free(make_sphere(300), MESHLOD_PRESET_FAST, 0);
    meshlod_save_options options = {.encoding = MESHLOD_ENCODING_COMPRESSED, .position_step = 1e-8f};
    meshlod_bytes bytes;
    CHECK_FAILS(meshlod_save(&bytes, &hierarchy, &options, NULL, &test_message), MESHLOD_ERROR_LIMIT, "the least is");
    options.position_step = 0;
    hierarchy.vertices.attributes[(size_t)hierarchy.meshlet_vertices[0] * 5 + 4] = NAN;
    CHECK_FAILS(meshlod_save(&bytes, &hierarchy, &options, NULL, &test_message), MESHLOD_ERROR_INVALID, "not finite");
    meshlod_release_hierarchy(&hierarchy);
}

TEST(a_rough_mesh_takes_under_12_bytes_a_triangle_whatever_vertex_codec_the_host_has_set) {
    meshlod_hierarchy hierarchy = build_and_free(make_ring(40000, 1), MESHLOD_PRESET_DEFAULT, 0);
    meshlod_bytes bytes = save_as(&hierarchy, MESHLOD_ENCODING_COMPRESSED, 0, false);
    CHECK_AT_MOST((double)bytes.size / hierarchy.levels[0].triangle_count, 12);
    meshopt_encodeVertexVersion(0);
    meshlod_bytes again = save_as(&hierarchy, MESHLOD_ENCODING_COMPRESSED, 0, false);
    meshopt_encodeVertexVersion(1);
    CHECK(again.size == bytes.size && memcmp(again.data, bytes.data, bytes.size) == 0);
    meshlod_release_bytes(&again);
    meshlod_release_bytes(&bytes);
    meshlod_release_hierarchy(&hierarchy);
}
