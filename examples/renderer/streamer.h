// What a meshlod_pool leaves to the engine: it reads pages, decodes them and uploads. This host has no frame in flight,
// so a load ends as soon as it starts.
#pragma once

#include <stdio.h>

#include "renderer.h"

typedef struct streamed_file {
    const char* name;
    FILE* handle;
    meshlod_file file;
} streamed_file;

typedef struct streamer {
    meshlod_pool* pool;
    streamed_file* files; // by mesh
    uint32_t file_count;
    uint64_t pages_loaded;     // so far
    meshlod_ray_planner* rays; // is shown each page; or NULL
} streamer;

typedef struct streaming_state {
    uint32_t resident_pages, missing_pages;
} streaming_state;

// Opens the headers of `files`, of which the caller sets `name` and `handle`, and adds each to a pool. `meshes`, which
// is empty, gets that pool.
void open_streamer(streamer* out, streamed_file* files, uint32_t count, uint64_t budget, geometry* meshes);
void close_streamer(streamer* pages);

// Gives a renderer of those meshes the pool's two buffers.
void attach_streamer(streamer* pages, renderer* drawer);

// After each frame: takes its requests and loads up to `max_loads` pages, which are resident after the next update.
streaming_state update_streamer(streamer* pages, renderer* drawer, uint32_t max_loads);
