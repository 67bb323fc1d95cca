// Graph partitioners: our own, and two foreign ones.
#pragma once

#include "graph.h"

// Each labels the meshlets of a connected graph with numbers below its meshlet count, aiming for `parts` of equal
// triangles, where `parts` is from 2 to that count. False if the arena fails.

ML_PRIVATE bool ml_partition_by_growing(uint32_t* labels, const meshlod_graph* graph, uint32_t parts, ml_arena* arena);

ML_PRIVATE bool ml_partition_by_meshoptimizer(uint32_t* labels, const meshlod_graph* graph, uint32_t parts,
                                              ml_arena* arena);

#ifndef MESHLOD_NO_METIS
ML_PRIVATE bool ml_partition_by_metis(uint32_t* labels, const meshlod_graph* graph, uint32_t parts, ml_arena* arena);
#endif

// Moves meshlets between neighbouring parts wherever that cuts less weight, and keeps the parts near an even size.
ML_PRIVATE bool ml_refine_partition(uint32_t* labels, const meshlod_graph* graph, uint32_t parts, ml_arena* arena);
