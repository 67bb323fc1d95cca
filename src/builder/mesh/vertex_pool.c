#include "vertex_pool.h"

bool ml_extend_stock(ml_stock* stock, uint32_t count, ml_arena* arena) {
    const ml_source* source = stock->source;
    while (stock->page_count < ml_divide_up(stock->count + count - source->vertex_count, ML_STOCK_PAGE)) {
        char** pages = stock->page_count < stock->page_capacity
                           ? stock->pages
                           : (char**)ml_grow(arena, stock->pages, &stock->page_capacity, sizeof(char*));
        char* page = (char*)ml_push(arena, ML_STOCK_PAGE, ml_made_vertex_size(&source->layout));
        if (arena->failed)
            return false;
        stock->pages = pages;
        stock->pages[stock->page_count++] = page;
    }
    stock->count += count;
    return true;
}

void ml_read_stock_attributes(float* floats, const ml_stock* stock, uint32_t id) {
    if (id < stock->source->vertex_count)
        ml_read_attributes(floats, stock->source, id);
    else
        memcpy(floats, ml_made_floats(ml_find_made_vertex(stock, id)), stock->source->layout.floats * sizeof(float));
}
