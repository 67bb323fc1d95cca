#include "assemble.h"
#include "finest.h"
#include "level.h"
#include "settings.h"
#include "tune.h"

#define ML_FINEST_PROGRESS 0.1f
#define ML_LEVELS_PROGRESS 0.88f

enum {
    ML_ROOT_TRIANGLES_PER_MATERIAL = 8
};

// Starts the record of the next level from the front, which is that level as a whole mesh.
static meshlod_level* ml_open_level(ml_builder* builder) {
    meshlod_level* level = &builder->levels[builder->level_count];
    level->first_group = builder->group_count;
    level->first_meshlet = builder->slot_count;
    level->triangle_count = 0;
    for (uint32_t d = 0; d < builder->front_count; ++d) {
        const ml_draft* draft = ml_front(builder)[d];
        level->triangle_count += draft->meshlet.triangle_count;
        level->error = ml_maxf(level->error, draft->error);
        level->geometric_error = ml_maxf(level->geometric_error, draft->geometric_error);
    }
    return level;
}

static uint32_t ml_count_front_materials(const ml_builder* builder) {
    uint32_t seen[MESHLOD_MAX_MATERIALS / 32] = {0}, materials = 0;
    for (uint32_t d = 0; d < builder->front_count; ++d) {
        uint32_t material = ml_front(builder)[d]->meshlet.material_level & 0xffff;
        materials += !(seen[material / 32] >> material % 32 & 1);
        seen[material / 32] |= 1u << material % 32;
    }
    return materials;
}

// Many materials raise the default, but not so far that nothing is tried and no stall reported.
static uint32_t ml_root_triangles(const ml_builder* builder, uint32_t materials) {
    const meshlod_build_options* options = &builder->options;
    if (options->root_triangles)
        return options->root_triangles;
    return ml_max(options->meshlets.max_triangles,
                  builder->level_count ? materials * ML_ROOT_TRIANGLES_PER_MATERIAL : 0);
}

// Where most groups stall, it is on the borders between them, and larger groups have less border.
static bool ml_replan(ml_level_plan* plan, const meshlod_level* level, uint32_t stalled) {
    ++plan->turn;
    plan->progress_from = plan->progress_to;
    if (level->group_count > stalled)
        return true;
    bool can_grow = plan->group_triangles < ml_min(level->triangle_count * 2, ML_MAX_GROUP_TRIANGLES);
    plan->group_triangles = ml_min(plan->group_triangles * 2, ML_MAX_GROUP_TRIANGLES);
    return level->group_count > 0 || (can_grow && stalled > 1);
}

// The error that a share of the front's triangles are at or under, to within an eighth of an octave.
static float ml_error_quantile(const ml_builder* builder, uint32_t triangles) {
    uint32_t counts[1 << 11] = {0}, bits = 0;
    for (uint32_t d = 0; d < builder->front_count; ++d) {
        memcpy(&bits, &ml_front(builder)[d]->error, sizeof(bits));
        counts[bits >> 20] += ml_front(builder)[d]->meshlet.triangle_count;
    }
    bits = 0;
    for (uint32_t sum = counts[0]; sum < triangles;)
        sum += counts[++bits];
    bits = bits ? (bits << 20) + 0xfffff : 0;
    float error;
    memcpy(&error, &bits, sizeof(error));
    return error;
}

static void ml_plan_errors(ml_level_plan* plan, const ml_builder* builder, const meshlod_level* level, bool is_stuck) {
    uint32_t least = ml_min(plan->group_triangles, level->triangle_count);
    plan->goal.typical_error =
        ml_error_quantile(builder, ml_max((uint32_t)((float)level->triangle_count * TUNE(QUANT, 0.5f)), least));
    plan->max_error = is_stuck ? FLT_MAX : plan->goal.typical_error * TUNE(SLEEP, 2);
}

static bool ml_build_levels(ml_builder* builder) {
    const meshlod_build_options* options = &builder->options;
    uint32_t materials = ml_count_front_materials(builder);
    ml_level_plan plan = {{false, 0}, FLT_MAX, options->grouping.group_triangles, 0, ML_FINEST_PROGRESS, 0};
    meshlod_level* level = ml_open_level(builder);
    for (bool can_go_on = true, is_stuck = false; can_go_on &&
                                                  level->triangle_count > ml_root_triangles(builder, materials) &&
                                                  builder->level_count + 1 < options->max_levels;) {
        plan.progress_to = plan.progress_from + (ML_FINEST_PROGRESS + ML_LEVELS_PROGRESS - plan.progress_from) * 0.35f;
        ml_plan_errors(&plan, builder, level, is_stuck);
        level->stalled_groups = level->stall = 0;
        if (!ml_build_level(builder, level, &plan))
            return false;
        can_go_on = ml_replan(&plan, level, level->stalled_groups) || plan.max_error < FLT_MAX;
        is_stuck = level->stalled_groups >= level->group_count;
        if (level->group_count) {
            ++builder->level_count;
            level = ml_open_level(builder);
        }
    }
    plan.goal.is_root = true;
    plan.max_error = FLT_MAX;
    plan.group_triangles = options->grouping.group_triangles;
    plan.progress_to = ML_FINEST_PROGRESS + ML_LEVELS_PROGRESS;
    ml_build_level(builder, level, &plan);
    ++builder->level_count;
    return ml_ok(builder->call);
}

meshlod_result meshlod_build(meshlod_hierarchy* hierarchy, const meshlod_mesh* mesh,
                             const meshlod_build_options* options, const meshlod_host* host, meshlod_message* message) {
    if (!hierarchy)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "the hierarchy is NULL");
    ML_ZERO(*hierarchy);
    ml_call call;
    ml_source source;
    meshlod_build_options settled;
    ml_begin_call(&call, host, message);
    if (ml_open_source(&source, mesh, &call) && ml_settle_build_options(&settled, options, mesh, &call) &&
        ml_progress(&call, 0)) {
        ml_builder builder;
        ml_begin_builder(&builder, &source, &settled, &call);
        if (source.triangle_count == 0 || (ml_make_finest_level(&builder) && ml_build_levels(&builder)))
            ml_assemble_hierarchy(hierarchy, &builder);
        ml_end_builder(&builder);
    }
    if (!ml_progress(&call, 1))
        meshlod_release_hierarchy(hierarchy);
    return ml_end_call(&call);
}
