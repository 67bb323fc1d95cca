// The least that this release asked of an engine for each part that it added, so a new hook with no default fails here.
// It is compiled and never run. hooks.txt lists its variants.
#define MESHLOD_ACCESSORS
#include "../../../shaders/meshlod_engine.hlsli"

StructuredBuffer<uint> words;
RWStructuredBuffer<uint> results;

#ifdef PIXEL_BINS

#include "../../../shaders/meshlod_pixels.h"
RWStructuredBuffer<uint> meshlod_pixels;
StructuredBuffer<meshlod_pixel_pass> passes;
meshlod_pixel_pass meshlod_load_pixel_pass() { return passes[0]; }
uint meshlod_get_pixel_bin(uint2 pixel) { return words[pixel.x + pixel.y]; }
uint meshlod_load_pixel_word(uint address) { return words[address]; }
#include "../../../shaders/meshlod_pixel_bins.hlsli"

#else

StructuredBuffer<meshlod_view> views;
StructuredBuffer<meshlod_instance> instances;
meshlod_view meshlod_load_view() { return views[meshlod_view_index]; }
meshlod_instance meshlod_load_instance(uint index) { return instances[index]; }

#ifdef MESHLOD_STREAMING
uint meshlod_load_pool(uint address) { return words[address]; }
#else
StructuredBuffer<meshlod_meshlet> meshlets;
meshlod_meshlet meshlod_load_meshlet(uint mesh, uint index) { return meshlets[mesh + index]; }
uint meshlod_load_triangle(uint mesh, uint index) { return words[mesh + index]; }
uint meshlod_load_vertex_index(uint mesh, uint index) { return words[mesh + index]; }
float3 meshlod_load_position(uint mesh, uint vertex) { return asfloat(words[mesh + vertex]); }
float meshlod_load_attribute(uint mesh, uint vertex, uint offset) { return asfloat(words[vertex + offset]); }
#endif

#ifdef MESHLOD_KEYS
uint meshlod_load_key(uint mesh, uint vertex, uint word) { return words[vertex + word]; }
#endif
#ifdef MESHLOD_DEFORMED_BOUNDS
meshlod_sphere meshlod_deform_bounds(meshlod_instance instance, meshlod_sphere bounds) { return bounds; }
#endif
#ifdef MESHLOD_MOVE_VERTICES
float3 meshlod_move_vertex(meshlod_drawn drawn, uint index, float3 position, bool previous) { return -position; }
#endif

#if defined(RESOLVE) || defined(RASTER) || defined(SELECT)
StructuredBuffer<meshlod_scene> scenes;
meshlod_scene meshlod_load_scene() { return scenes[meshlod_view_index]; }
#endif
#if defined(RESOLVE) || defined(RASTER)
uint meshlod_load_work(uint address) { return words[address]; }
#endif
#if defined(RASTER) || defined(SELECT)
StructuredBuffer<meshlod_pass> passes;
meshlod_pass meshlod_load_pass() { return passes[0]; }
#endif
#if defined(RASTER) || defined(SELECT) || defined(AMPLIFY)
bool meshlod_is_two_sided(meshlod_instance instance, uint material) { return words[material] != 0u; }
#endif
#if defined(SELECT) || defined(AMPLIFY)
RWStructuredBuffer<uint> meshlod_requests;
#include "../../../shaders/meshlod_pool.hlsli"
#endif
#if defined(RAYS) || defined(RAY_GEOMETRY)
#include "../../../shaders/meshlod_rays.h"
uint meshlod_load_ray_table(uint address) { return words[address]; }
#endif

#ifdef SELECT
RWStructuredBuffer<uint> meshlod_work;
uint meshlod_get_bin(meshlod_instance instance, uint material) { return material; }
float meshlod_farthest_depth(uint2 low, uint2 high) { return asfloat(words[low.x + high.y]); }
#include "../../../shaders/meshlod_select.hlsli"
#endif

#ifdef AMPLIFY
StructuredBuffer<meshlod_draw> draws;
meshlod_draw meshlod_load_draw() { return draws[0]; }
#include "../../../shaders/meshlod_fetch.hlsli"
struct meshlod_vertex_output { float4 position : SV_Position; };
meshlod_vertex_output meshlod_make_vertex(meshlod_drawn drawn, uint index) {
    meshlod_vertex_output output = {float4(meshlod_get_position(drawn.geometry, index), 1.0f)};
    return output;
}
#include "../../../shaders/meshlod_amplify.hlsli"
#endif

#ifdef RESOLVE
#include "../../../shaders/meshlod_visibility.hlsli"
float4 resolve_main(float4 position : SV_Position) : SV_Target {
    meshlod_surface surface = meshlod_resolve(words[0], uint2(position.xy));
    return meshlod_surface_attribute(surface, words[1]).dx + meshlod_surface_motion(surface, views[0]).xyxy +
           meshlod_get_key(surface.drawn.geometry, surface.corners.x, words[2], 0u);
}
#endif

#ifdef RASTER
void meshlod_write_pixel(uint2 pixel, uint depth, uint id) { InterlockedMax(results[pixel.x + pixel.y], depth); }
#ifdef MESHLOD_ALPHA_TEST
#include "../../../shaders/meshlod_surface.hlsli"
bool meshlod_is_alpha_tested(meshlod_drawn drawn) { return drawn.instance.user != 0u; }
bool meshlod_passes_alpha_test(meshlod_drawn drawn, uint3 corners, meshlod_barycentrics at, uint2 pixel) {
    return meshlod_interpolate_attribute(drawn, corners, at, words[0]).value.x > 0.5f;
}
#endif
#include "../../../shaders/meshlod_raster.hlsli"
#endif

#ifdef RAYS
StructuredBuffer<meshlod_group> groups;
StructuredBuffer<meshlod_traced> traced;
meshlod_group meshlod_load_group(uint mesh, uint index) { return groups[mesh + index]; }
meshlod_traced meshlod_load_traced(uint instance) { return traced[instance]; }
#include "../../../shaders/meshlod_rays.hlsli"
float4 hit_main(float4 position : SV_Position) : SV_Target {
    meshlod_surface surface = meshlod_resolve_hit(words[0], words[1], words[2], position.xy, position.xyz);
    return meshlod_ray_origin(surface, meshlod_drawn_ray_offset(surface.drawn)).xyzz;
}
#endif

#ifdef RAY_GEOMETRY
StructuredBuffer<meshlod_ray_pass> passes;
meshlod_ray_pass meshlod_load_ray_pass() { return passes[0]; }
void meshlod_store_ray_vertex(uint index, float3 position) { results[index] = asuint(position.x); }
void meshlod_store_ray_triangle(uint index, uint3 corners) { results[index] = corners.x; }
#include "../../../shaders/meshlod_ray_geometry.hlsli"
#endif

#endif
