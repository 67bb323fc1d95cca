// What makes an asset look right: its attributes, its materials and its skin.
#include "../src/core/vector.h"
#include "support/built.h"
#include "support/hosts.h"
#include "support/surface.h"
#include "support/test.h"

typedef int vertex_class(const meshlod_hierarchy* hierarchy, uint32_t vertex);

// The mesh reduces to a small root, and no triangle on the way has corners of two classes.
static void check_never_mixed(const meshlod_mesh* mesh, vertex_class* classify) {
    FOR_EACH_PRESET (options) {
        meshlod_hierarchy hierarchy = build_valid(mesh, &options);
        CHECK_AT_MOST(root_triangles(&hierarchy), 256);
        FOR_EACH_CUT (cut, &hierarchy) {
            for (uint32_t i = 0; i < 3 * cut.triangle_count; ++i)
                CHECK_EQUAL(classify(&hierarchy, cut.indices[i]), classify(&hierarchy, cut.indices[i - i % 3]));
        }
        if (count_open_edges(mesh->positions, mesh->indices, mesh->triangle_count) == 0)
            check_closed(&hierarchy);
        meshlod_release_hierarchy(&hierarchy);
    }
}

// The last attribute is a UV set with island i from u = i to i + 0.9.
static int island_of(const meshlod_hierarchy* hierarchy, uint32_t vertex) {
    return (int)floorf(attribute_of(hierarchy, vertex, hierarchy->vertices.attribute_count - 1)[0] + 0.05f);
}

TEST(no_triangle_spans_two_uv_islands) {
    test_mesh sphere = make_sphere(8000);
    meshlod_mesh mesh = describe_mesh(&sphere);
    check_never_mixed(&mesh, island_of);
    sphere.attributes[1].weight = MESHLOD_WEIGHT_NONE;
    check_never_mixed(&mesh, island_of);
    free_mesh(&sphere);
}

// For an unwelded mesh: the centre of the triangle that a vertex belongs to.
static ml_vec center_of_triangle(const test_mesh* mesh, uint32_t vertex) {
    const ml_vec* corners = mesh->positions + vertex - vertex % 3;
    return ml_centroid(corners[0], corners[1], corners[2]);
}

// The first UV set is a vertex's X and Z.
static int island_of_vertex_with_sound_uvs(const meshlod_hierarchy* hierarchy, uint32_t vertex) {
    CHECK_NEAR(attribute_of(hierarchy, vertex, 0)[0], position_of(hierarchy, vertex).x, 0.03);
    CHECK_NEAR(attribute_of(hierarchy, vertex, 0)[1], position_of(hierarchy, vertex).z, 0.03);
    return island_of(hierarchy, vertex);
}

TEST(a_second_uv_set_keeps_islands_of_its_own) {
    test_mesh terrain = make_terrain(6000, 1);
    unweld_mesh(&terrain);
    float(*uvs)[4] = allocate_zeroed(terrain.vertex_count, sizeof(*uvs));
    for (uint32_t v = 0; v < terrain.vertex_count; ++v) {
        ml_vec p = terrain.positions[v], center = center_of_triangle(&terrain, v);
        int island = (center.x > 0.4f) + 2 * (hypotf(center.x - 0.5f, center.z - 0.5f) < 0.3f);
        memcpy(uvs[v], (float[]){p.x, p.z, (float)island + 0.9f * p.x, p.z}, sizeof(*uvs));
    }
    meshlod_mesh mesh = describe_mesh(&terrain);
    for (size_t set = 0; set < 2; ++set)
        terrain.attributes[mesh.attribute_count++] =
            (meshlod_attribute){.data = &uvs[0][2 * set], .stride = sizeof(*uvs), .kind = MESHLOD_ATTRIBUTE_UV};
    check_never_mixed(&mesh, island_of_vertex_with_sound_uvs);
    free(uvs);
    free_mesh(&terrain);
}

static int sign_of_sound_tangent(const meshlod_hierarchy* hierarchy, uint32_t vertex) {
    ml_vec normal = ml_load_vec(attribute_of(hierarchy, vertex, 0));
    const float* tangent = attribute_of(hierarchy, vertex, 1);
    CHECK_NEAR(ml_length(normal), 1, 1e-3);
    CHECK_NEAR(ml_length(ml_load_vec(tangent)), 1, 1e-3);
    CHECK_NEAR(ml_dot(normal, ml_load_vec(tangent)), 0, 1e-3);
    CHECK_EQUAL(fabsf(tangent[3]), 1);
    return (int)tangent[3];
}

TEST(tangents_keep_their_signs_where_nothing_else_marks_the_seam) {
    test_mesh terrain = make_terrain(6000, 1);
    add_normals(&terrain);
    unweld_mesh(&terrain);
    float(*tangents)[4] = allocate_zeroed(terrain.vertex_count, sizeof(*tangents));
    for (uint32_t v = 0; v < terrain.vertex_count; ++v) {
        ml_vec along = ml_normalize(ml_cross(terrain.normals[v], ml_make_vec(0, 0, 1)));
        float sign = center_of_triangle(&terrain, v).x < 0.5f ? -1 : 1;
        memcpy(tangents[v], (float[]){along.x, along.y, along.z, sign}, sizeof(*tangents));
    }
    meshlod_mesh mesh = describe_mesh(&terrain);
    terrain.attributes[mesh.attribute_count++] =
        (meshlod_attribute){.data = tangents, .kind = MESHLOD_ATTRIBUTE_TANGENT};
    check_never_mixed(&mesh, sign_of_sound_tangent);
    free(tangents);
    free_mesh(&terrain);
}

TEST(hard_edges_stay_hard) {
    FOR_EACH_PRESET (options) {
        test_mesh cube = make_cube(8000);
        meshlod_mesh mesh = describe_mesh(&cube);
        mesh.attribute_count = 1; // no UV seam helps
        meshlod_hierarchy h = build_valid(&mesh, &options);
        CHECK_AT_MOST(root_triangles(&h), 128);
        FOR_EACH_CUT (cut, &h) {
            for (const uint32_t* t = cut.indices; t != cut.indices + 3 * cut.triangle_count; t += 3) {
                ml_vec face = ml_face_normal(position_of(&h, t[0]), position_of(&h, t[1]), position_of(&h, t[2]));
                for (int k = 0; k < 3 && ml_length(face) > 1e-4f; ++k)
                    CHECK_AT_LEAST(ml_dot(ml_normalize(face), ml_load_vec(attribute_of(&h, t[k], 0))), 0.999);
            }
        }
        meshlod_release_hierarchy(&h);
        free_mesh(&cube);
    }
}

static float red_spot(ml_vec p) {
    return expf(-100 * ml_distance_squared(p, ml_make_vec(0.3f, 0, 0.6f)));
}

TEST(a_painted_spot_on_a_flat_plane_survives) {
    FOR_EACH_PRESET (options) {
        test_mesh plane = make_plane(8000);
        float(*colors)[4] = allocate_zeroed(plane.vertex_count, sizeof(*colors));
        for (uint32_t v = 0; v < plane.vertex_count; ++v)
            memcpy(colors[v], (float[]){red_spot(plane.positions[v]), 0.5f, 0, 1}, sizeof(*colors));
        meshlod_mesh mesh = describe_mesh(&plane);
        plane.attributes[mesh.attribute_count++] = (meshlod_attribute){.data = colors, .kind = MESHLOD_ATTRIBUTE_COLOR};
        meshlod_hierarchy h = build_valid(&mesh, &options);
        plain_cut cut = cut_within(&h, 500);
        CHECK_AT_MOST(cut.triangle_count, 500);
        for (const uint32_t* t = cut.indices; t != cut.indices + 3 * cut.triangle_count; t += 3) {
            ml_vec center = ml_centroid(position_of(&h, t[0]), position_of(&h, t[1]), position_of(&h, t[2]));
            float red =
                (attribute_of(&h, t[0], 0)[0] + attribute_of(&h, t[1], 0)[0] + attribute_of(&h, t[2], 0)[0]) / 3;
            CHECK_NEAR(red, red_spot(center), 0.15);
            CHECK_NEAR(attribute_of(&h, t[0], 0)[1], 0.5, 1e-3);
        }
        free_cut(&cut);
        meshlod_release_hierarchy(&h);
        free(colors);
        free_mesh(&plane);
    }
}

// Ids are spread out, so that an id cannot pass for an index.
enum {
    ID_STEP = 300
};

static void check_materials_survive(uint32_t count) {
    FOR_EACH_PRESET (options) {
        test_mesh ring = make_ring(16000, 1);
        add_materials(&ring, count, 2);
        bool* in_source = allocate_zeroed(count, sizeof(bool));
        for (uint32_t t = 0; t < ring.triangle_count; ++t) {
            in_source[ring.materials[t]] = true;
            ring.materials[t] *= ID_STEP;
        }
        options.keep_materials = options.preset == MESHLOD_PRESET_DEFAULT; // the fast preset always does
        meshlod_hierarchy hierarchy = build_test_mesh(&ring, &options);
        check_closed(&hierarchy);
        CHECK_AT_MOST(root_triangles(&hierarchy), ml_max(256, 16 * count));
        FOR_EACH_CUT (cut, &hierarchy) {
            bool* in_cut = allocate_zeroed(count, sizeof(bool));
            for (uint32_t t = 0; t < cut.triangle_count; ++t) {
                CHECK(cut.materials[t] % ID_STEP == 0 && cut.materials[t] < count * ID_STEP);
                in_cut[cut.materials[t] / ID_STEP] = true;
            }
            CHECK(memcmp(in_cut, in_source, count * sizeof(bool)) == 0);
            free(in_cut);
        }
        meshlod_release_hierarchy(&hierarchy);
        free(in_source);
        free_mesh(&ring);
    }
}

TEST(a_few_materials_survive_at_every_level_with_no_crack) {
    check_materials_survive(3);
}

TEST(two_hundred_materials_survive_at_every_level_with_no_crack) {
    check_materials_survive(200);
}

TEST(a_material_keeps_its_place_on_a_flat_plane) {
    FOR_EACH_PRESET (options) {
        test_mesh plane = make_plane(8000);
        plane.materials = allocate_zeroed(plane.triangle_count, sizeof(uint32_t));
        for (uint32_t t = 0; t < plane.triangle_count; ++t)
            plane.materials[t] =
                ml_length(ml_sub(plane.positions[plane.indices[3 * t]], ml_make_vec(0.5f, 0, 0.5f))) < 0.3f;
        meshlod_hierarchy hierarchy = build_test_mesh(&plane, &options);
        CHECK_AT_MOST(root_triangles(&hierarchy), 256);
        FOR_EACH_CUT (cut, &hierarchy) {
            double disc = 0;
            for (uint32_t t = 0; t < cut.triangle_count; ++t)
                disc += cut.materials[t] * surface_area(hierarchy.vertices.positions, cut.indices + 3 * t, 1);
            CHECK_NEAR(disc, 3.1416 * 0.3 * 0.3, 0.03);
        }
        meshlod_release_hierarchy(&hierarchy);
        free_mesh(&plane);
    }
}

TEST(kept_placement_makes_no_vertex_and_changes_none) {
    test_mesh sphere = make_sphere(6000);
    add_materials(&sphere, 4, 1);
    meshlod_build_options options = {.simplify.placement = MESHLOD_PLACEMENT_KEPT};
    meshlod_hierarchy hierarchy = build_test_mesh(&sphere, &options);
    CHECK_EQUAL(hierarchy.vertices.count, sphere.vertex_count);
    CHECK(memcmp(hierarchy.vertices.positions, sphere.positions, sphere.vertex_count * sizeof(ml_vec)) == 0);
    CHECK_AT_MOST(root_triangles(&hierarchy), 256);
    meshlod_release_hierarchy(&hierarchy);
    free_mesh(&sphere);
}

static const uint8_t* bones; // of each source vertex

static int bone_of(const meshlod_hierarchy* hierarchy, uint32_t vertex) {
    return bones[source_of(hierarchy, vertex)];
}

// Like closed lips: the two halves touch at rest, and part when their bones move.
TEST(vertices_with_different_skin_weights_are_never_joined) {
    test_mesh terrain = make_terrain(6000, 1);
    unweld_mesh(&terrain);
    uint8_t* keys = allocate_zeroed(terrain.vertex_count, 1);
    for (uint32_t v = 0; v < terrain.vertex_count; ++v)
        keys[v] = center_of_triangle(&terrain, v).x > 0.5f;
    meshlod_mesh mesh = describe_mesh(&terrain);
    mesh.keys = bones = keys;
    mesh.key_size = 1;
    check_never_mixed(&mesh, bone_of);
    free(keys);
    free_mesh(&terrain);
}

// The top of a cube twists about the Y axis, by a weight that rises with height. No vertex moves as far as 1.2.
static float twist_weight(ml_vec rest) {
    return 0.5f + 0.5f * rest.y;
}

static ml_vec twist(ml_vec rest, float weight) {
    float c = cosf(0.8f * weight), s = sinf(0.8f * weight);
    return ml_make_vec(c * rest.x + s * rest.z, rest.y, c * rest.z - s * rest.x);
}

// Poses every vertex by the weight of its source vertex, as an engine would.
static ml_vec* pose_vertices(const meshlod_hierarchy* hierarchy, const float* weights) {
    ml_vec* posed = allocate_zeroed(hierarchy->vertices.count, sizeof(ml_vec));
    for (uint32_t v = 0; v < hierarchy->vertices.count; ++v)
        posed[v] = twist(position_of(hierarchy, v), weights[source_of(hierarchy, v)]);
    return posed;
}

static void check_bounds_hold_pose(const meshlod_hierarchy* hierarchy, const ml_vec* posed) {
    for (const meshlod_meshlet* m = hierarchy->meshlets; m != hierarchy->meshlets + hierarchy->meshlet_count; ++m) {
        CHECK_EQUAL(m->cone, 0x7f000000); // no axis, and a spread that never culls
        for (uint32_t v = m->first_vertex; v < m->first_vertex + m->vertex_count; ++v)
            CHECK_AT_MOST(ml_length(ml_sub(posed[hierarchy->meshlet_vertices[v]], ml_center(m->bounds))),
                          m->bounds.radius);
    }
}

// How far the posed cut with 600 triangles is from the posed source. Every posed cut must be closed.
static float posed_distance(const meshlod_build_options* options) {
    test_mesh cube = make_cube(10000);
    float* weights = allocate_zeroed(cube.vertex_count, sizeof(float));
    for (uint32_t v = 0; v < cube.vertex_count; ++v)
        weights[v] = twist_weight(cube.positions[v]);
    meshlod_mesh mesh = describe_mesh(&cube);
    mesh.keys = weights;
    mesh.key_size = sizeof(float);
    meshlod_hierarchy hierarchy = build_valid(&mesh, options);

    ml_vec* posed = pose_vertices(&hierarchy, weights);
    if (options->deformable)
        check_bounds_hold_pose(&hierarchy, posed);
    FOR_EACH_CUT (each, &hierarchy)
        CHECK_EQUAL(count_open_edges(posed, each.indices, each.triangle_count), 0);
    plain_cut cut = cut_within(&hierarchy, 600);
    mesh.positions = posed;
    float distance = distance_to_source(&cut, posed, hierarchy.vertices.count, &mesh);

    free_cut(&cut);
    free(posed);
    meshlod_release_hierarchy(&hierarchy);
    free(weights);
    free_mesh(&cube);
    return distance;
}

TEST(a_deformable_mesh_stays_shut_bounded_and_close_to_its_source_when_posed) {
    FOR_EACH_PRESET (options) {
        meshlod_build_options deformable = options;
        deformable.deformable = 1;
        deformable.bounds_padding = 1.2f;
        float distance = posed_distance(&deformable);
        CHECK_AT_MOST(distance, 0.06); // an even grid of 600 triangles is 0.01 away
        CHECK_AT_MOST(distance, posed_distance(&options));
    }
}
