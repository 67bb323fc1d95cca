// glTF, against values worked out from its specification.
#include <meshoptimizer.h>

#include "../../examples/common/gltf/accessor.h"
#include "../../examples/common/gltf/write.h"
#include "reading.h"

static gltf document;

// With ' for ".
static json_t* parse(const char* text) {
    char* copy = format_text("%s", text);
    for (char* c = copy; (c = strchr(c, '\'')) != NULL;)
        *c = '"';
    json_t* value = json_loads(copy, 0, NULL);
    CHECK_THAT(value, "bad JSON: %s", copy);
    free(copy);
    return value;
}

static void set(const char* members) {
    json_t* object = parse(members);
    json_object_update(document.root, object);
    json_decref(object);
}

static void add_data(const void* data, size_t size, const char* view) {
    add_view(&document, (byte_span){keep_memory(&document, memcpy(must_allocate(size, 1), data, size)), size},
             parse(view));
}

// The next accessor, on a view of its own.
#define ADD(type, accessor, ...)                                    \
    do {                                                            \
        const type values[] = {__VA_ARGS__};                        \
        add_data(values, sizeof(values), "{}");                     \
        json_t* added = parse(accessor);                            \
        set_integer(added, "bufferView", document.views.count - 1); \
        add_item(document.root, "accessors", added);                \
    } while (0)

#define FLOATS(count, type) "{'componentType': 5126, 'count': " #count ", 'type': '" #type "'}"
#define NORMALIZED(component_type, type) \
    "{'componentType': " #component_type ", 'count': 3, 'normalized': true, 'type': '" #type "'}"
#define MESH(attributes, more) "{'meshes': [{'primitives': [{'attributes': {'POSITION': 0" attributes "}" more "}]}]}"

// One triangle, whose positions are accessor 0, on one node.
static void begin(void) {
    close_gltf(&document);
    make_gltf(&document, NULL);
    ADD(float, FLOATS(3, VEC3), 0, 0, 0, 1, 0, 0, 0, 1, 0);
    set(MESH("", ""));
    set("{'nodes': [{'mesh': 0}]}");
}

static bool try_document(model* out, uint32_t flags) {
    byte_span file;
    CHECK(encode_glb(&file, &document, &test_message));
    bool ok = try_reading(out, read_gltf, file.data, file.size, flags);
    free((void*)file.data);
    return ok;
}

static const model* read_document(uint32_t flags) {
    static model read;
    free_model(&read);
    check_read(try_document(&read, flags));
    return &read;
}

static void check_document_refused(const char* cause) {
    model read;
    check_refused(try_document(&read, 0), cause);
}

TEST(integers_are_scaled_only_if_normalized_and_v_is_flipped_unless_asked) {
    begin();
    ADD(int16_t, "{'componentType': 5122, 'count': 3, 'type': 'VEC3'}", -300, 0, 7, 1, 0, 0, 0, 1, 0);
    ADD(int8_t, NORMALIZED(5120, VEC3), 0, -128, 0, 0, 0, 127, 0, 0, 127);
    ADD(uint16_t, NORMALIZED(5123, VEC2), 65535, 13107, 0, 0, 0, 0);
    ADD(uint8_t, NORMALIZED(5121, VEC3), 255, 51, 0, 0, 0, 0, 0, 0, 0);
    set("{'meshes': [{'primitives': [{'attributes': {'POSITION': 1, 'NORMAL': 2, 'TEXCOORD_0': 3, 'COLOR_0': 4}}]}],"
        " 'extensionsRequired': ['KHR_mesh_quantization']}");
    const model* read = read_document(0);
    CHECK_FLOATS(corner_position(read, 0), -300, 0, 7);
    CHECK_FLOATS(corner_attribute(read, 0, MESHLOD_ATTRIBUTE_NORMAL), 0, -1, 0);
    CHECK_FLOATS(corner_attribute(read, 0, MESHLOD_ATTRIBUTE_UV), 1, 0.8);
    CHECK_FLOATS(corner_attribute(read, 0, MESHLOD_ATTRIBUTE_COLOR), 1, 0.2, 0, 1);
    read = read_document(MODEL_FILE_UVS);
    CHECK_FLOATS(corner_attribute(read, 0, MESHLOD_ATTRIBUTE_UV), 1, 0.2);
}

TEST(strides_offsets_and_sparse_values_are_followed) {
    begin();
    const float rows[] = {9, 1, 2, 3, 9, 4, 5, 6, 9, 7, 8, 0};
    add_data(rows, sizeof(rows), "{'byteStride': 16}");
    add_data("\x01", 1, "{}");
    add_item(
        document.root, "accessors",
        parse("{'bufferView': 1, 'byteOffset': 4, 'componentType': 5126, 'count': 3, 'type': 'VEC3', 'sparse': "
              "{'count': 1,"
              " 'indices': {'bufferView': 2, 'componentType': 5121}, 'values': {'bufferView': 0, 'byteOffset': 12}}}"));
    set("{'meshes': [{'primitives': [{'attributes': {'POSITION': 1}}]}]}");
    const model* read = read_document(0);
    CHECK_FLOATS(corner_position(read, 0), 1, 2, 3, 1, 0, 0, 7, 8, 0);
}

TEST(strips_and_fans_keep_their_winding_and_lines_are_left_out) {
    begin();
    ADD(float, FLOATS(4, VEC3), 0, 0, 0, 1, 0, 0, 2, 1, 0, 3, 1, 1);
    set("{'meshes': [{'primitives': [{'attributes': {'POSITION': 1}, 'mode': 5}, {'attributes': {'POSITION': 1}, "
        "'mode': 1},"
        " {'attributes': {'POSITION': 1}, 'mode': 6}]}]}");
    const model* read = read_document(0);
    CHECK_EQUAL(read->mesh.triangle_count, 4);
    CHECK_FLOATS((const uint32_t*)read->mesh.indices, 0, 1, 2, 1, 3, 2, 1, 2, 0, 2, 3, 0);
}

TEST(gpu_instances_are_placed_within_their_node) {
    begin();
    ADD(float, FLOATS(2, VEC3), 0, 0, 0, 5, 0, 0);
    ADD(int16_t, "{'componentType': 5122, 'count': 2, 'normalized': true, 'type': 'VEC4'}", 0, 0, 0, 32767, 0, 0, 23170,
        23170);
    set("{'nodes': [{'mesh': 0, 'scale': [2, 2, 2], 'extensions': {'EXT_mesh_gpu_instancing': {'attributes':"
        " {'TRANSLATION': 1, 'ROTATION': 2}}}}]}");
    const model* read = read_document(0);
    CHECK_EQUAL(read->mesh.triangle_count, 2);
    CHECK_FLOATS(corner_position(read, 4), 10, 2, 0);
}

TEST(only_the_visible_nodes_of_the_default_scene_count) {
    begin();
    set("{'scene': 1, 'scenes': [{'nodes': [0]}, {'nodes': [1, 3]}], 'nodes': [{'mesh': 0}, {'children': [2],"
        " 'extensions': {'KHR_node_visibility': {'visible': false}}}, {'mesh': 0}, {'mesh': 0, 'translation': [0, 0, "
        "4]}]}");
    const model* read = read_document(0);
    CHECK_EQUAL(read->mesh.triangle_count, 1);
    CHECK_FLOATS(corner_position(read, 0), 0, 0, 4);
}

TEST(a_mirror_turns_the_winding_and_the_tangents_sign) {
    begin();
    ADD(float, FLOATS(3, VEC3), 1, 0, 1, 1, 0, 1, 1, 0, 1);
    ADD(float, FLOATS(3, VEC4), 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1);
    set(MESH(", 'NORMAL': 1, 'TANGENT': 2", ""));
    set("{'nodes': [{'mesh': 0, 'scale': [-0.75, 1, 1]}]}");
    const model* read = read_document(0);
    CHECK_FLOATS(corner_position(read, 0), 0, 1, 0);
    CHECK_FLOATS(corner_attribute(read, 0, MESHLOD_ATTRIBUTE_NORMAL), -0.8, 0, 0.6);
    CHECK_FLOATS(corner_attribute(read, 0, MESHLOD_ATTRIBUTE_TANGENT), 0, 1, 0, -1);
}

TEST(a_skin_poses_the_mesh_in_place_of_its_node_unless_the_bind_pose_is_asked_for) {
    begin();
    ADD(uint8_t, "{'componentType': 5121, 'count': 3, 'type': 'VEC4'}", 0, 9, 0, 0, 0, 1, 0, 0, 1, 0, 0, 0);
    ADD(float, FLOATS(3, VEC4), 1, 0, 0, 0, 0.75f, 0.25f, 0, 0, 1, 0, 0, 0);
    ADD(float, FLOATS(2, MAT4), 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0,
        0, -4, 1);
    set(MESH(", 'JOINTS_0': 1, 'WEIGHTS_0': 2", ""));
    set("{'nodes': [{'mesh': 0, 'skin': 0, 'translation': [7, 0, 0]}, {'translation': [0, 2, 0], 'children': [2]},"
        " {'translation': [0, 0, 8]}], 'skins': [{'joints': [1, 2], 'inverseBindMatrices': 3}]}");
    const model* read = read_document(0);
    CHECK_FLOATS(corner_position(read, 0), 0, 2, 0);
    CHECK_FLOATS(corner_position(read, 1), 1, 2, 1);
    CHECK_FLOATS(corner_position(read, 2), 0, 3, 4);
    read = read_document(MODEL_BIND_POSE);
    CHECK_FLOATS(corner_position(read, 2), 7, 1, 0);
    set("{'skins': [{'joints': [1, 2]}]}");
    read = read_document(0);
    CHECK_FLOATS(corner_position(read, 2), 0, 3, 8);
    set("{'skins': [{'joints': [1]}]}");
    check_document_refused("a joint that its skin lacks");
}

TEST(a_nodes_morph_weights_override_its_meshs) {
    begin();
    ADD(float, FLOATS(3, VEC3), 0, 0, 4, 0, 0, 0, 0, 0, 0);
    set("{'meshes': [{'weights': [0.5], 'primitives': [{'attributes': {'POSITION': 0}, 'targets': [{'POSITION': "
        "1}]}]}],"
        " 'nodes': [{'mesh': 0}, {'mesh': 0, 'weights': [-1]}, {'mesh': 0}]}");
    const model* read = read_document(0);
    for (size_t t = 0; t < 3; ++t)
        CHECK_EQUAL(corner_position(read, 3 * t)[2], t == 1 ? -4 : 2);
}

TEST(a_part_without_normals_is_flat_beside_one_with_them) {
    begin();
    ADD(float, FLOATS(4, VEC3), 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1);
    ADD(uint8_t, "{'componentType': 5121, 'count': 6, 'type': 'SCALAR'}", 0, 1, 2, 0, 2, 3);
    set("{'meshes': [{'primitives': [{'attributes': {'POSITION': 1}, 'indices': 2}, {'attributes': {'POSITION': 0, "
        "'NORMAL': 0}}]}]}");
    const model* read = read_document(0);
    CHECK_FLOATS(corner_attribute(read, 0, MESHLOD_ATTRIBUTE_NORMAL), 0, 0, 1);
    CHECK_FLOATS(corner_attribute(read, 3, MESHLOD_ATTRIBUTE_NORMAL), 1, 0, 0);
}

TEST(material_ids_follow_first_use_with_children_first_unless_the_files_are_asked_for) {
    begin();
    set("{'materials': [{'name': 'unused'}, {'name': 'leaf', 'doubleSided': true}, {'name': 'bark'}], 'meshes': ["
        "{'primitives': [{'attributes': {'POSITION': 0}, 'material': 1}, {'attributes': {'POSITION': 0}}]},"
        "{'primitives': [{'attributes': {'POSITION': 0}, 'material': 2}]}], 'nodes': [{'mesh': 0, 'children': [1]}, "
        "{'mesh': 1}]}");
    const model* read = read_document(0);
    CHECK_FLOATS(read->mesh.materials, 1, 2, 0);
    CHECK(strcmp(read->materials[1].name, "leaf") == 0 && read->materials[1].two_sided &&
          !read->materials[0].two_sided);
    CHECK(read->materials[0].file_index == 2 && read->materials[2].file_index == NO_INDEX);
    read = read_document(MODEL_FILE_MATERIALS);
    CHECK_FLOATS(read->mesh.materials, 1, 3, 2);
}

TEST(a_far_node_is_recentred) {
    begin();
    set("{'nodes': [{'mesh': 0, 'translation': [6378137.125, 0, 0]}]}");
    const model* read = read_document(0);
    CHECK_NEAR(corner_position(read, 1)[0] + read->origin[0], 6378138.125, 1e-6);
}

// The compressed bytes are the first in the buffer.
TEST(meshopt_compression_is_undone_with_its_filter) {
    const float positions[9] = {0, 0, 0.5f, 1, 0, 0, 0, 3, 0};
    uint8_t filtered[36], encoded[512];
    meshopt_encodeFilterExp(filtered, 3, 12, 15, positions, meshopt_EncodeExpSeparate);
    size_t size = meshopt_encodeVertexBuffer(encoded, sizeof(encoded), filtered, 3, 12);
    for (size_t missing = 0; missing < 2; ++missing) {
        begin();
        ((byte_span*)document.views.items)[0] = (byte_span){encoded, size};
        json_t* extension =
            parse("{'buffer': 0, 'byteStride': 12, 'count': 3, 'mode': 'ATTRIBUTES', 'filter': 'EXPONENTIAL'}");
        set_integer(extension, "byteLength", size - missing);
        json_object_set_new(need_object(get_item(document.root, "bufferViews", 0), "extensions"),
                            "EXT_meshopt_compression", extension);
        if (missing)
            check_document_refused("meshopt compression of bufferViews[0] is damaged");
        else
            CHECK(memcmp(read_document(0)->mesh.positions, positions, sizeof(positions)) == 0);
    }
}

// From draco_encoder: two triangles over (0 0 0), (1 0 0), (0 1 0) and (1 1 1), whose UVs are their x and y.
TEST(draco_compression_is_undone) {
    static const uint8_t encoded[] = {
        68,  82, 65,  67,  79,  2,  2,   1,  1,   0, 0, 0, 4, 2,   1,  2, 0,  0, 1, 31, 255, 1,  17,  255, 1, 17, 2,
        255, 0,  0,   0,   0,   0,  1,   0,  9,   3, 0, 0, 2, 1,   3,  9, 2,  0, 1, 2,  1,   1,  1,   0,   3, 3,  1,
        48,  1,  16,  3,   0,   36, 130, 74, 12,  0, 0, 0, 0, 255, 7,  0, 0,  0, 0, 0,  0,   0,  0,   0,   0, 0,  0,
        0,   0,  0,   0,   128, 63, 11,  5,  1,   1, 0, 3, 3, 1,   48, 1, 16, 3, 0, 36, 130, 38, 0,   2,   0, 0,  0,
        128, 2,  128, 112, 0,   0,  0,   0,  255, 3, 0, 0, 0, 0,   0,  0, 0,  0, 0, 0,  0,   0,  128, 63,  10};
    begin();
    add_data(encoded, sizeof(encoded), "{}");
    set("{'accessors': [" FLOATS(4, VEC3) ", " FLOATS(4, VEC2) "]}");
    set(MESH(", 'TEXCOORD_0': 1", ", 'extensions': {'KHR_draco_mesh_compression': {'bufferView': 1, 'attributes': "
                                  "{'POSITION': 0, 'TEXCOORD_0': 1}}}"));
    model read;
    if (!try_document(&read, MODEL_FILE_UVS) && strstr(test_message.text, "built without Draco"))
        skip_test("there is no C++ compiler, so no Draco");
    CHECK(read.mesh.triangle_count == 2 && read.mesh.vertex_count == 4);
    for (size_t corner = 0; corner < 6; ++corner) {
        const float* p = corner_position(&read, corner);
        CHECK_FLOATS(corner_attribute(&read, corner, MESHLOD_ATTRIBUTE_UV), p[0], p[1]);
        CHECK_EQUAL(p[2], p[0] * p[1]);
    }
    free_model(&read);
    ((byte_span*)document.views.items)[1].size /= 2;
    check_document_refused("Draco compression is damaged");
}

TEST(a_required_extension_is_refused_by_name_unless_only_materials_use_it) {
    begin();
    set("{'extensionsRequired': ['EXAMPLE_new']}");
    check_document_refused("EXAMPLE_new");
    set("{'materials': [{'extensions': {'EXAMPLE_new': {}}}]}");
    CHECK_EQUAL(read_document(0)->mesh.triangle_count, 1);
    set(MESH("", ", 'extensions': {'EXAMPLE_new': {}}"));
    check_document_refused("EXAMPLE_new");
}

TEST(a_fault_is_refused_with_its_place) {
    static const char* const faults[][2] = {
        {"{'nodes': [{'mesh': '0'}]}", "nodes[0].mesh must be an index into the 1 meshes"},
        {"{'nodes': [{'mesh': 0, 'scale': [1, 1]}]}", "nodes[0].scale must be 3 numbers"},
        {"{'nodes': [{'mesh': 0, 'children': [1]}, {'children': [0]}]}", "its own ancestor"},
        {"{'nodes': [{'mesh': 0}, {'children': [0]}, {'children': [0]}]}", "nodes[0] has two parents"},
        {"{'meshes': [{}]}", "meshes[0].primitives must be there"},
        {"{'asset': {'version': '3.0'}}", "glTF 3.0"},
        {"{'accessors': [{'bufferView': 0, 'componentType': 5126, 'count': 4, 'type': 'VEC3'}]}", "does not fit"},
        {"{'accessors': [{'componentType': 5126, 'count': 1000000000, 'type': 'VEC3'}]}", "more items than"},
        {MESH("", ", 'indices': 1"), "meshes[0].primitives[0]: the index 3 is out of range"},
        {MESH("", ", 'indices': 0"), "unsigned scalars"},
        {MESH(", 'NORMAL': 1", ""), "NORMAL is not VEC3"},
        {MESH("", ", 'mode': 1"), "no triangle"}};
    for (size_t i = 0; i < sizeof(faults) / sizeof(faults[0]); ++i) {
        begin();
        ADD(uint8_t, "{'componentType': 5121, 'count': 3, 'type': 'SCALAR'}", 0, 1, 3);
        set(faults[i][0]);
        check_document_refused(faults[i][1]);
    }
}

TEST(a_binary_file_is_refused_at_every_shorter_length) {
    begin();
    byte_span file;
    CHECK(encode_glb(&file, &document, &test_message));
    model read;
    for (size_t size = 4; size < file.size; ++size)
        check_refused(try_reading(&read, read_gltf, file.data, size, 0), "cut short");
    free((void*)file.data);
}
