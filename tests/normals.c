// Recalculated normals, on shapes whose right normals are known.
#include "../src/builder/mesh/normals.h"
#include "../src/core/vector.h"
#include "support/built.h"
#include "support/test.h"

enum {
    MOST = 400,
    FLOATS = 9,
    NORMAL = 2,
    TANGENT = 5
}; // a UV, a normal and a tangent

typedef struct shape {
    ml_vec positions[MOST];
    float attributes[MOST][FLOATS];
    uint32_t indices[MOST];
    uint32_t vertex_count, corner_count;
    uint32_t first_count; // of vertices, before any were split
} shape;

static uint32_t add_vertex(shape* s, ml_vec position, ml_vec normal) {
    ml_vec tangent = ml_normalize(ml_cross(normal, ml_make_vec(0.3f, 1, 0.1f)));
    float attributes[FLOATS] = {
        (float)s->vertex_count, 0.5f, normal.x, normal.y, normal.z, tangent.x, tangent.y, tangent.z, -1};
    s->positions[s->vertex_count] = position;
    memcpy(s->attributes[s->vertex_count], attributes, sizeof(attributes));
    return s->vertex_count++;
}

static void add_triangle(shape* s, uint32_t a, uint32_t b, uint32_t c) {
    memcpy(s->indices + s->corner_count, (uint32_t[]){a, b, c}, 3 * sizeof(uint32_t));
    s->corner_count += 3;
}

// A closed prism round the Y axis, whose stored normals are smooth: they point away from its centre.
static shape make_prism(uint32_t sides, float radius) {
    shape s = {0};
    for (uint32_t i = 0; i < sides * 2; ++i) {
        double angle = 2 * M_PI * (floor(i / 2.0) + 0.5) / sides;
        ml_vec position = {radius * (float)cos(angle), i % 2 ? 1 : -1, radius * (float)sin(angle)};
        add_vertex(&s, position, ml_normalize(position));
    }
    for (uint32_t i = 0; i < sides * 2; i += 2) {
        uint32_t next = (i + 2) % (sides * 2);
        add_triangle(&s, i, i + 1, next);
        add_triangle(&s, next, i + 1, next + 1);
        if (i > 0 && next > 0) {
            add_triangle(&s, 0, i, next);
            add_triangle(&s, 1, next + 1, i + 1);
        }
    }
    return s;
}

static shape make_smooth_cube(void) {
    return make_prism(4, sqrtf(2));
}

static shape recalculated(shape s, float merge_angle, float split_angle) {
    meshlod_vertices vertices = {.positions = &s.positions->x, .attributes = *s.attributes, .count = s.vertex_count};
    vertices.attribute_floats = FLOATS;
    vertices.attribute_count = 3;
    vertices.slots[0] = (meshlod_attribute_slot){MESHLOD_ATTRIBUTE_UV, 2, 0, 0};
    vertices.slots[1] = (meshlod_attribute_slot){MESHLOD_ATTRIBUTE_NORMAL, 3, NORMAL, 0};
    vertices.slots[2] = (meshlod_attribute_slot){MESHLOD_ATTRIBUTE_TANGENT, 4, TANGENT, 0};
    meshlod_normal_options options = {1, merge_angle, split_angle, {0}};
    ml_arena arena = ml_make_arena(ml_host_allocator(NULL));
    ml_split_vertices split = ml_recalculate_normals(s.indices, s.corner_count / 3, &vertices, &options, &arena);
    s.first_count = s.vertex_count;
    for (size_t i = 0; i < split.count; ++i) {
        s.positions[s.vertex_count] = s.positions[split.origins[i]];
        memcpy(s.attributes[s.vertex_count++], split.attributes + i * FLOATS, sizeof(*s.attributes));
        CHECK_EQUAL(split.attributes[i * FLOATS], s.attributes[split.origins[i]][0]); // its UV came along
    }
    ml_release_arena(&arena);
    return s;
}

static ml_vec face_at(const shape* s, uint32_t corner) {
    const uint32_t* t = s->indices + (corner - corner % 3);
    return ml_normalize(ml_face_normal(s->positions[t[0]], s->positions[t[1]], s->positions[t[2]]));
}

static ml_vec normal_at(const shape* s, uint32_t corner) {
    return ml_load_vec(s->attributes[s->indices[corner]] + NORMAL);
}

static void check_direction(ml_vec normal, ml_vec expected) {
    CHECK_AT_MOST(ml_length(ml_sub(normal, ml_normalize(expected))), 1e-5);
}

TEST(a_smooth_cube_turns_flat_with_24_shared_vertices_below_90_degrees) {
    float merge_angles[] = {0, -1, 30, 89};
    for (int i = 0; i < 4; ++i) {
        shape cube = recalculated(make_smooth_cube(), merge_angles[i], 0);
        CHECK_EQUAL(cube.vertex_count - cube.first_count, 24);
        for (uint32_t corner = 0; corner < 36; ++corner)
            check_direction(normal_at(&cube, corner), face_at(&cube, corner));
    }
}

TEST(a_flat_cube_turns_smooth_from_90_degrees_however_its_faces_are_split) {
    float merge_angles[] = {90, 120, 180};
    for (int i = 0; i < 3; ++i) {
        shape cube = recalculated(recalculated(make_smooth_cube(), 0, 0), merge_angles[i], 0);
        CHECK_EQUAL(cube.vertex_count - cube.first_count, 24);
        for (uint32_t corner = 0; corner < 36; ++corner)
            check_direction(normal_at(&cube, corner), cube.positions[cube.indices[corner]]);
    }
}

// A cube's diagonal is 54.7 degrees from its faces' normals.
TEST(a_stored_normal_stays_unless_it_is_past_the_split_angle) {
    CHECK_EQUAL(recalculated(make_smooth_cube(), 0, 54).vertex_count, 8 + 24);
    CHECK_EQUAL(recalculated(make_smooth_cube(), 0, 55).vertex_count, 8);
    CHECK_EQUAL(recalculated(make_smooth_cube(), 90, -1).vertex_count, 8);
}

TEST(a_cylinder_is_round_once_its_sides_are_within_the_merge_angle_and_its_caps_stay_flat) {
    struct {
        uint32_t sides;
        float merge_angle;
        bool round;
    } cases[] = {{12, 0, true}, {12, 30, true}, {12, 29, false}, {6, 0, true},
                 {5, 0, false}, {5, 75, true},  {24, 89, true}};
    for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); ++i) {
        describe_case("%u sides at %g degrees", cases[i].sides, cases[i].merge_angle);
        shape cylinder = recalculated(make_prism(cases[i].sides, 1), cases[i].merge_angle, 0);
        CHECK_EQUAL(cylinder.vertex_count - cylinder.first_count, cases[i].sides * (cases[i].round ? 4 : 6));
        for (uint32_t corner = 0; corner < cylinder.corner_count; ++corner) {
            ml_vec face = face_at(&cylinder, corner), p = cylinder.positions[cylinder.indices[corner]];
            check_direction(normal_at(&cylinder, corner),
                            cases[i].round && fabsf(face.y) < 0.5f ? ml_make_vec(p.x, 0, p.z) : face);
        }
    }
}

// A rim's stored normal is 24.4 degrees from the side's and 65.6 from the cap's; at a radius of 2.1, 25.5 and 64.5.
TEST(the_split_angle_is_25_degrees_by_default) {
    CHECK_EQUAL(recalculated(make_prism(12, 2.2f), 0, 0).vertex_count, 24 + 24);
    CHECK_EQUAL(recalculated(make_prism(12, 2.1f), 0, 0).vertex_count, 24 + 48);
}

TEST(tangents_stay_orthogonal_and_keep_their_sign_even_along_the_new_normal) {
    shape cube = make_smooth_cube();
    memcpy(cube.attributes[0] + TANGENT, (float[]){0, -1, 0}, 12);
    cube = recalculated(cube, 0, 0);
    for (uint32_t v = cube.first_count; v < cube.vertex_count; ++v) {
        ml_vec tangent = ml_load_vec(cube.attributes[v] + TANGENT);
        CHECK_NEAR(ml_dot(tangent, ml_load_vec(cube.attributes[v] + NORMAL)), 0, 1e-6);
        CHECK_NEAR(ml_length(tangent), 1, 1e-6);
        CHECK_EQUAL(cube.attributes[v][TANGENT + 3], -1);
    }
}

TEST(normals_keep_their_side_under_the_other_winding_and_at_any_scale) {
    float scales[] = {1e-30f, 1, 1e14f};
    for (int i = 0; i < 3; ++i) {
        shape cube = make_smooth_cube(), expected = recalculated(cube, 0, 0);
        for (uint32_t corner = 0; corner < 36; ++corner)
            cube.indices[corner] = make_smooth_cube().indices[35 - corner];
        for (uint32_t v = 0; v < 8; ++v)
            cube.positions[v] = ml_scale(cube.positions[v], scales[i]);
        cube = recalculated(cube, 0, 0);
        for (uint32_t corner = 0; corner < 36; ++corner)
            check_direction(normal_at(&cube, corner), normal_at(&expected, 35 - corner));
    }
}

TEST(triangles_of_no_area_keep_their_normals_and_back_to_back_ones_get_their_own) {
    shape s = {0};
    for (int i = 0; i < 3; ++i)
        add_vertex(&s, ml_make_vec((float)(i == 1), (float)(i == 2), 0), ml_make_vec(0, 0, 1));
    add_triangle(&s, 0, 1, 2);
    add_triangle(&s, 2, 1, 0);
    add_triangle(&s, 0, 1, 1);
    s = recalculated(s, 180, 0);
    for (uint32_t corner = 0; corner < 9; ++corner)
        check_direction(normal_at(&s, corner), ml_make_vec(0, 0, corner / 3 == 1 ? -1 : 1));
}

// The widest angle, in degrees, between a corner's normal and its face, over the source's meshlets or the others.
static double widest_normal_angle(const meshlod_hierarchy* h, bool of_source) {
    float least = 1;
    for (uint32_t m = 0; m < h->meshlet_count; ++m) {
        uint32_t indices[3 * MESHLOD_MAX_MESHLET_TRIANGLES];
        CHECK_OK(meshlod_write_indices(indices, NULL, MESHLOD_MAX_MESHLET_TRIANGLES, h, &m, 1, &test_message));
        if ((h->meshlets[m].source_group == MESHLOD_NONE) != of_source)
            continue;
        for (uint32_t i = 0; i < h->meshlets[m].triangle_count * 3; ++i) {
            const uint32_t* t = indices + (i - i % 3);
            ml_vec face = ml_face_normal(position_of(h, t[0]), position_of(h, t[1]), position_of(h, t[2]));
            least = fminf(least, ml_dot(ml_normalize(face), ml_load_vec(attribute_of(h, indices[i], 0))));
        }
    }
    return acos((double)least) * 180 / M_PI;
}

TEST(a_hierarchy_recalculates_the_normals_of_its_simplified_meshlets_and_stays_closed) {
    test_mesh mesh = make_ring(3000, 1);
    add_normals(&mesh);
    FOR_EACH_PRESET (options) {
        for (uint32_t recalculate = 0; recalculate < 2; ++recalculate) {
            options.normals = (meshlod_normal_options){recalculate, -1, 5, {0}};
            meshlod_hierarchy h = build_test_mesh(&mesh, &options);
            CHECK_AT_LEAST(widest_normal_angle(&h, true), 6);
            CHECK_EQUAL(widest_normal_angle(&h, false) < 5.1, recalculate);
            check_closed(&h);
            meshlod_release_hierarchy(&h);
        }
    }
    free_mesh(&mesh);
}
