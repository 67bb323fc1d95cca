#include "clusterize.h"

#include "candidates.h"
#include "clusterize_spatial.h"
#include "pieces.h"

// Meshlets grow one after another, a vertex at a time. Each vertex brings every triangle that it completes, and the
// next is the one nearest the meshlet's centre, with a discount where a vertex would otherwise be left to another
// meshlet as well. A meshlet starts in the tightest corner that the finished ones leave, so few scraps remain between
// them. When its piece of surface runs out it goes on at the nearest other, unless that would spoil its sphere or its
// cone.
//
// The weights below come from a search over scans, terrain, architecture and props, with tests/bench/meshlets.c as the
// judge. The optimum is broad.

#define ML_GROWTH_TURN_WEIGHT 0.8f // how much another facing counts, when the cone weight is 0
#define ML_JUMP_TURN_WEIGHT 1.0f
#define ML_JUMP_MISFIT_FACTOR 2.0f // on the cost of a piece that would have to be cut
#define ML_FAR_WEIGHT 0.5f         // over the squared diagonal of the meshlet's box
#define ML_SWEEP_WEIGHT 5.5f       // triangles left around a seed that count as much as a meshlet's length of sweep
#define ML_LEAST_FILL 0.3f         // for a meshlet to end before it is full
#define ML_DEBRIS_REACH 0.8f       // in diagonals of the meshlet's box

enum {
    ML_OPEN_PIECES = 192, // how many untouched pieces are on offer at a time
    ML_MOST_TRIANGLES_AT_A_POINT =
        256 // that one vertex looks at, so that the hub of a fan costs no more than a meshlet
};

// Where a triangle stands. The last two have a slot of that set added to them.
enum {
    ML_TRIANGLE_FREE,
    ML_TRIANGLE_TAKEN,
    ML_TRIANGLE_TOUCHED, // the meshlet has one of its points
    ML_TRIANGLE_CANDIDATE,
    ML_TRIANGLE_START = ML_TRIANGLE_CANDIDATE + ML_MAX_CANDIDATES
};

typedef struct ml_growing_meshlet {
    uint32_t number; // from 1
    uint32_t vertex_count, triangle_count;
    ml_vec centroid_sum, normal_sum, low, high;
} ml_growing_meshlet;

typedef struct ml_clusterizer {
    const ml_patch* patch;
    const meshlod_meshlet_options* options;
    ml_clustering* clustering;
    ml_vec *points, *centroids, *normals;
    ml_pieces pieces;

    // The triangles at each point, by material. Those that are found to be taken are dropped from the front.
    uint32_t *list_begins, *list_ends, *lists;

    uint16_t* states;
    uint32_t* piece_numbers;   // for the first triangle of a piece that is on offer; else MESHLOD_NONE
    float* seed_costs;         // for a start beside a finished meshlet
    uint32_t* vertex_meshlets; // the number of the last meshlet that has each vertex
    uint32_t* uses_left;       // of each vertex, by the present material's triangles
    uint32_t* touched;
    uint32_t touched_count;

    ml_candidates* candidates; // triangles that the meshlet could grow over
    ml_candidates* starts;     // triangles beside finished meshlets, and untouched pieces
    uint32_t open_pieces, next_piece, end_piece;
    uint32_t material, taken, next_unseen;
    ml_vec origin;      // meshlets sweep away from here
    float sweep_weight; // on the distance from there
    float usual_size;   // a running mean of the squared diagonals of the material's meshlets that are full of triangles
    bool has_debris;    // the material has small pieces, and mostly large ones
    ml_growing_meshlet meshlet;
} ml_clusterizer;

uint32_t ml_meshlet_capacity(const meshlod_meshlet_options* options, uint32_t vertices, uint32_t triangles) {
    // A meshlet of n triangles has density * n vertices, plus those that its rim shares, which grow as sqrt(n).
    float density = ml_clampf((float)vertices / (float)triangles, 0.5f, 3);
    float rim = 1.9f * ml_clampf((2 - density) / 1.5f, 0, 1);
    float root = (sqrtf(rim * rim + 4 * density * (float)options->max_vertices) - rim) / (2 * density);
    return ml_min(ml_max((uint32_t)(root * root + 0.01f), 1), options->max_triangles);
}

static inline uint32_t ml_missing_vertices(const ml_clusterizer* clusterizer, uint32_t triangle) {
    const uint32_t *v = clusterizer->patch->indices + (size_t)triangle * 3, *owners = clusterizer->vertex_meshlets;
    uint32_t number = clusterizer->meshlet.number;
    return (uint32_t)(owners[v[0]] != number) + (owners[v[1]] != number) + (owners[v[2]] != number);
}

static inline void ml_set_state(ml_clusterizer* clusterizer, uint32_t triangle, uint32_t state) {
    uint32_t before = clusterizer->states[triangle];
    if (before >= ML_TRIANGLE_CANDIDATE) {
        bool is_start = before >= ML_TRIANGLE_START;
        ml_candidates* set = is_start ? clusterizer->starts : clusterizer->candidates;
        clusterizer->states[set->triangles[set->count - 1]] = (uint16_t)before;
        ml_remove_candidate(set, before - (is_start ? ML_TRIANGLE_START : ML_TRIANGLE_CANDIDATE));
    }
    clusterizer->states[triangle] = (uint16_t)state;
}

// The meshlet has all of its vertices.
static inline void ml_take_triangle(ml_clusterizer* clusterizer, uint32_t triangle) {
    ml_growing_meshlet* meshlet = &clusterizer->meshlet;
    ml_set_state(clusterizer, triangle, ML_TRIANGLE_TAKEN);
    clusterizer->clustering->triangles[clusterizer->taken++] = triangle;
    for (uint32_t k = 0; k < 3; ++k)
        --clusterizer->uses_left[clusterizer->patch->indices[triangle * 3 + k]];
    ++meshlet->triangle_count;
    meshlet->centroid_sum = ml_add(meshlet->centroid_sum, clusterizer->centroids[triangle]);
    meshlet->normal_sum = ml_add(meshlet->normal_sum, clusterizer->normals[triangle]);
}

// A vertex with few triangles left is nearly finished, and then no other meshlet needs it. So the factor has a discount
// for each corner, by whether the meshlet has its vertex and by how many triangles are left there.
static inline void ml_offer_triangle(ml_clusterizer* clusterizer, uint32_t triangle) {
    static const float discounts[2][6] = {{1, 0.3f, 0.2f, 0.5f, 0.6f, 1}, {1, 0.25f, 0.45f, 0.85f, 1, 1}};
    static const float by_missing_vertices[4] = {1, 1, 10, 60};
    ml_candidates* set = clusterizer->candidates;
    uint16_t* state = &clusterizer->states[triangle];
    if (*state == ML_TRIANGLE_TOUCHED && set->count < ML_MAX_CANDIDATES)
        *state = (uint16_t)(ML_TRIANGLE_CANDIDATE + ml_add_candidate(set));
    if (*state < ML_TRIANGLE_CANDIDATE)
        return;
    uint32_t missing = 0;
    float factor = 1;
    for (uint32_t k = 0; k < 3; ++k) {
        uint32_t v = clusterizer->patch->indices[triangle * 3 + k];
        uint32_t is_missing = clusterizer->vertex_meshlets[v] != clusterizer->meshlet.number;
        factor *= discounts[is_missing][ml_min(clusterizer->uses_left[v], 5)];
        missing += is_missing;
    }
    ml_growth_candidate candidate = {triangle, clusterizer->centroids[triangle], clusterizer->normals[triangle],
                                     factor * by_missing_vertices[missing], (float)missing};
    ml_set_candidate(set, (uint32_t)*state - ML_TRIANGLE_CANDIDATE, &candidate);
}

// Takes the triangles at a point that now lack no vertex, and offers those that the meshlet had touched before.
static inline void ml_visit_point(ml_clusterizer* clusterizer, uint32_t point) {
    uint32_t offered[ML_MOST_TRIANGLES_AT_A_POINT], count = 0;
    uint32_t *lists = clusterizer->lists, *begin = &clusterizer->list_begins[point];
    for (uint32_t i = *begin; i < ml_min(clusterizer->list_ends[point], *begin + ML_MOST_TRIANGLES_AT_A_POINT); ++i) {
        uint32_t triangle = lists[i], state = clusterizer->states[triangle];
        if (state == ML_TRIANGLE_TAKEN) {
            lists[i] = lists[(*begin)++];
        } else if (clusterizer->patch->materials[triangle] != clusterizer->material) {
            break;
        } else if (ml_missing_vertices(clusterizer, triangle) == 0 &&
                   clusterizer->meshlet.triangle_count < clusterizer->options->max_triangles) {
            ml_take_triangle(clusterizer, triangle);
        } else if (state == ML_TRIANGLE_FREE || state >= ML_TRIANGLE_START) {
            ml_set_state(clusterizer, triangle, ML_TRIANGLE_TOUCHED);
            clusterizer->touched[clusterizer->touched_count++] = triangle;
        } else {
            offered[count++] = triangle;
        }
    }
    for (uint32_t i = 0; i < count; ++i)
        ml_offer_triangle(clusterizer, offered[i]);
}

// False if its vertices do not fit.
static bool ml_grow_over(ml_clusterizer* clusterizer, uint32_t triangle) {
    const ml_patch* patch = clusterizer->patch;
    ml_growing_meshlet* meshlet = &clusterizer->meshlet;
    if (meshlet->vertex_count + ml_missing_vertices(clusterizer, triangle) > clusterizer->options->max_vertices)
        return false;
    uint32_t added[3] = {0}, count = 0;
    for (uint32_t c = triangle * 3; c < triangle * 3 + 3; ++c) {
        added[count] = patch->corners[c];
        count += clusterizer->vertex_meshlets[patch->indices[c]] != meshlet->number;
        clusterizer->vertex_meshlets[patch->indices[c]] = meshlet->number;
    }
    meshlet->vertex_count += count;
    ml_take_triangle(clusterizer, triangle);
    for (uint32_t i = 0; i < count; ++i) {
        meshlet->low = ml_lower(meshlet->low, clusterizer->points[added[i]]);
        meshlet->high = ml_upper(meshlet->high, clusterizer->points[added[i]]);
        ml_visit_point(clusterizer, added[i]);
    }
    return true;
}

static void ml_add_start(ml_clusterizer* clusterizer, const ml_growth_candidate* start) {
    uint32_t slot = ml_add_candidate(clusterizer->starts);
    clusterizer->states[start->triangle] = (uint16_t)(ML_TRIANGLE_START + slot);
    ml_set_candidate(clusterizer->starts, slot, start);
}

// The best seed has few triangles left around it, and keeps the front of the sweep even.
static void ml_add_rim_start(ml_clusterizer* clusterizer, uint32_t triangle) {
    const uint32_t *v = clusterizer->patch->indices + (size_t)triangle * 3, *uses = clusterizer->uses_left;
    ml_growth_candidate start = {triangle, clusterizer->centroids[triangle], clusterizer->normals[triangle], 1, 3};
    clusterizer->seed_costs[triangle] =
        (float)(uses[v[0]] + uses[v[1]] + uses[v[2]]) +
        ml_length(ml_sub(start.position, clusterizer->origin)) * clusterizer->sweep_weight;
    ml_add_start(clusterizer, &start);
}

static inline bool ml_is_small_piece(const ml_clusterizer* clusterizer, const ml_connected_piece* piece) {
    return piece->count * 4 <= clusterizer->options->max_triangles;
}

static inline uint32_t ml_most_open_pieces(const ml_clusterizer* clusterizer) {
    return clusterizer->has_debris ? ML_MAX_CANDIDATES / 2 : ML_OPEN_PIECES;
}

// Keeps pieces on offer. Should there be no start after that, some were dropped for want of room, and one is looked up.
static void ml_refill_starts(ml_clusterizer* clusterizer) {
    const ml_pieces* pieces = &clusterizer->pieces;
    for (; clusterizer->open_pieces < ml_most_open_pieces(clusterizer) &&
           clusterizer->next_piece < clusterizer->end_piece;
         ++clusterizer->open_pieces) {
        const ml_connected_piece* piece = &pieces->pieces[clusterizer->next_piece];
        ml_growth_candidate start = {pieces->triangles[piece->first], piece->center, piece->normal, 1,
                                     (float)piece->vertex_count};
        clusterizer->piece_numbers[start.triangle] = clusterizer->next_piece++;
        clusterizer->seed_costs[start.triangle] = FLT_MAX;
        ml_add_start(clusterizer, &start);
    }
    for (; clusterizer->starts->count == 0; ++clusterizer->next_unseen)
        if (clusterizer->states[pieces->triangles[clusterizer->next_unseen]] != ML_TRIANGLE_TAKEN)
            ml_add_rim_start(clusterizer, pieces->triangles[clusterizer->next_unseen]);
}

// The triangle to grow over for a start. An untouched piece is entered where it is nearest to `from`.
static uint32_t ml_use_start(ml_clusterizer* clusterizer, uint32_t triangle, ml_vec from) {
    uint32_t number = clusterizer->piece_numbers[triangle];
    if (number == MESHLOD_NONE)
        return triangle;
    clusterizer->piece_numbers[triangle] = MESHLOD_NONE;
    --clusterizer->open_pieces;
    ml_set_state(clusterizer, triangle, ML_TRIANGLE_FREE);
    const ml_connected_piece* piece = &clusterizer->pieces.pieces[number];
    float least = FLT_MAX;
    for (uint32_t i = piece->first; i < piece->first + piece->count; ++i) {
        uint32_t t = clusterizer->pieces.triangles[i];
        float distance = ml_distance_squared(clusterizer->centroids[t], from);
        triangle = distance < least ? t : triangle;
        least = ml_minf(least, distance);
    }
    return triangle;
}

// A piece that is begun is finished first. Then comes the one farthest behind those that were last put on offer.
static uint32_t ml_choose_seed(ml_clusterizer* clusterizer) {
    ml_refill_starts(clusterizer);
    const ml_candidates* starts = clusterizer->starts;
    ml_vec newest = clusterizer->pieces.pieces[clusterizer->next_piece - 1].center;
    bool has_rim = starts->count > clusterizer->open_pieces;
    uint32_t best = starts->triangles[0];
    float least = FLT_MAX;
    for (uint32_t slot = 0; slot < starts->count; ++slot) {
        float cost = has_rim ? clusterizer->seed_costs[starts->triangles[slot]]
                             : -ml_distance_squared(ml_get_candidate(starts, slot).position, newest);
        if (clusterizer->has_debris && !has_rim &&
            ml_is_small_piece(clusterizer,
                              &clusterizer->pieces.pieces[clusterizer->piece_numbers[starts->triangles[slot]]]))
            cost += 100; // more than any squared distance in the patch's space
        best = cost < least ? starts->triangles[slot] : best;
        least = ml_minf(least, cost);
    }
    return ml_use_start(clusterizer, best, clusterizer->origin);
}

static inline float ml_squared_diagonal(const ml_growing_meshlet* meshlet) {
    return ml_distance_squared(meshlet->low, meshlet->high) + 1e-20f;
}

static inline ml_candidate_query ml_make_query(const ml_clusterizer* clusterizer, bool jumps) {
    const ml_growing_meshlet* meshlet = &clusterizer->meshlet;
    float share = 1 / (float)meshlet->triangle_count;
    ml_candidate_query query;
    query.center = ml_lerp(ml_scale(meshlet->centroid_sum, share), ml_lerp(meshlet->low, meshlet->high, 0.5f), 0.3f);
    query.axis = ml_scale(meshlet->normal_sum, share);
    query.turn_weight = (jumps ? ML_JUMP_TURN_WEIGHT : ML_GROWTH_TURN_WEIGHT) + 32 * clusterizer->options->cone_weight;
    query.room = clusterizer->options->max_vertices - meshlet->vertex_count;
    query.misfit_factor = jumps ? ML_JUMP_MISFIT_FACTOR : 1e10f;
    query.far_weight = jumps ? 0 : ML_FAR_WEIGHT / ml_squared_diagonal(meshlet);
    return query;
}

static inline float ml_meshlet_fill(const ml_clusterizer* clusterizer) {
    return ml_maxf((float)clusterizer->meshlet.triangle_count / (float)clusterizer->options->max_triangles,
                   (float)clusterizer->meshlet.vertex_count / (float)clusterizer->options->max_vertices);
}

// Whether a meshlet had better end than go on where it shares no vertex. The fuller it is, the less harm it accepts:
// from the distance, from a facing that would widen a narrow cone, and from cutting a piece in two.
static bool ml_is_better_ended(const ml_clusterizer* clusterizer, const ml_candidate_query* query,
                               const ml_growth_candidate* next) {
    const ml_growing_meshlet* meshlet = &clusterizer->meshlet;
    float fill = ml_meshlet_fill(clusterizer);
    float squared_reach = ml_distance_squared(next->position, query->center) / ml_squared_diagonal(meshlet);
    float narrowness = ml_dot(query->axis, query->axis), agreement = ml_dot(query->axis, next->normal);
    float harm = 0.08f * sqrtf(squared_reach) + 0.08f * squared_reach +
                 2 * ml_maxf(narrowness - 0.5f, 0) * ml_maxf(narrowness - agreement, 0) +
                 (next->vertices > (float)query->room ? 0.07f : 0);
    // Scraps that finished meshlets have cut off are not gathered from afar, however few triangles they have.
    bool is_stray = ml_squared_diagonal(meshlet) < clusterizer->usual_size && clusterizer->candidates->count == 0 &&
                    clusterizer->piece_numbers[next->triangle] == MESHLOD_NONE &&
                    ml_distance_squared(next->position, query->center) > 4 * clusterizer->usual_size;
    return query->room < 3 || is_stray || (fill > ML_LEAST_FILL && harm * fill > 1 - fill);
}

// Small pieces that are strewn over a surface go with the meshlet that they lie on. Left to the end, they would make
// meshlets that span the whole surface, and whose triangles have nothing near to stand in for them.
static void ml_absorb_debris(ml_clusterizer* clusterizer) {
    const ml_growing_meshlet* meshlet = &clusterizer->meshlet;
    const ml_candidates* starts = clusterizer->starts;
    ml_vec center = ml_lerp(meshlet->low, meshlet->high, 0.5f);
    float squared_reach = ML_DEBRIS_REACH * ML_DEBRIS_REACH * ml_squared_diagonal(meshlet);
    for (uint32_t slot = starts->count; slot-- > 0;) {
        uint32_t number = slot < starts->count ? clusterizer->piece_numbers[starts->triangles[slot]] : MESHLOD_NONE;
        if (number == MESHLOD_NONE)
            continue;
        const ml_connected_piece* piece = &clusterizer->pieces.pieces[number];
        if (!ml_is_small_piece(clusterizer, piece) || ml_distance_squared(piece->center, center) > squared_reach ||
            meshlet->triangle_count + piece->count > clusterizer->options->max_triangles ||
            meshlet->vertex_count + piece->vertex_count > clusterizer->options->max_vertices)
            continue;
        ml_use_start(clusterizer, starts->triangles[slot], center);
        for (uint32_t i = piece->first; i < piece->first + piece->count; ++i)
            if (clusterizer->states[clusterizer->pieces.triangles[i]] != ML_TRIANGLE_TAKEN)
                ml_grow_over(clusterizer, clusterizer->pieces.triangles[i]);
    }
}

// MESHLOD_NONE ends the meshlet.
static uint32_t ml_choose_next(ml_clusterizer* clusterizer) {
    const ml_candidates* set = clusterizer->candidates;
    for (uint32_t i = 0, count = set->count ? 0 : clusterizer->touched_count; i < count; ++i)
        ml_offer_triangle(clusterizer, clusterizer->touched[i]);
    bool jumps = set->count == 0;
    if (jumps) {
        clusterizer->touched_count = 0;
        ml_refill_starts(clusterizer);
        set = clusterizer->starts;
    }
    ml_candidate_query query = ml_make_query(clusterizer, jumps);
    ml_growth_candidate next = ml_get_candidate(set, ml_cheapest_candidate(set, &query));
    if (next.vertices >= 3 && ml_is_better_ended(clusterizer, &query, &next))
        return MESHLOD_NONE;
    return jumps ? ml_use_start(clusterizer, next.triangle, query.center) : next.triangle;
}

// The triangles along its rim become starts.
static void ml_finish_meshlet(ml_clusterizer* clusterizer) {
    for (uint32_t i = 0; i < clusterizer->touched_count; ++i) {
        uint32_t t = clusterizer->touched[i];
        if (clusterizer->states[t] == ML_TRIANGLE_TAKEN)
            continue;
        bool is_at_rim = clusterizer->states[t] != ML_TRIANGLE_TOUCHED || clusterizer->candidates->count == 0;
        clusterizer->states[t] = ML_TRIANGLE_FREE;
        if (is_at_rim && clusterizer->starts->count - clusterizer->open_pieces <
                             ML_MAX_CANDIDATES - ml_most_open_pieces(clusterizer))
            ml_add_rim_start(clusterizer, t);
    }
    if (clusterizer->meshlet.triangle_count == clusterizer->options->max_triangles)
        clusterizer->usual_size += (ml_squared_diagonal(&clusterizer->meshlet) - clusterizer->usual_size) *
                                   (clusterizer->usual_size > 0 ? 0.1f : 1);
    clusterizer->touched_count = clusterizer->candidates->count = 0;
    clusterizer->clustering->offsets[++clusterizer->clustering->count] = clusterizer->taken;
}

// Opens the material of the next piece, and returns where its triangles end.
static uint32_t ml_begin_material(ml_clusterizer* clusterizer) {
    const ml_patch* patch = clusterizer->patch;
    const uint32_t* triangles = clusterizer->pieces.triangles;
    uint32_t begin = clusterizer->next_unseen = clusterizer->taken, end = begin;
    clusterizer->material = patch->materials[triangles[begin]];
    uint32_t in_small_pieces = 0;
    while (end < patch->triangle_count && patch->materials[triangles[end]] == clusterizer->material) {
        const ml_connected_piece* piece = &clusterizer->pieces.pieces[clusterizer->end_piece++];
        end += piece->count;
        in_small_pieces += ml_is_small_piece(clusterizer, piece) ? piece->count : 0;
    }
    clusterizer->usual_size = 0;
    clusterizer->has_debris = in_small_pieces > 0 && in_small_pieces * 4 < end - begin;
    ml_vec first = clusterizer->centroids[triangles[begin]], sum = {0, 0, 0};
    float most = -1;
    for (uint32_t i = begin; i < end; ++i) {
        ml_vec centroid = clusterizer->centroids[triangles[i]];
        for (uint32_t k = 0; k < 3; ++k)
            ++clusterizer->uses_left[patch->indices[triangles[i] * 3 + k]];
        sum = ml_add(sum, centroid);
        if (ml_distance_squared(centroid, first) > most) {
            most = ml_distance_squared(centroid, first);
            clusterizer->origin = centroid;
        }
    }
    float meshlets = (float)(end - begin) / (float)clusterizer->options->max_triangles;
    float squared_radius = ml_distance_squared(ml_scale(sum, 1 / (float)(end - begin)), clusterizer->origin);
    clusterizer->sweep_weight = ML_SWEEP_WEIGHT * sqrtf(meshlets / (squared_radius + 1e-12f));
    return end;
}

static void ml_grow_meshlet(ml_clusterizer* clusterizer, uint32_t end) {
    ml_growing_meshlet empty = {clusterizer->meshlet.number + 1, 0, 0, {0, 0, 0}, {0, 0, 0}, {2, 2, 2}, {-2, -2, -2}};
    clusterizer->meshlet = empty;
    const ml_growing_meshlet* meshlet = &clusterizer->meshlet;
    float next_look = 0.5f; // for debris: at this fill, and once more near the end
    for (uint32_t next = ml_choose_seed(clusterizer); next != MESHLOD_NONE && ml_grow_over(clusterizer, next);) {
        if (clusterizer->has_debris && ml_meshlet_fill(clusterizer) >= next_look) {
            ml_absorb_debris(clusterizer);
            next_look += 0.35f;
        }
        bool goes_on = meshlet->triangle_count < clusterizer->options->max_triangles && clusterizer->taken < end;
        next = goes_on ? ml_choose_next(clusterizer) : MESHLOD_NONE;
    }
    ml_finish_meshlet(clusterizer);
}

static bool ml_list_triangles_at_points(ml_clusterizer* clusterizer, ml_arena* arena) {
    const ml_patch* patch = clusterizer->patch;
    uint32_t* begins = clusterizer->list_begins = ML_PUSH(arena, uint32_t, patch->point_count);
    uint32_t* ends = clusterizer->list_ends = ML_PUSH_ZERO(arena, uint32_t, patch->point_count);
    clusterizer->lists = ML_PUSH(arena, uint32_t, (size_t)patch->triangle_count * 3);
    if (arena->failed)
        return false;
    for (uint32_t c = 0; c < patch->triangle_count * 3; ++c)
        ++ends[patch->corners[c]];
    for (uint32_t point = 0, sum = 0; point < patch->point_count; ++point) {
        begins[point] = sum;
        sum += ends[point];
        ends[point] = begins[point];
    }
    for (uint32_t i = 0; i < patch->triangle_count; ++i)
        for (uint32_t k = 0, t = clusterizer->pieces.triangles[i]; k < 3; ++k)
            clusterizer->lists[ends[patch->corners[t * 3 + k]]++] = t;
    return true;
}

static bool ml_describe_triangles(ml_clusterizer* clusterizer, ml_arena* arena) {
    const ml_patch* patch = clusterizer->patch;
    ml_space space = ml_space_of_points(patch->positions, patch->point_count);
    const ml_vec* points = clusterizer->points = ml_localize(&space, patch->positions, patch->point_count, arena);
    clusterizer->centroids = ML_PUSH(arena, ml_vec, patch->triangle_count);
    clusterizer->normals = ML_PUSH(arena, ml_vec, patch->triangle_count);
    for (uint32_t t = 0; !arena->failed && t < patch->triangle_count; ++t) {
        const uint32_t* corner = patch->corners + (size_t)t * 3;
        clusterizer->centroids[t] = ml_centroid(points[corner[0]], points[corner[1]], points[corner[2]]);
        clusterizer->normals[t] = ml_normalize(ml_face_normal(points[corner[0]], points[corner[1]], points[corner[2]]));
    }
    return !arena->failed;
}

static bool ml_make_clusterizer(ml_clusterizer* clusterizer, ml_arena* arena) {
    const ml_patch* patch = clusterizer->patch;
    uint32_t count = patch->triangle_count;
    if (!ml_describe_triangles(clusterizer, arena) ||
        !ml_find_pieces(&clusterizer->pieces, patch, clusterizer->centroids, clusterizer->normals, arena))
        return false;
    clusterizer->states = ML_PUSH_ZERO(arena, uint16_t, count);
    clusterizer->piece_numbers = ML_PUSH_ONES(arena, uint32_t, count);
    clusterizer->seed_costs = ML_PUSH(arena, float, count);
    clusterizer->vertex_meshlets = ML_PUSH_ZERO(arena, uint32_t, patch->vertex_count);
    clusterizer->uses_left = ML_PUSH_ZERO(arena, uint32_t, patch->vertex_count);
    clusterizer->touched = ML_PUSH(arena, uint32_t, count);
    clusterizer->candidates = ML_PUSH(arena, ml_candidates, 1);
    clusterizer->starts = ML_PUSH(arena, ml_candidates, 1);
    if (!ml_list_triangles_at_points(clusterizer, arena))
        return false;
    clusterizer->candidates->count = clusterizer->candidates->cleared = 0;
    clusterizer->starts->count = clusterizer->starts->cleared = 0;
    return true;
}

static bool ml_grow_meshlets(ml_clustering* clustering, const ml_patch* patch, const meshlod_meshlet_options* options,
                             ml_arena* arena) {
    ml_clusterizer clusterizer;
    ML_ZERO(clusterizer);
    clusterizer.patch = patch;
    clusterizer.options = options;
    clusterizer.clustering = clustering;
    if (!ml_make_clusterizer(&clusterizer, arena))
        return false;
    for (uint32_t end = 0; clusterizer.taken < patch->triangle_count && !ml_should_stop(arena);) {
        end = clusterizer.taken == end ? ml_begin_material(&clusterizer) : end;
        ml_grow_meshlet(&clusterizer, end);
    }
    return !arena->failed;
}

bool ml_clusterize(ml_clustering* clustering, const ml_patch* patch, const meshlod_meshlet_options* options,
                   ml_arena* arena) {
    clustering->count = 0;
    clustering->offsets = ML_PUSH(arena, uint32_t, patch->triangle_count + 1);
    clustering->triangles = ML_PUSH(arena, uint32_t, patch->triangle_count);
    if (arena->failed)
        return false;
    clustering->offsets[0] = 0;
    ml_mark mark = ml_get_mark(arena);
    bool made = (options->ray_tracing ? ml_clusterize_spatially : ml_grow_meshlets)(clustering, patch, options, arena);
    ml_pop(arena, mark);
    return made;
}
