#include "select.h"

#include "view.h"

#if defined(__GNUC__)
#define ML_NEVER_INLINE __attribute__((noinline))
#elif defined(_MSC_VER)
#define ML_NEVER_INLINE __declspec(noinline)
#else
#define ML_NEVER_INLINE
#endif

meshlod_result ml_begin_selection(ml_selector* selector, const meshlod_hierarchy* hierarchy, const meshlod_view* view,
                                  const meshlod_instance* instance, const meshlod_select_options* options,
                                  meshlod_message* message) {
    ML_ZERO(*selector);
    selector->hierarchy = hierarchy;
    if (options)
        selector->options = *options;
    options = &selector->options;
    if (ml_check_detail_view(view, message) ||
        ml_check_reserved(options->reserved, sizeof(options->reserved), "meshlod_select_options", message))
        return MESHLOD_ERROR_ARGUMENT;
    if (options->two_sided_count > 0 && !options->two_sided)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "two_sided is NULL, but two_sided_count is not 0");

    selector->instance = instance ? *instance : ml_identity_instance();
    selector->cull = view->cull;
    selector->detail = meshlod_get_detail(view->detail, selector->instance);
    selector->facing = meshlod_get_facing(view->cull, selector->instance);
    selector->all_resident = true;
    selector->stack[0].end = 1;
    selector->dropped = hierarchy->node_count > 0 &&
                        meshlod_instance_fade(hierarchy->nodes[0].cull_bounds, selector->instance, view->detail) <= 0;
    selector->depth = hierarchy->node_count > 0 ? 1 : 0;
    return MESHLOD_OK;
}

// A compiler may fuse multiplies and adds differently in two inlined copies, and the two sides of a border would
// then disagree.
ML_NEVER_INLINE bool ml_is_group_needed(const ml_selector* selector, uint32_t group) {
    return group != MESHLOD_NONE && meshlod_is_group_needed(selector->hierarchy->groups[group], selector->detail);
}

bool ml_is_meshlet_culled(const ml_selector* selector, const meshlod_meshlet* meshlet) {
    if ((selector->cull.flags & MESHLOD_VIEW_NO_CULLING) == MESHLOD_VIEW_NO_CULLING)
        return false;
    uint32_t material = meshlod_meshlet_material(*meshlet);
    bool two_sided = material < selector->options.two_sided_count && selector->options.two_sided[material];
    return (!two_sided && meshlod_is_facing_away(*meshlet, selector->facing)) ||
           meshlod_is_sphere_culled(meshlod_world_sphere(meshlet->bounds, selector->instance), selector->cull);
}

static bool ml_is_node_pruned(const ml_selector* selector, const meshlod_node* node) {
    return meshlod_is_node_too_fine(*node, selector->detail) ||
           (selector->all_resident && meshlod_is_node_too_coarse(*node, selector->detail)) ||
           meshlod_is_sphere_culled(meshlod_node_world_sphere(*node, selector->instance), selector->cull);
}

static uint32_t ml_next_leaf(ml_selector* selector) {
    while (selector->depth > 0) {
        ml_node_range* range = &selector->stack[selector->depth - 1];
        if (range->next == range->end) {
            --selector->depth;
            continue;
        }
        const meshlod_node* node = &selector->hierarchy->nodes[range->next++];
        ++selector->nodes_tested;
        if (ml_is_node_pruned(selector, node))
            continue;
        if (node->count == 0)
            return node->first;
        ml_node_range under = {node->first, node->first + node->count};
        selector->stack[selector->depth++] = under;
    }
    return MESHLOD_NONE;
}

uint32_t ml_next_group(ml_selector* selector) {
    if (selector->dropped)
        return MESHLOD_NONE;
    for (;;) {
        uint32_t group = selector->options.flat ? selector->next_group++ : ml_next_leaf(selector);
        if (group >= selector->hierarchy->group_count)
            return MESHLOD_NONE;
        if (ml_is_group_needed(selector, group))
            return group;
    }
}

// The cut rule as it is written, with no shortcut: the reference for the walk and for the shaders.
static void ml_select_flat(ml_cut_list* list, const ml_selector* selector) {
    const meshlod_hierarchy* hierarchy = selector->hierarchy;
    for (uint32_t m = 0; m < hierarchy->meshlet_count; ++m) {
        const meshlod_meshlet* meshlet = &hierarchy->meshlets[m];
        if (ml_is_group_needed(selector, meshlet->group) && !ml_is_group_needed(selector, meshlet->source_group) &&
            !ml_is_meshlet_culled(selector, meshlet))
            ml_add_to_cut(list, m, meshlet);
    }
    list->cut.meshlets_tested = hierarchy->meshlet_count;
}

static void ml_select_in_group(ml_cut_list* list, const ml_selector* selector, const meshlod_group* group) {
    uint32_t source = MESHLOD_NONE; // neighbours mostly share theirs
    bool source_needed = false;
    for (uint32_t m = group->first_meshlet; m < group->first_meshlet + group->meshlet_count; ++m) {
        const meshlod_meshlet* meshlet = &selector->hierarchy->meshlets[m];
        if (meshlet->source_group != source) {
            source = meshlet->source_group;
            source_needed = ml_is_group_needed(selector, source);
        }
        if (!source_needed && !ml_is_meshlet_culled(selector, meshlet))
            ml_add_to_cut(list, m, meshlet);
    }
    list->cut.meshlets_tested += group->meshlet_count;
}

meshlod_result meshlod_select(meshlod_cut* cut, uint32_t* meshlets, size_t capacity, const meshlod_hierarchy* hierarchy,
                              const meshlod_view* view, const meshlod_instance* instance,
                              const meshlod_select_options* options, meshlod_message* message) {
    ml_cut_list list;
    ml_selector selector;
    meshlod_result result = ml_begin_cut(&list, cut, meshlets, capacity, hierarchy, message);
    if (result == MESHLOD_OK)
        result = ml_begin_selection(&selector, hierarchy, view, instance, options, message);
    if (result != MESHLOD_OK)
        return result;

    if (selector.options.flat && !selector.dropped)
        ml_select_flat(&list, &selector);
    else
        for (uint32_t g = ml_next_group(&selector); g != MESHLOD_NONE; g = ml_next_group(&selector))
            ml_select_in_group(&list, &selector, &hierarchy->groups[g]);
    list.cut.nodes_tested = selector.nodes_tested;
    return ml_end_cut(cut, &list, message);
}
