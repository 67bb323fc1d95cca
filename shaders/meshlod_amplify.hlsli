// The simple path: an amplification shader that tests every meshlet of a material, and its mesh shader.
//
// Entry points: meshlod_amplification_main (as_6_5) and meshlod_mesh_main (ms_6_5). Beside what meshlod_engine.hlsli
// lists, the engine defines:
//
//     meshlod_draw meshlod_load_draw();
//     uint         meshlod_load_material_meshlet(uint mesh, uint index);   // a word of material_meshlets
//
// Under MESHLOD_STREAMING it draws from pages, with constants from meshlod_get_page_draw, and the second is not needed.
//
// To drop instances under the view's `min_instance_pixels`, it also defines the macro MESHLOD_DROP_SMALL_INSTANCES and
//
//     meshlod_node meshlod_load_node(uint mesh, uint index);   // only node 0 is read
#ifndef MESHLOD_AMPLIFY_HLSLI
#define MESHLOD_AMPLIFY_HLSLI

#include "meshlod_cull.hlsli"
#include "meshlod_output.hlsli"

struct meshlod_payload_ {
    uint instance;
    uint meshlets[MESHLOD_THREADS_];
};

groupshared meshlod_payload_ meshlod_survivors_;
groupshared uint meshlod_survivor_count_;

#ifdef MESHLOD_STREAMING

// Groups are in the order of their meshlets.
uint meshlod_find_group_(uint mesh, uint group_count, uint meshlet) {
    uint low = 0u;
    for (uint count = group_count; count > 1u; count -= count / 2u)
        if (meshlod_load_group(mesh, low + count / 2u).first_meshlet <= meshlet)
            low += count / 2u;
    return low;
}

// The address of meshlet `index` if its group is needed and resident, or MESHLOD_NONE.
uint meshlod_find_needed_(meshlod_draw draw, uint index, meshlod_instance instance, meshlod_detail detail) {
    uint group_index = meshlod_find_group_(instance.mesh, draw.group_count, index);
    meshlod_group group = meshlod_load_group(instance.mesh, group_index);
    if (!meshlod_is_group_needed(group, detail))
        return MESHLOD_NONE;
    meshlod_sphere bounds = meshlod_world_sphere(meshlod_cull_bounds_(group.bounds, instance), instance);
    if (index == group.first_meshlet && !meshlod_is_sphere_culled(bounds, meshlod_load_view().cull))
        meshlod_request_group(instance.mesh, group_index, meshlod_group_priority(group, detail));
    uint entry = meshlod_load_table(instance.mesh, group_index);
    if (entry == MESHLOD_NONE)
        return MESHLOD_NONE;
    uint page = meshlod_load_table(instance.mesh, entry);
    while (index < meshlod_load_pool(page + MESHLOD_PAGE_FIRST_MESHLET))
        page = meshlod_load_table(instance.mesh, ++entry);
    uint address = meshlod_page_meshlet_address(page, index - meshlod_load_pool(page + MESHLOD_PAGE_FIRST_MESHLET));
    uint material = meshlod_meshlet_material(meshlod_fetch_page_meshlet_(address).meshlet);
    return draw.material == MESHLOD_NONE || draw.material == material ? address : MESHLOD_NONE;
}

#else

// The index of the meshlet at a place in material_meshlets if its group is needed, or MESHLOD_NONE.
uint meshlod_find_needed_(meshlod_draw draw, uint place, meshlod_instance instance, meshlod_detail detail) {
    uint index = meshlod_load_material_meshlet(instance.mesh, place);
    meshlod_group group = meshlod_load_group(instance.mesh, meshlod_load_meshlet(instance.mesh, index).group);
    return meshlod_is_group_needed(group, detail) ? index : MESHLOD_NONE;
}

#endif

// The handle of the draw's meshlet number `item` if it is drawn, or MESHLOD_NONE.
uint meshlod_find_drawn_(meshlod_draw draw, uint item, uint instance_index) {
    meshlod_instance instance = meshlod_load_instance(instance_index);
    meshlod_view view = meshlod_load_view();
    if (item >= draw.count || instance.mesh == MESHLOD_NONE)
        return MESHLOD_NONE;
#ifdef MESHLOD_DROP_SMALL_INSTANCES
    meshlod_sphere whole = meshlod_cull_bounds_(meshlod_load_node(instance.mesh, 0u).cull_bounds, instance);
    if (meshlod_instance_fade(whole, instance, view.detail) <= 0.0f)
        return MESHLOD_NONE;
#endif
    meshlod_detail detail = meshlod_get_detail(view.detail, instance);
    uint handle = meshlod_find_needed_(draw, draw.first + item, instance, detail);
    if (handle == MESHLOD_NONE)
        return MESHLOD_NONE;
    meshlod_meshlet meshlet = meshlod_fetch_(instance_index, handle, MESHLOD_NONE).meshlet;
    if (meshlod_is_meshlet_culled_(meshlet, instance, view.cull))
        return MESHLOD_NONE;
    return meshlod_is_refined_(meshlet, instance.mesh, detail) ? MESHLOD_NONE : handle;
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

    uint handle = meshlod_find_drawn_(draw, group.x * MESHLOD_THREADS_ + thread, instance_index);
    if (handle != MESHLOD_NONE) {
        uint slot;
        InterlockedAdd(meshlod_survivor_count_, 1u, slot);
        meshlod_survivors_.meshlets[slot] = handle;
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
