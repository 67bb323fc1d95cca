// What a build has made so far.
#pragma once

#include "../../api/build.h"
#include "../cluster/cluster.h"
#include "../error/source_scales.h"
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
    ml_cluster_options rules;

    ml_buffer batches;  // of ml_batch, which own the clusters
    ml_buffer clusters; // of ml_cluster*, by index
    ml_buffer groups;   // of meshlod_group
    uint32_t batch_count, cluster_count, group_count;
    uint32_t slot_count, meshlet_vertex_count, meshlet_triangle_count; // of the clusters that are in groups

    // The clusters that are in no group yet: together, the coarsest whole mesh so far.
    ml_buffer pending; // of ml_cluster*
    uint32_t pending_count;

    // For each point, how many vertices of the pending clusters stand at it. A group that has fewer shares the point
    // with another, and so finds its locks with no pass over the level.
    ml_buffer uses;

    ml_source_scales scales;
    ml_vertex_pool pool;
    ml_arena pool_pages;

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

// Takes a batch over, numbers its clusters and new vertices, and makes the clusters pending. On failure the batch is
// released. Call this in a fixed order, then ml_commit_batch for the builder's copy, on any thread.
ML_PRIVATE bool ml_adopt_batch(ml_builder* builder, ml_batch* batch);
ML_PRIVATE void ml_commit_batch(const ml_builder* builder, ml_batch* batch);

static inline ml_cluster** ml_pending(const ml_builder* builder) {
    return (ml_cluster**)builder->pending.data;
}

// For a serial pass over the pending clusters, which were last written by other cores.
static inline ml_cluster* ml_pending_cluster(const ml_builder* builder, uint32_t index) {
    const ml_cluster* ahead = ml_pending(builder)[ml_min(index + 12, builder->pending_count - 1)];
    ml_prefetch(ahead);
    ml_prefetch(&ahead->error);
    return ml_pending(builder)[index];
}

static inline uint32_t* ml_uses(const ml_builder* builder) {
    return (uint32_t*)builder->uses.data;
}

static inline ml_batch* ml_batches(const ml_builder* builder) {
    return (ml_batch*)builder->batches.data;
}
