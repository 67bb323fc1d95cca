// The records of the example engine, for C and HLSL. Nothing in this folder is part of the API: copy it and change it.
#ifndef EXAMPLE_RECORDS_H
#define EXAMPLE_RECORDS_H

#ifndef MESHLOD_SCENE_H // meshlod.h has it already
#include "../../../../shaders/meshlod_scene.h"
#endif

#define EXAMPLE_COLOR_SHADED 0u
#define EXAMPLE_COLOR_MESHLET 1u
#define EXAMPLE_COLOR_GROUP 2u
#define EXAMPLE_COLOR_LEVEL 3u
#define EXAMPLE_COLOR_TRIANGLE 4u
#define EXAMPLE_COLOR_INSTANCE 5u
#define EXAMPLE_COLOR_COUNT 6u

// Nothing that is drawn has an alpha of 0, so a picture shows where the background is.
#define EXAMPLE_BACKGROUND 0.11f, 0.13f, 0.17f, 0.0f
#define EXAMPLE_TO_SUN 0.45f, 0.75f, 0.5f

#define EXAMPLE_VIEWPORT_MARGIN MESHLOD_MAX_SOFTWARE_PIXELS // see meshlod_raster.hlsli

// The main view comes first, and then the cascades of the sun's shadow, nearest first.
#define EXAMPLE_MAIN_VIEW 0u
#define EXAMPLE_CASCADES 4u
#define EXAMPLE_MAX_VIEWS (1u + EXAMPLE_CASCADES)

MESHLOD_STRUCT(example_frame) {
    meshlod_view views[EXAMPLE_MAX_VIEWS];
    meshlod_scene scenes[EXAMPLE_MAX_VIEWS];

    meshlod_uint view_count;
    meshlod_uint first_view; // of those that the passes now run for

    meshlod_uint color;        // EXAMPLE_COLOR_
    meshlod_uint log_capacity; // in meshlets

    // If so, an instance's `user` is where its mesh's material ids start in a table of the scene's materials.
    meshlod_uint has_materials;
    meshlod_uint unused0, unused1, unused2;
};

#define EXAMPLE_WRAP_COUNT 3u // repeat, clamp and mirror. There is a sampler for each pair, with u changing fastest

MESHLOD_STRUCT(example_texture) {
    meshlod_float4 transform[2]; // rows that multiply (u, v, 1, 0)

    meshlod_uint image; // MESHLOD_NONE until it is loaded, and for none
    meshlod_uint wraps; // the sampler
    meshlod_uint uv_set;
    meshlod_uint unused;
};

#define EXAMPLE_BASE_COLOR 0u
#define EXAMPLE_EMISSIVE 1u
#define EXAMPLE_METALLIC_ROUGHNESS 2u
#define EXAMPLE_NORMAL 3u
#define EXAMPLE_OCCLUSION 4u
#define EXAMPLE_TEXTURE_KINDS 5u

#define EXAMPLE_ALPHA_OPAQUE 0u
#define EXAMPLE_ALPHA_MASK 1u
#define EXAMPLE_ALPHA_DITHER 2u // stands in for blending, which a visibility buffer cannot do

// glTF's metallic-roughness material.
MESHLOD_STRUCT(example_material) {
    meshlod_float4 base_color, emissive;

    float metallic, roughness, normal_scale, alpha_cutoff;

    meshlod_uint alpha; // EXAMPLE_ALPHA_
    meshlod_uint unused0, unused1, unused2;

    example_texture textures[EXAMPLE_TEXTURE_KINDS];
};

#define EXAMPLE_COMPARE_NONE 0u
#define EXAMPLE_COMPARE_SPLIT 1u
#define EXAMPLE_COMPARE_DIFFERENCE 2u
#define EXAMPLE_COMPARE_COUNT 3u
#define EXAMPLE_COMPARE_SIDE 8u // of a thread group

// The constants of the pass that sets a picture against the same view at full detail.
MESHLOD_STRUCT(example_comparison) {
    meshlod_uint kind;   // EXAMPLE_COMPARE_
    meshlod_uint divide; // the column at which a split view changes to full detail
    meshlod_uint width, height;
};

// One buffer holds all that the compute rasterizer draws: the main view's visibility buffer, with an id and then a
// depth for each pixel, and after it a depth for each pixel of each cascade. This is the word at which a view's part
// starts.
MESHLOD_FUNCTION meshlod_uint example_raster_address(meshlod_uint slot, meshlod_uint main_pixels,
                                                     meshlod_uint cascade_pixels) {
    return slot == EXAMPLE_MAIN_VIEW ? 0u : 2u * main_pixels + (slot - 1u) * cascade_pixels;
}

// All meshes lie end to end in one buffer for each array. This is where one mesh starts in each.
MESHLOD_STRUCT(example_mesh) {
    meshlod_uint first_node;
    meshlod_uint first_group;
    meshlod_uint first_meshlet; // and its first word of material_meshlets
    meshlod_uint first_triangle;

    meshlod_uint first_meshlet_vertex;
    meshlod_uint first_vertex_float;
    meshlod_uint vertex_floats;      // the position, and then the attributes
    meshlod_uint first_normal_float; // for indexed draws: where a vertex has its normal, or 0

    meshlod_uint normal, tangent, uv, color; // handles for meshlod_get_attribute
};

// One bone of a skeleton, in one instance's pose.
MESHLOD_STRUCT(example_bone) {
    meshlod_float4 pose[3]; // rows: turns and moves what is at rest, and does not stretch it
    meshlod_sphere reach;   // at rest: holds every vertex that the bone moves

    meshlod_uint bone_count; // of the skeleton
    meshlod_uint unused0, unused1, unused2;
};

// The constants of one indexed draw. Outside a cross-fade, the last two are 0.
MESHLOD_STRUCT(example_whole_draw) {
    meshlod_uint instance, mesh;
    meshlod_uint id; // what to colour by
    float fade;      // from meshlod_instance_fade

    float coarser_weight;
    meshlod_uint is_coarser;
    meshlod_uint unused1, unused2;
};

// The constants of the ray pipeline.
MESHLOD_STRUCT(example_ray_pass) {
    meshlod_uint traces_picture; // or else it shades the visibility buffer
    meshlod_uint traces_shadows; // or else it reads the cascades, if there are any
    float offset_scale;          // 1, or 0 to start shadow rays on the surface
    meshlod_uint unused;
};

// The log of the simple path is a count of meshlets, a count of triangles, then an instance and a meshlet for each.
// Where a visibility buffer is shaded with materials, its first word counts the pixels that show a back face.
#define EXAMPLE_LOG_HEADER_WORDS 2u

#endif
