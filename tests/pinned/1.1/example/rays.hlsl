// The example engine's ray pipeline (lib_6_5). It traces the picture, the sun's shadow or both, and shades a hit with
// the function that shades the visibility buffer.
#include "shade_surface.hlsli"

#include "../../../../shaders/meshlod_rays.h"
#include "../../../../shaders/meshlod_visibility.hlsli"

#define FAR_AWAY 1e30f

ROOT_CONSTANTS(example_ray_pass);
StructuredBuffer<uint> ray_table : register(t29);
StructuredBuffer<meshlod_traced> traced_instances : register(t30);
RaytracingAccelerationStructure structure : register(t18);
IMAGE_FORMAT("rgba8") RWTexture2D<float4> color_target : register(u7);

uint meshlod_load_ray_table(uint address) {
    return ray_table[address];
}

meshlod_traced meshlod_load_traced(uint instance) {
    return traced_instances[instance];
}

#include "../../../../shaders/meshlod_rays.hlsli"

struct ray_payload {
    uint instance; // MESHLOD_NONE after a miss
    uint geometry_index, primitive_index;
    float2 barycentrics;
};

[shader("miss")]
void miss_main(inout ray_payload payload) {
    payload.instance = MESHLOD_NONE;
}

[shader("closesthit")]
void closest_hit_main(inout ray_payload payload, BuiltInTriangleIntersectionAttributes attributes) {
    payload.instance = InstanceIndex();
    payload.geometry_index = GeometryIndex();
    payload.primitive_index = PrimitiveIndex();
    payload.barycentrics = attributes.barycentrics;
}

// Runs for the one-sided materials of a mesh that also has two-sided ones; with EXAMPLE_MATERIALS, for every hit.
[shader("anyhit")]
void any_hit_main(inout ray_payload payload, BuiltInTriangleIntersectionAttributes attributes) {
    bool culled = HitKind() == HIT_KIND_TRIANGLE_BACK_FACE;
#ifdef EXAMPLE_MATERIALS
    meshlod_surface hit = meshlod_resolve_hit(InstanceIndex(), GeometryIndex(), PrimitiveIndex(),
                                              attributes.barycentrics, WorldRayDirection());
    culled = culled && (RayFlags() & RAY_FLAG_CULL_BACK_FACING_TRIANGLES) != 0u &&
             !meshlod_is_two_sided(hit.drawn.instance, hit.material);
    culled = culled || !passes_alpha_test(hit.drawn, hit.corners, hit.barycentrics, DispatchRaysIndex().xy);
#endif
    if (culled)
        IgnoreHit();
}

ray_payload trace(RayDesc ray, uint flags) {
    ray_payload payload = (ray_payload)0;
    TraceRay(structure, flags, 0xffu, 0u, 0u, 0u, ray, payload);
    return payload;
}

// A pixel is where two planes meet. Its ray runs along that line, from the near plane to the far one.
RayDesc get_pixel_ray(meshlod_view view, float2 place) {
    float2 clip = 2.0f * place / meshlod_draw_size(view) - 1.0f;
    clip.y = (view.draw_flags & MESHLOD_DRAW_Y_DOWN) != 0u ? clip.y : -clip.y;
    float4 across = view.clip[0] - clip.x * view.clip[3], down = view.clip[1] - clip.y * view.clip[3];
    float4 low = view.clip[2] + ((view.draw_flags & MESHLOD_DRAW_SIGNED_DEPTH) != 0u ? view.clip[3] : (float4)0.0f);
    float4 high = view.clip[3] - view.clip[2];
    bool reversed = (view.draw_flags & MESHLOD_DRAW_REVERSED_DEPTH) != 0u;
    float4 near_plane = reversed ? high : low, far_plane = reversed ? low : high;
    across /= length(across.xyz);
    down /= length(down.xyz);
    near_plane /= length(near_plane.xyz);

    float3 along = cross(across.xyz, down.xyz);
    float volume = dot(along, near_plane.xyz);
    RayDesc ray;
    ray.Origin = -(across.w * cross(down.xyz, near_plane.xyz) + down.w * cross(near_plane.xyz, across.xyz) +
                   near_plane.w * along) / volume;
    ray.Direction = normalize(along / volume);
    ray.TMin = 0.0f;
    float closing = -dot(far_plane.xyz, ray.Direction);
    ray.TMax = closing > 0.0f ? min(dot(far_plane, float4(ray.Origin, 1.0f)) / closing, FAR_AWAY) : FAR_AWAY;
    return ray;
}

// False for the background. `offset` is how far off the surface its own rays start.
bool find_surface(inout meshlod_surface surface, inout float offset, uint2 pixel) {
    if (constants.traces_picture == 0u) {
        if (load_id(pixel) == 0u)
            return false;
        surface = meshlod_resolve(load_id(pixel), pixel);
        offset = meshlod_drawn_ray_offset(surface.drawn);
        return true;
    }
    RayDesc ray = get_pixel_ray(meshlod_load_view(), float2(pixel) + 0.5f);
    ray_payload hit = trace(ray, RAY_FLAG_CULL_BACK_FACING_TRIANGLES);
    if (hit.instance == MESHLOD_NONE)
        return false;
    surface =
        meshlod_resolve_hit(hit.instance, hit.geometry_index, hit.primitive_index, hit.barycentrics, ray.Direction);
    meshlod_surface on_screen = surface;
    meshlod_locate_pixel(on_screen, meshlod_load_view(), float2(pixel) + 0.5f);
    surface.barycentrics.dx = on_screen.barycentrics.dx;
    surface.barycentrics.dy = on_screen.barycentrics.dy;
    offset = meshlod_hit_ray_offset(surface.drawn);
    return true;
}

float trace_sunlight(float3 origin) {
    RayDesc ray = {origin, 0.0f, normalize(float3(EXAMPLE_TO_SUN)), FAR_AWAY};
    uint flags = RAY_FLAG_ACCEPT_FIRST_HIT_AND_END_SEARCH | RAY_FLAG_SKIP_CLOSEST_HIT_SHADER;
#ifndef EXAMPLE_MATERIALS
    flags |= RAY_FLAG_FORCE_OPAQUE;
#endif
    return trace(ray, flags).instance == MESHLOD_NONE ? 1.0f : 0.0f;
}

[shader("raygeneration")]
void generation_main() {
    uint2 pixel = DispatchRaysIndex().xy;
    meshlod_surface surface = (meshlod_surface)0;
    float offset = 0.0f;
    if (!find_surface(surface, offset, pixel)) {
        color_target[pixel] = float4(EXAMPLE_BACKGROUND);
        return;
    }
    float sunlight;
    if (constants.traces_shadows != 0u)
        sunlight = trace_sunlight(meshlod_ray_origin(surface, constants.offset_scale * offset));
    else
        sunlight = find_surface_sunlight(surface);
    color_target[pixel] = shade_surface(surface, sunlight);
}
