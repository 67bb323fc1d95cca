#include "primitive.h"

#include <stdlib.h>

#include "../hash.h"
#include "draco.h"

enum {
    MODE_TRIANGLES = 4,
    MODE_STRIP = 5,
    MODE_FAN = 6
};

typedef struct primitive_reader {
    gltf_primitive* out;
    const gltf* document;
    const json_t* json;
    draco_mesh* draco;
    const json_t* draco_ids; // by semantic
    meshlod_message* message;
} primitive_reader;

static size_t get_mode(const json_t* primitive) {
    return get_size(primitive, "mode", MODE_TRIANGLES);
}

static uint32_t get_positions(const json_t* primitive) {
    return get_index(json_object_get(primitive, "attributes"), "POSITION");
}

bool is_surface(const json_t* primitive) {
    return get_mode(primitive) >= MODE_TRIANGLES && get_positions(primitive) != NO_INDEX;
}

static size_t get_triangle_count(size_t mode, size_t corner_count) {
    return mode == MODE_TRIANGLES ? corner_count / 3 : corner_count < 3 ? 0 : corner_count - 2;
}

size_t count_triangles(const json_t* root, const json_t* primitive) {
    uint32_t indices = get_index(primitive, "indices");
    const json_t* corners = get_item(root, "accessors", indices != NO_INDEX ? indices : get_positions(primitive));
    return is_surface(primitive) ? get_triangle_count(get_mode(primitive), get_size(corners, "count", 0)) : 0;
}

static bool starts_with(const char* text, const char* prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static int find_set(const char* name, const char* prefix, int first, int count) {
    const char* digit = starts_with(name, prefix) ? name + strlen(prefix) : "";
    return *digit >= '0' && *digit < '0' + count && !digit[1] ? first + (*digit - '0') : -1;
}

int find_part_attribute(const char* name) {
    if (strcmp(name, "NORMAL") == 0 || strcmp(name, "TANGENT") == 0)
        return name[0] == 'N' ? PART_NORMAL : PART_TANGENT;
    int uv = find_set(name, "TEXCOORD_", PART_UV, MAX_UV_SETS);
    return uv >= 0 ? uv : find_set(name, "COLOR_", PART_COLOR, MAX_COLOR_SETS);
}

bool has_streams(const json_t* primitive) {
    FOR_EACH_MEMBER (member, json_object_get(primitive, "attributes"))
        if (strcmp(json_object_iter_key(member), "POSITION") != 0 &&
            find_part_attribute(json_object_iter_key(member)) < 0)
            return true;
    return get_length(primitive, "targets") > 0;
}

#ifdef NO_DRACO
static bool open_draco(primitive_reader* reader, const json_t* extension) {
    (void)extension;
    return set_message(reader->message, "it uses Draco compression, and this program was built without Draco");
}

#define read_draco_attribute(mesh, id, components, normalized, values) false
#define free_draco(mesh) (void)0
#else
static bool open_draco(primitive_reader* reader, const json_t* extension) {
    mesh_part* part = &reader->out->part;
    byte_span bytes = get_view(reader->document, get_index(extension, "bufferView"));
    reader->draco_ids = json_object_get(extension, "attributes");
    reader->draco = decode_draco(bytes.data, bytes.size, &part->vertex_count, &part->triangle_count);
    if (!reader->draco)
        return set_message(reader->message, "its Draco compression is damaged");
    part->indices = must_allocate(part->triangle_count, 3 * sizeof(uint32_t));
    read_draco_indices(reader->draco, part->indices);
    return true;
}
#endif

// Positions set the count of vertices, unless Draco has.
static bool read_attribute(accessor_values* out, primitive_reader* reader, const char* name, uint32_t index,
                           uint32_t target) {
    mesh_part* part = &reader->out->part;
    const json_t* accessor = get_item(reader->document->root, "accessors", index);
    uint32_t draco_id = target == NO_INDEX ? get_index(reader->draco_ids, name) : NO_INDEX;
    if (draco_id != NO_INDEX) {
        *out = (accessor_values){NULL, part->vertex_count, count_components(accessor)};
        out->values = must_allocate(out->count, out->components * sizeof(float));
        return read_draco_attribute(reader->draco, draco_id, out->components,
                                    json_is_true(json_object_get(accessor, "normalized")), out->values) ||
               set_message(reader->message, "its Draco data has no %.40s of the accessor's type", name);
    }
    if (!read_floats(out, reader->document, index, part->vertex_count, reader->message))
        return false;
    if (!part->positions && !reader->draco)
        part->vertex_count = out->count;
    return out->count == part->vertex_count || set_message(reader->message, "its %.40s has %zu items for %zu vertices",
                                                           name, out->count, part->vertex_count);
}

static bool read_positions(primitive_reader* reader) {
    accessor_values read;
    bool ok = read_attribute(&read, reader, "POSITION", get_positions(reader->json), NO_INDEX) &&
              (read.components == 3 || set_message(reader->message, "its POSITION is not VEC3"));
    double* positions = reader->out->part.positions = must_allocate(ok ? read.count : 0, 3 * sizeof(double));
    for (size_t i = 0; ok && i < 3 * read.count; ++i)
        positions[i] = ((const float*)read.values)[i];
    free(read.values);
    return ok;
}

// RGB is opaque, and a tangent with no sign is right-handed.
static float* add_fourth_components(const accessor_values* read) {
    float* wide = must_allocate(read->count, 4 * sizeof(float));
    for (size_t v = 0; v < read->count; ++v) {
        memcpy(wide + 4 * v, (const float*)read->values + 3 * v, 3 * sizeof(float));
        wide[4 * v + 3] = 1;
    }
    free(read->values);
    return wide;
}

static bool read_part_attribute(primitive_reader* reader, const char* name, uint32_t index, int attribute) {
    accessor_values read;
    bool ok = read_attribute(&read, reader, name, index, NO_INDEX);
    bool widens = ok && read.components == 3 && attribute_floats(attribute) == 4;
    reader->out->part.attributes[attribute] = widens ? add_fourth_components(&read) : read.values;
    return ok && (widens || read.components == attribute_floats(attribute) ||
                  set_message(reader->message, "its %s is not VEC%zu", name, attribute_floats(attribute)));
}

static bool read_stream(primitive_reader* reader, const char* name, uint32_t index, uint32_t target) {
    accessor_values read;
    bool ok = read_attribute(&read, reader, name, index, target);
    APPEND(reader->out->streams, vertex_stream) = (vertex_stream){name, target, read.components, read.values};
    bool is_skin = starts_with(name, "JOINTS_") || starts_with(name, "WEIGHTS_");
    return ok && (!is_skin || read.components == 4 || set_message(reader->message, "its %.40s is not VEC4", name));
}

// glTF says to ignore tangents that come without normals.
static bool read_attributes(primitive_reader* reader, bool with_custom) {
    const json_t* attributes = json_object_get(reader->json, "attributes");
    FOR_EACH_MEMBER (member, attributes) {
        const char* name = json_object_iter_key(member);
        uint32_t index = as_index(json_object_iter_value(member));
        int attribute = find_part_attribute(name);
        if (strcmp(name, "POSITION") == 0 || (attribute == PART_TANGENT && !json_object_get(attributes, "NORMAL")))
            continue;
        bool is_wanted = with_custom || starts_with(name, "JOINTS_") || starts_with(name, "WEIGHTS_");
        if (attribute >= 0 ? !read_part_attribute(reader, name, index, attribute)
                           : is_wanted && !read_stream(reader, name, index, NO_INDEX))
            return false;
    }
    for (uint32_t t = 0; t < get_length(reader->json, "targets"); ++t)
        FOR_EACH_MEMBER (member, get_item(reader->json, "targets", t))
            if (!read_stream(reader, json_object_iter_key(member), as_index(json_object_iter_value(member)), t))
                return false;
    return true;
}

// Which corner of the list is corner k of triangle t.
static size_t get_corner(size_t mode, size_t t, size_t k) {
    if (mode == MODE_STRIP)
        return t + (k == 0 ? 0 : t % 2 ? 3 - k : k);
    if (mode == MODE_FAN)
        return k == 2 ? 0 : t + 1 + k;
    return 3 * t + k;
}

static bool read_triangles(primitive_reader* reader) {
    mesh_part* part = &reader->out->part;
    uint32_t index = get_index(reader->json, "indices");
    accessor_values corners = {NULL, part->vertex_count, 1};
    if (index != NO_INDEX && !read_indices(&corners, reader->document, index, reader->message))
        return false;
    size_t mode = get_mode(reader->json);
    part->triangle_count = get_triangle_count(mode, corners.count);
    part->indices = must_allocate(part->triangle_count, 3 * sizeof(uint32_t));
    for (size_t t = 0; t < part->triangle_count; ++t)
        for (size_t k = 0; k < 3; ++k) {
            size_t corner = get_corner(mode, t, k);
            part->indices[3 * t + k] = corners.values ? ((const uint32_t*)corners.values)[corner] : (uint32_t)corner;
        }
    free(corners.values);
    return true;
}

static bool check_indices(const mesh_part* part, meshlod_message* message) {
    for (size_t i = 0; i < 3 * part->triangle_count; ++i)
        if (part->indices[i] >= part->vertex_count)
            return set_message(message, "the index %u is out of range of the %zu vertices", part->indices[i],
                               part->vertex_count);
    return true;
}

const vertex_stream* find_stream(const gltf_primitive* primitive, const char* name, uint32_t target) {
    const vertex_stream* streams = primitive->streams.items;
    for (size_t s = 0; s < primitive->streams.count; ++s)
        if (streams[s].target == target && strcmp(streams[s].name, name) == 0)
            return streams + s;
    return NULL;
}

const vertex_stream* find_weights(const gltf_primitive* primitive, const vertex_stream* joints) {
    if (joints->target != NO_INDEX || !starts_with(joints->name, "JOINTS_"))
        return NULL;
    char name[32];
    snprintf(name, sizeof(name), "WEIGHTS_%s", joints->name + strlen("JOINTS_"));
    return find_stream(primitive, name, NO_INDEX);
}

// A key is a sum over the numbers that are not zero. So the order of joints does not count, nor does a joint of no
// weight, nor a stream that one primitive has as zeros and its neighbour lacks.
static void add_to_keys(gltf_primitive* primitive, const vertex_stream* stream) {
    const vertex_stream* weights = find_weights(primitive, stream);
    uint64_t seed = hash_bytes(stream->target, stream->name, strlen(stream->name));
    for (size_t v = 0, i = 0; v < primitive->part.vertex_count; ++v)
        for (size_t k = 0; k < stream->components; ++k, ++i) {
            float pair[2] = {weights ? weights->values[i] : stream->values[i], weights ? stream->values[i] : (float)k};
            if (pair[0] != 0)
                primitive->part.keys[v] += hash_bytes(weights ? 0 : seed, pair, sizeof(pair));
        }
}

static void make_keys(gltf_primitive* primitive) {
    const vertex_stream* streams = primitive->streams.items;
    if (primitive->streams.count)
        primitive->part.keys = must_allocate(primitive->part.vertex_count, sizeof(uint64_t));
    for (size_t s = 0; s < primitive->streams.count; ++s)
        if (!starts_with(streams[s].name, "WEIGHTS_"))
            add_to_keys(primitive, streams + s);
}

// A primitive that has plain data beside its Draco data is read from the plain.
static bool read_surface(primitive_reader* reader, bool with_custom) {
    if (get_mode(reader->json) > MODE_FAN)
        return set_message(reader->message, "glTF has no mode %zu", get_mode(reader->json));
    const json_t *root = reader->document->root, *draco = get_extension(reader->json, "KHR_draco_mesh_compression");
    bool is_plain =
        !draco || (json_object_get(get_item(root, "accessors", get_positions(reader->json)), "bufferView") &&
                   !has_text(json_object_get(root, "extensionsRequired"), "KHR_draco_mesh_compression"));
    return (is_plain || open_draco(reader, draco)) && read_positions(reader) && read_attributes(reader, with_custom) &&
           (!is_plain || read_triangles(reader)) && check_indices(&reader->out->part, reader->message);
}

bool read_primitive(gltf_primitive* out, const gltf* document, uint32_t mesh, size_t index, bool with_custom,
                    meshlod_message* message) {
    memset(out, 0, sizeof(*out));
    meshlod_message cause;
    primitive_reader reader = {.out = out, .document = document, .message = &cause};
    reader.json = get_item(get_item(document->root, "meshes", mesh), "primitives", index);
    out->part.material = (uint32_t)get_size(reader.json, "material", get_length(document->root, "materials"));
    bool ok = !is_surface(reader.json) || read_surface(&reader, with_custom);
    free_draco(reader.draco);
    if (ok)
        make_keys(out);
    return ok || set_message(message, "meshes[%u].primitives[%zu]: %s", mesh, index, cause.text);
}

void free_primitive(gltf_primitive* primitive) {
    free_part(&primitive->part);
    for (size_t s = 0; s < primitive->streams.count; ++s)
        free(((vertex_stream*)primitive->streams.items)[s].values);
    free(primitive->streams.items);
    primitive->streams = (array){0};
}
