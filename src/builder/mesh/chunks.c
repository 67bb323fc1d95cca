#include "chunks.h"

// A sample sort: a k-d tree over a few triangles gives the cells, and a counting sort puts the rest in them.

enum {
    ML_SITES_PER_CHUNK = 24,
    ML_MAX_STRIPES = 256
};

typedef struct ml_chunker {
    const ml_source* source;
    const ml_divider* dividers;
    uint32_t cell_count, stripe_size;
    uint32_t* cells;   // of each triangle
    uint32_t* cursors; // a row of cells for each stripe of triangles
    uint32_t* triangles;
} ml_chunker;

static void ml_count_cells(void* data, uint32_t begin, uint32_t end, ml_arena* scratch) {
    const ml_chunker* chunker = (const ml_chunker*)data;
    uint32_t* counts = chunker->cursors + (size_t)(begin / chunker->stripe_size) * chunker->cell_count;
    (void)scratch;
    memset(counts, 0, chunker->cell_count * sizeof(uint32_t));
    for (uint32_t t = begin; t < end; ++t) {
        ml_site site = ml_triangle_site(chunker->source, t);
        chunker->cells[t] = ml_find_cell(&site, chunker->dividers, chunker->cell_count);
        ++counts[chunker->cells[t]];
    }
}

static void ml_fill_cells(void* data, uint32_t begin, uint32_t end, ml_arena* scratch) {
    const ml_chunker* chunker = (const ml_chunker*)data;
    uint32_t* cursors = chunker->cursors + (size_t)(begin / chunker->stripe_size) * chunker->cell_count;
    (void)scratch;
    for (uint32_t t = begin; t < end; ++t)
        chunker->triangles[cursors[chunker->cells[t]]++] = t;
}

// One triangle from each run, at a scrambled place in it, so that the rows of a grid do not alias.
static void ml_choose_dividers(ml_divider* dividers, uint32_t cells, const ml_source* source, ml_arena* arena) {
    uint32_t total = source->triangle_count, count = ml_min(cells * ML_SITES_PER_CHUNK, total);
    ml_site* sites = ML_PUSH(arena, ml_site, count);
    if (!sites)
        return;
    for (uint32_t i = 0, random = 1; i < count; ++i) {
        uint32_t start = ml_cell_start(i, count, total), run = ml_cell_start(i + 1, count, total) - start;
        random = random * 1664525u + 1013904223u;
        sites[i] = ml_triangle_site(source, start + (uint32_t)((uint64_t)random * run >> 32));
    }
    ml_sort_into_cells(sites, count, cells, dividers);
}

bool ml_make_chunks(ml_chunks* chunks, const ml_source* source, uint32_t size, ml_arena* arena, ml_call* call) {
    uint32_t total = source->triangle_count, cells = ml_divide_up(total, size);
    uint32_t stripe_size = ml_max(ml_divide_up(total, ML_MAX_STRIPES), 1 << 15);
    uint32_t stripes = ml_divide_up(total, stripe_size);
    chunks->count = cells;
    chunks->offsets = ML_PUSH(arena, uint32_t, cells + 1);
    chunks->triangles = ML_PUSH(arena, uint32_t, total);

    ml_mark mark = ml_get_mark(arena);
    ml_divider* dividers = ML_PUSH(arena, ml_divider, cells);
    ml_chunker chunker = {source, dividers, cells, stripe_size, NULL, NULL, chunks->triangles};
    chunker.cells = ML_PUSH(arena, uint32_t, total);
    chunker.cursors = ML_PUSH(arena, uint32_t, (size_t)stripes * cells);
    if (cells > 1)
        ml_choose_dividers(dividers, cells, source, arena);
    if (ml_check_memory(call, !arena->failed) &&
        ml_parallel_spans(call, ml_count_cells, &chunker, total, stripe_size)) {
        uint32_t sum = 0;
        for (uint32_t cell = 0; cell < cells; ++cell) {
            chunks->offsets[cell] = sum;
            for (size_t at = cell; at < (size_t)stripes * cells; at += cells) {
                uint32_t count = chunker.cursors[at];
                chunker.cursors[at] = sum;
                sum += count;
            }
        }
        chunks->offsets[cells] = sum;
        ml_parallel_spans(call, ml_fill_cells, &chunker, total, stripe_size);
    }
    ml_pop(arena, mark);
    return ml_ok(call);
}
