// The flat test as a compute pass, in place of the walk: it tests every meshlet of every instance of mesh `bin`, which
// has `step` meshlets, and queues those that pass. A group takes one instance at a time.
#include "../../shaders/example/scene.hlsl"

[numthreads(MESHLOD_THREADS_, 1, 1)]
void flat_main(uint3 group : SV_GroupID, uint thread : SV_GroupIndex) {
    meshlod_view view = meshlod_load_view();
    meshlod_queue_ queue = meshlod_meshlet_queue_(0u);
    for (uint index = group.x; index < meshlod_load_scene().instance_count; index += constants.groups_x) {
        meshlod_instance instance = instances[index];
        if (instance.mesh != constants.bin ||
            meshlod_instance_fade(meshlod_load_node(instance.mesh, 0u).cull_bounds, instance, view.detail) <= 0.0f)
            continue;
        meshlod_detail detail = meshlod_get_detail(view.detail, instance);
        for (uint i = thread; i < constants.step; i += MESHLOD_THREADS_) {
            meshlod_meshlet meshlet = meshlod_load_meshlet(instance.mesh, i);
            if (!meshlod_is_group_needed(meshlod_load_group(instance.mesh, meshlet.group), detail))
                continue;
            if (meshlod_is_meshlet_kept_(meshlet, instance)) {
                uint slot;
                InterlockedAdd(meshlod_work[queue.counter], 1u, slot);
                meshlod_write_item_(queue, slot, uint2(index, i));
            }
        }
    }
}
