// Cooks a scene: builds a hierarchy for each of its meshes, and leaves it glTF. docs/cook.md has the rules.
#pragma once

#include "gltf/document.h"

#define COOKED_EXTENSION "MESHLOD_hierarchy"

// Zero is the default of each.
typedef struct cook_options {
    meshlod_build_options build;
    meshlod_save_options save;                  // `attribute_bits` is set from `bits`
    float weights[MESHLOD_ATTRIBUTE_COLOR + 1]; // by kind
    uint32_t bits[MESHLOD_ATTRIBUTE_COLOR + 1];
    uint32_t lock_border;
    uint32_t coarse_triangles; // the most for an ordinary mesh

    uint32_t no_merge;
    uint32_t memory_megabytes;
    const char* cache; // a folder, which is made if it is missing
    meshlod_host host; // for threads, progress and cancel
} cook_options;

typedef struct cook_report {
    uint64_t meshes;      // that have a hierarchy
    uint64_t built;       // of those; the rest are
    uint64_t reused;      // from the cache
    uint64_t hierarchies; // equal meshes share one
    uint64_t merged;      // meshes of the source that became part of another
    uint64_t instances;   // in the default scene
    uint64_t triangles;   // of each mesh once
    uint64_t bytes;       // of the hierarchies
} cook_report;

// Any model as a glTF document. Close it whatever the result.
bool open_as_gltf(gltf* out, const char* path, meshlod_message* message);

bool is_cooked(const gltf* document);

// Edits the document, which is of no use after a failure. Large results wait in nameless files beside the path
// `scratch`, or in the system's temporary folder if that is NULL. The message names a mesh that fails.
meshlod_result cook_gltf(cook_report* report, gltf* document, const cook_options* options, const char* scratch,
                         meshlod_message* message);

// Reads any model, and writes it cooked as .glb or .gltf. After a failure no file has changed, but for the cache.
// `culprit` is set to whichever of the two paths the message is about.
meshlod_result cook_file(cook_report* report, const char** culprit, const char* input, const char* output,
                         const cook_options* options, meshlod_message* message);
