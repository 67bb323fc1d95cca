// Linear blend skinning in the example engine. A vertex's keys are four joints and then four weights, of 16 bits each,
// as `meshlod cook` stores them. An instance's `user` is where its skeleton starts among the bones.
#define MESHLOD_DEFORMED_BOUNDS
#include "../../../../shaders/meshlod_engine.hlsli"
#include "records.h"

StructuredBuffer<example_bone> bones : register(t12);

float3 get_center(meshlod_sphere sphere) {
    return float3(sphere.x, sphere.y, sphere.z);
}

// A vertex ends up among the places that its bones would each put it, so one sphere round all those holds it.
meshlod_sphere meshlod_deform_bounds(meshlod_instance instance, meshlod_sphere bounds) {
    float3 low = 1e30f, high = -1e30f;
    for (uint joint = 0u; joint < bones[instance.user].bone_count; ++joint) {
        example_bone bone = bones[instance.user + joint];
        if (distance(get_center(bounds), get_center(bone.reach)) > 1.001f * (bounds.radius + bone.reach.radius))
            continue;
        float3 center = meshlod_world_position(bone.pose, get_center(bounds));
        low = min(low, center);
        high = max(high, center);
    }
    float3 middle = 0.5f * (low + high);
    meshlod_sphere posed = {middle.x, middle.y, middle.z, 1.001f * (bounds.radius + distance(middle, high))};
    return posed;
}

// Precise, so that each meshlet that has a vertex puts it in the same place.
void skin_vertex(inout float3 position, inout float3 normal, meshlod_instance instance, uint4 keys) {
    precise float3 moved = 0.0f;
    float3 turned = 0.0f;
    for (uint i = 0u; i < 4u; ++i) {
        example_bone bone = bones[instance.user + (keys[i / 2u] >> i % 2u * 16u & 0xffffu)];
        precise float weight = float(keys[2u + i / 2u] >> i % 2u * 16u & 0xffffu) * (1.0f / 65535.0f);
        moved += weight * meshlod_world_position(bone.pose, position);
        turned += weight * float3(dot(bone.pose[0].xyz, normal), dot(bone.pose[1].xyz, normal), dot(bone.pose[2].xyz, normal));
    }
    position = moved;
    normal = turned;
}
