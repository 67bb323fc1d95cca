#include "loose_pieces.h"

#include "../../core/disjoint_sets.h"

// Lloyd's relaxation for the largest distance, not the mean: each piece is drawn towards the points of the source that
// are nearest it, by a high power of their distance.

#define ML_LOOSE_SIZE 1.5f  // across, as a share of the error
#define ML_NEAR_SHARE 0.55f // of the largest distance: a point that is nearer pulls on nothing
#define ML_FIRST_PULL 0.25f
#define ML_PULL_DAMPING 0.2f
#define ML_PULL_DECAY 0.8f

enum {
    ML_SPREAD_STEPS = 7,
    ML_LEAST_LOOSE_PIECES = 8,
    ML_POINTS_PER_PIECE = 48,
    ML_MAX_SPREAD_RUNS = 64
};

// At a piece's leading point.
typedef struct ml_loose_piece {
    ml_vec low, high, pull, shift;
    float weight;
    bool is_loose;
} ml_loose_piece;

typedef struct ml_source_point {
    ml_vec position;
    uint32_t triangle; // the simplified one that it was last found near
} ml_source_point;

typedef struct ml_spreader {
    ml_patch* patch;
    ml_vec* points;
    ml_triangle_bvh surface;
    uint32_t* sets;
    ml_loose_piece* pieces;
    ml_source_point* sources;
    uint32_t source_count;
} ml_spreader;

// Returns how many triangles are in loose pieces.
static uint32_t ml_find_loose_pieces(ml_spreader* spreader, float error) {
    const ml_patch* patch = spreader->patch;
    for (uint32_t c = 0; c < patch->triangle_count * 3; ++c)
        ml_unite(spreader->sets, patch->corners[c], patch->corners[c - c % 3]);
    for (uint32_t p = 0; p < patch->point_count; ++p) {
        spreader->pieces[p].low = spreader->pieces[p].high = spreader->points[p];
        spreader->pieces[p].is_loose = true;
    }
    for (uint32_t p = 0; p < patch->point_count; ++p) {
        ml_loose_piece* piece = &spreader->pieces[spreader->sets[p] = ml_leader(spreader->sets, p)];
        piece->low = ml_lower(piece->low, spreader->points[p]);
        piece->high = ml_upper(piece->high, spreader->points[p]);
        piece->is_loose &= !patch->locks[p] && ml_length(ml_sub(piece->high, piece->low)) < error * ML_LOOSE_SIZE;
    }
    uint32_t count = 0;
    for (uint32_t t = 0; t < patch->triangle_count; ++t)
        count += spreader->pieces[spreader->sets[patch->corners[(size_t)t * 3]]].is_loose;
    return count;
}

static void ml_choose_source_points(ml_spreader* spreader, const ml_move_job* job, uint32_t stride) {
    const ml_reference* reference = job->reference;
    for (uint32_t t = 0; t < reference->surface.triangle_count; t += stride) {
        ml_source_point point = {ml_bvh_corner(&reference->surface, t, t / stride % 3),
                                 job->numbers[reference->owners[t]]};
        spreader->sources[spreader->source_count] = point;
        spreader->source_count += reference->is_whole[t];
    }
}

// From the nearest point of its triangle to a point of the source.
static ml_vec ml_source_offset(const ml_spreader* spreader, const ml_source_point* point) {
    ml_vec a = ml_bvh_corner(&spreader->surface, point->triangle, 0),
           b = ml_bvh_corner(&spreader->surface, point->triangle, 1),
           c = ml_bvh_corner(&spreader->surface, point->triangle, 2);
    return ml_sub(point->position, ml_blend(a, b, c, ml_nearest_weights(point->position, a, b, c)));
}

// `scale` is about the largest distance, squared. Returns what it was found to be.
static float ml_pull_pieces(ml_spreader* spreader, float scale) {
    float enough = scale * ML_NEAR_SHARE * ML_NEAR_SHARE, worst = 0;
    for (ml_source_point* point = spreader->sources; point < spreader->sources + spreader->source_count; ++point) {
        ml_vec offset = ml_source_offset(spreader, point);
        ml_nearest nearest = {point->triangle, ml_dot(offset, offset)};
        if (nearest.squared > enough) {
            uint32_t runs = ML_MAX_SPREAD_RUNS;
            nearest = ml_search_bvh(&spreader->surface, point->position, NULL, nearest, enough, &runs);
            point->triangle = nearest.triangle;
        }
        if (nearest.squared <= enough)
            continue;
        ml_loose_piece* piece =
            &spreader->pieces[spreader->sets[spreader->patch->corners[(size_t)point->triangle * 3]]];
        float ratio = ml_minf(nearest.squared / scale, 4), weight = ratio * ratio * ratio * ratio * ratio;
        piece->pull = ml_add_scaled(piece->pull, ml_source_offset(spreader, point), weight);
        piece->weight += weight;
        worst = ml_maxf(worst, piece->is_loose ? nearest.squared : 0);
    }
    return worst;
}

static void ml_shift_pieces(ml_spreader* spreader, float gain) {
    for (uint32_t p = 0; p < spreader->patch->point_count; ++p) {
        ml_loose_piece* piece = &spreader->pieces[p];
        piece->shift = ml_scale(piece->pull, piece->is_loose ? gain / (piece->weight + ML_PULL_DAMPING) : 0);
        piece->pull = ml_make_vec(0, 0, 0);
        piece->weight = 0;
    }
    for (uint32_t p = 0; p < spreader->patch->point_count; ++p)
        spreader->points[p] = ml_add(spreader->points[p], spreader->pieces[spreader->sets[p]].shift);
    spreader->surface.boxes_fit = false;
}

static bool ml_relax_pieces(ml_spreader* spreader, const ml_move_job* job, uint32_t loose_count, ml_arena* arena) {
    ml_patch* patch = spreader->patch;
    uint32_t count = job->reference->surface.triangle_count, stride = count / (loose_count * ML_POINTS_PER_PIECE) + 1;
    spreader->sources = ML_PUSH(arena, ml_source_point, count / stride + 1);
    bool* moves = ML_PUSH(arena, bool, patch->point_count);
    if (!ml_make_bvh(&spreader->surface, spreader->points, patch->point_count, patch->corners, patch->triangle_count,
                     NULL, arena))
        return false;
    ml_choose_source_points(spreader, job, stride);
    float scale = job->error * job->error, gain = ML_FIRST_PULL;
    for (uint32_t step = 0; step < ML_SPREAD_STEPS && scale > 0 && !ml_should_stop(arena); ++step) {
        scale = ml_pull_pieces(spreader, scale);
        ml_shift_pieces(spreader, gain);
        gain *= ML_PULL_DECAY;
    }
    for (uint32_t p = 0; p < patch->point_count; ++p)
        moves[p] = spreader->pieces[spreader->sets[p]].is_loose;
    ml_move_points(patch, spreader->points, moves, spreader->sets, job->space, arena);
    return !arena->failed;
}

bool ml_spread_loose_pieces(ml_patch* simplified, const ml_move_job* job, ml_arena* arena) {
    ml_mark mark = ml_get_mark(arena);
    ml_spreader spreader;
    ML_ZERO(spreader);
    spreader.patch = simplified;
    spreader.points = ml_localize(job->space, simplified->positions, simplified->point_count, arena);
    spreader.sets = ml_make_sets(arena, simplified->point_count);
    spreader.pieces = ML_PUSH_ZERO(arena, ml_loose_piece, simplified->point_count);
    if (arena->failed)
        return false;
    uint32_t count = ml_find_loose_pieces(&spreader, job->error);
    bool has_moved = count >= ml_max(simplified->triangle_count / 2, ML_LEAST_LOOSE_PIECES) &&
                     ml_relax_pieces(&spreader, job, count, arena);
    ml_pop(arena, mark);
    return has_moved;
}
