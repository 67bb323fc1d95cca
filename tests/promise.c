// Stored errors, and meshlod_measure, against a dense and independent sampling of both surfaces.
#include "../src/api/chain.h"
#include "support/built.h"
#include "support/hosts.h"
#include "support/sampling.h"
#include "support/test.h"

typedef struct subject {
    meshlod_hierarchy hierarchy;
    soup source;
    uint32_t* meshlets; // of the cut at hand
    meshlod_cut cut;
} subject;

// Odd seeds forbid new vertices. Small groups give a small mesh many, and so cuts that mix many levels.
static subject make_subject(test_mesh mesh, uint32_t seed, uint32_t meshlet_triangles) {
    describe_case("seed %u", seed);
    meshlod_build_options options = {.meshlets.max_triangles = meshlet_triangles};
    options.simplify.placement = seed % 2 ? MESHLOD_PLACEMENT_KEPT : MESHLOD_PLACEMENT_FITTED;
    options.grouping.group_triangles = 8 * meshlet_triangles;
    subject s = {.hierarchy = build_test_mesh(&mesh, &options)};
    CHECK(s.hierarchy.flags & MESHLOD_HIERARCHY_MEASURED);
    s.source = make_soup(mesh.positions, mesh.indices, mesh.triangle_count);
    s.meshlets = allocate_zeroed(s.hierarchy.meshlet_count, sizeof(uint32_t));
    free_mesh(&mesh);
    return s;
}

static void free_subject(subject* s) {
    meshlod_release_hierarchy(&s->hierarchy);
    free_soup(&s->source);
    free(s->meshlets);
}

static soup soup_of(const meshlod_hierarchy* h, const uint32_t* meshlets, uint32_t count) {
    size_t triangles = 0;
    for (uint32_t i = 0; i < count; ++i)
        triangles += h->meshlets[meshlets[i]].triangle_count;
    uint32_t* indices = allocate_zeroed(triangles, 3 * sizeof(uint32_t));
    CHECK_OK(meshlod_write_indices(indices, NULL, triangles, h, meshlets, count, &test_message));
    soup result = make_soup(h->vertices.positions, indices, triangles);
    free(indices);
    return result;
}

static double both_ways(const soup* a, const soup* b, const point* eye) {
    return fmax(farthest_sample(a, b, eye, 3), farthest_sample(b, a, eye, 3));
}

static double sample_cut(const subject* s, const point* eye) {
    soup cut = soup_of(&s->hierarchy, s->meshlets, s->cut.meshlet_count);
    double distance = both_ways(&cut, &s->source, eye);
    free_soup(&cut);
    return distance;
}

// The sampled distance over the stated one.
static double check_level(subject* s, uint32_t level) {
    CHECK_OK(
        meshlod_cut_by_level(&s->cut, s->meshlets, s->hierarchy.meshlet_count, &s->hierarchy, level, &test_message));
    double share = sample_cut(s, NULL) / s->cut.geometric_error;
    CHECK_THAT(share <= 1, "level %u is off by %.4f times its error", level, share);
    return share;
}

// From an eye near the surface, at the threshold that leaves about `share` of the triangles: that cut mixes most.
static void check_view(subject* s, rng* random, double share) {
    const meshlod_hierarchy* h = &s->hierarchy;
    point spot = s->source.triangles[random_below(random, (uint32_t)s->source.count)][0];
    meshlod_float3 step = random_in_ball(random);
    float reach = h->bounds.radius * random_between(random, 0.2f, 2);
    float eye[3] = {(float)spot.x + step.x * reach, (float)spot.y + step.y * reach, (float)spot.z + step.z * reach};
    meshlod_view view;
    CHECK_OK(meshlod_make_point_view(&view, eye, 60, 1080, &(meshlod_view_options){.threshold = 0.01f}, &test_message));
    do {
        view.detail.threshold *= 1.2f;
        CHECK_OK(meshlod_select(&s->cut, s->meshlets, h->meshlet_count, h, &view, NULL, NULL, &test_message));
    } while (s->cut.triangle_count > share * (double)s->source.count && view.detail.threshold < 1000);
    double pixels = sample_cut(s, &(point){eye[0], eye[1], eye[2]}) * 540 / tan(M_PI / 6);
    CHECK_AT_MOST(pixels, view.detail.threshold);
}

static test_mesh make_any(uint32_t triangles, uint32_t seed) {
    test_mesh mesh = seed % 8 >= 6 ? make_leaves(triangles, seed) : make_messy(triangles, seed);
    if (seed % 3 == 0)
        add_materials(&mesh, 3, seed);
    if (seed % 5 == 4)
        transform_mesh(&mesh, 0.01f, 3, -7, 2);
    return mesh;
}

TEST(the_sampling_finds_a_peak_between_its_samples) {
    // The point of the large triangle that is farthest from the three dots is their circumcentre, (0.5, 0.375).
    float positions[] = {0, 0, 0, 1, 0, 0, 0.5f, 1, 0};
    soup whole = make_soup(positions, (uint32_t[]){0, 1, 2}, 1);
    soup dots = make_soup(positions, (uint32_t[]){0, 0, 0, 1, 1, 1, 2, 2, 2}, 3);
    CHECK_NEAR(farthest_sample(&whole, &dots, NULL, 3), 0.625, 0.002);
    CHECK_EQUAL(farthest_sample(&dots, &whole, NULL, 3), 0);
    free_soup(&whole);
    free_soup(&dots);
}

TEST(each_level_is_within_its_error_and_not_far_within) {
    double sum = 0, count = 0;
    for (uint32_t seed = 0; seed < 8; ++seed) {
        subject s = make_subject(make_any(2500, seed), seed, 32);
        for (uint32_t level = 1; level < s.hierarchy.level_count; ++level, ++count)
            sum += check_level(&s, level);
        free_subject(&s);
    }
    CHECK_AT_LEAST(sum / count, 0.8);
}

TEST(each_meshlet_is_within_its_own_error_of_the_source) {
    for (uint32_t seed = 8; seed < 16; ++seed) {
        subject s = make_subject(make_any(2500, seed), seed, 32);
        for (uint32_t m = 0; m < s.hierarchy.meshlet_count; ++m) {
            uint32_t group = s.hierarchy.meshlets[m].source_group;
            if (group == MESHLOD_NONE)
                continue;
            soup meshlet = soup_of(&s.hierarchy, &m, 1);
            CHECK_AT_MOST(farthest_sample(&meshlet, &s.source, NULL, 3), s.hierarchy.groups[group].geometric_error);
            free_soup(&meshlet);
        }
        free_subject(&s);
    }
}

TEST(a_view_s_cut_is_within_its_threshold_in_pixels_at_every_point) {
    for (uint32_t seed = 16; seed < 24; ++seed) {
        subject s = make_subject(make_any(4000, seed), seed, 16);
        rng random = {seed};
        for (int i = 1; i <= 4; ++i)
            check_view(&s, &random, ldexp(1.4, -i));
        free_subject(&s);
    }
}

TEST(any_mixed_cut_is_within_its_largest_error) {
    for (uint32_t seed = 24; seed < 32; ++seed) {
        subject s = make_subject(make_any(2500, seed), seed, 16);
        rng random = {seed};
        for (uint32_t odds = 2; odds < 64; odds *= 3) {
            s.cut = random_cut(s.meshlets, &s.hierarchy, &random, odds);
            CHECK_AT_MOST(sample_cut(&s, NULL), s.cut.geometric_error + 1e-12);
        }
        free_subject(&s);
    }
}

// Coarse groups of a mesh this large are measured against a finer level, and not against the source itself.
TEST(the_coarse_cuts_of_a_large_mesh_are_within_their_error) {
    subject s = make_subject(make_messy(120000, 2), 2, 128);
    rng random = {2};
    for (uint32_t back = 1; back <= 2; ++back)
        CHECK_AT_LEAST(check_level(&s, s.hierarchy.level_count - back), 0.6);
    check_view(&s, &random, 0.01);
    free_subject(&s);
}

TEST(measured_distances_and_chain_errors_are_just_above_the_sampled_ones) {
    for (uint32_t seed = 32; seed < 40; ++seed) {
        test_mesh mesh = make_any(2000, seed);
        meshlod_mesh described = describe_mesh(&mesh);
        soup source = make_soup(mesh.positions, mesh.indices, mesh.triangle_count);
        meshlod_chain chain;
        meshlod_chain_options options = {.preset = seed % 2, .reduction = 0.3f, .min_triangles = 8};
        CHECK_OK(meshlod_build_chain(&chain, &described, &options, NULL, &test_message));
        for (uint32_t l = 1; l < chain.level_count; ++l) {
            describe_case("seed %u, level %u", seed, l);
            meshlod_mesh level = {.positions = chain.vertices.positions, .vertex_count = chain.vertices.count};
            level.indices = chain.indices + 3 * (size_t)chain.levels[l].first_triangle;
            level.triangle_count = chain.levels[l].triangle_count;
            soup cut = make_soup(level.positions, level.indices, level.triangle_count);
            double there = farthest_sample(&source, &cut, NULL, 12), back = farthest_sample(&cut, &source, NULL, 12);
            meshlod_distance distance;
            CHECK_OK(meshlod_measure(&distance, &level, &described, NULL, &test_message));
            CHECK_AT_MOST(there, distance.source_to_cut);
            CHECK_AT_MOST(back, distance.cut_to_source);
            CHECK_AT_MOST(fmaxf(distance.source_to_cut, distance.cut_to_source), 1.05 * fmax(there, back));
            CHECK_NEAR(chain.levels[l].geometric_error / fmax(there, back), 1.05, 0.05);
            free_soup(&cut);
        }
        meshlod_release_chain(&chain);
        free_soup(&source);
        free_mesh(&mesh);
    }
}
