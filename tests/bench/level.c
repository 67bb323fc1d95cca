// Writes a level of 500 different meshes and 100,000 instances, and cooks it.
//
//     level [MILLIONS [FOLDER]]
//
// The meshes have MILLIONS of triangles in all, 2 by default. FOLDER, build/level by default, gets source.gltf and
// cooked.gltf. At 100 the source takes 2.7 GB, on the disk and, while it is written, in memory.
#include <glob.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "../../examples/common/cook.h"
#include "../../examples/common/gltf/accessor.h"
#include "../../examples/common/gltf/write.h"
#include "../support/hosts.h"
#include "../support/meshes.h"
#include "../support/random.h"
#include "../support/require.h"

enum {
    MESH_COUNT = 500,
    MATERIAL_COUNT = 8,
    COLUMNS = 400, // of instances, along x
    ROWS = 250,
    SPACING = 5,
    WAVE_COUNT = 8
};

static meshlod_message message;

// Waves of falling length and height, in random directions. Its UV islands stay shut, since only position counts.
static test_mesh make_boulder(uint32_t triangles, rng* random) {
    float waves[WAVE_COUNT][4];
    for (int w = 0; w < WAVE_COUNT; ++w)
        for (int k = 0; k < 4; ++k)
            waves[w][k] = random_between(random, -2, 2) * powf(1.9f, (float)w);
    test_mesh mesh = make_sphere(triangles);
    for (meshlod_float3* p = mesh.positions; p != mesh.positions + mesh.vertex_count; ++p) {
        float radius = 1, height = 0.15f;
        for (int w = 0; w < WAVE_COUNT; ++w) {
            radius += height * sinf(waves[w][0] * p->x + waves[w][1] * p->y + waves[w][2] * p->z + waves[w][3]);
            height /= 2;
        }
        *p = (meshlod_float3){radius * p->x, radius * p->y, radius * p->z};
    }
    return mesh;
}

static test_mesh make_mapped_ring(uint32_t triangles, uint32_t seed) {
    test_mesh mesh = make_ring(triangles, seed);
    mesh.uvs = must_allocate(mesh.vertex_count, 2 * sizeof(float));
    for (size_t v = 0; v < mesh.vertex_count; ++v) {
        mesh.uvs[2 * v] = mesh.positions[v].x / 4 + 0.5f;
        mesh.uvs[2 * v + 1] = mesh.positions[v].z / 4 + 0.5f;
    }
    return mesh;
}

static void add_attribute(gltf* level, json_t* primitive, const char* name, accessor_values values) {
    set_integer(need_object(primitive, "attributes"), name,
                add_floats_accessor(level, &values, GLTF_FLOAT, name[0] == 'P'));
}

// Their sizes run from a tenth of the mean to 1.9 times it.
static void add_meshes(gltf* level, double triangles, rng* random) {
    for (uint32_t m = 0; m < MESH_COUNT; ++m) {
        uint32_t count = (uint32_t)(triangles / MESH_COUNT * (0.1 + 1.8 * m / (MESH_COUNT - 1)));
        test_mesh mesh = m % 2 ? make_mapped_ring(count, m) : make_boulder(count, random);
        add_normals(&mesh);
        json_t* primitive = json_pack("{si}", "material", (int)(m % MATERIAL_COUNT));
        add_attribute(level, primitive, "POSITION", (accessor_values){mesh.positions, mesh.vertex_count, 3});
        add_attribute(level, primitive, "NORMAL", (accessor_values){mesh.normals, mesh.vertex_count, 3});
        add_attribute(level, primitive, "TEXCOORD_0", (accessor_values){mesh.uvs, mesh.vertex_count, 2});
        set_integer(primitive, "indices",
                    add_index_accessor(level, mesh.indices, 3 * (size_t)mesh.triangle_count, mesh.vertex_count));
        add_item(level->root, "meshes", json_pack("{s[o]}", "primitives", primitive));
        free_mesh(&mesh);
    }
    for (int m = 0; m < MATERIAL_COUNT; ++m)
        add_item(level->root, "materials",
                 json_pack("{s{s[ffff]si}}", "pbrMetallicRoughness", "baseColorFactor", 0.3 + 0.05 * m,
                           0.3 + 0.03 * (m % 3), 0.2 + 0.04 * (m % 5), 1.0, "metallicFactor", 0));
}

static void add_instances(gltf* level, rng* random) {
    json_t* scene = json_object();
    for (int row = 0; row < ROWS; ++row)
        for (int column = 0; column < COLUMNS; ++column) {
            double x = SPACING * (column - COLUMNS / 2.0) + random_between(random, -1, 1);
            double z = SPACING * (row - ROWS / 2.0) + random_between(random, -1, 1);
            double angle = random_between(random, 0, 3.14159f), scale = random_between(random, 0.6f, 1.6f);
            json_t* node =
                json_pack("{sis[fff]s[ffff]s[fff]}", "mesh", (int)random_below(random, MESH_COUNT), "translation", x,
                          0.0, z, "rotation", 0.0, sin(angle), 0.0, cos(angle), "scale", scale, scale, scale);
            add_item(scene, "nodes", json_integer(add_item(level->root, "nodes", node)));
        }
    add_item(level->root, "scenes", scene);
    set_integer(level->root, "scene", 0);
}

static void write_level(const char* path, double triangles) {
    rng random = {1};
    gltf level;
    make_gltf(&level, NULL);
    add_meshes(&level, triangles, &random);
    add_instances(&level, &random);
    require_ok(write_gltf(&level, path, &message) ? MESHLOD_OK : MESHLOD_ERROR_FILE, &message);
    close_gltf(&level);
}

static void time_cooking(const char* name, const char* source, const char* cooked, cook_options options) {
    test_allocator allocator = {0};
    use_test_allocator(&options.host, &allocator);
    options.save.encoding = MESHLOD_ENCODING_PACKED;
    cook_report report;
    const char* culprit;
    double start = wall_seconds();
    require_ok(cook_file(&report, &culprit, source, cooked, &options, &message), &message);
    double seconds = wall_seconds() - start, triangles = (double)report.triangles;
    printf("%-8s %9.1fM %9" PRIu64 " %6" PRIu64 " %8.1f %19.2f %16.1f %11.0f\n", name, triangles / 1e6,
           report.instances, report.built, seconds, triangles / 1e6 / seconds, (double)report.bytes / triangles,
           (double)allocator.peak_bytes / (1 << 20));
}

static void remove_cache(const char* cache) {
    char* pattern = format_text("%s/*.mesh", cache);
    glob_t entries;
    if (glob(pattern, 0, NULL, &entries) == 0) {
        for (size_t i = 0; i < entries.gl_pathc; ++i)
            remove(entries.gl_pathv[i]);
        globfree(&entries);
    }
    remove_folder(cache);
    free(pattern);
}

int main(int argc, char** argv) {
    (void)setvbuf(stdout, NULL, _IOLBF, 0);
    double millions = argc > 1 ? strtod(argv[1], NULL) : 2;
    if (!(millions >= 0.1 && millions <= 1000)) {
        fputs("usage: level [MILLIONS [FOLDER]], with 0.1 to 1000 million triangles\n", stderr);
        return 2;
    }
    const char* folder = argc > 2 ? argv[2] : "build/level";
    make_folder(folder);
    char *source = format_text("%s/source.gltf", folder), *cooked = format_text("%s/cooked.gltf", folder);
    char* cache = format_text("%s/cache", folder);
    remove_cache(cache);
    write_level(source, millions * 1e6);

    puts("run       triangles instances  built  seconds  million triangles/s bytes a triangle  library MB");
    time_cooking("fast", source, cooked, (cook_options){.build.preset = MESHLOD_PRESET_FAST});
    time_cooking("default", source, cooked, (cook_options){.cache = cache});
    time_cooking("cached", source, cooked, (cook_options){.cache = cache});
    remove_cache(cache);
    free(source);
    free(cooked);
    free(cache);
    return 0;
}
