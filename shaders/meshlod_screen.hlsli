// From clip space to pixels and depths, under any camera's conventions. It needs nothing of the engine.
#ifndef MESHLOD_SCREEN_HLSLI
#define MESHLOD_SCREEN_HLSLI

#include "meshlod_engine.hlsli"

float2 meshlod_draw_size(meshlod_view view) {
    return float2(meshlod_draw_width(view), meshlod_draw_height(view));
}

// The pixels that one unit of clip x and y, over w, moves across and down.
float2 meshlod_pixel_scale_(meshlod_view view) {
    return meshlod_draw_size(view) * float2(0.5f, (view.draw_flags & MESHLOD_DRAW_Y_DOWN) != 0u ? 0.5f : -0.5f);
}

// Where a clip position lands, from the viewport's corner at row 0. The centre of the first pixel is at 0.5.
float2 meshlod_clip_to_pixel(meshlod_view view, float4 clip) {
    precise float2 pixel = clip.xy / clip.w * meshlod_pixel_scale_(view) + 0.5f * meshlod_draw_size(view);
    return pixel;
}

// The same clip position with z from 0 to w, whatever the camera's range.
float4 meshlod_unsigned_clip(meshlod_view view, float4 clip) {
    if ((view.draw_flags & MESHLOD_DRAW_SIGNED_DEPTH) != 0u)
        clip.z = 0.5f * (clip.z + clip.w);
    return clip;
}

// A depth from 0 to 1 as an integer that is larger where it is nearer, so that InterlockedMax is the depth test. No
// precision is lost, and 0 decodes as the far plane: clear to that.
uint meshlod_encode_depth(meshlod_view view, float depth) {
    uint bits = asuint(saturate(depth)) & 0x7fffffffu;
    return (view.draw_flags & MESHLOD_DRAW_REVERSED_DEPTH) != 0u ? bits : asuint(1.0f) - bits;
}

float meshlod_decode_depth(meshlod_view view, uint encoded) {
    return asfloat((view.draw_flags & MESHLOD_DRAW_REVERSED_DEPTH) != 0u ? encoded : asuint(1.0f) - encoded);
}

// Whether an instance's triangles, with their corners in the stored order, run clockwise where their fronts show.
bool meshlod_is_front_clockwise_(meshlod_view view, meshlod_instance instance) {
    return ((view.draw_flags & MESHLOD_DRAW_CLOCKWISE) != 0u) != ((instance.flags & MESHLOD_INSTANCE_MIRRORED) != 0u);
}

// Whether w is safely positive all over a sphere in world space.
bool meshlod_is_before_eye_(meshlod_sphere sphere, float4 w_row) {
    return meshlod_apply_(w_row, sphere) > 1.01f * sphere.radius * length(w_row.xyz);
}

// The least and the most of row / w over a sphere that lies where w is positive, for any projection. They are where
// the plane row - t w touches the sphere, which is a quadratic in t; about the centre's value it does not cancel.
float2 meshlod_projected_range_(float4 row, float4 w_row, meshlod_sphere sphere) {
    float w = meshlod_apply_(w_row, sphere);
    float centre = meshlod_apply_(row, sphere) / w;
    float3 slope = (row.xyz - centre * w_row.xyz) * (sphere.radius / w);
    float3 w_slope = w_row.xyz * (sphere.radius / w);
    float a = 1.0f - dot(w_slope, w_slope);
    float b = dot(slope, w_slope);
    float reach = sqrt(b * b + a * dot(slope, slope));
    return centre + float2(-b - reach, -b + reach) / a;
}

#endif
