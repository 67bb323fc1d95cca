// What a meshlod_pool leaves to the engine: it decodes pages and uploads them. update_streamer does so at once, with no
// frame in flight. The viewer's page_loader.c has the same steps with threads and frames in flight.
#pragma once

#include "renderer.h"

typedef struct streamed_file {
    const char* name;
    byte_span bytes; // all of it, as a rule mapped
    meshlod_file file;
    uint32_t mesh; // in the pool; MESHLOD_NONE if it has no triangle
} streamed_file;

typedef struct streamer {
    meshlod_pool* pool;
    streamed_file* files;
    uint32_t file_count;
    uint64_t pages_loaded;     // so far
    meshlod_ray_planner* rays; // is shown each page; or NULL
} streamer;

typedef struct streaming_state {
    uint32_t resident_pages, missing_pages;
} streaming_state;

// Opens the headers of `files`, of which the caller sets `name` and `bytes`, and adds each to a pool. `meshes`, which
// is empty, gets that pool.
void open_streamer(streamer* out, streamed_file* files, uint32_t count, uint64_t budget, geometry* meshes);
void close_streamer(streamer* pages);

// Gives a renderer of those meshes the pool's two buffers.
void attach_streamer(streamer* pages, renderer* drawer);

// Into room for the page's `decoded_size`, on any thread.
meshlod_result decode_streamed_page(void* decoded, const streamed_file* source, uint32_t page,
                                    meshlod_message* message);
// For a page that the frame of the next update will find in the pool.
void end_streamed_load(streamer* pages, const meshlod_page_load* load, const void* decoded);

// After each frame: takes its requests and loads up to `max_loads` pages, which are resident after the next update.
streaming_state update_streamer(streamer* pages, renderer* drawer, uint32_t max_loads);
