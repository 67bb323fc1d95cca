// The records of the example engine, for C and HLSL. Nothing in this folder is part of the API: copy it and change it.
#ifndef EXAMPLE_RECORDS_H
#define EXAMPLE_RECORDS_H

#ifndef MESHLOD_SCENE_H // meshlod.h has it already
#include "../meshlod_scene.h"
#endif

#define EXAMPLE_COLOR_SHADED 0u
#define EXAMPLE_COLOR_MESHLET 1u
#define EXAMPLE_COLOR_GROUP 2u
#define EXAMPLE_COLOR_LEVEL 3u
#define EXAMPLE_COLOR_TRIANGLE 4u
#define EXAMPLE_COLOR_INSTANCE 5u
#define EXAMPLE_COLOR_COUNT 6u

MESHLOD_STRUCT(example_frame) {
    meshlod_view view;
    meshlod_scene scene;

    meshlod_uint color;        // EXAMPLE_COLOR_
    meshlod_uint log_capacity; // in meshlets
    meshlod_uint unused0, unused1;
};

// All meshes lie end to end in one buffer for each array. This is where one mesh starts in each.
MESHLOD_STRUCT(example_mesh) {
    meshlod_uint first_node;
    meshlod_uint first_group;   // and its first priority
    meshlod_uint first_meshlet; // and its first word of material_meshlets
    meshlod_uint first_triangle;

    meshlod_uint first_meshlet_vertex;
    meshlod_uint first_vertex_float;
    meshlod_uint vertex_floats;    // the position, and then the attributes
    meshlod_uint first_table_word; // when streaming

    meshlod_uint normal, tangent, uv, color; // handles for meshlod_get_attribute

    meshlod_uint first_normal_float; // for indexed draws: where a vertex has its normal, or 0
    meshlod_uint unused0, unused1, unused2;
};

// The constants of one indexed draw. Outside a cross-fade, the last two are 0.
MESHLOD_STRUCT(example_whole_draw) {
    meshlod_uint instance, mesh;
    meshlod_uint id; // what to colour by
    meshlod_uint unused0;

    float coarser_weight;
    meshlod_uint is_coarser;
    meshlod_uint unused1, unused2;
};

// The log of the simple path is a count of meshlets, a count of triangles, then an instance and a meshlet for each.
#define EXAMPLE_LOG_HEADER_WORDS 2u

#endif
