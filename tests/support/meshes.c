#include "meshes.h"

#include <stdlib.h>

#include "../../src/core/vector.h"
#include "hosts.h"
#include "random.h"

static const float full_turn = 6.2831853f;

test_mesh allocate_mesh(uint32_t vertex_count, uint32_t triangle_count) {
    test_mesh mesh = {.vertex_count = vertex_count, .triangle_count = triangle_count};
    mesh.positions = allocate_zeroed(vertex_count, sizeof(ml_vec));
    mesh.indices = allocate_zeroed(triangle_count, 3 * sizeof(uint32_t));
    return mesh;
}

void free_mesh(test_mesh* mesh) {
    free(mesh->positions);
    free(mesh->normals);
    free(mesh->uvs);
    free(mesh->indices);
    free(mesh->materials);
    memset(mesh, 0, sizeof(*mesh));
}

// Waves in random directions, each shorter and lower than the one before. Each bends the next, which hides their
// straight crests.
enum {
    WAVE_COUNT = 14
};

typedef struct relief {
    ml_vec directions[WAVE_COUNT];
} relief;

static relief make_relief(uint32_t seed) {
    relief waves;
    rng random = {seed};
    float frequency = 0.45f;
    for (int i = 0; i < WAVE_COUNT; ++i) {
        waves.directions[i] = ml_scale(ml_normalize(random_in_ball(&random)), frequency);
        frequency *= 1.5f;
    }
    return waves;
}

// Like a sine of period 1, at a fraction of the cost and with no help from the platform's libm.
static float wave(float phase) {
    float t = 2 * (phase - (float)(int)phase + (phase < 0 ? 1.0f : 0.0f)) - 1;
    return 4 * t * (1 - fabsf(t));
}

static float height_at(const relief* waves, ml_vec point) {
    float sum = 0, bends[2] = {0.3f, 0.7f}, height = 0.6f;
    for (int i = 0; i < WAVE_COUNT; ++i) {
        bends[i & 1] = wave(ml_dot(waves->directions[i], point) + 0.25f * bends[i & 1]);
        sum += height * bends[i & 1];
        height *= 0.6f;
    }
    return sum;
}

static uint32_t side_for(uint32_t triangles, uint32_t least) {
    return ml_max((uint32_t)(sqrt(triangles / 2.0) + 0.5), least);
}

// Two triangles for each cell of a grid of `width` by `height` vertices, which wraps where it has as many cells.
static void link_grid(uint32_t* indices, uint32_t first, uint32_t columns, uint32_t rows, uint32_t width,
                      uint32_t height) {
    for (uint32_t j = 0; j < rows; ++j)
        for (uint32_t i = 0; i < columns; ++i, indices += 6) {
            uint32_t row = first + j * width, next_row = first + (j + 1 < height ? j + 1 : 0) * width,
                     next = i + 1 < width ? i + 1 : 0;
            uint32_t cell[6] = {row + i, next_row + i, row + next, row + next, next_row + i, next_row + next};
            memcpy(indices, cell, sizeof(cell));
        }
}

test_mesh make_ring(uint32_t triangles, uint32_t seed) {
    uint32_t rows = ml_max(side_for(triangles, 3) * 2 / 3, 3), columns = ml_max(triangles / (2 * rows), 3);
    test_mesh mesh = allocate_mesh(columns * rows, 2 * columns * rows);
    relief waves = make_relief(seed);
    for (uint32_t j = 0; j < rows; ++j)
        for (uint32_t i = 0; i < columns; ++i) {
            float around = full_turn * (float)i / (float)columns, across = full_turn * (float)j / (float)rows;
            ml_vec core = {cosf(around), 0, sinf(around)};
            ml_vec out = ml_add(ml_scale(core, cosf(across)), ml_make_vec(0, sinf(across), 0));
            float radius = 0.4f + 0.1f * height_at(&waves, ml_add_scaled(core, out, 0.4f));
            mesh.positions[j * columns + i] = ml_add_scaled(core, out, radius);
        }
    link_grid(mesh.indices, 0, columns, rows, columns, rows);
    return mesh;
}

test_mesh make_plane(uint32_t triangles) {
    uint32_t side = side_for(triangles, 1), width = side + 1;
    test_mesh mesh = allocate_mesh(width * width, 2 * side * side);
    for (uint32_t j = 0; j < width; ++j)
        for (uint32_t i = 0; i < width; ++i)
            mesh.positions[j * width + i] = ml_make_vec((float)i / (float)side, 0, (float)j / (float)side);
    link_grid(mesh.indices, 0, side, side, width, width);
    return mesh;
}

test_mesh make_terrain_tile(uint32_t triangles, uint32_t seed, uint32_t x, uint32_t z) {
    test_mesh mesh = make_plane(triangles);
    transform_mesh(&mesh, 1, (float)x, 0, (float)z);
    relief waves = make_relief(seed);
    for (uint32_t v = 0; v < mesh.vertex_count; ++v)
        mesh.positions[v].y = 0.08f * height_at(&waves, ml_scale(mesh.positions[v], 2.5f));
    return mesh;
}

test_mesh make_terrain(uint32_t triangles, uint32_t seed) {
    return make_terrain_tile(triangles, seed, 0, 0);
}

test_mesh make_leaves(uint32_t triangles, uint32_t seed) {
    uint32_t count = ml_divide_up(triangles, 2);
    test_mesh mesh = allocate_mesh(4 * count, 2 * count);
    rng random = {seed};
    float size = 1.4f / (float)side_for(triangles, 3);
    for (uint32_t leaf = 0; leaf < count; ++leaf) {
        ml_vec center = random_in_ball(&random), along = ml_normalize(random_in_ball(&random));
        ml_vec across = ml_normalize(ml_cross(along, random_in_ball(&random)));
        for (uint32_t k = 0; k < 4; ++k)
            mesh.positions[4 * leaf + k] =
                ml_add_scaled(ml_add_scaled(center, along, k & 1 ? size : -size), across, k & 2 ? size : -size);
        link_grid(mesh.indices + 6 * (size_t)leaf, 4 * leaf, 1, 1, 2, 2);
    }
    return mesh;
}

// The vector with `out` along the normal of a cube's face, and `u` and `v` within it.
static ml_vec on_face(uint32_t face, float out, float u, float v) {
    float xyz[3];
    uint32_t axis = face / 2, back = face & 1;
    xyz[axis] = back ? -out : out;
    xyz[(axis + 1) % 3] = back ? u : v;
    xyz[(axis + 2) % 3] = back ? v : u;
    return ml_load_vec(xyz);
}

test_mesh make_cube(uint32_t triangles) {
    uint32_t side = side_for(triangles / 6, 1), width = side + 1;
    test_mesh mesh = allocate_mesh(6 * width * width, 12 * side * side);
    mesh.normals = allocate_zeroed(mesh.vertex_count, sizeof(ml_vec));
    mesh.uvs = allocate_zeroed(mesh.vertex_count, 2 * sizeof(float));
    for (uint32_t face = 0, vertex = 0; face < 6; ++face) {
        link_grid(mesh.indices + (size_t)face * 6 * side * side, vertex, side, side, width, width);
        for (uint32_t j = 0; j < width; ++j)
            for (uint32_t i = 0; i < width; ++i, ++vertex) {
                float u = (float)i / (float)side, v = (float)j / (float)side;
                mesh.positions[vertex] = on_face(face, 1, 2 * u - 1, 2 * v - 1);
                mesh.normals[vertex] = on_face(face, 1, 0, 0);
                mesh.uvs[2 * vertex] = (float)face + 0.9f * u;
                mesh.uvs[2 * vertex + 1] = 0.9f * v;
            }
    }
    return mesh;
}

test_mesh make_sphere(uint32_t triangles) {
    test_mesh mesh = make_cube(triangles);
    for (uint32_t v = 0; v < mesh.vertex_count; ++v)
        mesh.normals[v] = mesh.positions[v] = ml_normalize(mesh.positions[v]);
    return mesh;
}

// These two need a mesh with room to spare.
static uint32_t add_vertex(test_mesh* mesh, ml_vec position) {
    mesh->positions[mesh->vertex_count] = position;
    return mesh->vertex_count++;
}

static void add_triangle(test_mesh* mesh, uint32_t a, uint32_t b, uint32_t c) {
    uint32_t corners[3] = {a, b, c};
    memcpy(mesh->indices + 3 * (size_t)mesh->triangle_count++, corners, sizeof(corners));
}

// Splits a triangle in three at a new vertex: close to an edge for a sliver, or far above it for a spike.
static void split_triangle(test_mesh* mesh, uint32_t triangle, rng* random, bool spike) {
    uint32_t* corners = mesh->indices + 3 * (size_t)triangle;
    ml_vec a = mesh->positions[corners[0]], b = mesh->positions[corners[1]], c = mesh->positions[corners[2]];
    ml_vec normal = ml_normalize(ml_face_normal(a, b, c));
    uint32_t apex =
        add_vertex(mesh, spike ? ml_add_scaled(ml_centroid(a, b, c), normal, random_between(random, 0, 0.3f))
                               : ml_lerp(ml_lerp(a, b, random_between(random, 0.1f, 0.9f)), c, 1e-3f));
    add_triangle(mesh, corners[1], corners[2], apex);
    add_triangle(mesh, corners[2], corners[0], apex);
    corners[2] = apex;
}

static void add_loose_triangle(test_mesh* mesh, rng* random) {
    ml_vec center = mesh->positions[random_below(random, mesh->vertex_count)];
    float size = powf(10, random_between(random, -3, -0.3f));
    uint32_t first = mesh->vertex_count;
    for (int k = 0; k < 3; ++k)
        add_vertex(mesh, ml_add_scaled(center, random_in_ball(random), size));
    add_triangle(mesh, first, first + 1, first + 2);
}

test_mesh make_messy(uint32_t triangles, uint32_t seed) {
    rng random = {seed};
    test_mesh base = seed & 1 ? make_ring(triangles, seed) : make_terrain(triangles, seed);
    uint32_t fault_count = 4 + random_below(&random, base.triangle_count / 16 + 1);
    test_mesh mesh = allocate_mesh(base.vertex_count + 3 * fault_count, base.triangle_count + 2 * fault_count);
    mesh.vertex_count = mesh.triangle_count = 0;

    float warp = random_between(&random, 1, 3); // crowds the vertices near x = 0
    for (uint32_t v = 0; v < base.vertex_count; ++v) {
        ml_vec p = base.positions[v];
        add_vertex(&mesh, ml_make_vec(copysignf(powf(fabsf(p.x), warp), p.x), p.y, p.z));
    }
    ml_vec hole = base.positions[random_below(&random, base.vertex_count)];
    float hole_radius = random_between(&random, 0, 0.2f);
    for (const uint32_t* t = base.indices; t < base.indices + 3 * (size_t)base.triangle_count; t += 3)
        if (t == base.indices ||
            (ml_length(ml_sub(base.positions[t[0]], hole)) > hole_radius && random_below(&random, 300)))
            add_triangle(&mesh, t[0], t[1], t[2]);
    free_mesh(&base);

    for (uint32_t i = 0; i < fault_count; ++i) {
        uint32_t kind = random_below(&random, 16);
        if (kind == 0)
            add_loose_triangle(&mesh, &random);
        else
            split_triangle(&mesh, random_below(&random, mesh.triangle_count), &random, kind == 1);
    }
    return mesh;
}

void add_materials(test_mesh* mesh, uint32_t count, uint32_t seed) {
    rng random = {seed};
    ml_vec* centers = allocate_zeroed(count, sizeof(ml_vec));
    for (uint32_t m = 0; m < count; ++m)
        centers[m] = mesh->positions[random_below(&random, mesh->vertex_count)];
    free(mesh->materials);
    mesh->materials = allocate_zeroed(mesh->triangle_count, sizeof(uint32_t));
    for (size_t t = 0; t < mesh->triangle_count; ++t) {
        ml_vec corner = mesh->positions[mesh->indices[3 * t]];
        for (uint32_t m = 1; m < count; ++m)
            if (ml_distance_squared(corner, centers[m]) < ml_distance_squared(corner, centers[mesh->materials[t]]))
                mesh->materials[t] = m;
    }
    free(centers);
}

void add_normals(test_mesh* mesh) {
    free(mesh->normals);
    mesh->normals = allocate_zeroed(mesh->vertex_count, sizeof(ml_vec));
    for (const uint32_t* t = mesh->indices; t < mesh->indices + 3 * (size_t)mesh->triangle_count; t += 3) {
        ml_vec normal = ml_face_normal(mesh->positions[t[0]], mesh->positions[t[1]], mesh->positions[t[2]]);
        for (int k = 0; k < 3; ++k)
            mesh->normals[t[k]] = ml_add(mesh->normals[t[k]], normal);
    }
    for (uint32_t v = 0; v < mesh->vertex_count; ++v)
        mesh->normals[v] = ml_normalize(mesh->normals[v]);
}

// One element for each corner, in place of `array`.
static void* spread_to_corners(const test_mesh* mesh, void* array, size_t size) {
    if (!array)
        return NULL;
    char* spread = allocate_zeroed(mesh->triangle_count, 3 * size);
    for (size_t i = 0; i < 3 * (size_t)mesh->triangle_count; ++i)
        memcpy(spread + i * size, (char*)array + mesh->indices[i] * size, size);
    free(array);
    return spread;
}

void unweld_mesh(test_mesh* mesh) {
    mesh->positions = spread_to_corners(mesh, mesh->positions, sizeof(ml_vec));
    mesh->normals = spread_to_corners(mesh, mesh->normals, sizeof(ml_vec));
    mesh->uvs = spread_to_corners(mesh, mesh->uvs, 2 * sizeof(float));
    mesh->vertex_count = 3 * mesh->triangle_count;
    for (uint32_t i = 0; i < mesh->vertex_count; ++i)
        mesh->indices[i] = i;
}

void transform_mesh(test_mesh* mesh, float scale, float x, float y, float z) {
    for (uint32_t v = 0; v < mesh->vertex_count; ++v)
        mesh->positions[v] = ml_add_scaled(ml_make_vec(x, y, z), mesh->positions[v], scale);
}

meshlod_mesh describe_mesh(test_mesh* mesh) {
    meshlod_mesh description = {.positions = mesh->positions,
                                .vertex_count = mesh->vertex_count,
                                .indices = mesh->indices,
                                .triangle_count = mesh->triangle_count,
                                .materials = mesh->materials,
                                .attributes = mesh->attributes};
    if (mesh->normals)
        mesh->attributes[description.attribute_count++] =
            (meshlod_attribute){.data = mesh->normals, .kind = MESHLOD_ATTRIBUTE_NORMAL};
    if (mesh->uvs)
        mesh->attributes[description.attribute_count++] =
            (meshlod_attribute){.data = mesh->uvs, .kind = MESHLOD_ATTRIBUTE_UV};
    return description;
}
