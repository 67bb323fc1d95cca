#include "directed_hausdorff.h"

enum {
    ML_MAX_FACETS = 1024,
    ML_MAX_MOVES = 200,       // from triangle to triangle, before a piece is taken to be going round in circles
    ML_LOOSENED_MOVES = 4,    // walls cut off one triangle at a time whatever the limit, so they are given up sooner
    ML_WHOLE_MOVE = 10,       // what a move counts as when it cuts nothing off
    ML_MAX_WALL_SEARCHES = 3, // after so many searches, a piece is cut in two at each further one
    ML_MAX_SEARCHES = 216,    // every third halves it, and that takes any piece below rounding
    ML_LEAST_STEPS = 1 << 16,
    ML_STEPS_PER_TRIANGLE = 256,
    ML_ALL_WALLS = 7
};

// What is worked out once for a triangle of the surface.
struct ml_facet {
    ml_frame4 frame;
    // A wall stands on an edge, halfway between the normals of the two faces there, so that the triangles' cells fit
    // together. A point's height over it is positive on the triangle's side.
    ml_vec wall_normals[3];
    float wall_offsets[3];
    uint32_t twins[3];
    float size; // of the longest edge, squared
};

typedef struct ml_piece_state {
    uint32_t triangle;
    uint32_t walls; // a bit for each wall of the triangle that the piece is not to be cut by
    uint32_t moves; // since the last search
    uint32_t searches;
} ml_piece_state;

struct ml_open_piece {
    ml_polygon polygon;
    ml_piece_state state;
};

// The corners below are one run round the polygon. Any others that rounding has put there stay with the side above.
static void ml_plan_cut(ml_cut_side sides[2], uint32_t count, uint32_t below) {
    uint32_t first = 0, run = 1;
    while (first < count && (!(below >> first & 1) || below >> (first + count - 1) % count & 1))
        ++first;
    while (run < count - 1 && below >> (first + run) % count & 1)
        ++run;
    for (uint32_t s = 0; s < 2; ++s, first += run, run = count - run) {
        uint32_t before = (first + count - 1) % count, last = (first + run - 1) % count;
        sides[s].count = (uint8_t)(run + 2);
        sides[s].corners[0] = (uint8_t)(4 + (before == count - 1 ? 3 : before));
        for (uint32_t i = 0; i < 4; ++i)
            sides[s].corners[1 + i] = (uint8_t)(i < run ? (first + i) % count : 4 + (last == count - 1 ? 3 : last));
    }
}

void ml_share_budget(ml_directed_hausdorff* bound, uint32_t sharers) {
    bound->steps_left = ML_LEAST_STEPS + (int64_t)(bound->surface->triangle_count / sharers) * ML_STEPS_PER_TRIANGLE;
    bound->steps_per_loosening = bound->steps_left / 32;
}

bool ml_begin_directed_hausdorff(ml_directed_hausdorff* bound, ml_triangle_bvh* surface, float floor, float tolerance,
                                 ml_arena* arena) {
    uint32_t facet_count = 1;
    while (facet_count < ml_min(surface->triangle_count, ML_MAX_FACETS))
        facet_count *= 2;
    ML_ZERO(*bound);
    bound->surface = surface;
    bound->arena = arena;
    bound->limit = floor * floor;
    bound->slack = (1 + tolerance) * (1 + tolerance);
    for (uint32_t i = 0; i < 32; ++i)
        ml_plan_cut(bound->cuts[i / 16][i % 16], 3 + i / 16, i % 16);
    bound->max_moves = ML_MAX_MOVES;
    ml_share_budget(bound, 1);
    bound->facet_mask = facet_count - 1;
    bound->facet_triangles = ML_PUSH_ONES(arena, uint32_t, facet_count);
    // Vector registers may need more alignment than a host's allocator gives.
    char* facets = (char*)ml_push(arena, facet_count + 1, sizeof(ml_facet));
    bound->facets = facets ? (ml_facet*)(void*)(facets + (16 - (uintptr_t)facets % 16) % 16) : NULL;
    bound->pieces = (ml_piece*)ml_grow(arena, NULL, &bound->piece_capacity, sizeof(ml_piece));
    bound->open = (ml_open_piece*)ml_grow(arena, NULL, &bound->open_capacity, sizeof(ml_open_piece));
    return !arena->failed;
}

static void ml_make_facet(ml_facet* facet, const ml_triangle_bvh* surface, uint32_t triangle) {
    ml_vec corners[3], apexes[3];
    for (uint32_t k = 0; k < 3; ++k) {
        uint32_t twin = surface->twins[triangle * 3 + k];
        corners[k] = ml_bvh_corner(surface, triangle, k);
        apexes[k] = twin == MESHLOD_NONE ? corners[k] : surface->points[surface->corners[ml_previous_corner(twin)]];
        facet->twins[k] = twin;
    }
    ml_make_frame4(&facet->frame, ml_splat_vec4(corners[0]), ml_splat_vec4(corners[1]), ml_splat_vec4(corners[2]));

    // A lane for each edge. With no neighbour, or one that folds right back, the wall stands upright.
    ml_vec4 zero = ml_splat_vec4(ml_make_vec(0, 0, 0)), normal = facet->frame.normal;
    ml_vec4 starts = ml_set_vec4(corners[0], corners[1], corners[2], corners[0]);
    ml_vec4 edges = ml_sub_vec4(ml_set_vec4(corners[1], corners[2], corners[0], corners[1]), starts);
    ml_vec4 outward = ml_sub_vec4(ml_set_vec4(apexes[0], apexes[1], apexes[2], apexes[0]), starts);
    ml_vec4 reversed = ml_unit4(ml_cross4(edges, outward), zero);
    reversed = ml_select_vec4(ml_less4(ml_dot4(reversed, normal), ml_splat4(0.95f)), reversed, zero);
    ml_vec4 walls = ml_unit4(ml_cross4(ml_sub_vec4(normal, reversed), edges), zero);
    ml_f4 offsets = ml_dot4(walls, starts);
    for (uint32_t k = 0; k < 3; ++k) {
        facet->wall_normals[k] = ml_make_vec(ml_lane4(walls.x, k), ml_lane4(walls.y, k), ml_lane4(walls.z, k));
        facet->wall_offsets[k] = ml_lane4(offsets, k);
    }
    facet->size = ml_largest4(ml_dot4(edges, edges));
}

ML_INLINE const ml_facet* ml_get_facet(ml_directed_hausdorff* bound, uint32_t triangle) {
    uint32_t slot = triangle & bound->facet_mask;
    if (bound->facet_triangles[slot] != triangle) {
        bound->facet_triangles[slot] = triangle;
        ml_make_facet(&bound->facets[slot], bound->surface, triangle);
    }
    return &bound->facets[slot];
}

static inline ml_vec4 ml_load_polygon(const ml_polygon* polygon) {
    return ml_make_vec4(ml_load4(polygon->x), ml_load4(polygon->y), ml_load4(polygon->z));
}

ML_INLINE void ml_settle(ml_directed_hausdorff* bound, const ml_polygon* polygon, uint32_t triangle, float squared) {
    bound->worst = ml_maxf(bound->worst, squared);
    if (bound->piece_count == bound->piece_capacity) {
        ml_piece* grown = (ml_piece*)ml_grow(bound->arena, bound->pieces, &bound->piece_capacity, sizeof(ml_piece));
        if (!grown)
            return;
        bound->pieces = grown;
    }
    bound->pieces[bound->piece_count].polygon = *polygon;
    bound->pieces[bound->piece_count++].triangle = triangle;
}

// Settles the polygon if it is within the limit of the triangle.
ML_INLINE bool ml_try_triangle(ml_directed_hausdorff* bound, const ml_polygon* polygon, uint32_t triangle) {
    float squared = ml_largest4(ml_frame_distance4(&ml_get_facet(bound, triangle)->frame, ml_load_polygon(polygon)));
    squared = ml_material_cost(bound->surface, bound->wanted, triangle, squared);
    if (squared > bound->limit)
        return false;
    ml_settle(bound, polygon, triangle, squared);
    return true;
}

// A polygon's corners, then its crossings, by coordinate.
typedef struct ml_cut_points {
    float x[8], y[8], z[8];
} ml_cut_points;

// Each step on a piece adds at most three, and the loop makes room for them first.
ML_INLINE void ml_push_piece(ml_directed_hausdorff* bound, ml_piece_state state, const ml_cut_points* p, uint32_t a,
                             uint32_t b, uint32_t c, uint32_t d, uint32_t count) {
    ml_open_piece* piece = &bound->open[bound->open_count++];
    ml_store4(piece->polygon.x, ml_set4(p->x[a], p->x[b], p->x[c], p->x[d]));
    ml_store4(piece->polygon.y, ml_set4(p->y[a], p->y[b], p->y[c], p->y[d]));
    ml_store4(piece->polygon.z, ml_set4(p->z[a], p->z[b], p->z[c], p->z[d]));
    piece->polygon.count = count;
    piece->state = state;
}

ML_INLINE void ml_push_side(ml_directed_hausdorff* bound, ml_piece_state state, const ml_cut_points* points,
                            const ml_cut_side* side) {
    const uint8_t* at = side->corners;
    ml_push_piece(bound, state, points, at[0], at[1], at[2], at[3], ml_min(side->count, 4));
    if (side->count > 4)
        ml_push_piece(bound, state, points, at[3], at[4], at[0], at[0], 3);
}

ML_INLINE void ml_store_crossings(float* floats, ml_f4 corners, ml_f4 shares) {
    ml_store4(floats, corners);
    ml_store4(floats + 4, ml_add4(corners, ml_mul4(ml_sub4(ml_roll4(corners), corners), shares)));
}

// Replaces a piece by its parts on the two sides of a plane, given its corners' heights over it, which have both signs.
ML_INLINE void ml_cut_piece(ml_directed_hausdorff* bound, ml_vec4 corners, uint32_t count, ml_f4 heights,
                            ml_piece_state below, ml_piece_state above) {
    ml_f4 here = ml_abs4(heights);
    ml_f4 shares = ml_div4(here, ml_max4(ml_add4(here, ml_roll4(here)), ml_splat4(FLT_MIN)));
    ml_cut_points points;
    ml_store_crossings(points.x, corners.x, shares);
    ml_store_crossings(points.y, corners.y, shares);
    ml_store_crossings(points.z, corners.z, shares);
    const ml_cut_side* sides = bound->cuts[count - 3][ml_bits4(ml_less4(heights, ml_splat4(0)))];
    ml_push_side(bound, below, &points, &sides[0]);
    ml_push_side(bound, above, &points, &sides[1]);
}

// The squared distances from the first corner to each.
ML_INLINE ml_f4 ml_polygon_spans(const ml_polygon* polygon) {
    ml_vec4 offsets = ml_sub_vec4(ml_load_polygon(polygon), ml_splat_vec4(ml_polygon_corner(polygon, 0)));
    return ml_dot4(offsets, offsets);
}

// Cuts a piece in two across its length. False if it is too small for that.
static bool ml_halve_piece(ml_directed_hausdorff* bound, const ml_polygon* polygon, ml_piece_state state) {
    ml_f4 spans = ml_polygon_spans(polygon);
    if (ml_largest4(spans) < 1e-14f)
        return false;
    ml_vec origin = ml_polygon_corner(polygon, 0);
    ml_vec direction = ml_sub(ml_polygon_corner(polygon, ml_lane_of(spans, ml_largest4(spans))), origin);
    ml_vec4 corners = ml_load_polygon(polygon);
    ml_f4 along = ml_dot4(ml_sub_vec4(corners, ml_splat_vec4(origin)), ml_splat_vec4(direction));
    ml_f4 heights = ml_sub4(along, ml_splat4((ml_least4(along) + ml_largest4(along)) / 2));
    ml_cut_piece(bound, corners, polygon->count, heights, state, state);
    return true;
}

// Sends what lies beyond the wall that the piece sticks out of most to the triangle there. False if there is none.
// The piece is the one that was last taken off the stack, and still lies there.
ML_INLINE bool ml_cross_wall(ml_directed_hausdorff* bound, ml_open_piece* piece, const ml_facet* facet, float span) {
    const float on_wall = 2e-7f;
    static const float barred[2] = {0, 1e20f};
    ml_vec4 corners = ml_load_polygon(&piece->polygon);
    ml_piece_state state = piece->state;
    ml_f4 heights[3];
    float depths[3];
    for (uint32_t k = 0; k < 3; ++k) {
        heights[k] =
            ml_sub4(ml_dot4(corners, ml_splat_vec4(facet->wall_normals[k])), ml_splat4(facet->wall_offsets[k]));
        depths[k] = ml_least4(heights[k]) + barred[state.walls >> k & 1];
    }
    float deepest = ml_minf(depths[0], ml_minf(depths[1], depths[2]));
    if (!(deepest < -on_wall))
        return false;
    uint32_t past_first = depths[0] > deepest, wall = past_first + (past_first & (uint32_t)(depths[1] > deepest));

    uint32_t twin = facet->twins[wall];
    ml_piece_state beyond = {twin / 3, 1u << twin % 3, state.moves + 1, state.searches};
    if (twin == MESHLOD_NONE) {
        beyond.triangle = state.triangle;
        beyond.walls = ML_ALL_WALLS;
    }
    if (ml_largest4(heights[wall]) <= on_wall) {
        beyond.moves = state.moves + ML_WHOLE_MOVE;
        piece->state = beyond;
        ++bound->open_count;
        return true;
    }
    // A wall runs on for ever, so it would shred a piece much larger than its triangle.
    float too_large = 16 * facet->size;
    if (span > too_large && ml_largest4(ml_polygon_spans(&piece->polygon)) > too_large &&
        ml_halve_piece(bound, &piece->polygon, state))
        return true;
    state.walls |= 1u << wall;
    ml_cut_piece(bound, corners, piece->polygon.count, heights[wall], beyond, state);
    return true;
}

// Cuts a piece about where two triangles are equally near, and sends each part to the nearer. Beside a long edge or
// between two long parts, halving would take thousands of pieces to follow that line. False if one is nearer all over.
static bool ml_cut_between(ml_directed_hausdorff* bound, const ml_polygon* polygon, ml_f4 to_first, uint32_t first,
                           ml_piece_state second) {
    ml_vec4 corners = ml_load_polygon(polygon);
    ml_f4 to_second = ml_frame_distance4(&ml_get_facet(bound, second.triangle)->frame, corners);
    ml_f4 heights = ml_sub4(ml_sqrt4(to_first), ml_sqrt4(to_second));
    uint32_t below = ml_bits4(ml_less4(heights, ml_splat4(0)));
    if (below == 0 || below == 15 || below == 5 || below == 10)
        return false;
    ml_piece_state state = second;
    state.triangle = first;
    ml_cut_piece(bound, corners, polygon->count, heights, state, second);
    return true;
}

// For a piece that the walls cannot help: looks over the whole surface from its worst corner. Either that corner really
// is far, and the limit rises, or the piece goes on from the triangle that was found.
static void ml_search_for_piece(ml_directed_hausdorff* bound, ml_open_piece piece) {
    const ml_polygon* polygon = &piece.polygon;
    ml_f4 distances = ml_frame_distance4(&ml_get_facet(bound, piece.state.triangle)->frame, ml_load_polygon(polygon));
    ml_nearest nearest = {piece.state.triangle, ml_largest4(distances)};
    ml_vec corner = ml_polygon_corner(polygon, ml_lane_of(distances, nearest.squared));
    uint32_t runs = UINT32_MAX, before = piece.state.triangle;
    ml_search_cost cost = {bound->wanted, NULL, NULL};
    nearest.squared = ml_material_cost(bound->surface, bound->wanted, nearest.triangle, nearest.squared);
    nearest = ml_search_bvh(bound->surface, corner, &cost, nearest, bound->limit / bound->slack, &runs);
    bound->steps_left -= UINT32_MAX - runs;
    bound->limit = ml_maxf(bound->limit, nearest.squared * bound->slack);
    if (ml_try_triangle(bound, polygon, piece.state.triangle) || ml_try_triangle(bound, polygon, nearest.triangle))
        return;

    uint32_t searches = piece.state.searches + 1;
    ml_piece_state state = {nearest.triangle, searches <= ML_MAX_WALL_SEARCHES ? 0 : (uint32_t)ML_ALL_WALLS, 0,
                            searches};
    piece.state = state;
    if (searches < ML_MAX_WALL_SEARCHES) {
        bound->open[bound->open_count++] = piece;
    } else if (searches % 3 != 2 && ml_cut_between(bound, polygon, distances, before, state)) {
        return;
    } else if (searches > ML_MAX_SEARCHES || !ml_halve_piece(bound, polygon, state)) {
        distances = ml_frame_distance4(&ml_get_facet(bound, state.triangle)->frame, ml_load_polygon(polygon));
        ml_settle(bound, polygon, state.triangle,
                  ml_material_cost(bound->surface, bound->wanted, state.triangle, ml_largest4(distances)));
    }
}

void ml_bound_polygon(ml_directed_hausdorff* bound, const ml_polygon* polygon, uint32_t near_triangle) {
    bound->piece_count = 0;
    ml_should_stop_at(bound->arena, bound->polygon_count++);
    bound->steps_left += ML_STEPS_PER_TRIANGLE;
    if (ml_try_triangle(bound, polygon, near_triangle))
        return;
    ml_open_piece whole = {*polygon, {near_triangle, 0, 0, 0}};
    float span = 4 * ml_largest4(ml_polygon_spans(polygon)); // squared: no piece of it is longer
    bound->open[0] = whole;
    bound->open_count = 1;
    for (uint64_t step = 0; bound->open_count > 0; ++step) {
        if (--bound->steps_left < 0) {
            bound->limit *= 2;
            bound->max_moves = ML_LOOSENED_MOVES;
            bound->steps_left = bound->steps_per_loosening;
        }
        if (ml_should_stop_at(bound->arena, (size_t)step)) {
            ml_settle(bound, polygon, near_triangle, 0);
            return;
        }
        if (bound->open_count + 3 > bound->open_capacity) {
            void* grown = ml_grow(bound->arena, bound->open, &bound->open_capacity, sizeof(ml_open_piece));
            if (!grown) {
                ml_settle(bound, polygon, near_triangle, 0);
                return;
            }
            bound->open = (ml_open_piece*)grown;
        }
        ml_open_piece* piece = &bound->open[--bound->open_count];
        if (step > 0 && ml_try_triangle(bound, &piece->polygon, piece->state.triangle))
            continue;
        if (piece->state.moves >= bound->max_moves ||
            ml_material_cost(bound->surface, bound->wanted, piece->state.triangle, 0) > bound->limit ||
            !ml_cross_wall(bound, piece, ml_get_facet(bound, piece->state.triangle), span))
            ml_search_for_piece(bound, *piece);
    }
}
