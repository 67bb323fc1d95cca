// An engine's file as it was written for release 1.0. It must compile and run, unchanged, with every later shaders/.
//
// It shares nothing with shaders/example/: other registers, 16-bit positions, meshlets of 64 vertices and 124
// triangles, its own per-triangle output and its own answer to the occlusion test. It draws a visibility buffer or
// motion vectors. With OWN_SCENE it is the scene's passes, and otherwise the simple path.
#define MESHLOD_OUTPUT_VERTICES 64
#define MESHLOD_OUTPUT_TRIANGLES 124
#define MESHLOD_MESH_THREADS 32
#define MESHLOD_OWN_PRIMITIVES
#include "../../../shaders/meshlod_engine.hlsli"

#ifdef OWN_SCENE
#define PerCall meshlod_pass
#else
#define PerCall meshlod_draw
#endif

#if defined(__spirv__) || defined(__SLANG__)
[[vk::push_constant]] ConstantBuffer<PerCall> g_call;
#else
ConstantBuffer<PerCall> g_call : register(b2);
#endif

cbuffer PerFrame : register(b5) {
    meshlod_scene g_scene;
    meshlod_view g_view;
    float g_positionStep;
    uint g_drawMotion;
};

ByteAddressBuffer g_positions : register(t21); // x, y, z and 0, as signed 16 bits, for each word of meshlet_vertices
ByteAddressBuffer g_triangles : register(t22);
ByteAddressBuffer g_materialMeshlets : register(t23);
StructuredBuffer<meshlod_meshlet> g_meshlets : register(t24);
StructuredBuffer<meshlod_group> g_groups : register(t25);
StructuredBuffer<meshlod_node> g_nodes : register(t26);
StructuredBuffer<meshlod_instance> g_instances : register(t27);
ByteAddressBuffer g_selection : register(t28);
Texture2D<float> g_depth : register(t29);
RWStructuredBuffer<uint> meshlod_work : register(u7);

meshlod_view meshlod_load_view() {
    return g_view;
}

meshlod_instance meshlod_load_instance(uint index) {
    return g_instances[index];
}

meshlod_meshlet meshlod_load_meshlet(uint mesh, uint index) {
    return g_meshlets[index];
}

meshlod_group meshlod_load_group(uint mesh, uint index) {
    return g_groups[index];
}

uint meshlod_load_triangle(uint mesh, uint index) {
    return g_triangles.Load(4 * index);
}

bool meshlod_is_two_sided(meshlod_instance instance, uint material) {
    return false;
}

struct meshlod_vertex_output {
    float4 position : SV_Position;
    float4 now : TEXCOORD0;
    float4 before : TEXCOORD1;
    nointerpolation uint object : TEXCOORD2;
};

meshlod_vertex_output meshlod_make_vertex(meshlod_drawn drawn, uint vertex) {
    int2 words = asint(g_positions.Load2(8 * vertex));
    float3 position = float3(int3(words.x << 16, words.x, words.y << 16) >> 16) * g_positionStep;
    meshlod_vertex_output output;
    output.position = meshlod_clip_position(g_view.clip, meshlod_world_position(drawn.instance.world, position));
    output.now = output.position;
    output.before =
        meshlod_clip_position(g_view.previous_clip, meshlod_world_position(drawn.instance.previous_world, position));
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

// Red and green are the motion, with 128 for none and 100 steps to a unit of clip space.
float4 PixelMain(meshlod_vertex_output input, uint id : SV_PrimitiveID) : SV_Target {
    float2 motion = input.now.xy / input.now.w - input.before.xy / input.before.w;
    if (g_drawMotion != 0)
        return float4(128.0 + 100.0 * motion, 0.0, 255.0) / 255.0;
    return float4(uint4(id, id >> 8, id >> 16, input.object) & 0xff) / 255.0;
}

#ifndef OWN_SCENE

meshlod_draw meshlod_load_draw() {
    return g_call;
}

uint meshlod_load_material_meshlet(uint mesh, uint index) {
    return g_materialMeshlets.Load(4 * index);
}

#include "../../../shaders/meshlod_amplify.hlsli"

#else

meshlod_scene meshlod_load_scene() {
    return g_scene;
}

meshlod_pass meshlod_load_pass() {
    return g_call;
}

meshlod_node meshlod_load_node(uint mesh, uint index) {
    return g_nodes[index];
}

uint meshlod_load_work(uint address) {
    return g_selection.Load(4 * address);
}

// One pipeline state draws all but material 2, which this pass leaves out.
uint meshlod_get_bin(meshlod_instance instance, uint material) {
    return material == 2 ? MESHLOD_NONE : 0;
}

#ifndef MESHLOD_NO_OCCLUSION
// Straight from the depth buffer, which is reversed. The far plane is always a safe answer.
float meshlod_farthest_depth(uint2 low, uint2 high) {
    if (any(high - low > 40))
        return 0.0;
    float farthest = 1.0;
    for (uint y = low.y; y <= high.y; ++y)
        for (uint x = low.x; x <= high.x; ++x)
            farthest = min(farthest, g_depth[uint2(x, y)]);
    return farthest;
}
#endif

#include "../../../shaders/meshlod_list.hlsli"
#include "../../../shaders/meshlod_select.hlsli"

#endif
