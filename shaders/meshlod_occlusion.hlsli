// Private: the occlusion test of both phases.
#ifndef MESHLOD_OCCLUSION_HLSLI
#define MESHLOD_OCCLUSION_HLSLI

#include "meshlod_screen.hlsli"

#ifdef MESHLOD_NO_OCCLUSION

bool meshlod_is_occluded_(meshlod_sphere bounds, meshlod_instance instance, uint phase) {
    return false;
}

#else

// Whether a sphere in world space lies behind the pyramid, which was built under the camera `rows`.
bool meshlod_is_behind_pyramid_(meshlod_sphere sphere, float4 rows[4]) {
    if (!meshlod_is_before_eye_(sphere, rows[3]))
        return false;

    // Whole pixels, so the half pixel to their centres absorbs rounding and the rasterizer's snapping.
    meshlod_scene scene = meshlod_load_scene();
    float2 size = float2(scene.width, scene.height);
    float2 x = (0.5f + 0.5f * meshlod_projected_range_(rows[0], rows[3], sphere)) * size.x;
    float2 y = (0.5f - 0.5f * meshlod_projected_range_(rows[1], rows[3], sphere).yx) * size.y;
    if (!(x.y >= 0.0f && y.y >= 0.0f && x.x < size.x && y.x < size.y))
        return false;
    uint2 low = uint2(max(float2(x.x, y.x), 0.0f));
    uint2 high = uint2(min(float2(x.y, y.y), size - 1.0f));
    float farthest = meshlod_farthest_depth(low, high);

    // A pass that clamps depth draws what lies past the far plane, so the sphere counts as no farther than that.
    float2 depth = saturate(meshlod_projected_range_(rows[2], rows[3], sphere));
    if ((meshlod_load_view().cull.flags & MESHLOD_VIEW_REVERSED_DEPTH) != 0u)
        return depth.y * (1.0f + MESHLOD_MARGIN_) < farthest;
    return depth.x * (1.0f - MESHLOD_MARGIN_) > farthest;
}

// Phase 0 only guesses, from the frame before, and leaves what it thinks hidden to phase 1. Phase 1 tests against what
// this frame has drawn, so the picture is right whatever the guess was.
bool meshlod_is_occluded_(meshlod_sphere bounds, meshlod_instance instance, uint phase) {
    meshlod_scene scene = meshlod_load_scene();
    float4 rows[4] = meshlod_load_view().cull_clip;
    if (phase == 0u) {
        if ((scene.flags & MESHLOD_SCENE_HAS_HISTORY_) == 0u)
            return false;
        instance.world = instance.previous_world;
        rows = scene.previous_clip;
    }
    return meshlod_is_behind_pyramid_(meshlod_world_sphere(bounds, instance), rows);
}

#endif
#endif
