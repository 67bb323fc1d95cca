// The example engine's meshlod_ray_geometry_main. Vertices and triangles are three words each, and share one buffer.
#include "bindings.hlsli"

#include "../../../../shaders/meshlod_rays.h"

ROOT_CONSTANTS(meshlod_ray_pass);
StructuredBuffer<uint> ray_table : register(t29);
RWByteAddressBuffer ray_geometry : register(u0);

meshlod_ray_pass meshlod_load_ray_pass() {
    return constants;
}

uint meshlod_load_ray_table(uint address) {
    return ray_table[address];
}

void meshlod_store_ray_vertex(uint index, float3 position) {
    ray_geometry.Store3(12u * index, asuint(position));
}

void meshlod_store_ray_triangle(uint index, uint3 corners) {
    ray_geometry.Store3(12u * index, corners);
}

#include "../../../../shaders/meshlod_ray_geometry.hlsli"
