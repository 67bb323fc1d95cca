// Builds the depth pyramid and reads it. Include it before meshlod_select.hlsli.
//
// Entry point: meshlod_pyramid_main (cs_6_0). The engine defines meshlod_load_view, meshlod_load_scene,
// meshlod_load_pass and:
//
//     RWStructuredBuffer<float> meshlod_pyramid;   // scene.pyramid_size bytes, kept from one frame to the next
//     float meshlod_load_depth(uint2 pixel);       // from the viewport's corner at row 0; with MSAA, the farthest sample
//
// An engine with a pyramid of its own leaves this file out, and defines meshlod_farthest_depth.
#ifndef MESHLOD_PYRAMID_HLSLI
#define MESHLOD_PYRAMID_HLSLI

#include "meshlod_engine.hlsli"

#define MESHLOD_PYRAMID_THREADS_ 256u
#define MESHLOD_TILE_ (1u << (MESHLOD_PYRAMID_LEVELS_ - 2u)) // texels of level 1 across one texel of the last level
#define MESHLOD_WIDEST_TEST_ 16u                             // in texels of the last level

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

// The farthest of a square of texels from `low` on, as far as `high`. A fixed count, so that all the loads are under
// way at once.
float meshlod_farthest_texel_(uint2 low, uint2 high, uint level) {
    uint first = meshlod_texel_address_(low, level);
    uint pitch = meshlod_pyramid_size_(level).x;
    float farthest = meshlod_pyramid[first];
    [unroll]
    for (uint i = 1u; i < MESHLOD_PYRAMID_SPAN_ * MESHLOD_PYRAMID_SPAN_; ++i) {
        uint2 texel = min(uint2(i % MESHLOD_PYRAMID_SPAN_, i / MESHLOD_PYRAMID_SPAN_), high - low);
        farthest = meshlod_farther_(farthest, meshlod_pyramid[first + texel.y * pitch + texel.x]);
    }
    return farthest;
}

// A depth no nearer than that of any pixel from `low` to `high`, both included and both inside the viewport. Pixel
// (0, 0) is the first of the depth buffer's first row.
float meshlod_farthest_depth(uint2 low, uint2 high) {
    uint level = 0u;
    while (level + 1u < MESHLOD_PYRAMID_LEVELS_ &&
           any((high >> (level + 1u)) - (low >> (level + 1u)) >= MESHLOD_PYRAMID_SPAN_))
        ++level;
    low >>= level + 1u;
    high >>= level + 1u;
    float far_plane = meshlod_farther_(0.0f, 1.0f);
    if (any(high - low >= MESHLOD_WIDEST_TEST_))
        return far_plane;

    // Only a rectangle of several hundred pixels takes more than one round.
    float farthest = 1.0f - far_plane;
    for (uint y = low.y; y <= high.y && farthest != far_plane; y += MESHLOD_PYRAMID_SPAN_)
        for (uint x = low.x; x <= high.x && farthest != far_plane; x += MESHLOD_PYRAMID_SPAN_)
            farthest = meshlod_farther_(farthest, meshlod_farthest_texel_(uint2(x, y), high, level));
    return farthest;
}

void meshlod_store_texel_(uint2 texel, uint level, float depth) {
    if (all(texel < meshlod_pyramid_size_(level)))
        meshlod_pyramid[meshlod_texel_address_(texel, level)] = depth;
}

uint2 meshlod_quarter_(uint index) {
    return uint2(index & 1u, index >> 1);
}

float meshlod_farthest_of_(float4 depths) {
    return meshlod_farther_(meshlod_farther_(depths.x, depths.y), meshlod_farther_(depths.z, depths.w));
}

// A texel of level 0. Past the viewport's edge, the edge repeats.
float meshlod_reduce_pixels_(uint2 texel) {
    meshlod_scene scene = meshlod_load_scene();
    float4 depths;
    [unroll]
    for (uint i = 0u; i < 4u; ++i)
        depths[i] = meshlod_load_depth(min(texel * 2u + meshlod_quarter_(i), uint2(scene.width, scene.height) - 1u));
    return meshlod_farthest_of_(depths);
}

// Builds a texel of level 1 and the four under it, from 16 loads that are under way at once.
float meshlod_build_from_pixels_(uint2 texel) {
    float4 depths;
    [unroll]
    for (uint i = 0u; i < 4u; ++i)
        depths[i] = meshlod_reduce_pixels_(texel * 2u + meshlod_quarter_(i));
    [unroll]
    for (uint j = 0u; j < 4u; ++j)
        meshlod_store_texel_(texel * 2u + meshlod_quarter_(j), 0u, depths[j]);
    float depth = meshlod_farthest_of_(depths);
    meshlod_store_texel_(texel, 1u, depth);
    return depth;
}

// Level 1 of the group's tile. Each later level overwrites the first of the four texels that it is made from.
groupshared float meshlod_tile_[MESHLOD_TILE_][MESHLOD_TILE_ + 1u];

void meshlod_build_tile_(uint2 tile, uint thread) {
    for (uint i = thread; i < MESHLOD_TILE_ * MESHLOD_TILE_; i += MESHLOD_PYRAMID_THREADS_) {
        uint2 at = uint2(i % MESHLOD_TILE_, i / MESHLOD_TILE_);
        meshlod_tile_[at.y][at.x] = meshlod_build_from_pixels_(tile * MESHLOD_TILE_ + at);
    }
    [unroll]
    for (uint level = 2u; level < MESHLOD_PYRAMID_LEVELS_; ++level) {
        GroupMemoryBarrierWithGroupSync();
        uint gap = 1u << (level - 2u), side = MESHLOD_TILE_ >> (level - 1u);
        if (thread < side * side) {
            uint2 texel = uint2(thread % side, thread / side), at = texel * 2u * gap;
            float depth = meshlod_farthest_of_(float4(meshlod_tile_[at.y][at.x], meshlod_tile_[at.y][at.x + gap],
                                                      meshlod_tile_[at.y + gap][at.x],
                                                      meshlod_tile_[at.y + gap][at.x + gap]));
            meshlod_tile_[at.y][at.x] = depth;
            meshlod_store_texel_(tile * side + texel, level, depth);
        }
    }
    GroupMemoryBarrierWithGroupSync();
}

// A group builds all levels of one tile, and no texel is wider than a tile, so no group needs another's result.
[numthreads(MESHLOD_PYRAMID_THREADS_, 1, 1)]
void meshlod_pyramid_main(uint3 group : SV_GroupID, uint thread : SV_GroupIndex) {
    meshlod_view_index = group.y;
    if ((meshlod_load_scene().flags & MESHLOD_SCENE_OCCLUSION) == 0u)
        return;
    uint2 tiles = meshlod_pyramid_size_(MESHLOD_PYRAMID_LEVELS_ - 1u);
    for (uint i = group.x; i < tiles.x * tiles.y; i += meshlod_load_pass().groups_x)
        meshlod_build_tile_(uint2(i % tiles.x, i / tiles.x), thread);
}

#endif
