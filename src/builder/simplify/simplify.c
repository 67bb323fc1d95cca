#include "simplify.h"

#include "../geometry/bounds.h"
#include "../mesh/normals.h"
#include "attribute_transfer.h"
#include "error_samples.h"
#include "foliage.h"
#include "simplify_meshopt.h"
#include "vertex_fit.h"

// Measuring against the source costs the same at every level, while the levels shrink. So once a duty is this large,
// and this many times its group's result, the group's input stands in for it from there on.
enum {
    ML_STAND_IN_TRIANGLES = 20000,
    ML_STAND_IN_RATIO = 48
};

typedef struct ml_simplifier {
    const ml_simplify_job* job;
    ml_surface input;
    ml_reference* reference;
    ml_guide guide;
    uint32_t* numbers; // for each triangle of the input, a simplified one nearby
    float estimate;    // of the distance, in the patch's space
} ml_simplifier;

static bool ml_prepare_simplifier(ml_simplifier* simplifier, const ml_vec* points, ml_arena* arena) {
    const ml_simplify_job* job = simplifier->job;
    const ml_patch* patch = job->patch;
    simplifier->numbers = ML_PUSH(arena, uint32_t, patch->triangle_count);
    simplifier->reference = ML_PUSH(arena, ml_reference, 1);
    if (arena->failed || !ml_make_surface(&simplifier->input, points, patch->point_count, patch->corners,
                                          patch->triangle_count, NULL, arena))
        return false;
    if (!ml_gather_reference(simplifier->reference, &simplifier->input, &job->space, job->drafts, job->draft_count,
                             job->all_drafts, job->stock, arena))
        return false;
    return ml_make_guide(&simplifier->guide, simplifier->reference, &simplifier->input,
                         ml_maxf(job->finer_error, simplifier->reference->least_error) * job->space.scale, arena);
}

static bool ml_reshape(ml_simplification* result, ml_simplifier* simplifier, ml_arena* arena) {
    const ml_simplify_job* job = simplifier->job;
    ml_clay clay;
    ml_decimation decimation;
    if (!ml_make_clay(&clay, job->patch, &simplifier->input, &simplifier->guide, job->stock,
                      job->options->placement == MESHLOD_PLACEMENT_FITTED, arena) ||
        !ml_decimate(&decimation, &clay, &job->goal, arena))
        return false;
    simplifier->estimate = decimation.distance;
    // A build's first step is half or more of all its collapses, and the quadrics, being of the source itself, fit it
    // well.
    bool is_first_step = job->drafts && job->finer_error == 0;
    if (job->goal.may_move && clay.live_count < job->patch->triangle_count && !is_first_step)
        simplifier->estimate = ml_minf(simplifier->estimate, ml_fit_clay(&clay, decimation.distance, arena));
    result->stall = decimation.stall;
    result->distance = decimation.distance * job->space.unit;
    result->attribute_error = decimation.attribute_error * job->space.unit;
    return !arena->failed &&
           ml_harvest_clay(&result->patch, simplifier->numbers, &clay, &simplifier->input, &job->space, job->stock,
                           arena) &&
           (!job->options->preserve_area || ml_preserve_area(&result->patch, job->patch, &job->space, arena));
}

static bool ml_relight(ml_patch* patch, const ml_simplify_job* job, ml_arena* arena) {
    const ml_layout* layout = &job->stock->source->layout;
    meshlod_vertices vertices;
    ML_ZERO(vertices);
    vertices.positions = ML_PUSH(arena, float, (size_t)patch->vertex_count * 3);
    vertices.attributes = patch->attributes;
    vertices.count = patch->vertex_count;
    vertices.attribute_floats = layout->floats;
    vertices.attribute_count = layout->count;
    memcpy(vertices.slots, layout->slots, sizeof(vertices.slots));
    for (uint32_t v = 0; !arena->failed && v < patch->vertex_count; ++v)
        memcpy(vertices.positions + (size_t)v * 3, &patch->positions[patch->vertex_points[v]], sizeof(ml_vec));
    if (arena->failed)
        return false;
    ml_split_vertices split =
        ml_recalculate_normals(patch->indices, patch->triangle_count, &vertices, job->normals, arena);

    ml_patch loose = *patch;
    loose.vertex_count += split.count;
    loose.vertex_ids = ML_PUSH(arena, uint32_t, loose.vertex_count);
    loose.vertex_points = ML_PUSH(arena, uint32_t, loose.vertex_count);
    loose.attributes = ML_PUSH(arena, float, (size_t)loose.vertex_count * layout->floats);
    for (uint32_t v = 0; !arena->failed && v < loose.vertex_count; ++v) {
        bool is_split = v >= patch->vertex_count;
        uint32_t origin = is_split ? split.origins[v - patch->vertex_count] : v;
        loose.vertex_ids[v] = patch->vertex_ids[origin] | (is_split ? ML_NEW : 0);
        loose.vertex_points[v] = patch->vertex_points[origin];
        ml_copy_floats(loose.attributes, v, is_split ? split.attributes : patch->attributes,
                       is_split ? v - patch->vertex_count : v, layout->floats);
    }
    return !arena->failed && ml_compact_patch(patch, &loose, layout, arena);
}

// From the positions as they will be stored, so that their rounding is measured too.
static bool ml_prepare_gauge(ml_simplification* result, const ml_simplifier* simplifier, ml_arena* arena) {
    const ml_patch* patch = &result->patch;
    ml_gauge* gauge = &result->gauge;
    const ml_vec* points = ml_localize(&simplifier->job->space, patch->positions, patch->point_count, arena);
    uint32_t* meshlets = simplifier->job->meshlets ? ML_PUSH(arena, uint32_t, patch->triangle_count) : NULL;
    gauge->simplified = ML_PUSH(arena, ml_surface, 1);
    gauge->reference = simplifier->reference;
    gauge->numbers = simplifier->numbers;
    gauge->meshlets = meshlets;
    gauge->order = result->split.triangles;
    if (arena->failed)
        return false;
    for (uint32_t m = 0; meshlets && m < result->split.count; ++m)
        for (uint32_t i = result->split.offsets[m]; i < result->split.offsets[m + 1]; ++i)
            meshlets[result->split.triangles[i]] = m;
    return ml_make_surface(gauge->simplified, points, patch->point_count, patch->corners, patch->triangle_count, NULL,
                           arena);
}

static float ml_gauged_error(const ml_gauge* gauge, const ml_space* space) {
    float distance = gauge->distance + ml_rounding_allowance(gauge->reference->extent);
    return ml_round_up((double)distance * (double)space->unit + (double)gauge->reference->error);
}

static bool ml_measure_result(ml_simplification* result, ml_simplifier* simplifier, ml_arena* arena) {
    const ml_simplify_job* job = simplifier->job;
    const ml_reference* reference = simplifier->reference;
    ml_gauge* gauge = &result->gauge;
    // The error will be no less than the patch's own, so there is no use in proving less.
    float least = ml_maxf(job->finer_error, reference->least_error);
    float floor = ml_maxf((least - reference->error) * job->space.scale, simplifier->estimate);
    if (!ml_prepare_gauge(result, simplifier, arena) || !ml_gauge_from_reference(gauge, floor, arena))
        return false;
    if (!ml_gauge_to_reference(gauge, floor, arena))
        return false;
    result->distance = ml_maxf(ml_gauged_error(gauge, &job->space), least);

    uint32_t size = reference->surface.triangle_count + reference->part_count;
    if (!job->drafts || size < ML_STAND_IN_TRIANGLES || size / ML_STAND_IN_RATIO < result->patch.triangle_count)
        return true;
    // A point of the source is now followed by way of the input, which may lead it to another meshlet than the one that
    // it is nearest. That matters only in a cut that replaces some of them, so the groups that do so take on the
    // detour.
    if (!ml_refer_to_patch(simplifier->reference, &simplifier->input, job->drafts, job->draft_count, arena) ||
        !ml_gauge_from_reference(gauge, simplifier->estimate / 2, arena))
        return false;
    result->least_error = ml_gauged_error(gauge, &job->space);
    return ml_gauge_to_reference(gauge, 0, arena);
}

bool ml_simplify_patch(ml_simplification* result, const ml_simplify_job* job, ml_arena* arena) {
    ML_ZERO(*result);
    ml_simplifier simplifier;
    ML_ZERO(simplifier);
    simplifier.job = job;
    ml_simplify_job settled = *job;
    // A vertex that moved would no longer be where its skin weights belong.
    settled.goal.may_move = job->options->placement == MESHLOD_PLACEMENT_FITTED && !job->options->even_density;
    settled.goal.even_density = job->options->even_density != 0;
    simplifier.job = job = &settled;
    bool is_measured = job->options->metric == MESHLOD_METRIC_MEASURED;
    const ml_vec* points = ml_localize(&job->space, job->patch->positions, job->patch->point_count, arena);
    if (!points)
        return false;

    if (!is_measured && !job->goal.may_move && !job->goal.even_density &&
        ml_simplify_by_estimate(&result->patch, &simplifier.estimate, job->patch, points, &job->goal, job->stock,
                                arena))
        result->distance = simplifier.estimate * job->space.unit;
    else if (!ml_prepare_simplifier(&simplifier, points, arena) || !ml_reshape(result, &simplifier, arena))
        return false;
    if (result->patch.triangle_count > job->most_triangles)
        return true;

    if (job->normals && job->normals->recalculate && !ml_relight(&result->patch, job, arena))
        return false;
    if (job->meshlets && !ml_split_patch(&result->split, &result->patch, job->meshlets, arena))
        return false;
    return !is_measured || ml_measure_result(result, &simplifier, arena);
}
