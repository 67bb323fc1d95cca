#include "partition.h"

#include "../../core/threads.h"

#ifndef MESHLOD_NO_METIS

#include <metis.h>

// METIS's partitioning calls all point SIGTERM and SIGABRT at a handler that jumps into the calling thread's stack,
// from whichever thread gets the signal. No wrapper can make that safe. METIS_ComputeVertexSeparator runs the same
// multilevel scheme and leaves signals alone, so we bisect with that, and settle the separator's meshlets ourselves.
//
// It does reseed libc's generator and draw from it. So calls take turns, and the host's sequence is put back after
// each.

static uint32_t ml_metis_lock;

#if defined(__linux__) && defined(__GNUC__)
// Strict C99 hides these, and the feature macros cannot be set from the middle of the host's file. In glibc, rand draws
// from the state that they choose.
extern char* ml_libc_initstate(unsigned seed, char* state, size_t size) __asm__("initstate");
extern char* ml_libc_setstate(char* state) __asm__("setstate");
#else
#define ml_libc_initstate(seed, state, size) (state)
#define ml_libc_setstate (void)
#endif

enum {
    ML_SEPARATOR = 2 // METIS's label for the nodes between sides 0 and 1
};

// With room for one more, which is zero.
static idx_t* ml_to_metis(const uint32_t* values, uint32_t count, ml_arena* arena) {
    idx_t* copy = ML_PUSH_ZERO(arena, idx_t, count + 1);
    for (uint32_t i = 0; copy && i < count; ++i)
        copy[i] = (idx_t)values[i];
    return copy;
}

// METIS makes equal halves. For unequal ones it gets one more node, with no links, that weighs the difference. That
// node's side is the last label, and is the smaller side.
static idx_t* ml_find_separator(const meshlod_graph* graph, uint32_t parts, ml_arena* arena) {
    uint32_t count = graph->meshlet_count, links = graph->offsets[count];
    idx_t* offsets = ml_to_metis(graph->offsets, count + 1, arena);
    idx_t* neighbors = ml_to_metis(graph->neighbors, links, arena);
    idx_t* sizes = ml_to_metis(graph->triangle_counts, count, arena);
    idx_t* sides = ML_PUSH_ZERO(arena, idx_t, count + 1);
    if (arena->failed)
        return NULL;
    offsets[count + 1] = (idx_t)links;
    for (uint32_t m = 0; m < count; ++m)
        sizes[count] += sizes[m];
    sizes[count] /= (idx_t)parts;
    idx_t node_count = (idx_t)(count + parts % 2), separator_size = 0, options[METIS_NOPTIONS];
    METIS_SetDefaultOptions(options);
    options[METIS_OPTION_SEED] = 1;
    options[METIS_OPTION_UFACTOR] = 100; // sides may differ by a tenth, since whole meshlets cannot balance better

    uint32_t generator[32];
    ml_lock(&ml_metis_lock);
    char* host_generator = ml_libc_initstate(1, (char*)generator, sizeof(generator));
    int status = METIS_ComputeVertexSeparator(&node_count, offsets, neighbors, sizes, options, &separator_size, sides);
    ml_libc_setstate(host_generator);
    ml_unlock(&ml_metis_lock);
    return status == METIS_OK || ml_fail_arena(arena) ? sides : NULL;
}

// Each meshlet of the separator joins the side that it shares more with, unless that side has its share already.
static void ml_settle_separator(idx_t* sides, const meshlod_graph* graph, const uint32_t parts[2]) {
    uint64_t sizes[3] = {0, 0, 0};
    for (uint32_t m = 0; m < graph->meshlet_count; ++m)
        sizes[sides[m]] += graph->triangle_counts[m];
    uint64_t part_size = (sizes[0] + sizes[1] + sizes[2]) / (parts[0] + parts[1]);
    for (uint32_t m = 0; m < graph->meshlet_count; ++m) {
        if (sides[m] != ML_SEPARATOR)
            continue;
        uint32_t contacts[3] = {0, 0, 0};
        for (uint32_t link = graph->offsets[m]; link < graph->offsets[m + 1]; ++link)
            contacts[sides[graph->neighbors[link]]] += graph->weights[link];
        idx_t side = contacts[1] > contacts[0];
        sides[m] = sizes[side] > part_size * parts[side] ? 1 - side : side;
        sizes[sides[m]] += graph->triangle_counts[m];
    }
}

// Gives the listed meshlets the labels from `first` on, and reorders the list.
// NOLINTNEXTLINE(misc-no-recursion): as deep as the logarithm of `parts`
static bool ml_bisect_by_metis(uint32_t* labels, const meshlod_graph* graph, uint32_t* meshlets, uint32_t count,
                               uint32_t first, uint32_t parts, ml_arena* arena) {
    if (parts < 2 || count <= parts) {
        for (uint32_t i = 0; i < count; ++i)
            labels[meshlets[i]] = first + i % parts;
        return true;
    }
    ml_mark mark = ml_get_mark(arena);
    meshlod_graph piece;
    idx_t* sides =
        ml_extract_graph(&piece, graph, meshlets, count, arena) ? ml_find_separator(&piece, parts, arena) : NULL;
    if (!sides)
        return false;
    uint32_t larger = parts % 2 && sides[count] == 0, shares[2] = {parts / 2, parts / 2}, front = 0;
    shares[larger] += parts % 2;
    ml_settle_separator(sides, &piece, shares);
    for (uint32_t i = 0; i < count; ++i) {
        uint32_t meshlet = meshlets[i];
        if (sides[i] == 0) {
            meshlets[i] = meshlets[front];
            meshlets[front++] = meshlet;
        }
    }
    ml_pop(arena, mark);
    return ml_bisect_by_metis(labels, graph, meshlets, front, first, shares[0], arena) &&
           ml_bisect_by_metis(labels, graph, meshlets + front, count - front, first + shares[0], shares[1], arena);
}

bool ml_partition_by_metis(uint32_t* labels, const meshlod_graph* graph, uint32_t parts, ml_arena* arena) {
    uint32_t* meshlets = ML_PUSH(arena, uint32_t, graph->meshlet_count);
    for (uint32_t m = 0; meshlets && m < graph->meshlet_count; ++m)
        meshlets[m] = m;
    return meshlets && ml_bisect_by_metis(labels, graph, meshlets, graph->meshlet_count, 0, parts, arena) &&
           ml_refine_partition(labels, graph, parts, arena);
}

#endif
