#include "simplify.h"

#include "../collapse/error_samples.h"
#include "../error/appearance_bound.h"
#include "../geometry/bounds.h"
#include "../mesh/normals.h"
#include "../simplify_fast/simplify_fast.h"
#include "attribute_transfer.h"
#include "layer_order.h"
#include "loose_pieces.h"
#include "thin_parts.h"
#include "vertex_fit.h"

// Measuring against the source costs the same at every level, while the levels shrink. So once a correspondence is this
// large, and this many times its group's result, the group's input stands in for it from there on.
enum {
    ML_STAND_IN_TRIANGLES = 48000,
    ML_STAND_IN_RATIO = 48
};

typedef struct ml_simplifier {
    const ml_simplify_job* job;
    ml_triangle_bvh input;
    ml_reference_input origin;
    ml_reference* reference;
    ml_error_samples error_samples;
    uint32_t* numbers; // for each triangle of the input, a simplified one nearby
    float estimate;    // of the distance, in the patch's space
} ml_simplifier;

static bool ml_prepare_simplifier(ml_simplifier* simplifier, const ml_vec* points, ml_arena* arena) {
    const ml_simplify_job* job = simplifier->job;
    const ml_patch* patch = job->patch;
    simplifier->numbers = ML_PUSH(arena, uint32_t, patch->triangle_count);
    simplifier->reference = ML_PUSH(arena, ml_reference, 1);
    if (arena->failed || !ml_make_bvh(&simplifier->input, points, patch->point_count, patch->corners,
                                      patch->triangle_count, NULL, arena))
        return false;
    ml_reference_input origin = {patch,         &simplifier->input, &job->space,
                                 job->clusters, job->cluster_count, job->all_clusters,
                                 job->pool,     job->scales};
    simplifier->origin = origin;
    simplifier->error_samples.piece_widths = ml_patch_piece_widths(patch, job->pool, job->scales, &job->space, arena);
    if (!ml_gather_reference(simplifier->reference, &origin, arena))
        return false;
    return ml_choose_error_samples(
        &simplifier->error_samples, simplifier->reference, &simplifier->input,
        ml_maxf(job->finer_error.geometric, simplifier->reference->least_error) * job->space.scale, arena);
}

static bool ml_adjust_points(ml_patch* patch, ml_simplifier* simplifier, float error, ml_arena* arena) {
    const ml_simplify_job* job = simplifier->job;
    ml_move_job moves = {&simplifier->input, simplifier->numbers, simplifier->reference, &job->space, error};
    if (job->scales->layer_gaps && job->goal.may_move &&
        !ml_keep_layer_order(patch, &moves, job->patch, job->pool, job->scales->layer_gaps, arena))
        return false;
    if (!job->options->preserve_area && !(job->options->metric == MESHLOD_METRIC_MEASURED && job->goal.may_move))
        return true;
    if (ml_spread_loose_pieces(patch, &moves, arena))
        simplifier->estimate /= 2; // the distance may have fallen, and the proof must not start above it
    return !arena->failed && ml_grow_thin_parts(patch, &moves, arena);
}

static bool ml_collapse_edges(ml_simplification* result, ml_simplifier* simplifier, ml_arena* arena) {
    const ml_simplify_job* job = simplifier->job;
    ml_collapse_mesh mesh;
    ml_decimation decimation;
    if (!ml_make_collapse_mesh(&mesh, job->patch, &simplifier->input, &simplifier->error_samples, job->pool,
                               job->options->placement == MESHLOD_PLACEMENT_FITTED, arena))
        return false;
    mesh.keeps_materials = job->keeps_materials;
    if (!ml_decimate(&decimation, &mesh, &job->goal, arena))
        return false;
    simplifier->estimate = ml_maxf(decimation.distance, mesh.walks_textures ? decimation.slide / 2 : 0);
    // A build's first step is half or more of all its collapses, and the quadrics, being of the source itself, fit it
    // well. Nor is there any gain where attributes count, since the picture follows the mean and not the maximum.
    bool is_first_step = job->clusters && job->finer_error.geometric == 0;
    if (job->goal.may_move && mesh.live_count < job->patch->triangle_count && !is_first_step && !mesh.appearance.points)
        simplifier->estimate = ml_minf(simplifier->estimate, ml_fit_vertices(&mesh, decimation.distance, arena));
    result->stall = decimation.stall;
    result->error.geometric = decimation.distance * job->space.unit;
    // A slide is estimated only where it will not be measured.
    bool is_measured = job->options->metric == MESHLOD_METRIC_MEASURED;
    result->error.appearance = ml_maxf(decimation.picture, is_measured ? 0 : decimation.slide) * job->space.unit;
    float pixel = ml_maxf(decimation.distance, ml_maxf(decimation.slide, decimation.picture));
    if (arena->failed || !ml_extract_patch(&result->patch, simplifier->numbers, &mesh, &simplifier->input, pixel,
                                           &job->space, job->pool, arena))
        return false;
    return ml_adjust_points(&result->patch, simplifier, pixel, arena);
}

static bool ml_recalculate_patch_normals(ml_patch* patch, const ml_simplify_job* job, ml_arena* arena) {
    const ml_layout* layout = &job->pool->source->layout;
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
    ml_split_vertices added =
        ml_recalculate_normals(patch->indices, patch->triangle_count, &vertices, job->normals, arena);

    ml_patch loose = *patch;
    loose.vertex_count += added.count;
    loose.vertex_ids = ML_PUSH(arena, uint32_t, loose.vertex_count);
    loose.vertex_points = ML_PUSH(arena, uint32_t, loose.vertex_count);
    loose.attributes = ML_PUSH(arena, float, (size_t)loose.vertex_count * layout->floats);
    for (uint32_t v = 0; !arena->failed && v < loose.vertex_count; ++v) {
        bool is_split = v >= patch->vertex_count;
        uint32_t origin = is_split ? added.origins[v - patch->vertex_count] : v;
        loose.vertex_ids[v] = patch->vertex_ids[origin] | (is_split ? ML_NEW : 0);
        loose.vertex_points[v] = patch->vertex_points[origin];
        ml_copy_floats(loose.attributes, v, is_split ? added.attributes : patch->attributes,
                       is_split ? v - patch->vertex_count : v, layout->floats);
    }
    return !arena->failed && ml_compact_patch(patch, &loose, layout, arena);
}

// From the positions as they will be stored, so that their rounding is measured too.
static bool ml_prepare_hausdorff(ml_simplification* result, const ml_simplifier* simplifier, ml_arena* arena) {
    const ml_patch* patch = &result->patch;
    ml_hausdorff* hausdorff = &result->hausdorff;
    const ml_vec* points = ml_localize(&simplifier->job->space, patch->positions, patch->point_count, arena);
    uint32_t* meshlets = simplifier->job->meshlets ? ML_PUSH(arena, uint32_t, patch->triangle_count) : NULL;
    hausdorff->simplified = ML_PUSH(arena, ml_triangle_bvh, 1);
    hausdorff->reference = simplifier->reference;
    hausdorff->patch = patch;
    hausdorff->piece_widths =
        ml_patch_piece_widths(patch, simplifier->job->pool, simplifier->job->scales, &simplifier->job->space, arena);
    hausdorff->numbers = simplifier->numbers;
    hausdorff->meshlets = meshlets;
    hausdorff->order = result->clustering.triangles;
    if (arena->failed)
        return false;
    for (uint32_t m = 0; meshlets && m < result->clustering.count; ++m)
        for (uint32_t i = result->clustering.offsets[m]; i < result->clustering.offsets[m + 1]; ++i)
            meshlets[result->clustering.triangles[i]] = m;
    if (!ml_make_bvh(hausdorff->simplified, points, patch->point_count, patch->corners, patch->triangle_count, NULL,
                     arena))
        return false;
    hausdorff->simplified->materials = patch->materials;
    hausdorff->twins = hausdorff->simplified->twins;
    if (hausdorff->piece_widths)
        hausdorff->simplified->twins =
            ml_cut_at_materials(hausdorff->twins, patch->materials, patch->triangle_count, arena);
    return !arena->failed;
}

static float ml_measured_error(const ml_hausdorff* hausdorff, const ml_space* space) {
    float distance = hausdorff->distance + ml_rounding_allowance(hausdorff->reference->extent);
    return ml_add_bounds((double)distance * (double)space->unit, (double)hausdorff->reference->error);
}

static bool ml_measure_result(ml_simplification* result, ml_simplifier* simplifier, ml_arena* arena) {
    const ml_simplify_job* job = simplifier->job;
    const ml_reference* reference = simplifier->reference;
    ml_hausdorff* hausdorff = &result->hausdorff;
    // The error will be no less than the patch's own, so there is no use in proving less.
    float least = ml_maxf(job->finer_error.geometric, reference->least_error);
    float floor = ml_maxf((least - reference->error) * job->space.scale, simplifier->estimate);
    if (!ml_prepare_hausdorff(result, simplifier, arena) || !ml_bound_from_reference(hausdorff, floor, arena))
        return false;
    if (!ml_bound_to_reference(hausdorff, floor, arena))
        return false;
    result->error.geometric = ml_maxf(ml_measured_error(hausdorff, &job->space), least);
    float known = ml_total_error(ml_larger_error(result->error, job->finer_error));
    float slide = ml_bound_appearance(hausdorff, &simplifier->origin, known, arena);
    result->error.appearance = ml_maxf(result->error.appearance, slide);

    uint32_t size = reference->surface.triangle_count + reference->fragment_count;
    if (!job->clusters || size < ML_STAND_IN_TRIANGLES || size / ML_STAND_IN_RATIO < result->patch.triangle_count)
        return true;
    // A point of the source is now followed by way of the input, which may lead it to another meshlet than the one that
    // it is nearest. That matters only in a cut that replaces some of them, so the groups that do so take on the
    // detour.
    if (!ml_refer_to_patch(simplifier->reference, &simplifier->origin, arena) ||
        !ml_bound_from_reference(hausdorff, simplifier->estimate / 2, arena))
        return false;
    result->least_error = ml_measured_error(hausdorff, &job->space);
    if (!ml_bound_to_reference(hausdorff, 0, arena))
        return false;
    // Not for its result: each meshlet must also keep the triangles of the input that have its UVs.
    ml_bound_appearance(hausdorff, &simplifier->origin, 0, arena);
    return !arena->failed;
}

static bool ml_merge_points(ml_simplification* result, const ml_simplify_job* job, const ml_vec* points,
                            ml_arena* arena) {
    ml_fast_goal goal = {job->goal.triangles, job->goal.max_error, job->goal.enough_triangles, job->goal.free_error};
    ml_fast_result fast;
    if (!ml_simplify_fast(&fast, job->patch, points, &goal, job->pool, arena))
        return false;
    result->patch = fast.patch;
    result->stall = fast.stall;
    result->error.geometric = fast.error.geometric * job->space.unit;
    result->error.appearance = fast.error.appearance * job->space.unit;
    return true;
}

bool ml_simplify_patch(ml_simplification* result, const ml_simplify_job* job, ml_arena* arena) {
    ML_ZERO(*result);
    ml_simplifier simplifier;
    ML_ZERO(simplifier);
    simplifier.job = job;
    ml_simplify_job resolved = *job;
    // A vertex that moved would no longer be where its skin weights belong.
    resolved.goal.may_move = job->options->placement == MESHLOD_PLACEMENT_FITTED && !job->options->even_density;
    resolved.goal.even_density = job->options->even_density != 0;
    simplifier.job = job = &resolved;
    bool is_measured = job->options->metric == MESHLOD_METRIC_MEASURED;
    const ml_vec* points = ml_localize(&job->space, job->patch->positions, job->patch->point_count, arena);
    if (!points)
        return false;

    if (!is_measured && ml_simplifies_fast(job->options)
            ? !ml_merge_points(result, job, points, arena)
            : !ml_prepare_simplifier(&simplifier, points, arena) || !ml_collapse_edges(result, &simplifier, arena))
        return false;
    if (result->patch.triangle_count > job->most_triangles)
        return true;

    if (job->normals && job->normals->recalculate && !ml_recalculate_patch_normals(&result->patch, job, arena))
        return false;
    if (job->meshlets && !ml_clusterize(&result->clustering, &result->patch, job->meshlets, arena))
        return false;
    return !is_measured || ml_measure_result(result, &simplifier, arena);
}
