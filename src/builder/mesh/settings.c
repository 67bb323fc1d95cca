#include "settings.h"

#include "normals.h"

static void ml_settle_count(uint32_t* value, uint32_t usual, uint32_t least, uint32_t most, const char* name,
                            ml_call* call) {
    if (*value == 0)
        *value = usual;
    else if ((*value < least || *value > most) && ml_ok(call))
        ml_check(call, ml_fail(call->message, MESHLOD_ERROR_ARGUMENT, "%s is %u, and must be from %u to %u", name,
                               *value, least, most));
}

static void ml_settle_real(float* value, float usual, float least, float most, const char* name, ml_call* call) {
    if (*value == 0)
        *value = usual;
    else if (!(*value >= least && *value <= most) && ml_ok(call))
        ml_check(call, ml_fail(call->message, MESHLOD_ERROR_ARGUMENT, "%s is %g, and must be from %g to %g", name,
                               (double)*value, (double)least, (double)most));
}

static bool ml_settle_reserved(const void* words, size_t size, const char* owner, ml_call* call) {
    return ml_ok(call) && ml_check(call, ml_check_reserved(words, size, owner, call->message));
}

static void ml_copy_options(void* settled, const void* options, size_t size) {
    if (options)
        memmove(settled, options, size);
    else
        memset(settled, 0, size);
}

static void ml_refuse_if(bool is_wrong, meshlod_result result, const char* text, ml_call* call) {
    if (is_wrong && ml_ok(call))
        ml_check(call, ml_fail(call->message, result, "%s", text));
}

bool ml_settle_meshlet_options(meshlod_meshlet_options* settled, const meshlod_meshlet_options* options,
                               ml_call* call) {
    ml_copy_options(settled, options, sizeof(*settled));
    ml_settle_count(&settled->max_vertices, 128, 3, MESHLOD_MAX_MESHLET_VERTICES, "max_vertices", call);
    ml_settle_count(&settled->max_triangles, 128, 1, MESHLOD_MAX_MESHLET_TRIANGLES, "max_triangles", call);
    ml_settle_real(&settled->cone_weight, 0, 0, 1, "cone_weight", call);
    return ml_settle_reserved(settled->reserved, sizeof(settled->reserved), "meshlod_meshlet_options", call);
}

bool ml_settle_grouping_options(meshlod_grouping_options* settled, const meshlod_grouping_options* options,
                                meshlod_preset preset, uint32_t meshlet_triangles, ml_call* call) {
#ifdef MESHLOD_NO_METIS
    const bool has_metis = false;
#else
    const bool has_metis = true;
#endif
    bool is_fast = preset == MESHLOD_PRESET_FAST;
    ml_copy_options(settled, options, sizeof(*settled));
    ml_settle_count(&settled->partitioner,
                    has_metis && !is_fast ? MESHLOD_PARTITIONER_METIS : MESHLOD_PARTITIONER_MESHOPTIMIZER, 0,
                    MESHLOD_PARTITIONER_MESHOPTIMIZER, "partitioner", call);
    ml_refuse_if(settled->partitioner == MESHLOD_PARTITIONER_METIS && !has_metis, MESHLOD_ERROR_UNSUPPORTED,
                 "the partitioner is METIS, and MESHLOD_NO_METIS left it out", call);
    uint32_t usual = ml_max(meshlet_triangles * 12, 256);
    ml_settle_count(&settled->group_triangles, usual, 1, ML_MAX_GROUP_TRIANGLES, "group_triangles", call);
    return ml_settle_reserved(settled->reserved, sizeof(settled->reserved), "meshlod_grouping_options", call);
}

bool ml_settle_simplify_options(meshlod_simplify_options* settled, const meshlod_simplify_options* options,
                                meshlod_preset preset, ml_call* call) {
    bool is_fast = preset == MESHLOD_PRESET_FAST;
    ml_copy_options(settled, options, sizeof(*settled));
    ml_settle_count(&settled->metric, is_fast ? MESHLOD_METRIC_QUADRIC : MESHLOD_METRIC_MEASURED, 0,
                    MESHLOD_METRIC_QUADRIC, "metric", call);
    ml_settle_count(&settled->placement,
                    is_fast && !settled->preserve_area ? MESHLOD_PLACEMENT_KEPT : MESHLOD_PLACEMENT_FITTED, 0,
                    MESHLOD_PLACEMENT_KEPT, "placement", call);
    ml_refuse_if(settled->preserve_area && settled->placement == MESHLOD_PLACEMENT_KEPT, MESHLOD_ERROR_ARGUMENT,
                 "preserve_area makes new vertices, and the placement forbids them", call);
    return ml_settle_reserved(settled->reserved, sizeof(settled->reserved), "meshlod_simplify_options", call);
}

bool ml_settle_build_options(meshlod_build_options* settled, const meshlod_build_options* options,
                             const meshlod_mesh* mesh, ml_call* call) {
    ml_copy_options(settled, options, sizeof(*settled));
    ml_settle_count(&settled->preset, MESHLOD_PRESET_DEFAULT, 0, MESHLOD_PRESET_FAST, "preset", call);
    if (!ml_ok(call))
        return false;
    meshlod_preset preset = (meshlod_preset)settled->preset;
    ml_settle_count(&settled->max_levels, MESHLOD_MAX_LEVELS, 1, MESHLOD_MAX_LEVELS, "max_levels", call);
    ml_settle_real(&settled->reduction, 0, 0.1f, 0.8f, "reduction", call);
    ml_settle_real(&settled->bounds_padding, 0, 0, MESHLOD_MAX_COORDINATE, "bounds_padding", call);
    ml_refuse_if(settled->normals.recalculate && settled->simplify.placement == MESHLOD_PLACEMENT_KEPT,
                 MESHLOD_ERROR_ARGUMENT, "recalculating normals makes new vertices, and the placement forbids them",
                 call);
    settled->simplify.even_density |= settled->deformable;

    ml_settle_meshlet_options(&settled->meshlets, &settled->meshlets, call);
    ml_settle_grouping_options(&settled->grouping, &settled->grouping, preset, settled->meshlets.max_triangles, call);
    ml_settle_simplify_options(&settled->simplify, &settled->simplify, preset, call);
    return ml_settle_reserved(settled->reserved, sizeof(settled->reserved), "meshlod_build_options", call) &&
           ml_check(call, ml_check_normal_options(&settled->normals, mesh, call->message));
}
