#include "paginate.h"

static bool ml_add_to_page(ml_page_counts* counts, const meshlod_meshlet* meshlet, uint32_t vertex_words,
                           uint32_t page_size) {
    ml_page_counts sum = {counts->meshlets + 1, counts->triangles + meshlet->triangle_count,
                          counts->vertices + meshlet->vertex_count, 0};
    bool fits = ml_decoded_page_size(sum, vertex_words) <= page_size;
    if (fits)
        *counts = sum;
    return fits;
}

// The meshlets before `end` that fit. A group that spans two pages makes both needed, so a page ends between groups if
// that wastes no more than an eighth of it. Its count of meshlets is 0 if not even one fits.
static meshlod_page ml_fill_page(const meshlod_hierarchy* hierarchy, uint32_t end, uint32_t vertex_words,
                                 uint32_t page_size) {
    ml_page_counts counts = {0, 0, 0, 0}, whole_groups = counts;
    for (uint32_t m = end; m-- > 0 && ml_add_to_page(&counts, &hierarchy->meshlets[m], vertex_words, page_size);)
        if (m == hierarchy->groups[hierarchy->meshlets[m].group].first_meshlet)
            whole_groups = counts;
    if (whole_groups.meshlets && ml_decoded_page_size(whole_groups, vertex_words) >= page_size - page_size / 8)
        counts = whole_groups;
    meshlod_page page;
    ML_ZERO(page);
    page.decoded_size = (uint32_t)ml_decoded_page_size(counts, vertex_words);
    page.first_meshlet = end - counts.meshlets;
    page.meshlet_count = counts.meshlets;
    page.triangle_count = counts.triangles;
    page.vertex_count = counts.vertices;
    return page;
}

static bool ml_fill_pages(ml_pagination* pagination, const meshlod_hierarchy* hierarchy, uint32_t vertex_words,
                          uint32_t page_size, ml_call* call) {
    uint32_t capacity = 0;
    for (uint32_t end = hierarchy->meshlet_count; end > 0;) {
        meshlod_page page = ml_fill_page(hierarchy, end, vertex_words, page_size);
        if (page.meshlet_count == 0) {
            ml_page_counts largest = {1, hierarchy->max_meshlet_triangles, hierarchy->max_meshlet_vertices, 0};
            return ml_check(call, ml_fail(call->message, MESHLOD_ERROR_ARGUMENT,
                                          "a page_size of %u does not hold meshlet %u: %u holds any of this mesh",
                                          page_size, end - 1, (uint32_t)ml_decoded_page_size(largest, vertex_words)));
        }
        if (pagination->page_count == capacity)
            pagination->pages = (meshlod_page*)ml_grow(&call->scratch, pagination->pages, &capacity, sizeof(page));
        if (!pagination->pages)
            return false;
        pagination->pages[pagination->page_count++] = page;
        end = page.first_meshlet;
    }
    return true;
}

// Visits each link once, by rising coarser group. Counts them by finer group in `cursors` and, given `links`, writes.
static void ml_visit_links(ml_group_link* links, uint32_t* cursors, uint32_t* latest,
                           const meshlod_hierarchy* hierarchy) {
    memset(latest, 0xff, hierarchy->group_count * sizeof(uint32_t));
    for (uint32_t m = 0; m < hierarchy->meshlet_count; ++m) {
        ml_group_link link = {hierarchy->meshlets[m].source_group, hierarchy->meshlets[m].group};
        if (link.finer == MESHLOD_NONE || latest[link.finer] == link.coarser)
            continue;
        latest[link.finer] = link.coarser;
        if (links)
            links[cursors[link.finer]] = link;
        ++cursors[link.finer];
    }
}

// The header takes every page down to the first group that nothing coarser stands in for.
static bool ml_link_groups(ml_pagination* pagination, const meshlod_hierarchy* hierarchy, ml_arena* arena) {
    uint32_t* cursors = ML_PUSH_ZERO(arena, uint32_t, hierarchy->group_count);
    uint32_t* latest = ML_PUSH(arena, uint32_t, hierarchy->group_count);
    if (!cursors || !latest)
        return false;
    ml_visit_links(NULL, cursors, latest, hierarchy);
    uint32_t first_root_meshlet = hierarchy->meshlet_count;
    for (uint32_t g = 0; g < hierarchy->group_count; ++g) {
        uint32_t count = cursors[g];
        if (count == 0)
            first_root_meshlet = ml_min(first_root_meshlet, hierarchy->groups[g].first_meshlet);
        cursors[g] = pagination->link_count;
        pagination->link_count += count;
    }
    for (uint32_t end = hierarchy->meshlet_count; end > first_root_meshlet;)
        end = pagination->pages[pagination->header_page_count++].first_meshlet;
    pagination->links = ML_PUSH(arena, ml_group_link, pagination->link_count);
    if (pagination->links)
        ml_visit_links(pagination->links, cursors, latest, hierarchy);
    return pagination->links != NULL;
}

bool ml_paginate(ml_pagination* pagination, const meshlod_hierarchy* hierarchy, uint32_t vertex_words,
                 uint32_t page_size, ml_call* call) {
    ML_ZERO(*pagination);
    return ml_fill_pages(pagination, hierarchy, vertex_words, page_size, call) &&
           ml_link_groups(pagination, hierarchy, &call->scratch);
}

uint32_t* ml_write_vertex(uint32_t* words, const meshlod_vertices* vertices, uint32_t index) {
    size_t floats = vertices->attribute_floats;
    memcpy(words, vertices->positions + (size_t)index * 3, 3 * sizeof(float));
    if (floats)
        memcpy(words + 3, vertices->attributes + index * floats, floats * sizeof(float));
    return words + 3 + floats;
}

ml_page_parts ml_write_page(uint32_t* words, const meshlod_hierarchy* hierarchy, const meshlod_page* page,
                            uint32_t vertex_words) {
    const meshlod_vertices* vertices = &hierarchy->vertices;
    const meshlod_meshlet* meshlets = hierarchy->meshlets + page->first_meshlet;
    ml_page_parts parts = ml_split_page(words, page->meshlet_count, page->triangle_count);
    memset(parts.records, 0, page->meshlet_count * sizeof(meshlod_page_meshlet));
    for (uint32_t i = 0; i < page->meshlet_count; ++i)
        parts.records[i].meshlet = meshlets[i];
    ml_link_records(parts, page, vertex_words);
    memcpy(parts.triangles, hierarchy->meshlet_triangles + meshlets->first_triangle,
           page->triangle_count * sizeof(uint32_t));

    bool has_sources = vertex_words > 3 + vertices->attribute_floats;
    uint32_t* word = parts.vertices;
    for (uint32_t v = 0; v < page->vertex_count; ++v) {
        uint32_t index = hierarchy->meshlet_vertices[meshlets->first_vertex + v];
        word = ml_write_vertex(word, vertices, index);
        if (has_sources)
            *word++ = index < vertices->source_count ? index : vertices->sources[index - vertices->source_count];
    }
    memset(word, 0, page->decoded_size - (size_t)(word - words) * sizeof(uint32_t));
    return parts;
}
