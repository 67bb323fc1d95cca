#include "check.h"

typedef enum value_kind {
    INDEX, // into the array of the root that `target` names
    SIZE,
    NUMBER,
    NUMBERS, // an array of `count`
    TEXT,
    BOOLEAN
} value_kind;

// In a path, * is every item of an array and ? every member of an object. A member that starts with ! must be there
// wherever its parent is.
typedef struct rule {
    const char* path;
    value_kind kind;
    const char* target;
    size_t count;
} rule;

#define PRIMITIVES "meshes/*/!primitives/*/"
#define DRACO PRIMITIVES "extensions/KHR_draco_mesh_compression/"

static const rule rules[] = {{"!asset/!version", TEXT, NULL, 0},
                             {"extensionsRequired/*", TEXT, NULL, 0},
                             {"scene", INDEX, "scenes", 0},
                             {"scenes/*/nodes/*", INDEX, "nodes", 0},
                             {"nodes/*/children/*", INDEX, "nodes", 0},
                             {"nodes/*/mesh", INDEX, "meshes", 0},
                             {"nodes/*/skin", INDEX, "skins", 0},
                             {"nodes/*/matrix", NUMBERS, NULL, 16},
                             {"nodes/*/translation", NUMBERS, NULL, 3},
                             {"nodes/*/rotation", NUMBERS, NULL, 4},
                             {"nodes/*/scale", NUMBERS, NULL, 3},
                             {"nodes/*/weights/*", NUMBER, NULL, 0},
                             {"nodes/*/extensions/EXT_mesh_gpu_instancing/!attributes/?", INDEX, "accessors", 0},
                             {"nodes/*/extensions/KHR_node_visibility/visible", BOOLEAN, NULL, 0},
                             {"skins/*/!joints/*", INDEX, "nodes", 0},
                             {"skins/*/inverseBindMatrices", INDEX, "accessors", 0},
                             {"meshes/*/weights/*", NUMBER, NULL, 0},
                             {PRIMITIVES "!attributes/?", INDEX, "accessors", 0},
                             {PRIMITIVES "targets/*/?", INDEX, "accessors", 0},
                             {PRIMITIVES "indices", INDEX, "accessors", 0},
                             {PRIMITIVES "material", INDEX, "materials", 0},
                             {PRIMITIVES "mode", SIZE, NULL, 0},
                             {DRACO "!bufferView", INDEX, "bufferViews", 0},
                             {DRACO "!attributes/?", SIZE, NULL, 0},
                             {"materials/*/doubleSided", BOOLEAN, NULL, 0},
                             {"accessors/*/bufferView", INDEX, "bufferViews", 0},
                             {"accessors/*/byteOffset", SIZE, NULL, 0},
                             {"accessors/*/!componentType", SIZE, NULL, 0},
                             {"accessors/*/!count", SIZE, NULL, 0},
                             {"accessors/*/!type", TEXT, NULL, 0},
                             {"accessors/*/normalized", BOOLEAN, NULL, 0},
                             {"accessors/*/sparse/!count", SIZE, NULL, 0},
                             {"accessors/*/sparse/!indices/!bufferView", INDEX, "bufferViews", 0},
                             {"accessors/*/sparse/!indices/!componentType", SIZE, NULL, 0},
                             {"accessors/*/sparse/!indices/byteOffset", SIZE, NULL, 0},
                             {"accessors/*/sparse/!values/!bufferView", INDEX, "bufferViews", 0},
                             {"accessors/*/sparse/!values/byteOffset", SIZE, NULL, 0},
                             {"bufferViews/*/!buffer", INDEX, "buffers", 0},
                             {"bufferViews/*/byteOffset", SIZE, NULL, 0},
                             {"bufferViews/*/!byteLength", SIZE, NULL, 0},
                             {"bufferViews/*/byteStride", SIZE, NULL, 0},
                             {"buffers/*/uri", TEXT, NULL, 0}};

// After a fault, `place` is where it lies, as in .nodes[3].mesh: each step back out puts its own part in front.
typedef struct checker {
    const json_t* root;
    const rule* rule;
    meshlod_message place, expected;
} checker;

static bool fail(checker* check, const char* what) {
    return set_message(&check->expected, "%s", what);
}

static bool fail_in_member(checker* check, const char* key, size_t length) {
    meshlod_message rest = check->place;
    return set_message(&check->place, ".%.*s%s", length < 60 ? (int)length : 60, key, rest.text);
}

static bool fail_in_item(checker* check, size_t index) {
    meshlod_message rest = check->place;
    return set_message(&check->place, "[%zu]%s", index, rest.text);
}

static bool are_numbers(const json_t* value, size_t count) {
    for (size_t i = 0; i < count; ++i)
        if (!json_is_number(json_array_get(value, i)))
            return false;
    return json_array_size(value) == count;
}

static bool check_value(checker* check, const json_t* value) {
    size_t count = check->rule->kind == INDEX ? get_length(check->root, check->rule->target) : check->rule->count;
    switch (check->rule->kind) {
    case INDEX:
        return as_index(value) < count ||
               set_message(&check->expected, "an index into the %zu %s", count, check->rule->target);
    case NUMBERS:
        return are_numbers(value, count) || set_message(&check->expected, "%zu numbers", count);
    case SIZE:
        return is_size(value) || fail(check, "a whole number that is not negative");
    case NUMBER:
        return json_is_number(value) || fail(check, "a number");
    case TEXT:
        return json_is_string(value) || fail(check, "a string");
    default:
        return json_is_boolean(value) || fail(check, "true or false");
    }
}

static bool check_path(checker* check, const json_t* value, const char* path) {
    if (!*path)
        return check_value(check, value);
    bool required = *path == '!';
    path += required;
    size_t length = strcspn(path, "/");
    const char* rest = path + length + (path[length] == '/');
    if (*path == '*' ? !json_is_array(value) : !json_is_object(value))
        return fail(check, *path == '*' ? "an array" : "an object");

    if (*path == '*') {
        for (size_t i = 0; i < json_array_size(value); ++i)
            if (!check_path(check, json_array_get(value, i), rest))
                return fail_in_item(check, i);
        return true;
    }
    if (*path == '?') {
        FOR_EACH_MEMBER (member, value)
            if (!check_path(check, json_object_iter_value(member), rest))
                return fail_in_member(check, json_object_iter_key(member), json_object_iter_key_len(member));
        return true;
    }
    const json_t* member = json_object_getn(value, path, length);
    bool ok = member ? check_path(check, member, rest) : !required || fail(check, "there, but is missing");
    return ok || fail_in_member(check, path, length);
}

void collect_extensions(json_t* names, const json_t* value) {
    for (size_t i = 0; i < json_array_size(value); ++i)
        collect_extensions(names, json_array_get(value, i));
    FOR_EACH_MEMBER (extension, json_object_get(value, "extensions"))
        json_object_set_new(names, json_object_iter_key(extension), json_true());
    FOR_EACH_MEMBER (member, value)
        if (strcmp(json_object_iter_key(member), "extras") != 0)
            collect_extensions(names, json_object_iter_value(member));
}

// One that ends in an underscore stands for all that begin so.
bool is_known_extension(const char* name) {
    static const char* const known[] = {"KHR_mesh_quantization",
                                        "KHR_draco_mesh_compression",
                                        "EXT_meshopt_compression",
                                        "KHR_meshopt_compression",
                                        "EXT_mesh_gpu_instancing",
                                        "KHR_node_visibility",
                                        "KHR_node_hoverability",
                                        "KHR_node_selectability",
                                        "KHR_materials_",
                                        "KHR_texture_",
                                        "EXT_texture_",
                                        "MSFT_texture_",
                                        "KHR_lights_",
                                        "EXT_lights_",
                                        "KHR_xmp",
                                        "KHR_xmp_json_ld",
                                        "KHR_technique_webgl",
                                        "KHR_techniques_webgl"};
    for (size_t i = 0; i < sizeof(known) / sizeof(known[0]); ++i) {
        size_t length = strlen(known[i]);
        if (strncmp(name, known[i], length) == 0 && (!name[length] || known[i][length - 1] == '_'))
            return true;
    }
    return false;
}

static json_t* collect_within(const json_t* root, const char* const* keys) {
    json_t* names = json_object();
    for (; *keys; ++keys)
        collect_extensions(names, json_object_get(root, *keys));
    return names;
}

// An unknown extension is harmless if the file uses it for appearance or animation, and for nothing else.
static bool check_required_extensions(const json_t* root, meshlod_message* message) {
    static const char* const geometry_keys[] = {"scenes",    "nodes",       "skins",   "meshes",
                                                "accessors", "bufferViews", "buffers", NULL};
    static const char* const other_keys[] = {"materials", "textures",   "images", "samplers",
                                             "cameras",   "animations", NULL};
    if (!get_length(root, "extensionsRequired"))
        return true;
    json_t *in_geometry = collect_within(root, geometry_keys), *elsewhere = collect_within(root, other_keys);
    bool ok = true;
    for (size_t i = 0; ok && i < get_length(root, "extensionsRequired"); ++i) {
        const char* name = json_string_value(get_item(root, "extensionsRequired", i));
        if (!is_known_extension(name) && (json_object_get(in_geometry, name) || !json_object_get(elsewhere, name)))
            ok = set_message(message, "it requires the extension %.100s, which may change its geometry and is not read",
                             name);
    }
    json_decref(in_geometry);
    json_decref(elsewhere);
    return ok;
}

bool check_gltf(const json_t* root, meshlod_message* message) {
    if (!json_is_object(root))
        return set_message(message, "its JSON is not an object");
    for (const rule* each = rules; each != rules + sizeof(rules) / sizeof(rules[0]); ++each) {
        checker check = {.root = root, .rule = each};
        if (!check_path(&check, root, each->path))
            return set_message(message, "%s must be %s", check.place.text + 1, check.expected.text);
    }
    const char* version = get_text(json_object_get(root, "asset"), "version", "");
    if (version[0] != '2' || (version[1] && version[1] != '.'))
        return set_message(message, "it is glTF %.20s, and not 2", version);
    return check_required_extensions(root, message);
}
