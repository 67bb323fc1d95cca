#include "borders.h"

#include <meshoptimizer.h>
#include <stdlib.h>

#include "files.h"

static int compare_edges(const void* a, const void* b) {
    uint64_t first = *(const uint64_t*)a, second = *(const uint64_t*)b;
    return (first > second) - (first < second);
}

uint8_t* lock_open_edges(const meshlod_mesh* mesh) {
    const uint32_t* indices = mesh->indices;
    size_t count = 3 * mesh->triangle_count;
    uint32_t* welded = must_allocate(mesh->vertex_count, sizeof(uint32_t));
    meshopt_generatePositionRemap(welded, mesh->positions, mesh->vertex_count, mesh->position_stride);
    uint64_t* edges = must_allocate(count, sizeof(uint64_t));
    for (size_t i = 0; i < count; ++i) {
        uint64_t from = welded[indices[i]], to = welded[indices[i % 3 == 2 ? i - 2 : i + 1]];
        edges[i] = from < to ? from << 32 | to : to << 32 | from;
    }
    qsort(edges, count, sizeof(uint64_t), compare_edges);

    uint8_t* locks = must_allocate(mesh->vertex_count, 1);
    for (size_t i = 0; i < count; ++i)
        if ((i == 0 || edges[i - 1] != edges[i]) && (i + 1 == count || edges[i + 1] != edges[i]))
            locks[edges[i] >> 32] = locks[(uint32_t)edges[i]] = 1;
    free(edges);
    free(welded);
    return locks;
}
