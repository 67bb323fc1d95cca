// Cuthill and McKee, "Reducing the bandwidth of sparse symmetric matrices", 1969. The neighbours of a vertex are taken
// in the order of its fan, which also makes the triangles predictable.
#include "breadth_first.h"

enum {
    ML_END_OF_FAN = 0xffff,
    ML_NOT_REACHED = 0xffff
};

typedef struct ml_fan_search {
    uint16_t first[MESHLOD_MAX_MESHLET_VERTICES]; // a list of the corners at each leader
    uint16_t next[MESHLOD_MAX_MESHLET_TRIANGLES * 3];
    uint8_t others[MESHLOD_MAX_MESHLET_TRIANGLES * 3][2];
    uint16_t places[MESHLOD_MAX_MESHLET_VERTICES]; // in the queue
    uint8_t queue[MESHLOD_MAX_MESHLET_VERTICES];
    uint32_t count;
} ml_fan_search;

static void ml_reach_vertex(ml_fan_search* search, uint32_t vertex) {
    search->places[vertex] = (uint16_t)search->count;
    search->queue[search->count++] = (uint8_t)vertex;
}

// The neighbour that is not reached yet and shares a triangle with the latest that is, or MESHLOD_NONE.
static uint32_t ml_next_in_fan(const ml_fan_search* search, uint32_t vertex) {
    uint32_t best = MESHLOD_NONE, best_rank = 0;
    for (uint32_t corner = search->first[vertex]; corner != ML_END_OF_FAN; corner = search->next[corner]) {
        for (uint32_t side = 0; side < 2; ++side) {
            uint32_t place = search->places[search->others[corner][1 - side]];
            uint32_t rank = place == ML_NOT_REACHED ? 1 : 2 + place;
            if (search->places[search->others[corner][side]] == ML_NOT_REACHED && rank > best_rank) {
                best = search->others[corner][side];
                best_rank = rank;
            }
        }
    }
    return best;
}

static void ml_search_from(ml_fan_search* search, uint32_t start) {
    uint32_t head = search->count;
    for (ml_reach_vertex(search, start); head < search->count; ++head)
        for (uint32_t v; (v = ml_next_in_fan(search, search->queue[head])) != MESHLOD_NONE;)
            ml_reach_vertex(search, v);
}

// The fronts are narrowest from a vertex at one end, which is where a search from any other ends.
static void ml_search_piece(ml_fan_search* search, uint32_t vertex) {
    uint32_t before = search->count;
    ml_search_from(search, vertex);
    uint32_t end = search->queue[search->count - 1];
    while (search->count > before)
        search->places[search->queue[--search->count]] = ML_NOT_REACHED;
    ml_search_from(search, end);
}

static void ml_list_fans(ml_fan_search* search, const uint32_t* triangles, uint32_t triangle_count,
                         const uint8_t* leaders) {
    memset(search->first, 0xff, sizeof(search->first));
    memset(search->places, 0xff, sizeof(search->places));
    search->count = 0;
    for (uint32_t corner = 0; corner < triangle_count * 3; ++corner) {
        uint64_t twice = (uint64_t)triangles[corner / 3] * 0x1000001u >> corner % 3 * 8;
        search->others[corner][0] = leaders[twice >> 8 & 0xff];
        search->others[corner][1] = leaders[twice >> 16 & 0xff];
        search->next[corner] = search->first[leaders[twice & 0xff]];
        search->first[leaders[twice & 0xff]] = (uint16_t)corner;
    }
}

// By the lowest corner, then the highest.
static uint32_t ml_triangle_rank(uint32_t triangle) {
    uint32_t b = triangle >> 8 & 0xff, c = triangle >> 16;
    return (triangle & 0xff) << 16 | ml_max(b, c) << 8 | ml_min(b, c);
}

static void ml_renumber_triangles(ml_meshlet_order* order, const uint32_t* triangles, uint32_t triangle_count,
                                  const uint8_t* numbers) {
    uint32_t turned[MESHLOD_MAX_MESHLET_TRIANGLES], starts[MESHLOD_MAX_MESHLET_VERTICES + 1] = {0};
    for (uint32_t t = 0; t < triangle_count; ++t) {
        uint32_t a = numbers[triangles[t] & 0xff], b = numbers[triangles[t] >> 8 & 0xff],
                 c = numbers[triangles[t] >> 16];
        turned[t] = a <= b && a <= c ? a | b << 8 | c << 16 : b <= c ? b | c << 8 | a << 16 : c | a << 8 | b << 16;
        ++starts[(turned[t] & 0xff) + 1];
    }
    for (uint32_t v = 0; v < MESHLOD_MAX_MESHLET_VERTICES; ++v)
        starts[v + 1] += starts[v];
    for (uint32_t t = 0; t < triangle_count; ++t)
        order->triangles[starts[turned[t] & 0xff]++] = turned[t];
    for (uint32_t t = 1; t < triangle_count; ++t) {
        uint32_t triangle = order->triangles[t], at = t;
        for (; at > 0 && ml_triangle_rank(order->triangles[at - 1]) > ml_triangle_rank(triangle); --at)
            order->triangles[at] = order->triangles[at - 1];
        order->triangles[at] = triangle;
    }
}

void ml_order_breadth_first(ml_meshlet_order* order, const uint32_t* triangles, uint32_t triangle_count,
                            const uint8_t* leaders, uint32_t vertex_count) {
    ml_fan_search search;
    ml_list_fans(&search, triangles, triangle_count, leaders);
    for (uint32_t t = 0; t < triangle_count; ++t)
        if (search.places[leaders[triangles[t] & 0xff]] == ML_NOT_REACHED)
            ml_search_piece(&search, leaders[triangles[t] & 0xff]);

    uint32_t starts[MESHLOD_MAX_MESHLET_VERTICES + 1] = {0};
    uint8_t numbers[MESHLOD_MAX_MESHLET_VERTICES] = {0};
    for (uint32_t v = 0; v < vertex_count; ++v) {
        if (search.places[leaders[v]] == ML_NOT_REACHED) // no triangle uses it
            ml_reach_vertex(&search, leaders[v]);
        ++starts[search.places[leaders[v]] + 1];
    }
    for (uint32_t place = 0; place < search.count; ++place)
        starts[place + 1] += starts[place];
    for (uint32_t v = 0; v < vertex_count; ++v) {
        numbers[v] = (uint8_t)starts[search.places[leaders[v]]]++;
        order->vertices[numbers[v]] = (uint8_t)v;
    }
    ml_renumber_triangles(order, triangles, triangle_count, numbers);
}
