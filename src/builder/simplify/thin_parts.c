#include "thin_parts.h"

#include "../../core/disjoint_sets.h"
#include "../geometry/coverage.h"

// A point grows along the gradient of the surface's area: outward on a wire, and in its plane on the rim of a leaf. Its
// share of the area over the length of that gradient is a radius, which is small on a thin part and endless on a plane.
// Each part aims for the area of the triangles that it replaced. Parts hide one another, so area overstates what they
// covered, and one factor for the whole patch is then found by measuring.

#define ML_THIN_RADIUS 1.0f       // of the error
#define ML_LONGEST_STEP 0.5f      // likewise, unless that is not enough
#define ML_LEAST_THIN_SHARE 0.02f // of the patch's area, for it to be worth measuring
#define ML_LEAST_LOSS 0.01f       // of its coverage
#define ML_WORST_LOSS 0.025f      // likewise
#define ML_LOCAL_GROWTH 0.3f      // of the area that a part replaced; even growth moves points least
#define ML_COMMON_GROWTH 0.4f     // in area: what a part that lost nothing takes on for those that have gone
#define ML_MOST_GROWTH 6.0f       // likewise, in one level
#define ML_MOST_FACTOR 3.0f

enum {
    ML_COVERAGE_TRIES = 6
};

// A point, or at its leader the sum over a part.
typedef struct ml_thin_point {
    float area, replaced_area;
    ml_vec gradient;
    float slope;      // the gradient's length
    float grown_area; // after one whole step
    bool is_on_rim, is_locked;
} ml_thin_point;

typedef struct ml_grower {
    ml_patch* patch;
    const ml_move_job* job;
    const ml_vec* points;
    ml_thin_point *own, *sums;
    uint32_t* parts; // disjoint sets of points
    ml_vec* steps;   // each point's move for doubling its area, to first order; zero if it stays
    ml_vec* grown;
    bool* grows;
} ml_grower;

static inline ml_vec ml_patch_normal(const ml_patch* patch, const ml_vec* points, uint32_t triangle) {
    const uint32_t* corners = patch->corners + (size_t)triangle * 3;
    return ml_face_normal(points[corners[0]], points[corners[1]], points[corners[2]]);
}

// Returns the patch's area. All areas are doubled.
static float ml_survey_points(ml_grower* grower) {
    const ml_patch* patch = grower->patch;
    float total = 0;
    for (uint32_t t = 0; t < patch->triangle_count; ++t) {
        ml_vec normal = ml_patch_normal(patch, grower->points, t), unit = ml_normalize(normal);
        float area = ml_length(normal);
        total += area;
        for (uint32_t c = t * 3; c < t * 3 + 3; ++c) {
            ml_thin_point* point = &grower->own[patch->corners[c]];
            ml_vec opposite = ml_sub(grower->points[patch->corners[ml_previous_corner(c)]],
                                     grower->points[patch->corners[ml_next_corner(c)]]);
            point->area += area / 3;
            point->gradient = ml_add(point->gradient, ml_cross(unit, opposite));
        }
    }
    for (uint32_t p = 0; p < patch->point_count; ++p) {
        grower->own[p].slope = ml_length(grower->own[p].gradient);
        grower->own[p].is_locked = patch->locks[p] != ML_UNLOCKED;
    }
    return total;
}

static inline bool ml_is_thin(const ml_grower* grower, const ml_thin_point* point) {
    return !point->is_locked && point->area > 0 && point->area < point->slope * grower->job->error * ML_THIN_RADIUS;
}

static float ml_thin_area(const ml_grower* grower) {
    float area = 0;
    for (uint32_t p = 0; p < grower->patch->point_count; ++p)
        area += ml_is_thin(grower, &grower->own[p]) ? grower->own[p].area : 0;
    return area;
}

static void ml_sum_parts(ml_grower* grower) {
    memset(grower->sums, 0, grower->patch->point_count * sizeof(ml_thin_point));
    for (uint32_t p = 0; p < grower->patch->point_count; ++p) {
        const ml_thin_point* point = &grower->own[p];
        ml_thin_point* sum = &grower->sums[ml_leader(grower->parts, p)];
        sum->area += point->area;
        sum->replaced_area += point->replaced_area;
        sum->grown_area += point->grown_area;
        sum->slope += point->slope;
        sum->is_locked |= point->is_locked;
    }
}

// A piece that is thin as a whole grows as a whole. Elsewhere thin points grow, but not on a rim: an open edge that
// left the source's rim would look like a hole.
static void ml_choose_steps(ml_grower* grower, const uint32_t* twins) {
    const ml_patch* patch = grower->patch;
    for (uint32_t c = 0; c < patch->triangle_count * 3; ++c) {
        ml_unite(grower->parts, patch->corners[c], patch->corners[c - c % 3]);
        if (twins[c] == MESHLOD_NONE)
            grower->own[patch->corners[c]].is_on_rim = grower->own[patch->corners[ml_next_corner(c)]].is_on_rim = true;
    }
    ml_sum_parts(grower);
    for (uint32_t p = 0; p < patch->point_count; ++p) {
        const ml_thin_point* point = &grower->own[p];
        bool grows = grower->grows[p] = ml_is_thin(grower, &grower->sums[ml_leader(grower->parts, p)]) ||
                                        (ml_is_thin(grower, point) && !point->is_on_rim);
        float radius = ml_minf(point->area / (point->slope + FLT_MIN), grower->job->error * ML_THIN_RADIUS);
        grower->steps[p] = ml_scale(ml_normalize(point->gradient), grows ? radius : 0);
        grower->grown[p] = ml_add(grower->points[p], grower->steps[p]);
    }
}

// A part is growing points that hang together.
static void ml_find_parts(ml_grower* grower) {
    const ml_patch* patch = grower->patch;
    const ml_triangle_bvh* input = grower->job->input;
    for (uint32_t p = 0; p < patch->point_count; ++p)
        grower->parts[p] = p;
    for (uint32_t t = 0; t < patch->triangle_count; ++t) {
        float area = ml_length(ml_patch_normal(patch, grower->grown, t));
        for (uint32_t c = t * 3; c < t * 3 + 3; ++c) {
            uint32_t point = patch->corners[c], next = patch->corners[ml_next_corner(c)];
            grower->own[point].grown_area += area / 3;
            if (grower->grows[point] && grower->grows[next])
                ml_unite(grower->parts, point, next);
        }
    }
    for (uint32_t t = 0; t < input->triangle_count; ++t) {
        float area = ml_length(
            ml_face_normal(ml_bvh_corner(input, t, 0), ml_bvh_corner(input, t, 1), ml_bvh_corner(input, t, 2)));
        for (uint32_t k = 0; k < 3; ++k)
            grower->own[patch->corners[grower->job->numbers[t] * 3 + k]].replaced_area += area / 3;
    }
    ml_sum_parts(grower);
}

static float ml_lost_thin_area(const ml_grower* grower) {
    float area = 0;
    for (uint32_t p = 0; p < grower->patch->point_count; ++p)
        if (grower->grows[p] && grower->parts[p] == p)
            area += grower->sums[p].replaced_area - grower->sums[p].area;
    return area;
}

// After x steps a part has 1 + x + q x² times its area, where q is 0 for a wire and a quarter for a leaf.
static void ml_grow_by(ml_grower* grower, float factor, float longest_step) {
    for (uint32_t p = 0; p < grower->patch->point_count; ++p) {
        if (!grower->grows[p])
            continue;
        const ml_thin_point* part = &grower->sums[ml_leader(grower->parts, p)];
        float inverse = 1 / (part->area + FLT_MIN), q = ml_clampf(part->grown_area * inverse - 2, 0, 1);
        float gain =
            ml_minf(factor * (ML_LOCAL_GROWTH * ml_maxf(part->replaced_area * inverse - 1, 0) + ML_COMMON_GROWTH),
                    ML_MOST_GROWTH);
        float most = longest_step / (ml_length(grower->steps[p]) + FLT_MIN);
        grower->grown[p] =
            ml_add_scaled(grower->points[p], grower->steps[p], ml_minf(2 * gain / (1 + sqrtf(1 + 4 * q * gain)), most));
    }
}

static float ml_patch_coverage(ml_coverage* coverage, const ml_patch* patch, const ml_vec* points) {
    for (const uint32_t* c = patch->corners; c < patch->corners + (size_t)patch->triangle_count * 3; c += 3)
        ml_cover_triangle(coverage, points[c[0]], points[c[1]], points[c[2]]);
    return ml_take_coverage(coverage);
}

static float ml_reference_coverage(ml_coverage* coverage, const ml_reference* reference, ml_arena* arena) {
    const ml_triangle_bvh* surface = &reference->surface;
    for (uint32_t t = 0; t < surface->triangle_count && !ml_should_stop_at(arena, t); ++t)
        if (reference->is_whole[t])
            ml_cover_triangle(coverage, ml_bvh_corner(surface, t, 0), ml_bvh_corner(surface, t, 1),
                              ml_bvh_corner(surface, t, 2));
    for (uint32_t i = 0; i < reference->fragment_count && !ml_should_stop_at(arena, i); ++i) {
        const ml_polygon* polygon = &reference->fragments[i].polygon;
        for (uint32_t k = 2; k < polygon->count; ++k)
            ml_cover_triangle(coverage, ml_polygon_corner(polygon, 0), ml_polygon_corner(polygon, k - 1),
                              ml_polygon_corner(polygon, k));
    }
    return ml_take_coverage(coverage);
}

// The secant method. Leaves the points in `grown`, and is false if too little was lost or growing does not help.
static bool ml_match_coverage(ml_grower* grower, ml_coverage* coverage, ml_arena* arena) {
    const ml_move_job* job = grower->job;
    ml_begin_coverage(coverage, job->input->points, job->input->point_count, 2 * job->error);
    float wanted = ml_reference_coverage(coverage, job->reference, arena);
    float before = ml_patch_coverage(coverage, grower->patch, grower->points), factor = 1;
    if (arena->failed || !(before < wanted * (1 - ML_LEAST_LOSS)))
        return false;
    float longest_step = job->error * ML_LONGEST_STEP;
    for (uint32_t i = 1;; ++i) {
        ml_grow_by(grower, factor, longest_step);
        float after = ml_patch_coverage(coverage, grower->patch, grower->grown);
        if (!(after > before * (1 + ML_LEAST_LOSS / 2)))
            return false;
        bool is_short = after < wanted * (1 - ML_WORST_LOSS);
        if (fabsf(after - wanted) < wanted * ML_LEAST_LOSS / 2 || i == ML_COVERAGE_TRIES ||
            (i >= 3 && after < wanted && !is_short))
            return true;
        // Longer steps raise the error, so they come last, and only where they have been seen to help.
        if (i >= 3 && is_short && after - before > wanted - after)
            longest_step *= 1.25f;
        else
            factor = ml_minf(factor * (wanted - before) / (after - before), ML_MOST_FACTOR);
    }
}

bool ml_grow_thin_parts(ml_patch* simplified, const ml_move_job* job, ml_arena* arena) {
    uint32_t count = simplified->point_count;
    ml_mark mark = ml_get_mark(arena);
    ml_grower grower = {simplified,
                        job,
                        ml_localize(job->space, simplified->positions, count, arena),
                        ML_PUSH_ZERO(arena, ml_thin_point, count),
                        ML_PUSH(arena, ml_thin_point, count),
                        ml_make_sets(arena, count),
                        ML_PUSH(arena, ml_vec, count),
                        ML_PUSH(arena, ml_vec, count),
                        ML_PUSH(arena, bool, count)};
    if (arena->failed || !grower.parts)
        return false;
    float area = ml_survey_points(&grower);
    if (ml_thin_area(&grower) > area * ML_LEAST_THIN_SHARE) {
        const uint32_t* twins = ml_find_twins(simplified->corners, simplified->triangle_count, count, arena);
        ml_coverage* coverage = ML_PUSH(arena, ml_coverage, 1);
        if (arena->failed)
            return false;
        ml_choose_steps(&grower, twins);
        ml_find_parts(&grower);
        if (ml_lost_thin_area(&grower) > area * ML_LEAST_THIN_SHARE && ml_match_coverage(&grower, coverage, arena))
            ml_move_points(simplified, grower.grown, grower.grows, grower.parts, job->space, arena);
    }
    ml_pop(arena, mark);
    return !arena->failed;
}
