// Turns the source and the simplified levels into the arrays of a chain.
#pragma once

#include "lod.h"

// Fills all of the chain but its levels' errors and distances, and its `storage`. Level 0 is the source, and `lods`
// follow; their indices are overwritten. Returns ml_ok.
ML_PRIVATE bool ml_lay_out_chain(meshlod_chain* chain, const ml_chain_source* from, const ml_lod* lods,
                                 uint32_t lod_count, ml_arena* storage, ml_call* call);
