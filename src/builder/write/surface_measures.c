#include "surface_measures.h"

#include "../../core/hash.h"
#include "../../core/matrix.h"
#include "../../hierarchy/check.h"

enum {
    ML_EDGE_TABLE_SIZE = 2048
};

// In doubles, since a float cannot hold the square of an area.
static ml_row ml_corner_row(const meshlod_hierarchy* hierarchy, const meshlod_meshlet* meshlet, uint32_t t, uint32_t k,
                            uint32_t f) {
    const float* floats = ml_field_floats(hierarchy, meshlet, ml_meshlet_corner(hierarchy, meshlet, t, k), f);
    return ml_make_row((double)floats[0], (double)floats[1], f ? 0 : (double)floats[2], 0);
}

// Of the positions, or of the UVs in field `f`; as long as twice the area.
static ml_row ml_triangle_cross(const meshlod_hierarchy* hierarchy, const meshlod_meshlet* meshlet, uint32_t t,
                                uint32_t f) {
    ml_row first = ml_corner_row(hierarchy, meshlet, t, 0, f);
    return ml_cross_rows(ml_add_row(ml_corner_row(hierarchy, meshlet, t, 1, f), first, -1),
                         ml_add_row(ml_corner_row(hierarchy, meshlet, t, 2, f), first, -1));
}

static double ml_field_area(const meshlod_hierarchy* hierarchy, const meshlod_meshlet* meshlet, uint32_t f) {
    double area = 0;
    for (uint32_t t = 0; t < meshlet->triangle_count; ++t) {
        ml_row cross = ml_triangle_cross(hierarchy, meshlet, t, f);
        area += sqrt(ml_dot_rows(cross, cross)) / 2;
    }
    return area;
}

double ml_meshlet_area(const meshlod_hierarchy* hierarchy, const meshlod_meshlet* meshlet) {
    return ml_field_area(hierarchy, meshlet, 0);
}

double ml_texture_size(const meshlod_hierarchy* hierarchy, const meshlod_meshlet* meshlet, uint32_t f) {
    double uv_area = ml_field_area(hierarchy, meshlet, f);
    return uv_area > 0 ? fmin(sqrt(ml_meshlet_area(hierarchy, meshlet) / uv_area), 4 * (double)hierarchy->bounds.radius)
                       : 0;
}

static double ml_fold_length(const meshlod_hierarchy* hierarchy, const meshlod_meshlet* meshlet, uint32_t corner,
                             ml_row normal, ml_row other_normal) {
    double lengths = sqrt(ml_dot_rows(normal, normal)) * sqrt(ml_dot_rows(other_normal, other_normal));
    ml_row edge = ml_add_row(ml_corner_row(hierarchy, meshlet, corner / 3, corner % 3, 0),
                             ml_corner_row(hierarchy, meshlet, corner / 3, (corner + 1) % 3, 0), -1);
    return lengths > 0 ? sqrt(ml_dot_rows(edge, edge)) * (1 - ml_dot_rows(normal, other_normal) / lengths) / 2 : 0;
}

// An edge is known by the hashes of its ends, so that it is found across a seam.
double ml_sharp_edge_length(const meshlod_hierarchy* hierarchy, const meshlod_meshlet* meshlet) {
    uint32_t ends[MESHLOD_MAX_MESHLET_VERTICES], edges[MESHLOD_MAX_MESHLET_TRIANGLES * 3];
    uint16_t table[ML_EDGE_TABLE_SIZE] = {0}; // a corner and 1
    ml_row normals[MESHLOD_MAX_MESHLET_TRIANGLES];
    for (uint32_t v = 0; v < meshlet->vertex_count; ++v)
        ends[v] = (uint32_t)ml_hash_position(0, ml_meshlet_position(hierarchy, meshlet, v));
    double length = 0;
    for (uint32_t corner = 0; corner < meshlet->triangle_count * 3; ++corner) {
        uint32_t t = corner / 3;
        if (corner % 3 == 0)
            normals[t] = ml_triangle_cross(hierarchy, meshlet, t, 0);
        edges[corner] = ends[ml_meshlet_corner(hierarchy, meshlet, t, corner % 3)] +
                        ends[ml_meshlet_corner(hierarchy, meshlet, t, (corner + 1) % 3)];
        uint32_t at = edges[corner] % ML_EDGE_TABLE_SIZE;
        while (table[at] && edges[table[at] - 1] != edges[corner])
            at = (at + 1) % ML_EDGE_TABLE_SIZE;
        if (table[at])
            length += ml_fold_length(hierarchy, meshlet, corner, normals[t], normals[(table[at] - 1) / 3]);
        table[at] = (uint16_t)(corner + 1);
    }
    return length;
}
