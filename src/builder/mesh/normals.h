// New normals for simplified triangles.
#pragma once

#include "../../api/mesh.h"
#include "../../api/normals.h"
#include "../../core/arena.h"

// Vertices that differ from the one they came from only in the first normal and in tangents.
typedef struct ml_split_vertices {
    float* attributes; // `attribute_floats` each
    uint32_t* origins; // the vertex that each came from, whose position it has
    uint32_t count;
} ml_split_vertices;

// Checks the angles, and that there is a normal to recalculate among the mesh's attributes.
ML_PRIVATE meshlod_result ml_check_normal_options(const meshlod_normal_options* options, const meshlod_mesh* mesh,
                                                  meshlod_message* message);

// Points each corner whose normal is replaced at index `vertices->count + i`, for split vertex i. Of `vertices` it
// reads all but `sources` and `source_count`; the cost follows the triangles alone. The result and some scratch are
// pushed on `arena`; if that fails, the result is empty and the indices are as they were.
ML_PRIVATE ml_split_vertices ml_recalculate_normals(uint32_t* indices, uint32_t triangle_count,
                                                    const meshlod_vertices* vertices,
                                                    const meshlod_normal_options* options, ml_arena* arena);
