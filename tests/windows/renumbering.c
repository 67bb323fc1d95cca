// Stands in for the functions of meshoptimizer with which the tool numbers vertices, for programs.py. It welds none.
#include <string.h>

size_t meshopt_optimizeVertexFetchRemap(unsigned* remap, const unsigned* indices, size_t count, size_t vertex_count) {
    unsigned used = 0;
    memset(remap, 0xff, vertex_count * sizeof(*remap));
    for (size_t i = 0; i < count; ++i)
        if (remap[indices[i]] == ~0u)
            remap[indices[i]] = used++;
    return used;
}

size_t meshopt_generateVertexRemap(unsigned* remap, const unsigned* indices, size_t count, const void* vertices,
                                   size_t vertex_count, size_t vertex_size) {
    (void)vertices, (void)vertex_size;
    return meshopt_optimizeVertexFetchRemap(remap, indices, count, vertex_count);
}

void meshopt_remapVertexBuffer(char* out, const char* vertices, size_t count, size_t size, const unsigned* remap) {
    for (size_t v = 0; v < count; ++v)
        if (remap[v] != ~0u)
            memcpy(out + remap[v] * size, vertices + v * size, size);
}

void meshopt_remapIndexBuffer(unsigned* out, const unsigned* indices, size_t count, const unsigned* remap) {
    for (size_t i = 0; i < count; ++i)
        out[i] = remap[indices[i]];
}
