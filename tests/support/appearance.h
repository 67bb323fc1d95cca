// How far textures and materials are from their place in a source, by dense sampling, in doubles, with no code in
// common with the library. docs/error.md defines what is measured.
#pragma once

#include <stddef.h>

#include "cameras.h"

typedef struct painted_triangle {
    point corners[3];
    double uvs[3][2];
    uint32_t material;
    double error;        // that it claims, if it is of a cut
    double source_width; // then also the narrowest piece of the source that one of its corners came from

    // Found by make_painting.
    point low, high;
    const struct painted_triangle* beyond[3]; // across each edge, or NULL
    bool is_plain[3];    // the texture goes on across this edge, with no seam, fold or limit to its stretch
    bool is_limited;     // its texture is stretched past the limit, or its UVs have no area
    double metric[2][2]; // times a step in UV, a vector as long as that step is on the surface
    double piece_width;  // the least error at which its piece is small
} painted_triangle;

typedef struct painting {
    painted_triangle* triangles;
    size_t count;
} painting;

// Takes over triangles from malloc.
painting make_painting(painted_triangle* triangles, size_t count);

// Each is the largest share of a triangle's error that any sample used.
typedef struct texture_shares {
    double anywhere; // with mappings continued past their triangles
    double inside;   // from the true point with the same UV, for samples over twice the error from any edge not plain
    size_t samples, inside_samples;
} texture_shares;

texture_shares sample_textures(const painting* cut, const painting* source);

typedef struct material_shares {
    double to_cut, to_source, borders; // a border's is a share of half the error
} material_shares;

// Each point of the source gets the largest error in the cut. Pieces that are too small to count are left out.
material_shares sample_materials(const painting* cut, const painting* source);
