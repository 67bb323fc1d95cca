#include "ply_header.h"

#include <stdlib.h>

static const ply_type types[] = {{"char", "int8", 1, true, false},    {"uchar", "uint8", 1, false, false},
                                 {"short", "int16", 2, true, false},  {"ushort", "uint16", 2, false, false},
                                 {"int", "int32", 4, true, false},    {"uint", "uint32", 4, false, false},
                                 {"int64", "int64", 8, true, false},  {"uint64", "uint64", 8, false, false},
                                 {"float", "float32", 4, true, true}, {"double", "float64", 8, true, true}};

static bool find_type(const ply_type** out, const text_reader* text, word name) {
    for (*out = types; *out != types + sizeof(types) / sizeof(types[0]); ++*out)
        if (is_word(name, (*out)->name) || is_word(name, (*out)->other_name))
            return true;
    return fail_expected(text, "a type such as float or uchar", name);
}

static bool read_property(ply_header* header, text_reader* text) {
    if (!header->elements.count)
        return fail_at_line(text, "a property comes before any element");
    ply_property property = {0};
    word type = next_word(text);
    if (is_word(type, "list")) {
        if (!find_type(&property.length_type, text, next_word(text)))
            return false;
        type = next_word(text);
    }
    if (!find_type(&property.type, text, type))
        return false;
    property.name = next_word(text);
    APPEND(header->properties, ply_property) = property;
    ++((ply_element*)header->elements.items)[header->elements.count - 1].property_count;
    return property.name.length || fail_expected(text, "the property's name", property.name);
}

static bool read_element(ply_header* header, text_reader* text) {
    ply_element* element = &APPEND(header->elements, ply_element);
    element->name = next_word(text);
    element->first_property = header->properties.count;
    return read_count(text, &element->count, UINT32_MAX) && expect_line_end(text);
}

static bool read_format(ply_header* header, text_reader* text) {
    static const char* const names[] = {"ascii", "binary_little_endian", "binary_big_endian"};
    word name = next_word(text);
    for (int encoding = PLY_TEXT; encoding <= PLY_BIG_ENDIAN; ++encoding)
        if (is_word(name, names[encoding])) {
            header->encoding = (ply_encoding)encoding;
            return true;
        }
    return fail_expected(text, "ascii, binary_little_endian or binary_big_endian", name);
}

// Any other line is skipped: old exporters wrote comments without the word.
bool read_ply_header(ply_header* out, text_reader* text) {
    *out = (ply_header){0};
    word keyword = next_word(text);
    if (!is_word(keyword, "ply"))
        return fail_expected(text, "ply", keyword);
    for (bool ok = true, has_format = false; ok;) {
        next_line(text);
        keyword = next_word(text);
        if (!keyword.length)
            return fail_expected(text, "end_header", keyword);
        if (is_word(keyword, "end_header"))
            return has_format || fail_at_line(text, "the header has no line for the format");
        if (is_word(keyword, "format"))
            ok = has_format = read_format(out, text);
        else if (is_word(keyword, "element"))
            ok = read_element(out, text);
        else if (is_word(keyword, "property"))
            ok = read_property(out, text);
        else if (is_word(keyword, "comment") && is_word(next_word(text), "texturefile"))
            APPEND(out->textures, word) = rest_of_line(text);
    }
    return false;
}

void free_ply_header(ply_header* header) {
    free(header->elements.items);
    free(header->properties.items);
    free(header->textures.items);
}
