#include "plan.h"

#include "../cluster/grouping.h"
#include "../mesh/settings.h"

// A group's error is at least that of every meshlet in it. So a meshlet that is far coarser than the rest, such as one
// that holds a thin part, waits until they have caught up with it, and does not pass its error on to its neighbours.
#define ML_WAITING_ERROR 2.0f // times the median

#define ML_LEVEL_PROGRESS 0.3f // of what is left

enum {
    ML_ROOT_TRIANGLES_PER_MATERIAL = 8,
    ML_ROOT_MESHLETS = 4, // of several materials; going on would leave too few triangles to keep the coverage
    ML_LAST_WAITING_LEVEL = MESHLOD_MAX_LEVELS / 2, // from here on, the levels that are left are needed for halving
    ML_ERROR_BIN_SHIFT = 20                         // an eighth of an octave
};

typedef struct ml_survey {
    uint32_t triangles_by_error[1 << (31 - ML_ERROR_BIN_SHIFT)];
    uint32_t materials[MESHLOD_MAX_MATERIALS / 32];
    uint32_t material_count;
} ml_survey;

static void ml_survey_pending(ml_survey* survey, meshlod_level* level, const ml_builder* builder) {
    ML_ZERO(*survey);
    level->first_group = builder->group_count;
    level->first_meshlet = builder->slot_count;
    level->triangle_count = 0;
    for (uint32_t d = 0; d < builder->pending_count; ++d) {
        const ml_cluster* cluster = ml_pending_cluster(builder, d);
        level->triangle_count += cluster->meshlet.triangle_count;
        level->error = ml_maxf(level->error, cluster->error);
        level->geometric_error = ml_maxf(level->geometric_error, cluster->geometric_error);

        uint32_t bits, material = meshlod_meshlet_material(cluster->meshlet);
        memcpy(&bits, &cluster->error, sizeof(bits));
        survey->triangles_by_error[bits >> ML_ERROR_BIN_SHIFT] += cluster->meshlet.triangle_count;
        survey->material_count += !(survey->materials[material / 32] >> material % 32 & 1);
        survey->materials[material / 32] |= 1u << material % 32;
    }
}

// An error that so many of the pending triangles are at or under.
static float ml_error_of_first(const ml_survey* survey, uint32_t triangles) {
    uint32_t bin = 0;
    for (uint32_t sum = survey->triangles_by_error[0]; sum < triangles;)
        sum += survey->triangles_by_error[++bin];
    uint32_t bits = ((bin + 1) << ML_ERROR_BIN_SHIFT) - 1;
    float error;
    memcpy(&error, &bits, sizeof(error));
    return bin ? error : 0;
}

// Where each material must stay, many of them raise the default, but not so far that nothing is tried and no stall
// reported. Where they may leave, the build goes on until few are left.
static bool ml_is_small_enough(const meshlod_level* level, const ml_survey* survey, const ml_builder* builder) {
    const meshlod_build_options* options = &builder->options;
    if (!options->keep_materials && !options->root_triangles)
        return level->triangle_count <= options->meshlets.max_triangles &&
               (survey->material_count == 1 || builder->pending_count <= ML_ROOT_MESHLETS);
    uint32_t for_materials = builder->level_count ? survey->material_count * ML_ROOT_TRIANGLES_PER_MATERIAL : 0;
    uint32_t usual = ml_max(options->meshlets.max_triangles, for_materials);
    return level->triangle_count <= (options->root_triangles ? options->root_triangles : usual);
}

void ml_plan_level(ml_level_plan* plan, ml_builder* builder) {
    const meshlod_build_options* options = &builder->options;
    meshlod_level* level = &builder->levels[builder->level_count];
    ml_survey survey;
    ml_survey_pending(&survey, level, builder);

    // Where groups stall, it is mostly on their borders: with the clusters that wait, and with one another. So all take
    // part next time and, if all did, groups grow. The end has come when one group of everything stalls.
    const meshlod_level* tried = level->stalled_groups || builder->level_count == 0 ? level : level - 1;
    bool is_stuck = tried->stalled_groups > 0 && tried->stalled_groups >= tried->group_count;
    bool all_took_part = plan->max_error >= tried->error;
    bool can_grow = plan->group_triangles < ml_min(level->triangle_count * 2, ML_MAX_GROUP_TRIANGLES);
    bool has_ended = level->stalled_groups > 0 && all_took_part && !(can_grow && level->stalled_groups > 1);
    // Blocks are cut by the clusters' centres. Those of long slivers say little about which of them touch.
    bool blocks_grow = tried->stall == MESHLOD_STALL_BORDERS && tried->stalled_groups * 4 > tried->group_count &&
                       plan->block_meshlets == ML_BLOCK_MESHLETS && builder->pending_count > ML_BLOCK_MESHLETS;
    plan->block_meshlets =
        blocks_grow ? (uint32_t)ML_LARGE_BLOCK_MESHLETS : ml_max(plan->block_meshlets, ML_BLOCK_MESHLETS);
    if (is_stuck && all_took_part && !blocks_grow)
        plan->group_triangles = ml_min(plan->group_triangles * 2, ML_MAX_GROUP_TRIANGLES);

    plan->is_root =
        has_ended || ml_is_small_enough(level, &survey, builder) || builder->level_count + 1 == options->max_levels;
    if (plan->turn++ == 0 || plan->is_root)
        plan->group_triangles = options->grouping.group_triangles;
    if (!plan->is_root)
        level->stalled_groups = level->stall = 0;

    // Joining separate pieces frees no border, and makes them share one sphere and the worst one's error. It is needed
    // only so that they can stand in for one another, and for the root.
    bool is_roomy = level->triangle_count > plan->group_triangles * 3 && !is_stuck && !plan->is_root;
    plan->most_apart = plan->group_triangles * (is_roomy ? 3 : 6) / 4;

    plan->reduction = options->reduction;
    uint32_t a_group = ml_min(plan->group_triangles, level->triangle_count);
    bool may_wait = !plan->is_root && !is_stuck && builder->level_count < ML_LAST_WAITING_LEVEL;
    plan->typical_error = ml_error_of_first(&survey, ml_max(level->triangle_count / 2, a_group));
    plan->max_error = may_wait ? plan->typical_error * ML_WAITING_ERROR : FLT_MAX;

    plan->progress_from = ml_maxf(plan->progress_to, ML_FINEST_PROGRESS);
    plan->progress_to = plan->progress_from + (ML_LEVELS_PROGRESS - plan->progress_from) * ML_LEVEL_PROGRESS;
}
