#include "surface.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "hosts.h"

typedef struct edge {
    float ends[2][3]; // the lesser first, by their bytes
    int direction;
} edge;

static int compare_edges(const void* a, const void* b) {
    return memcmp(((const edge*)a)->ends, ((const edge*)b)->ends, sizeof(((const edge*)a)->ends));
}

static edge make_edge(const float* from, const float* to) {
    float ends[2][3];
    for (int k = 0; k < 3; ++k) {
        ends[0][k] = from[k] + 0.0f; // -0 becomes 0
        ends[1][k] = to[k] + 0.0f;
    }
    int order = memcmp(ends[0], ends[1], sizeof(ends[0]));
    edge result = {.direction = (order < 0) - (order > 0)};
    memcpy(result.ends[0], ends[order > 0], sizeof(ends[0]));
    memcpy(result.ends[1], ends[order <= 0], sizeof(ends[0]));
    return result;
}

typedef struct edge_counts {
    size_t open, crowded;
} edge_counts;

static edge_counts count_edges(const float* xyz, const uint32_t* indices, size_t triangle_count) {
    size_t count = 3 * triangle_count;
    edge_counts counts = {0, 0};
    edge* edges = allocate_zeroed(count, sizeof(edge));
    for (size_t i = 0; i < count; ++i)
        edges[i] = make_edge(xyz + 3 * (size_t)indices[i], xyz + 3 * (size_t)indices[i % 3 == 2 ? i - 2 : i + 1]);
    qsort(edges, count, sizeof(edge), compare_edges);
    for (size_t first = 0, i = 0; first < count; first = i) {
        int balance = 0;
        for (; i < count && compare_edges(&edges[first], &edges[i]) == 0; ++i)
            balance += edges[i].direction;
        counts.open += balance != 0;
        counts.crowded += i - first > 2;
    }
    free(edges);
    return counts;
}

size_t count_open_edges(const void* positions, const uint32_t* indices, size_t triangle_count) {
    return count_edges(positions, indices, triangle_count).open;
}

size_t count_crowded_edges(const void* positions, const uint32_t* indices, size_t triangle_count) {
    return count_edges(positions, indices, triangle_count).crowded;
}

double surface_area(const void* positions, const uint32_t* indices, size_t triangle_count) {
    const float* xyz = positions;
    double area = 0;
    for (const uint32_t* t = indices; t < indices + 3 * triangle_count; t += 3) {
        double u[3], v[3];
        for (size_t k = 0; k < 3; ++k) {
            u[k] = (double)xyz[3 * (size_t)t[1] + k] - xyz[3 * (size_t)t[0] + k];
            v[k] = (double)xyz[3 * (size_t)t[2] + k] - xyz[3 * (size_t)t[0] + k];
        }
        area += hypot(hypot(u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2]), u[0] * v[1] - u[1] * v[0]) / 2;
    }
    return area;
}
