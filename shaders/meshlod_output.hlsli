// Private: the outputs that the engine makes for a meshlet's vertices and triangles.
#ifndef MESHLOD_OUTPUT_HLSLI
#define MESHLOD_OUTPUT_HLSLI

#include "meshlod_mesh_shader.hlsli"

#ifndef MESHLOD_OWN_PRIMITIVES
struct meshlod_primitive_output {
    uint triangle_index : SV_PrimitiveID;
};

meshlod_primitive_output meshlod_make_primitive(meshlod_drawn drawn, uint triangle_index) {
    meshlod_primitive_output output;
    output.triangle_index = triangle_index;
    return output;
}
#endif

meshlod_vertex_output meshlod_output_vertex_(meshlod_drawn drawn, uint index) {
#ifdef MESHLOD_ACCESSORS
    return meshlod_make_vertex(drawn, index);
#else
    return meshlod_make_vertex(drawn, drawn.geometry.vertices_ + index * drawn.geometry.code_);
#endif
}

#endif
