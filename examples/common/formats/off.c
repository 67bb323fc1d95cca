// Geomview's Object File Format, as text. Letters before OFF add to each vertex: N a normal, C a colour, ST a UV, and
// 4 a homogeneous coordinate.
#include "formats.h"
#include "polygons.h"
#include "text.h"

enum {
    MAX_VERTEX_NUMBERS = 4 + 3 + 4 + 2
};

typedef struct off_reader {
    text_reader text;
    polygons mesh;
    bool has_uvs, has_colors, has_normals, is_homogeneous, has_dimension;
    uint32_t vertex_count, face_count;
} off_reader;

static bool take_prefix(word* keyword, const char* prefix) {
    size_t length = strlen(prefix);
    bool found = keyword->length >= length && memcmp(keyword->text, prefix, length) == 0;
    if (found)
        *keyword = (word){keyword->text + length, keyword->length - length};
    return found;
}

// The keyword is optional, and in some well-known data sets the counts follow it with no space.
static bool read_keyword(off_reader* off) {
    text_reader start = off->text;
    word whole = next_word(&off->text), keyword = whole;
    int64_t number;
    if (parse_integer(&number, whole)) {
        off->text = start;
        return true;
    }
    off->has_uvs = take_prefix(&keyword, "ST");
    off->has_colors = take_prefix(&keyword, "C");
    off->has_normals = take_prefix(&keyword, "N");
    off->has_colors = take_prefix(&keyword, "C") || off->has_colors;
    off->is_homogeneous = take_prefix(&keyword, "4");
    off->has_dimension = take_prefix(&keyword, "n");
    if (keyword.length < 3 || !is_word((word){keyword.text, 3}, "off"))
        return fail_expected(&off->text, "OFF", whole);
    off->text.at = keyword.text + 3;
    return true;
}

static bool read_header_count(off_reader* off, uint32_t* count) {
    if (!has_word(&off->text))
        next_line(&off->text);
    return read_count(&off->text, count, MESHLOD_MAX_VERTICES);
}

static bool read_header(off_reader* off) {
    uint32_t dimension = 3, edge_count;
    if (!read_keyword(off) || (off->has_dimension && !read_header_count(off, &dimension)))
        return false;
    if (dimension != 3)
        return fail_at_line(&off->text, "it has %u dimensions, not 3", dimension);
    return read_header_count(off, &off->vertex_count) && read_count(&off->text, &off->face_count, UINT32_MAX) &&
           (!has_word(&off->text) || read_count(&off->text, &edge_count, UINT32_MAX)) && expect_line_end(&off->text);
}

static bool read_vertex(off_reader* off) {
    size_t normal = off->is_homogeneous ? 4 : 3, color = normal + (off->has_normals ? 3 : 0);
    size_t least = color + (off->has_colors ? 3 : 0) + (off->has_uvs ? 2 : 0), count = 0;
    double numbers[MAX_VERTEX_NUMBERS] = {0};
    for (; count < least || (count == least && off->has_colors && has_word(&off->text)); ++count)
        if (!read_number(&off->text, numbers + count))
            return false;
    if (off->is_homogeneous && numbers[3] == 0)
        return fail_at_line(&off->text, "a vertex's fourth number, which divides the others, is zero");
    for (int k = 0; off->is_homogeneous && k < 3; ++k)
        numbers[k] /= numbers[3];
    add_position(&off->mesh, numbers);
    if (off->has_normals)
        add_floats(&off->mesh.normals, numbers + normal, 3);
    if (off->has_uvs)
        add_floats(&off->mesh.uvs, numbers + count - 2, 2);
    if (off->has_colors) { // an alpha below zero stands for none
        double rgba[4] = {numbers[color], numbers[color + 1], numbers[color + 2],
                          count > least ? numbers[color + 3] : -1};
        add_floats(&off->mesh.colors, rgba, 4);
    }
    return expect_line_end(&off->text);
}

// The format has colours from 0 to 1, and from 0 to 255.
static void scale_colors(const array* colors) {
    float *values = colors->items, scale = 1;
    for (size_t i = 0; i < 4 * colors->count; ++i)
        scale = values[i] >= 2 ? 255 : scale;
    for (size_t i = 0; i < 4 * colors->count; ++i)
        values[i] = i % 4 == 3 && values[i] < 0 ? 1 : values[i] / scale;
}

// A face's own colour, after its corners, is left out.
static bool read_face(off_reader* off) {
    size_t first = off->mesh.corner_positions.count;
    uint32_t count, index;
    if (!read_count(&off->text, &count, UINT32_MAX))
        return false;
    for (uint32_t k = 0; k < count; ++k) {
        if (!read_count(&off->text, &index, UINT32_MAX))
            return false;
        if (index >= off->vertex_count)
            return fail_at_line(&off->text, "the index %u is out of range of the %u vertices", index,
                                off->vertex_count);
        APPEND(off->mesh.corner_positions, uint32_t) = index;
    }
    add_face(&off->mesh, first);
    return true;
}

static bool read_body(off_reader* off) {
    for (uint64_t row = 0; row < (uint64_t)off->vertex_count + off->face_count; ++row) {
        next_line(&off->text);
        if (!(row < off->vertex_count ? read_vertex(off) : read_face(off)))
            return false;
    }
    next_line(&off->text);
    scale_colors(&off->mesh.colors);
    return is_at_end(&off->text) ||
           fail_at_line(&off->text, "there is more after the %u faces that the header counts", off->face_count);
}

bool read_off(model_parts* out, const model_file* file, meshlod_message* message) {
    off_reader off = {0};
    bool ok = open_text(&off.text, file->content, message) && read_header(&off) && read_body(&off);
    return finish_polygons(out, &off.mesh, ok, message);
}
