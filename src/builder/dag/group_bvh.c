// Each level has a tree of its own, since errors differ far more between levels than within one. Two tiers of nodes
// join those trees, so that a far instance dismisses many fine levels with one test.
#include "group_bvh.h"

#include "../../core/sphere.h"
#include "../geometry/bounds.h"
#include "../geometry/spatial_split.h"

typedef struct ml_tree {
    const meshlod_hierarchy* hierarchy;
    meshlod_node* nodes; // NULL while they are only counted
    uint32_t node_count;
    ml_site* leaves; // one a group
} ml_tree;

static meshlod_sphere ml_sphere_at(const meshlod_sphere* first, size_t stride, uint32_t index) {
    return *(const meshlod_sphere*)(const void*)((const char*)first + stride * index);
}

// About the centre of the spheres' box. Slack adds up over only a few tiers, so the search for a better centre would
// cost more than it saves.
static meshlod_sphere ml_enclose_spheres(const meshlod_sphere* first, size_t stride, uint32_t count) {
    ml_vec low = ml_center(*first), high = low;
    for (uint32_t i = 0; i < count; ++i) {
        meshlod_sphere sphere = ml_sphere_at(first, stride, i);
        ml_vec reach = ml_make_vec(sphere.radius, sphere.radius, sphere.radius);
        low = ml_lower(low, ml_sub(ml_center(sphere), reach));
        high = ml_upper(high, ml_add(ml_center(sphere), reach));
    }
    ml_vec center = ml_lerp(low, high, 0.5f);
    meshlod_sphere bounds = {center.x, center.y, center.z, 0};
    double radius = 0;
    for (uint32_t i = 0; i < count; ++i) {
        meshlod_sphere sphere = ml_sphere_at(first, stride, i);
        double reach = ml_center_distance(bounds, sphere) + (double)sphere.radius;
        radius = reach > radius ? reach : radius;
    }
    bounds.radius = ml_round_up(radius * (1 + 1e-12));
    return bounds;
}

// Counts in sources with at least this error and level, whose spheres start within `reach` of the centre of `from`.
static void ml_add_sources(meshlod_node* node, float error, uint32_t level, meshlod_sphere from, float reach) {
    double distance = ml_center_distance(node->bounds, from) * (1 + 1e-12);
    node->source_error = ml_minf(node->source_error, error);
    node->source_level = ml_min(node->source_level, level);
    node->source_reach =
        level == 0 || node->source_level == 0 ? 0 : ml_maxf(node->source_reach, ml_round_up(distance + (double)reach));
}

static meshlod_node ml_start_node(meshlod_sphere bounds, meshlod_sphere cull_bounds, uint32_t first, uint32_t count) {
    meshlod_node node = {bounds, cull_bounds, 0, first, count, 0, FLT_MAX, -FLT_MAX, MESHLOD_NONE, 1};
    return node;
}

static meshlod_node ml_make_leaf_node(const meshlod_hierarchy* hierarchy, uint32_t index) {
    const meshlod_group* group = &hierarchy->groups[index];
    const meshlod_meshlet* meshlets = hierarchy->meshlets + group->first_meshlet;
    meshlod_sphere cull_bounds = ml_enclose_spheres(&meshlets->bounds, sizeof(*meshlets), group->meshlet_count);
    meshlod_node node = ml_start_node(group->bounds, cull_bounds, index, 0);
    node.error = group->error;
    node.level = group->level;
    for (uint32_t m = 0; m < group->meshlet_count && node.source_level != 0; ++m) {
        if (meshlets[m].source_group == MESHLOD_NONE) {
            ml_add_sources(&node, 0, 0, node.bounds, 0);
        } else if (m == 0 || meshlets[m].source_group != meshlets[m - 1].source_group) {
            const meshlod_group* source = &hierarchy->groups[meshlets[m].source_group];
            ml_add_sources(&node, source->error, source->level + 1, source->bounds, -source->bounds.radius);
        }
    }
    return node;
}

static meshlod_node ml_make_inner_node(const meshlod_node* nodes, uint32_t first, uint32_t count) {
    const meshlod_node* under = nodes + first;
    meshlod_node node = ml_start_node(ml_enclose_spheres(&under->bounds, sizeof(*under), count),
                                      ml_enclose_spheres(&under->cull_bounds, sizeof(*under), count), first, count);
    for (uint32_t i = 0; i < count; ++i) {
        node.error = ml_maxf(node.error, under[i].error);
        node.level = ml_max(node.level, under[i].level);
        node.height = ml_max(node.height, under[i].height + 1);
        ml_add_sources(&node, under[i].source_error, under[i].source_level, under[i].bounds, under[i].source_reach);
    }
    return node;
}

static uint32_t ml_take_nodes(ml_tree* tree, uint32_t count) {
    tree->node_count += count;
    return tree->node_count - count;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the tree
static void ml_build_over_groups(ml_tree* tree, uint32_t node, uint32_t first_leaf, uint32_t count) {
    if (count == 1) {
        if (tree->nodes)
            tree->nodes[node] = ml_make_leaf_node(tree->hierarchy, tree->leaves[first_leaf].index);
        return;
    }
    // The fewest parts that keep the tree as low as it can be.
    uint32_t part_size = 1;
    while (ml_divide_up(count, part_size) > MESHLOD_MAX_NODE_WIDTH)
        part_size *= MESHLOD_MAX_NODE_WIDTH;
    uint32_t parts = ml_divide_up(count, part_size), first = ml_take_nodes(tree, parts);
    if (tree->nodes && parts < count)
        ml_sort_into_cells(tree->leaves + first_leaf, count, parts, NULL);
    for (uint32_t part = 0; part < parts; ++part) {
        uint32_t start = ml_cell_start(part, parts, count);
        ml_build_over_groups(tree, first + part, first_leaf + start, ml_cell_start(part + 1, parts, count) - start);
    }
    if (tree->nodes)
        tree->nodes[node] = ml_make_inner_node(tree->nodes, first, parts);
}

// NOLINTNEXTLINE(misc-no-recursion): three deep
static void ml_build_over_levels(ml_tree* tree, uint32_t node, const meshlod_level* levels, uint32_t count) {
    if (count == 1) {
        ml_build_over_groups(tree, node, levels->first_group, levels->group_count);
        return;
    }
    uint32_t parts = count <= MESHLOD_MAX_NODE_WIDTH ? count : (uint32_t)ceil(sqrt(count));
    uint32_t first = ml_take_nodes(tree, parts);
    for (uint32_t part = 0; part < parts; ++part) {
        uint32_t start = ml_cell_start(part, parts, count);
        ml_build_over_levels(tree, first + part, levels + start, ml_cell_start(part + 1, parts, count) - start);
    }
    if (tree->nodes)
        tree->nodes[node] = ml_make_inner_node(tree->nodes, first, parts);
}

void ml_build_tree(meshlod_hierarchy* hierarchy, ml_arena* storage, ml_arena* scratch) {
    hierarchy->nodes = NULL;
    hierarchy->node_count = 0;
    if (hierarchy->group_count == 0)
        return;

    // The shape follows from the counts alone, so a dry run says how many nodes there are.
    ml_tree tree = {hierarchy, NULL, 1, NULL};
    ml_build_over_levels(&tree, 0, hierarchy->levels, hierarchy->level_count);
    tree.nodes = ML_PUSH(storage, meshlod_node, tree.node_count);
    tree.leaves = ML_PUSH(scratch, ml_site, hierarchy->group_count);
    if (!tree.nodes || !tree.leaves)
        return;
    for (uint32_t g = 0; g < hierarchy->group_count; ++g) {
        ml_site leaf = {ml_center(hierarchy->groups[g].bounds), g};
        tree.leaves[g] = leaf;
    }
    tree.node_count = 1;
    ml_build_over_levels(&tree, 0, hierarchy->levels, hierarchy->level_count);
    hierarchy->nodes = tree.nodes;
    hierarchy->node_count = tree.node_count;
}
