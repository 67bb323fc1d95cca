// What --json prints.
#pragma once

#include "viewer.h"

// Of all frames of a run. Starts zeroed.
typedef struct run_record {
    array gpu_times, wall_times; // doubles, in milliseconds
    uint64_t peak_resident_bytes;
    uint32_t most_missing_pages, most_triangles, most_back_face_pixels;
} run_record;

void record_frame(run_record* run, const viewer* shown, double wall_seconds);
void release_run_record(run_record* run);

// Sorts the run's times.
void print_json(const viewer* shown, run_record* run);
