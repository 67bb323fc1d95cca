#include "partition.h"

#include "../../core/meshopt.h"
#include "../../core/vector.h"

// meshoptimizer finds its own graph, from the vertices that clusters share. So each link becomes as many stand-in
// vertices as it weighs, which is far fewer than the meshlets' own.
enum {
    ML_HEAVIEST_LINK = 64
};

bool ml_partition_by_meshoptimizer(uint32_t* labels, const meshlod_graph* graph, uint32_t parts, ml_arena* arena) {
    uint32_t count = graph->meshlet_count, total = 0;
    unsigned* sizes = ML_PUSH(arena, unsigned, count);
    uint32_t* cursors = ML_PUSH(arena, uint32_t, count);
    if (arena->failed)
        return false;
    for (uint32_t m = 0; m < count; total += sizes[m++]) {
        cursors[m] = total;
        sizes[m] = 0;
        for (uint32_t link = graph->offsets[m]; link < graph->offsets[m + 1]; ++link)
            sizes[m] += ml_min(graph->weights[link], ML_HEAVIEST_LINK);
    }
    unsigned* indices = ML_PUSH(arena, unsigned, total);
    if (!indices)
        return false;
    uint32_t vertex_count = 0;
    for (uint32_t m = 0; m < count; ++m)
        for (uint32_t link = graph->offsets[m]; link < graph->offsets[m + 1]; ++link)
            for (uint32_t i = 0; graph->neighbors[link] > m && i < ml_min(graph->weights[link], ML_HEAVIEST_LINK); ++i)
                indices[cursors[m]++] = indices[cursors[graph->neighbors[link]]++] = vertex_count++;
    meshopt_partitionClusters(labels, indices, total, sizes, count, NULL, vertex_count, 0,
                              ml_max((count + parts / 2) / parts, 1));
    return true;
}
