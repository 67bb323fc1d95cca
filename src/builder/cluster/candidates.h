// A small set of triangles that a meshlet might take next, laid out so that the cheapest is found four at a time.
#pragma once

#include "../geometry/simd.h"

enum {
    ML_MAX_CANDIDATES = 1024 // a multiple of 4
};

typedef struct ml_growth_candidate {
    uint32_t triangle;
    ml_vec position, normal;
    float factor;   // on its cost
    float vertices; // that it would bring
} ml_growth_candidate;

typedef struct ml_candidates {
    float position[3][ML_MAX_CANDIDATES], normal[3][ML_MAX_CANDIDATES];
    float factors[ML_MAX_CANDIDATES], vertices[ML_MAX_CANDIDATES];
    uint32_t triangles[ML_MAX_CANDIDATES];
    uint32_t count, cleared; // only these two need be zero at first
} ml_candidates;

// A candidate costs its factor times its squared distance from the centre, and more if it faces another way.
typedef struct ml_candidate_query {
    ml_vec center, axis;
    float turn_weight;   // the cost is times 1 + turn_weight * (1 - dot(normal, axis))
    uint32_t room;       // for vertices
    float misfit_factor; // on the cost of one that brings more
    float far_weight;    // on the fourth power of its distance, which is added, so that no discount reaches very far
} ml_candidate_query;

static inline void ml_set_candidate(ml_candidates* set, uint32_t slot, const ml_growth_candidate* candidate) {
    set->triangles[slot] = candidate->triangle;
    set->position[0][slot] = candidate->position.x;
    set->position[1][slot] = candidate->position.y;
    set->position[2][slot] = candidate->position.z;
    set->normal[0][slot] = candidate->normal.x;
    set->normal[1][slot] = candidate->normal.y;
    set->normal[2][slot] = candidate->normal.z;
    set->factors[slot] = candidate->factor;
    set->vertices[slot] = candidate->vertices;
}

static inline ml_growth_candidate ml_get_candidate(const ml_candidates* set, uint32_t slot) {
    ml_growth_candidate candidate = {set->triangles[slot],
                                     {set->position[0][slot], set->position[1][slot], set->position[2][slot]},
                                     {set->normal[0][slot], set->normal[1][slot], set->normal[2][slot]},
                                     set->factors[slot],
                                     set->vertices[slot]};
    return candidate;
}

// Returns the slot, which is yet to be set. The search reads whole fours, so each is cleared when it is first needed.
static inline uint32_t ml_add_candidate(ml_candidates* set) {
    for (; set->cleared <= (set->count | 3); ++set->cleared) {
        ml_growth_candidate none = {0, {0, 0, 0}, {0, 0, 0}, 0, 0};
        ml_set_candidate(set, set->cleared, &none);
    }
    return set->count++;
}

// The last candidate takes its slot.
static inline void ml_remove_candidate(ml_candidates* set, uint32_t slot) {
    ml_growth_candidate last = ml_get_candidate(set, --set->count);
    ml_set_candidate(set, slot, &last);
}

// The set is not empty.
ML_INLINE uint32_t ml_cheapest_candidate(const ml_candidates* set, const ml_candidate_query* query) {
    ml_vec4 center = ml_splat_vec4(query->center), axis = ml_splat_vec4(ml_scale(query->axis, query->turn_weight));
    ml_f4 facing_away = ml_splat4(1 + query->turn_weight), room = ml_splat4((float)query->room);
    ml_f4 misfit = ml_splat4(query->misfit_factor), count = ml_splat4((float)set->count), none = ml_splat4(FLT_MAX);
    ml_f4 least = none, slots = ml_set4(0, 1, 2, 3), best = ml_splat4(0);
    for (uint32_t i = 0; i < set->count; i += 4, slots = ml_add4(slots, ml_splat4(4))) {
        ml_vec4 way =
            ml_sub_vec4(ml_load_vec4(set->position[0] + i, set->position[1] + i, set->position[2] + i), center);
        ml_vec4 normal = ml_load_vec4(set->normal[0] + i, set->normal[1] + i, set->normal[2] + i);
        ml_f4 factor = ml_mul4(ml_load4(set->factors + i), ml_sub4(facing_away, ml_dot4(normal, axis)));
        factor = ml_select4(ml_less4(room, ml_load4(set->vertices + i)), ml_mul4(factor, misfit), factor);
        ml_f4 squared = ml_add4(ml_dot4(way, way), ml_splat4(1e-20f));
        ml_f4 cost = ml_mul4(squared, ml_add4(factor, ml_mul4(squared, ml_splat4(query->far_weight))));
        cost = ml_select4(ml_less4(slots, count), cost, none);
        best = ml_select4(ml_less4(cost, least), slots, best);
        least = ml_min4(cost, least);
    }
    return ml_tag_of_least4(least, best);
}
