#include "build.h"

#include "../mesh/settings.h"
#include "assemble.h"
#include "finest_level.h"
#include "level.h"

enum {
    ML_TRIANGLES_FOR_ALL_THREADS = 8192 // a smaller mesh starts only the threads that it has groups for
};

// Each pass groups the coarsest meshlets so far, simplifies and measures each group, and splits it into meshlets again.
// A pass in which every group stalls adds no level, and the plan tries something else.
static bool ml_build_levels(ml_builder* builder) {
    ml_level_plan plan;
    ML_ZERO(plan);
    while (!plan.is_root && ml_ok(builder->call)) {
        meshlod_level* level = &builder->levels[builder->level_count];
        ml_plan_level(&plan, builder);
        ml_build_level(builder, level, &plan);
        builder->level_count += level->group_count > 0;
    }
    return ml_ok(builder->call);
}

bool ml_build_hierarchy(meshlod_hierarchy* hierarchy, ml_source* source, const meshlod_build_options* options,
                        ml_call* call) {
    ml_builder builder;
    if (source->triangle_count >= ML_TRIANGLES_FOR_ALL_THREADS)
        ml_expect_inner_jobs(call);
    ml_begin_builder(&builder, source, options, call);
    if (source->triangle_count == 0 || (ml_make_finest_level(&builder, source) && ml_build_levels(&builder)))
        ml_assemble_hierarchy(hierarchy, &builder);
    ml_end_builder(&builder);
    return ml_ok(call);
}

meshlod_result meshlod_build(meshlod_hierarchy* hierarchy, const meshlod_mesh* mesh,
                             const meshlod_build_options* options, const meshlod_host* host, meshlod_message* message) {
    if (!hierarchy)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "the hierarchy is NULL");
    ML_ZERO(*hierarchy);
    ml_call call;
    ml_source source;
    meshlod_build_options resolved;
    ml_begin_call(&call, host, message);
    if (ml_open_source(&source, mesh, &call) && ml_resolve_build_options(&resolved, options, mesh, &call) &&
        ml_progress(&call, 0))
        ml_build_hierarchy(hierarchy, &source, &resolved, &call);
    if (!ml_progress(&call, 1))
        meshlod_release_hierarchy(hierarchy);
    return ml_end_call(&call);
}
