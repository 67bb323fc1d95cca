// Whole scenes in the example engine: the compute passes, both ways to draw the visible list, and pixel_main. With
// MESHLOD_STREAMING defined, the same over pages.
#include "shading.hlsli"

ROOT_CONSTANTS(meshlod_pass);
RWStructuredBuffer<uint> meshlod_work : register(u0);
RWStructuredBuffer<float> meshlod_pyramid : register(u1);
StructuredBuffer<uint> finished_work : register(t10); // the work buffer again, while drawing
Texture2D<float> depth_buffer : register(t11);

meshlod_scene meshlod_load_scene() {
    return frame.scene;
}

meshlod_pass meshlod_load_pass() {
    return constants;
}

meshlod_node meshlod_load_node(uint mesh, uint index) {
    return nodes[meshes[mesh].first_node + index];
}

// Here all meshes share one set of material ids, and each material has a draw of its own.
uint meshlod_get_bin(meshlod_instance instance, uint material) {
    return material;
}

uint meshlod_load_work(uint address) {
    return finished_work[address];
}

float meshlod_load_depth(uint2 pixel) {
    return depth_buffer[pixel];
}

#ifdef MESHLOD_STREAMING

StructuredBuffer<uint> tables : register(t12);
StructuredBuffer<uint> pool : register(t13);
RWStructuredBuffer<uint> priorities : register(u2);

uint meshlod_load_table(uint mesh, uint index) {
    return tables[meshes[mesh].first_table_word + index];
}

uint meshlod_load_pool(uint address) {
    return pool[address];
}

// Positive floats are in the same order as their bits. Most requests raise nothing, and a load is cheaper.
void meshlod_request_group(uint mesh, uint group, float priority) {
    uint index = meshes[mesh].first_group + group;
    if (priorities[index] < asuint(priority))
        InterlockedMax(priorities[index], asuint(priority));
}

meshlod_vertex_output meshlod_make_vertex(meshlod_drawn drawn, uint address) {
    uint normal_word = meshes[drawn.instance.mesh].normal_word;
    float3 position = asfloat(uint3(pool[address], pool[address + 1u], pool[address + 2u]));
    float3 normal = float3(0.0f, 0.0f, 0.0f);
    if (normal_word != 0u) {
        address += normal_word;
        normal = asfloat(uint3(pool[address], pool[address + 1u], pool[address + 2u]));
    }
    example_vertex vertex = {position.x, position.y, position.z, normal.x, normal.y, normal.z};
    return transform_vertex(vertex, drawn.instance, choose_id(drawn));
}

#else

meshlod_vertex_output meshlod_make_vertex(meshlod_drawn drawn, uint vertex) {
    return transform_vertex(load_vertex(drawn.instance.mesh, vertex), drawn.instance, choose_id(drawn));
}

#endif

#include "../../../../shaders/meshlod_pyramid.hlsli"

#include "../../../../shaders/meshlod_list.hlsli"
#include "../../../../shaders/meshlod_select.hlsli"
