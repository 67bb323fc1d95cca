// STL, binary and text. Each facet has three vertices of its own, with the facet's normal.
#include "../binary.h"
#include "formats.h"
#include "polygons.h"
#include "text.h"

enum {
    TITLE_SIZE = 80,
    HEADER_SIZE = TITLE_SIZE + 4,
    FACET_SIZE = 12 * 4 + 2,
    COLOR_FLAG = 0x8000
};

static void add_corner(polygons* mesh, const double* position, const double* normal) {
    APPEND(mesh->corner_positions, uint32_t) = (uint32_t)mesh->positions.count;
    add_position(mesh, position);
    add_floats(&mesh->normals, normal, 3);
}

static uint32_t get_color_bits(byte_span content, size_t facet) {
    const uint8_t* end = content.data + HEADER_SIZE + (facet + 1) * FACET_SIZE;
    return end[-2] | (uint32_t)end[-1] << 8;
}

// A facet's last two bytes can hold 5 bits for each of blue, green and red, and a flag that it has a colour.
// Materialise puts COLOR= and a default in the title; its red comes first, and its flag says to use that default.
static void read_colors(polygons* mesh, byte_span content, size_t count) {
    const uint8_t* preset = NULL;
    for (const uint8_t* at = content.data; !preset && at + 10 <= content.data + TITLE_SIZE; ++at)
        preset = memcmp(at, "COLOR=", 6) == 0 ? at + 6 : NULL;
    uint32_t own = preset ? 0 : COLOR_FLAG;
    bool any = false;
    for (size_t f = 0; f < count && !any; ++f) // a zero is what programs write that know nothing of colours
        any = get_color_bits(content, f) && (get_color_bits(content, f) & COLOR_FLAG) == own;
    for (size_t f = 0; any && f < count; ++f) {
        uint32_t bits = get_color_bits(content, f);
        double color[4] = {1, 1, 1, 1};
        for (int k = 0; k < 3; ++k) {
            if ((bits & COLOR_FLAG) == own)
                color[k] = (bits >> 5 * (preset ? k : 2 - k) & 31) / 31.0;
            else if (preset)
                color[k] = preset[k] / 255.0;
        }
        for (int corner = 0; corner < 3; ++corner)
            add_floats(&mesh->colors, color, 4);
    }
}

static uint64_t get_binary_size(byte_span content) {
    return HEADER_SIZE + (content.size < HEADER_SIZE ? 0 : (uint64_t)load_u32(content.data + TITLE_SIZE) * FACET_SIZE);
}

static bool read_binary(polygons* mesh, byte_span content, meshlod_message* message) {
    uint64_t size = get_binary_size(content);
    if (content.size < size)
        return set_message(message, "the file is cut short: as binary STL it should have %.0f bytes, not %zu",
                           (double)size, content.size);
    size_t count = (size_t)(size - HEADER_SIZE) / FACET_SIZE;
    if (content.size - size >= FACET_SIZE)
        return set_message(message, "its header counts %zu facets, but it has the bytes of %zu", count,
                           (content.size - HEADER_SIZE) / FACET_SIZE);
    for (size_t f = 0; f < count; ++f) {
        double numbers[12];
        for (size_t k = 0; k < 12; ++k)
            numbers[k] = load_float(content.data + HEADER_SIZE + f * FACET_SIZE + 4 * k);
        for (size_t corner = 1; corner <= 3; ++corner)
            add_corner(mesh, numbers + 3 * corner, numbers);
        add_face(mesh, 3 * f);
    }
    read_colors(mesh, content, count);
    return true;
}

// Within a solid, a line's end is a space like any other.
static text_reader* to_word(text_reader* text) {
    if (!has_word(text))
        next_line(text);
    return text;
}

static bool expect(text_reader* text, const char* keyword) {
    word found = next_word(to_word(text));
    return is_word(found, keyword) || fail_expected(text, keyword, found);
}

static bool accept(text_reader* text, const char* keyword) {
    text_reader after = *to_word(text);
    if (!is_word(next_word(&after), keyword))
        return false;
    *text = after;
    return true;
}

// Some programs write "end loop" for "endloop".
static bool expect_end(text_reader* text, const char* keyword) {
    return accept(text, "end") ? expect(text, keyword + strlen("end")) : expect(text, keyword);
}

static bool read_facet(polygons* mesh, text_reader* text) {
    double normal[3] = {0, 0, 0}, position[3];
    if (accept(text, "normal"))
        for (int k = 0; k < 3; ++k)
            if (!read_normal_number(to_word(text), normal + k))
                return false;
    if (!expect(text, "outer") || !expect(text, "loop"))
        return false;
    size_t first = mesh->corner_positions.count;
    while (accept(text, "vertex")) {
        for (int k = 0; k < 3; ++k)
            if (!read_number(to_word(text), position + k))
                return false;
        add_corner(mesh, position, normal);
    }
    if (mesh->corner_positions.count - first < 3)
        return expect(text, "vertex");
    add_face(mesh, first);
    return expect_end(text, "endloop") && expect_end(text, "endfacet");
}

static bool read_solids(polygons* mesh, text_reader* text) {
    while (!is_at_end(text)) {
        if (!expect(text, "solid"))
            return false;
        next_line(text); // past its name
        if (accept(text, "color"))
            next_line(text);
        while (accept(text, "facet"))
            if (!read_facet(mesh, text))
                return false;
        if (!expect_end(text, "endsolid"))
            return false;
        next_line(text);
    }
    return true;
}

// Many binary files begin with "solid" too, so the size decides and then, for a damaged file, the bytes of its start.
static bool is_binary(byte_span content) {
    if (content.size == get_binary_size(content))
        return true;
    bool is_utf16 = content.size >= 2 && content.data[0] + content.data[1] == 0xff + 0xfe;
    size_t start_size = content.size < HEADER_SIZE + FACET_SIZE ? content.size : HEADER_SIZE + FACET_SIZE;
    return !is_utf16 && memchr(content.data, 0, start_size);
}

bool read_stl(model_parts* out, const model_file* file, meshlod_message* message) {
    polygons mesh = {0};
    text_reader text;
    bool ok = is_binary(file->content) ? read_binary(&mesh, file->content, message)
                                       : open_text(&text, file->content, message) && read_solids(&mesh, &text);
    return finish_polygons(out, &mesh, ok, message);
}
