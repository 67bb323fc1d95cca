// What an open header knows beyond its public members.
#pragma once

#include "../core/call.h"
#include "vertex_format.h"

typedef struct ml_file_block {
    uint64_t offset;
    uint64_t checksum;
    uint32_t size;
    uint32_t kind; // an ml_block_kind
    uint32_t part; // counts the blocks of its kind
} ml_file_block;

struct meshlod_file_index {
    ml_file_info info;
    ml_vertex_format format;
    ml_packed_format packed;

    ml_file_block* blocks;
    uint32_t block_count;

    // The groups that hold meshlets made from group g are coarser[first_coarser[g]] up to first_coarser[g + 1], rising.
    uint32_t* first_coarser;
    uint32_t* coarser;

    uint32_t* group_pages; // for each group, the first page with one of its meshlets
    uint32_t* page_groups; // for each page, its last group
};

// One past the last page of a group.
static inline uint32_t ml_group_page_end(const meshlod_file* file, uint32_t group) {
    uint32_t page = file->index->group_pages[group];
    while (file->pages[page].first_meshlet > file->outline.groups[group].first_meshlet)
        ++page;
    return page + 1;
}

// What a page would take as floats, which for a packed one is more than it decodes to.
static inline uint64_t ml_float_page_size(const meshlod_file* file, uint32_t page) {
    const meshlod_page* entry = &file->pages[page];
    ml_page_counts counts = {entry->meshlet_count, entry->triangle_count, entry->vertex_count, 0};
    return ml_decoded_page_size(counts, file->index->format.words);
}

// meshlod_open within a call. The file is empty unless the call is still ok.
ML_PRIVATE void ml_open_file(ml_call* call, meshlod_file* file, const void* data, size_t size);
