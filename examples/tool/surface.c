#include "surface.h"

#include <meshoptimizer.h>
#include <stdlib.h>

#include "../common/files.h"

compact_vertices compact(const uint32_t* indices, size_t index_count, uint32_t vertex_count) {
    uint32_t* remap = must_allocate(vertex_count, sizeof(uint32_t));
    compact_vertices result = {
        .count = (uint32_t)meshopt_optimizeVertexFetchRemap(remap, indices, index_count, vertex_count)};
    result.originals = must_allocate(result.count, sizeof(uint32_t));
    result.indices = must_allocate(index_count, sizeof(uint32_t));
    for (size_t i = 0; i < index_count; ++i) {
        result.indices[i] = remap[indices[i]];
        result.originals[result.indices[i]] = indices[i];
    }
    free(remap);
    return result;
}

const meshlod_attribute_slot* find_slot(const meshlod_vertices* vertices, meshlod_attribute_kind kind, uint32_t set) {
    for (uint32_t a = 0; a < vertices->attribute_count; ++a)
        if (vertices->slots[a].kind == (uint32_t)kind && set-- == 0)
            return &vertices->slots[a];
    return NULL;
}
