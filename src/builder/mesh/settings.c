#include "settings.h"

#include "normals.h"

static void ml_resolve_count(uint32_t* value, uint32_t usual, uint32_t least, uint32_t most, const char* name,
                             ml_call* call) {
    if (*value == 0)
        *value = usual;
    else if ((*value < least || *value > most) && ml_ok(call))
        ml_check(call, ml_fail(call->message, MESHLOD_ERROR_ARGUMENT, "%s is %u, and must be from %u to %u", name,
                               *value, least, most));
}

static void ml_resolve_real(float* value, float usual, float least, float most, const char* name, ml_call* call) {
    if (*value == 0)
        *value = usual;
    else if (!(*value >= least && *value <= most) && ml_ok(call))
        ml_check(call, ml_fail(call->message, MESHLOD_ERROR_ARGUMENT, "%s is %g, and must be from %g to %g", name,
                               (double)*value, (double)least, (double)most));
}

static bool ml_resolve_reserved(const void* words, size_t size, const char* owner, ml_call* call) {
    return ml_ok(call) && ml_check(call, ml_check_reserved(words, size, owner, call->message));
}

static void ml_copy_options(void* resolved, const void* options, size_t size) {
    if (options)
        memmove(resolved, options, size);
    else
        memset(resolved, 0, size);
}

static void ml_refuse_if(bool is_wrong, meshlod_result result, const char* text, ml_call* call) {
    if (is_wrong && ml_ok(call))
        ml_check(call, ml_fail(call->message, result, "%s", text));
}

bool ml_resolve_meshlet_options(meshlod_meshlet_options* resolved, const meshlod_meshlet_options* options,
                                ml_call* call) {
    ml_copy_options(resolved, options, sizeof(*resolved));
    ml_resolve_count(&resolved->max_vertices, 128, 3, MESHLOD_MAX_MESHLET_VERTICES, "max_vertices", call);
    ml_resolve_count(&resolved->max_triangles, 128, 1, MESHLOD_MAX_MESHLET_TRIANGLES, "max_triangles", call);
    ml_resolve_real(&resolved->cone_weight, 0, 0, 1, "cone_weight", call);
    return ml_resolve_reserved(resolved->reserved, sizeof(resolved->reserved), "meshlod_meshlet_options", call);
}

bool ml_resolve_grouping_options(meshlod_grouping_options* resolved, const meshlod_grouping_options* options,
                                 uint32_t meshlet_triangles, ml_call* call) {
#ifdef MESHLOD_NO_METIS
    const bool has_metis = false;
#else
    const bool has_metis = true;
#endif
    ml_copy_options(resolved, options, sizeof(*resolved));
    ml_resolve_count(&resolved->partitioner, MESHLOD_PARTITIONER_BUILT_IN, 0, MESHLOD_PARTITIONER_BUILT_IN,
                     "partitioner", call);
    ml_refuse_if(resolved->partitioner == MESHLOD_PARTITIONER_METIS && !has_metis, MESHLOD_ERROR_UNSUPPORTED,
                 "the partitioner is METIS, and MESHLOD_NO_METIS left it out", call);
    uint32_t usual = ml_max(meshlet_triangles * 12, 256);
    ml_resolve_count(&resolved->group_triangles, usual, 1, ML_MAX_GROUP_TRIANGLES, "group_triangles", call);
    return ml_resolve_reserved(resolved->reserved, sizeof(resolved->reserved), "meshlod_grouping_options", call);
}

bool ml_resolve_simplify_options(meshlod_simplify_options* resolved, const meshlod_simplify_options* options,
                                 meshlod_preset preset, ml_call* call) {
    bool is_fast = preset == MESHLOD_PRESET_FAST;
    ml_copy_options(resolved, options, sizeof(*resolved));
    ml_resolve_count(&resolved->metric, is_fast ? MESHLOD_METRIC_QUADRIC : MESHLOD_METRIC_MEASURED, 0,
                     MESHLOD_METRIC_QUADRIC, "metric", call);
    ml_resolve_count(&resolved->placement,
                     is_fast && !resolved->preserve_area ? MESHLOD_PLACEMENT_KEPT : MESHLOD_PLACEMENT_FITTED, 0,
                     MESHLOD_PLACEMENT_KEPT, "placement", call);
    ml_refuse_if(resolved->preserve_area && resolved->placement == MESHLOD_PLACEMENT_KEPT, MESHLOD_ERROR_ARGUMENT,
                 "preserve_area makes new vertices, and the placement forbids them", call);
    return ml_resolve_reserved(resolved->reserved, sizeof(resolved->reserved), "meshlod_simplify_options", call);
}

bool ml_resolve_build_options(meshlod_build_options* resolved, const meshlod_build_options* options,
                              const meshlod_mesh* mesh, ml_call* call) {
    ml_copy_options(resolved, options, sizeof(*resolved));
    ml_resolve_count(&resolved->preset, MESHLOD_PRESET_DEFAULT, 0, MESHLOD_PRESET_FAST, "preset", call);
    if (!ml_ok(call))
        return false;
    meshlod_preset preset = (meshlod_preset)resolved->preset;
    ml_resolve_count(&resolved->max_levels, MESHLOD_MAX_LEVELS, 1, MESHLOD_MAX_LEVELS, "max_levels", call);
    ml_resolve_real(&resolved->reduction, preset == MESHLOD_PRESET_FAST ? 0.35f : 0.5f, 0.1f, 0.8f, "reduction", call);
    ml_resolve_real(&resolved->bounds_padding, 0, 0, MESHLOD_MAX_COORDINATE, "bounds_padding", call);
    ml_refuse_if(resolved->normals.recalculate && resolved->simplify.placement == MESHLOD_PLACEMENT_KEPT,
                 MESHLOD_ERROR_ARGUMENT, "recalculating normals makes new vertices, and the placement forbids them",
                 call);
    resolved->simplify.even_density |= resolved->deformable;

    ml_resolve_meshlet_options(&resolved->meshlets, &resolved->meshlets, call);
    ml_resolve_grouping_options(&resolved->grouping, &resolved->grouping, resolved->meshlets.max_triangles, call);
    ml_resolve_simplify_options(&resolved->simplify, &resolved->simplify, preset, call);
    resolved->keep_materials |= resolved->simplify.metric != MESHLOD_METRIC_MEASURED;
    return ml_resolve_reserved(&resolved->reserved_word, sizeof(resolved->reserved_word), "meshlod_build_options",
                               call) &&
           ml_resolve_reserved(resolved->reserved, sizeof(resolved->reserved), "meshlod_build_options", call) &&
           ml_check(call, ml_check_normal_options(&resolved->normals, mesh, call->message));
}
