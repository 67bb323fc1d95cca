// Lights a material_point by the sun and a plain sky, with the BRDF of glTF's specification, appendix B.
#include "materials.hlsli"

#define SUN_LIGHT float3(1.25f, 1.17f, 1.03f) // what a white surface that faces it gives back
#define SKY_LIGHT float3(0.62f, 0.68f, 0.8f)
#define GROUND_LIGHT float3(0.22f, 0.19f, 0.16f)

// The horizon is sharp for a `blur` of 0, and 1 gives what a diffuse surface gathers.
float3 sky_light(float3 direction, float blur) {
    return lerp(GROUND_LIGHT, SKY_LIGHT, saturate(0.5f + 0.5f * direction.y / max(blur, 0.05f)));
}

float3 fresnel(float3 facing, float3 grazing, float cosine) {
    return lerp(facing, grazing, pow(1.0f - cosine, 5.0f));
}

// GGX times Smith's height-correlated visibility, times pi. The arguments are cosines to the normal.
float specular_lobe(float roughness, float halfway, float to_light, float to_eye) {
    float a2 = pow(max(roughness, 0.06f), 4.0f), spread = halfway * halfway * (a2 - 1.0f) + 1.0f;
    float masking = to_light * sqrt(lerp(to_eye * to_eye, 1.0f, a2)) + to_eye * sqrt(lerp(to_light * to_light, 1.0f, a2));
    return 0.5f * a2 / max(spread * spread * masking, 1e-12f);
}

// Leaves dark tones as they are, rolls bright ones off towards 1, and encodes as sRGB.
float4 to_display(float3 light) {
    const float knee = 0.6f;
    float3 over = max(light - knee, 0.0f);
    light = min(light, knee) + (1.0f - knee) * over / (over + 1.0f - knee);
    return float4(lerp(12.92f * light, 1.055f * pow(abs(light), 1.0f / 2.4f) - 0.055f, step(0.0031308f, light)), 1.0f);
}

float4 light_material(material_point at, float3 to_eye, float sunlight) {
    const float3 white = float3(1.0f, 1.0f, 1.0f);
    float3 to_sun = normalize(float3(EXAMPLE_TO_SUN)), halfway = normalize(to_sun + to_eye);
    float3 diffuse = at.color * (1.0f - at.metallic), facing = lerp(0.04f * white, at.color, at.metallic);
    float sun_cosine = saturate(dot(at.normal, to_sun)), eye_cosine = saturate(dot(at.normal, to_eye));

    float3 reflected = fresnel(facing, white, saturate(dot(halfway, to_eye)));
    float lobe = specular_lobe(at.roughness, saturate(dot(at.normal, halfway)), sun_cosine, eye_cosine);
    float3 sun = SUN_LIGHT * sunlight * sun_cosine * ((1.0f - reflected) * diffuse + reflected * lobe);

    float3 mirrored = fresnel(facing, max(facing, (1.0f - at.roughness) * white), eye_cosine);
    float3 sky = (1.0f - mirrored) * diffuse * sky_light(at.normal, 1.0f) +
                 mirrored * sky_light(reflect(-to_eye, at.normal), at.roughness);
    return to_display(sun + at.occlusion * sky + at.emissive);
}
