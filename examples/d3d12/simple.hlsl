// The simple path: an amplification shader over the arrays of one whole mesh, and a pixel shader that shades at once.
#include "bindings.hlsli"

ConstantBuffer<meshlod_draw> draw : register(b0);
ConstantBuffer<mesh_constants> bound_mesh : register(b1);
StructuredBuffer<meshlod_group> groups : register(t1);
StructuredBuffer<meshlod_meshlet> meshlets : register(t2);
StructuredBuffer<uint> material_meshlets : register(t3);
StructuredBuffer<uint> meshlet_triangles : register(t4);
StructuredBuffer<uint> meshlet_vertices : register(t5);
StructuredBuffer<float3> positions : register(t6);
StructuredBuffer<float> attributes : register(t7);

// Each mesh's arrays are bound in turn, so these ignore which is asked for.
meshlod_draw meshlod_load_draw() { return draw; }
meshlod_group meshlod_load_group(uint mesh, uint index) { return groups[index]; }
meshlod_meshlet meshlod_load_meshlet(uint mesh, uint index) { return meshlets[index]; }
uint meshlod_load_material_meshlet(uint mesh, uint index) { return material_meshlets[index]; }
uint meshlod_load_triangle(uint mesh, uint index) { return meshlet_triangles[index]; }
uint meshlod_load_vertex_index(uint mesh, uint index) { return meshlet_vertices[index]; }
float3 meshlod_load_position(uint mesh, uint vertex) { return positions[vertex]; }

float meshlod_load_attribute(uint mesh, uint vertex, uint offset) {
    return attributes[vertex * bound_mesh.attribute_floats + offset];
}

#include "../../shaders/meshlod_fetch.hlsli"

struct meshlod_vertex_output {
    float4 position : SV_Position;
    float3 world : WORLD;
    float3 normal : NORMAL; // zero where the mesh has none
    nointerpolation uint2 material_and_meshlet : IDS;
};

meshlod_vertex_output meshlod_make_vertex(meshlod_drawn drawn, uint index) {
    if (frame.mark_words != 0 && index == 0)
        mark_meshlet(drawn);
    meshlod_vertex_output output;
    output.world = meshlod_world_position(drawn.instance.world, meshlod_get_position(drawn.geometry, index));
    output.position = meshlod_clip_position(frame.view.clip, output.world);
    output.normal = meshlod_world_normal(drawn.instance,
                                         meshlod_get_attribute(drawn.geometry, index, bound_mesh.normal).xyz);
    output.material_and_meshlet = uint2(meshlod_meshlet_material(drawn.meshlet), drawn.meshlet_index);
    return output;
}

float4 pixel_main(meshlod_vertex_output input) : SV_Target {
    float3 face = cross(normalize(ddy(input.world)), normalize(ddx(input.world)));
    float3 normal = normalize(any(input.normal != 0) ? input.normal : face);
    return shade(input.material_and_meshlet.x, input.material_and_meshlet.y, normal);
}

#include "../../shaders/meshlod_amplify.hlsli"
