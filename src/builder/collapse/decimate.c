#include "decimate.h"

#include "collapse_cost.h"
#include "collapse_uvs.h"

// Edges wait in buckets of rising cost, an eighth of an octave each, under a cheap estimate from quadrics. Nothing is
// updated when a neighbour collapses: an edge is judged afresh when its bucket comes up, first by the quadrics, then by
// the samples, and moves on to a later bucket if it costs more than this one allows. Quadrics average, so they miss the
// spike, the rope and the small part that would set a whole group's error. The samples do not.

enum {
    ML_BUCKET_SHIFT = 20,
    ML_FIRST_BUCKET = (127 - 24) << 3, // 2^-24
    ML_BUCKETS = 32 << 3,
    ML_OCTAVE = 8,
    ML_KNEE = 5,      // buckets that the error may climb past what is expected, from enough triangles to the goal
    ML_STEP_KNEE = 2, // and in any one step of the way
    ML_CLIFF = 12,    // and before a quarter of the triangles have gone
    ML_OVERRUN = 2,   // buckets past the free error, to finish a step once it is begun
    ML_MANIFOLD_PATIENCE = 4 * ML_OCTAVE, // buckets past the free error, before a manifold may be pinched
    ML_LARGEST_LAST_RESORT = 2048,        // triangles; its collapses cost far more
    ML_MAX_RETRIES = 3,
    ML_STALL_KINDS = MESHLOD_STALL_SHAPE + 1
};

#define ML_PINCH_PENALTY 2.0f // on the error of a collapse that gives an edge more than two triangles
#define ML_LEAST_SLIDE 1e-5f  // below this, the overlay in UV space is lost in rounding
#define ML_FREE_SHARE 0.9f
// A group is drawn with all of its collapses or with none, so their mean cost to the picture says when it is worth
// switching. The worst one counts too, or it could hide among many that cost nothing.
#define ML_MEAN_COLLAPSE_SHARE 0.7f
#define ML_WORST_COLLAPSE_SHARE 0.3f
#define ML_LENGTH_COST 1e-4f      // breaks ties on a plane in favour of short edges
#define ML_EVEN_LENGTH_COST 0.05f // the sag of an edge across a bend of about 25 degrees

typedef struct ml_edge {
    uint32_t a, b;
    uint32_t next; // in its bucket
    uint8_t retries;
    uint16_t bucket;   // ML_BUCKETS once it is given up
    uint32_t survivor; // disjoint sets: the two edges at the far corner of a dying triangle become one
} ml_edge;

typedef struct ml_decimator {
    ml_collapse_mesh* mesh;
    const ml_decimation_goal* goal;
    ml_decimation* result;
    ml_collapse collapse;
    ml_collapse_uvs uvs;
    ml_edge* edges;
    uint32_t* corner_edges; // the one that starts at each corner
    ml_arena* arena;
    uint32_t heads[ML_BUCKETS], counts[ML_BUCKETS];
    uint32_t bucket;
    bool has_slid; // a move of the edge in hand was refused for its texture, which its neighbours do not change
    ml_cost_rules rules;
    ml_edge_quadrics sum; // of the edge in hand
    float picture_sum;    // of the squared costs to the picture
    uint32_t collapse_count;
    bool is_last_resort; // all else has been tried, so edges may be pinched and crowded points may go
    uint32_t stalls[ML_STALL_KINDS], pinches_refused;
} ml_decimator;

static inline uint32_t ml_bucket_of(float cost) {
    uint32_t bits;
    memcpy(&bits, &cost, sizeof(bits));
    return ml_min(ml_max((bits & 0x7fffffff) >> ML_BUCKET_SHIFT, ML_FIRST_BUCKET) - ML_FIRST_BUCKET, ML_BUCKETS - 1);
}

static inline float ml_bucket_limit(uint32_t bucket) {
    uint32_t bits = ((bucket + ML_FIRST_BUCKET + 1) << ML_BUCKET_SHIFT) - 1;
    float limit;
    memcpy(&limit, &bits, sizeof(limit));
    return limit;
}

static inline void ml_enqueue(ml_decimator* decimator, uint32_t edge, uint32_t bucket) {
    decimator->edges[edge].bucket = (uint16_t)ml_min(bucket, ML_BUCKETS);
    if (bucket < ML_BUCKETS) {
        decimator->edges[edge].next = decimator->heads[bucket];
        decimator->heads[bucket] = edge;
        ++decimator->counts[bucket];
    }
}

// The factor on the prepared move's distance. There is none where a piece that is narrower than the limit shrinks: it
// is free to go, and each material that goes saves a meshlet.
static float ml_choose_penalty(const ml_decimator* decimator, bool pinches, float limit) {
    const ml_collapse_mesh* mesh = decimator->mesh;
    const ml_collapse* collapse = &decimator->collapse;
    for (uint32_t i = 0; mesh->piece_widths && !mesh->keeps_materials && i < collapse->edge.dying_count; ++i)
        if (mesh->piece_widths[collapse->dying[i] / 3] < limit)
            return 1;
    uint32_t flags = mesh->points[collapse->move.from].flags | mesh->points[collapse->move.into].flags;
    return pinches ? ML_PINCH_PENALTY : flags & ML_POINT_MATERIAL_BORDER ? ML_MATERIAL_BORDER_WEIGHT : 1;
}

// `local` is a cost that counts in full, however few collapses have it.
static void ml_count_collapse(ml_decimator* decimator, float distance, float slide, float picture, float local) {
    ml_decimation* result = decimator->result;
    result->distance = ml_maxf(result->distance, distance);
    result->slide = ml_maxf(result->slide, slide);
    result->picture = ml_maxf(result->picture, ml_maxf(local, picture * ML_WORST_COLLAPSE_SHARE));
    decimator->picture_sum += picture * picture;
    ++decimator->collapse_count;
}

static uint32_t ml_edge_at(const ml_decimator* decimator, uint32_t corner) {
    uint32_t edge = decimator->corner_edges[corner];
    while (decimator->edges[edge].survivor != edge)
        edge = decimator->edges[edge].survivor;
    return decimator->corner_edges[corner] = edge;
}

// Of two edges that have become one, the first to come up stays in the queue.
static void ml_merge_edges(ml_decimator* decimator) {
    const ml_collapse* collapse = &decimator->collapse;
    for (uint32_t i = 0; i < collapse->edge.dying_count; ++i) {
        uint32_t from = collapse->dying[i], into = collapse->dying_ends[i], apex = from / 3 * 9 + 3 - from - into;
        uint32_t first = ml_edge_at(decimator, apex), second = ml_edge_at(decimator, ml_previous_corner(apex));
        bool keeps_first = decimator->edges[first].bucket <= decimator->edges[second].bucket;
        decimator->edges[keeps_first ? second : first].survivor = keeps_first ? first : second;
    }
}

// Makes the move and returns 0 if it costs no more than `limit`. If not, returns its cost: FLT_MAX if it is forbidden.
static float ml_attempt(ml_decimator* decimator, const ml_estimate* estimate, float limit) {
    ml_collapse_mesh* mesh = decimator->mesh;
    const ml_collapse_move* move = &estimate->move;
    if (estimate->cost > limit)
        return estimate->cost;
    meshlod_stall stall = ml_prepare_collapse(&decimator->collapse, move);
    if (stall != MESHLOD_STALL_NONE) {
        ++decimator->stalls[stall];
        return FLT_MAX;
    }
    mesh->is_manifold &= decimator->collapse.edge.dying_count <= 2;
    bool pinches = !decimator->is_last_resort && ml_pinches(&decimator->collapse);
    if (pinches && mesh->is_manifold) {
        ++decimator->pinches_refused;
        return FLT_MAX;
    }
    ml_appearance_cost appearance = ml_price_prepared(&decimator->collapse, &decimator->sum);
    float density = decimator->goal->even_density ? ml_longest_new_edge(&decimator->collapse) * ML_EVEN_LENGTH_COST : 0;
    float local = ml_maxf(density, appearance.wire);
    float unseen = ml_maxf(local, ml_maxf(appearance.picture, appearance.slide)); // by the samples
    if (unseen > limit)
        return unseen;
    // Well under the error that the group will have anyway, a move that waited would only be tried twice.
    limit = ml_maxf(limit, decimator->goal->free_error * ML_FREE_SHARE);
    float penalty = ml_choose_penalty(decimator, pinches, limit);
    float distance = ml_try_collapse(&decimator->collapse, limit / penalty);
    if (distance > limit / penalty)
        return ml_minf(distance * penalty, FLT_MAX);
    float slide = ml_try_uvs(&decimator->uvs, &decimator->collapse, ml_maxf(limit, ML_LEAST_SLIDE));
    if (slide > ml_maxf(limit, ML_LEAST_SLIDE)) {
        decimator->has_slid = true;
        return slide;
    }
    ml_merge_edges(decimator);
    ml_apply_uvs(&decimator->uvs, &decimator->collapse);
    ml_apply_collapse(&decimator->collapse, &decimator->sum.appearance);
    ml_count_collapse(decimator, distance, ml_maxf(ml_maxf(slide, appearance.slide), estimate->seam),
                      appearance.picture, local);
    return 0;
}

static void ml_visit_edge(ml_decimator* decimator, uint32_t index) {
    ml_collapse_mesh* mesh = decimator->mesh;
    ml_edge* edge = &decimator->edges[index];
    edge->bucket = ML_BUCKETS;
    uint32_t a = edge->a = ml_leader(mesh->survivors, edge->a), b = edge->b = ml_leader(mesh->survivors, edge->b);
    if (edge->survivor != index || a == b || mesh->points[a].valence == 0 || mesh->points[b].valence == 0)
        return;
    float limit = ml_minf(ml_bucket_limit(decimator->bucket), decimator->goal->max_error);
    decimator->rules.pixel = ml_maxf(limit, decimator->goal->free_error);
    ml_estimate best = ml_estimate_edge(&decimator->sum, mesh, &decimator->rules, a, b);
    decimator->has_slid = false;
    float cost = ml_attempt(decimator, &best, limit);

    // The quadrics' choice passed, but the triangles or the samples refused it. One of the ends may do.
    for (uint32_t i = 0; best.cost <= limit && cost > limit && i < 2; ++i) {
        ml_estimate other = ml_estimate_merge(&decimator->sum, mesh, &decimator->rules, i ? a : b, i ? b : a);
        if (best.move.moves || other.move.into != best.move.into)
            cost = ml_minf(cost, ml_attempt(decimator, &other, limit));
    }
    if (cost <= limit)
        return;

    // What stands in the way may go as the neighbours collapse, so a high cost is not believed at first.
    uint32_t bucket = ml_max(ml_bucket_of(cost), decimator->bucket + 1);
    bool is_doubtful = (best.cost <= limit && !decimator->has_slid) || cost == FLT_MAX;
    if (is_doubtful && edge->retries < ML_MAX_RETRIES) {
        bucket = ml_min(bucket, decimator->bucket + ((uint32_t)ML_OCTAVE << edge->retries));
        ++edge->retries;
    } else if (cost == FLT_MAX) {
        return;
    }
    ml_enqueue(decimator, index, bucket);
}

// At first each edge is found through one of its twins. Later they are stale, and an edge may be queued twice.
static void ml_queue_edges(ml_decimator* decimator, const uint32_t* twins) {
    ml_collapse_mesh* mesh = decimator->mesh;
    uint32_t count = 0;
    memset(decimator->heads, 0xff, sizeof(decimator->heads));
    ML_ZERO(decimator->counts);
    ML_ZERO(decimator->stalls);
    for (uint32_t corner = 0; corner < mesh->patch->triangle_count * 3; ++corner) {
        ml_edge edge = {mesh->corners[corner], mesh->corners[ml_next_corner(corner)], 0, 0, ML_BUCKETS, count};
        bool is_first = !twins || twins[corner] > corner || mesh->dead[twins[corner] / 3];
        decimator->edges[count] = edge;
        decimator->corner_edges[corner] = is_first ? count : decimator->corner_edges[twins[corner]];
        count += !mesh->dead[corner / 3] & is_first;
    }
    for (uint32_t e = 0; e < count && !ml_should_stop_at(decimator->arena, e); ++e) {
        uint32_t a = decimator->edges[e].a, b = decimator->edges[e].b;
        if (mesh->points[a].flags & mesh->points[b].flags & ML_POINT_LOCKED) {
            bool by_caller = mesh->patch->locks[a] == ML_LOCKED_BY_CALLER;
            ++decimator->stalls[by_caller ? MESHLOD_STALL_LOCKS : MESHLOD_STALL_BORDERS];
            continue;
        }
        float cost = ml_estimate_edge(&decimator->sum, mesh, &decimator->rules, a, b).cost;
        ml_enqueue(decimator, e, cost == FLT_MAX ? ml_bucket_of(ml_length(decimator->sum.half)) : ml_bucket_of(cost));
    }
    decimator->bucket = 0;
}

// False if the edges ran out, or the error limit came, first.
static bool ml_collapse_down_to(ml_decimator* decimator, uint32_t triangles, uint32_t last_bucket) {
    while (decimator->mesh->live_count > triangles) {
        uint32_t edge = decimator->heads[decimator->bucket];
        if (edge != MESHLOD_NONE) {
            decimator->heads[decimator->bucket] = decimator->edges[edge].next;
            --decimator->counts[decimator->bucket];
            ml_visit_edge(decimator, edge);
            if (edge % 256 == 0 && ml_should_stop(decimator->arena))
                return false;
        } else if (decimator->bucket < last_bucket) {
            ++decimator->bucket;
        } else {
            return false;
        }
    }
    return true;
}

static meshlod_stall ml_commonest_stall(const ml_decimator* decimator) {
    uint32_t commonest = MESHLOD_STALL_SHAPE, most = 0;
    for (uint32_t kind = MESHLOD_STALL_LOCKS; kind < MESHLOD_STALL_SHAPE; ++kind) {
        commonest = decimator->stalls[kind] > most ? kind : commonest;
        most = ml_max(most, decimator->stalls[kind]);
    }
    return (meshlod_stall)commonest;
}

// A closed manifold stays one, unless its handles and thin parts are what keeps it from reducing at a fair error.
static void ml_try_as_manifold(ml_decimator* decimator, uint32_t triangles) {
    ml_collapse_mesh* mesh = decimator->mesh;
    uint32_t last_bucket = ml_min(ml_bucket_of(decimator->goal->free_error) + ML_MANIFOLD_PATIENCE, ML_BUCKETS - 1);
    if (!ml_collapse_down_to(decimator, triangles, last_bucket) && decimator->pinches_refused > mesh->live_count / 4) {
        mesh->is_manifold = false;
        ml_queue_edges(decimator, NULL);
    }
}

// Edges that were given up may be free by the time that the queue runs out, so it is filled again while that helps.
static bool ml_insist_on(ml_decimator* decimator, uint32_t triangles) {
    ml_collapse_mesh* mesh = decimator->mesh;
    uint32_t last_bucket = ml_bucket_of(decimator->goal->max_error), before = mesh->live_count;
    if (mesh->is_manifold && decimator->goal->free_error > 0)
        ml_try_as_manifold(decimator, triangles);
    while (!ml_collapse_down_to(decimator, triangles, last_bucket)) {
        if (ml_should_stop(decimator->arena))
            return false;
        if (mesh->live_count >= before - before / 64) {
            // A group that its borders hold back does better among other neighbours.
            if (decimator->is_last_resort || last_bucket < ML_BUCKETS - 1 ||
                mesh->live_count > ML_LARGEST_LAST_RESORT || ml_commonest_stall(decimator) == MESHLOD_STALL_BORDERS)
                return false;
            decimator->is_last_resort = true;
            mesh->max_valence = ML_MAX_VALENCE;
        }
        before = mesh->live_count;
        ml_queue_edges(decimator, NULL);
    }
    return true;
}

static uint32_t ml_count_waiting(const ml_decimator* decimator, uint32_t last_bucket) {
    uint32_t count = 0;
    for (uint32_t bucket = decimator->bucket; bucket <= last_bucket; ++bucket)
        count += decimator->counts[bucket];
    return count;
}

// Where the error would get to if it climbed as fast as the triangles fall, and then by so many buckets.
static uint32_t ml_expect_bucket(const ml_decimator* decimator, uint32_t triangles, uint32_t more) {
    uint32_t now = ml_max(decimator->bucket, ml_bucket_of(decimator->goal->free_error));
    uint32_t fall = ml_bucket_of((float)decimator->mesh->live_count / (float)triangles) - ml_bucket_of(1);
    return ml_min(now + fall + more, ML_BUCKETS - 1);
}

// False if it stops short of the goal, where the error starts to climb steeply.
static bool ml_approach_goal(ml_decimator* decimator) {
    const ml_decimation_goal* goal = decimator->goal;
    const ml_collapse_mesh* mesh = decimator->mesh;
    if (mesh->live_count <= goal->triangles)
        return true;
    // The first part of the way is given up only at a cliff, such as where the collapses that cost nothing run out.
    uint32_t most = ml_max(mesh->patch->triangle_count / 4 * 3, goal->triangles);
    if (!ml_collapse_down_to(decimator, most, ml_expect_bucket(decimator, ml_min(most, mesh->live_count), ML_CLIFF)))
        return false;
    if (mesh->live_count <= goal->triangles)
        return true;
    uint32_t knee = ml_expect_bucket(decimator, goal->triangles, ML_KNEE);
    uint32_t steps = ml_max((mesh->live_count - goal->triangles + goal->step / 2) / goal->step, 1);
    while (steps-- > 0) {
        uint32_t next = ml_min(goal->triangles + steps * goal->step, mesh->live_count);
        if (!ml_collapse_down_to(decimator, next, ml_min(ml_expect_bucket(decimator, next, ML_STEP_KNEE), knee)))
            return false;
    }
    return true;
}

static void ml_pass_goal(ml_decimator* decimator) {
    const ml_decimation_goal* goal = decimator->goal;
    uint32_t free_bucket = ml_bucket_of(goal->free_error);
    for (uint32_t triangles = goal->triangles; triangles >= goal->least_triangles + goal->step;) {
        triangles -= goal->step;
        if (ml_count_waiting(decimator, free_bucket) < goal->step * 2 ||
            !ml_collapse_down_to(decimator, triangles, ml_min(free_bucket + ML_OVERRUN, ML_BUCKETS - 1)))
            return;
    }
}

bool ml_decimate(ml_decimation* decimation, ml_collapse_mesh* mesh, const ml_decimation_goal* goal, ml_arena* arena) {
    ml_mark mark = ml_get_mark(arena);
    ML_ZERO(*decimation);
    ml_decimator decimator;
    decimator.mesh = mesh;
    decimator.goal = goal;
    decimator.result = decimation;
    bool is_limited = !goal->even_density && goal->max_error <= 1;
    ml_cost_rules rules = {goal->may_move, goal->max_error, goal->even_density ? ML_EVEN_LENGTH_COST : ML_LENGTH_COST,
                           is_limited ? goal->max_error * goal->max_error / 4 : FLT_MAX, goal->free_error};
    decimator.rules = rules;
    decimator.picture_sum = 0;
    decimator.collapse_count = 0;
    decimator.arena = arena;
    decimator.is_last_resort = false;
    decimator.pinches_refused = 0;
    decimator.edges = ML_PUSH(arena, ml_edge, (size_t)mesh->patch->triangle_count * 3);
    decimator.corner_edges = ML_PUSH(arena, uint32_t, (size_t)mesh->patch->triangle_count * 3);
    if (!ml_make_collapse(&decimator.collapse, mesh, arena) || !ml_make_collapse_uvs(&decimator.uvs, mesh, arena))
        return false;

    ml_queue_edges(&decimator, mesh->surface.twins);
    if (!ml_insist_on(&decimator, goal->step ? goal->enough_triangles : goal->triangles))
        decimation->stall = decimator.bucket == ML_BUCKETS - 1 ? ml_commonest_stall(&decimator) : MESHLOD_STALL_NONE;
    else if (goal->step && ml_approach_goal(&decimator))
        ml_pass_goal(&decimator);
    float mean = sqrtf(decimator.picture_sum / (float)ml_max(decimator.collapse_count, 1));
    decimation->picture = ml_maxf(decimation->picture, mean * ML_MEAN_COLLAPSE_SHARE);
    ml_pop(arena, mark);
    return !ml_should_stop(arena);
}
