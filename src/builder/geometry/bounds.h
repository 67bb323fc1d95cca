// Spheres and normal cones that hold after rounding, at any scale and distance from the origin.
#pragma once

#include "../../core/vector.h"

#define ML_CONE_NEVER_CULLS 0x7f000000u

// Each of these needs a count of at least 1. Containment holds in exact arithmetic on the stored floats.
ML_PRIVATE meshlod_sphere ml_bound_points(const ml_vec* points, uint32_t count);
ML_PRIVATE meshlod_sphere ml_bound_spheres(const meshlod_sphere* spheres, uint32_t count);
ML_PRIVATE meshlod_sphere ml_bound_points_about(ml_vec center, const ml_vec* points, uint32_t count);

// The same centre, with the radius raised as far as it takes to hold `inner`.
ML_PRIVATE meshlod_sphere ml_hold_sphere(meshlod_sphere sphere, meshlod_sphere inner);

// The packed cone of up to 256 triangles, packed as in meshlet_triangles, over `points`.
ML_PRIVATE uint32_t ml_bound_normals(const ml_vec* points, const uint32_t* triangles, uint32_t triangle_count);
