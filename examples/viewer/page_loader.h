// Streams a pool as an engine would: pages are read and decoded on other threads, requests arrive some frames late, and
// uploads travel with the next frame.
#pragma once

#include "../renderer/streamer.h"
#include "job_queue.h"

// It must not move.
typedef struct page_loader {
    streamer* pages;
    job_queue jobs;
    void* requests; // the latest that were read back
} page_loader;

void open_page_loader(page_loader* out, streamer* pages);
// Takes a zeroed one too.
void close_page_loader(page_loader* loader);

void note_requests(page_loader* loader, const frame_result* result);

// Once between two frames: ends the loads that have finished, or with `wait` all, updates the pool, and starts loads
// until `max_loads` are under way.
void load_pages(page_loader* loader, renderer* drawer, uint32_t max_loads, bool wait);
