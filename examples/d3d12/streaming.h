// Keeps the pages that the GPU asks for in one buffer, within a budget.
#pragma once

#include "gpu.h"
#include "world.h"

typedef struct sample_streamer {
    meshlod_pool* pool;
    gpu_resource words, requests; // the pool's two buffers
    void* request_copy;
    void* decoded; // room for one page
    uint64_t frame, pages_loaded;
} sample_streamer;

// Adds the world's meshes to a pool, and gives each of `instances`, a copy of the world's, its mesh's number there.
sample_streamer make_streamer(gpu_context* gpu, const sample_world* world, meshlod_instance* instances,
                              uint64_t budget);

// Before each frame: acts on the requests of the frame before, and records the copies that follow from them.
void stream_pages(sample_streamer* streamer, gpu_context* gpu);
