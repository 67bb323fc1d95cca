#include "texture_bound.h"

#define ML_TEXTURE_SLACK 1.06f // squared: the limit is set so far above a deviation that was found
#define ML_ON_UV_EDGE 0.002f   // of the limit: a piece that sticks out of a triangle by less counts as inside
#define ML_SAME_SHEET 4.0f     // squared: a point with the same UV that is no farther than this beside the best

enum {
    ML_MAX_UV_MOVES = 400,
    ML_WHOLE_UV_MOVE = 10,
    ML_MAX_UV_WALKS = 3,
    ML_MAX_UV_SEARCHES = 48,
    ML_LEAST_UV_STEPS = 2048,
    ML_UV_STEPS_PER_TRIANGLE = 64
};

// A convex piece of the triangle that is being bounded, by the weights of that triangle's second and third corners. A
// piece with three corners repeats its last.
struct ml_uv_piece {
    float s[4], t[4];
    uint32_t count;
    uint32_t triangle;
    uint8_t passed; // a bit for each edge of the triangle that the piece is not to be cut by
    bool overhangs; // it is beyond an edge that the overlay cannot cross
    uint16_t moves, searches;
};

// The triangle that is being bounded.
typedef struct ml_overlay {
    ml_texture_bound* bound;
    ml_textured_triangle whole;
    uint32_t material;
} ml_overlay;

// A piece's corners, from the first corner of a facet.
typedef struct ml_piece_corners {
    ml_vec4 positions;
    ml_f4 u, v;
} ml_piece_corners;

bool ml_begin_texture_bound(ml_texture_bound* bound, const ml_textured_surface* surface, float floor, ml_arena* arena) {
    ML_ZERO(*bound);
    bound->surface = surface;
    bound->arena = arena;
    bound->limit = floor * floor;
    bound->steps_left = ML_LEAST_UV_STEPS + (int64_t)surface->bvh->triangle_count * ML_UV_STEPS_PER_TRIANGLE;
    bound->steps_per_loosening = bound->steps_left / 8;
    bound->faces = ML_PUSH(arena, uint32_t, surface->bvh->triangle_count + 1);
    bound->visits = ML_PUSH_ZERO(arena, uint32_t, surface->bvh->triangle_count);
    bound->open = (ml_uv_piece*)ml_grow(arena, NULL, &bound->open_capacity, sizeof(ml_uv_piece));
    return !arena->failed;
}

ML_INLINE ml_f4 ml_combine4(float base, ml_f4 s, float along_s, ml_f4 t, float along_t) {
    return ml_add4(ml_splat4(base), ml_add4(ml_mul4(s, ml_splat4(along_s)), ml_mul4(t, ml_splat4(along_t))));
}

ML_INLINE ml_vec4 ml_combine_vec4(ml_vec base, ml_f4 s, ml_vec along_s, ml_f4 t, ml_vec along_t) {
    return ml_make_vec4(ml_combine4(base.x, s, along_s.x, t, along_t.x),
                        ml_combine4(base.y, s, along_s.y, t, along_t.y),
                        ml_combine4(base.z, s, along_s.z, t, along_t.z));
}

ML_INLINE ml_piece_corners ml_place_piece(const ml_overlay* overlay, const ml_uv_piece* piece,
                                          const ml_textured_triangle* on) {
    const ml_textured_triangle* whole = &overlay->whole;
    ml_f4 s = ml_load4(piece->s), t = ml_load4(piece->t);
    ml_piece_corners corners = {ml_combine_vec4(ml_sub(whole->origin, on->origin), s, whole->first, t, whole->second),
                                ml_combine4(whole->uv.u - on->uv.u, s, whole->first_uv.u, t, whole->second_uv.u),
                                ml_combine4(whole->uv.v - on->uv.v, s, whole->first_uv.v, t, whole->second_uv.v)};
    return corners;
}

// Squared, for each corner: its distance from the point that has its UV in the plane of a triangle with an exact frame.
ML_INLINE ml_f4 ml_plane_deviations(const ml_piece_corners* corners, const ml_textured_triangle* on) {
    ml_vec4 same_uv = ml_combine_vec4(ml_make_vec(0, 0, 0), corners->u, on->frame.u, corners->v, on->frame.v);
    ml_vec4 difference = ml_sub_vec4(corners->positions, same_uv);
    return ml_dot4(difference, difference);
}

// The same by ml_triangle_deviation, which holds outside the triangle too. It stops at a corner that is past `enough`.
static ml_f4 ml_corner_deviations(const ml_overlay* overlay, const ml_uv_piece* piece, const ml_textured_triangle* on,
                                  float enough) {
    ml_piece_corners corners = ml_place_piece(overlay, piece, on);
    float deviations[4] = {0, 0, 0, 0};
    for (uint32_t k = 0; k < piece->count && (k == 0 || deviations[k - 1] <= enough); ++k) {
        ml_vec offset = {ml_lane4(corners.positions.x, k), ml_lane4(corners.positions.y, k),
                         ml_lane4(corners.positions.z, k)};
        deviations[k] = ml_triangle_deviation(on, ml_add(on->origin, offset),
                                              ml_make_uv(ml_lane4(corners.u, k), ml_lane4(corners.v, k)));
    }
    return ml_load4(deviations);
}

ML_INLINE bool ml_settle_uv_piece(ml_texture_bound* bound, uint32_t triangle, float squared) {
    if (!(squared <= bound->limit))
        return false;
    bound->worst = ml_maxf(bound->worst, squared);
    bound->faces[bound->face_count] = triangle;
    bound->face_count += bound->visits[triangle] != bound->visit;
    bound->visits[triangle] = bound->visit;
    return true;
}

static bool ml_settle_beside(const ml_overlay* overlay, const ml_uv_piece* piece, uint32_t triangle) {
    ml_texture_bound* bound = overlay->bound;
    const ml_textured_triangle* on = &ml_get_uv_facet(bound->surface, triangle)->triangle;
    return ml_settle_uv_piece(bound, triangle, ml_largest4(ml_corner_deviations(overlay, piece, on, bound->limit)));
}

// Pushes the part of `piece` whose heights, times `sign`, are not below zero, in the state of `like`.
static void ml_push_uv_part(ml_texture_bound* bound, const ml_uv_piece* piece, const float* heights, float sign,
                            const ml_uv_piece* like) {
    float s[8] = {0}, t[8] = {0};
    uint32_t count = 0;
    for (uint32_t k = 0, before = piece->count - 1; k < piece->count; before = k++) {
        float from = heights[before] * sign, to = heights[k] * sign;
        if (from * to < 0) {
            float share = from / (from - to);
            s[count] = piece->s[before] + (piece->s[k] - piece->s[before]) * share;
            t[count++] = piece->t[before] + (piece->t[k] - piece->t[before]) * share;
        }
        s[count] = piece->s[k];
        t[count] = piece->t[k];
        count += to >= 0;
    }
    for (uint32_t second = 1; second == 1 ? count > 0 : second + 1 < count; second += 2) {
        ml_uv_piece* part = &bound->open[bound->open_count++];
        uint32_t b = ml_min(second, count - 1), c = ml_min(second + 1, count - 1), d = ml_min(second + 2, count - 1);
        *part = *like;
        ml_store4(part->s, ml_set4(s[0], s[b], s[c], s[d]));
        ml_store4(part->t, ml_set4(t[0], t[b], t[c], t[d]));
        part->count = d > c ? 4 : 3;
    }
}

static void ml_cut_uv_piece(ml_texture_bound* bound, const ml_uv_piece* piece, ml_f4 heights,
                            const ml_uv_piece* below) {
    float lanes[4];
    ml_store4(lanes, heights);
    ml_push_uv_part(bound, piece, lanes, -1, below);
    ml_push_uv_part(bound, piece, lanes, 1, piece);
}

// Cuts a piece in two across its length, unless that is no more than `least`, squared.
static bool ml_halve_uv_piece(const ml_overlay* overlay, const ml_uv_piece* piece, float least) {
    ml_f4 s = ml_sub4(ml_load4(piece->s), ml_splat4(piece->s[0])),
          t = ml_sub4(ml_load4(piece->t), ml_splat4(piece->t[0]));
    ml_vec4 offsets = ml_combine_vec4(ml_make_vec(0, 0, 0), s, overlay->whole.first, t, overlay->whole.second);
    ml_f4 spans = ml_dot4(offsets, offsets);
    if (!(ml_largest4(spans) > least))
        return false;
    uint32_t widest = ml_lane_of(spans, ml_largest4(spans));
    ml_vec direction = {ml_lane4(offsets.x, widest), ml_lane4(offsets.y, widest), ml_lane4(offsets.z, widest)};
    ml_f4 along = ml_dot4(offsets, ml_splat_vec4(direction));
    ml_cut_uv_piece(overlay->bound, piece, ml_sub4(along, ml_splat4((ml_least4(along) + ml_largest4(along)) / 2)),
                    piece);
    return true;
}

// For a piece that the overlay cannot help: looks over the whole surface from its worst corner. Either that corner
// really deviates, and the limit rises, or the piece goes on from the triangle that was found.
static void ml_search_for_uv_piece(const ml_overlay* overlay, ml_uv_piece piece, bool is_inside) {
    ml_texture_bound* bound = overlay->bound;
    const ml_textured_triangle* whole = &overlay->whole;
    ml_f4 deviations =
        ml_corner_deviations(overlay, &piece, &ml_get_uv_facet(bound->surface, piece.triangle)->triangle, FLT_MAX);
    float own = bound->surface->materials[piece.triangle] == overlay->material ? ml_largest4(deviations) : FLT_MAX;
    uint32_t k = ml_lane_of(deviations, ml_largest4(deviations));
    ml_vec position = ml_add_scaled(ml_add_scaled(whole->origin, whole->first, piece.s[k]), whole->second, piece.t[k]);
    ml_uv step = {whole->first_uv.u * piece.s[k] + whole->second_uv.u * piece.t[k],
                  whole->first_uv.v * piece.s[k] + whole->second_uv.v * piece.t[k]};
    ml_nearest best = {piece.triangle, own};
    best = ml_find_least_deviation(bound->surface, overlay->material, position, whole->uv, step, best,
                                   ml_minf(bound->limit / ML_TEXTURE_SLACK, is_inside ? own / ML_SAME_SHEET : FLT_MAX));
    if (bound->surface->materials[best.triangle] != overlay->material)
        return;
    // A neighbour's mapping, continued, may come nearer than the true point with this UV. The true one counts.
    float found = is_inside && own <= best.squared * ML_SAME_SHEET ? own : best.squared;
    bound->limit = ml_maxf(bound->limit, found * ML_TEXTURE_SLACK);
    if (ml_settle_uv_piece(bound, piece.triangle, own))
        return;

    bool walks = ++piece.searches < ML_MAX_UV_WALKS;
    piece.triangle = best.triangle;
    piece.passed = piece.searches <= ML_MAX_UV_WALKS ? 0 : 7;
    piece.overhangs = !walks;
    piece.moves = 0;
    if (walks) {
        bound->open[bound->open_count++] = piece;
    } else if (!ml_settle_beside(overlay, &piece, best.triangle) &&
               (piece.searches > ML_MAX_UV_SEARCHES || !ml_halve_uv_piece(overlay, &piece, bound->limit * 1e-3f))) {
        const ml_textured_triangle* on = &ml_get_uv_facet(bound->surface, best.triangle)->triangle;
        bound->limit = ml_maxf(bound->limit, ml_largest4(ml_corner_deviations(overlay, &piece, on, FLT_MAX)));
        ml_settle_beside(overlay, &piece, best.triangle);
    }
}

// Sends what lies beyond an edge on to the triangle there or, where the mapping ends or folds, marks it as overhanging.
static void ml_cross_uv_edge(const ml_overlay* overlay, ml_uv_piece piece, const ml_uv_facet* facet, uint32_t edge,
                             ml_f4 heights, float tolerance) {
    ml_texture_bound* bound = overlay->bound;
    ml_uv_piece beyond = piece;
    uint32_t twin = facet->twins[edge];
    bool is_plain = facet->plain >> edge & 1;
    if (twin == MESHLOD_NONE || (!is_plain && facet->triangle.frame.is_exact)) {
        beyond.passed |= (uint8_t)(1u << edge);
        beyond.overhangs = true;
    } else {
        beyond.triangle = twin / 3;
        beyond.passed = (uint8_t)(1u << twin % 3);
        beyond.overhangs = !is_plain;
    }
    if (ml_largest4(heights) <= tolerance) {
        beyond.moves += ML_WHOLE_UV_MOVE;
        bound->open[bound->open_count++] = beyond;
    } else if (!ml_halve_uv_piece(overlay, &piece, 16 * ml_maxf(facet->size, bound->limit))) {
        // An edge's line runs on for ever, so it would have shredded a piece much larger than its triangle.
        ++beyond.moves;
        piece.passed |= (uint8_t)(1u << edge);
        ml_cut_uv_piece(bound, &piece, heights, &beyond);
    }
}

static void ml_step_uv_piece(const ml_overlay* overlay, ml_uv_piece piece, float tolerance) {
    ml_texture_bound* bound = overlay->bound;
    const ml_uv_facet* facet = ml_get_uv_facet(bound->surface, piece.triangle);
    bool is_exact = facet->triangle.frame.is_exact;
    if ((piece.overhangs || !is_exact || bound->is_over_budget) && ml_settle_beside(overlay, &piece, piece.triangle))
        return;
    ml_piece_corners corners = ml_place_piece(overlay, &piece, &facet->triangle);
    ml_vec4 at = is_exact ? ml_make_vec4(corners.u, corners.v, ml_splat4(0)) : corners.positions;
    ml_f4 heights[3];
    float deepest = -tolerance;
    uint32_t edge = MESHLOD_NONE;
    for (uint32_t k = 0; k < 3; ++k) {
        heights[k] = ml_sub4(ml_dot4(at, ml_splat_vec4(facet->normals[k])), ml_splat4(facet->offsets[k]));
        float depth = piece.passed >> k & 1 ? 0 : ml_least4(heights[k]);
        edge = depth < deepest ? k : edge;
        deepest = ml_minf(depth, deepest);
    }
    bool is_inside = edge == MESHLOD_NONE && is_exact && !piece.overhangs;
    if (is_inside &&
        ml_settle_uv_piece(bound, piece.triangle, ml_largest4(ml_plane_deviations(&corners, &facet->triangle))))
        return;
    if (edge != MESHLOD_NONE && piece.moves < ML_MAX_UV_MOVES)
        ml_cross_uv_edge(overlay, piece, facet, edge, heights[edge], tolerance);
    else
        ml_search_for_uv_piece(overlay, piece, is_inside);
}

void ml_bound_texture(ml_texture_bound* bound, const ml_textured_triangle* triangle, uint32_t material,
                      uint32_t near_triangle) {
    ml_overlay overlay = {bound, *triangle, material};
    uint32_t start = ml_find_uv_start(bound->surface, triangle, material, near_triangle, bound->limit);
    ml_uv_piece whole = {{0, 1, 0, 0}, {0, 0, 1, 1}, 3, start, 0, false, 0, 0};
    ++bound->visit;
    bound->face_count = 0;
    bound->open[0] = whole;
    bound->open_count = whole.triangle != MESHLOD_NONE;
    float tolerance = ML_ON_UV_EDGE * sqrtf(bound->limit) + 2e-7f;
    for (bound->steps_left += ML_UV_STEPS_PER_TRIANGLE; bound->open_count > 0; --bound->steps_left) {
        if (bound->steps_left <= 0) {
            bound->limit *= bound->is_over_budget ? 2.0f : 1.0f;
            bound->steps_left = bound->steps_per_loosening;
            bound->is_over_budget = true;
        }
        if (bound->open_count + 6 > bound->open_capacity) {
            void* grown = ml_grow(bound->arena, bound->open, &bound->open_capacity, sizeof(ml_uv_piece));
            if (!grown)
                break;
            bound->open = (ml_uv_piece*)grown;
        }
        ml_step_uv_piece(&overlay, bound->open[--bound->open_count], tolerance);
    }
}
