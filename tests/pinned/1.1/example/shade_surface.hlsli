// Shades a meshlod_surface, whether it came from the visibility buffer or from a ray's hit. With EXAMPLE_MATERIALS
// defined, it has textures.
#include "lighting.hlsli"

#include "../../../../shaders/meshlod_surface.hlsli"
#ifdef EXAMPLE_MATERIALS
#include "reflectance.hlsli"
#endif

// Of unit length, and on the side that shows.
float3 find_shown_normal(meshlod_surface surface) {
    return surface.front ? meshlod_face_normal(surface) : -meshlod_face_normal(surface);
}

// By the cascades.
float find_surface_sunlight(meshlod_surface surface) {
    return find_sunlight(meshlod_surface_position(surface).value.xyz, find_shown_normal(surface));
}

// Along the pixel's ray. The view's `eye` would not do, since that stays behind when culling is frozen.
float3 find_direction_to_eye(float3 world) {
    meshlod_view view = meshlod_load_view();
    float4 clip = meshlod_clip_position(view.clip, world);
    float3 along = normalize(cross(view.clip[0].xyz - clip.x / clip.w * view.clip[3].xyz,
                                   view.clip[1].xyz - clip.y / clip.w * view.clip[3].xyz));
    return dot(along, view.clip[3].xyz) > 0.0f ? -along : along;
}

float4 shade_surface(meshlod_surface surface, float sunlight) {
    meshlod_instance instance = surface.drawn.instance;
    float side = surface.front ? 1.0f : -1.0f;
    float3 normal = meshlod_surface_attribute(surface, load_mesh(instance.mesh).normal).value.xyz;
    normal = any(normal != 0.0f) ? side * meshlod_world_normal(instance, normal) : find_shown_normal(surface);
#ifdef EXAMPLE_MATERIALS
    if (frame.color == EXAMPLE_COLOR_SHADED)
        return light_material(read_material(surface, side * normalize(normal)),
                              find_direction_to_eye(meshlod_surface_position(surface).value.xyz), sunlight);
#endif
    return light(surface_color(choose_id(surface.drawn), surface.triangle_index), normal, sunlight);
}
