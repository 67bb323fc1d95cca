#include "pieces.h"

#include "../../core/disjoint_sets.h"
#include "../geometry/spatial_split.h"

enum {
    ML_PIECES_PER_CELL = 32
};

// Two stable passes, a byte each.
static void ml_sort_by_material(uint32_t* triangles, uint32_t* spare, const ml_patch* patch) {
    uint32_t differences = 0;
    for (uint32_t t = 0; t < patch->triangle_count; ++t) {
        triangles[t] = t;
        differences |= (uint32_t)(patch->materials[t] ^ patch->materials[0]);
    }
    for (uint32_t shift = 0; differences >> shift; shift += 8) {
        uint32_t starts[257] = {0};
        for (uint32_t t = 0; t < patch->triangle_count; ++t)
            ++starts[(patch->materials[t] >> shift & 0xff) + 1];
        for (uint32_t byte = 1; byte < 256; ++byte)
            starts[byte] += starts[byte - 1];
        for (uint32_t i = 0; i < patch->triangle_count; ++i)
            spare[starts[patch->materials[triangles[i]] >> shift & 0xff]++] = triangles[i];
        memcpy(triangles, spare, patch->triangle_count * sizeof(uint32_t));
    }
}

// Gives each triangle the number of its piece, and returns how many there are. Numbers rise with the material.
static uint32_t ml_label_pieces(uint32_t* labels, const ml_patch* patch, ml_arena* arena) {
    uint32_t count = 0;
    ml_mark mark = ml_get_mark(arena);
    uint32_t* sorted = ML_PUSH(arena, uint32_t, patch->triangle_count);
    uint32_t* sets = ml_make_sets(arena, patch->point_count);
    uint32_t* numbers = ML_PUSH_ONES(arena, uint32_t, patch->point_count);
    if (arena->failed)
        return 0;
    ml_sort_by_material(sorted, labels, patch);
    for (uint32_t begin = 0, end = 0; begin < patch->triangle_count; begin = end) {
        for (; end < patch->triangle_count && patch->materials[sorted[end]] == patch->materials[sorted[begin]]; ++end) {
            const uint32_t* corner = patch->corners + (size_t)sorted[end] * 3;
            uint32_t a = ml_leader(sets, corner[0]), b = ml_leader(sets, corner[1]), c = ml_leader(sets, corner[2]);
            sets[a] = sets[b] = sets[c] = ml_min(a, ml_min(b, c));
        }
        for (uint32_t i = begin; i < end; ++i) {
            uint32_t* number = &numbers[ml_leader(sets, patch->corners[(size_t)sorted[i] * 3])];
            labels[sorted[i]] = *number = ml_min(*number, count);
            count += *number == count;
        }
        for (uint32_t c = begin * 3; end < patch->triangle_count && c < end * 3; ++c) {
            uint32_t point = patch->corners[sorted[c / 3] * 3 + c % 3];
            sets[point] = point;
            numbers[point] = MESHLOD_NONE;
        }
    }
    ml_pop(arena, mark);
    return count;
}

// A vertex that two materials share may count twice in a piece, which only makes the piece seem a little larger.
static bool ml_measure_pieces(ml_connected_piece* pieces, uint32_t count, const uint32_t* labels, const ml_patch* patch,
                              const ml_vec* centroids, const ml_vec* normals, ml_arena* arena) {
    uint32_t* last_pieces = ML_PUSH_ONES(arena, uint32_t, patch->vertex_count);
    if (!last_pieces)
        return false;
    for (uint32_t t = 0; t < patch->triangle_count;) {
        uint32_t label = labels[t];
        ml_connected_piece sum = pieces[label];
        for (sum.material = patch->materials[t]; t < patch->triangle_count && labels[t] == label; ++t, ++sum.count) {
            sum.center = ml_add(sum.center, centroids[t]);
            sum.normal = ml_add(sum.normal, normals[t]);
            for (uint32_t k = 0; k < 3; ++k) {
                sum.vertex_count += last_pieces[patch->indices[t * 3 + k]] != label;
                last_pieces[patch->indices[t * 3 + k]] = label;
            }
        }
        pieces[label] = sum;
    }
    for (ml_connected_piece* piece = pieces; piece < pieces + count; ++piece) {
        piece->center = ml_scale(piece->center, 1 / (float)piece->count);
        piece->normal = ml_scale(piece->normal, 1 / (float)piece->count);
    }
    return true;
}

// `found` is in order of label, and also gets each piece's `first`.
static void ml_order_pieces(ml_pieces* pieces, ml_connected_piece* found, ml_site* sites) {
    for (uint32_t begin = 0, end = 0; begin < pieces->count; begin = end) {
        for (; end < pieces->count && found[end].material == found[begin].material; ++end) {
            sites[end].position = found[end].center;
            sites[end].index = end;
        }
        ml_sort_into_cells(sites + begin, end - begin, ml_divide_up(end - begin, ML_PIECES_PER_CELL), NULL);
    }
    for (uint32_t i = 0, first = 0; i < pieces->count; first += pieces->pieces[i++].count) {
        found[sites[i].index].first = first;
        pieces->pieces[i] = found[sites[i].index];
    }
}

bool ml_find_pieces(ml_pieces* pieces, const ml_patch* patch, const ml_vec* centroids, const ml_vec* normals,
                    ml_arena* arena) {
    pieces->triangles = ML_PUSH(arena, uint32_t, patch->triangle_count);
    uint32_t* labels = ML_PUSH(arena, uint32_t, patch->triangle_count);
    pieces->count = ml_label_pieces(labels, patch, arena);
    pieces->pieces = ML_PUSH(arena, ml_connected_piece, pieces->count);
    ml_mark mark = ml_get_mark(arena);
    ml_connected_piece* found = ML_PUSH_ZERO(arena, ml_connected_piece, pieces->count);
    ml_site* sites = ML_PUSH(arena, ml_site, pieces->count);
    if (arena->failed || !ml_measure_pieces(found, pieces->count, labels, patch, centroids, normals, arena))
        return false;
    ml_order_pieces(pieces, found, sites);
    for (uint32_t t = 0; t < patch->triangle_count; ++t)
        pieces->triangles[found[labels[t]].first++] = t;
    ml_pop(arena, mark);
    return true;
}
