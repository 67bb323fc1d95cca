// What the shaders ask of the engine. They declare no resource: the engine's own file includes this one, defines the
// functions that its entry points need, and then includes those entry points. example/ has such files.
//
// `mesh` is an instance's `mesh`, which means whatever the engine likes. Each index counts within that mesh's arrays.
// It varies within a draw or a dispatch, so a descriptor that it picks needs NonUniformResourceIndex.
//
// For all entry points:
//
//     meshlod_view     meshlod_load_view();
//     meshlod_instance meshlod_load_instance(uint index);
//     meshlod_meshlet  meshlod_load_meshlet(uint mesh, uint index);    // not when streaming
//
// For those that select:
//
//     meshlod_group meshlod_load_group(uint mesh, uint index);
//     bool          meshlod_is_two_sided(meshlod_instance instance, uint material);
//
// For those that draw:
//
//     uint meshlod_load_triangle(uint mesh, uint index);   // a word of meshlet_triangles; not when streaming
//
//     struct meshlod_vertex_output { float4 position : SV_Position; ... };
//     meshlod_vertex_output meshlod_make_vertex(meshlod_drawn drawn, uint vertex);
//
// Under MESHLOD_ACCESSORS, `vertex` counts within the meshlet. Otherwise it is an index into meshlet_vertices or, when
// streaming, the address of the vertex in the pool. A pixel shader finds the triangle's index within its meshlet in
// SV_PrimitiveID. The top of each other file lists what more it needs.
//
// Macros, to be defined before any of these files is included:
//
//     MESHLOD_ACCESSORS
//         The engine reads vertices with the functions of meshlod_accessors.h, which packed pages need. See
//         meshlod_fetch.hlsli.
//     MESHLOD_DEFORMED_BOUNDS
//         For meshes that were built as deformable. Before any other of these files, the engine defines
//             meshlod_sphere meshlod_deform_bounds(meshlod_instance instance, meshlod_sphere bounds);
//         which returns a sphere that holds, in this frame's pose, all of the surface that `bounds` holds at rest.
//         Both are in mesh space. Culling uses it. Detail is still picked at rest, so no pose can open a crack.
//     MESHLOD_OUTPUT_VERTICES, MESHLOD_OUTPUT_TRIANGLES
//         No less than the limits that the meshes were built with; 128 by default. A larger meshlet is not drawn.
//     MESHLOD_MESH_THREADS
//         Of a mesh shader's group, up to 128; 64 by default.
//     MESHLOD_OWN_PRIMITIVES
//         The engine writes a mesh shader's per-triangle outputs too:
//             struct meshlod_primitive_output { ... };
//             meshlod_primitive_output meshlod_make_primitive(meshlod_drawn drawn, uint triangle_index);
//     MESHLOD_STREAMING
//         Meshlets come from pages, as meshlod_page.h lays them out. The engine defines
//             uint meshlod_load_pool(uint address);
//         and, for the passes that select, these two, unless meshlod_pool.hlsli does:
//             uint meshlod_load_table(uint mesh, uint index);                     // of the residency table
//             void meshlod_request_group(uint mesh, uint group, float priority);  // keeps the largest; it is above 0
//     MESHLOD_NO_OCCLUSION
//         For scenes: leaves out the occlusion test, so that no pyramid is needed.
#ifndef MESHLOD_ENGINE_HLSLI
#define MESHLOD_ENGINE_HLSLI

#include "meshlod_geometry.h"
#include "meshlod_scene.h"

// Which of several joined scenes a shader works on; 0 if there is one. Each entry point sets it first. An engine with
// many views reads it in meshlod_load_view, meshlod_load_scene and the hooks that touch a view's depth or pixels.
// One dispatch serves all views, so a descriptor that it picks needs NonUniformResourceIndex too.
static uint meshlod_view_index = 0u;

// The meshlet that is being drawn.
struct meshlod_drawn {
    meshlod_instance instance;
    meshlod_meshlet meshlet;
    uint instance_index;
    uint meshlet_index; // in its hierarchy
    uint list_index;    // in the frame's visible list; MESHLOD_NONE under the amplification shader

    meshlod_geometry geometry; // for the accessors
};

// A position through `world` or `previous_world`. This and the next are precise, since two meshlets put a vertex on the
// same pixel only if they round it alike.
float3 meshlod_world_position(float4 world[3], float3 position) {
    meshlod_sphere at = {position.x, position.y, position.z, 0.0f};
    return float3(meshlod_apply_(world[0], at), meshlod_apply_(world[1], at), meshlod_apply_(world[2], at));
}

// A world position through `clip` or `previous_clip`.
float4 meshlod_clip_position(float4 rows[4], float3 position) {
    meshlod_sphere at = {position.x, position.y, position.z, 0.0f};
    return float4(meshlod_apply_(rows[0], at), meshlod_apply_(rows[1], at), meshlod_apply_(rows[2], at),
                  meshlod_apply_(rows[3], at));
}

// A normal in world space, of any length, that still points out after a shear or a mirror.
float3 meshlod_world_normal(meshlod_instance instance, float3 normal) {
    float3 x = instance.world[0].xyz / instance.scale;
    float3 y = instance.world[1].xyz / instance.scale;
    float3 z = instance.world[2].xyz / instance.scale;
    float3 turned = float3(dot(cross(y, z), normal), dot(cross(z, x), normal), dot(cross(x, y), normal));
    return (instance.flags & MESHLOD_INSTANCE_MIRRORED) != 0u ? -turned : turned;
}

#endif
