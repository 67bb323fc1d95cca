// What an edge collapse costs by the quadrics alone, and where they would put the point that stays.
#pragma once

#include "edge_collapse.h"

// Lengths are in the patch's space.
typedef struct ml_cost_rules {
    bool may_move;
    float max_error;
    float length_cost;      // the least that a collapse costs, as a share of its edge
    float most_length_cost; // squared: that tie-break must not keep a flat area from meeting a small error limit
    float pixel;            // the error at which the result is expected to be drawn; 0 if that is not known yet
} ml_cost_rules;

// The quadrics of an edge's two points, about its middle.
typedef struct ml_edge_quadrics {
    ml_vec middle, half; // `half` runs from the first point to the middle
    ml_quadric faces, outlines[2];
    bool has_outline;
    ml_edge_appearance appearance;
    ml_wedge_plan joins; // from the first point into the second
} ml_edge_quadrics;

typedef struct ml_estimate {
    ml_collapse_move move;
    float cost;
    float seam; // the part of it that comes from a seam or a border between materials that slides
} ml_estimate;

// Fills `sum`, and gives the move that it favours.
ML_PRIVATE ml_estimate ml_estimate_edge(ml_edge_quadrics* sum, ml_collapse_mesh* mesh, const ml_cost_rules* rules,
                                        uint32_t a, uint32_t b);

// For the same edge: merging one end into the other, where that stays put. The cost is FLT_MAX if it may not.
ML_PRIVATE ml_estimate ml_estimate_merge(ml_edge_quadrics* sum, const ml_collapse_mesh* mesh,
                                         const ml_cost_rules* rules, uint32_t from, uint32_t into);

// What a prepared move does to the picture. This settles which of its wedges join.
ML_PRIVATE ml_appearance_cost ml_price_prepared(ml_collapse* collapse, const ml_edge_quadrics* sum);
