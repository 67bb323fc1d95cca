// Whole scenes in the example engine: the compute passes, both ways to draw the visible list, and pixel_main. With
// MESHLOD_STREAMING defined, the same over pages; with EXAMPLE_SKINNING too, for skinned meshes.
#ifdef EXAMPLE_SKINNING
#include "skinning.hlsli"
#endif
#include "shading.hlsli"

ROOT_CONSTANTS(meshlod_pass);
RWStructuredBuffer<uint> meshlod_work : register(u0);
RWStructuredBuffer<float> meshlod_pyramid : register(u1);
Texture2D<float> depth_buffer : register(t11);

meshlod_pass meshlod_load_pass() {
    return constants;
}

// Each of the scene's materials has a draw of its own. A visibility buffer and a shadow map need only a bin that culls
// back faces and one that does not.
uint meshlod_get_bin(meshlod_instance instance, uint material) {
    if ((meshlod_load_scene().flags & MESHLOD_SCENE_RASTER) == 0u)
        return find_material(instance, material);
    return meshlod_is_two_sided(instance, material) || (instance.flags & MESHLOD_INSTANCE_TWO_SIDED) != 0u ? 1u : 0u;
}

float meshlod_load_depth(uint2 pixel) {
    return depth_buffer[pixel];
}

meshlod_vertex_output meshlod_make_vertex(meshlod_drawn drawn, uint index) {
#ifdef EXAMPLE_SKINNING
    meshlod_pool_mesh mesh = load_mesh(drawn.instance.mesh);
    float3 position = meshlod_get_position(drawn.geometry, index);
    float3 normal = meshlod_get_attribute(drawn.geometry, index, mesh.normal).xyz;
    uint4 keys;
    for (uint word = 0u; word < 4u; ++word)
        keys[word] = meshlod_get_key(drawn.geometry, index, mesh.keys, word);
    skin_vertex(position, normal, drawn.instance, keys);
    return transform_vertex(position, normal, drawn.instance, choose_id(drawn));
#else
    return transform_meshlet_vertex(drawn, index);
#endif
}

#include "../../../../shaders/meshlod_pyramid.hlsli"

#include "../../../../shaders/meshlod_list.hlsli"
#include "../../../../shaders/meshlod_select.hlsli"
