// meshlod_ray_geometry_main (cs_6_0) writes the vertices and the indices of one meshlod_ray_build, from arrays, float
// pages or packed pages. Beside MESHLOD_ACCESSORS and the hooks of meshlod_fetch.hlsli, the engine defines:
//
//     meshlod_ray_pass meshlod_load_ray_pass();                // the build's `pass`
//     uint             meshlod_load_ray_table(uint address);   // a word of the table buffer
//     void             meshlod_store_ray_vertex(uint index, float3 position);
//     void             meshlod_store_ray_triangle(uint index, uint3 corners);
#ifndef MESHLOD_RAY_GEOMETRY_HLSLI
#define MESHLOD_RAY_GEOMETRY_HLSLI

#include "meshlod_fetch.hlsli"
#include "meshlod_ray_table.hlsli"

#define MESHLOD_RAY_GEOMETRY_THREADS_ 64u

// A thread group for each meshlet. Meshlets repeat the vertices that they share, bit for bit, so no ray slips between.
[numthreads(MESHLOD_RAY_GEOMETRY_THREADS_, 1, 1)]
void meshlod_ray_geometry_main(uint3 group : SV_GroupID, uint thread : SV_GroupIndex) {
    meshlod_ray_pass build = meshlod_load_ray_pass();
    meshlod_ray_header header = meshlod_load_ray_header_(build.table);
    uint index = group.y * build.groups_x + group.x;
    if (index >= header.meshlet_count)
        return;
    uint entry = header.entries + index * MESHLOD_RAY_ENTRY_WORDS_;
    meshlod_geometry geometry = meshlod_get_geometry(header.mesh, meshlod_load_ray_table(entry));
    uint first_triangle = meshlod_load_ray_table(entry + 1u), first_vertex = meshlod_load_ray_table(entry + 2u);
    for (uint v = thread; v < geometry.vertex_count; v += MESHLOD_RAY_GEOMETRY_THREADS_)
        meshlod_store_ray_vertex(build.first_vertex + first_vertex + v, meshlod_get_position(geometry, v));
    for (uint t = thread; t < geometry.triangle_count; t += MESHLOD_RAY_GEOMETRY_THREADS_)
        meshlod_store_ray_triangle(build.first_triangle + first_triangle + t,
                                   first_vertex + meshlod_get_corners(geometry, t));
}

#endif
