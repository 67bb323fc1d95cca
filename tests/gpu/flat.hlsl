// The flat test as a compute pass, in place of the walk and meshlod_test_main: every meshlet of every instance of mesh
// `bin`, which has `step` meshlets. A group takes one instance at a time.
#include "../../shaders/example/scene.hlsl"

[numthreads(MESHLOD_THREADS_, 1, 1)]
void flat_main(uint3 group : SV_GroupID, uint thread : SV_GroupIndex) {
    for (uint index = group.x; index < frame.scene.instance_count; index += constants.groups_x) {
        meshlod_instance instance = instances[index];
        meshlod_detail detail = meshlod_get_detail(frame.view.detail, instance);
        uint count = instance.mesh == constants.bin ? constants.step : 0u;
        for (uint i = thread; i < count; i += MESHLOD_THREADS_) {
            meshlod_meshlet meshlet = meshlod_load_meshlet(instance.mesh, i);
            if (!meshlod_is_group_needed(meshlod_load_group(instance.mesh, meshlet.group), detail))
                continue;
            if (meshlod_is_meshlet_kept_(meshlet, instance))
                meshlod_list_meshlet_(uint2(index, i), meshlod_meshlet_material(meshlet), meshlet.triangle_count, 0u);
        }
    }
}
