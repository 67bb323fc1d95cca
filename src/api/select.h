#pragma once

#include "hierarchy.h"
#include "view.h"

// ---------------------------------------------------------------------------------------------------------------------
// Cuts
// ---------------------------------------------------------------------------------------------------------------------

// A cut is a set of meshlets that covers the surface once, with no crack. These functions allocate nothing, and any
// number of threads may call them at once. They trust the hierarchy: pass one that you changed to meshlod_validate.
//
// Each writes meshlet indices to `meshlets`, which has room for `capacity`; the hierarchy's `meshlet_count` is always
// enough. With `meshlets` NULL it only counts. If there is too little room it fails with MESHLOD_ERROR_CAPACITY: `cut`
// is then empty, and what was written to `meshlets` is no cut.

typedef struct meshlod_cut {
    uint32_t meshlet_count;
    uint32_t triangle_count;
    float error, geometric_error; // the largest among the meshlets, in mesh units
    uint32_t nodes_tested;        // the work that it took
    uint32_t meshlets_tested;
    uint32_t reserved[6];
} meshlod_cut;

typedef struct meshlod_select_options {
    // A byte for each material id below `two_sided_count`: nonzero where back faces show, so that cones must not cull.
    const uint8_t* two_sided;
    uint32_t two_sided_count;
    // Nonzero tests every meshlet, as the amplification shader does, and lists them in rising order. The default walks
    // the tree, and finds the same meshlets in another order.
    uint32_t flat;
    uint32_t reserved[8];
} meshlod_select_options;

// The cut that a view needs of an instance, less what the view culls. A NULL instance is the mesh where it stands.
// Each test that this is made of can be called alone: see meshlod_is_group_needed and the functions after it.
MESHLOD_API meshlod_result meshlod_select(meshlod_cut* cut, uint32_t* meshlets, size_t capacity,
                                          const meshlod_hierarchy* hierarchy, const meshlod_view* view,
                                          const meshlod_instance* instance, const meshlod_select_options* options,
                                          meshlod_message* message);

// The coarsest cut whose error is at most `error`, in mesh units, or else the finest. That is the source mesh, whose
// error is above 0 only if it was compressed.
MESHLOD_API meshlod_result meshlod_cut_by_error(meshlod_cut* cut, uint32_t* meshlets, size_t capacity,
                                                const meshlod_hierarchy* hierarchy, float error,
                                                meshlod_message* message);

// One level as a whole mesh, or the last if there are fewer.
MESHLOD_API meshlod_result meshlod_cut_by_level(meshlod_cut* cut, uint32_t* meshlets, size_t capacity,
                                                const meshlod_hierarchy* hierarchy, uint32_t level,
                                                meshlod_message* message);

// The finest cut with at most `triangle_count` triangles: groups are refined from the largest error down, one by one
// even where errors tie, until the next would not fit. Fails with MESHLOD_ERROR_CAPACITY if the root has more.
MESHLOD_API meshlod_result meshlod_cut_by_triangles(meshlod_cut* cut, uint32_t* meshlets, size_t capacity,
                                                    const meshlod_hierarchy* hierarchy, size_t triangle_count,
                                                    meshlod_message* message);

// Writes the triangles of any meshlets, in their order, as a plain index buffer over the hierarchy's vertices: three
// `indices` and, unless that is NULL, one of `materials` for each. Both have room for `triangle_capacity` triangles.
// To draw by material, sort the meshlets by meshlod_meshlet_material first.
// Writes nothing if it fails, with MESHLOD_ERROR_CAPACITY or, for a meshlet out of range, MESHLOD_ERROR_ARGUMENT.
MESHLOD_API meshlod_result meshlod_write_indices(uint32_t* indices, uint32_t* materials, size_t triangle_capacity,
                                                 const meshlod_hierarchy* hierarchy, const uint32_t* meshlets,
                                                 size_t meshlet_count, meshlod_message* message);
