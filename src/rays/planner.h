// The state of a ray planner. A mesh's groups are ranked from coarse to fine, and each of its shared cuts needs the
// groups up to some place in that order.
#pragma once

#include "../api/rays.h"
#include "../core/call.h"
#include "../stream/pinned_heap.h"

typedef struct ml_cut_counts {
    uint32_t meshlets, vertices, triangles;
} ml_cut_counts;

// What planning needs of a meshlet.
typedef struct ml_ray_meshlet {
    uint32_t source_group;
    uint16_t range; // the place of its material among the mesh's
    uint16_t vertex_count, triangle_count;
} ml_ray_meshlet;

typedef struct ml_shared_cut {
    uint32_t group_count;    // that it needs, from the start of the mesh's `ranks`
    uint32_t triangle_count; // an estimate until it has been counted for a build
    uint64_t table_words;    // 0 until then
    bool is_too_large;       // for one structure, as that count showed
    float error, geometric_error;

    // While it is built.
    uint32_t number; // or else MESHLOD_NONE
    ml_word_range table;
    uint64_t built_pages; // `pages` as it was then
    uint64_t last_used;

    // Of the present plan.
    uint64_t pages; // a hash of where its pages are in the pool
    bool is_resident;
    bool is_wanted;    // by some instance
    bool is_chosen;    // it is the best that the budget and the pages allow some instance
    uint32_t stand_in; // the cut that its instances get
} ml_shared_cut;

typedef struct ml_ray_mesh {
    meshlod_storage* storage;
    const meshlod_hierarchy* hierarchy; // a stream's outline
    meshlod_stream* stream;             // or NULL
    uint32_t number;
    float reduction;
    uint32_t place; // in the planner's list of meshes

    ml_ray_meshlet* meshlets;
    bool* is_page_noted;
    ml_cut_counts* range_counts; // scratch, for each material

    uint64_t* ranks;     // falling, each with its group in the low word
    ml_shared_cut* cuts; // from the source to the root
    uint32_t cut_count;
    ml_word_range root_table; // held from the start, so that the root can always be built

    // Of the present plan.
    uint32_t finest_wanted; // MESHLOD_NONE if no instance is traced
    float least_allowed;    // the error that its most demanding instance allows
} ml_ray_mesh;

typedef struct ml_queued_cut {
    uint64_t key;
    ml_ray_mesh* mesh;
    uint32_t cut;
} ml_queued_cut;

typedef struct ml_ray_planner {
    meshlod_ray_planner shown; // first, so that a pointer to it is one to this
    meshlod_storage* storage;
    ml_allocator allocator;
    meshlod_ray_options options;
    uint64_t max_triangles;
    uint64_t frame;
    bool by_level; // the shared cuts are whole levels, since the view forces one

    ml_ray_mesh** numbered; // by number, or NULL
    ml_ray_mesh** meshes;
    uint32_t mesh_count;

    // A root has its mesh's number, and other cuts those from `max_meshes` on.
    uint32_t* free_numbers;
    uint32_t free_count;
    uint32_t* table;
    ml_pinned_heap heap; // of the table
    uint64_t root_words; // what the roots hold of it

    uint32_t *dropped, *releases; // since the last plan, and by it
    uint32_t dropped_count;
    meshlod_ray_build* builds;
    ml_queued_cut *to_build, *spare; // scratch, `max_cuts` each
} ml_ray_planner;

static inline ml_ray_mesh* ml_find_ray_mesh(const ml_ray_planner* planner, uint32_t number) {
    return planner && number < planner->options.max_meshes ? planner->numbered[number] : NULL;
}

static inline bool ml_is_cut_built(const ml_shared_cut* cut) {
    return cut->number != MESHLOD_NONE;
}

// shared_cuts.c

// The room that ml_make_shared_cuts needs.
ML_PRIVATE uint32_t ml_most_shared_cuts(const meshlod_hierarchy* hierarchy, float reduction);

// Ranks the groups and lists the cuts, none of them built, from the hierarchy's outline alone.
ML_PRIVATE void ml_make_shared_cuts(ml_ray_mesh* mesh, float reduction, bool by_level);

// MESHLOD_NONE is never needed.
ML_PRIVATE bool ml_cut_needs_group(const ml_ray_mesh* mesh, const ml_shared_cut* cut, uint32_t group, bool by_level);

// Sets each cut's `is_resident` and `pages`, from the root as far as cut `finest`.
ML_PRIVATE meshlod_result ml_find_resident_cuts(ml_ray_mesh* mesh, uint32_t finest, meshlod_message* message);

// cut_table.c

// Of a resident cut. It leaves those of each material in the mesh's `range_counts`.
ML_PRIVATE ml_cut_counts ml_count_cut(ml_ray_mesh* mesh, const ml_shared_cut* cut, bool by_level);
ML_PRIVATE uint64_t ml_cut_table_words(const ml_ray_mesh* mesh, ml_cut_counts counts);

// Just after ml_count_cut, for a cut that has its number and its place in the table.
ML_PRIVATE meshlod_ray_build ml_write_cut_table(ml_ray_planner* planner, ml_ray_mesh* mesh, const ml_shared_cut* cut,
                                                ml_cut_counts counts);

// planner.c

// Has the next plan release a cut, if it is built.
ML_PRIVATE void ml_drop_cut(ml_ray_planner* planner, ml_shared_cut* cut);

// cut_budget.c

// Asks for the pages of the cuts that fit the budget, and sets `is_chosen` of those to trace with now.
ML_PRIVATE void ml_choose_cuts(ml_ray_planner* planner);

// Lists builds for the chosen cuts that are not built, most urgent first, and drops others where it needs their room.
ML_PRIVATE void ml_build_chosen_cuts(ml_ray_planner* planner, uint32_t most_triangles);
