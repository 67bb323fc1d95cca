// Builds the depth pyramid and reads it. Include it before meshlod_select.hlsli.
//
// Entry point: meshlod_pyramid_main (cs_6_0). The engine defines meshlod_load_view, meshlod_load_scene,
// meshlod_load_pass and:
//
//     RWStructuredBuffer<float> meshlod_pyramid;   // scene.pyramid_size bytes, kept from one frame to the next
//     float meshlod_load_depth(uint2 pixel);       // from the viewport's top left; with MSAA, the farthest sample
//
// An engine with a pyramid of its own leaves this file out, and defines meshlod_farthest_depth.
#ifndef MESHLOD_PYRAMID_HLSLI
#define MESHLOD_PYRAMID_HLSLI

#include "meshlod_engine.hlsli"

#define MESHLOD_TILE_ (1u << (MESHLOD_PYRAMID_STEP_ - 1u))

float meshlod_farther_(float a, float b) {
    return (meshlod_load_view().cull.flags & MESHLOD_VIEW_REVERSED_DEPTH) != 0u ? min(a, b) : max(a, b);
}

uint2 meshlod_pyramid_size_(uint level) {
    meshlod_scene scene = meshlod_load_scene();
    return uint2(meshlod_pyramid_extent_(scene.width, level), meshlod_pyramid_extent_(scene.height, level));
}

uint meshlod_texel_address_(uint2 texel, uint level) {
    return meshlod_pyramid_address_(meshlod_load_scene(), level) + texel.y * meshlod_pyramid_size_(level).x + texel.x;
}

// A depth no nearer than that of any pixel from `low` to `high`, both included and both inside the viewport. Pixel
// (0, 0) is at x = -1 and y = 1 of the culling camera's clip space.
float meshlod_farthest_depth(uint2 low, uint2 high) {
    uint level = 0u;
    while (any((high >> (level + 1u)) - (low >> (level + 1u)) >= MESHLOD_PYRAMID_SPAN_))
        ++level;
    uint first = meshlod_texel_address_(low >> (level + 1u), level);
    uint pitch = meshlod_pyramid_size_(level).x;
    uint2 last = (high >> (level + 1u)) - (low >> (level + 1u));

    // A fixed count, so that all the loads are under way at once.
    float farthest = meshlod_pyramid[first];
    [unroll]
    for (uint i = 1u; i < MESHLOD_PYRAMID_SPAN_ * MESHLOD_PYRAMID_SPAN_; ++i) {
        uint2 texel = min(uint2(i % MESHLOD_PYRAMID_SPAN_, i / MESHLOD_PYRAMID_SPAN_), last);
        farthest = meshlod_farther_(farthest, meshlod_pyramid[first + texel.y * pitch + texel.x]);
    }
    return farthest;
}

// A texel of what `level` is made from. Past the edge, the edge repeats.
float meshlod_load_finer_(uint2 texel, uint level) {
    meshlod_scene scene = meshlod_load_scene();
    if (level == 0u)
        return meshlod_load_depth(min(texel, uint2(scene.width, scene.height) - 1u));
    return meshlod_pyramid[meshlod_texel_address_(min(texel, meshlod_pyramid_size_(level - 1u) - 1u), level - 1u)];
}

void meshlod_store_texel_(uint2 texel, uint level, float depth) {
    if (all(texel < meshlod_pyramid_size_(level)))
        meshlod_pyramid[meshlod_texel_address_(texel, level)] = depth;
}

groupshared float meshlod_tile_[MESHLOD_TILE_][MESHLOD_TILE_];

// A group takes one tile down to a single texel.
[numthreads(MESHLOD_TILE_, MESHLOD_TILE_, 1)]
void meshlod_pyramid_main(uint3 thread : SV_DispatchThreadID, uint3 local : SV_GroupThreadID) {
    uint level = meshlod_load_pass().step * MESHLOD_PYRAMID_STEP_;
    float depth = meshlod_load_finer_(thread.xy * 2u, level);
    for (uint corner = 1u; corner < 4u; ++corner)
        depth = meshlod_farther_(depth, meshlod_load_finer_(thread.xy * 2u + uint2(corner & 1u, corner >> 1), level));
    meshlod_store_texel_(thread.xy, level, depth);
    meshlod_tile_[local.y][local.x] = depth;

    for (uint i = 1u; i < MESHLOD_PYRAMID_STEP_; ++i) {
        GroupMemoryBarrierWithGroupSync();
        uint gap = 1u << (i - 1u);
        if (((local.x | local.y) & (2u * gap - 1u)) == 0u) {
            depth = meshlod_farther_(depth, meshlod_tile_[local.y][local.x + gap]);
            depth = meshlod_farther_(depth, meshlod_tile_[local.y + gap][local.x]);
            depth = meshlod_farther_(depth, meshlod_tile_[local.y + gap][local.x + gap]);
            meshlod_store_texel_(thread.xy >> i, level + i, depth);
            meshlod_tile_[local.y][local.x] = depth;
        }
    }
}

#endif
