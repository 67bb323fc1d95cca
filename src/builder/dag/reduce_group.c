#include "reduce_group.h"

#include "../geometry/bounds.h"
#include "../simplify/simplify.h"

// A group that keeps more than this is dissolved, and its meshlets try again among other neighbours.
#define ML_STALL_SHARE 0.85f
#define ML_ENOUGH_SHARE 0.84f // it is simplified at least so far, whatever that costs

static void ml_lock_border(ml_patch* patch, const uint32_t* uses_here, const uint32_t* uses) {
    for (uint32_t p = 0; p < patch->point_count; ++p) {
        uint32_t total = uses[patch->point_ids[p]];
        patch->locks[p] = total & ML_CALLER_LOCK ? ML_LOCKED_BY_CALLER
                          : total > uses_here[p] ? ML_LOCKED_BY_GROUPS
                                                 : ML_UNLOCKED;
    }
}

static meshlod_sphere ml_hold_patch(meshlod_sphere sphere, const ml_patch* patch, float padding) {
    meshlod_sphere around = ml_bound_points_about(ml_center(sphere), patch->positions, patch->point_count);
    sphere.radius = ml_maxf(sphere.radius, ml_round_up((double)around.radius + (double)padding));
    return sphere;
}

// The sphere and errors that the group inherits from the finer groups.
static bool ml_inherit(meshlod_group* group, const ml_reduction* reduction, const ml_patch* patch, float padding,
                       ml_arena* arena) {
    meshlod_sphere* spheres = ML_PUSH(arena, meshlod_sphere, reduction->cluster_count);
    if (!spheres)
        return false;
    bool is_finest = true;
    for (uint32_t d = 0; d < reduction->cluster_count; ++d) {
        const ml_cluster* cluster = reduction->clusters[d];
        spheres[d] = cluster->finer_bounds;
        group->error = ml_maxf(group->error, cluster->error);
        group->geometric_error = ml_maxf(group->geometric_error, cluster->geometric_error);
        is_finest &= cluster->meshlet.source_group == MESHLOD_NONE;
    }
    group->bounds = is_finest ? ml_hold_patch(ml_bound_points(patch->positions, patch->point_count), patch, padding)
                              : ml_bound_spheres(spheres, reduction->cluster_count);
    return true;
}

// A whole number of full meshlets, where the group is large enough for that to be near the share asked for.
static uint32_t ml_target_triangles(const ml_patch* patch, float share, uint32_t capacity) {
    float wanted = (float)patch->triangle_count * share;
    uint32_t rounded = (uint32_t)(wanted / (float)capacity + 0.5f) * capacity;
    bool is_near = rounded > 0 && (float)rounded < (float)patch->triangle_count * (share + 0.8f) / 2 + 1;
    return is_near ? rounded : ml_max(ml_min((uint32_t)wanted, rounded ? rounded : capacity), 1);
}

static void ml_describe_job(ml_simplify_job* job, const ml_reduction* reduction, const ml_builder* builder,
                            const ml_level_plan* plan) {
    const meshlod_build_options* options = &builder->options;
    const meshlod_group* group = &reduction->group;
    const ml_patch* patch = job->patch;
    float radius = ml_maxf(group->bounds.radius - options->bounds_padding, group->bounds.radius * 1e-6f);
    job->space = ml_space_of_sphere(ml_center(group->bounds), radius);
    job->pool = &builder->pool;
    job->scales = &builder->scales;
    job->keeps_materials = options->keep_materials != 0;
    job->options = &options->simplify;
    job->normals = &options->normals;
    job->meshlets = &options->meshlets;
    job->clusters = reduction->clusters;
    job->cluster_count = reduction->cluster_count;
    job->all_clusters = (ml_cluster* const*)builder->clusters.data;
    job->most_triangles =
        ml_min((uint32_t)((float)patch->triangle_count * ML_STALL_SHARE + 1), patch->triangle_count - 1);
    job->finer_error = ml_stored_error(group->error, group->geometric_error);

    uint32_t capacity = ml_meshlet_capacity(&options->meshlets, patch->vertex_count, patch->triangle_count);
    // Steps of a whole meshlet keep meshlets full. Near the root they are mostly empty anyway, and the error decides.
    bool is_sparse = patch->triangle_count < ml_max(reduction->cluster_count / 2, 2) * capacity &&
                     patch->triangle_count < 8 * capacity;
    job->goal.step = is_sparse ? ml_max(patch->triangle_count / 16, 1) : capacity;
    job->goal.triangles = ml_target_triangles(patch, plan->reduction, capacity);
    job->goal.max_error = FLT_MAX;
    job->goal.free_error = ml_maxf(group->error, plan->typical_error) * job->space.scale;
    job->goal.enough_triangles =
        ml_max((uint32_t)((float)patch->triangle_count * ML_ENOUGH_SHARE), job->goal.triangles);
    job->goal.least_triangles = ml_max(job->goal.triangles / 2, 1);
}

static void ml_set_errors(meshlod_group* group, const ml_reduction* reduction, const ml_simplification* result,
                          const ml_simplify_job* job) {
    ml_error finer = {0, 0};
    for (uint32_t d = 0; d < reduction->cluster_count; ++d) {
        const ml_cluster* cluster = reduction->clusters[d];
        finer = ml_larger_error(finer, ml_stored_error(cluster->error, cluster->geometric_error));
    }
    ml_error step = result->error;
    step.geometric = ml_maxf(step.geometric, ml_rounding_allowance(1) * job->space.unit);
    ml_error error = ml_next_level_error(finer, step, job->options->metric == MESHLOD_METRIC_MEASURED);
    group->geometric_error = error.geometric;
    group->error = ml_total_error(error);
}

static void ml_make_clusters(ml_reduction* reduction, const ml_simplification* result, const ml_simplify_job* job,
                             const ml_builder* builder, ml_arena* arena) {
    ml_batch* batch = &reduction->batch;
    bool is_measured = job->options->metric == MESHLOD_METRIC_MEASURED;
    uint8_t* slots = ML_PUSH(arena, uint8_t, result->patch.triangle_count);
    if (!slots || !ml_make_batch(batch, slots, &result->patch, &result->clustering, &builder->rules, arena) ||
        (is_measured &&
         !ml_store_correspondences(batch, &result->hausdorff, slots, &job->space, builder->rules.allocator, arena)))
        return;
    for (uint32_t d = 0; d < batch->cluster_count; ++d) {
        ml_cluster* cluster = &batch->clusters[d];
        cluster->finer_bounds = reduction->group.bounds;
        cluster->error = reduction->group.error;
        cluster->geometric_error = reduction->group.geometric_error;
        if (is_measured)
            cluster->correspondence->least_error = result->least_error;
    }
}

void ml_reduce_group(ml_reduction* reduction, const ml_builder* builder, const ml_level_plan* plan, ml_arena* arena) {
    meshlod_group* group = &reduction->group;
    ml_patch patch;
    uint32_t* uses;
    if (!ml_gather_clusters(&patch, &uses, reduction->clusters, reduction->cluster_count, &builder->pool, arena) ||
        !ml_inherit(group, reduction, &patch, builder->options.bounds_padding, arena))
        return;
    if (plan->is_root) {
        group->error = group->geometric_error = MESHLOD_ROOT_ERROR;
        return;
    }
    ml_lock_border(&patch, uses, ml_uses(builder));

    ml_simplify_job job;
    ml_simplification result;
    ML_ZERO(job);
    job.patch = &patch;
    ml_describe_job(&job, reduction, builder, plan);
    if (!ml_simplify_patch(&result, &job, arena))
        return;
    if (result.patch.triangle_count > job.most_triangles) {
        reduction->stall = result.stall != MESHLOD_STALL_NONE ? result.stall : MESHLOD_STALL_SHAPE;
        return;
    }
    group->bounds = ml_hold_patch(group->bounds, &result.patch, builder->options.bounds_padding);
    ml_set_errors(group, reduction, &result, &job);
    ml_make_clusters(reduction, &result, &job, builder, arena);
    for (uint32_t d = 0; d < reduction->cluster_count; ++d)
        ml_release_correspondence(reduction->clusters[d], builder->rules.allocator);
}
