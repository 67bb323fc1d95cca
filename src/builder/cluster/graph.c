#include "graph.h"

#include "../geometry/id_map.h"

// Linking all pairs at the hub of a fan would be quadratic, so each is linked to this many before and after it.
enum {
    ML_LINK_WINDOW = 7
};

// The meshlets at each point, each once, in rising order.
typedef struct ml_visitors {
    uint32_t* points; // beside the footprints' ids; MESHLOD_NONE for a repeat
    uint32_t* places; // likewise: where in `meshlets` that entry went
    uint32_t* starts;
    uint32_t* meshlets;
    size_t most_links;
} ml_visitors;

static bool ml_list_visitors(ml_visitors* visitors, const ml_footprints* footprints, ml_arena* arena) {
    uint32_t total = footprints->offsets[footprints->count];
    ml_map numbers = ml_make_map(arena, total);
    uint32_t* last_visitors = ML_PUSH_ONES(arena, uint32_t, total);
    visitors->points = ML_PUSH(arena, uint32_t, total);
    visitors->places = ML_PUSH(arena, uint32_t, total);
    visitors->starts = ML_PUSH_ZERO(arena, uint32_t, (size_t)total + 1);
    visitors->meshlets = ML_PUSH(arena, uint32_t, total);
    if (arena->failed)
        return false;
    for (uint32_t m = 0; m < footprints->count && !ml_should_stop_at(arena, m); ++m) {
        for (uint32_t i = footprints->offsets[m]; i < footprints->offsets[m + 1]; ++i) {
            uint32_t point = ml_map_add(&numbers, footprints->ids[i]);
            visitors->points[i] = last_visitors[point] == m ? MESHLOD_NONE : point;
            visitors->places[i] = visitors->starts[point + 1];
            visitors->starts[point + 1] += last_visitors[point] != m;
            last_visitors[point] = m;
        }
    }
    visitors->most_links = 0;
    for (uint32_t point = 0; point < numbers.count; ++point) {
        uint32_t count = visitors->starts[point + 1];
        visitors->most_links += (size_t)count * ml_min(count - 1, 2 * ML_LINK_WINDOW);
        visitors->starts[point + 1] += visitors->starts[point];
    }
    for (uint32_t m = 0; m < footprints->count && !ml_should_stop_at(arena, m); ++m) {
        for (uint32_t i = footprints->offsets[m]; i < footprints->offsets[m + 1]; ++i) {
            if (visitors->points[i] != MESHLOD_NONE) {
                visitors->places[i] += visitors->starts[visitors->points[i]];
                visitors->meshlets[visitors->places[i]] = m;
            }
        }
    }
    return !arena->failed;
}

static bool ml_push_graph(meshlod_graph* graph, uint32_t count, size_t links, ml_arena* arena) {
    ML_ZERO(*graph);
    graph->meshlet_count = count;
    graph->offsets = ML_PUSH_ZERO(arena, uint32_t, (size_t)count + 1);
    graph->neighbors = ML_PUSH(arena, uint32_t, links);
    graph->weights = ML_PUSH(arena, uint32_t, links);
    graph->triangle_counts = ML_PUSH(arena, uint32_t, count);
    graph->bounds = ML_PUSH(arena, meshlod_sphere, count);
    return links < MESHLOD_NONE ? !arena->failed : ml_fail_arena(arena);
}

bool ml_link_meshlets(meshlod_graph* graph, const ml_footprints* footprints, ml_arena* storage, ml_arena* scratch) {
    ml_visitors visitors;
    uint32_t* links = ML_PUSH_ONES(scratch, uint32_t, footprints->count); // the last link to each meshlet
    if (!ml_list_visitors(&visitors, footprints, scratch) ||
        !ml_push_graph(graph, footprints->count, visitors.most_links, storage))
        return false;
    for (uint32_t m = 0, count = 0; m < footprints->count && !ml_should_stop_at(scratch, m);
         graph->offsets[++m] = count) {
        for (uint32_t i = footprints->offsets[m]; i < footprints->offsets[m + 1]; ++i) {
            uint32_t point = visitors.points[i], place = visitors.places[i];
            if (point == MESHLOD_NONE)
                continue;
            uint32_t begin = place - ml_min(place - visitors.starts[point], ML_LINK_WINDOW);
            for (uint32_t at = begin; at < ml_min(visitors.starts[point + 1], place + ML_LINK_WINDOW + 1); ++at) {
                uint32_t other = visitors.meshlets[at];
                if (other == m)
                    continue;
                if (links[other] == MESHLOD_NONE || links[other] < graph->offsets[m]) {
                    links[other] = count++;
                    graph->neighbors[links[other]] = other;
                    graph->weights[links[other]] = 0;
                }
                ++graph->weights[links[other]];
            }
        }
    }
    return !scratch->failed;
}

bool ml_extract_graph(meshlod_graph* part, const meshlod_graph* graph, const uint32_t* meshlets, uint32_t count,
                      ml_arena* arena) {
    size_t most_links = 0;
    for (uint32_t i = 0; i < count; ++i)
        most_links += graph->offsets[meshlets[i] + 1] - graph->offsets[meshlets[i]];
    ml_map numbers = ml_make_map(arena, count);
    if (!ml_push_graph(part, count, most_links, arena))
        return false;
    for (uint32_t i = 0; i < count; ++i)
        ml_map_add(&numbers, meshlets[i]);
    for (uint32_t i = 0, links = 0; i < count && !ml_should_stop_at(arena, i); part->offsets[++i] = links) {
        part->triangle_counts[i] = graph->triangle_counts[meshlets[i]];
        part->bounds[i] = graph->bounds[meshlets[i]];
        for (uint32_t link = graph->offsets[meshlets[i]]; link < graph->offsets[meshlets[i] + 1]; ++link) {
            part->neighbors[links] = ml_map_find(&numbers, graph->neighbors[link]);
            part->weights[links] = graph->weights[link];
            links += part->neighbors[links] != MESHLOD_NONE;
        }
    }
    return !arena->failed;
}
