// The least that release 1.0 asked of an engine for each file of entry points, so a new hook with no default fails here.
// It is compiled and never run. hooks.txt lists its variants: one of AMPLIFY, LIST, SELECT and PYRAMID, with macros.
#include "../../../shaders/meshlod_engine.hlsli"

StructuredBuffer<meshlod_view> views;
StructuredBuffer<meshlod_instance> instances;
StructuredBuffer<uint> words;

meshlod_view meshlod_load_view() { return views[0]; }
meshlod_instance meshlod_load_instance(uint index) { return instances[index]; }

#ifdef MESHLOD_STREAMING
uint meshlod_load_pool(uint address) { return words[address]; }
#else
StructuredBuffer<meshlod_meshlet> meshlets;
meshlod_meshlet meshlod_load_meshlet(uint mesh, uint index) { return meshlets[mesh + index]; }
#endif

#if defined(AMPLIFY) || defined(SELECT)
StructuredBuffer<meshlod_group> groups;
meshlod_group meshlod_load_group(uint mesh, uint index) { return groups[mesh + index]; }
bool meshlod_is_two_sided(meshlod_instance instance, uint material) { return words[material] != 0u; }
#endif

#if defined(AMPLIFY) || defined(LIST)
#ifndef MESHLOD_STREAMING
uint meshlod_load_triangle(uint mesh, uint index) { return words[mesh + index]; }
#endif

struct meshlod_vertex_output {
    float4 position : SV_Position;
};

meshlod_vertex_output meshlod_make_vertex(meshlod_drawn drawn, uint vertex) {
    float3 position = float3(vertex, drawn.instance_index + drawn.meshlet_index, drawn.list_index + drawn.meshlet.group);
    position += meshlod_world_normal(drawn.instance, position);
    meshlod_vertex_output output;
    output.position = meshlod_clip_position(views[0].clip, meshlod_world_position(drawn.instance.world, position));
    return output;
}

#ifdef MESHLOD_OWN_PRIMITIVES
struct meshlod_primitive_output {
    uint id : SV_PrimitiveID;
};

meshlod_primitive_output meshlod_make_primitive(meshlod_drawn drawn, uint triangle_index) {
    meshlod_primitive_output output = {drawn.list_index << 8 | triangle_index};
    return output;
}
#endif
#endif

#ifdef AMPLIFY
StructuredBuffer<meshlod_draw> draws;
meshlod_draw meshlod_load_draw() { return draws[0]; }
uint meshlod_load_material_meshlet(uint mesh, uint index) { return words[mesh + index]; }
#include "../../../shaders/meshlod_amplify.hlsli"
#else
StructuredBuffer<meshlod_scene> scenes;
StructuredBuffer<meshlod_pass> passes;
meshlod_scene meshlod_load_scene() { return scenes[0]; }
meshlod_pass meshlod_load_pass() { return passes[0]; }
#endif

#ifdef LIST
uint meshlod_load_work(uint address) { return words[address]; }
#include "../../../shaders/meshlod_list.hlsli"

float4 resolve_main(float4 position : SV_Position) : SV_Target {
    return meshlod_load_visible(uint(position.x)).instance.world[0];
}
#endif

#ifdef PYRAMID
RWStructuredBuffer<float> meshlod_pyramid;
float meshlod_load_depth(uint2 pixel) { return asfloat(words[pixel.x + pixel.y]); }
#include "../../../shaders/meshlod_pyramid.hlsli"
#endif

#ifdef SELECT
RWStructuredBuffer<uint> meshlod_work;
StructuredBuffer<meshlod_node> nodes;
meshlod_node meshlod_load_node(uint mesh, uint index) { return nodes[mesh + index]; }
uint meshlod_get_bin(meshlod_instance instance, uint material) { return material; }

#if !defined(PYRAMID) && !defined(MESHLOD_NO_OCCLUSION)
float meshlod_farthest_depth(uint2 low, uint2 high) { return asfloat(words[low.x + high.y]); }
#endif

#ifdef MESHLOD_STREAMING
RWStructuredBuffer<uint> priorities;
uint meshlod_load_table(uint mesh, uint index) { return words[mesh + index]; }
void meshlod_request_group(uint mesh, uint group, float priority) {
    InterlockedMax(priorities[mesh + group], asuint(priority));
}
#endif

#include "../../../shaders/meshlod_select.hlsli"
#endif
