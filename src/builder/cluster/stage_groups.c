// meshlod_make_graph, meshlod_make_grouping and meshlod_find_locks. Their inputs may be the caller's own making, so
// each is checked before it is trusted.
#include "../mesh/settings.h"
#include "../mesh/weld.h"
#include "grouping.h"

static meshlod_result ml_check_stage_meshlets(const meshlod_meshlets* meshlets, const ml_source* source,
                                              meshlod_message* message) {
    if (!meshlets || (meshlets->meshlet_count && (!meshlets->meshlets || !meshlets->meshlet_vertices)))
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "the meshlets, or their arrays, are NULL");
    uint64_t total = 0;
    for (uint32_t m = 0; m < meshlets->meshlet_count; ++m) {
        const meshlod_meshlet* meshlet = &meshlets->meshlets[m];
        total += meshlet->vertex_count;
        if ((uint64_t)meshlet->first_vertex + meshlet->vertex_count > meshlets->meshlet_vertex_count ||
            total > MESHLOD_MAX_VERTICES)
            return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "meshlet %u runs past the %u meshlet vertices", m,
                           meshlets->meshlet_vertex_count);
        for (uint32_t i = 0; i < meshlet->vertex_count; ++i)
            if (meshlets->meshlet_vertices[meshlet->first_vertex + i] >= source->vertex_count)
                return ml_fail(message, MESHLOD_ERROR_ARGUMENT,
                               "vertex %u of meshlet %u is past the mesh's %u vertices",
                               meshlets->meshlet_vertices[meshlet->first_vertex + i], m, source->vertex_count);
    }
    return MESHLOD_OK;
}

// The points that each meshlet stands on, and in `weld` those of the mesh.
static bool ml_find_footprints(ml_footprints* footprints, ml_weld* weld, const meshlod_meshlets* meshlets,
                               const meshlod_mesh* mesh, ml_call* call) {
    ml_source source;
    if (!ml_open_positions(&source, mesh, call) ||
        !ml_check(call, ml_check_stage_meshlets(meshlets, &source, call->message)) ||
        !ml_weld_source(weld, &source, &call->scratch, call))
        return false;
    footprints->count = meshlets->meshlet_count;
    footprints->offsets = ML_PUSH_ZERO(&call->scratch, uint32_t, (size_t)footprints->count + 1);
    if (!ml_ok(call))
        return false;
    for (uint32_t m = 0; m < footprints->count; ++m)
        footprints->offsets[m + 1] = footprints->offsets[m] + meshlets->meshlets[m].vertex_count;
    footprints->ids = ML_PUSH(&call->scratch, uint32_t, footprints->offsets[footprints->count]);
    for (uint32_t m = 0; footprints->ids && m < footprints->count; ++m)
        for (uint32_t i = 0; i < meshlets->meshlets[m].vertex_count; ++i)
            footprints->ids[footprints->offsets[m] + i] =
                weld->points[meshlets->meshlet_vertices[meshlets->meshlets[m].first_vertex + i]];
    return ml_ok(call);
}

meshlod_result meshlod_make_graph(meshlod_graph* graph, const meshlod_meshlets* meshlets, const meshlod_mesh* mesh,
                                  const meshlod_host* host, meshlod_message* message) {
    if (!graph)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "the graph is NULL");
    ML_ZERO(*graph);
    ml_call call;
    ml_footprints footprints;
    ml_weld weld;
    ml_begin_call(&call, host, message);
    if (ml_find_footprints(&footprints, &weld, meshlets, mesh, &call)) {
        ml_arena storage = ml_make_arena(call.allocator);
        bool is_linked = ml_link_meshlets(graph, &footprints, &storage, &call.scratch);
        for (uint32_t m = 0; is_linked && m < meshlets->meshlet_count; ++m) {
            graph->triangle_counts[m] = meshlets->meshlets[m].triangle_count;
            graph->bounds[m] = meshlets->meshlets[m].bounds;
        }
        graph->storage = ml_keep_arena(&storage);
        ml_check_memory(&call, graph->storage != NULL);
    }
    if (!ml_progress(&call, 1))
        meshlod_release_graph(graph);
    return ml_end_call(&call);
}

void meshlod_release_graph(meshlod_graph* graph) {
    if (graph) {
        ml_release_storage(graph->storage);
        ML_ZERO(*graph);
    }
}

static bool ml_has_link(const meshlod_graph* graph, uint32_t from, uint32_t to, uint32_t weight) {
    uint32_t count = 0;
    for (uint32_t link = graph->offsets[from]; link < graph->offsets[from + 1]; ++link)
        count += graph->neighbors[link] != to ? 0u : graph->weights[link] == weight ? 1u : 2u;
    return count == 1;
}

static meshlod_result ml_check_graph(const meshlod_graph* graph, meshlod_message* message) {
    if (!graph || (graph->meshlet_count && (!graph->offsets || !graph->triangle_counts || !graph->bounds)))
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "the graph, or one of its arrays, is NULL");
    for (uint32_t m = 0; m < graph->meshlet_count; ++m) {
        meshlod_sphere bounds = graph->bounds[m];
        if (graph->offsets[m] > graph->offsets[m + 1] ||
            (graph->offsets[m + 1] && (!graph->neighbors || !graph->weights)))
            return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "the links of meshlet %u are no range of the graph's", m);
        if (graph->triangle_counts[m] - 1 >= MESHLOD_MAX_MESHLET_TRIANGLES)
            return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "meshlet %u has %u triangles", m,
                           graph->triangle_counts[m]);
        if (!ml_in_range(bounds.x) || !ml_in_range(bounds.y) || !ml_in_range(bounds.z) ||
            !ml_in_range(bounds.radius / 4))
            return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "the sphere of meshlet %u is out of range", m);
    }
    for (uint32_t m = 0; m < graph->meshlet_count; ++m) {
        for (uint32_t link = graph->offsets[m]; link < graph->offsets[m + 1]; ++link) {
            uint32_t other = graph->neighbors[link], weight = graph->weights[link];
            if (other >= graph->meshlet_count || other == m || weight - 1 >= 1u << 16 ||
                !ml_has_link(graph, other, m, weight))
                return ml_fail(message, MESHLOD_ERROR_ARGUMENT,
                               "the link from meshlet %u to %u must join two meshlets once each way, with one weight "
                               "from 1 to 65536",
                               m, other);
        }
    }
    return MESHLOD_OK;
}

typedef struct ml_block_grouper {
    const meshlod_graph* graph;
    const meshlod_grouping_options* options;
    const ml_site* sites;
    uint32_t block_count;
    uint32_t* members;
    uint8_t* starts_group; // beside `members`
} ml_block_grouper;

static void ml_group_one_block(void* data, uint32_t block, ml_arena* scratch) {
    const ml_block_grouper* grouper = (const ml_block_grouper*)data;
    uint32_t begin = ml_cell_start(block, grouper->block_count, grouper->graph->meshlet_count);
    uint32_t count = ml_cell_start(block + 1, grouper->block_count, grouper->graph->meshlet_count) - begin;
    meshlod_graph part;
    meshlod_grouping grouping;
    ML_ZERO(grouping);
    grouping.offsets = ML_PUSH(scratch, uint32_t, count + 1);
    grouping.members = grouper->members + begin;
    for (uint32_t i = 0; i < count; ++i)
        grouping.members[i] = grouper->sites[begin + i].index;
    if (!ml_extract_graph(&part, grouper->graph, grouping.members, count, scratch) ||
        !ml_group_block(&grouping, &part, NULL, grouper->options, grouper->options->group_triangles * 3 / 2, scratch))
        return;
    for (uint32_t i = 0; i < count; ++i)
        grouping.members[i] = grouper->sites[begin + grouping.members[i]].index;
    for (uint32_t g = 0; g < grouping.group_count; ++g)
        grouper->starts_group[begin + grouping.offsets[g]] = 1;
}

static void ml_group_graph(meshlod_grouping* grouping, const meshlod_graph* graph,
                           const meshlod_grouping_options* options, ml_call* call) {
    uint32_t count = graph->meshlet_count;
    ml_arena storage = ml_make_arena(call->allocator);
    grouping->offsets = ML_PUSH(&storage, uint32_t, (size_t)count + 1);
    grouping->members = ML_PUSH(&storage, uint32_t, count);
    grouping->storage = ml_keep_arena(&storage);
    ml_site* sites = ML_PUSH(&call->scratch, ml_site, count);
    ml_block_grouper grouper = {graph, options,           sites,
                                0,     grouping->members, ML_PUSH_ZERO(&call->scratch, uint8_t, count)};
    if (!ml_check_memory(call, grouping->storage != NULL))
        return;
    uint64_t triangles = 0;
    for (uint32_t m = 0; m < count; ++m) {
        ml_site site = {ml_center(graph->bounds[m]), m};
        sites[m] = site;
        triangles += graph->triangle_counts[m];
    }
    grouper.block_count = ml_sort_into_blocks(sites, count, ML_BLOCK_MESHLETS, triangles, options->group_triangles, 0);
    ml_parallel(call, ml_group_one_block, &grouper, grouper.block_count);
    for (uint32_t i = 0; i < count; ++i)
        if (grouper.starts_group[i])
            grouping->offsets[grouping->group_count++] = i;
    grouping->offsets[grouping->group_count] = count;
}

meshlod_result meshlod_make_grouping(meshlod_grouping* grouping, const meshlod_graph* graph,
                                     const meshlod_grouping_options* options, const meshlod_host* host,
                                     meshlod_message* message) {
    if (!grouping)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "the grouping is NULL");
    ML_ZERO(*grouping);
    ml_call call;
    meshlod_grouping_options resolved;
    ml_begin_call(&call, host, message);
    if (ml_ok(&call) && ml_check(&call, ml_check_graph(graph, message)) &&
        ml_resolve_grouping_options(&resolved, options, 128, &call))
        ml_group_graph(grouping, graph, &resolved, &call);
    if (!ml_progress(&call, 1))
        meshlod_release_grouping(grouping);
    return ml_end_call(&call);
}

void meshlod_release_grouping(meshlod_grouping* grouping) {
    if (grouping) {
        ml_release_storage(grouping->storage);
        ML_ZERO(*grouping);
    }
}

static meshlod_result ml_check_grouping(const meshlod_grouping* grouping, uint32_t meshlets, meshlod_message* message) {
    if (!grouping || (grouping->group_count && (!grouping->offsets || !grouping->members)))
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "the grouping, or one of its arrays, is NULL");
    for (uint32_t g = 0; g < grouping->group_count; ++g) {
        if (grouping->offsets[g] > grouping->offsets[g + 1] || grouping->offsets[g + 1] > meshlets)
            return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "group %u is no range of the %u meshlets", g, meshlets);
        for (uint32_t i = grouping->offsets[g]; i < grouping->offsets[g + 1]; ++i)
            if (grouping->members[i] >= meshlets)
                return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "meshlet %u of group %u is past the %u meshlets",
                               grouping->members[i], g, meshlets);
    }
    return MESHLOD_OK;
}

static void ml_mark_shared_points(uint8_t* locks, uint32_t* groups, const meshlod_grouping* grouping,
                                  const ml_footprints* footprints) {
    for (uint32_t g = 0; g < grouping->group_count; ++g) {
        for (uint32_t i = grouping->offsets[g]; i < grouping->offsets[g + 1]; ++i) {
            const uint32_t* range = footprints->offsets + grouping->members[i];
            for (const uint32_t* point = footprints->ids + range[0]; point < footprints->ids + range[1]; ++point) {
                locks[*point] |= groups[*point] != MESHLOD_NONE && groups[*point] != g;
                groups[*point] = g;
            }
        }
    }
}

meshlod_result meshlod_find_locks(uint8_t* locks, const meshlod_grouping* grouping, const meshlod_meshlets* meshlets,
                                  const meshlod_mesh* mesh, const meshlod_host* host, meshlod_message* message) {
    if (!locks)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "the locks are NULL");
    ml_call call;
    ml_footprints footprints;
    ml_weld weld;
    ml_begin_call(&call, host, message);
    if (ml_find_footprints(&footprints, &weld, meshlets, mesh, &call) &&
        ml_check(&call, ml_check_grouping(grouping, footprints.count, message))) {
        uint32_t* groups = ML_PUSH_ONES(&call.scratch, uint32_t, mesh->vertex_count);
        uint8_t* point_locks = ML_PUSH_ZERO(&call.scratch, uint8_t, mesh->vertex_count);
        if (ml_progress(&call, 1)) {
            ml_mark_shared_points(point_locks, groups, grouping, &footprints);
            for (size_t v = 0; mesh->locks && v < mesh->vertex_count; ++v)
                point_locks[weld.points[v]] |= mesh->locks[v] != 0;
            for (size_t v = 0; v < mesh->vertex_count; ++v)
                locks[v] = point_locks[weld.points[v]];
        }
    }
    return ml_end_call(&call);
}
