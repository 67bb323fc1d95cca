#include "adjacency.h"

// Keeps the search linear on any numbering of the points. An edge that gives up counts as open.
enum {
    ML_MAX_TWIN_SEARCH = 256,
    ML_CORNERS_BETWEEN_POLLS = 3 << 16
};

typedef struct ml_waiting_edge {
    uint32_t from, next;
} ml_waiting_edge;

static inline uint32_t ml_apex(const uint32_t* corners, uint32_t edge) {
    return corners[ml_previous_corner(edge)];
}

// Inside a two-sided sheet, four triangles share an edge, and each may have been paired with its own back. Two such
// pairs swap partners, so that each side is a surface of its own. `lists` is all MESHLOD_NONE.
static void ml_part_sides(uint32_t* twins, const uint32_t* corners, uint32_t triangle_count, uint32_t* lists,
                          ml_waiting_edge* waiting) {
    for (uint32_t edge = 0; edge < triangle_count * 3; ++edge) {
        uint32_t twin = twins[edge], from = corners[edge], to = corners[ml_next_corner(edge)];
        if (twin == MESHLOD_NONE || from > to || ml_apex(corners, edge) != ml_apex(corners, twin))
            continue;
        uint32_t* link = &lists[from + to];
        for (uint32_t steps = 0; *link != MESHLOD_NONE && waiting[*link].from != from && steps < ML_MAX_TWIN_SEARCH;
             ++steps)
            link = &waiting[*link].next;
        uint32_t other = *link;
        if (other != MESHLOD_NONE && waiting[other].from == from && ml_apex(corners, other) != ml_apex(corners, edge)) {
            *link = waiting[other].next;
            twins[edge] = twins[other];
            twins[twins[edge]] = edge;
            twins[other] = twin;
            twins[twin] = other;
        } else {
            waiting[edge].from = from;
            waiting[edge].next = lists[from + to];
            lists[from + to] = edge;
        }
    }
}

// An edge waits for its twin in a list chosen by the sum of its two points. Nearby points have nearby numbers, so this
// stays in the cache where a hash would not, and the spokes of a huge fan all get lists of their own.
uint32_t* ml_find_twins(const uint32_t* corners, uint32_t triangle_count, uint32_t point_count, ml_arena* arena) {
    uint32_t* twins = ML_PUSH_ONES(arena, uint32_t, (size_t)triangle_count * 3);
    ml_mark mark = ml_get_mark(arena);
    uint32_t* lists = ML_PUSH_ONES(arena, uint32_t, (size_t)point_count * 2);
    ml_waiting_edge* waiting = ML_PUSH(arena, ml_waiting_edge, (size_t)triangle_count * 3);
    if (arena->failed)
        return NULL;

    bool has_backs = false;
    for (uint32_t first = 0; first < triangle_count * 3; first += 3) {
        if (first % ML_CORNERS_BETWEEN_POLLS == 0 && ml_should_stop(arena))
            return NULL;
        for (uint32_t k = 0; k < 3; ++k) {
            uint32_t edge = first + k, from = corners[edge], to = corners[k == 2 ? first : edge + 1];
            uint32_t* link = &lists[from + to];
            // Where a copy of the edge itself is waiting, no twin is.
            for (uint32_t steps = 0; *link != MESHLOD_NONE && waiting[*link].from != to &&
                                     waiting[*link].from != from && steps < ML_MAX_TWIN_SEARCH;
                 ++steps)
                link = &waiting[*link].next;
            uint32_t twin = *link;
            if (twin != MESHLOD_NONE && waiting[twin].from == to) {
                twins[edge] = twin;
                twins[twin] = edge;
                *link = waiting[twin].next;
                has_backs |= corners[k == 0 ? edge + 2 : edge - 1] == ml_apex(corners, twin);
            } else if (from != to) {
                waiting[edge].from = from;
                waiting[edge].next = lists[from + to];
                lists[from + to] = edge;
            }
        }
    }
    if (has_backs) {
        memset(lists, 0xff, (size_t)point_count * 2 * sizeof(uint32_t));
        ml_part_sides(twins, corners, triangle_count, lists, waiting);
    }
    ml_pop(arena, mark);
    return twins;
}

uint32_t* ml_cut_at_materials(const uint32_t* twins, const uint16_t* materials, uint32_t triangle_count,
                              ml_arena* arena) {
    uint32_t* cut = ML_PUSH(arena, uint32_t, (size_t)triangle_count * 3);
    for (uint32_t edge = 0; !arena->failed && edge < triangle_count * 3; ++edge)
        cut[edge] = twins[edge] != MESHLOD_NONE && materials[twins[edge] / 3] == materials[edge / 3] ? twins[edge]
                                                                                                     : MESHLOD_NONE;
    return cut;
}
