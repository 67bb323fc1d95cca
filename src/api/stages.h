#pragma once

#include "hierarchy.h"

// ---------------------------------------------------------------------------------------------------------------------
// The builder's stages, each usable alone
// ---------------------------------------------------------------------------------------------------------------------

// Each result is the caller's, to be freed by its own release function. A call fails on a bad mesh or option, when
// memory runs out, or when it is cancelled, and its result is then empty. Alone, a stage follows the default preset.

typedef struct meshlod_meshlet_options {
    uint32_t max_vertices;   // 3 to 256; 0 is 128
    uint32_t max_triangles;  // 1 to 256; 0 is 128
    float cone_weight;       // 0 to 1: how much to favour narrow normal cones over small spheres
    uint32_t optimize_order; // nonzero orders each meshlet's triangles and vertices for the most reuse
    // Nonzero splits by surface area cost, for cluster acceleration structures, and ignores `cone_weight`. An ordinary
    // bottom-level structure gains nothing by it.
    uint32_t ray_tracing;
    uint32_t reserved[3];
} meshlod_meshlet_options;

// Meshlets of one mesh, laid out as in a hierarchy. Their groups are MESHLOD_NONE.
typedef struct meshlod_meshlets {
    meshlod_meshlet* meshlets;
    uint32_t* meshlet_vertices; // indices of the mesh's vertices; equal vertices all appear as the first of them
    uint32_t* meshlet_triangles;
    uint32_t meshlet_count;
    uint32_t meshlet_vertex_count;
    uint32_t meshlet_triangle_count;
    uint32_t reserved[5];
    meshlod_storage* storage;
} meshlod_meshlets;

// Splits a mesh into meshlets, each with a sphere and a normal cone that hold after rounding. Every triangle is in
// exactly one, with its winding.
MESHLOD_API meshlod_result meshlod_make_meshlets(meshlod_meshlets* meshlets, const meshlod_mesh* mesh,
                                                 const meshlod_meshlet_options* options, const meshlod_host* host,
                                                 meshlod_message* message);
MESHLOD_API void meshlod_release_meshlets(meshlod_meshlets* meshlets);

// Which meshlets touch. Those of meshlet i are neighbors[offsets[i]] up to neighbors[offsets[i + 1]].
typedef struct meshlod_graph {
    uint32_t* offsets;
    uint32_t* neighbors;       // each link stands twice, once from each end
    uint32_t* weights;         // beside `neighbors`: how many positions the two share
    uint32_t* triangle_counts; // one a meshlet
    meshlod_sphere* bounds;    // one a meshlet
    uint32_t meshlet_count;
    uint32_t reserved[5];
    meshlod_storage* storage;
} meshlod_graph;

// Links meshlets by the positions that they share, so across seams too. Where more than 8 meet in one position, each is
// linked there to only some of the others.
MESHLOD_API meshlod_result meshlod_make_graph(meshlod_graph* graph, const meshlod_meshlets* meshlets,
                                              const meshlod_mesh* mesh, const meshlod_host* host,
                                              meshlod_message* message);
MESHLOD_API void meshlod_release_graph(meshlod_graph* graph);

typedef enum meshlod_partitioner {
    MESHLOD_PARTITIONER_DEFAULT = 0, // the built-in one
    MESHLOD_PARTITIONER_METIS = 1,   // takes a process-wide lock, and draws from libc's rand
    MESHLOD_PARTITIONER_MESHOPTIMIZER = 2,
    MESHLOD_PARTITIONER_BUILT_IN = 3
} meshlod_partitioner;

typedef struct meshlod_grouping_options {
    uint32_t partitioner;     // a meshlod_partitioner
    uint32_t group_triangles; // the size to aim for, up to 65,536; 0 is 12 full meshlets, and at least 256
    uint32_t reserved[6];
} meshlod_grouping_options;

// Group g is the meshlets from members[offsets[g]] up to members[offsets[g + 1]]. None is empty.
typedef struct meshlod_grouping {
    uint32_t* offsets;
    uint32_t* members;
    uint32_t group_count;
    uint32_t reserved[5];
    meshlod_storage* storage;
} meshlod_grouping;

// Groups meshlets so that the groups share few positions. Separate pieces are joined by proximity.
MESHLOD_API meshlod_result meshlod_make_grouping(meshlod_grouping* grouping, const meshlod_graph* graph,
                                                 const meshlod_grouping_options* options, const meshlod_host* host,
                                                 meshlod_message* message);
MESHLOD_API void meshlod_release_grouping(meshlod_grouping* grouping);

// Writes a byte for each vertex of the mesh: 1 where its position is in two groups or locked by the mesh, else 0.
MESHLOD_API meshlod_result meshlod_find_locks(uint8_t* locks, const meshlod_grouping* grouping,
                                              const meshlod_meshlets* meshlets, const meshlod_mesh* mesh,
                                              const meshlod_host* host, meshlod_message* message);

typedef enum meshlod_metric {
    MESHLOD_METRIC_DEFAULT = 0,  // the preset's
    MESHLOD_METRIC_MEASURED = 1, // a bound on the distance to the source surface, both ways
    MESHLOD_METRIC_QUADRIC = 2   // an estimate by quadrics, which the true distance may pass many times over
} meshlod_metric;

typedef enum meshlod_placement {
    MESHLOD_PLACEMENT_DEFAULT = 0, // the preset's
    MESHLOD_PLACEMENT_FITTED = 1,  // vertices move to fit the source, and are appended as new ones
    MESHLOD_PLACEMENT_KEPT = 2     // no new vertex: the engine's vertex buffer serves as it is
} meshlod_placement;

typedef struct meshlod_simplify_options {
    uint32_t metric;    // a meshlod_metric
    uint32_t placement; // a meshlod_placement
    // As leaves and wires go, the others grow to keep the coverage. A measured error with fitted vertices does that
    // unasked; this turns it on in the fast preset too, and fits vertices there. It is refused with
    // MESHLOD_PLACEMENT_KEPT.
    uint32_t preserve_area;
    // For skinned and morphed meshes: keeps triangles of even size, since what is flat now may bend later. No
    // vertex then moves, whatever the placement, so each stays where its weights belong.
    uint32_t even_density;
    uint32_t reserved[4];
} meshlod_simplify_options;

// Where to stop: at whichever comes first.
typedef struct meshlod_simplify_target {
    uint32_t triangle_count; // 0 is half of the mesh's or, if `error` is set, as few as can be
    float error;             // in mesh units; 0 is no limit. A few ever more careful tries are made to stay within it
    uint32_t reserved[2];
} meshlod_simplify_target;

// Indices below the mesh's vertex count name its vertices. Index `vertex_count + i` names new vertex i.
typedef struct meshlod_simplified {
    uint32_t* indices;
    uint32_t* materials;   // one a triangle
    float* new_positions;  // 3 floats a new vertex
    float* new_attributes; // all the floats of the mesh's attributes, in order, for each new vertex
    uint32_t* new_sources; // the mesh's vertex that each came from
    uint32_t triangle_count;
    uint32_t new_vertex_count;
    float error;           // in mesh units, attributes counted
    float geometric_error; // distance alone
    uint32_t stall;        // a meshlod_stall, if the target was out of reach
    uint32_t reserved[5];
    meshlod_storage* storage;
} meshlod_simplified;

// Simplifies a mesh as one piece, on one thread. To simplify a group, pass its triangles with the locks of
// meshlod_find_locks: the cost follows the triangles, however many vertices the mesh has. Every material keeps at least
// one triangle.
MESHLOD_API meshlod_result meshlod_simplify(meshlod_simplified* simplified, const meshlod_mesh* mesh,
                                            const meshlod_simplify_target* target,
                                            const meshlod_simplify_options* options, const meshlod_host* host,
                                            meshlod_message* message);
MESHLOD_API void meshlod_release_simplified(meshlod_simplified* simplified);

// Upper bounds, in mesh units, over every point of every triangle.
typedef struct meshlod_distance {
    float source_to_cut; // how far a point of the source may be from the cut
    float cut_to_source;
    uint32_t reserved[6];
} meshlod_distance;

// Measures the distance between two meshes, such as a cut and its source; only their positions and indices count. Each
// bound is within 1% of the true distance, plus rounding, except that it may be looser where triangles cross and all
// but coincide. Fails if just one of the two has no triangle.
MESHLOD_API meshlod_result meshlod_measure(meshlod_distance* distance, const meshlod_mesh* cut,
                                           const meshlod_mesh* source, const meshlod_host* host,
                                           meshlod_message* message);

typedef struct meshlod_measure_texture_options {
    uint32_t uv_set; // among each mesh's UV attributes; 0 is the first
    uint32_t steps;  // between samples along each edge of a triangle, up to 64; 0 is 3, which makes 10 samples
    // A larger deviation is reported as this one. Large ones are slow to find, so set it above the error that you
    // check. In mesh units; 0 is none.
    float limit;
    uint32_t reserved[5];
} meshlod_measure_texture_options;

typedef struct meshlod_texture_deviation {
    float distance;    // in mesh units
    uint32_t triangle; // of the cut, where it was found
    uint32_t reserved[6];
} meshlod_texture_deviation;

// Finds how far a cut's texture has slid: the largest distance from a sample of the cut to the source's point that has
// the same UV, as docs/error.md defines it. That point must have the same material too, if the cut has materials; one
// that the source lacks gives a distance far beyond both meshes. The true deviation is at least the one found, so a
// result above a cut's `error` shows a fault. `options` may be NULL. Fails if either mesh lacks the UV set, or if only
// the cut has triangles.
MESHLOD_API meshlod_result meshlod_measure_texture(meshlod_texture_deviation* deviation, const meshlod_mesh* cut,
                                                   const meshlod_mesh* source,
                                                   const meshlod_measure_texture_options* options,
                                                   const meshlod_host* host, meshlod_message* message);
