// Reads glTF's metallic-roughness materials at a point of a meshlet. Include it after bindings.hlsli, with streaming.
#include "../../../../shaders/meshlod_surface.hlsli"

StructuredBuffer<example_material> materials : register(t16);
TEXTURE_BINDING(0) Texture2D<float4> images[] : register(t0, space1);
TEXTURE_BINDING(1) SamplerState samplers[EXAMPLE_WRAP_COUNT * EXAMPLE_WRAP_COUNT] : register(s0, space1);

uint get_material(meshlod_drawn drawn) {
    return find_material(drawn.instance, meshlod_meshlet_material(drawn.meshlet));
}

// Both sets, as xy and zw.
meshlod_interpolant interpolate_uvs(meshlod_drawn drawn, uint3 corners, meshlod_barycentrics at) {
    meshlod_pool_mesh mesh = load_mesh(drawn.instance.mesh);
    float4 uvs[3];
    for (uint i = 0u; i < 3u; ++i)
        uvs[i] = float4(meshlod_get_attribute(drawn.geometry, corners[i], mesh.uv).xy,
                        meshlod_get_attribute(drawn.geometry, corners[i], mesh.second_uv).xy);
    return meshlod_interpolate(at, uvs[0], uvs[1], uvs[2]);
}

// `w` is 1 for a place and 0 for a step.
float2 transform_uv(example_texture map, float4 uvs, float w) {
    float3 uv = float3(map.uv_set == 0u ? uvs.xy : uvs.zw, w);
    return float2(dot(map.transform[0].xyz, uv), dot(map.transform[1].xyz, uv));
}

// White where there is none.
float4 sample_texture(example_texture map, meshlod_interpolant uvs) {
    if (map.image == MESHLOD_NONE)
        return float4(1.0f, 1.0f, 1.0f, 1.0f);
    return images[NonUniformResourceIndex(map.image)].SampleGrad(
        samplers[NonUniformResourceIndex(map.wraps)], transform_uv(map, uvs.value, 1.0f),
        transform_uv(map, uvs.dx, 0.0f), transform_uv(map, uvs.dy, 0.0f));
}

bool is_alpha_tested(meshlod_drawn drawn) {
    return materials[get_material(drawn)].alpha != EXAMPLE_ALPHA_OPAQUE;
}

bool passes_alpha_test(meshlod_drawn drawn, uint3 corners, meshlod_barycentrics at, uint2 pixel) {
    if (!is_alpha_tested(drawn))
        return true;
    uint index = get_material(drawn);
    float alpha = materials[index].base_color.w *
                  sample_texture(materials[index].textures[EXAMPLE_BASE_COLOR], interpolate_uvs(drawn, corners, at)).w;
    if (materials[index].alpha == EXAMPLE_ALPHA_MASK)
        return alpha >= materials[index].alpha_cutoff;
    return !meshlod_is_pixel_faded(alpha, pixel.x, pixel.y);
}

// The directions in world space of a normal map's x and y, about the front's unit `normal`. A mesh with no tangents gets
// them from its UVs, in which v runs down the picture.
void find_tangents(out float3 tangent, out float3 bitangent, meshlod_surface surface, float3 normal,
                   example_texture map, meshlod_interpolant uvs) {
    meshlod_instance instance = surface.drawn.instance;
    float4 stored = meshlod_surface_attribute(surface, load_mesh(instance.mesh).tangent).value;
    float handedness = (stored.w < 0.0f) != ((instance.flags & MESHLOD_INSTANCE_MIRRORED) != 0u) ? -1.0f : 1.0f;
    tangent = float3(dot(instance.world[0].xyz, stored.xyz), dot(instance.world[1].xyz, stored.xyz),
                     dot(instance.world[2].xyz, stored.xyz));
    if (all(stored.xyz == 0.0f)) {
        meshlod_interpolant position = meshlod_surface_position(surface);
        float2 dx = transform_uv(map, uvs.dx, 0.0f), dy = transform_uv(map, uvs.dy, 0.0f);
        float turn = dx.x * dy.y - dx.y * dy.x < 0.0f ? -1.0f : 1.0f;
        float3 down = turn * (position.dy.xyz * dx.x - position.dx.xyz * dy.x);
        tangent = turn * (position.dx.xyz * dy.y - position.dy.xyz * dx.y);
        handedness = dot(cross(normal, tangent), down) < 0.0f ? 1.0f : -1.0f;
    }
    tangent -= normal * dot(normal, tangent);
    tangent *= rsqrt(max(dot(tangent, tangent), 1e-36f));
    bitangent = handedness * cross(normal, tangent);
}

// In linear light.
struct material_point {
    float3 color, emissive;
    float3 normal; // of unit length, on the side that shows
    float metallic, roughness, occlusion;
};

// `normal` is of unit length, and on the front.
material_point read_material(meshlod_surface surface, float3 normal) {
    uint index = get_material(surface.drawn), colors = load_mesh(surface.drawn.instance.mesh).color;
    meshlod_interpolant uvs = interpolate_uvs(surface.drawn, surface.corners, surface.barycentrics);
    float3 texels[EXAMPLE_TEXTURE_KINDS];
    for (uint kind = 0u; kind < EXAMPLE_TEXTURE_KINDS; ++kind)
        texels[kind] = sample_texture(materials[index].textures[kind], uvs).xyz;

    material_point result;
    result.color = materials[index].base_color.xyz * texels[EXAMPLE_BASE_COLOR];
    if (colors != 0u)
        result.color *= meshlod_surface_attribute(surface, colors).value.xyz;
    result.emissive = materials[index].emissive.xyz * texels[EXAMPLE_EMISSIVE];
    result.roughness = materials[index].roughness * texels[EXAMPLE_METALLIC_ROUGHNESS].y;
    result.metallic = materials[index].metallic * texels[EXAMPLE_METALLIC_ROUGHNESS].z;
    result.occlusion = texels[EXAMPLE_OCCLUSION].x;

    example_texture normal_map = materials[index].textures[EXAMPLE_NORMAL];
    if (normal_map.image != MESHLOD_NONE) {
        float3 tangent, bitangent, bump = 2.0f * texels[EXAMPLE_NORMAL] - 1.0f;
        find_tangents(tangent, bitangent, surface, normal, normal_map, uvs);
        normal = normalize(materials[index].normal_scale * (bump.x * tangent + bump.y * bitangent) + bump.z * normal);
    }
    result.normal = surface.front ? normal : -normal;
    return result;
}
