// What a renderer gets of a cooked scene, and that other programs can read one.
#include <unistd.h>

#include "../../examples/common/cooked_scene.h"
#include "../../examples/common/gltf/accessor.h"
#include "reading.h"

static char folder[] = "/tmp/meshlod-XXXXXX";

static const char* const names[] = {"a.obj", "a.mtl", "a.png", "a.glb"};
static const char* const texts[] = {
    ("mtllib a.mtl\nv 500000.1 0 0\nv 500001.1 0 0\nv 500000.1 1 0\nv 500001.1 1 1\nvt 0 .25\n"
     "usemtl second\nf 1/1 2/1 3/1\nusemtl first\nf 3/1 2/1 4/1\n"),
    "newmtl first\nKd 1 .5 0\nmap_Kd -s 2 4 a.png\nmap_d a.png\nnewmtl second\nnorm lost.png\n", "?PNG and so on", ""};

static void check_scene(const char* path) {
    cooked_scene scene;
    cook_options options = {0};
    check_read(open_cooked_scene(&scene, path, &options, &test_message));
    CHECK(scene.mesh_count == 1 && scene.instance_count == 1 && scene.material_count == 3 &&
          scene.missing_image_count == 1);
    meshlod_hierarchy hierarchy;
    CHECK_OK(meshlod_load(&hierarchy, scene.meshes[0].file.data, scene.meshes[0].file.size, NULL, &test_message));
    CHECK_EQUAL(hierarchy.levels[0].triangle_count, 2);
    CHECK_NEAR(hierarchy.bounds.x + scene.instances[0].transform.rows[0][3], 500000.6, 0.5);
    CHECK_FLOATS(hierarchy.vertices.attributes, 0, 0.75);
    meshlod_release_hierarchy(&hierarchy);

    const cooked_material *first = scene.materials + scene.meshes[0].materials[0],
                          *second = scene.materials + scene.meshes[0].materials[1];
    CHECK(strcmp(first->name, "first") == 0 && first->alpha == ALPHA_MASK && second->normal_texture.image == NO_INDEX);
    CHECK_FLOATS(first->base_color, 1, 0.5, 0, 1);
    CHECK_FLOATS(first->base_color_texture.transform[1], 0, 4, -3);
    CHECK(memcmp(scene.images[first->base_color_texture.image].data, texts[2], strlen(texts[2])) == 0);
    close_cooked_scene(&scene);
}

TEST(a_skin_is_kept_in_the_hierarchys_keys) {
    static const float positions[] = {0, 0, 0, 1, 0, 0, 0, 1, 0};
    float joints[12], weights[12];
    for (int i = 0; i < 12; ++i) {
        joints[i] = i % 4 == 0 ? 3.0f : i % 4 == 1 ? 300.0f : 0;
        weights[i] = i % 4 == 0 ? 0.2f : i % 4 == 1 ? 0.8f : 0;
    }
    gltf document;
    make_gltf(&document, NULL);
    add_floats_accessor(&document, &(accessor_values){(void*)positions, 3, 3}, GLTF_FLOAT, true);
    add_floats_accessor(&document, &(accessor_values){joints, 3, 4}, GLTF_UNSIGNED_SHORT, false);
    add_floats_accessor(&document, &(accessor_values){weights, 3, 4}, GLTF_FLOAT, false);
    add_item(document.root, "meshes",
             json_pack("{s[{s{sisisi}}]}", "primitives", "attributes", "POSITION", 0, "JOINTS_0", 1, "WEIGHTS_0", 2));
    cook_options options = {.save.encoding = MESHLOD_ENCODING_PACKED_COMPRESSED};
    cook_report report;
    CHECK_OK(cook_gltf(&report, &document, &options, NULL, &test_message));

    const json_t* extension = get_extension(get_item(document.root, "meshes", 0), COOKED_EXTENSION);
    CHECK(get_index(extension, "skinSets") == 1 && !json_object_get(extension, "attributes"));
    byte_span file = get_view(&document, get_index(extension, "bufferView"));
    meshlod_hierarchy hierarchy;
    CHECK_OK(meshlod_load(&hierarchy, file.data, file.size, NULL, &test_message));
    CHECK_EQUAL(hierarchy.vertices.key_size, 16);
    CHECK_FLOATS(hierarchy.vertices.keys + 8, 3 + (300 << 16), 0, 13107 + 52428.0 * 65536, 0);
    meshlod_release_hierarchy(&hierarchy);
    close_gltf(&document);
}

TEST(a_model_opens_as_its_cooked_file_does_and_assimp_reads_that) {
    CHECK(mkdtemp(folder));
    char* paths[4];
    for (size_t i = 0; i < 4; ++i) {
        paths[i] = format_text("%s/%s", folder, names[i]);
        CHECK(write_file(paths[i], texts[i], strlen(texts[i]), &test_message));
    }
    check_scene(paths[0]);
    cook_options options = {0};
    cook_report report;
    const char* culprit;
    CHECK_OK(cook_file(&report, &culprit, paths[0], paths[3], &options, &test_message));
    for (size_t i = 0; i < 3; ++i)
        remove(paths[i]);
    check_scene(paths[3]);

    model read;
    model_file file = {.path = paths[3]};
    check_read(parse_model(&read, read_with_assimp, &file, NULL, &test_message));
    CHECK_EQUAL(read.mesh.triangle_count, 2);
    free_model(&read);
    remove(paths[3]);
    rmdir(folder);
    for (size_t i = 0; i < 4; ++i)
        free(paths[i]);
}
