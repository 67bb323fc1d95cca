#include "builder.h"

void ml_begin_builder(ml_builder* builder, const ml_source* source, const meshlod_build_options* options,
                      ml_call* call) {
    ML_ZERO(*builder);
    builder->call = call;
    builder->source = source;
    builder->options = *options;
    builder->pool = ml_make_vertex_pool(source);
    builder->pool_pages = ml_make_arena(call->allocator);
    ml_cluster_options rules = {options->meshlets, &source->layout, options->bounds_padding, !options->deformable,
                                call->allocator};
    builder->rules = rules;
}

void ml_release_buffer(ml_buffer* buffer, ml_allocator allocator) {
    if (buffer->data)
        allocator.release(allocator.user, buffer->data, buffer->size);
    ML_ZERO(*buffer);
}

void ml_end_builder(ml_builder* builder) {
    ml_allocator allocator = builder->call->allocator;
    for (uint32_t b = 0; b < builder->batch_count; ++b)
        ml_release_batch(&ml_batches(builder)[b], allocator);
    ml_buffer* buffers[] = {&builder->batches, &builder->clusters, &builder->groups, &builder->pending, &builder->uses};
    for (size_t i = 0; i < sizeof(buffers) / sizeof(buffers[0]); ++i)
        ml_release_buffer(buffers[i], allocator);
    ml_release_arena(&builder->pool_pages);
}

bool ml_reserve(ml_buffer* buffer, size_t used, size_t count, size_t size, ml_call* call) {
    if (!ml_check_memory(call, count < SIZE_MAX / 2 / size) || count * size <= buffer->size)
        return ml_ok(call);
    ml_buffer grown = {NULL, (count + (buffer->data ? count / 2 : 0)) * size};
    grown.data = call->allocator.allocate(call->allocator.user, grown.size);
    if (!grown.data)
        return ml_check_memory(call, false);
    if (buffer->data)
        memcpy(grown.data, buffer->data, used * size);
    ml_release_buffer(buffer, call->allocator);
    *buffer = grown;
    return true;
}

bool ml_adopt_batch(ml_builder* builder, ml_batch* batch) {
    ml_call* call = builder->call;
    size_t vertices = builder->pool.count;
    if (vertices + batch->new_vertex_count >= ML_NEW && ml_ok(call))
        ml_check(call, ml_fail(call->message, MESHLOD_ERROR_LIMIT, "the levels need more than %u vertices", ML_NEW));
    ml_reserve(&builder->batches, builder->batch_count, (size_t)builder->batch_count + 1, sizeof(ml_batch), call);
    ml_reserve(&builder->clusters, builder->cluster_count, (size_t)builder->cluster_count + batch->cluster_count,
               sizeof(ml_cluster*), call);
    ml_reserve(&builder->pending, builder->pending_count, (size_t)builder->pending_count + batch->cluster_count,
               sizeof(ml_cluster*), call);
    if (!ml_reserve(&builder->uses, vertices, vertices + batch->new_vertex_count, sizeof(uint32_t), call) ||
        !ml_check_memory(call, ml_extend_vertex_pool(&builder->pool, batch->new_vertex_count, &builder->pool_pages))) {
        ml_release_batch(batch, call->allocator);
        return false;
    }
    batch->first_new_vertex = (uint32_t)vertices;
    ml_batches(builder)[builder->batch_count++] = *batch;
    for (uint32_t d = 0; d < batch->cluster_count; ++d) {
        batch->clusters[d].index = builder->cluster_count;
        ((ml_cluster**)builder->clusters.data)[builder->cluster_count++] = &batch->clusters[d];
        ml_pending(builder)[builder->pending_count++] = &batch->clusters[d];
    }
    return true;
}

void ml_commit_batch(const ml_builder* builder, ml_batch* batch) {
    const ml_layout* layout = &builder->source->layout;
    uint32_t *uses = ml_uses(builder), first = batch->first_new_vertex;
    for (uint32_t i = 0; i < batch->new_vertex_count; ++i) {
        ml_made_vertex* made = ml_made_vertex_at(batch->made, i, layout);
        made->source = ml_pool_source(&builder->pool, made->source);
        memcpy(ml_find_made_vertex(&builder->pool, first + i), made, ml_made_vertex_size(layout));
        uses[first + i] = 0;
    }
    ml_release_made_vertices(batch, builder->rules.allocator);
    for (uint32_t d = 0; d < batch->cluster_count; ++d) {
        ml_cluster_vertex* vertices = batch->clusters[d].vertices;
        for (ml_cluster_vertex* v = vertices; v < vertices + batch->clusters[d].meshlet.vertex_count; ++v) {
            v->id = v->id & ML_NEW ? first + (v->id & ~ML_NEW) : v->id;
            if (v->point_id & ML_NEW) {
                v->point_id = first + (v->point_id & ~ML_NEW);
                ++uses[v->point_id];
            } else {
                ml_atomic_add(&uses[v->point_id], 1);
            }
        }
    }
}
