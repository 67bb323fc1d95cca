#include "chain_layout.h"

#include <meshoptimizer.h>

#include "../../api/select.h"
#include "../../hierarchy/hierarchy.h"
#include "../geometry/bounds.h"
#include "../geometry/id_map.h"

// Triangles that are ordered for the vertex cache at once. Levels and meshlets keep near triangles together, so a
// longer run would gain nothing.
enum {
    ML_CACHE_RUN = 1 << 16,
    ML_MOST_CACHE_USES = 64
};

// Appends the new vertices that a level uses, and points its indices at the chain's. With no arrays yet, only counts.
static void ml_adopt_vertices(meshlod_vertices* vertices, const ml_lod* lod, ml_arena* scratch) {
    const meshlod_vertices* own = &lod->vertices;
    size_t floats = own->attribute_floats;
    ml_mark mark = ml_get_mark(scratch);
    uint32_t* ids = ML_PUSH_ONES(scratch, uint32_t, own->count);
    for (size_t i = 0; ids && i < (size_t)lod->triangle_count * 3; ++i) {
        size_t v = lod->indices[i];
        bool appends = ids[v] == MESHLOD_NONE && own->sources[v] & ML_NEW;
        if (ids[v] == MESHLOD_NONE)
            ids[v] = appends ? vertices->count++ : own->sources[v];
        if (!vertices->positions)
            continue;
        lod->indices[i] = ids[v];
        if (appends) {
            memcpy(vertices->positions + (size_t)ids[v] * 3, own->positions + v * 3, sizeof(ml_vec));
            memcpy(vertices->attributes + ids[v] * floats, own->attributes + v * floats, floats * sizeof(float));
            vertices->sources[ids[v] - vertices->source_count] = own->sources[v] & ~ML_NEW;
        }
    }
    ml_pop(scratch, mark);
}

static bool ml_gather_chain_vertices(meshlod_vertices* vertices, const meshlod_vertices* source, const ml_lod* lods,
                                     uint32_t lod_count, ml_arena* storage, ml_call* call) {
    *vertices = *source;
    vertices->positions = NULL;
    vertices->count = source->source_count;
    for (uint32_t d = 0; d < lod_count; ++d)
        ml_adopt_vertices(vertices, &lods[d], &call->scratch);
    vertices->positions = ML_PUSH(storage, float, (size_t)vertices->count * 3);
    vertices->attributes = ML_PUSH(storage, float, (size_t)vertices->count * source->attribute_floats);
    vertices->sources = ML_PUSH(storage, uint32_t, vertices->count - source->source_count);
    if (!ml_check_memory(call, !storage->failed))
        return false;
    vertices->count = source->source_count;
    memcpy(vertices->positions, source->positions, vertices->count * sizeof(ml_vec));
    if (source->attribute_floats > 0)
        memcpy(vertices->attributes, source->attributes, vertices->count * sizeof(float) * source->attribute_floats);
    for (uint32_t d = 0; d < lod_count; ++d)
        ml_adopt_vertices(vertices, &lods[d], &call->scratch);
    if (ml_ok(call) && source->key_size)
        ml_check_memory(call, ml_spread_keys(vertices, source->keys, source->key_size,
                                             ml_divide_up(source->key_size, 4) * sizeof(uint32_t), storage));
    return ml_ok(call);
}

// Appends the next level, sorted by material. `cursors` has room for every material id of the source.
static void ml_append_level(meshlod_chain* chain, const ml_lod* lod, uint32_t* cursors, uint32_t id_count) {
    meshlod_chain_level* level = &chain->levels[chain->level_count++];
    level->first_triangle = chain->triangle_count;
    level->triangle_count = lod->triangle_count;
    level->first_material = chain->material_count;
    memset(cursors, 0, id_count * sizeof(*cursors));
    for (uint32_t t = 0; t < lod->triangle_count; ++t)
        ++cursors[lod->materials[t]];
    for (uint32_t id = 0; id < id_count; ++id) {
        meshlod_material_range range = {id, chain->triangle_count, cursors[id], 0};
        if (range.count > 0)
            chain->materials[chain->material_count++] = range;
        cursors[id] = range.first;
        chain->triangle_count += range.count;
    }
    level->material_count = chain->material_count - level->first_material;
    for (size_t t = 0; t < lod->triangle_count; ++t)
        memcpy(chain->indices + (size_t)cursors[lod->materials[t]]++ * 3, lod->indices + t * 3, 3 * sizeof(uint32_t));
}

// meshoptimizer's cost follows the vertex count, so it gets the run's own vertices alone. It also grows as the square
// of a vertex's uses, so the hub of a large fan is handed over as several vertices.
static void ml_order_run(uint32_t* indices, uint32_t index_count, ml_arena* scratch) {
    ml_mark mark = ml_get_mark(scratch);
    ml_map map = ml_make_map(scratch, index_count);
    uint32_t* local = ML_PUSH(scratch, uint32_t, index_count);
    uint32_t* ordered = ML_PUSH(scratch, uint32_t, index_count);
    uint32_t* ids = ML_PUSH(scratch, uint32_t, index_count);
    uint32_t* latest = ML_PUSH(scratch, uint32_t, index_count);
    uint8_t* uses = ML_PUSH_ZERO(scratch, uint8_t, index_count);
    if (scratch->failed)
        return;
    uint32_t count = 0;
    for (uint32_t i = 0; i < index_count; ++i) {
        uint32_t vertex = ml_map_add(&map, indices[i]);
        if (uses[vertex]++ % ML_MOST_CACHE_USES == 0) {
            ids[count] = indices[i];
            latest[vertex] = count++;
        }
        local[i] = latest[vertex];
    }
    meshopt_optimizeVertexCache(ordered, local, index_count, count);
    for (uint32_t i = 0; i < index_count; ++i)
        indices[i] = ids[ordered[i]];
    ml_pop(scratch, mark);
}

static void ml_order_for_cache(void* data, uint32_t begin, uint32_t end, ml_arena* scratch) {
    const meshlod_chain* chain = (const meshlod_chain*)data;
    for (uint32_t r = 0; r < chain->material_count; ++r) {
        meshlod_material_range range = chain->materials[r];
        uint32_t first = ml_max(range.first, begin), last = ml_min(range.first + range.count, end);
        if (first < last)
            ml_order_run(chain->indices + (size_t)first * 3, (last - first) * 3, scratch);
    }
}

// The source's triangles, as the hierarchy has them: welded, and in compact runs.
static ml_lod ml_finest_lod(const meshlod_hierarchy* hierarchy, ml_arena* scratch) {
    ml_lod lod;
    ML_ZERO(lod);
    lod.triangle_count = hierarchy->levels[0].triangle_count;
    lod.indices = ML_PUSH(scratch, uint32_t, (size_t)lod.triangle_count * 3);
    lod.materials = ML_PUSH(scratch, uint32_t, lod.triangle_count);
    uint32_t* meshlets = ML_PUSH(scratch, uint32_t, hierarchy->meshlet_count);
    meshlod_cut cut;
    if (meshlets && meshlod_cut_by_level(&cut, meshlets, hierarchy->meshlet_count, hierarchy, 0, NULL) == MESHLOD_OK)
        (void)meshlod_write_indices(lod.indices, lod.materials, lod.triangle_count, hierarchy, meshlets,
                                    cut.meshlet_count, NULL);
    return lod;
}

static bool ml_gather_chain_indices(meshlod_chain* chain, const meshlod_hierarchy* hierarchy, const ml_lod* lods,
                                    uint32_t lod_count, ml_arena* storage, ml_call* call) {
    ml_lod finest = ml_finest_lod(hierarchy, &call->scratch);
    uint64_t triangle_count = finest.triangle_count;
    for (uint32_t d = 0; d < lod_count; ++d)
        triangle_count += lods[d].triangle_count;
    if (triangle_count > UINT32_MAX / 3)
        return ml_check(call, ml_fail(call->message, MESHLOD_ERROR_LIMIT, "the levels have over 2^32 indices in all"));

    uint32_t id_count = hierarchy->materials[hierarchy->material_count - 1].material + 1;
    uint32_t* cursors = ML_PUSH(&call->scratch, uint32_t, id_count);
    chain->levels = ML_PUSH_ZERO(storage, meshlod_chain_level, lod_count + 1);
    chain->indices = ML_PUSH(storage, uint32_t, (size_t)triangle_count * 3);
    chain->materials = ML_PUSH(storage, meshlod_material_range, (size_t)hierarchy->material_count * (lod_count + 1));
    if (!ml_check_memory(call, !storage->failed))
        return false;
    ml_append_level(chain, &finest, cursors, id_count);
    for (uint32_t d = 0; d < lod_count; ++d)
        ml_append_level(chain, &lods[d], cursors, id_count);
    return ml_parallel_spans(call, ml_order_for_cache, chain, chain->triangle_count, ML_CACHE_RUN);
}

bool ml_lay_out_chain(meshlod_chain* chain, const ml_chain_source* from, const ml_lod* lods, uint32_t lod_count,
                      ml_arena* storage, ml_call* call) {
    const meshlod_hierarchy* hierarchy = from->hierarchy;
    if (!ml_gather_chain_vertices(&chain->vertices, &hierarchy->vertices, lods, lod_count, storage, call) ||
        !ml_gather_chain_indices(chain, hierarchy, lods, lod_count, storage, call))
        return false;
    chain->bounds = hierarchy->bounds;
    for (size_t v = chain->vertices.source_count; v < chain->vertices.count; ++v) {
        const float* position = chain->vertices.positions + v * 3;
        meshlod_sphere point = {position[0], position[1], position[2], 0};
        chain->bounds = ml_hold_sphere(chain->bounds, point);
    }
    return true;
}
