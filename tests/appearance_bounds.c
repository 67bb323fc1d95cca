// The bounds on textures and materials, against a dense and independent sampling.
#include "support/appearance.h"
#include "support/built.h"
#include "support/hosts.h"
#include "support/test.h"

typedef enum mapping {
    WAVY,
    MIRRORED,
    TILED,
    TILED_FAR_FROM_ZERO,
    OVERLAPPING,
    UNEVEN,
    DEGENERATE,
    MAPPING_COUNT
} mapping;

// From a point's X and Z. `middle` is that of its triangle, and picks the island.
static void map_point(float* uv, mapping kind, double x, double z, point middle) {
    double u = x + 0.02 * sin(19 * z + 7 * x), v = z + 0.02 * sin(23 * x);
    double column = floor(middle.x * 3), row = floor(middle.z * 2);
    if (kind == MIRRORED) {
        u = fabs(u - 0.4);
        v = fabs(fabs(z - 0.5) - 0.25);
    } else if (kind == TILED || kind == TILED_FAR_FROM_ZERO) {
        u = u * 9 + (kind == TILED ? 0 : 3000);
        v = v * 5 - (kind == TILED ? 0 : 700 * column);
    } else if (kind == OVERLAPPING) {
        u = u * 3 - column;
        v = fmod(column, 2) == 0 ? v * 2 - row : row + 1 - v * 2;
    } else if (kind == UNEVEN) { // bands that are stretched well past the mean, between others that are squeezed
        u = 0.6 * u + (floor(x * 9) + fmin(fmod(fabs(x) * 9, 1) * 5, 1)) / 9;
        v = v + 0.03 * sin(z * 25);
    } else if (kind == DEGENERATE) { // the UVs of some parts are lines, and of others one point
        u = fmin(fmax(u, 0.3), 0.8);
        v = fmax(v, 0.25);
    }
    uv[0] = (float)u;
    uv[1] = (float)v;
}

typedef struct subject {
    meshlod_hierarchy hierarchy;
    test_mesh mesh;
    float (*uvs)[2][2]; // two sets
    uint32_t set_count;
} subject;

// Gives the mesh `set_count` UV sets, of which the first has the mapping `seed` names.
static subject make_subject(test_mesh mesh, uint32_t set_count, uint32_t seed, meshlod_build_options options) {
    describe_case("seed %u", seed);
    unweld_mesh(&mesh);
    subject s = {.mesh = mesh, .uvs = allocate_zeroed(mesh.vertex_count, sizeof(*s.uvs)), .set_count = set_count};
    meshlod_mesh described = describe_mesh(&mesh);
    for (uint32_t set = 0; set < set_count; ++set) {
        for (uint32_t v = 0; v < mesh.vertex_count; ++v) {
            const meshlod_float3* c = mesh.positions + v - v % 3;
            point middle = {(c[0].x + c[1].x + c[2].x) / 3, 0, (c[0].z + c[1].z + c[2].z) / 3};
            map_point(s.uvs[v][set], (seed + 3 * set) % MAPPING_COUNT, c[v % 3].x, c[v % 3].z, middle);
        }
        mesh.attributes[described.attribute_count++] =
            (meshlod_attribute){.data = s.uvs[0][set], .stride = sizeof(*s.uvs), .kind = MESHLOD_ATTRIBUTE_UV};
    }
    options.simplify.placement = seed % 2 ? MESHLOD_PLACEMENT_KEPT : MESHLOD_PLACEMENT_FITTED;
    s.hierarchy = build_valid(&described, &options);
    return s;
}

static void free_subject(subject* s) {
    meshlod_release_hierarchy(&s->hierarchy);
    free_mesh(&s->mesh);
    free(s->uvs);
}

static void set_corner(painted_triangle* triangle, uint32_t k, meshlod_float3 position, const float* uv) {
    triangle->corners[k] = (point){position.x, position.y, position.z};
    triangle->uvs[k][0] = uv[0];
    triangle->uvs[k][1] = uv[1];
}

static painting paint_source(const subject* s, uint32_t set) {
    painted_triangle* triangles = allocate_zeroed(s->mesh.triangle_count, sizeof(painted_triangle));
    for (uint32_t v = 0; v < s->mesh.vertex_count; ++v) {
        set_corner(&triangles[v / 3], v % 3, s->mesh.positions[v], s->uvs[v][set]);
        triangles[v / 3].material = s->mesh.materials ? s->mesh.materials[v / 3] : 0;
    }
    return make_painting(triangles, s->mesh.triangle_count);
}

static painting paint_meshlets(const subject* s, const painting* source, uint32_t set, const uint32_t* meshlets,
                               uint32_t meshlet_count) {
    static const float no_uv[2] = {0, 0};
    const meshlod_hierarchy* h = &s->hierarchy;
    painted_triangle* triangles = allocate_zeroed(h->meshlet_triangle_count, sizeof(painted_triangle));
    size_t count = 0;
    for (uint32_t i = 0; i < meshlet_count; ++i) {
        meshlod_meshlet m = h->meshlets[meshlets[i]];
        for (uint32_t t = 0; t < m.triangle_count; ++t, ++count) {
            triangles[count].source_width = INFINITY;
            for (uint32_t k = 0; k < 3; ++k) {
                uint32_t v =
                    h->meshlet_vertices[m.first_vertex + (h->meshlet_triangles[m.first_triangle + t] >> 8 * k & 255)];
                set_corner(&triangles[count], k, position_of(h, v), s->set_count ? attribute_of(h, v, set) : no_uv);
                triangles[count].source_width =
                    fmin(triangles[count].source_width, source->triangles[source_of(h, v) / 3].piece_width);
            }
            triangles[count].material = meshlod_meshlet_material(m);
            triangles[count].error = m.source_group == MESHLOD_NONE ? 0 : h->groups[m.source_group].error;
        }
    }
    return make_painting(triangles, count);
}

// The bound is each meshlet's own, so all meshlets stand for all cuts. Returns the shares of the first set.
static texture_shares check_textures(const subject* s, uint32_t first_level) {
    const meshlod_hierarchy* h = &s->hierarchy;
    uint32_t *meshlets = allocate_zeroed(h->meshlet_count, sizeof(uint32_t)), count = 0;
    for (uint32_t m = 0; m < h->meshlet_count; ++m)
        if (meshlod_meshlet_level(h->meshlets[m]) >= first_level)
            meshlets[count++] = m;
    texture_shares shares = {0};
    for (uint32_t set = s->set_count; set-- > 0;) {
        painting source = paint_source(s, set), cut = paint_meshlets(s, &source, set, meshlets, count);
        shares = sample_textures(&cut, &source);
        CHECK_AT_MOST(shares.anywhere, 1);
        CHECK_AT_MOST(shares.inside, 1);
        free(source.triangles);
        free(cut.triangles);
    }
    free(meshlets);
    return shares;
}

static void check_materials(const subject* s, uint32_t seed, int cut_count, double first_share) {
    const meshlod_hierarchy* h = &s->hierarchy;
    uint32_t* meshlets = allocate_zeroed(h->meshlet_count, sizeof(uint32_t));
    painting source = paint_source(s, 0);
    rng random = {seed};
    for (int i = 0; i < cut_count; ++i) {
        meshlod_cut chosen = random_cut(meshlets, h, &random, (uint32_t)ldexp(1 / first_share, 2 * i));
        painting cut = paint_meshlets(s, &source, 0, meshlets, chosen.meshlet_count);
        material_shares shares = sample_materials(&cut, &source);
        CHECK_AT_MOST(shares.to_cut, 1);
        CHECK_AT_MOST(shares.to_source, 1);
        CHECK_AT_MOST(shares.borders, 1);
        free(cut.triangles);
    }
    free(source.triangles);
    free(meshlets);
}

// Small groups give a small mesh many, and so cuts that mix many levels.
static const meshlod_build_options small_groups = {.meshlets.max_triangles = 24, .grouping.group_triangles = 192};

// On a plane, all of the error is the textures' or the materials'.
static test_mesh make_any(uint32_t triangles, uint32_t seed) {
    return seed % 3 == 0   ? make_plane(triangles)
           : seed % 3 == 1 ? make_terrain(triangles, seed)
                           : make_messy(triangles, seed);
}

TEST(every_meshlet_s_texture_is_within_its_error_of_the_source_s) {
    size_t samples = 0, inside_samples = 0;
    double sum = 0;
    uint32_t seeds = MAPPING_COUNT + 2;
    for (uint32_t seed = 0; seed < seeds; ++seed) {
        test_mesh mesh = make_any(600, seed);
        if (seed % 4 == 3)
            add_materials(&mesh, 3, seed);
        subject s = make_subject(mesh, seed % 5 == 1 ? 2 : 1, seed, small_groups);
        texture_shares shares = check_textures(&s, 1);
        samples += shares.samples;
        inside_samples += shares.inside_samples;
        sum += shares.anywhere;
        free_subject(&s);
    }
    CHECK_AT_LEAST(10 * inside_samples, samples);
    CHECK_AT_LEAST(sum / seeds, 0.8);
}

// Stripes that wander and taper, and specks of one triangle.
static void paint_materials(test_mesh* mesh, uint32_t seed) {
    add_materials(mesh, 4, seed);
    rng random = {seed};
    for (uint32_t t = 0; t < mesh->triangle_count; ++t) {
        meshlod_float3 p = mesh->positions[mesh->indices[3 * (size_t)t]];
        if (sinf(17 * p.x + 2 * sinf(9 * p.z)) > 0.5f + 0.4f * p.z)
            mesh->materials[t] = 4;
        if (random_below(&random, 100) == 0)
            mesh->materials[t] = 3 + random_below(&random, 3);
    }
}

TEST(in_any_mixed_cut_materials_and_their_borders_are_within_the_error) {
    for (uint32_t seed = 0; seed < 5; ++seed) {
        test_mesh mesh = make_any(1000, seed);
        paint_materials(&mesh, seed);
        subject s = make_subject(mesh, seed % 5 == 4, seed, small_groups);
        check_materials(&s, seed, 3, 1.0 / 3);
        free_subject(&s);
    }
}

// Coarse groups of a mesh this large are measured against a finer level, and not against the source itself.
TEST(the_coarse_levels_of_a_large_mesh_keep_both_bounds) {
    uint32_t seed = MIRRORED + MAPPING_COUNT;
    test_mesh mesh = make_plane(52000);
    add_materials(&mesh, 3, 1);
    subject s = make_subject(mesh, 1, seed, (meshlod_build_options){.root_triangles = 48});
    CHECK_AT_MOST(root_triangles(&s.hierarchy), 200);
    check_textures(&s, s.hierarchy.level_count - 2);
    check_materials(&s, 1, 1, 1e-6);
    free_subject(&s);
}
