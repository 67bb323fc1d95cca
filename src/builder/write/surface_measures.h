// What quantizing needs to know of a meshlet's surface.
#pragma once

#include "quantize.h"

ML_PRIVATE double ml_meshlet_area(const meshlod_hierarchy* hierarchy, const meshlod_meshlet* meshlet);

// The length of the edges inside a meshlet, each weighed from 0, where its two faces are flat, to 1, where they fold
// right back.
ML_PRIVATE double ml_sharp_edge_length(const meshlod_hierarchy* hierarchy, const meshlod_meshlet* meshlet);

// The mesh units that one unit of the UVs in field `f` spans on a meshlet. It is 0 if they cover no area, and never
// more than twice the mesh's diameter: UVs that hardly vary pick a colour, and show no pattern that could slide.
ML_PRIVATE double ml_texture_size(const meshlod_hierarchy* hierarchy, const meshlod_meshlet* meshlet, uint32_t f);
