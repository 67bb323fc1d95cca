// meshlod_validate must pass what the builder makes, name each kind of damage, and survive any.
#include "../src/hierarchy/check.h"
#include "support/built.h"
#include "support/hosts.h"
#include "support/meshes.h"
#include "support/random.h"
#include "support/test.h"

static meshlod_hierarchy build(test_mesh mesh, uint32_t preset) {
    meshlod_build_options options = {.preset = preset, .meshlets.max_triangles = 32, .grouping.group_triangles = 256};
    meshlod_hierarchy hierarchy = build_test_mesh(&mesh, &options);
    free_mesh(&mesh);
    return hierarchy;
}

static void check_invalid(const meshlod_hierarchy* h, const char* cause) {
    CHECK_FAILS(meshlod_validate(h, NULL, &test_message), MESHLOD_ERROR_INVALID, cause);
}

// Sets one word of the hierarchy `h`, expects the fault, and puts the word back.
#define CHECK_DAMAGE(word, value, cause)         \
    do {                                         \
        void* place = &(word);                   \
        uint32_t before;                         \
        memcpy(&before, place, sizeof(before));  \
        (word) = (value);                        \
        describe_case("%s = %s", #word, #value); \
        check_invalid(&h, cause);                \
        memcpy(place, &before, sizeof(before));  \
    } while (0)

TEST(built_hierarchies_and_the_empty_one_are_valid) {
    for (uint32_t seed = 0; seed < 12; ++seed) {
        describe_case("seed %u", seed);
        test_mesh mesh = seed < 2 ? make_leaves(3000, seed) : seed < 4 ? make_cube(3000) : make_messy(3000, seed);
        add_materials(&mesh, 1 + seed % 3, seed);
        meshlod_hierarchy h = build(mesh, seed % 2); // which validates it
        meshlod_release_hierarchy(&h);
    }
    CHECK_OK(meshlod_validate(&(meshlod_hierarchy){0}, NULL, &test_message));
}

TEST(a_range_or_a_limit_that_is_broken_is_named) {
    test_mesh mesh = make_sphere(3000);
    add_materials(&mesh, 3, 1);
    meshlod_hierarchy h = build(mesh, MESHLOD_PRESET_DEFAULT);
    uint32_t last = h.meshlet_count - 1;
    CHECK_DAMAGE(h.max_meshlet_triangles, 257, "past the limit");
    CHECK_DAMAGE(h.max_meshlet_triangles, 8, "the limits are");
    CHECK_DAMAGE(h.vertices.slots[1].offset, 4, "attribute 1");
    CHECK_DAMAGE(h.vertices.sources[0], h.vertices.source_count, "came from vertex");
    CHECK_DAMAGE(h.levels[1].first_group, 0, "level 1 has");
    CHECK_DAMAGE(h.levels[1].triangle_count, 5, "but says 5");
    CHECK_DAMAGE(h.groups[2].meshlet_count, UINT32_MAX, "group 2 has");
    CHECK_DAMAGE(h.groups[2].level, 1, "group 2 is in level 0");
    CHECK_DAMAGE(h.materials[1].material, 0, "ids must rise");
    CHECK_DAMAGE(h.material_meshlets[1], h.material_meshlets[0], "out of place");
    CHECK_DAMAGE(h.meshlets[3].first_vertex, 0, "meshlet 3 do not follow");
    CHECK_DAMAGE(h.meshlets[0].group, 1, "meshlet 0 names group 1");
    CHECK_DAMAGE(h.meshlets[last].source_group, h.group_count - 1, "no finer group");
    CHECK_DAMAGE(h.meshlets[last].material_level, h.meshlets[last].material_level & 0xffff, "names level 0");
    CHECK_DAMAGE(h.meshlet_vertices[1], h.vertices.count, "meshlet 0 names vertex");
    CHECK_DAMAGE(h.meshlet_triangles[1], h.meshlets[0].vertex_count << 8, "triangle 1 of meshlet 0");
    CHECK_OK(meshlod_validate(&h, NULL, &test_message));
    meshlod_release_hierarchy(&h);
}

static uint32_t find_narrow_cone(const meshlod_hierarchy* h) {
    uint32_t m = 0;
    while (h->meshlets[m].cone >> 24 > 100)
        ++m;
    return m;
}

TEST(a_sphere_a_cone_or_an_error_that_is_too_small_is_named) {
    meshlod_hierarchy h = build(make_ring(3000, 1), MESHLOD_PRESET_DEFAULT);
    uint32_t coarse = h.levels[1].first_group, root = h.group_count - 1, narrow = find_narrow_cone(&h);
    CHECK_DAMAGE(h.meshlets[0].bounds.radius, h.meshlets[0].bounds.radius * 0.9999f, "outside the meshlet's sphere");
    CHECK_DAMAGE(h.meshlets[narrow].cone, h.meshlets[narrow].cone - (2u << 24), "outside its cone");
    CHECK_DAMAGE(h.flags, MESHLOD_HIERARCHY_DEFORMABLE, "though the mesh deforms");
    CHECK_DAMAGE(h.groups[0].bounds.radius, h.groups[0].bounds.radius / 2, "outside the sphere of group 0");
    CHECK_DAMAGE(h.groups[0].bounds.radius, 100, "does not hold that of the finer group 0");
    CHECK_DAMAGE(h.groups[0].bounds.x, NAN, "no sphere");
    CHECK_DAMAGE(h.bounds.radius, 1, "the hierarchy's sphere");
    CHECK_DAMAGE(h.vertices.positions[3 * (size_t)h.meshlet_vertices[0]], NAN, "outside");
    CHECK_DAMAGE(h.groups[0].error, 100, "less error than the finer group 0");
    CHECK_DAMAGE(h.groups[0].error, 0, "group 0 has an error of 0");
    CHECK_DAMAGE(h.groups[coarse].error, MESHLOD_ROOT_ERROR, "the root is level");
    CHECK_DAMAGE(h.groups[root].error, 100, "");
    meshlod_release_hierarchy(&h);
}

static meshlod_node* find_leaf(const meshlod_hierarchy* h, uint32_t group) {
    meshlod_node* node = h->nodes;
    while (node->count > 0 || node->first != group)
        ++node;
    return node;
}

TEST(a_tree_that_would_prune_wrongly_or_loop_is_named) {
    meshlod_hierarchy h = build(make_ring(3000, 1), MESHLOD_PRESET_FAST);
    meshlod_node* leaf = find_leaf(&h, h.group_count - 1);
    CHECK_DAMAGE(h.nodes[0].first, 0, "node 0 has");
    CHECK_DAMAGE(h.nodes[0].count, h.nodes[0].count - 1, "the tree reaches");
    CHECK_DAMAGE(h.nodes[0].height, 2, "height");
    CHECK_DAMAGE(h.nodes[0].error, 1, "node 0 does not cover");
    CHECK_DAMAGE(h.nodes[0].level, 0, "node 0 does not cover");
    CHECK_DAMAGE(h.nodes[0].bounds.radius, h.nodes[0].bounds.radius * 0.999f, "node 0 does not cover");
    CHECK_DAMAGE(leaf->first, 0, "group 0 has two leaves");
    CHECK_DAMAGE(leaf->first, h.group_count, "past the");
    CHECK_DAMAGE(leaf->cull_bounds.radius, leaf->cull_bounds.radius * 0.999f, "does not cover meshlet");
    CHECK_DAMAGE(leaf->source_error, leaf->source_error * 1.001f, "does not cover meshlet");
    CHECK_DAMAGE(leaf->source_reach, leaf->source_reach - 0.001f, "does not cover meshlet");
    CHECK_DAMAGE(leaf->source_level, leaf->source_level + 1, "does not cover meshlet");
    meshlod_release_hierarchy(&h);
}

static uint32_t vertex_at(const meshlod_hierarchy* h, const meshlod_meshlet* meshlet, uint32_t t, uint32_t k) {
    return h->meshlet_vertices[meshlet->first_vertex + ml_meshlet_corner(h, meshlet, t, k % 3)];
}

// Whether a source triangle of another group runs back along the first edge of a level-1 triangle.
static bool is_on_border(const meshlod_hierarchy* h, const meshlod_meshlet* meshlet, uint32_t t) {
    for (const meshlod_meshlet* other = h->meshlets; other < h->meshlets + h->levels[0].meshlet_count; ++other)
        for (uint32_t i = 0; i < other->triangle_count * 3 && other->group != meshlet->source_group; ++i)
            if (vertex_at(h, other, i / 3, i) == vertex_at(h, meshlet, t, 1) &&
                vertex_at(h, other, i / 3, i + 1) == vertex_at(h, meshlet, t, 0))
                return true;
    return false;
}

// A triangle is taken out by giving it no area.
TEST(any_triangle_missing_from_a_coarser_level_of_a_closed_mesh_is_found) {
    meshlod_hierarchy h = build(make_ring(1000, 1), MESHLOD_PRESET_DEFAULT);
    for (const meshlod_meshlet* meshlet = h.meshlets; meshlet < h.meshlets + h.meshlet_count; ++meshlet)
        for (uint32_t t = 0; t < meshlet->triangle_count && meshlet->source_group != MESHLOD_NONE; t += 3)
            CHECK_DAMAGE(h.meshlet_triangles[meshlet->first_triangle + t], 0, "group");
    meshlod_release_hierarchy(&h);
}

TEST(a_border_that_is_not_kept_is_found_in_a_group_whose_rim_moves) {
    meshlod_hierarchy h = build(make_terrain(2000, 1), MESHLOD_PRESET_FAST);
    uint32_t tried = 0;
    for (const meshlod_meshlet* meshlet = h.meshlets; meshlet < h.meshlets + h.meshlet_count; ++meshlet) {
        for (uint32_t t = 0; t < meshlet->triangle_count && meshlod_meshlet_level(*meshlet) == 1; ++t) {
            if (is_on_border(&h, meshlet, t)) {
                CHECK_DAMAGE(h.meshlet_triangles[meshlet->first_triangle + t], 0, "does not keep its border");
                ++tried;
            }
        }
    }
    CHECK_AT_LEAST(tried, 30);
    meshlod_release_hierarchy(&h);
}

static uint32_t count_corners_on_rim(const meshlod_hierarchy* h, const meshlod_meshlet* meshlet, uint32_t t) {
    uint32_t count = 0;
    for (uint32_t k = 0; k < 3; ++k) {
        meshlod_float3 p = position_of(h, vertex_at(h, meshlet, t, k));
        count += p.x == 0 || p.x == 1 || p.z == 0 || p.z == 1;
    }
    return count;
}

TEST(a_hole_is_found_in_a_group_whose_rim_moves) {
    meshlod_hierarchy h = build(make_terrain(220, 1), MESHLOD_PRESET_DEFAULT);
    CHECK_EQUAL(h.levels[0].group_count, 1);
    uint32_t tried = 0;
    for (const meshlod_meshlet* meshlet = h.meshlets; meshlet < h.meshlets + h.meshlet_count; ++meshlet) {
        for (uint32_t t = 0; t < meshlet->triangle_count && meshlet->source_group != MESHLOD_NONE; ++t) {
            if (count_corners_on_rim(&h, meshlet, t) < 3) {
                CHECK_DAMAGE(h.meshlet_triangles[meshlet->first_triangle + t], 0, "hole");
                ++tried;
            }
        }
    }
    CHECK_AT_LEAST(tried, 100);
    meshlod_release_hierarchy(&h);
}

TEST(borders_are_compared_by_position_and_both_zeros_are_one) {
    meshlod_hierarchy h = build(make_plane(2000), MESHLOD_PRESET_FAST), unwelded = h;
    unwelded.vertices.count = unwelded.vertices.source_count = h.meshlet_vertex_count;
    meshlod_float3* positions = allocate_zeroed(h.meshlet_vertex_count, sizeof(*positions));
    unwelded.vertices.positions = &positions->x;
    unwelded.vertices.attribute_count = unwelded.vertices.attribute_floats = 0;
    for (uint32_t v = 0; v < h.meshlet_vertex_count; ++v) {
        positions[v] = ml_load_vec(h.vertices.positions + 3 * (size_t)h.meshlet_vertices[v]);
        CHECK_EQUAL(positions[v].y, 0);
        positions[v].y = v % 2 ? -0.0f : 0.0f;
        h.meshlet_vertices[v] = v;
    }
    CHECK_OK(meshlod_validate(&unwelded, NULL, &test_message));
    free(positions);
    meshlod_release_hierarchy(&h);
}

TEST(the_fault_that_is_named_does_not_depend_on_the_order_of_tasks) {
    meshlod_hierarchy h = build(make_ring(40000, 1), MESHLOD_PRESET_FAST);
    for (uint32_t m = 700; m < h.meshlet_count; m += 100)
        h.meshlets[m].bounds.radius = 0;
    for (uint64_t i = 0, seed = 0; i < 8; ++i) {
        meshlod_host host = {.thread_count = 7};
        if (i > 0)
            use_shuffled_order(&host, &seed);
        CHECK_FAILS(meshlod_validate(&h, &host, &test_message), MESHLOD_ERROR_INVALID, "meshlet 700 ");
    }
    meshlod_release_hierarchy(&h);
}

// Under the address sanitizer, each array is an allocation of its own.
TEST(what_passes_after_random_damage_is_safe_to_cut) {
    meshlod_hierarchy h = build(make_messy(600, 3), MESHLOD_PRESET_DEFAULT);
    struct {
        void* words;
        size_t size;
    } arrays[] = {{h.meshlets, h.meshlet_count * sizeof(*h.meshlets)},
                  {h.groups, h.group_count * sizeof(*h.groups)},
                  {h.nodes, h.node_count * sizeof(*h.nodes)},
                  {h.levels, h.level_count * sizeof(*h.levels)},
                  {h.materials, h.material_count * sizeof(*h.materials)},
                  {h.material_meshlets, h.meshlet_count * sizeof(uint32_t)},
                  {h.meshlet_vertices, h.meshlet_vertex_count * sizeof(uint32_t)},
                  {h.meshlet_triangles, h.meshlet_triangle_count * sizeof(uint32_t)}};
    meshlod_view view;
    CHECK_OK(meshlod_make_point_view(&view, (float[]){0, 1, 2}, 60, 100, NULL, &test_message));
    uint32_t refused = 0;
    for (uint32_t seed = 0; seed < 4000; ++seed) {
        describe_case("seed %u", seed);
        rng random = {seed};
        uint32_t* word = (uint32_t*)arrays[seed % 8].words + random_below(&random, (uint32_t)arrays[seed % 8].size / 4);
        uint32_t before = *word,
                 values[] = {0, UINT32_MAX, before + 1, before - 1, random_bits(&random), before ^ 1u << 31};
        *word = values[random_below(&random, 6)];
        meshlod_cut walked, flat;
        if (meshlod_validate(&h, &(meshlod_host){.thread_count = 1}, &test_message) == MESHLOD_OK) {
            CHECK_OK(meshlod_select(&walked, NULL, 0, &h, &view, NULL, NULL, &test_message));
            CHECK_OK(
                meshlod_select(&flat, NULL, 0, &h, &view, NULL, &(meshlod_select_options){.flat = 1}, &test_message));
            CHECK_EQUAL(walked.triangle_count, flat.triangle_count);
            CHECK_OK(meshlod_cut_by_triangles(&flat, NULL, 0, &h, 400, &test_message));
        } else {
            ++refused;
        }
        *word = before;
    }
    CHECK_AT_LEAST(refused, 2000);
    meshlod_release_hierarchy(&h);
}

TEST(validation_fails_cleanly_at_every_allocation_and_takes_little_memory) {
    meshlod_hierarchy h = build(make_terrain(3000, 1), MESHLOD_PRESET_FAST);
    for (size_t fail_at = 1;; ++fail_at) {
        test_allocator allocator = {.fail_at = fail_at};
        meshlod_host host = {.thread_count = 1};
        use_test_allocator(&host, &allocator);
        meshlod_result result = meshlod_validate(&h, &host, &test_message);
        CHECK_EQUAL(allocator.live_bytes, 0);
        CHECK_EQUAL(result, allocator.calls < fail_at ? MESHLOD_OK : MESHLOD_ERROR_MEMORY);
        CHECK_AT_MOST(allocator.peak_bytes, 1 << 20);
        if (result == MESHLOD_OK)
            break;
    }
    meshlod_release_hierarchy(&h);
}
