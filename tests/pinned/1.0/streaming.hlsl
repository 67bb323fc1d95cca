// An engine's file for streaming, as it was written for release 1.0. It must compile and run, unchanged, with every
// later shaders/. It draws the visibility buffer of engine.hlsl, with that file's PixelMain, from pages of floats.
#define MESHLOD_STREAMING
#define MESHLOD_NO_OCCLUSION
#define MESHLOD_OWN_PRIMITIVES
#include "../../../shaders/meshlod_engine.hlsli"

#if defined(__spirv__) || defined(__SLANG__)
[[vk::push_constant]] ConstantBuffer<meshlod_pass> g_call;
#else
ConstantBuffer<meshlod_pass> g_call : register(b2);
#endif

cbuffer PerFrame : register(b5) {
    meshlod_scene g_scene;
    meshlod_view g_view;
    float g_positionStep;
};

StructuredBuffer<meshlod_group> g_groups : register(t25);
StructuredBuffer<meshlod_node> g_nodes : register(t26);
StructuredBuffer<meshlod_instance> g_instances : register(t27);
ByteAddressBuffer g_selection : register(t28);
ByteAddressBuffer g_pool : register(t30);
ByteAddressBuffer g_table : register(t31);
RWStructuredBuffer<uint> g_priorities : register(u6);
RWStructuredBuffer<uint> meshlod_work : register(u7);

meshlod_view meshlod_load_view() { return g_view; }
meshlod_scene meshlod_load_scene() { return g_scene; }
meshlod_pass meshlod_load_pass() { return g_call; }
meshlod_instance meshlod_load_instance(uint index) { return g_instances[index]; }
meshlod_group meshlod_load_group(uint mesh, uint index) { return g_groups[index]; }
meshlod_node meshlod_load_node(uint mesh, uint index) { return g_nodes[index]; }
uint meshlod_load_work(uint address) { return g_selection.Load(4 * address); }
uint meshlod_load_pool(uint address) { return g_pool.Load(4 * address); }
uint meshlod_load_table(uint mesh, uint index) { return g_table.Load(4 * index); }
bool meshlod_is_two_sided(meshlod_instance instance, uint material) { return false; }
uint meshlod_get_bin(meshlod_instance instance, uint material) { return 0; }

void meshlod_request_group(uint mesh, uint group, float priority) {
    InterlockedMax(g_priorities[group], asuint(priority));
}

struct meshlod_vertex_output {
    float4 position : SV_Position;
    float4 now : TEXCOORD0;
    float4 before : TEXCOORD1;
    nointerpolation uint object : TEXCOORD2;
};

// It rounds as the host of engine.hlsl does, so that the two pictures are equal.
meshlod_vertex_output meshlod_make_vertex(meshlod_drawn drawn, uint address) {
    float3 position = round(asfloat(g_pool.Load3(4 * address)) / g_positionStep) * g_positionStep;
    meshlod_vertex_output output;
    output.position = meshlod_clip_position(g_view.clip, meshlod_world_position(drawn.instance.world, position));
    output.now = output.position;
    output.before = output.position;
    output.object = drawn.instance_index | meshlod_meshlet_material(drawn.meshlet) << 4 | drawn.instance.user << 7;
    return output;
}

struct meshlod_primitive_output {
    uint id : SV_PrimitiveID;
};

meshlod_primitive_output meshlod_make_primitive(meshlod_drawn drawn, uint triangle_index) {
    meshlod_primitive_output output;
    output.id = drawn.meshlet_index << 8 | triangle_index;
    return output;
}

#include "../../../shaders/meshlod_list.hlsli"
#include "../../../shaders/meshlod_select.hlsli"
