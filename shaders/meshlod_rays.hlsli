// Ray tracing: from a hit to the surface that the visibility buffer would give, and where to start a ray that leaves
// the drawn cut. It traces nothing itself, so it serves ray pipelines and ray queries alike. Beside what
// meshlod_surface.hlsli lists and meshlod_load_group, the engine defines:
//
//     meshlod_traced meshlod_load_traced(uint instance);       // what meshlod_plan_rays wrote
//     uint           meshlod_load_ray_table(uint address);     // a word of the table buffer
//
// An engine that wants only an offset includes meshlod_rays.h, which needs no hook.
#ifndef MESHLOD_RAYS_HLSLI
#define MESHLOD_RAYS_HLSLI

#include "meshlod_ray_table.hlsli"
#include "meshlod_surface.hlsli"

// `instance` is an index for meshlod_load_instance, `barycentrics` are the hit's, and `direction` is the ray's, in
// world space. The gradients are 0: for a camera's rays, meshlod_locate_pixel fills them.
meshlod_surface meshlod_get_hit_surface(uint instance, meshlod_hit hit, float2 barycentrics, float3 direction) {
    meshlod_surface surface =
        meshlod_get_surface(meshlod_fetch_(instance, hit.handle, MESHLOD_NONE), hit.triangle_index);
    surface.barycentrics.weights = float3(1.0f - barycentrics.x - barycentrics.y, barycentrics);
    surface.front = dot(meshlod_face_normal(surface), direction) < 0.0f;
    return surface;
}

// The same from GeometryIndex() and PrimitiveIndex().
meshlod_surface meshlod_resolve_hit(uint instance, uint geometry_index, uint primitive_index, float2 barycentrics,
                                    float3 direction) {
    meshlod_hit hit = meshlod_find_hit(meshlod_load_traced(instance), geometry_index, primitive_index);
    return meshlod_get_hit_surface(instance, hit, barycentrics, direction);
}

// meshlod_ray_offset for a meshlet that was drawn.
float meshlod_drawn_ray_offset(meshlod_drawn drawn) {
    float drawn_error = 0.0f;
    if (drawn.meshlet.source_group != MESHLOD_NONE)
        drawn_error = meshlod_load_group(drawn.instance.mesh, drawn.meshlet.source_group).geometric_error;
    return meshlod_ray_offset(drawn.instance, drawn.meshlet, drawn_error, meshlod_load_traced(drawn.instance_index));
}

// The same for a meshlet that a ray has hit. It lies on the traced cut, so only rounding is left.
float meshlod_hit_ray_offset(meshlod_drawn drawn) {
    return meshlod_ray_offset(drawn.instance, drawn.meshlet, 0.0f, (meshlod_traced)0);
}

// The surface's point, moved off the side that shows by one of those two offsets.
float3 meshlod_ray_origin(meshlod_surface surface, float offset) {
    float3 step_off = meshlod_face_normal(surface) * (surface.front ? offset : -offset);
    return meshlod_surface_position(surface).value.xyz + step_off;
}

#endif
