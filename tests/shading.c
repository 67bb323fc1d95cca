// What a cut of the default preset shows from above. At a threshold of 1 a pixel is at least as wide as the cut's
// error, so sizes here are in errors.
#include "../src/core/vector.h"
#include "support/built.h"
#include "support/hosts.h"
#include "support/surface.h"
#include "support/test.h"

enum {
    SIDE = 36, // cells along a sheet
    SAMPLES = 150
};

typedef struct hit {
    const uint32_t* corners; // NULL for a miss
    ml_vec weights;
    uint32_t material;
} hit;

static hit look_down(const meshlod_hierarchy* h, const plain_cut* cut, float x, float z) {
    hit top = {0};
    float highest = -INFINITY;
    for (size_t t = 0; t < cut->triangle_count; ++t) {
        const uint32_t* corners = cut->indices + 3 * t;
        ml_vec a = position_of(h, corners[0]), b = position_of(h, corners[1]), c = position_of(h, corners[2]);
        ml_vec w = {(b.z - z) * (c.x - x) - (b.x - x) * (c.z - z), (c.z - z) * (a.x - x) - (c.x - x) * (a.z - z),
                    (a.z - z) * (b.x - x) - (a.x - x) * (b.z - z)};
        float sum = w.x + w.y + w.z, height = w.x * a.y + w.y * b.y + w.z * c.y;
        if (w.x >= 0 && w.y >= 0 && w.z >= 0 && sum > 0 && height / sum > highest) {
            highest = height / sum;
            top = (hit){corners, ml_scale(w, 1 / sum), cut->materials[t]};
        }
    }
    return top;
}

static float shown(const meshlod_hierarchy* h, hit at, uint32_t attribute, int component) {
    CHECK(at.corners);
    return attribute_of(h, at.corners[0], attribute)[component] * at.weights.x +
           attribute_of(h, at.corners[1], attribute)[component] * at.weights.y +
           attribute_of(h, at.corners[2], attribute)[component] * at.weights.z;
}

// A sheet from 0 to 1 in X and Z, with a gentle dome. Every `period` columns, the one at `column` is `width` wide.
static test_mesh make_sheet(uint32_t column, uint32_t period, float width) {
    test_mesh mesh = allocate_mesh((SIDE + 1) * (SIDE + 1), 2 * SIDE * SIDE);
    for (uint32_t v = 0, *next = mesh.indices; v < mesh.vertex_count; ++v) {
        uint32_t i = v % (SIDE + 1), j = v / (SIDE + 1), below = v + SIDE + 1;
        float x = i % period == column + 1 ? (float)(i - 1) / SIDE + width : (float)i / SIDE, z = (float)j / SIDE;
        mesh.positions[v] = ml_make_vec(x, 0.15f * (x * (1 - x) + z * (1 - z)), z);
        if (i < SIDE && j < SIDE) {
            memcpy(next, (uint32_t[]){v, below, v + 1, v + 1, below, below + 1}, 6 * sizeof(uint32_t));
            next += 6;
        }
    }
    return mesh;
}

// Evenly over a sheet, but for its rim.
static ml_vec sample_of(int i) {
    return ml_make_vec(0.06f + 0.88f * (float)i / SAMPLES, 0, 0.06f + 0.88f * fmodf(0.7548777f * (float)i, 1));
}

static const meshlod_build_options small_root = {.root_triangles = 32};

// One face of a box of side 1 with a bevel: three by three cells, of which the middle one is flat, normals and all.
static void add_box_face(test_mesh* mesh, ml_vec center, uint32_t axis, float side) {
    for (uint32_t i = 0; i < 16; ++i) {
        float inner[3], outward[3];
        inner[axis] = outward[axis] = side;
        for (uint32_t k = 1; k < 3; ++k) {
            uint32_t step = (k == 1) == (side > 0) ? i % 4 : i / 4;
            inner[(axis + k) % 3] = step < 2 ? -1 : 1;
            outward[(axis + k) % 3] = step % 3 ? 0 : inner[(axis + k) % 3];
        }
        uint32_t v = mesh->vertex_count++;
        mesh->normals[v] = ml_normalize(ml_load_vec(outward));
        mesh->positions[v] = ml_add_scaled(ml_add_scaled(center, ml_load_vec(inner), 0.475f), mesh->normals[v], 0.025f);
        if (i % 4 < 3 && i < 12) {
            memcpy(mesh->indices + 3 * (size_t)mesh->triangle_count, (uint32_t[]){v, v + 1, v + 5, v, v + 5, v + 4},
                   6 * sizeof(uint32_t));
            mesh->triangle_count += 2;
        }
    }
}

static ml_vec box_center(uint32_t box) {
    return ml_make_vec(1.7f * (float)(box % 4), 0.3f * (float)(box % 3), 1.9f * floorf((float)box / 4));
}

TEST(the_large_faces_of_bevelled_boxes_keep_their_normals) {
    const uint32_t boxes = 16;
    test_mesh mesh = allocate_mesh(boxes * 6 * 16, boxes * 6 * 18);
    mesh.normals = allocate_zeroed(mesh.vertex_count, sizeof(ml_vec));
    mesh.vertex_count = mesh.triangle_count = 0;
    for (uint32_t face = 0; face < boxes * 6; ++face)
        add_box_face(&mesh, box_center(face / 6), face % 3, face % 2 ? 1 : -1);
    meshlod_hierarchy h = build_test_mesh(&mesh, NULL);
    uint32_t fewest = mesh.triangle_count;
    FOR_EACH_CUT (cut, &h) {
        if (cut.error > 1.0f / 8)
            continue;
        double degrees = 0;
        for (int i = 0; i < SAMPLES; ++i) {
            ml_vec p = ml_add_scaled(box_center((uint32_t)i % boxes), sample_of(i), 0.8f);
            hit at = look_down(&h, &cut, p.x - 0.4f, p.z - 0.4f);
            degrees += atan2f(hypotf(shown(&h, at, 0, 0), shown(&h, at, 0, 2)), shown(&h, at, 0, 1)) * 180 / M_PI;
        }
        describe_case("%u triangles, error %g", cut.triangle_count, cut.error);
        CHECK_AT_MOST(degrees / SAMPLES, 5);
        fewest = cut.triangle_count;
    }
    CHECK_AT_MOST(2 * fewest, mesh.triangle_count);
    meshlod_release_hierarchy(&h);
    free_mesh(&mesh);
}

TEST(a_stripe_that_is_wider_than_the_error_is_unbroken) {
    const float width = 0.006f;
    test_mesh mesh = make_sheet(3, 6, width);
    mesh.materials = allocate_zeroed(mesh.triangle_count, sizeof(uint32_t));
    for (uint32_t t = 0; t < mesh.triangle_count; ++t)
        mesh.materials[t] = t / 2 % 6 == 3;
    meshlod_hierarchy h = build_test_mesh(&mesh, &small_root);
    uint32_t fewest = mesh.triangle_count;
    FOR_EACH_CUT (cut, &h) {
        for (int i = 0; i < SAMPLES && cut.error < width; ++i) {
            float middle = (float)(i % 6 * 6 + 3) / SIDE + width / 2;
            CHECK_EQUAL(look_down(&h, &cut, middle, sample_of(i).x).material, 1);
            fewest = cut.triangle_count;
        }
    }
    CHECK_AT_MOST(6 * fewest, mesh.triangle_count);
    meshlod_release_hierarchy(&h);
    free_mesh(&mesh);
}

typedef void mapping(float* uv, ml_vec position);

// The last set is never farther than the error from where `last` puts it. It moves by at most `rate` a unit.
static void check_no_slide(mapping* first, mapping* last, float rate) {
    test_mesh mesh = make_sheet(SIDE, SIDE + 1, 0);
    float(*uvs)[4] = allocate_zeroed(mesh.vertex_count, sizeof(*uvs));
    meshlod_mesh described = describe_mesh(&mesh);
    uint32_t set = first != NULL;
    for (uint32_t v = 0; v < mesh.vertex_count; ++v) {
        (first ? first : last)(uvs[v], mesh.positions[v]);
        last(uvs[v] + 2, mesh.positions[v]);
    }
    for (; described.attribute_count <= set; ++described.attribute_count)
        mesh.attributes[described.attribute_count] = (meshlod_attribute){
            .data = uvs[0] + 2 * described.attribute_count, .stride = sizeof(*uvs), .kind = MESHLOD_ATTRIBUTE_UV};
    meshlod_hierarchy h = build_valid(&described, &small_root);
    CHECK_AT_MOST(root_triangles(&h), 64);
    plain_cut source = cut_within(&h, mesh.triangle_count);
    float wanted[SAMPLES][2];
    for (int i = 0; i < 2 * SAMPLES; ++i)
        wanted[i / 2][i % 2] = shown(&h, look_down(&h, &source, sample_of(i / 2).x, sample_of(i / 2).z), set, i % 2);
    FOR_EACH_CUT (cut, &h) {
        for (int i = 0; i < SAMPLES && cut.error < 0.05f; ++i) {
            hit at = look_down(&h, &cut, sample_of(i).x, sample_of(i).z);
            float off = hypotf(shown(&h, at, set, 0) - wanted[i][0], shown(&h, at, set, 1) - wanted[i][1]);
            CHECK_AT_MOST(off / rate, cut.error + 1e-6f);
        }
    }
    free_cut(&source);
    meshlod_release_hierarchy(&h);
    free(uvs);
    free_mesh(&mesh);
}

// The mirror is a column of vertices, with no seam to mark it.
static void map_mirrored(float* uv, ml_vec p) {
    uv[0] = 2 * fabsf(p.x - 15.0f / SIDE);
    uv[1] = 2 * p.z;
}

TEST(a_mirrored_texture_does_not_slide) {
    check_no_slide(NULL, map_mirrored, 2);
}

static void map_tiled(float* uv, ml_vec p) {
    uv[0] = 8 * p.x;
    uv[1] = 8 * p.z;
}

// A small chart, as a lightmap has, and bent by unwrapping.
static void map_chart(float* uv, ml_vec p) {
    uv[0] = 0.5f + 0.05f * (p.x + 0.02f * sinf(14 * p.z));
    uv[1] = 0.25f + 0.05f * (p.z + 0.02f * sinf(14 * p.x));
}

TEST(a_lightmap_in_a_second_uv_set_does_not_slide) {
    check_no_slide(map_tiled, map_chart, 0.05f * (1 + 0.02f * 14));
}

TEST(a_sharp_colour_border_bleeds_over_less_than_three_errors) {
    const float border = 22.0f / SIDE, width = 0.0004f;
    test_mesh mesh = make_sheet(22, SIDE + 1, width);
    ml_vec* colors = allocate_zeroed(mesh.vertex_count, sizeof(ml_vec));
    for (uint32_t v = 0; v < mesh.vertex_count; ++v)
        colors[v] = mesh.positions[v].x > border + width / 2 ? ml_make_vec(0, 1, 0) : ml_make_vec(1, 0, 0);
    meshlod_mesh described = describe_mesh(&mesh);
    mesh.attributes[described.attribute_count++] =
        (meshlod_attribute){.data = colors, .kind = MESHLOD_ATTRIBUTE_COLOR, .components = 3};
    meshlod_hierarchy h = build_valid(&described, &small_root);
    CHECK_AT_MOST(root_triangles(&h), 64);
    FOR_EACH_CUT (cut, &h) {
        describe_case("%u triangles, error %g", cut.triangle_count, cut.error);
        for (int i = 0; i < SAMPLES && cut.error < 0.05f; ++i) {
            float away = width + (float)(3 + i % 3 * 3) * cut.error;
            float x = fminf(fmaxf(border + (i % 2 ? away : -away), 0.1f), 0.9f);
            CHECK_NEAR(shown(&h, look_down(&h, &cut, x, sample_of(i).x), 0, 1), i % 2, 0.1);
        }
    }
    meshlod_release_hierarchy(&h);
    free(colors);
    free_mesh(&mesh);
}

// The ripple makes each side's own fit differ. A strong one would get hard edges, at seams and elsewhere alike.
TEST(normals_stay_equal_across_a_uv_seam) {
    test_mesh sphere = make_sphere(2000);
    for (uint32_t v = 0; v < sphere.vertex_count; ++v) {
        ml_vec p = sphere.positions[v];
        sphere.normals[v] = ml_normalize(ml_add_scaled(p, ml_make_vec(sinf(9 * p.y), sinf(7 * p.z), 0), 0.03f));
    }
    meshlod_hierarchy h = build_test_mesh(&sphere, &small_root);
    uint32_t pairs = 0;
    for (uint32_t level = 1; level < h.level_count; ++level) {
        plain_cut cut = cut_within(&h, h.levels[level].triangle_count);
        for (uint32_t i = 0; i < 3 * cut.triangle_count; ++i) {
            for (uint32_t j = 0, a = cut.indices[i]; j < i; ++j) {
                uint32_t b = cut.indices[j];
                if (a == b || !ml_equal(position_of(&h, a), position_of(&h, b)))
                    continue;
                CHECK_AT_MOST(
                    ml_length(ml_sub(ml_load_vec(attribute_of(&h, a, 0)), ml_load_vec(attribute_of(&h, b, 0)))), 1e-4);
                pairs += a >= h.vertices.source_count;
            }
        }
        free_cut(&cut);
    }
    CHECK_AT_LEAST(pairs, 100);
    meshlod_release_hierarchy(&h);
    free_mesh(&sphere);
}

enum {
    DECALS = 5,
    DECAL_SIDES = 12
};

static float decal_width(uint32_t decal) {
    return ldexpf(0.002f, (int)decal);
}

// Discs of material 1 that float just over a wall, in a row along X.
static test_mesh make_wall_with_decals(void) {
    test_mesh wall = make_sheet(SIDE, SIDE + 1, 0);
    test_mesh mesh =
        allocate_mesh(wall.vertex_count + DECALS * (DECAL_SIDES + 1), wall.triangle_count + DECALS * DECAL_SIDES);
    mesh.materials = allocate_zeroed(mesh.triangle_count, sizeof(uint32_t));
    memcpy(mesh.positions, wall.positions, wall.vertex_count * sizeof(ml_vec));
    memcpy(mesh.indices, wall.indices, wall.triangle_count * sizeof(uint32_t[3]));
    for (uint32_t i = 0; i < DECALS * DECAL_SIDES; ++i) {
        uint32_t decal = i / DECAL_SIDES, side = i % DECAL_SIDES, t = wall.triangle_count + i;
        uint32_t hub = wall.vertex_count + decal * (DECAL_SIDES + 1);
        float x = ((float)decal + 0.5f) / DECALS, angle = 6.2831853f * (float)side / DECAL_SIDES;
        ml_vec outward = {sinf(angle), 0.15f * (1 - 2 * x) * sinf(angle), cosf(angle)};
        mesh.positions[hub] = ml_make_vec(x, 0.15f * (x * (1 - x) + 0.25f) + 1e-4f, 0.5f);
        mesh.positions[hub + 1 + side] = ml_add_scaled(mesh.positions[hub], outward, 0.52f * decal_width(decal));
        memcpy(mesh.indices + 3 * (size_t)t, (uint32_t[]){hub, hub + 1 + side, hub + 1 + (side + 1) % DECAL_SIDES},
               sizeof(uint32_t[3]));
        mesh.materials[t] = 1;
    }
    free_mesh(&wall);
    return mesh;
}

TEST(a_decal_stays_while_it_is_wider_than_the_error) {
    test_mesh mesh = make_wall_with_decals();
    meshlod_hierarchy h = build_test_mesh(&mesh, &(meshlod_build_options){.root_triangles = 8});
    CHECK_AT_LEAST(h.levels[h.level_count - 1].error, decal_width(0));
    FOR_EACH_CUT (cut, &h) {
        double areas[DECALS] = {0};
        for (size_t t = 0; t < cut.triangle_count; ++t)
            if (cut.materials[t] == 1)
                areas[(int)(position_of(&h, cut.indices[3 * t]).x * DECALS)] +=
                    surface_area(h.vertices.positions, cut.indices + 3 * t, 1);
        for (uint32_t decal = 0; decal < DECALS; ++decal)
            CHECK_THAT(areas[decal] > 0 || cut.error >= decal_width(decal), "a decal of %g is gone at an error of %g",
                       decal_width(decal), cut.error);
    }
    meshlod_release_hierarchy(&h);
    free_mesh(&mesh);
}
