#pragma once

#include "../../shaders/meshlod_rays.h"
#include "pool.h"

// ---------------------------------------------------------------------------------------------------------------------
// Ray tracing
// ---------------------------------------------------------------------------------------------------------------------

// A ray planner says which bottom-level acceleration structures to build, keep and release. Each mesh has a few cuts of
// even error, which all its instances share. The library calls no graphics API. Each frame, the engine:
//
//   1. calls meshlod_plan_rays, after it has updated its pool or residency manager;
//   2. releases the structures of `releases`, once the frames before have ended;
//   3. for each of `builds`, copies `upload` into its table buffer, writes the geometry and builds the structure;
//   4. builds a top-level structure, in which each instance has the cut that its meshlod_traced names.
//
// Calls on one planner must not overlap in time.

typedef struct meshlod_ray_options {
    // Bytes for bottom-level structures; 0 is 256 MB. The coarsest cut of each mesh in use is built even past it.
    uint64_t budget;
    uint32_t bytes_per_triangle; // what a structure takes on your GPU; 0 is 96

    // A frame builds no more triangles than this, apart from coarsest cuts, unless it builds only one. 0 is 2^19.
    uint32_t build_triangles;
    uint32_t keep_frames; // how many plans a cut outlasts its last use, while there is room; 0 is 120

    // The most that a cut keeps of the triangles of the next finer one, from 0.1 to 0.8. 0 is 0.4, with which all the
    // cuts of a mesh together have under 1.7 times the triangles of its source.
    float reduction;

    // Multiplies the priorities with which it asks for pages. 0 is 0.25, so that what is on screen comes first.
    float priority;

    uint32_t max_meshes; // mesh numbers are below this, which is up to 2^22; 0 is 16,384
    uint32_t max_cuts;   // built at one time: from `max_meshes` to 2^24. 0 is 64 more than four for each mesh
    uint32_t table_size; // in bytes; 0 is 2 for each triangle of the budget and 128 for each cut, up to 1 GB

    uint32_t reserved[10];
} meshlod_ray_options;

// In each of these two, 0 is the planner's option of the same name.
typedef struct meshlod_ray_mesh_options {
    float reduction;
    uint32_t reserved[7];
} meshlod_ray_mesh_options;

typedef struct meshlod_ray_plan_options {
    uint32_t build_triangles; // raise it behind a loading screen, or after a cut to another camera
    uint32_t reserved[7];
} meshlod_ray_plan_options;

// A bottom-level structure to build: triangles with 32-bit indices over vertices of three floats, in mesh space.
typedef struct meshlod_ray_build {
    uint32_t cut; // its number, below the planner's `max_cuts`
    uint32_t mesh;
    uint32_t meshlet_count, vertex_count, triangle_count;
    float error, geometric_error; // in mesh units

    // A geometry for each of the mesh's `materials`, in their order, even if the cut has no triangle of one. So
    // GeometryIndex() means the same in every cut of a mesh.
    uint32_t range_count;
    const meshlod_ray_range* ranges;

    meshlod_upload upload; // for the table buffer: copy it after the frames before, and before the pass
    meshlod_ray_pass pass;

    uint64_t reserved[4];
} meshlod_ray_build;

// The planner owns this struct, and the caller only reads it.
typedef struct meshlod_ray_planner {
    const uint32_t* table; // the planner's copy of the table buffer
    uint32_t table_size;   // in bytes. The buffer may start with any content
    uint32_t max_cuts;

    // Of the last plan, and valid until the next call that adds, removes or plans. Release first: a number may be in
    // both lists.
    const uint32_t* releases;
    const meshlod_ray_build* builds;
    uint32_t release_count, build_count;

    uint64_t triangle_count; // of all the cuts that are built, after that plan
    uint32_t cut_count;
    uint32_t coarse_instances; // traced more coarsely than the view asks, for want of pages or of either budget

    uint64_t reserved[8];
} meshlod_ray_planner;

// Free the planner with meshlod_release_ray_planner. It keeps the host's allocator, and allocates only here and when a
// mesh is added. Fails with MESHLOD_ERROR_ARGUMENT for an option out of range.
MESHLOD_API meshlod_result meshlod_make_ray_planner(meshlod_ray_planner** planner, const meshlod_ray_options* options,
                                                    const meshlod_host* host, meshlod_message* message);

// NULL is fine. The engine releases the structures that it still has.
MESHLOD_API void meshlod_release_ray_planner(meshlod_ray_planner* planner);

// Each adds a mesh under the number that its instances have. The hierarchy, which has its arrays, or the stream must
// stay in place until meshlod_remove_ray_mesh, so call that before the mesh leaves its pool or residency manager. A
// mesh with no triangle is ignored. Fails with MESHLOD_ERROR_ARGUMENT if the number is in use or an option is out of
// range, and with MESHLOD_ERROR_CAPACITY if `max_meshes` or `table_size` is too small.
MESHLOD_API meshlod_result meshlod_add_ray_hierarchy(meshlod_ray_planner* planner, uint32_t mesh,
                                                     const meshlod_hierarchy* hierarchy,
                                                     const meshlod_ray_mesh_options* options, meshlod_message* message);
MESHLOD_API meshlod_result meshlod_add_ray_stream(meshlod_ray_planner* planner, uint32_t mesh, meshlod_stream* stream,
                                                  const meshlod_ray_mesh_options* options, meshlod_message* message);

// The next plan releases its cuts. A number that is not in use is fine.
MESHLOD_API void meshlod_remove_ray_mesh(meshlod_ray_planner* planner, uint32_t mesh);

// Shows the planner each page of a stream that the engine has decoded, before the load is reported. It keeps 12 bytes
// for each meshlet, so the engine needs no copy of its pool. Fails with MESHLOD_ERROR_ARGUMENT if it is another page,
// or `size` is below its `decoded_size`.
MESHLOD_API meshlod_result meshlod_note_ray_page(meshlod_ray_planner* planner, uint32_t mesh, uint32_t page,
                                                 const void* decoded, size_t size, meshlod_message* message);

// Fills one of `traced` for each instance, and the planner's lists. An instance gets the coarsest cut that the view's
// detail allows anywhere on it, on screen or not; while that is not built, a finer one or else a coarser one. Cuts use
// only resident pages, and this asks the streams for those that they need. An instance is left out only if the view
// drops it for its size, or its mesh was not added.
//
// Fails with MESHLOD_ERROR_ARGUMENT if a page that it needs is resident and was never noted. Nothing is traced then.
MESHLOD_API meshlod_result meshlod_plan_rays(meshlod_traced* traced, meshlod_ray_planner* planner,
                                             const meshlod_instance* instances, size_t instance_count,
                                             const meshlod_view* view, const meshlod_ray_plan_options* options,
                                             meshlod_message* message);

// What meshlod_ray_geometry_main writes, on the CPU: three floats for each vertex of a build of the last plan, and
// three indices for each triangle. `pool` is the caller's copy of the pool, and may be NULL for a hierarchy.
//
// It writes nothing if it fails: with MESHLOD_ERROR_CAPACITY if there is room for fewer vertices or triangles than the
// build has, and with MESHLOD_ERROR_ARGUMENT if a pointer that it needs is NULL or the mesh has been removed.
MESHLOD_API meshlod_result meshlod_write_ray_geometry(float* positions, size_t vertex_capacity, uint32_t* indices,
                                                      size_t triangle_capacity, const meshlod_ray_planner* planner,
                                                      const meshlod_ray_build* build, const uint32_t* pool,
                                                      meshlod_message* message);

// From a hit's GeometryIndex() and PrimitiveIndex(), which are not checked, in an instance of the last plan.
MESHLOD_API meshlod_hit meshlod_find_hit(const meshlod_ray_planner* planner, meshlod_traced traced,
                                         uint32_t geometry_index, uint32_t primitive_index);
