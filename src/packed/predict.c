#include "predict.h"

enum {
    ML_NO_CORNER = 0xffff
};

// The corners at each vertex, as lists in the order of the triangles.
typedef struct ml_corner_lists {
    uint16_t first[MESHLOD_MAX_MESHLET_VERTICES];
    uint16_t next[MESHLOD_MAX_MESHLET_TRIANGLES * 3];
    uint8_t followers[MESHLOD_MAX_MESHLET_TRIANGLES * 3][2]; // the other two vertices of a corner's triangle, in order
} ml_corner_lists;

// The third vertex of the first triangle with an edge from b to a and a third vertex under `limit`, or `limit`.
static uint32_t ml_find_across(const ml_corner_lists* lists, uint32_t a, uint32_t b, uint32_t limit) {
    for (uint32_t corner = lists->first[b]; corner != ML_NO_CORNER; corner = lists->next[corner])
        if (lists->followers[corner][0] == a && lists->followers[corner][1] < limit)
            return lists->followers[corner][1];
    return limit;
}

static ml_predictor ml_find_predictor(const ml_corner_lists* lists, uint32_t vertex) {
    uint8_t before = (uint8_t)(vertex - 1);
    ml_predictor found = {before, before, before};
    uint32_t known = 0; // of the other corners, in the best triangle so far
    for (uint32_t corner = lists->first[vertex]; corner != ML_NO_CORNER; corner = lists->next[corner]) {
        uint8_t a = lists->followers[corner][0], b = lists->followers[corner][1];
        uint32_t here = (uint32_t)(a < vertex) + (b < vertex);
        uint32_t across = here == 2 ? ml_find_across(lists, a, b, vertex) : vertex;
        ml_predictor whole = {a, b, (uint8_t)across};
        if (across < vertex)
            return whole;
        if (here > known) {
            found.a = found.across = a < vertex ? a : b;
            found.b = b < vertex ? b : a;
            known = here;
        }
    }
    return found;
}

void ml_find_predictors(ml_predictor* predictors, uint32_t vertex_count, const uint32_t* triangles,
                        uint32_t triangle_count) {
    ml_corner_lists lists;
    memset(lists.first, 0xff, sizeof(lists.first));
    for (uint32_t corner = triangle_count * 3; corner-- > 0;) {
        uint64_t twice = (uint64_t)triangles[corner / 3] * 0x1000001u >> corner % 3 * 8;
        lists.followers[corner][0] = (uint8_t)(twice >> 8);
        lists.followers[corner][1] = (uint8_t)(twice >> 16);
        lists.next[corner] = lists.first[twice & 0xff];
        lists.first[twice & 0xff] = (uint16_t)corner;
    }
    ML_ZERO(predictors[0]);
    for (uint32_t v = 1; v < vertex_count; ++v)
        predictors[v] = ml_find_predictor(&lists, v);
}
