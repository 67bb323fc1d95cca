#include "grouping.h"

#include "../geometry/disjoint_sets.h"
#include "../mesh/patch.h"
#include "partition.h"

#define ML_CONTACT_BONUS 4.0f // how much larger a sphere a group may take for the partner that has all of its border

enum {
    ML_SMALL_EIGHTHS = 5 // of the size to aim for: a group with no more looks for a partner
};

// A group while small ones are merged, at the number of its leading meshlet.
typedef struct ml_partial_group {
    ml_vec center;
    float radius;
    uint32_t triangles;
    uint32_t last;    // meshlet, in a list through `next_meshlets`
    uint32_t contact; // the weight that links it to the group in hand
} ml_partial_group;

typedef struct ml_group_merger {
    const meshlod_graph* graph;
    uint32_t* sets;
    uint32_t* next_meshlets;
    ml_partial_group* groups;
    uint32_t* leaders;
    uint32_t leader_count;
} ml_group_merger;

uint32_t ml_sort_into_blocks(ml_site* sites, uint32_t count, uint64_t triangles, uint32_t group_triangles,
                             uint32_t turn) {
    // Where meshlets are tiny, a block must still hold a few groups.
    uint32_t least_size = (uint32_t)((uint64_t)group_triangles * 4 * count / (triangles + 1));
    uint32_t blocks = ml_divide_up(count, ml_max(ML_BLOCK_MESHLETS, least_size));
    // A rotation by 60 degrees about a diagonal, and one by about 37 about z, in exact fractions.
    ml_vec axes[3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    for (uint32_t i = 0; i < (turn + 1) * 3; ++i) {
        ml_vec a = axes[i % 3];
        a = ml_scale(ml_make_vec(2 * a.x - a.y + 2 * a.z, 2 * a.x + 2 * a.y - a.z, 2 * a.y + 2 * a.z - a.x), 1.0f / 3);
        axes[i % 3] = ml_make_vec(0.8f * a.x - 0.6f * a.y, 0.6f * a.x + 0.8f * a.y, a.z);
    }
    ml_vec origin = blocks > 1 ? sites[0].position : ml_make_vec(0, 0, 0);
    for (uint32_t i = 0; blocks > 1 && i < count; ++i) {
        ml_vec p = ml_sub(sites[i].position, origin);
        sites[i].position = ml_make_vec(ml_dot(p, axes[0]), ml_dot(p, axes[1]), ml_dot(p, axes[2]));
    }
    ml_sort_into_cells(sites, count, blocks, NULL);
    return blocks;
}

// Unites linked meshlets; with `labels`, only those that have the same one.
static void ml_unite_linked(uint32_t* sets, const meshlod_graph* graph, const uint32_t* labels) {
    for (uint32_t m = 0; m < graph->meshlet_count; ++m)
        for (uint32_t link = graph->offsets[m]; link < graph->offsets[m + 1]; ++link)
            if (!labels || labels[m] == labels[graph->neighbors[link]])
                ml_unite(sets, m, graph->neighbors[link]);
}

// Lists the members of each set together, in order of their first.
static bool ml_list_sets(meshlod_grouping* lists, uint32_t* sets, uint32_t count, ml_arena* arena) {
    uint32_t* numbers = ML_PUSH_ONES(arena, uint32_t, count);
    uint32_t* cursors = ML_PUSH_ZERO(arena, uint32_t, count);
    if (arena->failed)
        return false;
    lists->group_count = 0;
    for (uint32_t m = 0; m < count; ++m) {
        uint32_t* number = &numbers[ml_leader(sets, m)];
        *number = *number == MESHLOD_NONE ? lists->group_count++ : *number;
        ++cursors[*number];
    }
    lists->offsets[0] = 0;
    for (uint32_t g = 0; g < lists->group_count; ++g) {
        lists->offsets[g + 1] = lists->offsets[g] + cursors[g];
        cursors[g] = lists->offsets[g];
    }
    for (uint32_t m = 0; m < count; ++m)
        lists->members[cursors[numbers[ml_leader(sets, m)]]++] = m;
    return true;
}

// A partitioner has no sense of space, so it is given one connected piece at a time.
static bool ml_label_piece(uint32_t* labels, const meshlod_graph* graph, const uint32_t* meshlets, uint32_t count,
                           const meshlod_grouping_options* options, ml_arena* arena) {
    uint32_t triangles = 0;
    for (uint32_t i = 0; i < count; ++i)
        triangles += graph->triangle_counts[meshlets[i]];
    uint32_t parts = ml_min((triangles + options->group_triangles / 2) / options->group_triangles, count);
    if (parts < 2)
        return true;
    ml_mark mark = ml_get_mark(arena);
    meshlod_graph piece;
    uint32_t* found = ML_PUSH_ZERO(arena, uint32_t, count);
    if (!ml_extract_graph(&piece, graph, meshlets, count, arena))
        return false;
#ifndef MESHLOD_NO_METIS
    if (options->partitioner == MESHLOD_PARTITIONER_METIS)
        ml_partition_by_metis(found, &piece, parts, arena);
#endif
    if (options->partitioner == MESHLOD_PARTITIONER_MESHOPTIMIZER)
        ml_partition_by_meshoptimizer(found, &piece, parts, arena);
    for (uint32_t i = 0; i < count; ++i)
        labels[meshlets[i]] = found[i];
    ml_pop(arena, mark);
    return !arena->failed;
}

static float ml_merged_radius(const ml_partial_group* a, const ml_partial_group* b) {
    float across = (sqrtf(ml_distance_squared(a->center, b->center)) + a->radius + b->radius) / 2;
    return ml_maxf(across, ml_maxf(a->radius, b->radius));
}

static void ml_merge_groups(ml_group_merger* merger, uint32_t from, uint32_t into) {
    ml_partial_group *a = &merger->groups[from], *b = &merger->groups[into];
    float radius = ml_merged_radius(a, b), gap = sqrtf(ml_distance_squared(a->center, b->center));
    b->center = ml_lerp(b->center, a->center, ml_clampf((radius - b->radius) / gap, 0, 1));
    b->radius = radius;
    b->triangles += a->triangles;
    a->triangles = 0;
    merger->next_meshlets[b->last] = from;
    b->last = a->last;
    merger->sets[from] = into;
}

// Adds what each other group shares with this one to its `contact`, times `sign`.
static uint32_t ml_count_contacts(ml_group_merger* merger, uint32_t leader, uint32_t sign) {
    const meshlod_graph* graph = merger->graph;
    uint32_t total = 0;
    for (uint32_t m = leader; m != MESHLOD_NONE; m = merger->next_meshlets[m]) {
        for (uint32_t link = graph->offsets[m]; link < graph->offsets[m + 1]; ++link) {
            uint32_t other = ml_leader(merger->sets, graph->neighbors[link]);
            merger->groups[other].contact += graph->weights[link] * sign;
            total += other != leader ? graph->weights[link] : 0;
        }
    }
    return total;
}

// The group with which it makes the smallest sphere, where a shared border counts for much.
static uint32_t ml_find_partner(ml_group_merger* merger, uint32_t leader, uint32_t most_triangles) {
    const ml_partial_group* group = &merger->groups[leader];
    float bonus = ML_CONTACT_BONUS / (float)(ml_count_contacts(merger, leader, 1) + 1), least = FLT_MAX;
    uint32_t partner = MESHLOD_NONE;
    for (uint32_t i = 0; i < merger->leader_count; ++i) {
        const ml_partial_group* other = &merger->groups[merger->leaders[i]];
        if (other == group || other->triangles == 0 || other->triangles + group->triangles > most_triangles)
            continue;
        float cost = (ml_merged_radius(group, other) + 1e-10f) / (1 + bonus * (float)other->contact);
        if (cost < least) {
            least = cost;
            partner = merger->leaders[i];
        }
    }
    ml_count_contacts(merger, leader, UINT32_MAX);
    return partner;
}

static bool ml_make_group_merger(ml_group_merger* merger, const meshlod_graph* graph, uint32_t* parts,
                                 ml_arena* arena) {
    uint32_t count = graph->meshlet_count;
    merger->graph = graph;
    merger->sets = ml_make_sets(arena, count);
    merger->next_meshlets = ML_PUSH_ONES(arena, uint32_t, count);
    merger->groups = ML_PUSH(arena, ml_partial_group, count);
    merger->leaders = ML_PUSH(arena, uint32_t, count);
    merger->leader_count = 0;
    if (arena->failed)
        return false;
    ml_vec low = ml_center(graph->bounds[0]), high = low;
    for (uint32_t m = 0; m < count; ++m) {
        ml_vec reach = {graph->bounds[m].radius, graph->bounds[m].radius, graph->bounds[m].radius};
        low = ml_lower(low, ml_sub(ml_center(graph->bounds[m]), reach));
        high = ml_upper(high, ml_add(ml_center(graph->bounds[m]), reach));
    }
    ml_space space = ml_space_of_box(low, high);
    for (uint32_t m = 0; m < count; ++m) {
        ml_partial_group group = {ml_to_local(&space, ml_center(graph->bounds[m])),
                                  graph->bounds[m].radius * space.scale, graph->triangle_counts[m], m, 0};
        merger->groups[m] = group;
    }
    for (uint32_t m = 0; m < count; ++m) {
        if (ml_leader(parts, m) == m)
            merger->leaders[merger->leader_count++] = m;
        else
            ml_merge_groups(merger, m, ml_leader(parts, m));
    }
    return true;
}

// The smallest go first, so that they find one another before they are swallowed.
static void ml_merge_small_groups(ml_group_merger* merger, uint32_t target) {
    for (uint32_t eighths = 1; eighths <= ML_SMALL_EIGHTHS; ++eighths) {
        uint32_t kept = 0;
        for (uint32_t i = 0; i < merger->leader_count; ++i) {
            uint32_t leader = merger->leaders[i], triangles = merger->groups[leader].triangles;
            uint32_t partner = triangles && triangles * 8 <= target * eighths
                                   ? ml_find_partner(merger, leader, target + target / 2)
                                   : MESHLOD_NONE;
            if (partner != MESHLOD_NONE)
                ml_merge_groups(merger, leader, partner);
        }
        for (uint32_t i = 0; i < merger->leader_count; ++i)
            if (merger->groups[merger->leaders[i]].triangles)
                merger->leaders[kept++] = merger->leaders[i];
        merger->leader_count = kept;
    }
}

bool ml_group_block(meshlod_grouping* grouping, const meshlod_graph* graph, const meshlod_grouping_options* options,
                    ml_arena* arena) {
    uint32_t count = graph->meshlet_count;
    uint32_t *pieces = ml_make_sets(arena, count), *parts = ml_make_sets(arena, count);
    uint32_t* labels = ML_PUSH_ZERO(arena, uint32_t, count);
    if (arena->failed)
        return false;
    ml_unite_linked(pieces, graph, NULL);
    if (!ml_list_sets(grouping, pieces, count, arena))
        return false;
    for (uint32_t g = 0; g < grouping->group_count; ++g)
        if (!ml_label_piece(labels, graph, grouping->members + grouping->offsets[g],
                            grouping->offsets[g + 1] - grouping->offsets[g], options, arena))
            return false;

    ml_unite_linked(parts, graph, labels);
    ml_group_merger merger;
    if (!ml_make_group_merger(&merger, graph, parts, arena))
        return false;
    ml_merge_small_groups(&merger, options->group_triangles);
    return ml_list_sets(grouping, merger.sets, count, arena);
}
