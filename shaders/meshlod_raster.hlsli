// Draws a scene's visible list into a visibility buffer or a shadow map, with atomics. Under MESHLOD_SCENE_RASTER a
// compute shader takes the meshlets that are small on screen, and a mesh shader takes the rest (after Karis, Stubbe and
// Wihlidal, "A deep dive into Nanite virtualized geometry", 2021).
//
// Entry points: meshlod_raster_main (cs) for MESHLOD_PASS_RASTER; meshlod_raster_mesh_main (ms) and
// meshlod_raster_pixel_main (ps), with no render target and no depth buffer, for MESHLOD_PASS_DRAW. None calls
// meshlod_make_vertex. Beside what meshlod_visibility.hlsli needs, the engine defines meshlod_load_pass,
// meshlod_is_two_sided and:
//
//     void meshlod_write_pixel(uint2 pixel, uint depth, uint id);
//
// `depth` is from meshlod_encode_depth, so the largest value wins, and the buffer is cleared to 0:
//
//     InterlockedMax(visibility[pixel], uint64_t(depth) << 32 | id);   // Shader Model 6.6
//     InterlockedMax(shadow_map[pixel], depth);                        // the depth-only form, on any
//
// The mesh shader's viewport and scissor start at (0, 0), since its pixel shader takes `pixel` from SV_Position. For a
// tile of an atlas, add the offset in meshlod_write_pixel.
//
// MESHLOD_MOVE_VERTICES is as in meshlod_surface.hlsli. With MESHLOD_ALPHA_TEST defined, the engine also defines these.
// The second is asked for each pixel of the meshlets that the first picks, and can use meshlod_interpolate_attribute.
//
//     bool meshlod_is_alpha_tested(meshlod_drawn drawn);
//     bool meshlod_passes_alpha_test(meshlod_drawn drawn, uint3 corners, meshlod_barycentrics at, uint2 pixel);
//
// A driver with no guard band, such as lavapipe, clips at the viewport's sides. That shifts an edge which the compute
// rasterizer draws whole, and can lose a pixel there. For such a driver, define MESHLOD_VIEWPORT_MARGIN as
// MESHLOD_MAX_SOFTWARE_PIXELS, and draw with a viewport that is so much larger on every side, and the same scissor.
#ifndef MESHLOD_RASTER_HLSLI
#define MESHLOD_RASTER_HLSLI

#include "meshlod_raster_compute.hlsli"
#include "meshlod_raster_mesh.hlsli"

#endif
