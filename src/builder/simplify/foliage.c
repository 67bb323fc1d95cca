#include "foliage.h"

#include "../geometry/disjoint_sets.h"

#define ML_MAX_LEAF_GROWTH 4.0f // in area, at one level
#define ML_LEAF_FLATNESS 0.6f   // 1 for a plane, 0.5 for a tube, a third for a ball
#define ML_LONGEST_LEAF 16.0f   // its squared reach over the usual area: neither a trunk nor the ground is a leaf

typedef struct ml_leaf {
    ml_vec center;
    ml_vec spread[3]; // the sum of area times the normal's outer product, which is the same for both sides
    float reach;      // squared, from the centre
    float area;       // 0 if the piece is no leaf
} ml_leaf;

typedef struct ml_crown {
    uint32_t* pieces; // disjoint sets of points
    ml_leaf* leaves;  // at each set's leader
    float area, typical_area;
} ml_crown;

static void ml_sum_leaves(ml_crown* crown, const ml_patch* patch, const ml_space* space) {
    for (uint32_t c = 0; c < patch->triangle_count * 3; ++c)
        ml_unite(crown->pieces, patch->corners[c], patch->corners[c - c % 3]);
    for (uint32_t t = 0; t < patch->triangle_count; ++t) {
        ml_vec corners[3];
        for (uint32_t k = 0; k < 3; ++k)
            corners[k] = ml_to_local(space, patch->positions[patch->corners[t * 3 + k]]);
        ml_vec normal = ml_face_normal(corners[0], corners[1], corners[2]);
        ml_leaf* leaf = &crown->leaves[ml_leader(crown->pieces, patch->corners[(size_t)t * 3])];
        leaf->area += ml_length(normal);
        leaf->center = ml_add_scaled(leaf->center, ml_centroid(corners[0], corners[1], corners[2]), ml_length(normal));
        for (uint32_t axis = 0; axis < 3; ++axis)
            leaf->spread[axis] = ml_add_scaled(leaf->spread[axis], ml_normalize(normal), ml_component(normal, axis));
    }
}

// With a `typical_area` of 0, the crown finds its own.
static bool ml_find_leaves(ml_crown* crown, const ml_patch* patch, const ml_space* space, float typical_area,
                           ml_arena* arena) {
    crown->pieces = ml_make_sets(arena, patch->point_count);
    crown->leaves = ML_PUSH_ZERO(arena, ml_leaf, patch->point_count);
    if (arena->failed)
        return false;
    ml_sum_leaves(crown, patch, space);
    for (uint32_t p = 0; p < patch->point_count; ++p) {
        ml_leaf* leaf = &crown->leaves[ml_leader(crown->pieces, p)];
        leaf->area = patch->locks[p] ? 0 : leaf->area;
        if (leaf->area > 1e-12f)
            leaf->reach = ml_maxf(leaf->reach, ml_distance_squared(ml_scale(leaf->center, 1 / leaf->area),
                                                                   ml_to_local(space, patch->positions[p])));
    }

    float exponents = 0, count = 0;
    for (ml_leaf* leaf = crown->leaves; leaf < crown->leaves + patch->point_count; ++leaf) {
        float flatness = 0;
        for (uint32_t axis = 0; axis < 3; ++axis)
            flatness += ml_dot(leaf->spread[axis], leaf->spread[axis]);
        leaf->area = flatness > ML_LEAF_FLATNESS * leaf->area * leaf->area && leaf->area > 1e-12f ? leaf->area : 0;
        exponents += leaf->area > 0 ? (float)ilogbf(leaf->area) : 0;
        count += leaf->area > 0 ? 1.0f : 0;
    }
    crown->typical_area = typical_area > 0 ? typical_area : ldexpf(1, (int)(exponents / ml_maxf(count, 1)));
    crown->area = 0;
    for (ml_leaf* leaf = crown->leaves; leaf < crown->leaves + patch->point_count; ++leaf) {
        leaf->area = leaf->reach <= ML_LONGEST_LEAF * crown->typical_area ? leaf->area : 0;
        crown->area += leaf->area;
    }
    return true;
}

bool ml_preserve_area(ml_patch* simplified, const ml_patch* before, const ml_space* space, ml_arena* arena) {
    ml_mark mark = ml_get_mark(arena);
    ml_crown was, is;
    if (!ml_find_leaves(&was, before, space, 0, arena) ||
        !ml_find_leaves(&is, simplified, space, was.typical_area, arena))
        return false;
    if (is.area > 0 && was.area > is.area * 1.001f) {
        float growth = sqrtf(ml_minf(was.area / is.area, ML_MAX_LEAF_GROWTH));
        for (uint32_t p = 0; p < simplified->point_count; ++p) {
            const ml_leaf* leaf = &is.leaves[ml_leader(is.pieces, p)];
            if (leaf->area == 0)
                continue;
            ml_vec center = ml_scale(leaf->center, 1 / leaf->area);
            simplified->positions[p] =
                ml_to_mesh(space, ml_lerp(center, ml_to_local(space, simplified->positions[p]), growth));
            simplified->point_ids[p] = ML_NEW;
        }
        for (uint32_t v = 0; v < simplified->vertex_count; ++v)
            simplified->vertex_ids[v] |= simplified->point_ids[simplified->vertex_points[v]] & ML_NEW;
    }
    ml_pop(arena, mark);
    return true;
}
