#include "awkward.h"

#include <stdlib.h>

#include "../../src/core/vector.h"
#include "hosts.h"
#include "random.h"

static ml_vec on_circle(uint32_t step, uint32_t steps, float radius, float height) {
    double angle = 6.283185307179586 * step / steps;
    return ml_make_vec(radius * (float)cos(angle), height, radius * (float)sin(angle));
}

static void set_triangle(test_mesh* mesh, uint32_t triangle, uint32_t a, uint32_t b, uint32_t c) {
    const uint32_t corners[3] = {a, b, c};
    memcpy(mesh->indices + (size_t)3 * triangle, corners, sizeof(corners));
}

// Takes a mesh, and gives its positions and indices with room for more after them.
static test_mesh extend_mesh(test_mesh mesh, uint32_t vertices, uint32_t triangles) {
    test_mesh larger = allocate_mesh(mesh.vertex_count + vertices, mesh.triangle_count + triangles);
    memcpy(larger.positions, mesh.positions, mesh.vertex_count * sizeof(ml_vec));
    memcpy(larger.indices, mesh.indices, (size_t)3 * mesh.triangle_count * sizeof(uint32_t));
    free_mesh(&mesh);
    return larger;
}

// Takes a mesh, and lays copies of it out in a lattice of `side` by `side` in X and Z, layer upon layer.
static test_mesh copy_mesh(test_mesh one, uint32_t copies, uint32_t side, float spacing) {
    test_mesh mesh = allocate_mesh(one.vertex_count * copies, one.triangle_count * copies);
    for (uint32_t i = 0; i < copies; ++i) {
        uint32_t column = i % side, row = i / side % side, layer = i / side / side;
        ml_vec place = ml_make_vec((float)column, (float)layer, (float)row);
        for (uint32_t v = 0; v < one.vertex_count; ++v)
            mesh.positions[i * one.vertex_count + v] = ml_add_scaled(one.positions[v], place, spacing);
        for (uint32_t c = 0; c < 3 * one.triangle_count; ++c)
            mesh.indices[i * 3 * one.triangle_count + c] = i * one.vertex_count + one.indices[c];
    }
    free_mesh(&one);
    return mesh;
}

static test_mesh without_attributes(test_mesh mesh) {
    return extend_mesh(mesh, 0, 0);
}

test_mesh make_stitched_terrain(uint32_t triangles) {
    test_mesh terrain = make_terrain(triangles, 1);
    uint32_t width = (uint32_t)(sqrt(terrain.vertex_count) + 0.5), first = terrain.triangle_count;
    test_mesh mesh = extend_mesh(terrain, 0, 2 * (width - 1));
    for (uint32_t row = 1; row < width; ++row) {
        uint32_t start = row * width;
        set_triangle(&mesh, first++, start - 1, start - 1, start);
        set_triangle(&mesh, first++, start - 1, start, start);
    }
    return mesh;
}

test_mesh make_cylinder(uint32_t triangles) {
    uint32_t sides = triangles / 4;
    test_mesh mesh = allocate_mesh(2 * sides + 2, 4 * sides);
    mesh.positions[2 * sides + 1].y = 10;
    for (uint32_t i = 0; i < sides; ++i) {
        uint32_t a = 2 * i, b = 2 * ((i + 1) % sides);
        mesh.positions[a] = on_circle(i, sides, 1, 0);
        mesh.positions[a + 1] = on_circle(i, sides, 1, 10);
        set_triangle(&mesh, 4 * i, a, b + 1, b);
        set_triangle(&mesh, 4 * i + 1, a, a + 1, b + 1);
        set_triangle(&mesh, 4 * i + 2, 2 * sides, a, b);
        set_triangle(&mesh, 4 * i + 3, 2 * sides + 1, b + 1, a + 1);
    }
    return mesh;
}

test_mesh make_pipes(uint32_t triangles) {
    test_mesh pipe = make_cylinder(128);
    for (ml_vec* p = pipe.positions; p < pipe.positions + pipe.vertex_count; ++p)
        *p = ml_make_vec(0.1f * p->x + 3 * p->y, 3 * p->y, 0.1f * p->z + 3 * p->y);
    uint32_t count = triangles / pipe.triangle_count;
    return copy_mesh(pipe, count, (uint32_t)ceil(sqrt(count)), 0.3f);
}

test_mesh make_disc(uint32_t triangles) {
    test_mesh mesh = allocate_mesh(triangles + 1, triangles);
    for (uint32_t i = 0; i < triangles; ++i) {
        mesh.positions[i] = on_circle(i, triangles, 1, 0);
        set_triangle(&mesh, i, triangles, (i + 1) % triangles, i);
    }
    return mesh;
}

test_mesh make_cone(uint32_t triangles) {
    test_mesh mesh = make_disc(triangles);
    mesh.positions[triangles].y = 1;
    return mesh;
}

test_mesh make_book(uint32_t triangles) {
    test_mesh mesh = extend_mesh(make_cone(triangles), 1, 0);
    mesh.positions[triangles + 1].y = -1;
    for (uint32_t i = 0; i < triangles; ++i)
        set_triangle(&mesh, i, triangles, triangles + 1, i);
    return mesh;
}

test_mesh make_repeated_terrain(uint32_t triangles) {
    return copy_mesh(make_terrain(200, 1), triangles / 200, 1, 0);
}

test_mesh make_repeated_ring(uint32_t triangles) {
    return copy_mesh(make_ring(200, 1), triangles / 200, 1, 0);
}

test_mesh make_touching_cubes(uint32_t triangles) {
    uint32_t count = triangles / 12;
    return copy_mesh(make_cube(12), count, (uint32_t)ceil(cbrt(count)), 2);
}

test_mesh make_divided_box(uint32_t triangles) {
    return without_attributes(make_cube(triangles));
}

test_mesh make_patched_ball(uint32_t triangles) {
    test_mesh mesh = make_divided_box(triangles);
    for (uint32_t v = 0; v < mesh.vertex_count; ++v) {
        uint32_t patch = v / (mesh.vertex_count / 6);
        mesh.positions[v] = ml_scale(ml_normalize(mesh.positions[v]), 1 + 3e-7f * (float)patch);
    }
    return mesh;
}

test_mesh make_wire_ring(uint32_t triangles) {
    const uint32_t sides = 6, steps = triangles / (2 * sides);
    test_mesh mesh = allocate_mesh(steps * sides, 2 * steps * sides);
    for (uint32_t v = 0; v < mesh.vertex_count; ++v) {
        uint32_t step = v / sides, next = (step + 1) % steps, side = v % sides, beside = (side + 1) % sides;
        ml_vec section = on_circle(side, sides, 0.02f, 0);
        mesh.positions[v] = on_circle(step, steps, 1 + section.x, section.z);
        set_triangle(&mesh, 2 * v, v, step * sides + beside, next * sides + side);
        set_triangle(&mesh, 2 * v + 1, next * sides + side, step * sides + beside, next * sides + beside);
    }
    return mesh;
}

test_mesh make_thin_plate(uint32_t triangles) {
    test_mesh mesh = without_attributes(make_sphere(triangles));
    for (ml_vec* p = mesh.positions; p < mesh.positions + mesh.vertex_count; ++p)
        p->y = 0.002f * p->y + 0.1f * sinf(5 * p->x) * cosf(4 * p->z);
    return mesh;
}

test_mesh make_prop_on_ground(uint32_t triangles) {
    test_mesh mesh = extend_mesh(make_terrain(triangles, 1), 3, 1);
    uint32_t first = mesh.vertex_count - 3;
    for (uint32_t k = 0; k < 3; ++k)
        mesh.positions[first + k] = on_circle(k, 3, 1e4f, -0.2f);
    set_triangle(&mesh, mesh.triangle_count - 1, first, first + 2, first + 1);
    return mesh;
}

test_mesh make_scattered_materials(uint32_t triangles) {
    test_mesh mesh = make_terrain(triangles, 1);
    rng random = {1};
    mesh.materials = allocate_zeroed(mesh.triangle_count, sizeof(uint32_t));
    for (uint32_t t = 0; t < mesh.triangle_count; ++t)
        mesh.materials[t] = random_below(&random, 500);
    return mesh;
}

test_mesh make_indices_read_short(uint32_t triangles) {
    test_mesh mesh = make_terrain(triangles, 1);
    for (uint32_t c = 3 * mesh.triangle_count; c-- > 0;)
        mesh.indices[c] = mesh.indices[c / 2] >> c % 2 * 16 & 0xffff;
    return mesh;
}

test_mesh make_random_indices(uint32_t triangles) {
    test_mesh mesh = make_terrain(triangles, 1);
    rng random = {1};
    for (uint32_t c = 0; c < 3 * mesh.triangle_count; ++c)
        mesh.indices[c] = random_below(&random, mesh.vertex_count);
    return mesh;
}

test_mesh make_two_sided(test_mesh front) {
    test_mesh mesh = copy_mesh(front, 2, 1, 0);
    for (uint32_t t = mesh.triangle_count / 2; t < mesh.triangle_count; ++t) {
        const uint32_t* corners = mesh.indices + (size_t)3 * t;
        set_triangle(&mesh, t, corners[2], corners[1], corners[0]);
    }
    add_normals(&mesh);
    return mesh;
}

static test_mesh make_two_sided_plane(uint32_t triangles) {
    return without_attributes(make_two_sided(make_plane(triangles / 2)));
}

static test_mesh make_two_sided_terrain(uint32_t triangles) {
    return make_two_sided(make_terrain(triangles / 2, 1));
}

static test_mesh make_two_sided_leaves(uint32_t triangles) {
    return make_two_sided(make_leaves(triangles / 2, 1));
}

static test_mesh make_flat_shaded_cylinder(uint32_t triangles) {
    test_mesh mesh = make_cylinder(triangles);
    unweld_mesh(&mesh);
    add_normals(&mesh);
    return mesh;
}

// A round polygon, filled from one of its own corners.
static test_mesh make_corner_fan(uint32_t triangles) {
    test_mesh mesh = make_disc(triangles);
    mesh.positions[triangles] = mesh.positions[0];
    return mesh;
}

static test_mesh make_one_triangle_repeated(uint32_t triangles) {
    test_mesh one = make_plane(2);
    one.triangle_count = 1;
    return copy_mesh(one, triangles, 1, 0);
}

// Sheets of 200 triangles, each a ten-thousandth above the last.
static test_mesh make_stacked_sheets(uint32_t triangles) {
    return copy_mesh(make_terrain(200, 1), triangles / 200, 1, 1e-4f);
}

static test_mesh make_overlapping_cubes(uint32_t triangles) {
    uint32_t count = triangles / 12;
    return copy_mesh(make_cube(12), count, (uint32_t)ceil(cbrt(count)), 1.3f);
}

// Terrain tiles that touch along their sides with no vertex in common.
static test_mesh make_mismatched_tiles(uint32_t triangles) {
    uint32_t count = triangles / 50;
    return copy_mesh(make_terrain(50, 1), count, (uint32_t)ceil(sqrt(count)), 1);
}

static test_mesh make_stretched(uint32_t triangles, ml_vec scale) {
    test_mesh mesh = make_ring(triangles, 1);
    for (ml_vec* p = mesh.positions; p < mesh.positions + mesh.vertex_count; ++p)
        *p = ml_make_vec(p->x * scale.x, p->y * scale.y, p->z * scale.z);
    return mesh;
}

static test_mesh make_needle(uint32_t triangles) {
    return make_stretched(triangles, ml_make_vec(1e4f, 1, 1));
}

static test_mesh make_flattened_ring(uint32_t triangles) {
    return make_stretched(triangles, ml_make_vec(1, 0, 1));
}

static test_mesh make_line(uint32_t triangles) {
    return make_stretched(triangles, ml_make_vec(1, 0, 0));
}

static test_mesh make_point(uint32_t triangles) {
    return make_stretched(triangles, ml_make_vec(0, 0, 0));
}

// So far from the origin that its positions are rounded to steps of about an edge's length.
static test_mesh make_far_terrain(uint32_t triangles) {
    test_mesh mesh = make_terrain(triangles, 1);
    transform_mesh(&mesh, sqrtf((float)triangles) / 16, 5e5f, 0, 5e5f);
    return mesh;
}

static test_mesh make_spikes(uint32_t triangles) {
    test_mesh mesh = make_plane(triangles);
    rng random = {1};
    for (uint32_t v = 0; v < mesh.vertex_count; ++v)
        mesh.positions[v].y = random_below(&random, 16) == 0 ? 0.5f : 0;
    return mesh;
}

static test_mesh make_untidy(uint32_t triangles) {
    return make_messy(triangles, 1);
}

const awkward_shape awkward_shapes[] = {{"strip-joins", make_stitched_terrain},
                                        {"cylinder", make_cylinder},
                                        {"flat-shaded-cylinder", make_flat_shaded_cylinder},
                                        {"pipes", make_pipes},
                                        {"cone", make_cone},
                                        {"disc", make_disc},
                                        {"corner-fan", make_corner_fan},
                                        {"book", make_book},
                                        {"repeated-terrain", make_repeated_terrain},
                                        {"repeated-ring", make_repeated_ring},
                                        {"repeated-triangle", make_one_triangle_repeated},
                                        {"stacked-sheets", make_stacked_sheets},
                                        {"touching-cubes", make_touching_cubes},
                                        {"overlapping-cubes", make_overlapping_cubes},
                                        {"divided-box", make_divided_box},
                                        {"patched-ball", make_patched_ball},
                                        {"mismatched-tiles", make_mismatched_tiles},
                                        {"wire-ring", make_wire_ring},
                                        {"thin-plate", make_thin_plate},
                                        {"two-sided-plane", make_two_sided_plane},
                                        {"two-sided-terrain", make_two_sided_terrain},
                                        {"two-sided-leaves", make_two_sided_leaves},
                                        {"prop-on-ground", make_prop_on_ground},
                                        {"scattered-materials", make_scattered_materials},
                                        {"indices-read-short", make_indices_read_short},
                                        {"random-indices", make_random_indices},
                                        {"needle", make_needle},
                                        {"flattened-ring", make_flattened_ring},
                                        {"line", make_line},
                                        {"point", make_point},
                                        {"far-terrain", make_far_terrain},
                                        {"spikes", make_spikes},
                                        {"untidy", make_untidy},
                                        {NULL, NULL}};
