#pragma once

#include "../../shaders/meshlod_pool.h"
#include "stream.h"

// ---------------------------------------------------------------------------------------------------------------------
// A pool of many meshes
// ---------------------------------------------------------------------------------------------------------------------

// A pool lays out any number of open files in one GPU buffer, streams their pages within a budget, and says what to
// upload. Meshes come and go while it runs. shaders/meshlod_pool.hlsli reads the buffer, and fills a second, small one
// with requests. The library calls no graphics API and reads no file. Each frame, the engine:
//
//   1. passes the latest requests that it has read back to meshlod_take_pool_requests;
//   2. calls meshlod_update_pool, copies `uploads` into the buffer and starts the loads;
//   3. zeroes the request buffer, selects and draws.
//
// A load may take any number of frames, and ends with meshlod_end_pool_load. Calls on one pool must not overlap in
// time.

typedef struct meshlod_pool_options {
    // Bytes for streamed pages, up to 8 GB; 0 is 256 MB. With less than a page, such as 1, nothing streams and each
    // mesh is drawn from its header alone.
    uint64_t budget;

    // Bytes for what each mesh keeps resident, its file's `sizes.pinned`. 0 is 32 MB.
    uint64_t pinned_size;

    uint32_t page_size;    // no less than any file's; 0 is the default size
    uint32_t max_meshes;   // at one time, up to 2^22; 0 is 16,384
    uint32_t max_requests; // the groups that one frame may ask for, up to 2^22; 0 is 16,384

    uint32_t reserved[9];
} meshlod_pool_options;

// Bytes to copy into the pool's buffer.
typedef struct meshlod_upload {
    const void* data;
    uint64_t offset; // in bytes, as is the size; both are multiples of 4
    uint64_t size;
    uint64_t reserved;
} meshlod_upload;

// The pool owns this struct, and the caller only reads it.
typedef struct meshlod_pool {
    // In bytes, of the two buffers. Neither changes, and the first may start with any content. It is a little over
    // `budget` plus `pinned_size`, so the defaults pass the 128 MiB that some Vulkan devices can bind.
    uint64_t size, request_size;

    // What the last update changed. Copy it after the frames before, and before the frame that it was for. It is valid
    // until the next call that adds, removes or updates.
    const meshlod_upload* uploads;
    uint32_t upload_count;

    uint32_t mesh_count;
    uint64_t pinned_used, budget_used; // in bytes; the second is what the resident pages take

    // The most among all meshes so far, for meshlod_scene_options.
    uint32_t tree_height, max_meshlet_vertices, max_meshlet_triangles;

    uint32_t wanted_pages, missing_pages, resident_pages; // over all meshes, as in a meshlod_stream

    uint64_t reserved[8];
} meshlod_pool;

// Free the pool with meshlod_release_pool. It keeps the host's allocator, and allocates only here and when a mesh is
// added. Fails with MESHLOD_ERROR_LIMIT if an option is too large, or the buffer would pass 2^32 words.
MESHLOD_API meshlod_result meshlod_make_pool(meshlod_pool** pool, const meshlod_pool_options* options,
                                             const meshlod_host* host, meshlod_message* message);

// NULL is fine.
MESHLOD_API void meshlod_release_pool(meshlod_pool* pool);

// Adds a file, which must stay open and in place until the mesh is removed. `mesh` is the number for its instances,
// from the frame of the next update on; for a file with no triangle it is MESHLOD_NONE, which draws nothing. A new pool
// numbers its meshes from 0. `user` comes back as `stream->user` of each load. Fails with MESHLOD_ERROR_CAPACITY, and
// names the option that is too small.
MESHLOD_API meshlod_result meshlod_add_pool_mesh(uint32_t* mesh, meshlod_pool* pool, const meshlod_file* file,
                                                 void* user, meshlod_message* message);

// No frame from that of the next update on may draw it. Its number and its memory are reused once the frames before
// have ended. Loads of it that are under way must still be reported, and their `stream` is no longer valid. It
// frees the mesh's stream, so a ray planner that holds that must get meshlod_remove_ray_mesh first.
MESHLOD_API void meshlod_remove_pool_mesh(meshlod_pool* pool, uint32_t mesh);

// A mesh's stream, or NULL: for its counts, and for meshlod_select_resident, meshlod_request_groups and
// meshlod_raise_priority. Do not write its `priorities`. The pool owns it, and it stays in place until the mesh is
// removed or the pool released.
MESHLOD_API meshlod_stream* meshlod_get_pool_stream(const meshlod_pool* pool, uint32_t mesh);

// Takes a copy of the request buffer, aligned to 4 bytes, of any earlier frame; NULL if none has come back yet.
// Requests last for one update, so pass the same copy again when there is no newer one. If it holds more than
// `max_requests`, some may have been lost: the rest are taken, and the result is MESHLOD_ERROR_CAPACITY.
MESHLOD_API meshlod_result meshlod_take_pool_requests(meshlod_pool* pool, const void* requests,
                                                      meshlod_message* message);

// meshlod_update_residency for the pool's meshes, which also lists the `uploads`. It takes no time for a mesh that is
// idle. A load's page goes to `address` times 4 bytes, and takes its `decoded_size` and no more.
MESHLOD_API meshlod_result meshlod_update_pool(uint32_t* load_count, meshlod_page_load* loads, size_t capacity,
                                               meshlod_pool* pool, uint64_t frame, uint64_t ended_frames,
                                               meshlod_message* message);

// As meshlod_end_load.
MESHLOD_API meshlod_result meshlod_end_pool_load(meshlod_pool* pool, const meshlod_page_load* load, int succeeded,
                                                 meshlod_message* message);
