// Whole meshes in the example engine: a level of a chain, or one side of a cross-fade, as a plain indexed draw.
// Entry points: whole_vertex_main (vs_6_0) and whole_pixel_main (ps_6_0).
#include "shading.hlsli"

ROOT_CONSTANTS(example_whole_draw);

meshlod_vertex_output whole_vertex_main(uint index : SV_VertexID) {
    uint mesh = constants.mesh, first = meshes[mesh].first_normal_float;
    float3 normal = float3(0.0f, 0.0f, 0.0f);
    if (first != 0u)
        normal = float3(load_vertex_float(mesh, index, first), load_vertex_float(mesh, index, first + 1u),
                        load_vertex_float(mesh, index, first + 2u));
    return transform_vertex(meshlod_load_position(mesh, index), normal, instances[constants.instance], constants.id);
}

// The discard costs early depth writes, so an engine uses this only for the instances that are fading.
float4 whole_pixel_main(meshlod_vertex_output input, uint triangle_index : SV_PrimitiveID, bool front : SV_IsFrontFace)
    : SV_Target {
    float4 color = shade(input, triangle_index, front, 1.0f);
    uint2 pixel = uint2(input.position.xy);
    if (meshlod_is_coarser_pixel(constants.coarser_weight, pixel.x, pixel.y) != (constants.is_coarser != 0u) ||
        meshlod_is_pixel_faded(constants.fade, pixel.x, pixel.y))
        discard;
    return color;
}
