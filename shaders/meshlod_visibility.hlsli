// A visibility buffer: each pixel holds the id of a triangle, and shading starts from that. Draw the ids with
// meshlod_raster.hlsli, or with meshlod_list.hlsli into a 32-bit target. The engine defines what meshlod_surface.hlsli
// and meshlod_visible.hlsli list.
#ifndef MESHLOD_VISIBILITY_HLSLI
#define MESHLOD_VISIBILITY_HLSLI

#include "meshlod_surface.hlsli"
#include "meshlod_visible.hlsli"

// An id has 30 bits, and is never 0: clear the buffer to 0. It holds for one view, until its passes run again.
uint meshlod_make_id(uint list_index, uint triangle_index) {
    return (list_index + 1u) << 8 | triangle_index;
}

uint meshlod_id_list_index(uint id) {
    return (id >> 8) - 1u;
}

uint meshlod_id_triangle(uint id) {
    return id & 0xffu;
}

// For an id that is not 0, in the view that meshlod_view_index names.
meshlod_surface meshlod_resolve(uint id, uint2 pixel) {
    meshlod_surface surface =
        meshlod_get_surface(meshlod_load_visible(meshlod_id_list_index(id)), meshlod_id_triangle(id));
    meshlod_locate_pixel(surface, meshlod_load_view(), float2(pixel) + 0.5f);

    // The rasterizer snaps corners, so a pixel may lie just outside its triangle, and on a sliver by many widths.
    float3 weights = saturate(surface.barycentrics.weights);
    surface.barycentrics.weights = weights / (weights.x + weights.y + weights.z);
    return surface;
}

#endif
