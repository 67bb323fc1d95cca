// A cluster: a meshlet while the hierarchy is being built.
#pragma once

#include "../mesh/vertex_pool.h"
#include "clusterize.h"

typedef struct ml_cluster_vertex {
    uint32_t id, point_id; // until the cluster is committed, ML_NEW marks a number among its batch's new vertices
} ml_cluster_vertex;

typedef struct ml_correspondence ml_correspondence;

typedef struct ml_cluster {
    meshlod_meshlet meshlet;
    ml_cluster_vertex* vertices;
    uint32_t* triangles;
    uint32_t index; // among all clusters, in the order that they were committed
    uint32_t slot;  // among the hierarchy's meshlets, once it is in a group

    // Of the group that it was made from. For source triangles: its own sphere, and no error.
    meshlod_sphere finer_bounds;
    float error, geometric_error;

    ml_correspondence* correspondence; // the source triangles that it replaces; NULL if it is source itself
} ml_cluster;

// The clusters made from one patch, and the vertices that are new with them.
typedef struct ml_batch {
    ml_cluster* clusters; // their vertices and triangles follow them
    char* made;           // of ml_made_vertex, until it is committed; each `source` is still the id of any vertex
    uint32_t cluster_count, new_vertex_count;
    uint32_t first_new_vertex; // set when the builder adopts it
    size_t size, made_size;
} ml_batch;

typedef struct ml_cluster_options {
    meshlod_meshlet_options meshlets;
    const ml_layout* layout;
    float padding;
    bool has_cones;
    ml_allocator allocator;
} ml_cluster_options;

// Makes a cluster of each meshlet of the clustering. `slots` gets each triangle's place in its cluster, unless it is
// NULL. On failure the arena has failed, and the batch is still to be released.
ML_PRIVATE bool ml_make_batch(ml_batch* batch, uint8_t* slots, const ml_patch* patch, const ml_clustering* clustering,
                              const ml_cluster_options* rules, ml_arena* arena);

ML_PRIVATE void ml_release_made_vertices(ml_batch* batch, ml_allocator allocator);

// Frees the clusters too, and their correspondences.
ML_PRIVATE void ml_release_batch(ml_batch* batch, ml_allocator allocator);

// The clusters' triangles in their order, as one patch. `uses` gets how many of their vertices stand at each point.
ML_PRIVATE bool ml_gather_clusters(ml_patch* patch, uint32_t** uses, ml_cluster* const* clusters, uint32_t count,
                                   const ml_vertex_pool* pool, ml_arena* arena);

static inline uint32_t ml_cluster_corner(const ml_cluster* cluster, uint32_t triangle, uint32_t k) {
    return cluster->triangles[triangle] >> (k * 8) & 0xff;
}
