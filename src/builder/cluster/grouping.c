#include "grouping.h"

#include "../../core/disjoint_sets.h"
#include "../geometry/simd.h"
#include "../mesh/patch.h"
#include "partition.h"

#define ML_CONTACT_BONUS 4.0f // how much larger a sphere a group may take for the partner that has all of its border
// Separate parts of one material tend to simplify alike, and share meshlets afterwards. So a partner of another counts
// as so much farther.
#define ML_MATERIAL_PENALTY 1.0f

enum {
    ML_SMALL_EIGHTHS = 5, // of the size to aim for: a group with no more looks for a partner
    ML_CELL_GROUPS = 256  // it looks among those that it touches, and among this many that are near
};

// A group while small ones are merged, at the number of its leading meshlet.
typedef struct ml_partial_group {
    ml_vec center;
    float radius;
    uint32_t triangles;
    uint32_t last;    // meshlet, in a list through `next_meshlets`
    uint32_t contact; // the weight that links it to the group in hand
    uint32_t place;   // among the leaders
    float material;   // of most of its triangles, or so
} ml_partial_group;

// The groups of one cell, to be searched four at a time. Those that are gone, and the padding, have too many triangles.
typedef struct ml_group_cell {
    float center[3][ML_CELL_GROUPS + 3], radii[ML_CELL_GROUPS + 3], triangles[ML_CELL_GROUPS + 3];
    float materials[ML_CELL_GROUPS + 3];
    uint32_t first, count; // among the leaders
} ml_group_cell;

typedef struct ml_group_merger {
    const meshlod_graph* graph;
    uint32_t* sets;
    uint32_t* next_meshlets;
    ml_partial_group* groups;
    ml_site* leaders; // in compact cells
    uint32_t leader_count;
    uint32_t most_touching, most_apart; // triangles in a group that is made of two that touch, and of two that do not
} ml_group_merger;

uint32_t ml_sort_into_blocks(ml_site* sites, uint32_t count, uint32_t size, uint64_t triangles,
                             uint32_t group_triangles, uint32_t turn) {
    // Where meshlets are tiny, a block must still hold a few groups.
    uint32_t least_size = (uint32_t)((uint64_t)group_triangles * 4 * count / (triangles + 1));
    uint32_t blocks = ml_divide_up(count, ml_max(size, least_size));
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
    if (options->partitioner == MESHLOD_PARTITIONER_BUILT_IN)
        ml_partition_by_growing(found, &piece, parts, arena);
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
    b->material = a->triangles > b->triangles ? a->material : b->material;
    b->triangles += a->triangles;
    a->triangles = 0;
    merger->next_meshlets[b->last] = from;
    b->last = a->last;
    merger->sets[from] = into;
}

// Copies a group into the cell, if it is of that cell.
static void ml_update_cell(ml_group_cell* cell, const ml_partial_group* group, bool may_be_partner) {
    uint32_t slot = group->place - cell->first;
    if (slot >= cell->count)
        return;
    for (uint32_t axis = 0; axis < 3; ++axis)
        cell->center[axis][slot] = ml_component(group->center, axis);
    cell->radii[slot] = group->radius;
    cell->materials[slot] = group->material;
    cell->triangles[slot] = may_be_partner && group->triangles ? (float)group->triangles : FLT_MAX;
}

// The place of the group with which it makes the smallest sphere, or MESHLOD_NONE.
static uint32_t ml_nearest_in_cell(const ml_group_cell* cell, const ml_partial_group* group, uint32_t room) {
    ml_vec4 center = ml_splat_vec4(group->center);
    ml_f4 least = ml_splat4(FLT_MAX), best = ml_splat4(0), slots = ml_set4(0, 1, 2, 3), own = ml_splat4(group->radius);
    for (uint32_t i = 0; i < cell->count; i += 4, slots = ml_add4(slots, ml_splat4(4))) {
        ml_vec4 way = ml_sub_vec4(ml_load_vec4(cell->center[0] + i, cell->center[1] + i, cell->center[2] + i), center);
        ml_f4 other = ml_load4(cell->radii + i), across = ml_add4(ml_sqrt4(ml_dot4(way, way)), ml_add4(own, other));
        ml_f4 radius = ml_max4(ml_mul4(across, ml_splat4(0.5f)), ml_max4(own, other));
        ml_f4 unlike =
            ml_min4(ml_abs4(ml_sub4(ml_load4(cell->materials + i), ml_splat4(group->material))), ml_splat4(1));
        radius = ml_add4(radius, ml_mul4(radius, ml_mul4(unlike, ml_splat4(ML_MATERIAL_PENALTY))));
        radius = ml_select4(ml_less4(ml_splat4((float)room), ml_load4(cell->triangles + i)), least, radius);
        best = ml_select4(ml_less4(radius, least), slots, best);
        least = ml_min4(radius, least);
    }
    return ml_least4(least) < FLT_MAX ? cell->first + ml_tag_of_least4(least, best) : MESHLOD_NONE;
}

// Adds what each other group shares with this one to its `contact`, and returns the sum.
static uint32_t ml_count_contacts(ml_group_merger* merger, uint32_t leader) {
    const meshlod_graph* graph = merger->graph;
    uint32_t total = 0;
    for (uint32_t m = leader; m != MESHLOD_NONE; m = merger->next_meshlets[m]) {
        for (uint32_t link = graph->offsets[m]; link < graph->offsets[m + 1]; ++link) {
            uint32_t other = ml_leader(merger->sets, graph->neighbors[link]);
            uint32_t weight = other != leader ? graph->weights[link] : 0;
            merger->groups[other].contact += weight;
            total += weight;
        }
    }
    return total;
}

// The group with which it makes the smallest sphere, where a shared border counts for much.
static uint32_t ml_find_partner(ml_group_merger* merger, const ml_group_cell* cell, uint32_t leader) {
    const meshlod_graph* graph = merger->graph;
    const ml_partial_group* group = &merger->groups[leader];
    uint32_t room = merger->most_touching - group->triangles;
    // A scrap must not be sent far away for lack of a small neighbour.
    bool is_scrap = group->triangles * 6 <= merger->most_apart;
    uint32_t place = ml_nearest_in_cell(
        cell, group, is_scrap ? room : merger->most_apart - ml_min(group->triangles, merger->most_apart));
    uint32_t partner = place == MESHLOD_NONE ? place : merger->leaders[place].index;
    float least = place == MESHLOD_NONE ? FLT_MAX : ml_merged_radius(group, &merger->groups[partner]) + 1e-10f;
    float bonus = ML_CONTACT_BONUS / (float)(ml_count_contacts(merger, leader) + 1);
    for (uint32_t m = leader; m != MESHLOD_NONE; m = merger->next_meshlets[m]) {
        for (uint32_t link = graph->offsets[m]; link < graph->offsets[m + 1]; ++link) {
            uint32_t neighbor = ml_leader(merger->sets, graph->neighbors[link]);
            ml_partial_group* other = &merger->groups[neighbor];
            float cost = other->contact && other->triangles <= room
                             ? (ml_merged_radius(group, other) + 1e-10f) / (1 + bonus * (float)other->contact)
                             : FLT_MAX;
            partner = cost < least ? neighbor : partner;
            least = ml_minf(least, cost);
            other->contact = 0;
        }
    }
    return partner;
}

static bool ml_make_group_merger(ml_group_merger* merger, const meshlod_graph* graph, const uint16_t* materials,
                                 uint32_t* parts, ml_arena* arena) {
    uint32_t count = graph->meshlet_count;
    merger->graph = graph;
    merger->sets = ml_make_sets(arena, count);
    merger->next_meshlets = ML_PUSH_ONES(arena, uint32_t, count);
    merger->groups = ML_PUSH(arena, ml_partial_group, count);
    merger->leaders = ML_PUSH(arena, ml_site, count);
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
                                  graph->bounds[m].radius * space.scale,
                                  graph->triangle_counts[m],
                                  m,
                                  0,
                                  0,
                                  materials ? (float)materials[m] : 0};
        merger->groups[m] = group;
    }
    for (uint32_t m = 0; m < count; ++m) {
        if (ml_leader(parts, m) == m)
            merger->leaders[merger->leader_count++].index = m;
        else
            ml_merge_groups(merger, m, ml_leader(parts, m));
    }
    return true;
}

// Gives a partner to each group of the cell that has no more than `small_size` triangles.
static void ml_merge_in_cell(ml_group_merger* merger, uint32_t first, uint32_t count, uint32_t small_size) {
    ml_group_cell cell;
    ML_ZERO(cell);
    cell.first = first;
    cell.count = count;
    for (uint32_t slot = 0; slot < count; ++slot)
        ml_update_cell(&cell, &merger->groups[merger->leaders[first + slot].index], true);
    cell.triangles[count] = cell.triangles[count + 1] = cell.triangles[count + 2] = FLT_MAX;
    for (uint32_t slot = 0; slot < count; ++slot) {
        uint32_t leader = merger->leaders[first + slot].index;
        const ml_partial_group* group = &merger->groups[leader];
        if (group->triangles == 0 || group->triangles > small_size)
            continue;
        ml_update_cell(&cell, group, false);
        uint32_t partner = ml_find_partner(merger, &cell, leader);
        if (partner != MESHLOD_NONE)
            ml_merge_groups(merger, leader, partner);
        ml_update_cell(&cell, partner != MESHLOD_NONE ? &merger->groups[partner] : group, true);
    }
}

// The smallest go first, so that they find one another before they are swallowed.
static void ml_merge_small_groups(ml_group_merger* merger, uint32_t target, ml_arena* arena) {
    for (uint32_t eighths = 1; eighths <= ML_SMALL_EIGHTHS; ++eighths) {
        uint32_t count = 0;
        for (uint32_t i = 0; i < merger->leader_count; ++i) {
            ml_site site = {merger->groups[merger->leaders[i].index].center, merger->leaders[i].index};
            if (merger->sets[site.index] == site.index)
                merger->leaders[count++] = site;
        }
        merger->leader_count = count;
        uint32_t cells = ml_divide_up(count, ML_CELL_GROUPS);
        ml_sort_into_cells(merger->leaders, count, cells, NULL);
        for (uint32_t i = 0; i < count; ++i)
            merger->groups[merger->leaders[i].index].place = i;
        for (uint32_t cell = 0; cell < cells && !ml_should_stop(arena); ++cell) {
            uint32_t first = ml_cell_start(cell, cells, count);
            ml_merge_in_cell(merger, first, ml_cell_start(cell + 1, cells, count) - first, target * eighths / 8);
        }
    }
}

bool ml_group_block(meshlod_grouping* grouping, const meshlod_graph* graph, const uint16_t* materials,
                    const meshlod_grouping_options* options, uint32_t most_apart, ml_arena* arena) {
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
    if (!ml_make_group_merger(&merger, graph, materials, parts, arena))
        return false;
    merger.most_touching = options->group_triangles + options->group_triangles / 2;
    merger.most_apart = most_apart;
    ml_merge_small_groups(&merger, options->group_triangles, arena);
    return ml_list_sets(grouping, merger.sets, count, arena);
}
