// Shades the example engine's visibility buffer: meshlod_bin_pixels_main, and then shade_main (cs_6_0) for each bin.
// Each material is a bin, and the last is the background.
#include "shade_surface.hlsli"

#include "../../../../shaders/meshlod_pixels.h"
#include "../../../../shaders/meshlod_visibility.hlsli"

ROOT_CONSTANTS(meshlod_pixel_pass);
RWStructuredBuffer<uint> meshlod_pixels : register(u6);
StructuredBuffer<uint> binned_pixels : register(t15); // the same buffer, while shading
IMAGE_FORMAT("rgba8") RWTexture2D<float4> color_target : register(u7);
RWStructuredBuffer<uint> drawn_log : register(u3);

meshlod_pixel_pass meshlod_load_pixel_pass() {
    return constants;
}

uint meshlod_load_pixel_word(uint address) {
    return binned_pixels[address];
}

uint meshlod_get_pixel_bin(uint2 pixel) {
    uint id = load_id(pixel);
    if (id == 0u)
        return constants.bin_count - 1u;
    meshlod_drawn drawn = meshlod_load_visible(meshlod_id_list_index(id));
    return find_material(drawn.instance, meshlod_meshlet_material(drawn.meshlet));
}

#include "../../../../shaders/meshlod_pixel_bins.hlsli"

// An engine has a shader like this for each material.
[numthreads(MESHLOD_SHADING_THREADS, 1, 1)]
void shade_main(uint3 group : SV_GroupID, uint thread : SV_GroupIndex) {
    uint2 pixel;
    if (!meshlod_get_binned_pixel(pixel, group, thread))
        return;
    if (constants.bin == constants.bin_count - 1u) {
        color_target[pixel] = float4(EXAMPLE_BACKGROUND);
        return;
    }
    meshlod_surface surface = meshlod_resolve(load_id(pixel), pixel);
#ifdef EXAMPLE_MATERIALS
    if (!surface.front) // only so that a host can look for holes
        InterlockedAdd(drawn_log[0], 1u);
#endif
    color_target[pixel] = shade_surface(surface, find_surface_sunlight(surface));
}
