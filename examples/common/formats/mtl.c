// An OBJ file's material library, as glTF materials.
#include <math.h>
#include <stdlib.h>

#include "formats.h"
#include "text.h"

typedef struct mtl_reader {
    text_reader text;
    const char* folder;
    gltf* document;
    json_t *material, *pbr; // the one being read, and its pbrMetallicRoughness
    bool has_roughness;
} mtl_reader;

uint32_t find_material(gltf* document, json_t* names, const char* name, size_t length) {
    uint32_t index = as_index(json_object_getn(names, name, length));
    if (index == NO_INDEX) {
        index = add_plain_material(document, name, length);
        json_object_setn_new_nocheck(names, name, length, json_integer(index));
    }
    return index;
}

static json_t* make_factor(double value) {
    return json_real(fmin(fmax(value, 0), 1));
}

// One number is a grey.
static void read_color(mtl_reader* mtl, json_t* color) {
    double value = 1, next;
    for (size_t k = 0; k < 3; ++k) {
        if (read_number(&mtl->text, &next))
            value = next;
        json_array_set_new(color, k, make_factor(value));
    }
}

static json_t* need_base_color(mtl_reader* mtl) {
    if (!json_object_get(mtl->pbr, "baseColorFactor"))
        json_object_set_new(mtl->pbr, "baseColorFactor", json_pack("[ffff]", 1.0, 1.0, 1.0, 1.0));
    return json_object_get(mtl->pbr, "baseColorFactor");
}

// An option is a word with a dash, one argument, and any further numbers. The file's name is all that follows them.
static void read_texture(mtl_reader* mtl, json_t* owner, const char* slot) {
    double offset[3] = {0, 0, 0}, scale[3] = {1, 1, 1}, others[3];
    while (has_word(&mtl->text) && *mtl->text.at == '-') {
        word name = next_word(&mtl->text);
        double *numbers = is_word(name, "-o") ? offset : is_word(name, "-s") ? scale : others, number;
        for (int k = 0; k < 3; ++k) {
            text_reader before = mtl->text;
            if (read_number(&mtl->text, &number))
                numbers[k] = number;
            else if (k > 0)
                mtl->text = before;
        }
    }
    word name = rest_of_line(&mtl->text);
    if (!name.length)
        return;
    char *relative = to_forward_slashes(name.text, name.length), *path = format_text("%s%s", mtl->folder, relative);
    json_t* texture = add_texture(mtl->document, path);
    if (offset[0] != 0 || offset[1] != 0 || scale[0] != 1 || scale[1] != 1) // in glTF, V grows the other way
        json_object_set_new(
            need_object(texture, "extensions"), "KHR_texture_transform",
            json_pack("{s[ff]s[ff]}", "offset", offset[0], 1 - scale[1] - offset[1], "scale", scale[0], scale[1]));
    json_object_set_new(owner, slot, texture);
    free(path);
    free(relative);
}

static void read_number_property(mtl_reader* mtl, word keyword) {
    double value;
    if (!read_number(&mtl->text, &value))
        return;
    if (is_word(keyword, "d") && value < 1) {
        json_array_set_new(need_base_color(mtl), 3, make_factor(value));
        json_object_set_new(mtl->material, "alphaMode", json_string("BLEND"));
    } else if (is_word(keyword, "pm")) {
        json_object_set_new(mtl->pbr, "metallicFactor", make_factor(value));
    } else if (is_word(keyword, "pr")) {
        json_object_set_new(mtl->pbr, "roughnessFactor", make_factor(value));
        mtl->has_roughness = true;
    } else if (is_word(keyword, "ns") && !mtl->has_roughness) { // Phong's exponent, up to 1000
        json_object_set_new(mtl->pbr, "roughnessFactor", make_factor(1 - sqrt(fmax(value, 0) / 1000)));
    }
}

static void read_property(mtl_reader* mtl, word keyword) {
    if (is_word(keyword, "kd")) {
        read_color(mtl, need_base_color(mtl));
    } else if (is_word(keyword, "ke")) {
        json_object_set_new(mtl->material, "emissiveFactor", json_pack("[iii]", 0, 0, 0));
        read_color(mtl, json_object_get(mtl->material, "emissiveFactor"));
    } else if (is_word(keyword, "map_kd")) {
        read_texture(mtl, mtl->pbr, "baseColorTexture");
    } else if (is_word(keyword, "map_ke")) {
        read_texture(mtl, mtl->material, "emissiveTexture");
    } else if (is_word(keyword, "norm") || is_word(keyword, "map_kn")) {
        read_texture(mtl, mtl->material, "normalTexture");
    } else if (is_word(keyword, "map_d")) { // glTF takes the mask from the base colour's alpha
        json_object_set_new(mtl->material, "alphaMode", json_string("MASK"));
    } else {
        read_number_property(mtl, keyword);
    }
}

void read_mtl(gltf* document, json_t* names, byte_span content, const char* folder) {
    meshlod_message ignored;
    mtl_reader mtl = {.folder = folder, .document = document};
    for (bool ok = open_text(&mtl.text, content, &ignored); ok && !is_at_end(&mtl.text); next_line(&mtl.text)) {
        word keyword = next_word(&mtl.text);
        if (is_word(keyword, "newmtl")) {
            word name = rest_of_line(&mtl.text);
            uint32_t index = find_material(document, names, name.text, name.length);
            mtl.material = get_item(document->root, "materials", index);
            mtl.pbr = need_object(mtl.material, "pbrMetallicRoughness");
            mtl.has_roughness = false;
        } else if (mtl.material) {
            read_property(&mtl, keyword);
        }
    }
}
