// Greedy graph growing, then refinement of the borders: two steps of Karypis and Kumar, "A fast and high quality
// multilevel scheme for partitioning irregular graphs" (1998). Parts of a dozen meshlets need no coarsening around
// them.
#include "partition.h"

#include "../../core/vector.h"

// Both are weights of links, that is, shared positions.
#define ML_OPEN_WEIGHT_FLOOR 16.0f // keeps a meshlet that barely touches a part from looking enclosed by it
#define ML_BALANCE_WEIGHT \
    240.0f // what refining charges, for each part's worth of triangles moved, to join a part that is a whole part
           // larger

enum {
    ML_MOST_RIM_MESHLETS = 128, // looked at in one step, which keeps the time linear on any graph
    ML_REFINING_PASSES = 4
};

typedef struct ml_part_grower {
    const meshlod_graph* graph;
    uint32_t* labels;
    uint32_t* totals;      // of each meshlet: the weight of all its links,
    uint32_t* to_taken;    // of those to meshlets that have a part,
    uint32_t* to_part;     // and of those to the part in hand
    uint32_t *front, *rim; // free meshlets beside any part, in order of first touch; and beside the part in hand
    uint32_t front_begin, front_end, rim_count;
} ml_part_grower;

static void ml_add_to_part(ml_part_grower* grower, uint32_t meshlet, uint32_t part) {
    const meshlod_graph* graph = grower->graph;
    grower->labels[meshlet] = part;
    for (uint32_t link = graph->offsets[meshlet]; link < graph->offsets[meshlet + 1]; ++link) {
        uint32_t other = graph->neighbors[link];
        if (grower->labels[other] != MESHLOD_NONE || graph->weights[link] == 0)
            continue;
        if (grower->to_taken[other] == 0)
            grower->front[grower->front_end++] = other;
        if (grower->to_part[other] == 0)
            grower->rim[grower->rim_count++] = other;
        grower->to_taken[other] += graph->weights[link];
        grower->to_part[other] += graph->weights[link];
    }
}

// The meshlet that the finished parts enclose most, among those that have waited longest. MESHLOD_NONE if there is
// none.
static uint32_t ml_choose_part_seed(ml_part_grower* grower) {
    uint32_t best = MESHLOD_NONE;
    float most = -1;
    while (grower->front_begin < grower->front_end &&
           grower->labels[grower->front[grower->front_begin]] != MESHLOD_NONE)
        ++grower->front_begin;
    for (uint32_t i = grower->front_begin; i < ml_min(grower->front_end, grower->front_begin + ML_MOST_RIM_MESHLETS);
         ++i) {
        uint32_t meshlet = grower->front[i];
        float enclosed = 1 / (float)(grower->totals[meshlet] - grower->to_taken[meshlet] + 1);
        if (grower->labels[meshlet] == MESHLOD_NONE && enclosed > most) {
            most = enclosed;
            best = meshlet;
        }
    }
    return best;
}

// The meshlet on the rim with the largest share of its open links to the part.
static uint32_t ml_choose_part_member(ml_part_grower* grower) {
    uint32_t best = MESHLOD_NONE, count = ml_min(grower->rim_count, ML_MOST_RIM_MESHLETS);
    float most = -1;
    for (uint32_t i = 0; i < count; ++i) {
        uint32_t meshlet = grower->rim[i];
        float inside = (float)grower->to_part[meshlet],
              open = (float)(grower->totals[meshlet] - grower->to_taken[meshlet]);
        float score = inside / (open + ML_OPEN_WEIGHT_FLOOR);
        best = score > most ? i : best;
        most = ml_maxf(most, score);
    }
    if (best == MESHLOD_NONE)
        return best;
    uint32_t meshlet = grower->rim[best];
    grower->rim[best] = grower->rim[--grower->rim_count];
    return meshlet;
}

// A part that has its size still takes meshlets that would otherwise stick into it.
static void ml_grow_part(ml_part_grower* grower, uint32_t seed, uint32_t part, uint32_t target) {
    const uint32_t* sizes = grower->graph->triangle_counts;
    for (uint32_t next = seed, size = 0; next != MESHLOD_NONE; next = ml_choose_part_member(grower)) {
        bool is_mostly_inside = grower->to_part[next] >= grower->totals[next] - grower->to_taken[next];
        grower->to_part[next] = 0;
        if (size && size + sizes[next] / 2 > (is_mostly_inside ? target + target / 4 : target - target / 16))
            break;
        size += sizes[next];
        ml_add_to_part(grower, next, part);
    }
    while (grower->rim_count)
        grower->to_part[grower->rim[--grower->rim_count]] = 0;
}

static uint32_t ml_even_part_size(const meshlod_graph* graph, uint32_t parts) {
    uint64_t total = 0;
    for (uint32_t m = 0; m < graph->meshlet_count; ++m)
        total += graph->triangle_counts[m];
    return ml_max((uint32_t)(total / parts), 1);
}

bool ml_partition_by_growing(uint32_t* labels, const meshlod_graph* graph, uint32_t parts, ml_arena* arena) {
    uint32_t count = graph->meshlet_count, target = ml_even_part_size(graph, parts), first = 0;
    ml_part_grower grower = {graph, labels, NULL, NULL, NULL, NULL, NULL, 0, 0, 0};
    grower.totals = ML_PUSH_ZERO(arena, uint32_t, count);
    grower.to_taken = ML_PUSH_ZERO(arena, uint32_t, count);
    grower.to_part = ML_PUSH_ZERO(arena, uint32_t, count);
    grower.front = ML_PUSH(arena, uint32_t, count);
    grower.rim = ML_PUSH(arena, uint32_t, count);
    if (arena->failed)
        return false;
    for (uint32_t m = 0; m < count; ++m) {
        labels[m] = MESHLOD_NONE;
        for (uint32_t link = graph->offsets[m]; link < graph->offsets[m + 1]; ++link)
            grower.totals[m] += graph->weights[link];
        first = grower.totals[m] < grower.totals[first] ? m : first;
    }
    for (uint32_t part = 0, unseen = 0, seed = first; seed < count && !ml_should_stop_at(arena, part); ++part) {
        ml_grow_part(&grower, seed, part, target);
        seed = ml_choose_part_seed(&grower);
        while (seed == MESHLOD_NONE && unseen < count)
            seed = labels[unseen++] == MESHLOD_NONE ? unseen - 1 : seed;
    }
    return !arena->failed && ml_refine_partition(labels, graph, parts, arena);
}

bool ml_refine_partition(uint32_t* labels, const meshlod_graph* graph, uint32_t parts, ml_arena* arena) {
    uint32_t count = graph->meshlet_count, target = ml_even_part_size(graph, parts);
    uint32_t* sizes = ML_PUSH_ZERO(arena, uint32_t, count);
    uint32_t* contacts = ML_PUSH_ZERO(arena, uint32_t, count);
    if (arena->failed)
        return false;
    for (uint32_t m = 0; m < count; ++m)
        sizes[labels[m]] += graph->triangle_counts[m];
    for (uint32_t pass = 0, moves = 1; pass < ML_REFINING_PASSES && moves && !ml_should_stop(arena); ++pass) {
        moves = 0;
        for (uint32_t m = 0; m < count; ++m) {
            uint32_t own = labels[m], best = own, size = graph->triangle_counts[m];
            for (uint32_t link = graph->offsets[m]; link < graph->offsets[m + 1]; ++link)
                contacts[labels[graph->neighbors[link]]] += graph->weights[link];
            float charge = ML_BALANCE_WEIGHT * (float)size / (float)target / (float)target;
            float most = (float)contacts[own] - charge * (float)(sizes[own] - size);
            for (uint32_t link = graph->offsets[m]; link < graph->offsets[m + 1]; ++link) {
                uint32_t other = labels[graph->neighbors[link]];
                float worth = (float)contacts[other] - charge * (float)sizes[other];
                if (contacts[other] && other != own && worth > most && sizes[other] + size <= target + target / 3) {
                    most = worth;
                    best = other;
                }
                contacts[other] = 0;
            }
            sizes[own] -= size;
            sizes[best] += size;
            labels[m] = best;
            moves += best != own;
        }
    }
    return !arena->failed;
}
