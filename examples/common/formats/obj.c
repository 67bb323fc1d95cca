// Wavefront OBJ: its polygons, with the common extension of a colour after a position.
#include <ctype.h>
#include <stdlib.h>

#include "formats.h"
#include "polygons.h"
#include "text.h"

// The three numbers of a corner, as in 1/2/3.
enum {
    POSITION,
    UV,
    NORMAL,
    CORNER_FIELDS
};

typedef struct obj_reader {
    text_reader text;
    const char* path;
    polygons mesh;
    gltf* document;
    json_t *material_names, *libraries;
    uint32_t material;

    // A face may come before its vertices, so the largest index of each field is checked at the end.
    uint32_t largest[CORNER_FIELDS];
    size_t largest_lines[CORNER_FIELDS];
} obj_reader;

static const char* const field_names[CORNER_FIELDS] = {"vertex", "vt", "vn"};

static array* get_values(obj_reader* obj, int field) {
    return field == POSITION ? &obj->mesh.positions : field == UV ? &obj->mesh.uvs : &obj->mesh.normals;
}

// Returns how many, or 0 after a failure.
static size_t read_numbers(obj_reader* obj, double* numbers, size_t least, size_t most) {
    size_t count = 0;
    for (; count < least || (count < most && has_word(&obj->text)); ++count)
        if (!read_number(&obj->text, numbers + count))
            return 0;
    return expect_line_end(&obj->text) ? count : 0;
}

static void whiten_up_to(polygons* mesh, size_t count) {
    static const double white[4] = {1, 1, 1, 1};
    while (mesh->colors.count < count)
        add_floats(&mesh->colors, white, 4);
}

// x y z, and then nothing, a homogeneous w, RGB or RGBA.
static bool read_position(obj_reader* obj) {
    double numbers[7] = {0, 0, 0, 1, 1, 1, 1};
    size_t count = read_numbers(obj, numbers, 3, 7);
    if (count == 0)
        return false;
    if (count == 5)
        return fail_at_line(&obj->text, "a vertex has 3, 4, 6 or 7 numbers, not 5");
    if (count == 4 && numbers[3] == 0)
        return fail_at_line(&obj->text, "a vertex's fourth number, which divides the others, is zero");
    for (int k = 0; count == 4 && k < 3; ++k)
        numbers[k] /= numbers[3];
    if (count > 5) {
        whiten_up_to(&obj->mesh, obj->mesh.positions.count);
        add_floats(&obj->mesh.colors, numbers + 3, 4);
    }
    add_position(&obj->mesh, numbers);
    return true;
}

static bool read_uv(obj_reader* obj) {
    double numbers[3] = {0, 0, 0};
    if (!read_numbers(obj, numbers, 1, 3))
        return false;
    add_floats(&obj->mesh.uvs, numbers, 2);
    return true;
}

static bool read_normal(obj_reader* obj) {
    double numbers[3];
    for (int k = 0; k < 3; ++k)
        if (!read_normal_number(&obj->text, numbers + k))
            return false;
    add_floats(&obj->mesh.normals, numbers, 3);
    return expect_line_end(&obj->text);
}

// From 1, or back from the latest if negative. Some exporters write 0 for no UV or normal.
static bool resolve_index(obj_reader* obj, uint32_t* index, int64_t number, int field) {
    int64_t resolved = number < 0 ? (int64_t)get_values(obj, field)->count + number : number - 1;
    if (number == 0 && field != POSITION)
        return true;
    if (resolved < 0 || resolved >= NO_INDEX)
        return fail_at_line(&obj->text, "the %s index %.0f is out of range", field_names[field], (double)number);
    *index = (uint32_t)resolved;
    if (*index >= obj->largest[field]) {
        obj->largest[field] = *index + 1;
        obj->largest_lines[field] = obj->text.line;
    }
    return true;
}

// Sets a bit of `form` for each field that is written.
static bool read_corner(obj_reader* obj, unsigned* form) {
    word corner = next_word(&obj->text), rest = corner;
    uint32_t indices[CORNER_FIELDS] = {NO_INDEX, NO_INDEX, NO_INDEX};
    *form = 0;
    for (int field = 0; field < CORNER_FIELDS; ++field) {
        const char* slash = field < NORMAL ? memchr(rest.text, '/', rest.length) : NULL;
        word part = {rest.text, slash ? (size_t)(slash - rest.text) : rest.length};
        size_t used = part.length + (slash != NULL);
        rest = (word){rest.text + used, rest.length - used};
        if (!part.length && field != POSITION)
            continue;
        int64_t number;
        if (!parse_integer(&number, part))
            return fail_expected(&obj->text, "a face's corner, such as 7 or 7/2/5", corner);
        if (!resolve_index(obj, indices + field, number, field))
            return false;
        *form |= 1u << field;
    }
    APPEND(obj->mesh.corner_positions, uint32_t) = indices[POSITION];
    APPEND(obj->mesh.corner_uvs, uint32_t) = indices[UV];
    APPEND(obj->mesh.corner_normals, uint32_t) = indices[NORMAL];
    return true;
}

// Nothing marks the end of an OBJ file, so all that shows a cut is a last line that is unfinished. Elsewhere a face
// of two corners is a loose edge, as Blender used to write them.
static bool read_face(obj_reader* obj) {
    size_t first = obj->mesh.corner_positions.count;
    unsigned form = 0, previous_form = 0;
    while (has_word(&obj->text)) {
        previous_form = form;
        if (!read_corner(obj, &form))
            return false;
    }
    if (is_at_end(&obj->text) && (obj->mesh.corner_positions.count - first < 3 || form != previous_form))
        return fail_at_line(&obj->text, "the file is cut short in the middle of a face");
    add_face(&obj->mesh, first);
    APPEND(obj->mesh.materials, uint32_t) = obj->material;
    return true;
}

static bool read_library(obj_reader* obj, word name) {
    if (json_object_getn(obj->libraries, name.text, name.length))
        return true;
    char *relative = to_forward_slashes(name.text, name.length), *path = get_path_beside(obj->document, relative);
    byte_span content;
    bool found = path && map_file(&content, path);
    if (found) {
        json_object_setn_new_nocheck(obj->libraries, name.text, name.length, json_true());
        relative[file_name(relative) - relative] = '\0';
        read_mtl(obj->document, obj->material_names, content, relative);
        unmap_file(content);
    }
    free(path);
    free(relative);
    return found;
}

// The line is one name with spaces in it, or several names. Failing both, a model that was renamed often has its
// library renamed alike.
static void read_libraries(obj_reader* obj) {
    text_reader words = obj->text;
    bool found = read_library(obj, rest_of_line(&obj->text));
    for (bool is_one_name = found; !is_one_name && has_word(&words);)
        found = read_library(obj, next_word(&words)) || found;
    if (!found && obj->path && has_file_extension(obj->path, ".obj")) {
        const char* model_name = file_name(obj->path);
        char* name = format_text("%.*s.mtl", (int)strlen(model_name) - 4, model_name);
        read_library(obj, (word){name, strlen(name)});
        free(name);
    }
}

// Statements for groups, lines, curves and exporters' own ends are skipped. Anything that is no plain word may be a
// vertex spelt wrongly, and skipping that would shift every index after it.
static bool skip_statement(obj_reader* obj, word keyword) {
    for (size_t i = 0; i < keyword.length; ++i) {
        int c = (unsigned char)keyword.text[i];
        if (!isalpha(c) && c != '_' && !(isdigit(c) && i > 2))
            return fail_expected(&obj->text, "a statement such as v or f", keyword);
    }
    if (is_word(keyword, "surf"))
        return fail_at_line(&obj->text, "it has a free-form surface; export it as polygons");
    return true;
}

static bool read_statement(obj_reader* obj) {
    word keyword = next_word(&obj->text);
    if (is_word(keyword, "v"))
        return read_position(obj);
    if (is_word(keyword, "f") || is_word(keyword, "fo"))
        return read_face(obj);
    if (is_word(keyword, "vt"))
        return read_uv(obj);
    if (is_word(keyword, "vn"))
        return read_normal(obj);
    if (is_word(keyword, "usemtl")) {
        word name = rest_of_line(&obj->text);
        obj->material =
            name.length ? find_material(obj->document, obj->material_names, name.text, name.length) : NO_INDEX;
    } else if (is_word(keyword, "mtllib")) {
        read_libraries(obj);
    }
    return skip_statement(obj, keyword);
}

// Some exporters write an index for UVs or normals in a file that has none at all, and no other meaning is possible.
static bool check_indices(obj_reader* obj) {
    for (int field = 0; field < CORNER_FIELDS; ++field) {
        size_t count = get_values(obj, field)->count;
        obj->text.line = obj->largest_lines[field];
        if (obj->largest[field] > count && (count || field == POSITION))
            return fail_at_line(&obj->text, "the %s index %u is out of range: the file has %zu", field_names[field],
                                obj->largest[field], count);
    }
    if (!obj->mesh.uvs.count)
        obj->mesh.corner_uvs.count = 0;
    if (!obj->mesh.normals.count)
        obj->mesh.corner_normals.count = 0;
    return true;
}

// Id 0 is for faces with no material, and the file's follow from 1.
static void number_materials(model_parts* out, const obj_reader* obj) {
    uint32_t count = (uint32_t)get_length(obj->document->root, "materials"), *materials = obj->mesh.materials.items;
    for (size_t f = 0; f < obj->mesh.materials.count; ++f)
        materials[f] = materials[f] == NO_INDEX ? count : materials[f];
    out->material_ids = must_allocate((size_t)count + 1, sizeof(uint32_t));
    for (uint32_t index = 0; index < count; ++index)
        out->material_ids[index] = index + 1;
}

bool read_obj(model_parts* out, const model_file* file, meshlod_message* message) {
    obj_reader obj = {.path = file->path,
                      .document = out->document,
                      .material_names = json_object(),
                      .libraries = json_object(),
                      .material = NO_INDEX};
    bool ok = open_text(&obj.text, file->content, message);
    obj.text.joins_lines = true;
    for (; ok && !is_at_end(&obj.text); next_line(&obj.text))
        ok = read_statement(&obj);
    ok = ok && check_indices(&obj);
    if (obj.mesh.colors.count)
        whiten_up_to(&obj.mesh, obj.mesh.positions.count);
    number_materials(out, &obj);
    json_decref(obj.material_names);
    json_decref(obj.libraries);
    return finish_polygons(out, &obj.mesh, ok, message);
}
