// The Stanford polygon format, as text or binary: its vertices, faces and triangle strips. Other elements are skipped.
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>

#include "formats.h"
#include "ply_header.h"
#include "polygons.h"

// What a property means. Those before CORNERS are single numbers, and their order is that of polygons' arrays.
typedef enum ply_role {
    X,
    Y,
    Z,
    NX,
    NY,
    NZ,
    U,
    V,
    RED,
    GREEN,
    BLUE,
    ALPHA,
    MATERIAL,
    CORNERS,
    CORNER_UVS,
    IGNORED
} ply_role;

static const struct {
    const char* name;
    ply_role role;
} known_properties[] = {{"x", X},
                        {"y", Y},
                        {"z", Z},
                        {"nx", NX},
                        {"ny", NY},
                        {"nz", NZ},
                        {"normal_x", NX},
                        {"normal_y", NY},
                        {"normal_z", NZ},
                        {"u", U},
                        {"v", V},
                        {"s", U},
                        {"t", V},
                        {"tx", U},
                        {"ty", V},
                        {"texture_u", U},
                        {"texture_v", V},
                        {"texture_s", U},
                        {"texture_t", V},
                        {"red", RED},
                        {"green", GREEN},
                        {"blue", BLUE},
                        {"alpha", ALPHA},
                        {"r", RED},
                        {"g", GREEN},
                        {"b", BLUE},
                        {"a", ALPHA},
                        {"diffuse_red", RED},
                        {"diffuse_green", GREEN},
                        {"diffuse_blue", BLUE},
                        {"diffuse_alpha", ALPHA},
                        {"material_index", MATERIAL},
                        {"texnumber", MATERIAL},
                        {"vertex_indices", CORNERS},
                        {"vertex_index", CORNERS},
                        {"texcoord", CORNER_UVS}};

typedef struct ply_reader {
    text_reader text; // in a binary file, only its place and its end are used
    ply_header header;
    polygons mesh;
    uint32_t vertex_count, material_count;
    bool has_corner_uvs;

    // The element and the row being read.
    const ply_element* element;
    uint32_t row;
    bool has[IGNORED + 1];
    double numbers[IGNORED + 1];
    array corners, corner_uvs; // of double
} ply_reader;

static ply_role get_role(const ply_property* property) {
    for (size_t i = 0; i < sizeof(known_properties) / sizeof(known_properties[0]); ++i)
        if (is_word(property->name, known_properties[i].name) &&
            (known_properties[i].role >= CORNERS) == (property->length_type != NULL))
            return known_properties[i].role;
    return IGNORED;
}

PRINTF_LIKE(2, 3) static bool fail_in_row(const ply_reader* ply, const char* format, ...) {
    meshlod_message cause;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause.text, sizeof(cause.text), format, arguments);
    va_end(arguments);
    if (ply->header.encoding == PLY_TEXT)
        return fail_at_line(&ply->text, "%s", cause.text);
    int length = ply->element->name.length < 32 ? (int)ply->element->name.length : 32;
    return set_message(ply->text.message, "%.*s %u of %u: %s", length, ply->element->name.text, ply->row + 1,
                       ply->element->count, cause.text);
}

static bool read_binary_value(ply_reader* ply, double* value, const ply_type* type) {
    if ((size_t)(ply->text.end - ply->text.at) < type->size)
        return fail_in_row(ply, "the file is cut short");
    const uint8_t* bytes = (const uint8_t*)ply->text.at;
    ply->text.at += type->size;
    bool big_endian = ply->header.encoding == PLY_BIG_ENDIAN;
    bool negative = type->is_signed && bytes[big_endian ? 0 : type->size - 1] >= 0x80;
    uint64_t bits = negative ? UINT64_MAX : 0;
    for (size_t i = 0; i < type->size; ++i)
        bits = bits << 8 | bytes[big_endian ? i : type->size - 1 - i];

    if (!type->is_real) {
        *value = negative ? -(double)(0 - bits) : (double)bits;
    } else if (type->size == sizeof(double)) {
        memcpy(value, &bits, sizeof(double));
    } else {
        uint32_t low_bits = (uint32_t)bits;
        float single;
        memcpy(&single, &low_bits, sizeof(single));
        *value = single;
    }
    return true;
}

// Scanners write NaN in normals and in properties of their own.
static bool read_value(ply_reader* ply, double* value, const ply_type* type, ply_role role) {
    if (ply->header.encoding != PLY_TEXT)
        return read_binary_value(ply, value, type);
    bool may_be_nan = role == IGNORED || (role >= NX && role <= NZ);
    return may_be_nan ? read_normal_number(&ply->text, value) : read_number(&ply->text, value);
}

static bool is_whole_below(double value, double limit) {
    return value >= 0 && value < limit && value == floor(value);
}

static bool read_list(ply_reader* ply, const ply_property* property, ply_role role) {
    double length = 0, value = 0;
    if (!read_value(ply, &length, property->length_type, CORNERS))
        return false;
    if (!is_whole_below(length, UINT32_MAX))
        return fail_in_row(ply, "a list cannot have %g items", length);
    for (uint32_t i = 0; i < (uint32_t)length; ++i) {
        if (!read_value(ply, &value, property->type, role))
            return false;
        if (role != IGNORED)
            APPEND(*(role == CORNERS ? &ply->corners : &ply->corner_uvs), double) = value;
    }
    return true;
}

static bool read_row(ply_reader* ply, const ply_property* properties, const ply_role* roles) {
    ply->corners.count = ply->corner_uvs.count = 0;
    if (ply->header.encoding == PLY_TEXT)
        next_line(&ply->text);
    for (size_t p = 0; p < ply->element->property_count; ++p) {
        const ply_type* type = properties[p].type;
        if (properties[p].length_type ? !read_list(ply, properties + p, roles[p])
                                      : !read_value(ply, ply->numbers + roles[p], type, roles[p]))
            return false;
        if (roles[p] >= RED && roles[p] <= ALPHA && !type->is_real)
            ply->numbers[roles[p]] /= type->size == 2 ? 65535 : 255;
    }
    return ply->header.encoding != PLY_TEXT || expect_line_end(&ply->text);
}

static bool add_vertex(ply_reader* ply) {
    if (!ply->has[X] || !ply->has[Y])
        return set_message(ply->text.message, "its vertices lack the property x or y");
    add_position(&ply->mesh, ply->numbers + X);
    if (ply->has[NX])
        add_floats(&ply->mesh.normals, ply->numbers + NX, 3);
    if (ply->has[U] && !ply->has_corner_uvs)
        add_floats(&ply->mesh.uvs, ply->numbers + U, 2);
    if (ply->has[RED])
        add_floats(&ply->mesh.colors, ply->numbers + RED, 4);
    return true;
}

// `uvs` has two numbers for each corner, or is NULL.
static bool add_polygon(ply_reader* ply, const double* corners, size_t count, const double* uvs) {
    size_t first = ply->mesh.corner_positions.count;
    for (size_t k = 0; k < count; ++k) {
        if (!is_whole_below(corners[k], ply->vertex_count))
            return fail_in_row(ply, "the index %.10g is out of range of the %u vertices", corners[k],
                               ply->vertex_count);
        APPEND(ply->mesh.corner_positions, uint32_t) = (uint32_t)corners[k];
        if (ply->has_corner_uvs)
            APPEND(ply->mesh.corner_uvs, uint32_t) = uvs ? (uint32_t)ply->mesh.uvs.count : NO_INDEX;
        if (ply->has_corner_uvs && uvs)
            add_floats(&ply->mesh.uvs, uvs + 2 * k, 2);
    }
    add_face(&ply->mesh, first);

    double material = fmax(ply->numbers[MATERIAL], 0); // MeshLab writes -1 for no texture
    if (!is_whole_below(material, MESHLOD_MAX_MATERIALS))
        return fail_in_row(ply, "the material %g is out of range", material);
    APPEND(ply->mesh.materials, uint32_t) = (uint32_t)material;
    if (ply->has[MATERIAL] && material >= ply->material_count)
        ply->material_count = (uint32_t)material + 1;
    return true;
}

static bool add_listed_face(ply_reader* ply) {
    if (!ply->has[CORNERS])
        return set_message(ply->text.message, "its faces lack the list vertex_indices");
    if (ply->corner_uvs.count && ply->corner_uvs.count != 2 * ply->corners.count)
        return fail_in_row(ply, "a face of %zu corners has %zu numbers for UVs", ply->corners.count,
                           ply->corner_uvs.count);
    return add_polygon(ply, ply->corners.items, ply->corners.count,
                       ply->corner_uvs.count ? ply->corner_uvs.items : NULL);
}

// An index of -1 starts a new strip. A triangle that repeats an index only turns the strip, and is left out.
static bool add_strips(ply_reader* ply) {
    const double* indices = ply->corners.items;
    for (size_t i = 0, start = 0; i < ply->corners.count; ++i) {
        start = indices[i] == -1 ? i + 1 : start;
        if (i < start + 2)
            continue;
        size_t odd = (i - start) % 2;
        double corners[3] = {indices[i - 2 + odd], indices[i - 1 - odd], indices[i]};
        bool repeats = corners[0] == corners[1] || corners[1] == corners[2] || corners[0] == corners[2];
        if (!repeats && !add_polygon(ply, corners, 3, NULL))
            return false;
    }
    return true;
}

static bool read_rows(ply_reader* ply, const ply_element* element) {
    if (!element->property_count)
        return true;
    ply->element = element;
    memset(ply->has, 0, sizeof(ply->has));
    memset(ply->numbers, 0, sizeof(ply->numbers));
    ply->numbers[ALPHA] = 1;
    const ply_property* properties = (const ply_property*)ply->header.properties.items + element->first_property;
    ply_role* roles = must_allocate(element->property_count, sizeof(ply_role));
    for (size_t p = 0; p < element->property_count; ++p) {
        ply_role role = get_role(properties + p);
        roles[p] = ply->has[role] ? IGNORED : role;
        ply->has[role] = true;
    }

    bool (*add_row)(ply_reader*) = is_word(element->name, "vertex")      ? add_vertex
                                   : is_word(element->name, "face")      ? add_listed_face
                                   : is_word(element->name, "tristrips") ? add_strips
                                                                         : NULL;
    bool ok = true;
    for (ply->row = 0; ok && ply->row < element->count; ++ply->row)
        ok = read_row(ply, properties, roles) && (!add_row || add_row(ply));
    free(roles);
    return ok;
}

// Faces may come before vertices, so what each needs to know of the other is taken from the header.
static bool survey_header(ply_reader* ply) {
    const ply_element* elements = ply->header.elements.items;
    const ply_property* properties = ply->header.properties.items;
    for (size_t e = 0; e < ply->header.elements.count; ++e) {
        if (is_word(elements[e].name, "vertex") && elements[e].count) {
            if (ply->vertex_count || !elements[e].property_count)
                return set_message(ply->text.message, "its vertices have no property, or are declared twice");
            ply->vertex_count = elements[e].count;
        }
        for (size_t p = 0; is_word(elements[e].name, "face") && p < elements[e].property_count; ++p)
            ply->has_corner_uvs |= get_role(properties + elements[e].first_property + p) == CORNER_UVS;
    }
    return true;
}

// A binary body may itself begin with LF, so CR LF is one line end only if the header's other lines end in it.
static void move_to_binary_body(text_reader* text, byte_span content) {
    const char *start = (const char*)content.data, *first_end = memchr(start, '\r', (size_t)(text->at - start));
    bool ends_in_cr_alone = first_end && first_end[1] != '\n';
    text->end = start + content.size;
    if (!has_word(text) && !is_at_end(text) && ends_in_cr_alone && *text->at == '\r')
        ++text->at;
    else
        end_line(text);
}

static bool read_body(ply_reader* ply, byte_span content) {
    if (ply->header.encoding != PLY_TEXT)
        move_to_binary_body(&ply->text, content);
    for (size_t e = 0; e < ply->header.elements.count; ++e)
        if (!read_rows(ply, (const ply_element*)ply->header.elements.items + e))
            return false;
    if (ply->header.encoding != PLY_TEXT)
        return true;
    next_line(&ply->text);
    return is_at_end(&ply->text) || fail_at_line(&ply->text, "there are more rows than the header counts");
}

static void add_materials(gltf* document, const ply_reader* ply) {
    const word* textures = ply->header.textures.items;
    for (size_t m = 0; m < ply->material_count || m < ply->header.textures.count; ++m) {
        uint32_t index = add_plain_material(document, "", 0);
        if (m >= ply->header.textures.count || !ply->mesh.uvs.count)
            continue;
        char* path = to_forward_slashes(textures[m].text, textures[m].length);
        json_object_set_new(need_object(get_item(document->root, "materials", index), "pbrMetallicRoughness"),
                            "baseColorTexture", add_texture(document, path));
        free(path);
    }
}

bool read_ply(model_parts* out, const model_file* file, meshlod_message* message) {
    ply_reader ply = {0};
    bool ok = open_text(&ply.text, file->content, message) && read_ply_header(&ply.header, &ply.text) &&
              survey_header(&ply) && read_body(&ply, file->content);
    if (ok)
        add_materials(out->document, &ply);
    free_ply_header(&ply.header);
    free(ply.corners.items);
    free(ply.corner_uvs.items);
    return finish_polygons(out, &ply.mesh, ok, message);
}
