// The simple path in the example engine: meshlod_amplification_main, meshlod_mesh_main and pixel_main.
#include "shading.hlsli"

ROOT_CONSTANTS(meshlod_draw);

meshlod_draw meshlod_load_draw() {
    return constants;
}

uint meshlod_load_material_meshlet(uint mesh, uint index) {
    return material_meshlets[meshes[mesh].first_meshlet + index];
}

// Only so that a host can count what was drawn, and check it against the CPU. An engine leaves this out.
RWStructuredBuffer<uint> drawn_log : register(u3);

void log_meshlet(meshlod_drawn drawn) {
    uint slot;
    InterlockedAdd(drawn_log[0], 1u, slot);
    InterlockedAdd(drawn_log[1], drawn.meshlet.triangle_count);
    if (slot < frame.log_capacity) {
        drawn_log[EXAMPLE_LOG_HEADER_WORDS + slot * 2u] = drawn.instance_index;
        drawn_log[EXAMPLE_LOG_HEADER_WORDS + slot * 2u + 1u] = drawn.meshlet_index;
    }
}

meshlod_vertex_output meshlod_make_vertex(meshlod_drawn drawn, uint index) {
    if (index == 0u)
        log_meshlet(drawn);
    return transform_meshlet_vertex(drawn, index);
}

#define MESHLOD_DROP_SMALL_INSTANCES
#include "../../../../shaders/meshlod_amplify.hlsli"
