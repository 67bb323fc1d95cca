// The parts of a frame, each in a file of its own.
#pragma once

#include "renderer.h"

// frame.c. prepare_frame makes the constants and sizes the buffers, before a batch is begun. record_frame_start uploads
// and clears. count_time counts the time since the last call, or since the start, under `kind`.
void prepare_frame(renderer* drawer, const meshlod_view* view, const frame_options* options);
void record_frame_start(renderer* drawer, const frame_options* options);
void count_time(renderer* drawer, uint32_t kind);
frame_result read_times(const gpu_device* gpu, const gpu_batch* batch, const uint32_t* kinds_before_mark,
                        uint32_t mark_count);
// For passes of the caller's own, with no frame in flight. end_frame submits, waits and fills in the times.
void begin_frame(renderer* drawer, const meshlod_view* view, const frame_options* options);
frame_result end_frame(renderer* drawer);
// Whether the rasterizers of meshlod_raster.hlsli draw a view of the frame.
bool is_rasterized(const renderer* drawer, uint32_t view);

// renderer.c: all that follows the start. Returns what record_simple_draws does, on that path.
uint64_t record_passes(renderer* drawer, const frame_options* options);

// scene_passes.c: selects and draws `count` of the frame's views from `first` on, in one set of passes.
void record_scene_passes(renderer* drawer, const frame_options* options, uint32_t first, uint32_t count);

// forward_pass.c: draws the main view with pixel shaders, into `color` and `depth`.
void begin_targets(const renderer* drawer, bool clear);
void use_material(const renderer* drawer, uint32_t material);
const char* get_pixel_shader(const renderer* drawer);
bool has_large_meshlets(const renderer* drawer);
void record_forward_draws(renderer* drawer, const frame_options* options, meshlod_pass pass);

// simple_pass.c: the same with the amplification shader. Returns how many meshlets that tests.
uint64_t record_simple_draws(renderer* drawer);

// raster_pass.c: a MESHLOD_PASS_RASTER, and a MESHLOD_PASS_DRAW into the same buffer. Neither ends with a barrier.
#define RASTER_BINS 2 // as meshlod_get_bin of scene.hlsl has them: one-sided and two-sided
void record_compute_raster(renderer* drawer, const frame_options* options, meshlod_pass pass);
void record_hardware_raster(renderer* drawer, const frame_options* options, meshlod_pass pass);

// shading_pass.c: from the visibility buffer to `color`.
meshlod_pixel_passes make_pixel_passes(const renderer* drawer);
void record_shading(renderer* drawer, const frame_options* options);

// ray_pass.c: in place of that, or of all drawing on PATH_RAYS.
void record_rays(renderer* drawer, const frame_options* options);

// comparison_pass.c: after the picture is shaded.
void record_comparison(renderer* drawer, const frame_options* options);
