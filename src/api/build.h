#pragma once

#include "build_call.h"
#include "normals.h"
#include "stages.h"

// ---------------------------------------------------------------------------------------------------------------------
// Options of a build
// ---------------------------------------------------------------------------------------------------------------------

typedef enum meshlod_preset {
    MESHLOD_PRESET_DEFAULT = 0, // for shipping: measured error, fitted vertices
    MESHLOD_PRESET_FAST = 1     // for the editor: estimated error, kept vertices, fewer levels
} meshlod_preset;

typedef struct meshlod_build_options {
    uint32_t preset;     // a meshlod_preset: what the DEFAULT values of the options below mean
    uint32_t max_levels; // stop at this many levels, the source included; 0 is MESHLOD_MAX_LEVELS

    // Stop at a level with no more triangles than this. 0 is one meshlet's worth, in at most 4 meshlets or, where
    // every material must stay, 8 triangles for each if that is more.
    uint32_t root_triangles;

    // The share of a group's triangles to aim for, from 0.1 to 0.8. A group keeps more where its error would climb
    // steeply, and fewer where that costs no more error than its neighbours have. 0 is a half, and 0.35 in the fast
    // preset. Less builds faster and stores fewer triangles, but views draw more.
    float reduction;

    // For skinned and morphed meshes: turns on `simplify.even_density` and turns cone culling off.
    uint32_t deformable;
    // In mesh units: the farthest that any vertex moves from its stored position. Every sphere grows by it.
    float bounds_padding;

    meshlod_meshlet_options meshlets;
    meshlod_grouping_options grouping;
    meshlod_simplify_options simplify;
    meshlod_normal_options normals;

    // With a measured error, a material that covers less than the error may be left out of a coarse level, so that a
    // far object is a few meshlets. Nonzero keeps a triangle of every material at every level instead.
    uint32_t keep_materials;

    uint32_t reserved_word;
    uint64_t reserved[6];
} meshlod_build_options;
