// The example engine's colours, its sun and the sun's shadow, for pixel shaders and for the visibility buffer alike.
#ifndef EXAMPLE_LIGHTING_HLSLI
#define EXAMPLE_LIGHTING_HLSLI

#include "bindings.hlsli"

uint choose_id(meshlod_drawn drawn) {
    if (frame.color == EXAMPLE_COLOR_SHADED)
        return meshlod_meshlet_material(drawn.meshlet);
    if (frame.color == EXAMPLE_COLOR_GROUP)
        return drawn.meshlet.group;
    if (frame.color == EXAMPLE_COLOR_LEVEL)
        return meshlod_meshlet_level(drawn.meshlet);
    if (frame.color == EXAMPLE_COLOR_INSTANCE)
        return drawn.instance_index;
    return drawn.meshlet_index + drawn.instance_index * 7919u;
}

float3 hue(float turn) {
    return 0.5f + 0.42f * cos(6.2831853f * (turn - float3(0.0f, 1.0f, 2.0f) / 3.0f));
}

// Steps of the golden ratio keep the hues of nearby ids apart.
float3 id_color(uint id) {
    return hue(float(id * 2654435769u >> 8) / 16777216.0f);
}

float3 surface_color(uint id, uint triangle_index) {
    if (frame.color == EXAMPLE_COLOR_SHADED)
        return lerp(float3(0.78f, 0.74f, 0.66f), id_color(id), id == 0u ? 0.0f : 0.45f);
    if (frame.color == EXAMPLE_COLOR_LEVEL)
        return hue(float(id) / 11.0f);
    return id_color(frame.color == EXAMPLE_COLOR_TRIANGLE ? id * 257u + triangle_index : id);
}

// Blends the tests of the four texels round a place in a cascade.
float filter_shadow(uint slot, float2 place, uint depth) {
    uint2 corner = uint2(place - 0.5f);
    float2 share = frac(place - 0.5f);
    float4 lit;
    [unroll]
    for (uint i = 0u; i < 4u; ++i)
        lit[i] = depth >= raster_words[depth_address(slot, corner + uint2(i & 1u, i >> 1))] ? 1.0f : 0.0f;
    return lerp(lerp(lit.x, lit.y, share.x), lerp(lit.z, lit.w, share.x), share.y);
}

// From 0 in shadow to 1, by the first cascade that holds the point. The cascades draw the very triangles that the main
// view does, so a step of two texels off the triangle, along its unit normal `face`, is all the bias that it takes.
float find_sunlight(float3 world, float3 face) {
    for (uint slot = EXAMPLE_MAIN_VIEW + 1u; slot < frame.view_count; ++slot) {
        meshlod_view cascade = frame.views[slot];
        float4 clip = meshlod_clip_position(cascade.clip, world + face * (2.0f / cascade.cull.pixels));
        float2 place = meshlod_clip_to_pixel(cascade, clip);
        uint depth = meshlod_encode_depth(cascade, clip.z); // inside the branch, DXC 1.9 fails on it at -Od
        if (all(place > 1.0f) && all(place < meshlod_draw_size(cascade) - 1.0f) && clip.z >= 0.0f && clip.z <= 1.0f)
            return filter_shadow(slot, place, depth);
    }
    return 1.0f;
}

float4 light(float3 color, float3 normal, float sunlight) {
    normal = normalize(normal);
    float sun = sunlight * saturate(dot(normal, normalize(float3(EXAMPLE_TO_SUN))));
    float sky = saturate(0.5f + 0.5f * normal.y);
    return float4(sqrt(color * (0.04f + 0.22f * sky + 0.74f * sun)), 1.0f);
}

#endif
