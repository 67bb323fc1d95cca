#include "finest_level.h"

#include "../mesh/chunks.h"
#include "../mesh/layer_gaps.h"
#include "../mesh/rounded_seams.h"
#include "../simplify_fast/simplify_fast.h"

enum {
    ML_LARGE_CHUNK = 32 << 10, // triangles; larger ones fall out of the cache
    ML_SMALL_CHUNK = 3 << 10,
    ML_FAST_CHUNKS = 32,
    ML_USES_SPAN = 1 << 18
};

typedef struct ml_finest {
    ml_builder* builder;
    ml_weld weld;
    ml_chunks chunks;
    ml_batch* batches;
} ml_finest;

static void ml_clusterize_chunk(const ml_finest* finest, uint32_t chunk, ml_arena* scratch) {
    const ml_builder* builder = finest->builder;
    const uint32_t* offsets = finest->chunks.offsets + chunk;
    ml_source bare = *builder->source; // the weld has told the vertices apart, and clusters keep only their ids
    ML_ZERO(bare.layout);
    ml_patch patch;
    ml_clustering clustering;
    if (ml_read_patch(&patch, &bare, &finest->weld, finest->chunks.triangles + offsets[0], offsets[1] - offsets[0],
                      scratch) &&
        ml_clusterize(&clustering, &patch, &builder->options.meshlets, scratch) &&
        ml_make_batch(&finest->batches[chunk], NULL, &patch, &clustering, &builder->rules, scratch))
        ml_commit_batch(builder, &finest->batches[chunk]);
}

// The scales are found by one long task, which therefore starts first. Nothing else uses the pool's arena meanwhile.
static void ml_run_finest_task(void* data, uint32_t index, ml_arena* scratch) {
    const ml_finest* finest = (const ml_finest*)data;
    ml_builder* builder = finest->builder;
    if (index > 0) {
        ml_clusterize_chunk(finest, index - 1, scratch);
    } else if (!ml_simplifies_fast(&builder->options.simplify)) {
        ml_arena* arena = &builder->pool_pages;
        arena->worker = scratch->worker;
        arena->is_cancelled = scratch->is_cancelled;
        if (ml_find_source_scales(&builder->scales, builder->source, &finest->weld, arena) &&
            builder->options.simplify.placement == MESHLOD_PLACEMENT_FITTED && builder->scales.piece_widths)
            builder->scales.layer_gaps = ml_find_layer_gaps(builder->source, &finest->weld, arena);
        if (arena->failed)
            ml_fail_arena(scratch);
        arena->worker = NULL;
        arena->is_cancelled = NULL;
        ml_release_spare_blocks(arena);
    }
}

static void ml_clear_uses(void* data, uint32_t begin, uint32_t end, ml_arena* scratch) {
    (void)scratch;
    memset(ml_uses(((const ml_finest*)data)->builder) + begin, 0, (end - begin) * sizeof(uint32_t));
}

static void ml_mark_caller_locks(void* data, uint32_t begin, uint32_t end, ml_arena* scratch) {
    const ml_finest* finest = (const ml_finest*)data;
    (void)scratch;
    for (uint32_t v = begin; v < end; ++v)
        if (finest->builder->source->mesh.locks[v])
            ml_atomic_swap_if(&ml_uses(finest->builder)[finest->weld.points[v]], 0, ML_CALLER_LOCK);
}

// Every border between chunks costs some vertices and a part-filled meshlet. The fast preset spends a fifth of its time
// on this level, so it accepts that to have a chunk for every core.
static uint32_t ml_chunk_size(const ml_builder* builder) {
    uint32_t share = builder->source->triangle_count / ML_FAST_CHUNKS;
    return builder->options.preset == MESHLOD_PRESET_FAST ? ml_min(ml_max(share, ML_SMALL_CHUNK), ML_LARGE_CHUNK)
                                                          : (uint32_t)ML_LARGE_CHUNK;
}

bool ml_make_finest_level(ml_builder* builder, ml_source* source) {
    ml_call* call = builder->call;
    ml_arena arena = ml_make_arena(call->allocator);
    ml_finest finest;
    ML_ZERO(finest);
    finest.builder = builder;
    if (ml_weld_and_close_seams(&finest.weld, source, &arena, call) && ml_progress(call, 0.02f) &&
        ml_make_chunks(&finest.chunks, source, &finest.weld, ml_chunk_size(builder), &arena, call))
        finest.batches = ML_PUSH_ZERO(&arena, ml_batch, finest.chunks.count);
    ml_check_memory(call, !arena.failed);

    // Fitting makes up to about one vertex for every two source triangles. Growing later would be a serial copy.
    size_t expected =
        builder->options.simplify.placement == MESHLOD_PLACEMENT_FITTED ? source->triangle_count / 5 * 3 : 0;
    ml_reserve(&builder->uses, 0, source->vertex_count + expected, sizeof(uint32_t), call);
    ml_parallel_spans(call, ml_clear_uses, &finest, source->vertex_count, ML_USES_SPAN);
    if (source->mesh.locks)
        ml_parallel_spans(call, ml_mark_caller_locks, &finest, source->vertex_count, ML_USES_SPAN);
    ml_progress(call, 0.04f);

    ml_parallel(call, ml_run_finest_task, &finest, finest.chunks.count + 1);
    for (uint32_t chunk = 0; finest.batches && chunk < finest.chunks.count; ++chunk)
        ml_adopt_batch(builder, &finest.batches[chunk]);
    ml_release_arena(&arena);
    return ml_ok(call);
}
