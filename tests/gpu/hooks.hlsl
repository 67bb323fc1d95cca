// An engine that moves vertices and tests alpha, with the depth-only form of the rasterizers; and probe_main, which
// writes down what meshlod_resolve finds at each pixel. raster.c and visibility.c have the same numbers.
#define MESHLOD_MOVE_VERTICES
#define MESHLOD_ALPHA_TEST
#include "../../shaders/example/bindings.hlsli"

// Bits of an instance's `user`.
#define STRIPED 1u
#define LIFTED 2u     // in this frame
#define WAS_LIFTED 4u // in the one before

ROOT_CONSTANTS(meshlod_pass);
RWStructuredBuffer<float> probes : register(u3);
RWStructuredBuffer<uint> depths : register(u5);

meshlod_pass meshlod_load_pass() {
    return constants;
}

float3 meshlod_move_vertex(meshlod_drawn drawn, uint index, float3 position, bool previous) {
    precise float lift = (drawn.instance.user & (previous ? WAS_LIFTED : LIFTED)) != 0u ? 0.125f : 0.0f;
    return position + float3(0.0f, lift, 0.0f);
}

#include "../../shaders/meshlod_surface.hlsli"

bool meshlod_is_alpha_tested(meshlod_drawn drawn) {
    return (drawn.instance.user & STRIPED) != 0u;
}

// Stripes across v, but only where one pixel to the right is a step up in u, which pins the gradients too.
bool meshlod_passes_alpha_test(meshlod_drawn drawn, uint3 corners, meshlod_barycentrics at, uint2 pixel) {
    meshlod_interpolant uv = meshlod_interpolate_attribute(drawn, corners, at, meshes[drawn.instance.mesh].uv);
    return frac(uv.value.y * 4.0f) < 0.5f && uv.dx.x > 0.0f;
}

void meshlod_write_pixel(uint2 pixel, uint depth, uint id) {
    InterlockedMax(depths[depth_address(view_slot(), pixel)], depth);
}

#define MESHLOD_VIEWPORT_MARGIN EXAMPLE_VIEWPORT_MARGIN
#include "../../shaders/meshlod_raster.hlsli"

#define PROBE_FLOATS 22u

[numthreads(64, 1, 1)]
void probe_main(uint3 thread : SV_DispatchThreadID) {
    meshlod_view view = meshlod_load_view();
    uint2 pixel = uint2(thread.x % meshlod_draw_width(view), thread.x / meshlod_draw_width(view));
    uint id = load_id(pixel);
    probes[thread.x * PROBE_FLOATS] = -1.0f;
    if (id == 0u)
        return;
    meshlod_surface surface = meshlod_resolve(id, pixel);
    meshlod_barycentrics at = surface.barycentrics;
    meshlod_interpolant uv = meshlod_surface_attribute(surface, meshes[surface.drawn.instance.mesh].uv);
    float2 motion = meshlod_surface_motion(surface, view);
    float found[PROBE_FLOATS] = {float(surface.drawn.instance_index), float(surface.drawn.meshlet_index),
                                 float(surface.triangle_index), float(surface.material), surface.front ? 1.0f : 0.0f,
                                 at.weights.x, at.weights.y, at.weights.z, at.dx.x, at.dx.y, at.dx.z,
                                 at.dy.x, at.dy.y, at.dy.z, uv.value.x, uv.value.y, uv.dx.x, uv.dx.y, uv.dy.x, uv.dy.y,
                                 motion.x, motion.y};
    [unroll]
    for (uint i = 0u; i < PROBE_FLOATS; ++i)
        probes[thread.x * PROBE_FLOATS + i] = found[i];
}
