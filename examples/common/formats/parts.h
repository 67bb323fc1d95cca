// What the reader of any format gives: sets of triangles, and the places where they stand.
#pragma once

#include <float.h>
#include <math.h>

#include "../affine.h"
#include "../array.h"
#include "../gltf/document.h"

// With a normal and a tangent, these keep a vertex within MESHLOD_MAX_ATTRIBUTE_FLOATS.
enum {
    MAX_UV_SETS = 8,
    MAX_COLOR_SETS = 2
};

// The attributes that a part can have, in the order of a merged vertex.
enum {
    PART_NORMAL,
    PART_TANGENT,
    PART_UV,
    PART_COLOR = PART_UV + MAX_UV_SETS,
    PART_ATTRIBUTES = PART_COLOR + MAX_COLOR_SETS
};

static inline size_t attribute_floats(int attribute) {
    return attribute == PART_NORMAL ? 3 : attribute >= PART_UV && attribute < PART_COLOR ? 2 : 4;
}

// What a float cannot hold becomes infinite, which the library refuses.
static inline float narrow(double value) {
    return fabs(value) > FLT_MAX ? INFINITY : (float)value;
}

// It owns its arrays, and its indices are in range. A material is an index in the file or, for none, their count.
typedef struct mesh_part {
    size_t vertex_count, triangle_count;
    double* positions;
    float* attributes[PART_ATTRIBUTES]; // NULL for those that it lacks
    uint64_t* keys;                     // NULL, or a hash of whatever else sets each vertex apart
    uint32_t* indices;
    uint32_t* materials; // one a triangle; if NULL, all have `material`
    uint32_t material;
} mesh_part;

typedef struct placement {
    size_t part;
    affine transform;
} placement;

typedef struct model_parts {
    array parts;      // of mesh_part
    array placements; // of placement
    gltf* document;   // the file's materials
    bool top_left_uvs;

    // The default id of each material and, after them, of none. NULL is 0, 1, 2 and so on.
    uint32_t* material_ids;
} model_parts;

// Takes over the part's arrays, and returns its index.
size_t add_part(model_parts* parts, const mesh_part* part);
void place_part(model_parts* parts, size_t part, const affine* transform);

void free_part(mesh_part* part);
void free_parts(model_parts* parts);
