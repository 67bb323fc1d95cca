// Draws one bin of a scene's visible list, with a mesh shader or, where there is none, a vertex shader.
//
// Entry points: meshlod_list_mesh_main (ms_6_5, with no amplification shader) and meshlod_list_vertex_main (vs_6_0, for
// a triangle list with no vertex or index buffer). Beside what meshlod_engine.hlsli lists, the engine defines:
//
//     meshlod_scene meshlod_load_scene();
//     meshlod_pass  meshlod_load_pass();
//     uint          meshlod_load_work(uint address);   // a word of the work buffer
#ifndef MESHLOD_LIST_HLSLI
#define MESHLOD_LIST_HLSLI

#include "meshlod_bin.hlsli"
#include "meshlod_output.hlsli"

[outputtopology("triangle")]
[numthreads(MESHLOD_MESH_THREADS, 1, 1)]
void meshlod_list_mesh_main(uint3 group : SV_GroupID, uint thread : SV_GroupIndex,
                            out vertices meshlod_vertex_output out_vertices[MESHLOD_OUTPUT_VERTICES],
                            out indices uint3 out_corners[MESHLOD_OUTPUT_TRIANGLES],
                            out primitives meshlod_primitive_output out_primitives[MESHLOD_OUTPUT_TRIANGLES]) {
    meshlod_drawn drawn = meshlod_begin_group_(group, false);
    uint2 counts = meshlod_output_counts_(drawn.meshlet);
    SetMeshOutputCounts(counts.x, counts.y);
    for (uint v = thread; v < counts.x; v += MESHLOD_MESH_THREADS)
        out_vertices[v] = meshlod_output_vertex_(drawn, v);
    for (uint t = thread; t < counts.y; t += MESHLOD_MESH_THREADS) {
        out_corners[t] = meshlod_output_corners_(drawn, t);
        out_primitives[t] = meshlod_make_primitive(drawn, t);
    }
}

// Each meshlet is one instance of the draw. Past its last triangle all three corners are its first vertex, and the
// rasterizer drops what has no area.
meshlod_vertex_output meshlod_list_vertex_main(uint corner : SV_VertexID, uint item : SV_InstanceID) {
    meshlod_drawn drawn = meshlod_load_visible(meshlod_begin_bin_(false).first + item);
    uint vertex = 0u;
    if (corner / 3u < drawn.meshlet.triangle_count)
        vertex = meshlod_output_corners_(drawn, corner / 3u)[corner % 3u];
    return meshlod_output_vertex_(drawn, vertex);
}

#endif
