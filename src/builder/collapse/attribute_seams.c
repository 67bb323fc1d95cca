#include "attribute_seams.h"

enum {
    ML_MAX_WEDGE_SEARCH = 64 // among the vertices at one point
};

#define ML_LEAST_TANGENT_COSINE 0.3f

// What two vertices at a point must agree in: the floats that have a bit in `floats`, and perhaps their keys.
typedef struct ml_likeness {
    uint32_t floats;
    bool keys;
} ml_likeness;

static const float* ml_floats_of(const ml_patch* patch, const ml_layout* layout, uint32_t vertex) {
    return patch->attributes + (size_t)vertex * layout->floats;
}

static bool ml_are_alike(const ml_patch* patch, const ml_vertex_pool* pool, ml_likeness likeness, uint32_t a,
                         uint32_t b) {
    const ml_source* source = pool->source;
    const float *of_a = ml_floats_of(patch, &source->layout, a), *of_b = ml_floats_of(patch, &source->layout, b);
    for (uint32_t f = 0, rest = likeness.floats; rest; ++f, rest >>= 1)
        if (rest & 1 && of_a[f] != of_b[f])
            return false;
    return !likeness.keys || !source->mesh.keys ||
           ml_same_keys(source, ml_pool_source(pool, patch->vertex_ids[a]), ml_pool_source(pool, patch->vertex_ids[b]));
}

// Gives each vertex the first at its point that is like it.
static uint32_t* ml_find_alike(const ml_patch* patch, const ml_vertex_pool* pool, ml_likeness likeness,
                               ml_arena* arena) {
    uint32_t* firsts = ml_make_sets(arena, patch->vertex_count);
    if (patch->vertex_count == patch->point_count)
        return firsts;
    ml_mark mark = ml_get_mark(arena);
    uint32_t* heads = ML_PUSH_ONES(arena, uint32_t, patch->point_count);
    uint32_t* links = ML_PUSH(arena, uint32_t, patch->vertex_count);
    if (arena->failed)
        return NULL;
    for (uint32_t v = 0; v < patch->vertex_count; ++v) {
        uint32_t* head = &heads[patch->vertex_points[v]];
        for (uint32_t other = *head, steps = 0; other != MESHLOD_NONE && firsts[v] == v && steps < ML_MAX_WEDGE_SEARCH;
             other = links[other], ++steps)
            firsts[v] = ml_are_alike(patch, pool, likeness, v, other) ? other : v;
        if (firsts[v] == v) {
            links[v] = *head;
            *head = v;
        }
    }
    ml_pop(arena, mark);
    return firsts;
}

uint32_t* ml_find_sides(const ml_patch* patch, const ml_vertex_pool* pool, ml_arena* arena) {
    const ml_layout* layout = &pool->source->layout;
    ml_likeness likeness = {0, true};
    for (const meshlod_attribute_slot* slot = layout->slots; slot < layout->slots + layout->count; ++slot)
        for (uint32_t c = 0; c < slot->components; ++c)
            likeness.floats |= (uint32_t)!ml_is_lighting(slot, c) << (slot->offset + c);
    return ml_find_alike(patch, pool, likeness, arena);
}

bool ml_make_wedges(ml_wedges* wedges, const ml_patch* patch, const ml_vertex_pool* pool, bool may_make_vertices,
                    ml_arena* arena) {
    const ml_layout* layout = &pool->source->layout;
    wedges->patch = patch;
    wedges->layout = layout;
    wedges->may_make_vertices = may_make_vertices;
    wedges->layer_count = layout->count + (pool->source->mesh.keys != NULL);
    wedges->sides = ml_find_sides(patch, pool, arena);
    uint32_t* whole_vertices = may_make_vertices ? NULL : ml_make_sets(arena, patch->vertex_count);
    for (uint32_t layer = 0; layer < wedges->layer_count; ++layer) {
        ml_likeness likeness = {0, layer == layout->count};
        if (!likeness.keys)
            likeness.floats = ((1u << layout->slots[layer].components) - 1) << layout->slots[layer].offset;
        wedges->layers[layer] = may_make_vertices ? ml_find_alike(patch, pool, likeness, arena) : whole_vertices;
    }
    return !arena->failed;
}

bool ml_is_seam(const ml_wedges* wedges, uint32_t edge, uint32_t twin) {
    const uint32_t *sides = wedges->sides, *indices = wedges->patch->indices;
    return sides[indices[edge]] != sides[indices[ml_next_corner(twin)]] ||
           sides[indices[ml_next_corner(edge)]] != sides[indices[twin]];
}

static void ml_add_join(ml_wedge_plan* plan, uint32_t from, uint32_t into, uint32_t first_layer, uint32_t end_layer) {
    ml_wedge_join join = {from, into, (uint8_t)first_layer, (uint8_t)end_layer, false};
    plan->joins[plan->count++] = join;
}

static bool ml_may_join(const ml_wedges* wedges, uint32_t layer, uint32_t from, uint32_t into) {
    const ml_layout* layout = wedges->layout;
    if (layer == layout->count || layout->slots[layer].kind != MESHLOD_ATTRIBUTE_TANGENT)
        return true;
    const meshlod_attribute_slot* slot = &layout->slots[layer];
    return ml_tangents_agree(slot, ml_floats_of(wedges->patch, layout, from) + slot->offset,
                             ml_floats_of(wedges->patch, layout, into) + slot->offset, ML_LEAST_TANGENT_COSINE);
}

// Where a seam ends at the edge, one wedge meets two. Only the first pair joins, so that the seam stays.
void ml_pair_wedges(ml_wedge_plan* plan, ml_wedges* wedges, const ml_edge_corners* corners) {
    plan->count = plan->side_count = 0;
    for (uint32_t layer = 0; layer < wedges->layer_count; ++layer) {
        for (uint32_t i = 0, first = plan->count; i < ml_min(corners->dying_count, ML_MAX_JOINING_TRIANGLES); ++i) {
            uint32_t from = ml_wedge_at(wedges, layer, corners->dying[i]);
            uint32_t into = ml_wedge_at(wedges, layer, corners->dying_ends[i]);
            bool is_taken = false;
            for (uint32_t j = first; j < plan->count; ++j)
                is_taken |= plan->joins[j].from == from || plan->joins[j].into == into;
            if (!is_taken && ml_may_join(wedges, layer, from, into))
                ml_add_join(plan, from, into, layer, layer + 1);
        }
    }
}

// The squared difference of two vertices' normals and tangents.
static float ml_lighting_difference(const float* a, const float* b, const ml_layout* layout) {
    float sum = 0;
    for (const meshlod_attribute_slot* slot = layout->slots; slot < layout->slots + layout->count; ++slot)
        if (ml_is_lighting(slot, 0))
            sum += ml_distance_squared(ml_load_vec(a + slot->offset), ml_load_vec(b + slot->offset));
    return sum;
}

// The vertex of a side, at the point that stays, that is lit most like `from`.
static uint32_t ml_likest_vertex(ml_wedges* wedges, const ml_edge_corners* corners, uint32_t from, uint32_t side) {
    const float* floats = ml_floats_of(wedges->patch, wedges->layout, from);
    uint32_t likest = side;
    float least = FLT_MAX;
    for (uint32_t i = 0; i < corners->dying_count + corners->staying_count; ++i) {
        uint32_t corner =
            i < corners->dying_count ? corners->dying_ends[i] : corners->staying[i - corners->dying_count];
        uint32_t vertex = ml_wedge_at(wedges, 0, corner);
        float difference =
            ml_lighting_difference(floats, ml_floats_of(wedges->patch, wedges->layout, vertex), wedges->layout);
        if (difference < least && ml_leader(wedges->sides, vertex) == side) {
            least = difference;
            likest = vertex;
        }
    }
    return likest;
}

// The side that a side joins, or MESHLOD_NONE.
static uint32_t ml_paired_side(const ml_wedge_plan* plan, uint32_t side) {
    for (uint32_t i = 0; i < plan->side_count; ++i)
        if (plan->side_from[i] == side)
            return plan->side_into[i];
    return MESHLOD_NONE;
}

static bool ml_is_joining(const ml_wedge_plan* plan, uint32_t from) {
    for (uint32_t i = 0; i < plan->count; ++i)
        if (plan->joins[i].from == from)
            return true;
    return false;
}

bool ml_pair_kept_vertices(ml_wedge_plan* plan, ml_wedges* wedges, const ml_edge_corners* corners) {
    plan->count = plan->side_count = 0;
    for (uint32_t i = 0; i < corners->dying_count; ++i) {
        uint32_t from = ml_wedge_at(wedges, 0, corners->dying[i]),
                 into = ml_wedge_at(wedges, 0, corners->dying_ends[i]);
        uint32_t side_from = ml_leader(wedges->sides, from), side_into = ml_leader(wedges->sides, into);
        uint32_t paired = ml_paired_side(plan, side_from);
        if (paired == MESHLOD_NONE) {
            plan->side_from[plan->side_count] = side_from;
            plan->side_into[plan->side_count++] = side_into;
        } else if (paired != side_into) {
            return false;
        }
        if (!ml_is_joining(plan, from))
            ml_add_join(plan, from, into, 0, wedges->layer_count);
    }
    for (uint32_t i = 0; i < corners->leaving_count; ++i) {
        uint32_t from = ml_wedge_at(wedges, 0, corners->leaving[i]);
        if (ml_is_joining(plan, from))
            continue;
        uint32_t side = ml_paired_side(plan, ml_leader(wedges->sides, from));
        if (side == MESHLOD_NONE)
            return false;
        ml_add_join(plan, from, ml_likest_vertex(wedges, corners, from, side), 0, wedges->layer_count);
    }
    return true;
}

uint32_t ml_join_wedges(ml_wedges* wedges, const ml_wedge_plan* plan) {
    uint32_t count = 0;
    for (const ml_wedge_join* join = plan->joins; join < plan->joins + plan->count; ++join) {
        if (!join->is_refused)
            wedges->layers[join->first_layer][join->from] = join->into;
        count += !join->is_refused;
    }
    for (uint32_t i = 0; i < plan->side_count; ++i)
        wedges->sides[plan->side_from[i]] = plan->side_into[i];
    return count;
}
