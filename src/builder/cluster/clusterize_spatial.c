#include "clusterize_spatial.h"

#include <stdlib.h>

#include "../../core/meshopt.h"

// meshoptimizer returns triangles, and not their numbers. Sorting what went in and what came out pairs them up.
typedef struct ml_keyed_triangle {
    uint32_t key[4]; // the material, and the three vertices
    uint32_t number; // in the patch, or in the order of the meshlets
} ml_keyed_triangle;

#define ML_SPATIAL_FILL_WEIGHT 0.5f // how much full meshlets count against surface area
#define ML_SPATIAL_LEAST_FILL 4     // a meshlet has at least one in so many of the most triangles, where it can

static int ml_compare_keyed_triangles(const void* first, const void* second) {
    const ml_keyed_triangle *a = (const ml_keyed_triangle*)first, *b = (const ml_keyed_triangle*)second;
    for (uint32_t k = 0; k < 4; ++k)
        if (a->key[k] != b->key[k])
            return a->key[k] < b->key[k] ? -1 : 1;
    return (a->number > b->number) - (a->number < b->number);
}

// Adds the meshlets of `count` sorted triangles of one material, and writes those triangles to `placed`.
static void ml_split_material(ml_clustering* clustering, ml_keyed_triangle* placed, const ml_keyed_triangle* given,
                              uint32_t count, const ml_vec* positions, uint32_t vertex_count,
                              const meshlod_meshlet_options* options, ml_arena* arena) {
    size_t corner_count = (size_t)count * 3, least = ml_divide_up(options->max_triangles, ML_SPATIAL_LEAST_FILL);
    unsigned *indices = ML_PUSH(arena, unsigned, corner_count), *vertices = ML_PUSH(arena, unsigned, corner_count);
    unsigned char* corners = ML_PUSH(arena, unsigned char, corner_count);
    struct meshopt_Meshlet* meshlets =
        ML_PUSH(arena, struct meshopt_Meshlet, meshopt_buildMeshletsBound(corner_count, options->max_vertices, least));
    if (arena->failed)
        return;
    for (size_t t = 0; t < count; ++t)
        memcpy(indices + 3 * t, given[t].key + 1, 3 * sizeof(uint32_t));
    size_t made = meshopt_buildMeshletsSpatial(meshlets, vertices, corners, indices, corner_count, &positions->x,
                                               vertex_count, sizeof(ml_vec), options->max_vertices, least,
                                               options->max_triangles, ML_SPATIAL_FILL_WEIGHT);
    uint32_t next = clustering->offsets[clustering->count];
    for (const struct meshopt_Meshlet* meshlet = meshlets; meshlet < meshlets + made; ++meshlet) {
        const unsigned* own = vertices + meshlet->vertex_offset;
        const unsigned char* corner = corners + meshlet->triangle_offset;
        for (uint32_t t = 0; t < meshlet->triangle_count; ++t, corner += 3) {
            ml_keyed_triangle triangle = {{given->key[0], own[corner[0]], own[corner[1]], own[corner[2]]}, next++};
            *placed++ = triangle;
        }
        clustering->offsets[++clustering->count] = next;
    }
}

bool ml_clusterize_spatially(ml_clustering* clustering, const ml_patch* patch, const meshlod_meshlet_options* options,
                             ml_arena* arena) {
    uint32_t count = patch->triangle_count;
    ml_keyed_triangle* given = ML_PUSH(arena, ml_keyed_triangle, count);
    ml_keyed_triangle* placed = ML_PUSH(arena, ml_keyed_triangle, count);
    ml_vec* positions = ML_PUSH(arena, ml_vec, patch->vertex_count);
    if (arena->failed)
        return false;
    ml_space space = ml_space_of_points(patch->positions, patch->point_count);
    for (uint32_t v = 0; v < patch->vertex_count; ++v)
        positions[v] = ml_to_local(&space, patch->positions[patch->vertex_points[v]]);
    for (uint32_t t = 0; t < count; ++t) {
        const uint32_t* v = patch->indices + (size_t)t * 3;
        ml_keyed_triangle triangle = {{patch->materials[t], v[0], v[1], v[2]}, t};
        given[t] = triangle;
    }
    qsort(given, count, sizeof(*given), ml_compare_keyed_triangles);

    ml_mark mark = ml_get_mark(arena);
    for (uint32_t first = 0, end = 0; first < count && !ml_should_stop(arena); first = end) {
        while (end < count && given[end].key[0] == given[first].key[0])
            ++end;
        ml_split_material(clustering, placed + first, given + first, end - first, positions, patch->vertex_count,
                          options, arena);
        ml_pop(arena, mark);
    }
    if (arena->failed)
        return false;
    qsort(placed, count, sizeof(*placed), ml_compare_keyed_triangles);
    for (uint32_t t = 0; t < count; ++t)
        clustering->triangles[placed[t].number] = given[t].number;
    return true;
}
