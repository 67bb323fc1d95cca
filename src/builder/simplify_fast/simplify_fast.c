#include "simplify_fast.h"

#include "half_edge_collapse.h"

// Points wait in buckets of rising cost, under what their quadrics say of their cheapest edge. Nothing is updated when a
// neighbour goes: a point is judged afresh when its bucket comes up, and moves to a later one if it costs more.

enum {
    ML_FAST_BUCKET_SHIFT = 22,               // a quarter of an octave of distance
    ML_FAST_FIRST_BUCKET = (127 - 48) << 1,  // a distance of 2^-24
    ML_FAST_BUCKETS = 128,
    ML_FAST_OCTAVE = 4,
    ML_FAST_KNEE = 2 * ML_FAST_OCTAVE, // how far the error may climb from enough triangles to the goal
    ML_FAST_TRIES = 3,                 // neighbours that a point tries at one visit, if they are allowed
    ML_FAST_RETRIES = 2,               // visits before a point that may not go is given up
    ML_FAST_VISITS_PER_POLL = 4096
};

typedef struct ml_waiting_point {
    uint32_t next;     // in its bucket
    uint32_t favorite; // the neighbour that cost least at the last visit
    uint32_t retries;
} ml_waiting_point;

typedef struct ml_fast_simplifier {
    ml_fast_mesh mesh;
    ml_point_merger merger;
    ml_arena* arena;
    ml_waiting_point* waiting;
    uint32_t heads[ML_FAST_BUCKETS], bucket, visits;
    uint32_t stalls[MESHLOD_STALL_SHAPE + 1];
    float max_cost, distance, attributes; // squared
} ml_fast_simplifier;

// The neighbours that a point may merge into.
typedef struct ml_targets {
    uint32_t points[ML_MAX_FAN * 2], count;
    float estimates[ML_MAX_FAN * 2];
} ml_targets;

static inline uint32_t ml_fast_bucket(float cost) {
    uint32_t bits;
    memcpy(&bits, &cost, sizeof(bits));
    return ml_min(ml_max(bits >> ML_FAST_BUCKET_SHIFT, ML_FAST_FIRST_BUCKET) - ML_FAST_FIRST_BUCKET, ML_FAST_BUCKETS - 1);
}

static inline float ml_fast_limit(const ml_fast_simplifier* simplifier) {
    uint32_t bits = ((simplifier->bucket + ML_FAST_FIRST_BUCKET + 1) << ML_FAST_BUCKET_SHIFT) - 1;
    float limit;
    memcpy(&limit, &bits, sizeof(limit));
    return ml_minf(limit, simplifier->max_cost);
}

static inline void ml_queue_point(ml_fast_simplifier* simplifier, uint32_t point, uint32_t bucket) {
    if (bucket < ML_FAST_BUCKETS) {
        simplifier->waiting[point].next = simplifier->heads[bucket];
        simplifier->heads[bucket] = point;
    }
}

// A point of the rim stays on the rim.
static inline bool ml_may_go_to(const ml_fast_point* from, const ml_fast_point* into) {
    return !(from->flags & ~into->flags & ML_FAST_RIM);
}

static void ml_queue_points(ml_fast_simplifier* simplifier, float* costs) {
    const ml_fast_mesh* mesh = &simplifier->mesh;
    memset(simplifier->heads, 0xff, sizeof(simplifier->heads));
    ML_ZERO(simplifier->stalls);
    for (uint32_t p = 0; p < mesh->patch->point_count; ++p)
        costs[p] = FLT_MAX;
    for (const ml_fast_triangle* t = mesh->triangles; t < mesh->triangles + mesh->patch->triangle_count; ++t) {
        for (uint32_t k = 0; k < 3 && t->is_live; ++k) {
            uint32_t point = t->points[k];
            ml_vec step = ml_sub(mesh->points[t->points[k == 2 ? 0 : k + 1]].position, mesh->points[point].position);
            costs[point] = ml_minf(costs[point], ml_estimate_step(&simplifier->merger, point, step));
        }
    }
    for (uint32_t p = 0; p < mesh->patch->point_count; ++p) {
        ml_waiting_point fresh = {MESHLOD_NONE, MESHLOD_NONE, 0};
        simplifier->waiting[p] = fresh;
        if (mesh->points[p].flags & ML_FAST_LOCKED)
            ++simplifier->stalls[ml_fast_lock_stall(mesh, p)];
        else if (mesh->points[p].valence > 0)
            ml_queue_point(simplifier, p, ml_fast_bucket(costs[p]));
    }
    simplifier->bucket = 0;
}

static inline void ml_list_targets(ml_targets* targets, const ml_point_merger* merger) {
    const ml_fan* fan = &merger->fan;
    const ml_fast_point *points = merger->mesh->points, *hub = &points[fan->hub];
    uint32_t count = 0;
    for (uint32_t i = 0; i < fan->count; ++i) {
        targets->points[count] = fan->nexts[i];
        targets->estimates[count] = ml_estimate_step(merger, fan->hub, ml_fan_spoke(fan->to_next, i));
        count += ml_may_go_to(hub, &points[fan->nexts[i]]);
    }
    for (uint32_t i = 0; hub->flags & ML_FAST_RIM && i < fan->count; ++i) { // an open edge is no triangle's next
        targets->points[count] = fan->previouses[i];
        targets->estimates[count] = ml_estimate_step(merger, fan->hub, ml_fan_spoke(fan->to_previous, i));
        count += ml_may_go_to(hub, &points[fan->previouses[i]]);
    }
    targets->count = count;
}

// Takes the favourite or else the cheapest off the list, and returns its estimate: FLT_MAX if none is left.
static inline float ml_take_target(uint32_t* point, ml_targets* targets, uint32_t favorite, float limit) {
    float least = FLT_MAX, estimate = FLT_MAX;
    for (uint32_t i = 0; i < targets->count; ++i) {
        float key = targets->points[i] == favorite && targets->estimates[i] <= limit ? -1 : targets->estimates[i];
        *point = key < least ? targets->points[i] : *point;
        estimate = key < least ? targets->estimates[i] : estimate;
        least = ml_minf(least, key);
    }
    for (uint32_t i = 0; i < targets->count; ++i)
        targets->estimates[i] = targets->points[i] == *point ? FLT_MAX : targets->estimates[i];
    return estimate;
}

// Merges the point and returns 0 if that costs no more than the limit. If not, returns the least that it may cost.
static float ml_try_point(ml_fast_simplifier* simplifier, uint32_t point, float limit, meshlod_stall* stall) {
    ml_waiting_point* waiting = &simplifier->waiting[point];
    ml_targets targets;
    ml_gather_fan(&simplifier->merger, point);
    ml_list_targets(&targets, &simplifier->merger);
    float least = FLT_MAX;
    for (uint32_t tries = 0, refusals = 0; tries < ML_FAST_TRIES && refusals < 4 * ML_FAST_TRIES;) {
        uint32_t target = MESHLOD_NONE;
        float estimate = ml_take_target(&target, &targets, waiting->favorite, limit);
        if (estimate > limit)
            return ml_minf(least, estimate);
        ml_merge_cost cost = ml_try_merge(&simplifier->merger, target, estimate, limit);
        if (cost.rank <= limit) {
            ml_apply_merge(&simplifier->merger, cost);
            simplifier->distance = ml_maxf(simplifier->distance, cost.distance);
            simplifier->attributes = ml_maxf(simplifier->attributes, cost.attributes);
            return 0;
        }
        waiting->favorite = cost.rank < least ? target : waiting->favorite;
        least = ml_minf(least, cost.rank);
        *stall = *stall == MESHLOD_STALL_SHAPE && cost.stall != MESHLOD_STALL_NONE ? cost.stall : *stall;
        ++*(cost.stall == MESHLOD_STALL_NONE ? &tries : &refusals);
    }
    return least;
}

static void ml_visit_point(ml_fast_simplifier* simplifier, uint32_t point) {
    ml_fast_mesh* mesh = &simplifier->mesh;
    if (mesh->points[point].valence == 0)
        return;
    meshlod_stall stall = MESHLOD_STALL_SHAPE;
    float limit = ml_fast_limit(simplifier);
    float cost = mesh->points[point].valence <= ML_MAX_FAN ? ml_try_point(simplifier, point, limit, &stall) : FLT_MAX;
    if (cost <= limit)
        return;
    uint32_t bucket = cost == FLT_MAX ? (uint32_t)ML_FAST_BUCKETS : ml_max(ml_fast_bucket(cost), simplifier->bucket + 1);
    simplifier->stalls[stall] += cost == FLT_MAX;
    // What stands in the way may go as the neighbours do, so a much higher cost is not believed at first.
    uint32_t* retries = &simplifier->waiting[point].retries;
    uint32_t soon = simplifier->bucket + (2 * (uint32_t)ML_FAST_OCTAVE << *retries);
    if (bucket > soon && *retries < ML_FAST_RETRIES) {
        bucket = soon;
        ++*retries;
    }
    ml_queue_point(simplifier, point, bucket);
}

// False if the points ran out, or the last bucket did, first.
static bool ml_merge_down_to(ml_fast_simplifier* simplifier, uint32_t triangles, uint32_t last_bucket) {
    while (simplifier->mesh.live_count > triangles) {
        uint32_t point = simplifier->heads[simplifier->bucket];
        if (point != MESHLOD_NONE) {
            simplifier->heads[simplifier->bucket] = simplifier->waiting[point].next;
            ml_visit_point(simplifier, point);
            if (++simplifier->visits % ML_FAST_VISITS_PER_POLL == 0 && ml_should_stop(simplifier->arena))
                return false;
        } else if (simplifier->bucket < last_bucket) {
            ++simplifier->bucket;
        } else {
            return false;
        }
    }
    return true;
}

static meshlod_stall ml_usual_stall(const ml_fast_simplifier* simplifier) {
    uint32_t usual = MESHLOD_STALL_SHAPE;
    for (uint32_t kind = MESHLOD_STALL_LOCKS; kind < MESHLOD_STALL_SHAPE; ++kind)
        if (simplifier->stalls[kind] > (usual == MESHLOD_STALL_SHAPE ? 0 : simplifier->stalls[usual]))
            usual = kind;
    return (meshlod_stall)usual;
}

// Points that were given up may be free by the time that the queue runs out, so it is filled again while that helps.
static bool ml_merge_at_any_cost(ml_fast_simplifier* simplifier, uint32_t triangles, float* costs) {
    const ml_fast_mesh* mesh = &simplifier->mesh;
    uint32_t last_bucket = ml_fast_bucket(simplifier->max_cost);
    for (uint32_t before = mesh->live_count;; before = mesh->live_count) {
        ml_queue_points(simplifier, costs);
        if (ml_merge_down_to(simplifier, triangles, last_bucket))
            return true;
        if (mesh->live_count < before - before / 32 && !simplifier->arena->failed)
            continue;
        if (simplifier->merger.may_fold || simplifier->max_cost < FLT_MAX || simplifier->arena->failed ||
            ml_usual_stall(simplifier) != MESHLOD_STALL_SHAPE)
            return false;
        simplifier->merger.may_fold = true;
    }
}

static meshlod_stall ml_reach_fast_goal(ml_fast_simplifier* simplifier, const ml_fast_goal* goal, float* costs) {
    if (!ml_merge_at_any_cost(simplifier, ml_max(goal->enough_triangles, goal->triangles), costs))
        return simplifier->max_cost < FLT_MAX ? MESHLOD_STALL_NONE : ml_usual_stall(simplifier);
    uint32_t usual = ml_max(simplifier->bucket, ml_fast_bucket(goal->usual_error * goal->usual_error));
    ml_merge_down_to(simplifier, goal->triangles, ml_min(usual + ML_FAST_KNEE, ML_FAST_BUCKETS - 1));
    return MESHLOD_STALL_NONE;
}

bool ml_simplify_fast(ml_fast_result* result, const ml_patch* patch, const ml_vec* points, const ml_fast_goal* goal,
                      const ml_vertex_pool* pool, ml_arena* arena) {
    ml_fast_simplifier* simplifier = ML_PUSH(arena, ml_fast_simplifier, 1);
    ml_waiting_point* waiting = ML_PUSH(arena, ml_waiting_point, patch->point_count);
    float* costs = ML_PUSH(arena, float, patch->point_count);
    if (arena->failed || !ml_make_fast_mesh(&simplifier->mesh, patch, points, pool, arena))
        return false;
    simplifier->arena = arena;
    simplifier->waiting = waiting;
    simplifier->visits = 0;
    simplifier->max_cost = goal->max_error < FLT_MAX ? goal->max_error * goal->max_error : FLT_MAX;
    simplifier->distance = simplifier->attributes = 0;
    ml_point_merger* merger = &simplifier->merger;
    merger->mesh = &simplifier->mesh;
    merger->mark = 0;
    merger->may_fold = false;
    merger->most_length_cost = simplifier->max_cost / 4;
    ml_make_attribute_judge(&merger->judge, &pool->source->layout);

    result->stall = ml_reach_fast_goal(simplifier, goal, costs);
    result->error.geometric = sqrtf(simplifier->distance);
    result->error.appearance = sqrtf(simplifier->attributes);
    return ml_extract_fast_mesh(&result->patch, &simplifier->mesh, arena);
}
