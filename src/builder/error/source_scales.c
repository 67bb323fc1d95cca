#include "source_scales.h"

#include "../../core/disjoint_sets.h"
#include "../geometry/id_map.h"

enum {
    ML_MAX_MATERIALS_AT_POINT = 32 // where more meet, some pieces stay apart there
};

static double ml_edge_length(ml_vec a, ml_vec b) {
    double x = (double)a.x - (double)b.x, y = (double)a.y - (double)b.y, z = (double)a.z - (double)b.z;
    return sqrt(x * x + y * y + z * z);
}

static ml_vec ml_source_uv(const ml_source* source, uint32_t attribute, uint32_t vertex) {
    ml_vec uv = {0, 0, 0};
    memcpy(&uv, (const char*)source->mesh.attributes[attribute].data + vertex * source->attribute_strides[attribute],
           2 * sizeof(float));
    return uv;
}

static void ml_find_uv_density(float* densities, double* sums, uint32_t material_count, const ml_source* source,
                               uint32_t attribute, ml_arena* arena) {
    memset(sums, 0, (size_t)material_count * 2 * sizeof(double));
    for (uint32_t t = 0; t < source->triangle_count && !ml_should_stop_at(arena, t); ++t) {
        double* sum = sums + (size_t)ml_source_material(source, t) * 2;
        for (uint32_t k = 0; k < 3; ++k) {
            uint32_t a = ml_source_index(source, (size_t)t * 3 + k),
                     b = ml_source_index(source, (size_t)t * 3 + (k + 1) % 3);
            sum[0] += ml_edge_length(ml_source_uv(source, attribute, a), ml_source_uv(source, attribute, b));
            sum[1] += ml_edge_length(ml_source_position(source, a), ml_source_position(source, b));
        }
    }
    for (size_t m = 0; m < material_count; ++m)
        densities[m * source->layout.count + attribute] =
            sums[m * 2 + 1] > 0 ? (float)fmin(sums[m * 2] / sums[m * 2 + 1], 1e30) : 0;
}

static double ml_source_area(const ml_source* source, uint32_t t) {
    ml_vec a = ml_source_corner(source, t, 0);
    ml_vec b = ml_sub(ml_source_corner(source, t, 1), a), c = ml_sub(ml_source_corner(source, t, 2), a);
    double x = (double)b.y * (double)c.z - (double)b.z * (double)c.y,
           y = (double)b.z * (double)c.x - (double)b.x * (double)c.z;
    double z = (double)b.x * (double)c.y - (double)b.y * (double)c.x;
    return sqrt(x * x + y * y + z * z) / 2;
}

// Each point has a list of corners, one for each material that has come to it.
static void ml_join_pieces(uint32_t* pieces, const ml_source* source, const ml_weld* weld, ml_arena* arena) {
    uint32_t* heads = ML_PUSH_ONES(arena, uint32_t, source->vertex_count);
    uint32_t* links = ML_PUSH(arena, uint32_t, (size_t)source->triangle_count * 3);
    for (uint32_t c = 0; c < source->triangle_count * 3 && !ml_should_stop_at(arena, c); ++c) {
        uint32_t *head = &heads[weld->points[ml_source_index(source, c)]], other = *head;
        for (uint32_t steps = 0;
             other != MESHLOD_NONE && source->mesh.materials[other / 3] != source->mesh.materials[c / 3];)
            other = ++steps < ML_MAX_MATERIALS_AT_POINT ? links[other] : MESHLOD_NONE;
        if (other != MESHLOD_NONE) {
            ml_unite(pieces, c / 3, other / 3);
        } else {
            links[c] = *head;
            *head = c;
        }
    }
}

typedef struct ml_piece_size {
    ml_vec low, high;
    double area;
    bool is_begun;
} ml_piece_size;

static void ml_add_to_piece(ml_piece_size* size, const ml_source* source, uint32_t t) {
    for (uint32_t k = 0; k < 3; ++k) {
        ml_vec corner = ml_source_corner(source, t, k);
        size->low = size->is_begun ? ml_lower(size->low, corner) : corner;
        size->high = size->is_begun ? ml_upper(size->high, corner) : corner;
        size->is_begun = true;
    }
    size->area += ml_source_area(source, t);
}

static float ml_piece_width(const ml_piece_size* size) {
    ml_vec box = ml_sub(size->high, size->low);
    double x = (double)box.x * (double)box.x, y = (double)box.y * (double)box.y, z = (double)box.z * (double)box.z;
    double disc = size->area * 1.27324; // 4 over pi
    return ml_round_up(sqrt(fmin(fmin(x + y, y + z), fmin(z + x, disc))));
}

static void ml_find_piece_widths(float* widths, const ml_source* source, const ml_weld* weld, ml_arena* arena) {
    uint32_t* pieces = ml_make_sets(arena, source->triangle_count);
    ml_mark mark = ml_get_mark(arena);
    ml_join_pieces(pieces, source, weld, arena);
    ml_pop(arena, mark);
    uint32_t count = 0;
    for (uint32_t t = 0; t < source->triangle_count && !ml_should_stop_at(arena, t); ++t)
        count += pieces[t] == t;
    ml_map numbers = ml_make_map(arena, count);
    ml_piece_size* sizes = ML_PUSH_ZERO(arena, ml_piece_size, count);
    for (uint32_t t = 0; t < source->triangle_count && !ml_should_stop_at(arena, t); ++t)
        ml_add_to_piece(&sizes[ml_map_add(&numbers, ml_leader(pieces, t))], source, t);
    for (uint32_t t = 0; t < source->triangle_count && !ml_should_stop_at(arena, t); ++t) {
        float width = ml_piece_width(&sizes[ml_map_find(&numbers, ml_leader(pieces, t))]);
        for (size_t c = (size_t)t * 3; c < (size_t)t * 3 + 3; ++c) {
            float* of_vertex = &widths[weld->vertices[ml_source_index(source, c)]];
            *of_vertex = ml_maxf(*of_vertex, width);
        }
    }
}

bool ml_find_source_scales(ml_source_scales* scales, const ml_source* source, const ml_weld* weld, ml_arena* arena) {
    const ml_layout* layout = &source->layout;
    uint32_t first = MESHLOD_NONE, last = 0;
    for (uint32_t t = 0; source->mesh.materials && t < source->triangle_count; ++t) {
        first = ml_min(first, source->mesh.materials[t]);
        last = ml_max(last, source->mesh.materials[t]);
    }
    ML_ZERO(*scales);
    for (uint32_t a = 0; a < layout->count; ++a)
        if (layout->slots[a].kind == MESHLOD_ATTRIBUTE_UV && !scales->uv_densities)
            scales->uv_densities = ML_PUSH_ZERO(arena, float, (size_t)(last + 1) * layout->count);
    scales->piece_widths = first < last ? ML_PUSH_ZERO(arena, float, source->vertex_count) : NULL;

    ml_mark mark = ml_get_mark(arena);
    double* sums = ML_PUSH(arena, double, (size_t)(last + 1) * 2);
    for (uint32_t a = 0; a < layout->count && !arena->failed; ++a)
        if (layout->slots[a].kind == MESHLOD_ATTRIBUTE_UV)
            ml_find_uv_density(scales->uv_densities, sums, last + 1, source, a, arena);
    if (scales->piece_widths && !arena->failed)
        ml_find_piece_widths(scales->piece_widths, source, weld, arena);
    ml_pop(arena, mark);
    return !arena->failed;
}

float* ml_patch_piece_widths(const ml_patch* patch, const ml_vertex_pool* pool, const ml_source_scales* scales,
                             const ml_space* space, ml_arena* arena) {
    float* widths = scales->piece_widths ? ML_PUSH(arena, float, patch->triangle_count) : NULL;
    for (uint32_t c = 0; widths && c < patch->triangle_count * 3; ++c) {
        float width = scales->piece_widths[ml_pool_source(pool, patch->vertex_ids[patch->indices[c]] & ~ML_NEW)];
        widths[c / 3] = ml_minf(width * space->scale, c % 3 ? widths[c / 3] : ML_WIDEST_PIECE);
    }
    return widths;
}
