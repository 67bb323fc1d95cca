// A job's triangles, from the document to the library, and its hierarchy from there to an entry.
#pragma once

#include "../formats/merge.h"
#include "../gltf/primitive.h"
#include "job.h"

typedef struct job_mesh {
    model model;
    vertex_source* sources;     // for each vertex of the model
    gltf_primitive* primitives; // for each input; only their streams are left
    size_t primitive_count;

    // How many sets of four joints and weights the model's keys are, to be kept in the pages. If it is 0 while there
    // are streams, the keys are hashes, and the streams are stored beside the hierarchy.
    uint32_t skin_sets;
    uint16_t* skin;
    bool has_streams;
} job_mesh;

// Free it whatever the result.
bool load_job_mesh(job_mesh* out, meshlod_build_options* build, const cook_job* job, const gltf* document,
                   const cook_options* options, meshlod_message* message);
void free_job_mesh(job_mesh* mesh);

// The numbers of one stream for some vertices of the model, or with NULL for the first `count`; zeros for a vertex
// whose primitive lacks it.
accessor_values gather_stream(const job_mesh* mesh, const vertex_stream* like, const uint32_t* vertices, size_t count);

// A binary glTF file, for free, with one mesh: the coarse primitives, and the extension. Its node has the origin.
meshlod_result make_entry(byte_span* out, const job_mesh* mesh, const cook_job* job, const meshlod_hierarchy* hierarchy,
                          const cook_options* options, const meshlod_host* host, meshlod_message* message);
