// The scene paths. Compute passes select from a pool of streamed pages, a visibility buffer is drawn, and compute
// shaders shade it material by material.
#define MESHLOD_STREAMING
#include "bindings.hlsli"

#include "../../shaders/meshlod_pixels.h"
#include "../../shaders/meshlod_screen.hlsli"

// No shader reads both, so they share the root constants.
ConstantBuffer<meshlod_pass> scene_pass : register(b0);
ConstantBuffer<meshlod_pixel_pass> pixel_pass : register(b0);

// Raw, since a view of structures holds at most 2^27 of them, and the pool may have more words than that.
ByteAddressBuffer pool : register(t1);
StructuredBuffer<uint> finished_work : register(t2);   // meshlod_work, once selection has ended
StructuredBuffer<uint> finished_pixels : register(t3); // meshlod_pixels, while shading

RWStructuredBuffer<uint> meshlod_work : register(u1);
RWStructuredBuffer<float> meshlod_pyramid : register(u2);
RWStructuredBuffer<uint> meshlod_requests : register(u3);
RWStructuredBuffer<uint> meshlod_pixels : register(u4);
RWByteAddressBuffer visibility : register(u5); // for each pixel an id, then an encoded depth

Texture2D<float> depth_target : register(t8);
Texture2D<uint> id_target : register(t9);
RWTexture2D<unorm float4> color_target : register(u6);

// ---- Selecting ----

meshlod_scene meshlod_load_scene() { return frame.scene; }
meshlod_pass meshlod_load_pass() { return scene_pass; }
uint meshlod_load_pool(uint address) { return pool.Load(4 * address); }
uint meshlod_load_work(uint address) { return finished_work[address]; }

// Every material is opaque, so one pipeline draws all their ids.
uint meshlod_get_bin(meshlod_instance instance, uint material) { return 0; }

uint visibility_offset(uint2 pixel) {
    return 8 * (pixel.y * meshlod_draw_width(frame.view) + pixel.x);
}

float meshlod_load_depth(uint2 pixel) {
    if (frame.uses_atomics)
        return meshlod_decode_depth(frame.view, visibility.Load(visibility_offset(pixel) + 4));
    return depth_target[pixel];
}

#include "../../shaders/meshlod_pool.hlsli"
#include "../../shaders/meshlod_pyramid.hlsli"
#include "../../shaders/meshlod_select.hlsli"
#include "../../shaders/meshlod_visibility.hlsli"

// A buffer that has no descriptor cannot be cleared through the API.
[numthreads(UTILITY_THREADS, 1, 1)]
void clear_main(uint3 thread : SV_DispatchThreadID) {
    if (thread.x < frame.request_words)
        meshlod_requests[thread.x] = 0;
    if (frame.uses_atomics && thread.x < meshlod_draw_width(frame.view) * meshlod_draw_height(frame.view))
        visibility.Store2(8 * thread.x, uint2(0, 0));
}

// ---- Drawing ids into a render target, with a mesh shader or a vertex shader ----

struct meshlod_vertex_output {
    float4 position : SV_Position;
    nointerpolation uint list_index : LIST_INDEX;
};

meshlod_vertex_output meshlod_make_vertex(meshlod_drawn drawn, uint index) {
    meshlod_vertex_output output;
    output.position = meshlod_clip_position(frame.view.clip, meshlod_place_vertex(drawn, index, false));
    output.list_index = drawn.list_index;
    return output;
}

uint id_main(meshlod_vertex_output input, uint triangle_index : SV_PrimitiveID) : SV_Target {
    return meshlod_make_id(input.list_index, triangle_index);
}

#include "../../shaders/meshlod_list.hlsli"

// ---- Drawing them with 64-bit atomics, from the compute rasterizer and a mesh shader ----

#if __SHADER_TARGET_MAJOR > 6 || __SHADER_TARGET_MINOR >= 6

void meshlod_write_pixel(uint2 pixel, uint depth, uint id) {
    visibility.InterlockedMax64(visibility_offset(pixel), uint64_t(depth) << 32 | id);
}

#include "../../shaders/meshlod_raster.hlsli"

#endif

// ---- Shading: each material is a bin of pixels, and the last bin is the background ----

meshlod_pixel_pass meshlod_load_pixel_pass() { return pixel_pass; }
uint meshlod_load_pixel_word(uint address) { return finished_pixels[address]; }

uint load_id(uint2 pixel) {
    if (frame.uses_atomics)
        return visibility.Load(visibility_offset(pixel));
    return id_target[pixel];
}

uint meshlod_get_pixel_bin(uint2 pixel) {
    uint id = load_id(pixel);
    if (id == 0)
        return pixel_pass.bin_count - 1;
    return meshlod_meshlet_material(meshlod_load_visible(meshlod_id_list_index(id)).meshlet);
}

#include "../../shaders/meshlod_pixel_bins.hlsli"

float4 shade_surface(meshlod_surface surface) {
    meshlod_instance instance = surface.drawn.instance;
    float3 normal = meshlod_surface_attribute(surface, meshlod_load_pool_mesh(instance.mesh).normal).value.xyz;
    if (any(normal != 0))
        normal = normalize(meshlod_world_normal(instance, normal));
    else
        normal = meshlod_face_normal(surface);
    return shade(surface.material, surface.drawn.meshlet_index, normal);
}

// An engine has a shader like this for each material.
[numthreads(MESHLOD_SHADING_THREADS, 1, 1)]
void shade_main(uint3 group : SV_GroupID, uint thread : SV_GroupIndex) {
    uint2 pixel;
    if (!meshlod_get_binned_pixel(pixel, group, thread))
        return;
    if (pixel_pass.bin == pixel_pass.bin_count - 1)
        color_target[pixel] = float4(BACKGROUND);
    else
        color_target[pixel] = shade_surface(meshlod_resolve(load_id(pixel), pixel));
}

// ---- For the check: marks each meshlet of the visible list, whose length is the root constants' `step` ----

[numthreads(UTILITY_THREADS, 1, 1)]
void mark_main(uint3 thread : SV_DispatchThreadID) {
    if (thread.x < scene_pass.step)
        mark_meshlet(meshlod_load_visible(thread.x));
}
