#include "sheet.h"

// Seen along the triangle's normal, start from a face of the surface that overlaps it, and cross every edge that passes
// over it. If each such edge has a face beyond it, and all of them face the same way, their shadow has no border inside
// the triangle, so it covers all of it: each point of the triangle has a point of the surface straight above or below.
//
// The proof is made for the triangle shrunk a little, since the surface often ends exactly along one of its edges.

#define ML_SHEET_MARGIN 0.12f // as a share of the limit; it costs the square of that, halved

// Maps a point to its three barycentric weights in the shrunk triangle, times a positive factor, and its height.
typedef struct ml_prism {
    ml_vec origin;
    ml_f4 x, y, z, offset;
    float margin; // how far a point of the triangle may be from the shrunk one
} ml_prism;

bool ml_make_sheet_walker(ml_sheet_walker* walker, const ml_surface* surface, ml_arena* arena) {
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

    float shrink = ml_minf(ML_SHEET_MARGIN * sqrtf(limit / reach), 0.5f), inset = shrink / 3;
    ml_vec up = ml_scale(normal, 1 / sqrtf(squared));
    ml_vec to_b = ml_scale(ml_cross(second, normal), 1 / squared),
           to_c = ml_scale(ml_cross(normal, first), 1 / squared);
    prism->origin = a;
    prism->x = ml_set4(-to_b.x - to_c.x, to_b.x, to_c.x, up.x);
    prism->y = ml_set4(-to_b.y - to_c.y, to_b.y, to_c.y, up.y);
    prism->z = ml_set4(-to_b.z - to_c.z, to_b.z, to_c.z, up.z);
    prism->offset = ml_set4(1 - inset, -inset, -inset, 0);
    prism->margin = shrink * sqrtf(reach);
    return true;
}

static inline ml_f4 ml_enter_prism(const ml_prism* prism, ml_vec point) {
    ml_vec p = ml_sub(point, prism->origin);
    return ml_add4(ml_add4(ml_mul4(prism->x, ml_splat4(p.x)), ml_mul4(prism->y, ml_splat4(p.y))),
                   ml_add4(ml_mul4(prism->z, ml_splat4(p.z)), prism->offset));
}

// The largest height, up or down, of the part of a face or an edge that is inside the prism; negative if none is.
static float ml_height_inside(const ml_f4* corners, uint32_t count, uint32_t walls) {
    float buffers[2][12][4];
    uint32_t side = 0;
    for (uint32_t i = 0; i < count; ++i)
        ml_store4(buffers[0][i], corners[i]);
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

// The sheet's largest height inside the prism, if it is a sheet and that is at most `ceiling`; otherwise negative.
static float ml_walk_sheet(ml_sheet_walker* walker, const ml_surface* surface, const ml_prism* prism, uint32_t start,
                           float ceiling) {
    uint32_t walk = ++walker->walk, count = 0;
    uint32_t* faces = walker->faces;
    float highest = 0, facing = 0;
    faces[count++] = start;
    walker->visits[start] = walk;
    for (uint32_t i = 0; i < count; ++i) {
        uint32_t face = faces[i], outside[3];
        ml_f4 corners[3];
        float at[3][4];
        for (uint32_t k = 0; k < 3; ++k) {
            corners[k] = ml_enter_prism(prism, ml_surface_corner(surface, face, k));
            outside[k] = ml_bits4(ml_less4(corners[k], ml_splat4(0))) & 7;
            ml_store4(at[k], corners[k]);
        }
        float height = ml_maxf(fabsf(at[0][3]), ml_maxf(fabsf(at[1][3]), fabsf(at[2][3])));
        float area = (at[1][1] - at[0][1]) * (at[2][2] - at[0][2]) - (at[1][2] - at[0][2]) * (at[2][1] - at[0][1]);
        if (height > ceiling || !(area * facing > 0)) {
            height = ml_height_inside(corners, 3, outside[0] | outside[1] | outside[2]);
            if (height < 0 && face != start)
                continue; // it only passes by a corner
            facing = face == start ? (area < 0 ? -1.0f : 1.0f) : facing;
            if (height < 0 || height > ceiling || !(area * facing > 0))
                return -1;
        }
        highest = ml_maxf(highest, height);

        for (uint32_t k = 0; k < 3; ++k) {
            uint32_t next = k == 2 ? 0 : k + 1, twin = surface->twins[face * 3 + k];
            bool may_pass_over = (outside[k] & outside[next]) == 0;
            if (twin != MESHLOD_NONE) {
                bool is_new = may_pass_over & (walker->visits[twin / 3] != walk);
                faces[count] = twin / 3;
                count += is_new;
                walker->visits[is_new ? twin / 3 : face] = walk;
            } else if (may_pass_over) {
                ml_f4 ends[2] = {corners[k], corners[next]};
                if (ml_height_inside(ends, 2, outside[k] | outside[next]) >= 0)
                    return -1;
            }
        }
    }
    walker->face_count = count;
    return highest;
}

void ml_cover_triangle(ml_cover* cover, ml_sheet_walker* walker, const ml_polygon* triangle, uint32_t near_triangle) {
    ml_prism prism;
    if (ml_make_prism(&prism, triangle, cover->limit)) {
        ml_vec weights, center = ml_centroid(ml_polygon_corner(triangle, 0), ml_polygon_corner(triangle, 1),
                                             ml_polygon_corner(triangle, 2));
        near_triangle = ml_walk_to(cover->surface, center, near_triangle, &weights);
        float margin_squared = prism.margin * prism.margin;
        float height =
            ml_walk_sheet(walker, cover->surface, &prism, near_triangle, sqrtf(cover->limit - margin_squared));
        if (height >= 0) {
            cover->worst = ml_maxf(cover->worst, height * height + margin_squared);
            return;
        }
    }
    ml_cover_polygon(cover, triangle, near_triangle);
    walker->face_count = 0;
    ++walker->walk;
    for (uint32_t i = 0; i < cover->piece_count; ++i) {
        uint32_t face = walker->faces[walker->face_count] = cover->pieces[i].triangle;
        walker->face_count += walker->visits[face] != walker->walk;
        walker->visits[face] = walker->walk;
    }
}
