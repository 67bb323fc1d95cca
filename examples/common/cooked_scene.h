// What a renderer needs of a cooked scene: hierarchies, instances, materials and pictures.
#pragma once

#include "affine.h"
#include "cook.h"

typedef struct cooked_mesh {
    const char* name;
    byte_span file;      // a whole .mlod file, mapped: touching it may wait for the disk. Equal meshes share theirs
    uint32_t* materials; // for each material id of the hierarchy, an index into the scene's
    uint32_t material_count;
} cooked_mesh;

// A skinned mesh stands where its first joint puts it, in its bind pose.
typedef struct cooked_instance {
    uint32_t mesh;
    affine transform; // to world space; it may mirror
} cooked_instance;

typedef enum texture_wrap {
    WRAP_REPEAT,
    WRAP_CLAMP,
    WRAP_MIRROR
} texture_wrap;

// UVs are glTF's own: (0, 0) is the top left of the picture.
typedef struct cooked_texture {
    uint32_t image; // NO_INDEX for none, or for one that could not be found
    uint32_t uv_set;
    float transform[2][3]; // rows that multiply (u, v, 1)
    texture_wrap wraps[2];
} cooked_texture;

typedef enum alpha_mode {
    ALPHA_OPAQUE,
    ALPHA_MASK,
    ALPHA_BLEND
} alpha_mode;

// glTF's metallic-roughness material, with its defaults filled in.
typedef struct cooked_material {
    const char* name;
    float base_color[4], emissive[3], metallic, roughness, normal_scale, alpha_cutoff;
    alpha_mode alpha;
    bool two_sided;
    cooked_texture base_color_texture, metallic_roughness_texture, normal_texture, occlusion_texture, emissive_texture;
} cooked_material;

typedef struct cooked_scene {
    cooked_mesh* meshes;        // those that have a hierarchy
    cooked_instance* instances; // the visible ones of the default scene, at rest
    cooked_material* materials; // the file's, and then glTF's default
    byte_span* images;          // as encoded, mostly PNG or JPEG; empty for one that no material shows
    size_t mesh_count, instance_count, material_count, image_count;
    size_t missing_image_count;

    gltf document; // all of the above point into it
} cooked_scene;

// Opens a cooked file, or any other model, which it first cooks with `options` and writes nowhere but in their cache.
// On failure the scene is empty, and the message names the cause but not the path.
bool open_cooked_scene(cooked_scene* out, const char* path, const cook_options* options, meshlod_message* message);
void close_cooked_scene(cooked_scene* scene);
