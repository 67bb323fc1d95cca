// An engine's side of the shaders: its registers, its vertices and its pixel shader. It has one mesh, so the load
// functions ignore which is asked for.

// So that any file draws. An engine gives the limits that it builds with, which is faster.
#define MESHLOD_OUTPUT_VERTICES 256
#define MESHLOD_OUTPUT_TRIANGLES 256

#include "../../shaders/meshlod_engine.hlsli"
#include "frame.h"

// renderer.c binds these in this order. With -rootsig-define, DXC checks each shader against them. The work buffer
// and the depth buffer change while they are bound, so they are volatile.
#define ROOT_SIGNATURE "RootConstants(num32BitConstants = 8, b0), CBV(b1), " \
    "SRV(t0), SRV(t1), SRV(t2), SRV(t3), SRV(t4), SRV(t5), SRV(t6), SRV(t7), SRV(t8), " \
    "SRV(t9, flags = DATA_VOLATILE), UAV(u0), UAV(u1), UAV(u2), DescriptorTable(SRV(t10, flags = DATA_VOLATILE))"

// No shader reads both, so they share the root constants.
ConstantBuffer<meshlod_draw> draw_constants : register(b0);
ConstantBuffer<meshlod_pass> pass_constants : register(b0);
ConstantBuffer<frame_constants> frame : register(b1);

StructuredBuffer<meshlod_instance> instances : register(t0);
StructuredBuffer<meshlod_node> nodes : register(t1);
StructuredBuffer<meshlod_group> groups : register(t2);
StructuredBuffer<meshlod_meshlet> meshlets : register(t3);
StructuredBuffer<uint> material_meshlets : register(t4);
StructuredBuffer<uint> meshlet_triangles : register(t5);
StructuredBuffer<uint> meshlet_vertices : register(t6);
StructuredBuffer<float> positions : register(t7);
StructuredBuffer<float> attributes : register(t8);

StructuredBuffer<uint> finished_work : register(t9); // the work buffer, as the draws read it
RWStructuredBuffer<uint> meshlod_work : register(u0);
RWStructuredBuffer<float> meshlod_pyramid : register(u1);
RWStructuredBuffer<uint> marks : register(u2); // a bit for each meshlet that is drawn; only the check needs it
Texture2D<float> depth_buffer : register(t10);

// For both paths.
meshlod_view meshlod_load_view() { return frame.view; }
meshlod_instance meshlod_load_instance(uint index) { return instances[index]; }
meshlod_group meshlod_load_group(uint mesh, uint index) { return groups[index]; }
meshlod_meshlet meshlod_load_meshlet(uint mesh, uint index) { return meshlets[index]; }
uint meshlod_load_triangle(uint mesh, uint index) { return meshlet_triangles[index]; }
bool meshlod_is_two_sided(meshlod_instance instance, uint material) { return false; }

// For the simple path.
meshlod_draw meshlod_load_draw() { return draw_constants; }
uint meshlod_load_material_meshlet(uint mesh, uint index) { return material_meshlets[index]; }

// For the scene path.
meshlod_scene meshlod_load_scene() { return frame.scene; }
meshlod_pass meshlod_load_pass() { return pass_constants; }
meshlod_node meshlod_load_node(uint mesh, uint index) { return nodes[index]; }
uint meshlod_get_bin(meshlod_instance instance, uint material) { return material; }
uint meshlod_load_work(uint address) { return finished_work[address]; }
float meshlod_load_depth(uint2 pixel) { return depth_buffer[pixel]; }

struct meshlod_vertex_output {
    float4 position : SV_Position;
    float3 world : WORLD;
    float3 normal : NORMAL; // zero where the mesh has none
    nointerpolation uint meshlet : MESHLET;
};

float3 load_float3(StructuredBuffer<float> floats, uint first) {
    return float3(floats[first], floats[first + 1], floats[first + 2]);
}

meshlod_vertex_output meshlod_make_vertex(meshlod_drawn drawn, uint vertex) {
    if (frame.mark_words != 0)
        InterlockedOr(marks[drawn.instance_index * frame.mark_words + drawn.meshlet_index / 32],
                      1u << (drawn.meshlet_index % 32));

    uint index = meshlet_vertices[vertex];
    float3 normal = 0;
    if (frame.normal_offset != MESHLOD_NONE)
        normal = load_float3(attributes, index * frame.attribute_floats + frame.normal_offset);

    meshlod_vertex_output output;
    output.world = meshlod_world_position(drawn.instance.world, load_float3(positions, index * 3));
    output.position = meshlod_clip_position(frame.view.clip, output.world);
    output.normal = meshlod_world_normal(drawn.instance, normal);
    output.meshlet = drawn.meshlet_index;
    return output;
}

float4 pixel_main(meshlod_vertex_output input) : SV_Target {
    float3 face = cross(ddy(input.world), ddx(input.world));
    float3 normal = normalize(frame.normal_offset != MESHLOD_NONE ? input.normal : face);
    float light = 0.55 + 0.45 * dot(normal, normalize(float3(1, 3, 2)));
    uint3 bytes = ((input.meshlet + 1) * 2654435769u >> uint3(8, 16, 24)) & 255;
    return float4((0.4 + bytes / 425.0) * light, 1);
}

#include "../../shaders/meshlod_amplify.hlsli"
#include "../../shaders/meshlod_list.hlsli"
#include "../../shaders/meshlod_pyramid.hlsli"
#include "../../shaders/meshlod_select.hlsli"
