// The sample's colours, for its shaders and for the picture that the CPU draws. Include it after meshlod.h or
// meshlod_engine.hlsli.
#ifndef SHADING_H
#define SHADING_H

#define BACKGROUND 0.09f, 0.1f, 0.12f, 1.0f

MESHLOD_FUNCTION float color_channel(meshlod_uint material, meshlod_uint meshlet, meshlod_uint shift) {
    float of_material = (float)((material + 3u) * 2654435769u >> shift & 255u);
    float of_meshlet = (float)((meshlet + 1u) * 2654435769u >> shift & 255u);
    return 0.3f + (0.4f * of_material + 0.3f * of_meshlet) / 255.0f;
}

// A colour for each material, tinted by meshlet, and lit by a unit normal in world space.
MESHLOD_FUNCTION meshlod_float4 shade(meshlod_uint material, meshlod_uint meshlet, meshlod_float3 normal) {
    float light = 0.6f + 0.4f * (0.267f * normal.x + 0.802f * normal.y + 0.535f * normal.z);
    meshlod_float4 color = {light * color_channel(material, meshlet, 8u), light * color_channel(material, meshlet, 16u),
                            light * color_channel(material, meshlet, 24u), 1.0f};
    return color;
}

#endif
