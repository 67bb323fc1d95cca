// Private: the sizes of a mesh shader, and a meshlet's triangles as it outputs them.
#ifndef MESHLOD_MESH_SHADER_HLSLI
#define MESHLOD_MESH_SHADER_HLSLI

#include "meshlod_fetch.hlsli"

#ifndef MESHLOD_OUTPUT_VERTICES
#define MESHLOD_OUTPUT_VERTICES 128
#endif
#ifndef MESHLOD_OUTPUT_TRIANGLES
#define MESHLOD_OUTPUT_TRIANGLES 128
#endif
#ifndef MESHLOD_MESH_THREADS
#define MESHLOD_MESH_THREADS 64
#endif

// Vertices and triangles. Outputs past the declared sizes are undefined, and can take the device down.
uint2 meshlod_output_counts_(meshlod_meshlet meshlet) {
    bool fits = meshlet.vertex_count <= MESHLOD_OUTPUT_VERTICES && meshlet.triangle_count <= MESHLOD_OUTPUT_TRIANGLES;
    return fits ? uint2(meshlet.vertex_count, meshlet.triangle_count) : uint2(0u, 0u);
}

uint3 meshlod_output_corners_(meshlod_drawn drawn, uint index) {
#if defined(MESHLOD_ACCESSORS)
    uint3 corners = meshlod_get_corners(drawn.geometry, index);
#elif defined(MESHLOD_STREAMING)
    uint3 corners = meshlod_load_pool(drawn.geometry.triangles_ + index) >> uint3(0u, 8u, 16u) & 0xffu;
#else
    uint word = meshlod_load_triangle(drawn.instance.mesh, drawn.geometry.triangles_ + index);
    uint3 corners = word >> uint3(0u, 8u, 16u) & 0xffu;
#endif
    return (drawn.instance.flags & MESHLOD_INSTANCE_MIRRORED) != 0u ? corners.xzy : corners;
}

#endif
