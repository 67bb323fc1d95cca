// A chain starts as a hierarchy, whose cuts share the triangles out by measured error and are made on every core.
#include "../dag/build.h"
#include "../geometry/bounds.h"
#include "../measure/measure.h"
#include "../mesh/normals.h"
#include "../mesh/settings.h"
#include "chain_layout.h"

// How often a level whose error came out above its limit is made again, with a lower one to steer by. The later half
// of the attempts take plain cuts.
enum {
    ML_CHAIN_ATTEMPTS = 12
};

// A level may be measured against a finer one whose own error, which is then added, is at most this share of its own.
#define ML_CHAIN_STAND_IN 0.02f

#define ML_CHAIN_BUILD_PROGRESS 0.4f
#define ML_CHAIN_MEASURE_PROGRESS 0.55f

typedef struct ml_chain_job {
    ml_lod_goal goal;
    float error_limit; // 0 is none
    bool done;
    bool is_measured;
} ml_chain_job;

typedef struct ml_chain_builder {
    ml_call call;
    meshlod_chain_options options;
    ml_source source;
    meshlod_hierarchy hierarchy;
    ml_chain_source from;
    ml_space space;            // in which all is measured
    ml_measured_mesh measured; // the source
    float progress;

    uint32_t count; // of jobs and their levels
    ml_chain_job jobs[MESHLOD_MAX_LEVELS];
    ml_lod* lods;
} ml_chain_builder;

static meshlod_result ml_check_chain_targets(const meshlod_chain_options* options, meshlod_message* message) {
    if (options->target_count >= MESHLOD_MAX_LEVELS || options->max_levels > MESHLOD_MAX_LEVELS)
        return ml_fail(message, MESHLOD_ERROR_LIMIT,
                       "target_count is %u and max_levels %u: a chain has at most %u levels", options->target_count,
                       options->max_levels, MESHLOD_MAX_LEVELS);
    if (options->target_count > 0 && !options->targets)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "targets is NULL, but target_count is not 0");
    for (uint32_t i = 0; i < options->target_count; ++i) {
        const meshlod_chain_target* target = &options->targets[i];
        if (!(target->ratio >= 0 && target->ratio < 1) || !(target->error >= 0 && target->error <= FLT_MAX))
            return ml_fail(message, MESHLOD_ERROR_ARGUMENT,
                           "target %u has a ratio of %g and an error of %g: they must be from 0 to below 1, and finite",
                           i, (double)target->ratio, (double)target->error);
        if (target->ratio == 0 && target->error == 0 && target->triangle_count == 0)
            return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "target %u has no ratio, triangle_count or error", i);
        if (ml_check_reserved(target->reserved, sizeof(target->reserved), "meshlod_chain_target", message))
            return MESHLOD_ERROR_ARGUMENT;
    }
    return MESHLOD_OK;
}

// Fills in the defaults. The options that a build shares are checked with the build's.
static meshlod_result ml_resolve_chain_options(meshlod_chain_options* options, meshlod_message* message) {
    if (!(options->reduction >= 0 && options->reduction <= 0.95f))
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "reduction is %g: it must be up to 0.95",
                       (double)options->reduction);
    options->reduction = options->reduction != 0 ? options->reduction : 0.5f;
    options->max_levels = options->max_levels ? options->max_levels : MESHLOD_MAX_LEVELS;
    options->min_triangles = options->min_triangles ? options->min_triangles : 64;
    options->degrees = options->degrees != 0 ? options->degrees : 60;
    options->height = options->height ? options->height : 1080;
    meshlod_result result = ml_check_chain_targets(options, message);
    if (result != MESHLOD_OK)
        return result;
    return ml_check_reserved(options->reserved, sizeof(options->reserved), "meshlod_chain_options", message);
}

static meshlod_result ml_make_chain_view(meshlod_view* view, const meshlod_chain_options* options,
                                         meshlod_message* message) {
    const float eye[3] = {0, 0, 0};
    meshlod_view_options view_options;
    ML_ZERO(view_options);
    view_options.threshold = options->threshold;
    return meshlod_make_point_view(view, eye, options->degrees, options->height, &view_options, message);
}

static void ml_add_chain_job(ml_chain_builder* builder, uint32_t triangle_count, float error) {
    ml_chain_job job = {{triangle_count, error, false}, error, false, false};
    builder->jobs[builder->count++] = job;
}

static void ml_plan_chain(ml_chain_builder* builder) {
    const meshlod_chain_options* options = &builder->options;
    double source = builder->source.triangle_count;
    for (uint32_t i = 0; i < options->target_count; ++i) {
        meshlod_chain_target target = options->targets[i];
        uint32_t by_ratio = target.ratio > 0 ? ml_max(1, (uint32_t)(source * (double)target.ratio)) : 0;
        ml_add_chain_job(builder, ml_max(by_ratio, target.triangle_count), target.error);
    }
    while (options->target_count == 0 && builder->count + 1 < options->max_levels) {
        source *= (double)options->reduction;
        if (source < options->min_triangles)
            break;
        ml_add_chain_job(builder, (uint32_t)source, 0);
    }
}

// A lock holds a position, and the hierarchy may name another of the vertices that stand there.
static const uint8_t* ml_spread_locks(const ml_source* source, ml_call* call) {
    uint8_t* locks = ML_PUSH_ZERO(&call->scratch, uint8_t, source->vertex_count);
    ml_weld weld;
    if (!ml_ok(call) || !ml_weld_points(&weld, source, &call->scratch, call))
        return NULL;
    for (uint32_t v = 0; v < source->vertex_count; ++v)
        if (source->mesh.locks[v])
            locks[weld.points[v]] = 1;
    for (uint32_t v = 0; v < source->vertex_count; ++v)
        locks[v] = locks[weld.points[v]];
    return locks;
}

static bool ml_build_chain_source(ml_chain_builder* builder, const meshlod_mesh* mesh) {
    ml_call* call = &builder->call;
    meshlod_build_options options, resolved;
    ML_ZERO(options);
    options.preset = builder->options.preset;
    options.simplify = builder->options.simplify;
    options.reduction = 0.5f; // in either preset, so that there is a cut near each level's size
    options.keep_materials = 1;
    call->progress_share = builder->progress = ML_CHAIN_BUILD_PROGRESS;
    bool is_built = ml_resolve_build_options(&resolved, &options, mesh, call) && ml_progress(call, 0) &&
                    ml_build_hierarchy(&builder->hierarchy, &builder->source, &resolved, call);
    call->progress_share = 1;
    if (!is_built)
        return false;

    ml_chain_source* from = &builder->from;
    from->source = &builder->source;
    from->hierarchy = &builder->hierarchy;
    from->locks = mesh->locks ? ml_spread_locks(&builder->source, call) : NULL;
    from->simplify = resolved.simplify;
    return ml_ok(call);
}

static void ml_run_chain_job(void* data, uint32_t index, ml_arena* scratch) {
    ml_chain_builder* builder = (ml_chain_builder*)data;
    const ml_chain_job* job = &builder->jobs[index];
    ml_lod* lod = &builder->lods[index];
    if (job->done)
        return;
    if (!ml_make_lod(lod, &builder->from, job->goal, scratch) ||
        (builder->options.normals.recalculate && !ml_shade_lod(lod, &builder->options.normals, scratch)))
        scratch->failed = true;
}

// The coarsest level so far that is near enough to the source to stand in for it, or NULL. Errors mostly rise, so the
// last one found is a guess from below at the next.
static const ml_lod* ml_find_finer_lod(const ml_chain_builder* builder, uint32_t index) {
    const ml_lod* stand_in = NULL;
    for (uint32_t i = 0; i < index; ++i)
        if (builder->jobs[i].done && builder->jobs[i].is_measured &&
            builder->lods[i].error.geometric <= builder->lods[index - 1].error.geometric * ML_CHAIN_STAND_IN)
            stand_in = &builder->lods[i];
    return stand_in;
}

static bool ml_prepare_lod(ml_measured_mesh* measured, const ml_lod* lod, ml_chain_builder* builder) {
    meshlod_mesh mesh = ml_lod_mesh(lod);
    ml_source source;
    ml_describe_source(&source, &mesh);
    return ml_prepare_to_measure(measured, &source, &builder->space, &builder->call);
}

static bool ml_measure_lod(ml_chain_builder* builder, uint32_t index) {
    ml_call* call = &builder->call;
    ml_lod* lod = &builder->lods[index];
    const ml_lod* stand_in = ml_find_finer_lod(builder, index);
    ml_mark mark = ml_get_mark(&call->scratch);
    ml_measured_mesh level, finer = builder->measured;
    if (!ml_prepare_lod(&level, lod, builder) || (stand_in && !ml_prepare_lod(&finer, stand_in, builder)))
        return false;
    float distance = ml_measure_one_way(&finer, &level, &builder->space, call);
    distance = ml_maxf(distance, ml_measure_one_way(&level, &finer, &builder->space, call));
    lod->error.geometric = ml_add_bounds((double)distance, stand_in ? (double)stand_in->error.geometric : 0);
    ml_pop(&call->scratch, mark);
    return ml_ok(call);
}

// One thin part can spoil a mesh that is simplified as a whole, where the hierarchy spent triangles on it. A plain
// cut's error is known beforehand, so it costs nothing to see which is better.
static bool ml_is_plain_cut_better(const ml_chain_builder* builder, const ml_chain_job* job, const ml_lod* lod) {
    ml_lod_goal limits = {job->goal.triangle_count, job->error_limit, true};
    if (job->goal.is_plain_cut || !(builder->hierarchy.flags & MESHLOD_HIERARCHY_MEASURED))
        return false;
    meshlod_cut cut = ml_cut_for_goal(NULL, &builder->hierarchy, limits);
    if (lod->triangle_count > limits.triangle_count)
        return cut.triangle_count < lod->triangle_count;
    // A cut that falls well short of the count that was asked for must be much better, to be worth the surprise.
    bool falls_short = cut.triangle_count < lod->triangle_count - lod->triangle_count / 16;
    float share = falls_short ? 0.5f : 1 - ML_CHAIN_STAND_IN;
    return cut.triangle_count <= limits.triangle_count && cut.error < ml_total_error(lod->error) * share;
}

// Accepts a measured level, or changes its goal for another attempt.
static void ml_judge_lod(ml_chain_builder* builder, uint32_t index, uint32_t attempt) {
    ml_chain_job* job = &builder->jobs[index];
    float error = ml_total_error(builder->lods[index].error);
    job->done = job->error_limit == 0 || error <= job->error_limit;
    if (ml_is_plain_cut_better(builder, job, &builder->lods[index]) ||
        (!job->done && !job->goal.is_plain_cut && attempt + 1 >= ML_CHAIN_ATTEMPTS / 2)) {
        job->goal.is_plain_cut = true;
        job->goal.error = job->error_limit;
        job->done = false;
    } else if (!job->done) {
        job->goal.error = ml_maxf(job->goal.error * 0.9f * (job->error_limit / error), FLT_MIN);
    }
}

// A level that stalled at no fewer triangles than a finer one will be left out, and need not be measured.
static bool ml_skip_stalled_lod(ml_chain_builder* builder, uint32_t index) {
    ml_chain_job* job = &builder->jobs[index];
    ml_lod* lod = &builder->lods[index];
    job->is_measured = index == 0 || !job[-1].done || job->error_limit > 0 ||
                       lod->triangle_count < lod[-1].triangle_count ||
                       lod->triangle_count <= job->goal.triangle_count || ml_is_plain_cut_better(builder, job, lod);
    if (job->is_measured)
        return false;
    lod->error = lod[-1].error;
    job->done = true;
    return true;
}

static bool ml_make_lods(ml_chain_builder* builder) {
    ml_call* call = &builder->call;
    builder->lods = ML_PUSH_ZERO(&call->scratch, ml_lod, builder->count);
    for (uint32_t i = 0; builder->lods && i < builder->count; ++i)
        builder->lods[i].arena = ml_make_arena(call->allocator);
    ml_mark mark = ml_get_mark(&call->scratch);
    builder->space = ml_space_of_sphere(ml_center(builder->hierarchy.bounds), builder->hierarchy.bounds.radius);
    if (builder->count > 0)
        ml_prepare_to_measure(&builder->measured, &builder->source, &builder->space, call);
    for (uint32_t attempt = 0; attempt < ML_CHAIN_ATTEMPTS; ++attempt) {
        ml_parallel(call, ml_run_chain_job, builder, builder->count);
        for (uint32_t i = 0; i < builder->count && ml_ok(call); ++i) {
            if (builder->jobs[i].done || ml_skip_stalled_lod(builder, i) || !ml_measure_lod(builder, i))
                continue;
            ml_judge_lod(builder, i, attempt);
            builder->progress += attempt == 0 ? ML_CHAIN_MEASURE_PROGRESS / (float)builder->count : 0;
            ml_progress(call, builder->progress);
        }
    }
    ml_pop(&call->scratch, mark);
    return ml_ok(call);
}

// Moves the levels that met their limits, each with fewer triangles than the one before, to the front.
static uint32_t ml_keep_useful_lods(ml_chain_builder* builder) {
    uint32_t kept = 0, triangles = builder->hierarchy.levels[0].triangle_count;
    for (uint32_t i = 0; i < builder->count; ++i) {
        ml_lod lod = builder->lods[i];
        if (!builder->jobs[i].done || lod.triangle_count >= triangles)
            continue;
        triangles = lod.triangle_count;
        builder->lods[i] = builder->lods[kept];
        builder->lods[kept++] = lod;
    }
    return kept;
}

static void ml_finish_chain(meshlod_chain* chain, ml_chain_builder* builder, meshlod_detail_view view) {
    ml_call* call = &builder->call;
    ml_arena storage = ml_make_arena(call->allocator);
    if (ml_lay_out_chain(chain, &builder->from, builder->lods, ml_keep_useful_lods(builder), &storage, call)) {
        for (uint32_t l = 1; l < chain->level_count; ++l) {
            meshlod_chain_level* level = &chain->levels[l];
            level->geometric_error = builder->lods[l - 1].error.geometric;
            level->error = ml_maxf(ml_total_error(builder->lods[l - 1].error), chain->levels[l - 1].error);
            level->distance = level->error * view.pixels / view.threshold;
        }
    }
    chain->storage = ml_keep_arena(&storage);
    ml_check_memory(call, chain->storage != NULL);
}

meshlod_result meshlod_build_chain(meshlod_chain* chain, const meshlod_mesh* mesh, const meshlod_chain_options* options,
                                   const meshlod_host* host, meshlod_message* message) {
    if (!chain)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "the chain is NULL");
    ML_ZERO(*chain);
    ml_chain_builder builder;
    ML_ZERO(builder);
    if (options)
        builder.options = *options;
    ml_call* call = &builder.call;
    ml_begin_call(call, host, message);

    meshlod_view view;
    if (ml_ok(call) && ml_check(call, ml_resolve_chain_options(&builder.options, message)) &&
        ml_check(call, ml_make_chain_view(&view, &builder.options, message)) &&
        ml_open_source(&builder.source, mesh, call) &&
        ml_check(call, ml_check_normal_options(&builder.options.normals, mesh, message)) &&
        ml_build_chain_source(&builder, mesh) && builder.hierarchy.level_count > 0) {
        ml_plan_chain(&builder);
        if (ml_make_lods(&builder))
            ml_finish_chain(chain, &builder, view.detail);
    }

    for (uint32_t i = 0; builder.lods && i < builder.count; ++i)
        ml_release_arena(&builder.lods[i].arena);
    meshlod_release_hierarchy(&builder.hierarchy);
    if (!ml_progress(call, 1))
        meshlod_release_chain(chain);
    return ml_end_call(call);
}
