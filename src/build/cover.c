#include "cover.h"

enum {
    ML_MAX_FACETS = 1024,
    ML_MAX_MOVES = 20,        // from triangle to triangle, before a piece is taken to be going round in circles
    ML_MAX_WALL_SEARCHES = 3, // after so many searches, a piece is halved at each further one
    ML_MAX_SEARCHES = 72,     // enough halvings to take any piece below rounding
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

struct ml_open_piece {
    ml_polygon polygon;
    uint32_t triangle;
    uint8_t walls; // a bit for each wall of the triangle that the piece is not to be cut by
    uint8_t moves, searches;
    bool is_cut; // since the last search
};

bool ml_begin_cover(ml_cover* cover, ml_surface* surface, float floor, float tolerance, ml_arena* arena) {
    uint32_t facet_count = 1;
    while (facet_count < ml_min(surface->triangle_count, ML_MAX_FACETS))
        facet_count *= 2;
    ML_ZERO(*cover);
    cover->surface = surface;
    cover->arena = arena;
    cover->limit = floor * floor;
    cover->slack = (1 + tolerance) * (1 + tolerance);
    cover->facet_mask = facet_count - 1;
    cover->facet_triangles = ML_PUSH_ONES(arena, uint32_t, facet_count);
    // Vector registers may need more alignment than a host's allocator gives.
    char* facets = (char*)ml_push(arena, facet_count + 1, sizeof(ml_facet));
    cover->facets = facets ? (ml_facet*)(void*)(facets + (16 - (uintptr_t)facets % 16) % 16) : NULL;
    cover->pieces = (ml_piece*)ml_grow(arena, NULL, &cover->piece_capacity, sizeof(ml_piece));
    cover->open = (ml_open_piece*)ml_grow(arena, NULL, &cover->open_capacity, sizeof(ml_open_piece));
    return !arena->failed;
}

static void ml_make_facet(ml_facet* facet, const ml_surface* surface, uint32_t triangle) {
    ml_vec corners[3], apexes[3];
    for (uint32_t k = 0; k < 3; ++k) {
        uint32_t twin = surface->twins[triangle * 3 + k];
        corners[k] = ml_surface_corner(surface, triangle, k);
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

static inline const ml_facet* ml_get_facet(ml_cover* cover, uint32_t triangle) {
    uint32_t slot = triangle & cover->facet_mask;
    if (cover->facet_triangles[slot] != triangle) {
        cover->facet_triangles[slot] = triangle;
        ml_make_facet(&cover->facets[slot], cover->surface, triangle);
    }
    return &cover->facets[slot];
}

static inline ml_vec4 ml_load_polygon(const ml_polygon* polygon) {
    return ml_make_vec4(ml_load4(polygon->x), ml_load4(polygon->y), ml_load4(polygon->z));
}

ML_INLINE void ml_settle(ml_cover* cover, const ml_polygon* polygon, uint32_t triangle, float squared) {
    cover->worst = ml_maxf(cover->worst, squared);
    if (cover->piece_count == cover->piece_capacity) {
        ml_piece* grown = (ml_piece*)ml_grow(cover->arena, cover->pieces, &cover->piece_capacity, sizeof(ml_piece));
        if (!grown)
            return;
        cover->pieces = grown;
    }
    cover->pieces[cover->piece_count].polygon = *polygon;
    cover->pieces[cover->piece_count++].triangle = triangle;
}

// Settles the polygon if it is within the limit of the triangle.
static inline bool ml_try_triangle(ml_cover* cover, const ml_polygon* polygon, uint32_t triangle) {
    float squared = ml_largest4(ml_frame_distance4(&ml_get_facet(cover, triangle)->frame, ml_load_polygon(polygon)));
    if (squared > cover->limit)
        return false;
    ml_settle(cover, polygon, triangle, squared);
    return true;
}

// Each step on a piece adds at most three, and the loop makes room for them first.
ML_INLINE void ml_push_piece(ml_cover* cover, const ml_open_piece* state, const ml_vec* corners, uint32_t count) {
    ml_open_piece* piece = &cover->open[cover->open_count++];
    *piece = *state;
    ml_set_polygon(&piece->polygon, corners[0], corners[1], corners[2], corners[count > 3 ? 3 : 2], ml_min(count, 4));
    if (count > 4) {
        cover->open[cover->open_count] = *state;
        ml_set_polygon(&cover->open[cover->open_count++].polygon, corners[3], corners[4], corners[0], corners[0], 3);
    }
}

// Replaces a piece by its parts on the two sides of a plane, given its corners' heights over it. The corners below are
// one run round the polygon; any others that rounding has put there stay with the part above.
ML_INLINE void ml_cut_piece(ml_cover* cover, const ml_polygon* polygon, const float* heights,
                            const ml_open_piece* below, const ml_open_piece* above) {
    uint32_t count = polygon->count, first = 0;
    while (!(heights[first] < 0) || heights[first ? first - 1 : count - 1] < 0)
        ++first;
    ml_vec corners[5];
    float sorted[4];
    uint32_t run = 0;
    for (uint32_t i = 0; i < count; ++i) {
        uint32_t k = first + i < count ? first + i : first + i - count;
        corners[i] = ml_polygon_corner(polygon, k);
        sorted[i] = heights[k];
        run += run == i && heights[k] < 0;
    }
    ml_vec entry = ml_lerp(corners[0], corners[count - 1], sorted[0] / (sorted[0] - sorted[count - 1]));
    ml_vec exit = ml_lerp(corners[run - 1], corners[run], sorted[run - 1] / (sorted[run - 1] - sorted[run]));

    ml_vec rest[5] = {entry, exit, exit, exit, exit};
    for (uint32_t i = run; i < count; ++i)
        rest[2 + i - run] = corners[i];
    corners[run] = exit;
    corners[run + 1] = entry;
    ml_push_piece(cover, below, corners, run + 2);
    ml_push_piece(cover, above, rest, count - run + 2);
}

// The squared distance from the first corner to the farthest other, and in `*direction` the way there.
ML_INLINE float ml_polygon_span(const ml_polygon* polygon, ml_vec* direction) {
    ml_vec4 offsets = ml_sub_vec4(ml_load_polygon(polygon), ml_splat_vec4(ml_polygon_corner(polygon, 0)));
    ml_f4 squared = ml_dot4(offsets, offsets);
    float span = ml_largest4(squared);
    uint32_t k = ml_first_lane(~ml_bits4(ml_less4(squared, ml_splat4(span))) & 15);
    *direction = ml_sub(ml_polygon_corner(polygon, k), ml_polygon_corner(polygon, 0));
    return span;
}

// Cuts a piece in two across its length. False if it is too small for that.
static bool ml_halve_piece(ml_cover* cover, const ml_open_piece* piece) {
    ml_vec direction;
    if (ml_polygon_span(&piece->polygon, &direction) < 1e-14f)
        return false;
    ml_vec4 offsets =
        ml_sub_vec4(ml_load_polygon(&piece->polygon), ml_splat_vec4(ml_polygon_corner(&piece->polygon, 0)));
    ml_f4 along = ml_dot4(offsets, ml_splat_vec4(direction));
    float heights[4];
    ml_store4(heights, ml_sub4(along, ml_splat4((ml_least4(along) + ml_largest4(along)) / 2)));
    ml_cut_piece(cover, &piece->polygon, heights, piece, piece);
    return true;
}

// Sends what lies beyond the wall that the piece sticks out of most to the triangle there. False if there is none.
ML_INLINE bool ml_cross_wall(ml_cover* cover, ml_open_piece* piece, const ml_facet* facet) {
    const float on_wall = 2e-7f;
    ml_vec4 corners = ml_load_polygon(&piece->polygon);
    ml_f4 heights[3];
    uint32_t wall = 3;
    float deepest = -on_wall;
    for (uint32_t k = 0; k < 3; ++k) {
        heights[k] =
            ml_sub4(ml_dot4(corners, ml_splat_vec4(facet->wall_normals[k])), ml_splat4(facet->wall_offsets[k]));
        float depth = piece->walls >> k & 1 ? 0 : ml_least4(heights[k]);
        wall = depth < deepest ? k : wall;
        deepest = ml_minf(depth, deepest);
    }
    if (wall == 3)
        return false;

    ml_open_piece beyond = *piece;
    uint32_t twin = facet->twins[wall];
    beyond.triangle = twin == MESHLOD_NONE ? piece->triangle : twin / 3;
    beyond.walls = twin == MESHLOD_NONE ? (uint8_t)ML_ALL_WALLS : (uint8_t)(1u << twin % 3);
    ++beyond.moves;
    if (ml_largest4(heights[wall]) <= on_wall) {
        cover->open[cover->open_count++] = beyond;
        return true;
    }
    // A wall runs on for ever, so it would shred a piece much larger than its triangle.
    ml_vec direction;
    if (ml_polygon_span(&piece->polygon, &direction) > 16 * facet->size && ml_halve_piece(cover, piece))
        return true;
    float cut[4];
    ml_store4(cut, heights[wall]);
    piece->walls |= (uint8_t)(1u << wall);
    piece->is_cut = beyond.is_cut = true;
    ml_cut_piece(cover, &piece->polygon, cut, &beyond, piece);
    return true;
}

// For a piece that the walls cannot help: looks over the whole surface from its worst corner. Either that corner really
// is far, and the limit rises, or the piece goes on from the triangle that was found.
static void ml_search_for_piece(ml_cover* cover, ml_open_piece* piece, ml_f4 distances) {
    ml_nearest nearest = {piece->triangle, ml_largest4(distances)};
    uint32_t k = ml_first_lane(~ml_bits4(ml_less4(distances, ml_splat4(nearest.squared))) & 15);
    ml_vec corner = ml_polygon_corner(&piece->polygon, k);
    nearest = ml_find_nearest(cover->surface, corner, nearest, cover->limit / cover->slack);
    if (nearest.squared * cover->slack > cover->limit) {
        cover->limit = nearest.squared * cover->slack;
        cover->farthest = corner;
    }
    if (ml_try_triangle(cover, &piece->polygon, piece->triangle) ||
        ml_try_triangle(cover, &piece->polygon, nearest.triangle))
        return;

    bool walls_may_help = piece->is_cut && piece->searches < ML_MAX_WALL_SEARCHES;
    piece->triangle = nearest.triangle;
    piece->walls = piece->searches < ML_MAX_WALL_SEARCHES ? 0 : (uint8_t)ML_ALL_WALLS;
    piece->moves = 0;
    piece->is_cut = false;
    ++piece->searches;
    if (walls_may_help) {
        cover->open[cover->open_count++] = *piece;
    } else if (piece->searches > ML_MAX_SEARCHES || !ml_halve_piece(cover, piece)) {
        const ml_facet* facet = ml_get_facet(cover, piece->triangle);
        ml_settle(cover, &piece->polygon, piece->triangle,
                  ml_largest4(ml_frame_distance4(&facet->frame, ml_load_polygon(&piece->polygon))));
    }
}

void ml_cover_polygon(ml_cover* cover, const ml_polygon* polygon, uint32_t near_triangle) {
    ml_open_piece piece = {*polygon, near_triangle, 0, 0, 0, true};
    cover->piece_count = 0;
    cover->open_count = 0;
    for (;; piece = cover->open[--cover->open_count]) {
        const ml_facet* facet = ml_get_facet(cover, piece.triangle);
        ml_f4 distances = ml_frame_distance4(&facet->frame, ml_load_polygon(&piece.polygon));
        float squared = ml_largest4(distances);
        if (squared <= cover->limit) {
            ml_settle(cover, &piece.polygon, piece.triangle, squared);
            if (cover->open_count == 0)
                return;
            continue;
        }
        if (cover->open_count + 3 > cover->open_capacity) {
            void* grown = ml_grow(cover->arena, cover->open, &cover->open_capacity, sizeof(ml_open_piece));
            if (!grown) {
                ml_settle(cover, &piece.polygon, piece.triangle, squared);
                return;
            }
            cover->open = (ml_open_piece*)grown;
        }
        if (piece.moves >= ML_MAX_MOVES || !ml_cross_wall(cover, &piece, facet))
            ml_search_for_piece(cover, &piece, distances);
        if (cover->open_count == 0)
            return;
    }
}
