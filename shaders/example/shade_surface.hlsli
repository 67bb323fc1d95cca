// Shades a meshlod_surface, whether it came from the visibility buffer or from a ray's hit.
#include "lighting.hlsli"

#include "../meshlod_surface.hlsli"

// Of unit length, and on the side that shows.
float3 find_shown_normal(meshlod_surface surface) {
    return surface.front ? meshlod_face_normal(surface) : -meshlod_face_normal(surface);
}

// By the cascades.
float find_surface_sunlight(meshlod_surface surface) {
    return find_sunlight(meshlod_surface_position(surface).value.xyz, find_shown_normal(surface));
}

float4 shade_surface(meshlod_surface surface, float sunlight) {
    meshlod_instance instance = surface.drawn.instance;
    float side = surface.front ? 1.0f : -1.0f;
    float3 normal = meshlod_surface_attribute(surface, load_mesh(instance.mesh).normal).value.xyz;
    normal = any(normal != 0.0f) ? side * meshlod_world_normal(instance, normal) : find_shown_normal(surface);
    return light(surface_color(choose_id(surface.drawn), surface.triangle_index), normal, sunlight);
}
