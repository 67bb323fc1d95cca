// A point on a meshlet's triangle, ready to be shaded: its barycentrics, its attributes and their screen gradients, and
// its motion. It needs MESHLOD_ACCESSORS and the hooks of meshlod_fetch.hlsli.
//
// With MESHLOD_MOVE_VERTICES defined, the engine also defines this, for wind or skinning. It takes and returns mesh
// space, and must stay inside the meshlet's bounds, or those from meshlod_deform_bounds. `previous` asks for the frame before. Make its result `precise`,
// and the same for all copies of a position, or cracks open.
//
//     float3 meshlod_move_vertex(meshlod_drawn drawn, uint index, float3 position, bool previous);
#ifndef MESHLOD_SURFACE_HLSLI
#define MESHLOD_SURFACE_HLSLI

#ifndef MESHLOD_ACCESSORS
#error "define MESHLOD_ACCESSORS, and the load functions that meshlod_fetch.hlsli lists"
#endif

#include "meshlod_fetch.hlsli"
#include "meshlod_screen.hlsli"

// The weights of a triangle's corners, and how they change for one pixel to the right and one pixel down.
struct meshlod_barycentrics {
    float3 weights;
    float3 dx, dy;
};

// `dx` and `dy` are for SampleGrad.
struct meshlod_interpolant {
    float4 value;
    float4 dx, dy;
};

struct meshlod_surface {
    meshlod_drawn drawn; // the instance and the meshlet
    uint material;
    uint triangle_index; // in the meshlet
    uint3 corners;       // vertices of the meshlet, in the stored order
    float3 positions[3]; // of the corners, in world space
    meshlod_barycentrics barycentrics;
    bool front; // whether the side that shows is the triangle's front
};

// A vertex of a meshlet in world space, in this frame or the one before.
float3 meshlod_place_vertex(meshlod_drawn drawn, uint index, bool previous) {
    float3 position = meshlod_get_position(drawn.geometry, index);
#ifdef MESHLOD_MOVE_VERTICES
    position = meshlod_move_vertex(drawn, index, position, previous);
#endif
    if (previous)
        return meshlod_world_position(drawn.instance.previous_world, position);
    return meshlod_world_position(drawn.instance.world, position);
}

// All but `barycentrics` and `front`, which meshlod_resolve finds for a pixel, and a ray tracer takes from its hit.
meshlod_surface meshlod_get_surface(meshlod_drawn drawn, uint triangle_index) {
    meshlod_surface surface = (meshlod_surface)0;
    surface.drawn = drawn;
    surface.material = meshlod_meshlet_material(drawn.meshlet);
    surface.triangle_index = triangle_index;
    surface.corners = meshlod_get_corners(drawn.geometry, triangle_index);
    [unroll]
    for (uint i = 0u; i < 3u; ++i)
        surface.positions[i] = meshlod_place_vertex(drawn, surface.corners[i], false);
    return surface;
}

// `x`, `y` and `w` are the corners in homogeneous pixel coordinates, about the point that is asked for. The weights are
// the mix of them in which x and y are 0, so they lie along cross(x, y). No corner is divided by its w, and so one may
// lie behind the eye (Olano and Greer, "Triangle scan conversion using 2D homogeneous coordinates", 1997).
meshlod_barycentrics meshlod_weigh_corners_(float3 x, float3 y, float3 w, out bool clockwise) {
    float unit = 1.0f / max(max(abs(w.x), abs(w.y)), abs(w.z)); // keeps the products in a float's range
    x *= unit;
    y *= unit;
    w *= unit;
    float3 mix = cross(x, y), mix_dx = cross(y, w), mix_dy = cross(w, x);
    float sum = mix.x + mix.y + mix.z;
    clockwise = sum > 0.0f;

    meshlod_barycentrics result = (meshlod_barycentrics)0;
    result.weights = 1.0f / 3.0f;
    if (abs(sum) > 1e-30f) {
        result.weights = mix / sum;
        result.dx = (mix_dx - result.weights * (mix_dx.x + mix_dx.y + mix_dx.z)) / sum;
        result.dy = (mix_dy - result.weights * (mix_dy.x + mix_dy.y + mix_dy.z)) / sum;
    }
    return result;
}

// Fills `barycentrics`, with perspective, and `front`, for a place in the viewport: a pixel's centre is at 0.5. The
// triangle may cross the near plane. Outside the triangle, a weight is negative.
void meshlod_locate_pixel(inout meshlod_surface surface, meshlod_view view, float2 place) {
    float4 a = meshlod_clip_position(view.clip, surface.positions[0]);
    float4 b = meshlod_clip_position(view.clip, surface.positions[1]);
    float4 c = meshlod_clip_position(view.clip, surface.positions[2]);
    float2 scale = meshlod_pixel_scale_(view), shift = 0.5f * meshlod_draw_size(view) - place;
    float3 w = float3(a.w, b.w, c.w);
    bool clockwise;
    surface.barycentrics = meshlod_weigh_corners_(float3(a.x, b.x, c.x) * scale.x + w * shift.x,
                                                  float3(a.y, b.y, c.y) * scale.y + w * shift.y, w, clockwise);
    surface.front = clockwise == meshlod_is_front_clockwise_(view, surface.drawn.instance);
}

// Of any values at the three corners.
meshlod_interpolant meshlod_interpolate(meshlod_barycentrics at, float4 a, float4 b, float4 c) {
    meshlod_interpolant result;
    result.value = a + at.weights.y * (b - a) + at.weights.z * (c - a);
    result.dx = at.dx.y * (b - a) + at.dx.z * (c - a);
    result.dy = at.dy.y * (b - a) + at.dy.z * (c - a);
    return result;
}

// `attribute` is a handle, as for meshlod_get_attribute. Normals and tangents come in mesh space.
meshlod_interpolant meshlod_interpolate_attribute(meshlod_drawn drawn, uint3 corners, meshlod_barycentrics at,
                                                  uint handle) {
    return meshlod_interpolate(at, meshlod_get_attribute(drawn.geometry, corners.x, handle),
                               meshlod_get_attribute(drawn.geometry, corners.y, handle),
                               meshlod_get_attribute(drawn.geometry, corners.z, handle));
}

meshlod_interpolant meshlod_surface_attribute(meshlod_surface surface, uint handle) {
    return meshlod_interpolate_attribute(surface.drawn, surface.corners, surface.barycentrics, handle);
}

// In world space, with a w of 1.
meshlod_interpolant meshlod_surface_position(meshlod_surface surface) {
    return meshlod_interpolate(surface.barycentrics, float4(surface.positions[0], 1.0f),
                               float4(surface.positions[1], 1.0f), float4(surface.positions[2], 1.0f));
}

// The triangle's unit normal in world space, out of its front.
float3 meshlod_face_normal(meshlod_surface surface) {
    // Normalising the edges first keeps a tiny or a huge mesh inside a float's range.
    float3 normal = normalize(cross(normalize(surface.positions[1] - surface.positions[0]),
                                    normalize(surface.positions[2] - surface.positions[0])));
    return (surface.drawn.instance.flags & MESHLOD_INSTANCE_MIRRORED) != 0u ? -normal : normal;
}

// How many pixels right and down the point has moved since the frame before, from the view's `previous_camera` and the
// instance's `previous_transform`. Both cameras' jitter is in it.
float2 meshlod_surface_motion(meshlod_surface surface, meshlod_view view) {
    float4 before[3];
    [unroll]
    for (uint i = 0u; i < 3u; ++i)
        before[i] = float4(meshlod_place_vertex(surface.drawn, surface.corners[i], true), 1.0f);
    float3 was = meshlod_interpolate(surface.barycentrics, before[0], before[1], before[2]).value.xyz;
    return meshlod_clip_to_pixel(view, meshlod_clip_position(view.clip, meshlod_surface_position(surface).value.xyz)) -
           meshlod_clip_to_pixel(view, meshlod_clip_position(view.previous_clip, was));
}

#endif
