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
RWStructuredBuffer<uint> priorities : register(u2);

uint meshlod_load_table(uint mesh, uint index) {
    return tables[meshes[mesh].first_table_word + index];
}

// Positive floats are in the same order as their bits. Most requests raise nothing, and a load is cheaper.
void meshlod_request_group(uint mesh, uint group, float priority) {
    uint index = meshes[mesh].first_group + group;
    if (priorities[index] < asuint(priority))
        InterlockedMax(priorities[index], asuint(priority));
}

#endif

meshlod_vertex_output meshlod_make_vertex(meshlod_drawn drawn, uint index) {
    return transform_meshlet_vertex(drawn, index);
}

#include "../meshlod_pyramid.hlsli"

#include "../meshlod_list.hlsli"
#include "../meshlod_select.hlsli"
