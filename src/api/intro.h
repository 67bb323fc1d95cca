// meshlod turns a triangle mesh into a crack-free hierarchy of meshlets, and picks the detail of each for a view.
//
// Copy meshlod.h and meshlod_impl.h into your tree. In one C99 or C++ file, write
//
//     #define MESHLOD_IMPLEMENTATION
//     #include "meshlod.h"
//
// and compile it without fast maths. It includes meshoptimizer.h (1.0 or later) and metis.h (5.1 or 5.2); link those
// two, libm and threads. Then:
//
//     meshlod_mesh mesh = {0};
//     mesh.positions = positions;
//     mesh.vertex_count = vertex_count;
//     mesh.indices = indices;
//     mesh.triangle_count = triangle_count;
//
//     meshlod_hierarchy hierarchy;
//     meshlod_message message;
//     if (meshlod_build(&hierarchy, &mesh, NULL, NULL, &message) != MESHLOD_OK)
//         puts(message.text);
//     meshlod_release_hierarchy(&hierarchy);
//
// Every call follows the same rules:
// - Arguments come in the order outputs, inputs, options, host, message. The last three may be NULL.
// - Zero a struct before you fill it. Zero means the default, and reserved words must stay zero. An output needs no
//   zeroing, and what it held is overwritten, not freed.
// - A result with a `storage` owns its arrays. Its meshlod_release_ function frees them, and takes an empty one too.
// - A call that fails returns the kind of failure, writes its cause to the message, leaves its outputs empty and leaks
//   nothing. The library reads no files and prints nothing.
// - Names that end in an underscore, and what a comment calls private, are not part of the API.
//
// This file starts with the host, the mesh and meshlod_build. Then come the results, and what to do with them:
//     in an importer     meshlod_build or meshlod_build_chain, then meshlod_save
//     at load time       meshlod_load or, to stream, meshlod_open and meshlod_add_pool_mesh
//     in each frame      meshlod_make_view and meshlod_make_instance; then meshlod_select on the CPU, or
//                        meshlod_get_draw or meshlod_make_scene for the shaders
//     to trace rays      meshlod_make_ray_planner, and meshlod_plan_rays in each frame
// The records and the maths that C shares with the shaders stand before the first part that uses them.
//
// Switches for the file with the implementation. None changes a struct's layout.
//     MESHLOD_NO_BUILDER      for a shipped game: leaves out building, its stages, measuring and saving
//     MESHLOD_NO_COMPRESSION  leaves out compressed float pages; with the switch above, neither library is needed
//     MESHLOD_NO_METIS        leaves out MESHLOD_PARTITIONER_METIS, the only use of METIS
//     MESHLOD_NO_THREADS      removes the built-in thread pool; a host's parallel-for still works
//     MESHLOD_NO_SIMD         uses neither SSE2 nor NEON
//
// Switches for every file that includes this one. Or define MESHLOD_API yourself.
//     MESHLOD_STATIC          makes every function static, for use in one file
//     MESHLOD_DLL             exports the functions from the file with the implementation, and imports them elsewhere
#pragma once

#if defined(MESHLOD_API)
#elif defined(MESHLOD_STATIC) && defined(__GNUC__)
#define MESHLOD_API static
#elif defined(MESHLOD_STATIC)
#define MESHLOD_API static inline
#elif defined(MESHLOD_DLL) && defined(_WIN32) && defined(MESHLOD_IMPLEMENTATION)
#define MESHLOD_API __declspec(dllexport)
#elif defined(MESHLOD_DLL) && defined(_WIN32)
#define MESHLOD_API __declspec(dllimport)
#elif defined(MESHLOD_DLL)
#define MESHLOD_API __attribute__((visibility("default")))
#endif
