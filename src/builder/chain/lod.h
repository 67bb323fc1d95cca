// One level of a chain while it is made: a small mesh with vertices of its own.
#pragma once

#include "../../api/chain.h"
#include "../../api/select.h"
#include "../error/error.h"
#include "../mesh/patch.h"

// What all levels of a chain are made from.
typedef struct ml_chain_source {
    const ml_source* source;
    const meshlod_hierarchy* hierarchy;
    const uint8_t* locks; // for each source vertex, whether any at its position is locked; may be NULL
    meshlod_simplify_options simplify;
} ml_chain_source;

typedef struct ml_lod {
    ml_arena arena; // holds its arrays
    uint32_t* indices;
    uint32_t* materials;
    uint32_t triangle_count;
    meshlod_vertices vertices; // some may be unused. `sources` has an entry for each, with ML_NEW unless it is that one
    ml_error error;            // the geometric part is set once it has been measured
} ml_lod;

// Where to stop: at whichever comes first. 0 is no limit.
typedef struct ml_lod_goal {
    uint32_t triangle_count;
    float error;
    bool is_plain_cut; // take a cut of the hierarchy as it is, and do not simplify a finer one
} ml_lod_goal;

// The cut that stops at the goal, or the root. `meshlets` is NULL, or has room for all of the hierarchy's.
ML_PRIVATE meshlod_cut ml_cut_for_goal(uint32_t* meshlets, const meshlod_hierarchy* hierarchy, ml_lod_goal goal);

// Fills a level anew, on the calling thread; its arena must have been made. False if memory runs out.
ML_PRIVATE bool ml_make_lod(ml_lod* lod, const ml_chain_source* from, ml_lod_goal goal, ml_arena* scratch);

// False if memory runs out.
ML_PRIVATE bool ml_shade_lod(ml_lod* lod, const meshlod_normal_options* options, ml_arena* scratch);

// Its positions, indices and materials.
ML_PRIVATE meshlod_mesh ml_lod_mesh(const ml_lod* lod);
