#include "decimate.h"

#include "../geometry/disjoint_sets.h"

// Edges wait in buckets of rising cost, an eighth of an octave each, under a cheap estimate from quadrics. Nothing is
// updated when a neighbour collapses: an edge is judged afresh when its bucket comes up, first by the quadrics, then by
// the samples, and moves on to a later bucket if it costs more than this one allows. Quadrics average, so they miss the
// spike, the rope and the small part that would set a whole group's error. The samples do not.

enum {
    ML_BUCKET_SHIFT = 20,
    ML_FIRST_BUCKET = (127 - 24) << 3, // 2^-24
    ML_BUCKETS = 32 << 3,
    ML_OCTAVE = 8,
    ML_KNEE = 6,      // buckets that the error may climb past what is expected, from enough triangles to the goal
    ML_STEP_KNEE = 3, // and in any one step of the way
    ML_OVERRUN = 2,   // buckets past the free error, to finish a step once it is begun
    ML_MANIFOLD_PATIENCE = 4 * ML_OCTAVE, // buckets past the free error, before a manifold may be pinched
    ML_LARGEST_LAST_RESORT = 2048,        // triangles; its collapses cost far more
    ML_MAX_RETRIES = 3,
    ML_STALL_KINDS = MESHLOD_STALL_SHAPE + 1
};

#define ML_QUADRIC_TO_MAXIMUM 1.5f // how a typical largest error compares with the quadric's mean
#define ML_PULL_TO_MIDDLE 1e-3f
#define ML_QUADRIC_ROUNDING 1e-6f // in its value on a plane, as a share of half the edge, squared
#define ML_PINCH_PENALTY 2.0f     // on the error of a collapse that gives an edge more than two triangles
#define ML_FREE_SHARE 0.9f
#define ML_LENGTH_COST 1e-4f      // breaks ties on a plane in favour of short edges
#define ML_EVEN_LENGTH_COST 0.05f // the sag of an edge across a bend of about 25 degrees

typedef struct ml_edge {
    uint32_t a, b;
    uint32_t next; // in its bucket
    uint32_t retries;
} ml_edge;

typedef struct ml_decimator {
    ml_collapse_mesh* mesh;
    const ml_decimation_goal* goal;
    ml_decimation* result;
    ml_collapse collapse;
    ml_edge* edges;
    uint32_t heads[ML_BUCKETS], counts[ML_BUCKETS];
    uint32_t bucket;
    float most_length_cost; // squared: a tie-break must not keep a flat area from meeting a small error limit
    bool is_last_resort;    // all else has been tried, so edges may be pinched and crowded points may go
    uint32_t stalls[ML_STALL_KINDS], pinches_refused;
} ml_decimator;

typedef struct ml_estimate {
    ml_collapse_move move;
    float cost;
    float outline; // the part of it that comes from an outline sliding
} ml_estimate;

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
    if (bucket < ML_BUCKETS) {
        decimator->edges[edge].next = decimator->heads[bucket];
        decimator->heads[bucket] = edge;
        ++decimator->counts[bucket];
    }
}

static inline bool ml_is_fixed(const ml_collapse_mesh* mesh, uint32_t point, uint32_t flags) {
    return (mesh->points[point].flags & flags) | (mesh->points[point].valence > mesh->max_valence);
}

static inline bool ml_may_merge(const ml_collapse_mesh* mesh, uint32_t from, uint32_t into) {
    return !ml_is_fixed(mesh, from, ML_POINT_LOCKED | (~mesh->points[into].flags & ML_POINT_RIM));
}

// The quadrics of an edge's two points, about its middle.
typedef struct ml_edge_quadrics {
    ml_vec middle, half; // `half` runs from a to the middle
    ml_quadric faces, outlines[2];
    bool has_outline;
} ml_edge_quadrics;

ML_INLINE void ml_sum_quadrics(ml_edge_quadrics* sum, const ml_collapse_mesh* mesh, uint32_t a, uint32_t b) {
    sum->half = ml_scale(ml_sub(mesh->positions[b], mesh->positions[a]), 0.5f);
    sum->middle = ml_add(mesh->positions[a], sum->half);
    ML_ZERO(sum->faces);
    ml_add_quadric(&sum->faces, &mesh->points[a].faces, sum->half);
    ml_add_quadric(&sum->faces, &mesh->points[b].faces, ml_scale(sum->half, -1));
    sum->has_outline = (mesh->points[a].flags | mesh->points[b].flags) & ML_POINT_OUTLINE;
    for (uint32_t i = 0; sum->has_outline && i < 2; ++i) {
        ML_ZERO(sum->outlines[i]);
        if (mesh->points[i ? b : a].flags & ML_POINT_OUTLINE)
            ml_add_quadric(&sum->outlines[i], &mesh->outlines[i ? b : a], ml_scale(sum->half, i ? -1.0f : 1.0f));
    }
}

ML_INLINE void ml_price(ml_estimate* estimate, const ml_decimator* decimator, const ml_edge_quadrics* sum,
                        ml_vec offset) {
    float length_cost = 2 * (decimator->goal->even_density ? ML_EVEN_LENGTH_COST : ML_LENGTH_COST);
    float half = ml_dot(sum->half, sum->half), rounding = half * ML_QUADRIC_ROUNDING;
    float faces = ml_quadric_value(&sum->faces, offset) / (sum->faces.weight + 1e-30f) - rounding;
    float squared = ml_maxf(faces * (ML_QUADRIC_TO_MAXIMUM * ML_QUADRIC_TO_MAXIMUM),
                            ml_minf(half * length_cost * length_cost, decimator->most_length_cost));
    estimate->outline = 0;
    // Each end is judged alone, or a corner where many lines meet would hide the slide of the other.
    for (const ml_quadric* outline = sum->outlines; sum->has_outline && outline < sum->outlines + 2; ++outline)
        estimate->outline =
            ml_maxf(estimate->outline, ml_quadric_value(outline, offset) / (outline->weight + 1e-30f) - rounding);
    estimate->outline = sqrtf(estimate->outline);
    estimate->cost = ml_maxf(sqrtf(squared), estimate->outline);
}

// Merging one end into the other, where that stays put. The cost is FLT_MAX if it may not.
static inline ml_estimate ml_estimate_merge(const ml_decimator* decimator, const ml_edge_quadrics* sum, uint32_t from,
                                            uint32_t into) {
    ml_estimate estimate = {{from, into, decimator->mesh->positions[into], false}, FLT_MAX, 0};
    if (ml_may_merge(decimator->mesh, from, into))
        ml_price(&estimate, decimator, sum, ml_sub(estimate.move.position, sum->middle));
    return estimate;
}

static inline ml_estimate ml_estimate_ends(const ml_decimator* decimator, const ml_edge_quadrics* sum, uint32_t a,
                                           uint32_t b) {
    ml_estimate forward = ml_estimate_merge(decimator, sum, a, b), backward = ml_estimate_merge(decimator, sum, b, a);
    return forward.cost <= backward.cost ? forward : backward;
}

// The move that the quadrics like best.
ML_INLINE ml_estimate ml_estimate_edge(const ml_decimator* decimator, ml_edge_quadrics* sum, uint32_t a, uint32_t b) {
    const ml_collapse_mesh* mesh = decimator->mesh;
    ml_sum_quadrics(sum, mesh, a, b);
    if (!decimator->goal->may_move || ml_is_fixed(mesh, a, ML_POINT_LOCKED | ML_POINT_RIM) ||
        ml_is_fixed(mesh, b, ML_POINT_LOCKED | ML_POINT_RIM))
        return ml_estimate_ends(decimator, sum, a, b);
    ml_quadric both = sum->faces;
    for (const ml_quadric* outline = sum->outlines; sum->has_outline && outline < sum->outlines + 2; ++outline)
        ml_add_weighted_quadric(&both, outline, outline->weight > 0 ? sum->faces.weight / outline->weight : 0);
    ml_vec offset = ml_quadric_minimum(&both, ML_PULL_TO_MIDDLE);
    float reach = ml_dot(offset, offset), span = 4 * ml_dot(sum->half, sum->half);
    if (!(reach <= span))
        offset = ml_make_vec(0, 0, 0);
    ml_estimate estimate = {{a, b, ml_add(sum->middle, offset), true}, 0, 0};
    ml_price(&estimate, decimator, sum, offset);
    // The pull to the middle just misses the corner of a box, which matters under a small limit.
    return estimate.cost > decimator->goal->max_error ? ml_estimate_ends(decimator, sum, a, b) : estimate;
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
    float attribute_error = 0;
    if ((mesh->points[move->from].flags | mesh->points[move->into].flags) & ML_POINT_SEAM)
        attribute_error = estimate->outline;
    if (mesh->has_wedges || decimator->goal->even_density) {
        float length = ml_length(ml_sub(mesh->positions[move->from], mesh->positions[move->into]));
        bool resampled = move->moves || mesh->points[move->into].flags & ML_POINT_MOVED;
        if (decimator->goal->even_density)
            attribute_error =
                ml_maxf(attribute_error, ml_longest_new_edge(&decimator->collapse) * (ML_EVEN_LENGTH_COST));
        if (mesh->has_wedges)
            attribute_error = ml_maxf(attribute_error, ml_wedge_error(&mesh->wedges, &decimator->collapse.wedges,
                                                                      move->position, resampled, length));
        if (attribute_error > limit)
            return attribute_error;
    }
    // Well under the error that the group will have anyway, a move that waited would only be tried twice.
    limit = ml_maxf(limit, decimator->goal->free_error * ML_FREE_SHARE);
    float penalty = pinches ? ML_PINCH_PENALTY : 1;
    float distance = ml_try_collapse(&decimator->collapse, limit / penalty);
    if (distance > limit / penalty)
        return ml_minf(distance * penalty, FLT_MAX);
    ml_apply_collapse(&decimator->collapse);
    decimator->result->distance = ml_maxf(decimator->result->distance, distance);
    decimator->result->attribute_error = ml_maxf(decimator->result->attribute_error, attribute_error);
    return 0;
}

static void ml_visit_edge(ml_decimator* decimator, uint32_t index) {
    ml_collapse_mesh* mesh = decimator->mesh;
    ml_edge* edge = &decimator->edges[index];
    uint32_t a = edge->a = ml_leader(mesh->survivors, edge->a), b = edge->b = ml_leader(mesh->survivors, edge->b);
    if (a == b || mesh->points[a].valence == 0 || mesh->points[b].valence == 0)
        return;
    float limit = ml_minf(ml_bucket_limit(decimator->bucket), decimator->goal->max_error);
    ml_edge_quadrics sum;
    ml_estimate best = ml_estimate_edge(decimator, &sum, a, b);
    float cost = ml_attempt(decimator, &best, limit);

    // The quadrics' choice passed, but the triangles or the samples refused it. One of the ends may do.
    for (uint32_t i = 0; best.cost <= limit && cost > limit && i < 2; ++i) {
        ml_estimate other = ml_estimate_merge(decimator, &sum, i ? a : b, i ? b : a);
        if (best.move.moves || other.move.into != best.move.into)
            cost = ml_minf(cost, ml_attempt(decimator, &other, limit));
    }
    if (cost <= limit)
        return;

    // What stands in the way may go as the neighbours collapse, so a high cost is not believed at first.
    uint32_t bucket = ml_max(ml_bucket_of(cost), decimator->bucket + 1);
    bool is_doubtful = best.cost <= limit || cost == FLT_MAX;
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
    const ml_collapse_mesh* mesh = decimator->mesh;
    uint32_t count = 0;
    memset(decimator->heads, 0xff, sizeof(decimator->heads));
    ML_ZERO(decimator->counts);
    ML_ZERO(decimator->stalls);
    for (uint32_t corner = 0; corner < mesh->patch->triangle_count * 3; ++corner) {
        ml_edge edge = {mesh->corners[corner], mesh->corners[ml_next_corner(corner)], 0, 0};
        decimator->edges[count] = edge;
        count += !mesh->dead[corner / 3] & (!twins || twins[corner] > corner);
    }
    for (uint32_t e = 0; e < count; ++e) {
        uint32_t a = decimator->edges[e].a, b = decimator->edges[e].b;
        if (mesh->points[a].flags & mesh->points[b].flags & ML_POINT_LOCKED) {
            bool by_caller = mesh->patch->locks[a] == ML_LOCKED_BY_CALLER;
            ++decimator->stalls[by_caller ? MESHLOD_STALL_LOCKS : MESHLOD_STALL_BORDERS];
            continue;
        }
        ml_edge_quadrics sum;
        float cost = ml_estimate_edge(decimator, &sum, a, b).cost;
        ml_enqueue(decimator, e, cost == FLT_MAX ? ml_bucket_of(ml_length(sum.half)) : ml_bucket_of(cost));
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
    decimator.most_length_cost =
        goal->even_density || goal->max_error > 1 ? FLT_MAX : goal->max_error * goal->max_error / 4;
    decimator.is_last_resort = false;
    decimator.pinches_refused = 0;
    decimator.edges = ML_PUSH(arena, ml_edge, (size_t)mesh->patch->triangle_count * 3);
    if (!ml_make_collapse(&decimator.collapse, mesh, arena))
        return false;

    ml_queue_edges(&decimator, mesh->surface.twins);
    if (!ml_insist_on(&decimator, goal->step ? goal->enough_triangles : goal->triangles))
        decimation->stall = decimator.bucket == ML_BUCKETS - 1 ? ml_commonest_stall(&decimator) : MESHLOD_STALL_NONE;
    else if (goal->step && ml_approach_goal(&decimator))
        ml_pass_goal(&decimator);
    ml_pop(arena, mark);
    return true;
}
