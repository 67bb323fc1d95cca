// The flat test on the GPU, for the tests and the benchmark.
#pragma once

#include "../../examples/renderer/passes.h"

// Records one compute pass, between begin_frame and gpu_submit.
void run_pass(renderer* drawer, const char* shader, meshlod_pass pass);

// Leaves a visible list and a report as a scene with no occlusion does, and draws nothing. All its time counts as
// MESHLOD_PASS_TEST.
frame_result select_flat(renderer* drawer, const meshlod_view* view, const frame_options* options);
