// The builder's own proof of distance, over two whole meshes.
#pragma once

#include "../../api/stages.h"
#include "../geometry/triangle_bvh.h"
#include "../mesh/patch.h"

// A mesh that is ready to be measured from and to, on any number of threads.
typedef struct ml_measured_mesh {
    ml_triangle_bvh surface;
    uint32_t* triangles; // for each of the surface's, its number in the mesh
    uint8_t* has_area;
} ml_measured_mesh;

// A space that holds both. If the arena fails, it means nothing.
ML_PRIVATE ml_space ml_space_of_meshes(const ml_source* first, const ml_source* second, ml_arena* arena);

// The source has a triangle, and lies within about 1 of the space's origin. The result is pushed on the call's scratch
// arena. Returns ml_ok.
ML_PRIVATE bool ml_prepare_to_measure(ml_measured_mesh* mesh, const ml_source* source, const ml_space* space,
                                      ml_call* call);

// A bound, in mesh units, on the distance from any point of one mesh to the other. Both are in `space`.
ML_PRIVATE float ml_measure_one_way(const ml_measured_mesh* from, ml_measured_mesh* to, const ml_space* space,
                                    ml_call* call);
