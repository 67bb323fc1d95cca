#include "vertex_pool.h"

bool ml_extend_vertex_pool(ml_vertex_pool* pool, uint32_t count, ml_arena* arena) {
    const ml_source* source = pool->source;
    while (pool->page_count < ml_divide_up(pool->count + count - source->vertex_count, ML_VERTEX_POOL_PAGE)) {
        char** pages = pool->page_count < pool->page_capacity
                           ? pool->pages
                           : (char**)ml_grow(arena, pool->pages, &pool->page_capacity, sizeof(char*));
        char* page = (char*)ml_push(arena, ML_VERTEX_POOL_PAGE, ml_made_vertex_size(&source->layout));
        if (arena->failed)
            return false;
        pool->pages = pages;
        pool->pages[pool->page_count++] = page;
    }
    pool->count += count;
    return true;
}

void ml_read_pool_attributes(float* floats, const ml_vertex_pool* pool, uint32_t id) {
    if (id < pool->source->vertex_count)
        ml_read_attributes(floats, pool->source, id);
    else
        memcpy(floats, ml_made_floats(ml_find_made_vertex(pool, id)), pool->source->layout.floats * sizeof(float));
}
