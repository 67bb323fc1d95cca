// meshlod_make_meshlets: a build's level 0, alone.
#include "../mesh/settings.h"
#include "finest_level.h"

static bool ml_collect_meshlets(meshlod_meshlets* meshlets, const ml_builder* builder) {
    size_t vertex_count = 0;
    for (uint32_t d = 0; d < builder->pending_count; ++d)
        vertex_count += ml_pending(builder)[d]->meshlet.vertex_count;
    ml_arena storage = ml_make_arena(builder->call->allocator);
    meshlets->meshlets = ML_PUSH(&storage, meshlod_meshlet, builder->pending_count);
    meshlets->meshlet_vertices = ML_PUSH(&storage, uint32_t, vertex_count);
    meshlets->meshlet_triangles = ML_PUSH(&storage, uint32_t, builder->source->triangle_count);
    meshlets->storage = ml_keep_arena(&storage);
    for (uint32_t d = 0; meshlets->storage && d < builder->pending_count; ++d) {
        const ml_cluster* cluster = ml_pending(builder)[d];
        meshlod_meshlet* meshlet = &meshlets->meshlets[meshlets->meshlet_count++];
        *meshlet = cluster->meshlet;
        meshlet->first_vertex = meshlets->meshlet_vertex_count;
        meshlet->first_triangle = meshlets->meshlet_triangle_count;
        for (uint32_t v = 0; v < meshlet->vertex_count; ++v)
            meshlets->meshlet_vertices[meshlets->meshlet_vertex_count++] = cluster->vertices[v].id;
        for (uint32_t t = 0; t < meshlet->triangle_count; ++t)
            meshlets->meshlet_triangles[meshlets->meshlet_triangle_count++] = cluster->triangles[t];
    }
    return meshlets->storage != NULL;
}

meshlod_result meshlod_make_meshlets(meshlod_meshlets* meshlets, const meshlod_mesh* mesh,
                                     const meshlod_meshlet_options* options, const meshlod_host* host,
                                     meshlod_message* message) {
    if (!meshlets)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "the meshlets are NULL");
    ML_ZERO(*meshlets);
    ml_call call;
    ml_source source;
    meshlod_build_options resolved;
    ML_ZERO(resolved);
    ml_begin_call(&call, host, message);
    if (ml_open_source(&source, mesh, &call) && ml_resolve_meshlet_options(&resolved.meshlets, options, &call)) {
        ml_builder builder;
        ml_begin_builder(&builder, &source, &resolved, &call);
        source.mesh.seam_tolerance = -1; // the result has no positions of its own
        if (source.triangle_count == 0 || ml_make_finest_level(&builder, &source))
            ml_check_memory(&call, ml_collect_meshlets(meshlets, &builder));
        ml_end_builder(&builder);
    }
    if (!ml_progress(&call, 1))
        meshlod_release_meshlets(meshlets);
    return ml_end_call(&call);
}

void meshlod_release_meshlets(meshlod_meshlets* meshlets) {
    if (meshlets) {
        ml_release_storage(meshlets->storage);
        ML_ZERO(*meshlets);
    }
}
