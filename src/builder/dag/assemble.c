#include "assemble.h"

#include "../../hierarchy/hierarchy.h"
#include "../geometry/bounds.h"
#include "group_bvh.h"

enum {
    ML_COPY_SPAN = 1 << 12,
    ML_BATCH_SPAN = 8
};

typedef struct ml_assembly {
    meshlod_hierarchy* hierarchy;
    ml_builder* builder;
} ml_assembly;

// A vertex that no triangle uses was never checked, and must not bring a NaN into the hierarchy.
static void ml_zero_out_of_range(float* floats, uint32_t count) {
    for (uint32_t i = 0; i < count; ++i)
        floats[i] = ml_in_range(floats[i]) ? floats[i] : 0;
}

static void ml_copy_vertices(void* data, uint32_t begin, uint32_t end, ml_arena* scratch) {
    const ml_assembly* assembly = (const ml_assembly*)data;
    const meshlod_vertices* vertices = &assembly->hierarchy->vertices;
    const ml_vertex_pool* pool = &assembly->builder->pool;
    (void)scratch;
    for (uint32_t v = begin; v < end; ++v) {
        ml_vec position = ml_pool_position(pool, v);
        memcpy(vertices->positions + (size_t)v * 3, &position, sizeof(position));
        if (vertices->attribute_floats)
            ml_read_pool_attributes(vertices->attributes + (size_t)v * vertices->attribute_floats, pool, v);
        if (v >= vertices->source_count) {
            vertices->sources[v - vertices->source_count] = ml_pool_source(pool, v);
        } else {
            ml_zero_out_of_range(vertices->positions + (size_t)v * 3, 3);
            ml_zero_out_of_range(vertices->attributes + (size_t)v * vertices->attribute_floats,
                                 vertices->attribute_floats);
        }
    }
}

static void ml_copy_cluster(meshlod_hierarchy* hierarchy, const ml_cluster* cluster) {
    const meshlod_meshlet* meshlet = &cluster->meshlet;
    hierarchy->meshlets[cluster->slot] = *meshlet;
    memcpy(hierarchy->meshlet_triangles + meshlet->first_triangle, cluster->triangles,
           meshlet->triangle_count * sizeof(uint32_t));
    for (uint32_t v = 0; v < meshlet->vertex_count; ++v)
        hierarchy->meshlet_vertices[meshlet->first_vertex + v] = cluster->vertices[v].id;
}

static void ml_copy_batches(void* data, uint32_t begin, uint32_t end, ml_arena* scratch) {
    const ml_assembly* assembly = (const ml_assembly*)data;
    (void)scratch;
    for (ml_batch* batch = ml_batches(assembly->builder) + begin; begin++ < end; ++batch) {
        for (uint32_t d = 0; d < batch->cluster_count; ++d)
            ml_copy_cluster(assembly->hierarchy, &batch->clusters[d]);
        ml_release_batch(batch, assembly->builder->rules.allocator);
    }
}

static uint32_t ml_hierarchy_flags(const meshlod_build_options* options, const ml_layout* layout) {
    bool is_measured = options->simplify.metric == MESHLOD_METRIC_MEASURED, has_uvs = false, all_count = true;
    for (uint32_t a = 0; a < layout->count; ++a) {
        has_uvs |= layout->slots[a].kind == MESHLOD_ATTRIBUTE_UV;
        all_count &= layout->slots[a].kind != MESHLOD_ATTRIBUTE_UV || layout->weights[a] >= 1;
    }
    return (is_measured ? (uint32_t)MESHLOD_HIERARCHY_MEASURED : 0) |
           (options->deformable ? (uint32_t)MESHLOD_HIERARCHY_DEFORMABLE : 0) |
           (is_measured && has_uvs && all_count ? (uint32_t)MESHLOD_HIERARCHY_TEXTURES_MEASURED : 0);
}

static void ml_lay_out_hierarchy(meshlod_hierarchy* hierarchy, const ml_builder* builder, ml_arena* storage) {
    const meshlod_build_options* options = &builder->options;
    const ml_layout* layout = &builder->source->layout;
    hierarchy->meshlet_count = builder->slot_count;
    hierarchy->group_count = builder->group_count;
    hierarchy->meshlet_vertex_count = builder->meshlet_vertex_count;
    hierarchy->meshlet_triangle_count = builder->meshlet_triangle_count;
    hierarchy->level_count = builder->level_count;
    hierarchy->max_meshlet_vertices = options->meshlets.max_vertices;
    hierarchy->max_meshlet_triangles = options->meshlets.max_triangles;
    hierarchy->flags = ml_hierarchy_flags(options, layout);
    hierarchy->meshlets = ML_PUSH(storage, meshlod_meshlet, hierarchy->meshlet_count);
    hierarchy->groups = ML_PUSH(storage, meshlod_group, hierarchy->group_count);
    hierarchy->meshlet_vertices = ML_PUSH(storage, uint32_t, hierarchy->meshlet_vertex_count);
    hierarchy->meshlet_triangles = ML_PUSH(storage, uint32_t, hierarchy->meshlet_triangle_count);
    hierarchy->levels = ML_PUSH(storage, meshlod_level, hierarchy->level_count);

    meshlod_vertices* vertices = &hierarchy->vertices;
    vertices->count = builder->pool.count;
    vertices->source_count = builder->source->vertex_count;
    vertices->attribute_floats = layout->floats;
    vertices->attribute_count = layout->count;
    memcpy(vertices->slots, layout->slots, sizeof(vertices->slots));
}

// The clusters are gone before the vertices take their room.
static bool ml_fill_arrays(meshlod_hierarchy* hierarchy, ml_builder* builder, ml_arena* storage) {
    ml_call* call = builder->call;
    meshlod_vertices* vertices = &hierarchy->vertices;
    ml_assembly assembly = {hierarchy, builder};
    if (!ml_check_memory(call, !storage->failed) ||
        !ml_parallel_spans(call, ml_copy_batches, &assembly, builder->batch_count, ML_BATCH_SPAN))
        return false;
    vertices->positions = ML_PUSH(storage, float, (size_t)vertices->count * 3);
    vertices->attributes = ML_PUSH(storage, float, (size_t)vertices->count * vertices->attribute_floats);
    vertices->sources = ML_PUSH(storage, uint32_t, vertices->count - vertices->source_count);
    if (!ml_check_memory(call, !storage->failed) ||
        !ml_parallel_spans(call, ml_copy_vertices, &assembly, vertices->count, ML_COPY_SPAN))
        return false;
    const meshlod_mesh* mesh = &builder->source->mesh;
    return !mesh->keep_keys || !mesh->keys ||
           ml_check_memory(call, ml_spread_keys(vertices, mesh->keys, mesh->key_size, mesh->key_stride, storage));
}

// The root groups' spheres would do, but they are much larger than the mesh.
static void ml_bound_hierarchy(meshlod_hierarchy* hierarchy, ml_arena* scratch) {
    uint32_t step = hierarchy->meshlet_count / 2048 + 1, count = 0;
    meshlod_sphere* spheres = ML_PUSH(scratch, meshlod_sphere, hierarchy->meshlet_count / step + 1);
    for (uint32_t m = 0; spheres && m < hierarchy->meshlet_count; m += step)
        spheres[count++] = hierarchy->meshlets[hierarchy->meshlet_count - 1 - m].bounds;
    if (count)
        hierarchy->bounds = ml_bound_spheres(spheres, count);
    for (uint32_t m = 0; count && m < hierarchy->meshlet_count; ++m) {
        meshlod_sphere inner = hierarchy->meshlets[m].bounds;
        float room = (hierarchy->bounds.radius - inner.radius) * 0.999f;
        if (room <= 0 || !(ml_distance_squared(ml_center(inner), ml_center(hierarchy->bounds)) < room * room))
            hierarchy->bounds = ml_hold_sphere(hierarchy->bounds, inner);
    }
}

bool ml_assemble_hierarchy(meshlod_hierarchy* hierarchy, ml_builder* builder) {
    ml_call* call = builder->call;
    ml_arena storage = ml_make_arena(call->allocator);

    ml_release_buffer(&builder->uses, call->allocator);
    ml_release_spare_blocks(&call->scratch);
    ml_lay_out_hierarchy(hierarchy, builder, &storage);
    if (ml_fill_arrays(hierarchy, builder, &storage)) {
        if (builder->group_count)
            memcpy(hierarchy->groups, builder->groups.data, builder->group_count * sizeof(meshlod_group));
        memcpy(hierarchy->levels, builder->levels, builder->level_count * sizeof(meshlod_level));
        ml_bound_hierarchy(hierarchy, &call->scratch);
        ml_index_materials(hierarchy, &storage, &call->scratch);
        if (ml_check_memory(call, !storage.failed))
            ml_build_tree(hierarchy, &storage, &call->scratch);
    }
    hierarchy->storage = ml_keep_arena(&storage);
    if (!ml_check_memory(call, hierarchy->storage != NULL))
        meshlod_release_hierarchy(hierarchy);
    return ml_ok(call);
}
