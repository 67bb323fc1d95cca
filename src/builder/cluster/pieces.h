// The connected pieces of a patch's materials, in an order in which near pieces follow one another.
#pragma once

#include "../mesh/patch.h"

typedef struct ml_connected_piece {
    uint32_t first, count; // among the ordered triangles
    uint32_t vertex_count, material;
    ml_vec center, normal; // the means of its triangles' centroids and unit normals
} ml_connected_piece;

typedef struct ml_pieces {
    uint32_t* triangles; // by material, and then by piece
    ml_connected_piece* pieces;
    uint32_t count;
} ml_pieces;

// Triangles of one material that share a point are in one piece. `centroids` and `normals` have one for each triangle.
// The arrays are pushed on `arena`; false if it fails.
ML_PRIVATE bool ml_find_pieces(ml_pieces* pieces, const ml_patch* patch, const ml_vec* centroids, const ml_vec* normals,
                               ml_arena* arena);
