#pragma once

#include "build.h"

// ---------------------------------------------------------------------------------------------------------------------
// Building many meshes
// ---------------------------------------------------------------------------------------------------------------------

// Meshes that are fetched, built and handed over one by one, so that they need not all be in memory at once.
//
// Both functions are called from several threads at once, for different meshes. Each gets a host, `shared`, that is
// valid until it returns: pass it to other calls, such as meshlod_save, and they use the same allocator and threads.
typedef struct meshlod_build_queue {
    size_t mesh_count;
    const size_t* triangle_counts; // one a mesh. They only set the order and the memory to expect, so estimates will do

    // Describes mesh `index` and its options, which are both zero at first. Its arrays must stay until `finish`.
    // Any result but MESHLOD_OK fails this mesh alone; write the cause to `message`.
    meshlod_result (*load)(void* user, size_t index, meshlod_mesh* mesh, meshlod_build_options* options,
                           const meshlod_host* shared, meshlod_message* message);

    // Called once after each `load`, on the same thread, whatever the result. The hierarchy is yours to release, now or
    // through a copy of the struct; it is empty after a failure. Return nonzero to cancel all other meshes.
    int (*finish)(void* user, size_t index, meshlod_result result, meshlod_hierarchy* hierarchy,
                  const meshlod_host* shared, const meshlod_message* message);
    void* user;

    // In bytes; 0 is no limit. A mesh starts only if it is expected to fit beside those under way, or there are none.
    uint64_t memory_budget;
    // What to expect for each triangle, from `load` to `finish`. 0 is 500, which is usual for a small indexed mesh with
    // normals, tangents and UVs, its own arrays included.
    uint32_t bytes_per_triangle;

    uint32_t reserved[9];
} meshlod_build_queue;

// Builds every mesh of a queue on one set of threads, the largest first. While meshes are waiting each thread builds
// its own, and then the threads join in those that are left. Each hierarchy has the bytes that meshlod_build gives.
//
// A mesh that fails does not fail the call: `finish` hears of it. After a cancel, meshes under way finish as cancelled
// and the rest are not loaded. With a host's parallel-for, progress between the start and the end needs
// `progress_in_tasks`, and tasks that run on the calling thread too.
MESHLOD_API meshlod_result meshlod_build_many(const meshlod_build_queue* queue, const meshlod_host* host,
                                              meshlod_message* message);
