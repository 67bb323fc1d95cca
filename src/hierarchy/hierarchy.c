#include "hierarchy.h"

void meshlod_release_hierarchy(meshlod_hierarchy* hierarchy) {
    if (hierarchy) {
        ml_release_storage(hierarchy->storage);
        ML_ZERO(*hierarchy);
    }
}

void ml_index_materials(meshlod_hierarchy* hierarchy, ml_arena* storage, ml_arena* scratch) {
    uint32_t id_count = 0;
    for (uint32_t m = 0; m < hierarchy->meshlet_count; ++m)
        id_count = ml_max(id_count, meshlod_meshlet_material(hierarchy->meshlets[m]) + 1);
    uint32_t* cursors = ML_PUSH_ZERO(scratch, uint32_t, id_count);
    if (!cursors)
        return;
    uint32_t used = 0;
    for (uint32_t m = 0; m < hierarchy->meshlet_count; ++m)
        used += cursors[meshlod_meshlet_material(hierarchy->meshlets[m])]++ == 0;

    hierarchy->materials = ML_PUSH(storage, meshlod_material_range, used);
    hierarchy->material_meshlets = ML_PUSH(storage, uint32_t, hierarchy->meshlet_count);
    if (storage->failed)
        return;
    hierarchy->material_count = 0;
    for (uint32_t id = 0, first = 0; id < id_count; ++id) {
        meshlod_material_range range = {id, first, cursors[id], 0};
        if (range.count)
            hierarchy->materials[hierarchy->material_count++] = range;
        cursors[id] = first;
        first += range.count;
    }
    for (uint32_t m = 0; m < hierarchy->meshlet_count; ++m)
        hierarchy->material_meshlets[cursors[meshlod_meshlet_material(hierarchy->meshlets[m])]++] = m;
}

bool ml_spread_keys(meshlod_vertices* vertices, const void* keys, size_t size, size_t stride, ml_arena* storage) {
    size_t words = (size + 3) / 4;
    vertices->key_size = (uint32_t)size;
    vertices->keys = ML_PUSH_ZERO(storage, uint32_t, vertices->count * words);
    for (size_t v = 0; vertices->keys && v < vertices->count; ++v) {
        size_t source = v < vertices->source_count ? v : vertices->sources[v - vertices->source_count];
        memcpy(vertices->keys + v * words, (const char*)keys + source * stride, size);
    }
    return vertices->keys != NULL;
}
