#include "level.h"

#include <stdlib.h>

#include "../cluster/correspondence.h"
#include "../cluster/grouping.h"

// Blocks go through in waves. While one wave's groups are reduced, the next wave's blocks are grouped, so the time that
// METIS spends under its lock is hidden. Between waves the results are numbered in a fixed order, which is what makes
// the output the same on any threads, and the host hears of progress.
enum {
    ML_WAVE_BLOCKS = 32,
    ML_COMMIT_SPAN = 2,
    ML_MOST_SORTED_GROUPS = 256, // in a longer wave, the order that keeps neighbours in the cache matters more
    ML_STALL_REASONS = MESHLOD_STALL_SHAPE + 1
};

typedef struct ml_cluster_block {
    ml_cluster** clusters; // once it is grouped, in order of group
    uint32_t count;
    uint32_t* offsets;
    uint32_t group_count;
} ml_cluster_block;

typedef struct ml_wave {
    ml_builder* builder;
    const ml_level_plan* plan;
    meshlod_grouping_options grouping;

    ml_cluster_block* next_blocks; // to be grouped
    uint32_t next_block_count, grouping_tasks;
    ml_reduction* reductions;
    uint32_t reduction_count;
    uint64_t* order; // the reductions' indices in the low words, as they are to start
    uint32_t stalls[ML_STALL_REASONS];
} ml_wave;

static bool ml_link_clusters(meshlod_graph* graph, const ml_cluster_block* block, const uint32_t* uses,
                             ml_arena* arena) {
    size_t most = 1;
    for (uint32_t d = 0; d < block->count; ++d)
        most += block->clusters[d]->meshlet.vertex_count;
    ml_footprints footprints = {block->count, ML_PUSH_ZERO(arena, uint32_t, block->count + 1),
                                ML_PUSH(arena, uint32_t, most)};
    if (arena->failed)
        return false;
    for (uint32_t d = 0, count = 0; d < block->count; footprints.offsets[++d] = count) {
        for (uint32_t v = 0; v < block->clusters[d]->meshlet.vertex_count; ++v) {
            footprints.ids[count] = block->clusters[d]->vertices[v].point_id;
            count += (uses[footprints.ids[count]] & ~ML_CALLER_LOCK) > 1;
        }
    }
    if (!ml_link_meshlets(graph, &footprints, arena, arena))
        return false;
    for (uint32_t d = 0; d < block->count; ++d) {
        graph->triangle_counts[d] = block->clusters[d]->meshlet.triangle_count;
        graph->bounds[d] = block->clusters[d]->meshlet.bounds;
    }
    return true;
}

static void ml_group_clusters(ml_cluster_block* block, const ml_wave* wave, ml_arena* arena) {
    ml_mark mark = ml_get_mark(arena);
    meshlod_graph graph;
    meshlod_grouping grouping;
    ML_ZERO(grouping);
    grouping.offsets = block->offsets;
    grouping.members = ML_PUSH(arena, uint32_t, block->count);
    ml_cluster** before = ML_PUSH(arena, ml_cluster*, block->count);
    uint16_t* materials = ML_PUSH(arena, uint16_t, block->count);
    for (uint32_t d = 0; materials && d < block->count; ++d)
        materials[d] = (uint16_t)meshlod_meshlet_material(block->clusters[d]->meshlet);
    if (!ml_link_clusters(&graph, block, ml_uses(wave->builder), arena) ||
        !ml_group_block(&grouping, &graph, materials, &wave->grouping, wave->plan->most_apart, arena))
        return;
    memcpy(before, block->clusters, block->count * sizeof(ml_cluster*));
    for (uint32_t d = 0; d < block->count; ++d)
        block->clusters[d] = before[grouping.members[d]];
    block->group_count = grouping.group_count;
    ml_pop(arena, mark);
}

static void ml_run_wave_task(void* data, uint32_t index, ml_arena* scratch) {
    const ml_wave* wave = (const ml_wave*)data;
    if (index >= wave->grouping_tasks) {
        ml_reduce_group(&wave->reductions[(uint32_t)wave->order[index - wave->grouping_tasks]], wave->builder,
                        wave->plan, scratch);
        return;
    }
    for (uint32_t b = index; b < wave->next_block_count && !scratch->failed; b += wave->grouping_tasks)
        ml_group_clusters(&wave->next_blocks[b], wave, scratch);
}

static void ml_commit_reductions(void* data, uint32_t begin, uint32_t end, ml_arena* scratch) {
    const ml_wave* wave = (const ml_wave*)data;
    const ml_builder* builder = wave->builder;
    (void)scratch;
    for (const ml_reduction* reduction = wave->reductions + begin; reduction < wave->reductions + end; ++reduction) {
        if (!reduction->batch.clusters)
            continue;
        for (uint32_t d = 0; d < reduction->cluster_count; ++d) {
            ml_cluster* cluster = reduction->clusters[d];
            for (uint32_t v = 0; v < cluster->meshlet.vertex_count; ++v)
                ml_atomic_add(&ml_uses(builder)[cluster->vertices[v].point_id], UINT32_MAX);
        }
        ml_commit_batch(builder, &ml_batches(builder)[reduction->batch_index]);
    }
}

static void ml_record_group(ml_builder* builder, meshlod_level* level, ml_reduction* reduction) {
    meshlod_group* group = &reduction->group;
    group->first_meshlet = builder->slot_count;
    group->meshlet_count = reduction->cluster_count;
    group->level = builder->level_count;
    for (uint32_t d = 0; d < reduction->cluster_count; ++d) {
        meshlod_meshlet* meshlet = &reduction->clusters[d]->meshlet;
        if (ml_max(builder->meshlet_vertex_count, builder->meshlet_triangle_count) > MESHLOD_NONE - 512 &&
            ml_ok(builder->call))
            ml_check(builder->call, ml_fail(builder->call->message, MESHLOD_ERROR_LIMIT,
                                            "the meshlets need more than 32-bit offsets: use larger meshlets"));
        reduction->clusters[d]->slot = builder->slot_count++;
        meshlet->group = builder->group_count;
        meshlet->first_vertex = builder->meshlet_vertex_count;
        meshlet->first_triangle = builder->meshlet_triangle_count;
        builder->meshlet_vertex_count += meshlet->vertex_count;
        builder->meshlet_triangle_count += meshlet->triangle_count;
    }
    for (uint32_t d = 0; d < reduction->batch.cluster_count; ++d) {
        reduction->batch.clusters[d].meshlet.source_group = builder->group_count;
        reduction->batch.clusters[d].meshlet.material_level |= (group->level + 1) << 16;
    }
    ((meshlod_group*)builder->groups.data)[builder->group_count++] = *group;
    ++level->group_count;
    level->meshlet_count += group->meshlet_count;
}

static void ml_record_stall(ml_wave* wave, meshlod_level* level, const ml_reduction* reduction) {
    ml_builder* builder = wave->builder;
    ++level->stalled_groups;
    if (++wave->stalls[reduction->stall] > wave->stalls[level->stall]) {
        level->stall = reduction->stall;
        level->stall_position = ml_center(reduction->group.bounds);
    }
    size_t count = builder->pending_count;
    if (ml_reserve(&builder->pending, count, count + reduction->cluster_count, sizeof(ml_cluster*), builder->call)) {
        memcpy(ml_pending(builder) + count, reduction->clusters, reduction->cluster_count * sizeof(ml_cluster*));
        builder->pending_count += reduction->cluster_count;
    }
}

static void ml_prefetch_clusters(const ml_reduction* reduction) {
    for (uint32_t d = 0; d < reduction->cluster_count + reduction->batch.cluster_count; ++d) {
        const ml_cluster* cluster = d < reduction->cluster_count
                                        ? reduction->clusters[d]
                                        : &reduction->batch.clusters[d - reduction->cluster_count];
        ml_prefetch(cluster);
        ml_prefetch(&cluster->slot);
    }
}

// After a failure it only frees the batches.
static void ml_finish_wave(ml_wave* wave, meshlod_level* level) {
    ml_builder* builder = wave->builder;
    ml_call* call = builder->call;
    ml_reserve(&builder->groups, builder->group_count, (size_t)builder->group_count + wave->reduction_count,
               sizeof(meshlod_group), call);
    for (uint32_t r = 0; r < wave->reduction_count; ++r) {
        ml_reduction* reduction = &wave->reductions[r];
        if (r + 1 < wave->reduction_count)
            ml_prefetch_clusters(reduction + 1);
        if (ml_ok(call) && reduction->stall != MESHLOD_STALL_NONE)
            ml_record_stall(wave, level, reduction);
        else if (ml_ok(call))
            ml_record_group(builder, level, reduction);
        reduction->batch_index = builder->batch_count;
        if (reduction->batch.clusters)
            ml_adopt_batch(builder, &reduction->batch);
    }
    ml_parallel_spans(call, ml_commit_reductions, wave, wave->reduction_count, ML_COMMIT_SPAN);
}

static void ml_list_reductions(ml_wave* wave, const ml_cluster_block* blocks, uint32_t count, ml_arena* arena) {
    uint32_t total = 0;
    for (uint32_t b = 0; b < count; ++b)
        total += blocks[b].group_count;
    wave->reductions = ML_PUSH_ZERO(arena, ml_reduction, total);
    wave->reduction_count = 0;
    for (uint32_t b = 0; wave->reductions && b < count; ++b) {
        for (uint32_t g = 0; g < blocks[b].group_count; ++g) {
            ml_reduction* reduction = &wave->reductions[wave->reduction_count++];
            reduction->clusters = blocks[b].clusters + blocks[b].offsets[g];
            reduction->cluster_count = blocks[b].offsets[g + 1] - blocks[b].offsets[g];
        }
    }
}

static int ml_compare_falling(const void* a, const void* b) {
    return (*(const uint64_t*)a < *(const uint64_t*)b) - (*(const uint64_t*)a > *(const uint64_t*)b);
}

// The longest start first, so that the threads end together. A group's time follows its triangles, and the source that
// it is held against.
static void ml_order_reductions(ml_wave* wave, ml_arena* arena) {
    bool is_sorted = wave->reduction_count <= ML_MOST_SORTED_GROUPS;
    wave->order = ML_PUSH(arena, uint64_t, wave->reduction_count);
    for (uint32_t r = 0; wave->order && r < wave->reduction_count; ++r) {
        uint32_t work = 0;
        for (uint32_t d = 0; is_sorted && d < wave->reductions[r].cluster_count; ++d) {
            const ml_cluster* cluster = wave->reductions[r].clusters[d];
            work += cluster->meshlet.vertex_count + cluster->meshlet.triangle_count +
                    (cluster->correspondence ? cluster->correspondence->ref_count : 0);
        }
        wave->order[r] = (uint64_t)work << 32 | r;
    }
    if (wave->order && is_sorted)
        qsort(wave->order, wave->reduction_count, sizeof(uint64_t), ml_compare_falling);
}

// Moves the pending clusters into blocks. NULL if the arena fails.
static ml_cluster_block* ml_make_blocks(uint32_t* block_count, ml_builder* builder, const ml_level_plan* plan,
                                        ml_arena* arena) {
    uint32_t count = builder->pending_count;
    ml_site* sites = ML_PUSH(arena, ml_site, count);
    ml_cluster** clusters = ML_PUSH(arena, ml_cluster*, count);
    ml_cluster** chosen = ML_PUSH(arena, ml_cluster*, count);
    uint32_t* offsets = ML_PUSH(arena, uint32_t, (size_t)count * 2);
    ml_cluster_block* blocks = ML_PUSH(arena, ml_cluster_block, ml_divide_up(count, ML_BLOCK_MESHLETS));
    if (arena->failed)
        return NULL;
    uint64_t triangles = 0;
    uint32_t waiting = 0;
    for (uint32_t d = 0; d < count; ++d) {
        ml_cluster* cluster = ml_pending_cluster(builder, d);
        if (cluster->error > plan->max_error) {
            ml_pending(builder)[waiting++] = cluster;
            continue;
        }
        ml_site site = {ml_center(cluster->meshlet.bounds), d - waiting};
        sites[site.index] = site;
        chosen[site.index] = cluster;
        triangles += cluster->meshlet.triangle_count;
    }
    count -= waiting;
    *block_count =
        ml_sort_into_blocks(sites, count, plan->block_meshlets, triangles, plan->group_triangles, plan->turn);
    for (uint32_t d = 0; d < count; ++d)
        clusters[d] = chosen[sites[d].index];
    for (uint32_t b = 0; b < *block_count; ++b) {
        uint32_t begin = ml_cell_start(b, *block_count, count), end = ml_cell_start(b + 1, *block_count, count);
        ml_cluster_block block = {clusters + begin, end - begin, offsets + begin + b, 0};
        blocks[b] = block;
    }
    builder->pending_count = waiting;
    return blocks;
}

bool ml_build_level(ml_builder* builder, meshlod_level* level, const ml_level_plan* plan) {
    ml_call* call = builder->call;
    ml_arena* arena = &call->scratch;
    ml_mark mark = ml_get_mark(arena);
    ml_wave wave;
    ML_ZERO(wave);
    wave.builder = builder;
    wave.plan = plan;
    wave.grouping = builder->options.grouping;
    wave.grouping.group_triangles = plan->group_triangles;
    bool takes_turns = wave.grouping.partitioner == MESHLOD_PARTITIONER_METIS;

    uint32_t block_count = 0;
    ml_cluster_block* blocks = ml_make_blocks(&block_count, builder, plan, arena);
    for (uint32_t done = 0, grouped = 0; ml_ok(call) && done < block_count;) {
        // Nothing hides the first wave's grouping, so under METIS the waves start small.
        uint32_t size =
            takes_turns ? ml_min(ml_max((grouped - done) * 2, 1), ML_WAVE_BLOCKS) : (uint32_t)ML_WAVE_BLOCKS;
        wave.next_blocks = blocks + grouped;
        wave.next_block_count = ml_min(size, block_count - grouped);
        wave.grouping_tasks = takes_turns ? ml_min(wave.next_block_count, 2) : wave.next_block_count;

        ml_mark wave_mark = ml_get_mark(arena);
        ml_list_reductions(&wave, blocks + done, grouped - done, arena);
        ml_order_reductions(&wave, arena);
        ml_parallel(call, ml_run_wave_task, &wave, wave.grouping_tasks + wave.reduction_count);
        ml_finish_wave(&wave, level);
        ml_pop(arena, wave_mark);

        done = grouped;
        grouped += wave.next_block_count;
        float share = (float)done / (float)block_count;
        ml_progress(
            call, ml_minf(plan->progress_from + (plan->progress_to - plan->progress_from) * share, plan->progress_to));
    }
    ml_pop(arena, mark);
    return ml_ok(call);
}
