// What a build has made so far.
#pragma once

#include "../../api/build.h"
#include "../cluster/cluster.h"
#include "../geometry/simd.h"

// An array that grows, straight from the allocator, so that what it outgrows is freed.
typedef struct ml_buffer {
    void* data;
    size_t size;
} ml_buffer;

// In a point's count of uses: the caller has locked it.
#define ML_CALLER_LOCK 0x80000000u

typedef struct ml_builder {
    ml_call* call;
    const ml_source* source;
    meshlod_build_options options;
    ml_draft_rules rules;

    ml_buffer batches; // of ml_batch, which own the drafts
    ml_buffer drafts;  // of ml_draft*, by index
    ml_buffer groups;  // of meshlod_group
    uint32_t batch_count, draft_count, group_count;
    uint32_t slot_count, meshlet_vertex_count, meshlet_triangle_count; // of the drafts that are in groups

    // The drafts that are in no group yet: together, the coarsest whole mesh so far.
    ml_buffer front; // of ml_draft*
    uint32_t front_count;

    // For each point, how many vertices of the front's drafts stand at it. A group that has fewer shares the point with
    // another, and so finds its locks with no pass over the level.
    ml_buffer uses;

    ml_stock stock;
    ml_arena stock_pages;

    meshlod_level levels[MESHLOD_MAX_LEVELS];
    uint32_t level_count;
} ml_builder;

// `options` has its defaults filled in.
ML_PRIVATE void ml_begin_builder(ml_builder* builder, const ml_source* source, const meshlod_build_options* options,
                                 ml_call* call);
ML_PRIVATE void ml_end_builder(ml_builder* builder);

// Makes room for `count` elements, and keeps the first `used`. Returns ml_ok.
ML_PRIVATE bool ml_reserve(ml_buffer* buffer, size_t used, size_t count, size_t size, ml_call* call);
ML_PRIVATE void ml_release_buffer(ml_buffer* buffer, ml_allocator allocator);

// Takes a batch over, numbers its drafts and new vertices, and adds the drafts to the front. On failure the batch is
// released. Call this in a fixed order, then ml_commit_batch for the builder's copy, on any thread.
ML_PRIVATE bool ml_adopt_batch(ml_builder* builder, ml_batch* batch);
ML_PRIVATE void ml_commit_batch(const ml_builder* builder, ml_batch* batch);

static inline ml_draft** ml_front(const ml_builder* builder) {
    return (ml_draft**)builder->front.data;
}

// For a serial pass over the front, whose drafts were last written by other cores.
static inline ml_draft* ml_front_draft(const ml_builder* builder, uint32_t index) {
    const ml_draft* ahead = ml_front(builder)[ml_min(index + 12, builder->front_count - 1)];
    ml_prefetch(ahead);
    ml_prefetch(&ahead->error);
    return ml_front(builder)[index];
}

static inline uint32_t* ml_uses(const ml_builder* builder) {
    return (uint32_t*)builder->uses.data;
}

static inline ml_batch* ml_batches(const ml_builder* builder) {
    return (ml_batch*)builder->batches.data;
}
