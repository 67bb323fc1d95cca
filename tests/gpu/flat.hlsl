// The flat test as a compute pass, in place of the walk and meshlod_test_main: every meshlet of every instance of mesh
// `bin`, which has `step` meshlets. A group takes one instance at a time.
#include "../../shaders/example/scene.hlsl"

[numthreads(MESHLOD_THREADS_, 1, 1)]
void flat_main(uint3 group : SV_GroupID, uint thread : SV_GroupIndex) {
    meshlod_view view = meshlod_load_view();
    for (uint index = group.x; index < meshlod_load_scene().instance_count; index += constants.groups_x) {
        meshlod_instance instance = instances[index];
        if (instance.mesh != constants.bin ||
            meshlod_instance_fade(meshlod_load_node(instance.mesh, 0u).cull_bounds, instance, view.detail) <= 0.0f)
            continue;
        meshlod_detail detail = meshlod_get_detail(view.detail, instance);
        for (uint first = 0u; first < constants.step; first += MESHLOD_THREADS_) {
            meshlod_meshlet meshlet = meshlod_load_meshlet(instance.mesh, min(first + thread, constants.step - 1u));
            uint bin = MESHLOD_NONE;
            if (meshlod_is_group_needed(meshlod_load_group(instance.mesh, meshlet.group), detail))
                if (first + thread < constants.step && meshlod_is_meshlet_kept_(meshlet, instance))
                    bin = meshlod_meshlet_material(meshlet);
            meshlod_list_meshlet_(uint2(index, first + thread), bin, meshlet.triangle_count, 0u);
        }
    }
}
