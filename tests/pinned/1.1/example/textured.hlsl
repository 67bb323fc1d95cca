// A pixel shader (ps_6_0) with materials, for scene.hlsl's mesh and vertex shaders. It finds its triangle again from the
// visible list, so their outputs stay small and one function shades every path.
#include "shade_surface.hlsli"
#include "shading.hlsli"

#include "../../../../shaders/meshlod_visibility.hlsli"

float4 textured_pixel_main(meshlod_vertex_output input, uint triangle_index : SV_PrimitiveID) : SV_Target {
    uint2 pixel = uint2(input.position.xy);
    meshlod_surface surface = meshlod_resolve(meshlod_make_id(input.id, triangle_index), pixel);
    if (meshlod_is_pixel_faded(input.origin_and_fade.w, pixel.x, pixel.y) ||
        !passes_alpha_test(surface.drawn, surface.corners, surface.barycentrics, pixel))
        discard;
    return shade_surface(surface, find_surface_sunlight(surface));
}
