// The example engine's registers, and the load functions over them. Register b1 is 8 root constants, which each of the
// .hlsl files declares for itself.
#define MESHLOD_ACCESSORS
#include "../../../../shaders/meshlod_engine.hlsli"
#include "../../../../shaders/meshlod_screen.hlsli"
#include "records.h"

#if defined(__spirv__) || defined(__SLANG__)
#define ROOT_CONSTANTS(type) [[vk::push_constant]] ConstantBuffer<type> constants
#define IMAGE_FORMAT(name) [[vk::image_format(name)]]
#define TEXTURE_BINDING(number) [[vk::binding(number, 1)]]
#else
#define ROOT_CONSTANTS(type) ConstantBuffer<type> constants : register(b1)
#define IMAGE_FORMAT(name)
#define TEXTURE_BINDING(number)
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
StructuredBuffer<uint> finished_work : register(t10); // the work buffer, while drawing and shading
StructuredBuffer<uint> pool : register(t13);
StructuredBuffer<uint> raster_words : register(t14); // what the compute rasterizer drew
StructuredBuffer<uint> material_table : register(t17);

uint view_slot() {
    return frame.first_view + meshlod_view_index;
}

meshlod_view meshlod_load_view() {
    return frame.views[view_slot()];
}

meshlod_scene meshlod_load_scene() {
    return frame.scenes[view_slot()];
}

uint meshlod_load_work(uint address) {
    return finished_work[address];
}

meshlod_instance meshlod_load_instance(uint index) {
    return instances[index];
}

meshlod_meshlet meshlod_load_meshlet(uint mesh, uint index) {
    return meshlets[meshes[mesh].first_meshlet + index];
}

uint meshlod_load_triangle(uint mesh, uint index) {
    return meshlet_triangles[meshes[mesh].first_triangle + index];
}

// From a mesh's material id to the scene's.
uint find_material(meshlod_instance instance, uint material) {
    if (frame.has_materials == 0u)
        return material;
    return material_table[instance.user + material];
}

bool meshlod_is_two_sided(meshlod_instance instance, uint material) {
    return two_sided_materials[find_material(instance, material)] != 0u;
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

#ifdef MESHLOD_STREAMING

RWStructuredBuffer<uint> meshlod_requests : register(u2);
#include "../../../../shaders/meshlod_pool.hlsli"

// The handles of a mesh's attributes.
meshlod_pool_mesh load_mesh(uint mesh) {
    return meshlod_load_pool_mesh(mesh);
}

#else

example_mesh load_mesh(uint mesh) {
    return meshes[mesh];
}

meshlod_node meshlod_load_node(uint mesh, uint index) {
    return nodes[meshes[mesh].first_node + index];
}

meshlod_group meshlod_load_group(uint mesh, uint index) {
    return groups[meshes[mesh].first_group + index];
}

#endif

// The word of `raster_words` that is a pixel's depth.
uint depth_address(uint slot, uint2 pixel) {
    meshlod_view first = frame.views[EXAMPLE_MAIN_VIEW];
    uint width = meshlod_draw_width(frame.views[slot]), index = pixel.y * width + pixel.x;
    uint start = example_raster_address(slot, meshlod_draw_width(first) * meshlod_draw_height(first),
                                        width * meshlod_draw_height(frame.views[slot]));
    return start + (slot == EXAMPLE_MAIN_VIEW ? 2u * index + 1u : index);
}

uint load_id(uint2 pixel) {
    return raster_words[depth_address(EXAMPLE_MAIN_VIEW, pixel) - 1u];
}

float get_fade(meshlod_instance instance) {
    meshlod_detail_view detail = meshlod_load_view().detail;
    if (detail.instance_fade_pixels == 0.0f)
        return 1.0f;
    return meshlod_instance_fade(meshlod_load_node(instance.mesh, 0u).cull_bounds, instance, detail);
}

#include "../../../../shaders/meshlod_fetch.hlsli"
