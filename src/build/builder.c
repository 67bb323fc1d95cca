#include "builder.h"

void ml_begin_builder(ml_builder* builder, const ml_source* source, const meshlod_build_options* options,
                      ml_call* call) {
    ML_ZERO(*builder);
    builder->call = call;
    builder->source = source;
    builder->options = *options;
    builder->vertex_count = source->vertex_count;
    ml_draft_rules rules = {options->meshlets, source->layout.floats, options->bounds_padding, !options->deformable,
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
    ml_buffer* buffers[] = {&builder->batches, &builder->drafts, &builder->groups,
                            &builder->front,   &builder->uses,   &builder->sources};
    for (size_t i = 0; i < sizeof(buffers) / sizeof(buffers[0]); ++i)
        ml_release_buffer(buffers[i], allocator);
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
    size_t vertices = builder->vertex_count, made = vertices - builder->source->vertex_count;
    if (vertices + batch->new_vertex_count >= ML_NEW && ml_ok(call))
        ml_check(call, ml_fail(call->message, MESHLOD_ERROR_LIMIT, "the levels need more than %u vertices", ML_NEW));
    ml_reserve(&builder->batches, builder->batch_count, (size_t)builder->batch_count + 1, sizeof(ml_batch), call);
    ml_reserve(&builder->drafts, builder->draft_count, (size_t)builder->draft_count + batch->draft_count,
               sizeof(ml_draft*), call);
    ml_reserve(&builder->front, builder->front_count, (size_t)builder->front_count + batch->draft_count,
               sizeof(ml_draft*), call);
    ml_reserve(&builder->uses, vertices, vertices + batch->new_vertex_count, sizeof(uint32_t), call);
    if (!ml_reserve(&builder->sources, made, made + batch->new_vertex_count, sizeof(uint32_t), call)) {
        ml_release_batch(batch, call->allocator);
        return false;
    }
    batch->first_new_vertex = builder->vertex_count;
    builder->vertex_count += batch->new_vertex_count;
    ml_batches(builder)[builder->batch_count++] = *batch;
    for (uint32_t d = 0; d < batch->draft_count; ++d)
        ml_prefetch(&batch->drafts[d]->index);
    for (uint32_t d = 0; d < batch->draft_count; ++d) {
        batch->drafts[d]->index = builder->draft_count;
        ((ml_draft**)builder->drafts.data)[builder->draft_count++] = batch->drafts[d];
        ml_front(builder)[builder->front_count++] = batch->drafts[d];
    }
    return true;
}

void ml_commit_batch(const ml_builder* builder, const ml_batch* batch) {
    uint32_t *uses = ml_uses(builder), *sources = (uint32_t*)builder->sources.data;
    uint32_t source_count = builder->source->vertex_count, first = batch->first_new_vertex;
    for (uint32_t i = 0; i < batch->new_vertex_count; ++i) {
        uint32_t origin = batch->origins[i];
        sources[first + i - source_count] = origin < source_count ? origin : sources[origin - source_count];
        uses[first + i] = 0;
    }
    for (uint32_t d = 0; d < batch->draft_count; ++d) {
        ml_draft_vertex* vertices = batch->drafts[d]->vertices;
        for (ml_draft_vertex* v = vertices; v < vertices + batch->drafts[d]->meshlet.vertex_count; ++v) {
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
