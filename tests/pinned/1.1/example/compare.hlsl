// Sets the picture against the same view at full detail (cs_6_0).
#include "bindings.hlsli"

#define DIFFERENCE_GAIN 4.0f

ROOT_CONSTANTS(example_comparison);
IMAGE_FORMAT("rgba8") RWTexture2D<float4> color_target : register(u7);
IMAGE_FORMAT("rgba8") RWTexture2D<float4> full_detail : register(u9);

[numthreads(EXAMPLE_COMPARE_SIDE, EXAMPLE_COMPARE_SIDE, 1)]
void compare_main(uint3 thread : SV_DispatchThreadID) {
    uint2 pixel = thread.xy;
    if (pixel.x >= constants.width || pixel.y >= constants.height)
        return;
    if (constants.kind == EXAMPLE_COMPARE_DIFFERENCE)
        color_target[pixel] = float4(DIFFERENCE_GAIN * abs(color_target[pixel].xyz - full_detail[pixel].xyz), 1.0f);
    else if (pixel.x == constants.divide)
        color_target[pixel] = float4(1.0f, 1.0f, 1.0f, 1.0f);
    else if (pixel.x > constants.divide)
        color_target[pixel] = full_detail[pixel];
}
