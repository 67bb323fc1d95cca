// One mesh of a cooked scene, and what it is made from.
#pragma once

#include "../affine.h"
#include "../cook.h"
#include "../hash.h"

// A primitive of the source.
typedef struct job_input {
    uint32_t mesh, primitive;
    uint32_t material; // its id in the hierarchy, and its place among the cooked mesh's primitives
    affine transform;
} job_input;

// A mesh as it is cached: a binary glTF file that holds only it, and then a checksum.
typedef struct cooked_entry {
    byte_span bytes;
    bool is_mapped; // else allocated
} cooked_entry;

typedef struct cook_job {
    uint32_t mesh;   // of the source; NO_INDEX if it merges several
    array nodes;     // of uint32_t: those whose meshes it merges
    uint32_t parent; // of the node that a merged mesh gets; NO_INDEX for a root

    array inputs;       // of job_input
    json_t* primitives; // for each material id: all of a source primitive but its geometry
    size_t triangle_count;
    bool is_skinned, is_morphed;

    digest key;      // of all that decides the entry
    size_t original; // the first job with this key
    cooked_entry entry;
    bool was_built;
} cook_job;

// Returns an array of cook_job: the meshes that have triangles, in order, and then the merged ones.
bool plan_jobs(array* jobs, const gltf* document, const cook_options* options, meshlod_message* message);
void free_jobs(array* jobs);

// Whether a primitive goes into a hierarchy.
bool is_cookable(const json_t* root, const json_t* primitive);

void make_key(cook_job* job, const gltf* document, const cook_options* options);

// Puts the mesh's name before the cause.
void name_failure(meshlod_message* message, const cook_job* job, const gltf* document, const char* cause);
