#include "simplify_fast.h"

#include "half_edge_collapse.h"

// Points wait in buckets of rising cost, under what their quadrics say of their cheapest edge. Nothing is updated when
// a neighbour goes: a point is judged afresh when its bucket comes up, and moves to a later one if it costs more.

enum {
    ML_FAST_BUCKET_SHIFT = 22,              // a quarter of an octave of distance
    ML_FAST_FIRST_BUCKET = (127 - 48) << 1, // a distance of 2^-24
    ML_FAST_BUCKETS = 128,
    ML_FAST_OCTAVE = 4,
    ML_FAST_KNEE = 2 * ML_FAST_OCTAVE, // how far the error may climb from enough triangles to the goal
    ML_FAST_TRIES = 2,                 // neighbours that a point tries at one visit, if they are allowed
    ML_FAST_REFUSALS = 12,             // and if they are not
    ML_FAST_RETRIES = 2,               // visits before a point that may not go is given up
    ML_GUESSED_NEIGHBORS = 8,
    ML_PLACE_MASK = 2 * ML_MAX_FAN - 1
};

#define ML_FAST_SLACK 2.0f // on a bucket's limit, squared
#define ML_SEAM_BOUND_SHARE \
    0.6f // of the goal: if seams hold more triangles than this, they are about to stall the patch
#define ML_FAST_FREE_SHARE 0.8f // of the usual error, squared

typedef struct ml_waiting_point {
    uint32_t next; // in its bucket
    uint32_t retries;
} ml_waiting_point;

typedef struct ml_fast_simplifier {
    ml_fast_mesh mesh;
    ml_point_merger merger;
    ml_arena* arena;
    ml_waiting_point* waiting;
    uint32_t heads[ML_FAST_BUCKETS], bucket, visits;
    uint32_t stalls[MESHLOD_STALL_SHAPE + 1];
    float max_cost, free_cost, distance, attributes; // squared
} ml_fast_simplifier;

// The neighbours that a point may merge into: the fan's next corners and then, on a rim, its previous ones, since an
// open edge is no triangle's next. Each key is an estimate whose lowest bits are the place in that list.
typedef struct ml_targets {
    uint32_t keys[ML_FAN_ROOM * 2], count;
} ml_targets;

static inline uint32_t ml_fast_bucket(float cost) {
    uint32_t bits;
    memcpy(&bits, &cost, sizeof(bits));
    return ml_min(ml_max(bits >> ML_FAST_BUCKET_SHIFT, ML_FAST_FIRST_BUCKET) - ML_FAST_FIRST_BUCKET,
                  ML_FAST_BUCKETS - 1);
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

// What the quadrics say of its cheapest edge, among the first few.
static float ml_guess_cost(const ml_fast_simplifier* simplifier, uint32_t point) {
    const ml_fast_mesh* mesh = &simplifier->mesh;
    uint32_t neighbors[ML_GUESSED_NEIGHBORS] = {0}, count = 0;
    for (uint32_t c = mesh->points[point].first_corner; c != MESHLOD_NONE && count < ML_GUESSED_NEIGHBORS;) {
        const ml_fast_triangle* triangle = &mesh->triangles[c / 4];
        neighbors[count] = triangle->points[ml_corner_after(c % 4)];
        count += triangle->is_live;
        c = triangle->next_corners[c % 4];
    }
    for (uint32_t i = 1; i < ML_GUESSED_NEIGHBORS; ++i)
        neighbors[i] = neighbors[i < count ? i : 0];
    ml_f4 first = ml_estimate_steps(&simplifier->merger, point, ml_gather_steps(mesh->points, point, neighbors));
    ml_f4 second = ml_estimate_steps(&simplifier->merger, point, ml_gather_steps(mesh->points, point, neighbors + 4));
    return ml_least4(ml_min4(first, second));
}

static void ml_queue_points(ml_fast_simplifier* simplifier) {
    const ml_fast_mesh* mesh = &simplifier->mesh;
    memset(simplifier->heads, 0xff, sizeof(simplifier->heads));
    ML_ZERO(simplifier->stalls);
    for (uint32_t p = 0; p < mesh->patch->point_count && !ml_should_stop_at(simplifier->arena, p); ++p) {
        ml_waiting_point fresh = {MESHLOD_NONE, 0};
        simplifier->waiting[p] = fresh;
        if (mesh->points[p].flags & ML_FAST_LOCKED)
            ++simplifier->stalls[ml_fast_lock_stall(mesh, p)];
        else if (mesh->points[p].valence > 0)
            ml_queue_point(simplifier, p, ml_fast_bucket(ml_guess_cost(simplifier, p)));
    }
    simplifier->bucket = 0;
}

static inline uint32_t ml_target_at(const ml_fan* fan, uint32_t place) {
    return place < fan->count ? fan->nexts[place] : fan->previouses[place - fan->count];
}

static inline void ml_list_targets(ml_targets* targets, const ml_point_merger* merger) {
    const ml_fan* fan = &merger->fan;
    const ml_fast_point *points = merger->mesh->points, *hub = &points[fan->hub];
    float estimates[ML_FAN_ROOM * 2];
    bool is_rim = hub->flags & ML_FAST_RIM;
    for (uint32_t side = 0; side <= (uint32_t)is_rim; ++side)
        for (uint32_t first = 0; first < fan->count; first += 4)
            ml_store4(
                estimates + (size_t)side * fan->count + first,
                ml_estimate_steps(merger, fan->hub, ml_load_spokes(side ? fan->to_previous : fan->to_next, first)));
    uint32_t count = 0;
    for (uint32_t place = 0; place < fan->count << is_rim; ++place) {
        uint32_t bits;
        memcpy(&bits, &estimates[place], sizeof(bits));
        targets->keys[count] = (bits & ~(uint32_t)ML_PLACE_MASK) | place;
        count += !is_rim || points[ml_target_at(fan, place)].flags & ML_FAST_RIM; // a point of the rim stays on it
    }
    targets->count = count;
}

// Gives the cheapest target whose key is at least `*cursor`, moves that past it, and returns its estimate: FLT_MAX if
// none is left.
static inline float ml_next_target(uint32_t* point, uint32_t* cursor, const ml_targets* targets, const ml_fan* fan) {
    uint32_t least = UINT32_MAX;
    for (uint32_t i = 0; i < targets->count; ++i)
        least = ml_min(least, targets->keys[i] - *cursor); // those before it wrap round
    if (least > INT32_MAX)
        return FLT_MAX;
    uint32_t key = least + *cursor, bits = key & ~(uint32_t)ML_PLACE_MASK;
    float estimate;
    memcpy(&estimate, &bits, sizeof(estimate));
    *point = ml_target_at(fan, key & ML_PLACE_MASK);
    *cursor = key + 1;
    return estimate;
}

// Merges the point and returns 0 if that costs no more than the limit. If not, returns the least that it may cost.
static float ml_try_point(ml_fast_simplifier* simplifier, uint32_t point, float limit, meshlod_stall* stall) {
    ml_targets targets;
    ml_gather_fan(&simplifier->merger, point);
    ml_list_targets(&targets, &simplifier->merger);
    // A merge that is only a little dearer, or no dearer than the patch's error will be anyway, would just be tried
    // twice.
    float least = FLT_MAX,
          accepted = ml_minf(ml_maxf(limit * ML_FAST_SLACK, simplifier->free_cost), simplifier->max_cost);
    for (uint32_t cursor = 0, target = MESHLOD_NONE, tries = 0, refusals = 0;
         tries < ML_FAST_TRIES && refusals < ML_FAST_REFUSALS;) {
        uint32_t before = target;
        float estimate = ml_next_target(&target, &cursor, &targets, &simplifier->merger.fan);
        if (estimate > (tries + refusals ? accepted : ml_minf(limit * ML_FAST_SLACK, accepted)))
            return ml_minf(least, estimate);
        if (target == before)
            continue;
        ml_merge_cost cost = ml_try_merge(&simplifier->merger, target, estimate, accepted);
        if (cost.rank <= accepted) {
            ml_apply_merge(&simplifier->merger, cost);
            simplifier->distance = ml_maxf(simplifier->distance, cost.distance);
            simplifier->attributes = ml_maxf(simplifier->attributes, cost.attributes);
            return 0;
        }
        least = ml_minf(least, cost.rank);
        *stall = *stall == MESHLOD_STALL_SHAPE && cost.stall != MESHLOD_STALL_NONE ? cost.stall : *stall;
        ++*(cost.stall == MESHLOD_STALL_NONE ? &tries : &refusals);
    }
    return least;
}

static void ml_judge_point(ml_fast_simplifier* simplifier, uint32_t point) {
    ml_fast_mesh* mesh = &simplifier->mesh;
    if (mesh->points[point].valence == 0)
        return;
    meshlod_stall stall = MESHLOD_STALL_SHAPE;
    uint32_t most = simplifier->merger.may_fold ? ML_MAX_FAN : ML_USUAL_FAN;
    float limit = ml_fast_limit(simplifier);
    float cost = mesh->points[point].valence <= most ? ml_try_point(simplifier, point, limit, &stall) : FLT_MAX;
    if (cost <= limit)
        return;
    uint32_t bucket =
        cost == FLT_MAX ? (uint32_t)ML_FAST_BUCKETS : ml_max(ml_fast_bucket(cost), simplifier->bucket + 1);
    uint32_t* retries = &simplifier->waiting[point].retries;
    simplifier->stalls[stall] += cost == FLT_MAX && *retries == 0;
    // What stands in the way may go as the neighbours do, so a much higher cost is not believed at first.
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
            ml_judge_point(simplifier, point);
            if (ml_should_stop_at(simplifier->arena, simplifier->visits++))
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

// False if nothing more can be allowed, or if it would not help.
static bool ml_allow_more(ml_fast_simplifier* simplifier) {
    meshlod_stall stall = ml_usual_stall(simplifier);
    ml_point_merger* merger = &simplifier->merger;
    bool* allowed = stall == MESHLOD_STALL_SEAMS && !merger->may_cross ? &merger->may_cross : &merger->may_fold;
    if (*allowed || simplifier->max_cost < FLT_MAX || (stall != MESHLOD_STALL_SEAMS && stall != MESHLOD_STALL_SHAPE))
        return false;
    return *allowed = true;
}

// Points that were given up may be free by the time that the queue runs out, so it is filled again while that helps.
static bool ml_merge_at_any_cost(ml_fast_simplifier* simplifier, uint32_t triangles) {
    const ml_fast_mesh* mesh = &simplifier->mesh;
    uint32_t before = mesh->live_count;
    ml_queue_points(simplifier);
    while (!ml_merge_down_to(simplifier, triangles, ml_fast_bucket(simplifier->max_cost))) {
        if (simplifier->arena->failed || (mesh->live_count >= before - before / 32 && !ml_allow_more(simplifier)))
            return false;
        before = mesh->live_count;
        ml_queue_points(simplifier);
    }
    return true;
}

static meshlod_stall ml_reach_fast_goal(ml_fast_simplifier* simplifier, const ml_fast_goal* goal) {
    uint32_t usual = ml_fast_bucket(goal->usual_error * goal->usual_error);
    if (!ml_merge_at_any_cost(simplifier, ml_max(goal->enough_triangles, goal->triangles)))
        return simplifier->max_cost < FLT_MAX ? MESHLOD_STALL_NONE : ml_usual_stall(simplifier);
    uint32_t knee = ml_min(ml_max(simplifier->bucket, usual) + ML_FAST_KNEE, ML_FAST_BUCKETS - 1);
    ml_merge_down_to(simplifier, goal->triangles, knee);
    return MESHLOD_STALL_NONE;
}

bool ml_simplify_fast(ml_fast_result* result, const ml_patch* patch, const ml_vec* points, const ml_fast_goal* goal,
                      const ml_vertex_pool* pool, ml_arena* arena) {
    ml_fast_simplifier* simplifier = ML_PUSH(arena, ml_fast_simplifier, 1);
    ml_waiting_point* waiting = ML_PUSH(arena, ml_waiting_point, patch->point_count);
    if (arena->failed || !ml_make_fast_mesh(&simplifier->mesh, patch, points, pool, arena))
        return false;
    simplifier->arena = arena;
    simplifier->waiting = waiting;
    simplifier->visits = 0;
    simplifier->max_cost = goal->max_error < FLT_MAX ? goal->max_error * goal->max_error : FLT_MAX;
    simplifier->free_cost = goal->usual_error * goal->usual_error * ML_FAST_FREE_SHARE;
    simplifier->distance = simplifier->attributes = 0;
    ml_point_merger* merger = &simplifier->merger;
    merger->mesh = &simplifier->mesh;
    merger->mark = 0;
    merger->may_fold = false;
    // A point where UV islands meet cannot go, and keeps about two triangles.
    merger->may_cross = goal->max_error == FLT_MAX && (float)ml_count_island_corners(&simplifier->mesh) * 2 >
                                                          (float)goal->triangles * ML_SEAM_BOUND_SHARE;
    merger->most_length_cost = simplifier->max_cost / 4;
    ml_make_attribute_judge(&merger->judge, &simplifier->mesh);

    result->stall = ml_reach_fast_goal(simplifier, goal);
    result->error.geometric = sqrtf(simplifier->distance);
    result->error.appearance = sqrtf(simplifier->attributes);
    return ml_extract_fast_mesh(&result->patch, &simplifier->mesh, arena);
}
