// The compute rasterizer in the example engine: the entry points of meshlod_raster.hlsli, and a meshlod_pyramid_main
// that reads what they drew. The main view draws a visibility buffer, and each cascade only depths.
#include "bindings.hlsli"

ROOT_CONSTANTS(meshlod_pass);
RWStructuredBuffer<float> meshlod_pyramid : register(u1);
RWStructuredBuffer<uint64_t> visibility : register(u4);
RWStructuredBuffer<uint> shadow_maps : register(u5); // the same buffer

meshlod_pass meshlod_load_pass() {
    return constants;
}

void meshlod_write_pixel(uint2 pixel, uint depth, uint id) {
    uint address = depth_address(view_slot(), pixel);
    if (view_slot() == EXAMPLE_MAIN_VIEW)
        InterlockedMax(visibility[address / 2u], uint64_t(depth) << 32 | id);
    else
        InterlockedMax(shadow_maps[address], depth);
}

float meshlod_load_depth(uint2 pixel) {
    return meshlod_decode_depth(meshlod_load_view(), raster_words[depth_address(view_slot(), pixel)]);
}

// The alpha test dithers the instances that are fading out and, with EXAMPLE_MATERIALS defined, cuts out materials.
#define MESHLOD_ALPHA_TEST
#include "../../../../shaders/meshlod_surface.hlsli"
#ifdef EXAMPLE_MATERIALS
#include "materials.hlsli"
#endif

bool meshlod_is_alpha_tested(meshlod_drawn drawn) {
#ifdef EXAMPLE_MATERIALS
    if (is_alpha_tested(drawn))
        return true;
#endif
    return get_fade(drawn.instance) < 1.0f;
}

bool meshlod_passes_alpha_test(meshlod_drawn drawn, uint3 corners, meshlod_barycentrics at, uint2 pixel) {
#ifdef EXAMPLE_MATERIALS
    if (!passes_alpha_test(drawn, corners, at, pixel))
        return false;
#endif
    return !meshlod_is_pixel_faded(get_fade(drawn.instance), pixel.x, pixel.y);
}

#define MESHLOD_VIEWPORT_MARGIN EXAMPLE_VIEWPORT_MARGIN
#include "../../../../shaders/meshlod_pyramid.hlsli"
#include "../../../../shaders/meshlod_raster.hlsli"
