// Selection under partial residency, as shaders/meshlod_page.h lays it down.
#include "../api/stream.h"
#include "../select/select.h"

static void ml_request_group(meshlod_stream* stream, const ml_selector* selector, uint32_t group) {
    meshlod_raise_priority(stream, group, meshlod_group_priority(selector->hierarchy->groups[group], selector->detail));
}

static void ml_select_resident_meshlet(ml_cut_list* list, meshlod_stream* stream, const ml_selector* selector,
                                       const uint32_t* pool, uint32_t address) {
    meshlod_meshlet meshlet;
    memcpy(&meshlet, pool + address, sizeof(meshlet));
    if (ml_is_meshlet_culled(selector, &meshlet))
        return;
    bool source_needed = ml_is_group_needed(selector, meshlet.source_group);
    if (source_needed)
        ml_request_group(stream, selector, meshlet.source_group);
    if (!source_needed || stream->table[meshlet.source_group] == MESHLOD_NONE)
        ml_add_to_cut(list, address, &meshlet);
}

// A group's last meshlet is in its first page.
static void ml_select_resident_group(ml_cut_list* list, meshlod_stream* stream, const ml_selector* selector,
                                     const uint32_t* pool, uint32_t g) {
    const meshlod_group* group = &selector->hierarchy->groups[g];
    uint32_t entry = stream->table[g];
    for (uint32_t m = group->first_meshlet + group->meshlet_count; m-- > group->first_meshlet;) {
        entry += m < pool[stream->table[entry] + MESHLOD_PAGE_FIRST_MESHLET];
        uint32_t page = stream->table[entry];
        ml_select_resident_meshlet(list, stream, selector, pool,
                                   meshlod_page_meshlet_address(page, m - pool[page + MESHLOD_PAGE_FIRST_MESHLET]));
    }
    list->cut.meshlets_tested += group->meshlet_count;
}

meshlod_result meshlod_select_resident(meshlod_cut* cut, uint32_t* addresses, size_t capacity, meshlod_stream* stream,
                                       const uint32_t* pool, const meshlod_view* view, const meshlod_instance* instance,
                                       const meshlod_select_options* options, meshlod_message* message) {
    if (cut)
        ML_ZERO(*cut);
    if (!stream || !pool)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "the stream or the pool is NULL");
    ml_cut_list list;
    ml_selector selector;
    meshlod_result result = ml_begin_cut_list(&list, cut, addresses, capacity, &stream->file->outline, message);
    if (result == MESHLOD_OK)
        result = ml_begin_selection(&selector, &stream->file->outline, view, instance, options, message);
    if (result != MESHLOD_OK)
        return result;

    selector.all_resident = false;
    for (uint32_t g = ml_next_group(&selector); g != MESHLOD_NONE; g = ml_next_group(&selector)) {
        ml_request_group(stream, &selector, g);
        if (stream->table[g] != MESHLOD_NONE)
            ml_select_resident_group(&list, stream, &selector, pool, g);
    }
    list.cut.nodes_tested = selector.nodes_tested;
    return ml_end_cut(cut, &list, message);
}

// A group's sphere holds the meshlets made from it, so none of those shows unless the group is asked for. The tree's
// height bounds the recursion.
static void ml_request_under(meshlod_stream* stream, const ml_selector* selector, const meshlod_node* node) {
    if (meshlod_is_node_too_fine(*node, selector->detail) ||
        meshlod_is_sphere_culled(meshlod_world_sphere(node->bounds, selector->instance), selector->cull))
        return;
    if (node->count == 0 && ml_is_group_needed(selector, node->first))
        ml_request_group(stream, selector, node->first);
    for (uint32_t i = 0; i < node->count; ++i)
        ml_request_under(stream, selector, &selector->hierarchy->nodes[node->first + i]);
}

meshlod_result meshlod_request_groups(meshlod_stream* stream, const meshlod_view* view,
                                      const meshlod_instance* instance, meshlod_message* message) {
    ml_clear_message(message);
    if (!stream)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "the stream is NULL");
    ml_selector selector;
    meshlod_result result = ml_begin_selection(&selector, &stream->file->outline, view, instance, NULL, message);
    if (result == MESHLOD_OK && selector.hierarchy->node_count && !selector.dropped)
        ml_request_under(stream, &selector, selector.hierarchy->nodes);
    return result;
}
