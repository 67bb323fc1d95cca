#include "paginate.h"

// The meshlets of a page so far.
typedef struct ml_page_fill {
    ml_page_counts counts;
    uint64_t packed_words;
    uint64_t size;
} ml_page_fill;

static ml_page_fill ml_add_to_page(ml_page_fill fill, const meshlod_hierarchy* hierarchy, uint32_t m,
                                   const ml_page_rules* rules) {
    ++fill.counts.meshlets;
    fill.counts.triangles += hierarchy->meshlets[m].triangle_count;
    fill.counts.vertices += hierarchy->meshlets[m].vertex_count;
    fill.packed_words += rules->packed ? rules->packed[m].word_count : 0;
    fill.size = rules->packed ? ml_align_size((MESHLOD_PAGE_HEADER_WORDS + fill.packed_words + ML_SPARE_PAGE_WORDS) * 4,
                                              ML_PAGE_ALIGNMENT)
                              : ml_decoded_page_size(fill.counts, rules->vertex_words);
    return fill;
}

// The meshlets before `end` that fit; none if not even one does. A group that spans two pages makes both needed, so a
// page ends between groups if that wastes little. The first page is always resident, so a packed one, which holds four
// times as much, ends with the groups that fit in an eighth of it.
static ml_page_fill ml_fill_page(const meshlod_hierarchy* hierarchy, uint32_t end, const ml_page_rules* rules) {
    ml_page_fill fill, whole_groups;
    ML_ZERO(fill);
    ML_ZERO(whole_groups);
    bool is_small = rules->packed && end == hierarchy->meshlet_count;
    for (uint32_t m = end; m-- > 0;) {
        ml_page_fill next = ml_add_to_page(fill, hierarchy, m, rules);
        if (is_small && whole_groups.size && next.size > rules->page_size / 8)
            return whole_groups;
        if (next.size > rules->page_size)
            break;
        fill = next;
        if (m == hierarchy->groups[hierarchy->meshlets[m].group].first_meshlet)
            whole_groups = fill;
    }
    uint32_t waste = rules->page_size / (rules->packed ? ML_SLOT_PARTS : 8);
    return whole_groups.size >= rules->page_size - waste ? whole_groups : fill;
}

static bool ml_refuse_page_size(const meshlod_hierarchy* hierarchy, uint32_t meshlet, const ml_page_rules* rules,
                                ml_call* call) {
    ml_page_fill empty;
    ML_ZERO(empty);
    uint64_t largest = 0;
    for (uint32_t m = 0; m < hierarchy->meshlet_count; ++m) {
        uint64_t size = ml_add_to_page(empty, hierarchy, m, rules).size;
        largest = size > largest ? size : largest;
    }
    return ml_check(call, ml_fail(call->message, MESHLOD_ERROR_ARGUMENT,
                                  "a page_size of %u does not hold meshlet %u: %u holds any of this mesh",
                                  rules->page_size, meshlet, (uint32_t)largest));
}

static bool ml_fill_pages(ml_pagination* pagination, const meshlod_hierarchy* hierarchy, const ml_page_rules* rules,
                          ml_call* call) {
    uint32_t capacity = 0;
    for (uint32_t end = hierarchy->meshlet_count; end > 0;) {
        ml_page_fill fill = ml_fill_page(hierarchy, end, rules);
        if (fill.counts.meshlets == 0)
            return ml_refuse_page_size(hierarchy, end - 1, rules, call);
        meshlod_page page;
        ML_ZERO(page);
        page.decoded_size = (uint32_t)fill.size;
        page.first_meshlet = end -= fill.counts.meshlets;
        page.meshlet_count = fill.counts.meshlets;
        page.triangle_count = fill.counts.triangles;
        page.vertex_count = fill.counts.vertices;
        if (pagination->page_count == capacity)
            pagination->pages = (meshlod_page*)ml_grow(&call->scratch, pagination->pages, &capacity, sizeof(page));
        if (!pagination->pages)
            return false;
        pagination->pages[pagination->page_count++] = page;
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

bool ml_paginate(ml_pagination* pagination, const meshlod_hierarchy* hierarchy, const ml_page_rules* rules,
                 ml_call* call) {
    ML_ZERO(*pagination);
    return ml_fill_pages(pagination, hierarchy, rules, call) && ml_link_groups(pagination, hierarchy, &call->scratch);
}

uint32_t* ml_write_vertex(uint32_t* words, const meshlod_vertices* vertices, uint32_t index) {
    size_t floats = vertices->attribute_floats;
    memcpy(words, vertices->positions + (size_t)index * 3, 3 * sizeof(float));
    if (floats)
        memcpy(words + 3, vertices->attributes + index * floats, floats * sizeof(float));
    size_t key_words = ml_key_words(vertices);
    if (key_words)
        memcpy(words + 3 + floats, vertices->keys + index * key_words, key_words * sizeof(uint32_t));
    return words + 3 + floats + key_words;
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

    bool has_sources = vertex_words > ml_plain_vertex_words(vertices);
    uint32_t* word = parts.vertices;
    for (uint32_t v = 0; v < page->vertex_count; ++v) {
        uint32_t index = hierarchy->meshlet_vertices[meshlets->first_vertex + v];
        word = ml_write_vertex(word, vertices, index);
        if (has_sources)
            *word++ = ml_source_vertex(vertices, index);
    }
    memset(word, 0, page->decoded_size - (size_t)(word - words) * sizeof(uint32_t));
    return parts;
}

void ml_write_packed_page(uint32_t* words, const ml_packed_meshlet* meshlets, const meshlod_page* page) {
    ml_page_parts parts = ml_split_page(words, page->meshlet_count, 0);
    uint32_t data = meshlod_page_meshlet_address(0, page->meshlet_count);
    ml_fill_page_header(parts.header, page);
    for (uint32_t i = 0; i < page->meshlet_count; ++i) {
        const ml_packed_meshlet* meshlet = &meshlets[page->first_meshlet + i];
        uint32_t address = meshlod_page_meshlet_address(0, i), count = meshlet->word_count - MESHLOD_PAGE_MESHLET_WORDS;
        memcpy(words + address, meshlet->words, sizeof(meshlod_page_meshlet));
        memcpy(words + data, meshlet->words + MESHLOD_PAGE_MESHLET_WORDS, count * sizeof(uint32_t));
        words[address + MESHLOD_PACKED_DESCRIPTORS_] += data - address;
        words[address + MESHLOD_PACKED_BITS_] += data - address;
        data += count;
    }
    memset(words + data, 0, page->decoded_size - data * sizeof(uint32_t));
}
