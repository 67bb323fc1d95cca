// Which small meshes to build as one. Alone, each is a meshlet or a few, and can hardly be reduced.
#pragma once

#include "../gltf/nodes.h"

// A small static mesh that only one node shows.
typedef struct merge_candidate {
    uint32_t node, mesh;
    uint32_t anchor;  // the nearest node, itself or above it, that may move or hide; NO_INDEX for none
    affine transform; // to the anchor's space
    size_t triangle_count;
    double low[3], high[3]; // its box there, grown by its longest side
    double sort_key;
} merge_candidate;

// Free both arrays' items.
typedef struct merge_plan {
    array members; // of merge_candidate, set after set, each in order of node
    array sizes;   // of size_t, for each set
} merge_plan;

merge_plan plan_merges(const gltf* document, const gltf_nodes* nodes);
