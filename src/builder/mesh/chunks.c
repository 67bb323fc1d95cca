#include "chunks.h"

#include <stdlib.h>

// A sample sort. A few triangles give the cells: first ranges of materials, then a k-d tree in each range. A counting
// sort puts the rest in them.

enum {
    ML_SAMPLES_PER_CHUNK = 24,
    ML_LEAST_SAMPLES = 768,
    ML_MAX_STRIPES = 256,
    ML_PIECE_SPAN = 1 << 13
};

typedef struct ml_chunk_sample {
    uint32_t material;
    ml_site site;
} ml_chunk_sample;

// The materials from this one up to the next range's.
typedef struct ml_material_cells {
    uint32_t material, first_cell, cell_count;
} ml_material_cells;

typedef struct ml_chunker {
    const ml_source* source;
    const uint32_t* points; // of each vertex; NULL if pieces may be cut
    uint32_t* links;        // of each point, towards the lowest of its piece
    uint32_t* piece_sizes;  // at that lowest point; counting stops past `size`
    uint32_t size;

    ml_material_cells* ranges;
    ml_divider* dividers;
    uint32_t range_count, cell_count, stripe_size;
    uint32_t* cells;   // of each triangle
    uint32_t* cursors; // a row of cells for each stripe of triangles
    uint32_t* triangles;
} ml_chunker;

static inline uint32_t ml_point_at_corner(const ml_chunker* chunker, uint32_t triangle, uint32_t k) {
    return chunker->points[ml_source_index(chunker->source, (size_t)triangle * 3 + k)];
}

// Disjoint sets that all threads share. Links only lead to lower points, so the result does not depend on their order.
static inline uint32_t ml_lowest_of_piece(uint32_t* links, uint32_t point) {
    for (uint32_t next; (next = ml_atomic_load(&links[point])) != point;) {
        uint32_t after = ml_atomic_load(&links[next]);
        if (after != next)
            ml_atomic_store(&links[point], after);
        point = after;
    }
    return point;
}

static void ml_part_points(void* data, uint32_t begin, uint32_t end, ml_arena* scratch) {
    const ml_chunker* chunker = (const ml_chunker*)data;
    (void)scratch;
    for (uint32_t point = begin; point < end; ++point) {
        chunker->links[point] = point;
        chunker->piece_sizes[point] = 0;
    }
}

static void ml_link_points(void* data, uint32_t begin, uint32_t end, ml_arena* scratch) {
    const ml_chunker* chunker = (const ml_chunker*)data;
    (void)scratch;
    for (uint32_t t = begin; t < end; ++t) {
        for (uint32_t k = 1, a = ml_point_at_corner(chunker, t, 0); k < 3; ++k) {
            for (uint32_t b = ml_point_at_corner(chunker, t, k);;) {
                a = ml_lowest_of_piece(chunker->links, a);
                b = ml_lowest_of_piece(chunker->links, b);
                uint32_t high = ml_max(a, b);
                if (a == b || ml_atomic_swap_if(&chunker->links[high], high, ml_min(a, b)) == high)
                    break;
            }
        }
    }
}

static void ml_size_pieces(void* data, uint32_t begin, uint32_t end, ml_arena* scratch) {
    const ml_chunker* chunker = (const ml_chunker*)data;
    (void)scratch;
    for (uint32_t t = begin, run = 0, piece = 0; t <= end; ++t, ++run) {
        uint32_t next = t < end ? ml_lowest_of_piece(chunker->links, ml_point_at_corner(chunker, t, 0)) : MESHLOD_NONE;
        if (next == piece)
            continue;
        if (ml_atomic_load(&chunker->piece_sizes[piece]) <= chunker->size)
            ml_atomic_add(&chunker->piece_sizes[piece], run);
        piece = next;
        run = 0;
    }
}

// The low corner of a triangle's box leaves a smoother cut than its centroid does.
static inline ml_site ml_chunk_site(const ml_chunker* chunker, uint32_t t) {
    const ml_source* source = chunker->source;
    if (chunker->points) {
        uint32_t piece = ml_lowest_of_piece(chunker->links, ml_point_at_corner(chunker, t, 0));
        ml_site whole = {ml_source_position(source, piece), piece};
        if (chunker->piece_sizes[piece] <= chunker->size)
            return whole;
    }
    ml_vec low = ml_lower(ml_source_corner(source, t, 0), ml_source_corner(source, t, 1));
    ml_site site = {ml_lower(low, ml_source_corner(source, t, 2)), t};
    return site;
}

static const ml_material_cells* ml_find_material_cells(const ml_chunker* chunker, uint32_t material) {
    const ml_material_cells* range = chunker->ranges;
    for (uint32_t count = chunker->range_count; count > 1; count -= count / 2)
        range += range[count / 2].material <= material ? count / 2 : 0;
    return range;
}

static void ml_count_cells(void* data, uint32_t begin, uint32_t end, ml_arena* scratch) {
    const ml_chunker* chunker = (const ml_chunker*)data;
    uint32_t* counts = chunker->cursors + (size_t)(begin / chunker->stripe_size) * chunker->cell_count;
    (void)scratch;
    memset(counts, 0, chunker->cell_count * sizeof(uint32_t));
    for (uint32_t t = begin; t < end; ++t) {
        const ml_material_cells* range = ml_find_material_cells(chunker, ml_source_material(chunker->source, t));
        uint32_t cell = range->first_cell;
        if (range->cell_count > 1) {
            ml_site site = ml_chunk_site(chunker, t);
            cell += ml_find_cell(&site, chunker->dividers + cell, range->cell_count);
        }
        chunker->cells[t] = cell;
        ++counts[cell];
    }
}

static void ml_fill_cells(void* data, uint32_t begin, uint32_t end, ml_arena* scratch) {
    const ml_chunker* chunker = (const ml_chunker*)data;
    uint32_t* cursors = chunker->cursors + (size_t)(begin / chunker->stripe_size) * chunker->cell_count;
    (void)scratch;
    for (uint32_t t = begin; t < end; ++t)
        chunker->triangles[cursors[chunker->cells[t]]++] = t;
}

static int ml_compare_chunk_samples(const void* first, const void* second) {
    const ml_chunk_sample *a = (const ml_chunk_sample*)first, *b = (const ml_chunk_sample*)second;
    if (a->material != b->material)
        return a->material < b->material ? -1 : 1;
    return a->site.index < b->site.index ? -1 : a->site.index > b->site.index;
}

// One triangle from each run, at a scrambled place in it, so that the rows of a grid do not alias.
static void ml_take_chunk_samples(ml_chunk_sample* samples, uint32_t count, const ml_chunker* chunker) {
    uint32_t total = chunker->source->triangle_count;
    for (uint32_t i = 0, random = 1; i < count; ++i) {
        uint32_t start = ml_cell_start(i, count, total), run = ml_cell_start(i + 1, count, total) - start;
        random = random * 1664525u + 1013904223u;
        uint32_t t = start + (uint32_t)((uint64_t)random * run >> 32);
        samples[i].material = ml_source_material(chunker->source, t);
        samples[i].site.index = t;
    }
    if (chunker->source->mesh.materials)
        qsort(samples, count, sizeof(*samples), ml_compare_chunk_samples);
}

// A range is one material that needs several cells, or as many materials as fit in one.
static bool ml_choose_cells(ml_chunker* chunker, ml_arena* arena) {
    uint32_t total = chunker->source->triangle_count, wanted = ml_divide_up(total, chunker->size);
    uint32_t each = ml_min(ml_max(ML_SAMPLES_PER_CHUNK, ML_LEAST_SAMPLES / wanted), total / wanted);
    uint32_t count = wanted > 1 ? wanted * each : 1;
    ml_chunk_sample* samples = ML_PUSH(arena, ml_chunk_sample, count);
    ml_site* sites = ML_PUSH(arena, ml_site, count);
    chunker->ranges = ML_PUSH(arena, ml_material_cells, count);
    chunker->dividers = ML_PUSH(arena, ml_divider, count);
    if (arena->failed)
        return false;
    ml_take_chunk_samples(samples, count, chunker);
    for (uint32_t begin = 0, end = 0, in_last_range = each; begin < count; begin = end) {
        for (; end < count && samples[end].material == samples[begin].material; ++end)
            sites[end] = ml_chunk_site(chunker, samples[end].site.index);
        in_last_range += end - begin;
        if (in_last_range <= each)
            continue;
        in_last_range = end - begin;
        ml_material_cells range = {samples[begin].material, chunker->cell_count,
                                   ml_max((end - begin + each * 3 / 4) / each, 1)};
        ml_sort_into_cells(sites + begin, end - begin, range.cell_count, chunker->dividers + range.first_cell);
        chunker->ranges[chunker->range_count++] = range;
        chunker->cell_count += range.cell_count;
    }
    return true;
}

static void ml_find_small_pieces(ml_chunker* chunker, const ml_weld* weld, ml_arena* arena, ml_call* call) {
    const ml_source* source = chunker->source;
    chunker->points = weld->points;
    chunker->links = ML_PUSH(arena, uint32_t, source->vertex_count);
    chunker->piece_sizes = ML_PUSH(arena, uint32_t, source->vertex_count);
    ml_check_memory(call, !arena->failed);
    ml_parallel_spans(call, ml_part_points, chunker, source->vertex_count, ML_PIECE_SPAN);
    ml_parallel_spans(call, ml_link_points, chunker, source->triangle_count, ML_PIECE_SPAN);
    ml_parallel_spans(call, ml_size_pieces, chunker, source->triangle_count, ML_PIECE_SPAN);
}

// Turns the counts into cursors. A cell that got no triangle gives no chunk.
static void ml_place_cells(ml_chunks* chunks, const ml_chunker* chunker, uint32_t stripes) {
    chunks->offsets[0] = 0;
    for (uint32_t cell = 0, sum = 0; cell < chunker->cell_count; ++cell) {
        for (size_t at = cell; at < (size_t)stripes * chunker->cell_count; at += chunker->cell_count) {
            uint32_t count = chunker->cursors[at];
            chunker->cursors[at] = sum;
            sum += count;
        }
        if (sum > chunks->offsets[chunks->count])
            chunks->offsets[++chunks->count] = sum;
    }
}

bool ml_make_chunks(ml_chunks* chunks, const ml_source* source, const ml_weld* weld, uint32_t size, ml_arena* arena,
                    ml_call* call) {
    uint32_t total = source->triangle_count;
    ml_chunker chunker;
    ML_ZERO(chunker);
    chunker.source = source;
    chunker.size = size;
    chunker.stripe_size = ml_max(ml_divide_up(total, ML_MAX_STRIPES), ML_PIECE_SPAN / 2);
    uint32_t stripes = ml_divide_up(total, chunker.stripe_size);
    chunks->count = 0;
    // Two ranges in a row hold more than a cell's worth, and rounding up at most doubles a range's cells.
    chunks->offsets = ML_PUSH(arena, uint32_t, (size_t)ml_divide_up(total, size) * 4 + 2);
    chunks->triangles = chunker.triangles = ML_PUSH(arena, uint32_t, total);

    ml_mark mark = ml_get_mark(arena);
    if (weld && total > size)
        ml_find_small_pieces(&chunker, weld, arena, call);
    if (ml_ok(call) && ml_choose_cells(&chunker, arena)) {
        chunker.cells = ML_PUSH(arena, uint32_t, total);
        chunker.cursors = ML_PUSH(arena, uint32_t, (size_t)stripes * chunker.cell_count);
    }
    if (ml_check_memory(call, !arena->failed) &&
        ml_parallel_spans(call, ml_count_cells, &chunker, total, chunker.stripe_size)) {
        ml_place_cells(chunks, &chunker, stripes);
        ml_parallel_spans(call, ml_fill_cells, &chunker, total, chunker.stripe_size);
    }
    ml_pop(arena, mark);
    return ml_ok(call);
}
