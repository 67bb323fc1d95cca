#include "check.h"

#include "../api/mesh.h"

typedef struct ml_element_search {
    ml_element_check* check;
    const void* data;
    uint32_t first_fault;
} ml_element_search;

static void ml_search_span(void* data, uint32_t begin, uint32_t end, ml_arena* scratch) {
    ml_element_search* search = (ml_element_search*)data;
    ml_mark mark = ml_get_mark(scratch);
    for (uint32_t i = begin; i < ml_min(end, ml_atomic_load(&search->first_fault)) && !scratch->failed; ++i) {
        if (search->check(search->data, i, scratch, NULL) != MESHLOD_OK)
            ml_atomic_min(&search->first_fault, i);
        ml_pop(scratch, mark);
    }
}

bool ml_check_each(ml_call* call, ml_element_check* check, const void* data, uint32_t count, uint32_t span) {
    ml_element_search search = {check, data, MESHLOD_NONE};
    if (!ml_parallel_spans(call, ml_search_span, &search, count, span) || search.first_fault == MESHLOD_NONE)
        return ml_ok(call);
    return ml_check(call, check(data, search.first_fault, &call->scratch, call->message));
}

static bool ml_are_sane_errors(float error, float geometric_error) {
    return geometric_error >= 0 && geometric_error <= error && error <= MESHLOD_ROOT_ERROR;
}

static meshlod_result ml_check_totals(const meshlod_hierarchy* h, meshlod_message* message) {
    if (h->level_count > MESHLOD_MAX_LEVELS)
        return ML_INVALID(message, "there are %u levels, past the limit of %u", h->level_count, MESHLOD_MAX_LEVELS);
    if ((h->level_count && !h->levels) || (h->group_count && !h->groups) || (h->node_count && !h->nodes) ||
        (h->material_count && !h->materials))
        return ML_INVALID(message, "the levels, groups, nodes or materials are NULL, but their count is not 0");
    if ((h->group_count == 0) != (h->node_count == 0))
        return ML_INVALID(message, "there are %u nodes for %u groups", h->node_count, h->group_count);
    if (h->max_meshlet_vertices > MESHLOD_MAX_MESHLET_VERTICES ||
        h->max_meshlet_triangles > MESHLOD_MAX_MESHLET_TRIANGLES)
        return ML_INVALID(message, "meshlets may have %u vertices and %u triangles, past the limit of 256",
                          h->max_meshlet_vertices, h->max_meshlet_triangles);
    if (h->vertices.source_count > h->vertices.count)
        return ML_INVALID(message, "%u of the %u vertices are the source's", h->vertices.source_count,
                          h->vertices.count);
    return ml_is_sane_sphere(h->bounds) ? MESHLOD_OK : ML_INVALID(message, "the hierarchy's bounds are no sphere");
}

static meshlod_result ml_check_slots(const meshlod_vertices* vertices, meshlod_message* message) {
    static const uint32_t least[] = {1, 3, 3, 2, 3}, most[] = {4, 3, 4, 2, 4}; // components, by kind
    if (vertices->attribute_count > MESHLOD_MAX_ATTRIBUTES || vertices->attribute_floats > MESHLOD_MAX_ATTRIBUTE_FLOATS)
        return ML_INVALID(message, "a vertex has %u attributes in %u floats, past the limits",
                          vertices->attribute_count, vertices->attribute_floats);
    if (vertices->key_size > MESHLOD_MAX_KEY_SIZE)
        return ML_INVALID(message, "a vertex has %u bytes of keys, past the limit of %u", vertices->key_size,
                          MESHLOD_MAX_KEY_SIZE);
    uint32_t floats = 0;
    for (uint32_t i = 0; i < vertices->attribute_count; ++i) {
        meshlod_attribute_slot slot = vertices->slots[i];
        if (slot.kind > MESHLOD_ATTRIBUTE_COLOR || slot.components < least[slot.kind] ||
            slot.components > most[slot.kind] || slot.offset != floats)
            return ML_INVALID(message, "attribute %u is of kind %u, with %u floats at offset %u", i, slot.kind,
                              slot.components, slot.offset);
        floats += slot.components;
    }
    if (floats != vertices->attribute_floats)
        return ML_INVALID(message, "the attributes have %u floats, not %u", floats, vertices->attribute_floats);
    return MESHLOD_OK;
}

static meshlod_result ml_check_group(const meshlod_hierarchy* h, uint32_t g, uint32_t level, uint32_t first_meshlet,
                                     meshlod_message* message) {
    const meshlod_group* group = &h->groups[g];
    if (group->level != level)
        return ML_INVALID(message, "group %u is in level %u, but names level %u", g, level, group->level);
    if (group->first_meshlet != first_meshlet || group->meshlet_count == 0 ||
        group->meshlet_count > h->meshlet_count - first_meshlet)
        return ML_INVALID(message, "group %u has %u meshlets from %u, but the next of the %u is %u", g,
                          group->meshlet_count, group->first_meshlet, h->meshlet_count, first_meshlet);
    if (!ml_is_sane_sphere(group->bounds))
        return ML_INVALID(message, "the bounds of group %u are no sphere", g);
    if (!(group->error > 0) || !ml_are_sane_errors(group->error, group->geometric_error))
        return ML_INVALID(message, "group %u has an error of %g, and a geometric error of %g", g, (double)group->error,
                          (double)group->geometric_error);
    if ((group->error == MESHLOD_ROOT_ERROR) != (level == h->level_count - 1))
        return ML_INVALID(message, "group %u of level %u has an error of %g, but the root is level %u", g, level,
                          (double)group->error, h->level_count - 1);
    return MESHLOD_OK;
}

static meshlod_result ml_check_levels(const meshlod_hierarchy* h, meshlod_message* message) {
    uint32_t g = 0, m = 0;
    for (uint32_t l = 0; l < h->level_count; ++l) {
        const meshlod_level* level = &h->levels[l];
        if (level->first_group != g || level->group_count == 0 || level->group_count > h->group_count - g)
            return ML_INVALID(message, "level %u has %u groups from %u, but the next of the %u is %u", l,
                              level->group_count, level->first_group, h->group_count, g);
        if (!ml_are_sane_errors(level->error, level->geometric_error))
            return ML_INVALID(message, "level %u has an error of %g, and a geometric error of %g", l,
                              (double)level->error, (double)level->geometric_error);
        uint32_t first_meshlet = m;
        for (; g < level->first_group + level->group_count; m += h->groups[g++].meshlet_count)
            if (ml_check_group(h, g, l, m, message) != MESHLOD_OK)
                return MESHLOD_ERROR_INVALID;
        if (level->first_meshlet != first_meshlet || level->meshlet_count != m - first_meshlet)
            return ML_INVALID(message, "level %u has %u meshlets from %u, but its groups have %u from %u", l,
                              level->meshlet_count, level->first_meshlet, m - first_meshlet, first_meshlet);
    }
    if (g != h->group_count || m != h->meshlet_count)
        return ML_INVALID(message, "the levels hold %u of the %u groups, and %u of the %u meshlets", g, h->group_count,
                          m, h->meshlet_count);
    return MESHLOD_OK;
}

static meshlod_result ml_check_material_ranges(const meshlod_hierarchy* h, meshlod_message* message) {
    uint32_t first = 0;
    for (uint32_t i = 0; i < h->material_count; first += h->materials[i++].count) {
        meshlod_material_range range = h->materials[i];
        if (range.material >= MESHLOD_MAX_MATERIALS || (i > 0 && range.material <= h->materials[i - 1].material))
            return ML_INVALID(message, "material range %u has id %u: ids must rise, below %u", i, range.material,
                              MESHLOD_MAX_MATERIALS);
        if (range.first != first || range.count == 0 || range.count > h->meshlet_count - first)
            return ML_INVALID(message, "material range %u has %u meshlets from %u, but the next of the %u is %u", i,
                              range.count, range.first, h->meshlet_count, first);
    }
    if (first != h->meshlet_count)
        return ML_INVALID(message, "the material ranges hold %u of the %u meshlets", first, h->meshlet_count);
    return MESHLOD_OK;
}

// Heights fall on the way down, which bounds the depth; `*visits` bounds the work where nodes are shared.
// NOLINTNEXTLINE(misc-no-recursion)
static meshlod_result ml_check_subtree(const meshlod_hierarchy* h, uint32_t n, uint32_t max_height, uint32_t* visits,
                                       meshlod_message* message) {
    const meshlod_node* node = &h->nodes[n];
    if ((*visits)++ == h->node_count)
        return ML_INVALID(message, "the tree reaches some node twice");
    if (node->height > max_height || node->height < (node->count ? 2u : 1u))
        return ML_INVALID(message, "node %u has a height of %u, where the most is %u", n, node->height, max_height);
    if (!ml_is_sane_sphere(node->bounds) || !ml_is_sane_sphere(node->cull_bounds))
        return ML_INVALID(message, "the bounds of node %u are no sphere", n);
    if (node->count == 0 && node->first >= h->group_count)
        return ML_INVALID(message, "node %u names group %u, past the %u groups", n, node->first, h->group_count);
    if (node->count > MESHLOD_MAX_NODE_WIDTH ||
        (node->count > 0 && (node->first <= n || (uint64_t)node->first + node->count > h->node_count)))
        return ML_INVALID(message, "node %u has %u nodes from %u, of the %u", n, node->count, node->first,
                          h->node_count);
    for (uint32_t i = 0; i < node->count; ++i)
        if (ml_check_subtree(h, node->first + i, node->height - 1, visits, message) != MESHLOD_OK)
            return MESHLOD_ERROR_INVALID;
    return MESHLOD_OK;
}

meshlod_result ml_check_outline(const meshlod_hierarchy* hierarchy, meshlod_message* message) {
    uint32_t visits = 0;
    if (ml_check_totals(hierarchy, message) || ml_check_slots(&hierarchy->vertices, message) ||
        ml_check_levels(hierarchy, message) || ml_check_material_ranges(hierarchy, message) ||
        (hierarchy->node_count > 0 && ml_check_subtree(hierarchy, 0, MESHLOD_MAX_TREE_HEIGHT, &visits, message)))
        return MESHLOD_ERROR_INVALID;
    if (visits != hierarchy->node_count)
        return ML_INVALID(message, "the tree reaches %u of the %u nodes", visits, hierarchy->node_count);
    return MESHLOD_OK;
}

static meshlod_result ml_check_meshlet_links(const meshlod_hierarchy* h, uint32_t m, meshlod_message* message) {
    const meshlod_meshlet* meshlet = &h->meshlets[m];
    uint32_t g = meshlet->group, source = meshlet->source_group;
    if (g >= h->group_count || m - h->groups[g].first_meshlet >= h->groups[g].meshlet_count)
        return ML_INVALID(message, "meshlet %u names group %u, which does not hold it", m, g);
    if (source != MESHLOD_NONE && (source >= h->group_count || h->groups[source].level >= h->groups[g].level))
        return ML_INVALID(message, "meshlet %u was made from group %u, which is no finer group than its own", m,
                          source);
    uint32_t level = source == MESHLOD_NONE ? 0 : h->groups[source].level + 1;
    if (meshlod_meshlet_level(*meshlet) != level)
        return ML_INVALID(message, "meshlet %u was made for level %u, but names level %u", m, level,
                          meshlod_meshlet_level(*meshlet));
    return ml_is_sane_sphere(meshlet->bounds) ? MESHLOD_OK
                                              : ML_INVALID(message, "the bounds of meshlet %u are no sphere", m);
}

static meshlod_result ml_check_meshlet_indices(const void* data, uint32_t m, ml_arena* scratch,
                                               meshlod_message* message) {
    const meshlod_hierarchy* h = (const meshlod_hierarchy*)data;
    const meshlod_meshlet* meshlet = &h->meshlets[m];
    (void)scratch;
    for (uint32_t v = 0; v < meshlet->vertex_count; ++v)
        if (h->meshlet_vertices[meshlet->first_vertex + v] >= h->vertices.count)
            return ML_INVALID(message, "meshlet %u names vertex %u, past the %u vertices", m,
                              h->meshlet_vertices[meshlet->first_vertex + v], h->vertices.count);
    for (uint32_t t = 0; t < meshlet->triangle_count; ++t) {
        uint32_t word = h->meshlet_triangles[meshlet->first_triangle + t];
        if (ml_max(ml_max(word & 0xff, word >> 8 & 0xff), word >> 16) >= meshlet->vertex_count)
            return ML_INVALID(message, "triangle %u of meshlet %u is 0x%x, past its %u vertices", t, m, word,
                              meshlet->vertex_count);
    }
    return ml_check_meshlet_links(h, m, message);
}

static meshlod_result ml_check_meshlet_ranges(const meshlod_hierarchy* h, meshlod_message* message) {
    uint64_t vertices = 0, triangles = 0;
    for (uint32_t m = 0; m < h->meshlet_count; ++m) {
        const meshlod_meshlet* meshlet = &h->meshlets[m];
        if (meshlet->vertex_count - 1 >= h->max_meshlet_vertices ||
            meshlet->triangle_count - 1 >= h->max_meshlet_triangles)
            return ML_INVALID(message, "meshlet %u has %u vertices and %u triangles, where the limits are %u and %u", m,
                              meshlet->vertex_count, meshlet->triangle_count, h->max_meshlet_vertices,
                              h->max_meshlet_triangles);
        if (meshlet->first_vertex != vertices || meshlet->first_triangle != triangles)
            return ML_INVALID(message, "the vertices or triangles of meshlet %u do not follow those before it", m);
        vertices += meshlet->vertex_count;
        triangles += meshlet->triangle_count;
    }
    if (vertices != h->meshlet_vertex_count || triangles != h->meshlet_triangle_count)
        return ML_INVALID(message, "the meshlets do not add up to %u vertices and %u triangles",
                          h->meshlet_vertex_count, h->meshlet_triangle_count);
    return MESHLOD_OK;
}

// Each list rises and holds only its own material, and the counts add up, so every meshlet is there once.
static meshlod_result ml_check_material_meshlets(const meshlod_hierarchy* h, meshlod_message* message) {
    for (uint32_t r = 0; r < h->material_count; ++r) {
        const uint32_t* list = h->material_meshlets + h->materials[r].first;
        for (uint32_t i = 0; i < h->materials[r].count; ++i)
            if (list[i] >= h->meshlet_count || (i > 0 && list[i] <= list[i - 1]) ||
                meshlod_meshlet_material(h->meshlets[list[i]]) != h->materials[r].material)
                return ML_INVALID(message, "meshlet %u is out of place in the list of material %u", list[i],
                                  h->materials[r].material);
    }
    return MESHLOD_OK;
}

static meshlod_result ml_check_arrays(const meshlod_hierarchy* h, meshlod_message* message) {
    const meshlod_vertices* vertices = &h->vertices;
    uint32_t new_count = vertices->count - vertices->source_count;
    if ((h->meshlet_count &&
         (!h->meshlets || !h->material_meshlets || !h->meshlet_vertices || !h->meshlet_triangles)) ||
        (vertices->count && (!vertices->positions || (vertices->attribute_floats && !vertices->attributes))) ||
        (new_count && !vertices->sources))
        return ML_INVALID(message, "an array of meshlets or vertices is NULL, but its count is not 0");
    for (uint32_t i = 0; i < new_count; ++i)
        if (vertices->sources[i] >= vertices->source_count)
            return ML_INVALID(message, "vertex %u came from vertex %u, past the %u of the source",
                              vertices->source_count + i, vertices->sources[i], vertices->source_count);
    return ml_check_meshlet_ranges(h, message);
}

bool ml_check_ranges(const meshlod_hierarchy* hierarchy, ml_call* call) {
    return ml_ok(call) && ml_check(call, ml_check_outline(hierarchy, call->message)) &&
           ml_check(call, ml_check_arrays(hierarchy, call->message)) &&
           ml_check_each(call, ml_check_meshlet_indices, hierarchy, hierarchy->meshlet_count, 4096) &&
           ml_check(call, ml_check_material_meshlets(hierarchy, call->message));
}
