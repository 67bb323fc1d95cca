// OBJ, PLY, STL and OFF, as people and programs save them.
#include "../../examples/common/binary.h"
#include "reading.h"

#define VERTICES "v .5 0 0\nv 0 1 0\nv 0 0 1\n"
#define XYZ "property float x\nproperty float y\nproperty float z\n"
#define FACES "element face 1\nproperty list uchar int vertex_indices\n"
#define PLY "ply\nformat ascii 1.0\nelement vertex 3\n" XYZ
#define ROWS "0.5 0 0\n0 1 0\n0 0 1\n"
#define FACET "facet normal 0 0 1\nouter loop\nvertex .5 0 0\nvertex 0 1 0\nvertex 0 0 1\nendloop\nendfacet\n"

typedef struct sample {
    format_reader* reader;
    const char *text, *cause;
} sample;

static void read_text(model* out, format_reader* reader, const char* text) {
    check_read(try_reading(out, reader, text, strlen(text), 0));
}

static void check_is_the_triangle(model* read) {
    CHECK_EQUAL(read->mesh.triangle_count, 1);
    CHECK_FLOATS(corner_position(read, 0), 0.5, 0, 0);
    CHECK_FLOATS(corner_position(read, 1), 0, 1, 0);
    CHECK_FLOATS(corner_position(read, 2), 0, 0, 1);
    free_model(read);
}

static const sample spellings[] = {
    {read_obj, VERTICES "f 1 2 3", NULL},
    {read_obj, "\xef\xbb\xbf" VERTICES "\n \n  f\t1  2 3 # done\n\x1a", NULL},
    {read_obj, "V +5E-1 0. -0\nv 0 2 0 2\nv 0 0 \\\n1\ng a \\\nv 9 9 9\nF -3 -2 -1\nl 1 2\nf 1 2\n", NULL},
    {read_obj, "f 1 2 3\n" VERTICES, NULL},
    {read_obj, VERTICES "f 1/1/1 2/2/1 3/3/1\n", NULL},
    {read_obj, VERTICES "vn -1.#IND00 nan 0\nf 1/0/1 2/0/1 3/0/1\n", NULL},
    {read_ply, PLY FACES "end_header\n" ROWS "\n\n3 0 1 2\n\n", NULL},
    {read_ply,
     "PLY\nformat ASCII 1.0\nmade by hand\nelement camera 1\nproperty list int float p\nelement vertex 3\n" XYZ FACES
     "end_header\n2 9 9\n" ROWS "3 0 1 2\n",
     NULL},
    {read_ply, "ply\nformat ascii 1.0\n" FACES "element vertex 3\n" XYZ "end_header\n3 0 1 2\n" ROWS, NULL},
    {read_ply, PLY "element tristrips 1\nproperty list int int vertex_indices\nend_header\n" ROWS "7 0 1 -1 1 1 0 2\n",
     NULL},
    {read_stl, "solid a part\n" FACET "endsolid a part\n", NULL},
    {read_stl,
     "solid\nendsolid\nSOLID\nFACET NORMAL 1.#QNAN 0 0 OUTER LOOP\nVERTEX .5 0 0\nVERTEX 0 1 0\nVERTEX 0 0 1\nEND "
     "LOOP\nEND FACET\nEND SOLID",
     NULL},
    {read_off, "# first\nOFF\n3 1 0\n# a corner\n" ROWS "3 0 1 2 255 0 0\n", NULL},
    {read_off, "OFF3 1 0\n" ROWS "3 0 1 2\n", NULL},
    {read_off, "3 1\n" ROWS "3 0 1 2\n", NULL}};

TEST(every_spelling_of_a_triangle_reads_alike_with_any_line_end) {
    static const char* const ends[] = {"\n", "\r\n", "\r", " \t\n"};
    for (size_t i = 0; i < 4 * sizeof(spellings) / sizeof(spellings[0]); ++i) {
        describe_case("sample %zu, line end %zu", i / 4, i % 4);
        char text[1024], *end = text;
        for (const char* c = spellings[i / 4].text; *c; ++c)
            end += *c == '\n' ? snprintf(end, 4, "%s", ends[i % 4]) : snprintf(end, 2, "%c", *c);
        model read;
        read_text(&read, spellings[i / 4].reader, text);
        check_is_the_triangle(&read);
    }
}

TEST(a_fault_is_refused_with_its_cause_and_its_line) {
    static const sample faults[] = {
        {read_obj, "\r\n\r\nv 0,5 0 0\n", "line 3: expected a number, but found '0,5'"},
        {read_obj, "v -1.#IND00 0 0\n", "line 1: expected a number"},
        {read_obj, "v 1e39 0 0\n", "NaN or infinite"},
        {read_obj,
         "v\xc2\xa0"
         "1 0 0\n",
         "found 'v\\xc2\\xa01'"},
        {read_obj, "v 1 0\nv 0 0 0\n", "line 1: expected a number, but the line ends"},
        {read_obj, "v 1 0 0 1 1\n", "not 5"},
        {read_obj, VERTICES "f 1 2 4\nf 1 2 3\n", "line 4: the vertex index 4 is out of range"},
        {read_obj, VERTICES "f 0 1 2\n", "index 0 is out of range"},
        {read_obj, VERTICES "f -4 1 2\n", "index -4 is out of range"},
        {read_obj, VERTICES "vt 0 0\nf 1/1 2/1 3/2\n", "line 5: the vt index 2 is out of range"},
        {read_obj, VERTICES "f 1 2 3\nf 1 2", "line 5: the file is cut short"},
        {read_obj, VERTICES "vt 0 0\nf 1/1 2/1 3", "cut short"},
        {read_obj, VERTICES "f 1 2\nl 1 2 3\n", "no triangle"},
        {read_obj, VERTICES "f 1 2 3\nsurf 0 1 0 1 1 2 3\n", "free-form"},
        {read_obj, "\xff\xfev", "UTF-16"},
        {read_ply, PLY, "expected end_header, but the file is cut short"},
        {read_ply, PLY "property half w\n", "line 7: expected a type"},
        {read_ply, PLY FACES "end_header\n" ROWS, "cut short"},
        {read_ply, PLY FACES "end_header\n0 0 0 0\n", "line 10: expected the end of the line"},
        {read_ply, PLY FACES "end_header\n" ROWS "3 0 1 3\n", "line 13: the index 3 is out of range"},
        {read_ply, PLY FACES "end_header\n" ROWS "3 0 1 2\n3 2 1 0\n", "line 14: there are more rows"},
        {read_ply, PLY "end_header\n" ROWS, "no triangle"},
        {read_stl, "solid\n" FACET, "expected endsolid, but the file is cut short"},
        {read_stl, "solid\nfacet\nouter loop\nvertex 0 0 0\nendloop\n", "line 5: expected vertex"},
        {read_off, "OFF\n3 2 0\n" ROWS "3 0 1 2\n", "cut short"},
        {read_off, "OFF\n3 1 0\n" ROWS "3 0 1 3\n", "line 6: the index 3 is out of range"},
        {read_off, "OFF\n3 0 0\n" ROWS "3 0 1 2\n", "there is more"}};
    for (size_t i = 0; i < sizeof(faults) / sizeof(faults[0]); ++i) {
        model read;
        check_refused(try_reading(&read, faults[i].reader, faults[i].text, strlen(faults[i].text), 0), faults[i].cause);
    }
}

TEST(colours_are_read_in_every_range_and_are_opaque_without_alpha) {
    static const sample painted[] = {
        {read_obj, "v .5 0 0 1 .2 0\nv 0 1 0\nv 0 0 1 1 1 1 .5\nf 1 2 3\n", NULL},
        {read_ply,
         PLY "property uchar red\nproperty ushort green\nproperty float blue\n" FACES
             "end_header\n.5 0 0 255 13107 0\n0 1 0 255 65535 1\n0 0 1 0 0 0\n3 0 1 2\n",
         NULL},
        {read_off, "COFF\n3 1 0\n.5 0 0 255 51 0\n0 1 0 255 255 255 255\n0 0 1 0 0 0\n3 0 1 2\n", NULL}};
    for (size_t i = 0; i < sizeof(painted) / sizeof(painted[0]); ++i) {
        model read;
        read_text(&read, painted[i].reader, painted[i].text);
        CHECK_FLOATS(corner_attribute(&read, 0, MESHLOD_ATTRIBUTE_COLOR), 1, 0.2, 0, 1);
        CHECK_FLOATS(corner_attribute(&read, 1, MESHLOD_ATTRIBUTE_COLOR), 1, 1, 1, 1);
        check_is_the_triangle(&read);
    }
}

TEST(a_ply_face_keeps_its_own_uvs_and_its_material) {
    model read;
    read_text(&read, read_ply,
              PLY "element face 2\nproperty list uchar int vertex_indices\nproperty list uchar float texcoord\n"
                  "property int texnumber\nend_header\n" ROWS "3 0 1 2 6 0 0 1 0 0 1 0\n3 0 2 1 6 .5 .25 1 0 0 1 4\n");
    CHECK_FLOATS(corner_attribute(&read, 0, MESHLOD_ATTRIBUTE_UV), 0, 0);
    CHECK_FLOATS(corner_attribute(&read, 3, MESHLOD_ATTRIBUTE_UV), 0.5, 0.25);
    CHECK_FLOATS(read.mesh.materials, 0, 4);
    free_model(&read);
}

// A body that begins with LF must not lose it to the header's last line.
TEST(a_binary_ply_reads_in_both_byte_orders_and_never_when_cut_short) {
    static const int16_t values[] = {0x0a0a, -2, 0, 0, 1, 0, 0, 0, 1, 3, 0, 1, 2};
    for (int variant = 0; variant < 4; ++variant) {
        const char* end = variant & 2 ? "\r\n" : "\n";
        char file[512];
        size_t size =
            (size_t)snprintf(file, sizeof(file),
                             "ply%sformat binary_%s_endian 1.0\nelement vertex 3\nproperty short x\nproperty short y\n"
                             "property short z\nelement face 1\nproperty list short ushort vertex_index\nend_header%s",
                             end, variant & 1 ? "big" : "little", end);
        for (size_t i = 0; i < 2 * sizeof(values) / sizeof(values[0]); ++i)
            file[size++] = (char)((uint16_t)values[i / 2] >> 8 * ((i + (size_t)variant) % 2));
        model read;
        check_read(try_reading(&read, read_ply, file, size, 0));
        CHECK_FLOATS(corner_position(&read, 0), 0x0a0a, -2, 0);
        free_model(&read);
        for (size_t missing = 1; missing <= sizeof(values); ++missing)
            check_refused(try_reading(&read, read_ply, file, size - missing, 0), "cut short");
    }
}

TEST(a_binary_stl_may_begin_with_solid_and_is_refused_at_any_other_size) {
    uint8_t file[84 + 2 * 50] = "solid, but binary";
    const float facet[12] = {0, 0, 1, 0.5f, 0, 0, 0, 1, 0, 0, 0, 1};
    store_bytes(file + 80, 1, 4);
    memcpy(file + 84, facet, sizeof(facet));
    store_bytes(file + 132, 0x8000 | 31 << 10, 2);
    model read;
    check_read(try_reading(&read, read_stl, file, 134, 0));
    CHECK_FLOATS(corner_attribute(&read, 0, MESHLOD_ATTRIBUTE_COLOR), 1, 0, 0, 1);
    check_is_the_triangle(&read);
    check_refused(try_reading(&read, read_stl, file, 133, 0), "cut short");
    check_refused(try_reading(&read, read_stl, file, sizeof(file), 0), "counts 1 facets");
}

// A comb: a fan from any corner would cover the gaps between its teeth.
TEST(a_concave_polygon_is_covered_exactly_from_any_first_corner) {
    static const int outline[][2] = {{0, 0}, {2, 0}, {5, 0}, {5, 3}, {4, 3}, {4, 1}, {3, 1},
                                     {3, 3}, {2, 3}, {2, 1}, {1, 1}, {1, 3}, {0, 3}};
    const int count = sizeof(outline) / sizeof(outline[0]);
    for (int first = 0; first < 2 * count; ++first) {
        int sign = first < count ? 1 : -1;
        char text[512], *end = text;
        for (int i = 0; i < count; ++i)
            end += snprintf(end, 32, "v %d %d 0\n", sign * outline[(first + i) % count][0],
                            outline[(first + i) % count][1]);
        snprintf(end, 64, "f 1 2 3 4 5 6 7 8 9 10 11 12 13\n");
        model read;
        read_text(&read, read_obj, text);
        double area = 0;
        for (size_t t = 0; t < read.mesh.triangle_count; ++t) {
            const float *a = corner_position(&read, 3 * t), *b = corner_position(&read, 3 * t + 1),
                        *c = corner_position(&read, 3 * t + 2);
            double twice = (double)sign * ((b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0]));
            CHECK_AT_LEAST(twice, 1);
            area += twice / 2;
        }
        CHECK_EQUAL(area, 11);
        free_model(&read);
    }
}

TEST(survey_coordinates_are_recentred_and_others_are_not) {
    model read;
    read_text(
        &read, read_obj,
        "v 0 0 0\nv 500000.251 4500000.13 310\nv 500001.5 4500000.13 310\nv 500000.251 4500002.017 311\nf 2 3 4\n");
    CHECK_NEAR(corner_position(&read, 0)[0] + read.origin[0], 500000.251, 1e-6);
    CHECK_NEAR(corner_position(&read, 2)[1] + read.origin[1], 4500002.017, 1e-6);
    free_model(&read);

    // A tile of a game's world, and one far away whose coordinates are floats already.
    read_text(&read, read_obj, "v 9000.1 0 0\nv 9100.1 0 0\nv 9000.1 100.1 0\nf 1 2 3\n");
    CHECK_FLOATS(read.origin, 0, 0, 0);
    free_model(&read);
    read_text(&read, read_obj, "v 500000 0 0\nv 500001 0 0\nv 500000 1 0\nf 1 2 3\n");
    CHECK_FLOATS(read.origin, 0, 0, 0);
    free_model(&read);
}

TEST(an_objs_materials_count_from_one_unless_the_files_own_are_asked_for) {
    const char* text =
        VERTICES "f 1 2 3\nusemtl Material #25 \nf 1 2 3\nusemtl gr\xfcn\nf 1 2 3\nusemtl Material #25\nf 1 2 3\n";
    model read;
    read_text(&read, read_obj, text);
    CHECK_FLOATS(read.mesh.materials, 0, 1, 2, 1);
    CHECK(strcmp(read.materials[1].name, "Material #25") == 0 && strcmp(read.materials[2].name, "gr\xc3\xbcn") == 0);
    free_model(&read);
    check_read(try_reading(&read, read_obj, text, strlen(text), MODEL_FILE_MATERIALS));
    CHECK_FLOATS(read.mesh.materials, 2, 0, 1, 0);
    free_model(&read);
}
