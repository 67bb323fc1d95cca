// A mesh as OBJ, PLY, STL and OFF store it, for their readers to fill.
#pragma once

#include "parts.h"

typedef struct polygons {
    array positions; // of double[3]
    array colors;    // of float[4]: none, or one for each position
    array normals;   // of float[3]
    array uvs;       // of float[2]

    // Of uint32_t, for each corner of each face. If the second or third is empty, the first serves for it.
    // NO_INDEX is no normal, or no UV.
    array corner_positions, corner_normals, corner_uvs;

    array sizes;     // of uint32_t: the corners of each face. Lines and points are left out later
    array materials; // of uint32_t: none, or one for each face
} polygons;

void add_position(polygons* mesh, const double* position);

// Appends `count` numbers as one item of floats.
void add_floats(array* list, const double* numbers, size_t count);

// Ends a face of the corners that were added since there were `first_corner`.
void add_face(polygons* mesh, size_t first_corner);

// If `ok`, and then every index must be in range, it adds the mesh to `out` as triangles. It frees the mesh either way,
// and returns `ok` unless the mesh is too large.
bool finish_polygons(model_parts* out, polygons* mesh, bool ok, meshlod_message* message);
