// The load functions of streamed meshes, over a meshlod_pool. Define MESHLOD_STREAMING and MESHLOD_ACCESSORS, and
// before this file:
//
//     uint meshlod_load_pool(uint address);        // a word of the pool
//     RWStructuredBuffer<uint> meshlod_requests;   // pool->request_size bytes, zeroed before each frame
//
// This file then defines meshlod_load_node, meshlod_load_group, meshlod_load_table and meshlod_request_group. An
// instance's `mesh` is the number that meshlod_add_pool_mesh gave.
#ifndef MESHLOD_POOL_HLSLI
#define MESHLOD_POOL_HLSLI

#ifndef MESHLOD_ACCESSORS
#error "a pool can hold packed pages: define MESHLOD_ACCESSORS, and read vertices through meshlod_fetch.hlsli"
#endif

#include "meshlod_pool.h"

// Words of a meshlod_pool_mesh.
#define MESHLOD_POOL_NODES_ 0u
#define MESHLOD_POOL_GROUPS_ 1u
#define MESHLOD_POOL_TABLE_ 2u
#define MESHLOD_POOL_REQUEST_MASK_ 3u

uint meshlod_load_mesh_word_(uint mesh, uint word) {
    return meshlod_load_pool(mesh * MESHLOD_POOL_MESH_WORDS + word);
}

// The compiler drops the loads of what is not used, here and below.
meshlod_pool_mesh meshlod_load_pool_mesh(uint mesh) {
    meshlod_pool_mesh record = (meshlod_pool_mesh)0;
    record.nodes = meshlod_load_mesh_word_(mesh, MESHLOD_POOL_NODES_);
    record.groups = meshlod_load_mesh_word_(mesh, MESHLOD_POOL_GROUPS_);
    record.table = meshlod_load_mesh_word_(mesh, MESHLOD_POOL_TABLE_);
    record.normal = meshlod_load_mesh_word_(mesh, 4u);
    record.tangent = meshlod_load_mesh_word_(mesh, 5u);
    record.uv = meshlod_load_mesh_word_(mesh, 6u);
    record.color = meshlod_load_mesh_word_(mesh, 7u);
    record.second_uv = meshlod_load_mesh_word_(mesh, 8u);
    record.keys = meshlod_load_mesh_word_(mesh, 9u);
    record.meshlet_count = meshlod_load_mesh_word_(mesh, 10u);
    record.group_count = meshlod_load_mesh_word_(mesh, 11u);
    return record;
}

meshlod_sphere meshlod_load_pool_sphere_(uint address) {
    meshlod_sphere sphere = {asfloat(meshlod_load_pool(address)), asfloat(meshlod_load_pool(address + 1u)),
                             asfloat(meshlod_load_pool(address + 2u)), asfloat(meshlod_load_pool(address + 3u))};
    return sphere;
}

meshlod_node meshlod_load_node(uint mesh, uint index) {
    uint address = meshlod_load_mesh_word_(mesh, MESHLOD_POOL_NODES_) + index * 16u;
    meshlod_node node;
    node.bounds = meshlod_load_pool_sphere_(address);
    node.cull_bounds = meshlod_load_pool_sphere_(address + 4u);
    node.error = asfloat(meshlod_load_pool(address + 8u));
    node.first = meshlod_load_pool(address + 9u);
    node.count = meshlod_load_pool(address + 10u);
    node.level = meshlod_load_pool(address + 11u);
    node.source_error = asfloat(meshlod_load_pool(address + 12u));
    node.source_reach = asfloat(meshlod_load_pool(address + 13u));
    node.source_level = meshlod_load_pool(address + 14u);
    node.height = meshlod_load_pool(address + 15u);
    return node;
}

meshlod_group meshlod_load_group(uint mesh, uint index) {
    uint address = meshlod_load_mesh_word_(mesh, MESHLOD_POOL_GROUPS_) + index * 12u;
    meshlod_group group;
    group.bounds = meshlod_load_pool_sphere_(address);
    group.error = asfloat(meshlod_load_pool(address + 4u));
    group.geometric_error = asfloat(meshlod_load_pool(address + 5u));
    group.first_meshlet = meshlod_load_pool(address + 6u);
    group.meshlet_count = meshlod_load_pool(address + 7u);
    group.level = meshlod_load_pool(address + 8u);
    group.reserved0 = meshlod_load_pool(address + 9u);
    group.reserved1 = meshlod_load_pool(address + 10u);
    group.reserved2 = meshlod_load_pool(address + 11u);
    return group;
}

uint meshlod_load_table(uint mesh, uint index) {
    return meshlod_load_pool(meshlod_load_mesh_word_(mesh, MESHLOD_POOL_TABLE_) + index);
}

// Positive floats are in the same order as their bits. Most requests find their entry and raise nothing, and a load is
// cheaper than an atomic. The buffer is not globallycoherent, so a load may miss what another group wrote. A word only
// rises from 0, so that costs an atomic and no more.
void meshlod_request_group(uint mesh, uint group, float priority) {
    uint key = meshlod_load_mesh_word_(mesh, MESHLOD_POOL_TABLE_) + group;
    uint mask = meshlod_load_mesh_word_(mesh, MESHLOD_POOL_REQUEST_MASK_);
    uint home = key * 2654435769u >> 8;
    for (uint probe = 0u; probe < MESHLOD_REQUEST_PROBES_; ++probe) {
        uint address = ((home + probe * (probe + 1u) / 2u) & mask) * MESHLOD_REQUEST_WORDS_;
        uint held = meshlod_requests[address];
        if (held == 0u)
            InterlockedCompareExchange(meshlod_requests[address], 0u, key, held);
        if (held == 0u)
            meshlod_requests[address + 1u] = mesh;
        if (held != 0u && held != key)
            continue;
        if (meshlod_requests[address + 2u] < asuint(priority))
            InterlockedMax(meshlod_requests[address + 2u], asuint(priority));
        return;
    }
}

#endif
