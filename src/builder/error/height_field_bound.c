#include "height_field_bound.h"

// Seen along the triangle's normal, start from a face of the surface that overlaps it, and cross every edge that passes
// over it. If each such edge has a face beyond it, and all of them face the same way, their projection has no border
// inside the triangle, so it covers all of it: each point of the triangle has a point of the surface straight above or
// below.
//
// The proof is made for the triangle shrunk a little, since the surface often ends exactly along one of its edges.

#define ML_HEIGHT_FIELD_MARGIN 0.12f // as a share of the limit; it costs the square of that, halved

// Maps a point to its three barycentric weights in the shrunk triangle, times a positive factor, and its height.
typedef struct ml_prism {
    ml_vec4 origin, to_b, to_c, up;
    float inset;
    float margin; // how far a point of the triangle may be from the shrunk one
} ml_prism;

// A face of the surface in those terms. A lane is a corner, and the last repeats the first.
typedef struct ml_projected_face {
    ml_f4 weights[3], heights;
} ml_projected_face;

bool ml_make_height_field_walker(ml_height_field_walker* walker, const ml_triangle_bvh* surface, ml_arena* arena) {
    walker->visits = ML_PUSH_ZERO(arena, uint32_t, surface->triangle_count);
    walker->faces = ML_PUSH(arena, uint32_t, surface->triangle_count + 1);
    walker->walk = 0;
    return !arena->failed;
}

static bool ml_make_prism(ml_prism* prism, const ml_polygon* triangle, float limit) {
    ml_vec a = ml_polygon_corner(triangle, 0), b = ml_polygon_corner(triangle, 1), c = ml_polygon_corner(triangle, 2);
    ml_vec first = ml_sub(b, a), second = ml_sub(c, a), normal = ml_cross(first, second);
    ml_vec center = ml_centroid(a, b, c);
    float squared = ml_dot(normal, normal);
    float reach = ml_maxf(ml_distance_squared(a, center),
                          ml_maxf(ml_distance_squared(b, center), ml_distance_squared(c, center)));
    // On a sliver, the normal and the weights are too coarse. The rounding in a height is within 1e-6 of the reach
    // over this ratio, and must be small beside the limit.
    float ratio_squared = reach > ML_NO_LENGTH ? squared / (reach * reach) : 0;
    if (squared < ML_NO_LENGTH || ratio_squared < 1e-4f || limit * ratio_squared < 1e-10f * reach)
        return false;

    float shrink = ml_minf(ML_HEIGHT_FIELD_MARGIN * sqrtf(limit / reach), 0.5f);
    prism->origin = ml_splat_vec4(a);
    prism->to_b = ml_splat_vec4(ml_scale(ml_cross(second, normal), 1 / squared));
    prism->to_c = ml_splat_vec4(ml_scale(ml_cross(normal, first), 1 / squared));
    prism->up = ml_splat_vec4(ml_scale(normal, 1 / sqrtf(squared)));
    prism->inset = shrink / 3;
    prism->margin = shrink * sqrtf(reach);
    return true;
}

ML_INLINE ml_projected_face ml_project_face(const ml_prism* prism, const ml_triangle_bvh* surface, uint32_t face) {
    ml_vec a = ml_bvh_corner(surface, face, 0);
    ml_vec4 p =
        ml_sub_vec4(ml_set_vec4(a, ml_bvh_corner(surface, face, 1), ml_bvh_corner(surface, face, 2), a), prism->origin);
    ml_f4 b = ml_dot4(p, prism->to_b), c = ml_dot4(p, prism->to_c), inset = ml_splat4(prism->inset);
    ml_projected_face projected = {
        {ml_sub4(ml_splat4(1 - prism->inset), ml_add4(b, c)), ml_sub4(b, inset), ml_sub4(c, inset)},
        ml_dot4(p, prism->up)};
    return projected;
}

// The largest height of the part of the face that is on the inner side of one wall.
ML_INLINE float ml_height_behind(const ml_projected_face* projected, uint32_t wall) {
    ml_f4 zero = ml_splat4(0), here = projected->weights[wall], next = ml_turn4(here);
    ml_mask4 is_out = ml_less4(here, zero);
    ml_f4 drop = ml_sub4(here, next), rise = ml_sub4(ml_turn4(projected->heights), projected->heights);
    ml_f4 share = ml_div4(ml_abs4(here), ml_max4(ml_abs4(drop), ml_splat4(FLT_MIN)));
    ml_f4 crossing = ml_abs4(ml_add4(projected->heights, ml_mul4(rise, ml_min4(share, ml_splat4(1)))));
    ml_mask4 is_next_out = ml_less4(next, zero);
    ml_f4 of_corner = ml_abs4(projected->heights);
    return ml_largest4(ml_select4(is_out, ml_select4(is_next_out, zero, crossing),
                                  ml_max4(of_corner, ml_select4(is_next_out, crossing, zero))));
}

// The largest height of what is inside the prism, of `count` corners from `first`: a face or an edge. Negative if
// nothing is.
static float ml_height_inside(const ml_projected_face* projected, uint32_t first, uint32_t count) {
    float buffers[2][12][4];
    uint32_t side = 0, walls = 0;
    for (uint32_t i = 0; i < count; ++i) {
        for (uint32_t wall = 0; wall < 3; ++wall) {
            buffers[0][i][wall] = ml_lane4(projected->weights[wall], first + i);
            walls |= (uint32_t)(buffers[0][i][wall] < 0) << wall;
        }
        buffers[0][i][3] = ml_lane4(projected->heights, first + i);
    }
    for (; walls && count; walls &= walls - 1, side ^= 1) {
        uint32_t wall = ml_first_lane(walls), kept = 0;
        for (uint32_t i = 0, before = count - 1; i < count; before = i++) {
            const float *from = buffers[side][before], *to = buffers[side][i];
            if ((from[wall] < 0) != (to[wall] < 0)) {
                ml_f4 share = ml_splat4(from[wall] / (from[wall] - to[wall]));
                ml_store4(buffers[side ^ 1][kept++],
                          ml_add4(ml_load4(from), ml_mul4(ml_sub4(ml_load4(to), ml_load4(from)), share)));
            }
            ml_store4(buffers[side ^ 1][kept], ml_load4(to));
            kept += !(to[wall] < 0);
        }
        count = kept;
    }
    float height = -1;
    for (uint32_t i = 0; i < count; ++i)
        height = ml_maxf(height, fabsf(buffers[side][i][3]));
    return height;
}

// For each edge of the face, twice the area that it sweeps about the triangle's centre.
ML_INLINE ml_f4 ml_sweeps(const ml_projected_face* projected, const ml_prism* prism) {
    ml_f4 center = ml_splat4(1.0f / 3 - prism->inset);
    ml_f4 x = ml_sub4(projected->weights[1], center), y = ml_sub4(projected->weights[2], center);
    return ml_sub4(ml_mul4(x, ml_turn4(y)), ml_mul4(y, ml_turn4(x)));
}

// Twice the face's signed area.
ML_INLINE float ml_projected_area(const ml_projected_face* projected) {
    ml_f4 x = ml_sub4(ml_turn4(projected->weights[1]), projected->weights[1]),
          y = ml_sub4(ml_turn4(projected->weights[2]), projected->weights[2]);
    return ml_lane4(ml_sub4(ml_mul4(x, ml_turn4(y)), ml_mul4(y, ml_turn4(x))), 0);
}

// The sheet's largest height inside the prism, if it is a sheet and that is at most `ceiling`; otherwise negative.
static float ml_walk_height_field(ml_height_field_walker* walker, const ml_triangle_bvh* surface, const ml_prism* prism,
                                  uint32_t start, float ceiling) {
    ml_projected_face first = ml_project_face(prism, surface, start);
    ml_f4 zero = ml_splat4(0);
    float highest = 0, facing = ml_projected_area(&first) < 0 ? -1.0f : 1.0f;
    bool is_over_center = ml_least4(ml_mul4(ml_sweeps(&first, prism), ml_splat4(facing))) > 0;
    if (!is_over_center && ml_height_inside(&first, 0, 3) < 0)
        return -1;

    uint32_t walk = ++walker->walk, count = 0;
    uint32_t *faces = walker->faces, *visits = walker->visits;
    faces[count++] = start;
    visits[start] = walk;
    for (uint32_t i = 0; i < count; ++i) {
        uint32_t face = faces[i], beside = 0; // a bit for each edge that has both ends outside one wall
        ml_projected_face projected = ml_project_face(prism, surface, face);
        for (uint32_t wall = 0; wall < 3; ++wall)
            beside |= ml_bits4(ml_less4(ml_max4(projected.weights[wall], ml_turn4(projected.weights[wall])), zero));
        float height = ml_largest4(ml_abs4(projected.heights));
        bool is_upright = ml_projected_area(&projected) * facing > 0;
        if (height > ceiling)
            height = ml_minf(ml_height_behind(&projected, 0),
                             ml_minf(ml_height_behind(&projected, 1), ml_height_behind(&projected, 2)));
        if (height > ceiling || !is_upright) {
            ml_projected_face copy = projected;
            height = ml_height_inside(&copy, 0, 3);
            if (height < 0 && i > 0)
                continue; // it only passes by a corner
            if (height > ceiling || !is_upright)
                return -1;
        }
        highest = ml_maxf(highest, height);

        for (uint32_t k = 0; k < 3; ++k) {
            uint32_t twin = surface->twins[face * 3 + k], passes_over = ~beside >> k & 1;
            if (twin != MESHLOD_NONE) {
                uint32_t visit = visits[twin / 3], is_new = passes_over & (uint32_t)(visit != walk);
                faces[count] = twin / 3;
                count += is_new;
                visits[twin / 3] = visit + (walk - visit) * is_new;
            } else if (passes_over) {
                ml_projected_face copy = projected;
                if (ml_height_inside(&copy, k, 2) >= 0)
                    return -1;
            }
        }
    }
    walker->face_count = count;
    return highest;
}

void ml_bound_triangle(ml_directed_hausdorff* bound, ml_height_field_walker* walker, const ml_polygon* triangle,
                       uint32_t near_triangle) {
    ml_prism prism;
    ml_should_stop_at(bound->arena, bound->polygon_count++);
    if (ml_material_cost(bound->surface, bound->wanted, near_triangle, 0) <= bound->worst &&
        ml_make_prism(&prism, triangle, bound->limit)) {
        ml_vec weights, center = ml_centroid(ml_polygon_corner(triangle, 0), ml_polygon_corner(triangle, 1),
                                             ml_polygon_corner(triangle, 2));
        near_triangle = ml_walk_to(bound->surface, &center, near_triangle, &weights);
        float margin_squared = prism.margin * prism.margin;
        float height =
            ml_walk_height_field(walker, bound->surface, &prism, near_triangle, sqrtf(bound->limit - margin_squared));
        if (height >= 0) {
            bound->worst = ml_maxf(bound->worst, height * height + margin_squared);
            return;
        }
    }
    ml_bound_polygon(bound, triangle, near_triangle);
    walker->face_count = 0;
    ++walker->walk;
    for (uint32_t i = 0; i < bound->piece_count; ++i) {
        uint32_t face = walker->faces[walker->face_count] = bound->pieces[i].triangle;
        walker->face_count += walker->visits[face] != walker->walk;
        walker->visits[face] = walker->walk;
    }
}
