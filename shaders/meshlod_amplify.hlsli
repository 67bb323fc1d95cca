// The simple path: an amplification shader that tests every meshlet of a material, and its mesh shader.
//
// Entry points: meshlod_amplification_main (as_6_5) and meshlod_mesh_main (ms_6_5). Beside what meshlod_engine.hlsli
// lists, the engine defines:
//
//     meshlod_draw meshlod_load_draw();
//     uint         meshlod_load_material_meshlet(uint mesh, uint index);   // a word of material_meshlets
//
// To drop instances under the view's `min_instance_pixels`, it also defines the macro MESHLOD_DROP_SMALL_INSTANCES and
//
//     meshlod_node meshlod_load_node(uint mesh, uint index);   // only node 0 is read
#ifndef MESHLOD_AMPLIFY_HLSLI
#define MESHLOD_AMPLIFY_HLSLI

#ifdef MESHLOD_STREAMING
#error "pages are drawn through meshlod_select.hlsli and meshlod_list.hlsli"
#endif

#include "meshlod_cull.hlsli"
#include "meshlod_output.hlsli"

struct meshlod_payload_ {
    uint instance;
    uint meshlets[MESHLOD_THREADS_];
};

groupshared meshlod_payload_ meshlod_survivors_;
groupshared uint meshlod_survivor_count_;

bool meshlod_is_meshlet_drawn_(meshlod_meshlet meshlet, meshlod_instance instance, meshlod_view view) {
#ifdef MESHLOD_DROP_SMALL_INSTANCES
    if (meshlod_instance_fade(meshlod_load_node(instance.mesh, 0u).cull_bounds, instance, view.detail) <= 0.0f)
        return false;
#endif
    meshlod_detail detail = meshlod_get_detail(view.detail, instance);
    if (!meshlod_is_group_needed(meshlod_load_group(instance.mesh, meshlet.group), detail))
        return false;
    if (meshlod_is_refined_(meshlet, instance.mesh, detail))
        return false;
    return !meshlod_is_meshlet_culled_(meshlet, instance, view.cull);
}

// A counter in shared memory compacts the survivors, since a group may be any number of waves.
[numthreads(MESHLOD_THREADS_, 1, 1)]
void meshlod_amplification_main(uint3 group : SV_GroupID, uint thread : SV_GroupIndex) {
    meshlod_draw draw = meshlod_load_draw();
    uint instance_index = draw.first_instance + group.y;
    if (thread == 0u) {
        meshlod_survivors_.instance = instance_index;
        meshlod_survivor_count_ = 0u;
    }
    GroupMemoryBarrierWithGroupSync();

    meshlod_instance instance = meshlod_load_instance(instance_index);
    uint item = group.x * MESHLOD_THREADS_ + thread;
    if (item < draw.count && instance.mesh != MESHLOD_NONE) {
        uint index = meshlod_load_material_meshlet(instance.mesh, draw.first + item);
        if (meshlod_is_meshlet_drawn_(meshlod_load_meshlet(instance.mesh, index), instance, meshlod_load_view())) {
            uint slot;
            InterlockedAdd(meshlod_survivor_count_, 1u, slot);
            meshlod_survivors_.meshlets[slot] = index;
        }
    }
    GroupMemoryBarrierWithGroupSync();

    DispatchMesh(meshlod_survivor_count_, 1u, 1u, meshlod_survivors_);
}

[outputtopology("triangle")]
[numthreads(MESHLOD_MESH_THREADS, 1, 1)]
void meshlod_mesh_main(uint3 group : SV_GroupID, uint thread : SV_GroupIndex, in payload meshlod_payload_ survivors,
                       out vertices meshlod_vertex_output out_vertices[MESHLOD_OUTPUT_VERTICES],
                       out indices uint3 out_corners[MESHLOD_OUTPUT_TRIANGLES],
                       out primitives meshlod_primitive_output out_primitives[MESHLOD_OUTPUT_TRIANGLES]) {
    meshlod_drawn drawn = meshlod_fetch_(survivors.instance, survivors.meshlets[group.x], MESHLOD_NONE);
    uint2 counts = meshlod_output_counts_(drawn.meshlet);
    SetMeshOutputCounts(counts.x, counts.y);
    for (uint v = thread; v < counts.x; v += MESHLOD_MESH_THREADS)
        out_vertices[v] = meshlod_output_vertex_(drawn, v);
    for (uint t = thread; t < counts.y; t += MESHLOD_MESH_THREADS) {
        out_corners[t] = meshlod_output_corners_(drawn, t);
        out_primitives[t] = meshlod_make_primitive(drawn, t);
    }
}

#endif
