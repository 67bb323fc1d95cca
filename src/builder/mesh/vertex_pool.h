// Every vertex of a build, by id: the source's, which stay in the caller's arrays, and then those that the build made.
#pragma once

#include "source.h"

// Its attribute floats follow it.
typedef struct ml_made_vertex {
    ml_vec position;
    uint32_t source; // the source vertex that it comes from
} ml_made_vertex;

// Made vertices lie in pages, so that growing copies nothing and wastes little.
enum {
    ML_VERTEX_POOL_PAGE = 1 << 11
};

typedef struct ml_vertex_pool {
    const ml_source* source;
    char** pages;
    uint32_t page_count, page_capacity;
    uint32_t count; // the source's included
} ml_vertex_pool;

static inline ml_vertex_pool ml_make_vertex_pool(const ml_source* source) {
    ml_vertex_pool pool = {source, NULL, 0, 0, source->vertex_count};
    return pool;
}

// Adds vertices that are yet to be filled. False if memory runs out.
ML_PRIVATE bool ml_extend_vertex_pool(ml_vertex_pool* pool, uint32_t count, ml_arena* arena);

static inline size_t ml_made_vertex_size(const ml_layout* layout) {
    return sizeof(ml_made_vertex) + layout->floats * sizeof(float);
}

static inline ml_made_vertex* ml_made_vertex_at(char* array, size_t index, const ml_layout* layout) {
    return (ml_made_vertex*)(void*)(array + index * ml_made_vertex_size(layout));
}

static inline float* ml_made_floats(ml_made_vertex* vertex) {
    return (float*)(void*)(vertex + 1);
}

static inline ml_made_vertex* ml_find_made_vertex(const ml_vertex_pool* pool, uint32_t id) {
    uint32_t index = id - pool->source->vertex_count;
    return ml_made_vertex_at(pool->pages[index / ML_VERTEX_POOL_PAGE], index % ML_VERTEX_POOL_PAGE,
                             &pool->source->layout);
}

static inline ml_vec ml_pool_position(const ml_vertex_pool* pool, uint32_t id) {
    return id < pool->source->vertex_count ? ml_source_position(pool->source, id)
                                           : ml_find_made_vertex(pool, id)->position;
}

static inline uint32_t ml_pool_source(const ml_vertex_pool* pool, uint32_t id) {
    return id < pool->source->vertex_count ? id : ml_find_made_vertex(pool, id)->source;
}

// Copies all of a vertex's attribute floats.
ML_PRIVATE void ml_read_pool_attributes(float* floats, const ml_vertex_pool* pool, uint32_t id);
