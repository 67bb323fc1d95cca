// For scripts/pin.py: writes files of each encoding into the working folder, and their fingerprints into files.txt.
#include <stdio.h>

#include "../support/hosts.h"
#include "../support/pinned.h"
#include "../support/test.h"

static const char* const encoding_names[] = {"exact", "compressed", "packed", "packed-compressed"};

// Frees the bytes.
static void write_pinned(const char* name, meshlod_bytes* bytes) {
    char line[FINGERPRINT_SIZE];
    print_fingerprint(line, name, bytes->data, bytes->size);
    FILE *file = fopen(name, "wb"), *list = fopen("files.txt", "a");
    CHECK(file && fwrite(bytes->data, bytes->size, 1, file) == 1 && fclose(file) == 0);
    CHECK(list && fputs(line, list) >= 0 && fclose(list) == 0);
    meshlod_release_bytes(bytes);
}

static void write_each_encoding(const char* stem, const meshlod_hierarchy* hierarchy, meshlod_save_options options) {
    meshlod_bytes bytes;
    for (options.encoding = 0; options.encoding < sizeof(encoding_names) / sizeof(*encoding_names);
         ++options.encoding) {
        char name[64];
        snprintf(name, sizeof(name), "%s-%s.mlod", stem, encoding_names[options.encoding]);
        CHECK_OK(meshlod_save(&bytes, hierarchy, &options, NULL, &test_message));
        write_pinned(name, &bytes);
    }
    CHECK_THAT(meshlod_save(&bytes, hierarchy, &options, NULL, NULL) != MESHLOD_OK, "an encoding has no name here");
}

TEST(a_sphere_with_every_kind_of_attribute_and_all_else_that_a_file_keeps) {
    test_mesh sphere = make_sphere(400);
    add_materials(&sphere, 3, 1);
    meshlod_mesh mesh = describe_mesh(&sphere);
    float(*tangents)[4] = allocate_zeroed(sphere.vertex_count, sizeof(*tangents));
    for (uint32_t v = 0; v < sphere.vertex_count; ++v) {
        meshlod_float3 normal = sphere.normals[v];
        memcpy(tangents[v], (float[4]){-normal.z, 0.01f, normal.x, sphere.uvs[2 * v] < 3 ? 1.0f : -1.0f}, 16);
    }
    meshlod_attribute attributes[] = {mesh.attributes[0],
                                      mesh.attributes[1],
                                      {tangents, .kind = MESHLOD_ATTRIBUTE_TANGENT},
                                      {sphere.positions, .kind = MESHLOD_ATTRIBUTE_COLOR, .components = 3},
                                      {sphere.positions, sizeof(meshlod_float3), .kind = MESHLOD_ATTRIBUTE_OTHER}};
    mesh.attributes = attributes;
    mesh.attribute_count = sizeof(attributes) / sizeof(*attributes);
    mesh.keys = sphere.uvs;
    mesh.key_size = 6;
    mesh.key_stride = 8;
    mesh.keep_keys = 1;
    meshlod_hierarchy hierarchy = build_valid(&mesh, &(meshlod_build_options){.meshlets.max_triangles = 32});
    hierarchy.origin[0] = 6378137.25;
    write_each_encoding(
        "sphere", &hierarchy,
        (meshlod_save_options){.page_size = 8192, .keep_sources = 1, .user_data = "an engine's", .user_size = 11});
}

TEST(a_ring_with_full_meshlets_and_positions_alone) {
    test_mesh ring = make_ring(1500, 1);
    meshlod_hierarchy hierarchy = build_test_mesh(&ring, NULL);
    write_each_encoding("ring", &hierarchy, (meshlod_save_options){.page_size = 8192});
}

TEST(a_flat_shaded_terrain) {
    test_mesh terrain = make_terrain(300, 1);
    unweld_mesh(&terrain);
    add_normals(&terrain);
    meshlod_hierarchy hierarchy = build_test_mesh(&terrain, NULL);
    write_each_encoding("terrain", &hierarchy, (meshlod_save_options){.page_size = 4096});
}

TEST(a_chain) {
    test_mesh sphere = make_sphere(400);
    add_materials(&sphere, 2, 1);
    meshlod_mesh mesh = describe_mesh(&sphere);
    meshlod_chain chain;
    meshlod_bytes bytes;
    meshlod_save_options options = {.user_data = "an engine's", .user_size = 11};
    CHECK_OK(meshlod_build_chain(&chain, &mesh, NULL, NULL, &test_message));
    CHECK_OK(meshlod_save_chain(&bytes, &chain, &options, NULL, &test_message));
    write_pinned("sphere-chain.mlod", &bytes);
}
