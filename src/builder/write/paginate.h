// Cuts a hierarchy into pages, and lays one out.
#pragma once

#include "../../file/page_parts.h"
#include "pack.h"

typedef struct ml_pagination {
    meshlod_page* pages; // only the meshlet range, the counts and `decoded_size` are set
    uint32_t page_count;
    uint32_t header_page_count;
    ml_group_link* links;
    uint32_t link_count;
} ml_pagination;

typedef struct ml_page_rules {
    uint32_t page_size;
    uint32_t vertex_words;           // of a float page
    const ml_packed_meshlet* packed; // one for each meshlet, or NULL for float pages
} ml_page_rules;

// The arrays are pushed on the call's scratch arena. Fails if a meshlet is larger than a page.
ML_PRIVATE bool ml_paginate(ml_pagination* pagination, const meshlod_hierarchy* hierarchy, const ml_page_rules* rules,
                            ml_call* call);

// Each writes the `decoded_size` bytes of a page.
ML_PRIVATE void ml_write_packed_page(uint32_t* words, const ml_packed_meshlet* meshlets, const meshlod_page* page);
ML_PRIVATE ml_page_parts ml_write_page(uint32_t* words, const meshlod_hierarchy* hierarchy, const meshlod_page* page,
                                       uint32_t vertex_words);

// Writes a vertex's position, attributes and keys, and returns the word after them.
ML_PRIVATE uint32_t* ml_write_vertex(uint32_t* words, const meshlod_vertices* vertices, uint32_t index);
