// meshlod_simplify: what a build does to one group, on the caller's triangles.
#include "stage_simplify.h"

#include "../geometry/id_map.h"
#include "../mesh/settings.h"
#include "simplify.h"

enum {
    ML_MAX_SIMPLIFY_ATTEMPTS = 6
};

// A source over copies of only the vertices that the triangles use, since welding costs by the vertex.
typedef struct ml_excerpt {
    ml_source source;
    meshlod_attribute attributes[MESHLOD_MAX_ATTRIBUTES];
    uint32_t* originals; // each vertex's index in the whole mesh
} ml_excerpt;

static bool ml_make_excerpt(ml_excerpt* excerpt, const ml_source* whole, ml_arena* arena) {
    const ml_layout* layout = &whole->layout;
    uint32_t corners = whole->triangle_count * 3, most = ml_min(corners, whole->vertex_count);
    size_t key_size = whole->mesh.keys ? whole->mesh.key_size : 0;
    ml_map numbers = ml_make_map(arena, most);
    uint32_t* indices = ML_PUSH(arena, uint32_t, corners);
    ml_vec* positions = ML_PUSH(arena, ml_vec, most);
    float* floats = ML_PUSH(arena, float, (size_t)most * layout->floats);
    char* keys = (char*)ml_push(arena, most, key_size);
    excerpt->originals = ML_PUSH(arena, uint32_t, most);
    if (arena->failed)
        return false;
    for (uint32_t c = 0; c < corners; ++c) {
        indices[c] = ml_map_add(&numbers, ml_source_index(whole, c));
        excerpt->originals[indices[c]] = ml_source_index(whole, c);
    }
    for (uint32_t v = 0; v < numbers.count; ++v) {
        positions[v] = ml_source_position(whole, excerpt->originals[v]);
        ml_read_attributes(floats + (size_t)v * layout->floats, whole, excerpt->originals[v]);
        if (key_size)
            memcpy(keys + v * key_size, ml_source_key(whole, excerpt->originals[v]), key_size);
    }

    ml_source* source = &excerpt->source;
    *source = *whole;
    source->vertex_count = numbers.count;
    source->mesh.positions = positions;
    source->mesh.position_stride = sizeof(ml_vec);
    source->mesh.indices = indices;
    source->mesh.index_size = sizeof(uint32_t);
    source->mesh.keys = key_size ? keys : NULL;
    source->mesh.key_stride = key_size;
    source->mesh.attributes = excerpt->attributes;
    for (uint32_t a = 0; a < layout->count; ++a) {
        excerpt->attributes[a].data = floats + layout->slots[a].offset;
        source->attribute_strides[a] = layout->floats * sizeof(float);
    }
    return true;
}

static bool ml_read_locked_patch(ml_patch* patch, ml_source_scales* scales, const ml_excerpt* excerpt,
                                 const uint8_t* locks, ml_call* call) {
    const ml_source* source = &excerpt->source;
    ml_weld weld;
    if (!ml_weld_source(&weld, source, &call->scratch, call) ||
        !ml_find_source_scales(scales, source, &weld, &call->scratch) ||
        !ml_read_patch(patch, source, &weld, NULL, source->triangle_count, &call->scratch))
        return false;
    for (uint32_t c = 0; locks && c < source->triangle_count * 3; ++c)
        if (locks[excerpt->originals[ml_source_index(source, c)]])
            patch->locks[patch->corners[c]] = ML_LOCKED_BY_CALLER;
    return true;
}

static bool ml_publish_simplified(meshlod_simplified* simplified, const ml_patch* patch, const ml_excerpt* excerpt,
                                  uint32_t mesh_vertex_count, ml_call* call) {
    uint32_t floats = excerpt->source.layout.floats, new_count = 0;
    for (uint32_t v = 0; v < patch->vertex_count; ++v)
        new_count += patch->vertex_ids[v] / ML_NEW;
    uint32_t* ids = ML_PUSH(&call->scratch, uint32_t, patch->vertex_count);
    ml_arena storage = ml_make_arena(call->allocator);
    simplified->indices = ML_PUSH(&storage, uint32_t, (size_t)patch->triangle_count * 3);
    simplified->materials = ML_PUSH(&storage, uint32_t, patch->triangle_count);
    simplified->new_positions = ML_PUSH(&storage, float, (size_t)new_count * 3);
    simplified->new_attributes = ML_PUSH(&storage, float, (size_t)new_count* floats);
    simplified->new_sources = ML_PUSH(&storage, uint32_t, new_count);
    simplified->storage = ml_keep_arena(&storage);
    if (!ml_check_memory(call, simplified->storage != NULL))
        return false;

    for (uint32_t v = 0; v < patch->vertex_count; ++v) {
        ids[v] = excerpt->originals[patch->vertex_ids[v] & ~ML_NEW];
        if (patch->vertex_ids[v] & ML_NEW) {
            uint32_t i = simplified->new_vertex_count++;
            memcpy(simplified->new_positions + (size_t)i * 3, &patch->positions[patch->vertex_points[v]],
                   sizeof(ml_vec));
            ml_copy_floats(simplified->new_attributes, i, patch->attributes, v, floats);
            simplified->new_sources[i] = ids[v];
            ids[v] = mesh_vertex_count + i;
        }
    }
    simplified->triangle_count = patch->triangle_count;
    for (uint32_t c = 0; c < patch->triangle_count * 3; ++c) {
        simplified->indices[c] = ids[patch->indices[c]];
        simplified->materials[c / 3] = patch->materials[c / 3];
    }
    return true;
}

// The limit steers by samples, and the measured error may come out above it. Then it is lowered by as much.
static bool ml_simplify_within(ml_simplification* result, ml_simplify_job* job, float error, ml_arena* arena) {
    ml_mark mark = ml_get_mark(arena);
    for (uint32_t attempt = 1; ml_simplify_patch(result, job, arena); ++attempt) {
        if (error == 0 || result->error.geometric <= error || attempt == ML_MAX_SIMPLIFY_ATTEMPTS)
            return true;
        job->goal.max_error *= ml_clampf(error / result->error.geometric, 0.5f, 0.9f);
        ml_pop(arena, mark);
    }
    return false;
}

void ml_simplify_source(meshlod_simplified* simplified, const ml_source* source, meshlod_simplify_target target,
                        const meshlod_simplify_options* options, ml_call* call) {
    ml_excerpt excerpt;
    ml_patch patch;
    ml_source_scales scales;
    if (!ml_make_excerpt(&excerpt, source, &call->scratch) ||
        !ml_read_locked_patch(&patch, &scales, &excerpt, source->mesh.locks, call) || !ml_progress(call, 0.1f))
        return;
    ml_vertex_pool pool = ml_make_vertex_pool(&excerpt.source);
    ml_simplify_job job;
    ML_ZERO(job);
    job.patch = &patch;
    job.space = ml_space_of_points(patch.positions, patch.point_count);
    job.pool = &pool;
    job.scales = &scales;
    job.keeps_materials = true;
    job.options = options;
    job.most_triangles = patch.triangle_count;
    job.goal.triangles = target.triangle_count || target.error > 0 ? target.triangle_count : patch.triangle_count / 2;
    job.goal.triangles = ml_max(ml_min(job.goal.triangles, patch.triangle_count), 1);
    job.goal.max_error = target.error > 0 ? ml_minf(target.error * job.space.scale, 64) : FLT_MAX;

    ml_simplification result;
    if (!ml_simplify_within(&result, &job, target.error, &call->scratch) ||
        !ml_publish_simplified(simplified, &result.patch, &excerpt, source->vertex_count, call))
        return;
    simplified->geometric_error = result.error.geometric;
    simplified->error = ml_total_error(result.error);
    simplified->stall = result.stall;
}

static meshlod_result ml_check_simplify_target(const meshlod_simplify_target* target, meshlod_message* message) {
    if (!(target->error >= 0))
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "the target's error is %g, and must not be below 0",
                       (double)target->error);
    return ml_check_reserved(target->reserved, sizeof(target->reserved), "meshlod_simplify_target", message);
}

meshlod_result meshlod_simplify(meshlod_simplified* simplified, const meshlod_mesh* mesh,
                                const meshlod_simplify_target* target, const meshlod_simplify_options* options,
                                const meshlod_host* host, meshlod_message* message) {
    if (!simplified)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "the result is NULL");
    ML_ZERO(*simplified);
    const meshlod_simplify_target half = {0, 0, {0, 0}};
    target = target ? target : &half;
    ml_call call;
    ml_source source;
    meshlod_simplify_options resolved;
    ml_begin_call(&call, host, message);
    if (ml_open_source(&source, mesh, &call) && ml_check(&call, ml_check_simplify_target(target, message)) &&
        ml_resolve_simplify_options(&resolved, options, MESHLOD_PRESET_DEFAULT, &call) && source.triangle_count)
        ml_simplify_source(simplified, &source, *target, &resolved, &call);
    if (!ml_progress(&call, 1))
        meshlod_release_simplified(simplified);
    return ml_end_call(&call);
}

void meshlod_release_simplified(meshlod_simplified* simplified) {
    if (simplified) {
        ml_release_storage(simplified->storage);
        ML_ZERO(*simplified);
    }
}
