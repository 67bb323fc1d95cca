#include "layer_order.h"

#include "../../core/disjoint_sets.h"
#include "../mesh/layer_gaps.h"

// Each sample of the source gives a plane that the simplified triangle over it must not cross. The triangles are
// projected onto those half-spaces in turn, and each point moves along its own normal.

#define ML_GAP_SHARE 0.4f     // of the gap, that each layer may enter
#define ML_LONGEST_LIFT 0.7f  // of the error
#define ML_LEAST_LIFT 0.01f   // likewise
#define ML_SAMPLE_INSET 0.1f  // from a corner toward the middle of its triangle
#define ML_LIFT_DAMPING 0.05f // so that a sample by a locked corner does not throw the other two far

enum {
    ML_LAYER_SWEEPS = 4,
    ML_SAMPLES_PER_TRIANGLE = 12 // of the simplified patch
};

typedef struct ml_layer_sample {
    uint32_t triangle; // simplified
    float rates[3];    // how fast lifting each of its corners takes it away from the other layer
    float depth;       // how far it is past the plane
} ml_layer_sample;

typedef struct ml_lifter {
    ml_patch* patch;
    const ml_move_job* job;
    ml_triangle_bvh surface;
    ml_vec *points, *normals; // a normal is zero if its point must stay
    float* lifts;
    uint32_t* parts; // disjoint sets of points that move together or not at all
    ml_layer_sample* samples;
    uint32_t sample_count;
} ml_lifter;

// For each triangle, in the patch's space. NULL if no layer is near enough to be crossed.
static float* ml_patch_layer_gaps(const ml_patch* patch, const ml_vertex_pool* pool, const float* source_gaps,
                                  const ml_move_job* job, ml_arena* arena) {
    float* gaps = ML_PUSH_ZERO(arena, float, patch->triangle_count);
    bool has_any = false;
    for (uint32_t c = 0; gaps && c < patch->triangle_count * 3; ++c) {
        float gap =
            source_gaps[ml_pool_source(pool, patch->vertex_ids[patch->indices[c]] & ~ML_NEW)] * job->space->scale;
        if (gap != 0 && fabsf(gap) * ML_GAP_SHARE < job->error) {
            gaps[c / 3] = ml_nearer_gap(gaps[c / 3], gap);
            has_any = true;
        }
    }
    return has_any ? gaps : NULL;
}

// An open edge that left the source's rim would look like a hole, unless all of its piece moved.
static void ml_find_lift_directions(ml_lifter* lifter, ml_arena* arena) {
    const ml_patch* patch = lifter->patch;
    uint32_t* pieces = ml_make_sets(arena, patch->point_count);
    bool* is_held = ML_PUSH_ZERO(arena, bool, patch->point_count);
    bool* is_open = ML_PUSH_ZERO(arena, bool, patch->point_count);
    if (arena->failed)
        return;
    for (uint32_t c = 0; c < patch->triangle_count * 3; ++c) {
        const uint32_t *corners = patch->corners + (c - c % 3), point = patch->corners[c];
        ml_vec normal =
            ml_face_normal(lifter->points[corners[0]], lifter->points[corners[1]], lifter->points[corners[2]]);
        lifter->normals[point] = ml_add(lifter->normals[point], ml_normalize(normal));
        ml_unite(pieces, point, corners[0]);
    }
    for (uint32_t p = 0; p < patch->point_count; ++p) {
        is_held[ml_leader(pieces, p)] |= patch->locks[p] != ML_UNLOCKED;
        lifter->normals[p] = ml_scale(ml_normalize(lifter->normals[p]), patch->locks[p] == ML_UNLOCKED ? 1.0f : 0.0f);
    }
    for (uint32_t c = 0; c < patch->triangle_count * 3; ++c) {
        uint32_t piece = ml_leader(pieces, patch->corners[c]);
        if (lifter->surface.twins[c] != MESHLOD_NONE)
            continue;
        is_open[piece] = true;
        if (is_held[piece])
            lifter->normals[patch->corners[c]] = lifter->normals[patch->corners[ml_next_corner(c)]] =
                ml_make_vec(0, 0, 0);
    }
    for (uint32_t p = 0; p < patch->point_count; ++p) {
        uint32_t piece = ml_leader(pieces, p);
        lifter->parts[p] = is_open[piece] && !is_held[piece] ? piece : p;
    }
}

// Unless the walk ends on another part of the surface than the one that replaced the sample.
static void ml_add_layer_sample(ml_lifter* lifter, ml_vec position, ml_vec normal, float gap, uint32_t triangle) {
    const ml_triangle_bvh* surface = &lifter->surface;
    ml_vec weights;
    triangle = ml_walk_to(surface, &position, triangle, &weights);
    ml_vec a = ml_bvh_corner(surface, triangle, 0), b = ml_bvh_corner(surface, triangle, 1),
           c = ml_bvh_corner(surface, triangle, 2);
    ml_vec offset = ml_sub(ml_blend(a, b, c, weights), position), away = ml_scale(normal, gap > 0 ? 1.0f : -1.0f);
    float error = lifter->job->error;
    if (ml_minf(weights.x, ml_minf(weights.y, weights.z)) < -ML_OVERHANG ||
        ml_dot(offset, offset) > 4 * error * error || ml_dot(ml_normalize(ml_face_normal(a, b, c)), normal) < 0.5f)
        return;
    ml_layer_sample* sample = &lifter->samples[lifter->sample_count++];
    sample->triangle = triangle;
    sample->depth = -ml_dot(offset, away) - fabsf(gap) * ML_GAP_SHARE;
    for (uint32_t k = 0; k < 3; ++k)
        sample->rates[k] =
            ml_component(weights, k) * ml_dot(lifter->normals[surface->corners[(size_t)triangle * 3 + k]], away);
}

// A surface is farthest from its chords at its corners, so the samples lie near those.
static void ml_sample_layers(ml_lifter* lifter, const float* gaps, ml_arena* arena) {
    const ml_reference* reference = lifter->job->reference;
    const ml_triangle_bvh* source = &reference->surface;
    uint32_t count = source->triangle_count * 3;
    uint32_t stride = count / (lifter->patch->triangle_count * ML_SAMPLES_PER_TRIANGLE) + 1;
    lifter->samples = ML_PUSH(arena, ml_layer_sample, count / stride + 1);
    for (uint32_t c = 0; c < count && !ml_should_stop_at(arena, c / stride); c += stride) {
        uint32_t t = c / 3, owner = reference->owners[t];
        if (gaps[owner] == 0 || !reference->is_whole[t])
            continue;
        ml_vec a = ml_bvh_corner(source, t, 0), b = ml_bvh_corner(source, t, 1), d = ml_bvh_corner(source, t, 2);
        ml_add_layer_sample(lifter, ml_lerp(ml_bvh_corner(source, t, c % 3), ml_centroid(a, b, d), ML_SAMPLE_INSET),
                            ml_normalize(ml_face_normal(a, b, d)), gaps[owner], lifter->job->numbers[owner]);
    }
}

static void ml_lift_over_sample(ml_lifter* lifter, const ml_layer_sample* sample) {
    const uint32_t* corners = lifter->patch->corners + (size_t)sample->triangle * 3;
    float depth = sample->depth, squared = ML_LIFT_DAMPING, longest = lifter->job->error * ML_LONGEST_LIFT;
    for (uint32_t k = 0; k < 3; ++k) {
        depth -= sample->rates[k] * lifter->lifts[corners[k]];
        squared += sample->rates[k] * sample->rates[k];
    }
    for (uint32_t k = 0; k < 3 && depth > 0; ++k)
        lifter->lifts[corners[k]] =
            ml_clampf(lifter->lifts[corners[k]] + sample->rates[k] * depth / squared, -longest, longest);
}

static void ml_apply_lifts(ml_lifter* lifter, ml_arena* arena) {
    uint32_t count = lifter->patch->point_count;
    float least = lifter->job->error * ML_LEAST_LIFT;
    bool* moves = ML_PUSH_ZERO(arena, bool, count);
    for (uint32_t p = 0; moves && p < count; ++p)
        moves[lifter->parts[p]] |= fabsf(lifter->lifts[p]) > least;
    for (uint32_t p = 0; moves && p < count; ++p) {
        float lift = lifter->lifts[p];
        moves[p] = moves[lifter->parts[p]];
        lifter->points[p] = ml_add_scaled(lifter->points[p], lifter->normals[p], fabsf(lift) > least ? lift : least);
    }
    if (moves)
        ml_move_points(lifter->patch, lifter->points, moves, lifter->parts, lifter->job->space, arena);
}

bool ml_keep_layer_order(ml_patch* simplified, const ml_move_job* job, const ml_patch* input,
                         const ml_vertex_pool* pool, const float* gaps, ml_arena* arena) {
    uint32_t count = simplified->point_count;
    ml_mark mark = ml_get_mark(arena);
    gaps = simplified->triangle_count ? ml_patch_layer_gaps(input, pool, gaps, job, arena) : NULL;
    if (gaps) {
        ml_lifter lifter;
        ML_ZERO(lifter);
        lifter.patch = simplified;
        lifter.job = job;
        lifter.points = ml_localize(job->space, simplified->positions, count, arena);
        lifter.normals = ML_PUSH_ZERO(arena, ml_vec, count);
        lifter.lifts = ML_PUSH_ZERO(arena, float, count);
        lifter.parts = ML_PUSH(arena, uint32_t, count);
        if (!ml_make_bvh(&lifter.surface, lifter.points, count, simplified->corners, simplified->triangle_count, NULL,
                         arena))
            return false;
        ml_find_lift_directions(&lifter, arena);
        ml_sample_layers(&lifter, gaps, arena);
        for (uint32_t sweep = 0; sweep < ML_LAYER_SWEEPS && !ml_should_stop(arena); ++sweep)
            for (uint32_t i = 0; i < lifter.sample_count; ++i)
                ml_lift_over_sample(&lifter, &lifter.samples[i]);
        ml_apply_lifts(&lifter, arena);
    }
    ml_pop(arena, mark);
    return !arena->failed;
}
