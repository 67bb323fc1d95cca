// The example engine's registers, and the load functions over them. Register b1 is 8 root constants, which each of the
// .hlsl files declares for itself.
#define MESHLOD_ACCESSORS
#include "../meshlod_engine.hlsli"
#include "records.h"

#if defined(__spirv__) || defined(__SLANG__)
#define ROOT_CONSTANTS(type) [[vk::push_constant]] ConstantBuffer<type> constants
#else
#define ROOT_CONSTANTS(type) ConstantBuffer<type> constants : register(b1)
#endif

ConstantBuffer<example_frame> frame : register(b0);
StructuredBuffer<meshlod_instance> instances : register(t0);
StructuredBuffer<example_mesh> meshes : register(t1);
StructuredBuffer<uint> two_sided_materials : register(t2);
StructuredBuffer<meshlod_node> nodes : register(t3);
StructuredBuffer<meshlod_group> groups : register(t4);
StructuredBuffer<meshlod_meshlet> meshlets : register(t5);
StructuredBuffer<uint> material_meshlets : register(t6);
StructuredBuffer<uint> meshlet_triangles : register(t7);
StructuredBuffer<uint> meshlet_vertices : register(t8);
StructuredBuffer<float> mesh_vertices : register(t9);
StructuredBuffer<uint> pool : register(t13);

meshlod_view meshlod_load_view() {
    return frame.view;
}

meshlod_instance meshlod_load_instance(uint index) {
    return instances[index];
}

meshlod_group meshlod_load_group(uint mesh, uint index) {
    return groups[meshes[mesh].first_group + index];
}

meshlod_meshlet meshlod_load_meshlet(uint mesh, uint index) {
    return meshlets[meshes[mesh].first_meshlet + index];
}

uint meshlod_load_triangle(uint mesh, uint index) {
    return meshlet_triangles[meshes[mesh].first_triangle + index];
}

bool meshlod_is_two_sided(meshlod_instance instance, uint material) {
    return two_sided_materials[material] != 0u;
}

uint meshlod_load_vertex_index(uint mesh, uint index) {
    return meshlet_vertices[meshes[mesh].first_meshlet_vertex + index];
}

float load_vertex_float(uint mesh, uint vertex, uint index) {
    return mesh_vertices[meshes[mesh].first_vertex_float + vertex * meshes[mesh].vertex_floats + index];
}

float3 meshlod_load_position(uint mesh, uint vertex) {
    return float3(load_vertex_float(mesh, vertex, 0u), load_vertex_float(mesh, vertex, 1u),
                  load_vertex_float(mesh, vertex, 2u));
}

float meshlod_load_attribute(uint mesh, uint vertex, uint offset) {
    return load_vertex_float(mesh, vertex, 3u + offset);
}

uint meshlod_load_pool(uint address) {
    return pool[address];
}

#include "../meshlod_fetch.hlsli"
