// The engine's side of streaming: it reads pages, decodes them and uploads them as a residency manager asks. The host
// has no frame in flight, so a load ends as soon as it starts.
#pragma once

#include <stdio.h>

#include "renderer.h"

typedef struct streamed_file {
    const char* name;
    FILE* handle;
    meshlod_file file;
    meshlod_stream* stream;
    uint32_t header_address;
} streamed_file;

typedef struct streamer {
    meshlod_residency* residency;
    streamed_file* files; // mesh by mesh
    uint32_t file_count;
    uint32_t page_size;
    size_t pool_size;      // in bytes: the budget, as far as the files can use it, and then their headers' pages
    uint64_t pages_loaded; // so far
} streamer;

typedef struct streaming_state {
    uint32_t resident_pages, missing_pages;
} streaming_state;

// Opens the headers of `files`, of which the caller sets `name` and `handle`, and adds each to an empty `meshes`.
void open_streamer(streamer* out, streamed_file* files, uint32_t count, uint64_t budget, geometry* meshes);
void close_streamer(streamer* pages);

// Gives a renderer of those meshes its pool, tables and priorities.
void attach_streamer(const streamer* pages, renderer* drawer);

// After each frame: takes its requests and loads up to `max_loads` pages, which are resident after the next update.
streaming_state update_streamer(streamer* pages, renderer* drawer, uint32_t max_loads);
