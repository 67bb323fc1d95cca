// Private: the tests of one meshlet, for the amplification shader and for scenes.
#ifndef MESHLOD_CULL_HLSLI
#define MESHLOD_CULL_HLSLI

#include "meshlod_fetch.hlsli"

// Whether finer meshlets are drawn in its place. When streaming it asks for them, so cull first.
bool meshlod_is_refined_(meshlod_meshlet meshlet, uint mesh, meshlod_detail detail) {
    if (meshlet.source_group == MESHLOD_NONE)
        return false;
    meshlod_group source = meshlod_load_group(mesh, meshlet.source_group);
    if (!meshlod_is_group_needed(source, detail))
        return false;
#ifdef MESHLOD_STREAMING
    meshlod_request_group(mesh, meshlet.source_group, meshlod_group_priority(source, detail));
    return meshlod_load_table(mesh, meshlet.source_group) != MESHLOD_NONE;
#else
    return true;
#endif
}

bool meshlod_is_meshlet_culled_(meshlod_meshlet meshlet, meshlod_instance instance, meshlod_cull_view view) {
    if (meshlod_is_sphere_culled(meshlod_world_sphere(meshlet.bounds, instance), view))
        return true;
    if (meshlod_is_two_sided(instance, meshlod_meshlet_material(meshlet)))
        return false;
    return meshlod_is_facing_away(meshlet, meshlod_get_facing(view, instance));
}

#endif
