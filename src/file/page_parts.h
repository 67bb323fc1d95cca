// A decoded page as the encoder and the decoder see it.
#pragma once

#include "format.h"

typedef struct ml_page_parts {
    meshlod_page_header* header;
    meshlod_page_meshlet* records;
    uint32_t* triangles;
    uint32_t* vertices;
} ml_page_parts;

static inline ml_page_parts ml_split_page(uint32_t* words, uint32_t meshlet_count, uint32_t triangle_count) {
    ml_page_parts parts;
    parts.header = (meshlod_page_header*)(void*)words;
    parts.records = (meshlod_page_meshlet*)(void*)(words + MESHLOD_PAGE_HEADER_WORDS);
    parts.triangles = words + meshlod_page_meshlet_address(0, meshlet_count);
    parts.vertices = parts.triangles + triangle_count;
    return parts;
}

static inline uint32_t* ml_record_triangles(meshlod_page_meshlet* record) {
    return (uint32_t*)(void*)record + record->meshlet.first_triangle;
}

static inline void ml_fill_page_header(meshlod_page_header* header, const meshlod_page* page) {
    ML_ZERO(*header);
    header->first_meshlet = page->first_meshlet;
    header->meshlet_count = page->meshlet_count;
    header->triangle_count = page->triangle_count;
    header->vertex_count = page->vertex_count;
}

// Fills the header, and what follows from the counts in the records: `first_vertex`, `first_triangle`, `index` and
// `vertex_words`.
static inline void ml_link_records(ml_page_parts parts, const meshlod_page* page, uint32_t vertex_words) {
    ml_fill_page_header(parts.header, page);
    uint32_t triangle = page->meshlet_count * MESHLOD_PAGE_MESHLET_WORDS, vertex = triangle + page->triangle_count;
    for (uint32_t i = 0; i < page->meshlet_count; ++i) {
        meshlod_page_meshlet* record = &parts.records[i];
        record->meshlet.first_triangle = triangle - i * MESHLOD_PAGE_MESHLET_WORDS;
        record->meshlet.first_vertex = vertex - i * MESHLOD_PAGE_MESHLET_WORDS;
        record->index = page->first_meshlet + i;
        record->vertex_words = vertex_words;
        triangle += record->meshlet.triangle_count;
        vertex += record->meshlet.vertex_count * vertex_words;
    }
}

typedef struct ml_triangle_run {
    uint32_t meshlets, triangles, vertices;
} ml_triangle_run;

// The run that starts at `records`, of which `count` are left.
static inline ml_triangle_run ml_measure_run(const meshlod_page_meshlet* records, uint32_t count) {
    ml_triangle_run run = {0, 0, 0};
    for (; run.meshlets < count; ++run.meshlets) {
        const meshlod_meshlet* meshlet = &records[run.meshlets].meshlet;
        if (run.triangles + meshlet->triangle_count > ML_RUN_LIMIT ||
            run.vertices + meshlet->vertex_count > ML_RUN_LIMIT)
            break;
        run.triangles += meshlet->triangle_count;
        run.vertices += meshlet->vertex_count;
    }
    return run;
}
