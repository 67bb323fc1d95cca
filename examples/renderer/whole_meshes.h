// Draws instances as whole meshes, with plain indexed draws: the levels of a chain, or explicit levels with a
// cross-fade.
#pragma once

#include "renderer.h"

typedef struct whole_meshes {
    const meshlod_chain* chains; // one for each of the renderer's meshes
    uint32_t chain_count;

    // With no distances, an instance draws the level of its mesh's chain that the view needs. With one fewer than there
    // are chains, it draws the source level of the chains that its distance picks.
    const float* distances;
    uint32_t distance_count;
    float fade;

    gpu_buffer indices;
    uint32_t* first_indices; // of each chain
    uint32_t* levels;        // of each instance, in the frame before
} whole_meshes;

// Fills the last three members. The renderer has its instances already.
void prepare_whole_meshes(whole_meshes* whole, renderer* drawer);
void release_whole_meshes(whole_meshes* whole, const gpu_device* gpu);

// Of the report, it fills in `triangles_drawn`.
frame_result render_whole_meshes(whole_meshes* whole, renderer* drawer, const meshlod_view* view, uint32_t color);

// The chain of a hierarchy's source triangles, with their materials and normals.
void make_chain(meshlod_chain* chain, const meshlod_hierarchy* hierarchy, const meshlod_chain_options* options);
